/* Plans the work-item loops of a region: the guards of its unmasked version, the interleave factor,
 * and the first inactive work-item. Only performance depends on the first two. */
#include "ir/evaluate.h"
#include "passes/vectorise/regions.h"

enum {
    MAX_MASKS = 32,
    MAX_CONJUNCTS = 8,
    MAX_DEPTH = 8,
    MAX_COPY_SIZE = 1600, /* instructions, in all parts together */
    LONG_CHAIN = 28,      /* more than out-of-order execution overlaps between iterations */
    VERY_LONG_CHAIN = 80, /* more than it hides with two parts */
    RESERVED_REGISTERS = 3,
    MIN_CHAIN_FOR_SPILLS = 8,
    REGISTERS_WITH_SPILLS = 24,
    MAX_SHORT_REGION_ITEMS = 32,
    MAX_SHORT_REGION_SIZE = 100,
    CACHE_LINE = 64,
    MAX_STREAMS = 16, /* that the prefetcher tracks, and about the cache's associativity */
};

typedef struct {
    lw_value *mask;
    uint64_t weight;
} mask_use;

/* The properties of a region that the heuristics use. */
typedef struct {
    uint32_t size, longest_chain, loop_chain; /* outside its loops, and in them */
    unsigned dimensions;
    unsigned stream_dimensions; /* in which each work-item has its own memory stream */
    bool has_loop, has_gather, has_atomic, has_unmasked_branch;
    bool loop_stalls; /* on memory, or on divergence */
    mask_use masks[MAX_MASKS];
    unsigned mask_count;
} region_summary;

static unsigned get_loop_depth(const lw_block *block)
{
    return block->loop ? block->loop->depth : 0;
}

static void record_mask(region_summary *summary, lw_value *mask, uint64_t weight)
{
    unsigned index = 0;
    while (index < summary->mask_count && summary->masks[index].mask != mask)
        index++;
    if (index == MAX_MASKS)
        return;
    summary->mask_count += index == summary->mask_count;
    summary->masks[index] = (mask_use){mask, summary->masks[index].weight + weight};
}

static unsigned get_stream_dimensions(const lw_region_plan *plan, const lw_instruction *access)
{
    const lw_value *address = lw_operand(access, 0);
    int32_t stride = lw_get_id_stride(plan->affine, address, plan->lane_dimension).value;
    bool is_far = stride != LW_UNKNOWN_STRIDE && ABS(stride) > CACHE_LINE;
    return is_far ? plan->values[address->id].dimensions : 0;
}

static region_summary summarise_region(const lw_region_plan *plan, const lw_parallel_region *region)
{
    region_summary summary = {};
    lw_block *const *blocks = plan->function->order.items;
    for (uint32_t position = region->first; position <= region->last; position++) {
        unsigned depth = get_loop_depth(blocks[position]) - get_loop_depth(blocks[region->first]);
        lw_for_each_instruction (instruction, blocks[position]) {
            const lw_item_value *value = &plan->values[instruction->id];
            lw_value *mask = instruction->opcode == LW_OP_ANY ? lw_operand(instruction, 0)
                                                              : lw_predicate_of(instruction);
            if (mask)
                record_mask(&summary, mask, lw_estimate_frequency(blocks[position]));
            summary.size += !value->is_hoisted;
            summary.dimensions |= value->dimensions;
            summary.has_loop |= depth && value->dimensions;
            uint32_t *longest = depth ? &summary.loop_chain : &summary.longest_chain;
            *longest = MAX(*longest, blocks[position]->is_cold ? 0 : value->chain);
            summary.has_gather |= lw_is_access(instruction) &&
                                  lw_is_gather(plan->affine, instruction, plan->lane_dimension);
            if (depth && lw_is_access(instruction))
                summary.stream_dimensions |= get_stream_dimensions(plan, instruction);
            summary.loop_stalls |= depth && (mask || lw_is_access(instruction));
            summary.has_atomic |= instruction->opcode == LW_OP_ATOMIC ||
                                  instruction->opcode == LW_OP_COMPARE_EXCHANGE;
            /* Interleaving would put back in lock step what plan_vectors has serialised. */
            summary.has_atomic |= plan->lanes == 1 && depth && instruction->flags & LW_VOLATILE;
            summary.has_unmasked_branch |= instruction->opcode == LW_OP_BRANCH && value->dimensions;
        }
    }
    return summary;
}

