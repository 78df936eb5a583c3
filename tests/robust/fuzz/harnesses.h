/* A fuzz harness for each parser. Accepted input continues to the next stage. */
#pragma once

#include <lanewise/base.h>

/* Returns whether the bytes were accepted. A rejection sets no error: `error` is reserved for
 * internal errors, such as a pass that leaves invalid IR. */
typedef bool (*lw_harness)(const uint8_t *bytes, size_t size, GError **error);

/* The driver's program binaries, without their checksum. */
bool lw_fuzz_program(const uint8_t *bytes, size_t size, GError **error);

/* "kir", "spirv", "binary", "program" or "launch"; null for any other name. */
lw_harness lw_find_harness(const char *name);
