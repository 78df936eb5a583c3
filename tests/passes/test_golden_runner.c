/* Checks that the golden-file runner detects each kind of failure. */
#include "tests/support/files.h"
#include "tests/support/runner.h"

#include <lanewise/golden.h>

static bool replace_add_with_subtract(lw_function *function, lw_pass_context *)
{
    function->first_block->first->opcode = LW_OP_SUBTRACT;
    return true;
}

static const lw_pass miscompile_pass = {.name = "miscompile", .run = replace_add_with_subtract};
static const lw_pass *const extra_passes[] = {&miscompile_pass, nullptr};

#define SUM "function @f(i32 %a, i32 %b) -> i32 {\nentry:\n%x = add i32 %a, %b\nreturn %x\n}\n"
#define STORE "kernel @k(global* %p, i32 %a) {\ne:\n%x = add i32 %a, 1\nstore i32 %p, %x\nreturn\n}"

LW_TEST(failed_checks_prevent_an_update)
{
    static const char *const cases[][2] = {
        {"; pass: miscompile\n" SUM, "of the result was"},
        {"; pass: miscompile\n" STORE, "byte 0 of p was"},
        {"; pass: simplify\n; run: %p=2\n" STORE, "ran on no input"},
        {"; pass: simplify\n; run: %q=2\n" SUM, "no function fits"},
        {"; pass: simplify\n; remark: never emitted\n" SUM, "no remark says"},
        {"; pass: simplify\n; capabilities: unknown_field\n" SUM, "cannot set"},
        {"; pass: simplify\n" SUM "; expect error: anything\n", "but got none"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = lw_test_write_file("case.kir", cases[i][0]);
        g_autoptr(GError) error = nullptr;
        lw_check_golden_file(path, &(lw_golden_options){extra_passes, .update = true}, &error);
        LW_CHECK_ERROR(error, cases[i][1]);
        g_autofree char *text = lw_test_read_file(path, nullptr);
        CU_ASSERT_STRING_EQUAL(text, cases[i][0]);
    }
}

LW_TEST(a_stale_expectation_fails_until_it_is_updated)
{
    g_autofree char *path = lw_test_write_file("case.kir", "; pass: simplify\n" SUM "; expect:\n");
    CU_ASSERT_FALSE(lw_check_golden_file(path, nullptr, nullptr));
    CU_ASSERT_TRUE(lw_check_golden_file(path, &(lw_golden_options){.update = true}, nullptr));
    CU_ASSERT_TRUE(lw_check_golden_file(path, nullptr, nullptr));
}

/* Emits some capabilities as a remark, so that a golden file can check their values. */
static bool report_capabilities(lw_function *function, lw_pass_context *context)
{
    const lw_capabilities *capabilities = context->capabilities;
    lw_remark(context, function, nullptr,
              "registers %u, budget %u, ids %d, dwords %u/%u, lacks %x/%x.",
              capabilities->registers, capabilities->push_budget, capabilities->has_32_bit_ids,
              capabilities->memory[LW_SPACE_GLOBAL].max_words,
              capabilities->memory[LW_SPACE_LOCAL].max_words,
              capabilities->lacks[LW_OP_ROTATE_LEFT], capabilities->lacks[LW_OP_ADD]);
    return false;
}

/* Increases the first instruction's constant factor by 0.1%. */
static bool perturb_factor(lw_function *function, lw_pass_context *)
{
    lw_instruction *product = function->first_block->first;
    lw_set_operand(product, 1, lw_float_constant(function, product->type, 0.5005));
    return true;
}

/* Gives the function a new parameter, which becomes the first instruction's second operand. */
static bool add_parameter(lw_function *function, lw_pass_context *)
{
    lw_set_operand(function->first_block->first, 1,
                   lw_add_parameter(function, LW_I32, "added")->value);
    return true;
}

static bool describe_mock_target(const char *name, lw_capabilities *capabilities, void *registers,
                                 GError **error)
{
    *capabilities = (lw_capabilities){.registers = *(unsigned *)registers, .push_budget = 64};
    return g_str_equal(name, "mock") ||
           lw_fail(error, LW_ERROR_INVALID, "unknown mock target %s", name);
}

/* Each case is a file's text and its expected error, or null if it must pass. */
static void check_files(const char *const cases[][2], unsigned count)
{
    static const lw_pass report_pass = {.name = "report", .run = report_capabilities};
    static const lw_pass perturb_pass = {.name = "perturb", .run = perturb_factor};
    static const lw_pass add_parameter_pass = {.name = "add_parameter", .run = add_parameter};
    lw_golden_options options = {(const lw_pass *[]){&report_pass, &perturb_pass,
                                                     &add_parameter_pass, &miscompile_pass,
                                                     nullptr},
                                 describe_mock_target, &(unsigned){7}, .update = true};
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *path = lw_test_write_file("case.kir", cases[i][0]);
        g_autoptr(GError) error = nullptr;
        lw_check_golden_file(path, &options, &error);
        if (cases[i][1])
            LW_CHECK_ERROR(error, cases[i][1]);
        else
            LW_CHECK_NO_ERROR(error);
    }
}

