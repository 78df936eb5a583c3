/* The simulated address space, shared by the interpreter and the simulators.
 *
 * Named ranges of host memory get deterministic addresses. Address 0 and wide guard gaps between
 * the ranges stay unmapped, so an out-of-bounds access is reported instead of performed. */
#pragma once

#include <lanewise/arena.h>

enum {
    LW_MEMORY_RANGE_ALIGNMENT =
        128, /* of an assigned address, unless the range begins inside another */
    LW_LOOKUP_CACHE_SIZE = 64,
};

typedef struct {
    const char *name; /* for messages: "argument 2", "local memory" */
    uint8_t *bytes;
    uint64_t size;
    uint64_t address; /* if 0, lw_address_map_assign_addresses assigns it */
    bool read_only;
} lw_memory_range;

typedef struct {
    lw_arena *arena;
    unsigned address_bits;
    LW_LIST(lw_memory_range) ranges;
    unsigned cache_index_shift;
    const lw_memory_range *lookup_cache[LW_LOOKUP_CACHE_SIZE]; /* indexed by high address bits */
} lw_address_map;

/* `address_bits` is 32 or 64. */
void lw_address_map_init(lw_address_map *map, lw_arena *arena, unsigned address_bits);

/* Adds a range, copying its name, and returns its index in the map. */
unsigned lw_address_map_add(lw_address_map *map, lw_memory_range range);

/* Assigns an address to each range that has none; call it after the last lw_address_map_add. Ranges
 * that overlap on the host overlap identically in the map. Afterwards a range's `bytes` may be
 * redirected, for example to the private memory of the running work-item. */
bool lw_address_map_assign_addresses(lw_address_map *map, GError **error);

static inline uint64_t lw_address_map_get_address(const lw_address_map *map, unsigned range)
{
    return map->ranges.items[range].address;
}

static inline bool lw_memory_range_contains(const lw_memory_range *range, uint64_t address,
                                            uint64_t size)
{
    uint64_t offset = address - range->address;
    return offset <= range->size && size <= range->size - offset;
}

/* Sets an LW_ERROR_FAULT that describes why an access to `range` is invalid, and returns false. */
bool lw_report_invalid_access(const lw_memory_range *range, uint64_t address, uint64_t size,
                              bool is_write, GError **error);

uint8_t *lw_address_map_search(lw_address_map *map, uint64_t address, uint64_t size, bool is_write,
                               GError **error);

/* Translates an access to a host pointer. On failure, returns null and sets an LW_ERROR_FAULT that
 * names the nearest range. */
static inline uint8_t *lw_address_map_translate(lw_address_map *map, uint64_t address,
                                                uint64_t size, bool is_write, GError **error)
{
    const lw_memory_range *range =
        map->lookup_cache[(address >> map->cache_index_shift) % LW_LOOKUP_CACHE_SIZE];
    if (G_LIKELY(range && lw_memory_range_contains(range, address, size) &&
                 !(is_write && range->read_only)))
        return range->bytes + (address - range->address);
    return lw_address_map_search(map, address, size, is_write, error);
}
