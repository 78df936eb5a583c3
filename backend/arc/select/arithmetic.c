/* Pattern matching for 32-bit arithmetic: carries, scaled addends, bit fields and shifts. */
#include "backend/arc/select/selector.h"

enum {
    MAX_PAIR_DISTANCE = 4
};

static instruction_spec make_binary(lw_arc_opcode opcode, word left, word right)
{
    return (instruction_spec){opcode, .sources = {left, right}};
}

static instruction_spec make_unary(lw_arc_opcode opcode, word source)
{
    return make_binary(opcode, source, (word){});
}

static word get_low_word(selector *self, const lw_value *value)
{
    return lw_arc_get_word(self, value, 0);
}

word lw_arc_extend_value(selector *self, const lw_value *value, bool is_signed)
{
    word narrow = get_low_word(self, value);
    if (value->type == LW_I1)
        return is_signed ? lw_arc_build_binary(self, LW_ARC_RSUB, narrow, make_immediate(0))
                         : narrow;
    if (value->type != LW_I8 && value->type != LW_I16)
        return narrow;
    if (lw_is_constant(value))
        return is_signed ? narrow : make_immediate((int64_t)value->immediate.bits);
    if (get_value_state(self, value)->extension == (is_signed ? SIGN_EXTENDED : ZERO_EXTENDED))
        return narrow;
    return lw_arc_build_unary(
        self, (is_signed ? LW_ARC_SEXB : LW_ARC_EXTB) + (value->type == LW_I16), narrow);
}

/* Returns the shift count if `value` is `opcode` by a constant, and otherwise 0. */
static unsigned get_constant_shift(const lw_value *value, lw_opcode opcode)
{
    return value->opcode == opcode && value->type == LW_I32 && lw_is_constant(lw_operand(value, 1))
               ? lw_operand(value, 1)->immediate.bits & 31
               : 0;
}

/* Shifts read only five bits of their count. */
static const lw_value *strip_count_mask(const lw_value *count)
{
    bool is_redundant = count->opcode == LW_OP_AND && lw_is_constant(lw_operand(count, 1)) &&
                        (lw_operand(count, 1)->immediate.bits & 31) == 31;
    return is_redundant ? lw_operand(count, 0) : count;
}

static word get_shift_count(selector *self, const lw_value *count)
{
    count = strip_count_mask(count);
    if (lw_is_constant(count))
        return make_immediate((int64_t)count->immediate.bits & 31);
    if (can_fold(self, count, LW_OP_NOT))
        return lw_arc_build_unary(self, LW_ARC_NOT,
                                  get_low_word(self, strip_count_mask(lw_operand(count, 0))));
    return get_low_word(self, count);
}

static bool is_in_flags(const selector *self, const lw_value *value, lw_opcode opcode)
{
    return value == self->flags_value && value->opcode == opcode;
}

/* x + y + carry, or x - y - borrow, in any of the orders that folding leaves them. */
static bool match_with_carry(selector *self, const lw_instruction *sum, instruction_spec *matched)
{
    bool is_addition = sum->opcode == LW_OP_ADD;
    lw_opcode carry = is_addition ? LW_OP_CARRY : LW_OP_BORROW;
    lw_arc_opcode opcode = is_addition ? LW_ARC_ADC : LW_ARC_SBC;
    for (unsigned index = !is_addition; index < 2; index++) {
        const lw_value *operand = lw_operand(sum, index), *other_operand = lw_operand(sum, !index);
        if (is_in_flags(self, operand, carry)) {
            *matched = make_binary(opcode, get_low_word(self, other_operand), make_immediate(0));
            if (can_fold(self, other_operand, sum->opcode))
                *matched = make_binary(opcode, get_operand_word(self, other_operand, 0),
                                       get_operand_word(self, other_operand, 1));
            else if (!is_addition && can_fold(self, other_operand, LW_OP_NEGATE))
                *matched = make_binary(opcode, make_immediate(0),
                                       get_operand_word(self, other_operand, 0));
            else if (!is_addition && can_fold(self, other_operand, LW_OP_ADD) &&
                     lw_is_constant(lw_operand(other_operand, 1)))
                *matched =
                    make_binary(opcode, get_operand_word(self, other_operand, 0),
                                make_immediate(-lw_signed_constant(lw_operand(other_operand, 1))));
            return true;
        }
        for (unsigned inner = 0; is_addition && can_fold(self, operand, LW_OP_ADD) && inner < 2;
             inner++) {
            if (is_in_flags(self, lw_operand(operand, inner), carry)) {
                *matched = make_binary(opcode, get_operand_word(self, operand, !inner),
                                       get_low_word(self, other_operand));
                return true;
            }
        }
    }
    return false;
}

