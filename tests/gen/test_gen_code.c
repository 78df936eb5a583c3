/* Checks generated Gen code against iga64 and the validator, and checks its documented properties.
 * The corpus and the random programs test its results. */
#include <lanewise/lanewise.h>

#include "backend/gen/isa/messages.h"
#include "backend/gen/zebin.h"
#include "runtime/gen/simulator.h"
#include "tests/random/program.h"
#include "tests/support/corpus.h"
#include "tests/support/files.h"
#include "tests/support/gen_code.h"
#include "tests/support/runner.h"
#include "tests/support/targets.h"

static const char *const targets[] = {[LW_GEN9] = "gen9", [LW_GEN12LP] = "gen12lp"};

typedef struct {
    lw_arena arena;
    lw_program *program;
    lw_zebin *zebin; /* null if compiling failed */
} compiled_program;

static void clear_compiled_program(compiled_program *result)
{
    lw_arena_clear(&result->arena);
    lw_program_free(result->program);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(compiled_program, clear_compiled_program)

static compiled_program compile_module(const lw_module *module, lw_gen_platform platform,
                                       lw_options options)
{
    g_autoptr(GError) error = nullptr;
    options.target = targets[platform];
    compiled_program result = {.program = module ? lw_compile(module, &options, &error) : nullptr};
    if (result.program) {
        GBytes *binary = lw_program_binary(result.program);
        result.zebin = lw_zebin_read(&result.arena, g_bytes_get_data(binary, nullptr),
                                     g_bytes_get_size(binary), &error);
    }
    LW_CHECK(result.zebin, "%s", error ? error->message : "no module");
    return result;
}

static lw_module *read_module(const char *path)
{
    size_t size = 0;
    g_autofree char *bytes = lw_test_read_file(path, &size);
    return lw_read_module(bytes, size, path, nullptr, nullptr);
}

static compiled_program compile_text(const char *text, lw_gen_platform platform)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "test.kir", &error);
    LW_CHECK_NO_ERROR(error);
    return compile_module(module, platform, (lw_options){});
}

static void check_with_iga(const compiled_program *result, const char *name)
{
    for (unsigned i = 0; result->zebin && i < result->zebin->kernels.count; i++) {
        const lw_zebin_section *code = &result->zebin->kernels.items[i].code;
        lw_test_gen_check_code(result->zebin->platform, code->bytes, code->size, name);
    }
}

static void for_each_corpus_binary(void (*check)(const compiled_program *, const lw_corpus_entry *))
{
    for (lw_gen_platform platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
            g_autofree char *source = lw_test_read_file(entry->source, nullptr);
            if (strstr(source, "double") && !lw_test_has_doubles(targets[platform]))
                continue;
            g_autoptr(lw_module) module = read_module(entry->spirv);
            g_auto(compiled_program) result =
                compile_module(module, platform, (lw_options){.uses_binding_table = true});
            check(&result, entry);
        }
    }
}

static void check_entry_with_iga(const compiled_program *result, const lw_corpus_entry *entry)
{
    check_with_iga(result, entry->name);
}

LW_TEST(the_corpus_matches_iga64_and_obeys_the_rules)
{
    for_each_corpus_binary(check_entry_with_iga);
}

/* Together these use every instruction form that the selector emits. */
LW_TEST(random_programs_match_iga64_and_obey_the_rules)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        lw_gen_platform platform = seed % 2;
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) choices = g_array_new(false, false, sizeof(uint32_t));
        lw_random_profile profile = {.is_kernel = true,
                                     .has_floats = true,
                                     .has_doubles = platform == LW_GEN9,
                                     .has_vectors = true,
                                     .pointer_bits = 64};
        g_autoptr(lw_module) module =
            lw_generate_random_program(&(lw_choice_sequence){choices, random, 0}, &profile).module;
        g_auto(compiled_program) result = compile_module(
            module, platform,
            (lw_options){.force_spills = seed % 3 == 0, .uses_binding_table = seed % 4 < 2});
        g_autofree char *name = g_strdup_printf("seed %u", seed);
        check_with_iga(&result, name);
    }
}

static unsigned count_instructions(const compiled_program *result,
                                   bool (*matches)(const lw_gen_instruction *))
{
    if (!result->zebin)
        return UINT_MAX;
    const lw_zebin_section *bytes = &result->zebin->kernels.items[0].code;
    g_autoptr(lw_gen_code) code =
        lw_gen_decode_kernel(result->zebin->platform, bytes->bytes, bytes->size, nullptr);
    unsigned count = 0;
    for (size_t i = 0; i < code->count; i++)
        count += matches(&code->instructions[i]);
    return count;
}

