/* Instruction selection. A value's register class follows from its type and its uniformity:
 *
 *   type            uniform                          varying
 *   i1              0 or 1 in a general register     a mask register, or dwords of 0 and -1
 *   i8 to i32       a general register               a vector of dwords
 *   i64, pointers   a general register               two vectors (parts), half the lanes each
 *   floats          broadcast in a vector            as integers of their size
 *
 * The bits above a narrow integer are undefined. With one lane every value is uniform, and only the
 * lowest element of a float's register is defined. Selectors may build instructions that folding
 * then leaves dead. */
#pragma once

#include "backend/x86/operations.h"
#include "ir/bits.h"

typedef struct {
    lw_virtual_register scalar;
    lw_virtual_register extended;    /* `scalar` sign-extended to 64 bits, if available */
    lw_virtual_register wide_offset; /* of an `offset`: its index, extended to 64 bits */
    uint8_t offset_shift;            /* the scale of `wide_offset`, as a shift count */
    lw_virtual_register parts[2];
    bool is_sign_extended;             /* of a narrow load in `parts`; otherwise zero-extended */
    lw_virtual_register complement;    /* the complement of a mask, if available */
    lw_virtual_register wide_masks[2]; /* see lw_x86_get_wide_mask */
    lw_virtual_register sized_mask;    /* a short vector's mask, in elements of the next size */
    uint8_t mask_element_size;
    const lw_block *parts_block; /* where a uniform integer was last broadcast into `parts` */
    const lw_block *frame_block; /* where the vector was last stored in the frame */
    uint32_t frame_end;
    const lw_instruction *last_user; /* of a constant that is shared in `parts[0]` */
    const struct lw_x86_load_source *loaded;
    const struct lw_interleave_group *group; /* set on the last member of an interleave group */
} lw_x86_value;

/* The memory operand that a value was loaded from. It can be folded while the epoch is
 * unchanged. */
typedef struct lw_x86_load_source {
    lw_x86_source source;
    uint32_t memory_epoch;
} lw_x86_load_source;

enum {
    /* A scalarised gather takes about 40 instructions, so this limits the code size of large
     * kernels. */
    LW_X86_MAX_SCALARISED_GATHERS = 96,
    LW_X86_MAX_PREFETCHES = 32,
};

typedef struct lw_x86_selector lw_x86_selector;

/* What differs between kernels and plain functions. */
typedef struct {
    void (*select_parameters)(lw_x86_selector *self); /* defines each parameter */
    /* Selects queries, stack slots, calls and returns. Returns false if
     * `instruction` is unsupported. */
    bool (*select)(lw_x86_selector *self, lw_instruction *instruction);
    /* Finds the address of a stack slot or a global. Returns false for any other pointer. */
    bool (*find_static_address)(lw_x86_selector *self, const lw_value *pointer,
                                lw_x86_memory *memory);
} lw_x86_convention;

struct lw_x86_selector {
    lw_x86_cursor cursor;
    lw_arena *arena;
    const lw_x86_convention *convention;
    void *data;           /* the convention's */
    unsigned lanes, size; /* `size` is that of a vector; with one lane it varies */
    bool has_evex, lacks_avx2;

    const lw_bitset *varying;
    lw_bitset *is_in_group;
    lw_users users;
    lw_x86_value *values; /* by id */
    const lw_block *block;
    const lw_instruction *instruction; /* the one being selected, or null */
    uint32_t memory_epoch;             /* changes with each block and each write to memory */
    struct {
        const lw_value *base;
        int32_t displacement;
    } prefetches[LW_X86_MAX_PREFETCHES]; /* in this loop */
    unsigned prefetch_count;
    unsigned scalarised_gather_count; /* so far in this function */
    struct {
        lw_virtual_register mask, half;
        const lw_machine_block *block;
    } last_half_masks[2];
    struct lw_x86_extraction_cache {
        lw_virtual_register vector, xmm_parts[4], pairs[8];
        const lw_machine_block *block;
    } last_extraction;

    /* For short vectors. */
    const uint16_t *live_elements; /* by id */
    struct lw_x86_interleaving {
        const lw_block *block;
        const lw_value *first, *second;
        bool is_high;
        lw_virtual_register result;
    } interleavings[4];
};

/* Fills in `function->machine`. All branches of `source` are uniform. */
bool lw_x86_select_function(lw_x86_function *function, lw_function *source, unsigned lanes,
                            const lw_x86_convention *convention, void *data, GError **error);

/* Appends one instruction. Its size defaults to that of a vector. */
#define LW_X86(self, name, ...) LW_X86_AS(self, LW_X86_##name, __VA_ARGS__)
#define LW_X86_AS(self, form_index, ...)                                                           \
    lw_x86_append_sized(self, &(lw_x86_operation){.form = (form_index), __VA_ARGS__})

