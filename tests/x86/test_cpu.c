/* The CPU runtime: specialisation, limits, and its behaviour in the host process. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "runtime/cpu/variants.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"

#include <lanewise/lanewise.h>

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* n times: to[id - offset] += from[id + shift] + the local size. */
static const char accumulate_source[] =
    "kernel @k(global* %to, global* %from, i32 %n, i32 %shift) {\n"
    "entry:\n"
    "  %id = global_id i32 0\n"
    "  %size = local_size i32 0\n"
    "  %index = add i32 %id, %shift\n"
    "  %wide = zero_extend i32 %index to i64\n"
    "  %bytes = shift_left i64 %wide, 2\n"
    "  %source = offset global* %from, %bytes\n"
    "  %first = global_offset i32 0\n"
    "  %rank = subtract i32 %id, %first\n"
    "  %byte_offset = shift_left i32 %rank, 2\n"
    "  %target = offset global* %to, %byte_offset\n"
    "  jump loop\n"
    "loop:\n"
    "  %k = phi i32 [entry: 0], [loop: %next]\n"
    "  %term = load i32 %source\n"
    "  %old = load i32 %target\n"
    "  %sum = add i32 %old, %term\n"
    "  %new = add i32 %sum, %size\n"
    "  store i32 %target, %new\n"
    "  %next = add i32 %k, 1\n"
    "  %again = compare less_signed i32 %next, %n\n"
    "  branch %again, loop, done\n"
    "done:\n"
    "  return\n"
    "}\n";

typedef struct {
    lw_module *module;
    lw_executable *executable;
    unsigned compilation_count;
} fixture;

static void count_compilation(const lw_pass *pass, const lw_function *, void *data)
{
    ((fixture *)data)->compilation_count += g_str_equal(pass->name, "loop_over_items");
}

static bool set_up(fixture *self, const char *text)
{
    *self = (fixture){};
    if (!lw_target_runs_kernels("host")) {
        lw_test_skip("this processor lacks AVX2");
        return false;
    }
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_thread_pool) pool = lw_thread_pool_new(3);
    lw_options options = {.target = "host",
                          .observer = {.after_pass = count_compilation, .data = self},
                          .pool = pool};
    self->module = lw_parse_kir(text, strlen(text), "test", &error);
    self->executable =
        self->module ? lw_executable_from_module(self->module, &options, &error) : nullptr;
    return LW_CHECK_NO_ERROR(error);
}

static void tear_down(fixture *self)
{
    lw_executable_free(self->executable);
    lw_module_free(self->module);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fixture, tear_down)

typedef struct {
    uint32_t *destination, *source_data;
    size_t source_size;
    uint64_t item_count, local_size, offset;
    uint32_t iteration_count, shift;
} accumulate_launch;

/* Returns whether the launch's result matches the same loop in C. Thread-safe. */
static bool check_accumulate(const fixture *self, accumulate_launch run)
{
    g_autofree uint32_t *expected = g_memdup2(run.destination, 4 * run.item_count);
    for (uint32_t i = 0; i < run.item_count; i++) {
        const uint32_t *source = run.source_data + (uint32_t)(run.offset + i + run.shift);
        for (uint32_t k = 0; k < run.iteration_count; k++)
            expected[i] +=
                (source == run.destination + i ? expected[i] : *source) + (uint32_t)run.local_size;
    }
    lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, run.destination, 4 * run.item_count},
                               {LW_ARGUMENT_BUFFER, run.source_data, run.source_size},
                               {LW_ARGUMENT_VALUE, &run.iteration_count, 4},
                               {LW_ARGUMENT_VALUE, &run.shift, 4}};
    lw_launch launch = {
        {1, {run.item_count}, {run.local_size}, {run.offset}}, arguments, .argument_count = 4};
    return lw_executable_launch(self->executable, "k", &launch, nullptr, nullptr) &&
           memcmp(expected, run.destination, 4 * run.item_count) == 0;
}

