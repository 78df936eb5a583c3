/* Helpers that compile plain functions for x86, to be called from C. */
#pragma once

#include <lanewise/lanewise.h>

#include "tests/support/runner.h"

/* Returns configuration `index` of those that this processor can run: each target, without and with
 * forced spills. Returns null after the last. If there are none, the running test is marked as
 * skipped. */
const lw_options *lw_test_get_native_options(unsigned index);

/* These return null after a failed assertion. */
lw_module *lw_test_parse(const char *text);
lw_image *lw_test_load(const lw_module *module, const lw_options *options);

/* Returns the function's disassembly for x86-avx, one instruction on each line. In a build without
 * Zydis, skips the test and returns null. */
char *lw_test_list_function(const lw_module *module, const char *name);
unsigned lw_test_count_lines(const char *text);

/* Returns true if each pair of floats has equal bits or is two NaNs. */
bool lw_test_are_floats_equal(const void *left, const void *right, unsigned count);
