/* SPIR-V's types and scalar constants. */
#include "frontend/c/emit/emitter.h"

#include "ir/bits.h"

enum {
    /* Calling conventions pass nothing larger in registers. */
    MAX_DESCRIBED_BYTES = 64,
    MAX_DESCRIBED_MEMBERS = 256,
};

SpvStorageClass lw_c_get_storage(lw_c_space space)
{
    static const uint8_t classes[] = {
        [LW_C_SPACE_NONE] = SpvStorageClassFunction,
        [LW_C_SPACE_PRIVATE] = SpvStorageClassFunction,
        [LW_C_SPACE_GLOBAL] = SpvStorageClassCrossWorkgroup,
        [LW_C_SPACE_CONSTANT] = SpvStorageClassUniformConstant,
        [LW_C_SPACE_LOCAL] = SpvStorageClassWorkgroup,
        [LW_C_SPACE_GENERIC] = SpvStorageClassGeneric,
    };
    return classes[space];
}

uint32_t lw_c_get_pointer_type(lw_c_emitter *emitter, SpvStorageClass storage, uint32_t pointee)
{
    if (storage == SpvStorageClassGeneric)
        lw_c_require_capability(emitter, SpvCapabilityGenericPointer);
    return lw_c_intern_declaration(emitter, SpvOpTypePointer, 0, LW_C_WORDS(storage, pointee));
}

uint32_t lw_c_get_array_type(lw_c_emitter *emitter, uint32_t element, uint32_t count)
{
    return lw_c_intern_declaration(emitter, SpvOpTypeArray, 0,
                                   LW_C_WORDS(element, lw_c_get_uint(emitter, count)));
}

static uint32_t declare_number(lw_c_emitter *emitter, lw_c_scalar scalar)
{
    static const uint8_t capabilities[LW_C_SCALAR_COUNT] = {
        [LW_C_CHAR] = SpvCapabilityInt8,          [LW_C_UCHAR] = SpvCapabilityInt8,
        [LW_C_SHORT] = SpvCapabilityInt16,        [LW_C_USHORT] = SpvCapabilityInt16,
        [LW_C_LONG] = SpvCapabilityInt64,         [LW_C_ULONG] = SpvCapabilityInt64,
        [LW_C_HALF] = SpvCapabilityFloat16Buffer, [LW_C_DOUBLE] = SpvCapabilityFloat64,
    };
    if (capabilities[scalar])
        lw_c_require_capability(emitter, capabilities[scalar]);
    const uint32_t operands[] = {lw_c_get_scalar_bits(scalar), 0};
    return scalar >= LW_C_HALF ? lw_c_intern_declaration(emitter, SpvOpTypeFloat, 0, operands, 1)
                               : lw_c_intern_declaration(emitter, SpvOpTypeInt, 0, operands, 2);
}

uint32_t lw_c_get_scalar_type(lw_c_emitter *emitter, lw_c_scalar scalar, unsigned count)
{
    uint32_t *id = &emitter->number_types[scalar][count];
    if (G_LIKELY(*id))
        return *id;
    if (count >= 8)
        lw_c_require_capability(emitter, SpvCapabilityVector16);
    if (count > 1)
        return *id = lw_c_intern_declaration(
                   emitter, SpvOpTypeVector, 0,
                   LW_C_WORDS(lw_c_get_scalar_type(emitter, scalar, 1), count));
    return *id = scalar == LW_C_BOOL
                     ? lw_c_intern_declaration(emitter, SpvOpTypeBool, 0, nullptr, 0)
                     : declare_number(emitter, scalar);
}

typedef struct {
    lw_c_context *context;
    lw_c_text text;
    unsigned count;
} member_list;

static void list_leaf(member_list *list, lw_c_scalar scalar, unsigned length, uint32_t offset)
{
    lw_c_append_format(list->context, &list->text, "%s%c%u%s%.0u at %u", list->count++ ? ", " : "",
                       scalar >= LW_C_HALF ? 'f' : 'i', lw_c_get_scalar_bits(scalar),
                       length > 1 ? "x" : "", length > 1 ? length : 0, offset);
}

