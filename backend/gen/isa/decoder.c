/* The instruction decoder. It accepts untrusted bytes, and reports why an encoding is invalid. */
#include "backend/gen/isa/compaction.h"
#include "backend/gen/isa/encoding.h"
#include "ir/memory.h"

typedef struct {
    lw_gen_platform platform;
    const lw_gen_layout *layout;
    lw_gen_bits bits;
    const char *error_reason;
} decoder;

static unsigned get_field(const decoder *in, lw_gen_field field)
{
    return lw_gen_get_field(in->bits, field);
}

static void require(decoder *in, bool condition, const char *error_reason)
{
    if (!condition && !in->error_reason)
        in->error_reason = error_reason;
}

static lw_gen_type find_type(decoder *in, const lw_gen_type_codes codes, unsigned code)
{
    const uint8_t *found = memchr(codes, (int)code + 1, sizeof(lw_gen_type_codes));
    require(in, found != nullptr, "a reserved type");
    return found ? (lw_gen_type)(found - codes) : LW_GEN_UD;
}

static unsigned get_stride(decoder *in, lw_gen_field field)
{
    unsigned code = get_field(in, field);
    if (code == LW_GEN_PER_LANE_ADDRESS_CODE)
        return LW_GEN_PER_LANE_ADDRESS;
    require(in, code <= 6, "a reserved stride");
    return (1U << code) / 2;
}

static lw_gen_operand get_register(decoder *in, lw_gen_field general, lw_gen_field number)
{
    lw_gen_operand operand = {.file = LW_GEN_GRF, .number = get_field(in, number)};
    if (general.width && !get_field(in, general)) {
        operand.file = LW_GEN_ARF;
        require(in, lw_gen_get_arf_name(operand.number) != nullptr, "an unknown register");
    }
    return operand;
}

static lw_gen_operand get_operand(decoder *in, const lw_gen_operand_layout *fields)
{
    const lw_gen_layout *layout = in->layout;
    if (get_field(in, fields->immediate)) {
        lw_gen_type type = find_type(in, layout->immediate_types, get_field(in, fields->type));
        bool is_wide = lw_gen_get_type_size(type) == 8;
        return lw_gen_make_immediate(
            type,
            lw_gen_get_field(in->bits, is_wide ? layout->wide_immediate : lw_gen_immediate_field));
    }

    lw_gen_operand operand = {.file = LW_GEN_GRF, .indirect = true};
    if (get_field(in, fields->indirect)) {
        operand.number = get_field(in, fields->address);
        operand.displacement = lw_sign_extend(get_field(in, fields->displacement_sign) << 9 |
                                                  get_field(in, fields->displacement),
                                              10);
    } else {
        operand = get_register(in, fields->general, fields->number);
        operand.offset = get_field(in, fields->offset);
    }
    operand.type = find_type(in, layout->register_types, get_field(in, fields->type));
    operand.negate = get_field(in, fields->negate);
    operand.absolute = get_field(in, fields->absolute);
    operand.vertical = get_stride(in, fields->vertical);
    operand.width = fields->width.width ? 1U << get_field(in, fields->width) : 0;
    operand.horizontal = get_stride(in, fields->horizontal);
    require(in, operand.indirect || operand.vertical != LW_GEN_PER_LANE_ADDRESS,
            "per-lane addresses on a direct operand");
    return operand;
}

static void get_operands(decoder *in, lw_gen_instruction *instruction)
{
    instruction->destination = get_operand(in, &in->layout->destination);
    for (unsigned i = 0; i < lw_gen_get_source_count(instruction); i++)
        instruction->sources[i] = get_operand(in, &in->layout->sources[i]);
}

static unsigned find_macro(decoder *in, unsigned code)
{
    require(in, code <= LW_GEN_NO_MACRO_CODE, "a reserved macro accumulator");
    return code < LW_GEN_NO_MACRO_CODE ? code + 1 : 0;
}

/* Sets the implied region of a Gen9 source that encodes none. */
static void set_packed(lw_gen_operand *operand, unsigned lanes)
{
    operand->vertical = lanes > 1;
    operand->width = 1;
    operand->horizontal = 0;
}

