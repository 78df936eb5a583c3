/* __attribute__((...)): those of OpenCL C 6.13, and the ones of GCC and clang that kernels use. */
#include "frontend/c/parse/parser.h"

#include "ir/bits.h"

#include <string.h>

enum {
    MAX_ALIGNMENT = 1 << 16
};

typedef enum {
    UNKNOWN,
    IGNORED,     /* it changes no result */
    UNSUPPORTED, /* it would, so it must not be ignored */
    ALIGNED,
    PACKED,
    OVERLOADABLE,
    EXT_VECTOR_TYPE,
    VECTOR_SIZE,
    REQUIRED_LOCAL_SIZE,
    LOCAL_SIZE_HINT,
    VECTOR_TYPE_HINT,
    SUB_GROUP_SIZE,
    UNROLL_HINT,
} attribute_kind;

/* Each name is followed by a space. */
static bool contains_name(const char *names, const char *name, size_t length)
{
    for (; *names; names = strchr(names, ' ') + 1)
        if (strncmp(names, name, length) == 0 && names[length] == ' ')
            return true;
    return false;
}

static attribute_kind find_attribute(const lw_c_identifier *identifier)
{
    static const char *const names[] = {
        /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one list of names */
        [IGNORED] = "always_inline noinline flatten const pure unused used maybe_unused "
                    "deprecated noreturn nothrow nonnull hot cold optnone convergent noduplicate "
                    "fallthrough may_alias visibility format warn_unused_result nosvm nodebug "
                    "annotate malloc leaf artificial gnu_inline endian ",
        [UNSUPPORTED] = "address_space mode cleanup alias transparent_union ms_abi ms_struct "
                        "scalar_storage_order constructor destructor ",
        [ALIGNED] = "aligned ",
        [PACKED] = "packed ",
        [OVERLOADABLE] = "overloadable ",
        [EXT_VECTOR_TYPE] = "ext_vector_type ",
        [VECTOR_SIZE] = "vector_size ",
        [REQUIRED_LOCAL_SIZE] = "reqd_work_group_size ",
        [LOCAL_SIZE_HINT] = "work_group_size_hint ",
        [VECTOR_TYPE_HINT] = "vec_type_hint ",
        [SUB_GROUP_SIZE] = "intel_reqd_sub_group_size ",
        [UNROLL_HINT] = "opencl_unroll_hint ",
    };
    const char *name = identifier->text;
    size_t length = identifier->length;
    if (length > 4 && g_str_has_prefix(name, "__") && g_str_has_suffix(name, "__")) {
        name += 2;
        length -= 4;
    }
    attribute_kind kind = UNROLL_HINT;
    while (kind != UNKNOWN && !contains_name(names[kind], name, length))
        kind--;
    return kind;
}

bool lw_c_has_attribute(const lw_c_identifier *name)
{
    return find_attribute(name) != UNKNOWN && find_attribute(name) != UNSUPPORTED;
}

uint32_t lw_c_parse_alignment(lw_c_parser *parser)
{
    lw_c_location location = parser->token.location;
    uint32_t alignment =
        (uint32_t)lw_c_parse_integer_constant(parser, "an alignment", 0, MAX_ALIGNMENT);
    if (!alignment || lw_is_power_of_two(alignment))
        return alignment;
    lw_c_report_error(parser->context, location, "an alignment must be a power of two, but is %u",
                      alignment);
    return 0;
}

static uint32_t parse_positive(lw_c_parser *parser, const char *role)
{
    return (uint32_t)lw_c_parse_integer_constant(parser, role, 1, INT32_MAX);
}

static void parse_local_size(lw_c_parser *parser, uint32_t size[3])
{
    for (unsigned dimension = 0; dimension < 3; dimension++) {
        if (dimension)
            lw_c_expect(parser, LW_C_TOKEN_COMMA);
        size[dimension] = parse_positive(parser, "a work-group size");
    }
}

