/* The IR builder. It performs constant folding, algebraic simplification and value numbering (CSE),
 * so a result may be any value and not a new instruction. It does not check types: lw_validate
 * does. */
#pragma once

#include <lanewise/ir.h>

LW_BEGIN_DECLS

typedef struct {
    lw_function *function;
    lw_block *block;
    lw_instruction *before; /* null: at the end of the block */
    lw_location location;   /* assigned to new instructions */
    bool is_ps2;            /* sets LW_PS2 on each operation that supports it */

    /* The value-numbering table: the pure values built since the insertion point last moved
     * backward. */
    struct lw_numbered_value *table;
    uint32_t capacity, count, epoch;
    uint32_t fold_depth;
} lw_builder;

/* `g_auto(lw_builder) builder = lw_builder_for(function);`, and then set the insertion point. */
lw_builder lw_builder_for(lw_function *function);
void lw_builder_clear(lw_builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_builder, lw_builder_clear)

void lw_move_to_end(lw_builder *builder, lw_block *block);
void lw_move_before(lw_builder *builder, lw_instruction *instruction); /* takes its location */
void lw_move_after(lw_builder *builder, lw_instruction *instruction);  /* and after any phis */

/* Like lw_move_before, for a traversal that never moves backward within a block. Earlier values
 * stay available for CSE, in other blocks too while the function's dominators are valid. */
void lw_advance_to(lw_builder *builder, lw_instruction *instruction);

/* The description of an instruction to be built. */
typedef struct {
    lw_opcode opcode;
    lw_type type;
    uint8_t flags;
    unsigned operand_count;
    lw_value **operands; /* the builder may reorder and overwrite them */
    lw_immediate immediate;
} lw_operation;

/* Builds any instruction other than a phi. A terminator gets no edges. */
lw_value *lw_build(lw_builder *builder, lw_operation operation);

/* Simplifies an existing instruction at the insertion point. Returns a simpler or earlier value to
 * replace it with, or else the instruction itself, now in canonical form. */
lw_value *lw_rebuild(lw_builder *builder, lw_instruction *instruction);

/* Builds the operation of `prototype`, with its flags and immediate, on the same number of new
 * operands. */
lw_value *lw_build_retyped(lw_builder *builder, const lw_instruction *prototype, lw_type type,
                           lw_value **operands);

lw_value *lw_build_unary(lw_builder *builder, lw_opcode opcode, lw_value *operand);
lw_value *lw_build_binary(lw_builder *builder, lw_opcode opcode, lw_value *left, lw_value *right);
lw_value *lw_build_flagged(lw_builder *builder, lw_opcode opcode, unsigned flags, lw_value *left,
                           lw_value *right);
/* A conversion to the operand's own type gives the operand. */
lw_value *lw_build_conversion(lw_builder *builder, lw_opcode opcode, lw_type type,
                              lw_value *operand);

/* lw_build_add(builder, left, right), lw_build_negate(builder, operand),
 * lw_build_truncate(builder, type, operand) and so on, for each opcode of those three kinds. */
#include <lanewise/builder_shorthands.h>

/* `bits` in the type of `prototype`, in each element if that is a vector. */
lw_value *lw_build_constant_like(lw_builder *builder, const lw_value *prototype, uint64_t bits);
/* An integer operation whose right operand is a constant. */
lw_value *lw_build_with_constant(lw_builder *builder, lw_opcode opcode, lw_value *left,
                                 uint64_t right);
/* Truncates or extends an integer. */
lw_value *lw_build_resize(lw_builder *builder, lw_type type, lw_value *integer, bool is_signed);

lw_value *lw_build_float_multiply_add(lw_builder *builder, lw_value *left, lw_value *right,
                                      lw_value *addend);
/* sum + left * right and sum - left * right, each rounded twice. */
lw_value *lw_build_add_product(lw_builder *builder, lw_value *sum, lw_value *left, lw_value *right);
lw_value *lw_build_subtract_product(lw_builder *builder, lw_value *sum, lw_value *left,
                                    lw_value *right);
