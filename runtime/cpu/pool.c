/* A work-stealing thread pool. The launching thread acquires the worker group, posts its job, and
 * acts as worker 0. Each worker first runs its own range of units, which is the same in each launch
 * for cache affinity, and then steals from the ranges of the others. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity */
#include "runtime/cpu/pool.h"

#include "ir/bits.h"
#include "ir/memory.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    CACHE_LINE_SIZE = 64,
    SCRATCH_PADDING = 4096,
    MAX_THREADS = 1024,
    SPIN_MICROSECONDS = 200,
    SERIAL_TIMEOUT_MICROSECONDS = 10,
    BATCH_DIVISOR = 8,                /* a batch is this fraction of a range's remaining units */
    MAX_STACK_SCRATCH_SIZE = 8 << 10, /* fits on the caller's stack */
    MAX_CACHED_SCRATCH_SIZE = 16 << 20,
};

typedef struct {
    alignas(CACHE_LINE_SIZE) atomic_uint_fast64_t next_unit;
    uint64_t end_unit;
    void *scratch;
    size_t scratch_size;
    GThread *thread;
    lw_thread_pool *pool;
} worker;

/* MADV_WIPEONFORK zeroes this in a child process, which is the state of a pool that has not
 * started. */
typedef struct {
    alignas(CACHE_LINE_SIZE) atomic_bool is_acquired;
    bool has_started;
    unsigned worker_count; /* including the caller, which is worker 0 */

    alignas(CACHE_LINE_SIZE) atomic_uint job_generation; /* incremented for each job */
    _Atomic(const lw_job *) job;                         /* null once no more workers may join it */
    atomic_bool is_closing;
    alignas(CACHE_LINE_SIZE) atomic_uint active_worker_count;

    alignas(CACHE_LINE_SIZE) atomic_uint sleeper_count;
    GMutex mutex;
    GCond condition;
    worker workers[];
} worker_group;

struct lw_thread_pool {
    gatomicrefcount reference_count;
    unsigned size;
    _Atomic(worker_group *) group; /* allocated by the first job that needs it */
};

static size_t get_worker_group_size(const lw_thread_pool *pool)
{
    return sizeof(worker_group) + pool->size * sizeof(worker);
}

/* Waiting. */

static bool has_pending_job(const worker_group *self, unsigned last_generation)
{
    return self->job_generation != last_generation;
}

static bool has_no_active_workers(const worker_group *self, [[maybe_unused]] unsigned unused)
{
    return self->active_worker_count == 0;
}

/* Spins for SPIN_MICROSECONDS, since the next launch often follows immediately, and then sleeps. */
static void wait_until(worker_group *self, bool (*predicate)(const worker_group *, unsigned),
                       unsigned argument)
{
    int64_t deadline = 0;
    for (unsigned spin_count = 1; !predicate(self, argument); spin_count++) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
        if (spin_count % 64)
            continue;
        int64_t now = g_get_monotonic_time();
        deadline = deadline ? deadline : now + SPIN_MICROSECONDS;
        if (now < deadline)
            continue;
        g_mutex_lock(&self->mutex);
        self->sleeper_count++;
        while (!predicate(self, argument))
            g_cond_wait(&self->condition, &self->mutex);
        self->sleeper_count--;
        g_mutex_unlock(&self->mutex);
        return;
    }
}

static void wake_sleepers(worker_group *self)
{
    if (!self->sleeper_count)
        return;
    g_mutex_lock(&self->mutex);
    g_mutex_unlock(&self->mutex); /* every counted sleeper is now in g_cond_wait */
    g_cond_broadcast(&self->condition);
}

/* Running jobs. */

static void run_batches(worker_group *self, const lw_job *job, const worker *current)
{
    for (unsigned distance = 0; distance < self->worker_count; distance++) {
        worker *victim = &self->workers[(current - self->workers + distance) % self->worker_count];
        uint64_t first = atomic_load_explicit(&victim->next_unit, memory_order_relaxed);
        while (first < victim->end_unit) {
            uint64_t count = (victim->end_unit - first - 1) / BATCH_DIVISOR + 1;
            if (!atomic_compare_exchange_weak(&victim->next_unit, &first, first + count))
                continue;
            job->run(job, first, count, current->scratch);
            first += count;
        }
    }
}

