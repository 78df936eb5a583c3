/* Selects varying integer arithmetic and vector selects. In forms.def, each dword form is followed
 * by its qword form. */
#include "backend/x86/select/selector.h"

/* One part of one instruction. */
typedef struct {
    lw_x86_selector *self;
    const lw_instruction *instruction;
    const lw_value *left, *right;
    unsigned part, bits;
    bool is_wide;
} integer_context;

static lw_x86_source make_splat(const integer_context *context, uint64_t bits)
{
    return lw_x86_make_splat(&context->self->cursor, bits, context->is_wide ? 8 : 4);
}

static lw_virtual_register build_binary(const integer_context *context, lw_x86_form form,
                                        lw_virtual_register left, lw_x86_source right)
{
    return LW_X86_AS(context->self, form + context->is_wide, .vvvv = left, .rm = right);
}

/* For operations whose low bits depend on the operands' low bits alone. */
static lw_virtual_register select_binary(const integer_context *context, lw_x86_form form)
{
    bool swaps = lw_has_property(context->instruction, LW_COMMUTATIVE) &&
                 lw_x86_is_foldable(context->self, context->left) &&
                 !lw_x86_is_foldable(context->self, context->right);
    lw_virtual_register first =
        lw_x86_get_vector(context->self, swaps ? context->right : context->left, context->part);
    return build_binary(context, form, first,
                        lw_x86_get_vector_source(
                            context->self, swaps ? context->left : context->right, context->part));
}

/* Logic. */

/* Returns the left shift if `value` combines the two shifts of a rotate, and otherwise null. */
static const lw_value *match_rotate(const lw_value *value)
{
    if (value->opcode != LW_OP_OR && value->opcode != LW_OP_XOR)
        return nullptr;
    unsigned side = lw_operand(value, 1)->opcode == LW_OP_SHIFT_LEFT,
             bits = lw_element_bits(value->type);
    const lw_value *left = lw_operand(value, side), *right = lw_operand(value, !side);
    bool is_rotate =
        bits >= 32 && left->opcode == LW_OP_SHIFT_LEFT && right->opcode == LW_OP_SHIFT_RIGHT &&
        lw_operand(left, 0) == lw_operand(right, 0) && lw_is_constant(lw_operand(left, 1)) &&
        lw_operand(left, 1)->immediate.bits - 1 < bits - 1 &&
        lw_is_constant_bits(lw_operand(right, 1), bits - lw_operand(left, 1)->immediate.bits);
    return is_rotate ? left : nullptr;
}

static bool is_logic(const lw_value *value)
{
    return (value->opcode == LW_OP_AND || value->opcode == LW_OP_OR || value->opcode == LW_OP_XOR ||
            value->opcode == LW_OP_NOT) &&
           !match_rotate(value);
}

typedef struct {
    const lw_value *inputs[3];
    unsigned count, operations;
} logic_tree;

/* Returns the truth table of `value` over the inputs of `tree`, expanding up to `depth` levels, or
 * -1 if there are too many inputs. */
static int compute_truth_table(const lw_x86_selector *self, logic_tree *tree, const lw_value *value,
                               unsigned depth)
{
    static const int columns[] = {0xf0, 0xcc, 0xaa};
    if (depth && is_logic(value) && lw_x86_is_varying(self, value) && value->block == self->block &&
        (!tree->operations || lw_use_count(&self->users, value) == 1)) {
        logic_tree extended_tree = *tree;
        extended_tree.operations++;
        int left = compute_truth_table(self, &extended_tree, lw_operand(value, 0), depth - 1);
        int right =
            value->opcode == LW_OP_NOT
                ? 0xff
                : compute_truth_table(self, &extended_tree, lw_operand(value, 1), depth - 1);
        if (left >= 0 && right >= 0) {
            *tree = extended_tree;
            return value->opcode == LW_OP_AND  ? left & right
                   : value->opcode == LW_OP_OR ? left | right
                                               : left ^ right;
        }
    }
    unsigned index = 0;
    while (index < tree->count && tree->inputs[index] != value)
        index++;
    if (index == G_N_ELEMENTS(tree->inputs))
        return -1;
    tree->inputs[index] = value;
    tree->count += index == tree->count;
    return columns[index];
}

