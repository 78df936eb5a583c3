/* The kernels of patterns.cl match the interpreter under every launch specialisation. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "tests/frontend/opencl.h"
#include "tests/support/files.h"

#include <lanewise/cpu.h>

#include <sys/mman.h>

enum {
    DWORDS_PER_ITEM = 64,
    PAGE_BYTES = 4096,
};

static const lw_range ranges[] = {
    {1, {200}, {100}, {0}},     {1, {256}, {128}, {0}},      {1, {7}, {1}, {0}},
    {2, {80, 8}, {16, 8}, {0}}, {2, {2, 36}, {2, 18}, {0}},  {3, {21, 5, 2}, {7, 5, 2}, {0}},
    {1, {1}, {1}, {0}},         {2, {24, 20}, {8, 10}, {0}}, {3, {8, 4, 4}, {4, 4, 2}, {0}},
    {2, {8, 6}, {8, 3}, {0}},   {2, {19, 3}, {1, 1}, {0}},
};

/* A buffer between two guard pages, which ends at the second. */
typedef struct {
    uint8_t *pages;
    size_t mapped_size;
    uint32_t *dwords;
} guarded_buffer;

static guarded_buffer create_guarded_buffer(size_t size)
{
    guarded_buffer memory = {.mapped_size = (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES +
                                            2 * PAGE_BYTES};
    memory.pages = mmap(nullptr, memory.mapped_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory.pages + PAGE_BYTES, memory.mapped_size - 2 * PAGE_BYTES,
             PROT_READ | PROT_WRITE);
    memory.dwords = (uint32_t *)(memory.pages + memory.mapped_size - PAGE_BYTES - size);
    for (uint32_t i = 0; i < size / 4; i++)
        memory.dwords[i] = (i + 1) * 0x9e3779b1 ^ (i * i * 0x85ebca6b) >> 13;
    return memory;
}

/* With `is_huge`, the input buffer's size is reported as 5 GiB, so that 64-bit offsets are
 * compiled. */
static GBytes *run_kernel(lw_executable *executable, const char *kernel, const lw_range *range,
                          bool is_huge)
{
    int32_t dword_count = DWORDS_PER_ITEM;
    for (unsigned i = 0; i < range->dimensions; i++)
        dword_count *= (int32_t)range->global_size[i];
    size_t size = 4 * (size_t)dword_count;
    guarded_buffer out = create_guarded_buffer(size), in = create_guarded_buffer(size);
    lw_argument arguments[] = {
        {LW_ARGUMENT_BUFFER, out.dwords, size},
        {LW_ARGUMENT_BUFFER, in.dwords, is_huge ? (size_t)5 << 30 : size},
        {LW_ARGUMENT_VALUE, &dword_count, sizeof dword_count},
    };
    g_autoptr(GError) error = nullptr;
    lw_executable_launch(executable, kernel, &(lw_launch){*range, arguments, .argument_count = 3},
                         nullptr, &error);
    LW_CHECK_NO_ERROR(error);
    GBytes *result = g_bytes_new(out.dwords, size);
    munmap(out.pages, out.mapped_size);
    munmap(in.pages, in.mapped_size);
    return result;
}

static void check_target(const lw_module *module, const char *kernel, const char *target,
                         GBytes *const *expected, lw_thread_pool *pool)
{
    lw_options options = {.target = target, .observer.validate = true, .pool = pool};
    g_autoptr(lw_executable) executable = lw_executable_from_module(module, &options, nullptr);
    for (unsigned i = 0; i < G_N_ELEMENTS(ranges); i++) {
        for (unsigned is_huge = 0; is_huge <= (i == 0 || i == 3 || i == 7); is_huge++) {
            g_autoptr(GBytes) result = run_kernel(executable, kernel, &ranges[i], is_huge);
            LW_CHECK(g_bytes_equal(result, expected[i]), "%s on %s, range %u%s", kernel, target, i,
                     is_huge ? ", with 64-bit offsets" : "");
        }
    }
}

/* The layouts with one lane generate the same code for both targets. */
static void check_forced_layout(lw_module *module, const char *kernel, lw_layout layout,
                                GBytes *expected)
{
    lw_find_function(module, kernel)->plan = (lw_vector_plan){LW_PLAN_LAYOUT, .layout = layout};
    lw_options options = {.target = "host", .observer.validate = true};
    g_autoptr(lw_executable) executable = lw_executable_from_module(module, &options, nullptr);
    g_autoptr(GBytes) result = run_kernel(executable, kernel, &ranges[0], false);
    LW_CHECK(g_bytes_equal(result, expected), "%s with layout %d", kernel, layout);
}

LW_TEST(each_pattern_matches_the_interpreter)
{
    static const char *const targets[] = {"x86-avx2", "x86-avx512"};
    if (!lw_test_needs_opencl())
        return;
    g_autofree char *path = lw_test_get_source_path("tests/x86/patterns.cl");
    g_autofree char *source = lw_test_read_file(path, nullptr);
    g_autoptr(lw_spirv) spirv = lw_test_open_opencl(source);
    g_autoptr(lw_thread_pool) pool = lw_thread_pool_new(2);
    unsigned count = 0;
    const lw_kernel_info *kernels = spirv ? lw_spirv_kernels(spirv, &count) : nullptr;
    for (unsigned k = 0; k < count; k++) {
        g_autoptr(lw_module) module = lw_spirv_translate(spirv, kernels[k].name, nullptr);
        g_autoptr(lw_executable) interpreter =
            lw_executable_from_module(module, &(lw_options){.target = LW_INTERPRETER}, nullptr);
        GBytes *expected[G_N_ELEMENTS(ranges)];
        for (unsigned i = 0; i < G_N_ELEMENTS(ranges); i++)
            expected[i] = run_kernel(interpreter, kernels[k].name, &ranges[i], false);
        for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++) {
            if (lw_target_runs_kernels(targets[i]))
                check_target(module, kernels[k].name, targets[i], expected, pool);
            else if (k == 0)
                lw_test_skip("this processor lacks AVX2 or AVX-512");
        }
        if (lw_target_runs_kernels("host")) {
            check_forced_layout(module, kernels[k].name, LW_LAYOUT_ITEMS, expected[0]);
            check_forced_layout(module, kernels[k].name, LW_LAYOUT_ELEMENTS, expected[0]);
        }
        for (unsigned i = 0; i < G_N_ELEMENTS(ranges); i++)
            g_bytes_unref(expected[i]);
    }
}

