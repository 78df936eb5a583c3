/* Memcpy lowering: expands each copy into loads and stores, in a loop if it is long or its length
 * is not constant.
 *
 *   copy %to, %from, 10 align 4     =>  %words = load i32x2 %from
 *                                       store i32x2 %to, %words
 *                                       %from.8 = offset global* %from, 8
 *                                       %half = load i16 %from.8
 *                                       %to.8 = offset global* %to, 8
 *                                       store i16 %to.8, %half
 */
#include "ir/bits.h"
#include "passes/optimise/memory.h"
#include "passes/passes.h"

enum {
    MAX_UNROLLED_PARTS = 8,
    MAX_PART_SIZE = 16,
};

/* Returns the widest type that fits in `size` bytes: up to four dwords, or narrower if `alignment`
 * is below 4. */
static lw_type choose_part_type(uint64_t size, unsigned alignment)
{
    if (size >= 4 && alignment >= 4)
        return lw_vector_type(LW_I32, MIN(size, MAX_PART_SIZE) / 4);
    return size >= 2 && alignment >= 2 ? LW_I16 : LW_I8;
}

/* Copies the first `length` bytes, a multiple of the size of `part_type`. Leaves the builder's
 * cursor at `copy`. */
static void build_copy_loop(lw_builder *builder, lw_instruction *copy, lw_type part_type,
                            lw_value *length)
{
    unsigned part_size = lw_type_size(builder->function->module, part_type);
    lw_value *zero = lw_constant(builder->function, length->type, 0);
    lw_block *head = copy->block, *tail = lw_split_block(copy, nullptr);
    lw_block *loop = lw_add_block_after(head, "copy");

    lw_move_to_end(builder, head);
    if (lw_is_constant(length))
        lw_build_jump(builder, loop);
    else
        lw_build_branch(builder, lw_build_compare(builder, LW_NOT_EQUAL, length, zero), loop, tail);

    lw_move_to_end(builder, loop);
    lw_instruction *offset = lw_add_phi(loop, length->type);
    lw_build_partial_copy(builder, copy, part_type, offset, part_size);
    lw_value *next = lw_build_with_constant(builder, LW_OP_ADD, offset, part_size);
    lw_build_branch(builder, lw_build_compare(builder, LW_NOT_EQUAL, next, length), loop, tail);
    lw_set_phi_operand(offset, head, zero);
    lw_set_phi_operand(offset, loop, next);
    lw_move_before(builder, copy);
}

static void lower_copy(lw_builder *builder, lw_instruction *copy)
{
    lw_function *function = builder->function;
    lw_value *length = lw_operand(copy, 2);
    unsigned alignment = copy->immediate.memory.alignment;
    lw_move_before(builder, copy);
    if (!lw_is_constant(length)) {
        unsigned length_alignment = lw_get_alignment_at(MAX_PART_SIZE, ~lw_known_zeros(length));
        build_copy_loop(builder, copy, choose_part_type(length_alignment, alignment), length);
        return;
    }

    uint64_t size = length->immediate.bits, copied_size = 0;
    lw_type part_type = choose_part_type(size, alignment);
    unsigned part_size = lw_type_size(function->module, part_type);
    if (size / part_size > MAX_UNROLLED_PARTS) {
        copied_size = size - size % part_size;
        build_copy_loop(builder, copy, part_type, lw_constant(function, length->type, copied_size));
    }
    for (; copied_size < size; copied_size += lw_type_size(function->module, part_type)) {
        part_type =
            choose_part_type(size - copied_size, lw_get_alignment_at(alignment, copied_size));
        lw_build_partial_copy(builder, copy, part_type,
                              lw_constant(function, length->type, copied_size), copied_size);
    }
}

static bool lower_copies(lw_function *function, lw_pass_context *context)
{
    if (!function->has_had[LW_OP_COPY])
        return false;
    lw_value_list copies = {};
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (instruction->opcode == LW_OP_COPY)
                lw_list_push(context->scratch, &copies, instruction);

    /* The last first, so that splitting a block moves each instruction only once. */
    g_auto(lw_builder) builder = lw_builder_for(function);
    for (unsigned i = copies.count; i-- > 0;) {
        lower_copy(&builder, copies.items[i]);
        lw_remove(copies.items[i]);
    }
    return copies.count;
}

const lw_pass lw_lower_copies_pass = {
    .name = "lower_copies",
    .summary = "memcpy lowering: expand copies into loads and stores, or loops",
    .run = lower_copies,
    .breaks = LW_LOOP_FORMS,
};
