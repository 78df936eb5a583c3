/* Shuffle combining: selects a tree of vector, extract, insert, swizzle and blend as one shuffle.
 * It traces each live byte of the result to its source, and shuffle_lowering.c chooses the
 * instructions for each 16-byte half. */
#include "backend/x86/select/shuffle_lowering.h"

enum {
    MAX_SHARED_DEPTH = 8,
};

/* Converting between a mask element and a scalar i1 is more than a move. */
static bool is_combinable(const lw_value *value)
{
    return lw_only_moves_elements(value) && value->type != LW_I1;
}

/* Returns true if `value` needs no instructions, because it is combined into its only user. */
static bool is_combined_into_user(const lw_x86_selector *self, const lw_value *value)
{
    if (!is_combinable(value) || lw_use_count(&self->users, value) != 1)
        return false;
    const lw_instruction *user = lw_user(&self->users, value, 0);
    return lw_only_moves_elements(user) && user->block == value->block;
}

/* Returns the source of element `index`. It also looks through up to `shared_depth` values that are
 * selected separately. */
static lw_element trace_element(const lw_x86_selector *self, const lw_instruction *root,
                                unsigned index, unsigned shared_depth)
{
    lw_element element = lw_get_source_element((lw_element){(lw_value *)root, index});
    while (is_combinable(element.value)) {
        bool is_free = is_combined_into_user(self, element.value) ||
                       element.value->opcode == LW_OP_EXTRACT ||
                       lw_is_constant_vector(element.value);
        if (!is_free && !shared_depth--)
            break;
        element = lw_get_source_element(element);
    }
    return element;
}

static unsigned find_or_add_input(lw_x86_shuffle *shuffle, const lw_value *value, unsigned half)
{
    unsigned number = 0;
    while (number < shuffle->input_count &&
           (shuffle->inputs[number].value != value || shuffle->inputs[number].half != half))
        number++;
    if (number == shuffle->input_count)
        shuffle->inputs[shuffle->input_count++] =
            (lw_x86_shuffle_input){.value = value, .half = half};
    return number;
}

/* Stores the element's bytes if `origin` is a constant, and returns whether it is. */
static bool store_constant(uint8_t *bytes, const lw_value *origin, unsigned size)
{
    uint64_t bits = origin->immediate.bits;
    bits = GUINT64_TO_LE(origin->type == LW_I1 ? -bits : bits);
    if (lw_is_constant(origin))
        memcpy(bytes, &bits, size);
    return lw_is_constant(origin);
}

static void describe_shuffle(lw_x86_shuffle *shuffle, const lw_instruction *root, unsigned half,
                             unsigned shared_depth)
{
    unsigned size = shuffle->element_size = lw_x86_get_element_bytes(root->type);
    unsigned count = LW_XMM_BYTES / size; /* in a half */
    shuffle->input_count = 0;
    memset(shuffle->constants, 0, sizeof shuffle->constants);
    memset(shuffle->bytes, LW_X86_ANY_INPUT, sizeof shuffle->bytes);
    lw_for_each_bit (index, shuffle->selector->live_elements[root->id] >> half * count &
                                lw_low_bits(count)) {
        lw_element origin =
            trace_element(shuffle->selector, root, half * count + index, shared_depth);
        if (origin.value->opcode == LW_OP_UNDEFINED)
            continue;
        if (store_constant(shuffle->constants + index * size, origin.value, size))
            origin = (lw_element){nullptr, index};
        unsigned input = find_or_add_input(shuffle, origin.value, origin.index / count);
        for (unsigned byte = 0; byte < size; byte++)
            shuffle->bytes[index * size + byte] =
                (lw_x86_shuffle_element){input, origin.index % count * size + byte};
    }
}

static lw_x86_shuffle describe_half(lw_x86_selector *self, const lw_instruction *root,
                                    unsigned half)
{
    lw_x86_shuffle shuffle = {.selector = self};
    describe_shuffle(&shuffle, root, half, MAX_SHARED_DEPTH);
    if (!lw_x86_is_single_instruction(&shuffle))
        describe_shuffle(&shuffle, root, half, 0);
    return shuffle;
}

