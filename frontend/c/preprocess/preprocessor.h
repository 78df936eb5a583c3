/* The preprocessor: translation phase 4. The parser pulls one token at a time from it.
 *
 * Tokens come from a stack of macro expansions and, when that is empty, from the innermost file. A
 * macro is disabled while its expansion is on the stack, which is what stops recursion. */
#pragma once

#include "frontend/c/preprocess/lexer.h"

typedef struct lw_c_preprocessor lw_c_preprocessor;

typedef struct lw_c_macro {
    lw_c_tokens body;
    lw_c_location location;
    uint16_t parameter_count;
    bool is_function_like, is_variadic;
    bool has_paste_operator;
    bool is_disabled, is_predefined;
    /* For __LINE__, __has_include and their like. It replaces `token` and returns true, or pushes
     * tokens and returns false. */
    bool (*expand)(lw_c_preprocessor *preprocessor, lw_c_token *token);
} lw_c_macro;

/* Tokens that are being rescanned. */
typedef struct {
    lw_c_tokens tokens;
    uint32_t next_index;
    uint32_t expansion; /* if not 0, `tokens` is a macro's own body, and gets this expansion */
    lw_c_macro *macro;  /* to enable at the end, or null */
    bool is_barrier;    /* its end gives END tokens, as for a macro argument */
} lw_c_token_stream;

typedef struct {
    lw_c_location location;
    bool has_taken_branch, has_else;
} lw_c_conditional;

typedef struct {
    lw_c_lexer lexer;
    lw_c_inclusion *inclusion;
    uint32_t conditional_count; /* when the file was entered */
    uint32_t search_index;      /* where #include_next continues */
} lw_c_open_file;

typedef struct {
    const lw_c_identifier *name;
    lw_c_macro *macro;
} lw_c_saved_macro;

struct lw_c_preprocessor {
    lw_c_context *context;
    lw_c_open_file file;
    LW_LIST(lw_c_open_file) outer_files;
    LW_LIST(lw_c_conditional) conditionals;
    LW_LIST(lw_c_token_stream) streams;
    LW_LIST(lw_c_tokens) free_buffers;
    LW_LIST(lw_c_saved_macro) saved_macros; /* by #pragma push_macro */
    lw_c_token lookahead;
    bool has_lookahead;
    bool is_predefining, has_pragma_once;
    uint32_t expanded_token_count, counter;
    unsigned argument_depth;
    /* Answer __has_builtin and __has_attribute, which belong to later phases. */
    bool (*has_builtin)(lw_c_context *context, lw_c_identifier *name);
    bool (*has_attribute)(const lw_c_identifier *name);
};

/* predefined.c. Defines the predefined and command-line macros, and opens `main_file`. */
void lw_c_start_preprocessor(lw_c_preprocessor *preprocessor, lw_c_file *main_file);

/* expand.c */
void lw_c_read_token(lw_c_preprocessor *preprocessor, lw_c_token *token);
void lw_c_read_unexpanded_token(lw_c_preprocessor *preprocessor, lw_c_token *token);
/* Token buffers are recycled. A stream releases its own. */
lw_c_tokens lw_c_acquire_buffer(lw_c_preprocessor *preprocessor);
void lw_c_push_tokens(lw_c_preprocessor *preprocessor, lw_c_tokens tokens);
/* Returns a string literal that spells the tokens. */
lw_c_token lw_c_stringify(lw_c_context *context, const lw_c_token *tokens, uint32_t count);

/* define.c. The lexer is after the directive's name. */
void lw_c_define_macro(lw_c_preprocessor *preprocessor);

/* directives.c */
void lw_c_run_directive(lw_c_preprocessor *preprocessor);
/* Discards the rest of the line, including what its macros have produced. */
void lw_c_finish_directive(lw_c_preprocessor *preprocessor);
void lw_c_enter_file(lw_c_preprocessor *preprocessor, lw_c_file *file, lw_c_location directive);
/* Returns false at the end of the outermost file. */
bool lw_c_leave_file(lw_c_preprocessor *preprocessor);

/* include.c */
void lw_c_run_include(lw_c_preprocessor *preprocessor, bool is_next);
/* Reads a header name and returns whether #include would find it. */
bool lw_c_has_include(lw_c_preprocessor *preprocessor, bool is_next);
void lw_c_mark_included_once(lw_c_preprocessor *preprocessor);

/* conditions.c. Evaluates the rest of an #if line. */
bool lw_c_evaluate_condition(lw_c_preprocessor *preprocessor);

/* pragmas.c. Reads the pragma's tokens from `lexer`. */
void lw_c_run_pragma(lw_c_preprocessor *preprocessor, lw_c_lexer *lexer, lw_c_location location);
bool lw_c_expand_pragma_operator(lw_c_preprocessor *preprocessor, lw_c_token *token);

/* print.c. Appends all the remaining tokens as text, with line markers. */
void lw_c_print_preprocessed(lw_c_preprocessor *preprocessor, lw_c_text *text);

/* headers.c. Returns the text of a header that is built into the library, or null. */
const char *lw_c_find_built_in_header(const char *name);
extern const char lw_c_opencl_macros[], lw_c_target_macros[];
