/* Look-up of built-in functions, type checking of calls, and scalarisation of vector calls. */
#include "frontend/builtins/control_flow.h"
#include "frontend/builtins/tables.h"

#include <string.h>

static const lw_builtin *find_builtin(uint32_t number)
{
    static const lw_builtin *const tables[] = {
        lw_float_builtins,          lw_integer_builtins,   lw_vector_builtins,
        lw_exponential_builtins,    lw_logarithm_builtins, lw_trigonometric_builtins,
        lw_power_builtins,          lw_geometric_builtins, lw_inverse_trigonometric_builtins,
        lw_error_function_builtins, lw_gamma_builtins,     lw_remainder_builtins,
        lw_printf_builtins,
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const lw_builtin *row = tables[i]; row->name; row++)
            if (row->number == number)
                return row;
    return nullptr;
}

const lw_builtin *lw_find_extended_builtin(uint32_t number)
{
    return number < LW_CORE_BUILTIN ? find_builtin(number) : nullptr;
}

const lw_builtin *lw_find_core_builtin(uint32_t opcode)
{
    return find_builtin(LW_CORE_BUILTIN + opcode);
}

static bool is_non_boolean_integer(lw_type type)
{
    return lw_is_integer(type) && lw_element_type(type) != LW_I1;
}

static bool matches_type_letter(char letter, lw_type type, lw_type model)
{
    bool has_same_count = lw_element_count(type) == lw_element_count(model);
    switch (letter) {
    case 'f':
        return type == model && lw_is_float(type);
    case 'i':
        return type == model && is_non_boolean_integer(type);
    case 'g':
        return type == model && (lw_is_float(type) || is_non_boolean_integer(type));
    case 'l':
    case 'b':
        return has_same_count && lw_element_type(type) == LW_I1;
    case 'B':
        return type == LW_I1;
    case 'e':
        return type == lw_element_type(model);
    case 'n':
        return has_same_count && lw_element_type(type) == LW_I32;
    case 'u':
        return matches_type_letter('m', type, model) &&
               lw_element_bits(type) == lw_element_bits(model);
    case 'h':
        return matches_type_letter('m', type, model) &&
               2 * lw_element_bits(type) == lw_element_bits(model);
    case 'm':
        return has_same_count && is_non_boolean_integer(type);
    case 's':
        return lw_element_type(type) == lw_element_type(model);
    case 'p':
        return lw_is_pointer(type) && lw_pointer_space(type) != LW_SPACE_CONSTANT;
    case 'r':
        return lw_is_pointer(type);
    case 'z':
        return is_non_boolean_integer(type) && !lw_is_vector(type);
    default:
        return type == LW_VOID;
    }
}

static lw_type get_generic_type(const lw_builtin_call *call)
{
    const char *signature = call->builtin->signature;
    size_t position = strcspn(signature, "figl");
    return position == 0 || !signature[position] ? call->type : call->arguments[position - 2]->type;
}

bool lw_check_builtin_call(lw_builtin_call *call)
{
    const char *letters = call->builtin->signature + 2;
    size_t count = strcspn(letters, "*");
    if (letters[count] ? call->count < count : call->count != count)
        return false;
    lw_type model = get_generic_type(call);
    for (unsigned i = 0; i < count; i++) {
        lw_value **value = &call->arguments[i];
        if (lw_is_vector(model) && (*value)->type <= LW_F64 && strchr("fign", letters[i]))
            *value = lw_build_splat(call->builder, *value, lw_element_count(model));
        if (!matches_type_letter(letters[i], (*value)->type, model))
            return false;
    }
    return matches_type_letter(call->builtin->signature[0], call->type, model);
}

/* The type of the result that is stored through the pointer argument. */
static lw_type get_second_result_type(const lw_builtin_call *call)
{
    uint32_t number = call->builtin->number;
    return number == OpenCLstd_Remquo || number == OpenCLstd_Lgamma_r || number == OpenCLstd_Frexp
               ? LW_I32
               : call->type;
}

static lw_value *expand_call(const lw_builtin_call *call)
{
    const lw_builtin *builtin = call->builtin;
    if (has_trait(call, LW_BUILTIN_HAS_BRANCHES))
        return lw_expand_in_helper(call, builtin->expand);
    if (builtin->expand)
        return builtin->expand(call);
    unsigned flags = call->flags | lw_get_opencl_flags(builtin->variant, call->type);
    return lw_build(call->builder, (lw_operation){.opcode = builtin->variant,
                                                  .type = call->type,
                                                  .flags = lw_is_float(call->type) ? flags : 0,
                                                  .operand_count = call->count,
                                                  .operands = call->arguments});
}

lw_value *lw_build_builtin(const lw_builtin_call *call)
{
    if (!has_trait(call, LW_BUILTIN_SCALARISED | LW_BUILTIN_HAS_BRANCHES) ||
        !lw_is_vector(call->type))
        return expand_call(call);

    lw_builder *builder = call->builder;
    lw_value *arguments[3], *results[LW_MAX_ELEMENTS];
    lw_builtin_call scalar_call = *call;
    scalar_call.type = lw_element_type(call->type);
    scalar_call.arguments = arguments;
    unsigned count = lw_element_count(call->type);
    unsigned stride = lw_element_bits(get_second_result_type(call)) / 8;
    for (unsigned element = 0; element < count; element++) {
        for (unsigned i = 0; i < call->count; i++)
            arguments[i] =
                lw_is_pointer(call->arguments[i]->type)
                    ? lw_build_constant_offset(builder, call->arguments[i], element * stride)
                    : lw_build_element(builder, call->arguments[i], element);
        results[element] = expand_call(&scalar_call);
    }
    return lw_build_vector(builder, results, count);
}
