/* Interleaves the lanes' stack frames (SoA), so that an access at a uniform index is contiguous.
 *
 *   %array = stack_slot 64 align 4         %frame = stack_slot 1024 align 64
 *   %p = offset private* %array, %at   =>  %row = multiply i32 %at, 16
 *   %x = load i32 %p                       %column = multiply i32 %lane, 4
 *                                          %x = load i32 (%frame + %row + %column)
 *
 * A private pointer becomes a uniform integer offset, which only an access converts to an address.
 * The interleaved element size is that of the largest access: of each slot if every access can be
 * traced to its slot, and otherwise of all slots. */
#include "passes/vectorise/lanes.h"

enum {
    FIRST_OFFSET = 128, /* so that no slot is at null, and each has its alignment */
    MAX_FRAME_BYTES = 1 << 24,
    MAX_OFFSETS_FOLLOWED = 16,
    MAX_SELECTED_ROWS = 16,
    MAX_SELECT_CHAINS = 32,
};

typedef struct {
    uint32_t offset, element_size;
} slot_layout;

typedef struct {
    unsigned lanes;
    slot_layout *slots; /* by id */
    uint32_t max_access_size;
    bool has_untraced_access;
    lw_value *frame;
    const lw_bitset *varying;
    unsigned select_chain_count;
} interleaver;

static bool is_private_access(const lw_instruction *instruction)
{
    return lw_is_access(instruction) &&
           lw_pointer_space(lw_operand(instruction, 0)->type) == LW_SPACE_PRIVATE;
}

static lw_value *get_root_pointer(lw_value *pointer)
{
    for (unsigned i = 0; i < MAX_OFFSETS_FOLLOWED && pointer->opcode == LW_OP_OFFSET; i++)
        pointer = lw_operand(pointer, 0);
    return pointer;
}

static void record_access(interleaver *self, const lw_instruction *access)
{
    uint32_t size = lw_type_size(access->block->function->module, lw_accessed_type(access));
    const lw_value *root = get_root_pointer(lw_operand(access, 0));
    self->max_access_size = MAX(self->max_access_size, size);
    self->has_untraced_access |= root->opcode != LW_OP_STACK_SLOT;
    self->slots[root->id].element_size = MAX(self->slots[root->id].element_size, size);
}

/* `row` is the offset of an element in the frame of one lane. */
static lw_value *build_address(const interleaver *self, lw_builder *builder, lw_value *row,
                               lw_value *element_offset, uint32_t element_size)
{
    lw_value *start =
        lw_build_constant_offset(builder, self->frame, -(int64_t)FIRST_OFFSET * self->lanes);
    row = lw_build_with_constant(builder, LW_OP_MULTIPLY, row, self->lanes);
    start = lw_build_offset(builder, start, lw_build_add(builder, row, element_offset));
    return lw_build_strided_address(builder, start, (int32_t)element_size);
}

/* For a varying index into a short array, a select for each row is faster than a gather, and much
 * faster than a scatter, whose scalar stores cannot be forwarded to the next vector load. */
static lw_value *build_select_chain(const interleaver *self, lw_builder *builder,
                                    lw_instruction *access, const lw_instruction *slot,
                                    lw_value *byte_offset)
{
    lw_function *function = builder->function;
    slot_layout layout = self->slots[slot->id];
    lw_type type = lw_accessed_type(access);
    lw_value *result = lw_undefined(function, type);
    for (uint32_t offset = 0; offset + layout.element_size <= slot->immediate.memory.size;
         offset += layout.element_size) {
        lw_value *row = lw_constant(function, LW_I32, layout.offset + offset);
        lw_value *address = build_address(self, builder, row, lw_constant(function, LW_I32, 0),
                                          layout.element_size);
        lw_value *old = lw_build_load(builder, type, address, 0);
        lw_value *is_selected = lw_build_compare(builder, LW_EQUAL, byte_offset, row);
        if (access->opcode == LW_OP_LOAD) {
            result = lw_build_select(builder, is_selected, old, result);
            continue;
        }
        if (lw_predicate_of(access))
            is_selected = lw_build_and(builder, lw_predicate_of(access), is_selected);
        lw_build_store(builder, address,
                       lw_build_select(builder, is_selected, lw_operand(access, 1), old), 0);
    }
    return result;
}

