/* Allocation of buffer memory, and parallel copies and fills. */
#include "driver/memory.h"
#include "driver/device.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    BATCH_SIZE = 256 << 10, /* a smaller batch is not worth waking a worker */
    MIN_NON_TEMPORAL_SIZE = 64 << 20,
};

void *lw_cl_allocate_buffer_memory(size_t size)
{
    void *memory;
    if (posix_memalign(&memory, size >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : LW_CL_PAGE_SIZE,
                       lw_cl_get_padded_size(size)) != 0)
        return nullptr;
    if (size >= HUGE_PAGE_SIZE)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

GBytes *lw_cl_try_copy_bytes(const void *data, size_t size)
{
    void *copy = g_try_malloc(size);
    return copy ? g_bytes_new_take(memcpy(copy, data, size), size) : nullptr;
}

/* A parallel-for that calls `run` on byte ranges that start at multiples of BATCH_SIZE. */
typedef struct {
    void (*run)(const void *operation, size_t start, size_t end);
    const void *operation;
    size_t size;
} byte_job;

static void run_batches(const void *data, uint64_t first, uint64_t count)
{
    const byte_job *job = data;
    job->run(job->operation, first * BATCH_SIZE, MIN((first + count) * BATCH_SIZE, job->size));
}

static void run_in_parallel(byte_job job)
{
    if (job.size < 2 * BATCH_SIZE)
        job.run(job.operation, 0, job.size);
    else
        lw_thread_pool_share(lw_cl_get_device()->pool, (job.size - 1) / BATCH_SIZE + 1, run_batches,
                             &job);
}

/* Non-temporal stores avoid reading each cache line first. The C library would use them for one
 * large copy, but it sees only the batches. */
static void *copy_non_temporal(void *destination, const void *source, size_t size)
{
    size_t offset = 0;
#ifdef __SSE2__
    if (size >= LW_CL_PAGE_SIZE && (uintptr_t)destination % sizeof(__m128i) == 0) {
        for (; size - offset >= sizeof(__m128i); offset += sizeof(__m128i))
            _mm_stream_si128((__m128i *)((char *)destination + offset),
                             _mm_loadu_si128((const __m128i *)((const char *)source + offset)));
        _mm_sfence();
    }
#endif
    memmove((char *)destination + offset, (const char *)source + offset, size - offset);
    return destination;
}

static size_t get_copy_size(const lw_cl_copy *copy)
{
    return copy->region[0] * copy->region[1] * copy->region[2];
}

/* `start` and `end` index the region's bytes as if its rows were contiguous. */
static void copy_range(const void *operation, size_t start, size_t end)
{
    const lw_cl_copy *copy = operation;
    /* A CL_MEM_USE_HOST_PTR buffer may be read into its own memory, so the ranges may overlap. */
    void *(*copy_row)(void *, const void *, size_t) =
        get_copy_size(copy) < MIN_NON_TEMPORAL_SIZE ? memmove : copy_non_temporal;
    for (size_t size; start < end; start += size) {
        size_t row = start / copy->region[0], column = start % copy->region[0];
        size = MIN(copy->region[0] - column, end - start);
        copy_row(copy->destination + lw_cl_get_row_offset(copy, copy->destination_pitch, row) +
                     column,
                 copy->source + lw_cl_get_row_offset(copy, copy->source_pitch, row) + column, size);
    }
}

void lw_cl_copy_bytes(const lw_cl_copy *copy)
{
    run_in_parallel((byte_job){copy_range, copy, get_copy_size(copy)});
}

/* Doubles the pattern until it is long enough for the C library's fastest copy. */
static void fill_range(const void *operation, size_t start, size_t end)
{
    const lw_cl_fill *fill = operation;
    uint8_t *destination = fill->destination + start;
    size_t size = end - start;
    memcpy(destination, fill->pattern, MIN(size, fill->pattern_size));
    for (size_t offset = fill->pattern_size, length; offset < size; offset += length) {
        length = MIN(MIN(offset, 4 * LW_CL_PAGE_SIZE), size - offset);
        memcpy(destination + offset, destination, length);
    }
}

void lw_cl_fill_bytes(const lw_cl_fill *fill)
{
    run_in_parallel((byte_job){fill_range, fill, fill->size});
}
