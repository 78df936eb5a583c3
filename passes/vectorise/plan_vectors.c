/* Chooses a kernel's vectorisation plan from the target, the launch facts and the kernel. A field
 * that the kernel or LANEWISE_VECTOR_PLAN specifies is kept if it is legal. No instruction changes.
 *
 *   kernel @k(...) plan(width=8)   =>   kernel @k(...) plan(layout=items, width=8, dimension=0,
 * ...)
 */
#include "ir/analysis/spin_loops.h"
#include "ir/text/plan.h"

#include "passes/vectorise/lanes.h"

enum {
    MAX_REASONS = 8,
    CHOSEN_FIELDS =
        LW_PLAN_LAYOUT | LW_PLAN_WIDTH | LW_PLAN_DIMENSION | LW_PLAN_FOLD_ROWS | LW_PLAN_PREFETCH,
};

typedef struct {
    lw_function *function;
    const lw_lane_capabilities *target;
    lw_arena *arena;
    lw_vector_plan plan; /* `specified` has the forced fields */
    const char *reasons[MAX_REASONS];
    unsigned reason_count;
} planner;

lw_vector_plan lw_get_plan(const lw_function *function, const lw_capabilities *capabilities)
{
    lw_vector_plan plan = function->plan;
    if (!(plan.specified & LW_PLAN_LAYOUT))
        plan.layout = (plan.specified & LW_PLAN_WIDTH ? plan.width : capabilities->lanes.count) == 1
                          ? LW_LAYOUT_SCALAR
                          : LW_LAYOUT_ITEMS;
    if (!(plan.specified & LW_PLAN_WIDTH))
        plan.width = MAX(capabilities->lanes.count, 1);
    if (lw_has_one_lane(plan.layout))
        plan.width = 1;
    plan.specified |= LW_PLAN_LAYOUT | LW_PLAN_WIDTH;
    return plan;
}

bool lw_read_forced_plan(const lw_function *kernel, lw_vector_plan *plan, GError **error)
{
    static const char variable[] = "LANEWISE_VECTOR_PLAN";
    const char *text = g_getenv(variable);
    lw_vector_plan forced = {};
    if (text && !lw_parse_plan(text, variable, &forced, error))
        return false;
    *plan = kernel->plan;
    lw_merge_plans(plan, &forced);
    return true;
}

static bool is_forced(const planner *self, lw_plan_field field)
{
    return self->plan.specified & field;
}

static void add_reason(planner *self, const char *reason)
{
    self->reasons[self->reason_count++] = reason;
}

static void choose_dimension(planner *self)
{
    const lw_launch_facts *launch = &self->function->launch;
    if (is_forced(self, LW_PLAN_DIMENSION))
        return;
    self->plan.dimension = lw_choose_lane_dimension(self->function, launch->preferred_dimension,
                                                    launch->long_dimensions, self->arena);
    if (self->plan.dimension != launch->preferred_dimension)
        add_reason(self, "this dimension has the most contiguous accesses");
}

/* Also decides whether to fold rows, since that fills a vector that one row would not. */
static void choose_width(planner *self)
{
    lw_vector_plan *plan = &self->plan;
    unsigned max_width = self->target->count, min_width = MAX(self->target->min_count, 1);
    unsigned active_count = self->function->launch.max_active_lanes;
    if (!is_forced(self, LW_PLAN_WIDTH)) {
        plan->width = MAX(max_width, 1);
    } else if (max_width && plan->width > 1 &&
               (plan->width < min_width || plan->width > max_width)) {
        plan->width = CLAMP(plan->width, min_width, max_width);
        add_reason(self, "the target does not support the forced width");
    }

    bool can_fold = lw_get_rows_per_vector(self->function->required_local_size, plan->dimension,
                                           plan->width) > 1;
    if (plan->fold_rows && !can_fold) {
        plan->fold_rows = false;
        add_reason(self, "fold_rows needs a known local size whose rows fill a vector exactly");
    } else if (!is_forced(self, LW_PLAN_FOLD_ROWS)) {
        plan->fold_rows = can_fold && active_count > 1 &&
                          lw_prefers_folded_rows(self->function, plan->dimension, self->arena);
    }

    /* Unmasked narrow registers are faster than wide ones with half of their lanes inactive. */
    unsigned half_width = plan->width / 2;
    if (!is_forced(self, LW_PLAN_WIDTH) && !plan->fold_rows && active_count > 1 &&
        active_count <= half_width && half_width >= min_width) {
        plan->width = half_width;
        add_reason(self, "a row fills at most half of the widest vector");
    }
}

