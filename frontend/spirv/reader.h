/* The SPIR-V to IR translator. It checks the definition, type and dominance of each operand at its
 * use, so the result is valid without running the validator. */
#pragma once

#include <lanewise/analysis.h>
#include <lanewise/builder.h>

#include "frontend/builtins/builtins.h"
#include "frontend/spirv/mangled_imports.h"
#include "frontend/spirv/opcodes.h"

typedef struct {
    lw_value *value;
    const lw_spirv_type *type;
} lw_spirv_value;

typedef enum {
    LW_BINDING_NONE,
    /* Valid in the function with the binding's `function_serial`. */
    LW_BINDING_VALUE,
    LW_BINDING_LABEL,
    LW_BINDING_BUILT_IN_VECTOR,  /* loaded from a built-in variable; built lazily */
    LW_BINDING_BUILT_IN_POINTER, /* into a built-in variable; `value` is the index, or null */
    /* Valid throughout the translation. */
    LW_BINDING_FUNCTION,
    LW_BINDING_GLOBAL,
} lw_spirv_binding_kind;

/* The IR object to which an id is bound. */
typedef struct {
    uint32_t function_serial; /* identifies the function that bound it */
    uint8_t kind;
    uint8_t built_in; /* SpvBuiltIn */
    const lw_spirv_type *type;
    union {
        struct {
            lw_value *value;
            lw_block *block; /* the label's block, or the value's definition block */
        };
        lw_function *function;
        lw_global *global;
    };
} lw_spirv_binding;

/* The state of one translation for one unit. */
typedef struct {
    const lw_spirv_unit *unit;
    uint32_t index;
    lw_spirv_binding *bindings;
    lw_spirv_evaluator evaluator;
} lw_spirv_unit_state;

/* A worklist entry: a function body or a variable initialiser that is still to be read. */
typedef struct {
    lw_spirv_unit_state *unit_state;
    uint32_t id;
    lw_function *function;
    lw_global *global;
    bool is_done;
} lw_spirv_pending_definition;

typedef struct {
    lw_spirv_cursor cursor;
    lw_spirv_unit_state *unit_state;
    lw_spirv_binding *bindings; /* of `unit_state` */
    lw_builder builder;
    uint32_t function_serial;
    lw_type size_type;

    const lw_spirv *spirv;
    lw_module *module;
    lw_spirv_unit_state *unit_states; /* one for each unit */
    lw_builtin_host host;
    const char *main_file; /* the first that an OpLine names */
    lw_hash_map names, helpers;
    LW_LIST(lw_spirv_pending_definition) worklist;
    lw_value_list calls, volatile_pointers;
    lw_arena arena;
} lw_spirv_reader;

#define lw_reader_require(reader, ...) lw_spirv_require(&(reader)->cursor, __VA_ARGS__)

/* symbols.c. The first three declare the function or variable on first use, and add its definition
 * to the worklist. */
lw_function *lw_spirv_declare_function(lw_spirv_reader *reader, lw_spirv_unit_state *unit_state,
                                       uint32_t id);
lw_function *lw_spirv_get_callee(lw_spirv_reader *reader, unsigned index);
lw_global *lw_spirv_get_global(lw_spirv_reader *reader, uint32_t id);
/* Moves the cursor to worklist entry `index` and marks it done. Returns false if it already was. */
bool lw_spirv_begin_definition(lw_spirv_reader *reader, unsigned index);
/* `cursor` is on the OpFunction. */
void lw_spirv_declare_parameters(lw_spirv_reader *reader, lw_function *function,
                                 lw_spirv_cursor cursor);
lw_spirv_cursor lw_spirv_make_definition_cursor(const lw_spirv_reader *reader,
                                                const lw_spirv_unit_state *unit_state, uint32_t id);
const char *lw_spirv_get_symbol_name(const lw_spirv_unit *unit, uint32_t id);
const char *lw_spirv_make_unique_name(lw_spirv_reader *reader, const char *name);

/* library.c */
lw_builtin_host lw_spirv_make_builtin_host(lw_spirv_reader *reader);

/* calls.c */
void lw_spirv_propagate_printf_buffer(lw_spirv_reader *reader);

/* constants.c */
lw_spirv_value lw_spirv_materialise_operand(lw_spirv_reader *reader, unsigned index);
void lw_spirv_initialise_global(lw_spirv_reader *reader, lw_global *global);

/* function.c. The cursor is on the OpFunction. */
void lw_spirv_read_body(lw_spirv_reader *reader, lw_function *function);

