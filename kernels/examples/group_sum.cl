// Sums each work-group's elements in local memory. The group's size is a power of two.
//
//   lanewise run group_sum.cl --target gen9 --launch group_sum.json
kernel void group_sum(global const int *in, global int *sums, local int *partial)
{
    uint lane = get_local_id(0);
    partial[lane] = in[get_global_id(0)];

    // Each iteration adds the upper half to the lower. All work-items reach each barrier.
    for (uint width = get_local_size(0) / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < width)
            partial[lane] += partial[lane + width];
    }
    if (lane == 0)
        sums[get_group_id(0)] = partial[0];
}
