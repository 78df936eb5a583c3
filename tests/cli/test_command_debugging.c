/* Finding a faulty pass and reducing its input, with the passes of plugin/main.c. */
#include "tests/cli/command.h"

#define PLUGIN " --plugin $build/tests/faulty_passes.so "

static const char shift[] = "function @f(i32 %x) -> i32 {\n"
                            "entry:\n"
                            "  %same = add i32 %x, 0\n"
                            "  %half = shift_right_signed i32 %same, 1\n"
                            "  return %half\n"
                            "}\n";

/* A kernel of `step_count` conditional steps, of ten lines each. One has a signed right shift. */
static void write_large_kernel(const char *name, unsigned step_count)
{
    g_autoptr(GString) text = g_string_new("kernel @k(global* %data, i32 %n) {\nstep0:\n"
                                           "  %id = global_id i32 0\n"
                                           "  %bytes = shift_left i32 %id, 2\n"
                                           "  %address = offset global* %data, %bytes\n"
                                           "  %x0 = load i32 %address\n");
    for (unsigned i = 0; i < step_count; i++) {
        g_autoptr(GString) step = g_string_new(nullptr);
        g_string_printf(
            step,
            "  %%a# = multiply i32 %%x#, %u\n  %%b# = %s i32 %%a#, 3\n  %%c# = add i32 %%b#, %%x#\n"
            "  %%is_less# = compare less_signed i32 %%c#, %%n\n  branch %%is_less#, then#, step%u\n"
            "then#:\n  %%d# = xor i32 %%c#, %%id\n  jump step%u\n"
            "step%u:\n  %%x%u = phi i32 [step#: %%c#], [then#: %%d#]\n",
            2 * i + 1001, i == step_count / 2 ? "shift_right_signed" : "rotate_left", i + 1, i + 1,
            i + 1, i + 1);
        g_autofree char *index = g_strdup_printf("%u", i);
        g_string_replace(step, "#", index, 0);
        g_string_append(text, step->str);
    }
    g_string_append_printf(text, "  store i32 %%address, %%x%u\n  return\n}\n", step_count);
    lw_write_command_input(name, text->str);
}

LW_TEST(the_input_and_the_changes_of_a_pass_can_be_printed)
{
    lw_write_command_input("f.kir", shift);
    LW_CHECK_COMMANDS(
        {"lanewise opt f.kir -p simplify --print-before simplify", 0, "@f",
         "; before simplify\nfunction @f(i32 %x) -> i32 {\nentry:\n  %same"},
        {"lanewise opt f.kir -p remove_dead_code,simplify,simplify --print-changed -o out.kir 2>&1 "
         "| grep '^[-+]' | xargs",
         0,
         "--- @f before simplify +++ @f after simplify - %same = add i32 %x, 0 - %half = "
         "shift_right_signed i32 %same, 1 + %half = shift_right_signed i32 %x, 1\n",
         nullptr},
        {"lanewise opt f.kir -p simplify --print-after simplify,lower_return", 0, "@f",
         "warning: --print-after lower_return has no effect: no such pass ran"},
        {"lanewise run f.kir -f f 6 --print-before all", 0, "3\n",
         "--print-before all has no effect"});
}

LW_TEST(optional_passes_can_be_skipped)
{
    lw_write_command_input("f.kir", shift);
    LW_CHECK_COMMANDS(
        {"lanewise opt f.kir -p simplify,remove_dead_code --disable-pass simplify", 0, shift,
         nullptr},
        {"lanewise opt f.kir -p remove_dead_code,simplify --bisect-limit 1", 0, shift,
         "bisect: running pass 1, remove_dead_code on @f\nbisect: skipping pass 2, simplify on "
         "@f\n"},
        {"lanewise opt f.kir -p simplify --bisect-limit -1", 0, "i32 %x, 1", "running pass 1"},
        {"lanewise opt f.kir --bisect-limit -2", 2, nullptr, "expected -1 or more"},
        {"lanewise opt f.kir -p close_loops --disable-pass make_reducible", 0, "reducible",
         "--disable-pass make_reducible has no effect"},
        {"lanewise run $examples/saxpy.kir -t gen9 --disable-pass all --validate --global 2 2 3 "
         "'float[]=1,2' 'float[2]'",
         0, "y: 3 6\n", nullptr},
        {"lanewise compile $examples/saxpy.kir -t x86-avx2 --disable-pass linearise -o out.o", 0,
         nullptr, "no such pass is optional here"});
}

