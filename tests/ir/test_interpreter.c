#include "tests/support/runner.h"

#include <lanewise/interpreter.h>
#include <lanewise/text.h>

/* Eight work-items in two groups. Each stores its %r to its element of the buffer. */
#define KERNEL(body)                                                                               \
    "kernel @k(global* %out, private* by_value 4 %s) {\nentry:\n%id = global_id i32 0\n" body      \
    "\n%at = shift_left i32 %id, 2\n%to = offset global* %out, %at\nstore i32 %to, "               \
    "%r\nreturn\n}\n"

static const struct {
    const char *text;
    int32_t expected_last; /* the result of work-item 7 */
    const char *expected_error;
} cases[] = {
    {KERNEL("%old = atomic add i32 %s, 1\n%r = load i32 %s"), .expected_last = 101},
    {"local @n size 4\n" KERNEL("store i32 @n, 0\nbarrier local\n%o = atomic add i32 @n, %id\n"
                                "barrier local\n%r = load i32 @n"),
     .expected_last = 4 + 5 + 6 + 7},
    {"constant @p = address @t + 4\nconstant @t = i32 [1, 42]\n" KERNEL(
         "%q = load constant* @p\n%r = load i32 %q"),
     .expected_last = 42},
    {KERNEL("%p = stack_slot 4\n%r = load i32 %p"), .expected_last = (int32_t)0xcdcdcdcd},
    {KERNEL("%v = bitcast i32 0x04030201 to i8x4\n%w = swizzle i8x4 %v.wzyx\n"
            "%b = blend i8x4 %v, %w.x\n%i = insert i8x4 %b, 9, 1\n%d = add i8x4 %i, %i\n"
            "%c = select i8x4 true, %d, %v\n%r = bitcast i8x4 %c to i32"),
     .expected_last = 0x08061208},
    {KERNEL("jump l\nl:\n%r = phi i32 [entry: 1], [l: %b]\n%b = phi i32 [entry: 2], [l: %r]\n"
            "switch i32 %r, e, [1: l]\ne:\n%o = compare_exchange i32 %s, %b, %b"),
     .expected_last = 2},
    {"function @f(i32 %n) -> i32 {\ne:\n%p = stack_slot 4\nstore i32 %p, %n\n"
     "switch i32 %n, more, [0: done]\nmore:\n%m = add i32 %n, -1\n%a = call i32 @f(%m)\n"
     "%b = load i32 %p\n%c = add i32 %a, %b\nreturn %c\ndone:\nreturn 0\n}\n" KERNEL(
         "%r = call i32 @f(%id)"),
     .expected_last = 28},
    {KERNEL("%p = stack_slot 4\n%o = stack_slot 4\n%q = offset private* %p, 4\n%r = load i32 %q"),
     .expected_error = "4 bytes past %p (4 bytes), in work-item (0)"},
    {KERNEL("%q = offset global* %out, 32\n%r = load i32 %q"), .expected_error = "past argument 0"},
    {KERNEL("%q = offset global* %out, %id\n%r = load i32 %q"), .expected_error = "misaligned"},
    {KERNEL("%r = load i32 null"), .expected_error = "null pointer"},
    {KERNEL("%r = not i32 0\nswitch i32 %id, b, [5: e]\nb:\nbarrier\njump e\ne:"),
     .expected_error = "only 3 of the 4 work-items of group (1, 0, 0)"},
    {KERNEL("%r = not i32 0\nunreachable\ne:"), .expected_error = "unreachable code"},
    {KERNEL("%r = not i32 0\njump l\nl:\njump l\ne:"), .expected_error = "deadlock"},
    {KERNEL("%r = not i32 0\njump l\nl:\n%old = atomic add i32 %out, 1\njump l\ne:"),
     .expected_error = "step limit"},
    {KERNEL("%r = not i32 0\ncall @k(%out, %s)"), .expected_error = "nested more than"},
    {"kernel @k(i32 %a, i32 %b) {\ne:\nreturn\n}",
     .expected_error = "argument 0 of @k must be a value"},
};

LW_TEST(kernels_give_their_results_or_faults_at_both_pointer_widths)
{
    for (unsigned run = 0; run < 2 * G_N_ELEMENTS(cases); run++) {
        unsigned i = run / 2;
        g_autofree char *text =
            g_strconcat(run % 2 ? "pointer_bits 32\n" : "", cases[i].text, nullptr);
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "t", &error);
        if (!LW_CHECK_NO_ERROR(error))
            continue;
        int32_t out[8] = {}, structure = 100;
        lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, out, sizeof out},
                                   {LW_ARGUMENT_VALUE, &structure, sizeof structure}};
        lw_launch launch = {
            {1, .global_size = {8}, .local_size = {4}}, arguments, 2, .step_limit = 100000};
        lw_interpret_kernel(lw_find_function(module, "k"), &launch, nullptr, &error);
        if (cases[i].expected_error)
            LW_CHECK_ERROR(error, cases[i].expected_error);
        else if (LW_CHECK_NO_ERROR(error))
            LW_CHECK(out[7] == cases[i].expected_last, "case %u gives %d", i, out[7]);
    }
}
