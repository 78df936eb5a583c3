/* Matches a shuffle against the dword shuffles of AVX, decomposing it if no single one fits, and
 * falls back to vpshufb and element inserts. */
#include "backend/x86/select/shuffle_lowering.h"

enum {
    DWORD_COUNT = 4,
    ANY = LW_X86_ANY_INPUT,
};

/* Inputs. */

/* The upper half is cached in `parts[1]`, which a short vector has no other use for. */
lw_virtual_register lw_x86_get_vector_half(lw_x86_selector *self, const lw_value *value,
                                           unsigned half)
{
    lw_x86_value *selected = lw_x86_get_selected(self, value);
    if (!half || lw_x86_is_literal(value))
        return lw_x86_get_vector(self, value, 0);
    if (!lw_x86_is_available(self, selected->parts_block)) {
        selected->parts[1] = lw_x86_extract_half(self, selected->parts[0], 1);
        selected->parts_block = self->block;
    }
    return selected->parts[1];
}

static bool is_in_gpr(const lw_x86_shuffle *self, unsigned number)
{
    const lw_x86_shuffle_input *input = &self->inputs[number];
    return input->value && !input->vector && !lw_is_vector(input->value->type) &&
           !lw_is_float(input->value->type);
}

static lw_virtual_register get_gpr(const lw_x86_shuffle *self, unsigned number)
{
    const lw_value *value = self->inputs[number].value;
    return value->type == LW_I1 ? lw_x86_extend_scalar(self->selector, value, true, 4)
                                : lw_x86_get_gpr(self->selector, value);
}

static lw_virtual_register get_register(lw_x86_shuffle *self, unsigned number)
{
    lw_x86_shuffle_input *input = &self->inputs[number];
    if (is_in_gpr(self, number))
        input->vector =
            LW_X86_AS(self->selector, lw_x86_is_wide(input->value) ? LW_X86_VMOVQ : LW_X86_VMOVD,
                      .rm.value = get_gpr(self, number));
    else if (!input->vector)
        input->vector = input->value
                            ? lw_x86_get_vector_half(self->selector, input->value, input->half)
                            : lw_x86_build_constant_bytes(self->selector, self->constants).value;
    return input->vector;
}

/* Returns true if the first `end` bytes of the input can be read from memory. */
static bool is_in_memory(const lw_x86_shuffle *self, unsigned number, unsigned end)
{
    const lw_x86_shuffle_input *input = &self->inputs[number];
    if (input->vector || !input->value)
        return !input->vector;
    return lw_x86_is_in_memory(self->selector, input->value) &&
           input->half * LW_XMM_BYTES + end <= lw_x86_get_vector_bytes(input->value->type);
}

static lw_x86_source get_memory_operand(const lw_x86_shuffle *self, unsigned number,
                                        unsigned offset)
{
    const lw_value *value = self->inputs[number].value;
    lw_x86_memory memory =
        value ? lw_x86_get_selected(self->selector, value)->loaded->source.memory
              : lw_x86_make_pool_source(&self->selector->cursor, self->constants, LW_XMM_BYTES)
                    .memory;
    memory.displacement += (int32_t)(self->inputs[number].half * LW_XMM_BYTES + offset);
    return lw_x86_make_memory_source(memory);
}

static lw_x86_source get_source(lw_x86_shuffle *self, unsigned number)
{
    return is_in_memory(self, number, LW_XMM_BYTES)
               ? get_memory_operand(self, number, 0)
               : lw_x86_make_register_source(get_register(self, number));
}

static unsigned add_input(lw_x86_shuffle *self, lw_virtual_register vector)
{
    self->inputs[self->input_count] = (lw_x86_shuffle_input){.vector = vector};
    return self->input_count++;
}

/* Shuffle masks, of bytes or of dwords. */

static unsigned find_positions(const lw_x86_shuffle_element *mask, unsigned count, unsigned input)
{
    unsigned positions = 0;
    for (unsigned i = 0; i < count; i++)
        positions |= (unsigned)(mask[i].input == input) << i;
    return positions;
}

