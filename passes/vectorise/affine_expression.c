/* Sums, differences and constant multiples keep an integer affine in the lane even if they wrap.
 * Other operations keep it affine for most vectors: a clamp away from its bounds, an extension that
 * does not wrap, a remainder within one row. For those the expression accumulates a scalar runtime
 * check. */
#include "passes/vectorise/affine_expression.h"

#include "ir/evaluate.h"

enum {
    MAX_DEPTH = 12,
    MAX_VISITS = 64,
    MAX_STRIDE_BITS = 24,
};

typedef struct {
    lw_affine_expression *sum;
    unsigned depth, *visits;
} traversal;

/* A varying operand that increases from `first` by a stride for each bit of the lane index, and by
 * `span` in total. */
typedef struct {
    lw_value *first;
    uint64_t bit_strides[LW_LANE_BITS], span;
    uint64_t constant; /* the constant term of `first` */
} ramp;

static void add_value(traversal state, lw_value *value, uint64_t factor);

static bool is_varying(const lw_affine_expression *sum, const lw_value *value)
{
    return lw_bitset_has(sum->varying, value->id);
}

static unsigned get_loop_depth(const lw_value *value)
{
    return value->block && value->block->loop ? value->block->loop->depth : 0;
}

static void add_term(lw_affine_expression *sum, lw_value *value, uint64_t factor)
{
    if (lw_is_constant(value)) {
        sum->constant += value->immediate.bits * factor;
        return;
    }
    unsigned index = 0;
    for (; index < sum->term_count; index++) {
        if (sum->terms[index].value == value) {
            sum->terms[index].factor += factor;
            return;
        }
    }
    if (index == LW_MAX_TERMS) {
        lw_value *all = lw_build_terms(sum, 0);
        sum->terms[0] = (struct lw_term){all, 1};
        index = sum->term_count = 1;
    }
    for (; index && get_loop_depth(sum->terms[index - 1].value) > get_loop_depth(value); index--)
        sum->terms[index] = sum->terms[index - 1];
    sum->terms[index] = (struct lw_term){value, factor};
    sum->term_count++;
}

/* Adjacent terms with the same loop depth and factor are added before they are multiplied. */
lw_value *lw_build_terms(const lw_affine_expression *sum, uint64_t constant)
{
    lw_builder *builder = sum->builder;
    uint64_t ones = lw_low_bits(lw_element_bits(sum->type));
    lw_value *zero = lw_constant(builder->function, sum->type, 0), *total = zero, *run = zero;
    for (unsigned i = 0; i < sum->term_count; i++) {
        const struct lw_term *term = &sum->terms[i];
        run = lw_build_add(builder, run, lw_build_resize(builder, sum->type, term->value, false));
        if (i + 1 < sum->term_count && term[1].factor == term->factor &&
            get_loop_depth(term[1].value) == get_loop_depth(term->value))
            continue;
        run = lw_build_with_constant(builder, LW_OP_MULTIPLY, run, term->factor & ones);
        total = lw_build_add(builder, total, run);
        run = zero;
    }
    return lw_build_with_constant(builder, LW_OP_ADD, total, constant & ones);
}

static int64_t get_bit_stride(const lw_affine_expression *sum, unsigned bit)
{
    uint64_t bit_stride = (sum->stride << bit) + sum->bit_offsets[bit];
    return lw_sign_extend(bit_stride, lw_element_bits(sum->type));
}

bool lw_get_small_stride(const lw_affine_expression *sum, int32_t *stride)
{
    int64_t bit_stride = get_bit_stride(sum, 0);
    bool is_small = !sum->has_failed && lw_fits_signed(bit_stride, 16);
    for (unsigned bit = 1; is_small && 1U << bit < sum->lanes; bit++)
        is_small = get_bit_stride(sum, bit) == bit_stride * (1 << bit);
    *stride = (int32_t)bit_stride;
    return is_small;
}

