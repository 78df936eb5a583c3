/* The index of one SPIR-V module: the definition and decorations of each module-scope id, and the
 * layout of each type. A unit is immutable once lw_spirv_open has returned. */
#pragma once

#include <lanewise/input.h>

#include "ir/hash_map.h"

#include <setjmp.h>
#include <spirv/unified1/spirv.h>

enum {
    LW_SPIRV_MAX_BYTES = 64 << 20,
    LW_SPIRV_MAX_BOUND = 1 << 22,
    LW_SPIRV_MAX_NESTING = 64,
    LW_SPIRV_MAX_KERNELS = 4096,
    LW_SPIRV_MAX_TYPE_BYTES = 1 << 30,
    LW_SPIRV_MAX_DATA_BYTES = 256 << 20,
};

typedef struct lw_spirv_type lw_spirv_type;
struct lw_spirv_type {
    uint16_t opcode;
    /* The IR type that represents a value. A structure or array is a private* to an immutable copy,
     * which SROA later splits like any other stack slot. */
    lw_type type;
    uint8_t depth;
    bool is_sized, is_aggregate;
    bool has_volatile_member; /* at any depth */
    const char *unsupported;  /* if set, how error messages describe the type */
    uint32_t size, alignment;
    uint32_t count;         /* of elements or members */
    uint32_t pointee_id;    /* the pointee may be a forward reference */
    uint32_t storage_class; /* SpvStorageClass */
    const char *name;       /* of a structure, or null */
    const lw_spirv_type *element;
    const struct lw_spirv_member {
        const lw_spirv_type *type;
        uint32_t offset;
    } *members;
};

typedef enum {
    LW_DECORATED_NO_SIGNED_WRAP = LW_NO_SIGNED_WRAP,
    LW_DECORATED_NO_UNSIGNED_WRAP = LW_NO_UNSIGNED_WRAP,
    LW_DECORATED_VOLATILE = LW_VOLATILE,
    LW_DECORATED_FAST = LW_CONTRACT | LW_RELAXED,
    LW_DECORATED_PACKED = 1 << 8,
    LW_DECORATED_BY_VALUE = 1 << 9,
    LW_DECORATED_RESTRICT = 1 << 10,
    LW_DECORATED_SATURATED = 1 << 11,
    LW_DECORATED_BUILT_IN = 1 << 12,
    LW_DECORATED_ROUNDING = 1 << 13,
    LW_DECORATED_IMPORT = 1 << 14,
    LW_DECORATED_DEFINED = 1 << 15, /* a function with a body, or a variable with an initialiser */
    LW_DECORATED_SIGNED = 1 << 16,  /* a narrow parameter, or a function's result */
    LW_DECORATED_RESULT = 1 << 17,  /* the parameter through which an aggregate is returned */
    LW_DECORATED_SPEC_ID = 1 << 18,
    LW_DECORATED_VOLATILE_MEMBER = 1 << 19,
} lw_spirv_decoration;

/* `definition`, `name` and `linkage_name` are word offsets into the module, or 0 if absent. */
typedef struct {
    const lw_spirv_type *type; /* if the id is a type */
    uint32_t definition;
    uint32_t name, linkage_name;
    uint32_t decoration_operand; /* the SpvBuiltIn, SpvFPRoundingMode or SpecId */
    uint32_t decorations;
    uint8_t alignment_log2;
} lw_spirv_id_info;

typedef LW_LIST(uint32_t) lw_spirv_word_list;

/* An evaluated constant. A composite with neither `definition` nor `elements` is all zero. */
typedef struct lw_spirv_constant {
    const lw_spirv_type *type;
    const struct lw_spirv_constant *elements;
    uint64_t bits;        /* of a scalar, zero-extended */
    uint32_t variable_id; /* if non-zero, the scalar is that variable's address plus `bits` */
    uint32_t definition;  /* the word offset of an OpConstantComposite */
    bool is_undefined;
} lw_spirv_constant;

/* The state of constant evaluation for one unit. It is unusable after a failure. */
typedef struct {
    lw_arena *arena;
    const lw_spirv_constant **results; /* of each OpSpecConstantOp, by id */
    uint64_t total_bytes;
    unsigned depth;
} lw_spirv_evaluator;

