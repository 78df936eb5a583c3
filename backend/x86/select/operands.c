/* Materialises values in the registers that instructions need. A constant is rebuilt for each use,
 * since most are folded into immediates or memory operands. */
#include "backend/x86/select/selector.h"

enum {
    MIN_SHARED_USES = 4
};

static lw_virtual_register mark_rematerialisable(lw_x86_selector *self, lw_virtual_register value)
{
    lw_machine_instruction *instruction = self->cursor.block->last;
    instruction->is_rematerialisable = instruction->operand_count == 0;
    return value;
}

lw_virtual_register lw_x86_build_integer(lw_x86_selector *self, uint64_t bits)
{
    return mark_rematerialisable(
        self, LW_X86(self, MOV_IMMEDIATE, .size = 8, .immediate = (int64_t)bits));
}

lw_virtual_register lw_x86_get_gpr(lw_x86_selector *self, const lw_value *value)
{
    lw_x86_memory memory;
    if (lw_x86_is_literal(value))
        return lw_x86_build_integer(self, value->immediate.bits);
    if (self->convention->find_static_address(self, value, &memory))
        return mark_rematerialisable(
            self, LW_X86(self, LEA, .size = 8, .rm = lw_x86_make_memory_source(memory)));
    return lw_x86_get_selected(self, value)->scalar;
}

bool lw_x86_is_immediate(const lw_value *value, int64_t *number)
{
    *number = lw_sign_extend(value->immediate.bits, MAX(lw_element_bits(value->type), 8));
    return lw_x86_is_literal(value) && lw_fits_signed(*number, 32);
}

lw_virtual_register lw_x86_build_constant_vector(lw_x86_selector *self, uint64_t bits,
                                                 unsigned element_size)
{
    lw_x86_form qword_form = self->size == 16 ? LW_X86_VMOVDDUP : LW_X86_VPBROADCASTQ;
    if (bits)
        return mark_rematerialisable(
            self, LW_X86_AS(self, element_size == 8 ? qword_form : LW_X86_VBROADCASTSS,
                            .rm = lw_x86_make_splat(&self->cursor, bits, element_size)));
    lw_virtual_register zero = mark_rematerialisable(self, LW_X86(self, VPXORD, .size = 16));
    lw_x86_detail *detail = self->cursor.block->last->detail;
    detail->field_sources[LW_X86_VVVV] = detail->field_sources[LW_X86_RM] =
        detail->field_sources[LW_X86_REG];
    return zero;
}

lw_virtual_register lw_x86_broadcast_element(lw_x86_selector *self, lw_virtual_register vector,
                                             unsigned element_size)
{
    return LW_X86_AS(self, element_size == 8 ? LW_X86_VPBROADCASTQ : LW_X86_VPBROADCASTD,
                     .rm.value = vector);
}

lw_virtual_register lw_x86_broadcast_gpr(lw_x86_selector *self, lw_virtual_register scalar,
                                         unsigned element_size)
{
    bool is_wide = element_size == 8;
    if (self->has_evex)
        return LW_X86_AS(self, is_wide ? LW_X86_VPBROADCASTQ_GENERAL : LW_X86_VPBROADCASTD_GENERAL,
                         .rm.value = scalar);
    lw_virtual_register lowest =
        LW_X86_AS(self, is_wide ? LW_X86_VMOVQ : LW_X86_VMOVD, .rm.value = scalar);
    return self->lanes == 1 ? lowest : lw_x86_broadcast_element(self, lowest, element_size);
}

uint32_t lw_x86_grow_frame(lw_x86_selector *self, unsigned vector_count)
{
    lw_x86_function *function = self->cursor.function;
    uint32_t start = lw_align_up(function->frame_bytes, self->size);
    function->frame_bytes = start + vector_count * self->size;
    return start;
}

lw_machine_block *lw_x86_hoist_cursor(lw_x86_selector *self, const lw_value *value)
{
    const lw_x86_function *function = self->cursor.function;
    lw_machine_block *start = self->cursor.block;
    for (const lw_loop *loop = self->block->loop;
         loop && loop->preheader && !(value->block && lw_loop_contains(loop, value->block)) &&
         function->cold_roots[loop->preheader->id] == function->cold_roots[self->block->id];
         loop = loop->parent)
        self->cursor.block = function->machine->blocks_by_source_id[loop->preheader->id];
    return start;
}

bool lw_x86_is_available(const lw_x86_selector *self, const lw_block *block)
{
    return block && lw_dominates(block, self->block);
}

static bool has_operand(const lw_instruction *instruction, const lw_value *value)
{
    for (unsigned i = 0; i < instruction->operand_count; i++)
        if (lw_operand(instruction, i) == value)
            return true;
    return false;
}

/* Loads a constant once for a run of adjacent users, such as the copies of one instruction in an
 * interleaved region. With a memory operand in each, a polynomial is bound by the load ports.
 * Returns 0 if the run is too short. */
