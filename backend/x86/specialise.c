/* Function specialisation: propagates the properties of a launch into a copy of a kernel, and
 * chooses how its work-items map to lanes. */
#include "backend/x86/specialise.h"

#include "backend/x86/layout.h"
#include "ir/analysis/aliases.h"
#include "ir/analysis/spin_loops.h"
#include "ir/clone.h"
#include "ir/module.h"
#include "passes/vectorise/lanes.h"

static void replace_uses(lw_function *function, lw_value *const *constants)
{
    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            for (unsigned i = 0; i < instruction->operand_count; i++) {
                const lw_value *operand = lw_operand(instruction, i);
                if (operand->opcode == LW_OP_PARAMETER && constants[operand->immediate.index])
                    lw_set_operand(instruction, i, constants[operand->immediate.index]);
            }
        }
    }
}

/* Makes a query independent of the tiles that replace work-groups of one work-item. */
static lw_value *rewrite_unit_group_query(lw_builder *builder, lw_instruction *query, void *)
{
    switch (query->opcode) {
    case LW_OP_LOCAL_ID:
    case LW_OP_GLOBAL_OFFSET:
        return lw_constant(builder->function, query->type, 0);
    case LW_OP_LOCAL_SIZE:
        return lw_constant(builder->function, query->type, 1);
    case LW_OP_GROUP_ID:
        return lw_build_work_item(builder, LW_OP_GLOBAL_ID, query->type,
                                  query->immediate.dimension);
    case LW_OP_GROUP_COUNT:
        return lw_build_work_item(builder, LW_OP_GLOBAL_SIZE, query->type,
                                  query->immediate.dimension);
    default:
        return nullptr;
    }
}

static lw_function *copy_specialised(const lw_function *original, const lw_specialisation_key *key)
{
    g_autoptr(lw_function) kernel = lw_copy_function(original);
    if (key->is_tiled || key->local_size[0])
        memcpy(kernel->required_local_size, key->local_size, sizeof key->local_size);
    if (key->has_unit_groups)
        lw_rewrite_each(kernel, rewrite_unit_group_query, nullptr);
    kernel->launch = (lw_launch_facts){.flat_dimensions = key->flat_dimensions,
                                       .whole_dimensions = key->whole_dimensions,
                                       .long_dimensions = key->long_dimensions,
                                       .preferred_dimension = key->lane_dimension,
                                       .max_active_lanes = key->max_active_lanes,
                                       .exceeds_cache = key->exceeds_cache_size};
    lw_value **constants = lw_arena_new(&kernel->arena, lw_value *, kernel->parameters.count);
    for (unsigned i = 0, scalar_index = 0; i < kernel->parameters.count; i++) {
        lw_parameter *parameter = &kernel->parameters.items[i];
        parameter->is_restrict |= parameter->value->type == lw_pointer_type(LW_SPACE_LOCAL) ||
                                  (i < LW_MAX_DISTINCT_BUFFERS && key->distinct_buffers >> i & 1);
        if (!lw_is_specialisable_scalar(parameter) || scalar_index == LW_MAX_KNOWN_SCALARS)
            continue;
        if (key->known_scalars >> scalar_index & 1)
            constants[i] = lw_constant(kernel, parameter->value->type, key->scalars[scalar_index]);
        scalar_index++;
    }
    if (key->known_scalars)
        replace_uses(kernel, constants);
    return g_steal_pointer(&kernel);
}

static void set_offset_bits(lw_capabilities *capabilities, unsigned bits)
{
    capabilities->memory[LW_SPACE_GLOBAL].offset_bits = bits;
    capabilities->memory[LW_SPACE_CONSTANT].offset_bits = bits;
}

static void apply_key_to_capabilities(lw_capabilities *capabilities,
                                      const lw_specialisation_key *key)
{
    capabilities->has_32_bit_ids = key->has_32_bit_offsets;
    set_offset_bits(capabilities, key->has_32_bit_offsets ? 32 : 64);
}

static lw_tiling_hints get_tiling_hints(lw_function *kernel)
{
    g_auto(lw_arena) arena = {};
    lw_require_loops(kernel);
    return (lw_tiling_hints){lw_get_row_dimension(kernel->plan.dimension), kernel->loops.count > 0,
                             kernel->loops.count && lw_find_spin_loops(kernel, &arena).blocks,
                             lw_rows_share_data(kernel, kernel->plan.dimension, &arena)};
}

/* Whether the plan may have 8 lanes. Those are AVX2 code, so the kernel must be lowered for AVX2.
 */
static bool may_use_narrow_vectors(const lw_function *kernel)
{
    unsigned lane_count = kernel->plan.specified & LW_PLAN_WIDTH ? kernel->plan.width
                                                                 : kernel->launch.max_active_lanes;
    return lane_count > 1 && lane_count < LW_LANES;
}

/* An opaque pointer may point into a buffer that is not an argument, so its size is unknown. */
static bool has_opaque_buffer_pointer(const lw_function *kernel)
{
    lw_for_each_block (block, kernel)
        lw_for_each_instruction (instruction, block)
            if ((instruction->type == lw_pointer_type(LW_SPACE_GLOBAL) ||
                 instruction->type == lw_pointer_type(LW_SPACE_CONSTANT)) &&
                lw_is_opaque_pointer(instruction))
                return true;
    return false;
}

lw_function *lw_x86_specialise_kernel(lw_module *module_copy, const lw_function *kernel,
                                      const lw_specialisation_key *key, const lw_options *options,
                                      lw_capabilities *capabilities, lw_tiling_hints *hints,
                                      GError **error)
{
    g_autoptr(lw_function) specialised = copy_specialised(kernel, key);
    if (!lw_read_forced_plan(kernel, &specialised->plan, error))
        return nullptr;
    lw_capabilities full;
    const lw_options narrowed = {.target = may_use_narrow_vectors(specialised) ? "x86-avx2"
                                                                               : options->target};
    if (!lw_target_capabilities(&narrowed, capabilities, error) ||
        !lw_target_capabilities(options, &full, error))
        return nullptr;
    apply_key_to_capabilities(&full, key);
    apply_key_to_capabilities(capabilities, key);
    full.lanes.min_count = capabilities->lanes.min_count;

    static const lw_pass *const planning[] = {&lw_plan_vectors_pass, nullptr};
    g_autoptr(lw_function) lowered =
        lw_prepare_function(module_copy, specialised, capabilities, &options->observer, error);
    if (!lowered || !lw_run_required_passes(lowered, planning, &full, &options->observer, error))
        return nullptr;
    if (lowered->plan.width == full.lanes.count)
        *capabilities = full;
    *hints = get_tiling_hints(lowered);
    if (!lw_x86_choose_layout(module_copy, specialised, &options->observer, &lowered, capabilities,
                              error))
        return nullptr;
    if (key->has_32_bit_offsets && lowered->plan.width > 1 && has_opaque_buffer_pointer(lowered)) {
        specialised->plan = lowered->plan;
        g_clear_pointer(&lowered, lw_function_free);
        set_offset_bits(capabilities, 64);
        lowered =
            lw_prepare_function(module_copy, specialised, capabilities, &options->observer, error);
    }
    return g_steal_pointer(&lowered);
}
