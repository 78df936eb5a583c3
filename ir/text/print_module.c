/* Prints modules. A global's data is untyped, so it is printed as i32 if its size and alignment
 * allow. */
#include "ir/memory.h"
#include "ir/text/names.h"
#include "ir/text/syntax.h"

#include <lanewise/text.h>

#include <inttypes.h>
#include <string.h>

enum {
    NUMBERS_PER_LINE = 8
};

static bool is_zero(const uint8_t *bytes, uint64_t start, uint64_t end)
{
    while (bytes && start < end && !bytes[start])
        start++;
    return !bytes || start == end;
}

static void print_bytes(GString *text, const lw_global *global, uint64_t start, uint64_t end)
{
    if (is_zero(global->bytes, start, end)) {
        g_string_append_printf(text, "zero %" PRIu64, end - start);
        return;
    }
    unsigned size = global->alignment >= 4 && (start | end) % 4 == 0 ? 4 : 1;
    lw_type type = lw_integer_type(8 * size);
    bool is_long = (end - start) / size > NUMBERS_PER_LINE;
    g_string_append_printf(text, "%s [", lw_type_name(type).text);
    for (uint64_t i = 0; i < (end - start) / size; i++) {
        uint64_t bits = 0;
        memcpy(&bits, global->bytes + start + i * size, size);
        lw_reserve_text(text, 0);
        g_string_append(text, i ? "," : "");
        g_string_append(text, is_long && i % NUMBERS_PER_LINE == 0 ? "\n  " : i ? " " : "");
        lw_append_literal(text, type, GUINT64_FROM_LE(bits));
    }
    g_string_append_c(text, ']');
}

static int compare_offsets(const void *left, const void *right)
{
    uint64_t first = ((const lw_relocation *)left)->offset;
    uint64_t second = ((const lw_relocation *)right)->offset;
    return (first > second) - (first < second);
}

static void print_initialiser(GString *text, const lw_module *module, const lw_global *global)
{
    g_auto(lw_arena) arena = {};
    uint32_t count = global->relocations.count;
    lw_relocation *sorted =
        lw_arena_copy(&arena, global->relocations.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_offsets);

    uint64_t offset = 0;
    for (unsigned next = 0; offset < global->size;) {
        lw_reserve_text(text, 0);
        g_string_append(text, offset ? ", " : " = ");
        const lw_relocation *relocation = next < count ? &sorted[next] : nullptr;
        if (!relocation || relocation->offset > offset) {
            uint64_t end = relocation ? MIN(relocation->offset, global->size) : global->size;
            print_bytes(text, global, offset, end);
            offset = end;
            continue;
        }
        uint64_t addend = (uint64_t)relocation->addend;
        lw_append_name(text, "address @", relocation->target->name);
        if (addend)
            g_string_append_printf(text, " %c %" PRIu64, relocation->addend < 0 ? '-' : '+',
                                   relocation->addend < 0 ? -addend : addend);
        offset += module->pointer_bits / 8;
        next++;
    }
}

static void print_global(GString *text, const lw_module *module, const lw_global *global)
{
    bool has_data = global->relocations.count || !is_zero(global->bytes, 0, global->size);
    lw_reserve_text(text, 0);
    g_string_append(text, lw_space_name(global->space));
    lw_append_name(text, " @", global->name);
    if (!has_data)
        g_string_append_printf(text, " size %" PRIu64, global->size);
    if (global->alignment != lw_get_default_object_alignment(global->size))
        g_string_append_printf(text, " align %u", global->alignment);
    if (has_data)
        print_initialiser(text, module, global);
    g_string_append_c(text, '\n');
}

char *lw_print_module(const lw_module *module)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    if (module->pointer_bits != 64)
        g_string_append_printf(text, "pointer_bits %u\n", module->pointer_bits);
    for (unsigned i = 0; i < module->globals.count; i++)
        print_global(text, module, module->globals.items[i]);
    for (unsigned i = 0; i < module->functions.count; i++) {
        g_autofree char *function = lw_print_function(module->functions.items[i]);
        lw_reserve_text(text, strlen(function));
        g_string_append(text, text->len ? "\n" : "");
        g_string_append(text, function);
    }
    return g_string_free(g_steal_pointer(&text), false);
}
