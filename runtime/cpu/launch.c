/* Runs an NDRange on the CPU. The unit of work is a work-group or, for a kernel that cannot observe
 * its groups and has no spin loop, a tile whose size suits the caches and the thread count. */
#include "ir/bits.h"
#include "ir/memory.h"
#include "runtime/cpu/pool.h"
#include "runtime/cpu/variants.h"
#include "runtime/runner.h"

#include <stdatomic.h>

enum {
    TILE_WIDTH_MULTIPLE = 4 * LW_LANES, /* in the vectorised dimension */
    TILE_HEIGHT_MULTIPLE = 4,           /* in the row dimension */
    MAX_TILE_ITEMS = 4096,
    UNITS_PER_THREAD = 16,
    MAX_SHORT_MICROSECONDS = 3,
    MIN_HOT_MICROSECONDS = 1000,
    MAX_STACK_ARGUMENT_SIZE = 1024,
    MAX_THREAD_STACK_FRAME = 16 << 10, /* a larger frame goes on a stack in the scratch memory */
    SIGNAL_STACK_SIZE = 256 << 10,     /* below such a frame, for the process's signal handlers */
};

typedef struct {
    lw_variant_cache *cache;
    atomic_uint_fast64_t max_short_item_count; /* launches up to this size are predicted short */
} kernel_state;

typedef struct {
    lw_job job;
    lw_cpu_kernel *entry;
    const void *arguments;
    lw_cpu_group first_group; /* with tiles, its local size is that of a full tile */
    uint64_t unit_counts[LW_DIMENSIONS];
    size_t stack_size; /* at the start of the scratch memory; 0 to run on the thread's stack */
    unsigned float_mode;
    bool is_tiled;
} launch_job;

/* Calls `entry(arguments, group, scratch)` with `scratch` as the stack pointer. */
#ifdef __x86_64__
[[gnu::naked, gnu::noinline]] static void call_on_scratch_stack(const void *, const lw_cpu_group *,
                                                                void *, lw_cpu_kernel *)
{
    __asm__("push %rbp; mov %rsp, %rbp; mov %rdx, %rsp; call *%rcx; leave; ret");
}
#else
static void call_on_scratch_stack(const void *, const lw_cpu_group *, void *, lw_cpu_kernel *)
{
    g_assert_not_reached(); /* no other processor runs x86 kernels */
}
#endif

static void run_units(const lw_job *job, uint64_t first, uint64_t count, void *scratch)
{
    const launch_job *self = (const launch_job *)job;
    unsigned mode = lw_swap_float_mode(self->float_mode);
    lw_cpu_group group = self->first_group;
    uint64_t tile[LW_DIMENSIONS], *unit_id = self->is_tiled ? tile : group.group_id;
    lw_delinearise_index(first, self->unit_counts, unit_id);
    while (count--) {
        for (unsigned i = 0; self->is_tiled && i < LW_DIMENSIONS; i++) {
            uint64_t start = tile[i] * self->first_group.local_size[i];
            group.global_offset[i] = self->first_group.global_offset[i] + start;
            group.local_size[i] =
                MIN(self->first_group.local_size[i], group.global_size[i] - start);
        }
        if (self->stack_size)
            call_on_scratch_stack(self->arguments, &group, (uint8_t *)scratch + self->stack_size,
                                  self->entry);
        else
            self->entry(self->arguments, &group, scratch);
        for (unsigned i = 0; i < LW_DIMENSIONS && ++unit_id[i] == self->unit_counts[i]; i++)
            unit_id[i] = 0;
    }
    lw_swap_float_mode(mode);
}

/* A narrow tile keeps the data that its rows share in the cache. Other kernels stream through
 * memory, and are faster with long rows. */
