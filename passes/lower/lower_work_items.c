/* Lowers work-item queries to the system values that the target supports. Where ids fit in 32 bits:
 *
 *   %id = global_id i64 0   =>   %first = multiply i32 %group_id, %local_size
 *                                %base = add i32 %first, %global_offset
 *                                %low = add i32 %base, %local_id
 *                                %id = zero_extend i32 %low to i64
 *
 * The uniform terms are summed first, so only one addition is varying. On any target,
 * a required local size is a constant. */
#include "passes/passes.h"

static lw_value *build_query(lw_builder *builder, lw_opcode query, lw_type type, unsigned dimension)
{
    uint32_t required_size = builder->function->required_local_size[dimension];
    if (query == LW_OP_LOCAL_SIZE && required_size)
        return lw_constant(builder->function, type, required_size);
    if (query == LW_OP_LOCAL_ID && required_size == 1)
        return lw_constant(builder->function, type, 0);
    return lw_build_work_item(builder, query, type, dimension);
}

static lw_value *build_global_id(lw_builder *builder, unsigned dimension)
{
    lw_value *group_id = build_query(builder, LW_OP_GROUP_ID, LW_I32, dimension);
    lw_value *size = build_query(builder, LW_OP_LOCAL_SIZE, LW_I32, dimension);
    lw_value *group_start =
        lw_build_flagged(builder, LW_OP_MULTIPLY, LW_NO_UNSIGNED_WRAP, group_id, size);
    lw_value *offset = build_query(builder, LW_OP_GLOBAL_OFFSET, LW_I32, dimension);
    lw_value *base = lw_build_flagged(builder, LW_OP_ADD, LW_NO_UNSIGNED_WRAP, group_start, offset);
    lw_value *local_id = build_query(builder, LW_OP_LOCAL_ID, LW_I32, dimension);
    return lw_build_flagged(builder, LW_OP_ADD, LW_NO_UNSIGNED_WRAP, base, local_id);
}

static lw_value *lower_query(lw_builder *builder, lw_instruction *query, void *data)
{
    const lw_pass_context *context = data;
    if (lw_opcodes[query->opcode].signature != LW_SIGNATURE_WORK_ITEM)
        return nullptr;

    unsigned dimension = query->immediate.dimension;
    uint32_t required_size = builder->function->required_local_size[dimension];
    if ((query->opcode == LW_OP_LOCAL_SIZE && required_size) ||
        (query->opcode == LW_OP_LOCAL_ID && required_size == 1))
        return build_query(builder, query->opcode, query->type, dimension);
    if (!context->capabilities->has_32_bit_ids)
        return nullptr;
    if (query->opcode == LW_OP_GLOBAL_ID)
        return lw_build_zero_extend(builder, query->type, build_global_id(builder, dimension));
    if (query->type == LW_I32)
        return nullptr;
    return lw_build_zero_extend(builder, query->type,
                                build_query(builder, query->opcode, LW_I32, dimension));
}

static bool lower_work_items(lw_function *function, lw_pass_context *context)
{
    return function->is_kernel && lw_rewrite_each(function, lower_query, context);
}

const lw_pass lw_lower_work_items_pass = {
    .name = "lower_work_items",
    .summary = "system value lowering: narrow work-item queries and compute global ids",
    .run = lower_work_items,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
