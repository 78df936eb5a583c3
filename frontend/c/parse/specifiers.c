/* Declaration specifiers: storage classes, qualifiers and the keywords that name a type. */
#include "frontend/c/parse/parser.h"

/* Each keyword from `void` to `unsigned` has a two-bit counter. */
#define KEYWORD_BIT(name) (1U << 2 * (LW_C_TOKEN_##name - LW_C_TOKEN_VOID))

typedef struct {
    lw_c_specifiers *specifiers;
    unsigned keyword_counts;
    lw_c_token_kind access; /* an image's access qualifier, or 0 */
    bool is_inferred;
} specifier_list;

bool lw_c_parse_qualifier(lw_c_parser *parser, lw_c_qualifiers *qualifiers)
{
    lw_c_token_kind kind = parser->token.kind;
    if (kind >= LW_C_TOKEN_CONST && kind <= LW_C_TOKEN_RESTRICT) {
        qualifiers->flags |= LW_C_CONST << (kind - LW_C_TOKEN_CONST);
    } else if (kind >= LW_C_TOKEN_PRIVATE && kind <= LW_C_TOKEN_GENERIC) {
        lw_c_space space = LW_C_SPACE_PRIVATE + (kind - LW_C_TOKEN_PRIVATE);
        if (qualifiers->space && qualifiers->space != space)
            lw_c_report_error(parser->context, parser->token.location,
                              "a type can have only one address space");
        qualifiers->space = space;
    } else {
        return false;
    }
    lw_c_advance(parser);
    return true;
}

/* Returns null for a combination that names no type. */
static lw_c_type *resolve_keywords(lw_c_types *types, unsigned counts)
{
    bool is_unsigned = counts & KEYWORD_BIT(UNSIGNED), is_signed = counts & KEYWORD_BIT(SIGNED);
    unsigned sign = is_unsigned ? KEYWORD_BIT(UNSIGNED) : is_signed ? KEYWORD_BIT(SIGNED) : 0;
    switch (counts) {
    case KEYWORD_BIT(VOID):
        return types->void_type;
    case KEYWORD_BIT(BOOL):
        return lw_c_get_scalar(types, LW_C_BOOL);
    case KEYWORD_BIT(CHAR):
        return types->plain_char;
    case KEYWORD_BIT(HALF):
        return lw_c_get_scalar(types, LW_C_HALF);
    case KEYWORD_BIT(FLOAT):
        return lw_c_get_scalar(types, LW_C_FLOAT);
    case KEYWORD_BIT(DOUBLE):
        return lw_c_get_scalar(types, LW_C_DOUBLE);
    }
    if (counts - sign == KEYWORD_BIT(CHAR))
        return lw_c_get_scalar(types, LW_C_CHAR + is_unsigned);
    switch ((counts - sign) & ~KEYWORD_BIT(INT)) {
    case KEYWORD_BIT(SHORT):
        return lw_c_get_scalar(types, LW_C_SHORT + is_unsigned);
    case 0:
        return lw_c_get_scalar(types, LW_C_INT + is_unsigned);
    case KEYWORD_BIT(LONG):
        return lw_c_get_scalar(types, types->long_type->scalar + is_unsigned);
    case 2 * KEYWORD_BIT(LONG):
        return lw_c_get_scalar(types, LW_C_LONG + is_unsigned);
    default:
        return nullptr;
    }
}

/* The operand of typeof or _Alignas. */
static bool starts_type_operand(lw_c_parser *parser)
{
    lw_c_advance(parser);
    lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
    return lw_c_starts_declaration(&parser->token);
}

/* The type of an object in the default address space does not name that space. */
static lw_c_type *parse_typeof(lw_c_parser *parser)
{
    lw_c_type *type = starts_type_operand(parser) ? lw_c_parse_type_name(parser)
                                                  : lw_c_parse_expression(parser)->type;
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    lw_c_qualifiers qualifiers = type->qualifiers;
    if (qualifiers.space == LW_C_SPACE_PRIVATE || !parser->context->options.opencl_version)
        qualifiers.space = LW_C_SPACE_NONE;
    return lw_c_get_qualified(&parser->sema.types, type, qualifiers);
}

static void parse_alignas(lw_c_parser *parser, lw_c_attributes *attributes)
{
    uint32_t alignment = starts_type_operand(parser)
                             ? lw_c_get_alignment(lw_c_parse_type_name(parser))
                             : lw_c_parse_alignment(parser);
    attributes->alignment = MAX(attributes->alignment, alignment);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
}

static lw_c_type *parse_type_identifier(lw_c_parser *parser, lw_c_specifiers *specifiers)
{
    lw_c_token name = parser->token;
    lw_c_advance(parser);
    if (name.kind == LW_C_TOKEN_UNSUPPORTED_TYPE) {
        lw_c_report_unsupported(parser->context, name.location, "'%s'", name.identifier->text);
        lw_c_start_recovery(parser);
    } else if (lw_c_starts_declaration(&name)) {
        specifiers->type_spelling = name.identifier->text;
        return name.identifier->symbol->type;
    } else {
        lw_c_report_error(parser->context, name.location, "unknown type name '%s'%s",
                          name.identifier->text, lw_c_suggest_name(&parser->sema, name.identifier));
    }
    return parser->sema.types.error;
}