static bool is_load(const lw_gen_instruction *instruction)
{
    lw_gen_message message;
    return instruction->opcode == LW_GEN_SEND && lw_gen_decode_message(instruction, &message) &&
           message.kind <= LW_GEN_MESSAGE_SCRATCH && !message.writes;
}

static bool is_indirect(const lw_gen_instruction *instruction)
{
    return instruction->sources[0].indirect;
}

static bool is_goto(const lw_gen_instruction *instruction)
{
    return instruction->opcode == LW_GEN_GOTO;
}

LW_TEST(only_a_by_value_argument_stored_at_a_dynamic_index_uses_scratch)
{
    static const struct {
        const char *name;
        bool is_gathered, is_copied;
    } cases[] = {
        {"byval-constant-index", false, false},
        {"struct-arg-padding", false, false},
        {"byval-varying-index", true, false},
        {"byval-modified-private-copy", false, true},
    };
    for (unsigned i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
            if (!g_str_equal(entry->name, cases[i / 2].name))
                continue;
            g_autoptr(lw_module) module = read_module(entry->spirv);
            g_auto(compiled_program) result = compile_module(module, i % 2, (lw_options){});
            bool has_scratch = result.zebin && result.zebin->kernels.items[0].scratch_size;
            LW_CHECK(has_scratch == cases[i / 2].is_copied &&
                         !!count_instructions(&result, is_load) == has_scratch &&
                         !!count_instructions(&result, is_indirect) == cases[i / 2].is_gathered,
                     "%s on %s", entry->name, targets[i % 2]);
        }
    }
}

/* bench/code-quality tracks the spills of the applications, some of which exceed the GRF. */
static void check_no_spills(const compiled_program *result, const lw_corpus_entry *entry)
{
    if (g_str_equal(entry->set_name, "applications"))
        return;
    const char *name = entry->name;
    bool has_private_memory = strstr(name, "private");
    for (unsigned i = 0; result->zebin && i < result->zebin->kernels.count; i++)
        LW_CHECK(has_private_memory || !result->zebin->kernels.items[i].scratch_size,
                 "%s uses scratch", name);
}

LW_TEST(no_case_or_tuned_workload_spills)
{
    for_each_corpus_binary(check_no_spills);
}

LW_TEST(force_spills_causes_spills)
{
    for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
        if (!g_str_equal(entry->name, "sha256"))
            continue;
        g_autoptr(lw_module) module = read_module(entry->spirv);
        g_auto(compiled_program) result =
            compile_module(module, LW_GEN9, (lw_options){.force_spills = true});
        CU_ASSERT_TRUE(result.zebin && result.zebin->kernels.items[0].scratch_size > 0);
    }
}

static const char guarded_store[] = "kernel @k(global* %out, i32 %n) {\n"
                                    "entry:\n"
                                    "  %id = local_id i32 0\n"
                                    "  %bytes = shift_left i32 %id, 2\n"
                                    "  %p = offset global* %out, %bytes\n"
                                    "  %old = load i32 %p\n"
                                    "  %is_inside = compare less_signed i32 %old, %n\n"
                                    "  branch %is_inside, inside, done\n"
                                    "inside:\n"
                                    "  store i32 %p, %n\n"
                                    "  jump done\n"
                                    "done:\n"
                                    "  return\n"
                                    "}\n";

static const char guarded_load[] = "kernel @k(global* %out, i32 %n) {\n"
                                   "entry:\n"
                                   "  %id = local_id i32 0\n"
                                   "  %bytes = shift_left i32 %id, 2\n"
                                   "  %p = offset global* %out, %bytes\n"
                                   "  %is_inside = compare less_signed i32 %id, %n\n"
                                   "  branch %is_inside, inside, done\n"
                                   "inside:\n"
                                   "  %old = load i32 %p\n"
                                   "  jump done\n"
                                   "done:\n"
                                   "  %value = phi i32 [entry: %id], [inside: %old]\n"
                                   "  store i32 %p, %value\n"
                                   "  return\n"
                                   "}\n";

LW_TEST(a_short_then_block_is_if_converted_unless_it_stores)
{
    for (lw_gen_platform platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        g_auto(compiled_program) loading = compile_text(guarded_load, platform);
        CU_ASSERT_EQUAL(count_instructions(&loading, is_goto), 0);
        g_auto(compiled_program) storing = compile_text(guarded_store, platform);
        CU_ASSERT_EQUAL(count_instructions(&storing, is_goto), 1);
    }
}

