/* Indexes a SPIR-V module in a single pass. It checks the length of every instruction, so that
 * later passes need not, and decodes only module-scope instructions. */
#include "frontend/spirv/unit.h"

#include "frontend/c/options.h"
#include "frontend/input.h"
#include "ir/bits.h"
#include "ir/memory.h"

enum {
    HEADER_WORDS = 5,
    MAX_ALIGNMENT = 1 << 16,
    LLVM_BACKEND_GENERATOR_ID = 43,
};

/* Returns the word offset of a string operand, which must be terminated within its instruction. */
static uint32_t get_string_offset(const lw_spirv_cursor *cursor, unsigned index)
{
    lw_spirv_get_word(cursor, index);
    lw_spirv_require(cursor, memchr(cursor->words + index, 0, 4 * (cursor->word_count - index)),
                     "the string at operand %u has no terminating zero", index);
    return lw_spirv_get_offset(cursor) + index;
}

static lw_spirv_id_info *define_id(lw_spirv_unit *unit, const lw_spirv_cursor *cursor,
                                   unsigned index)
{
    lw_spirv_id_info *id = &unit->ids[lw_spirv_get_id(cursor, index)];
    lw_spirv_require(cursor, !id->definition, "%%%u is defined twice", cursor->words[index]);
    id->definition = lw_spirv_get_offset(cursor);
    return id;
}

/* llvm-spirv encodes -cl-fast-relaxed-math as every flag except Fast. */
static bool is_fast_math_mode(uint32_t mode)
{
    const uint32_t relaxation_flags = SpvFPFastMathModeNotNaNMask | SpvFPFastMathModeNotInfMask |
                                      SpvFPFastMathModeNSZMask | SpvFPFastMathModeAllowRecipMask;
    return mode & SpvFPFastMathModeFastMask || (mode & relaxation_flags) == relaxation_flags;
}

static unsigned get_decoration_flags(const lw_spirv_cursor *cursor)
{
    switch (lw_spirv_get_word(cursor, 2)) {
    case SpvDecorationNoSignedWrap:
        return LW_DECORATED_NO_SIGNED_WRAP;
    case SpvDecorationNoUnsignedWrap:
        return LW_DECORATED_NO_UNSIGNED_WRAP;
    case SpvDecorationVolatile:
        return LW_DECORATED_VOLATILE;
    case SpvDecorationSpecId:
        return LW_DECORATED_SPEC_ID;
    case SpvDecorationCPacked:
        return LW_DECORATED_PACKED;
    case SpvDecorationRestrict:
        return LW_DECORATED_RESTRICT;
    case SpvDecorationSaturatedConversion:
        return LW_DECORATED_SATURATED;
    case SpvDecorationBuiltIn:
        return LW_DECORATED_BUILT_IN;
    case SpvDecorationFPRoundingMode:
        return LW_DECORATED_ROUNDING;
    case SpvDecorationFPFastMathMode:
        return is_fast_math_mode(lw_spirv_get_word(cursor, 3)) ? LW_DECORATED_FAST : 0;
    case SpvDecorationLinkageAttributes:
        return cursor->words[cursor->word_count - 1] == SpvLinkageTypeImport ? LW_DECORATED_IMPORT
                                                                             : 0;
    case SpvDecorationFuncParamAttr:
        if (lw_spirv_get_word(cursor, 3) == SpvFunctionParameterAttributeByVal)
            return LW_DECORATED_BY_VALUE;
        if (cursor->words[3] == SpvFunctionParameterAttributeSext)
            return LW_DECORATED_SIGNED;
        if (cursor->words[3] == SpvFunctionParameterAttributeSret)
            return LW_DECORATED_RESULT;
        return cursor->words[3] == SpvFunctionParameterAttributeNoAlias ? LW_DECORATED_RESTRICT : 0;
    default:
        return 0;
    }
}

