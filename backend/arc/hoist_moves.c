/* Code hoisting after register allocation: a move common to both successors of a branch moves
 * above it. This is typical of a guarded loop, whose reductions start from the values that the
 * guard's exit edge also needs.
 *
 *   brlt r2,1,skip                         mov r4,0
 *   mov r4,0; ...loop...          =>       brlt r2,1,done
 *   skip: mov r4,0; b done                 ...loop... */
#include "backend/arc/function.h"
#include "ir/bits.h"

enum {
    MAX_SCAN_DISTANCE = 24
};

static uint64_t get_register_set(const lw_machine_operand *operands, unsigned count)
{
    uint64_t set = 0;
    for (unsigned i = 0; i < count; i++)
        if (operands[i].file == LW_ARC_CORE_FILE && operands[i].location < 64)
            set |= lw_low_bits(operands[i].size) << operands[i].location;
    return set;
}

static uint64_t get_defs(const lw_machine_instruction *instruction)
{
    return get_register_set(instruction->results, instruction->result_count) |
           (instruction->clobbers ? instruction->clobbers[LW_ARC_CORE_FILE] : 0);
}

static uint64_t get_uses(const lw_machine_instruction *instruction)
{
    return get_register_set(instruction->operands, instruction->operand_count);
}

static bool is_register_move(const lw_machine_instruction *instruction)
{
    return instruction->is_rematerialisable || (instruction->opcode == LW_MACHINE_MOVE &&
                                                get_defs(instruction) && get_uses(instruction));
}

static bool can_hoist_to_block_start(const lw_machine_instruction *move)
{
    for (const lw_machine_instruction *earlier = move->previous; earlier;
         earlier = earlier->previous)
        if (earlier->opcode >= LW_MACHINE_MOVE &&
            (get_defs(earlier) & (get_defs(move) | get_uses(move)) ||
             get_uses(earlier) & get_defs(move)))
            return false;
    return true;
}

static bool are_identical_moves(const lw_machine_instruction *first_move,
                                const lw_machine_instruction *second_move)
{
    if (first_move->opcode != second_move->opcode || !is_register_move(second_move) ||
        get_defs(first_move) != get_defs(second_move) ||
        get_uses(first_move) != get_uses(second_move))
        return false;
    if (first_move->opcode == LW_MACHINE_MOVE)
        return true;
    const lw_arc_detail *first = first_move->detail, *second = second_move->detail;
    return first->instruction.opcode == second->instruction.opcode &&
           first->symbol == second->symbol && first->area == second->area &&
           lw_arc_are_operands_equal(first->instruction.operands[1],
                                     second->instruction.operands[1]) &&
           lw_arc_are_operands_equal(first->instruction.operands[2],
                                     second->instruction.operands[2]);
}

static lw_machine_instruction *find_identical_move(const lw_machine_block *block,
                                                   const lw_machine_instruction *move)
{
    lw_machine_instruction *duplicate = block->first;
    for (unsigned distance = 0; duplicate && distance < MAX_SCAN_DISTANCE;
         duplicate = duplicate->next, distance++)
        if (are_identical_moves(move, duplicate))
            return can_hoist_to_block_start(duplicate) ? duplicate : nullptr;
    return nullptr;
}

/* Critical edges are split, so each successor of a branch has one predecessor. */
void lw_arc_hoist_common_moves(lw_machine_function *machine)
{
    for (uint32_t i = machine->block_count; i-- > 0;) {
        lw_machine_block *block = machine->blocks[i];
        unsigned distance = 0;
        if (block->successor_count != 2)
            continue;
        lw_for_each_machine_instruction (move, block->successors[0]) {
            if (++distance > MAX_SCAN_DISTANCE)
                break;
            if (!is_register_move(move) || get_defs(move) & get_uses(block->last))
                continue;
            lw_machine_instruction *duplicate = find_identical_move(block->successors[1], move);
            if (duplicate && can_hoist_to_block_start(move)) {
                lw_machine_remove(duplicate);
                lw_machine_remove(move);
                lw_machine_insert(move, block, block->last);
            }
        }
    }
}
