/* Passes, pipelines, and the target capabilities that they may query. */
#pragma once

#include <lanewise/ir.h>

LW_BEGIN_DECLS

/* The loads and stores that are legal in one address space. Naturally aligned scalar accesses are
 * legal on every target. */
typedef struct {
    uint8_t max_words;   /* 32-bit elements in one access aligned to 4; 0 counts as 1 */
    bool lacks_64_bits;  /* a 64-bit scalar must be split into two i32 */
    bool any_alignment;  /* scalars need not be aligned */
    uint8_t offset_bits; /* 32 if only that many bits of an offset matter; 0 counts as 64 */
} lw_memory_capabilities;

/* For a target whose lanes are the elements of its vector registers. */
typedef struct {
    uint8_t count;     /* the maximum vector width, a power of two up to 16; 0: any, by default 1 */
    uint8_t min_count; /* the minimum vector width other than 1; 0: any */
    bool has_mask_registers; /* predication is free, also for contiguous accesses of bytes */
    bool scatters_words;     /* supports an unpredicated scatter of 32-bit elements */
    /* For each opcode, the types (of the result or first operand) on which it must be
     * scalarised. */
    uint16_t lacks[LW_OP_COUNT];
} lw_lane_capabilities;

/* The target description that passes see. All zeroes is a machine that supports every scalar
 * operation. */
typedef struct {
    /* For each opcode, the types on which it is unsupported (LW_TYPE_BIT): the result's type, or
     * the operands' for a comparison; for a conversion, the wider of the two. */
    uint16_t lacks[LW_OP_COUNT];
    lw_memory_capabilities memory[LW_SPACE_COUNT];
    /* The native f32 division and square root are legal only for LW_INEXACT instructions. If that
     * division is unsupported, the reciprocal is still supported. */
    bool has_inexact_division;
    bool lacks_address_modes; /* every offset of a pointer costs an addition */
    bool lacks_int64;         /* i64 operations must be split into pairs of i32 */
    /* By opcode: the operations that are nevertheless legal on unsplit i64; of comparisons, only
     * the ordering ones. */
    bool takes_whole_int64[LW_OP_COUNT];
    bool has_multiply_add;    /* multiply_add_signed and multiply_add_unsigned on i64 */
    bool has_post_increment;  /* an access can increment its pointer at no cost */
    bool has_32_bit_pointers; /* and so accepts only modules with 32-bit pointers */
    lw_lane_capabilities lanes;
    bool has_32_bit_ids; /* global size plus offset always fits in 32 bits */
    /* Its own f32 log2 is legal only for an instruction that is LW_INEXACT or LW_RELAXED. */
    bool has_inexact_logarithm;
    uint32_t push_budget; /* bytes of arguments that can be passed in registers; 0: no limit */
    uint32_t registers;   /* 32-bit registers per work-item; 0: unlimited */
    /* The legal vector types in a non-kernel function: these element types (LW_TYPE_BIT), up to
     * this many bytes. */
    uint16_t vector_elements, vector_bytes;
    /* Returns true if a pure instruction on such vectors is legal, and false if it must be
     * scalarised. null: all are legal. */
    bool (*has_vector_operation)(const lw_instruction *instruction);
    bool
        keeps_kernel_vectors; /* those types are legal in a kernel too, as for LW_LAYOUT_ELEMENTS */
    /* The number of pointer arguments that a kernel may access through a binding table. */
    uint8_t max_surface_count;
} lw_capabilities;

/* Whether the target supports cl_khr_fp64. If not, read OpenCL C `without_doubles`. */
static inline bool lw_supports_doubles(const lw_capabilities *capabilities)
{
    return !(capabilities->lacks[LW_OP_FLOAT_ADD] & LW_TYPE_BIT(LW_F64));
}

static inline bool lw_keeps_vector(const lw_function *function, const lw_capabilities *capabilities,
                                   lw_type type)
{
    return (!function->is_kernel || capabilities->keeps_kernel_vectors) && lw_is_vector(type) &&
           capabilities->vector_elements & LW_TYPE_BIT(lw_element_type(type)) &&
           lw_type_size(function->module, type) <= capabilities->vector_bytes;
}

