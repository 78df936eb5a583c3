/* The semantics of ALU and multiply instructions: results and flags. */
#include "ir/bits.h"
#include "runtime/arc/core.h"

/* A result, and the flags that the .f suffix would set. */
typedef struct {
    uint64_t value;
    bool zero, negative, carry, overflow;
} alu_result;

static bool evaluate_condition(alu_result flags, lw_arc_condition condition)
{
    bool less = flags.negative != flags.overflow;
    switch (condition) {
    case LW_ARC_ALWAYS:
        return true;
    case LW_ARC_EQ:
        return flags.zero;
    case LW_ARC_MI:
        return flags.negative;
    case LW_ARC_LO:
        return flags.carry;
    case LW_ARC_VS:
        return flags.overflow;
    case LW_ARC_LT:
        return less;
    case LW_ARC_LE:
        return less || flags.zero;
    case LW_ARC_LS:
        return flags.carry || flags.zero;
    case LW_ARC_PNZ:
        return !flags.negative && !flags.zero;
    default:
        return !evaluate_condition(flags, lw_arc_invert_condition(condition));
    }
}

bool lw_arc_is_condition_true(const lw_arc_core *core, lw_arc_condition condition)
{
    return evaluate_condition(
        (alu_result){0, core->zero, core->negative, core->carry, core->overflow}, condition);
}

static alu_result make_result(uint32_t value, bool carry, bool overflow)
{
    return (alu_result){value, value == 0, value >> 31, carry, overflow};
}

static alu_result add_with_carry(uint32_t left, uint32_t right, bool carry)
{
    uint64_t sum = (uint64_t)left + right + carry;
    return make_result(sum, sum >> 32, ((left ^ sum) & (right ^ sum)) >> 31 & 1);
}

static alu_result subtract_with_borrow(uint32_t left, uint32_t right, bool borrow)
{
    alu_result result = add_with_carry(left, ~right, !borrow);
    result.carry = !result.carry;
    return result;
}

static alu_result replace_value(alu_result flags, uint64_t value)
{
    flags.value = value;
    return flags;
}

bool lw_arc_evaluate_comparison(lw_arc_condition condition, uint32_t left, uint32_t right)
{
    return evaluate_condition(subtract_with_borrow(left, right, false), condition);
}

static uint32_t rotate_right(uint32_t bits, unsigned count)
{
    return bits >> (count & 31) | bits << (-count & 31);
}

static uint32_t count_redundant_sign_bits(uint32_t bits)
{
    return (uint32_t)__builtin_clrsb((int32_t)bits);
}

/* The operations that preserve the carry and overflow flags. */
static uint32_t evaluate_logic(lw_arc_opcode opcode, uint32_t b, uint32_t c)
{
    uint32_t bit = 1U << (c & 31), mask = 2 * bit - 1;
    /* clang-format off */
    switch (opcode) {
    case LW_ARC_AND: case LW_ARC_TST: return b & c;
    case LW_ARC_OR:    return b | c;
    case LW_ARC_BIC:   return b & ~c;
    case LW_ARC_XOR:   return b ^ c;
    case LW_ARC_BSET:  return b | bit;
    case LW_ARC_BCLR:  return b & ~bit;
    case LW_ARC_BTST:  return b & bit;
    case LW_ARC_BXOR:  return b ^ bit;
    case LW_ARC_BMSK:  return b & mask;
    case LW_ARC_BMSKN: return b & ~mask;
    case LW_ARC_XBFU:  return b >> (c & 31) & lw_low_bits((c >> 5 & 31) + 1);
    case LW_ARC_SEXB:  return lw_sign_extend(b, 8);
    case LW_ARC_SEXH:  return lw_sign_extend(b, 16);
    case LW_ARC_EXTB:  return b & 0xff;
    case LW_ARC_EXTH:  return b & 0xffff;
    case LW_ARC_NOT:   return ~b;
    case LW_ARC_SWAP:  return rotate_right(b, 16);
    case LW_ARC_SWAPE: return __builtin_bswap32(b);
    case LW_ARC_LSL16: return b << 16;
    case LW_ARC_LSR16: return b >> 16;
    case LW_ARC_ASR16: return (int32_t)b >> 16;
    case LW_ARC_ASR8:  return (int32_t)b >> 8;
    case LW_ARC_LSR8:  return b >> 8;
    case LW_ARC_LSL8:  return b << 8;
    case LW_ARC_ROL8:  return rotate_right(b, 24);
    case LW_ARC_ROR8:  return rotate_right(b, 8);
    default:           return b;
    }
    /* clang-format on */
}

