/* The kernels with known results: the workloads and the cases under kernels/.
 *
 *   for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++)
 *       for (char **path = entry->launch_files; *path; path++)
 *           ...
 */
#pragma once

#include <glib.h>

typedef struct {
    char *name;
    bool is_workload;
    const char *set_name; /* "cases", "classic", "everyday" or "applications" */
    char *source, *spirv; /* the paths of the OpenCL C and of its unoptimised SPIR-V */
    char **launch_files;  /* paths; ends in null */
} lw_corpus_entry;

/* Returns a static array that ends with a null name. If the build could not generate the corpus,
 * the array is empty and a missing tool is reported. LANEWISE_CORPUS, a comma-separated list of
 * entry names and set names, selects a subset. */
const lw_corpus_entry *lw_test_get_corpus(void);
