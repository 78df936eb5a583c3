/* Structures, unions and enumerations, and the tags that name them. */
#include "frontend/c/parse/parser.h"

#include "ir/bits.h"

/* Returns the tag's symbol if this mention refers to an earlier one. A definition, and a
 * declaration of just the tag, look only in the current scope. */
static lw_c_symbol *find_tag(lw_c_parser *parser, const lw_c_identifier *name)
{
    bool declares =
        parser->token.kind == LW_C_TOKEN_LEFT_BRACE || parser->token.kind == LW_C_TOKEN_SEMICOLON;
    lw_c_symbol *tag = name ? name->tag : nullptr;
    return tag && (!declares || tag->scope_depth == parser->sema.scope_depth) ? tag : nullptr;
}

static lw_c_identifier *parse_tag_name(lw_c_parser *parser, lw_c_attributes *attributes,
                                       lw_c_location *location)
{
    lw_c_advance(parser);
    lw_c_parse_attributes(parser, attributes);
    *location = parser->token.location;
    return parser->token.kind == LW_C_TOKEN_LEFT_BRACE ? nullptr : lw_c_expect_identifier(parser);
}

static void parse_bit_field_width(lw_c_parser *parser, lw_c_member *member)
{
    if (parser->context->options.opencl_version)
        lw_c_report_error(parser->context, member->location, "OpenCL C has no bit-fields");
    else if (!lw_c_is_integer(member->type) && member->type->kind != LW_C_TYPE_ERROR)
        lw_c_report_error(parser->context, member->location,
                          "a bit-field must have an integer type");
    unsigned max_width = member->type->kind == LW_C_TYPE_BOOL ? 1 : 8 * lw_c_get_size(member->type);
    member->bit_count = (uint8_t)lw_c_parse_integer_constant(
        parser, "the width of a bit-field", member->name ? 1 : 0, MIN(max_width, 64));
    member->is_bit_field = lw_c_is_integer(member->type);
}

static const char *find_member_error(const lw_c_parser *parser, const lw_c_type *record,
                                     const lw_c_member *member)
{
    const lw_c_type *type = member->type;
    if (record->members.count && !lw_list_last(&record->members).type->unqualified->is_complete)
        return "it follows a flexible array member";
    if (!type->unqualified->is_complete && type->kind != LW_C_TYPE_ARRAY)
        return "its type is incomplete";
    if (lw_c_is_opaque(type))
        return "images, samplers and events cannot be members";
    if (parser->context->options.opencl_version && type->qualifiers.space)
        return "a member cannot have an address space";
    if (member->name && lw_c_find_member(record, member->name))
        return "another member has that name";
    return nullptr;
}

static void add_member(lw_c_parser *parser, lw_c_type *record, lw_c_member member)
{
    const char *problem = find_member_error(parser, record, &member);
    if (problem) {
        lw_c_report_error(parser->context, member.location, "invalid member '%s' of type '%s': %s",
                          member.name ? member.name->text : "",
                          lw_c_quote_type(&parser->sema, member.type), problem);
        member.type = parser->sema.types.error;
    }
    if (record->members.count == LW_C_MAX_PARAMETERS)
        lw_c_report_fatal(parser->context, LW_ERROR_LIMIT, member.location,
                          "a structure has more than the limit of %u members", LW_C_MAX_PARAMETERS);
    lw_list_push(&parser->context->arena, &record->members, member);
}

static void parse_member_declaration(lw_c_parser *parser, lw_c_type *record)
{
    lw_c_specifiers specifiers;
    lw_c_location location = parser->token.location;
    lw_c_parse_specifiers(parser, &specifiers);
    if (lw_c_accept(parser, LW_C_TOKEN_SEMICOLON)) {
        if (specifiers.defines_anonymous_record && lw_c_is_record(specifiers.type))
            add_member(parser, record,
                       (lw_c_member){.type = specifiers.type, .location = location});
        return;
    }
    do {
        lw_c_declarator declarator;
        lw_c_parse_declarator(parser, &specifiers, &declarator);
        lw_c_member member = {declarator.name, declarator.type, .location = declarator.location};
        if (lw_c_accept(parser, LW_C_TOKEN_COLON))
            parse_bit_field_width(parser, &member);
        else if (!declarator.name)
            lw_c_report_expected(parser, "a member name");
        lw_c_parse_attributes(parser, &declarator.attributes);
        member.requested_alignment = declarator.attributes.alignment;
        member.is_packed = declarator.attributes.is_packed;
        add_member(parser, record, member);
    } while (lw_c_accept(parser, LW_C_TOKEN_COMMA));
    if (parser->token.kind != LW_C_TOKEN_RIGHT_BRACE)
        lw_c_expect(parser, LW_C_TOKEN_SEMICOLON);
}

