#include "ir/text/names.h"

#include "ir/hash_map.h"
#include "ir/text/syntax.h"

typedef LW_LIST(lw_name *) name_list;

static void append_name(lw_arena *arena, name_list *list, lw_name *name, const void *owner,
                        const char *hint)
{
    *name = (lw_name){owner, hint && *hint ? hint : nullptr, list->count};
    lw_list_push(arena, list, name);
}

static void make_unique(lw_arena *arena, const name_list *list, const char *unnamed_prefix)
{
    lw_hash_map owners = lw_create_string_map(arena);
    for (unsigned i = list->count; i-- > 0;)
        if (list->items[i]->text)
            lw_hash_map_insert(&owners, list->items[i]->text, list->items[i]);

    g_autoptr(GString) candidate = g_string_new(nullptr);
    unsigned *suffix_counts = lw_arena_new(arena, unsigned, list->count), unnamed_count = 0;
    for (unsigned i = 0; i < list->count; i++) {
        lw_name *name = list->items[i];
        const lw_name *first = name->text ? lw_hash_map_lookup(&owners, name->text) : nullptr;
        if (first == name)
            continue;
        do {
            if (first)
                g_string_printf(candidate, "%s.%u", first->text,
                                ++suffix_counts[first->order_index]);
            else
                g_string_printf(candidate, "%s%u", unnamed_prefix, unnamed_count++);
        } while (lw_hash_map_lookup(&owners, candidate->str));
        name->text = lw_arena_string(arena, candidate->str);
        lw_hash_map_insert(&owners, name->text, name);
    }
}

lw_names lw_assign_names(const lw_function *function, lw_arena *arena)
{
    lw_names names = {
        .values = lw_arena_new(arena, lw_name, function->value_count),
        .blocks = lw_arena_new(arena, lw_name, function->block_count),
    };
    name_list values = {}, blocks = {};
    for (unsigned i = 0; i < function->parameters.count; i++) {
        const lw_value *parameter = function->parameters.items[i].value;
        append_name(arena, &values, &names.values[parameter->id], parameter, parameter->name);
    }
    lw_for_each_block (block, function) {
        const char *hint = block->name || block->previous ? block->name : "entry";
        append_name(arena, &blocks, &names.blocks[block->id], block, hint);
        lw_for_each_instruction (value, block)
            if (value->type != LW_VOID)
                append_name(arena, &values, &names.values[value->id], value, value->name);
    }
    make_unique(arena, &values, "");
    make_unique(arena, &blocks, "block");
    return names;
}

void lw_append_name(GString *text, const char *sigil, const char *name)
{
    const char *end = name;
    while (lw_is_name_character(*end))
        end++;
    g_string_append(text, sigil);
    if (*name && !*end) {
        g_string_append(text, name);
        return;
    }
    g_autofree char *escaped = g_strescape(name, nullptr);
    g_string_append_printf(text, "\"%s\"", escaped);
}
