/* Compares the encoding of every form of every opcode with GNU as, and tests the validator rules
 * that GNU as does not check. */
#include "backend/arc/isa/forms.h"
#include "tests/arc/tools.h"
#include "tests/support/files.h"
#include "tests/support/runner.h"

enum {
    MAX_ATTEMPTS = 40000,
    SAMPLES_PER_FORM = 24,
    SLOT_BYTES = 16, /* per sample, which starts at offset 0 or 2 */
};

typedef struct {
    GRand *random;
    GString *assembly;
    GByteArray *bytes;
    GPtrArray *texts;
    GHashTable *counts; /* by form, for the current opcode */
} sampler;

#define PICK(random, table) (table)[g_rand_int_range(random, 0, G_N_ELEMENTS(table))]

static lw_arc_operand generate_operand(GRand *random, const lw_arc_operand *first)
{
    static const uint8_t registers[] = {0, 0,  1,  2,  3,  12, 13, 14, 15,
                                        4, 11, 22, 28, 28, 30, 31, 58};
    static const int8_t small_immediates[] = {0, 0, 4, -4, -1};
    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
        return first ? *first : (lw_arc_operand){};
    case 1:
        return lw_arc_make_immediate(PICK(random, small_immediates));
    case 2:
    case 3: {
        int32_t bits = (int32_t)g_rand_int(random) >> (g_rand_boolean(random)
                                                           ? g_rand_int_range(random, 22, 30)
                                                           : g_rand_int_range(random, 0, 24));
        return lw_arc_make_immediate(g_rand_boolean(random) ? bits : bits & ~3);
    }
    default:
        return lw_arc_make_register(PICK(random, registers));
    }
}

/* Uses the fixed operands of `form`, which random sampling would rarely generate. */
static lw_arc_instruction generate_instruction(GRand *random, lw_arc_opcode opcode,
                                               const lw_arc_form *form)
{
    lw_arc_instruction instruction = {opcode, form->condition,  form->mode,
                                      false,  form->is_delayed, {{0}}};
    if (form->has_condition)
        instruction.condition = g_rand_int_range(random, 1, LW_ARC_CONDITION_COUNT);
    if (form->mode_shift)
        instruction.mode = g_rand_int_range(random, 0, 4);
    instruction.sets_flags = form->has_flag && g_rand_boolean(random);
    instruction.is_delayed |= form->delay_shift && g_rand_boolean(random);
    for (unsigned i = 0; i < 3 && form->fields[i]; i++) {
        const lw_arc_field *field = &lw_arc_fields[form->fields[i]];
        instruction.operands[i] =
            field->kind == LW_ARC_FIELD_FIXED_REGISTER ? lw_arc_make_register(field->constant)
            : field->kind == LW_ARC_FIELD_FIXED_NUMBER
                ? lw_arc_make_immediate(field->constant)
                : generate_operand(random, i ? instruction.operands : nullptr);
    }
    return instruction;
}

/* Returns true for instructions that no compiler emits, and GNU as rejects or encodes
 * differently. */
static bool is_noncanonical(const lw_arc_instruction *instruction)
{
    const lw_arc_operand *operands = instruction->operands;
    for (unsigned i = 0; i < 3; i++)
        if (lw_arc_is_pair(instruction, i) && operands[i].kind == LW_ARC_REGISTER &&
            operands[i].value % 2)
            return true;
    if (lw_arc_is_access(instruction) && operands[1].kind == LW_ARC_IMMEDIATE)
        return (instruction->mode &&
                (instruction->mode != LW_ARC_SCALED || operands[2].kind != LW_ARC_REGISTER ||
                 instruction->opcode == LW_ARC_LDD)) ||
               (operands[2].kind == LW_ARC_IMMEDIATE && operands[2].value);
    if (lw_arc_get_family(instruction) == LW_ARC_COMPARE_BRANCH ||
        lw_arc_get_family(instruction) >= LW_ARC_JUMP)
        return operands[0].kind != LW_ARC_REGISTER;
    return false;
}

static void add_sample(sampler *self, const lw_arc_instruction *instruction, unsigned min_size)
{
    uint8_t slot[SLOT_BYTES] = {};
    unsigned start_offset = 2 * g_rand_boolean(self->random);
    lw_arc_encoding encoding = lw_arc_encode(instruction, min_size, slot + start_offset);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(self->counts, encoding.form));
    if (!encoding.size || count == SAMPLES_PER_FORM || is_noncanonical(instruction))
        return;
    g_hash_table_insert(self->counts, (void *)encoding.form, GUINT_TO_POINTER(count + 1));

    int displacement_index = lw_arc_get_displacement_index(instruction);
    g_autofree char *target =
        displacement_index < 0
            ? nullptr
            : g_strdup_printf("@start%+d", (int)self->bytes->len +
                                               instruction->operands[displacement_index].value);
    GString *text = g_string_new(nullptr), *decoded_text = g_string_new(nullptr);
    lw_arc_print_instruction(text, instruction, encoding, target);
    lw_arc_instruction decoded;
    lw_arc_encoding decoded_encoding = lw_arc_decode(slot + start_offset, encoding.size, &decoded);
    if (decoded_encoding.size == encoding.size)
        lw_arc_print_instruction(decoded_text, &decoded, decoded_encoding, target);
    LW_CHECK(g_string_equal(text, decoded_text), "%s decodes as %s", text->str, decoded_text->str);

    /* A branch in a delay slot is rejected, so a nop follows each sample. */
    lw_arc_encode(&(lw_arc_instruction){.opcode = LW_ARC_NOP}, 0,
                  slot + start_offset + encoding.size);
    g_string_append_printf(self->assembly, ".org %u\n%s\nnop_s\n", self->bytes->len + start_offset,
                           text->str);
    g_byte_array_append(self->bytes, slot, sizeof slot);
    g_ptr_array_add(self->texts, g_string_free(text, false));
    g_string_free(decoded_text, true);
}

