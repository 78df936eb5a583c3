/* Tests message descriptors against iga64, and by encoding and decoding them. */
#include "backend/gen/isa/messages.h"
#include "tests/support/runner.h"

static lw_gen_instruction make_send(const lw_gen_message *message)
{
    return (lw_gen_instruction){.opcode = LW_GEN_SEND,
                                .function = message->shared_function,
                                .descriptor = message->descriptor,
                                .data_length = message->data_length};
}

/* clang-format off */
#define MESSAGE(name, ...) {.kind = LW_GEN_MESSAGE_##name, __VA_ARGS__}
static const struct {
    lw_gen_message message;
    const char *expected_description;
    const char *iga_pattern; /* a pattern for iga64's description */
} examples[] = {
    {MESSAGE(BYTES, .a64 = true, .lanes = 16, .element_bytes = 2),
     "a64 byte read, 16 lanes, 1 x 2 bytes", "a64 byte gathering read 16b"},
    {MESSAGE(BYTES, .writes = true, .lanes = 8, .element_bytes = 1, .surface = 254),
     "local byte write, 8 lanes, 1 x 1 bytes", "byte scattering write 8b"},
    {MESSAGE(SCATTERED, .a64 = true, .lanes = 8, .element_bytes = 4, .count = 4),
     "a64 scattered read, 8 lanes, 4 x 4 bytes", "a64.d32x4"},
    {MESSAGE(SCATTERED, .a64 = true, .writes = true, .lanes = 16, .element_bytes = 8, .count = 1),
     "a64 scattered write, 16 lanes, 1 x 8 bytes", "a64 qword scattering write"},
    {MESSAGE(UNTYPED, .a64 = true, .lanes = 16, .count = 3),
     "a64 untyped read, 16 lanes, 3 x 4 bytes", "a64 untyped surface read with xyz\\b"},
    {MESSAGE(UNTYPED, .lanes = 8, .count = 2, .skipped = 2, .surface = 3),
     "surface 3 untyped read, 8 lanes, 2 x 4 bytes", "untyped surface read with xz\\b"},
    {MESSAGE(UNTYPED, .writes = true, .lanes = 16, .count = 4, .surface = 255),
     "private untyped write, 16 lanes, 4 x 4 bytes", "untyped surface write with xyzw"},
    {MESSAGE(ATOMIC, .a64 = true, .element_bytes = 8, .atomic = LW_GEN_ATOMIC_COMPARE_EXCHANGE,
             .returns = true),
     "a64 atomic cmpxchg, 8 lanes, 1 x 8 bytes", "a64 atomic int64.*compare"},
    {MESSAGE(ATOMIC, .lanes = 16, .atomic = LW_GEN_ATOMIC_UNSIGNED_MIN, .surface = 254),
     "local atomic umin, 16 lanes, 1 x 4 bytes", "atomic_umin.*slm"},
    {MESSAGE(BLOCK, .a64 = true, .count = 8),
     "a64 block read, 8 x 16 bytes", "a64 .*oword block read x8"},
    {MESSAGE(BLOCK, .count = 2, .surface = 254),
     "local block read, 2 x 16 bytes", "oword block read x2"},
    {MESSAGE(SCRATCH, .writes = true, .count = 4, .offset = 96),
     "scratch write at 96, 4 x 32 bytes", "scratch block write x4"},
    {MESSAGE(SCRATCH, .count = 1, .offset = 32),
     "scratch read at 32, 1 x 32 bytes", "scratch block read x1"},
    {MESSAGE(FENCE, .returns = true), "fence", "synchronized global fence"},
    {MESSAGE(BARRIER), "barrier", "signal barrier"},
    {MESSAGE(END_OF_THREAD), "end of thread", "end of thread"},
};
/* clang-format on */

LW_TEST(descriptors_match_iga)
{
    for (size_t i = 0; i < G_N_ELEMENTS(examples) && lw_test_needs_program("iga64"); i++) {
        lw_gen_message message = examples[i].message;
        CU_ASSERT_TRUE(lw_gen_encode_message(&message));
        g_autoptr(GString) description = g_string_new(nullptr);
        lw_gen_describe_message(&message, description);
        LW_CHECK(!strcmp(description->str, examples[i].expected_description), "%s",
                 description->str);

        g_autofree char *extended =
            g_strdup_printf("%#x", message.data_length << 6 | message.shared_function);
        g_autofree char *descriptor = g_strdup_printf("%#x", message.descriptor),
                        *iga_output = nullptr;
        g_autofree char *iga_errors = nullptr;
        const char *command[] = {"iga64", "-p=9", "-Xdsd", extended, descriptor, nullptr};
        lw_test_run(command, &iga_output, &iga_errors);
        g_autofree char *lanes = g_strdup_printf(" %u channels", message.lanes);
        LW_CHECK(g_regex_match_simple(examples[i].iga_pattern, iga_output, G_REGEX_CASELESS, 0) &&
                     (!message.lanes || strstr(iga_output, lanes)),
                 "%s:\n%s", description->str, iga_output);
    }
}

LW_TEST(every_valid_descriptor_round_trips)
{
    unsigned parsed = 0, mismatch_count = 0;
    for (uint32_t code = 0; code < 2 << 11; code++) {
        lw_gen_instruction send = {
            .function = code & 1 ? LW_GEN_DATA_CACHE_0 : LW_GEN_DATA_CACHE_1,
            .descriptor = code >> 1 << 8 | LW_GEN_SURFACE_STATELESS,
        };
        lw_gen_message first, second;
        if (!lw_gen_decode_message(&send, &first))
            continue;
        parsed++;
        CU_ASSERT_TRUE(lw_gen_encode_message(&first));
        send = make_send(&first);
        mismatch_count += !lw_gen_decode_message(&send, &second) ||
                          !lw_gen_has_message_lengths(&send, &second) ||
                          memcmp(&first, &second, offsetof(lw_gen_message, unaligned) + 1) != 0 ||
                          first.offset != second.offset;
    }
    CU_ASSERT(parsed > 300 && !mismatch_count);
}

LW_TEST(unsupported_messages_are_rejected)
{
    lw_gen_message unsupported[] = {
        MESSAGE(SCATTERED, .lanes = 16, .element_bytes = 4, .count = 1),
        MESSAGE(SCATTERED, .a64 = true, .lanes = 16, .element_bytes = 8, .count = 8),
        MESSAGE(UNTYPED, .lanes = 16, .count = 5),
        MESSAGE(UNTYPED, .lanes = 4, .count = 1),
        MESSAGE(ATOMIC, .a64 = true, .lanes = 16, .element_bytes = 4, .atomic = LW_GEN_ATOMIC_ADD),
        MESSAGE(ATOMIC, .lanes = 8, .element_bytes = 8, .atomic = LW_GEN_ATOMIC_ADD),
        MESSAGE(SCRATCH, .count = 1, .offset = LW_GEN_SCRATCH_OFFSET_LIMIT),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unsupported); i++)
        LW_CHECK(!lw_gen_encode_message(&unsupported[i]), "message %zu", i);
}
