/* Load/store vectorisation: merges loads, or stores, of adjacent dwords in one block into one
 * vector access, where that is legal and no access in between may alias them.
 *
 *   %x = load f32 %p                       %v = load f32x2 %p
 *   %q = offset global* %p, 4       =>     %x = extract f32x2 %v, 0
 *   %y = load f32 %q                       %y = extract f32x2 %v, 1
 *
 * Where dwords may be unaligned, adjacent bytes and words are merged too, into an i16 or i32.
 *
 * The merged load is inserted at the first load, and the merged store at the last store. */
#include "ir/analysis/aliases.h"
#include "ir/bits.h"
#include "ir/memory.h"
#include "passes/lower/slices.h"
#include "passes/passes.h"

/* The limit on the search distance, in accesses, keeps the pass linear and live ranges short. */
enum {
    DWORD_SIZE = 4,
    MAX_SEARCH_DISTANCE = 32
};

/* Accesses that together cover the bytes from `start` to `end`. The first member is the anchor,
 * where the merged access is inserted. */
typedef struct {
    lw_access *members[LW_MAX_ELEMENTS];
    unsigned count;
    int64_t start, end;
} access_chain;

typedef struct {
    lw_builder builder;
    const lw_capabilities *target;
    lw_access *accesses; /* those of one block */
    int count;
    bool *is_merged; /* parallel to `accesses` */
} merge_state;

static lw_type get_access_type(const lw_access *access)
{
    return lw_accessed_type(access->instruction);
}

/* Returns the maximum size of a chain that contains `access`. Dwords and narrower accesses have
 * different limits, and do not mix. */
static unsigned get_max_chain_size(const merge_state *self, const lw_access *access)
{
    if (!access->base)
        return 0;
    const lw_memory_capabilities *memory =
        &self->target->memory[lw_pointer_space(access->base->type)];
    if (memory->max_words < 2)
        return 0;
    lw_type type = get_access_type(access);
    if (type == LW_I8 || type == LW_I16)
        return memory->any_alignment ? DWORD_SIZE : 0;
    bool is_dword = lw_element_bits(type) == 32 &&
                    access->instruction->immediate.memory.alignment >= DWORD_SIZE;
    return is_dword ? DWORD_SIZE * MIN(memory->max_words, LW_MAX_ELEMENTS) : 0;
}

static bool may_conflict(const lw_access *moved, const lw_access *crossed)
{
    return lw_may_clobber(crossed, moved) || lw_may_clobber(moved, crossed) ||
           crossed->instruction->opcode == LW_OP_BARRIER ||
           crossed->instruction->opcode == LW_OP_FENCE;
}

/* Collects the accesses that could move to the anchor: later loads, or earlier stores. */
static unsigned find_candidates(const merge_state *self, int anchor, int direction,
                                unsigned max_size, lw_access **candidates)
{
    const lw_access *first = &self->accesses[anchor];
    unsigned count = 0;
    for (int index = anchor + direction;
         index >= 0 && index < self->count && ABS(index - anchor) <= MAX_SEARCH_DISTANCE;
         index += direction) {
        lw_access *access = &self->accesses[index];
        bool can_move = !self->is_merged[index] && access->base == first->base &&
                        get_max_chain_size(self, access) == max_size &&
                        access->instruction->opcode == first->instruction->opcode;
        for (int between = anchor + direction; can_move && between != index; between += direction)
            can_move = !may_conflict(access, &self->accesses[between]);
        if (can_move)
            candidates[count++] = access;
    }
    return count;
}

static bool extend_chain(access_chain *chain, lw_access **candidates, unsigned count,
                         unsigned max_size)
{
    for (unsigned index = 0; index < count; index++) {
        lw_access *access = candidates[index];
        bool is_adjacent =
            access->offset == chain->end || access->offset + access->size == chain->start;
        if (!is_adjacent || chain->end - chain->start + access->size > max_size)
            continue;
        chain->members[chain->count++] = access;
        chain->start = MIN(chain->start, access->offset);
        chain->end = MAX(chain->end, access->offset + access->size);
        return true;
    }
    return false;
}

