/* Parses a function body. Names are resolved, and phis created, at the closing brace, when all
 * values and edges are known. */
#include "ir/bits.h"
#include "ir/text/parser.h"
#include "ir/text/shorthand.h"
#include "ir/text/spelling.h"
#include "ir/validate/validator.h"

enum {
    MAX_PHI_OPERANDS = 1 << 24, /* with parallel edges, a short text can need very many */
};

typedef struct {
    const char *name;
    lw_value *value;
    lw_block *block;
    lw_location first_use, definition;
    bool is_defined;
} symbol;

typedef struct {
    symbol *name; /* or else a literal */
    lw_value *literal;
    lw_type required_type; /* LW_VOID leaves it to the validator */
    lw_location location;
    const symbol *predecessor; /* in a phi */
} operand;

typedef struct {
    lw_opcode opcode;
    lw_type type, stated_type;
    uint8_t flags;
    lw_immediate immediate;
    lw_location location;
    lw_block *block;
    symbol *result;
    uint32_t first_operand, operand_count;
    lw_instruction *instruction;
} statement;

typedef struct {
    lw_parser *parser;
    lw_lexer *lexer;
    lw_function *function;
    lw_block *block;
    bool is_ps2;
    lw_hash_map values, labels;
    LW_LIST(symbol *) all_labels;
    LW_LIST(operand) operands;
    LW_LIST(statement) statements;
} body_parser;

static symbol *find_symbol(body_parser *self, lw_hash_map *table, const char *name,
                           lw_location location)
{
    symbol *found = lw_hash_map_lookup(table, name);
    if (found)
        return found;
    found = lw_arena_new(self->lexer->arena, symbol, 1);
    *found = (symbol){.name = name, .first_use = location};
    lw_hash_map_insert(table, name, found);
    if (table == &self->labels) {
        found->block = lw_add_block(self->function, name);
        lw_list_push(self->lexer->arena, &self->all_labels, found);
    }
    return found;
}

static symbol *define_symbol(body_parser *self, symbol *name, lw_location location)
{
    if (name->is_defined)
        lw_report_syntax_error(self->lexer, location, "%s%s is defined twice",
                               name->block ? "the label " : "%", name->name);
    name->is_defined = true;
    name->definition = location;
    return name;
}

static symbol *parse_label(body_parser *self)
{
    lw_location location = self->lexer->location;
    lw_token_kind kind = self->lexer->kind == LW_TOKEN_QUOTED ? LW_TOKEN_QUOTED : LW_TOKEN_WORD;
    return find_symbol(self, &self->labels, lw_expect_token(self->lexer, kind, "a label"),
                       location);
}

static symbol *parse_value_name(body_parser *self)
{
    lw_location location = self->lexer->location;
    const char *name = lw_expect_token(self->lexer, LW_TOKEN_VALUE, "a name with %");
    return find_symbol(self, &self->values, name, location);
}

void *lw_parse_reference(lw_parser *parser, lw_hash_map *table)
{
    lw_location location = parser->lexer.location;
    const char *kind = table == &parser->globals ? "global" : "function";
    const char *name = lw_expect_token(&parser->lexer, LW_TOKEN_GLOBAL, "a name with @");
    void *found = lw_hash_map_lookup(table, name);
    if (!found)
        lw_report_syntax_error(&parser->lexer, location, "there is no %s @%s", kind, name);
    return parser->lexer.failed ? nullptr : found;
}

static lw_value *parse_leaf(body_parser *self, lw_type type)
{
    if (self->lexer->kind == LW_TOKEN_GLOBAL) {
        lw_global *global = lw_parse_reference(self->parser, &self->parser->globals);
        return global ? lw_address(self->function, global) : nullptr;
    }
    if (lw_accept(self->lexer, "undefined"))
        return lw_undefined(self->function, type);
    bool is_32_bit_pointer = lw_is_pointer(type) && self->function->module->pointer_bits == 32;
    if (is_32_bit_pointer && !lw_token_is(self->lexer, "null"))
        return lw_constant(self->function, type, lw_expect_literal(self->lexer, LW_I32));
    uint64_t bits = lw_expect_literal(self->lexer, type);
    return self->lexer->failed ? nullptr : lw_constant(self->function, type, bits);
}

