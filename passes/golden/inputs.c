/* Parses `; run:` lines, and generates random inputs for what they leave open. */
#include "passes/golden/inputs.h"

#include "ir/bits.h"
#include "ir/text/syntax.h"

#include <math.h>

enum {
    DEFAULT_BUFFER_BYTES = 4096,
    BUFFER_ALIGNMENT = 128,
};

/* Small numbers are the most frequent, since they keep loops short and indices in bounds. */
typedef enum {
    TINY,
    SMALL,
    SMALL_LONGS,
    FRACTIONS,
    EDGES,
    RANDOM,
    DISTRIBUTION_COUNT
} distribution;

static char **split_words(const char *text, size_t length)
{
    g_autofree char *copy = g_strndup(text, length);
    g_auto(GStrv) words = g_strsplit_set(copy, " \t", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = words; *word; word++)
        if (**word)
            g_strv_builder_add(builder, *word);
    return g_strv_builder_end(builder);
}

lw_run_line lw_parse_run_line(const char *text)
{
    const char *arrow = strstr(text, "->");
    return (lw_run_line){split_words(text, arrow ? (size_t)(arrow - text) : strlen(text)),
                         arrow ? split_words(arrow + 2, strlen(arrow + 2)) : nullptr};
}

void lw_clear_run_line(lw_run_line *line)
{
    g_strfreev(line->settings);
    g_strfreev(line->expectations);
}

const char *lw_find_setting(char **words, const char *sigil, const char *name)
{
    if (!words || !name)
        return nullptr;
    g_autofree char *prefix = g_strconcat(sigil, name, "=", nullptr);
    for (; *words; words++)
        if (g_str_has_prefix(*words, prefix))
            return *words + strlen(prefix);
    return nullptr;
}

static bool does_setting_apply(char *setting, const lw_function *function)
{
    char *words[] = {setting, nullptr};
    for (unsigned i = 0; i < function->parameters.count; i++)
        if (lw_find_setting(words, "%", function->parameters.items[i].value->name))
            return true;
    return (*setting == '@' && g_str_equal(setting + 1, function->name)) ||
           lw_find_setting(words, "", "global") || lw_find_setting(words, "", "local") ||
           lw_find_setting(words, "", "offset");
}

bool lw_run_applies_to(const char *run, const lw_function *function)
{
    g_auto(lw_run_line) line = lw_parse_run_line(run);
    for (char **setting = line.settings; *setting; setting++)
        if (!does_setting_apply(*setting, function))
            return false;
    return true;
}

uint64_t lw_read_bits(const lw_argument *argument, size_t offset, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)argument->data + offset, MIN(size, argument->size - offset));
    return GUINT64_FROM_LE(bits);
}

void lw_write_bits(const lw_argument *argument, size_t offset, size_t size, uint64_t bits)
{
    bits = GUINT64_TO_LE(bits);
    memcpy((char *)argument->data + offset, &bits, MIN(size, argument->size - offset));
}

void *lw_allocate_test_buffer(lw_arena *arena, size_t size)
{
    char *bytes = lw_arena_allocate(arena, size + BUFFER_ALIGNMENT);
    return bytes + -(uintptr_t)bytes % BUFFER_ALIGNMENT;
}

bool lw_parse_value_list(const char *text, lw_type *type, lw_argument *values, lw_arena *arena)
{
    const char *colon = strchr(text, ':');
    if (colon) {
        g_autofree char *type_name = g_strndup(text, colon - text);
        *type = lw_type_from_name(type_name);
    }
    if (*type == LW_VOID || lw_is_pointer(*type) || lw_is_vector(*type))
        return false;
    g_auto(GStrv) numbers = g_strsplit(colon ? colon + 1 : text, ",", -1);
    size_t size = (lw_element_bits(*type) + 7) / 8;
    values->size = size * g_strv_length(numbers);
    values->data = lw_allocate_test_buffer(arena, values->size);
    for (size_t i = 0; numbers[i]; i++) {
        uint64_t bits;
        if (!lw_parse_literal(numbers[i], *type, &bits))
            return false;
        lw_write_bits(values, i * size, size, bits);
    }
    return values->size != 0;
}

