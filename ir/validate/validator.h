/* The stages of the IR validator (verifier). Each may rely on the earlier ones, and returns false
 * on an error. */
#pragma once

#include <lanewise/ir.h>

typedef struct {
    lw_function *function;
    lw_arena *arena;
    GError **error;
    /* The values and blocks of the function, by id. */
    const lw_value **values;
    const lw_block **blocks;
    uint32_t *order_indices; /* of instructions within their blocks */
} lw_validator;

bool lw_check_structure(lw_validator *self);
bool lw_check_types(lw_validator *self, const lw_instruction *instruction);
bool lw_check_dominance(lw_validator *self);
bool lw_check_forms(lw_validator *self);

bool lw_is_valid_type(lw_type type); /* false for LW_VOID */

/* If the opcode does not allow the instruction's type, returns a description of those that it
 * allows; else null. */
const char *lw_find_violated_result_constraint(const lw_instruction *instruction);

/* Reports an error at `value`, or at the function if that is null, and returns false. An
 * instruction is quoted. */
bool lw_report_invalid(lw_validator *self, const lw_value *value, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* These return names for error messages. */
const char *lw_get_value_name(lw_validator *self, const lw_value *value);
const char *lw_get_block_name(lw_validator *self, const lw_block *block);