static alu_result evaluate_division(lw_arc_opcode opcode, uint32_t b, uint32_t c, bool carry)
{
    bool is_signed = opcode == LW_ARC_DIV || opcode == LW_ARC_REM;
    int64_t left = is_signed ? lw_sign_extend(b, 32) : b;
    int64_t right = is_signed ? lw_sign_extend(c, 32) : c;
    if (!right)
        return make_result(0, carry, true);
    return make_result(opcode <= LW_ARC_DIVU ? left / right : left % right, carry,
                       is_signed && !lw_fits_signed(left / right, 32));
}

static alu_result evaluate_scalar(const lw_arc_core *core, lw_arc_opcode opcode, uint32_t b,
                                  uint32_t c)
{
    bool carry = core->carry, overflow = core->overflow;
    int32_t signed_b = (int32_t)b, signed_c = (int32_t)c;
    int64_t product = (int64_t)signed_b * signed_c;
    unsigned count = c & 31;
    bool last_bit_shifted_out = count && b >> (count - 1) & 1;
    alu_result source = make_result(b, carry, overflow),
               difference = subtract_with_borrow(b, c, false);
    /* clang-format off */
    switch (opcode) {
    case LW_ARC_ADD:   return add_with_carry(b, c, false);
    case LW_ARC_ADC:   return add_with_carry(b, c, carry);
    case LW_ARC_SBC:   return subtract_with_borrow(b, c, carry);
    case LW_ARC_SUB:  case LW_ARC_CMP:  return difference;
    case LW_ARC_RSUB: case LW_ARC_RCMP: return subtract_with_borrow(c, b, false);
    case LW_ARC_ADD1: case LW_ARC_ADD2: case LW_ARC_ADD3:
        return add_with_carry(b, c << (opcode - LW_ARC_ADD1 + 1), false);
    case LW_ARC_SUB1: case LW_ARC_SUB2: case LW_ARC_SUB3:
        return subtract_with_borrow(b, c << (opcode - LW_ARC_SUB1 + 1), false);
    case LW_ARC_MAX:
        difference.carry = signed_c >= signed_b;
        return replace_value(difference, difference.carry ? c : b);
    case LW_ARC_MIN:
        difference.carry = signed_c <= signed_b;
        return replace_value(difference, difference.carry ? c : b);
    case LW_ARC_SETEQ: case LW_ARC_SETNE: case LW_ARC_SETLT: case LW_ARC_SETGE:
    case LW_ARC_SETLO: case LW_ARC_SETHS: case LW_ARC_SETLE: case LW_ARC_SETGT:
        return replace_value(difference, evaluate_condition(difference, lw_arc_get_compare_condition(opcode)));
    case LW_ARC_ASL:   return make_result(b << count, (uint64_t)b << count >> 32 & 1, overflow);
    case LW_ARC_LSR:   return make_result(b >> count, last_bit_shifted_out, overflow);
    case LW_ARC_ASR:   return make_result(signed_b >> count, last_bit_shifted_out, overflow);
    case LW_ARC_ROR:   return make_result(rotate_right(b, count), last_bit_shifted_out, overflow);
    case LW_ARC_ASL1:  return add_with_carry(b, b, false);
    case LW_ARC_ASR1:  return make_result(signed_b >> 1, b & 1, overflow);
    case LW_ARC_LSR1:  return make_result(b >> 1, b & 1, overflow);
    case LW_ARC_ROR1:  return make_result(rotate_right(b, 1), b & 1, overflow);
    case LW_ARC_ROL1:  return make_result(rotate_right(b, 31), b >> 31, overflow);
    case LW_ARC_RRC:   return make_result(b >> 1 | (uint32_t)carry << 31, b & 1, overflow);
    case LW_ARC_RLC:   return make_result(b << 1 | carry, b >> 31, overflow);
    case LW_ARC_ABS:   return make_result(signed_b < 0 ? -b : b, b >> 31, signed_b == INT32_MIN);
    case LW_ARC_NORM:  return replace_value(source, count_redundant_sign_bits(b));
    case LW_ARC_NORMH:
        return replace_value(make_result(b << 16, carry, overflow), count_redundant_sign_bits(lw_sign_extend(b, 16)) - 16);
    case LW_ARC_FFS:   return replace_value(source, b ? lw_log2(b & -b) : 31);
    case LW_ARC_FLS:   return replace_value(source, b ? lw_log2(b) : 0);
    case LW_ARC_MPY:   return make_result(product, carry, !lw_fits_signed(product, 32));
    case LW_ARC_MPYU:  return make_result(b * c, carry, (uint64_t)b * c >> 32);
    case LW_ARC_MPYM:  return make_result(product >> 32, carry, false);
    case LW_ARC_MPYMU: return make_result((uint64_t)b * c >> 32, carry, false);
    case LW_ARC_MPYW:  return make_result(lw_sign_extend(b, 16) * lw_sign_extend(c, 16), carry, false);
    case LW_ARC_MPYUW: return make_result((b & 0xffff) * (c & 0xffff), carry, false);
    case LW_ARC_DIV: case LW_ARC_DIVU: case LW_ARC_REM: case LW_ARC_REMU:
        return evaluate_division(opcode, b, c, carry);
    default:           return make_result(evaluate_logic(opcode, b, c), carry, overflow);
    }
    /* clang-format on */
}

