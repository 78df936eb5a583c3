/* Reads a zebin from any compiler: code and data from the ELF file, the rest from its YAML. */
#include "backend/elf.h"
#include "backend/gen/zebin_format.h"

#include "config.h"

#if LW_HAVE_YAML
#include <yaml.h>

enum {
    MAX_NESTING_DEPTH = 16
};

/* After the first error, lookups return default values, so callers need not check each one. */
typedef struct {
    lw_arena *arena;
    lw_elf elf;
    lw_zebin *zebin;
    uint32_t *symbol_indices; /* by ELF symbol: 1 + its index in the zebin, or 0 */
    yaml_document_t document;
    GError *error;
} zebin_reader;

static bool report_malformed(zebin_reader *reader, const char *cause, const char *subject)
{
    return lw_fail(&reader->error, LW_ERROR_INVALID, "malformed zebin: %s %s", cause, subject);
}

static bool report_unsupported(zebin_reader *reader, const char *feature, const char *subject)
{
    return lw_fail(&reader->error, LW_ERROR_UNSUPPORTED, "the zebin uses an unsupported %s: %s",
                   feature, subject);
}

static const char *get_scalar(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static yaml_node_t *find_member(zebin_reader *reader, const yaml_node_t *node, const char *key)
{
    if (!node || node->type != YAML_MAPPING_NODE)
        return nullptr;
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++)
        if (!strcmp(get_scalar(yaml_document_get_node(&reader->document, pair->key)), key))
            return yaml_document_get_node(&reader->document, pair->value);
    return nullptr;
}

/* Returns null past the end of the sequence, and after an error. */
static yaml_node_t *get_item(zebin_reader *reader, const yaml_node_t *node, ptrdiff_t index)
{
    if (reader->error || !node || node->type != YAML_SEQUENCE_NODE ||
        index >= node->data.sequence.items.top - node->data.sequence.items.start)
        return nullptr;
    return yaml_document_get_node(&reader->document, node->data.sequence.items.start[index]);
}

/* A missing node is 0. */
static uint32_t parse_number(zebin_reader *reader, const yaml_node_t *node)
{
    guint64 number = 0;
    if (node && !g_ascii_string_to_unsigned(get_scalar(node), 10, 0, INT32_MAX, &number, nullptr))
        report_malformed(reader, "expected a number, not", get_scalar(node));
    return number;
}

static uint32_t parse_member_number(zebin_reader *reader, const yaml_node_t *node, const char *key)
{
    return parse_number(reader, find_member(reader, node, key));
}

static bool has_member_value(zebin_reader *reader, const yaml_node_t *node, const char *key,
                             const char *value)
{
    return !strcmp(get_scalar(find_member(reader, node, key)), value);
}

static void read_section(zebin_reader *reader, const lw_elf_section *section, uint64_t size,
                         lw_zebin_section *contents)
{
    if (!section->bytes || size > section->size || size > INT32_MAX) {
        report_malformed(reader, "the contents are truncated in section", section->name);
        return;
    }
    *contents = (lw_zebin_section){.bytes = section->bytes, .size = size};
    for (uint32_t i = 0; i < section->relocations.count; i++) {
        const lw_elf_relocation *relocation = &section->relocations.items[i];
        unsigned width = relocation->type == LW_ZEBIN_ADDRESS_64 ? 8 : 4;
        uint32_t symbol = reader->symbol_indices[relocation->symbol];
        if (relocation->type < LW_ZEBIN_ADDRESS_64 || relocation->type > LW_ZEBIN_ADDRESS_HIGH ||
            !symbol)
            report_unsupported(reader, "relocation",
                               reader->elf.symbols.items[relocation->symbol].name);
        else if (relocation->offset > size || width > size - relocation->offset)
            report_malformed(reader, "a relocation is out of bounds in section", section->name);
        lw_list_push(reader->arena, &contents->relocations,
                     (lw_zebin_relocation){relocation->type, relocation->offset, symbol - 1,
                                           relocation->addend});
    }
}

static void read_data(zebin_reader *reader)
{
    const lw_elf_section *sections[LW_ZEBIN_DATA_KIND_COUNT];
    reader->symbol_indices = lw_arena_new(reader->arena, uint32_t, reader->elf.symbols.count);
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++) {
        sections[kind] = lw_elf_find_section(&reader->elf, lw_zebin_data_sections[kind]);
        for (uint32_t i = 1; sections[kind] && i < reader->elf.symbols.count; i++) {
            const lw_elf_symbol *symbol = &reader->elf.symbols.items[i];
            if (symbol->section != sections[kind] - reader->elf.sections.items)
                continue;
            lw_list_push(reader->arena, &reader->zebin->symbols,
                         (lw_zebin_symbol){symbol->name, kind, symbol->value, symbol->size});
            reader->symbol_indices[i] = reader->zebin->symbols.count;
        }
    }
    for (unsigned kind = 0; kind < LW_ZEBIN_DATA_KIND_COUNT; kind++)
        if (sections[kind])
            read_section(reader, sections[kind], sections[kind]->size, &reader->zebin->data[kind]);
}

