/* `lanewise run` on the interpreter. */
#include "tests/cli/command.h"

LW_TEST(functions_take_arguments_and_print_results)
{
    lw_write_command_input("f.kir", "function @less(i64 %a, i64 %b) -> i64 {\n"
                                    "entry:\n  %r = subtract i64 %a, %b\n  return %r\n}\n"
                                    "function @square(f32x2 %a) -> f32x2 {\n"
                                    "entry:\n  %r = float_multiply f32x2 %a, %a\n  return %r\n}\n"
                                    "function @put(private* %to, i8 %x) {\n"
                                    "entry:\n  store i8 %to, %x\n  return\n}\n");
    LW_CHECK_COMMANDS(
        {"lanewise run f.kir --function less -5000000000 -0x10", 0, "-4999999984\n", nullptr},
        {"lanewise run f.kir -f less 0 1 --returns ulong", 0, "18446744073709551615\n", nullptr},
        {"lanewise run f.kir -f less 18446744073709551615 1", 0, "-2\n", nullptr},
        {"lanewise run f.kir -f square -.5,-inf", 0, "0.25 inf\n", nullptr},
        {"lanewise run f.kir -f put 'uchar[5]=1,2' 200", 0, "to: 200 2 1 2 1\n", nullptr},
        {"lanewise run f.kir -f put 'char[]=3..0' -1", 0, "to: -1 2 1 0\n", nullptr},
        {"lanewise run f.kir -f less 1", 1, nullptr, "less takes 2 arguments, not 1"},
        {"lanewise run f.kir -f less 1 2.5", 1, nullptr, "\"2.5\" is not an integer"},
        {"lanewise run f.kir -f put 1 1", 1, nullptr, "expected a buffer"},
        {"lanewise run f.kir -f put 'char[1]' 256", 1, nullptr, "256 does not fit"},
        {"lanewise run f.kir -f put 'char[1]=1,2' 0", 1, nullptr,
         "has 2 numbers, expected at most"},
        {"lanewise run f.kir -f put 'long[]=0..9999999999' 0", 1, nullptr,
         "the list exceeds the limit"},
        {"lanewise run f.kir --global 1", 1, nullptr, "has no kernel"},
        {"lanewise run f.kir --global 1 -k less 1 2", 1, nullptr, "not a kernel"});
}

LW_TEST(kernels_run_from_options)
{
    LW_CHECK_COMMANDS(
        {"lanewise run $examples/saxpy.kir --global 4 --local 2 -a 3 -a -0.5 -a 'float[]=1..4'"
         " -a 'float[4]=1'",
         0, "x: 1 2 3 4\ny: 0.5 0 -0.5 1\n", nullptr},
        {"lanewise run $examples/argument_push.kir --global 2 --offset 1 'int[3]' int=1..8", 0,
         "out: 0 10 12\n", nullptr},
        {"lanewise run $examples/argument_push.kir --global 2 'int[2]' 1..8", 1, nullptr,
         "structure: expected typed numbers"},
        {"lanewise run $examples/early_return.kir --global 8 'int[2]' 9", 1, nullptr,
         "early_return.kir:"},
        {"lanewise run $examples/early_return.kir --global 8 'int[8]' 9 --step-limit 5", 1, nullptr,
         "5"});
}

LW_TEST(launch_files_are_checked_and_written_out)
{
    LW_CHECK_COMMANDS(
        {"lanewise run $examples/saxpy.kir --launch $examples/saxpy.json --out o --stats -;"
         "od -An -tf4 -N4 o/y.bin | grep -q 102.5",
         0, "\"executed_instructions\": ", "correct results in y"},
        {"sed s/102.5/102/ $examples/saxpy.json | lanewise run $examples/saxpy.kir --launch -", 1,
         nullptr, "y[0] is 102.5, expected 102"},
        {"lanewise run $examples/saxpy.kir --launch $examples/early_return.json", 1, nullptr,
         "early_return"});
}
