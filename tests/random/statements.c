/* Random IR statements. Every loop terminates, and there are no data races. */
#include "tests/random/generator.h"

static lw_block *add_block(generator *g)
{
    return lw_add_block(g->function, nullptr);
}

static lw_value *generate_any_expression(generator *g, lw_type type)
{
    unsigned depth = draw(g, 4);
    return generate_expression(g, type, depth, draw_one_in(g, 4));
}

static void assign_variable(generator *g, lw_value *(*generate_value)(generator *, lw_type))
{
    /* Variable 0 is the checksum, which must not be overwritten. */
    unsigned first = g->variables.count > 1;
    const variable *target = &g->variables.items[first + draw(g, g->variables.count - first)];
    emit_store(g, target->slot, generate_value(g, target->type), 0);
}

static void generate_assignment(generator *g, [[maybe_unused]] unsigned depth)
{
    assign_variable(g, generate_any_expression);
}

/* Hashes `value` into variable 0, an i32. */
static void accumulate_checksum(generator *g, lw_value *value)
{
    if (value->type == LW_I64) {
        lw_value *folded =
            emit_binary(g, LW_OP_XOR, value, emit_with_constant(g, LW_OP_SHIFT_RIGHT, value, 32));
        value = EMIT(g, LW_OP_TRUNCATE, LW_I32, 0, folded);
    }
    lw_value *slot = g->variables.items[0].slot;
    lw_value *scaled = emit_with_constant(g, LW_OP_MULTIPLY, emit_load(g, LW_I32, slot, 0), 3);
    emit_store(g, slot, emit_binary(g, LW_OP_ADD, scaled, value), 0);
}

static void generate_store(generator *g, [[maybe_unused]] unsigned depth)
{
    lw_type type = choose_type(g);
    unsigned alignment =
        draw_one_in(g, 12) && !g->uses_dword_accesses ? 1 : lw_element_bits(type) / 8;
    lw_value *pointer =
        generate_address(g, lw_type_size(g->function->module, type), alignment, true, false);
    emit_store(g, pointer, canonicalise_nans(g, generate_any_expression(g, type)), alignment);
}

/* Copies through a temporary, because source and destination may overlap. */
static void generate_copy(generator *g, [[maybe_unused]] unsigned depth)
{
    unsigned alignment = 1U << draw(g, 4), size = alignment * (1 + draw(g, 32 / alignment));
    lw_value *bytes = emit_constant(g, lw_integer_type(g->profile->pointer_bits), size),
             *temporary = emit_slot(g, size);
    uint64_t immediate = ((lw_immediate){.memory.alignment = alignment}).bits;
    EMIT(g, LW_OP_COPY, LW_VOID, immediate, temporary,
         generate_address(g, size, alignment, false, false), bytes);
    EMIT(g, LW_OP_COPY, LW_VOID, immediate, generate_address(g, size, alignment, true, false),
         temporary, bytes);
}

static void generate_nested_statements(generator *g, unsigned depth, bool is_uniform)
{
    bool was_converged = g->is_converged;
    g->is_converged &= is_uniform;
    generate_statements(g, depth - 1);
    g->is_converged = was_converged;
}

static void generate_correlated_branch(generator *g)
{
    lw_block *then_block = add_block(g), *merge_block = add_block(g);
    emit_branch(g, generate_related_condition(g), then_block, merge_block);
    g->block = then_block;
    accumulate_checksum(g, emit_constant(g, LW_I32, 1));
    if (draw_one_in(g, 2)) /* prevents if-conversion */
        generate_store(g, 0);
    emit_jump(g, merge_block);
    g->block = merge_block;
}

static void generate_if(generator *g, unsigned depth)
{
    bool is_uniform = draw_one_in(g, 3), has_else = draw_one_in(g, 2);
    lw_block *then_block = add_block(g), *else_block = add_block(g),
             *merge_block = has_else ? add_block(g) : else_block;
    lw_value *outer = g->dominating_condition;
    g->dominating_condition = generate_branch_condition(g, is_uniform);
    emit_branch(g, g->dominating_condition, then_block, else_block);
    for (unsigned side = 0; side <= has_else; side++) {
        g->block = side ? else_block : then_block;
        if (draw_one_in(g, 4))
            generate_correlated_branch(g);
        generate_nested_statements(g, depth, is_uniform);
        emit_jump(g, merge_block);
    }
    g->dominating_condition = outer;
    g->block = merge_block;
}