static void *run_worker_loop(void *data)
{
    const worker *current = data;
    worker_group *self = current->pool->group;
    for (unsigned last_generation = 0;;) {
        wait_until(self, has_pending_job, last_generation);
        last_generation = self->job_generation;
        if (self->is_closing)
            return nullptr;
        self->active_worker_count++;
        const lw_job *job = self->job;
        if (job)
            run_batches(self, job, current);
        if (--self->active_worker_count == 0)
            wake_sleepers(self);
    }
}

/* Workers block the process's signals, except for their own synchronous faults. */
static void start_threads(lw_thread_pool *pool, worker_group *self)
{
    sigset_t blocked, previous_mask;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous_mask);
    for (self->worker_count = 1; self->worker_count < pool->size; self->worker_count++) {
        worker *started = &self->workers[self->worker_count];
        started->pool = pool;
        if (!(started->thread = g_thread_try_new("lanewise", run_worker_loop, started, nullptr)))
            break;
    }
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    self->has_started = true;
}

static void release_scratch(worker *owner)
{
    if (owner->scratch)
        munmap((uint8_t *)owner->scratch - SCRATCH_PADDING,
               owner->scratch_size + 2 * SCRATCH_PADDING);
    owner->scratch = nullptr;
    owner->scratch_size = 0;
}

/* A masked access is a hundred times slower if its inactive lanes lie on an unmapped page, as they
 * could just outside a local array. So the scratch memory has a resident page on each side. */
