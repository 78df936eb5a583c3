/* The vectors of a plain function, or of a kernel in the element layout. Each is in the low bytes
 * of one XMM or YMM register, under VEX.
 *
 * Elements have their memory layout; dead elements and the bytes after the last are undefined. A
 * vector of i1 is a mask, with elements of 0 or -1: see short_masks.c. */
#pragma once

#include "backend/x86/select/selector.h"
#include "ir/analysis/elements.h"

enum {
    LW_XMM_BYTES = 16,
    LW_YMM_BYTES = 32,
    LW_X86_ZERO_BYTE = 0x80, /* in the control of vpshufb */
};

static inline bool lw_x86_is_mask(lw_type type)
{
    return lw_element_type(type) == LW_I1;
}

static inline unsigned lw_x86_get_element_bytes(lw_type type)
{
    unsigned count = lw_element_count(type);
    if (lw_element_type(type) == LW_I1)
        return count <= 4 ? 4 : count <= 8 ? 2 : 1;
    return lw_element_bits(type) / 8;
}

static inline unsigned lw_x86_get_vector_bytes(lw_type type)
{
    return lw_element_count(type) * lw_x86_get_element_bytes(type);
}

/* Returns the size of the smallest register that holds `size` bytes. */
static inline unsigned lw_x86_get_register_size(unsigned size)
{
    return size <= LW_XMM_BYTES ? LW_XMM_BYTES : LW_YMM_BYTES;
}

/* Sets the size of the next instructions, for vectors of `size` bytes. A function's moves and
 * spills are as wide as its widest instruction. */
static inline void lw_x86_set_vector_size(lw_x86_selector *self, unsigned size)
{
    self->size = lw_x86_get_register_size(size);
    self->cursor.function->vector_size = MAX(self->cursor.function->vector_size, self->size);
}

/* For elements of 1, 2, 4 and 8 bytes. */
typedef lw_x86_form lw_x86_forms_by_size[4];
#define LW_X86_NO_FORM LW_X86_ADD /* which is zero, and no vector form */
#define LW_X86_BY_SIZE(name)                                                                       \
    {LW_X86_##name##B, LW_X86_##name##W, LW_X86_##name##D, LW_X86_##name##Q}

static inline lw_x86_form lw_x86_get_sized_form(const lw_x86_forms_by_size forms, lw_type type)
{
    return forms[lw_log2(lw_x86_get_element_bytes(type))];
}

/* The legality callbacks for lw_capabilities. */
bool lw_x86_avx_has_vector_operation(const lw_instruction *instruction);
bool lw_x86_avx2_has_vector_operation(const lw_instruction *instruction);

/* Selects a pure instruction, load or store that has a vector operand or result. */
bool lw_x86_select_short_vector(lw_x86_selector *self, const lw_instruction *instruction);

/* short_integers.c */
lw_x86_form lw_x86_get_integer_form(lw_opcode opcode, lw_type type); /* or LW_X86_NO_FORM */
/* Returns true for an operation that has no such form, but a short sequence in AVX2. */
bool lw_x86_has_avx2_integer_sequence(lw_opcode opcode, lw_type type);
/* Returns the number of separate shifts that `shift` takes in AVX2. */
unsigned lw_x86_count_shift_steps(const lw_instruction *shift);
lw_x86_source lw_x86_make_element_splat(lw_x86_selector *self, lw_type type, uint64_t bits);
lw_virtual_register lw_x86_build_short_binary(lw_x86_selector *self, lw_x86_form form,
                                              const lw_value *left, const lw_value *right);
lw_virtual_register lw_x86_invert_vector(lw_x86_selector *self, lw_virtual_register vector);
lw_virtual_register lw_x86_select_short_integer(lw_x86_selector *self,
                                                const lw_instruction *instruction);

/* short_idioms.c. An expression that one instruction computes; `form` is LW_X86_NO_FORM if there is
 * no match. */
typedef struct {
    lw_x86_form form;
    const lw_value *left, *right;
} lw_x86_idiom;

lw_x86_idiom lw_x86_match_idiom(const lw_instruction *instruction);

/* short_masks.c */
lw_virtual_register lw_x86_get_sized_mask(lw_x86_selector *self, const lw_value *mask,
                                          unsigned element_size);
lw_virtual_register lw_x86_select_short_comparison(lw_x86_selector *self,
                                                   const lw_instruction *comparison);
lw_virtual_register lw_x86_select_short_mask_logic(lw_x86_selector *self,
                                                   const lw_instruction *logic);
lw_virtual_register lw_x86_select_short_blend(lw_x86_selector *self, const lw_instruction *select);

/* short_conversions.c */
bool lw_x86_has_short_conversion(const lw_instruction *conversion);
lw_x86_form lw_x86_get_extend_form(unsigned from_size, unsigned to_size, bool is_signed);
/* Applies `form` to the two halves of a vector of `size` bytes, or else to its only half twice. */
lw_virtual_register lw_x86_build_pack(lw_x86_selector *self, lw_x86_form form,
                                      lw_virtual_register vector, unsigned size);
/* Matches the truncation of a number that is clamped to the result's range. `form` is the last
 * pack. */
lw_x86_idiom lw_x86_match_saturating_pack(const lw_instruction *truncate);
lw_virtual_register lw_x86_select_short_conversion(lw_x86_selector *self,
                                                   const lw_instruction *conversion);

/* vector_memory.c. No access touches a byte outside the vector. */
lw_virtual_register lw_x86_load_vector(lw_x86_selector *self, lw_x86_memory memory, unsigned size);
void lw_x86_store_vector(lw_x86_selector *self, lw_x86_memory memory, unsigned size,
                         lw_virtual_register vector);
void lw_x86_select_vector_access(lw_x86_selector *self, const lw_instruction *access);
/* `self->size` constant bytes, as an operand or in a register. */
lw_x86_source lw_x86_build_constant_bytes(lw_x86_selector *self, const uint8_t *bytes);
/* The forms that move an element of 1, 2, 4 or 8 bytes between a vector and memory or a general
 * register. */
lw_x86_form lw_x86_get_insert_form(unsigned size);
lw_x86_form lw_x86_get_extract_form(unsigned size);

/* shuffles.c: vector, extract, insert, swizzle and blend. */
void lw_x86_select_shuffle(lw_x86_selector *self, const lw_instruction *root);

/* plain_function.c. Like lw_x86_select_function; `slot_bytes` receives the total size of the stack
 * slots. */
bool lw_x86_select_plain_function(lw_x86_function *function, lw_function *source,
                                  uint64_t *slot_bytes, GError **error);
