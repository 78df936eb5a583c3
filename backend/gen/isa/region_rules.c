/* Validator rules for register regions. */
#include "backend/gen/isa/rule.h"

static bool is_aligned(const lw_gen_operand *operand)
{
    return operand->offset % lw_gen_get_type_size(operand->type) == 0;
}

static bool is_within_file(lw_gen_register_range range)
{
    unsigned end = range.first == LW_GEN_RANGE_ADDRESS  ? LW_GEN_RANGE_ADDRESS + 1
                   : range.first > LW_GEN_RANGE_ADDRESS ? LW_GEN_RANGE_ACCUMULATOR + 2
                                                        : LW_GEN_REGISTER_COUNT;
    return range.first + range.count <= end;
}

/* Returns the size of the execution type: that of the widest source, and at least a word. */
static unsigned get_execution_type_size(const lw_gen_rule_context *context)
{
    unsigned size = 2;
    for (unsigned i = 0; i < context->source_count; i++)
        size = MAX(size, lw_gen_get_type_size(context->instruction->sources[i].type));
    return size;
}

static unsigned get_destination_byte_stride(const lw_gen_instruction *instruction)
{
    return instruction->destination.horizontal *
           lw_gen_get_type_size(instruction->destination.type);
}

static bool is_byte_copy(const lw_gen_instruction *instruction)
{
    const lw_gen_operand *source = &instruction->sources[0];
    return instruction->opcode == LW_GEN_MOV && lw_gen_get_type_size(source->type) == 1 &&
           !source->negate && !source->absolute && !instruction->saturate;
}

/* A conversion from float may write packed hf, without the stride that other narrowings require. */
static bool is_narrowing(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    const lw_gen_operand *destination = &instruction->destination;
    bool is_packed_half = destination->type == LW_GEN_HF &&
                          lw_gen_type_is_float(instruction->sources[0].type) &&
                          destination->offset % 16 == 0;
    return lw_gen_get_type_size(destination->type) < get_execution_type_size(context) &&
           !is_byte_copy(instruction) && !is_packed_half;
}

static bool check_lane_group(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return instruction->first_lane % instruction->lanes == 0;
}

static bool check_row_within_lanes(const lw_gen_rule_context *context, const lw_gen_operand *source)
{
    return source->width <= context->instruction->lanes;
}

static bool check_single_row_stride(const lw_gen_rule_context *context,
                                    const lw_gen_operand *source)
{
    return source->width != context->instruction->lanes || source->horizontal == 0 ||
           source->vertical == LW_GEN_PER_LANE_ADDRESS ||
           source->vertical == source->width * source->horizontal;
}

static bool check_single_column_stride(const lw_gen_rule_context *, const lw_gen_operand *source)
{
    return source->width != 1 || source->horizontal == 0;
}

static bool check_single_lane_stride(const lw_gen_rule_context *context,
                                     const lw_gen_operand *source)
{
    return context->instruction->lanes != 1 || source->vertical == 0 ||
           source->vertical == LW_GEN_PER_LANE_ADDRESS;
}

static bool check_scalar_width(const lw_gen_rule_context *, const lw_gen_operand *source)
{
    return source->vertical != 0 || source->horizontal != 0 || source->width == 1;
}

static bool check_element_alignment(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    bool aligned = is_aligned(&instruction->destination);
    for (unsigned i = 0; i < context->source_count; i++)
        aligned &= is_aligned(&instruction->sources[i]);
    return aligned;
}

static bool check_source_span(const lw_gen_rule_context *context, const lw_gen_operand *source)
{
    return source->indirect ||
           lw_gen_get_source_range(source, context->instruction->lanes).count <= 2;
}

static bool check_destination_span(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    unsigned element_bytes =
        MAX(get_execution_type_size(context), lw_gen_get_type_size(instruction->destination.type));
    return instruction->lanes * element_bytes <= 2 * LW_GEN_REGISTER_BYTES &&
           (instruction->destination.indirect || context->footprint.written.count <= 2);
}

static bool check_row_in_one_register(const lw_gen_rule_context *context,
                                      const lw_gen_operand *source)
{
    if (source->indirect)
        return true;
    unsigned size = lw_gen_get_type_size(source->type);
    unsigned row_bytes = ((source->width - 1) * source->horizontal + 1) * size;
    for (unsigned row = 0; row < context->instruction->lanes / source->width; row++)
        if ((source->offset + row * source->vertical * size) % LW_GEN_REGISTER_BYTES + row_bytes >
            LW_GEN_REGISTER_BYTES)
            return false;
    return true;
}

