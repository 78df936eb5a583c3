/* Reads untrusted ELF files. */
#include "backend/elf.h"

#include "ir/bits.h"

typedef struct {
    lw_elf *elf;
    const uint8_t *file;
    size_t size;
    unsigned address_size; /* 4 or 8 bytes */
    Elf64_Shdr *headers;
    GError **error;
} reader;

static uint64_t read_integer(const uint8_t **cursor, unsigned size)
{
    uint64_t number = 0;
    memcpy(&number, *cursor, size);
    *cursor += size;
    return number;
}

static bool report_malformed(const reader *in, const char *cause)
{
    return lw_fail(in->error, LW_ERROR_INVALID, "malformed ELF file: %s", cause);
}

static const uint8_t *get_file_range(const reader *in, uint64_t offset, uint64_t size)
{
    return offset <= in->size && size <= in->size - offset ? in->file + offset : nullptr;
}

static const char *get_string(const reader *in, uint32_t table, uint64_t offset)
{
    if (table >= in->elf->sections.count)
        return nullptr;
    const lw_elf_section *strings = &in->elf->sections.items[table];
    bool valid = strings->bytes && offset < strings->size && !strings->bytes[strings->size - 1];
    return valid ? (const char *)strings->bytes + offset : nullptr;
}

static bool read_file_header(reader *in, Elf64_Ehdr *header)
{
    if (!lw_elf_has_magic(in->file, in->size))
        return lw_fail(in->error, LW_ERROR_INVALID, "not an ELF file");
    bool is_64_bit = in->size > EI_CLASS && in->file[EI_CLASS] == ELFCLASS64;
    if (in->size < (is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr)))
        return report_malformed(in, "the header is truncated");
    if ((!is_64_bit && in->file[EI_CLASS] != ELFCLASS32) || in->file[EI_DATA] != ELFDATA2LSB)
        return lw_fail(in->error, LW_ERROR_UNSUPPORTED, "not a little-endian ELF32 or ELF64 file");

    lw_elf *elf = in->elf;
    const uint8_t *cursor = in->file + EI_NIDENT;
    in->address_size = is_64_bit ? 8 : 4;
    elf->is_64_bit = is_64_bit;
    elf->os_abi = in->file[EI_OSABI];
    elf->abi_version = in->file[EI_ABIVERSION];
    elf->type = read_integer(&cursor, 2);
    elf->machine = read_integer(&cursor, 2);
    header->e_version = read_integer(&cursor, 4);
    elf->entry = read_integer(&cursor, in->address_size);
    header->e_phoff = read_integer(&cursor, in->address_size);
    header->e_shoff = read_integer(&cursor, in->address_size);
    elf->flags = read_integer(&cursor, 4);
    memcpy(&header->e_ehsize, cursor, sizeof *header - offsetof(Elf64_Ehdr, e_ehsize));
    return true;
}

static bool read_segments(reader *in, const Elf64_Ehdr *header)
{
    bool is_64_bit = in->elf->is_64_bit;
    size_t entry_size = is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    const uint8_t *cursor = get_file_range(in, header->e_phoff, header->e_phnum * entry_size);
    if (header->e_phnum && (!cursor || header->e_phentsize != entry_size))
        return report_malformed(in, "the program headers lie outside the file");
    for (unsigned i = 0; i < header->e_phnum; i++) {
        lw_elf_segment segment = {.type = read_integer(&cursor, 4)};
        segment.flags = read_integer(&cursor, is_64_bit ? 4 : 0);
        uint64_t offset = read_integer(&cursor, in->address_size);
        segment.address = read_integer(&cursor, in->address_size);
        cursor += in->address_size; /* the physical address */
        segment.file_size = read_integer(&cursor, in->address_size);
        segment.memory_size = read_integer(&cursor, in->address_size);
        segment.flags |= read_integer(&cursor, is_64_bit ? 0 : 4);
        cursor += in->address_size; /* the alignment */
        segment.bytes = get_file_range(in, segment.file_size ? offset : 0, segment.file_size);
        if (!segment.bytes || (segment.type == PT_LOAD && segment.file_size > segment.memory_size))
            return report_malformed(in, "a segment lies outside the file");
        lw_list_push(in->elf->arena, &in->elf->segments, segment);
    }
    return true;
}

static bool read_sections(reader *in, const Elf64_Ehdr *header)
{
    lw_elf *elf = in->elf;
    size_t entry_size = elf->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    const uint8_t *cursor = get_file_range(in, header->e_shoff, header->e_shnum * entry_size);
    if (header->e_shnum && (!cursor || header->e_shentsize != entry_size))
        return report_malformed(in, "the section headers lie outside the file");
    in->headers = lw_arena_new(elf->arena, Elf64_Shdr, header->e_shnum + 1);
    for (unsigned i = 1; i < header->e_shnum; i++) {
        const uint8_t *field = cursor + i * entry_size;
        lw_elf_section section = {};
        in->headers[i].sh_name = read_integer(&field, 4);
        section.type = read_integer(&field, 4);
        section.flags = read_integer(&field, in->address_size);
        section.address = read_integer(&field, in->address_size);
        uint64_t offset = read_integer(&field, in->address_size);
        section.size = read_integer(&field, in->address_size);
        in->headers[i].sh_link = read_integer(&field, 4);
        in->headers[i].sh_info = read_integer(&field, 4);
        section.alignment = read_integer(&field, in->address_size);
        if (section.type != SHT_NOBITS &&
            !(section.bytes = get_file_range(in, offset, section.size)))
            return report_malformed(in, "a section lies outside the file");
        lw_elf_add_section(elf, section);
    }
    for (unsigned i = 1; i < header->e_shnum; i++) {
        elf->sections.items[i].name = get_string(in, header->e_shstrndx, in->headers[i].sh_name);
        if (!elf->sections.items[i].name)
            return report_malformed(in, "a section has no name");
    }
    return true;
}

