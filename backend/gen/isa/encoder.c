/* The instruction encoder. Every function here is inlined into one copy of the encoder for each
 * platform, in which the layout is a constant. */
#include "backend/gen/isa/compaction.h"
#include "backend/gen/isa/encoding.h"

typedef struct {
    lw_gen_platform platform;
    const lw_gen_layout *layout;
    lw_gen_bits bits;
    bool failed;
} encoder;

/* Each value's encoding plus one, so that an invalid value gives a code that overflows any
 * field. */
static const uint8_t stride_codes[256] = {
    [0] = 1, [1] = 2,  [2] = 3,  [4] = 4,
    [8] = 5, [16] = 6, [32] = 7, [LW_GEN_PER_LANE_ADDRESS] = LW_GEN_PER_LANE_ADDRESS_CODE + 1};
static const uint8_t lane_codes[256] = {[1] = 1, [2] = 2, [4] = 3, [8] = 4, [16] = 5, [32] = 6};
static const uint8_t width_codes[256] = {[1] = 1, [2] = 2, [4] = 3, [8] = 4, [16] = 5};

LW_GEN_INLINE void require(encoder *out, bool condition)
{
    if (__builtin_expect_with_probability(!condition, false, 0.9999))
        out->failed = true;
}

LW_GEN_INLINE void put_field(encoder *out, lw_gen_field field, uint32_t value)
{
    require(out, value <= lw_low_bits(field.width));
    lw_gen_set_field(&out->bits, field, value);
}

LW_GEN_INLINE void put_fixed_bits(encoder *out, lw_gen_bits bits)
{
    out->bits.half[0] |= bits.half[0];
    out->bits.half[1] |= bits.half[1];
}

LW_GEN_INLINE void put_type(encoder *out, lw_gen_field field, const lw_gen_type_codes codes,
                            unsigned type)
{
    put_field(out, field, codes[type % sizeof(lw_gen_type_codes)] - 1U);
}

LW_GEN_INLINE void put_register(encoder *out, lw_gen_field general, lw_gen_field number,
                                const lw_gen_operand *operand)
{
    if (operand->file == LW_GEN_GRF) {
        require(out, operand->number < LW_GEN_REGISTER_COUNT);
        if (general.width)
            put_field(out, general, 1);
    } else {
        require(out, operand->file == LW_GEN_ARF && general.width);
    }
    put_field(out, number, operand->number);
}

LW_GEN_INLINE void put_operand_address(encoder *out, const lw_gen_operand_layout *fields,
                                       const lw_gen_operand *operand)
{
    put_type(out, fields->type, out->layout->register_types, operand->type);
    if (G_LIKELY(!operand->indirect)) {
        put_register(out, fields->general, fields->number, operand);
        put_field(out, fields->offset, operand->offset);
        return;
    }
    require(out, operand->file == LW_GEN_GRF && lw_fits_signed(operand->displacement, 10));
    put_field(out, fields->general,
              out->platform == LW_GEN9); /* Gen12's is part of the displacement */
    put_field(out, fields->indirect, 1);
    put_field(out, fields->address, operand->number);
    put_field(out, fields->displacement, operand->displacement & 0x1ff);
    put_field(out, fields->displacement_sign, operand->displacement < 0);
}

LW_GEN_INLINE void put_immediate(encoder *out, unsigned index, const lw_gen_operand *operand)
{
    const lw_gen_operand_layout *fields = &out->layout->sources[index];
    require(out, !operand->negate && !operand->absolute);
    put_field(out, fields->immediate, 1);
    put_field(out, fields->general, out->platform == LW_GEN9);
    put_type(out, fields->type, out->layout->immediate_types, operand->type);

    unsigned size = operand->type >= LW_GEN_UV ? 4 : lw_gen_get_type_size(operand->type);
    if (size == 8) {
        require(out, index == 0);
        lw_gen_set_field(&out->bits, out->layout->wide_immediate, operand->immediate);
    } else {
        uint32_t bits = operand->immediate;
        put_field(out, lw_gen_immediate_field, size == 2 ? (bits & 0xffff) * 0x10001 : bits);
    }
}

