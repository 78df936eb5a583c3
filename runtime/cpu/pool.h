/* Parallel-for over the threads of a pool. */
#pragma once

#include <lanewise/cpu.h>

typedef struct lw_job lw_job;

struct lw_job {
    /* Runs units `first` to `first + count - 1`. Called concurrently, with separate `scratch`
     * memory for each thread. */
    void (*run)(const lw_job *job, uint64_t first, uint64_t count, void *scratch);
    uint64_t unit_count;
    size_t scratch_size;
    bool
        is_predicted_short; /* the caller starts serially, and wakes workers only after a timeout */
    /* A unit may wait for another, so the job needs a thread for each unit, up to the pool's size.
     * Excludes `is_predicted_short`. */
    bool needs_concurrency;
};

/* Returns when all units have run. Fails, before running any, only if it cannot allocate memory or
 * threads. */
bool lw_thread_pool_run(lw_thread_pool *pool, const lw_job *job, GError **error);
