/* Lowers allocated machine IR to hardware instructions: assigns physical registers, splits SIMD16
 * instructions that are too wide into SIMD8 halves, and expands the allocator's moves and
 * spills. */
#include "backend/gen/kernel.h"

lw_gen_instruction lw_gen_make_send(lw_gen_message message, unsigned lanes)
{
    lw_gen_encode_message(&message);
    return (lw_gen_instruction){
        .opcode = LW_GEN_SEND,
        .function = message.shared_function,
        .lanes = lanes,
        .descriptor = message.descriptor,
        .data_length = message.data_length,
    };
}

static unsigned get_byte_stride(const lw_gen_operand *operand)
{
    return operand->horizontal * lw_gen_get_type_size(operand->type);
}

static bool is_direct(const lw_gen_operand *operand)
{
    return operand->file == LW_GEN_GRF && !operand->indirect;
}

static void advance_operand(lw_gen_operand *operand, unsigned bytes)
{
    unsigned byte = operand->offset + bytes;
    operand->number += byte / LW_GEN_REGISTER_BYTES;
    operand->offset = byte % LW_GEN_REGISTER_BYTES;
}

/* Converts a stride into a region whose rows do not cross a register boundary. */
static void complete_region(lw_gen_operand *source, unsigned lanes)
{
    if (source->indirect || source->file == LW_GEN_IMMEDIATE || source->file == LW_GEN_NO_OPERAND)
        return;
    unsigned stride = lanes > 1 ? source->horizontal : 0;
    bool has_rows = stride > 0 && stride <= 4;
    source->width = has_rows ? MIN(lanes, LW_GEN_REGISTER_BYTES / get_byte_stride(source)) : 1;
    source->horizontal = has_rows ? stride : 0;
    source->vertical = source->width * stride;
}

static bool writes_two_registers(const lw_gen_instruction *instruction)
{
    return instruction->opcode != LW_GEN_SEND && instruction->destination.file == LW_GEN_GRF &&
           instruction->lanes * get_byte_stride(&instruction->destination) > LW_GEN_REGISTER_BYTES;
}

static lw_gen_instruction *append_unsplit(lw_gen_kernel *kernel,
                                          const lw_gen_instruction *instruction);

/* Sets the reserved flag to the execution mask. */
static void emit_execution_mask(lw_gen_kernel *kernel)
{
    lw_gen_clear_reserved_flag(kernel);
    lw_gen_operand arbitrary = lw_gen_make_scalar(LW_GEN_UW, 0, 0);
    append_unsplit(kernel, &(lw_gen_instruction){
                               .opcode = LW_GEN_CMP,
                               .lanes = LW_LANES,
                               .condition = LW_GEN_EQUAL,
                               .flag = LW_GEN_RESERVED_FLAG,
                               .destination = lw_gen_make_null(LW_GEN_UW),
                               .sources = {arbitrary, arbitrary},
                           });
    kernel->guard = LW_GEN_GUARD_READY;
}

static lw_gen_instruction *append_unsplit(lw_gen_kernel *kernel,
                                          const lw_gen_instruction *instruction)
{
    lw_gen_instruction_list *code = &kernel->code;
    if (instruction->predicate == LW_GEN_IF_ANY_ACTIVE && kernel->guard == LW_GEN_GUARD_REQUIRED)
        emit_execution_mask(kernel);
    /* A two-register write must not directly follow math.fdiv. */
    if (code->count && lw_list_last(code).opcode == LW_GEN_MATH &&
        lw_list_last(code).function == LW_GEN_MATH_FDIV && writes_two_registers(instruction))
        lw_list_push(&kernel->arena, code, (lw_gen_instruction){.opcode = LW_GEN_NOP, .lanes = 1});

    lw_list_push(&kernel->arena, code, *instruction);
    lw_gen_instruction *added = &lw_list_last(code);
    if (added->predicate == LW_GEN_IF_ANY_ACTIVE) {
        added->predicate = kernel->guard ? LW_GEN_ANY16 : LW_GEN_UNPREDICATED;
        added->flag = kernel->guard ? LW_GEN_RESERVED_FLAG : 0;
    }
    if (added->destination.file != LW_GEN_NO_OPERAND && !added->destination.horizontal)
        added->destination.horizontal = 1;
    for (unsigned i = 0; i < 3; i++)
        complete_region(&added->sources[i], added->lanes);
    return added;
}

