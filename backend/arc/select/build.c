/* The machine instruction builder, with operand legalisation. */
#include "backend/arc/select/selector.h"

word lw_arc_get_word(selector *self, const lw_value *value, unsigned index)
{
    switch (value->opcode) {
    case LW_OP_CONSTANT:
        if (value->type == LW_I8 || value->type == LW_I16)
            return make_immediate(lw_signed_constant(value));
        return make_immediate((int64_t)(value->immediate.bits >> 32 * index));
    case LW_OP_UNDEFINED:
        return make_immediate(0);
    case LW_OP_ADDRESS:
        return (word){SYMBOL, lw_get_global_symbol(self->function->object, value->immediate.global),
                      0};
    default:
        return get_value_state(self, value)->words[index];
    }
}

lw_virtual_register lw_arc_new_value(selector *self, unsigned size)
{
    lw_virtual_register value = lw_new_virtual_register(self->machine, LW_ARC_CORE_FILE, size);
    lw_machine_value *info = &self->machine->values.items[value];
    if (size == 2)
        info->allowed = UINT64_MAX / 3;
    info->preferred = LW_ARC_COMPACT & LW_ARC_CALLER_SAVED;
    return value;
}

lw_machine_instruction *lw_arc_append_instruction(selector *self, unsigned opcode,
                                                  unsigned result_count, unsigned operand_count)
{
    lw_machine_instruction *instruction = lw_new_machine_instruction(
        self->machine, opcode, result_count, operand_count, sizeof(lw_arc_detail));
    lw_machine_insert(instruction, self->block, nullptr);
    return instruction;
}

static lw_machine_operand make_operand(const selector *self, lw_virtual_register value)
{
    return lw_make_machine_operand(self->machine, value);
}

static lw_machine_operand make_constrained_operand(const selector *self, lw_virtual_register value,
                                                   lw_constraint constraint, unsigned argument)
{
    lw_machine_operand operand = make_operand(self, value);
    operand.constraint = constraint;
    operand.argument = argument;
    return operand;
}

lw_machine_operand lw_arc_make_fixed_operand(selector *self, lw_virtual_register value,
                                             unsigned location)
{
    return make_constrained_operand(self, value, LW_FIXED, location);
}

lw_virtual_register lw_arc_materialise_word(selector *self, word source)
{
    if (source.kind == IN_REGISTER)
        return source.id;
    lw_machine_instruction *materialised = lw_arc_append_instruction(self, LW_ARC_NATIVE, 1, 0);
    lw_arc_detail *detail = materialised->detail;
    materialised->results[0] = make_operand(self, lw_arc_new_value(self, 1));
    materialised->is_rematerialisable = true;
    detail->instruction.opcode = source.kind == IN_FRAME ? LW_ARC_ADD : LW_ARC_MOV;
    detail->instruction.operands[0] = lw_arc_make_register(0);
    detail->instruction.operands[source.kind == IN_FRAME ? 2 : 1] = (lw_arc_operand){
        source.kind == SYMBOL ? LW_ARC_RELOCATED : LW_ARC_IMMEDIATE, source.number};
    detail->symbol = source.kind == SYMBOL ? source.id : 0;
    detail->area = source.kind == IN_FRAME ? source.id : 0;
    return materialised->results[0].value;
}

/* Materialises an operand that cannot be an immediate, in the loop's preheader if there is one. */
static word hoist_to_preheader(selector *self, word source)
{
    lw_machine_block *current_block = self->block;
    if (current_block->loop && current_block->loop->preheader)
        self->block = self->machine->blocks_by_source_id[current_block->loop->preheader->id];
    word materialised = make_register_word(lw_arc_materialise_word(self, source));
    self->block = current_block;
    return materialised;
}

static bool is_u6_immediate(word source)
{
    return source.kind == IMMEDIATE && (uint32_t)source.number < 64;
}

/* An instruction can encode one long immediate, and an access one frame address. */
static void legalise_operands(selector *self, instruction_spec *spec)
{
    const lw_arc_opcode_info *info = &lw_arc_opcodes[spec->opcode];
    word *sources = spec->sources;
    if (info->properties & LW_ARC_COMMUTATIVE && sources[0].kind != IN_REGISTER &&
        !spec->condition) {
        word first_source = sources[0];
        sources[0] = sources[1];
        sources[1] = first_source;
    }
    bool is_access = info->family == LW_ARC_LOAD || info->family == LW_ARC_STORE;
    unsigned base = info->family == LW_ARC_STORE;
    for (unsigned i = 0; i < 2; i++)
        if (sources[i].kind == IN_FRAME &&
            !(is_access && i == base && sources[i + 1].kind == IMMEDIATE))
            sources[i] = hoist_to_preheader(self, sources[i]);
    bool is_second_long = sources[1].kind == SYMBOL ||
                          (sources[1].kind == IMMEDIATE && (base || !is_u6_immediate(sources[1])));
    if (is_second_long && (sources[0].kind == IMMEDIATE || sources[0].kind == SYMBOL) &&
        spec->machine_opcode != LW_ARC_SELECT)
        sources[0] = hoist_to_preheader(self, sources[0]);
    if (sources[0].kind == SYMBOL && sources[1].kind == SYMBOL)
        sources[0] = hoist_to_preheader(self, sources[0]);
}

