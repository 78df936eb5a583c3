/* Selection of loads, stores, atomics and barriers.
 *
 * Global and constant memory use surface offsets or A64 addresses, and local memory uses SLM
 * offsets. A lane's private memory is a slice of the thread's scratch space. */
#include "backend/gen/select/selector.h"

enum {
    SCRATCH_BASE_MASK = -1024,
    BARRIER_ID_BYTE = 8,
    BLOCK_OFFSET_BYTE = 8, /* in the header of a block message to a surface */
};

static lw_machine_instruction *emit_send(lw_selector *selector, lw_gen_message message,
                                         bool is_uniform, lw_region_operand result,
                                         lw_region_operand address, lw_region_operand data)
{
    lw_machine_instruction *instruction = lw_emit_instruction(
        selector, LW_GEN_SEND, result.value ? result : lw_make_null_operand(LW_GEN_UD, is_uniform),
        address, data, LW_NO_SOURCE);
    lw_gen_instruction *detail = instruction->detail;
    lw_gen_instruction send = lw_gen_make_send(message, is_uniform ? 1 : LW_LANES);
    send.no_mask = is_uniform;
    send.predicate = is_uniform ? LW_GEN_IF_ANY_ACTIVE : LW_GEN_UNPREDICATED;
    send.destination = detail->destination;
    memcpy(send.sources, detail->sources, sizeof send.sources);
    *detail = send;
    return instruction;
}

/* A GRF with a uniform value at `byte`. An address with a single use is computed directly into
 * it. */
static lw_region_operand build_uniform_payload(lw_selector *selector, const lw_value *value,
                                               unsigned byte)
{
    lw_gen_type type = lw_get_unsigned_type(value->type);
    if (selector->values[value->id].is_payload && !byte)
        return lw_request_result(selector, value, type);
    lw_region_operand payload = lw_new_grf_temporary(selector, type, 1),
                      field = lw_retype_operand(payload, type, byte);
    uint64_t bits;
    if (lw_has_property(value, LW_PURE) && value->block == selector->block->source &&
        selector->values[value->id].use_count == 1 &&
        (value->opcode == LW_OP_OFFSET || value->opcode == LW_OP_INTEGER_TO_POINTER ||
         value->opcode == LW_OP_ADD || value->opcode == LW_OP_SHIFT_LEFT) &&
        !lw_get_constant_bits(selector, value, &bits))
        lw_select_pure(selector, value, field);
    else
        lw_emit_move(selector, field, lw_get_source(selector, value, type, LW_ALLOW_IMMEDIATE));
    return payload;
}

/* A send reads a packed element of `type` for each lane; an immediate may be narrower than that. */
static lw_region_operand build_per_lane_payload(lw_selector *selector, lw_region_operand operand,
                                                lw_gen_type type)
{
    if (operand.region.type == type)
        return lw_ensure_register(selector, operand, false);
    lw_region_operand payload = lw_new_temporary(selector, type, false);
    lw_emit_move(selector, payload, operand);
    return payload;
}

static lw_region_operand build_private_address(lw_selector *selector, const lw_value *pointer)
{
    if (!selector->stack_base.value)
        selector->stack_base = lw_new_temporary(selector, LW_GEN_D, false);
    uint64_t bits;
    if (pointer->opcode == LW_OP_OFFSET &&
        lw_get_constant_bits(selector, lw_operand(pointer, 0), &bits) && bits == 0)
        pointer = lw_operand(pointer, 1);
    if (lw_get_constant_bits(selector, pointer, &bits) && bits == 0)
        return selector->stack_base;
    lw_region_operand address = lw_new_temporary(selector, LW_GEN_D, false);
    lw_emit_alu(selector, LW_GEN_ADD, address, selector->stack_base,
                lw_get_source(selector, pointer, LW_GEN_D, LW_ALLOW_IMMEDIATE | LW_ALLOW_STRIDE));
    return address;
}

static lw_region_operand build_address(lw_selector *selector, const lw_instruction *access)
{
    const lw_value *address = lw_get_message_address(access);
    lw_gen_type type = lw_get_unsigned_type(address->type);
    if (lw_get_access_space(access) == LW_SPACE_PRIVATE)
        return build_private_address(selector, address);
    return build_per_lane_payload(selector,
                                  lw_get_source(selector, address, type, LW_ALLOW_IMMEDIATE), type);
}

