/* A progress line on the terminal while a long launch or call runs. A separate thread draws it, so
 * that the elapsed time advances even within one long work-group. */
#include "cli/cli.h"

#include <unistd.h>

enum {
    INITIAL_DELAY_MICROSECONDS = 1000000, /* shorter runs show nothing */
    REDRAW_MICROSECONDS = 200000,
    MAX_NAME_LENGTH = 24, /* a line that wraps cannot be redrawn */
};

static const char erase_line[] = "\r\033[K";

typedef struct {
    GThread *thread;
    GAsyncQueue *stop_queue;
    char *name;
    const lw_statistics *statistics;
    lw_statistics initial_statistics;
} progress;

static progress current;

static void draw_progress(const progress *self, double seconds)
{
    uint64_t groups = __atomic_load_n(&self->statistics->groups, __ATOMIC_RELAXED) -
                      self->initial_statistics.groups;
    uint64_t finished_count =
        __atomic_load_n(&self->statistics->finished_groups, __ATOMIC_RELAXED) -
        self->initial_statistics.finished_groups;
    fprintf(stderr, "%s%.*s: %.0f s", erase_line, MAX_NAME_LENGTH, self->name, seconds);
    if (groups)
        fprintf(stderr, ", %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " groups", finished_count,
                groups);
    if (groups && finished_count)
        fprintf(stderr, ", about %.0f s left",
                seconds * (double)(groups - finished_count) / (double)finished_count);
}

static void *draw_until_stopped(void *data)
{
    progress *self = data;
    g_autoptr(GTimer) timer = g_timer_new();
    if (g_async_queue_timeout_pop(self->stop_queue, INITIAL_DELAY_MICROSECONDS))
        return nullptr;
    do
        draw_progress(self, g_timer_elapsed(timer, nullptr));
    while (!g_async_queue_timeout_pop(self->stop_queue, REDRAW_MICROSECONDS));
    fputs(erase_line, stderr);
    return nullptr;
}

void cli_start_progress(const char *name, const lw_statistics *statistics)
{
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    current = (progress){nullptr, g_async_queue_new(), g_strescape(name, nullptr), statistics,
                         *statistics};
    current.thread = g_thread_new("progress", draw_until_stopped, &current);
}

void cli_stop_progress(void)
{
    if (!current.thread)
        return;
    g_async_queue_push(current.stop_queue, &current);
    g_thread_join(g_steal_pointer(&current.thread));
    g_async_queue_unref(current.stop_queue);
    g_free(current.name);
}