/* vpternlog computes any Boolean function of three inputs. It overwrites the first. */
static lw_virtual_register select_ternary(const integer_context *context)
{
    lw_x86_selector *self = context->self;
    for (unsigned depth = 4; depth > 1; depth--) {
        logic_tree tree = {};
        compute_truth_table(self, &tree, context->instruction, depth);
        if (tree.operations < 2)
            continue;
        for (unsigned i = 1; i < tree.count; i++) {
            const lw_value *input = tree.inputs[i];
            if (lw_use_count(&self->users, input) < lw_use_count(&self->users, tree.inputs[0]) &&
                !lw_x86_is_literal(input)) {
                tree.inputs[i] = tree.inputs[0];
                tree.inputs[0] = input;
            }
        }
        logic_tree sorted = tree;
        sorted.operations = 0;
        int table = compute_truth_table(self, &sorted, context->instruction, depth);
        if (sorted.operations < 2 || sorted.count != tree.count)
            continue;
        lw_virtual_register first = lw_x86_get_vector(self, tree.inputs[0], context->part);
        lw_virtual_register second =
            lw_x86_get_vector(self, tree.inputs[tree.count > 1], context->part);
        lw_x86_source third =
            lw_x86_get_vector_source(self, tree.inputs[tree.count - 1], context->part);
        return LW_X86_AS(self, LW_X86_VPTERNLOGD + context->is_wide, .tied = first, .vvvv = second,
                         .rm = third, .immediate = table);
    }
    return 0;
}

static lw_virtual_register select_logic(const integer_context *context, lw_x86_form form)
{
    const lw_value *shift = context->self->has_evex ? match_rotate(context->instruction) : nullptr;
    if (shift)
        return LW_X86_AS(context->self, LW_X86_VPROLD + context->is_wide,
                         .immediate = lw_operand(shift, 1)->immediate.bits,
                         .rm.value =
                             lw_x86_get_vector(context->self, lw_operand(shift, 0), context->part));
    lw_virtual_register fused = context->self->has_evex ? select_ternary(context) : 0;
    if (fused)
        return fused;
    if (context->instruction->opcode == LW_OP_NOT)
        return build_binary(context, form,
                            lw_x86_get_vector(context->self, context->left, context->part),
                            make_splat(context, UINT64_MAX));
    return select_binary(context, form);
}

/* Products and quotients. */

static bool fits_32_bits(const lw_value *value, bool is_signed)
{
    if (lw_is_constant(value) && is_signed)
        return lw_fits_signed(lw_signed_constant(value), 32);
    if (is_signed && value->opcode == LW_OP_SIGN_EXTEND)
        return true;
    return ~lw_known_zeros(value) >> (32 - is_signed) == 0;
}

static lw_virtual_register extract_high_dwords(lw_x86_selector *self, lw_virtual_register vector)
{
    return LW_X86(self, VPSRLQ, .rm.value = vector, .immediate = 32);
}

static lw_virtual_register select_multiply(const integer_context *context)
{
    lw_x86_selector *self = context->self;
    for (unsigned is_signed = 0; context->is_wide && is_signed < 2; is_signed++)
        if (fits_32_bits(context->left, is_signed) && fits_32_bits(context->right, is_signed))
            return select_binary(context, (is_signed ? LW_X86_VPMULDQ : LW_X86_VPMULUDQ) - 1);
    if (!context->is_wide || self->has_evex)
        return select_binary(context, LW_X86_VPMULLD);

    lw_virtual_register left = lw_x86_get_vector(self, context->left, context->part);
    lw_virtual_register right = lw_x86_get_vector(self, context->right, context->part);
    lw_virtual_register first_cross =
        LW_X86(self, VPMULUDQ, .vvvv = left, .rm.value = extract_high_dwords(self, right));
    lw_virtual_register second_cross =
        LW_X86(self, VPMULUDQ, .vvvv = right, .rm.value = extract_high_dwords(self, left));
    lw_virtual_register cross = LW_X86(self, VPADDQ, .vvvv = first_cross, .rm.value = second_cross);
    cross = LW_X86(self, VPSLLQ, .rm.value = cross, .immediate = 32);
    return LW_X86(self, VPADDQ, .vvvv = cross,
                  .rm.value = LW_X86(self, VPMULUDQ, .vvvv = left, .rm.value = right));
}

