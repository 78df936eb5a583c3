/* Encodes and decodes message descriptors from one table of layouts. */
#include "backend/gen/isa/messages.h"

/* A descriptor bit field that encodes one member of lw_gen_message. */
typedef struct {
    uint8_t member; /* its offset; all are one byte wide */
    uint8_t shift, bits;
    uint8_t values[16]; /* the value for each code (0: reserved); if empty, the code itself */
} field;

enum {
    MAX_FIELDS = 4,
    HEADER_BIT = 1 << 19,
    CONTROL_BITS = HEADER_BIT - 1,
    SCRATCH_OFFSET_BITS = 0xfff,
    CHANNELS_SHIFT = 8,
    CHANNELS_OFF = 0xf << CHANNELS_SHIFT,
};

typedef struct {
    uint8_t kind, shared_function;
    bool a64, writes;
    uint8_t lanes, element_bytes, count; /* if no field encodes them */
    uint32_t pattern, ignored;           /* of the control bits that no field covers */
    field fields[MAX_FIELDS];
} layout;

/* clang-format off */
#define FIELD(member, shift, bits, ...) {offsetof(lw_gen_message, member), shift, bits, {__VA_ARGS__}}
#define TYPE(number) ((number) << 14)
#define SURFACE FIELD(surface, 0, 8, 0)
#define UNTYPED {SURFACE, FIELD(lanes, 12, 2, 0, 16, 8)}
#define BYTES {SURFACE, FIELD(element_bytes, 10, 2, 1, 2, 4), FIELD(lanes, 8, 1, 8, 16)}
#define A64_BYTES {SURFACE, FIELD(element_bytes, 10, 2, 1, 2, 4), FIELD(lanes, 12, 1, 8, 16)}
#define A64_SCATTERED {SURFACE, FIELD(element_bytes, 8, 2, 0, 4, 8), \
                       FIELD(count, 10, 2, 1, 2, 4, 8), FIELD(lanes, 12, 1, 8, 16)}
#define OWORDS FIELD(count, 8, 3, 1, 0, 2, 4, 8)
#define ATOMIC SURFACE, FIELD(atomic, 8, 4, 0), FIELD(returns, 13, 1, 0)
#define REGISTERS {FIELD(count, 12, 2, 1, 2, 4, 8)}
#define DC0 LW_GEN_DATA_CACHE_0
#define DC1 LW_GEN_DATA_CACHE_1

enum {
    INVALIDATE = 1 << 13,     /* a hint to the cache */
    SCRATCH = 1 << 18, SCRATCH_WRITE = 1 << 17, SCRATCH_DWORDS = 1 << 16, SCRATCH_INVALIDATE = 1 << 15,
    FENCE_FLUSHES = 0x1f00,   /* which caches */
};

static const layout layouts[] = {
    /* kind                        unit a64    writes lanes bytes count */
    {LW_GEN_MESSAGE_SCATTERED,     DC1, true,  false, 0, 0,  0, TYPE(0x10), INVALIDATE, A64_SCATTERED},
    {LW_GEN_MESSAGE_SCATTERED,     DC1, true,  true,  0, 0,  0, TYPE(0x1a), 0, A64_SCATTERED},
    {LW_GEN_MESSAGE_BYTES,         DC1, true,  false, 0, 0,  1, TYPE(0x10), INVALIDATE, A64_BYTES},
    {LW_GEN_MESSAGE_BYTES,         DC1, true,  true,  0, 0,  1, TYPE(0x1a), 0, A64_BYTES},
    {LW_GEN_MESSAGE_BYTES,         DC0, false, false, 0, 0,  1, TYPE(0x04), 0, BYTES},
    {LW_GEN_MESSAGE_BYTES,         DC0, false, true,  0, 0,  1, TYPE(0x0c), 0, BYTES},
    {LW_GEN_MESSAGE_UNTYPED,       DC1, true,  false, 0, 4,  0, TYPE(0x11), CHANNELS_OFF, UNTYPED},
    {LW_GEN_MESSAGE_UNTYPED,       DC1, true,  true,  0, 4,  0, TYPE(0x19), CHANNELS_OFF, UNTYPED},
    {LW_GEN_MESSAGE_UNTYPED,       DC1, false, false, 0, 4,  0, TYPE(0x01), CHANNELS_OFF, UNTYPED},
    {LW_GEN_MESSAGE_UNTYPED,       DC1, false, true,  0, 4,  0, TYPE(0x09), CHANNELS_OFF, UNTYPED},
    {LW_GEN_MESSAGE_ATOMIC,        DC1, true,  false, 8, 0,  1, TYPE(0x12), 0, {ATOMIC, FIELD(element_bytes, 12, 1, 4, 8)}},
    {LW_GEN_MESSAGE_ATOMIC,        DC1, false, false, 0, 4,  1, TYPE(0x02), 0, {ATOMIC, FIELD(lanes, 12, 1, 16, 8)}},
    {LW_GEN_MESSAGE_BLOCK,         DC1, true,  false, 0, 16, 0, TYPE(0x14), INVALIDATE, {SURFACE, OWORDS, FIELD(unaligned, 11, 1, 0)}},
    {LW_GEN_MESSAGE_BLOCK,         DC1, true,  true,  0, 16, 0, TYPE(0x15), 0, {SURFACE, OWORDS}},
    {LW_GEN_MESSAGE_BLOCK,         DC0, false, false, 0, 16, 0, TYPE(0x00), INVALIDATE, {SURFACE, OWORDS, FIELD(unaligned, 14, 1, 0)}},
    {LW_GEN_MESSAGE_BLOCK,         DC0, false, true,  0, 16, 0, TYPE(0x08), 0, {SURFACE, OWORDS}},
    {LW_GEN_MESSAGE_SCRATCH,       DC0, false, false, 0, 32, 0, SCRATCH, SCRATCH_OFFSET_BITS | SCRATCH_DWORDS | SCRATCH_INVALIDATE, REGISTERS},
    {LW_GEN_MESSAGE_SCRATCH,       DC0, false, true,  0, 32, 0, SCRATCH | SCRATCH_WRITE | SCRATCH_DWORDS, SCRATCH_OFFSET_BITS, REGISTERS},
    {LW_GEN_MESSAGE_FENCE,         DC0, false, false, 0, 0,  0, TYPE(0x07), FENCE_FLUSHES, {SURFACE, FIELD(returns, 13, 1, 0)}},
    {LW_GEN_MESSAGE_BARRIER,       LW_GEN_GATEWAY, false, false, 0, 0, 0, 0x04, 0, {{0}}},
    {LW_GEN_MESSAGE_END_OF_THREAD, LW_GEN_SPAWNER, false, false, 0, 0, 0, 0x10, 0, {{0}}},
};
/* clang-format on */

