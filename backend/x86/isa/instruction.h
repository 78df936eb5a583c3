/* One x86-64 instruction on physical registers, and its encoding. */
#pragma once

#include <lanewise/base.h>

typedef enum {
#define FORM(name, ...) LW_X86_##name,
#include "backend/x86/isa/forms.def"
#undef FORM
    LW_X86_FORM_COUNT,
} lw_x86_form;

typedef enum {
    LW_X86_VEX = 1 << 0,
    LW_X86_EVEX = 1 << 1,
    LW_X86_W1 = 1 << 2,      /* the W bit is always set */
    LW_X86_EVEX_W1 = 1 << 3, /* it is set under EVEX alone */
    LW_X86_GENERAL = 1 << 4, /* VEX or EVEX, but the size is that of a general register */
    LW_X86_ONLY_128 = 1 << 5,
    LW_X86_ONLY_256 = 1 << 6,
    LW_X86_ONLY_512 = 1 << 7,
    LW_X86_NOT_128 = 1 << 8,
    LW_X86_BROADCASTS_4 = 1 << 9, /* EVEX can broadcast an element from memory */
    LW_X86_BROADCASTS_8 = 1 << 10,
    LW_X86_NO_MASK = 1 << 11,
    LW_X86_STORES = 1 << 12,         /* ModRM.rm is the first operand, and ModRM.reg the last */
    LW_X86_VVVV_LAST = 1 << 13,      /* vvvv is the operand after ModRM.rm */
    LW_X86_BYTES = 1 << 14,          /* opcode - 1 is the byte form */
    LW_X86_IMMEDIATE = 1 << 15,      /* of one byte */
    LW_X86_WIDE_IMMEDIATE = 1 << 16, /* of the operand size, up to four bytes */
    LW_X86_FOURTH = 1 << 17,         /* `immediate` names a fourth register */
    LW_X86_CONDITION = 1 << 18,      /* `immediate` is an lw_x86_condition */
    LW_X86_IN_OPCODE = 1 << 19,      /* the register is added to the opcode */
    LW_X86_COMMUTES = 1 << 20,
} lw_x86_form_flag;

typedef struct {
    const char *mnemonic;
    char files[4];
    uint8_t prefix, map, opcode;
    int8_t digit;  /* -1 for none */
    int8_t memory; /* operand bytes; or if negative, the divisor of the instruction's size */
    uint32_t flags;
} lw_x86_form_info;

extern const lw_x86_form_info lw_x86_forms[LW_X86_FORM_COUNT];

enum {
    LW_X86_RAX,
    LW_X86_RCX,
    LW_X86_RDX,
    LW_X86_RBX,
    LW_X86_RSP,
    LW_X86_RBP,
    LW_X86_RSI,
    LW_X86_RDI,
    LW_X86_R8,
    LW_X86_R9,
    LW_X86_R10,
    LW_X86_R11,
    LW_X86_R12,
    LW_X86_R13,
    LW_X86_R14,
    LW_X86_R15,
    LW_X86_RIP = 0xfe, /* as a base: relative to the end of the instruction */
    LW_X86_NO_REGISTER = 0xff,
};

/* Flipping the low bit of a condition inverts it. */
typedef enum {
    LW_X86_IF_OVERFLOW,
    LW_X86_IF_NO_OVERFLOW,
    LW_X86_IF_BELOW,
    LW_X86_IF_ABOVE_EQUAL,
    LW_X86_IF_EQUAL,
    LW_X86_IF_NOT_EQUAL,
    LW_X86_IF_BELOW_EQUAL,
    LW_X86_IF_ABOVE,
    LW_X86_IF_SIGN,
    LW_X86_IF_NO_SIGN,
    LW_X86_IF_PARITY,
    LW_X86_IF_NO_PARITY,
    LW_X86_IF_LESS,
    LW_X86_IF_GREATER_EQUAL,
    LW_X86_IF_LESS_EQUAL,
    LW_X86_IF_GREATER,
    LW_X86_ALWAYS,
} lw_x86_condition;

/* base + (index << shift) + displacement. A general index is never RSP. */
typedef struct {
    uint8_t base, index, shift;
    int32_t displacement;
} lw_x86_address;

/* Registers are named by their encoding fields; fields that the form does not have stay zero. */
typedef struct {
    uint16_t form; /* lw_x86_form */
    uint8_t size;  /* in bytes: 1 to 8 on general registers, 16 to 64 on vectors */
    uint8_t reg, vvvv, rm;
    uint8_t mask;   /* k1 to k7, or 0 for none */
    bool in_memory; /* `address` replaces `rm` */
    bool zeroing, broadcast, lock;
    lw_x86_address address;
    int64_t immediate;
} lw_x86_instruction;

enum {
    LW_X86_MAX_INSTRUCTION_BYTES = 15
};

typedef struct {
    uint8_t length;
    uint8_t displacement_offset; /* of the displacement, if there is one */
} lw_x86_layout;

/* Writes the shortest encoding. The instruction must be one that its form can express. */
lw_x86_layout lw_x86_encode(const lw_x86_instruction *instruction, uint8_t *bytes);

static inline lw_x86_address lw_x86_make_address(unsigned base, int32_t displacement)
{
    return (lw_x86_address){base, LW_X86_NO_REGISTER, 0, displacement};
}
