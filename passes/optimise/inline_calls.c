/* Function inlining. In a kernel it inlines every call. In a plain function it inlines callees that
 * are small, or internal and called once, or that pass vectors of over 16 bytes.
 *
 *   %y = call i32 @twice(%x)        =>  %y = add i32 %x, %x
 */
#include "ir/clone.h"
#include "ir/memory.h"
#include "passes/passes.h"

enum {
    MAX_INLINED_SIZE = 2000000, /* instructions that inlining may add to one function */
    INLINE_THRESHOLD = 160,     /* about thirty operations of unoptimised input */
    MAX_SEARCHED_FUNCTIONS = 256,
};

typedef struct {
    enum {
        UNVISITED,
        IN_PROGRESS,
        SUMMARISED
    } state;
    uint32_t size;                      /* including callees; saturates above the limit */
    const lw_instruction *cursor;       /* the next instruction to count */
    const lw_instruction *illegal_call; /* reachable, and recursive or to a declaration */
    bool may_recurse;
    uint32_t call_count;
} callee_summary;

typedef struct {
    lw_function *function;
    lw_arena *scratch;
    lw_builder builder;
    callee_summary *summaries; /* by function index */
    bool has_call_counts;
    lw_value_list calls;
} inliner;

/* In the order of the block list. */
static const lw_instruction *get_next_instruction(const lw_instruction *instruction)
{
    if (instruction->next)
        return instruction->next;
    return instruction->block->next ? instruction->block->next->first : nullptr;
}

/* Counts instructions until it reaches a callee that must be summarised first, and returns that
 * callee; or null when done. */
static const lw_function *resume_summary(inliner *state, callee_summary *summary)
{
    for (; summary->cursor; summary->cursor = get_next_instruction(summary->cursor)) {
        uint32_t size = 1;
        if (summary->cursor->opcode == LW_OP_CALL) {
            const lw_function *callee = summary->cursor->immediate.callee;
            const callee_summary *callee_info = &state->summaries[callee->index];
            if (callee_info->state == UNVISITED && callee->first_block)
                return callee;
            if (!summary->illegal_call)
                summary->illegal_call =
                    callee_info->state == SUMMARISED ? callee_info->illegal_call : summary->cursor;
            summary->may_recurse |= callee_info->state == IN_PROGRESS || callee_info->may_recurse;
            size += callee_info->size;
        }
        summary->size = MIN(summary->size + size, MAX_INLINED_SIZE + 1);
    }
    summary->state = SUMMARISED;
    return nullptr;
}

static const callee_summary *summarise_callee(inliner *state, const lw_function *root)
{
    LW_LIST(callee_summary *) stack = {};
    for (const lw_function *next = root; next || stack.count;) {
        if (next) {
            callee_summary *summary = &state->summaries[next->index];
            if (summary->state == SUMMARISED)
                break;
            summary->state = IN_PROGRESS;
            summary->cursor = next->first_block->first;
            lw_list_push(state->scratch, &stack, summary);
        }
        next = resume_summary(state, lw_list_last(&stack));
        stack.count -= !next;
    }
    return &state->summaries[root->index];
}

static bool check_kernel_calls(inliner *state, GError **error)
{
    const lw_function *kernel = state->function;
    uint64_t size = 0;
    for (unsigned i = 0; i < state->calls.count; i++) {
        const lw_instruction *illegal_call = state->calls.items[i];
        if (illegal_call->immediate.callee->first_block) {
            const callee_summary *summary = summarise_callee(state, illegal_call->immediate.callee);
            size += summary->size;
            illegal_call = summary->illegal_call;
        }
        if (!illegal_call)
            continue;
        const lw_function *callee = illegal_call->immediate.callee;
        return lw_fail_at(error, LW_ERROR_UNSUPPORTED, illegal_call->block->function, illegal_call,
                          callee->first_block
                              ? "the kernel %s reaches a recursive call of %s"
                              : "the kernel %s calls %s, which is declared but not defined",
                          kernel->name, callee->name);
    }
    return size <= MAX_INLINED_SIZE ||
           lw_fail_at(error, LW_ERROR_LIMIT, kernel, nullptr,
                      "inlining would grow the kernel %s past the limit of %d instructions",
                      kernel->name, MAX_INLINED_SIZE);
}

