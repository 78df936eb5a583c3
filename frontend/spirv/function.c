/* Function bodies: blocks, terminators and phis.
 *
 * A first pass builds the control-flow graph. The second translates the blocks in reverse
 * postorder, so that their order in the module is irrelevant and only phis have forward
 * references. */
#include "frontend/spirv/reader.h"

#include "ir/bits.h"

#include <stdlib.h>

typedef struct {
    uint32_t offset;
    lw_block *block;
    lw_value *value; /* the phi, or for an aggregate the stack slot that predecessors store to */
} pending_phi;

typedef struct {
    lw_spirv_reader *reader;
    lw_function *function;
    const lw_spirv_type *return_type;
    uint32_t header_offset;          /* the word offset of the OpFunction */
    LW_LIST(uint32_t) label_offsets; /* word offsets, indexed by block id */
    LW_LIST(uint32_t) terminator_offsets;
    LW_LIST(pending_phi) phis;
    lw_arena *arena;
} function_context;

static void read_line(lw_spirv_reader *reader)
{
    lw_spirv_cursor *cursor = &reader->cursor;
    const char *file =
        lw_spirv_get_string(cursor->unit, cursor->unit->ids[lw_spirv_get_id(cursor, 1)].name);
    lw_reader_require(reader, file, "the file operand %%%u is not an OpString", cursor->words[1]);
    lw_location location = {lw_spirv_get_word(cursor, 2), lw_spirv_get_word(cursor, 3)};
    if (!location.line)
        return;
    cursor->file = g_str_has_prefix(file, "./") ? file + 2 : file;
    cursor->location = location;
    if (!reader->main_file)
        reader->main_file = cursor->file;
    /* IR locations refer to one file, so lines of included files appear only in the reader's
     * errors. */
    if (cursor->file == reader->main_file || g_str_equal(cursor->file, reader->main_file))
        reader->builder.location = location;
    if (!reader->builder.function->location.line)
        reader->builder.function->location = reader->builder.location;
}

static lw_block *get_label_block(const function_context *context, unsigned index)
{
    lw_spirv_reader *reader = context->reader;
    const lw_spirv_binding *binding = &reader->bindings[lw_spirv_get_id(&reader->cursor, index)];
    lw_reader_require(reader,
                      binding->function_serial == reader->function_serial &&
                          binding->kind == LW_BINDING_LABEL,
                      "%%%u is not a label of this function", reader->cursor.words[index]);
    return binding->block;
}

static bool is_terminator(SpvOp opcode)
{
    return opcode >= SpvOpBranch && opcode <= SpvOpUnreachable;
}

/* A case literal has one or two words, depending on the selector's type, which is needed before the
 * blocks are translated. */
static unsigned get_case_word_count(const function_context *context)
{
    lw_spirv_reader *reader = context->reader;
    uint32_t selector = lw_spirv_get_id(&reader->cursor, 1);
    const lw_spirv_type *type = reader->bindings[selector].type;
    if (reader->cursor.unit->ids[selector].definition) {
        lw_spirv_cursor constant = lw_spirv_get_definition(&reader->cursor, 1);
        type = lw_spirv_get_type(&constant, 1);
    }
    return type && type->size == 8 ? 2 : 1;
}

/* Records each value's type in advance for get_case_word_count. An instruction with a result has
 * its type and id as the first two operands. */
static void record_result_types(const function_context *context)
{
    lw_spirv_cursor cursor = context->reader->cursor;
    const lw_spirv_unit *unit = cursor.unit;
    for (SpvOp opcode = lw_spirv_seek(&cursor, context->header_offset); opcode != SpvOpFunctionEnd;
         opcode = lw_spirv_advance(&cursor)) {
        if (cursor.word_count < 3 || cursor.words[1] >= unit->bound ||
            cursor.words[2] >= unit->bound)
            continue;
        const lw_spirv_type *type = unit->ids[cursor.words[1]].type;
        lw_spirv_binding *binding = &context->reader->bindings[cursor.words[2]];
        if (type && binding->function_serial != context->reader->function_serial)
            binding->type = type;
    }
}

static void add_edge(const function_context *context, lw_block *block, unsigned index)
{
    lw_block *target = get_label_block(context, index);
    lw_reader_require(context->reader, target != context->function->first_block,
                      "the entry block cannot be a branch target");
    lw_add_edge(block, target);
}

static void add_edges(const function_context *context, lw_block *block)
{
    lw_spirv_cursor *cursor = &context->reader->cursor;
    SpvOp opcode = lw_spirv_seek(cursor, context->terminator_offsets.items[block->id]);
    if (opcode == SpvOpBranch) {
        add_edge(context, block, 1);
    } else if (opcode == SpvOpBranchConditional) {
        add_edge(context, block, 2);
        add_edge(context, block, 3);
    } else if (opcode == SpvOpSwitch) {
        unsigned stride = get_case_word_count(context) + 1;
        add_edge(context, block, 2);
        for (unsigned i = 3; i < cursor->word_count; i += stride)
            add_edge(context, block, i + stride - 1);
    }
}

