/* Random IR expressions that avoid unspecified results. */
#include "tests/random/generator.h"

#define PICK(g, table) ((table)[draw(g, G_N_ELEMENTS(table))])

typedef struct {
    generator *g;
    lw_type type;
    unsigned depth;
    bool is_uniform;
} expression_request;

lw_type choose_integer_type(generator *g)
{
    static const lw_type types[] = {LW_I32, LW_I32, LW_I32, LW_I64, LW_I8, LW_I16};
    return types[draw(g, G_N_ELEMENTS(types) - (g->uses_dword_accesses ? 2 : 0))];
}

static lw_type choose_float_type(generator *g)
{
    return g->profile->has_doubles && draw_one_in(g, 3) ? LW_F64 : LW_F32;
}

static lw_type choose_scalar_type(generator *g)
{
    return g->profile->has_floats && draw_one_in(g, 4) ? choose_float_type(g)
                                                       : choose_integer_type(g);
}

static unsigned choose_element_count(generator *g, lw_type element)
{
    static const unsigned counts[] = {2, 4, 4, 3, 4, 8, 16};
    unsigned count = PICK(g, counts);
    return MIN(count, 256 / lw_element_bits(element));
}

lw_type choose_type(generator *g)
{
    lw_type element = choose_scalar_type(g);
    return g->profile->has_vectors && draw_one_in(g, 6)
               ? lw_vector_type(element, choose_element_count(g, element))
               : element;
}

static lw_value *generate_operand(const expression_request *r, lw_type type)
{
    return generate_expression(r->g, type, r->depth - 1, r->is_uniform);
}

/* Returns the type of `element` with the requested element count. */
static lw_type get_matching_type(const expression_request *r, lw_type element)
{
    return lw_vector_type(element, lw_element_count(r->type));
}

static lw_value *emit_float_constant(generator *g, lw_type type, double number)
{
    return emit_constant(
        g, type, lw_float_constant(g->function, lw_element_type(type), number)->immediate.bits);
}

lw_value *canonicalise_nans(generator *g, lw_value *value)
{
    if (!lw_is_float(value->type))
        return value;
    lw_value *is_number = emit_compare(g, LW_EQUAL, value, value);
    return emit_select(g, is_number, value, emit_float_constant(g, value->type, 42));
}

static lw_value *emit_float_to_integer(generator *g, lw_value *number, lw_type type)
{
    bool is_signed = !draw_one_in(g, 2);
    double limit = (double)(UINT64_C(1) << (lw_element_bits(type) - 1)) * (is_signed ? 0.75 : 1.5);
    number = emit_binary(g, LW_OP_FLOAT_MAXIMUM, number,
                         emit_float_constant(g, number->type, is_signed ? -limit : 0));
    number =
        emit_binary(g, LW_OP_FLOAT_MINIMUM, number, emit_float_constant(g, number->type, limit));
    return EMIT(g, is_signed ? LW_OP_FLOAT_TO_SIGNED : LW_OP_FLOAT_TO_UNSIGNED, type, 0, number);
}

/* Between types with the same number of elements. */
static lw_value *convert_elements(generator *g, lw_value *value, lw_type type)
{
    if (value->type == type)
        return value;
    if (lw_element_type(type) == LW_I1 && (lw_is_float(value->type) || !draw_one_in(g, 4)))
        return emit_compare(g, LW_GREATER, value, emit_constant(g, value->type, 0));
    if (lw_is_float(value->type))
        return lw_is_float(type) ? EMIT(g, LW_OP_FLOAT_CONVERT, type, 0, value)
                                 : emit_float_to_integer(g, value, type);
    bool is_signed = draw_one_in(g, 2);
    if (lw_is_float(type) && lw_element_type(value->type) == LW_I1)
        value = convert_elements(g, value, lw_vector_type(LW_I32, lw_element_count(type)));
    if (lw_is_float(type))
        return EMIT(g, is_signed ? LW_OP_SIGNED_TO_FLOAT : LW_OP_UNSIGNED_TO_FLOAT, type, 0, value);
    lw_opcode extend = is_signed ? LW_OP_SIGN_EXTEND : LW_OP_ZERO_EXTEND;
    return EMIT(g, lw_element_bits(type) < lw_element_bits(value->type) ? LW_OP_TRUNCATE : extend,
                type, 0, value);
}

