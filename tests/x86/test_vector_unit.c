/* Runs each operation of the PS2's vector unit, in plain functions under all write masks and in
 * kernels. Scalar C is the reference, for the interpreter too. */
#include "ir/bits.h"
#include "tests/x86/native.h"

#include <float.h>
#include <math.h>

typedef union {
    float floats[4];
    int32_t dwords[4];
    int16_t words[8];
    int8_t bytes[16];
} vector;

/* Computes element `i` of the result from the destination's old value and two sources. */
typedef void reference(vector *result, unsigned i, const vector *old, const vector *a,
                       const vector *b);

static float divide_finite(float x, float y)
{
    float quotient = x / y;
    return isfinite(quotient) ? quotient : !signbit(x) == !signbit(y) ? FLT_MAX : -FLT_MAX;
}

static bool is_below(int32_t x, int32_t y)
{
    return x < 0 && y < 0 ? x > y : x < y;
}

static int32_t convert_saturating(float x, int fraction_bits)
{
    double scaled = ldexp(x, fraction_bits);
    return fabs(scaled) < 0x1p31 ? (int32_t)scaled : signbit(x) ? INT32_MIN : INT32_MAX;
}

static int32_t compute_clip_history(const vector *point, float limit, int32_t history)
{
    uint32_t flags = (uint32_t)history << 6 & 0xffffff;
    for (unsigned axis = 0; axis < 3; axis++) {
        flags |= (point->floats[axis] > fabsf(limit) ? 1U : 0) << 2 * axis;
        flags |= (point->floats[axis] < -fabsf(limit) ? 2U : 0) << 2 * axis;
    }
    return (int32_t)flags;
}

#define A (a->floats[i])
#define B (b->floats[i])
#define NEXT(v, step) ((v)->floats[i < 3 ? (i + (step)) % 3 : 3])
#define DWORD(v) ((uint32_t)(v)->dwords[i])

/* Each row: a name, the field that C computes and how, and the lines that define %r. They see the
 * vectors as %old, %a and %b, and as integers of N bits as %aN and %bN. */