/* Returns why work-items cannot share a vector, or null if they can. */
static const char *find_serial_constraint(const planner *self)
{
    lw_function *function = self->function;
    /* Uniformity analysis treats that id as uniform, which is true only for one work-item. */
    if (function->required_local_size[self->plan.dimension] == 1)
        return "the local size is 1 in the vectorised dimension";
    /* When serialised, a work-item releases its lock before the next one acquires it. */
    if (function->loops.count &&
        lw_find_spin_loops(function, self->arena).can_deadlock_in_lock_step)
        return "a spin loop can deadlock in lock step";
    return nullptr;
}

static bool is_forced_layout_legal(planner *self)
{
    const char *reason = nullptr;
    if (self->plan.layout == LW_LAYOUT_ITEMS && find_serial_constraint(self))
        reason = "layout=items is illegal";
    if (self->plan.layout == LW_LAYOUT_ITERATIONS && lw_has_barrier(self->function))
        reason = "layout=iterations is illegal in a kernel with a barrier";
    if (self->plan.layout == LW_LAYOUT_ELEMENTS && lw_has_barrier(self->function))
        reason = "layout=elements is illegal in a kernel with a barrier";
    if (reason)
        add_reason(self, reason);
    return !reason;
}

static lw_layout choose_layout(planner *self)
{
    lw_function *function = self->function;
    if (is_forced(self, LW_PLAN_LAYOUT) && is_forced_layout_legal(self))
        return self->plan.layout;
    if (self->plan.width == 1 && (self->target->count || is_forced(self, LW_PLAN_WIDTH))) {
        add_reason(self, "the vector width is 1");
        return LW_LAYOUT_SCALAR;
    }
    const char *constraint = find_serial_constraint(self);
    if (!constraint && function->launch.max_active_lanes == 1)
        constraint = "a row has only one work-item";
    if (constraint)
        add_reason(self, constraint);

    bool has_alternatives = function->loops.count && !lw_has_barrier(function);
    if (has_alternatives &&
        lw_has_only_long_rows(function, self->plan.dimension, constraint, self->arena)) {
        add_reason(self, "its inner loops have unit stride");
        return LW_LAYOUT_ITERATIONS;
    }
    if (constraint)
        return LW_LAYOUT_SCALAR;
    if (has_alternatives && lw_is_pointer_chasing(function, self->arena)) {
        add_reason(self, "it mostly follows loaded indices in divergent loops");
        return LW_LAYOUT_SCALAR;
    }
    add_reason(self, has_alternatives ? "its loops neither traverse long rows nor chase pointers"
                     : function->loops.count ? "it has a barrier"
                                             : "it has no loop");
    return LW_LAYOUT_ITEMS;
}

static void choose_prefetch(planner *self)
{
    if (is_forced(self, LW_PLAN_PREFETCH))
        return;
    self->plan.prefetch = self->function->launch.exceeds_cache &&
                          !lw_rows_share_data(self->function, self->plan.dimension, self->arena);
    if (self->plan.prefetch)
        add_reason(self, "a buffer exceeds the cache");
}

static void emit_remark(const planner *self, const lw_vector_plan *forced, lw_pass_context *context)
{
    g_autoptr(GString) text = g_string_new("chose plan(");
    lw_append_plan(text, &self->plan);
    g_string_append(text, forced->specified ? "): forced " : ")");
    lw_append_plan(text, forced);
    for (unsigned i = 0; i < self->reason_count; i++)
        g_string_append_printf(text, "%s %s", i || forced->specified ? ";" : ":", self->reasons[i]);
    lw_remark(context, self->function, nullptr, "%s", text->str);
}

static bool plan_vectors(lw_function *function, lw_pass_context *context)
{
    lw_vector_plan forced;
    if (!function->is_kernel || !lw_read_forced_plan(function, &forced, context->error))
        return false;
    lw_require_loops(function);
    planner self = {function, &context->capabilities->lanes, context->scratch, .plan = forced};
    choose_dimension(&self);
    choose_width(&self);
    self.plan.layout = choose_layout(&self);
    choose_prefetch(&self);
    if (lw_has_one_lane(self.plan.layout))
        self.plan.width = 1;
    if (self.plan.layout != LW_LAYOUT_ITEMS)
        self.plan.fold_rows = false;
    self.plan.specified |= CHOSEN_FIELDS;

    bool changed = memcmp(&self.plan, &function->plan, sizeof self.plan) != 0;
    if (changed && context->observer->remark)
        emit_remark(&self, &forced, context);
    function->plan = self.plan;
    return changed;
}

const lw_pass lw_plan_vectors_pass = {
    .name = "plan_vectors",
    .summary = "vectorisation planning: choose the layout, vector width and dimension",
    .run = plan_vectors,
    .needs = LW_FORM_REDUCIBLE | LW_LOOP_FORMS,
};