static lw_virtual_register build_sign_mask(lw_x86_selector *self, lw_virtual_register vector)
{
    if (self->has_evex)
        return LW_X86(self, VPSRAQ, .rm.value = vector, .immediate = 63);
    return LW_X86(self, VPCMPGTQ, .vvvv = lw_x86_build_constant_vector(self, 0, 8),
                  .rm.value = vector);
}

static lw_virtual_register add_product(lw_x86_selector *self, lw_virtual_register sum,
                                       lw_virtual_register left, lw_virtual_register right)
{
    return LW_X86(self, VPADDQ, .vvvv = sum,
                  .rm.value = LW_X86(self, VPMULUDQ, .vvvv = left, .rm.value = right));
}

/* Long multiplication from four dword products. For a signed result, each negative factor then
 * subtracts the other factor from the high half. */
static lw_virtual_register select_wide_multiply_high(const integer_context *context, bool is_signed)
{
    lw_x86_selector *self = context->self;
    lw_virtual_register low[] = {lw_x86_get_vector(self, context->left, context->part),
                                 lw_x86_get_vector(self, context->right, context->part)};
    lw_virtual_register high[] = {extract_high_dwords(self, low[0]),
                                  extract_high_dwords(self, low[1])};
    lw_virtual_register first =
        extract_high_dwords(self, LW_X86(self, VPMULUDQ, .vvvv = low[0], .rm.value = low[1]));
    first = add_product(self, first, high[0], low[1]);
    lw_virtual_register second =
        build_binary(context, LW_X86_VPANDD, first, make_splat(context, UINT32_MAX));
    second = extract_high_dwords(self, add_product(self, second, low[0], high[1]));
    lw_virtual_register result = add_product(self, second, high[0], high[1]);
    result = LW_X86(self, VPADDQ, .vvvv = result, .rm.value = extract_high_dwords(self, first));
    for (unsigned i = 0; is_signed && i < 2; i++)
        result = LW_X86(self, VPSUBQ, .vvvv = result,
                        .rm.value = LW_X86(self, VPANDQ, .vvvv = build_sign_mask(self, low[i]),
                                           .rm.value = low[!i]));
    return result;
}

static lw_virtual_register select_multiply_high(const integer_context *context, bool is_signed)
{
    lw_x86_selector *self = context->self;
    if (context->is_wide)
        return select_wide_multiply_high(context, is_signed);
    lw_virtual_register left = lw_x86_extend_vector(self, context->left, is_signed, 0);
    lw_virtual_register right = lw_x86_extend_vector(self, context->right, is_signed, 0);
    if (context->bits < 32)
        return LW_X86(self, VPSRLD, .immediate = context->bits,
                      .rm.value = LW_X86(self, VPMULLD, .vvvv = left, .rm.value = right));
    lw_x86_form form = is_signed ? LW_X86_VPMULDQ : LW_X86_VPMULUDQ;
    lw_virtual_register even =
        extract_high_dwords(self, LW_X86_AS(self, form, .vvvv = left, .rm.value = right));
    left = extract_high_dwords(self, left);
    if (lw_x86_is_varying(self, context->right) || lw_is_vector(context->right->type))
        right = extract_high_dwords(self, right);
    lw_virtual_register odd = LW_X86_AS(self, form, .vvvv = left, .rm.value = right);
    if (self->has_evex)
        return lw_x86_build_blend(self, false, lw_x86_build_constant_mask(self, 0xaaaa),
                                  lw_x86_make_register_source(odd), even);
    return LW_X86(self, VBLENDPS, .vvvv = even, .rm.value = odd, .immediate = 0xaa);
}

