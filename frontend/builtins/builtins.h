/* OpenCL's built-in functions, each expanded into target-independent IR. */
#pragma once

#include <lanewise/builder.h>
#include <lanewise/input.h>

#include "ir/printf.h"

typedef enum {
    LW_ROUND_DEFAULT,
    LW_ROUND_TO_EVEN,
    LW_ROUND_TO_ZERO,
    LW_ROUND_UP,
    LW_ROUND_DOWN,
} lw_rounding;

typedef struct lw_builtin lw_builtin;
typedef struct lw_builtin_call lw_builtin_call;

/* Callbacks from the expansions to the SPIR-V reader. */
typedef struct {
    /* The internal function with this name, for an expansion with control flow. It has no blocks
     * after the first call. */
    lw_function *(*get_helper)(void *data, const char *name, lw_type return_type);
    /* The constant global with this name, which is created from `numbers` on the first call.
     * `name` is a string literal. */
    lw_global *(*get_table)(void *data, const char *name, const double *numbers, unsigned count);
    /* Evaluates the initialiser of `global` now. Does not return if it is malformed. */
    void (*initialise_global)(void *data, lw_global *global);
    void *data;
} lw_builtin_host;

struct lw_builtin_call {
    const lw_builtin *builtin;
    lw_builder *builder;
    const lw_builtin_host *host;
    lw_type type;
    unsigned flags; /* LW_RELAXED and LW_CONTRACT */
    lw_rounding rounding;
    lw_value **arguments;
    unsigned count;
};

typedef enum {
    LW_BUILTIN_SCALARISED = 1 << 0,    /* expanded once for each element */
    LW_BUILTIN_HAS_BRANCHES = 1 << 1,  /* scalarised, and expanded in a helper function */
    LW_BUILTIN_SIGNED = 1 << 2,        /* for an expansion that handles both signs */
    LW_BUILTIN_PADDED = 1 << 3,        /* a 3-element vector has the size of 4 elements */
    LW_BUILTIN_LAST_IS_COUNT = 1 << 4, /* SPIR-V has a literal after the arguments */
    LW_BUILTIN_LAST_IS_ROUNDING = 1 << 5,
} lw_builtin_trait;

/* A signature has a letter for the result, a colon, and a letter for each argument. The first f, i
 * or g determines the type T. If T is a vector, a scalar argument is broadcast to all elements.
 *
 *   f  T, of floats         n  i32 for each element of T          p  a writable pointer
 *   i  T, of integers       b  i1 for each element of T           r  any pointer
 *   g  T, of either         u  integers of T's element width      z  any scalar integer
 *   e  T's element type     h  integers of half that width        m  any integer for each element
 *   B  a scalar i1          s  any vector of T's element type     v  void
 *   l  T, of i1             *  any number of further arguments */
struct lw_builtin {
    uint32_t number; /* in OpenCL.std, or LW_CORE_BUILTIN plus a core SPIR-V opcode */
    const char *name;
    const char *signature;
    /* If this is null, `variant` is an opcode, which is applied to the arguments. */
    lw_value *(*expand)(const lw_builtin_call *call);
    uint8_t variant; /* distinguishes the rows that share one `expand` */
    uint8_t traits;
};

enum {
    LW_CORE_BUILTIN = 1 << 16
};

const lw_builtin *lw_find_extended_builtin(uint32_t number);
const lw_builtin *lw_find_core_builtin(uint32_t opcode);

/* Checks the call against its signature, and broadcasts its scalar arguments. */
bool lw_check_builtin_call(lw_builtin_call *call);
lw_value *lw_build_builtin(const lw_builtin_call *call);

typedef struct {
    lw_opcode opcode; /* between integers, sign_extend or zero_extend gives the signedness */
    lw_rounding rounding;
    bool saturates, changes_sign;
} lw_conversion;

lw_value *lw_build_opencl_conversion(lw_builder *builder, lw_conversion conversion, lw_type type,
                                     lw_value *operand);

/* Builds the current work-item's part of async_work_group_strided_copy. */
void lw_build_group_copy(lw_builder *builder, const lw_builtin_host *host, lw_value *to,
                         lw_value *from, unsigned element_size, lw_value *count, lw_value *stride);

/* Returns the hidden printf buffer parameter of `function`, and adds it if it is missing. */
lw_value *lw_get_printf_buffer(lw_function *function);
