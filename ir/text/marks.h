/* A function's text with markers around its names, for viewers that must identify each value and
 * block. */
#pragma once

#include <lanewise/ir.h>

/* A name is LW_MARK_VALUE or LW_MARK_BLOCK, its id in decimal, LW_MARK_NAME, its text, and
 * LW_MARK_END. Names are printed with escapes, so they never contain these bytes. */
#define LW_MARK_VALUE '\1'
#define LW_MARK_BLOCK '\2'
#define LW_MARK_NAME '\3'
#define LW_MARK_END '\4'

/* Prints one line each for the header, a label, an instruction and the closing brace. The IR
 * properties (lw_form) are omitted, so a pass that only establishes one does not change the
 * text. */
char *lw_print_marked_function(const lw_function *function);