static bool read_symbols(reader *in, uint32_t table)
{
    lw_elf *elf = in->elf;
    const lw_elf_section *section = &elf->sections.items[table];
    size_t entry_size = elf->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    for (size_t i = 1; i < section->size / entry_size; i++) {
        const uint8_t *cursor = section->bytes + i * entry_size;
        lw_elf_symbol symbol = {
            .name = get_string(in, in->headers[table].sh_link, read_integer(&cursor, 4))};
        if (!symbol.name)
            return report_malformed(in, "a symbol has no name");
        const uint8_t *value_field = cursor + (elf->is_64_bit ? 4 : 0);
        const uint8_t *info_field = cursor + (elf->is_64_bit ? 0 : 8);
        symbol.value = read_integer(&value_field, in->address_size);
        symbol.size = read_integer(&value_field, in->address_size);
        symbol.type = ELF64_ST_TYPE(info_field[0]);
        symbol.binding = ELF64_ST_BIND(info_field[0]);
        symbol.section = info_field[2] | info_field[3] << 8;
        lw_elf_add_symbol(elf, symbol);
    }
    return true;
}

static bool read_relocations(reader *in, uint32_t table)
{
    lw_elf *elf = in->elf;
    const lw_elf_section *section = &elf->sections.items[table];
    uint32_t target = in->headers[table].sh_info;
    if (target >= elf->sections.count)
        return report_malformed(in, "relocations patch a section that does not exist");
    elf->has_addends = section->type == SHT_RELA;
    unsigned type_bits = elf->is_64_bit ? 32 : 8;
    const uint8_t *cursor = section->bytes;
    for (size_t i = 0; i < section->size / (in->address_size * (2 + elf->has_addends)); i++) {
        lw_elf_relocation relocation = {.offset = read_integer(&cursor, in->address_size)};
        uint64_t info = read_integer(&cursor, in->address_size);
        relocation.type = info & lw_low_bits(type_bits);
        relocation.symbol = info >> type_bits;
        if (elf->has_addends)
            relocation.addend =
                lw_sign_extend(read_integer(&cursor, in->address_size), 8 * in->address_size);
        if (relocation.symbol >= elf->symbols.count)
            return report_malformed(in, "a relocation's symbol does not exist");
        lw_elf_add_relocation(elf, target, relocation);
    }
    return true;
}

/* Relocations for the dynamic linker have symbols of their own, and are skipped. */
static bool read_tables(reader *in)
{
    const lw_elf_section *sections = in->elf->sections.items;
    uint32_t count = in->elf->sections.count, symbols = 1;
    while (symbols < count && sections[symbols].type != SHT_SYMTAB)
        symbols++;
    if (symbols == count)
        return true;
    if (!read_symbols(in, symbols))
        return false;
    uint64_t total = 0;
    for (uint32_t i = 1; i < count; i++) {
        if ((sections[i].type != SHT_REL && sections[i].type != SHT_RELA) ||
            in->headers[i].sh_link != symbols)
            continue;
        if ((total += sections[i].size) > in->size)
            return report_malformed(in, "relocation tables overlap");
        if (!read_relocations(in, i))
            return false;
    }
    return true;
}

bool lw_elf_has_magic(const void *bytes, size_t size)
{
    return size >= SELFMAG && !memcmp(bytes, ELFMAG, SELFMAG);
}

bool lw_elf_read(lw_elf *elf, lw_arena *arena, const void *bytes, size_t size, GError **error)
{
    lw_elf_init(elf, arena, false, EM_NONE);
    reader in = {.elf = elf, .file = bytes, .size = size, .error = error};
    Elf64_Ehdr header = {};
    return read_file_header(&in, &header) && read_segments(&in, &header) &&
           read_sections(&in, &header) && read_tables(&in);
}

const lw_elf_section *lw_elf_find_section(const lw_elf *elf, const char *name)
{
    for (uint32_t i = 1; i < elf->sections.count; i++)
        if (!strcmp(elf->sections.items[i].name, name))
            return &elf->sections.items[i];
    return nullptr;
}

const lw_elf_symbol *lw_elf_find_symbol(const lw_elf *elf, const char *name)
{
    for (uint32_t i = 1; i < elf->symbols.count; i++)
        if (!strcmp(elf->symbols.items[i].name, name))
            return &elf->symbols.items[i];
    return nullptr;
}

bool lw_elf_find_note(const lw_elf_section *section, const char *owner, uint32_t type,
                      lw_elf_note *note)
{
    Elf32_Nhdr header;
    for (uint64_t offset = 0; section->bytes && offset + sizeof header <= section->size;) {
        memcpy(&header, section->bytes + offset, sizeof header);
        uint64_t name = offset + sizeof header, bytes = name + lw_align_up(header.n_namesz, 4);
        if (bytes + header.n_descsz > section->size)
            return false;
        if (header.n_type == type && header.n_namesz == strlen(owner) + 1 &&
            !memcmp(section->bytes + name, owner, header.n_namesz)) {
            *note = (lw_elf_note){owner, type, section->bytes + bytes, header.n_descsz};
            return true;
        }
        offset = bytes + lw_align_up(header.n_descsz, 4);
    }
    return false;
}
