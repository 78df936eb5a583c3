#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS */
#include "runtime/cpu/image.h"

#include "backend/elf.h"
#include "backend/x86/x86.h"
#include "ir/bits.h"
#include "ir/hash_map.h"
#include "ir/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Code addresses a global relative to RIP, so it must lie within 2 GiB of it. An image of globals
 * reserves this much address space for the code that is linked against it. */
constexpr size_t CODE_RESERVATION_SIZE = 256 << 20;

struct lw_image {
    GBytes *object;
    lw_arena arena;
    lw_elf elf; /* with each section's address filled in */
    uint8_t *pages;
    size_t size; /* of the mapping at `pages` that the image owns */

    /* Only in an image of globals. */
    lw_hash_map variables;       /* from a name to its address */
    atomic_size_t reserved_size; /* of `pages`, by its own sections and by code */
};

/* Code that is linked against `globals` needs none of its own data sections. */
static bool is_loaded(const lw_elf_section *section, const lw_image *globals)
{
    return section->flags & (globals ? SHF_EXECINSTR : SHF_ALLOC) && section->size;
}

static uint64_t get_symbol_address(const lw_elf *elf, const lw_elf_symbol *symbol)
{
    return elf->sections.items[symbol->section].address + symbol->value;
}

static void apply_relocations(const lw_elf *elf, const lw_elf_section *section,
                              const lw_image *globals)
{
    for (unsigned i = 0; i < section->relocations.count; i++) {
        const lw_elf_relocation *relocation = &section->relocations.items[i];
        const lw_elf_symbol *symbol = &elf->symbols.items[relocation->symbol];
        uint64_t address = section->address + relocation->offset;
        uint64_t target = globals && symbol->type == STT_OBJECT
                              ? (uintptr_t)lw_hash_map_lookup(&globals->variables, symbol->name)
                              : get_symbol_address(elf, symbol);
        bool is_absolute = relocation->type == R_X86_64_64;
        target += relocation->addend - (is_absolute ? 0 : address);
        memcpy((void *)(uintptr_t)address, &target, is_absolute ? 8 : 4);
    }
}

/* Sets `image->pages` to `size` writable bytes: in the reservation of `globals` if that is not
 * null, and otherwise in a new mapping, with `extra_size` inaccessible bytes after them. */
static bool allocate_pages(lw_image *image, size_t size, size_t extra_size, lw_image *globals)
{
    if (globals) {
        size_t offset = atomic_fetch_add(&globals->reserved_size, size);
        errno = ENOMEM;
        if (offset + size > globals->size)
            return false;
        image->pages = globals->pages + offset;
    } else {
        void *pages =
            mmap(nullptr, size + extra_size, extra_size ? PROT_NONE : PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED)
            return false;
        image->pages = pages;
        image->size = size + extra_size;
        image->reserved_size = size;
    }
    return (!globals && !extra_size) || mprotect(image->pages, size, PROT_READ | PROT_WRITE) == 0;
}

/* Each section has pages of its own. Sets errno on failure. */
static bool map_sections(lw_image *image, size_t extra_size, lw_image *globals)
{
    lw_elf *elf = &image->elf;
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE), size = 0;
    for (unsigned i = 0; i < elf->sections.count; i++) {
        const lw_elf_section *section = &elf->sections.items[i];
        if (is_loaded(section, globals))
            size += lw_align_up(section->size, page_size) + MAX(section->alignment, page_size) -
                    page_size;
    }
    errno = ENOMEM;
    if ((extra_size && size + extra_size > INT32_MAX) ||
        !allocate_pages(image, size, extra_size, globals))
        return false;

    uint64_t next_address = (uintptr_t)image->pages;
    for (unsigned i = 0; i < elf->sections.count; i++) {
        lw_elf_section *section = &elf->sections.items[i];
        if (!is_loaded(section, globals))
            continue;
        section->address = lw_align_up(next_address, MAX(section->alignment, page_size));
        next_address = section->address + section->size;
        if (section->bytes)
            memcpy((void *)(uintptr_t)section->address, section->bytes, section->size);
    }
    for (unsigned i = 0; i < elf->sections.count; i++) {
        const lw_elf_section *section = &elf->sections.items[i];
        if (!is_loaded(section, globals))
            continue;
        apply_relocations(elf, section, globals);
        if (section->flags & SHF_EXECINSTR && mprotect((void *)(uintptr_t)section->address,
                                                       section->size, PROT_READ | PROT_EXEC) != 0)
            return false;
    }
    return true;
}