/* A scalar literal where a vector is expected is a splat. */
static lw_type get_literal_element_type(const lw_lexer *lexer, lw_type expected_type)
{
    return lw_token_is(lexer, "undefined") ? expected_type : lw_element_type(expected_type);
}

static void parse_operand(body_parser *self, lw_field field, lw_type stated_type, bool has_suffix)
{
    operand parsed = {.location = self->lexer->location};
    lw_type type = lw_get_literal_type(self->function->module, field, stated_type);
    if (field == LW_FIELD_VALUE || field == LW_FIELD_ELEMENT)
        parsed.required_type = type;
    else
        parsed.required_type = lw_accept_type(self->lexer);
    if (has_suffix)
        lw_split_token_at_dot(self->lexer);
    if (self->lexer->kind == LW_TOKEN_VALUE)
        parsed.name = parse_value_name(self);
    else
        parsed.literal =
            parse_leaf(self, get_literal_element_type(
                                 self->lexer, parsed.required_type ? parsed.required_type : type));
    lw_list_push(self->lexer->arena, &self->operands, parsed);
}

static void parse_value(body_parser *self, lw_type type)
{
    parse_operand(self, LW_FIELD_VALUE, type, false);
}

/* `.wzyx` or `.s0f`, as a swizzle's pattern. Returns the number of elements. */
static unsigned parse_elements(lw_lexer *lexer, uint64_t *pattern)
{
    unsigned count = 0;
    if (lexer->kind == LW_TOKEN_WORD && lw_parse_swizzle_pattern(lexer->text, pattern, &count))
        lw_advance_token(lexer);
    else
        lw_report_expected(lexer, "up to 16 elements, such as .xy or .s0f");
    return count;
}

static void parse_swizzle(lw_lexer *lexer, statement *swizzle)
{
    unsigned count = parse_elements(lexer, &swizzle->immediate.pattern);
    if (count)
        swizzle->type = lw_vector_type(lw_element_type(swizzle->stated_type), count);
    else
        lw_report_syntax_error(lexer, swizzle->location, "a swizzle takes at least one element");
}

static void parse_mask(lw_lexer *lexer, statement *blend)
{
    uint64_t pattern = 0;
    for (unsigned i = parse_elements(lexer, &pattern); i-- > 0;)
        blend->immediate.mask |= 1U << lw_swizzle_source(pattern, i);
}

static void parse_call(body_parser *self, statement *call)
{
    lw_lexer *lexer = self->lexer;
    call->type = lw_accept_type(lexer);
    lw_function *callee = lw_parse_reference(self->parser, &self->parser->functions);
    if (!callee)
        return;
    call->immediate.callee = callee;
    unsigned count = 0;
    lw_expect(lexer, "(");
    while (count < callee->parameters.count && !lw_token_is(lexer, ")") &&
           (!count || lw_accept(lexer, ",")))
        parse_value(self, callee->parameters.items[count++].value->type);
    if (count < callee->parameters.count || !lw_accept(lexer, ")"))
        lw_report_syntax_error(lexer, lexer->location, "@%s takes %u argument%s", callee->name,
                               callee->parameters.count, callee->parameters.count == 1 ? "" : "s");
}

static void parse_incoming(body_parser *self, lw_type type)
{
    if (lw_is_at_line_end(self->lexer))
        return;
    do {
        lw_expect(self->lexer, "[");
        const symbol *predecessor = parse_label(self);
        lw_expect(self->lexer, ":");
        parse_value(self, type);
        lw_list_last(&self->operands).predecessor = predecessor;
        lw_expect(self->lexer, "]");
    } while (lw_accept(self->lexer, ","));
}

