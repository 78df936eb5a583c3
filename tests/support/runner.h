/* The test program, in which test_NAME.c is the suite NAME:
 *
 *   lanewise-tests [--list] [SUITE [TEST]]
 *
 * LANEWISE_STRICT=1 turns each skip for a missing tool into a failure. LANEWISE_TARGET=NAME leaves
 * out the per-target tests of all other targets. */
#pragma once

#include <CUnit/CUnit.h>
#include <glib.h>

/* Defines a test, and adds it to its file's suite. */
#define LW_TEST(name)                                                                              \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        lw_test_register(__FILE__, #name, name);                                                   \
    }                                                                                              \
    static void name(void)

/* Defines a test NAME/TARGET for each target but the alias "host" for which `predicate` is true.
 * The body has the parameter `target`. */
#define LW_TEST_EACH_TARGET(name, predicate)                                                       \
    static void name(const char *target);                                                          \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        lw_test_register_for_targets(__FILE__, #name, name, predicate);                            \
    }                                                                                              \
    static void name(const char *target)

/* An assertion with a printf-style message. Evaluates to the condition. */
#define LW_CHECK(condition, ...) lw_test_check((condition), __FILE__, __LINE__, __VA_ARGS__)

/* Asserts that a GError pointer is null. */
#define LW_CHECK_NO_ERROR(error) LW_CHECK(!(error), "%s", (error) ? (error)->message : "")

/* Asserts that there is an error, and that its message contains `text`. */
#define LW_CHECK_ERROR(error, text)                                                                \
    LW_CHECK((error) && strstr((error)->message, text), "expected \"%s\", got \"%s\"", text,       \
             (error) ? (error)->message : "no error")

void lw_test_register(const char *file, const char *name, void (*run)(void));
void lw_test_register_for_targets(const char *file, const char *name, void (*run)(const char *),
                                  bool (*predicate)(const char *target));
bool lw_test_check(bool passed, const char *file, unsigned line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Marks the running test as skipped, in whole or in part, for a reason that no package can remove,
 * such as missing hardware. A failed assertion takes precedence. */
void lw_test_skip(const char *reason);

/* The same for a missing program, library or data file; in strict mode the test fails instead. */
void lw_test_report_missing_tool(const char *reason);

/* Returns true if `program` is on the PATH, and otherwise reports it as a missing tool. */
bool lw_test_needs_program(const char *program);

/* Whether `target` compiles kernels, or plain functions, whatever the host can run. */
bool lw_test_is_kernel_target(const char *target);
bool lw_test_is_function_target(const char *target);

/* Like lw_target_runs_kernels and lw_target_runs_functions, but these also mark the test as skipped
 * if `target` compiles such code and the host cannot run it. */
bool lw_test_can_run_kernels(const char *target);
bool lw_test_can_run_functions(const char *target);

/* Paths in the source and build trees, and in a directory that is removed when the test ends. */
char *lw_test_get_source_path(const char *relative_path);
char *lw_test_get_build_path(const char *relative_path);
char *lw_test_get_temporary_path(const char *name);

/* Runs a command without a shell and returns its exit status, or -1 if it did not exit.
 * `output` and `errors` may be null. */
int lw_test_run(const char *const *arguments, char **output, char **errors);
