/* Random modules: helper functions, the entry point, its arguments and its NDRange. */
#include "tests/random/generator.h"

enum {
    RANGE_BYTES = 64, /* of each range that only one work-item accesses */
    ITEM_BYTES = 256, /* output per work-item: a range, then its variables */
    INPUT_BYTES = 256,
    MAX_GROUPS = 2,
};

static uint8_t *generate_bytes(generator *g, size_t size)
{
    uint8_t *bytes = lw_arena_new(&g->function->module->arena, uint8_t, size);
    g_autoptr(GRand) random = g_rand_new_with_seed(draw(g, UINT32_MAX));
    for (size_t i = 0; i < size; i++)
        bytes[i] = g_rand_int_range(random, 0, 4) ? g_rand_int(random) : 0;
    return bytes;
}

static void add_range(generator *g, lw_value *start, uint32_t size, bool is_writable)
{
    lw_list_push(&g->function->arena, &g->ranges,
                 (memory_range){start, size, is_writable, !is_writable});
}

static void fill_range(generator *g, lw_value *start)
{
    lw_value *seed = generate_expression(g, LW_I64, 1, false);
    for (unsigned offset = 0; offset < RANGE_BYTES; offset += 8)
        emit_store(g, emit_offset(g, start, emit_constant(g, LW_I32, offset)),
                   emit_with_constant(g, LW_OP_ADD, seed, UINT64_C(0x0123456789abcdef) * offset),
                   0);
}

static generator start_function(lw_choice_sequence *choices, const lw_random_profile *profile,
                                lw_function *function)
{
    generator g = {.choices = choices,
                   .profile = profile,
                   .function = function,
                   .block = lw_add_block(function, "entry")};
    g.uses_dword_accesses = draw_one_in(&g, 3);
    lw_value *array = emit_slot(&g, RANGE_BYTES);
    fill_range(&g, array);
    add_range(&g, array, RANGE_BYTES, true);
    return g;
}

static void add_variables(generator *g, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        lw_type type = i ? choose_type(g) : LW_I32;
        variable added = {emit_slot(g, lw_type_size(g->function->module, type)), type};
        emit_store(g, added.slot, generate_expression(g, type, draw(g, 3), draw_one_in(g, 3)), 0);
        lw_list_push(&g->function->arena, &g->variables, added);
    }
}

static lw_value *add_by_value_parameter(generator *g, bool is_writable)
{
    lw_parameter *parameter =
        lw_add_parameter(g->function, lw_pointer_type(LW_SPACE_PRIVATE), "record");
    parameter->by_value_size = RANGE_BYTES;
    parameter->alignment = 8;
    add_range(g, parameter->value, RANGE_BYTES, is_writable);
    return parameter->value;
}

static void add_helper(lw_choice_sequence *choices, const lw_random_profile *profile,
                       lw_module *module)
{
    g_autofree char *name = g_strdup_printf("helper%u", module->functions.count);
    lw_function *function =
        lw_add_function(module, name, lw_draw(choices, 3) == 2 ? LW_I64 : LW_I32);
    function->is_internal = true;
    generator g = start_function(choices, profile, function);
    for (unsigned i = draw(&g, draw_one_in(&g, 4) ? 11 : 3); i > 0; i--)
        lw_list_push(&function->arena, &g.uniform_parameters,
                     lw_add_parameter(function, choose_integer_type(&g), nullptr)->value);
    if (draw_one_in(&g, 2))
        add_range(&g, lw_add_parameter(function, lw_pointer_type(LW_SPACE_PRIVATE), nullptr)->value,
                  RANGE_BYTES, true);
    if (draw_one_in(&g, 3))
        add_by_value_parameter(&g, draw_one_in(&g, 2));
    add_variables(&g, 1 + draw(&g, 3));
    g.statement_budget = 6;
    generate_statements(&g, 2);
    generate_return(&g);
}

static lw_range choose_ndrange(lw_choice_sequence *choices)
{
    static const uint8_t local_sizes[][LW_DIMENSIONS] = {
        {1, 1, 1},  {16, 1, 1}, {5, 1, 1},  {37, 1, 1}, {32, 1, 1}, {64, 1, 1},
        {17, 1, 1}, {7, 3, 1},  {16, 2, 1}, {3, 2, 4},  {8, 4, 1},  {4, 4, 2},
    };
    const uint8_t *local_size = local_sizes[lw_draw(choices, G_N_ELEMENTS(local_sizes))];
    lw_range range = {.dimensions = local_size[2] > 1 ? 3 : local_size[1] > 1 ? 2 : 1};
    unsigned multi_group_dimension = lw_draw(choices, range.dimensions);
    for (unsigned i = 0; i < LW_DIMENSIONS; i++) {
        range.local_size[i] = local_size[i];
        range.global_size[i] = (uint64_t)local_size[i] *
                               (i == multi_group_dimension ? 1 + lw_draw(choices, MAX_GROUPS) : 1);
        range.global_offset[i] =
            i < range.dimensions && lw_draw(choices, 3) == 2 ? lw_draw(choices, 1000) : 0;
    }
    return range;
}

