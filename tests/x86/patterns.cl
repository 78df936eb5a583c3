/* Memory access patterns and divergent control flow, each of which x86 selects differently. Every
 * kernel takes two buffers of `dword_count` dwords, 64 for each work-item, that end at guard
 * pages. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL(name) kernel void name(global uint *out, global const uint *in, int dword_count)

int get_item_index(void)
{
    return (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
           get_global_id(0);
}

/* Interleaved accesses to the set FIELDS of structures of WIDTH elements. The last structure ends
 * the buffer. */
#define INTERLEAVED(name, T, WIDTH, FIELDS, condition)                                             \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        int i = get_item_index(), last = 31 - clz(FIELDS);                                         \
        int offset =                                                                               \
            dword_count * 4 / (int)sizeof(T) - 1 - last + (i + 1 - dword_count / 64) * WIDTH;      \
        T sum = i, fields[WIDTH];                                                                  \
        if (!(condition))                                                                          \
            return;                                                                                \
        _Pragma("unroll") for (int k = WIDTH - 1; k >= 0; k--) if (FIELDS >> k & 1) sum +=         \
            fields[k] = ((global const T *)in)[offset + k];                                        \
        _Pragma("unroll") for (int k = 0; k < WIDTH; k++) if (FIELDS >> k & 1)(                    \
            (global T *)out)[offset + k] = fields[k] * (k + 2) + sum;                              \
    }