/* mach needs a preceding mul by the low word into the accumulator, which it reads at the
 * subregister offset of its own destination. */
static lw_gen_instruction *append_with_setup(lw_gen_kernel *kernel, lw_gen_instruction *instruction)
{
    if (instruction->opcode == LW_GEN_MACH) {
        lw_gen_instruction start = *instruction;
        start.opcode = LW_GEN_MUL;
        start.destination = lw_gen_make_arf(lw_gen_make_destination(
            start.destination.type, LW_GEN_ACCUMULATOR, start.destination.offset, 1));
        start.sources[1].type = LW_GEN_UW;
        start.sources[1].horizontal *= 2;
        start.writes_accumulator = false;
        append_unsplit(kernel, &start);
        kernel->uses_accumulator = true;
    }
    return append_unsplit(kernel, instruction);
}

static bool is_too_wide(const lw_gen_operand *operand)
{
    return operand->file != LW_GEN_NO_OPERAND &&
           (lw_gen_get_type_size(operand->type) == 8 || get_byte_stride(operand) > 4);
}

static bool needs_split(const lw_gen_instruction *instruction)
{
    if (instruction->lanes < LW_LANES)
        return false;
    if (instruction->opcode == LW_GEN_SEND) {
        lw_gen_message message;
        return lw_gen_decode_message(instruction, &message) && message.lanes == LW_GEN_HALF_WIDTH;
    }
    return instruction->opcode == LW_GEN_MACH ||
           (instruction->opcode == LW_GEN_MATH &&
            !lw_gen_type_is_float(instruction->destination.type)) ||
           is_too_wide(&instruction->destination) || is_too_wide(&instruction->sources[0]) ||
           is_too_wide(&instruction->sources[1]) || is_too_wide(&instruction->sources[2]);
}

static lw_gen_instruction get_half(const lw_gen_instruction *original, unsigned first_lane)
{
    lw_gen_instruction half = *original;
    half.lanes = LW_GEN_HALF_WIDTH;
    half.first_lane = first_lane;
    lw_gen_operand *operands[] = {&half.destination, half.sources, half.sources + 1,
                                  half.sources + 2};
    for (unsigned i = 0; first_lane && i < G_N_ELEMENTS(operands); i++)
        if (is_direct(operands[i]))
            advance_operand(operands[i], first_lane * get_byte_stride(operands[i]));
    return half;
}

static void select_dword(lw_gen_operand *operand, unsigned index, unsigned lanes)
{
    if (operand->file == LW_GEN_IMMEDIATE) {
        uint64_t bits = operand->type == LW_GEN_D ? (uint64_t)lw_sign_extend(operand->immediate, 32)
                                                  : operand->immediate;
        *operand = lw_gen_make_immediate(LW_GEN_UD, bits >> (32 * index));
    } else if (is_direct(operand) && lw_gen_get_type_size(operand->type) < 8) {
        if (index) /* a private or local address, widened to an integer */
            *operand = lw_gen_make_immediate(LW_GEN_UD, 0);
    } else if (is_direct(operand)) {
        operand->type = LW_GEN_UD;
        operand->horizontal *= lanes > 1 ? 2 : 1;
        advance_operand(operand, 4 * index);
    }
}

/* Returns the instruction for dword `index` of each lane of a 64-bit move or select. */
static lw_gen_instruction get_dword_instruction(const lw_gen_instruction *original, unsigned index)
{
    lw_gen_instruction part = *original;
    select_dword(&part.destination, index, part.lanes);
    select_dword(&part.sources[0], index, part.lanes);
    select_dword(&part.sources[1], index, part.lanes);
    if (part.symbol)
        part.relocation = index ? LW_ZEBIN_ADDRESS_HIGH : LW_ZEBIN_ADDRESS_LOW;
    return part;
}

