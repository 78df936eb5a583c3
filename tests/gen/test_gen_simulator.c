/* Small programs, assembled by iga64, that test the simulator's results and its faults. */
#include "backend/gen/isa/encoding.h"
#include "runtime/gen/simulator.h"
#include "tests/support/gen_code.h"
#include "tests/support/intel.h"
#include "tests/support/runner.h"

#include <inttypes.h>
#include <math.h>

/* A program has its local id in r10:d, and writes its result to r20:d. */
#define PROLOGUE "mov (16|M0) r10.0<1>:d r1.0<16;16,1>:uw\nmov (16|M0) r20.0<1>:d 0:w\n"
#define STORE_AND_END                                                                              \
    "shl (16|M0) r12.0<1>:d r10.0<8;8,1>:d 2:w\n"                                                  \
    "sends (16|M0) null r12 r20 0x8C 0x04025E00\n"                                                 \
    "(W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud\n"                                                 \
    "(W) send (8|M0) null r127 0x27 0x02000010 {EOT}\n"
#define ID_BELOW(bound) "cmp (16|M0) (lt)f0.0 null<1>:d r10.0<8;8,1>:d " #bound ":w\n"
#define ADD(number) "add (16|M0) r20.0<1>:d r20.0<8;8,1>:d " #number ":w\n"
#define BARRIER                                                                                    \
    "(W) and (8|M0) r30.0<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud\n"                                    \
    "(W) send (1|M0) null r30 0x3 0x02000004\n(W) wait n0.0<0;1,0>:ud\n"

enum {
    ITEMS = 20 /* one full thread, and one with four lanes */
};

typedef struct {
    int32_t results[ITEMS];
    lw_statistics statistics;
    GError *error;
} run_result;

static run_result run_program(const char *body)
{
    g_autofree char *text = g_strconcat(PROLOGUE, body, STORE_AND_END, nullptr);
    g_autoptr(GBytes) binary = lw_test_gen_assemble(LW_GEN9, text, nullptr);
    size_t size = 0;
    const uint8_t *code = binary ? g_bytes_get_data(binary, &size) : nullptr;

    lw_zebin_field surface = {.kind = LW_ZEBIN_SURFACE};
    lw_zebin_kernel kernel = {.name = "test",
                              .code = {.bytes = code, .size = size},
                              .simd_size = 16,
                              .local_id_axes = 1,
                              .fields = {&surface, 1, 1},
                              .local_memory_size = 80,
                              .scratch_size = 1024,
                              .has_barrier = true};
    run_result run = {};
    lw_argument argument = {LW_ARGUMENT_BUFFER, run.results, sizeof run.results};
    lw_launch launch = {{1, {ITEMS}, {ITEMS}, {0}}, &argument, 1, .step_limit = 1000};
    lw_gen_simulate(&(lw_zebin){.kernels = {&kernel, 1, 1}}, "test", &launch, &run.statistics,
                    &run.error);
    return run;
}

