/* A C program links a compiled kernel and calls it, as docs/x86.md says. */
#include "tests/support/files.h"
#include "tests/support/runner.h"

#include <lanewise/lanewise.h>

/* Reverses each work-group's integers through local memory, multiplies them by a table entry and
 * adds an argument. */
static const char kernel[] = "constant @factors = i32 [1, 10, 100, 1000]\n"
                             "constant @indirect align 8 = address @factors + 4\n"
                             "kernel @reverse(i8 %extra, global* %data, local* %shared) {\n"
                             "entry:\n"
                             "  %id = global_id i64 0\n"
                             "  %local_id = local_id i32 0\n"
                             "  %size = local_size i32 0\n"
                             "  %global_offset = shift_left i64 %id, 2\n"
                             "  %p = offset global* %data, %global_offset\n"
                             "  %value = load i32 %p\n"
                             "  %local_offset = shift_left i32 %local_id, 2\n"
                             "  %store_address = offset local* %shared, %local_offset\n"
                             "  store i32 %store_address, %value\n"
                             "  barrier local\n"
                             "  %remaining = subtract i32 %size, %local_id\n"
                             "  %end_offset = shift_left i32 %remaining, 2\n"
                             "  %reversed_offset = add i32 %end_offset, -4\n"
                             "  %load_address = offset local* %shared, %reversed_offset\n"
                             "  %reversed = load i32 %load_address\n"
                             "  %table = load volatile constant* @indirect\n"
                             "  %factor = load i32 %table\n"
                             "  %scaled = multiply i32 %reversed, %factor\n"
                             "  %addend = sign_extend i8 %extra to i32\n"
                             "  %sum = add i32 %scaled, %addend\n"
                             "  %result = add i32 %sum, %value\n"
                             "  store i32 %p, %result\n"
                             "  return\n"
                             "}\n";

static const char caller[] =
    "#include <lanewise/cpu.h>\n"
    "#include <stdlib.h>\n"
    "extern lw_cpu_kernel reverse;\n"
    "extern const lw_cpu_kernel_info reverse_info;\n"
    "int main(void) {\n"
    "  int data[74];\n"
    "  for (int i = 0; i < 74; i++) data[i] = i;\n"
    "  lw_cpu_group group = {{0}, {2, 1, 1}, {37, 1, 1}, {74, 1, 1}, {0}, 1};\n"
    "  uint64_t size = lw_cpu_scratch_size(&reverse_info, group.local_size);\n"
    "  struct { signed char extra; int *data; uint64_t shared; } arguments = {-3, data, size};\n"
    "  void *scratch = aligned_alloc(LW_CPU_SCRATCH_ALIGNMENT, (size + 383) / 128 * 128);\n"
    "  for (; group.group_id[0] < 2; group.group_id[0]++) reverse(&arguments, &group, scratch);\n"
    "  for (int i = 0; i < 74; i++)\n"
    "    if (data[i] != (i / 37 * 74 + 36 - i) * 10 - 3 + i) return 1;\n"
    "  return 0;\n"
    "}\n";

static void link_and_run(const char *target)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_parse_kir(kernel, sizeof kernel - 1, "test", &error);
    g_autoptr(lw_program) program =
        module ? lw_compile(module, &(lw_options){.target = target}, &error) : nullptr;
    if (!LW_CHECK_NO_ERROR(error) || !lw_test_needs_program("cc"))
        return;
    g_autofree char *object = lw_test_get_temporary_path("kernel.o");
    GBytes *binary = lw_program_binary(program);
    CU_ASSERT(g_file_set_contents(object, g_bytes_get_data(binary, nullptr),
                                  (gssize)g_bytes_get_size(binary), nullptr));
    g_autofree char *source = lw_test_write_file("main.c", caller);
    g_autofree char *include = lw_test_get_source_path("include");
    g_autofree char *output = lw_test_get_temporary_path("program");
    g_autofree char *errors = nullptr;
    static const char script[] = "cc -Wl,--fatal-warnings $(pkg-config --cflags glib-2.0) \"$@\"";
    int status = lw_test_run((const char *[]){"sh", "-c", script, "sh", "-I", include, source,
                                              object, "-o", output, nullptr},
                             nullptr, &errors);
    if (!LW_CHECK(status == 0, "%s", errors))
        return;
    if (lw_target_runs_kernels(target))
        CU_ASSERT_EQUAL(lw_test_run((const char *[]){output, nullptr}, nullptr, nullptr), 0)
    else
        lw_test_skip("this processor lacks AVX2 or AVX-512");
}

LW_TEST(c_program_calls_avx512_kernel)
{
    link_and_run("x86-avx512");
}

LW_TEST(c_program_calls_avx2_kernel)
{
    link_and_run("x86-avx2");
}

LW_TEST(kernel_with_local_size_one_compiles_to_one_lane)
{
    static const char text[] = "kernel @single(global* %out) local_size(1, 1, 1) {\n"
                               "entry:\n"
                               "  %id = global_id i64 0\n"
                               "  %is_first = compare equal i64 %id, 0\n"
                               "  branch %is_first, first, done\n"
                               "first:\n"
                               "  store i32 %out, 7\n"
                               "  jump done\n"
                               "done:\n"
                               "  return\n"
                               "}\n";
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_parse_kir(text, sizeof text - 1, "test", &error);
    g_autoptr(lw_program) program =
        module ? lw_compile(module, &(lw_options){.target = "x86-avx512"}, &error) : nullptr;
    unsigned count = 0;
    if (LW_CHECK_NO_ERROR(error))
        CU_ASSERT_EQUAL(lw_program_kernels(program, &count)->lanes, 1);
}
