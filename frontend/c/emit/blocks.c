/* Basic blocks and the instructions in them, with their source lines. */
#include "frontend/c/emit/emitter.h"

enum {
    MAX_FILE_SEARCH = 64 /* a repeated OpString is harmless, and this keeps the search short */
};

lw_c_block *lw_c_create_block(lw_c_emitter *emitter, const char *name)
{
    lw_c_block *block = lw_c_new(emitter->context, lw_c_block);
    block->id = lw_c_create_id(emitter);
    block->name = name;
    lw_list_push(&emitter->context->arena, &emitter->blocks, block);
    return block;
}

void lw_c_start_block(lw_c_emitter *emitter, lw_c_block *block)
{
    if (emitter->block)
        lw_c_emit_jump(emitter, block);
    block->is_started = true;
    block->start = emitter->sections[LW_C_SECTION_CODE].count;
    lw_list_push(&emitter->context->arena, &emitter->block_order, block);
    emitter->block = block;
    emitter->line_start = emitter->line_end = 0; /* an OpLine ends with its block */
}

static uint32_t get_file_string(lw_c_emitter *emitter, const char *name)
{
    uint32_t count = emitter->file_strings.count;
    for (uint32_t distance = 1; distance <= count && distance <= MAX_FILE_SEARCH; distance++)
        if (emitter->file_strings.items[count - distance].name == name)
            return emitter->file_strings.items[count - distance].id;
    uint32_t id = lw_c_create_id(emitter);
    lw_c_write_with_string(emitter, LW_C_SECTION_SOURCES, SpvOpString, LW_C_WORDS(id), name);
    lw_list_push(&emitter->context->arena, &emitter->file_strings, (lw_c_file_string){name, id});
    return id;
}

/* Code after a terminator is unreachable, but still needs a block. */
static inline void prepare_instruction(lw_c_emitter *emitter)
{
    if (G_UNLIKELY(!emitter->block))
        lw_c_start_block(emitter, lw_c_create_block(emitter, "unreachable"));
    uint32_t offset = lw_c_get_root_offset(emitter->context, emitter->location);
    if (G_LIKELY(offset >= emitter->line_start && offset < emitter->line_end) || !offset)
        return;
    lw_c_position position = lw_c_get_position(emitter->context, offset);
    emitter->line_start = position.line_start;
    emitter->line_end = MAX(position.line_end, offset + 1);
    uint32_t file = get_file_string(emitter, position.file_name);
    lw_c_write(emitter, CODE, SpvOpLine, file, position.line, position.column);
}

uint32_t lw_c_emit_instruction(lw_c_emitter *emitter, SpvOp opcode, uint32_t type,
                               const uint32_t *operands, size_t count)
{
    prepare_instruction(emitter);
    if (!type) {
        lw_c_write_instruction(emitter, LW_C_SECTION_CODE, opcode, operands, count);
        return 0;
    }
    uint32_t id = lw_c_create_id(emitter), start = emitter->sections[LW_C_SECTION_CODE].count;
    lw_c_write(emitter, CODE, opcode, type, id);
    lw_c_extend_instruction(emitter, LW_C_SECTION_CODE, start, operands, count);
    return id;
}

lw_c_block *lw_c_terminate_block(lw_c_emitter *emitter, SpvOp opcode, const uint32_t *operands,
                                 size_t count)
{
    lw_c_emit_instruction(emitter, opcode, 0, operands, count);
    lw_c_block *block = g_steal_pointer(&emitter->block);
    block->end = emitter->sections[LW_C_SECTION_CODE].count;
    return block;
}

void lw_c_add_successor(lw_c_emitter *emitter, lw_c_block *block, lw_c_block *successor)
{
    lw_list_push(&emitter->context->arena, &block->successors, successor);
}

lw_c_block *lw_c_emit_jump(lw_c_emitter *emitter, lw_c_block *target)
{
    lw_c_block *block = lw_c_terminate_block(emitter, SpvOpBranch, LW_C_WORDS(target->id));
    lw_c_add_successor(emitter, block, target);
    return block;
}

void lw_c_emit_two_way_branch(lw_c_emitter *emitter, uint32_t condition, lw_c_block *if_true,
                              lw_c_block *if_false)
{
    lw_c_block *block = lw_c_terminate_block(emitter, SpvOpBranchConditional,
                                             LW_C_WORDS(condition, if_true->id, if_false->id));
    lw_c_add_successor(emitter, block, if_true);
    lw_c_add_successor(emitter, block, if_false);
}

static void write_block(lw_c_emitter *emitter, lw_c_block *block)
{
    block->is_written = true;
    lw_c_set_name(emitter, block->id, block->name);
    lw_c_write(emitter, FUNCTIONS, SpvOpLabel, block->id);
    lw_c_words *variables = &emitter->sections[LW_C_SECTION_VARIABLES];
    lw_c_append_words(emitter, LW_C_SECTION_FUNCTIONS, variables->items, variables->count);
    variables->count = 0;
    if (block->is_started)
        lw_c_append_words(emitter, LW_C_SECTION_FUNCTIONS,
                          emitter->sections[LW_C_SECTION_CODE].items + block->start,
                          block->end - block->start);
    else
        lw_c_write_instruction(emitter, LW_C_SECTION_FUNCTIONS, SpvOpUnreachable, nullptr, 0);
}

/* SPIR-V requires a block to follow its dominators, which holds if it follows any one predecessor.
 * So the blocks keep their source order, but one that only a later block reaches waits for that. */
void lw_c_write_blocks(lw_c_emitter *emitter)
{
    LW_LIST(lw_c_block *) ready = {};
    emitter->block_order.items[0]->is_reached = true;
    for (uint32_t i = 0; i < emitter->block_order.count; i++) {
        lw_c_block *block = emitter->block_order.items[i];
        uint32_t scanned_end = block->end;
        if (block->is_reached)
            lw_list_push(&emitter->context->arena, &ready, block);
        while (ready.count) {
            block = lw_list_pop(&ready);
            write_block(emitter, block);
            for (uint32_t j = 0; j < block->successors.count; j++) {
                lw_c_block *successor = block->successors.items[j];
                if (!successor->is_reached && successor->is_started &&
                    successor->end <= scanned_end)
                    lw_list_push(&emitter->context->arena, &ready, successor);
                successor->is_reached = true;
            }
        }
    }
    for (uint32_t i = 0; i < emitter->blocks.count; i++)
        if (!emitter->blocks.items[i]->is_written)
            write_block(emitter, emitter->blocks.items[i]);
    emitter->blocks.count = emitter->block_order.count = 0;
    emitter->sections[LW_C_SECTION_CODE].count = 0;
}

void lw_c_note_missing_feature(lw_c_emitter *emitter, const char *feature)
{
    lw_c_function_code *code = emitter->function->code;
    if (!code->missing_feature) {
        code->missing_feature = feature;
        code->feature_location = emitter->location;
    }
}
