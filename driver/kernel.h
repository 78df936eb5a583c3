/* Kernel objects: a kernel of a program, with arguments. */
#pragma once

#include "driver/program.h"

struct _cl_kernel { /* NOLINT(bugprone-reserved-identifier) */
    lw_cl_object object;
    cl_program program;
    unsigned index; /* among the program's kernels */
    const lw_kernel_info *info;

    lw_argument *arguments; /* in launch format; the kernel owns each value's bytes */
    cl_mem *buffers;        /* by argument, or null */
    bool *is_set;
    unsigned set_count;
    size_t local_memory_size; /* of its arguments */
    bool retains_buffers;     /* only a snapshot does; otherwise the application must */
};

/* Returns a copy for a deferred launch. It retains its buffers. */
cl_kernel lw_cl_snapshot_kernel(cl_kernel kernel);
