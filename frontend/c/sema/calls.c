/* Calls, with overload resolution over a program's own functions and the built-ins together.
 *
 * The rule is that of C++, as clang applies it: the best overload matches no argument worse than
 * any other does, and at least one better. */
#include "frontend/c/sema/builtins.h"

typedef struct {
    lw_c_function *function; /* or null for a built-in */
    lw_c_builtin_overload overload;
    bool has_incompatible_pointer;
} candidate;

typedef struct {
    lw_c_sema *sema;
    lw_c_identifier *name;
    lw_c_expression **arguments;
    uint32_t count;
    lw_c_location location;
    lw_c_function *functions;
    const lw_c_builtin_name *builtin;

    /* The candidates are enumerated twice: to find the best, and to confirm that it beats all. */
    bool is_confirming, has_best, is_ambiguous, is_exact;
    candidate best;
} resolution;

static lw_c_type *get_parameter_type(const candidate *self, uint32_t index)
{
    if (self->function)
        return index < self->function->type->count ? self->function->type->parameters[index]
                                                   : nullptr;
    return index < self->overload.parameter_count ? self->overload.parameters[index] : nullptr;
}

static lw_c_rank rank_argument(const resolution *self, const candidate *overload, uint32_t index)
{
    const lw_c_type *type = get_parameter_type(overload, index);
    return type ? lw_c_rank_conversion(self->arguments[index], type) : LW_C_RANK_CONVERSION;
}

/* Returns whether `first` is the better overload. Of two that tie, the program's own wins. */
static bool is_better(const resolution *self, const candidate *first, const candidate *second)
{
    if (first->has_incompatible_pointer != second->has_incompatible_pointer)
        return second->has_incompatible_pointer;
    bool has_better_argument = first->function && !second->function;
    for (uint32_t i = 0; i < self->count; i++) {
        int difference = rank_argument(self, first, i) - rank_argument(self, second, i);
        if (difference > 0)
            return false;
        has_better_argument |= difference < 0;
    }
    return has_better_argument;
}

static bool is_same_candidate(const candidate *first, const candidate *second)
{
    return first->function == second->function &&
           first->overload.builtin == second->overload.builtin &&
           first->overload.generic_type == second->overload.generic_type;
}

static void consider_candidate(resolution *self, candidate *overload)
{
    lw_c_rank worst = LW_C_RANK_EXACT;
    for (uint32_t i = 0; i < self->count; i++)
        if ((worst = MAX(worst, rank_argument(self, overload, i))) == LW_C_RANK_NONE)
            return;
    overload->has_incompatible_pointer = worst == LW_C_RANK_INCOMPATIBLE_POINTER;
    if (self->is_confirming) {
        self->is_ambiguous |=
            !is_same_candidate(overload, &self->best) && !is_better(self, &self->best, overload);
    } else if (!self->has_best || is_better(self, overload, &self->best)) {
        self->best = *overload;
        self->has_best = true;
        self->is_exact = worst == LW_C_RANK_EXACT;
    }
}

static bool takes_argument_count(const lw_c_function *function, uint32_t count)
{
    return function->type->is_variadic ? count >= function->type->count
                                       : count == function->type->count;
}

/* The element types to try. Overloads for half are considered only if an argument is one, so that
 * they make no call ambiguous for programs that do not use it. */
static unsigned get_scalar_set(const resolution *self, const lw_c_builtin *row)
{
    if (self->builtin->scalar)
        return 1U << self->builtin->scalar;
    unsigned excluded = row->scalars == 1 << LW_C_HALF ? 0 : 1 << LW_C_HALF;
    for (uint32_t i = 0; i < self->count; i++) {
        const lw_c_type *type = self->arguments[i]->type;
        type = type->kind == LW_C_TYPE_POINTER ? type->element : type;
        if (lw_c_is_numeric(type) && type->scalar == LW_C_HALF)
            excluded = 0;
    }
    if (!lw_c_has_doubles(&self->sema->context->options))
        excluded |= 1 << LW_C_DOUBLE;
    return row->scalars & ~excluded;
}

/* Stops at an exact match, which nothing can beat. */
static void enumerate_candidates(resolution *self)
{
    for (lw_c_function *function = self->functions; function && !self->is_exact;
         function = function->next_overload)
        if (takes_argument_count(function, self->count))
            consider_candidate(self, &(candidate){.function = function});
    for (unsigned i = 0; self->builtin && i < self->builtin->row_count; i++) {
        const lw_c_builtin *row = &self->builtin->rows[i];
        for (unsigned set = get_scalar_set(self, row); set && !self->is_exact; set &= set - 1) {
            candidate overload = {};
            if (lw_c_instantiate_builtin(&self->sema->types, self->builtin, row, __builtin_ctz(set),
                                         self->arguments, self->count, &overload.overload))
                consider_candidate(self, &overload);
        }
    }
}

static bool resolve_overload(resolution *self)
{
    enumerate_candidates(self);
    self->is_confirming = true;
    if (self->has_best && !self->is_exact)
        enumerate_candidates(self);
    return self->has_best && !self->is_ambiguous;
}

