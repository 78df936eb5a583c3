/* Reading programs: the IR's text form, OpenCL SPIR-V, and OpenCL C and plain C.
 *
 * `name` is the file that messages refer to, and `options` may always be null. */
#pragma once

#include <lanewise/ir.h>

LW_BEGIN_DECLS

typedef enum {
    LW_FORMAT_DETECT, /* by SPIR-V's magic number, then by the extension of the name */
    LW_FORMAT_KIR,
    LW_FORMAT_SPIRV,
    LW_FORMAT_OPENCL,
    /* C17 for plain functions. With 32-bit pointers it has ARCv2's data model, else x86-64's. */
    LW_FORMAT_C,
} lw_format;

/* A file that #include finds in memory, as clCompileProgram has them. */
typedef struct {
    const char *name, *text;
} lw_header;

/* All zeroes are the defaults. */
typedef struct {
    lw_format format;
    /* The only kernel or function to read, with its transitive callees; null for all. */
    const char *entry;

    /* The rest is for source code. */
    const char *const *build_options; /* -D, -I, -cl-... as clBuildProgram has them; null last */
    unsigned pointer_bits;            /* 32, or else 64 */
    bool without_doubles;             /* `double` is an error, and 0.5 is a float */
    GString *log;                     /* if set, receives the warnings and errors */
    GPtrArray *includes; /* if set, receives each included file's path, to be freed with g_free */
    const lw_header *headers; /* searched before the file system */
    unsigned header_count;
    /* Nothing will be linked with this source. Only what its kernels reach is translated, and it is
     * an error if something of that is undefined, or if no kernel can run. */
    bool is_whole_program;
} lw_read_options;

/* Returns LW_FORMAT_DETECT if neither the bytes nor the name tell. */
lw_format lw_detect_format(const void *bytes, size_t size, const char *name);

lw_module *lw_read_module(const void *bytes, size_t size, const char *name,
                          const lw_read_options *options, GError **error);

/* Safe on arbitrary bytes: the result is valid IR, or an error with its location and cause. */
lw_module *lw_read_spirv(const void *bytes, size_t size, const char *name,
                         const lw_read_options *options, GError **error);

/* OpenCL C to SPIR-V, or plain C if the options' format says so. The error's message holds all the
 * diagnostics. A kernel that needs a feature which Lanewise cannot run gets a warning. */
GBytes *lw_compile_opencl(const char *source, size_t size, const char *name,
                          const lw_read_options *options, GError **error);

/* Returns the source as text after preprocessing, with line markers. */
GBytes *lw_preprocess_source(const char *source, size_t size, const char *name,
                             const lw_read_options *options, GError **error);

/* Fails on an option that lw_compile_opencl would reject. */
bool lw_check_build_options(const char *const *build_options, GError **error);

/* Text that changes when Lanewise's version or the options do, for a cache key. null if an option
 * is rejected. */
char *lw_describe_opencl_tools(const lw_read_options *options);

/* The OpenCL extensions, and the optional features of OpenCL C 3.0, that source may use. Each is a
 * list of names separated by spaces, and each name is a predefined macro. */
const char *lw_opencl_extensions(const lw_read_options *options);
const char *lw_opencl_features(const lw_read_options *options);

/* One or more SPIR-V modules, indexed once and translated a kernel at a time. What one of them
 * imports, another may export. */
typedef struct lw_spirv lw_spirv;

typedef struct {
    const char *name, *type_name; /* null if the module does not say */
    lw_type type;                 /* as in the IR: private* for a structure by value */
    uint32_t size;                /* as OpenCL C's sizeof: 16 for a float3 */
    bool is_const, is_restrict, is_volatile;
} lw_argument_info;

typedef struct {
    const char *name;
    const char *attributes; /* such as "reqd_work_group_size(8,8,1)"; may be empty */
    uint32_t required_local_size[3];
    unsigned argument_count;
    const lw_argument_info *arguments;
    uint32_t required_sub_group_size; /* intel_reqd_sub_group_size, or 0 */
} lw_kernel_info;

lw_spirv *lw_spirv_open(GBytes *const *modules, unsigned count, const char *name, GError **error);
void lw_spirv_free(lw_spirv *spirv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_spirv, lw_spirv_free)

/* Returns the kernels' metadata without translating them. It lives as long as `spirv`. */
const lw_kernel_info *lw_spirv_kernels(const lw_spirv *spirv, unsigned *count);

/* Fails if a function or variable is imported and none of the modules defines it. */
bool lw_spirv_check_imports(const lw_spirv *spirv, GError **error);

/* `entry` is a kernel or function, or null for all. */
lw_module *lw_spirv_translate(const lw_spirv *spirv, const char *entry, GError **error);

/* Translates several kernels or functions into one module, in which they share the program's
 * variables. `entries` is a null-terminated list of distinct names, or null for all. */
lw_module *lw_spirv_translate_entries(const lw_spirv *spirv, const char *const *entries,
                                      GError **error);

/* Returns a copy of the module in which each specialisation constant with the SpecId `id` has the
 * `size` bytes at `value`; a boolean has one byte. Fails with LW_ERROR_UNSUPPORTED if there is
 * none. */
GBytes *lw_spirv_specialise(GBytes *module, uint32_t id, const void *value, size_t size,
                            GError **error);

/* A kernel that may call printf has a hidden last parameter: a global* to a buffer that the caller
 * prepares before the launch and formats after it. */
bool lw_kernel_prints(const lw_function *kernel);

/* `size` is at least 8. Calls that find the buffer full print nothing and return -1. */
void lw_printf_prepare(void *buffer, size_t size);

/* Appends the formatted output in `buffer` to `text`. */
void lw_printf_format(const void *buffer, size_t size, GString *text);

LW_END_DECLS
