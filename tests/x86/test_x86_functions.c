/* Plain functions on x86, called from C and calling C. */
#include "ir/bits.h"
#include "tests/random/program.h"
#include "tests/support/files.h"
#include "tests/x86/native.h"

#include <math.h>

typedef float float4 __attribute__((vector_size(16)));

LW_TEST(object_links_with_c_in_both_directions)
{
    static const char text[] =
        "global @calls = i32 [40]\n"
        "constant @counter_address = address @calls\n"
        "function @c_function(i8 %a, f32 %b, i64 %c, f64 %d, i32 %e, i32 %f, i32 %g, i32 %h, i16 "
        "%i,\n"
        "  f32x2 %j, f32x4 %k, f32 %l, f32 %m, f32 %n, f32 %o, f32 %p, f32x4 %q, i8x4 %r, i1 %s,\n"
        "  private* by_value 24 %t, private* by_value 300 align 4 %u) -> f64\n"
        "function @lanewise_function(i8 %a, f32 %b, i64 %c, f64 %d, i32 %e, i32 %f, i32 %g, i32 "
        "%h, i16 %i,\n"
        "  f32x2 %j, f32x4 %k, f32 %l, f32 %m, f32 %n, f32 %o, f32 %p, f32x4 %q, i8x4 %r, i1 %s,\n"
        "  private* by_value 24 %t, private* by_value 300 align 4 %u) -> f64 {\n"
        "entry:\n"
        "  %first = call f64 @c_function(%a, %b, %c, %d, %e, %f, %g, %h, %i, %j, %k, %l, %m, %n, "
        "%o,\n"
        "    %p, %q, %r, %s, %t, %u)\n"
        "  %second = call f64 @c_function(%a, %b, %c, %d, %h, %g, %f, %e, %i, %j, %q, %p, %o, %n, "
        "%m,\n"
        "    %l, %k, %r, %s, %t, %u)\n"
        "  %difference = float_subtract f64 %first, %second\n"
        "  %sum = float_multiply f64 %difference, %first\n"
        "  return %sum\n"
        "}\n"
        "function @count() -> i32 {\n"
        "entry:\n"
        "  %address = load global* @counter_address\n"
        "  %old = atomic add i32 %address, 1\n"
        "  return %old\n"
        "}\n";
    static const char source[] =
        "#define VECTOR(size) __attribute__((vector_size(size)))\n"
        "typedef struct { long v[3]; } small;\n"
        "typedef struct { int v[75]; } large;\n"
        "typedef double signature(unsigned char, float, long, double, int, int, int, int, unsigned "
        "short,\n"
        "  float VECTOR(8), float VECTOR(16), float, float, float, float, float, float "
        "VECTOR(16),\n"
        "  char VECTOR(4), _Bool, small, large);\n"
        "signature lanewise_function; int count(void);\n"
        "double c_function(unsigned char a, float b, long c, double d, int e, int f, int g, int "
        "h,\n"
        "  unsigned short i, float VECTOR(8) j, float VECTOR(16) k, float l, float m, float n, "
        "float o,\n"
        "  float p, float VECTOR(16) q, char VECTOR(4) r, _Bool s, small t, large u) {\n"
        "  double all[] = {a, b, c, d, e, f, g, h, i, j[1], k[3], l, m, n, o, p, q[2], r[3], s,\n"
        "    t.v[2]++, u.v[74]++, (long)__builtin_frame_address(0) % 16}, sum = 0;\n"
        "  for (int x = 0; x < 22; x++) sum = sum * 1.5 + all[x];\n"
        "  return sum;\n"
        "}\n"
        "int main(void) {\n"
        "  float VECTOR(8) j = {1, 2}; float VECTOR(16) k = {3, 4, 5, 6}, q = {7, 8, 9, 10};\n"
        "  char VECTOR(4) r = {1, 2, 3, 4}; small t = {{5, 6, 7}}; large u = {{[74] = 99}};\n"
        "  double x = c_function(200, 2, 1L << 33, 4, 5, 6, 7, 8, 60000, j, k, 1, 2, 3, 4, 5, q, "
        "r, 1, "
        "t, u);\n"
        "  double y = c_function(200, 2, 1L << 33, 4, 8, 7, 6, 5, 60000, j, q, 5, 4, 3, 2, 1, k, "
        "r, 1, "
        "t, u);\n"
        "  double z = lanewise_function(200, 2, 1L << 33, 4, 5, 6, 7, 8, 60000, j, k, 1, 2, 3, 4, "
        "5, q, r, 1, "
        "t, u);\n"
        "  return z != (x - y) * x || x == y || count() != 40 || count() != 41;\n"
        "}\n";
    if (!lw_test_needs_program("cc"))
        return;
    g_autoptr(lw_module) module = lw_test_parse(text);
    g_autofree char *caller = lw_test_write_file("caller.c", source);
    g_autofree char *object = lw_test_get_temporary_path("lanewise.o"),
                    *linked = lw_test_get_temporary_path("linked");
    for (unsigned index = 0; module && index < 2 && lw_test_get_native_options(index); index++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_program) program =
            lw_compile(module, lw_test_get_native_options(index), &error);
        if (!LW_CHECK_NO_ERROR(error))
            return;
        size_t size;
        const char *bytes = g_bytes_get_data(lw_program_binary(program), &size);
        CU_ASSERT_TRUE(g_file_set_contents(object, bytes, (gssize)size, nullptr));
        g_autofree char *messages = nullptr;
        int status =
            lw_test_run((const char *[]){"cc", "-O2", caller, object, "-o", linked, nullptr},
                        nullptr, &messages);
        LW_CHECK(status == 0 && !*messages, "%s", messages);
        CU_ASSERT_EQUAL(lw_test_run((const char *[]){linked, nullptr}, nullptr, nullptr), 0);

        CU_ASSERT_PTR_NULL(lw_image_from_program(program, &error));
        LW_CHECK_ERROR(error, "@c_function has no body");
    }
}