static uint64_t extract_element(uint64_t bits, unsigned width, unsigned index, bool is_signed)
{
    bits >>= width * index;
    return is_signed ? (uint64_t)lw_sign_extend(bits, width) : bits & lw_low_bits(width);
}

static uint64_t add_elements(uint64_t b, uint64_t c, unsigned width, bool is_subtraction)
{
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 64; shift += width) {
        uint64_t left = b >> shift, right = c >> shift;
        result |= ((is_subtraction ? left - right : left + right) & lw_low_bits(width)) << shift;
    }
    return result;
}

static uint64_t get_pair(const lw_arc_core *core, unsigned first)
{
    return core->registers[first] | (uint64_t)core->registers[(first + 1) % 64] << 32;
}

static void set_pair(lw_arc_core *core, unsigned first, uint64_t value)
{
    core->registers[first] = value;
    core->registers[(first + 1) % 64] = value >> 32;
}

/* The element layout of the two sources of a packed multiply. */
typedef struct {
    uint8_t count, left_bits, right_bits;
    bool is_signed;
    bool has_two_accumulations; /* one in each word of the accumulator */
} product_layout;

static const product_layout product_layouts[LW_ARC_OPCODE_COUNT] = {
#define BOTH(name, count, left, right, has_two_accumulations)                                      \
    [LW_ARC_##name] = {count, left, right, true, has_two_accumulations},                           \
    [LW_ARC_##name##U] = {count, left, right, false, has_two_accumulations}
    BOTH(MAC, 1, 32, 32, false),    BOTH(MPYD, 1, 32, 32, false),  BOTH(MACD, 1, 32, 32, false),
    BOTH(DMPYH, 2, 16, 16, false),  BOTH(DMACH, 2, 16, 16, false), BOTH(QMPYH, 4, 16, 16, false),
    BOTH(DMPYWH, 2, 32, 16, false), BOTH(VMPY2H, 2, 16, 16, true), BOTH(VMAC2H, 2, 16, 16, true),
#undef BOTH
};

static uint64_t accumulate_products(lw_arc_core *core, const lw_arc_instruction *instruction,
                                    uint64_t b, uint64_t c)
{
    product_layout layout = product_layouts[instruction->opcode];
    uint64_t sum = lw_arc_has_property(instruction, LW_ARC_READS_ACCUMULATOR)
                       ? get_pair(core, LW_ARC_ACCL)
                       : 0;
    for (unsigned i = 0; i < layout.count; i++) {
        uint64_t product = extract_element(b, layout.left_bits, i, layout.is_signed) *
                           extract_element(c, layout.right_bits, i, layout.is_signed);
        sum = layout.has_two_accumulations
                  ? add_elements(sum, (product & UINT32_MAX) << 32 * i, 32, false)
                  : sum + product;
    }
    set_pair(core, LW_ARC_ACCL, sum);
    return sum;
}

uint64_t lw_arc_read_operand(const lw_arc_core *core, const lw_arc_instruction *instruction,
                             unsigned index)
{
    lw_arc_operand operand = instruction->operands[index];
    bool is_pair = lw_arc_is_pair(instruction, index);
    if (operand.kind == LW_ARC_REGISTER)
        return is_pair ? get_pair(core, operand.value) : core->registers[operand.value];
    /* A vector instruction broadcasts an immediate to both words; std sign-extends it. */
    if (is_pair && index)
        return (uint32_t)operand.value * UINT64_C(0x100000001);
    return is_pair ? (uint64_t)(int64_t)operand.value : (uint32_t)operand.value;
}

void lw_arc_write_result(lw_arc_core *core, const lw_arc_instruction *instruction, uint64_t value)
{
    lw_arc_operand result = instruction->operands[0];
    if (result.kind == LW_ARC_REGISTER && lw_arc_is_pair(instruction, 0))
        set_pair(core, result.value, value);
    else if (result.kind == LW_ARC_REGISTER)
        core->registers[result.value] = value;
}

static bool has_16_bit_elements(lw_arc_opcode opcode)
{
    return product_layouts[opcode].right_bits == 16 || opcode == LW_ARC_VADD2H ||
           opcode == LW_ARC_VSUB2H || opcode == LW_ARC_VADD4H || opcode == LW_ARC_VSUB4H;
}

void lw_arc_execute_arithmetic(lw_arc_core *core, const lw_arc_instruction *instruction)
{
    lw_arc_opcode opcode = instruction->opcode;
    bool has_result = lw_arc_has_result(instruction);
    uint64_t b = lw_arc_read_operand(core, instruction, has_result);
    uint64_t c = lw_arc_read_operand(core, instruction, has_result + 1);
    lw_arc_operand last = instruction->operands[2];
    if (last.kind == LW_ARC_IMMEDIATE && lw_fits_signed(last.value, 12) &&
        has_16_bit_elements(opcode))
        c = (c & 0xffff) * UINT64_C(0x0001000100010001); /* broadcast to each halfword */
    alu_result result = {0, core->zero, core->negative, core->carry, core->overflow};
    if (lw_arc_has_property(instruction, LW_ARC_WRITES_ACCUMULATOR)) {
        result.value = accumulate_products(core, instruction, b, c);
        result.negative = result.value >> 63;
    } else if (lw_arc_has_property(instruction, LW_ARC_NO_FLAGS)) {
        result.value = add_elements(b, c, has_16_bit_elements(opcode) ? 16 : 32,
                                    opcode == LW_ARC_VSUB2 || opcode == LW_ARC_VSUB2H ||
                                        opcode == LW_ARC_VSUB4H);
    } else {
        result = evaluate_scalar(core, opcode, b, c);
    }

    if (has_result)
        lw_arc_write_result(core, instruction, result.value);
    if (instruction->sets_flags || lw_arc_get_family(instruction) == LW_ARC_TEST) {
        core->zero = result.zero;
        core->negative = result.negative;
        core->carry = result.carry;
        core->overflow = result.overflow;
    }
}
