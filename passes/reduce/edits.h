/* The edits that the reducer tries. None need preserve behaviour, or even validity. None uses the
 * passes or the constant folder, which may be what fails. */
#pragma once

#include <lanewise/ir.h>

typedef struct {
    bool (*is_applicable)(const lw_instruction *instruction, unsigned variant);
    void (*apply)(lw_instruction *instruction, unsigned variant);
    unsigned variant;
} lw_instruction_edit;

/* Each removes what other edits leave unused. */
typedef void lw_module_cleanup(lw_module *module);

/* Both are in the order to try them, and end in a null entry. */
extern const lw_instruction_edit lw_instruction_edits[];
extern lw_module_cleanup *const lw_module_cleanups[];

bool lw_has_callers(const lw_function *function);