static void select_uniform_load(lw_selector *selector, const lw_instruction *load)
{
    const lw_selection_state *selection = &selector->values[load->id];
    lw_gen_message message = lw_choose_message(selector, load, load->type, true);
    lw_gen_type type = lw_get_unsigned_type(load->type);
    lw_region_operand result =
        selection->loaded_register
            ? lw_make_virtual_operand(selector, selection->loaded_register, type)
            : lw_new_grf_temporary(selector, type, message.result_length);
    lw_region_operand address =
        build_uniform_payload(selector, lw_get_message_address(load),
                              message.has_header && !message.a64 ? BLOCK_OFFSET_BYTE : 0);
    emit_send(selector, message, true, result, address, LW_NO_SOURCE)->has_effect =
        lw_has_effect(load);
    for (unsigned i = 0; selection->result_register && i < lw_element_count(load->type); i++)
        lw_emit_move(
            selector, lw_make_virtual_operand(selector, selection->result_register + i, type),
            lw_retype_operand(result, type, lw_get_uniform_response_offset(selector, load, i)));
}

void lw_select_load(lw_selector *selector, const lw_instruction *load)
{
    if (lw_get_access_space(load) == LW_SPACE_ARGUMENT) {
        lw_select_argument_gather(selector, load);
        return;
    }
    if (lw_get_access_space(load) == LW_SPACE_PRIVATE && selector->kernel->has_register_stack) {
        lw_select_register_stack_access(selector, load);
        return;
    }
    if (lw_is_uniform_value(selector, load)) {
        select_uniform_load(selector, load);
        return;
    }
    lw_gen_message message = lw_choose_message(selector, load, load->type, false);
    lw_gen_type type = message.element_bytes == 8 ? LW_GEN_UQ : LW_GEN_UD;
    lw_region_operand result_register =
                          lw_request_result(selector, load, lw_get_unsigned_type(load->type)),
                      result = result_register;
    if (message.count > 1)
        result = lw_make_virtual_operand(
            selector, lw_new_virtual_register(selector->machine, LW_GEN_DWORD_FILE, message.count),
            type);
    else if (type != result_register.region
                         .type) /* a pointer that is narrower in a register than in memory */
        result = lw_new_temporary(selector, type, false);
    emit_send(selector, message, false, result, build_address(selector, load), LW_NO_SOURCE)
        ->has_effect = lw_has_effect(load);

    if (message.count > 1) {
        lw_machine_instruction *split =
            lw_emit_generic(selector, LW_MACHINE_SPLIT, message.count, 1);
        split->operands[0] = lw_make_machine_operand(selector->machine, result.value);
        for (unsigned i = 0; i < message.count; i++)
            split->results[i] =
                lw_make_machine_operand(selector->machine, result_register.value + i);
    } else if (result.value != result_register.value) {
        lw_emit_move(selector, result_register,
                     lw_retype_operand(result, result_register.region.type, 0));
    }
}

static lw_region_operand emit_collect(lw_selector *selector, const lw_region_operand *parts,
                                      unsigned count)
{
    if (count == 1)
        return parts[0];
    lw_virtual_register vector =
        lw_new_virtual_register(selector->machine, LW_GEN_DWORD_FILE, count);
    lw_machine_instruction *instruction = lw_emit_generic(selector, LW_MACHINE_COLLECT, 1, count);
    instruction->results[0] = lw_make_machine_operand(selector->machine, vector);
    for (unsigned i = 0; i < count; i++)
        instruction->operands[i] = lw_make_machine_operand(selector->machine, parts[i].value);
    return lw_make_virtual_operand(selector, vector, LW_GEN_UD);
}

/* The two payloads of a send must not overlap. */
static lw_region_operand copy_if_overlapping(lw_selector *selector, lw_region_operand data,
                                             lw_region_operand address)
{
    if (data.value != address.value)
        return data;
    lw_region_operand copy = lw_new_temporary(selector, data.region.type, false);
    lw_emit_move(selector, copy, data);
    return copy;
}

