/* Helper functions, slow paths and loops for the expansions of built-in functions. */
#include "frontend/builtins/control_flow.h"

lw_value *lw_expand_in_helper(const lw_builtin_call *call,
                              lw_value *(*expand)(const lw_builtin_call *call))
{
    char name[48];
    lw_type last_type = call->arguments[call->count - 1]->type;
    bool has_pointer = lw_is_pointer(last_type);
    g_snprintf(name, sizeof name, "%s.%s%s%s", call->builtin->name,
               lw_type_name(call->arguments[0]->type).text, has_pointer ? "." : "",
               has_pointer ? lw_space_name(lw_pointer_space(last_type)) : "");
    lw_function *helper = call->host->get_helper(call->host->data, name, call->type);
    if (!helper->first_block) {
        g_auto(lw_builder) builder = lw_builder_for(helper);
        lw_value *parameters[3];
        for (unsigned i = 0; i < call->count; i++)
            parameters[i] = lw_add_parameter(helper, call->arguments[i]->type, nullptr)->value;
        lw_builtin_call body = *call;
        body.builder = &builder;
        body.arguments = parameters;
        body.flags = 0; /* calls with different flags share the helper */
        lw_move_to_end(&builder, lw_add_block(helper, "entry"));
        lw_build_return(&builder, expand(&body));
    }
    return lw_build_call(call->builder, helper, call->arguments, call->count);
}

lw_slow_path lw_begin_slow_path(expr condition)
{
    lw_builder *builder = condition.builder;
    lw_block *slow = lw_add_block_after(builder->block, "slow");
    slow->is_cold = true;
    lw_slow_path path = {.builder = builder,
                         .fast_predecessor = builder->block,
                         .join = lw_add_block_after(slow, "join")};
    lw_build_branch(builder, condition.value, slow, path.join);
    lw_move_to_end(builder, slow);
    return path;
}

void lw_end_slow_path(lw_slow_path *path)
{
    path->slow_predecessor = path->builder->block;
    lw_build_jump(path->builder, path->join);
    lw_move_to_end(path->builder, path->join);
}

expr lw_merge_paths(const lw_slow_path *path, expr fast, expr slow)
{
    lw_instruction *phi = lw_add_phi(path->join, fast.value->type);
    lw_set_phi_operand(phi, path->fast_predecessor, fast.value);
    lw_set_phi_operand(phi, path->slow_predecessor, slow.value);
    return make_expr(fast, phi);
}

lw_while_loop lw_begin_while(const expr *initial_values, unsigned count)
{
    lw_builder *builder = initial_values[0].builder;
    lw_block *preheader = builder->block;
    lw_while_loop loop = {
        .builder = builder, .header = lw_add_block_after(preheader, "header"), .phi_count = count};
    lw_build_jump(builder, loop.header);
    for (unsigned i = 0; i < count; i++) {
        loop.phis[i] = (expr){builder, lw_add_phi(loop.header, initial_values[i].value->type)};
        lw_set_phi_operand(loop.phis[i].value, preheader, initial_values[i].value);
    }
    lw_move_to_end(builder, loop.header);
    return loop;
}

void lw_test_while(lw_while_loop *loop, expr condition)
{
    lw_block *body = lw_add_block_after(loop->header, "body");
    loop->exit = lw_add_block_after(body, "exit");
    lw_build_branch(loop->builder, condition.value, body, loop->exit);
    lw_move_to_end(loop->builder, body);
}

void lw_end_while(const lw_while_loop *loop, const expr *next_values)
{
    lw_block *latch = loop->builder->block;
    lw_build_jump(loop->builder, loop->header);
    for (unsigned i = 0; i < loop->phi_count; i++)
        lw_set_phi_operand(loop->phis[i].value, latch, next_values[i].value);
    lw_move_to_end(loop->builder, loop->exit);
}
