/* Use and escape analysis of stack slots, for promote_stack. */
#pragma once

#include <lanewise/builder.h>

/* A stack slot, or a by-value parameter, which is never promoted but may be copied from. */
typedef struct {
    lw_value *value;
    uint32_t size;
    bool escapes;    /* its address is used for more than plain loads, stores and copies */
    bool is_indexed; /* some access has a variable offset, or is too large to track */
    bool is_mixed;   /* not every load and store is of `type`, at offset 0 */
    lw_type type;
    uint32_t write_count;
    lw_type *types_by_offset; /* by offset, while copies are being split */
    struct lw_slot_partition *partitions;
} lw_slot;

/* The slot and offset that a pointer refers to. `slot` is null if it is not known to refer to
 * one. */
typedef struct {
    lw_slot *slot;
    int64_t offset; /* or LW_UNKNOWN_OFFSET */
} lw_slot_address;

#define LW_UNKNOWN_OFFSET INT64_MIN

/* Each list has the instructions of a block together and in order, and dominators first. */
typedef struct {
    lw_function *function;
    lw_arena *arena;
    LW_LIST(lw_slot_address) addresses;
    uint32_t *address_indices; /* by value id, into `addresses`; index 0 means no slot */
    uint32_t value_count;
    lw_value_list pointers; /* stack slots, and offsets into any slot */
    lw_value_list accesses; /* loads and stores */
    lw_value_list copies;
} lw_slot_uses;

/* The function has no unreachable blocks. */
lw_slot_uses lw_find_slot_uses(lw_function *function, lw_arena *arena);

static inline lw_slot_address lw_get_slot_address(const lw_slot_uses *uses, const lw_value *pointer)
{
    return uses->addresses
        .items[pointer->id < uses->value_count ? uses->address_indices[pointer->id] : 0];
}

static inline bool lw_is_promotable(const lw_slot *slot)
{
    return slot && !slot->escapes && !slot->is_indexed;
}

/* Copy forwarding: replaces each slot that is only a copy of immutable memory with its source. This
 * function and the next return whether they changed the IR, which invalidates `uses`. */
bool lw_forward_copied_slots(const lw_slot_uses *uses, lw_builder *builder);

/* Splits copies to and from promotable slots into loads and stores of the types that the slots are
 * accessed with. */
bool lw_split_slot_copies(const lw_slot_uses *uses, lw_builder *builder);
