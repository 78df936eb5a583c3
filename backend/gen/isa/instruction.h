/* The in-memory form of a Gen instruction: the encoder's input and the decoder's output. */
#pragma once

#include "ir/bits.h"

#include <lanewise/base.h>

enum {
    LW_GEN_REGISTER_COUNT = 128,
    LW_GEN_REGISTER_BYTES = 32,
    LW_GEN_TOKEN_COUNT = 16,
    LW_GEN_MAX_DISTANCE = 7,
    LW_GEN_PER_LANE_ADDRESS = 0xff, /* as a vertical stride: VxH indirect addressing */
};

typedef enum {
    LW_GEN9,
    LW_GEN12LP,
} lw_gen_platform;

typedef enum {
    LW_GEN_ILLEGAL,
    LW_GEN_MOV,
    LW_GEN_SMOV, /* mov, in the lanes that the immediate second source selects */
    LW_GEN_SEL,
    LW_GEN_CSEL,
    LW_GEN_NOT,
    LW_GEN_AND,
    LW_GEN_OR,
    LW_GEN_XOR,
    LW_GEN_SHR,
    LW_GEN_SHL,
    LW_GEN_ASR,
    LW_GEN_ROL,
    LW_GEN_ROR,
    LW_GEN_CMP,
    LW_GEN_CMPN,
    LW_GEN_BFREV,
    LW_GEN_BFE,
    LW_GEN_BFI1,
    LW_GEN_BFI2,
    LW_GEN_ADD,
    LW_GEN_ADDC,
    LW_GEN_SUBB,
    LW_GEN_MUL,
    LW_GEN_MAC,
    LW_GEN_MACH,
    LW_GEN_AVG,
    LW_GEN_MAD,
    LW_GEN_MADM,
    LW_GEN_LRP,
    LW_GEN_DP4A,
    LW_GEN_MATH,
    LW_GEN_FRC,
    LW_GEN_RNDU,
    LW_GEN_RNDD,
    LW_GEN_RNDE,
    LW_GEN_RNDZ,
    LW_GEN_LZD,
    LW_GEN_FBH,
    LW_GEN_FBL,
    LW_GEN_CBIT,
    LW_GEN_JMPI,
    LW_GEN_IF,
    LW_GEN_ELSE,
    LW_GEN_ENDIF,
    LW_GEN_WHILE,
    LW_GEN_BREAK,
    LW_GEN_CONT,
    LW_GEN_GOTO,
    LW_GEN_JOIN,
    LW_GEN_CALL,
    LW_GEN_RET,
    LW_GEN_SEND, /* with a second source it is what Gen9 calls sends */
    LW_GEN_WAIT,
    LW_GEN_SYNC,
    LW_GEN_NOP,
    LW_GEN_OPCODE_COUNT,
} lw_gen_opcode;

typedef enum {
    LW_GEN_UD,
    LW_GEN_D,
    LW_GEN_UW,
    LW_GEN_W,
    LW_GEN_UB,
    LW_GEN_B,
    LW_GEN_UQ,
    LW_GEN_Q,
    LW_GEN_HF,
    LW_GEN_F,
    LW_GEN_DF,
    LW_GEN_UV,
    LW_GEN_V,
    LW_GEN_VF, /* packed immediates */
} lw_gen_type;

typedef enum {
    LW_GEN_NO_OPERAND,
    LW_GEN_GRF,
    LW_GEN_ARF,
    LW_GEN_IMMEDIATE,
} lw_gen_file;

/* Architecture register file (ARF) numbers; the low four bits index registers of one kind. */
typedef enum {
    LW_GEN_NULL = 0x00,
    LW_GEN_ADDRESS = 0x10,
    LW_GEN_ACCUMULATOR = 0x20,
    LW_GEN_FLAG = 0x30,
    LW_GEN_CHANNEL_ENABLE = 0x40,
    LW_GEN_STATE = 0x70,
    LW_GEN_CONTROL = 0x80,
    LW_GEN_NOTIFICATION = 0x90,
    LW_GEN_INSTRUCTION_POINTER = 0xa0,
} lw_gen_arf_register;

/* The following enumerations use the hardware's encodings. */
typedef enum {
    LW_GEN_NO_CONDITION,
    LW_GEN_EQUAL,
    LW_GEN_NOT_EQUAL,
    LW_GEN_GREATER,
    LW_GEN_GREATER_EQUAL,
    LW_GEN_LESS,
    LW_GEN_LESS_EQUAL,
    LW_GEN_OVERFLOW = 8,
    LW_GEN_UNORDERED,
} lw_gen_condition;