static inline bool lw_keeps_operation(const lw_capabilities *capabilities,
                                      const lw_instruction *instruction)
{
    return !capabilities->has_vector_operation || capabilities->has_vector_operation(instruction);
}

typedef struct lw_pass lw_pass;

/* Instrumentation callbacks for a pipeline. Any may be null. */
typedef struct {
    void (*before_pass)(const lw_pass *pass, const lw_function *function, void *data);
    void (*after_pass)(const lw_pass *pass, const lw_function *function, void *data);
    /* An optimisation remark about `value`, which may be null. */
    void (*remark)(const lw_pass *pass, const lw_function *function, const lw_value *value,
                   const char *text, void *data);
    void *data;
    bool validate; /* after each pass, and report the one that made the IR invalid */
    /* Returns false to skip an optional pass. A pass is not optional if it runs to establish a form
     * that another needs, or in the lowering for a back end. */
    bool (*should_run_pass)(const lw_pass *pass, const lw_function *function, void *data);
    /* Called after `after_pass` and validation. Returning false fails the pipeline with `error`. */
    bool (*check_pass)(const lw_pass *pass, const lw_function *function,
                       const lw_capabilities *capabilities, void *data, GError **error);
} lw_observer;

/* The context of a running pass. */
typedef struct {
    const lw_pass *pass;
    const lw_capabilities *capabilities;
    const lw_observer *observer;
    lw_arena *scratch; /* emptied when the pass ends */
    GError **error;    /* never null; set it to fail */
} lw_pass_context;

struct lw_pass {
    const char *name;
    const char *summary;
    /* Returns whether it changed the function. It may read the module's other functions. */
    bool (*run)(lw_function *function, lw_pass_context *context);
    unsigned needs;   /* required lw_form bits; the manager establishes missing ones */
    unsigned makes;   /* established lw_form bits */
    unsigned breaks;  /* lw_form bits invalidated if it changed the function */
    bool takes_masks; /* it supports a kernel in LW_FORM_MASKED */
};

/* At the end of a C file, LW_PLUGIN(&one_pass, &another_pass); defines the entry point of a shared
 * object that the command's --plugin can load. */
typedef struct {
    const char *version;
    const lw_pass *const *passes; /* ends in null */
} lw_plugin;

extern const lw_plugin lw_this_plugin;

#define LW_PLUGIN(...)                                                                             \
    static const lw_pass *const lw_plugin_passes[] = {__VA_ARGS__, nullptr};                       \
    const lw_plugin lw_this_plugin = {LW_VERSION, lw_plugin_passes}

/* Emits an optimisation remark. It costs nothing without a `remark` callback. */
void lw_remark(lw_pass_context *context, const lw_function *function, const lw_value *value,
               const char *format, ...) G_GNUC_PRINTF(4, 5);

/* The built-in passes and named pipelines, by index; null past the last. */
const lw_pass *lw_pass_at(unsigned index);
const lw_pass *lw_find_pass(const char *name);

typedef struct {
    const char *name;
    const char *summary;
    const lw_pass *const *passes; /* ends in null */
} lw_pipeline;

const lw_pipeline *lw_pipeline_at(unsigned index);

/* Parses comma-separated names of passes and pipelines into a null-terminated list. `extra` is such
 * a list of the caller's own passes, or null. Free the result with g_free. */
const lw_pass **lw_parse_passes(const char *names, const lw_pass *const *extra, GError **error);

/* `capabilities` and `observer` may be null. The IR must be valid. After a failure it may only be
 * freed. */
bool lw_run_passes(lw_function *function, const lw_pass *const *passes,
                   const lw_capabilities *capabilities, const lw_observer *observer,
                   GError **error);

/* The same for each function that has a body. */
bool lw_run_passes_on_module(lw_module *module, const lw_pass *const *passes,
                             const lw_capabilities *capabilities, const lw_observer *observer,
                             GError **error);

LW_END_DECLS
