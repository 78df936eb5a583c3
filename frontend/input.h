/* Helpers shared by the input readers. */
#pragma once

#include <lanewise/input.h>

/* Returns true if `bytes` starts with the SPIR-V magic number, in either byte order. */
bool lw_is_spirv(const void *bytes, size_t size);
