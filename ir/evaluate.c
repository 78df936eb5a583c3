#include "ir/evaluate.h"

#include "ir/bits.h"

#include <math.h>

/* Every f32 is exactly representable as a double, and double rounding is innocuous for the sum,
 * product, quotient or square root of f32 operands. So both widths share one path, except for
 * multiply-add. */
static double decode_float(lw_type type, uint64_t bits)
{
    return type == LW_F32 ? lw_f32_from_bits(bits) : lw_f64_from_bits(bits);
}

static uint64_t encode_float(lw_type type, double number)
{
    return type == LW_F32 ? lw_bits_from_f32((float)number) : lw_bits_from_f64(number);
}

static uint64_t divide_signed(int64_t dividend, int64_t divisor)
{
    if (divisor == 0)
        return UINT64_MAX;
    return divisor == -1 ? -(uint64_t)dividend : (uint64_t)(dividend / divisor);
}

static uint64_t evaluate_integer(lw_opcode opcode, unsigned width, uint64_t a, uint64_t b)
{
    int64_t signed_a = lw_sign_extend(a, width), signed_b = lw_sign_extend(b, width);
    unsigned count = b & (width - 1);
    switch (opcode) {
    case LW_OP_ADD:
        return a + b;
    case LW_OP_SUBTRACT:
        return a - b;
    case LW_OP_CARRY:
        return ((a + b) & lw_low_bits(width)) < b;
    case LW_OP_BORROW:
        return a < b;
    case LW_OP_MULTIPLY:
        return a * b;
    case LW_OP_MULTIPLY_HIGH_SIGNED:
        return (uint64_t)((__int128)signed_a * signed_b >> width);
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
        return (uint64_t)((unsigned __int128)a * b >> width);
    case LW_OP_DIVIDE_SIGNED:
        return divide_signed(signed_a, signed_b);
    case LW_OP_DIVIDE_UNSIGNED:
        return b ? a / b : UINT64_MAX;
    case LW_OP_REMAINDER_SIGNED:
        return a - b * divide_signed(signed_a, signed_b);
    case LW_OP_REMAINDER_UNSIGNED:
        return b ? a % b : a;
    case LW_OP_MINIMUM_SIGNED:
        return signed_a < signed_b ? a : b;
    case LW_OP_MINIMUM_UNSIGNED:
        return MIN(a, b);
    case LW_OP_MAXIMUM_SIGNED:
        return signed_a > signed_b ? a : b;
    case LW_OP_MAXIMUM_UNSIGNED:
        return MAX(a, b);
    case LW_OP_SHIFT_LEFT:
        return a << count;
    case LW_OP_SHIFT_RIGHT:
        return a >> count;
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return (uint64_t)(signed_a >> count);
    case LW_OP_ROTATE_LEFT:
        return count ? a << count | a >> (width - count) : a;
    case LW_OP_NEGATE:
        return -a;
    case LW_OP_ABSOLUTE:
        return signed_a < 0 ? -a : a;
    case LW_OP_COUNT_LEADING_ZEROS:
        return a ? width - 1 - lw_log2(a) : width;
    case LW_OP_COUNT_ONES:
        return (uint64_t)__builtin_popcountll(a);
    case LW_OP_AND:
        return a & b;
    case LW_OP_OR:
        return a | b;
    case LW_OP_XOR:
        return a ^ b;
    default:
        return ~a;
    }
}

/* C's fmin and fmax return a NaN for a signalling NaN operand. */
static double select_number(double a, double b, bool prefer_a)
{
    return prefer_a || isnan(b) ? a : b;
}

