/* The System V x86-64 calling convention (psABI section 3.2.3): assigns registers and stack offsets
 * to the parameters and the result of a plain function. */
#pragma once

#include <lanewise/ir.h>

enum {
    LW_X86_GENERAL_ARGUMENTS = 6,
    LW_X86_VECTOR_ARGUMENTS = 8,
    LW_X86_MAX_PARTS = 2, /* registers for one argument or result */
    LW_X86_STACK_ALIGNMENT = 16,
};

typedef enum : uint8_t {
    LW_X86_CLASS_INTEGER,
    LW_X86_CLASS_SSE,
    LW_X86_CLASS_COUNT,
} lw_x86_register_class;

/* The bytes of a value that one register holds. */
typedef struct {
    lw_x86_register_class register_class;
    uint8_t index; /* in the sequence of argument or result registers of the class */
    uint8_t offset, size;
} lw_x86_register_part;

/* A value is on the stack or in registers. An empty structure is in neither, and nor is the pointer
 * to a result that is returned in registers. */
typedef struct {
    bool is_on_stack;
    uint32_t stack_offset, size;
    unsigned part_count;
    lw_x86_register_part parts[LW_X86_MAX_PARTS];
} lw_x86_location;

/* What the result registers hold. */
typedef enum {
    LW_X86_RESULT_NONE,
    LW_X86_RESULT_VALUE,     /* the operand of `return` */
    LW_X86_RESULT_AGGREGATE, /* the bytes that the result parameter points to */
    LW_X86_RESULT_ADDRESS,   /* the result parameter itself */
} lw_x86_result_kind;

typedef struct {
    lw_x86_location *parameters;
    lw_x86_result_kind result_kind;
    lw_x86_location result;
    uint64_t stack_bytes;
    uint32_t stack_alignment; /* the maximum over the stack arguments */
} lw_x86_signature;

/* The class of a scalar or vector. A vector of up to four bytes is INTEGER, as in GCC and clang. */
lw_x86_register_class lw_x86_classify_type(lw_type type);

lw_x86_signature lw_x86_assign_locations(const lw_function *function, lw_arena *arena);

/* Fails if Lanewise cannot pass a parameter or the result of `function` as C does. */
bool lw_x86_check_signature(const lw_function *function, GError **error);
