/* A failed allocation is an error from the public entry point, and leaves no leak or held lock. */
#include <lanewise/lanewise.h>

#include "ir/memory.h"
#include "tests/frontend/opencl.h"
#include "tests/support/files.h"
#include "tests/support/memory.h"

#include <malloc.h>
#include <sys/resource.h>

enum {
    MAX_SWEEPS = 20
};

typedef bool operation(void *data, GError **error);

/* Fails the first allocation of `run`, then the second, and so on until it succeeds. */
static unsigned sweep_failures(operation *run, void *data, const char *name)
{
    for (unsigned index = 1;; index++) {
        g_autoptr(GError) error = nullptr;
        lw_inject_allocation_failure(index);
        bool has_succeeded = run(data, &error);
        bool was_injected = lw_inject_allocation_failure(0) == 0;
        bool is_expected =
            was_injected ? !has_succeeded && lw_is_out_of_memory(error) : has_succeeded && !error;
        if (!is_expected)
            LW_CHECK(false, "%s, allocation %u: %s", name, index,
                     error ? error->message : "no error");
        if (!is_expected || !was_injected)
            return index - 1;
    }
}

/* glibc counts the chunks in its per-thread cache as allocated, so the cache is filled first. */
static size_t get_allocated_size(void)
{
    for (size_t size = 8; size <= 1032; size += 16) {
        void *chunks[16];
        for (size_t i = 0; i < G_N_ELEMENTS(chunks); i++)
            chunks[i] = g_malloc(size);
        for (size_t i = 0; i < G_N_ELEMENTS(chunks); i++)
            g_free(chunks[i]);
    }
    return mallinfo2().uordblks;
}

/* A leak grows the heap in every sweep. GLib's caches only do so until they fill. */
static void check_recovery(operation *run, void *data, const char *name)
{
    if (!LW_CHECK(sweep_failures(run, data, name) > 0, "%s: no allocation was failed", name))
        return;
    ptrdiff_t growth = 1;
    for (unsigned sweep = 0; sweep < MAX_SWEEPS && growth > 0; sweep++) {
        size_t initial_size = get_allocated_size();
        sweep_failures(run, data, name);
        growth = (ptrdiff_t)(get_allocated_size() - initial_size);
    }
    LW_CHECK(growth <= 0, "%s: each sweep leaks, the last one %td bytes", name, growth);
}

typedef struct {
    const char *target, *text;
    GBytes *spirv;
} compile_job;

static const char kernel_text[] =
    "constant @table = i32 [1, 2, 3, 4]\n"
    "kernel @main(global* %out, i32 %count) {\n"
    "entry:\n%id = global_id i32 0\nswitch i32 %id, loop, [1: done], [5: done]\n"
    "loop:\n%i = phi i32 [entry: 0], [loop: %next]\n%next = add i32 %i, 1\n"
    "%offset = multiply i32 %i, 4\n%entry = offset constant* @table, %offset\n"
    "%value = load i32 %entry\nstore i32 %out, %value\n"
    "%is_last = compare equal i32 %next, 4\nbranch %is_last, done, loop\n"
    "done:\nreturn\n}\n";

static const char function_text[] = "function @main(i32 %x) -> i32 {\n"
                                    "entry:\n%square = multiply i32 %x, %x\nreturn %square\n}\n";

static lw_module *read_job_module(const compile_job *job, GError **error)
{
    if (job->spirv)
        return lw_read_spirv(g_bytes_get_data(job->spirv, nullptr), g_bytes_get_size(job->spirv),
                             "test.spv", nullptr, error);
    g_autofree char *text = g_strconcat(
        g_str_equal(job->target, "arcv2") ? "pointer_bits 32\n" : "", job->text, nullptr);
    return lw_read_module(text, strlen(text), "test.kir", &(lw_read_options){.entry = "main"},
                          error);
}

static bool compile_module(void *data, GError **error)
{
    const compile_job *job = data;
    g_autoptr(lw_module) module = read_job_module(job, error);
    lw_options options = {.target = job->target, .observer.validate = !job->spirv};
    g_autoptr(lw_program) program = module ? lw_compile(module, &options, error) : nullptr;
    g_autofree char *listing = program ? lw_program_listing(program, error) : nullptr;
    return listing != nullptr;
}

LW_TEST(compilation_recovers_from_each_failed_allocation)
{
    check_recovery(compile_module, &(compile_job){"gen9", kernel_text, nullptr}, "gen9");
    check_recovery(compile_module, &(compile_job){"x86-avx2", kernel_text, nullptr}, "x86-avx2");
    check_recovery(compile_module, &(compile_job){"arcv2", function_text, nullptr}, "arcv2");
}

LW_TEST(spirv_reader_recovers_from_each_failed_allocation)
{
    if (!lw_test_needs_opencl())
        return;
    static const char source[] =
        "typedef struct { int a[4]; } quad;\n"
        "kernel void test(global float *out, quad q, local float *shared) {\n"
        "    shared[get_local_id(0)] = erf(out[q.a[get_local_id(0)]]);\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    for (int i = 0; i < q.a[0]; i++) out[get_global_id(0)] += shared[i];\n"
        "}\n";
    g_autoptr(GError) error = nullptr;
    g_autoptr(GBytes) spirv = lw_compile_opencl(source, strlen(source), nullptr, nullptr, &error);
    if (LW_CHECK_NO_ERROR(error))
        check_recovery(compile_module, &(compile_job){"gen9", nullptr, spirv}, "SPIR-V");
}

