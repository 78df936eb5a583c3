/* The pass manager: looks up passes by name, runs them, and tracks the IR properties (lw_form) that
 * they require, establish and invalidate. */
#include <lanewise/validate.h>

#include "ir/float_mode.h"
#include "ir/memory.h"
#include "ir/text/spelling.h"
#include "passes/vectorise/plan.h"

static const lw_pass *const all_passes[] = {
#define LW_PASS(name) &lw_##name##_pass,
#include "passes/passes.def"
#undef LW_PASS
    nullptr,
};

const lw_pass *lw_pass_at(unsigned index)
{
    return index < G_N_ELEMENTS(all_passes) ? all_passes[index] : nullptr;
}

static const lw_pass *find_pass_in(const lw_pass *const *passes, const char *name)
{
    while (passes && *passes && !g_str_equal((*passes)->name, name))
        passes++;
    return passes ? *passes : nullptr;
}

const lw_pass *lw_find_pass(const char *name)
{
    return find_pass_in(all_passes, name);
}

static bool append_passes_by_name(GPtrArray *list, const char *name, const lw_pass *const *extra)
{
    const lw_pass *extra_pass = find_pass_in(extra, name);
    const lw_pass *single[] = {extra_pass ? extra_pass : lw_find_pass(name), nullptr};
    const lw_pass *const *passes = single;
    for (unsigned i = 0; !*passes && lw_pipeline_at(i); i++)
        if (g_str_equal(lw_pipeline_at(i)->name, name))
            passes = lw_pipeline_at(i)->passes;
    for (unsigned i = 0; passes[i]; i++)
        g_ptr_array_add(list, (void *)passes[i]);
    return *passes != nullptr;
}

static void report_unknown_pass(const char *name, const lw_pass *const *extra, GError **error)
{
    lw_spelling_search search = {.word = name};
    for (; extra && *extra; extra++)
        lw_consider_candidate(&search, (*extra)->name, nullptr);
    for (const lw_pass *const *pass = all_passes; *pass; pass++)
        lw_consider_candidate(&search, (*pass)->name, nullptr);
    for (unsigned i = 0; lw_pipeline_at(i); i++)
        lw_consider_candidate(&search, lw_pipeline_at(i)->name, nullptr);
    /* LLVM's names. */
    lw_consider_candidate(&search, lw_promote_stack_pass.name, "mem2reg sroa");
    lw_consider_candidate(&search, lw_simplify_pass.name, "instcombine instsimplify early-cse gvn");
    lw_consider_candidate(&search, lw_simplify_branches_pass.name, "simplifycfg");
    lw_consider_candidate(&search, lw_remove_dead_code_pass.name, "dce adce");
    lw_consider_candidate(&search, lw_hoist_invariants_pass.name, "licm");
    lw_consider_candidate(&search, lw_inline_calls_pass.name, "inline");
    lw_consider_candidate(&search, lw_close_loops_pass.name, "lcssa");
    g_autofree char *hint =
        search.best ? g_strdup_printf("; did you mean \"%s\"?", search.best) : nullptr;
    lw_fail(error, LW_ERROR_INVALID, "there is no pass or pipeline named \"%s\"%s", name,
            hint ? hint : "");
}

const lw_pass **lw_parse_passes(const char *names, const lw_pass *const *extra, GError **error)
{
    g_auto(GStrv) pass_names = g_strsplit(names, ",", -1);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (char **name_cursor = pass_names; *name_cursor; name_cursor++) {
        if (*g_strstrip(*name_cursor) && !append_passes_by_name(list, *name_cursor, extra)) {
            report_unknown_pass(*name_cursor, extra, error);
            return nullptr;
        }
    }
    g_ptr_array_add(list, nullptr);
    return (const lw_pass **)g_ptr_array_free(g_steal_pointer(&list), false);
}

void lw_remark(lw_pass_context *context, const lw_function *function, const lw_value *value,
               const char *format, ...)
{
    const lw_observer *observer = context->observer;
    if (!observer->remark)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    observer->remark(context->pass, function, value, text, observer->data);
}

static const lw_pass *find_provider(unsigned form)
{
    const lw_pass *const *pass = all_passes;
    while (*pass && !((*pass)->makes & form))
        pass++;
    return *pass;
}

typedef enum {
    PASS_FAILED,
    PASS_UNCHANGED,
    PASS_CHANGED,
} pass_result;

static pass_result run_pass(lw_function *function, const lw_pass *pass, lw_pass_context *context);

/* Establishing one property may invalidate another, so this repeatedly establishes the lowest
 * missing one until none is missing. */
static bool establish_forms(lw_function *function, const lw_pass *pass, lw_pass_context *context)
{
    enum {
        MAX_ROUNDS = 32
    };
    for (unsigned round = 0; pass->needs & ~function->forms; round++) {
        unsigned missing = pass->needs & ~function->forms;
        const lw_pass *provider = find_provider(missing & -missing);
        if (!provider || round == MAX_ROUNDS)
            return lw_fail(
                context->error, LW_ERROR_INVALID,
                "no sequence of passes establishes the IR properties that pass %s requires",
                pass->name);
        if (run_pass(function, provider, context) == PASS_FAILED)
            return false;
    }
    return true;
}

