/* Source operand folding. A negation becomes a source modifier, an extension a narrower source
 * type, and a truncation a stride; an argument is read directly from its payload register. */
#include "backend/gen/select/selector.h"

enum {
    MAX_REUSE_DISTANCE = 48,    /* the distance in IR instructions over which a scalar is shared */
    MAX_HOISTED_CONSTANTS = 96, /* per loop */
    MAX_HOISTED_BROADCASTS = 10,
};

lw_region_operand lw_request_result(lw_selector *selector, const lw_value *value, lw_gen_type type)
{
    lw_selection_state *selection = &selector->values[value->id];
    if (!selection->result_register && selection->is_payload)
        selection->result_register = lw_new_grf_temporary(selector, LW_GEN_UD, 1).value;
    /* The destination subregister of a three-source instruction has a coarser encoding. */
    if (!selection->result_register && value->opcode == LW_OP_FLOAT_MULTIPLY_ADD &&
        lw_is_uniform_value(selector, value))
        selection->result_register = lw_new_temporary(selector, LW_GEN_UQ, true).value;
    if (!selection->result_register) {
        lw_gen_type element = lw_get_unsigned_type(value->type);
        selection->result_register =
            lw_new_temporary(selector, element, lw_is_uniform_value(selector, value)).value;
        for (unsigned i = 1; i < lw_element_count(value->type); i++)
            lw_new_temporary(selector, element, lw_is_uniform_value(selector, value));
    }
    return lw_make_virtual_operand(selector, selection->result_register, type);
}

bool lw_get_constant_bits(const lw_selector *selector, const lw_value *value, uint64_t *bits)
{
    const lw_gen_kernel *kernel = selector->kernel;
    lw_space space = lw_pointer_space(value->type);
    if (value->opcode == LW_OP_CONSTANT || value->opcode == LW_OP_UNDEFINED)
        *bits = value->type == LW_I1 ? -value->immediate.bits : value->immediate.bits;
    else if (value->opcode == LW_OP_STACK_SLOT ||
             (value->opcode == LW_OP_ADDRESS && space == LW_SPACE_LOCAL))
        *bits = kernel->null_padding[space] + kernel->layout->offsets[value->id];
    else if (value->opcode == LW_OP_PARAMETER && value->type == lw_pointer_type(LW_SPACE_ARGUMENT))
        *bits = lw_gen_get_payload_byte(
            kernel, kernel->layout->places.items[value->immediate.index].offset);
    else if (value->opcode == LW_OP_OFFSET && lw_is_constant(lw_operand(value, 1)) &&
             lw_operand(value, 0)->opcode != LW_OP_OFFSET &&
             lw_get_constant_bits(selector, lw_operand(value, 0), bits))
        *bits += (uint64_t)lw_signed_constant(lw_operand(value, 1));
    else
        return false;
    return true;
}

static bool is_within_reuse_distance(const lw_selector *selector, uint32_t position)
{
    uint32_t current_position = selector->values[selector->current->id].position;
    return MAX(current_position, position) - MIN(current_position, position) <= MAX_REUSE_DISTANCE;
}

static const lw_loop *get_outermost_loop(const lw_machine_block *block)
{
    const lw_loop *loop = block->loop;
    while (loop && loop->parent)
        loop = loop->parent;
    return loop;
}

static lw_machine_block *get_preheader(const lw_selector *selector, const lw_loop *loop)
{
    return selector->machine->blocks_by_source_id[loop->preheader->id];
}

/* Materialises a constant or an address in a scalar register. Nearby users share one, as do all
 * users in a loop except those in cold blocks. */
