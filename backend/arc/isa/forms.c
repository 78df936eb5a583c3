/* The tables of fields, forms and opcodes. */
#include "backend/arc/isa/forms.h"

/* clang-format off */
#define FIELDS(X)                                                                                  \
    X(ABSENT,      ABSENT,         0, {0})                                                         \
    X(A_RESULT,    RESULT,         0, {0, 6})                                                      \
    X(B_RESULT,    RESULT,         0, {24, 3}, {12, 3})                                            \
    X(B_SOURCE,    SOURCE,         0, {24, 3}, {12, 3})                                            \
    X(C_SOURCE,    SOURCE,         0, {6, 6})                                                      \
    X(U6,          UNSIGNED,       0, {6, 6})                                                      \
    X(S6,          SIGNED,         0, {6, 6})                                                      \
    X(S9,          SIGNED,         0, {16, 8}, {15, 1})                                            \
    X(S12,         SIGNED,         0, {6, 6}, {0, 6})                                              \
    X(U6_X2,       UNSIGNED,       1, {6, 6})                                                      \
    X(S8_X2,       SIGNED,         1, {17, 7}, {15, 1})                                            \
    X(S12_X2,      SIGNED,         1, {6, 6}, {0, 6})                                              \
    X(S20_X2,      SIGNED,         1, {17, 10}, {6, 10})                                           \
    X(S24_X2,      FAR,            1, {17, 10}, {6, 10}, {0, 4})                                   \
    X(S19_X4,      SIGNED,         2, {18, 9}, {6, 10})                                            \
    X(S23_X4,      FAR,            2, {18, 9}, {6, 10}, {0, 4})                                    \
    /* Those of 16-bit forms. */                                                                   \
    X(A3,          COMPACT,        0, {0, 3})                                                      \
    X(B3,          COMPACT,        0, {8, 3})                                                      \
    X(C3,          COMPACT,        0, {5, 3})                                                      \
    X(R0_R1,       COMPACT,        0, {7, 1})                                                      \
    X(R0_R3,       COMPACT,        0, {8, 2})                                                      \
    X(G5,          RESULT,         0, {8, 3}, {3, 2})                                              \
    X(H5,          SOURCE,         0, {5, 3}, {0, 2})                                              \
    X(H5_RESULT,   RESULT,         0, {5, 3}, {0, 2})                                              \
    X(H5_ONLY,     REGISTER,       0, {5, 3}, {0, 2})                                              \
    X(SP,          FIXED_REGISTER, LW_ARC_SP, {0})                                                 \
    X(BLINK,       FIXED_REGISTER, LW_ARC_BLINK, {0})                                              \
    X(PCL,         FIXED_REGISTER, LW_ARC_PCL, {0})                                                \
    X(ZERO,        FIXED_NUMBER,   0, {0})                                                         \
    X(FOUR,        FIXED_NUMBER,   4, {0})                                                         \
    X(MINUS_FOUR,  FIXED_NUMBER,   -4, {0})                                                        \
    X(S3,          MINUS_ONE,      0, {8, 3})                                                      \
    X(U3,          UNSIGNED,       0, {0, 3})                                                      \
    X(U5,          UNSIGNED,       0, {0, 5})                                                      \
    X(U7,          UNSIGNED,       0, {0, 7})                                                      \
    X(U8,          UNSIGNED,       0, {0, 8})                                                      \
    X(U6_SPLIT,    UNSIGNED,       0, {0, 3}, {4, 3})                                              \
    X(U5_X2,       UNSIGNED,       1, {0, 5})                                                      \
    X(U5_X4,       UNSIGNED,       2, {0, 5})                                                      \
    X(U8_X4,       UNSIGNED,       2, {0, 8})                                                      \
    X(U3_SPLIT_X4, UNSIGNED,       2, {3, 2}, {10, 1})                                             \
    X(S6_X2,       SIGNED,         1, {0, 6})                                                      \
    X(S7_X2,       SIGNED,         1, {0, 7})                                                      \
    X(S9_X2,       SIGNED,         1, {0, 9})                                                      \
    X(S11_X4,      SIGNED,         2, {0, 11})

#define FIELD_NAME(name, ...) name,
#define FIELD_ROW(name, kind, constant, ...) {LW_ARC_FIELD_##kind, constant, {__VA_ARGS__}},
enum { FIELDS(FIELD_NAME) };
const lw_arc_field lw_arc_fields[] = {FIELDS(FIELD_ROW)};

/* A row gives only the members that it needs. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define FORMS(...) (const lw_arc_form[]){__VA_ARGS__, {0}}
#define FORM(...) {__VA_ARGS__, .is_long = true}

/* The five formats of the general instructions. */
enum {
    REGISTERS = 0,
    WITH_U6 = 1 << 22,
    WITH_S12 = 2 << 22,
    IF_REGISTER = 3 << 22,
    IF_U6 = 3 << 22 | 1 << 5,
    FLAG = 1 << 15,
};

