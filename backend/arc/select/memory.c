/* Addressing mode selection for loads and stores, including pre- and post-increment. */
#include "backend/arc/select/selector.h"
#include "ir/analysis/induction.h"

enum {
    OFFSET_BITS = 9,
    /* The ABI aligns the stack, and 64-bit integers, to 4 bytes. A larger alignment is implemented
     * by padding the slot and masking its address. */
    MAX_UNPADDED_ALIGNMENT = 8,
};

word lw_arc_reserve_local(selector *self, uint32_t size, uint32_t alignment)
{
    uint32_t padding = alignment > MAX_UNPADDED_ALIGNMENT ? alignment - 4 : 0;
    uint32_t *end = &self->function->local_bytes;
    word address = {IN_FRAME, LW_ARC_LOCALS, (int32_t)(*end + padding)};
    *end = MIN((uint64_t)*end + padding + lw_align_up(size, 4), INT32_MAX);
    return padding ? lw_arc_build_binary(self, LW_ARC_BMSKN, address,
                                         make_immediate(lw_log2(alignment) - 1))
                   : address;
}

static bool is_access(const lw_instruction *instruction)
{
    return instruction->opcode == LW_OP_LOAD || instruction->opcode == LW_OP_STORE;
}

/* Returns the increment of the pointer induction variable `phi`, or null. */
static const lw_instruction *get_pointer_increment(const lw_value *phi)
{
    lw_recurrence induction;
    return lw_is_pointer(phi->type) && lw_match_induction(phi, &induction) ? induction.increment
                                                                           : nullptr;
}

static bool can_write_back(const lw_instruction *access, int64_t offset, const lw_value *step)
{
    if (!lw_is_constant(step))
        return access->opcode == LW_OP_LOAD && offset == 0;
    int64_t increment = lw_signed_constant(step);
    return (offset == 0 || offset == increment) &&
           (access->opcode == LW_OP_LOAD || lw_fits_signed(increment, OFFSET_BITS));
}

/* Assigns each pointer increment to the last eligible access that executes in every iteration. */
void lw_arc_plan_writebacks(selector *self, const lw_loop *loop)
{
    for (unsigned i = loop->first; loop->latch && i <= loop->last; i++) {
        const lw_block *block = self->function->source->order.items[i];
        if (block->loop != loop || !lw_dominates(block, loop->latch))
            continue;
        lw_for_each_instruction (access, block) {
            int64_t offset = 0;
            const lw_value *base = is_access(access)
                                       ? lw_strip_constant_offsets(lw_operand(access, 0), &offset)
                                       : nullptr;
            const lw_instruction *next =
                base && base->block == loop->header ? get_pointer_increment(base) : nullptr;
            if (next && lw_dominates(block, next->block) &&
                can_write_back(access, offset, lw_operand(next, 1)))
                get_value_state(self, base)->writeback_access = access;
        }
    }
}

static bool is_offset_encodable(lw_arc_opcode opcode, int32_t offset, bool *is_scaled)
{
    int32_t scale = (int32_t)MIN(lw_arc_get_access_size(opcode), 4);
    *is_scaled = !lw_fits_signed(offset, OFFSET_BITS) && offset % scale == 0 &&
                 lw_fits_signed(offset / scale, OFFSET_BITS);
    return *is_scaled || lw_fits_signed(offset, OFFSET_BITS);
}

static lw_machine_instruction *build_access(selector *self, lw_arc_opcode opcode, word data,
                                            word base, word offset, lw_arc_addressing_mode mode)
{
    return lw_arc_build_instruction(
        self, data.kind ? (instruction_spec){opcode, {data, base, offset}, .mode = mode}
                        : (instruction_spec){opcode, {base, offset}, .mode = mode});
}

lw_machine_instruction *lw_arc_build_access(selector *self, lw_arc_opcode opcode, word data,
                                            word base, int32_t offset)
{
    bool is_scaled = false;
    if (base.kind != IN_REGISTER) {
        base.number = (int32_t)((int64_t)base.number + offset);
        offset = 0;
    } else if (!is_offset_encodable(opcode, offset, &is_scaled) && data.kind) {
        base = lw_arc_build_binary(self, LW_ARC_ADD, base, make_immediate(offset));
        offset = 0;
    }
    offset /= is_scaled ? (int32_t)MIN(lw_arc_get_access_size(opcode), 4) : 1;
    return build_access(self, opcode, data, base, make_immediate(offset),
                        is_scaled ? LW_ARC_SCALED : LW_ARC_PLAIN);
}

