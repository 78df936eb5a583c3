/* Semantic analysis: scopes, conversions, and a checked constructor for each kind of expression.
 *
 * A constructor that finds an error reports it and returns an expression of the error type. Given
 * such an operand it reports nothing more. Scalar constants are folded as they are built. */
#pragma once

#include "frontend/c/fold.h"
#include "frontend/c/sema/tree.h"

typedef enum : uint8_t {
    LW_C_SYMBOL_VARIABLE,
    LW_C_SYMBOL_FUNCTION,
    LW_C_SYMBOL_TYPEDEF,
    LW_C_SYMBOL_ENUMERATOR,
    LW_C_SYMBOL_TAG,
    LW_C_SYMBOL_ENUM_TAG,
} lw_c_symbol_kind;

typedef struct lw_c_symbol {
    lw_c_symbol_kind kind;
    uint32_t scope_depth;
    lw_c_location location;
    lw_c_identifier *name;
    struct lw_c_symbol *shadowed; /* by this one */
    struct lw_c_symbol *previous; /* in order of declaration, over all open scopes */
    union {
        lw_c_variable *variable;
        lw_c_function *function; /* the first of the overloads */
        lw_c_type *type;
        const lw_c_expression *value;
    };
} lw_c_symbol;

enum {
    LW_C_FILE_SCOPE = 1 /* the predeclared names are in scope 0, so a program may reuse them */
};

typedef struct {
    lw_c_context *context;
    lw_c_types types;
    lw_c_expression *error;
    uint32_t scope_depth;
    lw_c_symbol *last_symbol;
    lw_c_function *function; /* being defined, or null */
    bool allows_contraction;
    uint64_t data_bytes;
    unsigned evaluation_depth;
    LW_LIST(lw_c_function *) functions; /* the definitions, in order */
    LW_LIST(lw_c_variable *) variables; /* those with linkage */
} lw_c_sema;

#define lw_c_quote_type(sema, type) lw_c_format_type(&(sema)->types, type)

/* Reports an error, and evaluates to the error expression. */
#define lw_c_reject(sema, location, ...)                                                           \
    (lw_c_report_error((sema)->context, location, __VA_ARGS__), (sema)->error)

static inline bool lw_c_is_error(const lw_c_expression *expression)
{
    return expression->type->kind == LW_C_TYPE_ERROR;
}

static inline lw_c_expression *lw_c_create_expression(lw_c_sema *sema, lw_c_expression_kind kind,
                                                      lw_c_type *type, lw_c_expression *left,
                                                      lw_c_location location)
{
    lw_c_expression *expression = lw_c_new(sema->context, lw_c_expression);
    expression->kind = kind;
    expression->type = type;
    expression->left = left;
    expression->location = location;
    return expression;
}

/* predeclared.c */
void lw_c_init_sema(lw_c_sema *sema, lw_c_context *context);

/* scopes.c */
void lw_c_open_scope(lw_c_sema *sema);
void lw_c_close_scope(lw_c_sema *sema);
lw_c_symbol *lw_c_add_symbol(lw_c_sema *sema, lw_c_symbol_kind kind, lw_c_identifier *name,
                             lw_c_location location);
/* Like lw_c_add_symbol, but reports a name that this scope already has. */
lw_c_symbol *lw_c_add_unique_symbol(lw_c_sema *sema, lw_c_symbol_kind kind, lw_c_identifier *name,
                                    lw_c_location location);
void lw_c_report_conflict(lw_c_sema *sema, const char *problem, const lw_c_identifier *name,
                          lw_c_location location, lw_c_location previous);
/* Appends "; did you mean ...?" if a name in scope is spelled almost like `name`. */
const char *lw_c_suggest_name(lw_c_sema *sema, const lw_c_identifier *name);

/* constants.c */
lw_c_expression *lw_c_build_constant(lw_c_sema *sema, lw_c_type *type, lw_c_number number,
                                     lw_c_location location);
lw_c_expression *lw_c_build_integer(lw_c_sema *sema, lw_c_type *type, uint64_t value,
                                    lw_c_location location);
