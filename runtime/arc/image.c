/* Loads a linked executable, or relocates a single object. */
#include "ir/bits.h"
#include "runtime/arc/core.h"

enum {
    FIRST_ADDRESS = 0x10000,
    SECTION_GAP = 4096,
    MAX_IMAGE_BYTES = 1 << 30,
};

static bool apply_relocation(const lw_elf *elf, uint8_t *bytes, const lw_elf_section *section,
                             const lw_elf_relocation *relocation, GError **error)
{
    if (!bytes || section->size < 4 || relocation->offset > section->size - 4)
        return lw_fail(error, LW_ERROR_INVALID,
                       "a relocation offset is out of bounds of section %s", section->name);
    uint32_t value = elf->symbols.items[relocation->symbol].value + relocation->addend;
    uint8_t *target = bytes + relocation->offset;
    lw_arc_instruction branch;
    switch (relocation->type) {
    case R_ARC_32:
        memcpy(target, &value, sizeof value);
        return true;
    case R_ARC_32_ME:
        lw_arc_write_word(target, value);
        return true;
    case R_ARC_S25H_PCREL:
    case R_ARC_S25W_PCREL:
        if (lw_arc_decode(target, 4, &branch).size != 4 ||
            lw_arc_get_displacement_index(&branch) != 0)
            break;
        branch.operands[0] = lw_arc_make_immediate(
            value - ((uint32_t)(section->address + relocation->offset) & ~3U));
        return lw_arc_encode(&branch, 4, target).size ||
               lw_fail(error, LW_ERROR_LIMIT, "a branch target in %s is out of range",
                       section->name);
    default:
        break;
    }
    return lw_fail(error, LW_ERROR_UNSUPPORTED,
                   "relocation type %u needs a linker; run the linked file", relocation->type);
}

/* Code comes first and imports next, to keep both within range of a branch. */
static uint64_t assign_section_addresses(lw_elf *elf, uint64_t next_address, bool is_code)
{
    for (uint32_t i = 0; i < elf->sections.count && next_address < MAX_IMAGE_BYTES; i++) {
        lw_elf_section *section = &elf->sections.items[i];
        if (!(section->flags & SHF_ALLOC) || !(section->flags & SHF_EXECINSTR) == is_code)
            continue;
        uint64_t alignment = lw_is_power_of_two(section->alignment) ? section->alignment : 1;
        section->address = lw_align_up(next_address + SECTION_GAP, MAX(alignment, 4));
        next_address = section->address + section->size;
    }
    return next_address;
}

static bool link_object(lw_arc_image *image, GError **error)
{
    lw_elf *elf = &image->elf;
    uint64_t next_address =
        lw_align_up(assign_section_addresses(elf, FIRST_ADDRESS, true) + SECTION_GAP, 4);
    image->first_import = next_address;
    if (assign_section_addresses(elf, next_address + 4 * (uint64_t)elf->symbols.count, false) >=
        MAX_IMAGE_BYTES)
        return lw_fail(error, LW_ERROR_LIMIT, "the program image exceeds the limit of 1 GiB");

    for (uint32_t i = 0; i < elf->symbols.count; i++) {
        lw_elf_symbol *symbol = &elf->symbols.items[i];
        const lw_memory_range *global_range = lw_find_global_range(image->globals, symbol->name);
        if (global_range && symbol->type == STT_OBJECT)
            symbol->value = global_range->address;
        else if (symbol->section == SHN_UNDEF)
            symbol->value = image->first_import + 4 * i;
        else if (symbol->section < elf->sections.count)
            symbol->value += elf->sections.items[symbol->section].address;
    }
    for (uint32_t i = 0; i < elf->sections.count; i++) {
        const lw_elf_section *section = &elf->sections.items[i];
        if (!(section->flags & SHF_ALLOC))
            continue;
        uint8_t *bytes =
            section->bytes ? lw_arena_copy(elf->arena, section->bytes, section->size) : nullptr;
        for (uint32_t j = 0; j < section->relocations.count; j++)
            if (!apply_relocation(elf, bytes, section, &section->relocations.items[j], error))
                return false;
        uint32_t flags =
            (section->flags & SHF_EXECINSTR ? PF_X : 0) | (section->flags & SHF_WRITE ? PF_W : 0);
        lw_list_push(elf->arena, &elf->segments,
                     (lw_elf_segment){PT_LOAD, flags, section->address, section->size, bytes,
                                      bytes ? section->size : 0});
    }
    return true;
}

bool lw_arc_load_image(lw_arc_image *image, const void *bytes, size_t size, GError **error)
{
    lw_elf *elf = &image->elf;
    if (!lw_elf_read(elf, &image->arena, bytes, size, error) ||
        (elf->type == ET_REL && !link_object(image, error)))
        return false;
    uint64_t total_size = 0;
    for (uint32_t i = 0; i < elf->segments.count; i++) {
        const lw_elf_segment *segment = &elf->segments.items[i];
        if (segment->type == PT_DYNAMIC)
            return lw_fail(error, LW_ERROR_UNSUPPORTED,
                           "this program needs a dynamic loader; link it with -static");
        if (segment->type != PT_LOAD)
            continue;
        if (segment->file_size > segment->memory_size)
            return lw_fail(error, LW_ERROR_INVALID,
                           "segment %u has file size %" G_GUINT64_FORMAT
                           ", expected at most its memory size %" G_GUINT64_FORMAT,
                           i, (guint64)segment->file_size, (guint64)segment->memory_size);
        if ((total_size += segment->memory_size) > MAX_IMAGE_BYTES)
            return lw_fail(error, LW_ERROR_LIMIT, "the program image exceeds the limit of 1 GiB");
    }
    return true;
}
