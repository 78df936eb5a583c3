/* Writes a zebin. Its YAML keeps to the block style and the quoting that the minimal parser in
 * Intel's runtime supports. This runs in every compilation, so it avoids printf. */
#include "backend/elf.h"
#include "backend/gen/zebin_format.h"
#include "ir/memory.h"

#define ARGUMENT_INFO_KEY "kernels_misc_info"

/* Intel's runtime does not process YAML escapes, so a name must be valid between single quotes
 * without any. */
static bool is_quotable(const char *name)
{
    for (const char *next = name; *next; next = g_utf8_next_char(next)) {
        gunichar character = *next > 0 ? (gunichar)*next : g_utf8_get_char_validated(next, -1);
        bool is_printable = character < 0x80
                                ? character >= ' ' && character != 0x7f
                                : g_unichar_isalnum(character) || g_unichar_ismark(character);
        if (!is_printable || character == '\'' || character == '\\')
            return false;
    }
    return *name;
}

static void append_string(GString *yaml, const char *prefix, const char *value)
{
    lw_reserve_text(yaml, strlen(value));
    g_string_append(g_string_append(yaml, prefix), value);
}

static void append_quoted(GString *yaml, const char *prefix, const char *value)
{
    lw_reserve_text(yaml, strlen(value));
    g_string_append_c(g_string_append(yaml, prefix), '\'');
    g_string_append_c(g_string_append(yaml, value), '\'');
}

static void append_number(GString *yaml, const char *prefix, uint32_t value)
{
    char digits[sizeof "4294967295"] = {}, *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    append_string(yaml, prefix, first);
}

static void append_execution_environment(GString *yaml, const lw_zebin_kernel *kernel)
{
    g_string_append(yaml, "\n    execution_env:\n      grf_count: 128");
    if (!lw_zebin_has_field(kernel, LW_ZEBIN_SURFACE))
        g_string_append(yaml, "\n      has_4gb_buffers: true");
    append_number(yaml, "\n      simd_size: ", kernel->simd_size);
    if (kernel->has_barrier)
        g_string_append(yaml, "\n      barrier_count: 1");
    if (kernel->has_global_atomics)
        g_string_append(yaml, "\n      has_global_atomics: true");
    if (kernel->local_memory_size)
        append_number(yaml, "\n      slm_size: ", kernel->local_memory_size);
    if (kernel->required_sub_group_size)
        append_number(yaml, "\n      required_sub_group_size: ", kernel->required_sub_group_size);
    if (kernel->required_local_size[0]) {
        g_string_append(yaml, "\n      required_work_group_size:");
        for (unsigned axis = 0; axis < LW_DIMENSIONS; axis++)
            append_number(yaml, "\n        - ", kernel->required_local_size[axis]);
    }
}

static void append_field(GString *yaml, const lw_zebin_field *field)
{
    const lw_zebin_field_keywords *keywords = &lw_zebin_keyword_table[field->kind];
    append_string(yaml, "\n      - arg_type: ", keywords->type);
    append_number(yaml, "\n        offset: ", field->offset);
    append_number(yaml, "\n        size: ", field->size);
    if (lw_zebin_field_has_argument(field))
        append_number(yaml, "\n        arg_index: ", field->argument);
    if (field->kind == LW_ZEBIN_VALUE)
        append_number(yaml, "\n        source_offset: ", field->source_offset);
    if (keywords->mode) {
        append_string(yaml, "\n        addrmode: ", keywords->mode);
        append_string(yaml, "\n        addrspace: ", keywords->space);
        append_string(yaml, "\n        access_type: ",
                      field->kind == LW_ZEBIN_CONSTANT_POINTER ? "readonly" : "readwrite");
    }
    if (field->kind == LW_ZEBIN_LOCAL_POINTER)
        append_number(yaml, "\n        slm_alignment: ", MAX(field->alignment, 1));
}

static void append_binding_table(GString *yaml, const lw_zebin_kernel *kernel)
{
    size_t initial_length = yaml->len;
    for (uint32_t i = 0; i < kernel->fields.count; i++) {
        const lw_zebin_field *field = &kernel->fields.items[i];
        if (field->kind != LW_ZEBIN_SURFACE)
            continue;
        if (yaml->len == initial_length)
            g_string_append(yaml, "\n    binding_table_indices:");
        append_number(yaml, "\n      - bti_value: ", field->surface);
        append_number(yaml, "\n        arg_index: ", field->argument);
    }
}

