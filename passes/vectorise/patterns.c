/* Evaluates each lane's offset, and counts the contiguous accesses that cover them. */
#include "passes/vectorise/patterns.h"

#include "ir/evaluate.h"

enum {
    MAX_VISITS = 64,
    OFFSET_BITS = 24, /* with an object of up to LW_LARGEST_SMALL_OBJECT, no base wraps */
    DWORD_BYTES = 4,
};

static bool evaluate_lanes(const lw_value *value, unsigned lanes, unsigned *visits,
                           uint64_t *results)
{
    if (lw_is_constant(value) || value->opcode == LW_OP_LANE) {
        for (unsigned lane = 0; lane < lanes; lane++)
            results[lane] = lw_is_constant(value) ? value->immediate.bits : lane;
        return true;
    }
    uint64_t inputs[2][LW_LANES] = {};
    if (++*visits > MAX_VISITS || !lw_has_property(value, LW_ELEMENTWISE) ||
        !lw_is_integer(value->type) || lw_is_vector(value->type) ||
        value->operand_count > G_N_ELEMENTS(inputs))
        return false;
    for (unsigned i = 0; i < value->operand_count; i++)
        if (!evaluate_lanes(lw_operand(value, i), lanes, visits, inputs[i]))
            return false;
    lw_scalar_operation operation = {value->opcode, value->immediate.condition, value->type,
                                     lw_operand(value, value->operand_count - 1)->type, false};
    for (unsigned lane = 0; lane < lanes; lane++)
        results[lane] = lw_evaluate(operation, inputs[0][lane], inputs[1][lane], 0);
    return true;
}

bool lw_find_lane_pattern(const lw_instruction *access, const lw_value *index, unsigned lanes,
                          lw_lane_pattern *pattern)
{
    unsigned size = lw_element_bits(lw_accessed_type(access)) / 8, visits = 0;
    uint64_t bits[LW_LANES];
    if (size < DWORD_BYTES || (access->opcode != LW_OP_LOAD && access->opcode != LW_OP_STORE) ||
        access->flags & LW_VOLATILE || !evaluate_lanes(index, lanes, &visits, bits))
        return false;

    int32_t sorted[LW_LANES] = {};
    for (unsigned lane = 0; lane < lanes; lane++) {
        int64_t offset = lw_sign_extend(bits[lane], lw_element_bits(index->type));
        if (!lw_fits_signed(offset, OFFSET_BITS) || offset % size)
            return false;
        unsigned position = lane;
        for (; position && sorted[position - 1] > offset; position--)
            sorted[position] = sorted[position - 1];
        sorted[position] = pattern->offsets[lane] = (int32_t)offset;
    }

    unsigned access_count = 1;
    pattern->gap = DWORD_BYTES * lanes;
    for (unsigned i = 1, start = 0; i < lanes; i++) {
        unsigned gap = sorted[i] - sorted[i - 1];
        /* A contiguous access's mask is a permute of the predicate, so no two lanes may share a
         * dword. */
        if (!gap && lw_predicate_of(access))
            return false;
        pattern->gap = gap ? MIN(pattern->gap, gap) : pattern->gap;
        if (sorted[i] - sorted[start] >= (int32_t)(DWORD_BYTES * lanes)) {
            start = i;
            access_count++;
        }
    }
    return access_count <= lanes / 2;
}
