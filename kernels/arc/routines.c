/* Common integer routines, on which the back end was tuned. Valid as C99 and as OpenCL C. */
#include "types.h"

void scale_q31(G int *y, G const int *x, int gain, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = (int)(((i64)x[i] * gain + 0x40000000) >> 31);
}

void convolve(G int *y, G const int *x, G const int *h, int n)
{
    for (int i = 0; i < n; i++) {
        i64 sum = 0;
        for (int k = 0; k < n; k++)
            sum += (i64)x[i + n - k] * h[k];
        y[i] = (int)(sum >> 24);
    }
}

int dot_q15(G const short *x, G const short *y, int n)
{
    int sum = 0;
    while (n--)
        sum += *x++ * *y++;
    return sum;
}

void saturate(G short *y, G const int *x, int n)
{
    for (int i = 0; i < n; i++) {
        int v = x[i] >> 12;
        y[i] = (short)(v > 32767 ? 32767 : v < -32768 ? -32768 : v);
    }
}

void rotate_pairs(G int *z, int c, int s, int n)
{
    for (int i = 0; i < n; i++) {
        i64 x = z[2 * i], y = z[2 * i + 1];
        z[2 * i] = (int)((x * c - y * s) >> 30);
        z[2 * i + 1] = (int)((x * s + y * c) >> 30);
    }
}

void matrix_product(G int *c, G const int *a, G const int *b, int n)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            i64 sum = 0;
            for (int k = 0; k < n; k++)
                sum += (i64)a[i * n + k] * b[k * n + j];
            c[i * n + j] = (int)(sum >> 32);
        }
}

u32 add_words(G u32 *r, G const u32 *a, G const u32 *b, int n)
{
    u64 carry = 0;
    for (int i = 0; i < n; i++) {
        carry += (u64)a[i] + b[i];
        r[i] = (u32)carry;
        carry >>= 32;
    }
    return (u32)carry;
}

u32 add_multiple(G u32 *r, G const u32 *a, u32 m, int n)
{
    u32 carry = 0;
    for (int i = 0; i < n; i++) {
        u64 t = (u64)a[i] * m + r[i] + carry;
        r[i] = (u32)t;
        carry = (u32)(t >> 32);
    }
    return carry;
}

