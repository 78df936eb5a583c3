/* Builds each random expression twice, with folding and without, and checks that the interpreter
 * gives the same result for both. */
#include "ir/bits.h"
#include "tests/support/runner.h"

#include <lanewise/builder.h>
#include <lanewise/interpreter.h>
#include <lanewise/text.h>
#include <lanewise/validate.h>

#include <math.h>

enum {
    UNFOLDED,
    FOLDED,
    ELEMENT_COUNT = 4,
    INPUT_COUNT = 4, /* for each expression */
};

typedef struct {
    lw_value *versions[2]; /* in the unfolded function, and in the folded one */
} value_pair;

typedef struct {
    GRand *random;
    lw_type element, vector;
    lw_function *unfolded;
    lw_builder builder;
    value_pair scalars[16], vectors[16];
    unsigned scalar_count, vector_count;
} generator;

static unsigned generate_below(generator *self, unsigned limit)
{
    return g_rand_int(self->random) % limit;
}

static uint64_t generate_bits(generator *self)
{
    static const double boundary_values[] = {
        0, -0.0, 1, -1, 2, 0.5, -4, 3, 0.1, 0x1p-127, 0x1p127, 0x1p-149, 1e30, INFINITY, NAN};
    double number = boundary_values[generate_below(
        self, generate_below(self, 2) ? 4 : G_N_ELEMENTS(boundary_values))];
    if (self->element == LW_I32)
        return (uint32_t)(generate_below(self, 5) - 1);
    return self->element == LW_F32 ? lw_bits_from_f32((float)number) : lw_bits_from_f64(number);
}

static value_pair make_constant(generator *self, lw_type type, uint64_t bits)
{
    return (value_pair){
        {lw_constant(self->unfolded, type, bits), lw_constant(self->builder.function, type, bits)}};
}

static value_pair build_operation(generator *self, lw_opcode opcode, lw_type type,
                                  uint64_t immediate, const value_pair *pairs, unsigned count)
{
    lw_instruction *unfolded = lw_new_instruction(self->unfolded, opcode, type, count);
    lw_value *operands[ELEMENT_COUNT];
    for (unsigned i = 0; i < count; i++) {
        lw_set_operand(unfolded, i, pairs[i].versions[UNFOLDED]);
        operands[i] = pairs[i].versions[FOLDED];
    }
    unfolded->immediate.bits = immediate;
    lw_insert(unfolded, self->unfolded->first_block, nullptr);
    return (value_pair){
        {unfolded,
         lw_build(&self->builder, (lw_operation){opcode, type, 0, count, operands, {immediate}})}};
}

/* Prefers the latest value, so that the rules are applied to chains of operations. */
static value_pair select_operand(generator *self, lw_type type)
{
    bool is_vector = lw_is_vector(type);
    const value_pair *pairs = is_vector ? self->vectors : self->scalars;
    unsigned count = is_vector ? self->vector_count : self->scalar_count;
    if (generate_below(self, 3))
        return pairs[generate_below(self, 2) ? count - 1 : generate_below(self, count)];
    value_pair same = make_constant(self, self->element, generate_bits(self));
    value_pair last =
        generate_below(self, 4) ? same : make_constant(self, self->element, generate_bits(self));
    return is_vector ? build_operation(self, LW_OP_VECTOR, type, 0,
                                       (value_pair[]){same, same, same, last}, ELEMENT_COUNT)
                     : same;
}

/* Minimum and maximum are omitted, since the sign of a zero result is unspecified. */
static value_pair generate_arithmetic(generator *self, lw_type type)
{
    static const lw_opcode floats[] = {
        LW_OP_FLOAT_ADD,          LW_OP_FLOAT_SUBTRACT, LW_OP_FLOAT_MULTIPLY, LW_OP_FLOAT_DIVIDE,
        LW_OP_FLOAT_MULTIPLY_ADD, LW_OP_FLOAT_NEGATE,   LW_OP_FLOAT_NEGATE,   LW_OP_FLOAT_ABSOLUTE,
        LW_OP_SQUARE_ROOT,        LW_OP_ROUND_DOWN,     LW_OP_ROUND_TO_EVEN};
    static const lw_opcode integers[] = {LW_OP_ADD, LW_OP_SUBTRACT, LW_OP_MULTIPLY,
                                         LW_OP_AND, LW_OP_XOR,      LW_OP_SHIFT_LEFT};
    lw_opcode opcode = lw_is_float(type) ? floats[generate_below(self, G_N_ELEMENTS(floats))]
                                         : integers[generate_below(self, G_N_ELEMENTS(integers))];
    lw_signature signature = lw_opcodes[opcode].signature;
    unsigned count = signature == LW_SIGNATURE_FLOAT_UNARY     ? 1
                     : signature == LW_SIGNATURE_FLOAT_TERNARY ? 3
                                                               : 2;
    value_pair operands[3];
    for (unsigned i = 0; i < count; i++)
        operands[i] = select_operand(self, type);
    return build_operation(self, opcode, type, 0, operands, count);
}

