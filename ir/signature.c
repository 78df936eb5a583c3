#include "ir/signature.h"

static lw_argument_kind get_expected_kind(const lw_parameter *parameter)
{
    lw_type type = parameter->value->type;
    if (!lw_is_pointer(type) || parameter->by_value_size)
        return LW_ARGUMENT_VALUE;
    return lw_pointer_space(type) == LW_SPACE_LOCAL ? LW_ARGUMENT_LOCAL : LW_ARGUMENT_BUFFER;
}

static bool check_argument(const lw_function *function, unsigned index, const lw_argument *argument,
                           GError **error)
{
    static const char *const kind_names[] = {
        [LW_ARGUMENT_BUFFER] = "a buffer",
        [LW_ARGUMENT_LOCAL] = "local memory",
        [LW_ARGUMENT_VALUE] = "a value",
    };
    const lw_parameter *parameter = &function->parameters.items[index];
    lw_type type = parameter->value->type;
    if (argument->kind != get_expected_kind(parameter))
        return lw_fail(error, LW_ERROR_INVALID, "argument %u of @%s must be %s", index,
                       function->name, kind_names[get_expected_kind(parameter)]);
    if (argument->kind != LW_ARGUMENT_VALUE)
        return true;
    /* Lowering turns a three-element vector into a by-value structure, which is invisible to the
     * caller. */
    bool may_be_padded = parameter->by_value_size || lw_element_count(type) == 3;
    size_t size =
        parameter->by_value_size ? parameter->by_value_size : lw_type_size(function->module, type);
    if (argument->data &&
        (argument->size == size || (may_be_padded && argument->size * 3 == size * 4)))
        return true;
    return lw_fail(error, LW_ERROR_INVALID, "argument %u of @%s must have %zu bytes, not %zu",
                   index, function->name, size, argument->data ? argument->size : 0);
}

bool lw_check_arguments(const lw_function *function, const lw_argument *arguments, unsigned count,
                        GError **error)
{
    if (count != function->parameters.count)
        return lw_fail(error, LW_ERROR_INVALID, "@%s takes %u arguments, not %u", function->name,
                       function->parameters.count, count);
    for (unsigned i = 0; i < count; i++)
        if (!check_argument(function, i, &arguments[i], error))
            return false;
    return true;
}