typedef struct {
    const char *name;
    GBytes *bytes;
    const uint32_t *words;
    uint32_t word_count, bound;
    lw_spirv_id_info *ids;
    unsigned pointer_bits;
    bool requires_correct_rounding;                            /* of f32 division and square root */
    uint32_t opencl_set_id;                                    /* of the OpenCL.std import */
    lw_spirv_word_list entry_points, execution_modes, strings; /* word offsets */
    lw_spirv_word_list linked_ids;
    bool has_volatile;         /* some id or member has the Volatile decoration */
    bool is_from_llvm_backend; /* the generator is LLVM's SPIR-V back end */
    /* Word offsets of the decorations that are applied after all constants are defined. */
    lw_spirv_word_list deferred_decorations;
    lw_spirv_evaluator evaluator; /* used only while the module is being opened */
    lw_arena arena;
} lw_spirv_unit;

/* The current instruction. A failed check calls longjmp on `error_jump`, so each allocation must
 * belong to an arena or to an object that outlives the jump. */
typedef struct {
    const lw_spirv_unit *unit;
    const uint32_t *words;
    unsigned word_count;
    const char *file; /* this and `location` come from the last OpLine */
    lw_location location;
    GError **error;
    jmp_buf *error_jump;
} lw_spirv_cursor;

[[noreturn]] void lw_spirv_fail(const lw_spirv_cursor *cursor, lw_error_code code,
                                const char *format, ...) G_GNUC_PRINTF(3, 4);

#define lw_spirv_require(cursor, condition, ...)                                                   \
    (G_LIKELY(condition) ? (void)0 : lw_spirv_fail(cursor, LW_ERROR_INVALID, __VA_ARGS__))

#define lw_spirv_reject(cursor, message, ...)                                                      \
    lw_spirv_fail(cursor, LW_ERROR_UNSUPPORTED, "unsupported: " message, __VA_ARGS__)

/* `offset` must be the start of an instruction whose length has been checked. */
static inline SpvOp lw_spirv_seek(lw_spirv_cursor *cursor, uint32_t offset)
{
    cursor->words = cursor->unit->words + offset;
    cursor->word_count = cursor->words[0] >> SpvWordCountShift;
    return cursor->words[0] & SpvOpCodeMask;
}

static inline SpvOp lw_spirv_get_opcode(const lw_spirv_cursor *cursor)
{
    return cursor->words[0] & SpvOpCodeMask;
}

/* These two move to the next instruction of a function, and return its opcode. */
static inline SpvOp lw_spirv_advance(lw_spirv_cursor *cursor)
{
    cursor->words += cursor->word_count;
    cursor->word_count = cursor->words[0] >> SpvWordCountShift;
    return lw_spirv_get_opcode(cursor);
}

static inline SpvOp lw_spirv_advance_past_debug_lines(lw_spirv_cursor *cursor)
{
    while (lw_spirv_advance(cursor) == SpvOpLine || lw_spirv_get_opcode(cursor) == SpvOpNoLine)
        continue;
    return lw_spirv_get_opcode(cursor);
}

static inline uint32_t lw_spirv_get_offset(const lw_spirv_cursor *cursor)
{
    return (uint32_t)(cursor->words - cursor->unit->words);
}

static inline uint32_t lw_spirv_get_word(const lw_spirv_cursor *cursor, unsigned index)
{
    lw_spirv_require(cursor, index < cursor->word_count,
                     "operand %u is missing: the instruction has %u words", index,
                     cursor->word_count);
    return cursor->words[index];
}

static inline uint32_t lw_spirv_get_id(const lw_spirv_cursor *cursor, unsigned index)
{
    uint32_t id = lw_spirv_get_word(cursor, index);
    lw_spirv_require(cursor, id - 1 < cursor->unit->bound - 1,
                     "the id %u is out of bounds, expected 1 to %u", id, cursor->unit->bound - 1);
    return id;
}

static inline const lw_spirv_type *lw_spirv_get_type(const lw_spirv_cursor *cursor, unsigned index)
{
    const lw_spirv_type *type = cursor->unit->ids[lw_spirv_get_id(cursor, index)].type;
    lw_spirv_require(cursor, type, "%%%u is not a type", cursor->words[index]);
    return type;
}

static inline const char *lw_spirv_get_string(const lw_spirv_unit *unit, uint32_t offset)
{
    return offset ? (const char *)(unit->words + offset) : nullptr;
}

