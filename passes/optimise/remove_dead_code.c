/* Mark-and-sweep dead code elimination (DCE): keeps the instructions with side effects and their
 * transitive operands. Dead cycles of phis are removed too.
 *
 *   %unused = load i32 %p           =>  store i32 %q, %x
 *   store i32 %q, %x
 */
#include "passes/passes.h"

static bool remove_dead_code(lw_function *function, lw_pass_context *context)
{
    bool *is_live = lw_arena_new(context->scratch, bool, function->value_count);
    lw_value_list worklist = {};

    /* In a backward walk a use usually precedes its definition, so one sweep marks nearly
     * everything. The worklist handles definitions that the sweep has already visited. */
    bool *is_visited = lw_arena_new(context->scratch, bool, function->value_count);
    for (lw_block *block = function->last_block; block; block = block->previous) {
        lw_for_each_instruction_backward (instruction, block) {
            is_visited[instruction->id] = true;
            if (!is_live[instruction->id] && !lw_has_effect(instruction))
                continue;
            is_live[instruction->id] = true;
            for (lw_value *user = instruction; user;
                 user = worklist.count ? lw_list_pop(&worklist) : nullptr) {
                for (unsigned i = 0; i < user->operand_count; i++) {
                    lw_value *operand = user->operands[i] = lw_operand(user, i);
                    if (is_visited[operand->id] && !is_live[operand->id])
                        lw_list_push(context->scratch, &worklist, operand);
                    is_live[operand->id] = true;
                }
            }
        }
    }

    bool changed = false;
    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            if (!is_live[instruction->id]) {
                lw_remove(instruction);
                changed = true;
            }
        }
    }
    return changed;
}

const lw_pass lw_remove_dead_code_pass = {
    .name = "remove_dead_code",
    .summary = "dead code elimination (DCE)",
    .run = remove_dead_code,
    .takes_masks = true,
};