static void parse_cases(body_parser *self, lw_type type)
{
    while (lw_accept(self->lexer, ",")) {
        lw_expect(self->lexer, "[");
        parse_value(self, type);
        lw_expect(self->lexer, ":");
        lw_add_edge(self->block, parse_label(self)->block);
        lw_expect(self->lexer, "]");
    }
}

static void parse_field(body_parser *self, statement *current, const uint8_t *field)
{
    lw_lexer *lexer = self->lexer;
    switch ((lw_field)*field) {
    case LW_FIELD_RESULT_TYPE:
        current->type = current->stated_type = lw_expect_type(lexer);
        break;
    case LW_FIELD_OPERAND_TYPE:
        current->stated_type = lw_expect_type(lexer);
        break;
    case LW_FIELD_TO_TYPE:
        lw_expect(lexer, "to");
        current->type = lw_expect_type(lexer);
        break;
    case LW_FIELD_COMPARISON:
        current->immediate.condition =
            lw_expect_keyword(lexer, lw_get_comparison_keywords(current->opcode));
        break;
    case LW_FIELD_ATOMIC:
        current->immediate.atomic = lw_expect_keyword(lexer, lw_atomic_keywords);
        break;
    case LW_FIELD_ALIGNMENT:
        current->immediate.memory.alignment = lw_parse_optional_alignment(
            lexer, lw_get_default_alignment(self->function->module, current->opcode,
                                            current->stated_type, current->immediate.memory.size));
        break;
    case LW_FIELD_SWIZZLE:
        parse_swizzle(lexer, current);
        break;
    case LW_FIELD_MASK:
        parse_mask(lexer, current);
        break;
    case LW_FIELD_FENCES:
        for (bool has_more = !lw_is_at_line_end(lexer); has_more; has_more = lw_accept(lexer, ","))
            current->immediate.fences |= lw_expect_keyword(lexer, lw_fence_keywords);
        break;
    case LW_FIELD_CALL:
        parse_call(self, current);
        break;
    case LW_FIELD_ELEMENTS:
        do
            parse_operand(self, LW_FIELD_ELEMENT, current->stated_type, false);
        while (lw_accept(lexer, ","));
        break;
    case LW_FIELD_INCOMING:
        parse_incoming(self, current->stated_type);
        break;
    case LW_FIELD_CASES:
        parse_cases(self, current->stated_type);
        break;
    case LW_FIELD_RETURN_VALUE:
        if (self->function->return_type)
            parse_value(self, self->function->return_type);
        break;
    case LW_FIELD_LABEL:
        lw_add_edge(self->block, parse_label(self)->block);
        break;
    case LW_FIELD_NUMBER:
        current->immediate.bits = lw_expect_number(lexer, 0, UINT32_MAX);
        break;
    case LW_FIELD_SIZE:
        current->immediate.memory.size = lw_expect_number(lexer, 0, UINT32_MAX);
        current->type = lw_pointer_type(LW_SPACE_PRIVATE);
        break;
    default:
        parse_operand(self, *field, current->stated_type,
                      field[1] == LW_FIELD_SWIZZLE || field[1] == LW_FIELD_MASK);
    }
}

static void parse_fields(body_parser *self, statement *current)
{
    bool in_list = false;
    for (const uint8_t *field = lw_syntax[lw_opcodes[current->opcode].signature]; *field; field++) {
        if (in_list && *field >= LW_FIELD_LABEL)
            lw_expect(self->lexer, ",");
        in_list |= *field >= LW_FIELD_LABEL;
        parse_field(self, current, field);
    }
    if (lw_accept(self->lexer, "if")) {
        current->flags |= LW_PREDICATED;
        parse_value(self, LW_I1);
    }
    unsigned count = lw_element_count(current->stated_type);
    if (current->opcode == LW_OP_COMPARE || current->opcode == LW_OP_FLOAT_COMPARE)
        current->type = lw_vector_type(LW_I1, count);
    else if (current->opcode == LW_OP_EXTRACT)
        current->type = lw_element_type(current->stated_type);
    else if (current->opcode == LW_OP_FLOAT_TO_FIXED || current->opcode == LW_OP_CLIP_FLAGS)
        current->type = lw_vector_type(LW_I32, count);
    else if (current->opcode == LW_OP_FIXED_TO_FLOAT)
        current->type = lw_vector_type(LW_F32, count);
    if (self->is_ps2 && lw_has_ps2_form(current->opcode, current->type, current->stated_type))
        current->flags = LW_PS2;
}

