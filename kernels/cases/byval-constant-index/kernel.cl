// A by-value array (in a struct) read only at constant indices, so its elements can stay in
// argument registers.

/* The 64 bytes of the struct are given as 16 ints. */
typedef struct { int x[16]; } table;

kernel void direct(global int *dst, table t, int y)
{
    int g = get_global_id(0);
    dst[g] = t.x[15] + y + g * t.x[0] - ((g & 1) ? t.x[7] : 0);
}
