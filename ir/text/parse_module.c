/* Parses a module in two passes, so that forward references are allowed: first the declarations,
 * then the globals' initialisers and the functions' bodies. */
#include "ir/memory.h"
#include "ir/text/parser.h"
#include "ir/text/plan.h"

#include <lanewise/text.h>
#include <lanewise/validate.h>

#include <inttypes.h>
#include <string.h>

/* An initialiser or body that the second pass parses. */
typedef struct {
    lw_lexer start;
    lw_function *function;
    lw_global *global;
} deferred_definition;

typedef LW_LIST(deferred_definition) definition_list;

static const char *parse_new_name(lw_parser *parser)
{
    lw_location location = parser->lexer.location;
    const char *name = lw_expect_token(&parser->lexer, LW_TOKEN_GLOBAL, "a name with @");
    if (lw_hash_map_lookup(&parser->functions, name) || lw_hash_map_lookup(&parser->globals, name))
        lw_report_syntax_error(&parser->lexer, location, "@%s is defined twice", name);
    return name;
}

static void parse_relocation(lw_parser *parser, lw_global *global, uint64_t offset)
{
    lw_lexer *lexer = &parser->lexer;
    lw_relocation relocation = {.offset = offset};
    if (global)
        relocation.target = lw_parse_reference(parser, &parser->globals);
    else
        lw_expect_token(lexer, LW_TOKEN_GLOBAL, "a name with @");
    if (lw_accept(lexer, "-"))
        relocation.addend = (int64_t)-lw_expect_literal(lexer, LW_I64);
    else if (lw_accept(lexer, "+") || lexer->kind == LW_TOKEN_WORD)
        relocation.addend = (int64_t)lw_expect_literal(lexer, LW_I64);
    if (global)
        lw_list_push(&parser->module->arena, &global->relocations, relocation);
}

/* Returns the size of the data. The first pass only computes the size, with a null `global`. */
static uint64_t parse_data(lw_parser *parser, lw_global *global)
{
    lw_lexer *lexer = &parser->lexer;
    uint8_t *bytes = global ? lw_arena_allocate(&parser->module->arena, global->size) : nullptr;
    uint64_t offset = 0;
    do {
        if (lw_accept(lexer, "zero")) {
            offset += lw_expect_number(lexer, 0, LW_MAX_GLOBAL_BYTES);
            continue;
        }
        if (lw_accept(lexer, "address")) {
            parse_relocation(parser, global, offset);
            offset += parser->module->pointer_bits / 8;
            continue;
        }
        lw_type type = lw_expect_type(lexer);
        unsigned size = lw_type_size(parser->module, type);
        lw_expect(lexer, "[");
        do {
            uint64_t bits = GUINT64_TO_LE(lw_expect_literal(lexer, type));
            if (bytes && !lexer->failed)
                memcpy(bytes + offset, &bits, size);
            offset += size;
        } while (lw_accept(lexer, ",") && !lw_token_is(lexer, "]"));
        lw_expect(lexer, "]");
    } while (lw_accept(lexer, ","));
    if (global)
        global->bytes = bytes;
    return offset;
}

static void declare_global(lw_parser *parser, lw_space space, definition_list *definitions)
{
    lw_lexer *lexer = &parser->lexer;
    lw_location location = lexer->location;
    const char *name = parse_new_name(parser);
    bool has_size = lw_accept(lexer, "size");
    uint64_t size = has_size ? lw_expect_number(lexer, 0, LW_MAX_GLOBAL_BYTES) : 0;
    uint32_t alignment = lw_parse_optional_alignment(lexer, 0);
    bool has_data = lw_accept(lexer, "=");
    if (!has_size && !has_data)
        lw_report_expected(lexer, "'size' or '='");
    lw_lexer start = *lexer;
    uint64_t data_size = has_data ? parse_data(parser, nullptr) : 0;
    size = has_size ? size : data_size;
    if (data_size > size)
        lw_report_syntax_error(lexer, location,
                               "@%s has %" PRIu64 " bytes of data, more than its size", name,
                               data_size);
    parser->global_bytes += size;
    if (parser->global_bytes > LW_MAX_GLOBAL_BYTES)
        lw_report_syntax_error(lexer, location, "the globals exceed the limit of %d MiB",
                               LW_MAX_GLOBAL_BYTES >> 20);

    lw_global *global =
        lw_add_global(parser->module, name, space, size,
                      alignment ? alignment : lw_get_default_object_alignment(size));
    lw_hash_map_insert(&parser->globals, name, global);
    if (has_data)
        lw_list_push(lexer->arena, definitions, (deferred_definition){start, .global = global});
}

static void parse_parameter(lw_lexer *lexer, lw_function *function)
{
    bool is_signed = lw_accept(lexer, "signed");
    lw_type type = lw_expect_type(lexer);
    bool is_restrict = lw_accept(lexer, "restrict");
    uint32_t size = lw_accept(lexer, "by_value") ? lw_expect_number(lexer, 1, UINT32_MAX) : 0;
    uint32_t result_size = lw_accept(lexer, "result") ? lw_expect_number(lexer, 1, UINT32_MAX) : 0;
    uint32_t alignment =
        lw_parse_optional_alignment(lexer, size ? lw_get_default_object_alignment(size) : 0);
    lw_member_list members = {};
    bool has_members = lw_accept_members(lexer, &function->arena, &members);
    lw_location location = lexer->location;
    const char *name = lw_expect_token(lexer, LW_TOKEN_VALUE, "a parameter's name with %");

    lw_parameter *parameter = lw_add_parameter(function, type, name);
    parameter->value->location = location;
    parameter->is_restrict = is_restrict;
    parameter->is_signed = is_signed;
    parameter->by_value_size = size;
    parameter->alignment = alignment;
    parameter->result_size = result_size;
    parameter->has_members = has_members;
    parameter->members = members;
}

