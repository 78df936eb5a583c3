/* Parses launch files. jansson gives a line number only for syntax errors, so other errors are
 * located by a JSON path, such as launches[0].args[2].name. */
#include <lanewise/launch_file.h>

#include "config.h"
#include "ir/memory.h"

#if LW_HAVE_JANSSON
#include <jansson.h>

enum {
    VERSION = 1,
    MAX_LIST_LENGTH = 4096, /* of buffers or of arguments */
};

typedef struct {
    lw_launch_file *file;
    GString *json_path; /* of the object being read; empty at the top */
    GError **error;
} reader;

/* Prefixes the error with the JSON path of `key`, or of the current object if `key` is null.
 * Returns false. */
static bool add_error_location(const reader *self, const char *key)
{
    bool has_path = self->json_path->len > 0;
    g_prefix_error(self->error, "%s: %s%s%s%s", self->file->path, self->json_path->str,
                   has_path && key ? "." : "", key ? key : "", has_path || key ? ": " : "");
    return false;
}

#define report_error(self, key, ...)                                                               \
    (lw_fail((self)->error, LW_ERROR_INVALID, __VA_ARGS__), add_error_location(self, key))

/* Unknown keys are errors, since a misspelling such as "expcted" would silently disable a check. */
static bool check_keys(const reader *self, json_t *object, const char *const *known_keys)
{
    if (!json_is_object(object))
        return report_error(self, nullptr, "expected an object");
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (!g_str_equal(key, "comment") && !g_strv_contains(known_keys, key)) {
            g_autofree char *names = g_strjoinv(", ", (char **)known_keys);
            return report_error(self, nullptr, "unknown key \"%s\"; expected one of %s or comment",
                                key, names);
        }
    }
    return true;
}

/* A member that is null counts as absent. */
static json_t *get_member(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? nullptr : value;
}

static const char *read_string(const reader *self, json_t *object, const char *key)
{
    const char *text = json_string_value(get_member(object, key));
    if (!text)
        report_error(self, key, "expected a string");
    return text;
}

static const lw_number_type *read_type(const reader *self, json_t *object)
{
    const char *name = read_string(self, object, "type");
    const lw_number_type *type = name ? lw_find_number_type(name, self->error) : nullptr;
    if (name && !type)
        add_error_location(self, "type");
    return type;
}

/* A string expresses what a JSON number cannot: "nan", "0xff", "18446744073709551615". */
static bool read_number(const reader *self, json_t *value, const char *key,
                        const lw_number_type *type, void *bytes)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (json_is_integer(value))
        g_snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        g_ascii_dtostr(digits, sizeof digits, json_real_value(value));
    else if (!json_is_string(value))
        return report_error(self, key, "expected a number");
    const char *text = json_is_string(value) ? json_string_value(value) : digits;
    return lw_parse_number(type, text, bytes, self->error) || add_error_location(self, key);
}

static bool read_size(const reader *self, json_t *object, const char *key, uint64_t *size)
{
    return read_number(self, get_member(object, key), key, lw_find_number_type("uint64", nullptr),
                       size);
}

/* Where a list is expected, a single number is a list of one. */
static size_t count_numbers(json_t *value)
{
    return json_is_array(value) ? json_array_size(value) : 1;
}

static bool check_length(const reader *self, json_t *object, const char *key, size_t count)
{
    json_t *list = get_member(object, key);
    return !list || count_numbers(list) == count ||
           report_error(self, key, "expected %zu numbers, found %zu", count, count_numbers(list));
}

static bool read_numbers(const reader *self, json_t *object, const char *key,
                         const lw_number_type *type, size_t count, void *bytes)
{
    json_t *list = get_member(object, key);
    if (!check_length(self, object, key, count))
        return false;
    if (!json_is_array(list))
        return read_number(self, list, key, type, bytes);
    for (size_t i = 0; i < count; i++) {
        char item[64];
        g_snprintf(item, sizeof item, "%s[%zu]", key, i);
        if (!read_number(self, json_array_get(list, i), item, type, (char *)bytes + i * type->size))
            return false;
    }
    return true;
}

