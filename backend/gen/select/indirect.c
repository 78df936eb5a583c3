/* Indirect register addressing, for memory that resides in GRFs: by-value arguments, and a stack
 * that is small enough. */
#include "backend/gen/select/selector.h"

enum {
    FILE_BYTES = LW_GEN_REGISTER_COUNT * LW_GEN_REGISTER_BYTES
};

static lw_region_operand make_address_register(bool is_uniform)
{
    return (lw_region_operand){
        lw_gen_make_arf(lw_gen_make_destination(LW_GEN_UW, LW_GEN_ADDRESS, 0, !is_uniform)), 0};
}

static lw_region_operand make_indirect(lw_gen_operand region)
{
    region.indirect = true;
    return (lw_region_operand){region, 0};
}

/* An argument* is a byte address in the register file. It must be in bounds even in inactive lanes,
 * so the address register is written with NoMask. */
void lw_select_argument_gather(lw_selector *selector, const lw_instruction *load)
{
    bool is_uniform = lw_is_uniform_value(selector, load);
    unsigned bytes = lw_element_bits(load->type) / 8;
    lw_gen_type type = bytes == 1 ? LW_GEN_UB : bytes == 2 ? LW_GEN_UW : LW_GEN_UD;
    lw_region_operand pointer =
        lw_retype_operand(lw_get_source(selector, lw_operand(load, 0), LW_GEN_UD, 0), LW_GEN_UW, 0);
    lw_emit_alu(selector, LW_GEN_AND, make_address_register(is_uniform), pointer,
                lw_make_immediate(LW_GEN_UW, FILE_BYTES - bytes))
        ->no_mask = true;
    lw_gen_operand element =
        lw_gen_make_region(type, 0, 0, is_uniform ? 0 : LW_GEN_PER_LANE_ADDRESS, 1, 0);
    lw_emit_move(selector, lw_request_result(selector, load, LW_GEN_UD), make_indirect(element));
}

/* The stack is interleaved: the 16 lanes' copies of each dword are contiguous. */
static lw_region_operand select_first_dword(lw_selector *selector, const lw_instruction *access)
{
    int64_t bytes = 0;
    const lw_value *pointer = lw_strip_constant_offsets(lw_operand(access, 0), &bytes);
    uint64_t offset = (uint64_t)bytes, base_offset = 0,
             start = selector->kernel->first_stack_register * LW_GEN_REGISTER_BYTES;
    unsigned size = 4 * lw_element_count(lw_accessed_type(access));
    if (lw_get_constant_bits(selector, pointer, &base_offset) &&
        size <= selector->kernel->stack_bytes &&
        offset + base_offset <= selector->kernel->stack_bytes - size)
        return lw_make_fixed_operand(LW_GEN_UD, start + (offset + base_offset) * LW_LANES, 1);
    if (pointer->opcode == LW_OP_OFFSET &&
        lw_get_constant_bits(selector, lw_operand(pointer, 0), &base_offset)) {
        offset += base_offset;
        pointer = lw_operand(pointer, 1);
    }

    lw_region_operand scaled = lw_new_temporary(selector, LW_GEN_D, true);
    lw_emit_alu(selector, LW_GEN_SHL, scaled, lw_get_source(selector, pointer, LW_GEN_D, 0),
                lw_make_immediate(LW_GEN_D, lw_log2(LW_LANES)));
    lw_emit_alu(selector, LW_GEN_ADD, make_address_register(true),
                lw_retype_operand(scaled, LW_GEN_UW, 0),
                lw_make_immediate(LW_GEN_UW, start + offset * LW_LANES));
    return make_indirect(access->opcode == LW_OP_STORE ? lw_gen_make_destination(LW_GEN_UD, 0, 0, 1)
                                                       : lw_gen_make_strided(LW_GEN_UD, 0, 0, 1));
}

static void advance_to_next_dword(lw_gen_operand *dword)
{
    unsigned bytes = lw_gen_get_unit_size(LW_GEN_DWORD_FILE);
    if (dword->indirect)
        dword->displacement += bytes;
    else
        dword->number += bytes / LW_GEN_REGISTER_BYTES;
}

void lw_select_register_stack_access(lw_selector *selector, const lw_instruction *access)
{
    lw_region_operand dword = select_first_dword(selector, access);
    for (unsigned i = 0; i < lw_element_count(lw_accessed_type(access)); i++) {
        lw_machine_instruction *move;
        if (access->opcode == LW_OP_STORE) {
            lw_region_operand value =
                lw_get_element_source(selector, lw_operand(access, 1), i, LW_GEN_UD);
            if (value.region.horizontal > 1) /* a split instruction would need two addresses */
                value = lw_ensure_register(selector, value, false);
            move =
                lw_emit_instruction(selector, LW_GEN_MOV, dword, value, LW_NO_SOURCE, LW_NO_SOURCE);
        } else {
            lw_region_operand element = lw_make_virtual_operand(
                selector, lw_request_result(selector, access, LW_GEN_UD).value + i, LW_GEN_UD);
            move = lw_emit_instruction(selector, LW_GEN_MOV, element, dword, LW_NO_SOURCE,
                                       LW_NO_SOURCE);
        }
        move->opcode = LW_GEN_STACK_MOVE;
        move->is_rematerialisable = false;
        advance_to_next_dword(&dword.region);
    }
}
