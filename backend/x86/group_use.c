#include "backend/x86/group_use.h"

#include "ir/analysis/call_graph.h"
#include "ir/clone.h"
#include "ir/float_mode.h"
#include "ir/module.h"
#include "passes/passes.h"

static lw_group_use get_instruction_group_use(const lw_instruction *instruction)
{
    static const uint8_t uses[LW_OP_COUNT] = {
        [LW_OP_LOCAL_ID] = LW_GROUP_USE_QUERIES,      [LW_OP_GROUP_ID] = LW_GROUP_USE_QUERIES,
        [LW_OP_LOCAL_SIZE] = LW_GROUP_USE_QUERIES,    [LW_OP_GROUP_COUNT] = LW_GROUP_USE_QUERIES,
        [LW_OP_GLOBAL_OFFSET] = LW_GROUP_USE_QUERIES, [LW_OP_BARRIER] = LW_GROUP_USE_SHARING,
    };
    for (unsigned i = 0; i < instruction->operand_count; i++)
        if (lw_operand(instruction, i)->type == lw_pointer_type(LW_SPACE_LOCAL))
            return LW_GROUP_USE_SHARING;
    return uses[instruction->opcode];
}

static lw_group_use scan_group_use(const lw_function *kernel)
{
    g_auto(lw_arena) arena = {};
    lw_function_list functions = lw_find_reachable_functions(kernel, &arena);
    lw_group_use max_use = LW_GROUP_USE_NONE;
    for (unsigned i = 0; i < functions.count; i++) {
        lw_for_each_block (block, functions.items[i]) {
            lw_for_each_instruction (instruction, block) {
                lw_group_use use = get_instruction_group_use(instruction);
                if (use == LW_GROUP_USE_SHARING)
                    return use;
                max_use = MAX(max_use, use);
            }
        }
    }
    return max_use;
}

lw_group_use lw_find_group_use(const lw_function *kernel, const lw_options *options,
                               lw_function **simplified)
{
    /* The start of the `optimise` pipeline, which then has that much less to do for each variant.
     */
    static const lw_pass *const passes[] = {&lw_inline_calls_pass, &lw_promote_stack_pass,
                                            &lw_simplify_pass, &lw_remove_dead_code_pass, nullptr};
    lw_group_use use = scan_group_use(kernel);
    if (use != LW_GROUP_USE_QUERIES)
        return use;
    LW_USE_DEFAULT_FLOAT_MODE;
    lw_capabilities capabilities;
    g_autoptr(lw_function) copy = lw_copy_function(kernel);
    /* After a failure, compiling the original reports the same error. */
    if (!lw_target_capabilities(options, &capabilities, nullptr) ||
        !lw_run_passes(copy, passes, &capabilities, &options->observer, nullptr))
        return LW_GROUP_USE_SHARING;
    use = scan_group_use(copy);
    *simplified = g_steal_pointer(&copy);
    return use;
}
