/* Evaluating the constant expressions that construction has not folded: vectors, addresses, and
 * loads from constant data. Values are kept as their bit patterns, so as_T preserves any NaN. */
#include "frontend/c/sema/sema.h"

#include "ir/bits.h"

#include <string.h>

typedef struct {
    uint64_t elements[LW_C_MAX_VECTOR_LENGTH];
    lw_c_variable *base; /* if set, the value is its address plus elements[0] */
} value;

static bool evaluate_value(lw_c_sema *sema, const lw_c_expression *expression, value *result);

static lw_c_scalar get_representation(const lw_c_sema *sema, const lw_c_type *type)
{
    return lw_c_is_numeric(type) ? type->scalar : sema->types.size->scalar;
}

static lw_c_number get_number(const lw_c_sema *sema, const value *operand, const lw_c_type *type,
                              unsigned index)
{
    return lw_c_decode_number(operand->elements[type->count > 1 ? index : 0],
                              get_representation(sema, type));
}

static bool evaluate_number(lw_c_sema *sema, const lw_c_expression *expression, value *result)
{
    return evaluate_value(sema, expression, result) && !result->base;
}

/* A value's elements are in little-endian order in memory. */
static void store_elements(const lw_c_sema *sema, const value *source, const lw_c_type *type,
                           uint8_t *bytes)
{
    unsigned size = lw_c_get_scalar_bits(get_representation(sema, type)) / 8;
    for (unsigned i = 0; i < type->count * size; i++)
        bytes[i] = (uint8_t)(source->elements[i / size] >> (8 * (i % size)));
}

static void load_elements(const lw_c_sema *sema, const uint8_t *bytes, const lw_c_type *type,
                          value *result)
{
    unsigned size = lw_c_get_scalar_bits(get_representation(sema, type)) / 8;
    *result = (value){};
    for (unsigned i = 0; bytes && i < type->count * size; i++)
        result->elements[i / size] |= (uint64_t)bytes[i] << (8 * (i % size));
}

static bool add_scaled_index(lw_c_sema *sema, const lw_c_expression *index, uint32_t scale,
                             value *address)
{
    value operand;
    if (!evaluate_number(sema, index, &operand))
        return false;
    address->elements[0] += get_number(sema, &operand, index->type, 0).bits * scale;
    return true;
}

static bool evaluate_address(lw_c_sema *sema, const lw_c_expression *lvalue, value *result)
{
    uint64_t offset = 0;
    for (; lvalue->kind == LW_C_MEMBER || lvalue->kind == LW_C_ELEMENT; lvalue = lvalue->left) {
        result->elements[0] = 0;
        if (lvalue->kind == LW_C_ELEMENT &&
            !add_scaled_index(sema, lvalue->right, lw_c_get_size(lvalue->type), result))
            return false;
        if (lvalue->kind == LW_C_MEMBER && lvalue->member->is_bit_field)
            return false;
        offset += lvalue->kind == LW_C_MEMBER ? lvalue->member->offset : result->elements[0];
    }
    if (lvalue->kind == LW_C_VARIABLE && lvalue->variable->has_static_storage &&
        lvalue->type->qualifiers.space != LW_C_SPACE_LOCAL)
        *result = (value){.base = lvalue->variable};
    else if (lvalue->kind != LW_C_DEREFERENCE || !evaluate_value(sema, lvalue->left, result))
        return false;
    result->elements[0] += offset;
    return true;
}

/* Finds the constant data that an lvalue designates, if that has no addresses in it. */
static const lw_c_data *find_constant_data(lw_c_sema *sema, const lw_c_expression *lvalue,
                                           uint64_t *offset)
{
    value address;
    if (!evaluate_address(sema, lvalue, &address) || !address.base)
        return nullptr;
    const lw_c_data *data = address.base->data;
    lw_c_qualifiers qualifiers = address.base->type->qualifiers;
    *offset = address.elements[0];
    bool is_constant = (qualifiers.flags & LW_C_CONST || qualifiers.space == LW_C_SPACE_CONSTANT ||
                        address.base->is_string) &&
                       !(qualifiers.flags & LW_C_VOLATILE);
    return is_constant && data && !data->relocations.count && *offset <= data->size &&
                   lw_c_get_size(lvalue->type) <= data->size - *offset
               ? data
               : nullptr;
}

