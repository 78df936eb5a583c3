/* Selects multi-word arithmetic in general registers: a carry or borrow that goes through the
 * flags, and both halves of a 64-bit product from one multiplication. */
#include "backend/x86/select/selector.h"

enum {
    MAX_SEARCHED_USERS = 64,
};

static bool has_one_use_in_block(const lw_x86_selector *self, const lw_value *value)
{
    return lw_use_count(&self->users, value) == 1 &&
           lw_user(&self->users, value, 0)->block == value->block;
}

/* A carry is an unsigned `<` or `>`, extended to 0 or 1. */
static bool is_carry(const lw_x86_selector *self, const lw_value *value)
{
    if (value->opcode != LW_OP_ZERO_EXTEND || !has_one_use_in_block(self, value))
        return false;
    const lw_value *comparison = lw_operand(value, 0);
    return comparison->opcode == LW_OP_COMPARE && has_one_use_in_block(self, comparison) &&
           lw_element_bits(lw_operand(comparison, 0)->type) >= 32 &&
           (comparison->immediate.condition == (LW_LESS | LW_UNSIGNED) ||
            comparison->immediate.condition == (LW_GREATER | LW_UNSIGNED));
}

/* Returns the operand that `user` adds or subtracts with adc or sbb, or null. */
static const lw_value *find_carry_operand(const lw_x86_selector *self, const lw_instruction *user)
{
    if ((user->opcode != LW_OP_ADD && user->opcode != LW_OP_SUBTRACT) || lw_is_vector(user->type) ||
        lw_x86_is_varying(self, user))
        return nullptr;
    if (is_carry(self, lw_operand(user, 1)))
        return lw_operand(user, 1);
    return user->opcode == LW_OP_ADD && is_carry(self, lw_operand(user, 0)) ? lw_operand(user, 0)
                                                                            : nullptr;
}

bool lw_x86_is_folded_carry(const lw_x86_selector *self, const lw_instruction *instruction)
{
    if (instruction->opcode == LW_OP_COMPARE && has_one_use_in_block(self, instruction))
        instruction = lw_user(&self->users, instruction, 0);
    return is_carry(self, instruction) &&
           find_carry_operand(self, lw_user(&self->users, instruction, 0)) == instruction;
}

static const lw_value *get_compared(const lw_value *comparison, bool is_greater_side)
{
    return lw_operand(comparison,
                      is_greater_side == !(comparison->immediate.condition & LW_GREATER));
}

/* Returns true if `comparison` is true exactly if `sum` wraps. */
static bool tests_wrap(const lw_value *comparison, const lw_value *sum)
{
    const lw_value *addend = get_compared(comparison, true);
    return sum->opcode == LW_OP_ADD && get_compared(comparison, false) == sum &&
           (lw_operand(sum, 0) == addend || lw_operand(sum, 1) == addend);
}

bool lw_x86_produces_carry(const lw_x86_selector *self, const lw_instruction *sum)
{
    const lw_instruction *next = sum->next;
    if (next->opcode == LW_OP_MULTIPLY_HIGH_UNSIGNED && lw_x86_get_selected(self, next)->scalar)
        next = next->next; /* it was selected with its low half */
    return next->opcode == LW_OP_COMPARE && lw_x86_is_folded_carry(self, next) &&
           tests_wrap(next, sum);
}

/* Returns true if the last instruction is the addition whose wrap `comparison` tests. */
static bool is_in_carry_flag(const lw_x86_selector *self, const lw_value *comparison)
{
    const lw_value *sum = get_compared(comparison, false);
    const lw_machine_instruction *last = self->cursor.block->last;
    if (!tests_wrap(comparison, sum) || !last || last->opcode != LW_X86_NATIVE ||
        last->result_count != 1 || last->results[0].value != lw_x86_get_selected(self, sum)->scalar)
        return false;
    lw_x86_form form = ((const lw_x86_detail *)last->detail)->code.form;
    return form == LW_X86_ADD || form == LW_X86_ADD_IMMEDIATE;
}

lw_virtual_register lw_x86_select_with_carry(lw_x86_selector *self, const lw_instruction *user)
{
    const lw_value *carry = find_carry_operand(self, user);
    if (!carry)
        return 0;
    const lw_value *comparison = lw_operand(carry, 0), *lesser = get_compared(comparison, false);
    if (!is_in_carry_flag(self, comparison)) {
        lw_virtual_register first = lw_x86_get_gpr(self, lesser);
        LW_X86(self, CMP, .size = lw_x86_get_operand_size(lesser), .reg = first,
               .rm.value = lw_x86_get_gpr(self, get_compared(comparison, true)));
    }
    return LW_X86_AS(self, user->opcode == LW_OP_ADD ? LW_X86_ADC_IMMEDIATE : LW_X86_SBB_IMMEDIATE,
                     .size = lw_x86_get_operand_size(user),
                     .tied = lw_x86_get_gpr(self, lw_operand(user, lw_operand(user, 1) != carry)));
}

/* Returns the instruction in the same block that computes the other half of `half`, or null. */
static const lw_instruction *find_other_half(const lw_x86_selector *self,
                                             const lw_instruction *half)
{
    lw_opcode opcode =
        half->opcode == LW_OP_MULTIPLY ? LW_OP_MULTIPLY_HIGH_UNSIGNED : LW_OP_MULTIPLY;
    const lw_value *left = lw_operand(half, 0), *right = lw_operand(half, 1);
    for (unsigned i = 0; i < MIN(lw_use_count(&self->users, left), MAX_SEARCHED_USERS); i++) {
        const lw_instruction *user = lw_user(&self->users, left, i);
        if (user->opcode == opcode && user->block == half->block &&
            lw_operand(user, lw_operand(user, 0) == left) == right)
            return user;
    }
    return nullptr;
}

lw_virtual_register lw_x86_select_full_product(lw_x86_selector *self, const lw_instruction *half)
{
    if (lw_x86_get_selected(self, half)->scalar)
        return lw_x86_get_selected(self, half)->scalar;
    const lw_instruction *other =
        lw_x86_is_wide(half) && !self->lacks_avx2 ? find_other_half(self, half) : nullptr;
    if (!other || lw_x86_get_selected(self, other)->scalar)
        return 0;
    lw_virtual_register left = lw_x86_get_gpr(self, lw_operand(half, 0));
    lw_virtual_register high =
        LW_X86(self, MULX, .size = 8, .rm.value = lw_x86_get_gpr(self, lw_operand(half, 1)));
    lw_x86_add_fixed_operand(&self->cursor, left, LW_X86_RDX);
    lw_virtual_register low =
        lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_ANY_REGISTER, 0);
    ((lw_x86_detail *)self->cursor.block->last->detail)->field_sources[LW_X86_VVVV] = 2;
    bool is_low = half->opcode == LW_OP_MULTIPLY;
    lw_x86_get_selected(self, other)->scalar = is_low ? high : low;
    return is_low ? low : high;
}
