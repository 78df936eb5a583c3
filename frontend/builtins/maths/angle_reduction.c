/* Argument reduction for the trigonometric functions: Cody and Waite's method with three fused
 * multiply-adds, and a branch to Payne and Hanek's for large arguments. */
#include "frontend/builtins/maths/maths.h"

static double get_divisor_in_pi(lw_angle_reduction reduction)
{
    return reduction == LW_REDUCE_BY_HALF_PI ? 0.5 : 1;
}

lw_reduced_angle lw_reduce_small_angle(expr magnitude, lw_angle_reduction reduction)
{
    const double shifter = ldexp(1.5, get_fraction_bits(magnitude));
    const double divisor = get_divisor_in_pi(reduction);
    bool is_shifted = reduction == LW_REDUCE_BY_PI_SHIFTED;
    expr shifted = is_shifted ? add(multiply_add(magnitude, 1 / G_PI, 0.5), shifter)
                              : multiply_add(magnitude, 1 / (G_PI * divisor), shifter);
    expr count = subtract(shifted, shifter), remainder = magnitude;
    count = is_shifted ? subtract(count, 0.5) : count;
    for (unsigned i = 0; i < 3; i++)
        remainder = fused_multiply_add(count, -divisor * get_numbers(magnitude, &lw_pi_parts)[i],
                                       remainder);
    return (lw_reduced_angle){remainder, as_integer(shifted)};
}

/* (high + low) * pi * scale, where `scale` is a power of two. */
static expr multiply_by_pi(expr high, expr low, double scale)
{
    const double *pi = get_numbers(high, &lw_pi_parts);
    expr tail = multiply_add(high, pi[1] * scale, multiply(low, pi[0] * scale));
    return fused_multiply_add(high, pi[0] * scale, tail);
}

/* Extracts 96 bits of lw_two_over_pi_words from `first_bit` on. It uses selects, so that an f32
 * kernel needs no constant memory. */
static void extract_window(expr first_bit, expr window[3])
{
    expr words[4];
    for (unsigned i = 0; i < 4; i++) {
        words[i] = make_constant(first_bit, lw_two_over_pi_words[i]);
        for (unsigned skipped = 1; skipped <= 4; skipped++)
            words[i] = select_value(compare(first_bit, LW_GREATER_EQUAL, 32 * skipped),
                                    lw_two_over_pi_words[i + skipped], words[i]);
    }
    /* Shift counts are taken modulo 32, so the complement is 31 minus the count. */
    for (unsigned i = 0; i < 3; i++)
        window[i] = bit_or(shift_left(words[i], first_bit),
                           shift_right(shift_right(words[i + 1], 1), bit_not(first_bit)));
}

/* Payne-Hanek in fixed point. `high` and `low` hold the quotient modulo 4, with 62 fraction bits.
 * The bits of 2 / pi before the window only add multiples of 4. */
static lw_reduced_angle reduce_large_f32(expr magnitude, lw_angle_reduction reduction)
{
    expr window[3], bits = as_integer(magnitude);
    extract_window(subtract(shift_right(bits, 23), reduction == LW_REDUCE_BY_HALF_PI ? 120 : 121),
                   window);
    expr significand = bit_or(bit_and(bits, 0x7fffff), 0x800000);
    expr middle = multiply(significand, window[1]);
    expr low = add(middle, apply_binary(LW_OP_MULTIPLY_HIGH_UNSIGNED, significand, window[2]));
    expr high = multiply(significand, window[0]);
    high = add(high, apply_binary(LW_OP_MULTIPLY_HIGH_UNSIGNED, significand, window[1]));
    high = add(high, resize(LW_I32, compare(low, LW_UNSIGNED | LW_LESS, middle), false));

    /* With `low` signed, the two words of a small remainder do not cancel. */
    high = add(add(high, shift_right(low, 31)), reduction == LW_REDUCE_BY_PI_SHIFTED ? 1 << 29 : 0);
    expr count = shift_right(add(high, 1 << 29), 30);
    high = subtract(high, shift_left(count, 30));

    /* The bits of `high` that an f32 cannot hold move to the low part. */
    expr is_wide = compare(absolute(high), LW_GREATER, 1 << 24);
    expr excess = select_value(is_wide, bit_and(high, 127), 0);
    expr high_part = convert(LW_OP_SIGNED_TO_FLOAT, LW_F32, subtract(high, excess));
    expr low_part = convert(LW_OP_SIGNED_TO_FLOAT, LW_F32, low);
    low_part = multiply_add(low_part, 0x1p-32, convert(LW_OP_SIGNED_TO_FLOAT, LW_F32, excess));
    expr remainder = multiply_by_pi(high_part, low_part, get_divisor_in_pi(reduction) * 0x1p-30);
    return (lw_reduced_angle){
        select_value(compare(magnitude, LW_EQUAL, HUGE_VAL), (double)NAN, remainder), count};
}

