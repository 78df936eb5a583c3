/* Suggestions for a name that does not exist. */
#pragma once

#include <lanewise/base.h>

/* Set only `word` to start a search. */
typedef struct {
    const char *word;
    const char *best; /* the nearest candidate so far, or null if none is near enough */
    unsigned distance;
} lw_spelling_search;

/* `aliases` are the names of `candidate` in other compilers, separated by spaces; or null. */
void lw_consider_candidate(lw_spelling_search *search, const char *candidate, const char *aliases);

/* Returns the opcode that `word` most likely means, or null. */
const char *lw_suggest_opcode(const char *word);
