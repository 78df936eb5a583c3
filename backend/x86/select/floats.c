/* Selects floating-point arithmetic, scalar and packed. */
#include "backend/x86/select/selector.h"

#include "ir/analysis/elements.h"

#include <math.h>

typedef struct {
    lw_x86_selector *self;
    const lw_instruction *instruction;
    unsigned part;
    bool is_wide;
} float_context;

static bool is_scalar(const float_context *context)
{
    return context->self->lanes == 1 && !lw_is_vector(context->instruction->type);
}

/* The table has each operation as ps, pd, ss and sd. */
static lw_x86_form get_sized_form(const float_context *context, lw_x86_form packed_single)
{
    return packed_single + context->is_wide + (is_scalar(context) ? 2 : 0);
}

static lw_virtual_register get_register(const float_context *context, const lw_value *value)
{
    return lw_x86_get_vector(context->self, value, context->part);
}

static lw_x86_source get_source(const float_context *context, const lw_value *value)
{
    return lw_x86_get_vector_source(context->self, value, context->part);
}

static lw_x86_source make_splat(const float_context *context, uint64_t bits)
{
    return lw_x86_make_splat(&context->self->cursor, bits, context->is_wide ? 8 : 4);
}

static uint64_t get_float_bits(const float_context *context, double number)
{
    return context->is_wide ? lw_bits_from_f64(number) : lw_bits_from_f32((float)number);
}

static lw_virtual_register build_constant(const float_context *context, double number)
{
    return lw_x86_build_constant_vector(context->self, get_float_bits(context, number),
                                        context->is_wide ? 8 : 4);
}

static lw_virtual_register build_binary(const float_context *context, lw_x86_form form,
                                        lw_virtual_register left, lw_x86_source right)
{
    return LW_X86_AS(context->self, get_sized_form(context, form), .vvvv = left, .rm = right);
}

/* A scalar form merges the upper elements from another register. Using the operand avoids a false
 * dependence. */
static lw_virtual_register build_unary(const float_context *context, lw_x86_form form,
                                       unsigned immediate)
{
    if (lw_is_vector(context->instruction->type))
        return LW_X86_AS(context->self, get_sized_form(context, form), .immediate = immediate,
                         .rm = get_source(context, lw_operand(context->instruction, 0)));
    lw_virtual_register operand = get_register(context, lw_operand(context->instruction, 0));
    return LW_X86_AS(context->self, get_sized_form(context, form),
                     .vvvv = is_scalar(context) ? operand : 0, .rm.value = operand,
                     .immediate = immediate);
}

static lw_virtual_register select_binary(const float_context *context, lw_x86_form form)
{
    const lw_value *left = lw_operand(context->instruction, 0),
                   *right = lw_operand(context->instruction, 1);
    bool swaps = (form == LW_X86_VADDPS || form == LW_X86_VMULPS) &&
                 lw_x86_is_foldable(context->self, left) &&
                 !lw_x86_is_foldable(context->self, right);
    lw_virtual_register first = get_register(context, swaps ? right : left);
    return build_binary(context, form, first, get_source(context, swaps ? left : right));
}

/* min and max return their second operand if either is a NaN, which is incorrect if the second is
 * the NaN. */
static lw_virtual_register select_min_max(const float_context *context, lw_x86_form form)
{
    const lw_value *right = lw_operand(context->instruction, 1);
    const lw_value *limit = lw_get_splat_constant((lw_value *)right);
    if (context->instruction->flags & LW_RELAXED ||
        (limit && !isnan(lw_float_constant_value(limit))))
        return select_binary(context, form);
    lw_virtual_register first = get_register(context, lw_operand(context->instruction, 0));
    lw_x86_source second = lw_x86_make_register_source(get_register(context, right));
    lw_virtual_register min_max = build_binary(context, form, first, second);
    lw_virtual_register is_nan = lw_x86_compare_floats(context->self, context->is_wide,
                                                       LW_UNORDERED, second.value, second, 0);
    return lw_x86_build_blend(context->self, context->is_wide, is_nan,
                              lw_x86_make_register_source(first), min_max);
}

static const lw_value *strip_negation(const lw_value *value, bool *is_negated)
{
    if (value->opcode != LW_OP_FLOAT_NEGATE)
        return value;
    *is_negated = !*is_negated;
    return lw_operand(value, 0);
}

/* Ranks `value` as the tied operand, which is overwritten. A value that is dead afterwards ranks
 * highest. */
static unsigned rank_tied_operand(const float_context *context, const lw_value *value)
{
    const lw_x86_selector *self = context->self;
    if (lw_x86_is_literal(value))
        return 1;
    if (!value->block || value->block->loop != self->block->loop ||
        lw_x86_count_parts(self, value) < lw_x86_count_parts(self, context->instruction))
        return 0;
    unsigned uses = lw_use_count(&self->users, value);
    const lw_instruction *last_user = uses ? lw_user(&self->users, value, uses - 1) : nullptr;
    if (uses > 1 && last_user != context->instruction)
        return 0;
    return value->opcode == LW_OP_PHI ? 3 : lw_x86_is_foldable(self, value) ? 1 : 2;
}