static void append_kernel(GString *yaml, const lw_zebin_kernel *kernel)
{
    append_quoted(yaml, "\n  - name: ", kernel->name);
    append_execution_environment(yaml, kernel);
    if (kernel->fields.count)
        g_string_append(yaml, "\n    payload_arguments:");
    for (uint32_t i = 0; i < kernel->fields.count; i++)
        append_field(yaml, &kernel->fields.items[i]);
    if (kernel->local_id_axes)
        append_number(yaml,
                      "\n    per_thread_payload_arguments:\n      - arg_type: local_id"
                      "\n        offset: 0\n        size: ",
                      kernel->local_id_axes * lw_zebin_get_local_id_size(kernel));
    if (kernel->scratch_size)
        append_number(yaml,
                      "\n    per_thread_memory_buffers:\n      - type: scratch"
                      "\n        usage: single_space\n        size: ",
                      lw_zebin_get_scratch_size(kernel));
    append_binding_table(yaml, kernel);
}

/* Intel's runtime treats a missing key as empty, so a name that is unknown or cannot be quoted is
 * omitted. */
static void append_argument_info(GString *yaml, const lw_zebin_argument_info *argument)
{
    if (argument->name && is_quotable(argument->name))
        append_quoted(yaml, "\n        name: ", argument->name);
    const char *space = lw_zebin_keyword_table[argument->kind].space;
    append_string(yaml, "\n        address_qualifier: __", space ? space : "private");
    g_string_append(yaml, "\n        access_qualifier: NONE");
    if (argument->type_name && is_quotable(argument->type_name)) {
        append_string(yaml, "\n        type_name: '", argument->type_name);
        append_number(yaml, ";", argument->size);
        g_string_append_c(yaml, '\'');
    }
    bool is_qualified = argument->is_restrict || argument->is_const || argument->is_volatile;
    append_string(yaml, "\n        type_qualifiers:", is_qualified ? "" : " NONE");
    if (argument->is_restrict)
        g_string_append(yaml, " restrict");
    if (argument->is_const)
        g_string_append(yaml, " const");
    if (argument->is_volatile)
        g_string_append(yaml, " volatile");
}

static void append_argument_infos(GString *yaml, const lw_zebin *zebin)
{
    size_t initial_length = yaml->len;
    for (uint32_t i = 0; i < zebin->kernels.count; i++) {
        const lw_zebin_kernel *kernel = &zebin->kernels.items[i];
        if (!kernel->arguments.count)
            continue;
        if (yaml->len == initial_length)
            g_string_append(yaml, "\n" ARGUMENT_INFO_KEY ":");
        append_quoted(yaml, "\n  - name: ", kernel->name);
        g_string_append(yaml, "\n    args_info:");
        for (uint32_t index = 0; index < kernel->arguments.count; index++) {
            append_number(yaml, "\n      - index: ", index);
            append_argument_info(yaml, &kernel->arguments.items[index]);
        }
    }
}

static void add_metadata(lw_elf *elf, const lw_zebin *zebin)
{
    g_autoptr(GString) yaml = g_string_new("---\nversion: '1.15'\nkernels:");
    for (uint32_t i = 0; i < zebin->kernels.count; i++)
        append_kernel(yaml, &zebin->kernels.items[i]);
    append_argument_infos(yaml, zebin);
    g_string_append(yaml, "\n...\n");
    lw_elf_add_section(elf,
                       (lw_elf_section){.name = LW_ZEBIN_INFO_SECTION,
                                        .type = LW_ZEBIN_INFO_TYPE,
                                        .bytes = lw_arena_copy(elf->arena, yaml->str, yaml->len),
                                        .size = yaml->len});

    uint32_t family = zebin->product_family ? zebin->product_family
                                            : lw_zebin_get_product_family(zebin->platform, nullptr);
    lw_elf_note note = {LW_ZEBIN_NOTE_OWNER, LW_ZEBIN_PRODUCT_NOTE, &family, sizeof family};
    lw_elf_add_notes(elf, LW_ZEBIN_NOTE_SECTION, &note, 1);
}

