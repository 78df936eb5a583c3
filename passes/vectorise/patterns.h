/* Addresses whose lanes have constant but irregular offsets: those of `id / 4`, of `id ^ 1`, or of
 * two rows in one vector. A few contiguous accesses and permutes implement them. */
#pragma once

#include "passes/vectorise/lanes.h"

typedef struct {
    int32_t offsets[LW_LANES]; /* in bytes, by lane */
    unsigned gap;              /* the minimum non-zero distance, up to one vector */
} lw_lane_pattern;

/* Whether `index` depends only on constants and `lane`, and contiguous accesses can implement
 * `access` at those offsets. */
bool lw_find_lane_pattern(const lw_instruction *access, const lw_value *index, unsigned lanes,
                          lw_lane_pattern *pattern);
