/* Instruction selection for Gen: demand-driven maximal munch.
 *
 * The selector visits the function in reverse. An instruction is selected only if it has a side
 * effect or a later one requested its result register, so one that all its users folded generates
 * no code. Uniform values are computed once, with NoMask, in scalar registers. */
#pragma once

#include "backend/gen/kernel.h"

/* A region operand: part of a virtual register, a payload register or an immediate.
 * `region.horizontal` is its stride, which is 0 if all lanes read the same element. */
typedef struct {
    lw_gen_operand region;
    lw_virtual_register value;
} lw_region_operand;

/* The forms that a source may take, besides a scalar or packed region of its own type. */
typedef enum {
    LW_ALLOW_IMMEDIATE = 1 << 0,
    LW_ALLOW_NEGATE = 1 << 1,
    LW_ALLOW_ABSOLUTE = 1 << 2,
    LW_ALLOW_INVERT = 1 << 3,
    LW_ALLOW_STRIDE = 1 << 4,      /* the low half of a 64-bit value */
    LW_ALLOW_ZERO_EXTEND = 1 << 5, /* the operand of the extension */
    LW_ALLOW_SIGN_EXTEND = 1 << 6,
    LW_ALLOW_BYTE = 1 << 7, /* even if that operand is a byte */
    LW_ALLOW_EXTEND = LW_ALLOW_ZERO_EXTEND | LW_ALLOW_SIGN_EXTEND,
    LW_ALLOW_MODIFIERS = LW_ALLOW_NEGATE | LW_ALLOW_ABSOLUTE,
} lw_source_forms;

typedef struct {
    lw_virtual_register result_register; /* the result register, once requested; a vector's first */
    lw_virtual_register
        loaded_register; /* the materialised constant, or a uniform load's response */
    lw_virtual_register broadcast_register; /* the last hoisted result of lw_emit_broadcast */
    uint32_t use_count, position;
    bool needs_guard;
    bool is_payload; /* a uniform address induction variable, allocated as a send payload */
} lw_selection_state;

enum {
    LW_MAX_CONDITION_DEPTH = 8,     /* of `and`, `or` and `not` folded into a flag */
    LW_MAX_RESPONSE_REGISTERS = 16, /* of responses, that may stay live unconditionally */
};

typedef struct {
    lw_gen_kernel *kernel;
    lw_machine_function *machine;
    lw_selection_state *values; /* by id */
    const lw_instruction *current;
    lw_machine_block *block;
    lw_machine_instruction *cursor; /* the insertion point: new instructions go before it */

    /* The comparisons that last set the flag in this block. They are redundant if an earlier
     * instruction sets it to the same condition. */
    struct {
        const lw_value *condition;
        bool is_uniform;
        lw_machine_instruction *tests[LW_MAX_CONDITION_DEPTH + 1];
        unsigned test_count, number;
    } flag;

    lw_region_operand stack_base, barrier_payload; /* computed in the prologue, if requested */
    unsigned next_flag;
    uint32_t uniform_load_registers;
    struct {
        uint16_t constant_count, broadcast_count;
    } *hoisted; /* counts, by loop index */
} lw_selector;

static inline bool lw_is_uniform_value(const lw_selector *selector, const lw_value *value)
{
    return lw_is_uniform(selector->kernel->shapes, value);
}

static inline lw_space lw_get_access_space(const lw_instruction *access)
{
    return lw_pointer_space(lw_operand(access, 0)->type);
}

/* The value that a message takes as its address: an offset in a surface, or else the pointer. */
static inline const lw_value *lw_get_message_address(const lw_instruction *access)
{
    const lw_value *pointer = lw_operand(access, 0);
    return pointer->opcode == LW_OP_SURFACE_ADDRESS ? lw_operand(pointer, 1) : pointer;
}

/* build.c: operands and machine instructions. */

/* The size in bytes of one element in a register. Local and private pointers take 4. */
unsigned lw_get_register_size(lw_type type);
/* The hardware type for an IR type: as an unsigned integer, as a signed integer, or as a float if
 * it is one. */
lw_gen_type lw_get_unsigned_type(lw_type type);
lw_gen_type lw_get_signed_type(lw_type type);
lw_gen_type lw_get_natural_type(lw_type type);

lw_region_operand lw_make_virtual_operand(const lw_selector *selector, lw_virtual_register value,
                                          lw_gen_type type);
/* Reinterprets an operand as `type`, starting `offset` bytes into each lane. */
lw_region_operand lw_retype_operand(lw_region_operand operand, lw_gen_type type, unsigned offset);
lw_region_operand lw_new_temporary(lw_selector *selector, lw_gen_type type, bool is_uniform);
/* A uniform value that occupies `count` aligned GRFs, as the operands of a send must. */
lw_region_operand lw_new_grf_temporary(lw_selector *selector, lw_gen_type type, unsigned count);
lw_region_operand lw_make_null_operand(lw_gen_type type, bool is_uniform);
lw_region_operand lw_make_fixed_operand(lw_gen_type type, unsigned byte, unsigned stride);

static inline lw_region_operand lw_make_immediate(lw_gen_type type, uint64_t bits)
{
    return (lw_region_operand){lw_gen_make_immediate(type, bits), 0};
}