static lw_region_operand materialise_constant(lw_selector *selector, const lw_value *value,
                                              lw_region_operand bits)
{
    lw_selection_state *selection = &selector->values[value->id];
    const lw_loop *loop =
        lw_is_cold(selector->block) ? nullptr : get_outermost_loop(selector->block);
    lw_machine_block *block = selector->block,
                     *hoist_block = loop ? get_preheader(selector, loop) : block;
    lw_machine_instruction *cursor = selector->cursor;
    lw_machine_instruction *move =
        selection->loaded_register
            ? selector->machine->values.items[selection->loaded_register].definition
            : nullptr;
    if (hoist_block != block && move && move->block == hoist_block)
        return lw_make_virtual_operand(selector, selection->loaded_register, bits.region.type);
    if (loop && selector->hoisted[loop->index].constant_count < MAX_HOISTED_CONSTANTS) {
        selector->hoisted[loop->index].constant_count++;
        selector->block = hoist_block;
        selector->cursor = nullptr;
    } else if (move && move->block == block && is_within_reuse_distance(selector, move->position)) {
        /* Move it before the current instruction's earlier machine instructions, which may use
         * it. */
        if (move->position != selector->values[selector->current->id].position) {
            if (selector->cursor == move)
                selector->cursor = move->next;
            lw_machine_remove(move);
            lw_machine_insert(move, block, selector->cursor);
            move->position = selector->values[selector->current->id].position;
        }
        return lw_make_virtual_operand(selector, selection->loaded_register, bits.region.type);
    }

    lw_region_operand result = lw_new_temporary(selector, bits.region.type, true);
    move = lw_emit_instruction(selector, LW_GEN_MOV, result, bits, LW_NO_SOURCE, LW_NO_SOURCE);
    move->position = selector->values[selector->current->id].position;
    if (value->opcode == LW_OP_ADDRESS && lw_pointer_space(value->type) != LW_SPACE_LOCAL) {
        lw_gen_instruction *detail = move->detail;
        detail->relocation = LW_ZEBIN_ADDRESS_64;
        detail->symbol =
            1 + lw_gen_get_symbol_index(selector->kernel->module, value->immediate.global);
    }
    selection->loaded_register = result.value;

    selector->block = block;
    selector->cursor = cursor;
    return result;
}

/* Only mov takes a 64-bit immediate, but other instructions extend a 32-bit one. */
static bool make_narrowest_immediate(lw_gen_type type, uint64_t bits, lw_region_operand *operand)
{
    if (type == LW_GEN_Q && lw_fits_signed((int64_t)bits, 32))
        type = LW_GEN_D;
    else if ((type == LW_GEN_Q || type == LW_GEN_UQ) && bits <= UINT32_MAX)
        type = LW_GEN_UD;
    *operand = lw_make_immediate(type, bits);
    return lw_gen_get_type_size(type) < 8;
}

/* Whether this is a no-op cast: the low bits of the operand's register are the result. */
static bool is_noop_cast(const lw_value *value)
{
    switch (value->opcode) {
    case LW_OP_BITCAST:
        return !lw_is_vector(value->type) && !lw_is_vector(lw_operand(value, 0)->type);
    case LW_OP_TRUNCATE:
        return value->type != LW_I1;
    case LW_OP_POINTER_TO_INTEGER:
        return value->type != LW_I1 && lw_get_register_size(value->type) <=
                                           lw_get_register_size(lw_operand(value, 0)->type);
    case LW_OP_INTEGER_TO_POINTER:
        return lw_element_bits(lw_operand(value, 0)->type) >= 8 * lw_get_register_size(value->type);
    case LW_OP_SIGN_EXTEND:
        return lw_operand(value, 0)->type == LW_I1 && value->type != LW_I64;
    default:
        return false;
    }
}

/* The byte offset in the register file of a uniform value in the thread payload, or 0. */
static unsigned get_payload_byte(const lw_gen_kernel *kernel, const lw_value *value)
{
    static const uint8_t group_id_bytes[LW_DIMENSIONS] = {4, 24, 28};
    const lw_argument_place *arguments = kernel->layout->places.items;
    switch (value->opcode) {
    case LW_OP_PARAMETER:
        return lw_gen_get_payload_byte(kernel, arguments[value->immediate.index].offset);
    case LW_OP_PUSHED:
        return get_payload_byte(kernel, lw_operand(value, 0)) + value->immediate.byte_offset;
    case LW_OP_BUFFER_OFFSET:
        return lw_gen_get_payload_byte(
            kernel, kernel->bindings[lw_operand(value, 0)->immediate.index].buffer_offset_field);
    case LW_OP_GROUP_ID:
        return group_id_bytes[value->immediate.dimension];
    case LW_OP_GLOBAL_SIZE:
    case LW_OP_LOCAL_SIZE:
    case LW_OP_GROUP_COUNT:
    case LW_OP_GLOBAL_OFFSET:
    case LW_OP_DIMENSIONS:
        return lw_gen_get_payload_byte(
            kernel,
            lw_find_query_place(kernel->layout, value->opcode, value->immediate.dimension)->offset);
    default:
        return 0;
    }
}

static lw_gen_type get_narrow_type(unsigned bits, bool is_signed)
{
    static const uint8_t types[][2] = {
        {LW_GEN_UB, LW_GEN_B}, {LW_GEN_UW, LW_GEN_W}, {LW_GEN_UD, LW_GEN_D}};
    return types[lw_log2(bits / 8)][is_signed];
}