lw_value *lw_build_lane_offsets(const lw_affine_expression *sum)
{
    lw_builder *builder = sum->builder;
    lw_value *lane = lw_build_resize(builder, sum->type, lw_build_lane(builder), false);
    lw_value *total = lw_constant(builder->function, sum->type, 0);
    for (unsigned bit = 0; 1U << bit < sum->lanes; bit++) {
        uint64_t bit_stride =
            (uint64_t)get_bit_stride(sum, bit) & lw_low_bits(lw_element_bits(sum->type));
        lw_value *lane_bit = lw_build_with_constant(builder, LW_OP_SHIFT_RIGHT, lane, bit);
        lane_bit = lw_build_with_constant(builder, LW_OP_AND, lane_bit, 1);
        total = lw_build_add(builder, total,
                             lw_build_with_constant(builder, LW_OP_MULTIPLY, lane_bit, bit_stride));
    }
    return total;
}

static void require_condition(lw_affine_expression *sum, lw_value *condition)
{
    if (condition && !lw_is_constant_bits(condition, true))
        sum->condition =
            sum->condition ? lw_build_and(sum->builder, sum->condition, condition) : condition;
}

static uint64_t get_sign_bit(const lw_value *value, bool is_signed)
{
    return (uint64_t)is_signed << (lw_element_bits(value->type) - 1);
}

static void require_bound(lw_affine_expression *sum, struct lw_bound bound)
{
    unsigned index = 0;
    while (index < sum->bound_count && (sum->bounds[index].value != bound.value ||
                                        sum->bounds[index].is_signed != bound.is_signed))
        index++;
    if (index < sum->bound_count) {
        bound.low = MAX(bound.low, sum->bounds[index].low);
        bound.high = MIN(bound.high, sum->bounds[index].high);
    }
    sum->has_failed |= index == LW_MAX_TERMS || bound.low > bound.high;
    if (sum->has_failed)
        return;
    sum->bounds[index] = bound;
    sum->bound_count += index == sum->bound_count;
}

/* Requires low + gap <= high, where low + gap is known not to wrap. Constant bounds are merged, so
 * that all those on one value take one comparison. */
static void require_order(lw_affine_expression *sum, lw_value *low, uint64_t gap, lw_value *high,
                          bool is_signed)
{
    uint64_t sign = get_sign_bit(low, is_signed), ones = lw_low_bits(lw_element_bits(low->type));
    if (lw_is_constant(high) && (high->immediate.bits ^ sign) >= gap)
        require_bound(sum,
                      (struct lw_bound){low, is_signed, 0, (high->immediate.bits ^ sign) - gap});
    else if (lw_is_constant(low) && !gap)
        require_bound(sum, (struct lw_bound){high, is_signed, low->immediate.bits ^ sign, ones});
    else
        require_condition(
            sum, lw_build_compare(sum->builder, LW_LESS_EQUAL | (is_signed ? 0 : LW_UNSIGNED),
                                  lw_build_with_constant(sum->builder, LW_OP_ADD, low, gap), high));
}

lw_value *lw_build_affine_check(lw_affine_expression *sum)
{
    lw_builder *builder = sum->builder;
    for (; sum->bound_count; sum->bound_count--) {
        struct lw_bound bound = sum->bounds[sum->bound_count - 1];
        uint64_t sign = get_sign_bit(bound.value, bound.is_signed);
        lw_value *tested = bound.value;
        if (bound.low)
            tested = lw_build_with_constant(builder, LW_OP_SUBTRACT, tested, bound.low ^ sign);
        lw_value *limit = lw_build_constant_like(
            builder, tested, bound.low ? bound.high - bound.low : bound.high ^ sign);
        require_condition(
            sum, lw_build_compare(builder, LW_LESS_EQUAL | (sign && !bound.low ? 0 : LW_UNSIGNED),
                                  tested, limit));
    }
    return sum->condition;
}

/* The first non-affine operand is the innermost, and so the cause of the others. */
static void record_failure(lw_affine_expression *sum, const lw_value *non_affine_operand)
{
    sum->has_failed = true;
    sum->non_affine_operand =
        sum->non_affine_operand ? sum->non_affine_operand : non_affine_operand;
}

