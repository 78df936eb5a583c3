/* Loading and dispatching Gen kernels in a driver, without parsing the zebin.
 *
 * The driver allocates GPU memory and emits the commands. These functions give the sizes, and write
 * the contents into memory that the driver provides. The simulator's loader uses them too. */
#pragma once

#include <lanewise/compile.h>
#include <lanewise/launch.h>

LW_BEGIN_DECLS

/* The contents of a Gen binary, and one of its kernels. The program owns both. */
typedef struct lw_zebin lw_zebin;
typedef struct lw_zebin_kernel lw_zebin_kernel;

/* Returns null if the program's target is not Gen. */
const lw_zebin *lw_program_get_zebin(const lw_program *program);

const lw_zebin_kernel *lw_zebin_find_kernel(const lw_zebin *zebin, const char *name,
                                            GError **error);

/* The names of the GPUs that lw_options.product accepts, by index; null past the last. */
const char *lw_get_product_name(unsigned index);

/* Loading. */

/* The data sections, which all kernels of a program share. */
typedef enum {
    LW_ZEBIN_CONSTANTS,
    LW_ZEBIN_VARIABLES,
    LW_ZEBIN_STRINGS, /* for the printf buffer of Intel's runtime; only the host reads it */
    LW_ZEBIN_DATA_KIND_COUNT,
} lw_zebin_data_kind;

enum {
    LW_ZEBIN_CODE_ALIGNMENT = 64,
    LW_ZEBIN_DATA_ALIGNMENT = 128,
};

/* The addresses that relocations resolve to. */
typedef struct {
    uint64_t sections[LW_ZEBIN_DATA_KIND_COUNT];
    /* May be null. Returns the address of a global that is defined elsewhere, such as in another
     * program from the same module, or 0 to use this program's definition. */
    uint64_t (*find_symbol)(const char *name, const void *data);
    const void *data;
} lw_zebin_addresses;

/* Sizes are in bytes. That of the code includes the padding that the instruction prefetcher
 * reads. */
uint32_t lw_zebin_get_data_size(const lw_zebin *zebin, lw_zebin_data_kind kind);
uint32_t lw_zebin_get_code_size(const lw_zebin_kernel *kernel);

/* These write that many bytes to `destination`, with the relocations applied. */
void lw_zebin_load_data(const lw_zebin *zebin, lw_zebin_data_kind kind,
                        const lw_zebin_addresses *addresses, void *destination);
void lw_zebin_load_code(const lw_zebin *zebin, const lw_zebin_kernel *kernel,
                        const lw_zebin_addresses *addresses, void *destination);

/* Dispatching. */

typedef struct {
    lw_argument_kind kind;
    uint64_t size;    /* of the value, of the local memory, or of the buffer from `address` on */
    const void *data; /* of a value */
    uint64_t address; /* of a buffer, on the GPU; 0 for a null pointer */
    uint64_t allocation_offset; /* the bytes before `address` that the kernel may access */
} lw_zebin_argument;

typedef struct {
    lw_range range;
    const lw_zebin_argument *arguments;
    unsigned argument_count;
    uint32_t max_group_size; /* the device's, in work-items; 0 selects 256 */
    uint64_t printf_buffer;  /* its address; required for printf without `uses_portable_printf` */
    uint64_t private_base;   /* only for the code of Intel's compiler */
} lw_zebin_launch;

/* The parameters of the hardware's commands for one launch. Sizes are in bytes. */
typedef struct {
    const lw_zebin_kernel *kernel;
    lw_zebin_launch launch; /* with the local size chosen, and sizes of 1 in unused dimensions */

    /* GPGPU_WALKER */
    uint32_t group_count[LW_DIMENSIONS];
    uint32_t simd_size, thread_count; /* threads in a work-group */
    uint32_t last_thread_mask;        /* the right execution mask */
    uint32_t payload_size;            /* the indirect data: the cross-thread, then each thread's */

    /* The interface descriptor */
    uint32_t cross_thread_size, per_thread_size; /* multiples of 32 */
    uint32_t local_memory_size; /* the kernel's own and the arguments'; round it up as required */
    uint32_t surface_count;     /* binding table entries */
    bool has_barrier;

    /* MEDIA_VFE_STATE */
    uint32_t scratch_size; /* of one thread: 0, or a power of two from 1 KiB */
} lw_zebin_dispatch;

/* A RAW buffer surface, whose size the driver rounds up to a multiple of 4. If `address` is 0, it
 * is a null surface. */
typedef struct {
    uint64_t address, size;
} lw_zebin_surface;

/* Validates the launch. `dispatch` borrows `kernel` and the launch's arguments. */
bool lw_zebin_prepare_dispatch(const lw_zebin_kernel *kernel, const lw_zebin_launch *launch,
                               lw_zebin_dispatch *dispatch, GError **error);

/* `payload` has `payload_size` bytes. Those that the kernel does not read are left unchanged. */
void lw_zebin_fill_payload(const lw_zebin_dispatch *dispatch, void *payload);

/* `surfaces` has `surface_count` elements, in the order of the binding table. */
void lw_zebin_fill_binding_table(const lw_zebin_dispatch *dispatch, lw_zebin_surface *surfaces);

LW_END_DECLS
