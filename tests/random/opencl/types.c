/* Random types, their definitions, and constants of them. */
#include "ir/bits.h"
#include "tests/random/opencl/writer.h"

#include <math.h>

enum {
    UNION_BYTES = 32,
    MAX_AGGREGATE_BYTES = 320,
};

const char *c_format(writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return lw_arena_string(&w->arena, text);
}

const char *c_make_unique_name(writer *w, const char *prefix)
{
    return c_format(w, "%s%u_%u", prefix, w->number, w->name_count++);
}

static const c_type *copy_type(writer *w, c_type type)
{
    return lw_arena_copy(&w->arena, &type, sizeof type);
}

const c_type *c_make_number_type(writer *w, lw_type element, bool is_signed, unsigned count)
{
    static const char *const names[] = {[LW_I8] = "char",  [LW_I16] = "short", [LW_I32] = "int",
                                        [LW_I64] = "long", [LW_F32] = "float", [LW_F64] = "double"};
    is_signed |= lw_is_float(element);
    const char *name =
        c_format(w, "%s%s%.0u", is_signed ? "" : "u", names[element], count > 1 ? count : 0);
    return copy_type(w, (c_type){C_NUMBER, name, count, element, is_signed,
                                 .size = lw_element_bits(element) / 8 * (count + (count == 3))});
}

const c_type *c_choose_integer_type(writer *w, unsigned count)
{
    static const lw_type elements[] = {LW_I32, LW_I32, LW_I64, LW_I8, LW_I16};
    lw_type element = PICK(w, elements);
    return c_make_number_type(w, element == LW_I64 && count == 16 ? LW_I8 : element,
                              draw_one_in(w, 2), count);
}

const c_type *c_choose_number_type(writer *w, unsigned count)
{
    static const unsigned counts[] = {2, 2, 3, 3, 4, 4, 4, 8, 16};
    if (!count)
        count = draw_one_in(w, 4) ? PICK(w, counts) : 1;
    if (!draw_one_in(w, 5))
        return c_choose_integer_type(w, count);
    return c_make_number_type(
        w, w->has_doubles && count < 16 && draw_one_in(w, 2) ? LW_F64 : LW_F32, true, count);
}

const c_type *c_choose_type(writer *w)
{
    return w->aggregates.count && draw_one_in(w, 3) ? PICK_ITEM(w, w->aggregates)
                                                    : c_choose_number_type(w, 0);
}

static const c_type *define_array(writer *w, const c_type *element, unsigned count)
{
    const char *name = c_make_unique_name(w, "array");
    LINE(w, "typedef %s %s[%u];", element->name, name, count);
    return copy_type(
        w, (c_type){C_ARRAY, name, count, .members = {element}, .size = element->size * count});
}

void c_define_array(writer *w)
{
    const c_type *element = c_choose_type(w);
    unsigned count = 1 + draw(w, CLAMP(MAX_AGGREGATE_BYTES / 2 / element->size, 1, 9));
    const c_type *array = define_array(w, element, count);
    lw_list_push(&w->arena, &w->aggregates, array);
}

static const c_type *define_members(writer *w, c_type type, const char *keyword)
{
    type.name = c_make_unique_name(w, "type");
    LINE(w, "typedef %s {", keyword);
    for (unsigned i = 0; i < type.count; i++)
        PUT(w, " %s m%u;", type.members[i]->name, i);
    PUT(w, " } %s;", type.name);
    const c_type *definition = copy_type(w, type);
    lw_list_push(&w->arena, &w->aggregates, definition);
    return definition;
}

/* Only integers, with no padding, so that every byte may be read through every member. */
const c_type *c_define_union(writer *w)
{
    c_type type = {C_UNION, .count = 2 + draw(w, 3), .size = UNION_BYTES};
    for (unsigned i = 0; i < type.count; i++) {
        const c_type *element = c_choose_integer_type(w, draw_one_in(w, 3) ? 2 << draw(w, 2) : 1);
        type.members[i] = i && draw_one_in(w, 3)
                              ? element
                              : define_array(w, element, UNION_BYTES / element->size);
    }
    return define_members(w, type, "union");
}

const c_type *c_define_structure(writer *w)
{
    c_type type = {.kind = C_STRUCTURE};
    unsigned member_count = 1 + draw(w, G_N_ELEMENTS(type.members));
    while (type.count < member_count && type.size < MAX_AGGREGATE_BYTES / 2) {
        const c_type *member = c_choose_type(w);
        if (member->size > MAX_AGGREGATE_BYTES / 2)
            member = c_choose_number_type(w, 1);
        type.members[type.count++] = member;
        type.size += 2 * member->size;
    }
    return define_members(w, type, "struct");
}

static void write_scalar_constant(writer *w, const c_type *type)
{
    uint64_t bits = lw_draw_bits(w->choices, type->element);
    PUT(w, "(%s)", c_make_number_type(w, type->element, type->is_signed, 1)->name);
    if (!lw_is_float(type->element)) {
        PUT(w, "%#" G_GINT64_MODIFIER "x",
            bits << (64 - lw_element_bits(type->element)) >> (64 - lw_element_bits(type->element)));
        return;
    }
    double number = type->element == LW_F32 ? lw_f32_from_bits(bits) : lw_f64_from_bits(bits);
    if (isfinite(number))
        PUT(w, "%a%s", number, type->element == LW_F32 ? "f" : "");
    else
        PUT(w, "%s",
            isnan(number) ? "__builtin_nanf(\"\")"
            : number < 0  ? "-INFINITY"
                          : "INFINITY");
}

void c_write_constant(writer *w, const c_type *type)
{
    if (type->kind == C_NUMBER && type->count == 1) {
        write_scalar_constant(w, type);
        return;
    }
    bool is_vector = type->kind == C_NUMBER;
    /* A short initialiser zero-fills an aggregate, and broadcasts in a vector. */
    unsigned count = type->kind == C_UNION || !draw(w, 4) ? 1 : type->count;
    PUT(w, "%s", is_vector ? c_format(w, "(%s)(", type->name) : "{");
    for (unsigned i = 0; i < count; i++) {
        PUT(w, "%s", i ? ", " : "");
        if (is_vector)
            write_scalar_constant(w, type);
        else
            c_write_constant(w, type->members[type->kind == C_ARRAY ? 0 : i]);
    }
    PUT(w, "%s", is_vector ? ")" : "}");
}