/* Finds `value` as a ramp of its own width, and requires that it does not wrap. */
static bool find_ramp(traversal state, lw_value *value, bool is_signed, ramp *found)
{
    lw_affine_expression *sum = state.sum;
    lw_affine_expression inner = {.builder = sum->builder,
                                  .varying = sum->varying,
                                  .lanes = sum->lanes,
                                  .type = value->type,
                                  .small_case = sum->small_case};
    unsigned width = lw_element_bits(value->type);
    if (width == 1)
        return false;
    add_value((traversal){&inner, state.depth, state.visits}, value, 1);
    sum->has_small_cases |= inner.has_small_cases;
    if (inner.has_failed) {
        record_failure(sum, inner.non_affine_operand);
        return false;
    }
    *found = (ramp){.constant = inner.constant};
    for (unsigned bit = 0; 1U << bit < sum->lanes; bit++) {
        found->span += found->bit_strides[bit] = (uint64_t)get_bit_stride(&inner, bit);
        if (found->bit_strides[bit] >> MAX_STRIDE_BITS)
            return false;
    }
    uint64_t max_value = lw_low_bits(width - is_signed);
    if (found->span > max_value / 2)
        return false;

    found->first = lw_build_terms(&inner, inner.constant);
    require_condition(sum, inner.condition);
    for (unsigned i = 0; i < inner.bound_count; i++)
        require_bound(sum, inner.bounds[i]);
    if (found->span)
        require_order(sum, found->first, found->span,
                      lw_build_constant_like(sum->builder, value, max_value), is_signed);
    return true;
}

/* Requires low + gap < high, where it is known that low + gap does not wrap. */
static void require_less(lw_affine_expression *sum, lw_value *low, uint64_t gap, lw_value *high,
                         bool is_signed)
{
    uint64_t sign = get_sign_bit(low, is_signed), ones = lw_low_bits(lw_element_bits(low->type));
    lw_builder *builder = sum->builder;
    if (lw_is_constant(high) && (high->immediate.bits ^ sign) > gap)
        require_order(sum, low, gap + 1, high, is_signed);
    else if (lw_is_constant(low) && !gap && (low->immediate.bits ^ sign) < ones)
        require_order(sum, lw_build_with_constant(builder, LW_OP_ADD, low, 1), 0, high, is_signed);
    else
        require_condition(
            sum, lw_build_compare(builder, LW_LESS | (is_signed ? 0 : LW_UNSIGNED),
                                  lw_build_with_constant(builder, LW_OP_ADD, low, gap), high));
}

static void require_outside(lw_affine_expression *sum, const ramp *lanes, lw_value *value)
{
    lw_value *distance = lw_build_subtract(sum->builder, value, lanes->first);
    require_condition(sum,
                      lw_build_compare(sum->builder, LW_GREATER | LW_UNSIGNED, distance,
                                       lw_build_constant_like(sum->builder, value, lanes->span)));
}

bool lw_require_in_all_lanes(lw_affine_expression *sum, const lw_instruction *compare, bool outcome)
{
    lw_condition condition = compare->immediate.condition;
    unsigned side = is_varying(sum, lw_operand(compare, 1)), visits = 0;
    condition = outcome ? condition : lw_invert_condition(LW_OP_COMPARE, condition);
    condition = side ? lw_swap_condition(condition) : condition;
    bool is_signed = !(condition & LW_UNSIGNED);
    lw_value *bound = lw_operand(compare, !side);
    lw_affine_expression trial = *sum;
    ramp lanes;
    if (is_varying(sum, bound) || !lw_is_integer(bound->type) ||
        (condition & LW_ORDERED) == LW_EQUAL ||
        !find_ramp((traversal){&trial, 0, &visits}, lw_operand(compare, side), is_signed, &lanes))
        return false;

    void (*order)(lw_affine_expression *, lw_value *, uint64_t, lw_value *, bool) =
        condition & LW_EQUAL ? require_order : require_less;
    if ((condition & LW_ORDERED) == LW_NOT_EQUAL)
        require_outside(&trial, &lanes, bound);
    else if (condition & LW_LESS)
        order(&trial, lanes.first, lanes.span, bound, is_signed);
    else
        order(&trial, bound, 0, lanes.first, is_signed);
    if (!trial.has_failed)
        *sum = trial;
    return !trial.has_failed;
}

static bool add_ramp(lw_affine_expression *sum, lw_value *first, const ramp *lane_ramp,
                     uint64_t factor)
{
    add_term(sum, first, factor);
    for (unsigned bit = 0; lane_ramp && bit < LW_LANE_BITS; bit++)
        sum->bit_offsets[bit] += lane_ramp->bit_strides[bit] * factor;
    return true;
}

