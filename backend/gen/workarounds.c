/* Inserts into emitted code the hardware workarounds that Intel's compiler applies on every
 * stepping. Each has a rule in isa/workaround_rules.c; docs/gen-machine-code.md lists them. */
#include "backend/gen/isa/pending_state.h"
#include "backend/gen/kernel.h"

enum {
    MAX_INSERTED_INSTRUCTIONS = 4 /* before one instruction: two fences, and a wait for each */
};

static lw_gen_instruction make_scalar_move(lw_gen_operand destination, lw_gen_operand source)
{
    return (lw_gen_instruction){.opcode = LW_GEN_MOV,
                                .lanes = 1,
                                .no_mask = true,
                                .destination = destination,
                                .sources = {source}};
}

/* WaClearArfDependenciesBeforeEot and Wa_1807084924. Returns the number of instructions. */
static unsigned make_thread_epilogue(unsigned pending_state, lw_gen_instruction *output)
{
    unsigned count = 0;
    for (unsigned i = 0; i < 2; i++) {
        if (pending_state & LW_GEN_UNREAD_F0 << i)
            output[count++] = make_scalar_move(
                lw_gen_make_null(LW_GEN_UD),
                lw_gen_make_arf(lw_gen_make_scalar(LW_GEN_UD, LW_GEN_FLAG + i, 0)));
    }
    for (unsigned i = 0; i < 2; i++) {
        if (!(pending_state & LW_GEN_UNFENCED_GLOBAL << i))
            continue;
        lw_gen_instruction fence =
            lw_gen_make_send((lw_gen_message){.kind = LW_GEN_MESSAGE_FENCE,
                                              .surface = i ? LW_GEN_SURFACE_LOCAL : 0,
                                              .returns = true},
                             1);
        fence.no_mask = true;
        fence.destination = lw_gen_make_destination(LW_GEN_UD, LW_GEN_FIRST_TEMPORARY, 0, 1);
        fence.sources[0] = lw_gen_make_scalar(LW_GEN_UD, 0, 0);
        output[count++] = fence;
        output[count++] = make_scalar_move(
            lw_gen_make_null(LW_GEN_UD), lw_gen_make_scalar(LW_GEN_UD, LW_GEN_FIRST_TEMPORARY, 0));
    }
    return count;
}

/* WaResetN0BeforeGatewayMessage. */
static lw_gen_instruction make_notification_reset(void)
{
    lw_gen_instruction reset = make_scalar_move(
        lw_gen_make_arf(lw_gen_make_destination(LW_GEN_UD, LW_GEN_NOTIFICATION, 0, 1)),
        lw_gen_make_immediate(LW_GEN_UD, 0));
    reset.thread_switch = true;
    return reset;
}

/* Wa_16012061344: copies part of r0 to itself, reading it as all three sources. A csel writes no
 * flag. */
static lw_gen_instruction make_read_suppression_flush(void)
{
    lw_gen_operand source = lw_gen_make_region(LW_GEN_W, 0, 0, 4, 4, 1);
    return (lw_gen_instruction){.opcode = LW_GEN_CSEL,
                                .lanes = 4,
                                .no_mask = true,
                                .condition = LW_GEN_EQUAL,
                                .destination = lw_gen_make_destination(LW_GEN_W, 0, 0, 1),
                                .sources = {source, source, source}};
}

/* Writes the instructions that must precede `instruction`, and returns their number. */
static unsigned make_workarounds(lw_gen_platform platform, const lw_gen_instruction *instruction,
                                 unsigned pending_state, lw_gen_instruction *output)
{
    if (instruction->end_of_thread)
        return make_thread_epilogue(pending_state, output);
    if (platform == LW_GEN9 && lw_gen_is_barrier_send(instruction))
        *output = make_notification_reset();
    else if (platform == LW_GEN12LP && lw_gen_needs_read_suppression_flush(instruction))
        *output = make_read_suppression_flush();
    else
        return 0;
    return 1;
}

void lw_gen_insert_workarounds(lw_gen_kernel *kernel)
{
    lw_gen_instruction_list *code = &kernel->code;
    uint32_t old_count = code->count;
    g_autofree uint8_t *states =
        lw_gen_compute_pending_states(kernel->platform, code->items, old_count);
    lw_gen_instruction inserted[MAX_INSERTED_INSTRUCTIONS];

    /* A branch to an instruction now leads to the first one that is inserted before it. */
    uint32_t *new_indices = lw_arena_new(&kernel->arena, uint32_t, old_count + 1);
    for (uint32_t i = 0; i < old_count; i++)
        new_indices[i + 1] =
            new_indices[i] + 1 +
            make_workarounds(kernel->platform, &code->items[i], states[i], inserted);
    if (new_indices[old_count] == old_count)
        return;
    while (code->count < new_indices[old_count])
        lw_list_push(&kernel->arena, code, (lw_gen_instruction){});

    for (uint32_t i = old_count; i-- > 0;) {
        lw_gen_instruction *moved = &code->items[new_indices[i + 1] - 1];
        *moved = code->items[i];
        unsigned target_count = lw_gen_opcodes[moved->opcode].target_count;
        if (target_count > 0)
            moved->jip = (int32_t)new_indices[moved->jip];
        if (target_count > 1)
            moved->uip = (int32_t)new_indices[moved->uip];
        make_workarounds(kernel->platform, moved, states[i], &code->items[new_indices[i]]);
    }
}
