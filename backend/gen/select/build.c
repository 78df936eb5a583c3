/* Constructors for region operands and for machine instructions. */
#include "backend/gen/select/selector.h"

unsigned lw_get_register_size(lw_type type)
{
    if (!lw_is_pointer(type))
        return lw_element_bits(type) == 64 ? 8 : 4;
    lw_space space = lw_pointer_space(type);
    return space == LW_SPACE_GLOBAL || space == LW_SPACE_CONSTANT ? 8 : 4;
}

lw_gen_type lw_get_unsigned_type(lw_type type)
{
    return lw_get_register_size(type) == 8 ? LW_GEN_UQ : LW_GEN_UD;
}

lw_gen_type lw_get_signed_type(lw_type type)
{
    return lw_get_register_size(type) == 8 ? LW_GEN_Q : LW_GEN_D;
}

lw_gen_type lw_get_natural_type(lw_type type)
{
    if (!lw_is_float(type))
        return lw_get_signed_type(type);
    return lw_element_type(type) == LW_F64 ? LW_GEN_DF : LW_GEN_F;
}

lw_region_operand lw_make_virtual_operand(const lw_selector *selector, lw_virtual_register value,
                                          lw_gen_type type)
{
    unsigned file = selector->machine->values.items[value].file;
    unsigned lane_bytes = file == LW_GEN_UNIFORM_FILE ? 0 : lw_gen_get_unit_size(file) / LW_LANES;
    lw_gen_operand region = {.file = LW_GEN_VIRTUAL, .type = type};
    region.horizontal = lane_bytes / lw_gen_get_type_size(type);
    return (lw_region_operand){region, value};
}

lw_region_operand lw_retype_operand(lw_region_operand operand, lw_gen_type type, unsigned offset)
{
    if (operand.region.file == LW_GEN_IMMEDIATE)
        return lw_make_immediate(type, operand.region.immediate >> (8 * offset));
    operand.region.horizontal = operand.region.horizontal *
                                lw_gen_get_type_size(operand.region.type) /
                                lw_gen_get_type_size(type);
    operand.region.type = type;
    operand.region.offset += offset;
    return operand;
}

lw_region_operand lw_new_temporary(lw_selector *selector, lw_gen_type type, bool is_uniform)
{
    bool is_qword = lw_gen_get_type_size(type) == 8;
    lw_virtual_register value =
        is_uniform ? lw_new_virtual_register(selector->machine, LW_GEN_UNIFORM_FILE, 1 + is_qword)
                   : lw_new_virtual_register(selector->machine,
                                             is_qword ? LW_GEN_QWORD_FILE : LW_GEN_DWORD_FILE, 1);
    return lw_make_virtual_operand(selector, value, type);
}

lw_region_operand lw_new_grf_temporary(lw_selector *selector, lw_gen_type type, unsigned count)
{
    unsigned size = LW_GEN_UNIFORMS_PER_REGISTER << lw_log2(2 * count - 1);
    return lw_make_virtual_operand(
        selector, lw_new_virtual_register(selector->machine, LW_GEN_UNIFORM_FILE, size), type);
}

lw_region_operand lw_make_null_operand(lw_gen_type type, bool is_uniform)
{
    lw_region_operand operand = {lw_gen_make_null(type), 0};
    operand.region.horizontal = !is_uniform;
    return operand;
}

lw_region_operand lw_make_fixed_operand(lw_gen_type type, unsigned byte, unsigned stride)
{
    return (lw_region_operand){lw_gen_make_destination(type, 0, byte, stride), 0};
}

static lw_machine_instruction *build_instruction(lw_selector *selector, lw_gen_opcode opcode,
                                                 const lw_region_operand *destination,
                                                 const lw_region_operand sources[3],
                                                 lw_virtual_register old)
{
    unsigned count = !!sources[0].value + !!sources[1].value + !!sources[2].value + !!old;
    lw_machine_instruction *instruction =
        lw_new_machine_instruction(selector->machine, LW_GEN_NATIVE_INSTRUCTION,
                                   destination->value != 0, count, sizeof(lw_gen_instruction));
    lw_gen_instruction *detail = instruction->detail;
    detail->opcode = opcode;
    detail->no_mask = destination->region.horizontal == 0;
    detail->lanes = detail->no_mask ? 1 : LW_LANES;
    detail->destination = destination->region;
    if (destination->value) {
        instruction->results[0] = lw_make_machine_operand(selector->machine, destination->value);
        selector->machine->values.items[destination->value].definition = instruction;
    }

    count = 0;
    for (unsigned i = 0; i < 3; i++) {
        detail->sources[i] = sources[i].region;
        if (sources[i].value) {
            detail->sources[i].number = count;
            instruction->operands[count++] =
                lw_make_machine_operand(selector->machine, sources[i].value);
        }
    }
    if (old) {
        instruction->operands[count] = lw_make_machine_operand(selector->machine, old);
        instruction->results[0].constraint = LW_TIED;
        instruction->results[0].argument = count;
    }
    instruction->is_rematerialisable = opcode == LW_GEN_MOV && destination->value &&
                                       !instruction->operand_count && !sources[0].region.indirect &&
                                       sources[0].region.file != LW_GEN_ARF;
    lw_machine_insert(instruction, selector->block, selector->cursor);
    return instruction;
}

lw_machine_instruction *lw_emit_instruction(lw_selector *selector, lw_gen_opcode opcode,
                                            lw_region_operand destination, lw_region_operand first,
                                            lw_region_operand second, lw_region_operand third)
{
    return build_instruction(selector, opcode, &destination,
                             (lw_region_operand[]){first, second, third}, 0);
}

void lw_emit_partial_write(lw_selector *selector, lw_gen_opcode opcode,
                           lw_region_operand destination, lw_virtual_register old,
                           lw_region_operand first, lw_region_operand second)
{
    build_instruction(selector, opcode, &destination,
                      (lw_region_operand[]){first, second, LW_NO_SOURCE}, old);
}

lw_machine_instruction *lw_emit_generic(lw_selector *selector, unsigned opcode,
                                        unsigned result_count, unsigned operand_count)
{
    lw_machine_instruction *instruction =
        lw_new_machine_instruction(selector->machine, opcode, result_count, operand_count, 0);
    lw_machine_insert(instruction, selector->block, selector->cursor);
    return instruction;
}

void lw_report_unsupported(lw_selector *selector, const char *what)
{
    const lw_instruction *instruction = selector->current;
    lw_type type = instruction->type
                       ? instruction->type
                       : lw_operand(instruction, instruction->operand_count - 1)->type;
    lw_fail_at(selector->kernel->error, LW_ERROR_UNSUPPORTED, selector->kernel->function,
               instruction, "%s %s: Gen has no %s", lw_opcodes[instruction->opcode].name,
               lw_type_name(type).text, what);
}
