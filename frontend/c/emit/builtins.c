/* Calls of built-in functions: the table of lowerings, and those that are a few instructions. */
#include "frontend/c/emit/emitter.h"

static uint32_t lower_extended(const lw_c_builtin_call *call)
{
    lw_c_type *generic = call->expression->generic_type;
    const lw_c_pattern *patterns = call->builtin->signature + 1;
    for (uint32_t i = 0; i < MIN(call->count, LW_C_MAX_BUILTIN_PARAMETERS); i++)
        if (patterns[i] == LW_C_PATTERN_SPLAT || patterns[i] == LW_C_PATTERN_INT_SPLAT)
            call->arguments[i] = lw_c_emit_splat(
                call->emitter, call->arguments[i],
                lw_c_get_vector(call->emitter->types, lw_c_get_argument_type(call, i)->scalar,
                                generic->count));
    uint32_t result = lw_c_emit_extended(call->emitter, call->expression->type, call->code,
                                         call->arguments, call->count);
    return lw_c_mark_fast_maths(call->emitter, result, call->expression->type);
}

static uint32_t lower_core(const lw_c_builtin_call *call)
{
    if (call->code >= SpvOpSubgroupShuffleINTEL)
        lw_c_require_capability(call->emitter, call->code >= SpvOpSubgroupImageBlockReadINTEL
                                                   ? SpvCapabilitySubgroupImageBlockIOINTEL
                                               : call->code >= SpvOpSubgroupBlockReadINTEL
                                                   ? SpvCapabilitySubgroupBufferBlockIOINTEL
                                                   : SpvCapabilitySubgroupShuffleINTEL);
    return lw_c_emit_instruction(call->emitter, call->code, call->result_type, call->arguments,
                                 call->count);
}

static uint32_t lower_relation(const lw_c_builtin_call *call)
{
    lw_c_type *type = call->expression->type;
    uint32_t boolean = lw_c_emit_instruction(
        call->emitter, call->code, lw_c_get_scalar_type(call->emitter, LW_C_BOOL, type->count),
        call->arguments, call->count);
    return lw_c_emit_truth_value(call->emitter, boolean, type);
}

static uint32_t lower_any_or_all(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    const lw_c_type *type = call->expression->generic_type;
    uint32_t boolean = lw_c_emit_is_negative(emitter, call->arguments[0], type);
    if (type->count > 1)
        boolean =
            lw_c_emit(emitter, call->code, lw_c_get_scalar_type(emitter, LW_C_BOOL, 1), boolean);
    return lw_c_emit_truth_value(emitter, boolean, call->expression->type);
}

/* A load takes the vector's length as a last literal, and a store may take a rounding mode. */
static uint32_t lower_vector_memory(const lw_c_builtin_call *call)
{
    const lw_c_expression *expression = call->expression;
    uint32_t count = call->count;
    if (expression->rounding)
        call->arguments[count++] = expression->rounding - 1U;
    else if (expression->type->kind == LW_C_TYPE_VECTOR)
        call->arguments[count++] = expression->type->count;
    return lw_c_emit_extended(call->emitter, expression->type,
                              expression->rounding ? call->builtin->detail : call->code,
                              call->arguments, count);
}

static uint32_t load_work_item_variable(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    uint32_t type =
        lw_c_get_scalar_type(emitter, call->expression->type->scalar, call->count ? 3 : 1);
    lw_c_binding **variable = &emitter->work_item_variables[call->code];
    if (!*variable) {
        uint32_t pointer_type = lw_c_get_pointer_type(emitter, SpvStorageClassInput, type);
        uint32_t id = lw_c_create_id(emitter);
        *variable = lw_c_new(emitter->context, lw_c_binding);
        (*variable)->address.pointer = id;
        lw_c_write(emitter, DECLARATIONS, SpvOpVariable, pointer_type, id, SpvStorageClassInput);
        lw_c_decorate(emitter, id, SpvDecorationBuiltIn, call->code);
        lw_c_decorate(emitter, id, SpvDecorationConstant);
    }
    lw_c_note_module_variable(emitter, *variable);
    return lw_c_emit(emitter, SpvOpLoad, type, (*variable)->address.pointer);
}