lw_gen_instruction *lw_gen_append_instruction(lw_gen_kernel *kernel,
                                              const lw_gen_instruction *instruction)
{
    lw_gen_instruction part = *instruction;
    if (kernel->module->capabilities->lacks_int64 && part.opcode != LW_GEN_SEND &&
        lw_gen_get_type_size(part.destination.type) == 8) {
        part = get_dword_instruction(instruction, 0);
        lw_gen_append_instruction(kernel, &part);
        part = get_dword_instruction(instruction, 1);
        return lw_gen_append_instruction(kernel, &part);
    }
    if (needs_split(instruction)) {
        part = get_half(instruction, 0);
        append_with_setup(kernel, &part);
        part = get_half(instruction, LW_GEN_HALF_WIDTH);
    }
    return append_with_setup(kernel, &part);
}

void lw_gen_clear_reserved_flag(lw_gen_kernel *kernel)
{
    lw_gen_operand flag = lw_gen_make_destination(LW_GEN_UW, LW_GEN_FLAG + LW_GEN_RESERVED_FLAG / 2,
                                                  2 * (LW_GEN_RESERVED_FLAG % 2), 1);
    append_unsplit(kernel, &(lw_gen_instruction){
                               .opcode = LW_GEN_MOV,
                               .lanes = 1,
                               .no_mask = true,
                               .destination = lw_gen_make_arf(flag),
                               .sources = {lw_gen_make_immediate(LW_GEN_UW, 0)},
                           });
}

static unsigned get_register_byte(const lw_gen_kernel *kernel, const lw_machine_operand *operand)
{
    return kernel->first_registers[operand->file] * LW_GEN_REGISTER_BYTES +
           operand->location * lw_gen_get_unit_size(operand->file);
}

static void resolve_operand(const lw_gen_kernel *kernel, lw_gen_operand *operand,
                            const lw_machine_operand *candidates)
{
    unsigned bytes = 0;
    if (operand->file == LW_GEN_VIRTUAL) {
        bytes = get_register_byte(kernel, &candidates[operand->number]);
        operand->file = LW_GEN_GRF;
        operand->number = 0;
    }
    if (is_direct(operand))
        advance_operand(operand, bytes);
}

/* Copies one allocation unit of a file, for the active lanes. */
static void copy_unit(lw_gen_kernel *kernel, lw_gen_register_file file, unsigned to, unsigned from)
{
    bool is_uniform = file == LW_GEN_UNIFORM_FILE;
    lw_gen_type type = file == LW_GEN_QWORD_FILE ? LW_GEN_UQ : LW_GEN_UD;
    lw_gen_append_instruction(
        kernel, &(lw_gen_instruction){
                    .opcode = LW_GEN_MOV,
                    .lanes = is_uniform ? 1 : LW_LANES,
                    .no_mask = is_uniform,
                    .predicate = is_uniform ? LW_GEN_IF_ANY_ACTIVE : LW_GEN_UNPREDICATED,
                    .destination = lw_gen_make_destination(type, 0, to, 1),
                    .sources = {lw_gen_make_destination(type, 0, from, 1)},
                });
}

static void adjust_scratch_base(lw_gen_kernel *kernel, int32_t bytes)
{
    lw_gen_operand base = lw_gen_make_destination(LW_GEN_D, 0, LW_GEN_SCRATCH_BASE_BYTE, 1);
    if (bytes)
        append_unsplit(kernel,
                       &(lw_gen_instruction){
                           .opcode = LW_GEN_ADD,
                           .lanes = 1,
                           .no_mask = true,
                           .destination = base,
                           .sources = {base, lw_gen_make_immediate(LW_GEN_D, (uint32_t)bytes)},
                       });
}

/* Reads or writes full registers in scratch space, with NoMask. For an offset that does not fit in
 * the descriptor, the scratch base in the header, r0, is adjusted temporarily. */
