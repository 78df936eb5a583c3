/* Initialisers (C17 6.7.9), flattened into a list of values and their offsets.
 *
 * A stack of cursors leads from the object in the innermost braces to the next subobject to
 * initialise. A designator rebuilds the stack, and omitted braces extend it. */
#include "frontend/c/parse/parser.h"

enum {
    MAX_RANGE_ENTRIES = 1 << 22 /* that GNU's [first ... last] may produce in all */
};

typedef struct {
    lw_c_type *type; /* an array, structure or union */
    uint64_t offset;
    uint64_t index; /* of the current element or member */
} cursor;

typedef struct {
    lw_c_parser *parser;
    lw_c_initialiser *result;
    LW_LIST(cursor) cursors;
} builder;

/* A subobject. */
typedef struct {
    lw_c_type *type;
    uint64_t offset;
    const lw_c_member *bit_field;
} target;

static uint64_t parse_braced(builder *self, target object);

static void add_entry(builder *self, target object, lw_c_expression *value)
{
    if (object.offset + lw_c_get_size(object.type) > LW_C_MAX_OBJECT_BYTES)
        lw_c_report_fatal(self->parser->context, LW_ERROR_LIMIT, self->parser->token.location,
                          "the array is larger than the limit of 1 GiB");
    if (!value || !lw_c_is_error(value))
        lw_list_push(&self->parser->context->arena, &self->result->entries,
                     (lw_c_initialiser_entry){(uint32_t)object.offset, object.type,
                                              object.bit_field, value});
}

static bool is_string_for(const lw_c_expression *value, const lw_c_type *type)
{
    return value->kind == LW_C_VARIABLE && value->variable->is_string &&
           type->kind == LW_C_TYPE_ARRAY && type->element->kind == LW_C_TYPE_INTEGER &&
           lw_c_get_size(type->element) == 1;
}

/* Initialises all of `object` with one expression. Returns the length of a string. */
static uint64_t add_value(builder *self, target object, lw_c_expression *value)
{
    lw_c_sema *sema = &self->parser->sema;
    if (!is_string_for(value, object.type)) {
        add_entry(self, object, lw_c_convert_implicitly(sema, value, object.type, "converting"));
        return 0;
    }
    if (value->type->count - 1 > object.type->count)
        lw_c_report_warning(sema->context, value->location, "the string is too long for the array");
    /* The entry covers the characters that fit, and the rest of the array stays zero. */
    if (self->result->may_overlap)
        add_entry(self, object, nullptr);
    object.type = lw_c_get_array(&sema->types, object.type->element,
                                 MIN(object.type->count, value->type->count));
    add_entry(self, object, value);
    return value->type->count;
}

static bool is_past_end(cursor *position)
{
    const lw_c_type *type = position->type->unqualified;
    if (type->kind == LW_C_TYPE_ARRAY)
        return position->index >= type->count;
    while (position->index < type->members.count &&
           type->members.items[position->index].is_bit_field &&
           !type->members.items[position->index].name)
        position->index++;
    return position->index >= type->members.count ||
           !type->members.items[position->index].type->unqualified->is_complete;
}

static target get_current_target(const builder *self)
{
    const cursor *position = &lw_list_last(&self->cursors);
    lw_c_type *type = position->type->unqualified;
    if (type->kind == LW_C_TYPE_ARRAY)
        return (target){type->element,
                        position->offset + position->index * lw_c_get_size(type->element), nullptr};
    const lw_c_member *member = &type->members.items[position->index];
    return (target){member->type, position->offset + member->offset,
                    member->is_bit_field ? member : nullptr};
}

static void push_cursor(builder *self, target aggregate)
{
    lw_list_push(&self->parser->context->arena, &self->cursors,
                 (cursor){aggregate.type, aggregate.offset, 0});
}

/* Moves to the next subobject, leaving the aggregates that are full, but not the one at `base`. */
static void advance_cursor(builder *self, uint32_t base)
{
    for (;; self->cursors.count--) {
        cursor *position = &lw_list_last(&self->cursors);
        position->index =
            position->type->kind == LW_C_TYPE_UNION ? UINT32_MAX : position->index + 1;
        if (!is_past_end(position) || self->cursors.count == base + 1)
            return;
    }
}

static bool reject_designator(builder *self, lw_c_location location, const char *problem)
{
    lw_c_report_error(self->parser->context, location, "the designator %s in '%s'", problem,
                      lw_c_quote_type(&self->parser->sema, lw_list_last(&self->cursors).type));
    lw_c_start_recovery(self->parser);
    return false;
}

