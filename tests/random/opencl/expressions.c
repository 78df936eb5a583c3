/* Random OpenCL C expressions. None has a side effect, overflows a signed type, divides by zero,
 * or depends on the bits of a NaN. */
#include "tests/random/opencl/writer.h"

static const c_type *get_type_with_sign(writer *w, const c_type *type, bool is_signed)
{
    return c_make_number_type(w, lw_integer_type(lw_element_bits(type->element)), is_signed,
                              type->count);
}

static const c_type *get_type_with_count(writer *w, const c_type *type, unsigned count)
{
    return c_make_number_type(w, type->element, type->is_signed, count);
}

static void write_operand(writer *w, c_request r, const c_type *type)
{
    c_write_expression(w, (c_request){type, r.depth ? r.depth - 1 : 0, r.is_uniform});
}

void c_use_built_in(writer *w, const char *name, const c_type *result, const c_type *operand,
                    unsigned count)
{
    if (result->count == 1)
        return;
    const char *prefix = g_str_has_prefix(name, "convert_")
                             ? c_format(w, "convert_%s%s", get_type_with_count(w, result, 1)->name,
                                        name + strlen("convert_") + strlen(result->name))
                             : name;
    const char *line = c_format(w, "EACH_OF_%u(%s, %s, %s, %s, %u)\n", count, name, prefix,
                                result->name, operand->name, result->count);
    if (!strstr(w->source->built_ins->str, line))
        g_string_append(w->source->built_ins, line);
}

static void write_condition(writer *w, c_request r)
{
    static const char *const patterns[] = {
        "($e < $e)", "($e == $e)", "($e >= $k)", "($e != $k)", "($e > $e)",  "($e <= $e)",
        "($i & 1)",  "($i % 3)",   "!$c",        "($c && $c)", "($c || $c)", "(bool)$e",
    };
    const char *pattern = patterns[draw(w, r.depth ? G_N_ELEMENTS(patterns) : 8)];
    c_write_pattern(w, pattern, (c_request){c_choose_number_type(w, 1), r.depth, r.is_uniform});
}

static void expand_placeholder(writer *w, char letter, c_request r)
{
    switch (letter) {
    case 'T': /* the requested type */
        PUT(w, "%s", r.type->name);
        break;
    case 'U': /* the corresponding unsigned type */
        PUT(w, "%s", get_type_with_sign(w, r.type, false)->name);
        break;
    case 'e': /* an expression of the type */
        write_operand(w, r, r.type);
        break;
    case 'u': /* of the unsigned type */
        write_operand(w, r, get_type_with_sign(w, r.type, false));
        break;
    case 'm': /* of the signed type, as a mask */
        write_operand(w, r, get_type_with_sign(w, r.type, true));
        break;
    case 's': /* of the element's type */
        write_operand(w, r, get_type_with_count(w, r.type, 1));
        break;
    case 'i': /* of uint */
        write_operand(w, r, c_make_number_type(w, LW_I32, false, 1));
        break;
    case 'h': /* of short, which cannot overflow an int */
        write_operand(w, r, c_make_number_type(w, LW_I16, true, 1));
        break;
    case 'k': /* a constant */
        c_write_constant(w, r.type);
        break;
    case 'n': /* a small positive number */
        PUT(w, "%u", 1 + draw(w, 100));
        break;
    default: /* 'c', a condition */
        write_condition(w, (c_request){r.type, r.depth ? r.depth - 1 : 0, r.is_uniform});
    }
}

void c_write_pattern(writer *w, const char *pattern, c_request request)
{
    for (; *pattern; pattern++) {
        if (*pattern == '$')
            expand_placeholder(w, *++pattern, request);
        else
            g_string_append_c(w->text, *pattern);
    }
}

static const char *format_index(writer *w, unsigned count, c_request index)
{
    if (!index.depth || !draw_one_in(w, 2))
        return c_format(w, "%u", draw(w, count));
    size_t start = w->text->len;
    write_operand(w, index, c_make_number_type(w, LW_I32, false, 1));
    const char *text = c_format(w, "%s %% %u", w->text->str + start, count);
    g_string_truncate(w->text, start);
    return text;
}

static c_variable select_member(writer *w, c_variable aggregate, unsigned member_index,
                                c_request index)
{
    aggregate.text =
        aggregate.type->kind == C_ARRAY
            ? c_format(w, "%s[%s]", aggregate.text, format_index(w, aggregate.type->count, index))
            : c_format(w, "%s.m%u", aggregate.text, member_index);
    /* Pointers to different members of one union would break the rules on aliasing. */
    aggregate.is_addressable &= aggregate.type->kind != C_UNION;
    aggregate.type = aggregate.type->members[member_index];
    return aggregate;
}

static unsigned get_member_count(const c_type *type)
{
    return type->kind == C_NUMBER ? 0 : type->kind == C_ARRAY ? 1 : type->count;
}

c_variable c_choose_subobject(writer *w, c_variable aggregate, c_request index)
{
    while (aggregate.type->kind != C_NUMBER)
        aggregate = select_member(w, aggregate, draw(w, get_member_count(aggregate.type)), index);
    return aggregate;
}