typedef enum {
    LW_GEN_UNPREDICATED,
    LW_GEN_PER_LANE,
    LW_GEN_ANY8 = 8,
    LW_GEN_ALL8,
    LW_GEN_ANY16,
    LW_GEN_ALL16,
    LW_GEN_ANY32,
    LW_GEN_ALL32,
} lw_gen_predicate;

typedef enum {
    LW_GEN_MATH_INV = 1,
    LW_GEN_MATH_LOG,
    LW_GEN_MATH_EXP,
    LW_GEN_MATH_SQT,
    LW_GEN_MATH_RSQT,
    LW_GEN_MATH_SIN,
    LW_GEN_MATH_COS,
    LW_GEN_MATH_FDIV = 9,
    LW_GEN_MATH_POW,
    LW_GEN_MATH_IDIV,
    LW_GEN_MATH_IQOT,
    LW_GEN_MATH_IREM,
    LW_GEN_MATH_INVM,
    LW_GEN_MATH_RSQTM,
} lw_gen_math_function;

typedef enum {
    LW_GEN_SYNC_NOP,
    LW_GEN_SYNC_ALLRD = 2,
    LW_GEN_SYNC_ALLWR,
    LW_GEN_SYNC_BAR = 14,
} lw_gen_sync_function;

typedef enum {
    LW_GEN_GATEWAY = 0x3,
    LW_GEN_SPAWNER = 0x7,
    LW_GEN_DATA_CACHE_0 = 0xa,
    LW_GEN_DATA_CACHE_1 = 0xc,
} lw_gen_shared_function;

/* Region strides are in elements, and are always <vertical; width, horizontal>, whichever form the
 * encoding has. A destination uses only `horizontal`. */
typedef struct {
    uint8_t file;   /* lw_gen_file */
    uint8_t type;   /* lw_gen_type */
    uint8_t number; /* if indirect: the a0 subregister with the first address */
    uint8_t offset; /* bytes into the register */
    uint8_t vertical, width, horizontal;
    uint8_t macro : 4; /* madm, invm and rsqtm: 0 for nomme, else 1 + N for mmeN */
    bool negate : 1, absolute : 1, indirect : 1;
    union {
        uint64_t immediate;   /* the bits, zero-extended */
        int64_t displacement; /* bytes added to an indirect address */
    };
} lw_gen_operand;

/* A Gen12 software scoreboard (SWSB) annotation. */
typedef struct {
    uint8_t distance; /* @1 to @7, or 0 */
    enum {
        LW_GEN_NO_TOKEN,
        LW_GEN_SET_TOKEN,
        LW_GEN_WAIT_SOURCE,
        LW_GEN_WAIT_RESULT
    } use : 8;
    uint8_t token;
} lw_gen_scoreboard;

typedef struct {
    uint8_t opcode;     /* lw_gen_opcode */
    uint8_t function;   /* of math and sync; the shared function of a send */
    uint8_t lanes;      /* the execution size */
    uint8_t first_lane; /* M0, M4, M8, ... */
    uint8_t predicate;  /* lw_gen_predicate */
    uint8_t condition;  /* lw_gen_condition */
    uint8_t flag;       /* 0 to 3 for f0.0, f0.1, f1.0 and f1.1 */
    bool invert_predicate, no_mask, saturate, writes_accumulator, end_of_thread, thread_switch;
    bool branch_control;     /* goto.b */
    bool no_clear, no_check; /* Gen9's {NoDDClr} and {NoDDChk} */
    bool atomic;
    bool compacted; /* set by the decoder; lw_gen_encode takes a parameter */
    lw_gen_scoreboard scoreboard;

    /* Branch targets, in bytes from the start of this instruction, also for jmpi. A goto's UIP is
     * taken by the lanes whose predicate is true, but for a forward goto on Gen9 by those where it
     * is false. */
    int32_t jip, uip;

    /* A send's message descriptor, and the length of its second source in registers. */
    uint32_t descriptor;
    uint8_t data_length;

    /* For the assembler: if `symbol` is not 0, the immediate is the address of symbol `symbol` -
     * 1. */
    uint8_t relocation; /* lw_zebin_relocation_kind */
    uint32_t symbol;

    lw_gen_operand destination, sources[3];
} lw_gen_instruction;

