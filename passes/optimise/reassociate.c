/* Address reassociation (LLVM's SeparateConstOffsetFromGEP): moves the constant terms of an address
 * into a final displacement. Neighbouring addresses then share their base and its register, and
 * alias analysis can tell them apart.
 *
 *   %j = add no_signed_wrap i32 %i, 1        %wide = sign_extend i32 %i to i64
 *   %wide = sign_extend i32 %j to i64    =>  %bytes = shift_left i64 %wide, 2
 *   %bytes = shift_left i64 %wide, 2         %base = offset global* %p, %bytes
 *   %at = offset global* %p, %bytes          %at = offset global* %base, 4
 */
#include "ir/bits.h"
#include "passes/passes.h"

enum {
    MAX_DEPTH = 6,
    MAX_DISPLACEMENT = 1 << 24,
};

/* The value `variable` + `constant`. `variable` is null if no constant could be extracted. */
typedef struct {
    lw_value *variable;
    int64_t constant;
} split_offset;

static bool fits_displacement(int64_t number)
{
    return number > -MAX_DISPLACEMENT && number < MAX_DISPLACEMENT;
}

/* Returns the factor by which `value` scales its first operand, if that is a small constant; or
 * else 0. */
static int64_t get_constant_scale(const lw_value *value)
{
    if ((value->opcode != LW_OP_MULTIPLY && value->opcode != LW_OP_SHIFT_LEFT) ||
        !lw_is_constant(lw_operand(value, 1)))
        return 0;
    int64_t number = lw_signed_constant(lw_operand(value, 1));
    if (value->opcode == LW_OP_MULTIPLY)
        return fits_displacement(number) ? number : 0;
    return number >= 0 && number < 24 ? INT64_C(1) << number : 0;
}

/* Splits `value`, extended to pointer width, into a variable and a constant. Narrower arithmetic is
 * distributed over the extension, which is exact if it has `no_wrap_flag`; that is 0 outside an
 * extension. */
static split_offset extract_constant(lw_builder *builder, lw_value *value, unsigned no_wrap_flag,
                                     unsigned depth)
{
    const split_offset unsplit = {nullptr, 0};
    bool is_extension = value->opcode == LW_OP_SIGN_EXTEND || value->opcode == LW_OP_ZERO_EXTEND;
    lw_type pointer_sized_type = lw_integer_type(builder->function->module->pointer_bits);
    if (depth == MAX_DEPTH || (is_extension && no_wrap_flag))
        return unsplit;
    if (is_extension)
        return extract_constant(builder, lw_operand(value, 0),
                                value->opcode == LW_OP_SIGN_EXTEND ? LW_NO_SIGNED_WRAP
                                                                   : LW_NO_UNSIGNED_WRAP,
                                depth + 1);
    int64_t scale = get_constant_scale(value);
    if ((!scale && value->opcode != LW_OP_ADD) || (no_wrap_flag && !(value->flags & no_wrap_flag)))
        return unsplit;

    lw_value *left = lw_operand(value, 0), *right = lw_operand(value, 1);
    if (no_wrap_flag == LW_NO_UNSIGNED_WRAP && lw_is_constant(right) &&
        lw_signed_constant(right) < 0)
        return unsplit;
    if (!scale && lw_is_constant(right) && fits_displacement(lw_signed_constant(right)))
        return (split_offset){
            lw_build_resize(builder, pointer_sized_type, left, no_wrap_flag == LW_NO_SIGNED_WRAP),
            lw_signed_constant(right)};
    /* A narrow sum of two variables might wrap without its constant, and widening it would cost
     * more. */
    if (!scale && no_wrap_flag)
        return unsplit;

    for (unsigned i = 0; i < (scale ? 1 : 2); i++) {
        split_offset inner =
            extract_constant(builder, lw_operand(value, i), no_wrap_flag, depth + 1);
        if (inner.variable && !scale)
            return (split_offset){lw_build_add(builder, inner.variable, lw_operand(value, !i)),
                                  inner.constant};
        if (inner.variable && fits_displacement(inner.constant * scale))
            return (split_offset){
                lw_build_with_constant(builder, LW_OP_MULTIPLY, inner.variable, scale),
                inner.constant * scale};
    }
    return unsplit;
}

static lw_value *reassociate_offset(lw_builder *builder, lw_instruction *offset, void *)
{
    if (offset->opcode != LW_OP_OFFSET || lw_is_constant(lw_operand(offset, 1)))
        return nullptr;
    int64_t displacement;
    lw_value *base = lw_strip_constant_offsets(lw_operand(offset, 0), &displacement);
    lw_value *bytes = lw_operand(offset, 1);
    bool is_pointer_sized = lw_element_bits(bytes->type) == builder->function->module->pointer_bits;
    split_offset parts =
        is_pointer_sized ? extract_constant(builder, bytes, 0, 0) : (split_offset){nullptr, 0};
    if ((!parts.variable && !displacement) || !fits_displacement(displacement))
        return nullptr;
    base = lw_build_offset(builder, base, parts.variable ? parts.variable : bytes);
    return lw_build_constant_offset(builder, base, displacement + parts.constant);
}

static bool reassociate(lw_function *function, lw_pass_context *)
{
    return lw_rewrite_each(function, reassociate_offset, nullptr);
}

const lw_pass lw_reassociate_pass = {
    .name = "reassociate",
    .summary = "address reassociation: separate constant offsets into a displacement",
    .run = reassociate,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