static inline lw_virtual_register lw_x86_append_sized(lw_x86_selector *self,
                                                      lw_x86_operation *operation)
{
    operation->size = operation->size ? operation->size : self->size;
    return lw_x86_append(&self->cursor, operation);
}

static inline lw_x86_value *lw_x86_get_selected(const lw_x86_selector *self, const lw_value *value)
{
    return &self->values[value->id];
}

static inline bool lw_x86_is_varying(const lw_x86_selector *self, const lw_value *value)
{
    return lw_bitset_has(self->varying, value->id);
}

static inline bool lw_x86_is_wide(const lw_value *value)
{
    return lw_element_bits(value->type) == 64;
}

/* Returns the size of the value's elements in a vector, or of its general register. */
static inline unsigned lw_x86_get_operand_size(const lw_value *value)
{
    return lw_x86_is_wide(value) ? 8 : 4;
}

static inline unsigned lw_x86_count_parts(const lw_x86_selector *self, const lw_value *value)
{
    return lw_x86_is_wide(value) && lw_x86_is_varying(self, value) ? 2 : 1;
}

/* An undefined value counts as a constant zero. */
static inline bool lw_x86_is_literal(const lw_value *value)
{
    return lw_is_constant(value) || value->opcode == LW_OP_UNDEFINED;
}

/* operands.c: materialises values in the register class that an instruction needs. Only
 * lw_x86_build_integer, and lw_x86_get_gpr on a uniform integer, preserve the flags. */

lw_virtual_register lw_x86_build_integer(lw_x86_selector *self, uint64_t bits);
lw_virtual_register lw_x86_get_gpr(lw_x86_selector *self, const lw_value *value);
/* Returns true if `value` fits in an immediate operand. */
bool lw_x86_is_immediate(const lw_value *value, int64_t *number);

/* `part` is 0, or 1 for the upper lanes of a 64-bit value. */
lw_virtual_register lw_x86_get_vector(lw_x86_selector *self, const lw_value *value, unsigned part);
lw_x86_source lw_x86_get_vector_source(lw_x86_selector *self, const lw_value *value, unsigned part);
lw_virtual_register lw_x86_build_constant_vector(lw_x86_selector *self, uint64_t bits,
                                                 unsigned element_size);
/* Broadcasts the lowest element of a vector, or a general register, to all elements. */
lw_virtual_register lw_x86_broadcast_element(lw_x86_selector *self, lw_virtual_register vector,
                                             unsigned element_size);
lw_virtual_register lw_x86_broadcast_gpr(lw_x86_selector *self, lw_virtual_register scalar,
                                         unsigned element_size);
/* Records that `source` contains `value` until the next write to memory, and tests whether it still
 * does. */
void lw_x86_record_memory_source(lw_x86_selector *self, const lw_value *value,
                                 lw_x86_source source);
bool lw_x86_is_in_memory(const lw_x86_selector *self, const lw_value *value);
/* Returns true if lw_x86_get_vector_source would give a memory operand. */
bool lw_x86_is_foldable(const lw_x86_selector *self, const lw_value *value);

/* Extracts half of a vector into the low half of a register, and concatenates two such halves. */
lw_virtual_register lw_x86_extract_half(lw_x86_selector *self, lw_virtual_register dwords,
                                        unsigned part);
lw_virtual_register lw_x86_join_halves(lw_x86_selector *self, lw_virtual_register low,
                                       lw_virtual_register high);
/* Packs the low dword of each 64-bit element. */
lw_virtual_register lw_x86_pack_low_dwords(lw_x86_selector *self, lw_virtual_register low,
                                           lw_virtual_register high);

/* Allocates `vector_count` vectors in the frame, and returns their offset. */
uint32_t lw_x86_grow_frame(lw_x86_selector *self, unsigned vector_count);

/* Moves the cursor out of the loops in which `value` is invariant, and returns its previous
 * block. */
lw_machine_block *lw_x86_hoist_cursor(lw_x86_selector *self, const lw_value *value);
/* Returns true if `block`, which may be null, dominates the current block. */
bool lw_x86_is_available(const lw_x86_selector *self, const lw_block *block);

/* extensions.c */

/* Returns `value` in a general register, extended to `size` bytes. */
lw_virtual_register lw_x86_extend_scalar(lw_x86_selector *self, const lw_value *value,
                                         bool is_signed, unsigned size);
/* Returns one part of `value` as a vector, with narrow elements extended to dwords. */
lw_virtual_register lw_x86_extend_vector(lw_x86_selector *self, const lw_value *value,
                                         bool is_signed, unsigned part);

/* scalars.c: integers in general registers. */

/* `form` is the row with an immediate count. */
lw_virtual_register lw_x86_build_shift(lw_x86_selector *self, lw_x86_form form, unsigned size,
                                       lw_virtual_register shifted,
                                       lw_virtual_register shift_count);
