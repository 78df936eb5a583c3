/* --html: one page with the source, the IR after each pass, and the assembly. */
#include "cli/cli.h"

static char *page_path, *listing;
static const char *source_path, *target_name;
static lw_trace *trace;

const GOptionEntry cli_view_options[] = {
    CLI_TEXT("html", 0, &page_path, "OUT.html", "Write a page with the IR after each pass"),
    G_OPTION_ENTRY_NULL,
};

lw_shape_facts cli_get_lane_mapping(const char *target)
{
    /* Where the hardware dispatches work-items, as on Gen, a thread may span several rows. */
    lw_capabilities capabilities;
    if (!target || !lw_target_capabilities(&(lw_options){.target = target}, &capabilities, nullptr))
        return (lw_shape_facts){.consecutive_lanes = true};
    return (lw_shape_facts){.consecutive_lanes = capabilities.lanes.count > 0,
                            .lane_count = capabilities.lanes.count};
}

lw_observer cli_start_trace(const char *target)
{
    if (!page_path)
        return (lw_observer){};
    lw_shape_facts lane_mapping = cli_get_lane_mapping(target);
    target_name = target;
    trace = lw_trace_new(&lane_mapping);
    return lw_trace_observer(trace);
}

void cli_trace_source(const char *path)
{
    source_path = path;
}

void cli_trace_program(const lw_program *program)
{
    g_autoptr(GError) error = nullptr;
    if (trace && program && !(listing = lw_program_listing(program, &error)))
        listing = g_strdup(error->message);
}

/* Returns null for SPIR-V. */
static char *get_source_text(void)
{
    size_t size = 0;
    const char *bytes =
        g_bytes_get_data(cli_find_input_file(cli_get_display_name(source_path)), &size);
    return size && !memchr(bytes, '\0', size) ? g_strndup(bytes, size) : nullptr;
}

bool cli_write_page(const GError *failure, GError **error)
{
    g_autoptr(lw_trace) completed_trace = g_steal_pointer(&trace);
    if (!completed_trace)
        return true;
    if (lw_trace_is_empty(completed_trace))
        return cli_usage_error(error, "--html has nothing to show, since no pass ran");
    if (cli_is_input_file(page_path))
        return cli_usage_error(error, "--html %s would overwrite an input", page_path);
    g_autofree char *source = get_source_text();
    g_autofree char *title = g_strconcat(cli_get_display_name(source_path),
                                         target_name ? " for " : nullptr, target_name, nullptr);
    lw_page page = {title, source, listing, failure ? failure->message : nullptr};
    g_autofree char *html = lw_trace_to_html(completed_trace, &page, error);
    return html && cli_write_file(page_path, html, strlen(html), error);
}
