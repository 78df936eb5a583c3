#include "tests/random/signatures.h"

#include <lanewise/input.h>

#include "ir/bits.h"
#include "tests/support/runner.h"

enum {
    MAX_FIELDS = 4,
    MAX_PARAMETERS = 12,
    MAX_DEPTH = 2,
};

typedef struct c_type c_type;

typedef struct {
    const c_type *type;
    unsigned offset;
    unsigned length; /* of an array, or 0 */
} c_field;

struct c_type {
    const char *name;
    lw_type value_type; /* LW_VOID for a structure or union */
    unsigned size, alignment;
    bool is_union;
    bool has_packing; /* itself or in a field */
    unsigned field_count;
    c_field fields[MAX_FIELDS];
};

typedef struct {
    const c_type *result, *parameters[MAX_PARAMETERS];
    unsigned parameter_count;
    const char *declarations;
} signature;

struct lw_random_signatures {
    lw_signature_profile profile;
    GRand *random;
    GString *source;
    signature *signatures;
    unsigned type_count;
    lw_arena arena;
};

static const struct {
    const char *name;
    lw_type type;
} scalars[] = {
    {"bool", LW_I1}, {"i8", LW_I8},   {"u8", LW_I8},   {"i16", LW_I16},
    {"u16", LW_I16}, {"int", LW_I32}, {"u64", LW_I64}, {"pointer", LW_FIRST_POINTER},
};

static const char prelude[] =
    "typedef signed char i8; typedef unsigned char u8;\n"
    "typedef short i16; typedef unsigned short u16;\n"
    "typedef char *pointer;\n"
    "#ifdef __OPENCL_C_VERSION__\n"
    "typedef ulong u64;\n"
    "#define VECTOR(name, element, count, padded_count) typedef element##count name;\n"
    "#define ELEMENT(vector, index) vector.s##index\n"
    "#define SIDE(name) lanewise_##name\n"
    "#define CALL(index, ...) c_callee_##index(__VA_ARGS__)\n"
    "void mix(unsigned value); void mix_address(void *address, unsigned alignment);\n"
    "unsigned get_input(void);\n"
    "#else\n"
    "#include <stdbool.h>\n"
    "#include <stddef.h>\n"
    "typedef unsigned long long u64 __attribute__((aligned(8)));\n"
    "#define VECTOR(name, element, count, padded_count) \\\n"
    "  typedef element name __attribute__((vector_size(padded_count * sizeof(element))));\n"
    "#define ELEMENT(vector, index) vector[0x##index]\n"
    "#define SIDE(name) c_##name\n"
    "#define CALL(index, ...) \\\n"
    "  (calls_lanewise ? lanewise_callee_##index : c_callee_##index)(__VA_ARGS__)\n"
    "#define HELPER __attribute__((noinline))\n"
    "static unsigned hash; static bool calls_lanewise;\n"
    "HELPER void mix(unsigned value) { hash = (hash ^ hash >> 15 ^ value) * 0x9e3779b1 + 1; }\n"
    "HELPER void mix_address(void *address, unsigned size) { mix((size_t)address & (size - 1)); }\n"
    "HELPER unsigned get_input(void) { mix(1); return hash ^ hash >> 16; }\n"
    "static unsigned run(void (*caller)(void), bool flag, unsigned seed)\n"
    "{ hash = seed; calls_lanewise = flag; caller(); return hash; }\n"
    "#endif\n";

static unsigned pick(lw_random_signatures *self, unsigned count)
{
    return g_rand_int_range(self->random, 0, (int)count);
}

static c_type *add_type(lw_random_signatures *self)
{
    c_type *type = lw_arena_new(&self->arena, c_type, 1);
    g_autofree char *name = g_strdup_printf("type_%u", self->type_count++);
    type->name = lw_arena_string(&self->arena, name);
    return type;
}

