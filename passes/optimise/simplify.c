/* Constant folding, algebraic simplification and dominator-based common subexpression elimination
 * (LLVM's InstSimplify and EarlyCSE), by rebuilding every instruction through the builder. Also
 * removes trivial phis.
 *
 *   %a = add i32 %x, 1              =>  %a = add i32 %x, 1
 *   %b = add i32 1, %x                  %c = shift_left i32 %a, 2
 *   %c = multiply i32 %b, 4
 */
#include "passes/passes.h"

static lw_value *find_unique_operand(lw_instruction *phi)
{
    lw_value *unique = nullptr;
    bool has_undefined = false;
    for (unsigned i = 0; i < phi->operand_count; i++) {
        lw_value *operand = lw_operand(phi, i);
        if (operand == phi || operand == unique)
            continue;
        if (operand->opcode == LW_OP_UNDEFINED)
            has_undefined = true;
        else if (unique)
            return nullptr;
        else
            unique = operand;
    }
    if (!unique)
        return lw_undefined(phi->block->function, phi->type);
    /* The unique operand can replace undefined ones only if it dominates the phi. */
    if (has_undefined && unique->block &&
        (unique->block == phi->block || !lw_dominates(unique->block, phi->block)))
        return nullptr;
    return unique;
}

static lw_value *simplify_instruction(lw_builder *builder, lw_instruction *instruction, void *)
{
    if (instruction->opcode == LW_OP_PHI)
        return find_unique_operand(instruction);
    return lw_rebuild(builder, instruction);
}

static bool simplify(lw_function *function, lw_pass_context *)
{
    return lw_rewrite_each(function, simplify_instruction, nullptr);
}

const lw_pass lw_simplify_pass = {
    .name = "simplify",
    .summary = "instruction simplification and CSE: fold constants and reuse equal values",
    .run = simplify,
    .breaks = LW_FORM_CLOSED_LOOPS,
    .takes_masks = true,
};
