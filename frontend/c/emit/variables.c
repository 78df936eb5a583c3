/* Automatic variables and parameters: where they live, and their initialisation. */
#include "frontend/c/emit/emitter.h"

enum {
    MAX_STORED_ENTRIES = 16 /* an initialiser with more is copied from constant memory */
};

/* Whether the initial value can stand for the variable. Its definition must dominate every use. */
static bool is_immutable(const lw_c_emitter *emitter, const lw_c_variable *variable)
{
    return !variable->is_modified && !variable->is_address_taken &&
           !(variable->type->qualifiers.flags & LW_C_VOLATILE) &&
           (variable->is_parameter || !(emitter->function->has_labels || variable->is_in_switch));
}

/* In plain C a pointer may point to any object. A variable whose address is taken is therefore
 * accessed only through a global pointer, which no alias analysis separates from the others. */
static void bind_to_memory(lw_c_emitter *emitter, lw_c_variable *variable, lw_c_address address)
{
    variable->binding = lw_c_new(emitter->context, lw_c_binding);
    variable->binding->address = address;
    variable->binding->needs_global_pointer =
        variable->is_address_taken && !emitter->context->options.opencl_version;
}

lw_c_address lw_c_get_variable_address(lw_c_emitter *emitter, lw_c_variable *variable,
                                       lw_c_type *type)
{
    if (variable->has_static_storage) {
        lw_c_declare_static_variable(emitter, variable);
    } else if (!variable->binding) {
        bind_to_memory(emitter, variable,
                       lw_c_allocate_temporary(emitter, variable->type, variable->alignment));
        if (variable->name)
            lw_c_set_name(emitter, variable->binding->address.pointer, variable->name->text);
    }
    lw_c_address address = variable->binding->address;
    SpvStorageClass storage =
        variable->binding->needs_global_pointer ? SpvStorageClassCrossWorkgroup : address.storage;
    if (variable->binding->is_module_scope) {
        lw_c_note_module_variable(emitter, variable->binding);
        address.pointer =
            lw_c_emit(emitter, SpvOpBitcast,
                      lw_c_get_pointer_type(emitter, storage, lw_c_get_memory_type(emitter, type)),
                      address.pointer);
    } else {
        address.pointer = lw_c_cast_pointer(emitter, address, storage, type);
    }
    return (lw_c_address){address.pointer, address.alignment, storage, type};
}

static void set_scalar_variable(lw_c_emitter *emitter, lw_c_variable *variable, uint32_t value)
{
    /* It has memory already if its own initialiser reads it. */
    if (!is_immutable(emitter, variable) || (variable->binding && !variable->binding->value)) {
        lw_c_emit_store(emitter, lw_c_get_variable_address(emitter, variable, variable->type),
                        value);
        return;
    }
    variable->binding = lw_c_new(emitter->context, lw_c_binding);
    variable->binding->value = value;
}

void lw_c_bind_parameter(lw_c_emitter *emitter, lw_c_variable *parameter, uint32_t id)
{
    if (lw_c_is_aggregate(parameter->type))
        bind_to_memory(emitter, parameter,
                       (lw_c_address){id, lw_c_get_alignment(parameter->type),
                                      SpvStorageClassFunction, parameter->type});
    else
        set_scalar_variable(emitter, parameter, id);
}

static lw_c_binding *declare_constant_data(lw_c_emitter *emitter, const lw_c_variable *variable,
                                           lw_c_type *type, lw_c_data data)
{
    lw_c_variable *constant = lw_c_new(emitter->context, lw_c_variable);
    *constant = (lw_c_variable){
        .name = variable->name,
        .type = lw_c_add_qualifiers(emitter->types, type, 0, LW_C_SPACE_CONSTANT),
        .alignment = variable->alignment,
        .has_static_storage = true,
        .is_defined = true,
        .owner = variable->owner,
        .data = lw_arena_copy(&emitter->context->arena, &data, sizeof data),
    };
    return lw_c_declare_static_variable(emitter, constant);
}

