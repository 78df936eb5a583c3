/* Preprocessed text, as `lanewise compile -E` prints it. Compiling that text gives the same
 * program, with the same file names and line numbers. */
#include "frontend/c/preprocess/preprocessor.h"

#include <string.h>

enum {
    MAX_BLANK_LINES = 8 /* a longer gap gets a line marker instead */
};

typedef struct {
    lw_c_context *context;
    lw_c_text *text;
    const char *file_name;
    uint32_t line;
    bool is_in_pragma;
    lw_c_token previous;
} printer;

static bool is_at_line_start(const printer *self)
{
    return !self->text->count || lw_list_last(self->text) == '\n';
}

static void end_line(printer *self)
{
    lw_c_append_bytes(self->context, self->text, "\n", 1);
    self->line++;
}

static void move_to_token(printer *self, const lw_c_token *token)
{
    lw_c_context *context = self->context;
    lw_c_position position =
        lw_c_get_position(context, lw_c_get_root_offset(context, token->location));
    bool is_same_file = position.file_name == self->file_name;
    if (is_same_file && position.line < self->line && !is_at_line_start(self))
        return; /* a macro's body, after an argument on a later line */
    if (!is_same_file || position.line - self->line > MAX_BLANK_LINES) {
        if (!is_at_line_start(self))
            end_line(self);
        g_autofree char *escaped = g_strescape(position.file_name, nullptr);
        lw_c_append_format(context, self->text, "# %u \"%s\"\n", position.line, escaped);
        self->file_name = position.file_name;
        self->line = position.line;
    }
    while (self->line < position.line)
        end_line(self);
    if (is_at_line_start(self))
        lw_c_append_format(context, self->text, "%*s", (int)MIN(position.column - 1, 80), "");
}

/* Two tokens that were not adjacent in the source could merge into one. */
static bool needs_space(const printer *self, const lw_c_token *token)
{
    const lw_c_token *previous = &self->previous;
    if (is_at_line_start(self) || lw_list_last(self->text) == ' ')
        return false;
    if (token->follows_space)
        return true;
    bool is_adjacent = previous->location.offset + previous->length == token->location.offset &&
                       previous->location.expansion == token->location.expansion;
    return !is_adjacent && !strchr("()[]{},;", lw_list_last(self->text)) &&
           !strchr("()[]{},;", *lw_c_get_spelling(token));
}

void lw_c_print_preprocessed(lw_c_preprocessor *preprocessor, lw_c_text *text)
{
    printer self = {.context = preprocessor->context, .text = text};
    for (lw_c_token token; lw_c_read_token(preprocessor, &token), token.kind != LW_C_TOKEN_END;
         self.previous = token) {
        if (token.kind == LW_C_TOKEN_PRAGMA_END) {
            self.is_in_pragma = false;
            end_line(&self);
            continue;
        }
        if (!self.is_in_pragma)
            move_to_token(&self, &token);
        if (token.kind >= LW_C_TOKEN_OTHER_PRAGMA && token.kind < LW_C_TOKEN_PRAGMA_END) {
            while (text->count && lw_list_last(text) == ' ')
                text->count--;
            if (!is_at_line_start(&self))
                end_line(&self);
            lw_c_append_format(self.context, text, "#pragma ");
            self.is_in_pragma = true;
            continue;
        }
        lw_c_append_bytes(self.context, text, " ", needs_space(&self, &token));
        lw_c_append_bytes(self.context, text, lw_c_get_spelling(&token), token.length);
    }
    lw_c_append_bytes(self.context, text, "\n", !is_at_line_start(&self));
}
