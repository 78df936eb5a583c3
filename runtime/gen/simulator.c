/* Dispatches a launch: runs the work-groups sequentially, and each thread up to its next
 * barrier. */
#include "runtime/gen/simulator.h"

#include "backend/gen/isa/listing.h"
#include "runtime/gen/machine.h"

#include <inttypes.h>

enum {
    SCRATCH_SPACING = 2 * LW_ZEBIN_MAX_SCRATCH_SIZE,
    OTHER_HEADER_BITS = 0x1a5, /* in r0.2 and r0.5, to expose code that does not mask them */
};

static void start_thread(lw_gen_thread *thread, const uint64_t group[LW_DIMENSIONS], unsigned index)
{
    const lw_gen_machine *machine = thread->machine;
    const lw_zebin_kernel *kernel = machine->kernel;
    thread->registers = machine->initial;
    if (machine->zebin->platform != LW_GEN9)
        thread->hazards = (lw_gen_hazards){};
    thread->scratch.address = (index + 1) * SCRATCH_SPACING;

    /* Intel's code indexes a shared private buffer by these bits; here each thread has its own
     * buffer. */
    uint32_t thread_id = kernel->private_size ? 0 : OTHER_HEADER_BITS;
    const uint32_t header[] = {
        [1] = group[0],
        [2] = LW_GEN_BARRIER_ID | OTHER_HEADER_BITS,
        [5] = thread->scratch.address | thread_id,
        [6] = group[1],
        [7] = group[2],
    };
    memcpy(thread->registers.general, header, sizeof header);

    const lw_zebin_dispatch *dispatch = &machine->dispatch;
    memcpy(thread->registers.general + LW_GEN_REGISTER_BYTES,
           machine->payload + dispatch->cross_thread_size + index * dispatch->per_thread_size,
           dispatch->per_thread_size);
    thread->registers.active_lanes = thread->registers.state[2] = thread->call_mask =
        index + 1 == dispatch->thread_count ? dispatch->last_thread_mask
                                            : lw_low_bits(dispatch->simd_size);
    thread->next = thread->inactive_lanes = 0;
    thread->barriers_signalled = thread->barriers_awaited = 0;
    thread->ended = false;
    if (machine->is_timed)
        thread->clock = (lw_gen_clock){};
}

static bool add_error_location(const lw_gen_thread *thread, size_t instruction_index,
                               const uint64_t *group, unsigned index)
{
    lw_gen_machine *machine = thread->machine;
    const lw_gen_code *code = machine->code;
    g_autoptr(GString) message = g_string_new(nullptr);
    g_string_printf(message,
                    "kernel %s, group (%" PRIu64 ", %" PRIu64 ", %" PRIu64 "), thread %u: %s\n"
                    "  at byte %u",
                    machine->kernel->name, group[0], group[1], group[2], index,
                    machine->error->message, code->offsets[instruction_index]);
    if (instruction_index < code->count) {
        g_string_append(message, ": ");
        lw_gen_disassemble_instruction(machine->zebin->platform,
                                       &code->instructions[instruction_index],
                                       code->offsets[instruction_index], message);
    }
    g_free(machine->error->message);
    machine->error->message = g_strdup(message->str);
    return false;
}

static bool check_scoreboard(lw_gen_thread *thread, size_t index)
{
    lw_gen_machine *machine = thread->machine;
    if (machine->zebin->platform == LW_GEN9 || index == machine->code->count)
        return true;
    const lw_gen_prepared_instruction *prepared = &machine->prepared_code[index];
    const lw_gen_instruction *instruction = prepared->instruction;
    uint32_t lanes = lw_gen_get_enabled_lanes(thread, prepared);

    /* Even if its predicate disables all lanes, an instruction belongs to its side of a branch. */
    if (!lanes && !prepared->footprint.reads_address)
        lanes = (thread->registers.active_lanes & prepared->lanes) >> instruction->first_lane;
    return lw_gen_check_hazards(&thread->hazards, instruction, machine->code->offsets[index],
                                thread->registers.address, lanes, &machine->error);
}

