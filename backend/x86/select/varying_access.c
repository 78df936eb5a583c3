/* Classifies each access with a varying address as contiguous, strided, a constant offset pattern,
 * a gather or scalarised, and selects the contiguous ones. serialise_lanes has already expanded the
 * stores that none of these supports. */
#include "backend/x86/select/access.h"

enum {
    CACHE_LINE = 64,
    PREFETCH_DISTANCE = 4096
};

static void select_contiguous(const lw_x86_access *access)
{
    lw_x86_selector *self = access->self;
    for (unsigned part = 0; part <= access->is_wide; part++) {
        lw_virtual_register mask = lw_x86_get_part_mask(self, access->mask, access->is_wide, part);
        lw_virtual_register stored =
            access->is_load ? 0 : lw_x86_get_vector(self, access->value, part);
        lw_x86_get_selected(self, access->instruction)->parts[part] = lw_x86_access_contiguous(
            self, access->is_wide, lw_x86_get_memory_operand(access, (int32_t)(part * self->size)),
            mask, stored);
    }
    if (access->is_load && !access->mask)
        lw_x86_record_load(self, access->value, access->memory, 0);
}

/* AVX2 packs the low bytes within each 128-bit half, and stores the halves separately. */
static void store_packed(const lw_x86_access *access, lw_virtual_register dwords)
{
    lw_x86_selector *self = access->self;
    uint8_t bytes[32];
    for (unsigned i = 0; i < sizeof bytes; i++)
        bytes[i] = (i / access->size * LW_DWORD_BYTES + i % access->size) % 16;
    dwords = LW_X86(self, VPSHUFB, .vvvv = dwords,
                    .rm = lw_x86_make_pool_source(&self->cursor, bytes, sizeof bytes));
    for (unsigned part = 0; part < 2; part++)
        LW_X86_AS(self, access->size == 1 ? LW_X86_VMOVSS_TO : LW_X86_VMOVSD_TO,
                  .reg = lw_x86_extract_half(self, dwords, part),
                  .rm = lw_x86_get_memory_operand(access, (int32_t)(part * 4 * access->size)));
}

static bool is_only_sign_extended(const lw_x86_selector *self, const lw_value *value)
{
    bool is_extended = true;
    for (unsigned i = 0; is_extended && i < lw_use_count(&self->users, value); i++)
        is_extended = lw_user(&self->users, value, i)->opcode == LW_OP_SIGN_EXTEND;
    return is_extended;
}

/* In forms.def, each sign-extending load precedes the zero-extending one. */
static void select_narrow_contiguous(const lw_x86_access *access)
{
    lw_x86_selector *self = access->self;
    lw_x86_source memory_operand = lw_x86_get_memory_operand(access, 0);
    bool is_byte = access->size == 1;
    bool is_signed = lw_x86_get_selected(self, access->instruction)->is_sign_extended =
        access->is_load && is_only_sign_extended(self, access->value);
    if (access->is_load)
        lw_x86_get_selected(self, access->value)->parts[0] =
            LW_X86_AS(self, (is_byte ? LW_X86_VPMOVZXBD : LW_X86_VPMOVZXWD) - is_signed,
                      .rm = memory_operand, .mask = access->mask, .zeroing = access->mask != 0);
    else if (self->has_evex)
        LW_X86_AS(self, is_byte ? LW_X86_VPMOVDB : LW_X86_VPMOVDW, .rm = memory_operand,
                  .reg = lw_x86_get_vector(self, access->value, 0), .mask = access->mask);
    else
        store_packed(access, lw_x86_get_vector(self, access->value, 0));
}

/* vpshufb moves bytes only within 128 bits, which hold three dwords of memory or four lanes. */
static void select_i8x3_access(const lw_x86_access *access)
{
    lw_x86_selector *self = access->self;
    uint32_t dwords[LW_LANES];
    uint8_t bytes[4 * LW_LANES];
    for (unsigned i = 0; i < LW_LANES; i++)
        dwords[i] = access->is_load ? i / 4 * 3 + i % 4 : i / 3 * 4 + i % 3;
    for (unsigned i = 0; i < sizeof bytes; i++)
        bytes[i] = (access->is_load ? i % 16 / 4 * 3 + i % 4 : i % 16 / 3 * 4 + i % 16 % 3) % 16;
    lw_x86_source memory_operand = lw_x86_get_memory_operand(access, 0),
                  shuffle_control = lw_x86_make_pool_source(&self->cursor, bytes, self->size);
    uint16_t used_dwords = lw_low_bits(self->lanes / 4 * 3);
    lw_virtual_register indices = lw_x86_build_constant_dwords(self, dwords);
    if (access->is_load) {
        lw_virtual_register expanded =
            LW_X86(self, VPERMD, .vvvv = indices,
                   .rm.value = lw_x86_load_dwords(self, memory_operand, used_dwords));
        lw_x86_get_selected(self, access->value)->parts[0] =
            LW_X86(self, VPSHUFB, .vvvv = expanded, .rm = shuffle_control);
        return;
    }
    lw_virtual_register packed =
        LW_X86(self, VPSHUFB, .vvvv = lw_x86_get_selected(self, access->value)->parts[0],
               .rm = shuffle_control);
    lw_x86_store_dwords(self, memory_operand,
                        LW_X86(self, VPERMD, .vvvv = indices, .rm.value = packed), used_dwords);
}

