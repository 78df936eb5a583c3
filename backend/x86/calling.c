/* Classifies aggregates by eightbytes and assigns argument locations. */
#include "backend/x86/calling.h"

#include "ir/bits.h"

enum {
    EIGHTBYTE = 8,
    MAX_BYTES_IN_REGISTERS = 16,
    MAX_EIGHTBYTES = 8, /* of a ZMM register */
    MAX_STACK_BYTES = 1 << 24,
    /* Realigning RSP by more could skip the stack's guard page. */
    MAX_ARGUMENT_ALIGNMENT = 1024,
};

/* The psABI's classes, ordered so that merging two gives the greater. */
typedef enum {
    NO_CLASS,
    SSEUP,
    SSE,
    INTEGER,
} eightbyte_class;

typedef enum {
    PASS_IN_REGISTERS,
    PASS_IN_MEMORY,
    /* Unsupported, except in an internal function, which uses memory for them. */
    PASS_IN_WIDE_REGISTER,
    PASS_UNKNOWN,
} passing_mode;

lw_x86_register_class lw_x86_classify_type(lw_type type)
{
    bool is_sse = lw_is_vector(type) ? lw_element_count(type) * lw_element_bits(type) > 32
                                     : lw_is_float(type);
    return is_sse ? LW_X86_CLASS_SSE : LW_X86_CLASS_INTEGER;
}

static uint32_t get_aggregate_size(const lw_parameter *parameter)
{
    return MAX(parameter->by_value_size, parameter->result_size);
}

/* A vector of three elements has the size and alignment of one of four. */
static uint32_t get_padded_size(uint32_t size)
{
    return 1U << lw_log2(2 * size - 1);
}

/* Merges each member's class into `classes`. Returns false if a member is misaligned. */
static bool merge_member_classes(const lw_module *module, const lw_member_list *members,
                                 eightbyte_class *classes)
{
    for (unsigned i = 0; i < members->count; i++) {
        lw_member member = members->items[i];
        uint32_t size = get_padded_size(lw_type_size(module, member.type));
        if (member.offset % size)
            return false;
        eightbyte_class member_class =
            lw_x86_classify_type(member.type) == LW_X86_CLASS_SSE ? SSE : INTEGER;
        for (uint32_t offset = member.offset; offset < member.offset + size; offset += EIGHTBYTE) {
            classes[offset / EIGHTBYTE] = MAX(classes[offset / EIGHTBYTE], member_class);
            member_class = SSEUP;
        }
    }
    return true;
}

static bool is_single_vector(const eightbyte_class *classes, unsigned count)
{
    for (unsigned i = 1; i < count; i++)
        if (classes[i] != SSEUP)
            return false;
    return classes[0] == SSE;
}

/* For PASS_IN_REGISTERS, sets the parts of `location` apart from their register indices. */
static passing_mode classify_aggregate(const lw_module *module, const lw_parameter *parameter,
                                       lw_x86_location *location)
{
    uint32_t size = get_aggregate_size(parameter);
    *location = (lw_x86_location){.size = size};
    if (!parameter->has_members)
        return size > MAX_BYTES_IN_REGISTERS ? PASS_IN_MEMORY : PASS_UNKNOWN;
    eightbyte_class classes[MAX_EIGHTBYTES] = {};
    if (size > MAX_EIGHTBYTES * EIGHTBYTE ||
        !merge_member_classes(module, &parameter->members, classes))
        return PASS_IN_MEMORY;
    unsigned count = (size + EIGHTBYTE - 1) / EIGHTBYTE;
    if (size > MAX_BYTES_IN_REGISTERS)
        return is_single_vector(classes, count) ? PASS_IN_WIDE_REGISTER : PASS_IN_MEMORY;

    uint32_t part_size = is_single_vector(classes, count) ? size : EIGHTBYTE;
    for (uint32_t offset = 0; offset < size; offset += part_size) {
        eightbyte_class part_class = classes[offset / EIGHTBYTE];
        if (part_class != NO_CLASS)
            location->parts[location->part_count++] = (lw_x86_register_part){
                .register_class = part_class == INTEGER ? LW_X86_CLASS_INTEGER : LW_X86_CLASS_SSE,
                .offset = offset,
                .size = MIN(size - offset, part_size)};
    }
    return PASS_IN_REGISTERS;
}

static lw_x86_location classify_value(const lw_module *module, lw_type type)
{
    uint32_t size = lw_type_size(module, type);
    return (lw_x86_location){
        .size = size,
        .part_count = 1,
        .parts = {{.register_class = lw_x86_classify_type(type), .size = size}}};
}

/* Gives every part of `location` a register, or none of them if too few are left. */
static bool assign_registers(lw_x86_location *location, unsigned used[LW_X86_CLASS_COUNT])
{
    unsigned next[] = {used[LW_X86_CLASS_INTEGER], used[LW_X86_CLASS_SSE]};
    for (unsigned i = 0; i < location->part_count; i++)
        location->parts[i].index = next[location->parts[i].register_class]++;
    if (next[LW_X86_CLASS_INTEGER] > LW_X86_GENERAL_ARGUMENTS ||
        next[LW_X86_CLASS_SSE] > LW_X86_VECTOR_ARGUMENTS)
        return false;
    memcpy(used, next, sizeof next);
    return true;
}