static void add_statement(body_parser *self, statement current)
{
    current.operand_count = self->operands.count - current.first_operand;
    lw_list_push(self->lexer->arena, &self->statements, current);
}

/* `into %old.xz` adds a second statement, a blend, which receives the result name. */
static statement parse_write_mask(body_parser *self, statement unmasked)
{
    lw_lexer *lexer = self->lexer;
    if (!lw_is_vector(unmasked.type) || unmasked.opcode == LW_OP_PHI)
        lw_report_syntax_error(lexer, unmasked.location,
                               "`into` requires a non-phi instruction with a vector result");
    statement blend = {.opcode = LW_OP_BLEND,
                       .type = unmasked.type,
                       .location = unmasked.location,
                       .block = unmasked.block,
                       .result = unmasked.result,
                       .first_operand = self->operands.count};
    unmasked.result = lw_arena_new(lexer->arena, symbol, 1);
    add_statement(self, unmasked);
    parse_operand(self, LW_FIELD_VALUE, unmasked.type, true);
    parse_mask(lexer, &blend);
    lw_list_push(lexer->arena, &self->operands, (operand){.name = unmasked.result});
    return blend;
}

static void parse_statement(body_parser *self)
{
    lw_lexer *lexer = self->lexer;
    statement current = {
        .location = lexer->location,
        .block = self->block,
        .first_operand = self->operands.count,
    };
    if (lexer->kind == LW_TOKEN_VALUE) {
        current.result = define_symbol(self, parse_value_name(self), current.location);
        lw_expect(lexer, "=");
    }
    current.opcode = lexer->kind == LW_TOKEN_WORD ? lw_opcode_from_name(lexer->text) : LW_OP_COUNT;
    if (current.opcode == LW_OP_COUNT ||
        lw_opcodes[current.opcode].signature == LW_SIGNATURE_LEAF) {
        const char *suggestion =
            lexer->kind == LW_TOKEN_WORD ? lw_suggest_opcode(lexer->text) : nullptr;
        if (suggestion)
            lw_report_syntax_error(lexer, lexer->location,
                                   "expected an opcode, not '%s'; did you mean '%s'?", lexer->text,
                                   suggestion);
        else
            lw_report_expected(lexer, current.result ? "an opcode" : "an opcode, a label or '}'");
        return;
    }
    lw_advance_token(lexer);
    for (const lw_keyword *flag; (flag = lw_accept_keyword(lexer, lw_flag_keywords));)
        current.flags |= flag->number;
    parse_fields(self, &current);
    if (current.result && !current.type)
        lw_report_syntax_error(lexer, current.location, "this %s has no result to name",
                               lw_opcodes[current.opcode].name);
    if (lw_accept(lexer, "into"))
        current = parse_write_mask(self, current);
    lw_expect_line_end(lexer);
    add_statement(self, current);
}

static void parse_block_header(body_parser *self)
{
    lw_lexer *lexer = self->lexer;
    lw_location location = lexer->location;
    lw_block *block = define_symbol(self, parse_label(self), location)->block;
    lw_expect(lexer, ":");
    block->is_cold = lw_accept(lexer, "cold");
    if (lw_accept(lexer, "unroll")) {
        const lw_keyword *hint = lw_accept_keyword(lexer, lw_unroll_keywords);
        block->unroll = hint ? hint->number : lw_expect_number(lexer, 2, LW_UNROLL_FULLY - 1);
    }
    lw_expect_line_end(lexer);
    if (self->block && !lexer->failed)
        lw_move_block_after(block, self->block);
    self->block = block;
}

