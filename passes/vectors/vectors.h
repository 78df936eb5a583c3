/* Helpers for the passes that operate on unsplit vectors. */
#pragma once

#include <lanewise/builder.h>
#include <lanewise/pass.h>

/* Returns true if `function` uses a vector type that is legal on its target. */
bool lw_has_legal_vectors(const lw_function *function, const lw_pass_context *context);

/* Returns true if the element-wise operation of `model` is legal on vectors of `width` elements. */
bool lw_keeps_operation_at_width(const lw_capabilities *capabilities, const lw_instruction *model,
                                 unsigned width);

/* Like lw_build_vector, but builds a swizzle if all `elements` come from one vector. */
lw_value *lw_build_from_elements(lw_builder *builder, lw_value *const *elements, unsigned count);
