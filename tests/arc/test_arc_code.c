/* The ARC back end's output: expected instruction sequences, listings that round-trip through GNU
 * as, GCC's calling convention, and diagnostics. */
#include "tests/arc/tools.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"

static lw_module *read_source(const char *file, const char *build_option)
{
    g_autofree char *path = lw_test_get_source_path(file);
    return lw_test_read_for_arc(path, build_option);
}

/* Returns the mnemonics of `function`, or of all functions if it is null, without _s and .d. */
static char *list_opcodes(const lw_module *module, const char *function, lw_arc_options hardware)
{
    lw_options options = {.target = "arcv2", .function = function, .arc = hardware};
    g_autoptr(lw_program) program = lw_compile(module, &options, nullptr);
    g_autofree char *listing = program ? lw_program_listing(program, nullptr) : nullptr;
    g_autoptr(GRegex) line =
        g_regex_new("^\t([a-z][a-z0-9]*)(?:_s)?(?:\\.d)?(\\S*)", G_REGEX_MULTILINE, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    GString *names = g_string_new(nullptr);
    for (g_regex_match(line, listing ? listing : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *name = g_match_info_expand_references(match, "\\1\\2", nullptr);
        g_string_append_printf(names, "%s%s", names->len ? " " : "", name);
    }
    return g_string_free(names, false);
}

static void check_opcodes(const lw_module *module, const char *function, lw_arc_options hardware,
                          const char *expected)
{
    g_autofree char *names = list_opcodes(module, function, hardware);
    LW_CHECK(g_pattern_match_simple(expected, names),
             "%s at option %u, %s: \"%s\", expected \"%s\"", function, hardware.mpy_option,
             lw_arc_strategy_name(hardware.strategy), names, expected);
}

LW_TEST(single_product_uses_the_default_or_forced_strategy)
{
    g_autoptr(lw_module) module = read_source("kernels/arc/cases.c", nullptr);
    if (!module)
        return;
    for (unsigned option = 2; option <= 7; option++)
        check_opcodes(module, "foo", (lw_arc_options){.mpy_option = option},
                      "mpy mpym add.f j adc");
    check_opcodes(module, "foo", (lw_arc_options){.mpy_option = 8}, "mpyd add.f j adc");
    check_opcodes(module, "foo", (lw_arc_options){.mpy_option = 9}, "vadd2 j macd");
    check_opcodes(module, "umac", (lw_arc_options){.mpy_option = 9}, "vadd2 j macdu");
    check_opcodes(module, "widemul", (lw_arc_options){.mpy_option = 5}, "mpy mpym j mov");

    check_opcodes(module, "foo", (lw_arc_options){9, false, LW_ARC_WITH_MPY},
                  "mpy mpym add.f j adc");
    check_opcodes(module, "foo", (lw_arc_options){9, false, LW_ARC_WITH_MPYD}, "mpyd add.f j adc");
    check_opcodes(module, "foo", (lw_arc_options){7, false, LW_ARC_WITH_MAC}, "mov mov mac j mov");
    check_opcodes(module, "foo", (lw_arc_options){8, false, LW_ARC_WITH_MACD}, "mov mov j macd");
    check_opcodes(module, "foo", (lw_arc_options){9, false, LW_ARC_WITH_MACD}, "vadd2 j macd");
}

LW_TEST(accumulator_is_assigned_by_cost)
{
    g_autoptr(lw_module) module = read_source("kernels/arc/cases.c", nullptr);
    if (!module)
        return;
    const lw_arc_options full_hardware = {9, true, LW_ARC_BY_OPTION},
                         mac = {7, true, LW_ARC_WITH_MAC};
    check_opcodes(module, "dot", full_hardware, "* lp ld.ab ld.ab macd j vadd2");
    check_opcodes(module, "dot", mac, "* lp ld.ab ld.ab mac mov j mov");
    check_opcodes(module, "dot", (lw_arc_options){.mpy_option = 7},
                  "* lp ld.ab ld.ab mac mov j mov");
    check_opcodes(module, "dot", (lw_arc_options){.mpy_option = 8},
                  "* lp ld.ab ld.ab macd mov j mov");
    check_opcodes(module, "dot", (lw_arc_options){8, true, LW_ARC_WITH_MPYD},
                  "* lp ld.ab ld.ab mpyd add.f adc *");
    check_opcodes(module, "fir4", full_hardware, "ldd ldd vadd2 macd macd ldd ldd macd j macd");
    check_opcodes(module, "dot2", full_hardware, "* lp ld.ab ld.ab *macd vadd2 macd *");
    check_opcodes(module, "dot2", mac, "* lp ld.ab ld.ab mac mpy mpym add.f adc *");
    check_opcodes(module, "copy64", full_hardware, "* lp ldd.ab std.ab j");
    check_opcodes(module, "min64", full_hardware, "sub.f sbc.f mov.ge j mov.ge");
    check_opcodes(module, "second", full_hardware, "j vadd2");
    check_opcodes(module, "const_small", full_hardware, "mov j mov");
    check_opcodes(module, "saves", full_hardware, "* std.a std.a std.a * ldd.ab ldd.ab ldd.ab *");
}

LW_TEST(static_instruction_count_is_below_gcc)
{
    /* The instruction counts of GCC 12.2 at -O2; at option 9, 80% of its count. */
    static const unsigned limits[][2] = {{2, 269}, {7, 255}, {8, 243}, {9, 233 * 4 / 5}};
    g_autoptr(lw_module) module = read_source("kernels/arc/cases.c", nullptr);
    for (unsigned i = 0; module && i < G_N_ELEMENTS(limits); i++) {
        g_autofree char *names = list_opcodes(
            module, nullptr, (lw_arc_options){.mpy_option = limits[i][0], .has_ll64 = true});
        g_auto(GStrv) opcodes = g_strsplit(names, " ", -1);
        unsigned count = g_strv_length(opcodes);
        LW_CHECK(count >= 20 && count <= limits[i][1],
                 "%u instructions at option %u, expected 20 to %u", count, limits[i][0],
                 limits[i][1]);
    }
}

static GBytes *link_image(const char *object)
{
    g_autofree char *link =
        g_strdup_printf("arc-linux-gnu-gcc -nostdlib -static "
                        "-Wl,-e,0,--build-id=none,--defsym,ext=0x10000 -o %%linked %s -lgcc",
                        object);
    if (lw_test_run_tool(link, nullptr))
        lw_test_run_tool("arc-linux-gnu-objcopy -O binary %linked %image", nullptr);
    return lw_test_read_bytes("image");
}

LW_TEST(listing_round_trips_through_gnu_as)
{
    static const char *const files[] = {"kernels/arc/cases.c", "kernels/arc/idioms.c",
                                        "kernels/arc/dsp.c", "tests/arc/data.kir"};
    for (unsigned i = 0; i < G_N_ELEMENTS(files) && lw_test_has_arc_tools(); i++) {
        g_autoptr(lw_module) module = read_source(files[i], nullptr);
        for (unsigned option = 0; module && option <= 9; option += 9) {
            g_autoptr(lw_program) program = lw_test_compile_for_arc(
                module, (lw_arc_options){.mpy_option = option, .has_ll64 = option});
            CU_ASSERT_PTR_NOT_NULL_FATAL(program);
            g_autofree char *listing = lw_program_listing(program, nullptr);
            g_autofree char *path = lw_test_write_file("listing.s", listing);
            lw_test_write_bytes("lanewise.o", lw_program_binary(program));
            lw_test_run_tool("arc-linux-gnu-as --fatal-warnings -o %gnu.o", path);
            g_autoptr(GBytes) actual = link_image("%lanewise.o");
            g_autoptr(GBytes) expected = link_image("%gnu.o");
            LW_CHECK(g_bytes_get_size(actual) && g_bytes_equal(actual, expected), "%s at option %u",
                     files[i], option);
        }
    }
}

static uint64_t call_function(lw_executable *executable, const char *name, uint32_t argument,
                              GError **error)
{
    uint64_t result = 0;
    lw_call call = {&(lw_argument){LW_ARGUMENT_VALUE, &argument, sizeof argument}, 1, LW_I64,
                    &result, 100000};
    lw_executable_call(executable, name, &call, nullptr, error);
    return result;
}

LW_TEST(calls_interoperate_with_gcc_in_both_directions)
{
    static const char *const sides[] = {"-DCALLER", "-DCALLEES"};
    g_autofree char *path = lw_test_get_source_path("tests/arc/convention.cl");
    if (!lw_test_has_arc_tools() ||
        !lw_test_run_tool("arc-linux-gnu-gcc -O2 -fno-pic -x c -c -DCALLER -o %0.o", path) ||
        !lw_test_run_tool("arc-linux-gnu-gcc -O2 -fno-pic -x c -c -DCALLEES -o %1.o", path))
        return;
    g_autoptr(lw_executable) reference = lw_test_link_for_arc("%0.o %1.o");
    for (unsigned side = 0; reference && side < 2; side++) {
        g_autoptr(lw_module) module = lw_test_read_for_arc(path, sides[side]);
        g_autoptr(lw_program) program =
            module ? lw_test_compile_for_arc(module,
                                             (lw_arc_options){.mpy_option = 9, .has_ll64 = true})
                   : nullptr;
        if (!program)
            return;
        lw_test_write_bytes("lanewise.o", lw_program_binary(program));
        g_autoptr(lw_executable) mixed =
            lw_test_link_for_arc(side ? "%0.o %lanewise.o" : "%lanewise.o %1.o");
        for (uint32_t seed = 1; mixed && seed; seed <<= 1) {
            g_autoptr(GError) error = nullptr;
            uint64_t expected = call_function(reference, "caller", seed * 0x9e3779b9, &error);
            LW_CHECK(!error &&
                         call_function(mixed, "caller", seed * 0x9e3779b9, &error) == expected,
                     "%s, %u", sides[side], seed);
            LW_CHECK_NO_ERROR(error);
        }
    }
}

static lw_module *parse_module(const char *text)
{
    g_autofree char *path = lw_test_write_file("input.kir", text);
    return lw_test_read_for_arc(path, nullptr);
}

LW_TEST(an_object_runs_unlinked_with_its_data_and_divisions)
{
    g_autoptr(lw_module) module = read_source("tests/arc/data.kir", nullptr);
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_executable) executable =
        lw_executable_from_module(module, &(lw_options){.target = "arcv2"}, &error);
    for (unsigned call_index = 0; executable && call_index < 2;
         call_index++) /* each call increments a global */
        CU_ASSERT_EQUAL(call_function(executable, "main", 7, &error),
                        3000000000000 / 7 + 6 + call_index);
    LW_CHECK_NO_ERROR(error);
}

static void check_against_interpreter(const lw_module *module)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_executable) actual =
        lw_executable_from_module(module, &(lw_options){.target = "arcv2"}, nullptr);
    g_autoptr(lw_executable) reference =
        lw_executable_from_module(module, &(lw_options){.target = LW_INTERPRETER}, nullptr);
    for (uint32_t trip_count = 0; trip_count < 4 && !error; trip_count++)
        CU_ASSERT_EQUAL(call_function(actual, "f", trip_count, &error),
                        call_function(reference, "f", trip_count, nullptr));
    LW_CHECK_NO_ERROR(error);
}

