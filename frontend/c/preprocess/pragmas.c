/* #pragma and _Pragma. The preprocessor runs its own pragmas, and hands the others to the parser as
 * tokens between two markers. */
#include "frontend/c/preprocess/preprocessor.h"

static bool has_word(const lw_c_tokens *tokens, uint32_t index, const char *word)
{
    return index < tokens->count && lw_c_is_named(&tokens->items[index], word);
}

/* push_macro("NAME") and pop_macro("NAME"). */
static void save_or_restore_macro(lw_c_preprocessor *preprocessor, const lw_c_tokens *tokens)
{
    lw_c_context *context = preprocessor->context;
    if (tokens->count < 5 || tokens->items[3].kind != LW_C_TOKEN_STRING) {
        lw_c_report_error(context, tokens->items[1].location, "expected (\"NAME\") in the pragma");
        return;
    }
    lw_c_text text = {};
    lw_c_append_string_value(context, &text, &tokens->items[3]);
    lw_c_identifier *name = lw_c_intern(context, text.items);
    if (has_word(tokens, 1, "push_macro")) {
        lw_list_push(&context->arena, &preprocessor->saved_macros,
                     (lw_c_saved_macro){name, name->macro});
        return;
    }
    for (uint32_t i = preprocessor->saved_macros.count; i-- > 0;) {
        lw_c_saved_macro *saved = &preprocessor->saved_macros.items[i];
        if (saved->name == name) {
            name->macro = saved->macro;
            saved->name = nullptr;
            return;
        }
    }
}

static lw_c_token_kind classify_pragma(const lw_c_tokens *tokens)
{
    if (has_word(tokens, 1, "unroll") || has_word(tokens, 1, "nounroll") ||
        (has_word(tokens, 1, "GCC") && has_word(tokens, 2, "unroll")) ||
        (has_word(tokens, 1, "clang") && has_word(tokens, 2, "loop")))
        return LW_C_TOKEN_LOOP_PRAGMA;
    if ((has_word(tokens, 1, "OPENCL") || has_word(tokens, 1, "STDC")) &&
        has_word(tokens, 2, "FP_CONTRACT"))
        return LW_C_TOKEN_CONTRACTION_PRAGMA;
    return has_word(tokens, 1, "pack") ? LW_C_TOKEN_PACKING_PRAGMA : LW_C_TOKEN_OTHER_PRAGMA;
}

void lw_c_run_pragma(lw_c_preprocessor *preprocessor, lw_c_lexer *lexer, lw_c_location location)
{
    lw_c_context *context = preprocessor->context;
    lw_c_tokens tokens = lw_c_acquire_buffer(preprocessor);
    lw_c_token marker = {.location = location, .text = ""};
    lw_list_push(&context->arena, &tokens, marker);
    for (lw_c_token token; lw_c_lex_token(context, lexer, &token), token.kind != LW_C_TOKEN_END;) {
        if (!token.location.offset)
            token.location = location;
        lw_list_push(&context->arena, &tokens, token);
    }
    if (has_word(&tokens, 1, "once")) {
        lw_c_mark_included_once(preprocessor);
    } else if (has_word(&tokens, 1, "push_macro") || has_word(&tokens, 1, "pop_macro")) {
        save_or_restore_macro(preprocessor, &tokens);
    } else {
        lw_c_token_kind kind = tokens.items[0].kind = classify_pragma(&tokens);
        /* Only unroll counts and alignments may be macros. */
        for (uint32_t i = 1; i < tokens.count; i++)
            tokens.items[i].is_unexpandable =
                i == 1 || (kind != LW_C_TOKEN_LOOP_PRAGMA && kind != LW_C_TOKEN_PACKING_PRAGMA);
        marker.kind = LW_C_TOKEN_PRAGMA_END;
        lw_list_push(&context->arena, &tokens, marker);
        lw_c_push_tokens(preprocessor, tokens);
    }
}

bool lw_c_expand_pragma_operator(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    /* Inside a macro argument it waits for the rescan, so that it stays in order. */
    if (preprocessor->argument_depth || preprocessor->file.lexer.is_in_directive)
        return true;
    static const lw_c_token_kind expected[] = {LW_C_TOKEN_LEFT_PAREN, LW_C_TOKEN_STRING,
                                               LW_C_TOKEN_RIGHT_PAREN};
    lw_c_context *context = preprocessor->context;
    lw_c_token operands[3];
    for (unsigned i = 0; i < 3; i++) {
        lw_c_enter_nesting(context, token->location, 2 * LW_C_MAX_NESTING);
        lw_c_read_token(preprocessor, &operands[i]);
        lw_c_leave_nesting(context);
        if (operands[i].kind != expected[i]) {
            lw_c_report_error(context, token->location, "expected (\"TEXT\") after _Pragma");
            return false;
        }
    }
    lw_c_text text = {};
    lw_c_append_string_value(context, &text, &operands[1]);
    lw_c_lexer lexer = lw_c_create_lexer(text.items, text.count, 0);
    lw_c_run_pragma(preprocessor, &lexer, token->location);
    return false;
}