/* The double-precision quotient of two dwords truncates to the exact integer quotient, and never
 * traps. */
static lw_virtual_register select_division(const integer_context *context, bool is_signed,
                                           bool is_remainder)
{
    lw_x86_selector *self = context->self;
    lw_virtual_register halves[2];
    for (unsigned part = 0; part < 2; part++) {
        lw_virtual_register dividend =
            lw_x86_convert_to_doubles(self, context->left, is_signed, part);
        lw_virtual_register divisor =
            lw_x86_convert_to_doubles(self, context->right, is_signed, part);
        halves[part] = lw_x86_convert_from_doubles(
            self, LW_X86(self, VDIVPD, .vvvv = dividend, .rm.value = divisor), is_signed);
    }
    lw_virtual_register quotient = lw_x86_join_halves(self, halves[0], halves[1]);
    if (!is_remainder)
        return quotient;
    lw_virtual_register product = build_binary(context, LW_X86_VPMULLD, quotient,
                                               lw_x86_get_vector_source(self, context->right, 0));
    return build_binary(context, LW_X86_VPSUBD, lw_x86_get_vector(self, context->left, 0),
                        lw_x86_make_register_source(product));
}

/* Min, max and shifts. AVX2 has no 64-bit min, max or arithmetic shift. */

static lw_virtual_register select_min_max(const integer_context *context, lw_x86_form form,
                                          bool is_signed, bool is_maximum)
{
    lw_x86_selector *self = context->self;
    if (context->bits >= 32 && (!context->is_wide || self->has_evex))
        return select_binary(context, form);
    lw_virtual_register operands[] = {
        lw_x86_extend_vector(self, context->left, is_signed, context->part),
        lw_x86_extend_vector(self, context->right, is_signed, context->part)};
    if (!context->is_wide)
        return build_binary(context, form, operands[0], lw_x86_make_register_source(operands[1]));
    lw_virtual_register greater =
        LW_X86(self, VPCMPGTQ, .vvvv = operands[0], .rm.value = operands[1]);
    for (unsigned i = 0; !is_signed && i < 2; i++) /* different signs reverse the order */
        greater = LW_X86(self, VPXORQ, .vvvv = greater, .rm.value = operands[i]);
    return lw_x86_build_blend(self, true, greater,
                              lw_x86_make_register_source(operands[!is_maximum]),
                              operands[is_maximum]);
}

static lw_virtual_register build_shift(const integer_context *context, lw_x86_form by_immediate,
                                       lw_x86_form by_vector, lw_virtual_register shifted)
{
    lw_x86_selector *self = context->self;
    if (lw_x86_is_literal(context->right))
        return LW_X86_AS(self, by_immediate + context->is_wide, .rm.value = shifted,
                         .immediate = context->right->immediate.bits & (context->bits - 1));
    lw_virtual_register count = lw_x86_get_vector(self, context->right, context->part);
    if (by_vector != LW_X86_VPROLVD &&
        (~lw_known_zeros(context->right) >= context->bits || context->bits < 32))
        count = build_binary(context, LW_X86_VPANDD, count, make_splat(context, context->bits - 1));
    return build_binary(context, by_vector, shifted, lw_x86_make_register_source(count));
}

