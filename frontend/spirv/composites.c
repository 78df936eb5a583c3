/* Composite instructions: constructing vectors, structures and arrays, and extracting and inserting
 * their elements. */
#include "frontend/spirv/reader.h"

/* Returns the address of the element selected by the literal indices from word `first_index` on. */
static lw_value *build_element_address(lw_spirv_reader *reader, lw_spirv_value composite,
                                       unsigned first_index, const lw_spirv_type *expected)
{
    const lw_spirv_cursor *cursor = &reader->cursor;
    uint64_t offset = 0;
    for (unsigned i = first_index; i < cursor->word_count; i++)
        composite.type =
            lw_spirv_get_element_type(cursor, composite.type, cursor->words[i], &offset);
    lw_reader_require(reader, lw_spirv_types_match(composite.type, expected),
                      "the selected element has type %s, expected %s",
                      lw_type_name(composite.type->type).text, lw_type_name(expected->type).text);
    return lw_build_constant_offset(&reader->builder, composite.value, (int64_t)offset);
}

/* A member of a packed structure may be less aligned than its type. */
static unsigned get_element_alignment(const lw_spirv_type *composite, const lw_spirv_type *element,
                                      lw_value *address)
{
    int64_t offset;
    lw_strip_constant_offsets(address, &offset);
    uint64_t bits = (uint64_t)offset | composite->alignment | element->alignment;
    return (unsigned)(bits & -bits);
}

static unsigned get_element_index(lw_spirv_reader *reader, const lw_spirv_type *vector,
                                  unsigned word_index)
{
    uint32_t index = lw_spirv_get_word(&reader->cursor, word_index);
    lw_reader_require(reader, index < vector->count,
                      "the element index %u is out of bounds for %u elements", index,
                      vector->count);
    return index;
}

void lw_spirv_read_extract(lw_spirv_reader *reader)
{
    if (lw_spirv_try_read_built_in(reader))
        return;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_value composite = lw_spirv_get_operand(reader, 3);
    lw_value *element;
    if (composite.type->is_aggregate) {
        element = build_element_address(reader, composite, 4, type);
        element = lw_spirv_build_load(reader, type, element,
                                      get_element_alignment(composite.type, type, element), 0);
    } else {
        element = lw_build_element(&reader->builder, composite.value,
                                   get_element_index(reader, composite.type, 4));
    }
    lw_spirv_define_result(reader, type, element);
}

void lw_spirv_read_insert(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_value *composite = lw_spirv_get_typed_operand(reader, 4, type);
    if (type->is_aggregate) {
        lw_spirv_value element = lw_spirv_get_operand(reader, 3);
        composite = lw_spirv_build_load(reader, type, composite, 0, 0);
        lw_value *address =
            build_element_address(reader, (lw_spirv_value){composite, type}, 5, element.type);
        lw_spirv_build_store(reader, address, element,
                             get_element_alignment(type, element.type, address), 0);
    } else {
        lw_value *index =
            lw_constant(builder->function, LW_I32, get_element_index(reader, type, 5));
        composite = lw_build_insert(builder, composite,
                                    lw_spirv_get_typed_operand(reader, 3, type->element), index);
    }
    lw_spirv_define_result(reader, type, composite);
}

static lw_spirv_value get_vector_operand(lw_spirv_reader *reader, unsigned index)
{
    lw_spirv_value vector = lw_spirv_get_operand(reader, index);
    lw_reader_require(reader, vector.type->opcode == SpvOpTypeVector, "%%%u must be a vector",
                      reader->cursor.words[index]);
    return vector;
}

static lw_value *get_dynamic_index(lw_spirv_reader *reader, unsigned index)
{
    return lw_build_resize(&reader->builder, LW_I32, lw_spirv_get_integer_operand(reader, index),
                           false);
}

void lw_spirv_read_dynamic_extract(lw_spirv_reader *reader)
{
    if (lw_spirv_try_read_built_in(reader))
        return;
    lw_value *vector = get_vector_operand(reader, 3).value;
    lw_value *element = lw_build_extract(&reader->builder, vector, get_dynamic_index(reader, 4));
    lw_spirv_define_result(reader, lw_spirv_get_result_type(reader), element);
}

void lw_spirv_read_dynamic_insert(lw_spirv_reader *reader)
{
    lw_spirv_value vector = get_vector_operand(reader, 3);
    lw_value *element = lw_spirv_get_typed_operand(reader, 4, vector.type->element);
    lw_value *result =
        lw_build_insert(&reader->builder, vector.value, element, get_dynamic_index(reader, 5));
    lw_spirv_define_result(reader, lw_spirv_get_result_type(reader), result);
}

static lw_value *construct_aggregate(lw_spirv_reader *reader, const lw_spirv_type *type)
{
    lw_value *composite = lw_spirv_build_temporary(reader, type);
    for (unsigned i = 3; i < reader->cursor.word_count; i++) {
        uint64_t offset = 0;
        lw_spirv_value element = {
            .type = lw_spirv_get_element_type(&reader->cursor, type, i - 3, &offset)};
        element.value = lw_spirv_get_typed_operand(reader, i, element.type);
        lw_value *address = lw_build_constant_offset(&reader->builder, composite, (int64_t)offset);
        lw_spirv_build_store(reader, address, element,
                             get_element_alignment(type, element.type, address), 0);
    }
    return composite;
}

