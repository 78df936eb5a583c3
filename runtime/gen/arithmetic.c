/* Executes ALU instructions: all except branches, sends and waits.
 *
 * Integers are extended to 64 bits, the width of the hardware's intermediate results, and floats to
 * doubles, from which sums and products round to the correct float. */
#include "runtime/gen/machine.h"

#include <fenv.h>
#include <math.h>

typedef struct {
    lw_gen_thread *thread;
    const lw_gen_prepared_instruction *prepared;
    const lw_gen_instruction *instruction;
    unsigned lanes;
    uint32_t enabled;
    uint32_t flags; /* a comparison's result, or a macro's early-out lanes */
    lw_gen_values sources[3], result;
} alu_state;

/* Sets each lane of the result to an expression of `a`, `b`, `c` and `lane`. */
#define EACH_LANE(c_type, member, expression)                                                      \
    for (size_t lane = 0, lanes = alu->lanes; lane < lanes; lane++) {                              \
        [[maybe_unused]] c_type a = alu->sources[0].member[lane];                                  \
        [[maybe_unused]] c_type b = alu->sources[1].member[lane];                                  \
        [[maybe_unused]] c_type c = alu->sources[2].member[lane];                                  \
        alu->result.member[lane] = (expression);                                                   \
    }                                                                                              \
    return true
#define INTEGERS(expression) EACH_LANE(uint64_t, bits, expression)
#define FLOATS(expression) EACH_LANE(double, floats, expression)

#define COMPARE_LANES(member)                                                                      \
    for (size_t lane = lanes; lane-- > 0;) {                                                       \
        less = less << 1 | (left->member[lane] < right->member[lane]);                             \
        equal = equal << 1 | (left->member[lane] == right->member[lane]);                          \
    }

static uint32_t get_nan_lanes(const lw_gen_values *values, unsigned lanes)
{
    uint32_t mask = 0;
    for (size_t lane = lanes; lane-- > 0;)
        mask = mask << 1 | (isnan(values->floats[lane]) != 0);
    return mask;
}

static uint32_t compare_values(const alu_state *alu, lw_gen_type type, const lw_gen_values *left,
                               const lw_gen_values *right)
{
    unsigned lanes = alu->lanes;
    uint32_t less = 0, equal = 0, unordered = 0;
    if (lw_gen_type_is_float(type)) {
        COMPARE_LANES(floats)
        unordered = get_nan_lanes(left, lanes) | get_nan_lanes(right, lanes);
    } else if (type == LW_GEN_UQ) {
        COMPARE_LANES(bits)
    } else {
        COMPARE_LANES(integers)
    }
    const uint32_t masks[16] = {
        [LW_GEN_EQUAL] = equal,
        [LW_GEN_NOT_EQUAL] = ~equal,
        [LW_GEN_GREATER] = ~(less | equal | unordered),
        [LW_GEN_GREATER_EQUAL] = ~(less | unordered),
        [LW_GEN_LESS] = less,
        [LW_GEN_LESS_EQUAL] = less | equal,
        [LW_GEN_UNORDERED] = unordered,
    };
    return masks[alu->instruction->condition];
}

static uint32_t compare_with_zero(const alu_state *alu, lw_gen_type type,
                                  const lw_gen_values *values)
{
    static const lw_gen_values zeroes;
    return compare_values(alu, type, values, &zeroes);
}

/* Returns the lanes in which a min/max (`sel` with a condition) selects its first source. A number
 * is preferred to a NaN, and -0 is less than +0. */
static uint32_t evaluate_min_max(const alu_state *alu)
{
    const lw_gen_values *first = &alu->sources[0], *second = &alu->sources[1];
    uint32_t selected = compare_values(alu, alu->prepared->type, first, second);
    if (!lw_gen_type_is_float(alu->prepared->type))
        return selected;
    bool is_minimum = alu->instruction->condition >= LW_GEN_LESS;
    for (unsigned lane = 0; lane < alu->lanes; lane++)
        if (first->floats[lane] == 0 && second->floats[lane] == 0)
            selected = (selected & ~(1U << lane)) |
                       (uint32_t)((first->integers[lane] < 0) == is_minimum) << lane;
    return selected | get_nan_lanes(second, alu->lanes);
}

