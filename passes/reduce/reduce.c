/* Delta debugging (Zeller and Hildebrandt, 2002) on the IR. Each kind of edit is applied to ranges
 * of instructions, which are halved down to single ones. A candidate is tested only if it is valid
 * and smaller, so the search terminates. */
#include "ir/bits.h"
#include "ir/memory.h"
#include "passes/reduce/edits.h"

#include <lanewise/reduce.h>
#include <lanewise/transform.h>
#include <lanewise/validate.h>

enum {
    LINE_COST = 16, /* an attribute or a parameter costs 1 */
};

typedef struct {
    lw_module **best;
    lw_reduction_test *test;
    void *data;
    unsigned cleanups; /* a bit for each of lw_module_cleanups that follows an edit */
} reducer;

static uint64_t measure_module(const lw_module *module)
{
    uint64_t size = (uint64_t)LINE_COST * (module->globals.count + module->functions.count);
    for (unsigned i = 0; i < module->functions.count; i++) {
        const lw_function *function = module->functions.items[i];
        size += function->parameters.count + (function->forms != 0);
        lw_for_each_block (block, function) {
            size += block->successors.count;
            lw_for_each_instruction (instruction, block)
                size += LINE_COST + (instruction->flags != 0);
        }
    }
    return size;
}

typedef enum {
    CANDIDATE_ACCEPTED,
    CANDIDATE_REJECTED,
    CANDIDATE_NOT_SMALLER,
} candidate_result;

static candidate_result try_candidate(reducer *self, lw_module *edited, unsigned cleanups)
{
    for (unsigned i = 0; i < edited->functions.count; i++)
        if (edited->functions.items[i]->first_block)
            lw_remove_unreachable_blocks(edited->functions.items[i]);
    for (unsigned i = 0; lw_module_cleanups[i]; i++)
        if (cleanups >> i & 1)
            lw_module_cleanups[i](edited);
    if (measure_module(edited) >= measure_module(*self->best))
        return CANDIDATE_NOT_SMALLER;
    /* Cloning drops the leaves that refer to removed globals. */
    g_autoptr(lw_module) candidate = lw_clone_module(edited);
    if (!lw_validate(candidate, nullptr) || !self->test(candidate, self->data))
        return CANDIDATE_REJECTED;
    lw_module_free(*self->best);
    *self->best = g_steal_pointer(&candidate);
    return CANDIDATE_ACCEPTED;
}

static void remove_functions(reducer *self)
{
    for (unsigned i = (*self->best)->functions.count; i-- > 0;) {
        if (lw_has_callers((*self->best)->functions.items[i]))
            continue;
        g_autoptr(lw_module) edited = lw_clone_module(*self->best);
        bool *is_kept = lw_arena_new(&edited->arena, bool, edited->functions.count);
        for (unsigned k = 0; k < edited->functions.count; k++)
            is_kept[k] = k != i;
        lw_keep_functions(edited, is_kept);
        try_candidate(self, edited, 0);
    }
}

/* The failure may depend on what a cleanup removes, such as dead code. */
static void select_cleanups(reducer *self)
{
    self->cleanups = 0;
    for (unsigned i = 0; lw_module_cleanups[i]; i++) {
        g_autoptr(lw_module) edited = lw_clone_module(*self->best);
        if (try_candidate(self, edited, 1U << i) != CANDIDATE_REJECTED)
            self->cleanups |= 1U << i;
    }
}

static lw_value_list find_edit_targets(const lw_module *module, const lw_instruction_edit *edit,
                                       lw_arena *arena)
{
    lw_value_list targets = {};
    for (unsigned i = 0; i < module->functions.count; i++)
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (instruction, block)
                if (edit->is_applicable(instruction, edit->variant))
                    lw_list_push(arena, &targets, instruction);
    return targets;
}

static unsigned count_edit_targets(const reducer *self, const lw_instruction_edit *edit)
{
    g_auto(lw_arena) arena = {};
    return find_edit_targets(*self->best, edit, &arena).count;
}

/* Ranges are taken from the end, since an edit mostly makes earlier instructions dead. */
static void try_ranges(reducer *self, const lw_instruction_edit *edit, unsigned length)
{
    for (unsigned end = UINT_MAX; end;) {
        g_autoptr(lw_module) edited = lw_clone_module(*self->best);
        lw_value_list targets = find_edit_targets(edited, edit, &edited->arena);
        end = MIN(end, targets.count);
        for (unsigned start = end - MIN(end, length); end > start; end--)
            edit->apply(targets.items[end - 1], edit->variant);
        try_candidate(self, edited, self->cleanups);
    }
}

/* Trying all kinds of edit on long ranges first saves testing short ranges of a large module. */
static void edit_instructions(reducer *self)
{
    uint64_t line_count = measure_module(*self->best) / LINE_COST;
    for (unsigned length = 1U << lw_log2(2 * line_count + 1); length; length /= 2)
        for (const lw_instruction_edit *edit = lw_instruction_edits; edit->apply; edit++)
            if (count_edit_targets(self, edit) > length / 2)
                try_ranges(self, edit, length);
}

lw_module *lw_reduce_module(const lw_module *module, lw_reduction_test *test, void *data,
                            GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    g_autoptr(lw_module) best = lw_clone_module(module);
    reducer self = {&best, test, data, 0};
    for (uint64_t size = UINT64_MAX; measure_module(best) < size;) {
        size = measure_module(best);
        remove_functions(&self);
        select_cleanups(&self);
        edit_instructions(&self);
        self.cleanups = 0;
        if (measure_module(best) == size)
            edit_instructions(&self);
    }
    return g_steal_pointer(&best);
}
