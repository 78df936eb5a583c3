/* The table of built-in functions, and finding a name in it. */
#include "frontend/c/sema/builtins.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>
#include <string.h>

#define TYPE(scalar) (1 << LW_C_##scalar)
#define LENGTH(count) (1 << (count))

enum {
    NONE = TYPE(INT), /* for a signature that does not use T */
    FLOAT = TYPE(FLOAT),
    DOUBLE = TYPE(DOUBLE),
    FLOATS = TYPE(HALF) | FLOAT | DOUBLE,
    DWORDS = TYPE(INT) | TYPE(UINT),
    QWORDS = TYPE(LONG) | TYPE(ULONG),
    SIGNED_INTEGERS = TYPE(CHAR) | TYPE(SHORT) | TYPE(INT) | TYPE(LONG),
    INTEGERS = SIGNED_INTEGERS | SIGNED_INTEGERS << 1,
    NUMBERS = INTEGERS | FLOATS,
    ATOMIC_TYPES = DWORDS | QWORDS | FLOAT | DOUBLE,

    SCALAR = LENGTH(1),
    UP_TO_4 = SCALAR | LENGTH(2) | LENGTH(3) | LENGTH(4),
    ALL = UP_TO_4 | LENGTH(8) | LENGTH(16),
    VECTORS = ALL & ~SCALAR,

    OPENCL_2 = LW_C_BUILTIN_NEEDS_OPENCL_2,
    LENGTH_SUFFIX = LW_C_BUILTIN_LENGTH_SUFFIX,
    BOTH_SUFFIXES = LENGTH_SUFFIX | LW_C_BUILTIN_ROUNDING_SUFFIX,
    SUB_GROUP = LW_C_BUILTIN_SUB_GROUP,
    WORK_GROUP = LW_C_BUILTIN_WORK_GROUP,
    IMAGE = LW_C_BUILTIN_IMAGE,
};