static void copy_constant_data(lw_c_emitter *emitter, const lw_c_variable *variable,
                               lw_c_address target, lw_c_data data)
{
    lw_c_binding *source = declare_constant_data(emitter, variable, target.type, data);
    lw_c_note_module_variable(emitter, source);
    lw_c_emit_copy(emitter, target, source->address, data.size);
}

static void emit_entry(lw_c_emitter *emitter, lw_c_variable *variable,
                       const lw_c_initialiser_entry *entry)
{
    uint32_t size = lw_c_get_size(entry->type), value = 0;
    lw_c_address source = {};
    if (entry->value && lw_c_is_aggregate(entry->type))
        source = lw_c_emit_aggregate(emitter, entry->value);
    else if (entry->value)
        value = lw_c_emit_value(emitter, entry->value);
    lw_c_reference target = {
        lw_c_offset_address(emitter, lw_c_get_variable_address(emitter, variable, variable->type),
                            entry->offset, entry->type),
        .bit_field = entry->bit_field};
    if (value)
        lw_c_store_reference(emitter, &target, value);
    else if (entry->value)
        lw_c_emit_copy(emitter, target.address, source, size);
    else
        copy_constant_data(emitter, variable, target.address, (lw_c_data){.size = size});
}

static bool covers_all_members(const lw_c_variable *variable)
{
    const lw_c_initialiser *initialiser = variable->initialiser;
    uint64_t size = 0;
    for (uint32_t i = 0; i < initialiser->entries.count; i++) {
        const lw_c_initialiser_entry *entry = &initialiser->entries.items[i];
        if (!entry->bit_field)
            size += lw_c_get_size(entry->type) - entry->type->unqualified->padding_size;
    }
    return !initialiser->may_overlap &&
           size == lw_c_get_size(variable->type) - variable->type->unqualified->padding_size;
}

/* The constant entries are copied in one go, and the others are stored over them. A variable that
 * is constant throughout and never changes needs no copy at all. */
static void initialise_aggregate(lw_c_emitter *emitter, lw_c_variable *variable)
{
    const lw_c_initialiser *initialiser = variable->initialiser;
    const lw_c_initialiser_entry *entries = initialiser->entries.items;
    uint32_t count = initialiser->entries.count, constant_count = 0;
    lw_c_data data = {.size = lw_c_get_size(variable->type)};
    bool *is_constant = lw_arena_new(&emitter->context->arena, bool, count);
    for (uint32_t i = 0; i < count; i++)
        constant_count += is_constant[i] = lw_c_evaluate_entry(emitter->sema, &entries[i], &data);
    if (constant_count == count && is_immutable(emitter, variable) && !variable->binding) {
        variable->binding = declare_constant_data(emitter, variable, variable->type, data);
        return;
    }
    if (variable->binding && variable->binding->is_module_scope)
        return; /* a range designator repeats this expression */

    bool is_covered = covers_all_members(variable);
    bool uses_data = constant_count > MAX_STORED_ENTRIES &&
                     (constant_count == count || !initialiser->may_overlap);
    if (uses_data || !is_covered)
        copy_constant_data(emitter, variable,
                           lw_c_get_variable_address(emitter, variable, variable->type),
                           uses_data ? data : (lw_c_data){.size = data.size});
    for (uint32_t i = 0; i < count; i++)
        if (!uses_data || !is_constant[i])
            emit_entry(emitter, variable, &entries[i]);
}

void lw_c_emit_initialisation(lw_c_emitter *emitter, lw_c_variable *variable)
{
    const lw_c_initialiser *initialiser = variable->initialiser;
    if (lw_c_is_aggregate(variable->type)) {
        initialise_aggregate(emitter, variable);
        return;
    }
    uint32_t first_id = emitter->next_id;
    uint32_t value = initialiser->entries.count
                         ? lw_c_emit_value(emitter, initialiser->entries.items[0].value)
                         : lw_c_get_null(emitter, lw_c_get_value_type(emitter, variable->type));
    set_scalar_variable(emitter, variable, value);
    if (variable->name && value >= first_id && variable->binding->value)
        lw_c_set_name(emitter, value, variable->name->text);
}
