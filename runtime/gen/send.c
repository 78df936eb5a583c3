/* Executes messages: memory accesses, barriers and the end of a thread. Each takes effect
 * immediately. Where the hardware would discard an access or return zeroes, the simulator reports a
 * fault. */
#include "runtime/gen/machine.h"

#include <inttypes.h>

enum {
    MAX_PAYLOAD_BYTES = 16 * LW_GEN_REGISTER_BYTES,
    LOCAL_POINTER_TAG =
        1 << 28, /* distinguishes IGC's local pointers from null; the hardware ignores it */
    UNDEFINED_BYTES = 0x5ad1c3e7, /* poisons the rest of a dword after a byte or word read */
};

typedef struct {
    lw_gen_thread *thread;
    const lw_gen_message *message;
    const lw_memory_range *surface;
    bool writes; /* to memory: a store or an atomic */
    uint32_t enabled;
    const uint8_t *addresses; /* or the header, if that contains the single address */
    uint8_t *data, *result;
} request;

static uint64_t load_integer(const uint8_t *bytes, unsigned size)
{
    uint64_t number = 0;
    if (size == 8)
        memcpy(&number, bytes, 8);
    else
        memcpy(&number, bytes, 4);
    return number;
}

static void copy_element(uint8_t *to, const void *from, unsigned size)
{
    if (G_LIKELY(size == 4))
        memcpy(to, from, 4);
    else
        memcpy(to, from, size);
}

static void write_memory(const request *access, uint8_t *memory, const void *from, unsigned size)
{
    lw_observe_write(&access->thread->machine->cycle_detector, memory, from, size);
    copy_element(memory, from, size);
}

/* Returns the surface that 32-bit addresses are relative to, or null for an A64 message. */
static const lw_memory_range *get_surface(const lw_gen_thread *thread,
                                          const lw_gen_message *message)
{
    if (message->a64)
        return nullptr;
    if (message->kind == LW_GEN_MESSAGE_SCRATCH || message->surface == LW_GEN_SURFACE_STATELESS)
        return &thread->scratch;
    return &thread->machine->surfaces[message->surface];
}

static uint8_t *translate_address_slow(const request *access, uint64_t address, unsigned size,
                                       unsigned alignment)
{
    const lw_memory_range *surface = access->surface;
    bool is_tagged =
        access->message->surface == LW_GEN_SURFACE_LOCAL && address / LOCAL_POINTER_TAG == 1;
    address -= is_tagged ? LOCAL_POINTER_TAG : 0;
    if (address % alignment)
        lw_gen_report_fault(access->thread, "the address 0x%" PRIx64 " is not a multiple of %u",
                            address, alignment);
    else if (!surface->name)
        lw_gen_report_fault(access->thread, "the binding table has no entry %u",
                            access->message->surface);
    else if (!lw_memory_range_contains(surface, address, size))
        lw_report_invalid_access(surface, address, size, access->writes,
                                 &access->thread->machine->error);
    else
        return surface->bytes + (address - surface->address);
    return nullptr;
}

/* Returns the host pointer for an address, or null after a fault. */
static inline uint8_t *translate_address(const request *access, uint64_t address, unsigned size,
                                         unsigned alignment)
{
    lw_gen_machine *machine = access->thread->machine;
    const lw_memory_range *surface = access->surface;
    bool aligned = !(address & (alignment - 1));
    if (aligned && !surface)
        return lw_address_map_translate(&machine->memory, address, size, access->writes,
                                        &machine->error);
    if (aligned && lw_memory_range_contains(surface, address, size))
        return surface->bytes + (address - surface->address);
    return translate_address_slow(access, address, size, alignment);
}

static uint64_t evaluate_atomic(lw_gen_atomic atomic, uint64_t old, uint64_t operand,
                                uint64_t second, unsigned width)
{
    bool signed_less = lw_sign_extend(old, width) < lw_sign_extend(operand, width);
    const uint64_t results[] = {
        [LW_GEN_ATOMIC_AND] = old & operand,
        [LW_GEN_ATOMIC_OR] = old | operand,
        [LW_GEN_ATOMIC_XOR] = old ^ operand,
        [LW_GEN_ATOMIC_EXCHANGE] = operand,
        [LW_GEN_ATOMIC_INCREMENT] = old + 1,
        [LW_GEN_ATOMIC_DECREMENT] = old - 1,
        [LW_GEN_ATOMIC_ADD] = old + operand,
        [LW_GEN_ATOMIC_SUBTRACT] = old - operand,
        [LW_GEN_ATOMIC_REVERSE_SUBTRACT] = operand - old,
        [LW_GEN_ATOMIC_SIGNED_MAX] = signed_less ? operand : old,
        [LW_GEN_ATOMIC_SIGNED_MIN] = signed_less ? old : operand,
        [LW_GEN_ATOMIC_UNSIGNED_MAX] = MAX(old, operand),
        [LW_GEN_ATOMIC_UNSIGNED_MIN] = MIN(old, operand),
        [LW_GEN_ATOMIC_COMPARE_EXCHANGE] = old == operand ? second : old,
        [LW_GEN_ATOMIC_PREDECREMENT] = old - 1,
    };
    return results[atomic];
}

