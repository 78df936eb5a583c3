/* Direct tests of the induction, uniformity and affine analyses, on one kernel. */
#include "ir/analysis/affine.h"
#include "ir/analysis/induction.h"
#include "ir/analysis/uniformity.h"
#include "tests/support/runner.h"

#include <lanewise/text.h>

static const char kernel_text[] = "kernel @k(global* %out, i32 %n) forms(masked) {\n"
                                  "entry:\n"
                                  "  %slot = stack_slot 4\n"
                                  "  %x = global_id i32 0\n"
                                  "  %y = local_id i32 1\n"
                                  "  %lane = lane i32\n"
                                  "  %row = multiply i32 %y, 100\n"
                                  "  %index = subtract i32 %row, %x\n"
                                  "  %bytes = shift_left i32 %index, 2\n"
                                  "  %address = offset global* %out, %bytes\n"
                                  "  %scaled = multiply i32 %x, %n\n"
                                  "  %huge = shift_left i32 %row, 30\n"
                                  "  %clamped = minimum_signed i32 %x, 9\n"
                                  "  %cancelled = subtract i32 %clamped, %x\n"
                                  "  %byte = truncate i32 %x to i8\n"
                                  "  %wrapped = zero_extend i8 %byte to i32\n"
                                  "  %low = compare less_signed i32 %y, %n\n"
                                  "  %some = any i1 %low\n"
                                  "  %bits = ballot i1 %low to i32\n"
                                  "  %masked = load i32 %out if %low\n"
                                  "  %own = load i32 %slot\n"
                                  "  %gathered = load i32 %address\n"
                                  "  %ticket = atomic add i32 %out, 1 if %low\n"
                                  "  jump outer\n"
                                  "outer:\n"
                                  "  %j = phi i32 [entry: 0], [latch: %j.next]\n"
                                  "  jump inner\n"
                                  "inner:\n"
                                  "  %i = phi i32 [outer: %x], [inner: %i.next]\n"
                                  "  %down = phi i32 [outer: 0], [inner: %down.next]\n"
                                  "  %p = phi global* [outer: %out], [inner: %p.next]\n"
                                  "  %by_n = phi i32 [outer: 0], [inner: %by_n.next]\n"
                                  "  %sum = phi i32 [outer: 0], [inner: %sum.next]\n"
                                  "  %prefix = phi i32 [outer: 0], [inner: %prefix.next]\n"
                                  "  %mixed = phi i32 [outer: 0], [inner: %mixed.next]\n"
                                  "  %flipped = phi i32 [outer: 0], [inner: %flipped.next]\n"
                                  "  %strict = phi f32 [outer: 0], [inner: %strict.next]\n"
                                  "  %relaxed = phi f32 [outer: 0], [inner: %relaxed.next]\n"
                                  "  %late = phi i32 [outer: 0], [inner: %sum]\n"
                                  "  %peak = phi i32 [outer: undefined], [inner: %peak.next]\n"
                                  "  %i.next = add i32 %i, 2\n"
                                  "  %down.next = subtract i32 %down, 3\n"
                                  "  %p.next = offset global* %p, 4\n"
                                  "  %by_n.next = add i32 %n, %by_n\n"
                                  "  %sum.next = add i32 %sum, %i\n"
                                  "  %prefix.next = add i32 %prefix, %i\n"
                                  "  store i32 %p, %prefix.next\n"
                                  "  %mixed.half = add i32 %mixed, %n\n"
                                  "  %mixed.next = xor i32 %mixed.half, %n\n"
                                  "  %flipped.next = subtract i32 %n, %flipped\n"
                                  "  %strict.next = float_add f32 %strict, 1\n"
                                  "  %relaxed.next = float_add relaxed f32 %relaxed, 1\n"
                                  "  %peak.half = maximum_signed i32 %peak, %n\n"
                                  "  %peak.next = maximum_signed i32 %j, %peak.half\n"
                                  "  %both = add i32 %i, %down\n"
                                  "  %nested = add i32 %i, %j\n"
                                  "  %limited = minimum_signed i32 %i, %n\n"
                                  "  %loaded = load i32 %out\n"
                                  "  %shifted = add i32 %loaded, %i\n"
                                  "  %stop = compare less_equal_signed i32 %n, %down.next\n"
                                  "  branch %stop, latch, inner\n"
                                  "latch:\n"
                                  "  %after = add i32 %down, %j\n"
                                  "  %j.next = add i32 %j, 1\n"
                                  "  %again = compare less_unsigned i32 %j, %n\n"
                                  "  branch %again, outer, done\n"
                                  "done:\n"
                                  "  return\n"
                                  "}\n";

