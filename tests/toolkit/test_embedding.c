/* The kernel metadata that a driver queries, and passes from plugins. */
#include "backend/gen/zebin.h"
#include "tests/cli/command.h"

#include <lanewise/lanewise.h>

static const char source[] = "constant @table = i32 [1, 2, 3, 4]\n"
                             "local @tile size 64\n"
                             "kernel @busy(i32 %n, global* %out, local* %more, private* by_value "
                             "24 align 4 %own) local_size(16, 1, 1) {\n"
                             "entry:\n"
                             "  %id = local_id i32 0\n"
                             "  %groups = group_count i32 0\n"
                             "  %address = offset private* %own, %id\n"
                             "  store i32 %address, %groups\n"
                             "  %first = load i32 %own\n"
                             "  %slot = offset local* @tile, %id\n"
                             "  store i32 %slot, %first\n"
                             "  barrier local\n"
                             "  %shared = load i32 @tile\n"
                             "  store i32 %out, %shared\n"
                             "  return\n"
                             "}\n"
                             "kernel @linked(global* %out, i32 %n) {\n"
                             "entry:\n"
                             "  %address = offset constant* @table, %n\n"
                             "  %found = load i32 %address\n"
                             "  store i32 %out, %found\n"
                             "  return\n"
                             "}\n";

/* The module is freed before the program is read. */
static lw_program *compile_for_target(const char *target)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_parse_kir(source, strlen(source), "k.kir", &error);
    lw_program *program =
        module ? lw_compile(module, &(lw_options){.target = target}, &error) : nullptr;
    LW_CHECK_NO_ERROR(error);
    return program;
}

LW_TEST(kernels_describe_their_arguments)
{
    static const char *const targets[] = {"gen9", "gen12lp", "x86-avx2", "x86-avx512"};
    static const lw_argument_place expected[] = {
        {.kind = LW_PLACE_SCALAR, .offset = 0, .size = 4},
        {LW_PLACE_POINTER, 8, 8, .space = LW_SPACE_GLOBAL},
        {LW_PLACE_POINTER, 16, 8, .space = LW_SPACE_LOCAL},
        {.kind = LW_PLACE_BY_VALUE, .offset = 24, .size = 24},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autoptr(lw_program) program = compile_for_target(targets[i]);
        unsigned count = 0;
        const lw_compiled_kernel *kernel = program ? lw_program_kernels(program, &count) : nullptr;
        if (!LW_CHECK(count == 2 && kernel->argument_count == 4, "on %s", targets[i]))
            continue;
        CU_ASSERT_STRING_EQUAL(kernel->name, "busy");
        CU_ASSERT_EQUAL(memcmp(kernel->places, expected, sizeof expected), 0);
        CU_ASSERT_EQUAL(kernel->required_local_size[0], 16);
        CU_ASSERT_EQUAL(kernel->local_size, 64);
        CU_ASSERT_TRUE(kernel->code_size > 0 && kernel->block_size >= 48);
        CU_ASSERT_PTR_NULL(kernel[1].code);
    }
}

LW_TEST(kernel_metadata_matches_the_zebin)
{
    g_autoptr(lw_program) program = compile_for_target("gen9");
    CU_ASSERT_PTR_NOT_NULL_FATAL(program);
    g_auto(lw_arena) arena = {};
    GBytes *binary = lw_program_binary(program);
    const lw_zebin *zebin =
        lw_zebin_read(&arena, g_bytes_get_data(binary, nullptr), g_bytes_get_size(binary), nullptr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(zebin);
    const lw_zebin_kernel *zebin_kernel = zebin->kernels.items;
    const lw_compiled_kernel *kernel = lw_program_kernels(program, &(unsigned){});

    CU_ASSERT_TRUE(kernel->code_size <= zebin_kernel->code.size &&
                   memcmp(kernel->code, zebin_kernel->code.bytes, kernel->code_size) == 0);
    CU_ASSERT_TRUE(kernel->has_barrier && kernel->lanes == 16 && kernel->local_id_axes == 3);
    CU_ASSERT_EQUAL(kernel->block_register, 4);
    CU_ASSERT_EQUAL(kernel->stack_size, 24);
    CU_ASSERT_TRUE(kernel->scratch_size >= 16 * 24 &&
                   kernel->scratch_size == zebin_kernel->scratch_size);
    CU_ASSERT_EQUAL_FATAL(kernel->place_count, 5);
    CU_ASSERT_EQUAL(kernel->places[4].query, LW_OP_GROUP_COUNT);
    for (unsigned i = 0; i < kernel->place_count; i++)
        CU_ASSERT_EQUAL(kernel->places[i].offset, zebin_kernel->fields.items[i].offset);
}

#define PLUGIN "--plugin \"$build/examples/own_pass.so\" "
#define BUILD_PLUGIN(edit)                                                                         \
    "sed '" edit "' \"$source/examples/own_pass.c\" | cc -x c -shared -fPIC -o mine.so - "         \
    "-I\"$source/include\" $(pkg-config --cflags glib-2.0); lanewise test --plugin mine.so k.kir"

LW_TEST(plugin_passes_are_listed_run_and_tested)
{
    LW_CHECK_COMMANDS(
        {"cp \"$source/examples/own_pass.kir\" k.kir; lanewise passes " PLUGIN, 0,
         "  shift_and_add ", nullptr},
        {"lanewise opt k.kir -p simplify,shift_and_add --print-after shift_and_add " PLUGIN, 0,
         "shift_left", "; after shift_and_add"},
        {"lanewise test k.kir " PLUGIN, 0, "ok ", nullptr},
        {"lanewise test k.kir", 1, "FAIL", "no pass or pipeline named \"shift_and_add\""},
        {BUILD_PLUGIN("s/lw_build_add/lw_build_subtract/") " --update", 1, "FAIL",
         "the behaviour of @scale("},
        {BUILD_PLUGIN("s/shifted, x)/shifted, instruction)/"), 1, "FAIL",
         "(after the pass shift_and_add)"},
        {BUILD_PLUGIN("/^LW_PLUGIN/d"), 1, nullptr, "does not define its passes"},
        {BUILD_PLUGIN("/.run =/d"), 1, nullptr, "needs a .name and a .run"},
        {BUILD_PLUGIN("s/^LW_PLUGIN.*/const lw_plugin lw_this_plugin = {\"0.0\"};/"), 1, nullptr,
         "built for Lanewise 0.0"},
        {"lanewise test --plugin none.so k.kir", 1, nullptr, "cannot load the plugin"});
}
