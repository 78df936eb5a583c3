/* An instruction's footprint: the register bytes that it may read and write. */
#pragma once

#include "backend/gen/isa/instruction.h"

/* Range numbers of ARF registers. They follow the GRFs, with a gap for an out-of-bounds operand. */
enum {
    LW_GEN_RANGE_ADDRESS = 256,
    LW_GEN_RANGE_ACCUMULATOR = 260, /* and acc1 after it */
};

/* All zeroes is an empty range. */
typedef struct {
    uint64_t bytes; /* a byte mask of two registers; all ones if the range is longer */
    uint16_t first, count;
} lw_gen_register_range;

typedef struct {
    lw_gen_register_range written, read[3]; /* explicit operands */
    uint8_t flags_read, flags_written;      /* a bit for every eight lanes of f0 and then of f1 */
    bool reads_address;                     /* for an indirect operand */
    bool reads_accumulator, writes_accumulator; /* explicit or implicit, including macro ones */
    bool reads_state, writes_state; /* cr0 or sr0, which all other instructions depend on */
} lw_gen_footprint;

/* For a direct operand. The range may extend past the last register. */
lw_gen_register_range lw_gen_get_source_range(const lw_gen_operand *source, unsigned lanes);
lw_gen_register_range lw_gen_get_destination_range(const lw_gen_operand *destination,
                                                   unsigned lanes);

/* An indirect operand covers all GRFs. */
void lw_gen_compute_footprint(const lw_gen_instruction *instruction, lw_gen_footprint *footprint);

/* Narrows indirect operands to the bytes accessed when a0 contains the sixteen `addresses`. Bit 0
 * of `enabled` is the instruction's first lane. */
void lw_gen_resolve_footprint(const lw_gen_instruction *instruction, const uint16_t *addresses,
                              uint32_t enabled, lw_gen_footprint *footprint);

static inline bool lw_gen_ranges_overlap(lw_gen_register_range a, lw_gen_register_range b)
{
    if (MAX(a.first, b.first) >= MIN(a.first + a.count, b.first + b.count))
        return false;
    if (a.count > 2 || b.count > 2)
        return true;
    return (a.first < b.first ? a.bytes >> LW_GEN_REGISTER_BYTES : a.bytes) &
           (b.first < a.first ? b.bytes >> LW_GEN_REGISTER_BYTES : b.bytes);
}

/* Whether the instruction reads any of `range`. */
static inline bool lw_gen_footprint_reads(const lw_gen_footprint *footprint,
                                          lw_gen_register_range range)
{
    return lw_gen_ranges_overlap(footprint->read[0], range) ||
           lw_gen_ranges_overlap(footprint->read[1], range) ||
           lw_gen_ranges_overlap(footprint->read[2], range) ||
           (footprint->reads_address && range.first == LW_GEN_RANGE_ADDRESS);
}
