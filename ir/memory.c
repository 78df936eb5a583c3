/* Checked allocation, and forced stack unwinding (Itanium C++ ABI, level I) to a recovery point. */
#include "ir/memory.h"

#include <lanewise/memory.h>

#include <stdlib.h>

enum {
    HEADROOM_SIZE = 2 << 20,
    HEADROOM_CHECK_INTERVAL = HEADROOM_SIZE / 2, /* in allocated bytes */
    MAX_LINE_SIZE = 64 << 10,
};

static thread_local struct {
    lw_recovery_point *innermost_point;
    size_t bytes_since_headroom_check;
    unsigned calls_until_injected_failure;
} thread_state;

bool lw_fail_out_of_memory(GError **error, size_t size)
{
    return lw_fail(error, LW_ERROR_LIMIT, "cannot allocate %zu bytes" LW_OUT_OF_MEMORY_SUFFIX,
                   size);
}

bool lw_is_out_of_memory(const GError *error)
{
    return g_error_matches(error, LW_ERROR, LW_ERROR_LIMIT) &&
           g_str_has_suffix(error->message, LW_OUT_OF_MEMORY_SUFFIX);
}

void lw_enter_recovery_point(lw_recovery_point *point, GError **error)
{
    point->outer = thread_state.innermost_point;
    point->error = error;
    point->is_unwinding = false;
    thread_state.innermost_point = point;
}

/* As a cleanup function, this runs after those of every inner variable, so it ends the unwinding.
 */
void lw_leave_recovery_point(lw_recovery_point *point)
{
    thread_state.innermost_point = point->outer;
    if (point->is_unwinding) {
        point->is_unwinding = false;
        lw_fail_out_of_memory(point->error, point->failed_size);
        longjmp(point->landing, 1);
    }
}

static _Unwind_Reason_Code continue_unwinding(int, _Unwind_Action actions, _Unwind_Exception_Class,
                                              struct _Unwind_Exception *, struct _Unwind_Context *,
                                              void *)
{
    return actions & _UA_END_OF_STACK ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void lw_raise_out_of_memory(size_t size)
{
    lw_recovery_point *point = thread_state.innermost_point;
    if (point) {
        point->exception = (struct _Unwind_Exception){};
        point->failed_size = size;
        point->is_unwinding = true;
        /* Returns only if a frame has no unwind table. */
        _Unwind_ForcedUnwind(&point->exception, continue_unwinding, nullptr);
    }
    g_error("cannot allocate %zu bytes" LW_OUT_OF_MEMORY_SUFFIX, size);
    abort();
}

bool lw_catch_out_of_memory(bool (*function)(void *data, GError **error), void *data,
                            GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    return function(data, error);
}

/* A checked allocation must be the first to reach a memory limit, or a small one in GLib would
 * abort. So it also fails if it leaves no headroom. */
static bool has_headroom_after(size_t size)
{
    thread_state.bytes_since_headroom_check += size;
    if (thread_state.bytes_since_headroom_check < HEADROOM_CHECK_INTERVAL)
        return true;
    g_autofree void *headroom = g_try_malloc(HEADROOM_SIZE);
    if (headroom)
        thread_state.bytes_since_headroom_check = 0;
    return headroom != nullptr;
}

void *lw_try_allocate(size_t size)
{
    if (G_UNLIKELY(thread_state.calls_until_injected_failure)) {
        if (--thread_state.calls_until_injected_failure == 0)
            return nullptr;
    }
    g_autofree void *bytes = g_try_malloc0(MAX(size, 1));
    return bytes && has_headroom_after(size) ? g_steal_pointer(&bytes) : nullptr;
}

void *lw_allocate(size_t size)
{
    void *bytes = lw_try_allocate(size);
    if (!bytes)
        lw_raise_out_of_memory(size);
    return bytes;
}

void lw_reserve_text(GString *text, size_t size)
{
    /* A shorter text grows within the headroom. */
    if (text->len + size < MAX_LINE_SIZE || text->len + size + MAX_LINE_SIZE < text->allocated_len)
        return;
    size_t capacity = 2 * (text->len + size + MAX_LINE_SIZE);
    char *grown = memcpy(lw_allocate(capacity), text->str, text->len);
    g_free(text->str);
    text->str = grown;
    text->allocated_len = capacity;
}

unsigned lw_inject_allocation_failure(unsigned index)
{
    unsigned remaining_calls = thread_state.calls_until_injected_failure;
    thread_state.calls_until_injected_failure = index;
    return remaining_calls;
}
