/* Relaxes each path through the vertex `k`. */
__kernel void floyd_warshall(__global int *distance, int n, int k)
{
    int j = get_global_id(0), i = get_global_id(1);
    int through = distance[i * n + k] + distance[k * n + j];
    if (through < distance[i * n + j])
        distance[i * n + j] = through;
}
