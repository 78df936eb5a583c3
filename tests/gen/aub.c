/* An AUB file is a sequence of packets. Only memory writes matter here: they fill the page tables,
 * physical memory and the ring buffer, whose commands are then interpreted. */
#include "tests/gen/aub.h"

#include "tests/support/runner.h"

enum {
    PAGE_BYTES = 4096,
    MEMORY_WRITE_PACKET = 0xf706, /* the high half of a packet's header */
    MEMORY_WRITE_HEADER_BYTES = 20,
    SYSTEM_MEMORY_SPACE = 2,
    ROOT_TABLE_SPACE = 10,
    RING_BUFFER_HINT = 38,

    /* The opcodes of MI commands, and the high half of the header of the others. */
    FIRST_LONG_MI_OPCODE = 0x10,
    MI_BATCH_BUFFER_END = 0x0a,
    MI_BATCH_BUFFER_START = 0x31,
    STATE_BASE_ADDRESS = 0x6101,
    PIPELINE_SELECT = 0x6904,
    MEDIA_VFE_STATE = 0x7000,
    MEDIA_INTERFACE_DESCRIPTOR_LOAD = 0x7002,
    GPGPU_WALKER = 0x7105,
    MAX_COMMAND_DWORDS = 257,
};

struct lw_aub {
    GHashTable *table_entries; /* page-table entries by physical address */
    GHashTable *pages;         /* contents by physical page number */
    uint64_t root_table;
    uint64_t general_base, surface_base, dynamic_base, indirect_base, instruction_base;
    uint32_t scratch_state, descriptor_table_offset;
    lw_aub_callback *callback;
    void *data;
};

/* Walks the four-level page table. */
static const uint8_t *find_page(const lw_aub *aub, uint64_t address)
{
    uint64_t table = aub->root_table;
    for (int shift = 39; shift >= 12; shift -= 9) {
        uint64_t entry = GPOINTER_TO_SIZE(g_hash_table_lookup(
            aub->table_entries, GSIZE_TO_POINTER(table + 8 * (address >> shift & 511))));
        if (!(entry & 1))
            return nullptr;
        table = entry & UINT64_C(0xfffffffff000);
    }
    return g_hash_table_lookup(aub->pages, GSIZE_TO_POINTER(table / PAGE_BYTES));
}

bool lw_aub_read(const lw_aub *aub, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        const uint8_t *page = find_page(aub, address + done);
        if (!page)
            return false;
        size_t offset = (address + done) % PAGE_BYTES;
        count = MIN(size - done, PAGE_BYTES - offset);
        memcpy((uint8_t *)bytes + done, page + offset, count);
    }
    return true;
}

static void write_physical(lw_aub *aub, uint64_t address, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        void *key = GSIZE_TO_POINTER((address + done) / PAGE_BYTES);
        uint8_t *page = g_hash_table_lookup(aub->pages, key);
        if (!page)
            g_hash_table_insert(aub->pages, key, page = g_malloc0(PAGE_BYTES));
        size_t offset = (address + done) % PAGE_BYTES;
        count = MIN(size - done, PAGE_BYTES - offset);
        memcpy(page + offset, bytes + done, count);
    }
}

static uint64_t get_address(const uint32_t dwords[2])
{
    return dwords[0] | (uint64_t)dwords[1] << 32;
}

lw_aub_surface lw_aub_read_surface(const lw_aub *aub, const lw_aub_dispatch *dispatch,
                                   unsigned index)
{
    enum {
        SURFTYPE_BUFFER = 4,
        SURFTYPE_NULL = 7,
        FORMAT_RAW = 0x1ff,
    };
    uint32_t entry = 0, state[16] = {}; /* RENDER_SURFACE_STATE */
    LW_CHECK(lw_aub_read(aub, dispatch->binding_table_address + 4 * index, &entry, sizeof entry) &&
                 lw_aub_read(aub, dispatch->surface_state_base + entry, state, sizeof state),
             "surface %u is unmapped", index);
    if (state[0] >> 29 == SURFTYPE_NULL)
        return (lw_aub_surface){};
    LW_CHECK(state[0] >> 29 == SURFTYPE_BUFFER && (state[0] >> 18 & 0x1ff) == FORMAT_RAW,
             "surface %u has the type and format %#x, expected a raw buffer", index, state[0]);
    /* The width, height and depth fields together are the size minus 1. */
    uint64_t last_byte =
        (state[2] & 0x7f) | (state[2] >> 16 & 0x3fff) << 7 | (uint64_t)(state[3] >> 21) << 21;
    return (lw_aub_surface){get_address(state + 8), last_byte + 1};
}

/* Bit 0 says whether the command changes this base address. */
static void update_base(uint64_t *base, const uint32_t dwords[2])
{
    if (dwords[0] & 1)
        *base = get_address(dwords) / PAGE_BYTES * PAGE_BYTES;
}