/* A bounds-checked access. In an inactive lane it would fault or corrupt the memory of another
 * work-item. */
static void generate_guarded_access(generator *g, [[maybe_unused]] unsigned depth)
{
    bool is_store = draw_one_in(g, 2);
    lw_type type = choose_integer_type(g);
    unsigned size = lw_element_bits(type) / 8;
    /* Addresses can be contiguous across lanes only in a shared range. */
    const memory_range *range = choose_range(g, is_store, !is_store && draw_one_in(g, 2), LW_VOID);
    range = range ? range : g->ranges.items;
    lw_value *index =
        draw_one_in(g, 3) ? generate_expression(g, LW_I32, 0, true) : generate_index(g);
    lw_value *count = emit_constant(g, LW_I32, range->size / size);
    lw_block *inside = add_block(g), *merge_block = add_block(g);
    emit_branch(g, emit_compare(g, LW_LESS | LW_UNSIGNED, index, count), inside, merge_block);
    g->block = inside;
    lw_value *pointer =
        emit_offset(g, range->start, emit_with_constant(g, LW_OP_MULTIPLY, index, size));
    if (is_store) {
        emit_store(g, pointer, generate_any_expression(g, type), size);
    } else {
        lw_value *value = emit_load(g, type, pointer, size);
        accumulate_checksum(g, size < 4 ? EMIT(g, LW_OP_ZERO_EXTEND, LW_I32, 0, value) : value);
    }
    emit_jump(g, merge_block);
    g->block = merge_block;
}

static void generate_loop(generator *g, unsigned depth)
{
    bool is_uniform = draw_one_in(g, 2),
         has_uniform_exits = is_uniform && g->is_converged && draw_one_in(g, 2);
    lw_value *bound = emit_constant(g, LW_I32, 1 + draw(g, 5));
    if (draw_one_in(g, 2))
        bound = emit_with_constant(g, LW_OP_AND, generate_expression(g, LW_I32, 1, is_uniform), 3);
    loop_scope scope = {g->loop, emit_slot(g, 4), add_block(g), add_block(g)};
    lw_block *header = add_block(g), *body = add_block(g);
    emit_store(g, scope.induction_slot, emit_constant(g, LW_I32, 0), 0);
    emit_jump(g, draw_one_in(g, 4) ? body : header);
    g->block = header;
    emit_branch(g, emit_compare(g, LW_LESS, emit_load(g, LW_I32, scope.induction_slot, 0), bound),
                body, scope.exit);

    bool required_uniform_exits = g->requires_uniform_exits;
    g->block = body;
    g->loop = &scope;
    g->requires_uniform_exits |= has_uniform_exits;
    generate_nested_statements(g, depth, has_uniform_exits);
    g->requires_uniform_exits = required_uniform_exits;
    g->loop = scope.outer;
    emit_jump(g, scope.latch);

    g->block = scope.latch;
    lw_value *next =
        emit_with_constant(g, LW_OP_ADD, emit_load(g, LW_I32, scope.induction_slot, 0), 1);
    next->flags = draw_one_in(g, 4) ? 0 : LW_NO_SIGNED_WRAP;
    emit_store(g, scope.induction_slot, next, 0);
    emit_jump(g, header);
    g->block = scope.exit;
    if (draw_one_in(g, 2))
        accumulate_checksum(g, emit_load(g, LW_I32, scope.induction_slot, 0));
}

void generate_return(generator *g)
{
    lw_type type = g->function->return_type;
    lw_value *result = type ? canonicalise_nans(g, generate_any_expression(g, type)) : nullptr;
    emit_list(g, LW_OP_RETURN, LW_VOID, 0, &result, result != nullptr);
}

/* A conditional return, or a break or continue of one or two loop levels. */
static void generate_early_exit(generator *g, unsigned depth)
{
    bool is_uniform = g->requires_uniform_exits || draw_one_in(g, 4);
    if (g->requires_uniform_exits && !g->is_converged)
        return;
    lw_block *exit_block = add_block(g), *continuation = add_block(g);
    emit_branch(g, generate_branch_condition(g, is_uniform), exit_block, continuation);
    g->block = exit_block;
    if (draw_one_in(g, 2))
        (draw_one_in(g, 2) ? generate_store : generate_assignment)(g, depth);
    const loop_scope *scope =
        g->loop && g->loop->outer && draw_one_in(g, 4) ? g->loop->outer : g->loop;
    if (scope && !draw_one_in(g, 4)) {
        emit_jump(g, draw_one_in(g, 3) ? scope->latch : scope->exit);
    } else {
        generate_return(g);
        g->some_have_returned |= !is_uniform || !g->is_converged;
    }
    g->block = continuation;
}