static void update_atomically(const request *access, uint8_t *memory, unsigned lane)
{
    const lw_gen_message *message = access->message;
    unsigned size = message->element_bytes;
    const uint8_t *data = access->data + lane * size;
    uint64_t old = load_integer(memory, size);
    uint64_t operand = message->data_length ? load_integer(data, size) : 0;
    uint64_t second = message->atomic == LW_GEN_ATOMIC_COMPARE_EXCHANGE
                          ? load_integer(data + message->lanes * size, size)
                          : 0;
    uint64_t updated = evaluate_atomic(message->atomic, old, operand, second, 8 * size);
    write_memory(access, memory, &updated, size);
    if (message->returns)
        copy_element(access->result + lane * size,
                     message->atomic == LW_GEN_ATOMIC_PREDECREMENT ? &updated : &old, size);
}

/* Transfers one element of every enabled lane. */
static void transfer_element(const request *access, uint8_t *const *memory, size_t offset,
                             uint8_t *slots)
{
    unsigned size = access->message->element_bytes, slot = MAX(size, 4);
    if (access->writes) {
        lw_for_each_bit (lane, access->enabled)
            write_memory(access, memory[lane] + offset, slots + lane * slot, size);
        return;
    }
    lw_for_each_bit (lane, size < slot ? access->enabled : 0)
        memcpy(slots + lane * slot, &(uint32_t){UNDEFINED_BYTES}, sizeof(uint32_t));
    lw_for_each_bit (lane, access->enabled)
        copy_element(slots + lane * slot, memory[lane] + offset, size);
}

static bool access_each_lane(const request *access)
{
    const lw_gen_message *message = access->message;
    unsigned address_size = message->a64 ? 8 : 4, size = message->element_bytes;
    unsigned elements = message->count + __builtin_popcount(message->skipped);
    unsigned alignment = message->kind == LW_GEN_MESSAGE_BYTES ? 1 : size;
    const uint8_t *addresses = access->addresses + message->has_header * LW_GEN_REGISTER_BYTES;
    uint8_t *memory[LW_GEN_MAX_LANES];
    lw_for_each_bit (lane, access->enabled) {
        uint64_t address = load_integer(addresses + lane * address_size, address_size);
        memory[lane] = translate_address(access, address, elements * size, alignment);
        if (!memory[lane]) {
            g_prefix_error(&access->thread->machine->error, "lane %u: ", (unsigned)lane);
            return false;
        }
    }
    if (message->atomic) {
        lw_for_each_bit (lane, access->enabled)
            update_atomically(access, memory[lane], lane);
        return true;
    }
    uint8_t *slots = message->writes ? access->data : access->result;
    lw_for_each_bit (element, lw_low_bits(elements) & ~message->skipped) {
        transfer_element(access, memory, element * size, slots);
        slots += message->lanes * MAX(size, 4);
    }
    return true;
}

static bool access_block(const request *access)
{
    const lw_gen_message *message = access->message;
    unsigned size = message->count * message->element_bytes;
    uint64_t address = message->a64
                           ? load_integer(access->addresses, 8)
                           : load_integer(access->addresses + 8, 4) * (message->unaligned ? 1 : 16);
    uint8_t *memory = translate_address(access, address, size, message->unaligned ? 4 : 16);
    if (memory && message->writes)
        write_memory(access, memory, access->data, size);
    else if (memory)
        memcpy(access->result, memory, size);
    return memory;
}

static uint32_t get_scratch_base(const request *access)
{
    return load_integer(access->addresses + 5 * sizeof(uint32_t), 4) & LW_GEN_SCRATCH_BASE_MASK;
}

