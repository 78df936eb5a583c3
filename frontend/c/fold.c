#include "frontend/c/fold.h"

bool lw_c_fold_comparison(lw_c_token_kind kind, int order)
{
    /* clang-format off */
    switch (kind) {
    case LW_C_TOKEN_EQUAL:      return order == 0;
    case LW_C_TOKEN_NOT_EQUAL:  return order != 0;
    case LW_C_TOKEN_LESS:       return order < 0;
    case LW_C_TOKEN_GREATER:    return order > 0;
    case LW_C_TOKEN_LESS_EQUAL: return order <= 0;
    default:                    return order >= 0;
    }
    /* clang-format on */
}

static uint64_t divide_integers(bool is_signed, uint64_t dividend, uint64_t divisor)
{
    if (!is_signed)
        return dividend / divisor;
    return divisor == UINT64_MAX ? -dividend : (uint64_t)((int64_t)dividend / (int64_t)divisor);
}

bool lw_c_fold_integers(lw_c_token_kind kind, unsigned bit_count, bool is_signed, uint64_t *left,
                        uint64_t right)
{
    if (!right && (kind == LW_C_TOKEN_SLASH || kind == LW_C_TOKEN_PERCENT))
        return false;
    unsigned shift_count = right & (bit_count - 1); /* as OpenCL C defines it */
    uint64_t sign_flip = (uint64_t)is_signed << 63;
    /* clang-format off */
    switch (kind) {
    case LW_C_TOKEN_LOGICAL_OR:  *left = *left || right; break;
    case LW_C_TOKEN_LOGICAL_AND: *left = *left && right; break;
    case LW_C_TOKEN_PIPE:        *left |= right; break;
    case LW_C_TOKEN_CARET:       *left ^= right; break;
    case LW_C_TOKEN_AMPERSAND:   *left &= right; break;
    case LW_C_TOKEN_PLUS:        *left += right; break;
    case LW_C_TOKEN_MINUS:       *left -= right; break;
    case LW_C_TOKEN_STAR:        *left *= right; break;
    case LW_C_TOKEN_SLASH:       *left = divide_integers(is_signed, *left, right); break;
    case LW_C_TOKEN_PERCENT:     *left -= divide_integers(is_signed, *left, right) * right; break;
    case LW_C_TOKEN_SHIFT_LEFT:  *left <<= shift_count; break;
    /* clang-format on */
    case LW_C_TOKEN_SHIFT_RIGHT:
        *left = is_signed ? (uint64_t)((int64_t)*left >> shift_count) : *left >> shift_count;
        break;
    default:
        *left = lw_c_fold_comparison(kind, ((*left ^ sign_flip) > (right ^ sign_flip)) -
                                               ((*left ^ sign_flip) < (right ^ sign_flip)));
    }
    return true;
}
