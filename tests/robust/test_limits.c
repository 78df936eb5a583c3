/* Extreme programs compile or are rejected at a limit, on a thread whose stack is far too small for
 * any recursion over them. $LANEWISE_SCALE multiplies their sizes. */
#include <lanewise/compile.h>
#include <lanewise/text.h>

#include "tests/support/runner.h"

#include <pthread.h>

enum {
    STACK_BYTES = 256 << 10
};

/* A kernel made of `prologue`, `count` copies of `body`, and `epilogue`. In them, # is the index of
 * the copy and ^ the next index. */
typedef struct {
    const char *prologue, *body, *epilogue;
    unsigned count;
    const char *expected_error; /* null if every target must compile it */
} kernel_template;

#define KERNEL "kernel @main(global* %out) {\nentry:\n%v0 = global_id i32 0\n"
#define END "store i32 %out, %v#\nreturn\n}\n"

static void expand_pattern(GString *text, const char *pattern, unsigned index)
{
    for (; *pattern; pattern++) {
        if (*pattern == '#' || *pattern == '^')
            g_string_append_printf(text, "%u", index + (*pattern == '^'));
        else
            g_string_append_c(text, *pattern);
    }
}

static void *compile_for_targets(void *data)
{
    const kernel_template *self = data;
    const char *scale = g_getenv("LANEWISE_SCALE");
    unsigned count = self->count * (scale ? g_ascii_strtoull(scale, nullptr, 10) : 1);
    g_autoptr(GString) text = g_string_new(self->prologue);
    for (unsigned i = 0; i < count; i++)
        expand_pattern(text, self->body, i);
    expand_pattern(text, self->epilogue, count);

    g_autoptr(GError) failure = nullptr;
    g_autoptr(lw_module) module = lw_parse_kir(text->str, text->len, "large.kir", &failure);
    LW_CHECK_NO_ERROR(failure);
    static const char *const targets[] = {"gen9", "x86-avx2"};
    for (unsigned i = 0; module && i < G_N_ELEMENTS(targets); i++) {
        g_autoptr(GError) error = nullptr;
        lw_program_free(lw_compile(module, &(lw_options){.target = targets[i]}, &error));
        if (self->expected_error)
            CU_ASSERT_TRUE(LW_CHECK_ERROR(error, self->expected_error) &&
                           error->code == LW_ERROR_LIMIT)
        else
            LW_CHECK(!error, "on %s: %s", targets[i], error ? error->message : "");
    }
    return nullptr;
}

static void check_template(kernel_template self)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    CU_ASSERT_FATAL(pthread_create(&thread, &attributes, compile_for_targets, &self) == 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

LW_TEST(a_long_chain_of_values_compiles)
{
    check_template((kernel_template){KERNEL, "%w# = multiply i32 %v#, %v#\n%v^ = xor i32 %w#, ^\n",
                                     END, 10000, nullptr});
}

LW_TEST(a_long_chain_of_branches_compiles)
{
    check_template(
        (kernel_template){KERNEL,
                          "%c# = compare less_signed i32 %v#, #\nbranch %c#, a#, b#\n"
                          "a#:\nstore i32 %out, %v#\njump b#\nb#:\n%v^ = multiply i32 %v#, %v#\n",
                          END, 3000, nullptr});
}

LW_TEST(deeply_nested_conditionals_compile)
{
    check_template(
        (kernel_template){KERNEL "jump a0\nb0:\nreturn\n",
                          "a#:\n%v^ = multiply i32 %v#, %v#\n%c# = compare less_signed i32 %v^, #\n"
                          "branch %c#, a^, b^\nb^:\nstore i32 %out, ^\njump b#\n",
                          "a#:\njump b#\n}\n", 500, nullptr});
}

LW_TEST(oversized_live_sets_are_rejected)
{
    check_template(
        (kernel_template){KERNEL "jump a0\nb0:\nreturn\n",
                          "a#:\n%v^ = multiply i32 %v#, %v#\n%c# = compare less_signed i32 %v^, #\n"
                          "branch %c#, a^, b^\nb^:\nstore i32 %out, %v^\njump b#\n",
                          "a#:\njump b#\n}\n", 6000, "too many live values"});
}

LW_TEST(deeply_nested_loops_compile)
{
    check_template(
        (kernel_template){KERNEL "jump a0\nb0:\nreturn\n",
                          "a#:\nstore i32 %out, #\njump a^\nb^:\n%x# = atomic add i32 %out, %v0\n"
                          "%c# = compare less_signed i32 %x#, #\nbranch %c#, a#, b#\n",
                          "a#:\njump b#\n}\n", 200, nullptr});
}

LW_TEST(a_huge_switch_compiles)
{
    check_template((kernel_template){KERNEL
                                     "jump pick\nyes:\nstore i32 %out, 1\njump no\nno:\nreturn\n"
                                     "pick:\nswitch i32 %v0, no",
                                     ", [^0: yes]", "\n}\n", 3000, nullptr});
}

LW_TEST(a_long_chain_of_calls_compiles)
{
    check_template(
        (kernel_template){KERNEL "%r = call i32 @f0(%v0)\nstore i32 %out, %r\nreturn\n}\n",
                          "function @f#(i32 %a) -> i32 {\nentry:\n%b = call i32 @f^(%a)\n"
                          "%c = multiply i32 %b, %b\nreturn %c\n}\n",
                          "function @f#(i32 %a) -> i32 {\nentry:\nreturn %a\n}\n", 3000, nullptr});
}

LW_TEST(exponential_inlining_is_rejected)
{
    check_template((kernel_template){
        KERNEL "%r = call i32 @f0(%v0)\nstore i32 %out, %r\nreturn\n}\n",
        "function @f#(i32 %a) -> i32 {\nentry:\n%b = call i32 @f^(%a)\n"
        "%c = call i32 @f^(%b)\nreturn %c\n}\n",
        "function @f#(i32 %a) -> i32 {\nentry:\n%b = multiply i32 %a, %a\nreturn %b\n}\n", 80,
        "inlining would grow"});
}

LW_TEST(private_arrays_totalling_4_gib_are_rejected)
{
    check_template(
        (kernel_template){KERNEL,
                          "%s# = stack_slot 1073741824 align 4\n%p# = offset private* %s#, %v#\n"
                          "store i32 %p#, %v#\n%v^ = load i32 %s#\n",
                          END, 4, " needs "});
}
