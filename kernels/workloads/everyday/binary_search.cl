/* For each key, the index of its lower bound in a sorted table. */
__kernel void binary_search(__global const float *table, int size, __global const float *keys,
                            __global int *places, int count)
{
    int id = get_global_id(0);
    if (id >= count)
        return;

    float key = keys[id];
    int low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    places[id] = low;
}
