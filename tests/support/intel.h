/* Runs Intel's compiler (IGC, through ocloc) to get reference Gen code. */
#pragma once

#include "backend/gen/zebin.h"

typedef enum {
    LW_INTEL_SIMD16_STATELESS, /* as Lanewise compiles */
    LW_INTEL_DEFAULTS,         /* binding tables, and IGC's choice of SIMD width */
} lw_intel_mode;

/* Compiles a .cl or .spv file to a zebin, cached in the build directory. `options` are additional
 * OpenCL build options, or null. Returns null after skipping the running test if there is no ocloc,
 * or after failing it if ocloc rejects the file. */
GBytes *lw_test_intel_compile(const char *path, lw_gen_platform platform, lw_intel_mode mode,
                              const char *options);

/* Like lw_test_intel_compile, but parses the zebin into `arena`. */
lw_zebin *lw_test_load_intel_zebin(lw_arena *arena, const char *path, lw_gen_platform platform,
                                   lw_intel_mode mode, const char *options);

/* Whether the build has libyaml. If not, the running test is marked as skipped. */
bool lw_test_can_read_zebins(void);
