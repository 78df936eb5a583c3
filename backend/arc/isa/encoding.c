/* The table-driven instruction encoder and decoder. */
#include "backend/arc/isa/forms.h"
#include "ir/bits.h"

enum {
    CONDITION_MASK = 31,
    FLAG_SHIFT = 15,
    FIRST_SHORT_MAJOR = 8
};

static unsigned get_field_width(const lw_arc_field *field)
{
    return field->slices[0].width + field->slices[1].width + field->slices[2].width;
}

static uint32_t deposit_field(const lw_arc_field *field, uint32_t code)
{
    uint32_t word = 0;
    for (unsigned i = 0; i < 3 && field->slices[i].width; code >>= field->slices[i++].width)
        word |= (code & lw_low_bits(field->slices[i].width)) << field->slices[i].shift;
    return word;
}

static uint32_t extract_field(const lw_arc_field *field, uint32_t word)
{
    uint32_t code = 0;
    for (unsigned i = 3; i-- > 0;)
        code = code << field->slices[i].width |
               (word >> field->slices[i].shift & lw_low_bits(field->slices[i].width));
    return code;
}

/* The register code that denotes a long immediate, or for no result. */
static int32_t get_escape_code(const lw_arc_field *field)
{
    return (1 << get_field_width(field)) - 2;
}

typedef struct {
    uint32_t word, written_mask;
    lw_arc_operand long_immediate;
    bool shares_long_immediate; /* two operands use it, which GNU as does only as a last resort */
} encoder_state;

/* These return the encoding of an operand in a field, or -1. */

static int64_t encode_register(encoder_state *state, const lw_arc_field *field,
                               lw_arc_operand operand)
{
    int32_t escape = get_escape_code(field);
    if (operand.kind == LW_ARC_REGISTER)
        return operand.value != escape && operand.value <= escape + 1 ? operand.value : -1;
    if (operand.kind == LW_ARC_NO_OPERAND)
        return field->kind == LW_ARC_FIELD_RESULT ? escape : -1;
    if (field->kind != LW_ARC_FIELD_SOURCE ||
        (state->long_immediate.kind && !lw_arc_are_operands_equal(state->long_immediate, operand)))
        return -1;
    state->shares_long_immediate = state->long_immediate.kind;
    state->long_immediate = operand;
    return escape;
}

static int64_t encode_immediate(const lw_arc_field *field, lw_arc_operand operand)
{
    if (operand.kind == LW_ARC_RELOCATED && field->kind == LW_ARC_FIELD_FAR)
        return 0;
    if (operand.kind != LW_ARC_IMMEDIATE || operand.value & lw_low_bits(field->constant))
        return -1;
    int32_t value = operand.value >> field->constant;
    unsigned width = get_field_width(field);
    bool fits = field->kind == LW_ARC_FIELD_UNSIGNED    ? !((uint32_t)value >> width)
                : field->kind == LW_ARC_FIELD_MINUS_ONE ? value >= -1 && value <= 6
                                                        : lw_fits_signed(value, width);
    return fits ? (int64_t)(value & lw_low_bits(width)) : -1;
}

static int64_t encode_operand(encoder_state *state, const lw_arc_field *field,
                              lw_arc_operand operand)
{
    switch (field->kind) {
    case LW_ARC_FIELD_ABSENT:
        return operand.kind == LW_ARC_NO_OPERAND ? 0 : -1;
    case LW_ARC_FIELD_SOURCE:
    case LW_ARC_FIELD_RESULT:
    case LW_ARC_FIELD_REGISTER:
        return encode_register(state, field, operand);
    case LW_ARC_FIELD_COMPACT:
        return operand.kind == LW_ARC_REGISTER && 0xf00f & LW_ARC_BIT(operand.value) &&
                       !((operand.value & 7) >> get_field_width(field))
                   ? operand.value & 7
                   : -1;
    case LW_ARC_FIELD_FIXED_REGISTER:
        return lw_arc_are_operands_equal(operand, lw_arc_make_register(field->constant)) ? 0 : -1;
    case LW_ARC_FIELD_FIXED_NUMBER:
        return lw_arc_are_operands_equal(operand, lw_arc_make_immediate(field->constant)) ? 0 : -1;
    default:
        return encode_immediate(field, operand);
    }
}

