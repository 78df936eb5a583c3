/* Parses a printf buffer in the layout of Intel's runtime (backend/gen/printf.h), and appends its
 * records to the caller's buffer in the portable layout, for lw_printf_format. */
#include "backend/gen/printf.h"
#include "ir/printf.h"
#include "runtime/gen/machine.h"

typedef struct {
    lw_gen_machine *machine;
    const uint8_t *next, *end;
    GByteArray *record; /* the current record, in the portable layout */
} record_parser;

static bool report_invalid_record(const record_parser *parser, const char *cause)
{
    const lw_gen_machine *machine = parser->machine;
    return lw_fail(&parser->machine->error, LW_ERROR_FAULT,
                   "kernel %s: invalid printf record before byte %td of the buffer: %s",
                   machine->kernel->name, parser->next - machine->printf_buffer, cause);
}

static bool read_bytes(record_parser *parser, void *value, size_t size)
{
    if ((size_t)(parser->end - parser->next) < size)
        return report_invalid_record(parser, "the record is truncated");
    memcpy(value, parser->next, size);
    parser->next += size;
    return true;
}

static void append_item(record_parser *parser, uint32_t type, const void *bytes, uint32_t size)
{
    static const uint8_t padding[8];
    lw_printf_item item = {type, size};
    g_byte_array_append(parser->record, (const uint8_t *)&item, sizeof item);
    g_byte_array_append(parser->record, bytes, size);
    g_byte_array_append(parser->record, padding, -size % sizeof padding);
}

/* Reads an address, appends the string there as an item, and returns that string or null. */
static const char *convert_string(record_parser *parser, uint32_t item_type)
{
    const lw_gen_machine *machine = parser->machine;
    const lw_zebin_section *strings = &machine->zebin->data[LW_ZEBIN_STRINGS];
    uint64_t address = 0;
    if (!read_bytes(parser, &address, sizeof address))
        return nullptr;
    uint64_t offset = address - machine->string_section_address;
    if (offset >= strings->size || !memchr(strings->bytes + offset, 0, strings->size - offset)) {
        report_invalid_record(parser, "a string is not in the section .data.const.string");
        return nullptr;
    }
    const char *text = (const char *)strings->bytes + offset;
    append_item(parser, item_type, text, strlen(text));
    return text;
}

static bool convert_number(record_parser *parser, lw_type element, bool is_vector)
{
    uint32_t count = 1;
    if (is_vector && !read_bytes(parser, &count, sizeof count))
        return false;
    if (count < 1 || count > LW_MAX_ELEMENTS)
        return report_invalid_record(parser, "the element count is not 1 to 16");
    uint64_t bytes[LW_MAX_ELEMENTS];
    if (!read_bytes(parser, bytes, count * lw_gen_get_printf_value_size(element)))
        return false;
    append_item(parser, element, bytes, count * lw_element_bits(element) / 8);
    return true;
}

static bool convert_argument(record_parser *parser, char conversion)
{
    uint32_t code = 0;
    if (!read_bytes(parser, &code, sizeof code))
        return false;
    bool is_address = code == LW_GEN_PRINTF_STRING || code == LW_GEN_PRINTF_POINTER;
    if (is_address)
        return conversion == 's' ? convert_string(parser, LW_PRINTF_STRING) != nullptr
                                 : convert_number(parser, LW_I64, false);
    for (unsigned element = LW_I8; element <= LW_F64; element++)
        for (unsigned is_vector = 0; is_vector < 2; is_vector++)
            if (lw_gen_printf_type_codes[element][is_vector] == code)
                return convert_number(parser, element, is_vector);
    return report_invalid_record(parser, "unknown type code");
}

static bool convert_record(record_parser *parser)
{
    g_byte_array_set_size(parser->record, 0);
    const char *format = convert_string(parser, LW_PRINTF_FORMAT);
    lw_printf_conversion conversion;
    for (; format && lw_printf_parse_next_conversion(format, &conversion); format = conversion.end)
        if (conversion.letter && conversion.letter != '%' &&
            !convert_argument(parser, conversion.letter))
            return false;
    return format;
}

bool lw_gen_copy_printf_output(lw_gen_machine *machine, const lw_launch *launch)
{
    if (!machine->printf_buffer)
        return true;
    uint32_t used_size;
    memcpy(&used_size, machine->printf_buffer, sizeof used_size);
    g_autoptr(GByteArray) record = g_byte_array_new();
    record_parser parser = {machine, machine->printf_buffer + LW_GEN_PRINTF_HEADER_SIZE,
                            machine->printf_buffer + MIN(used_size, LW_GEN_PRINTF_BUFFER_SIZE),
                            record};
    const lw_argument *output = &launch->arguments[launch->argument_count - 1];
    while (parser.next < parser.end) {
        if (!convert_record(&parser))
            return false;
        if (!lw_printf_append_record(output->data, output->size, record->data, record->len))
            break;
    }
    return true;
}