static void emit_scratch_message(lw_gen_kernel *kernel, bool writes, unsigned byte, uint32_t offset,
                                 unsigned bytes)
{
    int32_t base_adjustment = (int32_t)(offset - offset % LW_GEN_SCRATCH_OFFSET_LIMIT);
    offset -= base_adjustment;
    adjust_scratch_base(kernel, base_adjustment);
    lw_gen_message message = {.kind = LW_GEN_MESSAGE_SCRATCH,
                              .writes = writes,
                              .offset = offset,
                              .count = bytes / LW_GEN_REGISTER_BYTES};
    lw_gen_instruction send = lw_gen_make_send(message, LW_LANES);
    send.no_mask = true;
    send.sources[0] = lw_gen_make_scalar(LW_GEN_UD, 0, 0);
    send.destination = lw_gen_make_null(LW_GEN_UD);
    *(writes ? &send.sources[1] : &send.destination) =
        lw_gen_make_destination(LW_GEN_UD, 0, byte, 1);
    append_unsplit(kernel, &send);
    adjust_scratch_base(kernel, -base_adjustment);
}

/* Scratch messages transfer full registers and ignore the mask. So a value that is smaller than a
 * register, or that may have inactive lanes, goes through a temporary (read-modify-write). */
static void emit_spill_or_reload(lw_gen_kernel *kernel, const lw_machine_instruction *move)
{
    bool writes = lw_is_spill_slot(move->results[0].location);
    const lw_machine_operand *in_register = writes ? move->operands : move->results;
    unsigned file = in_register->file, unit = lw_gen_get_unit_size(file);
    unsigned byte = get_register_byte(kernel, in_register), end = byte + in_register->size * unit;
    uint32_t offset = (writes ? move->results : move->operands)->location & ~LW_SPILL_SLOT;
    bool is_direct = file == LW_GEN_UNIFORM_FILE
                         ? (end - byte) % LW_GEN_REGISTER_BYTES == 0
                         : !lw_gen_may_have_inactive_lanes(kernel, move->block);
    unsigned message_bytes = MAX(unit, LW_GEN_REGISTER_BYTES),
             stride = is_direct ? message_bytes : unit;

    for (; byte < end; byte += stride, offset += stride) {
        if (is_direct) {
            emit_scratch_message(kernel, writes, byte, offset, message_bytes);
            continue;
        }
        unsigned subregister_offset = offset % LW_GEN_REGISTER_BYTES,
                 temporary = LW_GEN_FIRST_TEMPORARY * LW_GEN_REGISTER_BYTES;
        emit_scratch_message(kernel, false, temporary, offset - subregister_offset, message_bytes);
        copy_unit(kernel, file, writes ? temporary + subregister_offset : byte,
                  writes ? byte : temporary + subregister_offset);
        if (writes)
            emit_scratch_message(kernel, true, temporary, offset - subregister_offset,
                                 message_bytes);
    }
}

static void emit_move(lw_gen_kernel *kernel, const lw_machine_instruction *move)
{
    const lw_machine_operand *to = move->results, *from = move->operands;
    unsigned unit = lw_gen_get_unit_size(to->file);
    if (lw_is_spill_slot(to->location) || lw_is_spill_slot(from->location)) {
        emit_spill_or_reload(kernel, move);
        return;
    }
    for (unsigned part = 0; part < to->size; part++)
        copy_unit(kernel, to->file, get_register_byte(kernel, to) + part * unit,
                  get_register_byte(kernel, from) + part * unit);
}

static void emit_lane_indices(lw_gen_kernel *kernel, lw_gen_instruction *move)
{
    move->lanes = LW_GEN_HALF_WIDTH;
    move->sources[0].immediate = 0x76543210;
    append_unsplit(kernel, move);
    advance_operand(&move->destination, LW_GEN_HALF_WIDTH * lw_gen_get_type_size(LW_GEN_UW));
    move->sources[0].immediate = 0xfedcba98;
    append_unsplit(kernel, move);
}