static uint32_t get_select_mask(const alu_state *alu)
{
    const lw_gen_instruction *instruction = alu->instruction;
    if (instruction->opcode == LW_GEN_CSEL)
        return compare_with_zero(alu, alu->prepared->sources[2].type, &alu->sources[2]);
    if (instruction->condition)
        return evaluate_min_max(alu);
    return lw_gen_evaluate_predicate(alu->thread, instruction) >> instruction->first_lane;
}

static uint64_t read_accumulator_lane(const alu_state *alu, size_t lane)
{
    const lw_gen_operand_access *access = &alu->prepared->accumulator;
    size_t dword =
        (access->start - offsetof(lw_gen_registers, accumulator) + lane * access->horizontal) / 4;
    return (uint64_t)alu->thread->accumulator_high[dword] << 32 |
           alu->thread->registers.accumulator[dword];
}

/* Adds the product with the high word of `b` to the product with its low word, which a `mul` has
 * left in the accumulator. Without {AccWrEn}, Gen12 returns the low half. */
static bool multiply_high(alu_state *alu)
{
    lw_gen_values product;
    bool low = !alu->instruction->writes_accumulator &&
               alu->thread->machine->zebin->platform == LW_GEN12LP;
    for (size_t lane = 0; lane < alu->lanes; lane++) {
        product.bits[lane] = read_accumulator_lane(alu, lane) +
                             alu->sources[0].bits[lane] * (alu->sources[1].bits[lane] & ~0xffffULL);
        alu->result.bits[lane] = low ? product.integers[lane] : product.integers[lane] >> 32;
    }
    return !alu->instruction->writes_accumulator ||
           lw_gen_write_operand(alu->thread, &alu->prepared->accumulator, alu->enabled, &product);
}

static bool add_with_carry(alu_state *alu, bool subtracts)
{
    lw_gen_values carry;
    for (size_t lane = 0; lane < alu->lanes; lane++) {
        uint64_t a = (uint32_t)alu->sources[0].bits[lane], b = (uint32_t)alu->sources[1].bits[lane];
        alu->result.bits[lane] = subtracts ? a - b : a + b;
        carry.bits[lane] = alu->result.bits[lane] >> 32 & 1;
    }
    return lw_gen_write_operand(alu->thread, &alu->prepared->accumulator, alu->enabled, &carry);
}

static uint64_t rotate_left(uint64_t bits, uint64_t count, unsigned width)
{
    bits &= lw_low_bits(width);
    count %= width;
    return count ? bits << count | bits >> (width - count) : bits;
}

static uint32_t reverse_bits(uint32_t bits)
{
    bits = (bits >> 1 & 0x55555555) | (bits & 0x55555555) << 1;
    bits = (bits >> 2 & 0x33333333) | (bits & 0x33333333) << 2;
    return __builtin_bswap32((bits >> 4 & 0x0f0f0f0f) | (bits & 0x0f0f0f0f) << 4);
}

static uint64_t count_leading_zeroes(uint32_t bits, uint64_t result_for_zero)
{
    return bits ? (uint64_t)__builtin_clz(bits) : result_for_zero;
}

static uint64_t extract_field(uint64_t width, uint64_t offset, int64_t bits, bool is_signed)
{
    uint64_t field = bits >> offset & lw_low_bits(width);
    return is_signed && width ? (uint64_t)lw_sign_extend(field, width) : field;
}

/* Division by zero, which gives all ones, and INT64_MIN / -1 must not trap the host. */
static uint64_t divide_integers(int64_t dividend, int64_t divisor, bool is_remainder)
{
    if (divisor == 0)
        return UINT64_MAX;
    if (divisor == -1)
        return is_remainder ? 0 : -(uint64_t)dividend;
    return is_remainder ? dividend % divisor : dividend / divisor;
}