static bool check_last_register(const lw_gen_rule_context *context)
{
    const lw_gen_footprint *footprint = &context->footprint;
    return is_within_file(footprint->written) && is_within_file(footprint->read[0]) &&
           is_within_file(footprint->read[1]) && is_within_file(footprint->read[2]);
}

static bool check_per_lane_addresses(const lw_gen_rule_context *context,
                                     const lw_gen_operand *source)
{
    const lw_gen_instruction *instruction = context->instruction;
    return source->vertical != LW_GEN_PER_LANE_ADDRESS ||
           (source == instruction->sources &&
            source->number + instruction->lanes / source->width <= 16);
}

static bool check_packed_bytes(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return instruction->lanes == 1 || get_destination_byte_stride(instruction) != 1 ||
           is_byte_copy(instruction);
}

static bool check_narrow_destination_stride(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    return instruction->lanes == 1 || !is_narrowing(context) ||
           get_destination_byte_stride(instruction) >= get_execution_type_size(context);
}

static bool check_narrow_destination_alignment(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    /* A byte or hf may also be the second element of its slot. */
    lw_gen_type type = instruction->destination.type;
    unsigned max_offset = type == LW_GEN_HF ? 2 : lw_gen_get_type_size(type) == 1;
    return instruction->lanes == 1 || !is_narrowing(context) ||
           instruction->destination.offset % get_execution_type_size(context) <= max_offset;
}

static bool check_half_integer_stride(const lw_gen_rule_context *context,
                                      const lw_gen_operand *source)
{
    const lw_gen_instruction *instruction = context->instruction;
    const lw_gen_operand *destination = &instruction->destination;
    bool is_conversion = (destination->type == LW_GEN_HF && !lw_gen_type_is_float(source->type)) ||
                         (source->type == LW_GEN_HF && !lw_gen_type_is_float(destination->type));
    return !is_conversion || instruction->lanes == 1 ||
           (get_destination_byte_stride(instruction) == 4 && destination->offset % 4 == 0);
}

static bool check_packed_immediate(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    lw_gen_type type = instruction->sources[context->source_count - 1].type;
    return type < LW_GEN_UV ||
           (instruction->destination.offset % 16 == 0 &&
            get_destination_byte_stride(instruction) == lw_gen_get_type_size(type));
}

/* A source within one register is safe: Intel's compiler overwrites those. */
static bool check_halves_overlap(const lw_gen_rule_context *context, const lw_gen_operand *source)
{
    const lw_gen_instruction *instruction = context->instruction;
    unsigned half = instruction->lanes / 2, width = source->width;
    if (context->footprint.written.count != 2 || source->indirect ||
        lw_gen_get_source_range(source, instruction->lanes).count != 2)
        return true;
    unsigned elements = half / width * source->vertical + half % width * source->horizontal;
    unsigned offset = source->offset + elements * lw_gen_get_type_size(source->type);
    lw_gen_operand second = *source;
    second.number += offset / LW_GEN_REGISTER_BYTES;
    second.offset = offset % LW_GEN_REGISTER_BYTES;
    return !lw_gen_ranges_overlap(lw_gen_get_destination_range(&instruction->destination, half),
                                  lw_gen_get_source_range(&second, half));
}

static bool check_math_destination(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    const lw_gen_operand *destination = &instruction->destination;
    unsigned first_half = instruction->lanes / 2 * get_destination_byte_stride(instruction);
    return destination->file == LW_GEN_GRF && destination->horizontal == 1 &&
           (context->footprint.written.count != 2 ||
            destination->offset + first_half == LW_GEN_REGISTER_BYTES);
}

static bool check_math_source(const lw_gen_rule_context *, const lw_gen_operand *source)
{
    return source->file == LW_GEN_GRF;
}

static bool check_ternary_alignment(const lw_gen_rule_context *, const lw_gen_operand *source)
{
    return source->vertical == 0 || source->offset % 16 == 0;
}

static bool check_ternary_scalar_double(const lw_gen_rule_context *context,
                                        const lw_gen_operand *source)
{
    return source->type != LW_GEN_DF || source->vertical != 0 || context->instruction->lanes <= 2;
}

