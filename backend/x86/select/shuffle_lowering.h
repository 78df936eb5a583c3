/* Shuffle lowering: finds a short instruction sequence for a 16-byte shuffle of several inputs. */
#pragma once

#include "backend/x86/select/short_vectors.h"

enum {
    LW_X86_ANY_INPUT = 0xff,
    LW_X86_MAX_INPUTS = LW_XMM_BYTES + 8, /* one for each byte, plus intermediate results */
};

/* A byte or a dword of one input. */
typedef struct {
    uint8_t input, index;
} lw_x86_shuffle_element;

/* A vector, a scalar, an intermediate result, or if neither field is set, the constants. */
typedef struct {
    const lw_value *value;
    uint8_t half; /* 1 for the upper 16 bytes of `value` */
    lw_virtual_register vector;
} lw_x86_shuffle_input;

typedef struct {
    lw_x86_selector *selector;
    unsigned element_size;
    lw_x86_shuffle_element bytes[LW_XMM_BYTES];
    uint8_t constants[LW_XMM_BYTES]; /* each at its position in the result */
    lw_x86_shuffle_input inputs[LW_X86_MAX_INPUTS];
    unsigned input_count;
} lw_x86_shuffle;

/* Returns the lower or upper 16 bytes of `value`, in the low half of a register. */
lw_virtual_register lw_x86_get_vector_half(lw_x86_selector *self, const lw_value *value,
                                           unsigned half);

/* Returns true if `shuffle` takes at most one instruction. */
bool lw_x86_is_single_instruction(const lw_x86_shuffle *shuffle);

lw_virtual_register lw_x86_build_shuffle(lw_x86_shuffle *shuffle);