#define REPORT_CASE(lines, remark) "; pass: report\n" lines "\n; remark: " remark "\n" SUM

LW_TEST(target_and_capabilities_lines_reach_the_pass)
{
    static const char *const cases[][2] = {
        {REPORT_CASE("", "registers 0, budget 0, ids 0, dwords 0/0, lacks 0/0."), nullptr},
        {REPORT_CASE("; target: mock", "registers 7, budget 64,"), nullptr},
        {REPORT_CASE("; capabilities: push_budget=8\n; target: mock", "registers 7, budget 8,"),
         nullptr},
        {REPORT_CASE("; capabilities: has_32_bit_ids\tglobal.max_words=4", "ids 1, dwords 4/0,"),
         nullptr},
        {REPORT_CASE("; capabilities: lacks.rotate_left=i32,i64\n; capabilities: lacks.add",
                     "lacks 30/ffff."),
         nullptr},
        {REPORT_CASE("; target: missing", ""), "unknown mock target missing"},
        {REPORT_CASE("; capabilities: lacks.unknown_opcode", ""), "cannot set"},
        {REPORT_CASE("; capabilities: lacks.add=i33", ""), "cannot set"},
        {REPORT_CASE("; capabilities: registers=many", ""), "cannot set"},
        {REPORT_CASE("; capabilities: global.max_words=256", ""), "cannot set"},
        {REPORT_CASE("; capabilities: unknown_space.max_words=2", ""), "cannot set"},
    };
    check_files(cases, G_N_ELEMENTS(cases));

    g_autofree char *path =
        lw_test_write_file("case.kir", "; pass: simplify\n; target: mock\n" SUM);
    g_autoptr(GError) error = nullptr;
    lw_check_golden_file(path, nullptr, &error);
    LW_CHECK_ERROR(error, "there is no target named \"mock\"");

    g_autofree char *built_in =
        lw_test_write_file("gen.kir", "; pass: simplify\n; target: gen9\n; CHECK: add\n" SUM);
    CU_ASSERT_TRUE(lw_check_golden_file(built_in, nullptr, nullptr));
}

#define HALF(type)                                                                                 \
    "function @f(" type " %a) -> " type " {\ne:\n%x = float_multiply " type                        \
    " %a, 0.5\nreturn %x\n}\n"

LW_TEST(tolerance_applies_only_to_floats_within_it)
{
    static const char *const cases[][2] = {
        {"; pass: perturb\n" HALF("f32"), "of the result was"},
        {"; pass: perturb\n; tolerance: 2e-3\n" HALF("f32"), nullptr},
        {"; pass: perturb\n; tolerance: 2e-3\n" HALF("f64"), nullptr},
        {"; pass: perturb\n; tolerance: 5e-4\n" HALF("f32"), "of the result was"},
        {"; pass: perturb\n; tolerance: 5e-4\n" HALF("f64"), "of the result was"},
        {"; pass: miscompile\n; tolerance: 0.9\n" SUM, "of the result was"},
        {"; pass: miscompile\n; tolerance: 0.9\n" STORE, "byte 0 of p was"},
        {"; pass: perturb\n; tolerance: 0,002\n" HALF("f32"), "a tolerance is"},
        {"; pass: perturb\n; tolerance: inf\n" HALF("f32"), "a tolerance is"},
    };
    check_files(cases, G_N_ELEMENTS(cases));
}