/* clang-format off */
static const struct {
    const char *name, *body;
    int32_t lane_1, lane_9;
} programs[] = {
    {"a forward goto is taken by the lanes whose predicate is false",
     ID_BELOW(5) "(f0.0) goto (16|M0) A A\n" ADD(1) "A:\njoin (16|M0) B\nB:\n" ADD(10), 11, 10},
    {"goto.b repeats for the lanes whose predicate is true",
     "A:\n" ADD(2) "cmp (16|M0) (lt)f0.0 null<1>:d r20.0<8;8,1>:d r10.0<8;8,1>:d\n"
     "(f0.0) goto.b (16|M0) B A\nB:\njoin (16|M0) C\nC:\n", 2, 10},
    {"cont skips the rest of a loop's body",
     "A:\n" ADD(1) ID_BELOW(5) "(f0.0) cont (16|M0) B B\n" ADD(100)
     "B:\n(f0.0.all16h) while (16|M0) A\n", 1, 101},
    {"NoMask writes inactive lanes",
     ID_BELOW(5) "(f0.0) if (16|M0) A A\n(W) " ADD(7) "A:\nendif (16|M0) B\nB:\n", 7, 7},
    {"packed integers are aligned with the destination's words",
     "add (4|M0) r20.0<1>:d r10.0<0;1,0>:w 0x0C080400:uv\n", 4, 0},
    {"division by zero gives all ones",
     "math.iqot (8|M0) r20.0<1>:d r10.0<8;8,1>:d r20.0<8;8,1>:d\n"
     "math.irem (8|M8) r21.0<1>:ud r11.0<8;8,1>:ud r21.0<8;8,1>:ud\n", -1, -1},
    {"conversion from float to integer saturates, and NaN gives 0",
     "mov (8|M0) r20.0<1>:d -1e20:f\nmov (8|M8) r21.0<1>:d 0x7FC00000:f\n", INT32_MIN, 0},
    {"denormals are flushed unless cr0 preserves them, except in a raw move",
     "mul (8|M0) r20.0<1>:f r10.0<8;8,1>:f 1.0:f\nmov (8|M8) r21.0<1>:f r11.0<8;8,1>:f\n", 0, 9},
    {"the first half of an instruction overwrites what the second reads",
     "mov (8|M0) r19.0<1>:d 5:w\nadd (16|M0) r20.0<1>:d r19.0<8;8,1>:d 1:w\n", 6, 7},
    {"a masked spill preserves the other lanes' slots",
     "(W) sends (16|M0) null r0 r10 0x8A 0x020F1001\n" ID_BELOW(5)
     "(f0.0) sends (16|M0) null r0 r20 0x8A 0x020F1001\n"
     "(W) send (16|M0) r20 r0 0xA 0x022C1001\n", 0, 9},
    {"a barrier makes the later thread's store visible",
     "shl (16|M0) r12.0<1>:d r10.0<8;8,1>:d 2:w\nsends (16|M0) null r12 r10 0x8C 0x04025EFE\n" BARRIER
     "add (16|M0) r12.0<1>:d -r12.0<8;8,1>:d 76:w\nsend (16|M0) r20 r12 0xC 0x04205EFE\n", 18, 10},
};

static const struct {
    const char *body, *expected_error;
} faults[] = {
    {ID_BELOW(5) "(f0.0) goto (16|M0) A A\n(W) jmpi B\nA:\njoin (16|M0) B\nB:\n",
     "lane 5 is inactive until L80"},
    {ID_BELOW(0) "(f0.0) goto (16|M0) B A\nA:\njoin (16|M0) B\nB:\n", "lane 0 is inactive"},
    {"goto (16|M0) A A\nA:\njoin (16|M0) A\n", "needs a predicate"},
    {"add (16|M0) r10.0<1>:d r10.0<8;8,1>:d 1:w\n",
     "thread 1: lane 3: out of bounds: a 4-byte write at offset 80 ends 4 bytes past argument 0 "
     "(80 bytes)\n  at byte 64:"},
    {"send (16|M0) r20 r10 0xC 0x04205EFE\n", "0x1 is not a multiple of 4"},
    {"send (16|M0) r20 r20 0xC 0x04205E07\n", "no entry 7"},
    {"send (16|M0) r20 r20 0xC 0x04205EFF\n", "before the thread's scratch space"},
    {"send (16|M0) r20 r20 0xC 0x04105EFE\n", "lengths are not those of its message"},
    {"(W) send (16|M0) r20 r0 0xA 0x022C101F\n", "32 bytes past the thread's scratch space"},
    {"mov (16|M0) r127.0<1>:d 0:w\n", "past the last register"},
    {"(W) mov (1|M0) a0.0<1>:uw 4096:uw\nmov (8|M0) r20.0<1>:d r[a0.0]<0;1,0>:d\n",
     "indirect address 4096"},
    {ID_BELOW(5) "(W&f0.0) jmpi A\n" BARRIER "A:\n", "deadlock: 1 of the group's 2 threads"},
    {"(W) send (1|M0) null r20 0x3 0x02000004\n", "not the barrier id"},
    {"(W) wait n0.0<0;1,0>:ud\n", "has not signalled"},
    {"A:\n(W) jmpi A\n", "step limit"},
    {"(W) send (8|M0) null r120 0x27 0x02000010 {EOT}\n", "not a copy of r0"},
};
/* clang-format on */

