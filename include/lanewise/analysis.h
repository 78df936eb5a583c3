/* Control-flow and value analyses: dominators, natural loops, def-use lists and known bits. */
#pragma once

#include <lanewise/ir.h>

LW_BEGIN_DECLS

/* Computes the dominator tree, and function->order: the reachable blocks in reverse postorder. Like
 * lw_require_loops, it is cached until an edge changes. */
void lw_require_dominators(lw_function *function);

/* Both blocks must be reachable. A block dominates itself. */
static inline bool lw_dominates(const lw_block *upper, const lw_block *lower)
{
    return upper->tree_entry <= lower->tree_entry && lower->tree_exit <= upper->tree_exit;
}

/* Iterates over the dominator tree in preorder, from the entry block. Returns null after the
 * last. */
lw_block *lw_next_in_dominator_tree(const lw_block *block);

lw_block *lw_common_dominator(lw_block *first, const lw_block *second);

/* A natural loop. Its blocks are those at positions `first` to `last` of the function's order. */
struct lw_loop {
    uint32_t index; /* in function->loops, where a loop comes before those inside it */
    uint32_t depth; /* 1 for an outermost loop */
    uint32_t first, last;
    lw_loop *parent;
    lw_block *header;
    lw_block *preheader; /* the source of the only entry edge, if it has one successor; or null */
    lw_block *latch;     /* the source of the only back edge, or null */
    bool is_innermost;
};

/* Also computes dominators, and reorders function->order so that each loop is contiguous. In a
 * reducible function every edge other than a back edge then goes forward. */
void lw_require_loops(lw_function *function);

static inline bool lw_loop_contains(const lw_loop *loop, const lw_block *block)
{
    return block->position >= loop->first && block->position <= loop->last;
}

static inline bool lw_is_loop_header(const lw_block *block)
{
    return block->loop && block->loop->header == block;
}

/* Relinks the function's blocks in that order; unreachable ones go last. */
void lw_sort_blocks(lw_function *function);

/* Def-use lists, with one entry per use. They are a snapshot, which later changes do not update. */
typedef struct {
    uint32_t *starts; /* by id, into `users` */
    lw_instruction **users;
} lw_users;

lw_users lw_find_users(const lw_function *function, lw_arena *arena);

static inline unsigned lw_use_count(const lw_users *users, const lw_value *value)
{
    return users->starts[value->id + 1] - users->starts[value->id];
}

static inline lw_instruction *lw_user(const lw_users *users, const lw_value *value, unsigned index)
{
    return users->users[users->starts[value->id] + index];
}

/* Known-bits analysis, to a limited depth: returns the bits of an integer that are always zero. */
uint64_t lw_known_zeros(const lw_value *value);

/* The first returns true if an i64 is an extended i32 ("word"), or a constant in that range. The
 * second returns true if both factors are, with the same signedness. Every target supports such a
 * 32 x 32 -> 64-bit multiplication. */
bool lw_is_extended_word(const lw_value *value, bool is_signed);
bool lw_is_widening_product(const lw_instruction *product);

static inline bool lw_is_never_negative(const lw_value *value)
{
    return lw_known_zeros(value) >> (lw_element_bits(value->type) - 1) & 1;
}

/* Returns `pointer` without its trailing constant offsets, and stores their sum in `bytes`. */
lw_value *lw_strip_constant_offsets(lw_value *pointer, int64_t *bytes);

LW_END_DECLS
