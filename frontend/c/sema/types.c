/* Creating, interning and comparing types. */
#include "frontend/c/sema/types.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

enum {
    MAX_ARRAY_SEARCH = 16 /* keeps the look-up constant-time; a duplicate is still compatible */
};

const lw_c_image_kind lw_c_image_kinds[LW_C_IMAGE_KIND_COUNT] = {
    {"image1d_t", SpvDim1D, 1, false, false},
    {"image1d_buffer_t", SpvDimBuffer, 1, false, false},
    {"image1d_array_t", SpvDim1D, 2, true, false},
    {"image2d_t", SpvDim2D, 2, false, false},
    {"image2d_array_t", SpvDim2D, 4, true, false},
    {"image3d_t", SpvDim3D, 4, false, false},
    {"image2d_depth_t", SpvDim2D, 2, false, true},
    {"image2d_array_depth_t", SpvDim2D, 4, true, true},
};

lw_c_type *lw_c_create_type(lw_c_types *types, lw_c_type_kind kind)
{
    lw_c_type *type = lw_c_new(types->context, lw_c_type);
    type->kind = kind;
    type->unqualified = type;
    type->alignment = type->count = 1;
    return type;
}

static lw_c_type *create_sized_type(lw_c_types *types, lw_c_type_kind kind, uint32_t size)
{
    lw_c_type *type = lw_c_create_type(types, kind);
    type->size = type->alignment = size;
    type->is_complete = true;
    return type;
}

void lw_c_init_types(lw_c_types *types, lw_c_context *context)
{
    const lw_c_options *options = &context->options;
    types->context = context;
    for (lw_c_scalar scalar = 0; scalar < LW_C_SCALAR_COUNT; scalar++) {
        lw_c_type_kind kind = scalar >= LW_C_HALF ? LW_C_TYPE_FLOAT
                              : scalar            ? LW_C_TYPE_INTEGER
                                                  : LW_C_TYPE_BOOL;
        lw_c_type *type = create_sized_type(types, kind, lw_c_get_scalar_bits(scalar) / 8);
        type->scalar = scalar;
        if (lw_c_has_arc_data_model(options))
            type->alignment = MIN(type->alignment, 4);
        types->numbers[scalar][1] = type;
    }
    types->error = create_sized_type(types, LW_C_TYPE_ERROR, 1);
    types->void_type = lw_c_create_type(types, LW_C_TYPE_VOID);
    types->void_type->size = 1; /* for GNU C's arithmetic on void pointers */
    types->sampler = create_sized_type(types, LW_C_TYPE_SAMPLER, options->pointer_bits / 8);
    types->event = create_sized_type(types, LW_C_TYPE_EVENT, options->pointer_bits / 8);
    types->size = lw_c_get_scalar(types, lw_c_get_integer(options->pointer_bits, false));
    types->pointer_difference = lw_c_get_scalar(types, types->size->scalar - 1);
    types->plain_char =
        lw_c_get_scalar(types, lw_c_has_unsigned_char(options) ? LW_C_UCHAR : LW_C_CHAR);
    types->long_type =
        lw_c_get_scalar(types, lw_c_has_arc_data_model(options) ? LW_C_INT : LW_C_LONG);
    types->default_pointee_space = !options->opencl_version          ? LW_C_SPACE_GLOBAL
                                   : lw_c_has_generic_space(options) ? LW_C_SPACE_GENERIC
                                                                     : LW_C_SPACE_PRIVATE;
}

lw_c_type *lw_c_get_vector(lw_c_types *types, lw_c_scalar scalar, unsigned count)
{
    lw_c_type **vector = &types->numbers[scalar][count];
    if (!*vector) {
        lw_c_type *element = lw_c_get_scalar(types, scalar);
        *vector =
            create_sized_type(types, LW_C_TYPE_VECTOR, element->size * (count + (count == 3)));
        (*vector)->scalar = scalar;
        (*vector)->element = element;
        (*vector)->count = count;
    }
    return *vector;
}

lw_c_type *lw_c_get_image(lw_c_types *types, const lw_c_image_kind *kind, unsigned access)
{
    lw_c_type **image = &types->images[kind - lw_c_image_kinds][access];
    if (!*image) {
        *image = create_sized_type(types, LW_C_TYPE_IMAGE, types->size->size);
        (*image)->image = kind;
        (*image)->access = access;
    }
    return *image;
}

