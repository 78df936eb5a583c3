/* The macros that OpenCL C and plain C both predefine. */
#define __LANEWISE__ 1
#define __STDC__ 1
#define __STDC_HOSTED__ 0
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __CHAR_BIT__ 8
#define __INT_MAX__ 2147483647

#ifdef __OPENCL_C_VERSION__
#define __STDC_VERSION__ 199901L
#define __SIZEOF_LONG__ 8
#else
#define __STDC_VERSION__ 201710L
#define __STDC_NO_ATOMICS__ 1
#define __STDC_NO_COMPLEX__ 1
#define __STDC_NO_THREADS__ 1
#define __STDC_NO_VLA__ 1
#define __SIZEOF_LONG__ __SIZEOF_POINTER__
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG_LONG__ 8
#if __SIZEOF_POINTER__ == 8
#define __x86_64__ 1
#define __LP64__ 1
#else
#define __arc__ 1
#define __CHAR_UNSIGNED__ 1
#endif
#endif

#if __SIZEOF_POINTER__ == 8
#define __SIZE_TYPE__ unsigned long
#define __PTRDIFF_TYPE__ long
#else
#define __SIZE_TYPE__ unsigned
#define __PTRDIFF_TYPE__ int
#endif

#define __builtin_inf() ((double)__builtin_inff())
#define __builtin_inff() __builtin_astype(0x7f800000, float)
#define __builtin_huge_val() __builtin_inf()
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_nan(payload) ((double)__builtin_nanf(payload))
#define __builtin_nanf(payload) __builtin_astype(0x7fc00000, float)
