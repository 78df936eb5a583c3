/* Statements. A label is a statement of its own in the list, and chains of else-if are parsed in a
 * loop, so neither counts towards the limit on nesting. */
#include "frontend/c/parse/parser.h"

#include <stdlib.h>

static lw_c_statement *parse_statement(lw_c_parser *parser);

lw_c_statement *lw_c_create_statement(lw_c_parser *parser, lw_c_statement_kind kind)
{
    lw_c_statement *statement = lw_c_new(parser->context, lw_c_statement);
    statement->kind = kind;
    statement->location = parser->token.location;
    return statement;
}

/* Creates a statement for the current keyword, and consumes that. */
static lw_c_statement *begin_statement(lw_c_parser *parser, lw_c_statement_kind kind)
{
    lw_c_statement *statement = lw_c_create_statement(parser, kind);
    lw_c_advance(parser);
    return statement;
}

static lw_c_label *create_label(lw_c_parser *parser, lw_c_location location)
{
    lw_c_label *label = lw_c_new(parser->context, lw_c_label);
    label->owner = parser->sema.function;
    label->location = location;
    return label;
}

static lw_c_label *parse_label_name(lw_c_parser *parser)
{
    lw_c_location location = parser->token.location;
    lw_c_identifier *name = lw_c_expect_identifier(parser);
    if (!name)
        return create_label(parser, location);
    if (!name->label || name->label->owner != parser->sema.function) {
        name->label = create_label(parser, location);
        name->label->name = name;
        lw_list_push(&parser->context->arena, &parser->labels, name->label);
    }
    parser->sema.function->has_labels = true;
    return name->label;
}

static uint64_t parse_case_value(lw_c_parser *parser, const lw_c_switch *cases)
{
    int64_t value = lw_c_parse_integer_constant(parser, "a case label", INT64_MIN, INT64_MAX);
    return lw_c_convert_number((lw_c_number){(uint64_t)value}, LW_C_LONG, cases->type->scalar).bits;
}

static lw_c_label *parse_case_label(lw_c_parser *parser)
{
    lw_c_label *label = create_label(parser, parser->token.location);
    lw_c_switch *cases = parser->innermost_switch;
    bool is_default = parser->token.kind == LW_C_TOKEN_DEFAULT;
    lw_c_advance(parser);
    if (!cases) {
        lw_c_report_error(parser->context, label->location, "a case label must be inside a switch");
        lw_c_start_recovery(parser);
    } else if (is_default) {
        if (cases->default_label)
            lw_c_report_error(parser->context, label->location, "the switch already has a default");
        cases->default_label = label;
    } else {
        lw_c_case entry = {.low = parse_case_value(parser, cases), .label = label};
        entry.high =
            lw_c_accept(parser, LW_C_TOKEN_ELLIPSIS) ? parse_case_value(parser, cases) : entry.low;
        bool is_signed = lw_c_is_signed(cases->type->scalar);
        if (is_signed ? (int64_t)entry.low <= (int64_t)entry.high : entry.low <= entry.high)
            lw_list_push(&parser->context->arena, &cases->cases, entry);
    }
    return label;
}

static bool starts_label(lw_c_parser *parser)
{
    lw_c_token_kind kind = parser->token.kind;
    return kind == LW_C_TOKEN_CASE || kind == LW_C_TOKEN_DEFAULT ||
           (kind == LW_C_TOKEN_IDENTIFIER && lw_c_peek(parser)->kind == LW_C_TOKEN_COLON);
}

static lw_c_statement *parse_label(lw_c_parser *parser)
{
    lw_c_statement *statement = lw_c_create_statement(parser, LW_C_LABEL);
    lw_c_label *label = statement->label = parser->token.kind == LW_C_TOKEN_IDENTIFIER
                                               ? parse_label_name(parser)
                                               : parse_case_label(parser);
    if (label->is_defined)
        lw_c_report_conflict(&parser->sema, "redefinition of label", label->name,
                             statement->location, label->location);
    label->is_defined = true;
    label->location = statement->location;
    parser->label_count++;
    lw_c_expect(parser, LW_C_TOKEN_COLON);
    return statement;
}

/* The body of an if, a loop or a switch: any labels, and one statement. */
static lw_c_statement *parse_substatement(lw_c_parser *parser)
{
    if (!starts_label(parser))
        return parse_statement(parser);
    lw_c_statement *block = lw_c_create_statement(parser, LW_C_BLOCK), **tail = &block->body;
    for (; starts_label(parser); tail = &(*tail)->next)
        *tail = parse_label(parser);
    *tail = parse_statement(parser);
    return block;
}

