/* x86 in the machine IR: what the selectors build and the emitter reads. */
#pragma once

#include "backend/machine.h"
#include "backend/x86/isa/assembler.h"

enum {
    LW_X86_GENERAL_FILE,
    LW_X86_VECTOR_FILE,
    LW_X86_MASK_FILE,
};

enum {
    LW_X86_NATIVE =
        LW_MACHINE_FIRST_TARGET_OPCODE, /* one real instruction; the rest are pseudo-ops */
    LW_X86_ENTRY,                       /* its results are the argument registers */
    LW_X86_BRANCH,                      /* to successor 0 if the condition in `immediate` is true */
    LW_X86_RETURN,
    LW_X86_CALL, /* to the function whose index is in `immediate` */
    /* A compare-and-swap loop: applies `form` to a copy of vvvv and RAX, into reg, until cmpxchg
     * stores the result. */
    LW_X86_ATOMIC_LOOP,
};

/* The fields of an instruction that can hold a register. */
typedef enum {
    LW_X86_REG,
    LW_X86_VVVV,
    LW_X86_RM,
    LW_X86_MASK,
    LW_X86_BASE,
    LW_X86_INDEX,
    LW_X86_FOURTH_REGISTER,
    LW_X86_FIELD_COUNT,
} lw_x86_field;

enum {
    LW_X86_CALLER_SAVED = 1 << LW_X86_RAX | 1 << LW_X86_RCX | 1 << LW_X86_RDX | 1 << LW_X86_RSI |
                          1 << LW_X86_RDI | 0xf << LW_X86_R8
};

typedef enum {
    LW_X86_NOT_IN_FRAME,
    LW_X86_LOCALS,
    LW_X86_INCOMING, /* the stack arguments from the caller */
    LW_X86_OUTGOING,
} lw_x86_frame_area;

/* A memory operand: base + (index << shift) + displacement. With no base register, it may be
 * relative to a frame area, a global or a pool constant. */
typedef struct {
    lw_virtual_register base, index;
    uint8_t shift;
    int32_t displacement;
    uint8_t frame_area; /* lw_x86_frame_area */
    const lw_global *global;
    const void *constant;
    uint8_t constant_size;
} lw_x86_memory;

enum {
    LW_X86_MAX_RESULTS = 2
};

typedef struct {
    lw_x86_instruction code; /* without its registers */
    lw_x86_memory memory;
    /* For each encoding field, 0 or the source of its register: results are numbered from 1, and
     * operands from LW_X86_MAX_RESULTS + 1. */
    uint8_t field_sources[LW_X86_FIELD_COUNT];
} lw_x86_detail;

/* The state of a function from instruction selection to emission. */
typedef struct {
    lw_machine_function *machine;
    unsigned vector_size; /* bytes used in each vector register: 16, 32 or 64 */
    bool has_evex;        /* AVX-512: 32 vector registers, and mask registers */
    bool prefetches;      /* ahead of contiguous accesses to global memory */
    bool is_plain, makes_calls;
    bool lacks_avx2; /* implies no FMA and no BMI */
    uint32_t frame_bytes, outgoing_bytes;
    /* Non-zero if a call needs RSP aligned to more than 16 bytes. The prologue then realigns RSP,
     * and leaves the address of the incoming stack arguments in RAX. */
    uint32_t stack_alignment;
    lw_block **cold_roots; /* see lw_find_cold_roots */
} lw_x86_function;

/* The last source operand of an operation. It may be available both in a register and in memory;
 * the memory operand is folded if the form allows it. */
typedef struct {
    lw_virtual_register value;
    bool in_memory;
    uint8_t element_size; /* if not 0, memory holds one element to broadcast */
    lw_x86_memory memory;
} lw_x86_source;

/* One instruction, in terms of the fields of forms.def. If the first operand is omitted, it is the
 * result. */
typedef struct {
    lw_x86_form form;
    unsigned size;
    lw_virtual_register reg, vvvv;
    lw_x86_source rm;
    int64_t immediate;
    lw_virtual_register tied; /* the operand that the result is tied to */
    lw_virtual_register mask, fourth;
    bool zeroing, lock;
} lw_x86_operation;

typedef struct {
    lw_x86_function *function;
    lw_machine_block *block; /* instructions are appended to it */
} lw_x86_cursor;

/* Returns the result, or 0. */
lw_virtual_register lw_x86_append(lw_x86_cursor *cursor, const lw_x86_operation *operation);

/* Appends a pseudo-instruction with space for `capacity` results and operands in total. */
lw_machine_instruction *lw_x86_append_pseudo(lw_x86_cursor *cursor, unsigned opcode,
                                             unsigned capacity);

/* These add to the instruction appended last. A native one has capacity for two results and two
 * operands, or for four operands. */
lw_virtual_register lw_x86_add_result(lw_x86_cursor *cursor, unsigned file,
                                      lw_constraint constraint, unsigned argument);
void lw_x86_add_fixed_operand(lw_x86_cursor *cursor, lw_virtual_register value, unsigned number);

static inline lw_x86_source lw_x86_make_register_source(lw_virtual_register value)
{
    return (lw_x86_source){.value = value};
}

static inline lw_x86_source lw_x86_make_memory_source(lw_x86_memory memory)
{
    return (lw_x86_source){.in_memory = true, .memory = memory};
}

/* These copy the constant into the pool. The second broadcasts `bits` to each element. */
lw_x86_source lw_x86_make_pool_source(lw_x86_cursor *cursor, const void *bytes, unsigned size);
lw_x86_source lw_x86_make_splat(lw_x86_cursor *cursor, uint64_t bits, unsigned element_size);

/* Sets up the register files. With `force_spills`, they are as small as selection allows. */
void lw_x86_describe_registers(lw_x86_function *function, bool force_spills);

typedef struct {
    lw_machine_block *block;
    bool is_aligned; /* it starts an innermost loop */
} lw_x86_block_placement;

/* Returns the blocks to emit, in layout order, terminated by a null block. */
lw_x86_block_placement *lw_x86_order_blocks(const lw_x86_function *function, lw_arena *arena);

/* Emits a function after register allocation. A reference's symbol is the index of a global or a
 * function. */
lw_x86_code lw_x86_emit_function(const lw_x86_function *function, lw_arena *arena);
