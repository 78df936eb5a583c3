/* Propagates strides in one pass in reverse postorder. */
#include "ir/analysis/affine.h"

#include "ir/analysis/induction.h"
#include "ir/bits.h"

/* All zeroes is a value that is exactly invariant on every axis. */
struct lw_affine {
    int32_t strides[LW_AXIS_COUNT];
    uint8_t varying_axes; /* a bit for each stride that is not 0 */
    uint8_t inexact_axes;
};

static constexpr lw_stride unknown_stride = {LW_UNKNOWN_STRIDE, false};

static lw_stride get_stride(const lw_affine *affine, const lw_value *value, unsigned axis)
{
    return (lw_stride){affine[value->id].strides[axis],
                       !(affine[value->id].inexact_axes >> axis & 1)};
}

lw_stride lw_get_id_stride(const lw_affine *affine, const lw_value *value, unsigned dimension)
{
    return get_stride(affine, value, dimension);
}

lw_stride lw_get_loop_stride(const lw_affine *affine, const lw_value *value, const lw_loop *loop)
{
    if (lw_is_loop_invariant(loop, value))
        return (lw_stride){0, true};
    return value->block->loop == loop ? get_stride(affine, value, LW_LOOP_AXIS) : unknown_stride;
}

static lw_stride get_operand_stride(const lw_affine *affine, const lw_instruction *user,
                                    unsigned index, unsigned axis)
{
    const lw_value *operand = lw_operand(user, index);
    return axis == LW_LOOP_AXIS ? lw_get_loop_stride(affine, operand, user->block->loop)
                                : get_stride(affine, operand, axis);
}

static bool is_narrow(const lw_value *value)
{
    return lw_is_integer(value->type) && lw_element_bits(value->type) < 32;
}

static lw_stride make_stride(int64_t value, bool is_exact)
{
    /* Strides that cancel modulo 2^32 do not make a wider value invariant. */
    return lw_fits_signed(value, 31) ? (lw_stride){(int32_t)value, is_exact && value}
                                     : unknown_stride;
}

static lw_stride combine_operands(const lw_affine *affine, const lw_instruction *instruction,
                                  unsigned axis)
{
    bool varies = false,
         is_exact = lw_has_property(instruction, LW_PURE) && instruction->opcode != LW_OP_PHI;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        lw_stride stride = get_operand_stride(affine, instruction, i, axis);
        if (stride.value == LW_UNKNOWN_STRIDE)
            return unknown_stride;
        varies |= stride.value != 0;
        is_exact &= stride.is_exact;
    }
    if (!varies)
        return (lw_stride){0, is_exact};

    unsigned last_index = instruction->operand_count - 1;
    const lw_value *right = lw_operand(instruction, last_index);
    int64_t first = get_operand_stride(affine, instruction, 0, axis).value;
    int64_t last = get_operand_stride(affine, instruction, last_index, axis).value;
    int64_t constant = lw_is_constant(right) ? lw_signed_constant(right) : INT64_MAX;
    is_exact &= !is_narrow(instruction) && !is_narrow(right);
    switch (instruction->opcode) {
    case LW_OP_ADD:
    case LW_OP_OFFSET:
        return make_stride(first + last, is_exact);
    case LW_OP_SUBTRACT:
        return make_stride(first - last, is_exact);
    case LW_OP_MULTIPLY:
        return lw_fits_signed(constant, 31) ? make_stride(first * constant, is_exact)
                                            : unknown_stride;
    case LW_OP_SHIFT_LEFT:
        return constant >= 0 && constant < 31
                   ? make_stride(first * (INT64_C(1) << constant), is_exact)
                   : unknown_stride;
    case LW_OP_TRUNCATE:
    case LW_OP_ZERO_EXTEND:
    case LW_OP_SIGN_EXTEND:
        return make_stride(first, is_exact);
    case LW_OP_MINIMUM_SIGNED:
    case LW_OP_MINIMUM_UNSIGNED:
    case LW_OP_MAXIMUM_SIGNED:
    case LW_OP_MAXIMUM_UNSIGNED:
    case LW_OP_PHI: /* back edge operands have not been visited, and count as 0 */
        return make_stride(first ? first : last, false);
    default:
        return unknown_stride;
    }
}

static void set_stride(lw_affine *entry, unsigned axis, lw_stride stride)
{
    entry->strides[axis] = stride.value;
    entry->varying_axes |= (stride.value != 0) << axis;
    entry->inexact_axes |= !stride.is_exact << axis;
}

static lw_stride get_header_phi_stride(const lw_instruction *phi)
{
    lw_recurrence induction;
    return lw_match_induction(phi, &induction) && induction.constant_step
               ? make_stride(induction.constant_step, !is_narrow(phi))
               : unknown_stride;
}

static void visit_instruction(lw_affine *affine, const lw_instruction *instruction)
{
    lw_affine *entry = &affine[instruction->id];
    if (instruction->opcode == LW_OP_LOCAL_ID || instruction->opcode == LW_OP_GLOBAL_ID) {
        set_stride(entry, instruction->immediate.dimension, (lw_stride){1, true});
        return;
    }
    bool is_phi = instruction->opcode == LW_OP_PHI;
    unsigned varying_axes = 0;
    /* `lane` depends on how work-items map to lanes. */
    if (is_phi || instruction->opcode == LW_OP_LANE || !lw_has_property(instruction, LW_PURE))
        entry->inexact_axes = (1 << LW_AXIS_COUNT) - 1;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const lw_affine *operand = &affine[lw_operand(instruction, i)->id];
        varying_axes |= operand->varying_axes;
        entry->inexact_axes |= operand->inexact_axes;
    }
    lw_for_each_bit (axis, varying_axes & ~(1U << LW_LOOP_AXIS))
        set_stride(entry, axis, combine_operands(affine, instruction, axis));

    entry->inexact_axes &= ~(1U << LW_LOOP_AXIS);
    if (instruction->block->loop)
        set_stride(entry, LW_LOOP_AXIS,
                   is_phi && lw_is_loop_header(instruction->block)
                       ? get_header_phi_stride(instruction)
                       : combine_operands(affine, instruction, LW_LOOP_AXIS));
}

const lw_affine *lw_analyse_affine(lw_function *function, lw_arena *arena)
{
    lw_require_loops(function);
    lw_affine *affine = lw_arena_new(arena, lw_affine, function->value_count);
    for (uint32_t position = 0; position < function->order.count; position++)
        lw_for_each_instruction (instruction, function->order.items[position])
            visit_instruction(affine, instruction);
    return affine;
}
