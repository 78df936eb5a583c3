/* Control-flow graphs as Graphviz text. Nodes are named by number, so that names from the input
 * appear only inside labels. */
#include "passes/view/snapshot.h"

#include "ir/memory.h"
#include "ir/text/syntax.h"

static void append_escaped(GString *graph, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"' || text[i] == '\\')
            g_string_append_c(graph, '\\');
        g_string_append_c(graph, text[i]);
        if (text[i] == '&')
            g_string_append(graph, "amp;");
    }
}

static void append_line(GString *graph, const lw_line *line)
{
    lw_reserve_text(graph, 2 * strlen(line->text));
    lw_line_token token;
    for (const char *cursor = line->text; lw_read_line_token(&cursor, &token);)
        append_escaped(graph, token.text, token.length);
    if (line->has_shape)
        g_string_append_printf(graph, "  ; %s", lw_describe_shape(line).text);
    g_string_append(graph, "\\l");
}

static void append_edge(GString *graph, const lw_block *block, unsigned index, bool diverges)
{
    unsigned function = block->function->index;
    lw_reserve_text(graph, 0);
    g_string_append_printf(graph, "    f%ub%u -> f%ub%u [label=\"", function, block->id, function,
                           block->successors.items[index]->id);
    if (block->last->opcode == LW_OP_BRANCH) {
        g_string_append(graph, index ? "false" : "true");
    } else if (block->last->opcode == LW_OP_SWITCH && index == 0) {
        g_string_append(graph, "otherwise");
    } else if (block->last->opcode == LW_OP_SWITCH) {
        const lw_value *constant = lw_operand(block->last, index);
        lw_append_literal(graph, constant->type, constant->immediate.bits);
    }
    g_string_append(graph, diverges ? "\", style=dashed, color=\"#c2410c\"];\n" : "\"];\n");
}

static void append_function(GString *graph, const lw_function *function,
                            const lw_shape_facts *assumptions)
{
    g_auto(lw_arena) arena = {};
    const lw_line *line = lw_take_snapshot(function, assumptions, &arena).items;
    g_string_append_printf(graph, "  subgraph cluster%u {\n    label=\"", function->index);
    append_line(graph, line++);
    g_string_append(graph, "\";\n");
    lw_for_each_block (block, function) {
        g_string_append_printf(graph, "    f%ub%u [label=\"", function->index, block->id);
        append_line(graph, line++);
        while (line->kind == LW_LINE_INSTRUCTION) {
            g_string_append(graph, "\" +\n      \""); /* Graphviz limits a string's length */
            append_line(graph, line++);
        }
        g_string_append(graph, "\"];\n");
        for (unsigned i = 0; i < block->successors.count; i++)
            append_edge(graph, block, i, line[-1].shape.kind == LW_SHAPE_VARYING);
    }
    g_string_append(graph, "  }\n");
}

char *lw_print_graph(const lw_module *module, const lw_shape_facts *assumptions)
{
    g_autoptr(GString) graph =
        g_string_new("digraph {\n"
                     "  graph [fontname=monospace, fontsize=10, color=gray];\n"
                     "  node [fontname=monospace, fontsize=10, shape=box];\n"
                     "  edge [fontname=monospace, fontsize=9];\n");
    for (unsigned i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->first_block)
            append_function(graph, module->functions.items[i], assumptions);
    return g_string_free(g_string_append(g_steal_pointer(&graph), "}\n"), false);
}
