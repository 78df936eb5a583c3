/* A seed for the binary harness, which launches `saxpy`: it has a message of every kind. */
constant int table[4] = {3, 1, 4, 1};

kernel void saxpy(int n, float a, global float *x, global float *y)
{
    local float shared[16];
    float own[8];
    int id = get_global_id(0);
    for (int i = 0; i < 8; i++)
        own[(i + id) % 8] = sqrt(a * i);
    shared[id] = x[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = id; i < n; i += table[i % 4])
        y[id] += shared[i] * own[i % 8];
    atomic_add((global int *)x, ((global char *)y)[id] / n + ((long)id * n << 30 >> 33));
}
