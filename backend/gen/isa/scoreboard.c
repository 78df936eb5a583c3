/* Adds Gen12's software scoreboard (SWSB) annotations to register-allocated code.
 *
 *   add  r4  r2 r3          add  r4  r2 r3
 *   send r6  r4             send r6  r4      {@1,$0}
 *   send r8  r4       =>    send r8  r4      {$1}
 *                           sync.nop         {$1.dst}
 *   mul  r10 r6 r8          mul  r10 r6 r8   {$0.dst}
 *
 * Distances come from a short search backward from each instruction, and tokens from a forward
 * data-flow analysis over every edge that the instruction pointer may take.
 *
 * Fused threads share one instruction pointer, so under a divergent branch a thread can execute a
 * block with no active lane. Its masked instructions are then skipped, including their waits, while
 * its (W) instructions execute. So in such a block, a masked instruction's wait for an instruction
 * that may have executed without it covers only the later masked instructions of the same block. */
#include "backend/gen/isa/scoreboard.h"

enum {
    MAX_SEARCH_DISTANCE = 64, /* after this many sends, a distance is added conservatively */
    MAX_HOIST_DISTANCE = 2,   /* how far a wait may be hoisted to save a sync */

    NO_TOKEN = LW_GEN_TOKEN_COUNT,
};

typedef uint16_t token_set;

typedef struct {
    uint64_t halves[2];
} register_set;

/* The registers that each outstanding token reads and writes. */
typedef struct {
    register_set read[LW_GEN_TOKEN_COUNT], written[LW_GEN_TOKEN_COUNT];
    uint32_t queue[LW_GEN_TOKEN_COUNT]; /* of its readers, if they all have the same */
    token_set reading, writing;
} token_state;

typedef struct {
    token_state entry;
    bool needs_visit;
} basic_block;

typedef struct {
    lw_gen_footprint footprint;
    register_set read, written;
    basic_block *block; /* if one starts here */
    int32_t divergence; /* how many masked branches span this instruction */
    uint32_t queue;
    bool may_be_skipped;
    uint8_t distance, token;
    token_set result_waits, source_waits; /* the tokens to wait for */
    uint32_t first, output_index;         /* output indices: its first sync, and itself */
} node;

typedef struct {
    lw_arena *arena;
    const lw_gen_instruction *code;
    node *nodes; /* with one more for the end */
    uint32_t count, next_token;
} scoreboard_pass;

static bool sets_intersect(register_set a, register_set b)
{
    return (a.halves[0] & b.halves[0]) | (a.halves[1] & b.halves[1]);
}

/* Control flow */

static unsigned get_target_count(const lw_gen_instruction *instruction)
{
    return lw_gen_opcodes[instruction->opcode].target_count;
}

static uint32_t get_target(const lw_gen_instruction *branch, unsigned target_index)
{
    return target_index ? branch->uip : branch->jip;
}

static void start_block(scoreboard_pass *state, uint32_t index)
{
    node *first = &state->nodes[index];
    if (!first->block) {
        first->block = lw_arena_new(state->arena, basic_block, 1);
        first->block->needs_visit = true;
    }
}

static void add_branch(scoreboard_pass *state, uint32_t index)
{
    const lw_gen_instruction *branch = &state->code[index];
    for (unsigned target_index = 0; target_index < get_target_count(branch); target_index++)
        start_block(state, get_target(branch, target_index));
    start_block(state, index + 1);
    if (branch->opcode == LW_GEN_JMPI || branch->opcode == LW_GEN_JOIN ||
        branch->opcode == LW_GEN_ENDIF)
        return;
    uint32_t other = get_target(branch, get_target_count(branch) - 1);
    state->nodes[MIN(other, index)].divergence++;
    state->nodes[MAX(other, index)].divergence--;
}

static void add_range(register_set *set, lw_gen_register_range range)
{
    if (range.count >= 64) {
        *set = (register_set){{UINT64_MAX, UINT64_MAX}};
    } else if (range.count && range.first < LW_GEN_REGISTER_COUNT) {
        uint64_t bits = lw_low_bits(range.count);
        set->halves[range.first / 64] |= bits << range.first % 64;
        if (range.first < 64 && range.first + range.count > 64)
            set->halves[1] |= bits >> (64 - range.first);
    }
}

