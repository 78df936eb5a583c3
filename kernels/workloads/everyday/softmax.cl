/* The softmax of each row of a matrix, one work-item per row. */
__kernel void softmax(__global const float *in, __global float *out, int rows, int columns)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;

    float largest = -INFINITY;
    for (int j = 0; j < columns; j++)
        largest = fmax(largest, in[row * columns + j]);

    float sum = 0.0f;
    for (int j = 0; j < columns; j++) {
        float e = exp(in[row * columns + j] - largest);
        out[row * columns + j] = e;
        sum += e;
    }

    for (int j = 0; j < columns; j++)
        out[row * columns + j] /= sum;
}
