/* The globals of a module in simulated memory. The interpreter and the simulators map the same
 * bytes at the same addresses in every run, so a value or a pointer that one kernel stores in a
 * global is valid in the next. */
#pragma once

#include "ir/address_map.h"
#include "ir/hash_map.h"

#include <lanewise/ir.h>

typedef struct {
    lw_arena arena;
    unsigned range_count;
    lw_memory_range *ranges;    /* by the global's index; all zeroes for one in local memory */
    lw_hash_map ranges_by_name; /* of the global */
} lw_global_memory;

bool lw_has_writable_globals(const lw_module *module);

/* Allocates and initialises the global and constant variables. Does not refer to `module`. */
lw_global_memory *lw_global_memory_new(const lw_module *module, GError **error);
void lw_global_memory_free(lw_global_memory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_global_memory, lw_global_memory_free)

/* In these two, `memory` may be null, which contains no globals. */
const lw_memory_range *lw_find_global_range(const lw_global_memory *memory, const char *name);
void lw_map_global_memory(lw_address_map *map, const lw_global_memory *memory);
