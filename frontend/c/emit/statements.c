/* Statements, as control flow between blocks. */
#include "frontend/c/emit/emitter.h"

enum {
    MAX_SWITCH_CASES = 16383 /* in one OpSwitch, by SPIR-V's universal limits */
};

static lw_c_block *get_label_block(lw_c_emitter *emitter, lw_c_label *label)
{
    if (!label->block)
        label->block = lw_c_create_block(emitter, label->name ? label->name->text : "case");
    return label->block;
}

static void emit_label(lw_c_emitter *emitter, lw_c_label *label)
{
    if (label->block && label->block->is_started) /* a range designator repeats this statement */
        label->block = nullptr;
    lw_c_start_block(emitter, get_label_block(emitter, label));
}

static void jump_if_open(lw_c_emitter *emitter, lw_c_block *target)
{
    if (emitter->block)
        lw_c_emit_jump(emitter, target);
}

/* A branch that a constant condition excludes is left out, so it may call what does not exist. */
static void emit_if(lw_c_emitter *emitter, const lw_c_statement *statement)
{
    lw_c_block *end = nullptr;
    while (statement && statement->kind == LW_C_IF) {
        const lw_c_expression *condition = statement->expression;
        if (condition->kind == LW_C_CONSTANT && !statement->contains_label) {
            statement = condition->number.bits ? statement->body : statement->otherwise;
            continue;
        }
        lw_c_block *then = lw_c_create_block(emitter, "if.then");
        lw_c_block *otherwise =
            statement->otherwise ? lw_c_create_block(emitter, "if.else") : nullptr;
        end = end ? end : lw_c_create_block(emitter, "if.end");
        lw_c_emit_branch(emitter, condition, then, otherwise ? otherwise : end);
        lw_c_start_block(emitter, then);
        lw_c_emit_statements(emitter, statement->body);
        jump_if_open(emitter, end);
        if (otherwise)
            lw_c_start_block(emitter, otherwise);
        statement = statement->otherwise;
    }
    lw_c_emit_statements(emitter, statement);
    if (end)
        lw_c_start_block(emitter, end);
}

/* OpLoopMerge carries the unroll hint. It must directly precede a branch, so the header ends here.
 */
static void emit_loop_hint(lw_c_emitter *emitter, uint32_t unroll_count, const lw_c_block *latch,
                           const lw_c_block *end)
{
    uint32_t control = unroll_count == 1                   ? SpvLoopControlDontUnrollMask
                       : unroll_count == LW_C_UNROLL_FULLY ? SpvLoopControlUnrollMask
                                                           : SpvLoopControlPartialCountMask;
    lw_c_emit_instruction(emitter, SpvOpLoopMerge, 0,
                          (uint32_t[]){end->id, latch->id, control, unroll_count},
                          control == SpvLoopControlPartialCountMask ? 4 : 3);
    lw_c_start_block(emitter, lw_c_create_block(emitter, "loop.start"));
}

static void emit_loop(lw_c_emitter *emitter, const lw_c_statement *loop)
{
    bool tests_first = loop->kind == LW_C_WHILE && loop->expression;
    lw_c_block *header = lw_c_create_block(emitter, tests_first ? "loop.test" : "loop.body");
    lw_c_block *latch = lw_c_create_block(emitter, "loop.latch");
    lw_c_block *end = lw_c_create_block(emitter, "loop.end");
    lw_c_start_block(emitter, header);
    if (loop->unroll_count)
        emit_loop_hint(emitter, loop->unroll_count, latch, end);
    if (tests_first) {
        lw_c_block *body = lw_c_create_block(emitter, "loop.body");
        lw_c_emit_branch(emitter, loop->expression, body, end);
        lw_c_start_block(emitter, body);
    }

    lw_c_block *outer_break = emitter->break_target, *outer_continue = emitter->continue_target;
    emitter->break_target = end;
    emitter->continue_target = latch;
    lw_c_emit_statements(emitter, loop->body);
    emitter->break_target = outer_break;
    emitter->continue_target = outer_continue;

    lw_c_start_block(emitter, latch);
    if (loop->kind == LW_C_DO) {
        lw_c_emit_branch(emitter, loop->expression, header, end);
    } else {
        if (loop->step)
            lw_c_emit_value(emitter, loop->step);
        lw_c_emit_jump(emitter, header);
    }
    lw_c_start_block(emitter, end);
}

static void emit_range_test(lw_c_emitter *emitter, uint32_t selector, lw_c_type *type,
                            const lw_c_case *range)
{
    uint32_t offset = lw_c_emit(emitter, SpvOpISub, lw_c_get_value_type(emitter, type), selector,
                                lw_c_get_constant(emitter, type->scalar, 1, range->low));
    uint32_t is_inside =
        lw_c_emit(emitter, SpvOpULessThanEqual, lw_c_get_scalar_type(emitter, LW_C_BOOL, 1), offset,
                  lw_c_get_constant(emitter, type->scalar, 1, range->high - range->low));
    lw_c_block *next = lw_c_create_block(emitter, "switch.next");
    lw_c_emit_two_way_branch(emitter, is_inside, get_label_block(emitter, range->label), next);
    lw_c_start_block(emitter, next);
}

