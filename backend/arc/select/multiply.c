/* Selection of multiplies, and assignment of the single accumulator.
 *
 * The allocator treats the accumulator as two registers, so any plan is correct: it determines only
 * the number of moves. A sum stays in the accumulator until its next multiply-add if the products
 * in between can bypass it, with mpy and mpym, for at most the cost of reloading the sum. */
#include "backend/arc/select/selector.h"

enum {
    MAX_LOOKAHEAD = 8, /* in users of the accumulator; no sum is worth more bypasses than this */
    PROHIBITIVE_COST = 1000,
};

static const lw_register_set accumulator[LW_MAX_REGISTER_FILES] = {LW_ARC_ACCUMULATOR};

static bool is_multiply_add(const lw_value *value)
{
    return value->opcode == LW_OP_MULTIPLY_ADD_SIGNED ||
           value->opcode == LW_OP_MULTIPLY_ADD_UNSIGNED;
}

static bool has_pair_products(const selector *self)
{
    lw_arc_strategy strategy = self->function->options.strategy;
    return strategy == LW_ARC_WITH_MPYD || strategy == LW_ARC_WITH_MACD;
}

static bool is_wide_product(const selector *self, const lw_value *value)
{
    return (value->opcode == LW_OP_MULTIPLY_HIGH_SIGNED ||
            value->opcode == LW_OP_MULTIPLY_HIGH_UNSIGNED) &&
           has_pair_products(self) && lw_arc_find_paired_operation(value, LW_OP_MULTIPLY);
}

/* Returns the instruction count for moving a sum out of the accumulator and back. */
static unsigned get_reload_cost(const selector *self)
{
    return (self->function->options.mpy_option == 9 ? 1 : 2) + !has_pair_products(self);
}

/* Returns the extra instructions that `user` needs to bypass the accumulator, with a sequence of
 * four for a multiply-add or two for a product. */
static unsigned get_bypass_cost(const selector *self, const lw_instruction *user)
{
    if (user->opcode == LW_OP_CALL || lw_arc_get_libcall_name(self->function, user) ||
        get_value_state(self, user)->accumulator == STAYS_IN_ACCUMULATOR)
        return PROHIBITIVE_COST;
    if (get_value_state(self, user)->accumulator == AVOIDS_ACCUMULATOR)
        return 0;
    if (!is_multiply_add(user) || lw_is_constant_bits(lw_operand(user, 2), 0))
        return has_pair_products(self);
    return 3 - get_reload_cost(self);
}

/* Looks through the joins and splits of lower_int64 to the i64 whose low word is `value`. Returns
 * `value` if there are none. */
static const lw_value *strip_pair_operations(const lw_value *value)
{
    while (value->opcode == LW_OP_BITCAST || value->opcode == LW_OP_VECTOR ||
           (value->opcode == LW_OP_EXTRACT && lw_is_constant_bits(lw_operand(value, 1), 0)))
        value = lw_operand(value, 0);
    return value;
}

typedef LW_LIST(const lw_instruction *) user_list;

/* Finds the next multiply-add of the sum at index `start`, across the back edge if `loop` is
 * set. */
static void plan_accumulation(selector *self, const user_list *users, uint32_t start,
                              const lw_loop *loop)
{
    const lw_instruction *sum = users->items[start];
    unsigned cost = 0;
    for (uint32_t distance = 1; distance <= MIN(users->count, MAX_LOOKAHEAD); distance++) {
        bool crosses_back_edge = start + distance >= users->count;
        const lw_instruction *next = users->items[(start + distance) % users->count];
        const lw_value *addend =
            is_multiply_add(next) ? strip_pair_operations(lw_operand(next, 2)) : nullptr;
        if (crosses_back_edge && addend)
            addend = loop && addend->opcode == LW_OP_PHI && addend->block == loop->header
                         ? strip_pair_operations(lw_phi_operand(addend, loop->latch))
                         : nullptr;
        if (addend == sum && get_value_state(self, next)->accumulator != AVOIDS_ACCUMULATOR) {
            get_value_state(self, sum)->accumulator = STAYS_IN_ACCUMULATOR;
            get_value_state(self, next)->continues_sum = true;
            while (--distance)
                get_value_state(self, users->items[(start + distance) % users->count])
                    ->accumulator = AVOIDS_ACCUMULATOR;
            return;
        }
        cost += get_bypass_cost(self, next);
        if (cost > get_reload_cost(self))
            return;
    }
}

