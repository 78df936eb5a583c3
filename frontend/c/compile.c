/* The front end for OpenCL C and plain C:
 *
 *   text -> preprocess/ -> tokens -> parse/ with sema/ -> typed tree -> emit/ -> SPIR-V */
#include "frontend/c/compile.h"

#include "frontend/c/emit/module.h"
#include "frontend/c/parse/parser.h"
#include "frontend/c/sema/builtins.h"
#include "ir/float_mode.h"
#include "ir/memory.h"

typedef enum {
    PREPROCESS,
    COMPILE,
    COMPILE_TO_RUN,
} goal;

static bool has_builtin(lw_c_context *context, lw_c_identifier *name)
{
    return g_str_has_prefix(name->text, "__builtin_") &&
           (name->keyword || name->macro || lw_c_find_builtin(context, name));
}

G_GNUC_NO_INLINE static GBytes *run_phases(lw_c_context *context, lw_c_file *file, goal last_phase)
{
    lw_c_preprocessor *preprocessor = lw_c_new(context, lw_c_preprocessor);
    *preprocessor = (lw_c_preprocessor){
        .context = context, .has_builtin = has_builtin, .has_attribute = lw_c_has_attribute};
    lw_c_intern_keywords(context);
    lw_c_start_preprocessor(preprocessor, file);
    if (last_phase == PREPROCESS) {
        lw_c_text text = {};
        lw_c_print_preprocessed(preprocessor, &text);
        return context->error_count
                   ? nullptr
                   : g_bytes_new_take(memcpy(lw_allocate(text.count + 1), text.items, text.count),
                                      text.count);
    }
    lw_c_parser *parser = lw_c_new(context, lw_c_parser);
    lw_c_start_parser(parser, preprocessor);
    lw_c_parse_translation_unit(parser);
    return context->error_count ? nullptr
                                : lw_c_emit_module(&parser->sema, last_phase == COMPILE_TO_RUN);
}

static GBytes *try_phases(lw_c_context *context, const char *source, size_t size, const char *name,
                          goal last_phase)
{
    if (setjmp(context->fatal_exit))
        return nullptr;
    return run_phases(context, lw_c_create_file(context, name, source, size), last_phase);
}

static GBytes *translate_source(const char *source, size_t size, const char *name,
                                const lw_read_options *options, goal last_phase, GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, nullptr);
    LW_USE_DEFAULT_FLOAT_MODE;
    lw_c_context context = {};
    LW_DEFER_ARENA_CLEAR(&context.arena);
    if (!lw_c_parse_options(&context.options, options, &context.arena, error))
        return nullptr;
    g_autoptr(GBytes) result =
        try_phases(&context, source, size, name ? name : "<source>", last_phase);
    GString *log = context.options.request.log;
    if (log && context.log.count) {
        lw_reserve_text(log, context.log.count);
        g_string_append(log, context.log.items);
    }
    if (!result)
        lw_fail(error, context.error_code, "%s", g_strchomp(context.log.items));
    return g_steal_pointer(&result);
}

GBytes *lw_c_compile(const char *source, size_t size, const char *name,
                     const lw_read_options *options, bool must_run, GError **error)
{
    return translate_source(source, size, name, options, must_run ? COMPILE_TO_RUN : COMPILE,
                            error);
}

GBytes *lw_compile_opencl(const char *source, size_t size, const char *name,
                          const lw_read_options *options, GError **error)
{
    return translate_source(source, size, name, options, COMPILE, error);
}

GBytes *lw_preprocess_source(const char *source, size_t size, const char *name,
                             const lw_read_options *options, GError **error)
{
    return translate_source(source, size, name, options, PREPROCESS, error);
}