const lw_arc_form *const lw_arc_long_forms[] = {
    [LW_ARC_BINARY] = FORMS(
        FORM(REGISTERS,   {A_RESULT, B_SOURCE, C_SOURCE}, .has_flag = true),
        FORM(WITH_U6,     {A_RESULT, B_SOURCE, U6},       .has_flag = true),
        FORM(WITH_S12,    {B_RESULT, B_SOURCE, S12},      .has_flag = true),
        FORM(IF_REGISTER, {B_RESULT, B_SOURCE, C_SOURCE}, .has_flag = true, .has_condition = true),
        FORM(IF_U6,       {B_RESULT, B_SOURCE, U6},       .has_flag = true, .has_condition = true)),
    [LW_ARC_MOVE] = FORMS(
        FORM(REGISTERS,   {B_RESULT, C_SOURCE}, .has_flag = true),
        FORM(WITH_U6,     {B_RESULT, U6},       .has_flag = true),
        FORM(WITH_S12,    {B_RESULT, S12},      .has_flag = true),
        FORM(IF_REGISTER, {B_RESULT, C_SOURCE}, .has_flag = true, .has_condition = true),
        FORM(IF_U6,       {B_RESULT, U6},       .has_flag = true, .has_condition = true)),
    [LW_ARC_TEST] = FORMS(
        FORM(FLAG | REGISTERS,   {B_SOURCE, C_SOURCE}),
        FORM(FLAG | WITH_U6,     {B_SOURCE, U6}),
        FORM(FLAG | WITH_S12,    {B_SOURCE, S12}),
        FORM(FLAG | IF_REGISTER, {B_SOURCE, C_SOURCE}, .has_condition = true),
        FORM(FLAG | IF_U6,       {B_SOURCE, U6},       .has_condition = true)),
    [LW_ARC_UNARY] = FORMS(
        FORM(REGISTERS, {B_RESULT, C_SOURCE}, .has_flag = true),
        FORM(WITH_U6,   {B_RESULT, U6},       .has_flag = true)),
    [LW_ARC_LOAD] = FORMS(
        FORM(0x10000000, {A_RESULT, B_SOURCE, S9},       .mode_shift = 9,  .opcode_shift = 6,  .ignored = 1 << 11),
        FORM(0x20300000, {A_RESULT, B_SOURCE, C_SOURCE}, .mode_shift = 22, .opcode_shift = 16, .ignored = 1 << 15)),
    [LW_ARC_STORE] = FORMS(
        FORM(0x18000000, {C_SOURCE, B_SOURCE, S9}, .mode_shift = 3, .ignored = 1 << 5),
        FORM(0x18000001, {S6, B_SOURCE, S9},       .mode_shift = 3, .ignored = 1 << 5)),
    [LW_ARC_NULLARY] = FORMS(FORM(0x264a7000, {ABSENT})),
    [LW_ARC_BRANCH] = FORMS(
        FORM(0x00010000, {S24_X2}, .delay_shift = 5),
        FORM(0x00000000, {S20_X2}, .delay_shift = 5, .has_condition = true)),
    [LW_ARC_CALL] = FORMS(
        FORM(0x08020000, {S23_X4}, .delay_shift = 5),
        FORM(0x08000000, {S19_X4}, .delay_shift = 5, .has_condition = true)),
    [LW_ARC_LOOP] = FORMS(
        FORM(WITH_S12, {S12_X2}),
        FORM(IF_U6,    {U6_X2}, .has_condition = true)),
    [LW_ARC_COMPARE_BRANCH] = FORMS(
        FORM(0x08010000, {B_SOURCE, C_SOURCE, S8_X2}, .delay_shift = 5, .ignored = 1 << 3),
        FORM(0x08010010, {B_SOURCE, U6, S8_X2},       .delay_shift = 5, .ignored = 1 << 3)),
    [LW_ARC_JUMP] = FORMS(
        FORM(REGISTERS,   {C_SOURCE}, .delay_shift = 16),
        FORM(IF_REGISTER, {C_SOURCE}, .delay_shift = 16, .has_condition = true)),
    [LW_ARC_TABLE] = FORMS(FORM(REGISTERS, {C_SOURCE})),
};

#define CODE(major, minor) ((major) << 27 | (minor) << 16)
#define SINGLE(major, minor) (CODE(major, 0x2f) | (minor))
#define FROM(mpy_option) (mpy_option)
#define NO_FORMS {0}
#define TIED(bits) {bits, {B3, B3, C3}}
#define WHEN(bits, field, name) {bits, {field}, .condition = LW_ARC_##name}
#define POP(bits, field) {bits, {field, SP, FOUR}, .mode = LW_ARC_POST_INCREMENT, .alias = "pop", .alias_operands = 1}
#define PUSH(bits, field) {bits, {field, SP, MINUS_FOUR}, .mode = LW_ARC_PRE_INCREMENT, .alias = "push", .alias_operands = 1}
/* clang-format on */

enum {
    COMMUTES = LW_ARC_COMMUTATIVE,
    READS_CARRY = LW_ARC_READS_CARRY,
    WRITES_ACCUMULATOR = LW_ARC_WRITES_ACCUMULATOR,
    ACCUMULATES = LW_ARC_READS_ACCUMULATOR | LW_ARC_WRITES_ACCUMULATOR,
    PAIR_FIRST = LW_ARC_PAIR_FIRST,
    ALL_PAIRS = LW_ARC_PAIR_FIRST | LW_ARC_PAIR_SOURCES,
    NO_FLAGS = LW_ARC_NO_FLAGS,
    LINKS = LW_ARC_LINKS,
};

const lw_arc_opcode_info lw_arc_opcodes[LW_ARC_OPCODE_COUNT] = {
#define LW_ARC_OPCODE(name, text, family, bits, properties, ...)                                   \
    {text, LW_ARC_##family, properties, bits, FORMS(__VA_ARGS__)},
#include "backend/arc/isa/opcodes.def"
#undef LW_ARC_OPCODE
};