static lw_c_expression *report_unresolved(const resolution *self)
{
    lw_c_context *context = self->sema->context;
    lw_c_text types = {};
    for (uint32_t i = 0; i < self->count; i++)
        lw_c_append_format(context, &types, "%s%s", i ? ", " : "",
                           lw_c_quote_type(self->sema, self->arguments[i]->type));
    lw_c_report_error(context, self->location,
                      self->is_ambiguous ? "the call of '%s' with the arguments (%s) is ambiguous"
                                         : "no overload of '%s' takes the arguments (%s)",
                      self->name->text, self->count ? types.items : "");
    unsigned note_count = 0;
    for (const lw_c_function *function = self->functions; function && note_count++ < 8;
         function = function->next_overload)
        lw_c_report_note(context, function->location, "a candidate has the type '%s'",
                         lw_c_quote_type(self->sema, function->type));
    return self->sema->error;
}

static lw_c_expression *create_call(const resolution *self, const candidate *callee)
{
    lw_c_sema *sema = self->sema;
    lw_c_expression **arguments =
        lw_arena_new(&sema->context->arena, lw_c_expression *, self->count);
    for (uint32_t i = 0; i < self->count; i++) {
        lw_c_type *type = get_parameter_type(callee, i);
        arguments[i] = type ? lw_c_convert_implicitly(sema, self->arguments[i], type, "passing")
                            : lw_c_promote_argument(sema, self->arguments[i]);
        if (!type &&
            (lw_c_is_aggregate(arguments[i]->type) || arguments[i]->type->kind == LW_C_TYPE_VOID))
            return lw_c_reject(sema, arguments[i]->location, "'%s' cannot be a variable argument",
                               lw_c_quote_type(sema, arguments[i]->type));
        if (lw_c_is_error(arguments[i]))
            return sema->error;
    }
    lw_c_type *result =
        callee->function ? callee->function->type->element : callee->overload.result;
    if (!result->unqualified->is_complete && result->kind != LW_C_TYPE_VOID)
        return lw_c_reject(sema, self->location, "'%s' returns the incomplete type '%s'",
                           self->name->text, lw_c_quote_type(sema, result));
    lw_c_expression *call =
        lw_c_create_expression(sema, callee->function ? LW_C_CALL : LW_C_BUILTIN_CALL,
                               result->unqualified, nullptr, self->location);
    call->arguments = arguments;
    call->argument_count = self->count;
    if (callee->function) {
        call->function = callee->function;
    } else {
        call->builtin = callee->overload.builtin;
        call->generic_type = callee->overload.generic_type;
        call->rounding = self->builtin->rounding;
    }
    return call;
}

static lw_c_expression *build_conversion_call(const resolution *self)
{
    const lw_c_builtin_name *builtin = self->builtin;
    lw_c_type *type = lw_c_get_vector(&self->sema->types, builtin->scalar, builtin->length);
    if (self->count != 1)
        return report_unresolved(self);
    return builtin->is_conversion
               ? lw_c_build_explicit_conversion(self->sema, self->arguments[0], type,
                                                builtin->saturates, builtin->rounding,
                                                self->location)
               : lw_c_build_reinterpretation(self->sema, self->arguments[0], type, self->location);
}

/* A prototype may merely restate a built-in, which is known only if no definition ever follows. */
static lw_c_expression *build_fallback(const resolution *outer, const lw_c_expression *call)
{
    resolution self = {outer->sema,     outer->name, outer->arguments,         outer->count,
                       outer->location, nullptr,     .builtin = outer->builtin};
    if (!resolve_overload(&self) || self.best.overload.result != call->type)
        return nullptr;
    return create_call(&self, &self.best);
}

static lw_c_expression *build_plain_call(const resolution *self)
{
    lw_c_function *function = self->functions;
    if (takes_argument_count(function, self->count))
        return create_call(self, &(candidate){.function = function});
    lw_c_report_error(self->sema->context, self->location,
                      "function '%s' takes %u arguments, but is given %u", self->name->text,
                      function->type->count, self->count);
    lw_c_report_note(self->sema->context, function->location, "it is declared here");
    return self->sema->error;
}

lw_c_expression *lw_c_build_call(lw_c_sema *sema, lw_c_identifier *name,
                                 lw_c_expression **arguments, uint32_t count,
                                 lw_c_location location)
{
    resolution self = {sema,
                       name,
                       arguments,
                       count,
                       location,
                       name->symbol ? name->symbol->function : nullptr,
                       .builtin = lw_c_find_builtin(sema->context, name)};
    if (!self.functions && !self.builtin)
        return lw_c_reject(sema, location, "call of the undeclared function '%s'%s", name->text,
                           lw_c_suggest_name(sema, name));
    for (uint32_t i = 0; i < count; i++)
        if (lw_c_is_error(arguments[i] = lw_c_convert_to_rvalue(sema, arguments[i])))
            return sema->error;
    if (!self.builtin && !self.functions->next_overload)
        return build_plain_call(&self);
    if (!resolve_overload(&self))
        return self.builtin && !self.builtin->rows && !self.has_best ? build_conversion_call(&self)
                                                                     : report_unresolved(&self);
    lw_c_expression *call = create_call(&self, &self.best);
    if (call->kind == LW_C_CALL && self.builtin && !call->function->body)
        call->fallback = build_fallback(&self, call);
    return call;
}