/* Guards. */

int lw_get_guarded_outcome(const lw_item_schedule *schedule, const lw_instruction *compare)
{
    for (unsigned i = 0; i < schedule->guard_count; i++) {
        const lw_instruction *guard = schedule->guards[i].compare;
        lw_condition condition = guard->immediate.condition;
        if (lw_operand(guard, 0) != lw_operand(compare, 0) ||
            lw_operand(guard, 1) != lw_operand(compare, 1))
            continue;
        if (compare->immediate.condition == condition)
            return schedule->guards[i].outcome;
        if (compare->immediate.condition == lw_invert_condition(LW_OP_COMPARE, condition))
            return !schedule->guards[i].outcome;
    }
    return -1;
}

/* Bounds checks are polynomial in the ids, so they pass in all lanes of all but a few
 * iterations. */
static void add_guards(const lw_region_plan *plan, lw_item_schedule *schedule, lw_value *mask,
                       bool outcome, unsigned depth)
{
    if (depth < MAX_DEPTH && mask->opcode == (outcome ? LW_OP_AND : LW_OP_OR)) {
        add_guards(plan, schedule, lw_operand(mask, 0), outcome, depth + 1);
        add_guards(plan, schedule, lw_operand(mask, 1), outcome, depth + 1);
    } else if (depth < MAX_DEPTH && mask->opcode == LW_OP_NOT) {
        add_guards(plan, schedule, lw_operand(mask, 0), !outcome, depth + 1);
    } else if (mask->opcode == LW_OP_COMPARE && plan->values[mask->id].is_polynomial &&
               mask->immediate.condition != (outcome ? LW_EQUAL : LW_NOT_EQUAL) &&
               schedule->guard_count < LW_MAX_GUARDS &&
               lw_get_guarded_outcome(schedule, mask) < 0) {
        schedule->guards[schedule->guard_count++] = (lw_guard){mask, outcome};
    }
}

/* Where masks contradict each other, the one with the greatest weight takes priority. */
static void choose_guards(const lw_region_plan *plan, region_summary *summary,
                          lw_item_schedule *schedule)
{
    for (unsigned round = 0; round < summary->mask_count; round++) {
        mask_use *heaviest = summary->masks;
        for (unsigned i = 1; i < summary->mask_count; i++)
            heaviest = summary->masks[i].weight > heaviest->weight ? &summary->masks[i] : heaviest;
        add_guards(plan, schedule, heaviest->mask, true, 0);
        heaviest->weight = 0;
    }
}

/* Interleaving. */

/* Peak register pressure, of the values of each part and of those that all parts share. */
typedef struct {
    int own, shared;
} pressure;

typedef struct {
    const lw_region_plan *plan;
    unsigned dimension;
    lw_bitset *is_live;
    pressure now;
} pressure_walk;

/* Integers that are polynomial in the ids mostly become scalar addresses. Masks and uniform
 * integers have their own register files. */
static void set_live(pressure_walk *walk, const lw_value *value, bool is_live)
{
    const lw_item_value *info = &walk->plan->values[value->id];
    bool in_lanes = info->dimensions & walk->plan->vector_dimensions;
    int32_t stride = lw_get_id_stride(walk->plan->affine, value, walk->plan->lane_dimension).value;
    bool is_address = info->is_polynomial ||
                      (stride && stride != LW_UNKNOWN_STRIDE && value->opcode != LW_OP_PHI);
    if (is_live == lw_bitset_has(walk->is_live, value->id) || !value->block ||
        lw_is_pointer(value->type) || value->type == LW_VOID ||
        (!lw_is_float(value->type) && (!in_lanes || is_address)) ||
        (value->type == LW_I1 && walk->plan->lanes == LW_LANES))
        return;
    int size = in_lanes && lw_element_bits(value->type) == 64 ? 2 : 1;
    *(info->dimensions >> walk->dimension & 1 ? &walk->now.own : &walk->now.shared) +=
        is_live ? size : -size;
    if (is_live)
        lw_bitset_add(walk->is_live, value->id);
    else
        lw_bitset_remove(walk->is_live, value->id);
}

