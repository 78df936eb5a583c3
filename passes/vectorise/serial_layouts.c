/* Finds the kernels that run faster one work-item at a time.
 *
 * Some spend their time in divergent loops that do little but follow loaded indices. A sparse
 * product or a graph traversal would have half its lanes inactive, and scalarise the loads of the
 * others. In other kernels each work-item traverses a long range of memory, which is a gather
 * across work-items but contiguous across loop iterations. */
#include <lanewise/shapes.h>

#include "passes/vectorise/counted_loops.h"
#include "passes/vectorise/plan.h"

enum {
    MAX_COST_PER_GATHER = 6, /* instructions; above this, vectorising is faster */
    MIN_ROW_LENGTH = 128,    /* elements; to amortise the remainder loop and the reductions */
};

/* A single forward pass, which ignores dependences along back edges. */
static void mark_irregular(lw_bitset *irregular, const lw_shapes *shapes,
                           const lw_instruction *instruction)
{
    bool is_irregular = lw_is_access(instruction) && !lw_is_uniform(shapes, instruction);
    for (unsigned i = 0; i < instruction->operand_count; i++)
        is_irregular |= lw_bitset_has(irregular, lw_operand(instruction, i)->id);
    if (is_irregular)
        lw_bitset_add(irregular, instruction->id);
}

bool lw_is_pointer_chasing(lw_function *function, lw_arena *arena)
{
    const lw_shapes *shapes = lw_analyse_shapes(function, arena, nullptr);
    lw_bitset *irregular = lw_bitset_new(arena, function->value_count);
    uint64_t cost = 0, gather_count = 0;
    for (uint32_t i = 0; i < function->order.count; i++) {
        const lw_block *block = function->order.items[i];
        const lw_loop *loop = block->loop;
        uint64_t weight = lw_estimate_frequency(block);
        lw_for_each_instruction (instruction, block) {
            mark_irregular(irregular, shapes, instruction);
            if (instruction->opcode != LW_OP_PHI && instruction->opcode != LW_OP_OFFSET &&
                instruction != block->last)
                cost += lw_has_property(instruction, LW_COSTLY) ? 8 * weight : weight;
            if (loop && lw_loop_diverges(shapes, loop) && lw_is_access(instruction) &&
                lw_bitset_has(irregular, lw_operand(instruction, 0)->id))
                gather_count += weight;
        }
    }
    return cost <= MAX_COST_PER_GATHER * gather_count;
}

/* `data` points to the vectorised dimension, or is null if work-items must be serialised. */
static bool has_long_rows(const lw_counted_loop *loop, const lw_affine *affine, void *data)
{
    const unsigned *dimension = data;
    const lw_recurrence *induction = &loop->exit.induction;
    bool is_short =
        lw_is_constant(lw_phi_operand(induction->phi, loop->preheader)) &&
        lw_is_constant(loop->exit.bound) &&
        lw_signed_constant(loop->exit.bound) / MIN_ROW_LENGTH < induction->constant_step;
    bool has_rows = !dimension;
    lw_for_each_instruction (each, loop->body) {
        if (!dimension || !lw_is_access(each) || !lw_has_unit_stride(affine, each))
            continue;
        int32_t item_stride = lw_get_id_stride(affine, lw_operand(each, 0), *dimension).value;
        has_rows |= item_stride != 0;
        is_short |= item_stride && item_stride != LW_UNKNOWN_STRIDE &&
                    ABS(item_stride) < MIN_ROW_LENGTH * lw_get_access_stride(affine, each).value;
    }
    return has_rows && !is_short && lw_can_vectorise_loop(loop, affine);
}

/* Every innermost loop must be profitable, since any other would become scalar. */
bool lw_has_only_long_rows(lw_function *function, unsigned dimension, bool must_serialise,
                           lw_arena *arena)
{

    unsigned profitable_count =
        lw_find_counted_loops(function, has_long_rows, must_serialise ? nullptr : &dimension, arena)
            .count;
    unsigned innermost_count = 0;
    for (uint32_t i = 0; i < function->loops.count; i++)
        innermost_count += function->loops.items[i]->is_innermost;
    return profitable_count && (must_serialise || profitable_count == innermost_count);
}
