/* The command line, files and errors, and the subcommands that take no target. */
#include "tests/cli/command.h"

static const char plus_zero[] = "function @f(i32 %x) -> i32 {\n"
                                "entry:\n"
                                "  %same = add i32 %x, 0\n"
                                "  return %same\n"
                                "}\n";

LW_TEST(help_and_version_go_to_standard_output)
{
    LW_CHECK_COMMANDS({"lanewise --help", 0, "Commands:", nullptr},
                      {"lanewise --version", 0, "lanewise 0.", nullptr},
                      {"lanewise opt --help", 0, "--passes", nullptr},
                      {"lanewise compile -h", 0, "--emit", nullptr},
                      {"lanewise help run", 0, "local[256]", nullptr},
                      {"lanewise test --help", 0, "--update", nullptr},
                      {"lanewise passes", 0, "  simplify ", nullptr});
}

LW_TEST(usage_errors_exit_with_status_two)
{
    LW_CHECK_COMMANDS(
        {"lanewise", 2, nullptr, "Usage:"},
        {"lanewise frob", 2, nullptr, "unknown command \"frob\""},
        {"lanewise opt", 2, nullptr, "missing FILE"},
        {"lanewise opt a b", 2, nullptr, "unexpected operand \"b\""},
        {"lanewise opt a --frob", 2, nullptr, "See `lanewise opt --help`"},
        {"lanewise opt a -o", 2, nullptr, "-o"},
        {"lanewise compile a -o b", 2, nullptr, "missing --target"},
        {"lanewise compile a -t gen9", 2, nullptr, "missing -o OUT"},
        {"lanewise compile a -t gen9 --emit elf", 2, nullptr, "binary, asm or spirv"},
        {"lanewise run a", 2, nullptr, "expected exactly one of --launch"},
        {"lanewise run a --global 4,4 --local 4", 2, nullptr, "--local has 1 sizes, expected 2"},
        {"lanewise run a --global four", 2, nullptr, "--global has the size \"four\""});
}

LW_TEST(opt_runs_passes_between_files_and_pipes)
{
    lw_write_command_input("f.kir", plus_zero);
    LW_CHECK_COMMANDS(
        {"lanewise opt f.kir", 0, plus_zero, nullptr},
        {"lanewise opt - <f.kir | lanewise opt - --passes=simplify -o -", 0, "return %x", nullptr},
        {"lanewise opt f.kir -p simplify -o é.kir; cat é.kir", 0, "return %x", nullptr},
        {"cp f.kir F.KIR; lanewise opt F.KIR", 0, plus_zero, nullptr},
        {"cp f.kir ./-f.kir; lanewise opt -- -f.kir", 0, plus_zero, nullptr},
        {"lanewise opt f.kir -p frob", 1, nullptr, "no pass or pipeline named \"frob\""},
        {"lanewise opt f.kir -t z80", 1, nullptr, "z80"},
        {"lanewise opt none.kir", 1, nullptr, "cannot read none.kir: No such file"},
        {"lanewise opt .", 1, nullptr, "cannot read .: Is a directory"},
        {"lanewise opt f.kir --function g", 1, nullptr, " g"});
}

LW_TEST(repeated_options_accumulate_or_are_rejected)
{
    lw_write_command_input("f.kir", plus_zero);
    LW_CHECK_COMMANDS(
        {"lanewise opt f.kir -p simplify --passes=remove_dead_code --print-after all 2>&1 | grep "
         "after | xargs",
         0, "; after simplify ; after remove_dead_code\n", nullptr},
        {"lanewise opt f.kir -t gen9 --target=gen12lp", 2, nullptr,
         "--target is given more than once"},
        {"lanewise opt f.kir -oa -o b", 2, nullptr, "--output is given more than once"},
        {"lanewise run f.kir --step-limit 1 --step-limit 2", 2, nullptr,
         "--step-limit is given more"},
        {"lanewise opt f.kir --validate --validate -o -o; cat ./-o", 0, plus_zero, nullptr});
}

LW_TEST(passes_can_be_instrumented)
{
    lw_write_command_input("f.kir", plus_zero);
    LW_CHECK_COMMANDS(
        {"lanewise opt f.kir -p optimise --validate --print-after simplify", 0, "@f",
         "; after simplify\nfunction @f"},
        {"lanewise opt f.kir -p simplify --print-after all", 0, "@f", "; after simplify"},
        {"lanewise opt f.kir --print-after frob", 1, nullptr, "\"frob\""},
        {"lanewise opt f.kir -p simplify --time-passes", 0, "@f", "\nsimplify "});
}

