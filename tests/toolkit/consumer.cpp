// Uses the library, and each macro of its headers, from C++.
#include <lanewise/lanewise.h>

#include <iostream>

static bool count_instructions(lw_function *function, lw_pass_context *context)
{
    LW_LIST(lw_value *) seen = {};
    lw_for_each_block (block, function) {
        lw_for_each_phi (phi, block)
            lw_list_push(context->scratch, &seen, phi);
        lw_for_each_instruction (instruction, block)
            lw_list_push(context->scratch, &seen, instruction);
    }
    *lw_arena_new(context->scratch, unsigned, 1) = lw_list_last(&seen)->id;
    std::cout << seen.count << " instructions\n";
    return false;
}

static lw_pass counting_pass;
LW_PLUGIN(&counting_pass);

int main()
{
    g_autoptr(lw_module) module = lw_module_new("built");
    lw_function *kernel = lw_add_kernel(module, "nothing");
    g_auto(lw_builder) builder = lw_builder_for(kernel);
    lw_move_to_end(&builder, lw_add_block(kernel, "entry"));
    lw_build_return(&builder, nullptr);

    counting_pass.name = "count";
    counting_pass.run = count_instructions;
    g_autoptr(GError) error = nullptr;
    if (!lw_run_passes(kernel, lw_this_plugin.passes, nullptr, nullptr, &error))
        return 1;
    lw_options options = {};
    options.target = "gen9";
    g_autoptr(lw_program) program = lw_compile(module, &options, &error);
    unsigned count = 0;
    std::cout << (program ? lw_program_kernels(program, &count)->name : error->message) << '\n';
}
