/* Scalar replacement of aggregates (SROA) and mem2reg: promotes stack slots that are only accessed
 * at constant offsets to SSA values. A slot is partitioned wherever an access starts or ends, and
 * each partition becomes a variable.
 *
 *   %pair = stack_slot 8 align 4        %bits = bitcast f32 %x to i32
 *   %second = offset private* %pair, 4  return %bits
 *   store f32 %second, %x           =>
 *   %bits = load i32 %second
 *   return %bits
 */
#include "ir/bits.h"
#include "ir/ssa.h"
#include "passes/optimise/memory.h"
#include "passes/optimise/slots.h"
#include "passes/passes.h"

/* Each round promotes the slots whose addresses were stored in slots of the previous round. */
enum {
    MAX_ROUNDS = 8
};

/* A mixed slot has one entry for each byte offset and one for its end; any other slot has just
 * one. */
typedef struct lw_slot_partition {
    bool is_boundary;
    lw_type type;
    lw_variable *variable;
} partition;

typedef struct {
    lw_slot_uses uses;
    lw_builder *builder;
    lw_ssa ssa;
    bool has_promoted_address;
} promoter;

static unsigned get_type_size(const promoter *state, lw_type type)
{
    return lw_type_size(state->ssa.function->module, type);
}

/* Returns the partition at which `access` starts, or null if its slot is not promotable. */
static partition *get_first_partition(const promoter *state, const lw_instruction *access)
{
    lw_slot_address address = lw_get_slot_address(&state->uses, lw_operand(access, 0));
    lw_slot *slot = address.slot;
    if (!lw_is_promotable(slot))
        return nullptr;
    if (!slot->partitions)
        slot->partitions =
            lw_arena_new(state->ssa.arena, partition, slot->is_mixed ? slot->size + 1 : 1);
    return slot->partitions + address.offset;
}

static lw_slot *get_accessed_slot(const promoter *state, const lw_instruction *access)
{
    return lw_get_slot_address(&state->uses, lw_operand(access, 0)).slot;
}

/* The size in bytes from `start` to the next boundary. */
static unsigned get_partition_size(const partition *start)
{
    unsigned size = 1;
    while (!start[size].is_boundary)
        size++;
    return size;
}

/* A pointer may be narrower in a register than in memory, so any other type is preferred. */
static void propose_type(const promoter *state, partition *start, lw_type type)
{
    if (get_partition_size(start) == get_type_size(state, type) &&
        (!start->type || lw_is_pointer(start->type)))
        start->type = type;
}

/* Vectors stay unsplit only in a slot where no two accesses partly overlap. Such a slot keeps its
 * `type`; that of the others becomes LW_VOID. */
static void partition_slots(promoter *state, const lw_value_list *accesses)
{
    for (unsigned i = 0; i < accesses->count; i++) {
        partition *start = get_first_partition(state, accesses->items[i]);
        start->is_boundary =
            start[get_type_size(state, lw_accessed_type(accesses->items[i]))].is_boundary = true;
    }
    for (unsigned i = 0; i < accesses->count; i++) {
        const lw_instruction *access = accesses->items[i];
        if (get_partition_size(get_first_partition(state, access)) !=
            get_type_size(state, lw_accessed_type(access)))
            get_accessed_slot(state, access)->type = LW_VOID;
    }
    for (unsigned i = 0; i < accesses->count; i++) {
        const lw_instruction *access = accesses->items[i];
        lw_type type = lw_accessed_type(access);
        unsigned element_size = get_type_size(state, lw_element_type(type));
        for (unsigned j = 1; !get_accessed_slot(state, access)->type && j < lw_element_count(type);
             j++)
            get_first_partition(state, access)[j * element_size].is_boundary = true;
    }
    for (unsigned i = 0; i < accesses->count; i++) {
        const lw_instruction *access = accesses->items[i];
        lw_type type = lw_accessed_type(access);
        lw_type part_type = get_accessed_slot(state, access)->type ? type : lw_element_type(type);
        for (unsigned offset = 0; offset < get_type_size(state, type);
             offset += get_type_size(state, part_type))
            propose_type(state, get_first_partition(state, access) + offset, part_type);
    }
}

/* A partition whose size matches no access gets an integer type, and is split again if no integer
 * has its size. */
static partition *initialise_partition(promoter *state, const lw_slot *slot, partition *start)
{
    if (!start->type) {
        unsigned size = 1U << lw_log2(get_partition_size(start));
        start[size].is_boundary = true;
        start->type = lw_integer_type(8 * size);
    }
    if (!start->variable)
        start->variable = lw_ssa_add_variable(&state->ssa, start->type, slot->value->name);
    return start;
}

static lw_value *build_partition_read(promoter *state, const lw_slot *slot, partition *start,
                                      lw_type type)
{
    lw_builder *builder = state->builder;
    unsigned size = get_type_size(state, type);
    lw_value *combined = nullptr;
    for (unsigned offset = 0; offset < size; offset += get_type_size(state, start[offset].type)) {
        const partition *current = initialise_partition(state, slot, start + offset);
        lw_value *value = lw_ssa_get_current_value(&state->ssa, current->variable, builder->block);
        unsigned current_size = get_type_size(state, current->type);
        if (current_size == size)
            return lw_build_reinterpret(builder, type, value);
        value = lw_build_reinterpret(builder, lw_integer_type(8 * current_size), value);
        value = lw_build_zero_extend(builder, lw_integer_type(8 * size), value);
        value = lw_build_with_constant(builder, LW_OP_SHIFT_LEFT, value, 8 * offset);
        combined = combined ? lw_build_or(builder, combined, value) : value;
    }
    return lw_build_reinterpret(builder, type, combined);
}

