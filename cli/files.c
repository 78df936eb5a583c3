/* Reading and writing the files that the command line names, including pipes and devices. */
#include "cli/cli.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_INPUT_SIZE = 256 << 20,
    MIN_READ_SIZE = 64 << 10,
};

static GHashTable *input_files; /* GBytes by display name */

static bool is_standard_stream(const char *path)
{
    return !path || g_str_equal(path, "-");
}

const char *cli_get_display_name(const char *path)
{
    return is_standard_stream(path) ? "<stdin>" : path;
}

static bool set_file_error(GError **error, const char *verb, const char *name)
{
    return lw_fail(error, LW_ERROR_INVALID, "cannot %s %s: %s", verb, name, g_strerror(errno));
}

static GBytes *read_stream(FILE *stream, const char *name, GError **error)
{
    g_autofree char *bytes = nullptr;
    size_t size = 0;
    do {
        size_t capacity = MIN(2 * size + MIN_READ_SIZE, MAX_INPUT_SIZE + 1);
        char *grown = g_try_realloc(bytes, capacity);
        if (!grown) {
            lw_fail(error, LW_ERROR_LIMIT, "cannot read %s: out of memory", name);
            return nullptr;
        }
        bytes = grown;
        size += fread(bytes + size, 1, capacity - size, stream);
    } while (!feof(stream) && !ferror(stream) && size <= MAX_INPUT_SIZE);

    if (ferror(stream))
        set_file_error(error, "read", name);
    else if (size > MAX_INPUT_SIZE)
        lw_fail(error, LW_ERROR_LIMIT, "%s: the input exceeds the limit of %d MiB", name,
                MAX_INPUT_SIZE >> 20);
    else
        return g_bytes_new_take(g_steal_pointer(&bytes), size);
    return nullptr;
}

GBytes *cli_find_input_file(const char *display_name)
{
    return input_files ? g_hash_table_lookup(input_files, display_name) : nullptr;
}

GBytes *cli_read_file(const char *path, GError **error)
{
    const char *name = cli_get_display_name(path);
    GBytes *bytes = cli_find_input_file(name);
    if (bytes)
        return bytes;
    FILE *stream = is_standard_stream(path) ? stdin : fopen(path, "rb");
    if (!stream) {
        set_file_error(error, "read", name);
        return nullptr;
    }
    bytes = read_stream(stream, name, error);
    if (stream != stdin)
        fclose(stream);
    if (!input_files)
        input_files = g_hash_table_new(g_str_hash, g_str_equal);
    if (bytes)
        g_hash_table_insert(input_files, g_strdup(name), bytes);
    return bytes;
}

static bool is_same_inode(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool cli_is_same_file(const char *one, const char *other)
{
    struct stat first, second;
    return !is_standard_stream(one) && !is_standard_stream(other) && stat(one, &first) == 0 &&
           stat(other, &second) == 0 && S_ISREG(first.st_mode) && is_same_inode(&first, &second);
}

static gboolean matches_path(void *name, [[maybe_unused]] void *bytes, void *path)
{
    return cli_is_same_file(name, path);
}

bool cli_is_input_file(const char *path)
{
    return input_files && g_hash_table_find(input_files, matches_path, (char *)path);
}

/* Returns the standard stream that `path` refers to, as /dev/stdout does, or null. A file that the
 * shell opened for it must be written in place, not replaced. */
static FILE *find_standard_stream(const char *path)
{
    if (is_standard_stream(path))
        return stdout;
    FILE *streams[] = {stdout, stderr};
    struct stat path_status, stream_status;
    for (unsigned i = 0; i < G_N_ELEMENTS(streams); i++)
        if (stat(path, &path_status) == 0 && fstat(fileno(streams[i]), &stream_status) == 0 &&
            is_same_inode(&path_status, &stream_status))
            return streams[i];
    return nullptr;
}

bool cli_is_terminal(const char *path)
{
    FILE *stream = find_standard_stream(path);
    return stream ? isatty(fileno(stream)) : g_str_equal(path, "/dev/tty");
}

static bool write_stream(FILE *stream, const char *name, const void *bytes, size_t size,
                         GError **error)
{
    return (fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0) ||
           set_file_error(error, "write", name);
}

static bool write_in_place(const char *path, const void *bytes, size_t size, GError **error)
{
    FILE *stream = fopen(path, "wb");
    if (!stream)
        return set_file_error(error, "write", path);
    bool is_written = write_stream(stream, path, bytes, size, error);
    return (fclose(stream) == 0 || set_file_error(error, "write", path)) && is_written;
}

bool cli_write_file(const char *path, const void *bytes, size_t size, GError **error)
{
    FILE *stream = find_standard_stream(path);
    if (stream)
        return write_stream(stream, is_standard_stream(path) ? "standard output" : path, bytes,
                            size, error);
    struct stat status = {.st_mode = S_IFREG | 0666};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_in_place(path, bytes, size, error);

    g_autofree char *resolved_path = realpath(path, nullptr);
    g_autoptr(GError) cause = nullptr;
    return g_file_set_contents_full(resolved_path ? resolved_path : path, bytes, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT |
                                        G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                    (int)(status.st_mode & 0777), &cause) ||
           lw_fail(error, LW_ERROR_INVALID, "cannot write %s: %s", path, cause->message);
}
