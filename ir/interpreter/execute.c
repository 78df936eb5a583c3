/* Executes one work-item. This file defines the semantics of the opcodes that ir/evaluate.c does
 * not. */
#include "ir/interpreter/machine.h"

#include <lanewise/text.h>

#include <inttypes.h>
#include <string.h>

static void copy_registers(uint64_t *destination, const uint64_t *from, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        destination[i] = from[i];
}

static void run_elementwise(const lw_decoded_instruction *decoded, uint64_t *registers)
{
    const uint64_t *a = registers + decoded->operands[0], *b = registers + decoded->operands[1];
    const uint64_t *c = registers + decoded->operands[2];
    /* A select may have one condition for all elements. */
    unsigned stride = decoded->count > 1 && lw_is_vector(lw_operand(decoded->source, 0)->type);
    for (unsigned i = 0; i < decoded->count; i++)
        registers[decoded->result + i] = lw_evaluate(decoded->operation, a[i * stride], b[i], c[i]);
}

static void run_clip(const lw_decoded_instruction *decoded, uint64_t *registers)
{
    uint64_t operands[5];
    for (unsigned i = 0; i < G_N_ELEMENTS(operands); i++)
        operands[i] = registers[decoded->operands[i]];
    registers[decoded->result] = lw_evaluate_clip(operands);
}

static uint64_t evaluate_query(const lw_interpreter *interpreter, const lw_work_item *item,
                               const lw_instruction *query)
{
    const lw_grid *grid = &interpreter->grid;
    uint64_t dimension = query->immediate.dimension;
    switch (query->opcode) {
    case LW_OP_GLOBAL_ID:
        return grid->global_offset[dimension] +
               interpreter->group_id[dimension] * grid->local_size[dimension] +
               item->local_id[dimension];
    case LW_OP_LOCAL_ID:
        return item->local_id[dimension];
    case LW_OP_GROUP_ID:
        return interpreter->group_id[dimension];
    case LW_OP_GLOBAL_SIZE:
        return grid->global_size[dimension];
    case LW_OP_LOCAL_SIZE:
        return grid->local_size[dimension];
    case LW_OP_GROUP_COUNT:
        return grid->group_count[dimension];
    case LW_OP_GLOBAL_OFFSET:
        return grid->global_offset[dimension];
    case LW_OP_LANE:
        return 0;
    default:
        return grid->dimensions;
    }
}

static bool check_in_kernel(lw_interpreter *interpreter)
{
    return interpreter->grid.dimensions || lw_fail(&interpreter->failure, LW_ERROR_FAULT,
                                                   "there are no work-items outside a kernel");
}

static void run_data_movement(const lw_module *module, const lw_decoded_instruction *decoded,
                              uint64_t *registers)
{
    const lw_instruction *source = decoded->source;
    lw_type source_type = lw_operand(source, 0)->type;
    uint64_t *result = registers + decoded->result;
    const uint64_t *a = registers + decoded->operands[0], *b = registers + decoded->operands[1];
    if (source->opcode == LW_OP_BITCAST) {
        uint8_t bytes[LW_MAX_ELEMENTS * sizeof(uint64_t)];
        lw_pack_value(module, source_type, a, bytes);
        lw_unpack_value(module, source->type, bytes, result);
        return;
    }
    for (unsigned i = 0; i < decoded->count; i++) {
        if (source->opcode == LW_OP_VECTOR)
            result[i] = registers[decoded->operands[i]];
        else if (source->opcode == LW_OP_EXTRACT)
            result[i] = *b < lw_element_count(source_type) ? a[*b] : 0;
        else if (source->opcode == LW_OP_INSERT)
            result[i] = registers[decoded->operands[2]] == i ? *b : a[i];
        else if (source->opcode == LW_OP_SWIZZLE)
            result[i] = a[lw_swizzle_source(source->immediate.pattern, i)];
        else
            result[i] = source->immediate.mask >> i & 1 ? b[i] : a[i];
    }
}

/* `bytes` is the translation of `address`. */
static void write_memory(lw_interpreter *interpreter, uint64_t address, uint8_t *bytes,
                         const uint8_t *from, uint64_t size)
{
    bool is_stack = address - interpreter->stack_start < interpreter->stack_size;
    if (!is_stack)
        lw_observe_write(&interpreter->cycle_detector, bytes, from, size);
    memmove(bytes, from, size);
}

