/* Reads and writes regions, and converts between the hardware's types. */
#include "runtime/gen/machine.h"

#include <float.h>
#include <math.h>

enum {
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_SIGN = 0x8000,
};

static double convert_half_to_double(uint16_t bits)
{
    int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
    double magnitude = exponent == 0x1f ? (fraction ? NAN : INFINITY)
                       : exponent       ? ldexp(fraction + 0x400, exponent - 25)
                                        : ldexp(fraction, -24);
    return copysign(magnitude, bits & HALF_SIGN ? -1 : 1);
}

/* Rounds in the host's current rounding mode. */
static uint16_t convert_double_to_half(double value)
{
    unsigned sign = signbit(value) ? HALF_SIGN : 0;
    if (!isfinite(value) || value == 0)
        return sign | (isnan(value) ? HALF_NAN : isinf(value) ? HALF_INFINITY : 0);
    /* Just below 2^16, which rounds to infinity in exactly the modes in which an overflow does. */
    value = CLAMP(value, -65535.0, 65535.0);
    int exponent = MAX(ilogb(value), -14);
    unsigned significand = (unsigned)fabs(nearbyint(ldexp(value, 10 - exponent)));
    return sign | (((exponent + 14) << 10) + significand);
}

/* Returns the magnitude below which values are flushed to zero. cr0 has a denormal mode bit for
 * each float type. */
static double get_flush_threshold(const lw_gen_thread *thread, lw_gen_type type)
{
    unsigned bit = type == LW_GEN_DF ? 6 : type == LW_GEN_F ? 7 : 10;
    if (thread->registers.control[0] >> bit & 1)
        return 0;
    return type == LW_GEN_DF ? DBL_MIN : type == LW_GEN_F ? FLT_MIN : 0x1p-14;
}

static void flush_denormals(const lw_gen_thread *thread, lw_gen_values *values, unsigned lanes,
                            lw_gen_type type)
{
    double threshold = get_flush_threshold(thread, type);
    for (unsigned lane = 0; threshold && lane < lanes; lane++)
        if (fabs(values->floats[lane]) < threshold)
            values->floats[lane] = copysign(0, values->floats[lane]);
}

#define LOAD_LANES(c_type, member, stride, widen)                                                  \
    for (size_t lane = 0; lane < lanes; lane++) {                                                  \
        c_type element;                                                                            \
        memcpy(&element, bytes + lane * (stride), sizeof element);                                 \
        values->member[lane] = widen(element);                                                     \
    }

/* The common strides get loops of their own, which the compiler can vectorise. */
#define LOAD(c_type, member, widen)                                                                \
    if (stride == sizeof(c_type)) {                                                                \
        LOAD_LANES(c_type, member, sizeof(c_type), widen)                                          \
    } else if (stride == 0) {                                                                      \
        LOAD_LANES(c_type, member, 0, widen)                                                       \
    } else {                                                                                       \
        LOAD_LANES(c_type, member, stride, widen)                                                  \
    }                                                                                              \
    break

static void load_lanes(lw_gen_values *restrict values, const uint8_t *restrict bytes, size_t stride,
                       size_t lanes, lw_gen_type type)
{
    switch (type) {
    case LW_GEN_UB:
        LOAD(uint8_t, integers, (int64_t));
    case LW_GEN_B:
        LOAD(int8_t, integers, (int64_t));
    case LW_GEN_UW:
        LOAD(uint16_t, integers, (int64_t));
    case LW_GEN_W:
        LOAD(int16_t, integers, (int64_t));
    case LW_GEN_UD:
        LOAD(uint32_t, integers, (int64_t));
    case LW_GEN_D:
        LOAD(int32_t, integers, (int64_t));
    case LW_GEN_HF:
        LOAD(uint16_t, floats, convert_half_to_double);
    case LW_GEN_F:
        LOAD(float, floats, (double));
    default:
        LOAD(uint64_t, bits, (uint64_t));
    }
}

