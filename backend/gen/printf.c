/* Generates the printf helpers for Intel's runtime. printf.h describes the buffer. */
#include "backend/gen/printf.h"

#include "ir/module.h"
#include "ir/printf.h"

#include <lanewise/builder.h>

const uint8_t lw_gen_printf_type_codes[LW_F64 + 1][2] = {
    [LW_I8] = {1, 9},   [LW_I16] = {2, 10}, [LW_I32] = {3, 11},
    [LW_I64] = {6, 12}, [LW_F32] = {4, 13}, [LW_F64] = {8, 14},
};

typedef struct {
    lw_global *constant_base, *string_base;
} section_bases;

static lw_value *get_parameter(const lw_function *function, unsigned index)
{
    return function->parameters.items[index].value;
}

static bool is_printf_helper(const lw_function *function)
{
    return function->is_internal && function->first_block &&
           g_str_has_prefix(function->name, LW_PRINTF_HELPER_PREFIX) &&
           function->return_type == LW_I32 && function->parameters.count >= 3 &&
           get_parameter(function, 0)->type == lw_pointer_type(LW_SPACE_GLOBAL) &&
           lw_is_pointer(get_parameter(function, 1)->type);
}

static bool has_supported_arguments(const lw_function *helper)
{
    for (unsigned i = 1; i < helper->parameters.count; i += 2) {
        lw_type type = get_parameter(helper, i)->type;
        if (lw_is_pointer(type) ? lw_pointer_space(type) != LW_SPACE_CONSTANT
                                : lw_element_type(type) == LW_I1)
            return false;
    }
    return true;
}

/* The string section is a copy of the constant section, so any constant pointer translates. */
static lw_value *build_host_address(lw_builder *builder, const section_bases *bases,
                                    lw_value *pointer)
{
    lw_value *constant_base = lw_address(builder->function, bases->constant_base);
    lw_value *string_base = lw_address(builder->function, bases->string_base);
    lw_value *displacement =
        lw_build_subtract(builder, lw_build_pointer_to_integer(builder, LW_I64, string_base),
                          lw_build_pointer_to_integer(builder, LW_I64, constant_base));
    return lw_build_add(builder, lw_build_pointer_to_integer(builder, LW_I64, pointer),
                        displacement);
}

/* Stores `value` at `offset` of the record, and returns the offset of the next value. */
static uint32_t store_value(lw_builder *builder, lw_value *record, uint32_t offset, lw_value *value)
{
    lw_build_store(builder, lw_build_constant_offset(builder, record, offset), value, 4);
    return offset + lw_gen_get_printf_value_size(value->type);
}

/* Returns the size of the record. */
static uint32_t store_record(lw_builder *builder, const section_bases *bases, lw_value *record)
{
    lw_function *helper = builder->function;
    uint32_t offset = store_value(builder, record, 0,
                                  build_host_address(builder, bases, get_parameter(helper, 1)));
    for (unsigned i = 3; i < helper->parameters.count; i += 2) {
        lw_value *value = get_parameter(helper, i);
        bool is_string = lw_is_pointer(value->type), is_vector = lw_is_vector(value->type);
        unsigned code = is_string
                            ? LW_GEN_PRINTF_STRING
                            : lw_gen_printf_type_codes[lw_element_type(value->type)][is_vector];
        offset = store_value(builder, record, offset, lw_constant(helper, LW_I32, code));
        if (is_vector)
            offset = store_value(builder, record, offset,
                                 lw_constant(helper, LW_I32, lw_element_count(value->type)));
        offset = store_value(builder, record, offset,
                             is_string ? build_host_address(builder, bases, value) : value);
    }
    return offset;
}

static void define_helper(lw_function *helper, const section_bases *bases)
{
    g_auto(lw_builder) builder = lw_builder_for(helper);
    lw_value *buffer = get_parameter(helper, 0);
    lw_block *entry = lw_add_block(helper, "entry"), *write = lw_add_block(helper, "write");
    lw_block *full = lw_add_block(helper, "full");

    lw_move_to_end(&builder, entry);
    lw_instruction *start =
        lw_build_atomic(&builder, LW_ATOMIC_ADD, buffer, lw_undefined(helper, LW_I32));

    lw_move_to_end(&builder, write);
    uint32_t size = store_record(&builder, bases, lw_build_offset(&builder, buffer, start));
    lw_build_return(&builder, lw_constant(helper, LW_I32, 0));

    lw_set_operand(start, 1, lw_constant(helper, LW_I32, size));
    lw_move_to_end(&builder, entry);
    lw_value *end = lw_build_with_constant(&builder, LW_OP_ADD, start, size);
    lw_value *capacity = lw_constant(helper, LW_I32, LW_GEN_PRINTF_BUFFER_SIZE);
    lw_build_branch(&builder,
                    lw_build_compare(&builder, LW_UNSIGNED | LW_LESS_EQUAL, end, capacity), write,
                    full);

    /* The runtime parses all the bytes counted, so a failed reservation is undone. */
    lw_move_to_end(&builder, full);
    lw_build_atomic(&builder, LW_ATOMIC_MINIMUM_UNSIGNED, buffer, start);
    lw_build_return(&builder, lw_constant(helper, LW_I32, UINT32_MAX));
}

void lw_gen_replace_printf_helpers(lw_module *module, GPtrArray *owned_functions)
{
    bool has_helpers = false;
    for (unsigned i = 0; i < module->functions.count; i++) {
        if (!is_printf_helper(module->functions.items[i]))
            continue;
        if (!has_supported_arguments(module->functions.items[i]))
            return;
        has_helpers = true;
    }
    if (!has_helpers)
        return;

    section_bases bases = {lw_add_global(module, LW_GEN_CONSTANT_BASE, LW_SPACE_CONSTANT, 0, 1),
                           lw_add_global(module, LW_GEN_STRING_BASE, LW_SPACE_CONSTANT, 0, 1)};
    module->functions.items = lw_arena_copy(&module->arena, module->functions.items,
                                            module->functions.count * sizeof(lw_function *));
    module->functions.capacity = module->functions.count;
    for (unsigned i = 0; i < module->functions.count; i++) {
        const lw_function *original = module->functions.items[i];
        if (!is_printf_helper(original))
            continue;
        lw_function *helper = lw_function_new(module, original->name, LW_I32);
        g_ptr_array_add(owned_functions, helper);
        helper->index = i;
        helper->is_internal = true;
        for (unsigned j = 0; j < original->parameters.count; j++)
            lw_add_parameter(helper, get_parameter(original, j)->type, nullptr);
        define_helper(helper, &bases);
        module->functions.items[i] = helper;
    }
}
