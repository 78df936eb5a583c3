/* Replays an AUB file, the trace of memory writes and submissions that Intel's runtime captures. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct lw_aub lw_aub;

/* The state in effect at one GPGPU_WALKER command. Addresses are GPU virtual addresses. */
typedef struct {
    uint64_t code_address;
    uint64_t payload_address; /* the cross-thread data, then the data of each thread */
    uint64_t surface_state_base, binding_table_address;
    uint32_t cross_thread_size, per_thread_size;
    uint32_t simd_size, thread_count, last_thread_mask;
    uint32_t group_count[3];
    uint32_t local_memory_size;
    uint64_t scratch_address;
    uint32_t scratch_size; /* of one thread; 0 if there is none */
    bool has_barrier;
} lw_aub_dispatch;

typedef void lw_aub_callback(const lw_aub *aub, const lw_aub_dispatch *dispatch, void *data);

/* Calls `callback` for each dispatch, in order. A malformed file fails the running test. */
void lw_aub_replay(const char *path, lw_aub_callback *callback, void *data);

/* A buffer in the binding table. A null surface is all zeroes. */
typedef struct {
    uint64_t address, size;
} lw_aub_surface;

/* Fails the running test unless entry `index` is a raw buffer or a null surface. */
lw_aub_surface lw_aub_read_surface(const lw_aub *aub, const lw_aub_dispatch *dispatch,
                                   unsigned index);

/* Reads GPU memory as it is at the current dispatch. Returns false if any of it is unmapped. */
bool lw_aub_read(const lw_aub *aub, uint64_t address, void *bytes, size_t size);
