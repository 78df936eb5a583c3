/* A recursive-descent parser that calls semantic analysis for each construct, in one pass.
 *
 * After a syntax error the token stream pretends to end, so every parsing function returns at once
 * and quietly. The enclosing block or file then skips to the next statement or declaration. */
#pragma once

#include "frontend/c/preprocess/preprocessor.h"
#include "frontend/c/sema/sema.h"

typedef struct {
    uint32_t alignment, unroll_count;
    uint32_t vector_length, vector_size; /* by ext_vector_type and vector_size */
    bool is_packed, is_overloadable;
    lw_c_kernel_attributes kernel;
} lw_c_attributes;

typedef struct {
    lw_c_sema sema;
    lw_c_context *context;
    lw_c_preprocessor *preprocessor;
    lw_c_token token, next; /* `next` is valid only if has_next */
    bool has_next;
    lw_c_location previous_end; /* just after the previous token */
    unsigned brace_depth;       /* before `token` */
    lw_c_token failed_token;    /* the current token, while the stream pretends to end */
    bool is_recovering, is_in_pragma;

    uint32_t unroll_count;  /* from a pragma before `token` */
    int8_t contraction;     /* from a pragma that has yet to take effect: 1 on, -1 off, or 0 */
    uint32_t max_alignment; /* by #pragma pack, or 0 */
    lw_c_words saved_alignments;
    lw_c_attributes leading_attributes; /* of the declaration that starts at `token` */
    LW_LIST(lw_c_expression *) argument_stack;

    /* Of the function being defined. */
    lw_c_switch *innermost_switch;
    bool allows_break, allows_continue;
    unsigned label_count; /* defined so far, including cases */
    LW_LIST(lw_c_label *) labels;
} lw_c_parser;

typedef struct {
    lw_c_type *type; /* null for __auto_type */
    lw_c_qualifiers qualifiers;
    const char *type_spelling;
    lw_c_token_kind storage_class;
    bool is_inline, is_kernel, defines_anonymous_record;
    lw_c_attributes attributes;
} lw_c_specifiers;

typedef struct {
    lw_c_identifier *name; /* null if it is abstract */
    lw_c_location location;
    lw_c_type *type;
    lw_c_variable **parameters; /* if the name is that of a function */
    lw_c_attributes attributes; /* including those of the specifiers */
} lw_c_declarator;

/* tokens.c */
void lw_c_intern_keywords(lw_c_context *context);
void lw_c_start_parser(lw_c_parser *parser, lw_c_preprocessor *preprocessor);
void lw_c_advance(lw_c_parser *parser);
const lw_c_token *lw_c_peek(lw_c_parser *parser);
/* Reports "expected `expectation`" at the current token, and starts recovery. */
void lw_c_report_expected(lw_c_parser *parser, const char *expectation);
void lw_c_start_recovery(lw_c_parser *parser);
void lw_c_end_recovery(lw_c_parser *parser);
/* Ends a recovery by skipping to the next statement or declaration at `brace_depth`. */
void lw_c_recover(lw_c_parser *parser, unsigned brace_depth);
void lw_c_expect(lw_c_parser *parser, lw_c_token_kind kind);
/* Returns null after a syntax error. */
lw_c_identifier *lw_c_expect_identifier(lw_c_parser *parser);
/* Skips tokens up to and including the parenthesis that closes an open one. */
void lw_c_skip_parenthesised(lw_c_parser *parser);

static inline bool lw_c_accept(lw_c_parser *parser, lw_c_token_kind kind)
{
    if (parser->token.kind != kind)
        return false;
    lw_c_advance(parser);
    return true;
}

static inline void lw_c_enter_syntax(lw_c_parser *parser)
{
    lw_c_enter_nesting(parser->context, parser->token.location, LW_C_MAX_NESTING);
}

static inline bool lw_c_starts_declaration(const lw_c_token *token)
{
    return token->kind >= LW_C_TOKEN_TYPEDEF ||
           (token->kind == LW_C_TOKEN_IDENTIFIER && token->identifier->symbol &&
            token->identifier->symbol->kind == LW_C_SYMBOL_TYPEDEF);
}

/* pragmas.c. The current token starts a pragma; afterwards it is the pragma's end. */
void lw_c_parse_pragma(lw_c_parser *parser);

/* A pragma is read with the token after it, which may be before the previous block has ended. So
 * FP_CONTRACT takes effect only here, at the start of a statement or declaration. */
static inline void lw_c_apply_contraction_pragma(lw_c_parser *parser)
{
    if (parser->contraction)
        parser->sema.allows_contraction = parser->contraction > 0;
    parser->contraction = 0;
}

/* expressions.c */
lw_c_expression *lw_c_parse_expression(lw_c_parser *parser);
lw_c_expression *lw_c_parse_assignment(lw_c_parser *parser);
/* Parses a constant in the range from `min` to `max`. After an error it returns `min`. */
int64_t lw_c_parse_integer_constant(lw_c_parser *parser, const char *role, int64_t min,
                                    int64_t max);
/* Parses up to and including the closing parenthesis. The arguments are the last items of the
 * argument stack, and stay valid until the next call. */
lw_c_expression **lw_c_parse_arguments(lw_c_parser *parser, uint32_t *count);

/* primary.c */
lw_c_expression *lw_c_parse_primary(lw_c_parser *parser);
lw_c_text lw_c_parse_strings(lw_c_parser *parser);

/* attributes.c. Parses any number of __attribute__((...)). */
void lw_c_parse_attributes(lw_c_parser *parser, lw_c_attributes *attributes);
uint32_t lw_c_parse_alignment(lw_c_parser *parser);
bool lw_c_has_attribute(const lw_c_identifier *name);

/* specifiers.c */
void lw_c_parse_specifiers(lw_c_parser *parser, lw_c_specifiers *specifiers);
/* Returns false unless the current token is a type qualifier or an address space. */
bool lw_c_parse_qualifier(lw_c_parser *parser, lw_c_qualifiers *qualifiers);

/* records.c. The current token is `struct`, `union` or `enum`. */
lw_c_type *lw_c_parse_record(lw_c_parser *parser, lw_c_specifiers *specifiers);
lw_c_type *lw_c_parse_enumeration(lw_c_parser *parser, lw_c_specifiers *specifiers);

/* declarators.c. The declarator may be abstract. */
void lw_c_parse_declarator(lw_c_parser *parser, const lw_c_specifiers *specifiers,
                           lw_c_declarator *declarator);
lw_c_type *lw_c_parse_type_name(lw_c_parser *parser);
/* Checks the limits on the size and the depth of a type. */
lw_c_type *lw_c_make_array_type(lw_c_parser *parser, lw_c_type *element, uint64_t count,
                                lw_c_location location);
void lw_c_check_type_depth(lw_c_parser *parser, const lw_c_type *type, lw_c_location location);

/* initialisers.c. Completes `*type` if it is an array of unknown length. */
lw_c_initialiser *lw_c_parse_initialiser(lw_c_parser *parser, lw_c_type **type);

/* declarations.c */
/* Appends the statements that initialise its variables at `*tail`; returns the new tail. */
lw_c_statement **lw_c_parse_declaration(lw_c_parser *parser, lw_c_statement **tail);
void lw_c_parse_static_assertion(lw_c_parser *parser);
void lw_c_parse_translation_unit(lw_c_parser *parser);

/* statements.c */
lw_c_statement *lw_c_create_statement(lw_c_parser *parser, lw_c_statement_kind kind);
/* Parses from one brace to the other in the current scope, and returns the list of statements. */
lw_c_statement *lw_c_parse_block_items(lw_c_parser *parser);
