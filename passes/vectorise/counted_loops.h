/* Counted single-block loops without loop-carried memory dependences, which can be unrolled or
 * vectorised. A new main loop does that, and the original becomes the remainder loop. */
#pragma once

#include "ir/analysis/induction.h"
#include "passes/vectorise/lanes.h"

enum {
    LW_MAX_COUNTED_LOOP_SIZE = 60 /* instructions */
};

typedef struct {
    lw_block *body, *preheader;
    lw_exit_condition exit; /* compares the increment of an increasing induction variable */
} lw_counted_loop;

typedef LW_LIST(lw_counted_loop) lw_counted_loop_list;

/* `data` is that of lw_find_counted_loops. */
typedef bool lw_counted_loop_filter(const lw_counted_loop *loop, const lw_affine *affine,
                                    void *data);

/* The function has simple loops. */
lw_counted_loop_list lw_find_counted_loops(lw_function *function,
                                           lw_counted_loop_filter *is_candidate, void *data,
                                           lw_arena *arena);

/* Returns the stride of the address of `access` in its loop. */
lw_stride lw_get_access_stride(const lw_affine *affine, const lw_instruction *access);

/* An estimate of whether each iteration accesses the next element. */
bool lw_has_unit_stride(const lw_affine *affine, const lw_instruction *access);

typedef struct {
    const lw_counted_loop *loop;
    unsigned factor; /* original iterations in each of its own */
    lw_block *block;
    unsigned count;
    lw_instruction *old_phis[LW_MAX_COUNTED_LOOP_SIZE], *phis[LW_MAX_COUNTED_LOOP_SIZE];
} lw_main_loop;

/* Leaves the cursor in its block. */
lw_main_loop lw_open_main_loop(lw_builder *builder, const lw_counted_loop *loop, unsigned factor);

/* `nexts` are the phis' next values. The loop exits to `exit`, and the caller sets the original
 * phis' operands for that entry edge. */
void lw_close_main_loop(lw_builder *builder, const lw_main_loop *main_loop, lw_value *const *nexts,
                        lw_block *exit);

/* Whether spread_turns can vectorise `loop`. */
bool lw_can_vectorise_loop(const lw_counted_loop *loop, const lw_affine *affine);
