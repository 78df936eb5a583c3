/* Disassembles Gen code to iga64's syntax, in columns:
 *
 *   (W&f0.0) cmp (16|M0) (lt)f1.0   null<1>:d      r72.0<8;8,1>:d    -1:w              {Compacted}
 */
#include "backend/gen/isa/listing.h"

#include "backend/gen/isa/encoding.h"
#include "backend/gen/isa/messages.h"
#include "ir/memory.h"

#include <inttypes.h>

enum {
    MNEMONIC_COLUMN = 10,
    DESTINATION_COLUMN = 34,
    OPERAND_WIDTH = 19,
    SEND_OPERAND_WIDTH = 8,
};

typedef struct {
    lw_gen_platform platform;
    const lw_gen_instruction *instruction;
    GString *text;
    size_t column; /* the offset in `text` of the next operand */
} printer;

#define append_text(out, ...) g_string_append_printf((out)->text, __VA_ARGS__)

/* Starts a column that is `width` wide, after at least one space. */
static void start_column(printer *out, unsigned width)
{
    do
        g_string_append_c(out->text, ' ');
    while (out->text->len < out->column);
    out->column += width;
}

static const char *get_printable_name(const char *name)
{
    return name ? name : "?";
}

static bool is_split_send(const printer *out)
{
    return out->platform != LW_GEN9 || lw_gen_get_source_count(out->instruction) == 2;
}

static void print_flag(printer *out)
{
    append_text(out, "f%u.%u", out->instruction->flag / 2, out->instruction->flag % 2);
}

static void print_predicate(printer *out)
{
    const lw_gen_instruction *instruction = out->instruction;
    if (!instruction->predicate) {
        append_text(out, "%s", instruction->no_mask ? "(W)" : "");
        return;
    }
    append_text(out, "(%s%s", instruction->no_mask ? "W&" : "",
                instruction->invert_predicate ? "~" : "");
    print_flag(out);
    append_text(out, "%s)", get_printable_name(lw_gen_get_predicate_name(instruction->predicate)));
}

static const char *get_function_name(const printer *out)
{
    static const char *const shared_functions[16] = {"null", nullptr, "smpl", "gtwy", "dc2",
                                                     "rc",   "urb",   "ts",   "vme",  "dcro",
                                                     "dc0",  "pixi",  "dc1",  "cre"};
    const lw_gen_instruction *instruction = out->instruction;
    switch (instruction->opcode) {
    case LW_GEN_MATH:
        return get_printable_name(lw_gen_get_math_name(instruction->function));
    case LW_GEN_SYNC:
        return get_printable_name(lw_gen_get_sync_name(instruction->function));
    case LW_GEN_SEND:
        return out->platform == LW_GEN9
                   ? nullptr
                   : get_printable_name(shared_functions[instruction->function % 16]);
    case LW_GEN_GOTO:
    case LW_GEN_IF:
    case LW_GEN_ELSE:
        return instruction->branch_control ? "b" : nullptr;
    default:
        return nullptr;
    }
}

static void print_mnemonic(printer *out)
{
    const lw_gen_instruction *instruction = out->instruction;
    const lw_gen_opcode_info *info = &lw_gen_opcodes[instruction->opcode];
    bool is_sends =
        info->kind == LW_GEN_KIND_SEND && out->platform == LW_GEN9 && is_split_send(out);
    append_text(out, "%s%s", info->name, is_sends ? "s" : "");
    if (get_function_name(out))
        append_text(out, ".%s", get_function_name(out));
    if (info->kind != LW_GEN_KIND_OTHER && instruction->opcode != LW_GEN_JMPI)
        append_text(out, " (%u|M%u)", instruction->lanes, instruction->first_lane);

    bool is_macro_math = info->kind == LW_GEN_KIND_MATH && lw_gen_is_macro(instruction);
    if (is_macro_math || instruction->condition) {
        append_text(out, " (%s)",
                    is_macro_math
                        ? "eo"
                        : get_printable_name(lw_gen_get_condition_name(instruction->condition)));
        print_flag(out);
    }
}

static void print_register(printer *out, const lw_gen_operand *operand)
{
    if (operand->file == LW_GEN_GRF)
        append_text(out, "r%u", operand->number);
    else
        append_text(out, "%s", get_printable_name(lw_gen_get_arf_name(operand->number)));
}

static void print_operand_address(printer *out, const lw_gen_operand *operand)
{
    if (operand->indirect) {
        append_text(out, "r[a0.%u,%d]", operand->number, (int)operand->displacement);
        return;
    }
    print_register(out, operand);
    bool has_no_subregister = lw_gen_is_arf(operand, LW_GEN_NULL) ||
                              lw_gen_is_arf(operand, LW_GEN_CHANNEL_ENABLE) ||
                              lw_gen_is_arf(operand, LW_GEN_INSTRUCTION_POINTER);
    if (!has_no_subregister && (operand->offset || !lw_gen_is_macro(out->instruction)))
        append_text(out, ".%u", operand->offset / lw_gen_get_type_size(operand->type));
}

