/* Runtime unrolling by 4 of a loop in which each lane has unit stride, so that selection can access
 * four adjacent elements of each lane at once. The remainder loop runs the last one to four
 * iterations.
 *
 *   loop:                                    rows:                       (while %n - %k > 4)
 *     %x = load f32 (%row + %k)        =>      load f32 (%row + %k), ... (%row + %k + 3)
 *     branch (%k + 1 < %n), loop, done       loop:
 */
#include "ir/clone.h"
#include "passes/vectorise/counted_loops.h"

enum {
    UNROLL_FACTOR = 4,
    DWORD_BYTES = 4,
};

static bool is_candidate(const lw_counted_loop *loop, const lw_affine *affine, void *)
{
    unsigned dimension = loop->body->function->plan.dimension;
    bool has_row_access = false;
    lw_for_each_instruction (each, loop->body) {
        if (!lw_is_access(each) || !lw_has_unit_stride(affine, each))
            continue;
        int32_t size = lw_get_access_stride(affine, each).value;
        int32_t lane_stride = lw_get_id_stride(affine, lw_operand(each, 0), dimension).value;
        has_row_access |= size <= DWORD_BYTES &&
                          (lane_stride == LW_UNKNOWN_STRIDE || lane_stride >= UNROLL_FACTOR * size);
    }
    return has_row_access &&
           !lw_get_id_stride(affine, lw_operand(loop->body->last, 0), dimension).value;
}

/* The stores sink to the end, where those of one row are adjacent. */
static void unroll_loop(lw_builder *builder, lw_cloner *cloner, const lw_counted_loop *loop)
{
    lw_main_loop main_loop = lw_open_main_loop(builder, loop, UNROLL_FACTOR);
    lw_value *values[LW_MAX_COUNTED_LOOP_SIZE], *stores[UNROLL_FACTOR * LW_MAX_COUNTED_LOOP_SIZE];
    memcpy(values, main_loop.phis, sizeof values);
    unsigned store_count = 0;
    for (unsigned iteration = 0; iteration < UNROLL_FACTOR; iteration++) {
        for (unsigned i = 0; i < main_loop.count; i++)
            lw_map_value(cloner, main_loop.old_phis[i], values[i]);
        store_count = 0;
        for (lw_instruction *each = lw_first_after_phis(loop->body); each->next;
             each = each->next) {
            lw_value *copy = lw_clone_folded(cloner, builder, each);
            if (each->opcode == LW_OP_STORE)
                stores[UNROLL_FACTOR * store_count++ + iteration] = copy;
        }
        for (unsigned i = 0; i < main_loop.count; i++)
            values[i] =
                lw_get_mapped_value(cloner, lw_phi_operand(main_loop.old_phis[i], loop->body));
    }
    for (unsigned i = 0; i < UNROLL_FACTOR * store_count; i++)
        lw_insert(stores[i], main_loop.block, nullptr);
    lw_close_main_loop(builder, &main_loop, values, loop->body);
    for (unsigned i = 0; i < main_loop.count; i++)
        lw_set_phi_operand(main_loop.old_phis[i], main_loop.block, values[i]);
}

static bool unroll_rows(lw_function *function, lw_pass_context *context)
{
    lw_require_loops(function);
    if (!function->is_kernel || !function->loops.count ||
        lw_get_items_per_vector(function, context) == 1)
        return false;
    lw_counted_loop_list loops =
        lw_find_counted_loops(function, is_candidate, nullptr, context->scratch);
    if (!loops.count)
        return false;
    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_cloner cloner = lw_create_cloner(function, function, context->scratch);
    for (unsigned i = 0; i < loops.count; i++)
        unroll_loop(&builder, &cloner, &loops.items[i]);
    return true;
}

const lw_pass lw_unroll_rows_pass = {
    .name = "unroll_rows",
    .summary = "runtime unrolling of loops in which each lane has unit stride",
    .run = unroll_rows,
    .needs = LW_FORM_REDUCIBLE | LW_LOOP_FORMS,
    .breaks = LW_LOOP_FORMS,
};
