/* The top level of a translation: a worklist that starts with the requested functions, and grows by
 * the functions and variables that they refer to. */
#include "frontend/spirv/reader.h"

#include "ir/float_mode.h"
#include "ir/memory.h"

/* The kernel gets the body of the function that its entry point wraps, which saves inlining it. */
static void add_kernel(lw_spirv_reader *reader, unsigned index)
{
    const lw_kernel_info *info = &reader->spirv->kernels.items[index];
    lw_spirv_symbol symbol = reader->spirv->entry_points.items[index];
    lw_spirv_unit_state *unit_state = &reader->unit_states[symbol.unit];
    lw_spirv_cursor cursor = lw_spirv_make_definition_cursor(reader, unit_state, symbol.id);
    lw_spirv_require(&cursor, lw_spirv_make_unique_name(reader, info->name) == info->name,
                     "the kernel name \"%s\" is empty or duplicated", info->name);

    lw_function *kernel = lw_add_kernel(reader->module, info->name);
    memcpy(kernel->required_local_size, info->required_local_size, sizeof(uint32_t[3]));
    kernel->required_sub_group_size = info->required_sub_group_size;
    lw_spirv_declare_parameters(reader, kernel, cursor);
    for (unsigned i = 0; i < info->argument_count; i++) {
        lw_parameter *parameter = &kernel->parameters.items[i];
        parameter->type_name =
            lw_arena_string(&reader->module->arena, info->arguments[i].type_name);
        parameter->is_const = info->arguments[i].is_const;
        parameter->is_volatile = info->arguments[i].is_volatile;
    }
    uint32_t body = lw_spirv_find_kernel_body(unit_state->unit, symbol.id);
    lw_list_push(&reader->arena, &reader->worklist,
                 (lw_spirv_pending_definition){unit_state, body, .function = kernel});
}

static bool is_kernel_name(const lw_spirv_reader *reader, const char *name)
{
    for (unsigned i = 0; i < reader->spirv->kernels.count; i++)
        if (g_str_equal(reader->spirv->kernels.items[i].name, name))
            return true;
    return false;
}

static void add_exports(lw_spirv_reader *reader, lw_spirv_unit_state *unit_state, const char *entry)
{
    const lw_spirv_unit *unit = unit_state->unit;
    for (unsigned i = 0; i < unit->linked_ids.count; i++) {
        uint32_t id = unit->linked_ids.items[i];
        unsigned decorations = unit->ids[id].decorations;
        if (!(decorations & LW_DECORATED_DEFINED) ||
            (unit->words[unit->ids[id].definition] & SpvOpCodeMask) != SpvOpFunction)
            continue;
        const char *name = lw_spirv_get_symbol_name(unit, id);
        if (entry ? g_str_equal(name, entry)
                  : !(decorations & LW_DECORATED_IMPORT) && !is_kernel_name(reader, name))
            lw_spirv_declare_function(reader, unit_state, id)->is_internal = false;
    }
}

static void read_definition(lw_spirv_reader *reader, unsigned index)
{
    lw_spirv_pending_definition definition = reader->worklist.items[index];
    if (!lw_spirv_begin_definition(reader, index))
        return;
    if (definition.function)
        lw_spirv_read_body(reader, definition.function);
    else
        lw_spirv_initialise_global(reader, definition.global);
}

/* If any linked module requires correct rounding it applies to all, since greater accuracy is
 * always allowed. */
static void apply_correct_rounding(const lw_spirv *spirv, lw_module *module)
{
    bool is_required = false;
    for (unsigned i = 0; i < spirv->unit_count; i++)
        is_required |= spirv->units[i].requires_correct_rounding;
    for (unsigned i = 0; is_required && i < module->functions.count; i++)
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (instruction, block)
                instruction->flags &= ~LW_INEXACT;
}

/* Adds the kernel or exported function named `entry`, or all of them if it is null. */
static void add_entry(lw_spirv_reader *reader, const char *entry)
{
    const lw_spirv *spirv = reader->spirv;
    unsigned previous_count = reader->worklist.count;
    for (unsigned i = 0; i < spirv->kernels.count; i++)
        if (!entry || g_str_equal(spirv->kernels.items[i].name, entry))
            add_kernel(reader, i);
    for (unsigned i = 0;
         i < spirv->unit_count && (!entry || reader->worklist.count == previous_count); i++)
        add_exports(reader, &reader->unit_states[i], entry);
    lw_reader_require(reader, !entry || reader->worklist.count > previous_count,
                      "there is no kernel or function named %s", entry);
}

G_GNUC_NO_INLINE static void translate_module(lw_spirv_reader *reader, const char *const *entries)
{
    if (!entries)
        add_entry(reader, nullptr);
    for (; entries && *entries; entries++)
        add_entry(reader, *entries);
    for (unsigned i = 0; i < reader->worklist.count; i++)
        read_definition(reader, i);
    lw_spirv_propagate_printf_buffer(reader);
    lw_spirv_flag_volatile_accesses(reader);
    apply_correct_rounding(reader->spirv, reader->module);
    if (reader->main_file)
        reader->module->source_name = lw_arena_string(&reader->module->arena, reader->main_file);
}

static bool try_translate_module(lw_spirv_reader *reader, const char *const *entries)
{
    jmp_buf error_jump;
    reader->cursor.error_jump = &error_jump;
    if (setjmp(error_jump))
        return false;
    translate_module(reader, entries);
    return true;
}

static void clear_reader(lw_spirv_reader *reader)
{
    for (unsigned i = 0; reader->unit_states && i < reader->spirv->unit_count; i++)
        g_free(reader->unit_states[i].bindings);
    lw_builder_clear(&reader->builder);
    lw_arena_clear(&reader->arena);
    lw_module_free(reader->module);
}

lw_module *lw_spirv_translate_entries(const lw_spirv *spirv, const char *const *entries,
                                      GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    LW_USE_DEFAULT_FLOAT_MODE;
    const lw_spirv_unit *first = &spirv->units[0];
    [[gnu::cleanup(clear_reader)]] lw_spirv_reader reader = {
        .cursor = {.unit = first, .error = error},
        .size_type = lw_integer_type(first->pointer_bits),
        .spirv = spirv,
        .module = lw_module_new(first->name),
    };
    reader.names = reader.helpers = lw_create_string_map(&reader.arena);
    reader.module->pointer_bits = first->pointer_bits;
    reader.host = lw_spirv_make_builtin_host(&reader);
    reader.unit_states = lw_arena_new(&reader.arena, lw_spirv_unit_state, spirv->unit_count);
    for (unsigned i = 0; i < spirv->unit_count; i++)
        reader.unit_states[i] =
            (lw_spirv_unit_state){&spirv->units[i],
                                  i,
                                  lw_allocate_array(lw_spirv_binding, spirv->units[i].bound),
                                  {.arena = &reader.arena}};
    return try_translate_module(&reader, entries) ? g_steal_pointer(&reader.module) : nullptr;
}

lw_module *lw_spirv_translate(const lw_spirv *spirv, const char *entry, GError **error)
{
    return lw_spirv_translate_entries(spirv, entry ? (const char *[]){entry, nullptr} : nullptr,
                                      error);
}
