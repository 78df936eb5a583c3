/* The parser of kernel and function arguments on the command line: 2.5, int=1..16, float[64]=0,
 * local[256] and null. */
#include "cli/cli.h"

enum {
    MAX_LIST_LENGTH = 1 << 26
};

/* IR integers are signless, so an untyped number may be in the signed or the unsigned range. */
static bool parse_untyped(const lw_number_type *type, const char *text, void *bytes, GError **error)
{
    g_autofree char *name = g_strconcat("u", type->name, nullptr);
    const lw_number_type *unsigned_type = lw_find_number_type(name, nullptr);
    return (unsigned_type && lw_parse_number(unsigned_type, text, bytes, nullptr)) ||
           lw_parse_number(type, text, bytes, error);
}

typedef bool (*number_parser)(const lw_number_type *type, const char *text, void *bytes,
                              GError **error);

typedef struct {
    const lw_number_type *type;
    number_parser parse;
    GByteArray *bytes;
} number_list;

static bool append_number(const number_list *list, const char *text, GError **error)
{
    uint8_t number[sizeof(uint64_t)];
    if (!list->parse(list->type, text, number, error))
        return false;
    g_byte_array_append(list->bytes, number, list->type->size);
    return true;
}

/* FIRST..LAST is an inclusive range with a step of 1 or -1. */
static bool append_range(const number_list *list, char **bounds, GError **error)
{
    const lw_number_type *integer = lw_find_number_type("int64", nullptr);
    int64_t first = 0, last = 0;
    if (!lw_parse_number(integer, bounds[0], &first, error) ||
        !lw_parse_number(integer, bounds[1], &last, error))
        return false;
    uint64_t step_count = (uint64_t)MAX(first, last) - (uint64_t)MIN(first, last);
    if (step_count >= MAX_LIST_LENGTH - list->bytes->len / list->type->size)
        return lw_fail(error, LW_ERROR_LIMIT, "the list exceeds the limit of %d numbers",
                       MAX_LIST_LENGTH);
    for (int64_t step = 0; step <= (int64_t)step_count; step++) {
        int64_t number = first < last ? first + step : first - step;
        if (!append_number(list, lw_format_number(integer, &number).text, error))
            return false;
    }
    return true;
}

static GByteArray *parse_numbers(const lw_number_type *type, number_parser parse, const char *text,
                                 GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    number_list list = {type, parse, bytes};
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    if (!items[0])
        return lw_fail(error, LW_ERROR_INVALID, "expected a number"), nullptr;
    for (char **item = items; *item; item++) {
        g_auto(GStrv) bounds = g_strsplit(*item, "..", 2);
        if (g_strv_length(bounds) == 2 ? !append_range(&list, bounds, error)
                                       : !append_number(&list, *item, error))
            return nullptr;
    }
    return g_steal_pointer(&bytes);
}

/* The fields of one argument: TYPE[COUNT]=NUMBERS, where any part may be missing. */
typedef struct {
    const char *type, *count, *numbers;
    const lw_parameter *parameter; /* null for a binary */
    char *name;                    /* for its buffer */
} argument_text;

static void split_argument(char *word, argument_text *text)
{
    char *equals = strchr(word, '=');
    if (equals)
        *equals = '\0';
    char *bracket = g_str_has_suffix(word, "]") ? strchr(word, '[') : nullptr;
    if (bracket) {
        word[strlen(word) - 1] = '\0';
        *bracket = '\0';
        text->count = bracket + 1;
    }
    text->type = equals || bracket ? word : nullptr;
    text->numbers = equals ? equals + 1 : bracket ? nullptr : word;
}

static bool parse_count(const char *text, uint64_t *count, GError **error)
{
    return lw_parse_number(lw_find_number_type("uint64", nullptr), text, count, error);
}

static bool parse_buffer(lw_launch_file *file, const argument_text *text, lw_argument *argument,
                         GError **error)
{
    const lw_number_type *type = lw_find_number_type(text->type, error);
    if (!type)
        return false;
    g_autoptr(GByteArray) pattern = nullptr;
    if (text->numbers && !(pattern = parse_numbers(type, lw_parse_number, text->numbers, error)))
        return false;
    uint64_t listed_count = pattern ? pattern->len / type->size : 0, count = listed_count;
    if ((*text->count || !pattern) && !parse_count(text->count, &count, error))
        return false;
    if (listed_count > count)
        return lw_fail(error, LW_ERROR_INVALID,
                       "the list has %" G_GUINT64_FORMAT
                       " numbers, expected at most the element count, %" G_GUINT64_FORMAT,
                       listed_count, count);

    lw_launch_buffer *buffer = lw_launch_file_add_buffer(file, text->name, type, count, error);
    if (!buffer)
        return false;
    for (size_t i = 0; pattern && i < buffer->size; i++)
        buffer->initial[i] = pattern->data[i % pattern->len];
    *argument = (lw_argument){LW_ARGUMENT_BUFFER, buffer->data, buffer->size};
    return true;
}

