/* Random OpenCL C statements. Every loop terminates, and there are no data races. */
#include "tests/random/opencl/writer.h"

static const c_request any_index = {.depth = 2};

static void write_pattern(writer *w, const char *pattern, bool is_uniform)
{
    c_write_pattern(w, pattern, (c_request){c_make_number_type(w, LW_I32, true, 1), 2, is_uniform});
}

void c_write_value(writer *w, const c_type *type, bool is_initialiser)
{
    if (type->kind == C_NUMBER) {
        c_write_expression(w, (c_request){type, draw(w, is_initialiser ? 2 : 4), false});
        return;
    }
    c_variable found = {.type = type};
    if (type->kind != C_ARRAY && (!is_initialiser || draw_one_in(w, 2)))
        found = c_find_subobject(w, found, any_index);
    if (found.text) {
        PUT(w, "%s", found.text);
        return;
    }
    if (!is_initialiser)
        PUT(w, "(%s)", type->name);
    if (!draw_one_in(w, 2)) {
        c_write_constant(w, type);
        return;
    }
    unsigned count = type->kind == C_UNION ? 1 : MIN(type->count, 4);
    for (unsigned i = 0; i < count; i++) {
        PUT(w, "%s", i ? ", " : "{");
        c_write_value(w, type->members[type->kind == C_ARRAY ? 0 : i], true);
    }
    PUT(w, "}");
}

void c_write_hash(writer *w, const char *text, const c_type *type)
{
    if (type->kind == C_ARRAY) {
        const char *counter = c_make_unique_name(w, "i");
        LINE(w, "for (int %s = 0; %s < %u; %s++) {", counter, counter, type->count, counter);
        c_write_hash(w, c_format(w, "%s[%s]", text, counter), type->members[0]);
        PUT(w, " }");
        return;
    }
    if (type->kind == C_NUMBER)
        LINE(w, "hash = hash * 31");
    for (unsigned i = 0; i < (type->kind == C_UNION ? 1 : type->count); i++) {
        if (type->kind != C_NUMBER) {
            c_write_hash(w, c_format(w, "%s.m%u", text, i), type->members[i]);
            continue;
        }
        PUT(w, " + %uul * %s(%s%s)", 2 * i + 1, lw_is_float(type->element) ? "bits_of" : "", text,
            type->count > 1 ? c_format(w, ".s%x", i) : "");
    }
    if (type->kind == C_NUMBER)
        PUT(w, ";");
}

static void write_assignment(writer *w, [[maybe_unused]] unsigned depth)
{
    c_variable target = c_find_subobject(w, (c_variable){.is_writable = true}, any_index);
    const c_type *type = target.type;
    LINE(w, "%s", target.text);
    if (type->count > 1 && draw_one_in(w, 2)) {
        unsigned count = 1 + draw(w, MIN(type->count, 4)), first = draw(w, type->count);
        PUT(w, ".s");
        for (unsigned i = 0; i < count; i++)
            PUT(w, "%x", (first + type->count - i) % type->count);
        type = c_make_number_type(w, type->element, type->is_signed, count);
    }
    static const char *const operators[] = {"^=", "|=", ">>=", "+=", "-="};
    bool is_compound = !lw_is_float(type->element) && draw_one_in(w, 3);
    PUT(w, " %s ", is_compound ? operators[draw(w, type->is_signed ? 3 : 5)] : "=");
    c_write_value(w, type, false);
    PUT(w, ";");
}

/* Assigns through a temporary, because the value may read the target's subobjects. */
static void write_aggregate_copy(writer *w, unsigned depth)
{
    const c_type *type = PICK_ITEM(w, w->aggregates);
    c_variable target =
        c_find_subobject(w, (c_variable){.type = type, .is_writable = true}, any_index);
    if (!target.text || type->kind == C_ARRAY) {
        write_assignment(w, depth);
        return;
    }
    LINE(w, "{ %s copy = ", type->name);
    c_write_value(w, type, false);
    PUT(w, "; %s = copy; }", target.text);
}

static void write_hash_update(writer *w, [[maybe_unused]] unsigned depth)
{
    c_variable part = c_find_subobject(w, (c_variable){}, any_index);
    c_write_hash(w, part.text, part.type);
}

static void write_pointer_assignment(writer *w, unsigned depth)
{
    if (!w->scope.pointers.count) {
        write_assignment(w, depth);
        return;
    }
    c_pointer pointer = PICK_ITEM(w, w->scope.pointers);
    c_variable constraints = {.type = pointer.target, .is_addressable = true};
    const char *target = c_find_subobject(w, constraints, any_index).text;
    LINE(w, "%s", pointer.name);
    write_pattern(w, pointer.is_array ? "[$i % 2]" : "", false);
    PUT(w, " = &%s;", target);
}

