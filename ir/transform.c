/* Editing utilities for passes. */
#include <lanewise/transform.h>

static bool contains_instruction(lw_instruction *const *instructions, unsigned count,
                                 const lw_instruction *instruction)
{
    for (unsigned i = 0; i < count; i++)
        if (instructions[i] == instruction)
            return true;
    return false;
}

unsigned lw_replace_uses_except(lw_function *function, lw_value *old, lw_value *value,
                                lw_instruction *const *exceptions, unsigned exception_count)
{
    unsigned replaced_count = 0;
    old = lw_current(old);
    lw_for_each_block (block, function) {
        lw_for_each_instruction (user, block) {
            for (unsigned i = 0; i < user->operand_count; i++) {
                if (lw_operand(user, i) == old &&
                    !contains_instruction(exceptions, exception_count, user)) {
                    lw_set_operand(user, i, value);
                    replaced_count++;
                }
            }
        }
    }
    return replaced_count;
}

lw_conditional lw_insert_conditional(lw_builder *builder, lw_instruction *instruction,
                                     lw_value *condition)
{
    lw_block *head = instruction->block;
    lw_conditional conditional = {.join_block = lw_split_block(instruction, "join")};
    conditional.then_block = lw_add_block_after(head, "then");
    conditional.else_block = lw_add_block_after(conditional.then_block, "else");
    builder->location = instruction->location;
    lw_move_to_end(builder, head);
    lw_build_branch(builder, condition, conditional.then_block, conditional.else_block);
    lw_move_to_end(builder, conditional.then_block);
    lw_build_jump(builder, conditional.join_block);
    lw_move_to_end(builder, conditional.else_block);
    lw_build_jump(builder, conditional.join_block);
    lw_move_before(builder, conditional.then_block->last);
    return conditional;
}
