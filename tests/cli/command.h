/* Drives the real `lanewise` command from a shell, as a user does. $source and $build are the
 * two trees, and $examples is the directory of example kernels. */
#pragma once

#include "tests/support/files.h"
#include "tests/support/runner.h"

typedef struct {
    const char *script; /* runs in the test's temporary directory */
    int status;
    const char *output, *errors; /* text that each stream must contain; null if it must be empty */
} lw_command_case;

#define LW_CHECK_COMMANDS(...)                                                                     \
    lw_check_commands((const lw_command_case[]){__VA_ARGS__, {0}}, __FILE__, __LINE__)

void lw_check_commands(const lw_command_case *cases, const char *file, unsigned line);

/* Writes a file in that directory. */
void lw_write_command_input(const char *name, const char *text);
