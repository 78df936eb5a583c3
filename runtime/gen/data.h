/* The data sections of a zebin in simulated memory. */
#pragma once

#include "backend/gen/zebin.h"
#include "ir/global_memory.h"

/* Loads and relocates the data sections, for all launches of `zebin` to share. */
lw_global_memory *lw_gen_load_data_sections(const lw_zebin *zebin, GError **error);

/* Returns null unless `globals` is from lw_gen_load_data_sections. */
const lw_memory_range *lw_gen_find_data_section(const lw_global_memory *globals,
                                                lw_zebin_data_kind kind);