typedef struct {
    const char *kernel;
    unsigned range, number; /* that the remark starts with, or 0 if there must be none */
} remark_case;

typedef struct {
    const char *substring;
    unsigned number;
} remark_search;

static void record_remark_number(const lw_pass *, const lw_function *, const lw_value *,
                                 const char *text, void *data)
{
    remark_search *search = data;
    if (strstr(text, search->substring))
        search->number = text[0] - '0';
}

static void check_remarks(const char *substring, const remark_case *cases, unsigned count)
{
    if (!lw_test_needs_opencl())
        return;
    if (!lw_target_runs_kernels("x86-avx512")) {
        lw_test_skip("this processor lacks AVX-512");
        return;
    }
    g_autofree char *path = lw_test_get_source_path("tests/x86/patterns.cl");
    g_autofree char *source = lw_test_read_file(path, nullptr);
    g_autoptr(lw_spirv) spirv = lw_test_open_opencl(source);
    for (const remark_case *test_case = cases; test_case < cases + count; test_case++) {
        g_autoptr(lw_module) module = lw_spirv_translate(spirv, test_case->kernel, nullptr);
        remark_search search = {substring, 0};
        lw_options options = {.target = "x86-avx512",
                              .observer = {.remark = record_remark_number, .data = &search}};
        g_autoptr(lw_executable) executable = lw_executable_from_module(module, &options, nullptr);
        g_bytes_unref(run_kernel(executable, test_case->kernel, &ranges[test_case->range], false));
        LW_CHECK(search.number == test_case->number, "%s, range %u: %u %s", test_case->kernel,
                 test_case->range, search.number, substring);
    }
}

static void record_layout(const lw_pass *, const lw_function *function, void *data)
{
    *(lw_layout *)data = function->plan.layout;
}

LW_TEST(the_cost_model_chooses_each_layout)
{
    static const struct {
        const char *kernel;
        lw_layout layout;
    } cases[] = {{"fours", LW_LAYOUT_ITEMS},
                 {"minimum_uchar16", LW_LAYOUT_ELEMENTS},
                 {"carry_chain", LW_LAYOUT_SCALAR}};
    if (!lw_target_runs_kernels("x86-avx2")) {
        lw_test_skip("this processor lacks AVX2");
        return;
    }
    g_autofree char *path = lw_test_get_source_path("tests/x86/patterns.cl");
    g_autofree char *source = lw_test_read_file(path, nullptr);
    g_autoptr(lw_spirv) spirv = lw_test_open_opencl(source);
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lw_module) module = lw_spirv_translate(spirv, cases[i].kernel, nullptr);
        g_autoptr(lw_thread_pool) pool = lw_thread_pool_new(1);
        lw_layout layout = LW_LAYOUT_ITERATIONS;
        lw_options options = {.target = "x86-avx2",
                              .pool = pool,
                              .observer = {.after_pass = record_layout, .data = &layout}};
        g_autoptr(lw_executable) executable = lw_executable_from_module(module, &options, nullptr);
        g_bytes_unref(run_kernel(executable, cases[i].kernel, &ranges[1], false));
        LW_CHECK(layout == cases[i].layout, "%s has layout %d, expected %d", cases[i].kernel,
                 layout, cases[i].layout);
    }
}

LW_TEST(short_rows_are_folded_only_if_they_fill_a_vector)
{
    static const remark_case cases[] = {
        {"short_rows", 7, 2}, {"short_rows", 8, 4}, {"short_rows", 9, 0}};
    check_remarks("rows share a vector", cases, G_N_ELEMENTS(cases));
}

LW_TEST(interleave_factor_depends_on_latency_and_stack_use)
{
    static const remark_case cases[] = {{"recurrence", 1, 8},
                                        {"recurrence_with_a_stack", 1, 4},
                                        {"row_hashed", 1, 0},
                                        {"very_long_chain", 1, 4}};
    check_remarks("interleaved by a factor", cases, G_N_ELEMENTS(cases));
}