static uint32_t *create_test_data(size_t count)
{
    uint32_t *data = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        data[i] = (uint32_t)i * 2654435761U;
    return data;
}

/* Returns the work-items in a vector of the variant for `range`, with a pool of two threads. */
static unsigned get_variant_lanes(const char *body, lw_range range)
{
    g_autofree char *text = g_strdup_printf("function @ignore(i32 %%unused) {\n"
                                            "entry:\n"
                                            "  return\n"
                                            "}\n"
                                            "kernel @k(global* %%out) {\n"
                                            "entry:\n"
                                            "  %%id = global_id i32 0\n"
                                            "  %%offset = shift_left i32 %%id, 2\n"
                                            "  %%target = offset global* %%out, %%offset\n"
                                            "%s"
                                            "  return\n"
                                            "}\n",
                                            body);
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "test", &error);
    if (!LW_CHECK_NO_ERROR(error))
        return 0;
    g_autoptr(lw_thread_pool) pool = lw_thread_pool_new(2);
    const lw_function *kernel = lw_find_function(module, "k");
    lw_variant_cache *cache =
        lw_variant_cache_new(kernel, &(lw_options){.target = "x86-avx2", .pool = pool}, nullptr);
    const lw_range_limits limits = {kernel->required_local_size, .max_group_size = 4096};
    const lw_argument buffer = {LW_ARGUMENT_BUFFER, nullptr, 4096};
    lw_grid grid;
    const lw_variant *variant = lw_resolve_range(&range, &limits, &grid, &error)
                                    ? lw_choose_variant(cache, &grid, &buffer, &error)
                                    : nullptr;
    unsigned lanes = LW_CHECK_NO_ERROR(error) ? variant->info.lanes : 0;
    lw_variant_cache_free(cache);
    return lanes;
}

LW_TEST(work_groups_share_a_vector_only_if_that_is_unobservable)
{
    static const char dead_query[] = "  %local = local_id i32 0\n"
                                     "  call @ignore(%local)\n"
                                     "  store i32 %target, %id\n";
    static const char live_query[] = "  %group = group_id i32 0\n"
                                     "  store i32 %target, %group\n";
    static const char barrier[] = "  barrier global\n"
                                  "  store i32 %target, %id\n";
    static const char spin_loop[] = "  %group = group_id i32 0\n"
                                    "  jump wait\n"
                                    "wait:\n"
                                    "  %current_group = load volatile i32 %out\n"
                                    "  %is_ready = compare equal i32 %current_group, %group\n"
                                    "  branch %is_ready, done, wait\n"
                                    "done:\n"
                                    "  store i32 %target, %id\n";
    const lw_range range = {1, {64}, {1}, {0}}, offset_range = {1, {64}, {1}, {3}};
    CU_ASSERT_EQUAL(get_variant_lanes(dead_query, offset_range), 8);
    CU_ASSERT_EQUAL(get_variant_lanes(live_query, range), 8);
    CU_ASSERT_EQUAL(get_variant_lanes(live_query, offset_range), 1);
    CU_ASSERT_EQUAL(get_variant_lanes(barrier, range), 1);
    CU_ASSERT_EQUAL(get_variant_lanes(spin_loop, range), 1);
}

LW_TEST(as_few_work_items_as_threads_do_not_share_a_vector)
{
    CU_ASSERT_EQUAL(get_variant_lanes("  store i32 %target, %id\n", (lw_range){1, {2}, {2}, {0}}),
                    1);
}

LW_TEST(overlapping_buffers_are_not_inferred_restrict)
{
    g_auto(fixture) self;
    if (!set_up(&self, accumulate_source))
        return;
    g_autofree uint32_t *data = create_test_data(512);
    CU_ASSERT(
        check_accumulate(&self, (accumulate_launch){data, data + 256, 1024, 256, 64, 0, 5, 0}));
    CU_ASSERT(
        check_accumulate(&self, (accumulate_launch){data + 100, data, 1424, 256, 64, 0, 4, 100}));
    CU_ASSERT(check_accumulate(&self, (accumulate_launch){data, data, 1024, 256, 64, 0, 5, 0}));
    CU_ASSERT(
        check_accumulate(&self, (accumulate_launch){data + 256, data, 1024, 256, 64, 0, 5, 0}));
    CU_ASSERT_EQUAL(self.compilation_count, 2);
}

