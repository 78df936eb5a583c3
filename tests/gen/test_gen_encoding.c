/* Tests the Gen encoder, decoder and disassembler against each other and against Intel's tools. */
#include "backend/gen/isa/listing.h"
#include "backend/gen/isa/rules.h"
#include "tests/gen/forms.h"
#include "tests/support/gen_code.h"
#include "tests/support/runner.h"

#define FORM(forms, index) (&g_array_index(forms, lw_gen_instruction, index))

static GByteArray *encode_all(lw_gen_platform platform, const lw_gen_instruction *instructions,
                              size_t count, bool compact)
{
    GByteArray *code = g_byte_array_new();
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[LW_GEN_NATIVE_BYTES];
        size_t size =
            lw_gen_encode(platform, &instructions[i], compact || instructions[i].compacted, bytes);
        g_autofree char *formatted =
            size ? nullptr : lw_gen_format_instruction(platform, &instructions[i], 0);
        LW_CHECK(size > 0, "no encoding for `%s`", size ? "" : formatted);
        g_byte_array_append(code, bytes, size);
    }
    return code;
}

static void check_forms_against_iga(bool compact)
{
    for (lw_gen_platform platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        g_autoptr(GArray) forms = lw_test_generate_gen_forms(platform);
        g_autoptr(GByteArray) code = encode_all(platform, FORM(forms, 0), forms->len, compact);
        lw_test_gen_check_round_trip(platform, code->data, code->len,
                                     platform == LW_GEN9 ? "gen9" : "gen12lp");
    }
}

LW_TEST(every_native_form_matches_iga)
{
    check_forms_against_iga(false);
}

LW_TEST(every_compact_form_matches_iga)
{
    check_forms_against_iga(true);
}

LW_TEST(forms_cover_every_opcode)
{
    for (lw_gen_platform platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        g_autoptr(GArray) forms = lw_test_generate_gen_forms(platform);
        bool seen[LW_GEN_OPCODE_COUNT] = {false};
        for (size_t i = 0; i < forms->len; i++)
            seen[FORM(forms, i)->opcode] = true;
        for (size_t i = 0; i < LW_GEN_OPCODE_COUNT; i++)
            LW_CHECK(seen[i] == (lw_gen_opcodes[i].code[platform] != 0), "%s",
                     lw_gen_opcodes[i].name);
    }
}

LW_TEST(compaction_matches_iga)
{
    for (lw_gen_platform platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        g_autoptr(GArray) forms = lw_test_generate_gen_forms(platform);
        g_autoptr(GString) text = g_string_new(nullptr);
        size_t count = 0;
        for (size_t i = 0; i < forms->len; i++) {
            /* iga64 compacts M4 and M12 on Gen9 too, and so turns them into M0 and M8. */
            if (lw_gen_opcodes[FORM(forms, i)->opcode].kind == LW_GEN_KIND_BRANCH ||
                (platform == LW_GEN9 && FORM(forms, i)->first_lane % 8))
                continue;
            *FORM(forms, count++) = *FORM(forms, i);
            lw_gen_disassemble_instruction(platform, FORM(forms, i), 0, text);
            g_string_append_c(text, '\n');
        }
        g_autoptr(GBytes) assembled = lw_test_gen_assemble(platform, text->str, "-Xautocompact");
        if (!assembled)
            return;
        size_t remaining = 0, compacted = 0;
        const uint8_t *expected = g_bytes_get_data(assembled, &remaining);
        for (size_t i = 0; i < count; i++) {
            uint8_t actual[LW_GEN_NATIVE_BYTES];
            size_t size = lw_gen_encode(platform, FORM(forms, i), true, actual);
            g_autofree char *formatted = lw_gen_format_instruction(platform, FORM(forms, i), 0);
            if (!LW_CHECK(size <= remaining && memcmp(actual, expected, size) == 0,
                          "`%s` in %zu bytes", formatted, size))
                return;
            expected += size;
            remaining -= size;
            compacted += size == LW_GEN_COMPACT_BYTES;
        }
        LW_CHECK(compacted > count / 10, "only %zu of %zu are compact", compacted, count);
    }
}

/* Compares only the parts of a region that the encoding preserves. */
static bool are_operands_equal(const lw_gen_instruction *instruction, const lw_gen_operand *a,
                               const lw_gen_operand *b)
{
    if (a->file != b->file || a->type != b->type || a->number != b->number ||
        a->offset != b->offset || a->macro != b->macro || a->negate != b->negate ||
        a->absolute != b->absolute || a->indirect != b->indirect ||
        a->displacement != b->displacement || a->immediate != b->immediate)
        return false;
    lw_gen_kind kind = lw_gen_opcodes[instruction->opcode].kind;
    if (kind == LW_GEN_KIND_SEND)
        return true;
    if (a->width && (kind == LW_GEN_KIND_TERNARY || lw_gen_is_macro(instruction)))
        return lw_gen_get_stride(a, instruction->lanes) == lw_gen_get_stride(b, instruction->lanes);
    return a->vertical == b->vertical && a->width == b->width && a->horizontal == b->horizontal;
}