/* Each lane enables one dword; the sixteen lanes repeat for every pair of registers. */
static bool access_scratch(const request *access)
{
    const lw_gen_message *message = access->message;
    unsigned size = message->count * LW_GEN_REGISTER_BYTES;
    uint8_t *memory =
        translate_address(access, (uint64_t)get_scratch_base(access) + message->offset, size, 1);
    for (unsigned offset = 0; memory && offset < size; offset += 4) {
        if (!(access->enabled >> offset / 4 % 16 & 1))
            continue;
        if (message->writes)
            write_memory(access, memory + offset, access->data + offset, 4);
        else
            memcpy(access->result + offset, memory + offset, 4);
    }
    return memory;
}

static bool signal_barrier(const request *access)
{
    lw_gen_thread *thread = access->thread;
    lw_gen_machine *machine = thread->machine;
    uint32_t id_mask = machine->zebin->platform == LW_GEN9 ? 0x8f000000 : 0x7f000000;
    if (!machine->kernel->has_barrier)
        return lw_gen_report_fault(thread, "the kernel's metadata declares no barrier");
    if (load_integer(access->addresses + 2 * sizeof(uint32_t), 4) != (LW_GEN_BARRIER_ID & id_mask))
        return lw_gen_report_fault(thread,
                                   "the payload's third dword is not the barrier id from r0.2");
    if (thread->barriers_signalled++ != thread->barriers_awaited)
        return lw_gen_report_fault(thread,
                                   "the thread signals the barrier again without having waited");
    if (++machine->barrier_arrivals == machine->dispatch.thread_count) {
        machine->barrier_arrivals = 0;
        machine->barriers_passed++;
    }
    return true;
}

bool lw_gen_execute_wait(lw_gen_thread *thread, const lw_gen_prepared_instruction *)
{
    if (thread->barriers_awaited++ == thread->barriers_signalled)
        return lw_gen_report_fault(thread,
                                   "the thread waits for a barrier that it has not signalled");
    return false;
}

static bool end_thread(const request *access)
{
    lw_gen_thread *thread = access->thread;
    if (get_scratch_base(access) != thread->scratch.address)
        return lw_gen_report_fault(thread, "the payload that ends a thread is not a copy of r0");
    if (thread->inactive_lanes) {
        const lw_gen_code *code = thread->machine->code;
        unsigned lane = __builtin_ctz(thread->inactive_lanes);
        return lw_gen_report_fault(
            thread, "the thread ends while lane %u is inactive until L%u", lane,
            code->offsets[MIN(thread->reconvergence_points[lane], code->count)]);
    }
    thread->machine->cycles += thread->clock.now;
    thread->ended = true;
    return false;
}

bool lw_gen_execute_send(lw_gen_thread *thread, const lw_gen_prepared_instruction *prepared)
{
    const lw_gen_instruction *send = prepared->instruction;
    const lw_gen_message *message = &prepared->message;
    uint8_t *registers = thread->registers.general;
    thread->machine->sends++;

    /* The payload is copied out first, since the result may overwrite it. */
    uint8_t payload[MAX_PAYLOAD_BYTES], discarded[MAX_PAYLOAD_BYTES];
    size_t first_size = lw_gen_get_message_length(send->descriptor) * LW_GEN_REGISTER_BYTES;
    memcpy(payload, registers + send->sources[0].number * LW_GEN_REGISTER_BYTES, first_size);
    if (send->data_length)
        memcpy(payload + first_size, registers + send->sources[1].number * LW_GEN_REGISTER_BYTES,
               send->data_length * LW_GEN_REGISTER_BYTES);
    request access = {
        .thread = thread,
        .message = message,
        .surface = get_surface(thread, message),
        .writes = message->writes || message->atomic,
        .enabled = lw_gen_get_enabled_lanes(thread, prepared),
        .addresses = payload,
        .data = payload + message->address_length * LW_GEN_REGISTER_BYTES,
        .result = send->destination.file == LW_GEN_GRF && message->result_length
                      ? registers + send->destination.number * LW_GEN_REGISTER_BYTES
                      : discarded,
    };
    switch (message->kind) {
    case LW_GEN_MESSAGE_END_OF_THREAD:
        return end_thread(&access);
    case LW_GEN_MESSAGE_BARRIER:
        return !access.enabled || signal_barrier(&access);
    case LW_GEN_MESSAGE_FENCE:
        return true;
    case LW_GEN_MESSAGE_SCRATCH:
        return !access.enabled || access_scratch(&access);
    case LW_GEN_MESSAGE_BLOCK:
        return !access.enabled || access_block(&access);
    default:
        return access_each_lane(&access);
    }
}
