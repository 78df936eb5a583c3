/* Chooses the data port message for a load, a store or an atomic. */
#include "backend/gen/select/selector.h"

static unsigned get_surface(const lw_selector *selector, const lw_value *pointer)
{
    if (pointer->opcode == LW_OP_SURFACE_ADDRESS)
        return selector->kernel->bindings[lw_operand(pointer, 0)->immediate.index].surface;
    return lw_pointer_space(pointer->type) == LW_SPACE_LOCAL ? LW_GEN_SURFACE_LOCAL
                                                             : LW_GEN_SURFACE_STATELESS;
}

lw_gen_message lw_make_base_message(const lw_selector *selector, const lw_instruction *access,
                                    bool is_uniform)
{
    return (lw_gen_message){
        .lanes = is_uniform ? LW_GEN_HALF_WIDTH : LW_LANES,
        .a64 = lw_get_register_size(lw_get_message_address(access)->type) == 8,
        .surface = get_surface(selector, lw_operand(access, 0)),
    };
}

lw_gen_message lw_choose_message(const lw_selector *selector, const lw_instruction *access,
                                 lw_type type, bool is_uniform)
{
    lw_gen_message message = lw_make_base_message(selector, access, is_uniform);
    message.writes = access->opcode == LW_OP_STORE;
    message.count = lw_element_count(type);
    message.element_bytes = lw_type_size(selector->kernel->function->module, lw_element_type(type));
    if (message.element_bytes < 4 || access->immediate.memory.alignment < 4) {
        message.kind = LW_GEN_MESSAGE_BYTES;
    } else if (is_uniform && message.surface != LW_GEN_SURFACE_LOCAL &&
               lw_get_access_space(access) != LW_SPACE_PRIVATE && message.count == 4) {
        message = (lw_gen_message){.kind = LW_GEN_MESSAGE_BLOCK,
                                   .a64 = message.a64,
                                   .count = 1,
                                   .unaligned = true,
                                   .surface = message.surface};
    } else {
        message.kind =
            message.a64 && message.count == 1 ? LW_GEN_MESSAGE_SCATTERED : LW_GEN_MESSAGE_UNTYPED;
    }
    lw_gen_encode_message(&message);
    return message;
}

unsigned lw_get_uniform_response_length(const lw_selector *selector, const lw_value *load)
{
    if (load->opcode != LW_OP_LOAD || !lw_is_uniform_value(selector, load) ||
        lw_get_access_space(load) == LW_SPACE_ARGUMENT)
        return 0;
    return lw_choose_message(selector, load, load->type, true).result_length;
}

unsigned lw_get_uniform_response_offset(const lw_selector *selector, const lw_value *load,
                                        unsigned element)
{
    return element *
           (lw_get_uniform_response_length(selector, load) == 1 ? 4 : LW_GEN_REGISTER_BYTES);
}
