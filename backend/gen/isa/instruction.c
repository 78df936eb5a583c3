/* The Gen opcode table, and the names of types, conditions, functions and registers. */
#include "backend/gen/isa/instruction.h"

const lw_gen_opcode_info lw_gen_opcodes[LW_GEN_OPCODE_COUNT] = {
    [LW_GEN_ILLEGAL] = {"illegal", LW_GEN_KIND_OTHER, 0, 0, {0x00, 0x00}},
    [LW_GEN_MOV] = {"mov", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x01, 0x61}},
    [LW_GEN_SMOV] = {"smov", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x0a, 0x00}},
    [LW_GEN_SEL] = {"sel", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x02, 0x62}},
    [LW_GEN_CSEL] = {"csel", LW_GEN_KIND_TERNARY, 3, 0, {0x12, 0x72}},
    [LW_GEN_NOT] = {"not", LW_GEN_KIND_LOGIC, 1, 0, {0x04, 0x64}},
    [LW_GEN_AND] = {"and", LW_GEN_KIND_LOGIC, 2, 0, {0x05, 0x65}},
    [LW_GEN_OR] = {"or", LW_GEN_KIND_LOGIC, 2, 0, {0x06, 0x66}},
    [LW_GEN_XOR] = {"xor", LW_GEN_KIND_LOGIC, 2, 0, {0x07, 0x67}},
    [LW_GEN_SHR] = {"shr", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x08, 0x68}},
    [LW_GEN_SHL] = {"shl", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x09, 0x69}},
    [LW_GEN_ASR] = {"asr", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x0c, 0x6c}},
    [LW_GEN_ROL] = {"rol", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x00, 0x6f}},
    [LW_GEN_ROR] = {"ror", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x00, 0x6e}},
    [LW_GEN_CMP] = {"cmp", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x10, 0x70}},
    [LW_GEN_CMPN] = {"cmpn", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x11, 0x71}},
    [LW_GEN_BFREV] = {"bfrev", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x17, 0x77}},
    [LW_GEN_BFE] = {"bfe", LW_GEN_KIND_TERNARY, 3, 0, {0x18, 0x78}},
    [LW_GEN_BFI1] = {"bfi1", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x19, 0x79}},
    [LW_GEN_BFI2] = {"bfi2", LW_GEN_KIND_TERNARY, 3, 0, {0x1a, 0x7a}},
    [LW_GEN_ADD] = {"add", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x40, 0x40}},
    [LW_GEN_ADDC] = {"addc", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x4e, 0x4e}},
    [LW_GEN_SUBB] = {"subb", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x4f, 0x4f}},
    [LW_GEN_MUL] = {"mul", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x41, 0x41}},
    [LW_GEN_MAC] = {"mac", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x48, 0x48}},
    [LW_GEN_MACH] = {"mach", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x49, 0x49}},
    [LW_GEN_AVG] = {"avg", LW_GEN_KIND_ARITHMETIC, 2, 0, {0x42, 0x42}},
    [LW_GEN_MAD] = {"mad", LW_GEN_KIND_TERNARY, 3, 0, {0x5b, 0x5b}},
    [LW_GEN_MADM] = {"madm", LW_GEN_KIND_TERNARY, 3, 0, {0x5d, 0x00}},
    [LW_GEN_LRP] = {"lrp", LW_GEN_KIND_TERNARY, 3, 0, {0x5c, 0x00}},
    [LW_GEN_DP4A] = {"dp4a", LW_GEN_KIND_TERNARY, 3, 0, {0x00, 0x58}},
    [LW_GEN_MATH] = {"math", LW_GEN_KIND_MATH, 2, 0, {0x38, 0x38}},
    [LW_GEN_FRC] = {"frc", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x43, 0x43}},
    [LW_GEN_RNDU] = {"rndu", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x44, 0x44}},
    [LW_GEN_RNDD] = {"rndd", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x45, 0x45}},
    [LW_GEN_RNDE] = {"rnde", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x46, 0x46}},
    [LW_GEN_RNDZ] = {"rndz", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x47, 0x47}},
    [LW_GEN_LZD] = {"lzd", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x4a, 0x4a}},
    [LW_GEN_FBH] = {"fbh", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x4b, 0x4b}},
    [LW_GEN_FBL] = {"fbl", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x4c, 0x4c}},
    [LW_GEN_CBIT] = {"cbit", LW_GEN_KIND_ARITHMETIC, 1, 0, {0x4d, 0x4d}},
    [LW_GEN_JMPI] = {"jmpi", LW_GEN_KIND_BRANCH, 0, 1, {0x20, 0x20}},
    [LW_GEN_IF] = {"if", LW_GEN_KIND_BRANCH, 0, 2, {0x22, 0x22}},
    [LW_GEN_ELSE] = {"else", LW_GEN_KIND_BRANCH, 0, 2, {0x24, 0x24}},
    [LW_GEN_ENDIF] = {"endif", LW_GEN_KIND_BRANCH, 0, 1, {0x25, 0x25}},
    [LW_GEN_WHILE] = {"while", LW_GEN_KIND_BRANCH, 0, 1, {0x27, 0x27}},
    [LW_GEN_BREAK] = {"break", LW_GEN_KIND_BRANCH, 0, 2, {0x28, 0x28}},
    [LW_GEN_CONT] = {"cont", LW_GEN_KIND_BRANCH, 0, 2, {0x29, 0x29}},
    [LW_GEN_GOTO] = {"goto", LW_GEN_KIND_BRANCH, 0, 2, {0x2e, 0x2e}},
    [LW_GEN_JOIN] = {"join", LW_GEN_KIND_BRANCH, 0, 1, {0x2f, 0x2f}},
    [LW_GEN_CALL] = {"call", LW_GEN_KIND_BRANCH, 0, 1, {0x2c, 0x2c}},
    [LW_GEN_RET] = {"ret", LW_GEN_KIND_BRANCH, 1, 0, {0x2d, 0x2d}},
    [LW_GEN_SEND] = {"send", LW_GEN_KIND_SEND, 2, 0, {0x31, 0x31}},
    [LW_GEN_WAIT] = {"wait", LW_GEN_KIND_OTHER, 1, 0, {0x30, 0x00}},
    [LW_GEN_SYNC] = {"sync", LW_GEN_KIND_OTHER, 1, 0, {0x00, 0x01}},
    [LW_GEN_NOP] = {"nop", LW_GEN_KIND_OTHER, 0, 0, {0x7e, 0x60}},
};

