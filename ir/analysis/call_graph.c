#include "ir/analysis/call_graph.h"

#include "ir/bits.h"

lw_function_list lw_find_reachable_functions(const lw_function *root, lw_arena *arena)
{
    lw_bitset *is_listed = lw_bitset_new(arena, root->module->functions.count);
    lw_function_list functions = {};
    lw_list_push(arena, &functions, root);
    for (unsigned i = 0; i < functions.count; i++)
        lw_for_each_block (block, functions.items[i])
            lw_for_each_instruction (call, block)
                if (call->opcode == LW_OP_CALL &&
                    lw_bitset_add(is_listed, call->immediate.callee->index))
                    lw_list_push(arena, &functions, call->immediate.callee);
    return functions;
}