LW_TEST(the_first_pass_that_changes_the_behaviour_is_named)
{
    lw_write_command_input("f.kir", shift);
    LW_CHECK_COMMANDS(
        {"lanewise opt f.kir" PLUGIN "-p optimise,miscompile,lower --check-behaviour", 1, nullptr,
         "pass miscompile miscompiles @f: the behaviour of @f(-"},
        {"lanewise opt f.kir" PLUGIN "-p miscompile --check-behaviour --run %x=5", 0, "@f",
         "checked 1 change,"},
        {"lanewise opt f.kir --check-behaviour --run %y=5", 2, nullptr, "applies to no function"},
        {"lanewise opt f.kir --run %x=5", 2, nullptr, "requires --check-behaviour"},
        {"lanewise compile $examples/saxpy.kir -t gen9 -o out --check-behaviour", 0, nullptr,
         "with no difference"},
        {"lanewise compile $examples/saxpy.kir -t gen9 -o out --check-behaviour --run '%n=9 %x=0'",
         0, nullptr, "changes were not checked; the first is"},
        {"lanewise run $examples/saxpy.kir -t gen9 --check-behaviour --global 2 2 3 'float[]=1,2' "
         "'float[2]'",
         0, "y: 3 6\n", "with no difference"});
}

LW_TEST(a_failing_pass_leaves_a_reproducer)
{
    lw_write_command_input("f.kir", shift);
    LW_CHECK_COMMANDS(
        {"ulimit -c 0; ! lanewise opt f.kir" PLUGIN "-p simplify,crash", 0, nullptr,
         "pass crash crashed on @f; --reproducer"},
        {"ulimit -c 0; ! lanewise opt f.kir" PLUGIN
         "-p simplify,crash -t gen9 --reproducer crash.kir; cat crash.kir",
         0, "; pass: crash\n; target: gen9\nfunction @f(i32 %x) -> i32 {\nentry:\n  %half",
         "its input is in crash.kir"},
        {"! lanewise opt f.kir" PLUGIN
         "-p invalidate --validate --reproducer invalid.kir; cat invalid.kir",
         0, "; pass: invalidate\n", "is in invalid.kir"},
        {"lanewise opt f.kir -p simplify --reproducer none.kir; test ! -e none.kir", 0, "@f",
         nullptr},
        {"lanewise opt f.kir --reproducer f.kir", 2, nullptr, "would overwrite the input"});
}

LW_TEST(two_commands_reduce_a_large_miscompiled_kernel)
{
    write_large_kernel("large.kir", 200);
    LW_CHECK_COMMANDS({"lanewise opt large.kir" PLUGIN
                       "-p optimise,miscompile,lower --check-behaviour --reproducer bad.kir",
                       1, nullptr, "pass miscompile miscompiles @k"},
                      {"lanewise reduce bad.kir" PLUGIN
                       "-o small.kir; test $(wc -l <small.kir) -le 7; cat small.kir",
                       0, "shift_right_signed", "pass miscompile miscompiles @k"},
                      {"lanewise test small.kir" PLUGIN, 1, "FAIL", "the behaviour of @k"});
}

