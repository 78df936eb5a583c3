/* Tests the ELF writer and reader against each other and against readelf. */
#include "backend/elf.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"

/* The global symbol comes before the local one, so the writer must renumber them. */
static GBytes *write_example(bool is_64_bit, bool has_addends)
{
    g_auto(lw_arena) arena = {};
    lw_elf elf;
    lw_elf_init(&elf, &arena, is_64_bit, is_64_bit ? EM_X86_64 : EM_386);
    elf.has_addends = has_addends;
    uint32_t text =
        lw_elf_add_section(&elf, (lw_elf_section){.name = ".text",
                                                  .type = SHT_PROGBITS,
                                                  .flags = SHF_ALLOC | SHF_EXECINSTR,
                                                  .alignment = 16,
                                                  .bytes = (const uint8_t *)"twelve bytes",
                                                  .size = 12,
                                                  .padding = 4});
    lw_elf_add_section(&elf, (lw_elf_section){.name = ".bss", .type = SHT_NOBITS, .size = 1 << 20});
    uint32_t callee =
        lw_elf_add_symbol(&elf, (lw_elf_symbol){.name = "callee", .binding = STB_GLOBAL});
    lw_elf_add_symbol(&elf, (lw_elf_symbol){"helper", 4, 8, text, STT_FUNC, STB_LOCAL});
    lw_elf_add_relocation(&elf, text, (lw_elf_relocation){8, 2, callee, -4});
    const lw_elf_note notes[] = {{"Owner", 7, "odd", 3}, {"Owner", 8, "even", 4}};
    lw_elf_add_notes(&elf, ".note.example", notes, G_N_ELEMENTS(notes));
    return lw_elf_write(&elf, nullptr);
}

LW_TEST(writing_and_reading_round_trip)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        g_auto(lw_arena) arena = {};
        g_autoptr(GBytes) file = write_example(variant & 1, variant & 2);
        lw_elf elf;
        CU_ASSERT_TRUE_FATAL(lw_elf_read(&elf, &arena, g_bytes_get_data(file, nullptr),
                                         g_bytes_get_size(file), nullptr));
        const lw_elf_section *text = lw_elf_find_section(&elf, ".text");
        CU_ASSERT_FATAL(text && text->relocations.count == 1);
        CU_ASSERT(text->size == 16 && !memcmp(text->bytes, "twelve bytes\0\0\0", 16));
        const lw_elf_relocation *relocation = text->relocations.items;
        CU_ASSERT(relocation->offset == 8 && relocation->type == 2);
        CU_ASSERT_EQUAL(relocation->addend, variant & 2 ? -4 : 0);
        CU_ASSERT_STRING_EQUAL(elf.symbols.items[relocation->symbol].name, "callee");
        const lw_elf_symbol *helper = lw_elf_find_symbol(&elf, "helper");
        CU_ASSERT(helper && helper->value == 4 && helper->size == 8 && helper->section == 1);
        lw_elf_note note;
        CU_ASSERT(lw_elf_find_note(lw_elf_find_section(&elf, ".note.example"), "Owner", 8, &note) &&
                  note.size == 4 && !memcmp(note.bytes, "even", 4));
    }
}

LW_TEST(binutils_reads_both_classes_without_a_warning)
{
    for (unsigned is_64_bit = 0; is_64_bit < 2 && lw_test_needs_program("readelf"); is_64_bit++) {
        g_autoptr(GBytes) file = write_example(is_64_bit, true);
        g_autofree char *path = lw_test_get_temporary_path("example.o"), *output = nullptr,
                        *errors = nullptr;
        g_file_set_contents(path, g_bytes_get_data(file, nullptr), g_bytes_get_size(file), nullptr);
        CU_ASSERT_EQUAL(
            lw_test_run((const char *[]){"readelf", "-aW", path, nullptr}, &output, &errors), 0);
        CU_ASSERT_STRING_EQUAL(errors, "");
        LW_CHECK(strstr(output, "callee - 4") && strstr(output, "LOCAL  DEFAULT    1 helper"), "%s",
                 output);
    }
}

LW_TEST(a_linked_program_has_its_entry_in_a_segment)
{
    g_auto(lw_arena) arena = {};
    size_t size;
    g_autofree char *bytes = lw_test_read_file("/proc/self/exe", &size);
    lw_elf elf;
    CU_ASSERT_TRUE_FATAL(lw_elf_read(&elf, &arena, bytes, size, nullptr));
    bool found = false;
    for (const lw_elf_segment *segment = elf.segments.items;
         segment < elf.segments.items + elf.segments.count; segment++)
        found |= segment->type == PT_LOAD && segment->flags & PF_X &&
                 elf.entry - segment->address < segment->file_size;
    CU_ASSERT_TRUE(found);
}

LW_TEST(a_corrupt_file_is_read_or_rejected)
{
    for (unsigned is_64_bit = 0; is_64_bit < 2; is_64_bit++) {
        g_autoptr(GBytes) file = write_example(is_64_bit, true);
        size_t size = g_bytes_get_size(file);
        for (size_t offset = 0; offset < size; offset++) {
            g_auto(lw_arena) arena = {};
            g_autoptr(GError) error = nullptr;
            g_autofree uint8_t *truncated = g_memdup2(g_bytes_get_data(file, nullptr), offset);
            g_autofree uint8_t *corrupt = g_memdup2(g_bytes_get_data(file, nullptr), size);
            lw_elf elf;
            CU_ASSERT_FALSE(lw_elf_read(&elf, &arena, truncated, offset, nullptr));
            corrupt[offset] ^= 0xff;
            bool read = lw_elf_read(&elf, &arena, corrupt, size, &error);
            CU_ASSERT(read ? !lw_elf_find_symbol(&elf, "absent") : error != nullptr);
        }
    }
}