void lw_gen_widen_values(lw_gen_values *values, unsigned lanes, lw_gen_type type)
{
    lw_gen_values narrow = *values;
    load_lanes(values, (const uint8_t *)narrow.bits, sizeof *narrow.bits, lanes, type);
}

/* Returns null after a fault. */
static uint8_t *get_element_pointer(lw_gen_thread *thread, const lw_gen_operand_access *access,
                                    unsigned lane)
{
    unsigned row = lane / access->width;
    int offset = access->start + row * access->vertical + lane % access->width * access->horizontal;
    if (access->kind == LW_GEN_ACCESS_INDIRECT) {
        offset += thread->registers.address[access->address + (access->address_per_row ? row : 0)];
        offset = (uint16_t)offset;
        if (offset + access->size > LW_GEN_GRF_BYTES || offset % access->size) {
            lw_gen_report_fault(thread, "lane %u has the indirect address %d, %s", lane, offset,
                                offset % access->size ? "which is misaligned"
                                                      : "past the last register");
            return nullptr;
        }
    }
    return (uint8_t *)&thread->registers + offset;
}

static void apply_modifiers(const lw_gen_operand_access *access, unsigned lanes,
                            lw_gen_values *values)
{
    const uint64_t sign = UINT64_C(1) << 63;
    bool is_float = lw_gen_type_is_float(access->type);
    for (unsigned lane = 0; lane < lanes; lane++) {
        uint64_t bits = values->bits[lane];
        if (access->absolute && access->type != LW_GEN_UQ && bits & sign)
            bits = is_float ? bits ^ sign : -bits;
        if (access->negate)
            bits = is_float ? bits ^ sign : -bits;
        values->bits[lane] = access->invert ? ~bits : bits;
    }
}

bool lw_gen_read_operand(lw_gen_thread *thread, const lw_gen_operand_access *access, unsigned lanes,
                         uint32_t enabled, lw_gen_values *values)
{
    uint64_t gathered[LW_GEN_MAX_LANES];
    const uint8_t *bytes = (const uint8_t *)gathered;
    size_t stride = access->horizontal;
    if (access->kind == LW_GEN_ACCESS_STRIDED) {
        bytes = (const uint8_t *)&thread->registers + access->start;
    } else if (access->kind == LW_GEN_ACCESS_CONSTANT) {
        bytes = access->constant;
    } else {
        stride = sizeof *gathered;
        memset(gathered, 0, sizeof gathered);
        lw_for_each_bit (lane, enabled) {
            const uint8_t *element = get_element_pointer(thread, access, lane);
            if (!element)
                return false;
            memcpy(&gathered[lane], element, access->size);
        }
    }
    load_lanes(values, bytes, stride, lanes, access->type);
    if (lw_gen_type_is_float(access->type))
        flush_denormals(thread, values, lanes, access->type);
    if (access->negate || access->absolute || access->invert)
        apply_modifiers(access, lanes, values);
    return true;
}

#define STORE(c_type)                                                                              \
    if (contiguous_lanes && stride == sizeof(c_type)) {                                            \
        for (size_t lane = 0; lane < contiguous_lanes; lane++)                                     \
            memcpy(bytes + lane * sizeof(c_type), &(c_type){bits[lane]}, sizeof(c_type));          \
    } else {                                                                                       \
        lw_for_each_bit (lane, enabled)                                                            \
            memcpy(bytes + lane * stride, &bits[lane], sizeof(c_type));                            \
    }                                                                                              \
    break

static void store_lanes(uint8_t *restrict bytes, const uint64_t *restrict bits, size_t stride,
                        uint32_t enabled, unsigned size)
{
    size_t contiguous_lanes = enabled & (enabled + 1) ? 0 : __builtin_ctzll(~(uint64_t)enabled);
    switch (size) {
    case 1:
        STORE(uint8_t);
    case 2:
        STORE(uint16_t);
    case 4:
        STORE(uint32_t);
    default:
        STORE(uint64_t);
    }
}

