/* Validator rules for the types, modifiers and options that each operation supports. */
#include "backend/gen/isa/rule.h"

/* Bit sets of opcodes, and of types. */
#define BIT(name) (UINT64_C(1) << LW_GEN_##name)
static_assert(LW_GEN_OPCODE_COUNT <= 64);

#define BIT_OPERATIONS                                                                             \
    (BIT(BFREV) | BIT(BFE) | BIT(BFI1) | BIT(BFI2) | BIT(FBH) | BIT(FBL) | BIT(CBIT))
#define CARRY_OPERATIONS (BIT(ADDC) | BIT(SUBB))
#define BYTES (BIT(UB) | BIT(B))
#define DWORDS (BIT(UD) | BIT(D))
#define QWORDS (BIT(UQ) | BIT(Q))
#define FLOATS (BIT(HF) | BIT(F) | BIT(DF) | BIT(VF))

static bool has_opcode(const lw_gen_rule_context *context, uint64_t opcodes)
{
    return opcodes >> context->instruction->opcode & 1;
}

static bool has_type(const lw_gen_operand *operand, uint64_t types)
{
    return types >> operand->type & 1;
}

static uint64_t get_source_types(const lw_gen_rule_context *context)
{
    uint64_t types = 0;
    for (unsigned i = 0; i < context->source_count; i++)
        types |= UINT64_C(1) << context->instruction->sources[i].type;
    return types;
}

static uint64_t get_operand_types(const lw_gen_rule_context *context)
{
    return get_source_types(context) | UINT64_C(1) << context->instruction->destination.type;
}

static bool has_modifier(const lw_gen_operand *source)
{
    return source->negate || source->absolute;
}

static bool is_integer_division(const lw_gen_instruction *math)
{
    return math->function >= LW_GEN_MATH_IDIV && math->function <= LW_GEN_MATH_IREM;
}

/* The factors are the last two sources, of mad as well as of mul. */
static const lw_gen_operand *get_factor(const lw_gen_rule_context *context, unsigned index)
{
    return &context->instruction->sources[context->source_count - 2 + index];
}

static bool check_no_64_bit_types(const lw_gen_rule_context *context)
{
    return !(get_operand_types(context) & (QWORDS | BIT(DF)));
}

static bool check_byte_source(const lw_gen_rule_context *context, const lw_gen_operand *source)
{
    return source == context->instruction->sources || !has_type(source, BYTES);
}

static bool check_direct_conversion(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    const uint64_t wide = QWORDS | BIT(DF), narrow = BYTES | BIT(HF);
    return !(has_type(&instruction->destination, wide) && !(get_source_types(context) & ~narrow)) &&
           !(has_type(&instruction->destination, narrow) && get_source_types(context) & wide);
}

static bool check_mixed_sources(const lw_gen_rule_context *context)
{
    uint64_t types = get_source_types(context);
    return types & BIT(DF) ? types == BIT(DF) : !(types & FLOATS) || !(types & ~FLOATS);
}

static bool check_mixed_precision_lanes(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return instruction->opcode == LW_GEN_MOV || instruction->lanes <= 8 ||
           instruction->destination.type != LW_GEN_F || !(get_source_types(context) & BIT(HF));
}

static bool check_integer_operation(const lw_gen_rule_context *context)
{
    const uint64_t opcodes = BIT_OPERATIONS | CARRY_OPERATIONS | BIT(NOT) | BIT(AND) | BIT(OR) |
                             BIT(XOR) | BIT(SHR) | BIT(SHL) | BIT(ASR) | BIT(ROL) | BIT(ROR) |
                             BIT(MACH) | BIT(AVG) | BIT(LZD);
    return !has_opcode(context, opcodes) || !(get_operand_types(context) & FLOATS);
}

