/* The macros of the OpenCL C specification. */
#define __OPENCL_VERSION__ 300
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define __ENDIAN_LITTLE__ 1
#define NULL ((void *)0)
#define __kernel_exec(size, type)                                                                  \
    __kernel __attribute__((work_group_size_hint(size, 1, 1), vec_type_hint(type)))
#define kernel_exec(size, type) __kernel_exec(size, type)

#include <float.h>
#include <limits.h>

#define MAXFLOAT FLT_MAX
#define HUGE_VALF __builtin_inff()
#define INFINITY __builtin_inff()
#define NAN __builtin_astype(0x7fffffff, float)
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MAX

#define M_E_F 2.718281828459045235f
#define M_LOG2E_F 1.442695040888963407f
#define M_LOG10E_F 0.434294481903251828f
#define M_LN2_F 0.693147180559945309f
#define M_LN10_F 2.302585092994045684f
#define M_PI_F 3.141592653589793238f
#define M_PI_2_F 1.570796326794896619f
#define M_PI_4_F 0.785398163397448310f
#define M_1_PI_F 0.318309886183790672f
#define M_2_PI_F 0.636619772367581343f
#define M_2_SQRTPI_F 1.128379167095512574f
#define M_SQRT2_F 1.414213562373095049f
#define M_SQRT1_2_F 0.707106781186547524f

/* Without doubles these are floats, like any other literal. */
#define HUGE_VAL __builtin_inf()
#define M_E 2.718281828459045235
#define M_LOG2E 1.442695040888963407
#define M_LOG10E 0.434294481903251828
#define M_LN2 0.693147180559945309
#define M_LN10 2.302585092994045684
#define M_PI 3.141592653589793238
#define M_PI_2 1.570796326794896619
#define M_PI_4 0.785398163397448310
#define M_1_PI 0.318309886183790672
#define M_2_PI 0.636619772367581343
#define M_2_SQRTPI 1.128379167095512574
#define M_SQRT2 1.414213562373095049
#define M_SQRT1_2 0.707106781186547524

#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_10_EXP 4
#define HALF_MAX_EXP 16
#define HALF_MIN_10_EXP (-4)
#define HALF_MIN_EXP (-13)
#define HALF_RADIX 2
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1.0p-14h
#define HALF_EPSILON 0x1.0p-10h
#define M_E_H 2.71828h
#define M_LOG2E_H 1.44270h
#define M_LOG10E_H 0.434294h
#define M_LN2_H 0.693147h
#define M_LN10_H 2.30259h
#define M_PI_H 3.14159h
#define M_PI_2_H 1.57080h
#define M_PI_4_H 0.785398h
#define M_1_PI_H 0.318310h
#define M_2_PI_H 0.636620h
#define M_2_SQRTPI_H 1.12838h
#define M_SQRT2_H 1.41421h
#define M_SQRT1_2_H 0.707107h

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_IMAGE_MEM_FENCE 4

#if __OPENCL_C_VERSION__ >= 200
#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0
#endif

#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20

#define CLK_R 0x10b0
#define CLK_A 0x10b1
#define CLK_RG 0x10b2
#define CLK_RA 0x10b3
#define CLK_RGB 0x10b4
#define CLK_RGBA 0x10b5
#define CLK_BGRA 0x10b6
#define CLK_ARGB 0x10b7
#define CLK_INTENSITY 0x10b8
#define CLK_LUMINANCE 0x10b9
#define CLK_Rx 0x10ba
#define CLK_RGx 0x10bb
#define CLK_RGBx 0x10bc
#define CLK_DEPTH 0x10bd
#define CLK_DEPTH_STENCIL 0x10be
#define CLK_sRGB 0x10bf
#define CLK_sRGBx 0x10c0
#define CLK_sRGBA 0x10c1
#define CLK_sBGRA 0x10c2
#define CLK_ABGR 0x10c3
#define CLK_SNORM_INT8 0x10d0
#define CLK_SNORM_INT16 0x10d1
#define CLK_UNORM_INT8 0x10d2
#define CLK_UNORM_INT16 0x10d3
#define CLK_UNORM_SHORT_565 0x10d4
#define CLK_UNORM_SHORT_555 0x10d5
#define CLK_UNORM_INT_101010 0x10d6
#define CLK_SIGNED_INT8 0x10d7
#define CLK_SIGNED_INT16 0x10d8
#define CLK_SIGNED_INT32 0x10d9
#define CLK_UNSIGNED_INT8 0x10da
#define CLK_UNSIGNED_INT16 0x10db
#define CLK_UNSIGNED_INT32 0x10dc
#define CLK_HALF_FLOAT 0x10dd
#define CLK_FLOAT 0x10de
#define CLK_UNORM_INT24 0x10df
