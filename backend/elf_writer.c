/* Builds and writes ELF files. One string table names both sections and symbols, as Intel's driver
 * expects. The two classes differ in the size of an address and in the order of a symbol's
 * fields. */
#include "backend/elf.h"

#include "ir/bits.h"
#include "ir/memory.h"

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN);

void lw_elf_init(lw_elf *elf, lw_arena *arena, bool is_64_bit, uint16_t machine)
{
    *elf = (lw_elf){
        .arena = arena,
        .is_64_bit = is_64_bit,
        .has_addends = true,
        .type = ET_REL,
        .machine = machine,
    };
    lw_elf_add_section(elf, (lw_elf_section){.name = ""});
    lw_elf_add_symbol(elf, (lw_elf_symbol){.name = ""});
}

uint32_t lw_elf_add_section(lw_elf *elf, lw_elf_section section)
{
    lw_list_push(elf->arena, &elf->sections, section);
    return elf->sections.count - 1;
}

uint32_t lw_elf_add_symbol(lw_elf *elf, lw_elf_symbol symbol)
{
    lw_list_push(elf->arena, &elf->symbols, symbol);
    return elf->symbols.count - 1;
}

void lw_elf_add_relocation(lw_elf *elf, uint32_t section, lw_elf_relocation relocation)
{
    lw_list_push(elf->arena, &elf->sections.items[section].relocations, relocation);
}

uint32_t lw_elf_add_notes(lw_elf *elf, const char *section_name, const lw_elf_note *notes,
                          unsigned count)
{
    size_t size = 0;
    for (unsigned i = 0; i < count; i++)
        size += sizeof(Elf32_Nhdr) + lw_align_up(strlen(notes[i].owner) + 1, 4) +
                lw_align_up(notes[i].size, 4);
    uint8_t *bytes = lw_arena_allocate(elf->arena, size), *next = bytes;
    for (unsigned i = 0; i < count; i++) {
        Elf32_Nhdr header = {strlen(notes[i].owner) + 1, notes[i].size, notes[i].type};
        memcpy(next, &header, sizeof header);
        next += sizeof header;
        memcpy(next, notes[i].owner, header.n_namesz);
        next += lw_align_up(header.n_namesz, 4);
        memcpy(next, notes[i].bytes, header.n_descsz);
        next += lw_align_up(header.n_descsz, 4);
    }
    return lw_elf_add_section(
        elf,
        (lw_elf_section){
            .name = section_name, .type = SHT_NOTE, .alignment = 4, .bytes = bytes, .size = size});
}

typedef struct {
    const lw_elf *elf;
    unsigned address_size; /* 4 or 8 bytes */
    uint8_t *file;
    Elf64_Shdr *headers; /* the caller's sections, .symtab, .strtab, then relocation tables */
    uint32_t header_count, symbol_table, string_table;
    uint32_t *symbol_index; /* in the file, where local symbols come first */
    char *next_string;
} writer;

static inline void write_integer(uint8_t **cursor, uint64_t number, unsigned size)
{
    if (size == 8)
        memcpy(*cursor, &number, 8);
    else if (size == 4)
        memcpy(*cursor, &number, 4);
    else
        memcpy(*cursor, &number, size);
    *cursor += size;
}

static const char *get_relocation_prefix(const lw_elf *elf)
{
    return elf->has_addends ? ".rela" : ".rel";
}

static uint32_t add_string(writer *out, const char *prefix, const char *text)
{
    char *start = out->next_string;
    out->next_string = g_stpcpy(*prefix ? g_stpcpy(start, prefix) : start, text) + 1;
    return start - (char *)out->file - out->headers[out->string_table].sh_offset;
}

static uint64_t get_string_table_size(const lw_elf *elf)
{
    uint64_t size = 1 + sizeof ".symtab" + sizeof ".strtab";
    for (uint32_t i = 1; i < elf->sections.count; i++)
        size += strlen(elf->sections.items[i].name) + 1 +
                (elf->sections.items[i].relocations.count ? strlen(get_relocation_prefix(elf)) : 0);
    for (uint32_t i = 1; i < elf->symbols.count; i++)
        size += strlen(elf->symbols.items[i].name) + 1;
    return size;
}