/* Returns false unless every live element is a constant or undefined, and some is a constant. */
static bool select_constant(lw_x86_selector *self, const lw_instruction *root)
{
    unsigned size = lw_x86_get_element_bytes(root->type), constant_count = 0;
    uint8_t bytes[LW_YMM_BYTES] = {};
    lw_for_each_bit (index, self->live_elements[root->id]) {
        const lw_value *origin = trace_element(self, root, index, MAX_SHARED_DEPTH).value;
        if (!lw_x86_is_literal(origin))
            return false;
        constant_count += store_constant(bytes + index * size, origin, size);
    }
    if (!constant_count)
        return false;
    lw_x86_source constant = lw_x86_build_constant_bytes(self, bytes);
    lw_x86_get_selected(self, root)->parts[0] = constant.value;
    lw_x86_record_memory_source(self, root, constant);
    return true;
}

/* Returns a broadcast to a YMM register if `root` is a splat of a loaded or lowest element, or 0.
 */
static lw_virtual_register match_broadcast(lw_x86_selector *self, const lw_instruction *root)
{
    static const lw_x86_forms_by_size forms = {LW_X86_VPBROADCASTB, LW_X86_VPBROADCASTW,
                                               LW_X86_VBROADCASTSS, LW_X86_VPBROADCASTQ};
    lw_element source = {};
    lw_for_each_bit (index, self->live_elements[root->id]) {
        lw_element origin = trace_element(self, root, index, MAX_SHARED_DEPTH);
        if (source.value && (origin.value != source.value || origin.index != source.index))
            return 0;
        source = origin;
    }
    if (!source.value)
        return 0;
    lw_x86_form form = lw_x86_get_sized_form(forms, root->type);
    if (!lw_x86_is_in_memory(self, source.value))
        return source.index
                   ? 0
                   : LW_X86_AS(self, form, .rm.value = lw_x86_get_vector(self, source.value, 0));
    lw_x86_memory memory = lw_x86_get_selected(self, source.value)->loaded->source.memory;
    memory.displacement += (int32_t)(source.index * lw_x86_get_element_bytes(root->type));
    return LW_X86_AS(self, form, .rm = lw_x86_make_memory_source(memory));
}

/* Returns a permute or a blend if `root` takes whole dwords from one or two vectors, or else 0. */
static lw_virtual_register match_dword_permutes(lw_x86_selector *self, const lw_instruction *root)
{
    unsigned dword_count = lw_x86_get_element_bytes(root->type) / 4, blend_mask = 0,
             moved_sides = 0;
    const lw_value *sources[2] = {};
    uint32_t indices[LW_YMM_BYTES / 4] = {};
    lw_for_each_bit (index, self->live_elements[root->id]) {
        lw_element origin = trace_element(self, root, index, 0);
        unsigned side = sources[0] && sources[0] != origin.value;
        if (!dword_count || !lw_is_vector(origin.value->type) ||
            (side && sources[1] && sources[1] != origin.value))
            return 0;
        sources[side] = origin.value;
        moved_sides |= (unsigned)(origin.index != index) << side;
        for (unsigned dword = 0; dword < dword_count; dword++) {
            indices[index * dword_count + dword] =
                GUINT32_TO_LE(origin.index * dword_count + dword);
            blend_mask |= side << (index * dword_count + dword);
        }
    }
    if (!sources[0] || (sources[1] && (blend_mask == 0xf0 && moved_sides)))
        return 0; /* two separate halves are cheaper to join */
    lw_virtual_register sides[2] = {};
    for (unsigned side = 0; side < 2 && sources[side]; side++) {
        sides[side] = lw_x86_get_vector(self, sources[side], 0);
        if (moved_sides >> side & 1)
            sides[side] =
                LW_X86(self, VPERMD, .rm.value = sides[side],
                       .vvvv = lw_x86_build_constant_bytes(self, (const uint8_t *)indices).value);
    }
    return sides[1] ? LW_X86(self, VBLENDPS, .vvvv = sides[0], .rm.value = sides[1],
                             .immediate = blend_mask)
                    : sides[0];
}

