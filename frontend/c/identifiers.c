/* The identifier table: each spelling is interned once, so names compare by address. */
#include "frontend/c/context.h"

#include <string.h>

enum {
    INITIAL_CAPACITY = 2048 /* the keywords and predefined names fill a quarter of it */
};

/* Fibonacci hashing spreads the similar hashes of names such as x1, x2 and x3. */
static uint32_t get_first_slot(const lw_c_context *context, uint32_t hash)
{
    return (uint32_t)((uint64_t)(hash * 0x9e3779b9U) * context->identifier_capacity >> 32);
}

static void grow_table(lw_c_context *context)
{
    lw_c_identifier **old_slots = context->identifiers;
    uint32_t old_capacity = context->identifier_capacity;
    uint32_t capacity = context->identifier_capacity = MAX(4 * old_capacity, INITIAL_CAPACITY);
    context->identifiers = lw_arena_new(&context->arena, lw_c_identifier *, capacity);
    for (uint32_t i = 0; i < old_capacity; i++) {
        if (!old_slots[i])
            continue;
        uint32_t slot = get_first_slot(context, old_slots[i]->hash);
        while (context->identifiers[slot])
            slot = (slot + 1) & (capacity - 1);
        context->identifiers[slot] = old_slots[i];
    }
}

lw_c_identifier *lw_c_intern_hashed(lw_c_context *context, const char *text, uint32_t length,
                                    uint32_t hash)
{
    if (G_UNLIKELY(2 * context->identifier_count >= context->identifier_capacity))
        grow_table(context);
    uint32_t slot = get_first_slot(context, hash);
    for (lw_c_identifier *found; (found = context->identifiers[slot]);
         slot = (slot + 1) & (context->identifier_capacity - 1))
        if (found->hash == hash && found->length == length &&
            memcmp(found->text, text, length) == 0)
            return found;

    lw_c_identifier *identifier =
        lw_arena_allocate(&context->arena, offsetof(lw_c_identifier, text) + length + 1);
    identifier->hash = hash;
    identifier->length = length;
    memcpy(identifier->text, text, length);
    context->identifier_count++;
    return context->identifiers[slot] = identifier;
}

lw_c_identifier *lw_c_intern(lw_c_context *context, const char *text)
{
    uint32_t hash = 0, length = 0;
    for (; text[length]; length++)
        hash = lw_c_hash_character(hash, text[length]);
    return lw_c_intern_hashed(context, text, length, hash);
}