/* Threads and work-groups run sequentially, so nothing else can end a loop that waits on memory. */
static bool check_progress(lw_gen_thread *thread)
{
    const lw_state_part state[] = {
        {&thread->registers, sizeof thread->registers},
        {thread->accumulator_high, sizeof thread->accumulator_high},
        {&thread->next, sizeof thread->next},
        {&thread->inactive_lanes, sizeof thread->inactive_lanes},
        {thread->reconvergence_points, sizeof thread->reconvergence_points},
        {&thread->call_mask, sizeof thread->call_mask},
    };
    if (!lw_has_state_repeated(&thread->machine->cycle_detector, state, G_N_ELEMENTS(state)))
        return true;
    return lw_gen_report_fault(
        thread,
        "deadlock: a loop repeats with no change to registers or memory, with active lanes 0x%x "
        "and inactive lanes 0x%x. Inactive lanes wait for the loop to end, as on the hardware, so "
        "a lock must be released inside the loop that acquires it. The simulator runs no other "
        "thread meanwhile",
        thread->registers.active_lanes, thread->inactive_lanes);
}

/* Runs until the thread ends, waits or faults. Returns the index of its last instruction. */
static size_t run_thread(lw_gen_thread *thread)
{
    lw_gen_machine *machine = thread->machine;
    machine->memory.ranges.items[machine->private_range].bytes = thread->private_memory;
    machine->cycle_detector = lw_make_cycle_detector(machine->executed_count);
    for (;;) {
        size_t index = thread->next++;
        const lw_gen_prepared_instruction *prepared = &machine->prepared_code[index];
        if (G_UNLIKELY(machine->executed_count == machine->step_limit)) {
            lw_fail(&machine->error, LW_ERROR_LIMIT, "the run reached its step limit");
            return index;
        }
        if (G_UNLIKELY(machine->executed_count == machine->cycle_detector.next_sample_step) &&
            !check_progress(thread))
            return index;
        machine->executed_count++;
        if (machine->is_timed)
            lw_gen_advance_clock(thread, prepared);
        if (!check_scoreboard(thread, index) || !prepared->execute(thread, prepared))
            return index;
    }
}

/* Without a barrier each thread ends before the next starts, so one state is reused for all. */
static lw_gen_thread *get_thread(const lw_gen_machine *machine, lw_gen_thread *threads,
                                 unsigned index)
{
    return &threads[machine->kernel->has_barrier ? index : 0];
}

static bool run_group(lw_gen_machine *machine, lw_gen_thread *threads, const uint64_t *group)
{
    machine->barrier_arrivals = 0;
    machine->barriers_passed = 0;
    for (uint64_t round = 0;; round++) {
        unsigned ended = 0, waiting = 0;
        for (unsigned index = 0; index < machine->dispatch.thread_count; index++) {
            lw_gen_thread *thread = get_thread(machine, threads, index);
            if (!round)
                start_thread(thread, group, index);
            size_t last = thread->ended ? 0 : run_thread(thread);
            if (machine->error)
                return add_error_location(thread, last, group, index);
            ended += thread->ended;
            waiting = thread->ended ? waiting : index;
        }
        if (ended == machine->dispatch.thread_count)
            return true;
        if (machine->barriers_passed <= round) {
            lw_gen_thread *thread = &threads[waiting];
            lw_gen_report_fault(thread,
                                "deadlock: %u of the group's %u threads ended without this barrier",
                                machine->dispatch.thread_count - machine->barrier_arrivals,
                                machine->dispatch.thread_count);
            return add_error_location(thread, thread->next - 1, group, waiting);
        }
    }
}