static lw_module *parse_kernel(void)
{
    g_autoptr(GError) error = nullptr;
    lw_module *module = lw_parse_kir(kernel_text, strlen(kernel_text), "k.kir", &error);
    LW_CHECK_NO_ERROR(error);
    CU_ASSERT_PTR_NOT_NULL_FATAL(module);
    lw_require_loops(module->functions.items[0]);
    return module;
}

static const lw_value *find_value(const lw_module *module, const char *name)
{
    lw_for_each_block (block, module->functions.items[0])
        lw_for_each_instruction (instruction, block)
            if (g_strcmp0(instruction->name, name) == 0)
                return instruction;
    CU_FAIL_FATAL("the kernel has no value of that name");
    return nullptr;
}

LW_TEST(phis_are_classified_as_inductions_and_reductions)
{
    static const struct {
        const char *name;
        int64_t constant_step;
        bool is_recurrence, is_induction, is_reduction;
    } cases[] = {
        {"i", 2, true, true, false},        {"down", -3, true, true, false},
        {"p", 4, true, true, false},        {"by_n", 0, true, true, true},
        {"sum", 0, true, false, false},    /* %late reads it */
        {"prefix", 0, true, false, false}, /* its increment is stored */
        {"mixed", 0, false, false, false},  {"flipped", 0, false, false, false},
        {"strict", 0, false, false, false}, {"relaxed", 0, false, false, true},
        {"peak", 0, false, false, true},    {"x", 0, false, false, false},
    };
    g_autoptr(lw_module) module = parse_kernel();
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        const lw_value *value = find_value(module, cases[i].name);
        lw_recurrence recurrence = {};
        LW_CHECK(lw_match_recurrence(value, &recurrence) == cases[i].is_recurrence &&
                     recurrence.constant_step == cases[i].constant_step,
                 "the recurrence of %%%s", cases[i].name);
        LW_CHECK(lw_match_induction(value, &recurrence) == cases[i].is_induction,
                 "the induction of %%%s", cases[i].name);
        LW_CHECK(lw_is_reduction(value) == cases[i].is_reduction, "the reduction of %%%s",
                 cases[i].name);
    }
}

LW_TEST(exit_conditions_are_normalised_to_continue_on_the_induction)
{
    g_autoptr(lw_module) module = parse_kernel();
    const lw_block *inner = find_value(module, "stop")->block,
                   *latch = find_value(module, "again")->block;
    lw_exit_condition exit;
    CU_ASSERT_TRUE_FATAL(lw_match_exit_condition(inner->loop, inner, &exit));
    CU_ASSERT(exit.induction.phi == find_value(module, "down") && !exit.compares_phi);
    CU_ASSERT(exit.condition == LW_LESS && exit.bound->opcode == LW_OP_PARAMETER);
    CU_ASSERT_TRUE_FATAL(lw_match_exit_condition(latch->loop, latch, &exit));
    CU_ASSERT(exit.induction.phi == find_value(module, "j") && exit.compares_phi);
    CU_ASSERT_EQUAL(exit.condition, LW_LESS | LW_UNSIGNED);
    CU_ASSERT_FALSE(lw_match_exit_condition(latch->loop, inner, &exit));
}

