/* Bit manipulation, and bitsets indexed by dense ids. */
#pragma once

#include <lanewise/arena.h>

#include <string.h>

/* `count` is 0 to 64. */
static inline uint64_t lw_low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* `width` is 1 to 64. */
static inline int64_t lw_sign_extend(uint64_t bits, unsigned width)
{
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

static inline bool lw_fits_signed(int64_t number, unsigned width)
{
    return lw_sign_extend((uint64_t)number, width) == number;
}

static inline bool lw_is_power_of_two(uint64_t number)
{
    return number && !(number & (number - 1));
}

/* Rounds down. `number` must be non-zero. */
static inline unsigned lw_log2(uint64_t number)
{
    return 63 - (unsigned)__builtin_clzll(number);
}

/* `alignment` is a power of two. */
static inline uint64_t lw_align_up(uint64_t number, uint64_t alignment)
{
    return (number + alignment - 1) & ~(alignment - 1);
}

/* The alignment of an address `offset` bytes after one with `alignment`. */
static inline unsigned lw_get_alignment_at(unsigned alignment, uint64_t offset)
{
    uint64_t combined = MAX(alignment, 1) | offset;
    return (unsigned)(combined & -combined);
}

static inline float lw_f32_from_bits(uint64_t bits)
{
    uint32_t bits32 = (uint32_t)bits;
    float number;
    memcpy(&number, &bits32, sizeof number);
    return number;
}

static inline double lw_f64_from_bits(uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline uint64_t lw_bits_from_f32(float number)
{
    uint32_t bits32;
    memcpy(&bits32, &number, sizeof bits32);
    return bits32;
}

static inline uint64_t lw_bits_from_f64(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Iterates over the indices of the set bits of a 64-bit mask, lowest first. */
#define lw_for_each_bit(position, mask)                                                            \
    for (uint64_t position##_rest = (mask), position;                                              \
         position##_rest && (position = (uint64_t)__builtin_ctzll(position##_rest), true);         \
         position##_rest &= position##_rest - 1)

typedef uint64_t lw_bitset;

static inline lw_bitset *lw_bitset_new(lw_arena *arena, size_t count)
{
    return lw_arena_new(arena, lw_bitset, (count + 63) / 64);
}

static inline bool lw_bitset_has(const lw_bitset *set, size_t id)
{
    return set[id / 64] >> (id % 64) & 1;
}

/* Returns true if `id` was not already in the set. */
static inline bool lw_bitset_add(lw_bitset *set, size_t id)
{
    bool added = !lw_bitset_has(set, id);
    set[id / 64] |= UINT64_C(1) << (id % 64);
    return added;
}

static inline void lw_bitset_remove(lw_bitset *set, size_t id)
{
    set[id / 64] &= ~(UINT64_C(1) << (id % 64));
}
