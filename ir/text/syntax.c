#include "ir/text/syntax.h"

#include "ir/bits.h"

#define F(field) LW_FIELD_##field
#define CONVERSION F(OPERAND_TYPE), F(VALUE), F(TO_TYPE)

const uint8_t lw_syntax[LW_SIGNATURE_COUNT][7] = {
    [LW_SIGNATURE_INT_UNARY] = {F(RESULT_TYPE), F(VALUE)},
    [LW_SIGNATURE_INT_BINARY] = {F(RESULT_TYPE), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_INT_TERNARY] = {F(RESULT_TYPE), F(VALUE), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_BIT_UNARY] = {F(RESULT_TYPE), F(VALUE)},
    [LW_SIGNATURE_BIT_BINARY] = {F(RESULT_TYPE), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_FLOAT_UNARY] = {F(RESULT_TYPE), F(VALUE)},
    [LW_SIGNATURE_FLOAT_BINARY] = {F(RESULT_TYPE), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_FLOAT_TERNARY] = {F(RESULT_TYPE), F(VALUE), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_INT_NARROW] = {CONVERSION},
    [LW_SIGNATURE_INT_WIDEN] = {CONVERSION},
    [LW_SIGNATURE_FLOAT_TO_FLOAT] = {CONVERSION},
    [LW_SIGNATURE_INT_TO_FLOAT] = {CONVERSION},
    [LW_SIGNATURE_FLOAT_TO_INT] = {CONVERSION},
    [LW_SIGNATURE_POINTER_TO_INT] = {CONVERSION},
    [LW_SIGNATURE_INT_TO_POINTER] = {CONVERSION},
    [LW_SIGNATURE_BITCAST] = {CONVERSION},
    [LW_SIGNATURE_TO_FIXED] = {F(OPERAND_TYPE), F(VALUE), F(NUMBER)},
    [LW_SIGNATURE_FROM_FIXED] = {F(OPERAND_TYPE), F(VALUE), F(NUMBER)},
    [LW_SIGNATURE_CLIP] = {F(OPERAND_TYPE), F(VALUE), F(VALUE), F(VALUE), F(VALUE), F(INDEX)},
    [LW_SIGNATURE_COMPARE] = {F(COMPARISON), F(OPERAND_TYPE), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_FLOAT_COMPARE] = {F(COMPARISON), F(OPERAND_TYPE), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_SELECT] = {F(RESULT_TYPE), F(CONDITION), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_OFFSET] = {F(RESULT_TYPE), F(VALUE), F(BYTES)},
    [LW_SIGNATURE_VECTOR] = {F(RESULT_TYPE), F(ELEMENTS)},
    [LW_SIGNATURE_EXTRACT] = {F(OPERAND_TYPE), F(VALUE), F(INDEX)},
    [LW_SIGNATURE_INSERT] = {F(RESULT_TYPE), F(VALUE), F(ELEMENT), F(INDEX)},
    [LW_SIGNATURE_SWIZZLE] = {F(OPERAND_TYPE), F(VALUE), F(SWIZZLE)},
    [LW_SIGNATURE_BLEND] = {F(RESULT_TYPE), F(VALUE), F(VALUE), F(MASK)},
    [LW_SIGNATURE_WORK_ITEM] = {F(RESULT_TYPE), F(NUMBER)},
    [LW_SIGNATURE_QUERY] = {F(RESULT_TYPE)},
    [LW_SIGNATURE_ANY] = {F(RESULT_TYPE), F(VALUE)},
    [LW_SIGNATURE_BALLOT] = {CONVERSION},
    [LW_SIGNATURE_READ_LANE] = {F(RESULT_TYPE), F(VALUE), F(INDEX)},
    [LW_SIGNATURE_PUSHED] = {F(RESULT_TYPE), F(POINTER), F(NUMBER)},
    [LW_SIGNATURE_STACK_SLOT] = {F(SIZE), F(ALIGNMENT)},
    [LW_SIGNATURE_LOAD] = {F(RESULT_TYPE), F(POINTER), F(ALIGNMENT)},
    [LW_SIGNATURE_STORE] = {F(OPERAND_TYPE), F(POINTER), F(VALUE), F(ALIGNMENT)},
    [LW_SIGNATURE_COPY] = {F(POINTER), F(POINTER), F(BYTES), F(ALIGNMENT)},
    [LW_SIGNATURE_ATOMIC] = {F(ATOMIC), F(RESULT_TYPE), F(POINTER), F(VALUE)},
    [LW_SIGNATURE_EXCHANGE] = {F(RESULT_TYPE), F(POINTER), F(VALUE), F(VALUE)},
    [LW_SIGNATURE_FENCE] = {F(FENCES)},
    [LW_SIGNATURE_CALL] = {F(CALL)},
    [LW_SIGNATURE_PHI] = {F(RESULT_TYPE), F(INCOMING)},
    [LW_SIGNATURE_JUMP] = {F(LABEL)},
    [LW_SIGNATURE_BRANCH] = {F(CONDITION), F(LABEL), F(LABEL)},
    [LW_SIGNATURE_SWITCH] = {F(OPERAND_TYPE), F(VALUE), F(LABEL), F(CASES)},
    [LW_SIGNATURE_RETURN] = {F(RETURN_VALUE)},
};

