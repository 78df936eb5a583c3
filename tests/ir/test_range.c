#include "ir/range.h"
#include "tests/support/runner.h"

static const uint32_t required[] = {4, 2, 1};

LW_TEST(the_default_local_size_divides_the_range_and_prefers_full_threads)
{
    const struct {
        lw_range range;
        const uint32_t *required;
        uint64_t local_size[LW_DIMENSIONS], groups;
    } cases[] = {
        {{1, {4096, 9, 9}, {0, 9, 9}, {0}}, nullptr, {256, 1, 1}, 16},
        {{1, {2000}, {0}, {0}}, nullptr, {80, 1, 1}, 25},
        {{1, {257}, {0}, {0}}, nullptr, {1, 1, 1}, 257},
        {{3, {32, 12, 5}, {0}, {0}}, nullptr, {32, 6, 1}, 10},
        {{2, {8, 8}, {0}, {0}}, required, {4, 2, 1}, 8},
        {{1, {0}, {0}, {0}}, nullptr, {1, 1, 1}, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lw_grid grid;
        lw_range_limits limits = {cases[i].required, 1024, 0};
        LW_CHECK(lw_resolve_range(&cases[i].range, &limits, &grid, nullptr) &&
                     !memcmp(grid.local_size, cases[i].local_size, sizeof grid.local_size) &&
                     grid.groups == cases[i].groups,
                 "case %zu", i);
    }
}

LW_TEST(an_invalid_range_is_rejected_with_its_cause)
{
    const struct {
        lw_range range;
        const uint32_t *required;
        const char *expected_message;
    } cases[] = {
        {{4, {1, 1, 1}, {0}, {0}}, nullptr, "1 to 3 dimensions"},
        {{1, {10}, {4}, {0}}, nullptr, "does not divide"},
        {{2, {8, 8}, {4, 0}, {0}}, nullptr, "in dimension 1"},
        {{2, {64, 64}, {64, 64}, {0}}, nullptr, "1024 work-items at most"},
        {{1, {8}, {4}, {0}}, required, "requires a local size of 4 x 2 x 1"},
        {{1, {8}, {4}, {UINT32_MAX}}, nullptr, "offset plus size"},
        {{3, {1U << 31, 1U << 31, 8}, {0}, {0}}, nullptr, "2^64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        lw_grid grid;
        lw_range_limits limits = {cases[i].required, 1024, UINT32_MAX};
        CU_ASSERT_FALSE(lw_resolve_range(&cases[i].range, &limits, &grid, &error));
        LW_CHECK_ERROR(error, cases[i].expected_message);
    }
}
