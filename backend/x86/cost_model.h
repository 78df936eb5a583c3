/* A static cost model of an out-of-order x86 core, for comparing the layouts of one kernel. */
#pragma once

#include <lanewise/ir.h>

/* Estimates the cycles that a lowered `kernel` takes for one vector of `width` work-items along
 * `dimension`. With a width of 1, its vector types stay in registers. */
double lw_x86_estimate_cycles(lw_function *kernel, unsigned width, unsigned dimension);
