/* Emulates the libgcc routines that the back end calls, for unlinked objects. Each call counts as
 * one instruction. */
#include "ir/evaluate.h"
#include "runtime/arc/core.h"

static const struct {
    const char *name;
    lw_opcode opcode;
    lw_type type;
} libcalls[] = {
    {"__mulsi3", LW_OP_MULTIPLY, LW_I32},         {"__muldi3", LW_OP_MULTIPLY, LW_I64},
    {"__divdi3", LW_OP_DIVIDE_SIGNED, LW_I64},    {"__udivdi3", LW_OP_DIVIDE_UNSIGNED, LW_I64},
    {"__moddi3", LW_OP_REMAINDER_SIGNED, LW_I64}, {"__umoddi3", LW_OP_REMAINDER_UNSIGNED, LW_I64},
};

/* The real routine may clobber these, so this exposes code that depends on them. */
static void clobber_caller_saved_registers(lw_arc_core *core)
{
    for (unsigned i = 0; i <= LW_ARC_LP_COUNT; i++)
        if (i <= 12 || i == 30 || i >= LW_ARC_ACCL)
            core->registers[i] = LW_ARC_POISON;
}

bool lw_arc_emulate_libcall(lw_arc_core *core, const char *name)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(libcalls); i++) {
        if (!g_str_equal(libcalls[i].name, name))
            continue;
        size_t size = lw_element_bits(libcalls[i].type) / 8;
        uint64_t left = 0, right = 0;
        memcpy(&left, core->registers, size);
        memcpy(&right, core->registers + size / 4, size);
        lw_scalar_operation operation = {.opcode = libcalls[i].opcode,
                                         .type = libcalls[i].type,
                                         .operand_type = libcalls[i].type};
        uint64_t result = lw_evaluate(operation, left, right, 0);
        clobber_caller_saved_registers(core);
        memcpy(core->registers, &result, size);
        return true;
    }
    return false;
}
