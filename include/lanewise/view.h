/* Visualisation: an HTML page with the IR after each pass, and control-flow graphs.
 *
 * Both show the uniformity of values, computed with `assumptions`, which may be null. Free all text
 * with g_free. */
#pragma once

#include <lanewise/pass.h>
#include <lanewise/shapes.h>

LW_BEGIN_DECLS

/* Returns Graphviz text with a cluster for each function. Divergent edges are marked. */
char *lw_print_graph(const lw_module *module, const lw_shape_facts *assumptions);

/* A record of each function after each pass. It stores copies, and is not thread-safe. */
typedef struct lw_trace lw_trace;

enum {
    LW_MAX_TRACE_LINES = 500000
};

lw_trace *lw_trace_new(const lw_shape_facts *assumptions);
void lw_trace_free(lw_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_trace, lw_trace_free)

/* An observer that records into the trace, for lw_options or lw_run_passes. */
lw_observer lw_trace_observer(lw_trace *trace);

bool lw_trace_is_empty(const lw_trace *trace);

/* Additional content for the page. Any may be null, and all is shown as plain text. */
typedef struct {
    const char *title;
    const char *source; /* the text that locations refer to */
    const char *listing;
    const char *failure;
} lw_page;

/* Returns a self-contained page. Fails if the trace exceeds LW_MAX_TRACE_LINES. */
char *lw_trace_to_html(const lw_trace *trace, const lw_page *page, GError **error);

LW_END_DECLS
