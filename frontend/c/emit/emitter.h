/* The SPIR-V emitter. It translates only what a kernel or an export reaches.
 *
 * Variables live in memory unless they never change; the optimiser's promote_stack does the rest.
 * A structure is an array of integers, and its members are reached by byte offsets, so packed
 * structures, unions, bit-fields and recursive types need no cases of their own.
 *
 * C does not order the evaluation of arguments, so each emitting call is a statement of its own, or
 * the only one among another's arguments. Types and constants may be requested anywhere. */
#pragma once

#include "frontend/c/sema/builtins.h"

#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

typedef struct lw_c_block {
    uint32_t id;
    uint32_t start, end; /* in the function's code; `end` is 0 until it is terminated */
    bool is_started, is_reached, is_written;
    const char *name;
    LW_LIST(struct lw_c_block *) successors;
} lw_c_block;

/* An object in memory. `pointer` points to the memory type of `type`. */
typedef struct {
    uint32_t pointer;
    uint32_t alignment;
    SpvStorageClass storage;
    lw_c_type *type;
} lw_c_address;

/* What a variable has become. */
typedef struct lw_c_binding {
    uint32_t value;       /* if it needs no memory */
    lw_c_address address; /* otherwise; at module scope, `pointer` still needs a cast */
    bool is_module_scope, needs_global_pointer;
    bool is_in_every_interface; /* because another variable points to it */
    const struct lw_c_function_code *last_user;
    uint32_t interface_stamp; /* of the last entry point that listed it */
} lw_c_binding;

typedef struct {
    lw_c_function *function;
    lw_c_location location;
} lw_c_call_site;

/* The call graph's node for a function that is reached. */
typedef struct lw_c_function_code {
    uint32_t id;
    LW_LIST(lw_c_call_site) calls;
    LW_LIST(lw_c_binding *) module_variables;
    const char *missing_feature; /* the first that it uses and that Lanewise cannot run */
    lw_c_location feature_location;
    uint32_t visit_stamp;
    bool is_on_path;
} lw_c_function_code;

/* The target of an assignment. */
typedef struct {
    lw_c_address address;
    const lw_c_member *bit_field;
    const lw_c_expression *swizzle; /* of the vector at `address` */
    uint32_t element_index;         /* the id of an index into that vector, or 0 */
} lw_c_reference;

/* In the order that a module has them. */
typedef enum {
    LW_C_SECTION_CAPABILITIES,
    LW_C_SECTION_EXTENSIONS,
    LW_C_SECTION_IMPORTS, /* and the memory model */
    LW_C_SECTION_ENTRY_POINTS,
    LW_C_SECTION_MODES,
    LW_C_SECTION_SOURCES,
    LW_C_SECTION_NAMES,
    LW_C_SECTION_DECORATIONS,
    LW_C_SECTION_DECLARATIONS,
    LW_C_SECTION_PROTOTYPES,
    LW_C_SECTION_FUNCTIONS,
    /* The function being emitted, which is then moved to the previous section. */
    LW_C_SECTION_VARIABLES,
    LW_C_SECTION_CODE,
    LW_C_SECTION_COUNT,
} lw_c_section;

/* A type or constant, as a range of the declarations section. */
typedef struct {
    uint32_t hash, start, end;
} lw_c_interned;

typedef struct {
    const char *name;
    uint32_t id;
} lw_c_file_string;

typedef struct {
    lw_c_sema *sema;
    lw_c_context *context;
    lw_c_types *types;
    lw_c_words sections[LW_C_SECTION_COUNT];
    uint32_t next_id, opencl_set;
    uint32_t number_types[LW_C_SCALAR_COUNT][LW_C_MAX_VECTOR_LENGTH + 1];
    lw_c_interned *interned; /* a hash table with linear probing */
    uint32_t interned_count, interned_capacity;
    lw_c_binding *work_item_variables[SpvBuiltInSubgroupLocalInvocationId + 1];
    LW_LIST(lw_c_binding *) relocation_targets;
    LW_LIST(lw_c_function *) functions; /* all that are reached so far */
    LW_LIST(lw_c_file_string) file_strings;

    /* Of the function being emitted. */
    lw_c_function *function;
    lw_c_address result; /* where an aggregate is returned */
    LW_LIST(lw_c_block *) blocks, block_order;
    lw_c_block *block; /* null after a terminator */
    lw_c_block *break_target, *continue_target;
    lw_c_location location;        /* of the next instruction */
    uint32_t line_start, line_end; /* the source offsets that the last OpLine covers */
    lw_c_reference updated;        /* the target that the last LW_C_OLD_VALUE loaded */
    uint32_t old_value;
    LW_LIST(const lw_c_expression *) pending_operators;
} lw_c_emitter;