bool lw_gen_write_operand(lw_gen_thread *thread, const lw_gen_operand_access *access,
                          uint32_t enabled, const lw_gen_values *values)
{
    if (access->kind == LW_GEN_ACCESS_NONE)
        return true;
    if (access->kind == LW_GEN_ACCESS_INDIRECT) {
        lw_for_each_bit (lane, enabled) {
            uint8_t *element = get_element_pointer(thread, access, lane);
            if (!element)
                return false;
            memcpy(element, &values->bits[lane], access->size);
        }
        return true;
    }
    uint8_t *bytes = (uint8_t *)&thread->registers + access->start;
    store_lanes(bytes, values->bits, access->horizontal, enabled, access->size);

    size_t accumulator_offset = bytes - (uint8_t *)thread->registers.accumulator;
    if (accumulator_offset < sizeof thread->registers.accumulator && access->size == 4)
        lw_for_each_bit (lane, enabled)
            thread->accumulator_high[(accumulator_offset + lane * access->horizontal) / 4] =
                values->bits[lane] >> 32;
    return true;
}

static uint64_t get_max_integer(lw_gen_type type)
{
    return lw_low_bits(8 * lw_gen_get_type_size(type) - lw_gen_type_is_signed(type));
}

static int64_t get_min_integer(lw_gen_type type)
{
    return lw_gen_type_is_signed(type) ? (int64_t)~get_max_integer(type) : 0;
}

static uint64_t saturate_integer(uint64_t bits, lw_gen_type from, lw_gen_type to)
{
    if (from != LW_GEN_UQ && (int64_t)bits < 0)
        return MAX((int64_t)bits, get_min_integer(to));
    return MIN(bits, get_max_integer(to));
}

static uint64_t convert_float_to_integer(double value, lw_gen_type to)
{
    if (isnan(value))
        return 0;
    if (value < 0)
        return value <= (double)get_min_integer(to) ? get_min_integer(to) : (int64_t)value;
    return value >= 0x1p64 ? get_max_integer(to) : MIN((uint64_t)value, get_max_integer(to));
}

/* Converts directly to the final precision, to avoid rounding a 64-bit integer twice. */
static double convert_integer_to_float(uint64_t bits, lw_gen_type from, lw_gen_type to)
{
    if (to == LW_GEN_F)
        return from == LW_GEN_UQ ? (float)bits : (float)(int64_t)bits;
    return from == LW_GEN_UQ ? (double)bits : (double)(int64_t)bits;
}

void lw_gen_convert_values(const lw_gen_thread *thread, lw_gen_values *values, unsigned lanes,
                           lw_gen_type from, lw_gen_type to, bool saturate)
{
    bool from_float = lw_gen_type_is_float(from);
    if (!lw_gen_type_is_float(to)) {
        for (unsigned lane = 0; from_float && lane < lanes; lane++)
            values->bits[lane] = convert_float_to_integer(
                from == LW_GEN_F ? (float)values->floats[lane] : values->floats[lane], to);
        for (unsigned lane = 0; !from_float && saturate && lane < lanes; lane++)
            values->bits[lane] = saturate_integer(values->bits[lane], from, to);
        return;
    }
    for (unsigned lane = 0; !from_float && lane < lanes; lane++)
        values->floats[lane] = convert_integer_to_float(values->bits[lane], from, to);
    for (unsigned lane = 0; saturate && lane < lanes; lane++)
        values->floats[lane] = values->floats[lane] > 0 ? MIN(values->floats[lane], 1) : 0;
    flush_denormals(thread, values, lanes, to);
    for (unsigned lane = 0; to == LW_GEN_F && lane < lanes; lane++)
        values->bits[lane] = lw_bits_from_f32((float)values->floats[lane]);
    for (unsigned lane = 0; to == LW_GEN_HF && lane < lanes; lane++)
        values->bits[lane] = convert_double_to_half(values->floats[lane]);
}
