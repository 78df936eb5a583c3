/* Target-independent printf: each call appends a record to a buffer in global memory. Calls with
 * the same argument types share one helper function. */
#include "frontend/builtins/tables.h"
#include "ir/memory.h"

#include <lanewise/analysis.h>

#include <stddef.h>
#include <string.h>

lw_value *lw_get_printf_buffer(lw_function *function)
{
    if (!lw_kernel_prints(function))
        lw_add_parameter(function, lw_pointer_type(LW_SPACE_GLOBAL), LW_PRINTF_PARAMETER);
    return lw_list_last(&function->parameters).value;
}

static expr make_i32_constant(lw_builder *builder, uint32_t bits)
{
    return (expr){builder, lw_constant(builder->function, LW_I32, bits)};
}

static void define_string_length(lw_function *helper, lw_type pointer)
{
    g_auto(lw_builder) builder = lw_builder_for(helper);
    lw_value *text = lw_add_parameter(helper, pointer, "text")->value;
    lw_block *entry = lw_add_block(helper, "entry"), *scan = lw_add_block(helper, "scan");
    lw_block *done = lw_add_block(helper, "done");
    lw_move_to_end(&builder, entry);
    lw_build_jump(&builder, scan);

    lw_move_to_end(&builder, scan);
    expr length = {&builder, lw_add_phi(scan, LW_I32)};
    lw_value *address = lw_build_offset(&builder, text, length.value);
    expr byte = {&builder, lw_build_load(&builder, LW_I8, address, 1)};
    lw_value *next = add(length, 1).value;
    lw_build_branch(&builder, compare(byte, LW_EQUAL, 0).value, done, scan);
    lw_set_phi_operand(length.value, entry, make_i32_constant(&builder, 0).value);
    lw_set_phi_operand(length.value, scan, next);

    lw_move_to_end(&builder, done);
    lw_build_return(&builder, length.value);
}

/* Returns null unless `pointer` is a constant offset into a terminated constant string. */
static const char *get_constant_string(const lw_builtin_host *host, lw_value *pointer)
{
    int64_t offset;
    lw_value *base = lw_strip_constant_offsets(pointer, &offset);
    if (base->opcode != LW_OP_ADDRESS || base->immediate.global->space != LW_SPACE_CONSTANT)
        return nullptr;
    lw_global *global = base->immediate.global;
    host->initialise_global(host->data, global);
    bool is_terminated = global->bytes && (uint64_t)offset < global->size &&
                         memchr(global->bytes + offset, 0, global->size - (uint64_t)offset);
    return is_terminated ? (const char *)global->bytes + offset : nullptr;
}

static lw_value *build_string_length(const lw_builtin_call *call, lw_value *pointer)
{
    const char *text = get_constant_string(call->host, pointer);
    if (text)
        return make_i32_constant(call->builder, (uint32_t)strlen(text)).value;
    g_autofree char *name =
        g_strconcat("string_length.", lw_space_name(lw_pointer_space(pointer->type)), nullptr);
    lw_function *helper = call->host->get_helper(call->host->data, name, LW_I32);
    if (!helper->first_block)
        define_string_length(helper, pointer->type);
    return lw_build_call(call->builder, helper, &pointer, 1);
}

static expr build_item_size(expr size)
{
    return bit_and(add(size, sizeof(lw_printf_item) + 7), -8);
}

/* After the buffer, the helper's parameters are a value and its size for each item. */
static void write_items(lw_builder *builder, lw_value *item_address)
{
    const lw_parameter *parameters = builder->function->parameters.items;
    for (unsigned i = 1; i < builder->function->parameters.count; i += 2) {
        lw_value *value = parameters[i].value, *size = parameters[i + 1].value;
        bool is_string = lw_is_pointer(value->type);
        uint32_t type = i == 1 ? LW_PRINTF_FORMAT : is_string ? LW_PRINTF_STRING : value->type;
        lw_build_store(builder, item_address, make_i32_constant(builder, type).value, 8);
        lw_build_store(
            builder,
            lw_build_constant_offset(builder, item_address, offsetof(lw_printf_item, size)), size,
            4);
        lw_value *bytes = lw_build_constant_offset(builder, item_address, sizeof(lw_printf_item));
        if (is_string)
            lw_build_copy(builder, bytes, value, size, 1);
        else
            lw_build_store(builder, bytes, value, 8);
        item_address =
            lw_build_offset(builder, item_address, build_item_size((expr){builder, size}).value);
    }
}

