/* The Gen targets: their capabilities, and the pipeline from lowered kernels to a zebin. */
#include "backend/target.h"
#include "backend/gen/isa/listing.h"
#include "backend/gen/isa/rules.h"
#include "backend/gen/kernel.h"
#include "backend/gen/printf.h"
#include "backend/program.h"
#include "ir/memory.h"

enum {
    NARROW = LW_TYPE_BIT(LW_I8) | LW_TYPE_BIT(LW_I16),
    I32 = LW_TYPE_BIT(LW_I32),
    I64 = LW_TYPE_BIT(LW_I64),
    F32 = LW_TYPE_BIT(LW_F32),
    F64 = LW_TYPE_BIT(LW_F64),
};

/* The upper bits of a narrow value's register are undefined, and these operations would read
 * them. */
static const uint16_t gen9_unsupported_types[LW_OP_COUNT] = {
    [LW_OP_CARRY] = NARROW | I32 | I64,
    [LW_OP_BORROW] = NARROW | I32 | I64,
    [LW_OP_MULTIPLY] = I64,
    [LW_OP_MULTIPLY_HIGH_SIGNED] = NARROW | I64,
    [LW_OP_MULTIPLY_HIGH_UNSIGNED] = NARROW | I64,
    [LW_OP_DIVIDE_SIGNED] = NARROW | I64,
    [LW_OP_DIVIDE_UNSIGNED] = NARROW | I64,
    [LW_OP_REMAINDER_SIGNED] = NARROW | I64,
    [LW_OP_REMAINDER_UNSIGNED] = NARROW | I64,
    [LW_OP_MINIMUM_SIGNED] = NARROW,
    [LW_OP_MINIMUM_UNSIGNED] = NARROW,
    [LW_OP_MAXIMUM_SIGNED] = NARROW,
    [LW_OP_MAXIMUM_UNSIGNED] = NARROW,
    [LW_OP_SHIFT_LEFT] = NARROW,
    [LW_OP_SHIFT_RIGHT] = NARROW,
    [LW_OP_SHIFT_RIGHT_SIGNED] = NARROW,
    [LW_OP_ROTATE_LEFT] = NARROW | I32 | I64,
    [LW_OP_ABSOLUTE] = NARROW,
    [LW_OP_COUNT_LEADING_ZEROS] = NARROW | I64,
    [LW_OP_COUNT_ONES] = NARROW | I64,
    [LW_OP_COMPARE] = NARROW,
    [LW_OP_FLOAT_DIVIDE] = F64,
    [LW_OP_SQUARE_ROOT] = F64,
    [LW_OP_RECIPROCAL_ROOT] = F64,
    [LW_OP_EXP2] = F64,
    [LW_OP_LOG2] = F64,
    [LW_OP_ROUND_DOWN] = F64,
    [LW_OP_ROUND_UP] = F64,
    [LW_OP_ROUND_TO_ZERO] = F64,
    [LW_OP_ROUND_TO_EVEN] = F64,
};

static const lw_gen_traits traits[] = {
    [LW_GEN9] = {.barrier_id_mask = 0x8f000000,
                 .has_dword_multiply = true,
                 .goto_takes_false_lanes = true},
    [LW_GEN12LP] = {.barrier_id_mask = 0x7f000000,
                    .has_scoreboard = true,
                    .fuses_threads = true,
                    .fences_local_memory = true,
                    .clears_accumulator = true},
};

static void adjust_gen12lp_capabilities(lw_capabilities *capabilities)
{
    capabilities->lacks_int64 = true;
    /* Surfaces have no 64-bit message, and the value is split into dwords anyway. */
    capabilities->memory[LW_SPACE_GLOBAL].lacks_64_bits =
        capabilities->memory[LW_SPACE_CONSTANT].lacks_64_bits = capabilities->max_surface_count > 0;
    capabilities->lacks[LW_OP_FLOAT_DIVIDE] |= F32;
    capabilities->lacks[LW_OP_ROTATE_LEFT] &= ~I32;
    /* Doubles can be copied, but there is no double arithmetic. */
    for (lw_opcode opcode = 0; opcode < LW_OP_COUNT; opcode++)
        if (lw_opcodes[opcode].properties & LW_ELEMENTWISE && opcode != LW_OP_SELECT)
            capabilities->lacks[opcode] |= F64;
}