LW_TEST(programs_give_the_expected_results)
{
    for (size_t i = 0; i < G_N_ELEMENTS(programs) && lw_test_needs_program("iga64"); i++) {
        run_result run = run_program(programs[i].body);
        g_autoptr(GError) error = run.error;
        LW_CHECK(!error && run.results[1] == programs[i].lane_1 &&
                     run.results[9] == programs[i].lane_9,
                 "%s: %d and %d %s", programs[i].name, run.results[1], run.results[9],
                 error ? error->message : "");
    }
}

LW_TEST(invalid_programs_fault)
{
    for (size_t i = 0; i < G_N_ELEMENTS(faults) && lw_test_needs_program("iga64"); i++) {
        g_autoptr(GError) error = run_program(faults[i].body).error;
        LW_CHECK_ERROR(error, faults[i].expected_error);
    }
}

/* Returns the largest error of math.NAME over operands from `first` in steps of `step`: absolute,
 * or if `is_in_ulp` is set, in units of the last place. */
static double measure_math_error(const char *name, double (*reference)(double), float first,
                                 float step, bool is_in_ulp)
{
    g_autofree char *body =
        g_strdup_printf("mov (16|M0) r20.0<1>:f r10.0<8;8,1>:d\n"
                        "mul (16|M0) r20.0<1>:f r20.0<8;8,1>:f 0x%" PRIX64 ":f\n"
                        "add (16|M0) r20.0<1>:f r20.0<8;8,1>:f 0x%" PRIX64 ":f\n"
                        "math.%s (16|M0) r20.0<1>:f r20.0<8;8,1>:f\n",
                        lw_bits_from_f32(step), lw_bits_from_f32(first), name);
    run_result run = run_program(body);
    g_autoptr(GError) error = run.error;
    LW_CHECK_NO_ERROR(error);
    double max_error = 0;
    for (unsigned i = 0; i < ITEMS; i++) {
        float result;
        memcpy(&result, &run.results[i], sizeof result);
        double exact = reference(first + (float)i * step);
        max_error = fmax(max_error, ldexp(fabs(result - exact), is_in_ulp ? 23 - ilogb(exact) : 0));
    }
    return max_error;
}

static double compute_reciprocal(double x)
{
    return 1 / x;
}

static double compute_reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

LW_TEST(math_errors_exceed_correct_rounding_and_stay_within_their_bounds)
{
    static const struct {
        const char *name;
        double (*reference)(double);
        float first, step;
        bool is_in_ulp;
        double bound;
    } cases[] = {
        {"log", log2, 1.0078125f, 0x1p-9f, false, 0x1p-21},
        {"log", log2, 17, 0.25f, true, 4.5}, /* 2^-21 of results in [4, 4.5) */
        {"log", log2, 1 + 0x1p-20f, 0x1p-23f, true, 4096},
        {"sin", sin, 0.5f, 0.25f, false, 0.0008},
        {"cos", cos, 0.5f, 0.25f, false, 0.0008},
        {"inv", compute_reciprocal, 3, 0.25f, true, 1},
        {"exp", exp2, 0.125f, 0x1p-5f, true, 1},
        {"sqt", sqrt, 3, 0.25f, true, 1},
        {"rsqt", compute_reciprocal_root, 3, 0.25f, true, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases) && lw_test_needs_program("iga64"); i++) {
        double error = measure_math_error(cases[i].name, cases[i].reference, cases[i].first,
                                          cases[i].step, cases[i].is_in_ulp);
        LW_CHECK(error > cases[i].bound / 2 && error <= cases[i].bound,
                 "math.%s from %g: the largest error is %g, expected over half of the bound %g",
                 cases[i].name, cases[i].first, error, cases[i].bound);
    }
}

