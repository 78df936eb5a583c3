/* Alias analysis: which memory instructions may access the same bytes.
 *
 * Memory is partitioned into at most 64 alias classes, so that the set that a block or loop may
 * write is one bitmask. A stack slot, a global, a by-value parameter and the pointee of a restrict
 * parameter each get their own class. Everything else in an address space shares that space's
 * class. */
#pragma once

#include <lanewise/analysis.h>

typedef uint64_t lw_alias_classes;

constexpr uint64_t LW_ALL_ALIAS_CLASSES = UINT64_MAX;

/* The memory effects (mod/ref) of one instruction. */
typedef struct {
    lw_instruction *instruction;
    /* Two instructions are independent unless these sets intersect. Both are empty for read-only
     * memory. */
    lw_alias_classes reads, writes;
    /* For a load or store that is not volatile: `size` bytes at `base` plus `offset`. For anything
     * else `base` is null. */
    lw_value *base;
    int64_t offset;
    uint32_t size;
    lw_value *object; /* the underlying stack slot, global or parameter, or null */
} lw_access;

typedef struct {
    LW_LIST(lw_access) accesses;   /* in the function's order */
    uint32_t *first_access;        /* by block position, plus an end sentinel */
    lw_alias_classes *loop_writes; /* by loop index */
} lw_aliases;

/* Whether `instruction` yields a pointer that is not derived from a pointer operand or a stack
 * slot: one that is loaded, converted from an integer or returned by a call. It may point anywhere
 * in its address space, also into a buffer whose address an earlier launch stored. */
bool lw_is_opaque_pointer(const lw_instruction *instruction);

/* Also computes loops. The result is a snapshot. The function must have no unreachable blocks. */
lw_aliases lw_find_aliases(lw_function *function, lw_arena *arena);

/* Returns true if the accesses are disjoint by their offsets from a common base. The base must have
 * had the same value for both, which need not be true in different iterations of a loop that
 * defines it. */
static inline bool lw_are_disjoint(const lw_access *first, const lw_access *second)
{
    return first->base && first->base == second->base &&
           (first->offset + first->size <= second->offset ||
            second->offset + second->size <= first->offset);
}

static inline bool lw_must_alias(const lw_access *first, const lw_access *second)
{
    return first->base == second->base && first->offset == second->offset &&
           first->size == second->size;
}

/* Returns true if `writer` may clobber the bytes that `access` reads or writes. */
static inline bool lw_may_clobber(const lw_access *writer, const lw_access *access)
{
    return writer->writes & (access->reads | access->writes) && !lw_are_disjoint(writer, access);
}

/* Returns true if `reader` may read the bytes that `store` writes. */
static inline bool lw_may_read(const lw_access *reader, const lw_access *store)
{
    return reader->reads & store->writes && !lw_are_disjoint(reader, store);
}

/* Returns true if `access` is within an object of known size, and so is safe to speculate. */
bool lw_is_safe_to_speculate(const lw_function *function, const lw_access *access);
