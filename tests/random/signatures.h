/* Random function signatures, for testing a calling convention against a C compiler.
 *
 * One source is both C and OpenCL C. Each side defines a caller and a callee for each signature;
 * these hash every member that they receive. The C side also defines
 *
 *   unsigned check_signature(unsigned index)
 *
 * which compares the hashes of calls across the two sides with that of a call from C to C. */
#pragma once

#include <lanewise/ir.h>

/* The bits of check_signature's result. */
enum {
    LW_CALLER_MISMATCH = 1, /* Lanewise's caller with C's callee */
    LW_CALLEE_MISMATCH = 2,
};

typedef struct {
    unsigned seed, count;
    unsigned pointer_bits;
    bool has_floats_and_vectors;
} lw_signature_profile;

typedef struct lw_random_signatures lw_random_signatures;

lw_random_signatures *lw_generate_signatures(const lw_signature_profile *profile);
void lw_random_signatures_free(lw_random_signatures *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_random_signatures, lw_random_signatures_free)

const char *lw_get_signature_source(const lw_random_signatures *self);

/* Reads the OpenCL C side. Returns null after a failed assertion or a skip. */
lw_module *lw_read_signature_module(const lw_random_signatures *self);

/* Asserts that `mismatches`, the result of check_signature(index), is zero. */
void lw_check_signature_result(const lw_random_signatures *self, unsigned index,
                               unsigned mismatches, const char *compiler);
