/* The built-ins that access memory or permute vectors, and printf. */
#include "tests/frontend/opencl.h"

#include "ir/bits.h"
#include "tests/support/targets.h"

#include <math.h>

static double decode_half(unsigned bits)
{
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, (int)exponent - 25)
                                 : ldexp(fraction, -24);
    return bits & 0x8000 ? -size : size;
}

/* Finds the two adjacent halves by binary search. `mode` is e, z, p or n, as in the suffix _rte. */
static unsigned round_to_half(double x, char mode)
{
    unsigned sign = signbit(x) ? 0x8000 : 0, below = 0;
    for (unsigned step = 0x4000; step; step /= 2)
        below += below + step <= 0x7c00 && decode_half(below + step) <= fabs(x) ? step : 0;
    if (decode_half(below) == fabs(x))
        return sign | below;
    double middle = (decode_half(below) + (below == 0x7bff ? 65536 : decode_half(below + 1))) / 2;
    bool rounds_away_from_zero = mode == 'e' ? fabs(x) > middle || (fabs(x) == middle && below % 2)
                                             : mode == (sign ? 'n' : 'p');
    return sign | (below + rounds_away_from_zero);
}

LW_TEST(every_half_loads_exactly)
{
    g_autoptr(lw_spirv) spirv =
        lw_test_open_opencl("kernel void load(global half *in, global float *out) {\n"
                            "  size_t i = get_global_id(0);\n"
                            "  vstore8(vload_half8(2 * i, in), 2 * i, out);\n"
                            "  vstore4(vloada_half4(4 * i + 2, in), 4 * i + 2, out);\n"
                            "  vstore3(vloada_half3(4 * i + 3, in), 0, out + 16 * i + 12);\n"
                            "  out[16 * i + 15] = vload_half(16 * i + 15, in);\n"
                            "}");
    static alignas(64) uint16_t halves[1 << 16];
    static float floats[1 << 16];
    for (unsigned i = 0; i < G_N_ELEMENTS(halves); i++)
        halves[i] = (uint16_t)i;
    for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine);
         engine = MAX(engine + 1, LW_FIRST_TARGET_ENGINE)) {
        memset(floats, 0, sizeof floats);
        lw_test_launch(spirv, "load", engine, 1 << 12, 0,
                       (lw_argument[]){LW_BUFFER(halves), LW_BUFFER(floats)}, 2);
        unsigned mismatch_count = 0;
        for (unsigned i = 0; i < G_N_ELEMENTS(halves); i++)
            mismatch_count += isnan(decode_half(i)) ? !isnan(floats[i])
                                                    : lw_bits_from_f32(floats[i]) !=
                                                          lw_bits_from_f32((float)decode_half(i));
        LW_CHECK(!mismatch_count, "%u results mismatch on %s", mismatch_count,
                 lw_test_get_engine_name(engine));
    }
}

LW_TEST(halves_are_stored_in_each_rounding_mode)
{
    g_autoptr(lw_spirv) spirv = lw_test_open_opencl(
        "#define STORE(x, p) vstore_half(x, 0, p); vstore_half2_rtz((x) * (T2)1, 0, p + 1); \\\n"
        "  vstore_half_rtp(x, 2, p); vstore_half3_rtn((x) * (T3)1, 1, p); \\\n"
        "  vstorea_half3_rte((x) * (T3)1, 1, p)\n"
        "kernel void store(global double *in, global half *out) {\n"
        "  size_t i = get_global_id(0);\n"
        "  { typedef double2 T2; typedef double3 T3; STORE(in[i], out + 16 * i); }\n"
        "  { typedef float2 T2; typedef float3 T3; STORE((float)in[i], out + 16 * i + 8); }\n"
        "}");
    enum {
        COUNT = 1024
    };
    static const double edges[] = {0,     INFINITY, 65504,   65519.99, 65520,
                                   65536, 1e30,     0x1p-25, 0x1p-24,  1e-44};
    double numbers[COUNT];
    static alignas(64) uint16_t halves[COUNT][16];
    for (unsigned i = 0; i < COUNT; i++) {
        unsigned half_bits = i * 997 % 0x7bff >> i % 3 * 3;
        double tie = (decode_half(half_bits) + decode_half(half_bits + 1)) / 2;
        double size = i / 2 < G_N_ELEMENTS(edges)
                          ? edges[i / 2]
                          : tie * (1 + ((int)(i % 5) - 2) * (i % 7 ? 1e-6 : 1e-12));
        numbers[i] = i % 2 ? -size : size;
    }
    for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine);
         engine = MAX(engine + 1, LW_FIRST_TARGET_ENGINE)) {
        if (!lw_test_has_doubles(lw_test_get_engine_name(engine)))
            continue;
        memset(halves, 0, sizeof halves);
        lw_test_launch(spirv, "store", engine, COUNT, 0,
                       (lw_argument[]){LW_BUFFER(numbers), LW_BUFFER(halves)}, 2);
        unsigned mismatch_count = 0;
        for (unsigned i = 0; i < COUNT * 16; i++) {
            double x = i % 16 < 8 ? numbers[i / 16] : (float)numbers[i / 16];
            mismatch_count +=
                halves[i / 16][i % 16] != (i % 8 == 7 ? 0 : round_to_half(x, "ezpneee"[i % 8]));
        }
        LW_CHECK(!mismatch_count, "%u results mismatch on %s", mismatch_count,
                 lw_test_get_engine_name(engine));
    }
}

