/* The interpreter's stacks and memory accesses. Stack objects are created and destroyed by calls,
 * so they are not in the address map: each work-item has its own, separated by guard gaps, in an
 * address window that the map leaves unused. */
#include "ir/bits.h"
#include "ir/interpreter/machine.h"

#include <lanewise/text.h>

#include <inttypes.h>

void *lw_allocate_interpreter_memory(lw_interpreter *interpreter, uint64_t size)
{
    if (size > LW_MAX_INTERPRETED_BYTES - interpreter->allocated_bytes) {
        lw_fail(&interpreter->failure, LW_ERROR_LIMIT,
                "the interpreter's limit of %d MiB of memory is exceeded",
                LW_MAX_INTERPRETED_BYTES >> 20);
        return nullptr;
    }
    interpreter->allocated_bytes += size;
    return lw_arena_try_allocate(&interpreter->arena, size, &interpreter->failure);
}

/* Returns a buffer of at least `size` bytes that starts with the contents of `buffer`, or null. */
static void *reserve_buffer(lw_interpreter *interpreter, void *buffer, size_t *capacity,
                            uint64_t size)
{
    if (buffer && size <= *capacity)
        return buffer;
    size = MAX(size, 2 * *capacity);
    void *new_buffer = lw_allocate_interpreter_memory(interpreter, size);
    if (!new_buffer)
        return nullptr;
    if (buffer)
        memcpy(new_buffer, buffer, *capacity);
    *capacity = size;
    return new_buffer;
}

uint64_t *lw_push_call_frame(lw_interpreter *interpreter, lw_work_item *item,
                             const lw_decoded_function *code)
{
    if (item->frames.count == LW_MAX_CALL_DEPTH) {
        lw_fail(&interpreter->failure, LW_ERROR_FAULT, "calls are nested more than %d deep",
                LW_MAX_CALL_DEPTH);
        return nullptr;
    }
    const lw_call_frame *caller = item->frames.count ? &lw_list_last(&item->frames) : nullptr;
    uint32_t first_register = caller ? caller->first_register + caller->code->register_count : 0;
    item->registers =
        reserve_buffer(interpreter, item->registers, &item->register_capacity,
                       ((uint64_t)first_register + code->register_count) * sizeof(uint64_t));
    if (!item->registers)
        return nullptr;
    lw_list_push(&interpreter->arena, &item->frames,
                 (lw_call_frame){code, code->instructions, first_register, item->objects.count});
    if (code->leaves.count)
        memcpy(item->registers + first_register, code->leaves.items,
               code->leaves.count * sizeof(uint64_t));
    return item->registers + first_register;
}

uint64_t lw_push_stack_object(lw_interpreter *interpreter, lw_work_item *item,
                              const lw_value *origin, uint64_t size, uint32_t alignment)
{
    lw_stack_object previous = {.address = interpreter->stack_start};
    if (item->objects.count)
        previous = lw_list_last(&item->objects);
    /* The object gets exactly the requested alignment, so that an access that assumes more is
     * detected. */
    uint64_t address = lw_align_up(previous.address + previous.size + interpreter->stack_guard_size,
                                   2 * (uint64_t)alignment) +
                       alignment;
    size_t offset = previous.offset + previous.size;
    if (address + size - interpreter->stack_start > interpreter->stack_size) {
        lw_fail(&interpreter->failure, LW_ERROR_LIMIT,
                "the stack exceeds its address space of %" PRIu64 " bytes",
                interpreter->stack_size);
        return 0;
    }
    item->stack = reserve_buffer(interpreter, item->stack, &item->stack_capacity, offset + size);
    if (!item->stack)
        return 0;
    memset(item->stack + offset, lw_get_poison_byte(interpreter), size);
    const lw_function *function = lw_list_last(&item->frames).code->function;
    lw_list_push(&interpreter->arena, &item->objects,
                 (lw_stack_object){function, origin, address, size, offset});
    return address;
}

bool lw_copy_by_value_arguments(lw_interpreter *interpreter, lw_work_item *item)
{
    const lw_call_frame *frame = &lw_list_last(&item->frames);
    const lw_function *function = frame->code->function;
    for (unsigned i = 0; i < function->parameters.count; i++) {
        const lw_parameter *parameter = &function->parameters.items[i];
        uint32_t size = parameter->by_value_size;
        if (!size || parameter->value->type != lw_pointer_type(LW_SPACE_PRIVATE))
            continue;
        uint64_t *pointer = &item->registers[frame->first_register + frame->code->parameters[i]];
        uint32_t alignment =
            parameter->alignment ? parameter->alignment : LW_MEMORY_RANGE_ALIGNMENT;
        uint64_t copy = lw_push_stack_object(interpreter, item, parameter->value, size, alignment);
        const uint8_t *source =
            copy ? lw_access_memory(interpreter, item, *pointer, size, 1, false) : nullptr;
        if (!source)
            return false;
        memmove(item->stack + lw_list_last(&item->objects).offset, source, size);
        *pointer = copy;
    }
    return true;
}

static uint8_t *access_stack(lw_interpreter *interpreter, const lw_work_item *item,
                             uint64_t address, uint64_t size, bool is_write)
{
    unsigned low = 0, high = item->objects.count;
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (item->objects.items[middle].address - interpreter->stack_guard_size / 2 <= address)
            low = middle;
        else
            high = middle;
    }
    if (!high) {
        lw_fail(&interpreter->failure, LW_ERROR_FAULT,
                "out of bounds: a stack access when no stack object is live");
        return nullptr;
    }
    const lw_stack_object *object = &item->objects.items[low];
    lw_memory_range range = {.address = object->address, .size = object->size};
    if (lw_memory_range_contains(&range, address, size))
        return item->stack + object->offset + (address - object->address);
    g_autofree char *name = lw_print_value(object->function, object->origin);
    range.name = name;
    lw_report_invalid_access(&range, address, size, is_write, &interpreter->failure);
    return nullptr;
}

uint8_t *lw_access_memory(lw_interpreter *interpreter, const lw_work_item *item, uint64_t address,
                          uint64_t size, uint32_t alignment, bool is_write)
{
    uint8_t *bytes = address - interpreter->stack_start <= interpreter->stack_size
                         ? access_stack(interpreter, item, address, size, is_write)
                         : lw_address_map_translate(&interpreter->map, address, size, is_write,
                                                    &interpreter->failure);
    /* The address map guarantees no greater alignment than this. */
    uint64_t misalignment = address & (MIN(alignment, LW_MEMORY_RANGE_ALIGNMENT) - 1);
    if (!bytes || !misalignment)
        return bytes;
    lw_fail(&interpreter->failure, LW_ERROR_FAULT,
            "misaligned: a %" PRIu64 "-byte %s is %" PRIu64 " bytes past a multiple of %u", size,
            is_write ? "write" : "read", misalignment, alignment);
    return nullptr;
}

void lw_unpack_value(const lw_module *module, lw_type type, const uint8_t *bytes, uint64_t *value)
{
    unsigned size = lw_type_size(module, lw_element_type(type));
    for (unsigned i = 0; i < lw_element_count(type); i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + i * size, size);
        value[i] = GUINT64_FROM_LE(bits) & lw_low_bits(lw_element_bits(type));
    }
}

void lw_pack_value(const lw_module *module, lw_type type, const uint64_t *value, uint8_t *bytes)
{
    unsigned size = lw_type_size(module, lw_element_type(type));
    for (unsigned i = 0; i < lw_element_count(type); i++) {
        uint64_t bits = GUINT64_TO_LE(value[i]);
        memcpy(bytes + i * size, &bits, size);
    }
}
