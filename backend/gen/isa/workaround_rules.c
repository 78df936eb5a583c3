/* The rules that check for the hardware workarounds in backend/gen/workarounds.c. */
#include "backend/gen/isa/messages.h"
#include "backend/gen/isa/pending_state.h"
#include "backend/gen/isa/rule.h"

/* Returns the previous instruction other than a sync or a nop, or null. */
static const lw_gen_instruction *get_previous_instruction(const lw_gen_rule_context *context)
{
    for (size_t i = context->index; i-- > 0;) {
        const lw_gen_instruction *previous = &context->code->instructions[i];
        if (previous->opcode != LW_GEN_SYNC && previous->opcode != LW_GEN_NOP)
            return previous;
    }
    return nullptr;
}

static bool check_pending_state(const lw_gen_rule_context *context)
{
    return !context->instruction->end_of_thread || !context->pending_state;
}

static bool check_notification_reset(const lw_gen_rule_context *context)
{
    if (!lw_gen_is_barrier_send(context->instruction))
        return true;
    const lw_gen_instruction *reset = get_previous_instruction(context);
    return reset && reset->opcode == LW_GEN_MOV && reset->no_mask && reset->thread_switch &&
           lw_gen_is_arf(&reset->destination, LW_GEN_NOTIFICATION) &&
           reset->sources[0].file == LW_GEN_IMMEDIATE && reset->sources[0].immediate == 0;
}

static bool check_read_suppression(const lw_gen_rule_context *context)
{
    if (!lw_gen_needs_read_suppression_flush(context->instruction))
        return true;
    const lw_gen_instruction *flush = get_previous_instruction(context);
    return flush && flush->opcode == LW_GEN_CSEL && flush->no_mask && !flush->predicate;
}

static bool check_indirect_source_predicate(const lw_gen_rule_context *context)
{
    return !context->instruction->predicate || !lw_gen_has_indirect_source(context->instruction);
}

static bool check_indirect_source_distance(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *previous = get_previous_instruction(context);
    if (!previous || !lw_gen_has_indirect_source(previous))
        return true;
    while (previous++ != context->instruction)
        if (previous->scoreboard.distance == 1)
            return true;
    return false;
}

const lw_gen_rule lw_gen_workaround_rules[] = {
    {"unread-flag-at-end", LW_GEN_FOR_SENDS | LW_GEN_ONLY_GEN9,
     "a flag register that is written must be read before {EOT}", .check = check_pending_state},
    {"notification-reset", LW_GEN_FOR_SENDS | LW_GEN_ONLY_GEN9,
     "a barrier message must follow `(W) mov n0.0 0 {Switch}`", .check = check_notification_reset},
    {"unfenced-write-at-end", LW_GEN_FOR_SENDS | LW_GEN_ONLY_GEN12,
     "a write to memory must be followed by a committing fence of that memory before {EOT}",
     .check = check_pending_state},
    {"read-suppression", LW_GEN_FOR_SENDS | LW_GEN_FOR_BRANCHES | LW_GEN_ONLY_GEN12,
     "a predicated goto, if, while or break, or a predicated send with a result, must follow a "
     "`(W) csel`",
     .check = check_read_suppression},
    {"indirect-source-predicate", LW_GEN_FOR_ALU | LW_GEN_ONLY_GEN12,
     "an instruction with an indirect source must not be predicated",
     .check = check_indirect_source_predicate},
    {"indirect-source-distance",
     LW_GEN_FOR_ALU | LW_GEN_FOR_SENDS | LW_GEN_FOR_BRANCHES | LW_GEN_ONLY_GEN12,
     "the instruction after one with an indirect source must wait with @1",
     .check = check_indirect_source_distance},
    {0},
};