static bool prefers_select_chain(const interleaver *self, const lw_instruction *access,
                                 const lw_value *slot, uint32_t size)
{
    return !self->has_untraced_access && lw_bitset_has(self->varying, lw_operand(access, 0)->id) &&
           (access->opcode == LW_OP_LOAD || access->opcode == LW_OP_STORE) &&
           !(access->flags & LW_VOLATILE) && size == self->slots[slot->id].element_size &&
           access->immediate.memory.alignment >= size &&
           slot->immediate.memory.size <= MAX_SELECTED_ROWS * size &&
           self->select_chain_count < MAX_SELECT_CHAINS;
}

static lw_value *rewrite_access(lw_builder *builder, lw_instruction *access, void *data)
{
    interleaver *self = data;
    if (!is_private_access(access))
        return nullptr;
    lw_value *pointer = lw_operand(access, 0), *root = get_root_pointer(pointer);
    lw_value *byte_offset =
        root->opcode == LW_OP_STACK_SLOT
            ? lw_constant(builder->function, LW_I32, self->slots[root->id].offset)
            : lw_build_pointer_to_integer(builder, LW_I32, root);
    for (; pointer != root; pointer = lw_operand(pointer, 0))
        byte_offset = lw_build_add(
            builder, lw_build_resize(builder, LW_I32, lw_operand(pointer, 1), true), byte_offset);

    uint32_t size = lw_type_size(builder->function->module, lw_accessed_type(access));
    if (prefers_select_chain(self, access, root, size)) {
        self->select_chain_count++;
        return build_select_chain(self, builder, access, root, byte_offset);
    }
    uint32_t element_size =
        self->has_untraced_access ? self->max_access_size : self->slots[root->id].element_size;
    lw_value *element_offset = lw_build_with_constant(builder, LW_OP_AND, byte_offset,
                                                      size < element_size ? element_size - 1 : 0);
    /* Adjacent lanes are only `element_size` bytes apart. */
    if (access->opcode == LW_OP_LOAD || access->opcode == LW_OP_STORE)
        access->immediate.memory.alignment =
            lw_get_alignment_at(access->immediate.memory.alignment, element_size);
    lw_set_operand(access, 0,
                   build_address(self, builder,
                                 lw_build_subtract(builder, byte_offset, element_offset),
                                 element_offset, element_size));
    return nullptr;
}

static bool interleave_private(lw_function *function, lw_pass_context *context)
{
    lw_value_list slots = {};
    lw_for_each_instruction (instruction, function->first_block)
        if (instruction->opcode == LW_OP_STACK_SLOT)
            lw_list_push(context->scratch, &slots, instruction);
    if (!function->is_kernel || !slots.count)
        return false;

    interleaver self = {
        .lanes = lw_get_items_per_vector(function, context),
        .varying =
            lw_find_varying(function, lw_get_items_per_vector(function, context), context->scratch),
        .slots = lw_arena_new(context->scratch, slot_layout, function->value_count),
    };
    uint64_t end = FIRST_OFFSET;
    for (unsigned i = 0; i < slots.count; i++) {
        const lw_instruction *slot = slots.items[i];
        end = lw_align_up(end, MAX(slot->immediate.memory.alignment, 8));
        self.slots[slot->id].offset = (uint32_t)end;
        end += lw_align_up(slot->immediate.memory.size, 8);
    }
    if (end - FIRST_OFFSET > MAX_FRAME_BYTES)
        return lw_fail_at(context->error, LW_ERROR_LIMIT, function, nullptr,
                          "%s needs more than %d bytes of private memory for each work-item",
                          function->name, MAX_FRAME_BYTES);
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (is_private_access(instruction))
                record_access(&self, instruction);

    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_move_before(&builder, function->first_block->first);
    self.frame = lw_build_stack_slot(&builder, (uint32_t)(end - FIRST_OFFSET) * self.lanes, 64);
    self.frame->name = "frame";
    function->forms |= LW_FORM_SHARED_STACK;
    lw_rewrite_each(function, rewrite_access, &self);
    for (unsigned i = 0; i < slots.count; i++)
        lw_replace(slots.items[i], lw_constant(function, slots.items[i]->type,
                                               self.slots[slots.items[i]->id].offset));
    return true;
}

const lw_pass lw_interleave_private_pass = {
    .name = "interleave_private",
    .summary = "private memory interleaving (SoA): merge the lanes' stack frames",
    .run = interleave_private,
    .needs = LW_FORM_MASKED,
    .breaks = LW_FORM_CLOSED_LOOPS,
    .takes_masks = true,
};
