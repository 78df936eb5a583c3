/* Measures the test process's mapped memory. */
#pragma once

#include <stdint.h>

uint64_t lw_test_get_mapped_bytes(void);

/* Asserts that 10,000 calls of `cycle` all succeed, and that mapped memory does not grow. */
void lw_test_check_no_memory_growth(bool (*cycle)(const void *data), const void *data);