static void choose_tile(launch_job *self, const lw_variant *variant, uint64_t item_count,
                        unsigned thread_count)
{
    const uint64_t *sizes = self->first_group.global_size;
    uint64_t *tile = self->first_group.local_size;
    unsigned lane_dimension = variant->info.lane_dimension,
             row_dimension = variant->hints.row_dimension;
    uint64_t tile_item_count =
        CLAMP(item_count / UNITS_PER_THREAD / thread_count, 1, MAX_TILE_ITEMS);
    /* A few expensive work-items are better distributed over threads than interleaved. */
    bool has_few_items = variant->hints.has_loops &&
                         item_count < (uint64_t)thread_count * TILE_WIDTH_MULTIPLE *
                                          MIN(sizes[row_dimension], TILE_HEIGHT_MULTIPLE);
    bool is_narrow = variant->hints.rows_share_data &&
                     sizes[row_dimension] >= TILE_HEIGHT_MULTIPLE && !has_few_items;
    uint64_t width = lw_divide_rounding_up(
        sizes[lane_dimension],
        lw_divide_rounding_up(sizes[lane_dimension],
                              is_narrow ? TILE_WIDTH_MULTIPLE : tile_item_count));
    tile[lane_dimension] =
        lw_align_up(width, has_few_items || variant->info.lanes == 1 ? variant->info.lanes
                                                                     : TILE_WIDTH_MULTIPLE);
    tile[row_dimension] = lw_align_up(lw_divide_rounding_up(tile_item_count, tile[lane_dimension]),
                                      has_few_items ? 1 : TILE_HEIGHT_MULTIPLE);
    tile[0 + 1 + 2 - lane_dimension - row_dimension] = lw_divide_rounding_up(
        tile_item_count, tile[lane_dimension] * MIN(tile[row_dimension], sizes[row_dimension]));

    self->is_tiled = true;
    self->job.unit_count = 1;
    for (unsigned i = 0; i < LW_DIMENSIONS; i++)
        self->job.unit_count *= self->unit_counts[i] = lw_divide_rounding_up(sizes[i], tile[i]);
}

static void initialise_groups(launch_job *self, const lw_grid *grid)
{
    self->job.unit_count = grid->groups;
    self->first_group.dimensions = grid->dimensions;
    for (unsigned i = 0; i < LW_DIMENSIONS; i++) {
        self->unit_counts[i] = self->first_group.group_count[i] = grid->group_count[i];
        self->first_group.local_size[i] = grid->local_size[i];
        self->first_group.global_size[i] = grid->global_size[i];
        self->first_group.global_offset[i] = grid->global_offset[i];
    }
}

/* Fills the argument buffer, and assigns each local argument an offset in the scratch memory. */
static bool pack_arguments(launch_job *self, const lw_variant *variant, const lw_launch *launch,
                           uint8_t *argument_buffer, GError **error)
{
    uint64_t end = lw_cpu_scratch_size(&variant->info, self->first_group.local_size);
    for (unsigned i = 0; i < launch->argument_count; i++) {
        const lw_argument *argument = &launch->arguments[i];
        struct lw_argument_range range = variant->arguments[i];
        if (argument->kind == LW_ARGUMENT_VALUE) {
            memcpy(argument_buffer + range.offset, argument->data, MIN(argument->size, range.size));
            continue;
        }
        uint64_t address = (uintptr_t)argument->data;
        if (argument->kind == LW_ARGUMENT_LOCAL) {
            address = lw_align_up(end, LW_CPU_SCRATCH_ALIGNMENT);
            end = address + MIN(argument->size, UINT32_MAX);
        }
        memcpy(argument_buffer + range.offset, &address, sizeof address);
    }
    self->arguments = argument_buffer;
    self->job.scratch_size = self->stack_size + end;
    return end <= LW_X86_MAX_SMALL_OBJECT_BYTES ||
           lw_fail(error, LW_ERROR_LIMIT,
                   "a work-group needs 2 GB or more of local and private memory (%" G_GUINT64_FORMAT
                   " bytes)",
                   end);
}

/* Waking the workers costs more than it saves on a short launch, so this predicts those from
 * earlier timings. */