LW_GEN_INLINE void put_region(encoder *out, const lw_gen_operand_layout *fields, unsigned vertical,
                              unsigned width, unsigned horizontal)
{
    put_field(out, fields->vertical, stride_codes[vertical] - 1U);
    put_field(out, fields->width, width_codes[width] - 1U);
    put_field(out, fields->horizontal, stride_codes[horizontal] - 1U);
}

LW_GEN_INLINE void put_source(encoder *out, unsigned index, const lw_gen_operand *operand)
{
    const lw_gen_operand_layout *fields = &out->layout->sources[index];
    put_operand_address(out, fields, operand);
    put_field(out, fields->negate, operand->negate);
    put_field(out, fields->absolute, operand->absolute);

    /* The two usual regions fold to constants. */
    if (operand->vertical == 8 && operand->width == 8 && operand->horizontal == 1)
        put_region(out, fields, 8, 8, 1);
    else if (operand->vertical == 0 && operand->width == 1 && operand->horizontal == 0)
        put_region(out, fields, 0, 1, 0);
    else
        put_region(out, fields, operand->vertical, operand->width, operand->horizontal);
}

LW_GEN_INLINE void put_last_source(encoder *out, unsigned index, const lw_gen_operand *operand)
{
    if (operand->file == LW_GEN_IMMEDIATE)
        put_immediate(out, index, operand);
    else
        put_source(out, index, operand);
}

LW_GEN_INLINE void put_operands(encoder *out, const lw_gen_instruction *instruction, unsigned count)
{
    const lw_gen_operand *destination = &instruction->destination;
    put_operand_address(out, &out->layout->destination, destination);
    require(out, destination->horizontal != 0);
    put_field(out, out->layout->destination.horizontal, stride_codes[destination->horizontal] - 1U);
    if (count == 1) {
        put_last_source(out, 0, &instruction->sources[0]);
        return;
    }
    put_source(out, 0, &instruction->sources[0]);
    put_last_source(out, 1, &instruction->sources[1]);
    require(out, out->platform != LW_GEN9 ||
                     !lw_gen_is_arf(&instruction->sources[1], LW_GEN_ACCUMULATOR));
}

LW_GEN_INLINE unsigned get_macro_code(encoder *out, const lw_gen_operand *operand)
{
    require(out, operand->macro <= LW_GEN_NO_MACRO_CODE && operand->offset % 16 == 0);
    return operand->macro ? operand->macro - 1U : LW_GEN_NO_MACRO_CODE;
}

/* math.invm and math.rsqtm name a macro accumulator in the low bits of each offset. */
LW_GEN_INLINE void put_macro_operand(encoder *out, const lw_gen_operand_layout *fields,
                                     const lw_gen_operand *operand)
{
    require(out, !operand->indirect);
    put_operand_address(out, fields, operand);
    put_field(out, fields->offset, get_macro_code(out, operand));
    if (fields->vertical.width) {
        put_field(out, fields->vertical, stride_codes[operand->type == LW_GEN_DF ? 2 : 4] - 1U);
        put_field(out, fields->negate, operand->negate);
        put_field(out, fields->absolute, operand->absolute);
    }
}

LW_GEN_INLINE void put_macro_math(encoder *out, const lw_gen_instruction *math)
{
    put_field(out, out->layout->align16, 1);
    require(out, math->predicate <= LW_GEN_PER_LANE);
    put_macro_operand(out, &out->layout->destination, &math->destination);
    put_macro_operand(out, &out->layout->sources[0], &math->sources[0]);
    if (math->function == LW_GEN_MATH_INVM)
        put_macro_operand(out, &out->layout->sources[1], &math->sources[1]);
}

LW_GEN_INLINE void put_ternary_register(encoder *out, const lw_gen_ternary_layout *fields,
                                        const lw_gen_operand *operand)
{
    require(out, !operand->indirect);
    put_register(out, fields->general, fields->number, operand);
    if (fields->negate.width) {
        put_field(out, fields->negate, operand->negate);
        put_field(out, fields->absolute, operand->absolute);
    }
}