static bool read_data_file(const reader *self, json_t *object, const char *key, size_t size,
                           void *bytes)
{
    const char *name = read_string(self, object, key);
    if (!name)
        return false;
    g_autofree char *directory = g_path_get_dirname(self->file->path);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, nullptr);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return report_error(self, key, "there is no file %s", path);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, self->error);
    if (!mapped)
        return add_error_location(self, key);
    if (g_mapped_file_get_length(mapped) != size)
        return report_error(self, key, "expected %zu bytes, but %s has %zu", size, path,
                            g_mapped_file_get_length(mapped));
    if (size)
        memcpy(bytes, g_mapped_file_get_contents(mapped), size);
    return true;
}

static bool check_exclusive(const reader *self, json_t *object, const char *first_key,
                            const char *second_key)
{
    return !get_member(object, first_key) || !get_member(object, second_key) ||
           report_error(self, nullptr, "give \"%s\" or \"%s\", not both", first_key, second_key);
}

/* Contents come from the file named by `file_key`, or inline under `list_key`. */
static bool read_contents(const reader *self, json_t *object, const char *file_key,
                          const char *list_key, const lw_launch_buffer *buffer, uint8_t *bytes)
{
    if (!check_exclusive(self, object, file_key, list_key))
        return false;
    if (get_member(object, file_key))
        return read_data_file(self, object, file_key, buffer->size, bytes);
    return !get_member(object, list_key) ||
           read_numbers(self, object, list_key, buffer->type, buffer->count, bytes);
}

static bool read_initial(const reader *self, json_t *object, const lw_launch_buffer *buffer)
{
    if (!get_member(object, "fill"))
        return read_contents(self, object, "initial", "values", buffer, buffer->initial);
    uint64_t bits = 0;
    if (!check_exclusive(self, object, "fill", "initial") ||
        !check_exclusive(self, object, "fill", "values") ||
        !read_numbers(self, object, "fill", buffer->type, 1, &bits))
        return false;
    for (size_t offset = 0; offset < buffer->size; offset += buffer->type->size)
        memcpy(buffer->initial + offset, &bits, buffer->type->size);
    return true;
}

static bool read_tolerance(const reader *self, json_t *object, const char *key,
                           const lw_launch_buffer *buffer, double *tolerance)
{
    json_t *value = get_member(object, key);
    *tolerance = json_number_value(value);
    if (value && (!json_is_number(value) || *tolerance < 0))
        return report_error(self, key, "expected a non-negative number");
    return *tolerance == 0 || lw_is_float(buffer->type->type) ||
           report_error(self, key, "integers are compared exactly");
}

static bool read_expected(const reader *self, json_t *object, lw_launch_buffer *buffer)
{
    if (!get_member(object, "expected") && !get_member(object, "expected_values"))
        return true;
    bool has_mask = get_member(object, "mask");
    size_t size = buffer->size + (has_mask ? buffer->count : 0);
    uint8_t *expected = lw_arena_try_allocate(&self->file->arena, size, self->error);
    if (!expected)
        return add_error_location(self, nullptr);
    uint8_t *mask = has_mask ? expected + buffer->size : nullptr;
    buffer->expected = expected;
    buffer->mask = mask;
    return read_contents(self, object, "expected", "expected_values", buffer, expected) &&
           (!mask || read_data_file(self, object, "mask", buffer->count, mask)) &&
           read_tolerance(self, object, "atol", buffer, &buffer->absolute_tolerance) &&
           read_tolerance(self, object, "rtol", buffer, &buffer->relative_tolerance);
}

static bool read_role(const reader *self, json_t *object, lw_launch_buffer *buffer)
{
    const char *role = get_member(object, "role") ? read_string(self, object, "role") : "in_place";
    if (!role)
        return false;
    buffer->is_input = g_str_equal(role, "input");
    return buffer->is_input || g_str_equal(role, "output") || g_str_equal(role, "in_place") ||
           report_error(self, "role", "expected input, output or in_place, found \"%s\"", role);
}

static bool read_count(const reader *self, json_t *object, uint64_t *count)
{
    json_t *list = get_member(object, get_member(object, "values") ? "values" : "expected_values");
    if (list && !get_member(object, "count"))
        *count = count_numbers(list);
    else if (!read_size(self, object, "count", count))
        return false;
    /* Checked before allocation, since an incorrect count could be gigabytes. */
    return check_length(self, object, "values", *count) &&
           check_length(self, object, "expected_values", *count);
}

