/* Type-checks each instruction: its operands, result, flags, immediate and address spaces. */
#include "ir/bits.h"
#include "ir/hash_map.h"
#include "ir/text/syntax.h"
#include "ir/validate/validator.h"

#include <lanewise/launch.h>
#include <lanewise/type.h>

/* A constraint on a type. */
typedef enum {
    NONE,
    ANY,
    INTEGER,
    INTEGER_OR_BOOL,
    FLOAT,
    POINTER,
    COMPARABLE,
    STORABLE,
    NUMBERS,
    SCALAR,
    SCALAR_NUMBER,
    SCALAR_INTEGER,
    I32_OR_I64,
    SCALAR_BOOL,
    BOOLS,
    VECTOR,
    SCALAR_F32,
    F32S,
    I32S,
    SCALAR_I32,
    /* These require equality with another type. */
    RESULT,
    FIRST_OPERAND,
    RESULT_ELEMENT,
} type_class;

enum {
    INTEGERS = LW_TYPE_BIT(LW_I8) | LW_TYPE_BIT(LW_I16) | LW_TYPE_BIT(LW_I32) | LW_TYPE_BIT(LW_I64),
    FLOATS = LW_TYPE_BIT(LW_F32) | LW_TYPE_BIT(LW_F64),
    POINTERS = LW_TYPE_BIT(LW_SCALAR_TYPE_COUNT) - LW_TYPE_BIT(LW_FIRST_POINTER),
    BOOLEAN = LW_TYPE_BIT(LW_I1),
    ALL = BOOLEAN | INTEGERS | FLOATS | POINTERS,
    MAX_COUNT = LW_MAX_ELEMENTS,
};

static const struct {
    uint16_t elements;
    uint8_t min_count, max_count;
    const char *description;
} classes[] = {
    [NONE] = {LW_TYPE_BIT(LW_VOID), 1, 1, "void"},
    [ANY] = {ALL, 1, MAX_COUNT, "a value"},
    [INTEGER] = {INTEGERS, 1, MAX_COUNT, "an integer of 8 bits or more"},
    [INTEGER_OR_BOOL] = {BOOLEAN | INTEGERS, 1, MAX_COUNT, "an integer"},
    [FLOAT] = {FLOATS, 1, MAX_COUNT, "a float"},
    [POINTER] = {POINTERS, 1, 1, "a pointer"},
    [COMPARABLE] = {ALL & ~FLOATS, 1, MAX_COUNT, "an integer or a pointer"},
    [STORABLE] = {ALL & ~BOOLEAN, 1, MAX_COUNT, "a type other than i1"},
    [NUMBERS] = {INTEGERS | FLOATS, 1, MAX_COUNT, "integers or floats other than i1"},
    [SCALAR] = {ALL & ~BOOLEAN, 1, 1, "a scalar other than i1"},
    [SCALAR_NUMBER] = {ALL & ~POINTERS, 1, 1, "one integer or float"},
    [SCALAR_INTEGER] = {BOOLEAN | INTEGERS, 1, 1, "one integer"},
    [I32_OR_I64] = {LW_TYPE_BIT(LW_I32) | LW_TYPE_BIT(LW_I64), 1, 1, "i32 or i64"},
    [SCALAR_BOOL] = {BOOLEAN, 1, 1, "i1"},
    [BOOLS] = {BOOLEAN, 1, MAX_COUNT, "i1 or a vector of it"},
    [VECTOR] = {ALL & ~POINTERS, 2, MAX_COUNT, "a vector"},
    [SCALAR_F32] = {LW_TYPE_BIT(LW_F32), 1, 1, "f32"},
    [F32S] = {LW_TYPE_BIT(LW_F32), 1, MAX_COUNT, "f32 or a vector of it"},
    [I32S] = {LW_TYPE_BIT(LW_I32), 1, MAX_COUNT, "i32 or a vector of it"},
    [SCALAR_I32] = {LW_TYPE_BIT(LW_I32), 1, 1, "i32"},
};

typedef struct {
    uint8_t result, operands[6]; /* ends in NOTHING */
    bool is_variadic;            /* the first class applies to any number of operands */
} signature_rule;