/* clang-format off */
#define OPERATIONS(X) \
    X(add, floats, A + B, "%r = float_add f32x4 %a, %b") \
    X(add_x, floats, A + b->floats[0], "%r = float_add f32x4 %a, %b.x") \
    X(subtract, floats, A - B, "%r = float_subtract f32x4 %a, %b") \
    X(subtract_y, floats, A - b->floats[1], "%r = float_subtract f32x4 %a, %b.y") \
    X(multiply, floats, A * B, "%r = float_multiply f32x4 %a, %b") \
    X(multiply_i, floats, A * 0.1F, "%r = float_multiply f32x4 %a, 0.1") \
    X(multiply_q, floats, A * divide_finite(b->floats[2], b->floats[1]), \
      "%q = float_divide ps2 f32 %b.z, %b.y\n%r = float_multiply f32x4 %a, %q.x") \
    X(add_product, floats, old->floats[i] + A * B, "%r = add_product f32x4 %old, %a, %b") \
    X(add_product_z, floats, old->floats[i] + A * b->floats[2], "%r = add_product f32x4 %old, %a, %b.z") \
    X(subtract_product_w, floats, old->floats[i] - A * b->floats[3], "%r = subtract_product f32x4 %old, %a, %b.w") \
    X(outer_product, floats, NEXT(a, 1) * NEXT(b, 2) - NEXT(b, 1) * NEXT(a, 2), \
      "%acc = float_multiply f32x4 %a.yzxw, %b.zxyw\n%r = subtract_product f32x4 %acc, %b.yzxw, %a.zxyw") \
    X(minimum, floats, (isnan(B) || A < B ? A : B) + 0.0F, \
      "%m = float_minimum f32x4 %a, %b\n%r = float_add f32x4 %m, 0") \
    X(maximum, floats, (isnan(B) || A > B ? A : B) + 0.0F, \
      "%m = float_maximum f32x4 %a, %b\n%r = float_add f32x4 %m, 0") \
    X(minimum_ps2, dwords, is_below(a->dwords[i], b->dwords[i]) ? a->dwords[i] : b->dwords[i], \
      "%r = float_minimum ps2 f32x4 %a, %b") \
    X(maximum_ps2_w, dwords, is_below(a->dwords[i], b->dwords[3]) ? b->dwords[3] : a->dwords[i], \
      "%r = float_maximum ps2 f32x4 %a, %b.w") \
    X(divide, floats, A / B, "%r = float_divide f32x4 %a, %b") \
    X(divide_ps2, dwords, (int32_t)lw_bits_from_f32(divide_finite(A, B)), "%r = float_divide ps2 f32x4 %a, %b") \
    X(root, floats, sqrtf(A), "%r = square_root f32x4 %a") \
    X(root_ps2, floats, sqrtf(fabsf(A)), "%r = square_root ps2 f32x4 %a") \
    X(by_root, floats, A / sqrtf(B), "%r = divide_by_root f32x4 %a, %b") \
    X(by_root_ps2, floats, A == 0 ? A : divide_finite(A, fabsf(sqrtf(fabsf(B)))), "%r = divide_by_root ps2 f32x4 %a, %b") \
    X(absolute, floats, fabsf(A), "%r = float_absolute f32x4 %a") \
    X(rotate, dwords, a->dwords[(i + 1) % 4], "%r = swizzle f32x4 %a.yzwx") \
    X(to_fixed_0, dwords, convert_saturating(A, 0), "%r = float_to_signed ps2 f32x4 %a to i32x4") \
    X(to_fixed_4, dwords, convert_saturating(A, 4), "%r = float_to_fixed ps2 f32x4 %a, 4") \
    X(to_fixed_12, dwords, convert_saturating(A, 12), "%r = float_to_fixed ps2 f32x4 %a, 12") \
    X(to_fixed_15, dwords, convert_saturating(A, 15), "%r = float_to_fixed ps2 f32x4 %a, 15") \
    X(from_fixed_0, floats, (float)a->dwords[i], "%r = fixed_to_float i32x4 %a32, 0") \
    X(from_fixed_4, floats, (float)a->dwords[i] / 16, "%r = fixed_to_float i32x4 %a32, 4") \
    X(from_fixed_12, floats, (float)a->dwords[i] / 4096, "%r = fixed_to_float i32x4 %a32, 12") \
    X(from_fixed_15, floats, (float)a->dwords[i] / 32768, "%r = fixed_to_float i32x4 %a32, 15") \
    X(clip_flags, dwords, compute_clip_history(a, b->floats[3], b->dwords[0]), \
      "%flags = clip_flags f32 %a.x, %a.y, %a.z, %b.w, %b32.x\n%r = or i32x4 %flags.x, 0") \
    X(shift_left, dwords, (int32_t)(DWORD(a) << 5), "%r = shift_left i32x4 %a32, 5") \
    X(shift_right, dwords, (int32_t)(DWORD(a) >> (b->dwords[1] & 31)), "%r = shift_right i32x4 %a32, %b32.y") \
    X(shift_right_signed, dwords, a->dwords[i] >> (b->dwords[i] & 31), "%r = shift_right_signed i32x4 %a32, %b32") \
    X(bit_and, dwords, a->dwords[i] & b->dwords[i], "%r = and i32x4 %a32, %b32") \
    X(bit_xor, dwords, a->dwords[i] ^ b->dwords[i], "%r = xor i32x4 %a32, %b32") \
    X(bit_nor, dwords, ~(a->dwords[i] | b->dwords[i]), "%m = or i32x4 %a32, %b32\n%r = not i32x4 %m") \
    X(subtract_dwords, dwords, (int32_t)(DWORD(a) - DWORD(b)), "%r = subtract i32x4 %a32, %b32") \
    X(add_bytes, bytes, (int8_t)(a->bytes[i] + b->bytes[i]), "%r = add i8x16 %a8, %b8") \
    X(equal_bytes, bytes, (int8_t)-(a->bytes[i] == b->bytes[i]), \
      "%m = compare equal i8x16 %a8, %b8\n%r = sign_extend i1x16 %m to i8x16") \
    X(equal_words, words, (int16_t)-(a->words[i] == b->words[i]), \
      "%m = compare equal i16x8 %a16, %b16\n%r = sign_extend i1x8 %m to i16x8") \
    X(equal_dwords, dwords, -(a->dwords[i] == b->dwords[i]), \
      "%m = compare equal i32x4 %a32, %b32\n%r = sign_extend i1x4 %m to i32x4") \
    X(greater_bytes, bytes, (int8_t)-(a->bytes[i] > b->bytes[i]), \
      "%m = compare greater_signed i8x16 %a8, %b8\n%r = sign_extend i1x16 %m to i8x16") \
    X(greater_words, words, (int16_t)-(a->words[i] > b->words[i]), \
      "%m = compare greater_signed i16x8 %a16, %b16\n%r = sign_extend i1x8 %m to i16x8") \
    X(greater_dwords, dwords, -(a->dwords[i] > b->dwords[i]), \
      "%m = compare greater_signed i32x4 %a32, %b32\n%r = sign_extend i1x4 %m to i32x4") \
    X(copy_low, dwords, (i < 2 ? b : a)->dwords[i % 2], "%r = vector i64x2 %b64.x, %a64.x") \
    X(copy_high, dwords, (i < 2 ? a : b)->dwords[2 + i % 2], "%r = vector i64x2 %a64.y, %b64.y") \
    X(low_dwords, dwords, (i % 2 ? a : b)->dwords[i / 2], "%r = blend i32x4 %b32.xxyy, %a32.xxyy.yw") \
    X(high_dwords, dwords, (i % 2 ? a : b)->dwords[2 + i / 2], "%r = blend i32x4 %b32.zzww, %a32.zzww.yw") \
    X(low_words, words, (i % 2 ? a : b)->words[i / 2], "%r = blend i16x8 %b16.s00112233, %a16.s00112233.s1357") \
    X(high_words, words, (i % 2 ? a : b)->words[4 + i / 2], "%r = blend i16x8 %b16.s44556677, %a16.s44556677.s1357") \
    X(low_bytes, bytes, (i % 2 ? a : b)->bytes[i / 2], \
      "%r = blend i8x16 %b8.s0011223344556677, %a8.s0011223344556677.s13579bdf") \
    X(high_bytes, bytes, (i % 2 ? a : b)->bytes[8 + i / 2], \
      "%r = blend i8x16 %b8.s8899aabbccddeeff, %a8.s8899aabbccddeeff.s13579bdf") \
    X(pack_words, words, (i < 4 ? b : a)->words[i % 4 * 2], "%r = blend i16x8 %b16.s02460246, %a16.s02460246.s4567") \
    X(pack_bytes, bytes, (i < 8 ? b : a)->bytes[i % 8 * 2], \
      "%r = blend i8x16 %b8.s02468ace02468ace, %a8.s02468ace02468ace.s89abcdef")