/* Expands to an array of words and its length. */
#define LW_C_WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4

/* words.c: instructions outside functions. */
uint32_t lw_c_create_id(lw_c_emitter *emitter);
void lw_c_append_words(lw_c_emitter *emitter, lw_c_section section, const uint32_t *words,
                       size_t count);
void lw_c_write_instruction(lw_c_emitter *emitter, lw_c_section section, SpvOp opcode,
                            const uint32_t *operands, size_t count);
/* Adds operands to the instruction at word `start`, which is the last of its section. */
void lw_c_extend_instruction(lw_c_emitter *emitter, lw_c_section section, uint32_t start,
                             const uint32_t *operands, size_t count);
/* Writes an instruction with the operands and then the string; returns its start. */
uint32_t lw_c_write_with_string(lw_c_emitter *emitter, lw_c_section section, SpvOp opcode,
                                const uint32_t *operands, size_t count, const char *text);
/* Declares a type (if `type` is 0) or a constant once, and returns its id. */
uint32_t lw_c_intern_declaration(lw_c_emitter *emitter, SpvOp opcode, uint32_t type,
                                 const uint32_t *operands, size_t count);
void lw_c_require_capability(lw_c_emitter *emitter, SpvCapability capability);
void lw_c_set_name(lw_c_emitter *emitter, uint32_t id, const char *name);
void lw_c_set_linkage(lw_c_emitter *emitter, uint32_t id, const char *name, SpvLinkageType type);