void lw_arc_plan_accumulator(selector *self)
{
    const lw_block_list *order = &self->function->source->order;
    user_list users = {};
    for (uint32_t first = 0, last; first < order->count; first = last + 1) {
        const lw_loop *loop = order->items[first]->loop;
        loop = loop && loop->is_innermost && loop->latch ? loop : nullptr;
        last = loop ? loop->last : first;
        users.count = 0;
        for (uint32_t i = first; i <= last; i++)
            lw_for_each_instruction (user, order->items[i])
                if (is_multiply_add(user) || is_wide_product(self, user) ||
                    user->opcode == LW_OP_CALL || lw_arc_get_libcall_name(self->function, user))
                    lw_list_push(&self->function->arena, &users, user);
        for (uint32_t i = 0; i < users.count; i++)
            if (is_multiply_add(users.items[i]) &&
                get_value_state(self, users.items[i])->accumulator == ACCUMULATOR_UNPLANNED)
                plan_accumulation(self, &users, i, loop);
    }
}

/* Emits mpy and mpym adjacently, so that the blocking multipliers of options 5 and 6 can chain
 * them. */
static void build_split_multiply(selector *self, word left, word right, bool is_signed,
                                 word *product)
{
    lw_machine_instruction *low =
        lw_arc_build_instruction(self, (instruction_spec){LW_ARC_MPY, .sources = {left, right}});
    lw_machine_instruction *high = lw_arc_build_instruction(
        self, (instruction_spec){is_signed ? LW_ARC_MPYM : LW_ARC_MPYMU, .sources = {left, right}});
    product[0] = get_result(low, 0);
    product[1] = get_result(high, 0);
}

static void build_pair_multiply(selector *self, word left, word right, bool is_signed,
                                word *product)
{
    lw_machine_instruction *pair = lw_arc_build_instruction(
        self, (instruction_spec){is_signed ? LW_ARC_MPYD : LW_ARC_MPYDU, .sources = {left, right}});
    pair->clobbers = accumulator;
    lw_arc_split_pair(self, get_result(pair, 0), product);
}

void lw_arc_select_high_product(selector *self, const lw_instruction *product)
{
    bool is_signed = product->opcode == LW_OP_MULTIPLY_HIGH_SIGNED;
    word left = get_operand_word(self, product, 0), right = get_operand_word(self, product, 1),
         halves[2];
    value_state *state = get_value_state(self, product);
    if (is_wide_product(self, product) && state->accumulator != AVOIDS_ACCUMULATOR)
        build_pair_multiply(self, left, right, is_signed, halves);
    else
        build_split_multiply(self, left, right, is_signed, halves);
    state->words[0] = halves[1];
    const lw_instruction *paired = lw_arc_find_paired_operation(product, LW_OP_MULTIPLY);
    if (paired)
        get_value_state(self, paired)->words[0] = halves[0];
}

/* Rebuilds a product of `result_count` results so that it reads and writes the accumulator. */
static lw_machine_instruction *add_accumulator_operands(selector *self,
                                                        lw_machine_instruction *original,
                                                        unsigned result_count,
                                                        const lw_virtual_register *addend)
{
    unsigned count = original->operand_count;
    lw_machine_instruction *rebuilt =
        lw_arc_append_instruction(self, LW_ARC_NATIVE, result_count, count + 2 * !!addend);
    lw_arc_detail *detail = memcpy(rebuilt->detail, original->detail, sizeof *detail);
    rebuilt->results[0] = original->results[0];
    rebuilt->clobbers = accumulator;
    memcpy(rebuilt->operands, original->operands, count * sizeof *rebuilt->operands);
    for (unsigned i = 0; i < 2; i++) {
        if (addend)
            rebuilt->operands[count + i] =
                lw_arc_make_fixed_operand(self, addend[i], LW_ARC_ACCL + i);
        if (detail->instruction.operands[1 + i].kind == LW_ARC_REGISTER)
            detail->instruction.operands[1 + i].value += (int32_t)result_count - 1;
    }
    lw_machine_remove(original);
    return rebuilt;
}

static void build_accumulation(selector *self, const lw_instruction *sum, bool starts_chain,
                               instruction_spec product)
{
    value_state *state = get_value_state(self, sum);
    bool stays_in_accumulator = state->accumulator == STAYS_IN_ACCUMULATOR;
    bool has_pair_result = has_pair_products(self) && !stays_in_accumulator;
    lw_virtual_register addend[2];
    for (unsigned i = 0; i < 2 && !starts_chain; i++)
        addend[i] = lw_arc_materialise_word(self, lw_arc_get_word(self, lw_operand(sum, 2), i));
    product.opcode = (starts_chain              ? LW_ARC_MPYD
                      : has_pair_products(self) ? LW_ARC_MACD
                                                : LW_ARC_MAC) +
                     (sum->opcode == LW_OP_MULTIPLY_ADD_UNSIGNED);
    lw_machine_instruction *built =
        add_accumulator_operands(self, lw_arc_build_instruction(self, product),
                                 has_pair_result ? 1 : 2, starts_chain ? nullptr : addend);
    if (has_pair_result) {
        lw_arc_split_pair(self, get_result(built, 0), state->words);
        return;
    }
    if (stays_in_accumulator)
        ((lw_arc_detail *)built->detail)->instruction.operands[0] = (lw_arc_operand){};
    for (unsigned i = 0; i < 2; i++) {
        if (i || stays_in_accumulator)
            built->results[i] =
                lw_arc_make_fixed_operand(self, lw_arc_new_value(self, 1), LW_ARC_ACCL + i);
        state->words[i] = get_result(built, i);
    }
}