/* Returns the parameter's type. For a binary, returns the first of int, long and float that can
 * represent the number. */
static const lw_number_type *infer_type(const argument_text *text, GError **error)
{
    if (text->parameter) {
        const lw_number_type *type =
            lw_number_type_of(lw_element_type(text->parameter->value->type));
        if (!type)
            lw_fail(error, LW_ERROR_INVALID,
                    text->parameter->by_value_size
                        ? "the parameter is a structure: expected typed numbers, such as int=1,2,3"
                        : "the parameter is a pointer: expected a buffer, such as float[16]");
        return type;
    }
    const lw_type candidate_types[] = {LW_I32, LW_I64};
    uint64_t number = 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(candidate_types); i++)
        if (parse_untyped(lw_number_type_of(candidate_types[i]), text->numbers, &number, nullptr))
            return lw_number_type_of(candidate_types[i]);
    if (lw_parse_number(lw_number_type_of(LW_F32), text->numbers, &number, nullptr))
        return lw_number_type_of(LW_F32);
    lw_fail(error, LW_ERROR_INVALID,
            "a binary has no parameter types: expected typed numbers, such as int=1,2");
    return nullptr;
}

static bool parse_value(lw_launch_file *file, const argument_text *text, lw_argument *argument,
                        GError **error)
{
    const lw_number_type *type =
        text->type ? lw_find_number_type(text->type, error) : infer_type(text, error);
    number_parser parse = text->type ? lw_parse_number : parse_untyped;
    g_autoptr(GByteArray) bytes = type ? parse_numbers(type, parse, text->numbers, error) : nullptr;
    if (!bytes)
        return false;
    void *data = lw_arena_copy(&file->arena, bytes->data, bytes->len);
    *argument = (lw_argument){LW_ARGUMENT_VALUE, data, bytes->len};
    return true;
}

static bool parse_argument(lw_launch_file *file, const argument_text *text, lw_argument *argument,
                           GError **error)
{
    if (!text->type && g_str_equal(text->numbers, "null")) {
        *argument = (lw_argument){.kind = LW_ARGUMENT_BUFFER};
        return true;
    }
    if (!text->count)
        return parse_value(file, text, argument, error);
    if (!g_str_equal(text->type, "local") || text->numbers)
        return parse_buffer(file, text, argument, error);
    uint64_t size = 0;
    bool is_valid = parse_count(text->count, &size, error);
    *argument = (lw_argument){.kind = LW_ARGUMENT_LOCAL, .size = size};
    return is_valid;
}

/* Returns the parameter's name if it is unique and valid as a file name, or else "argument-N". */
static char *choose_buffer_name(const lw_launch_file *file, const lw_parameter *parameter,
                                unsigned index)
{
    const char *name = parameter ? parameter->value->name : nullptr;
    if (name && g_regex_match_simple("^[A-Za-z_]\\w{0,63}\\z", name, G_REGEX_RAW, 0) &&
        !lw_launch_file_find_buffer(file, name))
        return g_strdup(name);
    return g_strdup_printf("argument-%u", index);
}

const lw_argument *cli_parse_arguments(lw_launch_file *file, char **words,
                                       const lw_function *function, GError **error)
{
    unsigned count = g_strv_length(words);
    lw_argument *arguments = lw_arena_new(&file->arena, lw_argument, count + 1);
    for (unsigned i = 0; i < count; i++) {
        const lw_parameter *parameter = function ? &function->parameters.items[i] : nullptr;
        g_autofree char *name = choose_buffer_name(file, parameter, i);
        g_autofree char *word = g_strdup(words[i]);
        argument_text text = {.parameter = parameter, .name = name};
        split_argument(word, &text);
        if (!parse_argument(file, &text, &arguments[i], error)) {
            g_prefix_error(error, "argument \"%s\": ", words[i]);
            return nullptr;
        }
    }
    return arguments;
}