static bool is_identity(const lw_x86_shuffle_element *mask, unsigned count, unsigned input)
{
    lw_for_each_bit (i, find_positions(mask, count, input))
        if (mask[i].index != i)
            return false;
    return true;
}

/* Returns true if `mask` alternates runs of `run` elements from the low or high halves of two
 * inputs. */
static bool is_interleave(const lw_x86_shuffle_element *mask, unsigned count, unsigned run,
                          bool is_high, unsigned first, unsigned second)
{
    for (unsigned i = 0; i < count; i++)
        if (mask[i].input != ANY &&
            (mask[i].input != (i / run % 2 ? second : first) ||
             mask[i].index != is_high * count / 2 + i / (2 * run) * run + i % run))
            return false;
    return true;
}

/* Dword shuffles. */

typedef struct {
    lw_x86_shuffle_element elements[DWORD_COUNT];
} dword_mask;

static bool widen_to_dwords(const lw_x86_shuffle *self, dword_mask *mask)
{
    memset(mask, ANY, sizeof *mask);
    for (unsigned i = 0; i < LW_XMM_BYTES; i++) {
        lw_x86_shuffle_element byte = self->bytes[i], *dword = &mask->elements[i / 4];
        if (byte.input == ANY)
            continue;
        if (byte.index % 4 != i % 4 ||
            (dword->input != ANY && (dword->input != byte.input || dword->index != byte.index / 4)))
            return false;
        *dword = (lw_x86_shuffle_element){byte.input, byte.index / 4};
    }
    return true;
}

static unsigned list_inputs(const dword_mask *mask, unsigned inputs[DWORD_COUNT])
{
    unsigned count = 0;
    for (unsigned i = 0; i < DWORD_COUNT; i++)
        if (mask->elements[i].input != ANY &&
            !find_positions(mask->elements, i, mask->elements[i].input))
            inputs[count++] = mask->elements[i].input;
    return count;
}

static unsigned encode_control(const dword_mask *mask)
{
    unsigned control = 0;
    for (unsigned i = 0; i < DWORD_COUNT; i++)
        control |= (mask->elements[i].input == ANY ? i : mask->elements[i].index) << 2 * i;
    return control;
}

/* One instruction on two inputs, of which the second may be a memory operand. */
typedef struct {
    lw_x86_form form;
    unsigned first, second, immediate;
} shuffle_instruction;

/* The forms without an immediate come first, being a byte shorter. */
static bool match_unpack_or_shufps(const dword_mask *mask, unsigned first, unsigned second,
                                   shuffle_instruction *found)
{
    static const lw_x86_form forms[2][2] = {{LW_X86_VUNPCKLPS, LW_X86_VUNPCKHPS},
                                            {LW_X86_VUNPCKLPD, LW_X86_VUNPCKHPD}};
    for (unsigned kind = 0; kind < 4; kind++) {
        *found = (shuffle_instruction){forms[kind / 2][kind % 2], first, second, 0};
        if (is_interleave(mask->elements, DWORD_COUNT, 1 + kind / 2, kind % 2, first, second))
            return true;
    }
    *found = (shuffle_instruction){LW_X86_VSHUFPS, first, second, encode_control(mask)};
    unsigned low = find_positions(mask->elements, DWORD_COUNT, first),
             high = find_positions(mask->elements, DWORD_COUNT, second);
    return first == second || (low < 4 && !(high & 3));
}

static bool match_ordered_pair(const lw_x86_shuffle *self, const dword_mask *mask, unsigned first,
                               unsigned second, shuffle_instruction *found)
{
    unsigned positions = find_positions(mask->elements, DWORD_COUNT, second),
             position = lw_log2(positions);
    bool is_first_identity = is_identity(mask->elements, DWORD_COUNT, first);
    bool can_insert = is_first_identity && lw_is_power_of_two(positions);
    /* Only an insert can take a single dword directly from memory or a general register. */
    bool should_insert = can_insert && !is_in_memory(self, second, LW_XMM_BYTES) &&
                         (is_in_gpr(self, second) ||
                          is_in_memory(self, second, 4 * mask->elements[position].index + 4));
    *found = (shuffle_instruction){LW_X86_VBLENDPS, first, second, positions};
    if (!should_insert &&
        ((is_first_identity && is_identity(mask->elements, DWORD_COUNT, second)) ||
         match_unpack_or_shufps(mask, first, second, found)))
        return true;
    *found = (shuffle_instruction){LW_X86_VINSERTPS, first, second,
                                   mask->elements[position].index << 6 | position << 4};
    return can_insert;
}

