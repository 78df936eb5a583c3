/* Heuristics that compare the dimensions of a work-group by the strides of its memory accesses. */
#include "passes/vectorise/lanes.h"

enum {
    GATHER_COST = 8, /* relative to a contiguous access */
    GATHER_INSTRUCTIONS = 32,
};

static uint64_t estimate_access_cost(lw_function *function, const lw_affine *affine,
                                     unsigned dimension)
{
    uint64_t cost = 0;
    for (uint32_t position = 0; position < function->order.count; position++) {
        const lw_block *block = function->order.items[position];
        lw_for_each_instruction (access, block) {
            if (lw_is_access(access))
                cost += lw_estimate_frequency(block) *
                        (lw_is_gather(affine, access, dimension) ? GATHER_COST : 1);
        }
    }
    return cost;
}

unsigned lw_choose_lane_dimension(lw_function *function, unsigned preferred, unsigned candidates,
                                  lw_arena *arena)
{
    candidates &= ~(1U << preferred);
    if (!candidates)
        return preferred;
    const lw_affine *affine = lw_analyse_affine(function, arena);
    uint64_t best_cost = estimate_access_cost(function, affine, preferred) * 3 / 4;
    unsigned best = preferred;
    lw_for_each_bit (dimension, candidates) {
        uint64_t cost = estimate_access_cost(function, affine, dimension);
        best = cost < best_cost ? dimension : best;
        best_cost = MIN(best_cost, cost);
    }
    return best;
}

bool lw_prefers_folded_rows(lw_function *function, unsigned lane_dimension, lw_arena *arena)
{
    const lw_affine *affine = lw_analyse_affine(function, arena);
    unsigned row_dimension = lw_get_row_dimension(lane_dimension);
    uint64_t cost = 0, gather_count = 0;
    for (uint32_t position = 0; position < function->order.count; position++) {
        const lw_block *block = function->order.items[position];
        lw_for_each_instruction (each, block) {
            const lw_value *value = lw_is_access(each) ? lw_operand(each, 0) : each;
            int32_t lane_stride = lw_get_id_stride(affine, value, lane_dimension).value;
            int32_t row_stride = lw_get_id_stride(affine, value, row_dimension).value;
            cost += lane_stride || row_stride ? lw_estimate_frequency(block) : 0;
            if (!lw_is_access(each) || lane_stride == LW_UNKNOWN_STRIDE ||
                !(lane_stride || row_stride))
                continue;
            if (row_stride == LW_UNKNOWN_STRIDE || lw_element_bits(lw_accessed_type(each)) < 32)
                gather_count += lw_estimate_frequency(block);
        }
    }
    return GATHER_INSTRUCTIONS * gather_count < cost;
}

bool lw_rows_share_data(lw_function *function, unsigned lane_dimension, lw_arena *arena)
{
    lw_require_loops(function);
    if (!function->loops.count)
        return false;
    const lw_affine *affine = lw_analyse_affine(function, arena);
    unsigned row_dimension = lw_get_row_dimension(lane_dimension);
    bool has_rows = false, loads_by_column = false;
    for (uint32_t position = 0; position < function->order.count; position++) {
        const lw_block *block = function->order.items[position];
        lw_for_each_instruction (each, block) {
            int32_t lane_stride = lw_get_id_stride(affine, each, lane_dimension).value;
            int32_t row_stride = lw_get_id_stride(affine, each, row_dimension).value;
            has_rows |= row_stride != 0;
            loads_by_column |=
                block->loop && each->opcode == LW_OP_LOAD && lane_stride && !row_stride;
        }
    }
    return has_rows && loads_by_column;
}
