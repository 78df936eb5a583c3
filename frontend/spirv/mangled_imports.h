/* Imported functions that are OpenCL C built-ins, which the reader implements itself. */
#pragma once

#include "frontend/spirv/unit.h"

typedef enum {
    LW_IMPORT_NONE,
    LW_IMPORT_FENCE,         /* (flags) */
    LW_IMPORT_UNARY_ATOMIC,  /* (pointer), with the operand 1 */
    LW_IMPORT_BINARY_ATOMIC, /* (pointer, operand, ...) */
} lw_mangled_import_kind;

typedef struct {
    lw_mangled_import_kind kind;
    lw_atomic atomic;
} lw_mangled_import;

/* The kind is LW_IMPORT_NONE unless `id` is the declaration of such a built-in. */
lw_mangled_import lw_spirv_find_mangled_import(const lw_spirv_unit *unit, uint32_t id);