static lw_virtual_register build_vector(lw_x86_selector *self, const lw_instruction *root)
{
    bool is_ymm = self->size == LW_YMM_BYTES;
    lw_virtual_register whole = is_ymm ? match_broadcast(self, root) : 0;
    whole = whole || !is_ymm ? whole : match_dword_permutes(self, root);
    if (whole)
        return whole;
    self->size = LW_XMM_BYTES;
    lw_virtual_register halves[2] = {};
    for (unsigned half = 0; half <= is_ymm; half++) {
        lw_x86_shuffle shuffle = describe_half(self, root, half);
        halves[half] = lw_x86_build_shuffle(&shuffle);
    }
    return is_ymm ? lw_x86_join_halves(self, halves[0], halves[1]) : halves[0];
}

static lw_virtual_register extract_integer(lw_x86_selector *self, lw_element origin)
{
    unsigned size = lw_x86_get_element_bytes(origin.value->type);
    lw_virtual_register vector =
        lw_x86_get_vector_half(self, origin.value, origin.index * size / LW_XMM_BYTES);
    origin.index %= LW_XMM_BYTES / size;
    lw_x86_form form = origin.index || size < 4 ? lw_x86_get_extract_form(size)
                       : size == 8              ? LW_X86_VMOVQ_TO
                                                : LW_X86_VMOVD_TO;
    lw_virtual_register element =
        size == 2 ? LW_X86(self, VPEXTRW_TO_GENERAL, .rm.value = vector, .immediate = origin.index)
                  : LW_X86_AS(self, form, .reg = vector, .immediate = origin.index);
    return lw_element_type(origin.value->type) == LW_I1
               ? LW_X86(self, AND_IMMEDIATE, .size = 4, .tied = element, .immediate = 1)
               : element;
}

static void select_extract(lw_x86_selector *self, const lw_instruction *extract)
{
    lw_x86_value *selected = lw_x86_get_selected(self, extract);
    lw_element origin = trace_element(self, extract, 0, MAX_SHARED_DEPTH);
    if (lw_is_vector(origin.value->type) && origin.value->opcode == LW_OP_LOAD &&
        lw_x86_is_in_memory(self, origin.value)) {
        lw_x86_memory memory = lw_x86_get_selected(self, origin.value)->loaded->source.memory;
        memory.displacement += (int32_t)(origin.index * lw_x86_get_element_bytes(extract->type));
        lw_x86_load_uniform(self, extract, memory);
    } else if (lw_is_float(extract->type)) {
        lw_x86_shuffle shuffle = {.selector = self};
        describe_shuffle(&shuffle, extract, 0, MAX_SHARED_DEPTH);
        selected->parts[0] = lw_x86_build_shuffle(&shuffle);
    } else {
        selected->scalar = lw_is_vector(origin.value->type) ? extract_integer(self, origin)
                                                            : lw_x86_get_gpr(self, origin.value);
    }
}

/* A user that only moves elements always looks through an extract. */
static bool has_only_shuffle_users(const lw_x86_selector *self, const lw_instruction *extract)
{
    for (unsigned i = 0; i < lw_use_count(&self->users, extract); i++)
        if (!lw_only_moves_elements(lw_user(&self->users, extract, i)))
            return false;
    return is_combinable(extract);
}

void lw_x86_select_shuffle(lw_x86_selector *self, const lw_instruction *root)
{
    lw_x86_set_vector_size(self, lw_x86_get_vector_bytes(root->type));
    if (!lw_is_vector(root->type)) {
        if (!has_only_shuffle_users(self, root))
            select_extract(self, root);
    } else if (!is_combined_into_user(self, root) && !select_constant(self, root)) {
        lw_x86_get_selected(self, root)->parts[0] = build_vector(self, root);
    }
}
