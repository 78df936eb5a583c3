/* A hash map in an arena, for tables that grow with the input: GHashTable aborts when it finds no
 * memory. Keys are not copied, and values are never null. */
#pragma once

#include <lanewise/arena.h>

typedef struct {
    lw_arena *arena;
    GHashFunc hash;
    GEqualFunc is_equal;
    struct lw_hash_map_entry *entries;
    uint32_t count, capacity_log2;
} lw_hash_map;

static inline lw_hash_map lw_create_hash_map(lw_arena *arena, GHashFunc hash, GEqualFunc is_equal)
{
    return (lw_hash_map){.arena = arena, .hash = hash, .is_equal = is_equal};
}

static inline lw_hash_map lw_create_string_map(lw_arena *arena)
{
    return lw_create_hash_map(arena, g_str_hash, g_str_equal);
}

/* Returns null if `key` is absent. */
void *lw_hash_map_lookup(const lw_hash_map *map, const void *key);

/* Sets the value of `key`. Returns true if the key is new. */
bool lw_hash_map_insert(lw_hash_map *map, const void *key, const void *value);

/* Uses `map` as a set of non-null keys. Returns true if `key` is new. */
static inline bool lw_hash_set_add(lw_hash_map *map, const void *key)
{
    return lw_hash_map_insert(map, key, key);
}
