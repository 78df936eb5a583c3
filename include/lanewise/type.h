/* The types of IR values. Integers are signless: signedness belongs to operations. */
#pragma once

#include <lanewise/base.h>

LW_BEGIN_DECLS

typedef enum {
    LW_SPACE_PRIVATE, /* one work-item's stack; in a non-kernel function, any memory */
    LW_SPACE_GLOBAL,
    LW_SPACE_CONSTANT, /* read-only while a kernel runs */
    LW_SPACE_LOCAL,    /* one work-group's */
    LW_SPACE_ARGUMENT, /* a by-value argument's one read-only copy, which all lanes share */
    LW_SPACE_COUNT,
} lw_space;

/* The low byte is the scalar type, and the high byte is the element count minus one. */
typedef uint16_t lw_type;

enum {
    LW_VOID,
    LW_I1,
    LW_I8,
    LW_I16,
    LW_I32,
    LW_I64,
    LW_F32,
    LW_F64,
    LW_FIRST_POINTER, /* then one for each space */
    LW_SCALAR_TYPE_COUNT = LW_FIRST_POINTER + LW_SPACE_COUNT,
};

enum {
    LW_MAX_ELEMENTS = 16
};

/* A set of scalar types. */
#define LW_TYPE_BIT(type) (1U << (type))

/* Elements are integers or floats. A count of one gives the scalar itself. */
static inline lw_type lw_vector_type(lw_type element, unsigned count)
{
    return (lw_type)(element | (count - 1) << 8);
}

static inline lw_type lw_pointer_type(lw_space space)
{
    return (lw_type)(LW_FIRST_POINTER + (unsigned)space);
}

/* `bits` is 1, 8, 16, 32 or 64. */
static inline lw_type lw_integer_type(unsigned bits)
{
    return (lw_type)(bits == 1 ? LW_I1 : LW_I8 + __builtin_ctz(bits / 8));
}

static inline lw_type lw_element_type(lw_type type)
{
    return type & 0xff;
}

static inline unsigned lw_element_count(lw_type type)
{
    return (type >> 8) + 1U;
}

static inline bool lw_is_vector(lw_type type)
{
    return type > 0xff;
}

/* This and lw_is_float are also true for vectors. */
static inline bool lw_is_integer(lw_type type)
{
    return lw_element_type(type) >= LW_I1 && lw_element_type(type) <= LW_I64;
}

static inline bool lw_is_float(lw_type type)
{
    return lw_element_type(type) == LW_F32 || lw_element_type(type) == LW_F64;
}

static inline bool lw_is_pointer(lw_type type)
{
    return lw_element_type(type) >= LW_FIRST_POINTER;
}

static inline lw_space lw_pointer_space(lw_type pointer)
{
    return (lw_space)(pointer - LW_FIRST_POINTER);
}

/* The width of one element. Pointers count as 64 bits: lw_type_size uses the module's pointer
 * width. */
static inline unsigned lw_element_bits(lw_type type)
{
    static const uint8_t bits[LW_SCALAR_TYPE_COUNT] = {0,  1,  8,  16, 32, 64, 32,
                                                       64, 64, 64, 64, 64, 64};
    return bits[lw_element_type(type)];
}

/* A name such as "i32", "f32x4" or "global*", returned by value: `lw_type_name(type).text`. */
typedef struct {
    char text[16];
} lw_type_text;

lw_type_text lw_type_name(lw_type type);
const char *lw_space_name(lw_space space);

LW_END_DECLS