static instruction_spec match_add_subtract(selector *self, const lw_instruction *sum)
{
    instruction_spec matched;
    bool is_addition = sum->opcode != LW_OP_SUBTRACT;
    if (sum->opcode != LW_OP_OFFSET && match_with_carry(self, sum, &matched))
        return matched;
    for (unsigned index = 2; index-- > (is_addition ? 0U : 1U);) {
        const lw_value *operand = lw_operand(sum, index);
        unsigned scale = get_constant_shift(operand, LW_OP_SHIFT_LEFT);
        if (scale >= 1 && scale <= 3)
            return make_binary((is_addition ? LW_ARC_ADD1 : LW_ARC_SUB1) + scale - 1,
                               get_operand_word(self, sum, !index),
                               get_operand_word(self, operand, 0));
    }
    word left = get_operand_word(self, sum, 0), right = get_operand_word(self, sum, 1);
    if (is_addition && right.kind == IMMEDIATE && right.number < 0 && right.number > -64)
        return make_binary(LW_ARC_SUB, left, make_immediate(-right.number));
    if (!is_addition && left.kind == IMMEDIATE)
        return make_binary(LW_ARC_RSUB, right, left);
    return make_binary(is_addition ? LW_ARC_ADD : LW_ARC_SUB, left, right);
}

static bool is_single_bit_mask(const lw_value *value)
{
    return value->opcode == LW_OP_SHIFT_LEFT && lw_is_constant_bits(lw_operand(value, 0), 1);
}

static instruction_spec match_mask(selector *self, const lw_value *value, uint32_t mask)
{
    word bits = get_low_word(self, value);
    unsigned width = __builtin_popcount(mask);
    if (lw_is_power_of_two((uint64_t)mask + 1) && width) {
        unsigned shift = get_constant_shift(value, LW_OP_SHIFT_RIGHT) |
                         get_constant_shift(value, LW_OP_SHIFT_RIGHT_SIGNED);
        if (shift && shift + width <= 32 && has_one_use(self, value))
            return make_binary(LW_ARC_XBFU, get_operand_word(self, value, 0),
                               make_immediate((width - 1) << 5 | shift));
        return make_binary(LW_ARC_BMSK, bits, make_immediate(width - 1));
    }
    if (width == 31)
        return make_binary(LW_ARC_BCLR, bits, make_immediate(lw_log2(~mask)));
    if (lw_is_power_of_two(-mask) && width < 32)
        return make_binary(LW_ARC_BMSKN, bits, make_immediate(31 - width));
    return ~mask < 64 ? make_binary(LW_ARC_BIC, bits, make_immediate(~mask))
                      : make_binary(LW_ARC_AND, bits, make_immediate(mask));
}

static instruction_spec match_and(selector *self, const lw_instruction *instruction)
{
    word right = get_operand_word(self, instruction, 1);
    if (right.kind == IMMEDIATE)
        return match_mask(self, lw_operand(instruction, 0), right.number);
    for (unsigned index = 0; index < 2; index++) {
        const lw_value *inverted = lw_operand(instruction, index);
        word other = get_operand_word(self, instruction, !index);
        if (inverted->opcode == LW_OP_NOT && is_single_bit_mask(lw_operand(inverted, 0)))
            return make_binary(LW_ARC_BCLR, other,
                               get_shift_count(self, lw_operand(lw_operand(inverted, 0), 1)));
        if (inverted->opcode == LW_OP_NOT)
            return make_binary(LW_ARC_BIC, other, get_operand_word(self, inverted, 0));
    }
    return make_binary(LW_ARC_AND, get_operand_word(self, instruction, 0), right);
}

static instruction_spec match_or(selector *self, const lw_instruction *instruction)
{
    bool is_xor = instruction->opcode == LW_OP_XOR;
    lw_arc_opcode bit_opcode = is_xor ? LW_ARC_BXOR : LW_ARC_BSET;
    word left = get_operand_word(self, instruction, 0),
         right = get_operand_word(self, instruction, 1);
    if (right.kind == IMMEDIATE && lw_is_power_of_two((uint32_t)right.number))
        return make_binary(bit_opcode, left, make_immediate(lw_log2((uint32_t)right.number)));
    for (unsigned index = 0; index < 2; index++) {
        const lw_value *operand = lw_operand(instruction, index),
                       *other_operand = lw_operand(instruction, !index);
        if (is_single_bit_mask(operand))
            return make_binary(bit_opcode, index ? left : right,
                               get_shift_count(self, lw_operand(operand, 1)));
        /* With disjoint bits it is an addition, which can fold the shift. */
        unsigned scale = get_constant_shift(operand, LW_OP_SHIFT_LEFT);
        if (scale >= 1 && scale <= 3 &&
            (uint32_t)(lw_known_zeros(operand) | lw_known_zeros(other_operand)) == UINT32_MAX)
            return make_binary(LW_ARC_ADD1 + scale - 1, index ? left : right,
                               get_operand_word(self, operand, 0));
    }
    return make_binary(is_xor ? LW_ARC_XOR : LW_ARC_OR, left, right);
}

