/* The state of one non-kernel function in the ARCv2 back end. The stages are:
 *
 *   loops.c        computes trip counts for zero-overhead loops
 *   select/        builds machine IR, whose values are 32-bit words or even-aligned pairs
 *   hoist_moves.c  after allocation, hoists moves common to both successors of a branch
 *   emit.c         expands machine IR to native instructions, and lowers the frame
 *   peephole.c     merges instructions into pair moves and pair accesses
 *   schedule.c     lays out the blocks, inserts their branches, and fills delay slots
 *   assemble.c     relaxes the branches, and encodes */
#pragma once

#include "backend/arc/isa/instruction.h"
#include "backend/machine.h"
#include "backend/object.h"

#include <lanewise/compile.h>

/* The register files. The flags are a value so that their definition survives dead code elimination
 * while it has uses; the selector never has two such values live. */
enum {
    LW_ARC_CORE_FILE,
    LW_ARC_FLAG_FILE
};

enum {
    LW_ARC_ARGUMENT_WORDS = 8,
    LW_ARC_COMPACT = 0xf00f,                /* the registers that most 16-bit forms can encode */
    LW_ARC_CALLER_SAVED = 0x1fff | 1 << 30, /* r0 to r12, and r30 */
    LW_ARC_CALLEE_SAVED = 0x1ffe000,        /* r13 to r24; r25 is the thread pointer */
};

/* Machine opcodes. All but the last have an lw_arc_detail. */
enum {
    LW_ARC_NATIVE = LW_MACHINE_FIRST_TARGET_OPCODE, /* the instruction in its detail */
    LW_ARC_SELECT,     /* result = condition ? first : second; one or two moves */
    LW_ARC_CALL_SITE,  /* a call of the detail's symbol */
    LW_ARC_START_LOOP, /* writes lp_count */
    LW_ARC_END_LOOP,   /* the loop branch, taken until lp_count reaches 0 */
    LW_ARC_RETURN,
    LW_ARC_ENTRY, /* defines the argument registers */
};

/* From the stack pointer up, a frame holds outgoing arguments, spilled values, stack slots and
 * saved registers. Above it are the incoming arguments. */
typedef enum {
    LW_ARC_NO_AREA,
    LW_ARC_OUTGOING,
    LW_ARC_LOCALS,
    LW_ARC_INCOMING,
} lw_arc_frame_area;

typedef struct {
    /* A register operand holds an index into the results and then the operands. */
    lw_arc_instruction instruction;
    uint32_t symbol; /* of a relocated immediate */
    uint8_t area;    /* if set, operand 1 is sp, and operand 2 is an offset in this area */
} lw_arc_detail;

/* One line of assembly: a native instruction with its symbolic references. */
typedef struct {
    lw_arc_instruction instruction;
    uint32_t symbol;
    uint32_t label;  /* of the branch target, as get_label in schedule.c defines it; 0 if none */
    bool has_effect; /* a store or a volatile load of the source program */
} lw_arc_line;

typedef LW_LIST(lw_arc_line) lw_arc_lines;

typedef struct {
    lw_arc_lines lines;
    /* A block with two successors goes to the first if `branch` is taken, unless it ends a counted
     * loop. An exit block has its return or tail call as its last line. */
    lw_arc_instruction branch;
    bool ends_loop, is_exit;
} lw_arc_block;

/* A line with its final offset and size. */
typedef struct {
    lw_arc_line line;
    uint32_t offset;
    uint8_t size;
    bool is_expanded; /* an out-of-range compare-and-branch, expanded to two instructions */
} lw_arc_located_line;

typedef struct {
    lw_value *trip_count;    /* the trip count, from 1 to 2^32 - 1; null if unknown */
    lw_block *exiting_block; /* the exiting block whose branch the hardware loop replaces */
} lw_arc_counted_loop;

typedef struct {
    lw_function *source;
    lw_machine_function *machine;
    lw_object *object;
    lw_arc_options options; /* with the strategy resolved */
    /* Adds a single product with add.f and adc, not in the accumulator, as Synopsys' design note
     * specifies below option 9. */
    bool adds_single_products;
    bool is_local;
    lw_arena arena;
    GError **error;

    lw_arc_counted_loop *loops; /* by index */
    uint32_t outgoing_bytes, local_bytes;
    lw_arc_block *blocks; /* by the index of the machine block */
    LW_LIST(lw_arc_located_line) code;
    uint32_t *labels; /* by a line's label: an index into `code` */
} lw_arc_function;

static inline bool lw_arc_has_multiplier(const lw_arc_function *function)
{
    return function->options.mpy_option >= 2;
}

/* Returns true if `product` is strength-reduced to shifts and additions. */
bool lw_arc_is_shift_add_multiply(const lw_arc_function *function, const lw_instruction *product);
/* Returns the name of the libgcc routine that implements `instruction`, or null. */
const char *lw_arc_get_libcall_name(const lw_arc_function *function,
                                    const lw_instruction *instruction);

void lw_arc_compute_trip_counts(lw_arc_function *function);
bool lw_arc_select_instructions(lw_arc_function *function);
void lw_arc_hoist_common_moves(lw_machine_function *machine);
void lw_arc_emit_function(lw_arc_function *function);
void lw_arc_run_peephole(lw_arc_function *function, lw_arc_lines *lines);
/* Returns true if there is no dependence between `one` and `other`. */
bool lw_arc_are_independent(const lw_arc_line *first, const lw_arc_line *second);
void lw_arc_lay_out_blocks(lw_arc_function *function);
bool lw_arc_assemble_function(lw_arc_function *function);