/* Its loop is too long for lp, and its branches for the short forms. */
LW_TEST(long_loop_uses_a_software_counter)
{
    g_autoptr(GString) text = g_string_new("function @f(i32 %n) -> i64 {\nentry:\n  %any = compare "
                                           "greater_signed i32 %n, 0\n  branch %any, loop, done\n"
                                           "loop:\n  %i = phi i32 [entry: 0], [loop: %next]\n  %x0 "
                                           "= phi i32 [entry: 1], [loop: %x600]\n");
    for (unsigned i = 0; i < 600; i++)
        g_string_append_printf(text,
                               "  %%y%u = xor i32 %%x%u, %u\n  %%x%u = rotate_left i32 %%y%u, 3\n",
                               i, i, i * 100003, i + 1, i);
    g_string_append(text, "  %next = add no_signed_wrap i32 %i, 1\n  %more = compare less_signed "
                          "i32 %next, %n\n  branch %more, loop, done\n"
                          "done:\n  %r = phi i32 [entry: 0], [loop: %x600]\n  %wide = zero_extend "
                          "i32 %r to i64\n  return %wide\n}\n");
    g_autoptr(lw_module) module = parse_module(text->str);
    check_opcodes(module, "f", (lw_arc_options){}, "*cmp b* sub.f bne *");
    check_against_interpreter(module);
}

