/* Differential tests of the encoder. Zydis must decode the requested operation and operands, and
 * GNU as must find no shorter encoding of Zydis's disassembly. */
#include "backend/elf.h"
#include "backend/x86/isa/assembler.h"
#include "backend/x86/isa/listing.h"
#include "config.h"
#include "tests/support/runner.h"

#include <string.h>

#if LW_HAVE_ZYDIS
#include <Zydis/Zydis.h>

typedef struct {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[160];
} decoded;

static bool decode_instruction(const uint8_t *bytes, size_t size, decoded *result)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, true);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &result->instruction,
                                               result->operands)) &&
           ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
               &formatter, &result->instruction, result->operands,
               result->instruction.operand_count_visible, result->text, sizeof result->text,
               ZYDIS_RUNTIME_ADDRESS_NONE, nullptr));
}

static unsigned get_register_number(ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_NONE)
        return LW_X86_NO_REGISTER;
    if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH)
        return LW_X86_RIP;
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR8)
        name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return name == ZYDIS_REGISTER_RIP ? LW_X86_RIP : (unsigned)ZydisRegisterGetId(name);
}

static bool has_mnemonic(const decoded *actual, const lw_x86_form_info *form)
{
    const char *name = ZydisMnemonicGetString(actual->instruction.mnemonic);
    if (g_str_has_prefix(name, "vrndscale"))
        return g_str_has_prefix(form->mnemonic, "vround") &&
               g_str_has_suffix(form->mnemonic, name + 9);
    name = g_str_equal(name, "vinsertf32x4") ? "vinsertf128" : name;
    if (!g_str_has_prefix(name, form->mnemonic))
        return false;
    const char *rest = name + strlen(form->mnemonic);
    if (form->flags & LW_X86_CONDITION)
        return strcmp(rest, "nle") == 0;
    return !*rest || strcmp(rest, form->flags & LW_X86_EVEX_W1 ? "q" : "d") == 0;
}

static bool has_address(const ZydisDecodedOperand *actual, const lw_x86_address *address)
{
    return actual->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           get_register_number(actual->mem.base) == address->base &&
           get_register_number(actual->mem.index) == address->index &&
           (address->index == LW_X86_NO_REGISTER || actual->mem.scale == 1 << address->shift) &&
           actual->mem.disp.value == address->displacement;
}

static bool has_operands(const decoded *actual, const lw_x86_instruction *expected)
{
    const lw_x86_form_info *form = &lw_x86_forms[expected->form];
    const char *order = form->flags & LW_X86_STORES      ? "210"
                        : form->flags & LW_X86_VVVV_LAST ? "021"
                                                         : "012";
    const uint8_t numbers[] = {expected->reg, expected->vvvv, expected->rm};
    const ZydisDecodedOperand *operand = actual->operands;
    for (; *order; order++) {
        unsigned field = *order - '0';
        if (form->files[field] == '-')
            continue;
        operand += operand->encoding == ZYDIS_OPERAND_ENCODING_MASK;
        if (field == 2 && expected->in_memory
                ? !has_address(operand, &expected->address)
                : operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
                      get_register_number(operand->reg.value) != numbers[field])
            return false;
        operand++;
    }
    if (form->flags & LW_X86_FOURTH)
        return get_register_number(operand->reg.value) == expected->immediate;
    return !(form->flags & (LW_X86_IMMEDIATE | LW_X86_WIDE_IMMEDIATE)) ||
           operand->imm.value.s == expected->immediate;
}

