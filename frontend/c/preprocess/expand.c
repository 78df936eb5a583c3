/* Macro expansion (C17 6.10.3): collecting arguments, substituting them, and rescanning. */
#include "frontend/c/preprocess/preprocessor.h"

#include <string.h>

typedef struct {
    uint32_t start, count; /* in the invocation's tokens */
    lw_c_tokens expanded;
    bool is_expanded;
} argument;

typedef struct {
    lw_c_preprocessor *preprocessor;
    const lw_c_macro *macro;
    lw_c_location location;
    uint32_t expansion;
    lw_c_tokens tokens; /* of all the arguments */
    argument *arguments;
    lw_c_tokens result;
} invocation;

lw_c_tokens lw_c_acquire_buffer(lw_c_preprocessor *preprocessor)
{
    return preprocessor->free_buffers.count ? lw_list_pop(&preprocessor->free_buffers)
                                            : (lw_c_tokens){};
}

static void release_buffer(lw_c_preprocessor *preprocessor, lw_c_tokens buffer)
{
    buffer.count = 0;
    if (buffer.capacity)
        lw_list_push(&preprocessor->context->arena, &preprocessor->free_buffers, buffer);
}

static void count_expanded_tokens(lw_c_preprocessor *preprocessor, size_t count,
                                  lw_c_location location)
{
    if (count > LW_C_MAX_EXPANDED_TOKENS - preprocessor->expanded_token_count)
        lw_c_report_fatal(preprocessor->context, LW_ERROR_LIMIT, location,
                          "macro expansion exceeds the limit of %u tokens",
                          LW_C_MAX_EXPANDED_TOKENS);
    preprocessor->expanded_token_count += count;
}

static void push_stream(lw_c_preprocessor *preprocessor, lw_c_token_stream stream)
{
    if (stream.macro)
        stream.macro->is_disabled = true;
    lw_list_push(&preprocessor->context->arena, &preprocessor->streams, stream);
}

void lw_c_push_tokens(lw_c_preprocessor *preprocessor, lw_c_tokens tokens)
{
    push_stream(preprocessor, (lw_c_token_stream){.tokens = tokens});
}

/* Returns false if the innermost stream was exhausted, and has been removed. */
static inline bool read_from_stream(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    lw_c_token_stream *stream = &lw_list_last(&preprocessor->streams);
    if (stream->next_index < stream->tokens.count) {
        *token = stream->tokens.items[stream->next_index++];
        if (stream->expansion)
            token->location.expansion = stream->expansion;
        if (token->kind == LW_C_TOKEN_IDENTIFIER && token->identifier->macro &&
            token->identifier->macro->is_disabled)
            token->is_unexpandable = true;
        return true;
    }
    if (stream->is_barrier) {
        *token = (lw_c_token){.text = ""};
        return true;
    }
    if (stream->macro)
        stream->macro->is_disabled = false;
    if (!stream->expansion)
        release_buffer(preprocessor, stream->tokens);
    preprocessor->streams.count--;
    return false;
}

/* Returns false after a directive or the end of an included file. */
static inline bool read_from_file(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    lw_c_lex_token(preprocessor->context, &preprocessor->file.lexer, token);
    if (G_UNLIKELY(token->kind == LW_C_TOKEN_HASH) && token->starts_line) {
        lw_c_run_directive(preprocessor);
        return false;
    }
    return G_LIKELY(token->kind != LW_C_TOKEN_END) || preprocessor->file.lexer.is_in_directive ||
           !lw_c_leave_file(preprocessor);
}

static inline void read_unexpanded_token(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    if (G_UNLIKELY(preprocessor->has_lookahead)) {
        *token = preprocessor->lookahead;
        preprocessor->has_lookahead = false;
        return;
    }
    while (!(preprocessor->streams.count ? read_from_stream(preprocessor, token)
                                         : read_from_file(preprocessor, token)))
        continue;
}

void lw_c_read_unexpanded_token(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    read_unexpanded_token(preprocessor, token);
}

