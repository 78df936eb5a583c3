/* Compiles a plain (non-kernel) function. On every x86 target it has one lane and uses only
 * VEX.128 vector instructions. */
#include "backend/x86/calling.h"
#include "backend/x86/select/short_vectors.h"
#include "backend/x86/x86.h"

enum {
    MAX_FRAME_BYTES = 1 << 28,
};

static bool check_function(const lw_function *function, GError **error)
{
    if (function->module->pointer_bits != 64)
        return lw_fail_at(error, LW_ERROR_UNSUPPORTED, function, nullptr,
                          "x86 needs 64-bit pointers, but pointer_bits is %u",
                          function->module->pointer_bits);
    lw_for_each_block (block, function) {
        lw_for_each_instruction (call, block) {
            if (call->opcode != LW_OP_CALL)
                continue;
            if (call->immediate.callee->is_kernel)
                return lw_fail_at(error, LW_ERROR_UNSUPPORTED, function, call,
                                  "a plain function cannot call a kernel, but %s calls %s",
                                  function->name, call->immediate.callee->name);
            if (!lw_x86_check_signature(call->immediate.callee, error))
                return false;
        }
    }
    return lw_x86_check_signature(function, error);
}

bool lw_x86_compile_function(lw_function *source, const lw_compilation *compilation,
                             lw_x86_level level, lw_arena *arena,
                             lw_x86_compiled_function *compiled, GError **error)
{
    const lw_options *options = compilation->options;
    if (!check_function(source, error))
        return false;
    uint64_t slot_bytes = 0;
    lw_x86_function function = {
        .vector_size = LW_XMM_BYTES, .is_plain = true, .lacks_avx2 = level == LW_X86_AVX};
    if (!lw_x86_select_plain_function(&function, source, &slot_bytes, error))
        return false;
    g_autoptr(lw_machine_function) machine = function.machine;
    if (slot_bytes > MAX_FRAME_BYTES)
        return lw_fail_at(error, LW_ERROR_LIMIT, source, nullptr,
                          "the stack slots of %s exceed the limit of %d MiB", source->name,
                          MAX_FRAME_BYTES >> 20);
    function.frame_bytes = MAX(function.frame_bytes, (uint32_t)slot_bytes);

    lw_x86_describe_registers(&function, options->force_spills);
    lw_compute_machine_liveness(machine);
    if (!lw_allocate_registers(machine, options->observer.validate, error))
        return false;
    *compiled = (lw_x86_compiled_function){
        .name = source->name,
        .index = source->index,
        .is_local = source->is_internal && g_strcmp0(source->name, options->function) != 0,
        .code = lw_x86_emit_function(&function, arena)};
    return true;
}
