/* Selects uniform integers and conditions, in general registers and the flags. */
#include "backend/x86/select/selector.h"

/* Conditions. */

static lw_x86_condition get_integer_condition(lw_condition condition)
{
    static const uint8_t conditions[][2] = {
        [LW_LESS] = {LW_X86_IF_LESS, LW_X86_IF_BELOW},
        [LW_EQUAL] = {LW_X86_IF_EQUAL, LW_X86_IF_EQUAL},
        [LW_LESS_EQUAL] = {LW_X86_IF_LESS_EQUAL, LW_X86_IF_BELOW_EQUAL},
        [LW_GREATER] = {LW_X86_IF_GREATER, LW_X86_IF_ABOVE},
        [LW_NOT_EQUAL] = {LW_X86_IF_NOT_EQUAL, LW_X86_IF_NOT_EQUAL},
        [LW_GREATER_EQUAL] = {LW_X86_IF_GREATER_EQUAL, LW_X86_IF_ABOVE_EQUAL},
    };
    return conditions[condition & LW_ORDERED][!!(condition & LW_UNSIGNED)];
}

static lw_x86_condition compare_integers(lw_x86_selector *self, lw_condition condition,
                                         const lw_value *left, const lw_value *right)
{
    unsigned size = MAX(lw_element_bits(left->type) / 8, 1);
    bool is_signed = left->type == LW_I1 && !(condition & LW_UNSIGNED);
    lw_virtual_register first =
        is_signed ? lw_x86_extend_scalar(self, left, true, 4) : lw_x86_get_gpr(self, left);
    int64_t number;
    if (is_signed)
        LW_X86(self, CMP, .size = 4, .reg = first,
               .rm.value = lw_x86_extend_scalar(self, right, true, 4));
    else if (!lw_x86_is_immediate(right, &number))
        LW_X86(self, CMP, .size = size, .reg = first, .rm.value = lw_x86_get_gpr(self, right));
    else if (number == 0)
        LW_X86(self, TEST, .size = size, .reg = first, .rm.value = first);
    else
        LW_X86(self, CMP_IMMEDIATE, .size = size, .rm.value = first, .immediate = number);
    return get_integer_condition(condition);
}

static lw_virtual_register build_setcc(lw_x86_selector *self, lw_x86_condition condition)
{
    return LW_X86(self, SET, .size = 4, .immediate = condition);
}

/* A NaN sets the zero, parity and carry flags, so it counts as both less and equal. */
static lw_x86_condition compare_floats(lw_x86_selector *self, lw_condition condition,
                                       const lw_value *left, const lw_value *right)
{
    static const uint8_t conditions[] = {
        [LW_GREATER] = LW_X86_IF_ABOVE,
        [LW_GREATER_EQUAL] = LW_X86_IF_ABOVE_EQUAL,
        [LW_NOT_EQUAL] = LW_X86_IF_NOT_EQUAL,
        [LW_ORDERED] = LW_X86_IF_NO_PARITY,
    };
    if (condition & LW_UNORDERED)
        return compare_floats(self, lw_invert_condition(LW_OP_FLOAT_COMPARE, condition), left,
                              right) ^
               1;
    if (condition == LW_LESS || condition == LW_LESS_EQUAL)
        return compare_floats(self, lw_swap_condition(condition), right, left);
    lw_virtual_register first = lw_x86_get_vector(self, left, 0);
    LW_X86_AS(self, LW_X86_VUCOMISS + lw_x86_is_wide(left), .reg = first,
              .rm = lw_x86_get_vector_source(self, right, 0));
    if (condition != LW_EQUAL)
        return conditions[condition];
    lw_virtual_register is_ordered = build_setcc(self, LW_X86_IF_NO_PARITY);
    LW_X86(self, TEST, .size = 1, .reg = is_ordered,
           .rm.value = build_setcc(self, LW_X86_IF_EQUAL));
    return LW_X86_IF_NOT_EQUAL;
}