static void define_printf(lw_function *helper, lw_value *const *arguments, unsigned count)
{
    g_auto(lw_builder) builder = lw_builder_for(helper);
    for (unsigned i = 0; i < count; i++)
        lw_add_parameter(helper, arguments[i]->type, nullptr);
    lw_value *buffer = helper->parameters.items[0].value;
    lw_block *entry = lw_add_block(helper, "entry"), *write = lw_add_block(helper, "write");
    lw_block *full = lw_add_block(helper, "full");

    lw_move_to_end(&builder, entry);
    expr size = make_i32_constant(&builder, 0);
    for (unsigned i = 2; i < count; i += 2)
        size = add(size, build_item_size(make_expr(size, helper->parameters.items[i].value)));
    lw_value *limit_field =
        lw_build_constant_offset(&builder, buffer, offsetof(lw_printf_header, limit));
    expr start = {&builder, lw_build_atomic(&builder, LW_ATOMIC_ADD, buffer, size.value)};
    expr limit = {&builder, lw_build_load(&builder, LW_I32, limit_field, 4)};
    limit.value->flags = LW_VOLATILE;
    expr fits = compare(add(start, size), LW_UNSIGNED | LW_LESS_EQUAL, limit);
    lw_build_branch(&builder, fits.value, write, full);

    lw_move_to_end(&builder, write);
    write_items(&builder, lw_build_offset(&builder, buffer, start.value));
    lw_build_return(&builder, make_i32_constant(&builder, 0).value);

    /* Clamps the write offset to just past the limit, so that it cannot wrap. */
    lw_move_to_end(&builder, full);
    lw_build_atomic(&builder, LW_ATOMIC_MINIMUM_UNSIGNED, limit_field, start.value);
    lw_build_atomic(&builder, LW_ATOMIC_MINIMUM_UNSIGNED, buffer, limit.value);
    lw_build_return(&builder, make_i32_constant(&builder, UINT32_MAX).value);
}

/* Whether the next argument is for %s. If the format is unknown, true for any constant pointer. */
static bool is_string_argument(const char **format, const lw_value *value)
{
    if (!*format)
        return value->type == lw_pointer_type(LW_SPACE_CONSTANT);
    lw_printf_conversion conversion;
    while (lw_printf_parse_next_conversion(*format, &conversion)) {
        *format = conversion.end;
        if (conversion.letter && conversion.letter != '%')
            return conversion.letter == 's' && lw_is_pointer(value->type);
    }
    return false;
}

/* Surplus arguments are not recorded: Intel's runtime would parse them as the next record. */
static unsigned count_used_arguments(const char *format, unsigned given_count)
{
    unsigned count = 1;
    lw_printf_conversion conversion;
    for (; format && lw_printf_parse_next_conversion(format, &conversion); format = conversion.end)
        count += conversion.letter && conversion.letter != '%';
    return format ? MIN(count, given_count) : given_count;
}

static lw_value *expand_printf(const lw_builtin_call *call)
{
    lw_builder *builder = call->builder;
    const lw_module *module = builder->function->module;
    /* A malformed initialiser does not return, so all are evaluated before any allocation. */
    const char *format = nullptr;
    for (unsigned i = call->count; i-- > 0;)
        format = get_constant_string(call->host, call->arguments[i]);
    g_autoptr(GString) name = g_string_new(LW_PRINTF_HELPER_PREFIX);
    unsigned used_count = count_used_arguments(format, call->count), count = 1 + 2 * used_count;
    g_autofree lw_value **arguments = lw_allocate_array(lw_value *, count);
    arguments[0] = lw_get_printf_buffer(builder->function);
    for (unsigned i = 0; i < used_count; i++) {
        expr value = get_argument(call, i);
        bool is_string = i == 0 || is_string_argument(&format, value.value);
        if (!is_string && lw_is_pointer(value.value->type))
            value = convert(LW_OP_POINTER_TO_INTEGER, lw_integer_type(module->pointer_bits), value);
        else if (get_bit_width(value) == 1)
            value = resize(LW_I32, value, false);
        lw_type type = value.value->type;
        arguments[1 + 2 * i] = value.value;
        arguments[2 + 2 * i] = is_string
                                   ? build_string_length(call, value.value)
                                   : make_i32_constant(builder, lw_type_size(module, type)).value;
        g_string_append_printf(name, "%s%s", i ? "." : "",
                               is_string ? lw_space_name(lw_pointer_space(type))
                                         : lw_type_name(type).text);
    }
    lw_function *helper = call->host->get_helper(call->host->data, name->str, LW_I32);
    if (!helper->first_block)
        define_printf(helper, arguments, count);
    return lw_build_call(builder, helper, arguments, count);
}

const lw_builtin lw_printf_builtins[] = {
    EXPANSION(Printf, "printf", "z:r*", expand_printf, 0),
    {0},
};
