/* The command under system failures: a full disk, exhausted memory, or a fatal signal. */
#include "tests/cli/command.h"
#include "tests/frontend/opencl.h"

#include <unistd.h>

/* Each way of writing a file, with more than 1 KiB to write, over an existing `out/y.bin`. */
static const char *const output_commands[] = {
    "lanewise opt $examples/argument_stack.kir -p lower -t gen9 --html out/y.bin",
    "lanewise compile $examples/saxpy.kir -t gen9 -o out/y.bin",
    "lanewise run $examples/saxpy.kir --global 4 4 1 'float[4]' 'float[999]' --out out",
};

static void check_output_commands(const char *setup, const char *status, const char *message)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(output_commands); i++) {
        g_autofree char *script =
            g_strdup_printf("mkdir -p out; echo original >out/y.bin;"
                            "(%s %s >/dev/null) || echo $? $(<out/y.bin); chmod u+w out",
                            setup, output_commands[i]);
        g_autofree char *output = g_strconcat(status, " original", nullptr);
        LW_CHECK_COMMANDS({script, 0, output, message});
    }
}

/* A limit on the size of files fails a write just as a full disk does. */
LW_TEST(full_disk_preserves_the_existing_file)
{
    check_output_commands("trap '' XFSZ; ulimit -f 1;", "1", "File too large");
}

/* Unless its signal is ignored, that limit kills the process in the middle of the write. */
LW_TEST(signal_during_a_write_preserves_the_existing_file)
{
    check_output_commands("ulimit -c 0 -f 1;", "153", "File size limit exceeded");
}

LW_TEST(read_only_directory_preserves_the_existing_file)
{
    if (geteuid() != 0)
        check_output_commands("chmod a-w out;", "1", "Permission denied");
    else if (lw_test_run(
                 (const char *[]){"setpriv", "--bounding-set=-dac_override", "true", nullptr},
                 nullptr, nullptr) == 0)
        check_output_commands("chmod a-w out; setpriv --bounding-set=-dac_override", "1",
                              "Permission denied");
    else
        lw_test_skip("cannot drop root's CAP_DAC_OVERRIDE");
}

#ifndef __SANITIZE_ADDRESS__ /* which maps terabytes */
LW_TEST(allocation_failure_is_an_error)
{
#define USES_DATA " @main() {\nentry:\nstore i32 @data, 1\nreturn\n}\n"
    lw_write_command_input("kernel.kir", "global @data size 250000000\nkernel" USES_DATA);
    lw_write_command_input("filled.kir", "global @data size 250000000 = i8 [1]\nkernel" USES_DATA);
    lw_write_command_input("twice.kir", "global @data size 120000000 = i8 [1]\nfunction" USES_DATA);
    lw_write_command_input("arc.kir",
                           "pointer_bits 32\nglobal @data size 250000000\nfunction" USES_DATA);
    lw_write_command_input("stack.kir", "function @main() {\nentry:\n%slot = stack_slot 250000000\n"
                                        "store i32 %slot, 1\nreturn\n}\n");
#define WITH_MEMORY_LIMIT "ulimit -v 200000; lanewise "
    LW_CHECK_COMMANDS(
        {WITH_MEMORY_LIMIT "opt filled.kir", 1, nullptr, "250000000 bytes: out of memory"},
        {WITH_MEMORY_LIMIT "run kernel.kir --global 1", 1, nullptr, "out of memory"},
        {WITH_MEMORY_LIMIT "run kernel.kir --global 1 -t gen9", 1, nullptr, "out of memory"},
        {WITH_MEMORY_LIMIT "run stack.kir --function main", 1, nullptr, "out of memory"},
        {WITH_MEMORY_LIMIT "run arc.kir --function main -t arcv2", 1, nullptr, "out of memory"},
        {WITH_MEMORY_LIMIT "compile twice.kir -t x86-avx2 -o out", 1, nullptr, "out of memory"},
        {WITH_MEMORY_LIMIT "run $examples/saxpy.kir --global 1 1 1 'float[1]' 'float[99000000]'", 1,
         nullptr, "out of memory"});
}
#endif

LW_TEST(a_frame_may_be_larger_than_the_callers_stack)
{
    if (!lw_target_runs_functions("host")) {
        lw_test_skip("this processor cannot run Lanewise's code");
        return;
    }
    lw_write_command_input("large.kir",
                           "function @main(i32 %at) -> i32 {\nentry:\n"
                           "%slot = stack_slot 20000000\n%address = offset private* %slot, %at\n"
                           "store i32 %address, 42\n%first = load i32 %slot\nreturn %first\n}\n");
    LW_CHECK_COMMANDS(
        {"ulimit -s 1024; lanewise run large.kir -t host --function main 0", 0, "42", nullptr});
}

LW_TEST(names_and_options_never_pass_through_a_shell)
{
    if (!lw_test_needs_opencl())
        return;
#define SHELL_SYNTAX "$(touch ran) `touch ran`;touch ran;\"*"
    lw_write_command_input(SHELL_SYNTAX ".cl",
                           "#define QUOTE(text) #text\n#define SIZE(text) sizeof QUOTE(text)\n"
                           "int size(void) { return SIZE(TEXT); }\n");
    LW_CHECK_COMMANDS({"lanewise run '" SHELL_SYNTAX ".cl' -I '" SHELL_SYNTAX
                       "' -D 'TEXT=$(touch ran)'"
                       " --function size; test ! -e ran",
                       0, "13\n", nullptr});
}

LW_TEST(integer_division_never_traps)
{
    if (!lw_test_needs_opencl())
        return;
    for (unsigned i = 0; i == 0 || lw_target_name_at(i - 1); i++) {
        const char *target = i ? lw_target_name_at(i - 1) : LW_INTERPRETER;
#define RUN "lanewise run $source/tests/robust/divisions.cl -t %s 2>/dev/null "
        g_autofree char *launch = g_strdup_printf(RUN "--global 3 0 'int[3]'", target);
        g_autofree char *call =
            g_strdup_printf(RUN "-DPLAIN --function divide_all_widths 0", target);
        if (lw_test_can_run_kernels(target))
            LW_CHECK_COMMANDS({launch, 0, "84 84 84", nullptr});
        if (lw_test_can_run_functions(target))
            LW_CHECK_COMMANDS({call, 0, "42", nullptr});
    }
}
