/* Reference implementations of OpenCL C's built-ins, from the specification, for kernels that clang
 * compiles for the host. They share no code with Lanewise. */
#include <opencl-c-base.h>

#define DEFINE static __attribute__((overloadable))
typedef __int128 wide;

size_t get_global_id(uint), get_global_offset(uint), get_global_size(uint);
size_t get_local_id(uint), get_local_size(uint), get_group_id(uint);
void barrier(uint);

#define CLAMPED(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

#define FROM_FLOAT(T, F, suffix, rounding, low, high) \
    DEFINE T convert_##T##suffix(F a) { \
        double x = rounding(a); \
        return x != x ? 0 : x <= (double)(low) ? (low) : x >= (double)(high) ? (high) : (T)x; \
    }
#define FROM_FLOATS(T, ...) FROM_FLOAT(T, float, __VA_ARGS__) FROM_FLOAT(T, double, __VA_ARGS__)
#define FROM_INTEGER(T, S, low, high) \
    DEFINE T convert_##T(S a) { return a; } \
    DEFINE T convert_##T##_sat(S a) { return CLAMPED((wide)a, (wide)(low), (wide)(high)); }

/* P is wide enough for the product of two T. */
#define INTEGER(T, U, P, bits, low, high) \
    DEFINE T min(T a, T b) { return b < a ? b : a; } \
    DEFINE T max(T a, T b) { return a < b ? b : a; } \
    DEFINE T clamp(T a, T b, T c) { return CLAMPED(a, b, c); } \
    DEFINE U abs(T a) { return a < 0 ? -(wide)a : a; } \
    DEFINE U abs_diff(T a, T b) { return a < b ? (wide)b - a : (wide)a - b; } \
    DEFINE T add_sat(T a, T b) { return CLAMPED((wide)a + b, (wide)(low), (wide)(high)); } \
    DEFINE T sub_sat(T a, T b) { return CLAMPED((wide)a - b, (wide)(low), (wide)(high)); } \
    DEFINE T hadd(T a, T b) { return ((wide)a + b) >> 1; } \
    DEFINE T rhadd(T a, T b) { return ((wide)a + b + 1) >> 1; } \
    DEFINE T mul_hi(T a, T b) { return (P)a * b >> bits; } \
    DEFINE T mad_hi(T a, T b, T c) { return (wide)mul_hi(a, b) + c; } \
    DEFINE T mad_sat(T a, T b, T c) { return CLAMPED((P)a * b + c, (P)(low), (P)(high)); } \
    DEFINE T clz(T a) { return a ? __builtin_clzl((U)a) - (64 - bits) : bits; } \
    DEFINE T popcount(T a) { return __builtin_popcountl((U)a); } \
    DEFINE T rotate(T a, T b) { return __builtin_rotateleft##bits(a, b); } \
    DEFINE T bitselect(T a, T b, T c) { return (a & ~c) | (b & c); } \
    DEFINE float convert_float(T a) { return a; } \
    DEFINE double convert_double(T a) { return a; } \
    FROM_INTEGER(T, char, low, high) FROM_INTEGER(T, uchar, low, high) \
    FROM_INTEGER(T, short, low, high) FROM_INTEGER(T, ushort, low, high) \
    FROM_INTEGER(T, int, low, high) FROM_INTEGER(T, uint, low, high) \
    FROM_INTEGER(T, long, low, high) FROM_INTEGER(T, ulong, low, high) \
    FROM_FLOATS(T, _sat, __builtin_trunc, low, high) \
    FROM_FLOATS(T, _sat_rte, __builtin_rint, low, high) \
    FROM_FLOATS(T, _sat_rtp, __builtin_ceil, low, high) \
    FROM_FLOATS(T, _sat_rtn, __builtin_floor, low, high)

INTEGER(char, uchar, wide, 8, CHAR_MIN, CHAR_MAX)
INTEGER(uchar, uchar, wide, 8, 0, UCHAR_MAX)
INTEGER(short, ushort, wide, 16, SHRT_MIN, SHRT_MAX)
INTEGER(ushort, ushort, wide, 16, 0, USHRT_MAX)
INTEGER(int, uint, wide, 32, INT_MIN, INT_MAX)
INTEGER(uint, uint, wide, 32, 0, UINT_MAX)
INTEGER(long, ulong, wide, 64, LONG_MIN, LONG_MAX)
INTEGER(ulong, ulong, unsigned __int128, 64, 0, ULONG_MAX)

#define AS_IN_C(T, name, f) DEFINE T name(T a) { return __builtin_##name##f(a); }
#define FLOAT(T, f) \
    AS_IN_C(T, fabs, f) AS_IN_C(T, floor, f) AS_IN_C(T, ceil, f) AS_IN_C(T, trunc, f) \
    AS_IN_C(T, rint, f) AS_IN_C(T, round, f) AS_IN_C(T, sqrt, f) \
    DEFINE T fma(T a, T b, T c) { return __builtin_fma##f(a, b, c); } \
    DEFINE T fdim(T a, T b) { return a <= b ? 0 : a - b; } \
    DEFINE T fmin(T a, T b) { return a != a || b < a ? b : a; } \
    DEFINE T fmax(T a, T b) { return a != a || a < b ? b : a; } \
    DEFINE float convert_float(T a) { return a; } \
    DEFINE double convert_double(T a) { return a; }

FLOAT(float, f)
FLOAT(double, )

/* Work-items run sequentially, so plain accesses suffice. */
#define atomic_add(pointer, value) (*(pointer) += (value))
#define atomic_xor(pointer, value) (*(pointer) ^= (value))
#define atomic_inc(pointer) (++*(global uint *)(pointer))
#define atomic_min(pointer, value) (*(pointer) = min(*(pointer), value))
#define atomic_max(pointer, value) (*(pointer) = max(*(pointer), value))

DEFINE ushort4 vload4(size_t i, global ushort *p) {
    return (ushort4)(p[4 * i], p[4 * i + 1], p[4 * i + 2], p[4 * i + 3]);
}
DEFINE int3 vload3(size_t i, global int *p) { return (int3)(p[3 * i], p[3 * i + 1], p[3 * i + 2]); }
DEFINE void vstore3(uchar3 v, size_t i, global uchar *p) {
    p[3 * i] = v.x, p[3 * i + 1] = v.y, p[3 * i + 2] = v.z;
}

/* The generator instantiates the vector overloads that it uses. */
#define EACH(R, count, call) { R r; for (int i = 0; i < count; i++) r[i] = call; return r; }
#define EACH_OF_1(name, of, R, T, count) DEFINE R name(T a) EACH(R, count, of(a[i]))
#define EACH_OF_2(name, of, R, T, count) DEFINE R name(T a, T b) EACH(R, count, of(a[i], b[i]))
#define EACH_OF_3(name, of, R, T, count) \
    DEFINE R name(T a, T b, T c) EACH(R, count, of(a[i], b[i], c[i]))

/* clang gives a kernel a calling convention of its own, and C cannot call that. */
#define CALLER(number, Record, Third) \
    void call##number(global ulong *output, global uchar *input, local uint *scratch, \
                      global Record *record, int first, long second, global Third *third) { \
        k##number(output, input, scratch, *record, first, second, *third); \
    }
