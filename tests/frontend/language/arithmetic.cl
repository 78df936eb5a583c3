#include "check.h"

enum colour { RED, GREEN = 5, BLUE };
enum { LARGE = 0x80000000U };

TEST_BODY
{
    /* The types of literals, promotions and the usual arithmetic conversions. */
    CHECK(HAS_TYPE(int, 2147483647) && HAS_TYPE(long, 2147483648) && HAS_TYPE(uint, 0x80000000));
    CHECK(HAS_TYPE(ulong, 1ULL) && HAS_TYPE(double, 1.0) && HAS_TYPE(float, 0x1p3f));
    CHECK(HAS_TYPE(int, (uchar)1 + (short)1) && HAS_TYPE(long, 1U + 1L) && HAS_TYPE(int, 'a'));
    CHECK(HAS_TYPE(int, (char)1 << 2L) && HAS_TYPE(float, 1UL + 1.0f) && HAS_TYPE(int, !1.0));
    CHECK(0b101 == 5 && 017 == 15 && '\377' == -1 && '\x41' == 'A' && BLUE == 6 && LARGE > 0);
    CHECK(1.00000005960464477539062500001f > 1.0f); /* rounding through double would give 1 */

    /* Each operator gives the same result folded and at run time. */
    CHECK(-7 / 2 == -3 && (zero - 7) / 2 == -3 && -7 % 2 == -1 && (zero - 7) % 2 == -1);
    CHECK(-1 > 1U && zero - 1 > 1U && -1 < 1L && -8 >> 1 == -4 && (zero - 8) >> 1 == -4);
    CHECK(1 << 33 == 2 && 1 << (zero + 33) == 2 && 1L << (zero + 33) == 0x200000000);
    CHECK((uchar)(zero + 300) == 44 && (char)(zero + 200) == -56 && (bool)(zero + 256) == 1);
    CHECK((int)-2.9f == -2 && (int)(zero - 2.9f) == -2 && (float)(zero + 16777217) == 16777216);
    CHECK((float)0x8000008000000001UL == (float)(zero + 0x8000008000000001UL));
    CHECK(NAN != NAN && !(NAN < zero) && !(zero >= NAN) && (bool)NAN && INFINITY > FLT_MAX);
    CHECK(as_uint(-0.0f) == 0x80000000 && as_uint(-(float)zero) == 0x80000000);
    CHECK(as_uint(as_float(0x7f800001)) == 0x7f800001);

    /* Compound assignments compute in the common type, and then convert. */
    uchar byte = 200 + zero;
    CHECK((byte += 100) == 44 && (byte /= -1) == 212 && (byte >>= 9) == 0 && byte-- == 0 && byte == 255);
    int number = 7 + zero;
    CHECK((number *= 0.5) == 3 && (number -= 1.5f) == 1);
    bool flag = zero;
    CHECK(++flag == 1 && ++flag == 1 && (flag ^= 3) == 1 && flag-- == 1 && !flag && --flag == 1);

    /* Short circuits and sequence points. */
    number = 0;
    CHECK((zero && ++number) == 0 && (!zero || ++number) == 1 && number == 0);
    CHECK((zero ? ++number : number + 5) == 5 && (++number, ++number) == 2);
    CHECK((number++ ?: 9) == 2 && number == 3 && (zero ?: 9) == 9);
    CHECK(sizeof(number++) == 4 && number == 3);
    int cells[3] = {1, 2, 3}, index = zero;
    cells[index++] += 10;
    CHECK(cells[0] == 11 && index == 1 && 2[cells] == 3);

    /* Contraction happens only within one expression, and only where the pragma allows it. */
    float a = 1 + 0x1p-12f + zero;
    {
#pragma OPENCL FP_CONTRACT OFF
        CHECK(a * a - (1 + 0x1p-11f) == 0);
    }
    float square = a * a;
    CHECK(square - (1 + 0x1p-11f) == 0);
    float sum = 3 + zero;
    sum -= sum * 2;
    CHECK(sum == -3 && 10 - sum * 2 == 16 && sum * 2 - 10 == -16);
}
