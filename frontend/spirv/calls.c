/* Function calls, and passing the printf buffer along the call graph. */
#include "frontend/spirv/reader.h"

void lw_spirv_read_call(lw_spirv_reader *reader)
{
    const lw_spirv_type *result = lw_spirv_get_return_type(&reader->cursor);
    lw_mangled_import import =
        lw_spirv_find_mangled_import(reader->cursor.unit, lw_spirv_get_id(&reader->cursor, 3));
    if (import.kind) {
        lw_spirv_read_mangled_call(reader, import);
        return;
    }
    lw_function *callee = lw_spirv_get_callee(reader, 3);
    unsigned hidden_count = result->is_aggregate,
             count = hidden_count + reader->cursor.word_count - 4;
    lw_value **arguments = lw_arena_new(&reader->arena, lw_value *, count);
    if (hidden_count)
        arguments[0] = lw_spirv_build_temporary(reader, result);
    for (unsigned i = hidden_count; i < count; i++)
        arguments[i] = lw_spirv_get_operand(reader, 4 + i - hidden_count).value;
    lw_type type = hidden_count ? LW_VOID : result->type;
    bool matches =
        callee->return_type == type && count == callee->parameters.count - lw_kernel_prints(callee);
    for (unsigned i = 0; i < count && matches; i++)
        matches = arguments[i]->type == callee->parameters.items[i].value->type;
    lw_reader_require(reader, matches, "the call does not match the declaration of %s",
                      callee->name);
    lw_instruction *call = lw_build_call(&reader->builder, callee, arguments, count);
    lw_list_push(&reader->arena, &reader->calls, call);
    if (result->type != LW_VOID)
        lw_spirv_define_result(reader, result, hidden_count ? arguments[0] : call);
}

static void append_argument(lw_instruction *call, lw_value *argument)
{
    lw_value **operands =
        lw_arena_new(&call->block->function->arena, lw_value *, call->operand_count + 1);
    for (unsigned i = 0; i < call->operand_count; i++)
        operands[i] = call->operands[i];
    operands[call->operand_count++] = argument;
    call->operands = operands;
}

/* The functions that call printf already have the buffer parameter. This adds it to their
 * transitive callers, and passes it at each call site. */
void lw_spirv_propagate_printf_buffer(lw_spirv_reader *reader)
{
    const lw_module *module = reader->module;
    LW_LIST(lw_function *) worklist = {};
    for (unsigned i = 0; i < module->functions.count; i++)
        if (lw_kernel_prints(module->functions.items[i]))
            lw_list_push(&reader->arena, &worklist, module->functions.items[i]);
    if (!worklist.count)
        return;
    reader->cursor.words = nullptr;
    reader->cursor.location.line = 0;
    if (!module->functions.items[0]->is_kernel)
        lw_spirv_reject(&reader->cursor, "printf in %s, which no kernel calls",
                        worklist.items[0]->name);

    lw_value_list *calls_by_callee =
        lw_arena_new(&reader->arena, lw_value_list, module->functions.count);
    for (unsigned i = 0; i < reader->calls.count; i++) {
        lw_instruction *call = reader->calls.items[i];
        lw_list_push(&reader->arena, &calls_by_callee[call->immediate.callee->index], call);
    }
    while (worklist.count) {
        lw_value_list calls = calls_by_callee[lw_list_pop(&worklist)->index];
        for (unsigned i = 0; i < calls.count; i++) {
            lw_function *caller = calls.items[i]->block->function;
            if (!lw_kernel_prints(caller))
                lw_list_push(&reader->arena, &worklist, caller);
            append_argument(calls.items[i], lw_get_printf_buffer(caller));
        }
    }
}
