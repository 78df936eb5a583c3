/* The defs and uses of instructions, and the assembly printer. */
#include "backend/arc/isa/forms.h"

int lw_arc_get_displacement_index(const lw_arc_instruction *instruction)
{
    lw_arc_family family = lw_arc_get_family(instruction);
    if (family == LW_ARC_COMPARE_BRANCH)
        return 2;
    return family >= LW_ARC_BRANCH && family <= LW_ARC_LOOP ? 0 : -1;
}

lw_arc_condition lw_arc_get_compare_condition(lw_arc_opcode opcode)
{
    static const uint8_t conditions[] = {LW_ARC_EQ, LW_ARC_NE, LW_ARC_LT, LW_ARC_GE,
                                         LW_ARC_LO, LW_ARC_HS, LW_ARC_LE, LW_ARC_GT};
    if (opcode >= LW_ARC_BBIT0)
        return conditions[opcode - LW_ARC_BBIT0];
    return conditions[opcode - (opcode >= LW_ARC_BREQ ? LW_ARC_BREQ : LW_ARC_SETEQ)];
}

lw_arc_condition lw_arc_invert_condition(lw_arc_condition condition)
{
    if (condition >= LW_ARC_GT && condition <= LW_ARC_LE)
        return LW_ARC_GT + LW_ARC_LE - condition;
    return condition & 1 ? condition + 1 : condition - 1;
}

static uint64_t get_operand_registers(const lw_arc_instruction *instruction, unsigned index)
{
    lw_arc_operand operand = instruction->operands[index];
    if (operand.kind != LW_ARC_REGISTER)
        return 0;
    return (lw_arc_is_pair(instruction, index) ? UINT64_C(3) : 1) << operand.value;
}

uint64_t lw_arc_get_defs(const lw_arc_instruction *instruction)
{
    uint64_t set = lw_arc_has_result(instruction) ? get_operand_registers(instruction, 0) : 0;
    if (instruction->sets_flags || lw_arc_get_family(instruction) == LW_ARC_TEST)
        set |= LW_ARC_BIT(LW_ARC_FLAGS);
    if (instruction->mode == LW_ARC_PRE_INCREMENT || instruction->mode == LW_ARC_POST_INCREMENT)
        set |= get_operand_registers(instruction, 1);
    if (lw_arc_has_property(instruction, LW_ARC_WRITES_ACCUMULATOR))
        set |= LW_ARC_ACCUMULATOR;
    return lw_arc_has_property(instruction, LW_ARC_LINKS) ? set | LW_ARC_BIT(LW_ARC_BLINK) : set;
}

uint64_t lw_arc_get_uses(const lw_arc_instruction *instruction)
{
    uint64_t set = get_operand_registers(instruction, 1) | get_operand_registers(instruction, 2);
    if (!lw_arc_has_result(instruction))
        set |= get_operand_registers(instruction, 0);
    if (instruction->condition)
        set |= lw_arc_get_defs(instruction);
    if (instruction->condition || lw_arc_has_property(instruction, LW_ARC_READS_CARRY))
        set |= LW_ARC_BIT(LW_ARC_FLAGS);
    if (instruction->opcode == LW_ARC_LP)
        set |= LW_ARC_BIT(LW_ARC_LP_COUNT);
    return lw_arc_has_property(instruction, LW_ARC_READS_ACCUMULATOR) ? set | LW_ARC_ACCUMULATOR
                                                                      : set;
}

static void print_mnemonic(GString *text, const lw_arc_instruction *instruction,
                           lw_arc_encoding encoding)
{
    static const char conditions[LW_ARC_CONDITION_COUNT][4] = {"",   "eq", "ne", "pl", "mi", "lo",
                                                               "hs", "vs", "vc", "gt", "ge", "lt",
                                                               "le", "hi", "ls", "pnz"};
    static const char modes[][4] = {"", ".a", ".ab", ".as"};
    const char *condition = conditions[instruction->condition];
    bool is_control = lw_arc_is_control(instruction);
    if (encoding.form->alias) {
        g_string_append_printf(text, "%s_s", encoding.form->alias);
        return;
    }
    g_string_append_printf(text, "%s%s%s", lw_arc_opcodes[instruction->opcode].name,
                           is_control ? condition : "", encoding.is_short ? "_s" : "");
    if (*condition && !is_control)
        g_string_append_printf(text, ".%s", condition);
    if (instruction->opcode == LW_ARC_LDB_X || instruction->opcode == LW_ARC_LDH_X)
        g_string_append(text, ".x");
    g_string_append_printf(text, "%s%s%s", modes[instruction->mode],
                           instruction->sets_flags ? ".f" : "",
                           instruction->is_delayed ? ".d" : "");
}

static void print_operand(GString *text, lw_arc_operand operand)
{
    static const char *const names[64] = {[LW_ARC_SP] = "sp",
                                          [LW_ARC_BLINK] = "blink",
                                          [LW_ARC_LP_COUNT] = "lp_count",
                                          [LW_ARC_PCL] = "pcl"};
    if (operand.kind == LW_ARC_REGISTER && names[operand.value])
        g_string_append(text, names[operand.value]);
    else if (operand.kind == LW_ARC_REGISTER)
        g_string_append_printf(text, "r%d", operand.value);
    else if (operand.value >= -4096 && operand.value <= 4096)
        g_string_append_printf(text, "%d", operand.value);
    else
        g_string_append_printf(text, "0x%x", (unsigned)operand.value);
}

void lw_arc_print_instruction(GString *text, const lw_arc_instruction *instruction,
                              lw_arc_encoding encoding, const char *target)
{
    print_mnemonic(text, instruction, encoding);
    const lw_arc_operand *operands = instruction->operands;
    unsigned count = 3, bracket_index = 3;
    while (count && !encoding.form->fields[count - 1])
        count--;
    if (encoding.form->alias)
        count = encoding.form->alias_operands;
    else if (lw_arc_is_access(instruction))
        bracket_index = 1;
    else if (lw_arc_get_family(instruction) >= LW_ARC_JUMP && operands[0].kind == LW_ARC_REGISTER)
        bracket_index = 0;
    if (bracket_index == 1 && operands[1].kind != LW_ARC_REGISTER &&
        lw_arc_are_operands_equal(operands[2], lw_arc_make_immediate(0)))
        count = 2;

    for (unsigned i = 0; i < count; i++) {
        g_string_append_printf(text, "%c%s", i ? ',' : '\t', i == bracket_index ? "[" : "");
        if (operands[i].kind == LW_ARC_RELOCATED ||
            (target && (int)i == lw_arc_get_displacement_index(instruction)))
            g_string_append(text, target);
        else
            print_operand(text, operands[i]);
    }
    if (bracket_index < count)
        g_string_append_c(text, ']');
}
