/* Operation legalisation: expands unsupported operations into equivalent simpler ones.
 *
 *   %result = rotate_left i32 %bits, %count  =>  %high = shift_left i32 %bits, %count
 *                                                %back = negate i32 %count
 *                                                %low = shift_right i32 %bits, %back
 *                                                %result = or i32 %high, %low
 *
 * An expansion may use unsupported operations; the next iteration expands those. A long expansion
 * with a fast path is guarded by a branch. */
#include "passes/lower/expansions.h"
#include "passes/passes.h"

/* Expansion needs this many iterations only if it is cyclic, because the target supports none of
 * the operations that could terminate it. */
enum {
    MAX_ITERATIONS = 12
};

static lw_expander *const expanders[LW_OP_COUNT] = {
    [LW_OP_ROTATE_LEFT] = lw_expand_rotate,
    [LW_OP_ABSOLUTE] = lw_expand_absolute,
    [LW_OP_MINIMUM_SIGNED] = lw_expand_min_max,
    [LW_OP_MINIMUM_UNSIGNED] = lw_expand_min_max,
    [LW_OP_MAXIMUM_SIGNED] = lw_expand_min_max,
    [LW_OP_MAXIMUM_UNSIGNED] = lw_expand_min_max,
    [LW_OP_CARRY] = lw_expand_carry,
    [LW_OP_BORROW] = lw_expand_carry,
    [LW_OP_COUNT_LEADING_ZEROS] = lw_expand_leading_zeros,
    [LW_OP_COUNT_ONES] = lw_expand_count_ones,
    [LW_OP_MULTIPLY] = lw_expand_multiply,
    [LW_OP_MULTIPLY_HIGH_SIGNED] = lw_expand_multiply_high,
    [LW_OP_MULTIPLY_HIGH_UNSIGNED] = lw_expand_multiply_high,
    [LW_OP_MULTIPLY_ADD_SIGNED] = lw_expand_integer_multiply_add,
    [LW_OP_MULTIPLY_ADD_UNSIGNED] = lw_expand_integer_multiply_add,
    [LW_OP_DIVIDE_SIGNED] = lw_expand_integer_divide,
    [LW_OP_DIVIDE_UNSIGNED] = lw_expand_integer_divide,
    [LW_OP_REMAINDER_SIGNED] = lw_expand_integer_divide,
    [LW_OP_REMAINDER_UNSIGNED] = lw_expand_integer_divide,
    [LW_OP_ROUND_DOWN] = lw_expand_rounding,
    [LW_OP_ROUND_UP] = lw_expand_rounding,
    [LW_OP_ROUND_TO_ZERO] = lw_expand_rounding,
    [LW_OP_ROUND_TO_EVEN] = lw_expand_rounding,
    [LW_OP_FLOAT_DIVIDE] = lw_expand_float_divide,
    [LW_OP_SQUARE_ROOT] = lw_expand_square_root,
    [LW_OP_RECIPROCAL_ROOT] = lw_expand_reciprocal_root,
    [LW_OP_FLOAT_MULTIPLY_ADD] = lw_expand_float_multiply_add,
    [LW_OP_SIGNED_TO_FLOAT] = lw_expand_to_float,
    [LW_OP_UNSIGNED_TO_FLOAT] = lw_expand_to_float,
    [LW_OP_FLOAT_TO_SIGNED] = lw_expand_to_integer,
    [LW_OP_FLOAT_TO_UNSIGNED] = lw_expand_to_integer,
};

static lw_fast_path_builder *const fast_path_builders[LW_OP_COUNT] = {
    [LW_OP_DIVIDE_SIGNED] = lw_build_integer_divide_fast_path,
    [LW_OP_DIVIDE_UNSIGNED] = lw_build_integer_divide_fast_path,
    [LW_OP_REMAINDER_SIGNED] = lw_build_integer_divide_fast_path,
    [LW_OP_REMAINDER_UNSIGNED] = lw_build_integer_divide_fast_path,
    [LW_OP_FLOAT_DIVIDE] = lw_build_float_divide_fast_path,
};

