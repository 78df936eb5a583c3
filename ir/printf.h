/* The printf buffer, which frontend/builtins/printf.c fills and frontend/printf.c formats.
 *
 * It contains a header and then records, all aligned to 8 bytes. A record is one item for the
 * format and one for each argument. It is self-contained, so the host needs no module to format
 * it. */
#pragma once

#include <lanewise/ir.h>

/* The name of the hidden parameter. No C identifier can clash with it. */
#define LW_PRINTF_PARAMETER "printf.buffer"

bool lw_has_printf_parameter(const lw_function *kernel);

/* Each printf is a call of an internal function whose name has this prefix. Its parameters are the
 * buffer, then a value and its size for the format and for each argument. */
#define LW_PRINTF_HELPER_PREFIX "printf."

typedef struct {
    uint32_t used;  /* bytes from the start of the buffer; may exceed `limit` */
    uint32_t limit; /* lowered to the start of the first record that did not fit */
} lw_printf_header;

enum {
    /* Item types other than an lw_type. */
    LW_PRINTF_FORMAT = 0x10000,
    LW_PRINTF_STRING,
};

/* The header of an item, which its payload follows. A string has no terminating zero. */
typedef struct {
    uint32_t type, size;
} lw_printf_item;

/* The host's equivalent of a printf call in a kernel. Returns false if the buffer is full. */
bool lw_printf_append_record(void *buffer, size_t size, const void *record, size_t record_size);

/* One conversion of a format, such as "%-8.3v4hlf". */
typedef struct {
    const char *start, *end;
    char flags[8];
    int width, precision; /* -1 if absent */
    unsigned bits;        /* 8 or 16 after hh or h, and else 0 */
    char letter;          /* 0 if it is malformed */
} lw_printf_conversion;

/* Finds the first conversion from `text` on, "%%" included. */
bool lw_printf_parse_next_conversion(const char *text, lw_printf_conversion *conversion);