static bool evaluate_load(lw_c_sema *sema, const lw_c_expression *lvalue, value *result)
{
    if (lvalue->kind == LW_C_SWIZZLE)
        return evaluate_value(sema, lvalue, result);
    if (lvalue->kind == LW_C_COMPOUND_LITERAL)
        return lvalue->variable->initialiser->entries.count == 1 &&
               lvalue->variable->initialiser->entries.items[0].value &&
               evaluate_value(sema, lvalue->variable->initialiser->entries.items[0].value, result);
    uint64_t offset;
    const lw_c_data *data = find_constant_data(sema, lvalue, &offset);
    if (data)
        load_elements(sema, data->bytes ? data->bytes + offset : nullptr, lvalue->type, result);
    return data;
}

static bool evaluate_swizzle(lw_c_sema *sema, const lw_c_expression *swizzle, value *result)
{
    value vector;
    if (!(swizzle->left->is_lvalue ? evaluate_load : evaluate_value)(sema, swizzle->left, &vector))
        return false;
    *result = (value){};
    for (unsigned i = 0; i < swizzle->type->count; i++)
        result->elements[i] = vector.elements[lw_c_get_component(swizzle->components, i)];
    return true;
}

static bool evaluate_vector(lw_c_sema *sema, const lw_c_expression *vector, value *result)
{
    *result = (value){};
    for (unsigned i = 0, count = 0; i < vector->argument_count; i++) {
        value part;
        if (!evaluate_number(sema, vector->arguments[i], &part))
            return false;
        for (unsigned j = 0; j < vector->arguments[i]->type->count; j++)
            result->elements[count++] = part.elements[j];
    }
    return true;
}

static bool evaluate_conversion(lw_c_sema *sema, const lw_c_expression *conversion, value *result)
{
    const lw_c_type *from = conversion->left->type, *to = conversion->type;
    if (conversion->saturates || conversion->rounding || to->kind == LW_C_TYPE_VOID ||
        !evaluate_value(sema, conversion->left, result))
        return false;
    if (result->base) /* an address survives only at its full width */
        return lw_c_get_size(to) == lw_c_get_size(from) && !lw_c_has_float_elements(to) &&
               to->kind != LW_C_TYPE_VECTOR;
    if (conversion->kind == LW_C_REINTERPRET) {
        uint8_t bytes[sizeof result->elements] = {};
        store_elements(sema, result, from, bytes);
        load_elements(sema, bytes, to, result);
        return true;
    }
    lw_c_scalar source = get_representation(sema, from), target = get_representation(sema, to);
    for (unsigned i = to->count; i-- > 0;)
        if (source != target || from->count == 1)
            result->elements[i] =
                source == target
                    ? result->elements[0]
                    : lw_c_encode_number(
                          lw_c_convert_number(get_number(sema, result, from, i), source, target),
                          target);
    return true;
}

/* A true comparison is -1 in a vector. */
static uint64_t encode_result(const lw_c_expression *expression, lw_c_number number)
{
    lw_c_token_kind operator = expression->operator;
    bool is_mask =
        expression->type->count > 1 && (operator == LW_C_TOKEN_EXCLAMATION ||
                                        lw_c_is_logical(operator) || lw_c_is_comparison(operator));
    return lw_c_encode_number(is_mask ? (lw_c_number){-number.bits} : number,
                              expression->type->scalar);
}

static bool evaluate_operator(lw_c_sema *sema, const lw_c_expression *expression, value *result)
{
    const lw_c_type *type = expression->left->type;
    lw_c_scalar scalar = get_representation(sema, type);
    value right;
    bool is_binary = expression->kind == LW_C_BINARY;
    if (expression->operator == LW_C_TOKEN_COMMA ||
        !evaluate_value(sema, expression->left, result) ||
        (is_binary && !evaluate_number(sema, expression->right, &right)))
        return false;
    if (result->base && (!is_binary || (expression->operator != LW_C_TOKEN_PLUS &&
                                        expression->operator != LW_C_TOKEN_MINUS)))
        return false;
    for (unsigned i = 0; i < type->count; i++) {
        lw_c_number number = get_number(sema, result, type, i);
        if (!is_binary)
            number = lw_c_fold_unary(expression->operator, scalar, number);
        else if (!lw_c_fold_binary(expression->operator, scalar, &number,
                                   get_number(sema, &right, type, i)))
            return false;
        result->elements[i] = encode_result(expression, number);
    }
    return true;
}

