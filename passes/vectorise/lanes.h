/* Utilities that the vectoriser's passes share.
 *
 * A CPU has no hardware that maps work-items to lanes or handles divergence. These passes rewrite a
 * kernel until one thread runs a whole work-group: every branch is uniform, a value varies only
 * through `lane`, and a predicate selects the lanes that access memory. */
#pragma once

#include "ir/analysis/affine.h"
#include "ir/analysis/uniformity.h"
#include "passes/vectorise/plan.h"

#include <lanewise/launch.h>

bool lw_has_barrier(const lw_function *function);

static inline unsigned lw_get_vector_width(const lw_function *function,
                                           const lw_pass_context *context)
{
    return lw_get_plan(function, context->capabilities).width;
}

static inline lw_layout lw_get_layout(const lw_function *function, const lw_pass_context *context)
{
    return lw_get_plan(function, context->capabilities).layout;
}

static inline unsigned lw_get_items_per_vector(const lw_function *function,
                                               const lw_pass_context *context)
{
    return lw_get_layout(function, context) == LW_LAYOUT_ITEMS
               ? lw_get_vector_width(function, context)
               : 1;
}

/* A kernel without barriers that runs one work-item at a time needs no masks. */
static inline bool lw_is_unmasked_scalar(const lw_function *function,
                                         const lw_pass_context *context)
{
    return lw_get_layout(function, context) != LW_LAYOUT_ITEMS && !lw_has_barrier(function);
}

/* The dimension that indexes rows, if a row is along `lane_dimension`. */
static inline unsigned lw_get_row_dimension(unsigned lane_dimension)
{
    return lane_dimension == 0;
}

/* Static block frequency: a factor of eight for each enclosing loop. */
static inline uint64_t lw_estimate_frequency(const lw_block *block)
{
    return UINT64_C(1) << 3 * MIN(block->loop ? block->loop->depth : 0, 12);
}

/* Returns the number of rows that fill one vector exactly, or else 1. */
static inline unsigned lw_get_rows_per_vector(const uint32_t *local_size, unsigned lane_dimension,
                                              unsigned lanes)
{
    uint32_t width = local_size[lane_dimension],
             height = local_size[lw_get_row_dimension(lane_dimension)];
    return width && height && lanes % width == 0 && height % (lanes / width) == 0 ? lanes / width
                                                                                  : 1;
}

/* A null `predicate` removes it, and so does `true` for a load or store. An atomic with a predicate
 * executes for each active lane; one without executes once. */
void lw_set_predicate(lw_instruction *access, lw_value *predicate);

lw_value *lw_build_lane(lw_builder *builder);
lw_value *lw_build_read_lane(lw_builder *builder, lw_value *value, lw_value *lane);

/* Clones `instruction` with `operands`. */
lw_value *lw_build_like(lw_builder *builder, const lw_instruction *instruction,
                        lw_value **operands);

/* The forms in which addresses reach selection. `base` and `displacement` are uniform. */
typedef struct {
    enum {
        LW_ADDRESS_STRIDED,   /* base + displacement + lane * stride; the stride may be 0 */
        LW_ADDRESS_INDEXED,   /* base + displacement + a varying index */
        LW_ADDRESS_SCATTERED, /* a varying `index` that is the whole pointer */
    } kind;
    lw_value *base, *index;
    int32_t displacement, stride;
} lw_lane_address;

/* Whether contiguous accesses and permutes can implement `size`-byte accesses at `stride`. */
static inline bool lw_is_small_stride(int32_t stride, unsigned size, unsigned lanes)
{
    unsigned distance = (unsigned)ABS(stride);
    return size >= 4 && distance && distance % size == 0 && distance <= 4 * lanes;
}

/* An estimate of whether `access` needs more than a few contiguous accesses, if `dimension` is
 * vectorised. */
static inline bool lw_is_gather(const lw_affine *affine, const lw_instruction *access,
                                unsigned dimension)
{
    int32_t stride = lw_get_id_stride(affine, lw_operand(access, 0), dimension).value;
    return stride == LW_UNKNOWN_STRIDE || ABS(stride) > 16;
}

lw_lane_address lw_match_lane_address(const lw_bitset *varying, lw_value *pointer);
lw_value *lw_build_strided_address(lw_builder *builder, lw_value *base, int32_t stride);

/* An interleave group: accesses in one block to adjacent fields of each lane's structure. All loads
 * can execute at the first, and all stores at the last. */
typedef struct lw_interleave_group {
    lw_instruction *members[LW_LANES]; /* by field; null where there is none */
    unsigned count, last_field;
    int32_t displacement; /* of field 0 */
    lw_instruction *last;
} lw_interleave_group;

/* `first` has a varying address. The other members follow it, are within `width` elements, and are
 * not in `is_taken`. */
lw_interleave_group lw_find_interleave_group(const lw_bitset *varying, const lw_bitset *is_taken,
                                             lw_instruction *first, unsigned width);
void lw_mark_members(lw_bitset *is_taken, const lw_interleave_group *group);

/* A part of split_addresses. Returns whether it changed the function. */
bool lw_pack_bytes(lw_function *function, unsigned lanes, lw_arena *arena);

/* Splits the block before `rest`, and branches to two new, empty blocks that both jump to
 * `rest`. */
void lw_build_diamond(lw_builder *builder, lw_value *condition, lw_instruction *rest,
                      lw_block *branch_blocks[2]);

/* Splits a branch that takes successor `exit` on either of two conditions: `block` branches on
 * `first`, and the returned block on `second`. */
lw_block *lw_split_branch(lw_builder *builder, lw_block *block, lw_value *first, lw_value *second,
                          unsigned exit);

/* By block id: the nearest cold block that dominates it, or null. */
lw_block **lw_find_cold_roots(lw_function *function, lw_arena *arena);