LW_GEN_INLINE void put_align16_source(encoder *out, const lw_gen_instruction *instruction,
                                      unsigned index)
{
    const lw_gen_ternary_layout *fields = &out->layout->ternary_sources[index];
    const lw_gen_operand *operand = &instruction->sources[index];
    put_ternary_register(out, fields, operand);

    /* The type of src0 applies to all three sources, except that f and hf may be mixed. */
    unsigned first = instruction->sources[0].type;
    if (index == 0) {
        put_type(out, fields->type, out->layout->ternary_types, first);
    } else if (operand->type == LW_GEN_HF) {
        put_field(out, fields->is_half, 1);
        require(out, first == LW_GEN_HF || first == LW_GEN_F);
    } else {
        require(out, operand->type == (first == LW_GEN_HF ? LW_GEN_F : first));
    }

    unsigned offset = operand->offset, channels = LW_GEN_SWIZZLE_XYZW;
    int stride = lw_gen_get_stride(operand, instruction->lanes);
    if (instruction->opcode == LW_GEN_MADM) {
        channels = get_macro_code(out, operand);
    } else if (stride != 0) {
        require(out, stride == 1);
    } else if (first == LW_GEN_DF) {
        channels = offset & 8 ? LW_GEN_SWIZZLE_ZWZW : LW_GEN_SWIZZLE_XYXY;
        offset &= ~8U;
    } else {
        put_field(out, fields->replicate, 1);
    }
    put_field(out, fields->channels, channels);
    put_field(out, fields->offset, offset / 4);
    put_field(out, fields->odd_word, offset / 2 % 2);
    require(out, offset % 2 == 0);
}

/* Gen9's ternary instructions use Align16 mode, on groups of sixteen bytes. A single lane is
 * encoded as a full group, with a write mask for its own dwords. Returns the encoded execution
 * size. */
LW_GEN_INLINE unsigned put_align16_operands(encoder *out, const lw_gen_instruction *instruction)
{
    const lw_gen_ternary_layout *fields = &out->layout->ternary_destination;
    const lw_gen_operand *destination = &instruction->destination;
    unsigned lanes = instruction->lanes, channels = 0xf;
    if (instruction->opcode == LW_GEN_MADM) {
        channels = get_macro_code(out, destination);
    } else if (lanes == 1) {
        bool is_double = destination->type == LW_GEN_DF;
        require(out, destination->type != LW_GEN_HF && destination->offset % (4 << is_double) == 0);
        channels = (is_double ? 3 : 1) << destination->offset % 16 / 4;
        lanes = is_double ? 2 : 4;
    } else {
        require(out, destination->offset % 16 == 0 && destination->horizontal == 1);
    }
    require(out, instruction->predicate <= LW_GEN_PER_LANE);
    put_field(out, out->layout->align16, 1);
    put_ternary_register(out, fields, destination);
    put_type(out, fields->type, out->layout->ternary_types, destination->type);
    put_field(out, fields->channels, channels);
    put_field(out, fields->offset, destination->offset / 16 * 4);
    put_align16_source(out, instruction, 0);
    put_align16_source(out, instruction, 1);
    put_align16_source(out, instruction, 2);
    return lanes;
}

LW_GEN_INLINE void put_align1_type(encoder *out, lw_gen_field field, unsigned type)
{
    unsigned code = out->layout->ternary_types[type % sizeof(lw_gen_type_codes)] - 1U;
    put_field(out, field,
              code ^ lw_gen_get_field(out->bits, out->layout->ternary_is_float) << field.width);
}

/* Gen12 has no width for these operands, nor a vertical stride for the last. */
LW_GEN_INLINE void put_align1_source(encoder *out, const lw_gen_instruction *instruction,
                                     unsigned index)
{
    const lw_gen_ternary_layout *fields = &out->layout->ternary_sources[index];
    const lw_gen_operand *operand = &instruction->sources[index];
    put_align1_type(out, fields->type, operand->type);
    if (operand->file == LW_GEN_IMMEDIATE) {
        require(out, operand->type < LW_GEN_UV && lw_gen_get_type_size(operand->type) == 2 &&
                         !operand->negate && !operand->absolute);
        put_field(out, fields->immediate, 1);
        put_field(out, fields->value, operand->immediate & 0xffff);
        return;
    }
    put_ternary_register(out, fields, operand);
    put_field(out, fields->offset, operand->offset);

    unsigned horizontal = (uint8_t)lw_gen_get_stride(operand, instruction->lanes);
    if (fields->vertical_low.width) {
        lw_gen_operand region = lw_gen_get_ternary_region(operand, instruction->lanes);
        put_field(out, fields->vertical_low, region.vertical == 1 || region.vertical == 8);
        put_field(out, fields->vertical_high, region.vertical >= 4);
        horizontal = region.horizontal;
    }
    put_field(out, fields->horizontal, stride_codes[horizontal] - 1U);
}

