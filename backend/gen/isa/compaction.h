/* Instruction compaction: the 8-byte encoding, which replaces groups of fields by table indices. */
#pragma once

#include "backend/gen/isa/layout.h"

/* Returns 0 if the instruction has no compact form. */
uint64_t lw_gen_compact_instruction(lw_gen_platform platform, bool ternary, lw_gen_bits native);

lw_gen_bits lw_gen_uncompact_instruction(lw_gen_platform platform, bool ternary, uint64_t compact);