static double evaluate_double(lw_opcode opcode, double a, double b)
{
    switch (opcode) {
    case LW_OP_FLOAT_ADD:
        return a + b;
    case LW_OP_FLOAT_SUBTRACT:
        return a - b;
    case LW_OP_FLOAT_MULTIPLY:
        return a * b;
    case LW_OP_FLOAT_DIVIDE:
        return a / b;
    case LW_OP_FLOAT_MINIMUM:
        return select_number(a, b, a < b);
    case LW_OP_FLOAT_MAXIMUM:
        return select_number(a, b, a >= b);
    case LW_OP_SQUARE_ROOT:
        return sqrt(a);
    case LW_OP_ROUND_DOWN:
        return floor(a);
    case LW_OP_ROUND_UP:
        return ceil(a);
    case LW_OP_ROUND_TO_ZERO:
        return trunc(a);
    case LW_OP_ROUND_TO_EVEN:
        return nearbyint(a);
    case LW_OP_RECIPROCAL_ROOT:
        return 1 / sqrt(a);
    case LW_OP_EXP2:
        return exp2(a);
    case LW_OP_EXP:
        return exp(a);
    case LW_OP_LOG:
        return log(a);
    default:
        return log2(a);
    }
}

static uint64_t evaluate_float(lw_opcode opcode, lw_type type, uint64_t a, uint64_t b)
{
    uint64_t sign = UINT64_C(1) << (lw_element_bits(type) - 1);
    if (opcode == LW_OP_FLOAT_NEGATE)
        return a ^ sign;
    if (opcode == LW_OP_FLOAT_ABSOLUTE)
        return a & ~sign;
    if (opcode == LW_OP_DIVIDE_BY_ROOT) {
        b = encode_float(type, sqrt(decode_float(type, b)));
        opcode = LW_OP_FLOAT_DIVIDE;
    }
    return encode_float(type,
                        evaluate_double(opcode, decode_float(type, a), decode_float(type, b)));
}

static uint64_t evaluate_multiply_add(lw_type type, uint64_t a, uint64_t b, uint64_t c)
{
    if (type == LW_F64)
        return lw_bits_from_f64(fma(lw_f64_from_bits(a), lw_f64_from_bits(b), lw_f64_from_bits(c)));
    return lw_bits_from_f32(fmaf(lw_f32_from_bits(a), lw_f32_from_bits(b), lw_f32_from_bits(c)));
}

static uint64_t evaluate_ternary(lw_opcode opcode, lw_type type, uint64_t a, uint64_t b, uint64_t c)
{
    if (opcode == LW_OP_FLOAT_MULTIPLY_ADD)
        return evaluate_multiply_add(type, a, b, c);
    return evaluate_float(opcode == LW_OP_ADD_PRODUCT ? LW_OP_FLOAT_ADD : LW_OP_FLOAT_SUBTRACT,
                          type, a, evaluate_float(LW_OP_FLOAT_MULTIPLY, type, b, c));
}

static uint64_t convert_integer_to_float(lw_scalar_operation operation, uint64_t bits)
{
    /* Converts directly to f32: through a double, a large integer would be rounded twice. */
    int64_t number = lw_sign_extend(bits, lw_element_bits(operation.operand_type));
    bool is_signed = operation.opcode == LW_OP_SIGNED_TO_FLOAT;
    if (operation.type == LW_F32)
        return lw_bits_from_f32(is_signed ? (float)number : (float)bits);
    return lw_bits_from_f64(is_signed ? (double)number : (double)bits);
}

/* Saturates, which is a valid choice of unspecified value and avoids undefined behaviour in C. */
static uint64_t convert_float_to_integer(double number, unsigned width, bool is_signed)
{
    uint64_t max_value = lw_low_bits(width - is_signed);
    double limit = (double)max_value + 1;
    if (number >= limit)
        return max_value;
    if (number > 0)
        return (uint64_t)number;
    if (!is_signed || isnan(number))
        return 0;
    return number <= -limit ? ~max_value : (uint64_t)(int64_t)number;
}

static lw_outcome compare_integers(lw_scalar_operation operation, uint64_t a, uint64_t b)
{
    if (!(operation.condition & LW_UNSIGNED)) {
        uint64_t sign = UINT64_C(1) << (lw_element_bits(operation.operand_type) - 1);
        a ^= sign;
        b ^= sign;
    }
    return a < b ? LW_LESS : a > b ? LW_GREATER : LW_EQUAL;
}

static lw_outcome compare_numbers(double a, double b)
{
    return a < b ? LW_LESS : a > b ? LW_GREATER : a == b ? LW_EQUAL : LW_UNORDERED;
}

