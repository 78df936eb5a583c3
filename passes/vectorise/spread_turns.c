/* Inner loop vectorisation, for a kernel that runs one work-item at a time.
 *
 *   loop:                                      rows:                     (while %n - %k > lanes)
 *     %more = add %sum, (load (%p + %k))   =>    %more = add %sums, (load (%p + %k + %lane))
 *                                                ...then the lanes' sums are added up
 *                                              loop:
 */
#include "ir/clone.h"
#include "passes/vectorise/counted_loops.h"

/* Returns the step of an induction variable, or 0 unless that is a 16-bit constant. */
static int32_t get_small_step(const lw_instruction *phi)
{
    lw_recurrence recurrence;
    return lw_match_recurrence(phi, &recurrence) && lw_fits_signed(recurrence.constant_step, 16)
               ? (int32_t)recurrence.constant_step
               : 0;
}

bool lw_can_vectorise_loop(const lw_counted_loop *loop, const lw_affine *affine)
{
    lw_for_each_instruction (each, loop->body) {
        if (each->opcode == LW_OP_PHI && !get_small_step(each) && !lw_is_reduction(each))
            return false;
        if (lw_is_access(each) && lw_get_access_stride(affine, each).value &&
            !lw_has_unit_stride(affine, each))
            return false;
    }
    return true;
}

static bool is_candidate(const lw_counted_loop *loop, const lw_affine *affine, void *)
{
    return lw_can_vectorise_loop(loop, affine);
}

/* The value of an induction variable after `factor` iterations. */
static lw_value *build_advanced(lw_builder *builder, lw_value *counter, int32_t step,
                                lw_value *factor)
{
    lw_type type = lw_is_pointer(counter->type) ? LW_I64 : counter->type;
    lw_value *distance = lw_build_with_constant(
        builder, LW_OP_MULTIPLY, lw_build_resize(builder, type, factor, false),
        (uint64_t)step & lw_low_bits(lw_element_bits(type)));
    return lw_is_pointer(counter->type) ? lw_build_offset(builder, counter, distance)
                                        : lw_build_add(builder, counter, distance);
}

/* Unless the operation is idempotent, the lanes start from its identity. */
static lw_value *build_horizontal_reduction(lw_builder *builder, const lw_main_loop *main_loop,
                                            unsigned index, lw_value *lanes)
{
    const lw_counted_loop *loop = main_loop->loop;
    lw_opcode opcode = lw_phi_operand(main_loop->old_phis[index], loop->body)->opcode;
    lw_value *result = lw_phi_operand(main_loop->old_phis[index], loop->preheader);
    if (opcode == LW_OP_ADD || opcode == LW_OP_XOR || opcode == LW_OP_FLOAT_ADD)
        lw_set_phi_operand(main_loop->phis[index], loop->preheader,
                           lw_constant(builder->function, result->type, 0));
    for (unsigned lane = 0; lane < main_loop->factor; lane++)
        result = lw_build_binary(
            builder, opcode, result,
            lw_build_read_lane(builder, lanes, lw_constant(builder->function, LW_I32, lane)));
    return result;
}

static void vectorise_loop(lw_builder *builder, lw_cloner *cloner, const lw_counted_loop *loop,
                           unsigned lanes)
{
    lw_main_loop main_loop = lw_open_main_loop(builder, loop, lanes);
    lw_value *nexts[LW_MAX_COUNTED_LOOP_SIZE], *all = lw_constant(builder->function, LW_I32, lanes);
    for (unsigned i = 0; i < main_loop.count; i++) {
        int32_t step = get_small_step(main_loop.old_phis[i]);
        lw_map_value(
            cloner, main_loop.old_phis[i],
            step == 0 ? main_loop.phis[i]
                      : build_advanced(builder, main_loop.phis[i], step, lw_build_lane(builder)));
    }
    for (lw_instruction *each = lw_first_after_phis(loop->body); each->next; each = each->next) {
        /* A lane's partial sum may wrap where the complete sum does not. */
        each->flags &= each->opcode == LW_OP_ADD ? 0 : each->flags;
        lw_clone_folded(cloner, builder, each);
    }
    for (unsigned i = 0; i < main_loop.count; i++) {
        int32_t step = get_small_step(main_loop.old_phis[i]);
        nexts[i] =
            step == 0
                ? lw_get_mapped_value(cloner, lw_phi_operand(main_loop.old_phis[i], loop->body))
                : build_advanced(builder, main_loop.phis[i], step, all);
    }

    lw_block *reduction_block = lw_add_block_after(main_loop.block, "totals");
    lw_close_main_loop(builder, &main_loop, nexts, reduction_block);
    lw_move_to_end(builder, reduction_block);
    for (unsigned i = 0; i < main_loop.count; i++)
        if (!get_small_step(main_loop.old_phis[i]))
            nexts[i] = build_horizontal_reduction(builder, &main_loop, i, nexts[i]);
    lw_build_jump(builder, loop->body);
    for (unsigned i = 0; i < main_loop.count; i++)
        lw_set_phi_operand(main_loop.old_phis[i], reduction_block, nexts[i]);
}

static bool spread_turns(lw_function *function, lw_pass_context *context)
{
    if (lw_get_layout(function, context) != LW_LAYOUT_ITERATIONS)
        return false;
    lw_counted_loop_list loops =
        lw_find_counted_loops(function, is_candidate, nullptr, context->scratch);
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_cloner cloner = lw_create_cloner(function, function, context->scratch);
    for (unsigned i = 0; i < loops.count; i++) {
        lw_remark(context, function, loops.items[i].exit.induction.phi,
                  "vectorised loop (vector width %u)", lw_get_vector_width(function, context));
        vectorise_loop(&builder, &cloner, &loops.items[i], lw_get_vector_width(function, context));
    }
    return loops.count > 0;
}

const lw_pass lw_spread_turns_pass = {
    .name = "spread_turns",
    .summary = "inner loop vectorisation, in kernels that run one work-item at a time",
    .run = spread_turns,
    .needs = LW_FORM_WHOLE_GROUP | LW_FORM_SIMPLE_LOOPS,
    .breaks = LW_LOOP_FORMS,
    .takes_masks = true,
};
