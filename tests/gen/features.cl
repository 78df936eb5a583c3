/* Kernels that take Intel's compiler through the messages and the dispatch that the corpus lacks.
 * Each work-item checks itself, and writes 1 to its element of `right` if all is well. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define ITEM (get_global_id(0) - get_global_offset(0))

/* The launch is 24 x 3 x 2 in groups of 12 x 3 x 1, at the offset (5, 6, 7). */
kernel void ids(global int *right, global int *memory)
{
    size_t x = ITEM, y = get_global_id(1) - 6, z = get_global_id(2) - 7;
    right[(z * 3 + y) * 24 + x] =
        get_work_dim() == 3 && get_global_offset(0) == 5 && get_global_size(1) == 3 &&
        get_local_id(0) == x % 12 && get_local_id(1) == y && get_local_id(2) == 0 &&
        get_group_id(0) == x / 12 && get_group_id(2) == z && get_num_groups(0) == 2 &&
        get_local_size(1) == 3;
}

/* Each operation takes the value that the one before left. */
#define ATOMIC_CHAIN(p, i)                                                                         \
    (atomic_xchg(p, i), atomic_add(p, 10) == i && atomic_sub(p, 3) == i + 10 &&                    \
     atomic_inc(p) == i + 7 && atomic_dec(p) == i + 8 && atomic_min(p, -5) == i + 7 &&             \
     atomic_max(p, 12) == -5 && atomic_and(p, 6) == 12 && atomic_or(p, 3) == 4 &&                  \
     atomic_xor(p, 9) == 7 && atomic_cmpxchg(p, 13, 1) == 14 && atomic_cmpxchg(p, 14, -2) == 14 && \
     atomic_xchg(p, 0) == -2)

kernel void global_atomics(global int *right, global int *memory)
{
    int i = ITEM;
    global uint *bits = (global uint *)memory + i;
    right[i] = ATOMIC_CHAIN(memory + i, i) && atomic_max(bits, -1) == 0 &&
               atomic_min(bits, 4) == -1 && atomic_inc(bits) == 4;
}

kernel void local_atomics(global int *right, global int *memory)
{
    local int cells[48], total;
    int i = get_local_id(0);
    total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total, i);
    bool chained = ATOMIC_CHAIN(cells + i, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    right[ITEM] = chained && total == 47 * 48 / 2;
}

#ifdef cl_khr_int64_base_atomics
kernel void wide_atomics(global int *right, global int *memory)
{
    global long *p = (global long *)memory + ITEM;
    long big = 0x1ffffffffL + ITEM;
    atom_xchg(p, big);
    right[ITEM] = atom_add(p, big) == big && atom_cmpxchg(p, 2 * big, -big) == 2 * big &&
                  atom_inc(p) == -big && atom_sub(p, 1L) == 1 - big;
}
#endif

constant short squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
constant char digits[] = "01234567";
constant short *constant halves[] = {squares, squares + 4};

kernel void relocations(global int *right, global int *memory)
{
    int i = ITEM % 8;
    right[ITEM] = squares[i] == i * i && halves[i / 4][i % 4] == i * i && digits[i] == '0' + i;
}

__attribute__((noinline)) int steps_to_one(uint n)
{
    int steps = 0;
    for (; n != 1; steps++) {
        if (steps == 20)
            return -1;
        n = n & 1 ? 3 * n + 1 : n / 2;
    }
    return steps;
}

kernel void calls(global int *right, global int *memory)
{
    int i = ITEM;
    right[i] = i % 3 ? steps_to_one(1 << i % 16) == i % 16 : steps_to_one(27 << i % 2) == -1;
}

kernel void private_array(global int *right, global int *memory)
{
    int i = ITEM, cells[300];
    for (int k = 0; k < 300; k++)
        cells[(k + memory[i] + i) % 300] = k;
    right[i] = cells[(i + 17) % 300] == 17;
}

/* More live values than there are registers. */
kernel void spills(global int *right, global int *memory)
{
    volatile global int *cell = memory + ITEM;
    int values[140], sum = 0;
#pragma unroll
    for (int k = 0; k < 140; k++) {
        *cell = k + ITEM;
        values[k] = *cell;
    }
#pragma unroll
    for (int k = 139; k >= 0; k--) {
        *cell = sum;
        sum = *cell + (values[k] == k + ITEM);
    }
    right[ITEM] = sum == 140;
}
