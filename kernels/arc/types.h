/* Lets one source be both C99 and OpenCL C. */
#ifdef __OPENCL_C_VERSION__
typedef long i64;
typedef unsigned long u64;
#define G __global
#else
typedef long long i64;
typedef unsigned long long u64;
#define G
#endif
typedef unsigned u32;
