/* The constructs for which clang --target=spirv64 deviates from the SPIR-V specification. */
typedef struct {
    char first;
    int values[3];
    char last;
} record;

constant record table = {1, {2, 3, 4}, 5};
constant int *constant second_value = &table.values[1];
constant char *constant padding = &table.first + 2;

kernel void deviations(global int *out)
{
    local int shared;
    volatile long16 aligned = 0;
    out[0] = *second_value;
    out[1] = padding - &table.first;
    out[2] = (uintptr_t)&aligned % 128 == 0;

    shared = -7;
    mem_fence(CLK_LOCAL_MEM_FENCE);
    out[3] = atomic_inc(&shared);
    out[4] = atom_dec(&shared);
    out[5] = atomic_max(&shared, 2);
    out[6] = atomic_max((local uint *)&shared, 0xfffffff0);
    out[7] = atom_min((local uint *)&shared, 3);
    out[8] = atomic_min(&shared, -1);
    out[9] = atomic_xchg(&shared, 0x40000000);
    write_mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[10] = atomic_xchg((local float *)&shared, 1.0f);
    read_mem_fence(CLK_GLOBAL_MEM_FENCE);

    int2 mixed_signs = vload2(2, out);
    mixed_signs.y = out[0];
    out[11] = any(mixed_signs) + 2 * all(mixed_signs) + 4 * any(out[0]);
}
