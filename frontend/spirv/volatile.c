/* The Volatile decoration. SPIR-V attaches it to a variable, parameter or structure member, whereas
 * the IR flags each access. A flow-insensitive taint analysis over the translated module finds the
 * pointers that may be derived from a decorated object, and flags the accesses through them.
 *
 * A structure with a volatile member is treated as volatile throughout. */
#include "frontend/spirv/reader.h"

typedef struct {
    /* The tainted values and globals, and the functions that return a tainted value. */
    lw_hash_map *tainted;
    /* The stack slots to which a tainted value is stored. */
    lw_hash_map *tainted_slots;
    /* Whether a tainted value is stored through a pointer that is not based on a stack slot. */
    bool has_escaped;
} taint_analysis;

static lw_value *get_base_pointer(lw_value *pointer)
{
    while (pointer->opcode == LW_OP_OFFSET)
        pointer = lw_operand(pointer, 0);
    return pointer;
}

static void *get_taint_key(lw_value *value)
{
    return value->opcode == LW_OP_ADDRESS ? (void *)value->immediate.global : value;
}

void lw_spirv_record_volatile(lw_spirv_reader *reader, const lw_spirv_id_info *id,
                              const lw_spirv_type *type, lw_value *value)
{
    if (type->opcode != SpvOpTypePointer)
        return;
    const lw_spirv_type *pointee_type = reader->cursor.unit->ids[type->pointee_id].type;
    /* The builder merges constant offsets, so an offset pointer may not survive as an operand. */
    if (id->decorations & LW_DECORATED_VOLATILE ||
        (pointee_type && pointee_type->has_volatile_member))
        lw_list_push(&reader->arena, &reader->volatile_pointers, get_base_pointer(value));
}

static bool is_tainted(const taint_analysis *analysis, lw_value *value)
{
    return lw_hash_map_lookup(analysis->tainted, get_taint_key(value));
}

/* Whether the memory at `pointer` may contain a tainted value. */
static bool has_tainted_contents(const taint_analysis *analysis, lw_value *pointer)
{
    lw_value *base = get_base_pointer(pointer);
    if (analysis->has_escaped || base->opcode == LW_OP_STACK_SLOT)
        return analysis->has_escaped || lw_hash_map_lookup(analysis->tainted_slots, base);
    return lw_pointer_space(base->type) == LW_SPACE_PRIVATE && analysis->tainted_slots->count;
}

static void taint_contents(taint_analysis *analysis, lw_value *pointer)
{
    lw_value *base = get_base_pointer(pointer);
    if (base->opcode == LW_OP_STACK_SLOT)
        lw_hash_set_add(analysis->tainted_slots, base);
    else
        analysis->has_escaped = true;
}

static bool has_tainted_result(const taint_analysis *analysis, const lw_instruction *instruction)
{
    switch (instruction->opcode) {
    case LW_OP_LOAD:
        return lw_is_pointer(instruction->type) &&
               has_tainted_contents(analysis, lw_operand(instruction, 0));
    case LW_OP_CALL:
        return lw_hash_map_lookup(analysis->tainted, instruction->immediate.callee);
    case LW_OP_OFFSET:
        return is_tainted(analysis, lw_operand(instruction, 0));
    default:
        if (instruction->opcode != LW_OP_PHI && !lw_has_property(instruction, LW_PURE))
            return false;
        for (unsigned i = 0; i < instruction->operand_count; i++)
            if (is_tainted(analysis, lw_operand(instruction, i)))
                return true;
        return false;
    }
}

static void propagate_taint(taint_analysis *analysis, lw_instruction *instruction)
{
    if (has_tainted_result(analysis, instruction))
        lw_hash_set_add(analysis->tainted, instruction);
    lw_opcode opcode = instruction->opcode;
    if ((opcode == LW_OP_STORE && is_tainted(analysis, lw_operand(instruction, 1))) ||
        (opcode == LW_OP_COPY && has_tainted_contents(analysis, lw_operand(instruction, 1))))
        taint_contents(analysis, lw_operand(instruction, 0));

    for (unsigned i = 0; i < instruction->operand_count; i++) {
        if (!is_tainted(analysis, lw_operand(instruction, i)))
            continue;
        if (opcode == LW_OP_CALL)
            lw_hash_set_add(analysis->tainted,
                            instruction->immediate.callee->parameters.items[i].value);
        else if (opcode == LW_OP_RETURN)
            lw_hash_set_add(analysis->tainted, instruction->block->function);
        else if (opcode == LW_OP_LOAD || opcode == LW_OP_COPY || (opcode == LW_OP_STORE && i == 0))
            instruction->flags |= LW_VOLATILE;
    }
}

static unsigned count_taints(const taint_analysis *analysis)
{
    return analysis->tainted->count + analysis->tainted_slots->count + analysis->has_escaped;
}

void lw_spirv_flag_volatile_accesses(lw_spirv_reader *reader)
{
    if (!reader->volatile_pointers.count)
        return;
    lw_hash_map tainted = lw_create_hash_map(&reader->arena, g_direct_hash, g_direct_equal);
    lw_hash_map tainted_slots = lw_create_hash_map(&reader->arena, g_direct_hash, g_direct_equal);
    taint_analysis analysis = {.tainted = &tainted, .tainted_slots = &tainted_slots};
    for (unsigned i = 0; i < reader->volatile_pointers.count; i++)
        lw_hash_set_add(&tainted, get_taint_key(reader->volatile_pointers.items[i]));

    for (unsigned previous_count = 0; previous_count != count_taints(&analysis);) {
        previous_count = count_taints(&analysis);
        for (unsigned i = 0; i < reader->module->functions.count; i++)
            lw_for_each_block (block, reader->module->functions.items[i])
                lw_for_each_instruction (instruction, block)
                    propagate_taint(&analysis, instruction);
    }
}