static bool evaluate_pointer_difference(lw_c_sema *sema, const lw_c_expression *expression,
                                        value *result)
{
    value right;
    int64_t size = lw_c_get_size(expression->left->type->element);
    if (!evaluate_value(sema, expression->left, result) ||
        !evaluate_value(sema, expression->right, &right) || result->base != right.base || !size)
        return false;
    *result = (value){
        .elements = {(uint64_t)((int64_t)(result->elements[0] - right.elements[0]) / size)}};
    return true;
}

static bool evaluate_conditional(lw_c_sema *sema, const lw_c_expression *expression, value *result)
{
    const lw_c_type *type = expression->condition->type;
    value condition, if_false;
    if (!evaluate_number(sema, expression->condition, &condition))
        return false;
    if (type->count == 1)
        return evaluate_value(sema, condition.elements[0] ? expression->left : expression->right,
                              result);
    if (!evaluate_value(sema, expression->left, result) ||
        !evaluate_value(sema, expression->right, &if_false))
        return false;
    for (unsigned i = 0; i < type->count; i++)
        if (!(condition.elements[i] >> (lw_c_get_scalar_bits(type->scalar) - 1)))
            result->elements[i] = if_false.elements[i];
    return true;
}

static bool evaluate_node(lw_c_sema *sema, const lw_c_expression *expression, value *result)
{
    switch (expression->kind) {
    case LW_C_CONSTANT:
        result->base = nullptr;
        result->elements[0] =
            lw_c_encode_number(expression->number, get_representation(sema, expression->type));
        return true;
    case LW_C_LOAD:
        return evaluate_load(sema, expression->left, result);
    case LW_C_ADDRESS:
        return evaluate_address(sema, expression->left, result);
    case LW_C_SWIZZLE:
        return evaluate_swizzle(sema, expression, result);
    case LW_C_VECTOR:
        return evaluate_vector(sema, expression, result);
    case LW_C_CONVERT:
    case LW_C_REINTERPRET:
        return evaluate_conversion(sema, expression, result);
    case LW_C_UNARY:
    case LW_C_BINARY:
        return evaluate_operator(sema, expression, result);
    case LW_C_POINTER_OFFSET:
        return evaluate_value(sema, expression->left, result) &&
               add_scaled_index(sema, expression->right, lw_c_get_size(expression->type->element),
                                result);
    case LW_C_POINTER_DIFFERENCE:
        return evaluate_pointer_difference(sema, expression, result);
    case LW_C_CONDITIONAL:
        return evaluate_conditional(sema, expression, result);
    default:
        return false;
    }
}

/* An expression that is too deep for the C stack counts as not constant. */
static bool evaluate_value(lw_c_sema *sema, const lw_c_expression *expression, value *result)
{
    if (lw_c_is_aggregate(expression->type) || sema->evaluation_depth >= LW_C_MAX_NESTING / 2)
        return false;
    sema->evaluation_depth++;
    bool is_constant = evaluate_node(sema, expression, result);
    sema->evaluation_depth--;
    return is_constant;
}

bool lw_c_require_integer_constant(lw_c_sema *sema, lw_c_expression *expression, const char *role,
                                   int64_t *number)
{
    value result;
    expression = lw_c_convert_to_rvalue(sema, expression);
    if (lw_c_is_integer(expression->type) && evaluate_number(sema, expression, &result)) {
        *number = (int64_t)get_number(sema, &result, expression->type, 0).bits;
        return true;
    }
    if (!lw_c_is_error(expression))
        lw_c_report_error(sema->context, expression->location,
                          "%s must be an integer constant expression", role);
    return false;
}

