constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void images(read_only image2d_t plane, write_only image3d_t volume, read_write image1d_t line,
                   image2d_array_depth_t layers, image1d_buffer_t buffer, sampler_t sampler)
{
    float depth = read_imagef(layers, sampler, (float4)0);
    write_imagef(volume, get_image_dim(volume), read_imagef(plane, nearest, get_image_dim(plane)) + depth);
    write_imageui(line, get_image_width(buffer), read_imageui(line, get_image_array_size(layers)));
    write_imagei(line, get_image_channel_order(plane), read_imagei(plane, sampler, (int2)0));
}

kernel void halves(global half4 *data)
{
    *data = fma(*data, 2.0h, sqrt(data[1])) + convert_half4(isnan(data[2])) * M_PI_H;
}

int counter;

static void add(int *target, int value)
{
    *target += value + (to_global(target) != NULL) + get_fence(target);
}

kernel void generic_pointers(global int *data, local int *shared)
{
    int sum = counter;
    add(&sum, *data);
    add(*data ? (int *)data : shared, sum);
}

kernel void sub_groups(global uint *data)
{
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    uint2 block = intel_sub_group_block_read2(data);
    *data = sub_group_reduce_max(block.x) + sub_group_broadcast(block.y, get_sub_group_size()) +
            sub_group_shuffle_xor(*data, 1) + intel_sub_group_shuffle_down(1U, 2U, 3U) +
            sub_group_ballot(sub_group_elect()).x + sub_group_any(*data);
}

kernel void work_groups(global float *data)
{
    *data = work_group_scan_exclusive_add(*data) + work_group_broadcast(*data, 0, 1) + work_group_all(1);
}