unsigned lw_gen_get_source_count(const lw_gen_instruction *instruction)
{
    if (instruction->opcode == LW_GEN_MATH) {
        unsigned function = instruction->function;
        return function >= LW_GEN_MATH_FDIV && function <= LW_GEN_MATH_INVM ? 2 : 1;
    }
    if (instruction->opcode == LW_GEN_SEND)
        return instruction->sources[1].file == LW_GEN_GRF ? 2 : 1;
    return lw_gen_opcodes[instruction->opcode].source_count;
}

#define NAME(names, value) ((size_t)(value) < G_N_ELEMENTS(names) ? (names)[value] : nullptr)

const char *lw_gen_get_type_name(lw_gen_type type)
{
    static const char *const names[] = {"ud", "d",  "uw", "w",  "ub", "b", "uq",
                                        "q",  "hf", "f",  "df", "uv", "v", "vf"};
    return NAME(names, type);
}

const char *lw_gen_get_condition_name(lw_gen_condition condition)
{
    static const char *const names[] = {"",   "eq", "ne",    "gt", "ge",
                                        "lt", "le", nullptr, "ov", "un"};
    return NAME(names, condition);
}

const char *lw_gen_get_predicate_name(lw_gen_predicate predicate)
{
    static const char *const names[] = {
        "", "", [LW_GEN_ANY8] = ".any8h", ".all8h", ".any16h", ".all16h", ".any32h", ".all32h"};
    return NAME(names, predicate);
}

const char *lw_gen_get_math_name(lw_gen_math_function function)
{
    static const char *const names[] = {nullptr, "inv",  "log",   "exp",  "sqt", "rsqt",
                                        "sin",   "cos",  nullptr, "fdiv", "pow", "idiv",
                                        "iqot",  "irem", "invm",  "rsqtm"};
    return NAME(names, function);
}

const char *lw_gen_get_sync_name(lw_gen_sync_function function)
{
    static const char *const names[] = {"nop", nullptr, "allrd", "allwr",
                                        [LW_GEN_SYNC_BAR] = "bar"};
    return NAME(names, function);
}

const char *lw_gen_get_arf_name(unsigned number)
{
    static const char *const names[] = {
        [LW_GEN_NULL] = "null",
        [LW_GEN_ADDRESS] = "a0",
        [LW_GEN_ACCUMULATOR] = "acc0",
        [LW_GEN_ACCUMULATOR + 1] = "acc1",
        [LW_GEN_FLAG] = "f0",
        [LW_GEN_FLAG + 1] = "f1",
        [LW_GEN_CHANNEL_ENABLE] = "ce",
        [LW_GEN_STATE] = "sr0",
        [LW_GEN_CONTROL] = "cr0",
        [LW_GEN_NOTIFICATION] = "n0",
        [LW_GEN_INSTRUCTION_POINTER] = "ip",
    };
    return NAME(names, number);
}