static uint8_t *get_writable_bytes(lw_c_sema *sema, lw_c_data *data, lw_c_location location)
{
    if (!data->bytes) {
        if ((sema->data_bytes += data->size) > LW_C_MAX_DATA_BYTES)
            lw_c_report_fatal(sema->context, LW_ERROR_LIMIT, location,
                              "the initialised data exceeds the limit of %u MiB",
                              LW_C_MAX_DATA_BYTES >> 20);
        data->bytes = lw_arena_allocate(&sema->context->arena, data->size);
    }
    return data->bytes;
}

/* The relocations stay sorted by offset, so without designators this looks at the last one only. */
static void clear_range(lw_c_data *data, uint32_t offset, uint32_t size)
{
    if (data->bytes)
        memset(data->bytes + offset, 0, size);
    lw_c_relocation *items = data->relocations.items;
    uint32_t end = data->relocations.count;
    while (end && items[end - 1].offset >= offset + size)
        end--;
    uint32_t start = end;
    while (start && items[start - 1].offset >= offset)
        start--;
    if (start < end) {
        memmove(items + start, items + end, (data->relocations.count - end) * sizeof *items);
        data->relocations.count -= end - start;
    }
}

static void add_relocation(lw_c_sema *sema, lw_c_data *data, lw_c_relocation relocation)
{
    uint32_t index = data->relocations.count;
    lw_list_push(&sema->context->arena, &data->relocations, relocation);
    for (; index && data->relocations.items[index - 1].offset > relocation.offset; index--)
        data->relocations.items[index] = data->relocations.items[index - 1];
    data->relocations.items[index] = relocation;
}

/* Copies a string literal, a compound literal or a constant structure. */
static bool evaluate_aggregate(lw_c_sema *sema, const lw_c_initialiser_entry *entry,
                               lw_c_data *data)
{
    const lw_c_expression *source = entry->value;
    source = source->kind == LW_C_LOAD ? source->left : source;
    if (source->kind == LW_C_COMPOUND_LITERAL) {
        const lw_c_initialiser *inner = source->variable->initialiser;
        bool is_constant = true;
        for (uint32_t i = 0; is_constant && i < inner->entries.count; i++) {
            lw_c_initialiser_entry moved = inner->entries.items[i];
            moved.offset += entry->offset;
            is_constant = lw_c_evaluate_entry(sema, &moved, data);
        }
        return is_constant;
    }
    uint64_t offset;
    const lw_c_data *constant = find_constant_data(sema, source, &offset);
    if (constant && constant->bytes)
        memcpy(get_writable_bytes(sema, data, source->location) + entry->offset,
               constant->bytes + offset,
               MIN(lw_c_get_size(entry->type), lw_c_get_size(source->type)));
    return constant;
}

static void store_bit_field(uint8_t *bytes, const lw_c_member *field, uint64_t bits)
{
    uint64_t mask = lw_low_bits(field->bit_count) << field->bit_offset;
    bits = bits << field->bit_offset & mask;
    for (unsigned i = 0; i < field->unit_size; i++)
        bytes[i] = (uint8_t)((bytes[i] & ~(mask >> 8 * i)) | bits >> 8 * i);
}

bool lw_c_evaluate_entry(lw_c_sema *sema, const lw_c_initialiser_entry *entry, lw_c_data *data)
{
    if (!entry->bit_field)
        clear_range(data, entry->offset, lw_c_get_size(entry->type));
    if (!entry->value)
        return true;
    if (lw_c_is_aggregate(entry->type))
        return evaluate_aggregate(sema, entry, data);
    value result;
    if (!evaluate_value(sema, entry->value, &result) || (result.base && entry->bit_field))
        return false;
    if (result.base) {
        unsigned pointer_bits = sema->context->options.pointer_bits;
        add_relocation(sema, data,
                       (lw_c_relocation){entry->offset, result.base,
                                         lw_sign_extend(result.elements[0], pointer_bits)});
    } else if (data->bytes || result.elements[0] || entry->type->count > 1) {
        uint8_t *bytes = get_writable_bytes(sema, data, entry->value->location) + entry->offset;
        if (entry->bit_field)
            store_bit_field(bytes, entry->bit_field, result.elements[0]);
        else
            store_elements(sema, &result, entry->type, bytes);
    }
    return true;
}
