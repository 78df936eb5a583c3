/* The controlling expression of #if and #elif, evaluated by precedence climbing. Every value has
 * the type intmax_t or uintmax_t. */
#include "frontend/c/fold.h"
#include "frontend/c/preprocess/preprocessor.h"

typedef struct {
    uint64_t bits;
    bool is_unsigned;
} value;

typedef struct {
    lw_c_preprocessor *preprocessor;
    lw_c_token token;
    unsigned depth;
    bool has_failed;
} evaluator;

static value parse_conditional(evaluator *self, bool is_evaluated);

static void advance_token(evaluator *self)
{
    if (!self->has_failed)
        lw_c_read_token(self->preprocessor, &self->token);
}

/* Pretends that the line ends here, so that one mistake gives one error. */
static value report_failure(evaluator *self, const char *message)
{
    if (!self->has_failed)
        lw_c_report_error(self->preprocessor->context, self->token.location,
                          "%s in a preprocessor expression", message);
    self->has_failed = true;
    self->token.kind = LW_C_TOKEN_END;
    return (value){};
}

static void expect_token(evaluator *self, lw_c_token_kind kind, const char *message)
{
    if (self->token.kind != kind)
        report_failure(self, message);
    advance_token(self);
}

static value parse_defined(evaluator *self)
{
    lw_c_read_unexpanded_token(self->preprocessor, &self->token);
    bool has_parentheses = self->token.kind == LW_C_TOKEN_LEFT_PAREN;
    if (has_parentheses)
        lw_c_read_unexpanded_token(self->preprocessor, &self->token);
    if (self->token.kind != LW_C_TOKEN_IDENTIFIER)
        return report_failure(self, "expected a macro name");
    value result = {.bits = self->token.identifier->macro != nullptr};
    advance_token(self);
    if (has_parentheses)
        expect_token(self, LW_C_TOKEN_RIGHT_PAREN, "expected ')'");
    return result;
}

static value parse_primary(evaluator *self)
{
    lw_c_context *context = self->preprocessor->context;
    value result = {};
    if (lw_c_is_named(&self->token, "defined"))
        return parse_defined(self);
    if (self->token.kind == LW_C_TOKEN_NUMBER) {
        lw_c_number_literal number = lw_c_parse_number(context, &self->token);
        if (number.is_float)
            return report_failure(self, "floating-point literal");
        result = (value){number.integer, number.is_unsigned || number.integer > INT64_MAX};
    } else if (self->token.kind == LW_C_TOKEN_CHARACTER) {
        result.bits = (uint64_t)lw_c_parse_character(context, &self->token);
    } else if (self->token.kind == LW_C_TOKEN_IDENTIFIER) {
        result.bits = context->options.opencl_version && lw_c_is_named(&self->token, "true");
    } else {
        return report_failure(self, "expected a value");
    }
    advance_token(self);
    return result;
}

static void enter_nesting(evaluator *self)
{
    if (++self->depth > 2 * LW_C_MAX_NESTING)
        lw_c_report_fatal(self->preprocessor->context, LW_ERROR_LIMIT, self->token.location,
                          "nesting is deeper than the limit of %u levels", LW_C_MAX_NESTING);
}

static value parse_unary(evaluator *self, bool is_evaluated)
{
    lw_c_token_kind kind = self->token.kind;
    if (kind != LW_C_TOKEN_LEFT_PAREN && kind != LW_C_TOKEN_PLUS && kind != LW_C_TOKEN_MINUS &&
        kind != LW_C_TOKEN_TILDE && kind != LW_C_TOKEN_EXCLAMATION)
        return parse_primary(self);
    enter_nesting(self);
    advance_token(self);
    value result = kind == LW_C_TOKEN_LEFT_PAREN ? parse_conditional(self, is_evaluated)
                                                 : parse_unary(self, is_evaluated);
    self->depth--;
    if (kind == LW_C_TOKEN_LEFT_PAREN)
        expect_token(self, LW_C_TOKEN_RIGHT_PAREN, "expected ')'");
    else if (kind == LW_C_TOKEN_EXCLAMATION)
        result = (value){.bits = !result.bits};
    else if (kind != LW_C_TOKEN_PLUS)
        result.bits = kind == LW_C_TOKEN_MINUS ? -result.bits : ~result.bits;
    return result;
}

static value parse_binary(evaluator *self, unsigned min_precedence, bool is_evaluated)
{
    value left = parse_unary(self, is_evaluated);
    while (lw_c_precedences[self->token.kind] >= min_precedence) {
        lw_c_token_kind kind = self->token.kind;
        bool is_short_circuited =
            lw_c_is_logical(kind) && !left.bits == (kind == LW_C_TOKEN_LOGICAL_AND);
        advance_token(self);
        value right =
            parse_binary(self, lw_c_precedences[kind] + 1U, is_evaluated && !is_short_circuited);
        left.is_unsigned |= right.is_unsigned && !lw_c_is_shift(kind);
        if (!lw_c_fold_integers(kind, 64, !left.is_unsigned, &left.bits, right.bits) &&
            is_evaluated)
            return report_failure(self, "division by zero");
        left.is_unsigned &= !lw_c_is_logical(kind) && !lw_c_is_comparison(kind);
    }
    return left;
}

static value parse_conditional(evaluator *self, bool is_evaluated)
{
    enter_nesting(self);
    value result = parse_binary(self, 1, is_evaluated);
    if (self->token.kind == LW_C_TOKEN_QUESTION) {
        advance_token(self);
        value if_true = parse_conditional(self, is_evaluated && result.bits);
        expect_token(self, LW_C_TOKEN_COLON, "expected ':'");
        value if_false = parse_conditional(self, is_evaluated && !result.bits);
        result = (value){result.bits ? if_true.bits : if_false.bits,
                         if_true.is_unsigned || if_false.is_unsigned};
    }
    self->depth--;
    return result;
}

bool lw_c_evaluate_condition(lw_c_preprocessor *preprocessor)
{
    evaluator self = {.preprocessor = preprocessor};
    advance_token(&self);
    value result = parse_conditional(&self, true);
    if (self.token.kind != LW_C_TOKEN_END)
        report_failure(&self, "expected an operator");
    return result.bits && !self.has_failed;
}
