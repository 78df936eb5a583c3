/* The built-in functions. A row of builtins.def stands for all the overloads of one generic
 * signature, and says how the emitter translates a call. */
#pragma once

#include "frontend/c/sema/sema.h"

/* The type of a result or parameter. T is the row's generic type: an element type and a length. */
typedef enum : uint8_t {
    LW_C_PATTERN_END,
    /* These have the length of T, and determine it. */
    LW_C_PATTERN_T,
    LW_C_PATTERN_SIGNED_T, /* an integer of the same size */
    LW_C_PATTERN_UNSIGNED_T,
    LW_C_PATTERN_INTN,
    LW_C_PATTERN_WIDE_T,   /* an integer of twice the size */
    LW_C_PATTERN_RELATION, /* what comparing two T gives */
    /* Scalars that are widened to the length of T. */
    LW_C_PATTERN_SPLAT,
    LW_C_PATTERN_INT_SPLAT,

    LW_C_PATTERN_ELEMENT,
    LW_C_PATTERN_VOID,
    LW_C_PATTERN_BOOL,
    LW_C_PATTERN_INT,
    LW_C_PATTERN_UINT,
    LW_C_PATTERN_UINT4,
    LW_C_PATTERN_SIZE,
    LW_C_PATTERN_EVENT,
    LW_C_PATTERN_SAMPLER,
    LW_C_PATTERN_MASK,        /* an unsigned vector of any length, with elements of T's size */
    LW_C_PATTERN_SHUFFLED,    /* T's elements, with the length of the last argument */
    LW_C_PATTERN_ANY_INTEGER, /* whatever the argument is */
    LW_C_PATTERN_FIRST_TYPE,  /* the type of the first parameter */
    LW_C_PATTERN_VARIADIC,

    /* The first argument is the image, and determines the others. */
    LW_C_PATTERN_READABLE_IMAGE,
    LW_C_PATTERN_WRITABLE_IMAGE,
    LW_C_PATTERN_ANY_IMAGE,
    LW_C_PATTERN_INT_COORDINATE,
    LW_C_PATTERN_FLOAT_COORDINATE,
    LW_C_PATTERN_TEXEL,
    LW_C_PATTERN_IMAGE_SIZE,

    /* Pointers, in the order of the table in builtin_overloads.c. */
    LW_C_PATTERN_T_OUTPUT,
    LW_C_PATTERN_GLOBAL_INPUT,
    LW_C_PATTERN_GLOBAL_OUTPUT,
    LW_C_PATTERN_LOCAL_INPUT,
    LW_C_PATTERN_LOCAL_OUTPUT,
    LW_C_PATTERN_INTN_OUTPUT,
    LW_C_PATTERN_ELEMENT_INPUT,
    LW_C_PATTERN_ELEMENT_OUTPUT,
    LW_C_PATTERN_HALF_INPUT,
    LW_C_PATTERN_HALF_OUTPUT,
    LW_C_PATTERN_VOLATILE_OBJECT,
    LW_C_PATTERN_ATOMIC_OBJECT,
    LW_C_PATTERN_EVENT_LIST,
    LW_C_PATTERN_FORMAT,
    LW_C_PATTERN_ANY_INPUT,
    LW_C_PATTERN_ANY_OUTPUT,
    LW_C_PATTERN_GENERIC_INPUT,
    /* Results: the first argument's pointee in another address space. */
    LW_C_PATTERN_TO_PRIVATE,
    LW_C_PATTERN_TO_GLOBAL,
    LW_C_PATTERN_TO_LOCAL,
} lw_c_pattern;

