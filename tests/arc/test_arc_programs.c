/* Differential tests of kernels/arc on the simulator against the host: first compiled by GCC, which
 * tests the simulator, then by Lanewise, linked with callers and callees from GCC.
 *
 * A pointer gets a buffer of random words, and a parameter named n a small count. */
#include <dlfcn.h>

#include "tests/arc/tools.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"

enum {
    MAX_PARAMETERS = 8,
    BUFFER_WORDS = 128,
    MAX_COUNT = 10,
    INPUT_COUNT = 40,
};

/* The state that a call can read or write. Each parameter uses its entry in `scalars` or `buffers`.
 */
typedef struct {
    uint64_t scalars[MAX_PARAMETERS];
    uint32_t buffers[MAX_PARAMETERS][BUFFER_WORDS];
} call_state;

typedef uint64_t host_caller(call_state *);

typedef struct {
    char *path;
    lw_module *module;
    void *host;
} test_program;

static void clear_test_program(test_program *self)
{
    g_free(self->path);
    g_clear_pointer(&self->module, lw_module_free);
    if (self->host)
        dlclose(self->host);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(test_program, clear_test_program)

static bool is_tested(const lw_function *function)
{
    return function->first_block && !function->is_internal;
}

static const char *get_c_type(lw_type type)
{
    return type == LW_VOID       ? "void"
           : lw_is_pointer(type) ? "void *"
           : type == LW_I64      ? "u64"
                                 : "unsigned";
}

static void write_caller(GString *text, const lw_function *function)
{
    g_autoptr(GString) types = g_string_new(nullptr);
    g_autoptr(GString) values = g_string_new(nullptr);
    for (unsigned i = 0; i < function->parameters.count; i++) {
        lw_type type = function->parameters.items[i].value->type;
        g_string_append_printf(types, "%s%s", i ? ", " : "", get_c_type(type));
        g_string_append_printf(values, "%sm->%s[%u]", i ? ", " : "",
                               lw_is_pointer(type) ? "buffers" : "scalars", i);
    }
    const char *name = function->name;
    g_string_append_printf(text, "%s %s(%s);\nu64 call_%s(memory *m) { return %s(%s)%s; }\n",
                           get_c_type(function->return_type), name, types->str, name, name,
                           values->str, function->return_type == LW_VOID ? ", 0" : "");
}

static bool load_test_program(test_program *self, const char *file)
{
    self->path = lw_test_get_source_path(file);
    if (!lw_test_has_arc_tools() || !lw_test_needs_program("cc") ||
        !(self->module = lw_test_read_for_arc(self->path, nullptr)))
        return false;
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text,
                    "typedef unsigned long long u64;\n"
                    "typedef struct { u64 scalars[%d]; unsigned buffers[%d][%d]; } memory;\n"
                    "u64 ext(u64 x) { return (x ^ x >> 29) * 0x9e3779b97f4a7c15 %% (x | 1); }\n",
                    MAX_PARAMETERS, MAX_PARAMETERS, BUFFER_WORDS);
    for (unsigned i = 0; i < self->module->functions.count; i++)
        if (is_tested(self->module->functions.items[i]))
            write_caller(text, self->module->functions.items[i]);
    g_autofree char *callers = lw_test_write_file("callers.c", text->str);
    g_autofree char *library = lw_test_get_temporary_path("host.so");
    return lw_test_run_tool("arc-linux-gnu-gcc -O2 -fno-pic -c -o %callers.o", callers) &&
           lw_test_run_tool(
               "cc -fwrapv -funsigned-char -shared -fPIC -Wl,-Bsymbolic -o %host.so %callers.c",
               self->path) &&
           LW_CHECK((self->host = dlopen(library, RTLD_NOW)) != nullptr,
                    "dlopen failed for host.so");
}

static uint32_t generate_word(GRand *random, bool prefers_edge_cases)
{
    static const uint32_t boundary_values[] = {0, 1, 31, 32, 63, INT32_MAX, 0x80000000, UINT32_MAX};
    if (prefers_edge_cases && g_rand_int_range(random, 0, 4))
        return boundary_values[g_rand_int_range(random, 0, G_N_ELEMENTS(boundary_values))];
    return g_rand_int(random);
}

static void generate_inputs(call_state *state, const lw_function *function, GRand *random,
                            bool prefers_edge_cases)
{
    for (unsigned i = 0; i < function->parameters.count; i++) {
        const lw_value *parameter = function->parameters.items[i].value;
        uint64_t *scalar = &state->scalars[i];
        *scalar = (uint64_t)generate_word(random, prefers_edge_cases) << 32;
        *scalar |= generate_word(random, prefers_edge_cases);
        if (g_strcmp0(parameter->name, "n") == 0)
            *scalar = g_rand_int_range(random, 0, MAX_COUNT + 1);
        /* The host traps on a division by 0, or of the minimum value by -1. */
        if (i && strstr(function->name, "div") && g_strcmp0(parameter->name, "n") != 0 &&
            (!(uint32_t)*scalar || *scalar == UINT64_MAX))
            *scalar ^= 2;
        for (unsigned j = 0; lw_is_pointer(parameter->type) && j < BUFFER_WORDS; j++)
            state->buffers[i][j] = generate_word(random, prefers_edge_cases);
    }
}