static bool is_identity_field(const field *bits)
{
    return !bits->values[0] && !bits->values[1];
}

/* Returns the code for `value`, or -1. */
static int encode_field(const field *bits, uint8_t value)
{
    if (is_identity_field(bits))
        return value >> bits->bits ? -1 : value;
    for (int code = 0; value && code < 1 << bits->bits; code++)
        if (bits->values[code] == value)
            return code;
    return -1;
}

static unsigned get_atomic_operand_count(lw_gen_atomic atomic)
{
    if (atomic == LW_GEN_ATOMIC_INCREMENT || atomic == LW_GEN_ATOMIC_DECREMENT ||
        atomic == LW_GEN_ATOMIC_PREDECREMENT)
        return 0;
    return atomic == LW_GEN_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
}

/* Fills in the derived fields. Returns false for a combination that the hardware does not
 * support. */
static bool derive_fields(const layout *form, lw_gen_message *message)
{
    message->shared_function = form->shared_function;
    message->lanes = form->lanes ? form->lanes : message->lanes;
    message->element_bytes = form->element_bytes ? form->element_bytes : message->element_bytes;
    message->count = form->count ? form->count : message->count;

    bool per_lane = message->kind <= LW_GEN_MESSAGE_ATOMIC;
    unsigned lanes = per_lane ? message->lanes : 1;
    unsigned bytes = lanes * MAX(message->element_bytes, 4) * message->count;
    unsigned registers = (bytes + LW_GEN_REGISTER_BYTES - 1) / LW_GEN_REGISTER_BYTES;
    message->has_header = !per_lane && message->kind <= LW_GEN_MESSAGE_FENCE;
    message->address_length = per_lane ? lanes / 8 * (message->a64 ? 2 : 1) : 1;
    message->data_length = message->writes ? registers : 0;
    message->result_length = message->writes ? 0 : registers;
    if (message->kind == LW_GEN_MESSAGE_ATOMIC) {
        message->data_length = registers * get_atomic_operand_count(message->atomic);
        message->result_length = message->returns ? registers : 0;
        return message->atomic != 0;
    }
    if (message->kind == LW_GEN_MESSAGE_FENCE)
        message->result_length = message->returns;
    return registers <= (message->writes ? 8 : 16);
}

static uint32_t encode_lengths(const lw_gen_message *message)
{
    return (uint32_t)message->address_length << 25 | (uint32_t)message->result_length << 20 |
           (message->has_header ? HEADER_BIT : 0);
}

static bool encode_with_layout(const layout *form, lw_gen_message *message)
{
    bool has_lane_mismatch = form->lanes && message->lanes && message->lanes != form->lanes;
    bool has_size_mismatch = form->element_bytes && message->element_bytes &&
                             message->element_bytes != form->element_bytes;
    if (has_lane_mismatch || has_size_mismatch || (form->count && message->count > form->count) ||
        message->offset >= LW_GEN_SCRATCH_OFFSET_LIMIT || message->offset % LW_GEN_REGISTER_BYTES)
        return false;
    if (message->a64)
        message->surface = LW_GEN_SURFACE_STATELESS;

    uint32_t control = form->pattern;
    if (message->kind == LW_GEN_MESSAGE_SCRATCH)
        control |= message->offset / LW_GEN_REGISTER_BYTES;
    if (message->kind == LW_GEN_MESSAGE_UNTYPED) {
        unsigned channel_count = message->count + __builtin_popcount(message->skipped);
        if (!message->count || channel_count > 4 || message->skipped >> (channel_count - 1))
            return false;
        control |= (message->skipped | 0xfU << channel_count) << CHANNELS_SHIFT & CHANNELS_OFF;
    }
    for (const field *bits = form->fields; bits < form->fields + MAX_FIELDS && bits->bits; bits++) {
        int code = encode_field(bits, ((const uint8_t *)message)[bits->member]);
        if (code < 0)
            return false;
        control |= (uint32_t)code << bits->shift;
    }
    if (!derive_fields(form, message))
        return false;
    message->descriptor = control | encode_lengths(message);
    return true;
}