static bool validate_result(lw_function *function, const lw_pass *pass, GError **error)
{
    g_autoptr(GError) cause = nullptr;
    if (lw_validate_function(function, &cause))
        return true;
    if (lw_is_out_of_memory(cause))
        return lw_fail(error, LW_ERROR_LIMIT, "%s", cause->message);
    return lw_fail(error, LW_ERROR_INTERNAL, "%s (after the pass %s)", cause->message, pass->name);
}

static bool check_mask_support(const lw_function *function, const lw_pass *pass, GError **error)
{
    return !function->is_kernel || !(function->forms & LW_FORM_MASKED) || pass->takes_masks ||
           lw_fail_at(error, LW_ERROR_INVALID, function, nullptr,
                      "pass %s does not support masked IR, and kernel %s has the property "
                      "\"masked\"; run it before linearise",
                      pass->name, function->name);
}

static pass_result run_pass(lw_function *function, const lw_pass *pass, lw_pass_context *context)
{
    if (!check_mask_support(function, pass, context->error) ||
        !establish_forms(function, pass, context))
        return PASS_FAILED;
    const lw_observer *observer = context->observer;
    if (observer->before_pass)
        observer->before_pass(pass, function, observer->data);

    context->pass = pass;
    bool changed = pass->run(function, context);
    if (changed)
        function->forms &= ~pass->breaks;
    function->forms |= pass->makes;
    /* The semantics of masked IR depend on the vector width that the pass assumed. */
    if (function->is_kernel && function->forms & LW_FORM_MASKED)
        function->plan = lw_get_plan(function, context->capabilities);
    if (*context->error)
        return PASS_FAILED;

    if (observer->after_pass)
        observer->after_pass(pass, function, observer->data);
    if (observer->validate && !validate_result(function, pass, context->error))
        return PASS_FAILED;
    if (observer->check_pass && !observer->check_pass(pass, function, context->capabilities,
                                                      observer->data, context->error))
        return PASS_FAILED;
    return changed ? PASS_CHANGED : PASS_UNCHANGED;
}

bool lw_run_nested_pass(lw_function *function, const lw_pass *pass, lw_pass_context *context)
{
    if (*context->error)
        return false;
    /* Observers expect before_pass and after_pass to alternate. */
    lw_observer observer = *context->observer;
    observer.before_pass = observer.after_pass = nullptr;
    observer.check_pass = nullptr;
    lw_pass_context nested_context = *context;
    nested_context.observer = &observer;

    /* The outer pass may already have invalidated these. If it reports no change, they are intact.
     */
    unsigned suspended_forms = function->forms & context->pass->breaks;
    function->forms &= ~suspended_forms;
    bool changed = run_pass(function, pass, &nested_context) == PASS_CHANGED;
    function->forms |= suspended_forms & ~(changed ? pass->breaks : 0);
    return changed;
}

/* Resolves all forwarding pointers, so that reading the function never writes to it. */
static void resolve_operands(lw_function *function)
{
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            for (unsigned i = 0; i < instruction->operand_count; i++)
                instruction->operands[i] = lw_operand(instruction, i);
}

bool lw_run_passes(lw_function *function, const lw_pass *const *passes,
                   const lw_capabilities *capabilities, const lw_observer *observer, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    LW_USE_DEFAULT_FLOAT_MODE;
    static const lw_capabilities default_capabilities = {};
    static const lw_observer null_observer = {};
    if (!function->first_block)
        return true;

    g_auto(lw_arena) scratch = {};
    g_autoptr(GError) failure = nullptr;
    lw_pass_context context = {
        .capabilities = capabilities ? capabilities : &default_capabilities,
        .observer = observer ? observer : &null_observer,
        .scratch = &scratch,
        .error = &failure,
    };
    for (; *passes; passes++) {
        if (observer && observer->should_run_pass &&
            !observer->should_run_pass(*passes, function, observer->data))
            continue;
        lw_arena_reset(&scratch);
        if (run_pass(function, *passes, &context) == PASS_FAILED) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    resolve_operands(function);
    return true;
}

bool lw_run_required_passes(lw_function *function, const lw_pass *const *passes,
                            const lw_capabilities *capabilities, const lw_observer *observer,
                            GError **error)
{
    lw_observer unfiltered = observer ? *observer : (lw_observer){};
    unfiltered.should_run_pass = nullptr;
    return lw_run_passes(function, passes, capabilities, &unfiltered, error);
}

bool lw_run_passes_on_module(lw_module *module, const lw_pass *const *passes,
                             const lw_capabilities *capabilities, const lw_observer *observer,
                             GError **error)
{
    for (unsigned i = 0; i < module->functions.count; i++)
        if (!lw_run_passes(module->functions.items[i], passes, capabilities, observer, error))
            return false;
    return true;
}