int compare_words(G const u32 *a, G const u32 *b, int n)
{
    for (int i = n - 1; i >= 0; i--)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

u32 divide_words(G u32 *q, G const u32 *a, u32 divisor, int n)
{
    u64 rest = 0;
    for (int i = n; i-- > 0;) {
        rest = rest << 32 | a[i];
        q[i] = (u32)(rest / divisor);
        rest %= divisor;
    }
    return (u32)rest;
}

u32 crc32(G const unsigned char *bytes, int n)
{
    u32 crc = ~0U;
    for (int i = 0; i < n; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
    }
    return ~crc;
}

u64 mix64(u64 x)
{
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9UL;
    x = (x ^ x >> 27) * 0x94D049BB133111EBUL;
    return x ^ x >> 31;
}

u32 root64(u64 x)
{
    u64 root = 0;
    for (u64 bit = (u64)1 << 62; bit; bit >>= 2) {
        if (x >= root + bit) {
            x -= root + bit;
            root = (root >> 1) + bit;
        } else {
            root >>= 1;
        }
    }
    return (u32)root;
}

int peak_index(G const int *x, int n)
{
    int best = 0;
    for (int i = 1; i < n; i++)
        if (x[i] > x[best])
            best = i;
    return best;
}

i64 add_saturated(i64 a, i64 b)
{
    i64 sum = (i64)((u64)a + (u64)b);
    if (((a ^ sum) & (b ^ sum)) < 0)
        return a < 0 ? (i64)((u64)1 << 63) : (i64)(~(u64)0 >> 1);
    return sum;
}

i64 sum64(G const i64 *x, int n)
{
    i64 sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum;
}

/* A delay line, whose state is live after the loop. */
void smooth(G int *y, G const int *x, G int *state, int n)
{
    int x1 = state[0], x2 = state[1], x3 = state[2];
    for (int i = 0; i < n; i++) {
        int x0 = x[i];
        y[i] = (x0 >> 3) + (x1 >> 2) + (x2 >> 2) + (x3 < 0 ? -x3 : x3);
        x3 = x2;
        x2 = x1;
        x1 = x0;
    }
    state[0] = x1;
    state[1] = x2;
    state[2] = x3;
}

u64 divide_by_bits(u64 a, u64 b)
{
    u64 rest = 0;
    for (int i = 0; i < 64; i++) {
        rest = rest << 1 | a >> 63;
        a <<= 1;
        if (rest >= b) {
            rest -= b;
            a |= 1;
        }
    }
    return a;
}

u64 variance(G const int *x, int n)
{
    i64 sum = 0;
    u64 squares = 0;
    for (int i = 0; i < n; i++) {
        int v = x[i] >> 8;
        sum += v;
        squares += (u64)((i64)v * v);
    }
    return squares * (u64)n - (u64)(sum * sum);
}

void biquad_q31(G int *y, G const int *x, G const int *c, G int *state, int n)
{
    int b0 = c[0], b1 = c[1], b2 = c[2], a1 = c[3], a2 = c[4];
    int x1 = state[0], x2 = state[1], y1 = state[2], y2 = state[3];
    for (int i = 0; i < n; i++) {
        int in = x[i];
        i64 sum = (i64)b0 * in + (i64)b1 * x1 + (i64)b2 * x2 + (i64)a1 * y1 + (i64)a2 * y2;
        x2 = x1;
        x1 = in;
        y2 = y1;
        y1 = (int)(sum >> 30);
        y[i] = y1;
    }
    state[0] = x1;
    state[1] = x2;
    state[2] = y1;
    state[3] = y2;
}

u32 power_modulo(u32 base, u32 exponent, u32 modulus)
{
    u32 result = 1;
    modulus |= 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = (u32)((u64)result * base % modulus);
        base = (u32)((u64)base * base % modulus);
    }
    return result;
}

/* One block of Poly1305's product, on five limbs of 26 bits. */
void limbs_product(G u32 *h, G const u32 *r)
{
    u32 h0 = h[0], h1 = h[1], h2 = h[2], h3 = h[3], h4 = h[4];
    u32 r0 = r[0], r1 = r[1], r2 = r[2], r3 = r[3], r4 = r[4];
    u32 s1 = r1 * 5, s2 = r2 * 5, s3 = r3 * 5, s4 = r4 * 5;
    u64 d0 = (u64)h0 * r0 + (u64)h1 * s4 + (u64)h2 * s3 + (u64)h3 * s2 + (u64)h4 * s1;
    u64 d1 = (u64)h0 * r1 + (u64)h1 * r0 + (u64)h2 * s4 + (u64)h3 * s3 + (u64)h4 * s2;
    u64 d2 = (u64)h0 * r2 + (u64)h1 * r1 + (u64)h2 * r0 + (u64)h3 * s4 + (u64)h4 * s3;
    u64 d3 = (u64)h0 * r3 + (u64)h1 * r2 + (u64)h2 * r1 + (u64)h3 * r0 + (u64)h4 * s4;
    u64 d4 = (u64)h0 * r4 + (u64)h1 * r3 + (u64)h2 * r2 + (u64)h3 * r1 + (u64)h4 * r0;
    d1 += (u32)(d0 >> 26);
    d2 += (u32)(d1 >> 26);
    d3 += (u32)(d2 >> 26);
    d4 += (u32)(d3 >> 26);
    h[0] = ((u32)d0 & 0x3ffffff) + (u32)(d4 >> 26) * 5;
    h[1] = (u32)d1 & 0x3ffffff;
    h[2] = (u32)d2 & 0x3ffffff;
    h[3] = (u32)d3 & 0x3ffffff;
    h[4] = (u32)d4 & 0x3ffffff;
}
