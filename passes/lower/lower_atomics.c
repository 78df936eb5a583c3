/* Atomic expansion: guards each 64-bit local atomic with a spin lock, where it is unsupported.
 *
 *   %old = atomic add i64 %p, %x  =>  try:   %state = compare_exchange i32 @lock, 0, 1
 *                                            branch to held if %state is 0, else to done
 *                                     held:  load, add and store at %p; unlock
 *                                     done:  branch back to try, unless this lane held the lock
 *
 * The lock is released inside the loop to avoid a SIMT deadlock: a lane that left the loop with it
 * would wait to reconverge with the other lanes, which would wait for the lock. */
#include "ir/evaluate.h"
#include "passes/passes.h"

static bool needs_lock(const lw_instruction *instruction)
{
    return (instruction->opcode == LW_OP_ATOMIC || instruction->opcode == LW_OP_COMPARE_EXCHANGE) &&
           instruction->type == LW_I64 &&
           lw_operand(instruction, 0)->type == lw_pointer_type(LW_SPACE_LOCAL);
}

static lw_value *build_i32(lw_builder *builder, uint32_t bits)
{
    return lw_constant(builder->function, LW_I32, bits);
}

/* Local memory is uninitialised, so the work-group clears the lock before a barrier. */
static lw_value *add_lock(lw_builder *builder)
{
    lw_function *function = builder->function;
    g_autofree char *name =
        g_strdup_printf("%s.lock.%u", function->name, function->module->globals.count);
    lw_value *lock =
        lw_address(function, lw_add_global(function->module, name, LW_SPACE_LOCAL, 4, 4));
    lw_move_before(builder, function->first_block->last);
    lw_for_each_instruction (instruction, function->first_block) {
        if (needs_lock(instruction)) {
            lw_move_before(builder, instruction);
            break;
        }
    }
    lw_build_store(builder, lock, build_i32(builder, 0), 0);
    lw_build_barrier(builder, LW_FENCE_LOCAL);
    return lock;
}

/* Emits the non-atomic read-modify-write, and returns the old value. */
static lw_value *build_read_modify_write(lw_builder *builder, const lw_instruction *atomic)
{
    lw_value *pointer = lw_operand(atomic, 0),
             *new_value = lw_operand(atomic, atomic->operand_count - 1);
    lw_value *old = lw_build_load(builder, LW_I64, pointer, 0);
    old->flags = LW_VOLATILE;
    if (atomic->opcode == LW_OP_COMPARE_EXCHANGE)
        new_value = lw_build_select(builder,
                                    lw_build_compare(builder, LW_EQUAL, old, lw_operand(atomic, 1)),
                                    new_value, old);
    else if (atomic->immediate.atomic != LW_ATOMIC_EXCHANGE)
        new_value = lw_build_binary(builder, lw_get_atomic_opcode(atomic->immediate.atomic), old,
                                    new_value);
    lw_build_store(builder, pointer, new_value, 0)->flags = LW_VOLATILE;
    return old;
}

static void expand_with_lock(lw_builder *builder, lw_value *lock, lw_instruction *atomic)
{
    lw_block *before = atomic->block, *after = lw_split_block(atomic, nullptr);
    lw_block *try_block = lw_add_block_after(before, "try"),
             *critical_section = lw_add_block_after(try_block, "held");
    lw_block *latch = lw_add_block_after(critical_section, "done");
    builder->location = atomic->location;
    lw_move_to_end(builder, before);
    lw_build_jump(builder, try_block);

    lw_move_to_end(builder, try_block);
    lw_value *lock_state =
        lw_build_compare_exchange(builder, lock, build_i32(builder, 0), build_i32(builder, 1));
    /* Zero in a lane that failed to acquire the lock. It is not a constant, or jump threading could
     * bypass the latch and move the release out of the loop. */
    lw_value *not_held = lw_build_with_constant(builder, LW_OP_SUBTRACT, lock_state, 1);
    lw_build_branch(builder, lw_build_compare(builder, LW_EQUAL, lock_state, build_i32(builder, 0)),
                    critical_section, latch);

    lw_move_to_end(builder, critical_section);
    lw_value *old = build_read_modify_write(builder, atomic);
    lw_build_fence(builder, LW_FENCE_LOCAL);
    lw_value *was_held = lw_build_atomic(builder, LW_ATOMIC_EXCHANGE, lock, build_i32(builder, 0));
    lw_build_jump(builder, latch);

    lw_instruction *result = lw_add_phi(latch, LW_I64), *is_done = lw_add_phi(latch, LW_I32);
    lw_set_phi_operand(result, critical_section, old);
    lw_set_phi_operand(is_done, critical_section, was_held);
    lw_set_phi_operand(is_done, try_block, not_held);
    lw_move_to_end(builder, latch);
    lw_build_branch(builder, lw_build_compare(builder, LW_EQUAL, is_done, build_i32(builder, 0)),
                    try_block, after);
    lw_replace(atomic, result);
}

static bool lower_atomics(lw_function *function, lw_pass_context *context)
{
    lw_value_list atomics = {};
    bool has_atomics = function->has_had[LW_OP_ATOMIC] || function->has_had[LW_OP_COMPARE_EXCHANGE];
    if (has_atomics && function->is_kernel &&
        context->capabilities->memory[LW_SPACE_LOCAL].lacks_64_bits)
        lw_for_each_block (block, function)
            lw_for_each_instruction (instruction, block)
                if (needs_lock(instruction))
                    lw_list_push(context->scratch, &atomics, instruction);
    if (!atomics.count)
        return false;

    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_value *lock = add_lock(&builder);
    while (atomics.count)
        expand_with_lock(&builder, lock, lw_list_pop(&atomics));
    return true;
}

const lw_pass lw_lower_atomics_pass = {
    .name = "lower_atomics",
    .summary = "atomic expansion: a spin lock for unsupported 64-bit local atomics",
    .run = lower_atomics,
    .needs = LW_FORM_NO_CALLS,
    .breaks = LW_LOOP_FORMS,
};
