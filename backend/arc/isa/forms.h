/* The bit layouts of instructions: one description, for the encoder and the decoder. */
#pragma once

#include "backend/arc/isa/instruction.h"

typedef enum {
    LW_ARC_FIELD_ABSENT,
    LW_ARC_FIELD_SOURCE,         /* a register; the second-highest code means a long immediate */
    LW_ARC_FIELD_RESULT,         /* a register; the second-highest code means none */
    LW_ARC_FIELD_REGISTER,       /* a register; the second-highest code is not allowed */
    LW_ARC_FIELD_COMPACT,        /* r0 to r3, then r12 to r15 */
    LW_ARC_FIELD_FIXED_REGISTER, /* takes no bits */
    LW_ARC_FIELD_FIXED_NUMBER,   /* takes no bits */
    LW_ARC_FIELD_UNSIGNED,
    LW_ARC_FIELD_SIGNED,
    LW_ARC_FIELD_FAR,       /* signed, and wide enough for the linker */
    LW_ARC_FIELD_MINUS_ONE, /* 0 to 6, and -1 */
} lw_arc_field_kind;

typedef struct {
    uint8_t kind;
    int8_t constant; /* a fixed operand's value, or an immediate's implicit low zero bits */
    struct {
        uint8_t shift, width;
    } slices[3]; /* lowest bits first */
} lw_arc_field;

extern const lw_arc_field lw_arc_fields[];

struct lw_arc_form {
    uint32_t bits;
    uint8_t fields[3];

    /* The suffixes that the form implies. */
    uint8_t condition, mode;
    bool is_delayed;
    /* The suffixes that it has fields for. */
    bool has_condition, has_flag;
    uint8_t mode_shift, delay_shift;

    uint8_t opcode_shift; /* of the opcode's own bits */
    uint32_t ignored;     /* hints for the branch predictor and the cache */
    const char *alias;    /* an alternative mnemonic, which has the first alias_operands */
    uint8_t alias_operands;
    bool is_long; /* 32 bits; a list ends with a form that has neither this nor `bits` */
};

/* By family. */
extern const lw_arc_form *const lw_arc_long_forms[];
