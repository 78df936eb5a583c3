/* JIT specialisation: computes a specialisation key (lw_specialisation_key) for each launch, with
 * value profiling of integer arguments, and compiles a variant for each distinct key. */
#include "runtime/cpu/variants.h"

#include "ir/bits.h"
#include "ir/float_mode.h"
#include "ir/memory.h"
#include "ir/module.h"

enum {
    HOT_ITEM_COUNT = 1 << 18, /* work-items after which constant arguments repay a recompilation */
    MIN_VECTORISED_SIZE = 4,  /* a shorter dimension is not worth vectorising */
    MAX_CHANGE_COUNT = 16,    /* after which an argument is never specialised again */
    MAX_SCALAR_VARIANTS = 8,  /* the other variants are reserved for other properties */
    MIN_PREFETCHED_BUFFER_SIZE = 2 << 20,
};

lw_variant_cache *lw_variant_cache_new(const lw_function *kernel, const lw_options *options,
                                       lw_image *globals)
{
    g_autofree lw_variant_cache *cache = g_new0(lw_variant_cache, 1);
    cache->options = *options;
    cache->globals = globals;
    cache->lanes = lw_x86_get_lane_count(lw_x86_get_target_level(options->target));
    cache->thread_count = options->pool ? lw_thread_pool_size(options->pool) : 1;
    cache->group_use = lw_find_group_use(kernel, options, &cache->simplified);
    cache->function = cache->simplified ? cache->simplified : kernel;
    g_mutex_init(&cache->mutex);
    return g_steal_pointer(&cache);
}

void lw_variant_cache_free(lw_variant_cache *cache)
{
    for (unsigned i = 0; i < cache->variant_count; i++) {
        lw_image_free(cache->variants[i].image);
        g_free(cache->variants[i].arguments);
    }
    g_clear_pointer(&cache->simplified, lw_function_free);
    g_mutex_clear(&cache->mutex);
    g_free(cache);
}

/* The specialisation key of a launch. */

static bool do_buffers_overlap(const lw_argument *buffer, const lw_argument *other)
{
    uintptr_t first = (uintptr_t)buffer->data, second = (uintptr_t)other->data;
    return other->kind == LW_ARGUMENT_BUFFER && first < second + other->size &&
           second < first + buffer->size;
}

static void add_buffer_properties(lw_specialisation_key *key, const lw_argument *arguments,
                                  unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (arguments[i].kind != LW_ARGUMENT_BUFFER)
            continue;
        key->exceeds_cache_size |= arguments[i].size >= MIN_PREFETCHED_BUFFER_SIZE;
        key->has_32_bit_offsets &= arguments[i].size <= LW_X86_MAX_SMALL_OBJECT_BYTES;
        bool is_distinct = i < LW_MAX_DISTINCT_BUFFERS;
        for (unsigned other = 0; is_distinct && other < count; other++)
            is_distinct = other == i || !do_buffers_overlap(&arguments[i], &arguments[other]);
        key->distinct_buffers |= is_distinct ? UINT64_C(1) << i : 0;
    }
}

/* With groups of one work-item and no offset, each query is a constant or a global one. */
static bool has_unit_groups(const lw_variant_cache *cache, const lw_grid *grid)
{
    return cache->group_use == LW_GROUP_USE_QUERIES && grid->group_size == 1 &&
           !(grid->global_offset[0] | grid->global_offset[1] | grid->global_offset[2]);
}

/* Rows of `row_size` work-items are divided among the threads if there are too few rows. */
static uint64_t get_tile_row_size(const lw_grid *grid, uint64_t row_size, unsigned thread_count)
{
    uint64_t row_count = grid->groups * grid->group_size / row_size;
    return lw_divide_rounding_up(row_size, lw_divide_rounding_up(thread_count, row_count));
}