static void write_call(writer *w, unsigned depth)
{
    c_helper helper = w->helpers.count ? PICK_ITEM(w, w->helpers) : (c_helper){};
    c_variable pointee = {.type = helper.pointee, .is_addressable = true};
    if (!helper.name ||
        (helper.pointee && !(pointee = c_find_subobject(w, pointee, any_index)).text)) {
        write_assignment(w, depth);
        return;
    }
    LINE(w, "{ %s result = %s(", helper.result->name, helper.name);
    for (unsigned i = 0; i < helper.count; i++) {
        PUT(w, "%s", i ? ", " : "");
        c_write_value(w, helper.parameters[i], false);
    }
    PUT(w, "%s%s);", pointee.text ? ", &" : "", pointee.text ? pointee.text : "");
    c_write_hash(w, "result", helper.result);
    PUT(w, " }");
}

/* Each work-item stores a value to local memory and loads another's. */
static void write_barrier_exchange(writer *w, unsigned depth)
{
    if (!w->scope.is_converged || w->scope.some_have_exited) {
        write_hash_update(w, depth);
        return;
    }
    LINE(w, "%s", "");
    write_pattern(w,
                  draw_one_in(w, 2) ? "hash += exchange(scratch, $i, $i);"
                                    : "scratch[lid] = $i; barrier(CLK_LOCAL_MEM_FENCE); "
                                      "hash ^= scratch[$i % size]; barrier(CLK_LOCAL_MEM_FENCE);",
                  false);
}

/* On the shared counters only the final value is defined. */
static void write_global_access(writer *w, unsigned depth)
{
    static const char *const patterns[] = {
        "atomic_add((global uint *)output, $i);",
        "atomic_max((global int *)output + 1, $e);",
        "atomic_xor((global uint *)output + 2 + $i % 4, $i);",
        "atomic_min((global uint *)output + 6, $i);",
        "if ($c) atomic_inc((global int *)output + 7);",
        "hash += as_ulong(vload4($i % 100, (global ushort *)input + 1));",
        "hash += vload3($i % 100, (global int *)input).z;",
        "hash += input[gid + $n];",
        "hash += ((global short *)input)[3 * gid + $n];",
        "vstore3((uchar3)($i), $i % 10, (global uchar *)cell + 1);",
    };
    if (w->scope.result) {
        write_assignment(w, depth);
        return;
    }
    LINE(w, "%s", "");
    write_pattern(w, PICK(w, patterns), false);
}

static void write_early_exit(writer *w, [[maybe_unused]] unsigned depth)
{
    c_scope *scope = &w->scope;
    bool is_uniform = scope->requires_uniform_exits || draw_one_in(w, 4);
    if (scope->requires_uniform_exits && !scope->is_converged)
        return;
    LINE(w, "if (");
    write_pattern(w, "$c) ", is_uniform);
    if (scope->is_in_loop && !draw_one_in(w, 4)) {
        PUT(w, "%s", draw_one_in(w, 2) ? "continue;" : "break;");
    } else if (scope->result && draw_one_in(w, 2)) {
        PUT(w, "return ");
        c_write_value(w, scope->result, false);
        PUT(w, ";");
    } else {
        PUT(w, "%s", !scope->result && draw_one_in(w, 4) ? "return;" : "goto finish;");
        scope->some_have_exited |= !is_uniform || !scope->is_converged;
    }
}

static void write_block(writer *w, unsigned depth, bool is_uniform)
{
    bool was_converged = w->scope.is_converged;
    w->scope.is_converged &= is_uniform;
    PUT(w, " {");
    w->scope.indent++;
    c_write_statements(w, depth - 1);
    w->scope.indent--;
    LINE(w, "}");
    w->scope.is_converged = was_converged;
}

static void write_if(writer *w, unsigned depth)
{
    bool is_uniform = draw_one_in(w, 3);
    LINE(w, "if (");
    write_pattern(w, "$c)", is_uniform);
    write_block(w, depth, is_uniform);
    if (draw_one_in(w, 2)) {
        PUT(w, " else");
        write_block(w, depth, is_uniform);
    }
}

