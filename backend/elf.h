/* Little-endian ELF32 and ELF64 files: one description, a writer and a reader.
 * Types, flags and special section numbers are those of <elf.h>. */
#pragma once

#include <lanewise/arena.h>

#include <elf.h>

typedef struct {
    uint64_t offset;
    uint32_t type;
    uint32_t symbol; /* an index into `symbols` */
    int64_t addend;
} lw_elf_relocation;

typedef struct {
    const char *name;
    uint32_t type;
    uint64_t flags, address, alignment;
    const uint8_t *bytes; /* null for SHT_NOBITS */
    uint64_t size;
    uint32_t padding;                       /* zeroes that the writer appends to the bytes */
    LW_LIST(lw_elf_relocation) relocations; /* those that patch this section */
} lw_elf_section;

typedef struct {
    const char *name;
    uint64_t value, size;
    uint32_t section; /* an index into `sections`, or SHN_UNDEF, SHN_ABS, ... */
    uint8_t type, binding;
} lw_elf_symbol;

typedef struct {
    uint32_t type, flags;
    uint64_t address, memory_size;
    const uint8_t *bytes;
    uint64_t file_size;
} lw_elf_segment;

typedef struct {
    const char *owner;
    uint32_t type;
    const void *bytes;
    uint32_t size;
} lw_elf_note;

/* Names and bytes are referenced, never copied. Entry 0 of `sections` and of `symbols` is empty. */
typedef struct {
    lw_arena *arena;
    bool is_64_bit;
    bool has_addends; /* relocations are RELA, not REL */
    uint8_t os_abi, abi_version;
    uint16_t type, machine;
    uint32_t flags;
    uint64_t entry;
    LW_LIST(lw_elf_section) sections;
    LW_LIST(lw_elf_symbol) symbols;
    LW_LIST(lw_elf_segment) segments; /* read, but not written */
} lw_elf;

/* Starts a relocatable object with RELA relocations. */
void lw_elf_init(lw_elf *elf, lw_arena *arena, bool is_64_bit, uint16_t machine);

/* These return the new index. Symbols may come in any order of binding. */
uint32_t lw_elf_add_section(lw_elf *elf, lw_elf_section section);
uint32_t lw_elf_add_symbol(lw_elf *elf, lw_elf_symbol symbol);
uint32_t lw_elf_add_notes(lw_elf *elf, const char *section_name, const lw_elf_note *notes,
                          unsigned count);
void lw_elf_add_relocation(lw_elf *elf, uint32_t section, lw_elf_relocation relocation);

/* Adds the symbol, string and relocation tables. Fails only if there are too many sections for
 * ELF. */
GBytes *lw_elf_write(const lw_elf *elf, GError **error);

bool lw_elf_has_magic(const void *bytes, size_t size);

/* Accepts untrusted bytes: on success every name is terminated, every range is within the file, and
 * every relocation's symbol exists. A symbol's section and a relocation's offset are not
 * validated. */
bool lw_elf_read(lw_elf *elf, lw_arena *arena, const void *bytes, size_t size, GError **error);

/* These return null or false if there is no match. */
const lw_elf_section *lw_elf_find_section(const lw_elf *elf, const char *name);
const lw_elf_symbol *lw_elf_find_symbol(const lw_elf *elf, const char *name);
bool lw_elf_find_note(const lw_elf_section *section, const char *owner, uint32_t type,
                      lw_elf_note *note);