lw_c_expression *lw_c_build_number_literal(lw_c_sema *sema, const lw_c_token *token);
lw_c_number lw_c_convert_number(lw_c_number number, lw_c_scalar from, lw_c_scalar to);
uint64_t lw_c_encode_number(lw_c_number number, lw_c_scalar scalar);
lw_c_number lw_c_decode_number(uint64_t bits, lw_c_scalar scalar);
lw_c_number lw_c_fold_unary(lw_c_token_kind operator, lw_c_scalar scalar, lw_c_number operand);
/* A comparison or logical operator gives 0 or 1. Returns false for an integer division by zero. */
bool lw_c_fold_binary(lw_c_token_kind operator, lw_c_scalar scalar, lw_c_number *left,
                      lw_c_number right);

/* evaluate.c: constant expressions of any type, including addresses. */
/* Reports an error unless `expression` is an integer constant; `role` names its use. */
bool lw_c_require_integer_constant(lw_c_sema *sema, lw_c_expression *expression, const char *role,
                                   int64_t *number);
/* Writes the entry into `data`, and returns false if its value is not constant. */
bool lw_c_evaluate_entry(lw_c_sema *sema, const lw_c_initialiser_entry *entry, lw_c_data *data);

/* conversions.c */
/* Loads an lvalue, and turns an array into a pointer. Every other constructor calls this itself. */
lw_c_expression *lw_c_convert_to_rvalue(lw_c_sema *sema, lw_c_expression *expression);
/* Unchecked: the conversion must be valid. */
lw_c_expression *lw_c_convert(lw_c_sema *sema, lw_c_expression *value, lw_c_type *type);
lw_c_expression *lw_c_promote_integer(lw_c_sema *sema, lw_c_expression *value);
/* As for a variable argument. */
lw_c_expression *lw_c_promote_argument(lw_c_sema *sema, lw_c_expression *expression);
/* As by assignment; `action` is "assigning", "passing" or the like. */
lw_c_expression *lw_c_convert_implicitly(lw_c_sema *sema, lw_c_expression *expression,
                                         lw_c_type *type, const char *action);
lw_c_expression *lw_c_convert_to_condition(lw_c_sema *sema, lw_c_expression *expression);
lw_c_expression *lw_c_build_cast(lw_c_sema *sema, lw_c_expression *expression, lw_c_type *type,
                                 lw_c_location location);
lw_c_expression *lw_c_build_reinterpretation(lw_c_sema *sema, lw_c_expression *expression,
                                             lw_c_type *type, lw_c_location location);
bool lw_c_is_null_pointer(const lw_c_expression *value);
bool lw_c_space_contains(lw_c_space outer, lw_c_space inner);

/* How well an argument matches a parameter, best first. */
typedef enum : uint8_t {
    LW_C_RANK_EXACT,
    LW_C_RANK_PROMOTION,
    LW_C_RANK_CONVERSION,
    LW_C_RANK_SPLAT,
    LW_C_RANK_DISCARDS_QUALIFIERS,
    LW_C_RANK_INCOMPATIBLE_POINTER,
    LW_C_RANK_NONE,
} lw_c_rank;
lw_c_rank lw_c_rank_conversion(const lw_c_expression *value, const lw_c_type *type);

/* lvalues.c */
lw_c_variable *lw_c_create_variable(lw_c_sema *sema, const lw_c_identifier *name, lw_c_type *type,
                                    lw_c_location location);
lw_c_expression *lw_c_build_variable(lw_c_sema *sema, lw_c_variable *variable,
                                     lw_c_location location);
lw_c_expression *lw_c_build_string(lw_c_sema *sema, const char *text, uint32_t length,
                                   lw_c_location location);
/* Returns a compound literal that holds `value`. */
lw_c_expression *lw_c_build_temporary(lw_c_sema *sema, lw_c_expression *value);
lw_c_expression *lw_c_build_dereference(lw_c_sema *sema, lw_c_expression *pointer,
                                        lw_c_location location);
lw_c_expression *lw_c_build_subscript(lw_c_sema *sema, lw_c_expression *base,
                                      lw_c_expression *index, lw_c_location location);
lw_c_expression *lw_c_build_member(lw_c_sema *sema, lw_c_expression *base,
                                   const lw_c_identifier *name, lw_c_location location);