LW_TEST(over_aligned_frames_support_recursion)
{
    g_autoptr(lw_module) module =
        lw_test_parse("function @deep(i32 %n, f32x4 %v) -> f32x4 {\n"
                      "entry:\n"
                      "  %slot = stack_slot 9000 align 256\n"
                      "  %end = offset private* %slot, 8976\n"
                      "  store volatile f32x4 %end, %v align 16\n"
                      "  %more = compare greater_signed i32 %n, 0\n"
                      "  branch %more, again, done\n"
                      "again:\n"
                      "  %less = subtract i32 %n, 1\n"
                      "  %inner = call f32x4 @deep(%less, %v.yzwx)\n"
                      "  %saved = load volatile f32x4 %end align 16\n"
                      "  %sum = add_product f32x4 %inner, %saved, %v\n"
                      "  return %sum\n"
                      "done:\n"
                      "  store volatile private* %slot, %slot\n"
                      "  %address = load volatile i8 %slot\n"
                      "  %misalignment = unsigned_to_float i8 %address to f32\n"
                      "  return %misalignment.x\n"
                      "}\n");
    for (unsigned index = 0; lw_test_get_native_options(index); index++) {
        g_autoptr(lw_image) image = lw_test_load(module, lw_test_get_native_options(index));
        if (!image)
            return;
        float4 (*deep)(int, float4) = lw_image_symbol(image, "deep");
        float4 sums = deep(9, (float4){1, 2, 3, 4});
        CU_ASSERT(sums[0] == 61 && sums[1] == 64 && sums[2] == 69 && sums[3] == 76);
    }
}

LW_TEST(offset_keeps_all_64_bits)
{
    g_autoptr(lw_module) module =
        lw_test_parse("function @far(private* %p, i64 %n) -> private* {\n"
                      "entry:\n%q = offset private* %p, %n\nreturn %q\n}\n");
    g_autoptr(lw_image) image = lw_test_get_native_options(0)
                                    ? lw_test_load(module, lw_test_get_native_options(0))
                                    : nullptr;
    uint64_t (*far)(uint64_t, uint64_t) = image ? lw_image_symbol(image, "far") : nullptr;
    if (far)
        CU_ASSERT_EQUAL(far(8, UINT64_C(1) << 40), (UINT64_C(1) << 40) + 8);
}