static void sample_forms(sampler *self, lw_arc_opcode opcode, const lw_arc_form *form)
{
    for (; form->bits || form->is_long; form++) {
        for (unsigned i = 0;
             i < MAX_ATTEMPTS &&
             GPOINTER_TO_UINT(g_hash_table_lookup(self->counts, form)) < SAMPLES_PER_FORM;
             i++) {
            lw_arc_instruction instruction = generate_instruction(self->random, opcode, form);
            add_sample(self, &instruction, form->is_long ? 4 : 0);
        }
        LW_CHECK(g_hash_table_contains(self->counts, form), "no sample of %s's form %#x",
                 lw_arc_opcodes[opcode].name, form->bits);
    }
}

LW_TEST(every_form_matches_gnu_as)
{
    if (!lw_test_has_arc_tools())
        return;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) assembly = g_string_new(".cpu HS38\nstart:\n");
    g_autoptr(GByteArray) actual = g_byte_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) counts = g_hash_table_new(nullptr, nullptr);
    sampler self = {random, assembly, actual, texts, counts};
    for (lw_arc_opcode opcode = 0; opcode < LW_ARC_OPCODE_COUNT; opcode++) {
        g_hash_table_remove_all(counts);
        sample_forms(&self, opcode, lw_arc_opcodes[opcode].short_forms);
        sample_forms(&self, opcode, lw_arc_long_forms[lw_arc_opcodes[opcode].family]);
    }
    g_string_append_printf(assembly, ".org %u\n", actual->len);
    g_autofree char *path = lw_test_write_file("forms.s", assembly->str);
    if (!lw_test_run_tool("arc-linux-gnu-as -o %forms.o", path) ||
        !lw_test_run_tool("arc-linux-gnu-objcopy -O binary -j .text %forms.o %forms.bin", nullptr))
        return;

    g_autoptr(GBytes) file = lw_test_read_bytes("forms.bin");
    CU_ASSERT_FATAL(g_bytes_get_size(file) == actual->len);
    const uint8_t *expected = g_bytes_get_data(file, nullptr);
    for (unsigned offset = 0; offset < actual->len; offset += SLOT_BYTES)
        LW_CHECK(memcmp(actual->data + offset, expected + offset, SLOT_BYTES) == 0,
                 "%s: %08x %08x, expected %08x %08x", (char *)texts->pdata[offset / SLOT_BYTES],
                 lw_arc_read_word(actual->data + offset),
                 lw_arc_read_word(actual->data + offset + 4), lw_arc_read_word(expected + offset),
                 lw_arc_read_word(expected + offset + 4));
}

LW_TEST(validator_rejects_each_rule_violation)
{
    static const struct {
        const char *assembly;
        unsigned mpy_option;
        const char *expected_error;
    } cases[] = {
        {"macd r0,r2,r3; vadd2 r58,r0,0; j_s.d [blink]; mov r0,1", 9, nullptr},
        {"macd r1,r2,r3", 9, "odd register"},
        {"mpyd r3,r2,r3", 8, "odd register"},
        {"mpym r0,r1,r2", 0, "option does not support it"},
        {"mac r0,r1,r2", 6, "option does not support it"},
        {"macd r0,r1,r2", 7, "option does not support it"},
        {"vadd2 r0,r2,0", 8, "option does not support it"},
        {"mov r0,r59", 2, "no accumulator"},
        {"ldd r0,[r2]", 9, "LL64"},
        {"vadd2 r0,0xafef,0", 9, "does not widen"},
        {"ld.ab r0,[r0,4]", 9, "base twice"},
        {".short 0x201a, 0x007c", 9, "writes lp_count"},
        {"j_s.d [blink]; .short 0x7ee0", 9, "delay slot contains"},
        {"j_s.d [blink]; .short 0x40c3, 1, 2", 9, "delay slot contains"},
        {"j_s.d [blink]", 9, "slot is empty"},
        {"lp @e; nop_s; .short 0x7ee0; e: nop", 9, "ends in a branch"},
        {"lp @e; mov lp_count,1; nop; e: nop", 9, "write to lp_count"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases) && lw_test_has_arc_tools(); i++) {
        g_autofree char *text =
            g_strdelimit(g_strconcat(cases[i].assembly, "\n", nullptr), ";", '\n');
        g_autofree char *path = lw_test_write_file("rule.s", text);
        if (!lw_test_run_tool("arc-linux-gnu-as -mcpu=hs38 -o %rule.o", path) ||
            !lw_test_run_tool("arc-linux-gnu-objcopy -O binary -j .text %rule.o %rule.bin",
                              nullptr))
            continue;
        g_autoptr(GBytes) code = lw_test_read_bytes("rule.bin");
        g_autoptr(GError) error = nullptr;
        lw_arc_validate_code(g_bytes_get_data(code, nullptr), g_bytes_get_size(code),
                             cases[i].mpy_option, false, &error);
        if (cases[i].expected_error)
            LW_CHECK_ERROR(error, cases[i].expected_error);
        else
            LW_CHECK_NO_ERROR(error);
    }
}
