/* The bit position of each field in the 128-bit native encoding. The encoder and the decoder share
 * these tables; they are in a header so that the encoder's shifts and masks fold to constants. */
#pragma once

#include "backend/gen/isa/instruction.h"

#define LW_GEN_INLINE static inline __attribute__((always_inline))

typedef struct {
    uint64_t half[2];
} lw_gen_bits;

/* No field crosses bit 64. A field that a platform does not have has width 0, and can only be 0. */
typedef struct {
    uint8_t low, width;
} lw_gen_field;

typedef struct {
    lw_gen_field general, immediate; /* the register file: ARF if both are 0 */
    lw_gen_field type, number, offset, vertical, width, horizontal, negate, absolute;
    lw_gen_field indirect, address, displacement, displacement_sign;
} lw_gen_operand_layout;

typedef struct {
    lw_gen_field general, immediate, value, type, number, offset, negate, absolute;
    lw_gen_field vertical_low, vertical_high, horizontal; /* Gen12 */
    lw_gen_field channels, replicate, odd_word, is_half;  /* Gen9 */
} lw_gen_ternary_layout;

typedef struct {
    uint8_t opcode;
    lw_gen_field shared_function, end_of_thread, data_length;
    lw_gen_field descriptor[5]; /* its bit ranges, from the lowest bit up */
    struct {
        lw_gen_field general, type, number;
    } operands[3];           /* the result, the addresses and the data */
    lw_gen_bits fixed;       /* always set */
    lw_gen_bits unsupported; /* descriptors in a0, and the extended descriptor's upper bits */
} lw_gen_send_layout;

/* Indexed by lw_gen_type: the hardware's encoding plus one, or 0 if there is none. */
typedef uint8_t lw_gen_type_codes[16];

typedef struct {
    lw_gen_field lanes, first_lane, predicate, invert_predicate, flag, condition, no_mask, saturate;
    lw_gen_field writes_accumulator, atomic, thread_switch, no_clear, no_check, scoreboard, align16;
    lw_gen_operand_layout destination, sources[2];
    lw_gen_field wide_immediate;
    lw_gen_ternary_layout ternary_destination, ternary_sources[3];
    lw_gen_field ternary_is_float;
    lw_gen_send_layout send, split_send;
    lw_gen_type_codes register_types, immediate_types, ternary_types;

    /* The fixed operand bits of instructions with no explicit operands, or only a register. */
    lw_gen_bits one_target, two_targets, jump, call, ret, wait;
} lw_gen_layout;

static const lw_gen_field lw_gen_opcode_field = {0, 7}, lw_gen_compacted_field = {29, 1},
                          lw_gen_immediate_field = {96, 32}, lw_gen_jip_field = {96, 32},
                          lw_gen_uip_field = {64, 32};

enum {
    LW_GEN_PER_LANE_ADDRESS_CODE = 15,
    LW_GEN_NO_MACRO_CODE = 8,

    /* Gen9's Align16 swizzles, which select four dwords from sixteen bytes. */
    LW_GEN_SWIZZLE_XYZW = 0xe4,
    LW_GEN_SWIZZLE_XYXY = 0x44,
    LW_GEN_SWIZZLE_ZWZW = 0xee,

    /* Gen12's SWSB byte is a distance, one of these codes with a token, or both. */
    LW_GEN_RESULT_CODE = 0x20,
    LW_GEN_SOURCE_CODE = 0x30,
    LW_GEN_SET_CODE = 0x40,
    LW_GEN_BOTH_CODE = 0x80,
};