/* Whether no two bit strides share a bit, so that bitwise operations distribute over them. */
static bool is_carry_free(const ramp *lanes)
{
    uint64_t all = 0;
    for (unsigned bit = 0; bit < LW_LANE_BITS; bit++)
        all |= lanes->bit_strides[bit];
    return all == lanes->span;
}

/* Distributes a bitwise operation or right shift by a constant over `first` and the bit strides.
 * That is valid if no carry between them reaches the bits that the operation separates. */
static bool split_ramp(lw_affine_expression *sum, ramp lanes, lw_opcode opcode, uint64_t bits,
                       uint64_t factor)
{
    lw_builder *builder = sum->builder;
    uint64_t separated_bits = lanes.span;
    if (opcode == LW_OP_SHIFT_RIGHT)
        separated_bits &= lw_low_bits(bits);
    else if (opcode == LW_OP_AND)
        separated_bits &= lw_low_bits(lw_log2(bits | 1) + 1);
    if (!is_carry_free(&lanes) || lanes.constant & separated_bits)
        return false;
    lw_value *shared = lw_build_with_constant(builder, LW_OP_AND, lanes.first, separated_bits);
    require_condition(sum, lw_build_compare(builder, LW_EQUAL, shared,
                                            lw_build_constant_like(builder, shared, 0)));

    lw_type type = lanes.first->type;
    lw_scalar_operation operation = {.opcode = opcode, .type = type, .operand_type = type};
    for (unsigned bit = 0; bit < LW_LANE_BITS; bit++)
        lanes.bit_strides[bit] = lw_evaluate(operation, lanes.bit_strides[bit], bits, 0) -
                                 lw_evaluate(operation, 0, bits, 0);
    return add_ramp(sum, lw_build_with_constant(builder, opcode, lanes.first, bits), &lanes,
                    factor);
}

/* Returns the uniform `operand`, or the constant that `small_case` assumes for it. */
static lw_value *assume_small(lw_affine_expression *sum, lw_value *operand, lw_opcode user,
                              bool clears)
{
    sum->has_small_cases |= !lw_is_constant(operand);
    if (lw_is_constant(operand) || !sum->small_case)
        return operand;
    uint64_t bit = sum->small_case - 1, bits = UINT64_C(1) << bit;
    if (user == LW_OP_SHIFT_RIGHT || user == LW_OP_SHIFT_RIGHT_SIGNED)
        bits = bit;
    else if (user == LW_OP_AND)
        bits = clears ? -bits & lw_low_bits(lw_element_bits(operand->type)) : bits - 1;
    lw_value *constant = lw_build_constant_like(sum->builder, operand, bits);
    require_condition(sum, lw_build_compare(sum->builder, LW_EQUAL, operand, constant));
    return constant;
}

static bool add_extension(traversal state, lw_value *narrow, bool is_signed, uint64_t factor)
{
    lw_affine_expression *sum = state.sum;
    ramp lanes;
    return find_ramp(state, narrow, is_signed, &lanes) &&
           add_ramp(sum, lw_build_resize(sum->builder, sum->type, lanes.first, is_signed), &lanes,
                    factor);
}

static bool add_clamp(traversal state, const lw_value *clamp, uint64_t factor)
{
    bool is_signed = clamp->opcode == LW_OP_MINIMUM_SIGNED || clamp->opcode == LW_OP_MAXIMUM_SIGNED;
    unsigned side = is_varying(state.sum, lw_operand(clamp, 1));
    lw_value *bound = lw_operand(clamp, !side);
    ramp lanes;
    if (is_varying(state.sum, bound) ||
        !find_ramp(state, lw_operand(clamp, side), is_signed, &lanes))
        return false;
    if (clamp->opcode == LW_OP_MINIMUM_SIGNED || clamp->opcode == LW_OP_MINIMUM_UNSIGNED)
        require_order(state.sum, lanes.first, lanes.span, bound, is_signed);
    else
        require_order(state.sum, bound, 0, lanes.first, is_signed);
    return add_ramp(state.sum, lanes.first, &lanes, factor);
}

/* If the first and last lane have the same quotient, all lanes do, and the remainders have the
 * dividend's stride. */
