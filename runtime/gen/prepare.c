/* Pre-decodes instructions for execution. Any operand that would be outside the simulator's own
 * memory is detected here, and becomes a fault if the instruction is reached. */
#include "runtime/gen/machine.h"

typedef struct {
    uint16_t start, size;
} byte_range;

/* clang-format off */
#define MEMBER(name) {offsetof(lw_gen_registers, name), sizeof((lw_gen_registers *)nullptr)->name}
/* clang-format on */

/* Indexed by the high four bits of an ARF number. */
static const byte_range architecture_registers[16] = {
    [LW_GEN_ADDRESS >> 4] = MEMBER(address),
    [LW_GEN_ACCUMULATOR >> 4] = MEMBER(accumulator),
    [LW_GEN_FLAG >> 4] = MEMBER(flags),
    [LW_GEN_CHANNEL_ENABLE >> 4] = MEMBER(active_lanes),
    [LW_GEN_STATE >> 4] = MEMBER(state),
    [LW_GEN_CONTROL >> 4] = MEMBER(control),
    [LW_GEN_NOTIFICATION >> 4] = MEMBER(notification),
};

static bool execute_fault(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared)
{
    return lw_gen_report_fault(thread, "%s", prepared->fault_message);
}

static bool execute_nop(lw_gen_thread *, const lw_gen_prepared_instruction *)
{
    return true;
}

/* The vf format: a sign, three exponent bits and four fraction bits. */
static uint32_t unpack_restricted_float(uint8_t bits)
{
    uint32_t magnitude = bits & 0x7f;
    return (uint32_t)(bits >> 7) << 31 | (magnitude ? (magnitude << 19) + (124U << 23) : 0);
}

/* Packed integers expand to eight words, and each lane reads the word that is aligned with its
 * destination: Intel's compiler spaces them out for a dword destination. */
static void resolve_immediate(lw_arena *arena, const lw_gen_operand *destination,
                              const lw_gen_operand *operand, lw_gen_operand_access *access)
{
    access->kind = LW_GEN_ACCESS_CONSTANT;
    access->constant = (const uint8_t *)&operand->immediate;
    if (operand->type < LW_GEN_UV)
        return;
    unsigned words = MAX(destination->horizontal * lw_gen_get_type_size(destination->type) / 2, 1);
    uint32_t *elements = lw_arena_new(arena, uint32_t, LW_GEN_MAX_LANES);
    for (unsigned lane = 0; lane < LW_GEN_MAX_LANES; lane++) {
        uint64_t nibble = operand->immediate >> lane * words % 8 * 4 & 0xf;
        if (operand->type == LW_GEN_VF)
            elements[lane] = unpack_restricted_float(operand->immediate >> lane % 4 * 8);
        else
            elements[lane] =
                operand->type == LW_GEN_V ? (uint64_t)lw_sign_extend(nibble, 4) : nibble;
    }
    access->type = operand->type == LW_GEN_VF ? LW_GEN_F : LW_GEN_W;
    access->horizontal = sizeof *elements;
    access->constant = (const uint8_t *)elements;
}

/* Returns the bytes from the start of a direct operand's first element to the end of its last. */
static unsigned get_extent(const lw_gen_operand_access *access, unsigned lanes)
{
    return (lanes / access->width - 1) * access->vertical +
           (access->width - 1) * access->horizontal + access->size;
}

static const char *resolve_register(const lw_gen_operand *operand, unsigned lanes,
                                    lw_gen_operand_access *access)
{
    byte_range file = {0, LW_GEN_GRF_BYTES};
    unsigned start = operand->number * LW_GEN_REGISTER_BYTES;
    if (operand->file == LW_GEN_ARF) {
        file = architecture_registers[operand->number >> 4];
        bool is_flag = lw_gen_is_arf(operand, LW_GEN_FLAG);
        start = (operand->number & 0xf) * (is_flag ? sizeof(uint32_t) : LW_GEN_REGISTER_BYTES);
    }
    if (!file.size)
        return "the simulator does not support this register";
    start += operand->offset;
    if (start + get_extent(access, lanes) > file.size)
        return "an operand runs past the last register";
    access->start = file.start + start;
    access->kind = LW_GEN_ACCESS_STRIDED;
    if (access->width == 1)
        access->horizontal = access->vertical;
    else if (access->width < lanes && access->vertical != access->width * access->horizontal)
        access->kind = LW_GEN_ACCESS_ROWS;
    if (access->kind == LW_GEN_ACCESS_STRIDED)
        access->width = lanes;
    return nullptr;
}

