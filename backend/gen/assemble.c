/* Encodes a kernel's instructions, and resolves branch offsets and relocations. */
#include "backend/gen/isa/encoding.h"
#include "backend/gen/isa/listing.h"
#include "backend/gen/isa/scoreboard.h"
#include "backend/gen/kernel.h"

static bool has_targets(const lw_gen_instruction *instruction)
{
    return lw_gen_opcodes[instruction->opcode].target_count > 0;
}

/* Returns the instruction's size, or 0 if it has no encoding. */
static size_t encode_instruction(lw_gen_kernel *kernel, lw_gen_instruction *instruction,
                                 uint8_t *bytes, uint32_t offset)
{
    if (instruction->symbol) {
        uint32_t immediate =
            offset + LW_GEN_NATIVE_BYTES - lw_gen_get_type_size(instruction->sources[0].type);
        lw_list_push(
            &kernel->module->arena, &kernel->description.code.relocations,
            (lw_zebin_relocation){instruction->relocation, immediate, instruction->symbol - 1, 0});
    }
    size_t size =
        lw_gen_encode(kernel->platform, instruction, !instruction->symbol, bytes + offset);
    if (!size) {
        g_autofree char *text = lw_gen_format_instruction(kernel->platform, instruction, offset);
        lw_fail_at(kernel->error, LW_ERROR_INTERNAL, kernel->function, nullptr,
                   "the instruction `%s` has no encoding", text);
    }
    return size;
}

bool lw_gen_assemble(lw_gen_kernel *kernel)
{
    lw_gen_insert_workarounds(kernel);
    lw_gen_instruction *code = kernel->code.items;
    size_t count = kernel->code.count;
    if (kernel->traits->has_scoreboard)
        code = lw_gen_add_scoreboard(&kernel->arena, code, &count, nullptr);
    uint8_t *bytes =
        lw_arena_new(&kernel->module->arena, uint8_t, LW_GEN_NATIVE_BYTES *(size_t)count);
    uint32_t *offsets = lw_arena_new(&kernel->arena, uint32_t, count + 1);
    /* Branches are never compacted, so they can be encoded once every offset is known. */
    for (uint32_t i = 0; i < count; i++)
        offsets[i + 1] =
            offsets[i] + (has_targets(&code[i])
                              ? LW_GEN_NATIVE_BYTES
                              : encode_instruction(kernel, &code[i], bytes, offsets[i]));
    for (uint32_t i = 0; i < count; i++) {
        if (!has_targets(&code[i]))
            continue;
        code[i].jip = (int32_t)(offsets[code[i].jip] - offsets[i]);
        if (lw_gen_opcodes[code[i].opcode].target_count > 1)
            code[i].uip = (int32_t)(offsets[code[i].uip] - offsets[i]);
        encode_instruction(kernel, &code[i], bytes, offsets[i]);
    }
    kernel->description.code.bytes = bytes;
    kernel->description.code.size = offsets[count];
    return !*kernel->error;
}