/* clang-format on */

#define DEFINE_REFERENCE(name, field, expression, text)                                            \
    static void compute_##name(vector *result, unsigned i, [[maybe_unused]] const vector *old,     \
                               const vector *a, [[maybe_unused]] const vector *b)                  \
    {                                                                                              \
        result->field[i] = (expression);                                                           \
    }
OPERATIONS(DEFINE_REFERENCE)

typedef struct {
    const char *name, *field, *text;
    reference *compute;
    unsigned count;
} operation;

#define ROW(name, field, expression, text)                                                         \
    {#name, #field, text, compute_##name, G_N_ELEMENTS(((vector *)0)->field)},
static const operation operations[] = {OPERATIONS(ROW)};

/* The type of %r, which is the last vector type that its line names. */
static const char *get_result_type(const operation *row)
{
    static const char *const types[] = {"i8x16", "i16x8", "i32x4", "i64x2"};
    const char *line = strstr(row->text, "%r =");
    for (unsigned i = 0; i < G_N_ELEMENTS(types) && !strstr(line, "fixed_to_float"); i++)
        if (strstr(line, types[i]))
            return types[i];
    return strstr(line, "float_to_fixed") ? "i32x4" : "f32x4";
}

/* All XMM registers are caller-saved, so with `spills` a call forces all three vectors to be
 * spilled. */
static void append_body(GString *text, const operation *row, unsigned mask, bool spills)
{
    g_string_append(text, "%old = load f32x4 %to\n%a = load f32x4 %left\n%b = load f32x4 %right\n");
    g_string_append(text, spills ? "call @interrupt(false)\n" : "");
    for (unsigned bits = 8; bits <= 64; bits *= 2)
        for (const char *name = "ab"; *name; name++)
            g_string_append_printf(text, "%%%c%u = bitcast f32x4 %%%c to i%ux%u\n", *name, bits,
                                   *name, bits, 128 / bits);
    g_string_append(text, row->text);
    bool is_float = g_str_equal(get_result_type(row), "f32x4");
    if (!is_float)
        g_string_append_printf(text, "\n%%bits = bitcast %s %%r to f32x4", get_result_type(row));
    g_string_append(text, " into %old.");
    lw_for_each_bit (index, mask)
        g_string_append_c(text, "xyzw"[index]);
    g_string_append_printf(text, "\nstore f32x4 %%to, %%%s\nreturn\n}\n", is_float ? "r" : "bits");
}

/* Prints and parses the module again, so that the printer is tested too. */
static lw_module *parse_round_trip(const char *text)
{
    g_autoptr(lw_module) first = lw_test_parse(text);
    g_autofree char *printed = first ? lw_print_module(first) : nullptr;
    return printed ? lw_test_parse(printed) : nullptr;
}

static lw_module *build_mask_functions(const operation *row, bool spills)
{
    /* Being recursive, it is not inlined. */
    g_autoptr(GString) text =
        g_string_new("function @interrupt(i1 %again) {\nentry:\nbranch %again, more, done\n"
                     "more:\ncall @interrupt(false)\njump done\ndone:\nreturn\n}\n");
    for (unsigned mask = 0; mask < 16; mask++) {
        g_string_append_printf(
            text, "function @mask%u(private* %%to, private* %%left, private* %%right) {\nentry:\n",
            mask);
        append_body(text, row, mask, spills);
    }
    return parse_round_trip(text->str);
}

static const uint32_t edges[] = {
    0,          0x80000000, 1,          0x807fffff, 0x00800000, 0x3f800000, 0xbff33333, 0x4039999a,
    0x3eaaaaab, 0x477fffff, 0xc9000000, 0x4effffff, 0x4f000000, 0xcf000000, 0xcf000001, 0x7f7fffff,
    0xff7fffff, 0x7f800000, 0xff800000, 0x7fc00000, 0xffffffff, 0x7f800001,
};

enum {
    EDGES = G_N_ELEMENTS(edges),
    EDGE_SAMPLES = EDGES * EDGES / 4, /* enough for each pair */
    SAMPLES = EDGE_SAMPLES + 39,
};

/* Generates the destination and both sources. */
static void fill_sample(vector inputs[3], unsigned sample, GRand *random)
{
    for (unsigned i = 0; i < 4; i++) {
        unsigned pair = 4 * sample + i;
        for (unsigned k = 0; k < 3; k++)
            inputs[k].floats[i] = (float)g_rand_double_range(random, -100, 100);
        if (sample < EDGE_SAMPLES) {
            inputs[1].dwords[i] = (int32_t)edges[pair % EDGES];
            inputs[2].dwords[i] = (int32_t)edges[pair / EDGES];
        }
    }
}

static bool matches_reference(const operation *row, unsigned mask, const vector *old,
                              const vector *a, const vector *b, const vector *result)
{
    vector expected = {};
    for (unsigned i = 0; i < row->count; i++)
        row->compute(&expected, i, old, a, b);
    for (unsigned i = 0; i < 4; i++) {
        bool is_written = mask >> i & 1;
        if (is_written && g_str_equal(row->field, "floats")
                ? !lw_test_are_floats_equal(&expected.floats[i], &result->floats[i], 1)
                : result->dwords[i] != (is_written ? expected.dwords[i] : old->dwords[i]))
            return false;
    }
    return true;
}

/* Runs native code if `image` is not null. The destination is a separate buffer, and then aliases
 * each source. */
static void check_function(const operation *row, unsigned mask, const lw_module *module,
                           const lw_image *image, const char *target)
{
    char name[16];
    g_snprintf(name, sizeof name, "mask%u", mask);
    void (*entry)(void *, void *, void *) = image ? lw_image_symbol(image, name) : nullptr;
    g_autoptr(GRand) random = g_rand_new_with_seed(mask);
    /* The interpreter is slow to start, so its samples are divided among the masks. */
    for (unsigned iteration = image ? 0 : mask; iteration < 3 * SAMPLES;
         iteration += image ? 1 : 16) {
        vector before[3], after[3];
        unsigned to = iteration % 3;
        fill_sample(before, iteration / 3, random);
        memcpy(after, before, sizeof after);
        lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, &after[to], 16},
                                   {LW_ARGUMENT_BUFFER, &after[1], 16},
                                   {LW_ARGUMENT_BUFFER, &after[2], 16}};
        if (entry)
            entry(&after[to], &after[1], &after[2]);
        else
            CU_ASSERT_TRUE(lw_interpret_function(lw_find_function(module, name), arguments, 3,
                                                 nullptr, 0, nullptr, nullptr));
        if (!LW_CHECK(matches_reference(row, mask, &before[to], &before[1], &before[2], &after[to]),
                      "%s with mask %u on %s, sample %u", row->name, mask, target, iteration / 3))
            return;
    }
}

