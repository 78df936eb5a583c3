/* The IR: a module contains functions, which are control-flow graphs of instructions in SSA form.
 *
 * A module owns its globals and functions, and a function's arena owns its blocks and values. Read
 * the fields freely, but change links only through the functions here and in builder.h.
 *
 * Values have no use lists. lw_replace leaves a forwarding pointer, which lw_operand follows, so
 * replacing all uses of a value takes constant time. */
#pragma once

#include <lanewise/arena.h>
#include <lanewise/opcode.h>
#include <lanewise/type.h>

LW_BEGIN_DECLS

typedef struct lw_module lw_module;
typedef struct lw_global lw_global;
typedef struct lw_function lw_function;
typedef struct lw_block lw_block;
typedef struct lw_loop lw_loop;
typedef struct lw_value lw_value;
typedef lw_value lw_instruction; /* a value that is in a block */

typedef LW_LIST(lw_value *) lw_value_list;
typedef LW_LIST(lw_block *) lw_block_list;

/* A location in the module's source file. Line 0 is unknown. */
typedef struct {
    uint32_t line, column;
} lw_location;

/* An instruction's immediate attribute. opcode.h says which member each signature uses. */
typedef union {
    uint64_t bits;      /* of a constant, zero-extended; also the whole union, for comparing */
    uint64_t index;     /* of a parameter */
    uint64_t condition; /* lw_condition */
    uint64_t atomic;    /* lw_atomic */
    uint64_t fences;    /* lw_fence */
    uint64_t dimension, byte_offset, pattern, fraction_bits;
    uint64_t mask; /* bit N: element N of a blend comes from the new value */
    struct {
        uint32_t size, alignment;
    } memory;
    lw_function *callee;
    lw_global *global;
} lw_immediate;

struct lw_value {
    uint8_t opcode; /* lw_opcode */
    uint8_t flags;  /* lw_flag */
    lw_type type;
    uint32_t id; /* below the function's value_count */
    uint32_t operand_count;
    lw_location location;
    lw_immediate immediate;
    lw_value **operands; /* read them through lw_operand */
    lw_value *replacement;
    lw_block *block; /* null for a leaf, and once removed */
    lw_instruction *previous, *next;
    const char *name; /* a hint for the text form: may be null, need not be unique */
};

typedef enum {
    LW_UNROLL_DEFAULT = 0,
    LW_UNROLL_NEVER = 1, /* a value from 2 up is the unroll factor */
    LW_UNROLL_FULLY = 0xffff,
} lw_unroll_hint;

struct lw_block {
    uint32_t id;     /* below the function's block_count */
    uint16_t unroll; /* lw_unroll_hint, on a loop's header */
    bool is_cold;    /* it and the blocks that it dominates rarely execute */
    const char *name;
    lw_function *function; /* null once removed */
    lw_block *previous, *next;
    lw_instruction *first, *last;
    /* One entry for each edge. A phi has the same operand for all edges from one block. */
    lw_block_list predecessors, successors;

    /* Set by lw_require_dominators. */
    uint32_t position; /* in the function's order, or LW_UNREACHABLE */
    uint32_t tree_entry, tree_exit;
    lw_block *dominator, *first_dominated, *next_dominated;
    /* Set by lw_require_loops: the innermost loop, or null. */
    lw_loop *loop;
};

constexpr uint32_t LW_UNREACHABLE = UINT32_MAX;

/* A scalar or vector within an aggregate, `offset` bytes from its start. */
typedef struct {
    lw_type type;
    uint32_t offset;
} lw_member;

typedef LW_LIST(lw_member) lw_member_list;

typedef struct {
    lw_value *value;
    /* Non-zero for a structure passed by value: the parameter then points to the callee's own
     * copy (private*), or after lower_arguments to the one that all lanes share (argument*). */
    uint32_t by_value_size;
    uint32_t alignment; /* of what it points to; 0 if unknown */
    bool is_restrict;
    bool is_signed; /* of an i8 or i16, for conventions that pass it in a wider register */
    /* Non-zero if this is the private* through which a function returns an aggregate of that many
     * bytes (LLVM's sret). It is the first parameter, and its memory is undefined on entry. */
    uint32_t result_size;
    /* The members of a by-value or result aggregate, for conventions that pass one in registers.
     * Nested aggregates are flattened, a union's members overlap, and all other bytes are padding.
     * The list is in the function's arena. */
    bool has_members;
    lw_member_list members;

    /* Source-level metadata of a kernel parameter, which the text form does not keep. */
    bool is_const, is_volatile;
    const char *type_name; /* such as "float4*", in the module's arena; null if unknown */
} lw_parameter;

/* IR properties ("forms") that passes establish and require. The validator checks those that a
 * function declares. */
