/* Selection of loads and stores whose address is varying. */
#pragma once

#include "backend/x86/select/selector.h"
#include "passes/vectorise/patterns.h"

enum {
    LW_DWORD_BYTES = 4,
    LW_XMM_DWORDS = 4,
    LW_X86_ANY_DWORD = 0xffff,
};

typedef struct {
    lw_x86_selector *self;
    const lw_instruction *instruction;
    const lw_value *value; /* loaded or stored */
    bool is_load, is_wide;
    unsigned size; /* of an element in memory */
    lw_lane_address address;
    lw_x86_memory memory;     /* of the uniform part */
    lw_virtual_register mask; /* or 0 */
} lw_x86_access;

static inline lw_x86_source lw_x86_get_memory_operand(const lw_x86_access *access, int32_t bytes)
{
    lw_x86_source source = lw_x86_make_memory_source(access->memory);
    source.memory.displacement += bytes;
    return source;
}

/* dwords.c. A parameter `dwords` is a constant set, with one bit for each dword of a vector. */

lw_virtual_register lw_x86_build_constant_dwords(lw_x86_selector *self, const uint32_t *values);
/* Dword N of the result is dword `sources[N]` of the concatenated `vectors`, or is undefined if
 * that is LW_X86_ANY_DWORD. */
lw_virtual_register lw_x86_permute_dwords(lw_x86_selector *self, const lw_virtual_register *vectors,
                                          const uint16_t *sources);
/* Returns 128-bit part `number` of `vector`. */
lw_virtual_register lw_x86_extract_xmm(lw_x86_selector *self, lw_virtual_register vector,
                                       unsigned number);
/* Returns the dword sign-extended in a general register. */
lw_virtual_register lw_x86_extract_dword(lw_x86_selector *self, lw_virtual_register vector,
                                         unsigned lane);
/* Returns a vector with -1 in each active lane, or 0 if the access has no mask. */
lw_virtual_register lw_x86_build_active_vector(const lw_x86_access *access);
/* Stores the vector `stored`, or loads one if that is 0. `mask` may be 0. */
lw_virtual_register lw_x86_access_contiguous(lw_x86_selector *self, bool is_wide,
                                             lw_x86_source memory_operand, lw_virtual_register mask,
                                             lw_virtual_register stored);
/* These two access no memory outside `dwords`. */
lw_virtual_register lw_x86_load_dwords(lw_x86_selector *self, lw_x86_source memory_operand,
                                       uint16_t dwords);
void lw_x86_store_dwords(lw_x86_selector *self, lw_x86_source memory_operand,
                         lw_virtual_register vector, uint16_t dwords);
/* Stores `count` dwords of `xmm` from index `first`. `count` is 1, 2 or 4, and divides `first`. */
void lw_x86_store_dword_run(lw_x86_selector *self, lw_x86_source memory_operand,
                            lw_virtual_register xmm, unsigned first, unsigned count);
/* Stores `stored`, or loads if that is 0, the `dwords` whose lane is active. Dword N belongs to
 * lane `lanes[N]`. */
lw_virtual_register lw_x86_access_dwords(lw_x86_selector *self, lw_x86_source memory_operand,
                                         lw_virtual_register active, const uint16_t *lanes,
                                         uint16_t dwords, lw_virtual_register stored);

/* interleave_groups.c */

/* Returns the group of `access` and the later accesses within `width` elements of it. */
const lw_interleave_group *lw_x86_find_group(const lw_x86_access *access, unsigned width);
/* Marks the members of `group`, so that they are not selected individually. */
void lw_x86_mark_group_selected(lw_x86_selector *self, const lw_interleave_group *group);
/* Finds and marks the group. Returns null unless it is to be emitted at `access`. */
const lw_interleave_group *lw_x86_get_group_to_emit(const lw_x86_access *access, unsigned width);

/* scalarised.c, for unpredicated dword accesses that have a base. Loads are for AVX2 only. */

void lw_x86_select_scalarised(const lw_x86_access *access);
void lw_x86_scalarise_group(const lw_x86_access *access, const lw_interleave_group *group);

/* strided.c */

/* Defines each member of `group` from `vectors`, which hold the lanes' fields in memory order. */
void lw_x86_deinterleave_group(const lw_x86_access *access, const lw_interleave_group *group,
                               unsigned width, unsigned part, lw_virtual_register *vectors);
void lw_x86_select_strided(const lw_x86_access *access);

/* offset_patterns.c */

void lw_x86_select_offset_pattern(const lw_x86_access *access, const lw_lane_pattern *pattern);

/* gathers.c */

void lw_x86_select_gather(const lw_x86_access *access);
/* Stores `vector` in the frame, and returns its address. */
lw_x86_memory lw_x86_store_in_frame(lw_x86_selector *self, const lw_value *vector);
