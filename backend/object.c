/* Builds a relocatable object from code and globals. */
#include "backend/object.h"

#include "ir/bits.h"

enum {
    MAX_BYTES = INT32_MAX
};

typedef enum {
    READ_ONLY,
    RELRO, /* constants that contain addresses */
    WRITABLE,
    ZERO_INITIALISED,
    SECTION_KINDS
} section_kind;

void lw_object_init(lw_object *object, lw_arena *arena, const lw_module *module, bool is_64_bit,
                    uint16_t machine, uint32_t pointer_relocation)
{
    *object = (lw_object){
        .module = module,
        .pointer_relocation = pointer_relocation,
        .function_symbols = lw_arena_new(arena, uint32_t, module->functions.count),
        .global_symbols = lw_arena_new(arena, uint32_t, module->globals.count),
    };
    lw_elf_init(&object->elf, arena, is_64_bit, machine);
    object->text =
        lw_elf_add_section(&object->elf, (lw_elf_section){.name = ".text",
                                                          .type = SHT_PROGBITS,
                                                          .flags = SHF_ALLOC | SHF_EXECINSTR});
}

void lw_append_code(lw_object *object, const void *bytes, uint32_t size)
{
    uint32_t start = object->code.count;
    if (size > object->code.capacity - start) {
        uint32_t capacity = MAX(start + size, 2 * start);
        uint8_t *grown = lw_arena_allocate(object->elf.arena, capacity);
        object->code.items = start ? memcpy(grown, object->code.items, start) : grown;
        object->code.capacity = capacity;
    }
    if (bytes && size)
        memcpy(object->code.items + start, bytes, size);
    object->code.count += size;
}

static uint32_t add_undefined(lw_object *object, const char *name)
{
    return lw_elf_add_symbol(&object->elf, (lw_elf_symbol){.name = name, .binding = STB_GLOBAL});
}

uint32_t lw_get_function_symbol(lw_object *object, uint32_t function_index)
{
    uint32_t *symbol = &object->function_symbols[function_index];
    if (!*symbol)
        *symbol = add_undefined(object, object->module->functions.items[function_index]->name);
    return *symbol;
}

uint32_t lw_get_global_symbol(lw_object *object, const lw_global *global)
{
    uint32_t *symbol = &object->global_symbols[global->index];
    if (!*symbol) {
        *symbol = add_undefined(object, global->name);
        object->elf.symbols.items[*symbol].binding = STB_LOCAL;
        lw_list_push(object->elf.arena, &object->data, (struct lw_data_symbol){global, *symbol});
    }
    return *symbol;
}

uint32_t lw_get_libcall_symbol(lw_object *object, const char *name)
{
    for (uint32_t i = 0; i < object->libcall_symbols.count; i++)
        if (g_str_equal(object->elf.symbols.items[object->libcall_symbols.items[i]].name, name))
            return object->libcall_symbols.items[i];
    const lw_function *definition = lw_find_function(object->module, name);
    uint32_t symbol = definition ? lw_get_function_symbol(object, definition->index)
                                 : add_undefined(object, name);
    lw_list_push(object->elf.arena, &object->libcall_symbols, symbol);
    return symbol;
}

void lw_define_function(lw_object *object, uint32_t function_index, bool is_local, size_t start,
                        size_t size)
{
    uint32_t index = lw_get_function_symbol(object, function_index);
    lw_elf_symbol *symbol = &object->elf.symbols.items[index];
    symbol->section = object->text;
    symbol->value = start;
    symbol->size = size;
    symbol->type = STT_FUNC;
    symbol->binding = is_local ? STB_LOCAL : STB_GLOBAL;
}

void lw_export_constant(lw_object *object, const char *name, const void *bytes, size_t size,
                        uint32_t alignment)
{
    lw_arena *arena = object->elf.arena;
    lw_global *global = lw_arena_new(arena, lw_global, 1);
    *global = (lw_global){.name = lw_arena_string(arena, name),
                          .space = LW_SPACE_CONSTANT,
                          .size = size,
                          .alignment = alignment,
                          .bytes = lw_arena_copy(arena, bytes, size)};
    lw_list_push(arena, &object->data,
                 (struct lw_data_symbol){global, add_undefined(object, global->name)});
}

