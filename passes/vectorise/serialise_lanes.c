/* Scalarises the operations that have no vector instruction: atomics, scatters, 64-bit division. An
 * access to a uniform address executes once, if any lane is active.
 *
 *   store i8 %p, %v if %mask   =>     %bits = ballot i1 %mask to i32
 *                                   while %bits is not zero, for its lowest bit %n:
 *                                     store i8 (read_lane %p, %n), (read_lane %v, %n)
 */
#include "passes/vectorise/patterns.h"

enum {
    MAX_UNROLLED = 24
};

typedef struct {
    lw_builder *builder;
    const lw_lane_capabilities *target;
    unsigned lanes;
    const lw_bitset *varying;
    lw_block **cold_roots;
} serialiser;

static bool is_varying(const serialiser *self, const lw_value *value)
{
    return lw_bitset_has(self->varying, value->id);
}

static bool is_legal_access(const serialiser *self, const lw_instruction *access)
{
    lw_lane_address address = lw_match_lane_address(self->varying, lw_operand(access, 0));
    int32_t size = (int32_t)lw_type_size(access->block->function->module, lw_accessed_type(access));
    bool is_masked = lw_predicate_of(access);
    if (access->opcode != LW_OP_LOAD && access->opcode != LW_OP_STORE)
        return !is_masked;
    if (!is_varying(self, lw_operand(access, 0)))
        return !is_masked &&
               (access->opcode == LW_OP_LOAD || !is_varying(self, lw_operand(access, 1)));
    if (address.stride == size)
        return !is_masked || size >= 4 || self->target->has_mask_registers;
    if (access->opcode == LW_OP_LOAD)
        return size >= 4;
    if (self->target->scatters_words && size == 4 && !is_masked && address.base &&
        address.index->type == LW_I32 && !self->cold_roots[access->block->id])
        return true;
    lw_lane_pattern pattern;
    return lw_is_small_stride(address.stride, size, self->lanes) ||
           (address.base && lw_find_lane_pattern(access, address.index, self->lanes, &pattern));
}

static bool is_legal(const serialiser *self, const lw_instruction *instruction)
{
    if (lw_is_access(instruction))
        return is_legal_access(self, instruction);
    unsigned unsupported_types = self->target->lacks[instruction->opcode];
    return !unsupported_types || !is_varying(self, instruction) ||
           !(unsupported_types &
             (LW_TYPE_BIT(instruction->type) | LW_TYPE_BIT(lw_operand(instruction, 0)->type)));
}

static lw_value *read_lane(const serialiser *self, lw_value *value, lw_value *lane)
{
    return is_varying(self, value) ? lw_build_read_lane(self->builder, value, lane) : value;
}

static lw_value *build_lane_address(const serialiser *self, lw_value *pointer, lw_value *lane)
{
    lw_builder *builder = self->builder;
    lw_lane_address address = lw_match_lane_address(self->varying, pointer);
    if (address.kind == LW_ADDRESS_SCATTERED)
        return read_lane(self, pointer, lane);
    lw_value *bytes =
        address.kind == LW_ADDRESS_INDEXED
            ? read_lane(self, address.index, lane)
            : lw_build_with_constant(builder, LW_OP_MULTIPLY, lane, (uint32_t)address.stride);
    return lw_build_constant_offset(builder, lw_build_offset(builder, address.base, bytes),
                                    address.displacement);
}

static lw_instruction *build_for_lane(const serialiser *self, const lw_instruction *instruction,
                                      lw_value *lane)
{
    lw_value *operands[4], *predicate = lw_predicate_of(instruction);
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        operands[i] = lw_operand(instruction, i);
        if (i == 0 && lw_is_access(instruction))
            operands[i] = build_lane_address(self, operands[i], lane);
        else if (!predicate || i + 1 < instruction->operand_count)
            operands[i] = read_lane(self, operands[i], lane);
    }
    lw_instruction *scalar = lw_build_like(self->builder, instruction, operands);
    if (predicate)
        lw_set_predicate(scalar, nullptr);
    return scalar;
}

/* Returns `results` with that of one more lane. */
static lw_value *run_lane(const serialiser *self, const lw_instruction *instruction, lw_value *lane,
                          lw_value *results)
{
    lw_builder *builder = self->builder;
    lw_value *result = build_for_lane(self, instruction, lane);
    if (!results)
        return nullptr;
    lw_value *is_current_lane = lw_build_compare(builder, LW_EQUAL, lw_build_lane(builder), lane);
    return lw_build_select(builder, is_current_lane, result, results);
}

