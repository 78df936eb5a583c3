/* Each division that would trap on x86: by zero, and of the minimum value by -1, at every width,
 * with a divisor that is constant, uniform or varying. Narrow types are
 * in vectors, which C does not promote to int. */
#define DIVIDE(T, a, b) ((T)(a) / (T)(b) ^ (T)(a) % (T)(b))
#define WIDTHS(by)                                                                                 \
    (DIVIDE(int, INT_MIN + zero, by) + DIVIDE(uint, zero + 7, by) +                                \
     DIVIDE(long, LONG_MIN + zero, by) + DIVIDE(ulong, zero + 7, by) +                             \
     DIVIDE(char2, CHAR_MIN + zero, by).x + DIVIDE(uchar2, zero + 7, by).x +                       \
     DIVIDE(short2, SHRT_MIN + zero, by).x + DIVIDE(ushort2, zero + 7, by).x)

int divide_all_widths(int zero)
{
    volatile long sink = WIDTHS(zero) + WIDTHS(zero - 1) + WIDTHS(0) + WIDTHS(-1);
    return 42;
}

#ifndef PLAIN
kernel void divide_in_lanes(int zero, global int *values)
{
    values[get_global_id(0)] = divide_all_widths(zero) + divide_all_widths(values[get_global_id(0)]);
}
#endif
