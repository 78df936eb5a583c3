/* Spelling correction, by known aliases and by Levenshtein distance. */
#include "ir/text/spelling.h"

#include <lanewise/opcode.h>

#include <string.h>

enum {
    MAX_WORD_LENGTH = 64
};

static char normalise_character(char character)
{
    return character == '-' ? '_' : g_ascii_tolower(character);
}

static unsigned compute_edit_distance(const char *word, size_t length, const char *candidate)
{
    unsigned row[MAX_WORD_LENGTH + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *candidate; candidate++) {
        unsigned diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            unsigned substitution =
                diagonal + (normalise_character(word[i - 1]) != normalise_character(*candidate));
            diagonal = row[i];
            row[i] = MIN(substitution, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

void lw_consider_candidate(lw_spelling_search *search, const char *candidate, const char *aliases)
{
    size_t length = strlen(search->word);
    if (length > MAX_WORD_LENGTH)
        return;
    g_auto(GStrv) alias_list = g_strsplit(aliases ? aliases : "", " ", -1);
    unsigned distance = g_strv_contains((const char *const *)alias_list, search->word)
                            ? 0
                            : compute_edit_distance(search->word, length, candidate);
    if (search->best ? distance < search->distance : distance <= (length + 1) / 3) {
        search->best = candidate;
        search->distance = distance;
    }
}

const char *lw_suggest_opcode(const char *word)
{
    /* LLVM's names. */
    static const char *const aliases[LW_OP_COUNT] = {
        [LW_OP_SUBTRACT] = "sub",
        [LW_OP_MULTIPLY] = "mul",
        [LW_OP_DIVIDE_SIGNED] = "sdiv",
        [LW_OP_DIVIDE_UNSIGNED] = "udiv",
        [LW_OP_REMAINDER_SIGNED] = "srem",
        [LW_OP_REMAINDER_UNSIGNED] = "urem",
        [LW_OP_MINIMUM_SIGNED] = "smin",
        [LW_OP_MINIMUM_UNSIGNED] = "umin",
        [LW_OP_MAXIMUM_SIGNED] = "smax",
        [LW_OP_MAXIMUM_UNSIGNED] = "umax",
        [LW_OP_SHIFT_LEFT] = "shl",
        [LW_OP_SHIFT_RIGHT] = "lshr",
        [LW_OP_SHIFT_RIGHT_SIGNED] = "ashr",
        [LW_OP_ABSOLUTE] = "abs",
        [LW_OP_COUNT_LEADING_ZEROS] = "ctlz",
        [LW_OP_COUNT_ONES] = "ctpop",
        [LW_OP_FLOAT_ADD] = "fadd",
        [LW_OP_FLOAT_SUBTRACT] = "fsub",
        [LW_OP_FLOAT_MULTIPLY] = "fmul",
        [LW_OP_FLOAT_DIVIDE] = "fdiv",
        [LW_OP_FLOAT_MULTIPLY_ADD] = "fma",
        [LW_OP_FLOAT_NEGATE] = "fneg",
        [LW_OP_FLOAT_ABSOLUTE] = "fabs",
        [LW_OP_SQUARE_ROOT] = "sqrt",
        [LW_OP_TRUNCATE] = "trunc",
        [LW_OP_ZERO_EXTEND] = "zext",
        [LW_OP_SIGN_EXTEND] = "sext",
        [LW_OP_FLOAT_CONVERT] = "fpext fptrunc",
        [LW_OP_SIGNED_TO_FLOAT] = "sitofp",
        [LW_OP_UNSIGNED_TO_FLOAT] = "uitofp",
        [LW_OP_FLOAT_TO_SIGNED] = "fptosi",
        [LW_OP_FLOAT_TO_UNSIGNED] = "fptoui",
        [LW_OP_POINTER_TO_INTEGER] = "ptrtoint",
        [LW_OP_INTEGER_TO_POINTER] = "inttoptr",
        [LW_OP_COMPARE] = "icmp",
        [LW_OP_FLOAT_COMPARE] = "fcmp",
        [LW_OP_OFFSET] = "getelementptr",
        [LW_OP_EXTRACT] = "extractelement",
        [LW_OP_INSERT] = "insertelement",
        [LW_OP_SWIZZLE] = "shufflevector",
        [LW_OP_STACK_SLOT] = "alloca",
        [LW_OP_COPY] = "memcpy",
        [LW_OP_ATOMIC] = "atomicrmw",
        [LW_OP_COMPARE_EXCHANGE] = "cmpxchg",
        [LW_OP_BRANCH] = "br",
        [LW_OP_RETURN] = "ret",
    };
    lw_spelling_search search = {.word = word};
    for (lw_opcode opcode = 0; opcode < LW_OP_COUNT; opcode++)
        if (lw_opcodes[opcode].signature != LW_SIGNATURE_LEAF)
            lw_consider_candidate(&search, lw_opcodes[opcode].name, aliases[opcode]);
    return search.best;
}
