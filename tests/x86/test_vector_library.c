/* Compares the routines of kernels/vectors/ with scalar C, and checks their instruction counts. */
#include "tests/frontend/opencl.h"
#include "tests/support/files.h"
#include "tests/x86/native.h"

#include <math.h>

/* A reference implementation. `to` starts as a copy of `a`, and a scalar result is stored in
 * to[0]. */
typedef void reference(float *to, const float *a, const float *b, float t);

#define REFERENCE(name)                                                                            \
    static void name(float *to, const float *a, [[maybe_unused]] const float *b,                   \
                     [[maybe_unused]] float t)

static float compute_dot(const float *a, const float *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

REFERENCE(vector_add)
{
    for (unsigned i = 0; i < 4; i++)
        to[i] = i < 3 ? a[i] + b[i] : 1;
}

REFERENCE(vector_subtract)
{
    for (unsigned i = 0; i < 4; i++)
        to[i] = i < 3 ? a[i] - b[i] : 1;
}

REFERENCE(vector_scale)
{
    for (unsigned i = 0; i < 3; i++)
        to[i] = a[i] * t;
}

REFERENCE(vector_dot)
{
    to[0] = compute_dot(a, b);
}

REFERENCE(vector_cross)
{
    for (unsigned i = 0; i < 3; i++)
        to[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

REFERENCE(vector_length)
{
    to[0] = sqrtf(compute_dot(a, a));
}

REFERENCE(vector_normalise)
{
    vector_scale(to, a, nullptr, t / sqrtf(compute_dot(a, a)));
}

REFERENCE(vector_normalise_ps2)
{
    float factor = t / sqrtf(compute_dot(a, a));
    vector_scale(to, a, nullptr,
                 t == 0             ? t
                 : isfinite(factor) ? factor
                                    : copysignf(0x1.fffffep127F, t));
}

REFERENCE(vector_lerp)
{
    for (unsigned i = 0; i < 4; i++)
        to[i] = i < 3 ? a[i] + (b[i] - a[i]) * t : 1;
}

REFERENCE(vector_by_matrix)
{
    for (unsigned i = 0; i < 4; i++)
        to[i] = a[0] * b[i] + a[1] * b[4 + i] + a[2] * b[8 + i] + a[3] * b[12 + i];
}

REFERENCE(matrix_product)
{
    for (size_t row = 0; row < 16; row += 4)
        vector_by_matrix(to + row, a + row, b, 0);
}

REFERENCE(matrix_transpose)
{
    for (unsigned i = 0; i < 16; i++)
        to[i] = a[i % 4 * 4 + i / 4];
}

REFERENCE(quaternion_product)
{
    for (unsigned i = 0; i < 3; i++) {
        unsigned next = (i + 1) % 3, last = (i + 2) % 3;
        to[i] = a[3] * b[i] + (a[i] * b[3] + a[next] * b[last]) - a[last] * b[next];
    }
    to[3] = a[3] * b[3] - (a[0] * b[0] + a[1] * b[1]) - a[2] * b[2];
}

#define ROUTINE(name, float_count, max_instructions) {#name, name, float_count, max_instructions}

static const struct routine {
    const char *name;
    reference *compute;
    unsigned float_count, max_instructions;
} routines[] = {
    ROUTINE(vector_add, 4, 6),          ROUTINE(vector_subtract, 4, 6),
    ROUTINE(vector_scale, 4, 6),        ROUTINE(vector_dot, 1, 7),
    ROUTINE(vector_cross, 3, 9),        ROUTINE(vector_length, 1, 8),
    ROUTINE(vector_normalise, 4, 14),   ROUTINE(vector_normalise_ps2, 4, 24),
    ROUTINE(vector_lerp, 4, 9),         ROUTINE(vector_by_matrix, 4, 14),
    ROUTINE(matrix_product, 16, 50),    ROUTINE(matrix_transpose, 16, 16),
    ROUTINE(quaternion_product, 4, 18),
};

static lw_module *read_library(void)
{
    g_autofree char *path = lw_test_get_source_path("kernels/vectors/library.kir");
    g_autofree char *text = lw_test_read_file(path, nullptr);
    return lw_test_parse(text);
}

static float generate_float(GRand *random, bool uses_edge_cases)
{
    static const float edges[] = {0, -0.0F, 0, 1, 0x1p-149F, 0x1p-70F, 0x1p127F, -INFINITY, NAN};
    return uses_edge_cases && g_rand_boolean(random)
               ? edges[g_rand_int(random) % G_N_ELEMENTS(edges)]
               : (float)g_rand_double_range(random, -10, 10);
}

/* The destination is a separate buffer, or aliases one of the sources. */
static bool run_sample(const struct routine *routine, const lw_function *function,
                       lw_executable *executable, unsigned sample, GRand *random)
{
    float memory[3][16], expected[16], t = generate_float(random, sample % 2);
    for (unsigned i = 0; i < 48; i++)
        memory[i / 16][i % 16] = generate_float(random, sample % 2);
    memcpy(expected, memory[1], sizeof expected);
    routine->compute(expected, memory[1], memory[2], t);

    float *to = memory[sample % 3];
    bool returns_number = function->return_type == LW_F32;
    lw_argument arguments[4];
    for (unsigned i = 0, next = returns_number; i < function->parameters.count; i++, next++)
        arguments[i] =
            function->parameters.items[i].value->type == LW_F32
                ? (lw_argument){LW_ARGUMENT_VALUE, &t, sizeof t}
                : (lw_argument){LW_ARGUMENT_BUFFER, next ? memory[next] : to, sizeof expected};
    uint64_t result;
    lw_call call = {arguments, function->parameters.count, function->return_type, &result, 0};
    return lw_executable_call(executable, routine->name, &call, nullptr, nullptr) &&
           lw_test_are_floats_equal(expected, returns_number ? (void *)&result : to,
                                    routine->float_count);
}

static void check_routines(const lw_module *module, const lw_options *options)
{
    g_autoptr(lw_executable) executable = lw_executable_from_module(module, options, nullptr);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < G_N_ELEMENTS(routines); i++) {
        const lw_function *function = lw_find_function(module, routines[i].name);
        for (unsigned sample = 0; sample < 1500; sample++)
            if (!LW_CHECK(run_sample(&routines[i], function, executable, sample, random),
                          "%s on %s, sample %u", routines[i].name, options->target, sample))
                break;
    }
}

LW_TEST(routines_match_scalar_c_bit_for_bit)
{
    g_autoptr(lw_module) module = read_library();
    if (module)
        check_routines(module, &(lw_options){.target = LW_INTERPRETER});
    for (unsigned index = 0; module && lw_test_get_native_options(index); index++)
        check_routines(module, lw_test_get_native_options(index));
}

LW_TEST(routines_meet_instruction_limits)
{
    g_autoptr(lw_module) module = read_library();
    for (unsigned i = 0; i < G_N_ELEMENTS(routines); i++) {
        g_autofree char *code = lw_test_list_function(module, routines[i].name);
        if (code)
            LW_CHECK(lw_test_count_lines(code) <= routines[i].max_instructions, "%s:\n%s",
                     routines[i].name, code);
    }
}

LW_TEST(opencl_functions_match_clang_results_and_instruction_totals)
{
    if (!lw_test_get_native_options(0) || !lw_test_needs_opencl() ||
        !lw_test_needs_program("clang") || !lw_test_needs_program("objdump") ||
        !lw_test_needs_program("python3"))
        return;
    g_autofree char *script = lw_test_get_source_path("bench/vectors"),
                    *command = lw_test_get_build_path("lanewise");
    g_autofree char *output = nullptr, *errors = nullptr;
    int status = lw_test_run(
        (const char *[]){script, "--lanewise", command, "--calls", "0", nullptr}, &output, &errors);
    if (!LW_CHECK(status == 0 && strstr(output, "| Total | "), "%s", errors))
        return;
    for (char *row = output; (row = strstr(row, "| Total | "));) {
        uint64_t actual_count = g_ascii_strtoull(row + strlen("| Total | "), &row, 10);
        LW_CHECK(actual_count && actual_count <= g_ascii_strtoull(row + strlen(" | "), nullptr, 10),
                 "%s", output);
    }
}
