/* The result of a compilation. */
#pragma once

#include "backend/target.h"

struct lw_program {
    const lw_target *target;
    GBytes *binary;
    LW_LIST(lw_compiled_kernel) kernels;
    const struct lw_zebin *zebin; /* Gen only; it is in `zebin_arena` */
    lw_arena zebin_arena;
    uint64_t total_frame_size;
    lw_arena arena;
};