static void add_range_properties(const lw_variant_cache *cache, lw_specialisation_key *key,
                                 const lw_grid *grid)
{
    key->has_unit_groups = has_unit_groups(cache, grid);
    bool is_tiled = cache->group_use == LW_GROUP_USE_NONE || key->has_unit_groups;
    key->is_tiled = is_tiled;
    const uint64_t *sizes = is_tiled ? grid->global_size : grid->local_size;
    for (unsigned i = 0; i < LW_DIMENSIONS; i++) {
        key->has_32_bit_offsets &=
            grid->global_offset[i] + grid->global_size[i] <= LW_X86_MAX_SMALL_OBJECT_BYTES;
        key->local_size[i] = is_tiled ? 0 : sizes[i];
        key->flat_dimensions |= (i >= grid->dimensions || (i > 0 && sizes[i] == 1)) << i;
        if (sizes[key->lane_dimension] < MIN_VECTORISED_SIZE &&
            sizes[i] > sizes[key->lane_dimension])
            key->lane_dimension = i;
        key->whole_dimensions |= (is_tiled && sizes[i] % cache->lanes == 0) << i;
        key->long_dimensions |= (sizes[i] >= (is_tiled ? LW_LANES : LW_LANES / 2)) << i;
    }
    uint64_t row_size = sizes[key->lane_dimension];
    row_size = is_tiled ? get_tile_row_size(grid, row_size, cache->thread_count) : row_size;
    key->max_active_lanes = 1U << lw_log2(2 * MIN(row_size, LW_LANES) - 1);
}

static void add_item_count(lw_scalar_profile *scalar, uint64_t item_count)
{
    scalar->item_count = MIN(scalar->item_count + MIN(item_count, HOT_ITEM_COUNT), UINT32_MAX);
}

/* Each change doubles the number of hot launches for which the argument must keep its value. */
static bool is_stable(const lw_scalar_profile *scalar)
{
    return scalar->item_count >= (uint64_t)HOT_ITEM_COUNT
                                     << (scalar->change_count ? 1 + scalar->change_count : 0);
}

static void add_scalar_values(lw_variant_cache *cache, lw_specialisation_key *key,
                              const lw_grid *grid, const lw_argument *arguments)
{
    const lw_function *kernel = cache->function;
    for (unsigned i = 0, n = 0; i < kernel->parameters.count && n < LW_MAX_KNOWN_SCALARS; i++) {
        if (!lw_is_specialisable_scalar(&kernel->parameters.items[i]))
            continue;
        lw_scalar_profile *scalar = &cache->scalars[n];
        uint64_t bits = 0;
        memcpy(&bits, arguments[i].data, MIN(arguments[i].size, sizeof bits));
        if (bits != scalar->bits)
            *scalar = (lw_scalar_profile){
                bits, .change_count =
                          MIN(scalar->change_count + (scalar->item_count > 0), MAX_CHANGE_COUNT)};
        add_item_count(scalar, grid->groups * grid->group_size);
        if (is_stable(scalar)) {
            key->known_scalars |= 1U << n;
            key->scalars[n] = bits;
        }
        n++;
    }
}

/* Compiling. */

static bool load_variant(lw_variant *variant, const lw_function *kernel, lw_image *globals,
                         const lw_x86_compiled_function *compiled, GError **error)
{
    const lw_argument_layout *layout = compiled->arguments;
    g_autoptr(GBytes) object = lw_x86_write_object(kernel->module, compiled, 1, error);
    if (!object || !(variant->image = lw_image_load_with_globals(object, globals, error)))
        return false;
    variant->entry = (lw_cpu_kernel *)lw_image_symbol(variant->image, kernel->name);
    variant->info = compiled->info;
    variant->frame_size = compiled->code.frame_size;
    variant->argument_size = layout->size;
    variant->arguments = g_new(struct lw_argument_range, kernel->parameters.count);
    for (unsigned i = 0; i < kernel->parameters.count; i++)
        variant->arguments[i] = (struct lw_argument_range){layout->places.items[i].offset,
                                                           layout->places.items[i].size};
    return true;
}