static bool check_float_operation(const lw_gen_rule_context *context)
{
    uint64_t opcodes = BIT(FRC) | BIT(RNDU) | BIT(RNDD) | BIT(RNDE) | BIT(RNDZ);
    if (context->platform == LW_GEN9)
        opcodes |= BIT(MAD) | BIT(MADM) | BIT(LRP) | BIT(CSEL);
    return !has_opcode(context, opcodes) || !(get_source_types(context) & ~FLOATS);
}

static bool check_no_64_bit_form(const lw_gen_rule_context *context)
{
    const uint64_t opcodes = BIT_OPERATIONS | CARRY_OPERATIONS | BIT(MACH) | BIT(AVG) | BIT(LZD) |
                             BIT(FRC) | BIT(RNDU) | BIT(RNDD) | BIT(RNDE) | BIT(RNDZ) | BIT(LRP) |
                             BIT(CSEL);
    uint64_t types = get_source_types(context);
    return !(has_opcode(context, opcodes) && types & (QWORDS | BIT(DF))) &&
           !(has_opcode(context, BIT(MUL) | BIT(MAC)) && types & QWORDS);
}

static bool check_source_modifier(const lw_gen_rule_context *context, const lw_gen_operand *source)
{
    if (lw_gen_opcodes[context->instruction->opcode].kind == LW_GEN_KIND_LOGIC)
        return !source->absolute;
    return !has_modifier(source) ||
           !has_opcode(context, BIT_OPERATIONS | CARRY_OPERATIONS | BIT(ROL) | BIT(ROR));
}

static bool check_comparison_condition(const lw_gen_rule_context *context)
{
    return !has_opcode(context, BIT(CMP) | BIT(CMPN) | BIT(CSEL)) ||
           context->instruction->condition;
}

static bool check_selection_control(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return !has_opcode(context, BIT(SEL) | BIT(CSEL)) || !instruction->predicate ||
           !instruction->condition;
}

static bool check_dword_product(const lw_gen_rule_context *context)
{
    return !has_opcode(context, BIT(MUL) | BIT(MAC) | BIT(MAD)) ||
           !has_type(get_factor(context, 0), DWORDS) || !has_type(get_factor(context, 1), DWORDS);
}

static bool check_factor_order(const lw_gen_rule_context *context)
{
    return !has_opcode(context, BIT(MUL) | BIT(MAC) | BIT(MAD)) ||
           has_type(get_factor(context, 0), DWORDS) || !has_type(get_factor(context, 1), DWORDS);
}

static bool check_factor_modifier(const lw_gen_rule_context *context)
{
    bool is_restricted = has_opcode(context, BIT(MACH)) ||
                         (has_opcode(context, BIT(MUL)) && context->platform != LW_GEN9 &&
                          has_type(get_factor(context, 0), DWORDS));
    return !is_restricted || !has_modifier(get_factor(context, 1));
}

static bool check_accumulator_lanes(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    bool uses_accumulator =
        context->footprint.reads_accumulator || context->footprint.writes_accumulator;
    return !uses_accumulator || instruction->lanes <= 8 ||
           !has_type(&instruction->destination, DWORDS) || get_source_types(context) & FLOATS;
}

static bool check_ternary_immediates(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return instruction->sources[0].file != LW_GEN_IMMEDIATE ||
           instruction->sources[2].file != LW_GEN_IMMEDIATE;
}

static bool check_math_types(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    if (is_integer_division(instruction))
        return !(get_operand_types(context) & ~DWORDS) && get_source_types(context) != DWORDS;
    return !(get_operand_types(context) &
             ~(BIT(F) | (lw_gen_is_macro(instruction) ? BIT(DF) : BIT(HF))));
}

static bool check_division_lanes(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return !is_integer_division(instruction) || instruction->lanes <= 8;
}

static bool check_division_modifier(const lw_gen_rule_context *context,
                                    const lw_gen_operand *source)
{
    return !is_integer_division(context->instruction) || !has_modifier(source);
}

