/* The scheduler's machine model for Gen: latencies and implicit dependences. */
#include "backend/gen/kernel.h"
#include "backend/gen/latency.h"
#include "backend/scheduler/scheduler.h"

enum {
    FIRST_FLAG = 1 << 0, /* one bit for each flag */
    ADDRESS_REGISTER = FIRST_FLAG << LW_GEN_CONDITION_FLAGS,
    GLOBAL_MEMORY = ADDRESS_REGISTER << 1,
    LOCAL_MEMORY = GLOBAL_MEMORY << 1,
    PRIVATE_MEMORY = LOCAL_MEMORY << 1,
    FLOAT_MODE = PRIVATE_MEMORY << 1,
    SHARED_MEMORY = GLOBAL_MEMORY | LOCAL_MEMORY,
};

static void add_memory_state(const lw_machine_instruction *instruction, lw_timing *timing)
{
    lw_gen_message message = {};
    lw_gen_decode_message(instruction->detail, &message);
    unsigned memory = message.surface == LW_GEN_SURFACE_LOCAL                       ? LOCAL_MEMORY
                      : message.surface == LW_GEN_SURFACE_STATELESS && !message.a64 ? PRIVATE_MEMORY
                                                                                    : GLOBAL_MEMORY;
    if (message.kind == LW_GEN_MESSAGE_FENCE || message.kind == LW_GEN_MESSAGE_BARRIER)
        timing->writes |= SHARED_MEMORY;
    else if (instruction->has_effect || !instruction->result_count)
        timing->writes |= memory;
    else
        timing->reads |= memory;
}

static lw_timing get_timing(const lw_machine_instruction *instruction)
{
    if (instruction->opcode < LW_MACHINE_FIRST_TARGET_OPCODE)
        return (lw_timing){};
    const lw_gen_instruction *detail = instruction->detail;
    lw_gen_cost cost = lw_gen_estimate_cost(detail);
    lw_timing timing = {.issue = cost.issue, .latency = cost.latency};

    if (instruction->opcode == LW_GEN_BRANCH || detail->predicate == LW_GEN_PER_LANE)
        timing.reads |= FIRST_FLAG << detail->flag;
    if (detail->condition && detail->opcode != LW_GEN_SEL)
        timing.writes |= FIRST_FLAG << detail->flag;
    if (detail->sources[0].indirect || detail->destination.indirect)
        timing.reads |= ADDRESS_REGISTER;
    timing.waits_for = timing.reads;

    if (detail->opcode == LW_GEN_SEND)
        add_memory_state(instruction, &timing);
    else if (instruction->opcode == LW_GEN_STACK_MOVE)
        *(instruction->result_count ? &timing.reads : &timing.writes) |= PRIVATE_MEMORY;
    else if (lw_gen_is_arf(&detail->destination, LW_GEN_ADDRESS))
        timing.writes |= ADDRESS_REGISTER;
    else if (lw_gen_is_arf(&detail->destination, LW_GEN_CONTROL))
        timing.writes |= FLOAT_MODE;
    else if (!instruction->result_count && !detail->condition)
        timing.writes |= SHARED_MEMORY; /* it waits for a fence or a barrier */
    if (lw_gen_type_is_float(detail->sources[0].type))
        timing.reads |= FLOAT_MODE;
    return timing;
}

void lw_gen_schedule(lw_gen_kernel *kernel)
{
    if (lw_gen_count_spare_registers(kernel) < 0)
        lw_schedule_for_pressure(kernel->machine, get_timing);
    int spare_registers = lw_gen_count_spare_registers(kernel);
    if (spare_registers <= 0)
        return;

    /* Half of the spare registers go to 32-bit values. One eighth stays unused, because
     * multi-register values fragment the files. */
    static const uint8_t eighths[LW_GEN_FILE_COUNT] = {
        [LW_GEN_UNIFORM_FILE] = 1, [LW_GEN_DWORD_FILE] = 4, [LW_GEN_QWORD_FILE] = 2};
    uint32_t limits[LW_MAX_REGISTER_FILES] = {};
    for (unsigned file = 0; file < LW_GEN_FILE_COUNT; file++)
        limits[file] = kernel->machine->files[file].max_pressure +
                       spare_registers * LW_GEN_REGISTER_BYTES * eighths[file] / 8 /
                           lw_gen_get_unit_size(file);
    lw_schedule_for_latency(kernel->machine, get_timing, limits);
}
