/* Analyses of vector elements: which are live (demanded elements), and where each originates. */
#pragma once

#include <lanewise/analysis.h>

/* Returns, by value id, the mask of the elements that can affect the function's behaviour. */
uint16_t *lw_find_live_elements(const lw_function *function, lw_arena *arena);

/* Returns the mask of the elements of `operand` that the elements `live` of the result depend
 * on. */
unsigned lw_get_demanded_elements(const lw_instruction *user, unsigned operand, unsigned live);

/* An element of a vector, or with index 0 a scalar. */
typedef struct {
    lw_value *value;
    unsigned index;
} lw_element;

/* Returns true if each element of the result is a statically known element of an operand. */
bool lw_only_moves_elements(const lw_value *value);

/* Traces an element through one instruction, which must only move elements. */
lw_element lw_get_source_element(lw_element element);

/* Traces an element through such instructions, up to a depth limit. */
lw_element lw_trace_element(lw_value *value, unsigned index);

/* Returns true for a `vector` of only constants and undefined values. */
bool lw_is_constant_vector(const lw_value *value);

/* Returns the constant if `value` is a scalar constant or a splat of one, or else null. */
lw_value *lw_get_splat_constant(lw_value *value);

/* Returns true if that constant exists and, as a signed integer, equals `number`. */
bool lw_is_splat_of(lw_value *value, int64_t number);
