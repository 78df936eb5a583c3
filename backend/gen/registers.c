/* Partitions the GRFs among the three register files, in proportion to their register pressure.
 *
 *   r0 | local ids | arguments | stack | uniform values | 32-bit lanes | 64-bit lanes | temporaries
 */
#include "backend/gen/kernel.h"

enum {
    GRFS_PER_DWORD_VALUE = 2,
    GRFS_PER_QWORD_VALUE = 4,
    /* Enough for any one instruction, however the file is fragmented. */
    MIN_DWORD_VALUES = 9,
    MIN_QWORD_VALUES = 4,
    MIN_UNIFORMS = 8,
    MAX_UNIFORMS = 256,
};

static void partition_registers(lw_machine_function *machine, void *data)
{
    lw_gen_kernel *kernel = data;
    lw_register_file *files = machine->files;
    unsigned *first = kernel->first_registers;
    first[LW_GEN_DWORD_FILE] = first[LW_GEN_UNIFORM_FILE] +
                               lw_gen_count_registers(4 * files[LW_GEN_UNIFORM_FILE].pinned_used);
    unsigned available = LW_GEN_FIRST_TEMPORARY - first[LW_GEN_DWORD_FILE];

    /* Qword values are allocated individually, so spare registers are more useful in the dword
     * file, where send payloads need contiguous ranges. Under excess pressure, both files shrink
     * proportionally. */
    uint64_t qword_pressure = files[LW_GEN_QWORD_FILE].max_pressure;
    uint64_t total_pressure = GRFS_PER_QWORD_VALUE * qword_pressure +
                              GRFS_PER_DWORD_VALUE * files[LW_GEN_DWORD_FILE].max_pressure;
    unsigned qword_count = qword_pressure;
    if (total_pressure > available)
        qword_count =
            MAX(qword_pressure * available / total_pressure, MIN(qword_pressure, MIN_QWORD_VALUES));
    else if (qword_pressure)
        qword_count += (available - total_pressure) / (2 * GRFS_PER_QWORD_VALUE);
    qword_count = MIN(qword_count,
                      (available - MIN_DWORD_VALUES * GRFS_PER_DWORD_VALUE) / GRFS_PER_QWORD_VALUE);
    unsigned dword_count = (available - qword_count * GRFS_PER_QWORD_VALUE) / GRFS_PER_DWORD_VALUE;
    if (kernel->module->options->force_spills) {
        dword_count = MIN_DWORD_VALUES;
        qword_count = MIN(qword_count, MIN_QWORD_VALUES);
    }

    first[LW_GEN_QWORD_FILE] = first[LW_GEN_DWORD_FILE] + dword_count * GRFS_PER_DWORD_VALUE;
    files[LW_GEN_DWORD_FILE].registers = lw_low_bits(dword_count);
    files[LW_GEN_QWORD_FILE].registers = lw_low_bits(qword_count);
}

static unsigned get_first_free_register(const lw_gen_kernel *kernel)
{
    return kernel->first_stack_register +
           (kernel->has_register_stack ? kernel->stack_bytes / 4 * GRFS_PER_DWORD_VALUE : 0);
}

int lw_gen_count_spare_registers(const lw_gen_kernel *kernel)
{
    int spare = LW_GEN_FIRST_TEMPORARY - (int)get_first_free_register(kernel);
    for (unsigned file = 0; file < LW_GEN_FILE_COUNT; file++)
        spare -= (int)lw_gen_count_registers(kernel->machine->files[file].max_pressure *
                                             lw_gen_get_unit_size(file));
    return spare;
}

/* The capacity of the uniform file, less its temporaries, if the other files have their minimum. */
static int get_uniform_capacity(const lw_gen_kernel *kernel)
{
    int spare = LW_GEN_FIRST_TEMPORARY - (int)get_first_free_register(kernel) -
                MIN_DWORD_VALUES * GRFS_PER_DWORD_VALUE - MIN_QWORD_VALUES * GRFS_PER_QWORD_VALUE;
    return MIN(spare * LW_GEN_UNIFORMS_PER_REGISTER - LW_PINNED_TEMPORARIES, MAX_UNIFORMS);
}

/* The stack resides in GRFs only if that causes no spills, which is known only after selection.
 * Otherwise selection is repeated with the stack in scratch space. */
static bool select_with_stack_fallback(lw_gen_kernel *kernel)
{
    kernel->has_register_stack &=
        kernel->stack_bytes < LW_GEN_REGISTER_COUNT * LW_GEN_REGISTER_BYTES / LW_LANES &&
        get_uniform_capacity(kernel) >= 4 * MIN_UNIFORMS;
    kernel->machine = lw_machine_function_new(kernel->function);
    if (!lw_gen_select_instructions(kernel))
        return false;
    lw_compute_machine_liveness(kernel->machine);
    if (!kernel->has_register_stack || lw_gen_count_spare_registers(kernel) >= 0)
        return true;
    g_clear_pointer(&kernel->machine, lw_machine_function_free);
    kernel->has_register_stack = false;
    return select_with_stack_fallback(kernel);
}

bool lw_gen_build_machine_function(lw_gen_kernel *kernel)
{
    if (!select_with_stack_fallback(kernel))
        return false;
    lw_machine_function *machine = kernel->machine;
    const lw_options *options = kernel->module->options;
    kernel->first_registers[LW_GEN_UNIFORM_FILE] = get_first_free_register(kernel);
    machine->files[LW_GEN_UNIFORM_FILE].pinned_count =
        options->force_spills ? MIN_UNIFORMS : get_uniform_capacity(kernel);

    for (unsigned file = 0; file < LW_GEN_FILE_COUNT; file++)
        machine->files[file].slot_bytes = lw_gen_get_unit_size(file);
    machine->divide_registers = partition_registers;
    machine->data = kernel;
    return true;
}

bool lw_gen_allocate_registers(lw_gen_kernel *kernel)
{
    lw_machine_function *machine = kernel->machine;
    if (!lw_allocate_registers(machine, kernel->module->options->observer.validate, kernel->error))
        return false;

    /* The stacks follow the spill slots, because scratch block messages have a small offset
     * field. */
    uint32_t stack_start = lw_align_up(machine->spill_bytes,
                                       MAX(kernel->layout->stack.alignment, LW_GEN_REGISTER_BYTES));
    if (kernel->stack_base_add)
        kernel->stack_base_add->sources[1].immediate = stack_start;
    uint64_t size =
        stack_start + (kernel->has_register_stack ? 0 : (uint64_t)LW_LANES * kernel->stack_bytes);
    if (size > LW_ZEBIN_MAX_SCRATCH_SIZE)
        return lw_fail_at(kernel->error, LW_ERROR_LIMIT, kernel->function, nullptr,
                          "%s needs %u bytes of private memory and %u of spills for each "
                          "work-item; the maximum is %d",
                          kernel->function->name, kernel->stack_bytes, stack_start / LW_LANES,
                          LW_ZEBIN_MAX_SCRATCH_SIZE / LW_LANES);
    kernel->description.scratch_size = size;
    return true;
}
