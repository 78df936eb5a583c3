/* Tests the pass that adds Gen12's scoreboard waits, and the checker that finds missing ones. */
#include "backend/gen/isa/hazards.h"
#include "backend/gen/isa/listing.h"
#include "runtime/gen/simulator.h"
#include "tests/support/gen_code.h"
#include "tests/support/runner.h"

#define LOAD(result, address) "send.dc1 (16) " result " " address " null 0x0 0x04205EFE "
#define STORE(address, data) "send.dc1 (16) null " address " " data " 0x80 0x04025EFE "
#define ADD(result, a, b) "add (16) " result "<1>:d " a "<8;8,1>:d " b "<8;8,1>:d "
#define FILL "mov (8) r100<1>:d 0:d\n"
#define FILL_NINE FILL FILL FILL FILL FILL FILL FILL FILL FILL

/* Code whose branch targets are indices. */
typedef struct {
    lw_gen_instruction *items;
    size_t count;
} program;

static program decode_program(lw_arena *arena, const uint8_t *bytes, size_t size)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_gen_code) code = lw_gen_decode_kernel(LW_GEN12LP, bytes, size, &error);
    if (!LW_CHECK_NO_ERROR(error))
        return (program){};
    for (size_t i = 0; i < code->count; i++) {
        lw_gen_instruction *instruction = &code->instructions[i];
        unsigned targets = lw_gen_opcodes[instruction->opcode].target_count;
        instruction->compacted = false;
        instruction->jip =
            targets > 0 ? lw_gen_find_instruction_index(code, code->offsets[i] + instruction->jip)
                        : 0;
        instruction->uip =
            targets > 1 ? lw_gen_find_instruction_index(code, code->offsets[i] + instruction->uip)
                        : 0;
    }
    return (program){
        lw_arena_copy(arena, code->instructions, code->count * sizeof *code->instructions),
        code->count};
}

/* Returns an empty program if iga64 is missing. */
static program assemble_program(lw_arena *arena, const char *text, const char *option)
{
    g_autoptr(GBytes) bytes = lw_test_gen_assemble(LW_GEN12LP, text, option);
    return bytes ? decode_program(arena, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes))
                 : (program){};
}

/* Labels are instruction indices. */
static char *format_program(program code)
{
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < code.count; i++) {
        g_autofree char *line = lw_gen_format_instruction(LW_GEN12LP, &code.items[i], 0);
        g_string_append_printf(text, "L%zu:\n%s\n", i, line);
    }
    g_string_append_printf(text, "L%zu:\n", code.count);
    return g_string_free(text, false);
}

static bool is_wait(const lw_gen_instruction *instruction)
{
    return instruction->opcode == LW_GEN_SYNC && instruction->function != LW_GEN_SYNC_BAR;
}

static program remove_waits(lw_arena *arena, program code)
{
    program stripped = {lw_arena_new(arena, lw_gen_instruction, code.count), 0};
    int32_t *new_indices = lw_arena_new(arena, int32_t, code.count + 1);
    for (size_t i = 0; i < code.count; i++) {
        stripped.items[stripped.count] = code.items[i];
        stripped.items[stripped.count].scoreboard = (lw_gen_scoreboard){};
        stripped.count += !is_wait(&code.items[i]);
        new_indices[i + 1] = stripped.count;
    }
    for (size_t i = 0; i < stripped.count; i++) {
        stripped.items[i].jip = new_indices[stripped.items[i].jip];
        stripped.items[i].uip = new_indices[stripped.items[i].uip];
    }
    return stripped;
}

static program add_waits(lw_arena *arena, program code)
{
    code.items = lw_gen_add_scoreboard(arena, code.items, &code.count, nullptr);
    return code;
}

/* Checks one path, taking each conditional branch at random. With `skips_blocks`, the block after a
 * goto may also execute with no active lane. */
