/* Constant evaluation, including OpSpecConstantOp. It builds no IR, so that the indexer can use it
 * for array lengths, alignments and work-group sizes.
 *
 * The elements of an OpConstantComposite are evaluated on demand. The result of each
 * OpSpecConstantOp is memoised, since shared operands would otherwise take exponential time. */
#include "frontend/spirv/opcodes.h"

#include "ir/bits.h"
#include "ir/evaluate.h"

#include <math.h>

enum {
    /* Word indices in an OpSpecConstantOp. */
    OPCODE_INDEX = 3,
    FIRST_OPERAND_INDEX = 4,
    MAX_VECTOR_BYTES = LW_MAX_ELEMENTS * 8,
};

/* The OpSpecConstantOp that is being evaluated. */
typedef struct {
    lw_spirv_evaluator *evaluator;
    const lw_spirv_cursor *cursor;
    const lw_spirv_type *type;
    SpvOp opcode;
} constant_expression;

static lw_spirv_constant evaluate_operand(const constant_expression *expression, unsigned index)
{
    return lw_spirv_evaluate_constant(expression->evaluator, expression->cursor,
                                      FIRST_OPERAND_INDEX + index);
}

static const lw_spirv_type *get_scalar_type(const lw_spirv_type *type)
{
    return type->opcode == SpvOpTypeVector ? type->element : type;
}

/* Element `index` of a vector. A scalar is broadcast. */
static lw_spirv_constant get_component(const constant_expression *expression,
                                       lw_spirv_constant constant, unsigned index)
{
    return constant.type->opcode == SpvOpTypeVector
               ? lw_spirv_get_constant_element(expression->evaluator, expression->cursor, constant,
                                               index)
               : constant;
}

static uint64_t get_numeric_bits(const constant_expression *expression, lw_spirv_constant scalar)
{
    if (scalar.variable_id)
        lw_spirv_reject(expression->cursor, "%s of an address in a constant",
                        lw_spirv_get_enum_name("Op", expression->opcode));
    return scalar.bits;
}

static lw_spirv_constant make_scalar(const lw_spirv_type *type, uint32_t variable_id, uint64_t bits)
{
    bits &= lw_low_bits(type->type == LW_I1 ? 1 : 8 * type->size);
    return (lw_spirv_constant){.type = type, .variable_id = variable_id, .bits = bits};
}

static lw_spirv_constant *allocate_constants(const constant_expression *expression, uint32_t count)
{
    lw_spirv_count_constant_bytes(expression->evaluator, expression->cursor,
                                  count * sizeof(lw_spirv_constant));
    return lw_arena_new(expression->evaluator->arena, lw_spirv_constant, count);
}

/* The vector or scalar of the expression's type that consists of `components`. */
static lw_spirv_constant make_result(const constant_expression *expression,
                                     const lw_spirv_constant *components)
{
    if (expression->type->opcode != SpvOpTypeVector)
        return components[0];
    lw_spirv_constant *elements = allocate_constants(expression, expression->type->count);
    memcpy(elements, components, expression->type->count * sizeof *elements);
    return (lw_spirv_constant){.type = expression->type, .elements = elements};
}

/* LLVM's SPIR-V back end writes a constant byte offset from a variable as the indices (0, offset)
 * with an i8 result, whatever the type of the variable. */
static bool is_llvm_byte_offset(const constant_expression *expression)
{
    const lw_spirv_cursor *cursor = expression->cursor;
    return cursor->unit->is_from_llvm_backend && cursor->word_count == FIRST_OPERAND_INDEX + 3 &&
           lw_spirv_get_pointee(cursor, expression->type)->type == LW_I8;
}

