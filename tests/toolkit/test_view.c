/* Inspecting the compiler: the HTML page, graphs, remarks, progress and the perf map. */
#include "tests/cli/command.h"

#include <lanewise/lanewise.h>

#define HOSTILE "\"$source/tests/toolkit/hostile.kir\""

LW_TEST(the_page_works_in_a_browser)
{
    if (!lw_test_needs_program("chromium"))
        return;
    LW_CHECK_COMMANDS({"lanewise compile " HOSTILE " -t x86-avx2 -o /dev/null --html page.html;"
                       "{ echo '<script>'; cat \"$source/tests/toolkit/browse.js\"; echo "
                       "'</script>'; } >>page.html;"
                       "[ $UID != 0 ] || as_root=--no-sandbox;"
                       "HOME=$PWD timeout 200 chromium --headless $as_root --disable-gpu "
                       "--disable-quic --no-first-run"
                       " --disable-background-networking --disable-component-update --disable-sync"
                       " --user-data-dir=profile --dump-dom \"file://$PWD/page.html\" 2>/dev/null",
                       0, "result: passed", nullptr});
}

LW_TEST(page_escapes_names)
{
    LW_CHECK_COMMANDS(
        {"cp " HOSTILE " '<b>.kir'; lanewise opt '<b>.kir' -p optimise -o /dev/null --html - >page;"
         "grep -c '<script>' page; grep -c '<img\\|<b>' page || true; grep -o '&lt;b&gt;.kir' page",
         0, "1\n0\n&lt;b&gt;.kir", nullptr});
}

LW_TEST(instrumentation_does_not_change_the_code)
{
    for (unsigned i = 0; lw_target_name_at(i); i++) {
        const char *target = lw_target_name_at(i);
        if (!lw_test_can_run_kernels(target))
            continue;
        g_autofree char *script = g_strdup_printf(
            "for file in \"$examples\"/*.kir; do grep -q ^kernel \"$file\" || continue;"
            "lanewise compile \"$file\" -t %s -o plain; lanewise compile \"$file\" -t %s -o "
            "observed --html page;"
            "cmp plain observed; done; grep -o 'id=assembly' page",
            target, target);
        LW_CHECK_COMMANDS({script, 0, "id=assembly", nullptr});
    }
}

LW_TEST(invalid_page_requests_are_rejected)
{
    LW_CHECK_COMMANDS(
        {"cp \"$examples/saxpy.kir\" k.kir; lanewise opt k.kir -p simplify -o out --html ./k.kir",
         2, nullptr, "would overwrite an input"},
        {"cmp k.kir \"$examples/saxpy.kir\"; lanewise opt k.kir -o out --html page", 2, nullptr,
         "no pass ran"},
        {"lanewise opt k.kir -p simplify -o out --html none/page", 1, nullptr,
         "cannot write none/page"},
        {"lanewise opt k.kir --emit dot -o k.kir", 2, nullptr, "overwrite the input with a graph"},
        {"lanewise opt k.kir --emit svg", 2, nullptr, "ir or dot"});
}

static bool remove_first_instruction(lw_function *function, lw_pass_context *)
{
    lw_remove(function->first_block->first);
    return true;
}

LW_TEST(page_shows_the_pass_that_invalidated_the_ir)
{
    static const char text[] =
        "kernel @k(global* %p) {\nentry:\n%id = global_id i32 0\nstore i32 %p, %id\nreturn\n}\n";
    static const lw_pass faulty_pass = {.name = "faulty", .run = remove_first_instruction};
    g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "k.kir", nullptr);
    g_autoptr(lw_trace) trace = lw_trace_new(nullptr);
    lw_observer observer = lw_trace_observer(trace);
    observer.validate = true;
    g_autoptr(GError) error = nullptr;
    lw_run_passes_on_module(module, (const lw_pass *[]){&faulty_pass, nullptr}, nullptr, &observer,
                            &error);
    if (!LW_CHECK_ERROR(error, "after the pass faulty"))
        return;
    g_autofree char *html = lw_trace_to_html(trace, &(lw_page){.failure = error->message}, nullptr);
    CU_ASSERT_PTR_NOT_NULL(strstr(html, "<button>faulty</button>"));
    CU_ASSERT_PTR_NOT_NULL(strstr(html, ", &lt;dangling id&gt;</span>"));
    CU_ASSERT_PTR_NOT_NULL(strstr(html, "(after the pass faulty)</pre>"));
}

LW_TEST(a_renumbered_function_starts_a_new_history)
{
    LW_CHECK_COMMANDS(
        {"lanewise opt \"$source/tests/passes/compact/renumbering_preserves_the_text.kir\" -o "
         "/dev/null"
         " -p unroll_loops,remove_dead_code,compact,simplify --html -",
         0, "<option>@mostly_dead, after compact</option></select>", nullptr});
}