static bool add_division(traversal state, const lw_value *value, uint64_t factor)
{
    lw_builder *builder = state.sum->builder;
    lw_opcode opcode = value->opcode;
    lw_value *right = lw_operand(value, 1), *divisor;
    bool is_shift = opcode == LW_OP_SHIFT_RIGHT || opcode == LW_OP_SHIFT_RIGHT_SIGNED;
    bool is_signed = opcode == LW_OP_SHIFT_RIGHT_SIGNED || opcode == LW_OP_DIVIDE_SIGNED ||
                     opcode == LW_OP_REMAINDER_SIGNED;
    if (is_varying(state.sum, right))
        return false;
    divisor = right = assume_small(state.sum, right, opcode, false);
    if (is_shift)
        divisor = lw_build_shift_left(builder, lw_build_constant_like(builder, value, 1), right);
    else if (opcode == LW_OP_AND)
        divisor = lw_build_with_constant(builder, LW_OP_ADD, right, 1);
    ramp lanes;
    if (!find_ramp(state, lw_operand(value, 0), is_signed, &lanes))
        return false;

    if (is_signed) {
        require_order(state.sum, lw_build_constant_like(builder, value, 0), 0, lanes.first, true);
        require_order(state.sum, lw_build_constant_like(builder, value, 0), 0, divisor, true);
    }
    bool divides = is_shift || opcode == LW_OP_DIVIDE_SIGNED || opcode == LW_OP_DIVIDE_UNSIGNED;
    uint64_t bits = divisor->immediate.bits;
    if (lw_is_constant(divisor) && bits <= lanes.span)
        return lw_is_power_of_two(bits) &&
               split_ramp(state.sum, lanes, divides ? LW_OP_SHIFT_RIGHT : LW_OP_AND,
                          divides ? lw_log2(bits) : bits - 1, factor);
    lw_value *remainder =
        is_shift ? lw_build_and(builder, lanes.first,
                                lw_build_with_constant(builder, LW_OP_SUBTRACT, divisor, 1))
                 : lw_build_remainder_unsigned(builder, lanes.first, divisor);
    lw_value *last = lw_build_with_constant(builder, LW_OP_ADD, remainder, lanes.span);
    require_condition(state.sum, lw_build_compare(builder, LW_LESS | LW_UNSIGNED, last, divisor));
    if (is_shift)
        return add_ramp(state.sum, lw_build_shift_right(builder, lanes.first, right), nullptr,
                        factor);
    if (divides)
        return add_ramp(state.sum, lw_build_divide_unsigned(builder, lanes.first, divisor), nullptr,
                        factor);
    return add_ramp(state.sum, remainder, &lanes, factor);
}

/* A ramp that fills an aligned block keeps its order under a uniform mask that leaves the low bits
 * alone, as in `id ^ distance` or `id & (size - 1)`. */
static bool add_bitwise(traversal state, const lw_value *value, uint64_t factor)
{
    lw_affine_expression *sum = state.sum;
    lw_builder *builder = sum->builder;
    unsigned side = is_varying(sum, lw_operand(value, 1));
    lw_value *mask = lw_operand(value, !side);
    ramp lanes;
    if (is_varying(sum, mask) || !find_ramp(state, lw_operand(value, side), false, &lanes))
        return false;
    bool clears =
        value->opcode == LW_OP_AND && (mask->opcode == LW_OP_NOT || mask->opcode == LW_OP_NEGATE);
    mask = assume_small(sum, mask, value->opcode, clears);
    if (lw_is_constant(mask))
        return split_ramp(sum, lanes, value->opcode, mask->immediate.bits, factor);
    if (!is_carry_free(&lanes))
        return false;
    lw_value *conflicting_bits =
        value->opcode == LW_OP_AND && !clears ? lw_build_not(builder, mask) : mask;
    conflicting_bits = lw_build_with_constant(
        builder, LW_OP_AND, lw_build_or(builder, conflicting_bits, lanes.first), lanes.span);
    require_condition(sum, lw_build_compare(builder, LW_EQUAL, conflicting_bits,
                                            lw_build_constant_like(builder, conflicting_bits, 0)));
    return add_ramp(sum, lw_build_binary(builder, value->opcode, lanes.first, mask),
                    clears ? nullptr : &lanes, factor);
}

