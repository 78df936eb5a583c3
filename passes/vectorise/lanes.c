/* Predicates, the canonical forms of addresses, and control flow utilities. */
#include "passes/vectorise/lanes.h"

void lw_set_predicate(lw_instruction *access, lw_value *predicate)
{
    bool is_atomic = access->opcode != LW_OP_LOAD && access->opcode != LW_OP_STORE;
    access->operand_count -= lw_predicate_of(access) != nullptr;
    access->flags &= ~LW_PREDICATED;
    if (!predicate || (lw_is_constant_bits(predicate, 1) && !is_atomic))
        return;
    unsigned count = access->operand_count++;
    lw_value **operands = lw_arena_new(&access->block->function->arena, lw_value *, count + 1);
    access->operands = memcpy(operands, access->operands, count * sizeof *operands);
    operands[count] = predicate;
    access->flags |= LW_PREDICATED;
}

lw_value *lw_build_lane(lw_builder *builder)
{
    return lw_build(builder, (lw_operation){.opcode = LW_OP_LANE, .type = LW_I32});
}

lw_value *lw_build_read_lane(lw_builder *builder, lw_value *value, lw_value *lane)
{
    lw_value *operands[] = {value, lane};
    return lw_build(builder, (lw_operation){.opcode = LW_OP_READ_LANE,
                                            .type = value->type,
                                            .operand_count = 2,
                                            .operands = operands});
}

lw_value *lw_build_like(lw_builder *builder, const lw_instruction *instruction, lw_value **operands)
{
    return lw_build_retyped(builder, instruction, instruction->type, operands);
}

lw_value *lw_build_strided_address(lw_builder *builder, lw_value *base, int32_t stride)
{
    lw_value *lane = lw_build_lane(builder);
    return lw_build_offset(builder, base,
                           lw_build_with_constant(builder, LW_OP_MULTIPLY, lane, (uint32_t)stride));
}

/* Returns the factor if `index` is a small multiple of `lane` in canonical form, or else 0. */
static int32_t match_lane_multiple(const lw_value *index)
{
    if (index->opcode == LW_OP_LANE)
        return 1;
    if (index->operand_count != 2 || lw_operand(index, 0)->opcode != LW_OP_LANE ||
        !lw_is_constant(lw_operand(index, 1)))
        return 0;
    int64_t constant = lw_signed_constant(lw_operand(index, 1));
    if (index->opcode == LW_OP_SHIFT_LEFT && constant >= 0 && constant < 16)
        return 1 << constant;
    return index->opcode == LW_OP_MULTIPLY && lw_fits_signed(constant, 17) ? (int32_t)constant : 0;
}

static lw_value *strip_displacement(lw_value *pointer, int32_t *displacement)
{
    int64_t bytes = 0;
    lw_value *stripped = lw_strip_constant_offsets(pointer, &bytes);
    if (!lw_fits_signed(bytes, 30))
        return pointer;
    *displacement += (int32_t)bytes;
    return stripped;
}

lw_lane_address lw_match_lane_address(const lw_bitset *varying, lw_value *pointer)
{
    lw_lane_address address = {.kind = LW_ADDRESS_STRIDED};
    address.base = strip_displacement(pointer, &address.displacement);
    if (!lw_bitset_has(varying, address.base->id))
        return address;

    lw_value *sum = address.base;
    if (sum->opcode != LW_OP_OFFSET || lw_bitset_has(varying, lw_operand(sum, 0)->id))
        return (lw_lane_address){LW_ADDRESS_SCATTERED, nullptr, sum, address.displacement, 0};
    address.base = strip_displacement(lw_operand(sum, 0), &address.displacement);
    address.index = lw_operand(sum, 1);
    address.stride = match_lane_multiple(address.index);
    address.kind = address.stride ? LW_ADDRESS_STRIDED : LW_ADDRESS_INDEXED;
    return address;
}

void lw_build_diamond(lw_builder *builder, lw_value *condition, lw_instruction *rest,
                      lw_block *branch_blocks[2])
{
    lw_block *head = rest->block, *join = lw_split_block(rest, nullptr);
    for (unsigned i = 0; i < 2; i++) {
        branch_blocks[i] = lw_add_block_after(join->previous, nullptr);
        lw_move_to_end(builder, branch_blocks[i]);
        lw_build_jump(builder, join);
    }
    lw_move_to_end(builder, head);
    lw_build_branch(builder, condition, branch_blocks[0], branch_blocks[1]);
}

lw_block *lw_split_branch(lw_builder *builder, lw_block *block, lw_value *first, lw_value *second,
                          unsigned exit)
{
    lw_block *done = block->successors.items[exit];
    lw_block *test = lw_split_block(block->last, "test");
    lw_set_operand(test->last, 0, second);
    lw_move_to_end(builder, block);
    lw_build_branch(builder, first, exit ? test : done, exit ? done : test);
    lw_for_each_phi (phi, done)
        lw_set_phi_operand(phi, block, lw_phi_operand(phi, test));
    return test;
}

lw_block **lw_find_cold_roots(lw_function *function, lw_arena *arena)
{
    lw_require_dominators(function);
    lw_block **roots = lw_arena_new(arena, lw_block *, function->block_count);
    for (uint32_t position = 1; position < function->order.count; position++) {
        lw_block *block = function->order.items[position];
        roots[block->id] = block->is_cold ? block : roots[block->dominator->id];
    }
    return roots;
}

bool lw_has_barrier(const lw_function *function)
{
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (instruction->opcode == LW_OP_BARRIER)
                return true;
    return false;
}
