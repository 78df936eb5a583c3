/* Runs random kernels that clang has compiled for the host: `PROGRAM FILE` replaces each launch in
 * the file with its results. The work-items of a group are coroutines that yield at barriers. */
#include "../sizes.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

typedef void caller(uint64_t *output, uint8_t *input, uint32_t *scratch, void *record,
                    int32_t first, int64_t second, void *third);

static lw_source_launch launch;
static caller *kernel;
static unsigned group, item, running;
static ucontext_t scheduler, items[LW_SOURCE_MAX_GROUP_SIZE];

#define QUERY(name, value)                                                                         \
    size_t name(unsigned dimension)                                                                \
    {                                                                                              \
        return value;                                                                              \
    }
QUERY(get_global_id, launch.offset + group * launch.group_size + item)
QUERY(get_global_offset, launch.offset)
QUERY(get_global_size, launch.group_count *launch.group_size)
QUERY(get_local_id, item)
QUERY(get_local_size, launch.group_size)
QUERY(get_group_id, group)

void barrier(unsigned fences)
{
    swapcontext(&items[item], &scheduler);
}

static void run_item(void)
{
    static uint32_t scratch[LW_SOURCE_MAX_GROUP_SIZE];
    int32_t first;
    int64_t second;
    memcpy(&first, launch.input + LW_SOURCE_FIRST_OFFSET, sizeof first);
    memcpy(&second, launch.input + LW_SOURCE_SECOND_OFFSET, sizeof second);
    kernel(launch.output, launch.input, scratch, launch.input + LW_SOURCE_RECORD_OFFSET, first,
           second, launch.input + LW_SOURCE_THIRD_OFFSET);
    running--;
}

/* Fails if only part of the group reaches a barrier. */
static bool run_group(void)
{
    static char stacks[LW_SOURCE_MAX_GROUP_SIZE][1 << 18];
    for (item = 0; item < launch.group_size; item++) {
        getcontext(&items[item]);
        items[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = sizeof stacks[item]};
        items[item].uc_link = &scheduler;
        makecontext(&items[item], run_item, 0);
    }
    for (running = launch.group_size; running == launch.group_size;)
        for (item = 0; item < launch.group_size; item++)
            swapcontext(&scheduler, &items[item]);
    return running == 0;
}

int main(int count, char **arguments)
{
    FILE *file = count == 2 ? fopen(arguments[1], "r+b") : NULL;
    for (unsigned number = 0; file && fread(&launch, sizeof launch, 1, file); number++) {
        char name[32];
        snprintf(name, sizeof name, "call%u", number);
        kernel = (caller *)dlsym(dlopen(NULL, RTLD_NOW), name);
        for (group = 0; group < launch.group_count; group++)
            if (!kernel || !run_group())
                return 1;
        fseek(file, -(long)sizeof launch, SEEK_CUR);
        fwrite(&launch, sizeof launch, 1, file);
        fflush(file);
    }
    return !file || ferror(file);
}