static bool pack_suffixes(encoder_state *state, const lw_arc_form *form,
                          const lw_arc_instruction *instruction)
{
    if ((!form->has_condition && instruction->condition != form->condition) ||
        (!form->mode_shift && instruction->mode != form->mode) ||
        (!form->delay_shift && instruction->is_delayed != form->is_delayed) ||
        (instruction->sets_flags &&
         (!form->has_flag || lw_arc_has_property(instruction, LW_ARC_NO_FLAGS))))
        return false;
    state->word |= (form->has_condition ? instruction->condition : 0) |
                   (form->mode_shift ? instruction->mode << form->mode_shift : 0) |
                   (form->delay_shift ? instruction->is_delayed << form->delay_shift : 0) |
                   instruction->sets_flags << FLAG_SHIFT;
    return true;
}

/* Two operands that share a field must have the same encoding, which implements tied forms. */
static bool pack_instruction(encoder_state *state, const lw_arc_form *form,
                             const lw_arc_instruction *instruction)
{
    if (!pack_suffixes(state, form, instruction))
        return false;
    for (unsigned i = 0; i < 3; i++) {
        const lw_arc_field *field = &lw_arc_fields[form->fields[i]];
        int64_t code = encode_operand(state, field, instruction->operands[i]);
        if (code < 0)
            return false;
        uint32_t bits = deposit_field(field, code), mask = deposit_field(field, UINT32_MAX);
        if ((state->word ^ bits) & mask & state->written_mask)
            return false;
        state->word |= bits;
        state->written_mask |= mask;
    }
    return !(state->long_immediate.kind && instruction->is_delayed);
}

static uint32_t get_fixed_bits(const lw_arc_opcode_info *opcode, const lw_arc_form *form)
{
    return form->is_long ? form->bits | opcode->bits << form->opcode_shift : form->bits;
}

static lw_arc_encoding make_encoding(const lw_arc_form *form, bool has_long_immediate)
{
    return (lw_arc_encoding){(form->is_long ? 4 : 2) + 4 * has_long_immediate, !form->is_long,
                             has_long_immediate, form};
}

/* Iterates over an opcode's 16-bit forms and then its 32-bit ones. Pass a null `form` for the
 * first. */
static const lw_arc_form *get_next_form(const lw_arc_opcode_info *opcode, const lw_arc_form *form)
{
    if (form && form->is_long)
        return form[1].is_long ? form + 1 : nullptr;
    form = form ? form + 1 : opcode->short_forms;
    return form->bits ? form : lw_arc_long_forms[opcode->family];
}

lw_arc_encoding lw_arc_encode(const lw_arc_instruction *instruction, unsigned min_size,
                              uint8_t *bytes)
{
    const lw_arc_opcode_info *opcode = &lw_arc_opcodes[instruction->opcode];
    lw_arc_encoding best = {};
    encoder_state packed = {};
    for (const lw_arc_form *form = nullptr; (form = get_next_form(opcode, form));) {
        encoder_state candidate = {.word = get_fixed_bits(opcode, form)};
        if (!pack_instruction(&candidate, form, instruction))
            continue;
        lw_arc_encoding encoding = make_encoding(form, candidate.long_immediate.kind);
        if (encoding.size < min_size ||
            (best.size && encoding.size >= best.size + (packed.shares_long_immediate &&
                                                        !candidate.shares_long_immediate)))
            continue;
        best = encoding;
        packed = candidate;
        if (!encoding.has_long_immediate)
            break;
    }
    if (!bytes || !best.size)
        return best;

    uint8_t first[4];
    lw_arc_write_word(first, best.is_short ? packed.word << 16 : packed.word);
    memcpy(bytes, first, best.is_short ? 2 : 4);
    if (best.has_long_immediate)
        lw_arc_write_word(bytes + best.size - 4, packed.long_immediate.kind == LW_ARC_IMMEDIATE
                                                     ? packed.long_immediate.value
                                                     : 0);
    return best;
}

static uint32_t get_variable_bits(const lw_arc_form *form)
{
    uint32_t mask = form->ignored | (form->has_condition ? CONDITION_MASK : 0) |
                    form->has_flag << FLAG_SHIFT | (form->mode_shift ? 3 << form->mode_shift : 0) |
                    (form->delay_shift ? 1 << form->delay_shift : 0);
    for (unsigned i = 0; i < 3; i++)
        mask |= deposit_field(&lw_arc_fields[form->fields[i]], UINT32_MAX);
    return mask;
}