/* Runs `body` in 2 groups of 20 work-items, with in[i] = i. counts[0] is the number of passed
 * checks, and counts[1] the sum of the line numbers of the failed ones. */
static void run_opencl_checks(const char *body)
{
    g_autofree char *source = g_strdup_printf(
        "#define CHECK(condition) atomic_add(counts + !(condition), (condition) ? 1 : __LINE__)\n"
        "kernel void k(global int *in, global long *out, global int *counts) {\n"
        "  int i = get_global_id(0), l = get_local_id(0), first = i - l;\n#line 1\n%s}",
        body);
    g_autoptr(lw_spirv) spirv = lw_test_open_opencl(source);
    for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine);
         engine = MAX(engine + 1, LW_FIRST_TARGET_ENGINE)) {
        if (strstr(body, "double") && !lw_test_has_doubles(lw_test_get_engine_name(engine)))
            continue;
        alignas(128) int32_t in[512], counts[2] = {};
        alignas(128) int64_t out[256] = {};
        for (unsigned i = 0; i < G_N_ELEMENTS(in); i++)
            in[i] = (int32_t)i;
        lw_test_launch(spirv, "k", engine, 40, 20,
                       (lw_argument[]){LW_BUFFER(in), LW_BUFFER(out), LW_BUFFER(counts)}, 3);
        LW_CHECK(counts[0] && !counts[1], "on %s, the line numbers of the failed checks sum to %d",
                 lw_test_get_engine_name(engine), counts[1]);
    }
}

LW_TEST(shuffles_use_only_the_low_bits_of_their_masks)
{
    run_opencl_checks(
        "int4 a = vload4(0, in + 100); int4 b = vload4(1, in + 100);\n"
        "uint8 mask = (uint8)(i, i + 1, 7, 64, 3, 2, 1, ~i);\n"
        "CHECK(all(shuffle(a, mask) == 100 + as_int8(mask & 3)));\n"
        "CHECK(all(shuffle2(a, b, mask) == 100 + as_int8(mask & 7)));\n"
        "CHECK(shuffle(convert_float16(vload16(0, in)), mask.lo.lo).y == (i + 1) % 16);\n"
        "CHECK(any(a == 99 + i) == (i >= 1 && i <= 4) && !all(a == 99 + i));\n"
        "CHECK(isnan(nan((uint)i)) );\n"
        "CHECK(all(ldexp((float3)1, i) == (float)(1L << i)));\n"
        "CHECK(all(fmax((float2)(-1, 99), (float)i) == (float2)(i, 99)));\n");
    run_opencl_checks("double2 x = nan((ulong2)i); CHECK(all(isnan(x)));\n");
}

LW_TEST(async_copies_work_between_global_and_local_memory)
{
    run_opencl_checks(
        "local int local_data[50]; local int3 padded[7]; prefetch(in, 50);\n"
        "event_t events[2] = {async_work_group_strided_copy(local_data, in + first, 50, 3, 0),\n"
        "                     async_work_group_copy(padded, (global int3 *)in, 7, 0)};\n"
        "wait_group_events(2, events);\n"
        "CHECK(local_data[49 - l] == first + 3 * (49 - l) && padded[l % 7].z == l % 7 * 4 + 2);\n"
        "global int *global_data = (global int *)out + 10 * first;\n"
        "events[0] = async_work_group_strided_copy(global_data, local_data, 50, 2, 0);\n"
        "wait_group_events(1, events);\n"
        "CHECK(global_data[2 * (l + 30)] == local_data[l + 30] && global_data[2 * l + 1] == 0);\n");
}

LW_TEST(atomics_return_the_old_value_in_32_and_64_bits)
{
    run_opencl_checks(
        "#define ALL(f, T, U, p) *p = 5; \\\n"
        "  CHECK_ONCE(f##add(p, 3) == 5 && f##sub(p, 1) == 8 && f##inc(p) == 7 && f##dec(p) == 8 "
        "&& \\\n"
        "    f##and(p, 13) == 7 && f##or(p, 2) == 5 && f##xor(p, 1) == 7 && f##min(p, -2) == 6 && "
        "\\\n"
        "    f##max((U *)p, 9) == (T)-2 && f##min((U *)p, 4) == (T)-2 && f##max(p, 11) == 4 && \\\n"
        "    f##cmpxchg(p, 1, 2) == 11 && f##cmpxchg(p, 11, 12) == 11 && f##xchg(p, 0) == 12)\n"
        "#define CHECK_ONCE(condition) { bool is_true = condition; CHECK(is_true); }\n"
        "local int local_data[20]; global int *word = in + i; local int *local_word = local_data + "
        "l;\n"
        "global long *wide = out + i;\n"
        "ALL(atomic_, uint, global uint, word);\n"
        "ALL(atom_, uint, local uint, local_word);\n"
        "ALL(atom_, ulong, global ulong, wide);\n"
        "CHECK_ONCE(atomic_xchg((global float *)word, 1.5f) == 0 && *word == as_int(1.5f));\n");
}