static bool check_random_path(program code, bool skips_blocks, GRand *random, GError **error)
{
    static const lw_gen_instruction skipped = {.opcode = LW_GEN_MOV, .lanes = 1},
                                    skipped_send = {.opcode = LW_GEN_NOP};
    lw_gen_hazards hazards = {};
    size_t inactive_until = 0;
    for (size_t index = 0, steps = 0; index < code.count && steps < 4 * code.count + 40; steps++) {
        const lw_gen_instruction *next = &code.items[index];
        if (lw_gen_opcodes[next->opcode].target_count > 0)
            inactive_until = skips_blocks && next->opcode == LW_GEN_GOTO && g_rand_boolean(random)
                                 ? next->uip
                                 : 0;
        else if (index < inactive_until && !next->no_mask)
            next = lw_gen_is_in_order(next) ? &skipped : &skipped_send;
        if (!lw_gen_check_hazards(&hazards, next, index * LW_GEN_NATIVE_BYTES, nullptr, UINT32_MAX,
                                  error)) {
            g_autofree char *formatted = lw_gen_format_instruction(LW_GEN12LP, next, 0);
            g_prefix_error(error, "%zu `%s`: ", index, formatted);
            return false;
        }
        if (next->end_of_thread)
            break;
        bool jumps = lw_gen_opcodes[next->opcode].target_count > 0 &&
                     (g_rand_boolean(random) || (next->opcode == LW_GEN_JMPI && !next->predicate));
        inactive_until *= !jumps;
        index = !jumps ? index + 1 : (size_t)(next->branch_control ? next->uip : next->jip);
    }
    return true;
}

static bool is_hazard_free(program code, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned path = 0; path < 16; path++)
        if (!check_random_path(code, false, random, error))
            return false;
    return true;
}

static void check_hazard_free(program code, const char *name)
{
    g_autoptr(GError) error = nullptr;
    bool safe = is_hazard_free(code, &error);
    LW_CHECK(safe, "%s: %s", name, safe ? "" : error->message);
}

/* The pass must reproduce exactly these waits. */
static const char *const annotated[] = {
    /* clang-format off */
    ADD("r4", "r2", "r2") "\n" FILL ADD("r6", "r4", "r2") "{@2}\n" ADD("r8", "r4", "r2"),
    ADD("r4", "r2", "r2") "\n" FILL_NINE ADD("r6", "r4", "r2") "{@7}",
    ADD("r4", "r2", "r2") "\n" FILL_NINE FILL ADD("r6", "r4", "r2"),

    /* Sends do not count toward a distance, and other bytes of a register are no hazard. */
    ADD("r4", "r2", "r2") "\n" LOAD("r8", "r2") "{$0}\n" ADD("r6", "r4", "r2") "{@1}",
    "(W) mov (1) r4.0<1>:d 0:d\n (W) mov (1) r4.1<1>:d 0:d\n"
    "(W) mov (1) r5<1>:d r4.0<0;1,0>:d {@2}",

    /* Only an out-of-order instruction has write-after-read hazards. */
    ADD("r4", "r2", "r2") "\n" ADD("r2", "r6", "r6") "\n" LOAD("r6", "r8") "{@1,$0}",

    LOAD("r4", "r2") "{$0}\n" LOAD("r6", "r2") "{$1}\n"
    "(W) sync.nop null {$1.dst}\n" ADD("r8", "r4", "r6") "{$0.dst}",
    LOAD("r4", "r2") "{$0}\n" LOAD("r6", "r2") "{$1}\n"
    "mov (8) r100<1>:d 0:d {$1.dst}\n" ADD("r8", "r4", "r6") "{$0.dst}",
    LOAD("r4", "r2") "{$0}\n" LOAD("r6", "r2") "{$1}\n" LOAD("r8", "r2") "{$2}\n"
    "(W) sync.allwr ($1,$2)\n mad (16) r10<1>:f r4<8;1>:f r6<8;1>:f r8<1>:f {$0.dst}",
    STORE("r2", "r4") "{$0}\n" ADD("r6", "r4", "r4") "\n" ADD("r4", "r8", "r8") "{$0.src}",

    /* A send waits by reusing the token, and needs no wait for another send's source reads. */
    LOAD("r4", "r2") "{$0}\n" STORE("r2", "r4") "{$0}\n" LOAD("r2", "r8") "{$1}",

    /* Around a loop, and past a block that may be skipped. */
    "A:\n " ADD("r2", "r2", "r6") "\n (W&f0.0) jmpi A",
    "A:\n mov (16) r4<1>:d 0:d {$0.src}\n" STORE("r2", "r4") "{@1,$0}\n (W&f0.0) jmpi A",
    LOAD("r4", "r2") "{$0}\n (f0.0) goto (16) A A\n" ADD("r6", "r4", "r4") "{$0.dst}\n"
    "A:\n join (16) B\n B:\n " ADD("r8", "r4", "r4") "{$0.dst}",

    "(W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw\n mov (8) r4<1>:d 0:d {@1}",
    /* clang-format on */
};