lw_x86_condition lw_x86_test_condition(lw_x86_selector *self, const lw_value *condition)
{
    if (!condition->block || lw_x86_get_selected(self, condition)->scalar) {
        lw_virtual_register boolean = lw_x86_get_gpr(self, condition);
        LW_X86(self, TEST, .size = 4, .reg = boolean, .rm.value = boolean);
        return LW_X86_IF_NOT_EQUAL;
    }
    const lw_value *left = lw_operand(condition, 0);
    if (condition->opcode == LW_OP_ANY) {
        if (!lw_x86_is_varying(self, left))
            return lw_x86_test_condition(self, left);
        lw_x86_test_any(self, left);
        return LW_X86_IF_NOT_EQUAL;
    }
    return (condition->opcode == LW_OP_COMPARE ? compare_integers : compare_floats)(
        self, condition->immediate.condition, left, lw_operand(condition, 1));
}

static lw_virtual_register build_cmov(lw_x86_selector *self, unsigned size,
                                      lw_x86_condition condition, lw_virtual_register if_true,
                                      lw_virtual_register if_false)
{
    return LW_X86(self, CMOV, .size = size, .tied = if_false, .rm.value = if_true,
                  .immediate = condition);
}

/* Arithmetic. */

/* `form` is followed in the table by its _TO and _IMMEDIATE rows. */
static lw_virtual_register select_two_address(lw_x86_selector *self, lw_x86_form form,
                                              const lw_instruction *instruction)
{
    unsigned size = lw_x86_get_operand_size(instruction);
    const lw_value *right = lw_operand(instruction, 1);
    lw_virtual_register left = lw_x86_get_gpr(self, lw_operand(instruction, 0));
    int64_t number;
    if (lw_x86_is_immediate(right, &number))
        return LW_X86_AS(self, form + 2, .size = size, .tied = left, .immediate = number);
    return LW_X86_AS(self, form, .size = size, .tied = left,
                     .rm.value = lw_x86_get_gpr(self, right));
}

static bool is_small_shift(const lw_x86_selector *self, const lw_value *value)
{
    return value->opcode == LW_OP_SHIFT_LEFT && value->block->loop == self->block->loop &&
           lw_is_constant(lw_operand(value, 1)) && lw_operand(value, 1)->immediate.bits <= 3;
}

static void add_scaled_index(lw_x86_selector *self, lw_x86_memory *address,
                             const lw_instruction *sum)
{
    const lw_value *scaled = lw_operand(sum, 1);
    if (is_small_shift(self, lw_operand(sum, 0))) {
        address->base = lw_x86_get_gpr(self, scaled);
        scaled = lw_operand(sum, 0);
    }
    if (is_small_shift(self, scaled)) {
        address->shift = lw_operand(scaled, 1)->immediate.bits;
        scaled = lw_operand(scaled, 0);
    }
    address->index = lw_x86_get_gpr(self, scaled);
}

static lw_virtual_register select_add(lw_x86_selector *self, const lw_instruction *sum)
{
    const lw_value *right = lw_operand(sum, 1);
    unsigned size = lw_x86_get_operand_size(sum);
    lw_x86_memory address = {.base = lw_x86_get_gpr(self, lw_operand(sum, 0))};
    int64_t number;
    if (lw_x86_is_immediate(right, &number))
        address.displacement = (int32_t)number;
    else if (sum->opcode == LW_OP_OFFSET && !lw_x86_is_wide(right))
        address.index = lw_x86_extend_scalar(self, right, true, 8);
    else
        add_scaled_index(self, &address, sum);
    if (sum->opcode == LW_OP_OFFSET) {
        lw_x86_get_selected(self, sum)->wide_offset = address.index;
        lw_x86_get_selected(self, sum)->offset_shift = address.shift;
    }
    return LW_X86(self, LEA, .size = size, .rm = lw_x86_make_memory_source(address));
}

static lw_virtual_register select_multiply(lw_x86_selector *self, const lw_instruction *product)
{
    unsigned size = lw_x86_get_operand_size(product);
    lw_virtual_register left = lw_x86_get_gpr(self, lw_operand(product, 0));
    int64_t number;
    if (lw_x86_is_immediate(lw_operand(product, 1), &number))
        return LW_X86(self, IMUL_IMMEDIATE, .size = size, .rm.value = left, .immediate = number);
    return LW_X86(self, IMUL, .size = size, .tied = left,
                  .rm.value = lw_x86_get_gpr(self, lw_operand(product, 1)));
}

