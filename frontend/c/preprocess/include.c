/* Finding the file that an #include names. The search order is: for a quoted name, the directory of
 * the including file; the headers given in memory; each -I directory; the built-in headers. */
#include "frontend/c/preprocess/preprocessor.h"

#include <string.h>

typedef struct {
    const char *name; /* null after an error */
    bool is_quoted;
    lw_c_location location;
} header_name;

typedef struct {
    lw_c_file *file;
    uint32_t next_search_index;
} search_result;

static header_name read_header_name(lw_c_preprocessor *preprocessor)
{
    lw_c_context *context = preprocessor->context;
    lw_c_token token;
    lw_c_read_token(preprocessor, &token);
    header_name header = {.is_quoted = token.kind == LW_C_TOKEN_STRING, .location = token.location};
    lw_c_text text = {};
    if (header.is_quoted) {
        lw_c_append_bytes(context, &text, token.text + 1, token.length - 2);
    } else if (token.kind == LW_C_TOKEN_LESS && !preprocessor->streams.count) {
        /* Written in place, the name is not made of tokens. */
        lw_c_lexer *lexer = &preprocessor->file.lexer;
        size_t length = strcspn(lexer->cursor, ">\n");
        if (lexer->cursor[length] == '>') {
            lw_c_append_bytes(context, &text, lexer->cursor, length);
            lexer->cursor += length + 1;
        }
    } else if (token.kind == LW_C_TOKEN_LESS) {
        while (lw_c_read_token(preprocessor, &token),
               token.kind != LW_C_TOKEN_GREATER && token.kind != LW_C_TOKEN_END) {
            lw_c_append_bytes(context, &text, " ", text.count && token.follows_space);
            lw_c_append_bytes(context, &text, lw_c_get_spelling(&token), token.length);
        }
    }
    if (text.count && token.kind != LW_C_TOKEN_END)
        header.name = text.items;
    else
        lw_c_report_error(context, header.location, "expected \"FILE\" or <FILE>");
    return header;
}

static const char *join_path(lw_c_context *context, const char *directory, size_t directory_length,
                             const char *name)
{
    if (!directory_length || g_path_is_absolute(name))
        return name;
    return lw_c_format(context, "%.*s%s%s", (int)directory_length, directory,
                       directory[directory_length - 1] == '/' ? "" : "/", name);
}

static const char *canonicalise_path(lw_c_context *context, const char *path, const char *directory)
{
    g_autofree char *canonical = g_canonicalize_filename(path, directory);
    return lw_arena_string(&context->arena, canonical);
}

/* Each file is read once, however often it is included. `text` is null for a file on disk. */
static lw_c_file *open_file(lw_c_preprocessor *preprocessor, const char *path, const char *text,
                            lw_c_location directive)
{
    lw_c_context *context = preprocessor->context;
    lw_c_identifier *key =
        lw_c_intern(context, lw_c_format(context, "%c%s", text ? '<' : '"', path));
    if (key->file)
        return key->file;
    key->file = text ? lw_c_create_file(context, path, text, strlen(text))
                     : lw_c_read_file(context, path, directive);
    GPtrArray *includes = context->options.request.includes;
    if (key->file && !text && includes)
        g_ptr_array_add(includes, g_canonicalize_filename(path, nullptr));
    return key->file;
}

/* Of several headers with one name, the first counts. */
static lw_c_file *find_memory_header(lw_c_preprocessor *preprocessor, const char *path)
{
    lw_c_context *context = preprocessor->context;
    const lw_read_options *request = &context->options.request;
    for (unsigned i = 0; i < request->header_count; i++) {
        const lw_header *header = &request->headers[i];
        if (g_str_equal(canonicalise_path(context, header->name, "/"),
                        canonicalise_path(context, path, "/")))
            return open_file(preprocessor, header->name, header->text, (lw_c_location){});
    }
    return nullptr;
}

static search_result find_header(lw_c_preprocessor *preprocessor, header_name header, bool is_next)
{
    lw_c_context *context = preprocessor->context;
    lw_c_file *file = nullptr;
    if (!is_next) {
        const char *includer = preprocessor->file.inclusion->file->path;
        const char *slash = header.is_quoted ? strrchr(includer, '/') : nullptr;
        const char *path =
            join_path(context, includer, slash ? (size_t)(slash + 1 - includer) : 0, header.name);
        file = find_memory_header(preprocessor, path);
        if (!file)
            file = find_memory_header(preprocessor, header.name);
        if (!file && (header.is_quoted || g_path_is_absolute(path)))
            file = open_file(preprocessor, path, nullptr, header.location);
    }
    uint32_t index = is_next ? preprocessor->file.search_index : 0;
    for (; !file && index < context->options.include_directories.count; index++) {
        const char *directory = context->options.include_directories.items[index];
        file =
            open_file(preprocessor, join_path(context, directory, strlen(directory), header.name),
                      nullptr, header.location);
    }
    const char *text = file ? nullptr : lw_c_find_built_in_header(header.name);
    if (text)
        file = open_file(preprocessor, header.name, text, header.location);
    return (search_result){file, index};
}

bool lw_c_has_include(lw_c_preprocessor *preprocessor, bool is_next)
{
    header_name header = read_header_name(preprocessor);
    return header.name && find_header(preprocessor, header, is_next).file;
}

/* One file may be reached by several paths, so the mark is on the canonical one. */
static lw_c_identifier *get_once_key(lw_c_context *context, const lw_c_file *file)
{
    return lw_c_intern(
        context, lw_c_format(context, "#%s", canonicalise_path(context, file->path, nullptr)));
}

void lw_c_mark_included_once(lw_c_preprocessor *preprocessor)
{
    lw_c_file *file = preprocessor->file.inclusion->file;
    get_once_key(preprocessor->context, file)->file = file;
    preprocessor->has_pragma_once = true;
}

void lw_c_run_include(lw_c_preprocessor *preprocessor, bool is_next)
{
    lw_c_context *context = preprocessor->context;
    header_name header = read_header_name(preprocessor);
    lw_c_finish_directive(preprocessor);
    if (!header.name)
        return;
    search_result found = find_header(preprocessor, header, is_next);
    if (!found.file)
        lw_c_report_fatal(context, LW_ERROR_INVALID, header.location, "'%s' file not found",
                          header.name);
    if (preprocessor->has_pragma_once && get_once_key(context, found.file)->file)
        return;
    lw_c_enter_file(preprocessor, found.file, header.location);
    preprocessor->file.search_index = found.next_search_index;
}
