/* Shared state of the random IR generator. It emits IR as clang does, with every variable in a
 * stack slot, and bypasses the builder, whose folding is under test. */
#pragma once

#include "ir/bits.h"
#include "tests/random/program.h"

typedef struct {
    lw_value *slot;
    lw_type type;
} variable;

/* Memory that the work-item can access without a data race. */
typedef struct {
    lw_value *start;
    uint32_t size; /* a power of two, at least 64; the start is aligned to 8 */
    bool is_writable;
    bool is_shared; /* uniform address, and read-only */
} memory_range;

typedef struct loop_scope {
    struct loop_scope *outer;
    lw_value *induction_slot; /* a stack slot */
    lw_block *latch, *exit;
} loop_scope;

typedef struct {
    lw_choice_sequence *choices;
    const lw_random_profile *profile;
    lw_function *function;
    lw_block *block;
    LW_LIST(variable) variables;
    LW_LIST(memory_range) ranges;
    lw_value_list uniform_parameters; /* of the function */
    loop_scope *loop;
    lw_value *dominating_condition; /* of the innermost enclosing if */
    bool uses_dword_accesses;  /* accesses are 32-bit, at uniform indices, so that the stack can be
                                  promoted to registers */
    unsigned statement_budget; /* how many more may be generated */

    /* Kernels only. */
    lw_value *counters, *local_index, *group_size;
    lw_value *exchange_buffers[2]; /* per group: [0] in local memory, [1] in global memory */
    /* A barrier needs convergent control flow, so a loop that contains one has only uniform exits.
     */
    bool is_converged, requires_uniform_exits, some_have_returned;
} generator;

static inline uint32_t draw(generator *g, uint32_t bound)
{
    return lw_draw(g->choices, bound);
}

/* True with probability 1 / `denominator`; false if the choice is 0. */
static inline bool draw_one_in(generator *g, uint32_t denominator)
{
    return draw(g, denominator) == denominator - 1;
}

/* emit.c */
lw_value *emit_list(generator *g, lw_opcode opcode, lw_type type, uint64_t immediate,
                    lw_value *const *operands, unsigned count);
#define EMIT(g, opcode, type, immediate, ...)                                                      \
    emit_list(g, opcode, type, immediate, (lw_value *[]){__VA_ARGS__},                             \
              G_N_ELEMENTS(((lw_value *[]){__VA_ARGS__})))
lw_value *emit_binary(generator *g, lw_opcode opcode, lw_value *left, lw_value *right);
lw_value *emit_constant(generator *g, lw_type type, uint64_t bits);
lw_value *emit_with_constant(generator *g, lw_opcode opcode, lw_value *left, uint64_t right);
lw_value *emit_compare(generator *g, lw_condition condition, lw_value *left, lw_value *right);
lw_value *emit_select(generator *g, lw_value *condition, lw_value *if_true, lw_value *if_false);
lw_value *emit_offset(generator *g, lw_value *pointer, lw_value *bytes);
lw_value *emit_slot(generator *g, uint32_t size);
lw_value *emit_load(generator *g, lw_type type, lw_value *pointer, unsigned alignment);
void emit_store(generator *g, lw_value *pointer, lw_value *value, unsigned alignment);
void emit_jump(generator *g, lw_block *target);
void emit_branch(generator *g, lw_value *condition, lw_block *if_true, lw_block *if_false);

/* expressions.c. A uniform expression has one value in the whole group. */
lw_type choose_type(generator *g);
lw_type choose_integer_type(generator *g);
lw_value *generate_expression(generator *g, lw_type type, unsigned depth, bool is_uniform);
/* Replaces every NaN with one constant, so that the bits of the result are defined. */
lw_value *canonicalise_nans(generator *g, lw_value *value);
/* Comparisons, often combined with `and` or `or`. */
lw_value *generate_branch_condition(generator *g, bool is_uniform);
/* A condition on the operands of `dominating_condition`, which may or may not imply it. */
lw_value *generate_related_condition(generator *g);
/* An i32 index derived from a work-item id, often affine or piecewise affine across lanes. */
lw_value *generate_index(generator *g);
/* Returns null if no range matches. `type` is that of its pointer, or LW_VOID for any. */
const memory_range *choose_range(generator *g, bool is_store, bool is_uniform, lw_type type);
/* Returns a pointer to `size` bytes in a matching range, or null if there is none. */
lw_value *generate_address(generator *g, unsigned size, unsigned alignment, bool is_store,
                           bool is_uniform);

/* statements.c */
void generate_statements(generator *g, unsigned depth);
void generate_return(generator *g);

enum {
    COUNTER_BYTES = 8 * 2 * LW_ATOMIC_COUNT, /* an i32 and an i64 for each kind of atomic */
    MAX_GROUP_SIZE = 64,
    EXCHANGE_BYTES = 8 * (MAX_GROUP_SIZE + 1), /* the last work-item has a neighbour too */
};