static lw_virtual_register select_multiply_high(lw_x86_selector *self,
                                                const lw_instruction *product)
{
    bool is_signed = product->opcode == LW_OP_MULTIPLY_HIGH_SIGNED;
    lw_virtual_register left = lw_x86_extend_scalar(self, lw_operand(product, 0), is_signed, 8);
    lw_virtual_register right = lw_x86_extend_scalar(self, lw_operand(product, 1), is_signed, 8);
    if (!lw_x86_is_wide(product))
        return LW_X86(self, SHR_IMMEDIATE, .size = 8, .immediate = lw_element_bits(product->type),
                      .tied = LW_X86(self, IMUL, .size = 8, .tied = left, .rm.value = right));
    LW_X86_AS(self, is_signed ? LW_X86_IMUL_WIDE : LW_X86_MUL, .size = 8, .rm.value = right);
    lw_x86_add_fixed_operand(&self->cursor, left, LW_X86_RAX);
    lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RAX);
    return lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RDX);
}

/* div and idiv trap on a divisor of 0, and on the minimum integer divided by -1. So both divisors
 * are replaced by 1, and for -1 the dividend is negated. */
static lw_virtual_register select_division(lw_x86_selector *self, const lw_instruction *division)
{
    lw_opcode opcode = division->opcode;
    bool is_signed = opcode == LW_OP_DIVIDE_SIGNED || opcode == LW_OP_REMAINDER_SIGNED;
    unsigned size = lw_x86_get_operand_size(division);
    lw_virtual_register dividend =
        lw_x86_extend_scalar(self, lw_operand(division, 0), is_signed, size);
    lw_virtual_register divisor =
        lw_x86_extend_scalar(self, lw_operand(division, 1), is_signed, size);
    lw_virtual_register one = lw_x86_build_integer(self, 1), upper;
    if (is_signed) {
        lw_virtual_register negated = LW_X86(self, NEG, .size = size, .tied = dividend);
        lw_virtual_register next =
            LW_X86(self, ADD_IMMEDIATE, .size = size, .tied = divisor, .immediate = 1);
        LW_X86(self, CMP_IMMEDIATE, .size = size, .rm.value = next, .immediate = 1);
        divisor = build_cmov(self, size, LW_X86_IF_BELOW_EQUAL, one, divisor);
        dividend = build_cmov(self, size, LW_X86_IF_BELOW, negated, dividend);
        upper =
            LW_X86(self, SAR_IMMEDIATE, .size = size, .tied = dividend, .immediate = 8 * size - 1);
    } else {
        LW_X86(self, TEST, .size = size, .reg = divisor, .rm.value = divisor);
        divisor = build_cmov(self, size, LW_X86_IF_EQUAL, one, divisor);
        upper = lw_x86_build_integer(self, 0);
    }
    LW_X86_AS(self, is_signed ? LW_X86_IDIV : LW_X86_DIV, .size = size, .rm.value = divisor);
    lw_x86_add_fixed_operand(&self->cursor, dividend, LW_X86_RAX);
    lw_x86_add_fixed_operand(&self->cursor, upper, LW_X86_RDX);
    lw_virtual_register quotient =
        lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RAX);
    lw_virtual_register remainder =
        lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RDX);
    return opcode == LW_OP_DIVIDE_SIGNED || opcode == LW_OP_DIVIDE_UNSIGNED ? quotient : remainder;
}

static lw_virtual_register select_min_max(lw_x86_selector *self, const lw_instruction *instruction,
                                          lw_condition left_condition)
{
    const lw_value *left = lw_operand(instruction, 0), *right = lw_operand(instruction, 1);
    lw_virtual_register first = lw_x86_get_gpr(self, left), second = lw_x86_get_gpr(self, right);
    return build_cmov(self, lw_x86_get_operand_size(instruction),
                      compare_integers(self, left_condition, left, right) ^ 1, second, first);
}

