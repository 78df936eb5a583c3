/* Declares the IR function or global for a SPIR-V symbol on its first use, and adds its definition
 * to the worklist. */
#include "frontend/spirv/reader.h"

/* Marks the parameter added last as the pointer through which `aggregate` is returned. */
static void declare_result(lw_function *function, const lw_spirv_cursor *cursor,
                           const lw_spirv_type *aggregate)
{
    lw_spirv_require(cursor, function->parameters.count == 1 && function->return_type == LW_VOID,
                     "Sret must decorate the first parameter of a function that returns void");
    lw_parameter *parameter = &function->parameters.items[0];
    parameter->result_size = MAX(aggregate->size, 1);
    lw_spirv_describe_members(cursor, aggregate, function, parameter);
}

static void declare_parameter(lw_spirv_reader *reader, lw_function *function,
                              const lw_spirv_cursor *cursor)
{
    const lw_spirv_type *type = lw_spirv_get_value_type(cursor, 1);
    const lw_spirv_id_info *id = &cursor->unit->ids[lw_spirv_get_id(cursor, 2)];
    const char *name = lw_spirv_get_string(cursor->unit, id->name);
    lw_parameter *parameter = lw_add_parameter(
        function, type->type, g_strcmp0(name, LW_PRINTF_PARAMETER) == 0 ? nullptr : name);
    parameter->is_signed = !function->is_kernel && id->decorations & LW_DECORATED_SIGNED;
    if (id->decorations & LW_DECORATED_VOLATILE && type->opcode == SpvOpTypePointer)
        lw_list_push(&reader->arena, &reader->volatile_pointers, parameter->value);
    bool is_private = type->type == lw_pointer_type(LW_SPACE_PRIVATE);
    if (type->is_aggregate || (is_private && id->decorations & LW_DECORATED_BY_VALUE)) {
        const lw_spirv_type *object =
            type->is_aggregate ? type : lw_spirv_get_pointee(cursor, type);
        parameter->by_value_size = MAX(object->size, 1);
        parameter->alignment = id->alignment_log2 ? 1U << id->alignment_log2 : object->alignment;
        lw_spirv_describe_members(cursor, object, function, parameter);
    } else if (lw_is_pointer(type->type)) {
        parameter->is_restrict = id->decorations & LW_DECORATED_RESTRICT;
        parameter->alignment = id->alignment_log2 ? 1U << id->alignment_log2 : 0;
        lw_spirv_require(cursor, !function->is_kernel || !is_private,
                         "the kernel parameter %%%u cannot be a private pointer", cursor->words[2]);
        if (is_private && id->decorations & LW_DECORATED_RESULT)
            declare_result(function, cursor, lw_spirv_get_pointee(cursor, type));
    }
    lw_spirv_require(cursor, !function->is_kernel || lw_element_type(type->type) != LW_I1,
                     "the kernel parameter %%%u cannot be a bool", cursor->words[2]);
}

/* An aggregate is returned through a hidden first parameter (sret). */
void lw_spirv_declare_parameters(lw_spirv_reader *reader, lw_function *function,
                                 lw_spirv_cursor cursor)
{
    const lw_spirv_type *result = lw_spirv_get_return_type(&cursor);
    lw_spirv_require(&cursor, !function->is_kernel || result->type == LW_VOID,
                     "a kernel cannot return a value");
    if (result->is_aggregate) {
        lw_add_parameter(function, result->type, "result");
        declare_result(function, &cursor, result);
    } else {
        function->return_type = result->type;
    }
    while (lw_spirv_advance_past_debug_lines(&cursor) == SpvOpFunctionParameter)
        declare_parameter(reader, function, &cursor);
}

const char *lw_spirv_make_unique_name(lw_spirv_reader *reader, const char *name)
{
    name = name && *name ? name : "unnamed";
    /* Each name maps to its next suffix, so that repeated names need no linear search. */
    const char *unique = name;
    unsigned count = GPOINTER_TO_UINT(lw_hash_map_lookup(&reader->names, name));
    if (count) {
        size_t size = strlen(name) + 12;
        char *suffixed = lw_arena_allocate(&reader->arena, size);
        do
            g_snprintf(suffixed, size, "%s.%u", name, count++);
        while (lw_hash_map_lookup(&reader->names, suffixed));
        lw_hash_map_insert(&reader->names, name, GUINT_TO_POINTER(count));
        unique = suffixed;
    }
    lw_hash_map_insert(&reader->names, unique, GUINT_TO_POINTER(1));
    return unique;
}

const char *lw_spirv_get_symbol_name(const lw_spirv_unit *unit, uint32_t id)
{
    const lw_spirv_id_info *entry = &unit->ids[id];
    return lw_spirv_get_string(unit, entry->linkage_name ? entry->linkage_name : entry->name);
}