static void split_macro(decoder *in, lw_gen_operand *operand)
{
    operand->macro = find_macro(in, operand->offset % 16);
    operand->offset &= 16;
}

static void get_math(decoder *in, lw_gen_instruction *math)
{
    math->function = get_field(in, in->layout->condition);
    get_operands(in, math);
    if (!lw_gen_is_macro(math))
        return;
    split_macro(in, &math->destination);
    math->destination.horizontal = 1;
    for (unsigned i = 0; i < lw_gen_get_source_count(math); i++) {
        split_macro(in, &math->sources[i]);
        set_packed(&math->sources[i], math->lanes);
    }
}

static lw_gen_operand get_ternary_register(decoder *in, const lw_gen_ternary_layout *fields)
{
    lw_gen_operand operand = get_register(in, fields->general, fields->number);
    operand.negate = get_field(in, fields->negate);
    operand.absolute = get_field(in, fields->absolute);
    return operand;
}

/* `lane_offset` is the byte offset of a single lane in its 16-byte group. */
static lw_gen_operand get_align16_source(decoder *in, const lw_gen_instruction *instruction,
                                         unsigned index, unsigned lane_offset)
{
    const lw_gen_ternary_layout *source_fields = in->layout->ternary_sources,
                                *fields = &source_fields[index];
    lw_gen_operand operand = get_ternary_register(in, fields);
    operand.type = find_type(in, in->layout->ternary_types, get_field(in, source_fields[0].type));
    if (index > 0 && (operand.type == LW_GEN_F || operand.type == LW_GEN_HF))
        operand.type = get_field(in, fields->is_half) ? LW_GEN_HF : LW_GEN_F;
    operand.offset = 4 * get_field(in, fields->offset) + 2 * get_field(in, fields->odd_word);
    set_packed(&operand, instruction->lanes);

    unsigned channels = get_field(in, fields->channels);
    if (instruction->opcode == LW_GEN_MADM) {
        operand.macro = find_macro(in, channels);
    } else if (get_field(in, fields->replicate)) {
        operand.vertical = 0;
    } else if (operand.type == LW_GEN_DF &&
               (channels == LW_GEN_SWIZZLE_XYXY || channels == LW_GEN_SWIZZLE_ZWZW)) {
        operand.vertical = 0;
        operand.offset += channels == LW_GEN_SWIZZLE_ZWZW ? 8 : 0;
    } else {
        require(in, channels == LW_GEN_SWIZZLE_XYZW, "a swizzle");
        operand.offset += lane_offset;
    }
    return operand;
}

static void get_align16_operands(decoder *in, lw_gen_instruction *instruction)
{
    const lw_gen_ternary_layout *fields = &in->layout->ternary_destination;
    lw_gen_operand *destination = &instruction->destination;
    *destination = get_ternary_register(in, fields);
    destination->type = find_type(in, in->layout->ternary_types, get_field(in, fields->type));
    destination->offset = 4 * get_field(in, fields->offset);
    destination->horizontal = 1;

    unsigned channels = get_field(in, fields->channels), lane_offset = 0;
    if (instruction->opcode == LW_GEN_MADM) {
        destination->macro = find_macro(in, channels);
    } else if (channels != 0xf) {
        unsigned size = lw_gen_get_type_size(destination->type);
        unsigned first = (unsigned)__builtin_ctz(channels | 0x10);
        require(in, instruction->lanes * size == 16 && channels >> first == lw_low_bits(size / 4),
                "a write mask");
        instruction->lanes = 1;
        lane_offset = 4 * first;
        destination->offset += lane_offset;
    }
    for (unsigned i = 0; i < 3; i++)
        instruction->sources[i] = get_align16_source(in, instruction, i, lane_offset);
}

static lw_gen_type get_align1_type(decoder *in, lw_gen_field field)
{
    unsigned code =
        get_field(in, in->layout->ternary_is_float) << field.width | get_field(in, field);
    return find_type(in, in->layout->ternary_types, code);
}

