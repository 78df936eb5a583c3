/* Assumes the worst-case latency for every instruction, and checks each later one for a
 * dependence. */
#include "backend/gen/isa/hazards.h"

#include "backend/gen/isa/encoding.h"

static void apply_waits(lw_gen_hazards *hazards, const lw_gen_instruction *instruction)
{
    lw_gen_scoreboard annotation = instruction->scoreboard;
    unsigned distance = annotation.distance ? annotation.distance : LW_GEN_PIPELINE_DEPTH + 1;
    if (hazards->issued >= distance)
        hazards->completed = MAX(hazards->completed, hazards->issued - distance + 1);

    /* Setting a token waits until it is free. */
    unsigned read = annotation.use == LW_GEN_NO_TOKEN ? 0 : 1U << annotation.token;
    unsigned written = annotation.use == LW_GEN_WAIT_SOURCE ? 0 : read;
    if (instruction->opcode == LW_GEN_SYNC) {
        const lw_gen_operand *list = &instruction->sources[0];
        unsigned tokens = list->file == LW_GEN_IMMEDIATE ? list->immediate : UINT16_MAX;
        read |= instruction->function == LW_GEN_SYNC_ALLRD ? tokens : 0;
        written |= instruction->function == LW_GEN_SYNC_ALLWR ? tokens : 0;
    }
    lw_for_each_bit (token, (read | written) & hazards->reading)
        read |= hazards->tokens[token].earlier_tokens;
    hazards->reading &= ~(read | written);
    hazards->writing &= ~written;
}

/* The two sides of a branch may use one register concurrently, with disjoint lanes. */
static bool have_disjoint_lanes(const lw_gen_in_flight *a, const lw_gen_in_flight *b)
{
    return a->lane_group && a->lane_group == b->lane_group && a->enabled && b->enabled &&
           !(a->enabled & b->enabled);
}

static bool check_distances(const lw_gen_hazards *hazards, const lw_gen_in_flight *next,
                            GError **error)
{
    for (uint64_t count = hazards->issued; count-- > hazards->completed;) {
        const lw_gen_in_flight *earlier = &hazards->pipeline[count % LW_GEN_PIPELINE_DEPTH];
        unsigned distance = MIN(hazards->issued - count, LW_GEN_MAX_DISTANCE);
        if (lw_gen_needs_distance(&earlier->footprint, &next->footprint, next->unit == 0) &&
            !have_disjoint_lanes(earlier, next))
            return lw_fail(error, LW_ERROR_FAULT,
                           "a wait is missing: @%u, for the instruction at byte %u", distance,
                           earlier->offset);
    }
    return true;
}

static bool check_tokens(const lw_gen_hazards *hazards, const lw_gen_in_flight *next,
                         GError **error)
{
    lw_for_each_bit (token, hazards->reading | hazards->writing) {
        const lw_gen_in_flight *earlier = &hazards->tokens[token];
        lw_gen_register_range result = earlier->footprint.written,
                              written = next->footprint.written;
        bool needs_result =
            hazards->writing >> token & 1 && (lw_gen_footprint_reads(&next->footprint, result) ||
                                              lw_gen_ranges_overlap(written, result));
        bool needs_source = hazards->reading >> token & 1 &&
                            lw_gen_footprint_reads(&earlier->footprint, written) &&
                            !(next->queue && next->queue == earlier->queue);
        if ((needs_result || needs_source) && !have_disjoint_lanes(earlier, next))
            return lw_fail(error, LW_ERROR_FAULT,
                           "a wait is missing: $%u.%s, for the instruction at byte %u",
                           (unsigned)token, needs_result ? "dst" : "src", earlier->offset);
    }
    return true;
}

static void set_token(lw_gen_hazards *hazards, unsigned token, lw_gen_in_flight *next)
{
    lw_for_each_bit (other, hazards->reading) {
        hazards->tokens[other].earlier_tokens &= ~(1U << token);
        next->earlier_tokens |= (hazards->tokens[other].unit == next->unit) << other;
    }
    hazards->tokens[token] = *next;
    hazards->reading |= 1U << token;
    hazards->writing |= (next->footprint.written.count > 0) << token;
}

/* Intel's compiler finds the enabled lanes by comparing any integer with itself. */
static bool is_independent_of_sources(const lw_gen_instruction *instruction)
{
    const lw_gen_operand *sources = instruction->sources;
    return instruction->opcode == LW_GEN_CMP && !lw_gen_type_is_float(sources[0].type) &&
           !sources[0].indirect &&
           memcmp(&sources[0], &sources[1], offsetof(lw_gen_operand, immediate)) == 0;
}

bool lw_gen_check_hazards(lw_gen_hazards *hazards, const lw_gen_instruction *instruction,
                          uint32_t offset, const uint16_t *addresses, uint32_t enabled,
                          GError **error)
{
    /* A taken jump drains the pipeline: Intel's compiler and assembler both rely on that. */
    if (offset != hazards->next_offset)
        hazards->completed = hazards->issued;
    hazards->next_offset = offset + lw_gen_get_decoded_size(instruction);
    apply_waits(hazards, instruction);
    if (lw_gen_opcodes[instruction->opcode].kind == LW_GEN_KIND_OTHER)
        return true;

    bool is_in_order = lw_gen_is_in_order(instruction);
    lw_gen_in_flight next = {
        .offset = offset,
        .enabled = enabled & lw_low_bits(instruction->lanes),
        .lane_group = instruction->no_mask ? 0 : instruction->lanes << 8 | instruction->first_lane,
        .unit = is_in_order ? 0 : lw_gen_get_execution_unit(instruction),
        .queue = lw_gen_get_queue_id(instruction),
    };
    lw_gen_compute_footprint(instruction, &next.footprint);
    if (is_independent_of_sources(instruction))
        next.footprint.read[0] = next.footprint.read[1] = (lw_gen_register_range){};
    else if (next.footprint.reads_address && addresses)
        lw_gen_resolve_footprint(instruction, addresses, next.enabled, &next.footprint);
    if (!check_distances(hazards, &next, error) || !check_tokens(hazards, &next, error))
        return false;

    if (is_in_order)
        hazards->pipeline[hazards->issued++ % LW_GEN_PIPELINE_DEPTH] = next;
    else if (instruction->scoreboard.use == LW_GEN_SET_TOKEN)
        set_token(hazards, instruction->scoreboard.token, &next);
    else if (!instruction->end_of_thread)
        return lw_fail(error, LW_ERROR_FAULT, "the out-of-order instruction sets no token");
    return true;
}
