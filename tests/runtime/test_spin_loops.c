/* Loops that wait on memory: how they are classified, and that kernels with them terminate. */
#include "ir/analysis/spin_loops.h"
#include "passes/passes.h"
#include "tests/frontend/opencl.h"

#include <lanewise/cpu.h>

#include <unistd.h>

enum {
    TIMEOUT_SECONDS = 60,
    WORK_ITEM_COUNT = 96,
};

#define PRELUDE                                                                                    \
    "#define ACQUIRE (atomic_cmpxchg(state, 0, 1) == 0)\n"                                         \
    "#define RELEASE (state[1] += 1, mem_fence(CLK_GLOBAL_MEM_FENCE), atomic_xchg(state, 0))\n"    \
    "bool try_once(volatile global int *state) { if (!ACQUIRE) return false; RELEASE; return "     \
    "true; }\n"

#define SWITCH_LOCK                                                                                \
    "for (int step = 0; step != 2;) switch (step) { case 0: step = ACQUIRE; break; default: "      \
    "RELEASE; step = 2; }"
#define IRREDUCIBLE_LOCK                                                                           \
    "int done = 0; if (get_global_id(0) & 1) goto attempt; while (!done) { atomic_inc(state + "    \
    "2); "                                                                                         \
    "attempt: if (ACQUIRE) { RELEASE; done = 1; } }"
#define TICKET_LOCK                                                                                \
    "int ticket = atomic_inc(state + 2); while (state[0] != ticket) {} state[1] += 1; state[0] = " \
    "ticket + 1;"

#define LOCK_POOL                                                                                  \
    "int i = get_global_id(0) & 1; while (atomic_xchg(state + 2 + i, 1)) i ^= 1; "                 \
    "atomic_inc(state + 1); atomic_xchg(state + 2 + i, 0);"
#define RELEASE_IN_NEXT_ITERATION                                                                  \
    "for (int k = 0;; k++) { if (k) RELEASE; if (k == state[3] + 1) break; while (!ACQUIRE) {} }"

/* Each adds 1 to state[1] under the lock state[0], and releases the lock inside its loop. */
static const char *const lock_step_locks[] = {
    "bool done = false; while (!done) if (ACQUIRE) { RELEASE; done = true; }",
    "int done = 0; do { if (ACQUIRE) { RELEASE; done = 1; } } while (!done);",
    "for (;;) { bool held = ACQUIRE; if (held) RELEASE; if (held) break; }",
    "while (!try_once(state)) {}",
    "int done = 0;\n#pragma unroll 2\nwhile (!done) if (ACQUIRE) { RELEASE; done = 1; }",
    SWITCH_LOCK,
    IRREDUCIBLE_LOCK,
};

/* The same, with the release after the loop. */
static const char *const serial_locks[] = {
    "while (!ACQUIRE) {} RELEASE;",
    "for (;;) if (ACQUIRE) { RELEASE; break; }",
    "while (!ACQUIRE) {} RELEASE; barrier(CLK_GLOBAL_MEM_FENCE);",
    TICKET_LOCK,
    LOCK_POOL,
    RELEASE_IN_NEXT_ITERATION,
};

/* The kernel for `bodies[N]` is named kN. */
static lw_module *compile_kernels(const char *const *bodies, unsigned count)
{
    g_autoptr(GString) source = g_string_new(PRELUDE);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(source,
                               "kernel void k%u(global int *plain) {\n"
                               "volatile global int *state = plain;\n%s\n}\n",
                               i, bodies[i]);
    g_autoptr(lw_spirv) spirv = lw_test_open_opencl(source->str);
    g_autoptr(GError) error = nullptr;
    lw_module *module = spirv ? lw_spirv_translate(spirv, nullptr, &error) : nullptr;
    LW_CHECK_NO_ERROR(error);
    return module;
}

static bool launch_kernel(lw_executable *executable, unsigned index, lw_range range,
                          int32_t state[4], GError **error)
{
    g_autofree char *name = g_strdup_printf("k%u", index);
    lw_argument buffer = {LW_ARGUMENT_BUFFER, state, 4 * sizeof *state};
    lw_launch launch = {range, &buffer, 1, .step_limit = 20000000};
    return lw_executable_launch(executable, name, &launch, nullptr, error);
}