/* Applies `mutate` to instruction `index`, sets `is_mutated` if it applied, and returns whether the
 * kernel then runs without a fault. */
static bool run_mutated_kernel(const compiled_program *result, size_t index,
                               bool (*mutate)(lw_gen_instruction *), bool *is_mutated,
                               GError **error)
{
    lw_zebin zebin = *result->zebin;
    lw_zebin_kernel kernel = zebin.kernels.items[0];
    g_autofree uint8_t *bytes = g_memdup2(kernel.code.bytes, kernel.code.size);
    g_autoptr(lw_gen_code) code =
        lw_gen_decode_kernel(zebin.platform, bytes, kernel.code.size, nullptr);
    *is_mutated = index < code->count && mutate(&code->instructions[index]);
    if (*is_mutated) {
        uint8_t encoded[LW_GEN_NATIVE_BYTES];
        size_t size = lw_gen_encode(zebin.platform, &code->instructions[index],
                                    code->instructions[index].compacted, encoded);
        memcpy(bytes + code->offsets[index], encoded, size);
    }
    kernel.code.bytes = bytes;
    zebin.kernels.items = &kernel;

    int32_t out[LW_LANES] = {0, 1, 9}, limit = 5;
    lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, out, sizeof out},
                               {LW_ARGUMENT_VALUE, &limit, sizeof limit}};
    lw_launch launch = {
        {1, {LW_LANES}, {LW_LANES}, {0}}, arguments, 2, .follows_fused_thread = true};
    return lw_gen_simulate(&zebin, "k", &launch, nullptr, error);
}

/* Every mutation must cause a fault, and `mutate` must apply to at least `min_count`
 * instructions. */
static void check_mutations_fault(const char *text, bool (*mutate)(lw_gen_instruction *),
                                  unsigned min_count)
{
    enum {
        MAX_INSTRUCTIONS = 64
    };
    g_auto(compiled_program) result = compile_text(text, LW_GEN12LP);
    unsigned count = 0;
    for (size_t index = 0; result.zebin && index < MAX_INSTRUCTIONS; index++) {
        bool is_mutated = false;
        g_autoptr(GError) error = nullptr;
        bool succeeded = run_mutated_kernel(&result, index, mutate, &is_mutated, &error);
        LW_CHECK(succeeded != is_mutated, "instruction %zu: %s", index,
                 error ? error->message : "it still runs");
        count += is_mutated;
    }
    LW_CHECK(count >= min_count, "only %u instructions were mutated", count);
}

static bool remove_wait_for_result(lw_gen_instruction *instruction)
{
    bool waits = instruction->scoreboard.use == LW_GEN_WAIT_RESULT;
    if (waits)
        instruction->scoreboard.use = LW_GEN_NO_TOKEN;
    return waits;
}

static bool remove_wait_for_previous(lw_gen_instruction *instruction)
{
    bool waits = instruction->scoreboard.distance == 1;
    if (waits)
        instruction->scoreboard.distance = 0;
    return waits;
}

LW_TEST(gen12lp_code_fails_with_a_wait_removed)
{
    check_mutations_fault(guarded_store, remove_wait_for_result, 1);
    check_mutations_fault(guarded_store, remove_wait_for_previous, 2);
}

static bool remove_guard(lw_gen_instruction *instruction)
{
    bool is_guarded = instruction->predicate == LW_GEN_ANY16 && is_load(instruction);
    if (is_guarded)
        instruction->predicate = LW_GEN_UNPREDICATED;
    return is_guarded;
}

/* No lane reaches `never`, whose uniform load is out of bounds. */
LW_TEST(gen12lp_guards_uniform_sends_against_the_fused_thread)
{
    check_mutations_fault("kernel @k(global* %out, i32 %n) {\n"
                          "entry:\n"
                          "  %id = local_id i32 0\n"
                          "  %is_low = compare less_signed i32 %id, %n\n"
                          "  branch %is_low, low, done\n"
                          "low:\n"
                          "  store volatile i32 %out, 0\n"
                          "  %is_odd = compare equal i32 %id, 77\n"
                          "  branch %is_odd, never, after\n"
                          "never:\n"
                          "  %far = offset global* %out, 4096\n"
                          "  %x = load i32 %far\n"
                          "  store i32 %out, %x\n"
                          "  jump after\n"
                          "after:\n"
                          "  store volatile i32 %out, 1\n"
                          "  jump done\n"
                          "done:\n"
                          "  return\n"
                          "}\n",
                          remove_guard, 1);
}