/* Reads up to the closing parenthesis. Returns false after an error. */
static bool collect_arguments(invocation *call, const lw_c_identifier *name)
{
    lw_c_context *context = call->preprocessor->context;
    const lw_c_macro *macro = call->macro;
    unsigned index = 0, depth = 0;
    for (lw_c_token token;;) {
        lw_c_read_unexpanded_token(call->preprocessor, &token);
        if (token.kind == LW_C_TOKEN_END) {
            lw_c_report_error(context, call->location, "unterminated invocation of macro '%s'",
                              name->text);
            return false;
        }
        if (!depth && token.kind == LW_C_TOKEN_RIGHT_PAREN)
            break;
        depth += (token.kind == LW_C_TOKEN_LEFT_PAREN) - (token.kind == LW_C_TOKEN_RIGHT_PAREN);
        if (!depth && token.kind == LW_C_TOKEN_COMMA &&
            !(macro->is_variadic && index + 1 == macro->parameter_count)) {
            if (++index < macro->parameter_count)
                call->arguments[index].start = call->tokens.count;
            continue;
        }
        lw_list_push(&context->arena, &call->tokens, token);
        if (index < macro->parameter_count)
            call->arguments[index].count++;
    }
    count_expanded_tokens(call->preprocessor, call->tokens.count, call->location);

    unsigned count = index + (index || call->tokens.count || macro->parameter_count);
    if (count == macro->parameter_count || count + macro->is_variadic == macro->parameter_count)
        return true;
    lw_c_report_error(context, call->location, "macro '%s' takes %u arguments, but is given %u",
                      name->text, macro->parameter_count, count);
    lw_c_report_note(context, macro->location, "macro '%s' is defined here", name->text);
    return false;
}

/* A view, which must not be released. */
static lw_c_tokens get_raw_argument(const invocation *call, unsigned index)
{
    const argument *raw = &call->arguments[index];
    return (lw_c_tokens){.items = raw->count ? call->tokens.items + raw->start : nullptr,
                         .count = raw->count};
}

static bool contains_macro(lw_c_tokens tokens)
{
    for (uint32_t i = 0; i < tokens.count; i++)
        if (tokens.items[i].kind == LW_C_TOKEN_IDENTIFIER && tokens.items[i].identifier->macro)
            return true;
    return false;
}

static lw_c_tokens get_expanded_argument(invocation *call, unsigned index)
{
    lw_c_preprocessor *preprocessor = call->preprocessor;
    argument *entry = &call->arguments[index];
    if (entry->is_expanded)
        return entry->expanded;
    entry->is_expanded = true;
    lw_c_tokens raw = get_raw_argument(call, index);
    if (!contains_macro(raw))
        return entry->expanded = raw;

    if (++preprocessor->argument_depth > LW_C_MAX_NESTING)
        lw_c_report_fatal(preprocessor->context, LW_ERROR_LIMIT, call->location,
                          "macro arguments nest deeper than the limit of %u levels",
                          LW_C_MAX_NESTING);
    push_stream(preprocessor, (lw_c_token_stream){.tokens = raw, .is_barrier = true});
    entry->expanded = lw_c_acquire_buffer(preprocessor);
    for (lw_c_token token; lw_c_read_token(preprocessor, &token), token.kind != LW_C_TOKEN_END;)
        lw_list_push(&preprocessor->context->arena, &entry->expanded, token);
    preprocessor->streams.count--;
    preprocessor->argument_depth--;
    return entry->expanded;
}

lw_c_token lw_c_stringify(lw_c_context *context, const lw_c_token *tokens, uint32_t count)
{
    lw_c_text text = {};
    lw_c_append_bytes(context, &text, "\"", 1);
    for (uint32_t i = 0; i < count; i++) {
        const char *spelling = lw_c_get_spelling(&tokens[i]);
        bool is_literal =
            tokens[i].kind == LW_C_TOKEN_STRING || tokens[i].kind == LW_C_TOKEN_CHARACTER;
        lw_c_append_bytes(context, &text, " ", i && tokens[i].follows_space);
        for (const char *byte = spelling; byte < spelling + tokens[i].length; byte++) {
            lw_c_append_bytes(context, &text, "\\", *byte == '"' || (is_literal && *byte == '\\'));
            lw_c_append_bytes(context, &text, byte, 1);
        }
    }
    lw_c_append_bytes(context, &text, "\"", 1);

    lw_c_token string;
    lw_c_lexer lexer = lw_c_create_lexer(text.items, text.count, 0);
    lw_c_lex_token(context, &lexer, &string); /* a stray backslash makes it unterminated */
    return string;
}

