/* The instruction encoder. It chooses the shortest of the legacy, VEX and EVEX encodings. */
#include "backend/x86/isa/instruction.h"
#include "ir/bits.h"

/* The short names that the table is written in. Prefixes and maps have their VEX numbers. */
enum {
    PREFIX_NP,
    PREFIX_66,
    PREFIX_F3,
    PREFIX_F2,
    MAP_BASE = 0,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
    NONE = -1,
    FULL = -1,
    HALF = -2,
    QUARTER = -4,
    EIGHTH = -8,
    VEX = LW_X86_VEX,
    EVEX = LW_X86_EVEX,
    BOTH = VEX | EVEX,
    W1 = LW_X86_W1,
    EW1 = LW_X86_EVEX_W1,
    GENERAL = LW_X86_GENERAL,
    L0 = LW_X86_ONLY_128,
    L1 = LW_X86_ONLY_256,
    L2 = LW_X86_ONLY_512,
    NOT_128 = LW_X86_NOT_128,
    B4 = LW_X86_BROADCASTS_4,
    B8 = LW_X86_BROADCASTS_8,
    NO_MASK = LW_X86_NO_MASK,
    STORES = LW_X86_STORES,
    VVVV_LAST = LW_X86_VVVV_LAST,
    BYTES = LW_X86_BYTES,
    IMMEDIATE = LW_X86_IMMEDIATE,
    WIDE_IMMEDIATE = LW_X86_WIDE_IMMEDIATE,
    FOURTH = LW_X86_FOURTH,
    CONDITION = LW_X86_CONDITION,
    IN_OPCODE = LW_X86_IN_OPCODE,
    COMMUTES = LW_X86_COMMUTES,
};

const lw_x86_form_info lw_x86_forms[LW_X86_FORM_COUNT] = {
#define FORM(name, mnemonic, files, prefix, map, opcode, digit, memory, flags)                     \
    {#mnemonic, files, PREFIX_##prefix, MAP_##map, opcode, digit, memory, flags},
#include "backend/x86/isa/forms.def"
#undef FORM
};

/* The parts of an encoding that follow its prefixes. */
typedef struct {
    const lw_x86_form_info *form;
    uint8_t opcode;
    uint8_t reg, rm;
    uint8_t base, index; /* the registers whose high bits go in the prefix */
    uint8_t immediate_size;
    bool has_modrm;
} encoding_fields;

static uint8_t *write_little_endian(uint8_t *out, uint64_t number, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        *out++ = (uint8_t)(number >> (8 * i));
    return out;
}

static unsigned get_bit(unsigned number, unsigned position)
{
    return number >> position & 1;
}

static encoding_fields find_fields(const lw_x86_instruction *instruction)
{
    const lw_x86_form_info *form = &lw_x86_forms[instruction->form];
    const lw_x86_address *address = &instruction->address;
    encoding_fields parts = {
        .form = form,
        .opcode = form->opcode + (form->flags & CONDITION ? instruction->immediate : 0),
        .reg = form->digit == NONE ? instruction->reg : form->digit,
        .rm = instruction->rm,
        .base = instruction->rm,
        .immediate_size = form->flags & WIDE_IMMEDIATE ? MIN(instruction->size, 4)
                                                       : !!(form->flags & (IMMEDIATE | FOURTH)),
        .has_modrm = form->files[2] != '-',
    };
    if (instruction->in_memory) {
        parts.base = address->base < LW_X86_RIP ? address->base : 0;
        parts.index = address->index < LW_X86_RIP ? address->index : 0;
    }
    return parts;
}

static void encode_register_in_opcode(encoding_fields *parts, unsigned opcode)
{
    parts->opcode = opcode + (parts->rm & 7);
    parts->has_modrm = false;
}

/* Chooses the shortest of the legacy opcodes for an operation. Returns the operand size, which is
 * reduced for a move of a small immediate. */
static unsigned shorten_legacy_encoding(const lw_x86_instruction *instruction,
                                        encoding_fields *parts)
{
    const lw_x86_form_info *form = parts->form;
    unsigned size = instruction->size;
    int64_t number = instruction->immediate;
    bool uses_accumulator = !instruction->in_memory && instruction->rm == LW_X86_RAX;
    bool is_arithmetic = form->map == MAP_BASE && form->opcode == 0x81;

    if (form->flags & IN_OPCODE) {
        encode_register_in_opcode(parts, form->opcode);
        return 4;
    }
    if (instruction->form == LW_X86_MOV_IMMEDIATE && !instruction->in_memory) {
        size = size == 8 && (uint64_t)number <= UINT32_MAX ? 4 : size;
        if (size < 8 || !lw_fits_signed(number, 32)) {
            encode_register_in_opcode(parts, size == 1 ? 0xb0 : 0xb8);
            parts->immediate_size = size;
        }
        return size;
    }
    if ((is_arithmetic || instruction->form == LW_X86_IMUL_IMMEDIATE) && size > 1 &&
        lw_fits_signed(lw_sign_extend(number, 8 * size), 8)) {
        parts->opcode += 2;
        parts->immediate_size = 1;
    } else if (uses_accumulator && (is_arithmetic || instruction->form == LW_X86_TEST_IMMEDIATE)) {
        parts->opcode = is_arithmetic ? 8 * form->digit + 5 : 0xa9;
        parts->has_modrm = false;
    } else if (form->flags & IMMEDIATE && number == 1) {
        parts->opcode = 0xd1;
        parts->immediate_size = 0;
    }
    parts->opcode -= form->flags & BYTES && size == 1;
    return size;
}

static uint8_t *write_legacy_prefixes(const lw_x86_instruction *instruction, encoding_fields *parts,
                                      uint8_t *out)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    const lw_x86_form_info *form = parts->form;
    unsigned size = shorten_legacy_encoding(instruction, parts);
    if (size == 2)
        *out++ = 0x66;
    if (instruction->lock)
        *out++ = 0xf0;
    if (form->prefix)
        *out++ = prefixes[form->prefix];

    /* Without REX, the byte registers 4 to 7 would be AH to BH. */
    bool uses_low_byte =
        (size == 1 && form->digit == NONE && parts->reg >= 4) ||
        ((size == 1 || form->memory == 1) && !instruction->in_memory && parts->rm >= 4);
    unsigned rex = (size == 8 || form->flags & W1) << 3 | get_bit(parts->reg, 3) << 2 |
                   get_bit(parts->index, 3) << 1 | get_bit(parts->base, 3);
    if (rex || uses_low_byte)
        *out++ = 0x40 | rex;
    if (form->map == MAP_0F)
        *out++ = 0x0f;
    return out;
}