/* Instruction handlers. Each translates the instruction at the cursor. */
void lw_spirv_read_instruction(lw_spirv_reader *reader, SpvOp opcode);
void lw_spirv_read_call(lw_spirv_reader *reader);
void lw_spirv_read_extract(lw_spirv_reader *reader);
void lw_spirv_read_insert(lw_spirv_reader *reader);
void lw_spirv_read_dynamic_extract(lw_spirv_reader *reader);
void lw_spirv_read_dynamic_insert(lw_spirv_reader *reader);
void lw_spirv_read_construct(lw_spirv_reader *reader);
void lw_spirv_read_shuffle(lw_spirv_reader *reader);
void lw_spirv_read_extended_instruction(lw_spirv_reader *reader);
lw_value *lw_spirv_build_core_builtin(lw_spirv_reader *reader, SpvOp opcode);
void lw_spirv_read_logical_copy(lw_spirv_reader *reader);
void lw_spirv_read_pointer_difference(lw_spirv_reader *reader);
void lw_spirv_read_size_of(lw_spirv_reader *reader);
void lw_spirv_read_variable(lw_spirv_reader *reader);
void lw_spirv_read_load(lw_spirv_reader *reader);
void lw_spirv_read_store(lw_spirv_reader *reader);
void lw_spirv_read_copy(lw_spirv_reader *reader);
void lw_spirv_read_access_chain(lw_spirv_reader *reader);
void lw_spirv_read_atomic(lw_spirv_reader *reader);
void lw_spirv_read_atomic_load(lw_spirv_reader *reader);
void lw_spirv_read_atomic_store(lw_spirv_reader *reader);
void lw_spirv_read_compare_exchange(lw_spirv_reader *reader);
void lw_spirv_read_atomic_flag(lw_spirv_reader *reader);
void lw_spirv_read_mangled_call(lw_spirv_reader *reader, lw_mangled_import import);
void lw_spirv_read_barrier(lw_spirv_reader *reader);
void lw_spirv_read_async_copy(lw_spirv_reader *reader);
lw_rounding lw_spirv_convert_rounding_mode(lw_spirv_reader *reader, uint32_t mode);
bool lw_spirv_read_built_in_use(lw_spirv_reader *reader, uint32_t source_id);
lw_value *lw_spirv_build_built_in_vector(lw_spirv_reader *reader, const lw_spirv_binding *binding);

/* volatile.c. Records `value`, which `id` defines, if it points to volatile memory. */
void lw_spirv_record_volatile(lw_spirv_reader *reader, const lw_spirv_id_info *id,
                              const lw_spirv_type *type, lw_value *value);
void lw_spirv_flag_volatile_accesses(lw_spirv_reader *reader);

/* access.c: accesses of any type. An alignment of 0 selects the natural alignment. */
lw_value *lw_spirv_make_size_constant(lw_spirv_reader *reader, uint64_t bytes);
lw_value *lw_spirv_build_temporary(lw_spirv_reader *reader, const lw_spirv_type *type);
lw_value *lw_spirv_build_load(lw_spirv_reader *reader, const lw_spirv_type *type, lw_value *pointer,
                              unsigned alignment, unsigned flags);
void lw_spirv_build_store(lw_spirv_reader *reader, lw_value *pointer, lw_spirv_value value,
                          unsigned alignment, unsigned flags);

static inline void lw_spirv_require_writable(const lw_spirv_reader *reader, const lw_value *pointer)
{
    lw_reader_require(reader, lw_pointer_space(pointer->type) != LW_SPACE_CONSTANT,
                      "constant memory cannot be written");
}

/* Kernels precede all other functions in the module. */
static inline void lw_spirv_require_kernel(const lw_spirv_reader *reader)
{
    lw_reader_require(
        reader, reader->module->functions.items[0]->is_kernel,
        "the instruction is valid only in a kernel, and no kernel calls this function");
}

/* Translates the instruction and returns true if its operand at word 3 is a built-in variable or is
 * derived from one. */
static inline bool lw_spirv_try_read_built_in(lw_spirv_reader *reader)
{
    uint32_t source_id = lw_spirv_get_id(&reader->cursor, 3);
    return reader->bindings[source_id].kind != LW_BINDING_VALUE &&
           lw_spirv_read_built_in_use(reader, source_id);
}

/* Returns the type at word `index`, which must be supported and not void. */
static inline const lw_spirv_type *lw_spirv_get_value_type(const lw_spirv_cursor *cursor,
                                                           unsigned index)
{
    const lw_spirv_type *type = lw_spirv_get_type(cursor, index);
    if (G_UNLIKELY(type->unsupported))
        lw_spirv_reject(cursor, "%s", type->unsupported);
    lw_spirv_require(cursor, type->type != LW_VOID, "a value cannot be void");
    return type;
}

