#include "tests/random/choices.h"

#include "ir/bits.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

uint32_t lw_draw(lw_choice_sequence *choices, uint32_t bound)
{
    if (choices->position == choices->values->len) {
        if (!choices->random)
            return 0;
        uint32_t choice = g_rand_int(choices->random) % bound;
        g_array_append_val(choices->values, choice);
    }
    return g_array_index(choices->values, uint32_t, choices->position++) % bound;
}

static uint64_t draw_any_bits(lw_choice_sequence *choices)
{
    uint64_t high = lw_draw(choices, UINT32_MAX);
    return high << 32 | lw_draw(choices, UINT32_MAX);
}

static uint64_t draw_float_bits(lw_choice_sequence *choices, lw_type type)
{
    static const double edge_values[] = {0.0,
                                         1.0,
                                         -1.0,
                                         -0.0,
                                         0.5,
                                         2.0,
                                         0x1p-149,
                                         0x1p-1074,
                                         0x1p31,
                                         0x1p127,
                                         __builtin_inf(),
                                         -__builtin_inf(),
                                         __builtin_nan("")};
    unsigned kind = lw_draw(choices, 8);
    if (kind == 7)
        return draw_any_bits(choices);
    double number = kind < 3 ? edge_values[lw_draw(choices, G_N_ELEMENTS(edge_values))]
                             : ((int)lw_draw(choices, 4001) - 2000) / 7.0;
    return type == LW_F32 ? lw_bits_from_f32((float)number) : lw_bits_from_f64(number);
}

uint64_t lw_draw_bits(lw_choice_sequence *choices, lw_type type)
{
    if (lw_is_float(type))
        return draw_float_bits(choices, lw_element_type(type));
    switch (lw_draw(choices, 5)) {
    case 0:
        return lw_draw(choices, 9);
    case 1:
        return (uint64_t)lw_draw(choices, 601) - 300;
    case 2: {
        uint64_t power = UINT64_C(1) << lw_draw(choices, lw_element_bits(type));
        return power - lw_draw(choices, 2);
    }
    case 3:
        return (UINT64_C(1) << (lw_element_bits(type) - 1) >> 32 * lw_draw(choices, 2)) +
               lw_draw(choices, 3) - 1;
    default:
        return draw_any_bits(choices);
    }
}

/* Replaces `choices` with `candidate` if that fails with the same error code. */
static bool try_candidate(lw_choice_sequence *choices, GArray *candidate, lw_choice_check check,
                          const void *data, GError **failure)
{
    lw_choice_sequence replay = {.values = candidate};
    g_autoptr(GError) error = nullptr;
    if (check(&replay, data, &error) || error->code != (*failure)->code) {
        g_array_unref(candidate);
        return false;
    }
    g_array_unref(choices->values);
    choices->values = g_array_set_size(candidate, replay.position);
    g_error_free(*failure);
    *failure = g_steal_pointer(&error);
    return true;
}

static bool is_all_zero(const GArray *values, unsigned start, unsigned length)
{
    for (unsigned i = start; i < start + length; i++)
        if (g_array_index(values, uint32_t, i))
            return false;
    return true;
}

/* Deletes or zeroes runs of choices, longest first, until none can be or the timeout expires. */
void lw_shrink(lw_choice_sequence *choices, lw_choice_check check, const void *data,
               GError **failure)
{
    const char *setting = g_getenv("LANEWISE_SHRINK_SECONDS");
    int64_t seconds = setting ? g_ascii_strtoll(setting, nullptr, 10) : 20;
    int64_t deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        for (unsigned length = 256; length > 0;
             length = length > 12 ? length * 2 / 3 : length - 1) {
            for (unsigned end = choices->values->len;
                 end >= length && g_get_monotonic_time() < deadline;) {
                unsigned start = end - length;
                bool is_accepted = try_candidate(
                    choices, g_array_remove_range(g_array_copy(choices->values), start, length),
                    check, data, failure);
                if (!is_accepted && !is_all_zero(choices->values, start, length)) {
                    GArray *zeroed = g_array_copy(choices->values);
                    memset(&g_array_index(zeroed, uint32_t, start), 0, length * sizeof(uint32_t));
                    is_accepted = try_candidate(choices, zeroed, check, data, failure);
                }
                has_shrunk |= is_accepted;
                end = MIN(end - MAX(length / 8, 1), choices->values->len);
            }
        }
    }
}

lw_seed_range lw_get_seed_range(uint32_t default_count)
{
    const char *setting = g_getenv("LANEWISE_SEEDS");
    if (!setting)
        return (lw_seed_range){0, default_count};
    char *rest = nullptr;
    uint32_t first = g_ascii_strtoull(setting, &rest, 10);
    return (lw_seed_range){first, *rest ? g_ascii_strtoull(rest + 1, nullptr, 10) : 1};
}

static char crash_message[32];
static struct sigaction previous_actions[NSIG];

static void print_crash_message(int number)
{
    [[maybe_unused]] ssize_t written = write(STDERR_FILENO, crash_message, strlen(crash_message));
    /* On return the signal is raised again, and reaches the previous handler. */
    sigaction(number, &previous_actions[number], nullptr);
}

void lw_print_seed_on_crash(uint32_t seed)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (unsigned i = 0; !*crash_message && i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = print_crash_message},
                  &previous_actions[signals[i]]);
    g_snprintf(crash_message, sizeof crash_message, "crashed at seed %u\n", seed);
}