static void check_all_masks(bool spills)
{
    for (const operation *row = operations; row < operations + G_N_ELEMENTS(operations); row++) {
        g_autoptr(lw_module) module = build_mask_functions(row, spills);
        for (unsigned mask = 0; module && mask < 16; mask++)
            check_function(row, mask, module, nullptr, LW_INTERPRETER);
        for (unsigned index = 0; lw_test_get_native_options(index); index++) {
            g_autoptr(lw_image) image = lw_test_load(module, lw_test_get_native_options(index));
            for (unsigned mask = 0; image && mask < 16; mask++)
                check_function(row, mask, module, image, lw_test_get_native_options(index)->target);
        }
    }
}

LW_TEST(operations_match_reference_under_each_write_mask)
{
    check_all_masks(false);
}

LW_TEST(operations_match_reference_on_spilled_vectors)
{
    check_all_masks(true);
    g_autoptr(lw_module) module = build_mask_functions(&operations[0], true);
    g_autofree char *code = lw_test_list_function(module, "mask1");
    if (code)
        LW_CHECK(strstr(code, "vmovaps xmmword ptr [rsp+0x20]"), "%s", code);
}

static void check_kernel(const operation *row, unsigned mask, const lw_module *module,
                         const char *target)
{
    vector before[SAMPLES][3], after[SAMPLES][3];
    g_autoptr(GRand) random = g_rand_new_with_seed(mask);
    for (unsigned sample = 0; sample < SAMPLES; sample++)
        fill_sample(before[sample], sample, random);
    memcpy(after, before, sizeof after);
    lw_launch launch = {.range = {.dimensions = 1, .global_size = {SAMPLES}},
                        .arguments = &(lw_argument){LW_ARGUMENT_BUFFER, after, sizeof after},
                        .argument_count = 1};
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_executable) executable =
        lw_executable_from_module(module, &(lw_options){.target = target}, &error);
    if (executable)
        lw_executable_launch(executable, "each", &launch, nullptr, &error);
    LW_CHECK_NO_ERROR(error);
    for (unsigned i = 0; i < SAMPLES; i++)
        if (!LW_CHECK(matches_reference(row, mask, &before[i][0], &before[i][1], &before[i][2],
                                        &after[i][0]),
                      "%s in a kernel on %s, sample %u", row->name, target, i))
            return;
}

