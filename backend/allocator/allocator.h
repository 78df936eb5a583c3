/* The register allocator that all targets share: a single-pass SSA allocator with integrated
 * spilling.
 *
 * It visits the blocks once, in order, tracking the value in each register. When none is free, it
 * evicts the value whose next use is furthest away (Belady's algorithm with loop-aware next-use
 * distances, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form
 * Programs"). An SSA value never changes, so one store after its definition serves all its reloads.
 * Where two blocks have a value in different locations, parallel moves on the edge resolve that.
 *
 * Because spilling and assignment are one pass, eviction handles multi-register values, fixed
 * registers and register pressure alike, and no SSA reconstruction is needed.
 *
 *   liveness.c      liveness analysis and next-use queries
 *   hints.c         coalescing and register hints
 *   registers.c     register assignment and eviction
 *   instructions.c  the constraints of one instruction
 *   blocks.c        the main pass, and edge resolution
 *   moves.c         sequentialising parallel moves; reloads and rematerialisation
 *   linear_scan.c   linear scan for pinned registers and spill slots
 *   check.c         the verifier */
#pragma once

#include "backend/machine.h"
#include "ir/bits.h"

typedef struct {
    lw_virtual_register aggregate; /* 0 if there is none */
    uint8_t offset;
} lw_subregister;

typedef struct {
    lw_machine_location location; /* its current register, or LW_NO_LOCATION */
    lw_virtual_register
        coalescing_class;             /* union-find parent: phis, ties and copies are coalesced */
    lw_subregister subregister;       /* its position in the result of a collect */
    lw_subregister class_subregister; /* root only: a member's position in a collect or split */
    const lw_machine_instruction *split; /* the split that reads it */
    lw_virtual_register slot_owner;      /* the loop phi whose spill slot it shares, or 0 */
    lw_virtual_register tied_result;     /* the tied result that reuses its register */
    bool needs_slot;
    bool is_defined_in_slot;            /* so it needs no store after its definition */
    lw_machine_location hint;           /* the fixed register that a use requires */
    lw_machine_location class_register; /* root only: the class's last register */
    uint32_t class_undefined_count;     /* root only: members not yet defined */
    uint32_t mark;
} lw_value_state;

typedef struct {
    lw_virtual_register occupants[64];
    lw_register_set free;
    lw_register_set locked;   /* the current instruction reads or writes these */
    lw_register_set reserved; /* free, but hinted for a value that is not yet defined */
} lw_file_state;

typedef struct {
    lw_virtual_register value;
    lw_machine_location location;
} lw_assignment;

typedef struct {
    lw_assignment *items;
    uint32_t count;
} lw_assignment_list;

/* A single-register component of a parallel move. */
typedef struct {
    lw_machine_location to, from;
    uint8_t file;
} lw_move;

typedef struct {
    lw_machine_function *function;
    lw_arena *arena;
    lw_value_state *values;
    lw_file_state files[LW_MAX_REGISTER_FILES];
    bool out_of_registers, uses_slots;
    lw_register_set suggested; /* for the value being assigned, if it has no hint */

    /* Moves are inserted before `cursor`, or at the end of `block` if it is null. */
    lw_machine_block *block;
    lw_machine_instruction *cursor;
    uint32_t position;

    LW_LIST(lw_machine_instruction *) clobbering; /* by position */
    LW_LIST(lw_move) moves;
    lw_virtual_register first_spare; /* two for each file, whose spill slots break move cycles */
    uint32_t last_mark;
} lw_allocator;

static inline const lw_machine_value *lw_get_value_info(const lw_allocator *allocator,
                                                        lw_virtual_register value)
{
    return &allocator->function->values.items[value];
}

static inline bool lw_is_pinned(const lw_allocator *allocator, unsigned file)
{
    return allocator->function->files[file].pinned_count > 0;
}

static inline lw_register_set lw_make_register_range(lw_machine_location first, unsigned size)
{
    return lw_low_bits(size) << first;
}

/* Marks the value as spilled. Until offsets are assigned, a slot is identified by its value and the
 * index of a register within it. */
static inline lw_machine_location lw_require_spill_slot(lw_allocator *allocator,
                                                        lw_virtual_register value)
{
    allocator->values[value].needs_slot = allocator->uses_slots = true;
    lw_virtual_register owner = allocator->values[value].slot_owner;
    return LW_SPILL_SLOT | (owner ? owner : value) * LW_MAX_VALUE_SIZE;
}

