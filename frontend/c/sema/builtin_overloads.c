/* Turning the generic signature of a built-in into the types of one overload. */
#include "frontend/c/sema/builtins.h"

#include <spirv/unified1/spirv.h>

#define SPACE(name) (1 << LW_C_SPACE_##name)

enum {
    SHARED_SPACES = SPACE(GLOBAL) | SPACE(LOCAL) | SPACE(GENERIC),
    WRITABLE_SPACES = SHARED_SPACES | SPACE(PRIVATE),
    ALL_SPACES = WRITABLE_SPACES | SPACE(CONSTANT),
    READ_ONLY = LW_C_CONST | LW_C_VOLATILE,
};

/* The pointee of each pointer pattern, its qualifiers, and the address spaces that it may be in. */
static const struct {
    lw_c_pattern pointee; /* LW_C_PATTERN_END stands for `scalar` */
    lw_c_scalar scalar;
    uint8_t qualifiers, spaces;
} pointer_patterns[] = {
    /* clang-format off */
    [LW_C_PATTERN_T_OUTPUT]        = {LW_C_PATTERN_T, 0, 0, WRITABLE_SPACES},
    [LW_C_PATTERN_GLOBAL_INPUT]    = {LW_C_PATTERN_T, 0, LW_C_CONST, SPACE(GLOBAL)},
    [LW_C_PATTERN_GLOBAL_OUTPUT]   = {LW_C_PATTERN_T, 0, 0, SPACE(GLOBAL)},
    [LW_C_PATTERN_LOCAL_INPUT]     = {LW_C_PATTERN_T, 0, LW_C_CONST, SPACE(LOCAL)},
    [LW_C_PATTERN_LOCAL_OUTPUT]    = {LW_C_PATTERN_T, 0, 0, SPACE(LOCAL)},
    [LW_C_PATTERN_INTN_OUTPUT]     = {LW_C_PATTERN_INTN, 0, 0, WRITABLE_SPACES},
    [LW_C_PATTERN_ELEMENT_INPUT]   = {LW_C_PATTERN_ELEMENT, 0, LW_C_CONST, ALL_SPACES},
    [LW_C_PATTERN_ELEMENT_OUTPUT]  = {LW_C_PATTERN_ELEMENT, 0, 0, WRITABLE_SPACES},
    [LW_C_PATTERN_HALF_INPUT]      = {LW_C_PATTERN_END, LW_C_HALF, LW_C_CONST, ALL_SPACES},
    [LW_C_PATTERN_HALF_OUTPUT]     = {LW_C_PATTERN_END, LW_C_HALF, 0, WRITABLE_SPACES},
    [LW_C_PATTERN_VOLATILE_OBJECT] = {LW_C_PATTERN_ELEMENT, 0, LW_C_VOLATILE, SHARED_SPACES},
    [LW_C_PATTERN_ATOMIC_OBJECT]   = {LW_C_PATTERN_ELEMENT, 0, LW_C_VOLATILE | LW_C_ATOMIC, SHARED_SPACES},
    [LW_C_PATTERN_EVENT_LIST]      = {LW_C_PATTERN_EVENT, 0, 0, SPACE(PRIVATE) | SPACE(GENERIC)},
    [LW_C_PATTERN_FORMAT]          = {LW_C_PATTERN_END, LW_C_CHAR, LW_C_CONST, SPACE(CONSTANT)},
    [LW_C_PATTERN_ANY_INPUT]       = {LW_C_PATTERN_VOID, 0, READ_ONLY, ALL_SPACES},
    [LW_C_PATTERN_ANY_OUTPUT]      = {LW_C_PATTERN_VOID, 0, 0, WRITABLE_SPACES},
    [LW_C_PATTERN_GENERIC_INPUT]   = {LW_C_PATTERN_VOID, 0, READ_ONLY, SPACE(GENERIC)},
    /* clang-format on */
};

typedef struct {
    lw_c_types *types;
    lw_c_expression *const *arguments;
    uint32_t argument_count;
    lw_c_builtin_overload *overload;
} instantiation;

static bool is_pointer_pattern(lw_c_pattern pattern)
{
    return pattern >= LW_C_PATTERN_T_OUTPUT && pattern <= LW_C_PATTERN_GENERIC_INPUT;
}

