/* Random programs with fully defined results, for differential testing. */
#pragma once

#include <lanewise/ir.h>
#include <lanewise/launch.h>

#include "tests/random/choices.h"

/* The features that the program may use. */
typedef struct {
    bool is_kernel;
    bool has_floats, has_doubles, has_vectors;
    unsigned pointer_bits;
} lw_random_profile;

enum {
    LW_RANDOM_MAX_ARGUMENTS = 16
};

/* A function named "main" and its arguments. It writes only to the buffer of the first argument,
 * which later arguments may alias. */
typedef struct {
    lw_module *module;
    lw_range range;
    lw_argument arguments[LW_RANDOM_MAX_ARGUMENTS];
    unsigned argument_count;
} lw_random_program;

/* The arguments' bytes live in the module's arena. */
lw_random_program lw_generate_random_program(lw_choice_sequence *choices,
                                             const lw_random_profile *profile);