/* Returns the L'L field: 0 for 128 bits, 1 for 256, 2 for 512. */
static unsigned get_length_code(const lw_x86_instruction *instruction, unsigned flags)
{
    if (flags & (L0 | GENERAL))
        return 0;
    return flags & L1 ? 1 : flags & L2 ? 2 : instruction->size / 32;
}

static bool sets_w(const lw_x86_instruction *instruction, unsigned flags)
{
    return flags & W1 || (flags & GENERAL && instruction->size == 8);
}

static bool needs_evex(const lw_x86_instruction *instruction, const encoding_fields *parts)
{
    unsigned flags = parts->form->flags;
    return !(flags & VEX) || get_length_code(instruction, flags) == 2 || instruction->mask ||
           instruction->broadcast ||
           (parts->reg | instruction->vvvv | parts->base | parts->index) >= 16;
}

static bool is_vector_move(lw_x86_form form)
{
    return form >= LW_X86_VMOVUPS && form <= LW_X86_VMOVAPD_TO;
}

static uint8_t *write_vex(const lw_x86_instruction *instruction, encoding_fields *parts,
                          uint8_t *out)
{
    const lw_x86_form_info *form = parts->form;
    /* The two-byte prefix extends only ModRM.reg, and a move has an opcode for each direction. */
    if (is_vector_move(instruction->form) && !instruction->in_memory && parts->rm >= 8 &&
        parts->reg < 8) {
        parts->opcode ^= 1;
        parts->rm = parts->base = instruction->reg;
        parts->reg = instruction->rm;
    }
    bool w = sets_w(instruction, form->flags);
    unsigned last_byte = (~instruction->vvvv & 15) << 3 |
                         get_length_code(instruction, form->flags) << 2 | form->prefix;
    if (!w && form->map == MAP_0F && (parts->base | parts->index) < 8) {
        *out++ = 0xc5;
        *out++ = !get_bit(parts->reg, 3) << 7 | last_byte;
        return out;
    }
    *out++ = 0xc4;
    *out++ = !get_bit(parts->reg, 3) << 7 | !get_bit(parts->index, 3) << 6 |
             !get_bit(parts->base, 3) << 5 | form->map;
    *out++ = w << 7 | last_byte;
    return out;
}