static lw_zebin_field_kind parse_field_kind(zebin_reader *reader, const yaml_node_t *node)
{
    for (unsigned kind = 0; kind < LW_ZEBIN_FIELD_KIND_COUNT; kind++) {
        const lw_zebin_field_keywords *keywords = &lw_zebin_keyword_table[kind];
        if (!has_member_value(reader, node, "arg_type", keywords->type))
            continue;
        bool same_space =
            keywords->space && has_member_value(reader, node, "addrspace", keywords->space);
        bool constant_surface =
            kind == LW_ZEBIN_SURFACE && has_member_value(reader, node, "addrspace", "constant");
        if (!keywords->mode || (has_member_value(reader, node, "addrmode", keywords->mode) &&
                                (same_space || constant_surface)))
            return kind;
    }
    const yaml_node_t *space = find_member(reader, node, "addrspace");
    report_unsupported(reader, "kind of argument",
                       get_scalar(space ? space : find_member(reader, node, "arg_type")));
    return LW_ZEBIN_VALUE;
}

static void read_fields(zebin_reader *reader, const yaml_node_t *description,
                        lw_zebin_kernel *kernel)
{
    const yaml_node_t *fields = find_member(reader, description, "payload_arguments"), *node;
    for (int i = 0; (node = get_item(reader, fields, i)); i++) {
        lw_zebin_field field = {
            .kind = parse_field_kind(reader, node),
            .offset = parse_member_number(reader, node, "offset"),
            .size = parse_member_number(reader, node, "size"),
            .argument = parse_member_number(reader, node, "arg_index"),
            .source_offset = parse_member_number(reader, node, "source_offset"),
            .alignment = parse_member_number(reader, node, "slm_alignment"),
        };
        /* A stateful pointer is a surface only if the binding table lists it. */
        if (field.kind != LW_ZEBIN_SURFACE)
            lw_list_push(reader->arena, &kernel->fields, field);
    }
    const yaml_node_t *table = find_member(reader, description, "binding_table_indices");
    for (int i = 0; (node = get_item(reader, table, i)); i++)
        lw_list_push(reader->arena, &kernel->fields,
                     (lw_zebin_field){.kind = LW_ZEBIN_SURFACE,
                                      .argument = parse_member_number(reader, node, "arg_index"),
                                      .surface = parse_member_number(reader, node, "bti_value")});
}

static void read_per_thread_resources(zebin_reader *reader, const yaml_node_t *description,
                                      lw_zebin_kernel *kernel)
{
    const yaml_node_t *payload = find_member(reader, description, "per_thread_payload_arguments"),
                      *node;
    for (int i = 0; (node = get_item(reader, payload, i)); i++) {
        if (!has_member_value(reader, node, "arg_type", "local_id"))
            report_unsupported(reader, "per-thread argument",
                               get_scalar(find_member(reader, node, "arg_type")));
        kernel->local_id_axes =
            parse_member_number(reader, node, "size") / lw_zebin_get_local_id_size(kernel);
    }
    const yaml_node_t *buffers = find_member(reader, description, "per_thread_memory_buffers");
    for (int i = 0; (node = get_item(reader, buffers, i)); i++) {
        uint64_t size = parse_member_number(reader, node, "size");
        size *= has_member_value(reader, node, "is_simt_thread", "true") ? kernel->simd_size : 1;
        if (has_member_value(reader, node, "type", "scratch") && !kernel->scratch_size)
            kernel->scratch_size = MIN(size, UINT32_MAX);
        else if (has_member_value(reader, node, "type", "global"))
            kernel->private_size = MIN(size, UINT32_MAX);
        else
            report_unsupported(reader, "per-thread buffer",
                               get_scalar(find_member(reader, node, "type")));
    }
}

