/* Seeded random kernel generators. */
#include "tests/passes/random_kernels.h"

enum {
    VARIABLE_COUNT = 4
};

typedef struct {
    GString *text;
    GRand *random;
    unsigned value_count;
} writer;

static unsigned pick_below(writer *self, unsigned limit)
{
    return g_rand_int(self->random) % limit;
}

/* Writes an instruction, and returns N for its result %vN. */
G_GNUC_PRINTF(2, 3) static unsigned emit_value(writer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(self->text, "  %%v%u = ", ++self->value_count);
    g_string_append_vprintf(self->text, format, arguments);
    g_string_append_c(self->text, '\n');
    va_end(arguments);
    return self->value_count;
}

#define emit_text(self, ...) g_string_append_printf((self)->text, __VA_ARGS__)

static unsigned load_random_variable(writer *self)
{
    return emit_value(self, "load i32 %%slot%u", pick_below(self, VARIABLE_COUNT));
}

static void write_assignment(writer *self)
{
    static const char *const opcodes[] = {"add",      "add",         "subtract",
                                          "multiply", "shift_left",  "and",
                                          "or",       "shift_right", "shift_right_signed"};
    static const int constants[] = {1, 2, 3, 4, 15, 16, 31, 248, 255, -1, -16, 0x7ffffff8};
    const char *opcode = opcodes[pick_below(self, G_N_ELEMENTS(opcodes))];
    unsigned value = load_random_variable(self);
    if (pick_below(self, 4))
        value = emit_value(self, "%s i32 %%v%u, %d", opcode, value,
                           constants[pick_below(self, G_N_ELEMENTS(constants))]);
    else
        value = emit_value(self, "%s i32 %%v%u, %%v%u", opcode, value, load_random_variable(self));
    const char *extension = pick_below(self, 2) ? "zero_extend" : "sign_extend";
    emit_value(self, "%s i32 %%v%u to i64", extension, value);
    if (!pick_below(self, 4))
        value = emit_value(self, "%s i8 %%v%u to i32", extension,
                           emit_value(self, "truncate i32 %%v%u to i8", value));
    emit_text(self, "  store i32 %%slot%u, %%v%u\n", pick_below(self, VARIABLE_COUNT), value);
}

/* Usually a short forward edge. A back edge, through block rN, consumes the iteration budget. */
static void write_target(writer *self, unsigned from, unsigned count)
{
    if (pick_below(self, 4))
        emit_text(self, "b%u", from + 1 + pick_below(self, MIN(count - from, 3)));
    else
        emit_text(self, "r%u", pick_below(self, count));
}

static void write_terminator(writer *self, unsigned block, unsigned count)
{
    unsigned kind = pick_below(self, 12);
    unsigned selector = emit_value(self, "and i32 %%v%u, 7", load_random_variable(self));
    unsigned target_count = kind < 3 ? 1 : kind < 10 ? 2 : 3 + pick_below(self, 6);
    if (target_count == 1)
        emit_text(self, "  jump ");
    else if (target_count == 2)
        emit_text(self, "  branch %%v%u, ",
                  emit_value(self, "compare less_signed i32 %%v%u, 4", selector));
    else
        emit_text(self, "  switch i32 %%v%u, ", selector);
    for (unsigned index = 0; index < target_count; index++) {
        bool is_case = index && target_count > 2;
        emit_text(self, "%s", index ? ", " : "");
        if (is_case)
            emit_text(self, "[%u: ", index * 3 % 8);
        write_target(self, block, count);
        emit_text(self, "%s", is_case ? "]" : "");
    }
    emit_text(self, "\n");
}

static void write_return(writer *self)
{
    unsigned checksum = load_random_variable(self);
    for (unsigned index = 0; index < VARIABLE_COUNT; index++) {
        unsigned scaled = emit_value(self, "multiply i32 %%v%u, 33", checksum);
        checksum = emit_value(self, "add i32 %%v%u, %%v%u", scaled,
                              emit_value(self, "load i32 %%slot%u", index));
    }
    emit_text(self, "  store i32 %%output, %%v%u\n  return\n", checksum);
}

static const char output_address_prologue[] = "  %id = global_id i32 0\n"
                                              "  %byte_offset = shift_left i32 %id, 2\n"
                                              "  %output = offset global* %out, %byte_offset\n";

