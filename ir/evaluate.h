/* The semantics of the element-wise opcodes, shared by the interpreter and the constant folder. */
#pragma once

#include <lanewise/ir.h>

/* One scalar operation. Values are bits, zero-extended to 64. */
typedef struct {
    uint8_t opcode;
    uint8_t condition;    /* or the number of fraction bits */
    uint8_t type;         /* of the result */
    uint8_t operand_type; /* of the last operand */
    bool is_ps2;
} lw_scalar_operation;

/* Unused operands are ignored. A pointer result is not truncated to the module's pointer width. */
uint64_t lw_evaluate(lw_scalar_operation operation, uint64_t a, uint64_t b, uint64_t c);

/* Returns the binary opcode of an atomic other than exchange. */
lw_opcode lw_get_atomic_opcode(lw_atomic atomic);
/* The operands are those of clip_flags. */
uint64_t lw_evaluate_clip(const uint64_t *operands);

/* Returns the value that an atomic stores. */
uint64_t lw_evaluate_atomic(lw_atomic atomic, lw_type type, uint64_t old, uint64_t operand);