static void set_alignment(lw_spirv_id_info *id, const lw_spirv_cursor *cursor, uint32_t alignment)
{
    /* LLVM's SPIR-V back end sign-extends a variable's alignment from 8 bits. */
    if (cursor->unit->is_from_llvm_backend && alignment == (uint32_t)INT8_MIN)
        alignment = -INT8_MIN;
    lw_spirv_require(cursor, lw_is_power_of_two(alignment) && alignment <= MAX_ALIGNMENT,
                     "the alignment is %u, expected a power of two up to %u", alignment,
                     MAX_ALIGNMENT);
    id->alignment_log2 = lw_log2(alignment);
}

static void apply_decoration(lw_spirv_unit *unit, const lw_spirv_cursor *cursor)
{
    lw_spirv_id_info *id = &unit->ids[lw_spirv_get_id(cursor, 1)];
    if (lw_spirv_get_word(cursor, 2) == SpvDecorationAlignment) {
        set_alignment(id, cursor, lw_spirv_get_word(cursor, 3));
        return;
    }
    unsigned flags = get_decoration_flags(cursor);
    id->decorations |= flags;
    unit->has_volatile |= flags & LW_DECORATED_VOLATILE;
    if (flags & (LW_DECORATED_BUILT_IN | LW_DECORATED_ROUNDING | LW_DECORATED_SPEC_ID))
        id->decoration_operand = lw_spirv_get_word(cursor, 3);
    if (cursor->words[2] == SpvDecorationLinkageAttributes && !id->linkage_name) {
        id->linkage_name = get_string_offset(cursor, 3);
        lw_list_push(&unit->arena, &unit->linked_ids, cursor->words[1]);
    }
}

static void apply_group_decorations(lw_spirv_unit *unit, const lw_spirv_cursor *cursor)
{
    lw_spirv_id_info group = unit->ids[lw_spirv_get_id(cursor, 1)];
    for (unsigned i = 2; i < cursor->word_count; i++) {
        lw_spirv_id_info *id = &unit->ids[lw_spirv_get_id(cursor, i)];
        id->decorations |= group.decorations & ~(LW_DECORATED_IMPORT | LW_DECORATED_DEFINED);
        id->alignment_log2 = MAX(id->alignment_log2, group.alignment_log2);
        id->decoration_operand =
            group.decoration_operand ? group.decoration_operand : id->decoration_operand;
    }
}

/* Volatile is the only decoration of a structure member that affects a kernel. */
static void apply_member_decoration(lw_spirv_unit *unit, const lw_spirv_cursor *cursor)
{
    bool is_group = lw_spirv_get_opcode(cursor) == SpvOpGroupMemberDecorate;
    if (is_group ? !(unit->ids[lw_spirv_get_id(cursor, 1)].decorations & LW_DECORATED_VOLATILE)
                 : lw_spirv_get_word(cursor, 3) != SpvDecorationVolatile)
        return;
    unit->has_volatile = true;
    for (unsigned i = is_group ? 2 : 1; i < (is_group ? cursor->word_count : 2); i += 2)
        unit->ids[lw_spirv_get_id(cursor, i)].decorations |= LW_DECORATED_VOLATILE_MEMBER;
}

/* AlignmentId refers forward to a constant, and a decoration group may pass it on. */
static void apply_deferred_decorations(lw_spirv_unit *unit, lw_spirv_cursor *cursor)
{
    for (unsigned i = 0; i < unit->deferred_decorations.count; i++) {
        if (lw_spirv_seek(cursor, unit->deferred_decorations.items[i]) == SpvOpGroupDecorate)
            apply_group_decorations(unit, cursor);
        else if (lw_spirv_get_word(cursor, 2) == SpvDecorationAlignmentId)
            set_alignment(&unit->ids[lw_spirv_get_id(cursor, 1)], cursor,
                          lw_spirv_evaluate_count(&unit->evaluator, cursor, 3));
    }
}

