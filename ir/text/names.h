/* Unique names for a function's values and blocks, made from their hints. */
#pragma once

#include <lanewise/ir.h>

typedef struct {
    const void *owner; /* invalid IR may refer to a foreign object with the same id */
    const char *text;
    uint32_t order_index; /* in the order of the text */
} lw_name;

typedef struct {
    lw_name *values, *blocks; /* by id */
} lw_names;

/* The first owner of a hint keeps it, and later ones get the suffixes .1, .2 and so on. Those
 * without a hint are numbered. */
lw_names lw_assign_names(const lw_function *function, lw_arena *arena);

/* Adds quotes if the name needs them. `sigil` is "%", "@" or "". */
void lw_append_name(GString *text, const char *sigil, const char *name);