static lw_value *convert_value(generator *g, lw_value *value, lw_type type)
{
    unsigned from = lw_element_count(value->type), to = lw_element_count(type);
    lw_type element = lw_element_type(value->type);
    if (from > 1 && to == 1) {
        value = EMIT(g, LW_OP_EXTRACT, element, 0, value, emit_constant(g, LW_I32, draw(g, from)));
    } else if (from > 1 && (from != to || draw_one_in(g, 3))) {
        uint64_t pattern = 0;
        for (unsigned i = 0; i < to; i++)
            pattern |= (uint64_t)draw(g, from) << (4 * i);
        value = EMIT(g, LW_OP_SWIZZLE, lw_vector_type(element, to), pattern, value);
    } else if (from < to) {
        lw_value *elements[LW_MAX_ELEMENTS];
        for (unsigned i = 0; i < to; i++)
            elements[i] = value;
        value = emit_list(g, LW_OP_VECTOR, lw_vector_type(element, to), 0, elements, to);
    }
    return convert_elements(g, value, type);
}

static lw_value *generate_work_item_query(const expression_request *r)
{
    static const lw_opcode queries[] = {LW_OP_GROUP_ID,    LW_OP_LOCAL_SIZE,    LW_OP_GLOBAL_SIZE,
                                        LW_OP_GROUP_COUNT, LW_OP_GLOBAL_OFFSET, LW_OP_DIMENSIONS};
    generator *g = r->g;
    lw_opcode query = r->is_uniform || draw_one_in(g, 4) ? PICK(g, queries)
                      : draw_one_in(g, 2)                ? LW_OP_LOCAL_ID
                                                         : LW_OP_GLOBAL_ID;
    unsigned dimension =
        query != LW_OP_DIMENSIONS && draw_one_in(g, 3) ? draw(g, LW_DIMENSIONS) : 0;
    return emit_list(g, query, query == LW_OP_DIMENSIONS || draw_one_in(g, 2) ? LW_I32 : LW_I64,
                     dimension, nullptr, 0);
}

static lw_value *perturb_index(generator *g, lw_value *index)
{
    static const lw_opcode opcodes[] = {
        LW_OP_ADD,
        LW_OP_SUBTRACT,
        LW_OP_MULTIPLY,
        LW_OP_SHIFT_LEFT,
        LW_OP_SHIFT_RIGHT,
        LW_OP_SHIFT_RIGHT_SIGNED,
        LW_OP_AND,
        LW_OP_OR,
        LW_OP_XOR,
        LW_OP_DIVIDE_UNSIGNED,
        LW_OP_REMAINDER_SIGNED,
        LW_OP_MINIMUM_SIGNED,
        LW_OP_MAXIMUM_SIGNED,
    };
    static const uint8_t amounts[] = {1, 2, 3, 4, 4, 5, 7, 8, 15, 16, 31, 32};
    switch (draw(g, 6)) {
    case 0:
        return emit_binary(g, LW_OP_ADD, index, generate_expression(g, LW_I32, 0, true));
    case 1: { /* The index wraps within the first 16 lanes. */
        lw_type narrow = draw_one_in(g, 2) ? LW_I8 : LW_I16;
        uint64_t wrap_point = UINT64_C(1) << (lw_element_bits(narrow) - draw(g, 2));
        index = emit_with_constant(g, LW_OP_ADD, index, wrap_point - draw(g, 16));
        return convert_elements(g, convert_elements(g, index, narrow), LW_I32);
    }
    default: {
        lw_value *amount = emit_constant(g, LW_I32, PICK(g, amounts));
        if (draw_one_in(g, 3)) /* Not a compile-time constant. */
            amount = emit_select(g, generate_expression(g, LW_I1, 1, true), amount,
                                 emit_constant(g, LW_I32, PICK(g, amounts)));
        return emit_binary(g, PICK(g, opcodes), index, amount);
    }
    }
}