static uint32_t lower_work_item(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    uint32_t value = load_work_item_variable(call);
    if (!call->count)
        return value;
    const lw_c_expression *dimension = call->expression->arguments[0];
    if (dimension->kind == LW_C_CONSTANT && dimension->number.bits < 3)
        return lw_c_emit(emitter, SpvOpCompositeExtract, call->result_type, value,
                         (uint32_t)dimension->number.bits);
    uint32_t is_valid =
        lw_c_emit(emitter, SpvOpULessThan, lw_c_get_scalar_type(emitter, LW_C_BOOL, 1),
                  call->arguments[0], lw_c_get_uint(emitter, 3));
    value =
        lw_c_emit(emitter, SpvOpVectorExtractDynamic, call->result_type, value, call->arguments[0]);
    return lw_c_emit(emitter, SpvOpSelect, call->result_type, is_valid, value,
                     lw_c_get_size_constant(emitter, call->builtin->detail));
}

static uint32_t lower_async_copy(const lw_c_builtin_call *call)
{
    const uint32_t *arguments = call->arguments;
    uint32_t scope = lw_c_get_uint(call->emitter, SpvScopeWorkgroup);
    uint32_t stride = call->count == 5 ? arguments[3] : lw_c_get_size_constant(call->emitter, 1);
    return lw_c_emit(call->emitter, SpvOpGroupAsyncCopy, call->result_type, scope, arguments[0],
                     arguments[1], arguments[2], stride, arguments[call->count - 1]);
}

static uint32_t lower_wait_events(const lw_c_builtin_call *call)
{
    return lw_c_emit(call->emitter, SpvOpGroupWaitEvents, 0,
                     lw_c_get_uint(call->emitter, SpvScopeWorkgroup), call->arguments[0],
                     call->arguments[1]);
}

static uint32_t lower_atomic_init(const lw_c_builtin_call *call)
{
    lw_c_emit_store(call->emitter,
                    lw_c_get_pointee_address(call->arguments[0], lw_c_get_argument_type(call, 0)),
                    call->arguments[1]);
    return 0;
}

static SpvCapability get_group_capability(uint32_t opcode)
{
    if (opcode < SpvOpGroupNonUniformElect)
        return SpvCapabilityGroups;
    if (opcode == SpvOpGroupNonUniformElect)
        return SpvCapabilityGroupNonUniform;
    if (opcode == SpvOpGroupNonUniformBallot)
        return SpvCapabilityGroupNonUniformBallot;
    return opcode <= SpvOpGroupNonUniformShuffleXor ? SpvCapabilityGroupNonUniformShuffle
                                                    : SpvCapabilityGroupNonUniformShuffleRelative;
}

static uint32_t lower_group(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    const lw_c_builtin *builtin = call->builtin;
    lw_c_require_capability(emitter, get_group_capability(call->code));
    uint32_t operands[4], count = 0;
    operands[count++] = lw_c_get_uint(
        emitter, builtin->flags & LW_C_BUILTIN_SUB_GROUP ? SpvScopeSubgroup : SpvScopeWorkgroup);
    if (builtin->detail)
        operands[count++] = builtin->detail - 1U;
    if (call->count)
        operands[count++] = call->arguments[0];
    if (call->count == 2)
        operands[count++] = call->arguments[1];
    else if (call->count > 2) /* a local id of several dimensions */
        operands[count++] = lw_c_emit_instruction(
            emitter, SpvOpCompositeConstruct,
            lw_c_get_scalar_type(emitter, emitter->types->size->scalar, call->count - 1),
            call->arguments + 1, call->count - 1);
    if (builtin->signature[0] != LW_C_PATTERN_INT)
        return lw_c_emit_instruction(emitter, call->code, call->result_type, operands, count);
    uint32_t boolean = lw_c_emit_instruction(
        emitter, call->code, lw_c_get_scalar_type(emitter, LW_C_BOOL, 1), operands, count);
    return lw_c_emit_truth_value(emitter, boolean, call->expression->type);
}

/* to_global and its relatives, and get_fence. */
static uint32_t lower_address_space(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    lw_c_type *type = call->expression->type;
    if (call->code == SpvOpGenericPtrMemSemantics) {
        /* The bits for work-group and cross-work-group memory are those of the fence flags. */
        uint32_t semantics = lw_c_emit(emitter, call->code, call->result_type, call->arguments[0]);
        return lw_c_emit(emitter, SpvOpShiftRightLogical, call->result_type, semantics,
                         lw_c_get_uint(emitter, SpvMemorySemanticsWorkgroupMemoryShift));
    }
    uint32_t pointer = lw_c_cast_pointer(
        emitter, lw_c_get_pointee_address(call->arguments[0], lw_c_get_argument_type(call, 0)),
        SpvStorageClassGeneric, type->element);
    return lw_c_emit(emitter, call->code, call->result_type, pointer,
                     lw_c_get_storage(type->element->qualifiers.space));
}