static bool parse_member_designator(builder *self, lw_c_location location)
{
    const lw_c_identifier *name = lw_c_expect_identifier(self->parser);
    for (;; push_cursor(self, get_current_target(self))) {
        cursor *position = &lw_list_last(&self->cursors);
        const lw_c_member *member = name && lw_c_is_record(position->type)
                                        ? lw_c_find_member(position->type, name)
                                        : nullptr;
        if (!member || !member->type->unqualified->is_complete)
            return reject_designator(self, location, "names no member that can be initialised");
        position->index = (uint64_t)(member - position->type->unqualified->members.items);
        if (member->name)
            return true;
    }
}

/* `*repeat_count` is the number of further elements in a range. */
static bool parse_index_designator(builder *self, lw_c_location location, uint64_t *repeat_count)
{
    lw_c_parser *parser = self->parser;
    const lw_c_type *type = lw_list_last(&self->cursors).type;
    if (type->kind != LW_C_TYPE_ARRAY || !type->count)
        return reject_designator(self, location, "names no element");
    int64_t max = MIN(type->count, LW_C_MAX_OBJECT_BYTES) - 1;
    int64_t first = lw_c_parse_integer_constant(parser, "an array index", 0, max), last = first;
    if (lw_c_accept(parser, LW_C_TOKEN_ELLIPSIS))
        last = lw_c_parse_integer_constant(parser, "the end of a range", first, max);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_BRACKET);
    lw_list_last(&self->cursors).index = (uint64_t)first;
    *repeat_count = (uint64_t)(last - first);
    return true;
}

static bool starts_designator(const lw_c_parser *parser)
{
    return parser->token.kind == LW_C_TOKEN_DOT || parser->token.kind == LW_C_TOKEN_LEFT_BRACKET;
}

static bool parse_designators(builder *self, uint32_t base, uint64_t *repeat_count)
{
    lw_c_parser *parser = self->parser;
    self->result->may_overlap = true;
    self->cursors.count = base + 1;
    for (;;) {
        lw_c_location location = parser->token.location;
        bool is_member = parser->token.kind == LW_C_TOKEN_DOT;
        lw_c_advance(parser);
        if (!(is_member ? parse_member_designator(self, location)
                        : parse_index_designator(self, location, repeat_count)))
            return false;
        if (!starts_designator(parser))
            break;
        if (*repeat_count || !lw_c_is_aggregate(get_current_target(self).type))
            return reject_designator(self, parser->token.location, "cannot select a part here");
        push_cursor(self, get_current_target(self));
    }
    lw_c_expect(parser, LW_C_TOKEN_ASSIGN);
    return true;
}

/* Copies the entries from `first_entry` on to the further elements of a range. */
static void repeat_entries(builder *self, uint32_t first_entry, uint32_t level,
                           uint64_t repeat_count)
{
    cursor *position = &self->cursors.items[level];
    uint32_t count = self->result->entries.count - first_entry;
    if (repeat_count * count + first_entry > MAX_RANGE_ENTRIES)
        lw_c_report_fatal(self->parser->context, LW_ERROR_LIMIT, self->parser->token.location,
                          "range designators exceed the limit of %u values", MAX_RANGE_ENTRIES);
    uint64_t stride = lw_c_get_size(position->type->element);
    for (uint64_t i = 0; i < repeat_count * count; i++) {
        lw_c_initialiser_entry entry = self->result->entries.items[first_entry + i];
        add_entry(self, (target){entry.type, entry.offset + stride, entry.bit_field}, entry.value);
    }
    position->index += repeat_count;
}

/* Without braces, a value initialises the first subobject that it can. */
static void add_unbraced_value(builder *self, lw_c_expression *value)
{
    target object = get_current_target(self);
    while (lw_c_is_aggregate(object.type) && !is_string_for(value, object.type) &&
           (object.type->kind == LW_C_TYPE_ARRAY ||
            object.type->unqualified != value->type->unqualified)) {
        push_cursor(self, object);
        if (is_past_end(&lw_list_last(&self->cursors))) {
            self->cursors.count--;
            break;
        }
        object = get_current_target(self);
    }
    add_value(self, object, value);
}

static void skip_excess_element(builder *self)
{
    lw_c_parser *parser = self->parser;
    lw_c_report_warning(parser->context, parser->token.location,
                        "excess element in an initialiser");
    if (parser->token.kind == LW_C_TOKEN_LEFT_BRACE)
        lw_c_parse_initialiser(parser, &(lw_c_type *){parser->sema.types.error});
    else
        lw_c_parse_assignment(parser);
}

