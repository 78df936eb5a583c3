/* Opcodes, flags, and the enumerations used in immediates. */
#pragma once

#include <lanewise/base.h>

LW_BEGIN_DECLS

typedef enum {
#define LW_OPCODE(name, text, signature, properties) LW_OP_##name,
#include <lanewise/opcodes.def>
#undef LW_OPCODE
    LW_OP_COUNT,
} lw_opcode;

/* Opcodes of one signature have the same operands, type rules and text form. */
typedef enum {
    LW_SIGNATURE_LEAF,
    LW_SIGNATURE_INT_UNARY,
    LW_SIGNATURE_INT_BINARY,
    LW_SIGNATURE_INT_TERNARY,
    LW_SIGNATURE_BIT_UNARY,
    LW_SIGNATURE_BIT_BINARY,
    LW_SIGNATURE_FLOAT_UNARY,
    LW_SIGNATURE_FLOAT_BINARY,
    LW_SIGNATURE_FLOAT_TERNARY,
    LW_SIGNATURE_INT_NARROW,
    LW_SIGNATURE_INT_WIDEN,
    LW_SIGNATURE_FLOAT_TO_FLOAT,
    LW_SIGNATURE_INT_TO_FLOAT,
    LW_SIGNATURE_FLOAT_TO_INT,
    LW_SIGNATURE_POINTER_TO_INT,
    LW_SIGNATURE_INT_TO_POINTER,
    LW_SIGNATURE_BITCAST,
    LW_SIGNATURE_TO_FIXED,      /* f32 elements; fraction_bits */
    LW_SIGNATURE_FROM_FIXED,    /* i32 elements; fraction_bits */
    LW_SIGNATURE_CLIP,          /* x, y, z, limit, the i32 history */
    LW_SIGNATURE_COMPARE,       /* left, right; condition */
    LW_SIGNATURE_FLOAT_COMPARE, /* left, right; condition */
    LW_SIGNATURE_SELECT,        /* condition, if true, if false */
    LW_SIGNATURE_OFFSET,        /* pointer, bytes */
    LW_SIGNATURE_VECTOR,        /* each element */
    LW_SIGNATURE_EXTRACT,       /* vector, index */
    LW_SIGNATURE_INSERT,        /* vector, element, index */
    LW_SIGNATURE_SWIZZLE,       /* vector; pattern */
    LW_SIGNATURE_BLEND,         /* old, new; mask */
    LW_SIGNATURE_WORK_ITEM,     /* ; dimension */
    LW_SIGNATURE_QUERY,
    LW_SIGNATURE_ANY,        /* condition */
    LW_SIGNATURE_BALLOT,     /* condition */
    LW_SIGNATURE_READ_LANE,  /* value, lane */
    LW_SIGNATURE_PUSHED,     /* parameter; byte offset */
    LW_SIGNATURE_STACK_SLOT, /* ; memory.size and memory.alignment */
    LW_SIGNATURE_LOAD,       /* pointer; memory.alignment */
    LW_SIGNATURE_STORE,      /* pointer, value; memory.alignment */
    LW_SIGNATURE_COPY,       /* to, from, bytes; memory.alignment. The two may be equal. */
    LW_SIGNATURE_ATOMIC,     /* pointer, i32 or i64; atomic. Gives the old value. */
    LW_SIGNATURE_EXCHANGE,   /* pointer, expected, new. Gives the old value. */
    LW_SIGNATURE_FENCE,      /* ; fences */
    LW_SIGNATURE_CALL,       /* each argument; callee */
    LW_SIGNATURE_PHI,
    LW_SIGNATURE_JUMP,
    LW_SIGNATURE_BRANCH,
    LW_SIGNATURE_SWITCH,
    LW_SIGNATURE_RETURN,
    LW_SIGNATURE_UNREACHABLE,
    LW_SIGNATURE_COUNT,
} lw_signature;

typedef enum {
    LW_PURE = 1 << 0,        /* depends only on its operands, and is safe to speculate */
    LW_ELEMENTWISE = 1 << 1, /* on vectors, the scalar operation for each element */
    LW_COMMUTATIVE = 1 << 2, /* in its first two operands */
    LW_ASSOCIATIVE = 1 << 3,
    LW_COSTLY = 1 << 4, /* expensive: not worth speculating */
    LW_APPROXIMATE = 1 << 5,
    LW_READS_MEMORY = 1 << 6,
    LW_WRITES_MEMORY = 1 << 7,
    LW_TERMINATOR = 1 << 8,
    LW_COMPOUND = 1 << 9, /* always expanded; no target supports it */
    LW_ARITHMETIC = LW_PURE | LW_ELEMENTWISE,
} lw_property;

