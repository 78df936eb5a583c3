/* Running OpenCL C in tests, and checking tables of expressions sample by sample. */
#include "tests/frontend/opencl.h"

#include <lanewise/validate.h>

#include "config.h"
#include "ir/bits.h"
#include "tests/support/targets.h"

#include <math.h>
#include <stdio.h>

const lw_test_type lw_test_types[LW_TEST_TYPES] = {
    {"char", 8, true, false},     {"uchar", 8, false, false},  {"short", 16, true, false},
    {"ushort", 16, false, false}, {"int", 32, true, false},    {"uint", 32, false, false},
    {"long", 64, true, false},    {"ulong", 64, false, false}, {"float", 32, true, true},
    {"double", 64, true, true},
};

bool lw_test_needs_opencl(void)
{
    if (!LW_HAVE_SPIRV)
        lw_test_report_missing_tool("spirv-headers is missing");
    return LW_HAVE_SPIRV;
}

GBytes *lw_test_compile_opencl(const char *source, const lw_read_options *options)
{
    if (!lw_test_needs_opencl())
        return nullptr;
    g_autoptr(GError) error = nullptr;
    GBytes *bytes = lw_compile_opencl(source, strlen(source), "test.cl", options, &error);
    LW_CHECK_NO_ERROR(error);
    return bytes;
}

lw_spirv *lw_test_open_opencl(const char *source)
{
    g_autoptr(GBytes) bytes = lw_test_compile_opencl(source, nullptr);
    g_autoptr(GError) error = nullptr;
    lw_spirv *spirv = bytes ? lw_spirv_open(&bytes, 1, "test.cl", &error) : nullptr;
    LW_CHECK_NO_ERROR(error);
    return spirv;
}

static bool is_target_selected(const char *target)
{
    const char *list = g_getenv("LANEWISE_TARGETS");
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", 0);
    return list ? g_strv_contains((const char *const *)names, target)
                : !g_str_equal(target, "host");
}

const char *lw_test_get_engine_name(unsigned index)
{
    static const char *const interpreted[] = {LW_INTERPRETER, "by-exp2", "by-polynomials"};
    if (index < LW_FIRST_TARGET_ENGINE)
        return interpreted[index];
    const char *target;
    for (unsigned i = 0; (target = lw_target_name_at(i)); i++)
        if (is_target_selected(target) && lw_test_can_run_kernels(target) &&
            index-- == LW_FIRST_TARGET_ENGINE)
            break;
    return target;
}

static bool lower_maths(lw_module *module, bool is_all_unsupported, GError **error)
{
    lw_capabilities capabilities = {};
    for (unsigned opcode = 0; opcode < LW_OP_COUNT; opcode++)
        capabilities.lacks[opcode] = is_all_unsupported ? UINT16_MAX : LW_TYPE_BIT(LW_F64);
    const lw_pass *passes[] = {lw_find_pass("lower_maths"), nullptr};
    return lw_run_passes_on_module(module, passes, &capabilities, nullptr, error);
}

bool lw_test_launch(const lw_spirv *spirv, const char *kernel, unsigned engine, unsigned size,
                    unsigned local_size, const lw_argument *arguments, unsigned count)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_spirv_translate(spirv, kernel, &error);
    bool is_interpreted = engine < LW_FIRST_TARGET_ENGINE;
    bool is_ready = module &&
                    (!engine || !is_interpreted || lower_maths(module, engine == 2, &error)) &&
                    (!is_interpreted || lw_validate(module, &error));
    lw_options options = {.target =
                              is_interpreted ? LW_INTERPRETER : lw_test_get_engine_name(engine)};
    g_autoptr(lw_executable) executable =
        is_ready ? lw_executable_from_module(module, &options, &error) : nullptr;
    lw_launch launch = {
        .range = {.dimensions = 1, .global_size = {size}, .local_size = {local_size}},
        .arguments = arguments,
        .argument_count = count,
        .step_limit = 1000000 + UINT64_C(40000) * size,
    };
    if (executable)
        lw_executable_launch(executable, kernel, &launch, nullptr, &error);
    return LW_CHECK(!error, "%s on %s: %s", kernel, lw_test_get_engine_name(engine),
                    error ? error->message : "");
}

unsigned lw_test_get_vector_width(unsigned index)
{
    static const unsigned widths[] = {1, 2, 3, 4, 8, 16};
    return widths[index % G_N_ELEMENTS(widths)];
}

static long double decode_number(const lw_test_type *type, uint64_t bits)
{
    if (type->is_float)
        return type->bits == 32 ? lw_f32_from_bits(bits) : lw_f64_from_bits(bits);
    if (type->is_signed)
        return (long double)lw_sign_extend(bits, type->bits);
    return (long double)(bits & lw_low_bits(type->bits));
}

