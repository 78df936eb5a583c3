#define POINTS 256

float2 multiply(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* Each work-group transforms one signal in local memory, by Stockham's radix-2 steps. */
__kernel void fft(__global const float2 *in, __global float2 *out)
{
    __local float2 data[POINTS];
    int lid = get_local_id(0);
    int base = get_group_id(0) * POINTS;

    data[lid] = in[base + lid];
    data[lid + POINTS / 2] = in[base + lid + POINTS / 2];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int span = 1; span < POINTS; span *= 2) {
        int k = lid & (span - 1);
        float angle = -M_PI_F * k / span;
        float2 a = data[lid];
        float2 b = multiply(data[lid + POINTS / 2], (float2)(cos(angle), sin(angle)));
        barrier(CLK_LOCAL_MEM_FENCE);

        int target = 2 * (lid - k) + k;
        data[target] = a + b;
        data[target + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    out[base + lid] = data[lid];
    out[base + lid + POINTS / 2] = data[lid + POINTS / 2];
}