lw_type lw_get_literal_type(const lw_module *module, lw_field field, lw_type stated_type)
{
    switch (field) {
    case LW_FIELD_ELEMENT:
        return lw_element_type(stated_type);
    case LW_FIELD_CONDITION:
        return LW_I1;
    case LW_FIELD_POINTER:
        return lw_pointer_type(LW_SPACE_PRIVATE);
    case LW_FIELD_INDEX:
        return LW_I32;
    case LW_FIELD_BYTES:
        return lw_integer_type(module->pointer_bits);
    default:
        return stated_type;
    }
}

const lw_keyword lw_flag_keywords[] = {
    {"no_signed_wrap", LW_NO_SIGNED_WRAP},
    {"no_unsigned_wrap", LW_NO_UNSIGNED_WRAP},
    {"volatile", LW_VOLATILE},
    {"contract", LW_CONTRACT},
    {"relaxed", LW_RELAXED},
    {"inexact", LW_INEXACT},
    {"ps2", LW_PS2},
    {0},
};

const lw_keyword lw_form_keywords[] = {
    {"no_calls", LW_FORM_NO_CALLS},
    {"single_return", LW_FORM_SINGLE_RETURN},
    {"no_switch", LW_FORM_NO_SWITCH},
    {"reducible", LW_FORM_REDUCIBLE},
    {"simple_loops", LW_FORM_SIMPLE_LOOPS},
    {"closed_loops", LW_FORM_CLOSED_LOOPS},
    {"scalar", LW_FORM_SCALAR},
    {"shared_arguments", LW_FORM_SHARED_ARGUMENTS},
    {"masked", LW_FORM_MASKED},
    {"whole_group", LW_FORM_WHOLE_GROUP},
    {"shared_stack", LW_FORM_SHARED_STACK},
    {0},
};

const lw_keyword lw_fence_keywords[] = {
    {"local", LW_FENCE_LOCAL}, {"global", LW_FENCE_GLOBAL}, {0}};
const lw_keyword lw_unroll_keywords[] = {
    {"never", LW_UNROLL_NEVER}, {"fully", LW_UNROLL_FULLY}, {0}};

const lw_keyword lw_atomic_keywords[] = {
    {"exchange", LW_ATOMIC_EXCHANGE},
    {"add", LW_ATOMIC_ADD},
    {"subtract", LW_ATOMIC_SUBTRACT},
    {"and", LW_ATOMIC_AND},
    {"or", LW_ATOMIC_OR},
    {"xor", LW_ATOMIC_XOR},
    {"minimum_signed", LW_ATOMIC_MINIMUM_SIGNED},
    {"minimum_unsigned", LW_ATOMIC_MINIMUM_UNSIGNED},
    {"maximum_signed", LW_ATOMIC_MAXIMUM_SIGNED},
    {"maximum_unsigned", LW_ATOMIC_MAXIMUM_UNSIGNED},
    {0},
};

