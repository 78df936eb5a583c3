/* Flattens the type of a by-value or result parameter into the list of members by which a calling
 * convention classifies it.
 *
 * A SPIR-V structure cannot describe a union, or tell padding from data. A producer states those in
 * the structure's name, in the syntax of the IR's text form:
 *
 *   OpName %type "union.number members(f32 at 0, i32 at 0)"
 *
 * Without that list, clang's unions and explicitly padded structures get no members. A back end
 * that needs them then reports an error. */
#include "frontend/spirv/unit.h"

#include "ir/text/lexer.h"

#include <string.h>

enum {
    /* Conventions pass a larger aggregate in registers only if it wraps a vector. */
    MAX_SMALL_AGGREGATE_BYTES = 16,
    MAX_VECTOR_AGGREGATE_BYTES = 64,
};

typedef struct {
    const lw_spirv_cursor *cursor;
    lw_function *function;
    lw_member_list members;
    bool is_incomplete, has_byte_array;
} member_collector;

static void add_listed_members(member_collector *collector, const lw_spirv_type *type,
                               const char *text, uint32_t offset)
{
    unsigned first = collector->members.count;
    lw_lexer lexer;
    lw_lexer_init(&lexer, text, strlen(text), "", &collector->function->arena, nullptr);
    lw_accept_members(&lexer, &collector->function->arena, &collector->members);
    lw_spirv_require(collector->cursor, !lexer.failed,
                     "the type name \"%s\" is malformed: expected members(TYPE at OFFSET, ...)",
                     type->name);
    for (unsigned i = first; i < collector->members.count; i++) {
        lw_member *member = &collector->members.items[i];
        uint64_t end =
            (uint64_t)member->offset + lw_type_size(collector->function->module, member->type);
        lw_spirv_require(collector->cursor, end <= type->size,
                         "the type name \"%s\" lists a member beyond the type's %u bytes",
                         type->name, type->size);
        member->offset += offset;
    }
}

/* clang keeps one member of a union. The others do not matter if that is an integer that fills it,
 * since the integer class takes precedence. */
static bool is_incomplete_union(const lw_spirv_type *type)
{
    return type->name && g_str_has_prefix(type->name, "union.") &&
           !(type->count == 1 && type->members[0].type->opcode == SpvOpTypeInt);
}

static void add_members(member_collector *collector, const lw_spirv_type *type, uint32_t offset)
{
    if (!type->size)
        return;
    if (!type->is_aggregate) {
        collector->is_incomplete |= type->unsupported != nullptr;
        lw_list_push(&collector->function->arena, &collector->members,
                     (lw_member){type->type, offset});
        return;
    }
    const char *list = type->name ? strstr(type->name, "members(") : nullptr;
    if (list) {
        add_listed_members(collector, type, list, offset);
        return;
    }
    collector->is_incomplete |= is_incomplete_union(type);
    collector->has_byte_array |= type->element && type->element->type == LW_I8;
    for (uint32_t i = 0; i < type->count; i++) {
        uint64_t member_offset = offset;
        const lw_spirv_type *member =
            lw_spirv_get_element_type(collector->cursor, type, i, &member_offset);
        add_members(collector, member, (uint32_t)member_offset);
    }
}

static bool has_wide_vector(const lw_module *module, const lw_member_list *members)
{
    for (unsigned i = 0; i < members->count; i++)
        if (lw_type_size(module, members->items[i].type) > MAX_SMALL_AGGREGATE_BYTES)
            return true;
    return false;
}

void lw_spirv_describe_members(const lw_spirv_cursor *cursor, const lw_spirv_type *aggregate,
                               lw_function *function, lw_parameter *parameter)
{
    if (function->is_kernel || aggregate->size > MAX_VECTOR_AGGREGATE_BYTES)
        return;
    member_collector collector = {.cursor = cursor, .function = function};
    add_members(&collector, aggregate, 0);
    /* clang pads with byte arrays where an `aligned` attribute exceeds the natural alignment. */
    bool may_have_padding = collector.has_byte_array && parameter->alignment > aggregate->alignment;
    if (collector.is_incomplete || may_have_padding ||
        (aggregate->size > MAX_SMALL_AGGREGATE_BYTES &&
         !has_wide_vector(function->module, &collector.members)))
        return;
    parameter->has_members = true;
    parameter->members = collector.members;
}
