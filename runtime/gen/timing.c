/* The latency model: a thread issues in order, each instruction once the registers that it reads
 * are ready. Threads are timed as if each ran alone, with no caches and no contention. */
#include "runtime/gen/machine.h"

static uint64_t get_ready_cycle(const lw_gen_clock *clock, const lw_gen_footprint *footprint)
{
    uint64_t cycle = clock->now;
    for (const lw_gen_register_range *range = footprint->read; range < footprint->read + 3; range++)
        for (unsigned i = 0; i < range->count; i++)
            cycle = MAX(cycle, clock->registers[range->first + i]);
    lw_for_each_bit (flag, footprint->flags_read)
        cycle = MAX(cycle, clock->flags[flag]);
    if (footprint->reads_address)
        cycle = MAX(cycle, clock->registers[LW_GEN_RANGE_ADDRESS]);
    return footprint->reads_accumulator ? MAX(cycle, clock->accumulator) : cycle;
}

void lw_gen_advance_clock(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared)
{
    const lw_gen_footprint *footprint = &prepared->footprint;
    lw_gen_footprint resolved;
    if (footprint->reads_address) {
        resolved = *footprint;
        lw_gen_resolve_footprint(prepared->instruction, thread->registers.address,
                                 lw_gen_get_enabled_lanes(thread, prepared), &resolved);
        footprint = &resolved;
    }
    lw_gen_clock *clock = &thread->clock;
    clock->now = get_ready_cycle(clock, footprint) + prepared->cost.issue;

    uint64_t completion_cycle = clock->now + prepared->cost.latency;
    uint64_t *written = &clock->registers[footprint->written.first];
    for (unsigned i = 0; i < footprint->written.count; i++)
        written[i] = MAX(written[i], completion_cycle);
    lw_for_each_bit (flag, footprint->flags_written)
        clock->flags[flag] = completion_cycle;
    if (footprint->writes_accumulator)
        clock->accumulator = completion_cycle;
}
