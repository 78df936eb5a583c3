/* The files of frontend/c/headers/, embedded in the library. */
#include "frontend/c/preprocess/preprocessor.h"

const char lw_c_target_macros[] = {
#embed "../headers/target_macros.h" suffix(, 0)
};

const char lw_c_opencl_macros[] = {
#embed "../headers/opencl_macros.h" suffix(, 0)
};

static const char float_text[] = {
#embed "../headers/float.h" suffix(, 0)
};

static const char iso646_text[] = {
#embed "../headers/iso646.h" suffix(, 0)
};

static const char limits_text[] = {
#embed "../headers/limits.h" suffix(, 0)
};

static const char stdalign_text[] = {
#embed "../headers/stdalign.h" suffix(, 0)
};

static const char stdbool_text[] = {
#embed "../headers/stdbool.h" suffix(, 0)
};

static const char stddef_text[] = {
#embed "../headers/stddef.h" suffix(, 0)
};

static const char stdint_text[] = {
#embed "../headers/stdint.h" suffix(, 0)
};

static const char stdnoreturn_text[] = {
#embed "../headers/stdnoreturn.h" suffix(, 0)
};

const char *lw_c_find_built_in_header(const char *name)
{
    static const struct {
        const char *name, *text;
    } headers[] = {
        {"float.h", float_text},
        {"iso646.h", iso646_text},
        {"limits.h", limits_text},
        {"stdalign.h", stdalign_text},
        {"stdbool.h", stdbool_text},
        {"stddef.h", stddef_text},
        {"stdint.h", stdint_text},
        {"stdnoreturn.h", stdnoreturn_text},
        /* Source that was written for clang may include what OpenCL C declares by itself. */
        {"opencl-c.h", ""},
        {"opencl-c-base.h", ""},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(headers); i++)
        if (g_str_equal(name, headers[i].name))
            return headers[i].text;
    return nullptr;
}
