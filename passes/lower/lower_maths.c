/* Expands the approximate opcodes: exp and log always, the others where they are unsupported.
 *
 *   %y = log f32 %x  =>  %binary = log2 f32 %x                      if the target has log2,
 *                        %y = float_multiply f32 %binary, 0.6931472   and else a polynomial
 *
 * A target with `has_inexact_logarithm` keeps log2 only where it is `inexact` or `relaxed`.
 *
 * No expansion branches or reads a table. */
#include "ir/coefficients.h"
#include "ir/exp_log.h"
#include "passes/passes.h"

static expr expand_exp_with_exp2(expr x)
{
    const double *ln_2 = get_numbers(x, &lw_ln_2_parts);
    expr t = multiply(x, 1 / G_LN2);
    return lw_expand_corrected_exp2(t,
                                    multiply_add(t, -ln_2[1], fused_multiply_add(t, -ln_2[0], x)));
}

static expr expand_log_with_polynomial(expr x, const lw_instruction *instruction)
{
    lw_log_reduction reduced = lw_reduce_log_argument(lw_get_normalised_bits(x));
    /* An infinite or NaN exponent passes through the final sum, off the critical path. */
    expr exponent = lw_apply_log_special_cases(x, reduced.exponent), f = reduced.fraction, result;
    if (instruction->flags & LW_INEXACT && !is_double(x)) {
        result = multiply_add(f, lw_evaluate_polynomial(f, &lw_inexact_log2_polynomial), exponent);
        result = instruction->opcode == LW_OP_LOG ? multiply(result, G_LN2) : result;
    } else if (instruction->opcode == LW_OP_LOG) {
        result = lw_add_log_tail(f, multiply_add(exponent, G_LN2, f));
    } else {
        const double *log2_e = get_numbers(x, &lw_log2_e_parts);
        expr tail = lw_add_log_tail(f, multiply(f, log2_e[1] / log2_e[0]));
        result = add(multiply_add(f, log2_e[0], multiply(tail, log2_e[0])), exponent);
    }
    return result;
}

static bool can_use_native_log2(const lw_capabilities *target, const lw_instruction *instruction)
{
    return !(target->lacks[LW_OP_LOG2] & LW_TYPE_BIT(lw_element_type(instruction->type))) &&
           (!target->has_inexact_logarithm || instruction->flags & (LW_INEXACT | LW_RELAXED));
}

/* Expands log or log2. Returns null for a log2 that is legal as it is. */
static lw_value *expand_logarithm(expr x, const lw_instruction *instruction,
                                  const lw_capabilities *target)
{
    if (!can_use_native_log2(target, instruction))
        return expand_log_with_polynomial(x, instruction).value;
    if (instruction->opcode == LW_OP_LOG2)
        return nullptr;
    lw_value *log2_value = lw_build(x.builder, (lw_operation){.opcode = LW_OP_LOG2,
                                                              .type = instruction->type,
                                                              .flags = instruction->flags,
                                                              .operand_count = 1,
                                                              .operands = &x.value});
    return multiply(make_expr(x, log2_value), G_LN2).value;
}

static lw_value *expand_instruction(lw_builder *builder, lw_instruction *instruction, void *data)
{
    if (!lw_has_property(instruction, LW_APPROXIMATE) || instruction->flags & LW_PS2)
        return nullptr;
    const uint16_t *lacks = ((const lw_capabilities *)data)->lacks;
    unsigned type = LW_TYPE_BIT(lw_element_type(instruction->type));
    expr x = {builder, lw_operand(instruction, 0)};
    if (instruction->opcode == LW_OP_EXP)
        return (lacks[LW_OP_EXP2] & type ? lw_expand_exp(x, LW_BASE_E) : expand_exp_with_exp2(x))
            .value;
    if (instruction->opcode == LW_OP_LOG || instruction->opcode == LW_OP_LOG2)
        return expand_logarithm(x, instruction, data);
    if (!(lacks[instruction->opcode] & type))
        return nullptr;
    if (instruction->opcode == LW_OP_RECIPROCAL_ROOT)
        return divide(1.0, apply_unary(LW_OP_SQUARE_ROOT, x)).value;
    return lw_expand_exp(x, LW_BASE_2).value;
}

static bool lower_maths(lw_function *function, lw_pass_context *context)
{
    return lw_has_had_any(function, LW_APPROXIMATE) &&
           lw_rewrite_each(function, expand_instruction, (void *)context->capabilities);
}

const lw_pass lw_lower_maths_pass = {
    .name = "lower_maths",
    .summary = "maths function expansion: exp, log and unsupported approximate operations",
    .run = lower_maths,
};