/* After a failure, runs the same executable again: that deadlocks if a lock is still held. */
static bool run_module(void *data, GError **error)
{
    const compile_job *job = data;
    g_autoptr(lw_module) module = read_job_module(job, error);
    g_autoptr(lw_executable) executable =
        module ? lw_executable_from_module(module, &(lw_options){.target = job->target}, error)
               : nullptr;
    if (!executable)
        return false;
    int32_t result = 0, input = 2;
    const lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, &result, sizeof result},
                                     {LW_ARGUMENT_VALUE, &input, sizeof input}};
    const lw_launch launch = {
        {.dimensions = 1, .global_size = {1}}, arguments, .argument_count = 2};
    const lw_call call = {&arguments[1], 1, LW_I32, .result = &result};
    bool has_run = false;
    for (unsigned attempt = 0; attempt < 2 && !has_run; attempt++)
        has_run =
            job->text == kernel_text
                ? lw_executable_launch(executable, "main", &launch, nullptr,
                                       attempt ? nullptr : error)
                : lw_executable_call(executable, "main", &call, nullptr, attempt ? nullptr : error);
    if (!has_run || result != 4)
        LW_CHECK(false, "%s: the result is %d, expected 4", job->target, result);
    return !*error;
}

LW_TEST(executable_remains_usable_after_each_failed_allocation)
{
    static const char *const targets[] = {LW_INTERPRETER, "gen9", "arcv2", "host"};
    for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (lw_target_runs_kernels(targets[i]))
            check_recovery(run_module, &(compile_job){targets[i], kernel_text, nullptr},
                           targets[i]);
        if (lw_target_runs_functions(targets[i]))
            check_recovery(run_module, &(compile_job){targets[i], function_text, nullptr},
                           targets[i]);
    }
}

static bool build_and_print(void *, GError **)
{
    g_autoptr(lw_module) module = lw_module_new("built");
    lw_function *function = lw_add_function(module, "main", LW_I32);
    lw_value *parameter = lw_add_parameter(function, LW_I32, "x")->value;
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_move_to_end(&builder, lw_add_block(function, "entry"));
    lw_build_return(&builder, lw_build_multiply(&builder, parameter, parameter));
    g_autofree char *text = lw_print_module(module);
    g_autofree char *graph = lw_print_graph(module, nullptr);
    return strstr(text, "mul") && strstr(graph, "mul");
}

static bool catch_build_and_print(void *data, GError **error)
{
    return lw_catch_out_of_memory(build_and_print, data, error);
}

LW_TEST(caller_can_catch_failures_of_builder_and_printer)
{
    check_recovery(catch_build_and_print, nullptr, "builder");
}

/* Raises the limit until the compilation fits, so that each phase reaches it in turn. */
static void check_recovery_under_limit(bool (*compile)(void *data, GError **error), void *data)
{
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    lw_test_skip("a sanitizer cannot run under RLIMIT_AS");
    return;
#endif
    struct rlimit original;
    getrlimit(RLIMIT_AS, &original);
    unsigned failure_count = 0;
    for (rlim_t margin = 3 << 20;; margin += margin / 6, failure_count++) {
        g_autoptr(GError) error = nullptr;
        setrlimit(RLIMIT_AS,
                  &(struct rlimit){lw_test_get_mapped_bytes() + margin, original.rlim_max});
        compile(data, &error);
        setrlimit(RLIMIT_AS, &original);
        if (!lw_is_out_of_memory(error)) {
            LW_CHECK_NO_ERROR(error);
            break;
        }
    }
    CU_ASSERT_TRUE(failure_count > 0);
}

LW_TEST(compilation_recovers_from_address_space_limit)
{
    g_autoptr(GString) text = g_string_new("kernel @main(global* %out) {\nentry:\n"
                                           "%v0 = global_id i32 0\n");
    const unsigned value_count = 10000;
    for (unsigned i = 0; i < value_count; i++)
        g_string_append_printf(text, "%%v%u = multiply i32 %%v%u, %%v%u\n", i + 1, i, i / 2);
    g_string_append_printf(text, "store i32 %%out, %%v%u\nreturn\n}\n", value_count);
    check_recovery_under_limit(compile_module, &(compile_job){"gen9", text->str, nullptr});
}

static bool compile_to_zebin(void *module, GError **error)
{
    g_autoptr(lw_program) program = lw_compile(module, &(lw_options){.target = "gen9"}, error);
    return program != nullptr;
}

LW_TEST(writing_large_zebin_metadata_recovers_from_address_space_limit)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    g_autofree char *name = g_strnfill(4000, 'x');
    for (unsigned i = 0; i < 1200; i++)
        g_string_append_printf(text, "kernel @k%u(global* %%%s) {\nentry:\nreturn\n}\n", i, name);
    g_autoptr(lw_module) module = lw_parse_kir(text->str, text->len, "test.kir", nullptr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(module);
    check_recovery_under_limit(compile_to_zebin, module);
}
