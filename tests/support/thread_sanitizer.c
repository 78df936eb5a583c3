/* GLib's locks and reference counts use futexes and uninstrumented atomics, so ThreadSanitizer
 * misses their happens-before edges. These interposers annotate them. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include <glib.h>

#ifdef __SANITIZE_THREAD__
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#define REAL_FUNCTION(name) ((typeof(&(name)))dlsym(RTLD_NEXT, #name))
#pragma GCC visibility push(default)

/* GLib creates the lock of its type table on first use, and publishes it without instrumentation.
 */
const char *__tsan_default_suppressions(void); /* NOLINT(bugprone-reserved-identifier) */
const char *__tsan_default_suppressions(void)  /* NOLINT(bugprone-reserved-identifier) */
{
    return "race:g_variant_type_info_get\n";
}

void g_mutex_lock(GMutex *mutex)
{
    REAL_FUNCTION(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL_FUNCTION(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL_FUNCTION(g_cond_wait)(condition, mutex);
    __tsan_acquire(mutex);
}

gboolean g_atomic_ref_count_dec(gatomicrefcount *count)
{
    __tsan_release(count);
    gboolean was_last = REAL_FUNCTION(g_atomic_ref_count_dec)(count);
    if (was_last)
        __tsan_acquire(count);
    return was_last;
}
#endif