static uint64_t evaluate_unmasked(lw_scalar_operation operation, uint64_t a, uint64_t b, uint64_t c)
{
    lw_type operand_type = operation.operand_type;
    unsigned width = lw_element_bits(operation.type);
    switch (lw_opcodes[operation.opcode].signature) {
    case LW_SIGNATURE_INT_UNARY:
    case LW_SIGNATURE_INT_BINARY:
    case LW_SIGNATURE_BIT_UNARY:
    case LW_SIGNATURE_BIT_BINARY:
        return evaluate_integer(operation.opcode, width, a, b);
    case LW_SIGNATURE_INT_TERNARY:
        return c + (operation.opcode == LW_OP_MULTIPLY_ADD_SIGNED
                        ? (uint64_t)(lw_sign_extend(a, width / 2) * lw_sign_extend(b, width / 2))
                        : (a & lw_low_bits(width / 2)) * (b & lw_low_bits(width / 2)));
    case LW_SIGNATURE_FLOAT_UNARY:
    case LW_SIGNATURE_FLOAT_BINARY:
        return evaluate_float(operation.opcode, operation.type, a, b);
    case LW_SIGNATURE_FLOAT_TERNARY:
        return evaluate_ternary(operation.opcode, operation.type, a, b, c);
    case LW_SIGNATURE_TO_FIXED:
        return convert_float_to_integer(ldexp(decode_float(operand_type, a), operation.condition),
                                        width, true);
    case LW_SIGNATURE_FROM_FIXED:
        return encode_float(LW_F32, ldexp((int32_t)a, -operation.condition));
    case LW_SIGNATURE_INT_WIDEN:
        return operation.opcode == LW_OP_SIGN_EXTEND
                   ? (uint64_t)lw_sign_extend(a, lw_element_bits(operand_type))
                   : a;
    case LW_SIGNATURE_FLOAT_TO_FLOAT:
        return encode_float(operation.type, decode_float(operand_type, a));
    case LW_SIGNATURE_INT_TO_FLOAT:
        return convert_integer_to_float(operation, a);
    case LW_SIGNATURE_FLOAT_TO_INT:
        return convert_float_to_integer(decode_float(operand_type, a), width,
                                        operation.opcode == LW_OP_FLOAT_TO_SIGNED);
    case LW_SIGNATURE_COMPARE:
        return (operation.condition & compare_integers(operation, a, b)) != 0;
    case LW_SIGNATURE_FLOAT_COMPARE:
        return (operation.condition &
                compare_numbers(decode_float(operand_type, a), decode_float(operand_type, b))) != 0;
    case LW_SIGNATURE_SELECT:
        return a ? b : c;
    case LW_SIGNATURE_OFFSET:
        if (operation.opcode == LW_OP_SURFACE_ADDRESS)
            return a + b;
        return a + (uint64_t)lw_sign_extend(b, lw_element_bits(operand_type));
    default: /* the casts that keep or drop bits, and buffer_offset */
        return operation.opcode == LW_OP_BUFFER_OFFSET ? 0 : a;
    }
}

bool lw_has_ps2_form(lw_opcode opcode, lw_type type, lw_type operand_type)
{
    static const bool has_ps2_variant[LW_OP_COUNT] = {
        [LW_OP_FLOAT_DIVIDE] = true,   [LW_OP_SQUARE_ROOT] = true,
        [LW_OP_DIVIDE_BY_ROOT] = true, [LW_OP_FLOAT_MINIMUM] = true,
        [LW_OP_FLOAT_MAXIMUM] = true,  [LW_OP_FLOAT_TO_SIGNED] = true,
        [LW_OP_FLOAT_TO_FIXED] = true, [LW_OP_RECIPROCAL_ROOT] = true,
    };
    return has_ps2_variant[opcode] && lw_element_type(operand_type) == LW_F32 &&
           lw_element_bits(type) == 32;
}

constexpr uint32_t F32_SIGN = 0x80000000;
constexpr uint32_t F32_MAX_BITS = 0x7f7fffff;

