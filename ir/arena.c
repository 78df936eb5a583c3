/* Bump allocation from a linked list of chunks. */
#include <lanewise/arena.h>

#include "ir/bits.h"
#include "ir/memory.h"

#include <string.h>
#include <sys/mman.h>

/* Chunk sizes double from a small one, because most arenas serve one pass over one small kernel,
 * and zeroing a large chunk would cost more than the pass. A large arena continues in huge pages,
 * since page faults and TLB misses would otherwise be a third of a large compile. */
enum {
    MIN_CHUNK_SIZE = 2 << 10,
    MAX_HEAP_CHUNK_SIZE = 64 << 10,
    LARGE_ARENA_SIZE = 1 << 20,
    HUGE_PAGE_SIZE = 2 << 20,
};

struct lw_arena_chunk {
    struct lw_arena_chunk *previous;
    size_t size, total_size; /* of `bytes`: in this chunk, and with all those before it */
    size_t mapped_size;      /* 0 if the chunk is on the heap */
    char bytes[];
};

/* Maps an extra huge page for alignment, and unmaps the excess. That also leaves the headroom that
 * ir/memory.h describes. */
static struct lw_arena_chunk *map_chunk(size_t min_size)
{
    size_t size = lw_align_up(sizeof(struct lw_arena_chunk) + min_size, HUGE_PAGE_SIZE);
    char *pages = mmap(nullptr, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return nullptr;
    size_t padding = lw_align_up((uintptr_t)pages, HUGE_PAGE_SIZE) - (uintptr_t)pages;
    munmap(pages, padding);
    munmap(pages + padding + size, HUGE_PAGE_SIZE - padding);
    madvise(pages + padding, size, MADV_HUGEPAGE);
    struct lw_arena_chunk *chunk = (struct lw_arena_chunk *)(pages + padding);
    chunk->mapped_size = size;
    chunk->size = size - sizeof *chunk;
    return chunk;
}

/* Returns `size` bytes from a new chunk, or null if there is no memory. */
static void *add_chunk(lw_arena *arena, size_t size)
{
    size_t total_size = arena->chunks ? arena->chunks->total_size : 0;
    struct lw_arena_chunk *chunk =
        total_size + size >= LARGE_ARENA_SIZE ? map_chunk(size) : nullptr;
    if (!chunk) {
        size_t default_size = MIN(total_size + MIN_CHUNK_SIZE, MAX_HEAP_CHUNK_SIZE);
        size_t chunk_size = size > default_size / 2 ? size : default_size;
        if (!(chunk = lw_try_allocate(sizeof *chunk + chunk_size)))
            return nullptr;
        chunk->size = chunk_size;
    }
    chunk->previous = arena->chunks;
    chunk->total_size = total_size + chunk->size;
    arena->chunks = chunk;
    if (chunk->size - size > (size_t)(arena->end - arena->free)) {
        arena->free = chunk->bytes + size;
        arena->end = chunk->bytes + chunk->size;
    }
    return chunk->bytes;
}

void *lw_arena_allocate_in_new_chunk(lw_arena *arena, size_t size)
{
    void *bytes = add_chunk(arena, size);
    if (!bytes)
        lw_raise_out_of_memory(size);
    return bytes;
}

void *lw_arena_try_allocate(lw_arena *arena, size_t size, GError **error)
{
    if (size < (size_t)(arena->end - arena->free))
        return lw_arena_allocate(arena, size);
    void *bytes = size < G_MAXSSIZE ? add_chunk(arena, lw_align_up(size, 8)) : nullptr;
    if (!bytes)
        lw_fail_out_of_memory(error, size);
    return bytes;
}

void lw_arena_clear(lw_arena *arena)
{
    while (arena->chunks) {
        struct lw_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        if (chunk->mapped_size)
            munmap(chunk, chunk->mapped_size);
        else
            g_free(chunk);
    }
    *arena = (lw_arena){};
}

void lw_arena_reset(lw_arena *arena)
{
    struct lw_arena_chunk **link = &arena->chunks;
    while (*link && (*link)->bytes + (*link)->size != arena->end)
        link = &(*link)->previous;
    struct lw_arena_chunk *current = *link;
    if (current) {
        *link = current->previous;
        current->previous = nullptr;
        current->total_size = current->size;
        memset(current->bytes, 0, (size_t)(arena->free - current->bytes));
    }
    lw_arena_clear(arena);
    if (current)
        *arena = (lw_arena){current->bytes, current->bytes + current->size, current};
}

void *lw_arena_copy(lw_arena *arena, const void *bytes, size_t size)
{
    void *copy = lw_arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *lw_arena_string(lw_arena *arena, const char *text)
{
    return text ? lw_arena_copy(arena, text, strlen(text) + 1) : nullptr;
}

void *lw_list_grow(lw_arena *arena, const void *items, uint32_t *capacity, size_t item_size)
{
    size_t used_size = *capacity * item_size;
    uint32_t new_capacity = *capacity ? 2 * *capacity : 2;
    void *grown = lw_arena_allocate(arena, new_capacity * item_size);
    *capacity = new_capacity; /* only now, in case the allocation unwinds */
    return used_size ? memcpy(grown, items, used_size) : grown;
}
