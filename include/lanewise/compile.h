/* Compiling IR to machine code. */
#pragma once

#include <lanewise/arguments.h>
#include <lanewise/pass.h>

LW_BEGIN_DECLS

/* The ARCv2 instruction sequence for a 32 x 32 -> 64-bit multiply-accumulate. */
typedef enum {
    LW_ARC_BY_OPTION, /* selected by mpy_option and the length of the sum */
    LW_ARC_WITH_MPY,  /* mpy, mpym, add.f, adc */
    LW_ARC_WITH_MPYD, /* mpyd, add.f, adc */
    LW_ARC_WITH_MAC,  /* mac, in the accumulator */
    LW_ARC_WITH_MACD, /* macd, in the accumulator */
} lw_arc_strategy;

/* "default", "add-mpy", "add-mpyd", "mac" or "macd"; null past the last. */
const char *lw_arc_strategy_name(lw_arc_strategy strategy);

/* The hardware configuration of an ARCv2 HS core. All zeroes is compatible with every core. */
typedef struct {
    unsigned mpy_option; /* 0 to 9 */
    bool has_ll64;       /* ldd and std */
    lw_arc_strategy strategy;
} lw_arc_options;

/* All zeroes, with a target, is the default. */
typedef struct {
    const char *target;
    const char *function; /* the only one to compile; null: all kernels and exported functions */
    lw_observer observer; /* its `validate` also checks the register allocation and the code */
    bool force_spills;    /* for testing: use the minimum number of registers */
    bool flush_denormals; /* a kernel may flush denormals to zero */
    struct lw_thread_pool *pool; /* for executables to share (cpu.h); null: each has its own */
    lw_arc_options arc;          /* other targets ignore it */

    /* Gen only. The GPU that the zebin is for, such as "kbl"; null: "skl" or "tgllp". */
    const char *product;
    /* Gen only. printf writes the buffer of lw_printf_prepare, passed as the last argument, instead
     * of the one that Intel's runtime allocates and parses. Executables always set this. */
    bool uses_portable_printf;
    /* Gen only. Accesses buffer arguments with 32-bit offsets where possible, which is faster. The
     * driver must fill a binding table, and each buffer must be under 4 GiB. */
    bool uses_binding_table;
} lw_options;

/* The name of the target that compiles for `product`; null and an error if there is none. */
const char *lw_get_product_target(const char *product, GError **error);

/* The names of the targets, by index; null past the last. */
const char *lw_target_name_at(unsigned index);

bool lw_target_capabilities(const lw_options *options, lw_capabilities *capabilities,
                            GError **error);

/* Machine code. It does not refer to the module that it came from. */
typedef struct lw_program lw_program;

/* The module must be valid, and is not modified. */
lw_program *lw_compile(const lw_module *module, const lw_options *options, GError **error);
void lw_program_free(lw_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_program, lw_program_free)

const char *lw_program_target(const lw_program *program);

/* A zebin or an ELF object, owned by the program. */
GBytes *lw_program_binary(const lw_program *program);

/* The metadata that a driver needs to launch a kernel. Sizes are in bytes. */
typedef struct {
    const char *name;
    /* null if the code needs relocation, so that only the binary is usable: on Gen if it refers to
     * global data, and on x86 always. */
    const uint8_t *code;
    uint32_t code_size;
    unsigned lanes;
    uint32_t required_local_size[3]; /* all zero if any will do */

    /* The argument buffer, which on Gen is the CURBE's cross-thread data. The first
     * `argument_count` entries are the arguments, in order, and the rest are work-item queries.
     * `block_size` is its size. */
    const lw_argument_place *places;
    unsigned place_count, argument_count;
    uint32_t block_size;

    uint32_t spill_size; /* of one thread */
    /* The kernel's own local memory, which starts at offset 0. The memory of local* arguments
     * follows it; docs/embedding.md gives their values. */
    uint32_t local_size;

    /* Gen only; cpu.h has the equivalent for x86. A thread's payload is r0, one register of 16-bit
     * local ids per dimension or else one unused register, and then the argument buffer, which
     * starts at the register `block_register`. */
    unsigned local_id_axes, block_register;
    bool has_barrier;
    uint32_t stack_size;   /* private memory of one work-item */
    uint32_t scratch_size; /* of one thread: spills and stacks, rounded up as in the zebin */
} lw_compiled_kernel;

/* The program's kernels, in the module's order, and owned by the program. */
const lw_compiled_kernel *lw_program_kernels(const lw_program *program, unsigned *count);

/* Assembly text. Free it with g_free. */
char *lw_program_listing(const lw_program *program, GError **error);

LW_END_DECLS
