/* Compiling with the command, and the examples on every target. */
#include "tests/cli/command.h"
#include "tests/frontend/opencl.h"

#include <lanewise/run.h>

static void check_examples(const char *suffix, const char *target)
{
    g_autofree char *directory = lw_test_get_source_path("kernels/examples");
    g_auto(GStrv) paths = lw_test_list_files(directory, suffix);
    CU_ASSERT_PTR_NOT_NULL(paths[0]);
    for (char **path = paths; *path; path++) {
        g_autofree char *quoted = g_shell_quote(*path);
        g_autofree char *script = g_strdup_printf(
            "file=%s; lanewise run \"$file\" --target %s --validate --launch \"${file%%.*}.json\"",
            quoted, target);
        LW_CHECK_COMMANDS({script, 0, nullptr, "correct results"});
    }
}

static void check_examples_on_all_targets(const char *suffix)
{
    check_examples(suffix, LW_INTERPRETER);
    for (unsigned i = 0; lw_target_name_at(i); i++)
        if (lw_test_can_run_kernels(lw_target_name_at(i)))
            check_examples(suffix, lw_target_name_at(i));
}

LW_TEST(ir_examples_give_correct_results)
{
    check_examples_on_all_targets(".kir");
}

LW_TEST(opencl_examples_give_correct_results)
{
    if (lw_test_needs_opencl())
        check_examples_on_all_targets(".cl");
}

LW_TEST(binaries_are_written_and_run)
{
    LW_CHECK_COMMANDS(
        {"cp $examples/saxpy.* .; lanewise compile saxpy.kir --target gen9 -o z", 0, nullptr,
         nullptr},
        {"lanewise compile - -t gen9 -o - <saxpy.kir | cmp - z", 0, nullptr, nullptr},
        {"lanewise compile saxpy.kir -t gen9 --emit asm", 0, "EOT", nullptr},
        {"lanewise run z -t gen9 --launch saxpy.json --stats - | grep 'sends\": [1-9]'", 0,
         "executed_sends", "correct results"},
        {"lanewise run saxpy.kir -t gen9 --force-spills -l saxpy.json", 0, nullptr,
         "correct results"},
        {"lanewise run z -k saxpy --global 2 2 3.0 'float[]=1,2' 'float[2]'", 0, ": 3 6\n",
         nullptr},
        {"lanewise run saxpy.kir -t gen9 --global 1 1 double=3 'float[1]' 'float[1]'", 1, nullptr,
         "must have 4 bytes, not 8"},
        {"lanewise run z -t interpreter -l saxpy.json", 1, nullptr,
         "not for the target interpreter"},
        {"head -c 200 z >cut; lanewise run cut -l saxpy.json", 1, nullptr, "cut: "},
        {"lanewise opt z", 1, nullptr, "z is machine code"});
}

LW_TEST(binary_is_never_written_to_a_terminal)
{
    if (lw_test_needs_program("script"))
        LW_CHECK_COMMANDS({"script -qec 'lanewise compile k.kir -t gen9 -o -' /dev/null", 2,
                           "-o is a terminal", nullptr});
}

LW_TEST(argument_passing_is_reported)
{
    LW_CHECK_COMMANDS(
        {"show() { lanewise compile $examples/argument_$1.kir -t gen9 -o z --show-arguments; };"
         "for mode in push gather stack; do show $mode 2>&1 | grep -c \"%table.*$mode\"; done",
         0, "", nullptr},
        {"lanewise opt $examples/argument_stack.kir -p lower_arguments --remarks", 0, "stack_slot",
         "argument_stack.kir:"});
}

LW_TEST(the_arc_core_is_described_by_options)
{
    if (!lw_test_needs_opencl())
        return;
#define CASES "$examples/../arc/cases.c -t arcv2 --function "
    LW_CHECK_COMMANDS(
        {"lanewise run " CASES "foo 5 -3 1000000000", 0, "-2999999995\n", nullptr},
        {"lanewise run " CASES "dot --mpy-option 9 'int[]=1..3' 'int[]=4..6' 3", 0, "32\n",
         nullptr},
        {"lanewise compile " CASES "copy64 --ll64 --emit asm", 0, "ldd", nullptr},
        {"lanewise compile " CASES "foo --mpy-option 7 --mac-strategy mac -o foo.o &&"
         "lanewise run foo.o --function foo --returns long long=5 -3 7 --stats -",
         0, "\"executed_instructions\": 5,", nullptr},
        {"lanewise compile " CASES "foo --mpy-option 10 --emit asm", 2, nullptr, "expected 0 to 9"},
        {"lanewise compile " CASES "foo --mac-strategy fast --emit asm", 2, nullptr,
         "is \"fast\", expected"},
        {"lanewise compile k.kir -t gen9 --ll64 --emit asm", 2, nullptr, "require --target arcv2"});
}
