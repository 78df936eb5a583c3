/* Loading: copies of a zebin's code and data, with their relocations applied. */
#include "backend/gen/zebin.h"
#include "backend/program.h"
#include "ir/bits.h"

const lw_zebin *lw_program_get_zebin(const lw_program *program)
{
    return program->zebin;
}

uint32_t lw_zebin_get_data_size(const lw_zebin *zebin, lw_zebin_data_kind kind)
{
    return zebin->data[kind].size;
}

uint32_t lw_zebin_get_code_size(const lw_zebin_kernel *kernel)
{
    constexpr uint32_t prefetch_size = 128; /* the fetcher reads this far past the code */
    return lw_align_up(kernel->code.size + prefetch_size, LW_ZEBIN_CODE_ALIGNMENT);
}

static uint64_t resolve_symbol(const lw_zebin_symbol *symbol, const lw_zebin_addresses *addresses)
{
    uint64_t address =
        addresses->find_symbol ? addresses->find_symbol(symbol->name, addresses->data) : 0;
    return address ? address : addresses->sections[symbol->data] + symbol->offset;
}

/* In data, an address is added to the existing bytes. In code, it replaces them. */
static void load_section(const lw_zebin *zebin, const lw_zebin_section *section, bool is_data,
                         const lw_zebin_addresses *addresses, uint8_t *bytes)
{
    if (section->size)
        memcpy(bytes, section->bytes, section->size);
    for (uint32_t i = 0; i < section->relocations.count; i++) {
        const lw_zebin_relocation *relocation = &section->relocations.items[i];
        uint64_t address = resolve_symbol(&zebin->symbols.items[relocation->symbol], addresses) +
                           (uint64_t)relocation->addend;
        size_t size = relocation->kind == LW_ZEBIN_ADDRESS_64 ? 8 : 4;
        uint64_t value = 0;
        memcpy(&value, section->bytes + relocation->offset, is_data ? size : 0);
        value += relocation->kind == LW_ZEBIN_ADDRESS_HIGH ? address >> 32 : address;
        memcpy(bytes + relocation->offset, &value, size);
    }
}

void lw_zebin_load_data(const lw_zebin *zebin, lw_zebin_data_kind kind,
                        const lw_zebin_addresses *addresses, void *destination)
{
    load_section(zebin, &zebin->data[kind], true, addresses, destination);
}

void lw_zebin_load_code(const lw_zebin *zebin, const lw_zebin_kernel *kernel,
                        const lw_zebin_addresses *addresses, void *destination)
{
    load_section(zebin, &kernel->code, false, addresses, destination);
    memset((uint8_t *)destination + kernel->code.size, 0,
           lw_zebin_get_code_size(kernel) - kernel->code.size);
}