typedef enum {
    LW_FORM_NO_CALLS = 1 << 0,      /* none in a kernel */
    LW_FORM_SINGLE_RETURN = 1 << 1, /* one return, in the last block; no unreachable */
    LW_FORM_NO_SWITCH = 1 << 2,
    LW_FORM_REDUCIBLE = 1 << 3,
    /* Loop-simplify form: each loop has a preheader, one latch, and dedicated exit blocks. */
    LW_FORM_SIMPLE_LOOPS = 1 << 4,
    /* Loop-closed SSA (LCSSA): a value is used outside its loop only by a phi in an exit block. */
    LW_FORM_CLOSED_LOOPS = 1 << 5,
    /* Scalarised: a kernel's vectors are only loaded, stored or bitcast, built by `vector`, and
     * read by constant `extract`. So are a non-kernel function's, except for those that are legal
     * on its target. */
    LW_FORM_SCALAR = 1 << 6,
    /* A kernel's parameters are scalars and pointers; those by value are argument*. */
    LW_FORM_SHARED_ARGUMENTS = 1 << 7,
    /* Vectorised with explicit masks: the kernel may have predicates and cross-lane operations such
     * as `any`. This is irreversible, and only passes with `takes_masks` support it. */
    LW_FORM_MASKED = 1 << 8,
    /* A work-group function: the kernel runs once per group, and contains the work-item loops. */
    LW_FORM_WHOLE_GROUP = 1 << 9,
    /* The lanes of a masked kernel share its stack slots, as they always do in a work-group
     * function. Otherwise each lane has its own. */
    LW_FORM_SHARED_STACK = 1 << 10,
} lw_form;

/* What the lanes of a vector hold. */
typedef enum {
    LW_LAYOUT_ITEMS,      /* one work-item each */
    LW_LAYOUT_ITERATIONS, /* consecutive iterations of an inner loop of one work-item */
    LW_LAYOUT_SCALAR,     /* nothing: the vector width is 1 */
    LW_LAYOUT_ELEMENTS,   /* the elements of one work-item's own vectors; the width is 1 */
} lw_layout;

static inline bool lw_has_one_lane(lw_layout layout)
{
    return layout == LW_LAYOUT_SCALAR || layout == LW_LAYOUT_ELEMENTS;
}

/* A bit for each field of lw_vector_plan. */
typedef enum {
    LW_PLAN_LAYOUT = 1 << 0,
    LW_PLAN_WIDTH = 1 << 1,
    LW_PLAN_DIMENSION = 1 << 2,
    LW_PLAN_FOLD_ROWS = 1 << 3,
    LW_PLAN_INTERLEAVE = 1 << 4,
    LW_PLAN_PREFETCH = 1 << 5,
} lw_plan_field;

/* How a kernel is vectorised for a CPU. The pass plan_vectors keeps the specified fields where they
 * are legal, and chooses the others. Every plan that it leaves gives the same results. */
typedef struct {
    uint8_t specified;  /* lw_plan_field; the other fields are 0 */
    uint8_t layout;     /* lw_layout */
    uint8_t width;      /* lanes in a vector: a power of two up to 16 */
    uint8_t dimension;  /* the vectorised dimension of the work-group */
    uint8_t fold_rows;  /* 1 if several short rows fill one vector */
    uint8_t interleave; /* 1, 2 or 4; if unspecified, it is chosen for each parallel region */
    uint8_t prefetch;   /* 1 to prefetch global memory */
} lw_vector_plan;

/* What is true of every launch of a kernel that is specialised for a CPU. All zeroes is always
 * safe. The first three have a bit for each dimension. */
typedef struct {
    uint8_t flat_dimensions;  /* the local size is 1 */
    uint8_t whole_dimensions; /* the local size is a multiple of the vector width, if vectorised */
    /* The remaining fields affect only performance. */
    uint8_t long_dimensions;     /* the local size can fill a vector */
    uint8_t preferred_dimension; /* to vectorise, judged by the sizes alone */
    uint8_t max_active_lanes;    /* in that dimension, or 0 if unknown */
    uint8_t exceeds_cache;       /* 1 if some buffer is larger than the cache */
} lw_launch_facts;

struct lw_function {
    const char *name;
    lw_module *module;
    uint32_t index; /* in the module's list */
    lw_location location;
    bool is_kernel;
    bool is_internal; /* internal linkage: called only from its own module */
    lw_type return_type;
    bool returns_signed; /* as a parameter's is_signed */
    LW_LIST(lw_parameter) parameters;
    uint32_t required_local_size[3];  /* all zero if unconstrained */
    uint32_t required_sub_group_size; /* intel_reqd_sub_group_size, or 0 */
    unsigned forms;                   /* lw_form */