static value_pair generate_select(generator *self, lw_type type)
{
    value_pair left = select_operand(self, type), right = select_operand(self, type);
    lw_type condition_type = lw_vector_type(LW_I1, lw_element_count(type));
    bool is_float = lw_is_float(type);
    lw_condition condition = 1 + generate_below(self, is_float ? 14 : 6);
    value_pair comparison =
        build_operation(self, is_float ? LW_OP_FLOAT_COMPARE : LW_OP_COMPARE, condition_type,
                        condition, (value_pair[]){left, right}, 2);
    if (generate_below(self, 2))
        comparison = build_operation(self, LW_OP_NOT, condition_type, 0, &comparison, 1);
    return build_operation(self, LW_OP_SELECT, type, 0, (value_pair[]){comparison, left, right}, 3);
}

static value_pair generate_round_trip(generator *self, lw_type type)
{
    value_pair value = select_operand(self, type);
    bool rounds = lw_is_float(type) && generate_below(self, 2);
    lw_type other = rounds                    ? LW_F32 + LW_F64 - self->element
                    : self->element == LW_F64 ? LW_I64
                                              : LW_F32 + LW_I32 - self->element;
    lw_opcode opcode = rounds ? LW_OP_FLOAT_CONVERT : LW_OP_BITCAST;
    value =
        build_operation(self, opcode, lw_vector_type(other, lw_element_count(type)), 0, &value, 1);
    return build_operation(self, opcode, type, 0, &value, 1);
}

static value_pair build_extract(generator *self, value_pair vector, unsigned index)
{
    return build_operation(self, LW_OP_EXTRACT, self->element, 0,
                           (value_pair[]){vector, make_constant(self, LW_I32, index)}, 2);
}

static value_pair generate_permutation(generator *self, lw_type type)
{
    value_pair source = select_operand(self, self->vector), operands[ELEMENT_COUNT] = {source};
    if (!lw_is_vector(type))
        return build_extract(self, source, generate_below(self, ELEMENT_COUNT));
    switch (generate_below(self, 4)) {
    case 0:
        for (unsigned i = 0; i < ELEMENT_COUNT; i++)
            operands[i] = generate_below(self, 6)
                              ? build_extract(self, source, generate_below(self, 4) ? i : 0)
                              : select_operand(self, self->element);
        return build_operation(self, LW_OP_VECTOR, type, 0, operands, ELEMENT_COUNT);
    case 1:
        operands[1] = select_operand(self, self->element);
        operands[2] = make_constant(
            self, LW_I32,
            generate_below(self, ELEMENT_COUNT + 1)); /* an out-of-bounds index is a no-op */
        return build_operation(self, LW_OP_INSERT, type, 0, operands, 3);
    case 2:
        return build_operation(
            self, LW_OP_SWIZZLE, type,
            generate_below(self, 4) ? generate_below(self, 0x10000) & 0x3333 : 0x3210, operands, 1);
    default:
        operands[1] = select_operand(self, type);
        return build_operation(self, LW_OP_BLEND, type, 1 + generate_below(self, 15), operands, 2);
    }
}

