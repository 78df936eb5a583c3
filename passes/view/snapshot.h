/* A function as lines of text that outlive it, each with its id, source line and uniformity. */
#pragma once

#include <lanewise/view.h>

typedef enum {
    LW_LINE_DELIMITER, /* the header, or the closing brace */
    LW_LINE_LABEL,
    LW_LINE_INSTRUCTION,
} lw_line_kind;

typedef struct {
    lw_line_kind kind;
    uint32_t id, block_id; /* of the instruction or block; of the parent block */
    uint32_t source_line;
    const char *text; /* with the marks of ir/text/marks.h */
    bool has_shape, is_branch;
    /* A branch is varying if lanes may diverge there. */
    lw_shape shape;
} lw_line;

typedef LW_LIST(lw_line) lw_snapshot;

/* The function may be invalid, and then has no shapes. It is not observably modified. */
lw_snapshot lw_take_snapshot(const lw_function *function, const lw_shape_facts *assumptions,
                             lw_arena *arena);

/* A token of a line: plain text if `mark` is 0, and else the name of a value or a block. */
typedef struct {
    char mark;
    uint32_t id;
    const char *text;
    size_t length;
} lw_line_token;

/* Reads the token at `cursor` and advances past it. Returns false at the end of the line. */
bool lw_read_line_token(const char **cursor, lw_line_token *token);

/* "uniform", "stride 4" or "varying"; for a branch, "uniform" or "divergent". */
typedef struct {
    char text[32];
} lw_shape_text;

lw_shape_text lw_describe_shape(const lw_line *line);