/* From two vectors in registers, and from two in memory. */
LW_TEST(all_shuffles_of_two_vectors_are_correct)
{
    static const char *const elements[] = {"%a.x", "%a.y", "%a.z", "%a.w",
                                           "%b.x", "%b.y", "%b.z", "%b.w"};
    const float4 sources[2] = {{0, 1, 2, 3}, {4, 5, 6, 7}};
    for (unsigned batch = 0; batch < 128 && lw_test_get_native_options(0); batch++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        for (unsigned low = 0; low < 64; low++) {
            g_string_append_printf(text, "function @f%u(%s) -> f32x4 {\nentry:\n%s", low,
                                   batch < 64 ? "f32x4 %a, f32x4 %b" : "private* %p, private* %q",
                                   batch < 64 ? "" : "%a = load f32x4 %p\n%b = load f32x4 %q\n");
            g_string_append_printf(text, "%%r = vector f32x4 %s, %s, %s, %s\nreturn %%r\n}\n",
                                   elements[low % 8], elements[low / 8], elements[batch % 8],
                                   elements[batch / 8 % 8]);
        }
        g_autoptr(lw_module) module = lw_test_parse(text->str);
        g_autoptr(lw_image) image = lw_test_load(module, lw_test_get_native_options(0));
        for (unsigned low = 0; image && low < 64; low++) {
            float4 (*shuffle)(float4, float4, const void *, const void *) =
                lw_image_symbol(image, module->functions.items[low]->name);
            float4 actual = shuffle(sources[0], sources[1], &sources[0], &sources[1]);
            unsigned pattern =
                (unsigned)(actual[0] + 8 * actual[1] + 64 * actual[2] + 512 * actual[3]);
            LW_CHECK(pattern == batch % 64 * 64 + low, "batch %u, function %u", batch, low);
        }
    }
}

/* Few significant bits make ties likely, and the addend often cancels most of the product. */
static double generate_hard_case(GRand *random, bool is_wide, int exponent)
{
    static const double edges[] = {0,   -0.0,      INFINITY, -INFINITY,
                                   NAN, 0x1p-1074, 0x1p-149, 0x1.fffffffffffffp1023};
    if (g_rand_int(random) % 24 == 0)
        return edges[g_rand_int(random) % G_N_ELEMENTS(edges)];
    int digits = g_rand_int_range(random, 1, is_wide ? 54 : 25);
    double significand =
        g_rand_boolean(random)
            ? 1 + ldexp(1, 1 - digits)
            : ldexp(floor(ldexp(g_rand_double_range(random, 1, 2), digits)), -digits);
    return ldexp(g_rand_boolean(random) ? significand : -significand, exponent);
}

LW_TEST(emulated_multiply_add_rounds_once)
{
    g_autoptr(lw_module) module =
        lw_test_parse("function @narrow(f32 %x, f32 %y, f32 %z) -> f32 {\n"
                      "entry:\n%r = float_multiply_add f32 %x, %y, %z\nreturn %r\n}\n"
                      "function @wide(f64 %x, f64 %y, f64 %z) -> f64 {\n"
                      "entry:\n%r = float_multiply_add f64 %x, %y, %z\nreturn %r\n}\n");
    g_autoptr(lw_image) image = lw_test_get_native_options(0)
                                    ? lw_test_load(module, lw_test_get_native_options(0))
                                    : nullptr;
    if (!image)
        return;
    float (*narrow)(float, float, float) = lw_image_symbol(image, "narrow");
    double (*wide)(double, double, double) = lw_image_symbol(image, "wide");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned trial = 0; trial < 1000000; trial++) {
        bool is_wide = trial % 2;
        int range = is_wide ? 1080 : 152, first = g_rand_int_range(random, -range, range);
        int product_exponent = g_rand_int_range(random, -range, range),
            exponent_difference = g_rand_int_range(random, -140, 140);
        double x = generate_hard_case(random, is_wide, first),
               y = generate_hard_case(random, is_wide, product_exponent - first);
        double z = trial % 3
                       ? generate_hard_case(random, is_wide, product_exponent + exponent_difference)
                       : -x * y;
        double actual = is_wide ? wide(x, y, z) : narrow((float)x, (float)y, (float)z);
        double expected = is_wide ? fma(x, y, z) : fmaf((float)x, (float)y, (float)z);
        if (lw_bits_from_f64(actual) != lw_bits_from_f64(expected) &&
            !(isnan(actual) && isnan(expected))) {
            LW_CHECK(false, "%a * %a + %a is %a, not %a", x, y, z, expected, actual);
            return;
        }
    }
    CU_PASS("all results match fma");
}