static void check_locks(const char *const *bodies, unsigned count, const char *const *targets)
{
    static const unsigned local_sizes[] = {1, 12, WORK_ITEM_COUNT, 0};
    g_autoptr(lw_module) module = compile_kernels(bodies, count);
    alarm(TIMEOUT_SECONDS);
    for (; module && *targets; targets++) {
        if (!lw_target_runs_kernels(*targets)) {
            lw_test_skip("this processor lacks AVX2");
            continue;
        }
        g_autoptr(lw_executable) executable =
            lw_executable_from_module(module, &(lw_options){.target = *targets}, nullptr);
        for (unsigned i = 0; i < count; i++) {
            for (unsigned k = 0; k < G_N_ELEMENTS(local_sizes); k++) {
                g_autoptr(GError) error = nullptr;
                int32_t state[4] = {};
                launch_kernel(executable, i,
                              (lw_range){1, {WORK_ITEM_COUNT}, {local_sizes[k]}, {0}}, state,
                              &error);
                LW_CHECK(!error && state[1] == WORK_ITEM_COUNT,
                         "%s, local size %u: %s\ncounted %d; %s", *targets, local_sizes[k],
                         bodies[i], state[1], error ? error->message : "no error");
            }
        }
    }
    alarm(0);
}

LW_TEST(a_lock_released_inside_its_loop_terminates_in_lock_step)
{
    check_locks(lock_step_locks, G_N_ELEMENTS(lock_step_locks),
                (const char *[]){"gen9", "gen12lp", "x86-avx2", "host", nullptr});
}

LW_TEST(a_lock_released_after_its_loop_terminates_on_the_cpu)
{
    check_locks(serial_locks, G_N_ELEMENTS(serial_locks),
                (const char *[]){"x86-avx2", "host", nullptr});
}

static void check_deadlocks(const char *const *bodies, unsigned count, const char *const *targets,
                            unsigned local_size)
{
    g_autoptr(lw_module) module = compile_kernels(bodies, count);
    for (; module && *targets; targets++) {
        g_autoptr(lw_executable) executable =
            lw_executable_from_module(module, &(lw_options){.target = *targets}, nullptr);
        for (unsigned i = 0; i < count; i++) {
            g_autoptr(GError) error = nullptr;
            launch_kernel(executable, i, (lw_range){1, {WORK_ITEM_COUNT}, {local_size}, {0}},
                          (int32_t[4]){}, &error);
            LW_CHECK_ERROR(error, "deadlock: a loop repeats");
        }
    }
}

LW_TEST(a_lock_released_after_its_loop_is_reported_as_a_deadlock_on_gen)
{
    check_deadlocks(serial_locks, G_N_ELEMENTS(serial_locks),
                    (const char *[]){"gen9", "gen12lp", nullptr}, WORK_ITEM_COUNT);
}

LW_TEST(waiting_for_a_later_work_group_is_reported_as_a_deadlock_in_simulation)
{
    static const char *const bodies[] = {
        "atomic_inc(state); while (state[0] < get_global_size(0)) state[1] = 7;",
        "state[0] = get_group_id(0) == 0; while (!try_once(state)) {}",
    };
    check_deadlocks(bodies, G_N_ELEMENTS(bodies), (const char *[]){"gen9", "interpreter", nullptr},
                    1);
}

LW_TEST(a_long_loop_that_makes_progress_is_not_a_deadlock)
{
    /* The counter is in a register, in global memory, and in private memory. */
    static const char *const bodies[] = {
        "for (int i = 0; i < 30000 && !state[0]; i++) {} state[1] = 1;",
        "while (state[0] < 30000 || !(state[1] = 1)) atomic_inc(state);",
        "volatile int counts[300] = {0}; while (++counts[state[0]] < 30000) {} state[1] = 1;",
    };
    g_autoptr(lw_module) module = compile_kernels(bodies, G_N_ELEMENTS(bodies));
    for (unsigned run = 0; module && run < 2 * G_N_ELEMENTS(bodies); run++) {
        lw_options options = {.target = run % 2 ? "gen9" : "interpreter"};
        g_autoptr(lw_executable) executable = lw_executable_from_module(module, &options, nullptr);
        g_autoptr(GError) error = nullptr;
        int32_t state[4] = {};
        launch_kernel(executable, run / 2, (lw_range){1, {1}, {1}, {0}}, state, &error);
        LW_CHECK_NO_ERROR(error);
        CU_ASSERT_EQUAL(state[1], 1);
    }
}

