/* SLP vectorisation: turns isomorphic scalar operations into vector operations, where the vector
 * type is legal in a plain function and the cost model finds fewer instructions. No sum is
 * reassociated.
 *
 *   vector(a.x + s * t.y, a.y + s * t.x)   =>   a + vector(s, s) * t.yx
 *   a.x * b.x + a.y * b.y                  =>   (a * b).x + (a * b).y */
#include "ir/analysis/elements.h"
#include "ir/bits.h"
#include "passes/passes.h"
#include "passes/vectors/vectors.h"

enum {
    MAX_BUNDLE_SIZE = 4,
    MAX_DEPTH = 8,
    MAX_LOAD_DISTANCE = 128, /* in instructions */
};

typedef struct {
    lw_builder *builder;
    const lw_capabilities *capabilities;
    lw_users users;
    uint32_t value_count; /* when `users` was computed */
    lw_type type;
} slp_state;

/* The scalars of one vector; null for an undefined element. */
typedef struct {
    lw_value *elements[MAX_BUNDLE_SIZE];
} bundle;

static unsigned get_bundle_size(const slp_state *self)
{
    return lw_element_count(self->type);
}

static bool has_one_use(const slp_state *self, const lw_value *value)
{
    return value->id < self->value_count && lw_use_count(&self->users, value) == 1;
}

static bool is_vectorisable(const slp_state *self, const lw_value *scalar, lw_type type)
{
    if (!lw_has_property(scalar, LW_ELEMENTWISE) || lw_operand(scalar, 0)->type != scalar->type)
        return false;
    return lw_keeps_vector(self->builder->function, self->capabilities, type) &&
           lw_keeps_operation_at_width(self->capabilities, scalar, lw_element_count(type));
}

static bool is_add_or_subtract(const lw_value *scalar)
{
    return scalar->opcode == LW_OP_FLOAT_ADD || scalar->opcode == LW_OP_FLOAT_SUBTRACT;
}

/* Alternating opcodes: additions and subtractions share a bundle. Returns the lanes whose opcode
 * differs from the first, which negate their second operand. */
static unsigned find_alternate_lanes(const bundle *scalars, unsigned lanes)
{
    unsigned flipped = 0;
    lw_for_each_bit (i, lanes)
        flipped |= (unsigned)(scalars->elements[i]->opcode !=
                              scalars->elements[__builtin_ctz(lanes)]->opcode)
                   << i;
    return flipped;
}

static lw_value *flip_signs(lw_builder *builder, lw_value *vector, unsigned lanes)
{
    unsigned bits = lw_element_bits(vector->type), count = lw_element_count(vector->type);
    lw_value *signs[MAX_BUNDLE_SIZE];
    for (unsigned i = 0; i < count; i++)
        signs[i] = lw_constant(builder->function, lw_integer_type(bits),
                               (uint64_t)(lanes >> i & 1) << (bits - 1));
    lw_value *mask = lw_build_vector(builder, signs, count);
    return lw_build_bitcast(
        builder, vector->type,
        lw_build_xor(builder, lw_build_bitcast(builder, mask->type, vector), mask));
}

/* Returns the lanes of the most frequent operation among single-use scalars, or 0 if there are
 * fewer than two. */
static unsigned find_isomorphic_lanes(const slp_state *self, const bundle *scalars)
{
    unsigned best = 0;
    for (unsigned first = 0; first < get_bundle_size(self); first++) {
        const lw_value *reference = scalars->elements[first];
        if (!reference || !is_vectorisable(self, reference, self->type))
            continue;
        unsigned lanes = 0;
        for (unsigned i = first; i < get_bundle_size(self); i++) {
            const lw_value *scalar = scalars->elements[i];
            if (scalar &&
                (scalar->opcode == reference->opcode ||
                 (is_add_or_subtract(scalar) && is_add_or_subtract(reference))) &&
                scalar->flags == reference->flags && scalar->block == self->builder->block &&
                has_one_use(self, scalar))
                lanes |= 1U << i;
        }
        if (__builtin_popcount(lanes) > __builtin_popcount(best))
            best = lanes;
    }
    return lw_is_power_of_two(best) ? 0 : best;
}

static unsigned score_similarity(lw_value *left, lw_value *right)
{
    return (lw_trace_element(left, 0).value == lw_trace_element(right, 0).value) +
           (left->opcode == right->opcode);
}