static bool compute_bits(alu_state *alu)
{
    const lw_gen_prepared_instruction *prepared = alu->prepared;
    unsigned width = 8 * prepared->sources[0].size;
    unsigned count_mask = width == 64 || prepared->destination.size == 8 ? 63 : 31;
    bool is_signed = lw_gen_type_is_signed(prepared->sources[0].type);
    switch (alu->instruction->opcode) {
    case LW_GEN_NOT:
        INTEGERS(~a);
    case LW_GEN_AND:
        INTEGERS(a & b);
    case LW_GEN_OR:
        INTEGERS(a | b);
    case LW_GEN_XOR:
        INTEGERS(a ^ b);
    case LW_GEN_SHL:
        INTEGERS(a << (b & count_mask));
    case LW_GEN_SHR:
        INTEGERS((a & lw_low_bits(width)) >> (b & count_mask));
    case LW_GEN_ASR:
        INTEGERS((int64_t)a >> (b & count_mask));
    case LW_GEN_ROL:
        INTEGERS(rotate_left(a, b, width));
    case LW_GEN_ROR:
        INTEGERS(rotate_left(a, -b, width));
    case LW_GEN_BFREV:
        INTEGERS(reverse_bits(a));
    case LW_GEN_BFE:
        INTEGERS(extract_field(a & 31, b & 31, c, is_signed));
    case LW_GEN_BFI1:
        INTEGERS(lw_low_bits(a & 31) << (b & 31));
    case LW_GEN_BFI2:
        INTEGERS((b << __builtin_ctzll(a | 1ULL << 32) & a) | (c & ~a));
    case LW_GEN_LZD:
        INTEGERS(count_leading_zeroes(a, 32));
    case LW_GEN_FBH:
        INTEGERS(count_leading_zeroes(is_signed && (int64_t)a < 0 ? ~a : a, UINT32_MAX));
    case LW_GEN_FBL:
        INTEGERS((uint32_t)a ? (uint32_t)__builtin_ctz(a) : UINT32_MAX);
    case LW_GEN_CBIT:
        INTEGERS(__builtin_popcountll(a & lw_low_bits(width)));
    default:
        return lw_gen_report_fault(alu->thread, "the instruction does not support integer types");
    }
}

/* The dot product of the four bytes of source 1 and of source 2, each signed if its type is. */
static uint64_t compute_byte_dot_product(const lw_gen_prepared_instruction *prepared, uint64_t left,
                                         uint64_t right)
{
    bool is_left_signed = lw_gen_type_is_signed(prepared->sources[1].type);
    bool is_right_signed = lw_gen_type_is_signed(prepared->sources[2].type);
    uint64_t sum = 0;
    for (unsigned offset = 0; offset < 32; offset += 8)
        sum += extract_field(8, offset, left, is_left_signed) *
               extract_field(8, offset, right, is_right_signed);
    return sum;
}

static bool compute_integers(alu_state *alu)
{
    unsigned function = alu->instruction->function;
    switch (alu->instruction->opcode) {
    case LW_GEN_ADD:
        INTEGERS(a + b);
    case LW_GEN_MUL:
        INTEGERS(a * b);
    case LW_GEN_MAD:
        INTEGERS(a + b * c);
    case LW_GEN_DP4A:
        INTEGERS(a + compute_byte_dot_product(alu->prepared, b, c));
    case LW_GEN_MAC:
        INTEGERS(c + a * b);
    case LW_GEN_AVG:
        INTEGERS((int64_t)(a + b + 1) >> 1);
    case LW_GEN_MACH:
        return multiply_high(alu);
    case LW_GEN_ADDC:
    case LW_GEN_SUBB:
        return add_with_carry(alu, alu->instruction->opcode == LW_GEN_SUBB);
    case LW_GEN_MATH:
        if (function != LW_GEN_MATH_IQOT && function != LW_GEN_MATH_IREM)
            return lw_gen_report_fault(
                alu->thread, "the simulator does not support this math function on integers");
        INTEGERS(divide_integers(a, b, function == LW_GEN_MATH_IREM));
    default:
        return compute_bits(alu);
    }
}

/* invm and rsqtm return either an estimate, for a madm sequence to refine, or the final result and
 * the early-out flag. The hardware's macro registers have a wider exponent than the simulator's, so
 * it takes the early out wherever the sequence might overflow or underflow, and for a divisor whose
 * fraction is all ones, which converges only from the hardware's own estimate. */