typedef struct {
    lw_pass_context *context;
    bool is_last_iteration;
} legalisation_state;

static bool is_narrow(lw_type type)
{
    return type == LW_I8 || type == LW_I16;
}

/* For conversions between integers and floats. A target without i8 or i16 addition has no
 * conversions of that type. */
static bool is_unsupported_conversion(const lw_capabilities *target, lw_opcode opcode,
                                      lw_type integer_type, lw_type float_type)
{
    if (integer_type == LW_I64 && target->lacks_int64)
        return true;
    if (is_narrow(integer_type) && !lw_is_operation_legal(target, LW_OP_ADD, integer_type))
        return true;
    unsigned integer_bits = lw_element_bits(integer_type), float_bits = lw_element_bits(float_type);
    return (integer_bits >= float_bits && !lw_is_operation_legal(target, opcode, integer_type)) ||
           (float_bits >= integer_bits && !lw_is_operation_legal(target, opcode, float_type));
}

/* Returns the type that determines legality: that of the last operand, which is also correct for
 * select. */
static lw_type get_operation_type(const lw_instruction *instruction)
{
    return lw_operand(instruction, instruction->operand_count - 1)->type;
}

static bool is_unsupported(const lw_capabilities *target, const lw_instruction *instruction)
{
    lw_opcode opcode = instruction->opcode;
    lw_type type = get_operation_type(instruction);
    switch (lw_opcodes[opcode].signature) {
    case LW_SIGNATURE_INT_TO_FLOAT:
        return is_unsupported_conversion(target, opcode, type, instruction->type);
    case LW_SIGNATURE_FLOAT_TO_INT:
        return is_unsupported_conversion(target, opcode, instruction->type, type);
    case LW_SIGNATURE_FLOAT_TO_FLOAT:
        return !lw_is_operation_legal(target, opcode, LW_F64);
    case LW_SIGNATURE_INT_TERNARY:
        return type != LW_I64 || !target->has_multiply_add;
    case LW_SIGNATURE_INT_NARROW:
    case LW_SIGNATURE_INT_WIDEN:
    case LW_SIGNATURE_POINTER_TO_INT:
    case LW_SIGNATURE_INT_TO_POINTER:
    case LW_SIGNATURE_OFFSET:
        return false;
    default:
        break;
    }
    /* lower_int64 handles multiplication, and the operations with no expander here. */
    if (type == LW_I64 && target->lacks_int64)
        return expanders[opcode] && opcode != LW_OP_MULTIPLY && !target->takes_whole_int64[opcode];
    if (target->has_inexact_division && lw_get_opencl_flags(opcode, type)) {
        if (!(instruction->flags & LW_INEXACT))
            return true;
        const lw_value *first = lw_operand(instruction, 0);
        if (lw_is_constant(first) && lw_float_constant_value(first) == 1)
            return false;
    }
    if (lw_is_operation_legal(target, opcode, type))
        return false;
    if (opcode == LW_OP_MULTIPLY && type == LW_I64)
        return !lw_is_widening_product(instruction);
    return opcode != LW_OP_EXP2 && opcode != LW_OP_LOG2; /* lower_maths expands these */
}