/* The direct member that is `name`, or that is an anonymous structure which contains it. */
const lw_c_member *lw_c_find_member(const lw_c_type *record, const lw_c_identifier *name);

/* The variable that an lvalue is a part of, or null if it is reached through a pointer. */
static inline lw_c_variable *lw_c_get_root_variable(const lw_c_expression *lvalue)
{
    while (lvalue->kind >= LW_C_MEMBER && lvalue->kind <= LW_C_SWIZZLE)
        lvalue = lvalue->left;
    return lvalue->kind == LW_C_VARIABLE || lvalue->kind == LW_C_COMPOUND_LITERAL ? lvalue->variable
                                                                                  : nullptr;
}

/* vectors.c */
lw_c_expression *lw_c_build_swizzle(lw_c_sema *sema, lw_c_expression *vector,
                                    const lw_c_identifier *name, lw_c_location location);
/* With `fills_with_zero`, as in braces, there may be too few components. */
lw_c_expression *lw_c_build_vector(lw_c_sema *sema, lw_c_type *type, lw_c_expression **parts,
                                   uint32_t count, bool fills_with_zero, lw_c_location location);
/* The arguments are those of __builtin_shufflevector. */
lw_c_expression *lw_c_build_shuffle(lw_c_sema *sema, lw_c_expression **arguments, uint32_t count,
                                    lw_c_location location);
/* convert_T and __builtin_convertvector. */
lw_c_expression *lw_c_build_explicit_conversion(lw_c_sema *sema, lw_c_expression *expression,
                                                lw_c_type *type, bool saturates, unsigned rounding,
                                                lw_c_location location);

/* operators.c */
lw_c_expression *lw_c_build_address(lw_c_sema *sema, lw_c_expression *lvalue,
                                    lw_c_location location);
lw_c_expression *lw_c_build_unary(lw_c_sema *sema, lw_c_token_kind operator,
                                  lw_c_expression * operand, lw_c_location location);
lw_c_expression *lw_c_build_binary(lw_c_sema *sema, lw_c_token_kind operator,
                                   lw_c_expression * left, lw_c_expression *right,
                                   lw_c_location location);
/* `if_true` is null in GNU's a ?: b. */
lw_c_expression *lw_c_build_conditional(lw_c_sema *sema, lw_c_expression *condition,
                                        lw_c_expression *if_true, lw_c_expression *if_false,
                                        lw_c_location location);

/* assignments.c. `operator` is = or a compound assignment. */
lw_c_expression *lw_c_build_assignment(lw_c_sema *sema, lw_c_token_kind operator,
                                       lw_c_expression * target, lw_c_expression *value,
                                       lw_c_location location);
lw_c_expression *lw_c_build_increment(lw_c_sema *sema, lw_c_token_kind operator, bool is_postfix,
                                      lw_c_expression *target, lw_c_location location);

/* calls.c */
lw_c_expression *lw_c_build_call(lw_c_sema *sema, lw_c_identifier *name,
                                 lw_c_expression **arguments, uint32_t count,
                                 lw_c_location location);

/* declarations.c */
typedef struct {
    lw_c_identifier *name;
    lw_c_location location;
    lw_c_type *type;
    lw_c_token_kind storage_class; /* or 0 */
    bool is_inline, is_kernel, is_overloadable, has_initialiser;
    uint32_t alignment; /* or 0 */
    lw_c_kernel_attributes kernel_attributes;
} lw_c_declaration;

void lw_c_declare_typedef(lw_c_sema *sema, const lw_c_declaration *declaration);
lw_c_variable *lw_c_declare_variable(lw_c_sema *sema, const lw_c_declaration *declaration);
lw_c_variable *lw_c_declare_parameter(lw_c_sema *sema, const lw_c_declaration *declaration);
lw_c_function *lw_c_declare_function(lw_c_sema *sema, const lw_c_declaration *declaration);

void lw_c_initialise_variable(lw_c_sema *sema, lw_c_variable *variable,
                              lw_c_initialiser *initialiser);
void lw_c_check_kernel_parameter(lw_c_sema *sema, const lw_c_variable *parameter);