lw_value *generate_index(generator *g)
{
    lw_value *index =
        g->function->is_kernel
            ? convert_value(g, generate_work_item_query(&(expression_request){.g = g}), LW_I32)
            : generate_expression(g, LW_I32, 0, false);
    for (unsigned i = draw(g, 4); i > 0; i--)
        index = perturb_index(g, index);
    return index;
}

static lw_value *generate_leaf(const expression_request *r)
{
    generator *g = r->g;
    unsigned kind = draw(g, 10);
    if (kind >= 5 && !r->is_uniform && g->variables.count) {
        const variable *chosen = &g->variables.items[draw(g, g->variables.count)];
        return convert_value(g, emit_load(g, chosen->type, chosen->slot, 0), r->type);
    }
    if (kind >= 4 && g->loop) {
        const loop_scope *loop = g->loop->outer && draw_one_in(g, 3) ? g->loop->outer : g->loop;
        return convert_value(g, emit_load(g, LW_I32, loop->induction_slot, 0), r->type);
    }
    if (kind >= 3 && g->function->is_kernel)
        return convert_value(g,
                             !r->is_uniform && draw_one_in(g, 2) ? generate_index(g)
                                                                 : generate_work_item_query(r),
                             r->type);
    if (kind >= 2 && g->uniform_parameters.count)
        return convert_value(g, g->uniform_parameters.items[draw(g, g->uniform_parameters.count)],
                             r->type);
    return emit_constant(g, r->type, lw_draw_bits(g->choices, r->type));
}

const memory_range *choose_range(generator *g, bool is_store, bool is_uniform, lw_type type)
{
    unsigned first = g->ranges.count ? draw(g, g->ranges.count) : 0;
    for (unsigned i = 0; i < g->ranges.count; i++) {
        const memory_range *candidate = &g->ranges.items[(first + i) % g->ranges.count];
        if ((candidate->is_writable || !is_store) && (candidate->is_shared || !is_uniform) &&
            (!type || candidate->start->type == type))
            return candidate;
    }
    return nullptr;
}

/* A variable index is masked to the first half of the range; a constant offset covers the rest. */
static lw_value *generate_address_in(generator *g, const memory_range *range, unsigned size,
                                     unsigned alignment, bool is_uniform)
{
    lw_type wide = lw_integer_type(g->profile->pointer_bits);
    lw_value *pointer = range->start;
    unsigned max_offset = range->size - size;
    if (draw_one_in(g, 2)) {
        is_uniform = is_uniform || g->uses_dword_accesses || draw_one_in(g, 3);
        lw_value *index = !is_uniform && draw_one_in(g, 2)
                              ? generate_index(g)
                              : generate_expression(g, LW_I32, draw(g, 2), is_uniform);
        index = convert_elements(
            g, emit_with_constant(g, LW_OP_AND, index, range->size / 2 / alignment - 1), wide);
        lw_value *bytes = emit_with_constant(g, LW_OP_MULTIPLY, index, alignment);
        bytes->flags = LW_NO_SIGNED_WRAP;
        pointer = emit_offset(g, pointer, bytes);
        max_offset -= range->size / 2;
    }
    unsigned offset_count = max_offset / alignment + 1;
    unsigned steps = draw(g, draw_one_in(g, 2) ? offset_count : MIN(offset_count, 4));
    return emit_offset(g, pointer, emit_constant(g, wide, (uint64_t)steps * alignment));
}