static void parse_record_body(lw_c_parser *parser, lw_c_type *record, lw_c_attributes *attributes,
                              lw_c_location location)
{
    uint32_t max_alignment = parser->max_alignment;
    record->is_being_defined = true;
    lw_c_advance(parser);
    unsigned brace_depth = parser->brace_depth;
    while (parser->token.kind != LW_C_TOKEN_RIGHT_BRACE && parser->token.kind != LW_C_TOKEN_END) {
        if (parser->token.kind == LW_C_TOKEN_STATIC_ASSERT)
            lw_c_parse_static_assertion(parser);
        else if (!lw_c_accept(parser, LW_C_TOKEN_SEMICOLON))
            parse_member_declaration(parser, record);
        if (parser->is_recovering && !parser->is_in_pragma)
            lw_c_recover(parser, brace_depth);
    }
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_BRACE);
    lw_c_parse_attributes(parser, attributes);
    for (uint32_t i = 0; i < record->members.count; i++)
        record->members.items[i].is_packed |= attributes->is_packed;
    lw_c_lay_out_record(&parser->sema.types, record, attributes->alignment, max_alignment,
                        location);
    lw_c_check_type_depth(parser, record, location);
}

lw_c_type *lw_c_parse_record(lw_c_parser *parser, lw_c_specifiers *specifiers)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_type_kind kind =
        parser->token.kind == LW_C_TOKEN_UNION ? LW_C_TYPE_UNION : LW_C_TYPE_STRUCT;
    lw_c_attributes attributes = {};
    lw_c_location location;
    lw_c_identifier *name = parse_tag_name(parser, &attributes, &location);
    bool is_definition = parser->token.kind == LW_C_TOKEN_LEFT_BRACE;
    const lw_c_symbol *tag = find_tag(parser, name);
    if (tag && (tag->type->kind != kind || (is_definition && tag->type->is_being_defined))) {
        lw_c_report_conflict(sema,
                             tag->type->kind == kind ? "redefinition of" : "wrong kind of tag",
                             name, location, tag->location);
        tag = nullptr;
    }
    lw_c_type *record = tag ? tag->type : lw_c_create_type(&sema->types, kind);
    if (!tag && name) {
        record->tag = name;
        lw_c_add_symbol(sema, LW_C_SYMBOL_TAG, name, location)->type = record;
    }
    if (is_definition)
        parse_record_body(parser, record, &attributes, location);
    specifiers->defines_anonymous_record = is_definition && !name;
    return record;
}

/* An enumerator is an int if its value fits in one. */
static void add_enumerator(lw_c_parser *parser, lw_c_identifier *name, int64_t value,
                           lw_c_location location)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_scalar scalar = lw_fits_signed(value, 32)       ? LW_C_INT
                         : (uint64_t)value <= UINT32_MAX ? LW_C_UINT
                                                         : LW_C_LONG;
    lw_c_add_unique_symbol(sema, LW_C_SYMBOL_ENUMERATOR, name, location)->value =
        lw_c_build_integer(sema, lw_c_get_scalar(&sema->types, scalar), (uint64_t)value, location);
}

/* Returns the underlying type: unsigned unless a value is negative, and as small as is allowed. */
static lw_c_type *parse_enumerators(lw_c_parser *parser, lw_c_attributes *attributes)
{
    int64_t value = -1, min = 0, max = 0;
    lw_c_advance(parser);
    do {
        lw_c_location location = parser->token.location;
        lw_c_identifier *name = lw_c_expect_identifier(parser);
        lw_c_parse_attributes(parser, &(lw_c_attributes){});
        value = lw_c_accept(parser, LW_C_TOKEN_ASSIGN)
                    ? lw_c_parse_integer_constant(parser, "an enumerator", INT64_MIN, INT64_MAX)
                    : (int64_t)((uint64_t)value + 1);
        if (name)
            add_enumerator(parser, name, value, location);
        min = MIN(min, value);
        max = MAX(max, value);
    } while (lw_c_accept(parser, LW_C_TOKEN_COMMA) && parser->token.kind != LW_C_TOKEN_RIGHT_BRACE);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_BRACE);
    lw_c_parse_attributes(parser, attributes);
    unsigned bit_count = attributes->is_packed ? 8 : 32;
    while (bit_count < 64 && (!lw_fits_signed(min, bit_count) || max >> (bit_count - (min < 0))))
        bit_count *= 2;
    return lw_c_get_scalar(&parser->sema.types, lw_c_get_integer(bit_count, min < 0));
}

lw_c_type *lw_c_parse_enumeration(lw_c_parser *parser, lw_c_specifiers *specifiers)
{
    lw_c_sema *sema = &parser->sema;
    lw_c_attributes attributes = {};
    lw_c_location location;
    lw_c_identifier *name = parse_tag_name(parser, &attributes, &location);
    const lw_c_symbol *tag = find_tag(parser, name);
    if (name)
        specifiers->type_spelling = lw_c_format(parser->context, "enum %s", name->text);
    if (parser->token.kind == LW_C_TOKEN_LEFT_BRACE) {
        lw_c_type *type = parse_enumerators(parser, &attributes);
        if (name)
            lw_c_add_unique_symbol(sema, LW_C_SYMBOL_ENUM_TAG, name, location)->type = type;
        return type;
    }
    if (tag && tag->kind != LW_C_SYMBOL_ENUM_TAG)
        lw_c_report_conflict(sema, "wrong kind of tag", name, location, tag->location);
    return tag ? tag->type : lw_c_get_scalar(&sema->types, LW_C_UINT);
}
