/* Demanded-elements simplification of the legal vectors of a plain function. Each operand is traced
 * for only the elements that its user reads, which bypasses most write masks.
 *
 *   %ones = blend f32x4 %unused, 1.x
 *   %part = float_multiply f32x4 %ones, %v.y           =>  %x = extract f32x4 %v, 0
 *   %sum = float_add f32x4 %v, %part into %old.x           %y = extract f32x4 %v, 1
 *   return %sum.x                                          %sum = float_add f32 %x, %y */
#include "ir/analysis/elements.h"
#include "ir/bits.h"
#include "passes/passes.h"
#include "passes/vectors/vectors.h"

/* Folding makes more elements dead, which a second round finds. */
enum {
    MAX_ROUNDS = 2
};

typedef struct {
    const uint16_t *live;
    bool changed;
} simplify_state;

/* If the `demanded` elements are constants, returns a constant vector that has them, with the first
 * of them in all other elements. */
static lw_value *fold_to_constant(lw_builder *builder, lw_value *vector, unsigned demanded)
{
    lw_value *elements[LW_MAX_ELEMENTS] = {}, *filler = nullptr;
    lw_for_each_bit (index, demanded) {
        lw_value *origin = lw_trace_element(vector, index).value;
        if (origin->opcode == LW_OP_UNDEFINED)
            continue;
        if (!lw_is_constant(origin))
            return nullptr;
        elements[index] = origin;
        filler = filler ? filler : origin;
    }
    if (!filler)
        return lw_undefined(builder->function, vector->type);
    bool is_new = vector->opcode != LW_OP_VECTOR;
    for (unsigned index = 0; index < lw_element_count(vector->type); index++) {
        elements[index] = elements[index] ? elements[index] : filler;
        is_new = is_new || lw_operand(vector, index) != elements[index];
    }
    return is_new ? lw_build_vector(builder, elements, lw_element_count(vector->type)) : vector;
}

/* Returns the vector that has all `demanded` elements at the same indices, or null. */
static lw_value *find_identity_source(lw_value *vector, unsigned demanded)
{
    lw_value *source = nullptr;
    lw_for_each_bit (index, demanded) {
        lw_element origin = lw_trace_element(vector, index);
        if (origin.value->opcode == LW_OP_UNDEFINED)
            continue;
        if (origin.index != index || origin.value->type != vector->type ||
            (source && source != origin.value))
            return nullptr;
        source = origin.value;
    }
    return source;
}

/* Skips the blends and inserts that write none of the `demanded` elements. */
static lw_value *skip_masked_writes(lw_value *vector, unsigned demanded)
{
    for (unsigned depth = 0; depth < LW_MAX_ELEMENTS && lw_only_moves_elements(vector); depth++) {
        if (vector->opcode != LW_OP_BLEND && vector->opcode != LW_OP_INSERT)
            break;
        if (!lw_get_demanded_elements(vector, 1, demanded))
            vector = lw_operand(vector, 0);
        else if (vector->opcode == LW_OP_BLEND && !lw_get_demanded_elements(vector, 0, demanded))
            vector = lw_operand(vector, 1);
        else
            break;
    }
    return vector;
}

static lw_value *simplify_operand(lw_builder *builder, lw_value *vector, unsigned demanded,
                                  bool may_build)
{
    /* An operand with no demanded element must be dropped, or a dead load could remain with an
     * undefined address. */
    if (!demanded)
        return lw_undefined(builder->function, vector->type);
    if (!lw_is_vector(vector->type) || !lw_only_moves_elements(vector))
        return vector;
    lw_value *source = may_build ? fold_to_constant(builder, vector, demanded) : nullptr;
    source = source ? source : find_identity_source(vector, demanded);
    return source ? source : skip_masked_writes(vector, demanded);
}

/* Extracting element 0 of a register, or any element of a load, needs no instruction. */
static bool is_free_to_extract(lw_value *vector, unsigned index)
{
    lw_element origin = lw_trace_element(vector, index);
    return origin.index == 0 || origin.value->opcode == LW_OP_LOAD;
}

/* Scalarises an operation with one demanded element. Floats only: an integer would have to move to
 * another register file. */
static lw_value *scalarise_element(lw_builder *builder, const lw_instruction *instruction,
                                   unsigned index)
{
    lw_signature signature = lw_opcodes[instruction->opcode].signature;
    if ((signature != LW_SIGNATURE_FLOAT_UNARY && signature != LW_SIGNATURE_FLOAT_BINARY) ||
        !lw_is_vector(instruction->type))
        return nullptr;
    for (unsigned i = 0; index && i < instruction->operand_count; i++)
        if (!is_free_to_extract(lw_operand(instruction, i), index))
            return nullptr;
    lw_value *operands[2];
    for (unsigned i = 0; i < instruction->operand_count; i++)
        operands[i] = lw_build_element(builder, lw_operand(instruction, i), index);
    lw_value *element =
        lw_build_retyped(builder, instruction, lw_element_type(instruction->type), operands);
    return lw_build_insert(builder, lw_undefined(builder->function, instruction->type), element,
                           lw_constant(builder->function, LW_I32, index));
}

static lw_value *simplify_instruction(lw_builder *builder, lw_instruction *user, void *data)
{
    simplify_state *self = data;
    unsigned live = self->live[user->id];
    if (!live)
        return nullptr;
    /* Nothing can be built before a phi. */
    bool may_build = user->opcode != LW_OP_PHI;
    for (unsigned i = 0; i < user->operand_count; i++) {
        lw_value *operand = lw_operand(user, i);
        lw_value *source =
            simplify_operand(builder, operand, lw_get_demanded_elements(user, i, live), may_build);
        self->changed |= source != operand;
        lw_set_operand(user, i, source);
    }
    lw_value *scalar =
        lw_is_power_of_two(live) ? scalarise_element(builder, user, lw_log2(live)) : nullptr;
    return scalar ? scalar : lw_rebuild(builder, user);
}

static bool simplify_elements(lw_function *function, lw_pass_context *context)
{
    bool changed = false;
    for (unsigned round = 0; round < MAX_ROUNDS && lw_has_legal_vectors(function, context);
         round++) {
        simplify_state self = {lw_find_live_elements(function, context->scratch), false};
        if (!lw_rewrite_each(function, simplify_instruction, &self) && !self.changed)
            break;
        lw_run_nested_pass(function, &lw_remove_dead_code_pass, context);
        changed = true;
    }
    return changed;
}

const lw_pass lw_simplify_elements_pass = {
    .name = "simplify_elements",
    .summary = "demanded-elements simplification of blends, swizzles and arithmetic",
    .run = simplify_elements,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