static const c_type *generate_scalar(lw_random_signatures *self)
{
    c_type *type = add_type(self);
    if (self->profile.has_floats_and_vectors && pick(self, 2)) {
        type->value_type = pick(self, 3) ? LW_F32 : LW_F64;
        type->name = type->value_type == LW_F32 ? "float" : "double";
    } else {
        unsigned index = pick(self, G_N_ELEMENTS(scalars));
        type->value_type = scalars[index].type;
        type->name = scalars[index].name;
    }
    type->size = type->alignment =
        lw_type_size(&(lw_module){.pointer_bits = self->profile.pointer_bits}, type->value_type);
    return type;
}

static const c_type *generate_vector(lw_random_signatures *self)
{
    static const struct {
        const char *name;
        lw_type type;
    } elements[] = {{"char", LW_I8},  {"short", LW_I16}, {"int", LW_I32},
                    {"long", LW_I64}, {"float", LW_F32}, {"double", LW_F64}};
    unsigned index = pick(self, G_N_ELEMENTS(elements));
    unsigned element_size = lw_element_bits(elements[index].type) / 8;
    unsigned padded_count = 2U << pick(self, lw_log2(16 / element_size));
    unsigned count = padded_count == 4 ? 3 + pick(self, 2) : padded_count;
    c_type *type = add_type(self);
    type->value_type = lw_vector_type(elements[index].type, count);
    type->size = type->alignment = element_size * padded_count;
    g_string_append_printf(self->source, "VECTOR(%s, %s, %u, %u)\n", type->name,
                           elements[index].name, count, padded_count);
    return type;
}

static const c_type *generate_type(lw_random_signatures *self, unsigned depth);

static void declare_aggregate(lw_random_signatures *self, const c_type *type,
                              const char *attributes)
{
    g_string_append_printf(self->source, "typedef %s %s{", type->is_union ? "union" : "struct",
                           attributes);
    for (unsigned i = 0; i < type->field_count; i++) {
        g_string_append_printf(self->source, " %s m%u", type->fields[i].type->name, i);
        if (type->fields[i].length)
            g_string_append_printf(self->source, "[%u]", type->fields[i].length);
        g_string_append_c(self->source, ';');
    }
    g_string_append_printf(self->source, " } %s;\n", type->name);
}

static const c_type *generate_aggregate(lw_random_signatures *self, unsigned depth)
{
    c_type *type = add_type(self);
    bool is_packed = !pick(self, 8), is_aligned = !is_packed && !pick(self, 8);
    type->is_union = !is_packed && !pick(self, 4);
    type->has_packing = is_packed;
    type->field_count = pick(self, 24) ? 1 + pick(self, 1 + pick(self, MAX_FIELDS)) : 0;
    type->alignment = is_aligned ? 4U << pick(self, 5) : 1;
    for (unsigned i = 0; i < type->field_count; i++) {
        const c_type *field = is_packed ? generate_scalar(self) : generate_type(self, depth + 1);
        /* GCC and clang disagree on arrays of packed structures: GCC checks only element 0. */
        unsigned length = !field->has_packing && !pick(self, 4) ? 1 + pick(self, 3) : 0;
        unsigned alignment = is_packed ? 1 : field->alignment;
        unsigned offset = type->is_union ? 0 : lw_align_up(type->size, alignment);
        type->fields[i] = (c_field){field, offset, length};
        type->size = MAX(type->size, offset + field->size * MAX(length, 1));
        type->alignment = MAX(type->alignment, alignment);
        type->has_packing |= field->has_packing;
    }
    type->size = lw_align_up(type->size, type->alignment);
    g_autofree char *aligned = g_strdup_printf("__attribute__((aligned(%u))) ", type->alignment);
    declare_aggregate(self, type,
                      is_packed    ? "__attribute__((packed)) "
                      : is_aligned ? aligned
                                   : "");
    return type;
}

