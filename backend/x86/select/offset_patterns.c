/* Accesses whose lanes have constant but non-affine offsets. Contiguous vector accesses cover the
 * dwords of the interleave group, and permutes rearrange them. */
#include "backend/x86/select/access.h"

enum {
    NO_DWORD = INT32_MAX,
};

/* One part of the lanes. Dword N of field F has the index F * lanes + N, as in
 * lw_x86_permute_dwords. */
typedef struct {
    lw_x86_selector *self;
    unsigned count, element_dwords;             /* indices in use, and dwords in an element */
    unsigned first_lane;                        /* of the part */
    int32_t dword_offsets[LW_LANES * LW_LANES]; /* by index: in dwords from field 0, or NO_DWORD */
} offset_map;

static void find_dword_offsets(offset_map *map, const lw_interleave_group *group,
                               const lw_lane_pattern *pattern)
{
    unsigned lanes = map->self->lanes;
    for (unsigned index = 0; index < map->count; index++) {
        unsigned field = index / lanes, dword = index % lanes;
        int32_t offset_in_group =
            (int32_t)(field * map->element_dwords + dword % map->element_dwords);
        int32_t offset = pattern->offsets[map->first_lane + dword / map->element_dwords];
        map->dword_offsets[index] =
            group->members[field] ? offset / LW_DWORD_BYTES + offset_in_group : NO_DWORD;
    }
}

static int32_t find_next_offset(const offset_map *map, int32_t bound)
{
    int32_t first = NO_DWORD;
    for (unsigned index = 0; index < map->count; index++)
        first = map->dword_offsets[index] >= bound ? MIN(first, map->dword_offsets[index]) : first;
    return first;
}

static bool is_in_vector(const offset_map *map, unsigned index, int32_t start)
{
    return map->dword_offsets[index] >= start &&
           map->dword_offsets[index] < start + (int32_t)map->self->lanes;
}

/* Finds the source index of each dword of the vector at `start`. Returns the set of dwords that
 * have one. */
static uint16_t find_source_indices(const offset_map *map, int32_t start, uint16_t *source_indices)
{
    uint16_t dwords = 0;
    for (unsigned i = 0; i < LW_LANES; i++)
        source_indices[i] = LW_X86_ANY_DWORD;
    for (unsigned index = 0; index < map->count; index++) {
        if (is_in_vector(map, index, start)) {
            source_indices[map->dword_offsets[index] - start] = index;
            dwords |= 1U << (map->dword_offsets[index] - start);
        }
    }
    return dwords;
}

static void access_part(const lw_x86_access *access, const lw_interleave_group *group,
                        const offset_map *map, unsigned part, lw_virtual_register active)
{
    lw_x86_selector *self = access->self;
    lw_virtual_register fields[LW_LANES] = {}, vectors[2 * LW_LANES];
    uint16_t sources[LW_LANES * LW_LANES];
    for (unsigned field = 0; !access->is_load && field <= group->last_field; field++)
        if (group->members[field])
            fields[field] = lw_x86_get_vector(self, lw_operand(group->members[field], 1), part);

    unsigned count = 0;
    for (int32_t start = find_next_offset(map, INT32_MIN); start != NO_DWORD;
         start = find_next_offset(map, start + (int32_t)self->lanes), count++) {
        uint16_t source_indices[LW_LANES], lanes[LW_LANES],
            dwords = find_source_indices(map, start, source_indices);
        for (unsigned i = 0; i < self->lanes; i++)
            lanes[i] = map->first_lane + source_indices[i] % self->lanes / map->element_dwords;
        if (access->is_load && !active) /* it may read the gaps, up to the last dword */
            dwords = lw_low_bits(lw_log2(dwords) + 1);
        int32_t bytes = group->displacement - access->address.displacement + start * LW_DWORD_BYTES;
        lw_virtual_register stored =
            access->is_load ? 0 : lw_x86_permute_dwords(self, fields, source_indices);
        vectors[count] = lw_x86_access_dwords(self, lw_x86_get_memory_operand(access, bytes),
                                              active, lanes, dwords, stored);
        for (unsigned index = 0; index < map->count; index++)
            if (is_in_vector(map, index, start))
                sources[index] = count * self->lanes + (map->dword_offsets[index] - start);
    }
    for (unsigned field = 0; access->is_load && field <= group->last_field; field++)
        if (group->members[field])
            lw_x86_get_selected(self, group->members[field])->parts[part] =
                lw_x86_permute_dwords(self, vectors, &sources[field * self->lanes]);
}

void lw_x86_select_offset_pattern(const lw_x86_access *access, const lw_lane_pattern *pattern)
{
    lw_x86_selector *self = access->self;
    const lw_interleave_group *group =
        lw_x86_get_group_to_emit(access, pattern->gap / access->size);
    if (!group)
        return;
    lw_virtual_register active = lw_x86_build_active_vector(access);
    offset_map map = {self, (group->last_field + 1) * self->lanes,
                      .element_dwords = access->size / LW_DWORD_BYTES};
    for (unsigned part = 0; part < map.element_dwords; part++) {
        map.first_lane = part * self->lanes / map.element_dwords;
        find_dword_offsets(&map, group, pattern);
        access_part(access, group, &map, part, active);
    }
}
