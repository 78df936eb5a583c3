/* Computes the registers, flags and accumulators that an instruction accesses. */
#include "backend/gen/isa/footprint.h"

#include "backend/gen/isa/messages.h"

enum {
    ADDRESS_WORDS = 16,
    FILE_BYTES = LW_GEN_REGISTER_COUNT * LW_GEN_REGISTER_BYTES,
};

static lw_gen_register_range make_register_range(unsigned first, unsigned count)
{
    return (lw_gen_register_range){lw_low_bits(count * LW_GEN_REGISTER_BYTES), first, count};
}

/* Returns `count` copies of the mask `bytes`, `stride` bits apart. They must fit in 64 bits. */
static uint64_t replicate_mask(uint64_t bytes, unsigned count, unsigned stride)
{
    for (unsigned copy_count = 1; copy_count < count && stride; copy_count *= 2)
        bytes |= bytes << copy_count * stride;
    return bytes;
}

/* Returns the bytes from the start of a region's first element to the end of its last. */
static unsigned get_region_extent(unsigned size, unsigned rows, unsigned vertical, unsigned width,
                                  unsigned horizontal)
{
    return ((rows - 1) * vertical + (width - 1) * horizontal + 1) * size;
}

static lw_gen_register_range get_region_range(const lw_gen_operand *operand, unsigned rows,
                                              unsigned width)
{
    unsigned first = operand->number;
    if (operand->file != LW_GEN_GRF) {
        if (lw_gen_is_arf(operand, LW_GEN_ACCUMULATOR))
            first += LW_GEN_RANGE_ACCUMULATOR - LW_GEN_ACCUMULATOR;
        else if (lw_gen_is_arf(operand, LW_GEN_ADDRESS))
            first = LW_GEN_RANGE_ADDRESS;
        else
            return (lw_gen_register_range){};
    }
    unsigned size = lw_gen_get_type_size(operand->type);
    unsigned end = operand->offset +
                   get_region_extent(size, rows, operand->vertical, width, operand->horizontal);
    unsigned count = (end + LW_GEN_REGISTER_BYTES - 1) / LW_GEN_REGISTER_BYTES;
    if (count > 2)
        return make_register_range(first, count);
    uint64_t row =
        replicate_mask(lw_low_bits(size) << operand->offset, width, operand->horizontal * size);
    return (lw_gen_register_range){replicate_mask(row, rows, operand->vertical * size), first,
                                   count};
}

static unsigned get_row_width(const lw_gen_operand *source, unsigned lanes)
{
    return MAX(MIN(source->width, lanes), 1);
}

lw_gen_register_range lw_gen_get_source_range(const lw_gen_operand *source, unsigned lanes)
{
    unsigned width = get_row_width(source, lanes);
    return get_region_range(source, lanes / width, width);
}

lw_gen_register_range lw_gen_get_destination_range(const lw_gen_operand *destination,
                                                   unsigned lanes)
{
    return get_region_range(destination, 1, lanes);
}

static uint8_t get_flag_mask(unsigned first_bit, unsigned count)
{
    return lw_low_bits((first_bit % 8 + count + 7) / 8) << first_bit / 8 % 8;
}

static uint8_t get_implicit_flag_mask(const lw_gen_instruction *instruction, unsigned group)
{
    unsigned first = instruction->first_lane / group * group;
    return get_flag_mask(16 * instruction->flag + first, MAX(instruction->lanes, group));
}

static void add_arf_operand(const lw_gen_operand *operand, unsigned elements, uint8_t *flags,
                            bool *accumulator, bool *state)
{
    if (lw_gen_is_arf(operand, LW_GEN_FLAG))
        *flags |= get_flag_mask(operand->number % 2 * 32 + 8 * operand->offset,
                                8 * elements * lw_gen_get_type_size(operand->type));
    *accumulator |= lw_gen_is_arf(operand, LW_GEN_ACCUMULATOR);
    *state |= lw_gen_is_arf(operand, LW_GEN_CONTROL) || lw_gen_is_arf(operand, LW_GEN_STATE);
}

static void add_operands(const lw_gen_instruction *instruction, lw_gen_footprint *footprint)
{
    const lw_gen_register_range all_registers = make_register_range(0, LW_GEN_REGISTER_COUNT);
    const lw_gen_operand *destination = &instruction->destination;
    unsigned lanes = instruction->lanes;
    footprint->reads_address = destination->indirect;
    footprint->written =
        destination->indirect ? all_registers : lw_gen_get_destination_range(destination, lanes);
    if (destination->file == LW_GEN_ARF)
        add_arf_operand(destination, lanes, &footprint->flags_written,
                        &footprint->writes_accumulator, &footprint->writes_state);

    for (unsigned i = 0, count = lw_gen_get_source_count(instruction); i < count; i++) {
        const lw_gen_operand *source = &instruction->sources[i];
        if (source->file == LW_GEN_IMMEDIATE)
            continue;
        footprint->reads_address |= source->indirect;
        footprint->read[i] =
            source->indirect ? all_registers : lw_gen_get_source_range(source, lanes);
        if (source->file == LW_GEN_ARF)
            add_arf_operand(source, lw_gen_get_stride(source, lanes) ? lanes : 1,
                            &footprint->flags_read, &footprint->reads_accumulator,
                            &footprint->reads_state);
    }
}