static const c_type *generate_type(lw_random_signatures *self, unsigned depth)
{
    if (depth < MAX_DEPTH && pick(self, 10) < (depth ? 2 : 6))
        return generate_aggregate(self, depth);
    return self->profile.has_floats_and_vectors && !pick(self, 6) ? generate_vector(self)
                                                                  : generate_scalar(self);
}

/* Writes a statement for the scalar `lvalue`. */
typedef void scalar_writer(GString *source, const char *lvalue, lw_type type);

static void write_assignment(GString *source, const char *lvalue, lw_type type)
{
    const char *value = type == LW_I1         ? "get_input() & 1"
                        : type == LW_I64      ? "get_input() * (u64)0x9e3779b1"
                        : lw_is_pointer(type) ? "(pointer)(get_input() * (size_t)0x9e3779b1)"
                        : type == LW_F32      ? "(int)get_input() >> 8"
                                              : "(int)get_input()";
    g_string_append_printf(source, "  %s = %s;\n", lvalue, value);
}

static void write_hash(GString *source, const char *lvalue, lw_type type)
{
    const char *cast = lw_is_pointer(type) ? "(u64)(size_t)" : "";
    if (type == LW_I64 || lw_is_pointer(type))
        g_string_append_printf(source, "  mix(%s%s %% 0xfffffffbU);\n", cast, lvalue);
    else
        g_string_append_printf(source, "  mix((int)%s);\n", lvalue);
}

/* Visits the scalars of `lvalue`. In a union, only the largest field holds a value. */
static void write_statements(GString *source, const char *lvalue, const c_type *type,
                             scalar_writer *write)
{
    for (unsigned i = 0; type->value_type && i < lw_element_count(type->value_type); i++) {
        g_autofree char *element = g_strdup_printf("ELEMENT(%s, %x)", lvalue, i);
        write(source, lw_is_vector(type->value_type) ? element : lvalue,
              lw_element_type(type->value_type));
    }
    unsigned largest_index = 0, largest_size = 0;
    for (unsigned i = 0; i < type->field_count; i++) {
        unsigned size = type->fields[i].type->size * MAX(type->fields[i].length, 1);
        largest_index = size > largest_size ? i : largest_index;
        largest_size = MAX(largest_size, size);
    }
    for (unsigned i = 0; i < type->field_count; i++) {
        const c_field *field = &type->fields[i];
        if (type->is_union && i != largest_index)
            continue;
        for (unsigned j = 0; j < MAX(field->length, 1); j++) {
            g_autofree char *path = field->length ? g_strdup_printf("%s.m%u[%u]", lvalue, i, j)
                                                  : g_strdup_printf("%s.m%u", lvalue, i);
            write_statements(source, path, field->type, write);
        }
    }
}

static void write_functions(lw_random_signatures *self, const signature *function, unsigned index,
                            const char *parameters)
{
    GString *source = self->source;
    const char *result = function->result->name;
    char name[16];
    g_string_append_printf(source, "%s SIDE(callee_%u)(%s) {\n", result, index, parameters);
    for (unsigned i = 0; i < function->parameter_count; i++) {
        const c_type *type = function->parameters[i];
        g_snprintf(name, sizeof name, "p%u", i);
        write_statements(source, name, type, write_hash);
        if (self->profile.pointer_bits == 64 && type->size && type->alignment >= 16)
            g_string_append_printf(source, "  mix_address(&%s, %u);\n", name, type->alignment);
    }
    g_string_append_printf(source, "  %s result;\n", result);
    write_statements(source, "result", function->result, write_assignment);
    g_string_append_printf(source, "  return result;\n}\nvoid SIDE(caller_%u)(void) {\n", index);

    g_autoptr(GString) arguments = g_string_new(nullptr);
    for (unsigned i = 0; i < function->parameter_count; i++) {
        g_snprintf(name, sizeof name, "p%u", i);
        g_string_append_printf(source, "  %s %s;\n", function->parameters[i]->name, name);
        g_string_append_printf(arguments, ", %s", name);
        write_statements(source, name, function->parameters[i], write_assignment);
    }
    g_string_append_printf(source, "  %s result = CALL(%u%s);\n", result, index, arguments->str);
    write_statements(source, "result", function->result, write_hash);
    g_string_append(source, "}\n");
}