/* Lists the scalars and vectors in an object. A pointer counts as an integer, and a half as none.
 */
static void list_members(member_list *list, const lw_c_type *type, uint32_t offset)
{
    type = type->unqualified;
    if (!type->size || list->count > MAX_DESCRIBED_MEMBERS)
        return;
    if (lw_c_is_numeric(type) && type->scalar == LW_C_HALF)
        list->count = MAX_DESCRIBED_MEMBERS + 1;
    else if (lw_c_is_numeric(type))
        list_leaf(list, type->scalar, type->count, offset);
    else if (!lw_c_is_aggregate(type))
        list_leaf(list, lw_c_get_integer(8 * type->size, false), 1, offset);
    for (uint32_t i = 0; type->kind == LW_C_TYPE_ARRAY && i < type->count; i++)
        list_members(list, type->element, offset + i * lw_c_get_size(type->element));
    for (uint32_t i = 0; i < type->members.count; i++) {
        const lw_c_member *member = &type->members.items[i];
        if (!member->is_bit_field)
            list_members(list, member->type, offset + member->offset);
        for (unsigned byte = 0; member->bit_count && byte < member->unit_size; byte++)
            list_leaf(list, LW_C_UCHAR, 1, offset + member->offset + byte);
    }
}

/* The name lists the members for the calling convention, as frontend/spirv/aggregates.c reads them.
 * Without a list, the prefix "union." says that the SPIR-V members do not describe the type. */
static void name_record(lw_c_emitter *emitter, uint32_t id, const lw_c_type *record)
{
    member_list list = {.context = emitter->context};
    if (record->size <= MAX_DESCRIBED_BYTES)
        list_members(&list, record, 0);
    bool is_described = record->size <= MAX_DESCRIBED_BYTES && list.count <= MAX_DESCRIBED_MEMBERS;
    const char *name =
        lw_c_format(emitter->context, "%s.%.100s",
                    is_described && record->kind == LW_C_TYPE_STRUCT ? "struct" : "union",
                    record->tag ? record->tag->text : "anonymous");
    lw_c_set_name(emitter, id,
                  is_described ? lw_c_format(emitter->context, "%s members(%s)", name,
                                             list.count ? list.text.items : "")
                               : name);
}

static uint32_t declare_record(lw_c_emitter *emitter, const lw_c_type *record)
{
    uint32_t word_size = MIN(record->alignment, 8), operands[2] = {};
    if (record->size)
        operands[1] = lw_c_get_array_type(
            emitter, lw_c_get_scalar_type(emitter, lw_c_get_integer(8 * word_size, false), 1),
            record->size / word_size);
    operands[0] = lw_c_create_id(emitter);
    lw_c_write_instruction(emitter, LW_C_SECTION_DECLARATIONS, SpvOpTypeStruct, operands,
                           record->size ? 2 : 1);
    name_record(emitter, operands[0], record);
    return operands[0];
}

static uint32_t declare_image(lw_c_emitter *emitter, const lw_c_type *type)
{
    const lw_c_image_kind *kind = type->image;
    lw_c_require_capability(emitter, SpvCapabilityImageBasic);
    if (type->access == SpvAccessQualifierReadWrite)
        lw_c_require_capability(emitter, SpvCapabilityImageReadWrite);
    if (kind->dimension == SpvDim1D || kind->dimension == SpvDimBuffer)
        lw_c_require_capability(emitter, kind->dimension == SpvDim1D ? SpvCapabilityImage1D
                                                                     : SpvCapabilityImageBuffer);
    return lw_c_intern_declaration(
        emitter, SpvOpTypeImage, 0,
        LW_C_WORDS(lw_c_get_value_type(emitter, emitter->types->void_type), kind->dimension,
                   kind->is_depth, kind->is_arrayed, 0, 0, SpvImageFormatUnknown, type->access));
}