static const lw_keyword integer_comparisons[] = {
    {"equal", LW_EQUAL},
    {"not_equal", LW_NOT_EQUAL},
    {"less_signed", LW_LESS},
    {"less_equal_signed", LW_LESS_EQUAL},
    {"greater_signed", LW_GREATER},
    {"greater_equal_signed", LW_GREATER_EQUAL},
    {"less_unsigned", LW_LESS | LW_UNSIGNED},
    {"less_equal_unsigned", LW_LESS_EQUAL | LW_UNSIGNED},
    {"greater_unsigned", LW_GREATER | LW_UNSIGNED},
    {"greater_equal_unsigned", LW_GREATER_EQUAL | LW_UNSIGNED},
    {0},
};

static const lw_keyword float_comparisons[] = {
    {"equal", LW_EQUAL},
    {"not_equal", LW_NOT_EQUAL},
    {"less", LW_LESS},
    {"less_equal", LW_LESS_EQUAL},
    {"greater", LW_GREATER},
    {"greater_equal", LW_GREATER_EQUAL},
    {"ordered", LW_ORDERED},
    {"unordered", LW_UNORDERED},
    {"equal_or_unordered", LW_EQUAL | LW_UNORDERED},
    {"not_equal_or_unordered", LW_NOT_EQUAL | LW_UNORDERED},
    {"less_or_unordered", LW_LESS | LW_UNORDERED},
    {"less_equal_or_unordered", LW_LESS_EQUAL | LW_UNORDERED},
    {"greater_or_unordered", LW_GREATER | LW_UNORDERED},
    {"greater_equal_or_unordered", LW_GREATER_EQUAL | LW_UNORDERED},
    {0},
};

const lw_keyword *lw_get_comparison_keywords(lw_opcode opcode)
{
    return opcode == LW_OP_COMPARE ? integer_comparisons : float_comparisons;
}

const char *lw_find_keyword_text(const lw_keyword *keywords, uint64_t number)
{
    while (keywords->text && keywords->number != number)
        keywords++;
    return keywords->text;
}

lw_type lw_type_from_name(const char *name)
{
    if (g_str_has_suffix(name, "*")) {
        size_t length = strlen(name) - 1;
        for (lw_space space = 0; space < LW_SPACE_COUNT; space++)
            if (!strncmp(name, lw_space_name(space), length) && !lw_space_name(space)[length])
                return lw_pointer_type(space);
        return LW_VOID;
    }
    static const lw_keyword scalars[] = {
        {"i32", LW_I32}, {"f32", LW_F32}, {"i64", LW_I64}, {"f64", LW_F64},
        {"i16", LW_I16}, {"i8", LW_I8},   {"i1", LW_I1},   {0},
    };
    for (const lw_keyword *scalar = scalars; scalar->text; scalar++) {
        if (name[0] != scalar->text[0] || !g_str_has_prefix(name, scalar->text))
            continue;
        const char *rest = name + strlen(scalar->text);
        guint64 count = 1;
        if (!*rest || (*rest == 'x' && g_ascii_string_to_unsigned(rest + 1, 10, 2, LW_MAX_ELEMENTS,
                                                                  &count, nullptr)))
            return lw_vector_type(scalar->number, count);
    }
    return LW_VOID;
}

lw_opcode lw_opcode_from_name(const char *name)
{
    lw_opcode opcode = 0;
    while (opcode < LW_OP_COUNT &&
           (name[0] != lw_opcodes[opcode].name[0] || strcmp(name, lw_opcodes[opcode].name) != 0))
        opcode++;
    return opcode;
}

uint32_t lw_get_default_object_alignment(uint64_t size)
{
    return 1U << __builtin_ctzll(size | 8);
}

uint32_t lw_get_default_alignment(const lw_module *module, lw_opcode opcode, lw_type stated_type,
                                  uint32_t size)
{
    if (lw_opcodes[opcode].signature == LW_SIGNATURE_STACK_SLOT)
        return lw_get_default_object_alignment(size);
    return opcode == LW_OP_COPY ? 1 : lw_type_size(module, lw_element_type(stated_type));
}
