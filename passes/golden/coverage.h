/* Coverage of interpreted runs: the edges and select operands taken, and how close the operands of
 * each comparison came. */
#pragma once

#include "ir/hash_map.h"
#include "ir/interpreter/interpreter.h"

enum {
    LW_MAX_SITE_SOURCES = 6,
    /* The goals of a comparison: bit N is an operand difference of N - 1. */
    LW_BOUNDARY_GOAL_COUNT = 3,
};

/* One execution of a site. */
typedef struct {
    int64_t difference;                        /* of its operands, as by lw_get_ordinal */
    uint64_t source_bits[LW_MAX_SITE_SOURCES]; /* for the sources that are loads */
} lw_observation;

/* A comparison, a minimum or maximum, a case of a switch, an edge or an operand of a select. */
typedef struct {
    const lw_instruction *instruction;
    unsigned index; /* of the successor or operand */
    bool is_comparison;
    /* The parameters, loads and global ids that a comparison depends on. */
    const lw_value *sources[LW_MAX_SITE_SOURCES];
    unsigned source_count;
    uint8_t goals, run_goals; /* reached by the committed runs, and by the current one */
    unsigned last_run;
    lw_observation first_observation; /* of that run */
} lw_coverage_site;

typedef struct {
    lw_arena *arena;
    lw_hash_map functions;
    struct lw_function_coverage *current_function;
    unsigned run;
    LW_LIST(lw_coverage_site *) run_sites; /* those that the current run executed */
    uint64_t step_count;                   /* of all runs */
} lw_coverage;

lw_coverage lw_create_coverage(lw_arena *arena);

/* Starts a run, and returns the hooks that record it. */
lw_execution_hooks lw_start_covered_run(lw_coverage *coverage);

/* Adds the goals of the current run to the total. Returns true if any is new. */
bool lw_commit_covered_run(lw_coverage *coverage);

/* Appends a line for each edge or select operand that was reached but never taken. */
void lw_report_uncovered(lw_coverage *coverage, const lw_function *function, GString *report);

/* Maps numbers to consecutive integers in their order, and back. */
int64_t lw_get_ordinal(lw_type type, uint64_t bits);
uint64_t lw_get_ordinal_bits(lw_type type, uint64_t ordinal);
