/* Selection of the conversions that do not fold into a source operand. */
#include "backend/gen/select/selector.h"

/* Returns an integer of any width as a source that mov can convert to `result_type`. A boolean is 0
 * or -1, so its negation is its unsigned value. */
static lw_region_operand get_integer_source(lw_selector *selector, const lw_value *value,
                                            bool is_signed, lw_gen_type result_type)
{
    static const uint8_t types[][2] = {
        [LW_I8] = {LW_GEN_UB, LW_GEN_B},
        [LW_I16] = {LW_GEN_UW, LW_GEN_W},
        [LW_I32] = {LW_GEN_UD, LW_GEN_D},
        [LW_I64] = {LW_GEN_UQ, LW_GEN_Q},
    };
    if (value->type == LW_I1) {
        lw_region_operand boolean = lw_get_source(selector, value, LW_GEN_D, 0);
        return is_signed ? boolean : lw_negate_operand(boolean);
    }
    if (lw_is_pointer(value->type))
        return lw_get_source(selector, value, lw_get_unsigned_type(value->type), 0);

    unsigned extensions =
        value->type == LW_I32 ? LW_ALLOW_ZERO_EXTEND | (is_signed ? LW_ALLOW_SIGN_EXTEND : 0) : 0;
    if (extensions && lw_gen_get_type_size(result_type) < 8)
        extensions |= LW_ALLOW_BYTE;
    lw_region_operand operand =
        lw_get_source(selector, value, types[value->type][is_signed], LW_ALLOW_STRIDE | extensions);
    if (lw_gen_get_type_size(operand.region.type) > 1 || lw_gen_get_type_size(result_type) < 8)
        return operand;
    lw_region_operand dword = lw_new_temporary(selector, LW_GEN_D, operand.region.horizontal == 0);
    lw_emit_move(selector, dword, operand);
    return dword;
}

/* A destination that is narrower than its source must have the source's stride in bytes. */
static void emit_conversion(lw_selector *selector, lw_region_operand destination,
                            lw_region_operand source)
{
    if (lw_gen_get_type_size(source.region.type) == 8 &&
        lw_gen_get_type_size(destination.region.type) < 8) {
        lw_region_operand strided =
            lw_new_temporary(selector, LW_GEN_UQ, destination.region.horizontal == 0);
        lw_emit_move(selector, lw_retype_operand(strided, destination.region.type, 0), source);
        source = lw_retype_operand(strided, LW_GEN_UD, 0);
        destination.region.type = LW_GEN_UD;
    }
    lw_emit_move(selector, destination, source);
}

static void emit_low_bit_to_boolean(lw_selector *selector, lw_region_operand destination,
                                    lw_region_operand integer)
{
    lw_region_operand bit =
        lw_new_temporary(selector, LW_GEN_D, destination.region.horizontal == 0);
    lw_emit_alu(selector, LW_GEN_AND, bit, integer, lw_make_immediate(LW_GEN_D, 1));
    lw_emit_move(selector, destination, lw_negate_operand(bit));
}

static void select_float_to_integer(lw_selector *selector, const lw_instruction *instruction,
                                    lw_region_operand destination)
{
    const lw_value *number = lw_operand(instruction, 0);
    lw_region_operand source = lw_get_source(selector, number, lw_get_natural_type(number->type),
                                             LW_ALLOW_MODIFIERS | LW_ALLOW_STRIDE);

    if (instruction->opcode == LW_OP_FLOAT_TO_UNSIGNED)
        destination.region.type = lw_get_unsigned_type(instruction->type);
    emit_conversion(selector, destination, source);
}

/* Packs two dwords into one 64-bit value. */
static void select_pack_64(lw_selector *selector, const lw_value *pair,
                           lw_region_operand destination)
{
    lw_region_operand halves[] = {lw_get_element_source(selector, pair, 0, LW_GEN_UD),
                                  lw_get_element_source(selector, pair, 1, LW_GEN_UD)};
    bool is_uniform = destination.region.horizontal == 0;
    lw_region_operand partial = lw_new_temporary(selector, LW_GEN_UQ, is_uniform);
    if (!is_uniform) {
        lw_emit_move(selector, lw_retype_operand(partial, LW_GEN_UD, 0), halves[0]);
        lw_emit_partial_write(selector, LW_GEN_MOV, lw_retype_operand(destination, LW_GEN_UD, 4),
                              partial.value, halves[1], LW_NO_SOURCE);
        return;
    }
    for (unsigned i = 0; i < 2; i++)
        halves[i] = lw_ensure_register(selector, halves[i], true);
    bool is_qword_destination = selector->machine->values.items[destination.value].size == 2;
    lw_machine_instruction *collect = lw_emit_generic(selector, LW_MACHINE_COLLECT, 1, 2);
    collect->results[0] = lw_make_machine_operand(
        selector->machine, is_qword_destination ? destination.value : partial.value);
    for (unsigned i = 0; i < 2; i++)
        collect->operands[i] = lw_make_machine_operand(selector->machine, halves[i].value);
    if (!is_qword_destination)
        lw_emit_move(selector, lw_retype_operand(destination, LW_GEN_UQ, 0), partial);
}

void lw_select_conversion(lw_selector *selector, const lw_instruction *instruction,
                          lw_region_operand destination)
{
    lw_opcode opcode = instruction->opcode;
    const lw_value *operand = instruction->operand_count ? lw_operand(instruction, 0) : instruction;
    if (opcode == LW_OP_FLOAT_TO_SIGNED || opcode == LW_OP_FLOAT_TO_UNSIGNED) {
        select_float_to_integer(selector, instruction, destination);
    } else if (opcode == LW_OP_FLOAT_CONVERT) {
        emit_conversion(selector, destination,
                        lw_get_source(selector, operand, lw_get_natural_type(operand->type),
                                      LW_ALLOW_MODIFIERS | LW_ALLOW_STRIDE));
    } else if (opcode == LW_OP_BITCAST && lw_element_count(operand->type) == 2 &&
               lw_element_bits(instruction->type) == 64) {
        select_pack_64(selector, operand, destination);
    } else if (instruction->type == LW_I1 &&
               (opcode == LW_OP_TRUNCATE || opcode == LW_OP_POINTER_TO_INTEGER)) {
        emit_low_bit_to_boolean(selector, destination,
                                lw_get_source(selector, operand, LW_GEN_D, LW_ALLOW_STRIDE));
    } else if (opcode == LW_OP_SIGN_EXTEND || opcode == LW_OP_SIGNED_TO_FLOAT) {
        emit_conversion(selector, destination,
                        get_integer_source(selector, operand, true, destination.region.type));
    } else if (opcode == LW_OP_ZERO_EXTEND || opcode == LW_OP_UNSIGNED_TO_FLOAT ||
               opcode == LW_OP_POINTER_TO_INTEGER || opcode == LW_OP_INTEGER_TO_POINTER) {
        emit_conversion(selector, destination,
                        get_integer_source(selector, operand, false, destination.region.type));
    } else {
        lw_report_unsupported(selector, "instruction for this operation");
    }
}