static void generate_signature(lw_random_signatures *self, unsigned index)
{
    signature *function = &self->signatures[index];
    size_t start = self->source->len;
    g_autoptr(GString) parameters = g_string_new(nullptr);
    function->result = generate_type(self, 0);
    function->parameter_count = 1 + pick(self, MAX_PARAMETERS);
    for (unsigned i = 0; i < function->parameter_count; i++) {
        function->parameters[i] = generate_type(self, 0);
        g_string_append_printf(parameters, "%s%s p%u", i ? ", " : "", function->parameters[i]->name,
                               i);
    }
    g_string_append_printf(self->source,
                           "%s c_callee_%u(%s), lanewise_callee_%u(%s);\n"
                           "void lanewise_caller_%u(void);\n",
                           function->result->name, index, parameters->str, index, parameters->str,
                           index);
    function->declarations = lw_arena_string(&self->arena, self->source->str + start);
    write_functions(self, function, index, parameters->str);
}

static void write_checker(lw_random_signatures *self)
{
    g_string_append(self->source, "#ifndef __OPENCL_C_VERSION__\n"
                                  "static void (*const callers[][2])(void) = {\n");
    for (unsigned i = 0; i < self->profile.count; i++)
        g_string_append_printf(self->source, "  {c_caller_%u, lanewise_caller_%u},\n", i, i);
    g_string_append_printf(
        self->source,
        "};\nunsigned check_signature(unsigned index) {\n"
        "  unsigned mismatches = 0;\n"
        "  for (unsigned seed = 0; seed < 4; seed++) {\n"
        "    unsigned expected = run(callers[index][0], false, seed);\n"
        "    mismatches |= run(callers[index][1], false, seed) != expected ? %d : 0;\n"
        "    mismatches |= run(callers[index][0], true, seed) != expected ? %d : 0;\n"
        "  }\n  return mismatches;\n}\n#endif\n",
        LW_CALLER_MISMATCH, LW_CALLEE_MISMATCH);
}

lw_random_signatures *lw_generate_signatures(const lw_signature_profile *profile)
{
    lw_random_signatures *self = g_new0(lw_random_signatures, 1);
    self->profile = *profile;
    self->random = g_rand_new_with_seed(profile->seed);
    self->source = g_string_new(prelude);
    self->signatures = lw_arena_new(&self->arena, signature, profile->count);
    for (unsigned i = 0; i < profile->count; i++)
        generate_signature(self, i);
    write_checker(self);
    return self;
}

void lw_random_signatures_free(lw_random_signatures *self)
{
    g_rand_free(self->random);
    g_string_free(self->source, true);
    lw_arena_clear(&self->arena);
    g_free(self);
}

const char *lw_get_signature_source(const lw_random_signatures *self)
{
    return self->source->str;
}

lw_module *lw_read_signature_module(const lw_random_signatures *self)
{
    lw_read_options options = {.format = LW_FORMAT_OPENCL,
                               .pointer_bits = self->profile.pointer_bits};
    g_autoptr(GError) error = nullptr;
    lw_module *module =
        lw_read_module(self->source->str, self->source->len, "signatures.cl", &options, &error);
    LW_CHECK_NO_ERROR(error);
    return module;
}

void lw_check_signature_result(const lw_random_signatures *self, unsigned index,
                               unsigned mismatches, const char *compiler)
{
    LW_CHECK(!mismatches, "seed %u: Lanewise's%s%s disagrees with %s on\n%s", self->profile.seed,
             mismatches & LW_CALLER_MISMATCH ? " caller" : "",
             mismatches & LW_CALLEE_MISMATCH ? " callee" : "", compiler,
             self->signatures[index].declarations);
}