static void check_annotations(const char *text)
{
    g_auto(lw_arena) arena = {};
    program code = assemble_program(&arena, text, nullptr);
    g_autofree char *expected = format_program(code);
    g_autofree char *actual = format_program(add_waits(&arena, remove_waits(&arena, code)));
    LW_CHECK(strcmp(actual, expected) == 0, "expected:\n%sgot:\n%s", expected, actual);
}

LW_TEST(the_pass_adds_exactly_the_required_waits)
{
    for (size_t i = 0; i < G_N_ELEMENTS(annotated); i++)
        check_annotations(annotated[i]);
}

LW_TEST(a_skippable_wait_does_not_cover_unmasked_code)
{
    check_annotations("(f0.0) goto (16) A A\n"
                      "(W) send.dc1 (16) r4 r2 null 0x0 0x04205EFE {$0}\n"
                      "mov (16) r6<1>:d r4<8;8,1>:d {$0.dst}\n"
                      "mov (16) r8<1>:d r4<8;8,1>:d\n"
                      "(W) mov (1) r4<1>:d 0:d {$0.dst}\n"
                      "A:\n join (16) B\n B:\n nop");
}

LW_TEST(the_checker_detects_every_removed_or_weakened_wait)
{
    for (size_t example = 0; example < G_N_ELEMENTS(annotated); example++) {
        g_auto(lw_arena) arena = {};
        program code = assemble_program(&arena, annotated[example], nullptr);
        check_hazard_free(code, annotated[example]);
        for (size_t i = 0; i < code.count; i++) {
            lw_gen_scoreboard *annotation = &code.items[i].scoreboard, correct = *annotation,
                              mutations[4] = {correct, correct, correct, correct};
            mutations[0].distance = 0;
            mutations[1].distance += correct.distance && correct.distance < LW_GEN_MAX_DISTANCE;
            mutations[2].use = LW_GEN_NO_TOKEN;
            mutations[3].use = correct.use == LW_GEN_WAIT_RESULT ? LW_GEN_WAIT_SOURCE : correct.use;
            for (size_t mutation_index = 0; mutation_index < G_N_ELEMENTS(mutations);
                 mutation_index++) {
                *annotation = mutations[mutation_index];
                bool changed =
                    annotation->distance != correct.distance || annotation->use != correct.use;
                LW_CHECK(!changed || !is_hazard_free(code, nullptr),
                         "example %zu, instruction %zu, mutation %zu", example, i, mutation_index);
            }
            *annotation = correct;
        }
    }
}