static bool check_ternary_single_lane(const lw_gen_rule_context *context)
{
    const lw_gen_instruction *instruction = context->instruction;
    bool uses_flag = context->footprint.flags_read || context->footprint.flags_written;
    return instruction->destination.offset % 16 == 0 || (instruction->no_mask && !uses_flag);
}

const lw_gen_rule lw_gen_region_rules[] = {
    {"lane-group", LW_GEN_FOR_ALU | LW_GEN_FOR_SENDS | LW_GEN_FOR_BRANCHES,
     "the first lane must be a multiple of the execution size", .check = check_lane_group},
    {"row-within-lanes", LW_GEN_FOR_REGIONS, "a region's width must not exceed the execution size",
     .check_source = check_row_within_lanes},
    {"single-row-stride", LW_GEN_FOR_REGIONS,
     "the vertical stride of a single row must be its width times its horizontal stride",
     .check_source = check_single_row_stride},
    {"single-column-stride", LW_GEN_FOR_REGIONS,
     "a row of one element must have a horizontal stride of 0",
     .check_source = check_single_column_stride},
    {"single-lane-stride", LW_GEN_FOR_REGIONS, "a single lane must have a vertical stride of 0",
     .check_source = check_single_lane_stride},
    {"scalar-width", LW_GEN_FOR_REGIONS, "a source with both strides 0 must have a width of 1",
     .check_source = check_scalar_width},
    {"element-alignment", LW_GEN_FOR_ALU, "an operand must start on a multiple of its element size",
     .check = check_element_alignment},
    {"source-span", LW_GEN_FOR_ALU, "a source must lie within two registers",
     .check_source = check_source_span},
    {"destination-span", LW_GEN_FOR_ALU,
     "the destination, and the lanes at their execution type, must fit two registers",
     .check = check_destination_span},
    {"row-in-one-register", LW_GEN_FOR_REGIONS,
     "only the vertical stride may cross into the next register",
     .check_source = check_row_in_one_register},
    {"last-register", LW_GEN_FOR_ALL, "an operand must not run past the last register",
     .check = check_last_register},
    {"per-lane-addresses", LW_GEN_FOR_REGIONS,
     "only the first source may have an address for each row, and all must be in a0",
     .check_source = check_per_lane_addresses},
    {"packed-bytes", LW_GEN_FOR_ALU, "only a raw move of bytes may write packed bytes",
     .check = check_packed_bytes},
    {"narrow-destination-stride", LW_GEN_FOR_REGIONS,
     "a destination narrower than the execution type must be strided to that type",
     .check = check_narrow_destination_stride},
    {"narrow-destination-alignment", LW_GEN_FOR_REGIONS,
     "a destination narrower than the execution type must be aligned to that type",
     .check = check_narrow_destination_alignment},
    {"half-integer-stride", LW_GEN_FOR_REGIONS,
     "a conversion between hf and integers must have a dword-aligned, dword-strided destination",
     .check_source = check_half_integer_stride},
    {"packed-immediate", LW_GEN_FOR_BASIC_ALU,
     "a packed immediate needs a destination aligned to 16 bytes and strided like its elements",
     .check = check_packed_immediate},
    {"halves-overlap", LW_GEN_FOR_ALU,
     "the first half of the lanes must not overwrite what the second half reads",
     .check_source = check_halves_overlap},
    {"math-destination", LW_GEN_FOR_MATH,
     "math must write general registers with a stride of 1, evenly if there are two",
     .check = check_math_destination},
    {"math-source", LW_GEN_FOR_MATH, "math must read general registers",
     .check_source = check_math_source},
    {"ternary-alignment", LW_GEN_FOR_TERNARY | LW_GEN_ONLY_GEN9,
     "a packed source must start on a multiple of 16 bytes",
     .check_source = check_ternary_alignment},
    {"ternary-scalar-double", LW_GEN_FOR_TERNARY | LW_GEN_ONLY_GEN9,
     "a scalar df source supports only two lanes, as 64-bit sources cannot be replicated",
     .check_source = check_ternary_scalar_double},
    {"ternary-single-lane", LW_GEN_FOR_TERNARY | LW_GEN_ONLY_GEN9,
     "a single lane that is not first in its 16 bytes runs as another lane, so it must be (W) and "
     "use no flag",
     .check = check_ternary_single_lane},
    {0},
};