#define lw_c_write(emitter, section, opcode, ...)                                                  \
    lw_c_write_instruction(emitter, LW_C_SECTION_##section, opcode, LW_C_WORDS(__VA_ARGS__))
#define lw_c_decorate(emitter, ...) lw_c_write(emitter, DECORATIONS, SpvOpDecorate, __VA_ARGS__)

/* blocks.c: instructions inside functions. */
lw_c_block *lw_c_create_block(lw_c_emitter *emitter, const char *name);
/* An open block falls through to the new one. */
void lw_c_start_block(lw_c_emitter *emitter, lw_c_block *block);
/* Ends the current block with this instruction, and returns the block. */
lw_c_block *lw_c_terminate_block(lw_c_emitter *emitter, SpvOp opcode, const uint32_t *operands,
                                 size_t count);
void lw_c_add_successor(lw_c_emitter *emitter, lw_c_block *block, lw_c_block *successor);
lw_c_block *lw_c_emit_jump(lw_c_emitter *emitter, lw_c_block *target);
void lw_c_emit_two_way_branch(lw_c_emitter *emitter, uint32_t condition, lw_c_block *if_true,
                              lw_c_block *if_false);
/* A `type` of 0 makes an instruction without a result. Returns the result's id. */
uint32_t lw_c_emit_instruction(lw_c_emitter *emitter, SpvOp opcode, uint32_t type,
                               const uint32_t *operands, size_t count);
/* Moves the finished function's variables and blocks into the module. */
void lw_c_write_blocks(lw_c_emitter *emitter);
/* Records that the current function cannot run, because it uses `feature` here. */
void lw_c_note_missing_feature(lw_c_emitter *emitter, const char *feature);

#define lw_c_emit(emitter, opcode, type, ...)                                                      \
    lw_c_emit_instruction(emitter, opcode, type, LW_C_WORDS(__VA_ARGS__))

/* types.c. They differ only for bool, which is a byte in memory. */
uint32_t lw_c_get_value_type(lw_c_emitter *emitter, lw_c_type *type);
uint32_t lw_c_get_memory_type(lw_c_emitter *emitter, lw_c_type *type);
uint32_t lw_c_get_scalar_type(lw_c_emitter *emitter, lw_c_scalar scalar, unsigned count);
uint32_t lw_c_get_pointer_type(lw_c_emitter *emitter, SpvStorageClass storage, uint32_t pointee);
uint32_t lw_c_get_array_type(lw_c_emitter *emitter, uint32_t element, uint32_t count);
SpvStorageClass lw_c_get_storage(lw_c_space space);
/* A scalar, or a vector with these bits in each component. */
uint32_t lw_c_get_constant(lw_c_emitter *emitter, lw_c_scalar scalar, unsigned count,
                           uint64_t bits);
uint32_t lw_c_get_null(lw_c_emitter *emitter, uint32_t type);

static inline uint32_t lw_c_get_uint(lw_c_emitter *emitter, uint32_t value)
{
    return lw_c_get_constant(emitter, LW_C_UINT, 1, value);
}

static inline uint32_t lw_c_get_size_constant(lw_c_emitter *emitter, uint64_t value)
{
    return lw_c_get_constant(emitter, emitter->types->size->scalar, 1, value);
}

/* data.c: variables at module scope. */
lw_c_binding *lw_c_declare_static_variable(lw_c_emitter *emitter, lw_c_variable *variable);
/* Records that the current function uses the variable, for the entry points' interfaces. */
void lw_c_note_module_variable(lw_c_emitter *emitter, lw_c_binding *binding);

/* memory.c */
lw_c_address lw_c_allocate_temporary(lw_c_emitter *emitter, lw_c_type *type, uint32_t alignment);
lw_c_address lw_c_get_pointee_address(uint32_t pointer, lw_c_type *pointer_type);
/* Element `index` of an array that starts at `base`. */
lw_c_address lw_c_index_address(lw_c_emitter *emitter, lw_c_address base, uint32_t index,
                                lw_c_type *element);
/* The object of `type` at a constant byte offset. */
lw_c_address lw_c_offset_address(lw_c_emitter *emitter, lw_c_address base, uint32_t offset,
                                 lw_c_type *type);
/* Casts the pointer, through an integer if the two storage classes are unrelated. */
uint32_t lw_c_cast_pointer(lw_c_emitter *emitter, lw_c_address address, SpvStorageClass storage,
                           lw_c_type *pointee);
uint32_t lw_c_emit_load(lw_c_emitter *emitter, lw_c_address address);
void lw_c_emit_store(lw_c_emitter *emitter, lw_c_address address, uint32_t value);
void lw_c_emit_copy(lw_c_emitter *emitter, lw_c_address target, lw_c_address source, uint32_t size);

/* lvalues.c */
lw_c_address lw_c_emit_address(lw_c_emitter *emitter, const lw_c_expression *lvalue);
lw_c_reference lw_c_emit_reference(lw_c_emitter *emitter, const lw_c_expression *lvalue);
uint32_t lw_c_load_reference(lw_c_emitter *emitter, const lw_c_reference *reference);
/* Returns the value that the target now has. */
uint32_t lw_c_store_reference(lw_c_emitter *emitter, const lw_c_reference *reference,
                              uint32_t value);
/* The value of an lvalue, or of a part of an rvalue vector. */
uint32_t lw_c_emit_read(lw_c_emitter *emitter, const lw_c_expression *lvalue);

/* variables.c */
/* `type` is that of the use, at which an array may not have had its length yet. */
lw_c_address lw_c_get_variable_address(lw_c_emitter *emitter, lw_c_variable *variable,
                                       lw_c_type *type);
void lw_c_bind_parameter(lw_c_emitter *emitter, lw_c_variable *parameter, uint32_t id);
void lw_c_emit_initialisation(lw_c_emitter *emitter, lw_c_variable *variable);

/* conversions.c */
uint32_t lw_c_emit_conversion(lw_c_emitter *emitter, uint32_t value, lw_c_type *from,
                              lw_c_type *to);
uint32_t lw_c_emit_cast(lw_c_emitter *emitter, const lw_c_expression *cast);
uint32_t lw_c_emit_splat(lw_c_emitter *emitter, uint32_t scalar, lw_c_type *vector);
/* Between three and four components. */
uint32_t lw_c_resize_vector(lw_c_emitter *emitter, uint32_t vector, lw_c_scalar scalar,
                            unsigned count);
/* A true value becomes 1 in a scalar, and -1 in a vector. */
uint32_t lw_c_emit_truth_value(lw_c_emitter *emitter, uint32_t boolean, lw_c_type *type);
uint32_t lw_c_emit_is_nonzero(lw_c_emitter *emitter, uint32_t value, lw_c_type *type);

/* arithmetic.c */
uint32_t lw_c_emit_unary(lw_c_emitter *emitter, const lw_c_expression *expression);
uint32_t lw_c_emit_binary(lw_c_emitter *emitter, const lw_c_expression *expression);
uint32_t lw_c_emit_pointer_arithmetic(lw_c_emitter *emitter, const lw_c_expression *expression);
/* Decorates a float result if the build options allow that, and returns it. */
uint32_t lw_c_mark_fast_maths(lw_c_emitter *emitter, uint32_t result, const lw_c_type *type);
uint32_t lw_c_emit_extended(lw_c_emitter *emitter, lw_c_type *type, uint32_t number,
                            const uint32_t *operands, size_t count);

/* conditions.c. The boolean is a vector of them for a vector expression. */
uint32_t lw_c_emit_boolean(lw_c_emitter *emitter, const lw_c_expression *expression);
void lw_c_emit_branch(lw_c_emitter *emitter, const lw_c_expression *condition, lw_c_block *if_true,
                      lw_c_block *if_false);
/* An aggregate is written to `result`, which is null for any other type. */
uint32_t lw_c_emit_conditional(lw_c_emitter *emitter, const lw_c_expression *expression,
                               const lw_c_address *result);
uint32_t lw_c_emit_is_negative(lw_c_emitter *emitter, uint32_t value, const lw_c_type *type);

/* expressions.c. Returns 0 for void, and for an aggregate, which it only evaluates. */
uint32_t lw_c_emit_value(lw_c_emitter *emitter, const lw_c_expression *expression);
/* The result may be the original object, so it must be copied before anything else is evaluated. */
lw_c_address lw_c_emit_aggregate(lw_c_emitter *emitter, const lw_c_expression *expression);

/* statements.c. Emits a list. */
void lw_c_emit_statements(lw_c_emitter *emitter, const lw_c_statement *statement);

/* functions.c */
/* Returns the function's node, and sees that the function is emitted. */
lw_c_function_code *lw_c_reach_function(lw_c_emitter *emitter, lw_c_function *function);
uint32_t lw_c_emit_call(lw_c_emitter *emitter, const lw_c_expression *call,
                        const lw_c_address *result);
/* Writes OpFunction and the parameters, and returns the parameters' ids. */
uint32_t *lw_c_write_signature(lw_c_emitter *emitter, lw_c_section section,
                               const lw_c_function *function, uint32_t id);
void lw_c_emit_function(lw_c_emitter *emitter, lw_c_function *function);

/* kernels.c. Every function is emitted by now. Returns whether the kernel can run. */
bool lw_c_emit_entry_point(lw_c_emitter *emitter, lw_c_function *kernel, bool must_run);

/* The lowerings of built-ins. `arguments` holds the values of the call's arguments. */
typedef struct {
    lw_c_emitter *emitter;
    const lw_c_expression *expression;
    const lw_c_builtin *builtin;
    uint32_t *arguments;
    uint32_t count;
    uint32_t code;        /* the row's, for the element type */
    uint32_t result_type; /* 0 for void */
} lw_c_builtin_call;

static inline lw_c_type *lw_c_get_argument_type(const lw_c_builtin_call *call, unsigned index)
{
    return call->expression->arguments[index]->type;
}

/* builtins.c */
uint32_t lw_c_emit_builtin_call(lw_c_emitter *emitter, const lw_c_expression *expression);

/* atomics.c */
uint32_t lw_c_lower_barrier(const lw_c_builtin_call *call);
uint32_t lw_c_lower_fence(const lw_c_builtin_call *call);
uint32_t lw_c_lower_atomic(const lw_c_builtin_call *call);

/* images.c */
uint32_t lw_c_lower_read_image(const lw_c_builtin_call *call);
uint32_t lw_c_lower_write_image(const lw_c_builtin_call *call);
uint32_t lw_c_lower_query_image(const lw_c_builtin_call *call);

/* intrinsics.c */
uint32_t lw_c_lower_reverse_fields(const lw_c_builtin_call *call);
uint32_t lw_c_lower_checked_arithmetic(const lw_c_builtin_call *call);
uint32_t lw_c_lower_copy_memory(const lw_c_builtin_call *call);
uint32_t lw_c_lower_fill_memory(const lw_c_builtin_call *call);