LW_TEST(errors_quote_the_line_with_a_caret)
{
    lw_write_command_input("bad.kir", "\xef\xbb\xbf; café\r\nfunction @f() {\r\nentry:\r\n"
                                      "\t%x = ad i32 1, 2\r\n}\r\n");
    lw_write_command_input("accent.kir", "function @\"é\"() -> frob\n");
    lw_write_command_input("bad.json", "{\n  \"launches\": }\n");
    LW_CHECK_COMMANDS(
        {"lanewise opt bad.kir", 1, nullptr, "bad.kir:4:7: "},
        {"lanewise opt - <bad.kir", 1, nullptr, "\n    4 | \t%x = ad i32 1, 2\n      | \t     ^\n"},
        {"lanewise opt accent.kir", 1, nullptr, "-> frob\n      |                    ^\n"},
        {"lanewise run bad.kir --launch bad.json", 1, nullptr, "    2 |   \"launches\": }\n"});
}

#define PARSE(body) "printf 'function @f() {\\nentry:\\n" body "\\n}' | lanewise opt -"

LW_TEST(unknown_names_get_a_suggestion)
{
    lw_write_command_input("f.kir", plus_zero);
    LW_CHECK_COMMANDS(
        {PARSE("%%x = shl i32 1, 2"), 1, nullptr,
         "3:6: expected an opcode, not 'shl'; did you mean 'shift_left'?"},
        {PARSE("%%x = mul i32 1, 2"), 1, nullptr, "did you mean 'multiply'?"},
        {PARSE("%%x = fadd f32 1, 2"), 1, nullptr, "did you mean 'float_add'?"},
        {PARSE("%%x = icmp eq i32 1, 2"), 1, nullptr, "did you mean 'compare'?"},
        {PARSE("retrun"), 1, nullptr, "did you mean 'return'?"},
        {PARSE("%%x = frobnicate i32 1"), 1, nullptr, "not 'frobnicate'\n"},
        {"lanewise opt f.kir -p lower-return", 1, nullptr, "did you mean \"lower_return\"?"},
        {"lanewise opt f.kir -p optimize", 1, nullptr, "did you mean \"optimise\"?"},
        {"lanewise opt f.kir --print-after mem2reg", 1, nullptr, "did you mean \"promote_stack\"?"},
        {"lanewise opt f.kir -p frob", 1, nullptr, "named \"frob\"\n"});
}

LW_TEST(errors_are_located_at_their_cause)
{
    LW_CHECK_COMMANDS(
        {PARSE("jump empty\\nempty:\\nlast:\\nreturn"), 1, nullptr,
         ":4:1: the block empty does not end in a terminator"},
        {PARSE("%%x = add i32 1, 2"), 1, nullptr, ":2:1: the block entry does not end in"},
        {PARSE("%%x = add f32 1, 2\\n%%y = add i32 %%x, 1\\nreturn"), 1, nullptr,
         ":3:1: the result of add must be an integer"},
        {PARSE("%%x = add i64 1, 2\\n%%y = add i32 %%x, 1\\nreturn"), 1, nullptr,
         ":4:14: %x has type i64, but i32"});
}

LW_TEST(output_files_are_replaced_atomically)
{
    lw_write_command_input("f.kir", plus_zero);
    lw_write_command_input("kept", "original\n");
    LW_CHECK_COMMANDS(
        {"! lanewise opt f.kir -p frob -o kept; cat kept", 0, "original", "frob"},
        {"lanewise opt f.kir -o /dev/null; test -c /dev/null", 0, nullptr, nullptr},
        {"lanewise opt f.kir -o /dev/stdout >>kept; cat kept", 0, "original\nfunction", nullptr},
        {"mkfifo pipe; cat pipe & lanewise opt f.kir -o pipe; wait", 0, plus_zero, nullptr},
        {"chmod 600 kept; ln -s kept link; lanewise opt f.kir -o link; test -L link;"
         "stat -c %a kept; cat kept",
         0, "600\nfunction", nullptr},
        {"lanewise opt f.kir -o /dev/full", 1, nullptr, "No space left"},
        {"lanewise opt f.kir >/dev/full", 1, nullptr, "No space left"},
        {"lanewise passes >/dev/full", 1, nullptr, "No space left"},
        {"lanewise opt f.kir -o none/f.kir", 1, nullptr, "cannot write none/f.kir"},
        {"lanewise compile f.kir -t gen9 -o ./f.kir", 2, nullptr, "would overwrite the input"});
}

LW_TEST(golden_files_are_checked_and_updated)
{
    g_autofree char *golden = g_strconcat("; pass: simplify\n", plus_zero, "; expect:\n", nullptr);
    lw_write_command_input("golden.kir", golden);
    LW_CHECK_COMMANDS(
        {"lanewise test golden.kir none.kir", 1, "FAIL golden.kir", "2 of 2 files failed"},
        {"lanewise test golden.kir --update; cat golden.kir", 0, "return %x", nullptr},
        {"lanewise test golden.kir", 0, "ok   golden.kir", nullptr},
        {"tr '\\n' '\\r' <golden.kir >MAC.KIR; lanewise test MAC.KIR; lanewise opt MAC.KIR", 0,
         plus_zero, nullptr});
}
