/* Multiply-accumulate formation: turns i64 sums of widening i32 products into multiply-add chains,
 * for targets with has_multiply_add.
 *
 *   %ab = multiply i64 %a, %b              (all four are sign-extended from i32)
 *   %cd = multiply i64 %c, %d
 *   %both = add i64 %ab, %cd         =>    %first = multiply_add_signed i64 %a, %b, %sum
 *   %total = add i64 %sum, %both           %total = multiply_add_signed i64 %c, %d, %first
 *
 * Each multiply-add replaces its addition in place, so register pressure does not increase. An
 * extended i32 addend joins the chain as a product with 1, which avoids an add with carry. */
#include "passes/lower/expansions.h"
#include "passes/lower/sign_bits.h"
#include "passes/passes.h"

enum {
    MAX_SEARCH_DISTANCE = 16,
    MAX_MATCH_DEPTH = 4,
};

typedef struct {
    uint32_t position; /* in traversal order */
    /* The chain's first multiply-add, if its addend is 0 and no partial sum has another use. That
     * addend can still be replaced. */
    lw_instruction *chain_head;
} value_info;

typedef struct {
    lw_builder *builder;
    lw_users users;
    LW_LIST(value_info) values; /* by id */
    uint32_t position;
    lw_arena *scratch;
} fusion_state;

/* A widening product that one multiply-add can accumulate. */
typedef struct {
    lw_opcode opcode; /* 0 if there is none */
    lw_value *left, *right;
} product;

static value_info *get_value_info(fusion_state *self, const lw_value *value)
{
    while (self->values.count <= value->id)
        lw_list_push(self->scratch, &self->values, (value_info){});
    return &self->values.items[value->id];
}

static lw_value *get_i64_constant(const fusion_state *self, uint64_t bits)
{
    return lw_constant(self->builder->function, LW_I64, bits);
}

static bool is_extended_i32(const lw_value *value, bool is_signed)
{
    return is_signed ? lw_is_sign_extended(value, 32) : lw_known_zeros(value) >> 32 == UINT32_MAX;
}

static product make_product(lw_value *left, lw_value *right)
{
    for (unsigned is_signed = 0; is_signed < 2; is_signed++)
        if (is_extended_i32(left, is_signed) && is_extended_i32(right, is_signed))
            return (product){is_signed ? LW_OP_MULTIPLY_ADD_SIGNED : LW_OP_MULTIPLY_ADD_UNSIGNED,
                             left, right};
    return (product){};
}

/* Matches only in the current block, since a product elsewhere may have been hoisted out of a loop.
 * One with several uses is rematerialised, which costs no more than an add with carry. */
static product match_product(const fusion_state *self, const lw_value *value)
{
    if (value->block != self->builder->block ||
        (value->opcode != LW_OP_MULTIPLY && value->opcode != LW_OP_SHIFT_LEFT))
        return (product){};
    lw_value *right = lw_operand(value, 1);
    if (value->opcode == LW_OP_SHIFT_LEFT)
        right = lw_is_constant(right)
                    ? get_i64_constant(self, UINT64_C(1) << right->immediate.bits % 64)
                    : nullptr;
    return right ? make_product(lw_operand(value, 0), right) : (product){};
}

static bool is_local_multiply_add(const fusion_state *self, const lw_value *value)
{
    return lw_opcodes[value->opcode].signature == LW_SIGNATURE_INT_TERNARY &&
           value->block == self->builder->block;
}

/* Bypasses the builder's constant folding and value numbering, which would undo this pass. */
static lw_instruction *insert_instruction(lw_builder *builder, lw_opcode opcode, lw_type type,
                                          lw_value **operands, unsigned count)
{
    lw_instruction *instruction = lw_new_instruction(builder->function, opcode, type, count);
    for (unsigned i = 0; i < count; i++)
        lw_set_operand(instruction, i, operands[i]);
    instruction->location = builder->location;
    lw_insert(instruction, builder->block, builder->before);
    return instruction;
}

static lw_value *append_multiply_add(fusion_state *self, lw_value *sum, product term)
{
    lw_instruction *accumulation = insert_instruction(
        self->builder, term.opcode, LW_I64, (lw_value *[]){term.left, term.right, sum}, 3);
    lw_instruction *start = lw_is_constant_bits(sum, 0) ? accumulation
                            : is_local_multiply_add(self, sum)
                                ? get_value_info(self, sum)->chain_head
                                : nullptr;
    *get_value_info(self, accumulation) = (value_info){++self->position, start};
    return accumulation;
}

/* If `sum` is a product or a chain, it is in the accumulator: appends `addend`, which must be a
 * product or an extended i32. Returns null otherwise. */
static lw_value *extend_chain(fusion_state *self, lw_value *sum, lw_value *addend)
{
    product first = match_product(self, sum), term = match_product(self, addend);
    if (!term.opcode)
        term = make_product(addend, get_i64_constant(self, 1));
    if (!term.opcode || !(first.opcode || is_local_multiply_add(self, sum)))
        return nullptr;
    return append_multiply_add(
        self, first.opcode ? append_multiply_add(self, get_i64_constant(self, 0), first) : sum,
        term);
}

