/* A plugin pass: strength reduction for a machine with a slow multiplier.
 *
 *   %y = multiply i32 %x, 9  =>  %eight = shift_left i32 %x, 3
 *                                %y = add i32 %eight, %x
 */
#include <lanewise/lanewise.h>

static lw_value *rewrite_multiply(lw_builder *builder, lw_instruction *instruction, void *context)
{
    if (instruction->opcode != LW_OP_MULTIPLY || !lw_is_constant(lw_operand(instruction, 1)))
        return nullptr;
    uint64_t power = lw_operand(instruction, 1)->immediate.bits - 1;
    if (power == 0 || (power & (power - 1)) != 0)
        return nullptr;

    lw_remark(context, builder->function, instruction,
              "replaced the multiplication by a shift and an add");
    lw_value *x = lw_operand(instruction, 0);
    lw_value *shifted =
        lw_build_with_constant(builder, LW_OP_SHIFT_LEFT, x, __builtin_ctzll(power));
    return lw_build_add(builder, shifted, x);
}

static bool reduce_multiplies(lw_function *function, lw_pass_context *context)
{
    return lw_rewrite_each(function, rewrite_multiply, context);
}

static const lw_pass shift_and_add_pass = {
    .name = "shift_and_add",
    .summary = "multiply by one more than a power of two without the multiplier",
    .run = reduce_multiplies,
};

LW_PLUGIN(&shift_and_add_pass);