static bool add_speculatively(traversal state, const lw_value *value, uint64_t factor)
{
    switch (value->opcode) {
    case LW_OP_ZERO_EXTEND:
    case LW_OP_SIGN_EXTEND:
        return add_extension(state, lw_operand(value, 0), value->opcode == LW_OP_SIGN_EXTEND,
                             factor);
    case LW_OP_MINIMUM_SIGNED:
    case LW_OP_MINIMUM_UNSIGNED:
    case LW_OP_MAXIMUM_SIGNED:
    case LW_OP_MAXIMUM_UNSIGNED:
        return add_clamp(state, value, factor);
    case LW_OP_AND:
        if (lw_is_constant(lw_operand(value, 1)) &&
            lw_is_power_of_two(lw_operand(value, 1)->immediate.bits + 1))
            return add_division(state, value, factor);
        return add_bitwise(state, value, factor);
    case LW_OP_OR:
    case LW_OP_XOR:
        return add_bitwise(state, value, factor);
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
    case LW_OP_DIVIDE_SIGNED:
    case LW_OP_DIVIDE_UNSIGNED:
    case LW_OP_REMAINDER_SIGNED:
    case LW_OP_REMAINDER_UNSIGNED:
        return add_division(state, value, factor);
    default:
        return false;
    }
}

static bool have_disjoint_bits(const lw_value *left, const lw_value *right)
{
    uint64_t ones = lw_low_bits(lw_element_bits(left->type));
    return ((lw_known_zeros(left) | lw_known_zeros(right)) & ones) == ones;
}

static bool add_operands(traversal state, const lw_value *value, uint64_t factor)
{
    if (!value->operand_count || value->opcode == LW_OP_PHI)
        return false;
    lw_value *left = lw_operand(value, 0), *right = lw_operand(value, value->operand_count - 1);
    uint64_t bits = right->immediate.bits;
    switch (value->opcode) {
    case LW_OP_OR:
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
        if (value->opcode == LW_OP_OR && !have_disjoint_bits(left, right))
            return false;
        add_value(state, left, factor);
        add_value(state, right, value->opcode == LW_OP_SUBTRACT ? -factor : factor);
        return true;
    case LW_OP_NEGATE:
        add_value(state, left, -factor);
        return true;
    case LW_OP_MULTIPLY:
    case LW_OP_SHIFT_LEFT:
        if (!lw_is_constant(right))
            return false;
        add_value(state, left,
                  value->opcode == LW_OP_MULTIPLY
                      ? factor * bits
                      : factor << (bits & (lw_element_bits(value->type) - 1)));
        return true;
    case LW_OP_TRUNCATE:
    case LW_OP_ZERO_EXTEND:
    case LW_OP_SIGN_EXTEND:
        if (lw_element_bits(left->type) < lw_element_bits(state.sum->type) &&
            left->opcode != LW_OP_LANE)
            return false;
        add_value(state, left, factor);
        return true;
    default:
        return false;
    }
}

static void add_value(traversal state, lw_value *value, uint64_t factor)
{
    lw_affine_expression *sum = state.sum;
    bool can_recurse = ++state.depth <= MAX_DEPTH && ++*state.visits <= MAX_VISITS;
    if (value->opcode == LW_OP_LANE && !sum->keeps_varying)
        sum->stride += factor;
    else if (sum->has_failed || (can_recurse && add_operands(state, value, factor)))
        return;
    else if (sum->keeps_varying || !is_varying(sum, value))
        add_term(sum, value, factor);
    else if (!can_recurse || !add_speculatively(state, value, factor))
        record_failure(sum, value);
}

void lw_add_to_expression(lw_affine_expression *sum, lw_value *value, uint64_t factor)
{
    unsigned visits = 0;
    traversal state = {sum, 0, &visits};
    if (lw_element_bits(value->type) >= lw_element_bits(sum->type))
        add_value(state, value, factor);
    else if (sum->keeps_varying || !is_varying(sum, value))
        add_term(sum, lw_build_sign_extend(sum->builder, sum->type, value), factor);
    else if (!add_extension(state, value, true, factor))
        record_failure(sum, value);
}
