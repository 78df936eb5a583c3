/* Executes predicates and branches.
 *
 * A thread has one instruction pointer. Diverged lanes are inactive until it reaches their
 * reconvergence point, and only a branch instruction reactivates them. Nothing here searches for
 * that point: an incorrect JIP, or a jmpi over a join, leaves lanes inactive as on the hardware. */
#include "runtime/gen/machine.h"

uint32_t lw_gen_evaluate_predicate(const lw_gen_thread *thread,
                                   const lw_gen_instruction *instruction)
{
    if (!instruction->predicate)
        return UINT32_MAX;
    uint32_t flags = thread->registers.flags[instruction->flag / 2] >> instruction->flag % 2 * 16;
    if (instruction->predicate >= LW_GEN_ANY8) {
        unsigned code = instruction->predicate - LW_GEN_ANY8, width = 8U << code / 2;
        bool needs_all = code % 2;
        for (unsigned first = 0; first < LW_GEN_MAX_LANES; first += width) {
            uint32_t group = lw_low_bits(width) << first;
            bool is_true = needs_all ? (flags & group) == group : (flags & group) != 0;
            flags = is_true ? flags | group : flags & ~group;
        }
    }
    return instruction->invert_predicate ? ~flags : flags;
}

static void deactivate_lanes(lw_gen_thread *thread, uint32_t lanes, uint32_t point)
{
    thread->registers.active_lanes &= ~lanes;
    thread->inactive_lanes |= lanes;
    lw_for_each_bit (lane, lanes)
        thread->reconvergence_points[lane] = point;
}

static void reactivate_lanes(lw_gen_thread *thread, uint32_t lanes, uint32_t point)
{
    lw_for_each_bit (lane, thread->inactive_lanes & lanes) {
        if (thread->reconvergence_points[lane] == point) {
            thread->inactive_lanes &= ~(1U << lane);
            thread->registers.active_lanes |= 1U << lane;
        }
    }
}

static void jump_if_none_active(lw_gen_thread *thread, uint32_t lanes, uint32_t target)
{
    if (!(thread->registers.active_lanes & lanes))
        thread->next = target;
}

/* Returns whether any lane takes the back edge. */
static bool execute_back_edge(lw_gen_thread *thread, uint32_t taken, uint32_t leaving,
                              uint32_t target)
{
    if (taken) {
        deactivate_lanes(thread, leaving, thread->next);
        thread->next = target;
    }
    return taken;
}

/* Returns the link register: the return address, and the call mask of the enclosing call. */
static uint8_t *get_link_register(lw_gen_thread *thread, const lw_gen_operand *operand)
{
    return thread->registers.general + operand->number * LW_GEN_REGISTER_BYTES + operand->offset;
}

static void execute_call(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared,
                         uint32_t taken)
{
    if (!taken)
        return;
    uint32_t link[2] = {thread->machine->code->offsets[thread->next], thread->call_mask};
    memcpy(get_link_register(thread, &prepared->instruction->destination), link, sizeof link);
    deactivate_lanes(thread, thread->registers.active_lanes & ~taken, thread->next);
    thread->call_mask = taken;
    thread->next = prepared->jip;
}

static bool execute_return(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared,
                           uint32_t taken)
{
    uint32_t link[2];
    memcpy(link, get_link_register(thread, &prepared->instruction->sources[0]), sizeof link);
    ptrdiff_t target = lw_gen_find_instruction_index(thread->machine->code, link[0]);
    if (target < 0)
        return lw_gen_report_fault(thread, "the return address is not the start of an instruction");
    deactivate_lanes(thread, taken, target);
    thread->call_mask &= ~taken;
    if (!thread->call_mask) {
        thread->call_mask = link[1];
        thread->next = target;
        reactivate_lanes(thread, UINT32_MAX, target);
    }
    return true;
}

static bool follows_fused_thread(const lw_gen_thread *thread, const lw_gen_instruction *branch)
{
    if (!branch->predicate || !thread->machine->follows_fused_thread ||
        thread->machine->zebin->platform == LW_GEN9)
        return false;
    lw_for_each_bit (lane, thread->inactive_lanes)
        if (thread->reconvergence_points[lane] !=
            thread->reconvergence_points[__builtin_ctz(thread->inactive_lanes)])
            return true;
    return false;
}

bool lw_gen_execute_branch(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared)
{
    const lw_gen_instruction *branch = prepared->instruction;
    uint32_t current_index = thread->next - 1, lanes = prepared->lanes;
    uint32_t predicate = lw_gen_evaluate_predicate(thread, branch);
    if (branch->lanes == 1 || branch->opcode == LW_GEN_JMPI) {
        lanes = UINT32_MAX;
        predicate = -(predicate >> branch->first_lane & 1);
    }
    if (branch->opcode == LW_GEN_JOIN || branch->opcode == LW_GEN_ENDIF ||
        branch->opcode == LW_GEN_WHILE)
        reactivate_lanes(thread, lanes, current_index);
    uint32_t taken = thread->registers.active_lanes & lanes & predicate;
    uint32_t not_taken = thread->registers.active_lanes & lanes & ~predicate;

    switch (branch->opcode) {
    case LW_GEN_JMPI:
        thread->next = predicate ? prepared->jip : thread->next;
        return true;
    case LW_GEN_IF:
        deactivate_lanes(thread, not_taken, prepared->jip);
        jump_if_none_active(thread, lanes, prepared->jip);
        reactivate_lanes(thread, lanes, thread->next == prepared->jip ? prepared->jip : UINT32_MAX);
        return true;
    case LW_GEN_ELSE:
        deactivate_lanes(thread, taken, prepared->jip);
        reactivate_lanes(thread, lanes, thread->next);
        jump_if_none_active(thread, lanes, prepared->jip);
        return true;
    case LW_GEN_WHILE:
        if (!execute_back_edge(thread, taken, not_taken, prepared->jip))
            reactivate_lanes(thread, lanes, thread->next);
        return true;
    case LW_GEN_CALL:
        execute_call(thread, prepared, taken);
        return true;
    case LW_GEN_RET:
        return execute_return(thread, prepared, taken);
    case LW_GEN_BREAK: /* its UIP is the loop's while */
        deactivate_lanes(thread, taken, prepared->uip + 1);
        break;
    case LW_GEN_CONT:
        deactivate_lanes(thread, taken, prepared->uip);
        break;
    case LW_GEN_GOTO:
        /* As with an if, a forward goto on Gen9 is taken by the lanes whose predicate is false. */
        if (!branch->branch_control)
            deactivate_lanes(thread,
                             thread->machine->zebin->platform == LW_GEN9 ? not_taken : taken,
                             prepared->uip);
        else if (execute_back_edge(thread, taken, not_taken, prepared->uip))
            return true;
        break;
    default:
        break;
    }
    if (!follows_fused_thread(thread, branch))
        jump_if_none_active(thread, UINT32_MAX, prepared->jip);
    return thread->next > current_index ||
           lw_gen_report_fault(thread, "no lane is active, and the JIP is not a forward offset");
}
