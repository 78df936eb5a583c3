/* Lays out the blocks and lowers branches to jmpi, goto and join.
 *
 * The lanes that take a `goto` are inactive until execution reaches the `join` at its target. If no
 * lane remains active, execution skips to the nearest pending join: that is the JIP of both a goto
 * and a join. `jmpi` moves the whole thread and ignores inactive lanes, so a uniform branch can use
 * it only if it skips no pending join. */
#include "backend/gen/kernel.h"

constexpr uint32_t NO_BLOCK = UINT32_MAX;

typedef struct {
    lw_gen_kernel *kernel;
    lw_machine_block **blocks;
    uint32_t *destinations;   /* by block: the first block from it on that is emitted */
    uint32_t *starts;         /* by block: the index of its first instruction */
    lw_bitset *pending_joins; /* the blocks at which inactive lanes may reconverge */
    uint32_t pending_join_count, nearest_join;
    bool uses_clear_flag;
    /* Their targets are block indices at first, or NO_BLOCK for the next instruction. */
    LW_LIST(uint32_t) branches;
} layout_state;

static bool has_back_edge(const lw_machine_block *block)
{
    return block->successor_count == 1 && block->successors[0]->index <= block->index;
}

/* A loop's lanes reconverge at its latch, so an empty one is kept unless it has one predecessor. */
static void find_destinations(layout_state *state, uint32_t count)
{
    for (uint32_t i = count; i-- > 0;) {
        const lw_machine_block *block = state->blocks[i];
        state->destinations[i] = i;
        if (i == 0 || !lw_block_is_empty(block) ||
            (block->source && lw_is_loop_header(block->source)))
            continue;
        if (!has_back_edge(block))
            state->destinations[i] = state->destinations[block->successors[0]->index];
        else if (block->predecessor_count == 1 && block->predecessors[0]->index == i - 1 &&
                 block->predecessors[0]->successor_count == 2)
            state->destinations[i] = block->successors[0]->index;
    }
}

static void add_pending_join(layout_state *state, uint32_t block)
{
    state->pending_join_count += lw_bitset_add(state->pending_joins, block);
    state->nearest_join = MIN(state->nearest_join, block);
}

static void remove_nearest_join(layout_state *state)
{
    uint32_t word = state->nearest_join / 64;
    lw_bitset_remove(state->pending_joins, state->nearest_join);
    state->nearest_join = NO_BLOCK;
    if (--state->pending_join_count == 0)
        return;
    while (!state->pending_joins[word])
        word++;
    state->nearest_join = 64 * word + (uint32_t)__builtin_ctzll(state->pending_joins[word]);
}

/* Lanes that left in an earlier iteration are pending at the exits throughout the loop. */
static void add_loop_exit_joins(layout_state *state, const lw_machine_block *header)
{
    const lw_function *function = state->kernel->function;
    for (uint32_t position = header->loop->first; position <= header->loop->last; position++) {
        const lw_block *block = function->order.items[position];
        const lw_machine_block *loop_block = state->kernel->machine->blocks_by_source_id[block->id];
        for (unsigned i = 0; i < block->successors.count; i++)
            if (!lw_loop_contains(header->loop, block->successors.items[i]) &&
                state->destinations[loop_block->successors[i]->index] > header->index)
                add_pending_join(state, state->destinations[loop_block->successors[i]->index]);
    }
}

static lw_gen_instruction *emit_branch(layout_state *state, lw_gen_opcode opcode, uint32_t jip,
                                       uint32_t uip)
{
    bool is_scalar = opcode == LW_GEN_JMPI;
    lw_list_push(&state->kernel->arena, &state->branches, state->kernel->code.count);
    return lw_gen_append_instruction(state->kernel, &(lw_gen_instruction){
                                                        .opcode = opcode,
                                                        .lanes = is_scalar ? 1 : LW_LANES,
                                                        .no_mask = is_scalar,
                                                        .jip = (int32_t)jip,
                                                        .uip = (int32_t)uip,
                                                    });
}

/* If goto is taken on a false predicate, an unconditional one uses a flag that is always clear. */
static void legalise_goto_predicate(layout_state *state, lw_gen_instruction *branch)
{
    if (!state->kernel->traits->goto_takes_false_lanes || branch->branch_control)
        return;
    if (branch->predicate) {
        branch->invert_predicate = !branch->invert_predicate;
        return;
    }
    branch->predicate = LW_GEN_PER_LANE;
    branch->flag = LW_GEN_RESERVED_FLAG;
    state->uses_clear_flag = true;
}

static const lw_gen_instruction *get_branch_condition(const lw_machine_block *block)
{
    return block->last->detail;
}

