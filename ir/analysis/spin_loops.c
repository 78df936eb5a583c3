/* Takes a backward slice of each loop's exit conditions, over data and control dependences inside
 * the loop. The loop is a spin loop if the slice contains a poll: a read of shared memory that is
 * repeated in each iteration. Compare-and-swap retry loops are exempt, as they end unless another
 * work-item makes progress. */
#include "ir/analysis/spin_loops.h"

enum {
    /* Deeper loops are not sliced, which keeps the analysis linear. They are assumed to spin. */
    MAX_LOOP_DEPTH = 16,
    MAX_EXPRESSION_DEPTH = 6,
};

/* The block positions that span the writes to an object in the last loop nest or block that has
 * any. Empty if there is no write. */
typedef struct {
    uint32_t start, end;
} write_range;

typedef struct {
    lw_function *function;
    lw_arena *arena;
    const lw_loop *loop;
    bool has_fence, has_barrier; /* `loop` contains one; a barrier is also a fence */
    uint32_t *visiting_loops;    /* by value id: 1 + the index of the last loop that sliced it */
    lw_value_list worklist;
    bool has_control_dependences; /* the slice already has all the loop's branch conditions */
    write_range *object_writes;   /* by the id of an underlying object */
    write_range unknown_writes, all_writes;
} slicer;

static bool is_shared_pointer(const lw_value *value)
{
    return value->type == lw_pointer_type(LW_SPACE_GLOBAL) ||
           value->type == lw_pointer_type(LW_SPACE_LOCAL);
}

static bool is_fence(const lw_instruction *instruction)
{
    return instruction->opcode == LW_OP_FENCE || instruction->opcode == LW_OP_BARRIER;
}

/* `has_fence`: the loop has a fence, which makes even a plain load read memory again. */
static bool is_poll(const lw_instruction *instruction, bool has_fence)
{
    if (!lw_has_property(instruction, LW_READS_MEMORY))
        return false;
    bool is_plain = (instruction->opcode == LW_OP_LOAD || instruction->opcode == LW_OP_COPY) &&
                    !(instruction->flags & LW_VOLATILE);
    for (unsigned i = 0; (has_fence || !is_plain) && i < instruction->operand_count; i++)
        if (is_shared_pointer(lw_operand(instruction, i)))
            return true;
    return false;
}

static bool may_poll(const lw_function *function)
{
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (is_fence(instruction) || is_poll(instruction, false))
                return true;
    return false;
}

static bool is_defined_in(const lw_loop *loop, const lw_value *value)
{
    return value->block && lw_loop_contains(loop, value->block);
}

static bool is_executed_every_iteration(const lw_loop *loop, const lw_block *block)
{
    return loop->latch && lw_dominates(block, loop->latch);
}

/* Compare-and-swap retry loops. */

static const lw_value *strip_bitcasts(const lw_value *value)
{
    while (value->opcode == LW_OP_BITCAST)
        value = lw_operand(value, 0);
    return value;
}

/* Whether `exchange` expects the value that `loop` last read from its address. */
static bool is_retried_exchange(const lw_loop *loop, const lw_value *exchange,
                                const lw_value *expected)
{
    if (exchange->opcode != LW_OP_COMPARE_EXCHANGE || !is_defined_in(loop, exchange) ||
        strip_bitcasts(lw_operand(exchange, 1)) != expected)
        return false;
    if (expected->opcode == LW_OP_PHI && expected->block == loop->header)
        expected = strip_bitcasts(lw_phi_operand(expected, loop->latch));
    return expected == exchange || (lw_is_access(expected) && is_defined_in(loop, expected) &&
                                    lw_operand(expected, 0) == lw_operand(exchange, 0));
}

/* Whether `condition` has the value `outcome` whenever a retried exchange succeeds. */
static bool is_implied_by_success(const lw_loop *loop, const lw_value *condition, bool outcome,
                                  unsigned depth)
{
    bool is_negation = condition->opcode == LW_OP_NOT;
    if (depth && (is_negation || condition->opcode == (outcome ? LW_OP_OR : LW_OP_AND))) {
        for (unsigned i = 0; i < condition->operand_count; i++)
            if (is_implied_by_success(loop, lw_operand(condition, i), outcome != is_negation,
                                      depth - 1))
                return true;
    }
    if (condition->opcode != LW_OP_COMPARE ||
        condition->immediate.condition != (outcome ? LW_EQUAL : LW_NOT_EQUAL))
        return false;
    const lw_value *left = strip_bitcasts(lw_operand(condition, 0));
    const lw_value *right = strip_bitcasts(lw_operand(condition, 1));
    return is_retried_exchange(loop, left, right) || is_retried_exchange(loop, right, left);
}