static void read_memory_model(lw_spirv_unit *unit, const lw_spirv_cursor *cursor)
{
    uint32_t model = lw_spirv_get_word(cursor, 1);
    lw_spirv_require(cursor, !unit->pointer_bits, "the module has a second OpMemoryModel");
    if (model != SpvAddressingModelPhysical32 && model != SpvAddressingModelPhysical64)
        lw_spirv_reject(cursor, "the addressing model %s",
                        lw_spirv_get_enum_name("AddressingModel", model));
    unit->pointer_bits = model == SpvAddressingModelPhysical32 ? 32 : 64;
}

static void index_declaration(lw_spirv_unit *unit, const lw_spirv_cursor *cursor, SpvOp opcode)
{
    uint32_t offset = lw_spirv_get_offset(cursor);
    switch (opcode) {
    case SpvOpDecorate:
        apply_decoration(unit, cursor);
        break;
    case SpvOpGroupDecorate:
        apply_group_decorations(unit, cursor);
        [[fallthrough]];
    case SpvOpDecorateId:
        lw_list_push(&unit->arena, &unit->deferred_decorations, offset);
        break;
    case SpvOpMemberDecorate:
    case SpvOpGroupMemberDecorate:
        apply_member_decoration(unit, cursor);
        break;
    case SpvOpName:
        unit->ids[lw_spirv_get_id(cursor, 1)].name = get_string_offset(cursor, 2);
        break;
    case SpvOpCapability:
        if (lw_spirv_get_word(cursor, 1) == SpvCapabilityShader)
            lw_spirv_reject(cursor, "the capability %s: only OpenCL SPIR-V is supported", "Shader");
        break;
    case SpvOpMemoryModel:
        read_memory_model(unit, cursor);
        break;
    case SpvOpExtInstImport:
        define_id(unit, cursor, 1)->name = get_string_offset(cursor, 2);
        if (g_str_equal(lw_spirv_get_string(unit, offset + 2), "OpenCL.std"))
            unit->opencl_set_id = cursor->words[1];
        break;
    case SpvOpString:
        define_id(unit, cursor, 1)->name = get_string_offset(cursor, 2);
        lw_list_push(&unit->arena, &unit->strings, offset + 2);
        break;
    case SpvOpSourceExtension:
        unit->requires_correct_rounding |= g_str_equal(
            lw_spirv_get_string(unit, get_string_offset(cursor, 1)), LW_CORRECT_ROUNDING_OPTION);
        break;
    case SpvOpEntryPoint:
        get_string_offset(cursor, 3);
        lw_list_push(&unit->arena, &unit->entry_points, offset);
        break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        lw_list_push(&unit->arena, &unit->execution_modes, offset);
        break;
    case SpvOpVariable:
        define_id(unit, cursor, 2)->decorations |=
            cursor->word_count > 4 ? LW_DECORATED_DEFINED : 0;
        break;
    case SpvOpTypeForwardPointer:
        lw_spirv_add_type(unit, cursor);
        break;
    default:
        if (opcode >= SpvOpTypeVoid && opcode <= SpvOpTypePipe) {
            define_id(unit, cursor, 1);
            lw_spirv_add_type(unit, cursor);
        } else if (lw_spirv_is_constant_opcode(opcode)) {
            define_id(unit, cursor, 2);
        }
    }
}

/* Returns the word offset of the next instruction. */
static inline uint32_t check_instruction_length(lw_spirv_cursor *cursor, uint32_t offset)
{
    lw_spirv_seek(cursor, offset);
    lw_spirv_require(cursor, cursor->word_count - 1 < cursor->unit->word_count - offset,
                     "the word count is %u, expected 1 to %u", cursor->word_count,
                     cursor->unit->word_count - offset);
    return offset + cursor->word_count;
}

