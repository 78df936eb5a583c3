/* GCC and binutils for ARC: the reference for the back end and the simulator. */
#pragma once

#include <lanewise/run.h>

/* Returns false, and marks the running test as skipped, if the tools are not installed. */
bool lw_test_has_arc_tools(void);

/* Runs `command` and asserts that it succeeds. It is split at spaces, and %NAME expands to that
 * file in the temporary directory. `source` is a final argument, or null. */
bool lw_test_run_tool(const char *command, const char *source);

/* Read and write a file in the temporary directory. */
GBytes *lw_test_read_bytes(const char *name);
void lw_test_write_bytes(const char *name, GBytes *bytes);

/* Links `objects`, such as "%a.o %b.o", with libgcc. null after a failed assertion. */
lw_executable *lw_test_link_for_arc(const char *objects);

/* Reads OpenCL C with 32-bit pointers, or IR text if `path` ends in .kir. */
lw_module *lw_test_read_for_arc(const char *path, const char *build_option);
lw_program *lw_test_compile_for_arc(const lw_module *module, lw_arc_options hardware);
