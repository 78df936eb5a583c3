/* The simulator's state: the prepared kernel, the hardware threads and the work-group. */
#pragma once

#include "backend/gen/isa/encoding.h"
#include "backend/gen/isa/hazards.h"
#include "backend/gen/isa/messages.h"
#include "backend/gen/latency.h"
#include "backend/gen/zebin.h"
#include "ir/address_map.h"
#include "ir/cycle_detector.h"
#include "ir/global_memory.h"
#include "ir/range.h"

enum {
    LW_GEN_MAX_LANES = 32,
    LW_GEN_GRF_BYTES = LW_GEN_REGISTER_COUNT * LW_GEN_REGISTER_BYTES,
    LW_GEN_ACCUMULATOR_DWORDS = 16,
    LW_GEN_BARRIER_ID = 0x05000000,    /* in r0.2 */
    LW_GEN_SCRATCH_BASE_MASK = ~0x3ff, /* of r0.5 */
};

/* Every register operand is an offset into this structure. */
typedef struct {
    uint8_t general[LW_GEN_GRF_BYTES];
    uint32_t accumulator[LW_GEN_ACCUMULATOR_DWORDS];
    uint16_t address[16];
    uint32_t flags[2], unused[6];
    uint32_t control[4], state[4], notification[3];
    uint32_t active_lanes; /* ce0: the execution mask */
} lw_gen_registers;

typedef enum {
    LW_GEN_ACCESS_NONE,
    LW_GEN_ACCESS_STRIDED, /* lanes are `horizontal` bytes apart */
    LW_GEN_ACCESS_ROWS,
    LW_GEN_ACCESS_INDIRECT,
    LW_GEN_ACCESS_CONSTANT, /* strided, at `constant` */
} lw_gen_access_kind;

/* A resolved operand, with strides in bytes. A direct one has been bounds-checked. */
typedef struct {
    uint8_t kind, type, size, width;
    bool negate, absolute, invert, address_per_row;
    uint8_t address; /* which word of a0 */
    int16_t start;   /* in lw_gen_registers, or from the address */
    uint16_t vertical, horizontal;
    const uint8_t *constant;
} lw_gen_operand_access;

/* The latency model's current cycle, and the cycle at which each register is ready. */
typedef struct {
    uint64_t now;
    uint64_t registers[LW_GEN_RANGE_ACCUMULATOR + 2], flags[8], accumulator; /* as in a footprint */
} lw_gen_clock;

typedef struct lw_gen_thread lw_gen_thread;
typedef struct lw_gen_prepared_instruction lw_gen_prepared_instruction;

/* Returns false when the thread stops: it ended, waits at a barrier, or set an error. */
typedef bool (*lw_gen_executor)(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared);

/* A pre-decoded instruction. */
struct lw_gen_prepared_instruction {
    lw_gen_executor execute;
    const lw_gen_instruction *instruction;
    uint32_t lanes; /* the mask of the thread's lanes that it covers */
    lw_gen_cost cost;
    lw_gen_footprint footprint;
    union {
        const char *fault_message; /* reported if the instruction is reached */
        struct {
            lw_gen_operand_access destination, sources[3];
            lw_gen_operand_access accumulator; /* the implicit operand */
            uint8_t source_count;
            uint8_t type; /* the execution type */
            bool executes_in_halves;
        };
        struct {
            uint32_t jip, uip; /* instruction indices */
        };
        lw_gen_message message;
    };
};

/* The state that a launch's threads share. Work-groups run sequentially. */
typedef struct {
    lw_arena arena;
    const lw_zebin *zebin;
    const lw_global_memory *globals; /* or null */
    const lw_zebin_kernel *kernel;
    lw_zebin_dispatch dispatch;
    const uint8_t *payload;
    const uint8_t *relocated_code;
    lw_gen_code *code;
    lw_gen_prepared_instruction *prepared_code; /* ends with a sentinel that faults */

    lw_address_map memory;
    lw_memory_range surfaces[LW_GEN_SURFACE_LOCAL + 1]; /* unbound ones have no name */
    unsigned private_range;
    uint8_t *printf_buffer; /* in the layout of Intel's runtime; null if the kernel has none */
    uint64_t string_section_address;
    lw_gen_registers initial; /* poison values, and the cross-thread payload */

    unsigned barrier_arrivals;
    uint64_t barriers_passed;
    uint64_t executed_count, step_limit, sends, cycles;
    lw_cycle_detector cycle_detector;
    bool is_timed;
    GError *error;
    bool follows_fused_thread;
} lw_gen_machine;