static uint64_t encode_number(const lw_test_type *type, long double number)
{
    if (type->is_float)
        return type->bits == 32 ? lw_bits_from_f32((float)number)
                                : lw_bits_from_f64((double)number);
    return number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
}

static long double get_edge_value(const lw_test_type *type, unsigned index)
{
    static const double floats[] = {0, INFINITY, NAN, 1, 0.5, 2, 3, 1.5};
    uint64_t sign_bit = UINT64_C(1) << (type->bits - 1);
    if (!type->is_float) {
        uint64_t centres[] = {0, sign_bit, sign_bit / 2, UINT64_C(1) << type->bits / 2,
                              sign_bit + sign_bit / 2};
        return decode_number(type, centres[index / 4] + index % 4 - 2);
    }
    uint64_t infinity = encode_number(type, INFINITY);
    long double size =
        index / 2 < G_N_ELEMENTS(floats)
            ? floats[index / 2]
            : decode_number(type, index / 2 == G_N_ELEMENTS(floats) ? 1 : infinity - 1);
    return index % 2 ? -size : size;
}

void lw_test_sample_any(const lw_test_expression *expression, unsigned index, GRand *random,
                        long double inputs[3])
{
    const unsigned edge_value_count = 20;
    for (unsigned i = 0; i < 3; i++) {
        uint64_t bits = (uint64_t)g_rand_int(random) << 32;
        bits |= g_rand_int(random);
        if (index < edge_value_count * edge_value_count)
            inputs[i] = get_edge_value(expression->type, (i == 0   ? index
                                                          : i == 1 ? index / edge_value_count
                                                                   : bits) %
                                                             edge_value_count);
        else if (index % 2)
            inputs[i] = decode_number(expression->type, bits);
        else if (expression->type->is_float)
            inputs[i] = ldexpl((long double)(int64_t)bits, g_rand_int_range(random, -68, -55));
        else
            inputs[i] = decode_number(expression->type, (uint64_t)((int64_t)bits >> bits % 64));
    }
}

static void append_kernel(GString *source, const lw_test_expression *expression, unsigned index)
{
    char width[4];
    g_snprintf(width, sizeof width, "%.0u", expression->width > 1 ? expression->width : 0);
    const char *type = expression->type->name;
    g_string_append_printf(
        source,
        "#define N(name) name##%s\n"
        "%svoid k%u(global %s *in, global %s *out%s {\n"
        "  typedef %s%s T;\n"
        "  T a = N(vload)(i, in), b = N(vload)(i + size, in), c = N(vload)(i + 2 * size, in), t;\n"
        "  N(int) n; N(vstore)(%s, i, out);\n"
        "}}\n#undef N\n",
        *width ? width : "1", expression->is_x86_function ? "" : "kernel ", index, type,
        expression->result_type->name,
        expression->is_x86_function ? ", uint size) { for (uint i = 0; i < size; i++)"
                                    : ") { size_t i = get_global_id(0), size = get_global_size(0);",
        type, width, expression->text);
}

/* The samples of one expression. `inputs` holds all values of a, then of b, then of c. */
typedef struct {
    const lw_test_expression *expression;
    unsigned count;
    uint8_t *inputs, *results;
} sample_batch;

static long double read_number(const lw_test_type *type, const uint8_t *bytes, unsigned index)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes + index * (type->bits / 8), type->bits / 8);
    return decode_number(type, bits);
}

static void generate_inputs(const sample_batch *samples)
{
    const lw_test_expression *expression = samples->expression;
    unsigned size = expression->type->bits / 8;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned index = 0; index < samples->count; index++) {
        long double inputs[3];
        expression->sample(expression, index, random, inputs);
        for (unsigned i = 0; i < 3; i++) {
            uint64_t bits = encode_number(expression->type, inputs[i]);
            memcpy(samples->inputs + (i * samples->count + index) * size, &bits, size);
        }
    }
}

static void check_results(const sample_batch *samples, const char *engine)
{
    const lw_test_expression *expression = samples->expression;
    double max_error = 0;
    char worst_case[200] = "";
    for (unsigned index = 0; index < samples->count; index++) {
        long double inputs[3];
        for (unsigned i = 0; i < 3; i++)
            inputs[i] = read_number(expression->type, samples->inputs, i * samples->count + index);
        long double result = read_number(expression->result_type, samples->results, index);
        double error = expression->error(expression, inputs, result);
        if (error > max_error || isnan(error)) {
            max_error = isnan(error) ? INFINITY : error;
            g_snprintf(worst_case, sizeof worst_case, "%.20Lg for %.20Lg, %.20Lg, %.20Lg", result,
                       inputs[0], inputs[1], inputs[2]);
        }
    }
    double bound =
        fmax(expression->bound, g_str_has_prefix(engine, "gen") ? expression->min_gen_bound : 0);
    LW_CHECK(max_error <= bound, "%s, %s x %u, on %s: error %.3g, result %s", expression->text,
             expression->type->name, expression->width, engine, max_error, worst_case);
    if (g_getenv("LANEWISE_SAMPLES") && expression->bound)
        printf("%s\t%s\t%s\t%.2f\n", expression->text, expression->type->name, engine, max_error);
}

