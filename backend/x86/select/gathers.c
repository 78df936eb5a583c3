/* Gathers. A lookup in a small table becomes a permute of registers. Other dword gathers are
 * scalarised, one or four dwords at a time, which on AMD processors is several times as fast as the
 * gather instruction. That instruction is used for the rest, and in cold code, where it is
 * shorter. */
#include "backend/x86/select/access.h"

/* Lane extraction. */

/* The store is hoisted out of the loops in which `vector` is invariant. */
lw_x86_memory lw_x86_store_in_frame(lw_x86_selector *self, const lw_value *vector)
{
    lw_x86_value *selected = lw_x86_get_selected(self, vector);
    unsigned parts = 1 + lw_x86_is_wide(vector);
    if (!selected->frame_end)
        selected->frame_end = lw_x86_grow_frame(self, parts) + parts * self->size;
    lw_x86_memory memory = {.frame_area = LW_X86_LOCALS,
                            .displacement = (int32_t)(selected->frame_end - parts * self->size)};
    if (lw_x86_is_available(self, selected->frame_block))
        return memory;

    lw_machine_block *start = lw_x86_hoist_cursor(self, vector);
    for (unsigned part = 0; part < parts; part++) {
        lw_x86_source memory_operand = lw_x86_make_memory_source(memory);
        memory_operand.memory.displacement += (int32_t)(part * self->size);
        LW_X86(self, VMOVUPS_TO, .rm = memory_operand,
               .reg = lw_x86_get_vector(self, vector, part));
    }
    selected->frame_block = self->cursor.block->source;
    self->cursor.block = start;
    return memory;
}

void lw_x86_select_read_lane(lw_x86_selector *self, const lw_instruction *read)
{
    const lw_value *vector = lw_operand(read, 0), *lane = lw_operand(read, 1);
    if (!self->has_evex && lw_is_constant(lane) && vector->type == LW_I32) {
        lw_x86_value *selected = lw_x86_get_selected(self, read);
        selected->scalar = selected->extended =
            lw_x86_extract_dword(self, lw_x86_get_vector(self, vector, 0), lane->immediate.bits);
        return;
    }
    lw_x86_memory memory = lw_x86_store_in_frame(self, vector);
    memory.shift = lw_log2(lw_x86_get_operand_size(vector));
    if (lw_x86_is_literal(lane))
        memory.displacement += (int32_t)(lane->immediate.bits << memory.shift);
    else
        memory.index = lw_x86_extend_scalar(self, lane, false, 8);
    lw_x86_load_uniform(self, read, memory);
}

/* Small tables. */

typedef struct {
    uint64_t size;
    uint32_t alignment;
} table_layout;

static table_layout get_table_layout(const lw_value *base, const lw_function *function)
{
    if (base && base->opcode == LW_OP_ADDRESS)
        return (table_layout){base->immediate.global->size, base->immediate.global->alignment};
    if (!base || base->opcode != LW_OP_PARAMETER)
        return (table_layout){};
    const lw_parameter *parameter = &function->parameters.items[base->immediate.index];
    return (table_layout){parameter->by_value_size, parameter->alignment};
}

/* A dword that was merged from four byte loads may straddle two dwords of the table. */
static bool is_dword_aligned(const lw_x86_access *access, table_layout table)
{
    uint64_t offset_bits =
        ~lw_known_zeros(access->address.index) | (uint32_t)access->address.displacement;
    return offset_bits % LW_DWORD_BYTES == 0 ||
           MIN(table.alignment, access->instruction->immediate.memory.alignment) >= LW_DWORD_BYTES;
}

static bool select_table_lookup(const lw_x86_access *access)
{
    lw_x86_selector *self = access->self;
    const lw_lane_address *address = &access->address;
    table_layout layout = get_table_layout(address->base, self->block->function);
    unsigned dword_count = layout.size / LW_DWORD_BYTES;
    if (!layout.size || layout.size % LW_DWORD_BYTES ||
        layout.size > (self->has_evex ? 2 : 1) * self->size || !is_dword_aligned(access, layout))
        return false;

    lw_virtual_register index = lw_x86_get_vector(self, address->index, 0), table[2];
    if (address->displacement)
        index = LW_X86(self, VPADDD, .vvvv = index,
                       .rm = lw_x86_make_splat(&self->cursor, (uint32_t)address->displacement,
                                               LW_DWORD_BYTES));
    index = LW_X86(self, VPSRLD, .rm.value = index, .immediate = 2);
    for (unsigned i = 0; i * self->lanes < dword_count; i++)
        table[i] = lw_x86_load_dwords(
            self,
            lw_x86_get_memory_operand(access, (int32_t)(i * self->size) - address->displacement),
            lw_low_bits(MIN(dword_count - i * self->lanes, self->lanes)));
    lw_x86_get_selected(self, access->value)->parts[0] =
        dword_count <= self->lanes
            ? LW_X86(self, VPERMD, .vvvv = index, .rm.value = table[0])
            : LW_X86(self, VPERMT2D, .tied = table[0], .vvvv = index, .rm.value = table[1]);
    return true;
}