LW_TEST(only_loops_whose_exit_depends_on_a_poll_are_spin_loops)
{
    static const struct {
        const char *body;
        bool is_spin_loop, can_deadlock;
    } cases[] = {
        {"while (!ACQUIRE) {} RELEASE;", true, true},
        {"while (!try_once(state)) {}", true, false},
        {"state[0] = 1; while (state[1] == 0) {}", true, false},
        {"while (*plain == 0) mem_fence(CLK_GLOBAL_MEM_FENCE);", true, false},
        {"int old; do old = state[0] & ~1; while (atomic_cmpxchg(state, old, old | 1) != old); "
         "state[0] = old;",
         true, true},
        {"int i = 0; while (atomic_cmpxchg(state + i, 0, 1)) i++; state[i] = 0;", true, true},
        {"int i = 0; while (state[i]) i++; state[i + 64] = 1;", true, false},
        {"state[0] = 1; for (int k = 0; k < *plain; k++) while (state[k] == 0) {}", true, false},
        {"for (int i = 0, n = state[0]; i < n; i++) if (atomic_inc(state) < 9) state[i] = 1;",
         false, false},
        {"for (int i = 0; i < *plain; i++) atomic_inc(state + 1);", false, false},
        {"int old; do old = state[0]; while (atomic_cmpxchg(state, old, old * 3) != old); state[1] "
         "= 1;",
         false, false},
        {"union { int i; float f; } old, sum, seen; seen.i = state[0]; do { old.f = seen.f; sum.f "
         "= old.f + 1; seen.i = atomic_cmpxchg(state, old.i, sum.i); } while (seen.i != old.i);",
         false, false},
    };
    const char *bodies[G_N_ELEMENTS(cases)];
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++)
        bodies[i] = cases[i].body;
    g_autoptr(lw_module) module = compile_kernels(bodies, G_N_ELEMENTS(cases));
    for (unsigned i = 0; module && i < G_N_ELEMENTS(cases); i++) {
        g_auto(lw_arena) arena = {};
        g_autofree char *name = g_strdup_printf("k%u", i);
        lw_function *kernel = lw_find_function(module, name);
        CU_ASSERT_FATAL(
            lw_run_passes(kernel, lw_optimise_pipeline.passes, nullptr, nullptr, nullptr));
        lw_spin_loops found = lw_find_spin_loops(kernel, &arena);
        LW_CHECK((found.blocks != nullptr) == cases[i].is_spin_loop &&
                     found.can_deadlock_in_lock_step == cases[i].can_deadlock,
                 "%s\nspin loop: %d, can deadlock: %d", bodies[i], found.blocks != nullptr,
                 found.can_deadlock_in_lock_step);
    }
}

/* Two work-groups that wait for each other. The kernel has no other way to tell them apart. */
static void run_global_barrier(const void *executable, uint64_t first,
                               [[maybe_unused]] uint64_t count)
{
    int32_t state[4] = {};
    if (first == 0)
        CU_ASSERT(launch_kernel((lw_executable *)executable, 0, (lw_range){1, {2}, {1}, {0}}, state,
                                nullptr) &&
                  state[0] == 2);
}

LW_TEST(work_groups_that_wait_run_concurrently_while_the_pool_is_busy)
{
    if (!lw_target_runs_kernels("host")) {
        lw_test_skip("this processor lacks AVX2");
        return;
    }
    g_autoptr(lw_module) module =
        compile_kernels((const char *[]){"atomic_inc(state); while (state[0] < 2) {}"}, 1);
    if (!module)
        return;
    g_autoptr(lw_thread_pool) pool = lw_thread_pool_new(2);
    g_autoptr(lw_executable) executable =
        lw_executable_from_module(module, &(lw_options){.target = "host", .pool = pool}, nullptr);
    alarm(TIMEOUT_SECONDS);
    run_global_barrier(executable, 0, 1);
    lw_thread_pool_share(pool, 2, run_global_barrier, executable);
    alarm(0);
}
