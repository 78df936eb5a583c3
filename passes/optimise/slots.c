/* Tracks the addresses of stack slots to their uses, and forwards or splits the copies that would
 * prevent promotion. */
#include "passes/optimise/slots.h"

#include <lanewise/analysis.h>

#include "ir/bits.h"
#include "passes/optimise/memory.h"

enum {
    MAX_PROMOTED_SIZE = 8192,
    MAX_SPLIT_COPY_SIZE = 1024,
};

static void add_address(lw_slot_uses *uses, const lw_value *pointer, lw_slot_address address)
{
    uses->address_indices[pointer->id] = uses->addresses.count;
    lw_list_push(uses->arena, &uses->addresses, address);
}

static void add_slot(lw_slot_uses *uses, lw_value *value, uint32_t size)
{
    lw_slot *slot = lw_arena_new(uses->arena, lw_slot, 1);
    slot->value = value;
    slot->size = size;
    slot->is_indexed = size > MAX_PROMOTED_SIZE || value->opcode == LW_OP_PARAMETER;
    add_address(uses, value, (lw_slot_address){slot, 0});
}

static void record_offset(lw_slot_uses *uses, lw_instruction *offset, lw_slot_address address)
{
    const lw_value *bytes = lw_operand(offset, 1);
    bool is_known = address.offset != LW_UNKNOWN_OFFSET && lw_is_constant(bytes) &&
                    lw_fits_signed(lw_signed_constant(bytes), 32);
    address.offset = is_known ? address.offset + lw_signed_constant(bytes) : LW_UNKNOWN_OFFSET;
    add_address(uses, offset, address);
    lw_list_push(uses->arena, &uses->pointers, offset);
}

static void record_extent(lw_slot_address address, uint64_t size, bool is_write)
{
    address.slot->is_indexed |= address.offset < 0 || address.offset + size > address.slot->size;
    address.slot->write_count += is_write;
}

static void record_access(lw_slot_uses *uses, lw_instruction *access, lw_slot_address address)
{
    lw_slot *slot = address.slot;
    lw_type type = lw_accessed_type(access);
    record_extent(address, lw_type_size(uses->function->module, type),
                  access->opcode == LW_OP_STORE);
    slot->is_mixed |= address.offset != 0 || (slot->type && slot->type != type);
    /* A boolean cannot be reinterpreted as another type. */
    if (slot->is_mixed && (lw_element_type(type) == LW_I1 || lw_element_type(slot->type) == LW_I1))
        slot->is_indexed = true;
    slot->type = type;
    lw_list_push(uses->arena, &uses->accesses, access);
}

static void record_copy(lw_slot_uses *uses, lw_instruction *copy, unsigned side,
                        lw_slot_address address)
{
    const lw_value *length = lw_operand(copy, 2);
    bool is_short = lw_is_constant(length) && length->immediate.bits <= MAX_SPLIT_COPY_SIZE;
    record_extent(address, is_short ? length->immediate.bits : UINT32_MAX + UINT64_C(1), side == 0);
    if (!uses->copies.count || lw_list_last(&uses->copies) != copy)
        lw_list_push(uses->arena, &uses->copies, copy);
}

/* No other agent can observe a work-item's private memory, so volatile integers are promoted. A
 * volatile float is not, as it blocks fast-math transformations. */
static bool is_promotable_use(const lw_slot_uses *uses, const lw_instruction *user)
{
    return !(user->flags & LW_VOLATILE) || (uses->function->is_kernel && lw_is_access(user) &&
                                            lw_is_integer(lw_accessed_type(user)));
}

static void record_uses(lw_slot_uses *uses, lw_instruction *user)
{
    for (unsigned i = 0; i < user->operand_count; i++) {
        uint32_t index = uses->address_indices[lw_operand(user, i)->id];
        if (!index)
            continue;
        lw_slot_address address = uses->addresses.items[index];
        bool is_promotable = is_promotable_use(uses, user);
        if (is_promotable && i == 0 && (user->opcode == LW_OP_LOAD || user->opcode == LW_OP_STORE))
            record_access(uses, user, address);
        else if (user->opcode == LW_OP_OFFSET)
            record_offset(uses, user, address);
        else if (is_promotable && user->opcode == LW_OP_COPY)
            record_copy(uses, user, i, address);
        else
            address.slot->escapes = true;
    }
}