static bool run_copy(lw_interpreter *interpreter, lw_work_item *item,
                     const lw_decoded_instruction *decoded, const uint64_t *registers)
{
    uint64_t size = registers[decoded->operands[2]];
    uint32_t alignment = decoded->source->immediate.memory.alignment;
    if (!size)
        return true;
    uint8_t *destination =
        lw_access_memory(interpreter, item, registers[decoded->operands[0]], size, alignment, true);
    const uint8_t *from = destination
                              ? lw_access_memory(interpreter, item, registers[decoded->operands[1]],
                                                 size, alignment, false)
                              : nullptr;
    if (from)
        write_memory(interpreter, registers[decoded->operands[0]], destination, from, size);
    return from;
}

static bool run_access(lw_interpreter *interpreter, lw_work_item *item,
                       const lw_decoded_instruction *decoded, uint64_t *registers)
{
    const lw_instruction *source = decoded->source;
    lw_opcode opcode = source->opcode;
    lw_type type = opcode == LW_OP_STORE ? lw_operand(source, 1)->type : source->type;
    unsigned size = lw_type_size(interpreter->module, type), alignment = size;
    uint64_t address = registers[decoded->operands[0]];
    if (lw_predicate_of(source) && !registers[decoded->operands[source->operand_count - 1]])
        return true;
    if (opcode == LW_OP_LOAD || opcode == LW_OP_STORE) {
        alignment = source->immediate.memory.alignment;
    } else if (opcode == LW_OP_PUSHED) {
        address += source->immediate.byte_offset;
        alignment = 1;
    }
    bool is_write = lw_has_property(source, LW_WRITES_MEMORY);
    uint8_t *bytes = lw_access_memory(interpreter, item, address, size, alignment, is_write);
    if (!bytes)
        return false;

    uint64_t *old_value = registers + decoded->result, combined;
    const uint64_t *new_value = registers + decoded->operands[1];
    if (opcode != LW_OP_STORE)
        lw_unpack_value(interpreter->module, type, bytes, old_value);
    if (opcode == LW_OP_ATOMIC) {
        combined = lw_evaluate_atomic(source->immediate.atomic, type, *old_value, *new_value);
        new_value = &combined;
    } else if (opcode == LW_OP_COMPARE_EXCHANGE) {
        new_value = *old_value == *new_value ? registers + decoded->operands[2] : old_value;
    }
    if (is_write) {
        uint8_t packed[LW_MAX_ELEMENTS * sizeof(uint64_t)];
        lw_pack_value(interpreter->module, type, new_value, packed);
        write_memory(interpreter, address, bytes, packed, size);
    }
    return true;
}

/* The number of vectors of work-items in a work-group, as in lw_cpu_scratch_size. */
static uint64_t count_vectors(const lw_interpreter *interpreter, const lw_function *kernel)
{
    unsigned width = kernel->plan.layout == LW_LAYOUT_ITEMS ? MAX(kernel->plan.width, 1) : 1;
    uint64_t row_size = MAX(interpreter->grid.local_size[kernel->plan.dimension], 1);
    return interpreter->grid.group_size / row_size * ((row_size + width - 1) / width);
}

/* Executes an instruction that falls through to the next one. */
static bool run_non_branching(lw_interpreter *interpreter, lw_work_item *item,
                              const lw_decoded_instruction *decoded, uint64_t *registers)
{
    const lw_instruction *source = decoded->source;
    switch (lw_opcodes[source->opcode].signature) {
    case LW_SIGNATURE_WORK_ITEM:
    case LW_SIGNATURE_QUERY:
        registers[decoded->result] = evaluate_query(interpreter, item, source) &
                                     (source->type == LW_I32 ? UINT32_MAX : UINT64_MAX);
        return check_in_kernel(interpreter);
    case LW_SIGNATURE_BALLOT:
    case LW_SIGNATURE_READ_LANE:
        registers[decoded->result] = registers[decoded->operands[0]];
        return true;
    case LW_SIGNATURE_STACK_SLOT:
        registers[decoded->result] =
            lw_push_stack_object(interpreter, item, source,
                                 source->immediate.memory.size *
                                     (source->opcode == LW_OP_CHUNK_RECORDS
                                          ? count_vectors(interpreter, source->block->function)
                                          : 1),
                                 source->immediate.memory.alignment);
        return registers[decoded->result];
    case LW_SIGNATURE_PUSHED:
    case LW_SIGNATURE_LOAD:
    case LW_SIGNATURE_STORE:
    case LW_SIGNATURE_ATOMIC:
    case LW_SIGNATURE_EXCHANGE:
        return run_access(interpreter, item, decoded, registers);
    case LW_SIGNATURE_COPY:
        return run_copy(interpreter, item, decoded, registers);
    case LW_SIGNATURE_CLIP:
        run_clip(decoded, registers);
        return true;
    case LW_SIGNATURE_FENCE:
        return true;
    case LW_SIGNATURE_UNREACHABLE:
        return lw_fail(&interpreter->failure, LW_ERROR_FAULT, "unreachable code was reached");
    default:
        run_data_movement(interpreter->module, decoded, registers);
        return true;
    }
}