static lw_virtual_register select_multiply_add(const float_context *context)
{
    enum {
        ORDER_STRIDE = LW_X86_VFMADD213PS - LW_X86_VFMADD132PS
    };
    static const lw_x86_form families[2][2] = {{LW_X86_VFMADD132PS, LW_X86_VFMSUB132PS},
                                               {LW_X86_VFNMADD132PS, LW_X86_VFNMSUB132PS}};
    bool negates_product = false, negates_addend = false;
    const lw_value *left = strip_negation(lw_operand(context->instruction, 0), &negates_product);
    const lw_value *right = strip_negation(lw_operand(context->instruction, 1), &negates_product);
    const lw_value *addend = strip_negation(lw_operand(context->instruction, 2), &negates_addend);
    if (rank_tied_operand(context, right) > rank_tied_operand(context, left) ||
        (lw_x86_is_foldable(context->self, left) && !lw_x86_is_foldable(context->self, right) &&
         rank_tied_operand(context, addend) >= rank_tied_operand(context, left))) {
        const lw_value *swapped = left;
        left = right;
        right = swapped;
    }

    /* 132: first * third + second. 213: first * second + third. 231: second * third + first. */
    unsigned order = rank_tied_operand(context, addend) >= rank_tied_operand(context, left)
                         ? 2
                         : lw_x86_is_foldable(context->self, addend);
    const lw_value *operands[3][3] = {
        {left, addend, right}, {left, right, addend}, {addend, left, right}};
    lw_virtual_register first = get_register(context, operands[order][0]);
    lw_virtual_register second = get_register(context, operands[order][1]);
    return LW_X86_AS(
        context->self,
        get_sized_form(context, families[negates_product][negates_addend] + order * ORDER_STRIDE),
        .tied = first, .vvvv = second, .rm = get_source(context, operands[order][2]));
}

/* The hardware's estimate. vrsqrtps treats a denormal as zero, so one is scaled up first. */
static lw_virtual_register select_inexact_reciprocal_root(const float_context *context)
{
    lw_x86_selector *self = context->self;
    lw_virtual_register number = get_register(context, lw_operand(context->instruction, 0));
    if (self->has_evex)
        return LW_X86(self, VRSQRT14PS, .rm.value = number);
    lw_virtual_register scaled = LW_X86(self, VMULPS, .vvvv = number,
                                        .rm = make_splat(context, get_float_bits(context, 0x1p24)));
    scaled = LW_X86(self, VRSQRTPS, .rm.value = scaled);
    scaled = LW_X86(self, VMULPS, .vvvv = scaled,
                    .rm = make_splat(context, get_float_bits(context, 0x1p12)));
    lw_virtual_register is_denormal = lw_x86_compare_floats(
        self, false, LW_LESS, number, make_splat(context, get_float_bits(context, 0x1p-126)), 0);
    return lw_x86_build_blend(self, false, is_denormal, lw_x86_make_register_source(scaled),
                              LW_X86(self, VRSQRTPS, .rm.value = number));
}

/* One Newton-Raphson step refines the 14-bit estimate to within 2 ULP. For 0 and infinity the step
 * gives a NaN, and the estimate is kept. */
static lw_virtual_register select_reciprocal_root(const float_context *context)
{
    lw_x86_selector *self = context->self;
    if (context->instruction->flags & LW_INEXACT && !context->is_wide)
        return select_inexact_reciprocal_root(context);
    if (!self->has_evex || context->is_wide) {
        lw_virtual_register root = build_unary(context, LW_X86_VSQRTPS, 0);
        return build_binary(context, LW_X86_VDIVPS, build_constant(context, 1),
                            lw_x86_make_register_source(root));
    }
    lw_virtual_register number = get_register(context, lw_operand(context->instruction, 0));
    lw_virtual_register estimate = LW_X86(self, VRSQRT14PS, .rm.value = number);
    lw_virtual_register root = LW_X86(self, VMULPS, .vvvv = number, .rm.value = estimate);
    lw_virtual_register half = LW_X86(self, VMULPS, .vvvv = estimate,
                                      .rm = make_splat(context, get_float_bits(context, 0.5)));
    lw_virtual_register error = LW_X86(self, VFNMADD213PS, .tied = root, .vvvv = half,
                                       .rm = make_splat(context, get_float_bits(context, 0.5)));
    lw_virtual_register is_number = lw_x86_compare_floats(self, false, LW_ORDERED, error,
                                                          lw_x86_make_register_source(error), 0);
    return LW_X86(self, VFMADD231PS, .tied = estimate, .vvvv = estimate, .rm.value = error,
                  .mask = is_number);
}

