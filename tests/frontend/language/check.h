/* Each program here checks itself. It gets `zero`, which the compiler cannot fold, and reports the
 * line of the first check that fails. The .cl files are kernels, and plain.inc is C. */
#ifdef __OPENCL_C_VERSION__
#define TEST_BODY kernel void test(global int *failed_line, global int *scratch, int zero)
#define FAIL (*failed_line = *failed_line ? *failed_line : __LINE__)
#else
#define FAIL (failed_line = failed_line ? failed_line : __LINE__)
#endif

#define CHECK(...) ((__VA_ARGS__) ? 0 : FAIL)
#define CHECK_ALL(...) CHECK(all(__VA_ARGS__))
#define HAS_TYPE(type, ...) _Generic((__VA_ARGS__), type: 1, default: 0)
