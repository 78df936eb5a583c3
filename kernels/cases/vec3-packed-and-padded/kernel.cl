// vload3 and vstore3 touch exactly three elements under a lane mask, while an array of int3 has a
// stride of four.

kernel void packed(global int *out, global uchar *bytes_out,
                   global const int *in, global const uchar *bytes)
{
    size_t g = get_global_id(0);
    int3 v = vload3(g, in);
    uchar3 b = vload3(g, bytes);

    if (g % 4 != 1)
        vstore3(v.zxy + convert_int3(b), g, out);
    if (g % 3 != 0)
        vstore3(b.zyx + (uchar3)(1, 2, 3), g, bytes_out);
}

kernel void padded(global int *out, global const int3 *in)
{
    int3 v = in[get_global_id(0)];
    out[get_global_id(0)] = v.x * 100 + v.z - v.y + (int)sizeof v;
}