static lw_virtual_register get_shared_constant(lw_x86_selector *self, const lw_value *constant)
{
    lw_x86_value *selected = lw_x86_get_selected(self, constant);
    const lw_instruction *user = self->instruction;
    if (!user || self->lanes == 1 || self->has_evex || self->cursor.block->source != user->block)
        return 0;
    if (!selected->last_user ||
        (selected->last_user != user && selected->last_user != user->previous)) {
        unsigned use_count = 0;
        for (const lw_instruction *next = user;
             next && use_count < MIN_SHARED_USES && has_operand(next, constant); next = next->next)
            use_count += lw_x86_count_parts(self, next);
        if (use_count < MIN_SHARED_USES)
            return 0;
        selected->parts[0] = lw_x86_build_constant_vector(self, constant->immediate.bits,
                                                          lw_x86_get_operand_size(constant));
    }
    selected->last_user = user;
    return selected->parts[0];
}

lw_virtual_register lw_x86_get_vector(lw_x86_selector *self, const lw_value *value, unsigned part)
{
    lw_x86_value *selected = lw_x86_get_selected(self, value);
    if (lw_x86_is_literal(value)) {
        lw_virtual_register shared = get_shared_constant(self, value);
        return shared ? shared
                      : lw_x86_build_constant_vector(self, value->immediate.bits,
                                                     lw_x86_get_operand_size(value));
    }
    /* Once a short vector is in a register, later users read the register and do not fold the
     * load. */
    if (lw_is_vector(value->type) && selected->loaded && !selected->loaded->source.memory.constant)
        selected->loaded = nullptr;
    if (lw_x86_is_varying(self, value) || lw_is_vector(value->type))
        return selected->parts[part];
    if (lw_is_float(value->type) || lw_x86_is_available(self, selected->parts_block))
        return selected->parts[0];

    lw_machine_block *start = lw_x86_hoist_cursor(self, value);
    selected->parts[0] =
        lw_x86_broadcast_gpr(self, lw_x86_get_gpr(self, value), lw_x86_get_operand_size(value));
    selected->parts_block = self->cursor.block->source;
    self->cursor.block = start;
    return selected->parts[0];
}

void lw_x86_record_memory_source(lw_x86_selector *self, const lw_value *value, lw_x86_source source)
{
    lw_x86_load_source *loaded = lw_arena_new(self->arena, lw_x86_load_source, 1);
    *loaded = (lw_x86_load_source){source, self->memory_epoch};
    lw_x86_get_selected(self, value)->loaded = loaded;
}

bool lw_x86_is_in_memory(const lw_x86_selector *self, const lw_value *value)
{
    const lw_x86_load_source *loaded = lw_x86_get_selected(self, value)->loaded;
    return loaded && (loaded->memory_epoch == self->memory_epoch || loaded->source.memory.constant);
}

/* A memory operand is read at full width, so a load of a shorter vector cannot be folded. */
bool lw_x86_is_foldable(const lw_x86_selector *self, const lw_value *value)
{
    bool is_partial = value->opcode == LW_OP_LOAD && lw_is_vector(value->type) &&
                      lw_element_count(value->type) * lw_element_bits(value->type) < 8 * self->size;
    return lw_x86_is_literal(value) || (lw_x86_is_in_memory(self, value) && !is_partial);
}

lw_x86_source lw_x86_get_vector_source(lw_x86_selector *self, const lw_value *value, unsigned part)
{
    if (lw_x86_is_literal(value)) {
        lw_virtual_register shared = get_shared_constant(self, value);
        return shared ? lw_x86_make_register_source(shared)
                      : lw_x86_make_splat(&self->cursor, value->immediate.bits,
                                          lw_x86_get_operand_size(value));
    }
    lw_x86_source source = {};
    if (lw_x86_is_foldable(self, value))
        source = lw_x86_get_selected(self, value)->loaded->source;
    source.memory.displacement += source.element_size ? 0 : (int32_t)(part * self->size);
    source.value = source.in_memory && lw_is_vector(value->type)
                       ? lw_x86_get_selected(self, value)->parts[0]
                       : lw_x86_get_vector(self, value, part);
    return source;
}

lw_virtual_register lw_x86_extract_half(lw_x86_selector *self, lw_virtual_register dwords,
                                        unsigned part)
{
    if (part == 0)
        return dwords;
    return LW_X86_AS(self, self->has_evex ? LW_X86_VEXTRACTF64X4 : LW_X86_VEXTRACTF128,
                     .reg = dwords, .immediate = 1);
}

lw_virtual_register lw_x86_join_halves(lw_x86_selector *self, lw_virtual_register low,
                                       lw_virtual_register high)
{
    return LW_X86_AS(self, self->has_evex ? LW_X86_VINSERTF64X4 : LW_X86_VINSERTF128, .vvvv = low,
                     .rm.value = high, .immediate = 1);
}

lw_virtual_register lw_x86_pack_low_dwords(lw_x86_selector *self, lw_virtual_register low,
                                           lw_virtual_register high)
{
    static const uint32_t even_indices[] = {0,  2,  4,  6,  8,  10, 12, 14,
                                            16, 18, 20, 22, 24, 26, 28, 30};
    if (self->has_evex) {
        lw_virtual_register indices = mark_rematerialisable(
            self, LW_X86(self, VMOVUPS,
                         .rm = lw_x86_make_pool_source(&self->cursor, even_indices,
                                                       sizeof even_indices)));
        return LW_X86(self, VPERMT2D, .tied = low, .vvvv = indices, .rm.value = high);
    }
    lw_virtual_register pairs =
        LW_X86(self, VSHUFPS, .vvvv = low, .rm.value = high, .immediate = 0x88);
    return LW_X86(self, VPERMQ, .rm.value = pairs, .immediate = 0xd8);
}
