#include "ir/address_map.h"
#include "tests/support/runner.h"

static void check_fault(lw_address_map *map, uint64_t address, bool is_write,
                        const char *expected_message)
{
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_PTR_NULL(lw_address_map_translate(map, address, 4, is_write, &error));
    LW_CHECK_ERROR(error, expected_message);
}

LW_TEST(an_invalid_access_names_the_nearest_range)
{
    for (unsigned bits = 32; bits <= 64; bits += 32) {
        g_auto(lw_arena) arena = {};
        uint8_t bytes[48];
        lw_address_map map;
        lw_address_map_init(&map, &arena, bits);
        lw_address_map_add(&map, (lw_memory_range){"a", bytes, 32, 0, false});
        lw_address_map_add(&map, (lw_memory_range){"b", bytes + 32, 16, 0, true});
        CU_ASSERT_TRUE(lw_address_map_assign_addresses(&map, nullptr));
        uint64_t a = lw_address_map_get_address(&map, 0), b = lw_address_map_get_address(&map, 1);
        CU_ASSERT(b >> (bits - 1) <= 1 && a % LW_MEMORY_RANGE_ALIGNMENT == 0);
        CU_ASSERT_PTR_EQUAL(lw_address_map_translate(&map, a + 28, 4, true, nullptr), bytes + 28);
        CU_ASSERT_PTR_EQUAL(lw_address_map_translate(&map, b, 4, false, nullptr), bytes + 32);
        check_fault(&map, a + 30, false, "read at offset 30 ends 2 bytes past a (32 bytes)");
        check_fault(&map, b - 8, false, "starts 8 bytes before b");
        check_fault(&map, b, true, "changes b, which is read-only");
        check_fault(&map, 8, true, "from a null pointer");
        check_fault(&map, UINT64_MAX - 1, true, "out of bounds");
    }
}

LW_TEST(addresses_preserve_overlaps_and_are_independent_of_host_order)
{
    uint8_t bytes[2][64];
    uint64_t addresses[2];
    for (unsigned first = 0; first < 2; first++) {
        g_auto(lw_arena) arena = {};
        lw_address_map map;
        lw_address_map_init(&map, &arena, 64);
        lw_address_map_add(&map, (lw_memory_range){"tail", bytes[first] + 20, 44, 0, false});
        lw_address_map_add(&map, (lw_memory_range){"other", bytes[!first], 64, 0, false});
        lw_address_map_add(&map, (lw_memory_range){"head", bytes[first], 24, 0, false});
        CU_ASSERT_TRUE(lw_address_map_assign_addresses(&map, nullptr));
        CU_ASSERT_EQUAL(lw_address_map_get_address(&map, 0),
                        lw_address_map_get_address(&map, 2) + 20);
        addresses[first] = lw_address_map_get_address(&map, 1);
    }
    CU_ASSERT_EQUAL(addresses[0], addresses[1]);
}

LW_TEST(ranges_are_assigned_above_those_with_fixed_addresses)
{
    g_auto(lw_arena) arena = {};
    g_autoptr(GError) error = nullptr;
    uint8_t bytes[2][8];
    lw_address_map map;
    lw_address_map_init(&map, &arena, 32);
    lw_address_map_add(&map, (lw_memory_range){"code", bytes[0], 8, 0xf0000000, true});
    lw_address_map_add(&map, (lw_memory_range){"small", bytes[1], 8, 0, false});
    CU_ASSERT_TRUE(lw_address_map_assign_addresses(&map, nullptr));
    CU_ASSERT_EQUAL(lw_address_map_get_address(&map, 0), 0xf0000000);
    CU_ASSERT(lw_address_map_get_address(&map, 1) > 0xf0000000);
    lw_address_map_add(&map, (lw_memory_range){"large", nullptr, 1 << 30, 0, false});
    CU_ASSERT_FALSE(lw_address_map_assign_addresses(&map, &error));
    LW_CHECK_ERROR(error, "do not fit");
}
