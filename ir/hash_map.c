/* Open addressing with linear probing and Fibonacci hashing, at a load factor of at most 1/2. */
#include "ir/hash_map.h"

typedef struct lw_hash_map_entry {
    const void *key, *value; /* `value` is null in an empty entry */
    uint32_t hash;
} entry;

static uint32_t get_capacity(const lw_hash_map *map)
{
    return map->entries ? 1U << map->capacity_log2 : 0;
}

/* Returns the entry of `key`, or the empty one where it belongs. */
static entry *find_entry(const lw_hash_map *map, const void *key, uint32_t hash)
{
    uint32_t mask = get_capacity(map) - 1;
    for (uint32_t index = hash * 0x9e3779b9U >> (32 - map->capacity_log2);; index++) {
        entry *candidate = &map->entries[index & mask];
        if (!candidate->value || (candidate->hash == hash && map->is_equal(candidate->key, key)))
            return candidate;
    }
}

static void grow_map(lw_hash_map *map)
{
    const lw_hash_map old = *map;
    uint32_t capacity_log2 = MAX(old.capacity_log2 + 1, 4);
    map->entries = lw_arena_new(map->arena, entry, (size_t)1 << capacity_log2);
    map->capacity_log2 = capacity_log2;
    for (uint32_t i = 0; i < get_capacity(&old); i++)
        if (old.entries[i].value)
            *find_entry(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
}

void *lw_hash_map_lookup(const lw_hash_map *map, const void *key)
{
    return map->count ? (void *)find_entry(map, key, map->hash(key))->value : nullptr;
}

bool lw_hash_map_insert(lw_hash_map *map, const void *key, const void *value)
{
    if (2 * map->count >= get_capacity(map))
        grow_map(map);
    uint32_t hash = map->hash(key);
    entry *found = find_entry(map, key, hash);
    bool is_new = !found->value;
    *found = (entry){key, value, hash};
    map->count += is_new;
    return is_new;
}
