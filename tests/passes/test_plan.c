/* The text of plans, and LANEWISE_VECTOR_PLAN. The heuristics have golden files. */
#include "tests/support/runner.h"

#include <lanewise/pass.h>
#include <lanewise/text.h>

static lw_module *parse_kernel(const char *attributes, GError **error)
{
    g_autofree char *text = g_strdup_printf("kernel @k() %s {\nentry:\n  return\n}\n", attributes);
    return lw_parse_kir(text, strlen(text), "k.kir", error);
}

LW_TEST(invalid_attributes_are_rejected)
{
    static const char *const cases[][2] = {
        {"plan(width=3)", "width must be a power of two, not 3"},
        {"plan(width=32)", "a number from 1 to 16"},
        {"plan(width=4, width=4)", "width is set twice"},
        {"plan(layout=rows)", "not 'rows'"},
        {"plan(lanes=4)", "expected layout, width, dimension, fold_rows, interleave or prefetch"},
        {"plan(layout=scalar, width=4) forms(masked)", "layout=scalar needs width=1, not 4"},
        {"launch(preferred_dimension=3)", "a number from 0 to 2"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_module) module = parse_kernel(cases[i][0], &error);
        LW_CHECK_ERROR(error, cases[i][1]);
    }
}

/* Returns the planned kernel's text. */
static char *plan_with_variable(const char *value, const char *attributes, GError **error)
{
    g_autoptr(lw_module) module = parse_kernel(attributes, error);
    const lw_pass *const passes[] = {lw_find_pass("plan_vectors"), nullptr};
    const lw_capabilities capabilities = {.lanes.count = 16};
    g_autofree char *saved = g_strdup(g_getenv("LANEWISE_VECTOR_PLAN"));
    g_setenv("LANEWISE_VECTOR_PLAN", value, true);
    bool is_planned =
        module && lw_run_passes_on_module(module, passes, &capabilities, nullptr, error);
    if (saved)
        g_setenv("LANEWISE_VECTOR_PLAN", saved, true);
    else
        g_unsetenv("LANEWISE_VECTOR_PLAN");
    return is_planned ? lw_print_module(module) : nullptr;
}

LW_TEST(the_variable_forces_fields_that_the_kernel_does_not_specify)
{
    static const char *const cases[][3] = {
        {"", "", "plan(layout=items, width=16, dimension=0, fold_rows=0, prefetch=0)"},
        {"layout=scalar", "", "plan(layout=scalar, width=1, dimension=0, fold_rows=0, prefetch=0)"},
        {"width=4,interleave=2", "launch(exceeds_cache=1) plan(width=8)",
         "launch(exceeds_cache=1) plan(layout=items, width=8, dimension=0, fold_rows=0, "
         "interleave=2, prefetch=1)"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        g_autofree char *text = plan_with_variable(cases[i][0], cases[i][1], &error);
        if (LW_CHECK_NO_ERROR(error))
            LW_CHECK(strstr(text, cases[i][2]), "expected %s in %s", cases[i][2], text);
    }
}

LW_TEST(an_invalid_variable_is_an_error_with_its_column)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *text = plan_with_variable("width=8 layout=scalar", "", &error);
    LW_CHECK_ERROR(error, "LANEWISE_VECTOR_PLAN:1:9: expected a comma, not 'layout'");
}