/* clang-format off */
static const lw_gen_layout lw_gen9_layout = {
    .align16 = {8, 1}, .no_clear = {9, 1}, .no_check = {10, 1}, .first_lane = {11, 3},
    .atomic = {14, 1}, .thread_switch = {15, 1}, .predicate = {16, 4}, .invert_predicate = {20, 1},
    .lanes = {21, 3}, .condition = {24, 4}, .writes_accumulator = {28, 1}, .saturate = {31, 1},
    .flag = {32, 2}, .no_mask = {34, 1},

    .destination = {
        .general = {35, 1}, .type = {37, 4}, .offset = {48, 5}, .number = {53, 8},
        .horizontal = {61, 2},
        .indirect = {63, 1}, .address = {57, 4}, .displacement = {48, 9},
        .displacement_sign = {47, 1}},
    .sources = {
        {.general = {41, 1}, .immediate = {42, 1}, .type = {43, 4}, .offset = {64, 5},
         .number = {69, 8}, .absolute = {77, 1}, .negate = {78, 1},
         .horizontal = {80, 2}, .width = {82, 3}, .vertical = {85, 4},
         .indirect = {79, 1}, .address = {73, 4}, .displacement = {64, 9},
         .displacement_sign = {95, 1}},
        {.general = {89, 1}, .immediate = {90, 1}, .type = {91, 4}, .offset = {96, 5},
         .number = {101, 8}, .absolute = {109, 1}, .negate = {110, 1},
         .horizontal = {112, 2}, .width = {114, 3}, .vertical = {117, 4},
         .indirect = {111, 1}, .address = {105, 4}, .displacement = {96, 9},
         .displacement_sign = {121, 1}}},
    .wide_immediate = {64, 64},

    .ternary_destination = {
        .type = {46, 3}, .channels = {49, 4}, .offset = {53, 3}, .number = {56, 8}},
    .ternary_sources = {
        {.absolute = {37, 1}, .negate = {38, 1}, .type = {43, 3}, .replicate = {64, 1},
         .channels = {65, 8}, .offset = {73, 3}, .number = {76, 8}, .odd_word = {84, 1}},
        {.absolute = {39, 1}, .negate = {40, 1}, .is_half = {36, 1}, .replicate = {85, 1},
         .channels = {86, 8}, .offset = {94, 3}, .number = {97, 8}, .odd_word = {105, 1}},
        {.absolute = {41, 1}, .negate = {42, 1}, .is_half = {35, 1}, .replicate = {106, 1},
         .channels = {107, 8}, .offset = {115, 3}, .number = {118, 8}, .odd_word = {126, 1}}},

    .send = {
        .opcode = 0x31, .shared_function = {24, 4}, .descriptor = {{96, 31}},
        .end_of_thread = {127, 1},
        .operands = {{.general = {35, 1}, .type = {37, 4}, .number = {53, 8}},
                     {.general = {41, 1}, .type = {43, 4}, .number = {69, 8}}},
        .fixed = {{0x2000000000000000, 0x06000000}},
        .unsupported = {{0x8000000000000000, 0x8000}}},
    .split_send = {
        .opcode = 0x33, .shared_function = {24, 4}, .descriptor = {{96, 31}},
        .end_of_thread = {127, 1}, .data_length = {64, 4},
        .operands = {{.general = {35, 1}, .type = {37, 4}, .number = {53, 8}},
                     {.number = {69, 8}},
                     {.general = {36, 1}, .number = {44, 8}}},
        .unsupported = {{0xa000000000000000, 0xffffa000}}},

    /*                  ud  d  uw  w  ub  b  uq   q  hf   f  df  uv  v  vf */
    .register_types  = { 1, 2,  3, 4,  5, 6,  9, 10, 11,  8,  7,  0, 0,  0},
    .immediate_types = { 1, 2,  3, 4,  0, 0,  9, 10, 12,  8, 11,  5, 7,  6},
    .ternary_types   = { 3, 2,  0, 0,  0, 0,  0,  0,  5,  1,  4,  0, 0,  0},

    .one_target  = {{0x2000000000000000, 0x0e000000}}, /* null, null and an immediate */
    .two_targets = {{0x20000e0000000000, 0}},          /* null and an immediate */
    .jump        = {{0x3400000400000000, 0x0e001400}}, /* (W) ip, ip and an immediate */
    .call        = {{0x2000002000000000, 0x0e450000}}, /* <1>:d, null<2;2,1> and an immediate */
    .ret         = {{0x2000080000000000, 0x00450000}}, /* null and <2;2,1>:d */
    .wait        = {{0x3200000400000000, 0x00001200}}, /* (W) n0 and n0 */
};