#define CHECKED(lines) "; pass: remove_dead_code\n" lines "\n" SUM

LW_TEST(check_lines_match_the_output_in_order)
{
    static const char *const cases[][2] = {
        {CHECKED("; CHECK: entry:\n; CHECK-NEXT: add   i32\n; CHECK-NOT: add\n; CHECK: return"),
         nullptr},
        {CHECKED("; CHECK: [[sum:%[a-z]+]] = {{add|xor}}\n; CHECK-NEXT: return [[sum]]"), nullptr},
        {CHECKED("; CHECK-COUNT-4: i32\n; CHECK-NOT: i32"), nullptr},
        {CHECKED("; CHECK-COUNT-5: i32"), "too few matches"},
        {CHECKED("; CHECK: return\n\n; CHECK: add"), "case.kir:4:1: CHECK: add: there is no match"},
        {CHECKED("; CHECK: entry\n; CHECK-NEXT: return"), "not on the next line"},
        {CHECKED("; CHECK-NOT: add\n; CHECK: return"), "the excluded text occurs"},
        {CHECKED("; CHECK: entry\n; CHECK-NOT: return"), "the excluded text occurs"},
        {CHECKED("; CHECK: add i32 [[left:%.]]\n; CHECK: return [[left]]"), "there is no match"},
        {CHECKED("; CHECK: [[undefined]]"), "case.kir:2:1: "},
        {CHECKED("; CHECK-DAG: add"), "expected CHECK, CHECK-NEXT"},
        {CHECKED("; CHECK:"), "the pattern is empty"},
    };
    check_files(cases, G_N_ELEMENTS(cases));
}

LW_TEST(run_lines_state_expected_results)
{
    static const char *const cases[][2] = {
        {CHECKED("; run: %a=2 %b=3 -> 5"), nullptr},
        {CHECKED("; run: %a=2 %b=3 -> 6"), "element 0 of the result is 5, expected 6"},
        {CHECKED("; run: %a=2 %b=3 -> 5,5"), "is neither a value"},
        {"; pass: simplify\n; run: %p=i32:7,8 %a=2 -> %p=i32:3,8\n" STORE, nullptr},
        {"; pass: simplify\n; run: %p=i32:7,8 %a=2 -> %p=i32:3,9\n" STORE, "element 1 of p is 8"},
        {"; pass: simplify\n; run: %a=2\n; run: %p=2 -> %p=i8:3\n" STORE, "faults on a run with"},
        {"; pass: miscompile\n; behaviour: changes\n; run: %a=2 %b=3 -> -1\n" SUM, nullptr},
        {"; pass: miscompile\n; behaviour: changes\n; run: %a=2 %b=3 -> 5\n" SUM,
         "is -1, expected 5"},
        {"; pass: miscompile\n; behaviour: changes\n; run: %p=2\n" STORE, "is incorrect"},
        {"; pass: miscompile\n; behaviour: same\n" SUM, "expected \"changes\""},
        {"; pass: add_parameter\n" SUM, "the signature of @f changed"},
        {"; pass: add_parameter\n; behaviour: changes\n; run: %a=2 %added=9 -> 11\n" SUM, nullptr},
    };
    check_files(cases, G_N_ELEMENTS(cases));
}

LW_TEST(a_mismatch_prints_a_diff)
{
    g_autofree char *path = lw_test_write_file(
        "case.kir", "; pass: miscompile\n; behaviour: changes\n" SUM "; expect:\n" SUM);
    g_autoptr(GError) error = nullptr;
    lw_check_golden_file(path, &(lw_golden_options){.extra_passes = extra_passes}, &error);
    LW_CHECK_ERROR(error, " entry:\n-  %x = add i32 %a, %b\n+  %x = subtract i32 %a, %b\n");
}