typedef struct {
    lw_machine_operand results[3], operands[4];
    unsigned result_count, operand_count;
} operand_lists;

static void add_source(selector *self, operand_lists *lists, lw_arc_detail *detail, unsigned slot,
                       word source)
{
    lw_arc_operand *operand = &detail->instruction.operands[slot];
    if (source.kind == IN_REGISTER) {
        *operand = lw_arc_make_register(lists->result_count + lists->operand_count);
        lists->operands[lists->operand_count++] = make_operand(self, source.id);
    } else if (source.kind == SYMBOL) {
        *operand = (lw_arc_operand){LW_ARC_RELOCATED, source.number};
        detail->symbol = source.id;
    } else if (source.kind == IN_FRAME) {
        detail->area = source.id;
        operand[1].value = source.number;
    } else if (source.kind == IMMEDIATE) {
        *operand = lw_arc_make_immediate((uint32_t)operand->value + (uint32_t)source.number);
    }
}

/* The results are, in order: the opcode's own, a written-back base, the flags. */
lw_machine_instruction *lw_arc_build_instruction(selector *self, instruction_spec spec)
{
    lw_arc_detail detail = {.instruction = {.opcode = spec.opcode,
                                            .condition = spec.condition,
                                            .mode = spec.mode,
                                            .sets_flags = spec.sets_flags}};
    const lw_arc_instruction *instruction = &detail.instruction;
    bool has_result = lw_arc_has_result(instruction),
         is_store = lw_arc_get_family(instruction) == LW_ARC_STORE;
    bool is_tied = spec.condition && has_result && !spec.machine_opcode;
    bool writes_back = spec.mode == LW_ARC_PRE_INCREMENT || spec.mode == LW_ARC_POST_INCREMENT;
    if (is_tied || writes_back)
        spec.sources[is_store] =
            make_register_word(lw_arc_materialise_word(self, spec.sources[is_store]));
    legalise_operands(self, &spec);

    operand_lists lists = {};
    lw_virtual_register old_flags = self->flags;
    if (has_result) {
        lw_virtual_register result = lw_arc_new_value(self, 1 + lw_arc_is_pair(instruction, 0));
        lists.results[lists.result_count++] =
            make_constrained_operand(self, result, is_tied ? LW_TIED : LW_ANY_REGISTER, 0);
        detail.instruction.operands[0] = lw_arc_make_register(0);
    }
    if (writes_back)
        lists.results[lists.result_count++] =
            make_constrained_operand(self, lw_arc_new_value(self, 1), LW_TIED,
                                     is_store && spec.sources[0].kind == IN_REGISTER);
    if (spec.sets_flags || lw_arc_get_family(instruction) == LW_ARC_TEST) {
        self->flags = lw_new_virtual_register(self->machine, LW_ARC_FLAG_FILE, 1);
        self->flags_value = nullptr;
        lists.results[lists.result_count++] = make_operand(self, self->flags);
    }
    for (unsigned i = 0; i + has_result < 3; i++)
        add_source(self, &lists, &detail, i + has_result, spec.sources[i]);
    if (spec.condition || lw_arc_has_property(instruction, LW_ARC_READS_CARRY))
        lists.operands[lists.operand_count++] = make_operand(self, old_flags);

    lw_machine_instruction *built =
        lw_arc_append_instruction(self, spec.machine_opcode ? spec.machine_opcode : LW_ARC_NATIVE,
                                  lists.result_count, lists.operand_count);
    memcpy(built->results, lists.results, lists.result_count * sizeof *lists.results);
    memcpy(built->operands, lists.operands, lists.operand_count * sizeof *lists.operands);
    *(lw_arc_detail *)built->detail = detail;
    built->has_effect = is_store;
    return built;
}

word lw_arc_build_unary(selector *self, lw_arc_opcode opcode, word source)
{
    return lw_arc_build_binary(self, opcode, source, (word){});
}

word lw_arc_build_binary(selector *self, lw_arc_opcode opcode, word left, word right)
{
    return get_result(
        lw_arc_build_instruction(self, (instruction_spec){opcode, .sources = {left, right}}), 0);
}

word lw_arc_build_pair(selector *self, word low, word high)
{
    lw_virtual_register low_register = lw_arc_materialise_word(self, low),
                        high_register = lw_arc_materialise_word(self, high);
    lw_machine_instruction *collect = lw_arc_append_instruction(self, LW_MACHINE_COLLECT, 1, 2);
    collect->results[0] = make_operand(self, lw_arc_new_value(self, 2));
    collect->operands[0] = make_operand(self, low_register);
    collect->operands[1] = make_operand(self, high_register);
    return get_result(collect, 0);
}

void lw_arc_split_pair(selector *self, word pair, word *halves)
{
    lw_machine_instruction *split = lw_arc_append_instruction(self, LW_MACHINE_SPLIT, 2, 1);
    split->operands[0] = make_operand(self, pair.id);
    for (unsigned i = 0; i < 2; i++) {
        split->results[i] = make_operand(self, lw_arc_new_value(self, 1));
        halves[i] = get_result(split, i);
    }
}