lw_value *generate_address(generator *g, unsigned size, unsigned alignment, bool is_store,
                           bool is_uniform)
{
    const memory_range *range = choose_range(g, is_store, is_uniform, LW_VOID);
    if (!range)
        return nullptr;
    lw_value *pointer = generate_address_in(g, range, size, alignment, is_uniform);
    if (!draw_one_in(g, 8))
        return pointer;
    lw_value *other = generate_address_in(g, choose_range(g, is_store, is_uniform, pointer->type),
                                          size, alignment, is_uniform);
    return emit_select(g, generate_expression(g, LW_I1, 1, is_uniform), pointer, other);
}

static lw_value *generate_load(const expression_request *r)
{
    generator *g = r->g;
    lw_type type =
        lw_element_type(r->type) == LW_I1 || draw_one_in(g, 3) ? choose_type(g) : r->type;
    unsigned size = lw_type_size(g->function->module, type);
    if (size > 32)
        return generate_leaf(r);
    unsigned minimum = draw_one_in(g, 2) ? 4 : 1;
    unsigned alignment =
        draw_one_in(g, 12) && !g->uses_dword_accesses ? 1 : MAX(lw_element_bits(type) / 8, minimum);
    lw_value *pointer = generate_address(g, size, alignment, false, r->is_uniform);
    return pointer ? convert_value(g, emit_load(g, type, pointer, alignment), r->type)
                   : generate_leaf(r);
}

static lw_condition choose_condition_code(generator *g, lw_type type)
{
    lw_condition condition = 1 + draw(g, lw_is_float(type) ? 14 : 6);
    if (!lw_is_float(type) && lw_swap_condition(condition) != condition && draw_one_in(g, 2))
        condition |= LW_UNSIGNED;
    return condition;
}

lw_value *generate_related_condition(generator *g)
{
    lw_value *subcondition = g->dominating_condition;
    while (subcondition->opcode == LW_OP_AND || subcondition->opcode == LW_OP_OR ||
           subcondition->opcode == LW_OP_NOT)
        subcondition = lw_operand(subcondition, draw(g, subcondition->operand_count));
    if (subcondition->opcode != LW_OP_COMPARE && subcondition->opcode != LW_OP_FLOAT_COMPARE)
        return subcondition;
    lw_value *left = lw_operand(subcondition, 0);
    return emit_compare(g, choose_condition_code(g, left->type), left, lw_operand(subcondition, 1));
}

static lw_value *generate_comparison(const expression_request *r)
{
    generator *g = r->g;
    if (g->dominating_condition && r->type == LW_I1 && !r->is_uniform && draw_one_in(g, 2))
        return generate_related_condition(g);
    lw_type type = get_matching_type(r, choose_scalar_type(g));
    lw_condition condition = choose_condition_code(g, type);
    lw_value *left = generate_operand(r, type);
    if (lw_is_float(type) || !draw_one_in(g, 8))
        return emit_compare(g, condition, left, generate_operand(r, type));
    /* A signed or unsigned extreme, at which adjusting the bound by 1 wraps. */
    uint64_t minimum = (uint64_t)draw(g, 2) << (lw_element_bits(type) - 1);
    return emit_compare(g, condition, left, emit_constant(g, type, minimum - draw(g, 2)));
}

lw_value *generate_branch_condition(generator *g, bool is_uniform)
{
    expression_request r = {g, LW_I1, 1, is_uniform};
    if (draw_one_in(g, 2))
        return generate_expression(g, LW_I1, 1 + draw(g, 2), is_uniform);
    lw_value *first = generate_comparison(&r);
    if (draw_one_in(g, 2))
        return first;
    lw_value *second = generate_comparison(&r);
    return emit_binary(g, draw_one_in(g, 2) ? LW_OP_AND : LW_OP_OR, first, second);
}

