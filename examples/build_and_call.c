/* Builds the kernel `numbers[id] = numbers[id] * numbers[id] + bias`, compiles it and calls it.
 *
 *   build_and_call TARGET
 */
#include <lanewise/lanewise.h>

#include <stdio.h>

static void build_kernel(lw_module *module)
{
    lw_function *kernel = lw_add_kernel(module, "square");
    lw_value *numbers =
        lw_add_parameter(kernel, lw_pointer_type(LW_SPACE_GLOBAL), "numbers")->value;
    lw_value *bias = lw_add_parameter(kernel, LW_I32, "bias")->value;

    g_auto(lw_builder) builder = lw_builder_for(kernel);
    lw_move_to_end(&builder, lw_add_block(kernel, "entry"));
    lw_value *id = lw_build_work_item(&builder, LW_OP_GLOBAL_ID, LW_I64, 0);
    lw_value *byte_offset = lw_build_with_constant(&builder, LW_OP_MULTIPLY, id, sizeof(int32_t));
    lw_value *address = lw_build_offset(&builder, numbers, byte_offset);
    lw_value *number = lw_build_load(&builder, LW_I32, address, 0);
    lw_value *square = lw_build_multiply(&builder, number, number);
    lw_build_store(&builder, address, lw_build_add(&builder, square, bias), 0);
    lw_build_return(&builder, nullptr);
}

static bool run_kernel(const lw_module *module, const char *target, GError **error)
{
    int32_t numbers[] = {1, 2, 3, 4, 5}, bias = 100;
    lw_argument arguments[] = {
        {LW_ARGUMENT_BUFFER, numbers, sizeof numbers},
        {LW_ARGUMENT_VALUE, &bias, sizeof bias},
    };
    lw_launch launch = {
        .range = {.dimensions = 1, .global_size = {G_N_ELEMENTS(numbers)}},
        .arguments = arguments,
        .argument_count = G_N_ELEMENTS(arguments),
    };
    g_autoptr(lw_executable) executable =
        lw_executable_from_module(module, &(lw_options){.target = target}, error);
    if (!executable || !lw_executable_launch(executable, "square", &launch, nullptr, error))
        return false;

    for (unsigned i = 0; i < G_N_ELEMENTS(numbers); i++)
        printf("%s%d", i ? " " : "", numbers[i]);
    putchar('\n');
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: build_and_call TARGET\n", stderr);
        return 2;
    }
    g_autoptr(lw_module) module = lw_module_new("built");
    build_kernel(module);
    g_autoptr(GError) error = nullptr;
    if (!lw_validate(module, &error) || !run_kernel(module, argv[1], &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    return 0;
}
