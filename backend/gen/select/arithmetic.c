/* Selection of integer and float arithmetic. Most opcodes map to one instruction through a
 * table. */
#include "backend/gen/select/selector.h"

enum {
    ADD_FORMS = LW_ALLOW_NEGATE | LW_ALLOW_STRIDE | LW_ALLOW_EXTEND,
    LOGIC_FORMS = LW_ALLOW_INVERT | LW_ALLOW_STRIDE | LW_ALLOW_ZERO_EXTEND,
    SIGNED_MIN_MAX_FORMS = LW_ALLOW_STRIDE | LW_ALLOW_EXTEND,
    UNSIGNED_MIN_MAX_FORMS = LW_ALLOW_STRIDE | LW_ALLOW_ZERO_EXTEND,
    FLOAT_FORMS = LW_ALLOW_MODIFIERS | LW_ALLOW_STRIDE,
};

typedef struct {
    uint8_t opcode;   /* lw_gen_opcode */
    uint8_t allowed;  /* lw_source_forms; the second source may also be an immediate */
    uint8_t function; /* of math, or the condition of sel */
    bool is_unsigned;
} selection_rule;

static const selection_rule rules[LW_OP_COUNT] = {
    [LW_OP_ADD] = {LW_GEN_ADD, ADD_FORMS, 0, false},
    [LW_OP_OFFSET] = {LW_GEN_ADD, ADD_FORMS, 0, false},
    [LW_OP_MULTIPLY_HIGH_SIGNED] = {LW_GEN_MACH, 0, 0, false},
    [LW_OP_MULTIPLY_HIGH_UNSIGNED] = {LW_GEN_MACH, 0, 0, true},
    [LW_OP_DIVIDE_SIGNED] = {LW_GEN_MATH, 0, LW_GEN_MATH_IQOT, false},
    [LW_OP_DIVIDE_UNSIGNED] = {LW_GEN_MATH, 0, LW_GEN_MATH_IQOT, true},
    [LW_OP_REMAINDER_SIGNED] = {LW_GEN_MATH, 0, LW_GEN_MATH_IREM, false},
    [LW_OP_REMAINDER_UNSIGNED] = {LW_GEN_MATH, 0, LW_GEN_MATH_IREM, true},
    [LW_OP_MINIMUM_SIGNED] = {LW_GEN_SEL, SIGNED_MIN_MAX_FORMS, LW_GEN_LESS, false},
    [LW_OP_MINIMUM_UNSIGNED] = {LW_GEN_SEL, UNSIGNED_MIN_MAX_FORMS, LW_GEN_LESS, true},
    [LW_OP_MAXIMUM_SIGNED] = {LW_GEN_SEL, SIGNED_MIN_MAX_FORMS, LW_GEN_GREATER_EQUAL, false},
    [LW_OP_MAXIMUM_UNSIGNED] = {LW_GEN_SEL, UNSIGNED_MIN_MAX_FORMS, LW_GEN_GREATER_EQUAL, true},
    [LW_OP_SHIFT_LEFT] = {LW_GEN_SHL, LW_ALLOW_STRIDE, 0, false},
    [LW_OP_ROTATE_LEFT] = {LW_GEN_ROL, LW_ALLOW_STRIDE, 0, true},
    [LW_OP_SHIFT_RIGHT] = {LW_GEN_SHR, LW_ALLOW_STRIDE, 0, true},
    [LW_OP_SHIFT_RIGHT_SIGNED] = {LW_GEN_ASR, LW_ALLOW_STRIDE, 0, false},
    [LW_OP_COUNT_LEADING_ZEROS] = {LW_GEN_LZD, LW_ALLOW_STRIDE, 0, true},
    [LW_OP_COUNT_ONES] = {LW_GEN_CBIT, LW_ALLOW_STRIDE, 0, true},
    [LW_OP_AND] = {LW_GEN_AND, LOGIC_FORMS, 0, false},
    [LW_OP_OR] = {LW_GEN_OR, LOGIC_FORMS, 0, false},
    [LW_OP_XOR] = {LW_GEN_XOR, LOGIC_FORMS, 0, false},
    [LW_OP_NOT] = {LW_GEN_NOT, LW_ALLOW_STRIDE, 0, false},
    [LW_OP_FLOAT_ADD] = {LW_GEN_ADD, FLOAT_FORMS, 0, false},
    [LW_OP_FLOAT_MULTIPLY] = {LW_GEN_MUL, FLOAT_FORMS, 0, false},
    [LW_OP_FLOAT_DIVIDE] = {LW_GEN_MATH, LW_ALLOW_MODIFIERS, LW_GEN_MATH_FDIV, false},
    [LW_OP_FLOAT_MINIMUM] = {LW_GEN_SEL, FLOAT_FORMS, LW_GEN_LESS, false},
    [LW_OP_FLOAT_MAXIMUM] = {LW_GEN_SEL, FLOAT_FORMS, LW_GEN_GREATER_EQUAL, false},
    [LW_OP_SQUARE_ROOT] = {LW_GEN_MATH, LW_ALLOW_MODIFIERS, LW_GEN_MATH_SQT, false},
    [LW_OP_RECIPROCAL_ROOT] = {LW_GEN_MATH, LW_ALLOW_MODIFIERS, LW_GEN_MATH_RSQT, false},
    [LW_OP_EXP2] = {LW_GEN_MATH, LW_ALLOW_MODIFIERS, LW_GEN_MATH_EXP, false},
    [LW_OP_LOG2] = {LW_GEN_MATH, LW_ALLOW_MODIFIERS, LW_GEN_MATH_LOG, false},
    [LW_OP_ROUND_DOWN] = {LW_GEN_RNDD, FLOAT_FORMS, 0, false},
    [LW_OP_ROUND_UP] = {LW_GEN_RNDU, FLOAT_FORMS, 0, false},
    [LW_OP_ROUND_TO_ZERO] = {LW_GEN_RNDZ, FLOAT_FORMS, 0, false},
    [LW_OP_ROUND_TO_EVEN] = {LW_GEN_RNDE, FLOAT_FORMS, 0, false},
};