static bool are_instructions_equal(const lw_gen_instruction *a, const lw_gen_instruction *b)
{
    bool is_equal =
        memcmp(a, b, offsetof(lw_gen_instruction, compacted)) == 0 &&
        a->scoreboard.distance == b->scoreboard.distance &&
        a->scoreboard.use == b->scoreboard.use && a->scoreboard.token == b->scoreboard.token &&
        a->jip == b->jip && a->uip == b->uip && a->descriptor == b->descriptor &&
        a->data_length == b->data_length && are_operands_equal(a, &a->destination, &b->destination);
    for (unsigned i = 0; i < 3; i++)
        is_equal &= are_operands_equal(a, &a->sources[i], &b->sources[i]);
    return is_equal;
}

LW_TEST(encoding_and_decoding_round_trip)
{
    for (unsigned mode = 0; mode < 4; mode++) {
        lw_gen_platform platform = mode / 2;
        g_autoptr(GArray) forms = lw_test_generate_gen_forms(platform);
        g_autoptr(GByteArray) bytes = encode_all(platform, FORM(forms, 0), forms->len, mode % 2);
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_gen_code) code =
            lw_gen_decode_kernel(platform, bytes->data, bytes->len, &error);
        if (!LW_CHECK_NO_ERROR(error) || !LW_CHECK(code->count == forms->len, "%zu", code->count))
            return;
        for (size_t i = 0; i < code->count; i++) {
            if (are_instructions_equal(FORM(forms, i), &code->instructions[i]))
                continue;
            g_autofree char *before = lw_gen_format_instruction(platform, FORM(forms, i), 0);
            g_autofree char *after = lw_gen_format_instruction(platform, &code->instructions[i], 0);
            LW_CHECK(false, "`%s` was decoded as `%s`", before, after);
            return;
        }
    }
}

static void check_intel_kernel(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                               const char *name)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_gen_code) code = lw_gen_decode_kernel(platform, bytes, size, &error);
    if (!LW_CHECK_NO_ERROR(error))
        return;
    g_autoptr(GByteArray) reencoded = encode_all(platform, code->instructions, code->count, false);
    LW_CHECK(reencoded->len == code->offsets[code->count] &&
                 memcmp(reencoded->data, bytes, reencoded->len) == 0,
             "%s: the re-encoded bytes differ", name);

    /* Intel's compiler sets a bit of `while` that iga64 has no syntax for. */
    for (size_t i = 0; i < code->count; i++)
        code->instructions[i].branch_control &= code->instructions[i].opcode != LW_GEN_WHILE;
    g_autoptr(GByteArray) listable = encode_all(platform, code->instructions, code->count, false);
    lw_test_gen_check_code(platform, listable->data, listable->len, name);
}

LW_TEST(igc_code_reencodes_identically_and_validates)
{
    lw_test_for_each_intel_kernel(LW_GEN9, check_intel_kernel);
    lw_test_for_each_intel_kernel(LW_GEN12LP, check_intel_kernel);
}

