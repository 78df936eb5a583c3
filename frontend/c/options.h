/* The build options of one compilation, in parsed form. */
#pragma once

#include <lanewise/input.h>

/* SPIR-V has no way to ask for correctly rounded division and square roots, so the front end
 * records this option as a source extension, and the reader looks for it there. */
#define LW_CORRECT_ROUNDING_OPTION "-cl-fp32-correctly-rounded-divide-sqrt"

typedef struct {
    bool is_undefinition;
    const char *text; /* NAME, NAME=VALUE or NAME(PARAMETERS)=VALUE */
} lw_c_macro_option;

typedef struct {
    lw_read_options request;
    unsigned opencl_version; /* 100, 110, 120, 200 or 300; 0 for plain C */
    unsigned pointer_bits;
    bool ignores_warnings, makes_warnings_errors;
    bool has_single_precision_constants, rounds_correctly;
    bool allows_unsafe_maths, assumes_finite_maths, has_relaxed_maths;
    LW_LIST(lw_c_macro_option) macros;
    LW_LIST(const char *) include_directories;
} lw_c_options;

/* `request` may be null. The result refers to its strings. */
bool lw_c_parse_options(lw_c_options *options, const lw_read_options *request, lw_arena *arena,
                        GError **error);

static inline bool lw_c_has_doubles(const lw_c_options *options)
{
    return !options->request.without_doubles;
}

/* In OpenCL C 3.0 this is an optional feature, which lw_opencl_features does not list. */
static inline bool lw_c_has_generic_space(const lw_c_options *options)
{
    return options->opencl_version == 200;
}

/* Plain C with 32-bit pointers has the data model of ARCv2, and otherwise that of x86-64. */
static inline bool lw_c_has_arc_data_model(const lw_c_options *options)
{
    return !options->opencl_version && options->pointer_bits == 32;
}

static inline bool lw_c_has_unsigned_char(const lw_c_options *options)
{
    return lw_c_has_arc_data_model(options);
}