/* GNU as rejects instructions that need more than AVX. */
LW_TEST(avx_target_uses_only_avx_instructions)
{
    static const lw_random_profile profile = {
        .has_floats = true, .has_doubles = true, .has_vectors = true, .pointer_bits = 64};
    if (!lw_test_needs_program("as"))
        return;
    g_autoptr(GString) source = g_string_new(".intel_syntax noprefix\n");
    g_autoptr(GRegex) ignored_text =
        g_regex_new("^  [0-9a-f]+  ((j[a-z]+|call|nop) .*)?|^\\S.*", G_REGEX_MULTILINE, 0, nullptr);
    for (unsigned seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) choices = g_array_new(false, false, sizeof(uint32_t));
        g_autoptr(lw_module) module =
            lw_generate_random_program(&(lw_choice_sequence){choices, random, 0}, &profile).module;
        g_autofree char *code = lw_test_list_function(module, "main");
        if (!code)
            return;
        g_autofree char *instructions =
            g_regex_replace_literal(ignored_text, code, -1, 0, "", 0, nullptr);
        g_string_append(source, instructions);
    }
    g_autofree char *path = lw_test_write_file("all.s", source->str),
                    *object = lw_test_get_temporary_path("all.o");
    g_autofree char *messages = nullptr;
    int status = lw_test_run(
        (const char *[]){"as", "-march=generic64+avx+popcnt", path, "-o", object, nullptr}, nullptr,
        &messages);
    LW_CHECK(status == 0, "%.2000s", messages);
}

LW_TEST(unsupported_functions_are_rejected)
{
    static const char *const cases[][2] = {
        {"function @f(f32x8 %v) {\nentry:\nreturn\n}\n",
         "t.kir:1:1: on x86, f cannot take or return f32x8"},
        {"function @f() -> i1x4 {\nentry:\nreturn true\n}\n", "cannot take or return i1x4"},
        {"function @f(private* by_value 16 %s) {\nentry:\nreturn\n}\n",
         "parameter 0 of f is an aggregate of 16 bytes whose members are unknown"},
        {"function @f(private* result 32 members(f32x8 at 0) %s) {\nentry:\nreturn\n}\n",
         "wraps a vector of 32 bytes"},
        {"function @f(private* by_value 4096 align 4096 %s) {\nentry:\nreturn\n}\n",
         "is aligned to 4096 bytes"},
        {"function @f(private* by_value 40000000 %s) {\nentry:\nreturn\n}\n",
         "the limit of 16 MiB"},
        {"function @g(f64x4 %v)\nfunction @f() {\nentry:\ncall @g(0)\nreturn\n}\n",
         "g cannot take or return f64x4"},
        {"function @f() {\nentry:\n%p = stack_slot 4000000000\nstore volatile i8 %p, "
         "0\nreturn\n}\n",
         "the limit of 256 MiB"},
        {"pointer_bits 32\nfunction @f() {\nentry:\nreturn\n}\n", "x86 needs 64-bit pointers"},
        {"kernel @k() {\nentry:\nreturn\n}\n", "which the target x86-avx does not compile"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_module) module =
            lw_parse_kir(cases[i][0], strlen(cases[i][0]), "t.kir", &error);
        g_autoptr(lw_program) program =
            module ? lw_compile(module, &(lw_options){.target = "x86-avx"}, &error) : nullptr;
        CU_ASSERT_PTR_NULL(program);
        LW_CHECK_ERROR(error, cases[i][1]);
    }
}
