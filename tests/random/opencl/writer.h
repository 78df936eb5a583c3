/* Shared state of the OpenCL C generator. Text is written from left to right, so the order of the
 * choices does not depend on the C compiler's order of evaluation. */
#pragma once

#include <lanewise/arena.h>

#include "tests/random/opencl/source.h"

typedef enum {
    C_NUMBER, /* a scalar or a vector */
    C_ARRAY,
    C_STRUCTURE,
    C_UNION,
} c_kind;

typedef struct c_type c_type;
struct c_type {
    c_kind kind;
    const char *name;
    unsigned count; /* of elements or members */
    lw_type element;
    bool is_signed;
    const c_type *members[5]; /* an array's first is its element */
    unsigned size;            /* with padding; for a structure, a bound on that */
};

/* An lvalue that the work-item can access without a data race. */
typedef struct {
    const char *text;
    const c_type *type;
    bool is_writable, is_uniform;
    bool is_addressable; /* by a plain private pointer */
} c_variable;

/* A pointer, or an array of two pointers. */
typedef struct {
    const char *name;
    const c_type *target;
    bool is_array;
} c_pointer;

typedef struct {
    const char *name;
    const c_type *result, *parameters[3],
        *pointee; /* `pointee` is for an optional final pointer parameter */
    unsigned count;
} c_helper;

/* The state of the current function. */
typedef struct {
    LW_LIST(c_variable) variables;
    LW_LIST(c_pointer) pointers;
    const c_type *result; /* null in the kernel */
    unsigned statement_budget, indent;
    bool is_in_loop;
    /* A barrier needs convergent control flow, so a loop that contains one has only uniform exits.
     */
    bool is_converged, requires_uniform_exits, some_have_exited;
} c_scope;

typedef struct {
    lw_choice_sequence *choices;
    lw_random_source *source;
    GString *text;
    lw_arena arena;
    unsigned number, name_count;
    bool has_doubles;
    LW_LIST(const c_type *) aggregates;
    LW_LIST(c_variable) tables;
    LW_LIST(c_helper) helpers;
    c_scope scope;
} writer;

static inline uint32_t draw(writer *w, uint32_t bound)
{
    return lw_draw(w->choices, bound);
}

/* True with probability 1 / `denominator`; false if the choice is 0. */
static inline bool draw_one_in(writer *w, uint32_t denominator)
{
    return draw(w, denominator) == denominator - 1;
}

#define PICK(w, table) ((table)[draw(w, G_N_ELEMENTS(table))])
#define PICK_ITEM(w, list) ((list).items[draw(w, (list).count)])
#define PUT(w, ...) g_string_append_printf((w)->text, __VA_ARGS__)
#define LINE(w, ...) (PUT(w, "\n%*s", (int)(4 * (w)->scope.indent), ""), PUT(w, __VA_ARGS__))

/* types.c */
const char *c_format(writer *w, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *c_make_unique_name(writer *w, const char *prefix);
const c_type *c_make_number_type(writer *w, lw_type element, bool is_signed, unsigned count);
const c_type *c_choose_integer_type(writer *w, unsigned count);
const c_type *c_choose_number_type(writer *w, unsigned count); /* any count for 0 */
const c_type *c_choose_type(writer *w);
const c_type *c_define_union(writer *w);
const c_type *c_define_structure(writer *w);
void c_define_array(writer *w);
void c_write_constant(writer *w, const c_type *type);

/* expressions.c. A uniform expression has one value in the whole group. */
typedef struct {
    const c_type *type;
    unsigned depth;
    bool is_uniform;
} c_request;

void c_write_expression(writer *w, c_request request);
/* Writes `pattern`, expanding each placeholder $X; see expand_placeholder. */
void c_write_pattern(writer *w, const char *pattern, c_request request);
/* Returns a scalar or vector subobject of `aggregate`, and writes nothing. */
c_variable c_choose_subobject(writer *w, c_variable aggregate, c_request index);
/* Returns a subobject of any variable that meets `constraints`; its text is null if there is none.
 */
c_variable c_find_subobject(writer *w, c_variable constraints, c_request index);
/* Declares a built-in's vector form for the host. */
void c_use_built_in(writer *w, const char *name, const c_type *result, const c_type *operand,
                    unsigned count);

/* statements.c */
void c_write_statements(writer *w, unsigned depth);
void c_write_value(writer *w, const c_type *type, bool is_initialiser);
void c_write_hash(writer *w, const char *text, const c_type *type);
