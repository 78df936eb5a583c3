/* The types of C and OpenCL C. Unqualified types other than arrays and functions are interned, so
 * they compare by address. */
#pragma once

#include "frontend/c/context.h"

typedef enum : uint8_t {
    LW_C_TYPE_ERROR, /* of an expression that has been reported; it causes no further errors */
    LW_C_TYPE_VOID,
    LW_C_TYPE_BOOL,
    LW_C_TYPE_INTEGER,
    LW_C_TYPE_FLOAT,
    LW_C_TYPE_VECTOR,
    LW_C_TYPE_POINTER,
    LW_C_TYPE_ARRAY,
    LW_C_TYPE_STRUCT,
    LW_C_TYPE_UNION,
    LW_C_TYPE_FUNCTION,
    LW_C_TYPE_IMAGE,
    LW_C_TYPE_SAMPLER,
    LW_C_TYPE_EVENT,
} lw_c_type_kind;

/* In order of conversion rank. Integer types of one size and sign are one type: long is LW_C_INT on
 * ARCv2, long long is always LW_C_LONG, and an enumeration is its underlying type. */
typedef enum : uint8_t {
    LW_C_BOOL,
    LW_C_CHAR,
    LW_C_UCHAR,
    LW_C_SHORT,
    LW_C_USHORT,
    LW_C_INT,
    LW_C_UINT,
    LW_C_LONG,
    LW_C_ULONG,
    LW_C_HALF,
    LW_C_FLOAT,
    LW_C_DOUBLE,
    LW_C_SCALAR_COUNT,
} lw_c_scalar;

/* Plain C has one address space, which is represented as the global one. */
typedef enum : uint8_t {
    LW_C_SPACE_NONE,
    LW_C_SPACE_PRIVATE,
    LW_C_SPACE_GLOBAL,
    LW_C_SPACE_CONSTANT,
    LW_C_SPACE_LOCAL,
    LW_C_SPACE_GENERIC,
} lw_c_space;

enum {
    LW_C_CONST = 1,
    LW_C_VOLATILE = 2,
    LW_C_RESTRICT = 4,
    LW_C_ATOMIC = 8,
};

typedef struct {
    uint8_t flags;
    lw_c_space space;
    uint8_t alignment_order; /* if not 0, a typedef has set the alignment to 2^(order - 1) */
} lw_c_qualifiers;

typedef struct {
    const char *name;
    uint8_t dimension;        /* SpvDim */
    uint8_t coordinate_count; /* of the vector that addresses a texel */
    bool is_arrayed, is_depth;
} lw_c_image_kind;

typedef struct lw_c_type lw_c_type;

typedef struct {
    const lw_c_identifier *name; /* null for an anonymous structure or bit-field */
    lw_c_type *type;
    lw_c_location location;
    uint32_t offset;
    uint32_t requested_alignment; /* by an attribute, or 0 */
    bool is_packed, is_bit_field;
    /* A bit-field is accessed as an unsigned integer of `unit_size` bytes at `offset`. */
    uint8_t bit_count, bit_offset, unit_size;
} lw_c_member;

struct lw_c_type {
    lw_c_type_kind kind;
    lw_c_scalar scalar;         /* of a number, or of a vector's elements */
    lw_c_qualifiers qualifiers; /* an array has those of its elements */
    uint8_t depth;
    uint8_t access; /* of an image: SpvAccessQualifier */
    bool is_variadic;
    uint32_t count; /* of elements or parameters; 1 for a scalar */
    lw_c_type *unqualified, *next_variant;
    lw_c_type *element;          /* or the pointee, or a function's result */
    lw_c_type *pointer, *arrays; /* the types derived from this one so far */
    lw_c_type *next_array;
    union {
        lw_c_type **parameters;
        const lw_c_image_kind *image;
        const lw_c_identifier *tag;
    };

    /* A structure is completed after variants of it exist, so read these from `unqualified`. */
    bool is_complete, is_being_defined;
    bool has_const_member;
    uint32_t size, alignment;
    uint32_t padding_size; /* the bytes between and after the members of structures */
    LW_LIST(lw_c_member) members;
    uint32_t spirv_id;
};

enum {
    LW_C_MAX_VECTOR_LENGTH = 16,
    LW_C_IMAGE_KIND_COUNT = 8,
    LW_C_UNKNOWN_LENGTH = UINT32_MAX,
};

extern const lw_c_image_kind lw_c_image_kinds[LW_C_IMAGE_KIND_COUNT];
extern const char *const lw_c_scalar_names[LW_C_SCALAR_COUNT];
extern const char *const lw_c_space_names[];

typedef struct {
    lw_c_context *context;
    lw_c_type *error, *void_type, *sampler, *event;
    lw_c_type *size, *pointer_difference, *plain_char, *long_type;
    lw_c_type *numbers[LW_C_SCALAR_COUNT][LW_C_MAX_VECTOR_LENGTH + 1];
    lw_c_type *images[LW_C_IMAGE_KIND_COUNT][3];
    lw_c_space default_pointee_space;
} lw_c_types;

