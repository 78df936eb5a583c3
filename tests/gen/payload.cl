/* Kernels that use each part of the payload that the corpus does not. They are never executed. */
constant int primes[] = {2, 3, 5, 7, 11}, squares[] = {1, 4, 9};
constant int *constant tables[] = {primes + 2, squares + 1};

kernel void use_everything(global int *out, global int *unused, char narrow, local char *bytes,
                           local long16 *vectors, float3 vector)
{
    local short own[5];
    int stack[100];
    for (int i = 0; i < 100; i++)
        stack[i] = out[i];
    own[out[0]] = bytes[out[1]] + vectors[out[2]].s5;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = get_work_dim() + narrow + own[1] + tables[out[3]][out[4]] + vector.z;
    for (int axis = 0; axis < 3; axis++)
        sum += get_global_id(axis) * get_global_size(axis) + get_num_groups(axis);
    out[get_local_id(0)] = sum + stack[get_local_id(1)];
    printf("%d %s\n", sum, "text");
}

kernel void use_no_local_ids(global int *out)
{
    out[get_group_id(0)] = 1;
}
