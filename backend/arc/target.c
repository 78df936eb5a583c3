/* The ARCv2 HS target: the capabilities of each hardware configuration, and the pipeline. */
#include "backend/target.h"
#include "backend/arc/elf.h"
#include "backend/arc/function.h"
#include "ir/memory.h"

enum {
    NARROW = LW_TYPE_BIT(LW_I8) | LW_TYPE_BIT(LW_I16),
    I32 = LW_TYPE_BIT(LW_I32),
    MAX_MPY_OPTION = 9,
};

/* The upper bits of i8 and i16 values are undefined, and these operations would read them. */
static const uint16_t unsupported_types[LW_OP_COUNT] = {
    [LW_OP_MULTIPLY_HIGH_SIGNED] = NARROW,
    [LW_OP_MULTIPLY_HIGH_UNSIGNED] = NARROW,
    [LW_OP_DIVIDE_SIGNED] = NARROW,
    [LW_OP_DIVIDE_UNSIGNED] = NARROW,
    [LW_OP_REMAINDER_SIGNED] = NARROW,
    [LW_OP_REMAINDER_UNSIGNED] = NARROW,
    [LW_OP_MINIMUM_SIGNED] = NARROW,
    [LW_OP_MINIMUM_UNSIGNED] = NARROW | I32,
    [LW_OP_MAXIMUM_SIGNED] = NARROW,
    [LW_OP_MAXIMUM_UNSIGNED] = NARROW | I32,
    [LW_OP_SHIFT_LEFT] = NARROW,
    [LW_OP_SHIFT_RIGHT] = NARROW,
    [LW_OP_SHIFT_RIGHT_SIGNED] = NARROW,
    [LW_OP_ROTATE_LEFT] = NARROW,
    [LW_OP_CARRY] = NARROW,
    [LW_OP_BORROW] = NARROW,
    [LW_OP_ABSOLUTE] = NARROW,
    [LW_OP_COUNT_LEADING_ZEROS] = NARROW,
    [LW_OP_COUNT_ONES] = NARROW | I32,
    [LW_OP_COMPARE] = NARROW,
};

static const struct {
    const char *name;
    unsigned min_option;
} strategies[] = {
    [LW_ARC_BY_OPTION] = {"default", 0},  [LW_ARC_WITH_MPY] = {"add-mpy", 2},
    [LW_ARC_WITH_MPYD] = {"add-mpyd", 8}, [LW_ARC_WITH_MAC] = {"mac", 7},
    [LW_ARC_WITH_MACD] = {"macd", 8},
};

const char *lw_arc_strategy_name(lw_arc_strategy strategy)
{
    return strategy < G_N_ELEMENTS(strategies) ? strategies[strategy].name : nullptr;
}

/* Resolves the default strategy to the best that the hardware has for a chain of products. */
static lw_arc_options resolve_options(lw_arc_options options)
{
    if (options.strategy == LW_ARC_BY_OPTION)
        options.strategy = options.mpy_option >= 8   ? LW_ARC_WITH_MACD
                           : options.mpy_option == 7 ? LW_ARC_WITH_MAC
                                                     : LW_ARC_WITH_MPY;
    return options;
}

static bool check_options(const lw_arc_options *options, GError **error)
{
    if (options->mpy_option > MAX_MPY_OPTION)
        return lw_fail(error, LW_ERROR_INVALID, "mpy_option is %u, expected 0 to %d",
                       options->mpy_option, MAX_MPY_OPTION);
    if (!lw_arc_strategy_name(options->strategy))
        return lw_fail(error, LW_ERROR_INVALID, "strategy is %d, expected an lw_arc_strategy value",
                       options->strategy);
    unsigned min_option = strategies[options->strategy].min_option;
    return options->mpy_option >= min_option ||
           lw_fail(error, LW_ERROR_INVALID,
                   "the strategy %s needs multiplier option %u or above, but mpy_option is %u",
                   lw_arc_strategy_name(options->strategy), min_option, options->mpy_option);
}