static instruction_spec match_rotate(selector *self, const lw_instruction *rotate)
{
    const lw_value *count = strip_count_mask(lw_operand(rotate, 1));
    word right_count =
        lw_is_constant(count) ? make_immediate(-lw_signed_constant(count) & 31)
        : count->opcode == LW_OP_NEGATE
            ? get_shift_count(self, lw_operand(count, 0))
            : lw_arc_build_binary(self, LW_ARC_RSUB, get_low_word(self, count), make_immediate(0));
    return make_binary(LW_ARC_ROR, get_operand_word(self, rotate, 0), right_count);
}

instruction_spec lw_arc_match_instruction(selector *self, const lw_instruction *instruction)
{
    static const uint8_t direct_opcodes[LW_OP_COUNT] = {
        [LW_OP_DIVIDE_SIGNED] = LW_ARC_DIV,      [LW_OP_DIVIDE_UNSIGNED] = LW_ARC_DIVU,
        [LW_OP_REMAINDER_SIGNED] = LW_ARC_REM,   [LW_OP_REMAINDER_UNSIGNED] = LW_ARC_REMU,
        [LW_OP_MINIMUM_SIGNED] = LW_ARC_MIN,     [LW_OP_MAXIMUM_SIGNED] = LW_ARC_MAX,
        [LW_OP_SHIFT_LEFT] = LW_ARC_ASL,         [LW_OP_SHIFT_RIGHT] = LW_ARC_LSR,
        [LW_OP_SHIFT_RIGHT_SIGNED] = LW_ARC_ASR,
    };
    lw_arc_opcode opcode = direct_opcodes[instruction->opcode];
    switch (instruction->opcode) {
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
    case LW_OP_OFFSET:
        return match_add_subtract(self, instruction);
    case LW_OP_AND:
        return match_and(self, instruction);
    case LW_OP_OR:
    case LW_OP_XOR:
        return match_or(self, instruction);
    case LW_OP_ROTATE_LEFT:
        return match_rotate(self, instruction);
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return make_binary(opcode, get_operand_word(self, instruction, 0),
                           get_shift_count(self, lw_operand(instruction, 1)));
    case LW_OP_NEGATE:
        return make_binary(LW_ARC_RSUB, get_operand_word(self, instruction, 0), make_immediate(0));
    case LW_OP_NOT:
        return instruction->type == LW_I1
                   ? make_binary(LW_ARC_XOR, get_operand_word(self, instruction, 0),
                                 make_immediate(1))
                   : make_unary(LW_ARC_NOT, get_operand_word(self, instruction, 0));
    case LW_OP_ABSOLUTE:
        return make_unary(LW_ARC_ABS, get_operand_word(self, instruction, 0));
    default:
        return opcode ? make_binary(opcode, get_operand_word(self, instruction, 0),
                                    get_operand_word(self, instruction, 1))
                      : (instruction_spec){.opcode = LW_ARC_NOP};
    }
}

/* fls returns the index of the highest set bit, and 0 for an input of 0. */
static word select_leading_zeros(selector *self, word bits)
{
    instruction_spec find_last_set = make_unary(LW_ARC_FLS, bits), zero_fixup;
    find_last_set.sets_flags = true;
    zero_fixup =
        make_binary(LW_ARC_SUB, get_result(lw_arc_build_instruction(self, find_last_set), 0),
                    make_immediate(1));
    zero_fixup.condition = LW_ARC_EQ;
    return lw_arc_build_binary(self, LW_ARC_RSUB,
                               get_result(lw_arc_build_instruction(self, zero_fixup), 0),
                               make_immediate(31));
}

/* A 64-bit shift by 1 passes one bit through the carry flag. If the shift of the other half is the
 * next instruction, it is selected too. */
