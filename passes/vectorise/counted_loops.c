#include "passes/vectorise/counted_loops.h"

#include "ir/analysis/aliases.h"

static int32_t get_access_size(const lw_instruction *access)
{
    return (int32_t)lw_type_size(access->block->function->module, lw_accessed_type(access));
}

lw_stride lw_get_access_stride(const lw_affine *affine, const lw_instruction *access)
{
    return lw_get_loop_stride(affine, lw_operand(access, 0), access->block->loop);
}

bool lw_has_unit_stride(const lw_affine *affine, const lw_instruction *access)
{
    return lw_get_access_stride(affine, access).value == get_access_size(access);
}

static bool match_exit_condition(lw_counted_loop *loop)
{
    lw_exit_condition *exit = &loop->exit;
    return lw_match_exit_condition(loop->body->loop, loop->body, exit) && !exit->compares_phi &&
           exit->induction.constant_step > 0 && lw_fits_signed(exit->induction.constant_step, 16) &&
           exit->condition & LW_LESS &&
           (exit->bound->type == LW_I32 || exit->bound->type == LW_I64);
}

/* Returns true if `body` has no loop-carried memory dependence: every store has unit stride, and
 * only earlier loads of the same address may alias it. */
static bool has_independent_iterations(const lw_aliases *aliases, const lw_block *body,
                                       const lw_affine *affine)
{
    const lw_access *first = aliases->accesses.items + aliases->first_access[body->position];
    const lw_access *end = aliases->accesses.items + aliases->first_access[body->position + 1];
    for (const lw_access *store = first; store < end; store++) {
        if (!lw_has_effect(store->instruction))
            continue;
        if (store->instruction->opcode != LW_OP_STORE || !store->base ||
            !lw_has_unit_stride(affine, store->instruction) ||
            !lw_get_access_stride(affine, store->instruction).is_exact)
            return false;
        for (const lw_access *other = first; other < end; other++)
            if (other != store && store->writes & (other->reads | other->writes) &&
                (other > store || other->writes || !lw_must_alias(store, other)))
                return false;
    }
    return true;
}

static unsigned count_instructions(const lw_block *block)
{
    unsigned count = 0;
    lw_for_each_instruction (instruction, block)
        count++;
    return count;
}

lw_counted_loop_list lw_find_counted_loops(lw_function *function,
                                           lw_counted_loop_filter *is_candidate, void *data,
                                           lw_arena *arena)
{
    lw_remove_unreachable_blocks(function);
    lw_aliases aliases = lw_find_aliases(function, arena);
    const lw_affine *affine = nullptr;
    lw_counted_loop_list loops = {};
    for (uint32_t i = 0; i < function->loops.count; i++) {
        const lw_loop *each = function->loops.items[i];
        lw_counted_loop loop = {.body = each->header, .preheader = each->preheader};
        if (each->first != each->last || !match_exit_condition(&loop) ||
            count_instructions(loop.body) > LW_MAX_COUNTED_LOOP_SIZE)
            continue;
        affine = affine ? affine : lw_analyse_affine(function, arena);
        if (has_independent_iterations(&aliases, loop.body, affine) &&
            is_candidate(&loop, affine, data))
            lw_list_push(arena, &loops, loop);
    }
    return loops;
}

/* Whether the original loop would continue after each of the next `factor` iterations. */
static lw_value *build_trip_count_check(lw_builder *builder, const lw_main_loop *main_loop,
                                        lw_value *counter)
{
    const lw_counted_loop *loop = main_loop->loop;
    lw_value *is_below = lw_build_compare(builder, LW_LESS | (loop->exit.condition & LW_UNSIGNED),
                                          counter, loop->exit.bound);
    lw_value *left = lw_build_subtract(builder, loop->exit.bound, counter);
    uint64_t distance = (uint64_t)main_loop->factor * loop->exit.induction.constant_step;
    return lw_build_and(builder, is_below,
                        lw_build_compare(builder, LW_GREATER | LW_UNSIGNED, left,
                                         lw_build_constant_like(builder, left, distance)));
}

lw_main_loop lw_open_main_loop(lw_builder *builder, const lw_counted_loop *loop, unsigned factor)
{
    lw_main_loop main_loop = {loop, factor, .block = lw_add_block_after(loop->preheader, "rows")};
    lw_value *starts[LW_MAX_COUNTED_LOOP_SIZE];
    lw_for_each_phi (phi, loop->body) {
        starts[main_loop.count] = lw_phi_operand(phi, loop->preheader);
        main_loop.old_phis[main_loop.count] = phi;
        main_loop.phis[main_loop.count++] = lw_add_phi(main_loop.block, phi->type);
    }
    lw_value *first = lw_phi_operand(loop->exit.induction.phi, loop->preheader);
    lw_remove(loop->preheader->last);
    lw_move_to_end(builder, loop->preheader);
    lw_build_branch(builder, build_trip_count_check(builder, &main_loop, first), main_loop.block,
                    loop->body);
    for (unsigned i = 0; i < main_loop.count; i++) {
        lw_set_phi_operand(main_loop.phis[i], loop->preheader, starts[i]);
        lw_set_phi_operand(main_loop.old_phis[i], loop->preheader, starts[i]);
    }
    lw_move_to_end(builder, main_loop.block);
    return main_loop;
}

void lw_close_main_loop(lw_builder *builder, const lw_main_loop *main_loop, lw_value *const *nexts,
                        lw_block *exit)
{
    unsigned counter = 0;
    while (main_loop->old_phis[counter] != main_loop->loop->exit.induction.phi)
        counter++;
    lw_build_branch(builder, build_trip_count_check(builder, main_loop, nexts[counter]),
                    main_loop->block, exit);
    for (unsigned i = 0; i < main_loop->count; i++)
        lw_set_phi_operand(main_loop->phis[i], main_loop->block, nexts[i]);
}