static const lw_gen_layout lw_gen12_layout = {
    .scoreboard = {8, 8}, .lanes = {16, 3}, .first_lane = {19, 3}, .flag = {22, 2},
    .predicate = {24, 4}, .invert_predicate = {28, 1}, .no_mask = {31, 1}, .atomic = {32, 1},
    .writes_accumulator = {33, 1}, .saturate = {34, 1}, .condition = {92, 4},

    .destination = {
        .type = {36, 4}, .horizontal = {48, 2}, .general = {50, 1}, .offset = {51, 5},
        .number = {56, 8},
        .indirect = {35, 1}, .address = {60, 4}, .displacement = {50, 9},
        .displacement_sign = {59, 1}},
    .sources = {
        {.type = {40, 4}, .absolute = {44, 1}, .negate = {45, 1}, .immediate = {46, 1},
         .general = {66, 1}, .offset = {67, 5}, .number = {72, 8},
         .horizontal = {64, 2}, .width = {81, 3}, .vertical = {84, 4},
         .indirect = {80, 1}, .address = {76, 4}, .displacement = {66, 9},
         .displacement_sign = {75, 1}},
        {.type = {88, 4}, .absolute = {120, 1}, .negate = {121, 1}, .immediate = {47, 1},
         .general = {98, 1}, .offset = {99, 5}, .number = {104, 8},
         .horizontal = {96, 2}, .width = {113, 3}, .vertical = {116, 4},
         .indirect = {112, 1}, .address = {108, 4}, .displacement = {98, 9},
         .displacement_sign = {107, 1}}},

    .ternary_is_float = {39, 1},
    .ternary_destination = {
        .type = {36, 3}, .horizontal = {48, 1}, .general = {50, 1}, .offset = {54, 2},
        .number = {56, 8}},
    .ternary_sources = {
        {.type = {40, 3}, .absolute = {44, 1}, .negate = {45, 1}, .general = {66, 1},
         .offset = {67, 5}, .number = {72, 8}, .horizontal = {64, 2},
         .vertical_low = {35, 1}, .vertical_high = {43, 1},
         .immediate = {46, 1}, .value = {64, 16}},
        {.type = {88, 3}, .absolute = {86, 1}, .negate = {87, 1}, .general = {98, 1},
         .offset = {99, 5}, .number = {104, 8}, .horizontal = {96, 2},
         .vertical_low = {83, 1}, .vertical_high = {91, 1}},
        {.type = {80, 3}, .absolute = {84, 1}, .negate = {85, 1}, .general = {114, 1},
         .offset = {115, 5}, .number = {120, 8}, .horizontal = {112, 2},
         .immediate = {47, 1}, .value = {112, 16}}},

    /* Every Gen12 send is a split send. */
    .split_send = {
        .opcode = 0x31, .shared_function = {92, 4}, .end_of_thread = {34, 1},
        .descriptor = {{81, 11}, {113, 9}, {51, 5}, {67, 5}, {122, 2}}, .data_length = {99, 5},
        .operands = {{.general = {50, 1}, .number = {56, 8}},
                     {.general = {66, 1}, .number = {72, 8}},
                     {.general = {98, 1}, .number = {104, 8}}},
        .unsupported = {{0x0003fff800000000, 0xf000000300000003}}},

    /*                  ud  d  uw  w  ub  b  uq  q  hf   f  df  uv  v  vf */
    .register_types  = { 3, 7,  2, 6,  1, 5,  4, 8, 10, 11, 12,  0, 0,  0},
    .immediate_types = { 3, 7,  2, 6,  0, 0,  0, 0, 10, 11,  0,  1, 5,  9},
    .ternary_types   = { 3, 7,  2, 6,  1, 5,  4, 8, 10, 11, 12,  0, 0,  0},

    .one_target  = {{0x0000400000000000, 0}}, /* an immediate */
    .two_targets = {{0x0000c00000000000, 0}}, /* two immediates */
    .jump        = {{0x0000400080000000, 0}}, /* (W) and an immediate */
    .call        = {{0x0000400000000000, 0}},
};
/* clang-format on */

LW_GEN_INLINE const lw_gen_layout *lw_gen_get_layout(lw_gen_platform platform)
{
    return platform == LW_GEN9 ? &lw_gen9_layout : &lw_gen12_layout;
}

LW_GEN_INLINE uint64_t lw_gen_get_field(lw_gen_bits bits, lw_gen_field field)
{
    return bits.half[field.low / 64] >> field.low % 64 & lw_low_bits(field.width);
}

/* The field must be zero, and `value` must fit in it. */
LW_GEN_INLINE void lw_gen_set_field(lw_gen_bits *bits, lw_gen_field field, uint64_t value)
{
    bits->half[field.low / 64] |= value << field.low % 64;
}