static lw_value *emit_linear_index(generator *g, lw_opcode id, lw_opcode size, lw_type type)
{
    lw_value *index = emit_constant(g, type, 0);
    for (unsigned dimension = LW_DIMENSIONS; dimension-- > 0;) {
        lw_value *coordinate = emit_list(g, id, type, dimension, nullptr, 0);
        if (id == LW_OP_GLOBAL_ID)
            coordinate =
                emit_binary(g, LW_OP_SUBTRACT, coordinate,
                            emit_list(g, LW_OP_GLOBAL_OFFSET, type, dimension, nullptr, 0));
        index =
            emit_binary(g, LW_OP_MULTIPLY, index, emit_list(g, size, type, dimension, nullptr, 0));
        index = emit_binary(g, LW_OP_ADD, index, coordinate);
    }
    return index;
}

static lw_value *add_argument(generator *g, lw_random_program *program, lw_type type,
                              lw_argument argument)
{
    program->arguments[program->argument_count++] = argument;
    return lw_add_parameter(g->function, type, nullptr)->value;
}

static lw_value *add_buffer(generator *g, lw_random_program *program, lw_space space, void *data,
                            size_t size)
{
    lw_type type = lw_pointer_type(g->function->is_kernel ? space : LW_SPACE_PRIVATE);
    return add_argument(g, program, type, (lw_argument){LW_ARGUMENT_BUFFER, data, size});
}

/* Returns the work-item's part of the output. A second argument aliases its range. */
static lw_value *add_output(generator *g, lw_random_program *program)
{
    const uint64_t *sizes = program->range.global_size;
    size_t item_outputs_end = COUNTER_BYTES + ITEM_BYTES * sizes[0] * sizes[1] * sizes[2];
    size_t size = item_outputs_end + MAX_GROUPS * EXCHANGE_BYTES;
    uint8_t *bytes = generate_bytes(g, size);
    lw_value *output = add_buffer(g, program, LW_SPACE_GLOBAL, bytes, size);
    lw_value *alias =
        add_buffer(g, program, LW_SPACE_GLOBAL, bytes + COUNTER_BYTES, size - COUNTER_BYTES);

    lw_value *offset = emit_constant(g, LW_I32, 0);
    if (g->function->is_kernel) {
        offset = emit_linear_index(g, LW_OP_GLOBAL_ID, LW_OP_GLOBAL_SIZE,
                                   draw_one_in(g, 2) ? LW_I64 : LW_I32);
        offset = emit_with_constant(g, LW_OP_MULTIPLY, offset, ITEM_BYTES);
        g->counters = output;
        lw_value *group = emit_linear_index(g, LW_OP_GROUP_ID, LW_OP_GROUP_COUNT, LW_I32);
        g->exchange_buffers[true] =
            emit_offset(g, emit_offset(g, output, emit_constant(g, LW_I32, item_outputs_end)),
                        emit_with_constant(g, LW_OP_MULTIPLY, group, EXCHANGE_BYTES));
    }
    lw_value *item_output =
        emit_offset(g, emit_offset(g, output, emit_constant(g, LW_I32, COUNTER_BYTES)), offset);
    add_range(g, item_output, RANGE_BYTES, true);
    add_range(g, emit_offset(g, alias, offset), RANGE_BYTES, true);
    return item_output;
}

static void add_inputs(generator *g, lw_random_program *program)
{
    lw_module *module = g->function->module;
    lw_space space = draw_one_in(g, 2) ? LW_SPACE_CONSTANT : LW_SPACE_GLOBAL;
    add_range(g, add_buffer(g, program, space, generate_bytes(g, INPUT_BYTES), INPUT_BYTES),
              INPUT_BYTES, false);
    if (draw_one_in(g, 2)) {
        lw_global *table = lw_add_global(module, "table", LW_SPACE_CONSTANT, RANGE_BYTES, 8);
        table->bytes = generate_bytes(g, RANGE_BYTES);
        add_range(g, lw_address(g->function, table), RANGE_BYTES, false);
    }
    for (unsigned i = g->function->is_kernel ? draw(g, 3) : 0; i > 0; i--) {
        program->arguments[program->argument_count++] =
            (lw_argument){LW_ARGUMENT_VALUE, generate_bytes(g, RANGE_BYTES), RANGE_BYTES};
        add_by_value_parameter(g, draw_one_in(g, 2))->name = nullptr;
    }
    for (unsigned i = draw(g, 7); i > 0; i--) {
        lw_type type = choose_type(g);
        if (!g->function->is_kernel || lw_element_count(type) == 3)
            type = lw_element_type(type);
        unsigned size = lw_type_size(module, type), element_size = lw_element_bits(type) / 8;
        uint8_t *bytes = lw_arena_new(&module->arena, uint8_t, size);
        for (unsigned offset = 0; offset < size; offset += element_size)
            memcpy(bytes + offset, &(uint64_t){lw_draw_bits(g->choices, type)}, element_size);
        lw_list_push(&g->function->arena, &g->uniform_parameters,
                     add_argument(g, program, type, (lw_argument){LW_ARGUMENT_VALUE, bytes, size}));
    }
}