/* A narrow argument may not be dword-aligned, and is then read at its own width. */
static bool fold_payload_read(const lw_value *value, unsigned byte, lw_gen_type type,
                              unsigned allowed, lw_region_operand *operand)
{
    unsigned bits = lw_element_bits(value->type);
    if (bits < 8 * lw_gen_get_type_size(type) && byte % lw_gen_get_type_size(type)) {
        if (!(allowed & LW_ALLOW_BYTE))
            return false;
        type = get_narrow_type(MAX(bits, 8), false);
    }
    *operand = lw_make_fixed_operand(type, byte, 0);
    return true;
}

static bool fold_extension(lw_selector *selector, const lw_value *value, lw_gen_type type,
                           unsigned allowed, lw_region_operand *operand)
{
    const lw_value *narrow_value = lw_operand(value, 0);
    unsigned bits = lw_element_bits(narrow_value->type);
    bool is_signed = value->opcode == LW_OP_SIGN_EXTEND;
    /* A boolean is represented as 0 or -1. */
    if (bits == 1 && allowed & LW_ALLOW_NEGATE && type == LW_GEN_D) {
        *operand = lw_negate_operand(lw_get_source(selector, narrow_value, type, 0));
        return true;
    }
    /* A byte operand cannot be combined with a 64-bit type, and `type` must be wider than the
     * operand. */
    if (bits == 1 || !(allowed & (is_signed ? LW_ALLOW_SIGN_EXTEND : LW_ALLOW_ZERO_EXTEND)) ||
        (bits == 8 && (!(allowed & LW_ALLOW_BYTE) || lw_gen_get_type_size(type) == 8)) ||
        bits >= 8 * lw_gen_get_type_size(type) || lw_gen_type_is_float(type))
        return false;
    /* A byte or word extracted from a dword is a subregister, and needs no shift. */
    const lw_value *shifted =
        narrow_value->opcode == LW_OP_TRUNCATE ? lw_operand(narrow_value, 0) : narrow_value;
    if (shifted != narrow_value && shifted->opcode == LW_OP_SHIFT_RIGHT &&
        shifted->type == LW_I32 && lw_is_constant(lw_operand(shifted, 1))) {
        uint64_t count = lw_operand(shifted, 1)->immediate.bits;
        if (count < 32 && count % bits == 0) {
            *operand =
                lw_retype_operand(lw_get_source(selector, lw_operand(shifted, 0), LW_GEN_UD, 0),
                                  get_narrow_type(bits, is_signed), count / 8);
            return true;
        }
    }
    *operand = lw_get_source(selector, narrow_value, get_narrow_type(bits, is_signed),
                             bits == 32 ? allowed & (LW_ALLOW_STRIDE | LW_ALLOW_ZERO_EXTEND)
                                        : LW_ALLOW_STRIDE);
    return true;
}

static bool fold_modifier(lw_selector *selector, const lw_value *value, lw_gen_type type,
                          unsigned allowed, lw_region_operand *operand)
{
    static const uint8_t modifiers[LW_OP_COUNT] = {
        [LW_OP_NEGATE] = LW_ALLOW_NEGATE,
        [LW_OP_FLOAT_NEGATE] = LW_ALLOW_NEGATE,
        [LW_OP_FLOAT_ABSOLUTE] = LW_ALLOW_ABSOLUTE,
        [LW_OP_NOT] = LW_ALLOW_INVERT,
    };
    unsigned modifier = modifiers[value->opcode];
    if (!(allowed & modifier) ||
        (modifier != LW_ALLOW_INVERT && type != lw_get_natural_type(value->type)))
        return false;
    unsigned inner_forms =
        allowed & (LW_ALLOW_STRIDE | (modifier == LW_ALLOW_NEGATE ? LW_ALLOW_ABSOLUTE : 0));
    *operand = lw_get_source(selector, lw_operand(value, 0), type, inner_forms);
    operand->region.absolute |= modifier == LW_ALLOW_ABSOLUTE;
    operand->region.negate = modifier != LW_ALLOW_ABSOLUTE;
    return true;
}

/* The response of a uniform load occupies entire GRFs. Its users read those directly if the live
 * range is short or there are few such loads, and otherwise read a copy. */