static uint32_t declare_type(lw_c_emitter *emitter, lw_c_type *type)
{
    switch (type->kind) {
    case LW_C_TYPE_POINTER:
        return lw_c_get_pointer_type(emitter, lw_c_get_storage(type->element->qualifiers.space),
                                     lw_c_get_memory_type(emitter, type->element));
    case LW_C_TYPE_ARRAY: /* SPIR-V has no empty arrays */
        return lw_c_get_array_type(emitter, lw_c_get_memory_type(emitter, type->element),
                                   type->size ? type->count : 1);
    case LW_C_TYPE_STRUCT:
    case LW_C_TYPE_UNION:
        return declare_record(emitter, type);
    case LW_C_TYPE_IMAGE:
        return declare_image(emitter, type);
    case LW_C_TYPE_SAMPLER:
        lw_c_require_capability(emitter, SpvCapabilityImageBasic);
        return lw_c_intern_declaration(emitter, SpvOpTypeSampler, 0, nullptr, 0);
    case LW_C_TYPE_EVENT:
        return lw_c_intern_declaration(emitter, SpvOpTypeEvent, 0, nullptr, 0);
    default:
        return lw_c_get_scalar_type(emitter, LW_C_UCHAR, 1);
    }
}

uint32_t lw_c_get_memory_type(lw_c_emitter *emitter, lw_c_type *type)
{
    if (lw_c_is_numeric(type))
        return lw_c_get_scalar_type(emitter, MAX(type->scalar, LW_C_CHAR), type->count);
    type = type->unqualified;
    return type->spirv_id ? type->spirv_id : (type->spirv_id = declare_type(emitter, type));
}

uint32_t lw_c_get_value_type(lw_c_emitter *emitter, lw_c_type *type)
{
    if (G_LIKELY(lw_c_is_numeric(type))) {
        if (G_UNLIKELY(type->scalar == LW_C_HALF)) {
            lw_c_require_capability(emitter, SpvCapabilityFloat16);
            lw_c_note_missing_feature(emitter, "arithmetic on half");
        }
        return lw_c_get_scalar_type(emitter, type->scalar, type->count);
    }
    if (type->kind == LW_C_TYPE_VOID)
        return lw_c_intern_declaration(emitter, SpvOpTypeVoid, 0, nullptr, 0);
    if (type->kind == LW_C_TYPE_IMAGE || type->kind == LW_C_TYPE_SAMPLER)
        lw_c_note_missing_feature(emitter, "images and samplers");
    if (type->kind == LW_C_TYPE_POINTER && type->element->qualifiers.space == LW_C_SPACE_GENERIC)
        lw_c_note_missing_feature(emitter, "generic pointers");
    return lw_c_get_memory_type(emitter, type);
}

uint32_t lw_c_get_null(lw_c_emitter *emitter, uint32_t type)
{
    return lw_c_intern_declaration(emitter, SpvOpConstantNull, type, nullptr, 0);
}

uint32_t lw_c_get_constant(lw_c_emitter *emitter, lw_c_scalar scalar, unsigned count, uint64_t bits)
{
    uint32_t type = lw_c_get_scalar_type(emitter, scalar, count);
    if (count > 1) {
        uint32_t components[LW_C_MAX_VECTOR_LENGTH] = {lw_c_get_constant(emitter, scalar, 1, bits)};
        for (unsigned i = 1; i < count; i++)
            components[i] = components[0];
        return lw_c_intern_declaration(emitter, SpvOpConstantComposite, type, components, count);
    }
    if (scalar == LW_C_BOOL)
        return lw_c_intern_declaration(emitter, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type,
                                       nullptr, 0);
    unsigned bit_count = lw_c_get_scalar_bits(scalar);
    bits &= lw_low_bits(bit_count);
    return lw_c_intern_declaration(emitter, SpvOpConstant, type,
                                   (uint32_t[]){(uint32_t)bits, (uint32_t)(bits >> 32)},
                                   bit_count == 64 ? 2 : 1);
}