LW_GEN_INLINE void put_align1_operands(encoder *out, const lw_gen_instruction *instruction)
{
    const lw_gen_ternary_layout *fields = &out->layout->ternary_destination;
    const lw_gen_operand *destination = &instruction->destination;
    put_field(out, out->layout->ternary_is_float, lw_gen_type_is_float(destination->type));
    put_align1_type(out, fields->type, destination->type);
    put_ternary_register(out, fields, destination);
    put_field(out, fields->horizontal, destination->horizontal - 1U);
    put_field(out, fields->offset, destination->offset / 8);
    require(out, destination->offset % 8 == 0);
    put_align1_source(out, instruction, 0);
    put_align1_source(out, instruction, 1);
    put_align1_source(out, instruction, 2);
}

LW_GEN_INLINE void put_send(encoder *out, const lw_gen_send_layout *fields,
                            const lw_gen_instruction *send)
{
    put_field(out, lw_gen_opcode_field, fields->opcode);
    put_fixed_bits(out, fields->fixed);
    put_field(out, fields->shared_function, send->function);
    put_field(out, fields->end_of_thread, send->end_of_thread);
    put_field(out, fields->data_length, send->data_length);
    require(out, !send->condition && !send->saturate && !send->writes_accumulator);

    uint64_t descriptor = send->descriptor;
#pragma GCC unroll 5
    for (size_t i = 0; i < G_N_ELEMENTS(fields->descriptor); i++) {
        put_field(out, fields->descriptor[i],
                  descriptor & lw_low_bits(fields->descriptor[i].width));
        descriptor >>= fields->descriptor[i].width;
    }
    require(out, descriptor == 0);

#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        const lw_gen_operand *operand = i ? &send->sources[i - 1] : &send->destination;
        if (operand->file == LW_GEN_NO_OPERAND || !fields->operands[i].number.width) {
            require(out, i != 1);
            continue;
        }
        require(out, operand->offset == 0 && !operand->indirect &&
                         (operand->file == LW_GEN_GRF || operand->number == LW_GEN_NULL));
        put_register(out, fields->operands[i].general, fields->operands[i].number, operand);
        if (fields->operands[i].type.width)
            put_type(out, fields->operands[i].type, out->layout->register_types, operand->type);
    }
}

LW_GEN_INLINE void put_return_address(encoder *out, const lw_gen_operand_layout *fields,
                                      const lw_gen_operand *operand)
{
    put_register(out, fields->general, fields->number, operand);
    put_field(out, fields->offset, operand->offset);
}

LW_GEN_INLINE void put_branch(encoder *out, const lw_gen_instruction *branch)
{
    const lw_gen_layout *layout = out->layout;
    uint32_t jip = branch->jip;
    put_field(out, layout->writes_accumulator, branch->branch_control);
    if (branch->opcode == LW_GEN_RET) {
        put_fixed_bits(out, layout->ret);
        put_return_address(out, &layout->sources[0], &branch->sources[0]);
        return;
    }
    if (branch->opcode == LW_GEN_CALL) {
        put_fixed_bits(out, layout->call);
        put_return_address(out, &layout->destination, &branch->destination);
    } else if (branch->opcode == LW_GEN_JMPI) {
        put_fixed_bits(out, layout->jump);
        if (out->platform == LW_GEN9)
            jip -= LW_GEN_NATIVE_BYTES; /* relative to the next instruction */
    } else if (lw_gen_opcodes[branch->opcode].target_count == 2) {
        put_fixed_bits(out, layout->two_targets);
        put_field(out, lw_gen_uip_field, branch->uip);
    } else {
        put_fixed_bits(out, layout->one_target);
    }
    put_field(out, lw_gen_jip_field, jip);
}