lw_test_state lw_copy_test_state(const lw_test_state *state, lw_arena *arena)
{
    lw_test_state copy = *state;
    const lw_argument *originals = state->arguments;
    copy.arguments = lw_arena_copy(arena, originals, (copy.argument_count + 1) * sizeof *originals);
    for (unsigned i = 0; i <= copy.argument_count; i++) {
        if (!originals[i].data)
            continue;
        unsigned first = 0;
        while (originals[first].data != originals[i].data ||
               originals[first].size != originals[i].size)
            first++;
        copy.arguments[i].data = first < i
                                     ? copy.arguments[first].data
                                     : memcpy(lw_allocate_test_buffer(arena, originals[i].size),
                                              originals[i].data, originals[i].size);
    }
    return copy;
}

static lw_test_state create_state(const lw_function *function, unsigned argument_count,
                                  lw_arena *arena)
{
    lw_argument *arguments = lw_arena_new(arena, lw_argument, argument_count + 1);
    size_t size = lw_type_size(function->module, function->return_type);
    arguments[argument_count] =
        (lw_argument){LW_ARGUMENT_VALUE, lw_allocate_test_buffer(arena, size), size};
    return (lw_test_state){.arguments = arguments, .argument_count = argument_count};
}

lw_test_state lw_get_launch_state(const lw_function *function, const lw_launch *launch,
                                  lw_arena *arena)
{
    lw_test_state state = create_state(function, launch->argument_count, arena);
    state.range = launch->range;
    state.step_limit = launch->step_limit ? launch->step_limit : LW_DEFAULT_STEP_LIMIT;
    for (unsigned i = 0; i < launch->argument_count; i++)
        state.arguments[i] = launch->arguments[i];
    return state;
}

static uint64_t generate_bits(GRand *random, lw_type type, distribution kind)
{
    static const double edges[] = {0, -0.0, 1, -1, 0.5, 2.5, 1e-40, 3e38, 0x1p31, INFINITY, NAN};
    uint64_t bits = g_rand_int(random);
    bits = bits << 32 | g_rand_int(random);
    if (kind == RANDOM)
        return bits;
    if (lw_is_float(type)) {
        double number =
            kind == EDGES ? edges[bits % G_N_ELEMENTS(edges)] : (bits % 2001) / 100. - 10;
        return type == LW_F32 ? lw_bits_from_f32((float)number) : lw_bits_from_f64(number);
    }
    if (kind != EDGES)
        return kind == FRACTIONS ? bits % 17 - 8 : bits % (kind == SMALL ? 40 : 4);
    unsigned width = lw_element_bits(type);
    uint64_t boundary_values[] = {0, UINT64_C(1) << (width - 1),
                                  UINT64_C(1) << (bits >> 8) % width};
    return boundary_values[(bits >> 32) % 3] + bits % 3 - 1;
}

static void fill_argument(const lw_input_generator *self, const lw_argument *argument, lw_type type,
                          distribution kind)
{
    if (lw_is_pointer(type))
        type = kind == FRACTIONS ? LW_F32 : kind == SMALL_LONGS ? LW_I64 : LW_I32;
    size_t size = lw_type_size(self->function->module, type);
    for (size_t offset = 0; offset < argument->size; offset += size)
        lw_write_bits(argument, offset, size, generate_bits(self->random, type, kind));
}