LW_TEST(operations_match_reference_in_kernels)
{
    for (unsigned i = 0; i < 2 * G_N_ELEMENTS(operations); i++) {
        unsigned mask = i % 2 ? 15 : 1 + i / 2 % 14;
        g_autoptr(GString) text =
            g_string_new("kernel @each(global* %all) {\nentry:\n%id = global_id i64 0\n%offset = "
                         "multiply i64 %id, 48\n"
                         "%to = offset global* %all, %offset\n%left = offset global* %to, "
                         "16\n%right = offset global* %to, 32\n");
        append_body(text, &operations[i / 2], mask, false);
        g_autoptr(lw_module) module = parse_round_trip(text->str);
        for (unsigned k = 0; module && lw_target_name_at(k); k++)
            if (lw_test_can_run_kernels(lw_target_name_at(k)))
                check_kernel(&operations[i / 2], mask, module, lw_target_name_at(k));
    }
}

/* The limits exclude a store, a return and the load of one source. */
LW_TEST(simple_operations_take_few_instructions)
{
    static const struct {
        const char *names;
        unsigned max_instructions;
    } limits[] = {
        {" add subtract multiply multiply_i divide absolute shift_left bit_and bit_xor "
         "subtract_dwords"
         " add_bytes equal_bytes equal_words equal_dwords greater_bytes greater_words "
         "greater_dwords"
         " copy_low copy_high low_dwords high_dwords low_words high_words low_bytes high_bytes "
         "add_x"
         " from_fixed_4 from_fixed_12 from_fixed_15 ",
         1},
        {" root rotate from_fixed_0 ", 0},
        {" add_product add_product_z bit_nor root_ps2 ", 2},
        {" pack_words pack_bytes ", 4},
        {" outer_product ", 5},
    };
    for (const operation *row = operations; row < operations + G_N_ELEMENTS(operations); row++) {
        g_autofree char *padded_name = g_strdup_printf(" %s ", row->name);
        for (unsigned i = 0; i < G_N_ELEMENTS(limits); i++) {
            g_autoptr(lw_module) module =
                strstr(limits[i].names, padded_name) ? build_mask_functions(row, false) : nullptr;
            g_autofree char *code = module ? lw_test_list_function(module, "mask15") : nullptr;
            if (code)
                LW_CHECK(lw_test_count_lines(code) <= limits[i].max_instructions + 3, "%s:\n%s",
                         row->name, code);
        }
    }
}

