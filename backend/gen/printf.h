/* The printf buffer that Intel's runtime allocates, and parses after a launch.
 *
 * It starts with a 32-bit count of the bytes in use, initially 4. A record is the 64-bit host
 * address of its format string, then for each conversion a 32-bit type code, a 32-bit element count
 * if that is a vector type, and the packed elements, padded to at least 4 bytes for each. Only
 * symbols of the section .data.const.string are relocated to host addresses. */
#pragma once

#include <lanewise/ir.h>

enum {
    LW_GEN_PRINTF_BUFFER_SIZE = 4 << 20, /* fixed by the runtime, and not passed to the kernel */
    LW_GEN_PRINTF_HEADER_SIZE = 4,
    LW_GEN_PRINTF_STRING = 5, /* type codes; both are followed by a 64-bit address */
    LW_GEN_PRINTF_POINTER = 7,
};

/* Type codes by element type, for a scalar and for a vector. */
extern const uint8_t lw_gen_printf_type_codes[LW_F64 + 1][2];

static inline unsigned lw_gen_get_printf_value_size(lw_type type)
{
    return lw_element_count(type) * MAX(lw_element_bits(type) / 8, 4);
}

/* Placeholder globals for the start of the constant section and of its host-side copy. */
#define LW_GEN_CONSTANT_BASE "printf.constant_base"
#define LW_GEN_STRING_BASE "printf.string_base"

/* Replaces the printf helpers of `module`, a shallow copy, with ones that write this layout, and
 * adds those to `owned_functions`. Changes nothing if a string is outside constant memory, where it
 * has no host address. */
void lw_gen_replace_printf_helpers(lw_module *module, GPtrArray *owned_functions);