LW_TEST(a_hot_argument_is_specialised_only_while_its_value_is_stable)
{
    enum {
        ITEM_COUNT = 1 << 18
    };
    g_auto(fixture) self;
    if (!set_up(&self, accumulate_source))
        return;
    g_autofree uint32_t *destination = create_test_data(ITEM_COUNT),
                        *source_data = create_test_data(ITEM_COUNT + 8);
    const uint32_t counts[] = {2, 2, 3, 2, 4}, expected_compilations[] = {1, 1, 2, 2, 2};
    for (unsigned i = 0; i < G_N_ELEMENTS(counts); i++) {
        CU_ASSERT(check_accumulate(&self, (accumulate_launch){destination, source_data,
                                                              4 * (ITEM_COUNT + 8), ITEM_COUNT, 256,
                                                              0, counts[i], 8}));
        CU_ASSERT_EQUAL(self.compilation_count, expected_compilations[i]);
    }
    for (unsigned i = 0; i < 16; i++) /* the threshold after three changes */
        CU_ASSERT(check_accumulate(&self, (accumulate_launch){destination, source_data,
                                                              4 * (ITEM_COUNT + 8), ITEM_COUNT, 256,
                                                              0, 4, 8}));
    CU_ASSERT_EQUAL(self.compilation_count, 3);
}

LW_TEST(the_variant_count_is_bounded)
{
    g_auto(fixture) self;
    if (!set_up(&self, accumulate_source))
        return;
    g_autofree uint32_t *data = create_test_data(4096);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned correct_count = 0;
    for (unsigned i = 0; i < 10000; i++) {
        accumulate_launch run = {data,
                                 data + 2048,
                                 8192,
                                 .local_size = g_rand_int_range(random, 1, 100),
                                 .offset = g_rand_int(random),
                                 .iteration_count = g_rand_int_range(random, 1, 4)};
        run.item_count = run.local_size * g_rand_int_range(random, 1, 12);
        run.shift = -(uint32_t)run.offset + (i % 3 ? g_rand_int_range(random, 0, 500) : 0);
        run.source_data = i % 3 ? run.source_data : run.destination;
        correct_count += check_accumulate(&self, run);
    }
    CU_ASSERT_EQUAL(correct_count, 10000);
    CU_ASSERT(self.compilation_count <= LW_MAX_VARIANTS + 2);
}

/* The index wraps from 2^32 - 1 to 0 inside a vector of work-items, and crosses 2^31 in another
 * launch. */
LW_TEST(a_buffer_may_exceed_four_gigabytes)
{
    size_t size = (size_t)16 << 30;
    g_auto(fixture) self;
    if (!set_up(&self, accumulate_source))
        return;
    uint32_t *huge_buffer = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (huge_buffer == MAP_FAILED) {
        lw_test_skip("cannot map 16 GB");
        return;
    }
    g_autofree uint32_t *destination = create_test_data(256);
    const uint32_t starts[] = {UINT32_MAX - 100, INT32_MAX - 100, (1U << 30) - 100};
    for (unsigned i = 0; i < G_N_ELEMENTS(starts); i++) {
        for (uint32_t k = 0; k < 256; k++)
            huge_buffer[starts[i] + k] = k * k + i;
        CU_ASSERT(check_accumulate(
            &self, (accumulate_launch){destination, huge_buffer, size, 256, 128, 0, 1, starts[i]}));
        CU_ASSERT(
            check_accumulate(&self, (accumulate_launch){destination, huge_buffer, size, 256, 128,
                                                        (UINT64_C(5) << 32) + starts[i], 1, 0}));
    }
    munmap(huge_buffer, size);
}