/* Returns the number of local symbols. */
static uint32_t order_symbols(writer *out)
{
    const lw_elf *elf = out->elf;
    out->symbol_index = lw_arena_new(elf->arena, uint32_t, elf->symbols.count);
    uint32_t locals = 0;
    for (uint32_t i = 0; i < elf->symbols.count; i++)
        if (elf->symbols.items[i].binding == STB_LOCAL)
            out->symbol_index[i] = locals++;
    for (uint32_t i = 0, next = locals; i < elf->symbols.count; i++)
        if (elf->symbols.items[i].binding != STB_LOCAL)
            out->symbol_index[i] = next++;
    return locals;
}

static Elf64_Shdr make_table_header(const writer *out, uint32_t type, uint64_t entry_size,
                                    uint64_t count, uint32_t link, uint32_t info)
{
    return (Elf64_Shdr){.sh_type = type,
                        .sh_flags = type == SHT_SYMTAB ? 0 : SHF_INFO_LINK,
                        .sh_size = entry_size * count,
                        .sh_link = link,
                        .sh_info = info,
                        .sh_addralign = out->address_size,
                        .sh_entsize = entry_size};
}

static void create_section_headers(writer *out)
{
    const lw_elf *elf = out->elf;
    out->symbol_table = elf->sections.count;
    out->string_table = elf->sections.count + 1;
    out->header_count = elf->sections.count + 2;
    out->headers = lw_arena_new(elf->arena, Elf64_Shdr, 2 * elf->sections.count + 2);
    for (uint32_t i = 1; i < elf->sections.count; i++) {
        const lw_elf_section *section = &elf->sections.items[i];
        out->headers[i] = (Elf64_Shdr){.sh_type = section->type,
                                       .sh_flags = section->flags,
                                       .sh_addr = section->address,
                                       .sh_size = section->size + section->padding,
                                       .sh_addralign = MAX(section->alignment, 1)};
        if (section->relocations.count)
            out->headers[out->header_count++] =
                make_table_header(out, elf->has_addends ? SHT_RELA : SHT_REL,
                                  out->address_size * (2 + elf->has_addends),
                                  section->relocations.count, out->symbol_table, i);
    }
    out->headers[out->symbol_table] =
        make_table_header(out, SHT_SYMTAB, elf->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym),
                          elf->symbols.count, out->string_table, order_symbols(out));
    out->headers[out->string_table] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_size = get_string_table_size(elf), .sh_addralign = 1};
}

/* Returns the offset of the section headers, which come last. */
static uint64_t lay_out_sections(writer *out, uint64_t offset)
{
    for (uint32_t i = 1; i < out->header_count; i++) {
        Elf64_Shdr *header = &out->headers[i];
        header->sh_offset = offset = lw_align_up(offset, header->sh_addralign);
        offset += header->sh_type == SHT_NOBITS ? 0 : header->sh_size;
    }
    return lw_align_up(offset, out->address_size);
}

static void write_symbols(writer *out)
{
    const Elf64_Shdr *table = &out->headers[out->symbol_table];
    for (uint32_t i = 1; i < out->elf->symbols.count; i++) {
        const lw_elf_symbol *symbol = &out->elf->symbols.items[i];
        uint8_t *entry = out->file + table->sh_offset + out->symbol_index[i] * table->sh_entsize;
        uint32_t name = add_string(out, "", symbol->name);
        uint8_t info = ELF64_ST_INFO(symbol->binding, symbol->type);
        if (out->elf->is_64_bit)
            *(Elf64_Sym *)entry =
                (Elf64_Sym){name, info, 0, symbol->section, symbol->value, symbol->size};
        else
            *(Elf32_Sym *)entry =
                (Elf32_Sym){name, symbol->value, symbol->size, info, 0, symbol->section};
    }
}

