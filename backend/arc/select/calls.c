/* GCC's calling convention. Arguments fill r0 to r7 and then the stack, word by word and with no
 * alignment, so a 64-bit integer or a structure may be split between the two. */
#include "backend/arc/select/selector.h"

typedef LW_LIST(word) word_list;

static const lw_register_set call_clobbers[LW_MAX_REGISTER_FILES] = {LW_ARC_CALLER_SAVED |
                                                                     LW_ARC_ACCUMULATOR};

static word get_stack_argument(lw_arc_frame_area area, unsigned index)
{
    return (word){IN_FRAME, area, (int32_t)(index - LW_ARC_ARGUMENT_WORDS) * 4};
}

/* An empty structure occupies one byte in the IR, and no argument word. */
static uint32_t get_passed_size(const lw_parameter *parameter)
{
    return parameter->has_members && !parameter->members.count ? 0 : parameter->by_value_size;
}

static word get_incoming_word(selector *self, const lw_machine_instruction *entry, unsigned index)
{
    if (index < LW_ARC_ARGUMENT_WORDS)
        return get_result(entry, index);
    lw_machine_instruction *load = lw_arc_build_access(
        self, LW_ARC_LD, (word){}, get_stack_argument(LW_ARC_INCOMING, index), 0);
    load->is_rematerialisable = true;
    return get_result(load, 0);
}

void lw_arc_select_parameters(selector *self)
{
    lw_machine_instruction *entry =
        lw_arc_append_instruction(self, LW_ARC_ENTRY, LW_ARC_ARGUMENT_WORDS, 0);
    for (unsigned i = 0; i < LW_ARC_ARGUMENT_WORDS; i++)
        entry->results[i] = lw_arc_make_fixed_operand(self, lw_arc_new_value(self, 1), i);

    const lw_function *source = self->function->source;
    unsigned word_index = 0;
    for (unsigned i = 0; i < source->parameters.count; i++) {
        const lw_parameter *parameter = &source->parameters.items[i];
        word *words = get_value_state(self, parameter->value)->words;
        if (parameter->by_value_size) {
            words[0] = lw_arc_reserve_local(self, parameter->by_value_size, parameter->alignment);
            for (uint32_t offset = 0; offset < get_passed_size(parameter); offset += 4)
                lw_arc_build_access(self, LW_ARC_ST, get_incoming_word(self, entry, word_index++),
                                    words[0], offset);
            continue;
        }
        for (unsigned j = 0; j < get_word_count(parameter->value->type); j++)
            words[j] = get_incoming_word(self, entry, word_index++);
        if (parameter->value->type == LW_I1)
            words[0] = lw_arc_build_binary(self, LW_ARC_BMSK, words[0], make_immediate(0));
    }
}

/* A stack argument is stored immediately, to limit register pressure. */
static void pass_word(selector *self, word_list *arguments, word argument)
{
    if (arguments->count >= LW_ARC_ARGUMENT_WORDS) {
        word address = get_stack_argument(LW_ARC_OUTGOING, arguments->count);
        lw_arc_build_access(self, LW_ARC_ST, argument, address, 0);
        self->function->outgoing_bytes =
            MAX(self->function->outgoing_bytes, (uint32_t)address.number + 4);
    }
    lw_list_push(&self->function->arena, arguments, argument);
}

static void pass_value(selector *self, word_list *arguments, const lw_value *value, bool is_signed)
{
    pass_word(self, arguments, lw_arc_extend_value(self, value, is_signed && value->type != LW_I1));
    if (get_word_count(value->type) == 2)
        pass_word(self, arguments, lw_arc_get_word(self, value, 1));
}

static word build_partial_load(selector *self, lw_arc_opcode opcode, word address, uint32_t offset)
{
    return get_result(lw_arc_build_access(self, opcode, (word){}, address, (int32_t)offset), 0);
}

