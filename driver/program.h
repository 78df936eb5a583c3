/* Programs. At every stage a program is a list of SPIR-V modules: linking concatenates the lists,
 * and a binary is the serialised list. A kernel is compiled to machine code at its first launch. */
#pragma once

#include "driver/device.h"

#include <lanewise/input.h>

/* The result of a build, a compilation or a link. */
typedef struct {
    cl_program_binary_type type;
    GPtrArray *modules;     /* of GBytes */
    lw_spirv *spirv;        /* the index of `modules` */
    bool has_argument_info; /* all modules were compiled from source with -cl-kernel-arg-info */
    bool flushes_denormals;
} lw_cl_binary;

/* A kernel's IR and code, which all cl_kernel objects of that name share. */
typedef struct {
    lw_module *module; /* null if `executable` is borrowed from the program's `shared_code` */
    lw_executable *executable;
    size_t local_memory_size; /* of its local variables */
    bool uses_printf;
} lw_cl_kernel_code;

struct _cl_program { /* NOLINT(bugprone-reserved-identifier) */
    lw_cl_object object;
    cl_context context;
    char *source; /* null unless created from source */
    GBytes *il;   /* null unless created from SPIR-V */
    bool is_linked;

    GMutex lock; /* guards the rest; `binary` is immutable while kernel objects exist */
    cl_build_status status;
    char *options;
    GString *log;
    GBytes *specialised_il; /* for the next build, once a constant is set */
    lw_cl_binary binary;
    _Atomic(lw_cl_kernel_code *) *kernel_codes; /* by kernel; null until there is an executable */
    /* The kernels that use program-scope variables, as one module so that they share them. null
     * until one is needed. */
    _Atomic(lw_cl_kernel_code *) shared_code;
    atomic_uint kernel_object_count;
};

cl_program lw_cl_create_program(cl_context context);

/* Frees all translated and compiled kernels. The caller holds the lock. */
void lw_cl_free_kernel_codes(cl_program program);

/* Translates the kernel on first use. On failure, reports `error` and returns null. */
const lw_cl_kernel_code *lw_cl_get_kernel_code(cl_program program, unsigned kernel, GError **error);

/* Reports a failure after the build to the build log and the context's error callback. */
void lw_cl_report_program_error(cl_program program, const GError *error);

/* Adds a reference to `module`. The caller must then index `binary`. */
void lw_cl_add_module(lw_cl_binary *binary, GBytes *module);
bool lw_cl_index_binary(lw_cl_binary *binary, GError **error);
void lw_cl_clear_binary(lw_cl_binary *binary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_cl_binary, lw_cl_clear_binary)

/* The GVariant type of CL_PROGRAM_BINARIES: format name, cl_program_binary_type, modules. */
#define LW_CL_BINARY_TYPE "(suaay)"
GBytes *lw_cl_serialise_binary(const lw_cl_binary *binary); /* null if out of memory */

/* Sets `error` only if the binary is intact but its modules cannot be indexed. */
bool lw_cl_deserialise_binary(lw_cl_binary *binary, GBytes *bytes, GError **error);