typedef enum {
    LW_GEN_KIND_ARITHMETIC, /* moves and comparisons too */
    LW_GEN_KIND_LOGIC,      /* where `negate` inverts the bits */
    LW_GEN_KIND_TERNARY,
    LW_GEN_KIND_MATH,
    LW_GEN_KIND_BRANCH,
    LW_GEN_KIND_SEND,
    LW_GEN_KIND_OTHER,
} lw_gen_kind;

typedef struct {
    char name[8];
    uint8_t kind;         /* lw_gen_kind */
    uint8_t source_count; /* the maximum; see lw_gen_get_source_count() */
    uint8_t target_count; /* 1 with a jip, 2 with a uip as well */
    uint8_t code[2];      /* by platform; 0 where it does not exist */
} lw_gen_opcode_info;

extern const lw_gen_opcode_info lw_gen_opcodes[LW_GEN_OPCODE_COUNT];

/* Depends on the function of a math instruction, and on whether a send has a second source. */
unsigned lw_gen_get_source_count(const lw_gen_instruction *instruction);

/* Return the name in iga64's syntax, or null for a value outside the enumeration. */
const char *lw_gen_get_type_name(lw_gen_type type);
const char *lw_gen_get_condition_name(lw_gen_condition condition);
const char *lw_gen_get_predicate_name(lw_gen_predicate predicate);
const char *lw_gen_get_math_name(lw_gen_math_function function);
const char *lw_gen_get_sync_name(lw_gen_sync_function function);
const char *lw_gen_get_arf_name(unsigned number);

/* Whether it is part of an IEEE division or square root macro, whose operands name macro
 * accumulators. math.invm and math.rsqtm always write their flag, and have no condition. */
static inline bool lw_gen_is_macro(const lw_gen_instruction *instruction)
{
    return instruction->opcode == LW_GEN_MADM ||
           (instruction->opcode == LW_GEN_MATH && instruction->function >= LW_GEN_MATH_INVM);
}

/* Whether it writes `flag`. The condition of sel and csel only selects a source. */
static inline bool lw_gen_writes_implicit_flag(const lw_gen_instruction *instruction)
{
    lw_gen_opcode opcode = instruction->opcode;
    return (instruction->condition && opcode != LW_GEN_SEL && opcode != LW_GEN_CSEL) ||
           (opcode == LW_GEN_MATH && lw_gen_is_macro(instruction));
}

static inline bool lw_gen_falls_through(const lw_gen_instruction *instruction)
{
    return instruction->predicate ||
           !(instruction->end_of_thread || instruction->opcode == LW_GEN_JMPI);
}

static inline bool lw_gen_has_indirect_source(const lw_gen_instruction *instruction)
{
    return instruction->sources[0].indirect || instruction->sources[1].indirect;
}

static inline bool lw_gen_is_barrier_send(const lw_gen_instruction *instruction)
{
    return instruction->opcode == LW_GEN_SEND && instruction->function == LW_GEN_GATEWAY;
}

/* Whether Gen12LP's read suppression buffers must be flushed before it (Wa_16012061344). */
static inline bool lw_gen_needs_read_suppression_flush(const lw_gen_instruction *instruction)
{
    lw_gen_opcode opcode = instruction->opcode;
    return instruction->predicate &&
           (opcode == LW_GEN_GOTO || opcode == LW_GEN_IF || opcode == LW_GEN_WHILE ||
            opcode == LW_GEN_BREAK ||
            (opcode == LW_GEN_SEND && instruction->destination.file == LW_GEN_GRF));
}

/* Whether Gen12 tracks it by a token (SBID) rather than by a register distance. */
static inline bool lw_gen_is_out_of_order(const lw_gen_instruction *instruction)
{
    return instruction->opcode == LW_GEN_SEND || instruction->opcode == LW_GEN_MATH;
}

/* Returns the distance in elements between consecutive lanes, or -1 if it is not constant. */
static inline int lw_gen_get_stride(const lw_gen_operand *source, unsigned lanes)
{
    if (lanes == 1)
        return 0;
    if (source->width == 1)
        return source->vertical;
    bool is_constant_stride =
        source->vertical == source->width * source->horizontal || source->width >= lanes;
    return is_constant_stride ? source->horizontal : -1;
}