LW_GEN_INLINE void put_sync(encoder *out, const lw_gen_instruction *sync)
{
    require(out, lw_gen_get_sync_name(sync->function) != nullptr);
    put_field(out, out->layout->condition, sync->function);
    put_field(out, out->layout->destination.horizontal, 1);
    if (sync->sources[0].file == LW_GEN_IMMEDIATE) {
        lw_gen_operand tokens = lw_gen_make_immediate(LW_GEN_UD, sync->sources[0].immediate);
        require(out, tokens.immediate >> LW_GEN_TOKEN_COUNT == 0);
        put_immediate(out, 0, &tokens);
    }
}

/* Combined with a distance, a token is set by an out-of-order instruction, and awaited by any
 * other. */
LW_GEN_INLINE void put_scoreboard(encoder *out, const lw_gen_instruction *instruction)
{
    static const uint8_t codes[] = {[LW_GEN_SET_TOKEN] = LW_GEN_SET_CODE,
                                    [LW_GEN_WAIT_SOURCE] = LW_GEN_SOURCE_CODE,
                                    [LW_GEN_WAIT_RESULT] = LW_GEN_RESULT_CODE};
    lw_gen_scoreboard annotation = instruction->scoreboard;
    unsigned code = annotation.distance;
    require(out, annotation.distance <= LW_GEN_MAX_DISTANCE);
    if (annotation.use != LW_GEN_NO_TOKEN) {
        bool is_out_of_order = lw_gen_is_out_of_order(instruction);
        require(out, annotation.token < LW_GEN_TOKEN_COUNT);
        if (annotation.distance ||
            (annotation.use == LW_GEN_SET_TOKEN && instruction->opcode != LW_GEN_SYNC))
            require(out,
                    annotation.use == (is_out_of_order ? LW_GEN_SET_TOKEN : LW_GEN_WAIT_RESULT));
        code = annotation.token | (code ? LW_GEN_BOTH_CODE | code << 4 : codes[annotation.use % 4]);
    }
    put_field(out, out->layout->scoreboard, code);
}

LW_GEN_INLINE void put_rare_options(encoder *out, const lw_gen_instruction *instruction)
{
    const lw_gen_layout *layout = out->layout;
    require(out, instruction->first_lane % 4 == 0);
    put_field(out, layout->first_lane, instruction->first_lane / 4);
    put_field(out, layout->saturate, instruction->saturate);
    put_field(out, layout->writes_accumulator, instruction->writes_accumulator);
    put_field(out, layout->atomic, instruction->atomic);
    if (out->platform == LW_GEN9) {
        put_field(out, layout->thread_switch, instruction->thread_switch);
        put_field(out, layout->no_clear, instruction->no_clear);
        put_field(out, layout->no_check, instruction->no_check);
    }
}

LW_GEN_INLINE void put_control(encoder *out, const lw_gen_instruction *instruction, unsigned lanes)
{
    const lw_gen_layout *layout = out->layout;
    put_field(out, layout->lanes, lane_codes[lanes] - 1U);
    put_field(out, layout->no_mask, instruction->no_mask);
    if (instruction->first_lane | instruction->saturate | instruction->writes_accumulator |
        instruction->atomic | instruction->thread_switch | instruction->no_clear |
        instruction->no_check)
        put_rare_options(out, instruction);
    if (instruction->predicate) {
        put_field(out, layout->predicate, instruction->predicate);
        put_field(out, layout->invert_predicate, instruction->invert_predicate);
        put_field(out, layout->flag, instruction->flag);
    }
}

LW_GEN_INLINE void put_condition(encoder *out, const lw_gen_instruction *instruction)
{
    if (instruction->condition) {
        put_field(out, out->layout->condition, instruction->condition);
        put_field(out, out->layout->flag, instruction->flag);
    }
}