static inline lw_region_operand lw_negate_operand(lw_region_operand operand)
{
    operand.region.negate = !operand.region.negate;
    return operand;
}

/* Emits SIMD1 with NoMask if the destination is uniform, and SIMD16 otherwise. Unused sources are
 * LW_NO_SOURCE. */
lw_machine_instruction *lw_emit_instruction(lw_selector *selector, lw_gen_opcode opcode,
                                            lw_region_operand destination, lw_region_operand first,
                                            lw_region_operand second, lw_region_operand third);
#define LW_NO_SOURCE ((lw_region_operand){.value = 0})

static inline lw_gen_instruction *lw_emit_alu(lw_selector *selector, lw_gen_opcode opcode,
                                              lw_region_operand destination,
                                              lw_region_operand first, lw_region_operand second)
{
    return lw_emit_instruction(selector, opcode, destination, first, second, LW_NO_SOURCE)->detail;
}

static inline lw_gen_instruction *lw_emit_move(lw_selector *selector, lw_region_operand destination,
                                               lw_region_operand source)
{
    return lw_emit_alu(selector, LW_GEN_MOV, destination, source, LW_NO_SOURCE);
}

/* Like lw_emit_alu, for a partial write: the destination is tied to `old`, which supplies the rest.
 */
void lw_emit_partial_write(lw_selector *selector, lw_gen_opcode opcode,
                           lw_region_operand destination, lw_virtual_register old,
                           lw_region_operand first, lw_region_operand second);
/* A phi, collect or split, whose results and operands the caller sets. */
lw_machine_instruction *lw_emit_generic(lw_selector *selector, unsigned opcode,
                                        unsigned result_count, unsigned operand_count);
void lw_report_unsupported(lw_selector *selector, const char *what);

/* messages.c: choosing data port messages. */

/* A message with only its lane count, address model and surface set. */
lw_gen_message lw_make_base_message(const lw_selector *selector, const lw_instruction *access,
                                    bool is_uniform);
lw_gen_message lw_choose_message(const lw_selector *selector, const lw_instruction *access,
                                 lw_type type, bool is_uniform);
/* The response length in GRFs, or 0 if `load` is not a uniform load from memory. */
unsigned lw_get_uniform_response_length(const lw_selector *selector, const lw_value *load);
/* The byte offset of `element` in that response. */
unsigned lw_get_uniform_response_offset(const lw_selector *selector, const lw_value *load,
                                        unsigned element);

/* sources.c: source operands for IR values. */

/* Requests the value's result register, which causes its definition to be selected. */
lw_region_operand lw_request_result(lw_selector *selector, const lw_value *value, lw_gen_type type);
lw_region_operand lw_get_source(lw_selector *selector, const lw_value *value, lw_gen_type type,
                                unsigned allowed);
/* Returns true and sets `operand` if `value` folds into a source operand of an `allowed` form. */
bool lw_fold_source(lw_selector *selector, const lw_value *value, lw_gen_type type,
                    unsigned allowed, lw_region_operand *operand);
lw_region_operand lw_get_element_source(lw_selector *selector, const lw_value *vector,
                                        unsigned index, lw_gen_type type);
/* Returns `operand` as an entire virtual register, uniform or per lane, copying it if necessary. */
lw_region_operand lw_ensure_register(lw_selector *selector, lw_region_operand operand,
                                     bool is_uniform);
/* Broadcasts a uniform value to all lanes, in the loop preheader if it is loop-invariant. */
lw_region_operand lw_emit_broadcast(lw_selector *selector, const lw_value *value, lw_gen_type type);
/* Returns true and sets `bits` if `value` is a constant or an address known at compile time. */
bool lw_get_constant_bits(const lw_selector *selector, const lw_value *value, uint64_t *bits);

/* arithmetic.c and conversions.c: pure instructions, into any destination. */
void lw_select_pure(lw_selector *selector, const lw_instruction *instruction,
                    lw_region_operand destination);

void lw_select_conversion(lw_selector *selector, const lw_instruction *instruction,
                          lw_region_operand destination);

/* conditions.c: comparisons, selects and flags. */
typedef struct {
    uint8_t flag;
    bool inverted;
} lw_predicate;

/* Sets a flag register, and returns the predicate that is true where `condition` is. */
lw_predicate lw_set_flag(lw_selector *selector, const lw_value *condition, bool is_uniform);
/* Makes the last comparisons NoMask: a goto reads each lane's flag bit, but a jmpi reads that of
 * lane 0, which may be inactive. */
void lw_set_flag_in_all_lanes(lw_selector *selector);
void lw_select_comparison(lw_selector *selector, const lw_instruction *compare,
                          lw_region_operand destination);
void lw_select_conditional_move(lw_selector *selector, const lw_instruction *select,
                                lw_region_operand destination);

/* indirect.c */
void lw_select_argument_gather(lw_selector *selector, const lw_instruction *load);
void lw_select_register_stack_access(lw_selector *selector, const lw_instruction *access);

/* memory.c */
void lw_select_load(lw_selector *selector, const lw_instruction *load);
void lw_select_store(lw_selector *selector, const lw_instruction *store);
void lw_select_atomic(lw_selector *selector, const lw_instruction *atomic);
void lw_select_fence(lw_selector *selector, const lw_instruction *fence);
void lw_select_memory_prologue(lw_selector *selector);