static void build_expression(generator *self, unsigned operation_count, bool has_vectors)
{
    static value_pair (*const generators[])(generator *, lw_type) = {
        generate_arithmetic,  generate_arithmetic,  generate_arithmetic,  generate_select,
        generate_round_trip,  generate_permutation, generate_permutation, generate_permutation,
        generate_permutation, generate_permutation};
    for (unsigned i = 0; i < 4; i++) {
        lw_type type = i < 2 ? self->element : self->vector;
        (i < 2 ? self->scalars : self->vectors)[i % 2] =
            (value_pair){{lw_add_parameter(self->unfolded, type, nullptr)->value,
                          lw_add_parameter(self->builder.function, type, nullptr)->value}};
    }
    self->scalar_count = self->vector_count = 2;
    value_pair last;
    do {
        lw_type type = !--operation_count                       ? self->unfolded->return_type
                       : has_vectors && generate_below(self, 3) ? self->vector
                                                                : self->element;
        last = generators[generate_below(self, has_vectors ? G_N_ELEMENTS(generators) : 5)](self,
                                                                                            type);
        *(lw_is_vector(type) ? &self->vectors[self->vector_count++]
                             : &self->scalars[self->scalar_count++]) = last;
    } while (operation_count);
    build_operation(self, LW_OP_RETURN, LW_VOID, 0, &last, 1);
}

static bool is_nan(lw_type type, uint64_t bits)
{
    return lw_is_float(type) &&
           isnan(type == LW_F32 ? lw_f32_from_bits(bits) : lw_f64_from_bits(bits));
}

static bool compare_on_random_input(generator *self)
{
    size_t size = lw_element_bits(self->element) / 8;
    uint8_t inputs[4][ELEMENT_COUNT * 8], results[2][ELEMENT_COUNT * 8] = {};
    lw_argument arguments[4];
    for (unsigned i = 0; i < 4; i++) {
        arguments[i] =
            (lw_argument){LW_ARGUMENT_VALUE, inputs[i], i < 2 ? size : ELEMENT_COUNT * size};
        for (unsigned element = 0; element < ELEMENT_COUNT; element++)
            memcpy(&inputs[i][element * size], &(uint64_t){generate_bits(self)}, size);
    }
    bool is_equal = lw_interpret_function(self->unfolded, arguments, 4, results[UNFOLDED], 0,
                                          nullptr, nullptr) &&
                    lw_interpret_function(self->builder.function, arguments, 4, results[FOLDED], 0,
                                          nullptr, nullptr);
    for (unsigned element = 0; element < ELEMENT_COUNT; element++) {
        uint64_t unfolded = 0, folded = 0;
        memcpy(&unfolded, &results[UNFOLDED][element * size], size);
        memcpy(&folded, &results[FOLDED][element * size], size);
        is_equal &= unfolded == folded ||
                    (is_nan(self->element, unfolded) && is_nan(self->element, folded));
    }
    return is_equal;
}

static void check_expressions(const lw_type *elements, unsigned count, bool has_vectors)
{
    enum {
        TRIAL_COUNT = 20000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned trial = 0; trial < TRIAL_COUNT; trial++) {
        lw_type element = elements[trial % count], vector = lw_vector_type(element, ELEMENT_COUNT);
        lw_type result = has_vectors && trial % 4 ? vector : element;
        g_autoptr(lw_module) module = lw_module_new("t");
        generator self = {random, element, vector, lw_add_function(module, "unfolded", result),
                          .builder = lw_builder_for(lw_add_function(module, "folded", result))};
        lw_add_block(self.unfolded, nullptr);
        lw_move_to_end(&self.builder, lw_add_block(self.builder.function, nullptr));
        build_expression(&self, 1 + generate_below(&self, 6), has_vectors);

        g_autoptr(GError) error = nullptr;
        bool is_equal = lw_validate(module, &error);
        for (unsigned input = 0; is_equal && input < INPUT_COUNT; input++)
            is_equal = compare_on_random_input(&self);
        lw_builder_clear(&self.builder);
        g_autofree char *text = is_equal ? nullptr : lw_print_module(module);
        if (!LW_CHECK(is_equal, "trial %u: %s\n%s", trial,
                      error ? error->message : "the results differ", text ? text : ""))
            return;
    }
}

LW_TEST(folding_of_float_expressions_is_bit_exact)
{
    check_expressions((lw_type[]){LW_F32, LW_F64}, 2, false);
}

LW_TEST(folding_of_vector_expressions_is_bit_exact)
{
    check_expressions((lw_type[]){LW_F32, LW_F64, LW_I32}, 3, true);
}