static void generate_switch(generator *g, unsigned depth)
{
    enum {
        MAX_CASES = 7
    };
    bool is_uniform = draw_one_in(g, 3);
    lw_type type = choose_integer_type(g);
    lw_value *operands[1 + MAX_CASES] = {
        emit_with_constant(g, LW_OP_AND, generate_expression(g, type, 2, is_uniform), 15)};
    lw_block *from = g->block, *merge_block = add_block(g), *cases[1 + MAX_CASES];
    unsigned count = 1 + draw(g, MAX_CASES);
    for (unsigned i = 0, label = 0; i <= count; i++, label += 1 + draw(g, 2)) {
        cases[i] = i && draw_one_in(g, 4) ? cases[i - 1] : add_block(g);
        if (i)
            operands[i] = emit_constant(g, type, label - 1);
        lw_add_edge(from, cases[i]);
    }
    emit_list(g, LW_OP_SWITCH, LW_VOID, 0, operands, 1 + count);
    for (unsigned i = 0; i <= count; i++) {
        if (i < count && cases[i + 1] == cases[i])
            continue;
        g->block = cases[i];
        generate_nested_statements(g, MIN(depth, 2), is_uniform);
        emit_jump(g, i < count && draw_one_in(g, 3) ? cases[i + 1] : merge_block);
    }
    g->block = merge_block;
}

/* Blocks that branch to one another until an iteration budget is spent; often irreducible. */
static void generate_goto_graph(generator *g, unsigned depth)
{
    lw_block *labels[4] = {}, *merge_block = add_block(g);
    unsigned count = 2 + draw(g, 3);
    for (unsigned i = 0; i < count; i++)
        labels[i] = add_block(g);
    lw_value *iteration_budget = emit_slot(g, 4);
    emit_store(g, iteration_budget,
               emit_with_constant(g, LW_OP_AND, generate_any_expression(g, LW_I32), 7), 0);
    emit_branch(g, generate_any_expression(g, LW_I1), labels[0], labels[1]);
    for (unsigned i = 0; i < count; i++) {
        g->block = labels[i];
        generate_nested_statements(g, MIN(depth, 2), false);
        lw_value *left = emit_load(g, LW_I32, iteration_budget, 0);
        emit_store(g, iteration_budget, emit_with_constant(g, LW_OP_SUBTRACT, left, 1), 0);
        lw_block *continuation = add_block(g);
        emit_branch(g, emit_compare(g, LW_EQUAL, left, emit_constant(g, LW_I32, 0)), merge_block,
                    continuation);
        g->block = continuation;
        unsigned next = (i + 1) % count, other = (next + 1 + draw(g, count - 1)) % count;
        emit_branch(g, generate_any_expression(g, LW_I1), labels[next], labels[other]);
    }
    g->block = merge_block;
}

static void generate_call(generator *g, unsigned depth)
{
    if (g->function->index == 0) {
        generate_assignment(g, depth);
        return;
    }
    lw_function *callee = g->function->module->functions.items[draw(g, g->function->index)];
    lw_value *arguments[LW_RANDOM_MAX_ARGUMENTS];
    for (unsigned i = 0; i < callee->parameters.count; i++) {
        lw_type type = callee->parameters.items[i].value->type;
        const memory_range *own = &g->ranges.items[draw(g, g->ranges.count)];
        if (own->start->type != type ||
            !(own->is_writable || callee->parameters.items[i].by_value_size))
            own = &g->ranges.items[0];
        arguments[i] = lw_is_pointer(type) ? own->start : generate_any_expression(g, type);
    }
    lw_value *result =
        emit_list(g, LW_OP_CALL, callee->return_type, 0, arguments, callee->parameters.count);
    result->immediate.callee = callee;
    accumulate_checksum(g, result);
}

static lw_value *load_from_neighbour(generator *g, lw_value *own_element, lw_type type)
{
    lw_value *step = emit_constant(g, LW_I64, lw_element_bits(type) / 8);
    lw_value *next = emit_with_constant(g, LW_OP_ADD, g->local_index, 1);
    lw_value *exists = emit_compare(g, LW_LESS, next, g->group_size);
    lw_value *value = emit_load(g, type, emit_offset(g, own_element, step), 0);
    return emit_select(g, exists, value, emit_constant(g, type, 0));
}