char *lw_generate_control_flow_kernel(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    writer self = {g_string_new("kernel @random(global* %out, i32 %n) {\nentry:\n"), random, 0};
    emit_text(&self, "%s  %%budget = stack_slot 4\n  store i32 %%budget, 9\n",
              output_address_prologue);
    for (unsigned index = 0; index < VARIABLE_COUNT; index++)
        emit_text(&self, "  %%slot%u = stack_slot 4\n  store i32 %%slot%u, %s\n", index, index,
                  index == 0   ? "%id"
                  : index == 1 ? "%n"
                               : "5");
    emit_text(&self, "  jump b0\n");

    unsigned count = 2 + pick_below(&self, 10);
    for (unsigned block = 0; block < count; block++) {
        emit_text(&self, "r%u:\n", block);
        unsigned budget =
            emit_value(&self, "add i32 %%v%u, -1", emit_value(&self, "load i32 %%budget"));
        emit_text(&self, "  store i32 %%budget, %%v%u\n", budget);
        emit_text(&self, "  branch %%v%u, b%u, out%u\nout%u:\n",
                  emit_value(&self, "compare greater_signed i32 %%v%u, 0", budget), block, block,
                  block);
        write_return(&self);
        emit_text(&self, "b%u:\n", block);
        for (unsigned remaining = pick_below(&self, 4); remaining; remaining--)
            write_assignment(&self);
        write_terminator(&self, block, count);
    }
    emit_text(&self, "b%u:\n", count);
    write_return(&self);
    emit_text(&self, "}\n");
    return g_string_free(self.text, false);
}

/* Emits a pointer into the first 32 bytes of an object. */
static unsigned write_pointer(writer *self, unsigned alignment, bool is_dynamic)
{
    static const char *const objects[] = {"%a", "%a", "%b", "%slot"};
    const char *object = objects[pick_below(self, 3)];
    unsigned pointer =
        emit_value(self, "offset private* %s, %u", object, pick_below(self, 8) & -alignment);
    if (!is_dynamic)
        return pointer;
    if (pick_below(self, 3))
        return emit_value(self, "offset private* %%v%u, %%v%u", pointer,
                          emit_value(self, "and i32 %%id, %u", 7 & -alignment));
    return emit_value(self, "select private* %%odd, %%v%u, %s", pointer,
                      objects[pick_below(self, 4)]);
}

static void write_access(writer *self)
{
    static const struct {
        const char *name, *integer;
    } types[] = {{"i8", "i8"},    {"i16", "i16"}, {"i32", "i32"},   {"i64", "i64"},
                 {"i8x4", "i32"}, {"f32", "i32"}, {"i32x2", "i64"}, {"i8x2", "i16"}};
    unsigned type_index = pick_below(self, G_N_ELEMENTS(types));
    const char *type = types[type_index].name, *integer = types[type_index].integer;
    bool is_store = !pick_below(self, 3), is_cast = !g_str_equal(type, integer),
         is_i64 = integer[1] == '6';
    unsigned alignment = 1U << pick_below(self, 4);
    unsigned pointer = write_pointer(self, alignment, !pick_below(self, is_store ? 5 : 2));

    unsigned checksum = emit_value(self, "multiply i64 %%v%u, 0x10101010101",
                                   emit_value(self, "load i64 %%checksum"));
    if (is_store) {
        unsigned value =
            is_i64 ? checksum : emit_value(self, "truncate i64 %%v%u to %s", checksum, integer);
        if (is_cast)
            value = emit_value(self, "bitcast %s %%v%u to %s", integer, value, type);
        emit_text(self, "  store %s %%v%u, %%v%u align %u\n", type, pointer, value, alignment);
        return;
    }
    unsigned value = emit_value(self, "load %s %%v%u align %u", type, pointer, alignment);
    if (is_cast)
        value = emit_value(self, "bitcast %s %%v%u to %s", type, value, integer);
    if (!is_i64)
        value = emit_value(self, "zero_extend %s %%v%u to i64", integer, value);
    emit_text(self, "  store i64 %%checksum, %%v%u\n",
              emit_value(self, "add i64 %%v%u, %%v%u", checksum, value));
}

static void write_accesses(writer *self, const char *next)
{
    for (unsigned remaining = pick_below(self, 4); remaining; remaining--)
        write_access(self);
    emit_text(self, "%s", next);
}

char *lw_generate_argument_kernel(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    writer self = {g_string_new("kernel @random(global* %out, private* by_value 32 %a, "
                                "private* by_value 24 %b) {\nentry:\n"),
                   random, 0};
    emit_text(&self,
              "%s  %%odd = truncate i32 %%id to i1\n  %%slot = stack_slot 8\n"
              "  store i64 %%slot, 0x123456789abcdef\n  %%checksum = stack_slot 8\n"
              "  %%seed = zero_extend i32 %%id to i64\n  store i64 %%checksum, %%seed\n",
              output_address_prologue);
    write_accesses(&self, "  branch %odd, yes, loop\nyes:\n");
    write_accesses(&self,
                   "  jump loop\nloop:\n  %i = phi i32 [entry: 0], [yes: 1], [loop: %next]\n");
    write_accesses(&self, "  %next = add i32 %i, 1\n  %again = compare less_signed i32 %next, 3\n"
                          "  branch %again, loop, done\ndone:\n");
    write_accesses(&self, "  %total = load i64 %checksum\n"
                          "  %mixed = multiply_high_unsigned i64 %total, 0x9e3779b97f4a7c15\n"
                          "  %both = xor i64 %total, %mixed\n  %low = truncate i64 %both to i32\n"
                          "  store i32 %output, %low\n  return\n}\n");
    return g_string_free(self.text, false);
}
