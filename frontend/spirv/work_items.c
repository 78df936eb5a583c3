/* The work-item functions, such as get_global_id. SPIR-V represents each as a vector in a built-in
 * variable, which a program loads in full before it extracts one element. The query is built
 * lazily, once the element index is known. */
#include "frontend/spirv/reader.h"

static lw_opcode get_query_opcode(lw_spirv_reader *reader, uint32_t built_in)
{
    switch (built_in) {
    case SpvBuiltInGlobalInvocationId:
        return LW_OP_GLOBAL_ID;
    case SpvBuiltInLocalInvocationId:
        return LW_OP_LOCAL_ID;
    case SpvBuiltInWorkgroupId:
        return LW_OP_GROUP_ID;
    case SpvBuiltInGlobalSize:
        return LW_OP_GLOBAL_SIZE;
    case SpvBuiltInWorkgroupSize:
    case SpvBuiltInEnqueuedWorkgroupSize:
        return LW_OP_LOCAL_SIZE;
    case SpvBuiltInNumWorkgroups:
        return LW_OP_GROUP_COUNT;
    case SpvBuiltInGlobalOffset:
        return LW_OP_GLOBAL_OFFSET;
    case SpvBuiltInWorkDim:
        return LW_OP_DIMENSIONS;
    default:
        lw_spirv_reject(&reader->cursor, "the built-in %s",
                        lw_spirv_get_enum_name("BuiltIn", built_in));
    }
}

static bool is_linear_id(uint32_t built_in)
{
    return built_in == SpvBuiltInGlobalLinearId || built_in == SpvBuiltInLocalInvocationIndex;
}

/* The row-major index of the work-item, in its group or in the range without the global offset. */
static lw_value *build_linear_id(lw_builder *builder, bool is_global, lw_type type)
{
    lw_value *linear_id = lw_constant(builder->function, type, 0);
    for (unsigned dimension = 3; dimension-- > 0;) {
        lw_value *size = lw_build_work_item(
            builder, is_global ? LW_OP_GLOBAL_SIZE : LW_OP_LOCAL_SIZE, type, dimension);
        lw_value *id = lw_build_work_item(builder, is_global ? LW_OP_GLOBAL_ID : LW_OP_LOCAL_ID,
                                          type, dimension);
        if (is_global)
            id = lw_build_subtract(
                builder, id, lw_build_work_item(builder, LW_OP_GLOBAL_OFFSET, type, dimension));
        linear_id = lw_build_add(builder, lw_build_multiply(builder, linear_id, size), id);
    }
    return linear_id;
}

/* Beyond the third dimension, sizes are one and ids are zero. */
static lw_value *build_query(lw_spirv_reader *reader, uint32_t built_in, lw_type type,
                             uint64_t dimension)
{
    lw_reader_require(reader, type == LW_I32 || type == LW_I64,
                      "the built-in has type %s, expected i32 or i64", lw_type_name(type).text);
    lw_spirv_require_kernel(reader);
    if (is_linear_id(built_in))
        return build_linear_id(&reader->builder, built_in == SpvBuiltInGlobalLinearId, type);
    lw_opcode query = get_query_opcode(reader, built_in);
    if (dimension < 3)
        return lw_build_work_item(&reader->builder, query, type,
                                  query == LW_OP_DIMENSIONS ? 0 : (unsigned)dimension);
    return lw_constant(reader->builder.function, type,
                       query == LW_OP_GLOBAL_SIZE || query == LW_OP_LOCAL_SIZE ||
                           query == LW_OP_GROUP_COUNT);
}

static lw_value *build_indexed_query(lw_spirv_reader *reader, uint32_t built_in, lw_type type,
                                     lw_value *index)
{
    lw_builder *builder = &reader->builder;
    if (!index || lw_is_constant(index))
        return build_query(reader, built_in, type, index ? index->immediate.bits : 0);
    lw_value *result = build_query(reader, built_in, type, 3);
    for (unsigned dimension = 3; dimension-- > 0;) {
        lw_value *is_selected = lw_build_compare(builder, LW_EQUAL, index,
                                                 lw_build_constant_like(builder, index, dimension));
        result = lw_build_select(builder, is_selected,
                                 build_query(reader, built_in, type, dimension), result);
    }
    return result;
}

lw_value *lw_spirv_build_built_in_vector(lw_spirv_reader *reader, const lw_spirv_binding *binding)
{
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < binding->type->count; i++)
        elements[i] = build_query(reader, binding->built_in, binding->type->element->type, i);
    return lw_build_vector(&reader->builder, elements, binding->type->count);
}

static void bind_lazy_built_in(lw_spirv_reader *reader, lw_spirv_binding_kind kind,
                               uint32_t built_in, lw_value *index)
{
    lw_spirv_binding *binding = lw_spirv_bind_id(reader, 2, kind);
    binding->type = lw_spirv_get_type(&reader->cursor, 1);
    binding->built_in = (uint8_t)built_in;
    binding->value = index;
}

static bool read_built_in_pointer_use(lw_spirv_reader *reader, uint32_t built_in, lw_value *index)
{
    SpvOp opcode = lw_spirv_get_opcode(&reader->cursor);
    if (opcode == SpvOpLoad) {
        const lw_spirv_type *type = lw_spirv_get_result_type(reader);
        if (type->opcode == SpvOpTypeVector)
            bind_lazy_built_in(reader, LW_BINDING_BUILT_IN_VECTOR, built_in, nullptr);
        else
            lw_spirv_define_result(reader, type,
                                   build_indexed_query(reader, built_in, type->type, index));
    } else if (opcode == SpvOpBitcast || opcode == SpvOpCopyObject) {
        bind_lazy_built_in(reader, LW_BINDING_BUILT_IN_POINTER, built_in, index);
    } else if (opcode >= SpvOpAccessChain && opcode <= SpvOpInBoundsPtrAccessChain) {
        index = lw_spirv_get_integer_operand(reader, reader->cursor.word_count - 1);
        bind_lazy_built_in(reader, LW_BINDING_BUILT_IN_POINTER, built_in, index);
    } else {
        return false;
    }
    return true;
}

bool lw_spirv_read_built_in_use(lw_spirv_reader *reader, uint32_t source_id)
{
    const lw_spirv_id_info *id = &reader->cursor.unit->ids[source_id];
    const lw_spirv_binding *binding = &reader->bindings[source_id];
    if (id->decorations & LW_DECORATED_BUILT_IN) {
        if (!is_linear_id(id->decoration_operand))
            get_query_opcode(reader, id->decoration_operand); /* rejects an unsupported built-in */
        return read_built_in_pointer_use(reader, id->decoration_operand, nullptr);
    }
    if ((binding->kind != LW_BINDING_BUILT_IN_VECTOR &&
         binding->kind != LW_BINDING_BUILT_IN_POINTER) ||
        !lw_spirv_is_available(reader, binding))
        return false;
    if (binding->kind == LW_BINDING_BUILT_IN_POINTER)
        return read_built_in_pointer_use(reader, binding->built_in, binding->value);

    SpvOp opcode = lw_spirv_get_opcode(&reader->cursor);
    if (opcode != SpvOpCompositeExtract && opcode != SpvOpVectorExtractDynamic)
        return false;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_define_result(reader, type,
                           opcode == SpvOpCompositeExtract
                               ? build_query(reader, binding->built_in, type->type,
                                             lw_spirv_get_word(&reader->cursor, 4))
                               : build_indexed_query(reader, binding->built_in, type->type,
                                                     lw_spirv_get_integer_operand(reader, 4)));
    return true;
}