bool lw_execute_instruction(lw_interpreter *interpreter, lw_work_item *item,
                            const lw_decoded_instruction *decoded, uint64_t *registers)
{
    if (!decoded->is_elementwise)
        return run_non_branching(interpreter, item, decoded, registers);
    run_elementwise(decoded, registers);
    return true;
}

bool lw_count_step(lw_interpreter *interpreter)
{
    if (G_UNLIKELY(interpreter->executed_count == interpreter->step_limit))
        return lw_fail(&interpreter->failure, LW_ERROR_FAULT,
                       "the step limit of %" PRIu64 " instructions is exceeded",
                       interpreter->step_limit);
    interpreter->executed_count++;
    return true;
}

/* Phis are a parallel copy: all read their operands before any is written. */
const lw_decoded_instruction *lw_take_edge(const lw_decoded_edge *edge, uint64_t *registers)
{
    const lw_decoded_instruction *phi;
    for (phi = edge->target; phi->operation.opcode == LW_OP_PHI; phi++)
        copy_registers(registers + phi->result + phi->count,
                       registers + phi->operands[edge->predecessor], phi->count);
    for (phi = edge->target; phi->operation.opcode == LW_OP_PHI; phi++)
        copy_registers(registers + phi->result, registers + phi->result + phi->count, phi->count);
    return phi;
}

unsigned lw_select_edge(const lw_decoded_instruction *decoded, const uint64_t *registers)
{
    if (decoded->operation.opcode == LW_OP_BRANCH)
        return !registers[decoded->operands[0]];
    for (unsigned i = 1; i < decoded->source->operand_count; i++)
        if (registers[decoded->operands[i]] == registers[decoded->operands[0]])
            return i;
    return 0;
}

void lw_report_execution(const lw_interpreter *interpreter, const lw_work_item *item,
                         const lw_decoded_instruction *decoded, uint64_t *registers)
{
    lw_execution_event event = {
        .instruction = decoded->source,
        .result = registers + decoded->result,
        .successor = decoded->edges ? lw_select_edge(decoded, registers) : 0,
        .group_id = interpreter->group_id,
        .local_id = item->local_id,
        .barrier_interval = interpreter->barrier_interval,
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(event.operands); i++)
        event.operands[i] = registers + decoded->operands[i];
    interpreter->hooks.after_instruction(&event, interpreter->hooks.data);
}

/* Work-items run sequentially, so nothing else can end a loop that waits on memory. */
static bool check_progress(lw_interpreter *interpreter, const lw_work_item *item)
{
    const lw_call_frame *top = &lw_list_last(&item->frames);
    lw_stack_object last = item->objects.count ? lw_list_last(&item->objects) : (lw_stack_object){};
    const lw_state_part state[] = {
        {item->frames.items, item->frames.count * sizeof *top},
        {item->registers, (top->first_register + top->code->register_count) * sizeof(uint64_t)},
        {item->stack, last.offset + last.size},
    };
    return !lw_has_state_repeated(&interpreter->cycle_detector, state, G_N_ELEMENTS(state)) ||
           lw_fail(&interpreter->failure, LW_ERROR_FAULT,
                   "deadlock: a loop repeats with no change to values or memory, and the "
                   "interpreter runs no other work-item meanwhile");
}

/* Runs the top frame up to a call, return, barrier or fault, which becomes its current
 * instruction. */