static lw_value *load_from_any_item(generator *g, lw_value *buffer, lw_type type)
{
    lw_value *other = draw_one_in(g, 2) ? generate_index(g) : generate_any_expression(g, LW_I32);
    other = emit_binary(g, LW_OP_REMAINDER_UNSIGNED, other, g->group_size);
    other = emit_with_constant(g, LW_OP_MULTIPLY, other, lw_element_bits(type) / 8);
    return emit_load(g, type, emit_offset(g, buffer, other), 0);
}

/* Each work-item stores a value to shared memory and loads another's. A neighbour's element
 * provably does not alias its own, so only the barriers order two rounds. */
static void generate_barrier_exchange(generator *g, unsigned depth)
{
    if (!g->is_converged || g->some_have_returned) {
        generate_store(g, depth);
        return;
    }
    bool is_global = draw_one_in(g, 3), is_with_neighbour = draw_one_in(g, 3);
    lw_type type = draw_one_in(g, 3) ? LW_I64 : LW_I32;
    unsigned size = lw_element_bits(type) / 8;
    uint64_t fence = is_global ? LW_FENCE_GLOBAL : LW_FENCE_LOCAL;
    lw_value *buffer = g->exchange_buffers[is_global];
    lw_value *own_element =
        emit_offset(g, buffer, emit_with_constant(g, LW_OP_MULTIPLY, g->local_index, size));
    for (unsigned round = 0; round <= is_with_neighbour; round++) {
        emit_store(g, own_element, generate_any_expression(g, type), 0);
        emit_list(g, LW_OP_BARRIER, LW_VOID, fence, nullptr, 0);
        accumulate_checksum(g, is_with_neighbour ? load_from_neighbour(g, own_element, type)
                                                 : load_from_any_item(g, buffer, type));
        emit_list(g, LW_OP_BARRIER, LW_VOID, fence | (draw_one_in(g, 3) ? LW_FENCE_GLOBAL : 0),
                  nullptr, 0);
    }
}

/* On a shared counter only the final value is defined; on unshared memory, so is the result. */
static void generate_atomic(generator *g, [[maybe_unused]] unsigned depth)
{
    lw_type type = draw_one_in(g, 4) ? LW_I64 : LW_I32;
    lw_atomic kind = draw(g, LW_ATOMIC_COUNT);
    lw_value *value = generate_any_expression(g, type);
    lw_value *own = generate_address(g, 8, 8, true, false);
    if (lw_pointer_space(own->type) != LW_SPACE_PRIVATE) {
        if (draw_one_in(g, 4)) {
            lw_value *expected =
                draw_one_in(g, 2) ? emit_load(g, type, own, 0) : generate_any_expression(g, type);
            accumulate_checksum(g, EMIT(g, LW_OP_COMPARE_EXCHANGE, type, 0, own, expected, value));
        } else {
            accumulate_checksum(g, EMIT(g, LW_OP_ATOMIC, type, kind, own, value));
        }
    } else if (g->counters && kind != LW_ATOMIC_EXCHANGE) {
        lw_value *bytes = emit_constant(g, LW_I32, UINT64_C(8) * (2 * kind + (type == LW_I64)));
        EMIT(g, LW_OP_ATOMIC, type, kind, emit_offset(g, g->counters, bytes), value);
    }
}

void generate_statements(generator *g, unsigned depth)
{
    static void (*const kinds[])(generator *, unsigned) = {
        generate_assignment,
        generate_assignment,
        generate_assignment,
        generate_assignment,
        generate_assignment,
        generate_store,
        generate_store,
        generate_store,
        generate_guarded_access,
        generate_guarded_access,
        generate_copy,
        generate_call,
        generate_barrier_exchange,
        generate_atomic,
        generate_early_exit,
        generate_early_exit,
        /* Compound statements. */
        generate_if,
        generate_if,
        generate_if,
        generate_loop,
        generate_loop,
        generate_loop,
        generate_switch,
        generate_goto_graph,
    };
    enum {
        COMPOUND_KIND_COUNT = 8
    };
    bool is_outermost = g->block == g->function->first_block;
    while (g->statement_budget && draw(g, is_outermost ? 16 : 3)) {
        g->statement_budget--;
        kinds[draw(g, G_N_ELEMENTS(kinds) - (depth ? 0 : COMPOUND_KIND_COUNT))](g, depth);
    }
}
