/* Edge cases for the back end, and for the simulator when GCC compiles them. Valid as C99 and as
 * OpenCL C. */
#include "types.h"

#ifdef __OPENCL_C_VERSION__
#define TABLE __constant
#else
#define TABLE static const
#define clz(x) ((x) ? __builtin_clz(x) : 32)
#define popcount __builtin_popcount
#endif

#define LOOP(head) head total = total * 3 + (u32)i

/* Each exit condition, up to the type's limits, to detect off-by-one trip counts. */
u32 count_up(int start, u32 steps)
{
    u32 total = 1;
    int from = start & ~15, to = from + (int)(steps & 7);
    LOOP(for (int i = from; i < to; i++));
    LOOP(for (int i = from; i <= to; i++));
    LOOP(for (int i = from; i != to; i++));
    LOOP(for (int i = from; i < to; i += 3));
    LOOP(for (int i = from; i <= to; i += 4));
    LOOP(for (u32 i = (u32)from; i < (u32)to; i++));
    LOOP(for (u32 i = (u32)from; i < (u32)to; i += 2));
    LOOP(for (u32 i = (u32)to - 9; i != (u32)to; i++));
    int i = from + 4;
    do
        total = total * 5 + (u32)i;
    while (++i < to);
    return total;
}

u32 count_down(int start, u32 steps)
{
    u32 total = 1;
    int to = (start & ~15) + 4, from = to + (int)(steps & 7);
    LOOP(for (int i = from; i > to; i--));
    LOOP(for (int i = from; i >= to; i -= 2));
    LOOP(for (u32 i = steps & 31; i >= 4; i -= 4));
    LOOP(for (u32 i = steps & 31; i--;));
    LOOP(for (int i = (int)(steps & 31) - 3; i-- > 0;));
    LOOP(for (u32 i = (steps & 7) + 250; i < 300; i -= 100));
    return total;
}

u32 walk_pointers(G u32 *p, int n)
{
    u32 total = 0, older = 1, old = 2;
    for (G u32 *q = p; q < p + n; q++)
        total += *q;
    for (G u32 *q = p + 2 * n; q != p; q -= 2)
        q[-1] = total ^= q[0];
    for (G u32 *q = p; q != p + n;) {
        u32 next = older + *++q;
        older = old;
        old = next;
        if (next % 5 == 0)
            break;
    }
    return total + older * 7 + old;
}

u32 choose(u32 which, u32 a, u32 b)
{
    switch (which % 12) {
    case 0:
        return a / (b | 1) + a % (b | 1);
    case 1:
        return (u32)((int)a / (int)(b >> 1 | 1) - (int)a % 7);
    case 2:
        return (u32)clz(a) + (u32)popcount(b);
    case 3:
        return a << (b & 31) | a >> (-b & 31);
    case 4:
        return a >> 24 | (a >> 8 & 0xff00) | (a << 8 & 0xff0000) | a << 24;
    case 5:
        return (u32)((short)a * (short)b) ^ (a & 0xffff) * (b & 0xffff);
    case 6:
        return (a & ~(1U << (b & 31))) ^ 1U << (a & 31);
    case 7:
        return ((int)a < 0 ? -a : a) + (a >> 5 & 0x3ff);
    case 8:
        return a < b && (int)a > 5 ? a * 1000 : b * 0xfff7;
    case 9:
        return (u32)(signed char)a + (a >> (b & 31) & 1 ? 17 : b - 8 * a);
    default:
        return a == b || a > 99;
    }
}

i64 remainders(i64 a, i64 b)
{
    i64 d = (b >> (a & 63)) | 2;
    d = d == -1 ? 3 : d;
    return a % d + (i64)((u64)a / (u64)d) + (i64)((u64)b % (u64)d) + a / -7 + b % 1000000007;
}

TABLE short wave[8] = {0, 23170, 32767, 23170, 0, -23170, -32767, -23170};
TABLE u64 masks[3] = {1, 0xff00ff00ff00ff00UL, 0x8000000000000001UL};

u64 look_up(u32 a, u32 b)
{
    return (u64)wave[a & 7] * (u64)wave[(b & 3) + 4] ^ masks[b % 3];
}

/* The frame offsets of its stores exceed the range of the offset field. */
u32 far_frame(u32 a, u32 b)
{
    u32 words[700];
    unsigned char bytes[301];
    for (u32 i = 0; i < 700; i++)
        words[i] = i * a;
    for (u32 i = 0; i < 301; i++)
        bytes[i] = (unsigned char)(i + b);
    words[699] = b;
    bytes[299] = (unsigned char)a;
    return words[699 - (a & 1)] + bytes[300 - (b & 1)];
}

static u32 fibonacci(u32 k)
{
    return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2);
}

u32 recurse(u32 k)
{
    return fibonacci(k % 9) * k;
}

/* GCC turns these into its 16-bit vector instructions. */
int short_vectors(G short *restrict a, G const short *restrict b, G int *restrict c)
{
    int total = 0;
    for (int i = 0; i < 32; i++)
        a[i] = (short)(a[i] + b[i] - b[i + 32]);
    for (int i = 0; i < 32; i++)
        total += a[i] * b[i];
    for (int i = 0; i < 32; i++)
        c[i] += c[i + 32] - c[i + 64];
    return total;
}
