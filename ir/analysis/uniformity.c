/* A forward data-flow analysis: one pass in reverse postorder, and a worklist for back edges. */
#include "ir/analysis/uniformity.h"

typedef struct {
    uint8_t *variances; /* by id */
    lw_uniformity_options options;
} uniformity_analysis;

static unsigned compute_variance(const uniformity_analysis *self, const lw_instruction *instruction)
{
    unsigned inherited = 0;
    for (unsigned i = 0; i < instruction->operand_count; i++)
        inherited |= self->variances[lw_operand(instruction, i)->id];
    switch (instruction->opcode) {
    case LW_OP_LOCAL_ID:
    case LW_OP_GLOBAL_ID:
        return 1U << instruction->immediate.dimension | LW_VARIES_BY_LANE;
    case LW_OP_LANE:
        return LW_VARIES_BY_ITEM | LW_VARIES_BY_LANE;
    case LW_OP_STACK_SLOT:
        return LW_VARIES_BY_ITEM;
    case LW_OP_ANY: /* it covers all work-items that run together */
        return 0;
    case LW_OP_BALLOT:
    case LW_OP_READ_LANE:
        return inherited & LW_VARIES_BY_ITEM;
    case LW_OP_LOAD: {
        /* The result in an inactive lane is unspecified, so the predicate adds no lane variance. */
        const lw_value *pointer = lw_operand(instruction, 0);
        bool has_own_stack = lw_pointer_space(pointer->type) == LW_SPACE_PRIVATE &&
                             !(instruction->block->function->forms & LW_FORM_WHOLE_GROUP);
        return (inherited & LW_VARIES_BY_ITEM) | self->variances[pointer->id] |
               (has_own_stack ? LW_VARIES_BY_LANE : 0);
    }
    case LW_OP_ATOMIC:
    case LW_OP_COMPARE_EXCHANGE:
        return LW_VARIES_BY_ITEM | (lw_predicate_of(instruction) ? LW_VARIES_BY_LANE : 0);
    case LW_OP_PHI:
        for (unsigned i = 0; self->options.has_marked_phis && i < instruction->operand_count; i++)
            if (lw_operand(instruction, i)->opcode == LW_OP_UNDEFINED)
                return inherited | LW_VARIES_BY_ITEM;
        return inherited;
    default:
        return inherited;
    }
}

/* Returns whether the variance of `instruction` grew. */
static bool add_variance(const uniformity_analysis *self, const lw_instruction *instruction,
                         unsigned variance)
{
    unsigned added = variance & self->options.tracked & ~self->variances[instruction->id];
    self->variances[instruction->id] |= added;
    return added;
}

static void visit_block(const uniformity_analysis *self, const lw_block *block)
{
    lw_for_each_instruction (instruction, block)
        add_variance(self, instruction, compute_variance(self, instruction));
}

uint8_t *lw_analyse_uniformity(lw_function *function, lw_uniformity_options options,
                               lw_arena *arena)
{
    lw_require_loops(function);
    const uniformity_analysis self = {lw_arena_new(arena, uint8_t, function->value_count), options};
    for (uint32_t i = 0; i < function->order.count; i++)
        visit_block(&self, function->order.items[i]);

    lw_value_list worklist = {};
    for (uint32_t i = 0; i < function->order.count; i++)
        lw_for_each_phi (phi, function->order.items[i])
            if (add_variance(&self, phi, compute_variance(&self, phi)))
                lw_list_push(arena, &worklist, phi);
    lw_users users = worklist.count ? lw_find_users(function, arena) : (lw_users){};
    while (worklist.count) {
        const lw_value *value = lw_list_pop(&worklist);
        for (unsigned i = 0; i < lw_use_count(&users, value); i++) {
            lw_instruction *user = lw_user(&users, value, i);
            /* A phi's other operands, which may be many, have not changed. */
            unsigned variance = user->opcode == LW_OP_PHI ? self.variances[value->id]
                                                          : compute_variance(&self, user);
            if (add_variance(&self, user, variance))
                lw_list_push(arena, &worklist, user);
        }
    }
    return self.variances;
}

lw_bitset *lw_find_varying(lw_function *function, unsigned width, lw_arena *arena)
{
    lw_require_loops(function);
    lw_bitset *varying = lw_bitset_new(arena, function->value_count);
    if (width == 1)
        return varying;
    const uint8_t *variances = lw_analyse_uniformity(
        function, (lw_uniformity_options){.tracked = LW_VARIES_BY_LANE}, arena);
    for (uint32_t id = 0; id < function->value_count; id++)
        if (variances[id])
            lw_bitset_add(varying, id);
    return varying;
}

lw_bitset *lw_find_varying_in(const lw_block *block, lw_arena *arena)
{
    uint32_t value_count = block->function->value_count;
    g_auto(lw_arena) scratch = {};
    const uniformity_analysis self = {lw_arena_new(&scratch, uint8_t, value_count),
                                      {.tracked = LW_VARIES_BY_LANE}};
    visit_block(&self, block);
    lw_bitset *varying = lw_bitset_new(arena, value_count);
    lw_for_each_instruction (instruction, block)
        if (self.variances[instruction->id])
            lw_bitset_add(varying, instruction->id);
    return varying;
}
