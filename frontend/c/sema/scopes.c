/* Scopes. Each identifier points to its innermost declaration, and closing a scope restores the
 * declarations that it shadowed. */
#include "frontend/c/sema/sema.h"

#include <string.h>

enum {
    MAX_SUGGESTED_LENGTH = 48
};

void lw_c_open_scope(lw_c_sema *sema)
{
    sema->scope_depth++;
}

static lw_c_symbol **get_innermost(lw_c_identifier *name, lw_c_symbol_kind kind)
{
    return kind >= LW_C_SYMBOL_TAG ? &name->tag : &name->symbol;
}

void lw_c_close_scope(lw_c_sema *sema)
{
    for (lw_c_symbol *symbol;
         (symbol = sema->last_symbol) && symbol->scope_depth == sema->scope_depth;
         sema->last_symbol = symbol->previous)
        *get_innermost(symbol->name, symbol->kind) = symbol->shadowed;
    sema->scope_depth--;
}

lw_c_symbol *lw_c_add_symbol(lw_c_sema *sema, lw_c_symbol_kind kind, lw_c_identifier *name,
                             lw_c_location location)
{
    lw_c_symbol *symbol = lw_c_new(sema->context, lw_c_symbol);
    lw_c_symbol **innermost = get_innermost(name, kind);
    *symbol = (lw_c_symbol){kind, sema->scope_depth, location,
                            name, *innermost,        .previous = sema->last_symbol};
    return *innermost = sema->last_symbol = symbol;
}

void lw_c_report_conflict(lw_c_sema *sema, const char *problem, const lw_c_identifier *name,
                          lw_c_location location, lw_c_location previous)
{
    lw_c_report_error(sema->context, location, "%s '%s'", problem, name->text);
    lw_c_report_note(sema->context, previous, "the previous declaration is here");
}

lw_c_symbol *lw_c_add_unique_symbol(lw_c_sema *sema, lw_c_symbol_kind kind, lw_c_identifier *name,
                                    lw_c_location location)
{
    const lw_c_symbol *previous = *get_innermost(name, kind);
    if (previous && previous->scope_depth == sema->scope_depth)
        lw_c_report_conflict(sema, "redefinition of", name, location, previous->location);
    return lw_c_add_symbol(sema, kind, name, location);
}

/* The Levenshtein distance, computed one row at a time. */
static unsigned compute_edit_distance(const lw_c_identifier *first, const lw_c_identifier *second)
{
    unsigned row[MAX_SUGGESTED_LENGTH + 1];
    for (unsigned j = 0; j <= second->length; j++)
        row[j] = j;
    for (unsigned i = 0; i < first->length; i++) {
        unsigned diagonal = row[0]++;
        for (unsigned j = 1; j <= second->length; j++) {
            unsigned substitution = diagonal + (first->text[i] != second->text[j - 1]);
            diagonal = row[j];
            row[j] = MIN(substitution, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[second->length];
}

const char *lw_c_suggest_name(lw_c_sema *sema, const lw_c_identifier *name)
{
    if (name->length > MAX_SUGGESTED_LENGTH || sema->context->is_muted)
        return "";
    const lw_c_identifier *best = nullptr;
    unsigned best_distance = name->length / 3 + 1;
    for (const lw_c_symbol *symbol = sema->last_symbol; symbol; symbol = symbol->previous) {
        if (symbol->kind >= LW_C_SYMBOL_TAG || symbol->name->length > MAX_SUGGESTED_LENGTH)
            continue;
        unsigned distance = compute_edit_distance(name, symbol->name);
        if (distance < best_distance) {
            best = symbol->name;
            best_distance = distance;
        }
    }
    return best ? lw_c_format(sema->context, "; did you mean '%s'?", best->text) : "";
}