static bool run_groups(lw_gen_machine *machine, lw_statistics *statistics)
{
    const lw_zebin_kernel *kernel = machine->kernel;
    lw_gen_prepare_instructions(machine);
    unsigned count = kernel->has_barrier ? machine->dispatch.thread_count : 1;
    lw_gen_thread *threads = lw_arena_new(&machine->arena, lw_gen_thread, count);
    for (unsigned i = 0; i < count; i++) {
        threads[i].machine = machine;
        threads[i].private_memory = lw_gen_allocate_poisoned(&machine->arena, kernel->private_size);
        threads[i].scratch = (lw_memory_range){
            .name = "the thread's scratch space",
            .bytes = lw_gen_allocate_poisoned(&machine->arena, kernel->scratch_size),
            .size = kernel->scratch_size,
        };
    }
    const uint32_t *counts = machine->dispatch.group_count;
    const uint64_t group_counts[] = {counts[0], counts[1], counts[2]};
    uint64_t total_count = group_counts[0] * group_counts[1] * group_counts[2];
    lw_count_groups(statistics, total_count, 0);
    for (uint64_t index = 0; index < total_count; index++) {
        uint64_t group[LW_DIMENSIONS];
        lw_delinearise_index(index, group_counts, group);
        if (!run_group(machine, threads, group))
            return false;
        lw_count_groups(statistics, 0, 1);
    }
    return true;
}

static bool check_kernel(const lw_zebin_kernel *kernel, GError **error)
{
    if (kernel->simd_size != 8 && kernel->simd_size != 16 && kernel->simd_size != 32)
        return lw_fail(error, LW_ERROR_UNSUPPORTED, "kernel %s has %u lanes, not 8, 16 or 32",
                       kernel->name, kernel->simd_size);
    if (kernel->local_id_axes > LW_DIMENSIONS ||
        MAX(kernel->scratch_size, kernel->private_size) > LW_ZEBIN_MAX_SCRATCH_SIZE)
        return lw_fail(error, LW_ERROR_LIMIT,
                       "kernel %s requires more local ids or private memory than a thread has",
                       kernel->name);
    return true;
}

static bool simulate_launch(lw_gen_machine *machine, const char *name, const lw_launch *launch,
                            lw_statistics *statistics)
{
    machine->kernel = lw_zebin_find_kernel(machine->zebin, name, &machine->error);
    if (!machine->kernel || !check_kernel(machine->kernel, &machine->error))
        return false;
    return lw_gen_load_kernel(machine, launch) && run_groups(machine, statistics) &&
           lw_gen_copy_printf_output(machine, launch);
}

static void clear_machine(lw_gen_machine *machine)
{
    g_clear_error(&machine->error);
    lw_gen_code_free(machine->code);
    lw_arena_clear(&machine->arena);
}

bool lw_gen_simulate_with_globals(const lw_zebin *zebin, const lw_global_memory *globals,
                                  const char *kernel, const lw_launch *launch,
                                  lw_statistics *statistics, GError **error)
{
    uint64_t step_limit = launch->step_limit ? launch->step_limit : LW_DEFAULT_STEP_LIMIT;
    [[gnu::cleanup(clear_machine)]] lw_gen_machine machine = {
        .zebin = zebin, .globals = globals, .step_limit = step_limit, .is_timed = statistics};
    bool succeeded = simulate_launch(&machine, kernel, launch, statistics);
    if (statistics) {
        statistics->executed_instructions += machine.executed_count;
        statistics->executed_sends += machine.sends;
        statistics->modelled_cycles += machine.cycles;
    }
    if (!succeeded)
        g_propagate_error(error, g_steal_pointer(&machine.error));
    return succeeded;
}

bool lw_gen_simulate(const lw_zebin *zebin, const char *kernel, const lw_launch *launch,
                     lw_statistics *statistics, GError **error)
{
    return lw_gen_simulate_with_globals(zebin, nullptr, kernel, launch, statistics, error);
}