LW_TEST(constant_bitcasts_and_variable_fence_flags_are_supported)
{
    run_opencl_checks(
        "CHECK(as_uchar4(0x01020304).y == 3 && as_short2(as_char4(in[1])).x == 1);\n"
        "CHECK(as_long((int2)(1, 0)) == 1);\n"
        "CHECK(as_char4(in[7]).x == 7 && as_uchar4((uchar3)(5)).z == 5);\n"
        "int flags = in[1]; barrier(flags++); mem_fence(flags); CHECK(flags == 2);\n");
    run_opencl_checks("CHECK((as_long2((int4)(3)) >> 32).y == 3);\n"
                      "CHECK(((uchar3)(as_uint((short2)(7)))).z == 7);\n"
                      "CHECK((as_int4((ushort8)(1)) && (int4)(in[1])).w == -1);\n"
                      "CHECK(((long4)(in[2]) | as_long((ushort4)(1))).w == 0x1000100010003);\n");
    run_opencl_checks("CHECK(as_int2((double)1).y == 0x3ff00000);\n");
}

LW_TEST(work_item_functions_accept_any_dimension)
{
    run_opencl_checks("CHECK(get_work_dim() == 1 && get_global_size(in[0]) == 40);\n"
                      "CHECK(get_local_size(l) == (l ? 1 : 20) && get_num_groups(5) == 1);\n"
                      "CHECK(get_group_id(l) == (l ? 0 : i / 20) && get_global_offset(l) == 0);\n");
}

static void check_printf_output(const char *source, unsigned size, size_t buffer_size,
                                const char *expected, int expected_sum)
{
    g_autoptr(lw_spirv) spirv = lw_test_open_opencl(source);
    for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine);
         engine = MAX(engine + 1, LW_FIRST_TARGET_ENGINE)) {
        g_autofree void *buffer = g_malloc(buffer_size);
        int32_t sum[1] = {};
        lw_printf_prepare(buffer, buffer_size);
        lw_test_launch(spirv, "k", engine, size, 0,
                       (lw_argument[]){LW_BUFFER(sum), {LW_ARGUMENT_BUFFER, buffer, buffer_size}},
                       2);
        g_autoptr(GString) text = g_string_new(nullptr);
        lw_printf_format(buffer, buffer_size, text);
        LW_CHECK(g_str_equal(text->str, expected) && *sum == expected_sum, "on %s: %d, \"%s\"",
                 lw_test_get_engine_name(engine), *sum, text->str);
    }
}

LW_TEST(printf_formats_scalars_vectors_and_strings)
{
    check_printf_output(
        "void inner(int n) { printf(\"%s|%-5s|%.2s|\", n ? \"one\" : \"none\", \"ab\", \"xyz\"); "
        "}\n"
        "void outer(int n) { inner(n); }\n"
        "kernel void k(global int *sum) {\n"
        "  outer(*sum);\n"
        "  *sum = printf(\"%5d %+ld %#x %hhd %c 100%%\\n\", -12, 1L << 40, 255, 257, 'q');\n"
        "  printf(\"%.2f %e %g %p\\n\", 1.5f, 2.5, INFINITY, (constant char *)0);\n"
        "  printf(\"%2.1v3hlf %v4hhx %v2ld\", (float3)(1, 2, 3), (uchar4)(250), (long2)(-1));\n"
        "}",
        1, 4096,
        "none|ab   |xy|  -12 +1099511627776 0xff 1 q 100%\n1.50 2.500000e+00 inf 0x0\n"
        "1.0,2.0,3.0 fa,fa,fa,fa -1,-1",
        0);
}

LW_TEST(printf_writes_only_complete_records_when_the_buffer_fills)
{
    check_printf_output("kernel void k(global int *sum) { atomic_add(sum, printf(\"%d;\", 7)); }",
                        40, 8 + 3 * 32 + 24, "7;7;7;", -37);
}

LW_TEST(corrupt_printf_buffer_is_read_within_bounds)
{
    const uint32_t words[] = {56, 56,  0x10000, 8,      0x64257325, 0x66256e25, 0x10001,
                              1,  'a', 0,       LW_I32, 4,          7,          0};
    g_autoptr(GString) text = g_string_new(nullptr);
    lw_printf_format(words, sizeof words, text);
    CU_ASSERT_STRING_EQUAL(text->str, "a7%n%f");
    for (unsigned i = 0; i < 8 * sizeof words; i++) {
        g_autofree uint8_t *bytes = g_memdup2(words, sizeof words);
        bytes[i / 8] ^= 1 << i % 8;
        lw_printf_format(bytes, sizeof words, g_string_truncate(text, 0));
        CU_ASSERT(text->len < 100);
    }
}
