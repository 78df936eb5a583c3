/* SSA liveness analysis by path exploration, from each use back to the definition. The time is
 * proportional to the size of the result, whereas bit sets would grow with values times blocks. */
#include "backend/allocator/allocator.h"

static void remove_dead_instructions(lw_machine_function *function, lw_arena *scratch)
{
    lw_machine_value *values = function->values.items;
    LW_LIST(lw_machine_instruction *) worklist = {};
    for (uint32_t i = 0; i < function->block_count; i++) {
        lw_for_each_machine_instruction (instruction, function->blocks[i]) {
            for (unsigned j = 0; j < instruction->result_count; j++)
                values[instruction->results[j].value].definition = instruction;
            /* `position` temporarily marks live instructions. */
            instruction->position = instruction->has_effect || !instruction->result_count;
            if (instruction->position)
                lw_list_push(scratch, &worklist, instruction);
        }
    }
    while (worklist.count) {
        const lw_machine_instruction *user = lw_list_pop(&worklist);
        for (unsigned i = 0; i < user->operand_count; i++) {
            lw_machine_instruction *definition = values[user->operands[i].value].definition;
            if (!definition->position++)
                lw_list_push(scratch, &worklist, definition);
        }
    }
    for (uint32_t i = 0; i < function->block_count; i++)
        lw_for_each_machine_instruction (instruction, function->blocks[i])
            if (!instruction->position)
                lw_machine_remove(instruction);
}

/* An instruction reads at its position, and writes at the one after. */
static void number_instructions(lw_machine_function *function)
{
    uint32_t position = 0;
    for (uint32_t i = 0; i < function->block_count; i++) {
        lw_machine_block *block = function->blocks[i];
        block->start = position += 2;
        block->live_in.count = 0;
        memset(block->max_pressure, 0, sizeof block->max_pressure);
        lw_for_each_machine_instruction (instruction, block) {
            instruction->position =
                instruction->opcode == LW_MACHINE_PHI ? position : (position += 2);
            for (unsigned j = 0; j < instruction->operand_count; j++)
                function->use_starts[instruction->operands[j].value + 2]++;
            for (unsigned j = 0; j < instruction->result_count; j++) {
                /* The parts of a collect or split move one by one, so they are early-clobber. */
                bool is_early_clobber = instruction->results[j].constraint == LW_EARLY_CLOBBER ||
                                        instruction->opcode < LW_MACHINE_MOVE;
                function->live_intervals[instruction->results[j].value] =
                    (struct lw_interval){position + !is_early_clobber, position + 1};
            }
        }
        block->end = position += 2;
    }
}

static void add_use(lw_machine_function *function, lw_virtual_register value, uint32_t position,
                    const lw_machine_block *block)
{
    function->uses[function->use_starts[value + 1]++] = (struct lw_use){position, block->index};
}

#define for_each_successor_phi(phi, block)                                                         \
    LW_WALK (lw_machine_instruction, phi,                                                          \
             (block)->successor_count == 1 ? (block)->successors[0]->first : nullptr, next,        \
             phi->opcode == LW_MACHINE_PHI)

/* A phi uses each operand at the end of the block that it comes from. */
static void sort_uses(lw_machine_function *function, const uint32_t *edge_indices)
{
    uint32_t count = function->values.count;
    for (lw_virtual_register value = 0; value < count; value++)
        function->use_starts[value + 2] += function->use_starts[value + 1];
    function->uses = lw_arena_new(&function->arena, struct lw_use, function->use_starts[count + 1]);

    for (uint32_t i = 0; i < function->block_count; i++) {
        const lw_machine_block *block = function->blocks[i];
        lw_for_each_machine_instruction (instruction, block)
            for (unsigned j = 0;
                 instruction->opcode != LW_MACHINE_PHI && j < instruction->operand_count; j++)
                add_use(function, instruction->operands[j].value, instruction->position, block);
        for_each_successor_phi(phi, block)
            add_use(function, phi->operands[edge_indices[i]].value, block->end, block);
    }
}

static void compute_live_range(lw_machine_function *function, lw_virtual_register value,
                               lw_machine_block **stack)
{
    struct lw_interval *interval = &function->live_intervals[value];
    for (uint32_t i = function->use_starts[value]; i < function->use_starts[value + 1]; i++) {
        const lw_machine_block *definition_block = function->values.items[value].definition->block;
        interval->end = MAX(interval->end, function->uses[i].position);
        uint32_t depth = 0;
        stack[depth++] = function->blocks[function->uses[i].block];
        while (depth) {
            lw_machine_block *block = stack[--depth];
            if (block == definition_block ||
                (block->live_in.count && lw_list_last(&block->live_in) == value))
                continue;
            lw_list_push(&function->arena, &block->live_in, value);
            function->live_in_count++;
            for (unsigned j = 0; j < block->predecessor_count; j++) {
                stack[depth++] = block->predecessors[j];
                interval->end = MAX(interval->end, block->predecessors[j]->end);
            }
        }
    }
}

