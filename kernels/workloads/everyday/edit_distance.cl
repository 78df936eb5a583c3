#define MAX_LENGTH 32

/* The Levenshtein distance from each word of a dictionary to one query. */
__kernel void edit_distance(__global const uchar *words, __global const int *lengths, int count,
                            __constant uchar *query, int query_length, __global int *distances)
{
    int id = get_global_id(0);
    if (id >= count)
        return;

    int row[MAX_LENGTH + 1];
    for (int j = 0; j <= query_length; j++)
        row[j] = j;

    for (int i = 0; i < lengths[id]; i++) {
        uchar letter = words[id * MAX_LENGTH + i];
        int diagonal = row[0];
        row[0] = i + 1;
        for (int j = 1; j <= query_length; j++) {
            int above = row[j];
            int cost = letter == query[j - 1] ? 0 : 1;
            row[j] = min(min(above, row[j - 1]) + 1, diagonal + cost);
            diagonal = above;
        }
    }
    distances[id] = row[query_length];
}
