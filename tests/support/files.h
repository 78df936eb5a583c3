/* File helpers for tests. Any error fails the running test. */
#pragma once

#include <glib.h>

/* Returns the sorted paths of the entries of `directory` that end in `suffix`. Free with
 * g_strfreev. */
char **lw_test_list_files(const char *directory, const char *suffix);

/* Writes `text` to `name` in the test's temporary directory, and returns the path. */
char *lw_test_write_file(const char *name, const char *text);

/* `size` may be null. Returns an empty string on error. */
char *lw_test_read_file(const char *path, size_t *size);