static lw_gen_operand get_align1_source(decoder *in, const lw_gen_ternary_layout *fields,
                                        unsigned lanes)
{
    static const uint8_t verticals[] = {0, 1, 4, 8};
    lw_gen_type type = get_align1_type(in, fields->type);
    if (get_field(in, fields->immediate))
        return lw_gen_make_immediate(type, get_field(in, fields->value));

    lw_gen_operand operand = get_ternary_register(in, fields);
    unsigned horizontal = get_stride(in, fields->horizontal);
    unsigned vertical =
        verticals[get_field(in, fields->vertical_high) << 1 | get_field(in, fields->vertical_low)];
    operand.type = type;
    operand.offset = get_field(in, fields->offset);
    operand.width = 1;
    operand.vertical = horizontal ? horizontal : vertical;

    /* The implied width makes the rows contiguous, so it never changes which elements are read. */
    if (horizontal && vertical > horizontal && vertical <= lanes * horizontal) {
        operand.vertical = vertical;
        operand.width = vertical / horizontal;
        operand.horizontal = horizontal;
    }
    if (lanes == 1)
        operand.vertical = 0;
    return operand;
}

static void get_align1_operands(decoder *in, lw_gen_instruction *instruction)
{
    const lw_gen_ternary_layout *fields = &in->layout->ternary_destination;
    lw_gen_operand *destination = &instruction->destination;
    *destination = get_ternary_register(in, fields);
    destination->type = get_align1_type(in, fields->type);
    destination->offset = 8 * get_field(in, fields->offset);
    destination->horizontal = 1 + get_field(in, fields->horizontal);
    for (unsigned i = 0; i < 3; i++)
        instruction->sources[i] =
            get_align1_source(in, &in->layout->ternary_sources[i], instruction->lanes);
}

static void get_send(decoder *in, lw_gen_instruction *send)
{
    const lw_gen_layout *layout = in->layout;
    bool is_split = get_field(in, lw_gen_opcode_field) == layout->split_send.opcode;
    const lw_gen_send_layout *fields = is_split ? &layout->split_send : &layout->send;
    require(in,
            !(in->bits.half[0] & fields->unsupported.half[0]) &&
                !(in->bits.half[1] & fields->unsupported.half[1]) &&
                (is_split || get_field(in, layout->sources[1].immediate)),
            "a send with an indirect or extended descriptor");

    send->saturate = send->writes_accumulator = false;
    send->function = get_field(in, fields->shared_function);
    send->end_of_thread = get_field(in, fields->end_of_thread);
    send->data_length = get_field(in, fields->data_length);
    for (size_t i = G_N_ELEMENTS(fields->descriptor); i-- > 0;)
        send->descriptor =
            send->descriptor << fields->descriptor[i].width | get_field(in, fields->descriptor[i]);

    for (unsigned i = 0; i < 2U + is_split; i++) {
        lw_gen_operand *operand = i ? &send->sources[i - 1] : &send->destination;
        *operand = get_register(in, fields->operands[i].general, fields->operands[i].number);
        if (fields->operands[i].type.width)
            operand->type =
                find_type(in, layout->register_types, get_field(in, fields->operands[i].type));
    }
    if (send->sources[1].file != LW_GEN_GRF)
        send->sources[1] = (lw_gen_operand){};
}

/* Two dwords: the return address and the call mask. */
static lw_gen_operand get_return_address(decoder *in, const lw_gen_operand_layout *fields)
{
    require(in, get_field(in, fields->general), "a return address outside the general registers");
    return lw_gen_make_region(LW_GEN_D, get_field(in, fields->number),
                              get_field(in, fields->offset), 2, 2, 1);
}

static void get_branch(decoder *in, lw_gen_instruction *branch)
{
    const lw_gen_layout *layout = in->layout;
    branch->branch_control = branch->writes_accumulator;
    branch->writes_accumulator = branch->saturate = false;
    if (branch->opcode == LW_GEN_RET) {
        branch->sources[0] = get_return_address(in, &layout->sources[0]);
        return;
    }
    require(in,
            get_field(in, layout->sources[0].immediate) ||
                get_field(in, layout->sources[1].immediate),
            "a branch through a register");
    uint32_t jip = get_field(in, lw_gen_jip_field);
    if (branch->opcode == LW_GEN_JMPI && in->platform == LW_GEN9)
        jip += branch->compacted ? LW_GEN_COMPACT_BYTES : LW_GEN_NATIVE_BYTES;
    branch->jip = (int32_t)jip;
    if (lw_gen_opcodes[branch->opcode].target_count == 2)
        branch->uip = (int32_t)get_field(in, lw_gen_uip_field);
    if (branch->opcode == LW_GEN_CALL)
        branch->destination = get_return_address(in, &layout->destination);
}

