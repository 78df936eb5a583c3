#include "check.h"

typedef short vector_by_length __attribute__((ext_vector_type(4)));
typedef int vector_by_size __attribute__((vector_size(8)));
constant float4 folded = (float4)((float2)(1, 2) * 2, 3, -4).wzyx + 1.0f;
constant int2 mask = (float2)(1, 3) < 2.0f;

static int4 get_vector(int first)
{
    return (int4)(first, first + 1, first + 2, first + 3);
}

TEST_BODY
{
    int4 v = get_vector(zero + 1);
    CHECK_ALL(folded == (float4)(-3, 4, 5, 3));
    CHECK_ALL(mask == (int2)(-1, 0));
    CHECK(HAS_TYPE(short4, (vector_by_length)0) && HAS_TYPE(int2, (vector_by_size)0));
    CHECK(sizeof(float3) == 16 && vec_step(float3) == 4 && _Alignof(double16) == 128);

    /* Literals and casts. */
    CHECK_ALL((int8)(v.zw, 9, v, 0) == (int8)(3, 4, 9, 1, 2, 3, 4, 0));
    CHECK_ALL((int4)(2.5f) == (int4){2, 2, 2, 2});
    CHECK_ALL((int4)(bool)(zero + 1) == -1);
    CHECK((int4)(5, 6, 7, 8).z == 7 && get_vector(zero)[zero + 3] == 3);

    /* Selecting components. */
    CHECK_ALL(v.s3210 == v.wzyx && v.abgr == v.wzyx && v.xxyy.hi.xyxy == 2);
    CHECK_ALL((int4)(v.even, v.odd) == (int4)(1, 3, 2, 4));
    CHECK(v.xyz.hi.x == 3 && ((uchar16)(zero + 7)).sF == 7);
    v.wx = v.xw;
    v.hi.x += 10;
    v[zero + 1]++;
    CHECK_ALL(v == (int4)(4, 3, 13, 1));
    int3 triple = v.xyz;
    triple.hi = (int2)(8, 9);
    CHECK_ALL(triple == (int3)(4, 3, 8));

    /* A store to shared memory leaves the other components alone. */
    global int4 *shared = (global int4 *)scratch;
    *shared = v;
    shared->zx = (int2)(7, 8);
    (*shared)[zero + 3] -= 5;
    CHECK(scratch[0] == 8 && scratch[1] == 3 && scratch[2] == 7 && scratch[3] == -4);

    /* Operators work on each component, and true is -1. */
    CHECK_ALL((v > 3) == (int4)(-1, 0, -1, 0));
    CHECK(HAS_TYPE(long2, (double2)0 < 1) && HAS_TYPE(char4, !(uchar4)0));
    CHECK_ALL((v - 3 && (int4)(0, 1, 1, 1)) == (int4)(0, 0, -1, -1));
    CHECK_ALL(((uchar2)(zero + 200) + (uchar)100) == (uchar)44);
    CHECK_ALL(((uchar2)(zero + 1) << (int2)(9, 3)) == (uchar2)(2, 8));
    CHECK_ALL(((int4)(-1, 1, 0, -2) ? v : 50) == (int4)(4, 50, 50, 1)); /* by the sign bit */
    CHECK_ALL((v > 3 ? 1.5f : 2) == (float4)(1.5f, 2, 1.5f, 2));

    /* Conversions. */
    CHECK_ALL(convert_uchar4_sat(v * 30 - 100) == (uchar4)(20, 0, 255, 0));
    CHECK_ALL(convert_int2_rtn((float2)(zero - 0.5f, 1.5f)) == (int2)(-1, 1));
    CHECK(convert_int_sat(zero + 0x80000000U) == INT_MAX && convert_uint_sat(zero - 1) == 0);
    CHECK_ALL(as_short2(zero + 0x20001) == (short2)(1, 2));
    CHECK_ALL(as_int3(as_float4(v)) == v.xyz);
    CHECK_ALL(__builtin_shufflevector(v, v + 100, 7, 0) == (int2)(101, 4));
    CHECK_ALL(__builtin_convertvector(v, float4) == (float4)(4, 3, 13, 1));
}