static bool has_next_element(lw_c_parser *parser)
{
    return lw_c_accept(parser, LW_C_TOKEN_COMMA) && parser->token.kind != LW_C_TOKEN_RIGHT_BRACE;
}

/* Returns the length that an array of unknown length gets. */
static uint64_t parse_elements(builder *self, target aggregate)
{
    lw_c_parser *parser = self->parser;
    uint32_t base = self->cursors.count;
    uint64_t length = 0;
    push_cursor(self, aggregate);
    do {
        uint64_t repeat_count = 0;
        if (starts_designator(parser) && !parse_designators(self, base, &repeat_count))
            break;
        if (is_past_end(&lw_list_last(&self->cursors))) {
            skip_excess_element(self);
            continue;
        }
        uint32_t first_entry = self->result->entries.count, level = self->cursors.count - 1;
        if (parser->token.kind == LW_C_TOKEN_LEFT_BRACE) {
            parse_braced(self, get_current_target(self));
        } else {
            lw_c_expression *value = lw_c_parse_assignment(parser);
            if (!length && is_string_for(value, aggregate.type)) { /* char text[] = {"..."} */
                length = add_value(self, aggregate, value);
                self->cursors.items[base].index = UINT32_MAX;
                continue;
            }
            add_unbraced_value(self, value);
        }
        if (repeat_count)
            repeat_entries(self, first_entry, level, repeat_count);
        length = MAX(length, self->cursors.items[base].index + 1);
        advance_cursor(self, base);
    } while (has_next_element(parser));
    self->cursors.count = base;
    return length;
}

static void parse_components(builder *self, target vector)
{
    lw_c_parser *parser = self->parser;
    lw_c_location location = parser->token.location;
    LW_LIST(lw_c_expression *) parts = {};
    do {
        lw_c_expression *part = lw_c_parse_assignment(parser);
        lw_list_push(&parser->context->arena, &parts, part);
    } while (has_next_element(parser));
    add_entry(
        self, vector,
        lw_c_build_vector(&parser->sema, vector.type, parts.items, parts.count, true, location));
}

static void parse_braced_scalar(builder *self, target scalar)
{
    if (self->parser->token.kind == LW_C_TOKEN_LEFT_BRACE)
        parse_braced(self, scalar);
    else
        add_value(self, scalar, lw_c_parse_assignment(self->parser));
    while (has_next_element(self->parser))
        skip_excess_element(self);
}

static uint64_t parse_braced(builder *self, target object)
{
    lw_c_parser *parser = self->parser;
    uint64_t length = 0;
    lw_c_enter_syntax(parser);
    lw_c_advance(parser);
    if (self->result->may_overlap && !object.bit_field)
        add_entry(self, object,
                  nullptr); /* these braces replace all earlier values for the object */
    if (parser->token.kind == LW_C_TOKEN_RIGHT_BRACE)
        length = 0;
    else if (lw_c_is_aggregate(object.type))
        length = parse_elements(self, object);
    else if (object.type->kind == LW_C_TYPE_VECTOR)
        parse_components(self, object);
    else if (object.type->kind != LW_C_TYPE_ERROR)
        parse_braced_scalar(self, object);
    else
        for (unsigned depth = parser->brace_depth;
             parser->token.kind != LW_C_TOKEN_END &&
             (parser->token.kind != LW_C_TOKEN_RIGHT_BRACE || parser->brace_depth > depth);)
            lw_c_advance(parser);
    lw_c_expect(parser, LW_C_TOKEN_RIGHT_BRACE);
    lw_c_leave_nesting(parser->context);
    return length;
}

lw_c_initialiser *lw_c_parse_initialiser(lw_c_parser *parser, lw_c_type **type)
{
    lw_c_location location = parser->token.location;
    if (!(*type)->unqualified->is_complete && (*type)->kind != LW_C_TYPE_ARRAY) {
        lw_c_report_error(parser->context, location, "cannot initialise the incomplete type '%s'",
                          lw_c_quote_type(&parser->sema, *type));
        *type = parser->sema.types.error;
    }
    builder self = {parser, .result = lw_c_new(parser->context, lw_c_initialiser)};
    target object = {.type = *type};
    uint64_t length = parser->token.kind == LW_C_TOKEN_LEFT_BRACE
                          ? parse_braced(&self, object)
                          : add_value(&self, object, lw_c_parse_assignment(parser));
    if (!(*type)->unqualified->is_complete)
        *type = lw_c_make_array_type(parser, (*type)->element, length, location);
    return self.result;
}