static uint32_t skip_function(lw_spirv_unit *unit, lw_spirv_cursor *cursor, uint32_t offset)
{
    lw_spirv_id_info *function = define_id(unit, cursor, 2);
    bool has_body = false;
    while (lw_spirv_get_opcode(cursor) != SpvOpFunctionEnd) {
        lw_spirv_require(cursor, offset < unit->word_count, "the module ends inside a function");
        offset = check_instruction_length(cursor, offset);
        has_body |= lw_spirv_get_opcode(cursor) == SpvOpLabel;
    }
    function->decorations |= has_body ? LW_DECORATED_DEFINED : 0;
    return offset;
}

static void read_header(lw_spirv_unit *unit, const lw_spirv_cursor *cursor)
{
    size_t size;
    const void *bytes = g_bytes_get_data(unit->bytes, &size);
    lw_spirv_require(cursor, lw_is_spirv(bytes, size), "not SPIR-V: the magic number is missing");
    lw_spirv_require(
        cursor, size % 4 == 0 && size / 4 >= HEADER_WORDS,
        "the module is truncated: it has %zu bytes, expected a multiple of 4 and at least %u", size,
        4 * HEADER_WORDS);
    if (size > LW_SPIRV_MAX_BYTES)
        lw_spirv_fail(cursor, LW_ERROR_LIMIT, "the module is larger than %u MiB",
                      LW_SPIRV_MAX_BYTES >> 20);

    unit->word_count = (uint32_t)(size / 4);
    unit->words = (uintptr_t)bytes % 4 ? lw_arena_copy(&unit->arena, bytes, size) : bytes;
    if (unit->words[0] != SpvMagicNumber) {
        uint32_t *swapped = lw_arena_new(&unit->arena, uint32_t, unit->word_count);
        for (uint32_t i = 0; i < unit->word_count; i++)
            swapped[i] = GUINT32_SWAP_LE_BE(unit->words[i]);
        unit->words = swapped;
    }
    if (unit->words[1] >> 16 != 1)
        lw_spirv_reject(cursor, "SPIR-V version %u", unit->words[1] >> 16);

    unit->is_from_llvm_backend = unit->words[2] >> 16 == LLVM_BACKEND_GENERATOR_ID;
    unit->bound = unit->words[3];
    lw_spirv_require(cursor, unit->bound, "the id bound is zero");
    if (unit->bound > LW_SPIRV_MAX_BOUND)
        lw_spirv_fail(cursor, LW_ERROR_LIMIT, "the id bound %u exceeds the limit of %u",
                      unit->bound, LW_SPIRV_MAX_BOUND);
    unit->ids = lw_allocate_array(lw_spirv_id_info, unit->bound);
}

G_GNUC_NO_INLINE static void index_module(lw_spirv_unit *unit, lw_spirv_cursor cursor)
{
    read_header(unit, &cursor);
    for (uint32_t offset = HEADER_WORDS; offset < unit->word_count;) {
        offset = check_instruction_length(&cursor, offset);
        if (lw_spirv_get_opcode(&cursor) == SpvOpFunction)
            offset = skip_function(unit, &cursor, offset);
        else
            index_declaration(unit, &cursor, lw_spirv_get_opcode(&cursor));
    }
    apply_deferred_decorations(unit, &cursor);
    cursor.words = nullptr;
    lw_spirv_require(&cursor, unit->pointer_bits, "the module has no memory model");
}

bool lw_spirv_index_unit(lw_spirv_unit *unit, GBytes *bytes, const char *name, GError **error)
{
    *unit = (lw_spirv_unit){.name = name, .bytes = g_bytes_ref(bytes)};
    unit->evaluator.arena = &unit->arena;
    jmp_buf error_jump;
    if (setjmp(error_jump))
        return false;
    index_module(unit, (lw_spirv_cursor){.unit = unit, .error = error, .error_jump = &error_jump});
    return true;
}

void lw_spirv_unit_clear(lw_spirv_unit *unit)
{
    g_clear_pointer(&unit->bytes, g_bytes_unref);
    g_clear_pointer(&unit->ids, g_free);
    lw_arena_clear(&unit->arena);
}