static bundle get_operand_bundle(const bundle *scalars, unsigned lanes, unsigned operand)
{
    const lw_value *reference = scalars->elements[__builtin_ctz(lanes)];
    bundle operands = {};
    lw_for_each_bit (i, lanes) {
        const lw_value *scalar = scalars->elements[i];
        bool swaps = operand < 2 && lw_has_property(scalar, LW_COMMUTATIVE) &&
                     score_similarity(lw_operand(scalar, 1), lw_operand(reference, 0)) >
                         score_similarity(lw_operand(scalar, 0), lw_operand(reference, 0));
        operands.elements[i] = lw_operand(scalar, operand ^ swaps);
    }
    return operands;
}

/* Returns true if `scalars` are loads of consecutive addresses that can be sunk to the insertion
 * point. */
static bool are_consecutive_loads(const slp_state *self, const bundle *scalars)
{
    int64_t start = 0, offset = 0, size = lw_element_bits(self->type) / 8;
    const lw_value *base = nullptr;
    for (unsigned i = 0; i < get_bundle_size(self); i++) {
        const lw_value *load = scalars->elements[i];
        if (!load || load->opcode != LW_OP_LOAD || lw_has_effect(load))
            return false;
        const lw_value *pointer =
            lw_strip_constant_offsets(lw_operand(load, 0), i ? &offset : &start);
        if (i && (pointer != base || (uint64_t)offset - (uint64_t)start != (uint64_t)(i * size)))
            return false;
        base = pointer;
    }
    unsigned missing = get_bundle_size(self);
    const lw_instruction *earlier = self->builder->before->previous;
    for (unsigned distance = 0;
         missing && earlier && !lw_has_effect(earlier) && distance < MAX_LOAD_DISTANCE;
         distance++, earlier = earlier->previous)
        for (unsigned i = 0; i < get_bundle_size(self); i++)
            missing -= scalars->elements[i] == earlier;
    return !missing;
}

/* Returns the number of instructions that build a vector from `scalars`, minus the extracts that
 * this makes dead. */
static int estimate_gather_cost(const slp_state *self, const bundle *scalars)
{
    int sources = 0, saved = 0;
    bool is_identity = true;
    lw_value *origins[MAX_BUNDLE_SIZE] = {};
    for (unsigned i = 0; i < get_bundle_size(self); i++) {
        if (!scalars->elements[i] || lw_is_constant(scalars->elements[i]))
            continue;
        lw_element origin = lw_trace_element(scalars->elements[i], 0);
        bool is_new = true;
        for (unsigned k = 0; k < i; k++)
            is_new &= origins[k] != origin.value;
        origins[i] = origin.value;
        sources += is_new;
        is_identity &= origin.index == i;
        saved += origin.index && origin.value->opcode != LW_OP_LOAD &&
                 has_one_use(self, scalars->elements[i]);
    }
    return (sources > 1 ? sources - 1 : !is_identity) - saved;
}

static int estimate_min_cost(const slp_state *self, const bundle *scalars, unsigned depth);

/* One vector operation replaces those in `lanes`, and the other scalars are inserted into its
 * result. */
static int estimate_vector_cost(const slp_state *self, const bundle *scalars, unsigned lanes,
                                unsigned depth)
{
    int cost = 1 + !!find_alternate_lanes(scalars, lanes) - __builtin_popcount(lanes);
    for (unsigned i = 0; i < get_bundle_size(self); i++)
        cost += scalars->elements[i] && !(lanes >> i & 1);
    for (unsigned operand = 0; operand < scalars->elements[__builtin_ctz(lanes)]->operand_count;
         operand++) {
        bundle operands = get_operand_bundle(scalars, lanes, operand);
        cost += estimate_min_cost(self, &operands, depth + 1);
    }
    return cost;
}

static int estimate_min_cost(const slp_state *self, const bundle *scalars, unsigned depth)
{
    if (are_consecutive_loads(self, scalars))
        return 0;
    unsigned lanes = depth < MAX_DEPTH ? find_isomorphic_lanes(self, scalars) : 0;
    int gathered = estimate_gather_cost(self, scalars);
    int packed = lanes ? estimate_vector_cost(self, scalars, lanes, depth) : gathered;
    return MIN(gathered, packed);
}