lw_spirv_cursor lw_spirv_make_definition_cursor(const lw_spirv_reader *reader,
                                                const lw_spirv_unit_state *unit_state, uint32_t id)
{
    lw_spirv_cursor cursor = reader->cursor;
    cursor.unit = unit_state->unit;
    lw_spirv_seek(&cursor, unit_state->unit->ids[id].definition);
    return cursor;
}

/* Resolves `id` to its definition, and returns the state of the defining unit. */
static lw_spirv_unit_state *resolve_import(lw_spirv_reader *reader, uint32_t *id)
{
    lw_spirv_symbol symbol =
        lw_spirv_resolve_symbol(reader->spirv, (lw_spirv_symbol){reader->unit_state->index, *id});
    *id = symbol.id;
    return &reader->unit_states[symbol.unit];
}

lw_function *lw_spirv_declare_function(lw_spirv_reader *reader, lw_spirv_unit_state *unit_state,
                                       uint32_t id)
{
    if (unit_state->bindings[id].kind == LW_BINDING_FUNCTION)
        return unit_state->bindings[id].function;
    lw_spirv_cursor cursor = lw_spirv_make_definition_cursor(reader, unit_state, id);
    lw_reader_require(reader, lw_spirv_get_opcode(&cursor) == SpvOpFunction,
                      "%%%u is not a function", id);

    const lw_spirv_id_info *entry = &unit_state->unit->ids[id];
    const char *name =
        lw_spirv_make_unique_name(reader, lw_spirv_get_symbol_name(unit_state->unit, id));
    lw_function *function = lw_add_function(reader->module, name, LW_VOID);
    function->returns_signed = entry->decorations & LW_DECORATED_SIGNED;
    lw_spirv_declare_parameters(reader, function, cursor);
    unit_state->bindings[id] =
        (lw_spirv_binding){.kind = LW_BINDING_FUNCTION, .function = function};
    if (entry->decorations & LW_DECORATED_DEFINED) {
        function->is_internal = true; /* unless add_exports selects it */
        lw_list_push(&reader->arena, &reader->worklist,
                     (lw_spirv_pending_definition){unit_state, id, .function = function});
    }
    return function;
}

lw_function *lw_spirv_get_callee(lw_spirv_reader *reader, unsigned index)
{
    lw_spirv_get_definition(&reader->cursor, index);
    uint32_t id = reader->cursor.words[index];
    lw_spirv_unit_state *unit_state = resolve_import(reader, &id);
    return lw_spirv_declare_function(reader, unit_state, id);
}

lw_global *lw_spirv_get_global(lw_spirv_reader *reader, uint32_t id)
{
    lw_spirv_unit_state *unit_state = resolve_import(reader, &id);
    if (unit_state->bindings[id].kind == LW_BINDING_GLOBAL)
        return unit_state->bindings[id].global;
    lw_spirv_cursor cursor = lw_spirv_make_definition_cursor(reader, unit_state, id);
    lw_reader_require(reader, lw_spirv_get_opcode(&cursor) == SpvOpVariable,
                      "%%%u is not a variable", id);

    const lw_spirv_id_info *entry = &unit_state->unit->ids[id];
    const char *name = lw_spirv_get_symbol_name(unit_state->unit, id);
    const lw_spirv_type *pointer = lw_spirv_get_value_type(&cursor, 1);
    const lw_spirv_type *type = lw_spirv_get_pointee(&cursor, pointer);
    lw_space space = lw_pointer_space(pointer->type);
    /* clang puts the constant part of a nested initialiser in a module-scope private variable,
     * which it only copies from. */
    if (space == LW_SPACE_PRIVATE && name && g_str_has_prefix(name, "constinit"))
        space = LW_SPACE_CONSTANT;
    bool has_data = entry->decorations & LW_DECORATED_DEFINED && space != LW_SPACE_LOCAL;
    lw_spirv_require(&cursor, space != LW_SPACE_PRIVATE,
                     "a variable with Function storage must be declared in a function");
    lw_spirv_require(&cursor, has_data || !(entry->decorations & LW_DECORATED_IMPORT),
                     "%s is used but never defined", name);

    lw_global *global =
        lw_add_global(reader->module, lw_spirv_make_unique_name(reader, name), space, type->size,
                      MAX(type->alignment, 1U << entry->alignment_log2));
    unit_state->bindings[id] = (lw_spirv_binding){.kind = LW_BINDING_GLOBAL, .global = global};
    if (has_data)
        lw_list_push(&reader->arena, &reader->worklist,
                     (lw_spirv_pending_definition){unit_state, id, .global = global});
    return global;
}

bool lw_spirv_begin_definition(lw_spirv_reader *reader, unsigned index)
{
    lw_spirv_pending_definition *definition = &reader->worklist.items[index];
    if (definition->is_done)
        return false;
    definition->is_done = true;
    reader->unit_state = definition->unit_state;
    reader->bindings = definition->unit_state->bindings;
    reader->cursor =
        lw_spirv_make_definition_cursor(reader, definition->unit_state, definition->id);
    reader->cursor.location.line = 0;
    return true;
}
