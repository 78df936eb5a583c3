/* C's binary operators on integers, for the preprocessor and for constant expressions. */
#pragma once

#include "frontend/c/preprocess/lexer.h"

static inline bool lw_c_is_logical(lw_c_token_kind kind)
{
    return kind == LW_C_TOKEN_LOGICAL_OR || kind == LW_C_TOKEN_LOGICAL_AND;
}

static inline bool lw_c_is_comparison(lw_c_token_kind kind)
{
    return kind >= LW_C_TOKEN_EQUAL && kind <= LW_C_TOKEN_GREATER_EQUAL;
}

static inline bool lw_c_is_shift(lw_c_token_kind kind)
{
    return kind == LW_C_TOKEN_SHIFT_LEFT || kind == LW_C_TOKEN_SHIFT_RIGHT;
}

/* `order` is negative, zero or positive as the left operand is less, equal or greater. */
bool lw_c_fold_comparison(lw_c_token_kind kind, int order);

/* Sets `*left` to `*left kind right`, without truncating it. The operands have `bit_count` bits,
 * and are extended to 64 by their sign. Returns false for a division by zero. */
bool lw_c_fold_integers(lw_c_token_kind kind, unsigned bit_count, bool is_signed, uint64_t *left,
                        uint64_t right);