void lw_select_store(lw_selector *selector, const lw_instruction *store)
{
    if (lw_get_access_space(store) == LW_SPACE_PRIVATE && selector->kernel->has_register_stack) {
        lw_select_register_stack_access(selector, store);
        return;
    }
    const lw_value *value = lw_operand(store, 1);
    bool is_uniform = lw_is_uniform_value(selector, lw_operand(store, 0)) &&
                      lw_is_uniform_value(selector, value) && !lw_is_vector(value->type) &&
                      lw_get_access_space(store) != LW_SPACE_PRIVATE;
    lw_gen_message message = lw_choose_message(selector, store, value->type, is_uniform);
    lw_gen_type type = message.element_bytes == 8 ? LW_GEN_UQ : LW_GEN_UD;
    lw_region_operand parts[4];
    for (unsigned i = 0; i < message.count; i++)
        parts[i] = lw_get_element_source(selector, value, i, lw_get_unsigned_type(value->type));

    if (is_uniform) {
        /* Each payload is allocated at its full message length, so that the two cannot overlap. */
        lw_region_operand data = lw_new_grf_temporary(selector, type, message.data_length);
        lw_region_operand address = lw_new_grf_temporary(
            selector, message.a64 ? LW_GEN_UQ : LW_GEN_UD, message.address_length);
        lw_emit_move(selector, data, parts[0]);
        lw_emit_move(selector, address,
                     lw_get_source(selector, lw_get_message_address(store), address.region.type,
                                   LW_ALLOW_IMMEDIATE));
        emit_send(selector, message, true, LW_NO_SOURCE, address, data);
        return;
    }
    for (unsigned i = 0; i < message.count; i++)
        parts[i] = build_per_lane_payload(selector, parts[i], type);
    lw_region_operand address = build_address(selector, store);
    emit_send(selector, message, false, LW_NO_SOURCE, address,
              copy_if_overlapping(selector, emit_collect(selector, parts, message.count), address));
}

static lw_gen_atomic get_atomic_operation(const lw_instruction *atomic)
{
    static const uint8_t operations[LW_ATOMIC_COUNT] = {
        [LW_ATOMIC_EXCHANGE] = LW_GEN_ATOMIC_EXCHANGE,
        [LW_ATOMIC_ADD] = LW_GEN_ATOMIC_ADD,
        [LW_ATOMIC_SUBTRACT] = LW_GEN_ATOMIC_SUBTRACT,
        [LW_ATOMIC_AND] = LW_GEN_ATOMIC_AND,
        [LW_ATOMIC_OR] = LW_GEN_ATOMIC_OR,
        [LW_ATOMIC_XOR] = LW_GEN_ATOMIC_XOR,
        [LW_ATOMIC_MINIMUM_SIGNED] = LW_GEN_ATOMIC_SIGNED_MIN,
        [LW_ATOMIC_MINIMUM_UNSIGNED] = LW_GEN_ATOMIC_UNSIGNED_MIN,
        [LW_ATOMIC_MAXIMUM_SIGNED] = LW_GEN_ATOMIC_SIGNED_MAX,
        [LW_ATOMIC_MAXIMUM_UNSIGNED] = LW_GEN_ATOMIC_UNSIGNED_MAX,
    };
    if (atomic->opcode == LW_OP_COMPARE_EXCHANGE)
        return LW_GEN_ATOMIC_COMPARE_EXCHANGE;
    lw_gen_atomic operation = operations[atomic->immediate.atomic];
    if (!lw_is_constant_bits(lw_operand(atomic, 1), 1))
        return operation;
    return operation == LW_GEN_ATOMIC_ADD        ? LW_GEN_ATOMIC_INCREMENT
           : operation == LW_GEN_ATOMIC_SUBTRACT ? LW_GEN_ATOMIC_DECREMENT
                                                 : operation;
}

void lw_select_atomic(lw_selector *selector, const lw_instruction *atomic)
{
    lw_gen_type type = lw_get_unsigned_type(atomic->type);
    lw_gen_message message = lw_make_base_message(selector, atomic, false);
    message.kind = LW_GEN_MESSAGE_ATOMIC;
    message.lanes = message.a64 ? LW_GEN_HALF_WIDTH : LW_LANES;
    message.element_bytes = lw_gen_get_type_size(type);
    message.atomic = get_atomic_operation(atomic);
    message.returns = selector->values[atomic->id].result_register;
    lw_gen_encode_message(&message);

    unsigned count = message.data_length ? atomic->operand_count - 1 : 0;
    lw_region_operand parts[2] = {}, address = build_address(selector, atomic);
    for (unsigned i = 0; i < count; i++)
        parts[i] = build_per_lane_payload(
            selector, lw_get_source(selector, lw_operand(atomic, 1 + i), type, LW_ALLOW_IMMEDIATE),
            type);
    lw_region_operand result = message.returns ? lw_request_result(selector, atomic, type)
                                               : lw_make_null_operand(type, false);
    lw_machine_instruction *send;
    if (count == 2 && message.a64) {
        send = lw_emit_instruction(selector, LW_GEN_SEND, result, address, parts[0], parts[1]);
        send->opcode = LW_GEN_A64_COMPARE_EXCHANGE;
        lw_gen_instruction *detail = send->detail,
                           send_template = lw_gen_make_send(message, LW_LANES);
        detail->function = send_template.function;
        detail->descriptor = send_template.descriptor;
        detail->data_length = send_template.data_length;
    } else {
        lw_region_operand data =
            count ? copy_if_overlapping(selector, emit_collect(selector, parts, count), address)
                  : LW_NO_SOURCE;
        send = emit_send(selector, message, false, result, address, data);
    }
    send->has_effect = true;
}

