/* Kernels whose register pressure far exceeds the register file. */
#include <lanewise/lanewise.h>

#include "tests/support/runner.h"

/* Every value is used twice, in opposite orders, so no schedule reduces the pressure. Each also has
 * a few dead instructions, as unoptimised input does. */
static lw_module *build_high_pressure_module(unsigned count)
{
    lw_module *module = lw_module_new("many");
    lw_function *kernel = lw_add_kernel(module, "k");
    lw_value *out = lw_add_parameter(kernel, lw_pointer_type(LW_SPACE_GLOBAL), "out")->value;
    g_auto(lw_builder) builder = lw_builder_for(kernel);
    lw_builder *b = &builder;
    lw_move_to_end(b, lw_add_block(kernel, "entry"));
    lw_value *id = lw_build_work_item(b, LW_OP_GLOBAL_ID, LW_I32, 0), *x = id;
    lw_value *slot = lw_build_stack_slot(b, 4, 4);
    g_autofree lw_value **values = g_new(lw_value *, count);
    for (unsigned i = 0; i < count; i++) {
        for (unsigned copy_index = 0; copy_index < 4; copy_index++) {
            lw_build_store(b, slot, x, 0);
            x = lw_build_load(b, LW_I32, slot, 0);
        }
        values[i] = x = lw_build_add(b, lw_build_with_constant(b, LW_OP_MULTIPLY, x, 31), id);
    }
    for (unsigned i = count; i-- > 0;)
        x = lw_build_xor(b, lw_build_with_constant(b, LW_OP_MULTIPLY, x, 7), values[i]);
    lw_build_store(b, lw_build_offset(b, out, lw_build_with_constant(b, LW_OP_SHIFT_LEFT, id, 2)),
                   x, 0);
    lw_build_return(b, nullptr);
    return module;
}

static bool run_kernel(const lw_module *module, const char *target, uint32_t out[2 * LW_LANES],
                       GError **error)
{
    g_autoptr(lw_executable) executable = lw_executable_from_module(
        module, &(lw_options){.target = target, .observer.validate = true}, error);
    lw_argument argument = {LW_ARGUMENT_BUFFER, out, sizeof *out * 2 * LW_LANES};
    lw_launch launch = {.range = {1, {2 * LW_LANES}, {2 * LW_LANES}, {0}},
                        .arguments = &argument,
                        .argument_count = 1};
    return executable && lw_executable_launch(executable, "k", &launch, nullptr, error);
}

LW_TEST(spill_offsets_may_exceed_the_message_offset_field)
{
    g_autoptr(lw_module) module = build_high_pressure_module(2600);
    uint32_t expected[2 * LW_LANES] = {}, gen9[2 * LW_LANES] = {}, gen12lp[2 * LW_LANES] = {};
    g_autoptr(GError) error = nullptr;
    if (run_kernel(module, LW_INTERPRETER, expected, &error) &&
        run_kernel(module, "gen9", gen9, &error))
        run_kernel(module, "gen12lp", gen12lp, &error);
    LW_CHECK_NO_ERROR(error);
    CU_ASSERT_TRUE(expected[1] && !memcmp(expected, gen9, sizeof gen9) &&
                   !memcmp(expected, gen12lp, sizeof gen12lp));
}

LW_TEST(spills_that_exceed_scratch_space_are_rejected)
{
    g_autoptr(lw_module) module = build_high_pressure_module(34000);
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_program) program = lw_compile(module, &(lw_options){.target = "gen9"}, &error);
    CU_ASSERT_PTR_NULL(program);
    LW_CHECK_ERROR(error, "of spills for each work-item; the maximum is 131072");
}