static bool reserve_scratch(worker *owner, size_t size)
{
    if (size <= owner->scratch_size)
        return true;
    release_scratch(owner);
    size = lw_align_up(size, SCRATCH_PADDING);
    uint8_t *pages = mmap(nullptr, size + 2 * SCRATCH_PADDING, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    pages[0] = pages[SCRATCH_PADDING + size] = 1;
    owner->scratch = pages + SCRATCH_PADDING;
    owner->scratch_size = size;
    return true;
}

/* Runs batches of doubling size until the job is complete or the timeout expires. Returns the
 * number of units that ran. */
static uint64_t run_until_timeout(const lw_job *job, void *scratch)
{
    int64_t deadline = g_get_monotonic_time() + SERIAL_TIMEOUT_MICROSECONDS;
    uint64_t completed_count = 0;
    do {
        uint64_t count = MIN(completed_count + 1, job->unit_count - completed_count);
        job->run(job, completed_count, count, scratch);
        completed_count += count;
    } while (completed_count < job->unit_count && g_get_monotonic_time() < deadline);
    return completed_count;
}

static void run_in_parallel(worker_group *self, const lw_job *job, uint64_t first)
{
    uint64_t remaining_count = job->unit_count - first;
    for (unsigned i = 0; i < self->worker_count; i++) {
        atomic_store_explicit(&self->workers[i].next_unit, first, memory_order_relaxed);
        self->workers[i].end_unit = first +=
            remaining_count / self->worker_count + (i < remaining_count % self->worker_count);
    }
    self->job = job;
    self->job_generation++;
    wake_sleepers(self);
    run_batches(self, job, self->workers);
    self->job = nullptr;
    wait_until(self, has_no_active_workers, 0);
}

static bool run_with_workers(lw_thread_pool *pool, worker_group *self, const lw_job *job)
{
    if (!reserve_scratch(self->workers, job->scratch_size))
        return false;
    uint64_t completed_count = job->is_predicted_short || job->unit_count == 1
                                   ? run_until_timeout(job, self->workers->scratch)
                                   : 0;
    if (completed_count == job->unit_count)
        return true;
    if (!self->has_started)
        start_threads(pool, self);
    bool all_have_scratch = true;
    for (unsigned i = 1; i < self->worker_count; i++)
        all_have_scratch =
            all_have_scratch && reserve_scratch(&self->workers[i], job->scratch_size);
    if (job->needs_concurrency && (!all_have_scratch || self->worker_count < pool->size))
        return false;
    if (all_have_scratch)
        run_in_parallel(self, job, completed_count);
    else
        job->run(job, completed_count, job->unit_count - completed_count, self->workers->scratch);
    return true;
}

static bool run_serially(const lw_job *job)
{
    alignas(LW_CPU_SCRATCH_ALIGNMENT) uint8_t stack_scratch[MAX_STACK_SCRATCH_SIZE];
    worker caller = {};
    if (job->scratch_size > sizeof stack_scratch && !reserve_scratch(&caller, job->scratch_size))
        return false;
    job->run(job, 0, job->unit_count, caller.scratch ? caller.scratch : stack_scratch);
    release_scratch(&caller);
    return true;
}

static worker_group *map_worker_group(const lw_thread_pool *pool)
{
    void *pages = mmap(nullptr, get_worker_group_size(pool), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? nullptr : pages;
}

/* Returns null if another job has acquired the group, or if the system cannot make it fork-safe. */
static worker_group *acquire_worker_group(lw_thread_pool *pool)
{
    worker_group *self = pool->group;
    if (!self) {
        worker_group *new_group = map_worker_group(pool);
        if (!new_group)
            return nullptr;
        if (madvise(new_group, get_worker_group_size(pool), MADV_WIPEONFORK) == 0 &&
            atomic_compare_exchange_strong(&pool->group, &self, new_group))
            self = new_group;
        else
            munmap(new_group, get_worker_group_size(pool));
    }
    return self && !atomic_exchange(&self->is_acquired, true) ? self : nullptr;
}

/* `self` is an acquired group, which this releases; or null to run serially. */
static bool run_job(lw_thread_pool *pool, worker_group *self, const lw_job *job)
{
    if (!self)
        return run_serially(job);
    bool has_run = run_with_workers(pool, self, job);
    for (unsigned i = 0; job->scratch_size > MAX_CACHED_SCRATCH_SIZE && i < pool->size; i++)
        release_scratch(&self->workers[i]);
    atomic_store_explicit(&self->is_acquired, false, memory_order_release);
    return has_run;
}

/* Waiting for `pool` instead could deadlock, as its current job may be waiting for this one. */
static bool run_on_temporary_pool(const lw_thread_pool *pool, const lw_job *job)
{
    g_autoptr(lw_thread_pool) temporary = lw_thread_pool_new(MIN(pool->size, job->unit_count));
    worker_group *self = temporary->group =
        map_worker_group(temporary); /* no fork can inherit it */
    return self && run_job(temporary, self, job);
}

bool lw_thread_pool_run(lw_thread_pool *pool, const lw_job *job, GError **error)
{
    worker_group *self = job->unit_count > 1 || job->scratch_size > MAX_STACK_SCRATCH_SIZE
                             ? acquire_worker_group(pool)
                             : nullptr;
    bool has_run = !self && job->needs_concurrency && job->unit_count > 1
                       ? run_on_temporary_pool(pool, job)
                       : run_job(pool, self, job);
    return has_run ||
           lw_fail(error, LW_ERROR_LIMIT,
                   "cannot allocate %s%zu bytes for a work-group" LW_OUT_OF_MEMORY_SUFFIX,
                   job->needs_concurrency ? "a thread and " : "", job->scratch_size);
}

typedef struct {
    lw_job job;
    lw_range_function *run;
    const void *data;
} parallel_for_job;

static void run_parallel_for_range(const lw_job *job, uint64_t first, uint64_t count,
                                   [[maybe_unused]] void *scratch)
{
    const parallel_for_job *self = (const parallel_for_job *)job;
    self->run(self->data, first, count);
}

void lw_thread_pool_share(lw_thread_pool *pool, uint64_t count, lw_range_function *run,
                          const void *data)
{
    const parallel_for_job self = {{.run = run_parallel_for_range, .unit_count = count}, run, data};
    lw_thread_pool_run(pool, &self.job, nullptr); /* without scratch memory it cannot fail */
}

/* Creation and destruction. */

static unsigned count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}

lw_thread_pool *lw_thread_pool_new(unsigned threads)
{
    lw_thread_pool *pool = g_new0(lw_thread_pool, 1);
    g_atomic_ref_count_init(&pool->reference_count);
    pool->size = MIN(threads ? threads : count_processors(), MAX_THREADS);
    return pool;
}

lw_thread_pool *lw_thread_pool_ref(lw_thread_pool *pool)
{
    g_atomic_ref_count_inc(&pool->reference_count);
    return pool;
}

unsigned lw_thread_pool_size(const lw_thread_pool *pool)
{
    return pool->size;
}

void lw_thread_pool_unref(lw_thread_pool *pool)
{
    if (!pool || !g_atomic_ref_count_dec(&pool->reference_count))
        return;
    worker_group *self = pool->group;
    if (self) {
        self->is_closing = true;
        self->job_generation++;
        wake_sleepers(self);
        for (unsigned i = 0; i < pool->size; i++) {
            if (self->workers[i].thread)
                g_thread_join(self->workers[i].thread);
            release_scratch(&self->workers[i]);
        }
        munmap(self, get_worker_group_size(pool));
    }
    g_free(pool);
}
