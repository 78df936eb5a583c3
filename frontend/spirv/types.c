/* SPIR-V types, with OpenCL C's data layout. A type that the IR does not support is marked but not
 * rejected, since a module may declare it, or point to it, in code that is never translated. */
#include "frontend/spirv/unit.h"

#include "ir/bits.h"

static void init_scalar_type(lw_spirv_type *type, lw_type scalar, unsigned size)
{
    type->type = scalar;
    type->size = type->alignment = size;
    type->is_sized = true;
}

static void init_numeric_type(lw_spirv_type *type, uint32_t bits)
{
    if (bits != 8 && bits != 16 && bits != 32 && bits != 64) {
        type->unsupported = "scalar widths other than 8, 16, 32 and 64 bits";
    } else if (type->opcode == SpvOpTypeInt) {
        init_scalar_type(type, lw_integer_type(bits), bits / 8);
    } else if (bits >= 32) {
        init_scalar_type(type, bits == 32 ? LW_F32 : LW_F64, bits / 8);
    } else {
        init_scalar_type(type, lw_integer_type(bits), bits / 8);
        type->unsupported = "arithmetic on half";
    }
}

static void init_pointer_type(lw_spirv_type *type, const lw_spirv_cursor *cursor)
{
    static const uint8_t spaces[] = {
        [SpvStorageClassFunction] = LW_FIRST_POINTER + LW_SPACE_PRIVATE,
        [SpvStorageClassCrossWorkgroup] = LW_FIRST_POINTER + LW_SPACE_GLOBAL,
        [SpvStorageClassUniformConstant] = LW_FIRST_POINTER + LW_SPACE_CONSTANT,
        [SpvStorageClassWorkgroup] = LW_FIRST_POINTER + LW_SPACE_LOCAL,
    };
    lw_spirv_require(cursor, cursor->unit->pointer_bits,
                     "OpMemoryModel must precede all pointer types");
    type->opcode = SpvOpTypePointer;
    type->storage_class = lw_spirv_get_word(cursor, 2);
    init_scalar_type(
        type, type->storage_class < G_N_ELEMENTS(spaces) ? spaces[type->storage_class] : LW_VOID,
        cursor->unit->pointer_bits / 8);
    if (type->storage_class == SpvStorageClassGeneric)
        type->unsupported = "generic pointers";
    else if (type->type == LW_VOID)
        type->unsupported = "pointers of this storage class";
}

static void set_type_size(lw_spirv_type *type, const lw_spirv_cursor *cursor, uint64_t size)
{
    if (size > LW_SPIRV_MAX_TYPE_BYTES)
        lw_spirv_fail(cursor, LW_ERROR_LIMIT, "a type is larger than 1 GiB");
    type->size = (uint32_t)size;
}

static const lw_spirv_type *read_element_type(lw_spirv_type *type, const lw_spirv_cursor *cursor,
                                              unsigned index)
{
    const lw_spirv_type *element = lw_spirv_get_type(cursor, index);
    if (element->depth >= LW_SPIRV_MAX_NESTING)
        lw_spirv_fail(cursor, LW_ERROR_LIMIT, "types nest more than %u deep", LW_SPIRV_MAX_NESTING);
    type->depth = MAX(type->depth, element->depth + 1);
    type->has_volatile_member |= element->has_volatile_member;
    if (!element->is_sized) {
        type->is_sized = false;
        type->unsupported =
            element->unsupported ? element->unsupported : "elements of unsized type";
    }
    return element;
}

static void init_vector_type(lw_spirv_type *type, const lw_spirv_cursor *cursor)
{
    type->is_sized = true;
    const lw_spirv_type *element = type->element = read_element_type(type, cursor, 2);
    type->count = lw_spirv_get_word(cursor, 3);
    lw_spirv_require(cursor, element->opcode >= SpvOpTypeBool && element->opcode <= SpvOpTypeFloat,
                     "a vector's element type must be a scalar");
    lw_spirv_require(cursor,
                     type->count == 3 || (type->count >= 2 && type->count <= LW_MAX_ELEMENTS &&
                                          lw_is_power_of_two(type->count)),
                     "the element count is %u, expected 2, 3, 4, 8 or 16", type->count);
    type->type = lw_vector_type(element->type, type->count);
    type->unsupported = element->unsupported;
    type->size = element->size * (type->count == 3 ? 4 : type->count);
    type->alignment = MAX(type->size, 1);
}