static uint8_t *write_evex(const lw_x86_instruction *instruction, const encoding_fields *parts,
                           uint8_t *out)
{
    const lw_x86_form_info *form = parts->form;
    bool w = sets_w(instruction, form->flags) || form->flags & EW1;
    unsigned x = instruction->in_memory ? get_bit(parts->index, 3) : get_bit(parts->rm, 4);
    unsigned high_v = get_bit(form->files[2] == 'x' ? parts->index : instruction->vvvv, 4);
    *out++ = 0x62;
    *out++ = !get_bit(parts->reg, 3) << 7 | !x << 6 | !get_bit(parts->base, 3) << 5 |
             !get_bit(parts->reg, 4) << 4 | form->map;
    *out++ = w << 7 | (~instruction->vvvv & 15) << 3 | 4 | form->prefix;
    *out++ = instruction->zeroing << 7 | get_length_code(instruction, form->flags) << 5 |
             instruction->broadcast << 4 | !high_v << 3 | instruction->mask;
    return out;
}

/* Returns N of EVEX's compressed displacement, disp8*N. */
static int get_displacement_scale(const lw_x86_instruction *instruction,
                                  const lw_x86_form_info *form)
{
    if (instruction->broadcast)
        return form->flags & B8 ? 8 : 4;
    return form->memory > 0 ? form->memory : instruction->size / -form->memory;
}

/* Writes ModRM and SIB. Returns the size of the displacement that must follow. */
static unsigned write_address(const lw_x86_address *address, unsigned reg, int scale, uint8_t **out)
{
    bool has_index = address->index != LW_X86_NO_REGISTER;
    bool has_base = address->base != LW_X86_NO_REGISTER;
    if (address->base == LW_X86_RIP) {
        *(*out)++ = reg << 3 | 5;
        return 4;
    }
    unsigned base = has_base ? address->base & 7 : 5;
    unsigned mode = 2;
    if (!has_base || (address->displacement == 0 && base != LW_X86_RBP))
        mode = 0;
    else if (address->displacement % scale == 0 && lw_fits_signed(address->displacement / scale, 8))
        mode = 1;

    bool has_sib = has_index || !has_base || base == LW_X86_RSP;
    *(*out)++ = mode << 6 | reg << 3 | (has_sib ? 4 : base);
    if (has_sib)
        *(*out)++ = (has_index ? address->shift << 6 | (address->index & 7) << 3 : 4 << 3) | base;
    return mode == 2 || !has_base ? 4 : mode;
}

lw_x86_layout lw_x86_encode(const lw_x86_instruction *instruction, uint8_t *bytes)
{
    encoding_fields parts = find_fields(instruction);
    lw_x86_layout layout = {};
    uint8_t *out;
    int scale = 1;
    if (!(parts.form->flags & BOTH)) {
        out = write_legacy_prefixes(instruction, &parts, bytes);
    } else if (needs_evex(instruction, &parts)) {
        out = write_evex(instruction, &parts, bytes);
        scale = get_displacement_scale(instruction, parts.form);
    } else {
        out = write_vex(instruction, &parts, bytes);
    }
    *out++ = parts.opcode;

    if (instruction->in_memory) {
        int32_t displacement = instruction->address.displacement;
        unsigned size = write_address(&instruction->address, parts.reg & 7, scale, &out);
        layout.displacement_offset = out - bytes;
        out = write_little_endian(out, size == 1 ? displacement / scale : displacement, size);
    } else if (parts.has_modrm) {
        *out++ = 0xc0 | (parts.reg & 7) << 3 | (parts.rm & 7);
    }
    uint64_t immediate = instruction->immediate;
    out = write_little_endian(out, parts.form->flags & FOURTH ? immediate << 4 : immediate,
                              parts.immediate_size);
    layout.length = out - bytes;
    return layout;
}