/* The live values at one point of a backward scan through a block. */
typedef struct {
    const lw_machine_value *values;
    uint32_t *marks, mark;
    uint32_t sizes[LW_MAX_REGISTER_FILES];
} live_set;

/* Returns whether the value was not in the set. */
static bool add_live_value(live_set *live, lw_virtual_register value)
{
    if (live->marks[value] == live->mark)
        return false;
    live->marks[value] = live->mark;
    live->sizes[live->values[value].file] += live->values[value].size;
    return true;
}

static void update_max_pressure(const live_set *live, lw_machine_block *block)
{
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        block->max_pressure[file] = MAX(block->max_pressure[file], live->sizes[file]);
}

static void scan_instruction(live_set *live, lw_machine_instruction *instruction)
{
    lw_machine_operand *results = instruction->results;
    for (unsigned i = 0; i < instruction->result_count; i++)
        results[i].is_kill = add_live_value(live, results[i].value);
    update_max_pressure(live, instruction->block);
    if (instruction->opcode == LW_MACHINE_PHI)
        return;

    for (unsigned i = 0; i < instruction->result_count; i++)
        if (results[i].constraint != LW_EARLY_CLOBBER)
            live->sizes[results[i].file] -= results[i].size;
    for (unsigned i = 0; i < instruction->operand_count; i++)
        instruction->operands[i].is_kill =
            live->marks[instruction->operands[i].value] != live->mark;
    for (unsigned i = 0; i < instruction->operand_count; i++)
        add_live_value(live, instruction->operands[i].value);
    update_max_pressure(live, instruction->block);
    for (unsigned i = 0; i < instruction->result_count; i++)
        if (results[i].constraint == LW_EARLY_CLOBBER)
            live->sizes[results[i].file] -= results[i].size;
}

static void mark_last_uses(lw_machine_function *function, uint32_t *marks,
                           const uint32_t *edge_indices)
{
    for (uint32_t i = 0; i < function->block_count; i++) {
        lw_machine_block *block = function->blocks[i];
        live_set live = {.values = function->values.items, .marks = marks, .mark = i + 1};
        for (unsigned j = 0; j < block->successor_count; j++)
            for (uint32_t k = 0; k < block->successors[j]->live_in.count; k++)
                add_live_value(&live, block->successors[j]->live_in.items[k]);
        for_each_successor_phi(phi, block)
            add_live_value(&live, phi->operands[edge_indices[i]].value);
        update_max_pressure(&live, block);

        lw_for_each_machine_instruction_backward (instruction, block)
            scan_instruction(&live, instruction);
        for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
            function->files[file].max_pressure =
                MAX(function->files[file].max_pressure, block->max_pressure[file]);
    }
}

/* A phi with one predecessor is a copy, and needs no edge move. */
static void convert_trivial_phis(lw_machine_function *function)
{
    for (uint32_t i = 0; i < function->block_count; i++)
        if (function->blocks[i]->predecessor_count == 1)
            lw_for_each_machine_phi (phi, function->blocks[i])
                phi->opcode = LW_MACHINE_COLLECT;
}

void lw_compute_machine_liveness(lw_machine_function *function)
{
    g_auto(lw_arena) scratch = {};
    uint32_t count = function->values.count;
    bool is_first_time = !function->live_intervals;
    function->use_starts = lw_arena_new(&function->arena, uint32_t, count + 2);
    function->live_intervals = lw_arena_new(&function->arena, struct lw_interval, count);

    if (is_first_time) {
        convert_trivial_phis(function);
        remove_dead_instructions(function, &scratch);
    }
    for (unsigned file = 0; file < LW_MAX_REGISTER_FILES; file++)
        function->files[file].max_pressure = 0;
    number_instructions(function);
    const uint32_t *edge_indices = lw_compute_edge_indices(function, &scratch);
    sort_uses(function, edge_indices);

    size_t edge_count = 1;
    for (uint32_t i = 0; i < function->block_count; i++)
        edge_count += function->blocks[i]->predecessor_count;
    lw_machine_block **stack = lw_arena_new(&scratch, lw_machine_block *, edge_count);
    function->live_in_count = 0;
    for (lw_virtual_register value = 1; value < count && function->live_in_count <= LW_MAX_LIVE_INS;
         value++)
        compute_live_range(function, value, stack);
    mark_last_uses(function, lw_arena_new(&scratch, uint32_t, count), edge_indices);
}

struct lw_interval lw_get_loop_interval(const lw_machine_function *function, const lw_loop *loop)
{
    uint32_t last =
        function->blocks_by_source_id[function->source->order.items[loop->last]->id]->index;
    /* The back edge may have a block of its own. */
    while (last + 1 < function->block_count && !function->blocks[last + 1]->source &&
           function->blocks[last + 1]->successors[0]->index <= last)
        last++;
    return (struct lw_interval){function->blocks_by_source_id[loop->header->id]->start,
                                function->blocks[last]->end};
}

uint32_t lw_find_next_use(const lw_machine_function *function, lw_virtual_register value,
                          uint32_t position)
{
    uint32_t low = function->use_starts[value], end = function->use_starts[value + 1];
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (function->uses[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end ? function->uses[low].position : UINT32_MAX;
}
