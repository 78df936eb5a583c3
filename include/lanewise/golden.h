/* Golden files: a pass's test as one .kir file, with its input and the output to expect.
 * docs/ir.md describes them. */
#pragma once

#include <lanewise/pass.h>

LW_BEGIN_DECLS

/* All zeroes checks a file that names only built-in passes and targets. */
typedef struct {
    const lw_pass *const *extra_passes; /* the caller's own, ending in null */
    /* Fills in the capabilities for a `; target:` line, or fails. null: the built-in targets. */
    bool (*describe_target)(const char *name, lw_capabilities *capabilities, void *data,
                            GError **error);
    void *data;
    bool update;        /* rewrite an expectation that differs, if all other checks pass */
    GString *uncovered; /* as in lw_behaviour_options */
} lw_golden_options;

/* Runs the file's passes, validating after each. Checks the resulting text, the remarks, and that
 * each function's behaviour on the interpreter is unchanged. `options` may be null. */
bool lw_check_golden_file(const char *path, const lw_golden_options *options, GError **error);

/* Only runs the passes of the golden file `text`, with `observer`, and checks none of its
 * expectations. `name` is for messages. */
bool lw_run_golden_passes(const char *text, const char *name, const lw_golden_options *options,
                          const lw_observer *observer, GError **error);

/* Returns what follows each line `; NAME:` of a golden file's input. Free it with g_strfreev. */
char **lw_get_golden_directives(const char *text, size_t length, const char *name);

/* Returns the length of a golden file before its expectation, or `length` for any other text. */
size_t lw_golden_input_length(const char *text, size_t length);

LW_END_DECLS
