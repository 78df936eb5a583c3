/* Materialises constants and module-scope variables as IR operands and as initialiser data. */
#include "frontend/spirv/reader.h"

#include "ir/bits.h"

static lw_spirv_constant get_constant_element(lw_spirv_reader *reader, lw_spirv_constant composite,
                                              uint32_t index)
{
    return lw_spirv_get_constant_element(&reader->unit_state->evaluator, &reader->cursor, composite,
                                         index);
}

static void count_constant_bytes(lw_spirv_reader *reader, uint64_t size)
{
    lw_spirv_count_constant_bytes(&reader->unit_state->evaluator, &reader->cursor, size);
}

static void write_scalar(lw_spirv_reader *reader, lw_spirv_constant scalar, lw_global *global,
                         uint64_t offset)
{
    lw_arena *arena = &reader->module->arena;
    unsigned size = scalar.type->size;
    if (scalar.variable_id) {
        lw_global *target = lw_spirv_get_global(reader, scalar.variable_id);
        unsigned pointer_bits = reader->module->pointer_bits;
        if (8 * size != pointer_bits || target->space == LW_SPACE_LOCAL)
            lw_spirv_reject(&reader->cursor,
                            "a local or truncated address in the initialiser of %s", global->name);
        count_constant_bytes(reader, sizeof(lw_relocation));
        lw_list_push(arena, &global->relocations,
                     (lw_relocation){offset, target, lw_sign_extend(scalar.bits, pointer_bits)});
    } else if (scalar.bits) {
        if (!global->bytes) {
            count_constant_bytes(reader, global->size);
            global->bytes = lw_arena_allocate(arena, global->size);
        }
        uint64_t bytes = GUINT64_TO_LE(scalar.bits);
        memcpy((uint8_t *)global->bytes + offset, &bytes, size);
    }
}

static void write_constant(lw_spirv_reader *reader, lw_spirv_constant constant, lw_global *global,
                           uint64_t offset)
{
    count_constant_bytes(reader, 1); /* bounds the time taken by constants that share elements */
    if (!lw_spirv_is_composite(constant.type)) {
        write_scalar(reader, constant, global, offset);
    } else if (constant.definition || constant.elements) {
        for (uint32_t i = 0; i < constant.type->count; i++) {
            uint64_t element_offset = offset;
            lw_spirv_get_element_type(&reader->cursor, constant.type, i, &element_offset);
            write_constant(reader, get_constant_element(reader, constant, i), global,
                           element_offset);
        }
    }
}

void lw_spirv_initialise_global(lw_spirv_reader *reader, lw_global *global)
{
    lw_spirv_constant data =
        lw_spirv_evaluate_constant(&reader->unit_state->evaluator, &reader->cursor, 4);
    const lw_spirv_type *pointer = lw_spirv_get_type(&reader->cursor, 1);
    lw_reader_require(
        reader, data.type->size == lw_spirv_get_pointee(&reader->cursor, pointer)->size,
        "the initialiser's size, %u bytes, differs from the variable's", data.type->size);
    write_constant(reader, data, global, 0);
}

/* Copies a module-scope private variable, which lw_spirv_get_global has made a constant global. */
static lw_value *build_private_copy(lw_spirv_reader *reader, lw_global *global)
{
    lw_builder *builder = &reader->builder;
    lw_value *copy = lw_build_stack_slot(builder, global->size, global->alignment);
    lw_build_copy(builder, copy, lw_address(builder->function, global),
                  lw_constant(builder->function, reader->size_type, global->size),
                  global->alignment);
    return copy;
}

