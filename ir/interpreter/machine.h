/* The interpreter's internal state. Functions are pre-decoded into instructions on 64-bit virtual
 * registers, one per element of each value. A work-item can be suspended at a barrier and
 * resumed. */
#pragma once

#include "ir/address_map.h"
#include "ir/cycle_detector.h"
#include "ir/evaluate.h"
#include "ir/interpreter/interpreter.h"
#include "ir/range.h"

typedef struct lw_decoded_instruction lw_decoded_instruction;

typedef struct {
    const lw_decoded_instruction *target;
    uint32_t predecessor; /* the operand index for the target's phis */
} lw_decoded_edge;

struct lw_decoded_instruction {
    lw_scalar_operation operation;
    uint8_t count; /* elements of the result */
    bool is_elementwise;
    uint32_t result;    /* a register; a phi has a second set, for the incoming value */
    uint32_t *operands; /* registers; at least three, so reads need no check */
    lw_decoded_edge *edges;
    const lw_instruction *source;
};

typedef struct {
    const lw_function *function;
    const lw_decoded_instruction *instructions;
    uint32_t *parameters; /* registers */
    uint32_t register_count;
    LW_LIST(uint64_t) leaves; /* the initial values of the first registers */
} lw_decoded_function;

typedef struct {
    const lw_decoded_function *code;
    const lw_decoded_instruction *decoded;
    uint32_t first_register, first_object;
} lw_call_frame;

/* A stack slot, or a by-value parameter's copy. */
typedef struct {
    const lw_function *function;
    const lw_value *origin;
    uint64_t address, size;
    size_t offset; /* in the work-item's stack */
} lw_stack_object;

typedef struct {
    uint64_t local_id[LW_DIMENSIONS];
    LW_LIST(lw_call_frame) frames; /* empty once it has returned */
    LW_LIST(lw_stack_object) objects;
    uint8_t *stack;
    uint64_t *registers;
    size_t stack_capacity, register_capacity; /* in bytes */
    unsigned lane_count;                      /* of the vector whose first lane it is */
} lw_work_item;

typedef struct {
    const lw_module *module;
    lw_arena arena;
    GError *failure; /* without a source location until lw_run_work_item adds it */
    lw_address_map map;
    unsigned first_global_range;
    uint64_t stack_start, stack_size, stack_guard_size; /* in simulated addresses */
    uint64_t allocated_bytes;
    const lw_decoded_function **callees; /* by index */

    lw_grid grid; /* all zeroes outside a kernel */
    uint64_t group_id[LW_DIMENSIONS];
    uint64_t executed_count, step_limit;
    lw_cycle_detector cycle_detector;
    uint64_t return_value[LW_MAX_ELEMENTS];

    lw_execution_hooks hooks;
    uint64_t barrier_interval;
} lw_interpreter;

static inline uint8_t lw_get_poison_byte(const lw_interpreter *interpreter)
{
    return LW_GARBAGE_BYTE ^ interpreter->hooks.poison_mask;
}

const lw_decoded_function *lw_decode_function(lw_interpreter *interpreter,
                                              const lw_function *function);

/* Pushes a frame. The caller then sets its parameters, and calls lw_copy_by_value_arguments. */
uint64_t *lw_push_call_frame(lw_interpreter *interpreter, lw_work_item *item,
                             const lw_decoded_function *code);
bool lw_copy_by_value_arguments(lw_interpreter *interpreter, lw_work_item *item);

/* Runs until the work-item returns or reaches a barrier, which is then its frame's current
 * instruction. */
bool lw_run_work_item(lw_interpreter *interpreter, lw_work_item *item);

/* The same for the lanes of a masked kernel, in lock step. The first has the current instruction.
 */
bool lw_run_vector(lw_interpreter *interpreter, lw_work_item *lanes);

/* The steps of lw_run_work_item that lw_run_vector applies to each lane. lw_execute_instruction
 * takes an instruction that falls through to the next one, and accesses the stack of `item`. */
bool lw_count_step(lw_interpreter *interpreter);
bool lw_execute_instruction(lw_interpreter *interpreter, lw_work_item *item,
                            const lw_decoded_instruction *decoded, uint64_t *registers);
unsigned lw_select_edge(const lw_decoded_instruction *decoded, const uint64_t *registers);
const lw_decoded_instruction *lw_take_edge(const lw_decoded_edge *edge, uint64_t *registers);
void lw_report_execution(const lw_interpreter *interpreter, const lw_work_item *item,
                         const lw_decoded_instruction *decoded, uint64_t *registers);
bool lw_add_error_location(lw_interpreter *interpreter, const lw_work_item *item,
                           const lw_call_frame *frame);

/* Returns zeroed arena memory, counted against LW_MAX_INTERPRETED_BYTES, or null after an error. */
void *lw_allocate_interpreter_memory(lw_interpreter *interpreter, uint64_t size);

/* Returns the object's address, or 0 on failure. It may invalidate host pointers into the stack. */
uint64_t lw_push_stack_object(lw_interpreter *interpreter, lw_work_item *item,
                              const lw_value *origin, uint64_t size, uint32_t alignment);

/* Translates an access to a host pointer, or returns null on a fault. */
uint8_t *lw_access_memory(lw_interpreter *interpreter, const lw_work_item *item, uint64_t address,
                          uint64_t size, uint32_t alignment, bool is_write);

/* These convert between registers and little-endian bytes. */
void lw_unpack_value(const lw_module *module, lw_type type, const uint8_t *bytes, uint64_t *value);
void lw_pack_value(const lw_module *module, lw_type type, const uint64_t *value, uint8_t *bytes);