static word select_shift_through_carry(selector *self, const lw_instruction *merge)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        bool is_left_shift = variant & 2;
        const lw_value *shifted_half = lw_operand(merge, variant & 1),
                       *carry_half = lw_operand(merge, !(variant & 1));
        const lw_instruction *next = merge->next;
        lw_opcode shift_opcode = is_left_shift ? LW_OP_SHIFT_LEFT : LW_OP_SHIFT_RIGHT;
        bool is_signed = !is_left_shift && next->opcode == LW_OP_SHIFT_RIGHT_SIGNED;
        if (get_constant_shift(shifted_half, shift_opcode) != 1 ||
            get_constant_shift(carry_half, is_left_shift ? LW_OP_SHIFT_RIGHT : LW_OP_SHIFT_LEFT) !=
                31)
            continue;
        instruction_spec first = make_unary(is_left_shift ? LW_ARC_ASL1
                                            : is_signed   ? LW_ARC_ASR1
                                                          : LW_ARC_LSR1,
                                            get_operand_word(self, carry_half, 0));
        first.sets_flags = true;
        word shifted = get_result(lw_arc_build_instruction(self, first), 0);
        if (get_constant_shift(next, is_signed ? LW_OP_SHIFT_RIGHT_SIGNED : shift_opcode) == 1 &&
            lw_operand(next, 0) == lw_operand(carry_half, 0))
            get_value_state(self, next)->words[0] = shifted;
        return lw_arc_build_unary(self, is_left_shift ? LW_ARC_RLC : LW_ARC_RRC,
                                  get_operand_word(self, shifted_half, 0));
    }
    return (word){};
}

word lw_arc_select_arithmetic(selector *self, const lw_instruction *instruction)
{
    word first = get_operand_word(self, instruction, 0);
    if (instruction->opcode == LW_OP_COUNT_LEADING_ZEROS)
        return select_leading_zeros(self, first);
    if (instruction->opcode == LW_OP_OFFSET && (first.kind == SYMBOL || first.kind == IN_FRAME) &&
        lw_is_constant(lw_operand(instruction, 1))) {
        first.number = (int32_t)(first.number + lw_signed_constant(lw_operand(instruction, 1)));
        return first;
    }
    word merged =
        instruction->opcode == LW_OP_OR ? select_shift_through_carry(self, instruction) : (word){};
    if (merged.kind)
        return merged;
    instruction_spec matched = lw_arc_match_instruction(self, instruction);
    return matched.opcode == LW_ARC_NOP ? (word){}
                                        : get_result(lw_arc_build_instruction(self, matched), 0);
}

static bool computes_operation(const lw_instruction *candidate, lw_opcode opcode,
                               const lw_value *left, const lw_value *right)
{
    if (candidate->type != LW_I32 || !lw_has_property(candidate, LW_PURE) ||
        !candidate->operand_count)
        return false;
    const lw_value *first = lw_operand(candidate, 0);
    const lw_value *second = lw_operand(candidate, candidate->operand_count - 1);
    if (candidate->opcode == opcode)
        return (first == left && second == right) ||
               (opcode != LW_OP_SUBTRACT && first == right && second == left);
    if (opcode == LW_OP_ADD)
        return left == right && first == left &&
               get_constant_shift(candidate, LW_OP_SHIFT_LEFT) == 1;
    if (opcode == LW_OP_SUBTRACT && candidate->opcode == LW_OP_NEGATE)
        return lw_is_constant_bits(left, 0) && first == right;
    return opcode == LW_OP_SUBTRACT && candidate->opcode == LW_OP_ADD && first == left &&
           lw_is_constant(right) && lw_is_constant_bits(second, (uint32_t)-right->immediate.bits);
}

const lw_instruction *lw_arc_find_paired_operation(const lw_instruction *instruction,
                                                   lw_opcode opcode)
{
    const lw_instruction *candidate = instruction->previous;
    for (unsigned i = 0; candidate && i < MAX_PAIR_DISTANCE; i++, candidate = candidate->previous)
        if (computes_operation(candidate, opcode, lw_operand(instruction, 0),
                               lw_operand(instruction, 1)))
            return candidate;
    return nullptr;
}

/* One flag-setting instruction computes both the carry and its sum. */
void lw_arc_select_carry(selector *self, const lw_instruction *carry)
{
    bool is_addition = carry->opcode == LW_OP_CARRY;
    instruction_spec spec =
        make_binary(is_addition ? LW_ARC_ADD : LW_ARC_SUB, get_operand_word(self, carry, 0),
                    get_operand_word(self, carry, 1));
    if (!is_addition && spec.sources[0].kind == IMMEDIATE)
        spec = make_binary(LW_ARC_RSUB, spec.sources[1], spec.sources[0]);
    spec.sets_flags = true;
    word sum = get_result(lw_arc_build_instruction(self, spec), 0);
    const lw_instruction *paired =
        lw_arc_find_paired_operation(carry, is_addition ? LW_OP_ADD : LW_OP_SUBTRACT);
    if (paired)
        get_value_state(self, paired)->words[0] = sum;
    self->flags_value = carry;
    self->flags_condition = LW_ARC_LO;
    get_value_state(self, carry)->words[0] =
        lw_arc_build_unary(self, LW_ARC_RLC, make_immediate(0));
}