static bool match_dword_shuffle(const lw_x86_shuffle *self, const dword_mask *mask, unsigned left,
                                unsigned right, shuffle_instruction *found)
{
    bool swaps = (is_in_memory(self, left, 4) || is_in_gpr(self, left)) &&
                 !is_in_memory(self, right, 4) && !is_in_gpr(self, right);
    unsigned first = swaps ? right : left, second = swaps ? left : right;
    return match_ordered_pair(self, mask, first, second, found) ||
           match_ordered_pair(self, mask, second, first, found);
}

static lw_virtual_register emit_shuffle(lw_x86_shuffle *self, shuffle_instruction instruction)
{
    lw_x86_selector *selector = self->selector;
    lw_virtual_register first = get_register(self, instruction.first);
    unsigned offset = 4 * (instruction.immediate >> 6);
    if (instruction.form == LW_X86_VINSERTPS && is_in_memory(self, instruction.second, offset + 4))
        return LW_X86(selector, VINSERTPS, .vvvv = first,
                      .rm = get_memory_operand(self, instruction.second, offset),
                      .immediate = instruction.immediate & 0x30);
    if (instruction.form == LW_X86_VINSERTPS && is_in_gpr(self, instruction.second) && !offset)
        return LW_X86(selector, VPINSRD, .vvvv = first,
                      .rm.value = get_gpr(self, instruction.second),
                      .immediate = instruction.immediate >> 4);
    return LW_X86_AS(selector, instruction.form, .vvvv = first,
                     .rm = get_source(self, instruction.second),
                     .immediate = instruction.immediate);
}

static lw_virtual_register permute_input(lw_x86_shuffle *self, const dword_mask *mask,
                                         unsigned input)
{
    if (is_identity(mask->elements, DWORD_COUNT, input))
        return get_register(self, input);
    unsigned sources = 0;
    lw_for_each_bit (i, find_positions(mask->elements, DWORD_COUNT, input))
        sources |= 1U << mask->elements[i].index;
    if (lw_is_power_of_two(sources) && is_in_memory(self, input, 4 * lw_log2(sources) + 4))
        return LW_X86(self->selector, VBROADCASTSS,
                      .rm = get_memory_operand(self, input, 4 * lw_log2(sources)));
    if (is_in_memory(self, input, LW_XMM_BYTES))
        return LW_X86(self->selector, VPERMILPS, .rm = get_memory_operand(self, input, 0),
                      .immediate = encode_control(mask));
    if (sources == 2 && !(find_positions(mask->elements, DWORD_COUNT, input) & 12))
        return LW_X86(self->selector, VMOVSHDUP, .rm.value = get_register(self, input));
    shuffle_instruction found;
    match_unpack_or_shufps(mask, input, input, &found);
    return emit_shuffle(self, found);
}

static lw_virtual_register build_dwords(lw_x86_shuffle *self, dword_mask mask);

/* Builds the dwords at `positions` as one new input, which has them at their final positions. */
static void build_partial_shuffle(lw_x86_shuffle *self, dword_mask *mask, unsigned positions)
{
    dword_mask part = *mask;
    lw_for_each_bit (i, ~positions & 15)
        part.elements[i].input = ANY;
    unsigned input = add_input(self, build_dwords(self, part));
    lw_for_each_bit (i, positions)
        mask->elements[i] = (lw_x86_shuffle_element){input, i};
}

/* For two dwords from each of two inputs: collects all four in one register, to be permuted
 * next. */
static void collect_pairs(lw_x86_shuffle *self, dword_mask *mask, const unsigned *inputs)
{
    dword_mask collected;
    unsigned count = 0, input = self->input_count;
    for (unsigned side = 0; side < 2; side++) {
        lw_for_each_bit (i, find_positions(mask->elements, DWORD_COUNT, inputs[side])) {
            collected.elements[count] = mask->elements[i];
            mask->elements[i] = (lw_x86_shuffle_element){input, count++};
        }
    }
    add_input(self, 0);
    lw_virtual_register vector = build_dwords(self, collected);
    self->inputs[input].vector = vector;
}

