/* Builds random integer expressions with folding, and compares them with lw_evaluate of the
 * unfolded operations. */
#include "ir/bits.h"
#include "ir/evaluate.h"
#include "tests/support/runner.h"

#include <lanewise/builder.h>
#include <lanewise/interpreter.h>
#include <lanewise/text.h>
#include <lanewise/validate.h>

typedef struct {
    lw_value *value;
    uint64_t bits;
} evaluated_value;

static uint64_t generate_bits(GRand *random, unsigned width)
{
    uint64_t bits = g_rand_int(random), power = UINT64_C(1) << bits % width;
    uint64_t candidates[] = {0,
                             1,
                             UINT64_MAX,
                             power,
                             power - 1,
                             -power,
                             bits % width,
                             UINT64_C(1) << (width - 1),
                             bits * bits * bits};
    return candidates[g_rand_int(random) % G_N_ELEMENTS(candidates)] & lw_low_bits(width);
}

static evaluated_value build_operation(lw_builder *builder, lw_opcode opcode, lw_type type,
                                       lw_condition condition, const evaluated_value *values,
                                       unsigned count)
{
    lw_value *operands[3] = {};
    uint64_t bits[3] = {};
    for (unsigned i = 0; i < count; i++) {
        operands[i] = values[i].value;
        bits[i] = values[i].bits;
    }
    lw_scalar_operation scalar = {opcode, condition, type, operands[count - 1]->type, false};
    return (evaluated_value){
        lw_build(builder, (lw_operation){opcode, type, 0, count, operands, {condition}}),
        lw_evaluate(scalar, bits[0], bits[1], bits[2])};
}

static evaluated_value build_random_operation(lw_builder *builder, GRand *random, evaluated_value a,
                                              evaluated_value b)
{
    lw_type type = a.value->type, other_type = LW_I8 + g_rand_int(random) % 4;
    unsigned kind = g_rand_int(random) % 8;
    if (kind < 2) {
        lw_condition condition = g_rand_int_range(random, 1, LW_ORDERED);
        if (kind && condition != LW_EQUAL && condition != LW_NOT_EQUAL)
            condition |= LW_UNSIGNED;
        evaluated_value comparison =
            build_operation(builder, LW_OP_COMPARE, LW_I1, condition, (evaluated_value[]){a, b}, 2);
        return g_rand_boolean(random)
                   ? build_operation(builder, LW_OP_SELECT, type, 0,
                                     (evaluated_value[]){comparison, a, b}, 3)
                   : build_operation(builder, LW_OP_ZERO_EXTEND, type, 0, &comparison, 1);
    }
    if (kind == 2 && other_type != type) {
        lw_opcode extend = g_rand_boolean(random) ? LW_OP_SIGN_EXTEND : LW_OP_ZERO_EXTEND;
        a = build_operation(builder, other_type < type ? LW_OP_TRUNCATE : extend, other_type, 0, &a,
                            1);
        return build_operation(builder, other_type < type ? extend : LW_OP_TRUNCATE, type, 0, &a,
                               1);
    }
    lw_opcode opcode = g_rand_int_range(random, LW_OP_ADD, LW_OP_NOT + 1);
    if (opcode >= LW_OP_DIVIDE_SIGNED && opcode <= LW_OP_REMAINDER_UNSIGNED && !b.bits)
        return a; /* unspecified */
    lw_signature signature = lw_opcodes[opcode].signature;
    bool is_unary = signature == LW_SIGNATURE_INT_UNARY || signature == LW_SIGNATURE_BIT_UNARY;
    unsigned count = is_unary ? 1 : signature == LW_SIGNATURE_INT_TERNARY ? 3 : 2;
    return build_operation(builder, opcode, type, 0, (evaluated_value[]){a, b, a}, count);
}

LW_TEST(folding_preserves_the_values_of_integer_expressions)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned trial = 0; trial < 60000; trial++) {
        lw_type type = LW_I8 + trial % 4;
        unsigned width = lw_element_bits(type);
        g_autoptr(lw_module) module = lw_module_new("t");
        lw_function *function = lw_add_function(module, "f", type);
        g_auto(lw_builder) builder = lw_builder_for(function);
        lw_move_to_end(&builder, lw_add_block(function, nullptr));
        evaluated_value values[8];
        lw_argument arguments[2];
        unsigned count = 0;
        for (; count < 2; count++) {
            values[count] = (evaluated_value){lw_add_parameter(function, type, nullptr)->value,
                                              generate_bits(random, width)};
            arguments[count] = (lw_argument){LW_ARGUMENT_VALUE, &values[count].bits, width / 8};
        }
        for (; count < 3 + trial / 4 % 5; count++) {
            uint64_t bits = generate_bits(random, width);
            evaluated_value left = values[count - 1],
                            right =
                                g_rand_boolean(random)
                                    ? values[g_rand_int(random) % count]
                                    : (evaluated_value){lw_constant(function, type, bits), bits};
            values[count] = g_rand_int(random) % 4
                                ? build_random_operation(&builder, random, left, right)
                                : build_random_operation(&builder, random, right, left);
        }
        lw_build_return(&builder, values[count - 1].value);
        uint64_t result = 0;
        if (!LW_CHECK(
                lw_validate(module, nullptr) &&
                    lw_interpret_function(function, arguments, 2, &result, 0, nullptr, nullptr) &&
                    result == values[count - 1].bits,
                "trial %u", trial))
            return;
    }
}
