/* Disassembly of x86 code. */
#pragma once

#include <lanewise/base.h>

/* Appends one line in Intel syntax for each instruction, prefixed with `start` plus its offset.
 * Fails in a build without Zydis. */
bool lw_x86_disassemble(GString *text, const uint8_t *code, size_t size, uint64_t start,
                        GError **error);
