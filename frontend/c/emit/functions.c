/* Function signatures, definitions and calls. A structure is passed as a private pointer with
 * ByVal, and returned through a first parameter with Sret. */
#include "frontend/c/emit/emitter.h"

lw_c_function_code *lw_c_reach_function(lw_c_emitter *emitter, lw_c_function *function)
{
    if (!function->code) {
        function->code = lw_c_new(emitter->context, lw_c_function_code);
        function->code->id = lw_c_create_id(emitter);
        lw_list_push(&emitter->context->arena, &emitter->functions, function);
    }
    return function->code;
}

static uint32_t get_parameter_type(lw_c_emitter *emitter, lw_c_type *type)
{
    return lw_c_is_aggregate(type) ? lw_c_get_pointer_type(emitter, SpvStorageClassFunction,
                                                           lw_c_get_memory_type(emitter, type))
                                   : lw_c_get_value_type(emitter, type);
}

static uint32_t get_result_type(lw_c_emitter *emitter, lw_c_type *type)
{
    return lw_c_get_value_type(emitter, lw_c_is_aggregate(type) ? emitter->types->void_type : type);
}

static void add_attribute(lw_c_emitter *emitter, uint32_t id,
                          SpvFunctionParameterAttribute attribute)
{
    lw_c_decorate(emitter, id, SpvDecorationFuncParamAttr, attribute);
}

static void mark_extension(lw_c_emitter *emitter, uint32_t id, const lw_c_type *type)
{
    if (lw_c_is_integer(type) && type->scalar < LW_C_INT)
        add_attribute(emitter, id,
                      lw_c_is_signed(type->scalar) ? SpvFunctionParameterAttributeSext
                                                   : SpvFunctionParameterAttributeZext);
}

/* The host must align a kernel's buffers for their element types. */
static void describe_parameter(lw_c_emitter *emitter, uint32_t id, const lw_c_type *type,
                               bool is_kernel)
{
    mark_extension(emitter, id, type);
    if (lw_c_is_aggregate(type)) {
        add_attribute(emitter, id, SpvFunctionParameterAttributeByVal);
        lw_c_decorate(emitter, id, SpvDecorationAlignment, lw_c_get_alignment(type));
    } else if (type->kind == LW_C_TYPE_POINTER) {
        if (type->qualifiers.flags & LW_C_RESTRICT)
            add_attribute(emitter, id, SpvFunctionParameterAttributeNoAlias);
        if (is_kernel)
            lw_c_decorate(emitter, id, SpvDecorationAlignment, lw_c_get_alignment(type->element));
    }
}

uint32_t *lw_c_write_signature(lw_c_emitter *emitter, lw_c_section section,
                               const lw_c_function *function, uint32_t id)
{
    const lw_c_type *type = function->type;
    unsigned first = lw_c_is_aggregate(type->element);
    uint32_t count = first + type->count;
    uint32_t *types = lw_arena_new(&emitter->context->arena, uint32_t, 1 + 2 * count),
             *ids = types + 1 + count;
    emitter->location = function->location;
    types[0] = get_result_type(emitter, type->element);
    for (uint32_t i = 0; i < count; i++) {
        if (function->body && i >= first)
            emitter->location = function->parameters[i - first]->location;
        types[1 + i] =
            get_parameter_type(emitter, i < first ? type->element : type->parameters[i - first]);
    }
    lw_c_write_instruction(
        emitter, section, SpvOpFunction,
        LW_C_WORDS(types[0], id, SpvFunctionControlMaskNone,
                   lw_c_intern_declaration(emitter, SpvOpTypeFunction, 0, types, 1 + count)));
    mark_extension(emitter, id, type->element);
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = lw_c_create_id(emitter);
        lw_c_write_instruction(emitter, section, SpvOpFunctionParameter,
                               LW_C_WORDS(types[1 + i], ids[i]));
        if (i < first) {
            add_attribute(emitter, ids[i], SpvFunctionParameterAttributeSret);
            lw_c_decorate(emitter, ids[i], SpvDecorationAlignment,
                          lw_c_get_alignment(type->element));
            continue;
        }
        const lw_c_variable *parameter = function->body ? function->parameters[i - first] : nullptr;
        describe_parameter(emitter, ids[i],
                           parameter ? parameter->type : type->parameters[i - first],
                           function->is_kernel);
        if (parameter && parameter->name)
            lw_c_set_name(emitter, ids[i], parameter->name->text);
    }
    return ids;
}

/* Overloads differ in their parameter types, so those are a part of the name. */
static const char *get_linkage_name(lw_c_emitter *emitter, const lw_c_function *function)
{
    if (!function->is_overloadable || function->is_kernel)
        return function->name->text;
    lw_c_text name = {};
    lw_c_append_format(emitter->context, &name, "%s", function->name->text);
    for (uint32_t i = 0; i < function->type->count; i++)
        lw_c_append_format(emitter->context, &name, ".%s",
                           lw_c_format_type(emitter->types, function->type->parameters[i]));
    return g_strcanon(g_strdelimit(name.items, "*", 'P'),
                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '_');
}