typedef enum {
    ALWAYS,
    IF_SET,
    IF_CLEAR
} branch_condition;

static lw_gen_instruction *emit_jump(layout_state *state, const lw_machine_block *from, uint32_t to,
                                     branch_condition taken)
{
    const lw_shapes *shapes = state->kernel->shapes;
    bool diverges = taken != ALWAYS && lw_branch_diverges(shapes, from->source);

    bool is_backward = to <= from->index;
    lw_gen_instruction *branch;
    if (!diverges && to <= state->nearest_join && !state->kernel->traits->fuses_threads) {
        branch = emit_branch(state, LW_GEN_JMPI, to, 0);
    } else {
        if (!is_backward)
            add_pending_join(state, to);
        branch = emit_branch(state, LW_GEN_GOTO, is_backward ? NO_BLOCK : state->nearest_join, to);
        branch->branch_control = is_backward;
    }
    branch->predicate = taken == ALWAYS ? LW_GEN_UNPREDICATED : LW_GEN_PER_LANE;
    branch->invert_predicate = taken == IF_CLEAR;
    branch->flag = taken == ALWAYS ? 0 : get_branch_condition(from)->flag;
    if (branch->opcode == LW_GEN_GOTO)
        legalise_goto_predicate(state, branch);
    return branch;
}

/* Returns the destination to branch to first: the backward one, or else the further. Lanes that do
 * not take a backward goto wait at the next instruction, which must be their destination. */
static uint32_t select_first_target(const layout_state *state, const lw_machine_block *block,
                                    uint32_t first_target, uint32_t second_target, uint32_t next)
{
    uint32_t nearer = MIN(first_target, second_target), further = MAX(first_target, second_target);
    bool is_goto = state->kernel->traits->fuses_threads ||
                   lw_branch_diverges(state->kernel->shapes, block->source);
    return nearer <= block->index && (further == next || !is_goto) ? nearer : further;
}

static void emit_block_exit(layout_state *state, const lw_machine_block *block, uint32_t next)
{
    if (!block->successor_count)
        return;
    uint32_t final_target = state->destinations[block->successors[0]->index];
    uint32_t second_target =
        state->destinations[block->successors[block->successor_count - 1]->index];
    if (final_target != second_target) {
        bool branches_to_first =
            select_first_target(state, block, final_target, second_target, next) == final_target;
        emit_jump(state, block, branches_to_first ? final_target : second_target,
                  get_branch_condition(block)->invert_predicate == branches_to_first ? IF_CLEAR
                                                                                     : IF_SET);
        final_target = branches_to_first ? second_target : final_target;
    }
    if (final_target != next && emit_jump(state, block, final_target, ALWAYS)->branch_control &&
        next != state->nearest_join)
        emit_branch(state, LW_GEN_JOIN, state->nearest_join, 0);
}

static void emit_block_entry(layout_state *state, const lw_machine_block *block)
{
    lw_gen_kernel *kernel = state->kernel;
    state->starts[block->index] = kernel->code.count;
    kernel->guard = kernel->traits->fuses_threads && lw_gen_may_have_inactive_lanes(kernel, block)
                        ? LW_GEN_GUARD_REQUIRED
                        : LW_GEN_UNGUARDED;
    if (state->nearest_join == block->index) {
        remove_nearest_join(state);
        emit_branch(state, LW_GEN_JOIN, state->nearest_join, 0);
    }
    if (block->source && lw_is_loop_header(block->source) &&
        (kernel->traits->fuses_threads || lw_loop_diverges(kernel->shapes, block->loop)))
        add_loop_exit_joins(state, block);
}

static bool can_be_predicated(const lw_machine_instruction *instruction)
{
    if (instruction->opcode == LW_MACHINE_MOVE)
        return !lw_is_spill_slot(instruction->results->location) &&
               !lw_is_spill_slot(instruction->operands->location);
    if (instruction->opcode != LW_GEN_NATIVE_INSTRUCTION)
        return instruction->opcode < LW_MACHINE_MOVE;
    /* A uniform instruction stays unpredicated, which is safe unless it is a send or a wait. */
    const lw_gen_instruction *detail = instruction->detail;
    /* A store is usually conditional because few threads execute it, so keep its branch. */
    if (detail->opcode == LW_GEN_SEND && !instruction->result_count)
        return false;
    bool is_speculatable =
        !detail->no_mask || (instruction->result_count && detail->opcode != LW_GEN_SEND);
    return is_speculatable && !detail->predicate && !detail->condition &&
           detail->opcode != LW_GEN_MACH && !detail->sources[0].indirect;
}