/* The cursor is on the first label. */
static void find_blocks(function_context *context)
{
    lw_spirv_reader *reader = context->reader;
    lw_spirv_cursor *cursor = &reader->cursor;
    bool has_switch = false;
    for (SpvOp opcode = lw_spirv_get_opcode(cursor); opcode != SpvOpFunctionEnd;
         opcode = lw_spirv_advance_past_debug_lines(cursor)) {
        lw_reader_require(reader, opcode == SpvOpLabel, "a block must start with a label");
        const char *name =
            lw_spirv_get_string(cursor->unit, cursor->unit->ids[lw_spirv_get_id(cursor, 1)].name);
        lw_spirv_bind_id(reader, 1, LW_BINDING_LABEL)->block =
            lw_add_block(context->function, name);
        lw_list_push(context->arena, &context->label_offsets, lw_spirv_get_offset(cursor));
        while (!is_terminator(opcode = lw_spirv_advance(cursor)))
            lw_reader_require(reader, opcode != SpvOpLabel && opcode != SpvOpFunctionEnd,
                              "the preceding block has no terminator");
        lw_list_push(context->arena, &context->terminator_offsets, lw_spirv_get_offset(cursor));
        has_switch |= opcode == SpvOpSwitch;
    }
    if (has_switch)
        record_result_types(context);
    lw_for_each_block (block, context->function)
        add_edges(context, block);
    lw_remove_unreachable_blocks(context->function);
}

static int compare_cases(const void *first_case, const void *second_case)
{
    uint64_t left = (*(lw_value *const *)first_case)->immediate.bits;
    uint64_t right = (*(lw_value *const *)second_case)->immediate.bits;
    return (left > right) - (left < right);
}

static void read_switch(const function_context *context)
{
    lw_spirv_reader *reader = context->reader;
    lw_value *selector = lw_spirv_get_integer_operand(reader, 1);
    unsigned count = reader->builder.block->successors.count;
    unsigned stride = selector->type == LW_I64 ? 3 : 2;
    lw_reader_require(reader, reader->cursor.word_count == 3 + (count - 1) * stride,
                      "the case literals do not match the selector type %s",
                      lw_type_name(selector->type).text);
    lw_value **operands = lw_arena_new(context->arena, lw_value *, count);
    operands[0] = selector;
    for (unsigned i = 1; i < count; i++) {
        const uint32_t *words = reader->cursor.words + 3 + (i - 1) * stride;
        uint64_t bits = stride == 3 ? (uint64_t)words[1] << 32 | words[0] : words[0];
        operands[i] = lw_constant(context->function, selector->type,
                                  bits & lw_low_bits(lw_element_bits(selector->type)));
    }
    lw_build(&reader->builder,
             (lw_operation){.opcode = LW_OP_SWITCH, .operand_count = count, .operands = operands});
    qsort(operands + 1, count - 1, sizeof *operands, compare_cases);
    for (unsigned i = 2; i < count; i++)
        lw_reader_require(reader, operands[i] != operands[i - 1],
                          "the case value %" G_GUINT64_FORMAT " is duplicated",
                          operands[i]->immediate.bits);
}

static void read_return_value(const function_context *context)
{
    lw_spirv_reader *reader = context->reader;
    lw_value *value = lw_spirv_get_typed_operand(reader, 1, context->return_type);
    if (context->return_type->is_aggregate)
        lw_spirv_build_store(reader, context->function->parameters.items[0].value,
                             (lw_spirv_value){value, context->return_type}, 0, 0);
    lw_build_return(&reader->builder, context->return_type->is_aggregate ? nullptr : value);
}

static void read_terminator(const function_context *context, SpvOp opcode)
{
    lw_spirv_reader *reader = context->reader;
    lw_builder *builder = &reader->builder;
    if (opcode == SpvOpBranch) {
        lw_build(builder, (lw_operation){.opcode = LW_OP_JUMP});
    } else if (opcode == SpvOpBranchConditional) {
        lw_value *condition = lw_spirv_get_operand(reader, 1).value;
        lw_reader_require(reader, condition->type == LW_I1,
                          "the condition has type %s, expected bool",
                          lw_type_name(condition->type).text);
        lw_build(builder, (lw_operation){
                              .opcode = LW_OP_BRANCH, .operand_count = 1, .operands = &condition});
    } else if (opcode == SpvOpSwitch) {
        read_switch(context);
    } else if (opcode == SpvOpReturnValue) {
        read_return_value(context);
    } else if (opcode == SpvOpReturn) {
        lw_reader_require(reader, context->return_type->type == LW_VOID,
                          "a non-void function must return a value");
        lw_build_return(builder, nullptr);
    } else {
        lw_build_unreachable(builder);
    }
}

static void read_phi(function_context *context)
{
    lw_spirv_reader *reader = context->reader;
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    lw_block *block = reader->builder.block;
    lw_reader_require(reader, block->predecessors.count, "the entry block cannot have a phi");
    lw_value *value =
        type->is_aggregate ? lw_spirv_build_temporary(reader, type) : lw_add_phi(block, type->type);
    value->location = reader->builder.location;
    lw_list_push(context->arena, &context->phis,
                 (pending_phi){lw_spirv_get_offset(&reader->cursor), block, value});
    lw_spirv_define_result(
        reader, type, type->is_aggregate ? lw_spirv_build_load(reader, type, value, 0, 0) : value);
}

