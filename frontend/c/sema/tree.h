/* The typed syntax tree. Semantic analysis has made every conversion explicit in it. */
#pragma once

#include "frontend/c/preprocess/lexer.h"
#include "frontend/c/sema/types.h"

typedef struct lw_c_expression lw_c_expression;
typedef struct lw_c_statement lw_c_statement;
typedef struct lw_c_variable lw_c_variable;
typedef struct lw_c_function lw_c_function;
typedef struct lw_c_builtin lw_c_builtin;

/* An integer is extended to 64 bits by its sign, and a float is already rounded to its type. */
typedef union {
    uint64_t bits;
    double real;
} lw_c_number;

typedef enum : uint8_t {
    LW_C_ERROR,
    /* Lvalues, or parts of an rvalue vector. */
    LW_C_VARIABLE,         /* variable; also a string literal */
    LW_C_COMPOUND_LITERAL, /* variable, which is initialised here */
    LW_C_DEREFERENCE,      /* left */
    LW_C_MEMBER,           /* left, member */
    LW_C_ELEMENT,          /* left[right], of an array or vector */
    LW_C_SWIZZLE,          /* left, components */
    /* Rvalues. */
    LW_C_CONSTANT,           /* number, for a scalar, a sampler or a null pointer */
    LW_C_LOAD,               /* left */
    LW_C_ADDRESS,            /* left; also an array that decays */
    LW_C_CONVERT,            /* left, as by a cast or convert_T */
    LW_C_REINTERPRET,        /* left, as by as_T */
    LW_C_VECTOR,             /* arguments: scalars and vectors, concatenated */
    LW_C_UNARY,              /* operator: - ~ ! */
    LW_C_BINARY,             /* operator, including the comma; the operands have one type */
    LW_C_POINTER_OFFSET,     /* left + right */
    LW_C_POINTER_DIFFERENCE, /* left - right */
    LW_C_CONDITIONAL,        /* condition ? left : right */
    LW_C_ASSIGN,             /* left = right */
    LW_C_UPDATE,             /* stores `right`, in which an LW_C_OLD_VALUE is evaluated last */
    LW_C_OLD_VALUE,          /* loads `left`, the target of the enclosing LW_C_UPDATE */
    LW_C_CALL,               /* function, arguments */
    LW_C_BUILTIN_CALL,       /* builtin, arguments */
    LW_C_STATEMENTS,         /* statements, then `left` if it is not null */
} lw_c_expression_kind;

enum {
    LW_C_COMPONENT_BITS = 4
};

struct lw_c_expression {
    lw_c_expression_kind kind;
    lw_c_token_kind operator;
    bool is_lvalue : 1;
    bool is_postfix : 1;            /* an LW_C_UPDATE that yields the old value */
    bool evaluates_right_first : 1; /* because `left` holds an LW_C_OLD_VALUE */
    bool may_contract : 1;          /* an addition, with a multiplication that is its operand */
    bool saturates : 1;
    uint8_t rounding; /* 1 + SpvFPRoundingMode, or 0 for the default */
    uint32_t argument_count;
    lw_c_location location;
    lw_c_type *type;
    union {
        lw_c_number number;
        lw_c_variable *variable;
        lw_c_expression *left;
        lw_c_expression **arguments;
    };
    union {
        lw_c_expression *right;
        const lw_c_member *member;
        uint64_t components; /* the index of each, the first in the lowest bits */
        lw_c_function *function;
        const lw_c_builtin *builtin;
        lw_c_statement *statements;
    };
    union {
        lw_c_expression *condition;
        /* For a call of a function that only redeclares a built-in: the call of the built-in. */
        lw_c_expression *fallback;
        lw_c_type *generic_type; /* the built-in's gentype */
    };
};

static inline unsigned lw_c_get_component(uint64_t components, unsigned index)
{
    return components >> (LW_C_COMPONENT_BITS * index) & ((1U << LW_C_COMPONENT_BITS) - 1);
}

