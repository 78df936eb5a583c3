/* Multiprecision and modular arithmetic. A held-out set: the back end is not tuned on these
 * functions. Valid as C99 and as OpenCL C. */
#include "types.h"

u32 subtract_words(G u32 *r, G const u32 *a, G const u32 *b, int n)
{
    u32 borrow = 0;
    for (int i = 0; i < n; i++) {
        u64 d = (u64)a[i] - b[i] - borrow;
        r[i] = (u32)d;
        borrow = (u32)(d >> 63);
    }
    return borrow;
}

void schoolbook(G u32 *r, G const u32 *a, G const u32 *b, int n)
{
    for (int i = 0; i < n; i++) {
        u64 carry = 0;
        for (int j = 0; j < n; j++) {
            carry += (u64)a[j] * b[i] + r[i + j];
            r[i + j] = (u32)carry;
            carry >>= 32;
        }
        r[i + n] = (u32)carry;
    }
}

void comba(G u32 *r, G const u32 *a, G const u32 *b, int n)
{
    u64 column = 0;
    for (int k = 0; k < n; k++) {
        u32 overflow = 0;
        for (int i = 0; i <= k; i++) {
            u64 product = (u64)a[i] * b[k - i];
            column += product;
            overflow += column < product;
        }
        r[k] = (u32)column;
        column = column >> 32 | (u64)overflow << 32;
    }
}

u32 montgomery_round(G u32 *t, G const u32 *modulus, u32 inverse, int n)
{
    u32 m = t[0] * inverse;
    u64 carry = ((u64)m * modulus[0] + t[0]) >> 32;
    for (int j = 1; j < n; j++) {
        carry += (u64)m * modulus[j] + t[j];
        t[j - 1] = (u32)carry;
        carry >>= 32;
    }
    return (u32)carry;
}

u32 shift_words_left(G u32 *a, u32 count, int n)
{
    u32 carried = 0;
    for (int i = 0; i < n; i++) {
        u64 wide = (u64)a[i] << (count & 31);
        a[i] = (u32)wide | carried;
        carried = (u32)(wide >> 32);
    }
    return carried;
}

u64 multiply_high64(u64 a, u64 b)
{
    u64 low = (a & 0xffffffff) * (b & 0xffffffff);
    u64 first = (a >> 32) * (b & 0xffffffff) + (low >> 32);
    u64 second = (a & 0xffffffff) * (b >> 32) + (first & 0xffffffff);
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

void add128(G u64 *r, G const u64 *a, G const u64 *b)
{
    u64 low = a[0] + b[0];
    r[1] = a[1] + b[1] + (low < a[0]);
    r[0] = low;
}

u32 multiply_modulo_mersenne(u32 a, u32 b)
{
    u64 product = (u64)(a >> 1) * (b >> 1);
    u32 folded = (u32)(product & 0x7fffffff) + (u32)(product >> 31);
    return folded >= 0x7fffffff ? folded - 0x7fffffff : folded;
}

u64 binary_gcd(u64 a, u64 b)
{
    a |= 1;
    while (b) {
        while (!(b & 1))
            b >>= 1;
        if (a > b) {
            u64 larger = a;
            a = b;
            b = larger;
        }
        b -= a;
    }
    return a;
}

int to_decimal(G unsigned char *digits, u64 value)
{
    int count = 0;
    do {
        digits[count++] = (unsigned char)('0' + value % 10);
        value /= 10;
    } while (value);
    return count;
}

u32 subtract_multiple(G u32 *r, G const u32 *a, u32 m, int n)
{
    u32 borrow = 0;
    for (int i = 0; i < n; i++) {
        u64 product = (u64)a[i] * m + borrow;
        u32 low = (u32)product, old = r[i];
        r[i] = old - low;
        borrow = (u32)(product >> 32) + (old < low);
    }
    return borrow;
}

u32 modulo_word(G const u32 *a, u32 modulus, int n)
{
    u32 rest = 0;
    while (n--)
        rest = (u32)(((u64)rest << 32 | a[n]) % (modulus | 1));
    return rest;
}