static lw_spirv_constant evaluate_access_chain(const constant_expression *expression,
                                               bool has_element_index)
{
    const lw_spirv_cursor *cursor = expression->cursor;
    lw_spirv_constant base = evaluate_operand(expression, 0);
    const lw_spirv_type *type = lw_spirv_get_pointee(cursor, base.type);
    lw_spirv_require(cursor, expression->type->opcode == SpvOpTypePointer,
                     "the result type %%%u must be a pointer", cursor->words[1]);
    for (unsigned i = 1; FIRST_OPERAND_INDEX + i < cursor->word_count; i++) {
        lw_spirv_constant operand = evaluate_operand(expression, i);
        lw_spirv_require(cursor, operand.type->opcode == SpvOpTypeInt,
                         "index %u must be an integer", i);
        uint64_t index =
            (uint64_t)lw_sign_extend(get_numeric_bits(expression, operand), 8 * operand.type->size);
        if (i == 1 && has_element_index) {
            base.bits += index * type->size;
        } else if (has_element_index && is_llvm_byte_offset(expression)) {
            base.bits += index;
        } else if (type->element) {
            type = type->element;
            base.bits += index * type->size;
        } else {
            type = lw_spirv_get_element_type(cursor, type, index, &base.bits);
        }
    }
    return make_scalar(expression->type, base.variable_id, base.bits);
}

/* Between scalars the operand may be an address. Vectors are reinterpreted as little-endian. */
static lw_spirv_constant evaluate_cast(const constant_expression *expression)
{
    lw_spirv_constant operand = evaluate_operand(expression, 0);
    const lw_spirv_type *source = get_scalar_type(operand.type);
    const lw_spirv_type *result = get_scalar_type(expression->type);
    lw_spirv_require(expression->cursor, !source->is_aggregate && !result->is_aggregate,
                     "a structure or array cannot be cast");
    if (source == operand.type && result == expression->type)
        return make_scalar(result, operand.variable_id, operand.bits);

    unsigned source_count = lw_element_count(operand.type->type);
    unsigned result_count = lw_element_count(expression->type->type);
    lw_spirv_require(expression->cursor, source_count * source->size == result_count * result->size,
                     "the operand has %u bytes, but the result has %u", source_count * source->size,
                     result_count * result->size);
    uint8_t bytes[MAX_VECTOR_BYTES];
    for (size_t i = 0; i < source_count; i++) {
        uint64_t bits = get_numeric_bits(expression, get_component(expression, operand, i));
        bits = GUINT64_TO_LE(bits);
        memcpy(bytes + i * source->size, &bits, source->size);
    }
    lw_spirv_constant components[LW_MAX_ELEMENTS] = {};
    for (size_t i = 0; i < result_count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + i * result->size, result->size);
        components[i] = make_scalar(result, 0, GUINT64_FROM_LE(bits));
    }
    return make_result(expression, components);
}

static lw_spirv_constant evaluate_select(const constant_expression *expression)
{
    const lw_spirv_type *type = expression->type;
    lw_spirv_constant condition = evaluate_operand(expression, 0);
    lw_spirv_constant if_true = evaluate_operand(expression, 1);
    lw_spirv_constant if_false = evaluate_operand(expression, 2);
    lw_spirv_require(
        expression->cursor,
        lw_spirv_types_match(if_true.type, type) && lw_spirv_types_match(if_false.type, type) &&
            (condition.type->type == LW_I1 ||
             condition.type->type == lw_vector_type(LW_I1, lw_element_count(type->type))),
        "expected a bool condition and two operands of the result type");
    lw_spirv_constant components[LW_MAX_ELEMENTS] = {};
    for (unsigned i = 0; i < lw_element_count(type->type); i++)
        components[i] = get_component(
            expression, get_component(expression, condition, i).bits ? if_true : if_false, i);
    return make_result(expression, components);
}

static lw_spirv_constant evaluate_shuffle(const constant_expression *expression)
{
    const lw_spirv_type *type = expression->type;
    lw_spirv_constant first = evaluate_operand(expression, 0);
    lw_spirv_constant second = evaluate_operand(expression, 1);
    lw_spirv_require(expression->cursor,
                     type->opcode == SpvOpTypeVector && first.type->opcode == SpvOpTypeVector &&
                         second.type->opcode == SpvOpTypeVector &&
                         lw_spirv_types_match(first.type->element, type->element) &&
                         lw_spirv_types_match(second.type->element, type->element),
                     "expected two vectors with the element type of the result");
    lw_spirv_constant components[LW_MAX_ELEMENTS] = {};
    for (unsigned i = 0; i < type->count; i++) {
        uint32_t index = lw_spirv_get_word(expression->cursor, FIRST_OPERAND_INDEX + 2 + i);
        if (index == UINT32_MAX)
            components[i] = (lw_spirv_constant){.type = type->element, .is_undefined = true};
        else if (index < first.type->count)
            components[i] = get_component(expression, first, index);
        else
            components[i] = get_component(expression, second, index - first.type->count);
    }
    return make_result(expression, components);
}

