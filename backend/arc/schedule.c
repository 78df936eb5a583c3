/* Block layout, branch insertion, zero-overhead loop setup, and delay slot filling. */
#include "backend/arc/function.h"

enum {
    MAX_FILLER_DISTANCE = 6,
    MAX_DUPLICATED_LINES = 2, /* for tail duplication; the jump that it replaces is one line */
    /* lp has a range of 4 KiB. A line takes at most 12 bytes, and a block two more lines to
     * branch. */
    MAX_LOOP_LINES = 4080 / 12,
};

typedef struct {
    lw_arc_function *function;
    uint32_t block_count;
    uint32_t first_movable;       /* earlier lines precede a label or branch, so cannot move */
    lw_machine_block **loop_ends; /* by block: the last block of the hardware loop that it heads */
    bool *is_referenced;          /* by label */
} scheduler;

/* Each block has three labels: its start, the lp instruction before it, and the end of that
 * hardware loop. */
typedef enum {
    AT_START,
    AT_SETUP,
    AT_LOOP_END,
    LABEL_KINDS
} label_kind;

static uint32_t get_label(const lw_machine_block *block, label_kind kind)
{
    return 1 + block->index * LABEL_KINDS + kind;
}

static lw_arc_block *get_emitted_block(const scheduler *self, const lw_machine_block *block)
{
    return &self->function->blocks[block->index];
}

static lw_machine_block *get_successor(const lw_machine_block *block, unsigned index)
{
    return lw_skip_empty_blocks(block->successors[index]);
}

static void bind_label(scheduler *self, uint32_t label)
{
    self->first_movable = self->function->labels[label] = self->function->code.count;
}

static bool can_fill_delay_slot(const lw_arc_instruction *candidate,
                                const lw_arc_instruction *branch)
{
    /* A compare-and-branch whose target is out of range is expanded to a cmp and a branch. */
    uint64_t branch_defs = lw_arc_get_defs(branch);
    if (lw_arc_get_family(branch) == LW_ARC_COMPARE_BRANCH)
        branch_defs |= LW_ARC_BIT(LW_ARC_FLAGS);
    return !(lw_arc_get_defs(candidate) & (lw_arc_get_uses(branch) | branch_defs)) &&
           !(lw_arc_get_uses(candidate) & branch_defs) &&
           !lw_arc_encode(candidate, 0, nullptr).has_long_immediate;
}

/* An mpy and the mpym after it chain on a blocking multiplier, so they stay together. */
static bool is_half_of_product(const scheduler *self, uint32_t index)
{
    const lw_arc_located_line *code = self->function->code.items;
    index += code[index].line.instruction.opcode == LW_ARC_MPY;
    if (!index || index == self->function->code.count)
        return false;
    lw_arc_opcode high = code[index].line.instruction.opcode;
    return code[index - 1].line.instruction.opcode == LW_ARC_MPY &&
           (high == LW_ARC_MPYM || high == LW_ARC_MPYMU);
}

/* Returns the index of the nearest earlier line that can fill the delay slot of `branch`, or the
 * line count if there is none. */
static uint32_t find_slot_filler(const scheduler *self, const lw_arc_instruction *branch)
{
    const lw_arc_located_line *code = self->function->code.items;
    uint32_t count = self->function->code.count;
    lw_arc_operand right_operand = branch->operands[1];
    if (right_operand.kind == LW_ARC_IMMEDIATE && (uint32_t)right_operand.value > 63)
        return count;
    for (uint32_t i = count,
                  first = MAX(self->first_movable, count - MIN(count, MAX_FILLER_DISTANCE));
         i-- > first;) {
        uint32_t crossed = i + 1;
        while (crossed < count && lw_arc_are_independent(&code[i].line, &code[crossed].line))
            crossed++;
        if (crossed == count && !is_half_of_product(self, i) &&
            can_fill_delay_slot(&code[i].line.instruction, branch))
            return i;
    }
    return count;
}

static void add_line(scheduler *self, lw_arc_line line)
{
    lw_arc_function *function = self->function;
    uint32_t count = function->code.count;
    bool is_control = lw_arc_is_control(&line.instruction);
    uint32_t filler = is_control && line.instruction.opcode != LW_ARC_LP
                          ? find_slot_filler(self, &line.instruction)
                          : count;
    line.instruction.is_delayed = filler < count;
    lw_list_push(&function->arena, &function->code, (lw_arc_located_line){.line = line});
    lw_arc_located_line *code = function->code.items, moved = code[filler];
    memmove(code + filler, code + filler + 1, (count - filler) * sizeof *code);
    code[count] = moved;
    self->first_movable = is_control ? count + 1 : self->first_movable;
}

static void add_lines(scheduler *self, const lw_arc_block *block)
{
    for (uint32_t i = 0; i < block->lines.count; i++)
        add_line(self, block->lines.items[i]);
}

static void add_branch(scheduler *self, lw_arc_instruction branch, const lw_machine_block *from,
                       const lw_machine_block *to)
{
    const lw_arc_block *target = get_emitted_block(self, to);
    if (branch.opcode == LW_ARC_B && target->is_exit &&
        target->lines.items[0].instruction.opcode == LW_ARC_J) {
        lw_arc_line conditional_return = target->lines.items[0];
        conditional_return.instruction.condition = branch.condition;
        add_line(self, conditional_return);
        return;
    }
    uint32_t label =
        get_label(to, self->loop_ends[to->index] && from->loop != to->loop ? AT_SETUP : AT_START);
    self->is_referenced[label] = true;
    add_line(self, (lw_arc_line){branch, .label = label});
}