static const signature_rule rules[LW_SIGNATURE_COUNT] = {
    [LW_SIGNATURE_INT_UNARY] = {INTEGER, .operands = {RESULT}},
    [LW_SIGNATURE_INT_BINARY] = {INTEGER, .operands = {RESULT, RESULT}},
    [LW_SIGNATURE_INT_TERNARY] = {INTEGER, .operands = {RESULT, RESULT, RESULT}},
    [LW_SIGNATURE_BIT_UNARY] = {INTEGER_OR_BOOL, .operands = {RESULT}},
    [LW_SIGNATURE_BIT_BINARY] = {INTEGER_OR_BOOL, .operands = {RESULT, RESULT}},
    [LW_SIGNATURE_FLOAT_UNARY] = {FLOAT, .operands = {RESULT}},
    [LW_SIGNATURE_FLOAT_BINARY] = {FLOAT, .operands = {RESULT, RESULT}},
    [LW_SIGNATURE_FLOAT_TERNARY] = {FLOAT, .operands = {RESULT, RESULT, RESULT}},
    [LW_SIGNATURE_INT_NARROW] = {INTEGER_OR_BOOL, .operands = {INTEGER_OR_BOOL}},
    [LW_SIGNATURE_INT_WIDEN] = {INTEGER_OR_BOOL, .operands = {INTEGER_OR_BOOL}},
    [LW_SIGNATURE_FLOAT_TO_FLOAT] = {FLOAT, .operands = {FLOAT}},
    [LW_SIGNATURE_INT_TO_FLOAT] = {FLOAT, .operands = {INTEGER}},
    [LW_SIGNATURE_FLOAT_TO_INT] = {INTEGER, .operands = {FLOAT}},
    [LW_SIGNATURE_POINTER_TO_INT] = {INTEGER, .operands = {POINTER}},
    [LW_SIGNATURE_INT_TO_POINTER] = {POINTER, .operands = {INTEGER}},
    [LW_SIGNATURE_BITCAST] = {NUMBERS, .operands = {NUMBERS}},
    [LW_SIGNATURE_TO_FIXED] = {I32S, .operands = {F32S}},
    [LW_SIGNATURE_FROM_FIXED] = {F32S, .operands = {I32S}},
    [LW_SIGNATURE_CLIP] = {SCALAR_I32, .operands = {SCALAR_F32, SCALAR_F32, SCALAR_F32, SCALAR_F32,
                                                    SCALAR_I32}},
    [LW_SIGNATURE_COMPARE] = {BOOLS, .operands = {COMPARABLE, FIRST_OPERAND}},
    [LW_SIGNATURE_FLOAT_COMPARE] = {BOOLS, .operands = {FLOAT, FIRST_OPERAND}},
    [LW_SIGNATURE_SELECT] = {ANY, .operands = {BOOLS, RESULT, RESULT}},
    [LW_SIGNATURE_OFFSET] = {POINTER, .operands = {RESULT, I32_OR_I64}},
    [LW_SIGNATURE_VECTOR] = {VECTOR, .operands = {RESULT_ELEMENT}, .is_variadic = true},
    [LW_SIGNATURE_EXTRACT] = {SCALAR_NUMBER, .operands = {VECTOR, SCALAR_INTEGER}},
    [LW_SIGNATURE_INSERT] = {VECTOR, .operands = {RESULT, RESULT_ELEMENT, SCALAR_INTEGER}},
    [LW_SIGNATURE_SWIZZLE] = {ANY, .operands = {VECTOR}},
    [LW_SIGNATURE_BLEND] = {VECTOR, .operands = {RESULT, RESULT}},
    [LW_SIGNATURE_WORK_ITEM] = {.result = I32_OR_I64},
    [LW_SIGNATURE_QUERY] = {.result = I32_OR_I64},
    [LW_SIGNATURE_ANY] = {SCALAR_BOOL, .operands = {SCALAR_BOOL}},
    [LW_SIGNATURE_BALLOT] = {I32_OR_I64, .operands = {SCALAR_BOOL}},
    [LW_SIGNATURE_READ_LANE] = {SCALAR, .operands = {RESULT, I32_OR_I64}},
    [LW_SIGNATURE_PUSHED] = {SCALAR, .operands = {POINTER}},
    [LW_SIGNATURE_STACK_SLOT] = {.result = POINTER},
    [LW_SIGNATURE_LOAD] = {STORABLE, .operands = {POINTER}},
    [LW_SIGNATURE_STORE] = {NONE, .operands = {POINTER, STORABLE}},
    [LW_SIGNATURE_COPY] = {NONE, .operands = {POINTER, POINTER, I32_OR_I64}},
    [LW_SIGNATURE_ATOMIC] = {I32_OR_I64, .operands = {POINTER, RESULT}},
    [LW_SIGNATURE_EXCHANGE] = {I32_OR_I64, .operands = {POINTER, RESULT, RESULT}},
    [LW_SIGNATURE_PHI] = {ANY, .operands = {RESULT}, .is_variadic = true},
    [LW_SIGNATURE_BRANCH] = {NONE, .operands = {SCALAR_BOOL}},
    [LW_SIGNATURE_SWITCH] = {NONE, .operands = {FIRST_OPERAND}, .is_variadic = true},
    [LW_SIGNATURE_RETURN] = {NONE, .operands = {ANY}, .is_variadic = true},
};