/* This scans the whole module for each function, so it returns false in a module of over
 * MAX_SEARCHED_FUNCTIONS. */
static bool is_called_once(inliner *state, const lw_function *callee)
{
    const lw_module *module = callee->module;
    if (!state->has_call_counts && module->functions.count <= MAX_SEARCHED_FUNCTIONS) {
        for (unsigned i = 0; i < module->functions.count; i++)
            lw_for_each_block (block, module->functions.items[i])
                lw_for_each_instruction (instruction, block)
                    if (instruction->opcode == LW_OP_CALL)
                        state->summaries[instruction->immediate.callee->index].call_count++;
    }
    state->has_call_counts = true;
    return state->summaries[callee->index].call_count == 1;
}

/* No supported calling convention passes a vector of over 16 bytes in registers. */
static bool has_wide_vector_signature(const lw_function *callee)
{
    unsigned max_size = lw_type_size(callee->module, callee->return_type);
    for (unsigned i = 0; i < callee->parameters.count; i++)
        max_size =
            MAX(max_size, lw_type_size(callee->module, callee->parameters.items[i].value->type));
    return max_size > 16;
}

static bool should_inline(inliner *state, const lw_function *callee)
{
    if (!callee->first_block || callee->index == state->function->index)
        return false;
    const callee_summary *summary = summarise_callee(state, callee);
    return !summary->may_recurse &&
           state->function->value_count + summary->size <= MAX_INLINED_SIZE &&
           (summary->size <= INLINE_THRESHOLD || has_wide_vector_signature(callee) ||
            (callee->is_internal && is_called_once(state, callee)));
}

/* Whether `pointer` is a by-value parameter with no other use. A kernel read from SPIR-V is a
 * wrapper that only forwards its copy of a structure. */
static bool can_elide_by_value_copy(const lw_function *function, const lw_value *pointer,
                                    uint32_t size)
{
    enum {
        MAX_WRAPPER_VALUES = 1024
    };
    if (pointer->opcode != LW_OP_PARAMETER || function->first_block != function->last_block ||
        function->value_count > MAX_WRAPPER_VALUES ||
        function->parameters.items[pointer->immediate.index].by_value_size != size)
        return false;
    unsigned uses = 0;
    lw_for_each_instruction (instruction, function->first_block)
        for (unsigned i = 0; i < instruction->operand_count; i++)
            uses += lw_operand(instruction, i) == pointer;
    return uses == 1;
}

static lw_value *pass_argument(inliner *state, const lw_parameter *parameter, lw_value *argument)
{
    uint32_t size = parameter->by_value_size, alignment = MAX(parameter->alignment, 1);
    if (!size || can_elide_by_value_copy(state->function, argument, size))
        return argument;
    lw_instruction *slot = lw_build_stack_slot(&state->builder, size, alignment);
    slot->name = lw_arena_string(&state->function->arena, parameter->value->name);
    lw_type size_type = lw_integer_type(state->function->module->pointer_bits);
    lw_build_copy(&state->builder, slot, argument, lw_constant(state->function, size_type, size),
                  alignment);
    return slot;
}

static void record_inlined_instruction(inliner *state, lw_instruction *copy)
{
    lw_block *entry = state->function->first_block;
    if (copy->opcode == LW_OP_CALL)
        lw_list_push(state->scratch, &state->calls, copy);
    else if (copy->opcode == LW_OP_STACK_SLOT)
        lw_insert(copy, entry, entry->first);
}

