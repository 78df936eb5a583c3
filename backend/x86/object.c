/* Writes and disassembles ELF objects of x86 code. Each function's constant pool follows it in
 * .text, outside the size of its symbol. */
#include "backend/object.h"
#include "backend/x86/isa/listing.h"
#include "backend/x86/x86.h"
#include "ir/bits.h"

static void add_function(lw_object *object, const lw_x86_compiled_function *function,
                         uint32_t alignment)
{
    const lw_x86_code *code = &function->code;
    unsigned start = lw_align_up(object->code.count, alignment);
    lw_append_code(object, nullptr, start - object->code.count);
    lw_append_code(object, code->bytes, code->size);
    lw_define_function(object, function->index, function->is_local, start, code->code_size);

    for (unsigned i = 0; i < code->references.count; i++) {
        const lw_x86_reference *reference = &code->references.items[i];
        bool is_call = reference->kind == LW_X86_TO_CALLEE;
        uint32_t symbol =
            is_call
                ? lw_get_function_symbol(object, reference->symbol)
                : lw_get_global_symbol(object, object->module->globals.items[reference->symbol]);
        lw_elf_add_relocation(&object->elf, object->text,
                              (lw_elf_relocation){start + reference->offset,
                                                  is_call ? R_X86_64_PLT32 : R_X86_64_PC32, symbol,
                                                  reference->addend});
    }
    if (function->is_kernel) {
        g_autofree char *name = g_strconcat(function->name, "_info", nullptr);
        lw_export_constant(object, name, &function->info, sizeof function->info, 4);
    }
}

GBytes *lw_x86_write_object(const lw_module *module, const lw_x86_compiled_function *functions,
                            unsigned count, GError **error)
{
    g_auto(lw_arena) arena = {};
    lw_object object;
    lw_object_init(&object, &arena, module, true, EM_X86_64, R_X86_64_64);
    uint32_t max_alignment = 1;
    for (unsigned i = 0; i < count; i++) {
        uint32_t alignment = MAX(functions[i].code.alignment, 16);
        max_alignment = MAX(max_alignment, alignment);
        add_function(&object, &functions[i], alignment);
    }
    return lw_object_write(&object, max_alignment, error);
}

GBytes *lw_x86_write_globals(const lw_module *module, GError **error)
{
    g_auto(lw_arena) arena = {};
    lw_object object;
    lw_object_init(&object, &arena, module, true, EM_X86_64, R_X86_64_64);
    for (unsigned i = 0; i < module->globals.count; i++)
        if (module->globals.items[i]->space != LW_SPACE_LOCAL)
            lw_get_global_symbol(&object, module->globals.items[i]);
    return lw_object_write(&object, 1, error);
}

char *lw_x86_list_object(GBytes *object, GError **error)
{
    g_auto(lw_arena) arena = {};
    g_autoptr(GString) text = g_string_new(nullptr);
    lw_elf elf;
    if (!lw_elf_read(&elf, &arena, g_bytes_get_data(object, nullptr), g_bytes_get_size(object),
                     error))
        return nullptr;
    for (unsigned i = 0; i < elf.symbols.count; i++) {
        const lw_elf_symbol *symbol = &elf.symbols.items[i];
        if (symbol->type != STT_FUNC || symbol->section == SHN_UNDEF)
            continue;
        g_string_append_printf(text, "%s%s:\n", text->len ? "\n" : "", symbol->name);
        if (!lw_x86_disassemble(text, elf.sections.items[symbol->section].bytes + symbol->value,
                                symbol->size, symbol->value, error))
            return nullptr;
    }
    return g_string_free(g_steal_pointer(&text), false);
}