static lw_virtual_register select_shift_right(const integer_context *context, bool is_signed)
{
    lw_x86_selector *self = context->self;
    lw_virtual_register shifted =
        lw_x86_extend_vector(self, context->left, is_signed, context->part);
    if (!is_signed)
        return build_shift(context, LW_X86_VPSRLD, LW_X86_VPSRLVD, shifted);
    if (!context->is_wide || self->has_evex)
        return build_shift(context, LW_X86_VPSRAD, LW_X86_VPSRAVD, shifted);
    lw_x86_source signs = lw_x86_make_register_source(build_sign_mask(self, shifted));
    shifted = build_shift(context, LW_X86_VPSRLD, LW_X86_VPSRLVD,
                          build_binary(context, LW_X86_VPXORD, shifted, signs));
    return build_binary(context, LW_X86_VPXORD, shifted, signs);
}

static lw_virtual_register select_absolute(const integer_context *context)
{
    lw_x86_selector *self = context->self;
    lw_virtual_register number = lw_x86_extend_vector(self, context->left, true, context->part);
    if (!context->is_wide || self->has_evex)
        return LW_X86_AS(self, LW_X86_VPABSD + context->is_wide, .rm.value = number);
    lw_x86_source signs = lw_x86_make_register_source(build_sign_mask(self, number));
    return build_binary(context, LW_X86_VPSUBD, build_binary(context, LW_X86_VPXORD, number, signs),
                        signs);
}

static lw_virtual_register select_blend(const integer_context *context)
{
    lw_x86_selector *self = context->self;
    const lw_value *condition = context->left;
    lw_virtual_register complement = lw_x86_get_selected(self, condition)->complement;
    const lw_value *if_true = lw_operand(context->instruction, complement ? 2 : 1);
    const lw_value *if_false = lw_operand(context->instruction, complement ? 1 : 2);
    lw_virtual_register mask =
        context->is_wide ? lw_x86_get_wide_mask(self, condition, context->part) : 0;
    if (!mask)
        mask = lw_x86_get_part_mask(
            self, complement ? complement : lw_x86_get_mask(self, condition),
            context->is_wide && lw_x86_is_varying(self, condition), context->part);
    bool keeps_true = lw_is_constant_bits(if_false, 0);
    if (!self->has_evex && self->lanes > 1 && (keeps_true || lw_is_constant_bits(if_true, 0)))
        return build_binary(
            context, keeps_true ? LW_X86_VPANDD : LW_X86_VPANDND, mask,
            lw_x86_get_vector_source(self, keeps_true ? if_true : if_false, context->part));
    if (!self->has_evex && self->lanes > 1 &&
        lw_is_constant_bits(if_true, lw_low_bits(context->bits)))
        return build_binary(context, LW_X86_VPORD, mask,
                            lw_x86_get_vector_source(self, if_false, context->part));
    lw_virtual_register false_vector = lw_x86_get_vector(self, if_false, context->part);
    return lw_x86_build_blend(self, context->is_wide, mask,
                              lw_x86_get_vector_source(self, if_true, context->part), false_vector);
}

/* Without mask registers a true condition is -1, so subtracting the mask adds one. */
static lw_virtual_register select_add(const integer_context *context)
{
    lw_x86_selector *self = context->self;
    for (unsigned side = 0; side < 2 && !self->has_evex && !context->is_wide; side++) {
        const lw_value *addend = lw_operand(context->instruction, side);
        if (addend->opcode == LW_OP_ZERO_EXTEND && lw_operand(addend, 0)->type == LW_I1 &&
            lw_x86_is_varying(self, addend))
            return build_binary(
                context, LW_X86_VPSUBD,
                lw_x86_get_vector(self, lw_operand(context->instruction, !side), 0),
                lw_x86_make_register_source(lw_x86_get_mask(self, lw_operand(addend, 0))));
    }
    return select_binary(context, LW_X86_VPADDD);
}

static lw_virtual_register select_offset(const integer_context *context)
{
    lw_x86_selector *self = context->self;
    if (lw_x86_is_wide(context->right))
        return select_binary(context, LW_X86_VPADDD);
    lw_virtual_register bytes = lw_x86_widen_to_qwords(self, context->right, true, context->part);
    return build_binary(context, LW_X86_VPADDD, bytes,
                        lw_x86_get_vector_source(self, context->left, context->part));
}

