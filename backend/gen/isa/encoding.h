/* Encodes and decodes Gen instructions. */
#pragma once

#include "backend/gen/isa/instruction.h"

enum {
    LW_GEN_NATIVE_BYTES = 16,
    LW_GEN_COMPACT_BYTES = 8,
};

/* Returns the size, which is 8 if `compact` is set and the instruction has a compact form, or 0 if
 * it has no encoding at all. All 16 bytes may be written. Branches are never compacted, so their
 * sizes are known before their targets are.
 *
 * The regions of a send's operands are ignored, and its destination may be omitted. A three-source
 * operand is given as an ordinary region, which on Gen9 is packed or scalar. Its destination starts
 * on a multiple of 8 bytes on Gen12, and on Gen9 of 16 unless it is one lane. */
size_t lw_gen_encode(lw_gen_platform platform, const lw_gen_instruction *instruction, bool compact,
                     uint8_t bytes[LW_GEN_NATIVE_BYTES]);

/* Decodes the first instruction of `available` untrusted bytes. Unused sources, including the
 * second source of a send without one, are LW_GEN_NO_OPERAND. */
bool lw_gen_decode(lw_gen_platform platform, const uint8_t *bytes, size_t available,
                   lw_gen_instruction *instruction, GError **error);

static inline size_t lw_gen_get_decoded_size(const lw_gen_instruction *instruction)
{
    return instruction->compacted ? LW_GEN_COMPACT_BYTES : LW_GEN_NATIVE_BYTES;
}

typedef struct {
    lw_gen_instruction *instructions;
    uint32_t *offsets; /* in bytes; one more than `count`, the last being the end of the code */
    size_t count;
} lw_gen_code;

/* Decodes untrusted bytes as a kernel, ignoring trailing zero padding. */
lw_gen_code *lw_gen_decode_kernel(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                                  GError **error);
void lw_gen_code_free(lw_gen_code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_gen_code, lw_gen_code_free)

/* Returns the index of the instruction at byte `offset`, `count` for the end of the code, or -1. */
ptrdiff_t lw_gen_find_instruction_index(const lw_gen_code *code, int64_t offset);