static inline const lw_spirv_type *lw_spirv_get_return_type(const lw_spirv_cursor *cursor)
{
    const lw_spirv_type *type = lw_spirv_get_type(cursor, 1);
    return type->opcode == SpvOpTypeVoid ? type : lw_spirv_get_value_type(cursor, 1);
}

static inline const lw_spirv_type *lw_spirv_get_result_type(const lw_spirv_reader *reader)
{
    return lw_spirv_get_value_type(&reader->cursor, 1);
}

static inline bool lw_spirv_is_available(const lw_spirv_reader *reader,
                                         const lw_spirv_binding *binding)
{
    return binding->function_serial == reader->function_serial &&
           (binding->block == reader->builder.block ||
            lw_dominates(binding->block, reader->builder.block));
}

static inline lw_spirv_value lw_spirv_get_operand(lw_spirv_reader *reader, unsigned index)
{
    const lw_spirv_binding *binding = &reader->bindings[lw_spirv_get_id(&reader->cursor, index)];
    if (G_LIKELY(binding->kind == LW_BINDING_VALUE && lw_spirv_is_available(reader, binding)))
        return (lw_spirv_value){binding->value, binding->type};
    return lw_spirv_materialise_operand(reader, index);
}

static inline lw_value *lw_spirv_get_typed_operand(lw_spirv_reader *reader, unsigned index,
                                                   const lw_spirv_type *type)
{
    lw_spirv_value operand = lw_spirv_get_operand(reader, index);
    lw_reader_require(reader, lw_spirv_types_match(operand.type, type),
                      "%%%u has type %s, expected %s", reader->cursor.words[index],
                      lw_type_name(operand.type->type).text, lw_type_name(type->type).text);
    return operand.value;
}

static inline lw_value *lw_spirv_get_integer_operand(lw_spirv_reader *reader, unsigned index)
{
    lw_value *value = lw_spirv_get_operand(reader, index).value;
    lw_reader_require(reader, value->type >= LW_I8 && value->type <= LW_I64,
                      "%%%u has type %s, expected an integer", reader->cursor.words[index],
                      lw_type_name(value->type).text);
    return value;
}

static inline lw_spirv_value lw_spirv_get_pointer_operand(lw_spirv_reader *reader, unsigned index)
{
    lw_spirv_value pointer = lw_spirv_get_operand(reader, index);
    lw_reader_require(reader, pointer.type->opcode == SpvOpTypePointer,
                      "%%%u has type %s, expected a pointer", reader->cursor.words[index],
                      lw_type_name(pointer.type->type).text);
    return pointer;
}

/* Creates the binding for the id at word `index`, which the current function defines. */
static inline lw_spirv_binding *lw_spirv_bind_id(lw_spirv_reader *reader, unsigned index,
                                                 lw_spirv_binding_kind kind)
{
    uint32_t id = lw_spirv_get_id(&reader->cursor, index);
    lw_spirv_binding *binding = &reader->bindings[id];
    lw_reader_require(reader,
                      binding->function_serial != reader->function_serial &&
                          !reader->cursor.unit->ids[id].definition,
                      "%%%u is defined twice", id);
    binding->function_serial = reader->function_serial;
    binding->kind = kind;
    binding->block = reader->builder.block;
    return binding;
}

static inline const lw_spirv_id_info *lw_spirv_get_result_info(const lw_spirv_reader *reader)
{
    return &reader->cursor.unit->ids[lw_spirv_get_id(&reader->cursor, 2)];
}

static inline void lw_spirv_define_result(lw_spirv_reader *reader, const lw_spirv_type *type,
                                          lw_value *value)
{
    lw_reader_require(reader, value->type == type->type,
                      "the result has type %s, but its declared type is %s",
                      lw_type_name(value->type).text, lw_type_name(type->type).text);
    lw_spirv_binding *binding = lw_spirv_bind_id(reader, 2, LW_BINDING_VALUE);
    binding->type = type;
    binding->value = value;
    if (G_UNLIKELY(reader->cursor.unit->has_volatile))
        lw_spirv_record_volatile(reader, lw_spirv_get_result_info(reader), type, value);
    uint32_t name = reader->cursor.unit->ids[reader->cursor.words[2]].name;
    if (name && value->block && !value->name)
        value->name = lw_arena_string(&reader->builder.function->arena,
                                      lw_spirv_get_string(reader->cursor.unit, name));
}