static bool fold_load_response(lw_selector *selector, const lw_value *load, unsigned element,
                               lw_gen_type type, lw_region_operand *operand)
{
    lw_selection_state *selection = &selector->values[load->id];
    unsigned registers = lw_get_uniform_response_length(selector, load);
    if (!registers || (registers > 1 && lw_is_vector(load->type)) ||
        !(selector->uniform_load_registers <= LW_MAX_RESPONSE_REGISTERS ||
          (load->block == selector->block->source &&
           is_within_reuse_distance(selector, selection->position))))
        return false;
    if (!selection->loaded_register)
        selection->loaded_register = lw_new_grf_temporary(selector, type, registers).value;
    *operand =
        lw_retype_operand(lw_make_virtual_operand(selector, selection->loaded_register, type), type,
                          lw_get_uniform_response_offset(selector, load, element));
    return true;
}

lw_region_operand lw_get_element_source(lw_selector *selector, const lw_value *vector,
                                        unsigned index, lw_gen_type type)
{
    lw_region_operand operand;
    if (!lw_is_vector(vector->type) || vector->opcode == LW_OP_UNDEFINED)
        return lw_get_source(selector, vector, type, LW_ALLOW_IMMEDIATE | LW_ALLOW_STRIDE);
    if (vector->opcode == LW_OP_VECTOR)
        return lw_get_source(selector, lw_operand(vector, index), type,
                             LW_ALLOW_IMMEDIATE | LW_ALLOW_STRIDE);
    if (vector->opcode == LW_OP_BITCAST && !lw_is_vector(lw_operand(vector, 0)->type)) {
        const lw_value *scalar = lw_operand(vector, 0);
        lw_gen_type scalar_type = lw_get_unsigned_type(scalar->type);
        operand = lw_is_constant(scalar) ? lw_make_immediate(scalar_type, scalar->immediate.bits)
                                         : lw_get_source(selector, scalar, scalar_type, 0);
        return lw_retype_operand(operand, type, index * lw_element_bits(vector->type) / 8);
    }
    if (fold_load_response(selector, vector, index, type, &operand))
        return operand;
    return lw_make_virtual_operand(selector,
                                   lw_request_result(selector, vector, type).value + index, type);
}

static bool is_packed(lw_region_operand operand)
{
    return operand.region.horizontal * lw_gen_get_type_size(operand.region.type) <=
           MAX(4, lw_gen_get_type_size(operand.region.type));
}

static bool fold_noop_cast(lw_selector *selector, const lw_value *value, lw_gen_type type,
                           unsigned allowed, lw_region_operand *operand)
{
    const lw_value *base = value;
    while (is_noop_cast(base))
        base = lw_operand(base, 0);
    if (lw_get_register_size(base->type) > lw_get_register_size(value->type) &&
        !lw_is_uniform_value(selector, base) &&
        (!(allowed & LW_ALLOW_STRIDE) || lw_gen_get_type_size(type) == 1))
        return false;
    *operand = lw_get_source(selector, base, type, allowed & LW_ALLOW_STRIDE);
    return true;
}

static bool fold_extract(lw_selector *selector, const lw_value *value, lw_gen_type type,
                         unsigned allowed, lw_region_operand *operand)
{
    const lw_value *vector = lw_operand(value, 0);
    bool is_half = vector->opcode == LW_OP_BITCAST && !lw_is_uniform_value(selector, vector);
    if (is_half && (!(allowed & LW_ALLOW_STRIDE) || lw_gen_get_type_size(type) == 1))
        return false;
    *operand = lw_get_element_source(selector, vector, lw_operand(value, 1)->immediate.bits, type);
    if (operand->region.file == LW_GEN_IMMEDIATE ||
        (!is_packed(*operand) && !(allowed & LW_ALLOW_STRIDE)))
        *operand = lw_ensure_register(selector, *operand, lw_is_uniform_value(selector, value));
    return true;
}

/* The first variable of an address space is at address 0, so an offset into it is the address. */
static bool fold_offset(lw_selector *selector, const lw_value *value, lw_gen_type type,
                        unsigned allowed, lw_region_operand *operand)
{
    const lw_value *offset = lw_operand(value, 1);
    uint64_t base = 0;
    if (lw_get_register_size(value->type) != 4 || offset->type != LW_I32 ||
        !lw_get_constant_bits(selector, lw_operand(value, 0), &base) || base)
        return false;
    *operand = lw_get_source(selector, offset, type, allowed & LW_ALLOW_STRIDE);
    return true;
}

