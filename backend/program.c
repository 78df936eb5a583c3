/* The functions with which a back end fills in a program, and its public accessors. */
#include "backend/program.h"

#include "ir/memory.h"

void lw_program_free(lw_program *program)
{
    if (!program)
        return;
    g_bytes_unref(program->binary);
    lw_arena_clear(&program->zebin_arena);
    lw_arena_clear(&program->arena);
    g_free(program);
}

void lw_add_compiled_kernel(lw_program *program, lw_compiled_kernel kernel,
                            const lw_function *function, const lw_argument_layout *layout)
{
    lw_arena *arena = &program->arena;
    kernel.name = lw_arena_string(arena, function->name);
    if (kernel.code)
        kernel.code = lw_arena_copy(arena, kernel.code, kernel.code_size);
    memcpy(kernel.required_local_size, function->required_local_size,
           sizeof kernel.required_local_size);
    kernel.place_count = layout->places.count;
    kernel.places =
        lw_arena_copy(arena, layout->places.items, kernel.place_count * sizeof *kernel.places);
    kernel.argument_count = function->parameters.count;
    kernel.block_size = layout->size;
    lw_list_push(arena, &program->kernels, kernel);
}

void lw_add_frame_size(lw_program *program, uint32_t frame_size)
{
    program->total_frame_size += frame_size;
}

uint64_t lw_get_total_frame_size(const lw_program *program)
{
    return program->total_frame_size;
}

const lw_compiled_kernel *lw_program_kernels(const lw_program *program, unsigned *count)
{
    *count = program->kernels.count;
    return program->kernels.items;
}

const char *lw_program_target(const lw_program *program)
{
    return program->target->name;
}

GBytes *lw_program_binary(const lw_program *program)
{
    return program->binary;
}

char *lw_program_listing(const lw_program *program, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    return program->target->disassemble(program->target->variant, program->binary, error);
}