static void *launch_repeatedly(void *data)
{
    g_autofree uint32_t *destination = create_test_data(20000),
                        *source_data = create_test_data(20000);
    bool is_correct = true;
    for (unsigned i = 0; i < 40; i++)
        is_correct &=
            check_accumulate(data, (accumulate_launch){destination, source_data, 80000, 20000,
                                                       50 << i % 3, 0, 1 + i % 4, 0});
    return GINT_TO_POINTER(is_correct);
}

LW_TEST(concurrent_launches_are_correct)
{
    g_auto(fixture) self;
    if (!set_up(&self, accumulate_source))
        return;
    GThread *threads[4];
    for (unsigned i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(nullptr, launch_repeatedly, &self);
    for (unsigned i = 0; i < G_N_ELEMENTS(threads); i++)
        CU_ASSERT_PTR_NOT_NULL(g_thread_join(threads[i]));
}

LW_TEST(a_child_can_launch_after_fork)
{
    g_auto(fixture) self;
    if (!set_up(&self, accumulate_source))
        return;
    CU_ASSERT_PTR_NOT_NULL(launch_repeatedly(&self));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool is_correct = launch_repeatedly(&self);
        tear_down(&self);
        _exit(!is_correct);
    }
    int status = -1;
    CU_ASSERT(waitpid(child, &status, 0) == child && status == 0);
    CU_ASSERT_PTR_NOT_NULL(launch_repeatedly(&self));
}

static unsigned count_running_workers(unsigned *worker_count)
{
    unsigned running_count = *worker_count = 0;
    g_auto(GStrv) tasks = lw_test_list_files("/proc/self/task", "");
    for (char **task = tasks; *task; task++) {
        g_autofree char *path = g_build_filename(*task, "stat", nullptr), *line = nullptr;
        if (!g_file_get_contents(path, &line, nullptr, nullptr))
            continue;
        *worker_count += strstr(line, "(lanewise) ") != nullptr;
        running_count += strstr(line, "(lanewise) R") != nullptr;
    }
    return running_count;
}

LW_TEST(idle_workers_sleep_and_no_page_is_both_writable_and_executable)
{
    g_auto(fixture) self;
    if (!set_up(&self, accumulate_source))
        return;
    CU_ASSERT_PTR_NOT_NULL(launch_repeatedly(&self));
    unsigned worker_count = 0;
    for (unsigned attempt = 0;
         attempt < 1000 && (count_running_workers(&worker_count) || worker_count < 2); attempt++)
        g_usleep(10000);
    CU_ASSERT(count_running_workers(&worker_count) == 0 && worker_count == 2);
    g_autofree char *maps = lw_test_read_file("/proc/self/maps", nullptr);
    CU_ASSERT(strstr(maps, " r-xp 00000000 00:00 0") && !strstr(maps, " rwx"));
}

static bool launch_with_buffer(const fixture *self, lw_range range, void *bytes, size_t size,
                               GError **error)
{
    lw_argument buffer = {LW_ARGUMENT_BUFFER, bytes, size};
    return lw_executable_launch(self->executable, "k",
                                &(lw_launch){range, &buffer, .argument_count = 1}, nullptr, error);
}

LW_TEST(the_floating_point_mode_is_set_and_restored)
{
    enum {
        FLUSHING_AND_DOWNWARD = LW_DEFAULT_FLOAT_MODE | 0xa040
    };
    g_auto(fixture) self;
    if (!set_up(&self, "kernel @k(global* %p) {\n"
                       "entry:\n"
                       "  %x = load f32 %p\n"
                       "  %y = float_multiply f32 %x, 0.75\n"
                       "  store f32 %p, %y\n"
                       "  return\n"
                       "}\n"))
        return;
    uint32_t denormal = 5;
    unsigned previous_mode = lw_swap_float_mode(FLUSHING_AND_DOWNWARD);
    CU_ASSERT(launch_with_buffer(&self, (lw_range){1, {1}, {1}, {0}}, &denormal, 4, nullptr));
    CU_ASSERT_EQUAL(lw_swap_float_mode(previous_mode), FLUSHING_AND_DOWNWARD);
    CU_ASSERT_EQUAL(denormal, 4);
}