static void walk_backward(pressure_walk *walk, const lw_block *block, pressure *peak)
{
    for (unsigned i = 0; i < block->successors.count; i++)
        lw_for_each_phi (phi, block->successors.items[i])
            set_live(walk, lw_phi_operand(phi, block), true);
    lw_for_each_instruction_backward (instruction, block) {
        if (walk->now.own > peak->own)
            *peak = walk->now;
        set_live(walk, instruction, false);
        for (unsigned i = 0; instruction->opcode != LW_OP_PHI && i < instruction->operand_count;
             i++)
            set_live(walk, lw_operand(instruction, i), true);
    }
}

/* Only innermost loops count, if there are any: values that are live across them can be spilled. */
static pressure estimate_pressure(const lw_region_plan *plan, const lw_parallel_region *region,
                                  bool has_loop, unsigned dimension)
{
    lw_block *const *blocks = plan->function->order.items;
    size_t words = (plan->function->value_count + 63) / 64;
    pressure_walk walk = {plan, dimension, lw_arena_new(plan->arena, lw_bitset, words), {0, 0}};
    pressure peak = {0, 0};
    for (uint32_t position = region->last + 1; position-- > region->first;) {
        const lw_loop *loop = blocks[position]->loop;
        if (blocks[position]->is_cold)
            continue;
        if (has_loop && (!loop || !loop->is_innermost || loop->first <= region->first))
            continue;
        if (has_loop && loop->last == position) {
            memset(walk.is_live, 0, words * sizeof *walk.is_live);
            walk.now = (pressure){0, 0};
        }
        walk_backward(&walk, blocks[position], &peak);
    }
    return peak;
}

static bool divides_evenly(const lw_region_plan *plan, unsigned dimension,
                           unsigned interleave_factor)
{
    unsigned width = plan->extents[dimension];
    uint32_t size = plan->local_size[dimension];
    return size % (interleave_factor * width) == 0 || size > 4 * interleave_factor * width;
}

/* A short region is not latency-bound, but its parts can share the guards and the loop overhead. */
static void interleave_short_region(const lw_region_plan *plan, const region_summary *summary,
                                    lw_item_schedule *schedule)
{
    for (unsigned interleave_factor = 2; interleave_factor <= LW_MAX_USUAL_INTERLEAVE &&
                                         !schedule->inactive_from && !summary->has_gather;
         interleave_factor *= 2)
        if (interleave_factor * plan->lanes <= MAX_SHORT_REGION_ITEMS &&
            interleave_factor * summary->size <= MAX_SHORT_REGION_SIZE &&
            divides_evenly(plan, plan->lane_dimension, interleave_factor))
            schedule->interleave_factor = interleave_factor;
}

/* Only a long dependence chain justifies the cache misses of more streams. A loop of pure
 * arithmetic is bound by its own latency, and needs the highest factor to fill the pipelines. */
static unsigned get_max_interleave(const lw_region_plan *plan, const region_summary *summary,
                                   unsigned dimension)
{
    unsigned streams = summary->loop_chain < VERY_LONG_CHAIN ? MAX_STREAMS : 2 * MAX_STREAMS;
    if (summary->stream_dimensions >> dimension & 1)
        return MIN(streams / plan->lanes, LW_MAX_USUAL_INTERLEAVE);
    bool is_compute_bound = summary->has_loop && !summary->loop_stalls && !plan->context_bytes;
    uint32_t size = plan->local_size[dimension];
    bool divides_size = size && size % (LW_MAX_INTERLEAVE * plan->extents[dimension]) == 0;
    return is_compute_bound && divides_size ? LW_MAX_INTERLEAVE : LW_MAX_USUAL_INTERLEAVE;
}

