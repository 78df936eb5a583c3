/* Parses, prints and checks plans and launch facts, from one table of fields for each. */
#include "ir/text/plan.h"

#include "ir/bits.h"
#include "ir/memory.h"

#include <lanewise/launch.h>

typedef struct {
    const char *name;
    uint8_t offset, max_value;
    bool is_power_of_two;
    const lw_keyword *keywords; /* null for a number */
} field;

static const lw_keyword layout_keywords[] = {
    {"items", LW_LAYOUT_ITEMS},
    {"iterations", LW_LAYOUT_ITERATIONS},
    {"scalar", LW_LAYOUT_SCALAR},
    {"elements", LW_LAYOUT_ELEMENTS},
    {},
};

/* In the order of lw_plan_field. */
#define FIELD(member, ...) {#member, offsetof(lw_vector_plan, member), __VA_ARGS__}
static const field plan_fields[] = {
    FIELD(layout, .max_value = LW_LAYOUT_ELEMENTS, .keywords = layout_keywords),
    FIELD(width, .max_value = LW_LANES, .is_power_of_two = true),
    FIELD(dimension, .max_value = LW_DIMENSIONS - 1),
    FIELD(fold_rows, .max_value = 1),
    FIELD(interleave, .max_value = 4, .is_power_of_two = true),
    FIELD(prefetch, .max_value = 1),
    {},
};
#undef FIELD

#define FIELD(member, ...) {#member, offsetof(lw_launch_facts, member), __VA_ARGS__}
static const field launch_fields[] = {
    FIELD(flat_dimensions, .max_value = (1 << LW_DIMENSIONS) - 1),
    FIELD(whole_dimensions, .max_value = (1 << LW_DIMENSIONS) - 1),
    FIELD(long_dimensions, .max_value = (1 << LW_DIMENSIONS) - 1),
    FIELD(preferred_dimension, .max_value = LW_DIMENSIONS - 1),
    FIELD(max_active_lanes, .max_value = LW_LANES),
    FIELD(exceeds_cache, .max_value = 1),
    {},
};
#undef FIELD

static unsigned get_value(const field *entry, const void *structure)
{
    return ((const uint8_t *)structure)[entry->offset];
}

static void set_value(const field *entry, void *structure, unsigned value)
{
    ((uint8_t *)structure)[entry->offset] = (uint8_t)value;
}

static void report_unknown_field(lw_lexer *lexer, const field *fields)
{
    g_autoptr(GString) names = g_string_new(fields->name);
    for (fields++; fields->name; fields++)
        g_string_append_printf(names, "%s%s", fields[1].name ? ", " : " or ", fields->name);
    lw_report_expected(lexer, names->str);
}

static unsigned parse_value(lw_lexer *lexer, const field *entry)
{
    if (entry->keywords)
        return lw_expect_keyword(lexer, entry->keywords);
    lw_location location = lexer->location;
    unsigned value = (unsigned)lw_expect_number(lexer, entry->is_power_of_two, entry->max_value);
    if (entry->is_power_of_two && !lw_is_power_of_two(value))
        lw_report_syntax_error(lexer, location, "%s must be a power of two, not %u", entry->name,
                               value);
    return value;
}

/* Returns a bit for each field that it sets. */
static unsigned parse_fields(lw_lexer *lexer, const field *fields, void *structure)
{
    unsigned present = 0;
    do {
        lw_location location = lexer->location;
        unsigned index = 0;
        while (fields[index].name && !lw_accept(lexer, fields[index].name))
            index++;
        if (!fields[index].name) {
            report_unknown_field(lexer, fields);
            break;
        }
        if (present >> index & 1)
            lw_report_syntax_error(lexer, location, "%s is set twice", fields[index].name);
        lw_expect(lexer, "=");
        set_value(&fields[index], structure, parse_value(lexer, &fields[index]));
        present |= 1U << index;
    } while (lw_accept(lexer, ","));
    return present;
}

void lw_parse_plan_attributes(lw_lexer *lexer, lw_function *function)
{
    if (lw_accept(lexer, "launch")) {
        lw_expect(lexer, "(");
        parse_fields(lexer, launch_fields, &function->launch);
        lw_expect(lexer, ")");
    }
    if (lw_accept(lexer, "plan")) {
        lw_expect(lexer, "(");
        function->plan.specified = parse_fields(lexer, plan_fields, &function->plan);
        lw_expect(lexer, ")");
    }
}

bool lw_parse_plan(const char *text, const char *source_name, lw_vector_plan *plan, GError **error)
{
    g_auto(lw_arena) arena = {};
    lw_lexer lexer;
    lw_lexer_init(&lexer, text, strlen(text), source_name, &arena, error);
    *plan = (lw_vector_plan){};
    if (lexer.kind != LW_TOKEN_END)
        plan->specified = parse_fields(&lexer, plan_fields, plan);
    if (lexer.kind != LW_TOKEN_END)
        lw_report_expected(&lexer, "a comma");
    return !lexer.failed;
}

static void append_fields(GString *text, const field *fields, const void *structure,
                          unsigned present)
{
    const char *separator = "";
    for (unsigned i = 0; fields[i].name; i++) {
        if (!(present >> i & 1))
            continue;
        unsigned value = get_value(&fields[i], structure);
        const char *keyword =
            fields[i].keywords ? lw_find_keyword_text(fields[i].keywords, value) : nullptr;
        g_string_append_printf(text, "%s%s=%s", separator, fields[i].name, keyword ? keyword : "");
        if (!keyword)
            g_string_append_printf(text, "%u", value);
        separator = ", ";
    }
}

void lw_append_plan(GString *text, const lw_vector_plan *plan)
{
    append_fields(text, plan_fields, plan, plan->specified);
}

void lw_append_plan_attributes(GString *text, const lw_function *function)
{
    unsigned known_facts = 0;
    for (unsigned i = 0; launch_fields[i].name; i++)
        known_facts |= (unsigned)(get_value(&launch_fields[i], &function->launch) != 0) << i;
    if (known_facts) {
        g_string_append(text, " launch(");
        append_fields(text, launch_fields, &function->launch, known_facts);
        g_string_append_c(text, ')');
    }
    if (function->plan.specified) {
        g_string_append(text, " plan(");
        lw_append_plan(text, &function->plan);
        g_string_append_c(text, ')');
    }
}

void lw_merge_plans(lw_vector_plan *plan, const lw_vector_plan *defaults)
{
    for (unsigned i = 0; plan_fields[i].name; i++)
        if ((defaults->specified & ~plan->specified) >> i & 1)
            set_value(&plan_fields[i], plan, get_value(&plan_fields[i], defaults));
    plan->specified |= defaults->specified;
}

const char *lw_find_invalid_plan_field(const lw_function *function)
{
    for (unsigned i = 0; plan_fields[i].name; i++) {
        const field *entry = &plan_fields[i];
        unsigned value = get_value(entry, &function->plan);
        bool is_in_range =
            value <= entry->max_value && (!entry->is_power_of_two || lw_is_power_of_two(value));
        if (function->plan.specified >> i & 1 ? !is_in_range : value != 0)
            return entry->name;
    }
    for (const field *entry = launch_fields; entry->name; entry++)
        if (get_value(entry, &function->launch) > entry->max_value)
            return entry->name;
    return nullptr;
}
