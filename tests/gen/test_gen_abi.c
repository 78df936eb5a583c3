/* The conventions between a Gen binary and the runtime that launches it: products, argument
 * metadata, local pointers and printf. Intel's compiler is the reference where it has one. */
#include <lanewise/lanewise.h>

#include "backend/elf.h"
#include "backend/gen/printf.h"
#include "runtime/gen/simulator.h"
#include "tests/cli/command.h"
#include "tests/support/intel.h"

static const char *const targets[] = {[LW_GEN9] = "gen9", [LW_GEN12LP] = "gen12lp"};

/* `name` selects the input language. Returns null after skipping or failing the test. */
static lw_zebin *compile_source(lw_arena *arena, const char *name, const char *source,
                                lw_options options, GBytes **binary)
{
    if (!lw_test_can_read_zebins() || !lw_test_needs_program("clang-15"))
        return nullptr;
    g_autoptr(GError) error = nullptr;
    options.observer.validate = true;
    g_autoptr(lw_module) module = lw_read_module(
        source, strlen(source), name, &(lw_read_options){.without_doubles = true}, &error);
    g_autoptr(lw_program) program = module ? lw_compile(module, &options, &error) : nullptr;
    if (!LW_CHECK_NO_ERROR(error))
        return nullptr;
    if (binary)
        *binary = g_bytes_ref(lw_program_binary(program));
    size_t size = 0;
    const void *bytes = g_bytes_get_data(lw_program_binary(program), &size);
    lw_zebin *zebin = lw_zebin_read(arena, lw_arena_copy(arena, bytes, size), size, &error);
    LW_CHECK_NO_ERROR(error);
    return zebin;
}

LW_TEST(the_product_option_selects_the_target_or_is_rejected)
{
#define COMPILE "lanewise compile \"$examples/saxpy.kir\" -o out "
    LW_CHECK_COMMANDS(
        {COMPILE "--product adlp && lanewise run out --target gen12lp --launch "
                 "\"$examples/saxpy.json\" 2>/dev/null",
         0, nullptr, nullptr},
        {COMPILE "--product kbl --target gen9", 0, nullptr, nullptr},
        {COMPILE "--product kbl --target gen12lp", 1, nullptr, "requires target gen9, not gen12lp"},
        {COMPILE "--product kbl --target x86-avx2", 1, nullptr, "requires target gen9"},
        {COMPILE "--product glk", 1, nullptr, "64-bit region restrictions"},
        {COMPILE "--product dg2", 1, nullptr, "unsupported product \"dg2\"; expected one of skl"});
}

LW_TEST(double_support_comes_from_the_target)
{
#define SOURCE "\"$source/tests/gen/device-without-doubles.cl\" --build-option -w "
    if (!lw_test_needs_program("clang-15"))
        return;
    LW_CHECK_COMMANDS({"lanewise compile " SOURCE "--target gen12lp -o out", 0, nullptr, nullptr},
                      {"lanewise run " SOURCE "--target gen12lp -k scale --global 1 'float[]=10'",
                       0, ": 1\n", nullptr},
                      {"lanewise run " SOURCE "--target gen12lp -k square --global 1 'float[]=3'",
                       0, ": 9\n", nullptr},
                      {"lanewise run " SOURCE "--target gen9 -k square --global 1 'double[]=3'", 0,
                       ": 9\n", nullptr},
                      {"lanewise run " SOURCE "--target host -k square --global 1 'double[]=3'", 0,
                       ": 9\n", nullptr});
}

LW_TEST(only_a_required_sub_group_size_of_16_is_accepted)
{
    if (!lw_test_needs_program("clang-15"))
        return;
    lw_write_command_input("k.cl",
                           "__attribute__((intel_reqd_sub_group_size(N))) kernel void k() {}");
    LW_CHECK_COMMANDS({"lanewise compile k.cl -DN=16 --target gen9 -o out", 0, nullptr, nullptr},
                      {"lanewise compile k.cl -DN=8 --target gen9 -o out", 1, nullptr,
                       "intel_reqd_sub_group_size(8)"},
                      {"lanewise opt k.cl -DN=32 | lanewise compile - --target gen12lp -o out", 1,
                       nullptr, "intel_reqd_sub_group_size(32)"});
}

