// An int is widened inside a loop and multiplied after it. The product must keep its sign.

kernel void scale(global long *out, global const int *in)
{
    size_t g = get_global_id(0);
    int x = in[g];
    long wide;

    do {
        x -= 1000;
        wide = x;
        out[g] ^= wide;
    } while (x % 3);
    out[g] += wide * 31;
}
