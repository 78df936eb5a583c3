/* Dispatching on the kind of an expression, for values and for aggregates. */
#include "frontend/c/emit/emitter.h"

/* The bits are those of CLK_NORMALIZED_COORDS_*, CLK_ADDRESS_* and CLK_FILTER_*. */
static uint32_t get_sampler(lw_c_emitter *emitter, uint32_t type, uint64_t bits)
{
    lw_c_require_capability(emitter, SpvCapabilityLiteralSampler);
    uint32_t addressing = MIN(bits >> 1 & 7, SpvSamplerAddressingModeRepeatMirrored);
    return lw_c_intern_declaration(emitter, SpvOpConstantSampler, type,
                                   LW_C_WORDS(addressing, bits & 1, bits >> 5 & 1));
}

static uint32_t emit_constant(lw_c_emitter *emitter, const lw_c_expression *constant)
{
    lw_c_type *type = constant->type;
    uint32_t type_id = lw_c_get_value_type(emitter, type);
    if (lw_c_is_numeric(type))
        return lw_c_get_constant(emitter, type->scalar, 1,
                                 lw_c_encode_number(constant->number, type->scalar));
    return type->kind == LW_C_TYPE_SAMPLER ? get_sampler(emitter, type_id, constant->number.bits)
                                           : lw_c_get_null(emitter, type_id);
}

/* SPIR-V allows vectors as constituents, but Intel's runtime takes only scalars. */
G_GNUC_NO_INLINE static uint32_t emit_vector(lw_c_emitter *emitter, const lw_c_expression *vector)
{
    uint32_t components[LW_C_MAX_VECTOR_LENGTH], count = 0;
    uint32_t element_type = lw_c_get_value_type(emitter, vector->type->element);
    for (uint32_t i = 0; i < vector->argument_count; i++) {
        uint32_t part = lw_c_emit_value(emitter, vector->arguments[i]);
        uint32_t length = vector->arguments[i]->type->count;
        for (uint32_t j = 0; j < length; j++)
            components[count++] =
                length == 1 ? part
                            : lw_c_emit(emitter, SpvOpCompositeExtract, element_type, part, j);
    }
    return lw_c_emit_instruction(emitter, SpvOpCompositeConstruct,
                                 lw_c_get_value_type(emitter, vector->type), components, count);
}

G_GNUC_NO_INLINE static uint32_t emit_pointer_to(lw_c_emitter *emitter,
                                                 const lw_c_expression *expression)
{
    lw_c_type *pointee = expression->type->element;
    lw_c_get_value_type(emitter, expression->type); /* which notes a generic pointer */
    return lw_c_cast_pointer(emitter, lw_c_emit_address(emitter, expression->left),
                             lw_c_get_storage(pointee->qualifiers.space), pointee);
}

/* The right operand is evaluated first, as in clang. */
G_GNUC_NO_INLINE static uint32_t emit_assignment(lw_c_emitter *emitter,
                                                 const lw_c_expression *expression)
{
    uint32_t value = lw_c_emit_value(emitter, expression->right);
    lw_c_reference target = expression->kind == LW_C_UPDATE
                                ? emitter->updated
                                : lw_c_emit_reference(emitter, expression->left);
    emitter->location = expression->location;
    value = lw_c_store_reference(emitter, &target, value);
    return expression->is_postfix ? emitter->old_value : value;
}

G_GNUC_NO_INLINE static uint32_t emit_old_value(lw_c_emitter *emitter,
                                                const lw_c_expression *expression)
{
    lw_c_reference target = lw_c_emit_reference(emitter, expression->left);
    emitter->updated = target;
    return emitter->old_value = lw_c_load_reference(emitter, &target);
}

static uint32_t emit_node(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    switch (expression->kind) {
    case LW_C_CONSTANT:
        return emit_constant(emitter, expression);
    case LW_C_LOAD:
        return lw_c_emit_read(emitter, expression->left);
    case LW_C_ADDRESS:
        return emit_pointer_to(emitter, expression);
    case LW_C_CONVERT:
    case LW_C_REINTERPRET:
        return lw_c_emit_cast(emitter, expression);
    case LW_C_VECTOR:
        return emit_vector(emitter, expression);
    case LW_C_UNARY:
        return lw_c_emit_unary(emitter, expression);
    case LW_C_BINARY:
        return lw_c_emit_binary(emitter, expression);
    case LW_C_POINTER_OFFSET:
    case LW_C_POINTER_DIFFERENCE:
        return lw_c_emit_pointer_arithmetic(emitter, expression);
    case LW_C_CONDITIONAL:
        return lw_c_emit_conditional(emitter, expression, nullptr);
    case LW_C_ASSIGN:
    case LW_C_UPDATE:
        return emit_assignment(emitter, expression);
    case LW_C_OLD_VALUE:
        return emit_old_value(emitter, expression);
    case LW_C_CALL:
        return lw_c_emit_call(emitter, expression, nullptr);
    case LW_C_BUILTIN_CALL:
        return lw_c_emit_builtin_call(emitter, expression);
    case LW_C_STATEMENTS:
        lw_c_emit_statements(emitter, expression->statements);
        return expression->left ? lw_c_emit_value(emitter, expression->left) : 0;
    default:
        return lw_c_emit_read(emitter, expression);
    }
}

uint32_t lw_c_emit_value(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    if (G_UNLIKELY(lw_c_is_aggregate(expression->type))) {
        lw_c_emit_aggregate(emitter, expression);
        return 0;
    }
    lw_c_enter_nesting(emitter->context, expression->location, LW_C_MAX_TREE_DEPTH);
    emitter->location = expression->location;
    uint32_t value = emit_node(emitter, expression);
    lw_c_leave_nesting(emitter->context);
    return value;
}

static lw_c_address emit_aggregate_node(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    lw_c_address result;
    switch (expression->kind) {
    case LW_C_LOAD:
        return lw_c_emit_address(emitter, expression->left);
    case LW_C_BINARY: /* the comma */
        lw_c_emit_value(emitter, expression->left);
        return lw_c_emit_aggregate(emitter, expression->right);
    case LW_C_STATEMENTS:
        lw_c_emit_statements(emitter, expression->statements);
        return lw_c_emit_aggregate(emitter, expression->left);
    case LW_C_ASSIGN: {
        lw_c_address source = lw_c_emit_aggregate(emitter, expression->right);
        result = lw_c_emit_address(emitter, expression->left);
        lw_c_emit_copy(emitter, result, source, lw_c_get_size(expression->type));
        return result;
    }
    case LW_C_CALL:
    case LW_C_CONDITIONAL:
        result = lw_c_allocate_temporary(emitter, expression->type, 0);
        (expression->kind == LW_C_CALL ? lw_c_emit_call
                                       : lw_c_emit_conditional)(emitter, expression, &result);
        return result;
    default:
        return lw_c_emit_address(emitter, expression);
    }
}

lw_c_address lw_c_emit_aggregate(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    lw_c_enter_nesting(emitter->context, expression->location, LW_C_MAX_TREE_DEPTH);
    emitter->location = expression->location;
    lw_c_address address = emit_aggregate_node(emitter, expression);
    lw_c_leave_nesting(emitter->context);
    return address;
}
