/* Every encoding form of a Gen instruction, whether or not it satisfies the validator's rules. */
#pragma once

#include "backend/gen/isa/instruction.h"

/* Returns an array of lw_gen_instruction. Branches target themselves or the next instruction. */
GArray *lw_test_generate_gen_forms(lw_gen_platform platform);
