/* Coverage-guided generation of inputs, in four deterministic phases:
 *
 * 1. Random inputs. Those that increase coverage form the corpus, which the other phases mutate.
 * 2. Dictionary mutation: arguments take the constants of both versions, and their neighbours.
 * 3. Aliasing: two pointers that are not `restrict` get one buffer.
 * 4. Branch-distance minimisation: the secant method adjusts one input at a time, until the
 *    operands of each comparison have been equal, and adjacent in both orders.
 */
#include "passes/golden/search.h"

#include "ir/bits.h"
#include "ir/memory.h"

enum {
    MAX_DICTIONARY_TRIALS = 96,
    MAX_ALIASING_TRIALS = 12,
    MAX_BOUNDARY_TRIALS = 1024,
    MIN_RUN_STEPS = 1 << 14,
    MAX_RUN_STEPS = 1 << 18,
    MAX_EXPLICIT_RUN_STEPS = 1 << 22, /* for a `; run:` line */
    MAX_PHASE_STEPS = 1 << 21,
    MAX_SECANT_ITERATIONS = 4,
    MAX_CORPUS_SIZE = 256,
    MAX_CORPUS_BYTES = 1 << 26,
    /* Buffers grow with the global offset, so that they can still be indexed by id. */
    BYTES_PER_ID = 16,
    MAX_BUFFER_GROWTH = 1 << 21,
    MAX_GLOBAL_OFFSET = 1 << 30,
};

typedef struct {
    lw_coverage_site *site;
    lw_observation observation;
} observed_site;

typedef struct {
    lw_test_state input;
    LW_LIST(observed_site) comparisons; /* those that it executes */
} corpus_entry;

typedef struct {
    lw_type type;
    uint64_t bits;
} dictionary_entry;

typedef struct {
    lw_input_search search;
    GRand *random;
    lw_arena arena, scratch; /* the second contains the input of the current trial */
    LW_LIST(corpus_entry) corpus;
    size_t corpus_bytes;
    LW_LIST(dictionary_entry) dictionary;
    unsigned remaining_trials;
    uint64_t phase_end_step, run_step_limit;
    bool has_failed;
} search_state;

static void start_phase(search_state *self, unsigned trial_count)
{
    self->remaining_trials = self->corpus.count ? trial_count : 0;
    self->phase_end_step = self->search.coverage->step_count + MAX_PHASE_STEPS;
}

static bool has_budget(const search_state *self)
{
    return !self->has_failed && self->remaining_trials &&
           self->search.coverage->step_count < self->phase_end_step;
}

static void add_to_corpus(search_state *self, const lw_test_state *input)
{
    const lw_coverage *coverage = self->search.coverage;
    corpus_entry entry = {.input = lw_copy_test_state(input, &self->arena)};
    for (unsigned i = 0; i < coverage->run_sites.count; i++) {
        lw_coverage_site *site = coverage->run_sites.items[i];
        if (site->source_count)
            lw_list_push(&self->arena, &entry.comparisons,
                         (observed_site){site, site->first_observation});
    }
    lw_list_push(&self->arena, &self->corpus, entry);
    for (unsigned i = 0; i < input->argument_count; i++)
        self->corpus_bytes += input->arguments[i].size;
}

static void try_input(search_state *self, lw_test_state *input)
{
    uint64_t first_step = self->search.coverage->step_count;
    input->step_limit = self->run_step_limit;
    lw_execution_hooks hooks = lw_start_covered_run(self->search.coverage);
    lw_trial_result result = self->search.run_trial(input, &hooks, self->search.data);
    self->remaining_trials--;
    /* Random loop bounds may be huge. Once some input has completed, each timeout halves the limit.
     */
    if (result == LW_TRIAL_SKIPPED && self->corpus.count &&
        self->search.coverage->step_count - first_step > self->run_step_limit / 2)
        self->run_step_limit = MAX(self->run_step_limit / 2, MIN_RUN_STEPS);
    self->has_failed = result == LW_TRIAL_FAILED;
    if (result == LW_TRIAL_PASSED &&
        (lw_commit_covered_run(self->search.coverage) || !self->corpus.count) &&
        self->corpus.count < MAX_CORPUS_SIZE && self->corpus_bytes < MAX_CORPUS_BYTES)
        add_to_corpus(self, input);
}

static lw_test_state copy_corpus_input(search_state *self, unsigned index)
{
    lw_arena_reset(&self->scratch);
    return lw_copy_test_state(&self->corpus.items[index % self->corpus.count].input,
                              &self->scratch);
}

static const lw_value *get_parameter(const search_state *self, unsigned index)
{
    return self->search.before->parameters.items[index].value;
}

static const char *find_parameter_setting(const search_state *self, unsigned index)
{
    return lw_find_setting(self->search.settings, "%", get_parameter(self, index)->name);
}

