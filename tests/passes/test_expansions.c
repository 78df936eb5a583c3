/* Checks lower_operations and lower_int64 against lw_evaluate, which uses host arithmetic: on all
 * pairs of boundary values, then on LANEWISE_SAMPLES random pairs. */
#include "ir/bits.h"
#include "ir/evaluate.h"
#include "passes/passes.h"
#include "tests/support/runner.h"

#include <inttypes.h>
#include <lanewise/interpreter.h>
#include <math.h>

typedef struct {
    uint64_t x, y, result;
} sample;

static void add_boundary_values(GArray *boundary_values, lw_type type)
{
    static const double numbers[] = {0,
                                     0.49999999999999994,
                                     0.5,
                                     1,
                                     1.5,
                                     2.5,
                                     3,
                                     0x1p23,
                                     0x1p23 - 0.5,
                                     0x1p31,
                                     0x1p32 - 1,
                                     0x1p32,
                                     0x1p52,
                                     0x1p52 - 0.5,
                                     0x1p63,
                                     0x1.fffffep63,
                                     DBL_MAX,
                                     DBL_MIN,
                                     0x1p-1074,
                                     0x3p-1074,
                                     0x1.fffffffffffffp0,
                                     0x1.fffffffffffffp1,
                                     0x1.0000000000001p0,
                                     2,
                                     0x0.fffffffffffffp-1022,
                                     INFINITY,
                                     NAN};
    static const uint8_t powers[] = {0, 1, 3, 5, 6, 7, 8, 15, 16, 24, 31, 32, 33, 48, 53, 63};
    for (unsigned index = 0; lw_is_float(type) && index < 2 * G_N_ELEMENTS(numbers); index++) {
        double number = index % 2 ? -numbers[index / 2] : numbers[index / 2];
        uint64_t bits = type == LW_F32 ? lw_bits_from_f32((float)number) : lw_bits_from_f64(number);
        g_array_append_val(boundary_values, bits);
    }
    unsigned width = lw_element_bits(type);
    for (unsigned index = 0; !lw_is_float(type) && index < 4 * G_N_ELEMENTS(powers); index++) {
        uint64_t power = UINT64_C(1) << powers[index / 4];
        uint64_t bits = (index % 4 == 3 ? -power : power + index % 4 - 1) & lw_low_bits(width);
        if (powers[index / 4] < width)
            g_array_append_val(boundary_values, bits);
    }
}

/* Returns values of every magnitude, often with long runs of equal bits, which produce
 * hard-to-round cases. */
static uint64_t generate_random_value(GRand *random, lw_type type)
{
    unsigned width = lw_element_bits(type);
    uint64_t bits = (uint64_t)g_rand_int(random) << 32;
    bits |= g_rand_int(random);
    uint64_t run_mask = lw_low_bits(g_rand_int(random) % width);
    unsigned style = g_rand_int(random) % 4;
    bits = (style == 0   ? bits | run_mask
            : style == 1 ? bits & ~run_mask
                         : bits) &
           lw_low_bits(width);
    if (!lw_is_float(type)) {
        bits >>= g_rand_boolean(random) ? g_rand_int(random) % width : 0;
        return (g_rand_int(random) % 4 ? bits : -bits) & lw_low_bits(width);
    }
    if (g_rand_boolean(random))
        return bits;
    unsigned fraction_bits = type == LW_F32 ? 23 : 52;
    uint64_t exponent = lw_low_bits(width - fraction_bits - 2) + g_rand_int(random) % 70 - 4;
    return (bits & ~(lw_low_bits(width - fraction_bits - 1) << fraction_bits)) |
           exponent << fraction_bits;
}