static section_kind get_section_kind(const lw_global *global)
{
    if (global->space == LW_SPACE_CONSTANT)
        return global->relocations.count ? RELRO : READ_ONLY;
    return global->bytes || global->relocations.count ? WRITABLE : ZERO_INITIALISED;
}

static void lay_out_global(lw_object *object, struct lw_data_symbol data_symbol,
                           uint32_t section_index)
{
    const lw_global *global = data_symbol.global;
    lw_elf_section *section = &object->elf.sections.items[section_index];
    uint32_t alignment = MAX(global->alignment, 4);
    uint64_t offset = lw_align_up(section->size, alignment);
    section->size = offset + MIN(global->size, MAX_BYTES);
    section->alignment = MAX(section->alignment, alignment);
    lw_elf_symbol *symbol = &object->elf.symbols.items[data_symbol.symbol];
    *symbol = (lw_elf_symbol){global->name,  offset,     global->size,
                              section_index, STT_OBJECT, symbol->binding};
    for (uint32_t i = 0; i < global->relocations.count; i++) {
        const lw_relocation *pointer = &global->relocations.items[i];
        lw_elf_add_relocation(
            &object->elf, section_index,
            (lw_elf_relocation){offset + pointer->offset, object->pointer_relocation,
                                lw_get_global_symbol(object, pointer->target), pointer->addend});
    }
}

static bool add_data(lw_object *object, GError **error)
{
    static const lw_elf_section templates[SECTION_KINDS] = {
        [READ_ONLY] = {.name = ".rodata", .type = SHT_PROGBITS, .flags = SHF_ALLOC},
        [RELRO] = {.name = ".data.rel.ro", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_WRITE},
        [WRITABLE] = {.name = ".data", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_WRITE},
        [ZERO_INITIALISED] = {.name = ".bss", .type = SHT_NOBITS, .flags = SHF_ALLOC | SHF_WRITE},
    };
    lw_elf *elf = &object->elf;
    uint32_t sections[SECTION_KINDS] = {};
    for (uint32_t i = 0; i < object->data.count; i++) {
        section_kind kind = get_section_kind(object->data.items[i].global);
        if (!sections[kind])
            sections[kind] = lw_elf_add_section(elf, templates[kind]);
        lay_out_global(object, object->data.items[i], sections[kind]);
    }
    uint64_t total = 0;
    for (uint32_t i = 0; i < elf->sections.count; i++)
        total += elf->sections.items[i].size;
    if (total >= MAX_BYTES)
        return lw_fail(error, LW_ERROR_LIMIT, "the code and its data take 2 GB or more");

    uint8_t *bytes[SECTION_KINDS] = {};
    for (section_kind kind = READ_ONLY; kind < ZERO_INITIALISED; kind++) {
        lw_elf_section *section = &elf->sections.items[sections[kind]];
        if (!sections[kind])
            continue;
        section->bytes = bytes[kind] = lw_arena_try_allocate(elf->arena, section->size, error);
        if (!section->bytes)
            return false;
    }
    for (uint32_t i = 0; i < object->data.count; i++) {
        const lw_global *global = object->data.items[i].global;
        uint64_t offset = elf->symbols.items[object->data.items[i].symbol].value;
        if (global->bytes)
            memcpy(bytes[get_section_kind(global)] + offset, global->bytes, global->size);
    }
    return true;
}

GBytes *lw_object_write(lw_object *object, unsigned code_alignment, GError **error)
{
    lw_elf_section *text = &object->elf.sections.items[object->text];
    text->bytes = object->code.items;
    text->size = object->code.count;
    text->alignment = code_alignment;
    if (!add_data(object, error))
        return nullptr;
    /* Without this note, linkers make the whole program's stack executable. */
    lw_elf_add_section(
        &object->elf,
        (lw_elf_section){.name = ".note.GNU-stack", .type = SHT_PROGBITS, .alignment = 1});
    return lw_elf_write(&object->elf, error);
}