#define BOTH(name, T, WIDTH, FIELDS)                                                               \
    INTERLEAVED(name, T, WIDTH, FIELDS, true)                                                      \
    INTERLEAVED(name##_masked, T, WIDTH, FIELDS, in[i] % 3)
BOTH(bytes, uchar, 1, 1)
BOTH(halfwords, ushort, 1, 1)
BOTH(longs, ulong, 1, 1)
BOTH(byte_triples, uchar, 3, 7)
BOTH(byte_pairs, uchar, 2, 3)
BOTH(byte_fours, uchar, 4, 15)
BOTH(halfword_pairs, ushort, 2, 3)
BOTH(every_other_halfword, ushort, 2, 1)
BOTH(pairs, uint, 2, 3)
BOTH(fours, uint, 4, 15)
BOTH(triples, uint, 3, 7)
BOTH(three_of_four, uint, 4, 0xb)
BOTH(two_of_seven, uint, 7, 0x12)
BOTH(eights, uint, 8, 0xff)
BOTH(sixteens, uint, 16, 0x7ffd)
BOTH(four_of_nineteen, uint, 19, 0x3c)
BOTH(long_triples, ulong, 3, 5)
BOTH(long_fours, ulong, 4, 0xf)
BOTH(long_nines, ulong, 9, 0x101)

/* With a local size of 1, the runtime merges the groups and rewrites these queries. */
KERNEL(group_queries)
{
    global uint *fields = out + 15 * get_item_index();
    for (int i = 0; i < 3; i++) {
        fields[5 * i] = get_local_id(i);
        fields[5 * i + 1] = get_local_size(i);
        fields[5 * i + 2] = get_group_id(i);
        fields[5 * i + 3] = get_num_groups(i);
        fields[5 * i + 4] = get_global_offset(i);
    }
}

/* Operations on a work-item's own vectors, for the element layout. `x` and `y` are vectors of type
 * T##N, and `store` writes the next result. */
#define store(T, N, value) vstore##N(value, 0, (global T *)(out + 64 * i) + N * result_count++)
#define ELEMENTS(name, T, N, statements)                                                           \
    KERNEL(name##_##T##N)                                                                          \
    {                                                                                              \
        int i = get_item_index(), result_count = 0;                                                \
        T##N x = vload##N(0, (global const T *)(in + 64 * i));                                     \
        T##N y = vload##N(1, (global const T *)(in + 64 * i));                                     \
        statements                                                                                 \
    }
#define NARROW(T, N, WIDE)                                                                         \
    ELEMENTS(saturating, T, N,                                                                     \
             store(T, N, add_sat(x, y)); store(T, N, sub_sat(x, y)); store(T, N, rhadd(x, y));     \
             store(T, N, add_sat(x, (T##N)(100)));                                                 \
             store(T, N, convert_##T##N##_sat(convert_int##N(x) * 3 - convert_int##N(y)));         \
             store(T, N, convert_##T##N##_sat(convert_##WIDE##N(x) - convert_##WIDE##N(y)));       \
             store(T, N, (x >> (T##N)(i)) ^ (x << y) ^ mul_hi(x, y));                              \
             store(T, N, convert_##T##N##_sat(convert_float##N(x) * 1.5f));)
NARROW(char, 16, short)
NARROW(uchar, 16, short)
NARROW(short, 16, int)
NARROW(ushort, 8, int)
ELEMENTS(minimum, uchar, 16, store(uchar, 16, min(x, y));)
ELEMENTS(shuffled, uint, 8,
         store(uint, 8, rotate(x, (uint8)(8)) ^ rotate(y, (uint8)(7)) ^ rotate(x, y));
         store(uint, 8, (uint8)(x.s17, y.s52, x.s60, y.s33)); store(uint, 8, (uint8)(x.hi, y.lo));
         store(uint, 8, x.s76543210 + (uint8)(y.s5));
         store(uint, 8, convert_uint8(convert_float8(x) * 0.75f));
         store(uint, 8, convert_float8(x) < convert_float8(y) && x > 99 ? x : y);)
ELEMENTS(split, ulong, 8, store(ulong, 8, x < y ? x * y : mul_hi(x, y));
         store(ulong, 8, as_ulong8(as_int16(x) >> 3) + max(x, y));)

/* Multi-word arithmetic, for the scalar layout. */
KERNEL(carry_chain)
{
    int i = get_item_index();
    global const ulong *limbs = (global const ulong *)in + 32 * i;
    ulong carry = limbs[8], borrow = 0;
    for (int k = 0; k < 4; k++) {
        ulong low = limbs[k] * limbs[4] + carry;
        carry = mul_hi(limbs[k], limbs[4]) + (low < carry);
        borrow -= limbs[k] > low;
        ((global ulong *)out)[32 * i + k] = low ^ borrow;
    }
    ((global ulong *)out)[32 * i + 4] = carry;
}

KERNEL(reversed)
{
    int i = get_item_index();
    out[dword_count - 1 - i] = in[dword_count - 1 - 2 * i] + in[dword_count - 2 - 2 * i] * 3;
    if (in[i] & 1)
        ((global ulong *)out)[dword_count / 8 - 2 * i] =
            ((global const ulong *)in)[dword_count / 2 - 1 - i];
}

KERNEL(later_store_wins)
{
    int i = get_item_index();
    out[4 * i] = 1;
    out[4 * i + 1] = in[i];
    out[4 * i] = out[4 * i + (in[i] & 1)] + 2;
    out[4 * i + 2] = 3;
}

KERNEL(indexed_quads)
{
    int i = get_item_index();
    uint4 always = vload4(in[i] % (dword_count / 4), in), sometimes = 0;
    if (always.x & 4)
        sometimes = vload4(always.y % (dword_count / 4), in);
    out[i] = always.x + 3 * always.y + 5 * always.z + 7 * always.w +
             (sometimes.x ^ sometimes.y) * (sometimes.z - sometimes.w);
}

KERNEL(inactive_lanes_out_of_bounds)
{
    int i = get_item_index();
    uint invalid_index = in[i],
         index = invalid_index & 8 ? invalid_index % dword_count : invalid_index;
    global const uint *either = invalid_index & 1 ? in : in + 1;
    out[i] = (invalid_index & 8 ? in[index] : 0) +
             (invalid_index == 1 ? in[invalid_index << 28] : 1) + either[i];
}

constant uint small_table[5] = {3, 1, 4, 1, 5};
constant uint large_table[27] = {2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 9, 0,
                                 4, 5, 2, 3, 5, 3, 6, 0, 2, 8, 7, 4, 7};
KERNEL(small_tables)
{
    int i = get_item_index();
    out[i] = small_table[in[i] % 5] + 10 * large_table[in[i] % 26 + 1] +
             100 * ((constant uchar *)large_table)[i % 99];
}

constant uint mixed[8] = {0x01020304, 0x15161718, 0x292a2b2c, 0x3d3e3f30,
                          0x41424344, 0x55565758, 0x696a6b6c, 0x7d7e7f70};
KERNEL(neighbouring_bytes_of_a_small_table)
{
    int i = get_item_index();
    constant uchar *bytes = (constant uchar *)mixed + in[i] % 29;
    out[i] = bytes[0] + 3 * bytes[1] + 5 * bytes[2] + 7 * bytes[3];
}

KERNEL(clamped)
{
    int i = get_item_index();
    uint sum = 0;
    for (int d = -20; d < dword_count % 5 + 20; d += 7)
        sum = sum * 3 + in[clamp(i + d, 0, dword_count / 64 - 1)];
    for (int d = -20; d < 24; d += 3)
        sum = sum * 5 + in[clamp(i + d, 5, dword_count / 64 + 5)] + in[min((uint)(i + d), 60u)] +
              ((global const uchar *)in)[max(i + d, 0)];
    out[i] = sum;
}

KERNEL(wrapping)
{
    uint i = get_item_index(), width = dword_count / 512 + 17;
    out[i] = in[(uchar)(i + 250) % dword_count] + 3 * in[(i + 0xfffffff0u) % 61] +
             5 * in[i / width] + 7 * in[i % width * 2] + 11 * in[(i + 9) & 63] + 13 * in[i >> 5] +
             17 * in[((char)(i + 100) + 128) % dword_count] + 19 * in[((int)i - 20) / 32 + 1];
}

KERNEL(bits_of_ids)
{
    uint i = get_item_index(), low = in[0] % 6, last = dword_count / 64 - 1;
    for (uint bit = low; bit < low + dword_count % 3 + 3; bit++) {
        uint distance = 1 << bit % 6;
        out[i] = out[i] * 3 + in[i ^ distance] + 5 * in[i | distance] + 7 * in[i & (distance - 1)] +
                 11 * in[i & -distance] + 13 * in[i >> bit] + 17 * in[(last - i) ^ 32] +
                 19 * in[(i + 3) ^ 16] + 23 * in[i / 100 * 3 + i % 100];
    }
}

KERNEL(unit_stride_rows)
{
    int i = get_item_index(), length = dword_count % 11 + 5;
    uint sum = 0;
    for (int k = 0; k < length; k++)
        sum = sum * 3 + in[i * 64 + 64 - length + k] * in[k];
    for (uint k = 1; k <= in[0] % 4 + 9; k++)
        sum = sum * 5 + in[i * length + k];
    out[i] = sum;
}

KERNEL(columns_first)
{
    int i = (get_global_id(2) * get_global_size(0) + get_global_id(0)) * get_global_size(1) +
            get_global_id(1);
    out[i] = in[i] + 3 * in[i + 1];
}

KERNEL(pixels_of_one_colour)
{
    global uchar *pixel = (global uchar *)out + 3 * get_item_index();
    pixel[2] = 7;
    pixel[0] = dword_count;
    pixel[1] = 9;
}

/* Each counter value is returned exactly once, in any order. */
KERNEL(atomic_counter)
{
    if (in[get_item_index()] & 2)
        out[2 + (atomic_add(out, 3) - 0x9e3779b1) / 3 % (dword_count - 2)] = 1;
    atomic_dec(out + 1);
}

KERNEL(uniform_trip_counts)
{
    int x = get_global_id(0), y = get_global_id(1), i = get_item_index();
    if (x >= 70 || y == 2 || y > 6)
        return;
    uint sum = 0;
    for (int k = 0; k < dword_count % 7 + 3; k++)
        sum += in[k * 5 + x] * in[y * 9 + k];
    out[i] = sum;
}

KERNEL(divergent_loops)
{
    int i = get_item_index(), steps = 0;
    uint x = in[i];
    double mean = 0;
    while (steps < dword_count % 13 + 9 && x % 7 != 0) {
        x = x * 3 + 1;
        if (x % 11 == 0)
            break;
        mean = mean / 2 + x;
        steps++;
    }
    out[i] = x + steps + (uint)(mean / 4);
}

KERNEL(pointer_chasing)
{
    int i = get_item_index();
    uint sum = 0;
    for (uint j = in[i] & 15; j < (in[i + 1] & 31); j++)
        sum += in[in[j] & 63];
    out[i] = sum;
}

KERNEL(atomics)
{
    int i = get_item_index();
    volatile global int *counts = (volatile global int *)out;
    atomic_add(counts + in[i] % 4, i);
    if (in[i] & 16) {
        atomic_max(counts + 4 + i % 2, in[i]);
        atomic_xor(counts + 6, in[i]);
    }
    out[32 + i] =
        atomic_or(out + dword_count - 1 - i, 5) + atomic_xchg(out + dword_count / 2 + i, i) +
        atomic_cmpxchg(out + dword_count / 2 + i, i, 9) + atomic_min(out + dword_count / 2 + i, 4);
}

KERNEL(private_arrays)
{
    int i = get_item_index();
    uchar small[13];
    ulong large[6];
    for (int k = 0; k < 13; k++)
        small[k] = large[k / 3] = in[i] * (k + 1ul) << k;
    small[in[i] % 13] = 7;
    large[in[i] % 5] += dword_count;
    for (int k = 0; k < dword_count % 5 + 1; k++)
        large[k] ^= small[2 * k];
    out[i] = small[i % 13] + (large[i % 5] >> 9);
}

KERNEL(live_across_barriers)
{
    local uint shared[512];
    int local_index = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                      get_local_id(0);
    int size = get_local_size(0) * get_local_size(1) * get_local_size(2), i = get_item_index();
    uint a = in[i], b = in[get_local_id(1)], list[4] = {a, b, 1, 2};
    bool is_odd = a & 1;
    for (int round = 0, offset = i; round < in[0] % 3 + 2; round++, offset += 2) {
        shared[local_index] = a;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint swapped = a;
        a = b + shared[(local_index + round) % size] + in[offset];
        b = swapped;
        list[a % 4] += round;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    shared[local_index] = is_odd ? a : b;
    for (int step = size / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (local_index < step)
            atomic_add(shared + local_index, shared[local_index + step]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[0] + list[b % 4] + is_odd;
}

/* The trip count is uniform at run time, but not provably so. */
KERNEL(barriers_under_masks)
{
    local uint shared[512];
    int local_index = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                      get_local_id(0);
    int size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint sum = in[get_item_index()];
    for (int offset = local_index; offset < 3 * size; offset += size) {
        if (local_index < 3 || dword_count > 0) {
            shared[local_index] = sum;
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += shared[size - 1 - local_index] * in[1];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_item_index()] = sum;
}

int get_own_index(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
           get_local_id(0);
}

/* Numbers the work-items group by group, so that a group's rows have a constant stride. */
int get_grouped_index(void)
{
    int group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) +
                get_group_id(0);
    return group * get_local_size(0) * get_local_size(1) * get_local_size(2) + get_own_index();
}

/* Lanes at constant non-affine offsets, from the end of the buffer and from its start. READ may
 * give several work-items one address, and WRITE does not. */
#define NON_AFFINE(name, T, READ, WRITE, condition)                                                \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        int i = get_grouped_index(), x = get_local_id(0), y = get_local_id(1);                     \
        int last = dword_count * 4 / (int)sizeof(T) - 1;                                           \
        global const T *from = (global const T *)in;                                               \
        if (condition)                                                                             \
            ((global T *)out)[WRITE] = from[READ] * 3 + from[last - (READ)] + i;                   \
    }
#define NON_AFFINE_BOTH(name, T, READ, WRITE)                                                      \
    NON_AFFINE(name, T, READ, WRITE, true)                                                         \
    NON_AFFINE(name##_masked, T, READ, WRITE, in[i] % 3)
NON_AFFINE_BOTH(halves, uint, i / 2, i ^ 5)
NON_AFFINE_BOTH(runs_of_four, uint, i % 4 + i / 4 * 37, (i & 3) + (i >> 2) * 9)
NON_AFFINE_BOTH(misaligned_runs, uint, (i + 1) / 2 + (i + dword_count / 64) % 4, (i + 2) ^ 3)
NON_AFFINE_BOTH(carries, uint, (i * 3 >> 1) + (i * 5 & 6) + (i | 6), (i * 2) ^ 9)
NON_AFFINE_BOTH(non_affine_longs, ulong, (i & ~2) * 3, (i ^ 6) + (i & ~7))
NON_AFFINE_BOTH(non_affine_pairs, uint2, i % 8 + i / 8 * 20, i ^ 2)
NON_AFFINE_BOTH(by_row, uint4, y * 3, i)
NON_AFFINE_BOTH(by_column, uint4, x * 2, (i - x) * 3 + x)

/* Offsets that are not constant, within one vector of work-items and across vectors. */
KERNEL(butterflies)
{
    uint i = get_grouped_index(), sum = 0;
    for (uint j = 1, shift = 0; j < 33 + in[0] % 2; j *= 2, shift++) {
        sum = sum * 3 + in[i ^ j] + in[2 * i - (i & (j - 1))] + in[i & -j] + in[i | j] +
              in[i >> shift] + in[i / j] + in[i % j] + in[i ^ (j + 2)];
        if (in[i + j] & 4 && dword_count >= 64 * 32)
            out[dword_count / 8 * shift + (i ^ j)] = sum;
    }
    out[dword_count - 1 - i] = sum;
}

/* Short rows are folded into one vector, so values that depend only on the row are varying. */
KERNEL(short_rows)
{
    local uint tile[512];
    int x = get_local_id(0), y = get_local_id(1), local_index = get_own_index(),
        i = get_grouped_index();
    uint of_row = in[y], of_column = in[x], sum = in[i];
    for (int round = 0; round < in[0] % 3 + 2; round++) {
        tile[local_index] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < y + 1; k++)
            sum = sum * 3 + tile[k * get_local_size(0) + x] * of_row + of_column;
        if (x < 3)
            sum += tile[local_index - x];
        of_row = of_row * 5 + round;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = sum + get_global_id(1);
}

/* An iteration's bounds checks test only its first and last lane, so each kind is tested where its
 * result changes and where its operand wraps. */
#define GUARD(name, condition)                                                                     \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        int x = get_global_id(0), i = get_item_index(), limit = dword_count / 128 + 3;             \
        if (condition)                                                                             \
            out[i] = in[i] + limit;                                                                \
    }
GUARD(below_a_variable, x < limit)
GUARD(up_to_a_variable, x * 3 <= limit)
GUARD(above_a_variable, x + 5 > limit)
GUARD(from_a_constant, x >= 33)
GUARD(above_a_constant, 2 * x > 63)
GUARD(all_but_one, x != limit && x != 31)
GUARD(unsigned_wraps, (uint)x - 37 > 9)
GUARD(signed_wraps, (int)((uint)x + 0x7fffffd5) > 5)
GUARD(byte_wraps, (uchar)(x + 200) > 20)
GUARD(long_wraps, (ulong)x - 41 >= limit)
GUARD(falling, 70 - x > 9)

/* The inactive lanes have addresses in the guard pages. */
KERNEL(masked_bytes_at_both_ends)
{
    global const uchar *bytes = (global const uchar *)in;
    int i = get_item_index(), count = dword_count / 64;
    uint sum = 0;
    if (in[i] % 4 && i >= 3)
        sum += bytes[i - 3];
    if (in[i] % 5 && i + 3 < count)
        sum += ((global const ushort *)in)[2 * dword_count - count + 3 + i];
    out[i] = sum;
}

KERNEL(strides_over_the_grid)
{
    size_t first = get_item_index(), count = dword_count / 64;
    for (size_t i = first; i < dword_count - 3 - in[0] % 4; i += count)
        out[i] += in[i] * first;
}

/* Adjacent fields of structures at arbitrary addresses. */
#define SCATTERED(name, WIDTH, FIELDS)                                                             \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        int i = get_item_index(), count = dword_count / 64,                                        \
            from = in[i] % (dword_count - WIDTH + 1);                                              \
        int to = (i + in[1] % 8) % count * 8;                                                      \
        uint fields[WIDTH];                                                                        \
        _Pragma("unroll") for (int k = 0; k < WIDTH; k++) fields[k] = in[from + k];                \
        _Pragma("unroll") for (int k = 0; k < WIDTH; k++) if (FIELDS >> k & 1)                     \
            out[(to ^ (in[2] & 56)) + k] = fields[k] + k;                                          \
    }
SCATTERED(scattered_dwords, 1, 1)
SCATTERED(scattered_pairs, 2, 3)
SCATTERED(scattered_triples, 3, 7)
SCATTERED(scattered_with_gaps, 8, 0xbd)

/* Unit-stride stores may be delayed to later iterations only if none of those reads or overwrites
 * them. */
#define ROW(name, statement)                                                                       \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        int row = get_item_index() * 64;                                                           \
        for (int k = 1; k < 19 + (int)(in[0] % 4); k++)                                            \
            statement;                                                                             \
    }
ROW(row_in_place, out[row + k] = out[row + k] * 3 + in[row + k])
ROW(row_reads_its_last_store, out[row + k] = out[row + k - 1] * 3 + in[row + k])
ROW(row_with_a_clamp, out[row + min(k, 6)] += in[row + k])
ROW(row_stored_twice, (out[row + k] = in[row + k], out[row + k + 1] = k))

/* Unit-stride loops with a run-time trip count, which are vectorised across iterations. */
#define VECTOR_LOOP(name, T, statement)                                                            \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        int items = get_global_size(0) * get_global_size(1) * get_global_size(2);                  \
        int length = dword_count / items * 4 / (int)sizeof(T), row = get_item_index() * length;    \
        global const T *from = (global const T *)in;                                               \
        global T *to = (global T *)out, *last = to + row + length - 1;                             \
        T total = from[row], other = 7;                                                            \
        for (int k = row + 1 + in [get_item_index()] % 19; k < row + length - 1; k++)              \
            statement;                                                                             \
        *last = total + other;                                                                     \
    }
VECTOR_LOOP(loop_reduction, uint, total += from[k] * k + 3)
VECTOR_LOOP(loop_over_longs, ulong, (total ^= from[k] * 3, other = max(other, from[k + 1])))
VECTOR_LOOP(loop_over_bytes, uchar, (to[k] += from[k] / 3, total |= from[k] & k))
VECTOR_LOOP(loop_over_shorts, short, (to[k] = from[k] >> 3, total = min(total, from[k - 1])))
VECTOR_LOOP(loop_with_prefix_sum, uint, to[k] = total += from[k])
VECTOR_LOOP(loop_with_hash, uint, total = total * 31 + from[k])
VECTOR_LOOP(loop_reads_ahead, uint, to[k] = to[k + 1] + from[k])

/* Any four adjacent bytes are accessed as one dword, at any alignment. */
KERNEL(unit_stride_bytes)
{
    global const uchar *from = (global const uchar *)in + get_item_index() * 37 + 1;
    global uchar *to = (global uchar *)out + get_item_index() * 43 + 2;
    uint anywhere = in[get_item_index()] % (4 * dword_count - 3), sum = 0;
    for (int k = 0; k < 4; k++)
        sum = sum * 5 + ((global const char *)in)[anywhere + k];
    for (int k = 0; k < 13 + (int)(in[0] % 4); k++)
        to[k] = sum = sum * 3 + from[k] + ((global const uchar *)in)[get_item_index() * 20 + 3 + k];
}

/* Latency-bound recurrences get the maximum interleave factor, unless each lane needs a stack. */
#define RECURRENCE(name, start, end)                                                               \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        uint stack[40], x = in[get_item_index()] + get_local_id(0);                                \
        start;                                                                                     \
        for (uint k = 0; k < 5 + in[0] % 4; k++)                                                   \
            x = x * x + k;                                                                         \
        out[get_item_index()] = end;                                                               \
    }
RECURRENCE(recurrence, , x)
RECURRENCE(recurrence_with_a_stack, (stack[x % 40] = x, stack[x / 64 % 40] = 7),
           x + stack[(in[get_item_index()] + get_local_id(0)) % 40])

KERNEL(row_hashed)
{
    uint hash = 0;
    for (uint k = 0; k < 50 + in[0] % 4; k++)
        hash = hash * 31 + in[get_item_index() * 64 + k];
    out[get_item_index()] = hash;
}

/* With an interleave factor of 4, these values exceed the registers. */
KERNEL(very_long_chain)
{
    uint kept[9], x = 1;
    _Pragma("unroll") for (int k = 0; k < 9; k++) kept[k] =
        in[get_item_index() + k * (dword_count / 64)];
    _Pragma("unroll") for (int k = 0; k < 45; k++) x = x * x ^ kept[k % 9];
    out[get_item_index()] = x;
}