/* The length of the first vector, or pointee, that stands where the signature has T's length. */
static unsigned deduce_length(const lw_c_builtin *builtin, lw_c_expression *const *arguments,
                              uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        lw_c_pattern pattern = builtin->signature[1 + i];
        const lw_c_type *type = arguments[i]->type;
        if (is_pointer_pattern(pattern) && type->kind == LW_C_TYPE_POINTER) {
            pattern = pointer_patterns[pattern].pointee;
            type = type->element;
        }
        if (pattern && pattern <= LW_C_PATTERN_INTN && type->kind == LW_C_TYPE_VECTOR)
            return type->count;
    }
    return 1;
}

static lw_c_type *instantiate_image_pattern(const instantiation *self, lw_c_pattern pattern)
{
    lw_c_type *image = self->arguments[0]->type;
    if (image->kind != LW_C_TYPE_IMAGE)
        return nullptr;
    const lw_c_image_kind *kind = image->image;
    switch (pattern) {
    case LW_C_PATTERN_READABLE_IMAGE:
        return image->access == SpvAccessQualifierWriteOnly ? nullptr : image;
    case LW_C_PATTERN_WRITABLE_IMAGE:
        return image->access == SpvAccessQualifierReadOnly ? nullptr : image;
    case LW_C_PATTERN_INT_COORDINATE:
        return lw_c_get_vector(self->types, LW_C_INT, kind->coordinate_count);
    case LW_C_PATTERN_FLOAT_COORDINATE:
        return lw_c_get_vector(self->types, LW_C_FLOAT, kind->coordinate_count);
    case LW_C_PATTERN_TEXEL:
        return lw_c_get_vector(self->types, self->overload->generic_type->scalar,
                               kind->is_depth ? 1 : 4);
    case LW_C_PATTERN_IMAGE_SIZE:
        return kind->dimension == SpvDim2D   ? lw_c_get_vector(self->types, LW_C_INT, 2)
               : kind->dimension == SpvDim3D ? lw_c_get_vector(self->types, LW_C_INT, 4)
                                             : nullptr;
    default:
        return image;
    }
}

static lw_c_type *instantiate_pattern(const instantiation *self, lw_c_pattern pattern,
                                      lw_c_type *argument);

/* The address space is the argument's if the pattern allows it, and else one that it allows. */
static lw_c_type *instantiate_pointer_pattern(const instantiation *self, lw_c_pattern pattern,
                                              const lw_c_type *argument)
{
    auto row = &pointer_patterns[pattern];
    lw_c_space space =
        argument->kind == LW_C_TYPE_POINTER ? argument->element->qualifiers.space : 0;
    if (!(row->spaces >> space & 1))
        space = __builtin_ctz(row->spaces);
    lw_c_type *pointee = row->pointee ? instantiate_pattern(self, row->pointee, nullptr)
                                      : lw_c_get_scalar(self->types, row->scalar);
    return lw_c_get_pointer(self->types,
                            lw_c_add_qualifiers(self->types, pointee, row->qualifiers, space));
}

static lw_c_type *instantiate_named_space(const instantiation *self, lw_c_pattern pattern)
{
    const lw_c_type *argument = self->arguments[0]->type;
    lw_c_space space = pattern == LW_C_PATTERN_TO_PRIVATE  ? LW_C_SPACE_PRIVATE
                       : pattern == LW_C_PATTERN_TO_GLOBAL ? LW_C_SPACE_GLOBAL
                                                           : LW_C_SPACE_LOCAL;
    return argument->kind == LW_C_TYPE_POINTER
               ? lw_c_get_pointer(self->types,
                                  lw_c_add_qualifiers(self->types, argument->element, 0, space))
               : nullptr;
}

