// A strided loop with unequal trip counts, then a barrier tree sum, at group sizes that are not
// powers of two; one atomic ticket per group.

kernel void total(global int *out, global int *sum, global uint *tickets,
                  global const int *in, uint count)
{
    local int part[48];
    uint l = get_local_id(0);
    int mine = 0;

    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        mine += in[i];
    part[l] = mine;

    for (uint live = get_local_size(0); live > 1; live = (live + 1) / 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < live / 2)
            part[l] += part[l + (live + 1) / 2];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    out[get_global_id(0)] = part[0];
    if (l == 0) {
        atomic_add(sum, part[0]);
        atomic_inc(&tickets[atomic_inc(&tickets[get_num_groups(0)])]);
    }
}