static bool is_immediate(const lw_selector *selector, const lw_value *value)
{
    uint64_t bits;
    return lw_get_constant_bits(selector, value, &bits);
}

static bool is_extension(const lw_value *value)
{
    return value->opcode == LW_OP_ZERO_EXTEND || value->opcode == LW_OP_SIGN_EXTEND;
}

static bool is_extended_byte(const lw_value *value)
{
    return is_extension(value) && lw_operand(value, 0)->type == LW_I8;
}

/* An offset may be narrower than its pointer, and is then sign-extended. */
static lw_region_operand get_second_source(lw_selector *selector, const lw_value *operand,
                                           lw_gen_type type, unsigned allowed)
{
    if (lw_get_register_size(operand->type) < lw_gen_get_type_size(type))
        return lw_get_source(selector, operand, LW_GEN_D, allowed & ~LW_ALLOW_NEGATE);
    return lw_get_source(selector, operand, type, allowed);
}

static void select_by_rule(lw_selector *selector, const lw_instruction *instruction,
                           lw_region_operand destination)
{
    const selection_rule *rule = &rules[instruction->opcode];
    lw_gen_type type = rule->is_unsigned ? lw_get_unsigned_type(instruction->type)
                                         : lw_get_natural_type(instruction->type);
    const lw_value *left = lw_operand(instruction, 0);
    const lw_value *right = instruction->operand_count > 1 ? lw_operand(instruction, 1) : nullptr;
    bool is_qword = lw_gen_get_type_size(type) == 8;
    bool commutes = lw_has_property(instruction, LW_COMMUTATIVE) ||
                    (instruction->opcode == LW_OP_OFFSET &&
                     lw_get_register_size(right->type) >= lw_gen_get_type_size(type));
    /* A 64-bit operation needs one 64-bit source, and only the first source may be a byte. */
    bool prefers_swap = is_qword ? is_extension(left) : right && is_extended_byte(right);
    if (commutes &&
        (is_immediate(selector, left) || (prefers_swap && !is_immediate(selector, right)))) {
        left = right;
        right = lw_operand(instruction, 0);
    }

    unsigned bytes = is_extended_byte(left) ? LW_ALLOW_BYTE : 0;
    lw_region_operand first = lw_get_source(
        selector, left, type, is_qword ? rule->allowed & ~LW_ALLOW_EXTEND : rule->allowed | bytes);
    bool takes_immediate = rule->opcode != LW_GEN_MATH && rule->opcode != LW_GEN_MACH;
    lw_region_operand second = LW_NO_SOURCE;
    if (right)
        second = get_second_source(selector, right, type,
                                   rule->allowed | (takes_immediate ? LW_ALLOW_IMMEDIATE : 0));

    lw_gen_instruction *result =
        lw_emit_alu(selector, rule->opcode, lw_retype_operand(destination, type, 0), first, second);
    result->writes_accumulator = rule->opcode == LW_GEN_MACH;
    *(rule->opcode == LW_GEN_SEL ? &result->condition : &result->function) = rule->function;
}