static lw_value *expand_instruction(lw_builder *builder, lw_instruction *instruction, void *data)
{
    const legalisation_state *self = data;
    lw_expansion operation = {.target = self->context->capabilities,
                              .instruction = instruction,
                              .opcode = instruction->opcode};
    if (!lw_has_property(instruction, LW_ELEMENTWISE) || lw_is_vector(instruction->type) ||
        instruction->flags & LW_PS2 || !is_unsupported(operation.target, instruction) ||
        *self->context->error)
        return nullptr;

    bool has_f64 = instruction->type == LW_F64 || get_operation_type(instruction) == LW_F64;
    if (has_f64 && !lw_is_operation_legal(operation.target, LW_OP_FLOAT_ADD, LW_F64)) {
        lw_fail_at(self->context->error, LW_ERROR_UNSUPPORTED, builder->function, instruction,
                   "this target has no double precision, which %s on f64 needs",
                   lw_opcodes[instruction->opcode].name);
        return nullptr;
    }

    operation.x = (expr){builder, lw_operand(instruction, 0)};
    operation.y = (expr){builder, lw_operand(instruction, instruction->operand_count > 1)};
    bool needs_promotion = is_narrow(get_operation_type(instruction)) &&
                           !lw_is_float(instruction->type) &&
                           lw_opcodes[instruction->opcode].signature != LW_SIGNATURE_INT_TERNARY;
    lw_expander *expander =
        needs_promotion ? lw_promote_narrow_operation : expanders[instruction->opcode];
    lw_value *result = expander && !self->is_last_iteration ? expander(&operation).value : nullptr;
    lw_type type = lw_is_float(instruction->type) && !lw_is_float(operation.x.value->type)
                       ? instruction->type
                       : get_operation_type(instruction);
    if (!result)
        lw_fail_at(self->context->error, LW_ERROR_UNSUPPORTED, builder->function, instruction,
                   "this target has no %s on %s", lw_opcodes[instruction->opcode].name,
                   lw_type_name(type).text);
    return result;
}

/* Moves `instruction` to a cold block, which runs only if the result of `fast_path` is incorrect.
 */
static void guard_slow_path(lw_builder *builder, lw_instruction *instruction,
                            lw_fast_path fast_path)
{
    lw_block *before = instruction->block, *after = lw_split_block(instruction, nullptr);
    lw_block *slow_path = lw_add_block_after(before, "slow_path");
    slow_path->is_cold = true;
    lw_move_to_end(builder, before);
    lw_build_branch(builder, fast_path.is_correct.value, after, slow_path);
    lw_move_to_end(builder, slow_path);
    lw_value *exact = lw_build_flagged(builder, instruction->opcode, instruction->flags,
                                       lw_operand(instruction, 0), lw_operand(instruction, 1));
    lw_build_jump(builder, after);

    lw_instruction *phi = lw_add_phi(after, instruction->type);
    lw_set_phi_operand(phi, before, fast_path.result.value);
    lw_set_phi_operand(phi, slow_path, exact);
    lw_replace(instruction, phi);
}

/* Iterates backward, so that block splitting moves each instruction only once. */
static bool insert_fast_paths(lw_function *function, const lw_capabilities *target)
{
    g_auto(lw_builder) builder = lw_builder_for(function);
    bool changed = false;
    LW_WALK (lw_block, block, function->last_block, previous, true) {
        lw_for_each_instruction_backward (instruction, block) {
            if (!fast_path_builders[instruction->opcode] || lw_is_vector(instruction->type) ||
                !is_unsupported(target, instruction))
                continue;
            lw_move_before(&builder, instruction);
            lw_expansion operation = {target,
                                      instruction,
                                      instruction->opcode,
                                      {&builder, lw_operand(instruction, 0)},
                                      {&builder, lw_operand(instruction, 1)}};
            lw_fast_path fast_path = fast_path_builders[instruction->opcode](&operation);
            if (!fast_path.result.value)
                continue;
            if (lw_is_constant_bits(fast_path.is_correct.value, true))
                lw_replace(instruction, fast_path.result.value);
            else if (!lw_is_constant(fast_path.is_correct.value))
                guard_slow_path(&builder, instruction, fast_path);
            changed = true;
        }
    }
    return changed;
}

static bool lower_operations(lw_function *function, lw_pass_context *context)
{
    legalisation_state self = {context, false};
    bool changed =
        lw_has_had_any(function, LW_COSTLY) && insert_fast_paths(function, context->capabilities);
    unsigned iteration_count = 0;
    while (lw_rewrite_each(function, expand_instruction, &self) && !*context->error) {
        /* An expansion may emit dead code, such as the quotient when only the remainder is used. */
        lw_run_nested_pass(function, &lw_remove_dead_code_pass, context);
        self.is_last_iteration = ++iteration_count == MAX_ITERATIONS;
    }
    return changed || iteration_count > 0;
}

const lw_pass lw_lower_operations_pass = {
    .name = "lower_operations",
    .summary = "operation legalisation: expand operations that the target does not support",
    .run = lower_operations,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