static const char *resolve_operand(lw_arena *arena, const lw_gen_instruction *instruction,
                                   const lw_gen_operand *operand, lw_gen_operand_access *access)
{
    bool is_logic = lw_gen_opcodes[instruction->opcode].kind == LW_GEN_KIND_LOGIC;
    unsigned size = lw_gen_get_type_size(operand->type), lanes = instruction->lanes;
    *access = (lw_gen_operand_access){
        .type = operand->type,
        .size = size,
        .width = operand->width ? MIN(operand->width, lanes) : lanes,
        .negate = operand->negate && !is_logic,
        .invert = operand->negate && is_logic,
        .absolute = operand->absolute,
    };
    if (operand->file == LW_GEN_IMMEDIATE) {
        resolve_immediate(arena, &instruction->destination, operand, access);
        return nullptr;
    }
    if (operand->file == LW_GEN_NO_OPERAND || lw_gen_is_arf(operand, LW_GEN_NULL))
        return operand == &instruction->destination ? nullptr : "a source is the null register";
    access->horizontal = operand->horizontal * size;
    access->address_per_row = operand->vertical == LW_GEN_PER_LANE_ADDRESS;
    access->vertical = access->address_per_row ? 0 : operand->vertical * size;
    if (!operand->indirect)
        return resolve_register(operand, lanes, access);

    access->kind = LW_GEN_ACCESS_INDIRECT;
    access->address = operand->number;
    access->start = operand->displacement;
    unsigned addresses = access->address_per_row ? lanes / access->width : 1;
    return access->address + addresses > 16 ? "an operand needs more addresses than a0 has"
                                            : nullptr;
}

static bool is_raw_copy(const lw_gen_operand_access *from, const lw_gen_operand_access *to)
{
    return from->type == to->type && !from->negate && !from->absolute;
}

/* A move or select without conversion copies bits, which preserves NaNs and denormals. */
static void copy_floats_as_integers(lw_gen_prepared_instruction *prepared)
{
    const lw_gen_instruction *instruction = prepared->instruction;
    bool moves = instruction->opcode == LW_GEN_MOV || instruction->opcode == LW_GEN_SMOV;
    unsigned copied = moves ? 1 : 2;
    bool copies = instruction->opcode == LW_GEN_CSEL ||
                  (!instruction->condition && (moves || instruction->opcode == LW_GEN_SEL));
    if (!copies || instruction->saturate || !lw_gen_type_is_float(prepared->destination.type) ||
        !is_raw_copy(&prepared->sources[0], &prepared->destination) ||
        !is_raw_copy(&prepared->sources[copied - 1], &prepared->destination))
        return;
    unsigned size = prepared->destination.size;
    prepared->destination.type = prepared->sources[0].type = prepared->sources[copied - 1].type =
        size == 2   ? LW_GEN_UW
        : size == 4 ? LW_GEN_UD
                    : LW_GEN_UQ;
}

