/* Parsing and formatting of the numbers in buffers and arguments. Unlike IR types, these types have
 * signedness. */
#pragma once

#include <lanewise/type.h>

LW_BEGIN_DECLS

typedef struct {
    const char *name;   /* as in numpy: "uint8", "float32" */
    const char *c_name; /* as in OpenCL C: "uchar", "float" */
    lw_type type;
    uint8_t size;
    bool is_signed;
} lw_number_type;

/* Accepts either the numpy or the OpenCL C name. */
const lw_number_type *lw_find_number_type(const char *name, GError **error);

/* The signed integer or float that has the bits of the scalar `type`; null for a pointer. */
const lw_number_type *lw_number_type_of(lw_type type);

/* Takes decimal and 0x forms, and for floats "inf" and "nan". Writes `type->size` bytes. */
bool lw_parse_number(const lw_number_type *type, const char *text, void *bytes, GError **error);

/* Text that round-trips, returned by value: `lw_format_number(...).text`. */
typedef struct {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
} lw_number_text;

lw_number_text lw_format_number(const lw_number_type *type, const void *bytes);

/* The value of a float of either width. */
double lw_number_as_double(const lw_number_type *type, const void *bytes);

LW_END_DECLS
