/* Redundant load elimination, store-to-load forwarding and dead store elimination (DSE). Also
 * removes stores of the value that memory already contains.
 *
 *   store i32 %p, 1                     store i32 %p, %x
 *   store i32 %p, %x                =>  return %x
 *   %y = load i32 %p
 *   return %y
 *
 * As in LLVM's MemorySSA, each program point has a chain of memory definitions: the writes that
 * reach it, latest first. At a join, one definition summarises all writes since the immediate
 * dominator. */
#include "ir/analysis/aliases.h"
#include "ir/bits.h"
#include "ir/memory.h"
#include "passes/optimise/memory.h"
#include "passes/passes.h"

/* Every search is bounded, which keeps the pass linear. */
enum {
    MAX_CLOBBER_STEPS = 96,
    MAX_CANDIDATES = 8,
    MAX_FORWARD_STEPS = 64,
};

typedef struct memory_definition {
    const struct memory_definition *previous;
    const lw_access *write;
} memory_definition;

/* The value in memory immediately after an access. */
typedef struct available_value {
    const struct available_value *next; /* in the same bucket */
    const lw_access *access;
    const lw_block *block;
    const memory_definition *definition;
    lw_value *value;
} available_value;

typedef struct {
    const memory_definition *last_definition;
    lw_alias_classes writes; /* since the end of its immediate dominator */
    const lw_block *visited_for_join;
} block_info;

typedef struct {
    lw_function *function;
    lw_arena *scratch;
    lw_builder builder;
    lw_aliases aliases;
    block_info *blocks; /* by position */
    const available_value **buckets;
    uint32_t bucket_mask;
    const memory_definition *current_definition;
    bool changed;
} forwarder;

static void record_write(forwarder *state, const lw_access *write)
{
    memory_definition *entry = lw_arena_new(state->scratch, memory_definition, 1);
    *entry = (memory_definition){state->current_definition, write};
    state->current_definition = entry;
}

static lw_alias_classes collect_incoming_writes(forwarder *state, const lw_block *join)
{
    if (state->function->is_irreducible)
        return LW_ALL_ALIAS_CLASSES;
    lw_alias_classes writes =
        lw_is_loop_header(join) ? state->aliases.loop_writes[join->loop->index] : 0;
    for (unsigned i = 0; i < join->predecessors.count; i++) {
        for (const lw_block *block = join->predecessors.items[i];
             block->position < join->position && block != join->dominator &&
             state->blocks[block->position].visited_for_join != join;
             block = block->dominator) {
            state->blocks[block->position].visited_for_join = join;
            writes |= state->blocks[block->position].writes;
        }
    }
    return writes;
}

static void enter_block(forwarder *state, const lw_block *block)
{
    state->current_definition =
        block->dominator ? state->blocks[block->dominator->position].last_definition : nullptr;
    lw_alias_classes writes =
        block->predecessors.count > 1 ? collect_incoming_writes(state, block) : 0;
    state->blocks[block->position].writes = writes;
    if (writes) {
        lw_access *summary = lw_arena_new(state->scratch, lw_access, 1);
        summary->writes = writes;
        record_write(state, summary);
    }
}

static const available_value **get_bucket(const forwarder *state, const lw_access *access)
{
    uint64_t key = ((uint64_t)access->base->id << 32) + (uint64_t)access->offset;
    return &state->buckets[(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) & state->bucket_mask];
}

static void record_available_value(forwarder *state, const lw_access *access, lw_value *value)
{
    const available_value **bucket = get_bucket(state, access);
    available_value *added = lw_arena_new(state->scratch, available_value, 1);
    *added = (available_value){*bucket, access, access->instruction->block,
                               state->current_definition, value};
    *bucket = added;
}

/* Returns the latest dominating access to the same location, or null. */
static const available_value *find_available_value(const forwarder *state, const lw_access *access)
{
    const available_value *available = *get_bucket(state, access);
    for (unsigned i = 0; available && i < MAX_CANDIDATES; i++, available = available->next)
        if (lw_must_alias(available->access, access) &&
            lw_dominates(available->block, access->instruction->block))
            return available;
    return nullptr;
}

static bool is_unclobbered(const forwarder *state, const available_value *available)
{
    const lw_access *access = available->access;
    if (!access->reads && !access->writes)
        return true;
    const memory_definition *entry = state->current_definition;
    for (unsigned step_count = 0; entry != available->definition; entry = entry->previous)
        if (++step_count > MAX_CLOBBER_STEPS || lw_may_clobber(entry->write, access))
            return false;
    return true;
}

/* Booleans and narrow pointers do not fill their bytes, and scalarised vectors must stay
 * scalarised. */
static bool can_reinterpret(lw_type from, lw_type to)
{
    return from == to || (from != LW_I1 && to != LW_I1 && from <= LW_F64 && to <= LW_F64);
}

