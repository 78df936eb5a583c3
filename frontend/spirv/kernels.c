/* Kernel reflection: names, arguments and attributes, read from the declarations without
 * translating any code. */
#include "frontend/spirv/unit.h"

#include <string.h>

const lw_kernel_info *lw_spirv_kernels(const lw_spirv *spirv, unsigned *count)
{
    *count = spirv->kernels.count;
    return spirv->kernels.items;
}

uint32_t lw_spirv_find_kernel_body(const lw_spirv_unit *unit, uint32_t entry_point)
{
    lw_spirv_cursor parameter = {.unit = unit};
    lw_spirv_seek(&parameter, unit->ids[entry_point].definition);
    lw_spirv_cursor header = parameter, call = parameter;
    unsigned count = 0;
    while (lw_spirv_advance_past_debug_lines(&call) == SpvOpFunctionParameter)
        count++;
    if (lw_spirv_get_opcode(&call) != SpvOpLabel ||
        lw_spirv_advance_past_debug_lines(&call) != SpvOpFunctionCall ||
        call.word_count != 4 + count || call.words[3] >= unit->bound)
        return entry_point;
    for (unsigned i = 0; i < count; i++) {
        lw_spirv_advance_past_debug_lines(&parameter);
        if (parameter.word_count < 3 || parameter.words[2] != call.words[4 + i])
            return entry_point;
    }

    uint32_t callee = call.words[3];
    if (lw_spirv_advance_past_debug_lines(&call) != SpvOpReturn ||
        !(unit->ids[callee].decorations & LW_DECORATED_DEFINED) ||
        lw_spirv_seek(&call, unit->ids[callee].definition) != SpvOpFunction ||
        call.word_count < 5 || header.word_count < 5 || call.words[4] != header.words[4])
        return entry_point;
    return callee;
}

/* llvm-spirv stores clang's metadata in strings such as "kernel_arg_type.NAME.float*,int,". */
static char *find_metadata_list(lw_spirv *spirv, const lw_spirv_unit *unit, const char *prefix,
                                const char *kernel)
{
    size_t prefix_length = strlen(prefix), kernel_length = strlen(kernel);
    for (unsigned i = 0; i < unit->strings.count; i++) {
        const char *text = lw_spirv_get_string(unit, unit->strings.items[i]);
        if (strncmp(text, prefix, prefix_length) == 0 &&
            strncmp(text + prefix_length, kernel, kernel_length) == 0 &&
            text[prefix_length + kernel_length] == '.')
            return lw_arena_string(&spirv->arena, text + prefix_length + kernel_length + 1);
    }
    return nullptr;
}

static const char *pop_list_item(char **list)
{
    char *item = *list, *comma = item ? strchr(item, ',') : nullptr;
    if (!comma)
        return nullptr;
    *comma = 0;
    *list = comma + 1;
    return item;
}

static void list_arguments(lw_spirv *spirv, lw_kernel_info *kernel, lw_spirv_cursor cursor)
{
    const lw_spirv_unit *unit = cursor.unit;
    char *type_names = find_metadata_list(spirv, unit, "kernel_arg_type.", kernel->name);
    char *qualifier_list = find_metadata_list(spirv, unit, "kernel_arg_type_qual.", kernel->name);
    LW_LIST(lw_argument_info) arguments = {};
    while (lw_spirv_advance_past_debug_lines(&cursor) == SpvOpFunctionParameter) {
        const lw_spirv_type *type = lw_spirv_get_type(&cursor, 1);
        const lw_spirv_id_info *id = &unit->ids[lw_spirv_get_id(&cursor, 2)];
        const char *qualifiers = pop_list_item(&qualifier_list);
        qualifiers = qualifiers ? qualifiers : "";
        lw_argument_info argument = {
            .name = lw_spirv_get_string(unit, id->name),
            .type_name = pop_list_item(&type_names),
            .type = type->type,
            .size = type->size,
            .is_const = strstr(qualifiers, "const"),
            .is_restrict =
                strstr(qualifiers, "restrict") || id->decorations & LW_DECORATED_RESTRICT,
            .is_volatile =
                strstr(qualifiers, "volatile") || id->decorations & LW_DECORATED_VOLATILE,
        };
        if (id->decorations & LW_DECORATED_BY_VALUE)
            argument.size = lw_spirv_get_pointee(&cursor, type)->size;
        lw_list_push(&spirv->arena, &arguments, argument);
    }
    kernel->arguments = arguments.items;
    kernel->argument_count = arguments.count;
}

