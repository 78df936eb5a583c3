/* Functions on float4 that the x86 back end was tuned on. bench/vectors compares them with clang's. */
#pragma OPENCL FP_CONTRACT OFF

float4 add3(float4 a, float4 b)
{
    float4 sum = a + b;
    sum.w = 1.0f;
    return sum;
}

float4 lerp(float4 a, float4 b, float t)
{
    return a + (b - a) * t;
}

float dot3(float4 a, float4 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

float dot4(float4 a, float4 b)
{
    float4 p = a * b;
    return p.x + p.y + p.z + p.w;
}

float4 cross_swizzled(float4 a, float4 b)
{
    return a.yzxw * b.zxyw - a.zxyw * b.yzxw;
}

float4 cross_written_out(float4 a, float4 b)
{
    return (float4)(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x, 0.0f);
}

float4 normalise3(float4 v)
{
    v.xyz /= sqrt(dot3(v, v));
    return v;
}

float4 reflect(float4 v, float4 n)
{
    return v - n * (2.0f * dot3(v, n));
}

float4 transform(float4 v, global const float4 *m)
{
    return m[0] * v.x + m[1] * v.y + m[2] * v.z + m[3] * v.w;
}

void multiply_matrices(global float4 *to, global const float4 *a, global const float4 *b)
{
    float4 rows[4];
    for (int i = 0; i < 4; i++)
        rows[i] = transform(a[i], b);
    for (int i = 0; i < 4; i++)
        to[i] = rows[i];
}

void transpose(global float4 *m)
{
    float4 a = m[0], b = m[1], c = m[2], d = m[3];
    m[0] = (float4)(a.x, b.x, c.x, d.x);
    m[1] = (float4)(a.y, b.y, c.y, d.y);
    m[2] = (float4)(a.z, b.z, c.z, d.z);
    m[3] = (float4)(a.w, b.w, c.w, d.w);
}

float4 multiply_quaternions(float4 p, float4 q)
{
    return (float4)(p.w * q.x + p.x * q.w + p.y * q.z - p.z * q.y,
                    p.w * q.y - p.x * q.z + p.y * q.w + p.z * q.x,
                    p.w * q.z + p.x * q.y - p.y * q.x + p.z * q.w,
                    p.w * q.w - p.x * q.x - p.y * q.y - p.z * q.z);
}

float4 rotate_by_quaternion(float4 v, float4 q)
{
    float4 t = 2.0f * cross_swizzled(q, v);
    return v + q.w * t + cross_swizzled(q, t);
}

float4 clamp_between(float4 v, float4 low, float4 high)
{
    v = v < low ? low : v;
    return v > high ? high : v;
}

float4 masked_update(float4 a, float4 b, float4 c)
{
    a.xz = b.yw * c.xx;
    a.y += c.w;
    return a;
}

float4 divide_by_w(float4 v)
{
    float scale = 1.0f / v.w;
    return (float4)(v.xyz * scale, scale);
}

int4 to_fixed(float4 v)
{
    return convert_int4(v * 16.0f);
}

float4 pick_nearer(float4 p, float4 a, float4 b)
{
    return dot3(p - a, p - a) < dot3(p - b, p - b) ? a : b;
}

int inside_box(float4 p, float4 low, float4 high)
{
    int4 inside = (p >= low) & (p <= high);
    return inside.x & inside.y & inside.z;
}

float4 bezier(global const float4 *points, float t)
{
    float s = 1.0f - t;
    return points[0] * (s * s * s) + points[1] * (3.0f * s * s * t) +
           points[2] * (3.0f * s * t * t) + points[3] * (t * t * t);
}

void integrate(global float4 *positions, global float4 *speeds, float4 gravity, float dt, int n)
{
    for (int i = 0; i < n; i++) {
        speeds[i] += gravity * dt;
        positions[i].xyz += speeds[i].xyz * dt;
    }
}

void bound(global float4 *box, global const float4 *points, int n)
{
    float4 low = points[0], high = low;
    for (int i = 1; i < n; i++) {
        low = fmin(low, points[i]);
        high = fmax(high, points[i]);
    }
    box[0] = low;
    box[1] = high;
}

float4 sum_all(global const float4 *values, int n)
{
    float4 sum = 0.0f;
    for (int i = 0; i < n; i++)
        sum += values[i];
    return sum;
}

float hit_sphere(float4 origin, float4 direction, float4 sphere)
{
    float4 offset = origin - sphere;
    float b = dot3(offset, direction);
    float discriminant = b * b - dot3(offset, offset) + sphere.w * sphere.w;
    if (discriminant < 0.0f)
        return -1.0f;
    return -b - sqrt(discriminant);
}