bool lw_fold_source(lw_selector *selector, const lw_value *value, lw_gen_type type,
                    unsigned allowed, lw_region_operand *operand)
{
    unsigned byte = get_payload_byte(selector->kernel, value);
    if (byte)
        return fold_payload_read(value, byte, type, allowed, operand);
    if (is_noop_cast(value))
        return fold_noop_cast(selector, value, type, allowed, operand);
    switch (value->opcode) {
    case LW_OP_LOCAL_ID:
        *operand = lw_make_fixed_operand(
            LW_GEN_UW, (1 + value->immediate.dimension) * LW_GEN_REGISTER_BYTES, 1);
        return allowed & LW_ALLOW_ZERO_EXTEND;
    case LW_OP_ZERO_EXTEND:
    case LW_OP_SIGN_EXTEND:
        return fold_extension(selector, value, type, allowed, operand);
    case LW_OP_EXTRACT:
        return fold_extract(selector, value, type, allowed, operand);
    case LW_OP_OFFSET:
        return fold_offset(selector, value, type, allowed, operand);
    case LW_OP_LOAD:
        return fold_load_response(selector, value, 0, type, operand);
    default:
        return fold_modifier(selector, value, type, allowed, operand);
    }
}

lw_region_operand lw_get_source(lw_selector *selector, const lw_value *value, lw_gen_type type,
                                unsigned allowed)
{
    lw_region_operand operand;
    uint64_t bits = 0;
    if (lw_get_constant_bits(selector, value, &bits) || value->opcode == LW_OP_ADDRESS) {
        if (allowed & LW_ALLOW_IMMEDIATE && lw_gen_get_type_size(type) > 1 &&
            lw_get_constant_bits(selector, value, &bits) &&
            make_narrowest_immediate(type, bits, &operand))
            return operand;
        operand = materialise_constant(selector, value,
                                       lw_make_immediate(lw_get_unsigned_type(value->type), bits));
        return lw_retype_operand(operand, type, 0);
    }
    if (lw_fold_source(selector, value, type, allowed, &operand))
        return operand;
    if (value->opcode != LW_OP_PARAMETER)
        return lw_request_result(selector, value, type);
    lw_fold_source(selector, value, type, LW_ALLOW_BYTE, &operand);
    return lw_retype_operand(lw_ensure_register(selector, operand, true), type, 0);
}

lw_region_operand lw_ensure_register(lw_selector *selector, lw_region_operand operand,
                                     bool is_uniform)
{
    lw_gen_type type =
        lw_gen_get_type_size(operand.region.type) < 4 ? LW_GEN_UD : operand.region.type;
    if (operand.value && !operand.region.offset && !operand.region.negate &&
        !operand.region.absolute && type == operand.region.type) {
        const lw_machine_value *info = &selector->machine->values.items[operand.value];
        unsigned lane_bytes = info->file == LW_GEN_UNIFORM_FILE
                                  ? 4U * info->size
                                  : lw_gen_get_unit_size(info->file) / LW_LANES;
        if ((info->file == LW_GEN_UNIFORM_FILE) == is_uniform &&
            lane_bytes == lw_gen_get_type_size(type))
            return operand;
    }
    lw_region_operand copy = lw_new_temporary(selector, type, is_uniform);
    lw_emit_move(selector, copy, operand);
    return copy;
}

lw_region_operand lw_emit_broadcast(lw_selector *selector, const lw_value *value, lw_gen_type type)
{
    lw_selection_state *selection = &selector->values[value->id];
    const lw_loop *loop = selector->block->loop;
    lw_machine_block *block = selector->block;
    lw_machine_instruction *cursor = selector->cursor;
    if (loop && !(value->block && lw_loop_contains(loop, value->block))) {
        if (selection->broadcast_register &&
            selector->machine->values.items[selection->broadcast_register].definition->block ==
                get_preheader(selector, loop))
            return lw_make_virtual_operand(selector, selection->broadcast_register, type);
        if (selector->hoisted[loop->index].broadcast_count < MAX_HOISTED_BROADCASTS) {
            selector->hoisted[loop->index].broadcast_count++;
            selector->block = get_preheader(selector, loop);
            selector->cursor = nullptr;
        }
    }

    uint64_t bits;
    lw_region_operand source = lw_get_constant_bits(selector, value, &bits)
                                   ? lw_make_immediate(type, bits)
                                   : lw_get_source(selector, value, type, LW_ALLOW_MODIFIERS);
    lw_region_operand result = lw_new_temporary(selector, type, false);
    lw_emit_move(selector, result, source);
    if (selector->block != block)
        selection->broadcast_register = result.value;
    selector->block = block;
    selector->cursor = cursor;
    return result;
}