/* Scalarised gathers, with AVX-512. */

/* Lane N reads at `base` plus N * `stride`, or if `stride` is 0, plus element N of `indices`. */
typedef struct {
    lw_x86_selector *self;
    lw_x86_memory base, indices;
    int32_t stride;
} lane_addresses;

/* An inactive lane reads the address of the first active lane. If none is active, all read the
 * frame. */
static lane_addresses redirect_inactive_lanes(const lw_x86_access *access,
                                              lw_x86_source memory_operand)
{
    lw_x86_selector *self = access->self;
    lw_virtual_register index = lw_x86_get_vector(self, access->address.index, 0);
    lw_virtual_register first =
        LW_X86(self, VPCOMPRESSD, .reg = index, .mask = access->mask, .zeroing = true);
    index = lw_x86_build_blend(self, false, access->mask, lw_x86_make_register_source(index),
                               lw_x86_broadcast_element(self, first, LW_DWORD_BYTES));
    lw_x86_memory indices = {.frame_area = LW_X86_LOCALS,
                             .displacement = (int32_t)lw_x86_grow_frame(self, 1)};
    LW_X86(self, VMOVUPS_TO, .reg = index, .rm = lw_x86_make_memory_source(indices));

    lw_virtual_register base = LW_X86(self, LEA, .size = 8, .rm = memory_operand);
    lw_virtual_register frame =
        LW_X86(self, LEA, .size = 8, .rm = lw_x86_make_memory_source(indices));
    LW_X86(self, KORTESTW, .reg = access->mask, .rm.value = access->mask);
    base = LW_X86(self, CMOV, .size = 8, .tied = base, .rm.value = frame,
                  .immediate = LW_X86_IF_EQUAL);
    return (lane_addresses){self, {.base = base}, indices, 0};
}

static lane_addresses find_lane_addresses(const lw_x86_access *access, int32_t displacement)
{
    lw_x86_selector *self = access->self;
    lw_x86_source memory_operand = lw_x86_get_memory_operand(access, displacement);
    if (access->mask)
        return redirect_inactive_lanes(access, memory_operand);
    if (access->address.stride)
        return (lane_addresses){self, memory_operand.memory, .stride = access->address.stride};
    return (lane_addresses){self, lw_x86_collapse_address(self, memory_operand.memory),
                            lw_x86_store_in_frame(self, access->address.index), 0};
}

static lw_x86_source get_lane_address(const lane_addresses *addresses, unsigned lane)
{
    lw_x86_source memory_operand = lw_x86_make_memory_source(addresses->base),
                  index = lw_x86_make_memory_source(addresses->indices);
    memory_operand.memory.displacement += (int32_t)lane * addresses->stride;
    index.memory.displacement += (int32_t)lane * LW_DWORD_BYTES;
    if (!addresses->stride)
        memory_operand.memory.index = LW_X86(addresses->self, MOVSXD, .size = 8, .rm = index);
    return memory_operand;
}

/* Loads 128 bits: all from the address of one lane, or one dword from each of four lanes. */
static lw_virtual_register load_xmm(const lane_addresses *addresses, unsigned number,
                                    bool is_one_lane)
{
    lw_x86_selector *self = addresses->self;
    if (is_one_lane)
        return LW_X86(self, VMOVUPS, .size = LW_XMM_DWORDS * LW_DWORD_BYTES,
                      .rm = get_lane_address(addresses, number));
    lw_virtual_register xmm =
        LW_X86(self, VMOVSS, .rm = get_lane_address(addresses, LW_XMM_DWORDS * number));
    for (unsigned i = 1; i < LW_XMM_DWORDS; i++)
        xmm = LW_X86(self, VINSERTPS, .vvvv = xmm,
                     .rm = get_lane_address(addresses, LW_XMM_DWORDS * number + i),
                     .immediate = i << 4);
    return xmm;
}