static bool should_use_accumulator(const selector *self, const value_state *state,
                                   bool starts_chain)
{
    if (state->accumulator != ACCUMULATOR_UNPLANNED)
        return state->accumulator == STAYS_IN_ACCUMULATOR;
    return state->continues_sum || !(starts_chain || self->function->adds_single_products);
}

void lw_arc_select_multiply_add(selector *self, const lw_instruction *sum)
{
    value_state *state = get_value_state(self, sum);
    const lw_value *addend = lw_operand(sum, 2);
    word left = get_operand_word(self, sum, 0), right = get_operand_word(self, sum, 1),
         *words = state->words;
    bool starts_chain = lw_is_constant_bits(addend, 0),
         is_signed = sum->opcode == LW_OP_MULTIPLY_ADD_SIGNED;
    if (should_use_accumulator(self, state, starts_chain)) {
        build_accumulation(self, sum, starts_chain && has_pair_products(self),
                           (instruction_spec){.sources = {left, right}});
        return;
    }
    if (right.kind == IMMEDIATE && right.number == 1) {
        words[0] = left;
        words[1] = is_signed ? lw_arc_build_binary(self, LW_ARC_ASR, left, make_immediate(31))
                             : make_immediate(0);
    } else if (has_pair_products(self) && state->accumulator != AVOIDS_ACCUMULATOR) {
        build_pair_multiply(self, left, right, is_signed, words);
    } else {
        build_split_multiply(self, left, right, is_signed, words);
    }
    if (starts_chain)
        return;
    instruction_spec low = {
        LW_ARC_ADD, {lw_arc_get_word(self, addend, 0), words[0]}, .sets_flags = true};
    words[0] = get_result(lw_arc_build_instruction(self, low), 0);
    words[1] = lw_arc_build_binary(self, LW_ARC_ADC, lw_arc_get_word(self, addend, 1), words[1]);
}

/* Booth recoding: a run of set bits becomes a subtraction, so x * 7 is (x << 3) - x. */
static word build_shift_add_multiply(selector *self, word value, uint32_t factor)
{
    word sum = make_immediate(0);
    for (uint32_t remaining_bits = factor; remaining_bits;) {
        unsigned shift = __builtin_ctz(remaining_bits);
        bool is_subtraction = (remaining_bits >> shift & 7) == 7;
        remaining_bits += is_subtraction ? 1U << shift : -(1U << shift);
        lw_arc_opcode opcode = is_subtraction ? LW_ARC_SUB : LW_ARC_ADD;
        bool is_first = sum.kind == IMMEDIATE && !is_subtraction;
        word addend = value;
        if (shift >= 1 && shift <= 3 && !is_first)
            opcode = (is_subtraction ? LW_ARC_SUB1 : LW_ARC_ADD1) + shift - 1;
        else if (shift)
            addend = lw_arc_build_binary(self, LW_ARC_ASL, value, make_immediate(shift));
        sum = is_first ? make_register_word(lw_arc_materialise_word(self, addend))
                       : lw_arc_build_binary(self, opcode, sum, addend);
    }
    return sum;
}

static bool is_extended_i16(const lw_value *value, lw_opcode extension)
{
    return value->opcode == extension && lw_operand(value, 0)->type == LW_I16;
}

word lw_arc_select_multiply(selector *self, const lw_instruction *product)
{
    const lw_value *left = lw_operand(product, 0), *right = lw_operand(product, 1);
    if (lw_arc_is_shift_add_multiply(self->function, product))
        return build_shift_add_multiply(self, lw_arc_get_word(self, left, 0),
                                        lw_arc_get_word(self, right, 0).number);
    for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
        lw_opcode extension = is_signed ? LW_OP_SIGN_EXTEND : LW_OP_ZERO_EXTEND;
        if (is_extended_i16(left, extension) && is_extended_i16(right, extension))
            return lw_arc_build_binary(self, is_signed ? LW_ARC_MPYW : LW_ARC_MPYUW,
                                       get_operand_word(self, left, 0),
                                       get_operand_word(self, right, 0));
    }
    return lw_arc_build_binary(self, LW_ARC_MPY, lw_arc_get_word(self, left, 0),
                               lw_arc_get_word(self, right, 0));
}