/* Dispatches on the single values among `cases`, and otherwise continues at `fallback`. */
static void emit_dispatch(lw_c_emitter *emitter, uint32_t selector, const lw_c_type *type,
                          const lw_c_case *cases, uint32_t count, lw_c_block *fallback)
{
    lw_arena *arena = &emitter->context->arena;
    lw_c_words operands = {};
    lw_list_push(arena, &operands, selector);
    lw_list_push(arena, &operands, fallback->id);
    for (const lw_c_case *entry = cases; entry < cases + count; entry++) {
        if (entry->low != entry->high)
            continue;
        lw_list_push(arena, &operands, (uint32_t)entry->low);
        if (type->size == 8)
            lw_list_push(arena, &operands, (uint32_t)(entry->low >> 32));
        uint32_t target = get_label_block(emitter, entry->label)->id;
        lw_list_push(arena, &operands, target);
    }
    lw_c_block *block = lw_c_terminate_block(emitter, SpvOpSwitch, operands.items, operands.count);
    lw_c_add_successor(emitter, block, fallback);
    for (const lw_c_case *entry = cases; entry < cases + count; entry++)
        if (entry->low == entry->high)
            lw_c_add_successor(emitter, block, entry->label->block);
}

static void emit_switch(lw_c_emitter *emitter, const lw_c_statement *statement)
{
    const lw_c_switch *table = statement->cases;
    uint32_t selector = lw_c_emit_value(emitter, statement->expression), count = table->cases.count;
    lw_c_block *end = lw_c_create_block(emitter, "switch.end");
    for (uint32_t i = 0; i < count; i++)
        if (table->cases.items[i].low != table->cases.items[i].high)
            emit_range_test(emitter, selector, table->type, &table->cases.items[i]);
    for (uint32_t first = 0; first < count; first += MAX_SWITCH_CASES) {
        lw_c_block *next = lw_c_create_block(emitter, "switch.default");
        emit_dispatch(emitter, selector, table->type, table->cases.items + first,
                      MIN(count - first, MAX_SWITCH_CASES), next);
        lw_c_start_block(emitter, next);
    }
    lw_c_emit_jump(emitter,
                   table->default_label ? get_label_block(emitter, table->default_label) : end);

    lw_c_block *outer_break = emitter->break_target;
    emitter->break_target = end;
    lw_c_emit_statements(emitter, statement->body);
    emitter->break_target = outer_break;
    lw_c_start_block(emitter, end);
}

static void emit_return(lw_c_emitter *emitter, const lw_c_statement *statement)
{
    const lw_c_expression *expression = statement->expression;
    uint32_t value = 0;
    if (expression && lw_c_is_aggregate(expression->type))
        lw_c_emit_copy(emitter, emitter->result, lw_c_emit_aggregate(emitter, expression),
                       lw_c_get_size(expression->type));
    else if (expression)
        value = lw_c_emit_value(emitter, expression);
    emitter->location = statement->location;
    lw_c_terminate_block(emitter, value ? SpvOpReturnValue : SpvOpReturn, &value, value ? 1 : 0);
}

static void emit_statement(lw_c_emitter *emitter, const lw_c_statement *statement)
{
    switch (statement->kind) {
    case LW_C_BLOCK:
        lw_c_emit_statements(emitter, statement->body);
        break;
    case LW_C_EXPRESSION:
        lw_c_emit_value(emitter, statement->expression);
        break;
    case LW_C_DECLARATION:
        lw_c_emit_initialisation(emitter, statement->variable);
        break;
    case LW_C_IF:
        emit_if(emitter, statement);
        break;
    case LW_C_WHILE:
    case LW_C_DO:
        emit_loop(emitter, statement);
        break;
    case LW_C_SWITCH:
        emit_switch(emitter, statement);
        break;
    case LW_C_LABEL:
        emit_label(emitter, statement->label);
        break;
    case LW_C_GOTO:
        jump_if_open(emitter, get_label_block(emitter, statement->label));
        break;
    case LW_C_BREAK:
    case LW_C_CONTINUE:
        jump_if_open(emitter, statement->kind == LW_C_BREAK ? emitter->break_target
                                                            : emitter->continue_target);
        break;
    case LW_C_RETURN:
        emit_return(emitter, statement);
        break;
    }
}

void lw_c_emit_statements(lw_c_emitter *emitter, const lw_c_statement *statement)
{
    for (; statement; statement = statement->next) {
        lw_c_enter_nesting(emitter->context, statement->location, LW_C_MAX_TREE_DEPTH);
        emitter->location = statement->location;
        emit_statement(emitter, statement);
        lw_c_leave_nesting(emitter->context);
    }
}
