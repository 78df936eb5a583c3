/* The state of one kernel in the Gen back end, whose phases are:
 *
 *   payload.c      layout of the thread payload, and of local and private memory
 *   select/        instruction selection: IR to SIMD16 machine IR
 *   timing.c       latencies and implicit dependences, for the shared scheduler
 *   registers.c    partition of the 128 GRFs into three files, for the shared register allocator
 *   emit.c         machine IR to hardware instructions: physical registers, SIMD splitting, spills
 *   flow.c         branches to jmpi, goto and join
 *   workarounds.c  hardware workarounds
 *   assemble.c     encoding
 *   data.c         layout of the module's globals, after the last kernel
 */
#pragma once

#include <lanewise/arguments.h>
#include <lanewise/compile.h>
#include <lanewise/shapes.h>

#include "backend/gen/isa/messages.h"
#include "backend/gen/zebin.h"
#include "backend/machine.h"

/* Inactive lanes keep their values in registers that the active lanes reuse for others. That is
 * safe only if each lane uses the same bytes for all of them, so values of different widths never
 * share a register file. Uniform values are written with NoMask, so their file is pinned. */
typedef enum {
    LW_GEN_UNIFORM_FILE, /* a unit is 4 bytes */
    LW_GEN_DWORD_FILE,   /* 4 bytes a lane, so two registers; narrower values use the low bits */
    LW_GEN_QWORD_FILE,   /* 8 bytes a lane, so four registers */
    LW_GEN_FILE_COUNT,
} lw_gen_register_file;

enum {
    LW_GEN_HALF_WIDTH = LW_LANES / 2,
    LW_GEN_UNIFORMS_PER_REGISTER = LW_GEN_REGISTER_BYTES / 4,
    /* The last four GRFs are reserved for spill code, rearranged payloads and the EOT send. */
    LW_GEN_FIRST_TEMPORARY = LW_GEN_REGISTER_COUNT - 4,
    LW_GEN_MAX_PAYLOAD_BYTES = 2048,
    LW_GEN_MAX_SURFACE_COUNT = 32, /* each may add a buffer offset to that payload */
    LW_GEN_SCRATCH_BASE_BYTE = 20, /* of r0 */
    /* Conditions use three flag registers in round-robin order. f1.1 is reserved for branches. */
    LW_GEN_CONDITION_FLAGS = 3,
    LW_GEN_RESERVED_FLAG = LW_GEN_CONDITION_FLAGS,
    /* As an operand's file: `number` is an index into the machine instruction's operands. */
    LW_GEN_VIRTUAL = LW_GEN_IMMEDIATE + 1,
    /* As the predicate of a uniform instruction: it must not execute if no lane is active. */
    LW_GEN_IF_ANY_ACTIVE = 0xff,
};

static inline unsigned lw_gen_get_unit_size(lw_gen_register_file file)
{
    return file == LW_GEN_UNIFORM_FILE ? 4 : LW_LANES * (file == LW_GEN_DWORD_FILE ? 4 : 8);
}

static inline unsigned lw_gen_count_registers(unsigned bytes)
{
    return (bytes + LW_GEN_REGISTER_BYTES - 1) / LW_GEN_REGISTER_BYTES;
}

/* Machine opcodes. The `detail` of each is an lw_gen_instruction, in which the region of a direct
 * operand has only its `horizontal` stride. */
typedef enum {
    LW_GEN_NATIVE_INSTRUCTION = LW_MACHINE_FIRST_TARGET_OPCODE,
    LW_GEN_LANE_INDICES,         /* 0 to 15, as words */
    LW_GEN_STACK_MOVE,           /* to or from a stack that is in registers */
    LW_GEN_A64_COMPARE_EXCHANGE, /* an A64 compare-exchange: address, expected value, new value */
    LW_GEN_BRANCH,               /* to the first successor under its predicate */
    LW_GEN_END_OF_THREAD,
} lw_gen_machine_opcode;

/* Hardware instructions. Until they are assembled, `jip` and `uip` are indices into the list. */
typedef LW_LIST(lw_gen_instruction) lw_gen_instruction_list;

/* How the platforms differ, beyond their capabilities and their encodings. */
typedef struct {
    uint32_t barrier_id_mask;
    bool has_dword_multiply;
    bool has_scoreboard;
    bool goto_takes_false_lanes; /* for a forward goto, which then needs a predicate */
    /* Fused EUs: two threads share one instruction pointer. So there is no jmpi, and a block may
     * execute with no active lane because the other thread has one. */
    bool fuses_threads;
    bool fences_local_memory, clears_accumulator;
} lw_gen_traits;

