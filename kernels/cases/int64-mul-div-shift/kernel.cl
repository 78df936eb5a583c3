// 64-bit multiply, high multiply, divide, shift and rotate, with carries across bit 32 and counts
// of 64 or more.

kernel void wide(global ulong *out, global const ulong *as, global const ulong *bs,
                 global const uint *counts)
{
    size_t g = get_global_id(0);
    ulong a = as[g], b = bs[g], n = counts[g];
    long sa = as_long(a), sb = as_long(b);

    out += 6 * g;
    out[0] = a * b;
    out[1] = mul_hi(a, b) ^ rotate(as_ulong(mul_hi(sa, sb)), 1UL);
    out[2] = (a / b) ^ rotate(a % b, 7UL);
    out[3] = as_ulong(sa / sb) + 3 * as_ulong(sa % sb);
    out[4] = (a << n) ^ as_ulong(sa >> n); /* counts are taken modulo 64 */
    out[5] = rotate(a, n) + (a >> n);
}