static bool get_capabilities(unsigned platform, const lw_options *options,
                             lw_capabilities *capabilities, GError **error)
{
    (void)error;
    const lw_memory_capabilities a64_memory = {.max_words = 4, .any_alignment = true};
    const lw_memory_capabilities a32_memory = {
        .max_words = 4, .lacks_64_bits = true, .offset_bits = 32, .any_alignment = true};
    memcpy(capabilities->lacks, gen9_unsupported_types, sizeof gen9_unsupported_types);
    capabilities->memory[LW_SPACE_GLOBAL] = capabilities->memory[LW_SPACE_CONSTANT] = a64_memory;
    capabilities->memory[LW_SPACE_LOCAL] = capabilities->memory[LW_SPACE_PRIVATE] = a32_memory;
    capabilities->memory[LW_SPACE_ARGUMENT] =
        (lw_memory_capabilities){.max_words = 1, .lacks_64_bits = true, .offset_bits = 32};
    capabilities->has_32_bit_ids = capabilities->has_inexact_division = true;
    capabilities->has_inexact_logarithm = capabilities->lacks_address_modes = true;
    capabilities->push_budget = LW_GEN_MAX_PAYLOAD_BYTES;
    capabilities->registers = 56;
    capabilities->max_surface_count = options->uses_binding_table ? LW_GEN_MAX_SURFACE_COUNT : 0;
    if (platform == LW_GEN12LP)
        adjust_gen12lp_capabilities(capabilities);
    return true;
}

static bool validate_code(const lw_gen_kernel *kernel)
{
    const lw_zebin_section *code = &kernel->description.code;
    g_autoptr(GError) violation = nullptr;
    return !kernel->module->options->observer.validate ||
           lw_gen_check_rules(kernel->platform, code->bytes, code->size, &violation) ||
           lw_fail_at(kernel->error, LW_ERROR_INTERNAL, kernel->function, nullptr, "%s",
                      violation->message);
}

static void add_kernel_to_program(lw_program *program, const lw_gen_kernel *kernel)
{
    const lw_zebin_kernel *description = &kernel->description;
    lw_compiled_kernel compiled = {
        .code = description->code.relocations.count ? nullptr : description->code.bytes,
        .code_size = description->code.size,
        .lanes = description->simd_size,
        .has_barrier = description->has_barrier,
        .stack_size = kernel->stack_bytes,
        .spill_size = kernel->machine->spill_bytes,
        .local_size = description->local_memory_size,
        .local_id_axes = description->local_id_axes,
        .block_register = lw_zebin_get_payload_register(description),
        .scratch_size = lw_zebin_get_scratch_size(description),
    };
    lw_add_compiled_kernel(program, compiled, kernel->function, kernel->layout);
}

static void clear_kernel(lw_gen_kernel *kernel)
{
    lw_machine_function_free(kernel->machine);
    lw_arena_clear(&kernel->arena);
}

static bool compile_kernel(lw_gen_module *module, lw_function *function, lw_program *program,
                           GError **error)
{
    if (function->required_sub_group_size && function->required_sub_group_size != LW_LANES)
        return lw_fail_at(error, LW_ERROR_UNSUPPORTED, function, nullptr,
                          "kernel %s has intel_reqd_sub_group_size(%u); the only supported SIMD "
                          "width is %d",
                          function->name, function->required_sub_group_size, LW_LANES);
    [[gnu::cleanup(clear_kernel)]] lw_gen_kernel kernel = {
        .module = module,
        .platform = module->zebin.platform,
        .traits = &traits[module->zebin.platform],
        .function = function,
        .error = error,
    };
    lw_remove_unreachable_blocks(function);
    kernel.shapes = lw_analyse_shapes(function, &kernel.arena, nullptr);
    bool succeeded = lw_gen_lay_out_payload(&kernel) && lw_gen_build_machine_function(&kernel);
    if (succeeded) {
        lw_gen_schedule(&kernel);
        succeeded = lw_gen_allocate_registers(&kernel);
    }
    if (succeeded) {
        lw_gen_emit_blocks(&kernel);
        succeeded = lw_gen_assemble(&kernel) && validate_code(&kernel);
        lw_list_push(&module->arena, &module->zebin.kernels, kernel.description);
        add_kernel_to_program(program, &kernel);
    }
    return succeeded;
}

