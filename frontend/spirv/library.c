/* Calls of built-in functions, and the services that their expansions need from the reader. */
#include "frontend/spirv/reader.h"

#include "ir/bits.h"

lw_rounding lw_spirv_convert_rounding_mode(lw_spirv_reader *reader, uint32_t mode)
{
    static const lw_rounding roundings[] = {
        [SpvFPRoundingModeRTE] = LW_ROUND_TO_EVEN,
        [SpvFPRoundingModeRTZ] = LW_ROUND_TO_ZERO,
        [SpvFPRoundingModeRTP] = LW_ROUND_UP,
        [SpvFPRoundingModeRTN] = LW_ROUND_DOWN,
    };
    lw_reader_require(reader, mode < G_N_ELEMENTS(roundings), "the rounding mode %u is invalid",
                      mode);
    return roundings[mode];
}

/* LLVM's SPIR-V back end passes the integer argument of any() and all() to OpAny and OpAll, which
 * take bools. Those functions test the sign bits. */
static lw_value *convert_argument(lw_spirv_reader *reader, lw_value *argument)
{
    SpvOp opcode = lw_spirv_get_opcode(&reader->cursor);
    if ((opcode != SpvOpAny && opcode != SpvOpAll) || !lw_is_non_bool_integer(argument->type))
        return argument;
    return lw_build_compare(&reader->builder, LW_LESS, argument,
                            lw_build_constant_like(&reader->builder, argument, 0));
}

static lw_value *build_builtin(lw_spirv_reader *reader, const lw_builtin *builtin,
                               unsigned first_index)
{
    const lw_spirv_cursor *cursor = &reader->cursor;
    const lw_spirv_type *type = lw_spirv_get_type(cursor, 1);
    if (type->opcode != SpvOpTypeVoid)
        type = lw_spirv_get_result_type(reader);
    lw_builtin_call call = {
        .builtin = builtin,
        .builder = &reader->builder,
        .host = &reader->host,
        .type = type->type,
        .flags = lw_spirv_get_result_info(reader)->decorations & LW_DECORATED_FAST,
        .count = cursor->word_count - first_index,
    };
    if (builtin->traits & (LW_BUILTIN_LAST_IS_COUNT | LW_BUILTIN_LAST_IS_ROUNDING)) {
        uint32_t literal = lw_spirv_get_word(cursor, MAX(cursor->word_count - 1, first_index));
        call.count--;
        if (builtin->traits & LW_BUILTIN_LAST_IS_ROUNDING)
            call.rounding = lw_spirv_convert_rounding_mode(reader, literal);
    }

    bool has_aggregate = type->is_aggregate;
    call.arguments = lw_arena_new(&reader->arena, lw_value *, call.count);
    for (unsigned i = 0; i < call.count; i++) {
        lw_spirv_value argument = lw_spirv_get_operand(reader, first_index + i);
        call.arguments[i] = convert_argument(reader, argument.value);
        has_aggregate |= argument.type->is_aggregate;
    }
    lw_reader_require(reader, !has_aggregate && lw_check_builtin_call(&call),
                      "the argument or result types are invalid for %s", builtin->name);
    return lw_build_builtin(&call);
}

void lw_spirv_read_extended_instruction(lw_spirv_reader *reader)
{
    const lw_spirv_cursor *cursor = &reader->cursor;
    uint32_t set = lw_spirv_get_id(cursor, 3), number = lw_spirv_get_word(cursor, 4);
    if (set != cursor->unit->opencl_set_id) {
        const char *name = lw_spirv_get_string(cursor->unit, cursor->unit->ids[set].name);
        lw_reader_require(reader, name, "%%%u is not an instruction set", set);
        if (strstr(name, "DebugInfo") || g_str_has_prefix(name, "NonSemantic.") ||
            g_str_equal(name, "SPIRV.debug"))
            return;
        lw_spirv_reject(cursor, "the instruction set %s", name);
    }
    const lw_builtin *builtin = lw_find_extended_builtin(number);
    if (!builtin)
        lw_spirv_reject(cursor, "instruction %u of OpenCL.std", number);
    lw_value *result = build_builtin(reader, builtin, 5);
    if (lw_spirv_get_type(cursor, 1)->opcode != SpvOpTypeVoid)
        lw_spirv_define_result(reader, lw_spirv_get_result_type(reader), result);
}

lw_value *lw_spirv_build_core_builtin(lw_spirv_reader *reader, SpvOp opcode)
{
    const lw_builtin *builtin = lw_find_core_builtin(opcode);
    if (!builtin)
        lw_spirv_reject(&reader->cursor, "the instruction %s (%u)",
                        lw_spirv_get_enum_name("Op", opcode), opcode);
    return build_builtin(reader, builtin, 3);
}

static lw_function *get_helper_function(void *data, const char *name, lw_type return_type)
{
    lw_spirv_reader *reader = data;
    lw_function *helper = lw_hash_map_lookup(&reader->helpers, name);
    if (!helper) {
        name = lw_arena_string(&reader->arena, name);
        helper =
            lw_add_function(reader->module, lw_spirv_make_unique_name(reader, name), return_type);
        helper->is_internal = true;
        lw_hash_map_insert(&reader->helpers, name, helper);
    }
    return helper;
}

/* Only a helper function reads a table, so `reader->helpers` exists. */
static lw_global *find_table(void *data, const char *name, const double *numbers, unsigned count)
{
    lw_spirv_reader *reader = data;
    lw_global *table = lw_hash_map_lookup(&reader->helpers, name);
    if (!table) {
        uint64_t *words = lw_arena_new(&reader->module->arena, uint64_t, count);
        for (unsigned i = 0; i < count; i++)
            words[i] = GUINT64_TO_LE(lw_bits_from_f64(numbers[i]));
        table = lw_add_global(reader->module, lw_spirv_make_unique_name(reader, name),
                              LW_SPACE_CONSTANT, count * sizeof *words, sizeof *words);
        table->bytes = (const uint8_t *)words;
        lw_hash_map_insert(&reader->helpers, name, table);
    }
    return table;
}

static void initialise_global_now(void *data, lw_global *global)
{
    lw_spirv_reader *reader = data;
    lw_spirv_unit_state *unit_state = reader->unit_state;
    lw_spirv_cursor cursor = reader->cursor;
    for (unsigned i = reader->worklist.count; i-- > 0;) {
        if (reader->worklist.items[i].global == global) {
            if (lw_spirv_begin_definition(reader, i))
                lw_spirv_initialise_global(reader, global);
            break;
        }
    }
    reader->unit_state = unit_state;
    reader->bindings = unit_state->bindings;
    reader->cursor = cursor;
}

lw_builtin_host lw_spirv_make_builtin_host(lw_spirv_reader *reader)
{
    return (lw_builtin_host){get_helper_function, find_table, initialise_global_now, reader};
}