static void create_instruction(body_parser *self, statement *current)
{
    unsigned count = current->operand_count;
    if (current->opcode == LW_OP_PHI) {
        count = current->block->predecessors.count;
        self->parser->phi_operands += count;
        if (self->parser->phi_operands > MAX_PHI_OPERANDS)
            lw_report_syntax_error(self->lexer, current->location,
                                   "the phis exceed the limit of %d operands", MAX_PHI_OPERANDS);
    }
    lw_instruction *instruction =
        lw_new_instruction(self->function, current->opcode, current->type, count);
    instruction->flags = current->flags;
    instruction->immediate = current->immediate;
    instruction->location = current->location;
    lw_insert(instruction, current->block, nullptr);
    current->instruction = instruction;
    if (current->result) {
        if (current->result->name)
            instruction->name = lw_arena_string(&self->function->arena, current->result->name);
        current->result->value = instruction;
    }
}

/* Expands a shorthand operand into an instruction before `user`. */
static lw_value *expand_shorthand(body_parser *self, const operand *parsed_operand,
                                  lw_instruction *user)
{
    if (!parsed_operand->name)
        return lw_expand_splat_shorthand(user, parsed_operand->literal,
                                         parsed_operand->required_type);
    const char *dot = strrchr(parsed_operand->name->name, '.');
    if (!dot)
        return nullptr;
    g_autofree char *base_name =
        g_strndup(parsed_operand->name->name, (size_t)(dot - parsed_operand->name->name));
    const symbol *source = lw_hash_map_lookup(&self->values, base_name);
    return source && source->value ? lw_expand_swizzle_shorthand(user, source->value, dot,
                                                                 parsed_operand->required_type)
                                   : nullptr;
}

/* A type that the defining instruction cannot have is an error of that instruction, not of its
 * uses. */
static void report_type_mismatch(body_parser *self, const operand *use, const lw_value *value)
{
    const char *allowed_types = value->block ? lw_find_violated_result_constraint(value) : nullptr;
    if (allowed_types)
        lw_report_syntax_error(self->lexer, value->location, "the result of %s must be %s, not %s",
                               lw_opcodes[value->opcode].name, allowed_types,
                               lw_type_name(value->type).text);
    else
        lw_report_syntax_error(
            self->lexer, use->location, "%s%s has type %s, but %s is needed here",
            use->name ? "%" : "@", use->name ? use->name->name : value->immediate.global->name,
            lw_type_name(value->type).text, lw_type_name(use->required_type).text);
}

static lw_value *resolve_operand(body_parser *self, const operand *parsed_operand,
                                 lw_instruction *user)
{
    lw_value *value = parsed_operand->name ? parsed_operand->name->value : parsed_operand->literal;
    if (!value || (!parsed_operand->name && lw_is_constant(value) &&
                   lw_is_vector(parsed_operand->required_type))) {
        if (parsed_operand->predecessor) /* a phi operand is used at the end of the predecessor */
            user = parsed_operand->predecessor->block->last;
        value = user ? expand_shorthand(self, parsed_operand, user) : nullptr;
    }
    if (!value && !parsed_operand->name)
        lw_report_syntax_error(self->lexer, parsed_operand->location,
                               "the predecessor of this phi operand is an empty block");
    else if (!value)
        lw_report_syntax_error(self->lexer, parsed_operand->location, "%%%s is not defined",
                               parsed_operand->name->name);
    else if (parsed_operand->required_type && value->type != parsed_operand->required_type)
        report_type_mismatch(self, parsed_operand, value);
    return value;
}

/* The text lists each predecessor once, in any order. `incoming` is all null on entry and on
 * return. */
