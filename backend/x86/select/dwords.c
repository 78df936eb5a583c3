/* Building blocks of varying accesses, on vectors of dwords: constants, permutes, lane extraction,
 * and masked contiguous loads and stores. */
#include "backend/x86/select/access.h"

lw_virtual_register lw_x86_build_constant_dwords(lw_x86_selector *self, const uint32_t *values)
{
    lw_virtual_register vector =
        LW_X86(self, VMOVUPS, .rm = lw_x86_make_pool_source(&self->cursor, values, self->size));
    self->cursor.block->last->is_rematerialisable = true;
    return vector;
}

lw_virtual_register lw_x86_permute_dwords(lw_x86_selector *self, const lw_virtual_register *vectors,
                                          const uint16_t *sources)
{
    unsigned count = self->lanes, used = 0;
    uint32_t indices[LW_LANES] = {};
    for (unsigned i = 0; i < count; i++)
        used |= sources[i] == LW_X86_ANY_DWORD ? 0 : 1U << sources[i] / count;

    lw_virtual_register result = 0;
    lw_for_each_bit (vector, used) {
        unsigned blend_mask = 0;
        for (unsigned i = 0; i < count; i++) {
            if (sources[i] / count != vector)
                continue;
            indices[i] = sources[i] % count + (result ? count : 0);
            blend_mask |= 1U << i;
        }
        if (!result && self->has_evex && used != 1U << vector) {
            result = vectors[vector]; /* the next permute takes both inputs */
            continue;
        }
        lw_x86_source next = lw_x86_make_register_source(vectors[vector]);
        lw_virtual_register index_vector = lw_x86_build_constant_dwords(self, indices);
        if (result && self->has_evex) {
            result = LW_X86(self, VPERMT2D, .tied = result, .vvvv = index_vector, .rm = next);
        } else {
            next.value = LW_X86(self, VPERMD, .vvvv = index_vector, .rm = next);
            result =
                result ? LW_X86(self, VBLENDPS, .vvvv = result, .rm = next, .immediate = blend_mask)
                       : next.value;
        }
        for (unsigned i = 0; i < count; i++)
            indices[i] = i;
    }
    return result;
}

lw_virtual_register lw_x86_extract_xmm(lw_x86_selector *self, lw_virtual_register vector,
                                       unsigned number)
{
    if (number == 0)
        return vector;
    return LW_X86_AS(self, self->has_evex ? LW_X86_VEXTRACTF32X4 : LW_X86_VEXTRACTF128,
                     .reg = vector, .immediate = number);
}

/* This is faster than storing the vector and reloading each dword. */
lw_virtual_register lw_x86_extract_dword(lw_x86_selector *self, lw_virtual_register vector,
                                         unsigned lane)
{
    struct lw_x86_extraction_cache *last = &self->last_extraction;
    if (last->vector != vector || last->block != self->cursor.block)
        *last = (struct lw_x86_extraction_cache){.vector = vector, .block = self->cursor.block};
    lw_virtual_register *xmm = &last->xmm_parts[lane / LW_XMM_DWORDS],
                        *pair = &last->pairs[lane / 2];
    *xmm = *xmm ? *xmm : lw_x86_extract_xmm(self, vector, lane / LW_XMM_DWORDS);
    if (!*pair)
        *pair = lane & 2 ? LW_X86(self, VPEXTRQ, .reg = *xmm, .immediate = 1)
                         : LW_X86(self, VMOVQ_TO, .reg = *xmm);
    return lane & 1 ? LW_X86(self, SAR_IMMEDIATE, .size = 8, .tied = *pair, .immediate = 32)
                    : LW_X86(self, MOVSXD, .size = 8, .rm.value = *pair);
}

static lw_virtual_register build_dword_set_vector(lw_x86_selector *self, uint16_t dwords)
{
    uint32_t elements[LW_LANES];
    for (unsigned i = 0; i < LW_LANES; i++)
        elements[i] = dwords >> i & 1 ? UINT32_MAX : 0;
    return lw_x86_build_constant_dwords(self, elements);
}

/* Returns 0 if `dwords` has all of them. */
static lw_virtual_register build_constant_dword_mask(lw_x86_selector *self, uint16_t dwords)
{
    if (dwords == lw_low_bits(self->lanes))
        return 0;
    return self->has_evex ? lw_x86_build_constant_mask(self, dwords)
                          : build_dword_set_vector(self, dwords);
}