static lw_virtual_register build_from_two(lw_x86_shuffle *self, dword_mask mask,
                                          const unsigned *inputs)
{
    shuffle_instruction found;
    if (match_dword_shuffle(self, &mask, inputs[0], inputs[1], &found))
        return emit_shuffle(self, found);
    unsigned positions[2];
    bool is_in_position[2];
    for (unsigned side = 0; side < 2; side++) {
        positions[side] = find_positions(mask.elements, DWORD_COUNT, inputs[side]);
        is_in_position[side] = is_identity(mask.elements, DWORD_COUNT, inputs[side]);
    }
    if (is_in_position[0] || is_in_position[1])
        build_partial_shuffle(self, &mask, positions[is_in_position[0]]);
    else if (lw_is_power_of_two(positions[0]) || lw_is_power_of_two(positions[1]))
        build_partial_shuffle(self, &mask, positions[lw_is_power_of_two(positions[0])]);
    else
        collect_pairs(self, &mask, inputs);
    return build_dwords(self, mask);
}

/* Two interleaved rows are shared by two columns of a transpose, so recent results are cached. */
static unsigned build_cached_interleave(lw_x86_shuffle *self, lw_x86_shuffle_element first,
                                        lw_x86_shuffle_element second)
{
    lw_x86_selector *selector = self->selector;
    struct lw_x86_interleaving key = {selector->block, self->inputs[first.input].value,
                                      self->inputs[second.input].value, first.index >= 2, 0};
    struct lw_x86_interleaving *cache = selector->interleavings;
    for (unsigned i = 0; i < G_N_ELEMENTS(selector->interleavings); i++)
        if (cache[i].block == key.block && cache[i].first == key.first &&
            cache[i].second == key.second && cache[i].is_high == key.is_high)
            return add_input(self, cache[i].result);
    key.result =
        emit_shuffle(self, (shuffle_instruction){key.is_high ? LW_X86_VUNPCKHPS : LW_X86_VUNPCKLPS,
                                                 first.input, second.input, 0});
    memmove(cache + 1, cache, sizeof selector->interleavings - sizeof *cache);
    cache[0] = key;
    return add_input(self, key.result);
}

static bool is_column(const lw_x86_shuffle *self, const dword_mask *mask)
{
    for (unsigned i = 0; i < DWORD_COUNT; i++) {
        const lw_value *row = self->inputs[mask->elements[i].input].value;
        if (!row || !lw_is_vector(row->type) || self->inputs[mask->elements[i].input].half ||
            mask->elements[i].index != mask->elements[0].index)
            return false;
    }
    return true;
}

static lw_virtual_register build_dwords(lw_x86_shuffle *self, dword_mask mask)
{
    unsigned inputs[DWORD_COUNT], count = list_inputs(&mask, inputs);
    if (count <= 1)
        return count ? permute_input(self, &mask, inputs[0])
                     : lw_x86_build_constant_vector(self->selector, 0, 4);
    if (count == 2)
        return build_from_two(self, mask, inputs);
    if (count == DWORD_COUNT && is_column(self, &mask)) {
        unsigned start = mask.elements[0].index % 2 * 2;
        for (unsigned i = 0; i < DWORD_COUNT; i += 2) {
            unsigned pairs = build_cached_interleave(self, mask.elements[i], mask.elements[i + 1]);
            mask.elements[i] = (lw_x86_shuffle_element){pairs, start};
            mask.elements[i + 1] = (lw_x86_shuffle_element){pairs, start + 1};
        }
        return build_dwords(self, mask);
    }
    /* Some input contributes only one dword. The last such input is inserted after the others. */
    unsigned last = count - 1;
    while (!lw_is_power_of_two(find_positions(mask.elements, DWORD_COUNT, inputs[last])))
        last--;
    build_partial_shuffle(self, &mask,
                          15 & ~find_positions(mask.elements, DWORD_COUNT, inputs[last]) &
                              ~find_positions(mask.elements, DWORD_COUNT, ANY));
    return build_dwords(self, mask);
}