LW_GEN_INLINE void put_math(encoder *out, const lw_gen_instruction *math)
{
    unsigned function = math->function;
    require(out, lw_gen_get_math_name(function) != nullptr);
    require(out, out->platform == LW_GEN9 ||
                     (function != LW_GEN_MATH_FDIV && function != LW_GEN_MATH_POW));
    put_field(out, out->layout->condition, function);
    require(out, !math->destination.indirect);
    for (unsigned i = 0; i < lw_gen_get_source_count(math); i++)
        require(out, !math->sources[i].indirect &&
                         (out->platform != LW_GEN9 || math->sources[i].file != LW_GEN_ARF));
    if (lw_gen_is_macro(math)) {
        put_field(out, out->layout->flag, math->flag);
        put_macro_math(out, math);
    } else {
        require(out, !math->condition);
        put_operands(out, math, lw_gen_get_source_count(math));
    }
}

/* Returns whether the instruction is of a kind that may be compacted. */
LW_GEN_INLINE bool put_instruction(encoder *out, const lw_gen_instruction *instruction)
{
    const lw_gen_opcode_info *info = &lw_gen_opcodes[instruction->opcode];
    unsigned lanes = instruction->lanes;
    bool may_compact = true;
    require(out, info->code[out->platform] != 0);
    if (out->platform != LW_GEN9)
        put_scoreboard(out, instruction);
    if (info->kind != LW_GEN_KIND_SEND)
        lw_gen_set_field(&out->bits, lw_gen_opcode_field, info->code[out->platform]);

    switch (info->kind) {
    case LW_GEN_KIND_ARITHMETIC:
    case LW_GEN_KIND_LOGIC:
        put_condition(out, instruction);
        put_operands(out, instruction, info->source_count);
        break;
    case LW_GEN_KIND_TERNARY:
        put_condition(out, instruction);
        if (out->platform == LW_GEN9)
            lanes = put_align16_operands(out, instruction);
        else
            put_align1_operands(out, instruction);
        break;
    case LW_GEN_KIND_MATH:
        put_math(out, instruction);
        may_compact = out->platform == LW_GEN9; /* as with Intel's tools */
        break;
    case LW_GEN_KIND_SEND:
        if (out->platform == LW_GEN9 && instruction->sources[1].file != LW_GEN_GRF)
            put_send(out, &out->layout->send, instruction);
        else
            put_send(out, &out->layout->split_send, instruction);
        may_compact = false;
        break;
    case LW_GEN_KIND_BRANCH:
        put_branch(out, instruction);
        lanes = instruction->opcode == LW_GEN_JMPI ? 1 : lanes;
        may_compact = false;
        break;
    default:
        if (instruction->opcode == LW_GEN_NOP)
            return false;
        if (instruction->opcode == LW_GEN_SYNC)
            put_sync(out, instruction);
        else
            put_fixed_bits(out, out->layout->wait);
        lanes = 1;
    }
    put_control(out, instruction, lanes);
    return may_compact;
}

LW_GEN_INLINE size_t encode_instruction(lw_gen_platform platform,
                                        const lw_gen_instruction *instruction, bool compact,
                                        uint8_t bytes[LW_GEN_NATIVE_BYTES])
{
    encoder out = {.platform = platform, .layout = lw_gen_get_layout(platform)};
    compact &= put_instruction(&out, instruction);
    if (out.failed)
        return 0;

    bool ternary = lw_gen_opcodes[instruction->opcode].kind == LW_GEN_KIND_TERNARY;
    uint64_t compacted = compact ? lw_gen_compact_instruction(platform, ternary, out.bits) : 0;
    uint64_t halves[2] = {GUINT64_TO_LE(compacted ? compacted : out.bits.half[0]),
                          GUINT64_TO_LE(out.bits.half[1])};
    memcpy(bytes, halves, sizeof halves);
    return compacted ? LW_GEN_COMPACT_BYTES : LW_GEN_NATIVE_BYTES;
}

size_t lw_gen_encode(lw_gen_platform platform, const lw_gen_instruction *instruction, bool compact,
                     uint8_t bytes[LW_GEN_NATIVE_BYTES])
{
    if (instruction->opcode >= LW_GEN_OPCODE_COUNT)
        return 0;
    return platform == LW_GEN9 ? encode_instruction(LW_GEN9, instruction, compact, bytes)
                               : encode_instruction(LW_GEN12LP, instruction, compact, bytes);
}