static lw_spirv_constant evaluate_extract(const constant_expression *expression)
{
    const lw_spirv_cursor *cursor = expression->cursor;
    lw_spirv_constant constant = evaluate_operand(expression, 0);
    for (unsigned i = FIRST_OPERAND_INDEX + 1; i < cursor->word_count; i++)
        constant = lw_spirv_get_constant_element(expression->evaluator, cursor, constant,
                                                 cursor->words[i]);
    return constant;
}

/* Copies each composite on the path to the replaced element. */
static lw_spirv_constant evaluate_insert(const constant_expression *expression)
{
    const lw_spirv_cursor *cursor = expression->cursor;
    lw_spirv_constant inserted = evaluate_operand(expression, 0);
    lw_spirv_constant result = evaluate_operand(expression, 1), *target = &result;
    for (unsigned i = FIRST_OPERAND_INDEX + 2; i < cursor->word_count; i++) {
        lw_spirv_get_element_type(cursor, target->type, cursor->words[i], &(uint64_t){});
        lw_spirv_constant *elements = allocate_constants(expression, target->type->count);
        for (uint32_t index = 0; index < target->type->count; index++)
            elements[index] =
                lw_spirv_get_constant_element(expression->evaluator, cursor, *target, index);
        *target = (lw_spirv_constant){.type = target->type, .elements = elements};
        target = &elements[cursor->words[i]];
    }
    lw_spirv_require(cursor,
                     lw_spirv_types_match(inserted.type, target->type) &&
                         inserted.type->depth <= target->type->depth,
                     "the inserted object does not have the type of the element");
    *target = inserted;
    return result;
}

/* OpSMod and OpFMod take the sign of the divisor, and OpFRem that of the dividend. */
static uint64_t evaluate_remainder(SpvOp opcode, lw_type type, uint64_t left, uint64_t right)
{
    if (opcode == SpvOpSMod) {
        lw_scalar_operation operation = {.opcode = LW_OP_REMAINDER_SIGNED, .type = type};
        uint64_t remainder = lw_evaluate(operation, left, right, 0);
        bool signs_differ = (remainder ^ right) >> (lw_element_bits(type) - 1);
        return remainder && signs_differ ? remainder + right : remainder;
    }
    double divisor = type == LW_F32 ? lw_f32_from_bits(right) : lw_f64_from_bits(right);
    double remainder =
        fmod(type == LW_F32 ? lw_f32_from_bits(left) : lw_f64_from_bits(left), divisor);
    if (opcode == SpvOpFMod && remainder != 0 && (remainder < 0) != (divisor < 0))
        remainder += divisor;
    return type == LW_F32 ? lw_bits_from_f32((float)remainder) : lw_bits_from_f64(remainder);
}

static bool is_remainder(SpvOp opcode)
{
    return opcode == SpvOpSMod || opcode == SpvOpFRem || opcode == SpvOpFMod;
}

/* An address may be resized, offset by an integer, or subtracted from one in the same variable. */
static lw_spirv_constant evaluate_component(const constant_expression *expression,
                                            lw_spirv_operation operation, lw_spirv_constant left,
                                            lw_spirv_constant right)
{
    uint32_t variable_id = 0;
    if (operation.opcode == LW_OP_SUBTRACT && left.variable_id == right.variable_id) {
        left.variable_id = right.variable_id = 0;
    } else if (operation.opcode == LW_OP_ADD && !left.variable_id) {
        variable_id = right.variable_id;
        right.variable_id = 0;
    } else if (operation.opcode == LW_OP_ADD || operation.opcode == LW_OP_SUBTRACT ||
               lw_opcodes[operation.opcode].signature == LW_SIGNATURE_INT_WIDEN) {
        variable_id = left.variable_id;
        left.variable_id = 0;
    }
    const lw_spirv_type *type = get_scalar_type(expression->type);
    uint64_t left_bits = get_numeric_bits(expression, left);
    uint64_t right_bits = get_numeric_bits(expression, right);
    lw_scalar_operation scalar_operation = {.opcode = operation.opcode,
                                            .condition = operation.condition,
                                            .type = type->type,
                                            .operand_type = left.type->type};
    return make_scalar(
        type, variable_id,
        is_remainder(expression->opcode)
            ? evaluate_remainder(expression->opcode, type->type, left_bits, right_bits)
            : lw_evaluate(scalar_operation, left_bits, right_bits, 0));
}