/* Adds to `executed`, by function. Each function gets the same inputs in every run. */
static void compare_with_host(const test_program *self, const char *objects,
                              const char *description, uint64_t *executed_counts)
{
    g_autoptr(lw_executable) executable = lw_test_link_for_arc(objects);
    for (unsigned i = 0; executable && i < self->module->functions.count; i++) {
        const lw_function *function = self->module->functions.items[i];
        g_autofree char *name = g_strconcat("call_", function->name, nullptr);
        g_autoptr(GRand) random = g_rand_new_with_seed(i);
        lw_statistics statistics = {};
        for (unsigned input = 0; is_tested(function) && input < INPUT_COUNT; input++) {
            call_state expected = {}, actual;
            generate_inputs(&expected, function, random, input % 2);
            actual = expected;
            host_caller *host_function = nullptr;
            *(void **)&host_function = dlsym(self->host, name);
            uint64_t expected_result = host_function(&expected), result = 0;
            lw_call call = {&(lw_argument){LW_ARGUMENT_BUFFER, &actual, sizeof actual}, 1, LW_I64,
                            &result, 1000000};
            g_autoptr(GError) error = nullptr;
            bool succeeded = lw_executable_call(executable, name, &call, &statistics, &error);
            if (!LW_CHECK(succeeded && result == expected_result &&
                              memcmp(&actual, &expected, sizeof actual) == 0,
                          "%s, %s, input %u: %s", function->name, description, input,
                          succeeded ? "result mismatch" : error->message))
                break;
        }
        if (executed_counts)
            executed_counts[i] = statistics.executed_instructions;
    }
}

static void run_gcc(const test_program *self, const char *level, unsigned mpy_option,
                    uint64_t *executed_counts)
{
    g_autofree char *command =
        g_strdup_printf("arc-linux-gnu-gcc %s -mcpu=archs -mmpy-option=%u -fwrapv -fno-pic "
                        "-fno-tree-loop-distribute-patterns -c -o %%gcc.o",
                        level, mpy_option);
    if (lw_test_run_tool(command, self->path))
        compare_with_host(self, "%callers.o %gcc.o", command, executed_counts);
}

static void run_lanewise(const test_program *self, lw_arc_options hardware,
                         uint64_t *executed_counts)
{
    g_autoptr(lw_program) program = lw_test_compile_for_arc(self->module, hardware);
    g_autofree char *description = g_strdup_printf("option %u%s, %s", hardware.mpy_option,
                                                   hardware.has_ll64 ? " with LL64" : "",
                                                   lw_arc_strategy_name(hardware.strategy));
    if (!program)
        return;
    lw_test_write_bytes("lanewise.o", lw_program_binary(program));
    compare_with_host(self, hardware.has_ll64 ? "%callers.o %lanewise.o" : "%lanewise.o %callers.o",
                      description, executed_counts);
}

static const unsigned distinct_options[] = {0, 2, 7, 8, 9};

static void run_forced_strategies(const test_program *self)
{
    run_lanewise(self, (lw_arc_options){7, true, LW_ARC_WITH_MAC}, nullptr);
    run_lanewise(self, (lw_arc_options){8, false, LW_ARC_WITH_MACD}, nullptr);
    for (lw_arc_strategy strategy = LW_ARC_WITH_MPY; strategy < LW_ARC_WITH_MACD; strategy++)
        run_lanewise(self, (lw_arc_options){9, true, strategy}, nullptr);
}

LW_TEST(cases_match_the_host_and_execute_no_more_instructions_than_gcc)
{
    g_auto(test_program) self = {};
    if (!load_test_program(&self, "kernels/arc/cases.c"))
        return;
    g_autofree uint64_t *lanewise_counts = g_new0(uint64_t, self.module->functions.count);
    g_autofree uint64_t *gcc_counts = g_new0(uint64_t, self.module->functions.count);
    for (unsigned option = 0; option <= 9; option++) {
        run_lanewise(&self, (lw_arc_options){.mpy_option = option}, nullptr);
        run_lanewise(&self, (lw_arc_options){.mpy_option = option, .has_ll64 = true},
                     lanewise_counts);
        if (option == 1 || (option > 2 && option < 7)) /* GCC has none of these for HS */
            continue;
        run_gcc(&self, "-Os", option, nullptr);
        run_gcc(&self, "-O2", option, gcc_counts);
        for (unsigned i = 0; option && i < self.module->functions.count; i++)
            LW_CHECK(lanewise_counts[i] <= gcc_counts[i],
                     "%s at option %u: %u instructions, expected at most GCC's %u",
                     self.module->functions.items[i]->name, option, (unsigned)lanewise_counts[i],
                     (unsigned)gcc_counts[i]);
    }
    run_forced_strategies(&self);
}

static void check_file(const char *file)
{
    g_auto(test_program) self = {};
    if (!load_test_program(&self, file))
        return;
    run_gcc(&self, "-O2", 9, nullptr);
    run_gcc(&self, "-Os", 2, nullptr);
    for (unsigned i = 0; i < G_N_ELEMENTS(distinct_options); i++)
        run_lanewise(&self,
                     (lw_arc_options){.mpy_option = distinct_options[i], .has_ll64 = i % 2 == 0},
                     nullptr);
    run_forced_strategies(&self);
}

LW_TEST(integer_routines_match_the_host)
{
    check_file("kernels/arc/routines.c");
}

LW_TEST(counted_loops_switches_tables_and_large_frames_match_the_host)
{
    check_file("kernels/arc/idioms.c");
}

LW_TEST(signal_processing_matches_the_host)
{
    check_file("kernels/arc/dsp.c");
}

LW_TEST(multiprecision_arithmetic_matches_the_host)
{
    check_file("kernels/arc/bignum.c");
}
