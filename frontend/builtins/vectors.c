/* Vector loads, stores, selects and shuffles, and work-group copies. */
#include "frontend/builtins/tables.h"

#include "ir/bits.h"

static lw_type get_size_type(const lw_builder *builder)
{
    return lw_integer_type(builder->function->module->pointer_bits);
}

/* The last two arguments are an index, in units of `type`, and a base pointer. */
static lw_value *build_element_address(const lw_builtin_call *call, lw_type type)
{
    unsigned count = lw_element_count(type);
    count += count == 3 && has_trait(call, LW_BUILTIN_PADDED);
    expr index = resize(get_size_type(call->builder), get_argument(call, call->count - 2), false);
    lw_value *stride = make_constant(index, count * lw_element_bits(type) / 8).value;
    lw_value *bytes =
        lw_build_flagged(call->builder, LW_OP_MULTIPLY, LW_NO_SIGNED_WRAP, index.value, stride);
    return lw_build_offset(call->builder, call->arguments[call->count - 1], bytes);
}

static unsigned get_alignment(const lw_builtin_call *call, lw_type type)
{
    unsigned count = has_trait(call, LW_BUILTIN_PADDED) ? lw_element_count(type) : 1;
    return (count + (count == 3)) * lw_element_bits(type) / 8;
}

static expr build_vector_load(const lw_builtin_call *call, lw_type type)
{
    lw_value *address = build_element_address(call, type);
    return (expr){call->builder,
                  lw_build_load(call->builder, type, address, get_alignment(call, type))};
}

static lw_value *build_vector_store(const lw_builtin_call *call, lw_value *value)
{
    lw_value *address = build_element_address(call, value->type);
    return lw_build_store(call->builder, address, value, get_alignment(call, value->type));
}

static lw_value *expand_load(const lw_builtin_call *call)
{
    return build_vector_load(call, call->type).value;
}

static lw_value *expand_store(const lw_builtin_call *call)
{
    return build_vector_store(call, call->arguments[0]);
}

static lw_value *expand_load_half(const lw_builtin_call *call)
{
    expr halves = build_vector_load(call, lw_vector_type(LW_I16, lw_element_count(call->type)));
    return convert(LW_OP_FLOAT_CONVERT, call->type, lw_convert_half_to_float(halves)).value;
}

static lw_value *expand_store_half(const lw_builtin_call *call)
{
    return build_vector_store(
        call, lw_convert_float_to_half(get_argument(call, 0), call->rounding).value);
}

static lw_value *expand_nothing(const lw_builtin_call *)
{
    return nullptr;
}

static lw_value *expand_select(const lw_builtin_call *call)
{
    lw_condition selects_second = lw_is_vector(call->type) ? LW_LESS : LW_NOT_EQUAL;
    expr condition = compare(get_argument(call, 2), selects_second, 0);
    return select_value(condition, get_argument(call, 1), get_argument(call, 0)).value;
}

static lw_value *expand_bitselect(const lw_builtin_call *call)
{
    expr first = as_integer(get_argument(call, 0)), second = as_integer(get_argument(call, 1));
    expr flipped_bits = bit_and(bit_xor(first, second), as_integer(get_argument(call, 2)));
    return convert(LW_OP_BITCAST, call->type, bit_xor(first, flipped_bits)).value;
}

/* any and all. The row's variant is the opcode of the reduction. */
static lw_value *expand_reduction(const lw_builtin_call *call)
{
    expr conditions = get_argument(call, 0), result = extract_element(conditions, 0);
    for (unsigned i = 1; i < lw_element_count(conditions.value->type); i++)
        result = apply_binary(call->builtin->variant, result, extract_element(conditions, i));
    return result.value;
}

static expr extract_modulo(expr vector, expr index)
{
    if (!lw_is_vector(vector.value->type))
        return vector;
    index = bit_and(index, lw_element_count(vector.value->type) - 1);
    return make_expr(vector, lw_build_extract(vector.builder, vector.value, index.value));
}

static lw_value *expand_shuffle(const lw_builtin_call *call)
{
    expr mask = get_argument(call, call->count - 1);
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned i = 0; i < lw_element_count(call->type); i++) {
        expr index = resize(LW_I32, extract_element(mask, i), false);
        expr element = extract_modulo(get_argument(call, 0), index);
        if (call->count == 3) {
            expr operand_bit = bit_and(index, lw_element_count(call->arguments[0]->type));
            element = select_value(compare(operand_bit, LW_EQUAL, 0), element,
                                   extract_modulo(get_argument(call, 1), index));
        }
        elements[i] = element.value;
    }
    return lw_build_vector(call->builder, elements, lw_element_count(call->type));
}

static expr build_work_item_query(lw_builder *builder, lw_opcode opcode, unsigned dimension)
{
    return (expr){builder, lw_build_work_item(builder, opcode, get_size_type(builder), dimension)};
}

/* for (i = linear local id; i < count; i += group size) copy element i. The stride applies to the
 * global pointer. */