/* Returns whether it falls through. */
static bool add_jump(scheduler *self, const lw_machine_block *from, const lw_machine_block *to,
                     const lw_machine_block *next)
{
    const lw_arc_block *target = get_emitted_block(self, to);
    if (to == next)
        return true;
    if (target->is_exit && target->lines.count <= MAX_DUPLICATED_LINES)
        add_lines(self, target);
    else
        add_branch(self, (lw_arc_instruction){.opcode = LW_ARC_B}, from, to);
    return false;
}

static lw_arc_instruction invert_branch(lw_arc_instruction branch)
{
    if (branch.opcode == LW_ARC_B)
        branch.condition = lw_arc_invert_condition(branch.condition);
    else
        branch.opcode = LW_ARC_BREQ + ((branch.opcode - LW_ARC_BREQ) ^ 1);
    return branch;
}

static unsigned get_back_edge_index(const lw_machine_block *block)
{
    return !lw_loop_contains(block->loop, block->source->successors.items[0]);
}

/* The last instruction of a hardware loop must not be a branch or a delay slot, and no label may
 * follow it. */
static void end_hardware_loop(scheduler *self, const lw_machine_block *start)
{
    if (self->first_movable == self->function->code.count)
        add_line(self, (lw_arc_line){.instruction.opcode = LW_ARC_NOP});
    bind_label(self, get_label(start, AT_LOOP_END));
}

static bool add_terminator(scheduler *self, const lw_machine_block *block,
                           const lw_machine_block *next)
{
    lw_arc_instruction branch = get_emitted_block(self, block)->branch;
    if (get_emitted_block(self, block)->is_exit)
        return false;
    if (block->successor_count == 1)
        return add_jump(self, block, get_successor(block, 0), next);

    unsigned taken = 0;
    if (get_emitted_block(self, block)->ends_loop) {
        taken = get_back_edge_index(block);
        const lw_machine_block *start = lw_skip_empty_blocks(get_successor(block, taken));
        if (self->loop_ends[start->index] == block) {
            end_hardware_loop(self, start);
            return add_jump(self, block, get_successor(block, !taken), next);
        }
        const lw_arc_operand count = lw_arc_make_register(LW_ARC_LP_COUNT);
        add_line(self, (lw_arc_line){
                           .instruction = {LW_ARC_SUB, .sets_flags = true,
                                           .operands = {count, count, lw_arc_make_immediate(1)}}});
        branch = (lw_arc_instruction){LW_ARC_B, .condition = LW_ARC_NE};
    }
    /* If neither successor is the fall-through block, the back edge takes the conditional
     * branch. */
    const lw_machine_block *first = get_successor(block, taken),
                           *second = get_successor(block, !taken);
    bool should_invert = first == next || (second != next && second->index <= block->index);
    add_branch(self, should_invert ? invert_branch(branch) : branch, block,
               should_invert ? second : first);
    return add_jump(self, block, should_invert ? first : second, next);
}

/* A counted loop becomes a hardware loop if its back edge has no code and its body is in range. */
static void find_hardware_loops(scheduler *self)
{
    lw_machine_block *const *blocks = self->function->machine->blocks;
    for (uint32_t i = 0; i < self->block_count; i++) {
        if (!get_emitted_block(self, blocks[i])->ends_loop)
            continue;
        lw_machine_block *header = get_successor(blocks[i], get_back_edge_index(blocks[i]));
        lw_machine_block *first = lw_skip_empty_blocks(header); /* as on the entry edge */
        uint32_t lines = 0;
        for (uint32_t j = first->index; j <= i; j++)
            lines += get_emitted_block(self, blocks[j])->lines.count + 2 + MAX_DUPLICATED_LINES;
        if (header->source == blocks[i]->loop->header && lines <= MAX_LOOP_LINES)
            self->loop_ends[first->index] = blocks[i];
    }
}

void lw_arc_lay_out_blocks(lw_arc_function *function)
{
    lw_arena *arena = &function->arena;
    scheduler self = {.function = function, .block_count = function->machine->block_count};
    self.loop_ends = lw_arena_new(arena, lw_machine_block *, self.block_count);
    self.is_referenced = lw_arena_new(arena, bool, 1 + self.block_count * LABEL_KINDS);
    function->labels = lw_arena_new(arena, uint32_t, 1 + self.block_count * LABEL_KINDS);
    find_hardware_loops(&self);

    bool falls_through = true;
    for (lw_machine_block **order = lw_order_blocks(function->machine, arena); *order; order++) {
        const lw_machine_block *block = *order;
        /* Tail duplication may have made an exit block unreachable. That is known only for the last
         * block, which no later branch can reference. */
        if (!falls_through && !order[1] && get_emitted_block(&self, block)->is_exit &&
            !self.is_referenced[get_label(block, AT_START)])
            break;
        if (self.loop_ends[block->index]) {
            bind_label(&self, get_label(block, AT_SETUP));
            add_line(&self, (lw_arc_line){.instruction.opcode = LW_ARC_LP,
                                          .label = get_label(block, AT_LOOP_END)});
        }
        bind_label(&self, get_label(block, AT_START));
        add_lines(&self, get_emitted_block(&self, block));
        falls_through = add_terminator(&self, block, order[1]);
    }
}
