/* Scalarisation: splits vector operations into scalar ones, since a SIMD register already holds one
 * element for each of sixteen work-items.
 *
 *   %v = load f32x4 %p                   %v = load f32x2 %p
 *   %w = float_multiply f32x4 %v, %v     %x = extract f32x2 %v, 0
 *   %xy = swizzle f32x4 %w.xy       =>   %y = extract f32x2 %v, 1     (and two multiplies)
 *   store f32x2 %q, %xy                  %xy = vector f32x2 %xx, %yy
 *                                        store f32x2 %q, %xy
 *
 * Each result becomes a `vector` of scalars, and the builder folds later extracts from it. Loads
 * and stores are left to lower_memory.
 *
 * Where the target has narrower vectors of the same elements, the parts are those instead of
 * scalars (type legalisation by splitting), and loads and stores are split too. */
#include "ir/bits.h"
#include "passes/lower/slices.h"
#include "passes/passes.h"
#include "passes/vectors/vectors.h"

typedef struct {
    lw_instruction *original;
    unsigned width; /* elements in each part */
    lw_value *parts[LW_MAX_ELEMENTS];
} split_phi;

typedef struct {
    lw_function *function;
    lw_pass_context *context;
    LW_LIST(split_phi) phis;
    bool has_vectors;
} scalarisation_state;

static bool must_split(scalarisation_state *self, lw_type type)
{
    if (!lw_is_vector(type))
        return false;
    self->has_vectors = true;
    return !lw_keeps_vector(self->function, self->context->capabilities, type);
}

static lw_type get_part_type(lw_type type, unsigned width)
{
    return lw_vector_type(lw_element_type(type), width);
}

/* Returns the element count of the widest legal part of `type`, which is 1 for scalars. */
static unsigned get_legal_width(const scalarisation_state *self, lw_type type)
{
    unsigned width = lw_is_power_of_two(lw_element_count(type)) ? lw_element_count(type) : 1;
    while (width > 1 && !lw_keeps_vector(self->function, self->context->capabilities,
                                         get_part_type(type, width)))
        width /= 2;
    return width;
}

static lw_value *build_part(lw_builder *builder, lw_value *vector, unsigned first, unsigned width)
{
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned index = 0; index < width; index++)
        elements[index] = lw_build_element(builder, vector, first + index);
    return lw_build_vector(builder, elements, width);
}

static lw_value *concatenate_parts(lw_builder *builder, lw_type type, lw_value *const *parts)
{
    lw_value *elements[LW_MAX_ELEMENTS];
    unsigned width = lw_element_count(parts[0]->type);
    for (unsigned index = 0; index < lw_element_count(type); index++)
        elements[index] = lw_build_element(builder, parts[index / width], index % width);
    return lw_build_vector(builder, elements, lw_element_count(type));
}

static lw_value *split_elementwise(lw_builder *builder, const lw_instruction *original,
                                   unsigned first, unsigned width)
{
    lw_value *operands[3];
    for (unsigned index = 0; index < original->operand_count; index++) {
        lw_value *operand = lw_operand(original, index);
        operands[index] =
            lw_is_vector(operand->type) ? build_part(builder, operand, first, width) : operand;
    }
    return lw_build_retyped(builder, original, get_part_type(original->type, width), operands);
}

/* Joining conditions costs more than splitting their user, so those from a split comparison keep
 * its width. */
static unsigned get_operand_width(const scalarisation_state *self, const lw_value *operand)
{
    unsigned width = get_legal_width(self, operand->type);
    if (operand->opcode != LW_OP_VECTOR || lw_element_type(operand->type) != LW_I1 ||
        lw_operand(operand, 0)->opcode != LW_OP_EXTRACT)
        return width;
    unsigned source_width = get_legal_width(self, lw_operand(lw_operand(operand, 0), 0)->type);
    return source_width > 1 ? MIN(width, source_width) : width;
}

