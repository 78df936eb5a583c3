/* Scalarised dword stores, and on AVX2 loads: one memory access for each lane. This is faster than
 * the gather and scatter instructions, and much faster than AVX2's masked store. Two or four
 * adjacent fields of a lane are accessed together. */
#include "backend/x86/select/access.h"

enum {
    MAX_GROUP_WIDTH = 2 * LW_XMM_DWORDS,
};

/* A run of N adjacent fields is held in N vectors. Their first 128-bit parts have the dwords of
 * lanes 0 to 3 in memory order, their second parts those of lanes 4 to 7, and so on. */

typedef struct {
    lw_instruction *const *members;
    unsigned width;
    int32_t displacement;
    lw_virtual_register vectors[LW_XMM_DWORDS];
    lw_virtual_register xmm; /* the part that is being stored */
} field_run;

static unsigned find_field_runs(const lw_x86_access *access, const lw_interleave_group *group,
                                field_run *runs)
{
    unsigned count = 0;
    for (unsigned field = 0, length; field <= group->last_field; field += MAX(length, 1)) {
        for (length = 0; length < LW_XMM_DWORDS && field + length <= group->last_field &&
                         group->members[field + length];)
            length++;
        length -= length == 3;
        if (length)
            runs[count++] =
                (field_run){group->members + field, length,
                            .displacement = group->displacement - access->address.displacement +
                                            (int32_t)(field * LW_DWORD_BYTES)};
    }
    return count;
}

/* Converts between one vector for each field and memory order. For four fields, the transpose is
 * its own inverse. */
static void transpose_run(lw_x86_selector *self, field_run *run, bool to_memory)
{
    lw_virtual_register *vectors = run->vectors, interleaved[LW_XMM_DWORDS] = {};
    for (unsigned i = 0; run->width > 1 && i < run->width; i++)
        interleaved[i] = LW_X86_AS(
            self, run->width == 2 && !to_memory ? LW_X86_VSHUFPS : LW_X86_VUNPCKLPS + i % 2,
            .vvvv = vectors[i & 2], .rm.value = vectors[i | 1], .immediate = i ? 0xdd : 0x88);
    for (unsigned i = 0; run->width > 1 && i < run->width; i++)
        vectors[i] = run->width == 2 ? interleaved[i]
                                     : LW_X86(self, VSHUFPS, .vvvv = interleaved[i / 2],
                                              .rm.value = interleaved[2 + i / 2],
                                              .immediate = i % 2 ? 0xee : 0x44);
}

static void access_lane(lw_x86_selector *self, field_run *run, lw_x86_source memory_operand,
                        unsigned lane, bool is_load)
{
    unsigned dword = lane % LW_XMM_DWORDS * run->width;
    lw_virtual_register *vector = &run->vectors[dword / LW_XMM_DWORDS];
    memory_operand.memory.displacement += run->displacement;
    if (!is_load) {
        if (dword % LW_XMM_DWORDS == 0)
            run->xmm = lw_x86_extract_xmm(self, *vector, lane / LW_XMM_DWORDS);
        lw_x86_store_dword_run(self, memory_operand, run->xmm, dword % LW_XMM_DWORDS, run->width);
    } else if (run->width == LW_XMM_DWORDS) {
        *vector = *vector ? LW_X86(self, VINSERTF128, .vvvv = *vector, .rm = memory_operand,
                                   .immediate = 1)
                          : LW_X86(self, VMOVUPS, .size = LW_XMM_DWORDS * LW_DWORD_BYTES,
                                   .rm = memory_operand);
    } else {
        lw_virtual_register broadcast =
            LW_X86_AS(self, run->width == 1 ? LW_X86_VBROADCASTSS : LW_X86_VPBROADCASTQ,
                      .rm = memory_operand);
        unsigned dwords = lw_low_bits(run->width)
                          << (dword % LW_XMM_DWORDS + (lane & LW_XMM_DWORDS));
        *vector = *vector ? LW_X86(self, VBLENDPS, .vvvv = *vector, .rm.value = broadcast,
                                   .immediate = dwords)
                          : broadcast;
    }
}

static void access_lanes(const lw_x86_access *access, field_run *runs, unsigned count)
{
    lw_x86_selector *self = access->self;
    int32_t stride = access->address.stride;
    lw_x86_source memory_operand = lw_x86_make_memory_source(
        stride ? access->memory : lw_x86_collapse_address(self, access->memory));
    lw_virtual_register indices = stride ? 0 : lw_x86_get_vector(self, access->address.index, 0);
    for (unsigned lane = 0; lane < self->lanes;
         lane++, memory_operand.memory.displacement += stride) {
        if (indices)
            memory_operand.memory.index = lw_x86_extract_dword(self, indices, lane);
        for (field_run *run = runs; run < runs + count; run++)
            access_lane(self, run, memory_operand, lane, access->is_load);
    }
}

void lw_x86_scalarise_group(const lw_x86_access *access, const lw_interleave_group *group)
{
    lw_x86_selector *self = access->self;
    field_run runs[LW_LANES];
    unsigned count = find_field_runs(access, group, runs);
    for (field_run *run = runs; !access->is_load && run < runs + count; run++) {
        for (unsigned i = 0; i < run->width; i++)
            run->vectors[i] = lw_x86_get_vector(self, lw_operand(run->members[i], 1), 0);
        transpose_run(self, run, true);
    }
    access_lanes(access, runs, count);
    for (field_run *run = runs; access->is_load && run < runs + count; run++) {
        transpose_run(self, run, false);
        for (unsigned i = 0; i < run->width; i++)
            lw_x86_get_selected(self, run->members[i])->parts[0] = run->vectors[i];
    }
}

/* Grouping preserves the order of stores only if the groups of two lanes cannot partly overlap. */
void lw_x86_select_scalarised(const lw_x86_access *access)
{
    const lw_lane_address *address = &access->address;
    unsigned min_lane_distance = address->stride
                                     ? (unsigned)abs(address->stride)
                                     : 1U << __builtin_ctzll(~lw_known_zeros(address->index) | 32);
    const lw_interleave_group *group = lw_x86_get_group_to_emit(
        access, access->is_load ? MAX_GROUP_WIDTH
                                : CLAMP(min_lane_distance / LW_DWORD_BYTES, 1, MAX_GROUP_WIDTH));
    if (group)
        lw_x86_scalarise_group(access, group);
}
