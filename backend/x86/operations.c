/* Builds machine instructions from the table of instruction forms. */
#include "backend/x86/operations.h"
#include "ir/bits.h"

enum {
    EXTRA_OPERANDS = 2,
};

static lw_virtual_register create_virtual_register(const lw_x86_cursor *cursor, unsigned file)
{
    return lw_new_virtual_register(cursor->function->machine, file, 1);
}

static unsigned get_register_file(char letter)
{
    if (letter == 'g' || letter == 'r')
        return LW_X86_GENERAL_FILE;
    return letter == 'k' || letter == 'K' ? LW_X86_MASK_FILE : LW_X86_VECTOR_FILE;
}

lw_machine_instruction *lw_x86_append_pseudo(lw_x86_cursor *cursor, unsigned opcode,
                                             unsigned capacity)
{
    lw_machine_instruction *instruction = lw_new_machine_instruction(
        cursor->function->machine, opcode, 0, capacity, sizeof(lw_x86_detail));
    instruction->operand_count = 0;
    lw_machine_insert(instruction, cursor->block, nullptr);
    return instruction;
}

lw_virtual_register lw_x86_add_result(lw_x86_cursor *cursor, unsigned file,
                                      lw_constraint constraint, unsigned argument)
{
    lw_machine_instruction *instruction = cursor->block->last;
    lw_virtual_register value = create_virtual_register(cursor, file);
    /* The allocator requires the operands to follow the results immediately. */
    memmove(instruction->operands + 1, instruction->operands,
            instruction->operand_count * sizeof *instruction->operands);
    instruction->operands++;
    instruction->results[instruction->result_count++] = (lw_machine_operand){
        .value = value, .file = file, .size = 1, .constraint = constraint, .argument = argument};
    return value;
}

static unsigned add_operand(const lw_x86_cursor *cursor, lw_virtual_register value)
{
    lw_machine_instruction *instruction = cursor->block->last;
    instruction->operands[instruction->operand_count] =
        lw_make_machine_operand(cursor->function->machine, value);
    return instruction->operand_count++;
}

void lw_x86_add_fixed_operand(lw_x86_cursor *cursor, lw_virtual_register value, unsigned number)
{
    lw_machine_operand *operand = &cursor->block->last->operands[add_operand(cursor, value)];
    operand->constraint = LW_FIXED;
    operand->argument = number;
}

lw_x86_source lw_x86_make_pool_source(lw_x86_cursor *cursor, const void *bytes, unsigned size)
{
    return lw_x86_make_memory_source((lw_x86_memory){
        .constant = lw_arena_copy(&cursor->function->machine->arena, bytes, size),
        .constant_size = size,
    });
}

lw_x86_source lw_x86_make_splat(lw_x86_cursor *cursor, uint64_t bits, unsigned element_size)
{
    bits = GUINT64_TO_LE(bits);
    lw_x86_source source = lw_x86_make_pool_source(cursor, &bits, element_size);
    source.element_size = element_size;
    return source;
}

static void expand_splat_constant(const lw_x86_cursor *cursor, lw_x86_memory *memory)
{
    unsigned size = cursor->function->vector_size;
    uint8_t *bytes = lw_arena_allocate(&cursor->function->machine->arena, size);
    for (unsigned offset = 0; offset < size; offset += memory->constant_size)
        memcpy(bytes + offset, memory->constant, memory->constant_size);
    memory->constant = bytes;
    memory->constant_size = size;
}

/* Returns true if `source` can be folded as a memory operand, and records the operand in
 * `detail`. */
static bool fold_memory_operand(const lw_x86_cursor *cursor, const lw_x86_source *source,
                                lw_x86_detail *detail)
{
    const lw_x86_form_info *form = &lw_x86_forms[detail->code.form];
    if (!source->in_memory || strchr("rVK", form->files[2]))
        return false;
    detail->memory = source->memory;
    if (!source->element_size || form->memory == (int8_t)source->element_size)
        return true;
    detail->code.broadcast =
        cursor->function->has_evex &&
        form->flags & (source->element_size == 8 ? LW_X86_BROADCASTS_8 : LW_X86_BROADCASTS_4);
    if (!detail->code.broadcast && source->memory.constant)
        expand_splat_constant(cursor, &detail->memory);
    return detail->code.broadcast || source->memory.constant;
}

static lw_x86_field get_destination_field(const lw_x86_form_info *form)
{
    if (form->flags & LW_X86_STORES)
        return LW_X86_RM;
    return form->files[0] != '-' ? LW_X86_REG : form->files[1] != '-' ? LW_X86_VVVV : LW_X86_RM;
}

lw_virtual_register lw_x86_append(lw_x86_cursor *cursor, const lw_x86_operation *operation)
{
    const lw_x86_form_info *form = &lw_x86_forms[operation->form];
    lw_x86_detail detail = {.code = {.form = operation->form,
                                     .size = operation->size,
                                     .zeroing = operation->zeroing,
                                     .lock = operation->lock,
                                     .immediate = operation->immediate}};
    bool in_memory = detail.code.in_memory = fold_memory_operand(cursor, &operation->rm, &detail);
    const lw_virtual_register values[LW_X86_FIELD_COUNT] = {
        operation->reg,
        operation->vvvv,
        in_memory ? 0 : operation->rm.value,
        operation->mask,
        in_memory ? detail.memory.base : 0,
        in_memory ? detail.memory.index : 0,
        operation->fourth,
    };
    unsigned capacity = LW_X86_MAX_RESULTS + EXTRA_OPERANDS;
    for (unsigned field = 0; field < LW_X86_FIELD_COUNT; field++)
        capacity += values[field] != 0;
    lw_machine_instruction *instruction = lw_x86_append_pseudo(cursor, LW_X86_NATIVE, capacity);
    for (unsigned field = 0; field < LW_X86_FIELD_COUNT; field++)
        if (values[field])
            detail.field_sources[field] =
                1 + LW_X86_MAX_RESULTS + add_operand(cursor, values[field]);

    lw_x86_field first = get_destination_field(form);
    lw_virtual_register result = 0;
    if (form->files[first] != '-' && !values[first] && !(first == LW_X86_RM && in_memory)) {
        result = lw_x86_add_result(cursor, get_register_file(form->files[first]),
                                   operation->tied ? LW_TIED : LW_ANY_REGISTER,
                                   operation->tied ? add_operand(cursor, operation->tied) : 0);
        detail.field_sources[first] = 1;
    }
    *(lw_x86_detail *)instruction->detail = detail;
    return result;
}

void lw_x86_describe_registers(lw_x86_function *function, bool force_spills)
{
    /* Even with `force_spills`, a plain function needs the argument registers. */
    lw_register_file *files = function->machine->files;
    files[LW_X86_GENERAL_FILE] = (lw_register_file){
        .registers =
            lw_low_bits(force_spills ? 8 + 2 * function->is_plain : 16) & ~(1U << LW_X86_RSP),
        .preferred = LW_X86_CALLER_SAVED,
        .slot_bytes = 8,
    };
    files[LW_X86_VECTOR_FILE] = (lw_register_file){
        .registers = lw_low_bits(force_spills         ? 5 + 3 * function->is_plain
                                 : function->has_evex ? 32
                                                      : 16),
        .slot_bytes = function->vector_size,
    };
    /* k0 encodes "no mask", so it is not allocated. */
    files[LW_X86_MASK_FILE] = (lw_register_file){
        .registers = lw_low_bits(force_spills ? 4 : 8) & ~1U,
        .slot_bytes = 2,
    };
}
