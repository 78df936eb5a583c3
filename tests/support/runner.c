#include "tests/support/runner.h"

#include "backend/target.h"

#include <lanewise/run.h>

#include <CUnit/Basic.h>
#include <sys/wait.h>

enum {
    EXIT_SKIPPED = 77, /* CTest's SKIP_RETURN_CODE */
};

typedef struct {
    char *suite_name, *name;
    void (*run)(void);
    void (*run_on_target)(const char *target); /* instead of `run`, if `target` is set */
    const char *target;
    const char *skip_reason; /* interned; the first one given */
} test_case;

static GArray *tests; /* of test_case */
static char *temporary_directory;

static void add_test(const char *file, test_case test)
{
    const char *suite_name = g_strrstr(file, "/test_") + strlen("/test_");
    test.suite_name = g_strndup(suite_name, strlen(suite_name) - strlen(".c"));
    if (!tests)
        tests = g_array_new(false, false, sizeof test);
    g_array_append_val(tests, test);
}

void lw_test_register(const char *file, const char *name, void (*run)(void))
{
    add_test(file, (test_case){.name = g_strdup(name), .run = run});
}

void lw_test_register_for_targets(const char *file, const char *name, void (*run)(const char *),
                                  bool (*predicate)(const char *target))
{
    const char *target;
    for (unsigned i = 0; (target = lw_target_name_at(i)); i++)
        if (!g_str_equal(target, "host") && predicate(target))
            add_test(file, (test_case){.name = g_strconcat(name, "/", target, nullptr),
                                       .run_on_target = run,
                                       .target = target});
}

static test_case *get_running_test(void)
{
    test_case *test = (test_case *)tests->data;
    while (!g_str_equal(test->name, CU_get_current_test()->pName) ||
           !g_str_equal(test->suite_name, CU_get_current_suite()->pName))
        test++;
    return test;
}

bool lw_test_check(bool passed, const char *file, unsigned line, const char *format, ...)
{
    g_autofree char *message = nullptr;
    if (!passed) {
        va_list arguments;
        va_start(arguments, format);
        message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
    CU_assertImplementation(passed, line, passed ? "" : message, file, "", CU_FALSE);
    return passed;
}

void lw_test_skip(const char *reason)
{
    test_case *test = get_running_test();
    if (test->skip_reason)
        return;
    test->skip_reason = g_intern_string(reason);
    printf("SKIPPED (%s) ", reason);
}

void lw_test_report_missing_tool(const char *reason)
{
    if (g_strcmp0(g_getenv("LANEWISE_STRICT"), "1") == 0)
        LW_CHECK(false, "%s, and LANEWISE_STRICT=1 forbids skipping", reason);
    else
        lw_test_skip(reason);
}

bool lw_test_needs_program(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (!path) {
        g_autofree char *reason = g_strdup_printf("%s is not installed", program);
        lw_test_report_missing_tool(reason);
    }
    return path != nullptr;
}

bool lw_test_is_kernel_target(const char *target)
{
    const lw_target *description = lw_find_target(target, nullptr);
    return description && description->supports_kernels;
}

bool lw_test_is_function_target(const char *target)
{
    const lw_target *description = lw_find_target(target, nullptr);
    return description && description->supports_plain_functions;
}

static bool skip_unless_runnable(const char *target, bool is_compilable, bool is_runnable)
{
    if (is_compilable && !is_runnable) {
        g_autofree char *reason = g_strdup_printf("the host cannot run code for %s", target);
        lw_test_skip(reason);
    }
    return is_runnable;
}

bool lw_test_can_run_kernels(const char *target)
{
    return skip_unless_runnable(target, lw_test_is_kernel_target(target),
                                lw_target_runs_kernels(target));
}

bool lw_test_can_run_functions(const char *target)
{
    return skip_unless_runnable(target, lw_test_is_function_target(target),
                                lw_target_runs_functions(target));
}

char *lw_test_get_source_path(const char *relative_path)
{
    return g_build_filename(SOURCE_DIRECTORY, relative_path, nullptr);
}

char *lw_test_get_build_path(const char *relative_path)
{
    return g_build_filename(BUILD_DIRECTORY, relative_path, nullptr);
}

char *lw_test_get_temporary_path(const char *name)
{
    if (!temporary_directory)
        temporary_directory = g_dir_make_tmp("lanewise-test-XXXXXX", nullptr);
    g_assert(temporary_directory);
    return g_build_filename(temporary_directory, name, nullptr);
}

int lw_test_run(const char *const *arguments, char **output, char **errors)
{
    int status = 0;
    if (!g_spawn_sync(nullptr, (char **)arguments, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr,
                      output, errors, &status, nullptr))
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void remove_temporary_directory(void)
{
    if (temporary_directory)
        lw_test_run((const char *[]){"rm", "-rf", temporary_directory, nullptr}, nullptr, nullptr);
    g_clear_pointer(&temporary_directory, g_free);
}

/* `filters` holds the optional SUITE and TEST, and ends in null. */
static bool is_selected(const test_case *test, char **filters)
{
    const char *selected_target = g_getenv("LANEWISE_TARGET");
    if (selected_target && test->target && !g_str_equal(selected_target, test->target))
        return false;
    if (!filters[0] || !filters[1])
        return !filters[0] || g_str_equal(filters[0], test->suite_name);
    g_autofree char *base_name = g_strndup(test->name, strcspn(test->name, "/"));
    return g_str_equal(filters[0], test->suite_name) &&
           (g_str_equal(filters[1], test->name) || g_str_equal(filters[1], base_name));
}

static void run_per_target_test(void)
{
    const test_case *test = get_running_test();
    test->run_on_target(test->target);
}

static int run_tests(char **filters)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return EXIT_FAILURE;
    for (unsigned i = 0; i < tests->len; i++) {
        const test_case *test = &g_array_index(tests, test_case, i);
        if (!is_selected(test, filters))
            continue;
        CU_pSuite suite = CU_get_suite(test->suite_name);
        if (!suite)
            suite = CU_add_suite_with_setup_and_teardown(test->suite_name, nullptr, nullptr,
                                                         nullptr, remove_temporary_directory);
        CU_add_test(suite, test->name, test->target ? run_per_target_test : test->run);
    }
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    bool has_failed = CU_get_number_of_failures() > 0 || CU_get_number_of_tests_run() == 0;
    CU_cleanup_registry();

    bool has_skipped = false;
    for (unsigned i = 0; i < tests->len; i++) {
        const test_case *test = &g_array_index(tests, test_case, i);
        if (test->skip_reason) {
            printf("Skipped %s.%s: %s\n", test->suite_name, test->name, test->skip_reason);
            has_skipped = true;
        }
    }
    return has_failed ? EXIT_FAILURE : has_skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}

int main(int, char **argv)
{
    if (g_strcmp0(argv[1], "--list") != 0)
        return run_tests(argv + 1);
    for (unsigned i = 0; i < tests->len; i++) {
        const test_case *test = &g_array_index(tests, test_case, i);
        if (is_selected(test, argv + 2))
            printf("%s %s\n", test->suite_name, test->name);
    }
    return EXIT_SUCCESS;
}
