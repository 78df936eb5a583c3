/* Errors and warnings for source code, and its limits. */
#include "tests/frontend/opencl.h"

#include <pthread.h>

static char *get_log(const char *source, const char *option, GError **error)
{
    GString *log = g_string_new(nullptr);
    const lw_header header = {"shapes.h",
                              "#define AREA (radius * 2)\nint area(void) {\n\treturn AREA;\n}\n"};
    const lw_read_options options = {.build_options = (const char *[]){option, nullptr},
                                     .log = log,
                                     .headers = &header,
                                     .header_count = 1,
                                     .is_whole_program = true};
    g_bytes_unref(lw_compile_opencl(source, strlen(source), "t.cl", &options, error));
    return g_string_free(log, false);
}

static unsigned count_occurrences(const char *text, const char *part)
{
    unsigned count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

LW_TEST(a_diagnostic_shows_its_line_with_the_include_and_macro_chain)
{
    if (!lw_test_needs_opencl())
        return;
    g_autofree char *log = get_log("\n#include \"shapes.h\"\n", nullptr, nullptr);
    const char *expected = "In file included from t.cl:2:\n"
                           "shapes.h:3:9: error: use of undeclared identifier 'radius'\n"
                           "    3 | \treturn AREA;\n"
                           "      | \t       ^\n"
                           "shapes.h:1:15: note: expanded from macro 'AREA'\n"
                           "    1 | #define AREA (radius * 2)\n"
                           "      |               ^\n";
    LW_CHECK(g_str_equal(log, expected), "got:\n%s", log);
}

LW_TEST(each_mistake_gives_exactly_one_error)
{
#define KERNEL(body) "kernel void k(global int *p, int4 v) { " body " }"
    static const char *const cases[][2] = {
        {"#if 1\n", "1:2: error: unterminated conditional"},
        {"#if 1 +\n#endif", "expected a value"},
        {"#define f(a) a\nint f(1, 2) g(void);", "macro 'f' takes 1 arguments, but is given 2"},
        {"#error stop here", "error: stop here"},
        {"#include <missing.h>\nnonsense", "'missing.h' file not found"},
        {"/* open", "unterminated comment"},
        {KERNEL("int count; cuont = 1;"), "undeclared identifier 'cuont'"},
        {KERNEL("int counter; countr = 1;"), "did you mean 'counter'?"},
        {KERNEL("flaot4 x = 1; x++;"), "unknown type name 'flaot4'; did you mean 'float4'?"},
        {KERNEL("*p = 1;\n*p;\nint x = 2\nint y;"), "3:10: error: expected ';'"},
        {KERNEL("if (*p { *p = 1; } *p = 2;"), "expected ')' before '{'"},
        {KERNEL("*p = 09;"), "invalid digit"},
        {KERNEL("*p = \"text;"), "no closing quote"},
        {KERNEL("int x, x;"), "redefinition of 'x'"},
        {KERNEL("float4 f = v;"), "needs an explicit conversion"},
        {KERNEL("float4 f = (float4)v;"), "casting 'int4' to 'float4'"},
        {KERNEL("v = (int4)(1, 2, 3);"), "has 4 components, but is given 3"},
        {KERNEL("v.xx = 1;"), "repeats a component"},
        {KERNEL("*p = v.s4;"), "'s4' does not select components of 'int4'"},
        {KERNEL("v = v * 1.5f;"), "invalid operands to binary '*': 'int4' and 'float'"},
        {KERNEL("if (v) return;"), "must be a scalar"},
        {KERNEL("local int *q = p;"), "changes the address space"},
        {KERNEL("int *q = (int *)p;"), "changes the address space"},
        {KERNEL("p = 1;"), "is not an implicit conversion"},
        {KERNEL("const int c = 1; c++;"), "const-qualified"},
        {KERNEL("*p = as_int(v);"), "cannot reinterpret 'int4' (16 bytes) as 'int' (4 bytes)"},
        {KERNEL("*p = min(*p, 1U);"), "is ambiguous"},
        {KERNEL("*p = dot(v, v);"), "no overload of 'dot' takes the arguments (int4, int4)"},
        {KERNEL("nothing();"), "undeclared function 'nothing'"},
        {KERNEL("int a[*p];"), "must be an integer constant expression"},
        {KERNEL("local int x = 1;"), "cannot have an initialiser"},
        {KERNEL("static int x;"), "must be in the constant address space"},
        {KERNEL("switch (*p) { case 1: case 0 ... 2:; }"), "duplicate case value"},
        {KERNEL("break;"), "must be inside a loop or switch"},
        {KERNEL("goto end;"), "undeclared label 'end'"},
        {KERNEL("return 1;"), "cannot return a value"},
        {KERNEL("asm(\"nop\");"), "unsupported: inline assembly"},
        {KERNEL("struct { int a : 3; } s;"), "no bit-fields"},
        {KERNEL("_Static_assert(sizeof(int) == 2, \"size\");"), "static assertion failed: size"},
        {"constant int c = 1; " KERNEL("*&c = 2;"), "constant address space"},
        {"int f(void); constant int c = f();", "must be constant"},
        {"void f(void);\n" KERNEL("f(); f();"),
         "2:40: error: function 'f' is used but never defined"},
        {"void g(void); void f(void) { g(); }\nvoid g(void) { f(); }" KERNEL("f();"),
         "2:16: error: recursive call of 'f'"},
        {"void f(int); void f(long);", "conflicting types for 'f'"},
        {"void f(void) { local int x; }", "only a kernel"},
        {"void f(void (*g)(void));", "unsupported: function pointers"},
        {"kernel int k(void);", "a kernel must return void"},
        {"kernel void k(int *p) {}", "must point to the global, constant or local"},
        {"kernel void k(size_t n) {}", "the host cannot know its size"},
        {"kernel void k(image2d_t i) {}", "every kernel needs a feature"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases) && lw_test_needs_opencl(); i++) {
        g_autoptr(GError) error = nullptr;
        g_autofree char *log = get_log(cases[i][0], nullptr, &error);
        LW_CHECK(error && strstr(log, cases[i][1]) && count_occurrences(log, "error: ") == 1,
                 "%s\nexpected one error with \"%s\", got:\n%s", cases[i][0], cases[i][1], log);
    }
}

LW_TEST(parsing_continues_after_an_error)
{
    if (!lw_test_needs_opencl())
        return;
    g_autofree char *log = get_log("struct s { int a b; int c; };\n"
                                   "void f(int x) {\n  x = (1 + ;\n  for (;;) { y; }\n  z;\n}\n"
                                   "void g(struct s *p) { p->c = w; }",
                                   nullptr, nullptr);
    static const char *const locations[] = {"t.cl:1:", "t.cl:3:", "t.cl:4:", "t.cl:5:", "t.cl:7:"};
    for (unsigned i = 0; i < G_N_ELEMENTS(locations); i++)
        LW_CHECK(count_occurrences(log, locations[i]) == 1, "expected one %s in:\n%s", locations[i],
                 log);
}

LW_TEST(options_silence_warnings_or_make_them_errors)
{
    static const char *const cases[][2] = {
        {"#warning careful", "careful"},
        {"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL EXTENSION cl_khr : enable",
         "t.cl:2:26: "},
        {"#define A 1\n#define A 2", "macro 'A' is redefined"},
        {KERNEL("global float *f = p;"), "incompatible pointer types"},
        {KERNEL("const global int *c = p; p = c;"), "discards qualifiers"},
        {KERNEL("char c = 300;"), "changes the value 300"},
        {KERNEL("int a[1] = {1, 2};"), "excess element"},
        {KERNEL("int x __attribute__((nonsense(1)));"), "unknown attribute 'nonsense'"},
        {"int f(int x) { if (x) return 1; }" KERNEL("*p = f(*p);"), "can end without returning"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases) && lw_test_needs_opencl(); i++) {
        g_autoptr(GError) error = nullptr;
        g_autofree char *log = get_log(cases[i][0], nullptr, &error);
        LW_CHECK(!error && strstr(log, "warning: ") && strstr(log, cases[i][1]), "%s gives %s",
                 cases[i][0], log);
        g_autofree char *silent_log = get_log(cases[i][0], "-w", nullptr);
        CU_ASSERT_STRING_EQUAL(silent_log, "");
        g_clear_error(&error);
        g_free(get_log(cases[i][0], "-Werror", &error));
        LW_CHECK_ERROR(error, cases[i][1]);
    }
}

/* The text is `start`, `prefix` repeated, `middle`, `suffix` repeated, and `end`. */
typedef struct {
    const char *start, *prefix, *middle, *suffix, *end;
} repeated_source;

static GError *compile_repeated(repeated_source parts, unsigned count)
{
    g_autoptr(GString) source = g_string_new(parts.start);
    for (unsigned i = 0; i < count; i++)
        g_string_append(source, parts.prefix);
    g_string_append(source, parts.middle);
    for (unsigned i = 0; i < count; i++)
        g_string_append(source, parts.suffix);
    GError *error = nullptr;
    g_free(get_log(g_string_append(source, parts.end)->str, nullptr, &error));
    return error;
}

#define BODY "kernel void k(global int *p) { "

static void *check_nesting_limits(void *)
{
    static const repeated_source cases[] = {
        {BODY "*p = ", "(", "*p", ")", "; }"},
        {BODY "*p = ", "- ", "*p", "", "; }"},
        {BODY "*p = ", "abs(", "*p", ")", "; }"},
        {BODY "*p = ", "*p ? 1 : ", "2", "", "; }"},
        {BODY "*p = ", "({ ", "1", "; })", "; }"},
        {BODY "*p = *p", "", "", " && *p", "; }"},
        {BODY, "if (*p) { ", "*p = 1;", " }", "}"},
        {BODY, "{", "", "}", "}"},
        {BODY "int x = ", "{", "1", "}", "; }"},
        {BODY "int ", "(", "x", ")", "; }"},
        {BODY "int ", "*", "x", "", "; }"},
        {BODY, "struct { ", "int x;", " } x;", "}"},
        {BODY, "typeof(", "int", ")", " x; }"},
        {"#define f(x) x\n" BODY "*p = ", "f(", "1", ")", "; }"},
        {"#if ", "(", "1", ")", "\n#endif"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) shallow_error = compile_repeated(cases[i], 50);
        LW_CHECK_NO_ERROR(shallow_error);
        g_autoptr(GError) error = compile_repeated(cases[i], 3000);
        LW_CHECK(g_error_matches(error, LW_ERROR, LW_ERROR_LIMIT), "case %u: %s", i,
                 error ? error->message : "no error");
    }
    return nullptr;
}

LW_TEST(deep_nesting_is_an_error_and_fits_a_small_stack)
{
    if (!lw_test_needs_opencl())
        return;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
#ifndef __SANITIZE_ADDRESS__ /* which makes frames several times larger */
    pthread_attr_setstacksize(&attributes, 256 << 10);
#endif
    CU_ASSERT_EQUAL_FATAL(pthread_create(&thread, &attributes, check_nesting_limits, nullptr), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

LW_TEST(long_chains_are_not_nesting)
{
    static const repeated_source cases[] = {
        {BODY "*p = 0", "", "", " + *p * 3", "; }"},
        {BODY "*p = 0", "", "", ", ++*p", "; }"},
        {BODY, "if (*p == 1) *p = 2; else ", "*p = 3;", "", "}"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases) && lw_test_needs_opencl(); i++) {
        g_autoptr(GError) error = compile_repeated(cases[i], 20000);
        LW_CHECK_NO_ERROR(error);
    }
}

LW_TEST(unbounded_input_reaches_a_limit)
{
    static const char *const cases[][2] = {
        {"#define A(x) x x x x x x x x\nA(A(A(A(A(A(A(A(A(A(;))))))))))",
         "macro expansion exceeds"},
        {"kernel void k(void) { int a[1 << 30]; }", "larger than the limit of 1 GiB"},
        {"constant char a[1 << 29] = {1};", "initialised data exceeds"},
        {"constant char a[] = {[0 ... 1 << 28] = 1};", "range designators exceed"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases) && lw_test_needs_opencl(); i++) {
        g_autoptr(GError) error = nullptr;
        g_free(get_log(cases[i][0], nullptr, &error));
        if (LW_CHECK_ERROR(error, cases[i][1]))
            CU_ASSERT_EQUAL(error->code, LW_ERROR_LIMIT);
    }
    const char *source = "#include \"self.h\"";
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_PTR_NULL(lw_compile_opencl(
        source, strlen(source), nullptr,
        &(lw_read_options){.headers = &(lw_header){"self.h", source}, .header_count = 1}, &error));
    LW_CHECK_ERROR(error, "#include nests deeper");
}