lw_virtual_register lw_x86_build_active_vector(const lw_x86_access *access)
{
    return access->mask && access->self->has_evex
               ? LW_X86(access->self, VPMOVM2D, .rm.value = access->mask)
               : access->mask;
}

static lw_virtual_register build_dword_mask(lw_x86_selector *self, lw_virtual_register active,
                                            const uint16_t *lanes, uint16_t dwords)
{
    if (!active)
        return build_constant_dword_mask(self, dwords);
    lw_virtual_register permuted = lw_x86_permute_dwords(self, &active, lanes);
    return LW_X86_AS(self, self->has_evex ? LW_X86_VPTESTMD : LW_X86_VPANDD, .vvvv = permuted,
                     .rm.value = dwords == lw_low_bits(self->lanes)
                                     ? permuted
                                     : build_dword_set_vector(self, dwords));
}

lw_virtual_register lw_x86_access_contiguous(lw_x86_selector *self, bool is_wide,
                                             lw_x86_source memory_operand, lw_virtual_register mask,
                                             lw_virtual_register stored)
{
    /* In forms.def each load is followed by its store, and these by the pair for doubles. */
    unsigned row = 2 * is_wide + (stored != 0);
    if (mask && !self->has_evex)
        return LW_X86_AS(self, LW_X86_VMASKMOVPS + row, .reg = stored, .vvvv = mask,
                         .rm = memory_operand);
    return LW_X86_AS(self, LW_X86_VMOVUPS + row, .reg = stored, .rm = memory_operand, .mask = mask,
                     .zeroing = mask && !stored);
}

lw_virtual_register lw_x86_load_dwords(lw_x86_selector *self, lw_x86_source memory_operand,
                                       uint16_t dwords)
{
    return lw_x86_access_contiguous(self, false, memory_operand,
                                    build_constant_dword_mask(self, dwords), 0);
}

void lw_x86_store_dword_run(lw_x86_selector *self, lw_x86_source memory_operand,
                            lw_virtual_register xmm, unsigned first, unsigned count)
{
    static const lw_x86_form forms[][2] = {[1] = {LW_X86_VMOVSS_TO, LW_X86_VPEXTRD},
                                           [2] = {LW_X86_VMOVSD_TO, LW_X86_VPEXTRQ},
                                           [LW_XMM_DWORDS] = {LW_X86_VMOVUPS_TO}};
    LW_X86_AS(self, forms[count][first > 0], .size = LW_XMM_DWORDS * LW_DWORD_BYTES,
              .rm = memory_operand, .reg = xmm, .immediate = first / count);
}

void lw_x86_store_dwords(lw_x86_selector *self, lw_x86_source memory_operand,
                         lw_virtual_register vector, uint16_t dwords)
{
    if (self->has_evex || dwords == lw_low_bits(self->lanes)) {
        lw_x86_access_contiguous(self, false, memory_operand,
                                 build_constant_dword_mask(self, dwords), vector);
        return;
    }
    const lw_virtual_register halves[] = {vector, lw_x86_extract_half(self, vector, 1)};
    for (unsigned dword = 0, count; dword < self->lanes; dword += count) {
        for (count = LW_XMM_DWORDS;
             count > 1 && (dword % count || ~dwords >> dword & lw_low_bits(count));)
            count /= 2;
        if (dwords >> dword & 1)
            lw_x86_store_dword_run(self, memory_operand, halves[dword / LW_XMM_DWORDS],
                                   dword % LW_XMM_DWORDS, count);
        memory_operand.memory.displacement += (int32_t)(count * LW_DWORD_BYTES);
    }
}

lw_virtual_register lw_x86_access_dwords(lw_x86_selector *self, lw_x86_source memory_operand,
                                         lw_virtual_register active, const uint16_t *lanes,
                                         uint16_t dwords, lw_virtual_register stored)
{
    if (!stored || active)
        return lw_x86_access_contiguous(self, false, memory_operand,
                                        build_dword_mask(self, active, lanes, dwords), stored);
    lw_x86_store_dwords(self, memory_operand, stored, dwords);
    return 0;
}