static lw_value *run_all_lanes(const serialiser *self, const lw_instruction *instruction,
                               lw_value *results)
{
    for (unsigned lane = 0; lane < self->lanes; lane++)
        results = run_lane(self, instruction, lw_constant(self->builder->function, LW_I32, lane),
                           results);
    return results;
}

/* Builds from the cursor, and exits to `done`. Returns the results, which are defined in
 * `*body`. */
static lw_value *build_loop(const serialiser *self, const lw_instruction *instruction,
                            lw_value *active_bits, bool has_results, lw_block *done,
                            lw_block **body)
{
    lw_builder *builder = self->builder;
    lw_value *zero = lw_constant(builder->function, LW_I32, 0);
    lw_block *head = builder->block;
    *body = lw_add_block_after(head, "lanes");
    lw_build_branch(builder, lw_build_compare(builder, LW_NOT_EQUAL, active_bits, zero), *body,
                    done);

    lw_move_to_end(builder, *body);
    lw_instruction *bits = lw_add_phi(*body, LW_I32);
    lw_instruction *previous_results = has_results ? lw_add_phi(*body, instruction->type) : nullptr;
    lw_value *decremented = lw_build_with_constant(builder, LW_OP_ADD, bits, UINT32_MAX);
    lw_value *lane = lw_build_count_ones(
        builder, lw_build_and(builder, decremented, lw_build_not(builder, bits)));
    lw_value *next_results = run_lane(self, instruction, lane, previous_results);
    lw_value *remaining_bits = lw_build_and(builder, bits, decremented);
    lw_build_branch(builder, lw_build_compare(builder, LW_NOT_EQUAL, remaining_bits, zero), *body,
                    done);
    lw_set_phi_operand(bits, head, active_bits);
    lw_set_phi_operand(bits, *body, remaining_bits);
    if (previous_results)
        lw_set_phi_operand(previous_results, *body, next_results);
    return next_results;
}

/* With `unrolls`, a full mask takes an unrolled path. */
static lw_value *loop_over_lanes(const serialiser *self, lw_instruction *instruction,
                                 lw_value *results, bool unrolls)
{
    lw_builder *builder = self->builder;
    lw_value *mask = lw_predicate_of(instruction), *unrolled = nullptr;
    lw_value *all = lw_constant(builder->function, LW_I32, lw_low_bits(self->lanes));
    lw_value *active_bits = mask ? lw_build_ballot(builder, LW_I32, mask) : all;
    lw_block *head = instruction->block, *done = lw_split_block(instruction, nullptr),
             *full = nullptr, *body;
    lw_move_to_end(builder, head);
    if (unrolls) {
        lw_block *partial = lw_add_block_after(head, nullptr);
        full = lw_add_block_after(head, "all_lanes");
        lw_build_branch(builder, lw_build_compare(builder, LW_EQUAL, active_bits, all), full,
                        partial);
        lw_move_to_end(builder, full);
        unrolled = run_all_lanes(self, instruction, results);
        lw_build_jump(builder, done);
        lw_move_to_end(builder, partial);
    }
    lw_value *looped = build_loop(self, instruction, active_bits, results, done, &body);
    if (!results)
        return nullptr;
    lw_instruction *final = lw_add_phi(done, results->type);
    lw_set_phi_operand(final, body, looped);
    if (full)
        lw_set_phi_operand(final, full, unrolled);
    return final;
}

/* Whether the operation is identical in all lanes, and idempotent. */
static bool is_uniform_operation(const serialiser *self, const lw_instruction *instruction)
{
    if (self->lanes == 1)
        return lw_predicate_of(instruction);
    bool is_load = instruction->opcode == LW_OP_LOAD;
    return (is_load || instruction->opcode == LW_OP_STORE) &&
           !is_varying(self, lw_operand(instruction, 0)) &&
           (is_load || !is_varying(self, lw_operand(instruction, 1)));
}

static lw_value *run_if_any(const serialiser *self, lw_instruction *access)
{
    lw_builder *builder = self->builder;
    lw_block *branch_blocks[2];
    lw_build_diamond(builder, lw_build_any(builder, lw_predicate_of(access)), access,
                     branch_blocks);
    lw_move_before(builder, branch_blocks[0]->last);
    lw_instruction *scalar =
        build_for_lane(self, access, lw_constant(builder->function, LW_I32, 0));
    if (access->type == LW_VOID)
        return nullptr;
    lw_instruction *result = lw_add_phi(access->block, access->type);
    lw_set_phi_operand(result, branch_blocks[0], scalar);
    return result;
}

