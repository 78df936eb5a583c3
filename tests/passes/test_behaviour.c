/* Differential testing must find real differences, and allow those that the semantics permit. */
#include "tests/support/runner.h"

#include <lanewise/behaviour.h>
#include <lanewise/interpreter.h>
#include <lanewise/text.h>

static lw_module *parse_body(const char *header, const char *body)
{
    g_autofree char *text = g_strconcat(header, " {\nentry:\n", body, "\n}\n", nullptr);
    g_autoptr(GError) error = nullptr;
    lw_module *module = lw_parse_kir(text, strlen(text), "test.kir", &error);
    LW_CHECK_NO_ERROR(error);
    return module;
}

static void check_bodies(const char *header, const char *before, const char *after,
                         const lw_behaviour_options *options, lw_behaviour expected)
{
    g_autoptr(lw_module) first = parse_body(header, before);
    g_autoptr(lw_module) second = parse_body(header, after);
    g_autoptr(GError) error = nullptr;
    if (!first || !second)
        return;
    lw_behaviour behaviour = lw_compare_behaviour(first->functions.items[0],
                                                  second->functions.items[0], options, &error);
    LW_CHECK(behaviour == expected, "%s\nagainst\n%s\ngives: %s", before, after,
             error ? error->message : "no difference");
}

/* `after` refines `before`, and `incorrect` does not. */
static void check_refinement(const char *header, const char *before, const char *after,
                             const char *incorrect, const lw_behaviour_options *options)
{
    check_bodies(header, before, after, options, LW_BEHAVIOUR_SAME);
    check_bodies(header, before, incorrect, options, LW_BEHAVIOUR_CHANGED);
}

#define INTEGERS "function @f(i32 %a, i32 %b) -> i32"
#define FLOATS "function @f(f32 %a, f32 %b) -> f32"

LW_TEST(an_unspecified_result_may_change)
{
    check_refinement(
        INTEGERS,
        "%s = add no_signed_wrap i32 %a, %a\n%r = shift_right_signed i32 %s, 1\nreturn %r",
        "return %a", "return %b", nullptr);
    check_bodies(INTEGERS, "%s = add i32 %a, %a\n%r = shift_right_signed i32 %s, 1\nreturn %r",
                 "return %a", nullptr, LW_BEHAVIOUR_CHANGED);
    check_refinement(INTEGERS, "%r = divide_unsigned i32 %a, %a\nreturn %r", "return 1", "return 0",
                     nullptr);
    check_refinement(INTEGERS, "%r = and i32 undefined, 0\nreturn %r", "return 0", "return 1",
                     nullptr);
    check_bodies(INTEGERS, "%p = stack_slot 4\n%r = load i32 %p\nreturn %r", "return 3", nullptr,
                 LW_BEHAVIOUR_SAME);
}

LW_TEST(an_unused_unspecified_result_allows_no_change)
{
    check_bodies(INTEGERS,
                 "%q = divide_unsigned i32 %a, %b\n%z = compare equal i32 %b, 0\n%r = select i32 "
                 "%z, 7, %q\nreturn %r",
                 "%q = divide_unsigned i32 %a, %b\nreturn %q", nullptr, LW_BEHAVIOUR_CHANGED);
}

LW_TEST(rounding_may_change_only_where_flags_allow_it)
{
    const char *contracted =
        "%p = float_multiply contract f32 %a, %a\n%r = float_add contract f32 %p, %b\nreturn %r";
    const char *fused = "%r = float_multiply_add f32 %a, %a, %b\nreturn %r";
    lw_behaviour_options options = {.allows_rounding = true};
    check_refinement(FLOATS, contracted, fused, "%r = float_multiply_add f32 %a, %b, %b\nreturn %r",
                     &options);
    check_bodies(FLOATS, contracted, fused, nullptr, LW_BEHAVIOUR_CHANGED);
    check_bodies(FLOATS, "%p = float_multiply f32 %a, %a\n%r = float_add f32 %p, %b\nreturn %r",
                 fused, &options, LW_BEHAVIOUR_CHANGED);
}

LW_TEST(pointers_alias_unless_they_are_restrict)
{
    const char *reloading = "store i32 %p, 1\nstore i32 %q, 2\n%r = load i32 %p\nreturn %r";
    const char *forwarding = "store i32 %p, 1\nstore i32 %q, 2\nreturn 1";
    check_bodies("function @f(global* %p, global* %q) -> i32", reloading, forwarding, nullptr,
                 LW_BEHAVIOUR_CHANGED);
    check_bodies("function @f(global* restrict %p, global* %q) -> i32", reloading, forwarding,
                 nullptr, LW_BEHAVIOUR_SAME);
}

LW_TEST(inputs_reach_nested_equalities_and_float_boundaries)
{
    check_bodies(
        INTEGERS,
        "%x = add i32 %a, 1111\n%c = compare equal i32 %x, 90210\nbranch %c, inner, done\ninner:\n"
        "%y = subtract i32 %a, %b\nswitch i32 %y, done, [31337: rare]\nrare:\nreturn "
        "1\ndone:\nreturn 0",
        "return 0", nullptr, LW_BEHAVIOUR_CHANGED);
    check_bodies(
        FLOATS, "%c = float_compare less f32 %a, 123.456\n%r = select f32 %c, 1, 2\nreturn %r",
        "%c = float_compare less_equal f32 %a, 123.456\n%r = select f32 %c, 1, 2\nreturn %r",
        nullptr, LW_BEHAVIOUR_CHANGED);
}

static bool interpret_kernel(const lw_function *kernel, const lw_launch *launch, void *, void *,
                             GError **error)
{
    return lw_interpret_kernel(kernel, launch, nullptr, error);
}

LW_TEST(a_data_race_allows_any_result_on_a_target)
{
    const char *header = "kernel @k(global* %p)",
               *racing = "%id = global_id i32 0\nstore i32 %p, %id\nreturn";
    lw_behaviour_options options = {.execute = interpret_kernel};
    check_bodies(header, racing, "store i32 %p, 0\nreturn", &options, LW_BEHAVIOUR_SAME);
    check_bodies(header, racing, "store i32 %p, 0\nreturn", nullptr, LW_BEHAVIOUR_CHANGED);
    check_bodies(header, "%old = atomic add i32 %p, 1\nreturn", "return", &options,
                 LW_BEHAVIOUR_CHANGED);
    check_bodies(header,
                 "%id = global_id i32 0\n%q = offset global* %p, %id\nstore i8 %q, 9\nreturn",
                 "return", &options, LW_BEHAVIOUR_CHANGED);
}

LW_TEST(edges_and_select_operands_that_no_input_takes_are_reported)
{
    const char *body =
        "%odd = or i32 %a, 1\n%c = compare equal i32 %odd, 8\n%r = select i32 %c, 1, %b\n"
        "branch %c, never, done\nnever:\nreturn 0\ndone:\nreturn %r";
    g_autoptr(GString) uncovered = g_string_new(nullptr);
    check_bodies(INTEGERS, body, "return %b", &(lw_behaviour_options){.uncovered = uncovered},
                 LW_BEHAVIOUR_SAME);
    CU_ASSERT_STRING_EQUAL(uncovered->str,
                           "test.kir:5:1: no input makes the condition of this select true\n"
                           "test.kir:6:1: no input takes the edge to never\n");
    check_bodies(INTEGERS, "unreachable", "return 0", nullptr, LW_BEHAVIOUR_UNKNOWN);
}
