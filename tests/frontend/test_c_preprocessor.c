/* The preprocessor, through lw_preprocess_source. */
#include "tests/frontend/opencl.h"
#include "tests/support/files.h"

/* Returns the output without line markers, and with each run of white space as one space. */
static char *preprocess(const char *source, const char *name, const lw_read_options *options)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(GBytes) bytes = lw_preprocess_source(source, strlen(source), name, options, &error);
    if (!LW_CHECK_NO_ERROR(error))
        return g_strdup("");
    g_autoptr(GRegex) layout = g_regex_new("(\\s|^# \\d+ \".*\"$)+", G_REGEX_MULTILINE, 0, nullptr);
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
    return g_strstrip(g_regex_replace_literal(layout, text ? text : "", -1, 0, " ", 0, nullptr));
}

static void check_outputs(const char *const cases[][2], unsigned count,
                          const lw_read_options *options)
{
    for (unsigned i = 0; i < count && lw_test_needs_opencl(); i++) {
        g_autofree char *actual = preprocess(cases[i][0], "test.cl", options);
        LW_CHECK(g_str_equal(actual, cases[i][1]), "%s\ngives \"%s\", expected \"%s\"", cases[i][0],
                 actual, cases[i][1]);
    }
}

LW_TEST(macros_expand_and_rescan)
{
    static const char *const cases[][2] = {
        {"#define A B\n#define B A\nA B", "A B"},
        {"#define f(x) x f\nf(1)(2)", "1 f(2)"},
        {"#define f(x) [x]\n#define g f\ng (g(1)) f\n;", "[[1]] f ;"},
        {"#define id(x) x\n#define self id(self)\nid(self)", "self"},
        {"#define f(x, y) <x|y>\nf((a, b), ) f(,\n#if 1\nc\n#endif\n)", "<(a, b)| > < | c >"},
        {"#define M -\n-M +M", "- - + -"},
        {"#define s(x) #x\n#define t(x) s(x)\n#define N 3\ns( a  \"\\n\" N) t(N+N)",
         "\"a \\\"\\\\n\\\" N\" \"3+3\""},
        {"#define p(a, b, c) a##b##c\n#define N 3\np(1, , 2) p(,,) p(N, , ) p(x, N, ) p(<, <, =)",
         "12 3 xN <<="},
        {"#define v(a, ...) f(a, ##__VA_ARGS__)\nv(1) v(1, 2, 3)", "f(1) f(1,2, 3)"},
        {"#define v(rest...) [rest]\n#define o(...) 0 __VA_OPT__(, 1)\nv(a, b) o() o(x)",
         "[a, b] 0 0 , 1"},
        {"#define N 1\n#pragma push_macro(\"N\")\n#undef N\nN\n#pragma pop_macro(\"N\")\nN", "N 1"},
        {"#define U(n) _Pragma(#n)\n#define N 4\nU(unroll N) for", "#pragma unroll 4 for"},
        {"__COUNTER__ __COUNTER__\n__LINE__\n#line 70 \"x.cl\"\n__LINE__ __FILE__",
         "0 1 2 70 \"x.cl\""},
    };
    check_outputs(cases, G_N_ELEMENTS(cases), nullptr);
}

LW_TEST(conditionals_select_lines)
{
    static const char *const cases[][2] = {
        {"#if 0\n#if 1/0\ndon't\n#else\n#endif\n#elif UNDEFINED\na\n#elifndef "
         "X\nb\n#else\nc\n#endif",
         "b"},
        {"#if 0\n/*\n#endif\n*/ \"/*\"\n#endif\na", "a"},
        {"#if -1 > 0U && -1 < 0 && 'a' == 97 && (1 || 1 / 0) && (0 ? 1 / 0 : 2) == 2\na\n#endif",
         "a"},
        {"#define D defined(D) && !defined E\n#if D\na\n#endif", "a"},
        {"#if __has_builtin(__builtin_expect) && !__has_builtin(__builtin_x) && "
         "__has_attribute(packed) && __has_include(<stdint.h>) && "
         "!__has_include(\"x.h\")\na\n#endif",
         "a"},
    };
    check_outputs(cases, G_N_ELEMENTS(cases), nullptr);
}

LW_TEST(splices_line_endings_and_alternative_spellings_are_normalised)
{
    static const char *const cases[][2] = {
        {"#def\\\nine A 1 \\ \r\n + 2\r\nA __LI\\\nNE__ // \\\nhidden\r__LINE__", "1 + 2 4 7"},
        {"\xef\xbb\xbf%:define A ?\?( caf\xc3\xa9\xc2\xa0?\?)\nA", "[ caf\xc3\xa9 ]"},
    };
    check_outputs(cases, G_N_ELEMENTS(cases), nullptr);
}

LW_TEST(options_and_features_define_macros)
{
    static const char *const cases[][2] = {
        {"A B F(2) cl_khr_fp64 __opencl_c_fp64 __OPENCL_C_VERSION__",
         "A 1 (2) cl_khr_fp64 __opencl_c_fp64 300"},
        {"__opencl_c_int64 __FAST_RELAXED_MATH__ cl_khr_fp16 __IMAGE_SUPPORT__",
         "1 1 cl_khr_fp16 __IMAGE_SUPPORT__"},
    };
    const char *options[] = {
        "-DA=2", "-UA", "-D", "B", "-DF(x)=(x)", "-cl-std=CL3.0", "-cl-fast-relaxed-math", nullptr};
    check_outputs(cases, G_N_ELEMENTS(cases),
                  &(lw_read_options){.build_options = options, .without_doubles = true});
}

LW_TEST(headers_are_found_in_order_and_included_once)
{
    if (!lw_test_needs_opencl())
        return;
    g_autofree char *once = lw_test_write_file("once.h", "#pragma once\nonce");
    g_autofree char *shadowed = lw_test_write_file("both.h", "disk");
    g_autofree char *directory = g_path_get_dirname(once);
    const lw_header headers[] = {{"both.h", "memory\n#include_next <both.h>"},
                                 {"lib/a.h", "#include \"b.h\""},
                                 {"lib/b.h", "sibling"}};
    const lw_read_options options = {.build_options = (const char *[]){"-I", directory, nullptr},
                                     .headers = headers,
                                     .header_count = G_N_ELEMENTS(headers)};
    g_autofree char *actual =
        preprocess("#define NAME <once.h>\n#include NAME\n#include \"./once.h\"\n"
                   "#include \"both.h\"\n#include <lib/a.h>",
                   "test.cl", &options);
    LW_CHECK(g_str_equal(actual, "once memory disk sibling"), "got \"%s\"", actual);
}
