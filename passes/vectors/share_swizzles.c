/* Shuffle sinking: moves a swizzle from the leaves of an element-wise expression to its root, where
 * that reduces the number of swizzles. The PS2's outer product is the usual case:
 *
 *   a.yzx * b.zxy - a.zxy * b.yzx   =>   (a * b.yzx - a.yzx * b).yzx */
#include "ir/analysis/elements.h"
#include "ir/bits.h"
#include "passes/passes.h"
#include "passes/vectors/vectors.h"

enum {
    MAX_DEPTH = 3,
    MAX_LEAVES = 27, /* of a ternary tree of MAX_DEPTH */
};

typedef struct {
    lw_users users;
    const uint16_t *live;
    uint32_t value_count; /* when `users` and `live` were computed */
} use_info;

typedef struct {
    const use_info *info;
    lw_builder *builder;
    const lw_instruction *root;
    unsigned live;
    lw_value *leaves[MAX_LEAVES];
    unsigned leaf_count;
} expression;

static bool has_one_use(const use_info *self, const lw_value *value)
{
    return value->id < self->value_count && lw_use_count(&self->users, value) == 1;
}

static bool is_elementwise_operation(const lw_value *value)
{
    return lw_is_vector(value->type) && lw_has_property(value, LW_ELEMENTWISE) &&
           lw_operand(value, 0)->type == value->type;
}

static bool is_interior_node(const expression *tree, const lw_value *value, unsigned depth)
{
    return value == tree->root ||
           (depth < MAX_DEPTH && value->block == tree->root->block &&
            is_elementwise_operation(value) && has_one_use(tree->info, value));
}

static void find_leaves(expression *tree, lw_value *value, unsigned depth)
{
    if (!is_interior_node(tree, value, depth))
        tree->leaves[tree->leaf_count++] = value;
    else
        for (unsigned i = 0; i < value->operand_count; i++)
            find_leaves(tree, lw_operand(value, i), depth + 1);
}

/* Returns true if `leaf` is a swizzle whose only user is in this expression. */
static bool is_single_use_swizzle(const expression *tree, const lw_value *leaf)
{
    return leaf->opcode == LW_OP_SWIZZLE && lw_operand(leaf, 0)->type == leaf->type &&
           has_one_use(tree->info, leaf);
}

static bool is_injective(uint64_t pattern, unsigned live)
{
    unsigned sources = 0;
    lw_for_each_bit (index, live)
        sources |= 1U << lw_swizzle_source(pattern, index);
    return __builtin_popcount(sources) == __builtin_popcount(live);
}

static bool are_patterns_equal(uint64_t pattern, uint64_t other, unsigned live)
{
    lw_for_each_bit (index, live)
        if (lw_swizzle_source(pattern, index) != lw_swizzle_source(other, index))
            return false;
    return true;
}

static int count_saved_swizzles(const expression *tree, uint64_t pattern)
{
    int saved = -1;
    for (unsigned i = 0; i < tree->leaf_count; i++) {
        const lw_value *leaf = tree->leaves[i];
        if (is_single_use_swizzle(tree, leaf))
            saved += are_patterns_equal(leaf->immediate.pattern, pattern, tree->live);
        else if (!lw_is_constant_vector(leaf))
            saved--;
    }
    return saved;
}

/* Applies the inverse of `pattern` to the live elements of `leaf`. */
static lw_value *permute_leaf(const expression *tree, lw_value *leaf, uint64_t pattern)
{
    bool is_swizzle = is_single_use_swizzle(tree, leaf);
    uint64_t inverse = LW_IDENTITY_PATTERN;
    lw_for_each_bit (index, tree->live) {
        unsigned shift = 4 * lw_swizzle_source(pattern, index);
        uint64_t source = is_swizzle ? lw_swizzle_source(leaf->immediate.pattern, index) : index;
        inverse = (inverse & ~(UINT64_C(15) << shift)) | source << shift;
    }
    return lw_build_swizzle(tree->builder, is_swizzle ? lw_operand(leaf, 0) : leaf, inverse,
                            lw_element_count(leaf->type));
}

static lw_value *rebuild_expression(const expression *tree, lw_value *value, unsigned depth,
                                    uint64_t pattern)
{
    if (!is_interior_node(tree, value, depth))
        return permute_leaf(tree, value, pattern);
    lw_value *operands[3];
    for (unsigned i = 0; i < value->operand_count; i++)
        operands[i] = rebuild_expression(tree, lw_operand(value, i), depth + 1, pattern);
    return lw_build_retyped(tree->builder, value, value->type, operands);
}

static lw_value *sink_swizzle(lw_builder *builder, lw_instruction *root, void *data)
{
    const use_info *self = data;
    if (!is_elementwise_operation(root))
        return nullptr;
    expression tree = {self, builder, root, .live = self->live[root->id]};
    find_leaves(&tree, root, 0);

    int max_saved = 0;
    uint64_t best = 0;
    for (unsigned i = 0; i < tree.leaf_count; i++) {
        uint64_t pattern = tree.leaves[i]->immediate.pattern;
        if (!is_single_use_swizzle(&tree, tree.leaves[i]) || !is_injective(pattern, tree.live))
            continue;
        int saved = count_saved_swizzles(&tree, pattern);
        if (saved > max_saved) {
            max_saved = saved;
            best = pattern;
        }
    }
    return max_saved ? lw_build_swizzle(builder, rebuild_expression(&tree, root, 0, best), best,
                                        lw_element_count(root->type))
                     : nullptr;
}

static bool share_swizzles(lw_function *function, lw_pass_context *context)
{
    if (!lw_has_legal_vectors(function, context))
        return false;
    use_info self = {lw_find_users(function, context->scratch),
                     lw_find_live_elements(function, context->scratch), function->value_count};
    if (!lw_rewrite_each(function, sink_swizzle, &self))
        return false;
    lw_run_nested_pass(function, &lw_remove_dead_code_pass, context);
    return true;
}

const lw_pass lw_share_swizzles_pass = {
    .name = "share_swizzles",
    .summary = "shuffle sinking: swizzle a result instead of several operands",
    .run = share_swizzles,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
