/* The SPIR-V instructions that map to one element-wise IR opcode. */
#pragma once

#include "frontend/spirv/unit.h"

typedef enum {
    LW_SPIRV_NOT_ELEMENTWISE,
    LW_SPIRV_UNARY,
    LW_SPIRV_BINARY,
    LW_SPIRV_SHIFT, /* the shift count may differ in width from the shifted operand */
    LW_SPIRV_COMPARISON,
    LW_SPIRV_CONVERSION,
} lw_spirv_operation_kind;

typedef struct {
    uint8_t kind;      /* lw_spirv_operation_kind */
    uint8_t opcode;    /* lw_opcode */
    uint8_t condition; /* lw_condition, for a comparison */
} lw_spirv_operation;

lw_spirv_operation lw_spirv_get_operation(uint32_t opcode);

/* Fails unless `result` and the type of the first operand are valid for `operation`. */
void lw_spirv_check_types(const lw_spirv_cursor *cursor, lw_spirv_operation operation,
                          const lw_spirv_type *result, const lw_spirv_type *operand);

static inline bool lw_is_non_bool_integer(lw_type type)
{
    return lw_element_type(type) >= LW_I8 && lw_element_type(type) <= LW_I64;
}