LW_TEST(the_checker_tracks_lanes_and_indirect_addresses)
{
    g_auto(lw_arena) arena = {};
    program code = assemble_program(
        &arena, LOAD("r4", "r2") "{$3}\n mov (16) r8<1>:d r[a0.0]<1,0>:d", nullptr);
    if (!code.count)
        return;
    const uint16_t addresses[16] = {4 * LW_GEN_REGISTER_BYTES}; /* only lane 0 reads the result */
    const struct {
        uint32_t loading, reading;
        bool is_hazard_free;
    } cases[] = {{0xffff, 0xffff, false}, {0xffff, 0xfffe, true}, {0xff00, 0x00ff, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lw_gen_hazards hazards = {};
        g_autoptr(GError) error = nullptr;
        lw_gen_check_hazards(&hazards, &code.items[0], 32, addresses, cases[i].loading, nullptr);
        lw_gen_check_hazards(&hazards, &code.items[1], 48, addresses, cases[i].reading, &error);
        if (cases[i].is_hazard_free)
            LW_CHECK_NO_ERROR(error);
        else
            LW_CHECK_ERROR(error, "a wait is missing: $3.dst, for the instruction at byte 32");
    }
}

LW_TEST(the_simulator_faults_on_a_missing_wait)
{
    for (unsigned distance = 1; distance <= 2; distance++) {
        g_autofree char *text =
            g_strdup_printf("(W) mov (8) r127<1>:ud r0<8;8,1>:ud\n"
                            "(W) send.ts (8) null r127 null 0x0 0x02000010 {EOT,@%u}",
                            distance);
        g_autoptr(GBytes) code = lw_test_gen_assemble(LW_GEN12LP, text, nullptr);
        if (!code)
            return;
        lw_zebin_kernel kernel = {.name = "end", .simd_size = 16};
        kernel.code = (lw_zebin_section){.bytes = g_bytes_get_data(code, nullptr),
                                         .size = g_bytes_get_size(code)};
        lw_zebin zebin = {.platform = LW_GEN12LP, .kernels = {&kernel, 1, 1}};
        g_autoptr(GError) error = nullptr;
        lw_gen_simulate(&zebin, "end", &(lw_launch){.range = {1, {32}, {16}, {0}}}, nullptr,
                        &error);
        if (distance == 1)
            LW_CHECK_NO_ERROR(error);
        else
            LW_CHECK_ERROR(error, "a wait is missing: @1, for the instruction at byte 0");
    }
}

static lw_gen_instruction make_random_instruction(GRand *random, int32_t count, int32_t registers)
{
    static const uint8_t opcodes[] = {LW_GEN_ADD, LW_GEN_ADD,  LW_GEN_ADD,  LW_GEN_MAD, LW_GEN_MAD,
                                      LW_GEN_MOV, LW_GEN_MATH, LW_GEN_SEND, LW_GEN_SEND};
    lw_gen_instruction next = {.opcode = opcodes[g_rand_int(random) % G_N_ELEMENTS(opcodes)],
                               .lanes = 16,
                               .no_mask = g_rand_int(random) % 4 == 0};
    if (g_rand_int(random) % 12 == 0) {
        next.opcode = g_rand_boolean(random) ? LW_GEN_JMPI : LW_GEN_GOTO;
        next.predicate = g_rand_int(random) % 4 > 0;
        next.jip = next.uip = g_rand_int_range(random, 0, count);
        return next;
    }
    next.destination =
        lw_gen_make_destination(LW_GEN_F, 56 + g_rand_int_range(random, 0, registers), 0, 1);
    for (unsigned i = 0; i < 3; i++)
        next.sources[i] =
            lw_gen_make_strided(LW_GEN_F, 56 + g_rand_int_range(random, 0, registers), 0, 1);
    next.sources[0].indirect = next.opcode == LW_GEN_MOV && g_rand_int(random) % 8 == 0;
    next.sources[0].number *= !next.sources[0].indirect;
    if (next.opcode == LW_GEN_MATH)
        next.function = LW_GEN_MATH_INV;
    if (next.opcode == LW_GEN_SEND) {
        next.function = g_rand_boolean(random) ? LW_GEN_DATA_CACHE_0 : LW_GEN_DATA_CACHE_1;
        next.data_length = g_rand_int(random) % 3;
        next.descriptor = 2U << 25 | g_rand_int(random) % 5 << 20;
    }
    return next;
}

LW_TEST(random_programs_have_no_hazards_on_sampled_paths)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int32_t round = 0; round < 400; round++) {
        g_auto(lw_arena) arena = {};
        int32_t count = 2 + round % 150;
        program stripped = {lw_arena_new(&arena, lw_gen_instruction, count), count},
                code = stripped;
        for (int32_t i = 0; i < count; i++)
            stripped.items[i] = make_random_instruction(random, count, 8 + round % 7 * 9);
        uint32_t *new_indices = lw_arena_new(&arena, uint32_t, count);
        code.items = lw_gen_add_scoreboard(&arena, stripped.items, &code.count, new_indices);
        g_autoptr(GError) error = nullptr;
        for (unsigned path = 0; path < 32 && !error; path++)
            check_random_path(code, path % 2, random, &error);
        LW_CHECK_NO_ERROR(error);

        g_autofree char *before = format_program(stripped),
                        *after = format_program(remove_waits(&arena, code));
        CU_ASSERT_STRING_EQUAL(before, after);
        uint8_t bytes[LW_GEN_NATIVE_BYTES];
        for (size_t i = 0; i < code.count; i++)
            CU_ASSERT_TRUE(lw_gen_encode(LW_GEN12LP, &code.items[i], true, bytes) > 0);
        for (int32_t i = 0; i < count; i++)
            CU_ASSERT_EQUAL(code.items[new_indices[i]].opcode, stripped.items[i].opcode);
    }
}

