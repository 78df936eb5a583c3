/* Prints functions. The validator's messages quote invalid instructions, so this assumes only that
 * the block and instruction lists are intact. */
#include "ir/memory.h"
#include "ir/text/marks.h"
#include "ir/text/names.h"
#include "ir/text/plan.h"
#include "ir/text/syntax.h"

#include <lanewise/text.h>

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const lw_function *function;
    GString *text;
    lw_arena arena;
    lw_names names;
    bool has_marks;
} printer;

static void clear_printer(printer *self)
{
    lw_arena_clear(&self->arena);
    if (self->text)
        g_string_free(self->text, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(printer, clear_printer)

static void start_printing(printer *self, const lw_function *function)
{
    *self = (printer){function, .text = g_string_new(nullptr)};
    self->names = lw_assign_names(function, &self->arena);
}

static char *finish_printing(printer *self)
{
    return g_string_free(g_steal_pointer(&self->text), false);
}

static void print_text(printer *self, const char *text)
{
    lw_reserve_text(self->text, 0);
    g_string_append(self->text, text);
}

static void print_type(printer *self, const char *prefix, lw_type type)
{
    print_text(self, prefix);
    print_text(self, lw_element_type(type) < LW_SCALAR_TYPE_COUNT ? lw_type_name(type).text : "?");
}

static void print_keyword(printer *self, const lw_keyword *keywords, uint64_t number)
{
    const char *word = lw_find_keyword_text(keywords, number);
    if (word)
        g_string_append_printf(self->text, " %s", word);
    else
        g_string_append_printf(self->text, " %" PRIu64, number);
}

static void print_keyword_set(printer *self, const lw_keyword *keywords, uint64_t set,
                              const char *prefix, const char *separator)
{
    for (; keywords->text; keywords++) {
        if (set & keywords->number) {
            print_text(self, prefix);
            print_text(self, keywords->text);
            prefix = separator;
        }
    }
}

static const lw_name *get_block_name(const printer *self, const lw_block *block)
{
    bool is_in_function = block && block->id < self->function->block_count &&
                          self->names.blocks[block->id].owner == block;
    return is_in_function ? &self->names.blocks[block->id] : nullptr;
}

static void print_name(printer *self, char mark, uint32_t id, const char *name)
{
    if (self->has_marks)
        g_string_append_printf(self->text, "%c%u%c", mark, id, LW_MARK_NAME);
    lw_append_name(self->text, mark == LW_MARK_VALUE ? "%" : "", name);
    if (self->has_marks)
        g_string_append_c(self->text, LW_MARK_END);
}

static void print_label(printer *self, const lw_block *block)
{
    const lw_name *name = get_block_name(self, block);
    if (name)
        print_name(self, LW_MARK_BLOCK, block->id, name->text);
    else
        print_text(self, "<no block>");
}

static void print_successor(printer *self, const lw_block *block, unsigned index)
{
    print_label(self, block && index < block->successors.count ? block->successors.items[index]
                                                               : nullptr);
}

static void print_value(printer *self, const lw_value *value)
{
    if (!value)
        print_text(self, "<missing>");
    else if (value->opcode == LW_OP_UNDEFINED)
        print_text(self, "undefined");
    else if (value->opcode == LW_OP_CONSTANT && value->type != LW_VOID)
        lw_append_literal(self->text, value->type, value->immediate.bits);
    else if (value->opcode == LW_OP_ADDRESS)
        lw_append_name(self->text, "@", value->immediate.global->name);
    else if (value->id < self->function->value_count &&
             self->names.values[value->id].owner == value)
        print_name(self, LW_MARK_VALUE, value->id, self->names.values[value->id].text);
    else
        g_string_append_printf(self->text, "<dangling %s>",
                               value->name ? value->name : lw_opcodes[value->opcode].name);
}

static const lw_value *get_operand_or_null(const lw_instruction *instruction, unsigned index)
{
    bool exists = index < instruction->operand_count && instruction->operands[index];
    return exists ? lw_operand(instruction, index) : nullptr;
}

static void print_operand(printer *self, const lw_value *value, lw_type literal_type)
{
    if (value && (value->opcode == LW_OP_CONSTANT || value->opcode == LW_OP_UNDEFINED) &&
        value->type != literal_type) {
        print_type(self, "", value->type);
        print_text(self, " ");
    }
    print_value(self, value);
}

static void print_elements(printer *self, lw_type source, uint64_t pattern, unsigned count)
{
    bool use_letters = count && lw_element_count(source) <= 4;
    for (unsigned i = 0; i < count; i++)
        use_letters &= lw_swizzle_source(pattern, i) < 4;
    print_text(self, use_letters ? "." : ".s");
    const char *alphabet = use_letters ? "xyzw" : "0123456789abcdef";
    for (unsigned i = 0; i < count; i++)
        g_string_append_c(self->text, alphabet[lw_swizzle_source(pattern, i)]);
}

static void print_mask(printer *self, const lw_instruction *blend)
{
    uint64_t pattern = 0;
    unsigned count = 0;
    for (uint64_t element = 0; element < LW_MAX_ELEMENTS; element++)
        if (blend->immediate.mask >> element & 1)
            pattern |= element << (4 * count++);
    print_elements(self, blend->type, pattern, count);
}

static void print_call(printer *self, const lw_instruction *call)
{
    const lw_function *callee = call->immediate.callee;
    if (call->type != LW_VOID)
        print_type(self, " ", call->type);
    lw_append_name(self->text, " @", callee ? callee->name : "");
    print_text(self, "(");
    for (unsigned i = 0; i < call->operand_count; i++) {
        bool is_declared = callee && i < callee->parameters.count;
        print_text(self, i ? ", " : "");
        print_operand(self, get_operand_or_null(call, i),
                      is_declared ? callee->parameters.items[i].value->type : LW_VOID);
    }
    print_text(self, ")");
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left, second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

/* Prints in block order, since parsing does not preserve the order of the edges. */
static void print_incoming(printer *self, const lw_instruction *phi)
{
    if (!phi->block)
        return;
    const lw_block_list *predecessors = &phi->block->predecessors;
    uint64_t *ranked_edges = lw_arena_new(&self->arena, uint64_t, predecessors->count);
    for (unsigned i = 0; i < predecessors->count; i++) {
        const lw_name *name = get_block_name(self, predecessors->items[i]);
        ranked_edges[i] = (uint64_t)(name ? name->order_index : UINT32_MAX) << 32 | i;
    }
    qsort(ranked_edges, predecessors->count, sizeof *ranked_edges, compare_numbers);
    for (unsigned i = 0; i < predecessors->count; i++) {
        if (i && ranked_edges[i] >> 32 == ranked_edges[i - 1] >> 32)
            continue;
        print_text(self, i ? ", [" : " [");
        print_label(self, predecessors->items[(uint32_t)ranked_edges[i]]);
        print_text(self, ": ");
        print_operand(self, get_operand_or_null(phi, (uint32_t)ranked_edges[i]), phi->type);
        print_text(self, "]");
    }
}

static void print_cases(printer *self, const lw_instruction *switch_instruction, lw_type type)
{
    for (unsigned i = 1; i < switch_instruction->operand_count; i++) {
        print_text(self, ", [");
        print_operand(self, get_operand_or_null(switch_instruction, i), type);
        print_text(self, ": ");
        print_successor(self, switch_instruction->block, i);
        print_text(self, "]");
    }
}

static void print_all_operands(printer *self, const lw_instruction *instruction, lw_type type)
{
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        print_text(self, i ? ", " : " ");
        print_operand(self, get_operand_or_null(instruction, i), type);
    }
}

static lw_type get_stated_type(const lw_instruction *instruction, const uint8_t *fields)
{
    if (fields[0] != LW_FIELD_OPERAND_TYPE && fields[1] != LW_FIELD_OPERAND_TYPE)
        return instruction->type;
    const lw_value *operand = get_operand_or_null(instruction, instruction->opcode == LW_OP_STORE);
    return operand ? operand->type : LW_VOID;
}

/* Prints a field that is not an item of the comma-separated list. */
static void print_field(printer *self, const lw_instruction *instruction, lw_field field,
                        lw_type stated)
{
    lw_immediate immediate = instruction->immediate;
    switch (field) {
    case LW_FIELD_TO_TYPE:
        print_type(self, " to ", instruction->type);
        break;
    case LW_FIELD_COMPARISON:
        print_keyword(self, lw_get_comparison_keywords(instruction->opcode), immediate.condition);
        break;
    case LW_FIELD_ATOMIC:
        print_keyword(self, lw_atomic_keywords, immediate.atomic);
        break;
    case LW_FIELD_ALIGNMENT:
        if (immediate.memory.alignment != lw_get_default_alignment(self->function->module,
                                                                   instruction->opcode, stated,
                                                                   immediate.memory.size))
            g_string_append_printf(self->text, " align %u", immediate.memory.alignment);
        break;
    case LW_FIELD_SWIZZLE:
        print_elements(self, stated, immediate.pattern,
                       MIN(lw_element_count(instruction->type), LW_MAX_ELEMENTS));
        break;
    case LW_FIELD_MASK:
        print_mask(self, instruction);
        break;
    case LW_FIELD_FENCES:
        print_keyword_set(self, lw_fence_keywords, immediate.fences, " ", ", ");
        break;
    case LW_FIELD_CALL:
        print_call(self, instruction);
        break;
    case LW_FIELD_ELEMENTS:
        print_all_operands(self, instruction, lw_element_type(stated));
        break;
    case LW_FIELD_INCOMING:
        print_incoming(self, instruction);
        break;
    case LW_FIELD_CASES:
        print_cases(self, instruction, stated);
        break;
    case LW_FIELD_RETURN_VALUE:
        print_all_operands(self, instruction, self->function->return_type);
        break;
    default:
        print_type(self, " ", stated);
    }
}

static void print_instruction(printer *self, const lw_instruction *instruction)
{
    if (instruction->type != LW_VOID) {
        print_value(self, instruction);
        print_text(self, " = ");
    }
    print_text(self, lw_opcodes[instruction->opcode].name);
    print_keyword_set(self, lw_flag_keywords, instruction->flags, " ", " ");

    const uint8_t *fields = lw_syntax[lw_opcodes[instruction->opcode].signature];
    lw_type stated = get_stated_type(instruction, fields);
    unsigned item_count = 0, operand_index = 0, label_index = 0;
    for (const uint8_t *field = fields; *field; field++) {
        if (*field < LW_FIELD_LABEL) {
            print_field(self, instruction, *field, stated);
            continue;
        }
        print_text(self, item_count++ ? ", " : " ");
        if (*field == LW_FIELD_LABEL)
            print_successor(self, instruction->block, label_index++);
        else if (*field == LW_FIELD_NUMBER)
            g_string_append_printf(self->text, "%" PRIu64, instruction->immediate.bits);
        else if (*field == LW_FIELD_SIZE)
            g_string_append_printf(self->text, "%u", instruction->immediate.memory.size);
        else
            print_operand(self, get_operand_or_null(instruction, operand_index++),
                          lw_get_literal_type(self->function->module, *field, stated));
    }
    if (instruction->flags & LW_PREDICATED) {
        print_text(self, " if ");
        print_operand(self, get_operand_or_null(instruction, operand_index), LW_I1);
    }
}

static void print_members(printer *self, const lw_member_list *members)
{
    print_text(self, " members(");
    for (unsigned i = 0; i < members->count; i++) {
        print_type(self, i ? ", " : "", members->items[i].type);
        g_string_append_printf(self->text, " at %u", members->items[i].offset);
    }
    print_text(self, ")");
}

static void print_parameter(printer *self, const lw_parameter *parameter)
{
    uint32_t size = parameter->by_value_size;
    print_type(self, parameter->is_signed ? "signed " : "", parameter->value->type);
    print_text(self, parameter->is_restrict ? " restrict" : "");
    if (size)
        g_string_append_printf(self->text, " by_value %u", size);
    if (parameter->result_size)
        g_string_append_printf(self->text, " result %u", parameter->result_size);
    if (parameter->alignment != (size ? lw_get_default_object_alignment(size) : 0))
        g_string_append_printf(self->text, " align %u", parameter->alignment);
    if (parameter->has_members)
        print_members(self, &parameter->members);
    print_text(self, " ");
    print_value(self, parameter->value);
}

static void print_header(printer *self)
{
    const lw_function *function = self->function;
    print_text(self, function->is_internal ? "internal " : "");
    lw_append_name(self->text, function->is_kernel ? "kernel @" : "function @", function->name);
    print_text(self, "(");
    for (unsigned i = 0; i < function->parameters.count; i++) {
        print_text(self, i ? ", " : "");
        print_parameter(self, &function->parameters.items[i]);
    }
    print_text(self, ")");
    if (function->return_type != LW_VOID)
        print_type(self, function->returns_signed ? " -> signed " : " -> ", function->return_type);
    const uint32_t *size = function->required_local_size;
    if (size[0])
        g_string_append_printf(self->text, " local_size(%u, %u, %u)", size[0], size[1], size[2]);
    if (function->required_sub_group_size)
        g_string_append_printf(self->text, " sub_group_size(%u)",
                               function->required_sub_group_size);
    lw_append_plan_attributes(self->text, function);
    unsigned forms = self->has_marks ? 0 : function->forms;
    print_keyword_set(self, lw_form_keywords, forms, " forms(", ", ");
    print_text(self, forms ? ")" : "");
}

static char *print_function(const lw_function *function, bool has_marks)
{
    g_auto(printer) self;
    start_printing(&self, function);
    self.has_marks = has_marks;
    print_header(&self);
    print_text(&self, function->first_block ? " {\n" : "\n");
    lw_for_each_block (block, function) {
        print_label(&self, block);
        print_text(&self, block->is_cold ? ": cold" : ":");
        print_text(&self, block->unroll ? " unroll" : "");
        if (block->unroll)
            print_keyword(&self, lw_unroll_keywords, block->unroll);
        lw_for_each_instruction (instruction, block) {
            print_text(&self, "\n  ");
            print_instruction(&self, instruction);
        }
        print_text(&self, block->next ? "\n" : "\n}\n");
    }
    return finish_printing(&self);
}

char *lw_print_function(const lw_function *function)
{
    return print_function(function, false);
}

char *lw_print_marked_function(const lw_function *function)
{
    return print_function(function, true);
}

char *lw_print_value(const lw_function *function, const lw_value *value)
{
    g_auto(printer) self;
    start_printing(&self, function);
    print_value(&self, value);
    return finish_printing(&self);
}

char *lw_print_label(const lw_function *function, const lw_block *block)
{
    g_auto(printer) self;
    start_printing(&self, function);
    print_label(&self, block);
    return finish_printing(&self);
}

char *lw_print_instruction(const lw_function *function, const lw_instruction *instruction)
{
    g_auto(printer) self;
    start_printing(&self, function);
    print_instruction(&self, instruction);
    return finish_printing(&self);
}