LW_TEST(oversized_trace_is_rejected)
{
    g_autoptr(GString) text = g_string_new("function @f(private* %p) {\nentry:\n");
    for (unsigned i = 0; i < LW_MAX_TRACE_LINES; i++)
        g_string_append(text, "store i8 %p, 0\n");
    g_string_append(text, "return\n}\n");
    lw_write_command_input("long.kir", text->str);
    LW_CHECK_COMMANDS({"lanewise opt long.kir -p lower_return -o /dev/null --html page", 1, nullptr,
                       "exceeds the maximum of 500000 lines"},
                      {"test ! -e page", 0, nullptr, nullptr});
}

LW_TEST(graphviz_draws_the_blocks_and_edges_and_no_others)
{
    if (!lw_test_needs_program("dot"))
        return;
    LW_CHECK_COMMANDS(
        {"lanewise opt " HOSTILE " --emit dot -o graph; dot -Tplain graph >plain;"
         "grep -c ^node plain; grep -c ^edge plain; grep -c '^edge.* \\(7\\|otherwise\\) .*dashed' "
         "plain",
         0, "4\n2\n2\n", nullptr},
        {"dot -Tsvg graph", 0, "&lt;/script&gt;&lt;b&gt;\\&quot;&amp;amp;\\\\N", nullptr},
        {"cat graph", 0, "%id = global_id i32 0  ; stride 1", nullptr});
}

LW_TEST(remarks_explain_gathers)
{
    lw_write_command_input("k.kir", "kernel @k(global* %p, global* %q, i32 %n) {\n"
                                    "entry:\n"
                                    "  %id = global_id i64 0\n"
                                    "  %next = shift_left i64 %id, 2\n"
                                    "  %a = offset global* %p, %next\n"
                                    "  %index = load i32 %a\n"
                                    "  %b = offset global* %q, %index\n"
                                    "  %found = load i32 %b\n"
                                    "  %far = multiply i64 %id, 400\n"
                                    "  %c = offset global* %p, %far\n"
                                    "  store i32 %c, %found\n"
                                    "  return\n"
                                    "}\n");
    LW_CHECK_COMMANDS(
        {"lanewise compile k.kir -t x86-avx512 -o k.o --remarks 2>&1 | grep "
         "split_addresses >remarks; cat remarks",
         0,
         "k.kir:8:3: split_addresses: this load is a gather: its address depends on "
         "the load at line 6",
         nullptr},
        {"cat remarks", 0,
         "k.kir:11:3: split_addresses: this store is not contiguous: its stride is 400 bytes",
         nullptr},
        {"wc -l <remarks", 0, "2\n", nullptr});
}

LW_TEST(launches_count_their_groups)
{
    static const char text[] = "kernel @k() {\nentry:\nreturn\n}\n";
    static const char *const targets[] = {LW_INTERPRETER, "gen9"};
    g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "k.kir", nullptr);
    for (unsigned i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autoptr(lw_executable) executable =
            lw_executable_from_module(module, &(lw_options){.target = targets[i]}, nullptr);
        lw_statistics statistics = {};
        lw_launch launch = {.range = {2, {32, 3}, {16, 1}, {0}}};
        CU_ASSERT_TRUE(lw_executable_launch(executable, "k", &launch, &statistics, nullptr));
        CU_ASSERT_EQUAL(statistics.groups, 6);
        CU_ASSERT_EQUAL(statistics.finished_groups, 6);
    }
}

/* The kernel never terminates, so the test does not depend on the machine's speed. */
LW_TEST(a_long_run_shows_progress_on_a_terminal_only)
{
    if (!lw_test_needs_program("script"))
        return;
    /* A loop that changed no state would be reported as a deadlock. */
    lw_write_command_input("k.kir", "kernel @spin() {\nentry:\njump loop\nloop:\n"
                                    "%count = phi i64 [entry: 0], [loop: %next]\n"
                                    "%next = add i64 %count, 1\njump loop\n}\n");
    lw_write_command_input("run", "echo $$ >$1; exec lanewise run k.kir --global 64 --local 16\n");
    LW_CHECK_COMMANDS({"export TERM=xterm; sh run quiet.pid 2>quiet & script -qfc 'sh run "
                       "shown.pid' shown >/dev/null </dev/null &"
                       "for try in {1..300}; do grep -qs '[2-9] s' shown && break; sleep 0.1; done;"
                       "kill $(cat quiet.pid shown.pid); wait; test ! -s quiet; cat shown",
                       0, " s, 0 of 4 groups\r\033[Kspin: ", nullptr});
}

LW_TEST(a_perf_map_names_kernels_on_request)
{
    if (!lw_target_runs_kernels("host")) {
        lw_test_skip("this processor runs no kernels");
        return;
    }
    lw_write_command_input(
        "run",
        "lanewise run \"$1/saxpy.kir\" -t host --global 1 1 1 'float[1]' 'float[1]' >/dev/null &\n"
        "map=/tmp/perf-$!.map; wait; [ ! -e $map ] || { cat $map; rm $map; }\n");
    LW_CHECK_COMMANDS({"sh run \"$examples\"", 0, nullptr, nullptr},
                      {"LANEWISE_PERF_MAP=1 sh run \"$examples\" | grep -Ex '[0-9a-f]{8,} "
                       "[1-9a-f][0-9a-f]+ saxpy'",
                       0, "saxpy", nullptr});
}