static bool is_retry_exit(const lw_loop *loop, const lw_block *block, unsigned successor_index)
{
    return block->last->opcode == LW_OP_BRANCH && is_executed_every_iteration(loop, block) &&
           is_implied_by_success(loop, lw_operand(block->last, 0), successor_index == 0,
                                 MAX_EXPRESSION_DEPTH);
}

/* Releases after a loop. */

/* The parameter or global that `pointer` points into, or null if that is unknown. */
static const lw_value *find_underlying_object(const lw_value *pointer)
{
    for (unsigned i = 0; i < MAX_EXPRESSION_DEPTH && pointer->opcode == LW_OP_OFFSET; i++)
        pointer = lw_operand(pointer, 0);
    return pointer->block ? nullptr : pointer;
}

/* The position at which the outermost loop around `block` starts, or else that of `block`. */
static uint32_t get_nest_start(const lw_block *block)
{
    const lw_loop *loop = block->loop;
    while (loop && loop->parent)
        loop = loop->parent;
    return loop ? loop->first : block->position;
}

static void record_write(write_range *range, uint32_t position, uint32_t nest_start)
{
    if (range->end <= nest_start)
        range->start = position;
    range->end = position + 1;
}

static void find_last_writes(slicer *self)
{
    const lw_block_list *order = &self->function->order;
    self->object_writes = lw_arena_new(self->arena, write_range, self->function->value_count);
    for (uint32_t position = 0; position < order->count; position++) {
        lw_for_each_instruction (write, order->items[position]) {
            if (!lw_has_property(write, LW_WRITES_MEMORY) || !write->operand_count ||
                !is_shared_pointer(lw_operand(write, 0)))
                continue;
            const lw_value *object = find_underlying_object(lw_operand(write, 0));
            uint32_t nest_start = get_nest_start(write->block);
            record_write(object ? &self->object_writes[object->id] : &self->unknown_writes,
                         position, nest_start);
            record_write(&self->all_writes, position, nest_start);
        }
    }
}

/* A write follows `loop` if it is later in the order, or earlier in an enclosing loop. */
static bool has_write_after(const lw_loop *loop, write_range writes)
{
    return writes.end > loop->last + 1 ||
           (writes.end > get_nest_start(loop->header) && writes.start < loop->first);
}

/* Assumes true for an expression deeper than `depth`. */
static bool may_be_invariant(const lw_loop *loop, const lw_value *value, unsigned depth)
{
    if (!is_defined_in(loop, value) || !depth)
        return true;
    if (value->opcode == LW_OP_PHI)
        return false;
    for (unsigned i = 0; i < value->operand_count; i++)
        if (!may_be_invariant(loop, lw_operand(value, i), depth - 1))
            return false;
    return true;
}

static bool is_released_after_loop(const slicer *self, const lw_instruction *poll)
{
    const lw_value *pointer = lw_operand(poll, 0), *object = find_underlying_object(pointer);
    bool is_written = object ? has_write_after(self->loop, self->object_writes[object->id]) ||
                                   has_write_after(self->loop, self->unknown_writes)
                             : has_write_after(self->loop, self->all_writes);
    /* A load from a changing address is a traversal, but an atomic may try each of several locks.
     */
    bool is_atomic = poll->opcode == LW_OP_ATOMIC || poll->opcode == LW_OP_COMPARE_EXCHANGE;
    return is_written && (is_atomic || may_be_invariant(self->loop, pointer, MAX_EXPRESSION_DEPTH));
}

/* Slicing. */

static void add_to_slice(slicer *self, lw_value *value)
{
    if (!is_defined_in(self->loop, value) ||
        self->visiting_loops[value->id] == self->loop->index + 1)
        return;
    self->visiting_loops[value->id] = self->loop->index + 1;
    lw_list_push(self->arena, &self->worklist, value);
}

/* Over-approximates control dependence by every branch of the loop, and dependence through private
 * memory by every store to it. */