lw_slot_uses lw_find_slot_uses(lw_function *function, lw_arena *arena)
{
    lw_slot_uses uses = {
        .function = function,
        .arena = arena,
        .address_indices = lw_arena_new(arena, uint32_t, function->value_count),
        .value_count = function->value_count,
    };
    lw_list_push(arena, &uses.addresses, (lw_slot_address){nullptr, LW_UNKNOWN_OFFSET});
    for (unsigned i = 0; i < function->parameters.count; i++) {
        const lw_parameter *parameter = &function->parameters.items[i];
        if (parameter->by_value_size)
            add_slot(&uses, parameter->value, parameter->by_value_size);
    }

    lw_require_dominators(function);
    for (unsigned i = 0; i < function->order.count; i++) {
        for (lw_instruction *user = lw_first_after_phis(function->order.items[i]); user;
             user = user->next) {
            if (user->opcode == LW_OP_STACK_SLOT) {
                add_slot(&uses, user, user->immediate.memory.size);
                lw_list_push(arena, &uses.pointers, user);
            }
            record_uses(&uses, user);
        }
    }
    /* Last, because a phi may come before its operands. */
    lw_for_each_block (block, function)
        lw_for_each_phi (phi, block)
            record_uses(&uses, phi);
    return uses;
}

/* Returns the alignment of a constant global or of a by-value parameter that is never written; or
 * else 0. */
static unsigned get_immutable_alignment(const lw_slot_uses *uses, const lw_value *object)
{
    if (object->opcode == LW_OP_ADDRESS) {
        const lw_global *global = object->immediate.global;
        return global->space == LW_SPACE_CONSTANT ? MAX(global->alignment, 1) : 0;
    }
    const lw_slot *slot = lw_get_slot_address(uses, object).slot;
    if (!slot || object->opcode != LW_OP_PARAMETER || slot->escapes || slot->write_count)
        return 0;
    return MAX(uses->function->parameters.items[object->immediate.index].alignment, 1);
}

static bool forward_copy(const lw_slot_uses *uses, lw_builder *builder, lw_instruction *copy)
{
    lw_slot_address destination = lw_get_slot_address(uses, lw_operand(copy, 0));
    if (!destination.slot || destination.offset != 0 || destination.slot->escapes ||
        destination.slot->write_count != 1 || destination.slot->value->opcode != LW_OP_STACK_SLOT ||
        !lw_is_constant_bits(lw_operand(copy, 2), destination.slot->size))
        return false;
    int64_t offset;
    lw_value *source = lw_strip_constant_offsets(lw_operand(copy, 1), &offset);
    unsigned alignment = get_immutable_alignment(uses, source);
    if (!alignment)
        return false;

    /* The removed slot records the alignment of its source, for clamp_forwarded_alignment. */
    lw_instruction *slot = destination.slot->value;
    slot->immediate.memory.alignment =
        MAX(lw_get_alignment_at(alignment, offset), copy->immediate.memory.alignment);
    lw_remove(copy);
    lw_move_before(builder, uses->function->first_block->first);
    lw_replace(slot, lw_build_constant_offset(builder, source, offset));
    return true;
}

/* If `pointer` refers to a forwarded slot, clamps the alignment of `access` to that of the source
 * and returns true. */
static bool clamp_forwarded_alignment(const lw_slot_uses *uses, lw_instruction *access,
                                      const lw_value *pointer)
{
    const lw_slot *slot = lw_get_slot_address(uses, pointer).slot;
    if (!access->block || !slot || !slot->value->replacement)
        return false;
    access->immediate.memory.alignment =
        MIN(access->immediate.memory.alignment, slot->value->immediate.memory.alignment);
    return true;
}

bool lw_forward_copied_slots(const lw_slot_uses *uses, lw_builder *builder)
{
    /* The raw operands identify the slots after their replacement, so resolve them now. */
    for (unsigned i = 0; uses->copies.count && i < uses->accesses.count; i++)
        lw_set_operand(uses->accesses.items[i], 0, lw_operand(uses->accesses.items[i], 0));
    for (unsigned i = 0; i < uses->copies.count; i++)
        lw_set_operand(uses->copies.items[i], 1, lw_operand(uses->copies.items[i], 1));

    bool changed = false;
    for (unsigned i = 0; i < uses->copies.count; i++) {
        lw_instruction *copy = uses->copies.items[i];
        clamp_forwarded_alignment(uses, copy, copy->operands[1]);
        changed |= forward_copy(uses, builder, copy);
    }
    if (!changed)
        return false;

    for (unsigned i = 0; i < uses->pointers.count; i++) {
        lw_instruction *pointer = uses->pointers.items[i];
        if (pointer->opcode == LW_OP_OFFSET)
            pointer->type = lw_operand(pointer, 0)->type;
    }
    for (unsigned i = 0; i < uses->copies.count; i++)
        clamp_forwarded_alignment(uses, uses->copies.items[i], uses->copies.items[i]->operands[1]);
    for (unsigned i = 0; i < uses->accesses.count; i++) {
        lw_instruction *load = uses->accesses.items[i];
        if (!clamp_forwarded_alignment(uses, load, load->operands[0]))
            continue;
        lw_move_before(builder, load);
        lw_value *constant = lw_fold_constant_load(builder, load->type, lw_operand(load, 0));
        if (constant)
            lw_replace(load, constant);
    }
    return true;
}