static bool run_job(kernel_state *state, launch_job *self, uint64_t item_count, GError **error)
{
    lw_thread_pool *pool = state->cache->options.pool;
    if (self->job.unit_count == 1)
        return lw_thread_pool_run(pool, &self->job, error);
    self->job.is_predicted_short =
        !self->job.needs_concurrency &&
        item_count <= atomic_load_explicit(&state->max_short_item_count, memory_order_relaxed);
    int64_t start = g_get_monotonic_time();
    bool has_run = lw_thread_pool_run(pool, &self->job, error);
    int64_t duration = g_get_monotonic_time() - start;
    bool was_short = duration <= (self->job.is_predicted_short ? 2 : 1) * MAX_SHORT_MICROSECONDS;
    if (duration > MIN_HOT_MICROSECONDS)
        lw_record_long_launch(state->cache);
    if (was_short != self->job.is_predicted_short)
        atomic_store_explicit(&state->max_short_item_count, was_short ? item_count : item_count / 2,
                              memory_order_relaxed);
    return has_run;
}

static bool launch_kernel(void *data, [[maybe_unused]] const char *name, const lw_launch *launch,
                          lw_statistics *, GError **error)
{
    kernel_state *state = data;
    lw_variant_cache *cache = state->cache;
    lw_range_limits limits = {cache->function->required_local_size,
                              .max_group_size = LW_MAX_GROUP_SIZE};
    lw_grid grid;
    if (!lw_resolve_range(&launch->range, &limits, &grid, error))
        return false;
    if (!grid.groups)
        return true;
    const lw_variant *variant = lw_choose_variant(cache, &grid, launch->arguments, error);
    if (!variant)
        return false;

    uint64_t item_count = grid.groups * grid.group_size;
    launch_job self = {.job.run = run_units, .entry = variant->entry};
    self.float_mode =
        cache->options.flush_denormals ? LW_FLUSHING_FLOAT_MODE : LW_DEFAULT_FLOAT_MODE;
    initialise_groups(&self, &grid);
    self.job.needs_concurrency = variant->hints.has_spin_loop;
    if (variant->frame_size > MAX_THREAD_STACK_FRAME)
        self.stack_size =
            lw_align_up(variant->frame_size + SIGNAL_STACK_SIZE, LW_CPU_SCRATCH_ALIGNMENT);
    if (variant->key.is_tiled)
        choose_tile(&self, variant, item_count, cache->thread_count);

    alignas(LW_CPU_SCRATCH_ALIGNMENT) uint8_t stack_buffer[MAX_STACK_ARGUMENT_SIZE];
    g_autofree uint8_t *heap_buffer =
        variant->argument_size > sizeof stack_buffer
            ? lw_allocate(variant->argument_size + LW_CPU_SCRATCH_ALIGNMENT)
            : nullptr;
    uint8_t *arguments = heap_buffer
                             ? heap_buffer + -(uintptr_t)heap_buffer % LW_CPU_SCRATCH_ALIGNMENT
                             : stack_buffer;
    return pack_arguments(&self, variant, launch, arguments, error) &&
           run_job(state, &self, item_count, error);
}

static bool supports_target(const char *target)
{
    lw_x86_level level = lw_x86_get_target_level(target);
    return level >= LW_X86_AVX2 && level <= lw_x86_get_host_level();
}

static void *open_kernel(const lw_function *kernel, const lw_options *options, lw_image *globals,
                         GError **)
{
    g_autofree kernel_state *state = g_new0(kernel_state, 1);
    state->cache = lw_variant_cache_new(kernel, options, globals);
    return g_steal_pointer(&state);
}

static void close_kernel(void *data)
{
    kernel_state *state = data;
    lw_variant_cache_free(state->cache);
    g_free(state);
}

const lw_runner lw_cpu_runner = {
    .supports_target = supports_target,
    .open = open_kernel,
    .unload = close_kernel,
    .launch = launch_kernel,
};