static bool get_capabilities([[maybe_unused]] unsigned variant, const lw_options *options,
                             lw_capabilities *capabilities, GError **error)
{
    if (!check_options(&options->arc, error))
        return false;
    lw_arc_options arc = resolve_options(options->arc);
    memcpy(capabilities->lacks, unsupported_types, sizeof unsupported_types);
    for (lw_space space = 0; space < LW_SPACE_COUNT; space++)
        capabilities->memory[space] =
            (lw_memory_capabilities){.max_words = arc.has_ll64 ? 2 : 1, .lacks_64_bits = true};
    capabilities->has_32_bit_pointers = capabilities->has_post_increment = true;
    capabilities->lacks_int64 = true;
    capabilities->has_multiply_add = arc.strategy >= LW_ARC_WITH_MAC;
    capabilities->registers = __builtin_popcount(LW_ARC_CALLER_SAVED | LW_ARC_CALLEE_SAVED);

    bool *is_legal_int64 = capabilities->takes_whole_int64;
    is_legal_int64[LW_OP_COMPARE] = true;
    is_legal_int64[LW_OP_DIVIDE_SIGNED] = is_legal_int64[LW_OP_DIVIDE_UNSIGNED] = true;
    is_legal_int64[LW_OP_REMAINDER_SIGNED] = is_legal_int64[LW_OP_REMAINDER_UNSIGNED] = true;
    is_legal_int64[LW_OP_MULTIPLY] = arc.mpy_option < 2;
    return true;
}

static bool allocate_registers(lw_arc_function *function, const lw_options *options)
{
    /* The minimum for a call: its argument registers, and two callee-saved registers. */
    const lw_register_set minimal_registers = 0xff | 3 << 14;
    lw_register_set registers =
        options->force_spills ? minimal_registers : LW_ARC_CALLER_SAVED | LW_ARC_CALLEE_SAVED;
    if (function->options.strategy >= LW_ARC_WITH_MAC)
        registers |= LW_ARC_ACCUMULATOR;
    lw_machine_function *machine = function->machine;
    machine->files[LW_ARC_CORE_FILE] = (lw_register_file){
        .registers = registers,
        .preferred = LW_ARC_CALLER_SAVED,
        .slot_bytes = 4,
        .reuses_operands = true,
        .moves_pairs = function->options.mpy_option == 9,
    };
    machine->files[LW_ARC_FLAG_FILE] = (lw_register_file){.registers = 1, .slot_bytes = 4};
    lw_compute_machine_liveness(machine);
    return lw_allocate_registers(machine, options->observer.validate, function->error);
}

static bool validate_code(const lw_arc_function *function, size_t start)
{
    const lw_object *object = function->object;
    g_autoptr(GError) violation = nullptr;
    return lw_arc_validate_code(object->code.items + start, object->code.count - start,
                                function->options.mpy_option, function->options.has_ll64,
                                &violation) ||
           lw_fail_at(function->error, LW_ERROR_INTERNAL, function->source, nullptr, "%s",
                      violation->message);
}

static bool compile_function(lw_object *object, lw_function *source, const lw_options *options,
                             GError **error)
{
    g_autoptr(lw_machine_function) machine = lw_machine_function_new(source);
    lw_arc_function function = {
        .source = source,
        .machine = machine,
        .object = object,
        .options = resolve_options(options->arc),
        .adds_single_products =
            options->arc.strategy == LW_ARC_BY_OPTION && options->arc.mpy_option < 9,
        .is_local = source->is_internal && g_strcmp0(source->name, options->function) != 0,
        .error = error,
    };
    LW_DEFER_ARENA_CLEAR(&function.arena);
    size_t start = object->code.count;
    lw_arc_compute_trip_counts(&function);
    bool succeeded =
        lw_arc_select_instructions(&function) && allocate_registers(&function, options);
    if (succeeded) {
        lw_arc_hoist_common_moves(machine);
        lw_arc_emit_function(&function);
        lw_arc_lay_out_blocks(&function);
        succeeded = lw_arc_assemble_function(&function) &&
                    (!options->observer.validate || validate_code(&function, start));
    }
    return succeeded;
}

static GBytes *compile_module([[maybe_unused]] unsigned variant, const lw_compilation *compilation,
                              GError **error)
{
    g_auto(lw_arena) arena = {};
    lw_object object;
    lw_object_init(&object, &arena, compilation->module, false, EM_ARCV2, R_ARC_32);
    object.elf.flags = LW_ARC_ELF_FLAGS;
    for (unsigned i = 0; i < compilation->function_count; i++)
        if (!compile_function(&object, compilation->functions[i], compilation->options, error))
            return nullptr;
    return lw_object_write(&object, 4, error);
}

static char *disassemble_object([[maybe_unused]] unsigned variant, GBytes *binary, GError **error)
{
    return lw_arc_disassemble_object(binary, error);
}

const lw_target lw_arc_target = {
    .name = "arcv2",
    .supports_plain_functions = true,
    .get_capabilities = get_capabilities,
    .compile = compile_module,
    .disassemble = disassemble_object,
};