static lw_gen_register_range get_payload_range(const lw_gen_operand *operand, unsigned length)
{
    return operand->file == LW_GEN_GRF ? make_register_range(operand->number, length)
                                       : (lw_gen_register_range){};
}

static void add_implicit_operands(const lw_gen_instruction *instruction,
                                  lw_gen_footprint *footprint)
{
    lw_gen_opcode opcode = instruction->opcode;
    bool is_macro = lw_gen_is_macro(instruction);
    footprint->reads_accumulator = is_macro || opcode == LW_GEN_MAC || opcode == LW_GEN_MACH;
    footprint->writes_accumulator = is_macro || instruction->writes_accumulator ||
                                    opcode == LW_GEN_ADDC || opcode == LW_GEN_SUBB;

    if (instruction->predicate) {
        bool is_group = instruction->predicate >= LW_GEN_ANY8;
        footprint->flags_read = get_implicit_flag_mask(
            instruction, is_group ? 8U << (instruction->predicate - LW_GEN_ANY8) / 2 : 1);
    }
    if (lw_gen_writes_implicit_flag(instruction))
        footprint->flags_written = get_implicit_flag_mask(instruction, 1);
}

void lw_gen_compute_footprint(const lw_gen_instruction *instruction, lw_gen_footprint *footprint)
{
    *footprint = (lw_gen_footprint){};
    add_implicit_operands(instruction, footprint);
    const lw_gen_operand *destination = &instruction->destination, *sources = instruction->sources;
    switch (lw_gen_opcodes[instruction->opcode].kind) {
    case LW_GEN_KIND_SEND:
        footprint->written =
            get_payload_range(destination, lw_gen_get_response_length(instruction->descriptor));
        footprint->read[0] =
            get_payload_range(&sources[0], lw_gen_get_message_length(instruction->descriptor));
        footprint->read[1] = get_payload_range(&sources[1], instruction->data_length);
        break;
    case LW_GEN_KIND_BRANCH:
        if (instruction->opcode == LW_GEN_CALL)
            footprint->written = (lw_gen_register_range){UINT64_C(0xff) << destination->offset,
                                                         destination->number, 1};
        if (instruction->opcode == LW_GEN_RET)
            footprint->read[0] =
                (lw_gen_register_range){UINT64_C(0xff) << sources[0].offset, sources[0].number, 1};
        break;
    case LW_GEN_KIND_OTHER:
        break;
    default:
        add_operands(instruction, footprint);
    }
}

/* Returns the range from the lowest to the highest byte that an enabled lane accesses. */
static lw_gen_register_range resolve_indirect_range(const lw_gen_operand *operand, unsigned width,
                                                    const uint16_t *addresses, uint32_t enabled)
{
    unsigned size = lw_gen_get_type_size(operand->type), start = FILE_BYTES, end = 0;
    bool is_per_row = operand->vertical == LW_GEN_PER_LANE_ADDRESS;
    lw_for_each_bit (lane, enabled) {
        unsigned row = lane / width, element = lane % width * operand->horizontal;
        unsigned base = addresses[(operand->number + (is_per_row ? row : 0)) % ADDRESS_WORDS];
        element += is_per_row ? 0 : row * operand->vertical;
        unsigned address = (base + operand->displacement + element * size) % FILE_BYTES;
        start = MIN(start, address);
        end = MAX(end, address + size);
    }
    if (start >= end)
        return (lw_gen_register_range){};
    unsigned first = start / LW_GEN_REGISTER_BYTES,
             count = (end - 1) / LW_GEN_REGISTER_BYTES - first + 1;
    if (count > 2)
        return make_register_range(first, count);
    return (lw_gen_register_range){lw_low_bits(end - start) << start % LW_GEN_REGISTER_BYTES, first,
                                   count};
}

void lw_gen_resolve_footprint(const lw_gen_instruction *instruction, const uint16_t *addresses,
                              uint32_t enabled, lw_gen_footprint *footprint)
{
    unsigned lanes = instruction->lanes;
    enabled &= lw_low_bits(lanes);
    if (instruction->destination.indirect)
        footprint->written =
            resolve_indirect_range(&instruction->destination, lanes, addresses, enabled);
    for (unsigned i = 0; i < lw_gen_get_source_count(instruction); i++) {
        const lw_gen_operand *source = &instruction->sources[i];
        if (source->indirect)
            footprint->read[i] =
                resolve_indirect_range(source, get_row_width(source, lanes), addresses, enabled);
    }
}
