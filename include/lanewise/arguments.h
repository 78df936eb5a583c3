/* The memory layout of a kernel's arguments, stack slots and local variables. A "place" is an entry
 * of a layout: an offset and a size. */
#pragma once

#include <lanewise/pass.h>

LW_BEGIN_DECLS

typedef enum {
    LW_PLACE_SCALAR,
    LW_PLACE_POINTER,
    LW_PLACE_BY_VALUE, /* a structure or vector, which `pushed` and argument* loads read */
    LW_PLACE_QUERY,    /* the value of a work-item query */
} lw_place_kind;

/* An entry of the argument buffer. On Gen that is the CURBE, which is loaded with each thread. */
typedef struct {
    lw_place_kind kind;
    uint32_t offset, size;
    lw_space space;  /* of LW_PLACE_POINTER */
    lw_opcode query; /* these two are for LW_PLACE_QUERY */
    unsigned dimension;
} lw_argument_place;

typedef struct {
    const lw_value *value; /* a stack slot, or the address of a local global */
    uint32_t offset, size;
} lw_memory_place;

typedef struct {
    LW_LIST(lw_memory_place) places;
    uint32_t size, alignment; /* the size is a multiple of the alignment */
} lw_memory_layout;

typedef struct {
    /* Entry N is for parameter N. Then follow the used queries that are constant for a launch,
     * which excludes the three ids; a global id adds the local size and global offset from which it
     * is computed. A query has adjacent entries from dimension 0 to the highest one used, of 4
     * bytes each if it is only used as an i32, and otherwise of 8. */
    LW_LIST(lw_argument_place) places;
    uint32_t size, alignment; /* the size is a multiple of 4 */
    lw_memory_layout stack;   /* of one work-item */
    lw_memory_layout local;   /* of one work-group, without what local* parameters point to */
    uint32_t *offsets;        /* by id, for the values in those two layouts */
} lw_argument_layout;

/* Lays out a lowered function, with each entry at its natural alignment and by-value aggregates at
 * 4 or more. The result is allocated from `arena`. Fails if the argument buffer exceeds the push
 * budget, or the stack or local memory exceeds 2 GB. `capabilities` may be null. */
lw_argument_layout *lw_lay_out_arguments(const lw_function *function,
                                         const lw_capabilities *capabilities, lw_arena *arena,
                                         GError **error);

/* Returns null if the query has no entry. */
const lw_argument_place *lw_find_query_place(const lw_argument_layout *layout, lw_opcode query,
                                             unsigned dimension);

/* Runs `passes` on a kernel as lw_run_passes does, and returns a human-readable report: how each
 * argument is passed and why, then the layout. Unless the passes lower the arguments,
 * lower_arguments runs after them. Free the text with g_free. */
char *lw_explain_arguments(lw_function *function, const lw_pass *const *passes,
                           const lw_capabilities *capabilities, const lw_observer *observer,
                           GError **error);

LW_END_DECLS
