/* A kernel launch, described identically for the interpreter and every target. */
#pragma once

#include <lanewise/base.h>

LW_BEGIN_DECLS

enum {
    LW_DIMENSIONS = 3,
    LW_LANES = 16,            /* work-items in a thread */
    LW_MAX_GROUP_SIZE = 4096, /* on any target; the optimiser relies on it */
};

/* An NDRange. Each local size divides its global size; all zero lets Lanewise choose. */
typedef struct {
    unsigned dimensions; /* 1 to 3; entries past it are ignored */
    uint64_t global_size[LW_DIMENSIONS];
    uint64_t local_size[LW_DIMENSIONS];
    uint64_t global_offset[LW_DIMENSIONS];
} lw_range;

typedef enum {
    LW_ARGUMENT_BUFFER, /* a global or constant pointer to the `size` bytes at `data`, or null */
    LW_ARGUMENT_LOCAL,  /* a pointer to `size` bytes of local memory in each group */
    LW_ARGUMENT_VALUE,  /* the `size` bytes at `data`: a scalar, a vector or a structure */
} lw_argument_kind;

/* Buffers are read and written in place, and may overlap. */
typedef struct {
    lw_argument_kind kind;
    void *data;
    size_t size;
} lw_argument;

typedef struct {
    lw_range range;
    const lw_argument *arguments;
    unsigned argument_count;
    /* The maximum instruction count of an interpreted or simulated run; 0 selects the default. */
    uint64_t step_limit;
    /* For testing on simulated Gen12LP: a divergent thread also executes, with all lanes inactive,
     * the code that all its lanes skip, as it would when fused with another thread. */
    bool follows_fused_thread;
} lw_launch;

constexpr uint64_t LW_DEFAULT_STEP_LIMIT = 10000000000;

/* A run increments these. Native code counts nothing. */
typedef struct {
    uint64_t executed_instructions;
    uint64_t executed_sends;  /* Gen only */
    uint64_t modelled_cycles; /* Gen only: the sum over threads, by a simple latency model */
    /* The work-groups launched and finished. They increase during an interpreted or simulated
     * launch, so another thread can report progress by reading them with __atomic_load_n. */
    uint64_t groups, finished_groups;
} lw_statistics;

LW_END_DECLS