bool lw_is_valid_type(lw_type type)
{
    return lw_element_type(type) != LW_VOID && lw_element_type(type) < LW_SCALAR_TYPE_COUNT &&
           lw_element_count(type) <= (lw_is_pointer(type) ? 1 : LW_MAX_ELEMENTS);
}

static bool is_in_class(lw_type type, type_class kind)
{
    return classes[kind].elements & LW_TYPE_BIT(lw_element_type(type)) &&
           lw_element_count(type) >= classes[kind].min_count &&
           lw_element_count(type) <= classes[kind].max_count;
}

const char *lw_find_violated_result_constraint(const lw_instruction *instruction)
{
    type_class kind = rules[lw_opcodes[instruction->opcode].signature].result;
    return kind == NONE || is_in_class(instruction->type, kind) ? nullptr
                                                                : classes[kind].description;
}

static bool report_operand_type(lw_validator *self, const lw_instruction *instruction,
                                unsigned index, const char *expected)
{
    return lw_report_invalid(self, instruction, "operand %u must be %s, not %s", index + 1,
                             expected, lw_type_name(lw_operand(instruction, index)->type).text);
}

static bool check_operand_type(lw_validator *self, const lw_instruction *instruction,
                               unsigned index, lw_type type)
{
    return lw_operand(instruction, index)->type == type ||
           report_operand_type(self, instruction, index, lw_type_name(type).text);
}

static bool check_operand_class(lw_validator *self, const lw_instruction *instruction,
                                unsigned index, type_class kind)
{
    if (kind < RESULT)
        return is_in_class(lw_operand(instruction, index)->type, kind) ||
               report_operand_type(self, instruction, index, classes[kind].description);
    return check_operand_type(self, instruction, index,
                              kind == RESULT           ? instruction->type
                              : kind == RESULT_ELEMENT ? lw_element_type(instruction->type)
                                                       : lw_operand(instruction, 0)->type);
}

static bool check_operand_count(lw_validator *self, const lw_instruction *instruction,
                                unsigned count)
{
    return instruction->operand_count == count ||
           lw_report_invalid(self, instruction, "the instruction takes %u operand%s, not %u", count,
                             count == 1 ? "" : "s", instruction->operand_count);
}

static bool check_rule(lw_validator *self, const lw_instruction *instruction,
                       const signature_rule *rule)
{
    if (!is_in_class(instruction->type, rule->result))
        return lw_report_invalid(self, instruction, "the result must be %s, not %s",
                                 classes[rule->result].description,
                                 lw_type_name(instruction->type).text);
    unsigned count = 0;
    while (rule->operands[count] != NONE)
        count++;
    bool is_predicated = instruction->flags & LW_PREDICATED;
    if (!rule->is_variadic && !check_operand_count(self, instruction, count + is_predicated))
        return false;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        type_class kind = rule->is_variadic ? rule->operands[0]
                          : i < count       ? rule->operands[i]
                                            : SCALAR_BOOL;
        if (!check_operand_class(self, instruction, i, kind))
            return false;
    }
    return true;
}

static bool check_call(lw_validator *self, const lw_instruction *call)
{
    const lw_function *callee = call->immediate.callee;
    const lw_module *module = self->function->module;
    if (!callee || callee->index >= module->functions.count ||
        module->functions.items[callee->index] != callee)
        return lw_report_invalid(self, call, "the callee is not in this module");
    if (call->type != callee->return_type)
        return lw_report_invalid(self, call, "@%s returns %s", callee->name,
                                 lw_type_name(callee->return_type).text);
    if (!check_operand_count(self, call, callee->parameters.count))
        return false;
    for (unsigned i = 0; i < call->operand_count; i++)
        if (!check_operand_type(self, call, i, callee->parameters.items[i].value->type))
            return false;
    return true;
}