/* State shared by the kernels of a module. */
typedef struct {
    const lw_module *module;
    const lw_options *options;
    const lw_capabilities *capabilities;
    lw_arena arena;
    lw_zebin zebin;
    LW_LIST(const lw_global *) used_globals; /* in the order of the zebin's symbols */
    uint32_t *symbol_indices;                /* by a global's index: its symbol plus one, or 0 */
} lw_gen_module;

/* How a kernel accesses a pointer argument through the binding table. */
typedef struct {
    bool is_bound, has_buffer_offset;
    uint8_t surface;
    uint32_t buffer_offset_field; /* an offset in the cross-thread data */
} lw_gen_binding;

typedef struct {
    lw_gen_module *module;
    lw_gen_platform platform;
    const lw_gen_traits *traits;
    lw_function *function;
    lw_arena arena;
    const lw_shapes *shapes;
    lw_argument_layout *layout; /* its size includes the buffer offsets */
    lw_gen_binding *bindings;   /* by parameter index */
    lw_zebin_kernel description;

    /* Padding at the start of an address space, if the kernel could confuse offset 0 with null. */
    uint32_t null_padding[LW_SPACE_COUNT];
    uint32_t stack_bytes;               /* of one lane */
    lw_gen_instruction *stack_base_add; /* its immediate is the spill size, once that is known */

    /* The stack may reside in GRFs if every access is to dwords at a uniform address. */
    bool has_register_stack;
    unsigned first_stack_register;

    lw_machine_function *machine;
    unsigned first_registers[LW_GEN_FILE_COUNT];
    lw_gen_instruction_list code;
    /* For the block being emitted: whether LW_GEN_IF_ANY_ACTIVE needs a flag, and whether that is
     * set. */
    enum {
        LW_GEN_UNGUARDED,
        LW_GEN_GUARD_REQUIRED,
        LW_GEN_GUARD_READY
    } guard;
    bool uses_accumulator;
    GError **error; /* never null */
} lw_gen_kernel;

/* payload.c */
bool lw_gen_lay_out_payload(lw_gen_kernel *kernel);
/* Converts an offset in the cross-thread data to a byte offset from the start of r0. */
unsigned lw_gen_get_payload_byte(const lw_gen_kernel *kernel, uint32_t offset);

/* data.c */
uint32_t lw_gen_get_symbol_index(lw_gen_module *module, const lw_global *global);
bool lw_gen_lay_out_data(lw_gen_module *module, GError **error);

/* select/ */
bool lw_gen_select_instructions(lw_gen_kernel *kernel);

/* registers.c. Creates `machine`, with the stack in GRFs if that causes no spills. */
bool lw_gen_build_machine_function(lw_gen_kernel *kernel);
/* Before allocation: the GRFs left after the peak pressure of the three files; may be negative. */
int lw_gen_count_spare_registers(const lw_gen_kernel *kernel);
bool lw_gen_allocate_registers(lw_gen_kernel *kernel);

/* timing.c */
void lw_gen_schedule(lw_gen_kernel *kernel);

/* emit.c. Appending may split an instruction into SIMD8 halves; it returns the last one. */
lw_gen_instruction *lw_gen_append_instruction(lw_gen_kernel *kernel,
                                              const lw_gen_instruction *instruction);
void lw_gen_emit_instruction(lw_gen_kernel *kernel, const lw_machine_instruction *instruction);

void lw_gen_clear_reserved_flag(lw_gen_kernel *kernel);

/* A send of a message that lw_gen_encode_message accepts, with its operands still to be set. */
lw_gen_instruction lw_gen_make_send(lw_gen_message message, unsigned lanes);

void lw_gen_emit_blocks(lw_gen_kernel *kernel);
void lw_gen_insert_workarounds(lw_gen_kernel *kernel);
bool lw_gen_assemble(lw_gen_kernel *kernel);

/* Whether some lanes may be inactive while the block executes. */
static inline bool lw_gen_may_have_inactive_lanes(const lw_gen_kernel *kernel,
                                                  const lw_machine_block *block)
{
    if (block->source)
        return lw_block_is_partial(kernel->shapes, block->source);
    const lw_block *from = block->predecessors[0]->source;
    return lw_block_is_partial(kernel->shapes, from) || lw_branch_diverges(kernel->shapes, from);
}