/* Returns the widest parts on which an element-wise instruction is legal. */
static unsigned get_operation_width(const scalarisation_state *self, const lw_instruction *original)
{
    unsigned width = get_legal_width(self, original->type);
    for (unsigned index = 0; width > 1 && index < original->operand_count; index++)
        if (lw_is_vector(lw_operand(original, index)->type))
            width = MIN(width, get_operand_width(self, lw_operand(original, index)));
    return width > 1 && lw_keeps_operation_at_width(self->context->capabilities, original, width)
               ? width
               : 1;
}

static lw_value *split_access(lw_builder *builder, const lw_instruction *original, unsigned width)
{
    lw_type type = lw_accessed_type(original), part_type = get_part_type(type, width);
    lw_value *parts[LW_MAX_ELEMENTS] = {};
    for (unsigned index = 0; index < lw_element_count(type) / width; index++) {
        unsigned offset = index * lw_type_size(builder->function->module, part_type);
        lw_value *pointer = lw_build_constant_offset(builder, lw_operand(original, 0), offset);
        unsigned alignment = lw_get_alignment_at(original->immediate.memory.alignment, offset);
        parts[index] =
            original->opcode == LW_OP_LOAD
                ? lw_build_load(builder, part_type, pointer, alignment)
                : lw_build_store(builder, pointer,
                                 build_part(builder, lw_operand(original, 1), index * width, width),
                                 alignment);
        parts[index]->flags = original->flags;
    }
    return original->opcode == LW_OP_LOAD ? concatenate_parts(builder, type, parts) : parts[0];
}

static lw_value *build_index_equals(lw_builder *builder, lw_value *index, unsigned element)
{
    return lw_build_compare(builder, LW_EQUAL, index,
                            lw_build_constant_like(builder, index, element));
}

static lw_value *build_result_element(lw_builder *builder, const lw_instruction *original,
                                      unsigned element)
{
    lw_value *first = lw_operand(original, 0);
    switch (original->opcode) {
    case LW_OP_SWIZZLE:
        return lw_build_element(builder, first,
                                lw_swizzle_source(original->immediate.pattern, element));
    case LW_OP_BLEND:
        return lw_build_element(
            builder, lw_operand(original, original->immediate.mask >> element & 1), element);
    case LW_OP_INSERT: {
        lw_value *is_inserted = build_index_equals(builder, lw_operand(original, 2), element);
        return lw_build_select(builder, is_inserted, lw_operand(original, 1),
                               lw_build_element(builder, first, element));
    }
    default:
        return split_elementwise(builder, original, element, 1);
    }
}

/* Builds a select tree, with one level per bit of `index`. */
static lw_value *split_dynamic_extract(lw_builder *builder, lw_value *vector, lw_value *index)
{
    unsigned count = lw_element_count(vector->type);
    lw_value *candidates[LW_MAX_ELEMENTS] = {};
    for (unsigned element = 0; element < count; element++)
        candidates[element] = lw_build_element(builder, vector, element);
    for (unsigned bit = 1; bit < count; bit *= 2) {
        lw_value *is_clear =
            build_index_equals(builder, lw_build_with_constant(builder, LW_OP_AND, index, bit), 0);
        for (unsigned low = 0; low + bit < count; low += 2 * bit)
            candidates[low] =
                lw_build_select(builder, is_clear, candidates[low], candidates[low + bit]);
    }
    return candidates[0];
}

