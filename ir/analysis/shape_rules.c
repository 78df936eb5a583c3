/* The transfer functions of the uniformity analysis: how each operation propagates strides,
 * alignments and ranges of values that are affine in the lane index.
 *
 * Strides are modulo the bit width, so addition and multiplication by a constant always preserve
 * them. Extension does not: the i8 lanes 254, 255, 0, 1 are consecutive, but their i32 extensions
 * are not. It needs a proof that the lanes do not wrap, from a flag, a range or an alignment. */
#include "ir/analysis/shape_rules.h"
#include "ir/bits.h"

#include <lanewise/launch.h>

#include <stdckdint.h>

enum {
    MAX_ALIGNMENT_LOG2 = 63
};

typedef struct {
    const lw_shapes *shapes;
    const lw_function *function;
    const lw_shape_facts *assumptions;
    const lw_value *value;
    unsigned width; /* of the result */
} inference_context;

static unsigned count_trailing_zeros(uint64_t number)
{
    return number ? (unsigned)__builtin_ctzll(number) : MAX_ALIGNMENT_LOG2;
}

static unsigned get_alignment_log2(uint32_t alignment)
{
    return alignment ? count_trailing_zeros(alignment) : 0;
}

static lw_shape make_affine_shape(uint64_t stride, unsigned alignment, uint64_t maximum)
{
    return (lw_shape){.kind = stride ? LW_SHAPE_STRIDED : LW_SHAPE_UNIFORM,
                      .alignment_log2 = MIN(alignment, MAX_ALIGNMENT_LOG2),
                      .stride = (int64_t)stride,
                      .maximum = maximum};
}

static lw_shape make_uniform_shape(unsigned alignment)
{
    return make_affine_shape(0, alignment, UINT64_MAX);
}

static lw_shape get_operand_shape(const inference_context *self, unsigned index)
{
    return lw_shape_of(self->shapes, lw_operand(self->value, index));
}

static bool is_either_varying(lw_shape first, lw_shape second)
{
    return first.kind == LW_SHAPE_VARYING || second.kind == LW_SHAPE_VARYING;
}

/* The distance from the first lane to the last, saturated. */
static uint64_t get_lane_span(const inference_context *self, lw_shape shape)
{
    uint64_t magnitude = shape.stride < 0 ? -(uint64_t)shape.stride : (uint64_t)shape.stride;
    uint64_t distance;
    return ckd_mul(&distance, magnitude, self->assumptions->lane_count - 1) ? UINT64_MAX : distance;
}

/* Whether the lanes differ only in their lowest `bits` bits. */
static bool differs_only_below(const inference_context *self, lw_shape shape, unsigned bits)
{
    return shape.kind != LW_SHAPE_VARYING && shape.stride >= 0 &&
           get_lane_span(self, shape) <= lw_low_bits(MIN(bits, shape.alignment_log2));
}

/* Truncates a shape to the result's width, and derives the no-wrap flags that its range and
 * alignment imply. */
static lw_shape normalise_shape(const inference_context *self, lw_shape shape)
{
    shape.maximum = MIN(shape.maximum, lw_low_bits(self->width));
    if (shape.kind == LW_SHAPE_VARYING)
        return shape;

    int64_t stride = lw_sign_extend((uint64_t)shape.stride, self->width);
    if (stride != shape.stride)
        shape.no_signed_wrap = shape.no_unsigned_wrap = false;
    shape.stride = stride;
    shape.kind = stride ? LW_SHAPE_STRIDED : LW_SHAPE_UNIFORM;
    if (stride && self->width == 1)
        return lw_make_varying_shape();

    uint64_t max_signed = lw_low_bits(self->width - 1);
    bool stays_in_lower_half =
        shape.maximum <= max_signed && get_lane_span(self, shape) <= max_signed;
    if (stays_in_lower_half || differs_only_below(self, shape, self->width - 1))
        shape.no_signed_wrap = shape.no_unsigned_wrap = true;
    return shape;
}

/* `result` is affine in `left` and `right`. It has a no-wrap flag if both of them do and the
 * operation cannot wrap, either by its flags or because its exact range fits in the type. */
