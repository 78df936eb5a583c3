/* The semantics of masked kernels at a vector width above 1. */
#include "tests/support/runner.h"

#include <lanewise/interpreter.h>
#include <lanewise/text.h>

enum {
    POISON = (int32_t)0xcdcdcdcd,
    INPUT_BYTES = 6,
};

/* A work-group function of four lanes. Each stores its %r to its element of %out. */
#define GROUP(body)                                                                                \
    "kernel @k(global* %out, global* %in) plan(width=4) forms(masked, whole_group) {\nentry:\n"    \
    "%id = lane i32\n%odd = truncate i32 %id to i1\n" body EPILOGUE
/* Six work-items, in vectors of four and two lanes. */
#define ITEMS(forms, body)                                                                         \
    "kernel @k(global* %out, global* %in) plan(width=4) forms(masked" forms ") {\nentry:\n"        \
    "%id = local_id i32 0\n" body EPILOGUE
#define EPILOGUE                                                                                   \
    "\n%at = shift_left i32 %id, 2\n%to = offset global* %out, %at\nstore i32 %to, "               \
    "%r\nreturn\n}\n"

static const struct {
    const char *name, *text;
    int32_t expected[6];
    const char *expected_error;
} cases[] = {
    {"lane", GROUP("%r = add i32 %id, 10"), .expected = {10, 11, 12, 13}},
    {"ballot", GROUP("%r = ballot i1 %odd to i32"), .expected = {10, 10, 10, 10}},
    {"any", GROUP("%a = any i1 %odd\n%r = zero_extend i1 %a to i32"), .expected = {1, 1, 1, 1}},
    {"read_lane", GROUP("%r = read_lane i32 %id, 2"), .expected = {2, 2, 2, 2}},
    {"read_lane out of range", GROUP("%r = read_lane i32 %id, 4"),
     .expected_error = "lane 4 is out of range for a vector of 4 lanes"},
    {"divergent branch", GROUP("%r = not i32 0\nbranch %odd, a, b\na:\njump b\nb:"),
     .expected_error = "operand 0 must be uniform, but differs between lanes 0 and 1"},
    {"conflicting stores", GROUP("store i32 %in, %id\n%r = load i32 %in"),
     .expected = {3, 3, 3, 3}},
    {"masked load",
     GROUP("%p = offset global* %in, %id\n%b = load i8 %p if %odd\n%r = sign_extend i8 %b to i32"),
     .expected = {-0x33, 2, -0x33, 4}},
    {"masked uniform load", GROUP("%r = load i32 %in if %odd"),
     .expected = {0x04030201, 0x04030201, 0x04030201, 0x04030201}},
    {"predicated atomic", GROUP("%r = atomic add i32 %out, 5 if %odd"),
     .expected = {POISON, 0, POISON, 5}},
    {"unpredicated atomic", GROUP("%o = atomic add i32 %out, 5\n%r = load i32 %out"),
     .expected = {5, 5, 5, 5}},
    {"dword around a valid byte", GROUP("%p = offset global* %in, 4\n%r = load i32 %p"),
     .expected = {(int32_t)0xcdcd0605, (int32_t)0xcdcd0605, (int32_t)0xcdcd0605,
                  (int32_t)0xcdcd0605}},
    {"dword past the end", GROUP("%p = offset global* %in, 8\n%r = load i32 %p"),
     .expected_error = "past argument 1"},
    {"bytes on the page of a valid lane",
     GROUP("%q = offset global* %in, 4\n%p = offset global* %q, %id\n%b = load i8 %p\n%r = "
           "zero_extend i8 %b to i32"),
     .expected = {5, 6, 0xcd, 0xcd}},
    {"bytes with no valid lane",
     GROUP("%q = offset global* %in, 6\n%p = offset global* %q, %id\n%b = load i8 %p\n%r = "
           "zero_extend i8 %b to i32"),
     .expected_error = "past argument 1"},
    {"one context for each vector",
     GROUP("%c = chunk_records 4\n%p = offset private* %c, 8\n%r = load i32 %p"),
     .expected_error = "(8 bytes)"},
    {"partial vector", ITEMS("", "%r = ballot i1 true to i32"), .expected = {15, 15, 15, 15, 3, 3}},
    {"private stacks",
     ITEMS("", "%p = stack_slot 4\nstore i32 %p, %id\nbarrier local\n%r = load i32 %p"),
     .expected = {0, 1, 2, 3, 4, 5}},
    {"shared stack",
     ITEMS(", shared_stack",
           "%p = stack_slot 4\nstore i32 %p, %id\nbarrier local\n%r = load i32 %p"),
     .expected = {3, 3, 3, 3, 5, 5}},
    {"divergent barrier",
     ITEMS("", "%r = not i32 0\n%c = compare equal i32 %id, 5\n%a = any i1 %c\nbranch %a, b, "
               "e\nb:\nbarrier\njump e\ne:"),
     .expected_error = "only 2 of the 6 work-items"},
};

LW_TEST(lanes_run_in_lock_step)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_module) module =
            lw_parse_kir(cases[i].text, strlen(cases[i].text), cases[i].name, &error);
        if (!LW_CHECK_NO_ERROR(error))
            continue;
        int32_t out[6] = {};
        alignas(4) uint8_t in[INPUT_BYTES] = {1, 2, 3, 4, 5, 6};
        lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, out, sizeof out},
                                   {LW_ARGUMENT_BUFFER, in, sizeof in}};
        lw_launch launch = {
            {1, .global_size = {6}, .local_size = {6}}, arguments, 2, .step_limit = 1000};
        lw_interpret_kernel(lw_find_function(module, "k"), &launch, nullptr, &error);
        if (cases[i].expected_error)
            LW_CHECK_ERROR(error, cases[i].expected_error);
        for (unsigned k = 0; !cases[i].expected_error && LW_CHECK_NO_ERROR(error) && k < 6; k++)
            LW_CHECK(out[k] == cases[i].expected[k], "%s: element %u is %d, expected %d",
                     cases[i].name, k, out[k], cases[i].expected[k]);
    }
}