static lw_spirv_constant evaluate_elementwise(const constant_expression *expression)
{
    const lw_spirv_cursor *cursor = expression->cursor;
    SpvOp opcode = expression->opcode;
    /* A remainder has the type rules of the corresponding division. */
    lw_spirv_operation operation = lw_spirv_get_operation(
        is_remainder(opcode) ? (opcode == SpvOpSMod ? SpvOpSDiv : SpvOpFDiv) : opcode);
    if (!operation.kind || opcode == SpvOpSatConvertSToU || opcode == SpvOpSatConvertUToS)
        lw_spirv_reject(cursor, "%s in a constant", lw_spirv_get_enum_name("Op", opcode));
    if (cursor->unit->ids[cursor->words[2]].decorations &
        (LW_DECORATED_ROUNDING | LW_DECORATED_SATURATED))
        lw_spirv_reject(cursor, "%s with a rounding mode or saturation in a constant",
                        lw_spirv_get_enum_name("Op", opcode));

    lw_spirv_constant left = evaluate_operand(expression, 0), right = {.type = left.type};
    if (left.type->unsupported || expression->type->unsupported)
        lw_spirv_reject(cursor, "%s",
                        left.type->unsupported ? left.type->unsupported
                                               : expression->type->unsupported);
    lw_spirv_check_types(cursor, operation, expression->type, left.type);
    if (operation.kind != LW_SPIRV_UNARY && operation.kind != LW_SPIRV_CONVERSION)
        right = evaluate_operand(expression, 1);
    lw_spirv_require(cursor,
                     operation.kind == LW_SPIRV_SHIFT ? lw_is_non_bool_integer(right.type->type)
                                                      : lw_spirv_types_match(left.type, right.type),
                     "the second operand has the invalid type %s",
                     lw_type_name(right.type->type).text);

    lw_spirv_constant components[LW_MAX_ELEMENTS] = {};
    for (unsigned i = 0; i < lw_element_count(left.type->type); i++)
        components[i] =
            evaluate_component(expression, operation, get_component(expression, left, i),
                               get_component(expression, right, i));
    return make_result(expression, components);
}

static lw_spirv_constant evaluate_expression(const constant_expression *expression)
{
    switch (expression->opcode) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        return evaluate_access_chain(expression, false);
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
        return evaluate_access_chain(expression, true);
    case SpvOpBitcast:
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr:
        return evaluate_cast(expression);
    case SpvOpSelect:
        return evaluate_select(expression);
    case SpvOpVectorShuffle:
        return evaluate_shuffle(expression);
    case SpvOpCompositeExtract:
        return evaluate_extract(expression);
    case SpvOpCompositeInsert:
        return evaluate_insert(expression);
    default:
        return evaluate_elementwise(expression);
    }
}

static lw_spirv_constant evaluate_memoised(lw_spirv_evaluator *evaluator,
                                           const lw_spirv_cursor *cursor, const lw_spirv_type *type)
{
    if (!evaluator->results)
        evaluator->results =
            lw_arena_new(evaluator->arena, const lw_spirv_constant *, cursor->unit->bound);
    uint32_t id = cursor->words[2];
    if (evaluator->results[id])
        return *evaluator->results[id];
    if (++evaluator->depth > LW_SPIRV_MAX_NESTING)
        lw_spirv_fail(cursor, LW_ERROR_LIMIT, "constants nest more than %u deep",
                      LW_SPIRV_MAX_NESTING);
    constant_expression expression = {evaluator, cursor, type,
                                      lw_spirv_get_word(cursor, OPCODE_INDEX)};
    lw_spirv_constant *result = allocate_constants(&expression, 1);
    *result = evaluate_expression(&expression);
    lw_spirv_require(cursor, lw_spirv_types_match(result->type, type),
                     "the result does not have the declared type %%%u", cursor->words[1]);
    evaluator->depth--;
    evaluator->results[id] = result;
    return *result;
}

