/* Checks Gen machine code against Intel's assembler and against the ISA validator. */
#pragma once

#include "backend/gen/isa/encoding.h"

/* Assembles `text` with iga64; `option` is an additional argument, or null. Returns null after
 * skipping the running test if there is no iga64, or after failing it if iga64 reports an error. */
GBytes *lw_test_gen_assemble(lw_gen_platform platform, const char *text, const char *option);

/* Fails the running test, and returns false, unless iga64 assembles the listing of this code to the
 * same bytes. `name` is for the message. */
bool lw_test_gen_check_round_trip(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                                  const char *name);

/* Runs the validator, then the round trip. All code that Lanewise generates must pass both. */
bool lw_test_gen_check_code(lw_gen_platform platform, const uint8_t *bytes, size_t size,
                            const char *name);

/* Calls `check` with the code that Intel's compiler generates for each kernel in the corpus. */
void lw_test_for_each_intel_kernel(lw_gen_platform platform,
                                   void (*check)(lw_gen_platform platform, const uint8_t *bytes,
                                                 size_t size, const char *name));
