/* One level of a breadth-first search: the vertices at `depth` mark their unvisited neighbours. */
__kernel void bfs(__global const int *edge_start, __global const int *edges, __global int *level,
                  int vertices, int depth)
{
    int vertex = get_global_id(0);
    if (vertex < vertices && level[vertex] == depth) {
        for (int i = edge_start[vertex]; i < edge_start[vertex + 1]; i++) {
            int neighbour = edges[i];
            if (level[neighbour] < 0)
                level[neighbour] = depth + 1;
        }
    }
}
