/* SSA form of a by-value argument's bytes: the values pushed in registers, overlaid with the
 * work-item's stores at constant offsets. */
#pragma once

#include "ir/ssa.h"

#include <lanewise/builder.h>

/* A scalar-sized byte range that each constant-offset store covers entirely or not at all. */
typedef struct {
    uint32_t offset, size;
    lw_type type;
    lw_variable *variable;
} lw_argument_partition;

typedef struct {
    uint32_t offset;
    lw_type type;
} lw_argument_store;

/* To read an argument that is never written, only `parameter` must be set. */
typedef struct {
    const lw_parameter *parameter; /* already an argument* */
    lw_ssa *ssa;
    LW_LIST(lw_argument_store) stores;
    LW_LIST(lw_argument_partition) partitions; /* sorted by offset */
} lw_argument_bytes;

/* Partitions the bytes that `stores` cover, and initialises each partition with its pushed value,
 * at the cursor. */
void lw_partition_argument(lw_argument_bytes *bytes, lw_builder *builder);

/* These emit at the builder's cursor. The caller must visit each block's accesses in program order,
 * one block at a time. */
lw_value *lw_read_argument(const lw_argument_bytes *bytes, lw_builder *builder, lw_type type,
                           uint32_t offset);
void lw_write_argument(const lw_argument_bytes *bytes, lw_builder *builder, lw_value *value,
                       uint32_t offset);