/* Makes `addend` the initial accumulator value of the chain `sum`. Returns null unless it is
 * defined before the chain's first multiply-add. */
static lw_value *start_chain(fusion_state *self, lw_value *sum, lw_value *addend)
{
    product first = match_product(self, sum);
    if (first.opcode)
        return append_multiply_add(self, addend, first);
    lw_instruction *start =
        is_local_multiply_add(self, sum) ? get_value_info(self, sum)->chain_head : nullptr;
    if (!start)
        return nullptr;
    uint32_t addend_position =
        addend->block == sum->block ? get_value_info(self, addend)->position : 0;
    if (addend_position >= get_value_info(self, start)->position)
        return nullptr;
    lw_set_operand(start, 2, addend);
    lw_instruction *addend_head =
        is_local_multiply_add(self, addend) ? get_value_info(self, addend)->chain_head : nullptr;
    get_value_info(self, sum)->chain_head = addend_head;
    return sum;
}

static lw_value *fuse_addition(fusion_state *self, lw_value *left, lw_value *right)
{
    lw_value *fused = extend_chain(self, left, right);
    fused = fused ? fused : extend_chain(self, right, left);
    fused = fused ? fused : start_chain(self, right, left);
    return fused ? fused : start_chain(self, left, right);
}

/* x - y * 3 is x + y * -3. */
static lw_value *fuse_subtraction(fusion_state *self, lw_value *left, const lw_value *right)
{
    product subtrahend = match_product(self, right);
    if (!subtrahend.opcode || !lw_is_constant(subtrahend.right))
        return nullptr;
    product term =
        make_product(subtrahend.left, get_i64_constant(self, -subtrahend.right->immediate.bits));
    product first = match_product(self, left);
    if (!term.opcode)
        return nullptr;
    return append_multiply_add(
        self, first.opcode ? append_multiply_add(self, get_i64_constant(self, 0), first) : left,
        term);
}

static lw_value *fuse_instruction(lw_builder *builder, lw_instruction *instruction, void *data)
{
    fusion_state *self = data;
    self->builder = builder;
    get_value_info(self, instruction)->position = ++self->position;
    if (instruction->type != LW_I64 ||
        (instruction->opcode != LW_OP_ADD && instruction->opcode != LW_OP_SUBTRACT))
        return nullptr;
    lw_value *left = lw_operand(instruction, 0), *right = lw_operand(instruction, 1);
    lw_value *fused = instruction->opcode == LW_OP_ADD ? fuse_addition(self, left, right)
                                                       : fuse_subtraction(self, left, right);
    if (fused && lw_use_count(&self->users, instruction) != 1)
        get_value_info(self, fused)->chain_head = nullptr;
    return fused;
}

static bool is_low_half(const lw_value *narrow, const lw_value *wide, unsigned depth)
{
    if (lw_is_constant(wide))
        return lw_is_constant_bits(narrow, wide->immediate.bits & UINT32_MAX);
    if (narrow->opcode == LW_OP_TRUNCATE && lw_operand(narrow, 0) == wide)
        return true;
    if (wide->opcode == LW_OP_SIGN_EXTEND || wide->opcode == LW_OP_ZERO_EXTEND)
        return lw_operand(wide, 0) == narrow;
    if (!depth || narrow->opcode != wide->opcode ||
        (wide->opcode != LW_OP_ADD && wide->opcode != LW_OP_MULTIPLY))
        return false;
    for (unsigned index = 0; index < 2; index++)
        if (is_low_half(lw_operand(narrow, index), lw_operand(wide, 0), depth - 1) &&
            is_low_half(lw_operand(narrow, !index), lw_operand(wide, 1), depth - 1))
            return true;
    return false;
}

/* The builder narrows a truncated sum to i32 arithmetic. If the i64 sum is also computed, its
 * truncation is free, so this reuses it. */
static lw_value *reuse_low_half(lw_builder *builder, lw_instruction *narrow, void *)
{
    if (narrow->opcode != LW_OP_ADD || narrow->type != LW_I32)
        return nullptr;
    lw_instruction *wide = narrow->previous;
    for (unsigned i = 0; wide && i < MAX_SEARCH_DISTANCE; i++, wide = wide->previous)
        if (wide->type == LW_I64 && wide->opcode == LW_OP_ADD &&
            is_low_half(narrow, wide, MAX_MATCH_DEPTH))
            return insert_instruction(builder, LW_OP_TRUNCATE, LW_I32, &wide, 1);
    return nullptr;
}

static bool fuse_multiply_add(lw_function *function, lw_pass_context *context)
{
    if (!context->capabilities->has_multiply_add)
        return false;
    bool changed = lw_rewrite_each(function, reuse_low_half, nullptr);
    fusion_state self = {.users = lw_find_users(function, context->scratch),
                         .scratch = context->scratch};
    if (!lw_rewrite_each(function, fuse_instruction, &self) && !changed)
        return false;
    lw_run_nested_pass(function, &lw_remove_dead_code_pass, context);
    return true;
}

const lw_pass lw_fuse_multiply_add_pass = {
    .name = "fuse_multiply_add",
    .summary = "multiply-accumulate formation: fuse widening 32-bit products into 64-bit sums",
    .run = fuse_multiply_add,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