static lw_machine_instruction *build_indexed_load(selector *self, lw_arc_opcode opcode, word base,
                                                  const lw_value *byte_offset)
{
    unsigned scale = lw_log2(MIN(lw_arc_get_access_size(opcode), 4));
    bool is_scaled = scale && byte_offset->opcode == LW_OP_SHIFT_LEFT &&
                     lw_is_constant_bits(lw_operand(byte_offset, 1), scale);
    is_scaled &= opcode != LW_ARC_LDD || base.kind == IN_REGISTER ||
                 base.kind == IN_FRAME; /* GNU as rejects ldd.as with an immediate base */
    word index = lw_arc_get_word(self, is_scaled ? lw_operand(byte_offset, 0) : byte_offset, 0);
    return build_access(self, opcode, (word){}, base,
                        make_register_word(lw_arc_materialise_word(self, index)),
                        is_scaled ? LW_ARC_SCALED : LW_ARC_PLAIN);
}

static bool has_foldable_uses(const selector *self, const lw_value *pointer)
{
    unsigned count = lw_use_count(&self->users, pointer);
    return count == 1 || (count == 2 && lw_user(&self->users, pointer, 0)->opcode == LW_OP_LOAD &&
                          lw_user(&self->users, pointer, 1)->opcode == LW_OP_LOAD);
}

static lw_machine_instruction *select_addressing_mode(selector *self, const lw_instruction *access,
                                                      lw_arc_opcode opcode, word data)
{
    int64_t offset = 0;
    const lw_value *base = lw_strip_constant_offsets(lw_operand(access, 0), &offset);
    value_state *pointer = get_value_state(self, base);
    if (pointer->writeback_access == access) {
        const lw_instruction *next = get_pointer_increment(base);
        lw_machine_instruction *built =
            build_access(self, opcode, data, pointer->words[0], get_operand_word(self, next, 1),
                         offset ? LW_ARC_PRE_INCREMENT : LW_ARC_POST_INCREMENT);
        /* A pointer's second word is unused, so it stores the incremented value. */
        get_value_state(self, next)->words[0] = pointer->words[1] = get_result(built, !data.kind);
        return built;
    }
    if (pointer->writeback_access && pointer->words[1].kind &&
        lw_dominates(pointer->writeback_access->block, access->block)) {
        word step = get_operand_word(self, get_pointer_increment(base), 1);
        if (step.kind == IMMEDIATE)
            return lw_arc_build_access(self, opcode, data, pointer->words[1],
                                       (int32_t)(offset - step.number));
    }
    if (!data.kind && base->opcode == LW_OP_OFFSET && base->block->loop == access->block->loop &&
        has_foldable_uses(self, base)) {
        word start = get_operand_word(self, base, 0);
        if (!offset || start.kind != IN_REGISTER) {
            start.number = (int32_t)(start.number + offset);
            return build_indexed_load(self, opcode, start, lw_operand(base, 1));
        }
    }
    return lw_arc_build_access(self, opcode, data, lw_arc_get_word(self, base, 0), (int32_t)offset);
}

static bool has_sign_extending_user(const selector *self, const lw_instruction *load)
{
    for (unsigned i = 0; i < lw_use_count(&self->users, load); i++)
        if (lw_user(&self->users, load, i)->opcode == LW_OP_SIGN_EXTEND)
            return true;
    return false;
}

void lw_arc_select_access(selector *self, const lw_instruction *access)
{
    static const uint8_t loads[] = {LW_ARC_LDB, LW_ARC_LDH, LW_ARC_LD, LW_ARC_LDD};
    static const uint8_t stores[] = {LW_ARC_STB, LW_ARC_STH, LW_ARC_ST, LW_ARC_STD};
    unsigned size = lw_type_size(self->function->source->module, lw_accessed_type(access));
    if (access->opcode == LW_OP_STORE) {
        word data = get_operand_word(self, access, 1);
        if (size == 8)
            data = lw_arc_build_pair(self, data, lw_arc_get_word(self, lw_operand(access, 1), 1));
        select_addressing_mode(self, access, stores[lw_log2(size)], data);
        return;
    }

    value_state *state = get_value_state(self, access);
    bool is_signed = size < 4 && access->type != LW_I1 && has_sign_extending_user(self, access);
    lw_machine_instruction *load =
        select_addressing_mode(self, access, loads[lw_log2(size)] + is_signed, (word){});
    load->has_effect = access->flags & LW_VOLATILE;
    state->extension = is_signed ? SIGN_EXTENDED : ZERO_EXTENDED;
    state->words[0] = get_result(load, 0);
    if (size == 8)
        lw_arc_split_pair(self, state->words[0], state->words);
}