/* Returns null if no type fits. `argument` is the type of the argument, and null for a result. */
static lw_c_type *instantiate_pattern(const instantiation *self, lw_c_pattern pattern,
                                      lw_c_type *argument)
{
    lw_c_types *types = self->types;
    lw_c_type *generic = self->overload->generic_type;
    unsigned bit_count = lw_c_get_scalar_bits(generic->scalar);
    switch (pattern) {
    case LW_C_PATTERN_T:
        return generic;
    case LW_C_PATTERN_RELATION:
    case LW_C_PATTERN_SIGNED_T:
        bit_count = pattern == LW_C_PATTERN_RELATION && generic->count == 1 ? 32 : bit_count;
        return lw_c_get_vector(types, lw_c_get_integer(bit_count, true), generic->count);
    case LW_C_PATTERN_UNSIGNED_T:
        return lw_c_get_vector(types, lw_c_get_integer(bit_count, false), generic->count);
    case LW_C_PATTERN_INTN:
        return lw_c_get_vector(types, LW_C_INT, generic->count);
    case LW_C_PATTERN_WIDE_T:
        return lw_c_get_vector(types, generic->scalar + 2, generic->count);
    case LW_C_PATTERN_SPLAT:
    case LW_C_PATTERN_ELEMENT:
        return lw_c_get_scalar(types, generic->scalar);
    case LW_C_PATTERN_VOID:
        return types->void_type;
    case LW_C_PATTERN_BOOL:
        return lw_c_get_scalar(types, LW_C_BOOL);
    case LW_C_PATTERN_INT_SPLAT:
    case LW_C_PATTERN_INT:
        return lw_c_get_scalar(types, LW_C_INT);
    case LW_C_PATTERN_UINT:
    case LW_C_PATTERN_UINT4:
        return lw_c_get_vector(types, LW_C_UINT, pattern == LW_C_PATTERN_UINT ? 1 : 4);
    case LW_C_PATTERN_SIZE:
        return types->size;
    case LW_C_PATTERN_EVENT:
        return types->event;
    case LW_C_PATTERN_SAMPLER:
        return types->sampler;
    case LW_C_PATTERN_MASK:
        return argument->kind == LW_C_TYPE_VECTOR && argument->count != 3
                   ? lw_c_get_vector(types, lw_c_get_integer(bit_count, false), argument->count)
                   : nullptr;
    case LW_C_PATTERN_SHUFFLED:
        return lw_c_get_vector(types, generic->scalar,
                               self->arguments[self->argument_count - 1]->type->count);
    case LW_C_PATTERN_ANY_INTEGER:
        return lw_c_is_integer(argument) ? lw_c_get_scalar(types, MAX(argument->scalar, LW_C_CHAR))
                                         : nullptr;
    case LW_C_PATTERN_FIRST_TYPE:
        return self->overload->parameters[0];
    default:
        if (pattern >= LW_C_PATTERN_TO_PRIVATE)
            return instantiate_named_space(self, pattern);
        return is_pointer_pattern(pattern) ? instantiate_pointer_pattern(self, pattern, argument)
                                           : instantiate_image_pattern(self, pattern);
    }
}

bool lw_c_instantiate_builtin(lw_c_types *types, const lw_c_builtin_name *name,
                              const lw_c_builtin *builtin, lw_c_scalar scalar,
                              lw_c_expression *const *arguments, uint32_t count,
                              lw_c_builtin_overload *overload)
{
    const lw_c_pattern *patterns = builtin->signature + 1;
    uint32_t fixed_count = 0;
    while (fixed_count < LW_C_MAX_BUILTIN_PARAMETERS && patterns[fixed_count] &&
           patterns[fixed_count] != LW_C_PATTERN_VARIADIC)
        fixed_count++;
    bool is_variadic = fixed_count < LW_C_MAX_BUILTIN_PARAMETERS && patterns[fixed_count];
    if (is_variadic ? count < fixed_count : count != fixed_count)
        return false;
    unsigned length = name->length ? name->length : deduce_length(builtin, arguments, fixed_count);
    if (!(builtin->lengths >> length & 1))
        return false;
    if (builtin->flags & LW_C_BUILTIN_TAKES_LONG)
        scalar = types->long_type->scalar + !lw_c_is_signed(scalar);

    *overload = (lw_c_builtin_overload){builtin, lw_c_get_vector(types, scalar, length),
                                        .parameter_count = fixed_count};
    instantiation self = {types, arguments, count, overload};
    for (uint32_t i = 0; i < fixed_count; i++)
        if (!(overload->parameters[i] =
                  instantiate_pattern(&self, patterns[i], arguments[i]->type)))
            return false;
    return (overload->result = instantiate_pattern(&self, builtin->signature[0], nullptr));
}
