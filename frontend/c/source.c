/* Source files: translation phases 1 and 2 (line endings, trigraphs, line splices), and the mapping
 * from source offsets to files, lines and columns. */
#include "frontend/c/context.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

static char *find_byte(char *start, const char *end, char byte)
{
    return memchr(start, byte, (size_t)(end - start));
}

/* A carriage return before a line feed stays, as white space. */
static void replace_lone_carriage_returns(const lw_c_file *file)
{
    char *end = file->text + file->size;
    for (char *cursor = file->text; (cursor = find_byte(cursor, end, '\r')); cursor++)
        if (cursor[1] != '\n')
            *cursor = '\n';
}

/* Returns the length of the line splice at `cursor`, or 0. As in GCC and clang, blanks may follow
 * the backslash. */
static size_t measure_splice(const char *cursor)
{
    size_t length = 1 + strspn(cursor + 1, " \t\r");
    return cursor[length] == '\n' ? length + 1 : 0;
}

static void replace_trigraphs(lw_c_file *file)
{
    static const char third_characters[] = "=/'()!<>-", replacements[] = "#\\^[]|{}~";
    char *end = file->text + file->size, *output = strstr(file->text, "??");
    if (!output)
        return;
    for (const char *input = output; input < end; output++) {
        const char *match = input[0] == '?' && input[1] == '?' && input[2]
                                ? strchr(third_characters, input[2])
                                : nullptr;
        *output = match ? replacements[match - third_characters] : *input;
        input += match ? 3 : 1;
    }
    *output = 0;
    file->size = (uint32_t)(output - file->text);
}

static void remove_splices(lw_c_context *context, lw_c_file *file)
{
    char *end = file->text + file->size, *output = file->text, *input = file->text;
    for (char *cursor = input; (cursor = find_byte(cursor, end, '\\'));) {
        size_t length = measure_splice(cursor);
        if (!length) {
            cursor++;
            continue;
        }
        output = (char *)memmove(output, input, (size_t)(cursor - input)) + (cursor - input);
        lw_list_push(&context->arena, &file->splices, (uint32_t)(output - file->text));
        input = cursor += length;
    }
    if (output != input)
        memmove(output, input, (size_t)(end - input) + 1);
    file->size -= (uint32_t)(input - output);
}

static lw_c_file *allocate_file(lw_c_context *context, const char *path, size_t size,
                                lw_c_location directive)
{
    if (size > LW_C_MAX_FILE_BYTES)
        lw_c_report_fatal(context, LW_ERROR_LIMIT, directive,
                          "%s is larger than the limit of %u MiB", path, LW_C_MAX_FILE_BYTES >> 20);
    lw_c_file *file = lw_c_new(context, lw_c_file);
    file->path = lw_arena_string(&context->arena, path);
    file->text = lw_arena_allocate(&context->arena, size + 1);
    file->size = (uint32_t)size;
    return file;
}

static lw_c_file *normalise_file(lw_c_context *context, lw_c_file *file)
{
    if (strncmp(file->text, "\xef\xbb\xbf", 3) == 0) {
        file->text += 3;
        file->size -= 3;
    }
    replace_lone_carriage_returns(file);
    replace_trigraphs(file);
    remove_splices(context, file);
    return file;
}

lw_c_file *lw_c_create_file(lw_c_context *context, const char *path, const char *text, size_t size)
{
    lw_c_file *file = allocate_file(context, path, size, (lw_c_location){});
    if (size)
        memcpy(file->text, text, size);
    return normalise_file(context, file);
}

lw_c_file *lw_c_read_file(lw_c_context *context, const char *path, lw_c_location directive)
{
    /* Reading a pipe or a device might never end. */
    GStatBuf status;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return nullptr;
    lw_c_file *file = allocate_file(context, path, (size_t)status.st_size, directive);
    FILE *stream = fopen(path, "rbe");
    bool is_read =
        stream && (file->size = fread(file->text, 1, file->size, stream), !ferror(stream));
    int cause = errno;
    if (stream)
        fclose(stream);
    if (!is_read)
        lw_c_report_fatal(context, LW_ERROR_INVALID, directive, "cannot read %s: %s", path,
                          g_strerror(cause));
    return normalise_file(context, file);
}