lw_virtual_register lw_x86_build_shift(lw_x86_selector *self, lw_x86_form form, unsigned size,
                                       lw_virtual_register shifted, lw_virtual_register shift_count)
{
    lw_x86_form by_any_register = form == LW_X86_SHL_IMMEDIATE   ? LW_X86_SHLX
                                  : form == LW_X86_SHR_IMMEDIATE ? LW_X86_SHRX
                                                                 : LW_X86_SARX;
    if (!self->lacks_avx2)
        return LW_X86_AS(self, by_any_register, .size = size, .vvvv = shift_count,
                         .rm.value = shifted);
    lw_virtual_register result =
        LW_X86_AS(self, form + 1, .size = size, .tied = shifted); /* the _CL row */
    lw_x86_add_fixed_operand(&self->cursor, shift_count, LW_X86_RCX);
    return result;
}

static lw_virtual_register select_shift(lw_x86_selector *self, const lw_instruction *shift,
                                        lw_x86_form by_immediate)
{
    unsigned size = lw_x86_get_operand_size(shift), bits = lw_element_bits(shift->type);
    const lw_value *count = lw_operand(shift, 1);
    lw_virtual_register shifted =
        shift->opcode == LW_OP_SHIFT_LEFT
            ? lw_x86_get_gpr(self, lw_operand(shift, 0))
            : lw_x86_extend_scalar(self, lw_operand(shift, 0),
                                   shift->opcode == LW_OP_SHIFT_RIGHT_SIGNED, size);
    if (lw_x86_is_literal(count)) {
        unsigned shift_count = count->immediate.bits & (bits - 1);
        if (shift->opcode == LW_OP_SHIFT_LEFT && shift_count <= 3)
            return LW_X86(self, LEA, .size = size,
                          .rm = lw_x86_make_memory_source(
                              (lw_x86_memory){.index = shifted, .shift = shift_count}));
        return LW_X86_AS(self, by_immediate, .size = size, .tied = shifted,
                         .immediate = shift_count);
    }
    lw_virtual_register shift_count = lw_x86_get_gpr(self, count);
    if (bits < 32)
        shift_count =
            LW_X86(self, AND_IMMEDIATE, .size = 4, .tied = shift_count, .immediate = bits - 1);
    return lw_x86_build_shift(self, by_immediate, size, shifted, shift_count);
}

static lw_virtual_register select_rotate(lw_x86_selector *self, const lw_instruction *rotate)
{
    unsigned bits = lw_element_bits(rotate->type);
    const lw_value *count = lw_operand(rotate, 1);
    lw_virtual_register rotated = lw_x86_get_gpr(self, lw_operand(rotate, 0));
    if (lw_x86_is_literal(count))
        return LW_X86(self, ROL_IMMEDIATE, .size = bits / 8, .tied = rotated,
                      .immediate = count->immediate.bits & (bits - 1));
    lw_virtual_register shift_count = lw_x86_get_gpr(self, count);
    lw_virtual_register result = LW_X86(self, ROL_CL, .size = bits / 8, .tied = rotated);
    lw_x86_add_fixed_operand(&self->cursor, shift_count, LW_X86_RCX);
    return result;
}

static lw_virtual_register select_unary(lw_x86_selector *self, const lw_instruction *instruction)
{
    const lw_value *operand = lw_operand(instruction, 0);
    unsigned size = lw_x86_get_operand_size(instruction);
    unsigned unused_bits = 8 * size - lw_element_bits(instruction->type);
    switch (instruction->opcode) {
    case LW_OP_NEGATE:
        return LW_X86(self, NEG, .size = size, .tied = lw_x86_get_gpr(self, operand));
    case LW_OP_NOT:
        return LW_X86(self, XOR_IMMEDIATE, .size = size, .tied = lw_x86_get_gpr(self, operand),
                      .immediate = instruction->type == LW_I1 ? 1 : -1);
    case LW_OP_ABSOLUTE: {
        lw_virtual_register number = lw_x86_extend_scalar(self, operand, true, size);
        lw_virtual_register negated = LW_X86(self, NEG, .size = size, .tied = number);
        return build_cmov(self, size, LW_X86_IF_SIGN, number, negated);
    }
    case LW_OP_COUNT_ONES:
        return LW_X86(self, POPCNT, .size = size,
                      .rm.value = lw_x86_extend_scalar(self, operand, false, size));
    case LW_OP_COUNT_LEADING_ZEROS: {
        lw_virtual_register count =
            LW_X86(self, LZCNT, .size = size,
                   .rm.value = lw_x86_extend_scalar(self, operand, false, size));
        return unused_bits
                   ? LW_X86(self, SUB_IMMEDIATE, .size = 4, .tied = count, .immediate = unused_bits)
                   : count;
    }
    case LW_OP_BALLOT:
        return LW_X86_AS(self, self->has_evex ? LW_X86_KMOVW_TO_GENERAL : LW_X86_VMOVMSKPS,
                         .rm.value = lw_x86_get_mask(self, operand));
    default:
        return 0;
    }
}