static bool check_write_after_long_math(const lw_gen_rule_context *context)
{
    if (context->index == 0 || context->instruction->lanes <= 8)
        return true;
    const lw_gen_instruction *previous = &context->code->instructions[context->index - 1];
    return previous->opcode != LW_GEN_MATH ||
           (previous->function != LW_GEN_MATH_POW && previous->function != LW_GEN_MATH_FDIV) ||
           context->footprint.written.count != 2;
}

static bool check_control_register_switch(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return !lw_gen_is_arf(&instruction->destination, LW_GEN_CONTROL) || instruction->thread_switch;
}

const lw_gen_rule lw_gen_operation_rules[] = {
    {"no-64-bit-types", LW_GEN_FOR_ALU | LW_GEN_ONLY_GEN12, "Gen12LP has no 64-bit types",
     .check = check_no_64_bit_types},
    {"byte-source", LW_GEN_FOR_ALU | LW_GEN_ONLY_GEN12, "only the first source may be bytes",
     .check_source = check_byte_source},
    {"direct-conversion", LW_GEN_FOR_ALU,
     "64-bit types do not convert directly to or from b, ub and hf",
     .check = check_direct_conversion},
    {"mixed-sources", LW_GEN_FOR_ALU,
     "sources must not mix integers with floats, nor doubles with other floats",
     .check = check_mixed_sources},
    {"mixed-precision-lanes", LW_GEN_FOR_ALU,
     "arithmetic on hf sources with an f destination has at most 8 lanes",
     .check = check_mixed_precision_lanes},
    {"integer-operation", LW_GEN_FOR_ALU, "this operation supports only integer types",
     .check = check_integer_operation},
    {"float-operation", LW_GEN_FOR_ALU, "this operation supports only float types",
     .check = check_float_operation},
    {"no-64-bit-form", LW_GEN_FOR_ALU, "this operation does not support 64-bit sources",
     .check = check_no_64_bit_form},
    {"source-modifier", LW_GEN_FOR_ALU, "this operation does not support this source modifier",
     .check_source = check_source_modifier},
    {"comparison-condition", LW_GEN_FOR_ALU, "a comparison needs a condition",
     .check = check_comparison_condition},
    {"selection-control", LW_GEN_FOR_ALU,
     "sel and csel may have a predicate or a condition, not both",
     .check = check_selection_control},
    {"dword-product", LW_GEN_FOR_ALU | LW_GEN_ONLY_GEN12,
     "Gen12LP multiplies a dword only by a word", .check = check_dword_product},
    {"factor-order", LW_GEN_FOR_ALU, "of a dword and a narrower factor, the dword comes first",
     .check = check_factor_order},
    {"factor-modifier", LW_GEN_FOR_BASIC_ALU,
     "the second factor may have no modifier in mach, nor on Gen12LP as the word that multiplies a "
     "dword",
     .check = check_factor_modifier},
    {"accumulator-lanes", LW_GEN_FOR_BASIC_ALU,
     "the accumulator holds dword integers for only 8 lanes", .check = check_accumulator_lanes},
    {"ternary-immediates", LW_GEN_FOR_TERNARY | LW_GEN_ONLY_GEN12,
     "only one of three sources may be an immediate", .check = check_ternary_immediates},
    {"math-types", LW_GEN_FOR_MATH,
     "an integer division requires dwords of one signedness, and other math requires floats",
     .check = check_math_types},
    {"division-lanes", LW_GEN_FOR_MATH, "an integer division has at most 8 lanes",
     .check = check_division_lanes},
    {"division-modifier", LW_GEN_FOR_MATH, "an integer division does not support source modifiers",
     .check_source = check_division_modifier},
    {"write-after-long-math", LW_GEN_FOR_ALU | LW_GEN_ONLY_GEN9,
     "16 lanes that write two registers must not directly follow math.pow or math.fdiv",
     .check = check_write_after_long_math},
    {"control-register-switch", LW_GEN_FOR_BASIC_ALU | LW_GEN_ONLY_GEN9,
     "a write to cr0 needs {Switch}", .check = check_control_register_switch},
    {0},
};
