/* The definition of a validator rule, for the files with rule tables. */
#pragma once

#include "backend/gen/isa/encoding.h"
#include "backend/gen/isa/footprint.h"

/* The instruction being validated. */
typedef struct {
    lw_gen_platform platform;
    const lw_gen_code *code;
    size_t index;
    const lw_gen_instruction *instruction;
    lw_gen_footprint footprint;
    unsigned source_count;
    size_t next_join;       /* the index of the next join with possibly inactive lanes */
    unsigned pending_state; /* lw_gen_pending_state bits before the instruction */
} lw_gen_rule_context;

/* A rule's scope: the instruction kinds and the platforms to which it applies. */
enum {
    LW_GEN_FOR_BASIC_ALU = 1 << LW_GEN_KIND_ARITHMETIC | 1 << LW_GEN_KIND_LOGIC,
    LW_GEN_FOR_TERNARY = 1 << LW_GEN_KIND_TERNARY,
    LW_GEN_FOR_MATH = 1 << LW_GEN_KIND_MATH,
    LW_GEN_FOR_BRANCHES = 1 << LW_GEN_KIND_BRANCH,
    LW_GEN_FOR_SENDS = 1 << LW_GEN_KIND_SEND,
    LW_GEN_FOR_REGIONS = LW_GEN_FOR_BASIC_ALU | LW_GEN_FOR_MATH,
    LW_GEN_FOR_ALU = LW_GEN_FOR_REGIONS | LW_GEN_FOR_TERNARY,
    LW_GEN_FOR_ALL = 0xff,

    LW_GEN_ONLY_GEN9 = 0x100 << LW_GEN9,
    LW_GEN_ONLY_GEN12 = 0x100 << LW_GEN12LP,
};

/* A rule has either `check`, or `check_source`, which is called for each register source. */
typedef struct {
    const char *name;
    unsigned scope;
    const char *requirement;
    bool (*check)(const lw_gen_rule_context *context);
    bool (*check_source)(const lw_gen_rule_context *context, const lw_gen_operand *source);
} lw_gen_rule;

/* Each table ends with an entry whose name is null. */
extern const lw_gen_rule lw_gen_region_rules[], lw_gen_operation_rules[], lw_gen_flow_rules[],
    lw_gen_workaround_rules[];
