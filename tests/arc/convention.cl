/* Both sides of calls that cover the edge cases of the calling convention. Valid as C99 and as
 * OpenCL C; compile it once with -DCALLER and once with -DCALLEES. */
#include "../../kernels/arc/types.h"

typedef struct { signed char bytes[7]; } seven_bytes;
typedef struct { int words[9]; } large;
typedef struct { short first; int second; } small;

signed char narrow_signed(u32 x);
unsigned short narrow_unsigned(u32 x);
int pass_narrow(signed char a, unsigned char b, short c, unsigned short d);
u64 pass_split_argument(int a, u64 b, u64 c, u64 d, u64 e, short f, u64 g);
u64 pass_structures(int a, seven_bytes b, large c, small d);
small return_structure(u32 x);

#ifdef CALLEES
signed char narrow_signed(u32 x) { return (signed char)(x >> 9); }
unsigned short narrow_unsigned(u32 x) { return (unsigned short)(x * 77); }
int pass_narrow(signed char a, unsigned char b, short c, unsigned short d) { return a + 3 * b + 5 * c + 7 * d; }
u64 pass_split_argument(int a, u64 b, u64 c, u64 d, u64 e, short f, u64 g) { return (((((u64)a * 3 + b) * 5 + c) * 7 + d) * 11 + e) * 13 + (u64)f + (g ^ 1); }

u64 pass_structures(int a, seven_bytes b, large c, small d)
{
    c.words[a & 7] ^= d.first;
    return (u64)c.words[b.bytes[a & 3] & 7] * (u64)d.second + (u64)c.words[8] + (u64)b.bytes[6];
}

small return_structure(u32 x)
{
    small result = {(short)x, (int)~x};
    return result;
}
#endif

#ifdef CALLER
u64 caller(u32 x)
{
    seven_bytes b;
    large c;
    for (int i = 0; i < 7; i++)
        b.bytes[i] = (signed char)(x >> 4 * i);
    for (int i = 0; i < 9; i++)
        c.words[i] = (int)(x * (u32)(i + 3));
    u64 y = (u64)x * 0x9E3779B97F4A7C15UL;
    u64 total = (u64)(narrow_signed(x) * 3 + narrow_unsigned(x));
    total += (u64)pass_narrow((signed char)x, (unsigned char)(x >> 8), (short)(x >> 3), (unsigned short)(x >> 16));
    total ^= pass_split_argument((int)x, y, ~y, y >> 3, y << 5, (short)x, y * y);
    total += pass_structures((int)x >> 20, b, c, return_structure(x));
    return total + (u64)c.words[x >> 20 & 7];
}
#endif