/* Interleaving hides the latency of a dependence chain. Rows are preferred, since they often share
 * loads and branch coherently. */
static void choose_interleave(const lw_region_plan *plan, const lw_parallel_region *region,
                              const region_summary *summary, unsigned registers,
                              lw_item_schedule *schedule)
{
    if (summary->has_atomic || summary->has_unmasked_branch)
        return;
    if (plan->function->plan.specified & LW_PLAN_INTERLEAVE) {
        schedule->interleave_factor = plan->function->plan.interleave;
        return;
    }
    if (!summary->has_loop && summary->longest_chain < LONG_CHAIN) {
        interleave_short_region(plan, summary, schedule);
        return;
    }
    if (!summary->has_loop || summary->loop_chain >= MIN_CHAIN_FOR_SPILLS)
        registers = MAX(registers, REGISTERS_WITH_SPILLS);
    if (!summary->has_loop && summary->longest_chain >= VERY_LONG_CHAIN)
        registers = 2 * REGISTERS_WITH_SPILLS;
    const unsigned choices[] = {lw_get_row_dimension(plan->lane_dimension), plan->lane_dimension};
    for (unsigned i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (!(summary->dimensions >> choices[i] & 1) || !divides_evenly(plan, choices[i], 2))
            continue;
        pressure peak = estimate_pressure(plan, region, summary->has_loop, choices[i]);
        for (unsigned interleave_factor = get_max_interleave(plan, summary, choices[i]);
             interleave_factor > schedule->interleave_factor; interleave_factor /= 2) {
            /* Outside loops a spill executes once, so a factor of 2 is always profitable. */
            bool fits =
                interleave_factor * peak.own + peak.shared / 2 + RESERVED_REGISTERS <= registers ||
                (interleave_factor == 2 && !summary->has_loop);
            if (!fits || !divides_evenly(plan, choices[i], interleave_factor) ||
                interleave_factor * summary->size > MAX_COPY_SIZE)
                continue;
            schedule->interleave_factor = interleave_factor;
            schedule->dimension = choices[i];
        }
    }
}

/* Inactive work-items. */

typedef struct {
    lw_value *items[MAX_CONJUNCTS];
    unsigned count;
} conjuncts;

static void add_conjuncts(conjuncts *set, lw_value *mask, unsigned depth)
{
    if (mask->opcode == LW_OP_AND && depth < MAX_DEPTH) {
        add_conjuncts(set, lw_operand(mask, 0), depth + 1);
        add_conjuncts(set, lw_operand(mask, 1), depth + 1);
    } else if (mask->opcode == LW_OP_COMPARE && set->count < MAX_CONJUNCTS) {
        set->items[set->count++] = mask;
    }
}

static void intersect_conjuncts(conjuncts *common, const conjuncts *own)
{
    unsigned live_out = 0;
    for (unsigned i = 0; i < common->count; i++) {
        bool is_common = false;
        for (unsigned j = 0; j < own->count; j++)
            is_common |= own->items[j] == common->items[i];
        if (is_common)
            common->items[live_out++] = common->items[i];
    }
    common->count = live_out;
}

/* The comparisons without which nothing in the region has any effect. */
static conjuncts find_preconditions(const lw_region_plan *plan, const lw_parallel_region *region)
{
    conjuncts common = {};
    bool is_first = true;
    for (uint32_t position = region->first; position <= region->last; position++) {
        lw_for_each_instruction (instruction, plan->function->order.items[position]) {
            if (!lw_is_access(instruction) || !lw_has_effect(instruction))
                continue;
            conjuncts own = {};
            if (lw_predicate_of(instruction))
                add_conjuncts(&own, lw_predicate_of(instruction), 0);
            common = is_first ? own : common;
            intersect_conjuncts(&common, &own);
            is_first = false;
        }
    }
    return common;
}