/* The ## operator. Returns false if the two spellings do not make one token. */
static bool paste_tokens(invocation *call, lw_c_token *left, const lw_c_token *right)
{
    lw_c_context *context = call->preprocessor->context;
    size_t length = (size_t)left->length + right->length;
    count_expanded_tokens(call->preprocessor, length / 8, call->location);
    char *text = lw_arena_allocate(&context->arena, length + 1);
    memcpy(text, lw_c_get_spelling(left), left->length);
    memcpy(text + left->length, lw_c_get_spelling(right), right->length);

    lw_c_token pasted = {};
    lw_c_lexer lexer = lw_c_create_lexer(text, length, 0);
    if (strncmp(text, "/*", 2) != 0)
        lw_c_lex_token(context, &lexer, &pasted);
    if (pasted.length != length) {
        lw_c_report_error(context, left->location, "pasting makes '%s', which is not one token",
                          text);
        return false;
    }
    pasted.starts_line = false;
    pasted.follows_space = left->follows_space;
    pasted.location = left->location;
    *left = pasted;
    return true;
}

/* `pattern` is the token of the replacement list that `tokens` stand for. */
static void append_operand(invocation *call, lw_c_tokens tokens, const lw_c_token *pattern,
                           bool is_pasted)
{
    count_expanded_tokens(call->preprocessor, tokens.count, call->location);
    for (uint32_t i = 0; i < tokens.count; i++) {
        lw_c_token token = tokens.items[i];
        if (i == 0 && is_pasted && paste_tokens(call, &lw_list_last(&call->result), &token))
            continue;
        if (i == 0)
            token.follows_space = pattern->follows_space;
        lw_list_push(&call->preprocessor->context->arena, &call->result, token);
    }
}

static void substitute_range(invocation *call, uint32_t start, uint32_t end);

/* `*index` is on __VA_OPT__, and moves to its closing parenthesis. */
static lw_c_tokens substitute_optional(invocation *call, uint32_t *index)
{
    const lw_c_token *body = call->macro->body.items;
    uint32_t start = *index + 2, end = start;
    for (unsigned depth = 0; depth || body[end].kind != LW_C_TOKEN_RIGHT_PAREN; end++)
        depth +=
            (body[end].kind == LW_C_TOKEN_LEFT_PAREN) - (body[end].kind == LW_C_TOKEN_RIGHT_PAREN);
    *index = end;
    invocation inner = *call;
    inner.result = (lw_c_tokens){};
    if (get_expanded_argument(call, call->macro->parameter_count - 1U).count)
        substitute_range(&inner, start, end);
    return inner.result;
}

/* Returns the tokens for the operand at `*index`, and moves to its last token. */
static lw_c_tokens get_operand(invocation *call, uint32_t *index, bool is_raw, lw_c_token *storage)
{
    const lw_c_macro *macro = call->macro;
    const lw_c_token *pattern = &macro->body.items[*index];
    if (pattern->kind == LW_C_TOKEN_PARAMETER && pattern->parameter_index == macro->parameter_count)
        return substitute_optional(call, index);
    if (pattern->kind == LW_C_TOKEN_PARAMETER)
        return is_raw ? get_raw_argument(call, pattern->parameter_index)
                      : get_expanded_argument(call, pattern->parameter_index);

    *storage = *pattern;
    if (pattern->kind == LW_C_TOKEN_HASH && macro->is_function_like) {
        ++*index;
        lw_c_tokens operand = get_operand(call, index, true, storage);
        *storage = lw_c_stringify(call->preprocessor->context, operand.items, operand.count);
        count_expanded_tokens(call->preprocessor, storage->length / 8, call->location);
    }
    storage->location = (lw_c_location){pattern->location.offset, call->expansion};
    return (lw_c_tokens){.items = storage, .count = 1};
}