static void define_group_copy(lw_function *helper, lw_value *const *arguments, unsigned size)
{
    static const char *const names[] = {"to", "from", "count", "stride"};
    g_auto(lw_builder) builder = lw_builder_for(helper);
    expr parameters[4];
    for (unsigned i = 0; i < 4; i++)
        parameters[i] =
            (expr){&builder, lw_add_parameter(helper, arguments[i]->type, names[i])->value};
    lw_block *entry = lw_add_block(helper, "entry"), *test = lw_add_block(helper, "test");
    lw_block *copy = lw_add_block(helper, "copy"), *done = lw_add_block(helper, "done");

    lw_move_to_end(&builder, entry);
    expr first = build_work_item_query(&builder, LW_OP_LOCAL_ID, 2),
         step = build_work_item_query(&builder, LW_OP_LOCAL_SIZE, 2);
    for (unsigned dimension = 2; dimension-- > 0;) {
        expr extent = build_work_item_query(&builder, LW_OP_LOCAL_SIZE, dimension);
        first = add(multiply(first, extent),
                    build_work_item_query(&builder, LW_OP_LOCAL_ID, dimension));
        step = multiply(step, extent);
    }
    lw_build_jump(&builder, test);

    lw_move_to_end(&builder, test);
    expr index = {&builder, lw_add_phi(test, first.value->type)};
    lw_build_branch(&builder, compare(index, LW_UNSIGNED | LW_LESS, parameters[2]).value, copy,
                    done);

    lw_move_to_end(&builder, copy);
    lw_value *addresses[2];
    for (unsigned i = 0; i < 2; i++) {
        bool is_strided = arguments[i]->type != lw_pointer_type(LW_SPACE_LOCAL);
        expr element_index = is_strided ? multiply(index, parameters[3]) : index;
        addresses[i] =
            lw_build_offset(&builder, parameters[i].value, multiply(element_index, size).value);
    }
    lw_build_copy(&builder, addresses[0], addresses[1], make_constant(index, size).value, size);
    lw_value *next = add(index, step).value;
    lw_build_jump(&builder, test);
    lw_set_phi_operand(index.value, entry, first.value);
    lw_set_phi_operand(index.value, copy, next);

    lw_move_to_end(&builder, done);
    lw_build_return(&builder, nullptr);
}

void lw_build_group_copy(lw_builder *builder, const lw_builtin_host *host, lw_value *to,
                         lw_value *from, unsigned element_size, lw_value *count, lw_value *stride)
{
    char name[64];
    g_snprintf(name, sizeof name, "group_copy.%s.%s.%u", lw_space_name(lw_pointer_space(to->type)),
               lw_space_name(lw_pointer_space(from->type)), element_size);
    lw_value *arguments[] = {to, from, count, stride};
    lw_function *helper = host->get_helper(host->data, name, LW_VOID);
    if (!helper->first_block)
        define_group_copy(helper, arguments, element_size);
    lw_build_call(builder, helper, arguments, G_N_ELEMENTS(arguments));
}

enum {
    HAS_COUNT = LW_BUILTIN_LAST_IS_COUNT,
    HAS_ROUNDING = LW_BUILTIN_LAST_IS_ROUNDING,
    PADDED = LW_BUILTIN_PADDED,
};

const lw_builtin lw_vector_builtins[] = {
    EXPANSION(Vloadn, "vload", "g:zr", expand_load, HAS_COUNT),
    EXPANSION(Vstoren, "vstore", "v:gzp", expand_store, 0),
    EXPANSION(Select, "select", "g:ggm", expand_select, 0),
    EXPANSION(Bitselect, "bitselect", "g:ggg", expand_bitselect, 0),
    EXPANSION(Shuffle, "shuffle", "g:sm", expand_shuffle, 0),
    EXPANSION(Shuffle2, "shuffle2", "g:ssm", expand_shuffle, 0),
    EXPANSION(Vload_half, "vload_half", "f:zr", expand_load_half, 0),
    EXPANSION(Vload_halfn, "vload_half", "f:zr", expand_load_half, HAS_COUNT),
    EXPANSION(Vloada_halfn, "vloada_half", "f:zr", expand_load_half, HAS_COUNT | PADDED),
    EXPANSION(Vstore_half, "vstore_half", "v:fzp", expand_store_half, 0),
    EXPANSION(Vstore_half_r, "vstore_half", "v:fzp", expand_store_half, HAS_ROUNDING),
    EXPANSION(Vstore_halfn, "vstore_half", "v:fzp", expand_store_half, 0),
    EXPANSION(Vstore_halfn_r, "vstore_half", "v:fzp", expand_store_half, HAS_ROUNDING),
    EXPANSION(Vstorea_halfn, "vstorea_half", "v:fzp", expand_store_half, PADDED),
    EXPANSION(Vstorea_halfn_r, "vstorea_half", "v:fzp", expand_store_half, PADDED | HAS_ROUNDING),
    EXPANSION(Prefetch, "prefetch", "v:rz", expand_nothing, 0),
    ROW(LW_CORE_BUILTIN + SpvOpAny, "any", "B:l", expand_reduction, LW_OP_OR, 0),
    ROW(LW_CORE_BUILTIN + SpvOpAll, "all", "B:l", expand_reduction, LW_OP_AND, 0),
    {0},
};