/* Evaluates a value that depends only on constants and the vectorised dimension's local id. */
static bool evaluate_at(const lw_region_plan *plan, const lw_value *value, uint64_t id,
                        uint64_t *bits)
{
    *bits = lw_is_constant(value) ? value->immediate.bits : id;
    if (lw_is_constant(value) || value->opcode == LW_OP_LOCAL_ID)
        return lw_is_constant(value) || value->immediate.dimension == plan->lane_dimension;
    if (!plan->values[value->id].cost || !lw_has_property(value, LW_ELEMENTWISE))
        return false;
    uint64_t inputs[3] = {};
    for (unsigned i = 0; i < value->operand_count; i++)
        if (!evaluate_at(plan, lw_operand(value, i), id, &inputs[i]))
            return false;
    lw_scalar_operation operation = {value->opcode, value->immediate.condition, value->type,
                                     lw_operand(value, value->operand_count - 1)->type,
                                     value->flags & LW_PS2};
    *bits = lw_evaluate(operation, inputs[0], inputs[1], inputs[2]);
    return true;
}

static lw_value *get_implied_bound(const lw_region_plan *plan, const lw_instruction *compare)
{
    const lw_value *left = lw_operand(compare, 0);
    lw_value *right = lw_operand(compare, 1);
    bool is_own_id = left->opcode == LW_OP_LOCAL_ID && left->type == LW_I32 &&
                     left->immediate.dimension == plan->lane_dimension;
    if (is_own_id && (compare->immediate.condition & LW_ORDERED) == LW_LESS &&
        plan->values[compare->id].is_polynomial && !plan->values[right->id].dimensions)
        return right;

    uint32_t size = plan->local_size[plan->lane_dimension], bound = size;
    uint64_t outcome;
    while (bound && evaluate_at(plan, compare, bound - 1, &outcome) && !outcome)
        bound--;
    return bound < size ? lw_constant(plan->function, LW_I32, bound) : nullptr;
}

static lw_value *find_inactive_start(const lw_region_plan *plan, const lw_parallel_region *region)
{
    const lw_block *last = plan->function->order.items[region->last];
    if (!plan->has_barrier || lw_get_group_vote(plan, region))
        return nullptr;
    for (unsigned i = 0; i < region->live_out.count; i++)
        if (plan->values[region->live_out.items[i]->id].dimensions)
            return nullptr;
    for (unsigned i = 0; i < last->successors.count; i++)
        lw_for_each_phi (phi, last->successors.items[i])
            if (plan->values[phi->id].dimensions)
                return nullptr;

    conjuncts preconditions = find_preconditions(plan, region);
    lw_value *bound = nullptr;
    for (unsigned i = 0; !bound && i < preconditions.count; i++)
        bound = get_implied_bound(plan, preconditions.items[i]);
    return bound;
}

lw_item_schedule lw_schedule_items(const lw_region_plan *plan, const lw_parallel_region *region,
                                   const lw_capabilities *capabilities)
{
    lw_item_schedule schedule = {.interleave_factor = 1, .dimension = plan->lane_dimension};
    region_summary summary = summarise_region(plan, region);
    schedule.inactive_from = find_inactive_start(plan, region);
    bool fills_vector = !schedule.inactive_from || !lw_is_constant(schedule.inactive_from) ||
                        schedule.inactive_from->immediate.bits >= plan->lanes;
    schedule.has_fast_copy =
        summary.size <= MAX_COPY_SIZE && !summary.has_unmasked_branch && fills_vector;
    if (schedule.has_fast_copy && plan->function->plan.layout != LW_LAYOUT_ITERATIONS) {
        choose_guards(plan, &summary, &schedule);
        choose_interleave(plan, region, &summary,
                          capabilities->registers ? capabilities->registers : 32, &schedule);
    }
    return schedule;
}
