/* Use analysis of a kernel's by-value arguments, for lower_arguments. */
#pragma once

#include <lanewise/analysis.h>

enum {
    LW_MAX_ANALYSED_ARGUMENTS = 63
};

/* Bit N is the Nth argument being analysed, and the top bit any other private memory. */
typedef uint64_t lw_argument_set;
constexpr uint64_t LW_OTHER_MEMORY = UINT64_C(1) << LW_MAX_ANALYSED_ARGUMENTS;

typedef enum {
    LW_USE_READ,    /* a load, or the source of a copy */
    LW_USE_WRITE,   /* a store, or the destination of a copy */
    LW_USE_COMPARE, /* of two pointers that both point into arguments */
    LW_USE_ESCAPE,  /* any other use, which may clobber the whole argument */
} lw_use_kind;

/* An instruction's operand that may point into an argument. */
typedef struct {
    lw_instruction *user;
    unsigned operand;
    lw_use_kind kind;
    lw_argument_set targets;
    bool is_constant; /* an in-bounds load or store of its single target, at `offset` */
    uint32_t offset;
    /* The arguments that may have been modified before this use: `written` by constant-offset
     * stores, `clobbered` by other writes or escapes. */
    lw_argument_set written, clobbered;
} lw_argument_use;

typedef struct {
    lw_parameter *arguments[LW_MAX_ANALYSED_ARGUMENTS];
    unsigned count;
    lw_argument_set *targets;      /* by value id: the points-to set */
    lw_value_list derived;         /* offsets, selects and phis of argument pointers */
    LW_LIST(lw_argument_use) uses; /* in the function's order */
} lw_argument_uses;

/* Computes the other fields of `analysis` from `arguments` and `count`. The function must have no
 * unreachable blocks. */
void lw_find_argument_uses(lw_argument_uses *analysis, lw_function *function, lw_arena *arena);

/* Returns true if the load or store `access` is within the bounds of the by-value `parameter` at a
 * constant offset, which is stored in `offset`. */
bool lw_is_constant_access(const lw_instruction *access, const lw_parameter *parameter,
                           uint32_t *offset);
