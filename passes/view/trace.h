/* The trace data that trace.c records and page.c renders. */
#pragma once

#include "passes/view/snapshot.h"

typedef struct {
    uint32_t value_id; /* the id of an instruction, or UINT32_MAX */
    const char *text;
} lw_traced_remark;

typedef struct {
    uint32_t old_id, new_id;
} lw_traced_replacement;

typedef struct {
    const char *name;
    lw_snapshot lines; /* empty if the pass changed nothing */
    LW_LIST(lw_traced_remark) remarks;
    LW_LIST(lw_traced_replacement) replacements;
} lw_stage;

/* The stages of one function, starting with its input. Ids are stable across them. */
typedef struct {
    const char *name;
    LW_LIST(lw_stage) stages;
    const char *latest_text;
} lw_history;

struct lw_trace {
    lw_arena arena;
    lw_shape_facts assumptions;
    LW_LIST(lw_history) histories;
    size_t line_count;

    unsigned current;           /* the history of the latest pass */
    uint32_t value_count;       /* before that pass */
    lw_value_list input_values; /* the running pass's input, to detect replacements */
};