/* perf reads the symbols of JIT code from this fixed path. The directory is world-writable, so
 * symbolic links are not followed. */
static bool add_to_perf_map(const lw_elf *elf, GError **error)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    bool is_written = file >= 0;
    for (unsigned i = 0; is_written && i < elf->symbols.count; i++) {
        const lw_elf_symbol *symbol = &elf->symbols.items[i];
        g_autofree char *name = g_strescape(symbol->name, nullptr);
        is_written = symbol->type != STT_FUNC || symbol->section == SHN_UNDEF ||
                     dprintf(file, "%" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x %s\n",
                             get_symbol_address(elf, symbol), symbol->size, name) > 0;
    }
    if (!is_written)
        lw_fail(error, LW_ERROR_INVALID, "cannot write %s: %s", path, g_strerror(errno));
    if (file >= 0)
        close(file);
    return is_written;
}

static lw_image *load_object(GBytes *object, size_t extra_size, lw_image *globals, GError **error)
{
    g_autoptr(lw_image) image = g_new0(lw_image, 1);
    image->object = g_bytes_ref(object);
    if (!lw_elf_read(&image->elf, &image->arena, g_bytes_get_data(object, nullptr),
                     g_bytes_get_size(object), error))
        return nullptr;
    for (unsigned i = 1; i < image->elf.symbols.count; i++) {
        const lw_elf_symbol *symbol = &image->elf.symbols.items[i];
        if (symbol->section == SHN_UNDEF) {
            lw_fail(error, LW_ERROR_UNSUPPORTED, "@%s has no body", symbol->name);
            return nullptr;
        }
    }
    if (!map_sections(image, extra_size, globals)) {
        lw_fail(error, LW_ERROR_LIMIT, "cannot map code and globals: %s",
                errno == ENOMEM ? "out of memory" : g_strerror(errno));
        return nullptr;
    }
    if (g_strcmp0(g_getenv("LANEWISE_PERF_MAP"), "1") == 0 && !add_to_perf_map(&image->elf, error))
        return nullptr;
    return g_steal_pointer(&image);
}

lw_image *lw_image_load(GBytes *object, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    return load_object(object, 0, nullptr, error);
}

lw_image *lw_image_load_with_globals(GBytes *object, lw_image *globals, GError **error)
{
    return load_object(object, 0, globals, error);
}

lw_image *lw_image_load_globals(const lw_module *module, GError **error)
{
    g_autoptr(GBytes) object = lw_x86_write_globals(module, error);
    g_autoptr(lw_image) image =
        object ? load_object(object, CODE_RESERVATION_SIZE, nullptr, error) : nullptr;
    if (!image)
        return nullptr;
    image->variables = lw_create_string_map(&image->arena);
    for (unsigned i = 1; i < image->elf.symbols.count; i++) {
        const lw_elf_symbol *symbol = &image->elf.symbols.items[i];
        lw_hash_map_insert(&image->variables, symbol->name,
                           (void *)(uintptr_t)get_symbol_address(&image->elf, symbol));
    }
    return g_steal_pointer(&image);
}

void lw_image_free(lw_image *image)
{
    if (!image)
        return;
    if (image->size)
        munmap(image->pages, image->size);
    lw_arena_clear(&image->arena);
    g_bytes_unref(image->object);
    g_free(image);
}

GBytes *lw_image_get_object(const lw_image *image)
{
    return image->object;
}

void *lw_image_symbol(const lw_image *image, const char *name)
{
    for (unsigned i = 0; i < image->elf.symbols.count; i++) {
        const lw_elf_symbol *symbol = &image->elf.symbols.items[i];
        if (symbol->binding == STB_GLOBAL && g_str_equal(symbol->name, name))
            return (void *)(uintptr_t)get_symbol_address(&image->elf, symbol);
    }
    return nullptr;
}
