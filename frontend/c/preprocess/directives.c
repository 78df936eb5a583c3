/* Dispatching directives, and those for conditional inclusion, line control and diagnostics. */
#include "frontend/c/preprocess/preprocessor.h"

#include <string.h>

static lw_c_token lex_directive_token(lw_c_preprocessor *preprocessor)
{
    lw_c_token token;
    lw_c_lex_token(preprocessor->context, &preprocessor->file.lexer, &token);
    return token;
}

void lw_c_enter_file(lw_c_preprocessor *preprocessor, lw_c_file *file, lw_c_location directive)
{
    lw_c_context *context = preprocessor->context;
    if (preprocessor->outer_files.count >= LW_C_MAX_INCLUDE_DEPTH)
        lw_c_report_fatal(context, LW_ERROR_LIMIT, directive,
                          "#include nests deeper than the limit of %u levels",
                          LW_C_MAX_INCLUDE_DEPTH);
    if (directive.offset)
        lw_list_push(&context->arena, &preprocessor->outer_files, preprocessor->file);
    lw_c_inclusion *inclusion = lw_c_add_inclusion(context, file, directive);
    preprocessor->file = (lw_c_open_file){
        .lexer = lw_c_create_lexer(file->text, file->size, inclusion->base_offset),
        .inclusion = inclusion,
        .conditional_count = preprocessor->conditionals.count,
    };
}

bool lw_c_leave_file(lw_c_preprocessor *preprocessor)
{
    while (preprocessor->conditionals.count > preprocessor->file.conditional_count)
        lw_c_report_error(preprocessor->context, lw_list_pop(&preprocessor->conditionals).location,
                          "unterminated conditional directive");
    if (!preprocessor->outer_files.count)
        return false;
    preprocessor->file = lw_list_pop(&preprocessor->outer_files);
    return true;
}

void lw_c_finish_directive(lw_c_preprocessor *preprocessor)
{
    for (lw_c_token token; preprocessor->streams.count || preprocessor->has_lookahead;)
        lw_c_read_unexpanded_token(preprocessor, &token);
    lw_c_skip_line(preprocessor->context, &preprocessor->file.lexer);
    preprocessor->file.lexer.is_in_directive = false;
}

static lw_c_identifier *read_macro_name(lw_c_preprocessor *preprocessor)
{
    lw_c_token name = lex_directive_token(preprocessor);
    if (name.kind == LW_C_TOKEN_IDENTIFIER)
        return name.identifier;
    lw_c_report_error(preprocessor->context, name.location, "expected a macro name");
    return nullptr;
}

/* `suffix` is what follows "if" in the directive's name: "", "def" or "ndef". */
static bool evaluate_branch(lw_c_preprocessor *preprocessor, const char *suffix)
{
    if (!*suffix)
        return lw_c_evaluate_condition(preprocessor);
    const lw_c_identifier *name = read_macro_name(preprocessor);
    return name && (name->macro != nullptr) == (*suffix == 'd');
}

/* Returns what follows `prefix` if `name` is that prefix and "", "def" or "ndef"; else null. */
static const char *match_branch(const lw_c_token *name, const char *prefix)
{
    if (name->kind != LW_C_TOKEN_IDENTIFIER || !g_str_has_prefix(name->identifier->text, prefix))
        return nullptr;
    const char *suffix = name->identifier->text + strlen(prefix);
    return !*suffix || g_str_equal(suffix, "def") || g_str_equal(suffix, "ndef") ? suffix : nullptr;
}

static bool continues_conditional(const lw_c_token *name)
{
    return lw_c_is_named(name, "endif") || lw_c_is_named(name, "else") ||
           match_branch(name, "elif");
}

/* Handles #elif, #else or #endif. Returns whether the lines after it are to be skipped. */
static bool continue_conditional(lw_c_preprocessor *preprocessor, const lw_c_token *name)
{
    const char *text = name->identifier->text;
    if (preprocessor->conditionals.count == preprocessor->file.conditional_count) {
        lw_c_report_error(preprocessor->context, name->location, "#%s without #if", text);
        return false;
    }
    if (lw_c_is_named(name, "endif")) {
        preprocessor->conditionals.count--;
        return false;
    }
    lw_c_conditional *conditional = &lw_list_last(&preprocessor->conditionals);
    if (conditional->has_else)
        lw_c_report_error(preprocessor->context, name->location, "#%s after #else", text);
    conditional->has_else = lw_c_is_named(name, "else");
    if (conditional->has_taken_branch)
        return true;
    conditional->has_taken_branch =
        conditional->has_else || evaluate_branch(preprocessor, match_branch(name, "elif"));
    return !conditional->has_taken_branch;
}

