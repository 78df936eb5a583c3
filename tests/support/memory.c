#include "tests/support/memory.h"

#include "tests/support/files.h"
#include "tests/support/runner.h"

#include <unistd.h>

enum {
    WARM_UP_CYCLES = 100,
    MEASURED_CYCLES = 10000,
    MAX_GROWTH_BYTES = 128 << 10, /* less than malloc's minimum allocation per cycle */
};

uint64_t lw_test_get_mapped_bytes(void)
{
    g_autofree char *text = lw_test_read_file("/proc/self/statm", nullptr);
    return g_ascii_strtoull(text, nullptr, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void lw_test_check_no_memory_growth(bool (*cycle)(const void *data), const void *data)
{
    uint64_t initial_size = 0;
    bool has_succeeded = true;
    for (unsigned iteration = 0; has_succeeded && iteration < WARM_UP_CYCLES + MEASURED_CYCLES;
         iteration++) {
        initial_size = iteration == WARM_UP_CYCLES ? lw_test_get_mapped_bytes() : initial_size;
        has_succeeded = cycle(data);
    }
    int64_t growth = (int64_t)(lw_test_get_mapped_bytes() - initial_size);
    printf("(%" G_GINT64_FORMAT " bytes more) ", growth);
    CU_ASSERT_TRUE(has_succeeded && growth <= MAX_GROWTH_BYTES);
}
