/* Interleaved accesses with a small constant stride. The lanes' structures are adjacent, so a few
 * contiguous vector accesses cover them all, and permutes interleave or deinterleave the fields. An
 * access is masked where it could touch other memory. */
#include "backend/x86/select/access.h"

/* The memory layout of the elements of one part of the lanes. */
typedef struct {
    lw_x86_selector *self;
    const lw_interleave_group *group;
    unsigned width, lanes,
        element_dwords; /* elements in a group, lanes in a part, dwords in an element */
    bool is_reversed;
} group_layout;

static group_layout get_group_layout(const lw_x86_access *access, const lw_interleave_group *group,
                                     unsigned width)
{
    unsigned dwords = 1 + access->is_wide;
    return (group_layout){access->self, group,
                          width,        access->self->lanes / dwords,
                          dwords,       access->address.stride == -(int32_t)(width * access->size)};
}

static unsigned get_lane_index(const group_layout *layout, unsigned position)
{
    return layout->is_reversed ? layout->lanes - 1 - position : position;
}

/* These two map a dword of a field's vector to its index in memory, and back. */
static uint16_t get_memory_dword(const group_layout *layout, unsigned field, unsigned dword)
{
    return (get_lane_index(layout, dword / layout->element_dwords) * layout->width + field) *
               layout->element_dwords +
           dword % layout->element_dwords;
}

static uint16_t get_field_dword(const group_layout *layout, unsigned dword)
{
    unsigned element = dword / layout->element_dwords, field = element % layout->width;
    if (!layout->group->members[field])
        return LW_X86_ANY_DWORD;
    return (field * layout->lanes + get_lane_index(layout, element / layout->width)) *
               layout->element_dwords +
           dword % layout->element_dwords;
}

/* With many fields, log2(width) stages of even/odd permutes take fewer instructions than one
 * permute for each field and vector. */
static bool uses_permute_stages(const group_layout *layout)
{
    return lw_is_power_of_two(layout->width) &&
           layout->group->count > 1U + layout->self->has_evex && !layout->is_reversed;
}

/* AVX2 shuffles two registers cheaply only within their 128-bit halves. So before deinterleaving,
 * the groups of lanes 0 to 3 move to the low halves and the others to the high halves; interleaving
 * ends with the inverse. */
static void swap_halves(const group_layout *layout, lw_virtual_register *vectors,
                        bool deinterleaves)
{
    unsigned half = layout->width / 2;
    lw_virtual_register inputs[LW_LANES];
    memcpy(inputs, vectors, layout->width * sizeof *inputs);
    for (unsigned i = 0; i < half; i++)
        for (unsigned side = 0; side < 2; side++)
            vectors[deinterleaves ? 2 * i + side : side * half + i] =
                LW_X86(layout->self, VPERM2F128, .vvvv = inputs[deinterleaves ? i : 2 * i],
                       .rm.value = inputs[deinterleaves ? half + i : 2 * i + 1],
                       .immediate = side ? 0x31 : 0x20);
}

/* Returns the even or odd elements of `pair`, or the low or high halves of `pair` interleaved. */
static lw_virtual_register permute_pair(const group_layout *layout, const lw_virtual_register *pair,
                                        bool deinterleaves, unsigned side)
{
    lw_x86_selector *self = layout->self;
    if (!self->has_evex && layout->element_dwords == 1)
        return LW_X86_AS(self, deinterleaves ? LW_X86_VSHUFPS : LW_X86_VUNPCKLPS + side,
                         .vvvv = pair[0], .rm.value = pair[1], .immediate = side ? 0xdd : 0x88);
    uint16_t sources[LW_LANES];
    for (unsigned dword = 0; dword < self->lanes; dword++) {
        unsigned element = dword / layout->element_dwords;
        element = deinterleaves
                      ? 2 * element + side
                      : element % 2 * layout->lanes + (side * layout->lanes + element) / 2;
        sources[dword] = element * layout->element_dwords + dword % layout->element_dwords;
    }
    return lw_x86_permute_dwords(self, pair, sources);
}

static void run_permute_stages(const group_layout *layout, lw_virtual_register *vectors,
                               bool deinterleaves)
{
    unsigned half = layout->width / 2;
    bool within_halves = !layout->self->has_evex && layout->element_dwords == 1;
    if (within_halves && deinterleaves)
        swap_halves(layout, vectors, true);
    for (unsigned stage = 1; stage < layout->width; stage *= 2) {
        lw_virtual_register inputs[LW_LANES];
        memcpy(inputs, vectors, layout->width * sizeof *inputs);
        for (unsigned i = 0; i < half; i++) {
            lw_virtual_register pair[] = {inputs[deinterleaves ? 2 * i : i],
                                          inputs[deinterleaves ? 2 * i + 1 : half + i]};
            for (unsigned side = 0; side < 2; side++)
                vectors[deinterleaves ? side * half + i : 2 * i + side] =
                    permute_pair(layout, pair, deinterleaves, side);
        }
    }
    if (within_halves && !deinterleaves)
        swap_halves(layout, vectors, false);
}