LW_TEST(reduction_preserves_each_kind_of_failure)
{
    write_large_kernel("k.kir", 4);
    lw_write_command_input("f.kir", shift);
    LW_CHECK_COMMANDS(
        {"lanewise reduce k.kir" PLUGIN "-p crash", 0, "; pass: crash\nkernel @k() {", "to 2 in"},
        {"lanewise reduce k.kir" PLUGIN "-p simplify,invalidate", 0, "shift_right_signed",
         "(after the pass invalidate)"},
        {"lanewise reduce k.kir --test 'grep -q xor'", 0, " = xor i32", "to 2 in"},
        {"lanewise reduce f.kir" PLUGIN "-p hang --timeout 1 --match other", 1, nullptr,
         "does not contain \"other\": pass hang timed out on @f"},
        {"sed 's/^  return/  %half = float_convert f32 1 to f64\\n  store f64 %data, %half\\n&/' "
         "k.kir |"
         "sed 's/f32 1 to/f32 %scale to/; s/i32 %n/&, f32 %scale/' | lanewise reduce - -t gen12lp",
         0, "f64", "on gen12lp"},
        {"lanewise reduce k.kir -t gen9", 1, nullptr, "there is no failure to reduce"},
        {"lanewise reduce f.kir -t gen9", 1, nullptr, "lanewise: no function runs on both"},
        {"lanewise reduce k.kir -p optimise", 1, nullptr, "there is no failure to reduce"},
        {"lanewise reduce k.kir --test false", 1, nullptr, "must exit with status 0"},
        {"lanewise reduce k.kir -p frob", 1, nullptr, "no pass or pipeline named"},
        {"lanewise reduce k.kir", 2, nullptr, "expected --passes"});
}

/* Each source defines %x, and the golden file has no `; run:` line. */
static void write_bounds_file(const char *source_name, const char *source, int64_t bound)
{
    g_autofree char *name = g_strdup_printf("%s%" G_GINT64_FORMAT ".kir", source_name, bound);
    g_autofree char *text = g_strdup_printf(
        "; pass: off_by_one\nkernel @k(global* %%out, global* %%in, i32 %%a) {\nentry:\n%s\n"
        "%%outer = compare less_signed i32 %%x, %" G_GINT64_FORMAT "\nbranch %%outer, then, done\n"
        "then:\n%%inner = compare less_signed i32 %%x, %" G_GINT64_FORMAT "\n"
        "%%result = select i32 %%inner, 1, 2\n%%old = atomic add i32 %%out, %%result\njump done\n"
        "done:\nreturn\n}\n",
        source, bound + 1, bound);
    lw_write_command_input(name, text);
}

LW_TEST(golden_files_catch_an_off_by_one_at_any_bound)
{
    static const int64_t bounds[] = {0, 16, 41, 256, 1000, 1024, 65536, 1000003};
    for (unsigned i = 0; i < G_N_ELEMENTS(bounds); i++) {
        write_bounds_file("negated", "%x = subtract i32 77, %a", bounds[i]);
        write_bounds_file("scaled", "%b = multiply i32 %a, 3\n%x = add i32 %b, 7",
                          3 * bounds[i] + 7);
        write_bounds_file("loaded", "%b = load i32 %in\n%x = add i32 %b, 500", -bounds[i]);
        write_bounds_file("id", "%x = global_id i32 0", bounds[i]);
    }
    LW_CHECK_COMMANDS({"! lanewise test . --update" PLUGIN
                       "2>errors >results; grep -c 'behaviour of' errors",
                       0, "32\n", nullptr});
}

LW_TEST(test_continues_after_a_crash_and_writes_tap)
{
    lw_write_command_input("f.txt", shift);
    LW_CHECK_COMMANDS({"mkdir -p all/nested empty; (echo '; pass: crash'; cat f.txt) "
                       ">all/nested/a.kir; cp f.txt all;"
                       "(echo '; pass: simplify'; echo '; CHECK-NOT: add'; cat f.txt) >all/z.kir;"
                       "lanewise test all" PLUGIN,
                       1, "FAIL all/nested/a.kir\nok   all/z.kir\n", "a.kir: pass crash crashed"},
                      {"lanewise test all --tap" PLUGIN, 1,
                       "TAP version 13\n1..2\nnot ok 1 - all/nested/a.kir\n# all/nested/a.kir: "
                       "pass crash crashed (Aborted) on @f\nok 2 - all/z.kir\n",
                       "1 of 2 files failed"},
                      {"lanewise test empty", 1, nullptr, "contains no .kir file"});
}
