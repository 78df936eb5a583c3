/* Differential tests of the lower pipeline on random kernels, and tests of the argument layout. */
#include "passes/passes.h"
#include "tests/passes/random_kernels.h"
#include "tests/support/runner.h"

#include <lanewise/arguments.h>
#include <lanewise/behaviour.h>
#include <lanewise/text.h>

enum {
    ALL_FORMS = 2 * LW_FORM_SHARED_ARGUMENTS - 1
};

static lw_module *parse_module(const char *text)
{
    g_autoptr(GError) error = nullptr;
    lw_module *module = lw_parse_kir(text, strlen(text), "test.kir", &error);
    LW_CHECK_NO_ERROR(error);
    return module;
}

static lw_capabilities make_capabilities(guint32 seed)
{
    lw_capabilities target = {.lacks_int64 = seed & 1, .has_32_bit_ids = seed & 2};
    for (lw_space space = 0; space < LW_SPACE_COUNT; space++)
        target.memory[space] = (lw_memory_capabilities){.max_words = seed % 5,
                                                        .lacks_64_bits = seed & 4,
                                                        .any_alignment = seed % 7 == 0,
                                                        .offset_bits = seed & 8 ? 32 : 0};
    return target;
}

static void check_random_kernels(char *(*generate)(guint32 seed))
{
    g_autofree const lw_pass **passes = lw_parse_passes("promote_stack,lower", nullptr, nullptr);
    lw_behaviour_options options = {
        .runs = (const char *[]){"@random global=8 local=8 %out=32", nullptr}};
    const char *sample_count_text = g_getenv("LANEWISE_SAMPLES");
    for (guint32 seed = 0;
         seed < (sample_count_text ? g_ascii_strtoull(sample_count_text, nullptr, 10) : 150);
         seed++) {
        g_autofree char *text = generate(seed);
        g_autoptr(lw_module) before = parse_module(text);
        g_autoptr(lw_module) after = parse_module(text);
        g_autoptr(GError) error = nullptr;
        lw_capabilities target = make_capabilities(seed);
        if (!after)
            return;
        if (lw_run_passes_on_module(after, passes, &target, &(lw_observer){.validate = true},
                                    &error))
            lw_compare_behaviour(lw_find_function(before, "random"),
                                 lw_find_function(after, "random"), &options, &error);
        if (!LW_CHECK(!error, "seed %u: %s\n%s", seed, error ? error->message : "", text))
            return;
        CU_ASSERT_EQUAL(after->functions.items[0]->forms, ALL_FORMS);
    }
}

LW_TEST(lowering_preserves_random_control_flow)
{
    check_random_kernels(lw_generate_control_flow_kernel);
}

LW_TEST(lowering_preserves_random_argument_accesses)
{
    check_random_kernels(lw_generate_argument_kernel);
}

static const char mixed_arguments[] =
    "local @unused size 64\n"
    "local @tile size 6 align 2\n"
    "kernel @k(i8 %tag, global* %out, private* by_value 6 align 2 %t, f32x3 %v, i16 %n) {\n"
    "entry:\n"
    "  %i = local_size i32 1\n"
    "  %first = load i16 %t\n"
    "  %p = offset private* %t, %i\n"
    "  store i8 %p, %tag\n"
    "  %last = load i16 %t\n"
    "  store i16 %out, %first\n"
    "  store i16 @tile, %last\n"
    "  return\n"
    "}\n";

LW_TEST(argument_report_lists_strategies_and_layout)
{
    g_autoptr(lw_module) module = parse_module(mixed_arguments);
    g_autoptr(GError) error = nullptr;
    g_autofree char *report = lw_explain_arguments(
        module->functions.items[0], lw_lower_pipeline.passes, nullptr, nullptr, &error);
    const char *expected =
        "@k\n"
        "  %v: push: a vector, scalarised\n"
        "  %t: push: read at a constant offset (line 6)\n"
        "  %t: stack: written at a dynamic offset (line 8)\n"
        "  %t: stack: read after a dynamically indexed write or an escape (line 9)\n"
        "  CURBE: 52 bytes\n"
        "  offset   size  contents\n"
        "       0      1  %tag, i8\n"
        "       8      8  %out, global*\n"
        "      16      6  %t, by value\n"
        "      24     16  %v, by value\n"
        "      40      2  %n, i16\n"
        "      44      4  local_size 0\n"
        "      48      4  local_size 1\n"
        "  stack: 8 bytes per work-item\n"
        "  local memory: 6 bytes per work-group\n";
    LW_CHECK_NO_ERROR(error);
    LW_CHECK(g_strcmp0(report, expected) == 0, "the report is\n%s", report);
}

LW_TEST(arguments_over_the_push_budget_are_rejected)
{
    g_autoptr(lw_module) module = parse_module(mixed_arguments);
    g_autoptr(GError) error = nullptr;
    g_autofree char *report =
        lw_explain_arguments(module->functions.items[0], lw_lower_pipeline.passes,
                             &(lw_capabilities){.push_budget = 48}, nullptr, &error);
    CU_ASSERT_PTR_NULL(report);
    LW_CHECK_ERROR(error, "@k needs 52 bytes of arguments, and the limit is 48");
}

LW_TEST(structures_in_several_batches_are_all_pushed)
{
    g_autoptr(GString) text = g_string_new("kernel @k(global* %out");
    for (unsigned index = 0; index < 100; index++)
        g_string_append_printf(text, ", private* by_value 4 %%t%u", index);
    g_string_append(text, ") {\nentry:\n");
    for (unsigned index = 0; index < 100; index++)
        g_string_append_printf(text, "  %%x%u = load i32 %%t%u\n  store i32 %%out, %%x%u\n", index,
                               index, index);
    g_string_append(text, "  return\n}\n");

    g_autoptr(lw_module) module = parse_module(text->str);
    CU_ASSERT_TRUE(lw_run_passes_on_module(module, lw_lower_pipeline.passes, nullptr,
                                           &(lw_observer){.validate = true}, nullptr));
    unsigned push_count = 0;
    lw_for_each_instruction (instruction, module->functions.items[0]->first_block)
        push_count += instruction->opcode == LW_OP_PUSHED;
    CU_ASSERT_EQUAL(push_count, 100);
}

LW_TEST(infinite_loops_precede_the_exit_block)
{
    g_autoptr(lw_module) module = parse_module("function @f(i1 %c) -> i32 {\n"
                                               "entry:\n  branch %c, spin, other\n"
                                               "spin:\n  branch %c, spin, spin\n"
                                               "other:\n  jump other\n}\n");
    lw_function *function = module->functions.items[0];
    CU_ASSERT_TRUE(lw_run_passes(function, lw_lower_pipeline.passes, nullptr,
                                 &(lw_observer){.validate = true}, nullptr));
    lw_require_loops(function);
    CU_ASSERT_EQUAL(function->loops.count, 2);
    CU_ASSERT_PTR_EQUAL(lw_list_last(&function->order), function->last_block);
    CU_ASSERT_EQUAL(function->last_block->last->opcode, LW_OP_RETURN);
}
