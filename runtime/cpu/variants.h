/* The JIT's cache of a kernel's variants, each specialised for some properties of a launch. */
#pragma once

#include "backend/x86/group_use.h"
#include "backend/x86/specialise.h"
#include "ir/float_mode.h"
#include "ir/range.h"
#include "runtime/cpu/image.h"

enum {
    LW_MAX_VARIANTS = 12,
    LW_MAX_GENERIC_VARIANTS = 4, /* in addition: with or without 32-bit offsets, tiled or not */
};

static inline uint64_t lw_divide_rounding_up(uint64_t number, uint64_t divisor)
{
    return (number - 1) / divisor + 1;
}

typedef struct {
    lw_specialisation_key key;
    lw_image *image;
    lw_cpu_kernel *entry;
    lw_cpu_kernel_info info;
    uint32_t argument_size, frame_size;
    struct lw_argument_range {
        uint32_t offset, size;
    } *arguments;
    lw_tiling_hints hints;
} lw_variant;

typedef struct {
    uint64_t bits;
    uint32_t item_count;   /* launched since the value last changed; saturates */
    uint32_t change_count; /* saturates */
} lw_scalar_profile;

typedef struct {
    const lw_function *function;
    lw_function *simplified; /* `function` if the cache owns it, or null */
    lw_options options;
    lw_image *globals; /* or null */
    unsigned lanes, thread_count;

    GMutex mutex;           /* guards the fields below */
    lw_group_use group_use; /* becomes LW_GROUP_USE_SHARING if a tiled variant has a spin loop */
    lw_variant variants[LW_MAX_VARIANTS + LW_MAX_GENERIC_VARIANTS];
    unsigned variant_count;
    lw_scalar_profile scalars[LW_MAX_KNOWN_SCALARS];
} lw_variant_cache;

lw_variant_cache *lw_variant_cache_new(const lw_function *kernel, const lw_options *options,
                                       lw_image *globals);
void lw_variant_cache_free(lw_variant_cache *cache);

/* Counts the last launch as hot, however few work-items it had. */
void lw_record_long_launch(lw_variant_cache *cache);

/* Returns the variant for this launch, compiling it on a cache miss. `cache` owns it. */
const lw_variant *lw_choose_variant(lw_variant_cache *cache, const lw_grid *grid,
                                    const lw_argument *arguments, GError **error);

/* Sets MXCSR to `mode`, which generated code and constant folding depend on, and returns its
 * previous value. */
static inline unsigned lw_swap_float_mode(unsigned mode)
{
#ifdef __x86_64__
    unsigned old = __builtin_ia32_stmxcsr();
    if (old != mode)
        __builtin_ia32_ldmxcsr(mode);
    return old;
#else
    return mode;
#endif
}

constexpr unsigned LW_FLUSHING_FLOAT_MODE = LW_DEFAULT_FLOAT_MODE | 0x8040; /* DAZ and FTZ */
