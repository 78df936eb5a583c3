/* Functions on float4 that were written after the x86 back end had been tuned, and that it has not
 * been tuned on since. bench/vectors compares them with clang's. */
#pragma OPENCL FP_CONTRACT OFF

static float dot_xyz(float4 a, float4 b)
{
    float4 p = a * b;
    return p.x + p.y + p.z;
}

static float4 cross_xyz(float4 a, float4 b)
{
    return (float4)(a.yzx * b.zxy - a.zxy * b.yzx, 0.0f);
}

float plane_distance(float4 plane, float4 point)
{
    return plane.x * point.x + plane.y * point.y + plane.z * point.z + plane.w;
}

float4 plane_from_triangle(float4 a, float4 b, float4 c)
{
    float4 normal = cross_xyz(b - a, c - a);
    normal /= sqrt(dot_xyz(normal, normal));
    normal.w = -dot_xyz(normal, a);
    return normal;
}

float4 project_onto(float4 v, float4 axis)
{
    return axis * (dot_xyz(v, axis) / dot_xyz(axis, axis));
}

float4 conjugate(float4 q)
{
    return (float4)(-q.xyz, q.w);
}

float4 blend_over(float4 top, float4 bottom)
{
    float4 colour = top * top.w + bottom * (1.0f - top.w);
    colour.w = top.w + bottom.w - top.w * bottom.w;
    return colour;
}

float4 smooth_step(float4 low, float4 high, float4 x)
{
    float4 t = fmin(fmax((x - low) / (high - low), (float4)0.0f), (float4)1.0f);
    return t * t * (3.0f - 2.0f * t);
}

float4 multiply_complex_pairs(float4 a, float4 b)
{
    return (float4)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x, a.z * b.z - a.w * b.w,
                    a.z * b.w + a.w * b.z);
}

float4 multiply_two_by_two(float4 a, float4 b)
{
    return a.xxzz * b.xyxy + a.yyww * b.zwzw;
}

float4 invert_two_by_two(float4 m)
{
    return (float4)(m.w, -m.y, -m.z, m.x) / (m.x * m.w - m.y * m.z);
}

float determinant3(global const float4 *m)
{
    return dot_xyz(m[0], cross_xyz(m[1], m[2]));
}

float4 transform_by_columns(global const float4 *m, float4 v)
{
    return (float4)(dot_xyz(m[0], v) + m[0].w, dot_xyz(m[1], v) + m[1].w,
                    dot_xyz(m[2], v) + m[2].w, 1.0f);
}

void quaternion_to_matrix(global float4 *m, float4 q)
{
    float4 d = q + q;
    m[0] = (float4)(1.0f - d.y * q.y - d.z * q.z, d.x * q.y + d.w * q.z, d.x * q.z - d.w * q.y, 0.0f);
    m[1] = (float4)(d.x * q.y - d.w * q.z, 1.0f - d.x * q.x - d.z * q.z, d.y * q.z + d.w * q.x, 0.0f);
    m[2] = (float4)(d.x * q.z + d.w * q.y, d.y * q.z - d.w * q.x, 1.0f - d.x * q.x - d.y * q.y, 0.0f);
    m[3] = (float4)(0.0f, 0.0f, 0.0f, 1.0f);
}

float4 catmull_rom(global const float4 *p, float t)
{
    float4 cubic = 3.0f * (p[1] - p[2]) + p[3] - p[0];
    float4 square = 2.0f * p[0] - 5.0f * p[1] + 4.0f * p[2] - p[3];
    return p[1] + 0.5f * t * (p[2] - p[0] + t * (square + t * cubic));
}

float hit_box(float4 origin, float4 inverse, float4 low, float4 high)
{
    float4 a = (low - origin) * inverse, b = (high - origin) * inverse;
    float4 near = a < b ? a : b, far = a > b ? a : b;
    float enter = fmax(fmax(near.x, near.y), near.z), leave = fmin(fmin(far.x, far.y), far.z);
    return enter <= leave ? enter : -1.0f;
}

float4 closest_on_segment(float4 p, float4 a, float4 b)
{
    float4 along = b - a;
    float t = dot_xyz(p - a, along) / dot_xyz(along, along);
    if (t < 0.0f)
        return a;
    if (t > 1.0f)
        return b;
    return a + along * t;
}

float manhattan(float4 a, float4 b)
{
    float4 d = fabs(a - b);
    d.xy += d.zw;
    return d.x + d.y;
}

float4 to_luma_chroma(float4 c)
{
    float luma = 0.299f * c.x + 0.587f * c.y + 0.114f * c.z;
    return (float4)(luma, (c.z - luma) * 0.564f, (c.x - luma) * 0.713f, c.w);
}

float4 unpack_colour(int4 packed)
{
    return convert_float4((packed >> 8) & 255) / 255.0f;
}

float4 skin(global const float4 *bones, float4 weights, float4 v)
{
    float4 sum = 0.0f;
    for (int i = 0; i < 2; i++) {
        global const float4 *m = bones + 4 * i;
        sum += (m[0] * v.x + m[1] * v.y + m[2] * v.z + m[3]) * (i ? weights.y : weights.x);
    }
    return sum;
}

int count_visible(global const float4 *spheres, float4 plane, int n)
{
    int count = 0;
    for (int i = 0; i < n; i++)
        count += dot_xyz(spheres[i], plane) + plane.w > -spheres[i].w;
    return count;
}

void transform_points(global float4 *to, global const float4 *from, global const float4 *m, int n)
{
    float4 x = m[0], y = m[1], z = m[2], w = m[3];
    for (int i = 0; i < n; i++)
        to[i] = x * from[i].x + y * from[i].y + z * from[i].z + w;
}

float4 attract(global const float4 *bodies, float4 p, int n)
{
    float4 pull = 0.0f;
    for (int i = 0; i < n; i++) {
        float4 d = bodies[i] - p;
        float square = dot_xyz(d, d) + 0.01f;
        pull.xyz += d.xyz * (bodies[i].w / (square * sqrt(square)));
    }
    return pull;
}