static bool contains_type(const c_type *aggregate, const c_type *part)
{
    bool found = g_str_equal(aggregate->name, part->name);
    for (unsigned i = 0; aggregate->kind != C_UNION && i < get_member_count(aggregate); i++)
        found |= contains_type(aggregate->members[i], part);
    return found;
}

static bool meets_constraints(const c_variable *variable, const c_variable *constraints)
{
    return variable->is_writable >= constraints->is_writable &&
           variable->is_uniform >= constraints->is_uniform &&
           variable->is_addressable >= constraints->is_addressable &&
           (!constraints->type || contains_type(variable->type, constraints->type));
}

c_variable c_find_subobject(writer *w, c_variable constraints, c_request index)
{
    unsigned count = w->scope.variables.count, first = count ? draw(w, count) : 0;
    for (unsigned i = 0; i < count; i++) {
        /* In reverse, so that small choices select recent variables, such as induction variables.
         */
        c_variable found = w->scope.variables.items[count - 1 - (first + i) % count];
        if (!meets_constraints(&found, &constraints))
            continue;
        if (!constraints.type)
            return c_choose_subobject(w, found, index);
        while (!g_str_equal(found.type->name, constraints.type->name)) {
            unsigned member_index = draw(w, get_member_count(found.type));
            while (!contains_type(found.type->members[member_index], constraints.type))
                member_index = (member_index + 1) % get_member_count(found.type);
            found = select_member(w, found, member_index, index);
        }
        return found;
    }
    return (c_variable){};
}

/* Writes a conversion between types of equal element count, up to its opening parenthesis. */
static void open_conversion(writer *w, const c_type *from, const c_type *to)
{
    static const char *const roundings[] = {"_sat", "_sat_rte", "_sat_rtp", "_sat_rtn"};
    const char *suffix = lw_is_float(to->element)     ? ""
                         : lw_is_float(from->element) ? PICK(w, roundings)
                         : draw_one_in(w, 6)          ? "_sat"
                                                      : "";
    if (!*suffix && (to->count == 1 || g_str_equal(from->name, to->name))) {
        PUT(w, "(%s)(", to->name);
        return;
    }
    const char *name = c_format(w, "convert_%s%s", to->name, suffix);
    c_use_built_in(w, name, to, from, 1);
    PUT(w, "%s(", name);
}

static void write_swizzle(writer *w, unsigned from, unsigned to)
{
    static const char *const halves[] = {".lo", ".hi", ".even", ".odd"};
    if (from == 2 * to && draw_one_in(w, 2)) {
        PUT(w, "%s", PICK(w, halves));
        return;
    }
    bool by_letter = from <= 4 && to <= 4;
    PUT(w, "%s", by_letter ? "." : ".s");
    for (unsigned i = 0; i < to; i++)
        PUT(w, "%c", (by_letter ? "xyzw" : "0123456789abcdef")[draw(w, from)]);
}

static void write_leaf(writer *w, c_request r)
{
    c_variable constraints = {.is_uniform = r.is_uniform};
    c_variable found = draw(w, 5) ? c_find_subobject(w, constraints, r) : constraints;
    if (!found.text) {
        c_write_constant(w, r.type);
        return;
    }
    const c_type *resized_type = get_type_with_count(w, found.type, r.type->count);
    open_conversion(w, resized_type, r.type);
    if (found.type->count == 1 && resized_type->count > 1)
        PUT(w, "(%s)(%s)", resized_type->name, found.text);
    else
        PUT(w, "%s", found.text);
    if (found.type->count > 1 && (found.type->count != resized_type->count || draw_one_in(w, 2)))
        write_swizzle(w, found.type->count, resized_type->count);
    PUT(w, ")");
}

static void write_conversion(writer *w, c_request r)
{
    const c_type *from = c_choose_number_type(w, r.type->count);
    open_conversion(w, from, r.type);
    write_operand(w, r, from);
    PUT(w, ")");
}

static void write_bitcast(writer *w, c_request r)
{
    const c_type *from = c_choose_integer_type(w, 1);
    unsigned count = r.type->size / from->size;
    if (r.type->count == 3 || !count || count > LW_MAX_ELEMENTS) {
        write_leaf(w, r);
        return;
    }
    PUT(w, "as_%s(", r.type->name);
    write_operand(w, r, get_type_with_count(w, from, count));
    PUT(w, ")");
}

/* A vector from shorter ones, or a scalar from a vector. */
static void write_shuffle(writer *w, c_request r)
{
    if (r.type->count == 1) {
        PUT(w, "(");
        write_operand(w, r, get_type_with_count(w, r.type, 4));
        c_write_pattern(w, draw_one_in(w, 2) ? ")[$i % 4]" : ").z", r);
        return;
    }
    PUT(w, "(%s)(", r.type->name);
    for (unsigned left = r.type->count; left;) {
        unsigned count = left > 8 ? 8 : 1 + draw(w, MIN(left, 4));
        write_operand(w, r, get_type_with_count(w, r.type, count));
        left -= count;
        PUT(w, "%s", left ? ", " : ")");
    }
}