static bool check_switch(lw_validator *self, const lw_instruction *switch_instruction)
{
    if (!switch_instruction->operand_count)
        return check_operand_count(self, switch_instruction, 1);
    lw_hash_map cases = lw_create_hash_map(self->arena, g_int64_hash, g_int64_equal);
    for (unsigned i = 1; i < switch_instruction->operand_count; i++) {
        lw_value *case_value = lw_operand(switch_instruction, i);
        if (!lw_is_constant(case_value))
            return lw_report_invalid(self, switch_instruction, "the case %s is not a constant",
                                     lw_get_value_name(self, case_value));
        if (!lw_hash_map_insert(&cases, &case_value->immediate.bits, case_value))
            return lw_report_invalid(self, switch_instruction, "the case %s is duplicated",
                                     lw_get_value_name(self, case_value));
    }
    return check_operand_class(self, switch_instruction, 0, SCALAR_INTEGER);
}

static const char *find_pushed_error(const lw_function *function, const lw_instruction *pushed)
{
    const lw_value *source = lw_operand(pushed, 0);
    if (source->opcode != LW_OP_PARAMETER || source->type != lw_pointer_type(LW_SPACE_ARGUMENT))
        return "only an argument* parameter can be pushed";
    uint64_t size = function->parameters.items[source->immediate.index].by_value_size;
    uint64_t offset = pushed->immediate.byte_offset;
    if (offset > size || lw_type_size(function->module, pushed->type) > size - offset)
        return "the offset and size exceed the by_value size of the parameter";
    return nullptr;
}

static const char *find_swizzle_error(const lw_instruction *swizzle, lw_type source)
{
    for (unsigned i = 0; i < lw_element_count(swizzle->type); i++)
        if (lw_swizzle_source(swizzle->immediate.pattern, i) >= lw_element_count(source))
            return "an element index is out of bounds for the vector";
    return nullptr;
}

static const char *get_error_unless(bool condition, const char *message)
{
    return condition ? nullptr : message;
}

/* Checks the constraints that `rules` cannot express. `first_type` is the first operand's type. */
static const char *find_signature_error(const lw_function *function,
                                        const lw_instruction *instruction, lw_type first_type)
{
    lw_type type = instruction->type;
    lw_immediate immediate = instruction->immediate;
    switch (lw_opcodes[instruction->opcode].signature) {
    case LW_SIGNATURE_INT_NARROW:
        return get_error_unless(lw_element_bits(type) < lw_element_bits(first_type),
                                "the result must be narrower");
    case LW_SIGNATURE_INT_WIDEN:
        return get_error_unless(lw_element_bits(type) > lw_element_bits(first_type),
                                "the result must be wider");
    case LW_SIGNATURE_FLOAT_TO_FLOAT:
        return get_error_unless(type != first_type,
                                "the result must differ in width from the operand");
    case LW_SIGNATURE_BITCAST:
        return get_error_unless(lw_type_size(function->module, type) ==
                                    lw_type_size(function->module, first_type),
                                "the two types must have the same size");
    case LW_SIGNATURE_TO_FIXED:
    case LW_SIGNATURE_FROM_FIXED:
        return get_error_unless(immediate.fraction_bits < 32,
                                "the number of fraction bits must be 0 to 31");
    case LW_SIGNATURE_COMPARE:
    case LW_SIGNATURE_FLOAT_COMPARE:
        return get_error_unless(
            lw_find_keyword_text(lw_get_comparison_keywords(instruction->opcode),
                                 immediate.condition),
            "the comparison condition is invalid");
    case LW_SIGNATURE_EXTRACT:
    case LW_SIGNATURE_SWIZZLE:
        if (lw_element_type(type) != lw_element_type(first_type))
            return "the result must have the vector's element type";
        return instruction->opcode == LW_OP_SWIZZLE ? find_swizzle_error(instruction, first_type)
                                                    : nullptr;
    case LW_SIGNATURE_BLEND:
        return get_error_unless(!(immediate.mask >> lw_element_count(type)),
                                "an element index is out of bounds for the vector");
    case LW_SIGNATURE_WORK_ITEM:
        return get_error_unless(immediate.dimension < LW_DIMENSIONS,
                                "the dimension must be 0, 1 or 2");
    case LW_SIGNATURE_PUSHED:
        return find_pushed_error(function, instruction);
    case LW_SIGNATURE_STACK_SLOT:
        return get_error_unless(type == lw_pointer_type(LW_SPACE_PRIVATE),
                                "a stack slot is private*");
    case LW_SIGNATURE_ATOMIC:
        return get_error_unless(immediate.atomic < LW_ATOMIC_COUNT,
                                "the atomic operation is invalid");
    case LW_SIGNATURE_FENCE:
        return get_error_unless(immediate.fences <= (LW_FENCE_LOCAL | LW_FENCE_GLOBAL),
                                "the fence flags are invalid");
    default:
        return nullptr;
    }
}