static lw_c_expression *parse_in_parentheses(lw_c_parser *parser)
{
    lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
    lw_c_expression *expression = lw_c_parse_expression(parser);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    return expression;
}

static lw_c_expression *parse_condition(lw_c_parser *parser)
{
    return lw_c_convert_to_condition(&parser->sema, parse_in_parentheses(parser));
}

static lw_c_statement *parse_if(lw_c_parser *parser)
{
    unsigned label_count = parser->label_count;
    lw_c_statement *first = nullptr;
    for (lw_c_statement **link = &first;; link = &(*link)->otherwise) {
        *link = begin_statement(parser, LW_C_IF);
        (*link)->expression = parse_condition(parser);
        (*link)->body = parse_substatement(parser);
        if (!lw_c_accept(parser, LW_C_TOKEN_ELSE))
            break;
        if (parser->token.kind != LW_C_TOKEN_IF) {
            (*link)->otherwise = parse_substatement(parser);
            break;
        }
    }
    for (lw_c_statement *link = first; link && link->kind == LW_C_IF; link = link->otherwise)
        link->contains_label = parser->label_count != label_count;
    return first;
}

static lw_c_statement *parse_loop_body(lw_c_parser *parser)
{
    bool allowed_break = parser->allows_break, allowed_continue = parser->allows_continue;
    parser->allows_break = parser->allows_continue = true;
    lw_c_statement *body = parse_substatement(parser);
    parser->allows_break = allowed_break;
    parser->allows_continue = allowed_continue;
    return body;
}

static lw_c_expression *parse_discarded_expression(lw_c_parser *parser)
{
    return lw_c_convert_to_rvalue(&parser->sema, lw_c_parse_expression(parser));
}

static lw_c_statement *parse_expression_statement(lw_c_parser *parser)
{
    bool is_empty = parser->token.kind == LW_C_TOKEN_SEMICOLON;
    lw_c_statement *statement =
        lw_c_create_statement(parser, is_empty ? LW_C_BLOCK : LW_C_EXPRESSION);
    if (!is_empty)
        statement->expression = parse_discarded_expression(parser);
    lw_c_expect(parser, LW_C_TOKEN_SEMICOLON);
    return statement;
}

/* Becomes a block with the first clause and a while loop. */
static lw_c_statement *parse_for(lw_c_parser *parser, uint32_t unroll_count)
{
    lw_c_statement *block = lw_c_create_statement(parser, LW_C_BLOCK), **tail = &block->body;
    lw_c_statement *loop = begin_statement(parser, LW_C_WHILE);
    loop->unroll_count = unroll_count;
    lw_c_open_scope(&parser->sema);
    lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
    if (lw_c_starts_declaration(&parser->token))
        tail = lw_c_parse_declaration(parser, tail);
    else
        tail = &(*tail = parse_expression_statement(parser))->next;
    *tail = loop;
    if (parser->token.kind != LW_C_TOKEN_SEMICOLON)
        loop->expression = lw_c_convert_to_condition(&parser->sema, lw_c_parse_expression(parser));
    lw_c_expect(parser, LW_C_TOKEN_SEMICOLON);
    if (parser->token.kind != LW_C_TOKEN_RIGHT_PAREN)
        loop->step = parse_discarded_expression(parser);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    loop->body = parse_loop_body(parser);
    lw_c_close_scope(&parser->sema);
    return block;
}

static lw_c_statement *parse_while_or_do(lw_c_parser *parser, uint32_t unroll_count)
{
    bool is_do = parser->token.kind == LW_C_TOKEN_DO;
    lw_c_statement *loop = begin_statement(parser, is_do ? LW_C_DO : LW_C_WHILE);
    loop->unroll_count = unroll_count;
    if (!is_do)
        loop->expression = parse_condition(parser);
    loop->body = parse_loop_body(parser);
    if (is_do) {
        lw_c_expect(parser, LW_C_TOKEN_WHILE);
        loop->expression = parse_condition(parser);
        lw_c_expect(parser, LW_C_TOKEN_SEMICOLON);
    }
    return loop;
}

static int compare_cases(const void *first, const void *second)
{
    const lw_c_case *left = first, *right = second;
    return (left->low > right->low) - (left->low < right->low);
}