/* Byte and word shuffles. */

static bool match_byte_shuffle(const lw_x86_shuffle *self, shuffle_instruction *found)
{
    static const lw_x86_form forms[2][2] = {{LW_X86_VPUNPCKLBW, LW_X86_VPUNPCKHBW},
                                            {LW_X86_VPUNPCKLWD, LW_X86_VPUNPCKHWD}};
    if (self->input_count != 2)
        return false;
    for (unsigned kind = 0; kind < 8; kind++) {
        unsigned first = kind / 4, run = 1 + kind / 2 % 2;
        *found = (shuffle_instruction){forms[run - 1][kind % 2], first, !first, 0};
        if (is_interleave(self->bytes, LW_XMM_BYTES, run, kind % 2, first, !first))
            return true;
    }
    *found = (shuffle_instruction){LW_X86_VPBLENDW, 0, 1, 0};
    lw_for_each_bit (byte, find_positions(self->bytes, LW_XMM_BYTES, 1))
        found->immediate |= 1U << byte / 2;
    return self->element_size == 2 && is_identity(self->bytes, LW_XMM_BYTES, 0) &&
           is_identity(self->bytes, LW_XMM_BYTES, 1);
}

/* Returns the bytes of `input` at their final positions, with zeroes elsewhere. */
static lw_virtual_register shuffle_input_bytes(lw_x86_shuffle *self, unsigned input)
{
    if (!self->inputs[input].value)
        return get_register(self, input);
    uint8_t control[LW_XMM_BYTES];
    for (unsigned i = 0; i < LW_XMM_BYTES; i++)
        control[i] = self->bytes[i].input == input ? self->bytes[i].index : LW_X86_ZERO_BYTE;
    return LW_X86(self->selector, VPSHUFB, .vvvv = get_register(self, input),
                  .rm = lw_x86_make_pool_source(&self->selector->cursor, control, sizeof control));
}

static lw_virtual_register build_bytes(lw_x86_shuffle *self)
{
    shuffle_instruction found;
    if (match_byte_shuffle(self, &found))
        return emit_shuffle(self, found);
    unsigned size = self->element_size, inserted = 0;
    for (unsigned input = 0; input < self->input_count; input++)
        if (is_in_gpr(self, input) &&
            __builtin_popcount(find_positions(self->bytes, LW_XMM_BYTES, input)) == (int)size)
            inserted |= 1U << input;

    lw_virtual_register result = 0;
    unsigned shuffled = lw_low_bits(self->input_count) & ~inserted;
    lw_for_each_bit (input, shuffled) {
        bool is_ready =
            lw_is_power_of_two(shuffled) && is_identity(self->bytes, LW_XMM_BYTES, input);
        lw_virtual_register part =
            is_ready ? get_register(self, input) : shuffle_input_bytes(self, input);
        result = result ? LW_X86(self->selector, VPORD, .vvvv = result, .rm.value = part) : part;
    }
    result = result ? result : lw_x86_build_constant_vector(self->selector, 0, 4);
    lw_for_each_bit (input, inserted)
        result = LW_X86_AS(self->selector, lw_x86_get_insert_form(size), .vvvv = result,
                           .rm.value = get_gpr(self, input),
                           .immediate =
                               lw_log2(find_positions(self->bytes, LW_XMM_BYTES, input)) / size);
    return result;
}

bool lw_x86_is_single_instruction(const lw_x86_shuffle *shuffle)
{
    dword_mask mask;
    shuffle_instruction found;
    if (shuffle->input_count != 2)
        return shuffle->input_count < 2;
    return widen_to_dwords(shuffle, &mask) ? match_dword_shuffle(shuffle, &mask, 0, 1, &found)
                                           : match_byte_shuffle(shuffle, &found);
}

lw_virtual_register lw_x86_build_shuffle(lw_x86_shuffle *shuffle)
{
    dword_mask mask;
    return widen_to_dwords(shuffle, &mask) ? build_dwords(shuffle, mask) : build_bytes(shuffle);
}
