/* A relocatable ELF object: its code, its data, and their symbols. */
#pragma once

#include "backend/elf.h"

#include <lanewise/ir.h>

typedef struct {
    lw_elf elf;
    const lw_module *module;
    uint32_t pointer_relocation; /* the type that stores an address in data */
    uint32_t text;               /* the index of the section that `code` becomes */
    LW_LIST(uint8_t) code;
    uint32_t *function_symbols, *global_symbols; /* by index; 0 until referenced */
    LW_LIST(uint32_t) libcall_symbols;
    LW_LIST(struct lw_data_symbol {
        const lw_global *global;
        uint32_t symbol;
    }) data; /* the referenced globals */
} lw_object;

void lw_object_init(lw_object *object, lw_arena *arena, const lw_module *module, bool is_64_bit,
                    uint16_t machine, uint32_t pointer_relocation);

/* Appends zeroes if `bytes` is null. */
void lw_append_code(lw_object *object, const void *bytes, uint32_t size);

/* Return a symbol, creating it on first use. A libcall is a runtime library routine, such as
 * __divdi3. */
uint32_t lw_get_function_symbol(lw_object *object, uint32_t function_index);
uint32_t lw_get_global_symbol(lw_object *object, const lw_global *global);
uint32_t lw_get_libcall_symbol(lw_object *object, const char *name);

/* The function's code starts at `start` of `code`. */
void lw_define_function(lw_object *object, uint32_t function_index, bool is_local, size_t start,
                        size_t size);

/* Exports read-only data that is not a global of the module. */
void lw_export_constant(lw_object *object, const char *name, const void *bytes, size_t size,
                        uint32_t alignment);

/* Writes the file, with the referenced globals and those that they point to. */
GBytes *lw_object_write(lw_object *object, unsigned code_alignment, GError **error);
