/* Barriers, fences and atomics. SPIR-V needs their flags, orders and scopes as constants, so an
 * argument that is not one is replaced by the strongest value, which is always correct. */
#include "frontend/c/emit/emitter.h"

enum {
    SHARED_MEMORY =
        SpvMemorySemanticsWorkgroupMemoryMask | SpvMemorySemanticsCrossWorkgroupMemoryMask,
};

static uint64_t get_constant_argument(const lw_c_builtin_call *call, uint32_t index,
                                      uint64_t fallback)
{
    const lw_c_expression *argument =
        index < call->count ? call->expression->arguments[index] : nullptr;
    return argument && argument->kind == LW_C_CONSTANT ? argument->number.bits : fallback;
}

static uint32_t get_order(const lw_c_builtin_call *call, uint32_t index)
{
    static const uint8_t semantics[] = {
        SpvMemorySemanticsMaskNone,           SpvMemorySemanticsAcquireMask,
        SpvMemorySemanticsAcquireMask,        SpvMemorySemanticsReleaseMask,
        SpvMemorySemanticsAcquireReleaseMask, SpvMemorySemanticsSequentiallyConsistentMask,
    };
    return semantics[MIN(get_constant_argument(call, index, UINT64_MAX),
                         G_N_ELEMENTS(semantics) - 1)];
}

static uint32_t get_scope(const lw_c_builtin_call *call, uint32_t index, SpvScope implied)
{
    static const uint8_t scopes[] = {SpvScopeInvocation, SpvScopeWorkgroup, SpvScopeDevice,
                                     SpvScopeCrossDevice, SpvScopeSubgroup};
    uint64_t scope = get_constant_argument(call, index, UINT64_MAX);
    return lw_c_get_uint(call->emitter, index >= call->count           ? implied
                                        : scope < G_N_ELEMENTS(scopes) ? scopes[scope]
                                                                       : SpvScopeCrossDevice);
}

/* CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE and CLK_IMAGE_MEM_FENCE. */
static uint32_t get_fence_semantics(const lw_c_builtin_call *call, uint32_t order)
{
    uint64_t flags = get_constant_argument(call, 0, 3);
    return lw_c_get_uint(call->emitter, order |
                                            (flags & 3) << SpvMemorySemanticsWorkgroupMemoryShift |
                                            (flags & 4 ? SpvMemorySemanticsImageMemoryMask : 0));
}

uint32_t lw_c_lower_barrier(const lw_c_builtin_call *call)
{
    uint32_t execution = lw_c_get_uint(call->emitter, call->code),
             memory = get_scope(call, 1, call->code);
    return lw_c_emit(call->emitter, SpvOpControlBarrier, 0, execution, memory,
                     get_fence_semantics(call, SpvMemorySemanticsSequentiallyConsistentMask));
}

uint32_t lw_c_lower_fence(const lw_c_builtin_call *call)
{
    uint32_t scope = get_scope(call, 2, SpvScopeWorkgroup);
    return lw_c_emit(call->emitter, SpvOpMemoryBarrier, 0, scope,
                     get_fence_semantics(call, call->code ? call->code : get_order(call, 1)));
}

static uint32_t get_atomic_semantics(const lw_c_builtin_call *call, uint32_t index)
{
    uint32_t order = call->builtin->lowering == LW_C_LOWER_C11_ATOMIC ? get_order(call, index) : 0;
    return lw_c_get_uint(call->emitter, order ? order | SHARED_MEMORY : 0);
}

/* The instruction takes integers only. On failure, C11's form stores the value that it found. */
static uint32_t lower_c11_compare_exchange(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    lw_c_type *type = call->expression->generic_type;
    lw_c_type *integer = lw_c_get_scalar(emitter->types, lw_c_get_integer(8 * type->size, false));
    uint32_t integer_type = lw_c_get_value_type(emitter, integer);
    lw_c_address addresses[2];
    for (unsigned i = 0; i < 2; i++)
        addresses[i] = lw_c_offset_address(
            emitter, lw_c_get_pointee_address(call->arguments[i], lw_c_get_argument_type(call, i)),
            0, integer);
    uint32_t desired = lw_c_has_float_elements(type)
                           ? lw_c_emit(emitter, SpvOpBitcast, integer_type, call->arguments[2])
                           : call->arguments[2];
    uint32_t expected = lw_c_emit_load(emitter, addresses[1]);
    uint32_t scope = get_scope(call, 5, SpvScopeDevice), success = get_atomic_semantics(call, 3);
    uint32_t found = lw_c_emit(emitter, call->code, integer_type, addresses[0].pointer, scope,
                               success, get_atomic_semantics(call, 4), desired, expected);
    uint32_t is_equal = lw_c_emit(emitter, SpvOpIEqual, call->result_type, found, expected);
    lw_c_block *failure = lw_c_create_block(emitter, "exchange.failed");
    lw_c_block *end = lw_c_create_block(emitter, "exchange.end");
    lw_c_emit_two_way_branch(emitter, is_equal, end, failure);
    lw_c_start_block(emitter, failure);
    lw_c_emit_store(emitter, addresses[1], found);
    lw_c_start_block(emitter, end);
    return is_equal;
}

uint32_t lw_c_lower_atomic(const lw_c_builtin_call *call)
{
    const lw_c_pattern *patterns = call->builtin->signature + 1;
    if (call->expression->generic_type->size == 8)
        lw_c_require_capability(call->emitter, SpvCapabilityInt64Atomics);
    if (patterns[1] == LW_C_PATTERN_T_OUTPUT)
        return lower_c11_compare_exchange(call);
    uint32_t value_count = (patterns[1] == LW_C_PATTERN_T) + (patterns[2] == LW_C_PATTERN_T);
    uint32_t operands[6] = {call->arguments[0], get_scope(call, value_count + 2, SpvScopeDevice)},
             count = 2;
    operands[count++] = get_atomic_semantics(call, value_count + 1);
    if (call->code == SpvOpAtomicCompareExchange)
        operands[count++] = operands[2];
    for (uint32_t i = value_count; i > 0; i--) /* the new value comes before the comparator */
        operands[count++] = call->arguments[i];
    return lw_c_emit_instruction(call->emitter, call->code, call->result_type, operands, count);
}