/* Returns the strides with which Gen12 encodes a constant-stride src0 or src1 of a ternary
 * instruction. The vertical stride must be 0, 1, 4 or 8, and only rows of eight can be
 * compacted. */
static inline lw_gen_operand lw_gen_get_ternary_region(const lw_gen_operand *source, unsigned lanes)
{
    unsigned stride = (uint8_t)lw_gen_get_stride(source, lanes), extent = lanes * stride;
    unsigned vertical = extent < 4 ? MIN(extent, 1) : extent == 4 || source->vertical == 4 ? 4 : 8;
    return (lw_gen_operand){.vertical = vertical, .horizontal = stride == vertical ? 0 : stride};
}

/* In bytes; for a packed immediate, the size of an element once unpacked. */
static inline unsigned lw_gen_get_type_size(lw_gen_type type)
{
    static const uint8_t sizes[] = {
        [LW_GEN_UD] = 4, [LW_GEN_D] = 4,  [LW_GEN_UW] = 2, [LW_GEN_W] = 2,  [LW_GEN_UB] = 1,
        [LW_GEN_B] = 1,  [LW_GEN_UQ] = 8, [LW_GEN_Q] = 8,  [LW_GEN_HF] = 2, [LW_GEN_F] = 4,
        [LW_GEN_DF] = 8, [LW_GEN_UV] = 2, [LW_GEN_V] = 2,  [LW_GEN_VF] = 4,
    };
    return sizes[type];
}

static inline bool lw_gen_type_is_float(lw_gen_type type)
{
    return type == LW_GEN_HF || type == LW_GEN_F || type == LW_GEN_DF || type == LW_GEN_VF;
}

/* True of signed integers only. */
static inline bool lw_gen_type_is_signed(lw_gen_type type)
{
    return type == LW_GEN_D || type == LW_GEN_W || type == LW_GEN_B || type == LW_GEN_Q ||
           type == LW_GEN_V;
}

/* `offset` counts bytes, and may exceed the size of register `number`. */
static inline lw_gen_operand lw_gen_make_region(lw_gen_type type, unsigned number, unsigned offset,
                                                unsigned vertical, unsigned width,
                                                unsigned horizontal)
{
    return (lw_gen_operand){.file = LW_GEN_GRF,
                            .type = type,
                            .number = number + offset / LW_GEN_REGISTER_BYTES,
                            .offset = offset % LW_GEN_REGISTER_BYTES,
                            .vertical = vertical,
                            .width = width,
                            .horizontal = horizontal};
}

/* A source that broadcasts one element to all lanes. */
static inline lw_gen_operand lw_gen_make_scalar(lw_gen_type type, unsigned number, unsigned offset)
{
    return lw_gen_make_region(type, number, offset, 0, 1, 0);
}

/* A source whose lanes are `stride` elements apart: legal at any offset, for two lanes or more. */
static inline lw_gen_operand lw_gen_make_strided(lw_gen_type type, unsigned number, unsigned offset,
                                                 unsigned stride)
{
    return lw_gen_make_region(type, number, offset, stride, 1, 0);
}

static inline lw_gen_operand lw_gen_make_destination(lw_gen_type type, unsigned number,
                                                     unsigned offset, unsigned stride)
{
    return lw_gen_make_region(type, number, offset, 0, 0, stride);
}

/* Returns the same operand in the architecture register file. */
static inline lw_gen_operand lw_gen_make_arf(lw_gen_operand operand)
{
    operand.file = LW_GEN_ARF;
    return operand;
}

/* The null destination, which discards the result. */
static inline lw_gen_operand lw_gen_make_null(lw_gen_type type)
{
    return lw_gen_make_arf(lw_gen_make_destination(type, LW_GEN_NULL, 0, 1));
}

static inline lw_gen_operand lw_gen_make_immediate(lw_gen_type type, uint64_t bits)
{
    unsigned size = type >= LW_GEN_UV ? 4 : lw_gen_get_type_size(type);
    return (lw_gen_operand){
        .file = LW_GEN_IMMEDIATE, .type = type, .immediate = bits & lw_low_bits(8 * size)};
}

/* Whether `operand` is any of the architecture registers of one kind. */
static inline bool lw_gen_is_arf(const lw_gen_operand *operand, lw_gen_arf_register kind)
{
    return operand->file == LW_GEN_ARF && (operand->number & 0xf0) == kind;
}