LW_TEST(entry_edge_of_an_empty_loop_header_executes_lp)
{
    g_autoptr(lw_module) module = read_source("tests/arc/empty_header.kir", nullptr);
    check_opcodes(module, "f", (lw_arc_options){}, "* lp add *");
    check_against_interpreter(module);
}

LW_TEST(unsupported_input_is_rejected_with_its_cause)
{
    static const struct {
        const char *text, *expected_error;
        lw_arc_options hardware;
    } cases[] = {
        {"kernel @k() {\nentry:\n  return\n}", "k is a kernel", {0}},
        {"function @f(f32 %x) -> f32 {\nentry:\n  return %x\n}", "only integers and pointers", {0}},
        {"function @f(i32 %x) -> i32 {\nentry:\n  %y = signed_to_float i32 %x to f32\n  %z = "
         "bitcast f32 %y to i32\n  return %z\n}",
         "input.kir:3:3: f uses f32",
         {0}},
        {"function @f(i32x4 %x) {\nentry:\n  return\n}",
         "cannot pass or return the vector i32x4",
         {0}},
        {"function @f(global* %p) {\nentry:\n  return\n}", "they have 32 bits", {0}},
        {"pointer_bits 32\nfunction @f(global* %p) {\nentry:\n  %x = atomic add i32 %p, 1\n  "
         "return\n}",
         "arcv2 does not support atomic",
         {0}},
        {"function @f() {\nentry:\n  return\n}",
         "mpy_option is 10, expected 0 to 9",
         {.mpy_option = 10}},
        {"function @f() {\nentry:\n  return\n}",
         "macd needs multiplier option 8",
         {7, false, LW_ARC_WITH_MACD}},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lw_module) module = parse_module(cases[i].text);
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_program) program =
            lw_compile(module, &(lw_options){.target = "arcv2", .arc = cases[i].hardware}, &error);
        CU_ASSERT_PTR_NULL(program);
        LW_CHECK_ERROR(error, cases[i].expected_error);
    }
}

