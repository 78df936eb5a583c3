/* Random OpenCL C programs: their types, constant tables, helper functions, variables and input. */
#include "tests/random/opencl/writer.h"

enum {
    UNION_WORDS = 4, /* the size of the union that each work-item has in the output */
    HASH_WORDS = LW_SOURCE_ITEM_WORDS - UNION_WORDS,
};

static const char prelude[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#define OVERLOADED static __attribute__((overloadable))\n"
    "OVERLOADED ulong bits_of(float x) { return x != x ? 1 : as_uint(x); }\n"
    "OVERLOADED ulong bits_of(double x) { return x != x ? 1 : as_ulong(x); }\n"
    "static uint exchange(local uint *scratch, uint value, uint from) {\n"
    "    scratch[get_local_id(0)] = value;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    value = scratch[from % get_local_size(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
    "    return value;\n"
    "}\n";

static void add_variable(writer *w, c_variable variable)
{
    lw_list_push(&w->arena, &w->scope.variables, variable);
}

static void add_private(writer *w, const char *text, const c_type *type)
{
    add_variable(w, (c_variable){text, type, .is_writable = true, .is_addressable = true});
}

static const c_type *choose_parameter_type(writer *w)
{
    const c_type *type = c_choose_type(w);
    while (type->kind == C_ARRAY)
        type = type->members[0];
    return type;
}

static void define_table(writer *w)
{
    c_variable table = {c_make_unique_name(w, "table"), .is_uniform = true};
    table.type = PICK_ITEM(w, w->aggregates);
    LINE(w, "constant %s %s = ", table.type->name, table.text);
    c_write_constant(w, table.type);
    PUT(w, ";");
    lw_list_push(&w->arena, &w->tables, table);
}

static void start_scope(writer *w, const c_type *result, unsigned statement_budget)
{
    w->scope = (c_scope){.result = result,
                         .statement_budget = statement_budget,
                         .indent = 1,
                         .is_converged = !result};
    for (unsigned i = 0; i < w->tables.count; i++)
        add_variable(w, w->tables.items[i]);
}

static void declare_pointer(writer *w, const c_type *type)
{
    c_variable constraints = {.type = type, .is_addressable = true};
    c_pointer pointer = {c_make_unique_name(w, "p"), type, draw_one_in(w, 2)};
    const char *first = c_find_subobject(w, constraints, (c_request){.depth = 1}).text;
    const char *second = c_find_subobject(w, constraints, (c_request){.depth = 1}).text;
    if (pointer.is_array)
        LINE(w, "%s *%s[] = {&%s, &%s};", type->name, pointer.name, first, second);
    else
        LINE(w, "%s *%s = &%s;", type->name, pointer.name, first);
    lw_list_push(&w->arena, &w->scope.pointers, pointer);
    add_private(w, c_format(w, "(*%s%s)", pointer.name, pointer.is_array ? "[hash & 1]" : ""),
                type);
}

static void declare_variables(writer *w, unsigned count)
{
    LINE(w, "ulong hash = 0;");
    for (unsigned i = 0; i < count; i++) {
        const char *name = c_make_unique_name(w, "v");
        const c_type *type = c_choose_type(w);
        bool is_volatile = type->kind == C_NUMBER && draw_one_in(w, 12);
        LINE(w, "%s%s %s = ", is_volatile ? "volatile " : "", type->name, name);
        c_write_value(w, type, true);
        PUT(w, ";");
        add_variable(w,
                     (c_variable){name, type, .is_writable = true, .is_addressable = !is_volatile});
        if (!is_volatile && draw_one_in(w, 6))
            declare_pointer(w, type);
    }
}

static void define_helper(writer *w)
{
    c_helper helper = {.name = c_make_unique_name(w, "helper")};
    helper.result = choose_parameter_type(w);
    helper.count = 1 + draw(w, G_N_ELEMENTS(helper.parameters));
    PUT(w, "\n%s%s %s(", draw_one_in(w, 2) ? "static " : "", helper.result->name, helper.name);
    start_scope(w, helper.result, 6);
    for (unsigned i = 0; i < helper.count; i++) {
        helper.parameters[i] = choose_parameter_type(w);
        PUT(w, "%s%s a%u", i ? ", " : "", helper.parameters[i]->name, i);
        add_private(w, c_format(w, "a%u", i), helper.parameters[i]);
    }
    if (draw_one_in(w, 2)) {
        helper.pointee = c_choose_type(w);
        PUT(w, ", %s *pointed", helper.pointee->name);
        add_private(w, "(*pointed)", helper.pointee);
    }
    PUT(w, ") {");
    declare_variables(w, draw(w, 3));
    add_variable(w, (c_variable){.text = "hash", .type = c_make_number_type(w, LW_I64, false, 1)});
    c_write_statements(w, 2);
    PUT(w, "\nfinish:");
    LINE(w, "return ");
    c_write_value(w, helper.result, false);
    PUT(w, ";\n}");
    lw_list_push(&w->arena, &w->helpers, helper);
}

static void add_work_item_values(writer *w, const c_type *item_union)
{
    const c_type *word = c_make_number_type(w, LW_I32, false, 1);
    LINE(w, "uint gid = get_global_id(0) - get_global_offset(0), lid = get_local_id(0);");
    LINE(w, "uint size = get_local_size(0), items = get_global_size(0);");
    LINE(w, "global %s *cell = (global %s *)(output + %d) + gid;", item_union->name,
         item_union->name, LW_SOURCE_COUNTER_WORDS);
    add_variable(w, (c_variable){"(uint)get_group_id(0)", word, .is_uniform = true});
    add_variable(w, (c_variable){.text = "(uint)get_global_id(0)", .type = word});
    add_variable(w, (c_variable){.text = "lid", .type = word});
    add_variable(w, (c_variable){"(*cell)", item_union, .is_writable = true});
    if (draw_one_in(w, 3)) {
        const c_type *type = choose_parameter_type(w);
        LINE(w, "local %s cells[%d];", type->name, LW_SOURCE_MAX_GROUP_SIZE);
        LINE(w, "cells[lid] = ((global %s *)input)[lid %% 2];", type->name);
        add_variable(w, (c_variable){"cells[lid]", type, .is_writable = true});
    }
}

/* Hashes every writable variable into a 64-bit element of the output. */
static void write_results(writer *w)
{
    PUT(w, "\nfinish:;");
    LINE(w, "global ulong *results = output + %d + %d * items + gid;", LW_SOURCE_COUNTER_WORDS,
         UNION_WORDS);
    LINE(w, "results[0] = hash;");
    for (unsigned i = 0, word = 1; i < w->scope.variables.count; i++) {
        const c_variable *variable = &w->scope.variables.items[i];
        if (!variable->is_writable || variable->text[0] == '(')
            continue;
        LINE(w, "hash = 0;");
        c_write_hash(w, variable->text, variable->type);
        LINE(w, "results[%u * items] ^= hash;", word++ % HASH_WORDS);
    }
}

static void define_kernel(writer *w, const c_type *item_union, const c_type *record)
{
    const c_type *third = c_choose_number_type(w, 0);
    PUT(w,
        "\nkernel void k%u(global ulong *output, global uchar *%sinput, local uint *scratch, "
        "%s record, int first, long second, %s third) {",
        w->number, draw_one_in(w, 2) ? "restrict " : "", record->name, third->name);
    g_string_append_printf(w->source->callers, "CALLER(%u, %s, %s)\n", w->number, record->name,
                           third->name);
    start_scope(w, nullptr, 24);
    add_variable(w,
                 (c_variable){"first", c_make_number_type(w, LW_I32, true, 1), .is_uniform = true});
    add_variable(
        w, (c_variable){"second", c_make_number_type(w, LW_I64, true, 1), .is_uniform = true});
    add_private(w, "third", third);
    if (draw_one_in(w, 2))
        add_private(w, "record", record);
    else
        add_variable(w, (c_variable){"record", record, .is_uniform = true});
    const c_type *input_type = PICK_ITEM(w, w->aggregates);
    add_variable(w, (c_variable){c_format(w, "(*(global %s *)input)", input_type->name), input_type,
                                 .is_uniform = true});
    add_work_item_values(w, item_union);
    declare_variables(w, 1 + draw(w, 7));
    c_write_statements(w, 3);
    write_results(w);
    PUT(w, "\n}\n");
}

static lw_source_launch generate_launch(writer *w)
{
    static const uint32_t sizes[] = {1, 16, 5, 20, 8, LW_SOURCE_MAX_GROUP_SIZE - 3};
    lw_source_launch launch = {.group_size = PICK(w, sizes)};
    launch.group_count = 1 + draw(w, 2);
    launch.offset = draw_one_in(w, 3) ? draw(w, 1000) : 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(draw(w, UINT32_MAX));
    for (unsigned i = 0; i < LW_SOURCE_INPUT_BYTES; i++)
        launch.input[i] = g_rand_int_range(random, 0, 4) ? g_rand_int(random) : 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(launch.output); i++)
        launch.output[i] = g_rand_int(random) * UINT64_C(0x9e3779b97f4a7c15);
    return launch;
}

lw_source_launch lw_add_random_kernel(lw_random_source *source, lw_choice_sequence *choices,
                                      unsigned number)
{
    writer w = {.choices = choices, .source = source, .text = source->kernels, .number = number};
    if (!w.text->len)
        g_string_append(w.text, prelude);
    lw_source_launch launch = generate_launch(&w);
    launch.has_doubles = w.has_doubles = draw_one_in(&w, 4);
    const c_type *item_union = c_define_union(&w);
    for (unsigned i = draw(&w, 5); i > 0; i--) {
        if (draw_one_in(&w, 2))
            c_define_structure(&w);
        else
            c_define_array(&w);
    }
    const c_type *record = c_define_structure(&w);
    for (unsigned i = draw(&w, 3); i > 0; i--)
        define_table(&w);
    for (unsigned i = draw(&w, 3); i > 0; i--)
        define_helper(&w);
    define_kernel(&w, item_union, record);
    lw_arena_clear(&w.arena);
    return launch;
}