static bool is_shared_counter(const serialiser *self, const lw_instruction *atomic)
{
    return atomic->opcode == LW_OP_ATOMIC && atomic->type == LW_I32 &&
           (atomic->immediate.atomic == LW_ATOMIC_ADD ||
            atomic->immediate.atomic == LW_ATOMIC_SUBTRACT) &&
           !is_varying(self, lw_operand(atomic, 0)) && !is_varying(self, lw_operand(atomic, 1));
}

/* A population count by parallel summation, since a target may have no vector instruction for
 * it. */
static lw_value *count_lanes_below(lw_builder *builder, lw_value *bits)
{
    static const uint16_t fields[] = {0x5555, 0x3333, 0x0f0f, 0x00ff};
    lw_value *lane_bit = lw_build_shift_left(builder, lw_build_constant_like(builder, bits, 1),
                                             lw_build_lane(builder));
    bits =
        lw_build_and(builder, bits, lw_build_with_constant(builder, LW_OP_SUBTRACT, lane_bit, 1));
    for (unsigned i = 0; i < G_N_ELEMENTS(fields); i++) {
        lw_value *upper = lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, bits, 1U << i);
        bits = lw_build_add(builder, lw_build_with_constant(builder, LW_OP_AND, bits, fields[i]),
                            lw_build_with_constant(builder, LW_OP_AND, upper, fields[i]));
    }
    return bits;
}

/* Atomic aggregation: one atomic adds for all lanes, and each gets the result that it would in lane
 * order. */
static lw_value *aggregate_atomic(const serialiser *self, lw_instruction *atomic)
{
    lw_builder *builder = self->builder;
    lw_value *amount = lw_operand(atomic, 1);
    lw_value *bits = lw_build_ballot(builder, LW_I32, lw_predicate_of(atomic));
    lw_value *total = lw_build_multiply(builder, lw_build_count_ones(builder, bits), amount);
    lw_instruction *old = run_if_any(self, atomic);
    lw_set_operand(lw_operand(old, 0), 1, total);
    lw_move_before(builder, atomic);
    return lw_build_binary(
        builder, atomic->immediate.atomic == LW_ATOMIC_ADD ? LW_OP_ADD : LW_OP_SUBTRACT, old,
        lw_build_multiply(builder, count_lanes_below(builder, bits), amount));
}

static void scalarise_instruction(const serialiser *self, lw_instruction *instruction, bool unrolls)
{
    lw_value *mask = lw_predicate_of(instruction);
    lw_value *results = instruction->type == LW_VOID
                            ? nullptr
                            : lw_undefined(self->builder->function, instruction->type);
    lw_move_before(self->builder, instruction);
    if (is_uniform_operation(self, instruction))
        results = run_if_any(self, instruction);
    else if (is_shared_counter(self, instruction))
        results = aggregate_atomic(self, instruction);
    else if (unrolls && (!mask || lw_is_constant_bits(mask, true)))
        results = run_all_lanes(self, instruction, results);
    else
        results = loop_over_lanes(self, instruction, results, unrolls);
    if (results)
        lw_replace(instruction, results);
    else
        lw_remove(instruction);
}

static bool serialise_lanes(lw_function *function, lw_pass_context *context)
{
    g_auto(lw_builder) builder = lw_builder_for(function);
    serialiser self = {
        &builder, &context->capabilities->lanes, lw_get_vector_width(function, context),
        lw_find_varying(function, lw_get_vector_width(function, context), context->scratch),
        lw_find_cold_roots(function, context->scratch)};
    lw_value_list worklist = {};
    lw_bitset *is_hot = lw_bitset_new(context->scratch, function->value_count);
    unsigned unrolled = 0;
    for (uint32_t i = 0; i < function->order.count; i++) {
        const lw_block *block = function->order.items[i];
        lw_for_each_instruction (instruction, block) {
            if (is_legal(&self, instruction))
                continue;
            lw_list_push(context->scratch, &worklist, instruction);
            if (lw_is_access(instruction) && block->loop && !self.cold_roots[block->id] &&
                unrolled++ < MAX_UNROLLED)
                lw_bitset_add(is_hot, instruction->id);
        }
    }

    /* Users are rewritten first, while their operands are still those that were analysed. */
    for (unsigned i = worklist.count; i-- > 0;)
        scalarise_instruction(&self, worklist.items[i],
                              lw_bitset_has(is_hot, worklist.items[i]->id));
    return worklist.count > 0;
}

const lw_pass lw_serialise_lanes_pass = {
    .name = "serialise_lanes",
    .summary = "lane scalarisation of operations that have no vector instruction",
    .run = serialise_lanes,
    .needs = LW_FORM_WHOLE_GROUP,
    .breaks = LW_LOOP_FORMS | LW_FORM_SINGLE_RETURN,
    .takes_masks = true,
};
