/* Declarations shared by the files of built-ins. Each file ends in a table, terminated by a zero
 * row. */
#pragma once

#include "frontend/builtins/builtins.h"
#include "ir/expression.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

extern const lw_builtin lw_float_builtins[], lw_integer_builtins[], lw_vector_builtins[],
    lw_exponential_builtins[], lw_logarithm_builtins[], lw_trigonometric_builtins[],
    lw_power_builtins[], lw_geometric_builtins[], lw_inverse_trigonometric_builtins[],
    lw_error_function_builtins[], lw_gamma_builtins[], lw_remainder_builtins[],
    lw_printf_builtins[];

#define ROW(number, name, signature, expand, variant, traits)                                      \
    {number, name, signature, expand, variant, traits}
#define EXPANSION(number, name, signature, expand, traits)                                         \
    ROW(OpenCLstd_##number, name, signature, expand, 0, traits)
#define VARIANT(number, name, signature, expand, variant, traits)                                  \
    ROW(OpenCLstd_##number, name, signature, expand, variant, traits)
#define OPCODE(number, name, signature, opcode)                                                    \
    ROW(OpenCLstd_##number, name, signature, nullptr, LW_OP_##opcode, 0)
#define CORE(number, name, signature, expand)                                                      \
    ROW(LW_CORE_BUILTIN + SpvOp##number, name, signature, expand, 0, 0)

static inline expr get_argument(const lw_builtin_call *call, unsigned index)
{
    return (expr){call->builder, call->arguments[index]};
}

static inline bool has_trait(const lw_builtin_call *call, lw_builtin_trait trait)
{
    return call->builtin->traits & trait;
}

/* Stores `result` through the last argument, which is a pointer. */
static inline void store_second_result(const lw_builtin_call *call, expr result)
{
    lw_build_store(call->builder, call->arguments[call->count - 1], result.value, 0);
}

/* conversions.c */
expr lw_convert_half_to_float(expr half);
expr lw_convert_float_to_half(expr x, lw_rounding rounding);