static void check_duplicate_cases(lw_c_parser *parser, const lw_c_switch *cases)
{
    uint32_t count = cases->cases.count;
    lw_c_case *sorted =
        lw_arena_copy(&parser->context->arena, cases->cases.items, count * sizeof *sorted);
    uint64_t bias =
        lw_c_is_signed(cases->type->scalar) ? 1ULL << 63 : 0; /* makes the order unsigned */
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (lw_c_case){sorted[i].low + bias, sorted[i].high + bias, sorted[i].label};
    qsort(sorted, count, sizeof *sorted, compare_cases);
    for (uint32_t i = 1; i < count; i++) {
        if (sorted[i].low <= sorted[i - 1].high) {
            lw_c_report_error(parser->context, sorted[i].label->location, "duplicate case value");
            lw_c_report_note(parser->context, sorted[i - 1].label->location,
                             "the other case is here");
        }
    }
}

static lw_c_statement *parse_switch(lw_c_parser *parser)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_statement *statement = begin_statement(parser, LW_C_SWITCH);
    lw_c_expression *selector = statement->expression =
        lw_c_promote_integer(sema, lw_c_convert_to_rvalue(sema, parse_in_parentheses(parser)));
    bool is_valid = lw_c_is_integer(selector->type);
    if (!is_valid && !lw_c_is_error(selector))
        lw_c_report_error(parser->context, selector->location,
                          "a switch needs an integer, not '%s'",
                          lw_c_quote_type(sema, selector->type));
    statement->cases = lw_c_new(parser->context, lw_c_switch);
    statement->cases->type = is_valid ? selector->type : lw_c_get_scalar(&sema->types, LW_C_LONG);
    sema->function->has_switch = true;

    lw_c_switch *outer_switch = parser->innermost_switch;
    bool allowed_break = parser->allows_break;
    parser->innermost_switch = statement->cases;
    parser->allows_break = true;
    statement->body = parse_substatement(parser);
    parser->innermost_switch = outer_switch;
    parser->allows_break = allowed_break;
    check_duplicate_cases(parser, statement->cases);
    return statement;
}

static void parse_return_value(lw_c_parser *parser, lw_c_statement *statement)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_type *result = sema->function->type->element;
    bool is_void = result->kind == LW_C_TYPE_VOID;
    lw_c_expression *value =
        parser->token.kind == LW_C_TOKEN_SEMICOLON ? nullptr : parse_discarded_expression(parser);
    if (value && !is_void)
        value = lw_c_convert_implicitly(sema, value, result, "returning");
    else if (value ? value->type->kind != LW_C_TYPE_VOID && !lw_c_is_error(value)
                   : !is_void && result->kind != LW_C_TYPE_ERROR)
        lw_c_report_error(parser->context, statement->location, "function '%s' %s return a value",
                          sema->function->name->text, is_void ? "cannot" : "must");
    statement->expression = value;
}

static lw_c_statement *parse_jump(lw_c_parser *parser, lw_c_statement_kind kind)
{
    lw_c_statement *statement = begin_statement(parser, kind);
    if (kind == LW_C_GOTO)
        statement->label = parse_label_name(parser);
    else if (kind == LW_C_RETURN)
        parse_return_value(parser, statement);
    else if (kind == LW_C_BREAK ? !parser->allows_break : !parser->allows_continue)
        lw_c_report_error(parser->context, statement->location,
                          kind == LW_C_BREAK ? "'break' must be inside a loop or switch"
                                             : "'continue' must be inside a loop");
    lw_c_expect(parser, LW_C_TOKEN_SEMICOLON);
    return statement;
}

/* An empty template emits no instruction. Its operands then keep their values, so it is ignored. */
static lw_c_statement *parse_assembly(lw_c_parser *parser)
{
    lw_c_statement *statement = begin_statement(parser, LW_C_BLOCK);
    while (lw_c_accept(parser, LW_C_TOKEN_VOLATILE) || lw_c_accept(parser, LW_C_TOKEN_INLINE))
        continue;
    lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
    if (*g_strstrip(lw_c_parse_strings(parser).items))
        lw_c_report_unsupported(parser->context, statement->location, "inline assembly");
    lw_c_statement **tail = &statement->body;
    while (lw_c_accept(parser, LW_C_TOKEN_COLON) || lw_c_accept(parser, LW_C_TOKEN_COMMA)) {
        if (parser->token.kind != LW_C_TOKEN_STRING)
            continue;
        lw_c_location location = parser->token.location;
        if (g_ascii_isdigit(*lw_c_parse_strings(parser).items))
            lw_c_report_unsupported(parser->context, location, "matching constraints in assembly");
        if (parser->token.kind == LW_C_TOKEN_LEFT_PAREN) { /* evaluated for its side effects */
            *tail = lw_c_create_statement(parser, LW_C_EXPRESSION);
            (*tail)->expression =
                lw_c_convert_to_rvalue(&parser->sema, parse_in_parentheses(parser));
            tail = &(*tail)->next;
        }
    }
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    lw_c_expect(parser, LW_C_TOKEN_SEMICOLON);
    return statement;
}