/* Leaves `variant->entry` null if the kernel turns out to have a spin loop and is tiled. */
static bool compile_variant(const lw_variant_cache *cache, lw_module *module_copy,
                            lw_variant *variant, GError **error)
{
    lw_capabilities capabilities;
    g_autoptr(lw_function) kernel =
        lw_x86_specialise_kernel(module_copy, cache->function, &variant->key, &cache->options,
                                 &capabilities, &variant->hints, error);
    if (!kernel)
        return false;
    if (variant->key.is_tiled && variant->hints.has_spin_loop)
        return true;
    g_auto(lw_arena) arena = {};
    lw_x86_compiled_function compiled;
    lw_compilation compilation = {
        .module = kernel->module, .options = &cache->options, .capabilities = &capabilities};
    return lw_x86_compile_kernel(kernel, &compilation, &arena, &compiled, error) &&
           load_variant(variant, kernel, cache->globals, &compiled, error);
}

static const lw_variant *find_variant(const lw_variant_cache *cache,
                                      const lw_specialisation_key *key)
{
    for (unsigned i = cache->variant_count; i-- > 0;)
        if (memcmp(&cache->variants[i].key, key, sizeof *key) == 0)
            return &cache->variants[i];
    return nullptr;
}

void lw_record_long_launch(lw_variant_cache *cache)
{
    g_mutex_lock(&cache->mutex);
    for (unsigned i = 0; i < LW_MAX_KNOWN_SCALARS; i++)
        add_item_count(&cache->scalars[i], HOT_ITEM_COUNT);
    g_mutex_unlock(&cache->mutex);
}

/* Requires the mutex. */
static const lw_variant *find_or_compile_variant(lw_variant_cache *cache, const lw_grid *grid,
                                                 const lw_argument *arguments, GError **error)
{
    lw_specialisation_key key = {.has_32_bit_offsets = true};
    add_range_properties(cache, &key, grid);
    add_buffer_properties(&key, arguments, cache->function->parameters.count);
    add_scalar_values(cache, &key, grid, arguments);

    const lw_variant *found = find_variant(cache, &key);
    if (!found && cache->variant_count >= MAX_SCALAR_VARIANTS) {
        key.known_scalars = 0;
        memset(key.scalars, 0, sizeof key.scalars);
        found = find_variant(cache, &key);
    }
    if (!found && cache->variant_count >= LW_MAX_VARIANTS) {
        key = (lw_specialisation_key){.has_32_bit_offsets = key.has_32_bit_offsets,
                                      .is_tiled = key.is_tiled && !key.has_unit_groups,
                                      .max_active_lanes = LW_LANES};
        found = find_variant(cache, &key);
    }
    if (found)
        return found;
    lw_variant *new_variant = &cache->variants[cache->variant_count];
    *new_variant = (lw_variant){.key = key};
    LW_USE_DEFAULT_FLOAT_MODE;
    lw_module module_copy = lw_shallow_copy_module(cache->function->module);
    LW_DEFER_ARENA_CLEAR(&module_copy.arena);
    bool is_compiled = compile_variant(cache, &module_copy, new_variant, error);
    cache->variant_count += is_compiled && new_variant->entry;
    return is_compiled ? new_variant : nullptr;
}

const lw_variant *lw_choose_variant(lw_variant_cache *cache, const lw_grid *grid,
                                    const lw_argument *arguments, GError **error)
{
    [[maybe_unused]] g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&cache->mutex);
    const lw_variant *variant = find_or_compile_variant(cache, grid, arguments, error);
    if (!variant || variant->entry)
        return variant;
    /* Spin loops are known only after optimisation. A tile would put separate work-groups in lock
     * step, or run them in sequence on one thread. */
    cache->group_use = LW_GROUP_USE_SHARING;
    return find_or_compile_variant(cache, grid, arguments, error);
}