static lw_value *generate_division(const expression_request *r)
{
    static const lw_opcode opcodes[] = {LW_OP_DIVIDE_UNSIGNED, LW_OP_REMAINDER_UNSIGNED,
                                        LW_OP_DIVIDE_SIGNED, LW_OP_REMAINDER_SIGNED};
    generator *g = r->g;
    lw_value *dividend = generate_operand(r, r->type), *divisor = generate_operand(r, r->type);
    if (draw_one_in(g, 2)) {
        /* A magic multiplier with too few bits first fails next to a large multiple of the divisor.
         */
        unsigned length = 2 + draw(g, MIN(lw_element_bits(r->type) - 3, 30));
        divisor = emit_constant(g, r->type, 2 + draw(g, (1U << length) - 2));
        lw_opcode shift = draw_one_in(g, 2) ? LW_OP_SHIFT_RIGHT : LW_OP_SHIFT_RIGHT_SIGNED;
        lw_value *multiple =
            emit_binary(g, LW_OP_MULTIPLY, emit_with_constant(g, shift, dividend, length), divisor);
        dividend = emit_with_constant(g, LW_OP_ADD, multiple, (uint64_t)draw(g, 3) - 1);
    }
    lw_value *next = emit_with_constant(g, LW_OP_ADD, divisor, 1);
    lw_value *is_safe =
        emit_compare(g, LW_GREATER | LW_UNSIGNED, next, emit_constant(g, r->type, 1));
    return emit_binary(g, PICK(g, opcodes), dividend,
                       emit_select(g, is_safe, divisor, emit_constant(g, r->type, 7)));
}

/* The operands are small enough for LW_NO_SIGNED_WRAP to be true. */
static lw_value *generate_no_wrap_arithmetic(const expression_request *r)
{
    static const lw_opcode opcodes[] = {LW_OP_ADD, LW_OP_SUBTRACT, LW_OP_MULTIPLY};
    unsigned count = lw_element_bits(r->type) / 2 + 1;
    lw_value *left =
        emit_with_constant(r->g, LW_OP_SHIFT_RIGHT_SIGNED, generate_operand(r, r->type), count);
    lw_value *right =
        emit_with_constant(r->g, LW_OP_SHIFT_RIGHT_SIGNED, generate_operand(r, r->type), count);
    lw_value *result = emit_binary(r->g, PICK(r->g, opcodes), left, right);
    result->flags = LW_NO_SIGNED_WRAP;
    return result;
}

static lw_value *generate_extended_i32(const expression_request *r, lw_opcode extension)
{
    return EMIT(r->g, extension, LW_I64, 0, generate_operand(r, LW_I32));
}

/* Widening multiply-accumulate, as in filters and multi-precision arithmetic. Some partial sums, or
 * their low halves, have other uses. */
static lw_value *generate_sum_of_products(const expression_request *r)
{
    generator *g = r->g;
    lw_value *terms[6], *checksum = emit_constant(g, LW_I64, 0);
    unsigned count = 2 + draw(g, G_N_ELEMENTS(terms) - 1);
    for (unsigned i = 0; i < count; i++) {
        lw_opcode extension = draw_one_in(g, 2) ? LW_OP_SIGN_EXTEND : LW_OP_ZERO_EXTEND;
        terms[i] =
            draw_one_in(g, 4) ? generate_operand(r, LW_I64) : generate_extended_i32(r, extension);
        if (!draw_one_in(g, 4))
            terms[i] =
                emit_binary(g, LW_OP_MULTIPLY, terms[i], generate_extended_i32(r, extension));
    }
    while (--count) {
        lw_value **sum = &terms[draw(g, count)];
        *sum = emit_binary(g, draw_one_in(g, 6) ? LW_OP_SUBTRACT : LW_OP_ADD, *sum, terms[count]);
        if (draw_one_in(g, 6))
            checksum = emit_binary(g, LW_OP_XOR, checksum,
                                   draw_one_in(g, 2)
                                       ? *sum
                                       : convert_value(g, convert_value(g, *sum, LW_I32), LW_I64));
    }
    return emit_binary(g, LW_OP_XOR, terms[0], checksum);
}