LW_TEST(vector_syntax_errors_are_reported)
{
    static const char *const cases[][2] = {
        {"%r = float_add f32x4 %v, %v.xy", "%v.xy has type f32x2, but f32x4 is needed here"},
        {"%r = float_add f32x4 %v, %x.y", "%x.y is not defined"},
        {"%r = float_add f32x4 %v, %v.q", "%v.q is not defined"},
        {"%r = float_add f32 %x, %x into %v.x",
         "requires a non-phi instruction with a vector result"},
        {"%r = float_add f32x4 %v, %v into %v", "expected up to 16 elements"},
        {"%r = float_add f32x4 %v, %v into %x.x", "%x has type f32, but f32x4 is needed here"},
        {"%r = float_add ps2 f32x4 %v, %v", "only an f32 division, square root"},
        {"%r = float_divide ps2 f64 1, 0", "only an f32 division, square root"},
        {"%r = float_divide ps2 relaxed f32 1, 0", "ps2 cannot be combined with another flag"},
        {"%r = float_to_fixed f32x4 %v, 32", "fraction bits must be 0 to 31"},
        {"%r = clip_flags f32x4 %v, %v, %v, %v, 0", "the result must be i32"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf(
            "function @f(f32x4 %%v, f32 %%x) {\nentry:\n%s\nreturn\n}\n", cases[i][0]);
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "t.kir", &error);
        CU_ASSERT_PTR_NULL(module);
        LW_CHECK_ERROR(error, cases[i][1]);
    }
}

LW_TEST(builder_applies_ps2_flag_to_all_operations)
{
    g_autoptr(lw_module) module = lw_module_new("built");
    lw_function *function = lw_add_function(module, "f", LW_I32);
    lw_value *x = lw_add_parameter(function, LW_F32, "x")->value;
    g_auto(lw_builder) builder = lw_builder_for(function);
    builder.is_ps2 = true;
    lw_move_to_end(&builder, lw_add_block(function, "entry"));
    lw_value *quotient = lw_build_float_divide(&builder, x, lw_float_constant(function, LW_F32, 0));
    lw_value *difference = lw_build_subtract_product(&builder, x, quotient, x);
    lw_value *sum = lw_build_add_product(&builder, difference, x, x);
    lw_value *limit =
        lw_build_fixed_to_float(&builder, lw_build_float_to_fixed(&builder, sum, 4), 4);
    lw_value *point = lw_build_vector(&builder, (lw_value *[]){x, quotient, difference}, 3);
    lw_build_return(&builder,
                    lw_build_clip_flags(&builder, point, limit, lw_constant(function, LW_I32, 1)));

    /* With x = 1 the limit saturates at -2^27, which y is above and z is below. */
    int32_t flags = 0;
    lw_argument one = {LW_ARGUMENT_VALUE, &(float){1}, sizeof(float)};
    CU_ASSERT_TRUE(lw_validate(module, nullptr) &&
                   lw_interpret_function(function, &one, 1, &flags, 0, nullptr, nullptr));
    CU_ASSERT_EQUAL(flags, 1 << 6 | 2 << 4 | 1 << 2);
}