static void print_type(printer *out, const lw_gen_operand *operand)
{
    append_text(out, ":%s", get_printable_name(lw_gen_get_type_name(operand->type)));
}

static void print_macro(printer *out, const lw_gen_operand *operand)
{
    if (operand->macro)
        append_text(out, ".mme%u", operand->macro - 1U);
    else
        append_text(out, ".nomme");
}

static void print_destination(printer *out)
{
    const lw_gen_operand *operand = &out->instruction->destination;
    start_column(out, OPERAND_WIDTH);
    append_text(out, "%s", out->instruction->saturate ? "(sat)" : "");
    print_operand_address(out, operand);
    if (lw_gen_is_macro(out->instruction))
        print_macro(out, operand);
    else
        append_text(out, "<%u>", operand->horizontal);
    print_type(out, operand);
}

static void print_ternary_region(printer *out, const lw_gen_operand *operand, unsigned index)
{
    int stride = lw_gen_get_stride(operand, out->instruction->lanes);
    if (index == 2) {
        append_text(out, "<%d>", stride);
    } else if (out->platform == LW_GEN9) {
        append_text(out, "<%d;%d>", 2 * stride,
                    stride); /* iga64's way to write packed and scalar */
    } else {
        lw_gen_operand region = lw_gen_get_ternary_region(operand, out->instruction->lanes);
        append_text(out, "<%u;%u>", region.vertical, region.horizontal);
    }
}

/* Floats are printed as bit patterns, which is exact and independent of the locale. */
static void print_immediate(printer *out, const lw_gen_operand *operand)
{
    if (lw_gen_type_is_signed(operand->type) && operand->type != LW_GEN_V)
        append_text(out, "%" PRId64,
                    lw_sign_extend(operand->immediate, 8 * lw_gen_get_type_size(operand->type)));
    else
        append_text(out, "0x%" PRIX64,
                    lw_gen_make_immediate(operand->type, operand->immediate).immediate);
}

static void print_source(printer *out, unsigned index)
{
    const lw_gen_operand *operand = &out->instruction->sources[index];
    lw_gen_kind kind = lw_gen_opcodes[out->instruction->opcode].kind;
    start_column(out, OPERAND_WIDTH);
    if (operand->file == LW_GEN_IMMEDIATE) {
        print_immediate(out, operand);
        print_type(out, operand);
        return;
    }
    if (operand->negate)
        append_text(out, kind == LW_GEN_KIND_LOGIC ? "~" : "-");
    if (operand->absolute)
        append_text(out, "(abs)");
    print_operand_address(out, operand);
    if (lw_gen_is_macro(out->instruction))
        print_macro(out, operand);
    else if (kind == LW_GEN_KIND_TERNARY)
        print_ternary_region(out, operand, index);
    else if (operand->vertical == LW_GEN_PER_LANE_ADDRESS)
        append_text(out, "<%u,%u>", operand->width, operand->horizontal);
    else
        append_text(out, "<%u;%u,%u>", operand->vertical, operand->width, operand->horizontal);
    print_type(out, operand);
}

static void print_send_operand(printer *out, const lw_gen_operand *operand, bool has_type)
{
    start_column(out, SEND_OPERAND_WIDTH);
    print_register(out, operand);
    if (has_type && operand->type != LW_GEN_UD)
        print_type(out, operand);
}

static void print_send(printer *out)
{
    const lw_gen_instruction *send = out->instruction;
    print_send_operand(out, &send->destination, out->platform == LW_GEN9);
    print_send_operand(out, &send->sources[0], !is_split_send(out));
    if (is_split_send(out))
        print_send_operand(out, &send->sources[1], false);
    else
        out->column += SEND_OPERAND_WIDTH;

    /* The extended descriptor: on Gen9 it also contains the shared function and the EOT bit. */
    start_column(out, SEND_OPERAND_WIDTH);
    unsigned low = out->platform == LW_GEN9 ? send->end_of_thread << 5 | send->function : 0;
    append_text(out, "0x%X", send->data_length << 6 | low);
    start_column(out, 0);
    append_text(out, "0x%08X", send->descriptor);
}

static void print_branch(printer *out, size_t offset)
{
    const lw_gen_instruction *branch = out->instruction;
    if (branch->opcode == LW_GEN_CALL || branch->opcode == LW_GEN_RET) {
        start_column(out, SEND_OPERAND_WIDTH);
        lw_gen_operand link =
            branch->opcode == LW_GEN_CALL ? branch->destination : branch->sources[0];
        link.type = LW_GEN_D;
        print_operand_address(out, &link);
    }
    for (unsigned i = 0; i < lw_gen_opcodes[branch->opcode].target_count; i++) {
        start_column(out, SEND_OPERAND_WIDTH);
        append_text(out, "L%" PRId64, (int64_t)offset + (i ? branch->uip : branch->jip));
    }
}

