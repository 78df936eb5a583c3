// Initialised private arrays read and written at a different index in each lane, one of them used
// as a stack of varying depth.

kernel void digits(global uint *out, global const uint *in)
{
    size_t g = get_global_id(0);
    uint x = in[g], bins[7] = { 3, 1, 4, 1, 5, 9, 2 }, depth = 0, r = 0;
    uchar stack[8];

    for (int k = 0; k < 8; k++) {
        uint d = (x >> (4 * k)) & 15;
        bins[d % 7] += d;
        if (d & 1)
            stack[depth++] = d;
    }
    while (depth > 0) {
        uint d = stack[--depth];
        r = r * 17 + d + bins[d % 7];
    }
    out[2 * g] = r;
    out[2 * g + 1] = bins[x % 7];
}
