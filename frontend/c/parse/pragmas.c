/* The pragmas that affect translation: loop unrolling, FP_CONTRACT, structure packing and
 * extensions. */
#include "frontend/c/parse/parser.h"

#include <string.h>

static bool is_at_pragma_end(const lw_c_parser *parser)
{
    return parser->token.kind == LW_C_TOKEN_PRAGMA_END || parser->token.kind == LW_C_TOKEN_END;
}

static bool accept_word(lw_c_parser *parser, const char *word)
{
    return lw_c_is_named(&parser->token, word) && lw_c_accept(parser, parser->token.kind);
}

/* A count of 0 or 1 forbids unrolling. */
static uint32_t parse_unroll_count(lw_c_parser *parser)
{
    uint32_t count = (uint32_t)lw_c_parse_integer_constant(parser, "an unroll count", 0, INT32_MAX);
    return MAX(count, 1);
}

/* Of clang's options, only unroll(...) and unroll_count(...) matter here. */
static uint32_t parse_loop_options(lw_c_parser *parser)
{
    while (!is_at_pragma_end(parser)) {
        if (accept_word(parser, "unroll_count"))
            return parse_unroll_count(parser);
        if (accept_word(parser, "unroll") && lw_c_accept(parser, LW_C_TOKEN_LEFT_PAREN))
            return accept_word(parser, "disable") ? 1 : LW_C_UNROLL_FULLY;
        if (!is_at_pragma_end(parser))
            lw_c_advance(parser);
    }
    return 0;
}

static uint32_t parse_loop_pragma(lw_c_parser *parser)
{
    if (accept_word(parser, "nounroll"))
        return 1;
    if (accept_word(parser, "clang"))
        return parse_loop_options(parser);
    accept_word(parser, "GCC");
    accept_word(parser, "unroll");
    return is_at_pragma_end(parser) ? LW_C_UNROLL_FULLY : parse_unroll_count(parser);
}

static void parse_contraction_pragma(lw_c_parser *parser)
{
    lw_c_advance(parser); /* OPENCL or STDC */
    lw_c_advance(parser); /* FP_CONTRACT */
    if (accept_word(parser, "ON"))
        parser->contraction = 1;
    else if (accept_word(parser, "OFF"))
        parser->contraction = -1;
    else if (accept_word(parser, "DEFAULT"))
        parser->contraction = parser->context->options.opencl_version ? 1 : -1;
    else
        lw_c_report_warning(parser->context, parser->token.location, "expected ON, OFF or DEFAULT");
}

/* pack(), pack(N), pack(push), pack(push, N) and pack(pop). */
static void parse_packing_pragma(lw_c_parser *parser)
{
    lw_c_advance(parser);
    lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
    if (accept_word(parser, "pop")) {
        parser->max_alignment =
            parser->saved_alignments.count ? lw_list_pop(&parser->saved_alignments) : 0;
    } else if (accept_word(parser, "push")) {
        lw_list_push(&parser->context->arena, &parser->saved_alignments, parser->max_alignment);
        if (lw_c_accept(parser, LW_C_TOKEN_COMMA))
            parser->max_alignment = lw_c_parse_alignment(parser);
    } else {
        parser->max_alignment =
            parser->token.kind == LW_C_TOKEN_RIGHT_PAREN ? 0 : lw_c_parse_alignment(parser);
    }
}

/* Every extension is always enabled, so the pragma only warns about one that does not exist. */
static void parse_extension_pragma(lw_c_parser *parser)
{
    lw_c_context *context = parser->context;
    lw_c_token name = parser->token;
    if (name.kind != LW_C_TOKEN_IDENTIFIER || accept_word(parser, "all"))
        return;
    lw_c_advance(parser);
    const char *supported =
        lw_c_format(context, " %s ", lw_opencl_extensions(&context->options.request));
    if (lw_c_accept(parser, LW_C_TOKEN_COLON) && !accept_word(parser, "disable") &&
        !strstr(supported, lw_c_format(context, " %s ", name.identifier->text)))
        lw_c_report_warning(context, name.location,
                            "the device does not support the extension '%s'",
                            name.identifier->text);
}

void lw_c_parse_pragma(lw_c_parser *parser)
{
    lw_c_token_kind kind = parser->token.kind;
    uint32_t unroll_count = parser->unroll_count;
    lw_c_location previous_end = parser->previous_end;
    unsigned brace_depth = parser->brace_depth;
    parser->is_in_pragma = true;
    lw_c_advance(parser);
    if (kind == LW_C_TOKEN_LOOP_PRAGMA) {
        uint32_t count = parse_loop_pragma(parser);
        unroll_count = count ? count : unroll_count;
    } else if (kind == LW_C_TOKEN_CONTRACTION_PRAGMA) {
        parse_contraction_pragma(parser);
    } else if (kind == LW_C_TOKEN_PACKING_PRAGMA) {
        parse_packing_pragma(parser);
    } else if (accept_word(parser, "OPENCL") && accept_word(parser, "EXTENSION")) {
        parse_extension_pragma(parser);
    }
    if (parser->is_recovering)
        lw_c_end_recovery(parser);
    while (!is_at_pragma_end(parser))
        lw_c_advance(parser);
    parser->is_in_pragma = false;
    parser->unroll_count = unroll_count;
    parser->previous_end = previous_end;
    parser->brace_depth = brace_depth;
}
