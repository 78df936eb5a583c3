#include "backend/gen/latency.h"

#include "backend/gen/isa/messages.h"

/* clang-format off */
const lw_gen_cost lw_gen_costs[] = {
    /*                           issue latency */
    [LW_GEN_COST_ARITHMETIC]   = {2,   8},
    [LW_GEN_COST_MATH]         = {4,   16},
    [LW_GEN_COST_DIVISION]     = {8,   24},
    [LW_GEN_COST_BRANCH]       = {8,   0},
    [LW_GEN_COST_LOCAL_MEMORY] = {2,   40},
    [LW_GEN_COST_MEMORY]       = {2,   150},
    [LW_GEN_COST_SIGNAL]       = {30,  0},
    [LW_GEN_COST_OTHER]        = {1,   0},
};
/* clang-format on */

static lw_gen_cost_class get_message_cost_class(const lw_gen_instruction *send)
{
    lw_gen_message message;
    if (!lw_gen_decode_message(send, &message))
        return LW_GEN_COST_MEMORY;
    if (message.kind > LW_GEN_MESSAGE_FENCE)
        return LW_GEN_COST_SIGNAL;
    return message.surface == LW_GEN_SURFACE_LOCAL ? LW_GEN_COST_LOCAL_MEMORY : LW_GEN_COST_MEMORY;
}

lw_gen_cost_class lw_gen_get_cost_class(const lw_gen_instruction *instruction)
{
    switch (lw_gen_opcodes[instruction->opcode].kind) {
    case LW_GEN_KIND_MATH:
        return instruction->function >= LW_GEN_MATH_FDIV &&
                       instruction->function <= LW_GEN_MATH_IREM
                   ? LW_GEN_COST_DIVISION
                   : LW_GEN_COST_MATH;
    case LW_GEN_KIND_BRANCH:
        return LW_GEN_COST_BRANCH;
    case LW_GEN_KIND_SEND:
        return get_message_cost_class(instruction);
    case LW_GEN_KIND_OTHER:
        return LW_GEN_COST_OTHER;
    default:
        return LW_GEN_COST_ARITHMETIC;
    }
}

lw_gen_cost lw_gen_estimate_cost(const lw_gen_instruction *instruction)
{
    lw_gen_cost_class class = lw_gen_get_cost_class(instruction);
    lw_gen_cost cost = lw_gen_costs[class];
    if (instruction->opcode == LW_GEN_SEND) {
        cost.issue *= lw_gen_get_message_length(instruction->descriptor) + instruction->data_length;
    } else if (class < LW_GEN_COST_BRANCH) {
        unsigned size = lw_gen_get_type_size(instruction->destination.type);
        for (unsigned i = 0; i < lw_gen_get_source_count(instruction); i++)
            size = MAX(size, lw_gen_get_type_size(instruction->sources[i].type));
        cost.issue *= MAX(instruction->lanes * size / LW_GEN_REGISTER_BYTES, 1);
    }
    return cost;
}
