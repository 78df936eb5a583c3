/* The test driver of bench/vectors. VERSION is 0 for Lanewise's function and 1 for clang's.
 *
 *   driver NAME                 fails unless both versions give bit-identical results
 *   driver NAME VERSION CALLS   prints the CPU time per call, in nanoseconds
 */
#include "vectors_driver.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    TRIAL_COUNT = 20000,
    CALLS_BETWEEN_RESETS = 1000, /* so that in-place results stay finite and normal */
};

static void generate_inputs(inputs *in, int count)
{
    memset(in, 0, sizeof *in);
    for (size_t offset = 0; offset < offsetof(inputs, result); offset += sizeof(float))
        memcpy((char *)in + offset, &(float){(float)(drand48() * 4 - 2)}, sizeof(float));
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        in->ints[i] = count;
        for (int k = 0; k < 4; k++)
            in->int4s[i][k] = (int)mrand48() >> 12;
    }
}

static int compare_versions(const test_function *function)
{
    static inputs lanewise_data, clang_data;
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
        generate_inputs(&lanewise_data, trial % 17);
        clang_data = lanewise_data;
        function->call(function->entries[0], &lanewise_data, 1);
        function->call(function->entries[1], &clang_data, 1);
        if (memcmp((const char *)&lanewise_data, (const char *)&clang_data, sizeof lanewise_data) !=
            0) {
            printf("%s gives different bits in trial %d\n", function->name, trial);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}

static double get_cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    static _Alignas(4096) inputs original, working;
    const test_function *function = test_functions;
    while (argc > 1 && function->name && strcmp(function->name, argv[1]) != 0)
        function++;
    if (!function->name || (argc != 2 && argc != 4))
        return EXIT_FAILURE;
    if (argc == 2)
        return compare_versions(function);

    long calls = strtol(argv[3], NULL, 10);
    generate_inputs(&original, 16);
    double start = get_cpu_nanoseconds();
    for (long done = 0; done < calls; done += CALLS_BETWEEN_RESETS) {
        working = original;
        function->call(function->entries[argv[2][0] == '1'], &working, CALLS_BETWEEN_RESETS);
    }
    printf("%f\n", (get_cpu_nanoseconds() - start) / (double)calls);
    return EXIT_SUCCESS;
}