static void load_digits(const lw_builtin_host *host, expr row_index, expr digits[4])
{
    lw_builder *builder = row_index.builder;
    lw_global *table = host->get_table(host->data, "reciprocal_pi", lw_reciprocal_pi_digits,
                                       G_N_ELEMENTS(lw_reciprocal_pi_digits));
    expr offset = multiply(resize(LW_I32, row_index, false), 4 * sizeof(double));
    lw_value *row = lw_build_offset(builder, lw_address(builder->function, table), offset.value);
    for (unsigned i = 0; i < 4; i++) {
        lw_value *address = lw_build_constant_offset(builder, row, i * sizeof(double));
        digits[i] = (expr){builder, lw_build_load(builder, LW_F64, address, sizeof(double))};
    }
}

/* Payne-Hanek in double-word arithmetic. magnitude = m * 2^s, where s is a multiple of 16 and m is
 * an integer below 2^68, and a table has 2^s / pi modulo 2. No f64 is nearer than 2^-62 to a
 * multiple of pi / 2, so the quotient's fraction is computed to an absolute error of 2^-120. */
static lw_reduced_angle reduce_large_f64(const lw_builtin_host *host, expr magnitude,
                                         lw_angle_reduction reduction)
{
    expr row_index = shift_right(subtract(shift_right(as_integer(magnitude), 52), 1023 + 36), 4);
    expr digits[4];
    load_digits(host, row_index, digits);
    int scale_exponent = reduction == LW_REDUCE_BY_HALF_PI ? 17 : 16;
    expr m =
        multiply(magnitude, make_power_of_two(subtract(scale_exponent, shift_left(row_index, 4))));
    lw_double_word products[3];
    for (unsigned i = 0; i < 3; i++)
        products[i] = multiply_exactly(m, digits[i]);

    /* Both parts of the first product are multiples of 2^-48, so these sums are exact. */
    expr leading = reduce_modulo(products[0].high, 4);
    leading = add(leading, reduce_modulo(products[0].low, 4));
    leading = reduction == LW_REDUCE_BY_PI_SHIFTED ? add(leading, 0.5) : leading;
    lw_double_word quotient = add_exactly(leading, reduce_modulo(products[1].high, 4));
    expr shifted = add(quotient.high, 0x1.8p52);
    expr fraction = subtract(quotient.high, subtract(shifted, 0x1.8p52));

    /* `middle` is below 2^-27, and may cancel with `head`. */
    lw_double_word head = add_ordered_exactly(fraction, quotient.low);
    lw_double_word middle = add_exactly(products[1].low, products[2].high);
    lw_double_word sum = add_exactly(head.high, middle.high);
    expr tail = add(multiply_add(m, digits[3], products[2].low), middle.low);
    tail = add(add(tail, head.low), sum.low);
    return (lw_reduced_angle){multiply_by_pi(sum.high, tail, get_divisor_in_pi(reduction)),
                              as_integer(shifted)};
}

lw_reduced_angle lw_reduce_angle(const lw_builtin_host *host, expr magnitude,
                                 lw_angle_reduction reduction)
{
    lw_reduced_angle small = lw_reduce_small_angle(magnitude, reduction);
    lw_slow_path path =
        lw_begin_slow_path(compare(magnitude, LW_GREATER, is_double(magnitude) ? 0x1p40 : 0x1p17));
    lw_reduced_angle large = is_double(magnitude) ? reduce_large_f64(host, magnitude, reduction)
                                                  : reduce_large_f32(magnitude, reduction);
    lw_end_slow_path(&path);
    expr remainder = lw_merge_paths(&path, small.remainder, large.remainder);
    return (lw_reduced_angle){remainder, lw_merge_paths(&path, small.count, large.count)};
}