LW_TEST(uninitialised_storage_is_poisoned)
{
    static const char *const reads[] = {"mov (16|M0) r20.0<1>:d r50.0<8;8,1>:d\n",
                                        "send (16|M0) r20 r20 0xC 0x04205EFE\n",
                                        "(W) send (16|M0) r20 r0 0xA 0x022C1000\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(reads) && lw_test_needs_program("iga64"); i++)
        CU_ASSERT_NOT_EQUAL(run_program(reads[i]).results[0], 0);
}

LW_TEST(independent_instructions_hide_load_latency_in_the_model)
{
    if (!lw_test_needs_program("iga64"))
        return;
#define LOAD "send (16|M0) r20 r20 0xC 0x04205E00\n"
#define INDEPENDENT_MOVES "mov (16|M0) r40.0<1>:d 0:w\nmov (16|M0) r42.0<1>:d 0:w\n"
    lw_statistics baseline = run_program(LOAD ADD(1)).statistics;
    lw_statistics hidden = run_program(LOAD INDEPENDENT_MOVES ADD(1)).statistics;
    CU_ASSERT(baseline.executed_instructions == 2 * 8 && baseline.executed_sends == 2 * 3);
    CU_ASSERT_EQUAL(hidden.executed_instructions, 2 * 10);
    CU_ASSERT_EQUAL(hidden.modelled_cycles, baseline.modelled_cycles);
    CU_ASSERT(baseline.modelled_cycles > run_program(ADD(1)).statistics.modelled_cycles + 2 * 150);
}

LW_TEST(mismatched_arguments_are_rejected)
{
    lw_zebin_field field = {.kind = LW_ZEBIN_VALUE, .size = 8};
    lw_zebin_kernel kernel = {.name = "test", .simd_size = 16, .fields = {&field, 1, 1}};
    uint64_t value = 0;
    const struct {
        lw_argument argument;
        unsigned count;
        const char *expected_error;
    } launches[] = {
        {{LW_ARGUMENT_VALUE, &value, 8}, 0, "takes 1 arguments, not 0"},
        {{LW_ARGUMENT_BUFFER, &value, 8}, 1, "must be a value"},
        {{LW_ARGUMENT_VALUE, &value, 4}, 1, "has 4 bytes, but the kernel reads 8"},
        {{LW_ARGUMENT_VALUE, &value, 8}, 1, "runs past the end of the code"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++) {
        g_autoptr(GError) error = nullptr;
        lw_launch launch = {
            {1, {1}, {1}, {0}}, &launches[i].argument, launches[i].count, .step_limit = 0};
        lw_gen_simulate(&(lw_zebin){.kernels = {&kernel, 1, 1}}, "test", &launch, nullptr, &error);
        LW_CHECK_ERROR(error, launches[i].expected_error);
    }
}

/* Flips bits of real code, keeping only flips that still decode, so that most of it executes. */
static void corrupt_code(GRand *random, lw_gen_platform platform, uint8_t *code, size_t size)
{
    for (unsigned flips = 0; flips < 6; flips++) {
        unsigned bit = g_rand_int_range(random, 0, 8 * size);
        code[bit / 8] ^= 1 << bit % 8;
        g_autoptr(lw_gen_code) decoded = lw_gen_decode_kernel(platform, code, size, nullptr);
        if (!decoded)
            code[bit / 8] ^= 1 << bit % 8;
    }
}

LW_TEST(corrupt_code_terminates_or_faults)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *path = lw_test_get_source_path("tests/gen/features.cl");
    for (unsigned platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        g_auto(lw_arena) arena = {};
        lw_zebin *zebin =
            lw_test_load_intel_zebin(&arena, path, platform, LW_INTEL_DEFAULTS, nullptr);
        for (unsigned round = 0; zebin && round < 500; round++) {
            lw_zebin_kernel *kernel = &zebin->kernels.items[round % zebin->kernels.count];
            const uint8_t *original = kernel->code.bytes;
            g_autofree uint8_t *code = g_memdup2(original, kernel->code.size);
            corrupt_code(random, platform, code, MIN(kernel->code.size, 1024));
            kernel->code.bytes = code;

            int64_t buffers[2][48] = {};
            const lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, buffers[0], sizeof buffers[0]},
                                             {LW_ARGUMENT_BUFFER, buffers[1], sizeof buffers[1]}};
            lw_launch launch = {{1, {48}, {48}, {0}}, arguments, 2, .step_limit = 2000};
            g_autoptr(GError) error = nullptr;
            bool ended = lw_gen_simulate(zebin, kernel->name, &launch, &(lw_statistics){}, &error);
            CU_ASSERT(ended != (error != nullptr));
            kernel->code.bytes = original;
        }
    }
}
