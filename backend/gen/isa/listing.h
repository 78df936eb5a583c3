/* The disassembler. Its output is in the syntax of Intel's assembler, iga64. */
#pragma once

#include "backend/gen/isa/instruction.h"

/* Appends one instruction, without a newline. Branch targets are written L<byte offset>, computed
 * from the instruction's own `offset` in the kernel. */
void lw_gen_disassemble_instruction(lw_gen_platform platform, const lw_gen_instruction *instruction,
                                    size_t offset, GString *text);

/* Returns the same without column padding, for an error message. The caller frees it. */
char *lw_gen_format_instruction(lw_gen_platform platform, const lw_gen_instruction *instruction,
                                size_t offset);

/* Appends a whole kernel, with labels, and a comment on each send. */
bool lw_gen_disassemble_kernel(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                               GString *text, GError **error);