static void select_subtract(lw_selector *selector, const lw_instruction *instruction,
                            lw_region_operand destination)
{
    const lw_value *left = lw_operand(instruction, 0), *right = lw_operand(instruction, 1);
    lw_gen_type type = destination.region.type;
    unsigned allowed = lw_gen_type_is_float(type) ? FLOAT_FORMS : LW_ALLOW_NEGATE | LW_ALLOW_STRIDE;
    if (lw_is_constant(right) && type == LW_GEN_F) {
        lw_region_operand negated_constant =
            lw_make_immediate(type, right->immediate.bits ^ UINT32_C(1) << 31);
        lw_emit_alu(selector, LW_GEN_ADD, destination, lw_get_source(selector, left, type, allowed),
                    negated_constant);
        return;
    }
    lw_region_operand subtrahend = lw_negate_operand(lw_get_source(selector, right, type, allowed));
    lw_region_operand minuend =
        lw_get_source(selector, left, type, allowed | LW_ALLOW_IMMEDIATE | LW_ALLOW_EXTEND);
    lw_emit_alu(selector, LW_GEN_ADD, destination, subtrahend, minuend);
}

/* After lowering, a 64-bit product has 32-bit factors with the same kind of extension. */
static void select_widening_multiply(lw_selector *selector, const lw_instruction *product,
                                     lw_region_operand destination)
{
    if (!lw_is_widening_product(product)) {
        lw_report_unsupported(selector, "multiplication of full 64-bit operands");
        return;
    }
    bool is_signed = !lw_is_extended_word(lw_operand(product, 0), false) ||
                     !lw_is_extended_word(lw_operand(product, 1), false);
    lw_region_operand factors[2];
    for (unsigned i = 0; i < 2; i++) {
        const lw_value *factor = lw_operand(product, i);
        factors[i] = lw_get_source(selector, is_extension(factor) ? lw_operand(factor, 0) : factor,
                                   is_signed ? LW_GEN_D : LW_GEN_UD,
                                   LW_ALLOW_STRIDE | (i ? LW_ALLOW_IMMEDIATE : 0));
    }
    lw_emit_alu(selector, LW_GEN_MUL,
                lw_retype_operand(destination, is_signed ? LW_GEN_Q : LW_GEN_UQ, 0), factors[0],
                factors[1]);
}

/* The 16-bit type that can represent `factor`, or LW_GEN_D if there is none. */
static lw_gen_type get_word_type(const lw_value *factor)
{
    if (lw_is_constant(factor)
            ? lw_fits_signed(lw_signed_constant(factor), 16)
            : factor->opcode == LW_OP_SIGN_EXTEND && lw_operand(factor, 0)->type == LW_I16)
        return LW_GEN_W;
    return (lw_known_zeros(factor) | UINT16_MAX) == UINT64_MAX ? LW_GEN_UW : LW_GEN_D;
}

