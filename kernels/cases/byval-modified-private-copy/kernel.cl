// A by-value array (in a struct) written to and reached through a pointer: every work-item sees
// only its own copy.

/* The 64 bytes of the struct are given as 16 ints. */
typedef struct { int x[16]; } table;

kernel void modify(global int *dst, table t, int y)
{
    int g = get_global_id(0), l = get_local_id(0), sum = 0;

    t.x[l % 16] = y + 1 + g;
    int *p = l % 2 ? &t.x[0] : &t.x[1];
    dst[2 * g] = *p;
    *p += 3;
    for (int i = 0; i < 16; i++)
        sum += (i + 1) * t.x[i];
    dst[2 * g + 1] = sum;
}