/* Each work-item stores its dword in a private array, and reloads it after a barrier. */
static char *create_private_array_source(unsigned private_bytes)
{
    return g_strdup_printf("kernel @k(global* %%p) {\n"
                           "entry:\n"
                           "  %%array = stack_slot %u align 4\n"
                           "  %%id = global_id i32 0\n"
                           "  %%byte_offset = shift_left i32 %%id, 2\n"
                           "  %%address = offset global* %%p, %%byte_offset\n"
                           "  %%value = load i32 %%address\n"
                           "  %%index = and i32 %%value, %u\n"
                           "  %%element = offset private* %%array, %%index\n"
                           "  store volatile i32 %%element, %%value\n"
                           "  barrier local\n"
                           "  %%reloaded = load volatile i32 %%element\n"
                           "  %%sum = add i32 %%reloaded, %%id\n"
                           "  store i32 %%address, %%sum\n"
                           "  return\n"
                           "}\n",
                           private_bytes, private_bytes - 4);
}

LW_TEST(groups_and_private_arrays_may_be_large)
{
    enum {
        ITEM_COUNT = 2 * LW_MAX_GROUP_SIZE
    };
    g_autofree char *text = create_private_array_source(1 << 16);
    g_auto(fixture) self;
    if (!set_up(&self, text))
        return;
    g_autofree uint32_t *data = create_test_data(ITEM_COUNT),
                        *expected = create_test_data(ITEM_COUNT);
    for (uint32_t i = 0; i < ITEM_COUNT; i++)
        expected[i] += i;
    CU_ASSERT(launch_with_buffer(&self, (lw_range){1, {ITEM_COUNT}, {LW_MAX_GROUP_SIZE}, {0}}, data,
                                 4 * ITEM_COUNT, nullptr));
    CU_ASSERT(memcmp(data, expected, 4 * ITEM_COUNT) == 0);

    g_autoptr(GError) error = nullptr;
    launch_with_buffer(&self, (lw_range){1, {ITEM_COUNT}, {ITEM_COUNT}, {0}}, data, 4 * ITEM_COUNT,
                       &error);
    LW_CHECK_ERROR(error, "4096 work-items at most");
}

LW_TEST(a_group_over_two_gigabytes_is_rejected)
{
    g_autofree char *text = create_private_array_source(1 << 20);
    g_auto(fixture) self;
    if (!set_up(&self, text))
        return;
    g_autofree uint32_t *data = create_test_data(4096);
    g_autoptr(GError) error = nullptr;
    launch_with_buffer(&self, (lw_range){1, {4096}, {4096}, {0}}, data, 4 * 4096, &error);
    LW_CHECK_ERROR(error, "2 GB or more");
}

