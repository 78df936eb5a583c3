/* Disassembles an object to text from which GNU as produces the same code. */
#include "backend/arc/elf.h"
#include "backend/arc/isa/instruction.h"
#include "ir/memory.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    lw_elf elf;
    GString *text;
    const lw_elf_section *section;
    uint32_t next_relocation;
} disassembler;

/* Quotes any name that is not an identifier. */
static const char *format_symbol_name(const disassembler *self, const lw_elf_symbol *symbol)
{
    const char *name = symbol->name;
    if (*name && !g_ascii_isdigit(*name) &&
        !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.")])
        return name;
    g_autofree char *escaped = g_strescape(name, nullptr);
    g_autofree char *quoted = g_strdup_printf("\"%s\"", escaped);
    return lw_arena_string(self->elf.arena, quoted);
}

/* Consumes the next relocation if its offset is below `end`, and returns it as an assembler
 * expression. Returns null otherwise. */
static char *consume_relocation(disassembler *self, uint64_t end)
{
    if (self->next_relocation == self->section->relocations.count)
        return nullptr;
    const lw_elf_relocation *relocation = &self->section->relocations.items[self->next_relocation];
    if (relocation->offset >= end)
        return nullptr;
    self->next_relocation++;
    const char *name = format_symbol_name(self, &self->elf.symbols.items[relocation->symbol]);
    return relocation->addend ? g_strdup_printf("@%s%+" PRId64, name, relocation->addend)
                              : g_strdup_printf("@%s", name);
}

static bool disassemble_function(disassembler *self, const lw_elf_symbol *symbol, GError **error)
{
    g_autofree bool *is_branch_target = lw_allocate_array(bool, symbol->size + 1);
    uint32_t first_relocation = self->next_relocation;
    size_t length = self->text->len;
    /* The first pass finds the branch targets, which the second labels. */
    for (unsigned pass = 0; pass < 2; pass++) {
        g_string_truncate(self->text, length);
        self->next_relocation = first_relocation;
        for (uint64_t offset = symbol->value, end = offset + symbol->size; offset < end;) {
            lw_arc_instruction instruction;
            lw_arc_encoding encoding =
                lw_arc_decode(self->section->bytes + offset, end - offset, &instruction);
            if (!encoding.size)
                return lw_fail(error, LW_ERROR_INTERNAL,
                               "function %s has an invalid instruction encoding at offset %" PRIu64,
                               symbol->name, offset - symbol->value);
            g_autofree char *target = consume_relocation(self, offset + encoding.size);
            int displacement_index = lw_arc_get_displacement_index(&instruction);
            if (target && displacement_index < 0) {
                instruction.operands[lw_arc_find_long_immediate(&instruction, encoding)].kind =
                    LW_ARC_RELOCATED;
            } else if (!target && displacement_index >= 0) {
                uint64_t target_offset =
                    (offset & ~UINT64_C(3)) + instruction.operands[displacement_index].value;
                is_branch_target[target_offset - symbol->value] = true;
                target = g_strdup_printf("@.L%" PRIx64, target_offset);
            }
            lw_reserve_text(self->text, 0);
            if (is_branch_target[offset - symbol->value])
                g_string_append_printf(self->text, ".L%" PRIx64 ":\n", offset);
            g_string_append_c(self->text, '\t');
            lw_arc_print_instruction(self->text, &instruction, encoding, target);
            g_string_append_c(self->text, '\n');
            offset += encoding.size;
        }
    }
    return true;
}

static void disassemble_data(disassembler *self, const lw_elf_symbol *symbol)
{
    if (self->section->type == SHT_NOBITS) {
        g_string_append_printf(self->text, "\t.zero\t%" PRIu64 "\n", symbol->size);
        return;
    }
    unsigned column = 0;
    for (uint64_t offset = symbol->value; offset < symbol->value + symbol->size; offset++) {
        g_autofree char *pointer = consume_relocation(self, offset + 1);
        lw_reserve_text(self->text, 0);
        if (column && (pointer || column == 16)) {
            g_string_append_c(self->text, '\n');
            column = 0;
        }
        if (pointer)
            g_string_append_printf(self->text, "\t.long\t%s\n", pointer + 1);
        else
            g_string_append_printf(self->text, "%s%u", column++ ? "," : "\t.byte\t",
                                   self->section->bytes[offset]);
        offset += pointer ? 3 : 0;
    }
    g_string_append(self->text, column ? "\n" : "");
}

static bool disassemble_symbol(disassembler *self, const lw_elf_symbol *symbol, GError **error)
{
    const lw_elf_section *section = &self->elf.sections.items[symbol->section];
    const char *name = format_symbol_name(self, symbol);
    bool is_code = symbol->type == STT_FUNC;
    lw_reserve_text(self->text, 0);
    if (section != self->section) {
        g_string_append_printf(self->text, "\n\t.section\t%s\n", section->name);
        self->section = section;
        self->next_relocation = 0;
    }
    /* The alignment of its address, which is at least the required alignment. */
    uint64_t bits = symbol->value | MAX(section->alignment, 1);
    g_string_append_printf(self->text, "\n\t.balign\t%" PRIu64 "\n", bits & -bits);
    if (symbol->binding == STB_GLOBAL)
        g_string_append_printf(self->text, "\t.global\t%s\n", name);
    g_string_append_printf(self->text, "\t.type\t%s,@%s\n%s:\n", name,
                           is_code ? "function" : "object", name);
    if (!is_code)
        disassemble_data(self, symbol);
    else if (!disassemble_function(self, symbol, error))
        return false;
    g_string_append_printf(self->text, "\t.size\t%s,%" PRIu64 "\n", name, symbol->size);
    return true;
}

static int compare_symbol_addresses(const void *left, const void *right)
{
    const lw_elf_symbol *left_entry = left, *right_entry = right;
    if (left_entry->section != right_entry->section)
        return left_entry->section < right_entry->section ? -1 : 1;
    if (left_entry->value != right_entry->value)
        return left_entry->value < right_entry->value ? -1 : 1;
    return (left_entry->size > right_entry->size) - (left_entry->size < right_entry->size);
}

static int compare_offsets(const void *left, const void *right)
{
    const lw_elf_relocation *left_entry = left, *right_entry = right;
    return (left_entry->offset > right_entry->offset) - (left_entry->offset < right_entry->offset);
}

char *lw_arc_disassemble_object(GBytes *binary, GError **error)
{
    g_auto(lw_arena) arena = {};
    g_autoptr(GString) text = g_string_new("\t.cpu\tHS38\n");
    disassembler self = {.text = text};
    if (!lw_elf_read(&self.elf, &arena, g_bytes_get_data(binary, nullptr), g_bytes_get_size(binary),
                     error))
        return nullptr;
    for (lw_elf_section *section = self.elf.sections.items;
         section < self.elf.sections.items + self.elf.sections.count; section++)
        if (section->relocations.count)
            qsort(section->relocations.items, section->relocations.count, sizeof(lw_elf_relocation),
                  compare_offsets);
    uint32_t count = self.elf.symbols.count;
    lw_elf_symbol *symbols = lw_arena_copy(&arena, self.elf.symbols.items, count * sizeof *symbols);
    qsort(symbols, count, sizeof *symbols, compare_symbol_addresses);
    for (uint32_t i = 0; i < count; i++)
        if (symbols[i].section != SHN_UNDEF && !disassemble_symbol(&self, &symbols[i], error))
            return nullptr;
    g_string_append(text, "\n\t.section\t.note.GNU-stack,\"\",@progbits\n");
    return g_string_free(g_steal_pointer(&text), false);
}