lw_c_inclusion *lw_c_add_inclusion(lw_c_context *context, lw_c_file *file, lw_c_location directive)
{
    if (context->next_offset + file->size > LW_C_MAX_TOTAL_BYTES ||
        context->inclusions.count >= LW_C_MAX_INCLUSIONS)
        lw_c_report_fatal(context, LW_ERROR_LIMIT, directive,
                          "the included files exceed the limit of %u MiB or %u inclusions",
                          LW_C_MAX_TOTAL_BYTES >> 20, LW_C_MAX_INCLUSIONS);
    lw_c_inclusion *inclusion = lw_c_new(context, lw_c_inclusion);
    inclusion->file = file;
    inclusion->base_offset = context->next_offset + 1;
    inclusion->directive_offset = lw_c_get_root_offset(context, directive);
    context->next_offset += file->size + 1; /* the end of the file has an offset too */
    lw_list_push(&context->arena, &context->inclusions, inclusion);
    return inclusion;
}

/* Merges the line feeds with the splices, at which the original text also began a line. */
static void find_line_starts(lw_c_context *context, lw_c_file *file)
{
    char *end = file->text + file->size;
    uint32_t splice_index = 0;
    for (char *line = file->text; line;) {
        lw_list_push(&context->arena, &file->line_starts, (uint32_t)(line - file->text));
        char *line_feed = find_byte(line, end, '\n');
        uint32_t line_end = line_feed ? (uint32_t)(line_feed - file->text) : file->size;
        for (; splice_index < file->splices.count && file->splices.items[splice_index] <= line_end;
             splice_index++)
            lw_list_push(&context->arena, &file->line_starts, file->splices.items[splice_index]);
        line = line_feed ? line_feed + 1 : nullptr;
    }
}

/* Evaluates to the number of leading items of a sorted list for which `key` is at most `limit`. */
#define COUNT_UP_TO(list, key, limit)                                                              \
    ({                                                                                             \
        uint32_t low = 0;                                                                          \
        for (uint32_t high = (list).count; low < high;) {                                          \
            uint32_t middle = low + (high - low) / 2;                                              \
            auto item = (list).items[middle];                                                      \
            if ((key) <= (limit))                                                                  \
                low = middle + 1;                                                                  \
            else                                                                                   \
                high = middle;                                                                     \
        }                                                                                          \
        low;                                                                                       \
    })

lw_c_position lw_c_get_position(lw_c_context *context, uint32_t offset)
{
    const lw_c_inclusion *inclusion =
        context->inclusions.items[COUNT_UP_TO(context->inclusions, item->base_offset, offset) - 1];
    lw_c_file *file = inclusion->file;
    if (!file->line_starts.count)
        find_line_starts(context, file);

    uint32_t base = inclusion->base_offset;
    uint32_t line = COUNT_UP_TO(file->line_starts, base + item, offset);
    lw_c_position position = {
        .inclusion = inclusion,
        .file_name = file->path,
        .line = line,
        .line_index = line - 1,
        .line_start = base + file->line_starts.items[line - 1],
        .line_end =
            base + (line < file->line_starts.count ? file->line_starts.items[line] : file->size),
    };
    position.column = offset - position.line_start + 1;

    uint32_t marker_count = COUNT_UP_TO(inclusion->markers, item.line_index, position.line_index);
    if (marker_count) {
        const lw_c_line_marker *marker = &inclusion->markers.items[marker_count - 1];
        position.file_name = marker->file_name;
        position.line = marker->line + position.line_index - marker->line_index;
    }
    return position;
}