static lw_value *build_scalar(lw_spirv_reader *reader, lw_spirv_constant scalar)
{
    lw_builder *builder = &reader->builder;
    lw_type type = scalar.type->type;
    if (scalar.is_undefined)
        return lw_undefined(builder->function, type);
    if (!scalar.variable_id)
        return lw_constant(builder->function, type, scalar.bits);

    lw_global *global = lw_spirv_get_global(reader, scalar.variable_id);
    lw_value *base = type == lw_pointer_type(LW_SPACE_PRIVATE) && global->space == LW_SPACE_CONSTANT
                         ? build_private_copy(reader, global)
                         : lw_address(builder->function, global);
    const lw_spirv_unit *unit = reader->cursor.unit;
    if (unit->has_volatile) {
        const lw_spirv_id_info *variable = &unit->ids[scalar.variable_id];
        lw_spirv_record_volatile(reader, variable,
                                 unit->ids[unit->words[variable->definition + 1]].type, base);
    }
    lw_value *address = lw_build_constant_offset(
        builder, base, lw_sign_extend(scalar.bits, reader->module->pointer_bits));
    if (address->type == type)
        return address;
    lw_reader_require(reader, lw_is_non_bool_integer(type), "the address of %s cannot have type %s",
                      global->name, lw_type_name(type).text);
    address = lw_build_pointer_to_integer(builder, reader->size_type, address);
    return lw_build_resize(builder, type, address, false);
}

static lw_value *build_vector(lw_spirv_reader *reader, lw_spirv_constant vector)
{
    if (vector.is_undefined)
        return lw_undefined(reader->builder.function, vector.type->type);
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < vector.type->count; i++)
        elements[i] = build_scalar(reader, get_constant_element(reader, vector, i));
    return lw_build_vector(&reader->builder, elements, vector.type->count);
}

static lw_value *build_aggregate(lw_spirv_reader *reader, lw_spirv_binding *binding,
                                 lw_spirv_constant aggregate)
{
    const lw_spirv_type *type = aggregate.type;
    if (aggregate.is_undefined)
        return lw_spirv_build_temporary(reader, type);
    if (binding->kind != LW_BINDING_GLOBAL) {
        lw_global *global =
            lw_add_global(reader->module, lw_spirv_make_unique_name(reader, "constant"),
                          LW_SPACE_CONSTANT, type->size, type->alignment);
        write_constant(reader, aggregate, global, 0);
        *binding = (lw_spirv_binding){.kind = LW_BINDING_GLOBAL, .global = global};
    }
    return lw_spirv_build_load(reader, type, lw_address(reader->builder.function, binding->global),
                               0, 0);
}

/* The slow path of lw_spirv_get_operand, for an id that is not bound to an available value. */
lw_spirv_value lw_spirv_materialise_operand(lw_spirv_reader *reader, unsigned index)
{
    uint32_t id = reader->cursor.words[index];
    lw_spirv_binding *binding = &reader->bindings[id];
    if (binding->kind == LW_BINDING_BUILT_IN_VECTOR && lw_spirv_is_available(reader, binding))
        return (lw_spirv_value){lw_spirv_build_built_in_vector(reader, binding), binding->type};
    lw_reader_require(reader, reader->cursor.unit->ids[id].definition,
                      "%%%u is not a value whose definition dominates this use", id);

    lw_spirv_constant constant =
        lw_spirv_evaluate_constant(&reader->unit_state->evaluator, &reader->cursor, index);
    lw_spirv_cursor cursor = lw_spirv_get_definition(&reader->cursor, index);
    const lw_spirv_type *type = lw_spirv_get_value_type(&cursor, 1);
    if (type->is_aggregate)
        return (lw_spirv_value){build_aggregate(reader, binding, constant), type};
    if (type->element)
        return (lw_spirv_value){build_vector(reader, constant), type};

    lw_value *value = build_scalar(reader, constant);
    if (lw_spirv_get_opcode(&cursor) == SpvOpConstant)
        *binding = (lw_spirv_binding){.function_serial = reader->function_serial,
                                      .kind = LW_BINDING_VALUE,
                                      .type = type,
                                      .value = value,
                                      .block = reader->builder.function->first_block};
    return (lw_spirv_value){value, type};
}