static int64_t get_sign_magnitude_key(uint64_t bits)
{
    return bits & F32_SIGN ? -1 - (int64_t)(bits & ~F32_SIGN) : (int64_t)bits;
}

static uint64_t evaluate_ps2_division(uint64_t a, uint64_t b)
{
    uint64_t quotient = evaluate_float(LW_OP_FLOAT_DIVIDE, LW_F32, a, b);
    return isfinite(lw_f32_from_bits(quotient)) ? quotient : F32_MAX_BITS | ((a ^ b) & F32_SIGN);
}

static uint64_t evaluate_ps2_square_root(uint64_t a)
{
    return evaluate_float(LW_OP_SQUARE_ROOT, LW_F32, a & ~F32_SIGN, 0) & ~F32_SIGN;
}

static uint64_t evaluate_ps2(lw_scalar_operation operation, uint64_t a, uint64_t b)
{
    switch (operation.opcode) {
    case LW_OP_FLOAT_DIVIDE:
        return evaluate_ps2_division(a, b);
    case LW_OP_SQUARE_ROOT:
        return evaluate_ps2_square_root(a);
    case LW_OP_RECIPROCAL_ROOT:
        return evaluate_ps2_division(lw_bits_from_f32(1), evaluate_ps2_square_root(a));
    case LW_OP_DIVIDE_BY_ROOT:
        return a & ~F32_SIGN ? evaluate_ps2_division(a, evaluate_ps2_square_root(b)) : a;
    case LW_OP_FLOAT_MINIMUM:
        return get_sign_magnitude_key(a) < get_sign_magnitude_key(b) ? a : b;
    case LW_OP_FLOAT_MAXIMUM:
        return get_sign_magnitude_key(a) > get_sign_magnitude_key(b) ? a : b;
    default: /* the conversions, which saturate a NaN according to its sign */
        return evaluate_unmasked(
            operation, isnan(lw_f32_from_bits(a)) ? F32_MAX_BITS | (a & F32_SIGN) : a, 0, 0);
    }
}

uint64_t lw_evaluate(lw_scalar_operation operation, uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t bits =
        operation.is_ps2 ? evaluate_ps2(operation, a, b) : evaluate_unmasked(operation, a, b, c);
    return bits & lw_low_bits(lw_element_bits(operation.type));
}

uint64_t lw_evaluate_clip(const uint64_t *operands)
{
    float limit = fabsf(lw_f32_from_bits(operands[3]));
    uint64_t flags = operands[4];
    for (unsigned axis = 3; axis-- > 0;) {
        float position = lw_f32_from_bits(operands[axis]);
        flags = flags << 2 | (position < -limit ? 2 : 0) | (position > limit ? 1 : 0);
    }
    return flags & lw_low_bits(24);
}

lw_opcode lw_get_atomic_opcode(lw_atomic atomic)
{
    static const uint8_t opcodes[LW_ATOMIC_COUNT] = {
        [LW_ATOMIC_ADD] = LW_OP_ADD,
        [LW_ATOMIC_SUBTRACT] = LW_OP_SUBTRACT,
        [LW_ATOMIC_AND] = LW_OP_AND,
        [LW_ATOMIC_OR] = LW_OP_OR,
        [LW_ATOMIC_XOR] = LW_OP_XOR,
        [LW_ATOMIC_MINIMUM_SIGNED] = LW_OP_MINIMUM_SIGNED,
        [LW_ATOMIC_MINIMUM_UNSIGNED] = LW_OP_MINIMUM_UNSIGNED,
        [LW_ATOMIC_MAXIMUM_SIGNED] = LW_OP_MAXIMUM_SIGNED,
        [LW_ATOMIC_MAXIMUM_UNSIGNED] = LW_OP_MAXIMUM_UNSIGNED,
    };
    return opcodes[atomic];
}

uint64_t lw_evaluate_atomic(lw_atomic atomic, lw_type type, uint64_t old, uint64_t operand)
{
    if (atomic == LW_ATOMIC_EXCHANGE)
        return operand;
    lw_scalar_operation operation = {
        .opcode = lw_get_atomic_opcode(atomic), .type = type, .operand_type = type};
    return lw_evaluate(operation, old, operand, 0);
}