static void visit_load(forwarder *state, lw_access *access)
{
    lw_instruction *load = access->instruction;
    lw_advance_to(&state->builder, load);
    lw_value *value = lw_fold_constant_load(&state->builder, load->type, lw_operand(load, 0));
    const available_value *available = value ? nullptr : find_available_value(state, access);
    if (available && can_reinterpret(available->value->type, load->type) &&
        is_unclobbered(state, available))
        value = lw_build_reinterpret(&state->builder, load->type, lw_current(available->value));

    /* Recording a forwarded load too keeps the next search short. */
    record_available_value(state, access, value ? value : load);
    if (value) {
        lw_replace(load, value);
        state->changed = true;
    }
}

/* Whether every path from access `index` of `block` reaches `later` before anything may read its
 * location. Back edges are not followed, since the address may differ in another iteration. */
static bool is_overwritten(const forwarder *state, const lw_block *block, uint32_t index,
                           const lw_access *later, unsigned *step_count)
{
    for (; index < state->aliases.first_access[block->position + 1]; index++) {
        const lw_access *next = &state->aliases.accesses.items[index];
        if (next == later)
            return true;
        if (++*step_count > MAX_FORWARD_STEPS ||
            (next->instruction->block && lw_may_read(next, later)))
            return false;
    }
    for (unsigned i = 0; i < block->successors.count; i++) {
        const lw_block *successor = block->successors.items[i];
        if (++*step_count > MAX_FORWARD_STEPS || successor->position <= block->position ||
            !is_overwritten(state, successor, state->aliases.first_access[successor->position],
                            later, step_count))
            return false;
    }
    return block->successors.count;
}

/* Removes the latest dominating store to the location of `later` if it is dead. Skips the loads
 * that were forwarded from it. */
static void remove_overwritten_store(forwarder *state, const available_value *available,
                                     const lw_access *later)
{
    for (unsigned i = 0; available && i < MAX_CANDIDATES; i++, available = available->next) {
        const lw_access *access = available->access;
        lw_instruction *store = access->instruction;
        if (store->opcode != LW_OP_STORE || !store->block || !lw_must_alias(access, later) ||
            !lw_dominates(store->block, later->instruction->block))
            continue;
        unsigned step_count = 0;
        uint32_t index = access - state->aliases.accesses.items;
        if (is_overwritten(state, store->block, index + 1, later, &step_count)) {
            lw_remove(store);
            state->changed = true;
        }
        return;
    }
}

static void visit_store(forwarder *state, const lw_access *access)
{
    lw_value *value = lw_operand(access->instruction, 1);
    const available_value *available = find_available_value(state, access);
    if (available && lw_current(available->value) == value && is_unclobbered(state, available)) {
        lw_remove(access->instruction);
        state->changed = true;
        return;
    }
    remove_overwritten_store(state, available, access);
    record_write(state, access);
    record_available_value(state, access, value);
}

static void visit_block(forwarder *state, const lw_block *block)
{
    enter_block(state, block);
    const uint32_t *first = &state->aliases.first_access[block->position];
    for (uint32_t index = first[0]; index < first[1]; index++) {
        lw_access *access = &state->aliases.accesses.items[index];
        /* The base may be a load that has just been forwarded. */
        if (access->base)
            access->base = lw_current(access->base);
        if (access->base && access->instruction->opcode == LW_OP_LOAD)
            visit_load(state, access);
        else if (access->base)
            visit_store(state, access);
        else
            record_write(state, access);
        state->blocks[block->position].writes |= access->writes;
    }
    state->blocks[block->position].last_definition = state->current_definition;
}

static void remove_unread_stores(forwarder *state)
{
    const lw_access *accesses = state->aliases.accesses.items;
    lw_alias_classes read_classes = 0;
    for (unsigned i = 0; i < state->aliases.accesses.count; i++)
        read_classes |= accesses[i].instruction->block ? accesses[i].reads : 0;
    for (unsigned i = 0; i < state->aliases.accesses.count; i++) {
        const lw_access *store = &accesses[i];
        if (store->writes && !(store->writes & read_classes) && store->object &&
            store->object->opcode == LW_OP_STACK_SLOT) {
            lw_remove(store->instruction);
            state->changed = true;
        }
    }
}

static bool remove_redundant_memory(lw_function *function, lw_pass_context *context)
{
    forwarder state = {.function = function, .scratch = context->scratch};
    state.changed = lw_remove_unreachable_blocks(function);
    state.aliases = lw_find_aliases(function, state.scratch);
    if (!state.aliases.accesses.count)
        return state.changed;

    state.bucket_mask = lw_low_bits(lw_log2(state.aliases.accesses.count) + 2);
    state.buckets = lw_arena_new(state.scratch, const available_value *, state.bucket_mask + 1);
    state.blocks = lw_arena_new(state.scratch, block_info, function->order.count);
    state.builder = lw_builder_for(function);
    LW_DEFER_BUILDER_CLEAR(&state.builder);
    for (unsigned i = 0; i < function->order.count; i++)
        visit_block(&state, function->order.items[i]);
    remove_unread_stores(&state);
    return state.changed;
}

const lw_pass lw_remove_redundant_memory_pass = {
    .name = "remove_redundant_memory",
    .summary = "redundant load and dead store elimination, and store-to-load forwarding",
    .run = remove_redundant_memory,
    .breaks = LW_FORM_CLOSED_LOOPS | LW_FORM_SCALAR,
};