static void build_partition_write(promoter *state, const lw_slot *slot, partition *start,
                                  lw_value *stored_value)
{
    lw_builder *builder = state->builder;
    unsigned size = get_type_size(state, stored_value->type);
    for (unsigned offset = 0; offset < size; offset += get_type_size(state, start[offset].type)) {
        const partition *current = initialise_partition(state, slot, start + offset);
        unsigned current_size = get_type_size(state, current->type);
        lw_value *value = stored_value;
        if (current_size != size) {
            value = lw_build_reinterpret(builder, lw_integer_type(8 * size), value);
            value = lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, value, 8 * offset);
            value = lw_build_truncate(builder, lw_integer_type(8 * current_size), value);
        }
        lw_ssa_define(&state->ssa, current->variable, builder->block,
                      lw_build_reinterpret(builder, current->type, value));
    }
}

static void promote_load(promoter *state, lw_instruction *load, const lw_slot *slot,
                         partition *start)
{
    if (slot->type) {
        lw_replace(load, build_partition_read(state, slot, start, load->type));
        return;
    }
    lw_value *elements[LW_MAX_ELEMENTS];
    lw_type element = lw_element_type(load->type);
    for (unsigned i = 0; i < lw_element_count(load->type); i++)
        elements[i] =
            build_partition_read(state, slot, start + i * get_type_size(state, element), element);
    lw_replace(load, lw_build_vector(state->builder, elements, lw_element_count(load->type)));
}

static void promote_store(promoter *state, lw_instruction *store, const lw_slot *slot,
                          partition *start)
{
    lw_value *value = lw_operand(store, 1);
    if (!value->name && value->block)
        value->name = slot->value->name;
    state->has_promoted_address |= lw_get_slot_address(&state->uses, value).slot != nullptr;
    if (slot->type) {
        build_partition_write(state, slot, start, value);
    } else {
        unsigned element_size = get_type_size(state, lw_element_type(value->type));
        for (unsigned i = 0; i < lw_element_count(value->type); i++)
            build_partition_write(state, slot, start + i * element_size,
                                  lw_build_element(state->builder, value, i));
    }
    lw_remove(store);
}

static bool promote_slots(promoter *state)
{
    const lw_slot_uses *uses = &state->uses;
    lw_value_list mixed_accesses = {};
    for (unsigned i = 0; i < uses->accesses.count; i++) {
        const lw_slot *slot = get_accessed_slot(state, uses->accesses.items[i]);
        if (slot->is_mixed && lw_is_promotable(slot))
            lw_list_push(uses->arena, &mixed_accesses, uses->accesses.items[i]);
    }
    partition_slots(state, &mixed_accesses);

    for (unsigned i = 0; i < uses->accesses.count; i++) {
        lw_instruction *access = uses->accesses.items[i];
        partition *start = get_first_partition(state, access);
        if (!start)
            continue;
        const lw_slot *slot = get_accessed_slot(state, access);
        if (!slot->is_mixed)
            start->type = slot->type;
        lw_advance_to(state->builder, access);
        (access->opcode == LW_OP_LOAD ? promote_load : promote_store)(state, access, slot, start);
    }
    lw_ssa_finish(&state->ssa);

    bool changed = false;
    for (unsigned i = 0; i < uses->pointers.count; i++) {
        if (lw_is_promotable(lw_get_slot_address(uses, uses->pointers.items[i]).slot)) {
            lw_remove(uses->pointers.items[i]);
            changed = true;
        }
    }
    return changed;
}

static bool has_stack_slots(const lw_function *function)
{
    lw_for_each_instruction (instruction, function->first_block)
        if (instruction->opcode == LW_OP_STACK_SLOT)
            return true;
    return false;
}

static bool promote_stack(lw_function *function, lw_pass_context *context)
{
    bool changed = false, needs_another_round = true;
    g_auto(lw_builder) builder = lw_builder_for(function);
    for (unsigned round = 0; needs_another_round && round < MAX_ROUNDS && has_stack_slots(function);
         round++) {
        changed |= lw_remove_unreachable_blocks(function);
        promoter state = {
            .uses = lw_find_slot_uses(function, context->scratch),
            .builder = &builder,
            .ssa = {.function = function, .arena = context->scratch},
        };
        if (lw_forward_copied_slots(&state.uses, &builder)) {
            state.uses = lw_find_slot_uses(function, context->scratch);
            changed = true;
        }
        if (lw_split_slot_copies(&state.uses, &builder)) {
            state.uses = lw_find_slot_uses(function, context->scratch);
            changed = true;
        }
        lw_move_to_end(&builder, function->first_block); /* clears its value numbering table */
        changed |= promote_slots(&state);
        needs_another_round = state.has_promoted_address;
    }
    return changed;
}

const lw_pass lw_promote_stack_pass = {
    .name = "promote_stack",
    .summary = "SROA and mem2reg: promote stack slots to SSA values",
    .run = promote_stack,
    .breaks = LW_FORM_CLOSED_LOOPS | LW_FORM_SCALAR,
};