/* Appends a range of the replacement list to the result, with the arguments substituted. */
static void substitute_range(invocation *call, uint32_t start, uint32_t end)
{
    const lw_c_macro *macro = call->macro;
    const lw_c_token *body = macro->body.items;
    bool has_left_operand = false; /* false if it was empty, as for the standard's placemarker */
    for (uint32_t index = start; index < end; index++) {
        bool follows_paste = body[index].kind == LW_C_TOKEN_PASTE;
        if (follows_paste && ++index == end)
            break;
        const lw_c_token *pattern = &body[index];
        bool is_raw = follows_paste || (index + 1 < end && pattern[1].kind == LW_C_TOKEN_PASTE);
        lw_c_token storage;
        lw_c_tokens operand = get_operand(call, &index, is_raw, &storage);

        bool is_pasted = follows_paste && has_left_operand;
        /* GNU's ", ## __VA_ARGS__" deletes the comma if there are no variable arguments. */
        if (is_pasted && pattern[-2].kind == LW_C_TOKEN_COMMA && macro->is_variadic &&
            pattern->kind == LW_C_TOKEN_PARAMETER &&
            pattern->parameter_index + 1 == macro->parameter_count) {
            call->result.count -= !operand.count;
            is_pasted = false;
        }
        append_operand(call, operand, pattern, is_pasted);
        has_left_operand = operand.count || is_pasted;
    }
}

static uint32_t add_expansion(lw_c_context *context, const lw_c_token *name)
{
    lw_c_expansion expansion = {name->identifier, name->location,
                                lw_c_get_root_offset(context, name->location)};
    lw_list_push(&context->arena, &context->expansions, expansion);
    return context->expansions.count;
}

static void expand_invocation(lw_c_preprocessor *preprocessor, lw_c_macro *macro,
                              const lw_c_token *name)
{
    argument few_arguments[4] = {};
    invocation call = {
        .preprocessor = preprocessor,
        .macro = macro,
        .location = name->location,
        .expansion = add_expansion(preprocessor->context, name),
        .tokens = lw_c_acquire_buffer(preprocessor),
        .arguments = few_arguments,
    };
    if (macro->parameter_count > G_N_ELEMENTS(few_arguments)) {
        count_expanded_tokens(preprocessor, macro->parameter_count, name->location);
        call.arguments =
            lw_arena_new(&preprocessor->context->arena, argument, macro->parameter_count);
    }
    if (!macro->is_function_like || collect_arguments(&call, name->identifier)) {
        call.result = lw_c_acquire_buffer(preprocessor);
        substitute_range(&call, 0, macro->body.count);
        if (call.result.count)
            call.result.items[0].follows_space = false;
        push_stream(preprocessor, (lw_c_token_stream){.tokens = call.result, .macro = macro});
    }
    release_buffer(preprocessor, call.tokens);
    for (unsigned i = 0; i < macro->parameter_count; i++)
        release_buffer(preprocessor, call.arguments[i].expanded);
}

/* Returns false if `token` is to be delivered: it is no invocation, or has been replaced. */
static bool expand_macro(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    lw_c_macro *macro = token->identifier->macro;
    if (macro->expand)
        return !macro->expand(preprocessor, token);
    if (macro->is_function_like) {
        lw_c_token next;
        lw_c_read_unexpanded_token(preprocessor, &next);
        if (next.kind != LW_C_TOKEN_LEFT_PAREN) {
            preprocessor->lookahead = next;
            preprocessor->has_lookahead = true;
            return false;
        }
    }
    count_expanded_tokens(preprocessor, 1 + macro->body.count, token->location);
    if (macro->is_function_like || macro->has_paste_operator)
        expand_invocation(preprocessor, macro, token);
    else
        push_stream(preprocessor,
                    (lw_c_token_stream){.tokens = macro->body,
                                        .expansion = add_expansion(preprocessor->context, token),
                                        .macro = macro});
    return true;
}

void lw_c_read_token(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    /* The first token of an expansion takes over the spacing of the macro's name. */
    for (bool follows_space = false;; follows_space = token->follows_space) {
        read_unexpanded_token(preprocessor, token);
        token->follows_space |= follows_space;
        if (G_LIKELY(token->kind != LW_C_TOKEN_IDENTIFIER || !token->identifier->macro) ||
            token->is_unexpandable || !expand_macro(preprocessor, token))
            return;
    }
}