static void init_aggregate_type(lw_spirv_type *type)
{
    type->type = lw_pointer_type(LW_SPACE_PRIVATE);
    type->is_sized = type->is_aggregate = true;
}

static void init_array_type(lw_spirv_unit *unit, lw_spirv_type *type, const lw_spirv_cursor *cursor)
{
    init_aggregate_type(type);
    type->element = read_element_type(type, cursor, 2);
    type->count = lw_spirv_evaluate_count(&unit->evaluator, cursor, 3);
    type->alignment = type->element->alignment;
    set_type_size(type, cursor, (uint64_t)type->count * type->element->size);
}

static void init_structure_type(lw_spirv_unit *unit, lw_spirv_type *type,
                                const lw_spirv_cursor *cursor)
{
    init_aggregate_type(type);
    type->name = lw_spirv_get_string(unit, unit->ids[cursor->words[1]].name);
    unsigned decorations = unit->ids[cursor->words[1]].decorations;
    bool is_packed = decorations & LW_DECORATED_PACKED;
    type->has_volatile_member = decorations & LW_DECORATED_VOLATILE_MEMBER;
    type->count = cursor->word_count - 2;
    struct lw_spirv_member *members =
        lw_arena_new(&unit->arena, struct lw_spirv_member, type->count);
    for (unsigned i = 0; i < type->count; i++) {
        const lw_spirv_type *member = read_element_type(type, cursor, 2 + i);
        uint32_t alignment = is_packed ? 1 : member->alignment;
        members[i] = (struct lw_spirv_member){member, lw_align_up(type->size, alignment)};
        type->alignment = MAX(type->alignment, alignment);
        set_type_size(type, cursor, (uint64_t)members[i].offset + member->size);
    }
    type->members = members;
    set_type_size(type, cursor, lw_align_up(type->size, type->alignment));
}

void lw_spirv_add_type(lw_spirv_unit *unit, const lw_spirv_cursor *cursor)
{
    lw_spirv_id_info *id = &unit->ids[lw_spirv_get_id(cursor, 1)];
    SpvOp opcode = lw_spirv_get_opcode(cursor);
    if (id->type) {
        /* Structures already refer to the type that OpTypeForwardPointer created. */
        lw_spirv_require(cursor,
                         opcode == SpvOpTypePointer && id->type->opcode == SpvOpTypePointer &&
                             id->type->storage_class == lw_spirv_get_word(cursor, 2),
                         "the type does not match its OpTypeForwardPointer");
        ((lw_spirv_type *)id->type)->pointee_id = lw_spirv_get_id(cursor, 3);
        return;
    }

    lw_spirv_type *type = lw_arena_new(&unit->arena, lw_spirv_type, 1);
    type->opcode = opcode;
    type->alignment = 1;
    switch (opcode) {
    case SpvOpTypeVoid:
        break;
    case SpvOpTypeBool:
        init_scalar_type(type, LW_I1, 1);
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        init_numeric_type(type, lw_spirv_get_word(cursor, 2));
        break;
    case SpvOpTypeVector:
        init_vector_type(type, cursor);
        break;
    case SpvOpTypeArray:
        init_array_type(unit, type, cursor);
        break;
    case SpvOpTypeStruct:
        init_structure_type(unit, type, cursor);
        break;
    case SpvOpTypePointer:
        type->pointee_id = lw_spirv_get_id(cursor, 3);
        init_pointer_type(type, cursor);
        break;
    case SpvOpTypeForwardPointer:
        init_pointer_type(type, cursor);
        break;
    case SpvOpTypeEvent:
        init_scalar_type(type, unit->pointer_bits == 32 ? LW_I32 : LW_I64,
                         unit->pointer_bits == 32 ? 4 : 8);
        break;
    case SpvOpTypeImage:
    case SpvOpTypeSampler:
    case SpvOpTypeSampledImage:
        type->unsupported = "images and samplers";
        break;
    case SpvOpTypeFunction:
        type->unsupported = "functions as values";
        break;
    default:
        type->unsupported = lw_spirv_get_enum_name("Op", opcode);
    }
    id->type = type;
}