/* The arguments of the first kernel in kernels_misc_info, without quotes or indentation. */
static char *extract_argument_info(GBytes *binary)
{
    g_auto(lw_arena) arena = {};
    lw_elf elf;
    CU_ASSERT_FATAL(lw_elf_read(&elf, &arena, g_bytes_get_data(binary, nullptr),
                                g_bytes_get_size(binary), nullptr));
    const lw_elf_section *section = lw_elf_find_section(&elf, ".ze_info");
    g_autofree char *yaml = g_strndup((const char *)section->bytes, section->size);
    const char *start = strstr(yaml, "args_info:");
    g_autoptr(GRegex) ignored =
        g_regex_new("[' ]|\n *(- name|\\.\\.\\.).*", G_REGEX_DOTALL, 0, nullptr);
    return g_regex_replace_literal(ignored, start ? start : "", -1, 0, "", 0, nullptr);
}

LW_TEST(argument_names_and_types_match_intels_compiler)
{
    static const char source[] =
        "typedef struct { int a[3]; } triple;\n"
        "kernel void k(global const int *restrict in, volatile global float4 *out, local char "
        "*tile,\n"
        "              constant uint *table, triple fields, float3 vector, short narrow)\n"
        "{ out->x = *in + *tile + *table + fields.a[1] + vector.z + narrow; }";
    g_auto(lw_arena) arena = {};
    g_autoptr(GBytes) ours = nullptr;
    compile_source(&arena, "k.cl", source, (lw_options){.target = "gen9"}, &ours);
    g_autofree char *path = lw_test_write_file("k.cl", source);
    g_autoptr(GBytes) intels =
        lw_test_intel_compile(path, LW_GEN9, LW_INTEL_DEFAULTS, "-cl-kernel-arg-info");
    if (!ours || !intels)
        return;
    g_autofree char *actual = extract_argument_info(ours),
                    *expected = extract_argument_info(intels);
    LW_CHECK(strstr(actual, "name:narrow") && g_str_equal(actual, expected), "%s\nexpected:\n%s",
             actual, expected);
}

/* The kernel's own local memory is 20 bytes, which is not a multiple of the arguments' alignment.
 */
static const char local_pointer_source[] =
    "kernel @k(global* %out, local* %first, local* align 128 %second) {\n"
    "entry:\n"
    "  store volatile i32 @own, 1\n"
    "  %a = pointer_to_integer local* %first to i32\n"
    "  %b = pointer_to_integer local* %second to i32\n"
    "  store i32 %out, %a\n"
    "  %next = offset global* %out, 4\n"
    "  store i32 %next, %b\n"
    "  return\n"
    "}\n"
    "local @own size 20 align 4\n";

static void check_local_pointers(const lw_zebin *zebin, const lw_argument given[2],
                                 uint32_t expected_first, uint32_t expected_second)
{
    uint32_t out[2] = {};
    lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, out, sizeof out}, given[0], given[1]};
    g_autoptr(GError) error = nullptr;
    lw_launch launch = {.range = {1, {1}, {1}, {0}}, .arguments = arguments, .argument_count = 3};
    lw_gen_simulate(zebin, "k", &launch, nullptr, &error);
    LW_CHECK_NO_ERROR(error);
    LW_CHECK(out[0] == expected_first && out[1] == expected_second, "the offsets are %u and %u",
             out[0], out[1]);
}

LW_TEST(local_pointers_follow_static_local_memory_under_both_conventions)
{
    for (lw_gen_platform platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        g_auto(lw_arena) arena = {};
        lw_zebin *zebin = compile_source(&arena, "k.kir", local_pointer_source,
                                         (lw_options){.target = targets[platform]}, nullptr);
        if (!zebin)
            return;
        lw_argument sizes[] = {{LW_ARGUMENT_LOCAL, nullptr, 3}, {LW_ARGUMENT_LOCAL, nullptr, 8}};
        check_local_pointers(zebin, sizes, 128, 256);

        /* An embedder writes final offsets into the payload, in any order. */
        for (unsigned i = 1; i < 3; i++)
            zebin->kernels.items[0].fields.items[i].kind = LW_ZEBIN_VALUE;
        lw_argument offsets[] = {{LW_ARGUMENT_VALUE, &(uint64_t){512}, 8},
                                 {LW_ARGUMENT_VALUE, &(uint64_t){128}, 8}};
        check_local_pointers(zebin, offsets, 512, 128);
    }
}