static void parse_attributes(lw_lexer *lexer, lw_function *function)
{
    if (lw_accept(lexer, "local_size")) {
        lw_expect(lexer, "(");
        for (unsigned dimension = 0; dimension < 3; dimension++)
            function->required_local_size[dimension] =
                !dimension || lw_accept(lexer, ",") ? lw_expect_number(lexer, 1, UINT32_MAX) : 1;
        lw_expect(lexer, ")");
    }
    if (lw_accept(lexer, "sub_group_size")) {
        lw_expect(lexer, "(");
        function->required_sub_group_size = lw_expect_number(lexer, 1, UINT32_MAX);
        lw_expect(lexer, ")");
    }
    lw_parse_plan_attributes(lexer, function);
    if (lw_accept(lexer, "forms")) {
        lw_expect(lexer, "(");
        do
            function->forms |= lw_expect_keyword(lexer, lw_form_keywords);
        while (lw_accept(lexer, ","));
        lw_expect(lexer, ")");
    }
}

static void declare_function(lw_parser *parser, definition_list *definitions)
{
    lw_lexer *lexer = &parser->lexer;
    lw_location location = lexer->location;
    bool is_internal = lw_accept(lexer, "internal"), is_kernel = lw_accept(lexer, "kernel");
    if (!is_kernel && !lw_accept(lexer, "function"))
        lw_report_expected(lexer, "kernel, function, constant, global or local");
    const char *name = parse_new_name(parser);
    lw_function *function = is_kernel ? lw_add_kernel(parser->module, name)
                                      : lw_add_function(parser->module, name, LW_VOID);
    lw_hash_map_insert(&parser->functions, name, function);
    function->is_internal = is_internal;
    function->location = location;

    lw_expect(lexer, "(");
    if (!lw_token_is(lexer, ")")) {
        do
            parse_parameter(lexer, function);
        while (lw_accept(lexer, ","));
    }
    lw_expect(lexer, ")");
    if (lw_accept(lexer, "->")) {
        function->returns_signed = lw_accept(lexer, "signed");
        function->return_type = lw_expect_type(lexer);
    }
    parse_attributes(lexer, function);

    if (lw_token_is(lexer, "{") || lw_token_is(lexer, "ps2")) {
        lw_list_push(lexer->arena, definitions,
                     (deferred_definition){*lexer, .function = function});
        /* The second pass reports a missing brace, after any earlier error. */
        while (lexer->kind != LW_TOKEN_END && !lw_accept(lexer, "}"))
            lw_advance_token(lexer);
    }
}

static void parse_module(lw_parser *parser)
{
    static const lw_keyword widths[] = {{"32", 32}, {"64", 64}, {0}};
    static const lw_keyword spaces[] = {
        {"constant", LW_SPACE_CONSTANT},
        {"global", LW_SPACE_GLOBAL},
        {"local", LW_SPACE_LOCAL},
        {0},
    };
    lw_lexer *lexer = &parser->lexer;
    if (lexer->kind == LW_TOKEN_NEWLINE)
        lw_advance_token(lexer);
    if (lw_accept(lexer, "pointer_bits")) {
        parser->module->pointer_bits = lw_expect_keyword(lexer, widths);
        lw_expect_line_end(lexer);
    }

    definition_list definitions = {};
    while (lexer->kind != LW_TOKEN_END) {
        const lw_keyword *space = lw_accept_keyword(lexer, spaces);
        if (space)
            declare_global(parser, space->number, &definitions);
        else
            declare_function(parser, &definitions);
        lw_expect_line_end(lexer);
    }
    for (unsigned i = 0; i < definitions.count && !lexer->failed; i++) {
        const deferred_definition *next = &definitions.items[i];
        *lexer = next->start;
        if (next->function)
            lw_parse_body(parser, next->function);
        else
            parse_data(parser, next->global);
    }
}

lw_module *lw_parse_kir(const char *text, size_t length, const char *source_name, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    source_name = source_name ? source_name : "<text>";
    if (length > LW_MAX_TEXT_BYTES) {
        lw_fail(error, LW_ERROR_LIMIT, "%s: the text exceeds the limit of %d MiB", source_name,
                LW_MAX_TEXT_BYTES >> 20);
        return nullptr;
    }
    g_auto(lw_arena) scratch = {};
    g_autoptr(lw_module) module = lw_module_new(source_name);
    lw_parser parser = {.module = module,
                        .functions = lw_create_string_map(&scratch),
                        .globals = lw_create_string_map(&scratch)};
    lw_lexer_init(&parser.lexer, length ? text : "", length, source_name, &scratch, error);
    parse_module(&parser);
    return !parser.lexer.failed && lw_validate(module, error) ? g_steal_pointer(&module) : nullptr;
}
