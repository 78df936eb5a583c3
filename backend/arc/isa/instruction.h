/* The representation of an ARCv2 instruction, with its encoder, decoder and printer. */
#pragma once

#include <lanewise/base.h>

typedef enum {
#define LW_ARC_OPCODE(name, ...) LW_ARC_##name,
#include "backend/arc/isa/opcodes.def"
#undef LW_ARC_OPCODE
    LW_ARC_OPCODE_COUNT,
} lw_arc_opcode;

/* The opcodes of a family have the same operands and 32-bit forms. */
typedef enum {
    LW_ARC_BINARY,         /* result, left, right */
    LW_ARC_MOVE,           /* result, source */
    LW_ARC_UNARY,          /* result, source */
    LW_ARC_LOAD,           /* result, base, offset */
    LW_ARC_TEST,           /* left, right */
    LW_ARC_STORE,          /* data, base, offset */
    LW_ARC_NULLARY,        /* no operands */
    LW_ARC_BRANCH,         /* displacement from the instruction's address, rounded down to a word */
    LW_ARC_CALL,           /* displacement */
    LW_ARC_LOOP,           /* displacement to the first instruction after the loop */
    LW_ARC_COMPARE_BRANCH, /* left, right, displacement */
    LW_ARC_JUMP,           /* address */
    LW_ARC_TABLE,          /* index */
} lw_arc_family;

enum {
    LW_ARC_MPY_OPTION = 15, /* these bits hold the minimum multiplier option that has the opcode */
    LW_ARC_COMMUTATIVE = 1 << 4,
    LW_ARC_READS_CARRY = 1 << 5,
    LW_ARC_READS_ACCUMULATOR = 1 << 6,
    LW_ARC_WRITES_ACCUMULATOR = 1 << 7,
    LW_ARC_PAIR_FIRST = 1 << 8,   /* the first operand is an even-aligned register pair */
    LW_ARC_PAIR_SOURCES = 1 << 9, /* the source operands are register pairs */
    LW_ARC_NO_FLAGS = 1 << 10,
    LW_ARC_LINKS = 1 << 11,
};

typedef struct lw_arc_form lw_arc_form;

typedef struct {
    const char *name;
    uint8_t family;
    uint16_t properties;
    uint32_t bits;
    const lw_arc_form *short_forms;
} lw_arc_opcode_info;

extern const lw_arc_opcode_info lw_arc_opcodes[LW_ARC_OPCODE_COUNT];

enum {
    LW_ARC_SP = 28,
    LW_ARC_BLINK = 31, /* the return address */
    LW_ARC_ACCL = 58,
    LW_ARC_ACCH = 59,
    LW_ARC_LP_COUNT = 60,
    LW_ARC_FLAGS = 61, /* a pseudo-register that represents the flags in a register set */
    LW_ARC_PCL = 63,
};

#define LW_ARC_BIT(number) (UINT64_C(1) << (number))
#define LW_ARC_ACCUMULATOR (LW_ARC_BIT(LW_ARC_ACCL) | LW_ARC_BIT(LW_ARC_ACCH))

/* In encoding order. */
typedef enum {
    LW_ARC_ALWAYS,
    LW_ARC_EQ,
    LW_ARC_NE,
    LW_ARC_PL,
    LW_ARC_MI,
    LW_ARC_LO, /* carry set */
    LW_ARC_HS,
    LW_ARC_VS,
    LW_ARC_VC,
    LW_ARC_GT,
    LW_ARC_GE,
    LW_ARC_LT,
    LW_ARC_LE,
    LW_ARC_HI,
    LW_ARC_LS,
    LW_ARC_PNZ,
    LW_ARC_CONDITION_COUNT,
} lw_arc_condition;

/* The addressing mode of a load or store. */
typedef enum {
    LW_ARC_PLAIN,
    LW_ARC_PRE_INCREMENT, /* writes the sum back to the base register */
    LW_ARC_POST_INCREMENT,
    LW_ARC_SCALED, /* the offset is in halfwords or words */
} lw_arc_addressing_mode;

typedef enum {
    LW_ARC_NO_OPERAND, /* as a result: discarded */
    LW_ARC_REGISTER,
    LW_ARC_IMMEDIATE,
    LW_ARC_RELOCATED, /* an immediate that the linker resolves, which needs the widest field */
} lw_arc_operand_kind;

typedef struct {
    uint8_t kind;
    int32_t value;
} lw_arc_operand;

typedef struct {
    uint8_t opcode, condition, mode;
    bool sets_flags; /* the .f suffix; implicit for LW_ARC_TEST */
    bool is_delayed; /* the branch has a delay slot */
    lw_arc_operand operands[3];
} lw_arc_instruction;