static uint32_t lower_first_argument(const lw_c_builtin_call *call)
{
    return call->arguments[0];
}

static uint32_t lower_nothing(const lw_c_builtin_call *)
{
    return 0;
}

static uint32_t lower_count_bits(const lw_c_builtin_call *call)
{
    lw_c_type *type = call->expression->generic_type;
    return lw_c_emit_conversion(
        call->emitter, lw_c_emit_extended(call->emitter, type, call->code, call->arguments, 1),
        type, call->expression->type);
}

static uint32_t lower_rotate_right(const lw_c_builtin_call *call)
{
    call->arguments[1] =
        lw_c_emit(call->emitter, SpvOpSNegate, call->result_type, call->arguments[1]);
    return lower_extended(call);
}

uint32_t lw_c_emit_builtin_call(lw_c_emitter *emitter, const lw_c_expression *expression)
{
    static uint32_t (*const lowerings[])(const lw_c_builtin_call *call) = {
        [LW_C_LOWER_EXTENDED] = lower_extended,
        [LW_C_LOWER_CORE] = lower_core,
        [LW_C_LOWER_RELATION] = lower_relation,
        [LW_C_LOWER_ANY_OR_ALL] = lower_any_or_all,
        [LW_C_LOWER_VECTOR_MEMORY] = lower_vector_memory,
        [LW_C_LOWER_WORK_ITEM] = lower_work_item,
        [LW_C_LOWER_BARRIER] = lw_c_lower_barrier,
        [LW_C_LOWER_FENCE] = lw_c_lower_fence,
        [LW_C_LOWER_ASYNC_COPY] = lower_async_copy,
        [LW_C_LOWER_WAIT_EVENTS] = lower_wait_events,
        [LW_C_LOWER_ATOMIC] = lw_c_lower_atomic,
        [LW_C_LOWER_C11_ATOMIC] = lw_c_lower_atomic,
        [LW_C_LOWER_ATOMIC_INIT] = lower_atomic_init,
        [LW_C_LOWER_READ_IMAGE] = lw_c_lower_read_image,
        [LW_C_LOWER_WRITE_IMAGE] = lw_c_lower_write_image,
        [LW_C_LOWER_QUERY_IMAGE] = lw_c_lower_query_image,
        [LW_C_LOWER_GROUP] = lower_group,
        [LW_C_LOWER_ADDRESS_SPACE] = lower_address_space,
        [LW_C_LOWER_FIRST_ARGUMENT] = lower_first_argument,
        [LW_C_LOWER_NOTHING] = lower_nothing,
        [LW_C_LOWER_COUNT_BITS] = lower_count_bits,
        [LW_C_LOWER_REVERSE_FIELDS] = lw_c_lower_reverse_fields,
        [LW_C_LOWER_ROTATE_RIGHT] = lower_rotate_right,
        [LW_C_LOWER_CHECKED_ARITHMETIC] = lw_c_lower_checked_arithmetic,
        [LW_C_LOWER_COPY_MEMORY] = lw_c_lower_copy_memory,
        [LW_C_LOWER_FILL_MEMORY] = lw_c_lower_fill_memory,
    };
    const lw_c_builtin *builtin = expression->builtin;
    if (builtin->flags & (LW_C_BUILTIN_SUB_GROUP | LW_C_BUILTIN_WORK_GROUP))
        lw_c_note_missing_feature(emitter, builtin->flags & LW_C_BUILTIN_SUB_GROUP
                                               ? "sub-groups"
                                               : "work-group functions");
    bool is_void = expression->type->kind == LW_C_TYPE_VOID;
    lw_c_builtin_call call = {
        .emitter = emitter,
        .expression = expression,
        .builtin = builtin,
        .arguments =
            lw_arena_new(&emitter->context->arena, uint32_t, expression->argument_count + 1),
        .count = expression->argument_count,
        .code = builtin->codes[lw_c_get_number_class(expression->generic_type->scalar)],
        .result_type = is_void ? 0 : lw_c_get_value_type(emitter, expression->type),
    };
    for (uint32_t i = 0; i < call.count; i++)
        call.arguments[i] = lw_c_emit_value(emitter, expression->arguments[i]);
    emitter->location = expression->location;
    uint32_t result = lowerings[builtin->lowering](&call);
    return is_void ? 0 : result;
}
