/* The grammar that the parser and the printer share: the fields of each instruction, the keyword
 * tables, and the defaults. */
#pragma once

#include <lanewise/ir.h>

/* The fields that follow an instruction's opcode and flags. */
typedef enum {
    LW_FIELD_END,
    LW_FIELD_RESULT_TYPE,  /* either of these two is the instruction's stated type */
    LW_FIELD_OPERAND_TYPE, /* that of its LW_FIELD_VALUE operands */
    LW_FIELD_TO_TYPE,
    LW_FIELD_COMPARISON,
    LW_FIELD_ATOMIC,
    LW_FIELD_ALIGNMENT,
    LW_FIELD_SWIZZLE,
    LW_FIELD_MASK,
    LW_FIELD_FENCES,
    LW_FIELD_CALL,
    LW_FIELD_ELEMENTS,
    LW_FIELD_INCOMING,
    LW_FIELD_CASES,
    LW_FIELD_RETURN_VALUE,

    /* The following fields are separated by commas. */
    LW_FIELD_LABEL,
    LW_FIELD_NUMBER,
    LW_FIELD_SIZE,

    /* Each of the following fields is one operand. */
    LW_FIELD_VALUE,
    LW_FIELD_ELEMENT,
    LW_FIELD_CONDITION,
    LW_FIELD_POINTER,
    LW_FIELD_INDEX,
    LW_FIELD_BYTES,
} lw_field;

/* Each row ends in LW_FIELD_END. */
extern const uint8_t lw_syntax[LW_SIGNATURE_COUNT][7];

/* Returns the type of a literal in `field` that has no explicit type. */
lw_type lw_get_literal_type(const lw_module *module, lw_field field, lw_type stated_type);

/* A keyword table ends with a null `text`. */
typedef struct {
    const char *text;
    unsigned number;
} lw_keyword;

extern const lw_keyword lw_flag_keywords[], lw_form_keywords[], lw_fence_keywords[],
    lw_atomic_keywords[], lw_unroll_keywords[];
const lw_keyword *lw_get_comparison_keywords(lw_opcode opcode);

/* Returns null if `number` is not in the table. */
const char *lw_find_keyword_text(const lw_keyword *keywords, uint64_t number);

/* These return LW_VOID and LW_OP_COUNT for an unknown name. */
lw_type lw_type_from_name(const char *name);
lw_opcode lw_opcode_from_name(const char *name);

/* Of a global, a stack slot or a by-value parameter. */
uint32_t lw_get_default_object_alignment(uint64_t size);
/* Of an instruction with LW_FIELD_ALIGNMENT; `size` matters to a stack slot only. */
uint32_t lw_get_default_alignment(const lw_module *module, lw_opcode opcode, lw_type stated_type,
                                  uint32_t size);

static inline bool lw_is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '.' || character == '$';
}

/* These print and parse a scalar literal. Parsing fails if the number does not fit in `type`. */
void lw_append_literal(GString *text, lw_type type, uint64_t bits);
bool lw_parse_literal(const char *word, lw_type type, uint64_t *bits);