void lw_x86_deinterleave_group(const lw_x86_access *access, const lw_interleave_group *group,
                               unsigned width, unsigned part, lw_virtual_register *vectors)
{
    lw_x86_selector *self = access->self;
    group_layout layout = get_group_layout(access, group, width);
    lw_x86_mark_group_selected(self, group);
    if (uses_permute_stages(&layout))
        run_permute_stages(&layout, vectors, true);
    for (unsigned field = 0; field <= group->last_field; field++) {
        uint16_t sources[LW_LANES];
        for (unsigned dword = 0; dword < self->lanes; dword++)
            sources[dword] = get_memory_dword(&layout, field, dword);
        if (group->members[field])
            lw_x86_get_selected(self, group->members[field])->parts[part] =
                uses_permute_stages(&layout) ? vectors[field]
                                             : lw_x86_permute_dwords(self, vectors, sources);
    }
}

static void interleave_fields(const group_layout *layout, unsigned part,
                              lw_virtual_register *vectors)
{
    lw_x86_selector *self = layout->self;
    lw_virtual_register fields[LW_LANES];
    for (unsigned field = 0; field < layout->width; field++) {
        const lw_instruction *store = layout->group->members[field];
        vectors[field] = fields[field] =
            store ? lw_x86_get_vector(self, lw_operand(store, 1), part) : fields[0];
    }
    if (uses_permute_stages(layout)) {
        run_permute_stages(layout, vectors, false);
        return;
    }
    for (unsigned vector_index = 0; vector_index < layout->width; vector_index++) {
        uint16_t sources[LW_LANES];
        for (unsigned dword = 0; dword < self->lanes; dword++)
            sources[dword] = get_field_dword(layout, vector_index * self->lanes + dword);
        vectors[vector_index] = lw_x86_permute_dwords(self, fields, sources);
    }
}

/* If all lanes are active, a load may read the gaps between fields, up to the last field. */
static lw_virtual_register access_vector(const group_layout *layout, lw_x86_source memory_operand,
                                         unsigned vector_index, unsigned part,
                                         lw_virtual_register active, lw_virtual_register stored)
{
    lw_x86_selector *self = layout->self;
    bool is_load = !stored;
    unsigned end = ((layout->lanes - 1) * layout->width + layout->group->last_field + 1) *
                   layout->element_dwords;
    uint16_t dwords = 0, lanes[LW_LANES];
    for (unsigned i = 0; i < self->lanes; i++) {
        unsigned dword = vector_index * self->lanes + i;
        dwords |=
            (is_load && !active ? dword < end : get_field_dword(layout, dword) != LW_X86_ANY_DWORD)
            << i;
        lanes[i] = part * layout->lanes +
                   get_lane_index(layout, dword / layout->element_dwords / layout->width);
    }
    return lw_x86_access_dwords(self, memory_operand, active, lanes, dwords, stored);
}

void lw_x86_select_strided(const lw_x86_access *access)
{
    lw_x86_selector *self = access->self;
    int32_t stride = access->address.stride;
    unsigned width = (unsigned)abs(stride) / access->size;
    const lw_interleave_group *group = lw_x86_get_group_to_emit(access, width);
    if (!group)
        return;
    bool is_sparse = access->is_load ? 4 * group->count <= width : group->count < width;
    if (is_sparse && !self->has_evex && !access->mask && !access->is_wide) {
        lw_x86_scalarise_group(access, group);
        return;
    }

    group_layout layout = get_group_layout(access, group, width);
    lw_virtual_register active = lw_x86_build_active_vector(access);
    for (unsigned part = 0; part <= access->is_wide; part++) {
        int32_t start = group->displacement - access->address.displacement +
                        stride * (int32_t)(part * layout.lanes + get_lane_index(&layout, 0));
        lw_virtual_register vectors[LW_LANES] = {};
        if (!access->is_load)
            interleave_fields(&layout, part, vectors);
        for (unsigned vector_index = 0; vector_index < width; vector_index++)
            vectors[vector_index] = access_vector(
                &layout,
                lw_x86_get_memory_operand(access, start + (int32_t)(vector_index * self->size)),
                vector_index, part, active, vectors[vector_index]);
        if (access->is_load)
            lw_x86_deinterleave_group(access, group, width, part, vectors);
    }
}