/* `operand_indices` is scratch space that maps a block id to the word index of its incoming value.
 * It is all zero on entry and on return. */
static void complete_phi(const function_context *context, pending_phi phi,
                         unsigned *operand_indices)
{
    lw_spirv_reader *reader = context->reader;
    lw_spirv_cursor *cursor = &reader->cursor;
    lw_spirv_seek(cursor, phi.offset);
    const lw_spirv_type *type = lw_spirv_get_result_type(reader);
    for (unsigned i = 3; i < cursor->word_count; i += 2)
        operand_indices[get_label_block(context, i + 1)->id] = i;

    for (unsigned i = 0; i < phi.block->predecessors.count; i++) {
        lw_block *predecessor = phi.block->predecessors.items[i];
        lw_reader_require(reader, operand_indices[predecessor->id],
                          "the phi has no incoming value for predecessor %u", i);
        if (reader->builder.before != predecessor->last)
            lw_move_before(&reader->builder, predecessor->last);
        lw_value *value =
            lw_spirv_get_typed_operand(reader, operand_indices[predecessor->id], type);
        if (type->is_aggregate)
            lw_spirv_build_store(reader, phi.value, (lw_spirv_value){value, type}, 0, 0);
        else
            lw_set_operand(phi.value, i, value);
    }
    for (unsigned i = 3; i < cursor->word_count; i += 2)
        operand_indices[get_label_block(context, i + 1)->id] = 0;
}

/* Reads only the unroll hint. clang's loops are unstructured, and the loop analysis finds them
 * itself. */
static void read_loop_merge(lw_spirv_reader *reader)
{
    const uint32_t controls_with_operands =
        SpvLoopControlDependencyLengthMask | SpvLoopControlMinIterationsMask |
        SpvLoopControlMaxIterationsMask | SpvLoopControlIterationMultipleMask |
        SpvLoopControlPeelCountMask;
    uint32_t control = lw_spirv_get_word(&reader->cursor, 3);
    lw_block *header = reader->builder.block;
    if (control & SpvLoopControlDontUnrollMask) {
        header->unroll = LW_UNROLL_NEVER;
    } else if (control & SpvLoopControlPartialCountMask) {
        uint32_t count = lw_spirv_get_word(
            &reader->cursor, 4 + __builtin_popcount(control & controls_with_operands));
        header->unroll = MIN(count, LW_UNROLL_FULLY);
    } else if (control & SpvLoopControlUnrollMask) {
        header->unroll = LW_UNROLL_FULLY;
    }
}

static void read_block(function_context *context, lw_block *block)
{
    lw_spirv_reader *reader = context->reader;
    lw_move_to_end(&reader->builder, block);
    lw_spirv_seek(&reader->cursor, context->label_offsets.items[block->id]);
    SpvOp opcode;
    while (!is_terminator(opcode = lw_spirv_advance(&reader->cursor))) {
        if (opcode == SpvOpLine)
            read_line(reader);
        else if (opcode == SpvOpPhi)
            read_phi(context);
        else if (opcode == SpvOpLoopMerge)
            read_loop_merge(reader);
        else
            lw_spirv_read_instruction(reader, opcode);
    }
    read_terminator(context, opcode);
}

static void define_parameters(const function_context *context, lw_spirv_cursor header)
{
    lw_spirv_reader *reader = context->reader;
    lw_function *function = context->function;
    reader->cursor = header;
    lw_move_to_end(&reader->builder, function->first_block);
    for (unsigned i = context->return_type->is_aggregate;
         lw_spirv_advance_past_debug_lines(&reader->cursor) == SpvOpFunctionParameter; i++) {
        lw_reader_require(reader, i < function->parameters.count,
                          "parameter %u is not a parameter of the entry point", i);
        lw_spirv_define_result(reader, lw_spirv_get_result_type(reader),
                               function->parameters.items[i].value);
    }
}

void lw_spirv_read_body(lw_spirv_reader *reader, lw_function *function)
{
    lw_spirv_cursor header = reader->cursor;
    function_context context = {reader, function, lw_spirv_get_return_type(&header),
                                lw_spirv_get_offset(&header), .arena = &reader->arena};
    lw_reader_require(reader, !function->is_kernel || context.return_type->type == LW_VOID,
                      "a kernel cannot return a value");
    reader->function_serial++;
    lw_builder_clear(&reader->builder);
    reader->builder = lw_builder_for(function);

    while (lw_spirv_advance_past_debug_lines(&reader->cursor) == SpvOpFunctionParameter)
        continue;
    find_blocks(&context);
    define_parameters(&context, header);
    for (unsigned i = 0; i < function->order.count; i++)
        read_block(&context, function->order.items[i]);

    unsigned *operand_indices = lw_arena_new(context.arena, unsigned, function->block_count);
    for (unsigned i = 0; i < context.phis.count; i++)
        complete_phi(&context, context.phis.items[i], operand_indices);
}