bool lw_x86_select_i8x3(lw_x86_selector *self, const lw_instruction *instruction)
{
    lw_virtual_register *result = &lw_x86_get_selected(self, instruction)->parts[0];
    if (lw_is_access(instruction)) {
        lw_x86_select_varying_access(self, instruction);
    } else if (instruction->opcode == LW_OP_EXTRACT) {
        *result =
            LW_X86(self, VPSRLD, .rm.value = lw_x86_get_vector(self, lw_operand(instruction, 0), 0),
                   .immediate = 8 * lw_operand(instruction, 1)->immediate.bits);
    } else if (instruction->opcode == LW_OP_VECTOR) {
        *result = lw_x86_get_vector(self, lw_operand(instruction, 2), 0);
        for (unsigned i = 2; i-- > 0;) {
            lw_virtual_register byte =
                lw_x86_extend_vector(self, lw_operand(instruction, i), false, 0);
            *result = LW_X86(self, VPORD, .vvvv = byte,
                             .rm.value = LW_X86(self, VPSLLD, .rm.value = *result, .immediate = 8));
        }
    }
    return lw_is_access(instruction) || *result;
}

/* Software prefetch. Threads run their work-groups in order, so the data one page ahead is needed
 * soon. The hardware prefetcher misses this when loads come in bursts, or from many rows. */
static void emit_prefetches(const lw_x86_access *access)
{
    lw_x86_selector *self = access->self;
    const lw_lane_address *address = &access->address;
    lw_space space = lw_pointer_space(lw_operand(access->instruction, 0)->type);
    if (!self->cursor.function->prefetches || space != LW_SPACE_GLOBAL || address->stride <= 0 ||
        address->stride > (int32_t)self->size || self->cursor.function->cold_roots[self->block->id])
        return;
    for (int32_t offset = 0; offset < address->stride * (int32_t)self->lanes;
         offset += CACHE_LINE) {
        bool is_covered = self->prefetch_count == LW_X86_MAX_PREFETCHES;
        for (unsigned i = 0; i < self->prefetch_count; i++)
            is_covered |=
                self->prefetches[i].base == address->base &&
                abs(address->displacement + offset - self->prefetches[i].displacement) < CACHE_LINE;
        if (is_covered)
            continue;
        self->prefetches[self->prefetch_count].base = address->base;
        self->prefetches[self->prefetch_count++].displacement = address->displacement + offset;
        LW_X86(self, PREFETCHT0, .size = 4,
               .rm = lw_x86_get_memory_operand(access, PREFETCH_DISTANCE + offset));
    }
}

void lw_x86_select_varying_access(lw_x86_selector *self, const lw_instruction *instruction)
{
    bool is_load = instruction->opcode == LW_OP_LOAD;
    const lw_value *value = is_load ? instruction : lw_operand(instruction, 1);
    const lw_value *predicate = lw_predicate_of(instruction);
    if (is_load && lw_bitset_has(self->is_in_group, value->id))
        return; /* already loaded with its interleave group */
    lw_x86_access access = {
        .self = self,
        .instruction = instruction,
        .value = value,
        .is_load = is_load,
        .is_wide = lw_x86_is_wide(value),
        .size = lw_type_size(self->block->function->module, value->type),
        .address = lw_match_lane_address(self->varying, lw_operand(instruction, 0)),
        .mask = predicate ? lw_x86_get_mask(self, predicate) : 0,
    };
    if (access.address.base)
        access.memory = lw_x86_select_address(self, access.address.base);
    access.memory.displacement += access.address.displacement;

    emit_prefetches(&access);
    lw_lane_pattern pattern;
    if (access.size == 3)
        select_i8x3_access(&access);
    else if (access.address.stride == (int32_t)access.size)
        (access.size < LW_DWORD_BYTES ? select_narrow_contiguous : select_contiguous)(&access);
    else if (lw_is_small_stride(access.address.stride, access.size, self->lanes))
        lw_x86_select_strided(&access);
    else if (access.address.base &&
             lw_find_lane_pattern(instruction, access.address.index, self->lanes, &pattern))
        lw_x86_select_offset_pattern(&access, &pattern);
    else
        (is_load ? lw_x86_select_gather : lw_x86_select_scalarised)(&access);
}
