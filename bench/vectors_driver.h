/* The interface between the driver and the function table that bench/vectors generates. */
#pragma once

enum {
    MAX_PARAMETERS = 8,
    BUFFER_VECTORS = 32,
};

typedef float float4 __attribute__((ext_vector_type(4)));
typedef int int4 __attribute__((ext_vector_type(4)));

/* Parameter N takes entry N of the array for its type. */
typedef struct {
    float4 buffers[MAX_PARAMETERS][BUFFER_VECTORS], float4s[MAX_PARAMETERS];
    float floats[MAX_PARAMETERS];
    union {
        float4 as_float4;
        int4 as_int4;
        float as_float;
        int as_int;
    } result;
    int4 int4s[MAX_PARAMETERS];
    int ints[MAX_PARAMETERS]; /* counts and indices, up to 16 */
} inputs;

typedef void entry_point(void);

typedef struct {
    const char *name;
    void (*call)(entry_point *entry, inputs *in, long count);
    entry_point *entries[2]; /* Lanewise's and clang's */
} test_function;

extern const test_function test_functions[]; /* ends in a NULL name */