/* Which function of emit/ translates a call. */
typedef enum : uint8_t {
    LW_C_LOWER_EXTENDED, /* an instruction of OpenCL.std */
    LW_C_LOWER_CORE,     /* a core instruction with the arguments as operands */
    LW_C_LOWER_RELATION,
    LW_C_LOWER_ANY_OR_ALL,
    LW_C_LOWER_VECTOR_MEMORY,
    LW_C_LOWER_WORK_ITEM,
    LW_C_LOWER_BARRIER,
    LW_C_LOWER_FENCE,
    LW_C_LOWER_ASYNC_COPY,
    LW_C_LOWER_WAIT_EVENTS,
    LW_C_LOWER_ATOMIC,     /* of OpenCL C 1.x */
    LW_C_LOWER_C11_ATOMIC, /* orders and a scope follow the operands, or are implied */
    LW_C_LOWER_ATOMIC_INIT,
    LW_C_LOWER_READ_IMAGE,
    LW_C_LOWER_WRITE_IMAGE,
    LW_C_LOWER_QUERY_IMAGE,
    LW_C_LOWER_GROUP,
    LW_C_LOWER_ADDRESS_SPACE,
    LW_C_LOWER_FIRST_ARGUMENT,
    LW_C_LOWER_NOTHING,
    LW_C_LOWER_COUNT_BITS,
    LW_C_LOWER_REVERSE_FIELDS,
    LW_C_LOWER_ROTATE_RIGHT,
    LW_C_LOWER_CHECKED_ARITHMETIC,
    LW_C_LOWER_COPY_MEMORY,
    LW_C_LOWER_FILL_MEMORY,
} lw_c_lowering;

enum {
    LW_C_BUILTIN_NEEDS_OPENCL_2 = 1,
    LW_C_BUILTIN_LENGTH_SUFFIX = 2,   /* as in vload4 */
    LW_C_BUILTIN_ROUNDING_SUFFIX = 4, /* as in vstore_half_rte */
    LW_C_BUILTIN_SUB_GROUP = 8,
    LW_C_BUILTIN_WORK_GROUP = 16,
    LW_C_BUILTIN_IMAGE = 32,
    LW_C_BUILTIN_TAKES_LONG =
        64, /* T is long or unsigned long, whose size depends on the data model */
    LW_C_MAX_BUILTIN_PARAMETERS = 6,
};

struct lw_c_builtin {
    const char *name;
    uint16_t scalars; /* a bit for each lw_c_scalar that T's elements may be */
    uint32_t lengths; /* a bit for each length that T may have */
    lw_c_pattern signature[1 + LW_C_MAX_BUILTIN_PARAMETERS]; /* the result first */
    lw_c_lowering lowering;
    uint16_t codes[3]; /* for float, signed and unsigned elements */
    uint16_t detail;   /* its meaning depends on the lowering */
    uint8_t flags;
};

/* What an identifier means as a built-in. */
typedef struct lw_c_builtin_name {
    const lw_c_builtin *rows; /* null for convert_T and as_T */
    uint8_t row_count;
    uint8_t length;   /* from a suffix, or 0 */
    uint8_t rounding; /* as in lw_c_expression */
    bool is_conversion, is_reinterpretation, saturates;
    lw_c_scalar scalar; /* of a conversion, or of a name like __builtin_sqrtf */
} lw_c_builtin_name;

/* One overload. Any arguments after its parameters are variable arguments. */
typedef struct {
    const lw_c_builtin *builtin;
    lw_c_type *generic_type, *result;
    lw_c_type *parameters[LW_C_MAX_BUILTIN_PARAMETERS];
    uint32_t parameter_count;
} lw_c_builtin_overload;

/* Returns null if `name` is not a built-in of this language. */
const lw_c_builtin_name *lw_c_find_builtin(lw_c_context *context, lw_c_identifier *name);

/* builtin_overloads.c. Gives the overload of `builtin` for the element type `scalar`, with the
 * length and the address spaces that the arguments suggest. Returns false if there is none. */
bool lw_c_instantiate_builtin(lw_c_types *types, const lw_c_builtin_name *name,
                              const lw_c_builtin *builtin, lw_c_scalar scalar,
                              lw_c_expression *const *arguments, uint32_t count,
                              lw_c_builtin_overload *overload);