static inline lw_arc_operand lw_arc_make_register(unsigned number)
{
    return (lw_arc_operand){LW_ARC_REGISTER, (int32_t)number};
}

static inline lw_arc_operand lw_arc_make_immediate(int64_t number)
{
    return (lw_arc_operand){LW_ARC_IMMEDIATE, (int32_t)number};
}

static inline bool lw_arc_are_operands_equal(lw_arc_operand left, lw_arc_operand right)
{
    return left.kind == right.kind && left.value == right.value;
}

static inline lw_arc_family lw_arc_get_family(const lw_arc_instruction *instruction)
{
    return lw_arc_opcodes[instruction->opcode].family;
}

static inline bool lw_arc_has_property(const lw_arc_instruction *instruction, unsigned any_property)
{
    return lw_arc_opcodes[instruction->opcode].properties & any_property;
}

static inline bool lw_arc_has_result(const lw_arc_instruction *instruction)
{
    return lw_arc_get_family(instruction) <= LW_ARC_LOAD;
}

static inline bool lw_arc_is_control(const lw_arc_instruction *instruction)
{
    return lw_arc_get_family(instruction) >= LW_ARC_BRANCH;
}

static inline bool lw_arc_is_access(const lw_arc_instruction *instruction)
{
    return lw_arc_get_family(instruction) == LW_ARC_LOAD ||
           lw_arc_get_family(instruction) == LW_ARC_STORE;
}

static inline bool lw_arc_is_pair(const lw_arc_instruction *instruction, unsigned operand)
{
    return lw_arc_has_property(instruction, operand ? LW_ARC_PAIR_SOURCES : LW_ARC_PAIR_FIRST);
}

static inline unsigned lw_arc_get_access_size(lw_arc_opcode opcode)
{
    static const uint8_t sizes[] = {4, 1, 2, 8};
    return sizes[lw_arc_opcodes[opcode].bits >> 1];
}

/* Returns the index of a branch's displacement operand, or -1. */
int lw_arc_get_displacement_index(const lw_arc_instruction *instruction);

/* Returns the condition that a set-on-compare or compare-and-branch opcode evaluates. */
lw_arc_condition lw_arc_get_compare_condition(lw_arc_opcode opcode);
/* Returns the inverse of `condition`, which must not be LW_ARC_ALWAYS or LW_ARC_PNZ. */
lw_arc_condition lw_arc_invert_condition(lw_arc_condition condition);

/* Return register sets, excluding those of a callee or caller. A predicated instruction also uses
 * the registers that it defines. */
uint64_t lw_arc_get_uses(const lw_arc_instruction *instruction);
uint64_t lw_arc_get_defs(const lw_arc_instruction *instruction);

enum {
    LW_ARC_MAX_SIZE = 8
};

typedef struct {
    uint8_t size;            /* in bytes; 0 if there is no valid encoding */
    bool is_short;           /* the instruction word has 16 bits */
    bool has_long_immediate; /* a 32-bit immediate follows it */
    const lw_arc_form *form;
} lw_arc_encoding;

/* Encodes the shortest form of at least `min_size` bytes. `bytes` may be null. */
lw_arc_encoding lw_arc_encode(const lw_arc_instruction *instruction, unsigned min_size,
                              uint8_t *bytes);
lw_arc_encoding lw_arc_decode(const uint8_t *bytes, size_t size, lw_arc_instruction *instruction);
/* Returns the index of the first operand that is encoded as the long immediate. */
unsigned lw_arc_find_long_immediate(const lw_arc_instruction *instruction,
                                    lw_arc_encoding encoding);

/* Instructions and long immediates are stored high half first, each half little-endian. */
static inline uint32_t lw_arc_read_word(const uint8_t *bytes)
{
    return (uint32_t)bytes[1] << 24 | (uint32_t)bytes[0] << 16 | (uint32_t)bytes[3] << 8 | bytes[2];
}

static inline void lw_arc_write_word(uint8_t *bytes, uint32_t word)
{
    bytes[0] = word >> 16;
    bytes[1] = word >> 24;
    bytes[2] = word;
    bytes[3] = word >> 8;
}

/* Appends text in GNU as syntax. `target` is printed for a displacement or a relocated immediate.
 */
void lw_arc_print_instruction(GString *text, const lw_arc_instruction *instruction,
                              lw_arc_encoding encoding, const char *target);

/* Checks what GNU as does not: register pairs, hardware options, delay slots and loop ends. */
bool lw_arc_validate_code(const uint8_t *code, size_t size, unsigned mpy_option, bool has_ll64,
                          GError **error);