/* One scalar, vector, structure or string within an initialiser. */
typedef struct {
    uint32_t offset;
    lw_c_type *type;
    const lw_c_member *bit_field; /* or null */
    lw_c_expression *value;       /* null sets the object to zero */
} lw_c_initialiser_entry;

/* Bytes that no entry covers are zero. */
typedef struct {
    LW_LIST(lw_c_initialiser_entry) entries;
    bool may_overlap; /* designators were used, so a later entry may override an earlier one */
} lw_c_initialiser;

typedef struct {
    uint32_t offset;
    lw_c_variable *target;
    int64_t addend;
} lw_c_relocation;

/* The contents of an object that are known at compile time. */
typedef struct {
    uint8_t *bytes; /* null while all are zero */
    uint32_t size;
    LW_LIST(lw_c_relocation) relocations;
} lw_c_data;

struct lw_c_variable {
    const lw_c_identifier *name; /* null for a literal or temporary */
    lw_c_type *type;             /* with its address space */
    lw_c_location location;
    uint32_t alignment;
    bool has_static_storage : 1, is_exported : 1, is_defined : 1, is_string : 1;
    bool is_parameter : 1, is_modified : 1, is_address_taken : 1;
    bool is_in_switch : 1; /* so a jump may bypass its initialiser */
    const lw_c_function *owner;
    const char *type_spelling; /* of a parameter's typedef name or enumeration, or null */
    lw_c_initialiser *initialiser;
    lw_c_data *data;                 /* of a variable with static storage and an initialiser */
    const lw_c_expression *constant; /* the value, if it is a const scalar */
    struct lw_c_binding *binding;    /* the emitter's */
};

typedef struct lw_c_label {
    const lw_c_identifier *name;
    const lw_c_function *owner;
    lw_c_location location;
    bool is_defined;
    struct lw_c_block *block; /* the emitter's */
} lw_c_label;

typedef struct {
    uint64_t low, high; /* equal, except in a GNU case range */
    lw_c_label *label;
} lw_c_case;

typedef struct {
    lw_c_type *type;
    LW_LIST(lw_c_case) cases;
    lw_c_label *default_label;
} lw_c_switch;

enum {
    LW_C_UNROLL_FULLY = UINT32_MAX
};

typedef enum : uint8_t {
    LW_C_BLOCK,       /* body, a list */
    LW_C_EXPRESSION,  /* expression */
    LW_C_DECLARATION, /* variable, which has an initialiser */
    LW_C_IF,          /* expression, body, otherwise */
    LW_C_WHILE,       /* expression (or null), body, step (or null); also a for loop */
    LW_C_DO,          /* body, expression */
    LW_C_SWITCH,      /* expression, body, cases */
    LW_C_LABEL,       /* label; also a case or default */
    LW_C_GOTO,        /* label */
    LW_C_BREAK,
    LW_C_CONTINUE,
    LW_C_RETURN, /* expression, or null */
} lw_c_statement_kind;

struct lw_c_statement {
    lw_c_statement_kind kind;
    bool contains_label;   /* of an if: a jump may enter a branch that the condition excludes */
    uint32_t unroll_count; /* of a loop: 0 without a hint, and 1 for no unrolling */
    lw_c_location location;
    lw_c_statement *next, *body;
    lw_c_expression *expression;
    union {
        lw_c_statement *otherwise;
        lw_c_expression *step;
        lw_c_variable *variable;
        lw_c_label *label;
        lw_c_switch *cases;
    };
};

typedef struct {
    uint32_t required_local_size[3], local_size_hint[3], sub_group_size;
    const lw_c_type *vector_type_hint;
} lw_c_kernel_attributes;

struct lw_c_function {
    const lw_c_identifier *name;
    lw_c_type *type;
    lw_c_location location;
    bool is_kernel, is_static, is_overloadable;
    bool is_inline_only; /* every declaration is inline without extern, so it is not exported */
    bool has_labels, has_switch;
    lw_c_kernel_attributes attributes;
    lw_c_variable **parameters;
    lw_c_statement *body;
    lw_c_function *next_overload;
    struct lw_c_function_code *code; /* the emitter's */
};