/* Skips to the directive that takes a branch of the innermost conditional, or ends it. */
static void skip_branches(lw_c_preprocessor *preprocessor)
{
    unsigned depth = 0;
    for (;;) {
        lw_c_finish_directive(preprocessor);
        if (!lw_c_skip_to_directive(preprocessor->context, &preprocessor->file.lexer))
            return;
        lw_c_token name = lex_directive_token(preprocessor);
        if (match_branch(&name, "if"))
            depth++;
        else if (depth)
            depth -= lw_c_is_named(&name, "endif");
        else if (continues_conditional(&name) && !continue_conditional(preprocessor, &name))
            return;
    }
}

static void begin_conditional(lw_c_preprocessor *preprocessor, const lw_c_token *name)
{
    bool is_taken = evaluate_branch(preprocessor, match_branch(name, "if"));
    lw_list_push(&preprocessor->context->arena, &preprocessor->conditionals,
                 (lw_c_conditional){name->location, .has_taken_branch = is_taken});
    if (!is_taken)
        skip_branches(preprocessor);
}

/* For #line, and for the line markers of preprocessed text. */
static void set_line(lw_c_preprocessor *preprocessor, const lw_c_token *number)
{
    lw_c_context *context = preprocessor->context;
    if (number->kind != LW_C_TOKEN_NUMBER || strspn(number->text, "0123456789") < number->length) {
        lw_c_report_error(context, number->location, "expected a line number");
        return;
    }
    lw_c_token name;
    lw_c_text file_name = {};
    lw_c_read_token(preprocessor, &name);
    if (name.kind == LW_C_TOKEN_STRING)
        lw_c_append_string_value(context, &file_name, &name);
    else if (name.kind != LW_C_TOKEN_END)
        lw_c_report_error(context, name.location, "expected a file name after the line number");

    lw_c_finish_directive(preprocessor);
    const lw_c_lexer *lexer = &preprocessor->file.lexer;
    lw_c_position end =
        lw_c_get_position(context, lexer->base_offset + (uint32_t)(lexer->cursor - lexer->start));
    lw_c_line_marker marker = {end.line_index + 1,
                               (uint32_t)g_ascii_strtoull(number->text, nullptr, 10),
                               file_name.items ? file_name.items : end.file_name};
    lw_list_push(&context->arena, &preprocessor->file.inclusion->markers, marker);
}

static void report_user_message(lw_c_preprocessor *preprocessor, const lw_c_token *name)
{
    const char *text = preprocessor->file.lexer.cursor;
    text += strspn(text, " \t");
    int length = (int)strcspn(text, "\r\n");
    if (lw_c_is_named(name, "error"))
        lw_c_report_error(preprocessor->context, name->location, "%.*s", length, text);
    else
        lw_c_report_warning(preprocessor->context, name->location, "%.*s", length, text);
}

void lw_c_run_directive(lw_c_preprocessor *preprocessor)
{
    preprocessor->file.lexer.is_in_directive = true;
    lw_c_token name = lex_directive_token(preprocessor);
    if (lw_c_is_named(&name, "define")) {
        lw_c_define_macro(preprocessor);
    } else if (match_branch(&name, "if")) {
        begin_conditional(preprocessor, &name);
    } else if (continues_conditional(&name)) {
        if (continue_conditional(preprocessor, &name))
            skip_branches(preprocessor);
    } else if (lw_c_is_named(&name, "undef")) {
        lw_c_identifier *macro_name = read_macro_name(preprocessor);
        if (macro_name)
            macro_name->macro = nullptr;
    } else if (lw_c_is_named(&name, "include") || lw_c_is_named(&name, "include_next")) {
        lw_c_run_include(preprocessor, lw_c_is_named(&name, "include_next"));
        return;
    } else if (lw_c_is_named(&name, "pragma")) {
        lw_c_run_pragma(preprocessor, &preprocessor->file.lexer, name.location);
        preprocessor->file.lexer.is_in_directive = false;
        return;
    } else if (lw_c_is_named(&name, "line")) {
        lw_c_read_token(preprocessor, &name);
        set_line(preprocessor, &name);
    } else if (name.kind == LW_C_TOKEN_NUMBER) {
        set_line(preprocessor, &name);
    } else if (lw_c_is_named(&name, "error") || lw_c_is_named(&name, "warning")) {
        report_user_message(preprocessor, &name);
    } else if (name.kind != LW_C_TOKEN_END && !lw_c_is_named(&name, "ident")) {
        lw_c_report_error(preprocessor->context, name.location, "unknown directive '#%.*s'",
                          (int)name.length, lw_c_get_spelling(&name));
    }
    lw_c_finish_directive(preprocessor);
}
