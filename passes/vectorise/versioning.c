/* Instruction versioning under runtime checks. Accesses that stay in one block can still be
 * selected together, so as many as possible share a branch. */
#include "passes/vectorise/versioning.h"

enum {
    MAX_JOINED = 64,
    MAX_MATCH_DEPTH = 3,
};

static const lw_value *strip_constant_addend(const lw_value *value)
{
    return value->opcode == LW_OP_ADD && lw_is_constant(lw_operand(value, 1)) ? lw_operand(value, 0)
                                                                              : value;
}

/* Isomorphic checks, such as those of adjacent interleaved parts, usually have the same result. */
static bool are_isomorphic(const lw_value *one, const lw_value *other, unsigned depth)
{
    one = strip_constant_addend(one);
    other = strip_constant_addend(other);
    if (one == other || !depth || (one->opcode == LW_OP_BALLOT && other->opcode == LW_OP_BALLOT))
        return true;
    bool is_isomorphic = one->opcode == other->opcode && one->operand_count == other->operand_count;
    for (unsigned i = 0; is_isomorphic && i < one->operand_count; i++)
        is_isomorphic = are_isomorphic(lw_operand(one, i), lw_operand(other, i), depth - 1);
    return is_isomorphic;
}

/* Whether `earlier` can sink to the versions from `later` to `last`, and share their branch. */
static bool can_join(const lw_fast_path *earlier, const lw_fast_path *later,
                     const lw_fast_path *last)
{
    const lw_instruction *original = earlier->original;
    if (original->block != later->original->block || last - earlier >= MAX_JOINED ||
        !are_isomorphic(earlier->condition, later->condition, MAX_MATCH_DEPTH))
        return false;
    const lw_fast_path *member = later;
    for (const lw_instruction *next = original->next; member <= last; next = next->next) {
        if (next == member->original)
            member++;
        else if (!lw_has_property(next, LW_PURE))
            return false;
        for (unsigned i = 0; i < next->operand_count; i++)
            if (lw_operand(next, i) == original)
                return false;
    }
    return true;
}

static lw_value *build_joint_condition(lw_builder *builder, const lw_fast_path *first,
                                       const lw_fast_path *last)
{
    lw_move_before(builder, last->original);
    lw_value *all = first->condition;
    for (const lw_fast_path *each = first + 1; each <= last; each++) {
        const lw_fast_path *same = first;
        while (same->condition != each->condition)
            same++;
        all = same == each ? lw_build_and(builder, all, each->condition) : all;
    }
    return all;
}

static lw_value *build_fast_path(lw_builder *builder, const lw_fast_path *version)
{
    const lw_instruction *original = version->original;
    if (!lw_is_access(original))
        return lw_constant(builder->function, LW_I1, true);
    lw_value *operands[4];
    memcpy(operands, original->operands, original->operand_count * sizeof *operands);
    operands[0] = version->address ? version->address : operands[0];
    builder->location = original->location;
    lw_instruction *fast_path = lw_build_like(builder, original, operands);
    if (!version->address)
        lw_set_predicate(fast_path, nullptr);
    return fast_path;
}

static void build_version_branch(lw_builder *builder, const lw_fast_path *first,
                                 const lw_fast_path *last, lw_value **results)
{
    lw_block *branch_blocks[2];
    lw_build_diamond(builder, build_joint_condition(builder, first, last), last->original,
                     branch_blocks);
    lw_block *join = last->original->block;
    branch_blocks[1]->is_cold = !last->may_often_fail;
    for (const lw_fast_path *each = first; each <= last; each++) {
        lw_instruction *original = each->original;
        lw_move_before(builder, branch_blocks[0]->last);
        lw_value *fast_path = build_fast_path(builder, each);
        lw_insert(original, branch_blocks[1], branch_blocks[1]->last);
        if (original->type == LW_VOID)
            continue;
        lw_instruction *phi = results[original->id] = lw_add_phi(join, original->type);
        lw_set_phi_operand(phi, branch_blocks[0], fast_path);
        lw_set_phi_operand(phi, branch_blocks[1], original);
    }
}

void lw_insert_fast_paths(lw_function *function, const lw_fast_path_list *versions, lw_arena *arena)
{
    if (!versions->count)
        return;
    g_auto(lw_builder) builder = lw_builder_for(function);
    uint32_t old_count = function->value_count;
    lw_value **results = lw_arena_new(arena, lw_value *, old_count);
    const lw_fast_path *all = versions->items;
    /* From the end, so that splitting a block moves few instructions. */
    for (unsigned end = versions->count, start; end > 0; end = start) {
        for (start = end - 1; start > 0 && can_join(&all[start - 1], &all[start], &all[end - 1]);)
            start--;
        build_version_branch(&builder, &all[start], &all[end - 1], results);
    }
    lw_for_each_block (block, function) {
        lw_for_each_instruction (user, block) {
            for (unsigned i = 0; i < user->operand_count; i++) {
                uint32_t id = lw_operand(user, i)->id;
                if (id < old_count && results[id] && results[id] != user)
                    lw_set_operand(user, i, results[id]);
            }
        }
    }
}