/* liveness.c: a loop's first and last position, and a value's first use at or after `position`. */
struct lw_interval lw_get_loop_interval(const lw_machine_function *function, const lw_loop *loop);
uint32_t lw_find_next_use(const lw_machine_function *function, lw_virtual_register value,
                          uint32_t position);

/* Returns the registers at which the value can start and lie entirely within `registers`. */
static inline lw_register_set lw_get_legal_starts(const lw_machine_value *value,
                                                  lw_register_set registers)
{
    lw_register_set starts = registers & value->allowed;
    for (unsigned i = 1; i < value->size; i++)
        starts &= registers >> i;
    return starts;
}

/* hints.c */
void lw_collect_hints(lw_allocator *allocator);
lw_value_state *lw_find_coalescing_class(lw_allocator *allocator, lw_virtual_register value);
/* Returns `inherited`, the operand's register, if the phi can keep it, or in a loop header the
 * phi's hint; otherwise LW_NO_LOCATION. */
lw_machine_location lw_get_phi_hint(lw_allocator *allocator, lw_virtual_register phi,
                                    lw_machine_location inherited, lw_register_set starts);
/* If the value's register will soon be clobbered, returns one of `starts` that will not; otherwise
 * LW_NO_LOCATION. */
lw_machine_location lw_find_unclobbered_register(lw_allocator *allocator, lw_virtual_register value,
                                                 lw_register_set starts);
/* Returns the best register of `starts`, which must not be empty. */
lw_machine_location lw_select_register(lw_allocator *allocator, lw_virtual_register value,
                                       lw_register_set starts);

/* registers.c */
void lw_assign_register(lw_allocator *allocator, lw_virtual_register value,
                        lw_machine_location location);
void lw_release_register(lw_allocator *allocator, lw_virtual_register value);
/* Returns a free register for the value outside `excluded`, or LW_NO_LOCATION. */
lw_machine_location lw_find_free_register(lw_allocator *allocator, lw_virtual_register value,
                                          lw_register_set excluded);
/* The same, but evicts other values if necessary. */
lw_machine_location lw_find_or_evict_register(lw_allocator *allocator, lw_virtual_register value,
                                              lw_register_set excluded);
/* Moves each value in `range` to an unlocked register outside `excluded`, or else spills it. */
void lw_evict_registers(lw_allocator *allocator, unsigned file, lw_register_set range,
                        lw_register_set excluded);

/* instructions.c */
void lw_allocate_instruction(lw_allocator *allocator, lw_machine_instruction *instruction);

/* moves.c */
void lw_insert_move(lw_allocator *allocator, unsigned file, unsigned size, lw_machine_location to,
                    lw_machine_location from);
/* Whether lw_load_value would rematerialise the value. */
bool lw_can_rematerialise(const lw_allocator *allocator, lw_virtual_register value,
                          lw_machine_location to);
/* Whether the value's only use is a phi, and it can be rematerialised in that phi's register. */
bool lw_is_rematerialised_at_phi(const lw_allocator *allocator, lw_virtual_register value);
/* Copies, reloads or rematerialises the value into register `to`. */
void lw_load_value(lw_allocator *allocator, lw_virtual_register value, lw_machine_location to);
/* Returns the value's register, or else its spill slot. */
lw_machine_location lw_get_value_location(lw_allocator *allocator, lw_virtual_register value);
void lw_add_parallel_move(lw_allocator *allocator, unsigned file, unsigned size,
                          lw_machine_location to, lw_machine_location from);
/* Sequentialises and inserts the pending parallel move. `spare` has each file's unused
 * registers. */
void lw_emit_parallel_moves(lw_allocator *allocator, const lw_register_set *spare);

/* linear_scan.c */
void lw_assign_pinned_registers(lw_allocator *allocator);
lw_machine_location lw_get_pinned_temporary(lw_allocator *allocator, unsigned file, unsigned offset,
                                            unsigned size);
/* Lets the back-edge operand of a loop phi share that phi's spill slot, if the phi is dead by
 * then. */
void lw_coalesce_phi_spill_slot(lw_allocator *allocator, const lw_machine_instruction *phi);
void lw_assign_spill_slots(lw_allocator *allocator);

/* check.c */
bool lw_check_allocation(const lw_machine_function *function, GError **error);