static lw_virtual_register select_conditional_move(lw_x86_selector *self,
                                                   const lw_instruction *select)
{
    lw_virtual_register if_true = lw_x86_get_gpr(self, lw_operand(select, 1));
    lw_virtual_register if_false = lw_x86_get_gpr(self, lw_operand(select, 2));
    return build_cmov(self, lw_x86_get_operand_size(select),
                      lw_x86_test_condition(self, lw_operand(select, 0)), if_true, if_false);
}

lw_virtual_register lw_x86_select_scalar(lw_x86_selector *self, const lw_instruction *instruction)
{
    bool is_product = instruction->opcode == LW_OP_MULTIPLY ||
                      instruction->opcode == LW_OP_MULTIPLY_HIGH_UNSIGNED;
    lw_virtual_register multi_word = is_product ? lw_x86_select_full_product(self, instruction)
                                                : lw_x86_select_with_carry(self, instruction);
    if (multi_word)
        return multi_word;
    switch (instruction->opcode) {
    case LW_OP_ADD:
        return lw_x86_produces_carry(self, instruction)
                   ? select_two_address(self, LW_X86_ADD, instruction)
                   : select_add(self, instruction);
    case LW_OP_OFFSET:
        return select_add(self, instruction);
    case LW_OP_SUBTRACT:
        return select_two_address(self, LW_X86_SUB, instruction);
    case LW_OP_AND:
        return select_two_address(self, LW_X86_AND, instruction);
    case LW_OP_OR:
        return select_two_address(self, LW_X86_OR, instruction);
    case LW_OP_XOR:
        return select_two_address(self, LW_X86_XOR, instruction);
    case LW_OP_MULTIPLY:
        return select_multiply(self, instruction);
    case LW_OP_MULTIPLY_HIGH_SIGNED:
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
        return select_multiply_high(self, instruction);
    case LW_OP_DIVIDE_SIGNED:
    case LW_OP_DIVIDE_UNSIGNED:
    case LW_OP_REMAINDER_SIGNED:
    case LW_OP_REMAINDER_UNSIGNED:
        return select_division(self, instruction);
    case LW_OP_MINIMUM_SIGNED:
        return select_min_max(self, instruction, LW_LESS);
    case LW_OP_MINIMUM_UNSIGNED:
        return select_min_max(self, instruction, LW_LESS | LW_UNSIGNED);
    case LW_OP_MAXIMUM_SIGNED:
        return select_min_max(self, instruction, LW_GREATER);
    case LW_OP_MAXIMUM_UNSIGNED:
        return select_min_max(self, instruction, LW_GREATER | LW_UNSIGNED);
    case LW_OP_SHIFT_LEFT:
        return select_shift(self, instruction, LW_X86_SHL_IMMEDIATE);
    case LW_OP_SHIFT_RIGHT:
        return select_shift(self, instruction, LW_X86_SHR_IMMEDIATE);
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return select_shift(self, instruction, LW_X86_SAR_IMMEDIATE);
    case LW_OP_ROTATE_LEFT:
        return select_rotate(self, instruction);
    case LW_OP_COMPARE:
    case LW_OP_FLOAT_COMPARE:
    case LW_OP_ANY:
        return LW_X86(self, MOVZX_BYTE, .size = 4,
                      .rm.value = build_setcc(self, lw_x86_test_condition(self, instruction)));
    case LW_OP_SELECT:
        return select_conditional_move(self, instruction);
    default:
        return select_unary(self, instruction);
    }
}
