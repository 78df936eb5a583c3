/* Integer type expansion: lowers i64 operations to pairs of i32, for targets with lacks_int64.
 *
 *   %sum = add i64 %a, %b   =>   %low = add i32 %a.low, %b.low
 *                                %carry = carry i32 %a.low, %b.low
 *                                %both = add i32 %a.high, %b.high
 *                                %high = add i32 %both, %carry
 *
 * Each result is joined by a bitcast from i32x2, and each operand split by one to i32x2. The
 * builder folds a split of a join, so the bitcasts remain only where an unsplit i64 is required:
 * parameters, returns, calls, memory and pointers. lower_operations runs first, and expands
 * division, bit counts and so on into the operations handled here. */
#include "ir/bits.h"
#include "passes/lower/expansions.h"
#include "passes/passes.h"

typedef struct {
    expr low, high;
} pair;

typedef struct {
    lw_instruction *original, *low, *high;
} split_phi;

typedef LW_LIST(split_phi) phi_list;

static pair split_i64(lw_builder *builder, lw_value *value)
{
    expr original = {builder, value};
    if (lw_is_constant(value)) {
        uint64_t bits = value->immediate.bits;
        return (pair){
            make_expr(original, lw_constant(builder->function, LW_I32, bits & UINT32_MAX)),
            make_expr(original, lw_constant(builder->function, LW_I32, bits >> 32))};
    }
    if (lw_is_pointer(value->type))
        original = convert(LW_OP_POINTER_TO_INTEGER, LW_I64, original);
    expr dwords =
        make_expr(original, lw_build_bitcast(builder, lw_vector_type(LW_I32, 2), original.value));
    expr low = extract_element(dwords, 0);
    return (pair){low, extract_element(dwords, 1)};
}

static lw_value *join_halves(pair halves)
{
    lw_builder *builder = halves.low.builder;
    lw_value *dwords[2] = {halves.low.value, halves.high.value};
    if (lw_is_constant(dwords[0]) && lw_is_constant(dwords[1]))
        return lw_constant(builder->function, LW_I64,
                           dwords[1]->immediate.bits << 32 | dwords[0]->immediate.bits);
    return lw_build_bitcast(builder, LW_I64, lw_build_vector(builder, dwords, 2));
}

static pair lower_extension(expr narrow, bool is_signed)
{
    expr low = resize(LW_I32, narrow, is_signed);
    return (pair){low, is_signed ? build_sign_mask(low) : make_constant(low, 0)};
}

/* The low half and its carry or borrow are adjacent, so that instruction selection can fuse them.
 */
static pair lower_add_subtract(lw_opcode opcode, pair x, pair y)
{
    expr low = apply_binary(opcode, x.low, y.low);
    bool can_carry = !lw_is_constant_bits(y.low.value, 0) &&
                     (opcode == LW_OP_SUBTRACT || !lw_is_constant_bits(x.low.value, 0));
    expr carry = can_carry
                     ? apply_binary(opcode == LW_OP_ADD ? LW_OP_CARRY : LW_OP_BORROW, x.low, y.low)
                     : make_constant(low, 0);
    return (pair){low, apply_binary(opcode, apply_binary(opcode, x.high, y.high), carry)};
}

static bool is_sign_extended_pair(pair x)
{
    const lw_value *low = x.low.value, *high = x.high.value;
    if (lw_is_constant(high))
        return lw_is_constant(low) ? lw_signed_constant(high) == lw_signed_constant(low) >> 31
                                   : !high->immediate.bits && lw_known_zeros(low) >> 31 & 1;
    if (high->opcode != LW_OP_SHIFT_RIGHT_SIGNED || !lw_is_constant_bits(lw_operand(high, 1), 31))
        return false;
    /* The builder folds (x >> n) >> 31 to x >> 31. */
    return lw_operand(high, 0) == low ||
           (low->opcode == LW_OP_SHIFT_RIGHT_SIGNED && lw_operand(high, 0) == lw_operand(low, 0));
}

/* The low and high multiplies are adjacent, so that instruction selection can fuse them. The cross
 * terms come first, so that those multiplies kill the low operands and the result can reuse their
 * registers. */