static lw_gen_scoreboard get_scoreboard(decoder *in, const lw_gen_instruction *instruction)
{
    unsigned code = get_field(in, in->layout->scoreboard), token = code % LW_GEN_TOKEN_COUNT;
    if (code & LW_GEN_BOTH_CODE)
        return (lw_gen_scoreboard){
            code >> 4 & LW_GEN_MAX_DISTANCE,
            lw_gen_is_out_of_order(instruction) ? LW_GEN_SET_TOKEN : LW_GEN_WAIT_RESULT, token};
    switch (code - token) {
    case LW_GEN_SET_CODE:
        return (lw_gen_scoreboard){0, LW_GEN_SET_TOKEN, token};
    case LW_GEN_SOURCE_CODE:
        return (lw_gen_scoreboard){0, LW_GEN_WAIT_SOURCE, token};
    case LW_GEN_RESULT_CODE:
        return (lw_gen_scoreboard){0, LW_GEN_WAIT_RESULT, token};
    default:
        require(in, code <= LW_GEN_MAX_DISTANCE, "a reserved scoreboard code");
        return (lw_gen_scoreboard){.distance = code};
    }
}

static void get_control(decoder *in, lw_gen_instruction *instruction)
{
    const lw_gen_layout *layout = in->layout;
    instruction->lanes = 1U << get_field(in, layout->lanes);
    instruction->first_lane = 4 * get_field(in, layout->first_lane);
    instruction->predicate = get_field(in, layout->predicate);
    instruction->invert_predicate =
        instruction->predicate && get_field(in, layout->invert_predicate);
    instruction->flag = get_field(in, layout->flag);
    instruction->no_mask = get_field(in, layout->no_mask);
    instruction->saturate = get_field(in, layout->saturate);
    instruction->writes_accumulator = get_field(in, layout->writes_accumulator);
    instruction->atomic = get_field(in, layout->atomic);
    instruction->thread_switch = get_field(in, layout->thread_switch);
    instruction->no_clear = get_field(in, layout->no_clear);
    instruction->no_check = get_field(in, layout->no_check);
    instruction->scoreboard = get_scoreboard(in, instruction);
    require(in, lw_gen_get_predicate_name(instruction->predicate) != nullptr,
            "an unknown predicate");
}

static void get_other(decoder *in, lw_gen_instruction *instruction)
{
    const lw_gen_operand_layout *source = &in->layout->sources[0];
    if (instruction->opcode == LW_GEN_WAIT) {
        instruction->sources[0] = get_operand(in, source);
        require(in,
                lw_gen_is_arf(&instruction->sources[0], LW_GEN_NOTIFICATION) &&
                    instruction->sources[0].offset == 0,
                "a wait for something other than n0.0");
    } else if (instruction->opcode == LW_GEN_SYNC) {
        instruction->function = get_field(in, in->layout->condition);
        instruction->sources[0] = get_operand(in, source);
        require(in, instruction->sources[0].file != LW_GEN_GRF, "a register operand");
    }
}

static void get_instruction(decoder *in, lw_gen_instruction *instruction)
{
    lw_gen_kind kind = lw_gen_opcodes[instruction->opcode].kind;
    get_control(in, instruction);
    switch (kind) {
    case LW_GEN_KIND_ARITHMETIC:
    case LW_GEN_KIND_LOGIC:
        instruction->condition = get_field(in, in->layout->condition);
        get_operands(in, instruction);
        break;
    case LW_GEN_KIND_TERNARY:
        instruction->condition = get_field(in, in->layout->condition);
        (in->platform == LW_GEN9 ? get_align16_operands : get_align1_operands)(in, instruction);
        break;
    case LW_GEN_KIND_MATH:
        get_math(in, instruction);
        break;
    case LW_GEN_KIND_SEND:
        get_send(in, instruction);
        break;
    case LW_GEN_KIND_BRANCH:
        get_branch(in, instruction);
        break;
    case LW_GEN_KIND_OTHER:
        get_other(in, instruction);
        break;
    }
    bool is_align16 =
        in->platform == LW_GEN9 && (kind == LW_GEN_KIND_TERNARY || lw_gen_is_macro(instruction));
    require(in, get_field(in, in->layout->align16) == is_align16, "an invalid access mode");
    require(in, lw_gen_get_condition_name(instruction->condition) != nullptr,
            "a reserved condition");
}