static lw_region_operand get_low_word(lw_selector *selector, const lw_value *factor,
                                      lw_gen_type type)
{
    lw_region_operand operand =
        lw_get_source(selector, factor, LW_GEN_D, LW_ALLOW_IMMEDIATE | LW_ALLOW_EXTEND);
    return lw_gen_get_type_size(operand.region.type) == 2 ? operand
                                                          : lw_retype_operand(operand, type, 0);
}

/* Without a dword multiplier: two partial products, of 16 bits of the second source each. */
static void emit_partial_products(lw_selector *selector, lw_region_operand destination,
                                  lw_region_operand left, lw_region_operand right)
{
    if (!destination.region.horizontal) {
        /* Without AccWrEn, mach returns the low half. */
        lw_emit_alu(selector, LW_GEN_MACH, destination, left, right);
        return;
    }
    lw_region_operand low = lw_new_temporary(selector, LW_GEN_D, false),
                      high = lw_new_temporary(selector, LW_GEN_D, false);
    lw_emit_alu(selector, LW_GEN_MUL, low, left, lw_retype_operand(right, LW_GEN_UW, 0));
    lw_emit_alu(selector, LW_GEN_MUL, high, left, lw_retype_operand(right, LW_GEN_UW, 2));
    lw_emit_partial_write(selector, LW_GEN_ADD, lw_retype_operand(destination, LW_GEN_UW, 2),
                          low.value, lw_retype_operand(low, LW_GEN_UW, 2),
                          lw_retype_operand(high, LW_GEN_UW, 0));
}

static void select_multiply(lw_selector *selector, const lw_instruction *product,
                            lw_region_operand destination)
{
    if (product->type == LW_I64) {
        select_widening_multiply(selector, product, destination);
        return;
    }
    bool is_swapped = get_word_type(lw_operand(product, 1)) == LW_GEN_D &&
                      get_word_type(lw_operand(product, 0)) != LW_GEN_D;
    const lw_value *left = lw_operand(product, is_swapped),
                   *right = lw_operand(product, !is_swapped);
    lw_gen_type type = get_word_type(right);
    bool has_dword_multiply = selector->kernel->traits->has_dword_multiply;
    if (type != LW_GEN_D) {
        lw_region_operand first = lw_get_source(selector, left, LW_GEN_D,
                                                LW_ALLOW_STRIDE | LW_ALLOW_EXTEND | LW_ALLOW_BYTE);
        lw_emit_alu(selector, LW_GEN_MUL, destination, first, get_low_word(selector, right, type));
        return;
    }
    lw_region_operand first =
        lw_get_source(selector, left, LW_GEN_D, has_dword_multiply ? LW_ALLOW_STRIDE : 0);
    if (has_dword_multiply)
        lw_emit_alu(selector, LW_GEN_MUL, destination, first,
                    lw_get_source(selector, right, LW_GEN_D, LW_ALLOW_STRIDE | LW_ALLOW_IMMEDIATE));
    else
        emit_partial_products(
            selector, destination, first,
            lw_get_source(selector, right, LW_GEN_D,
                          destination.region.horizontal ? LW_ALLOW_IMMEDIATE : 0));
}

static void select_shift(lw_selector *selector, const lw_instruction *instruction,
                         lw_region_operand destination)
{
    const selection_rule *rule = &rules[instruction->opcode];
    const lw_value *count = lw_operand(instruction, 1);
    lw_gen_type type =
        rule->is_unsigned ? lw_get_unsigned_type(instruction->type) : destination.region.type;
    /* Folding the extension turns an index into a 64-bit offset in one instruction. */
    unsigned extensions = LW_ALLOW_EXTEND | (instruction->type == LW_I32 ? LW_ALLOW_BYTE : 0);
    bool widens = rule->opcode == LW_GEN_SHL && lw_is_constant(count) && count->immediate.bits < 16;
    lw_region_operand bits = lw_get_source(selector, lw_operand(instruction, 0), type,
                                           LW_ALLOW_STRIDE | (widens ? extensions : 0));
    if (is_extension(count) && lw_operand(count, 0)->type == LW_I32)
        count = lw_operand(count, 0);
    lw_region_operand shift_count =
        lw_get_source(selector, count, LW_GEN_D, LW_ALLOW_IMMEDIATE | LW_ALLOW_STRIDE);
    lw_emit_alu(selector, rule->opcode, lw_retype_operand(destination, type, 0), bits, shift_count);
}

