/* Parsing OpenCL's build options. */
#include "frontend/c/options.h"

#include <stddef.h>

/* These ask for what is always done, or allow what is never needed. */
static const char *const options_without_effect[] = {
    "-g",
    "-cl-kernel-arg-info",
    "-cl-opt-disable",
    "-cl-denorms-are-zero",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-no-subgroup-ifp",
    nullptr,
};

static bool parse_flag(lw_c_options *options, const char *option)
{
    const struct {
        const char *name;
        bool *flag;
    } flags[] = {
        {"-w", &options->ignores_warnings},
        {"-Werror", &options->makes_warnings_errors},
        {"-cl-single-precision-constant", &options->has_single_precision_constants},
        {LW_CORRECT_ROUNDING_OPTION, &options->rounds_correctly},
        {"-cl-unsafe-math-optimizations", &options->allows_unsafe_maths},
        {"-cl-finite-math-only", &options->assumes_finite_maths},
        {"-cl-fast-relaxed-math", &options->has_relaxed_maths},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(flags); i++)
        if (g_str_equal(option, flags[i].name))
            return *flags[i].flag = true;
    return g_strv_contains(options_without_effect, option);
}

static bool parse_language_version(lw_c_options *options, const char *option)
{
    static const struct {
        const char *name;
        unsigned version;
    } versions[] = {
        {"-cl-std=CL1.0", 100}, {"-cl-std=CL1.1", 110}, {"-cl-std=CL1.2", 120},
        {"-cl-std=CL2.0", 200}, {"-cl-std=CL3.0", 300},
    };
    for (unsigned i = 0; options->opencl_version && i < G_N_ELEMENTS(versions); i++) {
        if (g_str_equal(option, versions[i].name)) {
            options->opencl_version = versions[i].version;
            return true;
        }
    }
    return false;
}

bool lw_c_parse_options(lw_c_options *options, const lw_read_options *request, lw_arena *arena,
                        GError **error)
{
    *options = (lw_c_options){.request = request ? *request : (lw_read_options){}};
    options->opencl_version = options->request.format == LW_FORMAT_C ? 0 : 120;
    options->pointer_bits = options->request.pointer_bits == 32 ? 32 : 64;
    for (const char *const *words = options->request.build_options; words && *words; words++) {
        const char *option = *words;
        if (g_str_has_prefix(option, "-I")) {
            const char *directory = option[2] ? option + 2 : *++words;
            if (!directory || !*directory)
                return lw_fail(error, LW_ERROR_INVALID, "the build option -I needs a directory");
            lw_list_push(arena, &options->include_directories, directory);
        } else if (g_str_has_prefix(option, "-D") || g_str_has_prefix(option, "-U")) {
            const char *text = option[2] ? option + 2 : *++words;
            if (!text || (*text != '_' && !g_ascii_isalpha(*text)))
                return lw_fail(error, LW_ERROR_INVALID, "the build option %.2s needs a macro name",
                               option);
            lw_list_push(arena, &options->macros, (lw_c_macro_option){option[1] == 'U', text});
        } else if (!parse_flag(options, option) && !parse_language_version(options, option)) {
            return lw_fail(error, LW_ERROR_INVALID, "unknown build option \"%s\"", option);
        }
    }
    options->allows_unsafe_maths |= options->has_relaxed_maths;
    options->assumes_finite_maths |= options->has_relaxed_maths;
    return true;
}

bool lw_check_build_options(const char *const *build_options, GError **error)
{
    g_auto(lw_arena) arena = {};
    lw_c_options options;
    return lw_c_parse_options(&options, &(lw_read_options){.build_options = build_options}, &arena,
                              error);
}

char *lw_describe_opencl_tools(const lw_read_options *options)
{
    const lw_read_options request = options ? *options : (lw_read_options){};
    if (!lw_check_build_options(request.build_options, nullptr))
        return nullptr;
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "Lanewise %s %d %u %d %s\n", lw_version(), request.format,
                    request.pointer_bits, request.is_whole_program, lw_opencl_extensions(options));
    for (const char *const *word = request.build_options; word && *word; word++)
        g_string_append_printf(text, "%zu %s\n", strlen(*word), *word);
    return g_string_free(text, false);
}
