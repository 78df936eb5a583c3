/* Compiles small kernels, and checks that each workaround appears exactly where it is needed. */
#include <lanewise/lanewise.h>

#include "tests/frontend/opencl.h"

#define LOCAL_ROUND_TRIP "l[i] = i; barrier(CLK_LOCAL_MEM_FENCE); p[i] = l[i ^ 1];"
#define GLOBAL_FENCE "0x0219e000"
#define LOCAL_FENCE "0x0219e0fe"

static const struct {
    const char *target, *body;
    const char *pattern; /* a regular expression, searched for in the listing */
    unsigned expected_count;
} cases[] = {
    {"gen9", LOCAL_ROUND_TRIP, "mov .* n0.0<1>:ud .*Switch", 1},
    {"gen12lp", LOCAL_ROUND_TRIP, "n0.0", 0},
    /* The comparison's result is taken from its destination, so its flag stays unread. */
    {"gen9", "p[i] = -(i > n);", "null<1>:ud +f[01].0<0;1,0>:ud", 1},
    {"gen9", "if (p[i] > 0) p[0] = 1;", "null<1>:ud +f[01].0<0;1,0>:ud", 0},
    {"gen12lp", "if (p[i] > 0) p[0] = 1;", "csel .*\n.*goto", 1},
    {"gen12lp", "if (i > 3) p[i] = p[n];", "csel .*\n.*any16h\\) +send", 1},
    {"gen9", "if (p[i] > 0) p[0] = 1;", "csel", 0},
    {"gen12lp", "p[i] = 1;", GLOBAL_FENCE, 1},
    {"gen12lp", "p[i] = 1;", LOCAL_FENCE, 0},
    {"gen12lp", "l[i] = 1;", GLOBAL_FENCE, 0},
    {"gen12lp", "l[i] = 1;", LOCAL_FENCE, 1},
    {"gen12lp", LOCAL_ROUND_TRIP, LOCAL_FENCE, 1}, /* the barrier's own suffices */
    {"gen12lp", "int a[64]; a[i] = 1; a[n] = 2; l[i] = a[i ^ 1];", GLOBAL_FENCE, 1}, /* scratch */
    {"gen9", "p[i] = log((float)i) + log2((float)n) + log10(i + 1.0f);", "math.log", 0},
    /* The correctly rounded expansions, which these do not need, use mad. */
    {"gen9", "p[i] = native_recip((float)i);", "mad", 0},
    {"gen9", "p[i] = fast_length((float)i);", "mad", 0},
    {"gen9", "vstore8(vload8(0, (global char *)p + i), 0, (local char *)l + i);",
     "byte (?:read|write)", 4},
    {"gen9", "p[i] = native_log((float)i) + half_log2((float)n);", "math.log", 2},
};

static char *compile_to_listing(const char *target, const char *body)
{
    g_autofree char *source = g_strdup_printf(
        "kernel void k(global int *p, local int *l, int n) { int i = get_local_id(0); %s }", body);
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_read_module(source, strlen(source), "k.cl", nullptr, &error);
    lw_options options = {.target = target, .observer.validate = true};
    g_autoptr(lw_program) program = module ? lw_compile(module, &options, &error) : nullptr;
    char *listing = program ? lw_program_listing(program, &error) : nullptr;
    LW_CHECK_NO_ERROR(error);
    return listing;
}

LW_TEST(workarounds_are_emitted_only_where_needed)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases) && lw_test_needs_opencl(); i++) {
        g_autofree char *listing = compile_to_listing(cases[i].target, cases[i].body);
        if (!listing)
            continue;
        g_auto(GStrv) fragments =
            g_regex_split_simple(cases[i].pattern, listing, G_REGEX_CASELESS, 0);
        unsigned count = g_strv_length(fragments) - 1;
        LW_CHECK(count == cases[i].expected_count, "%s, `%s`: %u matches of `%s`, expected %u",
                 cases[i].target, cases[i].body, count, cases[i].pattern, cases[i].expected_count);
    }
}