static bool read_buffer(const reader *self, json_t *object, void *)
{
    static const char *const keys[] = {"name",   "role", "type",     "count",           "initial",
                                       "values", "fill", "expected", "expected_values", "mask",
                                       "atol",   "rtol", nullptr};
    const char *name = check_keys(self, object, keys) ? read_string(self, object, "name") : nullptr;
    const lw_number_type *type = name ? read_type(self, object) : nullptr;
    uint64_t count = 0;
    if (!type || !read_count(self, object, &count))
        return false;
    lw_launch_buffer *buffer =
        lw_launch_file_add_buffer(self->file, name, type, count, self->error);
    if (!buffer)
        return add_error_location(self, nullptr);
    return read_role(self, object, buffer) && read_initial(self, object, buffer) &&
           read_expected(self, object, buffer);
}

static bool read_buffer_argument(const reader *self, json_t *object, lw_argument *argument)
{
    if (json_is_null(json_object_get(object, "name")))
        return true; /* a null pointer */
    const char *name = read_string(self, object, "name");
    if (!name)
        return false;
    const lw_launch_buffer *buffer = lw_launch_file_find_buffer(self->file, name);
    if (!buffer)
        return report_error(self, "name", "there is no buffer named \"%s\"", name);
    argument->data = buffer->data;
    argument->size = buffer->size;
    return true;
}

static bool read_local_argument(const reader *self, json_t *object, lw_argument *argument)
{
    uint64_t size = 0;
    bool is_read = read_size(self, object, "bytes", &size);
    argument->size = size;
    return is_read;
}

static bool read_hex(const reader *self, json_t *object, lw_argument *argument)
{
    const char *digits = read_string(self, object, "hex");
    if (!digits)
        return false;
    size_t length = strspn(digits, G_CSET_DIGITS "abcdefABCDEF");
    if (digits[length] || length % 2)
        return report_error(self, "hex", "expected two hexadecimal digits for each byte");
    argument->size = length / 2;
    uint8_t *bytes = argument->data = lw_arena_allocate(&self->file->arena, argument->size);
    for (size_t i = 0; i < length; i++)
        bytes[i / 2] = bytes[i / 2] << 4 | g_ascii_xdigit_value(digits[i]);
    return true;
}

static bool read_value_argument(const reader *self, json_t *object, lw_argument *argument)
{
    if (get_member(object, "hex"))
        return check_exclusive(self, object, "hex", "value") && read_hex(self, object, argument);
    const lw_number_type *type = read_type(self, object);
    if (!type)
        return false;
    size_t count = count_numbers(get_member(object, "value"));
    argument->size = count * type->size;
    argument->data = lw_arena_allocate(&self->file->arena, argument->size);
    return read_numbers(self, object, "value", type, count, argument->data);
}

static bool read_argument(const reader *self, json_t *object, void *data)
{
    static const struct {
        const char *name, *keys[5];
        bool (*read)(const reader *self, json_t *object, lw_argument *argument);
    } kinds[] = {
        [LW_ARGUMENT_BUFFER] = {"buffer", {"kind", "name"}, read_buffer_argument},
        [LW_ARGUMENT_LOCAL] = {"local", {"kind", "bytes"}, read_local_argument},
        [LW_ARGUMENT_VALUE] = {"value", {"kind", "type", "hex", "value"}, read_value_argument},
    };
    lw_launch *launch = data;
    lw_argument *argument = (lw_argument *)&launch->arguments[launch->argument_count++];
    for (unsigned kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        if (g_strcmp0(json_string_value(get_member(object, "kind")), kinds[kind].name) == 0) {
            argument->kind = kind;
            return check_keys(self, object, kinds[kind].keys) &&
                   kinds[kind].read(self, object, argument);
        }
    }
    return report_error(self, "kind", "expected buffer, local or value");
}

static bool read_list(const reader *self, json_t *object, const char *key, size_t limit,
                      bool (*read)(const reader *self, json_t *item, void *data), void *data)
{
    json_t *list = get_member(object, key);
    if (list && !json_is_array(list))
        return report_error(self, key, "expected a list");
    if (json_array_size(list) > limit)
        return report_error(self, key, "expected at most %zu elements, found %zu", limit,
                            json_array_size(list));
    size_t parent_length = self->json_path->len;
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_string_append_printf(self->json_path, "%s%s[%zu]", parent_length ? "." : "", key, i);
        if (!read(self, json_array_get(list, i), data))
            return false;
        g_string_truncate(self->json_path, parent_length);
    }
    return true;
}