static lw_value *split_bitcast(const scalarisation_state *self, lw_builder *builder,
                               const lw_instruction *bitcast)
{
    lw_value *operand = lw_operand(bitcast, 0), *parts[LW_MAX_ELEMENTS] = {};
    unsigned from_width = get_legal_width(self, operand->type),
             to_width = get_legal_width(self, bitcast->type);
    unsigned part_count = lw_element_count(bitcast->type) / to_width;
    if (from_width > 1 && to_width > 1 && part_count > 1 &&
        from_width * part_count == lw_element_count(operand->type)) {
        for (unsigned index = 0; index < part_count; index++)
            parts[index] =
                lw_build_bitcast(builder, get_part_type(bitcast->type, to_width),
                                 build_part(builder, operand, index * from_width, from_width));
        return concatenate_parts(builder, bitcast->type, parts);
    }
    lw_slice slices[LW_MAX_ELEMENTS];
    unsigned count = lw_build_slices(builder, operand, 0, slices);
    return lw_build_from_slices(builder, bitcast->type, 0, slices, count);
}

static bool has_vector_type(const lw_instruction *instruction)
{
    return lw_is_vector(instruction->type) ||
           (instruction->operand_count && lw_is_vector(lw_operand(instruction, 0)->type));
}

static lw_value *split_instruction(lw_builder *builder, lw_instruction *original, void *data)
{
    scalarisation_state *self = data;
    bool needs_split = must_split(self, original->type);
    if (original->opcode == LW_OP_LOAD || original->opcode == LW_OP_STORE) {
        unsigned width = get_legal_width(self, lw_accessed_type(original));
        return width > 1 && width < lw_element_count(lw_accessed_type(original))
                   ? split_access(builder, original, width)
                   : nullptr;
    }
    if (!lw_has_property(original, LW_PURE) || original->opcode == LW_OP_VECTOR)
        return nullptr;
    for (unsigned index = 0; index < original->operand_count; index++)
        needs_split |= must_split(self, lw_operand(original, index)->type);
    unsigned width =
        lw_has_property(original, LW_ELEMENTWISE) ? get_operation_width(self, original) : 1;
    needs_split |= width > 1 && width < lw_element_count(original->type);
    if (!needs_split &&
        (!has_vector_type(original) || lw_keeps_operation(self->context->capabilities, original)))
        return nullptr;

    if (original->opcode == LW_OP_BITCAST)
        return split_bitcast(self, builder, original);
    if (original->opcode == LW_OP_EXTRACT) {
        if (!lw_is_constant(lw_operand(original, 1)))
            return split_dynamic_extract(builder, lw_operand(original, 0), lw_operand(original, 1));
        lw_value *element = lw_rebuild(builder, original);
        return element == original ? nullptr : element;
    }
    lw_value *parts[LW_MAX_ELEMENTS] = {};
    for (unsigned first = 0; first < lw_element_count(original->type); first += width)
        parts[first / width] = width > 1 ? split_elementwise(builder, original, first, width)
                                         : build_result_element(builder, original, first);
    return concatenate_parts(builder, original->type, parts);
}

/* Creates a phi for each part. Their operands are set last, once the values on back edges have been
 * scalarised. */
static void create_split_phis(scalarisation_state *self, lw_builder *builder, lw_block *block)
{
    lw_for_each_phi (phi, block) {
        if (!must_split(self, phi->type))
            continue;
        split_phi split = {.original = phi, .width = get_legal_width(self, phi->type)};
        for (unsigned index = 0; index < lw_element_count(phi->type) / split.width; index++) {
            split.parts[index] = lw_add_phi(block, get_part_type(phi->type, split.width));
            split.parts[index]->name = phi->name;
        }
        lw_list_push(self->context->scratch, &self->phis, split);
        lw_move_after(builder, split.parts[0]);
        lw_replace(phi, concatenate_parts(builder, phi->type, split.parts));
    }
}

static void set_split_phi_operands(lw_builder *builder, const split_phi *split)
{
    const lw_block *block = split->parts[0]->block;
    for (unsigned index = 0; index < block->predecessors.count; index++) {
        lw_block *predecessor = block->predecessors.items[index];
        lw_move_before(builder, predecessor->last);
        for (unsigned first = 0; first < lw_element_count(split->original->type);
             first += split->width)
            lw_set_phi_operand(
                split->parts[first / split->width], predecessor,
                build_part(builder, lw_operand(split->original, index), first, split->width));
    }
}