static lw_value *construct_vector(lw_spirv_reader *reader, const lw_spirv_type *type)
{
    lw_value *elements[LW_MAX_ELEMENTS];
    unsigned count = 0;
    for (unsigned i = 3; i < reader->cursor.word_count; i++) {
        lw_value *element = lw_spirv_get_operand(reader, i).value;
        unsigned element_count = lw_element_count(element->type);
        lw_reader_require(reader,
                          lw_element_type(element->type) == lw_element_type(type->type) &&
                              count + element_count <= type->count,
                          "operand %u has type %s, which does not fit in the result type %s", i - 3,
                          lw_type_name(element->type).text, lw_type_name(type->type).text);
        for (unsigned index = 0; index < element_count; index++)
            elements[count++] = lw_build_element(&reader->builder, element, index);
    }
    lw_reader_require(reader, count && count == type->count,
                      "the operands have %u elements, expected %u", count, type->count);
    return lw_build_vector(&reader->builder, elements, count);
}

void lw_spirv_read_construct(lw_spirv_reader *reader)
{
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_define_result(reader, type,
                           type->is_aggregate ? construct_aggregate(reader, type)
                                              : construct_vector(reader, type));
}

/* Copies member by member, since a packed and an unpacked structure match logically. */
static void copy_logically(lw_spirv_reader *reader, lw_spirv_value destination,
                           lw_spirv_value source)
{
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = destination.type;
    lw_spirv_count_constant_bytes(&reader->unit_state->evaluator, &reader->cursor,
                                  4 * sizeof(lw_instruction));
    lw_reader_require(reader,
                      type->opcode == source.type->opcode && type->count == source.type->count &&
                          (type->is_aggregate || lw_spirv_types_match(type, source.type)),
                      "the operand type does not logically match the result type");
    if (!type->is_aggregate || type == source.type ||
        (type->element && type->element == source.type->element)) {
        lw_build_copy(builder, destination.value, source.value,
                      lw_constant(builder->function, reader->size_type, type->size), 1);
        return;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        lw_spirv_value elements[] = {destination, source};
        for (unsigned side = 0; side < 2; side++) {
            uint64_t offset = 0;
            elements[side].type =
                lw_spirv_get_element_type(&reader->cursor, elements[side].type, i, &offset);
            elements[side].value =
                lw_build_constant_offset(builder, elements[side].value, (int64_t)offset);
        }
        copy_logically(reader, elements[0], elements[1]);
    }
}

void lw_spirv_read_logical_copy(lw_spirv_reader *reader)
{
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_reader_require(reader, type->is_aggregate, "the result type must be a structure or array");
    lw_spirv_value source = lw_spirv_get_operand(reader, 3);
    lw_value *copy = lw_spirv_build_temporary(reader, type);
    copy_logically(reader, (lw_spirv_value){copy, type}, source);
    lw_spirv_define_result(reader, type, copy);
}

/* A shuffle is a swizzle of each source that it uses, and a blend if it uses both. */
void lw_spirv_read_shuffle(lw_spirv_reader *reader)
{
    lw_builder *builder = &reader->builder;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_spirv_value sources[2];
    sources[0] = get_vector_operand(reader, 3);
    sources[1] = get_vector_operand(reader, 4);
    lw_reader_require(
        reader,
        type->opcode == SpvOpTypeVector && reader->cursor.word_count == 5 + type->count &&
            sources[0].type->element->type == type->element->type &&
            sources[1].type->element->type == type->element->type,
        "the operands' element types or the index count do not match the result type %s",
        lw_type_name(type->type).text);

    /* An element that a swizzle does not supply keeps its index, which is the cheapest pattern. */
    uint64_t patterns[2] = {};
    unsigned masks[2] = {};
    for (unsigned i = 0; i < type->count; i++) {
        uint32_t index = reader->cursor.words[5 + i];
        for (unsigned side = 0; side < 2; side++) {
            unsigned count = sources[side].type->count;
            masks[side] |= (unsigned)(index < count) << i;
            patterns[side] |= (uint64_t)(index < count ? index : i % count) << 4 * i;
            index = index < count ? UINT32_MAX : index - count;
        }
    }
    if (sources[1].value->opcode == LW_OP_UNDEFINED)
        masks[1] = 0;
    unsigned first = !masks[0] && masks[1];
    lw_value *result =
        lw_build_swizzle(builder, sources[first].value, patterns[first], type->count);
    if (masks[0] && masks[1]) {
        lw_value *second = lw_build_swizzle(builder, sources[1].value, patterns[1], type->count);
        result = lw_build_blend(builder, result, second, masks[1]);
    }
    lw_spirv_define_result(reader, type, result);
}