static void print_tokens(printer *out)
{
    const lw_gen_operand *tokens = &out->instruction->sources[0];
    start_column(out, OPERAND_WIDTH);
    if (tokens->file != LW_GEN_IMMEDIATE) {
        append_text(out, "null");
        return;
    }
    const char *separator = "";
    append_text(out, "(");
    lw_for_each_bit (token, tokens->immediate) {
        append_text(out, "%s$%" PRIu64, separator, token);
        separator = ",";
    }
    append_text(out, ")");
}

static void print_operands(printer *out, size_t offset)
{
    const lw_gen_instruction *instruction = out->instruction;
    switch (lw_gen_opcodes[instruction->opcode].kind) {
    case LW_GEN_KIND_SEND:
        print_send(out);
        break;
    case LW_GEN_KIND_BRANCH:
        print_branch(out, offset);
        break;
    case LW_GEN_KIND_OTHER:
        if (instruction->opcode == LW_GEN_SYNC) {
            print_tokens(out);
        } else if (instruction->opcode == LW_GEN_WAIT) {
            start_column(out, OPERAND_WIDTH);
            append_text(out, "n0.0<0;1,0>:ud");
        }
        break;
    default:
        print_destination(out);
        for (unsigned i = 0; i < lw_gen_get_source_count(instruction); i++)
            print_source(out, i);
    }
}

static void print_options(printer *out)
{
    static const char *const token_suffixes[] = {
        [LW_GEN_SET_TOKEN] = "", [LW_GEN_WAIT_SOURCE] = ".src", [LW_GEN_WAIT_RESULT] = ".dst"};
    const lw_gen_instruction *instruction = out->instruction;
    const struct {
        bool is_set;
        const char *name;
    } options[] = {
        {instruction->writes_accumulator, "AccWrEn"},
        {instruction->atomic, "Atomic"},
        {instruction->compacted, "Compacted"},
        {instruction->end_of_thread, "EOT"},
        {instruction->no_check, "NoDDChk"},
        {instruction->no_clear, "NoDDClr"},
        {instruction->thread_switch && out->platform == LW_GEN9, "Switch"},
    };
    g_autoptr(GString) list = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].is_set)
            g_string_append_printf(list, ",%s", options[i].name);
    lw_gen_scoreboard annotation = instruction->scoreboard;
    if (annotation.distance)
        g_string_append_printf(list, ",@%u", annotation.distance);
    if (annotation.use != LW_GEN_NO_TOKEN)
        g_string_append_printf(list, ",$%u%s", annotation.token, token_suffixes[annotation.use]);
    if (list->len) {
        start_column(out, 0);
        append_text(out, "{%s}", list->str + 1);
    }
}

void lw_gen_disassemble_instruction(lw_gen_platform platform, const lw_gen_instruction *instruction,
                                    size_t offset, GString *text)
{
    printer out = {platform, instruction, text, text->len + MNEMONIC_COLUMN};
    print_predicate(&out);
    start_column(&out, DESTINATION_COLUMN - MNEMONIC_COLUMN);
    print_mnemonic(&out);
    print_operands(&out, offset);
    print_options(&out);
}

char *lw_gen_format_instruction(lw_gen_platform platform, const lw_gen_instruction *instruction,
                                size_t offset)
{
    GString *text = g_string_new(nullptr);
    lw_gen_disassemble_instruction(platform, instruction, offset, text);
    while (g_string_replace(text, "  ", " ", 0) > 0)
        continue;
    return g_strchug(g_string_free(text, false));
}

static void mark_target(const lw_gen_code *code, int64_t offset, bool *has_label)
{
    ptrdiff_t index = lw_gen_find_instruction_index(code, offset);
    if (index >= 0)
        has_label[index] = true;
}

bool lw_gen_disassemble_kernel(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                               GString *text, GError **error)
{
    g_autoptr(lw_gen_code) code = lw_gen_decode_kernel(platform, bytes, size, error);
    if (!code)
        return false;

    g_autofree bool *has_label = lw_allocate_array(bool, code->count + 1);
    for (size_t i = 0; i < code->count; i++) {
        const lw_gen_instruction *branch = &code->instructions[i];
        for (unsigned target = 0; target < lw_gen_opcodes[branch->opcode].target_count; target++)
            mark_target(code, (int64_t)code->offsets[i] + (target ? branch->uip : branch->jip),
                        has_label);
    }

    for (size_t i = 0; i <= code->count; i++) {
        lw_reserve_text(text, 0);
        if (has_label[i])
            g_string_append_printf(text, "L%u:\n", code->offsets[i]);
        if (i == code->count)
            break;
        const lw_gen_instruction *instruction = &code->instructions[i];
        lw_gen_disassemble_instruction(platform, instruction, code->offsets[i], text);
        lw_gen_message message;
        if (instruction->opcode == LW_GEN_SEND && lw_gen_decode_message(instruction, &message)) {
            g_string_append(text, "  // ");
            lw_gen_describe_message(&message, text);
        }
        g_string_append_c(text, '\n');
    }
    return true;
}
