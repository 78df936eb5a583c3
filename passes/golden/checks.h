/* The `; CHECK:` lines of a golden file. */
#pragma once

#include <lanewise/base.h>

typedef struct {
    unsigned line_number;
    const char *text; /* what follows "; CHECK" */
} lw_check_line;

/* Errors are located in the file `path`. */
bool lw_match_check_lines(const lw_check_line *lines, unsigned count, const char *path,
                          const char *output, GError **error);