/* clang-format off */
#define UNPACK(...) __VA_ARGS__
#define PREFIX_EACH(a, b, c, d, e, f, g, ...) \
    {LW_C_PATTERN_##a, LW_C_PATTERN_##b, LW_C_PATTERN_##c, LW_C_PATTERN_##d, LW_C_PATTERN_##e, \
     LW_C_PATTERN_##f, LW_C_PATTERN_##g}
#define SIGNATURE(...) PREFIX_EACH(__VA_ARGS__, END, END, END, END, END, END)
#define BUILTIN(name, scalars, lengths, signature, lowering, code_list, ...) \
    {#name, scalars, lengths, SIGNATURE signature, LW_C_LOWER_##lowering, \
     .codes = {UNPACK code_list}, __VA_ARGS__},

#define THREE(for_float, for_signed, for_unsigned) (for_float, for_signed, for_unsigned)
#define ONE(code) (code, code, code)
#define STD(name) ONE(OpenCLstd_##name)
#define BY_SIGN(name) (0, OpenCLstd_S##name, OpenCLstd_U##name)
#define BY_CLASS(for_float, name) (OpenCLstd_##for_float, OpenCLstd_S##name, OpenCLstd_U##name)

#define ATOMIC(name, scalars, signature, codes) \
    BUILTIN(atomic_##name, scalars, SCALAR, signature, ATOMIC, codes) \
    BUILTIN(atom_##name, scalars, SCALAR, signature, ATOMIC, codes)
#define C11_ATOMIC(name, scalars, codes, orders, ...) \
    BUILTIN(name, scalars, SCALAR, (__VA_ARGS__), C11_ATOMIC, codes, .flags = OPENCL_2) \
    BUILTIN(name##_explicit, scalars, SCALAR, (__VA_ARGS__, UNPACK orders), C11_ATOMIC, codes, \
            .flags = OPENCL_2) \
    BUILTIN(name##_explicit, scalars, SCALAR, (__VA_ARGS__, UNPACK orders, UINT), C11_ATOMIC, \
            codes, .flags = OPENCL_2)

#define IMAGE_ROW(name, scalars, lowering, ...) \
    BUILTIN(name, scalars, SCALAR, (__VA_ARGS__), lowering, ONE(0), .flags = IMAGE)
#define IMAGE_ACCESS(suffix, scalars) \
    IMAGE_ROW(read_image##suffix, scalars, READ_IMAGE, TEXEL, READABLE_IMAGE, INT_COORDINATE) \
    IMAGE_ROW(read_image##suffix, scalars, READ_IMAGE, TEXEL, READABLE_IMAGE, SAMPLER, INT_COORDINATE) \
    IMAGE_ROW(read_image##suffix, scalars, READ_IMAGE, TEXEL, READABLE_IMAGE, SAMPLER, FLOAT_COORDINATE) \
    IMAGE_ROW(write_image##suffix, scalars, WRITE_IMAGE, VOID, WRITABLE_IMAGE, INT_COORDINATE, TEXEL)

#define GROUP_ROW(name, codes, operation, features) \
    BUILTIN(name, NUMBERS, SCALAR, (T, T), GROUP, codes, .detail = 1 + SpvGroupOperation##operation, \
            .flags = features)
#define GROUP_OPERATION(prefix, operation, features) \
    GROUP_ROW(prefix##_add, (SpvOpGroupFAdd, SpvOpGroupIAdd, SpvOpGroupIAdd), operation, features) \
    GROUP_ROW(prefix##_min, (SpvOpGroupFMin, SpvOpGroupSMin, SpvOpGroupUMin), operation, features) \
    GROUP_ROW(prefix##_max, (SpvOpGroupFMax, SpvOpGroupSMax, SpvOpGroupUMax), operation, features)
#define COLLECTIVES(prefix, features) \
    BUILTIN(prefix##_all, NONE, SCALAR, (INT, BOOL), GROUP, ONE(SpvOpGroupAll), .flags = features) \
    BUILTIN(prefix##_any, NONE, SCALAR, (INT, BOOL), GROUP, ONE(SpvOpGroupAny), .flags = features) \
    GROUP_OPERATION(prefix##_reduce, Reduce, features) \
    GROUP_OPERATION(prefix##_scan_inclusive, InclusiveScan, features) \
    GROUP_OPERATION(prefix##_scan_exclusive, ExclusiveScan, features)

#define BLOCK_ROW(name, scalars, opcode, ...) \
    BUILTIN(intel_sub_group_block_##name, scalars, ALL & ~LENGTH(3), (__VA_ARGS__), CORE, \
            ONE(SpvOpSubgroup##opcode##INTEL), .flags = SUB_GROUP | LENGTH_SUFFIX)
#define BLOCK_ACCESS(suffix, scalars) \
    BLOCK_ROW(read##suffix, scalars, BlockRead, T, ELEMENT_INPUT) \
    BLOCK_ROW(read##suffix, scalars, ImageBlockRead, T, READABLE_IMAGE, INT_COORDINATE) \
    BLOCK_ROW(write##suffix, scalars, BlockWrite, VOID, ELEMENT_OUTPUT, T) \
    BLOCK_ROW(write##suffix, scalars, ImageBlockWrite, VOID, WRITABLE_IMAGE, INT_COORDINATE, T)

#define CHECKED_ROW(name, scalars, opcode, ...) \
    BUILTIN(__builtin_##name##_overflow, scalars, SCALAR, (BOOL, T, T, T_OUTPUT), CHECKED_ARITHMETIC, \
            ONE(opcode), __VA_ARGS__)
#define CHECKED_ARITHMETIC(name, opcode) \
    BUILTIN(__builtin_##name##_overflow, INTEGERS, SCALAR, (BOOL, ANY_INTEGER, ANY_INTEGER, T_OUTPUT), \
            CHECKED_ARITHMETIC, ONE(opcode)) \
    CHECKED_ROW(s##name, TYPE(INT), opcode) \
    CHECKED_ROW(u##name, TYPE(UINT), opcode) \
    CHECKED_ROW(s##name##l, TYPE(LONG), opcode, .flags = LW_C_BUILTIN_TAKES_LONG) \
    CHECKED_ROW(u##name##l, TYPE(ULONG), opcode, .flags = LW_C_BUILTIN_TAKES_LONG) \
    CHECKED_ROW(s##name##ll, TYPE(LONG), opcode) \
    CHECKED_ROW(u##name##ll, TYPE(ULONG), opcode)

#define BIT_COUNT(name, instruction) \
    BUILTIN(__builtin_##name, TYPE(UINT), SCALAR, (INT, T), COUNT_BITS, STD(instruction)) \
    BUILTIN(__builtin_##name##l, TYPE(ULONG), SCALAR, (INT, T), COUNT_BITS, STD(instruction), \
            .flags = LW_C_BUILTIN_TAKES_LONG) \
    BUILTIN(__builtin_##name##ll, TYPE(ULONG), SCALAR, (INT, T), COUNT_BITS, STD(instruction))
/* clang-format on */

static const lw_c_builtin builtins[] = {
#include "frontend/c/sema/builtins.def"
};

#define COMPILER_PREFIX "__builtin_"

typedef struct {
    const char *text;
    size_t length;
} substring;

static bool equals_text(substring name, const char *text)
{
    return *text == *name.text && strncmp(text, name.text, name.length) == 0 && !text[name.length];
}

static bool remove_prefix(substring *name, const char *prefix)
{
    if (!g_str_has_prefix(name->text, prefix))
        return false;
    *name = (substring){name->text + strlen(prefix), name->length - strlen(prefix)};
    return true;
}

static bool remove_suffix(substring *name, const char *suffix)
{
    size_t length = strlen(suffix);
    bool has_suffix =
        name->length > length && !memcmp(name->text + name->length - length, suffix, length);
    name->length -= has_suffix ? length : 0;
    return has_suffix;
}

static uint8_t remove_rounding_suffix(substring *name)
{
    /* In the order of SpvFPRoundingMode. */
    static const char *const suffixes[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    for (unsigned i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (remove_suffix(name, suffixes[i]))
            return i + 1;
    return 0;
}

static uint8_t remove_length_suffix(substring *name)
{
    static const char *const suffixes[] = {[2] = "2", "3", "4", [8] = "8", [16] = "16"};
    for (unsigned length = 2; length < G_N_ELEMENTS(suffixes); length++)
        if (suffixes[length] && remove_suffix(name, suffixes[length]))
            return length;
    return 1;
}

static bool find_rows(substring name, lw_c_builtin_name *found)
{
    for (const lw_c_builtin *row = builtins; row < builtins + G_N_ELEMENTS(builtins); row++) {
        if (equals_text(name, row->name))
            found->rows = row - found->row_count++;
        else if (found->rows)
            break;
    }
    return found->rows;
}

/* The type in convert_T or as_T. */
static bool parse_type_name(const lw_c_options *options, substring name, lw_c_builtin_name *found)
{
    bool is_unsigned = equals_text(name, "size_t") || equals_text(name, "uintptr_t");
    found->length = remove_length_suffix(&name);
    if (found->is_reinterpretation &&
        (is_unsigned || equals_text(name, "ptrdiff_t") || equals_text(name, "intptr_t"))) {
        found->scalar = lw_c_get_integer(options->pointer_bits, !is_unsigned);
        return found->length == 1;
    }
    for (found->scalar = LW_C_CHAR; found->scalar < LW_C_SCALAR_COUNT; found->scalar++)
        if (equals_text(name, lw_c_scalar_names[found->scalar]))
            return (found->scalar != LW_C_DOUBLE || lw_c_has_doubles(options)) &&
                   !(found->saturates && found->scalar >= LW_C_HALF);
    return false;
}

/* __builtin_sqrt and __builtin_sqrtf are OpenCL's function with one type, and __builtin_isnan is
 * OpenCL's for any. */
static bool parse_maths_name(substring name, lw_c_builtin_name *found)
{
    found->scalar = LW_C_DOUBLE;
    if (!find_rows(name, found) && remove_suffix(&name, "f")) {
        found->scalar = LW_C_FLOAT;
        find_rows(name, found);
    }
    if (found->rows && found->rows->lowering == LW_C_LOWER_RELATION)
        found->scalar = 0;
    return found->rows && found->rows->scalars == FLOATS;
}

static bool parse_builtin_name(const lw_c_options *options, substring name,
                               lw_c_builtin_name *found)
{
    bool is_compiler_builtin = g_str_has_prefix(name.text, COMPILER_PREFIX);
    if (!options->opencl_version && !is_compiler_builtin)
        return false;
    if (find_rows(name, found)) {
        found->length = found->rows->flags & LENGTH_SUFFIX ? 1 : 0;
        return true;
    }
    if (remove_prefix(&name, COMPILER_PREFIX))
        return parse_maths_name(name, found);
    if ((found->is_reinterpretation = remove_prefix(&name, "as_")))
        return parse_type_name(options, name, found);
    found->is_conversion = remove_prefix(&name, "convert_");
    found->rounding = remove_rounding_suffix(&name);
    if (found->is_conversion) {
        found->saturates = remove_suffix(&name, "_sat");
        return parse_type_name(options, name, found);
    }
    found->length = remove_length_suffix(&name);
    unsigned required_flags = found->rounding ? BOTH_SUFFIXES : LENGTH_SUFFIX;
    return find_rows(name, found) && (found->rows->flags & required_flags) == required_flags;
}

const lw_c_builtin_name *lw_c_find_builtin(lw_c_context *context, lw_c_identifier *name)
{
    static const lw_c_builtin_name no_builtin;
    if (!name->builtin) {
        lw_c_builtin_name found = {};
        bool is_builtin =
            parse_builtin_name(&context->options, (substring){name->text, name->length}, &found) &&
            !(found.rows && found.rows->flags & OPENCL_2 && context->options.opencl_version < 200);
        name->builtin =
            is_builtin ? lw_arena_copy(&context->arena, &found, sizeof found) : &no_builtin;
    }
    return name->builtin == &no_builtin ? nullptr : name->builtin;
}