/* A setting of a buffer without a type fixes only its size. */
static bool is_mutable(const search_state *self, const lw_test_state *input, unsigned index)
{
    const char *setting = find_parameter_setting(self, index);
    lw_argument_kind kind = input->arguments[index].kind;
    return kind != LW_ARGUMENT_LOCAL &&
           (!setting || (kind == LW_ARGUMENT_BUFFER && !strchr(setting, ':')));
}

static void add_with_neighbours(search_state *self, lw_type type, uint64_t bits, lw_hash_map *seen)
{
    for (int delta = -1; delta <= 1 && !lw_is_pointer(type) && type != LW_I1; delta++) {
        dictionary_entry entry = {
            type, lw_get_ordinal_bits(type, (uint64_t)lw_get_ordinal(type, bits) + delta)};
        if (lw_hash_map_insert(
                seen, GSIZE_TO_POINTER(entry.bits + type * UINT64_C(0x9e3779b97f4a7c15)), self))
            lw_list_push(&self->arena, &self->dictionary, entry);
    }
}

/* Adds the constants of `function`, and the values at which its parameters wrap. */
static void add_constants(search_state *self, const lw_function *function, lw_hash_map *seen)
{
    for (unsigned i = 0; i < function->parameters.count; i++) {
        lw_type type = lw_element_type(function->parameters.items[i].value->type);
        if (lw_is_pointer(type))
            continue;
        add_with_neighbours(self, type, 0, seen);
        add_with_neighbours(self, type, lw_low_bits(lw_element_bits(type) - 1), seen);
    }
    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            for (unsigned i = 0; i < instruction->operand_count; i++) {
                const lw_value *operand = lw_operand(instruction, i);
                if (lw_is_constant(operand))
                    add_with_neighbours(self, operand->type, operand->immediate.bits, seen);
            }
        }
    }
}

static dictionary_entry choose_dictionary_entry(search_state *self)
{
    return self->dictionary.items[g_rand_int(self->random) % self->dictionary.count];
}

/* The first element gets `entry`, and the others random entries. */
static void fill_from_dictionary(search_state *self, const lw_test_state *input, unsigned index,
                                 dictionary_entry entry)
{
    lw_type type = lw_element_type(get_parameter(self, index)->type);
    size_t size =
        lw_type_size(self->search.before->module, lw_is_pointer(type) ? entry.type : type);
    for (size_t offset = 0; offset < input->arguments[index].size; offset += size) {
        lw_write_bits(&input->arguments[index], offset, size,
                      lw_sign_extend(entry.bits, lw_element_bits(entry.type)));
        entry = choose_dictionary_entry(self);
    }
}

static void try_dictionary(search_state *self)
{
    lw_hash_map seen = lw_create_hash_map(&self->arena, g_direct_hash, g_direct_equal);
    add_constants(self, self->search.before, &seen);
    add_constants(self, self->search.after, &seen);
    unsigned parameter_count = self->search.before->parameters.count;
    uint64_t pair_count = (uint64_t)self->dictionary.count * parameter_count;
    start_phase(self, MIN(pair_count, MAX_DICTIONARY_TRIALS));
    for (unsigned trial = 0; has_budget(self); trial++) {
        uint64_t pair =
            pair_count > MAX_DICTIONARY_TRIALS ? g_rand_int(self->random) % pair_count : trial;
        lw_test_state input = copy_corpus_input(self, g_rand_int(self->random));
        for (unsigned i = 0; i < parameter_count; i++) {
            if (!is_mutable(self, &input, i))
                continue;
            if (i == pair % parameter_count)
                fill_from_dictionary(self, &input, i,
                                     self->dictionary.items[pair / parameter_count]);
            else if (g_rand_int(self->random) % 4 == 0)
                fill_from_dictionary(self, &input, i, choose_dictionary_entry(self));
        }
        try_input(self, &input);
    }
}

static bool may_alias(const search_state *self, unsigned index)
{
    const lw_parameter *parameter = &self->search.before->parameters.items[index];
    lw_type type = parameter->value->type;
    return (type == lw_pointer_type(LW_SPACE_GLOBAL) ||
            type == lw_pointer_type(LW_SPACE_PRIVATE)) &&
           !parameter->is_restrict && !parameter->by_value_size && !parameter->result_size &&
           !find_parameter_setting(self, index);
}

static void try_aliasing(search_state *self)
{
    start_phase(self, MAX_ALIASING_TRIALS);
    for (unsigned i = 0; i < self->search.before->parameters.count; i++) {
        for (unsigned k = 0; k < i && may_alias(self, i) && has_budget(self); k++) {
            if (!may_alias(self, k) || get_parameter(self, i)->type != get_parameter(self, k)->type)
                continue;
            lw_test_state input = copy_corpus_input(self, g_rand_int(self->random));
            input.arguments[i] = input.arguments[k];
            try_input(self, &input);
        }
    }
}

