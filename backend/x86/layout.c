#include "backend/x86/layout.h"

#include "backend/x86/cost_model.h"
#include "backend/x86/select/short_vectors.h"
#include "ir/analysis/call_graph.h"
#include "ir/module.h"
#include "passes/vectorise/lanes.h"
#include "passes/vectorise/plan.h"

#include <math.h>

/* The estimates are rough, so a layout is replaced only for a clear gain. */
static constexpr double MAX_COST_RATIO = 0.8;
/* Over scalar code. It exceeds 1 because vectors also save spills and have saturating operations.
 */
static constexpr double MAX_GAIN_PER_ELEMENT = 2;

typedef struct {
    lw_module *module_copy;
    lw_function *source;
    const lw_observer *observer;
    lw_function **best; /* lowered under `*capabilities` */
    lw_capabilities *capabilities;
    GError **error;
} layout_search;

/* Returns the most elements that one register would hold of a vector in `kernel` or its callees. */
static unsigned get_max_element_count(const lw_function *kernel)
{
    g_auto(lw_arena) arena = {};
    lw_function_list functions = lw_find_reachable_functions(kernel, &arena);
    unsigned max_count = 1;
    for (unsigned i = 0; i < functions.count; i++) {
        lw_for_each_block (block, functions.items[i]) {
            lw_for_each_instruction (instruction, block) {
                if (!lw_is_vector(instruction->type))
                    continue;
                unsigned capacity = LW_YMM_BYTES / lw_x86_get_element_bytes(instruction->type);
                max_count = MAX(max_count, MIN(lw_element_count(instruction->type), capacity));
            }
        }
    }
    return max_count;
}

/* Scalar code gains nothing from 32-bit offsets, since an addressing mode scales a 64-bit index,
 * and general registers have the bit operations that AVX2 lacks. */
static lw_capabilities get_scalar_capabilities(const lw_capabilities *target, lw_layout layout)
{
    lw_capabilities scalar = *target;
    scalar.memory[LW_SPACE_GLOBAL].offset_bits = scalar.memory[LW_SPACE_CONSTANT].offset_bits = 64;
    scalar.lacks[LW_OP_ROTATE_LEFT] = scalar.lacks[LW_OP_COUNT_LEADING_ZEROS] =
        scalar.lacks[LW_OP_COUNT_ONES] = 0;
    scalar.keeps_kernel_vectors = layout == LW_LAYOUT_ELEMENTS;
    scalar.vector_bytes = LW_YMM_BYTES;
    return scalar;
}

/* Replaces the best candidate by `layout`, which has one lane, if that takes fewer than
 * `max_cycles`. Returns its cycles, or a negative number after a failure. */
static double try_layout(const layout_search *self, lw_layout layout, double max_cycles)
{
    lw_vector_plan *plan = &self->source->plan;
    *plan = (*self->best)->plan;
    plan->layout = layout;
    plan->width = 1;
    plan->fold_rows = false;
    lw_capabilities capabilities = get_scalar_capabilities(self->capabilities, layout);
    g_autoptr(lw_function) lowered = lw_prepare_function(
        self->module_copy, self->source, &capabilities, self->observer, self->error);
    if (!lowered)
        return -1;
    double cycles = lw_x86_estimate_cycles(lowered, 1, 0);
    if (cycles < max_cycles) {
        lw_function_free(*self->best);
        *self->best = g_steal_pointer(&lowered);
        *self->capabilities = capabilities;
    }
    return cycles;
}

static double estimate_item_cycles(lw_function *kernel)
{
    const lw_vector_plan *plan = &kernel->plan;
    unsigned item_count =
        plan->fold_rows ? plan->width : MIN(plan->width, kernel->launch.max_active_lanes);
    return lw_x86_estimate_cycles(kernel, plan->width, plan->dimension) / item_count;
}

static void emit_remark(const layout_search *self, const char *layout_name, double cycles,
                        double replaced_cycles)
{
    lw_pass_context context = {.pass = &lw_plan_vectors_pass, .observer = self->observer};
    lw_remark(&context, *self->best, nullptr,
              "chose layout=%s instead: an estimated %u cycles for each work-item, against %u",
              layout_name, (unsigned)MIN(cycles + 0.5, UINT_MAX),
              (unsigned)MIN(replaced_cycles + 0.5, UINT_MAX));
}

static bool choose_cheapest_layout(const layout_search *self)
{
    lw_function *planned = *self->best;
    bool is_vectorised = planned->plan.layout == LW_LAYOUT_ITEMS;
    double scalar_cycles = lw_x86_estimate_cycles(planned, 1, 0);
    double planned_cycles = is_vectorised ? estimate_item_cycles(planned) : scalar_cycles;
    bool prefers_scalar = !is_vectorised || scalar_cycles < MAX_COST_RATIO * planned_cycles;
    double max_cycles = MAX_COST_RATIO * (prefers_scalar ? scalar_cycles : planned_cycles);

    /* Lowering takes time, so it is skipped if even the best speed-up would not be enough. */
    unsigned element_count = get_max_element_count(self->source);
    if (element_count > 1 && scalar_cycles / (element_count * MAX_GAIN_PER_ELEMENT) < max_cycles) {
        double cycles = try_layout(self, LW_LAYOUT_ELEMENTS, max_cycles);
        if (cycles < 0)
            return false;
        if (cycles < max_cycles) {
            emit_remark(self, "elements", cycles, planned_cycles);
            return true;
        }
    }
    if (is_vectorised && prefers_scalar)
        emit_remark(self, "scalar", scalar_cycles, planned_cycles);
    return !prefers_scalar || try_layout(self, LW_LAYOUT_SCALAR, INFINITY) >= 0;
}

bool lw_x86_choose_layout(lw_module *module_copy, lw_function *source, const lw_observer *observer,
                          lw_function **lowered, lw_capabilities *capabilities, GError **error)
{
    const layout_search self = {module_copy, source, observer, lowered, capabilities, error};
    lw_vector_plan plan = (*lowered)->plan;
    bool is_forced = source->plan.specified & (LW_PLAN_LAYOUT | LW_PLAN_WIDTH);
    if (!is_forced && plan.layout != LW_LAYOUT_ITERATIONS && !lw_has_barrier(*lowered))
        return choose_cheapest_layout(&self);
    return plan.width > 1 || try_layout(&self, plan.layout, INFINITY) >= 0;
}
