// A by-value array (in a struct) read at an index that differs per work-item, which needs a gather
// from the arguments.

/* The 64 bytes of the struct are given as 16 ints. */
typedef struct { int x[16]; } table;

kernel void gather(global int *dst, table t, int y)
{
    size_t l = get_local_id(0);
    dst[get_global_id(0)] = t.x[l % 16] + y + 1000 * t.x[(l * 7 + get_group_id(0)) % 16];
}