/* A fence has completed when its response can be read. */
static void emit_fence(lw_selector *selector, unsigned surface)
{
    lw_gen_message message = {.kind = LW_GEN_MESSAGE_FENCE, .surface = surface, .returns = true};
    lw_region_operand response = lw_new_grf_temporary(selector, LW_GEN_UD, 1);
    emit_send(selector, message, true, response, lw_make_fixed_operand(LW_GEN_UD, 0, 0),
              LW_NO_SOURCE);
    lw_emit_move(selector, lw_make_null_operand(LW_GEN_UD, true), response);
}

static void emit_fences(lw_selector *selector, unsigned fences)
{
    if (fences & LW_FENCE_GLOBAL)
        emit_fence(selector, 0);
    if (fences & LW_FENCE_LOCAL && selector->kernel->traits->fences_local_memory)
        emit_fence(selector, LW_GEN_SURFACE_LOCAL);
}

void lw_select_fence(lw_selector *selector, const lw_instruction *fence)
{
    emit_fences(selector, fence->immediate.fences);
    if (fence->opcode != LW_OP_BARRIER)
        return;
    if (!selector->barrier_payload.value)
        selector->barrier_payload = lw_new_grf_temporary(selector, LW_GEN_UD, 1);
    emit_send(selector, (lw_gen_message){.kind = LW_GEN_MESSAGE_BARRIER}, true, LW_NO_SOURCE,
              selector->barrier_payload, LW_NO_SOURCE);
    if (selector->kernel->traits->has_scoreboard) {
        lw_region_operand null = {lw_gen_make_arf(lw_gen_make_scalar(LW_GEN_UD, LW_GEN_NULL, 0)),
                                  0};
        lw_emit_alu(selector, LW_GEN_SYNC, LW_NO_SOURCE, null, LW_NO_SOURCE)->function =
            LW_GEN_SYNC_BAR;
        return;
    }
    lw_region_operand notification = {
        lw_gen_make_arf(lw_gen_make_scalar(LW_GEN_UD, LW_GEN_NOTIFICATION, 0)), 0};
    lw_emit_alu(selector, LW_GEN_WAIT, notification, notification, LW_NO_SOURCE);
}

static void emit_stack_base(lw_selector *selector)
{
    lw_region_operand lane_indices = lw_new_grf_temporary(selector, LW_GEN_UW, 1);
    lw_emit_instruction(selector, LW_GEN_MOV, lane_indices, lw_make_immediate(LW_GEN_UV, 0),
                        LW_NO_SOURCE, LW_NO_SOURCE)
        ->opcode = LW_GEN_LANE_INDICES;
    lane_indices.region.horizontal = 1;

    lw_region_operand size = lw_make_immediate(LW_GEN_UW, selector->kernel->stack_bytes),
                      lane_offset = lw_new_temporary(selector, LW_GEN_D, false);
    if (selector->kernel->stack_bytes <= UINT16_MAX)
        lw_emit_alu(selector, LW_GEN_MUL, lane_offset, lane_indices, size);
    else
        lw_emit_alu(selector, LW_GEN_MUL, lane_offset,
                    lw_ensure_register(
                        selector, lw_make_immediate(LW_GEN_D, selector->kernel->stack_bytes), true),
                    lane_indices);

    lw_region_operand scratch = lw_new_temporary(selector, LW_GEN_D, true),
                      stack_start = lw_new_temporary(selector, LW_GEN_D, true);
    lw_emit_alu(selector, LW_GEN_AND, scratch,
                lw_make_fixed_operand(LW_GEN_D, LW_GEN_SCRATCH_BASE_BYTE, 0),
                lw_make_immediate(LW_GEN_D, (uint32_t)SCRATCH_BASE_MASK));
    selector->kernel->stack_base_add =
        lw_emit_alu(selector, LW_GEN_ADD, stack_start, scratch, lw_make_immediate(LW_GEN_D, 0));
    lw_emit_alu(selector, LW_GEN_ADD, selector->stack_base, lane_offset, stack_start);
}

void lw_select_memory_prologue(lw_selector *selector)
{
    if (selector->stack_base.value)
        emit_stack_base(selector);
    if (selector->barrier_payload.value)
        lw_emit_alu(selector, LW_GEN_AND, selector->barrier_payload,
                    lw_make_fixed_operand(LW_GEN_UD, BARRIER_ID_BYTE, 0),
                    lw_make_immediate(LW_GEN_UD, selector->kernel->traits->barrier_id_mask))
            ->lanes = LW_GEN_HALF_WIDTH;
}