static void build_nodes(scoreboard_pass *state)
{
    start_block(state, 0);
    for (uint32_t i = 0; i < state->count; i++)
        if (get_target_count(&state->code[i]) > 0)
            add_branch(state, i);

    int32_t divergence = 0;
    for (uint32_t i = 0; i < state->count; i++) {
        node *current_node = &state->nodes[i];
        divergence += current_node->divergence;
        current_node->may_be_skipped = divergence > 0 && !state->code[i].no_mask;
        current_node->token = NO_TOKEN;
        current_node->queue = lw_gen_get_queue_id(&state->code[i]);
        lw_gen_compute_footprint(&state->code[i], &current_node->footprint);
        add_range(&current_node->written, current_node->footprint.written);
        for (unsigned source = 0; source < 3; source++)
            add_range(&current_node->read, current_node->footprint.read[source]);
    }
}

/* Distances */

/* A conservative test on whole registers, which lets most pairs skip the exact one. */
static bool may_depend(const node *earlier, const node *later, bool later_is_in_order)
{
    return !later_is_in_order || sets_intersect(earlier->written, later->read) ||
           earlier->footprint.writes_state || later->footprint.reads_state ||
           later->footprint.writes_state;
}

/* A taken jump drains the pipeline, so only the fall-through path needs to be searched. */
static unsigned find_distance(const scoreboard_pass *state, uint32_t index)
{
    const node *consumer = &state->nodes[index];
    bool is_in_order = lw_gen_is_in_order(&state->code[index]);
    bool is_skipped_together = consumer->may_be_skipped;
    unsigned distance = 1, completed_distance = LW_GEN_PIPELINE_DEPTH + 1;
    for (uint32_t i = index; i > 0 && distance < completed_distance; i--) {
        is_skipped_together &= !state->nodes[i].block;
        const node *earlier = &state->nodes[i - 1];
        if (!lw_gen_falls_through(&state->code[i - 1]) && get_target(&state->code[i - 1], 0) != i)
            break;
        if (lw_gen_is_in_order(&state->code[i - 1])) {
            if (distance == 1 && lw_gen_has_indirect_source(&state->code[i - 1]))
                return 1; /* Wa_16012061344 */
            if (may_depend(earlier, consumer, is_in_order) &&
                lw_gen_needs_distance(&earlier->footprint, &consumer->footprint, is_in_order))
                return MIN(distance, LW_GEN_MAX_DISTANCE);
            distance++;
        } else if (index - i >= MAX_SEARCH_DISTANCE) {
            return MIN(distance, LW_GEN_MAX_DISTANCE);
        }
        if (earlier->distance && (is_skipped_together || !earlier->may_be_skipped))
            completed_distance = MIN(completed_distance, distance + earlier->distance - 1);
    }
    return 0;
}

/* Tokens */

static bool merge_set(register_set *set, register_set added)
{
    bool changed = sets_intersect(added, (register_set){{~set->halves[0], ~set->halves[1]}});
    set->halves[0] |= added.halves[0];
    set->halves[1] |= added.halves[1];
    return changed;
}

/* Setting a token waits for its previous instruction, so reusing one in `needed` saves a wait. */
static unsigned allocate_token(scoreboard_pass *state, const token_state *current, token_set needed)
{
    if (needed)
        return (unsigned)__builtin_ctz(needed);
    for (unsigned attempts = 0;
         attempts < LW_GEN_TOKEN_COUNT && current->writing >> state->next_token & 1; attempts++)
        state->next_token = (state->next_token + 1) % LW_GEN_TOKEN_COUNT;
    unsigned token = state->next_token;
    state->next_token = (token + 1) % LW_GEN_TOKEN_COUNT;
    return token;
}

/* `reading` and `writing` are the tokens that may be outstanding at this instruction. */
static void find_waits(node *current_node, const token_state *current, token_set reading,
                       token_set writing)
{
    register_set accessed = current_node->read;
    merge_set(&accessed, current_node->written);
    current_node->result_waits = current_node->source_waits = 0;
    lw_for_each_bit (token, writing)
        current_node->result_waits |= sets_intersect(current->written[token], accessed) << token;
    lw_for_each_bit (token, reading & ~current_node->result_waits)
        if (!current_node->queue || current_node->queue != current->queue[token])
            current_node->source_waits |=
                sets_intersect(current->read[token], current_node->written) << token;
}