static lw_value *add_local_memory(generator *g, lw_random_program *program, const char *name,
                                  size_t size)
{
    if (draw_one_in(g, 2))
        return add_argument(g, program, lw_pointer_type(LW_SPACE_LOCAL),
                            (lw_argument){LW_ARGUMENT_LOCAL, nullptr, size});
    return lw_address(g->function,
                      lw_add_global(g->function->module, name, LW_SPACE_LOCAL, size, 8));
}

static void add_group_state(generator *g, lw_random_program *program)
{
    const uint64_t *sizes = program->range.local_size;
    g->is_converged = true;
    g->local_index = emit_linear_index(g, LW_OP_LOCAL_ID, LW_OP_LOCAL_SIZE, LW_I32);
    g->group_size = emit_constant(g, LW_I32, sizes[0] * sizes[1] * sizes[2]);
    g->exchange_buffers[false] = add_local_memory(g, program, "exchange", EXCHANGE_BYTES);
    if (draw_one_in(g, 3)) {
        lw_value *local_array =
            add_local_memory(g, program, "cells", (size_t)RANGE_BYTES * MAX_GROUP_SIZE);
        lw_value *item_range = emit_offset(
            g, local_array, emit_with_constant(g, LW_OP_MULTIPLY, g->local_index, RANGE_BYTES));
        fill_range(g, item_range);
        add_range(g, item_range, RANGE_BYTES, true);
    }
    for (unsigned i = draw_one_in(g, 6) ? 0 : LW_DIMENSIONS; i < LW_DIMENSIONS; i++)
        g->function->required_local_size[i] = sizes[i];
}

/* Stores the variables after the range; when the space is full, they are XORed over earlier ones.
 */
static void store_variables(generator *g, lw_value *item_output)
{
    unsigned offset = RANGE_BYTES;
    for (unsigned i = 0; i < g->variables.count; i++) {
        const variable *current = &g->variables.items[i];
        lw_value *value = canonicalise_nans(g, emit_load(g, current->type, current->slot, 0));
        lw_type bits = lw_vector_type(lw_integer_type(lw_element_bits(current->type)),
                                      lw_element_count(current->type));
        unsigned size = lw_align_up(lw_type_size(g->function->module, bits), 8);
        offset = offset + size > ITEM_BYTES ? RANGE_BYTES : offset;
        lw_value *pointer = emit_offset(g, item_output, emit_constant(g, LW_I32, offset));
        if (bits != current->type)
            value = EMIT(g, LW_OP_BITCAST, bits, 0, value);
        emit_store(g, pointer, emit_binary(g, LW_OP_XOR, value, emit_load(g, bits, pointer, 0)), 0);
        offset += size;
    }
}

lw_random_program lw_generate_random_program(lw_choice_sequence *choices,
                                             const lw_random_profile *profile)
{
    lw_random_program program = {.module = lw_module_new("random"),
                                 .range = {1, {1, 1, 1}, {1, 1, 1}, {0}}};
    program.module->pointer_bits = profile->pointer_bits;
    if (profile->is_kernel)
        program.range = choose_ndrange(choices);
    for (unsigned i = lw_draw(choices, 3); i > 0; i--)
        add_helper(choices, profile, program.module);

    lw_function *function = profile->is_kernel ? lw_add_kernel(program.module, "main")
                                               : lw_add_function(program.module, "main", LW_I64);
    generator g = start_function(choices, profile, function);
    lw_value *item_output = add_output(&g, &program);
    add_inputs(&g, &program);
    if (profile->is_kernel)
        add_group_state(&g, &program);
    add_variables(&g, 1 + draw(&g, draw_one_in(&g, 8) ? 70 : 8));
    g.statement_budget = 40;
    generate_statements(&g, 4);
    store_variables(&g, item_output);
    generate_return(&g);
    return program;
}
