// The high half of a product of uniform values, alone and within a 64-bit remainder, is the same in
// every thread, at any subregister offset.

kernel void high(global ulong *out, uint x, ulong divisor)
{
    size_t g = get_global_id(0);
    out[2 * g] = mul_hi(x, 0xfedcba98u);
    out[2 * g + 1] = g * 0x123456789abUL % divisor;
}

kernel void alone(global uint *out, uint x)
{
    out[get_global_id(0)] = mul_hi(x, 0xfedcba98u);
}
