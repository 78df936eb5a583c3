/* Times SPIR-V or OpenCL C to machine code in process, through the public interface.
 * bench/compile-time runs it, and so can a profiler:
 *
 *   valgrind --tool=callgrind --toggle-collect=compile_once compile-probe kernel.spv gen9 1
 *
 * It prints "PHASE MICROSECONDS" lines: the median of the runs as "total", and with --phases the
 * mean of each phase, from further runs with an observer. */
#include <lanewise/lanewise.h>

#include <stdio.h>
#include <time.h>

enum {
    MAX_PHASES = 128
};

typedef struct {
    struct {
        const char *name;
        double microseconds;
    } phases[MAX_PHASES];
    unsigned count;
    double phase_start;
} profile;

static double get_microseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

/* `times` may be null. */
static void end_phase(profile *times, const char *name)
{
    if (!times)
        return;
    double elapsed = get_microseconds() - times->phase_start;
    unsigned i = 0;
    while (i < times->count && !g_str_equal(times->phases[i].name, name))
        i++;
    g_assert(i < MAX_PHASES);
    times->count = MAX(times->count, i + 1);
    times->phases[i].name = name;
    times->phases[i].microseconds += elapsed;
    times->phase_start = get_microseconds();
}

static void begin_pass(const lw_pass *, const lw_function *, void *times)
{
    end_phase(times, "(between_passes)");
}

static void end_pass(const lw_pass *pass, const lw_function *, void *times)
{
    end_phase(times, pass->name);
}

/* Not static, and not inlined, so that a profiler finds it under this name. */
bool compile_once(GMappedFile *input, const char *target, profile *times, GError **error);

G_GNUC_NO_INLINE bool compile_once(GMappedFile *input, const char *target, profile *times,
                                   GError **error)
{
    lw_options options = {.target = target, .uses_binding_table = true};
    if (times)
        options.observer =
            (lw_observer){.before_pass = begin_pass, .after_pass = end_pass, .data = times};
    /* SPIR-V is recognised by its magic number, whatever the name. */
    lw_module *module = lw_read_module(g_mapped_file_get_contents(input),
                                       g_mapped_file_get_length(input), "input.cl", nullptr, error);
    end_phase(times, "(reading)");
    lw_program *program = module ? lw_compile(module, &options, error) : nullptr;
    end_phase(times, "(code_generation)");
    bool compiled = program != nullptr;
    g_clear_pointer(&program, lw_program_free);
    g_clear_pointer(&module, lw_module_free);
    end_phase(times, "(freeing)");
    return compiled;
}

static int compare_times(const void *left, const void *right)
{
    double one = *(const double *)left, other = *(const double *)right;
    return (one > other) - (one < other);
}

static bool print_total(GMappedFile *input, const char *target, unsigned runs, GError **error)
{
    g_autofree double *samples = g_new(double, runs);
    for (unsigned i = 0; i < runs; i++) {
        double start = get_microseconds();
        if (!compile_once(input, target, nullptr, error))
            return false;
        samples[i] = get_microseconds() - start;
    }
    qsort(samples, runs, sizeof *samples, compare_times);
    printf("total %.1f\n", samples[runs / 2]);
    return true;
}

static bool print_phases(GMappedFile *input, const char *target, unsigned runs, GError **error)
{
    profile times = {.phase_start = get_microseconds()};
    for (unsigned i = 0; i < runs; i++)
        if (!compile_once(input, target, &times, error))
            return false;
    for (unsigned i = 0; i < times.count; i++)
        printf("%s %.1f\n", times.phases[i].name, times.phases[i].microseconds / runs);
    return true;
}

int main(int argc, char **argv)
{
    bool prints_phases = argc == 5 && g_str_equal(argv[4], "--phases");
    guint64 runs = 0;
    if ((argc != 4 && !prints_phases) ||
        !g_ascii_string_to_unsigned(argv[3], 10, 1, 1000000, &runs, nullptr)) {
        fputs("usage: compile-probe FILE.spv|FILE.cl TARGET RUNS [--phases]\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = nullptr;
    g_autoptr(GMappedFile) input = g_mapped_file_new(argv[1], false, &error);
    if (input && print_total(input, argv[2], runs, &error) &&
        (!prints_phases || print_phases(input, argv[2], runs, &error)))
        return EXIT_SUCCESS;
    fprintf(stderr, "compile-probe: %s: %s\n", argv[1], error->message);
    return EXIT_FAILURE;
}