static lw_value *generate_integer_operation(const expression_request *r)
{
    static const lw_opcode logic[] = {LW_OP_AND, LW_OP_OR, LW_OP_XOR};
    static const lw_opcode unary[] = {LW_OP_NOT, LW_OP_NEGATE, LW_OP_ABSOLUTE,
                                      LW_OP_COUNT_LEADING_ZEROS, LW_OP_COUNT_ONES};
    static const lw_opcode binary[] = {
        LW_OP_ADD,
        LW_OP_ADD,
        LW_OP_ADD,
        LW_OP_SUBTRACT,
        LW_OP_SUBTRACT,
        LW_OP_MULTIPLY,
        LW_OP_MULTIPLY,
        LW_OP_AND,
        LW_OP_OR,
        LW_OP_XOR,
        LW_OP_XOR,
        LW_OP_SHIFT_LEFT,
        LW_OP_SHIFT_RIGHT,
        LW_OP_SHIFT_RIGHT_SIGNED,
        LW_OP_ROTATE_LEFT,
        LW_OP_MINIMUM_SIGNED,
        LW_OP_MINIMUM_UNSIGNED,
        LW_OP_MAXIMUM_SIGNED,
        LW_OP_MAXIMUM_UNSIGNED,
        LW_OP_MULTIPLY_HIGH_SIGNED,
        LW_OP_MULTIPLY_HIGH_UNSIGNED,
    };
    generator *g = r->g;
    bool is_boolean = lw_element_type(r->type) == LW_I1;
    unsigned kind = draw(g, 12);
    if (r->type == LW_I64 && kind == 7 && r->depth <= 2)
        return generate_sum_of_products(r);
    if (is_boolean && kind < 7)
        return generate_comparison(r);
    if (kind == 11 || (kind == 10 && !is_boolean))
        return EMIT(g, is_boolean ? LW_OP_NOT : PICK(g, unary), r->type, 0,
                    generate_operand(r, r->type));
    if (kind >= 8 && !is_boolean)
        return kind == 8 ? generate_division(r) : generate_no_wrap_arithmetic(r);
    lw_value *left = generate_operand(r, r->type), *right = generate_operand(r, r->type);
    return emit_binary(g, is_boolean ? PICK(g, logic) : PICK(g, binary), left, right);
}

/* The result would depend on the sign of a NaN, so NaN operands are replaced. */
static lw_value *generate_ps2_operation(const expression_request *r, lw_opcode opcode,
                                        uint64_t immediate)
{
    unsigned count = lw_opcodes[opcode].signature == LW_SIGNATURE_FLOAT_BINARY ? 2 : 1;
    lw_value *operands[2];
    for (unsigned i = 0; i < count; i++)
        operands[i] = canonicalise_nans(r->g, generate_operand(r, get_matching_type(r, LW_F32)));
    lw_value *result = emit_list(r->g, opcode, r->type, immediate, operands, count);
    result->flags = LW_PS2;
    return result;
}

static lw_value *generate_vector_unit_operation(const expression_request *r)
{
    static const lw_opcode opcodes[] = {LW_OP_FLOAT_DIVIDE, LW_OP_SQUARE_ROOT, LW_OP_DIVIDE_BY_ROOT,
                                        LW_OP_FLOAT_MINIMUM, LW_OP_FLOAT_MAXIMUM};
    generator *g = r->g;
    if (lw_is_float(r->type) && draw_one_in(g, 4)) {
        lw_value *fixed = generate_operand(r, get_matching_type(r, LW_I32));
        return EMIT(g, LW_OP_FIXED_TO_FLOAT, r->type, draw(g, 32), fixed);
    }
    if (lw_is_float(r->type))
        return generate_ps2_operation(r, PICK(g, opcodes), 0);
    if (lw_is_vector(r->type) || !draw_one_in(g, 3))
        return draw_one_in(g, 2) ? generate_ps2_operation(r, LW_OP_FLOAT_TO_FIXED, draw(g, 32))
                                 : generate_ps2_operation(r, LW_OP_FLOAT_TO_SIGNED, 0);
    lw_value *operands[5];
    for (unsigned i = 0; i < G_N_ELEMENTS(operands); i++)
        operands[i] = generate_operand(r, i < 4 ? LW_F32 : LW_I32);
    return emit_list(g, LW_OP_CLIP_FLAGS, LW_I32, 0, operands, G_N_ELEMENTS(operands));
}