bool lw_gen_encode_message(lw_gen_message *message)
{
    for (const layout *form = layouts; form < layouts + G_N_ELEMENTS(layouts); form++)
        if (form->kind == message->kind && form->a64 == message->a64 &&
            form->writes == message->writes)
            return encode_with_layout(form, message);
    return false;
}

static bool decode_with_layout(const layout *form, uint32_t descriptor, lw_gen_message *message)
{
    *message = (lw_gen_message){.kind = form->kind, .a64 = form->a64, .writes = form->writes};
    uint32_t remaining_bits = descriptor & CONTROL_BITS & ~form->ignored;
    for (const field *bits = form->fields; bits < form->fields + MAX_FIELDS && bits->bits; bits++) {
        uint32_t mask = lw_low_bits(bits->bits), code = descriptor >> bits->shift & mask;
        if (!is_identity_field(bits) && !bits->values[code])
            return false;
        ((uint8_t *)message)[bits->member] = is_identity_field(bits) ? code : bits->values[code];
        remaining_bits &= ~(mask << bits->shift);
    }
    if (message->kind == LW_GEN_MESSAGE_UNTYPED) {
        unsigned channels = (~descriptor & CHANNELS_OFF) >> CHANNELS_SHIFT;
        if (!channels)
            return false;
        message->count = __builtin_popcount(channels);
        message->skipped = ~channels & lw_low_bits(lw_log2(channels));
    }
    if (remaining_bits != form->pattern || !derive_fields(form, message))
        return false;
    if (message->kind == LW_GEN_MESSAGE_SCRATCH)
        message->offset = (descriptor & SCRATCH_OFFSET_BITS) * LW_GEN_REGISTER_BYTES;
    if (message->kind <= LW_GEN_MESSAGE_ATOMIC && !message->a64 && descriptor & HEADER_BIT) {
        message->has_header = true;
        message->address_length++;
    }
    message->descriptor = (descriptor & CONTROL_BITS) | encode_lengths(message);
    return true;
}

bool lw_gen_decode_message(const lw_gen_instruction *send, lw_gen_message *message)
{
    for (const layout *form = layouts; form < layouts + G_N_ELEMENTS(layouts); form++)
        if (form->shared_function == send->function &&
            decode_with_layout(form, send->descriptor, message))
            return true;
    return false;
}

bool lw_gen_has_message_lengths(const lw_gen_instruction *send, const lw_gen_message *message)
{
    unsigned payload_length = lw_gen_get_message_length(send->descriptor) + send->data_length;
    return payload_length == message->address_length + message->data_length &&
           lw_gen_get_response_length(send->descriptor) == message->result_length &&
           (bool)(send->descriptor & HEADER_BIT) == message->has_header;
}

void lw_gen_describe_message(const lw_gen_message *message, GString *text)
{
    static const char *const kinds[] = {"byte",    "scattered", "untyped", "atomic",       "block",
                                        "scratch", "fence",     "barrier", "end of thread"};
    static const char *const atomics[] = {"",     "and",  "or",      "xor",   "xchg", "inc",
                                          "dec",  "add",  "sub",     "rsub",  "imax", "imin",
                                          "umax", "umin", "cmpxchg", "predec"};
    bool has_surface = message->kind <= LW_GEN_MESSAGE_BLOCK;
    if (message->surface == LW_GEN_SURFACE_LOCAL)
        g_string_append(text, "local ");
    else if (message->surface == LW_GEN_SURFACE_STATELESS || message->a64)
        g_string_append(text, message->a64 ? "a64 " : "private ");
    else if (has_surface)
        g_string_append_printf(text, "surface %u ", message->surface);
    g_string_append(text, kinds[message->kind]);
    if (message->kind > LW_GEN_MESSAGE_SCRATCH)
        return;

    g_string_append_printf(text, " %s",
                           message->atomic   ? atomics[message->atomic]
                           : message->writes ? "write"
                                             : "read");
    if (message->kind == LW_GEN_MESSAGE_SCRATCH)
        g_string_append_printf(text, " at %u", message->offset);
    if (message->kind <= LW_GEN_MESSAGE_ATOMIC)
        g_string_append_printf(text, ", %u lanes", message->lanes);
    g_string_append_printf(text, ", %u x %u bytes", message->count, message->element_bytes);
}