static const lw_c_type *parse_vector_type_hint(lw_c_parser *parser)
{
    lw_c_location location = parser->token.location;
    const lw_c_type *type = lw_c_parse_type_name(parser);
    if (lw_c_is_numeric(type) && type->kind != LW_C_TYPE_BOOL)
        return type;
    if (type->kind != LW_C_TYPE_ERROR)
        lw_c_report_error(parser->context, location, "vec_type_hint needs a scalar or vector type");
    return nullptr;
}

/* Parses what is between the parentheses. */
static void parse_operands(lw_c_parser *parser, attribute_kind kind, lw_c_attributes *attributes)
{
    switch (kind) {
    case ALIGNED: {
        uint32_t alignment = lw_c_parse_alignment(parser);
        attributes->alignment = MAX(attributes->alignment, alignment);
        break;
    }
    case EXT_VECTOR_TYPE:
        attributes->vector_length = parse_positive(parser, "a vector length");
        break;
    case VECTOR_SIZE:
        attributes->vector_size = parse_positive(parser, "a vector size");
        break;
    case REQUIRED_LOCAL_SIZE:
        parse_local_size(parser, attributes->kernel.required_local_size);
        break;
    case LOCAL_SIZE_HINT:
        parse_local_size(parser, attributes->kernel.local_size_hint);
        break;
    case VECTOR_TYPE_HINT:
        attributes->kernel.vector_type_hint = parse_vector_type_hint(parser);
        break;
    case SUB_GROUP_SIZE:
        attributes->kernel.sub_group_size = parse_positive(parser, "a sub-group size");
        break;
    case UNROLL_HINT:
        attributes->unroll_count = parse_positive(parser, "an unroll count");
        break;
    default:
        break;
    }
}

static void parse_attribute(lw_c_parser *parser, lw_c_attributes *attributes)
{
    lw_c_token name = parser->token;
    attribute_kind kind = find_attribute(name.identifier);
    lw_c_advance(parser);
    if (kind == UNKNOWN)
        lw_c_report_warning(parser->context, name.location, "unknown attribute '%s' is ignored",
                            name.identifier->text);
    else if (kind == UNSUPPORTED)
        lw_c_report_unsupported(parser->context, name.location, "the attribute '%s'",
                                name.identifier->text);
    attributes->is_packed |= kind == PACKED;
    attributes->is_overloadable |= kind == OVERLOADABLE;

    if (kind <= UNSUPPORTED && lw_c_accept(parser, LW_C_TOKEN_LEFT_PAREN)) {
        lw_c_skip_parenthesised(parser);
    } else if (lw_c_accept(parser, LW_C_TOKEN_LEFT_PAREN)) {
        parse_operands(parser, kind, attributes);
        lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
    } else if (kind == ALIGNED) { /* the largest that is useful on the target */
        uint32_t largest = lw_c_has_arc_data_model(&parser->context->options) ? 4 : 16;
        attributes->alignment = MAX(attributes->alignment, largest);
    } else if (kind == UNROLL_HINT) {
        attributes->unroll_count = LW_C_UNROLL_FULLY;
    } else if (kind > OVERLOADABLE) {
        lw_c_report_expected(parser, "'('");
    }
}

void lw_c_parse_attributes(lw_c_parser *parser, lw_c_attributes *attributes)
{
    while (lw_c_accept(parser, LW_C_TOKEN_ATTRIBUTE)) {
        lw_c_enter_syntax(parser);
        lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
        lw_c_expect(parser, LW_C_TOKEN_LEFT_PAREN);
        do {
            if (lw_c_has_identifier(&parser->token))
                parse_attribute(parser, attributes);
        } while (lw_c_accept(parser, LW_C_TOKEN_COMMA));
        lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
        lw_c_expect(parser, LW_C_TOKEN_RIGHT_PAREN);
        lw_c_leave_nesting(parser->context);
    }
}
