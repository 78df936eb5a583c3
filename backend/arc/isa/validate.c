/* The machine code validator. GNU as accepts an odd pair on macd, and any instruction whatever the
 * hardware options, so no other tool detects these errors. */
#include "backend/arc/isa/instruction.h"

typedef struct {
    unsigned mpy_option;
    bool has_ll64;
    lw_arc_instruction instruction;
    lw_arc_encoding encoding;
    size_t offset, loop_end;
    bool is_in_delay_slot;
} validator;

static const char *check_hardware(const validator *self)
{
    const lw_arc_instruction *instruction = &self->instruction;
    uint64_t accessed_registers = lw_arc_get_uses(instruction) | lw_arc_get_defs(instruction);
    if ((lw_arc_opcodes[instruction->opcode].properties & LW_ARC_MPY_OPTION) > self->mpy_option)
        return "the multiplier option does not support it";
    if (accessed_registers & LW_ARC_ACCUMULATOR && self->mpy_option < 7)
        return "there is no accumulator below multiplier option 7";
    if (!self->has_ll64 && (instruction->opcode == LW_ARC_LDD || instruction->opcode == LW_ARC_STD))
        return "it needs the LL64 option";
    return nullptr;
}

static const char *check_operands(const validator *self)
{
    const lw_arc_instruction *instruction = &self->instruction;
    const lw_arc_operand *operands = instruction->operands;
    for (unsigned i = 0; i < 3; i++) {
        if (!lw_arc_is_pair(instruction, i))
            continue;
        if (operands[i].kind == LW_ARC_REGISTER && operands[i].value % 2)
            return "a pair starts at an odd register";
        if (operands[i].kind == LW_ARC_IMMEDIATE && i && operands[i].value)
            return "an immediate other than 0 does not widen to a pair as an integer would";
    }
    bool is_load = lw_arc_get_family(instruction) == LW_ARC_LOAD;
    if (lw_arc_get_defs(instruction) & LW_ARC_BIT(LW_ARC_LP_COUNT) &&
        (is_load || lw_arc_has_property(instruction, LW_ARC_MPY_OPTION)))
        return "a load or multiply writes lp_count";
    bool writes_back =
        instruction->mode == LW_ARC_PRE_INCREMENT || instruction->mode == LW_ARC_POST_INCREMENT;
    if (writes_back && is_load && operands[0].kind == LW_ARC_REGISTER &&
        (unsigned)(operands[1].value - operands[0].value) <= lw_arc_is_pair(instruction, 0))
        return "a load writes its base twice";
    return nullptr;
}

static const char *check_control_flow(const validator *self)
{
    bool is_control = lw_arc_is_control(&self->instruction);
    if (self->is_in_delay_slot && (is_control || self->encoding.has_long_immediate))
        return "a delay slot contains a branch or a long immediate";
    if (self->offset + self->encoding.size == self->loop_end &&
        (is_control || self->is_in_delay_slot))
        return "a zero-overhead loop ends in a branch or its delay slot";
    if (self->offset < self->loop_end &&
        (lw_arc_get_defs(&self->instruction) & LW_ARC_BIT(LW_ARC_LP_COUNT) ||
         self->instruction.opcode == LW_ARC_LP ||
         lw_arc_has_property(&self->instruction, LW_ARC_LINKS)))
        return "a zero-overhead loop contains another loop, a call, or a write to lp_count";
    return nullptr;
}

bool lw_arc_validate_code(const uint8_t *code, size_t size, unsigned mpy_option, bool has_ll64,
                          GError **error)
{
    static const char *(*const rules[])(const validator *) = {check_hardware, check_operands,
                                                              check_control_flow};
    validator self = {.mpy_option = mpy_option, .has_ll64 = has_ll64};
    for (; self.offset < size; self.offset += self.encoding.size) {
        self.encoding = lw_arc_decode(code + self.offset, size - self.offset, &self.instruction);
        if (!self.encoding.size)
            return lw_fail(error, LW_ERROR_INVALID, "at byte %zu: invalid instruction encoding",
                           self.offset);
        for (unsigned i = 0; i < G_N_ELEMENTS(rules); i++) {
            const char *violation = rules[i](&self);
            if (!violation)
                continue;
            g_autoptr(GString) text = g_string_new(nullptr);
            lw_arc_print_instruction(text, &self.instruction, self.encoding, nullptr);
            return lw_fail(error, LW_ERROR_INVALID, "at byte %zu: %s: %s", self.offset,
                           g_strdelimit(text->str, "\t", ' '), violation);
        }
        self.is_in_delay_slot = self.instruction.is_delayed;
        if (self.instruction.opcode == LW_ARC_LP)
            self.loop_end = (self.offset & ~(size_t)3) + self.instruction.operands[0].value;
    }
    return !self.is_in_delay_slot ||
           lw_fail(error, LW_ERROR_INVALID, "the last delay slot is empty");
}