static void write_relocations(const writer *out, const lw_elf_section *section, uint8_t *cursor)
{
    for (uint32_t i = 0; i < section->relocations.count; i++) {
        const lw_elf_relocation *relocation = &section->relocations.items[i];
        uint64_t symbol = out->symbol_index[relocation->symbol];
        write_integer(&cursor, relocation->offset, out->address_size);
        write_integer(&cursor, symbol << (out->elf->is_64_bit ? 32 : 8) | relocation->type,
                      out->address_size);
        if (out->elf->has_addends)
            write_integer(&cursor, (uint64_t)relocation->addend, out->address_size);
    }
}

static void write_sections(writer *out)
{
    Elf64_Shdr *relocations = &out->headers[out->string_table + 1];
    for (uint32_t i = 1; i < out->elf->sections.count; i++) {
        const lw_elf_section *section = &out->elf->sections.items[i];
        if (section->bytes)
            memcpy(out->file + out->headers[i].sh_offset, section->bytes, section->size);
        const char *prefix = section->relocations.count ? get_relocation_prefix(out->elf) : "";
        uint32_t name = add_string(out, prefix, section->name);
        out->headers[i].sh_name = name + strlen(prefix);
        if (section->relocations.count) {
            relocations->sh_name = name;
            write_relocations(out, section, out->file + relocations++->sh_offset);
        }
    }
    out->headers[out->symbol_table].sh_name = add_string(out, "", ".symtab");
    out->headers[out->string_table].sh_name = add_string(out, "", ".strtab");
}

static void write_section_headers(const writer *out, uint8_t *cursor)
{
    if (out->elf->is_64_bit) {
        memcpy(cursor, out->headers, out->header_count * sizeof *out->headers);
        return;
    }
    for (uint32_t i = 0; i < out->header_count; i++) {
        const Elf64_Shdr *header64 = &out->headers[i];
        ((Elf32_Shdr *)cursor)[i] = (Elf32_Shdr){
            header64->sh_name,      header64->sh_type,   header64->sh_flags, header64->sh_addr,
            header64->sh_offset,    header64->sh_size,   header64->sh_link,  header64->sh_info,
            header64->sh_addralign, header64->sh_entsize};
    }
}

GBytes *lw_elf_write(const lw_elf *elf, GError **error)
{
    writer out = {.elf = elf, .address_size = elf->is_64_bit ? 8 : 4};
    create_section_headers(&out);
    if (out.header_count >= SHN_LORESERVE) {
        lw_fail(error, LW_ERROR_LIMIT, "the ELF file needs %u sections; the limit is %d",
                out.header_count, SHN_LORESERVE - 1);
        return nullptr;
    }
    unsigned file_header_size = elf->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    unsigned section_header_size = elf->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    uint64_t headers_offset = lay_out_sections(&out, file_header_size);
    uint64_t size = headers_offset + out.header_count * section_header_size;

    if (!(out.file = lw_try_allocate(size))) {
        lw_fail_out_of_memory(error, size);
        return nullptr;
    }
    out.next_string = (char *)out.file + out.headers[out.string_table].sh_offset + 1;
    write_sections(&out);
    write_symbols(&out);
    write_section_headers(&out, out.file + headers_offset);

    const uint8_t identification[EI_NIDENT] = {ELFMAG0,
                                               ELFMAG1,
                                               ELFMAG2,
                                               ELFMAG3,
                                               elf->is_64_bit ? ELFCLASS64 : ELFCLASS32,
                                               ELFDATA2LSB,
                                               EV_CURRENT,
                                               elf->os_abi,
                                               elf->abi_version};
    memcpy(out.file, identification, sizeof identification);
    uint8_t *cursor = out.file + sizeof identification;
    write_integer(&cursor, elf->type, 2);
    write_integer(&cursor, elf->machine, 2);
    write_integer(&cursor, EV_CURRENT, 4);
    write_integer(&cursor, elf->entry, out.address_size);
    write_integer(&cursor, 0, out.address_size); /* no program headers */
    write_integer(&cursor, headers_offset, out.address_size);
    write_integer(&cursor, elf->flags, 4);
    write_integer(&cursor, file_header_size, 2);
    write_integer(&cursor, 0, 4); /* their size and number */
    write_integer(&cursor, section_header_size, 2);
    write_integer(&cursor, out.header_count, 2);
    write_integer(&cursor, out.string_table, 2);
    return g_bytes_new_take(out.file, size);
}
