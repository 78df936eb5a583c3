/* The operators that accept C numbers as operands, and polynomial evaluation. */
#include "ir/expression.h"

#include "ir/bits.h"

enum {
    /* From this length on, the latency of one chain costs more than an extra multiplication. */
    MIN_SPLIT_COEFFICIENTS = 16
};

expr lw_expr_materialise(expr model, lw_expr_operand operand)
{
    if (operand.value.value)
        return operand.value;
    lw_function *function = model.builder->function;
    lw_type type = lw_element_type(model.value->type);
    lw_value *element =
        lw_is_float(type)
            ? lw_float_constant(function, type, operand.number)
            : lw_constant(function, type,
                          (uint64_t)operand.integer & lw_low_bits(get_bit_width(model)));
    return make_expr(model,
                     lw_build_splat(model.builder, element, lw_element_count(model.value->type)));
}

/* Converts both operands to values, and returns the one that was not a number. */
static expr materialise_operands(lw_expr_operand left, lw_expr_operand right, lw_value *values[2])
{
    expr model = left.value.value ? left.value : right.value;
    values[0] = lw_expr_materialise(model, left).value;
    values[1] = lw_expr_materialise(model, right).value;
    return model;
}

expr lw_expr_binary(lw_opcode for_integers, lw_opcode for_floats, lw_expr_operand left,
                    lw_expr_operand right)
{
    lw_value *values[2];
    expr model = materialise_operands(left, right, values);
    lw_opcode opcode = lw_is_float(model.value->type) ? for_floats : for_integers;
    return make_expr(model, lw_build_binary(model.builder, opcode, values[0], values[1]));
}

expr lw_expr_divide_inexact(lw_expr_operand left, lw_expr_operand right)
{
    lw_value *values[2];
    expr model = materialise_operands(left, right, values);
    unsigned flags = lw_get_opencl_flags(LW_OP_FLOAT_DIVIDE, model.value->type);
    return make_expr(
        model, lw_build_flagged(model.builder, LW_OP_FLOAT_DIVIDE, flags, values[0], values[1]));
}

expr lw_expr_multiply_add(unsigned flags, lw_expr_operand left, lw_expr_operand right,
                          lw_expr_operand addend)
{
    lw_value *values[3];
    expr model = materialise_operands(left, right, values);
    values[2] = lw_expr_materialise(model, addend).value;
    return make_expr(model,
                     lw_build(model.builder, (lw_operation){.opcode = LW_OP_FLOAT_MULTIPLY_ADD,
                                                            .type = model.value->type,
                                                            .flags = flags,
                                                            .operand_count = 3,
                                                            .operands = values}));
}

expr lw_expr_compare(lw_condition condition, lw_expr_operand left, lw_expr_operand right)
{
    lw_value *values[2];
    expr model = materialise_operands(left, right, values);
    return make_expr(model, lw_build_compare(model.builder, condition, values[0], values[1]));
}

expr lw_expr_select(expr condition, lw_expr_operand if_true, lw_expr_operand if_false)
{
    lw_value *values[2];
    expr model = materialise_operands(if_true, if_false, values);
    return make_expr(model, lw_build_select(model.builder, condition.value, values[0], values[1]));
}

expr lw_expr_clamp(lw_condition condition, expr x, lw_expr_operand limit)
{
    expr bound = lw_expr_materialise(x, limit);
    return select_value(compare(x, condition, bound), bound, x);
}

/* Horner's method on every `stride`th of `count` coefficients. */
static expr evaluate_horner(expr x, const double *coefficients, unsigned count, unsigned stride)
{
    unsigned index = (count - 1) / stride * stride;
    expr sum = make_constant(x, coefficients[index]);
    for (; index > 0; index -= stride)
        sum = multiply_add(sum, x, coefficients[index - stride]);
    return sum;
}

expr lw_evaluate_polynomial(expr x, const lw_number_table *coefficients)
{
    struct lw_number_list list = is_double(x) ? coefficients->f64 : coefficients->f32;
    if (list.count < MIN_SPLIT_COEFFICIENTS)
        return evaluate_horner(x, list.numbers, list.count, 1);
    expr square = multiply(x, x);
    expr odd = evaluate_horner(square, list.numbers + 1, list.count - 1, 2);
    expr even = evaluate_horner(square, list.numbers + 2, list.count - 2, 2);
    return multiply_add(even, square, multiply_add(odd, x, list.numbers[0]));
}
