/* Random OpenCL C kernels whose results are fully defined.
 *
 * Each is  kernel void NAME(global ulong *output, global uchar *input, local uint *scratch,
 *                           STRUCTURE record, int first, long second, VECTOR third)
 * and the last four arguments are read from the input, at the offsets in sizes.h. */
#pragma once

#include "tests/random/choices.h"
#include "tests/random/opencl/sizes.h"

/* A batch of kernels, for one run of clang. */
typedef struct {
    GString *kernels;
    /* For the host only: the vector built-ins used, and a wrapper for each kernel. */
    GString *built_ins, *callers;
} lw_random_source;

/* Appends the kernel "k<number>", and returns its launch data. */
lw_source_launch lw_add_random_kernel(lw_random_source *source, lw_choice_sequence *choices,
                                      unsigned number);