struct lw_gen_thread {
    lw_gen_registers registers;
    uint32_t accumulator_high[LW_GEN_ACCUMULATOR_DWORDS]; /* the accumulator has 64-bit dwords */
    lw_gen_machine *machine;
    uint32_t next; /* the instruction pointer, as an index */

    uint32_t inactive_lanes; /* each waits until execution reaches its reconvergence point */
    uint32_t reconvergence_points[LW_GEN_MAX_LANES];
    uint32_t call_mask; /* lanes that have yet to return from the running subroutine */

    uint64_t barriers_signalled, barriers_awaited;
    bool ended;
    lw_memory_range scratch;
    uint8_t *private_memory;
    lw_gen_clock clock;
    lw_gen_hazards hazards; /* Gen12 only */
};

/* A value for each lane of an instruction: extended to 64 bits, or as a double. */
typedef union {
    uint64_t bits[LW_GEN_MAX_LANES];
    int64_t integers[LW_GEN_MAX_LANES];
    double floats[LW_GEN_MAX_LANES];
} lw_gen_values;

#define lw_gen_report_fault(thread, ...)                                                           \
    lw_fail(&(thread)->machine->error, LW_ERROR_FAULT, __VA_ARGS__)

/* Returns the thread's lanes for which the predicate is true. */
uint32_t lw_gen_evaluate_predicate(const lw_gen_thread *thread,
                                   const lw_gen_instruction *instruction);

/* Returns the enabled lanes, with the instruction's first as bit 0. A sel's predicate disables
 * none. */
static inline uint32_t lw_gen_get_enabled_lanes(const lw_gen_thread *thread,
                                                const lw_gen_prepared_instruction *prepared)
{
    const lw_gen_instruction *instruction = prepared->instruction;
    uint32_t lanes =
        instruction->no_mask ? prepared->lanes : prepared->lanes & thread->registers.active_lanes;
    if (instruction->predicate && instruction->opcode != LW_GEN_SEL)
        lanes &= lw_gen_evaluate_predicate(thread, instruction);
    return lanes >> instruction->first_lane;
}

/* load.c: binds the arguments, lays out the data, and decodes the relocated code. */
bool lw_gen_load_kernel(lw_gen_machine *machine, const lw_launch *launch);
uint8_t *lw_gen_allocate_poisoned(lw_arena *arena, size_t size);

/* printf.c: appends the kernel's printf records to the last argument of the launch. */
bool lw_gen_copy_printf_output(lw_gen_machine *machine, const lw_launch *launch);

/* prepare.c */
void lw_gen_prepare_instructions(lw_gen_machine *machine);

/* timing.c */
void lw_gen_advance_clock(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared);

/* operands.c: these fail only on an indirect address. A write expects bit patterns of the operand's
 * type. */
bool lw_gen_read_operand(lw_gen_thread *thread, const lw_gen_operand_access *access, unsigned lanes,
                         uint32_t enabled, lw_gen_values *values);
bool lw_gen_write_operand(lw_gen_thread *thread, const lw_gen_operand_access *access,
                          uint32_t enabled, const lw_gen_values *values);

/* Convert values of type `from` to bit patterns of type `to`, and such bit patterns back to
 * values. */
void lw_gen_convert_values(const lw_gen_thread *thread, lw_gen_values *values, unsigned lanes,
                           lw_gen_type from, lw_gen_type to, bool saturate);
void lw_gen_widen_values(lw_gen_values *values, unsigned lanes, lw_gen_type type);

/* extended_math.c: `function` is one of inv to pow. Only fdiv and pow read `b`. */
double lw_gen_evaluate_math(lw_gen_math_function function, double a, double b);

/* arithmetic.c, flow.c and send.c */
bool lw_gen_execute_arithmetic(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared);
bool lw_gen_execute_branch(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared);
bool lw_gen_execute_send(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared);
bool lw_gen_execute_wait(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared);