static lw_value *generate_float_operation(const expression_request *r)
{
    static const lw_opcode opcodes[] = {
        LW_OP_FLOAT_ADD,        LW_OP_FLOAT_ADD,          LW_OP_FLOAT_SUBTRACT,
        LW_OP_FLOAT_MULTIPLY,   LW_OP_FLOAT_MULTIPLY_ADD, LW_OP_FLOAT_MULTIPLY_ADD,
        LW_OP_FLOAT_DIVIDE,     LW_OP_FLOAT_MINIMUM,      LW_OP_FLOAT_MAXIMUM,
        LW_OP_FLOAT_NEGATE,     LW_OP_FLOAT_NEGATE,       LW_OP_FLOAT_ABSOLUTE,
        LW_OP_SQUARE_ROOT,      LW_OP_ROUND_DOWN,         LW_OP_ROUND_UP,
        LW_OP_ROUND_TO_ZERO,    LW_OP_ROUND_TO_EVEN,      LW_OP_ADD_PRODUCT,
        LW_OP_SUBTRACT_PRODUCT, LW_OP_DIVIDE_BY_ROOT,
    };
    lw_opcode opcode = PICK(r->g, opcodes);
    unsigned count = 1 + lw_opcodes[opcode].signature - LW_SIGNATURE_FLOAT_UNARY;
    lw_value *operands[3];
    for (unsigned i = 0; i < count; i++)
        operands[i] = generate_operand(r, r->type);
    lw_value *result = emit_list(r->g, opcode, r->type, 0, operands, count);
    /* Minimum and maximum may return either zero; adding +0 makes the result defined. */
    bool is_min_max = opcode == LW_OP_FLOAT_MINIMUM || opcode == LW_OP_FLOAT_MAXIMUM;
    return is_min_max ? emit_with_constant(r->g, LW_OP_FLOAT_ADD, result, 0) : result;
}

static lw_value *generate_element_index(const expression_request *r, unsigned count)
{
    return emit_with_constant(r->g, LW_OP_REMAINDER_UNSIGNED, generate_operand(r, LW_I32), count);
}

/* A vector built from scalar operations that mostly have one opcode: an SLP candidate. */
static lw_value *generate_isomorphic_elements(const expression_request *r)
{
    generator *g = r->g;
    lw_type element = lw_element_type(r->type);
    lw_opcode opcode = lw_is_float(element) ? LW_OP_FLOAT_ADD + draw(g, 4) : LW_OP_ADD + draw(g, 3);
    lw_opcode other = lw_is_float(element) ? LW_OP_FLOAT_SUBTRACT : LW_OP_SUBTRACT;
    lw_value *left = generate_operand(r, r->type), *right = generate_operand(r, r->type),
             *elements[4];
    for (unsigned i = 0; i < lw_element_count(r->type); i++) {
        lw_value *first = convert_value(g, left, element);
        lw_value *second =
            draw_one_in(g, 4) ? generate_operand(r, element) : convert_value(g, right, element);
        elements[i] = draw_one_in(g, 5)
                          ? second
                          : emit_binary(g, draw_one_in(g, 4) ? other : opcode, first, second);
    }
    return emit_list(g, LW_OP_VECTOR, r->type, 0, elements, lw_element_count(r->type));
}