/* Returns null unless the current token starts a type that is not made of simple keywords. */
static lw_c_type *parse_named_type(lw_c_parser *parser, specifier_list *list)
{
    switch (parser->token.kind) {
    case LW_C_TOKEN_STRUCT:
    case LW_C_TOKEN_UNION:
        return lw_c_parse_record(parser, list->specifiers);
    case LW_C_TOKEN_ENUM:
        return lw_c_parse_enumeration(parser, list->specifiers);
    case LW_C_TOKEN_TYPEOF:
        return parse_typeof(parser);
    case LW_C_TOKEN_IDENTIFIER:
        if (list->specifiers->type || list->keyword_counts || list->is_inferred)
            return nullptr;
        [[fallthrough]];
    case LW_C_TOKEN_UNSUPPORTED_TYPE:
        return parse_type_identifier(parser, list->specifiers);
    default:
        return nullptr;
    }
}

/* Returns false unless the current token is a specifier that consists of one keyword. */
static bool parse_keyword(lw_c_parser *parser, specifier_list *list)
{
    lw_c_specifiers *specifiers = list->specifiers;
    lw_c_token_kind kind = parser->token.kind;
    if (kind >= LW_C_TOKEN_VOID) {
        unsigned shift = 2 * (kind - LW_C_TOKEN_VOID);
        list->keyword_counts += (list->keyword_counts >> shift & 3) < 3 ? 1U << shift : 0;
    } else if (kind >= LW_C_TOKEN_TYPEDEF && kind <= LW_C_TOKEN_REGISTER) {
        if (specifiers->storage_class && specifiers->storage_class != kind)
            lw_c_report_error(parser->context, parser->token.location,
                              "a declaration can have only one storage class");
        specifiers->storage_class = kind;
    } else if (kind >= LW_C_TOKEN_READ_ONLY && kind <= LW_C_TOKEN_READ_WRITE) {
        list->access = kind;
    } else if (kind == LW_C_TOKEN_INLINE || kind == LW_C_TOKEN_KERNEL ||
               kind == LW_C_TOKEN_AUTO_TYPE) {
        specifiers->is_inline |= kind == LW_C_TOKEN_INLINE;
        specifiers->is_kernel |= kind == LW_C_TOKEN_KERNEL;
        list->is_inferred |= kind == LW_C_TOKEN_AUTO_TYPE;
    } else if (kind != LW_C_TOKEN_NORETURN && kind != LW_C_TOKEN_EXTENSION) {
        return false;
    }
    lw_c_advance(parser);
    return true;
}

static lw_c_type *resolve_type(lw_c_parser *parser, const specifier_list *list,
                               lw_c_location location)
{
    lw_c_types *types = &parser->sema.types;
    lw_c_type *type = list->specifiers->type;
    const lw_c_qualifiers *qualifiers = &list->specifiers->qualifiers;
    if (!type && !list->keyword_counts) {
        lw_c_report_expected(parser, "a type");
        return types->error;
    }
    const char *problem = nullptr;
    if (list->keyword_counts == KEYWORD_BIT(LONG) + KEYWORD_BIT(DOUBLE))
        problem = "unsupported: long double";
    else if (list->keyword_counts &&
             (type || !(type = resolve_keywords(types, list->keyword_counts))))
        problem = "invalid combination of type specifiers";
    else if (lw_c_is_numeric(type) && type->scalar == LW_C_DOUBLE &&
             !lw_c_has_doubles(&parser->context->options))
        problem = "the type 'double' needs cl_khr_fp64, which the device does not support";
    else if (list->access && type->kind != LW_C_TYPE_IMAGE && type->kind != LW_C_TYPE_ERROR)
        problem = "only an image can have an access qualifier";
    else if (qualifiers->space && type->qualifiers.space &&
             qualifiers->space != type->qualifiers.space)
        problem = "a type can have only one address space";
    if (problem) {
        lw_c_report_error(parser->context, location, "%s", problem);
        return types->error;
    }
    if (list->access && type->kind == LW_C_TYPE_IMAGE)
        type = lw_c_get_image(types, type->image, list->access - LW_C_TOKEN_READ_ONLY);
    return lw_c_add_qualifiers(types, type, qualifiers->flags, qualifiers->space);
}

void lw_c_parse_specifiers(lw_c_parser *parser, lw_c_specifiers *specifiers)
{
    *specifiers = (lw_c_specifiers){.attributes = parser->leading_attributes};
    parser->leading_attributes = (lw_c_attributes){};
    specifier_list list = {.specifiers = specifiers};
    lw_c_location location = parser->token.location;
    lw_c_enter_syntax(parser);
    for (lw_c_type *type;;) {
        if (parser->token.kind == LW_C_TOKEN_ATTRIBUTE) {
            lw_c_parse_attributes(parser, &specifiers->attributes);
        } else if (parser->token.kind == LW_C_TOKEN_ALIGNAS) {
            parse_alignas(parser, &specifiers->attributes);
        } else if ((type = parse_named_type(parser, &list))) {
            if (specifiers->type)
                lw_c_report_error(parser->context, location,
                                  "two types in one declaration; is a ';' missing?");
            specifiers->type = type;
        } else if (!lw_c_parse_qualifier(parser, &specifiers->qualifiers) &&
                   !parse_keyword(parser, &list)) {
            break;
        }
    }
    lw_c_leave_nesting(parser->context);
    if (!list.is_inferred || specifiers->type || list.keyword_counts)
        specifiers->type = resolve_type(parser, &list, location);
}
