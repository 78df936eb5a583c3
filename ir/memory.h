/* Recovery from a failed allocation.
 *
 * Allocation never returns null. When lw_arena or lw_allocate finds no memory, it unwinds the stack
 * to the innermost recovery point of the thread, and that function returns LW_ERROR_LIMIT. Each
 * public function that has a GError parameter and allocates starts with one:
 *
 *     lw_module *lw_read_spirv(..., GError **error)
 *     {
 *         LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
 *
 * Unwinding runs cleanup attributes, as a C++ exception runs destructors. So code between a
 * recovery point and an allocation follows two rules:
 *
 * - Memory, locks and other resources are owned by g_auto, g_autoptr or g_autofree variables from
 *   the moment that they exist.
 * - Memory that grows with the input comes from an arena or from this header. GLib's allocator
 *   aborts on failure, and is for small sizes only; some headroom is kept free for those.
 *
 * Without a recovery point, a failed allocation aborts as g_malloc does. */
#pragma once

#include <lanewise/builder.h>

#include <setjmp.h>
#include <unwind.h>

typedef struct lw_recovery_point {
    struct _Unwind_Exception exception;
    jmp_buf landing;
    struct lw_recovery_point *outer;
    GError **error;
    size_t failed_size;
    bool is_unwinding;
} lw_recovery_point;

void lw_enter_recovery_point(lw_recovery_point *point, GError **error);
void lw_leave_recovery_point(lw_recovery_point *point);

/* Covers the rest of the enclosing block. Sets `error` and returns `failure_value` from the
 * enclosing function if an allocation fails. */
#define LW_RETURN_IF_OUT_OF_MEMORY(error, failure_value)                                           \
    [[gnu::cleanup(lw_leave_recovery_point)]] lw_recovery_point recovery_point;                    \
    lw_enter_recovery_point(&recovery_point, error);                                               \
    if (setjmp(recovery_point.landing))                                                            \
    return failure_value

/* g_auto for an arena or a builder that is a member of a local structure. */
#define LW_DEFER_ARENA_CLEAR(arena)                                                                \
    [[maybe_unused, gnu::cleanup(lw_clear_deferred_arena)]] lw_arena *deferred_arena = (arena)
#define LW_DEFER_BUILDER_CLEAR(builder)                                                            \
    [[maybe_unused, gnu::cleanup(lw_clear_deferred_builder)]] lw_builder *deferred_builder =       \
        (builder)

static inline void lw_clear_deferred_arena(lw_arena **arena)
{
    lw_arena_clear(*arena);
}

static inline void lw_clear_deferred_builder(lw_builder **builder)
{
    lw_builder_clear(*builder);
}

/* lw_is_out_of_memory recognises an LW_ERROR_LIMIT whose message ends in this. */
#define LW_OUT_OF_MEMORY_SUFFIX ": out of memory"

/* Sets such an error, and returns false. */
bool lw_fail_out_of_memory(GError **error, size_t size);

/* Unwinds to the innermost recovery point. `size` is that of the failed allocation. */
[[noreturn]] void lw_raise_out_of_memory(size_t size);

/* Zeroed memory, to be freed with g_free. The first returns null on failure; the second unwinds. */
void *lw_try_allocate(size_t size);
[[gnu::returns_nonnull]] void *lw_allocate(size_t size);

#define lw_allocate_array(type, count) ((type *)lw_allocate(sizeof(type) * (size_t)(count)))

/* Ensures that `size` bytes and then one more line can be appended to `text` safely. */
void lw_reserve_text(GString *text, size_t size);

/* Fault injection for tests: this thread's `index`th next call of lw_try_allocate fails, counting
 * from 1; 0 disables it. Returns how many calls were still left of the previous setting. */
unsigned lw_inject_allocation_failure(unsigned index);