static lw_virtual_register select_lane_indices(lw_x86_selector *self)
{
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    lw_virtual_register result =
        LW_X86(self, VMOVUPS, .rm = lw_x86_make_pool_source(&self->cursor, numbers, self->size));
    self->cursor.block->last->is_rematerialisable = true;
    return result;
}

lw_virtual_register lw_x86_select_vector_integer(lw_x86_selector *self,
                                                 const lw_instruction *instruction, unsigned part)
{
    lw_opcode opcode = instruction->opcode;
    if (opcode == LW_OP_LANE)
        return select_lane_indices(self);
    const integer_context context = {self,
                                     instruction,
                                     lw_operand(instruction, 0),
                                     lw_operand(instruction, instruction->operand_count > 1),
                                     part,
                                     lw_element_bits(instruction->type),
                                     lw_x86_is_wide(instruction)};
    bool is_native = self->has_evex && context.bits >= 32;
    switch (opcode) {
    case LW_OP_ADD:
        return select_add(&context);
    case LW_OP_SUBTRACT:
        return select_binary(&context, LW_X86_VPSUBD);
    case LW_OP_OFFSET:
        return select_offset(&context);
    case LW_OP_AND:
        return select_logic(&context, LW_X86_VPANDD);
    case LW_OP_OR:
        return select_logic(&context, LW_X86_VPORD);
    case LW_OP_XOR:
    case LW_OP_NOT:
        return select_logic(&context, LW_X86_VPXORD);
    case LW_OP_MULTIPLY:
        return select_multiply(&context);
    case LW_OP_MULTIPLY_HIGH_SIGNED:
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
        return select_multiply_high(&context, opcode == LW_OP_MULTIPLY_HIGH_SIGNED);
    case LW_OP_DIVIDE_SIGNED:
    case LW_OP_DIVIDE_UNSIGNED:
        return select_division(&context, opcode == LW_OP_DIVIDE_SIGNED, false);
    case LW_OP_REMAINDER_SIGNED:
    case LW_OP_REMAINDER_UNSIGNED:
        return select_division(&context, opcode == LW_OP_REMAINDER_SIGNED, true);
    case LW_OP_MINIMUM_SIGNED:
        return select_min_max(&context, LW_X86_VPMINSD, true, false);
    case LW_OP_MINIMUM_UNSIGNED:
        return select_min_max(&context, LW_X86_VPMINUD, false, false);
    case LW_OP_MAXIMUM_SIGNED:
        return select_min_max(&context, LW_X86_VPMAXSD, true, true);
    case LW_OP_MAXIMUM_UNSIGNED:
        return select_min_max(&context, LW_X86_VPMAXUD, false, true);
    case LW_OP_SHIFT_LEFT:
        return build_shift(&context, LW_X86_VPSLLD, LW_X86_VPSLLVD,
                           lw_x86_get_vector(self, context.left, part));
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return select_shift_right(&context, opcode == LW_OP_SHIFT_RIGHT_SIGNED);
    case LW_OP_ROTATE_LEFT:
        return is_native ? build_shift(&context, LW_X86_VPROLD, LW_X86_VPROLVD,
                                       lw_x86_get_vector(self, context.left, part))
                         : 0;
    case LW_OP_COUNT_LEADING_ZEROS:
        return is_native ? build_binary(&context, LW_X86_VPLZCNTD, 0,
                                        lw_x86_get_vector_source(self, context.left, part))
                         : 0;
    case LW_OP_NEGATE:
        return build_binary(
            &context, LW_X86_VPSUBD, lw_x86_build_constant_vector(self, 0, 4),
            lw_x86_make_register_source(lw_x86_get_vector(self, context.left, part)));
    case LW_OP_ABSOLUTE:
        return select_absolute(&context);
    case LW_OP_SELECT:
        return select_blend(&context);
    default:
        return 0;
    }
}