static void merge_chain(lw_builder *builder, const access_chain *chain)
{
    const lw_access *anchor = chain->members[0];
    lw_move_before(builder, anchor->instruction);
    unsigned size = chain->end - chain->start;
    lw_type type = size <= DWORD_SIZE ? lw_integer_type(8 * size)
                                      : lw_vector_type(lw_element_type(get_access_type(anchor)),
                                                       size / DWORD_SIZE);
    lw_value *pointer = lw_build_constant_offset(builder, lw_current(anchor->base), chain->start);
    unsigned alignment = lw_get_alignment_at(anchor->instruction->immediate.memory.alignment,
                                             anchor->offset - chain->start);

    bool is_load = anchor->instruction->opcode == LW_OP_LOAD;
    lw_slice slices[LW_MAX_ELEMENTS];
    unsigned count = 0;
    if (is_load)
        count =
            lw_build_slices(builder, lw_build_load(builder, type, pointer, alignment), 0, slices);
    lw_value *results[LW_MAX_ELEMENTS] = {};
    for (unsigned index = 0; index < chain->count; index++) {
        const lw_access *member = chain->members[index];
        uint32_t offset = member->offset - chain->start;
        if (is_load)
            results[index] =
                lw_build_from_slices(builder, get_access_type(member), offset, slices, count);
        else
            count += lw_build_slices(builder, lw_operand(member->instruction, 1), offset,
                                     slices + count);
    }
    if (!is_load)
        lw_build_store(builder, pointer, lw_build_from_slices(builder, type, 0, slices, count),
                       alignment);

    for (unsigned index = 0; index < chain->count; index++) {
        if (is_load)
            lw_replace(chain->members[index]->instruction, results[index]);
        else
            lw_remove(chain->members[index]->instruction);
    }
}

static bool merge_at_anchor(merge_state *self, int anchor, int direction)
{
    lw_access *first = &self->accesses[anchor];
    unsigned max_size = self->is_merged[anchor] ? 0 : get_max_chain_size(self, first);
    if (first->size >= max_size)
        return false;

    lw_access *candidates[MAX_SEARCH_DISTANCE];
    unsigned count = find_candidates(self, anchor, direction, max_size, candidates);
    access_chain chain = {{first}, 1, first->offset, first->offset + first->size};
    for (access_chain longer = chain; extend_chain(&longer, candidates, count, max_size);)
        if (longer.end - longer.start != 3) /* no type has that size */
            chain = longer;
    if (chain.count == 1)
        return false;
    merge_chain(&self->builder, &chain);

    /* The anchor's entry now describes the merged access in alias queries. */
    for (unsigned index = 0; index < chain.count; index++)
        self->is_merged[chain.members[index] - self->accesses] = true;
    first->offset = chain.start;
    first->size = chain.end - chain.start;
    return true;
}

static bool merge_in_block(merge_state *self)
{
    bool changed = false;
    for (int index = 0; index < self->count; index++)
        if (self->accesses[index].instruction->opcode == LW_OP_LOAD)
            changed |= merge_at_anchor(self, index, 1);
    for (int index = self->count; index-- > 0;)
        if (self->accesses[index].instruction->opcode == LW_OP_STORE)
            changed |= merge_at_anchor(self, index, -1);
    return changed;
}

static bool merge_accesses(lw_function *function, lw_pass_context *context)
{
    bool has_vector_accesses = false;
    for (lw_space space = 0; space < LW_SPACE_COUNT; space++)
        has_vector_accesses |= context->capabilities->memory[space].max_words > 1;
    if (!has_vector_accesses)
        return false;

    bool changed = lw_remove_unreachable_blocks(function);
    lw_aliases aliases = lw_find_aliases(function, context->scratch);
    merge_state self = {.builder = lw_builder_for(function), .target = context->capabilities};
    LW_DEFER_BUILDER_CLEAR(&self.builder);
    for (uint32_t position = 0; position < function->order.count; position++) {
        self.count = (int)(aliases.first_access[position + 1] - aliases.first_access[position]);
        if (self.count < 2)
            continue;
        self.accesses = aliases.accesses.items + aliases.first_access[position];
        self.is_merged = lw_arena_new(context->scratch, bool, self.count);
        changed |= merge_in_block(&self);
    }
    return changed;
}

const lw_pass lw_merge_accesses_pass = {
    .name = "merge_accesses",
    .summary = "load/store vectorisation: merge adjacent accesses",
    .run = merge_accesses,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