typedef struct {
    const char *name, *pattern;
    unsigned count;
    bool returns_unsigned;
} built_in;

static void call_built_in(writer *w, c_request r)
{
    static const built_in integer_built_ins[] = {
        {"min", "min($e, $e)", 2, false},
        {"max", "max($e, $e)", 2, false},
        {"abs", "as_$T(abs($e))", 1, true},
        {"abs_diff", "as_$T(abs_diff($e, $e))", 2, true},
        {"add_sat", "add_sat($e, $e)", 2, false},
        {"sub_sat", "sub_sat($e, $e)", 2, false},
        {"hadd", "hadd($e, $e)", 2, false},
        {"rhadd", "rhadd($e, $e)", 2, false},
        {"mul_hi", "mul_hi($e, $e)", 2, false},
        {"mad_hi", "mad_hi($e, $e, $e)", 3, false},
        {"mad_sat", "mad_sat($e, $e, $e)", 3, false},
        {"clz", "clz($e)", 1, false},
        {"popcount", "popcount($e)", 1, false},
        {"rotate", "rotate($e, $e)", 2, false},
        {"bitselect", "bitselect($e, $e, $e)", 3, false},
        {"clamp", "clamp($e, ($T)1, ($T)$n)", 3, false},
    };
    /* fmin and fmax may return either zero; adding +0 makes the result defined. */
    static const built_in float_built_ins[] = {
        {"fabs", "fabs($e)", 1, false},           {"floor", "floor($e)", 1, false},
        {"ceil", "ceil($e)", 1, false},           {"trunc", "trunc($e)", 1, false},
        {"rint", "rint($e)", 1, false},           {"round", "round($e)", 1, false},
        {"sqrt", "sqrt($e)", 1, false},           {"fma", "fma($e, $e, $e)", 3, false},
        {"fdim", "fdim($e, $e)", 2, false},       {"fmin", "(fmin($e, $e) + 0)", 2, false},
        {"fmax", "(fmax($e, $e) + 0)", 2, false},
    };
    built_in chosen =
        lw_is_float(r.type->element) ? PICK(w, float_built_ins) : PICK(w, integer_built_ins);
    c_use_built_in(w, chosen.name,
                   chosen.returns_unsigned ? get_type_with_sign(w, r.type, false) : r.type, r.type,
                   chosen.count);
    c_write_pattern(w, chosen.pattern, r);
}

static const char *choose_operation_pattern(writer *w, const c_type *type)
{
    static const char *const float_patterns[] = {
        "($e + $e)", "($e - $e)", "($e * $e)", "($e / $e)", "(-$e)", "($e * $s)", "($c ? $e : $e)",
    };
    /* A scalar is promoted to int, so the product of two ushorts needs a wider unsigned factor. */
    static const char *const scalar_patterns[] = {
        "($T)($u + $u)",
        "($T)($u - $u)",
        "($T)(1u * $u * $u)",
        "($T)($u + $n)",
        "($T)($e & $e)",
        "($T)($e | $e)",
        "($T)($e ^ $e)",
        "($T)~$e",
        "($T)-$u",
        "($T)($e >> $e)",
        "($T)($e >> $n)",
        "($T)((0u + $u) << $e)",
        "($T)($e / $n)",
        "($T)($e % $n)",
        "($T)($e / (($e | 2) & ~1))",
        "($T)($e % (($e | 2) & ~1))",
        "($T)($h * $h + $h)",
        "($T)($h - $h)",
        "($T)$c",
        "($T)($c ? $e : $e)",
        "($T)((0u + $u) << $n)",
    };
    static const char *const vector_patterns[] = {
        "as_$T($u + $u)",
        "as_$T($u - $u)",
        "as_$T($u * $u)",
        "as_$T(-$u)",
        "($e & $e)",
        "($e | $s)",
        "($e ^ $e)",
        "(~$e)",
        "($e >> $e)",
        "as_$T($u << $u)",
        "($e >> $n)",
        "($e / ($T)$n)",
        "($e % (($e | ($T)2) & ~($T)1))",
        "as_$T($e < $e)",
        "as_$T($e == $s)",
        "as_$T(!$e)",
        "as_$T($e && $e)",
        "($m ? $e : $e)",
        "($c ? $e : $e)",
    };
    return lw_is_float(type->element) ? PICK(w, float_patterns)
           : type->count == 1         ? PICK(w, scalar_patterns)
                                      : PICK(w, vector_patterns);
}

void c_write_expression(writer *w, c_request request)
{
    static void (*const kinds[])(writer *, c_request) = {
        write_leaf,    write_leaf,    write_leaf,    write_conversion,
        write_bitcast, write_shuffle, call_built_in, call_built_in,
    };
    unsigned kind = request.depth ? draw(w, 2 * G_N_ELEMENTS(kinds)) : 0;
    if (kind < G_N_ELEMENTS(kinds))
        kinds[kind](w, request);
    else
        c_write_pattern(w, choose_operation_pattern(w, request.type), request);
}