static lw_gen_opcode find_opcode(lw_gen_platform platform, unsigned code)
{
    if (code == lw_gen_get_layout(platform)->split_send.opcode)
        return LW_GEN_SEND;
    for (unsigned opcode = 0; opcode < LW_GEN_OPCODE_COUNT; opcode++)
        if (lw_gen_opcodes[opcode].code[platform] == code)
            return opcode;
    return LW_GEN_ILLEGAL;
}

bool lw_gen_decode(lw_gen_platform platform, const uint8_t *bytes, size_t available,
                   lw_gen_instruction *instruction, GError **error)
{
    uint64_t halves[2] = {0, 0};
    if (available)
        memcpy(halves, bytes, MIN(available, sizeof halves));
    decoder in = {.platform = platform,
                  .layout = lw_gen_get_layout(platform),
                  .bits = {{GUINT64_FROM_LE(halves[0]), GUINT64_FROM_LE(halves[1])}}};

    unsigned code = get_field(&in, lw_gen_opcode_field);
    *instruction = (lw_gen_instruction){.opcode = find_opcode(platform, code),
                                        .compacted = get_field(&in, lw_gen_compacted_field)};
    if (available < lw_gen_get_decoded_size(instruction))
        return lw_fail(error, LW_ERROR_INVALID, "the code ends inside an instruction");
    if (instruction->opcode == LW_GEN_ILLEGAL)
        return lw_fail(error, LW_ERROR_INVALID, "unknown opcode 0x%02x", code);

    const lw_gen_opcode_info *info = &lw_gen_opcodes[instruction->opcode];
    if (instruction->compacted)
        in.bits = lw_gen_uncompact_instruction(platform, info->kind == LW_GEN_KIND_TERNARY,
                                               in.bits.half[0]);
    get_instruction(&in, instruction);

    /* Re-encoding checks that the combination of fields is valid. */
    uint8_t reencoded[LW_GEN_NATIVE_BYTES];
    require(&in, instruction->lanes <= 32 && lw_gen_encode(platform, instruction, false, reencoded),
            "a reserved value");
    return !in.error_reason || lw_fail(error, LW_ERROR_INVALID, "cannot decode %s: it has %s",
                                       info->name, in.error_reason);
}

lw_gen_code *lw_gen_decode_kernel(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                                  GError **error)
{
    size_t unpadded_size = size;
    while (unpadded_size > 0 && bytes[unpadded_size - 1] == 0)
        unpadded_size--;
    if (unpadded_size > INT32_MAX) {
        lw_fail(error, LW_ERROR_LIMIT, "the code is larger than 2 GiB");
        return nullptr;
    }

    size_t max_count = unpadded_size / LW_GEN_COMPACT_BYTES + 1;
    g_autoptr(lw_gen_code) code = g_new0(lw_gen_code, 1);
    code->instructions = lw_allocate_array(lw_gen_instruction, max_count);
    code->offsets = lw_allocate_array(uint32_t, max_count + 1);
    for (uint32_t offset = 0; offset < unpadded_size;) {
        lw_gen_instruction *instruction = &code->instructions[code->count];
        if (!lw_gen_decode(platform, bytes + offset, size - offset, instruction, error)) {
            g_prefix_error(error, "byte %u: ", offset);
            return nullptr;
        }
        offset += lw_gen_get_decoded_size(instruction);
        code->offsets[++code->count] = offset;
    }
    return g_steal_pointer(&code);
}

void lw_gen_code_free(lw_gen_code *code)
{
    if (!code)
        return;
    g_free(code->instructions);
    g_free(code->offsets);
    g_free(code);
}

ptrdiff_t lw_gen_find_instruction_index(const lw_gen_code *code, int64_t offset)
{
    size_t low = 0, high = code->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (code->offsets[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return code->offsets[low] == offset ? (ptrdiff_t)low : -1;
}