/* A per-element select in the and/or form that clang emits, often a minimum or maximum. */
static lw_value *generate_bitwise_select(const expression_request *r)
{
    generator *g = r->g;
    lw_type bits = get_matching_type(r, lw_integer_type(lw_element_bits(r->type)));
    lw_value *operands[2];
    for (unsigned i = 0; i < 2; i++)
        operands[i] = generate_operand(r, r->type);
    lw_value *condition =
        draw_one_in(g, 2)
            ? generate_operand(r, get_matching_type(r, LW_I1))
            : emit_compare(g, 1 + draw(g, lw_is_float(r->type) ? 14 : 6), operands[0], operands[1]);
    lw_value *ones = emit_constant(g, bits, UINT64_MAX);
    lw_value *mask = emit_select(g, condition, ones, emit_constant(g, bits, 0));
    for (unsigned i = 0, first = draw(g, 2); i < 2; i++) {
        lw_value *value_bits =
            operands[i]->type == bits ? operands[i] : EMIT(g, LW_OP_BITCAST, bits, 0, operands[i]);
        operands[i] = emit_binary(g, LW_OP_AND, value_bits,
                                  i == first ? mask : emit_binary(g, LW_OP_XOR, mask, ones));
    }
    lw_value *merged = emit_binary(g, LW_OP_OR, operands[0], operands[1]);
    return bits == r->type ? merged : EMIT(g, LW_OP_BITCAST, r->type, 0, merged);
}

static lw_value *generate_shuffle(const expression_request *r)
{
    generator *g = r->g;
    lw_type element = lw_element_type(r->type);
    unsigned count = lw_element_count(r->type);
    if (count == 1) {
        count = choose_element_count(g, element);
        lw_value *vector = generate_operand(r, lw_vector_type(element, count));
        return EMIT(g, LW_OP_EXTRACT, element, 0, vector, generate_element_index(r, count));
    }
    if (draw_one_in(g, 5))
        return generate_bitwise_select(r);
    if (count <= 4 && draw_one_in(g, 3))
        return generate_isomorphic_elements(r);
    lw_value *old = generate_operand(r, r->type);
    if (draw_one_in(g, 2)) {
        lw_value *added = generate_operand(r, r->type);
        return EMIT(g, LW_OP_BLEND, r->type, draw(g, 1U << count), old, added);
    }
    lw_value *inserted = generate_operand(r, element);
    return EMIT(g, LW_OP_INSERT, r->type, 0, old, inserted, generate_element_index(r, count));
}

static lw_value *generate_bitcast(const expression_request *r)
{
    lw_type element = choose_scalar_type(r->g);
    unsigned bits = lw_element_bits(r->type) * lw_element_count(r->type),
             count = bits / lw_element_bits(element);
    if (!lw_is_power_of_two(count) || count > LW_MAX_ELEMENTS || bits % lw_element_bits(element) ||
        lw_vector_type(element, count) == r->type || (count > 1 && !r->g->profile->has_vectors))
        return generate_leaf(r);
    return EMIT(r->g, LW_OP_BITCAST, r->type, 0,
                canonicalise_nans(r->g, generate_operand(r, lw_vector_type(element, count))));
}

lw_value *generate_expression(generator *g, lw_type type, unsigned depth, bool is_uniform)
{
    expression_request r = {g, type, depth, is_uniform};
    bool is_boolean = lw_element_type(type) == LW_I1;
    switch (depth ? draw(g, 16) : 0) {
    case 0:
        return generate_leaf(&r);
    case 1:
    case 2:
        return generate_load(&r);
    case 3:
    case 4:
        return convert_elements(
            g,
            generate_operand(
                &r, get_matching_type(&r, draw_one_in(g, 6) ? LW_I1 : choose_scalar_type(g))),
            type);
    case 5: {
        lw_value *condition =
                     generate_operand(&r, draw_one_in(g, 2) ? get_matching_type(&r, LW_I1) : LW_I1),
                 *if_true = generate_operand(&r, type);
        return emit_select(g, condition, if_true, generate_operand(&r, type));
    }
    case 6:
        if (!is_boolean)
            return g->profile->has_vectors && draw_one_in(g, 2) ? generate_shuffle(&r)
                                                                : generate_bitcast(&r);
        return generate_comparison(&r);
    default:
        if (g->profile->has_floats && lw_element_bits(type) == 32 &&
            draw_one_in(g, lw_is_float(type) ? 6 : 24))
            return generate_vector_unit_operation(&r);
        return lw_is_float(type) ? generate_float_operation(&r) : generate_integer_operation(&r);
    }
}