/* A callee of one block needs no new edges. Returns its result, if it has one. */
static lw_value *splice_block(inliner *state, lw_cloner *cloner, const lw_block *body)
{
    for (const lw_instruction *original = body->first; original->next; original = original->next) {
        lw_value *copy = lw_clone_folded(cloner, &state->builder, original);
        if (!lw_has_property(original, LW_PURE))
            record_inlined_instruction(state, copy);
    }
    return body->last->operand_count ? lw_get_mapped_value(cloner, lw_operand(body->last, 0))
                                     : nullptr;
}

static lw_value *splice_blocks(inliner *state, lw_cloner *cloner, lw_instruction *call)
{
    lw_block *head = call->block, *tail = lw_split_block(call, nullptr);
    lw_block *entry = lw_clone_body(cloner, head);
    lw_move_to_end(&state->builder, head);
    lw_build_jump(&state->builder, entry);

    lw_instruction *result = call->type == LW_VOID ? nullptr : lw_add_phi(tail, call->type);
    for (lw_block *block = entry; block != tail; block = block->next) {
        lw_for_each_instruction (copy, block)
            record_inlined_instruction(state, copy);
        lw_instruction *last = block->last;
        if (last->opcode != LW_OP_RETURN)
            continue;
        lw_add_edge(block, tail);
        if (result)
            lw_set_phi_operand(result, block, lw_operand(last, 0));
        last->opcode = LW_OP_JUMP;
        last->operand_count = 0;
    }
    return result;
}

static void inline_call(inliner *state, lw_instruction *call)
{
    /* By index, since a target may have replaced the callee in its copy of the module. */
    const lw_function *callee =
        state->function->module->functions.items[call->immediate.callee->index];
    g_auto(lw_arena) map_arena = {};
    lw_cloner cloner = lw_create_cloner(callee, state->function, &map_arena);
    lw_move_before(&state->builder, call);
    for (unsigned i = 0; i < callee->parameters.count; i++) {
        const lw_parameter *parameter = &callee->parameters.items[i];
        lw_map_value(&cloner, parameter->value,
                     pass_argument(state, parameter, lw_operand(call, i)));
    }
    lw_value *result = callee->first_block->last->opcode == LW_OP_RETURN
                           ? splice_block(state, &cloner, callee->first_block)
                           : splice_blocks(state, &cloner, call);
    if (result)
        lw_replace(call, result);
    else
        lw_remove(call);
}

static bool inline_calls(lw_function *function, lw_pass_context *context)
{
    if (!function->has_had[LW_OP_CALL])
        return false;
    inliner state = {.function = function, .scratch = context->scratch};
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (instruction->opcode == LW_OP_CALL)
                lw_list_push(state.scratch, &state.calls, instruction);
    if (!state.calls.count)
        return false;
    state.summaries =
        lw_arena_new(state.scratch, callee_summary, function->module->functions.count);
    if (function->is_kernel && !check_kernel_calls(&state, context->error))
        return false;

    /* The last call first, so that splitting a block moves each instruction only once. */
    bool changed = false;
    state.builder = lw_builder_for(function);
    LW_DEFER_BUILDER_CLEAR(&state.builder);
    while (state.calls.count) {
        lw_instruction *call = lw_list_pop(&state.calls);
        if (function->is_kernel || should_inline(&state, call->immediate.callee)) {
            inline_call(&state, call);
            changed = true;
        }
    }
    return changed;
}

const lw_pass lw_inline_calls_pass = {
    .name = "inline_calls",
    .summary = "inlining: all calls in kernels, and small or single-use callees elsewhere",
    .run = inline_calls,
    .makes = LW_FORM_NO_CALLS,
    .breaks = LW_FORM_SINGLE_RETURN | LW_FORM_NO_SWITCH | LW_FORM_REDUCIBLE | LW_LOOP_FORMS |
              LW_FORM_SCALAR,
};
