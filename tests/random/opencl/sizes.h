/* The launch data of a random kernel, shared by the test and the host program. */
#pragma once

#include <stdint.h>

enum {
    LW_SOURCE_MAX_GROUP_SIZE = 40,
    LW_SOURCE_MAX_ITEMS = 2 * LW_SOURCE_MAX_GROUP_SIZE,
    LW_SOURCE_COUNTER_WORDS = 8, /* at the start of the output, for atomics */
    LW_SOURCE_ITEM_WORDS = 20,   /* of output for each work-item */
    LW_SOURCE_INPUT_BYTES = 2048,
    /* The offsets of the by-value arguments in the input. */
    LW_SOURCE_FIRST_OFFSET = 0,
    LW_SOURCE_SECOND_OFFSET = 8,
    LW_SOURCE_THIRD_OFFSET = 64,
    LW_SOURCE_RECORD_OFFSET = 1024,
};

typedef struct {
    _Alignas(
        64) uint64_t output[LW_SOURCE_COUNTER_WORDS + LW_SOURCE_MAX_ITEMS * LW_SOURCE_ITEM_WORDS];
    uint8_t input[LW_SOURCE_INPUT_BYTES];
    uint32_t group_size, group_count, offset;
    uint32_t has_doubles;
} lw_source_launch;