static bool adjust_global_offset(search_state *self, lw_test_state *input, unsigned dimension,
                                 int64_t delta)
{
    uint64_t offset = input->range.global_offset[dimension] + delta;
    if (self->search.settings || dimension >= input->range.dimensions || offset > MAX_GLOBAL_OFFSET)
        return false;
    input->range.global_offset[dimension] = offset;
    size_t growth =
        delta > 0 && offset * BYTES_PER_ID <= MAX_BUFFER_GROWTH ? delta * BYTES_PER_ID : 0;
    for (unsigned i = 0; growth && i < input->argument_count; i++) {
        lw_argument old = input->arguments[i], *grown = &input->arguments[i];
        if (old.kind != LW_ARGUMENT_BUFFER)
            continue;
        grown->size += growth;
        grown->data = lw_allocate_test_buffer(&self->scratch, grown->size);
        for (size_t start = 0; start < grown->size; start += old.size)
            memcpy((char *)grown->data + start, old.data, MIN(old.size, grown->size - start));
    }
    return true;
}

/* Adds `delta` to the input that a source reads. A load's address is not tracked, so every element
 * with the value that it loaded is adjusted. Returns false if there is no such input. */
static bool adjust_source(search_state *self, lw_test_state *input, const observed_site *observed,
                          unsigned source_index, int64_t delta)
{
    const lw_value *source = observed->site->sources[source_index];
    if (source->opcode == LW_OP_GLOBAL_ID)
        return adjust_global_offset(self, input, source->immediate.dimension, delta);
    const lw_function *function = observed->site->instruction->block->function;
    bool is_entry = function == self->search.before || function == self->search.after;
    lw_type type = lw_element_type(source->type);
    size_t size = lw_type_size(function->module, type);
    bool is_adjusted = false;
    for (unsigned i = 0; i < input->argument_count; i++) {
        lw_type parameter_type = get_parameter(self, i)->type;
        bool is_parameter = source->opcode == LW_OP_PARAMETER;
        if (!is_mutable(self, input, i) || (!is_parameter ? !lw_is_pointer(parameter_type)
                                            : is_entry    ? i != source->immediate.index
                                                          : parameter_type != source->type))
            continue;
        for (size_t offset = 0; offset < input->arguments[i].size; offset += size) {
            uint64_t bits = lw_read_bits(&input->arguments[i], offset, size);
            if (!is_parameter && bits != observed->observation.source_bits[source_index])
                continue;
            lw_write_bits(&input->arguments[i], offset, size,
                          lw_get_ordinal_bits(type, (uint64_t)lw_get_ordinal(type, bits) + delta));
            is_adjusted = true;
        }
    }
    return is_adjusted;
}

/* Finds a root of the operand difference minus the goal, as a function of one source. The first
 * step assumes a slope of 1. */
static void seek_boundary(search_state *self, unsigned entry_index, const observed_site *observed,
                          unsigned source_index, unsigned goal)
{
    const lw_coverage_site *site = observed->site;
    __int128 position = 0, residual = (__int128)observed->observation.difference + 1 - goal;
    __int128 step = -residual;
    for (unsigned i = 0;
         i < MAX_SECANT_ITERATIONS && step && !(site->goals >> goal & 1) && has_budget(self); i++) {
        lw_test_state input = copy_corpus_input(self, entry_index);
        position += step;
        if (!adjust_source(self, &input, observed, source_index, (int64_t)position))
            return;
        try_input(self, &input);
        __int128 next = (__int128)site->first_observation.difference + 1 - goal;
        if (site->last_run != self->search.coverage->run || next == residual ||
            __builtin_mul_overflow(step, next, &step))
            return;
        step = (int64_t)(step / (residual - next));
        residual = next;
    }
}

static void try_boundaries(search_state *self)
{
    start_phase(self, MAX_BOUNDARY_TRIALS);
    for (unsigned i = 0; i < self->corpus.count && has_budget(self); i++) {
        for (unsigned k = 0; k < self->corpus.items[i].comparisons.count; k++) {
            const observed_site *observed = &self->corpus.items[i].comparisons.items[k];
            for (unsigned source = 0; source < observed->site->source_count; source++)
                for (unsigned goal = 0; goal < LW_BOUNDARY_GOAL_COUNT; goal++)
                    seek_boundary(self, i, observed, source, goal);
        }
    }
}

bool lw_search_inputs(const lw_input_search *search, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    search_state self = {.search = *search,
                         .random = random,
                         .remaining_trials = LW_RANDOM_INPUT_COUNT,
                         .run_step_limit =
                             search->settings ? MAX_EXPLICIT_RUN_STEPS : MAX_RUN_STEPS};
    LW_DEFER_ARENA_CLEAR(&self.arena);
    [[maybe_unused, gnu::cleanup(lw_clear_deferred_arena)]] lw_arena *scratch = &self.scratch;
    lw_input_generator generator = {search->before, search->settings, random};
    for (unsigned i = 0; i < LW_RANDOM_INPUT_COUNT && !self.has_failed; i++) {
        lw_test_state input;
        lw_arena_reset(&self.scratch);
        if (!lw_generate_input(&generator, i, &input, &self.scratch, error))
            return false;
        try_input(&self, &input);
    }
    try_dictionary(&self);
    try_aliasing(&self);
    try_boundaries(&self);
    return true;
}
