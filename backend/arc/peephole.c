/* Peephole optimisation: merges two moves, loads or stores of an even register pair.
 *
 *   mov r0,r2; mov r1,r3              =>   vadd2 r0,r2,0
 *   ld r4,[sp,8]; ld r5,[sp,12]       =>   ldd r4,[sp,8] */
#include "backend/arc/function.h"
#include "ir/bits.h"

enum {
    MAX_SCAN_DISTANCE = 6
};

bool lw_arc_are_independent(const lw_arc_line *first_line, const lw_arc_line *second_line)
{
    const lw_arc_instruction *first = &first_line->instruction, *second = &second_line->instruction;
    if (lw_arc_is_control(first) || lw_arc_is_control(second))
        return false;
    if (lw_arc_is_access(first) && lw_arc_is_access(second) &&
        (first_line->has_effect || second_line->has_effect ||
         lw_arc_get_family(first) == LW_ARC_STORE || lw_arc_get_family(second) == LW_ARC_STORE))
        return false;
    /* An interrupt may clobber memory below sp, and any pointer may alias the frame. */
    uint64_t defs = lw_arc_get_defs(first), other_defs = lw_arc_get_defs(second);
    const uint64_t sp = LW_ARC_BIT(LW_ARC_SP);
    uint64_t uses = lw_arc_get_uses(first) | (lw_arc_is_access(first) ? sp : 0);
    uint64_t other_uses = lw_arc_get_uses(second) | (lw_arc_is_access(second) ? sp : 0);
    return !(defs & (other_uses | other_defs)) && !(other_defs & uses);
}

static bool is_register_pair(lw_arc_operand low, lw_arc_operand high)
{
    return low.kind == LW_ARC_REGISTER && low.value % 2 == 0 &&
           lw_arc_are_operands_equal(high, lw_arc_make_register(low.value + 1));
}

static bool merge_moves(const lw_arc_instruction *low, const lw_arc_instruction *high,
                        lw_arc_instruction *merged)
{
    /* Two moves of 0 to other registers are shorter than the long immediate that this needs. */
    const lw_arc_operand zero = lw_arc_make_immediate(0);
    bool clears_accumulator = low->operands[0].value == LW_ARC_ACCL &&
                              lw_arc_are_operands_equal(low->operands[1], zero) &&
                              lw_arc_are_operands_equal(high->operands[1], zero);
    *merged =
        (lw_arc_instruction){LW_ARC_VADD2, .operands = {low->operands[0], low->operands[1], zero}};
    return clears_accumulator || is_register_pair(low->operands[1], high->operands[1]);
}

/* Only frame accesses: the pass merge_accesses has already merged the others. */
static bool merge_stack_accesses(const lw_arc_instruction *low, const lw_arc_instruction *high,
                                 lw_arc_instruction *merged)
{
    const lw_arc_operand sp = lw_arc_make_register(LW_ARC_SP), offset = low->operands[2];
    *merged = *low;
    merged->opcode = low->opcode == LW_ARC_LD ? LW_ARC_LDD : LW_ARC_STD;
    return lw_arc_are_operands_equal(low->operands[1], sp) &&
           lw_arc_are_operands_equal(high->operands[1], sp) && low->mode == LW_ARC_PLAIN &&
           high->mode == LW_ARC_PLAIN && offset.kind == LW_ARC_IMMEDIATE && offset.value % 4 == 0 &&
           lw_arc_are_operands_equal(high->operands[2], lw_arc_make_immediate(offset.value + 4LL));
}

static bool can_merge(const lw_arc_function *function, const lw_arc_line *line)
{
    lw_arc_opcode opcode = line->instruction.opcode;
    if (line->instruction.condition || line->has_effect)
        return false;
    return opcode == LW_ARC_MOV
               ? function->options.mpy_option == 9
               : function->options.has_ll64 && (opcode == LW_ARC_LD || opcode == LW_ARC_ST);
}

static bool merge_instructions(const lw_arc_instruction *first, const lw_arc_instruction *second,
                               lw_arc_instruction *merged)
{
    bool is_high = first->operands[0].value % 2;
    const lw_arc_instruction *low = is_high ? second : first, *high = is_high ? first : second;
    return first->opcode == second->opcode &&
           is_register_pair(low->operands[0], high->operands[0]) &&
           (first->opcode == LW_ARC_MOV ? merge_moves : merge_stack_accesses)(low, high, merged);
}

static bool can_move_across(const lw_arc_line *line, const lw_arc_line *cursor,
                            const lw_arc_line *end)
{
    while (cursor < end && lw_arc_are_independent(line, cursor))
        cursor++;
    return cursor == end;
}

/* Tries to merge `line` with one of the `count` preceding lines, at the index of either. */
static bool merge_with_earlier(const lw_arc_function *function, lw_arc_line *lines, uint32_t count,
                               const lw_arc_line *line)
{
    for (uint32_t i = count, first = count - MIN(count, MAX_SCAN_DISTANCE); i-- > first;) {
        lw_arc_line merged = {};
        if (!can_merge(function, &lines[i]) ||
            !merge_instructions(&lines[i].instruction, &line->instruction, &merged.instruction))
            continue;
        if (can_move_across(line, lines + i + 1, lines + count)) {
            lines[i] = merged;
            return true;
        }
        if (can_move_across(&lines[i], lines + i + 1, lines + count)) {
            memmove(lines + i, lines + i + 1, (count - i - 1) * sizeof *lines);
            lines[count - 1] = merged;
            return true;
        }
    }
    return false;
}

void lw_arc_run_peephole(lw_arc_function *function, lw_arc_lines *lines)
{
    uint32_t output_count = 0;
    for (uint32_t i = 0; i < lines->count; i++) {
        lw_arc_line line = lines->items[i];
        if (!can_merge(function, &line) ||
            !merge_with_earlier(function, lines->items, output_count, &line))
            lines->items[output_count++] = line;
    }
    lines->count = output_count;
}