lw_spirv_constant lw_spirv_evaluate_constant(lw_spirv_evaluator *evaluator,
                                             const lw_spirv_cursor *cursor, unsigned index)
{
    lw_spirv_cursor definition = lw_spirv_get_definition(cursor, index);
    SpvOp opcode = lw_spirv_get_opcode(&definition);
    lw_spirv_require(cursor, lw_spirv_is_constant_opcode(opcode) || opcode == SpvOpVariable,
                     "%%%u is not a value", cursor->words[index]);
    const lw_spirv_type *type = lw_spirv_get_type(&definition, 1);
    if (!type->is_sized)
        lw_spirv_reject(cursor, "%s", type->unsupported ? type->unsupported : "void constants");
    switch (opcode) {
    case SpvOpConstant:
    case SpvOpSpecConstant:
        return (lw_spirv_constant){.type = type, .bits = lw_spirv_get_literal(&definition, type)};
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue:
        lw_spirv_require(&definition, type->type == LW_I1, "the result type must be bool");
        return (lw_spirv_constant){.type = type, .bits = 1};
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse:
    case SpvOpConstantNull:
    case SpvOpUndef:
        return (lw_spirv_constant){.type = type, .is_undefined = opcode == SpvOpUndef};
    case SpvOpVariable:
        lw_spirv_require(&definition, type->opcode == SpvOpTypePointer,
                         "the result type must be a pointer");
        return (lw_spirv_constant){.type = type, .variable_id = definition.words[2]};
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
        lw_spirv_require(&definition,
                         lw_spirv_is_composite(type) && definition.word_count - 3 == type->count,
                         "it has %u elements, expected %u", definition.word_count - 3, type->count);
        return (lw_spirv_constant){.type = type, .definition = lw_spirv_get_offset(&definition)};
    case SpvOpSpecConstantOp:
        return evaluate_memoised(evaluator, &definition, type);
    default:
        lw_spirv_reject(cursor, "the instruction %s", lw_spirv_get_enum_name("Op", opcode));
    }
}

lw_spirv_constant lw_spirv_get_constant_element(lw_spirv_evaluator *evaluator,
                                                const lw_spirv_cursor *cursor,
                                                lw_spirv_constant composite, uint32_t index)
{
    const lw_spirv_type *type =
        lw_spirv_get_element_type(cursor, composite.type, index, &(uint64_t){});
    if (composite.elements)
        return composite.elements[index];
    if (!composite.definition)
        return (lw_spirv_constant){.type = type, .is_undefined = composite.is_undefined};
    lw_spirv_cursor definition = *cursor;
    lw_spirv_seek(&definition, composite.definition);
    lw_spirv_constant element = lw_spirv_evaluate_constant(evaluator, &definition, 3 + index);
    lw_spirv_require(&definition,
                     lw_spirv_types_match(element.type, type) &&
                         element.type->depth < composite.type->depth,
                     "element %u does not have the type that the composite declares", index);
    return element;
}

uint32_t lw_spirv_evaluate_count(lw_spirv_evaluator *evaluator, const lw_spirv_cursor *cursor,
                                 unsigned index)
{
    lw_spirv_constant constant = lw_spirv_evaluate_constant(evaluator, cursor, index);
    lw_spirv_require(cursor, constant.type->opcode == SpvOpTypeInt && !constant.variable_id,
                     "%%%u must be an integer constant", cursor->words[index]);
    return (uint32_t)MIN(constant.bits, UINT32_MAX);
}

void lw_spirv_count_constant_bytes(lw_spirv_evaluator *evaluator, const lw_spirv_cursor *cursor,
                                   uint64_t size)
{
    evaluator->total_bytes += size;
    if (evaluator->total_bytes > LW_SPIRV_MAX_DATA_BYTES)
        lw_spirv_fail(cursor, LW_ERROR_LIMIT, "the constants take more than %u MiB",
                      LW_SPIRV_MAX_DATA_BYTES >> 20);
}