/* Checks the constraints that apply to several signatures. */
static const char *find_general_error(const lw_instruction *instruction, lw_type first_type)
{
    lw_opcode opcode = instruction->opcode;
    bool has_alignment = opcode == LW_OP_LOAD || opcode == LW_OP_STORE || opcode == LW_OP_COPY ||
                         lw_opcodes[opcode].signature == LW_SIGNATURE_STACK_SLOT;
    if (has_alignment && !lw_is_power_of_two(instruction->immediate.memory.alignment))
        return "the alignment must be a power of two";
    if (lw_has_property(instruction, LW_ELEMENTWISE) &&
        lw_element_count(first_type) != lw_element_count(instruction->type) &&
        !(opcode == LW_OP_SELECT && first_type == LW_I1))
        return "the result must have as many elements as operand 1";
    if (lw_has_property(instruction, LW_WRITES_MEMORY) &&
        (first_type == lw_pointer_type(LW_SPACE_CONSTANT) ||
         first_type == lw_pointer_type(LW_SPACE_ARGUMENT)))
        return "constant* and argument* memory cannot be written";
    bool is_lane_operation = (opcode >= LW_OP_LANE && opcode <= LW_OP_CHUNK_RECORDS) ||
                             instruction->flags & LW_PREDICATED;
    if (is_lane_operation && !(instruction->block->function->forms & LW_FORM_MASKED))
        return "the instruction requires the form `masked`";
    if (instruction->flags & LW_VOLATILE &&
        !lw_has_property(instruction, LW_READS_MEMORY | LW_WRITES_MEMORY))
        return "only a memory access can be volatile";
    if (instruction->flags & LW_PS2 && !lw_has_ps2_form(opcode, instruction->type, first_type))
        return "only an f32 division, square root, minimum, maximum or conversion to i32 can be "
               "ps2";
    if (instruction->flags & LW_PS2 && instruction->flags != LW_PS2)
        return "ps2 cannot be combined with another flag";
    return nullptr;
}

bool lw_check_types(lw_validator *self, const lw_instruction *instruction)
{
    if (instruction->type != LW_VOID && !lw_is_valid_type(instruction->type))
        return lw_report_invalid(self, nullptr, "a %s has no valid type",
                                 lw_opcodes[instruction->opcode].name);
    if (instruction->flags & LW_PREDICATED && !lw_is_access(instruction))
        return lw_report_invalid(self, instruction,
                                 "only a load, store or atomic can have a predicate");
    if (instruction->opcode == LW_OP_CALL)
        return check_call(self, instruction);
    if (!check_rule(self, instruction, &rules[lw_opcodes[instruction->opcode].signature]))
        return false;

    lw_type first_type = instruction->operand_count ? lw_operand(instruction, 0)->type : LW_VOID;
    const char *message = find_general_error(instruction, first_type);
    message = message ? message : find_signature_error(self->function, instruction, first_type);
    if (message)
        return lw_report_invalid(self, instruction, "%s", message);

    lw_type return_type = self->function->return_type;
    switch (instruction->opcode) {
    case LW_OP_VECTOR:
        return check_operand_count(self, instruction, lw_element_count(instruction->type));
    case LW_OP_SWITCH:
        return check_switch(self, instruction);
    case LW_OP_RETURN:
        return check_operand_count(self, instruction, return_type != LW_VOID) &&
               (return_type == LW_VOID || check_operand_type(self, instruction, 0, return_type));
    default:
        return true;
    }
}