static void write_loop(writer *w, unsigned depth)
{
    /* The text before and after the body. @ is the induction variable, and # its bound. */
    static const char *const loop_templates[][2] = {
        {"for (@ = 0; @ < #; @++)", ""},
        {"for (@ = #; @ > 0; @--)", ""},
        {"for (@ = 1; @ <= 3 * #; @ += 3)", ""},
        {"@ = #; while (@--)", ""},
        {"@ = 0; do", " while (++@ < #);"},
        {"_Pragma(\"unroll\") for (@ = 0; @ != #; ++@)", ""},
        {"_Pragma(\"unroll 2\") for (@ = 0; @ < #; @++)", ""},
        {"for (@ = 1 << #; @; @ >>= 1)", ""},
    };
    c_scope *scope = &w->scope;
    bool is_uniform = draw_one_in(w, 2),
         has_uniform_exits = is_uniform && scope->is_converged && draw_one_in(w, 2);
    c_variable counter = {c_make_unique_name(w, "i"), c_choose_integer_type(w, 1),
                          .is_uniform = has_uniform_exits};
    const char *bound = c_make_unique_name(w, "bound"), *const *loop_template =
                                                            PICK(w, loop_templates);
    LINE(w, "{ %s %s, %s = ", counter.type->name, counter.text, bound);
    write_pattern(w, draw_one_in(w, 2) ? "$i % 5;" : "$n % 6;", is_uniform);

    bool was_in_loop = scope->is_in_loop, required_uniform_exits = scope->requires_uniform_exits;
    scope->is_in_loop = true;
    scope->requires_uniform_exits |= has_uniform_exits;
    lw_list_push(&w->arena, &scope->variables, counter);
    for (unsigned half = 0; half < 2; half++) {
        g_autoptr(GString) text = g_string_new(loop_template[half]);
        g_string_replace(text, "@", counter.text, 0);
        g_string_replace(text, "#", bound, 0);
        PUT(w, " %s", text->str);
        if (!half)
            write_block(w, depth, has_uniform_exits);
    }
    scope->variables.count--;
    scope->is_in_loop = was_in_loop;
    scope->requires_uniform_exits = required_uniform_exits;
    PUT(w, "%s }", draw_one_in(w, 2) ? c_format(w, " hash += %s;", counter.text) : "");
}

/* A `break` in a case may diverge, so the cases contain no barriers. */
static void write_switch(writer *w, unsigned depth)
{
    LINE(w, "switch (");
    const c_type *type = c_choose_integer_type(w, 1);
    c_write_pattern(w, "$e % 11) {", (c_request){type, 3, draw_one_in(w, 3)});
    unsigned count = 1 + draw(w, 6), default_index = draw(w, count + 1);
    int label = type->is_signed ? -(int)draw(w, 6) : 0;
    for (unsigned i = 0; i < count; i++, label += 1 + (int)draw(w, 2)) {
        LINE(w, "%s", i == default_index ? "default:" : c_format(w, "case %d:", label));
        write_block(w, MIN(depth, 2), false);
        PUT(w, "%s", draw_one_in(w, 3) ? "" : " break;");
    }
    LINE(w, "}");
}

/* Labels that jump to one another until an iteration budget is spent; often irreducible. */
static void write_goto_graph(writer *w, unsigned depth)
{
    const char *name = c_make_unique_name(w, "web");
    unsigned count = 2 + draw(w, 3);
    LINE(w, "{ int %s = ", name);
    write_pattern(w, "$i % 8; if ($c)", false);
    PUT(w, " goto %s_1;", name);
    for (unsigned i = 0; i < count; i++) {
        LINE(w, "%s_%u:", name, i);
        write_block(w, MIN(depth, 2), false);
        PUT(w, " if (%s-- > 0 && ", name);
        write_pattern(w, "$c)", false);
        PUT(w, " goto %s_%u;", name, draw(w, count));
    }
    PUT(w, " }");
}

void c_write_statements(writer *w, unsigned depth)
{
    static void (*const kinds[])(writer *, unsigned) = {
        write_assignment,
        write_assignment,
        write_assignment,
        write_assignment,
        write_assignment,
        write_aggregate_copy,
        write_hash_update,
        write_pointer_assignment,
        write_call,
        write_call,
        write_barrier_exchange,
        write_barrier_exchange,
        write_global_access,
        write_early_exit,
        write_early_exit,
        /* Compound statements. */
        write_if,
        write_if,
        write_loop,
        write_loop,
        write_loop,
        write_switch,
        write_goto_graph,
    };
    enum {
        COMPOUND_KIND_COUNT = 7
    };
    while (w->scope.statement_budget && draw(w, w->scope.indent == 1 ? 16 : 4)) {
        w->scope.statement_budget--;
        kinds[draw(w, G_N_ELEMENTS(kinds) - (depth ? 0 : COMPOUND_KIND_COUNT))](w, depth);
    }
}