/* If-conversion: whether the block's divergent branch only skips `conditional`, which is short
 * enough that predication is cheaper than a goto and a join. */
static bool should_if_convert(const layout_state *state, const lw_machine_block *block,
                              const lw_machine_block *conditional)
{
    enum {
        MAX_PREDICATED_INSTRUCTIONS = 4
    };
    if (block->successor_count != 2 || conditional->successor_count != 1 ||
        conditional->predecessor_count != 1 || conditional->predecessors[0] != block ||
        has_back_edge(conditional) || conditional->index == state->nearest_join ||
        !lw_branch_diverges(state->kernel->shapes, block->source))
        return false;
    const lw_machine_block *second_target = block->successors[block->successors[0] == conditional];
    if (state->destinations[second_target->index] !=
        state->destinations[conditional->successors[0]->index])
        return false;
    unsigned count = 0;
    lw_for_each_machine_instruction (instruction, conditional) {
        count += instruction->opcode >= LW_MACHINE_MOVE;
        if (count > MAX_PREDICATED_INSTRUCTIONS || !can_be_predicated(instruction))
            return false;
    }
    return true;
}

static void emit_block(layout_state *state, const lw_machine_block *block)
{
    lw_for_each_machine_instruction (instruction, block)
        lw_gen_emit_instruction(state->kernel, instruction);
}

static void emit_predicated_block(layout_state *state, const lw_machine_block *block,
                                  const lw_machine_block *conditional)
{
    lw_gen_instruction_list *code = &state->kernel->code;
    uint32_t first = code->count;
    emit_block(state, conditional);
    for (lw_gen_instruction *emitted = code->items + first; emitted < code->items + code->count;
         emitted++) {
        if (emitted->no_mask || emitted->opcode == LW_GEN_NOP || emitted->condition)
            continue;
        emitted->predicate = LW_GEN_PER_LANE;
        emitted->flag = get_branch_condition(block)->flag;
        emitted->invert_predicate =
            get_branch_condition(block)->invert_predicate == (block->successors[0] == conditional);
    }
}

static uint32_t get_next_emitted_block(const layout_state *state, uint32_t block)
{
    do
        block++;
    while (block < state->kernel->machine->block_count && state->destinations[block] != block);
    return block;
}

/* Also removes the first instruction if the flag that it clears is unused. */
static void resolve_targets(const layout_state *state)
{
    lw_gen_instruction_list *code = &state->kernel->code;
    uint32_t removed_count = !state->uses_clear_flag;
    for (uint32_t i = 0; i < state->branches.count; i++) {
        uint32_t index = state->branches.items[i];
        lw_gen_instruction *branch = &code->items[index];
        branch->jip =
            (int32_t)(((uint32_t)branch->jip == NO_BLOCK ? index + 1 : state->starts[branch->jip]) -
                      removed_count);
        if (branch->opcode == LW_GEN_GOTO)
            branch->uip = (int32_t)(state->starts[branch->uip] - removed_count);
    }
    *code = (lw_gen_instruction_list){code->items + removed_count, code->count - removed_count,
                                      code->capacity - removed_count};
}

void lw_gen_emit_blocks(lw_gen_kernel *kernel)
{
    uint32_t count = kernel->machine->block_count;
    layout_state state = {
        .kernel = kernel,
        .blocks = kernel->machine->blocks,
        .destinations = lw_arena_new(&kernel->arena, uint32_t, count),
        .starts = lw_arena_new(&kernel->arena, uint32_t, count),
        .pending_joins = lw_bitset_new(&kernel->arena, count),
        .nearest_join = NO_BLOCK,
    };
    /* Enough capacity for most kernels; growing would copy the list several times. */
    kernel->code.capacity = kernel->machine->blocks[count - 1]->end * 3 / 4 + 8;
    kernel->code.items = lw_arena_new(&kernel->arena, lw_gen_instruction, kernel->code.capacity);
    find_destinations(&state, count);
    lw_gen_clear_reserved_flag(kernel);
    for (uint32_t i = 0; i < count; i = get_next_emitted_block(&state, i)) {
        emit_block_entry(&state, state.blocks[i]);
        emit_block(&state, state.blocks[i]);
        uint32_t next = get_next_emitted_block(&state, i);
        if (next < count && should_if_convert(&state, state.blocks[i], state.blocks[next])) {
            emit_predicated_block(&state, state.blocks[i], state.blocks[next]);
            i = next;
        }
        emit_block_exit(&state, state.blocks[i], get_next_emitted_block(&state, i));
    }
    resolve_targets(&state);
}