/* Non-kernel functions keep their vectors, and x86-avx has no fused multiply-add. */
static void check_x86_function(const lw_spirv *spirv, const char *name, const sample_batch *samples,
                               const lw_argument buffers[2])
{
    static const char *const targets[] = {"x86-avx", "x86-avx2"};
    uint32_t size = samples->count / samples->expression->width;
    lw_argument arguments[] = {buffers[0], buffers[1], {LW_ARGUMENT_VALUE, &size, sizeof size}};
    lw_call call = {.arguments = arguments, .argument_count = G_N_ELEMENTS(arguments)};
    for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (!lw_target_runs_functions(targets[i])) {
            lw_test_skip("the host cannot run x86 functions with AVX2");
            continue;
        }
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_module) module = lw_spirv_translate(spirv, name, &error);
        g_autoptr(lw_executable) executable =
            module ? lw_executable_from_module(module, &(lw_options){.target = targets[i]}, &error)
                   : nullptr;
        memset(samples->results, 0x55, buffers[1].size);
        if (executable && lw_executable_call(executable, name, &call, nullptr, &error))
            check_results(samples, targets[i]);
        LW_CHECK(!error, "%s on %s: %s", samples->expression->text, targets[i],
                 error ? error->message : "");
    }
}

static void check_expression(const lw_spirv *spirv, const lw_test_expression *expression,
                             unsigned index, unsigned count)
{
    size_t input_size = 3 * count * expression->type->bits / 8;
    size_t result_size = count * expression->result_type->bits / 8;
    g_autofree uint8_t *inputs = g_malloc(input_size), *results = g_malloc(result_size);
    sample_batch samples = {expression, count, inputs, results};
    generate_inputs(&samples);
    lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, inputs, input_size},
                               {LW_ARGUMENT_BUFFER, results, result_size}};
    g_autofree char *kernel = g_strdup_printf("k%u", index);
    if (expression->is_x86_function) {
        check_x86_function(spirv, kernel, &samples, arguments);
        return;
    }
    for (unsigned engine = 0;
         lw_test_get_engine_name(engine) && !(engine && expression->interpreter_only); engine++) {
        if (engine && engine < LW_FIRST_TARGET_ENGINE && !expression->is_maths)
            continue;
        const lw_test_type *doubles = &lw_test_types[LW_TEST_DOUBLE];
        if ((expression->type == doubles || expression->result_type == doubles) &&
            !lw_test_has_doubles(lw_test_get_engine_name(engine)))
            continue;
        memset(results, 0x55, result_size);
        if (lw_test_launch(spirv, kernel, engine, count / expression->width, 0, arguments, 2))
            check_results(&samples, lw_test_get_engine_name(engine));
    }
}

void lw_test_check_expressions(const GArray *expressions, unsigned samples)
{
    const lw_test_expression *expression_items = &g_array_index(expressions, lw_test_expression, 0);
    g_autoptr(GString) source = g_string_new("#define vload1(i, p) (p)[i]\n"
                                             "#define vstore1(v, i, p) ((p)[i] = (v))\n");
    for (unsigned i = 0; i < LW_TEST_TYPES; i++)
        g_string_append_printf(source,
                               "#define %1$s1 %1$s\n#define as_%1$s1 as_%1$s\n"
                               "#define convert_%1$s1 convert_%1$s\n",
                               lw_test_types[i].name);
    for (unsigned i = 0; i < expressions->len; i++)
        append_kernel(source, &expression_items[i], i);
    g_autoptr(lw_spirv) spirv = lw_test_open_opencl(source->str);

    if (g_getenv("LANEWISE_SAMPLES"))
        samples = (unsigned)g_ascii_strtoull(g_getenv("LANEWISE_SAMPLES"), nullptr, 10);
    const unsigned common_multiple_of_widths = 48;
    for (unsigned i = 0; spirv && i < expressions->len; i++)
        check_expression(spirv, &expression_items[i], i,
                         (samples / common_multiple_of_widths + 1) * common_multiple_of_widths);
}