/* Integers of up to 32 bits all fit in Q, and so do their sums. */
static const char *select_execution_type(lw_gen_prepared_instruction *prepared)
{
    unsigned count = prepared->instruction->opcode == LW_GEN_CSEL ? 2 : prepared->source_count;
    bool is_float = lw_gen_type_is_float(prepared->sources[0].type), all_unsigned = true;
    prepared->type = is_float ? LW_GEN_HF : LW_GEN_Q;
    for (unsigned i = 0; i < count; i++) {
        lw_gen_type type = prepared->sources[i].type;
        if (lw_gen_type_is_float(type) != is_float)
            return "the sources mix integers and floats";
        if (is_float ? prepared->sources[i].size > lw_gen_get_type_size(prepared->type)
                     : type == LW_GEN_UQ)
            prepared->type = type;
        all_unsigned &= !lw_gen_type_is_signed(type) && !prepared->sources[i].negate;
    }
    if (!is_float && all_unsigned && prepared->instruction->opcode == LW_GEN_MUL)
        prepared->type = LW_GEN_UQ;
    return nullptr;
}

/* The hardware writes the first register of a destination before it reads the second register of
 * a source. A source within one register is safe: Intel's compiler relies on that. */
static bool has_overlapping_halves(const lw_gen_prepared_instruction *prepared)
{
    const lw_gen_operand_access *written = &prepared->destination;
    unsigned lanes = prepared->instruction->lanes;
    if (written->kind != LW_GEN_ACCESS_STRIDED)
        return false;
    int second = (written->start / LW_GEN_REGISTER_BYTES + 1) * LW_GEN_REGISTER_BYTES;
    if (written->start + (int)get_extent(written, lanes) <= second)
        return false;
    for (unsigned i = 0; i < prepared->source_count; i++) {
        const lw_gen_operand_access *read = &prepared->sources[i];
        int first = second - LW_GEN_REGISTER_BYTES;
        if ((read->kind == LW_GEN_ACCESS_STRIDED || read->kind == LW_GEN_ACCESS_ROWS) &&
            read->start < first && read->start + (int)get_extent(read, lanes) > first)
            return true;
    }
    return false;
}

static const char *prepare_arithmetic(lw_arena *arena, lw_gen_prepared_instruction *prepared)
{
    const lw_gen_instruction *instruction = prepared->instruction;
    const lw_gen_operand *destination = &instruction->destination;
    prepared->execute = lw_gen_execute_arithmetic;
    /* The second source of smov is a lane mask, not data. */
    prepared->source_count =
        instruction->opcode == LW_GEN_SMOV ? 1 : lw_gen_get_source_count(instruction);
    if (destination->file == LW_GEN_IMMEDIATE || lw_gen_is_arf(destination, LW_GEN_CHANNEL_ENABLE))
        return "the destination cannot be written";
    const char *fault_message =
        resolve_operand(arena, instruction, destination, &prepared->destination);
    for (unsigned i = 0; i < prepared->source_count && !fault_message; i++)
        fault_message =
            resolve_operand(arena, instruction, &instruction->sources[i], &prepared->sources[i]);
    if (fault_message)
        return fault_message;

    unsigned opcode = instruction->opcode;
    if (instruction->writes_accumulator || opcode == LW_GEN_MAC || opcode == LW_GEN_MACH ||
        opcode == LW_GEN_ADDC || opcode == LW_GEN_SUBB) {
        lw_gen_operand implicit = lw_gen_make_arf(lw_gen_make_destination(
            destination->type, LW_GEN_ACCUMULATOR, destination->offset, destination->horizontal));
        if (resolve_operand(arena, instruction, &implicit, &prepared->accumulator))
            return "the accumulator has too few lanes";
    }
    copy_floats_as_integers(prepared);
    prepared->executes_in_halves = has_overlapping_halves(prepared);
    return select_execution_type(prepared);
}