/* Returns whether the token loses its queue id. */
static bool add_reader(token_state *set, unsigned token, uint32_t queue)
{
    bool conflicts = set->reading >> token & 1 && set->queue[token] != queue;
    bool loses_queue = conflicts && set->queue[token];
    set->queue[token] = conflicts ? 0 : queue;
    set->reading |= 1U << token;
    return loses_queue;
}

static void set_token(token_state *current, const node *current_node)
{
    unsigned token = current_node->token;
    if (!(current->reading >> token & 1))
        current->read[token] = (register_set){};
    if (!(current->writing >> token & 1))
        current->written[token] = (register_set){};
    merge_set(&current->read[token], current_node->read);
    merge_set(&current->written[token], current_node->written);
    add_reader(current, token, current_node->queue);
    current->writing |= (current_node->footprint.written.count > 0) << token;
}

/* The transfer function of a block. Returns the index of its last instruction. */
static uint32_t analyse_block(scoreboard_pass *state, uint32_t index, token_state *current)
{
    token_set masked_reading = current->reading, masked_writing = current->writing;
    token_set skippable = 0; /* set only by masked instructions of this block */
    for (;; index++) {
        const lw_gen_instruction *instruction = &state->code[index];
        node *current_node = &state->nodes[index];
        if (current_node->may_be_skipped)
            find_waits(current_node, current, masked_reading, masked_writing);
        else
            find_waits(current_node, current, current->reading, current->writing);
        if (instruction->end_of_thread)
            current_node->result_waits =
                current->writing; /* no result may arrive after the thread has ended */

        bool sets_token = lw_gen_is_out_of_order(instruction) && !instruction->end_of_thread;
        if (sets_token && current_node->token == NO_TOKEN)
            current_node->token = allocate_token(state, current, current_node->result_waits);
        token_set own_token = sets_token ? 1U << current_node->token : 0,
                  completed = current_node->result_waits | own_token;
        current_node->result_waits &= ~own_token;
        current_node->source_waits &= ~own_token;

        masked_reading &= ~(completed | current_node->source_waits);
        masked_writing &= ~completed;
        token_set guaranteed = current_node->may_be_skipped ? skippable : UINT16_MAX;
        current->reading &= ~((completed | current_node->source_waits) & guaranteed);
        current->writing &= ~(completed & guaranteed);
        if (sets_token) {
            bool is_sole_user = !((current->reading | current->writing) & own_token);
            skippable = current_node->may_be_skipped && is_sole_user ? skippable | own_token
                                                                     : skippable & ~own_token;
            set_token(current, current_node);
            masked_reading |= own_token;
            masked_writing |= own_token & current->writing;
        }
        if (index + 1 == state->count || current_node[1].block)
            return index;
    }
}

/* Merges `current` into the successor's entry state, and returns whether that changed. */
static bool merge_into_successor(basic_block *successor, const token_state *current)
{
    token_state *entry = &successor->entry;
    bool changed = false;
    lw_for_each_bit (token, current->reading) {
        changed |= merge_set(&entry->read[token], current->read[token]);
        changed |= add_reader(entry, token, current->queue[token]);
    }
    lw_for_each_bit (token, current->writing)
        changed |= merge_set(&entry->written[token], current->written[token]);
    entry->writing |= current->writing;
    successor->needs_visit |= changed;
    return changed;
}

/* Entry states grow monotonically, so this terminates. A loop is revisited only when its back edge
 * changes the header's state. */
static void assign_tokens(scoreboard_pass *state)
{
    for (uint32_t index = 0; index < state->count;) {
        basic_block *visited = state->nodes[index].block;
        if (!visited || !visited->needs_visit) {
            index++;
            continue;
        }
        visited->needs_visit = false;
        token_state current = visited->entry;
        index = analyse_block(state, index, &current);
        const lw_gen_instruction *last = &state->code[index++];
        if (index < state->count && lw_gen_falls_through(last))
            merge_into_successor(state->nodes[index].block, &current);
        for (unsigned target_index = 0; target_index < get_target_count(last); target_index++)
            if (merge_into_successor(state->nodes[get_target(last, target_index)].block, &current))
                index = MIN(index, get_target(last, target_index));
    }
}

/* Output */