static bool start_macro(alu_state *alu, bool divides)
{
    bool is_double = alu->prepared->type == LW_GEN_DF;
    double max_magnitude = is_double ? 0x1p250 : 0x1p30;
    uint64_t fraction = lw_low_bits(52) & ~lw_low_bits(is_double ? 0 : 29);
    for (size_t lane = 0; lane < alu->lanes; lane++) {
        double a = alu->sources[0].floats[lane], b = alu->sources[divides].floats[lane];
        bool is_in_range = fabs(a) < max_magnitude && fabs(a) > 1 / max_magnitude &&
                           fabs(b) < max_magnitude && fabs(b) > 1 / max_magnitude &&
                           (divides || a > 0) && (lw_bits_from_f64(b) & fraction) != fraction;
        alu->flags |= (uint32_t)!is_in_range << lane;
        if (is_in_range)
            alu->result.floats[lane] = divides ? 1 / b : 1 / sqrt(a);
        else
            alu->result.floats[lane] = divides ? a / b : sqrt(a);
        if (is_in_range && is_double)
            alu->result.bits[lane] &= ~lw_low_bits(28);
    }
    return true;
}

static bool compute_math(alu_state *alu)
{
    lw_gen_math_function function = alu->instruction->function;
    if (function >= LW_GEN_MATH_INVM)
        return start_macro(alu, function == LW_GEN_MATH_INVM);
    if (function > LW_GEN_MATH_POW)
        return lw_gen_report_fault(alu->thread, "the function does not support float types");
    FLOATS(lw_gen_evaluate_math(function, a, b));
}

static bool compute_floats(alu_state *alu)
{
    bool is_single = alu->prepared->type == LW_GEN_F;
    switch (alu->instruction->opcode) {
    case LW_GEN_ADD:
        FLOATS(a + b);
    case LW_GEN_MUL:
        FLOATS(a * b);
    case LW_GEN_MAD:
    case LW_GEN_MADM:
        FLOATS(is_single ? fmaf(b, c, a) : fma(b, c, a));
    case LW_GEN_MAC:
        FLOATS(is_single ? fmaf(a, b, c) : fma(a, b, c));
    case LW_GEN_LRP:
        FLOATS(a * b + (1 - a) * c);
    case LW_GEN_FRC:
        FLOATS(a - floor(a));
    case LW_GEN_RNDU:
        FLOATS(ceil(a));
    case LW_GEN_RNDD:
        FLOATS(floor(a));
    case LW_GEN_RNDE:
        FLOATS(isinf(a) ? a : copysign(a - remainder(a, 1), a));
    case LW_GEN_RNDZ:
        FLOATS(trunc(a));
    case LW_GEN_MATH:
        return compute_math(alu);
    default:
        return lw_gen_report_fault(alu->thread, "the instruction does not support float types");
    }
}

static bool select_sources(alu_state *alu, uint32_t first)
{
    INTEGERS(first >> lane & 1 ? a : b);
}

static bool compute_comparison(alu_state *alu)
{
    const lw_gen_prepared_instruction *prepared = alu->prepared;
    alu->flags = compare_values(alu, prepared->type, &alu->sources[0], &alu->sources[1]);
    if (alu->instruction->opcode == LW_GEN_CMPN && lw_gen_type_is_float(prepared->type)) {
        uint32_t second_is_nan = get_nan_lanes(&alu->sources[1], alu->lanes);
        alu->flags = alu->instruction->condition == LW_GEN_NOT_EQUAL ? alu->flags & ~second_is_nan
                                                                     : alu->flags | second_is_nan;
    }
    INTEGERS(-(uint64_t)(alu->flags >> lane & 1));
}

/* A conditional modifier on anything but a comparison tests the result in the destination's
 * type. */