typedef struct {
    const char *name;
    uint16_t signature;  /* lw_signature */
    uint16_t properties; /* lw_property */
} lw_opcode_info;

extern const lw_opcode_info lw_opcodes[LW_OP_COUNT];

typedef enum {
    /* If the operation does wrap, its result is unspecified. */
    LW_NO_SIGNED_WRAP = 1 << 0,
    LW_NO_UNSIGNED_WRAP = 1 << 1,
    LW_VOLATILE = 1 << 2,
    LW_CONTRACT = 1 << 3, /* a multiply and an add may be fused, and a multiply-add split */
    LW_RELAXED = 1 << 4,  /* no NaNs, infinities or signed zeros matter; sums may be reordered */
    /* An f32 quotient or root may be off by what OpenCL allows: 2.5 or 3 ulp. An f32 log or log2,
     * also under LW_RELAXED, may be off by 2^-21: absolute in [0.5, 2], and relative elsewhere.
     * An f32 reciprocal_root may have a relative error of 2^-11. */
    LW_INEXACT = 1 << 5,
    /* A load, store or atomic has one more operand, an i1. Where that is false it does nothing, and
     * its result is unspecified. It needs LW_FORM_MASKED. */
    LW_PREDICATED = 1 << 7,
    /* The PS2's non-IEEE semantics. A quotient that is not finite becomes the largest finite
     * number, with the sign of the product of its operands, but divide_by_root preserves a zero
     * dividend. A square root is that of the magnitude. A conversion saturates, a NaN according to
     * its sign. Minimum and maximum order the bits as sign and magnitude. Unlike the flags above,
     * it cannot be dropped. */
    LW_PS2 = 1 << 6,
} lw_flag;

/* A comparison is the set of outcomes for which it is true. */
typedef enum {
    LW_LESS = 1 << 0,
    LW_EQUAL = 1 << 1,
    LW_GREATER = 1 << 2,
    LW_UNORDERED = 1 << 3, /* floats: either is a NaN */
    LW_UNSIGNED =
        1 << 4, /* integers: not an outcome, but the order used; never with (in)equality */
    LW_LESS_EQUAL = LW_LESS | LW_EQUAL,
    LW_GREATER_EQUAL = LW_GREATER | LW_EQUAL,
    LW_NOT_EQUAL = LW_LESS | LW_GREATER,
    LW_ORDERED = LW_LESS | LW_EQUAL | LW_GREATER,
} lw_outcome;

typedef unsigned lw_condition;

/* The same comparison with its operands exchanged. */
static inline lw_condition lw_swap_condition(lw_condition condition)
{
    bool one_sided = !(condition & LW_LESS) != !(condition & LW_GREATER);
    return one_sided ? condition ^ LW_NOT_EQUAL : condition;
}

static inline lw_condition lw_invert_condition(lw_opcode opcode, lw_condition condition)
{
    return condition ^ LW_ORDERED ^ (opcode == LW_OP_FLOAT_COMPARE ? LW_UNORDERED : 0);
}

typedef enum {
    LW_ATOMIC_EXCHANGE,
    LW_ATOMIC_ADD,
    LW_ATOMIC_SUBTRACT,
    LW_ATOMIC_AND,
    LW_ATOMIC_OR,
    LW_ATOMIC_XOR,
    LW_ATOMIC_MINIMUM_SIGNED,
    LW_ATOMIC_MINIMUM_UNSIGNED,
    LW_ATOMIC_MAXIMUM_SIGNED,
    LW_ATOMIC_MAXIMUM_UNSIGNED,
    LW_ATOMIC_COUNT,
} lw_atomic;

/* The memory that a barrier or fence orders. */
typedef enum {
    LW_FENCE_LOCAL = 1 << 0,
    LW_FENCE_GLOBAL = 1 << 1,
} lw_fence;

constexpr uint64_t LW_IDENTITY_PATTERN = 0xfedcba9876543210;

/* A swizzle's pattern has the source index of each result element, in four bits each. */
static inline unsigned lw_swizzle_source(uint64_t pattern, unsigned element)
{
    return pattern >> (4 * element) & 15;
}

LW_END_DECLS
