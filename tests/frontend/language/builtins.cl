#include "check.h"

static __attribute__((overloadable)) int identify(int value) { return 1; }
static __attribute__((overloadable)) int identify(double value) { return 2; }
static __attribute__((overloadable)) int identify(global const int *pointer) { return 3; }
static __attribute__((overloadable)) int identify(private const int *pointer) { return 4; }

/* A definition replaces the overload with its parameters, and a prototype alone does not. */
__attribute__((overloadable)) short rotate(short value, short count) { return 77; }
__attribute__((overloadable)) uint popcount(uint value);

TEST_BODY
{
    /* Overload resolution prefers a promotion to a conversion. */
    CHECK(identify((char)1) == 1 && identify(1.0f) == 2 && identify(scratch) == 3 && identify(&zero) == 4);
    CHECK(HAS_TYPE(int, mad24((short)1, (char)2, (uchar)3)) && HAS_TYPE(float, pow(2.0f, 2)) && HAS_TYPE(uchar, abs((char)1)));
    CHECK(rotate((short)1, (short)1) == 77 && rotate(zero + 1, 1) == 2 && popcount(zero + 7U) == 3);
    CHECK_ALL(clamp((int2)(zero - 5, 9), 0, 3) == (int2)(0, 3));
    CHECK_ALL(fmax(1.0f, (float2)(zero, 2)) == (float2)(1, 2));
    CHECK_ALL(ldexp((float2)(zero + 1, 3), 2) == (float2)(4, 12));
    CHECK(isless(zero + 1.0f, 2.0f) == 1 && isless((double2)zero, (double2)1).x == -1 && !any(zero + 1));
    CHECK(get_global_size(zero + 7) == 1 && get_local_id(3) == 0 && get_work_dim() == 1);

    scratch[0] = 5;
    CHECK(atomic_cmpxchg(scratch, 5, 6) == 5 && atomic_min((global uint *)scratch, -1) == 6);
    CHECK(atomic_min(scratch, -1) == 6 && atom_dec(scratch) == -1 && scratch[0] == -2);

    global atomic_int *counter = (global atomic_int *)scratch;
    int expected = 1;
    atomic_init(counter, 3);
    CHECK(!atomic_compare_exchange_strong_explicit(counter, &expected, 4, memory_order_relaxed,
                                                   memory_order_relaxed, memory_scope_work_group));
    CHECK(expected == 3 && atomic_compare_exchange_weak(counter, &expected, 4));
    CHECK(atomic_fetch_sub(counter, 1) == 4 && atomic_load(counter) == 3);

    /* GCC's and clang's. */
    uint word = zero + 0x11223380;
    CHECK(__builtin_bswap32(word) == 0x80332211 && __builtin_bitreverse8(word + 2) == 0x41);
    CHECK(__builtin_clzl(word) == 35 && __builtin_ctz(word) == 7 && __builtin_expect(word, 0) == word);
    CHECK(__builtin_rotateright32(word, 8) == 0x80112233 && __builtin_fabsf(zero - 2) == 2);
    long wide;
    uchar narrow;
    CHECK(!__builtin_mul_overflow(zero - 1L, 1UL << 63, &wide) && wide == LONG_MIN);
    CHECK(__builtin_mul_overflow(zero - 1L, LONG_MIN, &wide) && __builtin_add_overflow(ULONG_MAX, zero, &wide));
    CHECK(__builtin_sub_overflow(zero, 1, &narrow) && narrow == 255 && !__builtin_add_overflow(-1, 256, &narrow));
    CHECK(__builtin_uadd_overflow(word, 0xf0000000, &word) && word == 0x01223380);
    int copy[3] = {1, 2, 3};
    __builtin_memset(scratch, 1, 8 + zero);
    __builtin_memcpy(copy, scratch, 8);
    CHECK(copy[1] == 0x01010101 && copy[2] == 3);
}
