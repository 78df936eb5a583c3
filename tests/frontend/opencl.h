/* Running OpenCL C in tests, on the interpreter and on every target that the host can run. */
#pragma once

#include <lanewise/input.h>
#include <lanewise/run.h>

#include "tests/support/runner.h"

/* These mark the running test as skipped if the build does not have the dependency. */
bool lw_test_needs_opencl(void);

/* These return null after a failure or a skip, which they record. */
GBytes *lw_test_compile_opencl(const char *source, const lw_read_options *options);
lw_spirv *lw_test_open_opencl(const char *source);

/* Returns the name of execution engine `index`, or null past the last one. Engine 0 is the
 * interpreter. The next two are the interpreter after lower_maths, for a target with exp2 and log2
 * and for one without. The targets follow: all of them, or those in the comma-separated
 * $LANEWISE_TARGETS. */
const char *lw_test_get_engine_name(unsigned index);

enum {
    LW_FIRST_TARGET_ENGINE = 3
};

/* Translates and validates the kernel, and runs it over `size` work-items in one dimension. */
bool lw_test_launch(const lw_spirv *spirv, const char *kernel, unsigned engine, unsigned size,
                    unsigned local_size, const lw_argument *arguments, unsigned count);

#define LW_BUFFER(array) ((lw_argument){LW_ARGUMENT_BUFFER, array, sizeof(array)})

/* A scalar type of OpenCL C. A long double represents all values of these types exactly. */
typedef struct {
    const char *name;
    unsigned bits;
    bool is_signed, is_float;
} lw_test_type;

enum {
    LW_TEST_INT = 4,
    LW_TEST_INTEGER_TYPES = 8,
    LW_TEST_FLOAT = 8,
    LW_TEST_DOUBLE,
    LW_TEST_TYPES,
};

extern const lw_test_type lw_test_types[LW_TEST_TYPES];

/* An expression in a, b and c, which are vectors of `width` elements of the type T. It may also use
 * the variables `t` of T and `n` of int, and the macro N(name), which appends the width. */
typedef struct lw_test_expression lw_test_expression;
struct lw_test_expression {
    char text[96];
    const lw_test_type *type, *result_type;
    unsigned width;
    bool interpreter_only, is_maths;
    bool is_x86_function; /* run it in a non-kernel function on x86, and not in a kernel */
    /* Fills in a, b and c for one sample. They are then rounded to T. */
    void (*sample)(const lw_test_expression *expression, unsigned index, GRand *random,
                   long double inputs[3]);
    /* Returns the error of `result`, which is 0 if it is exact. */
    double (*error)(const lw_test_expression *expression, const long double inputs[3],
                    long double result);
    double bound;
    double min_gen_bound; /* the error of the Gen instruction that gives the result, if any */
    const void *data;
};

/* Checks that the error of each expression is within its bound, using a single compilation.
 * $LANEWISE_SAMPLES sets the sample count, and enables printing of the maximum errors. */
void lw_test_check_expressions(const GArray *expressions, unsigned samples);

/* Returns the vector widths cyclically by `index`. */
unsigned lw_test_get_vector_width(unsigned index);

/* Samples the boundary values of the type first, then random values of all magnitudes. */
void lw_test_sample_any(const lw_test_expression *expression, unsigned index, GRand *random,
                        long double inputs[3]);