LW_TEST(unencodable_instructions_are_rejected)
{
    const lw_gen_operand to = lw_gen_make_destination(LW_GEN_F, 1, 0, 1),
                         from = lw_gen_make_strided(LW_GEN_F, 2, 0, 1);
    const lw_gen_operand one = lw_gen_make_immediate(LW_GEN_F, 0x3f800000);
    const struct {
        unsigned platforms, opcode, lanes;
        lw_gen_operand destination, sources[3];
    } invalid[] = {
        {3, LW_GEN_ILLEGAL, 8, to, {from}},
        {3, LW_GEN_MOV, 3, to, {from}},
        {3, LW_GEN_MOV, 8, to, {{0}}},
        {3, LW_GEN_MOV, 8, one, {from}},
        {3, LW_GEN_MOV, 8, lw_gen_make_destination(LW_GEN_F, 1, 0, 0), {from}},
        {3, LW_GEN_MOV, 8, lw_gen_make_destination(LW_GEN_F, 128, 0, 1), {from}},
        {3, LW_GEN_MOV, 8, to, {lw_gen_make_strided(LW_GEN_F, 2, 0, 3)}},
        {3, LW_GEN_MOV, 8, to, {lw_gen_make_immediate(LW_GEN_B, 1)}},
        {3, LW_GEN_MOV, 8, to, {lw_gen_make_scalar(LW_GEN_VF, 2, 0)}},
        {3, LW_GEN_ADD, 8, to, {one, from}},
        {3, LW_GEN_ADD, 8, to, {from, lw_gen_make_immediate(LW_GEN_DF, 0)}},
        {3, LW_GEN_MAD, 8, to, {one, from, from}},
        {3, LW_GEN_MAD, 8, lw_gen_make_destination(LW_GEN_F, 1, 4, 1), {from, from, from}},
        {3, LW_GEN_MAD, 8, to, {from, lw_gen_make_region(LW_GEN_F, 2, 0, 8, 2, 1), from}},
        {3, LW_GEN_MAD, 8, to, {from, lw_gen_make_scalar(LW_GEN_D, 2, 0), from}},
        {1, LW_GEN_MAD, 8, lw_gen_make_destination(LW_GEN_F, 1, 0, 2), {from, from, from}},
        {1,
         LW_GEN_ADD,
         8,
         to,
         {from, lw_gen_make_arf(lw_gen_make_scalar(LW_GEN_F, LW_GEN_ACCUMULATOR, 0))}},
        {1, LW_GEN_ROL, 8, to, {from, from}},
        {2, LW_GEN_LRP, 8, to, {from, from, from}},
        {2, LW_GEN_MOV, 8, to, {lw_gen_make_immediate(LW_GEN_Q, 0)}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(invalid); i++) {
        lw_gen_instruction instruction = {.opcode = invalid[i].opcode,
                                          .lanes = invalid[i].lanes,
                                          .destination = invalid[i].destination};
        memcpy(instruction.sources, invalid[i].sources, sizeof instruction.sources);
        uint8_t bytes[LW_GEN_NATIVE_BYTES];
        lw_for_each_bit (platform, invalid[i].platforms)
            LW_CHECK(lw_gen_encode(platform, &instruction, true, bytes) == 0, "row %zu", i);
    }
}

LW_TEST(corrupt_code_is_decoded_or_rejected_with_an_error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (lw_gen_platform platform = LW_GEN9; platform <= LW_GEN12LP; platform++) {
        g_autoptr(GArray) forms = lw_test_generate_gen_forms(platform);
        size_t rejection_count = 0;
        for (size_t i = 0; i < forms->len; i++) {
            uint8_t bytes[LW_GEN_NATIVE_BYTES];
            size_t size = lw_gen_encode(platform, FORM(forms, i), i % 2, bytes);
            for (size_t flips = 0; flips <= i % 8; flips++)
                bytes[g_rand_int(random) % size] ^= 1U << g_rand_int(random) % 8;
            g_autofree uint8_t *exact = g_memdup2(bytes, size);
            g_autoptr(GString) text = g_string_new(nullptr);
            g_autoptr(GError) error = nullptr;
            if (lw_gen_disassemble_kernel(platform, exact, size, text, &error)) {
                lw_gen_check_rules(platform, exact, size, nullptr);
            } else {
                LW_CHECK_ERROR(error, "byte ");
                rejection_count++;
            }
        }
        LW_CHECK(rejection_count > 0 && rejection_count < forms->len, "%zu rejections",
                 rejection_count);
    }
}

LW_TEST(padding_is_ignored_but_a_truncated_instruction_is_an_error)
{
    uint8_t bytes[4 * LW_GEN_NATIVE_BYTES] = {};
    lw_gen_encode(LW_GEN9, &(lw_gen_instruction){.opcode = LW_GEN_NOP}, false, bytes);
    g_autoptr(lw_gen_code) code = lw_gen_decode_kernel(LW_GEN9, bytes, sizeof bytes, nullptr);
    CU_ASSERT_TRUE(code && code->count == 1 && lw_gen_find_instruction_index(code, 16) == 1 &&
                   lw_gen_find_instruction_index(code, 8) == -1);

    g_autoptr(GError) error = nullptr;
    CU_ASSERT_PTR_NULL(lw_gen_decode_kernel(LW_GEN9, bytes, 12, &error));
    LW_CHECK_ERROR(error, "byte 0: the code ends inside an instruction");
}

LW_TEST(a_listing_has_columns_labels_and_comments)
{
    const char *expected =
        "          cmp (16|M0) (lt)f1.0    null<1>:d          r2.0<8;8,1>:d      -1:w\n"
        "(~f1.0)   goto (16|M0)            L48     L48\n"
        "          send (16|M0)            r6      r2              0xC     0x04205EFE"
        "  // local untyped read, 16 lanes, 1 x 4 bytes\n"
        "L48:\n"
        "          join (16|M0)            L64\n"
        "L64:\n"
        "(W)       mov (8|M0)              r127.0<1>:ud       r0.0<8;8,1>:ud     {Compacted}\n";
    g_autoptr(GBytes) code = lw_test_gen_assemble(LW_GEN9, expected, nullptr);
    if (!code)
        return;
    g_autoptr(GString) text = g_string_new(nullptr);
    lw_gen_disassemble_kernel(LW_GEN9, g_bytes_get_data(code, nullptr), g_bytes_get_size(code),
                              text, nullptr);
    LW_CHECK(strcmp(text->str, expected) == 0, "got:\n%s", text->str);
}
