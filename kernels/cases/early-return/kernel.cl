// Work-items that return early keep their earlier stores and make no later ones, whether some, all
// or none of a group return.

kernel void leave(global int *dst, int cut)
{
    int g = get_global_id(0);

    dst[g] = 1;
    if (g > cut)
        return;
    dst[g] = 3;
    if (g % 3 == 1)
        return;
    dst[g] = 5 + g;
}
