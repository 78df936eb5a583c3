/* Choosing what to emit, and joining the sections into a module. */
#include "frontend/c/emit/module.h"

#include "frontend/c/emit/emitter.h"
#include "ir/memory.h"

#include <string.h>

enum {
    SPIRV_VERSION = 0x10400 /* the first with no-wrap decorations and unroll counts */
};

static void write_preamble(lw_c_emitter *emitter)
{
    static const SpvCapability capabilities[] = {SpvCapabilityAddresses, SpvCapabilityLinkage,
                                                 SpvCapabilityKernel};
    const lw_c_options *options = &emitter->context->options;
    for (unsigned i = 0; i < G_N_ELEMENTS(capabilities); i++)
        lw_c_require_capability(emitter, capabilities[i]);
    emitter->opencl_set = lw_c_create_id(emitter);
    lw_c_write_with_string(emitter, LW_C_SECTION_IMPORTS, SpvOpExtInstImport,
                           LW_C_WORDS(emitter->opencl_set), "OpenCL.std");
    lw_c_write(emitter, IMPORTS, SpvOpMemoryModel,
               options->pointer_bits == 32 ? SpvAddressingModelPhysical32
                                           : SpvAddressingModelPhysical64,
               SpvMemoryModelOpenCL);
    if (options->rounds_correctly)
        lw_c_write_with_string(emitter, LW_C_SECTION_SOURCES, SpvOpSourceExtension, nullptr, 0,
                               LW_CORRECT_ROUNDING_OPTION);
    unsigned version = MAX(options->opencl_version, 120);
    lw_c_write(emitter, SOURCES, SpvOpSource, SpvSourceLanguageOpenCL_C,
               version / 100 * 100000 + version / 10 % 10 * 1000);
}

static bool is_root(const lw_read_options *request, const lw_c_function *function)
{
    if (request->entry)
        return g_str_equal(function->name->text, request->entry);
    return function->is_kernel ||
           (!request->is_whole_program && !function->is_static && !function->is_inline_only);
}

static void emit_definitions(lw_c_emitter *emitter)
{
    const lw_c_sema *sema = emitter->sema;
    const lw_read_options *request = &emitter->context->options.request;
    for (uint32_t i = 0; i < sema->functions.count; i++)
        if (is_root(request, sema->functions.items[i]))
            lw_c_reach_function(emitter, sema->functions.items[i]);
    for (uint32_t i = 0; !request->entry && !request->is_whole_program && i < sema->variables.count;
         i++) {
        lw_c_variable *variable = sema->variables.items[i];
        if (variable->is_exported && variable->is_defined && !lw_c_is_opaque(variable->type))
            lw_c_declare_static_variable(emitter, variable);
    }
    for (uint32_t i = 0; i < emitter->functions.count; i++)
        lw_c_emit_function(emitter, emitter->functions.items[i]);
}

/* A whole program in which no kernel can run has nothing to offer, so its build fails. */
static void emit_entry_points(lw_c_emitter *emitter, bool must_run)
{
    const lw_c_sema *sema = emitter->sema;
    const lw_read_options *request = &emitter->context->options.request;
    unsigned kernel_count = 0, runnable_count = 0;
    for (uint32_t i = 0; i < sema->functions.count; i++) {
        lw_c_function *function = sema->functions.items[i];
        if (function->is_kernel && is_root(request, function)) {
            kernel_count++;
            runnable_count += lw_c_emit_entry_point(emitter, function, must_run);
        }
    }
    if (request->is_whole_program && kernel_count && !runnable_count &&
        !emitter->context->error_count)
        lw_c_report_unsupported(emitter->context, (lw_c_location){},
                                "every kernel needs a feature that the device lacks");
}

GBytes *lw_c_emit_module(lw_c_sema *sema, bool must_run)
{
    lw_c_emitter emitter = {sema, sema->context, &sema->types, .next_id = 1};
    write_preamble(&emitter);
    emit_definitions(&emitter);
    emit_entry_points(&emitter, must_run);
    if (sema->context->error_count)
        return nullptr;

    const uint32_t header[] = {SpvMagicNumber, SPIRV_VERSION, 0, emitter.next_id, 0};
    size_t size = sizeof header;
    for (lw_c_section section = 0; section <= LW_C_SECTION_FUNCTIONS; section++)
        size += sizeof(uint32_t) * emitter.sections[section].count;
    uint32_t *words = memcpy(lw_allocate(size), header, sizeof header);
    uint32_t *end = words + G_N_ELEMENTS(header);
    for (lw_c_section section = 0; section <= LW_C_SECTION_FUNCTIONS; section++) {
        const lw_c_words *part = &emitter.sections[section];
        if (part->count)
            memcpy(end, part->items, sizeof(uint32_t) * part->count);
        end += part->count;
    }
    return g_bytes_new_take(words, size);
}
