/* Running code on the CPU: the thread pool, the loader, and the ABI of compiled kernels. */
#pragma once

#include <lanewise/compile.h>
#include <lanewise/launch.h>

LW_BEGIN_DECLS

/* Worker threads for kernel launches. They are created by the first launch that can use them, sleep
 * when idle, and are recreated in a child after fork. Many threads may launch concurrently; while
 * one is using the pool, the others run their launches on their own threads. */
typedef struct lw_thread_pool lw_thread_pool;

/* `threads` includes the caller. 0 selects one for each processor that the process may use. */
lw_thread_pool *lw_thread_pool_new(unsigned threads);
lw_thread_pool *lw_thread_pool_ref(lw_thread_pool *pool);
void lw_thread_pool_unref(lw_thread_pool *pool); /* or null */
unsigned lw_thread_pool_size(const lw_thread_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_thread_pool, lw_thread_pool_unref)

/* A parallel-for: calls `run` on ranges that partition 0 to `count`, and waits for them. */
typedef void lw_range_function(const void *data, uint64_t first, uint64_t count);
void lw_thread_pool_share(lw_thread_pool *pool, uint64_t count, lw_range_function *run,
                          const void *data);

/* A program for x86, loaded into this process. It does not refer to the lw_program. */
typedef struct lw_image lw_image;

/* Fails if this processor cannot run it, or if it calls a function that has no body. */
lw_image *lw_image_from_program(const lw_program *program, GError **error);
void lw_image_free(lw_image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_image, lw_image_free)

/* Returns the address of an exported function, to be cast to its C type, or null. Code called
 * through it runs in the caller's floating-point mode. */
void *lw_image_symbol(const lw_image *image, const char *name);

/* The rest is for programs that link an object from `lanewise compile`, and needs no library. */

/* Unused dimensions have sizes and counts of 1, and ids and offsets of 0. */
typedef struct {
    uint64_t group_id[LW_DIMENSIONS];
    uint64_t group_count[LW_DIMENSIONS];
    uint64_t local_size[LW_DIMENSIONS];
    uint64_t global_size[LW_DIMENSIONS];
    uint64_t global_offset[LW_DIMENSIONS];
    uint64_t dimensions;
} lw_cpu_group;

/* The symbol NAME, which runs one group.
 *
 * `arguments` is a C structure of the kernel's parameters, with structures aligned to at least 4.
 * For a local* it holds a 64-bit offset into `scratch`, past the kernel's own part of that.
 * `scratch` is aligned to LW_CPU_SCRATCH_ALIGNMENT, and no two running groups share one. */
typedef void lw_cpu_kernel(const void *arguments, const lw_cpu_group *group, void *scratch);

enum {
    LW_CPU_SCRATCH_ALIGNMENT = 128
};

/* The symbol NAME_info. A "chunk" is one vector of `lanes` work-items, and `chunk_bytes` is the
 * size of its context in `scratch`. */
typedef struct {
    uint32_t lanes, lane_dimension;
    uint32_t fixed_bytes, chunk_bytes;
} lw_cpu_kernel_info;

/* The kernel's own part of `scratch`. It must stay under 2 GB with the local arguments. */
static inline uint64_t lw_cpu_scratch_size(const lw_cpu_kernel_info *info,
                                           const uint64_t local_size[LW_DIMENSIONS])
{
    uint64_t chunks = 1;
    for (unsigned i = 0; i < LW_DIMENSIONS; i++)
        chunks *= i == info->lane_dimension ? (local_size[i] + info->lanes - 1) / info->lanes
                                            : local_size[i];
    return info->fixed_bytes + chunks * info->chunk_bytes;
}

LW_END_DECLS
