// A by-value struct with inner and tail padding, between narrow scalar arguments: offsets, size and
// sign of every member.

/* The 32 bytes of the struct are given as 8 little-endian uints; padding holds 0xa5. */
typedef struct {
    char tag;    /* offset 0 */
    long wide;   /* offset 8 */
    short small; /* offset 16 */
    uint word;   /* offset 20 */
    uchar tail;  /* offset 24 */
} record;

kernel void pick(global long *out, char before, record r, short after)
{
    long g = get_global_id(0), v;

    switch (g % 6) {
    case 0: v = r.tag * g; break;
    case 1: v = r.wide + g; break;
    case 2: v = r.small - g; break;
    case 3: v = r.word + g; break;
    case 4: v = r.tail * g; break;
    default: v = sizeof r; break;
    }
    out[g] = v + ((g & 1) ? before : after);
}
