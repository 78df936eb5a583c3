/* The named pipelines. Each is a fixed list: none iterates to a fixed point. */
#include "passes/passes.h"

static const lw_pass *const optimise[] = {
    &lw_inline_calls_pass, /* first, so that no address escapes into a call */
    &lw_promote_stack_pass,
    &lw_simplify_pass,
    &lw_remove_dead_code_pass, /* before any size-based heuristic */
    &lw_compact_pass,
    &lw_simplify_branches_pass,
    &lw_make_reducible_pass,  /* the loop passes see only natural loops */
    &lw_unroll_loops_pass,    /* before rotation, which would guard loops that it removes */
    &lw_promote_stack_pass,   /* arrays whose indices have become constants */
    &lw_lower_copies_pass,    /* after promotion, which splits copies by field */
    &lw_lower_arguments_pass, /* once constant offsets have been exposed */
    &lw_lower_ps2_pass,       /* before its vectors are scalarised */
    &lw_split_vectors_pass,   /* after promotion, which creates vector values */
    &lw_rotate_loops_pass,    /* before LICM, so that a loop's body is guaranteed to run */
    &lw_reassociate_pass,     /* after unrolling, which creates most constant terms */
    &lw_simplify_pass,        /* so that equal addresses are one value */
    &lw_form_rotates_pass,    /* after common subexpression elimination */
    &lw_remove_redundant_memory_pass,
    &lw_remove_dead_code_pass,
    &lw_compact_pass,
    &lw_simplify_branches_pass,   /* implied guards, and blocks that no longer load */
    &lw_divide_by_constants_pass, /* late, since range analysis understands a division */
    &lw_hoist_invariants_pass,
    &lw_reduce_strength_pass,         /* after LICM, which exposes invariants */
    &lw_simplify_pass,                /* LICM has put equal values in one preheader */
    &lw_remove_redundant_memory_pass, /* and equal loads */
    &lw_remove_dead_code_pass,
    nullptr,
};

static const lw_pass *const lower[] = {
    &lw_inline_calls_pass,
    &lw_lower_arguments_pass,
    &lw_lower_copies_pass, /* also those that make private copies of arguments */
    &lw_lower_ps2_pass,
    &lw_lower_maths_pass, /* on unsplit vectors, where those are legal */
    &lw_split_vectors_pass,
    &lw_lower_arguments_pass, /* the loads of those copies become pushes */
    &lw_make_reducible_pass,  /* before lower_switch, since it creates switches */
    &lw_lower_switch_pass,
    &lw_lower_work_items_pass,
    &lw_lower_atomics_pass,
    &lw_lower_memory_pass,
    &lw_simplify_pass, /* before close_loops, since it breaks LCSSA */
    &lw_remove_dead_code_pass,
    &lw_merge_accesses_pass,    /* before offsets are expanded */
    &lw_bind_surfaces_pass,     /* after every pass that may create accesses */
    &lw_lower_operations_pass,  /* after every pass that may create illegal operations */
    &lw_fuse_multiply_add_pass, /* before 64-bit products and sums are split */
    &lw_lower_int64_pass,
    &lw_pack_elements_pass, /* after unsupported multiply-adds are expanded */
    &lw_simplify_elements_pass,
    &lw_share_swizzles_pass, /* after redundant blends are removed */
    &lw_lower_return_pass,
    &lw_simplify_loops_pass,
    &lw_close_loops_pass,
    nullptr,
};

/* After barriers and divergent branches are removed, no pass may apply single-work-item alias
 * analysis. */
static const lw_pass *const lanes[] = {
    &lw_plan_vectors_pass,
    &lw_widen_counters_pass,
    &lw_split_inductions_pass,
    &lw_unroll_rows_pass,
    &lw_split_exits_pass,
    &lw_group_chains_pass,
    &lw_linearise_pass,
    &lw_interleave_private_pass, /* after linearise, which must see its loads as varying */
    &lw_simplify_pass,
    &lw_remove_dead_code_pass, /* or dead values would be saved across barriers */
    &lw_loop_over_items_pass,
    &lw_simplify_pass,
    &lw_merge_blocks_pass,
    &lw_spread_turns_pass,
    &lw_split_addresses_pass,
    &lw_drop_masks_pass, /* once contiguous accesses are identified */
    &lw_divide_by_constants_pass,
    &lw_serialise_lanes_pass,
    &lw_remove_dead_code_pass,
    &lw_place_values_pass,
    &lw_remove_dead_code_pass, /* or CSE would undo rematerialisation in cold blocks */
    &lw_simplify_pass,         /* merges equal values hoisted from several blocks */
    &lw_split_tests_pass,
    &lw_remove_dead_code_pass,
    nullptr,
};

const lw_pipeline lw_lanes_pipeline = {
    "lanes", "whole-function vectorisation: run a work-group in one CPU thread", lanes};
const lw_pipeline lw_optimise_pipeline = {"optimise", "target-independent optimisation", optimise};
const lw_pipeline lw_lower_pipeline = {
    "lower", "legalisation and lowering for instruction selection", lower};

const lw_pipeline *lw_pipeline_at(unsigned index)
{
    static const lw_pipeline *const pipelines[] = {&lw_optimise_pipeline, &lw_lower_pipeline,
                                                   &lw_lanes_pipeline};
    return index < G_N_ELEMENTS(pipelines) ? pipelines[index] : nullptr;
}
