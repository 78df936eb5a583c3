/* The utilities of transform.h, and the text diff. */
#include "tests/support/runner.h"

#include <lanewise/text.h>
#include <lanewise/transform.h>
#include <lanewise/validate.h>

static lw_module *parse_module(const char *text)
{
    g_autoptr(GError) error = nullptr;
    lw_module *module = lw_parse_kir(text, strlen(text), "test.kir", &error);
    LW_CHECK_NO_ERROR(error);
    return module;
}

static void check_module(lw_module *module, const char *expected_text)
{
    g_autoptr(GError) error = nullptr;
    lw_validate(module, &error);
    LW_CHECK_NO_ERROR(error);
    g_autoptr(lw_module) expected = parse_module(expected_text);
    g_autofree char *text = lw_print_module(module);
    LW_CHECK(lw_are_modules_equal(module, expected), "%s", text);
}

LW_TEST(a_value_can_be_wrapped_in_its_replacement)
{
    g_autoptr(lw_module) module =
        parse_module("function @f(i32 %x) -> i32 {\ne:\n%y = multiply i32 %x, %x\nreturn %y\n}");
    lw_function *function = module->functions.items[0];
    lw_value *x = function->parameters.items[0].value;
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_move_before(&builder, function->first_block->first);
    lw_value *clamped = lw_build_with_constant(&builder, LW_OP_MINIMUM_UNSIGNED, x, 9);
    CU_ASSERT_EQUAL(lw_replace_uses_except(function, x, clamped, &clamped, 1), 2);
    check_module(module, "function @f(i32 %x) -> i32 {\ne:\n%c = minimum_unsigned i32 %x, 9\n"
                         "%y = multiply i32 %c, %c\nreturn %y\n}");
}

LW_TEST(a_conditional_keeps_phis_and_stack_slots_valid)
{
    g_autoptr(lw_module) module = parse_module("function @f(i1 %c, global* %p) -> i32 {\ne:\nstore "
                                               "i32 %p, 1\n%s = stack_slot 4\njump exit\n"
                                               "exit:\n%r = phi i32 [e: 7]\nreturn %r\n}");
    lw_function *function = module->functions.items[0];
    lw_instruction *store = function->first_block->first;
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_conditional conditional =
        lw_insert_conditional(&builder, store, function->parameters.items[0].value);
    lw_build_fence(&builder, LW_FENCE_GLOBAL);
    lw_insert(store, conditional.else_block, conditional.else_block->last);
    check_module(module,
                 "function @f(i1 %c, global* %p) -> i32 {\ne:\n%s = stack_slot 4\nbranch %c, a, b\n"
                 "a:\nfence global\njump j\nb:\nstore i32 %p, 1\njump j\nj:\njump exit\n"
                 "exit:\n%r = phi i32 [j: 7]\nreturn %r\n}");
}

#define GLOBALS "constant @a = i32 [5]\nconstant @b = address @a\n"
#define CALLEE "function @callee() -> i32 {\ne:\n%x = load i32 @a\nreturn %x\n}\n"
#define CALLER                                                                                     \
    "function @caller() -> i32 {\ne:\n%x = call i32 @callee()\n%y = call i32 @caller()\nreturn "   \
    "%x\n}\n"

LW_TEST(clones_outlive_their_original)
{
    const char *text = GLOBALS CALLEE "function @unused()\n" CALLER;
    lw_module *module = parse_module(text);
    g_autoptr(lw_module) clone = lw_clone_module(module);
    g_autoptr(lw_module) extracted = lw_extract_function(lw_find_function(module, "caller"));
    lw_module_free(module);
    check_module(clone, text);
    check_module(extracted, GLOBALS CALLER CALLEE);
    CU_ASSERT_FALSE(lw_are_modules_equal(clone, extracted));
}

LW_TEST(a_diff_has_minimal_hunks_with_context)
{
    static const char *const cases[][3] = {
        {"a\nb\n", "a\nb\n", ""},
        {"", "a\n", "@@ -0,0 +1,1 @@\n+a\n"},
        {"a\nb\n", "", "@@ -1,2 +0,0 @@\n-a\n-b\n"},
        {"a\nb\nc\n", "b\nx\nc\ny\n", "@@ -1,3 +1,4 @@\n-a\n b\n+x\n c\n+y\n"},
        {"0\n1\n2\n3\n4\n5\n6\n7\n8\n", "1\n2\n3\n4\n5\n6\n7\nx\n",
         "@@ -1,4 +1,3 @@\n-0\n 1\n 2\n 3\n@@ -6,4 +5,4 @@\n 5\n 6\n 7\n-8\n+x\n"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *diff = lw_diff_text(cases[i][0], cases[i][1]);
        LW_CHECK(g_str_equal(diff, cases[i][2]), "case %u gives:\n%s", i, diff);
    }
}