    lw_block *first_block, *last_block; /* the first is the entry; none in a declaration */
    uint32_t block_count, value_count;  /* bounds on ids, removed ones included */
    lw_arena arena;

    /* Whether each opcode, or any vector, was ever created in it, so that a pass can exit early
     * without a traversal. */
    bool has_had[LW_OP_COUNT], has_had_vectors;

    /* Cached by analysis.h, and invalidated by any change to the edges. */
    bool has_dominators, has_loops;
    lw_block_list order;
    LW_LIST(lw_loop *) loops;
    bool is_irreducible;

    /* Constants, undefined values and addresses are interned, so they compare by pointer. */
    lw_value **leaves;
    uint32_t leaf_count, leaf_capacity;

    /* Only for a kernel. Once it is masked, it runs with `plan.width` lanes, or 1 if unspecified.
     */
    lw_vector_plan plan;
    lw_launch_facts launch;
};

/* The address of `target` plus `addend` is stored at `offset` of a global. */
typedef struct {
    uint64_t offset;
    lw_global *target;
    int64_t addend;
} lw_relocation;

struct lw_global {
    const char *name;
    uint32_t index; /* in the module's list */
    lw_space space; /* constant, local or global */
    uint64_t size;
    uint32_t alignment;
    const uint8_t *bytes; /* in the module's arena; null for zeroes, and in local memory */
    LW_LIST(lw_relocation) relocations;
};

struct lw_module {
    const char *source_name; /* the file that locations refer to */
    unsigned pointer_bits;   /* 32 or 64 */
    LW_LIST(lw_function *) functions;
    LW_LIST(lw_global *) globals;
    lw_arena arena;
};

/* Modules. Names are copied, and must be unique among a module's functions and globals. */

lw_module *lw_module_new(const char *source_name);
void lw_module_free(lw_module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_module, lw_module_free)

lw_global *lw_add_global(lw_module *module, const char *name, lw_space space, uint64_t size,
                         uint32_t alignment);
lw_function *lw_add_function(lw_module *module, const char *name, lw_type return_type);
lw_function *lw_add_kernel(lw_module *module, const char *name);
lw_function *lw_find_function(const lw_module *module, const char *name);

/* Frees the functions for which `keep[function->index]` is false. No remaining function may call
 * them. */
void lw_keep_functions(lw_module *module, const bool *keep);

/* The result is valid until the next parameter is added. */
lw_parameter *lw_add_parameter(lw_function *function, lw_type type, const char *name);

/* The store size of `type` in bytes: 12 for f32x3. */
static inline unsigned lw_type_size(const lw_module *module, lw_type type)
{
    unsigned bits = lw_is_pointer(type) ? module->pointer_bits : lw_element_bits(type);
    return lw_element_count(type) * ((bits + 7) / 8);
}