static bool run_frame(lw_interpreter *interpreter, lw_work_item *item, lw_call_frame *frame)
{
    uint64_t *registers = item->registers + frame->first_register;
    for (const lw_decoded_instruction *decoded = frame->decoded;;) {
        frame->decoded = decoded;
        lw_opcode opcode = decoded->operation.opcode;

        if (interpreter->executed_count == interpreter->cycle_detector.next_sample_step &&
            !check_progress(interpreter, item))
            return false;
        if (!lw_count_step(interpreter))
            return false;
        bool is_branch = opcode == LW_OP_JUMP || opcode == LW_OP_BRANCH || opcode == LW_OP_SWITCH;
        if (decoded->is_elementwise)
            run_elementwise(decoded, registers);
        else if (opcode == LW_OP_CALL || opcode == LW_OP_RETURN || opcode == LW_OP_BARRIER)
            return true;
        else if (!is_branch && !run_non_branching(interpreter, item, decoded, registers))
            return false;
        if (G_UNLIKELY(interpreter->hooks.after_instruction))
            lw_report_execution(interpreter, item, decoded, registers);
        decoded = is_branch
                      ? lw_take_edge(&decoded->edges[lw_select_edge(decoded, registers)], registers)
                      : decoded + 1;
    }
}

static bool enter_callee(lw_interpreter *interpreter, lw_work_item *item, lw_call_frame caller)
{
    const lw_function *callee = caller.decoded->source->immediate.callee;
    if (!callee->first_block)
        return lw_fail(&interpreter->failure, LW_ERROR_UNSUPPORTED, "@%s has no body",
                       callee->name);
    const lw_decoded_function **code = &interpreter->callees[callee->index];
    if (!*code)
        *code = lw_decode_function(interpreter, callee);
    uint64_t *registers = lw_push_call_frame(interpreter, item, *code);
    if (!registers)
        return false;
    for (unsigned i = 0; i < callee->parameters.count; i++)
        copy_registers(registers + (*code)->parameters[i],
                       item->registers + caller.first_register + caller.decoded->operands[i],
                       lw_element_count(callee->parameters.items[i].value->type));
    return lw_copy_by_value_arguments(interpreter, item);
}

static void leave_callee(lw_interpreter *interpreter, lw_work_item *item)
{
    lw_call_frame callee = lw_list_pop(&item->frames);
    uint64_t *result = interpreter->return_value;
    item->objects.count = callee.first_object;
    if (item->frames.count) {
        lw_call_frame *caller = &lw_list_last(&item->frames);
        result = item->registers + caller->first_register + caller->decoded++->result;
    }
    if (callee.decoded->source->operand_count)
        copy_registers(result,
                       item->registers + callee.first_register + callee.decoded->operands[0],
                       lw_element_count(callee.code->function->return_type));
}

bool lw_add_error_location(lw_interpreter *interpreter, const lw_work_item *item,
                           const lw_call_frame *frame)
{
    g_autoptr(GError) cause = g_steal_pointer(&interpreter->failure);
    g_autoptr(GString) work_item_text = g_string_new(nullptr);
    for (unsigned dimension = 0; dimension < interpreter->grid.dimensions; dimension++) {
        lw_instruction query = {.opcode = LW_OP_GLOBAL_ID, .immediate.dimension = dimension};
        g_string_append_printf(work_item_text, "%s%" PRIu64, dimension ? ", " : ", in work-item (",
                               evaluate_query(interpreter, item, &query));
    }
    const lw_function *function = frame->code->function;
    g_autofree char *quoted = lw_print_instruction(function, frame->decoded->source);
    return lw_fail_at(&interpreter->failure, cause->code, function, frame->decoded->source,
                      "%s%s%s\n  %s", cause->message, work_item_text->str,
                      work_item_text->len ? ")" : "", quoted);
}

bool lw_run_work_item(lw_interpreter *interpreter, lw_work_item *item)
{
    interpreter->cycle_detector = lw_make_cycle_detector(interpreter->executed_count);
    while (item->frames.count) {
        bool is_success = run_frame(interpreter, item, &lw_list_last(&item->frames));
        lw_call_frame frame = lw_list_last(&item->frames);
        lw_opcode opcode = frame.decoded->operation.opcode;
        if (is_success && opcode == LW_OP_RETURN)
            leave_callee(interpreter, item);
        else if (is_success && opcode == LW_OP_BARRIER && check_in_kernel(interpreter))
            return true;
        else if (interpreter->failure || !enter_callee(interpreter, item, frame))
            return lw_add_error_location(interpreter, item, &frame);
    }
    return true;
}
