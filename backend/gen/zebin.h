/* An in-memory description of a zebin, the ELF container in which Intel's runtime takes kernels.
 *
 * A thread's payload is r0, then the local ids (16-bit values, with each axis in its own GRFs),
 * then the cross-thread data, which lw_zebin_field describes. */
#pragma once

#include "backend/gen/isa/instruction.h"

#include <lanewise/arena.h>
#include <lanewise/gen.h>

enum {
    LW_ZEBIN_MAX_SCRATCH_SIZE = 2 << 20, /* bytes per thread */
    LW_ZEBIN_MAX_LOCAL_MEMORY_SIZE = 64 << 10,
};

typedef enum {
    /* These describe the explicit argument whose index is `argument`. */
    LW_ZEBIN_VALUE,            /* `size` bytes of it, from `source_offset` on */
    LW_ZEBIN_GLOBAL_POINTER,   /* 8 bytes */
    LW_ZEBIN_CONSTANT_POINTER, /* 8 bytes */
    LW_ZEBIN_LOCAL_POINTER,    /* an offset into local memory, a multiple of `alignment` */
    LW_ZEBIN_SURFACE,          /* no payload bytes: entry `surface` of the binding table */
    LW_ZEBIN_BUFFER_ADDRESS,   /* where a surface starts */
    LW_ZEBIN_BUFFER_OFFSET,    /* where the buffer starts in its surface */

    /* 32 bits per axis, for one to three axes. */
    LW_ZEBIN_GLOBAL_OFFSET,
    LW_ZEBIN_LOCAL_SIZE,
    LW_ZEBIN_ENQUEUED_LOCAL_SIZE,
    LW_ZEBIN_GROUP_COUNT,
    LW_ZEBIN_GLOBAL_SIZE,

    LW_ZEBIN_DIMENSIONS,    /* 4 bytes */
    LW_ZEBIN_PRIVATE_BASE,  /* 8 bytes; see `private_size` */
    LW_ZEBIN_PRINTF_BUFFER, /* 8 bytes; see printf.h */
    LW_ZEBIN_FIELD_KIND_COUNT,
} lw_zebin_field_kind;

/* Intel's runtime derives the argument list from the fields, so an unused argument needs one
 * too. */
typedef struct {
    lw_zebin_field_kind kind;
    uint32_t offset, size; /* bytes of the cross-thread payload */
    uint32_t argument, source_offset, alignment, surface;
} lw_zebin_field;

typedef enum {
    LW_ZEBIN_ADDRESS_64 = 1,
    LW_ZEBIN_ADDRESS_LOW,
    LW_ZEBIN_ADDRESS_HIGH,
} lw_zebin_relocation_kind;

/* The address of a symbol plus `addend` is added to the data at `offset`, or replaces the code
 * there: an immediate, in an instruction that is not compacted. */
typedef struct {
    lw_zebin_relocation_kind kind;
    uint32_t offset;
    uint32_t symbol; /* an index into the zebin's `symbols` */
    int64_t addend;
} lw_zebin_relocation;

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
    LW_LIST(lw_zebin_relocation) relocations;
} lw_zebin_section;

typedef struct {
    const char *name; /* unique: the runtime links by name */
    lw_zebin_data_kind data;
    uint32_t offset, size;
} lw_zebin_symbol;

/* What clGetKernelArgInfo returns for an argument. Written, and never read. */
typedef struct {
    const char *name, *type_name; /* null if unknown */
    lw_zebin_field_kind kind;     /* LW_ZEBIN_VALUE or a pointer */
    uint32_t size;
    bool is_const, is_restrict, is_volatile;
} lw_zebin_argument_info;

struct lw_zebin_kernel {
    const char *name;
    lw_zebin_section code; /* without padding */
    uint32_t simd_size;
    uint32_t local_id_axes; /* 0 to 3 */
    LW_LIST(lw_zebin_field) fields;
    uint32_t local_memory_size; /* static; the kernel adds it to local pointer arguments */
    uint32_t scratch_size;      /* bytes per thread, for spills and private memory */
    uint32_t private_size;      /* bytes per thread at LW_ZEBIN_PRIVATE_BASE; never written */
    uint32_t required_local_size[LW_DIMENSIONS]; /* or zeroes */
    uint32_t required_sub_group_size;            /* or 0 */
    bool has_barrier, has_global_atomics;
    LW_LIST(lw_zebin_argument_info) arguments;
};

/* All zeroes is an empty Gen9 zebin. It borrows its names and bytes. */
struct lw_zebin {
    lw_gen_platform platform;
    LW_LIST(lw_zebin_kernel) kernels;
    lw_zebin_section data[LW_ZEBIN_DATA_KIND_COUNT];
    LW_LIST(lw_zebin_symbol) symbols;
    uint32_t product_family; /* 0: the platform's default */
};

static inline bool lw_zebin_field_has_argument(const lw_zebin_field *field)
{
    return field->kind <= LW_ZEBIN_BUFFER_OFFSET;
}

/* The size in bytes of the local ids of one axis. */
static inline unsigned lw_zebin_get_local_id_size(const lw_zebin_kernel *kernel)
{
    return (kernel->simd_size == 32 ? 2 : 1) * LW_GEN_REGISTER_BYTES;
}

/* The GRF at which the cross-thread data starts. Without local ids, r1 is still skipped. */
static inline unsigned lw_zebin_get_payload_register(const lw_zebin_kernel *kernel)
{
    return 1 +
           MAX(kernel->local_id_axes * lw_zebin_get_local_id_size(kernel) / LW_GEN_REGISTER_BYTES,
               1);
}

/* The scratch size rounded up to one that the hardware supports. */
uint32_t lw_zebin_get_scratch_size(const lw_zebin_kernel *kernel);

/* The explicit arguments, without the printf buffer. */
uint64_t lw_zebin_get_argument_count(const lw_zebin_kernel *kernel);

bool lw_zebin_has_field(const lw_zebin_kernel *kernel, lw_zebin_field_kind kind);

static inline bool lw_zebin_has_printf_buffer(const lw_zebin_kernel *kernel)
{
    return lw_zebin_has_field(kernel, LW_ZEBIN_PRINTF_BUFFER);
}

/* Intel's number for the product `name` of `platform`, or for its default if `name` is null. */
uint32_t lw_zebin_get_product_family(lw_gen_platform platform, const char *name);

/* Pads the code, and rounds the scratch size up to a size that the hardware supports. */
GBytes *lw_zebin_write(const lw_zebin *zebin, GError **error);

/* Whether `bytes` starts with the ELF header of a zebin. */
bool lw_is_zebin(const void *bytes, size_t size);

/* Accepts untrusted input. The result is allocated in `arena` and points into `bytes`. */
lw_zebin *lw_zebin_read(lw_arena *arena, const void *bytes, size_t size, GError **error);