static pair lower_multiply(pair x, pair y)
{
    bool is_signed = is_sign_extended_pair(x) && is_sign_extended_pair(y);
    expr cross_terms = make_constant(x.low, 0);
    if (!is_signed) {
        cross_terms = multiply(x.low, y.high);
        cross_terms = add(cross_terms, multiply(x.high, y.low));
    }
    expr low = multiply(x.low, y.low);
    expr high = apply_binary(is_signed ? LW_OP_MULTIPLY_HIGH_SIGNED : LW_OP_MULTIPLY_HIGH_UNSIGNED,
                             x.low, y.low);
    return (pair){low, add(high, cross_terms)};
}

/* Bits move from the `source` half into the `destination` half. A 32-bit shift takes its count
 * modulo 32, so bit 5 of `count` selects whether the shift is by 32 or more. */
static pair lower_shift(lw_opcode opcode, pair x, expr count)
{
    bool is_left_shift = opcode == LW_OP_SHIFT_LEFT;
    expr source = is_left_shift ? x.low : x.high, destination = is_left_shift ? x.high : x.low;
    lw_opcode forward_shift = is_left_shift ? LW_OP_SHIFT_LEFT : LW_OP_SHIFT_RIGHT;
    lw_opcode reverse_shift = is_left_shift ? LW_OP_SHIFT_RIGHT : LW_OP_SHIFT_LEFT;

    /* Two shifts, because a count of 0 requires a shift by 32. */
    expr carried_bits = apply_binary(reverse_shift, source, 1);
    carried_bits = apply_binary(reverse_shift, carried_bits, bit_not(count));
    expr merged = bit_or(apply_binary(forward_shift, destination, count), carried_bits);
    expr shifted = apply_binary(opcode, source, count);
    expr fill =
        opcode == LW_OP_SHIFT_RIGHT_SIGNED ? build_sign_mask(source) : make_constant(source, 0);

    expr is_large_shift = compare(bit_and(count, 32), LW_NOT_EQUAL, 0);
    destination = select_value(is_large_shift, shifted, merged);
    source = select_value(is_large_shift, fill, shifted);
    return is_left_shift ? (pair){source, destination} : (pair){destination, source};
}

/* Returns a null value if the target's unsplit comparison is cheaper. */
static expr lower_comparison(const lw_capabilities *target, lw_condition condition, pair x, pair y)
{
    if (lw_swap_condition(condition) == condition) {
        expr low = bit_xor(x.low, y.low);
        return compare(bit_or(low, bit_xor(x.high, y.high)), condition, 0);
    }
    bool is_high_only =
        lw_is_constant_bits(y.low.value, 0) && !(condition & LW_EQUAL) != !(condition & LW_LESS);
    if (is_high_only) /* x < y or x >= y with y.low == 0: only the high halves matter */
        return compare(x.high, condition, y.high);
    if (target->takes_whole_int64[LW_OP_COMPARE] && x.high.value != y.high.value)
        return (expr){};

    expr low_result = compare(x.low, condition | LW_UNSIGNED, y.low);
    expr is_decided_by_low = bit_and(compare(x.high, LW_EQUAL, y.high), low_result);
    return bit_or(compare(x.high, condition & ~LW_EQUAL, y.high), is_decided_by_low);
}

static pair lower_arithmetic(lw_builder *builder, const lw_instruction *instruction)
{
    lw_opcode opcode = instruction->opcode;
    unsigned last = instruction->operand_count - 1;
    pair x = split_i64(builder, lw_operand(instruction, last ? last - 1 : 0));
    pair y = split_i64(builder, lw_operand(instruction, last));
    expr low;
    switch (opcode) {
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
        return lower_add_subtract(opcode, x, y);
    case LW_OP_NEGATE:
        return lower_add_subtract(LW_OP_SUBTRACT, lower_extension(make_constant(x.low, 0), false),
                                  x);
    case LW_OP_MULTIPLY:
        return lower_multiply(x, y);
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return lower_shift(opcode, x, y.low);
    case LW_OP_NOT:
        low = bit_not(x.low);
        return (pair){low, bit_not(x.high)};
    case LW_OP_SELECT: {
        expr condition = {builder, lw_operand(instruction, 0)};
        low = select_value(condition, x.low, y.low);
        return (pair){low, select_value(condition, x.high, y.high)};
    }
    default:
        low = apply_binary(opcode, x.low, y.low);
        return (pair){low, apply_binary(opcode, x.high, y.high)};
    }
}