static bool read_range(const reader *self, json_t *object, lw_range *range)
{
    size_t count = count_numbers(get_member(object, "global_size"));
    if (!get_member(object, "global_size") || count < 1 || count > LW_DIMENSIONS)
        return report_error(self, "global_size", "expected one to three sizes");
    range->dimensions = count;
    const char *const keys[] = {"global_size", "local_size", "global_offset"};
    uint64_t *const sizes[] = {range->global_size, range->local_size, range->global_offset};
    const lw_number_type *type = lw_find_number_type("uint64", nullptr);
    for (unsigned i = 0; i < G_N_ELEMENTS(keys); i++)
        if (get_member(object, keys[i]) &&
            !read_numbers(self, object, keys[i], type, count, sizes[i]))
            return false;
    return true;
}

static bool read_launch(const reader *self, json_t *object, void *)
{
    static const char *const keys[] = {"kernel",        "global_size", "local_size",
                                       "global_offset", "args",        nullptr};
    const char *kernel =
        check_keys(self, object, keys) ? read_string(self, object, "kernel") : nullptr;
    lw_arena *arena = &self->file->arena;
    lw_launch launch = {
        .arguments = lw_arena_new(arena, lw_argument, json_array_size(get_member(object, "args"))),
    };
    if (!kernel || !read_range(self, object, &launch.range) ||
        !read_list(self, object, "args", MAX_LIST_LENGTH, read_argument, &launch))
        return false;
    lw_list_push(arena, &self->file->launches,
                 (lw_kernel_launch){lw_arena_string(arena, kernel), launch});
    return true;
}

static bool read_document(const reader *self, json_t *root)
{
    static const char *const keys[] = {"version", "buffers", "launches", nullptr};
    json_t *version = get_member(root, "version");
    if (version && json_integer_value(version) != VERSION)
        return report_error(self, "version", "this Lanewise reads version %d only", VERSION);
    if (!check_keys(self, root, keys) ||
        !read_list(self, root, "buffers", MAX_LIST_LENGTH, read_buffer, nullptr) ||
        !read_list(self, root, "launches", UINT32_MAX, read_launch, nullptr))
        return false;
    return self->file->launches.count > 0 ||
           report_error(self, "launches", "expected at least one launch");
}

/* In bytes, like all of Lanewise's columns; jansson's own counts characters. */
static int get_byte_column(const char *text, int position)
{
    int column = 0;
    while (column < position && text[position - column - 1] != '\n')
        column++;
    return MAX(column, 1);
}

lw_launch_file *lw_launch_file_parse(const char *path, const char *text, size_t size,
                                     GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t start = size >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    json_error_t json_error;
    json_auto_t *root = json_loadb(text + start, size - start, JSON_REJECT_DUPLICATES, &json_error);
    if (!root) {
        bool is_overflow = json_error_code(&json_error) == json_error_numeric_overflow;
        lw_fail(error, LW_ERROR_INVALID, "%s:%d:%d: %s%s", path, MAX(json_error.line, 1),
                get_byte_column(text + start, json_error.position), json_error.text,
                is_overflow ? "; write it as a string" : "");
        return nullptr;
    }
    g_autoptr(lw_launch_file) file = lw_launch_file_new(path);
    g_autoptr(GString) json_path = g_string_new(nullptr);
    bool is_read = read_document(&(reader){file, json_path, error}, root);
    if (!is_read)
        return nullptr;
    lw_launch_file_reset(file);
    return g_steal_pointer(&file);
}

#else

lw_launch_file *lw_launch_file_parse(const char *path, [[maybe_unused]] const char *text,
                                     [[maybe_unused]] size_t size, GError **error)
{
    lw_fail(error, LW_ERROR_UNSUPPORTED,
            "%s: Lanewise was built without jansson, which it needs to read launch files", path);
    return nullptr;
}

#endif

lw_launch_file *lw_launch_file_read(const char *path, GError **error)
{
    g_autofree char *text = nullptr;
    size_t size = 0;
    if (!g_file_get_contents(path, &text, &size, error))
        return nullptr;
    return lw_launch_file_parse(path, text, size, error);
}
