/* Disassembly, through Zydis. */
#include "backend/x86/isa/listing.h"
#include "config.h"
#include "ir/memory.h"

#if LW_HAVE_ZYDIS
#include <Zydis/Zydis.h>
#include <inttypes.h>

bool lw_x86_disassemble(GString *text, const uint8_t *code, size_t size, uint64_t start,
                        GError **error)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, true);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, 4);

    ZydisDecodedInstruction instruction;
    for (size_t offset = 0; offset < size; offset += instruction.length) {
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        char line[160];
        if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code + offset, size - offset, &instruction,
                                               operands)))
            return lw_fail(error, LW_ERROR_INTERNAL, "no x86 instruction at offset %zu", offset);
        ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                        instruction.operand_count_visible, line, sizeof line,
                                        start + offset, nullptr);
        lw_reserve_text(text, 0);
        g_string_append_printf(text, "  %04" PRIx64 "  %s\n", start + offset, line);
    }
    return true;
}

#else

bool lw_x86_disassemble([[maybe_unused]] GString *text, [[maybe_unused]] const uint8_t *code,
                        [[maybe_unused]] size_t size, [[maybe_unused]] uint64_t start,
                        GError **error)
{
    return lw_fail(error, LW_ERROR_UNSUPPORTED, "built without Zydis, which x86 listings need");
}

#endif