static lw_shape propagate_no_wrap(const inference_context *self, lw_shape result, lw_shape left,
                                  lw_shape right)
{
    bool fits = result.maximum != UINT64_MAX && result.maximum <= lw_low_bits(self->width);
    unsigned flags = self->value->flags | (fits ? LW_NO_UNSIGNED_WRAP : 0);
    result.no_signed_wrap =
        flags & LW_NO_SIGNED_WRAP && left.no_signed_wrap && right.no_signed_wrap;
    result.no_unsigned_wrap =
        flags & LW_NO_UNSIGNED_WRAP && left.no_unsigned_wrap && right.no_unsigned_wrap;
    return result;
}

static lw_shape infer_sum(const inference_context *self, lw_shape left, lw_shape right,
                          bool is_subtraction)
{
    int64_t stride;
    bool overflows = is_subtraction ? ckd_sub(&stride, left.stride, right.stride)
                                    : ckd_add(&stride, left.stride, right.stride);
    if (is_either_varying(left, right) || overflows)
        return lw_make_varying_shape();

    uint64_t maximum;
    if (is_subtraction || ckd_add(&maximum, left.maximum, right.maximum))
        maximum = UINT64_MAX;
    unsigned alignment = MIN(left.alignment_log2, right.alignment_log2);
    return propagate_no_wrap(self, make_affine_shape((uint64_t)stride, alignment, maximum), left,
                             right);
}

static lw_shape infer_scaling(const inference_context *self, lw_shape shape, uint64_t factor)
{
    int64_t stride;
    int64_t signed_factor = lw_sign_extend(factor, self->width);
    if (shape.kind == LW_SHAPE_VARYING || ckd_mul(&stride, shape.stride, signed_factor))
        return lw_make_varying_shape();

    uint64_t maximum;
    if (ckd_mul(&maximum, shape.maximum, factor))
        maximum = UINT64_MAX;
    lw_shape result = make_affine_shape(
        (uint64_t)stride, shape.alignment_log2 + count_trailing_zeros(factor), maximum);
    /* A factor with its sign bit set has different signed and unsigned values. */
    if (signed_factor < 0)
        shape.no_unsigned_wrap = false;
    if (signed_factor < 0 && self->value->opcode == LW_OP_SHIFT_LEFT)
        shape.no_signed_wrap = false;
    return propagate_no_wrap(self, result, shape, shape);
}

static lw_shape infer_extension(lw_shape shape, unsigned from_width, bool is_signed)
{
    bool may_be_negative = is_signed && shape.maximum > lw_low_bits(from_width - 1);
    uint64_t maximum = may_be_negative ? UINT64_MAX : MIN(shape.maximum, lw_low_bits(from_width));
    if (!(is_signed ? shape.no_signed_wrap : shape.no_unsigned_wrap))
        return (lw_shape){.kind = LW_SHAPE_VARYING, .maximum = maximum};

    lw_shape result =
        make_affine_shape((uint64_t)shape.stride, MIN(shape.alignment_log2, from_width), maximum);
    result.no_signed_wrap = true;
    return result;
}

static unsigned get_bit_width(const lw_function *function, lw_type type)
{
    return lw_is_pointer(type) ? function->module->pointer_bits : lw_element_bits(type);
}

static lw_shape infer_resize(const inference_context *self, unsigned index, bool is_signed)
{
    unsigned from_width = get_bit_width(self->function, lw_operand(self->value, index)->type);
    lw_shape shape = get_operand_shape(self, index);
    if (from_width < self->width)
        return infer_extension(shape, from_width, is_signed);
    if (from_width > self->width)
        shape.no_signed_wrap = shape.no_unsigned_wrap = false;
    return shape;
}

/* An offset stays within its object, and only a buffer is large enough to span a wrap of a 32-bit
 * offset. */
static lw_shape infer_offset_bytes(const inference_context *self)
{
    lw_space space = lw_pointer_space(self->value->type);
    lw_shape bytes = get_operand_shape(self, 1);
    if (space == LW_SPACE_GLOBAL || space == LW_SPACE_CONSTANT || bytes.kind != LW_SHAPE_STRIDED ||
        lw_operand(self->value, 1)->type != LW_I32 || get_lane_span(self, bytes) > INT32_MAX)
        return infer_resize(self, 1, true);
    bytes.no_signed_wrap = true;
    return infer_extension(bytes, 32, true);
}

