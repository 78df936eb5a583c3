/* Parsing and printing of the textual IR in .kir files. docs/ir.md describes it. */
#pragma once

#include <lanewise/ir.h>

LW_BEGIN_DECLS

enum {
    LW_MAX_TEXT_BYTES = 64 << 20,
    LW_MAX_GLOBAL_BYTES = 256 << 20, /* of all the globals in one text together */
};

/* Parses and validates a module. Nothing is folded, so the module matches the text exactly. */
lw_module *lw_parse_kir(const char *text, size_t length, const char *source_name, GError **error);

/* The text round-trips through lw_parse_kir. Free results with g_free. */
char *lw_print_module(const lw_module *module);
char *lw_print_function(const lw_function *function);

/* For messages: "%sum" or "7", "loop", and "%sum = add i32 %a, 7", as lw_print_function prints
 * them. Each call names every value of the function, so avoid them on hot paths. */
char *lw_print_value(const lw_function *function, const lw_value *value);
char *lw_print_label(const lw_function *function, const lw_block *block);
char *lw_print_instruction(const lw_function *function, const lw_instruction *instruction);

/* Returns the hunks of a unified diff, which are empty if the texts have the same lines. */
char *lw_diff_text(const char *old_text, const char *new_text);

LW_END_DECLS