static lw_c_statement *parse_block(lw_c_parser *parser)
{
    lw_c_statement *block = lw_c_create_statement(parser, LW_C_BLOCK);
    lw_c_open_scope(&parser->sema);
    block->body = lw_c_parse_block_items(parser);
    lw_c_close_scope(&parser->sema);
    return block;
}

static lw_c_statement *parse_statement_by_keyword(lw_c_parser *parser, uint32_t unroll_count)
{
    switch (parser->token.kind) {
    case LW_C_TOKEN_IF:
        return parse_if(parser);
    case LW_C_TOKEN_FOR:
        return parse_for(parser, unroll_count);
    case LW_C_TOKEN_WHILE:
    case LW_C_TOKEN_DO:
        return parse_while_or_do(parser, unroll_count);
    case LW_C_TOKEN_SWITCH:
        return parse_switch(parser);
    case LW_C_TOKEN_GOTO:
        return parse_jump(parser, LW_C_GOTO);
    case LW_C_TOKEN_BREAK:
        return parse_jump(parser, LW_C_BREAK);
    case LW_C_TOKEN_CONTINUE:
        return parse_jump(parser, LW_C_CONTINUE);
    case LW_C_TOKEN_RETURN:
        return parse_jump(parser, LW_C_RETURN);
    case LW_C_TOKEN_ASM:
        return parse_assembly(parser);
    default:
        return parse_expression_statement(parser);
    }
}

/* Attributes may precede a statement or a declaration, so they wait in the parser for either. */
static void parse_leading_attributes(lw_c_parser *parser)
{
    if (parser->token.kind != LW_C_TOKEN_ATTRIBUTE)
        return;
    lw_c_attributes attributes = {.unroll_count = parser->unroll_count};
    lw_c_parse_attributes(parser, &attributes);
    parser->unroll_count = parser->unroll_count ? parser->unroll_count : attributes.unroll_count;
    if (lw_c_starts_declaration(&parser->token))
        parser->leading_attributes = attributes;
}

static lw_c_statement *parse_statement(lw_c_parser *parser)
{
    parse_leading_attributes(parser);
    if (parser->token.kind == LW_C_TOKEN_LEFT_BRACE)
        return parse_block(parser);
    lw_c_enter_syntax(parser);
    lw_c_statement *statement = parse_statement_by_keyword(parser, parser->unroll_count);
    lw_c_leave_nesting(parser->context);
    return statement;
}

static lw_c_statement **parse_block_item(lw_c_parser *parser, lw_c_statement **tail)
{
    lw_c_apply_contraction_pragma(parser);
    while (lw_c_accept(parser, LW_C_TOKEN_EXTENSION))
        continue;
    parse_leading_attributes(parser);
    if (parser->token.kind == LW_C_TOKEN_STATIC_ASSERT) {
        lw_c_parse_static_assertion(parser);
        return tail;
    }
    if (starts_label(parser)) {
        *tail = parse_label(parser);
    } else if (lw_c_starts_declaration(&parser->token) ||
               (parser->token.kind == LW_C_TOKEN_IDENTIFIER && !parser->token.identifier->symbol &&
                lw_c_peek(parser)->kind == LW_C_TOKEN_IDENTIFIER)) { /* a misspelled type */
        return lw_c_parse_declaration(parser, tail);
    } else if (parser->token.kind == LW_C_TOKEN_LEFT_BRACE) {
        lw_c_enter_syntax(parser);
        *tail = parse_block(parser);
        lw_c_leave_nesting(parser->context);
    } else {
        *tail = parse_statement(parser);
    }
    return &(*tail)->next;
}

lw_c_statement *lw_c_parse_block_items(lw_c_parser *parser)
{
    bool allowed_contraction = parser->sema.allows_contraction;
    lw_c_statement *first = nullptr, **tail = &first;
    lw_c_expect(parser, LW_C_TOKEN_LEFT_BRACE);
    unsigned brace_depth = parser->brace_depth;
    while (parser->token.kind != LW_C_TOKEN_RIGHT_BRACE && parser->token.kind != LW_C_TOKEN_END) {
        tail = parse_block_item(parser, tail);
        if (parser->is_recovering)
            lw_c_recover(parser, brace_depth);
    }
    parser->contraction = 0;
    parser->sema.allows_contraction = allowed_contraction;
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_BRACE);
    return first;
}
