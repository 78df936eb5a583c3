/* Instruction selection for ARCv2.
 *
 * Each IR value becomes one or two 32-bit words. Every instruction is selected independently. A
 * user that can fold an operand's operation recomputes it, and the allocator then removes dead
 * definitions. An i1 is 0 or 1; the upper bits of an i8 or i16 are undefined. */
#pragma once

#include "backend/arc/function.h"
#include "ir/bits.h"

/* A 32-bit source operand. The zero value means no operand. */
typedef struct {
    enum {
        NO_WORD,
        IN_REGISTER,
        IMMEDIATE,
        SYMBOL,   /* the address of symbol `id`, plus `number` */
        IN_FRAME, /* the address of area `id`, plus `number` */
    } kind;
    uint32_t id;
    int32_t number;
} word;

typedef enum {
    ANY_EXTENDED,
    ZERO_EXTENDED,
    SIGN_EXTENDED
} extension_kind;

/* How a 64-bit multiply or multiply-add uses the accumulator. */
typedef enum {
    ACCUMULATOR_UNPLANNED,
    STAYS_IN_ACCUMULATOR,
    AVOIDS_ACCUMULATOR,
} accumulator_use;

typedef struct {
    word words[2];
    uint8_t extension;   /* upper_bits */
    uint8_t accumulator; /* accumulator_use */
    bool continues_sum;  /* its addend is already in the accumulator */
    /* For a pointer phi: the access that increments it by address writeback. */
    const lw_instruction *writeback_access;
    /* For a phi that feeds another in the next iteration: the copy made before the exit test. */
    bool feeds_phi;
    word latch_copy;
} value_state;

typedef struct {
    lw_arc_function *function;
    lw_machine_function *machine;
    lw_machine_block *block;
    const lw_instruction *current;
    lw_users users;
    value_state *values; /* by id */

    /* The current flags, the IR value that they represent, and the condition code under which it is
     * true. */
    lw_virtual_register flags;
    const lw_value *flags_value;
    lw_arc_condition flags_condition;
} selector;

/* An instruction to build. The builder creates the results that the opcode implies. */
typedef struct {
    lw_arc_opcode opcode;
    word sources[3];            /* in the order of the assembler's operands, without the result */
    lw_arc_condition condition; /* if it is false, the result is the first source */
    lw_arc_addressing_mode mode;
    bool sets_flags;
    unsigned machine_opcode; /* LW_ARC_NATIVE, if 0 */
} instruction_spec;

static inline word make_immediate(int64_t value)
{
    return (word){IMMEDIATE, 0, (int32_t)value};
}

static inline word make_register_word(lw_virtual_register value)
{
    return (word){IN_REGISTER, value, 0};
}

static inline word get_result(const lw_machine_instruction *instruction, unsigned index)
{
    return make_register_word(instruction->results[index].value);
}

static inline value_state *get_value_state(const selector *self, const lw_value *value)
{
    return &self->values[value->id];
}

static inline bool has_one_use(const selector *self, const lw_value *value)
{
    return lw_use_count(&self->users, value) == 1;
}

/* Returns true if `value` is a single-use `opcode` in the current block, so its user may fold
 * it. */
static inline bool can_fold(const selector *self, const lw_value *value, lw_opcode opcode)
{
    return value->opcode == opcode && has_one_use(self, value) &&
           value->block == self->block->source;
}

static inline unsigned get_word_count(lw_type type)
{
    return type == LW_VOID ? 0 : type == LW_I64 || lw_is_vector(type) ? 2 : 1;
}

/* build.c */
word lw_arc_get_word(selector *self, const lw_value *value, unsigned index);
lw_virtual_register lw_arc_new_value(selector *self, unsigned size);
lw_virtual_register lw_arc_materialise_word(selector *self, word source);
/* Appends an instruction to the block. The caller sets its results and operands. */
lw_machine_instruction *lw_arc_append_instruction(selector *self, unsigned opcode,
                                                  unsigned result_count, unsigned operand_count);
lw_machine_operand lw_arc_make_fixed_operand(selector *self, lw_virtual_register value,
                                             unsigned location);
lw_machine_instruction *lw_arc_build_instruction(selector *self, instruction_spec spec);
word lw_arc_build_unary(selector *self, lw_arc_opcode opcode, word source);
word lw_arc_build_binary(selector *self, lw_arc_opcode opcode, word left, word right);
word lw_arc_build_pair(selector *self, word low, word high);
void lw_arc_split_pair(selector *self, word pair, word *halves);

static inline word get_operand_word(selector *self, const lw_instruction *instruction,
                                    unsigned index)
{
    return lw_arc_get_word(self, lw_operand(instruction, index), 0);
}

/* arithmetic.c */
word lw_arc_extend_value(selector *self, const lw_value *value, bool is_signed);
/* Returns the single instruction that computes the value, or one with opcode NOP. May build its
 * operands. */
instruction_spec lw_arc_match_instruction(selector *self, const lw_instruction *instruction);
void lw_arc_select_carry(selector *self, const lw_instruction *carry);
word lw_arc_select_arithmetic(selector *self, const lw_instruction *instruction);
/* Returns an `opcode` with the same operands shortly before `instruction`, or null. */
const lw_instruction *lw_arc_find_paired_operation(const lw_instruction *instruction,
                                                   lw_opcode opcode);

/* multiply.c */
void lw_arc_plan_accumulator(selector *self);
word lw_arc_select_multiply(selector *self, const lw_instruction *product);
void lw_arc_select_high_product(selector *self, const lw_instruction *product);
void lw_arc_select_multiply_add(selector *self, const lw_instruction *sum);

/* conditions.c */
word lw_arc_select_compare(selector *self, const lw_instruction *compare);
word lw_arc_select_conditional(selector *self, const lw_instruction *selection);
void lw_arc_select_branch(selector *self, const lw_instruction *branch);

/* memory.c */
word lw_arc_reserve_local(selector *self, uint32_t size, uint32_t alignment);
void lw_arc_plan_writebacks(selector *self, const lw_loop *loop);
/* Builds an access at a constant `offset` from `base`. `data` is NO_WORD for a load. */
lw_machine_instruction *lw_arc_build_access(selector *self, lw_arc_opcode opcode, word data,
                                            word base, int32_t offset);
void lw_arc_select_access(selector *self, const lw_instruction *access);

/* calls.c */
void lw_arc_select_parameters(selector *self);
void lw_arc_select_call(selector *self, const lw_instruction *call);
void lw_arc_select_libcall(selector *self, const lw_instruction *instruction, const char *name);
void lw_arc_select_return(selector *self, const lw_instruction *instruction);
