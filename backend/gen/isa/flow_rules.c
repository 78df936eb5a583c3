/* Validator rules for sends and branches. */
#include "backend/gen/isa/messages.h"
#include "backend/gen/isa/rule.h"

enum {
    MIN_EOT_REGISTER = 112
};

/* Returns the index of the instruction `distance` bytes ahead, or -1 if there is none. */
static ptrdiff_t get_target_index(const lw_gen_rule_context *context, int32_t distance)
{
    const lw_gen_code *code = context->code;
    ptrdiff_t index =
        lw_gen_find_instruction_index(code, (int64_t)code->offsets[context->index] + distance);
    return index == (ptrdiff_t)code->count ? -1 : index;
}

static bool is_join(const lw_gen_rule_context *context, size_t index)
{
    return index < context->code->count && context->code->instructions[index].opcode == LW_GEN_JOIN;
}

/* Returns all zeroes for an unknown message. */
static lw_gen_message get_message(const lw_gen_rule_context *context)
{
    lw_gen_message message;
    return lw_gen_decode_message(context->instruction, &message) ? message : (lw_gen_message){};
}

static bool check_known_message(const lw_gen_rule_context *context)
{
    return get_message(context).shared_function != 0;
}

static bool check_message_lengths(const lw_gen_rule_context *context)
{
    lw_gen_message message = get_message(context);
    return lw_gen_has_message_lengths(context->instruction, &message);
}

static bool check_message_lanes(const lw_gen_rule_context *context)
{
    unsigned lanes = get_message(context).lanes;
    return lanes == 0 || context->instruction->lanes <= lanes;
}

static bool check_message_operands(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return instruction->sources[0].file == LW_GEN_GRF &&
           (instruction->sources[1].file == LW_GEN_GRF || !instruction->data_length);
}

static bool check_payload_overlap(const lw_gen_rule_context *context)
{
    return !lw_gen_ranges_overlap(context->footprint.read[0], context->footprint.read[1]);
}

static bool check_result_in_last_register(const lw_gen_rule_context *context)
{
    lw_gen_register_range result = context->footprint.written;
    return result.first + result.count < LW_GEN_REGISTER_COUNT ||
           !lw_gen_footprint_reads(&context->footprint, result);
}

static bool check_end_of_thread_mark(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    bool is_end_of_thread = get_message(context).kind == LW_GEN_MESSAGE_END_OF_THREAD;
    return instruction->end_of_thread == is_end_of_thread &&
           !(is_end_of_thread && instruction->predicate);
}

static bool check_end_of_thread_payload(const lw_gen_rule_context *context,
                                        const lw_gen_operand *source)
{
    return !context->instruction->end_of_thread || source->number >= MIN_EOT_REGISTER;
}

static bool check_token(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return instruction->end_of_thread || instruction->scoreboard.use == LW_GEN_SET_TOKEN;
}

static bool check_branch_target(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return get_target_index(context, instruction->jip) >= 0 &&
           get_target_index(context, instruction->uip) >= 0;
}

static bool check_branch_direction(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    switch (instruction->opcode) {
    case LW_GEN_JMPI:
    case LW_GEN_CALL:
    case LW_GEN_RET:
        return true;
    case LW_GEN_WHILE:
        return instruction->jip <= 0;
    case LW_GEN_JOIN:
        return instruction->jip >= 0; /* Intel's Gen9 code has 0 where a lane is always active */
    case LW_GEN_ENDIF:
        return instruction->jip > 0;
    default:
        if (instruction->opcode == LW_GEN_GOTO && instruction->branch_control)
            return instruction->jip > 0 && instruction->uip <= 0;
        return instruction->jip > 0 && instruction->uip >= instruction->jip;
    }
}

static bool check_goto_has_join(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    if (instruction->opcode != LW_GEN_GOTO)
        return true;
    if (instruction->branch_control)
        return !instruction->predicate || is_join(context, context->index + 1);
    return is_join(context, get_target_index(context, instruction->uip));
}

static bool check_skipped_join(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return (instruction->opcode != LW_GEN_GOTO && instruction->opcode != LW_GEN_JOIN &&
            instruction->opcode != LW_GEN_JMPI) ||
           get_target_index(context, instruction->jip) <= (ptrdiff_t)context->next_join;
}

static bool check_last_instruction(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    bool is_terminator = instruction->end_of_thread || instruction->opcode == LW_GEN_RET ||
                         instruction->opcode == LW_GEN_JMPI;
    return context->index + 1 < context->code->count || (is_terminator && !instruction->predicate);
}

const lw_gen_rule lw_gen_flow_rules[] = {
    {"known-message", LW_GEN_FOR_SENDS, "the descriptor must be that of a known message",
     .check = check_known_message},
    {"message-lengths", LW_GEN_FOR_SENDS,
     "the descriptor's lengths must be those that the message needs",
     .check = check_message_lengths},
    {"message-lanes", LW_GEN_FOR_SENDS, "a send must not have more lanes than its message",
     .check = check_message_lanes},
    {"message-operands", LW_GEN_FOR_SENDS, "a payload that has a length must have a register",
     .check = check_message_operands},
    {"payload-overlap", LW_GEN_FOR_SENDS, "the two payloads must not overlap",
     .check = check_payload_overlap},
    {"result-in-last-register", LW_GEN_FOR_SENDS | LW_GEN_ONLY_GEN9,
     "a result that overlaps a payload must not reach r127",
     .check = check_result_in_last_register},
    {"end-of-thread-mark", LW_GEN_FOR_SENDS,
     "{EOT} must be on the end-of-thread message, unpredicated, and on no other",
     .check = check_end_of_thread_mark},
    {"end-of-thread-payload", LW_GEN_FOR_SENDS,
     "the payload that ends a thread must be in r112 to r127",
     .check_source = check_end_of_thread_payload},
    {"token", LW_GEN_FOR_SENDS | LW_GEN_FOR_MATH | LW_GEN_ONLY_GEN12,
     "an out-of-order instruction must set a token", .check = check_token},
    {"branch-target", LW_GEN_FOR_BRANCHES, "a branch target must be the start of an instruction",
     .check = check_branch_target},
    {"branch-direction", LW_GEN_FOR_BRANCHES,
     "only while, jmpi, call and the UIP of goto.b branch backward, and a JIP must not exceed a "
     "forward UIP",
     .check = check_branch_direction},
    {"goto-needs-join", LW_GEN_FOR_BRANCHES,
     "lanes that a goto deactivates must reconverge at a join", .check = check_goto_has_join},
    {"skipped-join", LW_GEN_FOR_BRANCHES,
     "a jump must not skip a join at which lanes may reconverge", .check = check_skipped_join},
    {"last-instruction", LW_GEN_FOR_ALL, "execution must not run past the last instruction",
     .check = check_last_instruction},
    {0},
};
