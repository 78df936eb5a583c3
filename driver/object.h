/* What all OpenCL objects share: a handle's header, a reference count, and queries. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>

#include <lanewise/base.h>

#include <stdatomic.h>
#include <string.h>

/* Magic numbers, so that an invalid pointer is seldom accepted as a handle. */
typedef enum {
    LW_CL_PLATFORM = 0x4c57c101,
    LW_CL_DEVICE,
    LW_CL_CONTEXT,
    LW_CL_QUEUE,
    LW_CL_BUFFER,
    LW_CL_PROGRAM,
    LW_CL_KERNEL,
    LW_CL_EVENT,
} lw_cl_kind;

typedef struct {
    const cl_icd_dispatch *dispatch; /* the ICD loader requires it first */
    lw_cl_kind kind;
    atomic_uint reference_count;
    void (*clear)(void *object);
} lw_cl_object;

extern const cl_icd_dispatch lw_cl_dispatch;

static inline bool lw_cl_is_handle(const void *handle, lw_cl_kind kind)
{
    return handle && ((const lw_cl_object *)handle)->kind == kind;
}

/* Returns a zeroed object with one reference. `clear` frees its members when the last reference is
 * released. */
void *lw_cl_create_object(lw_cl_kind kind, size_t size, void (*clear)(void *object));

/* Both ignore null. */
void *lw_cl_retain(void *object);
void lw_cl_release(void *object);

/* Return values for a function with an optional `status` parameter: `result`, or null. */
void *lw_cl_return_success(void *result, cl_int *status);
void *lw_cl_return_error(cl_int error_status, cl_int *status);

/* Returns CL_OUT_OF_HOST_MEMORY if that is what `error` reports, and otherwise `default_status`. */
static inline cl_int lw_cl_get_error_status(const GError *error, cl_int default_status)
{
    return lw_is_out_of_memory(error) ? CL_OUT_OF_HOST_MEMORY : default_status;
}

/* An application's callback. `function` is cast back to its original type for the call. */
typedef struct {
    void (*function)(void);
    void *data;
    cl_int status; /* that an event must reach */
} lw_cl_callback;

/* Prepends `callback`, since destructor callbacks run in reverse order of registration. */
void lw_cl_add_callback(GSList **list, lw_cl_callback callback);

/* A zero-terminated list of property names and values, stored for queries. */
typedef struct {
    void *items;
    size_t size;
} lw_cl_properties;

/* One entry of the lookup table for a clGet...Info function. */
typedef struct {
    cl_uint name;
    size_t size;
    const void *value;
} lw_cl_info_entry;

/* clang-format off */
#define LW_CL_VALUE(name, type, value) {name, sizeof(type), &(type){value}}
#define LW_CL_ARRAY(name, array) {name, sizeof(array), array}
#define LW_CL_TEXT(name, text) {name, strlen(text) + 1, text}
#define LW_CL_EMPTY(name) {name, 0, nullptr}
/* clang-format on */

cl_int lw_cl_get_info(const lw_cl_info_entry *entries, size_t count, cl_uint name, size_t capacity,
                      void *value, size_t *size);