lw_c_type *lw_c_get_qualified(lw_c_types *types, lw_c_type *type, lw_c_qualifiers qualifiers)
{
    if (type->kind == LW_C_TYPE_ARRAY) {
        lw_c_qualifiers element_qualifiers = {qualifiers.flags, qualifiers.space,
                                              type->element->qualifiers.alignment_order};
        type = lw_c_get_array(types, lw_c_get_qualified(types, type->element, element_qualifiers),
                              type->count);
    }
    lw_c_type *base = type->unqualified;
    for (lw_c_type *variant = base; variant; variant = variant->next_variant)
        if (memcmp(&variant->qualifiers, &qualifiers, sizeof qualifiers) == 0)
            return variant;
    lw_c_type *variant = lw_arena_copy(&types->context->arena, base, sizeof *base);
    variant->qualifiers = qualifiers;
    variant->pointer = variant->arrays = nullptr;
    return base->next_variant = variant;
}

lw_c_type *lw_c_add_qualifiers(lw_c_types *types, lw_c_type *type, unsigned flags, lw_c_space space)
{
    lw_c_qualifiers qualifiers = type->qualifiers;
    if (!(flags & ~qualifiers.flags) && (!space || space == qualifiers.space))
        return type;
    qualifiers.flags |= flags;
    qualifiers.space = space ? space : qualifiers.space;
    return lw_c_get_qualified(types, type, qualifiers);
}

lw_c_type *lw_c_get_pointer(lw_c_types *types, lw_c_type *pointee)
{
    if (pointee->pointer)
        return pointee->pointer;
    if (!pointee->qualifiers.space)
        return pointee->pointer = lw_c_get_pointer(
                   types, lw_c_add_qualifiers(types, pointee, 0, types->default_pointee_space));
    lw_c_type *pointer = create_sized_type(types, LW_C_TYPE_POINTER, types->size->size);
    pointer->element = pointee;
    /* No recursion follows a pointer into a structure, which may well refer to itself. */
    pointer->depth = 1 + (lw_c_is_record(pointee) ? 0 : pointee->depth);
    return pointee->pointer = pointer;
}

lw_c_type *lw_c_get_array(lw_c_types *types, lw_c_type *element, uint32_t count)
{
    lw_c_type *array = element->arrays;
    for (unsigned i = 0; array && i < MAX_ARRAY_SEARCH; i++, array = array->next_array)
        if (array->count == count)
            return array;
    array = lw_c_create_type(types, LW_C_TYPE_ARRAY);
    array->qualifiers = (lw_c_qualifiers){element->qualifiers.flags, element->qualifiers.space, 0};
    array->element = element;
    array->count = count;
    array->depth = element->unqualified->depth + 1;
    array->is_complete = count != LW_C_UNKNOWN_LENGTH;
    array->has_const_member = element->unqualified->has_const_member;
    array->size = array->is_complete ? count * lw_c_get_size(element) : 0;
    array->padding_size = array->is_complete ? count * element->unqualified->padding_size : 0;
    array->alignment = lw_c_get_alignment(element);
    array->next_array = element->arrays;
    return element->arrays = array;
}

static bool have_compatible_parameters(const lw_c_type *first, const lw_c_type *second)
{
    bool are_compatible =
        first->count == second->count && first->is_variadic == second->is_variadic;
    for (uint32_t i = 0; are_compatible && i < first->count; i++)
        are_compatible = lw_c_are_compatible(first->parameters[i], second->parameters[i]);
    return are_compatible;
}

bool lw_c_are_compatible(const lw_c_type *first, const lw_c_type *second)
{
    if (first->unqualified == second->unqualified)
        return true;
    if (first->kind != second->kind)
        return first->kind == LW_C_TYPE_ERROR || second->kind == LW_C_TYPE_ERROR;
    switch (first->kind) {
    case LW_C_TYPE_POINTER:
        return first->element->qualifiers.flags == second->element->qualifiers.flags &&
               first->element->qualifiers.space == second->element->qualifiers.space &&
               lw_c_are_compatible(first->element, second->element);
    case LW_C_TYPE_ARRAY:
        return (first->count == second->count || first->count == LW_C_UNKNOWN_LENGTH ||
                second->count == LW_C_UNKNOWN_LENGTH) &&
               lw_c_are_compatible(first->element, second->element);
    case LW_C_TYPE_FUNCTION:
        return lw_c_are_compatible(first->element, second->element) &&
               have_compatible_parameters(first, second);
    default:
        return false;
    }
}