static void add_control_dependences(slicer *self)
{
    if (self->has_control_dependences)
        return;
    self->has_control_dependences = true;
    for (uint32_t position = self->loop->first; position <= self->loop->last; position++)
        lw_for_each_instruction (instruction, self->function->order.items[position])
            if (lw_has_property(instruction, LW_TERMINATOR) ||
                (lw_has_property(instruction, LW_WRITES_MEMORY) && instruction->operand_count &&
                 lw_operand(instruction, 0)->type == lw_pointer_type(LW_SPACE_PRIVATE)))
                add_to_slice(self, instruction);
}

/* Starts the slice at the loop's exits. Returns false if the loop cannot spin. */
static bool start_slice(slicer *self, const lw_loop *loop)
{
    self->loop = loop;
    self->worklist.count = 0;
    self->has_fence = self->has_barrier = self->has_control_dependences = false;
    bool has_poll = false;
    for (uint32_t position = loop->first; position <= loop->last; position++) {
        lw_block *block = self->function->order.items[position];
        lw_for_each_instruction (instruction, block) {
            self->has_fence |= is_fence(instruction);
            self->has_barrier |= instruction->opcode == LW_OP_BARRIER;
            has_poll |= is_poll(instruction, false);
        }
        for (unsigned i = 0; i < block->successors.count; i++) {
            if (lw_loop_contains(loop, block->successors.items[i]))
                continue;
            if (is_retry_exit(loop, block, i))
                return false;
            add_to_slice(self, block->last);
            if (!is_executed_every_iteration(loop, block))
                add_control_dependences(self);
        }
    }
    return has_poll || self->has_fence;
}

/* Returns whether `loop` is a spin loop, and sets `*can_deadlock` if it can in lock step. */
static bool slice_loop(slicer *self, const lw_loop *loop, bool *can_deadlock)
{
    if (!start_slice(self, loop))
        return false;
    bool has_poll = false;
    while (self->worklist.count) {
        const lw_instruction *instruction = lw_list_pop(&self->worklist);
        if (is_poll(instruction, self->has_fence)) {
            has_poll = true;
            /* All work-items of a group leave a loop with a barrier together. */
            *can_deadlock |= !self->has_barrier && is_released_after_loop(self, instruction);
        }
        bool is_merge = instruction->opcode == LW_OP_PHI &&
                        (instruction->block != loop->header || !loop->latch);
        bool reads_private = instruction->opcode == LW_OP_LOAD &&
                             lw_operand(instruction, 0)->type == lw_pointer_type(LW_SPACE_PRIVATE);
        if (is_merge || reads_private)
            add_control_dependences(self);
        for (unsigned i = 0; i < instruction->operand_count; i++)
            add_to_slice(self, lw_operand(instruction, i));
    }
    return has_poll;
}

static void mark_blocks(const slicer *self, lw_spin_loops *result, uint32_t first, uint32_t last)
{
    lw_block *const *blocks = self->function->order.items;
    if (lw_is_in_spin_loop(result, blocks[first]))
        return;
    if (!result->blocks) {
        result->block_count = self->function->block_count;
        result->blocks = lw_bitset_new(self->arena, result->block_count);
    }
    for (uint32_t position = first; position <= last; position++)
        lw_bitset_add(result->blocks, blocks[position]->id);
}

lw_spin_loops lw_find_spin_loops(lw_function *function, lw_arena *arena)
{
    lw_spin_loops result = {};
    if (!may_poll(function))
        return result;
    lw_require_loops(function);
    slicer self = {function, arena,
                   .visiting_loops = lw_arena_new(arena, uint32_t, function->value_count)};
    find_last_writes(&self);
    /* An irreducible cycle is not among the natural loops. */
    if (function->is_irreducible)
        mark_blocks(&self, &result, 0, function->order.count - 1);
    for (uint32_t i = 0; i < function->loops.count; i++) {
        const lw_loop *loop = function->loops.items[i];
        bool is_too_deep = loop->depth > MAX_LOOP_DEPTH;
        result.can_deadlock_in_lock_step |= is_too_deep;
        if (is_too_deep || slice_loop(&self, loop, &result.can_deadlock_in_lock_step))
            mark_blocks(&self, &result, loop->first, loop->last);
    }
    return result;
}