/* Where division is a library call, computes a remainder as x - (x / y) * y if the same quotient is
 * computed nearby. Returns null otherwise. */
static lw_value *lower_remainder_with_quotient(lw_builder *builder, const lw_instruction *remainder)
{
    enum {
        MAX_SEARCH_DISTANCE = 32
    };
    if (remainder->opcode != LW_OP_REMAINDER_SIGNED &&
        remainder->opcode != LW_OP_REMAINDER_UNSIGNED)
        return nullptr;
    lw_opcode opcode =
        remainder->opcode == LW_OP_REMAINDER_SIGNED ? LW_OP_DIVIDE_SIGNED : LW_OP_DIVIDE_UNSIGNED;
    lw_value *x = lw_operand(remainder, 0), *y = lw_operand(remainder, 1);
    for (unsigned forward = 0; forward < 2; forward++) {
        const lw_instruction *candidate = remainder;
        for (unsigned i = 0; i < MAX_SEARCH_DISTANCE &&
                             (candidate = forward ? candidate->next : candidate->previous);
             i++) {
            if (candidate->opcode != opcode || lw_operand(candidate, 0) != x ||
                lw_operand(candidate, 1) != y)
                continue;
            pair quotient = split_i64(builder, lw_build_binary(builder, opcode, x, y));
            pair product = lower_multiply(quotient, split_i64(builder, y));
            return join_halves(lower_add_subtract(LW_OP_SUBTRACT, split_i64(builder, x), product));
        }
    }
    return nullptr;
}

static bool is_wide_pointer(const lw_builder *builder, const lw_capabilities *target, lw_type type)
{
    return lw_is_pointer(type) && builder->function->module->pointer_bits == 64 &&
           target->memory[lw_pointer_space(type)].offset_bits != 32;
}

static lw_value *lower_offset(lw_builder *builder, const lw_capabilities *target,
                              const lw_instruction *offset)
{
    lw_value *pointer = lw_operand(offset, 0), *byte_offset = lw_operand(offset, 1);
    if (!is_wide_pointer(builder, target, offset->type))
        return byte_offset->type == LW_I64
                   ? lw_build_offset(builder, pointer, split_i64(builder, byte_offset).low.value)
                   : nullptr;
    pair base = split_i64(builder, pointer);
    pair displacement = byte_offset->type == LW_I64
                            ? split_i64(builder, byte_offset)
                            : lower_extension((expr){builder, byte_offset}, true);
    return lw_build_integer_to_pointer(
        builder, offset->type, join_halves(lower_add_subtract(LW_OP_ADD, base, displacement)));
}

/* Splits each unsplit i64 at its definition, so that the split is not repeated at uses inside
 * loops. */
static void split_at_definitions(lw_builder *builder, const lw_capabilities *target,
                                 const lw_instruction *next)
{
    if (next->previous && next->previous->type == LW_I64)
        split_i64(builder, next->previous);
    if (next != builder->function->first_block->first)
        return;
    for (unsigned index = 0; index < builder->function->parameters.count; index++) {
        lw_value *parameter = builder->function->parameters.items[index].value;
        if (parameter->type == LW_I64 || is_wide_pointer(builder, target, parameter->type))
            split_i64(builder, parameter);
    }
}

