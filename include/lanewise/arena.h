/* An arena (bump) allocator, and dynamic arrays that are allocated from it. */
#pragma once

#include <lanewise/base.h>

LW_BEGIN_DECLS

/* A zero-initialised arena is valid and empty: `g_auto(lw_arena) scratch = {0};`. */
typedef struct {
    char *free, *end;
    struct lw_arena_chunk *chunks;
} lw_arena;

void lw_arena_clear(lw_arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_arena, lw_arena_clear)

/* Frees all allocations, but retains one chunk for reuse. */
void lw_arena_reset(lw_arena *arena);

void *lw_arena_allocate_in_new_chunk(lw_arena *arena, size_t size);

/* Zeroed memory, aligned to 8 bytes. */
static inline void *lw_arena_allocate(lw_arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (G_UNLIKELY(size >= (size_t)(arena->end - arena->free)))
        return lw_arena_allocate_in_new_chunk(arena, size);
    arena->free += size;
    return arena->free - size;
}

/* Like lw_arena_allocate, but returns null and sets `error` on failure. It is for sizes that the
 * input specifies. */
void *lw_arena_try_allocate(lw_arena *arena, size_t size, GError **error);

#define lw_arena_new(arena, type, count)                                                           \
    ((type *)lw_arena_allocate(arena, sizeof(type) * (size_t)(count)))

void *lw_arena_copy(lw_arena *arena, const void *bytes, size_t size);
char *lw_arena_string(lw_arena *arena, const char *text); /* null stays null */

/* A dynamic array, empty when zero-initialised. Pushing may reallocate the items. */
#define LW_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

#define lw_list_push(arena, list, ...)                                                             \
    do {                                                                                           \
        if (G_UNLIKELY((list)->count == (list)->capacity))                                         \
            (list)->items = (__typeof__((list)->items))lw_list_grow(                               \
                arena, (list)->items, &(list)->capacity, sizeof *(list)->items);                   \
        (list)->items[(list)->count] = (__VA_ARGS__);                                              \
        (list)->count++;                                                                           \
    } while (0)

#define lw_list_pop(list) ((list)->items[--(list)->count])
#define lw_list_last(list) ((list)->items[(list)->count - 1])

void *lw_list_grow(lw_arena *arena, const void *items, uint32_t *capacity, size_t item_size);

LW_END_DECLS
