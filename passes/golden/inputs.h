/* The inputs of differential testing: `; run:` lines, and random generation. */
#pragma once

#include <lanewise/behaviour.h>

enum {
    LW_RANDOM_INPUT_COUNT = 48,
    LW_MAX_TEST_BUFFER_BYTES = 1 << 24,
};

/* The words of a `; run:` line before and after its `->`. Both are null without a line. */
typedef struct {
    char **settings, **expectations;
} lw_run_line;

lw_run_line lw_parse_run_line(const char *text);
void lw_clear_run_line(lw_run_line *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_run_line, lw_clear_run_line)

/* Returns the value of the word `SIGIL NAME = VALUE`, or null. */
const char *lw_find_setting(char **words, const char *sigil, const char *name);

/* Parses `TYPE:A,B,...`, or `A,B,...` with `*type` as the default, into little-endian bytes. */
bool lw_parse_value_list(const char *text, lw_type *type, lw_argument *values, lw_arena *arena);

/* The memory of one run, before or after it. Buffers are either disjoint or identical. */
typedef struct {
    lw_range range;
    lw_argument *arguments; /* followed by one more, for the result */
    unsigned argument_count;
    uint64_t step_limit;
} lw_test_state;

/* Zeroed, and aligned for any vector. */
void *lw_allocate_test_buffer(lw_arena *arena, size_t size);

lw_test_state lw_copy_test_state(const lw_test_state *state, lw_arena *arena);

/* The state shares the memory of `launch`. */
lw_test_state lw_get_launch_state(const lw_function *function, const lw_launch *launch,
                                  lw_arena *arena);

static inline lw_launch lw_get_state_launch(const lw_test_state *state)
{
    return (lw_launch){state->range, state->arguments, state->argument_count,
                       .step_limit = state->step_limit};
}

static inline void *lw_get_state_result(const lw_test_state *state)
{
    return state->arguments[state->argument_count].data;
}

/* These access the little-endian number of `size` bytes at `offset`, truncated at the end of the
 * argument. */
uint64_t lw_read_bits(const lw_argument *argument, size_t offset, size_t size);
void lw_write_bits(const lw_argument *argument, size_t offset, size_t size, uint64_t bits);

typedef struct {
    const lw_function *function;
    char **settings; /* may be null */
    GRand *random;
} lw_input_generator;

/* `index` is below LW_RANDOM_INPUT_COUNT, and selects the distribution. */
bool lw_generate_input(const lw_input_generator *generator, unsigned index, lw_test_state *input,
                       lw_arena *arena, GError **error);
