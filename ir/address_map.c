#include "ir/address_map.h"

#include "ir/bits.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SPACING_LOG2_64_BIT = 38, /* no 32-bit index reaches from one range into the next */
    PAGE_BYTES = 4096,
    MAX_NULL_OFFSET = 65536, /* lower addresses are reported as offsets from a null pointer */
};

/* Memory ranges that overlap on the host, and so are assigned addresses together. */
typedef struct {
    uintptr_t start, end;
    uint64_t address;
} cluster;

void lw_address_map_init(lw_address_map *map, lw_arena *arena, unsigned address_bits)
{
    *map = (lw_address_map){
        .arena = arena,
        .address_bits = address_bits,
        .cache_index_shift = address_bits == 64 ? SPACING_LOG2_64_BIT - 1 : 26,
    };
}

unsigned lw_address_map_add(lw_address_map *map, lw_memory_range range)
{
    range.name = lw_arena_string(map->arena, range.name);
    lw_list_push(map->arena, &map->ranges, range);
    memset(map->lookup_cache, 0, sizeof map->lookup_cache);
    return map->ranges.count - 1;
}

static int compare_host_addresses(const void *left, const void *right)
{
    uintptr_t first = (uintptr_t)(*(lw_memory_range *const *)left)->bytes;
    uintptr_t second = (uintptr_t)(*(lw_memory_range *const *)right)->bytes;
    return (first > second) - (first < second);
}

/* Fills `clusters` and returns their count. A range that already has an address is in no
 * cluster. */
static unsigned find_clusters(lw_address_map *map, cluster *clusters, cluster **clusters_by_range)
{
    lw_memory_range **sorted = lw_arena_new(map->arena, lw_memory_range *, map->ranges.count);
    unsigned unassigned_count = 0, count = 0;
    for (unsigned i = 0; i < map->ranges.count; i++)
        if (!map->ranges.items[i].address)
            sorted[unassigned_count++] = &map->ranges.items[i];
    qsort(sorted, unassigned_count, sizeof *sorted, compare_host_addresses);

    cluster *open_cluster = nullptr;
    for (unsigned i = 0; i < unassigned_count; i++) {
        uintptr_t start = (uintptr_t)sorted[i]->bytes, end = start + sorted[i]->size;
        bool has_bytes = start && end > start;
        cluster *current_cluster = open_cluster;
        if (!has_bytes || !open_cluster || start >= open_cluster->end) {
            current_cluster = &clusters[count++];
            current_cluster->start = start;
        }
        current_cluster->end = MAX(current_cluster->end, end);
        open_cluster = has_bytes ? current_cluster : open_cluster;
        clusters_by_range[sorted[i] - map->ranges.items] = current_cluster;
    }
    return count;
}

/* Divides the unused part of the 32-bit address space into equal gaps. Returns 0 if it is too
 * small. */
static uint64_t compute_32_bit_gap(uint64_t min_address, const cluster *clusters, unsigned count)
{
    uint64_t used_bytes = min_address;
    for (unsigned i = 0; i < count; i++)
        used_bytes += lw_align_up(clusters[i].end - clusters[i].start, PAGE_BYTES);
    if (used_bytes > UINT32_MAX)
        return 0;
    return (UINT32_MAX - used_bytes) / (count + 1) / PAGE_BYTES * PAGE_BYTES;
}

bool lw_address_map_assign_addresses(lw_address_map *map, GError **error)
{
    cluster *clusters = lw_arena_new(map->arena, cluster, map->ranges.count);
    cluster **clusters_by_range = lw_arena_new(map->arena, cluster *, map->ranges.count);
    unsigned count = find_clusters(map, clusters, clusters_by_range);

    uint64_t next_address = 0;
    for (unsigned i = 0; i < map->ranges.count; i++)
        if (!clusters_by_range[i])
            next_address =
                MAX(next_address, map->ranges.items[i].address + map->ranges.items[i].size);
    next_address = lw_align_up(next_address, PAGE_BYTES);
    bool is_64_bit = map->address_bits == 64;
    uint64_t gap = is_64_bit ? UINT64_C(1) << SPACING_LOG2_64_BIT
                             : compute_32_bit_gap(next_address, clusters, count);
    if (count && !gap)
        return lw_fail(error, LW_ERROR_LIMIT, "the buffers do not fit in 32-bit addresses");

    /* In insertion order, since the order of host addresses is not deterministic. */
    for (unsigned i = 0; i < map->ranges.count; i++) {
        cluster *current_cluster = clusters_by_range[i];
        if (!current_cluster)
            continue;
        uint64_t size = current_cluster->end - current_cluster->start;
        if (!current_cluster->address && is_64_bit) {
            /* Straddling a multiple of 2^32 exposes address arithmetic that drops a carry. */
            next_address = lw_align_up(next_address + gap / 2 + size, gap);
            current_cluster->address =
                next_address - size / 2 / LW_MEMORY_RANGE_ALIGNMENT * LW_MEMORY_RANGE_ALIGNMENT;
            next_address += size;
        } else if (!current_cluster->address) {
            current_cluster->address = next_address + gap;
            next_address = current_cluster->address + lw_align_up(size, PAGE_BYTES);
        }
        lw_memory_range *range = &map->ranges.items[i];
        range->address =
            current_cluster->address + ((uintptr_t)range->bytes - current_cluster->start);
    }
    return true;
}

bool lw_report_invalid_access(const lw_memory_range *range, uint64_t address, uint64_t size,
                              bool is_write, GError **error)
{
    const char *access = is_write ? "write" : "read";
    if (lw_memory_range_contains(range, address, size))
        return lw_fail(error, LW_ERROR_FAULT,
                       "a %" PRIu64 "-byte %s changes %s, which is read-only", size, access,
                       range->name);
    bool is_before = address < range->address;
    uint64_t offset = address - range->address;
    return lw_fail(error, LW_ERROR_FAULT,
                   "out of bounds: a %" PRIu64 "-byte %s at offset %" PRId64 " %s %" PRIu64
                   " bytes %s %s (%" PRIu64 " bytes)",
                   size, access, (int64_t)offset, is_before ? "starts" : "ends",
                   is_before ? -offset : offset + size - range->size, is_before ? "before" : "past",
                   range->name, range->size);
}

static uint64_t get_distance(const lw_memory_range *range, uint64_t address)
{
    if (address < range->address)
        return range->address - address;
    return address - range->address < range->size ? 0 : address - range->address - range->size + 1;
}

uint8_t *lw_address_map_search(lw_address_map *map, uint64_t address, uint64_t size, bool is_write,
                               GError **error)
{
    const lw_memory_range *nearest = nullptr;
    for (unsigned i = 0; i < map->ranges.count; i++) {
        const lw_memory_range *range = &map->ranges.items[i];
        if (lw_memory_range_contains(range, address, size) && !(is_write && range->read_only)) {
            map->lookup_cache[(address >> map->cache_index_shift) % LW_LOOKUP_CACHE_SIZE] = range;
            return range->bytes + (address - range->address);
        }
        if (!nearest || get_distance(range, address) < get_distance(nearest, address))
            nearest = range;
    }
    if (nearest && (address >= MAX_NULL_OFFSET || get_distance(nearest, address) < address))
        lw_report_invalid_access(nearest, address, size, is_write, error);
    else
        lw_fail(error, LW_ERROR_FAULT,
                "out of bounds: a %" PRIu64 "-byte %s at offset %" PRIu64 " from a null pointer",
                size, is_write ? "write" : "read", address);
    return nullptr;
}