static const char *prepare_branch(const lw_gen_machine *machine, size_t index,
                                  lw_gen_prepared_instruction *prepared)
{
    const lw_gen_code *code = machine->code;
    const lw_gen_instruction *branch = prepared->instruction;
    ptrdiff_t jip =
        lw_gen_find_instruction_index(code, (int64_t)code->offsets[index] + branch->jip);
    ptrdiff_t uip =
        lw_gen_find_instruction_index(code, (int64_t)code->offsets[index] + branch->uip);
    if (jip < 0 || uip < 0)
        return "a branch target is not the start of an instruction";
    const lw_gen_operand *link =
        branch->opcode == LW_GEN_CALL ? &branch->destination : &branch->sources[0];
    if (link->number * LW_GEN_REGISTER_BYTES + link->offset + 8 > LW_GEN_GRF_BYTES)
        return "the return address lies past the last register";
    if (branch->opcode == LW_GEN_GOTO && !branch->branch_control && uip <= (ptrdiff_t)index)
        return "a backward goto must be goto.b";
    if (branch->opcode == LW_GEN_GOTO && !branch->branch_control && !branch->predicate &&
        machine->zebin->platform == LW_GEN9)
        return "a forward goto needs a predicate on Gen9, where the lanes for which it is false "
               "jump";
    prepared->execute = lw_gen_execute_branch;
    prepared->jip = jip;
    prepared->uip = uip;
    return nullptr;
}

static bool is_valid_register_range(const lw_gen_operand *operand, unsigned count)
{
    return !count ||
           (operand->file == LW_GEN_GRF && operand->number + count <= LW_GEN_REGISTER_COUNT);
}

static const char *prepare_send(lw_gen_prepared_instruction *prepared)
{
    const lw_gen_instruction *send = prepared->instruction;
    prepared->execute = lw_gen_execute_send;
    if (!lw_gen_decode_message(send, &prepared->message))
        return "the simulator does not support this message";
    if (!lw_gen_has_message_lengths(send, &prepared->message))
        return "the send's lengths are not those of its message";
    bool discards = send->destination.file != LW_GEN_GRF;
    if (!is_valid_register_range(&send->sources[0], lw_gen_get_message_length(send->descriptor)) ||
        !is_valid_register_range(&send->sources[1], send->data_length) ||
        !is_valid_register_range(&send->destination,
                                 discards ? 0 : prepared->message.result_length))
        return "a payload or result lies outside the general registers";
    if (prepared->message.lanes && send->lanes > prepared->message.lanes)
        return "the send has more lanes than its message";
    if (send->end_of_thread != (prepared->message.kind == LW_GEN_MESSAGE_END_OF_THREAD))
        return "{EOT} must be on the end-of-thread message to the spawner, and on no other";
    return nullptr;
}

static const char *prepare_instruction(lw_gen_machine *machine, size_t index,
                                       lw_gen_prepared_instruction *prepared)
{
    const lw_gen_instruction *instruction = prepared->instruction =
        &machine->code->instructions[index];
    if (instruction->first_lane + instruction->lanes > LW_GEN_MAX_LANES)
        return "the instruction runs past lane 31";
    prepared->lanes = lw_low_bits(instruction->lanes) << instruction->first_lane;
    switch (lw_gen_opcodes[instruction->opcode].kind) {
    case LW_GEN_KIND_BRANCH:
        return prepare_branch(machine, index, prepared);
    case LW_GEN_KIND_SEND:
        return prepare_send(prepared);
    case LW_GEN_KIND_OTHER: {
        bool waits =
            instruction->opcode == LW_GEN_WAIT ||
            (instruction->opcode == LW_GEN_SYNC && instruction->function == LW_GEN_SYNC_BAR);
        prepared->execute = waits ? lw_gen_execute_wait : execute_nop;
        return nullptr;
    }
    default:
        return prepare_arithmetic(&machine->arena, prepared);
    }
}

void lw_gen_prepare_instructions(lw_gen_machine *machine)
{
    size_t count = machine->code->count;
    machine->prepared_code = lw_arena_new(&machine->arena, lw_gen_prepared_instruction, count + 1);
    for (size_t i = 0; i <= count; i++) {
        lw_gen_prepared_instruction *prepared = &machine->prepared_code[i];
        const char *fault_message = i < count ? prepare_instruction(machine, i, prepared)
                                              : "execution runs past the end of the code";
        if (fault_message) {
            prepared->execute = execute_fault;
            prepared->fault_message = fault_message;
        } else {
            prepared->cost = lw_gen_estimate_cost(prepared->instruction);
            lw_gen_compute_footprint(prepared->instruction, &prepared->footprint);
        }
    }
}
