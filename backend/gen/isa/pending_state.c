/* An iterative may-analysis over single instructions, repeated until no back edge adds a bit. */
#include "backend/gen/isa/pending_state.h"

#include "backend/gen/isa/messages.h"
#include "ir/memory.h"

static unsigned get_flag_operand_bit(const lw_gen_operand *operand)
{
    return lw_gen_is_arf(operand, LW_GEN_FLAG) ? LW_GEN_UNREAD_F0 << operand->number % 2 : 0;
}

static unsigned update_unread_flags(const lw_gen_instruction *instruction, unsigned state)
{
    unsigned implicit_flag = LW_GEN_UNREAD_F0 << instruction->flag / 2;
    if (instruction->predicate)
        state &= ~implicit_flag;
    state &= ~(get_flag_operand_bit(&instruction->sources[0]) |
               get_flag_operand_bit(&instruction->sources[1]));
    if (lw_gen_writes_implicit_flag(instruction))
        state |= implicit_flag;
    return state | get_flag_operand_bit(&instruction->destination);
}

static unsigned update_unfenced_writes(const lw_gen_instruction *instruction, unsigned state)
{
    lw_gen_message message;
    if (instruction->opcode != LW_GEN_SEND || !lw_gen_decode_message(instruction, &message))
        return state;
    unsigned memory =
        message.surface == LW_GEN_SURFACE_LOCAL ? LW_GEN_UNFENCED_LOCAL : LW_GEN_UNFENCED_GLOBAL;
    if (message.kind == LW_GEN_MESSAGE_FENCE)
        return message.returns && !instruction->predicate ? state & ~memory : state;
    return message.writes || message.kind == LW_GEN_MESSAGE_ATOMIC ? state | memory : state;
}

uint8_t *lw_gen_compute_pending_states(lw_gen_platform platform,
                                       const lw_gen_instruction *instructions, size_t count)
{
    uint8_t *states = lw_allocate_array(uint8_t, count + 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < count; i++) {
            const lw_gen_instruction *instruction = &instructions[i];
            unsigned state = platform == LW_GEN9 ? update_unread_flags(instruction, states[i])
                                                 : update_unfenced_writes(instruction, states[i]);
            if (lw_gen_falls_through(instruction))
                states[i + 1] |= state;
            for (unsigned j = 0; j < lw_gen_opcodes[instruction->opcode].target_count; j++) {
                size_t target = j ? instruction->uip : instruction->jip;
                changed |= target <= i && state & ~states[target];
                states[target] |= state;
            }
        }
    }
    return states;
}