static GArray *make_samples(lw_type type, bool is_binary)
{
    g_autoptr(GArray) boundary_values = g_array_new(false, false, sizeof(uint64_t));
    GArray *samples = g_array_new(false, false, sizeof(sample));
    add_boundary_values(boundary_values, type);
    for (unsigned index = 0; index < boundary_values->len * (is_binary ? boundary_values->len : 1);
         index++) {
        sample pair = {.x = g_array_index(boundary_values, uint64_t, index % boundary_values->len),
                       .y = g_array_index(boundary_values, uint64_t, index / boundary_values->len)};
        g_array_append_val(samples, pair);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(type);
    const char *sample_count_text = g_getenv("LANEWISE_SAMPLES");
    for (uint64_t remaining = sample_count_text ? g_ascii_strtoull(sample_count_text, nullptr, 10)
                                                : 2000;
         remaining; remaining--) {
        sample pair = {.x = generate_random_value(random, type)};
        pair.y = generate_random_value(random, type);
        g_array_append_val(samples, pair);
    }
    return samples;
}

static unsigned count_operands(lw_opcode opcode)
{
    unsigned signature = lw_opcodes[opcode].signature;
    if (signature == LW_SIGNATURE_INT_TERNARY)
        return 3;
    return signature == LW_SIGNATURE_INT_BINARY || signature == LW_SIGNATURE_BIT_BINARY ||
                   signature == LW_SIGNATURE_FLOAT_BINARY || signature == LW_SIGNATURE_COMPARE
               ? 2
               : 1;
}

static lw_function *build_kernel(lw_module *module, lw_scalar_operation operation)
{
    lw_function *kernel = lw_add_kernel(module, "apply");
    lw_value *samples = lw_add_parameter(kernel, lw_pointer_type(LW_SPACE_GLOBAL), nullptr)->value;
    g_auto(lw_builder) builder = lw_builder_for(kernel);
    lw_move_to_end(&builder, lw_add_block(kernel, "entry"));
    lw_value *id = lw_build_work_item(&builder, LW_OP_GLOBAL_ID, LW_I32, 0);
    lw_value *sample_address = lw_build_offset(
        &builder, samples, lw_build_with_constant(&builder, LW_OP_MULTIPLY, id, sizeof(sample)));
    lw_value *operands[3];
    for (unsigned index = 0; index < 3; index++)
        operands[index] =
            lw_build_load(&builder, operation.operand_type,
                          lw_build_constant_offset(&builder, sample_address, index % 2 * 8), 0);
    lw_value *result =
        lw_build(&builder, (lw_operation){.opcode = operation.opcode,
                                          .type = operation.type,
                                          .operand_count = count_operands(operation.opcode),
                                          .operands = operands,
                                          .immediate.condition = operation.condition});
    if (result->type == LW_I1)
        result = lw_build_zero_extend(&builder, LW_I32, result);
    lw_build_store(&builder, lw_build_constant_offset(&builder, sample_address, 16), result, 0);
    lw_build_return(&builder, nullptr);
    return kernel;
}

static bool is_specified(lw_scalar_operation operation, sample pair)
{
    unsigned width = lw_element_bits(operation.type);
    double truncated = trunc(operation.operand_type == LW_F32 ? lw_f32_from_bits(pair.x)
                                                              : lw_f64_from_bits(pair.x));
    switch (operation.opcode) {
    case LW_OP_DIVIDE_SIGNED:
    case LW_OP_REMAINDER_SIGNED:
        return pair.y && (pair.y != lw_low_bits(width) || pair.x != UINT64_C(1) << (width - 1));
    case LW_OP_DIVIDE_UNSIGNED:
    case LW_OP_REMAINDER_UNSIGNED:
        return pair.y;
    case LW_OP_FLOAT_TO_SIGNED:
        return truncated >= -ldexp(0.5, (int)width) && truncated < ldexp(0.5, (int)width);
    case LW_OP_FLOAT_TO_UNSIGNED:
        return truncated >= 0 && truncated < ldexp(1, (int)width);
    default:
        return true;
    }
}

static bool is_nan(lw_type type, uint64_t bits)
{
    return (type == LW_F32 && isnan(lw_f32_from_bits(bits))) ||
           (type == LW_F64 && isnan(lw_f64_from_bits(bits)));
}

/* Perturbs the low bits of f32 estimates, which are less accurate in hardware than in the
 * interpreter. */
static void perturb_estimates(lw_function *kernel, lw_type result_type)
{
    g_auto(lw_builder) builder = lw_builder_for(kernel);
    lw_for_each_block (block, kernel)
        lw_for_each_instruction (estimate, block) {
            if (estimate->type != LW_F32 ||
                !(estimate->flags & LW_INEXACT || estimate->opcode == LW_OP_RECIPROCAL_ROOT))
                continue;
            lw_move_before(&builder, estimate);
            lw_value *copy = lw_build(&builder, (lw_operation){estimate->opcode,
                                                               LW_F32,
                                                               estimate->flags,
                                                               estimate->operand_count,
                                                               estimate->operands,
                                                               {0}});
            lw_value *bits = lw_build_with_constant(&builder, LW_OP_XOR,
                                                    lw_build_bitcast(&builder, LW_I32, copy),
                                                    result_type == LW_F64 ? 7 : 3);
            lw_replace(estimate, lw_build_bitcast(&builder, LW_F32, bits));
        }
}

static bool is_eliminated(const lw_function *kernel, lw_scalar_operation operation,
                          bool lacks_int64)
{
    lw_for_each_block (block, kernel)
        lw_for_each_instruction (instruction, block) {
            if (!lw_has_property(instruction, LW_ELEMENTWISE))
                continue;
            const lw_value *last = lw_operand(instruction, instruction->operand_count - 1);
            bool is_widening =
                instruction->opcode == LW_OP_MULTIPLY && last->opcode == LW_OP_ZERO_EXTEND;
            if (instruction->opcode == operation.opcode && instruction->type == operation.type &&
                !(instruction->flags & LW_INEXACT) && last->type == operation.operand_type &&
                !is_widening)
                return false;
            if (lacks_int64 && (instruction->type == LW_I64 || last->type == LW_I64) &&
                !lw_is_pointer(instruction->type) && !lw_is_pointer(last->type))
                return false;
        }
    return true;
}

static void check_expansion(lw_capabilities target, lw_opcode opcode, lw_type type,
                            lw_type operand_type, lw_condition condition)
{
    lw_scalar_operation operation = {opcode, condition, type, operand_type, false};
    g_autofree char *name =
        g_strdup_printf("%s %s to %s", lw_opcodes[opcode].name, lw_type_name(operand_type).text,
                        lw_type_name(type).text);
    /* Signed i32 conversions stay legal, since the other conversions expand to them. */
    if (opcode != LW_OP_SIGNED_TO_FLOAT && opcode != LW_OP_FLOAT_TO_SIGNED)
        target.lacks[opcode] |= LW_TYPE_BIT(operand_type) | LW_TYPE_BIT(type);

    g_autoptr(lw_module) module = lw_module_new("expansion");
    lw_function *kernel = build_kernel(module, operation);
    const lw_pass *const passes[] = {&lw_lower_operations_pass, &lw_lower_int64_pass, nullptr};
    g_autoptr(GError) error = nullptr;
    lw_run_passes(kernel, passes, &target, &(lw_observer){.validate = true}, &error);
    if (!LW_CHECK_NO_ERROR(error))
        return;
    LW_CHECK(is_eliminated(kernel, operation, target.lacks_int64), "%s was not expanded", name);
    perturb_estimates(kernel, type);

    g_autoptr(GArray) samples = make_samples(operand_type, count_operands(opcode) == 2);
    lw_argument buffer = {LW_ARGUMENT_BUFFER, samples->data, samples->len * sizeof(sample)};
    lw_launch launch = {
        .range = {.dimensions = 1, .global_size = {samples->len, 1, 1}, .local_size = {1, 1, 1}},
        .arguments = &buffer,
        .argument_count = 1};
    lw_interpret_kernel(kernel, &launch, nullptr, &error);
    LW_CHECK_NO_ERROR(error);
    for (unsigned index = 0; index < samples->len; index++) {
        sample pair = g_array_index(samples, sample, index);
        uint64_t expected = lw_evaluate(operation, pair.x, pair.y, pair.x);
        if (pair.result == expected || !is_specified(operation, pair) ||
            (is_nan(type, expected) && is_nan(type, pair.result)))
            continue;
        LW_CHECK(false, "%s of %" PRIx64 ", %" PRIx64 " returned %" PRIx64 ", expected %" PRIx64,
                 name, pair.x, pair.y, pair.result, expected);
        return;
    }
}

static void check_integer_operations(const lw_capabilities *target, lw_type type)
{
    for (lw_opcode opcode = 0; opcode < LW_OP_COUNT; opcode++) {
        unsigned signature = lw_opcodes[opcode].signature;
        if (signature >= LW_SIGNATURE_INT_UNARY && signature <= LW_SIGNATURE_BIT_BINARY)
            check_expansion(*target, opcode, type, type, 0);
    }
    for (lw_condition condition = LW_LESS; condition < LW_ORDERED; condition++) {
        check_expansion(*target, LW_OP_COMPARE, LW_I1, type, condition);
        if (lw_swap_condition(condition) != condition)
            check_expansion(*target, LW_OP_COMPARE, LW_I1, type, condition | LW_UNSIGNED);
    }
}

static const lw_opcode expandable_opcodes[] = {LW_OP_ROTATE_LEFT,
                                               LW_OP_ABSOLUTE,
                                               LW_OP_MINIMUM_SIGNED,
                                               LW_OP_MINIMUM_UNSIGNED,
                                               LW_OP_MAXIMUM_SIGNED,
                                               LW_OP_MAXIMUM_UNSIGNED,
                                               LW_OP_CARRY,
                                               LW_OP_BORROW,
                                               LW_OP_COUNT_LEADING_ZEROS,
                                               LW_OP_COUNT_ONES,
                                               LW_OP_MULTIPLY_HIGH_SIGNED,
                                               LW_OP_MULTIPLY_HIGH_UNSIGNED,
                                               LW_OP_DIVIDE_SIGNED,
                                               LW_OP_DIVIDE_UNSIGNED,
                                               LW_OP_REMAINDER_SIGNED,
                                               LW_OP_REMAINDER_UNSIGNED};

static lw_capabilities make_minimal_target(lw_type type)
{
    lw_capabilities target = {};
    for (unsigned index = 0; index < G_N_ELEMENTS(expandable_opcodes); index++)
        target.lacks[expandable_opcodes[index]] = LW_TYPE_BIT(type);
    return target;
}

LW_TEST(narrow_operations_are_promoted)
{
    check_integer_operations(&(lw_capabilities){}, LW_I8);
    check_integer_operations(&(lw_capabilities){}, LW_I16);
}

LW_TEST(integer_operations_are_exact)
{
    for (unsigned type = LW_I32; type <= LW_I64; type++) {
        lw_capabilities minimal_target = make_minimal_target(type);
        minimal_target.lacks[LW_OP_FLOAT_DIVIDE] = LW_TYPE_BIT(LW_F64);
        minimal_target.lacks[LW_OP_MULTIPLY] = LW_TYPE_BIT(LW_I64);
        for (unsigned index = 0; index < G_N_ELEMENTS(expandable_opcodes); index++) {
            check_expansion((lw_capabilities){}, expandable_opcodes[index], type, type, 0);
            check_expansion(minimal_target, expandable_opcodes[index], type, type, 0);
        }
    }
    check_expansion((lw_capabilities){}, LW_OP_MULTIPLY, LW_I64, LW_I64, 0);
}

LW_TEST(i64_operations_expand_to_i32_pairs)
{
    check_integer_operations(&(lw_capabilities){.lacks_int64 = true}, LW_I64);

    lw_capabilities minimal_target = make_minimal_target(LW_I32);
    minimal_target.lacks_int64 = true;
    check_expansion(minimal_target, LW_OP_MULTIPLY_HIGH_SIGNED, LW_I32, LW_I32, 0);
    check_expansion(minimal_target, LW_OP_REMAINDER_SIGNED, LW_I64, LW_I64, 0);
}

LW_TEST(rounding_to_integral_is_exact)
{
    for (unsigned type = LW_F32; type <= LW_F64; type++)
        for (lw_opcode opcode = LW_OP_ROUND_DOWN; opcode <= LW_OP_ROUND_TO_EVEN; opcode++)
            check_expansion((lw_capabilities){}, opcode, type, type, 0);
}

LW_TEST(f64_division_and_square_root_are_correctly_rounded)
{
    check_expansion((lw_capabilities){}, LW_OP_FLOAT_DIVIDE, LW_F64, LW_F64, 0);
    check_expansion((lw_capabilities){}, LW_OP_SQUARE_ROOT, LW_F64, LW_F64, 0);
    check_expansion((lw_capabilities){}, LW_OP_RECIPROCAL_ROOT, LW_F64, LW_F64, 0);
}

LW_TEST(f32_division_and_square_root_are_correctly_rounded)
{
    check_expansion((lw_capabilities){.has_inexact_division = true}, LW_OP_FLOAT_DIVIDE, LW_F32,
                    LW_F32, 0);
    check_expansion((lw_capabilities){.has_inexact_division = true}, LW_OP_SQUARE_ROOT, LW_F32,
                    LW_F32, 0);
}

LW_TEST(conversions_round_once)
{
    lw_capabilities target = {.lacks_int64 = true};
    target.lacks[LW_OP_ADD] = LW_TYPE_BIT(LW_I8) | LW_TYPE_BIT(LW_I16);
    for (unsigned float_type = LW_F32; float_type <= LW_F64; float_type++) {
        for (unsigned integer_type = LW_I8; integer_type <= LW_I64; integer_type++) {
            check_expansion(target, LW_OP_UNSIGNED_TO_FLOAT, float_type, integer_type, 0);
            check_expansion(target, LW_OP_FLOAT_TO_UNSIGNED, integer_type, float_type, 0);
            if (integer_type == LW_I32)
                continue;
            check_expansion(target, LW_OP_SIGNED_TO_FLOAT, float_type, integer_type, 0);
            check_expansion(target, LW_OP_FLOAT_TO_SIGNED, integer_type, float_type, 0);
        }
    }
}