static lw_shape infer_right_shift(const inference_context *self, lw_shape shape, unsigned count,
                                  bool is_signed)
{
    bool may_be_negative = is_signed && shape.maximum > lw_low_bits(self->width - 1);
    uint64_t maximum = may_be_negative ? UINT64_MAX : shape.maximum >> count;
    if (differs_only_below(self, shape, count))
        return make_affine_shape(0, 0, maximum);

    bool wraps = !(is_signed ? shape.no_signed_wrap : shape.no_unsigned_wrap);
    if (wraps || count_trailing_zeros((uint64_t)shape.stride) < count)
        return (lw_shape){.kind = LW_SHAPE_VARYING, .maximum = maximum};
    unsigned alignment = MIN(shape.alignment_log2, self->width);
    lw_shape result = make_affine_shape((uint64_t)(shape.stride >> count),
                                        MAX(alignment, count) - count, maximum);
    result.no_signed_wrap = is_signed;
    return result;
}

static lw_shape infer_bit_mask(const inference_context *self, lw_shape shape, uint64_t mask)
{
    uint64_t maximum = MIN(shape.maximum, mask);
    unsigned alignment = MAX(shape.alignment_log2, count_trailing_zeros(mask));
    if (differs_only_below(self, shape, count_trailing_zeros(mask)))
        return make_affine_shape(0, alignment, maximum);
    if (differs_only_below(self, shape, count_trailing_zeros(~mask)))
        return make_affine_shape((uint64_t)shape.stride, alignment, maximum);
    if (shape.maximum <= lw_low_bits(count_trailing_zeros(~mask)))
        return shape;
    return (lw_shape){.kind = LW_SHAPE_VARYING, .maximum = maximum};
}

static lw_shape infer_from_uniformity(const inference_context *self)
{
    for (unsigned index = 0; index < self->value->operand_count; index++)
        if (get_operand_shape(self, index).kind != LW_SHAPE_UNIFORM)
            return lw_make_varying_shape();
    return make_uniform_shape(0);
}

static lw_shape infer_with_constant(const inference_context *self, lw_shape left, uint64_t constant)
{
    unsigned count = constant & (self->width - 1);
    unsigned zero_bit_count = MIN(left.alignment_log2, count_trailing_zeros((uint64_t)left.stride));
    switch (self->value->opcode) {
    case LW_OP_MULTIPLY:
        return infer_scaling(self, left, constant);
    case LW_OP_SHIFT_LEFT:
        return infer_scaling(self, left, UINT64_C(1) << count);
    case LW_OP_SHIFT_RIGHT:
        return infer_right_shift(self, left, count, false);
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return infer_right_shift(self, left, count, true);
    case LW_OP_AND:
        return infer_bit_mask(self, left, constant);
    default: /* an `or` into bits that are zero in every lane is an addition without carries */
        if (left.kind == LW_SHAPE_VARYING ||
            constant > lw_low_bits(MIN(zero_bit_count, self->width - 1)))
            return infer_from_uniformity(self);
        left.alignment_log2 = MIN(left.alignment_log2, count_trailing_zeros(constant));
        left.maximum |= lw_low_bits(zero_bit_count);
        return left;
    }
}

static lw_shape infer_multiply_or_bitwise(const inference_context *self)
{
    const lw_value *right = lw_operand(self->value, 1);
    if (lw_is_constant(right))
        return infer_with_constant(self, get_operand_shape(self, 0), right->immediate.bits);

    lw_shape result = infer_from_uniformity(self);
    if (self->value->opcode == LW_OP_MULTIPLY && result.kind == LW_SHAPE_UNIFORM)
        return make_uniform_shape(get_operand_shape(self, 0).alignment_log2 +
                                  get_operand_shape(self, 1).alignment_log2);
    return result;
}

static lw_shape infer_work_item_id(const inference_context *self)
{
    const lw_shape_facts *assumptions = self->assumptions;
    bool is_local = self->value->opcode == LW_OP_LOCAL_ID;
    uint64_t dimension = self->value->immediate.dimension;
    uint32_t required = self->function->required_local_size[dimension];
    uint32_t local_size = required ? required : LW_MAX_GROUP_SIZE;

    uint64_t maximum = assumptions->ids_fit_31_bits ? INT32_MAX : INT64_MAX;
    if (is_local)
        maximum = local_size - 1;
    if (required == 1 || (assumptions->consecutive_lanes && dimension > 0))
        return make_affine_shape(0, 0, maximum);
    if (!assumptions->consecutive_lanes)
        return (lw_shape){.kind = LW_SHAPE_VARYING, .maximum = maximum};
    uint32_t alignment =
        is_local ? assumptions->local_id_alignment : assumptions->global_id_alignment;
    return make_affine_shape(1, get_alignment_log2(alignment), maximum);
}

