/* Loads, stores and constants of short vectors. */
#include "backend/x86/select/short_vectors.h"

enum {
    MAX_FOLDED_USES = 4, /* with more, a register is cheaper than repeated loads */
};

lw_x86_form lw_x86_get_insert_form(unsigned size)
{
    static const lw_x86_form forms[] = {LW_X86_VPINSRB, LW_X86_VPINSRW, LW_X86_VPINSRD,
                                        LW_X86_VPINSRQ};
    return forms[lw_log2(size)];
}

lw_x86_form lw_x86_get_extract_form(unsigned size)
{
    static const lw_x86_form forms[] = {LW_X86_VPEXTRB, LW_X86_VPEXTRW, LW_X86_VPEXTRD,
                                        LW_X86_VPEXTRQ};
    return forms[lw_log2(size)];
}

lw_x86_source lw_x86_build_constant_bytes(lw_x86_selector *self, const uint8_t *bytes)
{
    static const uint8_t zeroes[LW_YMM_BYTES];
    lw_x86_source source = lw_x86_make_pool_source(&self->cursor, bytes, self->size);
    source.value = memcmp(bytes, zeroes, self->size) == 0 ? lw_x86_build_constant_vector(self, 0, 4)
                                                          : LW_X86(self, VMOVAPS, .rm = source);
    self->cursor.block->last->is_rematerialisable = true;
    return source;
}

static lw_x86_source offset_source(lw_x86_memory memory, unsigned offset)
{
    memory.displacement += (int32_t)offset;
    return lw_x86_make_memory_source(memory);
}

static bool is_partial_ymm(unsigned size)
{
    return size > LW_XMM_BYTES && size < LW_YMM_BYTES;
}

/* Each chunk's size is a power of two, so its offset is a multiple of its size. */
lw_virtual_register lw_x86_load_vector(lw_x86_selector *self, lw_x86_memory memory, unsigned size)
{
    if (is_partial_ymm(size)) {
        lw_virtual_register low = lw_x86_load_vector(self, memory, LW_XMM_BYTES);
        return lw_x86_join_halves(self, low,
                                  lw_x86_load_vector(self,
                                                     offset_source(memory, LW_XMM_BYTES).memory,
                                                     size - LW_XMM_BYTES));
    }
    lw_virtual_register vector = 0;
    for (unsigned offset = 0, chunk_size; offset < size; offset += chunk_size) {
        chunk_size = 1U << lw_log2(size - offset);
        if (!offset && chunk_size >= 4) {
            lw_x86_form form = chunk_size == 4   ? LW_X86_VMOVSS
                               : chunk_size == 8 ? LW_X86_VMOVSD
                                                 : LW_X86_VMOVUPS;
            vector = LW_X86_AS(self, form, .size = lw_x86_get_register_size(size),
                               .rm = offset_source(memory, 0));
            continue;
        }
        vector = vector ? vector : lw_x86_build_constant_vector(self, 0, 4);
        vector = LW_X86_AS(self, lw_x86_get_insert_form(chunk_size), .vvvv = vector,
                           .rm = offset_source(memory, offset), .immediate = offset / chunk_size);
    }
    return vector;
}

void lw_x86_store_vector(lw_x86_selector *self, lw_x86_memory memory, unsigned size,
                         lw_virtual_register vector)
{
    if (is_partial_ymm(size)) {
        lw_x86_store_vector(self, memory, LW_XMM_BYTES, vector);
        lw_x86_store_vector(self, offset_source(memory, LW_XMM_BYTES).memory, size - LW_XMM_BYTES,
                            lw_x86_extract_half(self, vector, 1));
        return;
    }
    for (unsigned offset = 0, chunk_size; offset < size; offset += chunk_size) {
        chunk_size = 1U << lw_log2(size - offset);
        lw_x86_form form = offset || chunk_size < 4 ? lw_x86_get_extract_form(chunk_size)
                           : chunk_size == 4        ? LW_X86_VMOVSS_TO
                           : chunk_size == 8        ? LW_X86_VMOVSD_TO
                                                    : LW_X86_VMOVUPS_TO;
        LW_X86_AS(self, form, .size = lw_x86_get_register_size(size), .reg = vector,
                  .rm = offset_source(memory, offset), .immediate = offset / chunk_size);
    }
}

/* Extracts and swizzles are not counted: folding the load saves each of them a shuffle. */
static bool is_profitable_to_fold(const lw_x86_selector *self, const lw_instruction *load)
{
    unsigned full_width_uses = 0;
    for (unsigned i = 0; i < lw_use_count(&self->users, load); i++) {
        const lw_instruction *user = lw_user(&self->users, load, i);
        full_width_uses += user->opcode != LW_OP_EXTRACT && user->opcode != LW_OP_SWIZZLE;
    }
    return full_width_uses <= MAX_FOLDED_USES;
}

void lw_x86_select_vector_access(lw_x86_selector *self, const lw_instruction *access)
{
    lw_x86_memory memory = lw_x86_select_address(self, lw_operand(access, 0));
    unsigned size = lw_x86_get_vector_bytes(lw_accessed_type(access));
    if (access->opcode == LW_OP_STORE) {
        lw_x86_store_vector(self, memory, size, lw_x86_get_vector(self, lw_operand(access, 1), 0));
        return;
    }
    lw_x86_get_selected(self, access)->parts[0] = lw_x86_load_vector(self, memory, size);
    if (access->flags & LW_VOLATILE)
        self->cursor.block->last->has_effect = true;
    else if (is_profitable_to_fold(self, access))
        lw_x86_record_memory_source(self, access, lw_x86_make_memory_source(memory));
}