static void select_multiply_add(lw_selector *selector, const lw_instruction *instruction,
                                lw_region_operand destination)
{
    /* Three-source instructions cannot broadcast a 64-bit scalar. */
    bool needs_broadcast = destination.region.type == LW_GEN_DF && destination.region.horizontal;
    lw_region_operand sources[3];
    for (unsigned i = 0; i < 3; i++) {
        const lw_value *operand = lw_operand(instruction, i);
        sources[i] =
            needs_broadcast && lw_is_uniform_value(selector, operand)
                ? lw_emit_broadcast(selector, operand, LW_GEN_DF)
                : lw_get_source(selector, operand, destination.region.type, LW_ALLOW_MODIFIERS);
    }
    lw_emit_instruction(selector, LW_GEN_MAD, destination, sources[2], sources[0], sources[1]);
}

static void select_integer_absolute(lw_selector *selector, const lw_instruction *instruction,
                                    lw_region_operand destination)
{
    lw_region_operand source = lw_get_source(selector, lw_operand(instruction, 0),
                                             destination.region.type, LW_ALLOW_STRIDE);
    source.region.absolute = true;
    lw_emit_move(selector, destination, source);
}

static void select_divide(lw_selector *selector, const lw_instruction *instruction,
                          lw_region_operand destination)
{
    const lw_value *dividend = lw_operand(instruction, 0);
    if (!lw_is_constant(dividend) || lw_float_constant_value(dividend) != 1) {
        select_by_rule(selector, instruction, destination);
        return;
    }
    lw_region_operand divisor =
        lw_get_source(selector, lw_operand(instruction, 1), LW_GEN_F, LW_ALLOW_MODIFIERS);
    lw_emit_alu(selector, LW_GEN_MATH, destination, divisor, LW_NO_SOURCE)->function =
        LW_GEN_MATH_INV;
}

typedef void selection_function(lw_selector *selector, const lw_instruction *instruction,
                                lw_region_operand destination);

static selection_function *const custom_selectors[LW_OP_COUNT] = {
    [LW_OP_SUBTRACT] = select_subtract,
    [LW_OP_FLOAT_SUBTRACT] = select_subtract,
    [LW_OP_MULTIPLY] = select_multiply,
    [LW_OP_SHIFT_LEFT] = select_shift,
    [LW_OP_SHIFT_RIGHT] = select_shift,
    [LW_OP_SHIFT_RIGHT_SIGNED] = select_shift,
    [LW_OP_ABSOLUTE] = select_integer_absolute,
    [LW_OP_FLOAT_DIVIDE] = select_divide,
    [LW_OP_FLOAT_MULTIPLY_ADD] = select_multiply_add,
    [LW_OP_COMPARE] = lw_select_comparison,
    [LW_OP_FLOAT_COMPARE] = lw_select_comparison,
    [LW_OP_SELECT] = lw_select_conditional_move,
};

void lw_select_pure(lw_selector *selector, const lw_instruction *instruction,
                    lw_region_operand destination)
{
    const unsigned all_forms =
        LW_ALLOW_MODIFIERS | LW_ALLOW_STRIDE | LW_ALLOW_EXTEND | LW_ALLOW_BYTE;
    lw_region_operand operand;
    /* A bitcast must copy bits, not convert a number. */
    lw_gen_type type = instruction->opcode == LW_OP_BITCAST
                           ? lw_get_signed_type(instruction->type)
                           : lw_get_natural_type(instruction->type);
    destination = lw_retype_operand(destination, type, 0);
    if (custom_selectors[instruction->opcode])
        custom_selectors[instruction->opcode](selector, instruction, destination);
    else if (rules[instruction->opcode].opcode)
        select_by_rule(selector, instruction, destination);
    else if (lw_fold_source(selector, instruction, type, all_forms, &operand))
        lw_emit_move(selector, destination, operand);
    else
        lw_select_conversion(selector, instruction, destination);
}