static void resolve_phi(body_parser *self, const statement *phi, lw_value **incoming)
{
    const lw_block_list *predecessors = &phi->block->predecessors;
    const operand *entries =
        phi->operand_count ? &self->operands.items[phi->first_operand] : nullptr;
    for (unsigned i = 0; i < phi->operand_count; i++) {
        const symbol *from = entries[i].predecessor;
        if (incoming[from->block->id])
            lw_report_syntax_error(self->lexer, entries[i].location,
                                   "the phi lists the predecessor %s twice", from->name);
        incoming[from->block->id] = resolve_operand(self, &entries[i], phi->instruction);
    }
    for (unsigned i = 0; i < predecessors->count; i++) {
        const lw_block *from = predecessors->items[i];
        if (!incoming[from->id])
            lw_report_syntax_error(self->lexer, phi->location,
                                   "the phi has no incoming value from %s", from->name);
        lw_set_operand(phi->instruction, i, incoming[from->id]);
    }
    for (unsigned i = 0; i < predecessors->count; i++)
        incoming[predecessors->items[i]->id] = nullptr;
    for (unsigned i = 0; i < phi->operand_count; i++)
        if (incoming[entries[i].predecessor->block->id])
            lw_report_syntax_error(self->lexer, entries[i].location,
                                   "%s is not a predecessor of %s", entries[i].predecessor->name,
                                   phi->block->name);
}

static void resolve_body(body_parser *self)
{
    lw_lexer *lexer = self->lexer;
    for (unsigned i = 0; i < self->all_labels.count; i++) {
        const symbol *label = self->all_labels.items[i];
        if (!label->is_defined)
            lw_report_syntax_error(lexer, label->first_use, "there is no block %s", label->name);
    }
    for (unsigned i = 0; i < self->statements.count && !lexer->failed; i++)
        create_instruction(self, &self->statements.items[i]);

    lw_value **incoming = lw_arena_new(lexer->arena, lw_value *, self->function->block_count);
    for (unsigned i = 0; i < self->statements.count && !lexer->failed; i++) {
        const statement *current = &self->statements.items[i];
        if (current->opcode == LW_OP_PHI)
            resolve_phi(self, current, incoming);
        else
            for (unsigned k = 0; k < current->operand_count; k++)
                lw_set_operand(current->instruction, k,
                               resolve_operand(self,
                                               &self->operands.items[current->first_operand + k],
                                               current->instruction));
    }
}

/* The validator would find this too, but a block has no source location. */
static void check_terminators(body_parser *self)
{
    for (unsigned i = 0; i < self->all_labels.count; i++) {
        const symbol *label = self->all_labels.items[i];
        const lw_instruction *instruction = label->block->last;
        while (instruction && !lw_has_property(instruction, LW_TERMINATOR))
            instruction = instruction->previous;
        if (!instruction)
            lw_report_syntax_error(self->lexer, label->definition,
                                   "the block %s does not end in a terminator", label->name);
    }
}

void lw_parse_body(lw_parser *parser, lw_function *function)
{
    lw_lexer *lexer = &parser->lexer;
    body_parser self = {parser, lexer, function, .values = lw_create_string_map(lexer->arena),
                        .labels = lw_create_string_map(lexer->arena)};
    for (unsigned i = 0; i < function->parameters.count; i++) {
        lw_value *parameter = function->parameters.items[i].value;
        symbol *name = find_symbol(&self, &self.values, parameter->name, parameter->location);
        define_symbol(&self, name, parameter->location)->value = parameter;
    }

    self.is_ps2 = lw_accept(lexer, "ps2");
    lw_expect(lexer, "{");
    lw_expect_line_end(lexer);
    if (!lw_is_followed_by_colon(lexer))
        lw_report_expected(lexer, "a label such as 'entry:'");
    while (!lexer->failed && !lw_accept(lexer, "}")) {
        if (lw_is_followed_by_colon(lexer))
            parse_block_header(&self);
        else
            parse_statement(&self);
    }
    resolve_body(&self);
    check_terminators(&self);
}