void lw_c_init_types(lw_c_types *types, lw_c_context *context);
lw_c_type *lw_c_create_type(lw_c_types *types, lw_c_type_kind kind);
/* A `count` of 1 gives the scalar. */
lw_c_type *lw_c_get_vector(lw_c_types *types, lw_c_scalar scalar, unsigned count);
lw_c_type *lw_c_get_image(lw_c_types *types, const lw_c_image_kind *kind, unsigned access);
/* Replaces all the qualifiers of `type`. */
lw_c_type *lw_c_get_qualified(lw_c_types *types, lw_c_type *type, lw_c_qualifiers qualifiers);
/* A `space` of LW_C_SPACE_NONE keeps the type's own. */
lw_c_type *lw_c_add_qualifiers(lw_c_types *types, lw_c_type *type, unsigned flags,
                               lw_c_space space);
lw_c_type *lw_c_get_pointer(lw_c_types *types, lw_c_type *pointee);
/* The size must have been checked against LW_C_MAX_OBJECT_BYTES. */
lw_c_type *lw_c_get_array(lw_c_types *types, lw_c_type *element, uint32_t count);
/* Ignores the outermost qualifiers. */
bool lw_c_are_compatible(const lw_c_type *first, const lw_c_type *second);

/* type_names.c */
const char *lw_c_format_type(lw_c_types *types, const lw_c_type *type);

/* layout.c. Assigns the members their offsets. `max_alignment` is from #pragma pack, or 0. */
void lw_c_lay_out_record(lw_c_types *types, lw_c_type *record, uint32_t min_alignment,
                         uint32_t max_alignment, lw_c_location location);

static inline lw_c_type *lw_c_get_scalar(const lw_c_types *types, lw_c_scalar scalar)
{
    return types->numbers[scalar][1];
}

static inline uint32_t lw_c_get_size(const lw_c_type *type)
{
    return type->unqualified->size;
}

static inline uint32_t lw_c_get_alignment(const lw_c_type *type)
{
    return type->qualifiers.alignment_order ? 1U << (type->qualifiers.alignment_order - 1)
                                            : type->unqualified->alignment;
}

static inline unsigned lw_c_get_scalar_bits(lw_c_scalar scalar)
{
    static const uint8_t bit_counts[] = {8, 8, 8, 16, 16, 32, 32, 64, 64, 16, 32, 64};
    return bit_counts[scalar];
}

static inline bool lw_c_is_signed(lw_c_scalar scalar)
{
    return scalar < LW_C_HALF && scalar % 2 == 1;
}

/* `bit_count` is 8, 16, 32 or 64. */
static inline lw_c_scalar lw_c_get_integer(unsigned bit_count, bool is_signed)
{
    return LW_C_CHAR + 2 * (__builtin_ctz(bit_count) - 3) + !is_signed;
}

static inline bool lw_c_is_integer(const lw_c_type *type)
{
    return type->kind == LW_C_TYPE_INTEGER || type->kind == LW_C_TYPE_BOOL;
}

static inline bool lw_c_is_arithmetic(const lw_c_type *type)
{
    return type->kind >= LW_C_TYPE_BOOL && type->kind <= LW_C_TYPE_FLOAT;
}

/* An arithmetic type, or a vector of one. */
static inline bool lw_c_is_numeric(const lw_c_type *type)
{
    return type->kind >= LW_C_TYPE_BOOL && type->kind <= LW_C_TYPE_VECTOR;
}

static inline bool lw_c_has_float_elements(const lw_c_type *type)
{
    return lw_c_is_numeric(type) && type->scalar >= LW_C_HALF;
}

static inline bool lw_c_has_integer_elements(const lw_c_type *type)
{
    return lw_c_is_numeric(type) && type->scalar < LW_C_HALF;
}

static inline bool lw_c_is_record(const lw_c_type *type)
{
    return type->kind == LW_C_TYPE_STRUCT || type->kind == LW_C_TYPE_UNION;
}

static inline bool lw_c_is_aggregate(const lw_c_type *type)
{
    return type->kind >= LW_C_TYPE_ARRAY && type->kind <= LW_C_TYPE_UNION;
}

static inline bool lw_c_is_opaque(const lw_c_type *type)
{
    return type->kind >= LW_C_TYPE_IMAGE;
}

/* A scalar has the length 1. */
static inline bool lw_c_is_vector_length(unsigned count)
{
    return count == 1 || count == 2 || count == 3 || count == 4 || count == 8 || count == 16;
}

/* 0 for a float, 1 for a signed and 2 for an unsigned integer: the column of an opcode table. */
static inline unsigned lw_c_get_number_class(lw_c_scalar scalar)
{
    return scalar >= LW_C_HALF ? 0 : lw_c_is_signed(scalar) ? 1 : 2;
}
