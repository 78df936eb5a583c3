/* The state shared by the module parser and the function-body parser. */
#pragma once

#include "ir/hash_map.h"
#include "ir/text/lexer.h"

typedef struct {
    lw_lexer lexer;
    lw_module *module;
    lw_hash_map functions, globals; /* by name */
    uint64_t global_bytes, phi_operands;
} lw_parser;

/* Parses from the opening brace to the closing one. All functions and globals must be declared. */
void lw_parse_body(lw_parser *parser, lw_function *function);

/* Parses an `@name` and returns its entry in `table`, or null after an error. */
void *lw_parse_reference(lw_parser *parser, lw_hash_map *table);