static void read_kernel(zebin_reader *reader, const yaml_node_t *description)
{
    const yaml_node_t *environment = find_member(reader, description, "execution_env");
    lw_zebin_kernel kernel = {
        .name =
            lw_arena_string(reader->arena, get_scalar(find_member(reader, description, "name"))),
        .simd_size = parse_member_number(reader, environment, "simd_size"),
        .local_memory_size = parse_member_number(reader, environment, "slm_size"),
        .has_barrier = parse_member_number(reader, environment, "barrier_count") != 0,
        .has_global_atomics = has_member_value(reader, environment, "has_global_atomics", "true"),
    };
    const yaml_node_t *required = find_member(reader, environment, "required_work_group_size");
    for (int axis = 0; axis < LW_DIMENSIONS; axis++)
        kernel.required_local_size[axis] = parse_number(reader, get_item(reader, required, axis));
    read_fields(reader, description, &kernel);
    read_per_thread_resources(reader, description, &kernel);

    g_autofree char *section_name = g_strconcat(LW_ZEBIN_CODE_PREFIX, kernel.name, nullptr);
    const lw_elf_section *code = lw_elf_find_section(&reader->elf, section_name);
    if (!code || lw_zebin_find_kernel(reader->zebin, kernel.name, nullptr)) {
        report_malformed(reader, "expected exactly one description and one code section for kernel",
                         kernel.name);
        return;
    }
    const lw_elf_symbol *symbol = lw_elf_find_symbol(&reader->elf, kernel.name);
    bool has_size = symbol && symbol->type == STT_FUNC && symbol->size;
    read_section(reader, code, has_size ? symbol->size : code->size, &kernel.code);
    lw_list_push(reader->arena, &reader->zebin->kernels, kernel);
}

static bool read_platform(zebin_reader *reader)
{
    const lw_elf_section *notes = lw_elf_find_section(&reader->elf, LW_ZEBIN_NOTE_SECTION);
    lw_elf_note note;
    uint32_t product;
    if (!notes || !lw_elf_find_note(notes, LW_ZEBIN_NOTE_OWNER, LW_ZEBIN_PRODUCT_NOTE, &note) ||
        note.size != sizeof product)
        return report_malformed(reader, "the product family note is missing from",
                                LW_ZEBIN_NOTE_SECTION);
    memcpy(&product, note.bytes, sizeof product);
    reader->zebin->product_family = product;
    return lw_zebin_find_platform(product, &reader->zebin->platform) ||
           lw_fail(
               &reader->error, LW_ERROR_UNSUPPORTED,
               "the zebin is for product family %u; expected a supported Gen9 or Gen12LP product",
               product);
}

/* Aliases and deep nesting make the parsing time of a small text unbounded, and no zebin uses
 * them. */
static bool is_bounded_yaml(const lw_elf_section *text)
{
    yaml_parser_t parser;
    yaml_event_t event;
    yaml_event_type_t type = YAML_NO_EVENT;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, text->bytes, text->size);
    for (int depth = 0; depth < MAX_NESTING_DEPTH && type != YAML_STREAM_END_EVENT &&
                        type != YAML_ALIAS_EVENT && yaml_parser_parse(&parser, &event);) {
        type = event.type;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return type == YAML_STREAM_END_EVENT;
}

static bool load_metadata(zebin_reader *reader)
{
    const lw_elf_section *text = lw_elf_find_section(&reader->elf, LW_ZEBIN_INFO_SECTION);
    bool loaded = false;
    if (text && text->bytes && is_bounded_yaml(text)) {
        yaml_parser_t parser;
        yaml_parser_initialize(&parser);
        yaml_parser_set_input_string(&parser, text->bytes, text->size);
        loaded = yaml_parser_load(&parser, &reader->document);
        yaml_parser_delete(&parser);
    }
    return loaded || report_malformed(reader, "expected YAML without aliases or deep nesting in",
                                      LW_ZEBIN_INFO_SECTION);
}

static void clear_reader(zebin_reader *reader)
{
    yaml_document_delete(&reader->document);
    g_clear_error(&reader->error);
}

lw_zebin *lw_zebin_read(lw_arena *arena, const void *bytes, size_t size, GError **error)
{
    [[gnu::cleanup(clear_reader)]] zebin_reader reader = {
        .arena = arena, .zebin = lw_arena_new(arena, lw_zebin, 1)};
    if (!lw_is_zebin(bytes, size)) {
        lw_fail(&reader.error, LW_ERROR_INVALID, "not a zebin");
    } else if (lw_elf_read(&reader.elf, arena, bytes, size, &reader.error) &&
               read_platform(&reader) && load_metadata(&reader)) {
        const yaml_node_t *root = yaml_document_get_root_node(&reader.document), *kernel;
        const char *version = get_scalar(find_member(&reader, root, "version"));
        if (!g_str_has_prefix(version, "1."))
            report_unsupported(&reader, "version", version);
        read_data(&reader);
        const yaml_node_t *kernels = find_member(&reader, root, "kernels");
        for (int i = 0; (kernel = get_item(&reader, kernels, i)); i++)
            read_kernel(&reader, kernel);
    }
    if (!reader.error)
        return reader.zebin;
    g_propagate_error(error, g_steal_pointer(&reader.error));
    return nullptr;
}

#else

lw_zebin *lw_zebin_read(lw_arena *, [[maybe_unused]] const void *bytes,
                        [[maybe_unused]] size_t size, GError **error)
{
    lw_fail(error, LW_ERROR_UNSUPPORTED, "reading a zebin requires a build with libyaml");
    return nullptr;
}

#endif