static bool has_size_and_mask(const decoded *actual, const lw_x86_instruction *expected)
{
    const lw_x86_form_info *form = &lw_x86_forms[expected->form];
    const ZydisDecodedInstruction *decoded_instruction = &actual->instruction;
    if (expected->size >= 16 && decoded_instruction->avx.vector_length != 8 * expected->size)
        return false;
    if (expected->size <= 8 && form->memory < 0 && expected->form != LW_X86_MOV_IMMEDIATE &&
        actual->operands[0].size != 8 * expected->size &&
        decoded_instruction->operand_width != 8 * expected->size)
        return false;
    if (decoded_instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return !expected->mask && !expected->broadcast;
    return get_register_number(decoded_instruction->avx.mask.reg) == expected->mask &&
           decoded_instruction->raw.evex.z == expected->zeroing &&
           decoded_instruction->raw.evex.b == expected->broadcast;
}

typedef struct {
    GString *source; /* for GNU as */
    GByteArray *lengths;
} samples;

static void check_encoding(samples *collected, const lw_x86_instruction *instruction)
{
    uint8_t bytes[LW_X86_MAX_INSTRUCTION_BYTES];
    uint8_t length = lw_x86_encode(instruction, bytes).length;
    const lw_x86_form_info *form = &lw_x86_forms[instruction->form];
    decoded actual = {};
    if (!LW_CHECK(decode_instruction(bytes, length, &actual) &&
                      actual.instruction.length == length && has_mnemonic(&actual, form) &&
                      has_operands(&actual, instruction) && has_size_and_mask(&actual, instruction),
                  "%s of size %u on %u, %u, %u decodes as \"%s\"", form->mnemonic,
                  instruction->size, instruction->reg, instruction->vvvv, instruction->rm,
                  actual.text))
        return;
    g_string_append_printf(collected->source, "%s\n", actual.text);
    g_byte_array_append(collected->lengths, &length, 1);
}

static unsigned count_banks(const lw_x86_form_info *form, char file)
{
    if (strchr("vVx", file))
        return form->flags & LW_X86_EVEX ? 3 : 2;
    return strchr("gr", file) ? 2 : 1;
}

static void check_addresses(samples *collected, lw_x86_instruction instruction)
{
    enum {
        NO = LW_X86_NO_REGISTER
    };
    static const lw_x86_address general_addresses[] = {
        {LW_X86_RAX, NO, 0, 0},          {LW_X86_RSP, NO, 0, 64},
        {LW_X86_R13, NO, 0, 0},          {LW_X86_R12, NO, 0, -8},
        {LW_X86_RBP, LW_X86_R9, 2, 508}, {LW_X86_R8, LW_X86_RCX, 3, 8128},
        {LW_X86_RDX, LW_X86_R12, 0, 3},  {NO, LW_X86_RSI, 1, 16},
        {LW_X86_RIP, NO, 0, 4096},
    };
    static const lw_x86_address indexed[] = {
        {LW_X86_RAX, 4, 2, 0}, {LW_X86_R13, 12, 0, 256}, {NO, 15, 0, 0}, {LW_X86_RSP, 28, 3, 8}};
    const lw_x86_form_info *form = &lw_x86_forms[instruction.form];
    bool is_indexed = form->files[2] == 'x';
    unsigned count = is_indexed ? 1 + count_banks(form, 'x') : G_N_ELEMENTS(general_addresses);
    instruction.in_memory = true;
    instruction.mask = is_indexed && form->flags & LW_X86_EVEX ? 5 : 0;
    for (unsigned i = 0; i < count; i++) {
        instruction.address = is_indexed ? indexed[i] : general_addresses[i];
        instruction.broadcast = false;
        check_encoding(collected, &instruction);
        instruction.broadcast = true;
        if (form->flags & (LW_X86_BROADCASTS_4 | LW_X86_BROADCASTS_8))
            check_encoding(collected, &instruction);
    }
}

static void check_masks(samples *collected, lw_x86_instruction instruction)
{
    const lw_x86_form_info *form = &lw_x86_forms[instruction.form];
    if (!(form->flags & LW_X86_EVEX) || form->flags & LW_X86_NO_MASK)
        return;
    instruction.mask = 6;
    check_encoding(collected, &instruction);
    instruction.zeroing = true;
    if (form->files[0] != 'k')
        check_encoding(collected, &instruction);
}

/* Each field takes a register from each bank that it can name, in all combinations. */
static void check_registers(samples *collected, lw_x86_instruction instruction)
{
    static const uint8_t numbers[3][3] = {{6, 9, 19}, {2, 14, 31}, {0, 13, 24}};
    const lw_x86_form_info *form = &lw_x86_forms[instruction.form];
    const char *files = form->files;
    for (unsigned reg = 0; reg < count_banks(form, files[0]); reg++) {
        for (unsigned vvvv = 0; vvvv < count_banks(form, files[1]); vvvv++) {
            instruction.reg = files[0] == '-' ? 0 : numbers[0][reg];
            instruction.vvvv = files[1] == '-' ? 0 : numbers[1][vvvv];
            instruction.rm = 0;
            if (strchr("gvkmx", files[2]) && (reg == vvvv || files[1] == '-'))
                check_addresses(collected, instruction);
            if (strchr("mx", files[2]))
                continue;
            for (unsigned rm = 0; rm < count_banks(form, files[2]); rm++) {
                instruction.rm = numbers[2][rm];
                check_encoding(collected, &instruction);
            }
            instruction.rm = files[2] == '-' ? 0 : 7;
            check_encoding(collected, &instruction);
            check_masks(collected, instruction);
        }
    }
}

/* Returns the bitwise OR of the sizes that a form supports. */
static unsigned get_supported_sizes(lw_x86_form number)
{
    const lw_x86_form_info *form = &lw_x86_forms[number];
    unsigned flags = form->flags;
    if (!(flags & (LW_X86_VEX | LW_X86_EVEX)) || flags & LW_X86_GENERAL) {
        if (form->files[2] == '-' || (form->files[0] == '-' && form->memory > 0))
            return 4;
        return flags & LW_X86_BYTES ? 1 | 2 | 4 | 8 : 4 | 8;
    }
    if (flags & (LW_X86_ONLY_128 | LW_X86_ONLY_256 | LW_X86_ONLY_512))
        return flags & LW_X86_ONLY_128 ? 16 : flags & LW_X86_ONLY_256 ? 32 : 64;
    return (flags & LW_X86_NOT_128 ? 0 : 16) | 32 | (flags & LW_X86_EVEX ? 64 : 0);
}

static void check_form(samples *collected, lw_x86_form form)
{
    unsigned flags = lw_x86_forms[form].flags;
    for (unsigned size = 1; size <= 64; size *= 2) {
        if (!(get_supported_sizes(form) & size))
            continue;
        lw_x86_instruction instruction = {.form = form, .size = size};
        instruction.immediate = flags & (LW_X86_CONDITION | LW_X86_FOURTH) ? LW_X86_IF_GREATER : 5;
        check_registers(collected, instruction);
        instruction.immediate = flags & LW_X86_WIDE_IMMEDIATE && size > 1 ? 0x1234 : 1;
        if (size <= 8 && flags & (LW_X86_IMMEDIATE | LW_X86_WIDE_IMMEDIATE))
            check_registers(collected, instruction);
    }
}

static void compare_with_gnu_as(const samples *collected)
{
    g_autofree char *source = lw_test_get_temporary_path("forms.s");
    g_autofree char *object = lw_test_get_temporary_path("forms.o");
    g_autofree char *errors = nullptr;
    g_autofree char *bytes = nullptr;
    g_auto(lw_arena) arena = {};
    size_t size;
    lw_elf elf;
    CU_ASSERT_FATAL(g_file_set_contents(source, collected->source->str, -1, nullptr));
    int status =
        lw_test_run((const char *[]){"as", "-o", object, source, nullptr}, nullptr, &errors);
    if (!LW_CHECK(status == 0, "%.2000s", errors))
        return;
    CU_ASSERT_FATAL(g_file_get_contents(object, &bytes, &size, nullptr) &&
                    lw_elf_read(&elf, &arena, bytes, size, nullptr));
    const lw_elf_section *text = lw_elf_find_section(&elf, ".text");
    size_t offset = 0;
    for (unsigned i = 0; i < collected->lengths->len; i++) {
        decoded reference;
        CU_ASSERT_FATAL(decode_instruction(text->bytes + offset, text->size - offset, &reference));
        LW_CHECK(collected->lengths->data[i] <= reference.instruction.length,
                 "%s takes %u bytes, not %u", reference.text, collected->lengths->data[i],
                 reference.instruction.length);
        offset += reference.instruction.length;
    }
    CU_ASSERT_EQUAL(offset, text->size);
}

LW_TEST(forms_round_trip_and_are_as_short_as_gnu_as)
{
    g_autoptr(GString) source = g_string_new(".intel_syntax noprefix\n");
    g_autoptr(GByteArray) lengths = g_byte_array_new();
    samples collected = {source, lengths};
    for (unsigned form = 0; form < LW_X86_FORM_COUNT; form++)
        check_form(&collected, form);
    const int64_t numbers[] = {-1, UINT32_MAX, INT32_MIN, INT64_C(1) << 40};
    for (unsigned i = 0; i < G_N_ELEMENTS(numbers); i++) {
        lw_x86_instruction move = {.form = LW_X86_MOV_IMMEDIATE, .size = 8, .rm = LW_X86_R9};
        uint8_t bytes[LW_X86_MAX_INSTRUCTION_BYTES];
        move.immediate = numbers[i];
        CU_ASSERT_EQUAL(lw_x86_encode(&move, bytes).length, ((const int[]){7, 6, 7, 10})[i]);
    }
    if (lw_test_needs_program("as"))
        compare_with_gnu_as(&collected);
}

LW_TEST(jumps_are_relaxed_and_constant_pool_follows_code)
{
    g_auto(lw_arena) arena = {};
    lw_x86_assembler assembler = {.arena = &arena};
    uint32_t top = lw_x86_create_label(&assembler), end = lw_x86_create_label(&assembler);
    const uint32_t one = 1, two = 2;
    lw_x86_add_constant(&assembler, &one, sizeof one);
    int32_t constant = lw_x86_add_constant(&assembler, &two, sizeof two);
    CU_ASSERT_EQUAL(lw_x86_add_constant(&assembler, &two, sizeof two), constant);

    lw_x86_assemble_jump(&assembler, LW_X86_IF_EQUAL, end);
    lw_x86_align_loop(&assembler);
    lw_x86_bind_label(&assembler, top);
    for (unsigned i = 0; i < 15; i++)
        lw_x86_assemble(&assembler, &(lw_x86_instruction){
                                        .form = LW_X86_VMOVSS,
                                        .in_memory = true,
                                        .address = lw_x86_make_address(LW_X86_RIP, constant),
                                    });
    lw_x86_assemble_jump(&assembler, LW_X86_IF_LESS, top);
    lw_x86_bind_label(&assembler, end);
    lw_x86_assemble(&assembler, &(lw_x86_instruction){.form = LW_X86_RET});
    lw_x86_code code = lw_x86_finish_assembly(&assembler);

    g_autoptr(GString) text = g_string_new("");
    CU_ASSERT(lw_x86_disassemble(text, code.bytes, code.code_size, 0, nullptr));
    LW_CHECK(strstr(text->str, "0000  jz 0x009a\n") &&
                 strstr(text->str, "0020  vmovss xmm0, dword ptr [0x00c4]\n") &&
                 strstr(text->str, "0098  jl 0x0020\n  009a  ret\n"),
             "%s", text->str);
    CU_ASSERT(code.size == 0xc8 && memcmp(code.bytes + 0xc4, &two, sizeof two) == 0);
}

#else

LW_TEST(disassembly_without_zydis_reports_error)
{
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_FALSE(lw_x86_disassemble(nullptr, nullptr, 0, 0, &error));
    LW_CHECK_ERROR(error, "built without Zydis");
    lw_test_report_missing_tool("built without Zydis");
}

#endif
