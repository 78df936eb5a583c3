/* The x86 back end, for its own files and for the runtime that compiles at launch. */
#pragma once

#include "backend/target.h"
#include "backend/x86/operations.h"

#include <lanewise/cpu.h>

/* A target's `variant`. AVX2 and AVX-512 mean the psABI's levels x86-64-v3 and x86-64-v4. */
typedef enum {
    LW_X86_UNSUPPORTED,
    LW_X86_AVX, /* for plain functions only */
    LW_X86_AVX2,
    LW_X86_AVX512,
    LW_X86_HOST,
} lw_x86_level;

/* Returns the highest level that this processor and its operating system support. */
lw_x86_level lw_x86_get_host_level(void);
/* Returns LW_X86_UNSUPPORTED for a target of another back end. */
lw_x86_level lw_x86_get_target_level(const char *name);

static inline unsigned lw_x86_get_lane_count(lw_x86_level level)
{
    return level == LW_X86_AVX512 ? LW_LANES : LW_LANES / 2;
}

/* The maximum size of an object in an address space that is accessed with 32-bit offsets. */
constexpr uint64_t LW_X86_MAX_SMALL_OBJECT_BYTES = (UINT64_C(1) << 31) - (UINT64_C(1) << 24);

typedef struct {
    const char *name;
    lw_x86_code code;
    uint32_t index; /* in its module; calls refer to it by this index */
    bool is_kernel, is_local;
    lw_cpu_kernel_info info;
    const lw_argument_layout *arguments; /* of a kernel */
} lw_x86_compiled_function;

/* Compiles a lowered `kernel`, which it modifies. The result is allocated in `arena`. */
bool lw_x86_compile_kernel(lw_function *kernel, const lw_compilation *compilation, lw_arena *arena,
                           lw_x86_compiled_function *compiled, GError **error);

/* The same for a plain function. */
bool lw_x86_compile_function(lw_function *source, const lw_compilation *compilation,
                             lw_x86_level level, lw_arena *arena,
                             lw_x86_compiled_function *compiled, GError **error);

/* Returns a relocatable ELF object with the code and the globals that it refers to. */
GBytes *lw_x86_write_object(const lw_module *module, const lw_x86_compiled_function *functions,
                            unsigned count, GError **error);
/* Returns an object with no code, and all the global and constant variables of `module`. */
GBytes *lw_x86_write_globals(const lw_module *module, GError **error);
char *lw_x86_list_object(GBytes *object, GError **error);