static void emit_body(lw_c_emitter *emitter, lw_c_function *function, const uint32_t *parameters)
{
    lw_c_type *result = function->type->element;
    emitter->location = function->location;
    lw_c_start_block(emitter, lw_c_create_block(emitter, "entry"));
    lw_c_emit_instruction(emitter, SpvOpNop, 0, nullptr, 0); /* gives the function its own line */
    if (lw_c_is_aggregate(result))
        emitter->result =
            (lw_c_address){*parameters++, result->alignment, SpvStorageClassFunction, result};
    for (uint32_t i = 0; i < function->type->count; i++)
        lw_c_bind_parameter(emitter, function->parameters[i], parameters[i]);
    lw_c_emit_statements(emitter, function->body);

    const lw_c_block *last = emitter->block;
    if (last && result->kind != LW_C_TYPE_VOID && !lw_c_is_aggregate(result))
        lw_c_terminate_block(
            emitter, SpvOpReturnValue,
            LW_C_WORDS(lw_c_get_null(emitter, lw_c_get_value_type(emitter, result))));
    else if (last)
        lw_c_terminate_block(emitter, SpvOpReturn, nullptr, 0);
    lw_c_write_blocks(emitter);
    /* A switch may cover every value that occurs. */
    if (last && last->is_reached && result->kind != LW_C_TYPE_VOID && !function->has_switch &&
        !g_str_equal(function->name->text, "main"))
        lw_c_report_warning(emitter->context, function->location,
                            "function '%s' can end without returning a value",
                            function->name->text);
}

void lw_c_emit_function(lw_c_emitter *emitter, lw_c_function *function)
{
    const lw_read_options *request = &emitter->context->options.request;
    uint32_t id = function->code->id;
    const char *name = get_linkage_name(emitter, function);
    lw_c_section section = function->body ? LW_C_SECTION_FUNCTIONS : LW_C_SECTION_PROTOTYPES;
    emitter->function = function;
    lw_c_set_name(emitter, id, name);
    if (!function->body)
        lw_c_set_linkage(emitter, id, name, SpvLinkageTypeImport);
    else if ((!function->is_static && !function->is_inline_only) ||
             g_strcmp0(name, request->entry) == 0)
        lw_c_set_linkage(emitter, id, name, SpvLinkageTypeExport);
    if (function->type->is_variadic)
        lw_c_report_unsupported(emitter->context, function->location, "variadic functions");
    const uint32_t *parameters = lw_c_write_signature(emitter, section, function, id);
    if (function->body)
        emit_body(emitter, function, parameters);
    lw_c_write_instruction(emitter, section, SpvOpFunctionEnd, nullptr, 0);
}

/* The callee gets its own copy by ByVal, so a private object can be passed as it is. */
static uint32_t emit_argument(lw_c_emitter *emitter, const lw_c_expression *argument)
{
    if (!lw_c_is_aggregate(argument->type))
        return lw_c_emit_value(emitter, argument);
    lw_c_address source = lw_c_emit_aggregate(emitter, argument);
    if (source.storage == SpvStorageClassFunction && source.alignment >= argument->type->alignment)
        return source.pointer;
    lw_c_address copy = lw_c_allocate_temporary(emitter, argument->type, 0);
    lw_c_emit_copy(emitter, copy, source, argument->type->size);
    return copy.pointer;
}

uint32_t lw_c_emit_call(lw_c_emitter *emitter, const lw_c_expression *call,
                        const lw_c_address *result)
{
    lw_c_function *callee = call->function;
    if (!callee->body && call->fallback)
        return lw_c_emit_value(emitter, call->fallback);
    if (!callee->body && !callee->code &&
        (callee->is_static || emitter->context->options.request.is_whole_program)) {
        lw_c_report_error(emitter->context, call->location,
                          "function '%s' is used but never defined", callee->name->text);
        lw_c_report_note(emitter->context, callee->location, "it is declared here");
    }
    uint32_t *operands = lw_arena_new(&emitter->context->arena, uint32_t, 2 + call->argument_count),
             count = 0;
    operands[count++] = lw_c_reach_function(emitter, callee)->id;
    if (result)
        operands[count++] = result->pointer;
    for (uint32_t i = 0; i < call->argument_count; i++)
        operands[count++] = emit_argument(emitter, call->arguments[i]);
    lw_list_push(&emitter->context->arena, &emitter->function->code->calls,
                 (lw_c_call_site){callee, call->location});
    emitter->location = call->location;
    uint32_t value = lw_c_emit_instruction(emitter, SpvOpFunctionCall,
                                           get_result_type(emitter, call->type), operands, count);
    return result || call->type->kind == LW_C_TYPE_VOID ? 0 : value;
}
