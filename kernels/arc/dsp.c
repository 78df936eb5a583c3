/* Fixed-point signal processing. A held-out set: the back end is not tuned on these functions.
 * Valid as C99 and as OpenCL C. */
#include "types.h"

void fir_q15(G short *y, G const short *x, G const short *h, int n)
{
    for (int i = 0; i < n; i++) {
        i64 sum = 1 << 14;
        for (int k = 0; k < n; k++)
            sum += (i64)x[i + k] * h[k];
        sum >>= 15;
        y[i] = (short)(sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum);
    }
}

i64 symmetric_fir(G const int *x, G const int *h, int n)
{
    i64 sum = 0;
    for (int k = 0; k < n; k++)
        sum += (i64)((x[k] >> 1) + (x[2 * n - k] >> 1)) * h[k];
    return sum;
}

void complex_dot(G i64 *out, G const int *a, G const int *b, int n)
{
    i64 re = 0, im = 0;
    for (int i = 0; i < n; i++) {
        re += (i64)a[2 * i] * b[2 * i] - (i64)a[2 * i + 1] * b[2 * i + 1];
        im += (i64)a[2 * i] * b[2 * i + 1] + (i64)a[2 * i + 1] * b[2 * i];
    }
    out[0] = re;
    out[1] = im;
}

void butterflies(G int *z, G const int *twiddles, int n)
{
    G int *w = z + 2 * n;
    for (int k = 0; k < 2 * n; k += 2) {
        int c = twiddles[k], s = twiddles[k + 1];
        int re = (int)(((i64)w[k] * c + (i64)w[k + 1] * s) >> 32);
        int im = (int)(((i64)w[k + 1] * c - (i64)w[k] * s) >> 32);
        int p = z[k] >> 1, q = z[k + 1] >> 1;
        z[k] = p + re;
        z[k + 1] = q + im;
        w[k] = p - re;
        w[k + 1] = q - im;
    }
}

void autocorrelate(G i64 *r, G const int *x, int n)
{
    for (int lag = 0; lag < n; lag++) {
        i64 sum = 0;
        for (int i = lag; i < n; i++)
            sum += (i64)x[i] * x[i - lag];
        r[lag] = sum;
    }
}

int lms_step(G int *weights, G const int *x, int desired, int rate, int n)
{
    i64 sum = 0;
    for (int i = 0; i < n; i++)
        sum += (i64)weights[i] * x[i];
    int error = (desired >> 1) - (int)(sum >> 33);
    int step = (int)((i64)error * rate >> 32);
    for (int i = 0; i < n; i++)
        weights[i] = (weights[i] >> 1) + (int)((i64)step * x[i] >> 32);
    return error;
}

int goertzel(G const short *x, int coefficient, int n)
{
    int s1 = 0, s2 = 0;
    for (int i = 0; i < n; i++) {
        int s0 = x[i] + (int)((i64)coefficient * s1 >> 30) - s2;
        s2 = s1;
        s1 = s0;
    }
    return (int)(((i64)s1 * s1 + (i64)s2 * s2) >> 32);
}

int polynomial_q31(int x, G const int *c, int n)
{
    int y = c[n];
    while (n > 0)
        y = (int)(((i64)y * x + ((i64)c[--n] << 31)) >> 32);
    return y;
}

int cordic_angle(int x, int y, G const int *angles)
{
    int angle = 0;
    x >>= 2;
    y >>= 2;
    for (int i = 0; i < 24; i++) {
        int dx = y >> i, dy = x >> i;
        if (y > 0) {
            x += dx;
            y -= dy;
            angle += angles[i] >> 6;
        } else {
            x -= dx;
            y += dy;
            angle -= angles[i] >> 6;
        }
    }
    return angle;
}

u32 absolute_differences(G const unsigned char *a, G const unsigned char *b, int n)
{
    u32 sum = 0;
    for (int i = 0; i < n; i++) {
        int d = a[i] - b[i];
        sum += (u32)(d < 0 ? -d : d);
    }
    return sum;
}

void lattice(G int *y, G const int *x, G const int *k, G int *g, int n)
{
    for (int i = 0; i < n; i++) {
        int f = x[i] >> 4, before = f;
        for (int stage = 0; stage < n; stage++) {
            int delayed = g[stage] >> 1;
            g[stage] = before;
            before = delayed + (int)((i64)k[stage] * f >> 33);
            f = (f >> 1) + (int)((i64)k[stage] * delayed >> 33);
        }
        y[i] = f;
    }
}

void transform_points(G int *out, G const int *points, G const int *m, int n)
{
    for (int i = 0; i < n; i++, points += 3, out += 2) {
        i64 x = points[0] >> 2, y = points[1] >> 2, z = points[2] >> 2;
        out[0] = (int)((m[0] * x + m[1] * y + m[2] * z) >> 16);
        out[1] = (int)((m[3] * x + m[4] * y + m[5] * z) >> 16);
    }
}

void resample(G short *y, G const short *x, u32 step, int n)
{
    u32 phase = 0;
    for (int i = 0; i < n; i++, phase += step & 0x1ffff) {
        int a = x[phase >> 16], b = x[(phase >> 16) + 1];
        y[i] = (short)(a + ((b - a) * (int)(phase >> 1 & 0x7fff) >> 15));
    }
}