/* `definition` defines %opaque from the address that is stored at %table. */
static void check_opaque_pointer(const char *definition, uint32_t *huge_buffer, uint64_t far_offset)
{
    g_autofree char *text = g_strdup_printf("kernel @k(global* %%table, global* %%data) {\n"
                                            "entry:\n"
                                            "%s"
                                            "  %%field = offset global* %%table, 8\n"
                                            "  %%bytes = load i64 %%field\n"
                                            "  %%target = offset global* %%opaque, %%bytes\n"
                                            "  store i32 %%data, 1\n"
                                            "  store i32 %%target, 2\n"
                                            "  %%value = load i32 %%data\n"
                                            "  %%result = offset global* %%table, 16\n"
                                            "  store i32 %%result, %%value\n"
                                            "  return\n"
                                            "}\n",
                                            definition);
    g_auto(fixture) self;
    if (!set_up(&self, text))
        return;
    uint32_t data = 0;
    uint64_t table[3] = {(uintptr_t)&data, 0, 0};
    lw_argument arguments[] = {{LW_ARGUMENT_BUFFER, table, sizeof table},
                               {LW_ARGUMENT_BUFFER, &data, sizeof data}};
    lw_launch launch = {{1, {LW_LANES}, {LW_LANES}, {0}}, arguments, .argument_count = 2};
    CU_ASSERT(lw_executable_launch(self.executable, "k", &launch, nullptr, nullptr));
    CU_ASSERT_EQUAL(table[2], 2);

    table[0] = (uintptr_t)huge_buffer;
    table[1] = far_offset;
    huge_buffer[far_offset / 4] = 0;
    CU_ASSERT(lw_executable_launch(self.executable, "k", &launch, nullptr, nullptr));
    CU_ASSERT_EQUAL(huge_buffer[far_offset / 4], 2);
}

LW_TEST(an_opaque_pointer_may_alias_an_argument_or_span_four_gigabytes)
{
    size_t far_offset = (size_t)4 << 30, size = far_offset + 4096;
    uint32_t *huge_buffer = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (huge_buffer == MAP_FAILED) {
        lw_test_skip("cannot map 4 GiB");
        return;
    }
    check_opaque_pointer("  %opaque = load global* %table\n", huge_buffer, far_offset);
    check_opaque_pointer("  %address = load i64 %table\n"
                         "  %opaque = integer_to_pointer i64 %address to global*\n",
                         huge_buffer, far_offset);
    munmap(huge_buffer, size);
}

/* A kernel or function k that replaces the i64 at its argument, and has `value_count` values live
 * at once. Volatile loads keep them from being rematerialised. */
static char *create_spilling_source(const char *kind, unsigned value_count)
{
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%s @k(global* %%p) {\nentry:\n  %%sum0 = load i64 %%p\n", kind);
    for (unsigned i = 0; i < value_count; i++)
        g_string_append_printf(text, "  %%value%u = load volatile i64 %%p\n", i);
    for (unsigned i = 0; i < value_count; i++)
        g_string_append_printf(
            text, "  %%sum%u = add i64 %%sum%u, %%value%u\n  store volatile i64 %%p, %%sum%u\n",
            i + 1, i, i, i + 1);
    g_string_append(text, "  return\n}\n");
    return g_string_free(text, false);
}

enum {
    SPILLED_VALUE_COUNT = 20000,
    SMALL_STACK_SIZE = 128 << 10,
};

static void *run_spilling_code(void *data)
{
    const fixture *self = data;
    uint64_t sum = 1;
    lw_call call = {&(lw_argument){LW_ARGUMENT_BUFFER, &sum, sizeof sum}, 1,
                    .result_type = LW_VOID};
    bool has_run =
        self->module->functions.items[0]->is_kernel
            ? launch_with_buffer(self, (lw_range){1, {1}, {1}, {0}}, &sum, sizeof sum, nullptr)
            : lw_executable_call(self->executable, "k", &call, nullptr, nullptr);
    CU_ASSERT(has_run && sum == SPILLED_VALUE_COUNT + 1);
    return nullptr;
}

LW_TEST(spills_may_exceed_the_callers_stack)
{
    static const char *const kinds[] = {"kernel", "function"};
    for (unsigned i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *text = create_spilling_source(kinds[i], SPILLED_VALUE_COUNT);
        g_auto(fixture) self;
        if (!set_up(&self, text))
            return;
        run_spilling_code(&self); /* compiles on this thread, so that only the frame is tested */
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, SMALL_STACK_SIZE);
        CU_ASSERT_FATAL(pthread_create(&thread, &attributes, run_spilling_code, &self) == 0);
        pthread_join(thread, nullptr);
        pthread_attr_destroy(&attributes);
    }
}