/* Like lw_fail, but prefixes the source location of `value`, or else of `function`. */
bool lw_fail_at(GError **error, lw_error_code code, const lw_function *function,
                const lw_value *value, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Leaves: the values that are in no block. Constants are scalars; a `vector` instruction builds a
 * constant vector. */

lw_value *lw_constant(lw_function *function, lw_type type, uint64_t bits);
lw_value *lw_float_constant(lw_function *function, lw_type type, double number);
lw_value *lw_undefined(lw_function *function, lw_type type);
lw_value *lw_address(lw_function *function, lw_global *global);

static inline bool lw_is_constant(const lw_value *value)
{
    return value->opcode == LW_OP_CONSTANT;
}

static inline bool lw_is_constant_bits(const lw_value *value, uint64_t bits)
{
    return lw_is_constant(value) && value->immediate.bits == bits;
}

int64_t lw_signed_constant(const lw_value *constant);
double lw_float_constant_value(const lw_value *constant);

/* Instructions. */

static inline bool lw_has_property(const lw_value *value, unsigned any_of)
{
    return lw_opcodes[value->opcode].properties & any_of;
}

/* A load, a store or an atomic. */
static inline bool lw_is_access(const lw_instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    return opcode == LW_OP_LOAD || opcode == LW_OP_STORE || opcode == LW_OP_ATOMIC ||
           opcode == LW_OP_COMPARE_EXCHANGE;
}

/* Whether LW_PS2 may be set on an operation with this result and first operand. */
bool lw_has_ps2_form(lw_opcode opcode, lw_type type, lw_type operand_type);

/* Returns true if the instruction has a side effect, and so is live even without uses. */
static inline bool lw_has_effect(const lw_instruction *instruction)
{
    return lw_has_property(instruction, LW_WRITES_MEMORY | LW_TERMINATOR) ||
           instruction->flags & LW_VOLATILE;
}

lw_value *lw_follow_replacements(lw_value *value);

/* Returns `value` after all replacements. */
static inline lw_value *lw_current(lw_value *value)
{
    return G_UNLIKELY(value->replacement) ? lw_follow_replacements(value) : value;
}

static inline lw_value *lw_operand(const lw_instruction *instruction, unsigned index)
{
    return lw_current(instruction->operands[index]);
}

/* Returns the instruction's predicate, or null. */
static inline lw_value *lw_predicate_of(const lw_instruction *instruction)
{
    return instruction->flags & LW_PREDICATED
               ? lw_operand(instruction, instruction->operand_count - 1)
               : nullptr;
}

static inline void lw_set_operand(lw_instruction *instruction, unsigned index, lw_value *value)
{
    instruction->operands[index] = value;
}

/* The type that a load or store accesses. */
static inline lw_type lw_accessed_type(const lw_instruction *access)
{
    return access->opcode == LW_OP_STORE ? lw_operand(access, 1)->type : access->type;
}

/* The block in which an operand is used: for a phi, the corresponding predecessor. */
static inline lw_block *lw_block_of_use(const lw_instruction *user, unsigned index)
{
    return user->opcode == LW_OP_PHI ? user->block->predecessors.items[index] : user->block;
}

/* Creates a detached instruction with unset operands. builder.h is the higher-level interface. */
lw_instruction *lw_new_instruction(lw_function *function, lw_opcode opcode, lw_type type,
                                   unsigned operand_count);

/* Inserts or moves `instruction` before `before`, or to the end of `block` if that is null. A
 * terminator's edges are added separately. */
void lw_insert(lw_instruction *instruction, lw_block *block, lw_instruction *before);

/* Removing a terminator removes its edges too. */
void lw_remove(lw_instruction *instruction);

/* Replaces all uses of `old` with `value` (RAUW), and removes `old` from its block. */
void lw_replace(lw_value *old, lw_value *value);

/* Adds a phi at the start of `block`, with all operands undefined. */
lw_instruction *lw_add_phi(lw_block *block, lw_type type);
void lw_set_phi_operand(lw_instruction *phi, const lw_block *predecessor, lw_value *value);
lw_value *lw_phi_operand(const lw_instruction *phi, const lw_block *predecessor);
lw_instruction *lw_first_after_phis(const lw_block *block);

/* Blocks and edges. These update the phis: a new edge gives each one an undefined operand. */

lw_block *lw_add_block(lw_function *function, const char *name);
lw_block *lw_add_block_after(lw_block *previous, const char *name);
void lw_move_block_after(lw_block *block, lw_block *previous);

/* Removes a block with its instructions and outgoing edges. All its predecessors must be removed
 * too. */
void lw_remove_block(lw_block *block);
bool lw_remove_unreachable_blocks(lw_function *function);

void lw_add_edge(lw_block *from, lw_block *to);
void lw_set_successor(lw_block *block, unsigned index, lw_block *target);
unsigned lw_predecessor_index(const lw_block *block, const lw_block *predecessor);

/* Turns the terminator into a jump along its edge `index`. */
void lw_keep_only_successor(lw_block *block, unsigned index);

/* Splits edge `index` of `block`, and returns the new block. */
lw_block *lw_split_edge(lw_block *block, unsigned index);

/* Moves `first` and the following instructions to a new block, and returns it. The old block is
 * left without a terminator. Stack slots stay in the entry block. */
lw_block *lw_split_block(lw_instruction *first, const char *name);

/* Merges into `block` its only successor, which must have no other predecessor. */
void lw_merge_with_successor(lw_block *block);

/* Splits the predecessors of `block`: redirects the edges for which `is_selected[predecessor
 * index]` is true through one new block, with phis where their values differ, and returns it.
 * Parallel edges must be selected together. */
lw_block *lw_gather_edges(lw_block *block, const bool *is_selected, const char *name);

/* Iteration macros. The body may remove the current item, and does not visit items inserted
 * directly after it. */

#define LW_WALK(type, item, start, step, condition)                                                \
    for (type *item = (start), *item##_following;                                                  \
         item && (condition) && (item##_following = item->step, true); item = item##_following)

#define lw_for_each_block(block, function)                                                         \
    LW_WALK (lw_block, block, (function)->first_block, next, true)
#define lw_for_each_instruction(instruction, block)                                                \
    LW_WALK (lw_instruction, instruction, (block)->first, next, true)
#define lw_for_each_instruction_backward(instruction, block)                                       \
    LW_WALK (lw_instruction, instruction, (block)->last, previous, true)
#define lw_for_each_phi(phi, block)                                                                \
    LW_WALK (lw_instruction, phi, (block)->first, next, phi->opcode == LW_OP_PHI)

LW_END_DECLS
