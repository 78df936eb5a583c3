/* Global code motion: sinks pure instructions into cold blocks if only those use them, and
 * otherwise hoists them out of loops. It moves no memory access, so it is valid after barriers are
 * removed.
 *
 *   loop:                                    %row = multiply i32 %y, %width
 *     %row = multiply i32 %y, %width   =>  loop:
 */
#include "passes/vectorise/lanes.h"

enum {
    MAX_REMATERIALISATION_COST = 16 /* instructions */
};

static bool can_move(const lw_instruction *instruction)
{
    return lw_has_property(instruction, LW_PURE);
}

static void record_use(lw_block **use_dominators, const lw_value *value, lw_block *block)
{
    lw_block **use_dominator = &use_dominators[value->id];
    if (value->block)
        *use_dominator = *use_dominator ? lw_common_dominator(*use_dominator, block) : block;
}

/* Returns the cold block that dominates `use_dominator` but not `from`, or null. */
static lw_block *find_sink_target(lw_block **cold_roots, const lw_block *use_dominator,
                                  const lw_block *from)
{
    lw_block *cold = use_dominator ? cold_roots[use_dominator->id] : nullptr;
    return cold && cold != cold_roots[from->id] ? cold : nullptr;
}

static void sink_into_cold_blocks(lw_function *function, lw_block **cold_roots, lw_arena *arena)
{
    lw_block **use_dominators = lw_arena_new(arena, lw_block *, function->value_count);
    lw_for_each_block (block, function)
        lw_for_each_phi (phi, block)
            for (unsigned i = 0; i < phi->operand_count; i++)
                record_use(use_dominators, lw_operand(phi, i), block->predecessors.items[i]);

    for (uint32_t position = function->order.count; position-- > 0;) {
        lw_block *block = function->order.items[position];
        lw_for_each_instruction_backward (instruction, block) {
            if (instruction->opcode == LW_OP_PHI)
                break;
            lw_block *cold = find_sink_target(cold_roots, use_dominators[instruction->id], block);
            if (cold && can_move(instruction))
                lw_insert(instruction, cold, lw_first_after_phis(cold));
            for (unsigned i = 0; i < instruction->operand_count; i++)
                record_use(use_dominators, lw_operand(instruction, i), instruction->block);
        }
    }
}

static bool is_loop_variant(const lw_loop *loop, const lw_instruction *instruction)
{
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const lw_block *block = lw_operand(instruction, i)->block;
        if (block && lw_loop_contains(loop, block))
            return true;
    }
    return false;
}

/* Nothing moves from cold code into hot code. */
static void hoist_instruction(lw_instruction *instruction, lw_block **cold_roots)
{
    const lw_block *cold = cold_roots[instruction->block->id];
    lw_block *target = nullptr;
    for (const lw_loop *loop = instruction->block->loop;
         loop && cold_roots[loop->header->dominator->id] == cold &&
         !is_loop_variant(loop, instruction);
         loop = loop->parent)
        target = loop->preheader ? loop->preheader : target;
    if (target)
        lw_insert(instruction, target, target->last);
}

/* Rematerialises values that only the cold blocks of a loop use. */
typedef struct {
    lw_block **cold_roots;
    lw_bitset *has_hot_use;
    uint8_t *costs; /* by id: of rematerialising it; 0 if that is not done */
    uint32_t value_count;
} rematerialiser;

/* Where the operand is read, which for a phi is the end of a predecessor. */
static lw_instruction *get_use_point(lw_instruction *user, unsigned operand)
{
    return user->opcode == LW_OP_PHI ? user->block->predecessors.items[operand]->last : user;
}

static bool can_rematerialise(const rematerialiser *self, const lw_instruction *instruction)
{
    return can_move(instruction) && instruction->block->loop &&
           !self->cold_roots[instruction->block->id] &&
           !lw_bitset_has(self->has_hot_use, instruction->id);
}

static void record_hot_uses(rematerialiser *self, lw_instruction *user)
{
    for (unsigned i = 0; i < user->operand_count; i++)
        if (!self->cold_roots[get_use_point(user, i)->block->id])
            lw_bitset_add(self->has_hot_use, lw_operand(user, i)->id);
}

static void compute_costs(rematerialiser *self, const lw_function *function)
{
    lw_for_each_block (block, function)
        lw_for_each_phi (phi, block)
            record_hot_uses(self, phi);
    for (uint32_t position = function->order.count; position-- > 0;)
        lw_for_each_instruction_backward (instruction, function->order.items[position])
            if (!can_rematerialise(self, instruction))
                record_hot_uses(self, instruction);
    for (uint32_t position = 0; position < function->order.count; position++) {
        lw_for_each_instruction (instruction, function->order.items[position]) {
            unsigned cost = can_rematerialise(self, instruction);
            for (unsigned i = 0; cost && i < instruction->operand_count; i++)
                cost += self->costs[lw_operand(instruction, i)->id];
            self->costs[instruction->id] = cost <= MAX_REMATERIALISATION_COST ? cost : 0;
        }
    }
}

static lw_value *rematerialise(const rematerialiser *self, lw_builder *builder, lw_value *value)
{
    if (value->id >= self->value_count || !self->costs[value->id] ||
        value->block->loop != builder->block->loop)
        return value;
    lw_value *operands[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < value->operand_count; i++)
        operands[i] = rematerialise(self, builder, lw_operand(value, i));
    return lw_build_like(builder, value, operands);
}

static void rematerialise_in_cold_blocks(lw_function *function, lw_block **cold_roots,
                                         lw_arena *arena)
{
    rematerialiser self = {cold_roots, lw_bitset_new(arena, function->value_count),
                           lw_arena_new(arena, uint8_t, function->value_count),
                           function->value_count};
    compute_costs(&self, function);
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_for_each_block (block, function) {
        lw_for_each_instruction (user, block) {
            for (unsigned i = 0; i < user->operand_count; i++) {
                lw_instruction *use_point = get_use_point(user, i);
                if (!cold_roots[use_point->block->id])
                    continue;
                lw_move_before(&builder, use_point);
                lw_set_operand(user, i, rematerialise(&self, &builder, lw_operand(user, i)));
            }
        }
    }
}

static bool place_values(lw_function *function, lw_pass_context *context)
{
    lw_remove_unreachable_blocks(function);
    lw_require_loops(function);
    lw_block **cold_roots = lw_find_cold_roots(function, context->scratch);
    sink_into_cold_blocks(function, cold_roots, context->scratch);
    for (uint32_t position = 0; position < function->order.count; position++)
        lw_for_each_instruction (instruction, function->order.items[position])
            if (instruction->block->loop && can_move(instruction))
                hoist_instruction(instruction, cold_roots);
    rematerialise_in_cold_blocks(function, cold_roots, context->scratch);
    return true;
}

const lw_pass lw_place_values_pass = {
    .name = "place_values",
    .summary = "code placement: sink pure instructions into cold blocks, hoist them from loops",
    .run = place_values,
    .needs = LW_FORM_SIMPLE_LOOPS,
    .breaks = LW_FORM_CLOSED_LOOPS,
    .takes_masks = true,
};
