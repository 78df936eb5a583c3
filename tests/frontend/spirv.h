/* Assembling and opening SPIR-V modules in tests. */
#pragma once

#include "tests/frontend/opencl.h"

/* Assembles `text` as SPIR-V 1.4. Returns null after a failure or a skip, which is recorded. */
GBytes *lw_test_assemble_spirv(const char *text);

/* Takes ownership of `bytes`, which may be null. Returns null after a failure, which is recorded.
 */
lw_spirv *lw_test_open_spirv(GBytes *bytes);

GBytes *lw_test_read_spirv_file(const char *path);
