/* Mask versioning: where a mask is expensive to compute or to apply, adds an unmasked fast path.
 *
 *   store f32 %p, %v if %mask   =>     branch ((ballot %mask) == 255), full, partial
 *                                    full:
 *                                      store f32 %p, %v
 */
#include "passes/vectorise/affine_expression.h"
#include "passes/vectorise/versioning.h"

enum {
    PAGE_BYTES = 4096,
    DWORD_BYTES = 4,
    MAX_VERSIONS = 256,
};

typedef struct {
    lw_pass_context *context;
    unsigned lanes;
    const lw_bitset *varying;
    lw_block **cold_roots;
    lw_fast_path_list versions;
} mask_versioner;

static lw_value *compare_ballot(lw_builder *builder, lw_condition condition, lw_value *mask,
                                uint64_t lanes)
{
    return lw_build_compare(builder, condition, lw_build_ballot(builder, LW_I32, mask),
                            lw_constant(builder->function, LW_I32, lanes));
}

/* Inactive lanes may load too, if the vector is within one page and some lane is active. */
static lw_value *build_is_readable(const mask_versioner *self, lw_builder *builder, lw_value *mask,
                                   lw_lane_address address)
{
    lw_value *start = lw_build_constant_offset(builder, address.base, address.displacement);
    lw_value *page_offset = lw_build_with_constant(
        builder, LW_OP_AND, lw_build_pointer_to_integer(builder, LW_I32, start), PAGE_BYTES - 1);
    lw_value *max_offset =
        lw_build_constant_like(builder, page_offset, PAGE_BYTES - self->lanes * address.stride);
    return lw_build_and(
        builder, compare_ballot(builder, LW_NOT_EQUAL, mask, 0),
        lw_build_compare(builder, LW_LESS_EQUAL | LW_UNSIGNED, page_offset, max_offset));
}

static lw_fast_path version_access(const mask_versioner *self, lw_builder *builder,
                                   lw_instruction *access)
{
    lw_value *mask = lw_predicate_of(access), *pointer = lw_operand(access, 0);
    if (!mask || !lw_bitset_has(self->varying, pointer->id))
        return (lw_fast_path){};
    lw_lane_address address = lw_match_lane_address(self->varying, pointer);
    int32_t size = (int32_t)lw_type_size(builder->function->module, lw_accessed_type(access));
    if (access->opcode != LW_OP_LOAD || address.stride != size)
        return (lw_fast_path){access,
                              compare_ballot(builder, LW_EQUAL, mask, lw_low_bits(self->lanes)),
                              .may_often_fail = true};
    bool is_expensive = size < DWORD_BYTES && !(access->flags & LW_VOLATILE);
    return (lw_fast_path){access, .condition = is_expensive
                                                   ? build_is_readable(self, builder, mask, address)
                                                   : nullptr};
}

/* The 64-bit induction variable of a grid-stride loop is below its limit until the last
 * iteration. */
static lw_fast_path version_comparison(const mask_versioner *self, lw_builder *builder,
                                       lw_instruction *compare)
{
    lw_affine_expression sum = {.builder = builder, .varying = self->varying, .lanes = self->lanes};
    lw_value *counter = lw_operand(compare, 0);
    bool is_bounded = counter->type == LW_I64 && lw_bitset_has(self->varying, counter->id) &&
                      compare->immediate.condition & LW_LESS && compare->block->loop &&
                      lw_require_in_all_lanes(&sum, compare, true);
    return (lw_fast_path){compare, .condition = is_bounded ? lw_build_affine_check(&sum) : nullptr};
}

static lw_value *collect_version(lw_builder *builder, lw_instruction *instruction, void *data)
{
    mask_versioner *self = data;
    if (self->cold_roots[instruction->block->id] || self->versions.count == MAX_VERSIONS)
        return nullptr;
    lw_fast_path version = {};
    if (instruction->opcode == LW_OP_LOAD || instruction->opcode == LW_OP_STORE)
        version = version_access(self, builder, instruction);
    else if (instruction->opcode == LW_OP_COMPARE)
        version = version_comparison(self, builder, instruction);
    if (version.condition && !lw_is_constant(version.condition))
        lw_list_push(self->context->scratch, &self->versions, version);
    return nullptr;
}

static bool drop_masks(lw_function *function, lw_pass_context *context)
{
    unsigned lanes = lw_get_vector_width(function, context);
    if (lanes == 1 || context->capabilities->lanes.has_mask_registers)
        return false;
    lw_remove_unreachable_blocks(function);
    mask_versioner self = {context, lanes, lw_find_varying(function, lanes, context->scratch),
                           .cold_roots = lw_find_cold_roots(function, context->scratch)};
    lw_rewrite_each(function, collect_version, &self);
    lw_insert_fast_paths(function, &self.versions, context->scratch);
    return true;
}

const lw_pass lw_drop_masks_pass = {
    .name = "drop_masks",
    .summary = "mask versioning: add unmasked fast paths for when all lanes are active",
    .run = drop_masks,
    .needs = LW_FORM_WHOLE_GROUP,
    .breaks = LW_LOOP_FORMS | LW_FORM_SINGLE_RETURN,
    .takes_masks = true,
};