static lw_virtual_register load_zmm(const lane_addresses *addresses, unsigned first,
                                    bool is_one_lane)
{
    lw_x86_selector *self = addresses->self;
    lw_virtual_register halves[2] = {};
    for (unsigned half = 0; half < 2; half++) {
        lw_virtual_register low = load_xmm(addresses, first + 2 * half, is_one_lane);
        lw_virtual_register high = load_xmm(addresses, first + 2 * half + 1, is_one_lane);
        halves[half] = LW_X86(self, VINSERTF128, .vvvv = low, .rm.value = high, .immediate = 1);
    }
    return lw_x86_join_halves(self, halves[0], halves[1]);
}

static void select_scalarised_gather(const lw_x86_access *access)
{
    lw_x86_selector *self = access->self;
    const lw_interleave_group *group = lw_x86_find_group(access, LW_XMM_DWORDS);
    if (group->count < LW_XMM_DWORDS) {
        lane_addresses addresses = find_lane_addresses(access, 0);
        lw_x86_get_selected(self, access->value)->parts[0] = load_zmm(&addresses, 0, false);
        return;
    }
    lane_addresses addresses =
        find_lane_addresses(access, group->displacement - access->address.displacement);
    lw_virtual_register vectors[LW_XMM_DWORDS];
    for (unsigned i = 0; i < LW_XMM_DWORDS; i++)
        vectors[i] = load_zmm(&addresses, i * self->lanes / LW_XMM_DWORDS, true);
    lw_x86_deinterleave_group(access, group, LW_XMM_DWORDS, 0, vectors);
}

/* The gather instruction, which clears its mask operand. */

static lw_virtual_register build_gather_mask(const lw_x86_access *access, bool has_two_parts,
                                             unsigned part)
{
    lw_x86_selector *self = access->self;
    if (!access->mask)
        return lw_x86_build_constant_mask(self, UINT16_MAX);
    if (self->has_evex || access->is_wide)
        return lw_x86_get_part_mask(self, access->mask, has_two_parts, part);
    /* The mask and the index must be in different registers, even if they are the same value. */
    return part ? lw_x86_extract_half(self, access->mask, 1)
                : LW_X86(self, VMOVAPS, .rm.value = access->mask);
}

static void select_hardware_gather(const lw_x86_access *access)
{
    static const lw_x86_form forms[2][2] = {{LW_X86_VPGATHERDD, LW_X86_VPGATHERDQ},
                                            {LW_X86_VPGATHERQD, LW_X86_VPGATHERQQ}};
    lw_x86_selector *self = access->self;
    const lw_value *index = access->address.index;
    bool has_wide_index = lw_x86_is_wide(index), has_two_parts = access->is_wide || has_wide_index;
    /* In forms.def each EVEX gather is followed by its VEX form. */
    lw_x86_form form = forms[has_wide_index][access->is_wide] + !self->has_evex;
    lw_x86_source memory_operand =
        lw_x86_make_memory_source(lw_x86_collapse_address(self, access->memory));
    lw_virtual_register *parts = lw_x86_get_selected(self, access->value)->parts;
    for (unsigned part = 0; part <= has_two_parts; part++) {
        memory_operand.memory.index =
            has_wide_index ? lw_x86_get_vector(self, index, part)
                           : lw_x86_extract_half(self, lw_x86_get_vector(self, index, 0), part);
        lw_virtual_register mask = build_gather_mask(access, has_two_parts, part);
        parts[part] =
            LW_X86_AS(self, form, .tied = lw_x86_build_constant_vector(self, 0, LW_DWORD_BYTES),
                      .rm = memory_operand, .mask = self->has_evex ? mask : 0,
                      .vvvv = self->has_evex ? 0 : mask);
        lw_x86_add_result(&self->cursor, self->has_evex ? LW_X86_MASK_FILE : LW_X86_VECTOR_FILE,
                          LW_TIED, 0);
    }
    if (has_two_parts && !access->is_wide)
        parts[0] = lw_x86_join_halves(self, parts[0], parts[1]);
}

void lw_x86_select_gather(const lw_x86_access *access)
{
    lw_x86_selector *self = access->self;
    bool has_dwords = !access->is_wide && !lw_x86_is_wide(access->address.index);
    bool is_cold = !self->block->loop || self->cursor.function->cold_roots[self->block->id];
    if (has_dwords && select_table_lookup(access))
        return;
    if (has_dwords && !is_cold && (!access->mask || self->has_evex) &&
        self->scalarised_gather_count < LW_X86_MAX_SCALARISED_GATHERS) {
        self->scalarised_gather_count++;
        (self->has_evex ? select_scalarised_gather : lw_x86_select_scalarised)(access);
    } else {
        select_hardware_gather(access);
    }
}