static void replace_functions(lw_module *module, const lw_options *options,
                              GPtrArray *owned_functions)
{
    if (!options->uses_portable_printf)
        lw_gen_replace_printf_helpers(module, owned_functions);
}

/* Moves the zebin's description to the program, which outlives the names that it borrowed. */
static void move_zebin_to_program(lw_gen_module *module, lw_program *program)
{
    lw_zebin *zebin = lw_arena_copy(&module->arena, &module->zebin, sizeof *zebin);
    for (unsigned i = 0; i < zebin->kernels.count; i++) {
        lw_zebin_kernel *kernel = &zebin->kernels.items[i];
        kernel->name = lw_arena_string(&module->arena, kernel->name);
        kernel->arguments.count = 0;
    }
    for (unsigned i = 0; i < zebin->symbols.count; i++)
        zebin->symbols.items[i].name =
            lw_arena_string(&module->arena, zebin->symbols.items[i].name);
    program->zebin = zebin;
    program->zebin_arena = module->arena;
    module->arena = (lw_arena){};
}

static GBytes *compile_module(unsigned platform, const lw_compilation *compilation, GError **error)
{
    lw_gen_module module = {
        .module = compilation->module,
        .options = compilation->options,
        .capabilities = compilation->capabilities,
        .zebin.platform = platform,
        .zebin.product_family =
            lw_zebin_get_product_family(platform, compilation->options->product),
    };
    LW_DEFER_ARENA_CLEAR(&module.arena);
    g_autoptr(GError) local_error = nullptr;
    if (module.module->pointer_bits != 64)
        lw_fail(&local_error, LW_ERROR_UNSUPPORTED,
                "%s: the module has %u-bit pointers; Gen requires 64", module.module->source_name,
                module.module->pointer_bits);
    for (unsigned i = 0; !local_error && i < compilation->function_count; i++)
        compile_kernel(&module, compilation->functions[i], compilation->program, &local_error);

    g_autoptr(GBytes) binary = nullptr;
    if (!local_error && lw_gen_lay_out_data(&module, &local_error))
        binary = lw_zebin_write(&module.zebin, &local_error);
    if (local_error)
        g_propagate_error(error, g_steal_pointer(&local_error));
    else
        move_zebin_to_program(&module, compilation->program);
    return g_steal_pointer(&binary);
}

static char *disassemble_binary(unsigned platform, GBytes *binary, GError **error)
{
    g_auto(lw_arena) arena = {};
    size_t size = 0;
    const void *bytes = g_bytes_get_data(binary, &size);
    const lw_zebin *zebin = lw_zebin_read(&arena, bytes, size, error);
    if (!zebin)
        return nullptr;

    g_autoptr(GString) text = g_string_new(nullptr);
    for (unsigned i = 0; i < zebin->kernels.count; i++) {
        const lw_zebin_kernel *kernel = &zebin->kernels.items[i];
        g_autofree char *name = g_strescape(kernel->name, nullptr);
        g_string_append_printf(text,
                               "%s// kernel %s: arguments from r%u, %u bytes of local memory, "
                               "%u of scratch\n",
                               i ? "\n" : "", name, lw_zebin_get_payload_register(kernel),
                               kernel->local_memory_size, kernel->scratch_size);
        if (!lw_gen_disassemble_kernel(platform, kernel->code.bytes, kernel->code.size, text,
                                       error))
            return nullptr;
    }
    return g_string_free(g_steal_pointer(&text), false);
}

const lw_target lw_gen9_target = {
    "gen9",
    LW_GEN9,
    .supports_kernels = true,
    .get_capabilities = get_capabilities,
    .replace_functions = replace_functions,
    .compile = compile_module,
    .disassemble = disassemble_binary,
};
const lw_target lw_gen12lp_target = {
    "gen12lp",
    LW_GEN12LP,
    .supports_kernels = true,
    .get_capabilities = get_capabilities,
    .replace_functions = replace_functions,
    .compile = compile_module,
    .disassemble = disassemble_binary,
};