/* The zebin's symbol N is the ELF file's N + 1. */
static uint32_t add_section(lw_elf *elf, const lw_zebin_section *contents, lw_elf_section section)
{
    section.type = SHT_PROGBITS;
    section.bytes = contents->bytes;
    section.size = contents->size;
    uint32_t index = lw_elf_add_section(elf, section);
    for (uint32_t i = 0; i < contents->relocations.count; i++) {
        const lw_zebin_relocation *relocation = &contents->relocations.items[i];
        lw_elf_add_relocation(elf, index,
                              (lw_elf_relocation){relocation->offset, relocation->kind,
                                                  relocation->symbol + 1, relocation->addend});
    }
    return index;
}

/* Intel's runtime resolves data symbols by name, and only those with global binding. */
static void add_data(lw_elf *elf, const lw_zebin *zebin)
{
    uint32_t sections[LW_ZEBIN_DATA_KIND_COUNT] = {};
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++)
        if (zebin->data[kind].size)
            sections[kind] = add_section(
                elf, &zebin->data[kind],
                (lw_elf_section){.name = lw_zebin_data_sections[kind],
                                 .flags = SHF_ALLOC | (kind == LW_ZEBIN_VARIABLES ? SHF_WRITE : 0),
                                 .alignment = LW_ZEBIN_DATA_ALIGNMENT});
    for (uint32_t i = 0; i < zebin->symbols.count; i++) {
        const lw_zebin_symbol *symbol = &zebin->symbols.items[i];
        lw_elf_add_symbol(elf, (lw_elf_symbol){symbol->name, symbol->offset, symbol->size,
                                               sections[symbol->data], STT_OBJECT, STB_GLOBAL});
    }
}

static void add_code(lw_elf *elf, const lw_zebin_kernel *kernel)
{
    g_autofree char *name = g_strconcat(LW_ZEBIN_CODE_PREFIX, kernel->name, nullptr);
    uint32_t size = kernel->code.size;
    uint32_t section =
        add_section(elf, &kernel->code,
                    (lw_elf_section){.name = lw_arena_string(elf->arena, name),
                                     .flags = SHF_ALLOC | SHF_EXECINSTR,
                                     .alignment = LW_ZEBIN_CODE_ALIGNMENT,
                                     .padding = lw_zebin_get_code_size(kernel) - size});
    lw_elf_add_symbol(elf, (lw_elf_symbol){kernel->name, 0, size, section, STT_FUNC, STB_LOCAL});
}

static bool check_kernel(const lw_zebin_kernel *kernel, GError **error)
{
    /* Intel's runtime splits the YAML at the first occurrence of this key, even inside a string. */
    if (!is_quotable(kernel->name) || strstr(kernel->name, ARGUMENT_INFO_KEY)) {
        g_autofree char *escaped_name = g_strescape(kernel->name, nullptr);
        return lw_fail(
            error, LW_ERROR_UNSUPPORTED,
            "the kernel name \"%s\" is not valid in a zebin; expected printable characters "
            "without ', \\ or " ARGUMENT_INFO_KEY,
            escaped_name);
    }
    if (kernel->scratch_size > LW_ZEBIN_MAX_SCRATCH_SIZE)
        return lw_fail(error, LW_ERROR_LIMIT,
                       "kernel %s needs %u bytes of private memory per thread; the maximum is %d",
                       kernel->name, kernel->scratch_size, LW_ZEBIN_MAX_SCRATCH_SIZE);
    if (kernel->local_memory_size > LW_ZEBIN_MAX_LOCAL_MEMORY_SIZE)
        return lw_fail(error, LW_ERROR_LIMIT,
                       "kernel %s needs %u bytes of local memory; the maximum is %d", kernel->name,
                       kernel->local_memory_size, LW_ZEBIN_MAX_LOCAL_MEMORY_SIZE);
    return true;
}

GBytes *lw_zebin_write(const lw_zebin *zebin, GError **error)
{
    g_auto(lw_arena) arena = {};
    lw_elf elf;
    lw_elf_init(&elf, &arena, true, LW_ZEBIN_MACHINE);
    elf.abi_version = 1;
    add_data(&elf, zebin);
    for (uint32_t i = 0; i < zebin->kernels.count; i++) {
        if (!check_kernel(&zebin->kernels.items[i], error))
            return nullptr;
        add_code(&elf, &zebin->kernels.items[i]);
    }
    add_metadata(&elf, zebin);
    return lw_elf_write(&elf, error);
}
