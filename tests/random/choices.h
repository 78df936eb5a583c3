/* Test-case reduction on a choice sequence. A generator reads every decision from the sequence, in
 * which 0 selects the simplest alternative. Any sequence yields a valid program, so a failing
 * program is shrunk by deleting choices. */
#pragma once

#include <lanewise/type.h>

typedef struct {
    GArray *values; /* of uint32_t */
    GRand *random;  /* extends the sequence; if null, the remaining choices are 0 */
    unsigned position;
} lw_choice_sequence;

/* Returns the next choice, less than `bound`. */
uint32_t lw_draw(lw_choice_sequence *choices, uint32_t bound);
/* Returns a bit pattern of `type`, biased towards boundary values. */
uint64_t lw_draw_bits(lw_choice_sequence *choices, lw_type type);

/* Generates the program for `choices` and returns whether it passes. */
typedef bool (*lw_choice_check)(lw_choice_sequence *choices, const void *data, GError **error);

/* Shortens a sequence that fails `check`, and updates `failure`. The timeout is
 * $LANEWISE_SHRINK_SECONDS, or 20 seconds. */
void lw_shrink(lw_choice_sequence *choices, lw_choice_check check, const void *data,
               GError **failure);

typedef struct {
    uint32_t first, count;
} lw_seed_range;

/* Parses $LANEWISE_SEEDS, FIRST or FIRST:COUNT. The default is 0:`default_count`. */
lw_seed_range lw_get_seed_range(uint32_t default_count);

/* Installs a handler that prints `seed` if the process crashes, for example in native code. */
void lw_print_seed_on_crash(uint32_t seed);