static bool generate_argument(const lw_input_generator *self, const lw_parameter *parameter,
                              distribution kind, lw_argument *argument, lw_arena *arena,
                              GError **error)
{
    const char *name = parameter->value->name;
    const char *setting = lw_find_setting(self->settings, "%", name);
    lw_type type = parameter->value->type, element_type = lw_element_type(type);
    bool is_memory = lw_is_pointer(type) && !parameter->by_value_size;
    unsigned count = lw_element_count(type) == 3 ? 4 : lw_element_count(type);
    uint64_t size = is_memory ? DEFAULT_BUFFER_BYTES
                    : parameter->by_value_size
                        ? parameter->by_value_size
                        : count * lw_type_size(self->function->module, element_type);

    lw_argument values = {};
    lw_type value_type = element_type;
    bool is_size = setting && is_memory && !strchr(setting, ':');
    size_t expected_size = lw_is_pointer(type) ? size : lw_type_size(self->function->module, type);
    if (setting && !(is_size ? lw_parse_literal(setting, LW_I64, &size)
                             : lw_parse_value_list(setting, &value_type, &values, arena) &&
                                   (is_memory || values.size == expected_size)))
        return lw_fail(error, LW_ERROR_INVALID, "%%%s cannot be set to \"%s\"", name, setting);
    if (is_memory && values.size)
        size = values.size;
    if (size > LW_MAX_TEST_BUFFER_BYTES)
        return lw_fail(error, LW_ERROR_LIMIT, "%%%s exceeds the limit of %d bytes", name,
                       LW_MAX_TEST_BUFFER_BYTES);

    argument->kind = !is_memory                                 ? LW_ARGUMENT_VALUE
                     : lw_pointer_space(type) == LW_SPACE_LOCAL ? LW_ARGUMENT_LOCAL
                                                                : LW_ARGUMENT_BUFFER;
    argument->size = size;
    argument->data = lw_allocate_test_buffer(arena, size);
    fill_argument(self, argument, element_type, kind);
    if (values.size)
        memcpy(argument->data, values.data, values.size);
    return true;
}

/* Returns the number of sizes. A part that is not a number reads as 0, which is an invalid size. */
static unsigned parse_sizes(const char *text, uint64_t default_size, uint64_t sizes[LW_DIMENSIONS])
{
    g_auto(GStrv) parts = g_strsplit(text, ",", LW_DIMENSIONS);
    for (unsigned axis = 0; axis < LW_DIMENSIONS; axis++)
        sizes[axis] =
            axis < g_strv_length(parts) ? g_ascii_strtoull(parts[axis], nullptr, 10) : default_size;
    return g_strv_length(parts);
}

static lw_range generate_range(const lw_input_generator *self, unsigned index)
{
    const uint32_t *required = self->function->required_local_size;
    const char *global = lw_find_setting(self->settings, "", "global");
    const char *local = lw_find_setting(self->settings, "", "local");
    const char *offset = lw_find_setting(self->settings, "", "offset");
    lw_range range = {.dimensions = 1, .local_size = {8, 1, 1}};
    if (index / DISTRIBUTION_COUNT % 2)
        range = (lw_range){.dimensions = 2, .local_size = {4, 2, 1}};
    if (required[0])
        range = (lw_range){.dimensions = 3, .local_size = {required[0], required[1], required[2]}};
    if (local)
        range.dimensions = parse_sizes(local, 1, range.local_size);
    for (unsigned axis = 0; axis < LW_DIMENSIONS; axis++)
        range.global_size[axis] = range.local_size[axis] * (axis ? 1 : 2);
    if (global)
        range.dimensions = parse_sizes(global, 1, range.global_size);
    if (global && !local)
        memset(range.local_size, 0, sizeof range.local_size);
    if (offset)
        parse_sizes(offset, 0, range.global_offset);
    return range;
}

bool lw_generate_input(const lw_input_generator *generator, unsigned index, lw_test_state *input,
                       lw_arena *arena, GError **error)
{
    const lw_function *function = generator->function;
    *input = create_state(function, function->parameters.count, arena);
    input->range = generate_range(generator, index);
    for (unsigned i = 0; i < function->parameters.count; i++) {
        /* The later inputs mix the distributions, to combine a small index with extreme data. */
        distribution kind =
            (index < LW_RANDOM_INPUT_COUNT / 2 ? index : g_rand_int(generator->random)) %
            DISTRIBUTION_COUNT;
        if (!generate_argument(generator, &function->parameters.items[i], kind,
                               &input->arguments[i], arena, error))
            return false;
    }
    return true;
}
