/* Machine IR: built by instruction selection, completed by register allocation, read by the
 * emitter.
 *
 * It is in SSA form until allocated. Each value is a virtual register in one register file, and
 * occupies one or more consecutive registers. Only values and their constraints are visible here;
 * the rest of an instruction is in `detail`, which belongs to the target.
 *
 * A block with one successor has no terminator: the emitter jumps or falls through. Any other block
 * ends in the target's branch or return. The allocator may insert moves between any two
 * instructions, so the target's moves must preserve flags and other implicit state. */
#pragma once

#include <lanewise/analysis.h>

enum {
    LW_MAX_REGISTER_FILES = 4,
    LW_MAX_VALUE_SIZE = 32,
    /* The limit on live-in values summed over all blocks, which can grow quadratically. */
    LW_MAX_LIVE_INS = 1 << 24,
    LW_PINNED_TEMPORARIES = 64,
};

typedef uint64_t lw_register_set;

typedef struct {
    lw_register_set registers; /* allocatable, including those of fixed operands */
    lw_register_set preferred; /* tried first, such as the caller-saved ones */
    uint32_t slot_bytes;       /* spill slot size for one register; a power of two */
    bool reuses_operands;      /* code is shorter if a result has the register of an operand */
    bool moves_pairs;          /* an even register and the next move as cheaply as one */

    /* If not zero, the file is pinned: it consists of the registers below this number, and
     * `registers` is unused. Live intervals are not split: each value keeps one register from its
     * first to its last position in block order, which is required if a block can execute without
     * control reaching it through an edge. A value's size is a power of two, and it is naturally
     * aligned. Spilled values pass through up to LW_PINNED_TEMPORARIES further registers. There are
     * no fixed or tied operands. */
    uint32_t pinned_count;

    /* Set by the allocator. */
    uint32_t max_pressure; /* the maximum register pressure */
    lw_register_set used;  /* not in a pinned file */
    uint32_t pinned_used;  /* one past the highest, temporaries included */
} lw_register_file;

typedef uint32_t lw_virtual_register; /* an index into the function's values; 0 is none */

typedef struct lw_machine_instruction lw_machine_instruction;
typedef struct lw_machine_block lw_machine_block;

typedef struct {
    uint8_t file, size;
    lw_register_set allowed;   /* legal first registers, such as even ones; all by default */
    lw_register_set preferred; /* preferred first registers, or 0 */
    lw_machine_instruction *definition;
} lw_machine_value;

/* A register number, or LW_SPILL_SLOT plus a byte offset into the spill area. */
typedef uint32_t lw_machine_location;

constexpr uint32_t LW_SPILL_SLOT = UINT32_C(1) << 31;
constexpr uint32_t LW_NO_LOCATION = UINT32_MAX;

static inline bool lw_is_spill_slot(lw_machine_location location)
{
    return location & LW_SPILL_SLOT;
}

typedef enum {
    LW_ANY_REGISTER,
    LW_FIXED, /* in register `argument` */
    LW_TIED, /* a result in the register of operand `argument`: two-address forms, partial writes */
    LW_EARLY_CLOBBER, /* a result written before all operands are read, or a temporary */
} lw_constraint;

typedef struct {
    lw_virtual_register value;
    lw_machine_location location; /* set by the allocator */
    uint8_t file, size;           /* the value's; in a move, how much of it is moved */
    uint8_t constraint, argument;
    bool is_kill; /* a killed operand (its last use), or a dead result */
} lw_machine_operand;

enum {
    /* These three emit no code: the allocator inserts any moves that they need before them. */
    LW_MACHINE_PHI,
    LW_MACHINE_COLLECT, /* concatenates its operands (REG_SEQUENCE); with one it is a copy */
    LW_MACHINE_SPLIT,   /* the inverse of a collect */
    /* Inserted by the allocator: operands[0] to results[0], of which at most one is a spill slot. A
     * multi-register value may be moved one register at a time, lowest first where possible. */
    LW_MACHINE_MOVE,
    LW_MACHINE_FIRST_TARGET_OPCODE,
};

struct lw_machine_instruction {
    lw_machine_instruction *previous, *next;
    lw_machine_block *block;
    lw_machine_operand *results, *operands;
    uint32_t result_count, operand_count;
    uint16_t opcode;
    bool has_effect;          /* live even with no used result, as is any without results */
    bool is_rematerialisable; /* one result and no operands: rematerialised instead of reloaded */
    uint32_t position;
    const lw_register_set *clobbers; /* for each file, or null; operands may use them */
    void *detail;
};

typedef LW_LIST(lw_virtual_register) lw_virtual_register_list;