/* The minimum instruction is exactly `a < b ? a : b`, and the maximum `a > b ? a : b`. */
static lw_virtual_register match_min_max(const float_context *context, const lw_value *comparison)
{
    bool is_inverted = comparison->immediate.condition & LW_UNORDERED;
    lw_condition condition = comparison->immediate.condition;
    condition = is_inverted ? lw_invert_condition(LW_OP_FLOAT_COMPARE, condition) : condition;
    const lw_value *if_true = lw_operand(context->instruction, 1 + is_inverted);
    const lw_value *if_false = lw_operand(context->instruction, 2 - is_inverted);
    bool swaps = lw_operand(comparison, 0) != if_true;
    if ((condition != LW_LESS && condition != LW_GREATER) ||
        lw_operand(comparison, swaps) != if_true || lw_operand(comparison, !swaps) != if_false)
        return 0;
    lw_virtual_register first = get_register(context, if_true);
    return build_binary(context, (condition == LW_LESS) != swaps ? LW_X86_VMINPS : LW_X86_VMAXPS,
                        first, get_source(context, if_false));
}

lw_virtual_register lw_x86_select_float_blend(lw_x86_selector *self, const lw_instruction *select,
                                              unsigned part)
{
    const float_context context = {self, select, part, lw_x86_is_wide(select)};
    const lw_value *comparison = lw_operand(select, 0);
    if (comparison->opcode != LW_OP_FLOAT_COMPARE)
        return 0;
    lw_virtual_register min_max = match_min_max(&context, comparison);
    if (min_max || lw_is_vector(comparison->type) || self->lanes > 1)
        return min_max;
    const lw_value *left = lw_operand(comparison, 0);
    lw_virtual_register first = get_register(&context, left);
    lw_virtual_register mask =
        lw_x86_compare_floats(self, lw_x86_is_wide(left), comparison->immediate.condition, first,
                              get_source(&context, lw_operand(comparison, 1)), 0);
    if (self->size > 16)
        mask = lw_x86_broadcast_element(self, mask, 4);
    else if (lw_is_vector(select->type) || context.is_wide > lw_x86_is_wide(left))
        mask = LW_X86(self, VSHUFPS, .vvvv = mask, .rm.value = mask);
    lw_virtual_register if_false = get_register(&context, lw_operand(select, 2));
    return lw_x86_build_blend(self, false, mask, get_source(&context, lw_operand(select, 1)),
                              if_false);
}

lw_virtual_register lw_x86_select_float(lw_x86_selector *self, const lw_instruction *instruction,
                                        unsigned part)
{
    enum {
        SUPPRESS_INEXACT = 8
    }; /* ORed with a rounding mode */
    const float_context context = {self, instruction, part, lw_x86_is_wide(instruction)};
    uint64_t sign = UINT64_C(1) << (context.is_wide ? 63 : 31);
    switch (instruction->opcode) {
    case LW_OP_FLOAT_ADD:
        return select_binary(&context, LW_X86_VADDPS);
    case LW_OP_FLOAT_SUBTRACT:
        return select_binary(&context, LW_X86_VSUBPS);
    case LW_OP_FLOAT_MULTIPLY:
        return select_binary(&context, LW_X86_VMULPS);
    case LW_OP_FLOAT_DIVIDE:
        return select_binary(&context, LW_X86_VDIVPS);
    case LW_OP_FLOAT_MINIMUM:
        return select_min_max(&context, LW_X86_VMINPS);
    case LW_OP_FLOAT_MAXIMUM:
        return select_min_max(&context, LW_X86_VMAXPS);
    case LW_OP_FLOAT_MULTIPLY_ADD:
        if (!self->lacks_avx2)
            return select_multiply_add(&context);
        lw_virtual_register product =
            select_binary(&context, LW_X86_VMULPS); /* only `contract` is legal here */
        return build_binary(&context, LW_X86_VADDPS, product,
                            get_source(&context, lw_operand(instruction, 2)));
    case LW_OP_FLOAT_NEGATE:
        return LW_X86_AS(self, LW_X86_VXORPS + context.is_wide, .rm = make_splat(&context, sign),
                         .vvvv = get_register(&context, lw_operand(instruction, 0)));
    case LW_OP_FLOAT_ABSOLUTE:
        return LW_X86_AS(self, LW_X86_VANDPS + context.is_wide,
                         .rm = make_splat(&context, sign - 1),
                         .vvvv = get_register(&context, lw_operand(instruction, 0)));
    case LW_OP_SQUARE_ROOT:
        return build_unary(&context, LW_X86_VSQRTPS, 0);
    case LW_OP_RECIPROCAL_ROOT:
        return select_reciprocal_root(&context);
    case LW_OP_ROUND_TO_EVEN:
        return build_unary(&context, LW_X86_VROUNDPS, SUPPRESS_INEXACT | 0);
    case LW_OP_ROUND_DOWN:
        return build_unary(&context, LW_X86_VROUNDPS, SUPPRESS_INEXACT | 1);
    case LW_OP_ROUND_UP:
        return build_unary(&context, LW_X86_VROUNDPS, SUPPRESS_INEXACT | 2);
    case LW_OP_ROUND_TO_ZERO:
        return build_unary(&context, LW_X86_VROUNDPS, SUPPRESS_INEXACT | 3);
    default:
        return 0;
    }
}