static uint32_t evaluate_condition(const alu_state *alu, const lw_gen_values *result)
{
    lw_gen_type type = alu->prepared->destination.type;
    lw_gen_values stored = *result;
    lw_gen_widen_values(&stored, alu->lanes, type);
    if (alu->instruction->condition != LW_GEN_OVERFLOW)
        return compare_with_zero(alu, type, &stored);
    uint32_t overflowed = 0;
    for (unsigned lane = 0; lane < alu->lanes; lane++)
        overflowed |=
            (uint32_t)(lw_gen_type_is_float(type) ? isinf(stored.floats[lane]) != 0
                                                  : stored.bits[lane] != result->bits[lane])
            << lane;
    return overflowed;
}

static void write_flags(const alu_state *alu)
{
    const lw_gen_instruction *instruction = alu->instruction;
    uint32_t *flags = &alu->thread->registers.flags[instruction->flag / 2];
    unsigned shift = instruction->flag % 2 * 16 + instruction->first_lane;
    uint32_t changed = (uint64_t)alu->enabled << shift;
    *flags = (*flags & ~changed) | ((uint64_t)alu->flags << shift & changed);
}

static bool execute_lanes(alu_state *alu)
{
    const lw_gen_prepared_instruction *prepared = alu->prepared;
    const lw_gen_instruction *instruction = alu->instruction;
    unsigned opcode = instruction->opcode, lanes = alu->lanes;
    for (unsigned i = 0; i < prepared->source_count; i++)
        if (!lw_gen_read_operand(alu->thread, &prepared->sources[i], lanes, alu->enabled,
                                 &alu->sources[i]))
            return false;
    if (opcode == LW_GEN_MAC)
        lw_gen_read_operand(alu->thread, &prepared->accumulator, lanes, alu->enabled,
                            &alu->sources[2]);

    bool is_comparison = opcode == LW_GEN_CMP || opcode == LW_GEN_CMPN;
    bool is_select = opcode == LW_GEN_SEL || opcode == LW_GEN_CSEL;
    bool moves = opcode == LW_GEN_MOV || opcode == LW_GEN_SMOV;
    lw_gen_values *result = moves ? &alu->sources[0] : &alu->result;
    alu->flags = 0;
    if (is_comparison)
        compute_comparison(alu);
    else if (is_select)
        select_sources(alu, get_select_mask(alu));
    else if (!moves &&
             !(lw_gen_type_is_float(prepared->type) ? compute_floats : compute_integers)(alu))
        return false;
    if (!is_comparison)
        lw_gen_convert_values(alu->thread, result, lanes, prepared->type,
                              prepared->destination.type, instruction->saturate);

    if (instruction->condition && !is_comparison && !is_select)
        alu->flags = evaluate_condition(alu, result);
    if (lw_gen_writes_implicit_flag(instruction))
        write_flags(alu);
    if (instruction->writes_accumulator && opcode != LW_GEN_MACH && opcode != LW_GEN_ADDC &&
        opcode != LW_GEN_SUBB)
        lw_gen_write_operand(alu->thread, &prepared->accumulator, alu->enabled, result);
    return lw_gen_write_operand(alu->thread, &prepared->destination, alu->enabled, result);
}

static bool execute_in_halves(alu_state *alu)
{
    uint32_t enabled = alu->enabled, first_half = lw_low_bits(alu->lanes / 2);
    alu->enabled = enabled & first_half;
    if (!execute_lanes(alu))
        return false;
    alu->enabled = enabled & ~first_half;
    return execute_lanes(alu);
}

bool lw_gen_execute_arithmetic(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared)
{
    alu_state alu; /* not cleared: it is large, and this is the hot path */
    alu.thread = thread;
    alu.prepared = prepared;
    alu.instruction = prepared->instruction;
    alu.lanes = prepared->instruction->lanes;
    alu.enabled = lw_gen_get_enabled_lanes(thread, prepared);
    if (alu.instruction->opcode == LW_GEN_SMOV)
        alu.enabled &= alu.instruction->sources[1].immediate;
    if (!alu.enabled)
        return true;

    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    unsigned rounding = thread->registers.control[0] >> 4 & 3;
    if (rounding)
        fesetround(modes[rounding]);
    bool succeeded = prepared->executes_in_halves ? execute_in_halves(&alu) : execute_lanes(&alu);
    if (rounding)
        fesetround(FE_TONEAREST);
    return succeeded;
}