lw_value *lw_build_float_to_fixed(lw_builder *builder, lw_value *number, unsigned fraction_bits);
lw_value *lw_build_fixed_to_float(lw_builder *builder, lw_value *fixed, unsigned fraction_bits);
/* Tests the first three elements of `point`. */
lw_value *lw_build_clip_flags(lw_builder *builder, lw_value *point, lw_value *limit,
                              lw_value *history);
/* compare or float_compare, by the operands' type. */
lw_value *lw_build_compare(lw_builder *builder, lw_condition condition, lw_value *left,
                           lw_value *right);
lw_value *lw_build_select(lw_builder *builder, lw_value *condition, lw_value *if_true,
                          lw_value *if_false);
lw_value *lw_build_offset(lw_builder *builder, lw_value *pointer, lw_value *bytes);
lw_value *lw_build_constant_offset(lw_builder *builder, lw_value *pointer, int64_t bytes);

/* With an element count of one, these three take or return the scalar itself. */
lw_value *lw_build_vector(lw_builder *builder, lw_value *const *elements, unsigned count);
lw_value *lw_build_splat(lw_builder *builder, lw_value *element, unsigned count);
lw_value *lw_build_element(lw_builder *builder, lw_value *vector, unsigned index);
lw_value *lw_build_extract(lw_builder *builder, lw_value *vector, lw_value *index);
lw_value *lw_build_insert(lw_builder *builder, lw_value *vector, lw_value *element,
                          lw_value *index);
lw_value *lw_build_swizzle(lw_builder *builder, lw_value *vector, uint64_t pattern, unsigned count);
lw_value *lw_build_blend(lw_builder *builder, lw_value *old_value, lw_value *new_value,
                         unsigned mask);

lw_value *lw_build_work_item(lw_builder *builder, lw_opcode query, lw_type type,
                             unsigned dimension);
lw_value *lw_build_pushed(lw_builder *builder, lw_type type, lw_value *parameter,
                          uint64_t byte_offset);

/* Inserts at the start of the entry block, regardless of the insertion point. */
lw_instruction *lw_build_stack_slot(lw_builder *builder, uint32_t size, uint32_t alignment);
/* An alignment of 0 selects that of one element. These always create an instruction. */
lw_instruction *lw_build_load(lw_builder *builder, lw_type type, lw_value *pointer,
                              unsigned alignment);
lw_instruction *lw_build_store(lw_builder *builder, lw_value *pointer, lw_value *value,
                               unsigned alignment);
lw_instruction *lw_build_copy(lw_builder *builder, lw_value *destination, lw_value *source,
                              lw_value *bytes, unsigned alignment);
lw_instruction *lw_build_atomic(lw_builder *builder, lw_atomic atomic, lw_value *pointer,
                                lw_value *value);
lw_instruction *lw_build_compare_exchange(lw_builder *builder, lw_value *pointer,
                                          lw_value *expected, lw_value *desired);
lw_instruction *lw_build_barrier(lw_builder *builder, unsigned fences);
lw_instruction *lw_build_fence(lw_builder *builder, unsigned fences);
lw_instruction *lw_build_call(lw_builder *builder, lw_function *callee, lw_value **arguments,
                              unsigned count);

void lw_build_jump(lw_builder *builder, lw_block *target);
void lw_build_branch(lw_builder *builder, lw_value *condition, lw_block *if_true,
                     lw_block *if_false);
void lw_build_switch(lw_builder *builder, lw_value *selector, lw_block *default_target,
                     const uint64_t *cases, lw_block *const *targets, unsigned count);
void lw_build_return(lw_builder *builder, lw_value *value); /* or null */
void lw_build_unreachable(lw_builder *builder);

/* Calls `rewrite` on each instruction in dominator-tree preorder, with the insertion point before
 * it. `rewrite` returns null to keep the instruction, or its replacement; for an instruction
 * without a result, any other value removes it. It must not change edges. Returns true if the
 * function changed. */
typedef lw_value *lw_rewrite(lw_builder *builder, lw_instruction *instruction, void *data);
bool lw_rewrite_each(lw_function *function, lw_rewrite *rewrite, void *data);

LW_END_DECLS