/* Runs the kernel k(global int *failure_count), and returns what it printed. */
static char *run_printing_kernel(const lw_zebin *zebin, unsigned item_count, int *failure_count)
{
    constexpr size_t output_size = 4096;
    uint64_t output[output_size / 8];
    lw_printf_prepare(output, output_size);
    lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, failure_count, sizeof *failure_count},
                               {LW_ARGUMENT_BUFFER, output, output_size}};
    lw_launch launch = {
        .range = {1, {item_count}, {0}, {0}}, .arguments = arguments, .argument_count = 2};
    g_autoptr(GError) error = nullptr;
    lw_gen_simulate(zebin, "k", &launch, nullptr, &error);
    LW_CHECK_NO_ERROR(error);
    GString *text = g_string_new(nullptr);
    lw_printf_format(output, output_size, text);
    return g_string_free(text, false);
}

static void check_output(const lw_zebin *zebin, bool uses_runtime_buffer, const char *expected)
{
    if (!zebin)
        return;
    CU_ASSERT_EQUAL(lw_zebin_has_printf_buffer(lw_zebin_find_kernel(zebin, "k", nullptr)),
                    uses_runtime_buffer);
    g_autofree char *text = run_printing_kernel(zebin, 1, &(int){0});
    LW_CHECK(g_str_equal(text, expected), "printed \"%s\", expected \"%s\"", text, expected);
}

/* One parser reads the records of both compilers, so they have the same layout. */
LW_TEST(printf_records_have_the_layout_of_intels_compiler)
{
    static const char source[] =
        "kernel void k(global int *n) {\n"
        "  printf(\"%s %d %ld %c %.1f 100%%\\n\", \"text\", *n - 12, *n + (1L << 40), 'q', *n + "
        "1.5f);\n"
        "  printf(\"%v4hhx %v2hd %v3hlu %.1v2hlf %v2ld %d\\n\", (uchar4)(1, 2, 3, 250),\n"
        "         (short2)(-1, 2), (uint3)(4, 5, 6), (float2)(7, 8), (long2)(9, -9), 10);\n"
        "}";
    static const char expected[] =
        "text -12 1099511627776 q 1.5 100%\n1,2,3,fa -1,2 4,5,6 7.0,8.0 9,-9 10\n";
    g_autofree char *path = lw_test_write_file("k.cl", source);
    for (lw_gen_platform platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        g_auto(lw_arena) arena = {};
        lw_options options = {.target = targets[platform]};
        check_output(compile_source(&arena, "k.cl", source, options, nullptr), true, expected);
        check_output(
            lw_test_load_intel_zebin(&arena, path, platform, LW_INTEL_SIMD16_STATELESS, nullptr),
            true, expected);
        options.uses_portable_printf = true;
        check_output(compile_source(&arena, "k.cl", source, options, nullptr), false, expected);
    }
}

LW_TEST(printf_handles_computed_strings_and_surplus_arguments)
{
    static const struct {
        const char *body, *expected;
        bool uses_runtime_buffer;
    } cases[] = {
        {"print_choice(*n); printf(\"a\", 1, 2); printf(\"b\");", "noab", true},
        {"if (sizeof(int) == 4 * (get_work_dim() & 0)) printf(\"a\");", "", true},
        {"char text[] = \"private\"; printf(\"%s\", text);", "private", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(lw_arena) arena = {};
        g_autofree char *source = g_strdup_printf(
            "static void print_choice(int n) { printf(\"%%s\", n ? \"yes\" : \"no\"); }\n"
            "kernel void k(global int *n) { %s }",
            cases[i].body);
        check_output(
            compile_source(&arena, "k.cl", source, (lw_options){.target = "gen12lp"}, nullptr),
            cases[i].uses_runtime_buffer, cases[i].expected);
    }
}

LW_TEST(printf_fails_once_the_runtime_buffer_is_full)
{
    enum {
        ITEM_COUNT = 16384,
        RECORD_SIZE = 8 + 2 * (8 + 128),
        RECORD_CAPACITY = (LW_GEN_PRINTF_BUFFER_SIZE - LW_GEN_PRINTF_HEADER_SIZE) / RECORD_SIZE,
    };
    g_auto(lw_arena) arena = {};
    const lw_zebin *zebin =
        compile_source(&arena, "k.cl",
                       "kernel void k(global int *n) { if (printf(\"%v16ld%v16ld\", (long16)1, "
                       "(long16)2)) atomic_inc(n); }",
                       (lw_options){.target = "gen9"}, nullptr);
    if (!zebin)
        return;
    int failure_count = 0;
    g_autofree char *text = run_printing_kernel(zebin, ITEM_COUNT, &failure_count);
    CU_ASSERT_EQUAL(failure_count, ITEM_COUNT - RECORD_CAPACITY);
    CU_ASSERT(g_str_has_prefix(text, "1,1,") && g_str_has_suffix(text, ",2,2"));
}