/* A callee copies an over-aligned structure, so a call within the module need not realign RSP. */
static uint32_t get_stack_alignment(const lw_function *function, const lw_parameter *parameter,
                                    uint32_t size)
{
    uint32_t alignment = parameter->by_value_size ? parameter->alignment : get_padded_size(size);
    return CLAMP(alignment, EIGHTBYTE, function->is_internal ? LW_X86_STACK_ALIGNMENT : UINT32_MAX);
}

static void assign_result(const lw_function *function, lw_x86_signature *signature)
{
    const lw_module *module = function->module;
    const lw_parameter *first = function->parameters.items;
    if (function->return_type != LW_VOID) {
        signature->result_kind = LW_X86_RESULT_VALUE;
        signature->result = classify_value(module, function->return_type);
    } else if (function->parameters.count && first->result_size) {
        signature->result_kind = LW_X86_RESULT_AGGREGATE;
        if (classify_aggregate(module, first, &signature->result) != PASS_IN_REGISTERS) {
            signature->result_kind = LW_X86_RESULT_ADDRESS;
            signature->result = classify_value(module, first->value->type);
        }
    }
    assign_registers(&signature->result, (unsigned[LW_X86_CLASS_COUNT]){});
}

lw_x86_signature lw_x86_assign_locations(const lw_function *function, lw_arena *arena)
{
    unsigned count = function->parameters.count, used[LW_X86_CLASS_COUNT] = {};
    lw_x86_signature signature = {.parameters = lw_arena_new(arena, lw_x86_location, count)};
    assign_result(function, &signature);
    for (unsigned i = signature.result_kind == LW_X86_RESULT_AGGREGATE; i < count; i++) {
        const lw_parameter *parameter = &function->parameters.items[i];
        lw_x86_location *location = &signature.parameters[i];
        passing_mode mode = PASS_IN_REGISTERS;
        if (parameter->by_value_size)
            mode = classify_aggregate(function->module, parameter, location);
        else
            *location = classify_value(function->module, parameter->value->type);
        if (mode == PASS_IN_REGISTERS && assign_registers(location, used))
            continue;

        uint32_t size = location->size, alignment = get_stack_alignment(function, parameter, size);
        uint64_t offset = lw_align_up(signature.stack_bytes, alignment);
        *location =
            (lw_x86_location){.is_on_stack = true, .stack_offset = (uint32_t)offset, .size = size};
        signature.stack_bytes = offset + lw_align_up(size, EIGHTBYTE);
        signature.stack_alignment = MAX(signature.stack_alignment, alignment);
    }
    return signature;
}

static bool check_type(const lw_function *function, lw_type type, GError **error)
{
    if (!lw_is_vector(type) || (lw_element_type(type) != LW_I1 &&
                                lw_type_size(function->module, type) <= MAX_BYTES_IN_REGISTERS))
        return true;
    return lw_fail_at(error, LW_ERROR_UNSUPPORTED, function, nullptr,
                      "on x86, %s cannot take or return %s; pass a pointer to it", function->name,
                      lw_type_name(type).text);
}

static bool check_aggregate(const lw_function *function, unsigned index, GError **error)
{
    const lw_parameter *parameter = &function->parameters.items[index];
    uint32_t size = get_aggregate_size(parameter);
    if (!size || function->is_internal)
        return true;
    passing_mode mode = classify_aggregate(function->module, parameter, &(lw_x86_location){});
    if (mode == PASS_UNKNOWN)
        return lw_fail_at(error, LW_ERROR_UNSUPPORTED, function, nullptr,
                          "on x86, parameter %u of %s is an aggregate of %u bytes whose members "
                          "are unknown, so it cannot be classified; pass a pointer to it",
                          index, function->name, size);
    if (mode == PASS_IN_WIDE_REGISTER)
        return lw_fail_at(error, LW_ERROR_UNSUPPORTED, function, nullptr,
                          "on x86, parameter %u of %s wraps a vector of %u bytes, and the maximum "
                          "is %d; pass a pointer to it",
                          index, function->name, size, MAX_BYTES_IN_REGISTERS);
    if (parameter->by_value_size && parameter->alignment > MAX_ARGUMENT_ALIGNMENT)
        return lw_fail_at(
            error, LW_ERROR_LIMIT, function, nullptr,
            "on x86, parameter %u of %s is aligned to %u bytes, and the maximum is %d", index,
            function->name, parameter->alignment, MAX_ARGUMENT_ALIGNMENT);
    return true;
}

bool lw_x86_check_signature(const lw_function *function, GError **error)
{
    for (unsigned i = 0; i < function->parameters.count; i++)
        if (!check_type(function, function->parameters.items[i].value->type, error) ||
            !check_aggregate(function, i, error))
            return false;
    g_auto(lw_arena) scratch = {};
    if (lw_x86_assign_locations(function, &scratch).stack_bytes > MAX_STACK_BYTES)
        return lw_fail_at(error, LW_ERROR_LIMIT, function, nullptr,
                          "the arguments of %s exceed the limit of %d MiB", function->name,
                          MAX_STACK_BYTES >> 20);
    return check_type(function, function->return_type, error);
}
