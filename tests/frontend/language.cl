/* One use of each construct that gives the SPIR-V reader work of its own. */
typedef struct __attribute__((packed)) {
    char tag;
    int value;
} packed;

typedef struct node {
    constant struct node *next;
    short weights[3];
    float3 position;
    bool flag;
} node;

constant node last = {0, {4, 5, 6}, (float3)(7, 8, 9), true};
constant node head = {&last, {1, 2, 3}};
constant packed table[] = {{1, 10}, {2, 20}};
constant short *constant second_weight = &last.weights[1];

inline node heavier(node copy, int by)
{
    copy.weights[by % 3] += by;
    return copy;
}

int classify(long n)
{
    switch (n) {
    case 1L << 40: return 1;
    case 2: n += 5;
    case 3: return n;
    default: return -1;
    }
}

kernel void inner(global int *out) { *out += 1000; }

kernel __attribute__((reqd_work_group_size(4, 1, 1))) __attribute__((vec_type_hint(float4)))
void language(global int *restrict out, packed argument, const volatile local int *unused, float3 shift)
{
    local int shared[4];
    int i = get_global_id(0), zeroes[9] = {0}, sum = 0;
    shared[i] = i * i;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 3
    for (int j = 0; j < 9; j++)
        sum += zeroes[j] + (j == i && i > 1 ? 100 : 0);
    node mine = heavier(*head.next, i);
    int4 lanes = (int4)(i, 2, 3, 4);
    lanes.wx = lanes.yz;
    out += 8 * i;
    out[0] = sum + shared[3 - i];
    out[1] = mine.weights[i % 3] + mine.flag + *second_weight;
    out[2] = table[i & 1].value + argument.value + argument.tag;
    out[3] = classify(i == 1 ? 1L << 40 : i);
    out[4] = clamp(mine.position + shift, 0.0f, 20.0f).z;
    out[5] = lanes[i];
    out[6] = (global char *)&out[i] - (global char *)out;
    atomic_or(&out[7], as_uchar4(0x01020304 + i).y);
    inner(&out[7]);
}