/* Returns the types by offset for operand `side` of `copy`, or null if its slot is not
 * promotable. */
static lw_type *get_copied_types(const lw_slot_uses *uses, const lw_instruction *copy,
                                 unsigned side)
{
    lw_slot_address address = lw_get_slot_address(uses, lw_operand(copy, side));
    if (!lw_is_promotable(address.slot))
        return nullptr;
    if (!address.slot->types_by_offset)
        address.slot->types_by_offset = lw_arena_new(uses->arena, lw_type, address.slot->size);
    return address.slot->types_by_offset + address.offset;
}

static void propagate_types(const lw_slot_uses *uses, const lw_instruction *copy)
{
    lw_type *destination = get_copied_types(uses, copy, 0),
            *source = get_copied_types(uses, copy, 1);
    for (unsigned i = 0; destination && source && i < lw_operand(copy, 2)->immediate.bits; i++) {
        if (!destination[i])
            destination[i] = source[i];
        else if (!source[i])
            source[i] = destination[i];
    }
}

/* A structure may be copied through several slots, of which only one is accessed by field. */
static void infer_types(const lw_slot_uses *uses)
{
    for (unsigned i = 0; i < uses->accesses.count; i++) {
        const lw_instruction *access = uses->accesses.items[i];
        lw_slot_address address = lw_get_slot_address(uses, lw_operand(access, 0));
        lw_type type = lw_accessed_type(access), *types = address.slot->types_by_offset;
        if (types && lw_element_type(type) != LW_I1 &&
            (!types[address.offset] || lw_is_pointer(types[address.offset])))
            types[address.offset] = type;
    }
    for (unsigned i = uses->copies.count; i-- > 0;)
        propagate_types(uses, uses->copies.items[i]);
    for (unsigned i = 0; i < uses->copies.count; i++)
        propagate_types(uses, uses->copies.items[i]);
}

/* Padding, and fields that are never accessed, are copied as integers. */
static lw_type choose_next_part_type(const lw_module *module, const lw_type *types,
                                     unsigned copied_size, unsigned length)
{
    if (types[copied_size] && copied_size + lw_type_size(module, types[copied_size]) <= length)
        return types[copied_size];
    unsigned size = 1, max_size = lw_get_alignment_at(4, copied_size);
    while (size < max_size && copied_size + size < length && !types[copied_size + size])
        size++;
    return lw_integer_type(8U << lw_log2(size));
}

bool lw_split_slot_copies(const lw_slot_uses *uses, lw_builder *builder)
{
    bool has_promotable_side = false;
    for (unsigned i = 0; i < uses->copies.count; i++)
        for (unsigned side = 0; side < 2; side++)
            has_promotable_side |= get_copied_types(uses, uses->copies.items[i], side) != nullptr;
    if (!has_promotable_side)
        return false;

    infer_types(uses);
    const lw_module *module = uses->function->module;
    for (unsigned i = 0; i < uses->copies.count; i++) {
        lw_instruction *copy = uses->copies.items[i];
        const lw_type *types = get_copied_types(uses, copy, 0);
        if (!types && !(types = get_copied_types(uses, copy, 1)))
            continue;
        const lw_value *length = lw_operand(copy, 2);
        lw_move_before(builder, copy);
        for (unsigned copied_size = 0; copied_size < length->immediate.bits;) {
            lw_type part_type =
                choose_next_part_type(module, types, copied_size, length->immediate.bits);
            lw_build_partial_copy(builder, copy, part_type,
                                  lw_constant(uses->function, length->type, copied_size),
                                  copied_size);
            copied_size += lw_type_size(module, part_type);
        }
        lw_remove(copy);
    }
    return true;
}