/* In each SIMD8 half, the expected and the new value must be adjacent, so they are copied to
 * temporaries. */
static void emit_wide_exchange(lw_gen_kernel *kernel, const lw_gen_instruction *original)
{
    for (unsigned first_lane = 0; first_lane < LW_LANES; first_lane += LW_GEN_HALF_WIDTH) {
        lw_gen_instruction send = get_half(original, first_lane);
        lw_gen_type type = send.sources[1].type;
        for (unsigned i = 0; i < 2; i++) {
            unsigned offset = i * LW_GEN_HALF_WIDTH * lw_gen_get_type_size(type);
            lw_gen_append_instruction(kernel, &(lw_gen_instruction){
                                                  .opcode = LW_GEN_MOV,
                                                  .lanes = LW_GEN_HALF_WIDTH,
                                                  .first_lane = first_lane,
                                                  .destination = lw_gen_make_destination(
                                                      type, LW_GEN_FIRST_TEMPORARY, offset, 1),
                                                  .sources = {send.sources[1 + i]},
                                              });
        }
        send.sources[1] = lw_gen_make_destination(type, LW_GEN_FIRST_TEMPORARY, 0, 1);
        send.sources[2] = (lw_gen_operand){};
        append_unsplit(kernel, &send);
    }
}

static void clear_accumulator(lw_gen_kernel *kernel)
{
    append_unsplit(kernel, &(lw_gen_instruction){
                               .opcode = LW_GEN_MOV,
                               .lanes = LW_LANES,
                               .no_mask = true,
                               .destination = lw_gen_make_arf(
                                   lw_gen_make_destination(LW_GEN_F, LW_GEN_ACCUMULATOR, 0, 1)),
                               .sources = {lw_gen_make_immediate(LW_GEN_F, 0)},
                           });
}

static void emit_end_of_thread(lw_gen_kernel *kernel)
{
    if (kernel->traits->clears_accumulator && kernel->uses_accumulator)
        clear_accumulator(kernel);
    lw_gen_operand last = lw_gen_make_destination(LW_GEN_UD, LW_GEN_REGISTER_COUNT - 1, 0, 1);
    append_unsplit(kernel, &(lw_gen_instruction){
                               .opcode = LW_GEN_MOV,
                               .lanes = LW_GEN_HALF_WIDTH,
                               .no_mask = true,
                               .destination = last,
                               .sources = {lw_gen_make_destination(LW_GEN_UD, 0, 0, 1)},
                           });
    lw_gen_instruction send =
        lw_gen_make_send((lw_gen_message){.kind = LW_GEN_MESSAGE_END_OF_THREAD}, LW_GEN_HALF_WIDTH);
    send.no_mask = send.end_of_thread = true;
    send.destination = lw_gen_make_null(LW_GEN_UD);
    send.sources[0] = last;
    append_unsplit(kernel, &send);
}

void lw_gen_emit_instruction(lw_gen_kernel *kernel, const lw_machine_instruction *instruction)
{
    if (instruction->opcode == LW_MACHINE_MOVE)
        emit_move(kernel, instruction);
    if (instruction->opcode <= LW_MACHINE_MOVE || instruction->opcode == LW_GEN_BRANCH)
        return;

    lw_gen_instruction resolved = *(const lw_gen_instruction *)instruction->detail;
    resolve_operand(kernel, &resolved.destination, instruction->results);
    for (unsigned i = 0; i < 3; i++)
        resolve_operand(kernel, &resolved.sources[i], instruction->operands);

    if (instruction->opcode == LW_GEN_END_OF_THREAD)
        emit_end_of_thread(kernel);
    else if (instruction->opcode == LW_GEN_LANE_INDICES)
        emit_lane_indices(kernel, &resolved);
    else if (instruction->opcode == LW_GEN_A64_COMPARE_EXCHANGE)
        emit_wide_exchange(kernel, &resolved);
    else
        lw_gen_append_instruction(kernel, &resolved);
}