static lw_value *vectorise_bundle(const slp_state *self, const bundle *scalars, unsigned depth)
{
    lw_builder *builder = self->builder;
    if (are_consecutive_loads(self, scalars))
        return lw_build_load(builder, self->type, lw_operand(scalars->elements[0], 0),
                             scalars->elements[0]->immediate.memory.alignment);

    unsigned lanes = depth < MAX_DEPTH ? find_isomorphic_lanes(self, scalars) : 0;
    if (lanes &&
        estimate_vector_cost(self, scalars, lanes, depth) >= estimate_gather_cost(self, scalars))
        lanes = 0;
    lw_value *vector = lw_undefined(builder->function, self->type);
    if (lanes) {
        const lw_value *reference = scalars->elements[__builtin_ctz(lanes)];
        lw_value *operands[3];
        for (unsigned operand = 0; operand < reference->operand_count; operand++) {
            bundle inner = get_operand_bundle(scalars, lanes, operand);
            operands[operand] = vectorise_bundle(self, &inner, depth + 1);
        }
        if (find_alternate_lanes(scalars, lanes))
            operands[1] = flip_signs(builder, operands[1], find_alternate_lanes(scalars, lanes));
        vector = lw_build_retyped(builder, reference, self->type, operands);
    }
    lw_value *elements[MAX_BUNDLE_SIZE];
    for (unsigned i = 0; i < get_bundle_size(self); i++)
        elements[i] = scalars->elements[i] && !(lanes >> i & 1) ? scalars->elements[i]
                      : scalars->elements[i]
                          ? lw_build_element(builder, vector, i)
                          : lw_undefined(builder->function, lw_element_type(self->type));
    return lw_build_from_elements(builder, elements, get_bundle_size(self));
}

static lw_value *vectorise_build_vector(lw_builder *builder, lw_instruction *vector, void *data)
{
    slp_state *self = data;
    self->builder = builder;
    self->type = vector->type;
    if (vector->opcode != LW_OP_VECTOR || get_bundle_size(self) > MAX_BUNDLE_SIZE ||
        !lw_keeps_vector(builder->function, self->capabilities, vector->type))
        return nullptr;
    bundle scalars = {};
    for (unsigned i = 0; i < get_bundle_size(self); i++)
        scalars.elements[i] =
            lw_operand(vector, i)->opcode == LW_OP_UNDEFINED ? nullptr : lw_operand(vector, i);
    return vectorise_bundle(self, &scalars, 0);
}

/* Turns an operation on the same element of two vectors into an extract of a vector operation,
 * which value numbering shares between the elements. If only one element is used, simplify_elements
 * may scalarise it again. */
static lw_value *vectorise_extracted_operands(lw_builder *builder, lw_instruction *scalar,
                                              void *data)
{
    slp_state *self = data;
    self->builder = builder;
    if (lw_opcodes[scalar->opcode].signature != LW_SIGNATURE_FLOAT_BINARY ||
        lw_is_vector(scalar->type) || lw_has_property(scalar, LW_COSTLY))
        return nullptr;
    lw_element left = lw_trace_element(lw_operand(scalar, 0), 0);
    lw_element right = lw_trace_element(lw_operand(scalar, 1), 0);
    lw_type type = left.value->type;
    if (left.index != right.index || right.value->type != type ||
        !is_vectorisable(self, scalar, type))
        return nullptr;
    lw_value *vector =
        lw_build_retyped(builder, scalar, type, (lw_value *[]){left.value, right.value});
    return lw_build_element(builder, vector, left.index);
}

static bool pack_elements(lw_function *function, lw_pass_context *context)
{
    if (!lw_has_legal_vectors(function, context))
        return false;
    slp_state self = {.capabilities = context->capabilities,
                      .users = lw_find_users(function, context->scratch),
                      .value_count = function->value_count};
    bool changed = lw_rewrite_each(function, vectorise_build_vector, &self);
    changed |= lw_rewrite_each(function, vectorise_extracted_operands, &self);
    return lw_run_nested_pass(function, &lw_remove_dead_code_pass, context) || changed;
}

const lw_pass lw_pack_elements_pass = {
    .name = "pack_elements",
    .summary = "SLP vectorisation: combine isomorphic scalar operations in plain functions",
    .run = pack_elements,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
