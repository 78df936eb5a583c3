/* The text of a kernel's vectorisation plan and launch facts: lists of `NAME=VALUE`. */
#pragma once

#include "ir/text/lexer.h"

/* Parses the attributes `launch(...)` and `plan(...)`, each of which is optional. */
void lw_parse_plan_attributes(lw_lexer *lexer, lw_function *function);
void lw_append_plan_attributes(GString *text, const lw_function *function);

/* These take and give the list without `plan(` and `)`. `source_name` is for error messages. */
bool lw_parse_plan(const char *text, const char *source_name, lw_vector_plan *plan, GError **error);
void lw_append_plan(GString *text, const lw_vector_plan *plan);

/* Copies the fields that `defaults` specifies and `plan` does not. */
void lw_merge_plans(lw_vector_plan *plan, const lw_vector_plan *defaults);

/* Returns the name of a field of the plan or the launch facts that is out of range, or null. */
const char *lw_find_invalid_plan_field(const lw_function *function);