LW_TEST(variance_follows_data_dependences_and_back_edges)
{
    enum {
        X = 1,
        Y = 2,
        ITEM = LW_VARIES_BY_ITEM,
        LANE = LW_VARIES_BY_LANE
    };
    static const struct {
        const char *name;
        unsigned expected;
    } cases[] = {
        {"x", X | LANE},
        {"index", X | Y | LANE},
        {"lane", ITEM | LANE},
        {"slot", ITEM},
        {"some", 0},
        {"bits", Y},
        {"masked", Y},
        {"own", ITEM | LANE},
        {"gathered", X | Y | LANE},
        {"ticket", ITEM | LANE},
        {"down", 0},
        {"sum", X | LANE},
        {"late", X | LANE},
        {"peak.next", 0},
    };
    g_autoptr(lw_module) module = parse_kernel();
    g_auto(lw_arena) arena = {};
    lw_function *kernel = module->functions.items[0];
    const uint8_t *variances =
        lw_analyse_uniformity(kernel, (lw_uniformity_options){.tracked = ITEM | LANE}, &arena);
    const lw_bitset *varying = lw_find_varying(kernel, 8, &arena),
                    *scalar = lw_find_varying(kernel, 1, &arena);
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint32_t id = find_value(module, cases[i].name)->id;
        LW_CHECK(variances[id] == cases[i].expected, "%%%s has variance %u, expected %u",
                 cases[i].name, variances[id], cases[i].expected);
        CU_ASSERT(lw_bitset_has(varying, id) == (cases[i].expected >= LANE) &&
                  !lw_bitset_has(scalar, id));
    }
    variances = lw_analyse_uniformity(
        kernel, (lw_uniformity_options){ITEM, .has_marked_phis = true}, &arena);
    CU_ASSERT_EQUAL(variances[find_value(module, "peak.next")->id], ITEM);
}

LW_TEST(strides_are_exact_only_through_affine_operations)
{
    enum {
        INNER = LW_LOOP_AXIS,
        OUTER
    };
    static const struct {
        const char *name;
        unsigned axis;
        lw_stride expected;
    } cases[] = {
        {"address", 0, {-4, true}},
        {"address", 1, {400, true}},
        {"address", 2, {0, true}},
        {"scaled", 0, {LW_UNKNOWN_STRIDE, false}},
        {"scaled", 1, {0, true}},
        {"huge", 1, {LW_UNKNOWN_STRIDE, false}},
        {"clamped", 0, {1, false}},
        {"cancelled", 0, {0, false}},
        {"wrapped", 0, {1, false}},
        {"gathered", 0, {LW_UNKNOWN_STRIDE, false}},
        {"own", 0, {0, false}},
        {"i", 0, {1, false}},
        {"p", INNER, {4, true}},
        {"both", INNER, {-1, true}},
        {"nested", INNER, {2, true}},
        {"j", INNER, {0, true}},
        {"limited", INNER, {2, false}},
        {"shifted", INNER, {2, false}},
        {"by_n", INNER, {LW_UNKNOWN_STRIDE, false}},
        {"j.next", OUTER, {1, true}},
        {"nested", OUTER, {LW_UNKNOWN_STRIDE, false}},
        {"after", OUTER, {LW_UNKNOWN_STRIDE, false}},
    };
    g_autoptr(lw_module) module = parse_kernel();
    g_auto(lw_arena) arena = {};
    const lw_affine *affine = lw_analyse_affine(module->functions.items[0], &arena);
    const lw_loop *inner = find_value(module, "i")->block->loop;
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        const lw_value *value = find_value(module, cases[i].name);
        unsigned axis = cases[i].axis;
        lw_stride actual =
            axis < INNER ? lw_get_id_stride(affine, value, axis)
                         : lw_get_loop_stride(affine, value, axis == INNER ? inner : inner->parent);
        LW_CHECK(actual.value == cases[i].expected.value &&
                     actual.is_exact == cases[i].expected.is_exact,
                 "%%%s on axis %u has stride %d, exact %d", cases[i].name, axis, actual.value,
                 actual.is_exact);
    }
}