static void report_dispatch(const lw_aub *aub, const uint32_t *walker)
{
    uint32_t descriptor[8] = {};
    uint64_t address =
        aub->dynamic_base + aub->descriptor_table_offset + (walker[1] & 63) * sizeof descriptor;
    LW_CHECK(lw_aub_read(aub, address, descriptor, sizeof descriptor),
             "the interface descriptor is unmapped");
    unsigned local_size_code = descriptor[6] >> 16 & 31;
    uint32_t scratch_offset = aub->scratch_state & ~1023U;
    lw_aub_dispatch dispatch = {
        .code_address = aub->instruction_base + get_address(descriptor),
        .payload_address = aub->indirect_base + walker[3],
        .surface_state_base = aub->surface_base,
        .binding_table_address = aub->surface_base + (descriptor[4] & 0xffe0),
        .cross_thread_size = 32 * (descriptor[7] & 255),
        .per_thread_size = 32 * (descriptor[5] >> 16),
        .simd_size = 8U << (walker[4] >> 30),
        .thread_count = (walker[4] & 63) + 1,
        .last_thread_mask = walker[13],
        .group_count = {walker[7], walker[10], walker[12]},
        .local_memory_size = local_size_code ? 512U << local_size_code : 0,
        .scratch_address = aub->general_base + scratch_offset,
        .scratch_size = scratch_offset ? 1024U << (aub->scratch_state & 15) : 0,
        .has_barrier = descriptor[6] >> 21 & 1,
    };
    aub->callback(aub, &dispatch, aub->data);
}

static unsigned get_command_length(uint32_t header)
{
    bool is_single = header >> 23 < FIRST_LONG_MI_OPCODE || header >> 16 == PIPELINE_SELECT;
    return is_single ? 1 : (header & 255) + 2;
}

static void run_batch_buffer(lw_aub *aub, uint64_t address)
{
    uint32_t command[MAX_COMMAND_DWORDS];
    while (LW_CHECK(lw_aub_read(aub, address, command, 4) &&
                        lw_aub_read(aub, address, command, 4 * get_command_length(command[0])),
                    "the batch buffer is unmapped") &&
           command[0] >> 23 != MI_BATCH_BUFFER_END) {
        address += 4 * get_command_length(command[0]);
        if (command[0] >> 23 == MI_BATCH_BUFFER_START)
            address = get_address(command + 1);
        switch (command[0] >> 16) {
        case STATE_BASE_ADDRESS:
            update_base(&aub->general_base, command + 1);
            update_base(&aub->surface_base, command + 4);
            update_base(&aub->dynamic_base, command + 6);
            update_base(&aub->indirect_base, command + 8);
            update_base(&aub->instruction_base, command + 10);
            break;
        case MEDIA_VFE_STATE:
            aub->scratch_state = command[1];
            break;
        case MEDIA_INTERFACE_DESCRIPTOR_LOAD:
            aub->descriptor_table_offset = command[3];
            break;
        case GPGPU_WALKER:
            report_dispatch(aub, command);
            break;
        default:
            break;
        }
    }
}

static void replay_memory_write(lw_aub *aub, const uint32_t *packet)
{
    uint64_t address = get_address(packet + 1);
    unsigned space = packet[3] >> 28, hint = packet[3] >> 20 & 255, size = packet[4];
    const uint32_t *data = packet + MEMORY_WRITE_HEADER_BYTES / 4;
    if (hint == RING_BUFFER_HINT) {
        for (unsigned i = 0; i + 2 < size / 4; i += get_command_length(data[i]))
            if (data[i] >> 23 == MI_BATCH_BUFFER_START)
                run_batch_buffer(aub, get_address(data + i + 1));
    } else if (space == SYSTEM_MEMORY_SPACE) {
        write_physical(aub, address, (const uint8_t *)data, size);
    } else {
        if (space == ROOT_TABLE_SPACE)
            aub->root_table = address / PAGE_BYTES * PAGE_BYTES;
        for (unsigned i = 0; i < size / 8; i++)
            g_hash_table_insert(aub->table_entries, GSIZE_TO_POINTER(address + 8 * i),
                                GSIZE_TO_POINTER(get_address(data + 2 * i)));
    }
}

void lw_aub_replay(const char *path, lw_aub_callback *callback, void *data)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &error);
    if (!LW_CHECK_NO_ERROR(error))
        return;
    g_autoptr(GHashTable) table_entries = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) pages = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    lw_aub aub = {table_entries, pages, .callback = callback, .data = data};
    const uint32_t *dwords = (const void *)g_mapped_file_get_contents(file);
    size_t count = g_mapped_file_get_length(file) / 4;
    for (size_t index = 0, length; index < count; index += length) {
        length = (dwords[index] & 0xffff) + 1;
        if (length > count - index) {
            LW_CHECK(false, "%s: the packet at byte %zu is truncated", path, 4 * index);
            return;
        }
        if (dwords[index] >> 16 == MEMORY_WRITE_PACKET)
            replay_memory_write(&aub, dwords + index);
    }
}