struct lw_machine_block {
    uint32_t index;
    lw_block *source; /* null for a block that splits a critical edge */
    lw_loop *loop;
    lw_machine_instruction *first, *last;
    /* In the same order as in the source block. */
    lw_machine_block **predecessors, **successors;
    uint32_t predecessor_count, successor_count;

    /* Set by lw_compute_machine_liveness. */
    uint32_t start, end; /* positions before the first instruction and after the last */
    lw_virtual_register_list live_in;
    uint32_t max_pressure[LW_MAX_REGISTER_FILES];
};

typedef struct lw_machine_function {
    lw_arena arena;
    lw_arena details; /* separate, for the locality of passes that ignore them */
    lw_function *source;
    /* Each loop is contiguous, and only back edges lead backward. */
    lw_machine_block **blocks;
    uint32_t block_count;
    lw_machine_block **blocks_by_source_id; /* by the id of a source block */
    LW_LIST(lw_machine_value) values;
    lw_register_file files[LW_MAX_REGISTER_FILES];
    /* If the files share one bank, this sets their `registers`. The allocator calls it once it
     * knows their `max_pressure` and `pinned_used`. */
    void (*divide_registers)(struct lw_machine_function *function, void *data);
    void *data;

    /* Set by lw_compute_machine_liveness: each value's uses in position order, and its live
     * interval. */
    uint64_t live_in_count; /* past LW_MAX_LIVE_INS the lists are truncated */
    uint32_t *use_starts;
    struct lw_use {
        uint32_t position, block;
    } *uses;
    struct lw_interval {
        uint32_t start, end;
    } *live_intervals;

    uint32_t spill_bytes; /* set by the allocator */
} lw_machine_function;

/* Creates an empty block for each block of a reducible function, and splits critical edges. */
lw_machine_function *lw_machine_function_new(lw_function *source);
void lw_machine_function_free(lw_machine_function *function);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_machine_function, lw_machine_function_free)

lw_virtual_register lw_new_virtual_register(lw_machine_function *function, unsigned file,
                                            unsigned size);

/* Creates an uninserted instruction with `detail_size` zeroed bytes of detail. */
lw_machine_instruction *lw_new_machine_instruction(lw_machine_function *function, unsigned opcode,
                                                   unsigned result_count, unsigned operand_count,
                                                   size_t detail_size);

/* Inserts before `before`, or at the end of `block` if that is null. Phis must come first. */
void lw_machine_insert(lw_machine_instruction *instruction, lw_machine_block *block,
                       lw_machine_instruction *before);
void lw_machine_remove(lw_machine_instruction *instruction);

static inline bool lw_is_cold(const lw_machine_block *block)
{
    return block->source && block->source->is_cold;
}

/* An operand or result with no constraint. */
static inline lw_machine_operand lw_make_machine_operand(const lw_machine_function *function,
                                                         lw_virtual_register value)
{
    const lw_machine_value *info = &function->values.items[value];
    return (lw_machine_operand){.value = value, .file = info->file, .size = info->size};
}

/* Returns, for each block with one successor, its index among that successor's predecessors. */
uint32_t *lw_compute_edge_indices(const lw_machine_function *function, lw_arena *arena);

/* Whether the block emits no code and has one successor. */
bool lw_block_is_empty(const lw_machine_block *block);

/* Returns the final target of a jump to `block`, skipping empty blocks. */
lw_machine_block *lw_skip_empty_blocks(lw_machine_block *block);

/* After allocation: returns the blocks to emit, in layout order, null-terminated. */
lw_machine_block **lw_order_blocks(const lw_machine_function *function, lw_arena *arena);

#define lw_for_each_machine_instruction(instruction, block)                                        \
    LW_WALK (lw_machine_instruction, instruction, (block)->first, next, true)
#define lw_for_each_machine_instruction_backward(instruction, block)                               \
    LW_WALK (lw_machine_instruction, instruction, (block)->last, previous, true)
#define lw_for_each_machine_phi(phi, block)                                                        \
    LW_WALK (lw_machine_instruction, phi, (block)->first, next, phi->opcode == LW_MACHINE_PHI)

/* Liveness analysis, the first step of allocation. It also removes dead instructions, so a selector
 * may build instructions that it later folds away. */
void lw_compute_machine_liveness(lw_machine_function *function);

/* Assigns a location to every operand and result. It fails only past LW_MAX_LIVE_INS, or if one
 * instruction needs more registers than exist. With `check`, it then verifies the allocation. */
bool lw_allocate_registers(lw_machine_function *function, bool check, GError **error);
