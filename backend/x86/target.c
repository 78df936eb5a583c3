/* The x86 targets, and the capabilities that they report to the passes. */
#include "backend/x86/select/short_vectors.h"
#include "backend/x86/x86.h"
#include "passes/vectorise/lanes.h"

enum {
    NARROW = LW_TYPE_BIT(LW_I8) | LW_TYPE_BIT(LW_I16),
    WIDE = LW_TYPE_BIT(LW_I64),
    INTEGERS = NARROW | LW_TYPE_BIT(LW_I32) | WIDE,
    FLOATS = LW_TYPE_BIT(LW_F32) | LW_TYPE_BIT(LW_F64),
};

lw_x86_level lw_x86_get_host_level(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return __builtin_cpu_supports("avx") ? LW_X86_AVX : LW_X86_UNSUPPORTED;
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd")
               ? LW_X86_AVX512
               : LW_X86_AVX2;
#else
    return LW_X86_UNSUPPORTED;
#endif
}

static void describe_lanes(lw_lane_capabilities *lanes, lw_x86_level level)
{
    static const lw_opcode unsupported_on_i64[] = {
        LW_OP_DIVIDE_SIGNED,
        LW_OP_DIVIDE_UNSIGNED,
        LW_OP_REMAINDER_SIGNED,
        LW_OP_REMAINDER_UNSIGNED,
    };
    bool has_avx512 = level == LW_X86_AVX512;
    lanes->count = lanes->min_count = lw_x86_get_lane_count(level);
    lanes->has_mask_registers = has_avx512;
    lanes->scatters_words = true;
    for (unsigned i = 0; i < G_N_ELEMENTS(unsupported_on_i64); i++)
        lanes->lacks[unsupported_on_i64[i]] = WIDE;
    for (lw_opcode opcode = LW_OP_SIGNED_TO_FLOAT; opcode <= LW_OP_FLOAT_TO_UNSIGNED; opcode++)
        lanes->lacks[opcode] = has_avx512 ? 0 : WIDE;
}

static lw_x86_level resolve_level(unsigned variant)
{
    if (variant != LW_X86_HOST)
        return variant;
    return lw_x86_get_host_level() < LW_X86_AVX2 ? LW_X86_UNSUPPORTED : lw_x86_get_host_level();
}

static void describe_plain_functions(lw_capabilities *capabilities, lw_x86_level level)
{
    capabilities->vector_elements = LW_TYPE_BIT(LW_I1) | INTEGERS | FLOATS;
    capabilities->vector_bytes = LW_XMM_BYTES;
    capabilities->has_vector_operation = lw_x86_avx2_has_vector_operation;
    if (level != LW_X86_AVX)
        return;
    capabilities->has_vector_operation = lw_x86_avx_has_vector_operation;
    capabilities->lacks[LW_OP_FLOAT_MULTIPLY_ADD] = FLOATS;
    capabilities->lacks[LW_OP_COUNT_LEADING_ZEROS] = INTEGERS;
    capabilities->lacks[LW_OP_COUNT_ONES] = capabilities->lacks[LW_OP_ROTATE_LEFT] = 0;
    capabilities->memory[LW_SPACE_PRIVATE].any_alignment = true;
    capabilities->memory[LW_SPACE_GLOBAL].any_alignment = true;
}

static bool describe_target(unsigned variant, const lw_options *, lw_capabilities *capabilities,
                            GError **error)
{
    lw_x86_level level = resolve_level(variant);
    if (level == LW_X86_UNSUPPORTED)
        return lw_fail(error, LW_ERROR_UNSUPPORTED, "the target host needs an x86 with AVX2");
    bool has_avx512 = level == LW_X86_AVX512;
    describe_lanes(&capabilities->lanes, level);
    capabilities->registers = has_avx512 ? 32 : 16;
    capabilities->lacks[LW_OP_EXP2] = capabilities->lacks[LW_OP_LOG2] = FLOATS;
    capabilities->lacks[LW_OP_COUNT_ONES] = INTEGERS;
    capabilities->lacks[LW_OP_CARRY] = capabilities->lacks[LW_OP_BORROW] = INTEGERS;
    capabilities->lacks[LW_OP_COUNT_LEADING_ZEROS] = capabilities->lacks[LW_OP_ROTATE_LEFT] =
        has_avx512 ? NARROW : INTEGERS;
    capabilities->memory[LW_SPACE_PRIVATE].offset_bits = 32;
    capabilities->memory[LW_SPACE_LOCAL].offset_bits = 32;
    capabilities->memory[LW_SPACE_ARGUMENT].offset_bits = 32;
    describe_plain_functions(capabilities, level);
    return true;
}

static GBytes *compile_object(unsigned variant, const lw_compilation *compilation, GError **error)
{
    g_auto(lw_arena) arena = {};
    lw_x86_compiled_function *compiled =
        lw_arena_new(&arena, lw_x86_compiled_function, compilation->function_count);
    for (unsigned i = 0; i < compilation->function_count; i++) {
        lw_function *function = compilation->functions[i];
        if (function->is_kernel
                ? !lw_x86_compile_kernel(function, compilation, &arena, &compiled[i], error)
                : !lw_x86_compile_function(function, compilation, resolve_level(variant), &arena,
                                           &compiled[i], error))
            return nullptr;
        lw_add_frame_size(compilation->program, compiled[i].code.frame_size);
    }
    return lw_x86_write_object(compilation->module, compiled, compilation->function_count, error);
}

static char *list_object([[maybe_unused]] unsigned variant, GBytes *binary, GError **error)
{
    return lw_x86_list_object(binary, error);
}

#define X86_TARGET(target_name, level)                                                             \
    {.name = (target_name),                                                                        \
     .variant = (level),                                                                           \
     .supports_kernels = (level) != LW_X86_AVX,                                                    \
     .supports_plain_functions = true,                                                             \
     .get_capabilities = describe_target,                                                          \
     .compile = compile_object,                                                                    \
     .disassemble = list_object}

const lw_target lw_x86_avx512_target = X86_TARGET("x86-avx512", LW_X86_AVX512);
const lw_target lw_x86_avx2_target = X86_TARGET("x86-avx2", LW_X86_AVX2);
const lw_target lw_x86_avx_target = X86_TARGET("x86-avx", LW_X86_AVX);
const lw_target lw_host_target = X86_TARGET("host", LW_X86_HOST);

lw_x86_level lw_x86_get_target_level(const char *name)
{
    static const lw_target *const targets[] = {&lw_x86_avx512_target, &lw_x86_avx2_target,
                                               &lw_x86_avx_target, &lw_host_target};
    for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(targets[i]->name, name) == 0)
            return resolve_level(targets[i]->variant);
    return LW_X86_UNSUPPORTED;
}