static lw_value *lower_instruction(lw_builder *builder, lw_instruction *instruction, void *data)
{
    const lw_capabilities *target = ((const lw_pass_context *)data)->capabilities;
    split_at_definitions(builder, target, instruction);
    if (!lw_has_property(instruction, LW_ELEMENTWISE))
        return nullptr;
    lw_value *first = lw_operand(instruction, 0);
    switch (instruction->opcode) {
    case LW_OP_OFFSET:
        return lower_offset(builder, target, instruction);
    case LW_OP_COMPARE: {
        if (first->type != LW_I64 && !is_wide_pointer(builder, target, first->type))
            return nullptr;
        pair left = split_i64(builder, first);
        return lower_comparison(target, instruction->immediate.condition, left,
                                split_i64(builder, lw_operand(instruction, 1)))
            .value;
    }
    case LW_OP_TRUNCATE:
        return first->type == LW_I64
                   ? resize(instruction->type, split_i64(builder, first).low, false).value
                   : nullptr;
    case LW_OP_ZERO_EXTEND:
    case LW_OP_SIGN_EXTEND:
        return instruction->type == LW_I64
                   ? join_halves(lower_extension((expr){builder, first},
                                                 instruction->opcode == LW_OP_SIGN_EXTEND))
                   : nullptr;
    case LW_OP_MULTIPLY_ADD_SIGNED:
    case LW_OP_MULTIPLY_ADD_UNSIGNED:
    case LW_OP_POINTER_TO_INTEGER:
        return nullptr;
    default:
        if (instruction->type != LW_I64)
            return nullptr;
        if (target->takes_whole_int64[instruction->opcode])
            return lower_remainder_with_quotient(builder, instruction);
        return join_halves(lower_arithmetic(builder, instruction));
    }
}

/* Creates the phis of both halves. Their operands are set last, once the values on back edges have
 * been lowered. */
static void create_split_phis(lw_builder *builder, lw_block *block, phi_list *phis, lw_arena *arena)
{
    lw_for_each_phi (phi, block) {
        if (phi->type != LW_I64)
            continue;
        split_phi halves = {.original = phi, .low = lw_add_phi(block, LW_I32)};
        halves.high = lw_add_phi(block, LW_I32);
        lw_list_push(arena, phis, halves);
        lw_move_after(builder, halves.high);
        lw_replace(phi, join_halves((pair){{builder, halves.low}, {builder, halves.high}}));
    }
}

static void set_split_phi_operands(lw_builder *builder, split_phi halves)
{
    const lw_block_list *predecessors = &halves.low->block->predecessors;
    for (unsigned index = 0; index < predecessors->count; index++) {
        lw_move_before(builder, predecessors->items[index]->last);
        pair incoming = split_i64(builder, lw_operand(halves.original, index));
        lw_set_operand(halves.low, index, incoming.low.value);
        lw_set_operand(halves.high, index, incoming.high.value);
    }
}

static bool lower_int64(lw_function *function, lw_pass_context *context)
{
    if (!context->capabilities->lacks_int64)
        return false;
    lw_run_nested_pass(function, &lw_lower_operations_pass, context);
    if (*context->error)
        return true;

    g_auto(lw_builder) builder = lw_builder_for(function);
    phi_list phis = {};
    lw_for_each_block (block, function)
        create_split_phis(&builder, block, &phis, context->scratch);
    lw_rewrite_each(function, lower_instruction, context);
    for (unsigned index = 0; index < phis.count; index++)
        set_split_phi_operands(&builder, phis.items[index]);

    /* Many high halves are constant or dead, and some new i32 operations may be unsupported. */
    lw_run_nested_pass(function, &lw_simplify_pass, context);
    /* Simplification may have made an unsplit operation illegal, such as x * -1 becoming a
     * negation. */
    if (memchr(context->capabilities->takes_whole_int64, true, LW_OP_COUNT))
        lw_rewrite_each(function, lower_instruction, context);
    lw_run_nested_pass(function, &lw_remove_dead_code_pass, context);
    /* An expanded carry recomputes a sum that already exists. */
    if (lw_run_nested_pass(function, &lw_lower_operations_pass, context))
        lw_run_nested_pass(function, &lw_simplify_pass, context);
    return true;
}

const lw_pass lw_lower_int64_pass = {
    .name = "lower_int64",
    .summary = "i64 type legalisation: expand into pairs of i32",
    .run = lower_int64,
    .needs = LW_FORM_NO_SWITCH | LW_FORM_SCALAR,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