/* Sets the flags, and returns the condition under which a uniform i1 is true. */
lw_x86_condition lw_x86_test_condition(lw_x86_selector *self, const lw_value *condition);
lw_virtual_register lw_x86_select_scalar(lw_x86_selector *self, const lw_instruction *instruction);

/* carries.c. The two selectors return 0 if their pattern does not match. */

/* Returns true for the comparison and the extension of a carry that its user computes. */
bool lw_x86_is_folded_carry(const lw_x86_selector *self, const lw_instruction *instruction);
/* Returns true if `sum` should be an add, and not a lea, because its carry is used next. */
bool lw_x86_produces_carry(const lw_x86_selector *self, const lw_instruction *sum);
lw_virtual_register lw_x86_select_with_carry(lw_x86_selector *self, const lw_instruction *user);
/* `half` is a multiply or a multiply_high_unsigned. */
lw_virtual_register lw_x86_select_full_product(lw_x86_selector *self, const lw_instruction *half);

/* masks.c: varying i1 values. */

lw_virtual_register lw_x86_get_mask(lw_x86_selector *self, const lw_value *condition);
/* Returns the mask for one part of a value. It differs from `mask` only if `is_wide`. */
lw_virtual_register lw_x86_get_part_mask(lw_x86_selector *self, lw_virtual_register mask,
                                         bool is_wide, unsigned part);
/* On AVX2, one part of the 64-bit mask that `condition`, or its `complement` if it has one, was
 * narrowed from in the current block; else 0. Using it saves narrowing and widening the mask. */
lw_virtual_register lw_x86_get_wide_mask(lw_x86_selector *self, const lw_value *condition,
                                         unsigned part);
lw_virtual_register lw_x86_build_constant_mask(lw_x86_selector *self, uint16_t lanes);
lw_virtual_register lw_x86_build_blend(lw_x86_selector *self, bool is_wide,
                                       lw_virtual_register mask, lw_x86_source if_true,
                                       lw_virtual_register if_false);
lw_virtual_register lw_x86_compare_floats(lw_x86_selector *self, bool is_wide,
                                          lw_condition condition, lw_virtual_register left,
                                          lw_x86_source right, lw_virtual_register write_mask);
lw_virtual_register lw_x86_select_mask(lw_x86_selector *self, const lw_instruction *instruction);
void lw_x86_test_any(lw_x86_selector *self, const lw_value *condition);

/* vector_integers.c, floats.c and conversions.c return one part of the result, or 0 if the
 * instruction is unsupported. */

lw_virtual_register lw_x86_select_vector_integer(lw_x86_selector *self,
                                                 const lw_instruction *instruction, unsigned part);
lw_virtual_register lw_x86_select_float(lw_x86_selector *self, const lw_instruction *instruction,
                                        unsigned part);
/* Selects a float `select` on a comparison as min, max or a blend, where that is possible. */
lw_virtual_register lw_x86_select_float_blend(lw_x86_selector *self, const lw_instruction *select,
                                              unsigned part);
lw_virtual_register lw_x86_select_conversion(lw_x86_selector *self,
                                             const lw_instruction *conversion, unsigned part);
/* These convert half of a value of up to 32 bits to 64-bit integers or to doubles. */
lw_virtual_register lw_x86_widen_to_qwords(lw_x86_selector *self, const lw_value *value,
                                           bool is_signed, unsigned part);
lw_virtual_register lw_x86_convert_to_doubles(lw_x86_selector *self, const lw_value *value,
                                              bool is_signed, unsigned part);
/* Truncates doubles to dwords, in the low half of a register. */
lw_virtual_register lw_x86_convert_from_doubles(lw_x86_selector *self, lw_virtual_register doubles,
                                                bool is_signed);

/* memory.c: accesses with a uniform address. varying_access.c: with a varying address. */

lw_x86_memory lw_x86_select_address(lw_x86_selector *self, const lw_value *pointer);
/* Computes an indexed or global address into a base register, so that an index can be added. */
lw_x86_memory lw_x86_collapse_address(lw_x86_selector *self, lw_x86_memory memory);
void lw_x86_load_uniform(lw_x86_selector *self, const lw_value *value, lw_x86_memory memory);
void lw_x86_record_load(lw_x86_selector *self, const lw_value *value, lw_x86_memory memory,
                        unsigned element_size);
void lw_x86_select_uniform_access(lw_x86_selector *self, const lw_instruction *access);
void lw_x86_select_varying_access(lw_x86_selector *self, const lw_instruction *instruction);
/* Selects operations on the i8x3 that pack_bytes creates, which is kept in the low bytes of a
 * dword. */
bool lw_x86_select_i8x3(lw_x86_selector *self, const lw_instruction *instruction);
void lw_x86_select_read_lane(lw_x86_selector *self, const lw_instruction *read);