/* Moves one wait into `annotation` if it fits: only a .dst wait can be combined with a distance. */
static void attach_wait(lw_gen_scoreboard *annotation, token_set *result_waits,
                        token_set *source_waits)
{
    if (annotation->use != LW_GEN_NO_TOKEN)
        return;
    bool uses_source_wait = !annotation->distance && *source_waits &&
                            (!*result_waits || lw_is_power_of_two(*source_waits));
    token_set *from = uses_source_wait ? source_waits : result_waits;
    if (!*from)
        return;
    annotation->use = uses_source_wait ? LW_GEN_WAIT_SOURCE : LW_GEN_WAIT_RESULT;
    annotation->token = (unsigned)__builtin_ctz(*from);
    *from &= *from - 1;
}

/* Hoists waits that would need a sync into the preceding in-order instructions. */
static void hoist_waits(const scoreboard_pass *state, uint32_t index, lw_gen_instruction *output)
{
    node *consumer = &state->nodes[index];
    for (uint32_t i = index; index - i < MAX_HOIST_DISTANCE && !state->nodes[i].block; i--) {
        const node *earlier = &state->nodes[i - 1];
        if (!lw_gen_is_in_order(&state->code[i - 1]))
            return;
        if (!earlier->may_be_skipped || consumer->may_be_skipped)
            attach_wait(&output[earlier->output_index].scoreboard, &consumer->result_waits,
                        &consumer->source_waits);
    }
}

static lw_gen_instruction make_sync(token_set *result_waits, token_set *source_waits)
{
    lw_gen_instruction sync = {.opcode = LW_GEN_SYNC, .lanes = 1, .no_mask = true};
    if (__builtin_popcount(*result_waits) + __builtin_popcount(*source_waits) > 1) {
        bool lists_results = __builtin_popcount(*result_waits) >= __builtin_popcount(*source_waits);
        token_set *listed = lists_results ? result_waits : source_waits;
        sync.function = lists_results ? LW_GEN_SYNC_ALLWR : LW_GEN_SYNC_ALLRD;
        sync.sources[0] = lw_gen_make_immediate(LW_GEN_UD, *listed);
        *listed = 0;
    }
    attach_wait(&sync.scoreboard, result_waits, source_waits);
    return sync;
}

static uint32_t emit_annotated_code(const scoreboard_pass *state, lw_gen_instruction *output)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < state->count; i++) {
        node *current_node = &state->nodes[i];
        lw_gen_scoreboard annotation = {.distance = current_node->distance};
        if (current_node->token != NO_TOKEN)
            annotation =
                (lw_gen_scoreboard){current_node->distance, LW_GEN_SET_TOKEN, current_node->token};
        else if (!lw_gen_is_out_of_order(&state->code[i]))
            attach_wait(&annotation, &current_node->result_waits, &current_node->source_waits);
        if (current_node->result_waits | current_node->source_waits)
            hoist_waits(state, i, output);

        current_node->first = count;
        while (current_node->result_waits | current_node->source_waits)
            output[count++] = make_sync(&current_node->result_waits, &current_node->source_waits);
        current_node->output_index = count;
        output[count] = state->code[i];
        output[count++].scoreboard = annotation;
    }
    return state->nodes[state->count].first = count;
}

lw_gen_instruction *lw_gen_add_scoreboard(lw_arena *arena, const lw_gen_instruction *instructions,
                                          size_t *count, uint32_t *new_indices)
{
    g_auto(lw_arena) scratch = {};
    scoreboard_pass state = {.arena = &scratch,
                             .code = instructions,
                             .count = *count,
                             .nodes = lw_arena_new(&scratch, node, *count + 1)};
    build_nodes(&state);
    assign_tokens(&state);

    size_t max_output_count = state.count;
    for (uint32_t i = 0; i < state.count; i++) {
        node *current_node = &state.nodes[i];
        if (lw_gen_opcodes[instructions[i].opcode].kind != LW_GEN_KIND_OTHER)
            current_node->distance = find_distance(&state, i);
        max_output_count += (current_node->result_waits != 0) + (current_node->source_waits != 0);
    }

    lw_gen_instruction *output = lw_arena_new(arena, lw_gen_instruction, max_output_count);
    *count = emit_annotated_code(&state, output);
    for (uint32_t i = 0; i < state.count; i++) {
        lw_gen_instruction *output_index = &output[state.nodes[i].output_index];
        if (get_target_count(output_index) > 0)
            output_index->jip = state.nodes[output_index->jip].first;
        if (get_target_count(output_index) > 1)
            output_index->uip = state.nodes[output_index->uip].first;
        if (new_indices)
            new_indices[i] = state.nodes[i].output_index;
    }
    return output;
}