static void add_attribute(lw_spirv *spirv, lw_spirv_evaluator *evaluator, lw_kernel_info *kernel,
                          const lw_spirv_cursor *mode)
{
    static const char *const element_names[] = {"char", "short", "int",   "long",
                                                "half", "float", "double"};
    char text[256];
    int length = g_snprintf(text, 160, "%s%s", kernel->attributes, *kernel->attributes ? " " : "");
    char *end = text + MIN(length, 159);
    uint32_t kind = lw_spirv_get_word(mode, 2);
    if (kind == SpvExecutionModeInitializer || kind == SpvExecutionModeFinalizer)
        lw_spirv_reject(mode, "the execution mode %s",
                        kind == SpvExecutionModeInitializer ? "Initializer" : "Finalizer");
    bool has_ids = kind == SpvExecutionModeLocalSizeId || kind == SpvExecutionModeLocalSizeHintId;
    if (has_ids || kind == SpvExecutionModeLocalSize || kind == SpvExecutionModeLocalSizeHint) {
        uint32_t sizes[3];
        for (unsigned i = 0; i < 3; i++) {
            sizes[i] = has_ids ? lw_spirv_evaluate_count(evaluator, mode, 3 + i)
                               : lw_spirv_get_word(mode, 3 + i);
            lw_spirv_require(mode, sizes[i], "the local size in dimension %u is zero", i);
        }
        bool is_required = kind == SpvExecutionModeLocalSize || kind == SpvExecutionModeLocalSizeId;
        if (is_required)
            memcpy(kernel->required_local_size, sizes, sizeof sizes);
        g_snprintf(end, 96, "%s(%u,%u,%u)",
                   is_required ? "reqd_work_group_size" : "work_group_size_hint", sizes[0],
                   sizes[1], sizes[2]);
    } else if (kind == SpvExecutionModeSubgroupSize) {
        kernel->required_sub_group_size = lw_spirv_get_word(mode, 3);
        g_snprintf(end, 96, "intel_reqd_sub_group_size(%u)", mode->words[3]);
    } else if (kind == SpvExecutionModeVecTypeHint &&
               (lw_spirv_get_word(mode, 3) & 0xffff) < G_N_ELEMENTS(element_names)) {
        unsigned count = mode->words[3] >> 16;
        g_snprintf(end, 96, "vec_type_hint(%s%.0u)", element_names[mode->words[3] & 0xffff],
                   count > 1 ? count : 0);
    } else {
        return;
    }
    kernel->attributes = lw_arena_string(&spirv->arena, text);
}

G_GNUC_NO_INLINE static void list_kernels(lw_spirv *spirv, uint32_t index, lw_spirv_cursor cursor)
{
    const lw_spirv_unit *unit = cursor.unit;
    if (unit->entry_points.count > LW_SPIRV_MAX_KERNELS)
        lw_spirv_fail(&cursor, LW_ERROR_LIMIT, "the module has %u kernels, and the limit is %u",
                      unit->entry_points.count, LW_SPIRV_MAX_KERNELS);
    for (unsigned i = 0; i < unit->entry_points.count; i++) {
        lw_spirv_seek(&cursor, unit->entry_points.items[i]);
        if (cursor.words[1] != SpvExecutionModelKernel)
            lw_spirv_reject(&cursor, "the execution model %s",
                            lw_spirv_get_enum_name("ExecutionModel", cursor.words[1]));
        lw_spirv_cursor function = lw_spirv_get_definition(&cursor, 2);
        uint32_t id = cursor.words[2];
        lw_spirv_require(&cursor,
                         lw_spirv_get_opcode(&function) == SpvOpFunction &&
                             unit->ids[id].decorations & LW_DECORATED_DEFINED,
                         "an entry point must be a function with a body");

        lw_kernel_info kernel = {.name = (const char *)(cursor.words + 3), .attributes = ""};
        list_arguments(spirv, &kernel, function);
        for (unsigned mode = 0; mode < unit->execution_modes.count; mode++) {
            lw_spirv_seek(&cursor, unit->execution_modes.items[mode]);
            if (lw_spirv_get_word(&cursor, 1) == id)
                add_attribute(spirv, &spirv->units[index].evaluator, &kernel, &cursor);
        }
        lw_list_push(&spirv->arena, &spirv->kernels, kernel);
        lw_list_push(&spirv->arena, &spirv->entry_points, (lw_spirv_symbol){index, id});
    }
}

bool lw_spirv_list_kernels(lw_spirv *spirv, uint32_t unit, GError **error)
{
    jmp_buf error_jump;
    if (setjmp(error_jump))
        return false;
    list_kernels(
        spirv, unit,
        (lw_spirv_cursor){.unit = &spirv->units[unit], .error = error, .error_jump = &error_jump});
    return true;
}
