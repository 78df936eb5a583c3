/* Branch relaxation and encoding. Branches start in their shortest form, and grow until every
 * displacement is in range. */
#include "backend/arc/function.h"

enum {
    /* A branch that grows can push others out of range. After this many iterations all take their
     * longest form at once, which keeps the work linear. */
    MAX_RELAXATION_ITERATIONS = 8
};

typedef struct {
    uint8_t bytes[2 * LW_ARC_MAX_SIZE];
    unsigned size; /* 0 if the line has no encoding */
} encoded_line;

static int64_t get_displacement(const lw_arc_function *function, const lw_arc_located_line *located,
                                uint32_t branch_offset)
{
    return (int64_t)function->code.items[function->labels[located->line.label]].offset -
           (branch_offset & ~3U);
}

static encoded_line encode_line(const lw_arc_function *function, const lw_arc_located_line *located)
{
    encoded_line result = {};
    lw_arc_instruction instruction = located->line.instruction;
    if (located->is_expanded) {
        lw_arc_instruction comparison = {
            instruction.opcode >= LW_ARC_BBIT0 ? LW_ARC_BTST : LW_ARC_CMP,
            .operands = {instruction.operands[0], instruction.operands[1]}};
        result.size = lw_arc_encode(&comparison, 0, result.bytes).size;
        instruction =
            (lw_arc_instruction){LW_ARC_B, lw_arc_get_compare_condition(instruction.opcode),
                                 .is_delayed = instruction.is_delayed};
    }
    if (located->line.label)
        instruction.operands[lw_arc_get_displacement_index(&instruction)] = lw_arc_make_immediate(
            get_displacement(function, located, located->offset + result.size));
    unsigned min_size = located->is_expanded ? 4 : located->size;
    unsigned size = lw_arc_encode(&instruction, min_size, result.bytes + result.size).size;
    result.size = size ? result.size + size : 0;
    return result;
}

/* Returns whether any branch grew. */
static bool relax_branches(lw_arc_function *function, bool is_last_iteration)
{
    bool changed = false;
    for (uint32_t i = 0; i + 1 < function->code.count; i++) {
        lw_arc_located_line *located = &function->code.items[i];
        if (!located->line.label)
            continue;
        unsigned old_size = located->size;
        located->size = MAX(located->size, is_last_iteration ? 4 : 0);
        unsigned size = encode_line(function, located).size;
        if ((!size || is_last_iteration) &&
            lw_arc_get_family(&located->line.instruction) == LW_ARC_COMPARE_BRANCH) {
            located->is_expanded = true;
            size = encode_line(function, located).size;
        }
        located->size = size ? size : located->size;
        changed |= located->size != old_size;
    }
    return changed;
}

static void add_relocation(lw_arc_function *function, const lw_arc_located_line *located,
                           size_t start)
{
    const lw_arc_instruction *instruction = &located->line.instruction;
    for (unsigned i = 0; i < 3; i++) {
        if (instruction->operands[i].kind != LW_ARC_RELOCATED)
            continue;
        lw_elf_relocation relocation = {start + located->offset + located->size - 4, R_ARC_32_ME,
                                        located->line.symbol, instruction->operands[i].value};
        if (lw_arc_is_control(instruction))
            relocation.type =
                instruction->opcode == LW_ARC_BL ? R_ARC_S25W_PCREL : R_ARC_S25H_PCREL;
        lw_elf_add_relocation(&function->object->elf, function->object->text, relocation);
    }
}

bool lw_arc_assemble_function(lw_arc_function *function)
{
    /* A sentinel line gives a label at the end of the function its offset. */
    uint32_t count = function->code.count;
    lw_list_push(&function->arena, &function->code, (lw_arc_located_line){});
    lw_arc_located_line *code = function->code.items;
    encoded_line *bytes = lw_arena_new(&function->arena, encoded_line, count);
    for (uint32_t i = 0; i < count; i++) {
        bytes[i] = encode_line(function, &code[i]);
        code[i].size = bytes[i].size;
    }
    unsigned iteration = 0;
    do {
        for (uint32_t i = 0; i < count; i++)
            code[i + 1].offset = code[i].offset + code[i].size;
    } while (relax_branches(function, ++iteration >= MAX_RELAXATION_ITERATIONS));

    lw_object *object = function->object;
    size_t start = object->code.count;
    for (uint32_t i = 0; i < count; i++) {
        if (code[i].line.label)
            bytes[i] = encode_line(function, &code[i]);
        if (!bytes[i].size && code[i].line.label)
            return lw_fail_at(function->error, LW_ERROR_LIMIT, function->source, nullptr,
                              "a branch displacement in %s exceeds the limit of 1 MiB",
                              function->source->name);
        if (!bytes[i].size)
            return lw_fail_at(function->error, LW_ERROR_INTERNAL, function->source, nullptr,
                              "no encoding of %s supports its operands",
                              lw_arc_opcodes[code[i].line.instruction.opcode].name);
        lw_append_code(object, bytes[i].bytes, bytes[i].size);
        add_relocation(function, &code[i], start);
    }
    lw_define_function(object, function->source->index, function->is_local, start,
                       object->code.count - start);

    /* The target of bl must be aligned to 4 bytes. */
    uint8_t padding[LW_ARC_MAX_SIZE];
    lw_arc_encode(&(lw_arc_instruction){.opcode = LW_ARC_NOP}, 0, padding);
    lw_append_code(object, padding, object->code.count % 4);
    return true;
}