/* Returns a bit mask of the elements of `vector` that are used. */
static unsigned get_demanded_elements(const lw_users *users, const lw_value *vector)
{
    unsigned demanded = 0;
    for (unsigned index = 0; index < lw_use_count(users, vector); index++) {
        const lw_instruction *user = lw_user(users, vector, index);
        if (user->opcode != LW_OP_EXTRACT || !lw_is_constant(lw_operand(user, 1)) ||
            lw_operand(user, 1)->immediate.bits >= lw_element_count(vector->type))
            return lw_low_bits(lw_element_count(vector->type));
        demanded |= 1U << lw_operand(user, 1)->immediate.bits;
    }
    return demanded;
}

/* Shrinks `load` to the range of its demanded elements. For i8 and i16 elements the range is
 * rounded to dwords, which cost no more to load. */
static void shrink_load(lw_builder *builder, lw_instruction *load, const lw_users *users)
{
    unsigned demanded = get_demanded_elements(users, load);
    if (!demanded)
        return;
    lw_type element = lw_element_type(load->type);
    unsigned size = lw_type_size(builder->function->module, element);
    unsigned alignment = load->immediate.memory.alignment;
    unsigned granularity = lw_is_power_of_two(demanded) ? 1 : MAX(MIN(alignment, 4) / size, 1);
    unsigned first = (unsigned)__builtin_ctz(demanded) / granularity * granularity;
    unsigned end =
        MIN(lw_align_up(lw_log2(demanded) + 1, granularity), lw_element_count(load->type));
    if (end - first == lw_element_count(load->type))
        return;

    lw_move_before(builder, load);
    lw_value *pointer = lw_build_constant_offset(builder, lw_operand(load, 0), first * size);
    lw_value *narrow_load = lw_build_load(builder, lw_vector_type(element, end - first), pointer,
                                          lw_get_alignment_at(alignment, first * size));
    narrow_load->name = load->name;
    for (unsigned index = 0; index < lw_use_count(users, load); index++) {
        lw_instruction *extract = lw_user(users, load, index);
        unsigned position = lw_operand(extract, 1)->immediate.bits - first;
        lw_replace(extract, lw_build_element(builder, narrow_load, position));
    }
    lw_remove(load);
}

static bool shrink_loads(scalarisation_state *self, lw_builder *builder)
{
    lw_users users = lw_find_users(self->function, self->context->scratch);
    lw_value_list loads = {};
    lw_for_each_block (block, self->function)
        lw_for_each_instruction (load, block)
            if (load->opcode == LW_OP_LOAD && !lw_has_effect(load) && must_split(self, load->type))
                lw_list_push(self->context->scratch, &loads, load);

    uint32_t value_count = self->function->value_count;
    for (unsigned index = 0; index < loads.count; index++)
        shrink_load(builder, loads.items[index], &users);
    return self->function->value_count != value_count;
}

static bool split_vectors(lw_function *function, lw_pass_context *context)
{
    if (!function->has_had_vectors)
        return false;
    scalarisation_state self = {.function = function, .context = context};
    g_auto(lw_builder) builder = lw_builder_for(function);
    bool changed = lw_remove_unreachable_blocks(function);
    lw_for_each_block (block, function)
        create_split_phis(&self, &builder, block);
    changed |= lw_rewrite_each(function, split_instruction, &self) || self.phis.count;
    for (unsigned index = 0; index < self.phis.count; index++)
        set_split_phi_operands(&builder, &self.phis.items[index]);

    if (self.has_vectors) {
        changed |= lw_run_nested_pass(function, &lw_remove_dead_code_pass, context);
        changed |= shrink_loads(&self, &builder);
    }
    return changed;
}

const lw_pass lw_split_vectors_pass = {
    .name = "split_vectors",
    .summary = "scalarisation: split vector operations into their elements",
    .run = split_vectors,
    .makes = LW_FORM_SCALAR,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
