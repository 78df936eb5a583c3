// Barriers under group-uniform conditions in nested loops: the code after them runs exactly once
// per iteration.

kernel void exchange(global uint *out, global uint *visits, global const uint *in,
                     uint rounds, uint steps, uint mask)
{
    local uint slot[48];
    uint l = get_local_id(0), n = get_local_size(0), g = get_global_id(0);
    uint v = in[g];

    for (uint r = 0; r < rounds; r++) {
        for (uint s = 0; s < steps; s++) {
            if ((mask >> (r * steps + s)) & 1) {
                slot[l] = v;
                barrier(CLK_LOCAL_MEM_FENCE);
                v += slot[(l + s + 1) % n];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            if ((get_group_id(0) + r) & 1) {
                slot[l] = v;
                barrier(CLK_LOCAL_MEM_FENCE);
                v ^= slot[n - 1 - l] >> 1;
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            if (l % 3 == 0)
                v++;
            visits[g]++;
        }
    }
    out[g] = v;
}