/* A long immediate is returned as LW_ARC_RELOCATED, with its value still to be read. */
static lw_arc_operand decode_operand(const lw_arc_field *field, uint32_t word)
{
    int32_t code = (int32_t)extract_field(field, word);
    switch (field->kind) {
    case LW_ARC_FIELD_ABSENT:
        return (lw_arc_operand){};
    case LW_ARC_FIELD_SOURCE:
    case LW_ARC_FIELD_RESULT:
    case LW_ARC_FIELD_REGISTER:
        if (code != get_escape_code(field))
            return lw_arc_make_register(code);
        return (lw_arc_operand){field->kind == LW_ARC_FIELD_RESULT ? 0 : LW_ARC_RELOCATED, 0};
    case LW_ARC_FIELD_COMPACT:
        return lw_arc_make_register(code < 4 ? code : code + 8);
    case LW_ARC_FIELD_FIXED_REGISTER:
        return lw_arc_make_register(field->constant);
    case LW_ARC_FIELD_FIXED_NUMBER:
        return lw_arc_make_immediate(field->constant);
    case LW_ARC_FIELD_UNSIGNED:
        return lw_arc_make_immediate(code << field->constant);
    case LW_ARC_FIELD_MINUS_ONE:
        return lw_arc_make_immediate(code == 7 ? -1 : code);
    default:
        return lw_arc_make_immediate(lw_sign_extend(code, get_field_width(field)) *
                                     (1 << field->constant));
    }
}

static lw_arc_encoding unpack_instruction(const lw_arc_form *form, uint32_t word,
                                          const uint8_t *bytes, size_t size,
                                          lw_arc_instruction *instruction)
{
    instruction->condition = form->has_condition ? word & CONDITION_MASK : form->condition;
    instruction->mode = form->mode_shift ? word >> form->mode_shift & 3 : form->mode;
    instruction->is_delayed = form->delay_shift ? word >> form->delay_shift & 1 : form->is_delayed;
    instruction->sets_flags = form->has_flag && word >> FLAG_SHIFT & 1;

    lw_arc_encoding encoding = make_encoding(form, false);
    for (unsigned i = 0; i < 3; i++) {
        const lw_arc_field *field = &lw_arc_fields[form->fields[i]];
        instruction->operands[i] = decode_operand(field, word);
        if (instruction->operands[i].kind != LW_ARC_RELOCATED)
            continue;
        encoding = make_encoding(form, true);
        if (encoding.size > size || field->kind == LW_ARC_FIELD_REGISTER)
            return (lw_arc_encoding){};
        instruction->operands[i] =
            lw_arc_make_immediate(lw_arc_read_word(bytes + encoding.size - 4));
    }
    bool is_valid = instruction->condition < LW_ARC_CONDITION_COUNT &&
                    !(instruction->sets_flags && lw_arc_has_property(instruction, LW_ARC_NO_FLAGS));
    return is_valid ? encoding : (lw_arc_encoding){};
}

lw_arc_encoding lw_arc_decode(const uint8_t *bytes, size_t size, lw_arc_instruction *instruction)
{
    bool is_short = size >= 2 && bytes[1] >> 3 >= FIRST_SHORT_MAJOR;
    if (size < (is_short ? 2U : 4U))
        return (lw_arc_encoding){};
    uint32_t word = is_short ? bytes[0] | (uint32_t)bytes[1] << 8 : lw_arc_read_word(bytes);
    unsigned major_shift = is_short ? 11 : 27;

    for (unsigned index = 0; index < LW_ARC_OPCODE_COUNT; index++) {
        const lw_arc_opcode_info *opcode = &lw_arc_opcodes[index];
        const lw_arc_form *form =
            is_short ? opcode->short_forms : lw_arc_long_forms[opcode->family];
        for (; form->bits || form->is_long; form++) {
            uint32_t fixed = get_fixed_bits(opcode, form), differing_bits = word ^ fixed;
            if (differing_bits >> major_shift || differing_bits & fixed & ~form->ignored ||
                differing_bits & ~get_variable_bits(form))
                continue;
            instruction->opcode = index;
            return unpack_instruction(form, word, bytes, size, instruction);
        }
    }
    return (lw_arc_encoding){};
}

unsigned lw_arc_find_long_immediate(const lw_arc_instruction *instruction, lw_arc_encoding encoding)
{
    unsigned index = 0;
    while (index < 2 && (lw_arc_fields[encoding.form->fields[index]].kind != LW_ARC_FIELD_SOURCE ||
                         instruction->operands[index].kind == LW_ARC_REGISTER))
        index++;
    return index;
}