static void pass_structure(selector *self, word_list *arguments, word address,
                           const lw_parameter *parameter)
{
    for (uint32_t offset = 0; offset < get_passed_size(parameter); offset += 4) {
        unsigned size = MIN(parameter->by_value_size - offset, 4);
        bool is_aligned_word = size == 4 && parameter->alignment >= 4;
        word part =
            build_partial_load(self, is_aligned_word ? LW_ARC_LD : LW_ARC_LDB, address, offset);
        for (unsigned i = 1; !is_aligned_word && i < size; i++) {
            word byte = build_partial_load(self, LW_ARC_LDB, address, offset + i);
            part = lw_arc_build_binary(
                self, LW_ARC_OR, part,
                lw_arc_build_binary(self, LW_ARC_ASL, byte, make_immediate(8 * i)));
        }
        pass_word(self, arguments, part);
    }
}

static lw_machine_instruction *append_with_register_arguments(selector *self, unsigned opcode,
                                                              unsigned result_count,
                                                              const word_list *words)
{
    unsigned count = MIN(words->count, LW_ARC_ARGUMENT_WORDS);
    lw_virtual_register values[LW_ARC_ARGUMENT_WORDS];
    for (unsigned i = 0; i < count; i++)
        values[i] = lw_arc_materialise_word(self, words->items[i]);
    lw_machine_instruction *instruction =
        lw_arc_append_instruction(self, opcode, result_count, count);
    for (unsigned i = 0; i < count; i++)
        instruction->operands[i] = lw_arc_make_fixed_operand(self, values[i], i);
    return instruction;
}

static lw_machine_instruction *build_call(selector *self, uint32_t symbol,
                                          const word_list *arguments, unsigned result_count,
                                          word *results)
{
    lw_machine_instruction *call =
        append_with_register_arguments(self, LW_ARC_CALL_SITE, result_count, arguments);
    call->clobbers = call_clobbers;
    ((lw_arc_detail *)call->detail)->symbol = symbol;
    for (unsigned i = 0; i < result_count; i++) {
        call->results[i] = lw_arc_make_fixed_operand(self, lw_arc_new_value(self, 1), i);
        results[i] = get_result(call, i);
    }
    self->flags_value = nullptr;
    return call;
}

void lw_arc_select_call(selector *self, const lw_instruction *call)
{
    const lw_function *callee = call->immediate.callee;
    word_list arguments = {};
    for (unsigned i = 0; i < call->operand_count; i++) {
        const lw_parameter *parameter = &callee->parameters.items[i];
        if (parameter->by_value_size)
            pass_structure(self, &arguments, get_operand_word(self, call, i), parameter);
        else
            pass_value(self, &arguments, lw_operand(call, i), parameter->is_signed);
    }
    build_call(self, lw_get_function_symbol(self->function->object, callee->index), &arguments,
               get_word_count(call->type), get_value_state(self, call)->words)
        ->has_effect = true;
}

void lw_arc_select_libcall(selector *self, const lw_instruction *instruction, const char *name)
{
    bool is_signed = instruction->opcode == LW_OP_MULTIPLY_HIGH_SIGNED;
    bool is_high = is_signed || instruction->opcode == LW_OP_MULTIPLY_HIGH_UNSIGNED;
    word_list arguments = {};
    for (unsigned i = 0; i < 2; i++) {
        word low = get_operand_word(self, instruction, i);
        pass_word(self, &arguments, low);
        if (is_high)
            pass_word(self, &arguments,
                      is_signed ? lw_arc_build_binary(self, LW_ARC_ASR, low, make_immediate(31))
                                : make_immediate(0));
        else if (instruction->type == LW_I64)
            pass_word(self, &arguments, lw_arc_get_word(self, lw_operand(instruction, i), 1));
    }
    word *results = get_value_state(self, instruction)->words;
    build_call(self, lw_get_libcall_symbol(self->function->object, name), &arguments,
               arguments.count / 2, results);
    results[0] = results[is_high];
}

void lw_arc_select_return(selector *self, const lw_instruction *instruction)
{
    word_list words = {};
    if (instruction->operand_count)
        pass_value(self, &words, lw_operand(instruction, 0),
                   self->function->source->returns_signed);
    append_with_register_arguments(self, LW_ARC_RETURN, 0, &words);
}