static lw_shape infer_scalar_shape(const inference_context *self)
{
    const lw_value *value = self->value;
    switch (value->opcode) {
    case LW_OP_CONSTANT:
        return make_affine_shape(0, count_trailing_zeros(value->immediate.bits),
                                 value->immediate.bits);
    case LW_OP_ADDRESS:
        return make_uniform_shape(get_alignment_log2(value->immediate.global->alignment));
    case LW_OP_PARAMETER:
        return make_uniform_shape(
            get_alignment_log2(self->function->parameters.items[value->immediate.index].alignment));
    case LW_OP_STACK_SLOT:
        return make_uniform_shape(get_alignment_log2(value->immediate.memory.alignment));
    case LW_OP_LANE:
        return make_affine_shape(1, MAX_ALIGNMENT_LOG2, self->assumptions->lane_count - 1);
    case LW_OP_ANY:
    case LW_OP_BALLOT:
    case LW_OP_READ_LANE:
        return make_uniform_shape(0);
    case LW_OP_GLOBAL_ID:
    case LW_OP_LOCAL_ID:
        return infer_work_item_id(self);
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
        return infer_sum(self, get_operand_shape(self, 0), get_operand_shape(self, 1),
                         value->opcode == LW_OP_SUBTRACT);
    case LW_OP_OFFSET:
        return infer_sum(self, get_operand_shape(self, 0), infer_offset_bytes(self), false);
    case LW_OP_NEGATE:
        return infer_scaling(self, get_operand_shape(self, 0), lw_low_bits(self->width));
    case LW_OP_MULTIPLY:
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
    case LW_OP_AND:
    case LW_OP_OR:
        return infer_multiply_or_bitwise(self);
    case LW_OP_TRUNCATE:
    case LW_OP_ZERO_EXTEND:
    case LW_OP_SIGN_EXTEND:
    case LW_OP_POINTER_TO_INTEGER:
    case LW_OP_INTEGER_TO_POINTER:
        return infer_resize(self, 0, value->opcode == LW_OP_SIGN_EXTEND);
    case LW_OP_SELECT:
        if (get_operand_shape(self, 0).kind != LW_SHAPE_UNIFORM)
            return lw_make_varying_shape();
        return lw_meet_shapes(get_operand_shape(self, 1), get_operand_shape(self, 2));
    default:
        return infer_from_uniformity(self);
    }
}

/* Returns true for a source of divergence: each lane has its own result even if the operands are
 * uniform. */
static bool is_per_lane(const lw_value *value)
{
    if (value->opcode == LW_OP_LOAD)
        return lw_pointer_space(lw_operand(value, 0)->type) == LW_SPACE_PRIVATE;
    return lw_has_property(value, LW_WRITES_MEMORY);
}

lw_shape lw_infer_shape(const lw_shapes *shapes, const lw_function *function,
                        const lw_shape_facts *assumptions, const lw_value *value)
{
    if (value->type == LW_VOID || is_per_lane(value))
        return lw_make_varying_shape();
    inference_context self = {shapes, function, assumptions, value,
                              get_bit_width(function, value->type)};
    bool is_integer_or_pointer = !lw_is_vector(value->type) && !lw_is_float(value->type);
    return normalise_shape(&self, is_integer_or_pointer ? infer_scalar_shape(&self)
                                                        : infer_from_uniformity(&self));
}

lw_shape lw_meet_shapes(lw_shape first, lw_shape second)
{
    uint64_t maximum = MAX(first.maximum, second.maximum);
    if (is_either_varying(first, second) || first.stride != second.stride)
        return (lw_shape){.kind = LW_SHAPE_VARYING, .maximum = maximum};
    first.maximum = maximum;
    first.alignment_log2 = MIN(first.alignment_log2, second.alignment_log2);
    first.no_signed_wrap &= second.no_signed_wrap;
    first.no_unsigned_wrap &= second.no_unsigned_wrap;
    return first;
}