/* Intel's tools disagree on one case. The assembler relies on the order of the math unit even for
 * NoMask instructions; the compiler waits there, and so the checker requires that wait. */
static program unify_execution_masks(program code)
{
    for (size_t i = 0; i < code.count; i++) {
        lw_gen_instruction *instruction = &code.items[i];
        instruction->no_mask &= !lw_gen_is_out_of_order(instruction);
        if (instruction->opcode == LW_GEN_SEND) {
            instruction->predicate = 0;
            instruction->lanes = 16;
            instruction->first_lane = 0;
        }
    }
    return code;
}

static void check_intel_kernel([[maybe_unused]] lw_gen_platform platform, const uint8_t *bytes,
                               size_t size, const char *name)
{
    g_auto(lw_arena) arena = {};
    program intel = decode_program(&arena, bytes, size), stripped = remove_waits(&arena, intel);
    g_autofree char *text = format_program(stripped);
    LW_CHECK(!is_hazard_free(stripped, nullptr), "%s needs no waits", name);
    check_hazard_free(add_waits(&arena, stripped), name);
    check_hazard_free(unify_execution_masks(assemble_program(&arena, text, "-Xauto-deps")), name);
}

/* Intel's own waits rely on real masks and addresses, so the simulator's tests check those. */
LW_TEST(igc_code_has_hazards_only_without_our_waits_or_igas)
{
    lw_test_for_each_intel_kernel(LW_GEN12LP, check_intel_kernel);
}

LW_TEST(a_footprint_has_exact_bytes_flags_and_accumulators)
{
    g_auto(lw_arena) arena = {};
    program code =
        assemble_program(&arena,
                         "(f0.1) addc (8|M8) r4.1<2>:ud r6.2<4;2,1>:uw r9.7<0;1,0>:ud {AccWrEn}\n"
                         "cmp (16) (lt)f1.0 null<1>:d acc0<8;8,1>:d 0:d\n"
                         "sel (16) (lt)f1.0 r2<1>:d f0.1<0;1,0>:uw 0:d",
                         nullptr);
    if (!code.count)
        return;
    lw_gen_footprint sum, comparison, minimum;
    lw_gen_compute_footprint(&code.items[0], &sum);
    lw_gen_compute_footprint(&code.items[1], &comparison);
    lw_gen_compute_footprint(&code.items[2], &minimum);
    CU_ASSERT_TRUE(sum.written.first == 4 && sum.written.count == 2 &&
                   sum.written.bytes == 0xf0f0f0f0f0f0f0f0);
    CU_ASSERT_TRUE(sum.read[0].first == 6 && sum.read[0].count == 1 &&
                   sum.read[0].bytes == 0xf0f0f0f0);
    CU_ASSERT_TRUE(sum.read[1].first == 9 && sum.read[1].bytes == 0xf0000000);
    CU_ASSERT_TRUE(sum.flags_read == 0x08 && sum.writes_accumulator && !sum.reads_accumulator);
    CU_ASSERT_TRUE(comparison.flags_written == 0x30 && comparison.reads_accumulator &&
                   comparison.written.count == 0);
    CU_ASSERT_TRUE(minimum.flags_written == 0 && minimum.flags_read == 0x0c);
}