/* A module may declare one type under several ids, so types match if their IR representations are
 * the same. */
static inline bool lw_spirv_types_match(const lw_spirv_type *left, const lw_spirv_type *right)
{
    return left == right ||
           (left->type == right->type && left->is_aggregate == right->is_aggregate &&
            left->size == right->size);
}

static inline bool lw_spirv_is_composite(const lw_spirv_type *type)
{
    return type->is_aggregate || type->element;
}

static inline bool lw_spirv_is_constant_opcode(SpvOp opcode)
{
    return opcode == SpvOpUndef || (opcode >= SpvOpConstantTrue && opcode <= SpvOpSpecConstantOp);
}

/* index.c. After a failure the unit must still be cleared. */
bool lw_spirv_index_unit(lw_spirv_unit *unit, GBytes *bytes, const char *name, GError **error);
void lw_spirv_unit_clear(lw_spirv_unit *unit);

/* types.c */
void lw_spirv_add_type(lw_spirv_unit *unit, const lw_spirv_cursor *cursor);

/* unit.c. Returns a cursor on the module-scope instruction that defines the id at word `index`. */
lw_spirv_cursor lw_spirv_get_definition(const lw_spirv_cursor *cursor, unsigned index);
const lw_spirv_type *lw_spirv_get_pointee(const lw_spirv_cursor *cursor,
                                          const lw_spirv_type *pointer);
/* Returns the type of element `index` of a structure, array or vector, and adds its byte offset to
 * `offset`. */
const lw_spirv_type *lw_spirv_get_element_type(const lw_spirv_cursor *cursor,
                                               const lw_spirv_type *composite, uint64_t index,
                                               uint64_t *offset);
/* Returns the bits of the OpConstant at the cursor. */
uint64_t lw_spirv_get_literal(const lw_spirv_cursor *cursor, const lw_spirv_type *type);

/* aggregates.c. Sets the members of a by-value or result parameter of type `aggregate`. */
void lw_spirv_describe_members(const lw_spirv_cursor *cursor, const lw_spirv_type *aggregate,
                               lw_function *function, lw_parameter *parameter);

/* evaluate.c. `index` selects the operand that names the constant or module-scope variable. */
lw_spirv_constant lw_spirv_evaluate_constant(lw_spirv_evaluator *evaluator,
                                             const lw_spirv_cursor *cursor, unsigned index);
/* The value of an integer constant, saturated to 32 bits. */
uint32_t lw_spirv_evaluate_count(lw_spirv_evaluator *evaluator, const lw_spirv_cursor *cursor,
                                 unsigned index);
lw_spirv_constant lw_spirv_get_constant_element(lw_spirv_evaluator *evaluator,
                                                const lw_spirv_cursor *cursor,
                                                lw_spirv_constant composite, uint32_t index);
/* Fails once the sum of `size` over all calls exceeds LW_SPIRV_MAX_DATA_BYTES. */
void lw_spirv_count_constant_bytes(lw_spirv_evaluator *evaluator, const lw_spirv_cursor *cursor,
                                   uint64_t size);

/* names.c. `kind` is one of the specification's enumerations, such as "Op" or "BuiltIn". */
const char *lw_spirv_get_enum_name(const char *kind, uint32_t value);

/* linking.c: a set of linked units, and their symbols. */
typedef struct {
    uint32_t unit, id;
} lw_spirv_symbol;

struct lw_spirv {
    lw_spirv_unit *units;
    unsigned unit_count;
    lw_hash_map exports; /* linkage names to symbols; empty if there is only one unit */
    LW_LIST(lw_kernel_info) kernels;
    LW_LIST(lw_spirv_symbol) entry_points; /* one for each kernel */
    lw_arena arena;
};

/* Returns the definition of an imported symbol, or `symbol` itself if it is not an import or is
 * unresolved. */
lw_spirv_symbol lw_spirv_resolve_symbol(const lw_spirv *spirv, lw_spirv_symbol symbol);

/* kernels.c */
bool lw_spirv_list_kernels(lw_spirv *spirv, uint32_t unit, GError **error);
/* Returns the function that `entry_point` only forwards its arguments to, or else `entry_point`. */
uint32_t lw_spirv_find_kernel_body(const lw_spirv_unit *unit, uint32_t entry_point);
