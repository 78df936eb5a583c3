/* The state that every phase of one compilation shares: options, memory, identifiers, source files
 * and diagnostics. Everything is allocated from one arena, so a fatal error can leave by longjmp.
 */
#pragma once

#include <lanewise/input.h>

#include "frontend/c/options.h"

#include <setjmp.h>

enum {
    LW_C_MAX_FILE_BYTES = 64 << 20,
    LW_C_MAX_TOTAL_BYTES = 256 << 20, /* of all files, counted each time that they are included */
    LW_C_MAX_INCLUSIONS = 1 << 16,
    LW_C_MAX_INCLUDE_DEPTH = 200,
    LW_C_MAX_EXPANDED_TOKENS = 1 << 24,
    LW_C_MAX_NESTING = 256,     /* of brackets, statements, declarators and macro arguments */
    LW_C_MAX_TREE_DEPTH = 1024, /* of the syntax tree, including implicit conversions */
    LW_C_MAX_TYPE_DEPTH = 60,
    LW_C_MAX_PARAMETERS = 4096,
    LW_C_MAX_OBJECT_BYTES = 1 << 30,
    LW_C_MAX_DATA_BYTES = 256 << 20,
    LW_C_MAX_ERRORS = 20,
    LW_C_MAX_WARNINGS = 100,
};

/* Each inclusion of a file owns a range of offsets; offset 0 is no location. */
typedef struct {
    uint32_t offset;    /* where the token is spelled */
    uint32_t expansion; /* the macro expansion that produced it, or 0 */
} lw_c_location;

/* An interned name. It holds its current meanings, so no phase needs a symbol table look-up. */
typedef struct {
    struct lw_c_macro *macro;
    struct lw_c_symbol *symbol, *tag; /* the innermost declarations in scope */
    struct lw_c_symbol *linked;       /* the function or variable with linkage */
    union {
        struct lw_c_label *label;
        struct lw_c_file *file; /* paths are interned too, behind a character that no name has */
    };
    const struct lw_c_builtin_name *builtin; /* set by the first look-up */
    uint32_t hash, length;
    uint16_t parameter_number; /* from 1, while a macro with this parameter is being defined */
    uint8_t keyword;           /* lw_c_token_kind, or 0 */
    char text[];
} lw_c_identifier;

typedef struct {
    const lw_c_identifier *macro_name;
    lw_c_location invocation;
    uint32_t root_offset; /* of the outermost invocation */
} lw_c_expansion;

typedef LW_LIST(uint32_t) lw_c_words;
typedef LW_LIST(char) lw_c_text;

/* The text has no byte-order mark, trigraphs or line splices, and is followed by a null byte. */
typedef struct lw_c_file {
    const char *path;
    char *text;
    uint32_t size;
    lw_c_words splices;     /* the offsets at which a spliced line continues */
    lw_c_words line_starts; /* computed on first use */
} lw_c_file;

/* The effect of a #line directive. */
typedef struct {
    uint32_t line_index; /* of the line after the directive */
    uint32_t line;
    const char *file_name;
} lw_c_line_marker;

typedef struct {
    lw_c_file *file;
    uint32_t base_offset;
    uint32_t directive_offset; /* of the #include, or 0 */
    LW_LIST(lw_c_line_marker) markers;
} lw_c_inclusion;

/* A source offset as a user sees it. */
typedef struct {
    const lw_c_inclusion *inclusion;
    const char *file_name;
    uint32_t line, column;
    uint32_t line_index;           /* from 0, regardless of #line */
    uint32_t line_start, line_end; /* source offsets */
} lw_c_position;

typedef struct {
    lw_arena arena;
    lw_c_options options;
    jmp_buf fatal_exit;

    lw_c_identifier **identifiers; /* a hash table with linear probing */
    uint32_t identifier_count, identifier_capacity;

    LW_LIST(lw_c_inclusion *) inclusions;
    LW_LIST(lw_c_expansion) expansions; /* number n is at index n - 1 */
    uint32_t next_offset;
    unsigned depth; /* of recursion, in whichever phase is running */

    lw_c_text log;
    unsigned error_count, warning_count;
    lw_error_code error_code; /* of the first error */
    bool is_muted;            /* while the parser recovers from a syntax error */
    bool drops_notes;         /* the last diagnostic was not shown */
} lw_c_context;

#define lw_c_new(context, type) lw_arena_new(&(context)->arena, type, 1)

/* text.c */
void lw_c_append_bytes(lw_c_context *context, lw_c_text *text, const char *bytes, size_t size);
void lw_c_append_format_list(lw_c_context *context, lw_c_text *text, const char *format,
                             va_list arguments) G_GNUC_PRINTF(3, 0);
void lw_c_append_format(lw_c_context *context, lw_c_text *text, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
char *lw_c_format(lw_c_context *context, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* identifiers.c */
static inline uint32_t lw_c_hash_character(uint32_t hash, char character)
{
    return hash * 33 + (uint8_t)character;
}
lw_c_identifier *lw_c_intern_hashed(lw_c_context *context, const char *text, uint32_t length,
                                    uint32_t hash);
lw_c_identifier *lw_c_intern(lw_c_context *context, const char *text);

/* source.c */
lw_c_file *lw_c_create_file(lw_c_context *context, const char *path, const char *text, size_t size);
/* Returns null unless `path` is a regular file. */
lw_c_file *lw_c_read_file(lw_c_context *context, const char *path, lw_c_location directive);
lw_c_inclusion *lw_c_add_inclusion(lw_c_context *context, lw_c_file *file, lw_c_location directive);
lw_c_position lw_c_get_position(lw_c_context *context, uint32_t offset);

/* The offset in the user's own text: for a token from a macro, that of the invocation. */
static inline uint32_t lw_c_get_root_offset(const lw_c_context *context, lw_c_location location)
{
    return location.expansion ? context->expansions.items[location.expansion - 1].root_offset
                              : location.offset;
}

/* diagnostics.c. A note belongs to the error or warning before it. */
#define LW_C_DIAGNOSTIC(name)                                                                      \
    [[gnu::cold, gnu::format(printf, 3, 4)]] void name(                                            \
        lw_c_context *context, lw_c_location location, const char *format, ...)
LW_C_DIAGNOSTIC(lw_c_report_error);
LW_C_DIAGNOSTIC(lw_c_report_unsupported);
LW_C_DIAGNOSTIC(lw_c_report_warning);
LW_C_DIAGNOSTIC(lw_c_report_note);

/* Reports an error and ends the compilation. */
[[noreturn]] void lw_c_report_fatal(lw_c_context *context, lw_error_code code,
                                    lw_c_location location, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Every recursive function calls this pair, which bounds the use of the C stack. */
static inline void lw_c_enter_nesting(lw_c_context *context, lw_c_location location,
                                      unsigned max_depth)
{
    if (G_UNLIKELY(++context->depth > max_depth))
        lw_c_report_fatal(context, LW_ERROR_LIMIT, location,
                          "nesting is deeper than the limit of %u levels", max_depth);
}

static inline void lw_c_leave_nesting(lw_c_context *context)
{
    context->depth--;
}