LW_TEST(simulator_errors_report_cause_and_location)
{
    static const char *const cases[][2] = {
        {"ld r0,[r0]", "f+0x0: out of bounds: a 4-byte read at offset 8 from a null pointer"},
        {"nop_s; st r0,[@f]", "f+0x2: a 4-byte write changes the program's code"},
        {"b @f", "did not end within 100000 instructions"},
        {"j [r0]", "the pc is not an instruction address in an executable segment"},
        {"trap_s 0", "unsupported instruction"},
        {"j_s.d [blink]; mov_s r14,0", "without restoring r14"},
        {"b @elsewhere", "elsewhere is called, but not defined"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases) && lw_test_has_arc_tools(); i++) {
        g_autofree char *text =
            g_strconcat(".global f;.type f,@function;f:", cases[i][0], ";.size f,.-f;", nullptr);
        g_autofree char *path = lw_test_write_file("fault.s", g_strdelimit(text, ";", '\n'));
        lw_test_run_tool("arc-linux-gnu-as -mcpu=hs38 -o %fault.o", path);
        g_autoptr(GBytes) object = lw_test_read_bytes("fault.o");
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_executable) executable = lw_executable_from_binary(object, nullptr, &error);
        if (executable)
            call_function(executable, "f", 8, &error);
        LW_CHECK_ERROR(error, cases[i][1]);
    }
}

LW_TEST(corrupt_object_gives_an_error_or_a_result)
{
    g_autoptr(lw_module) module = read_source("tests/arc/data.kir", nullptr);
    g_autoptr(lw_program) program =
        lw_test_compile_for_arc(module, (lw_arc_options){.mpy_option = 9});
    CU_ASSERT_PTR_NOT_NULL_FATAL(program);
    size_t size = 0;
    const void *original = g_bytes_get_data(lw_program_binary(program), &size);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned failure_count = 0;
    for (size_t offset = 0; offset < size; offset++) {
        uint8_t *bytes = g_memdup2(original, size);
        bytes[offset] ^= 1 << g_rand_int_range(random, 0, 8);
        g_autoptr(GBytes) corrupt = g_bytes_new_take(bytes, size);
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_executable) executable = lw_executable_from_binary(corrupt, nullptr, &error);
        if (executable)
            call_function(executable, "main", 7, &error);
        CU_ASSERT(executable || error);
        failure_count += error != nullptr;
    }
    CU_ASSERT(failure_count > 0 && failure_count < size);
}
