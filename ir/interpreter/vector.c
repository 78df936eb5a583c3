/* Executes a masked kernel on all lanes of a vector in lock step. This file defines the semantics
 * of the cross-lane operations; execute.c runs every other instruction for one lane after another.
 *
 * Each lane is an lw_work_item with its own registers. Masked kernels have no calls, so each has
 * one frame. */
#include "ir/bits.h"
#include "ir/interpreter/machine.h"

enum {
    PAGE_BYTES = 4096,
    DWORD_BYTES = 4,
};

typedef struct {
    lw_interpreter *interpreter;
    lw_work_item *lanes;
    unsigned lane_count;
    bool shares_stack, is_whole_group;
} vector_state;

static uint64_t get_operand(const vector_state *self, const lw_decoded_instruction *decoded,
                            unsigned lane, unsigned index)
{
    return self->lanes[lane].registers[decoded->operands[index]];
}

static uint64_t *get_result(const vector_state *self, const lw_decoded_instruction *decoded,
                            unsigned lane)
{
    return self->lanes[lane].registers + decoded->result;
}

static lw_work_item *get_stack_owner(const vector_state *self, unsigned lane)
{
    return &self->lanes[self->shares_stack ? 0 : lane];
}

static void broadcast_result(const vector_state *self, const lw_decoded_instruction *decoded,
                             const uint64_t *value)
{
    for (unsigned lane = 0; lane < self->lane_count; lane++)
        memmove(get_result(self, decoded, lane), value, decoded->count * sizeof *value);
}

/* Returns the first lane whose operand differs from that of lane 0, or else 0. */
static unsigned find_divergent_lane(const vector_state *self, const lw_decoded_instruction *decoded,
                                    unsigned index)
{
    for (unsigned lane = 1; lane < self->lane_count; lane++)
        if (get_operand(self, decoded, lane, index) != get_operand(self, decoded, 0, index))
            return lane;
    return 0;
}

static bool check_uniform(const vector_state *self, const lw_decoded_instruction *decoded,
                          unsigned index)
{
    unsigned lane = find_divergent_lane(self, decoded, index);
    return !lane ||
           lw_fail(&self->interpreter->failure, LW_ERROR_FAULT,
                   "operand %u must be uniform, but differs between lanes 0 and %u", index, lane);
}

static bool is_active(const vector_state *self, const lw_decoded_instruction *decoded,
                      unsigned lane)
{
    return !lw_predicate_of(decoded->source) ||
           get_operand(self, decoded, lane, decoded->source->operand_count - 1);
}

/* Executes the instruction in lane 0, and gives every lane its result. */
static bool run_once(const vector_state *self, const lw_decoded_instruction *decoded)
{
    for (unsigned i = 0; i < decoded->source->operand_count; i++)
        if (!check_uniform(self, decoded, i))
            return false;
    if (!lw_execute_instruction(self->interpreter, self->lanes, decoded, self->lanes->registers))
        return false;
    broadcast_result(self, decoded, get_result(self, decoded, 0));
    return true;
}

/* Lanes run in ascending order, so the highest active one wins a conflicting store. */
static bool run_each_lane(const vector_state *self, const lw_decoded_instruction *decoded)
{
    bool uses_stack = lw_has_property(decoded->source, LW_READS_MEMORY | LW_WRITES_MEMORY);
    for (unsigned lane = 0; lane < self->lane_count; lane++) {
        lw_work_item *item = uses_stack ? get_stack_owner(self, lane) : &self->lanes[lane];
        if (!lw_execute_instruction(self->interpreter, item, decoded, self->lanes[lane].registers))
            return false;
    }
    return true;
}

/* Returns null if the byte is out of bounds. */
static const uint8_t *probe_byte(const vector_state *self, uint64_t address)
{
    const uint8_t *byte = lw_access_memory(self->interpreter, self->lanes, address, 1, 1, false);
    g_clear_error(&self->interpreter->failure);
    return byte;
}

/* A work-group function may read out of bounds where that cannot fault: in the aligned dword around
 * a valid byte, or with elements narrower than a dword, on the page of a valid lane. */
static bool is_safe_speculation(const vector_state *self, const lw_decoded_instruction *load,
                                uint64_t address, unsigned size)
{
    if (size >= DWORD_BYTES) {
        bool has_valid_byte = false;
        for (unsigned i = 0; size == DWORD_BYTES && address % size == 0 && i < size; i++)
            has_valid_byte |= probe_byte(self, address + i) != nullptr;
        return has_valid_byte;
    }
    for (unsigned lane = 0; !lw_predicate_of(load->source) && lane < self->lane_count; lane++) {
        uint64_t other = get_operand(self, load, lane, 0);
        if (other / PAGE_BYTES == address / PAGE_BYTES &&
            other / PAGE_BYTES == (address + size - 1) / PAGE_BYTES && probe_byte(self, other))
            return true;
    }
    return false;
}

/* Retries a load that has faulted. The bytes that are out of bounds read as poison. */
static bool run_speculative_load(const vector_state *self, const lw_decoded_instruction *load,
                                 unsigned lane)
{
    lw_interpreter *interpreter = self->interpreter;
    g_autoptr(GError) fault = g_steal_pointer(&interpreter->failure);
    uint64_t address = get_operand(self, load, lane, 0);
    unsigned size = lw_type_size(interpreter->module, load->source->type);
    if (!self->is_whole_group || address % load->source->immediate.memory.alignment ||
        !is_safe_speculation(self, load, address, size)) {
        interpreter->failure = g_steal_pointer(&fault);
        return false;
    }
    uint8_t bytes[DWORD_BYTES];
    for (unsigned i = 0; i < size; i++) {
        const uint8_t *byte = probe_byte(self, address + i);
        bytes[i] = byte ? *byte : lw_get_poison_byte(interpreter);
    }
    lw_unpack_value(interpreter->module, load->source->type, bytes, get_result(self, load, lane));
    return true;
}

static void poison_inactive_lanes(const vector_state *self, const lw_decoded_instruction *decoded)
{
    uint8_t bytes[LW_MAX_ELEMENTS * sizeof(uint64_t)];
    memset(bytes, lw_get_poison_byte(self->interpreter), sizeof bytes);
    for (unsigned lane = 0; lane < self->lane_count; lane++)
        if (!is_active(self, decoded, lane))
            lw_unpack_value(self->interpreter->module, decoded->source->type, bytes,
                            get_result(self, decoded, lane));
}

/* A load from one address has a uniform result. Any other gives its inactive lanes poison. */
static bool run_load(const vector_state *self, const lw_decoded_instruction *load)
{
    bool is_private = lw_pointer_space(lw_operand(load->source, 0)->type) == LW_SPACE_PRIVATE;
    const uint64_t *loaded = nullptr;
    for (unsigned lane = 0; lane < self->lane_count; lane++) {
        if (!lw_execute_instruction(self->interpreter, get_stack_owner(self, lane), load,
                                    self->lanes[lane].registers) &&
            !run_speculative_load(self, load, lane))
            return false;
        loaded = is_active(self, load, lane) ? get_result(self, load, lane) : loaded;
    }
    if (loaded && (self->shares_stack || !is_private) && !find_divergent_lane(self, load, 0))
        broadcast_result(self, load, loaded);
    else if (lw_predicate_of(load->source))
        poison_inactive_lanes(self, load);
    return true;
}

static uint64_t collect_ballot(const vector_state *self, const lw_decoded_instruction *decoded)
{
    uint64_t bits = 0;
    for (unsigned lane = 0; lane < self->lane_count; lane++)
        bits |= get_operand(self, decoded, lane, 0) << lane;
    return bits;
}

static bool run_read_lane(const vector_state *self, const lw_decoded_instruction *decoded)
{
    uint64_t lane = get_operand(self, decoded, 0, 1);
    if (!check_uniform(self, decoded, 1))
        return false;
    if (lane >= self->lane_count)
        return lw_fail(&self->interpreter->failure, LW_ERROR_FAULT,
                       "lane %u is out of range for a vector of %u lanes", (unsigned)lane,
                       self->lane_count);
    broadcast_result(self, decoded, self->lanes[lane].registers + decoded->operands[0]);
    return true;
}

static bool run_instruction(const vector_state *self, const lw_decoded_instruction *decoded)
{
    switch (decoded->operation.opcode) {
    case LW_OP_LANE:
        for (unsigned lane = 0; lane < self->lane_count; lane++)
            *get_result(self, decoded, lane) = lane;
        return true;
    case LW_OP_ANY:
        broadcast_result(self, decoded, &(uint64_t){collect_ballot(self, decoded) != 0});
        return true;
    case LW_OP_BALLOT:
        broadcast_result(self, decoded,
                         &(uint64_t){collect_ballot(self, decoded) &
                                     lw_low_bits(lw_element_bits(decoded->source->type))});
        return true;
    case LW_OP_READ_LANE:
        return run_read_lane(self, decoded);
    case LW_OP_LOAD:
        return run_load(self, decoded);
    case LW_OP_STACK_SLOT:
    case LW_OP_CHUNK_RECORDS:
        return self->shares_stack ? run_once(self, decoded) : run_each_lane(self, decoded);
    case LW_OP_ATOMIC:
    case LW_OP_COMPARE_EXCHANGE:
        if (!lw_predicate_of(decoded->source))
            return run_once(self, decoded);
        poison_inactive_lanes(self, decoded);
        return run_each_lane(self, decoded);
    case LW_OP_CALL:
        return lw_fail(&self->interpreter->failure, LW_ERROR_UNSUPPORTED,
                       "a call needs a vector width of 1, not %u", self->lane_count);
    case LW_OP_JUMP:
        return true;
    case LW_OP_BRANCH:
    case LW_OP_SWITCH:
        return check_uniform(self, decoded, 0);
    default:
        return run_each_lane(self, decoded);
    }
}

/* Returns the instruction that follows `decoded`, after copying the operands of its phis. */
static const lw_decoded_instruction *advance_lanes(const vector_state *self,
                                                   const lw_decoded_instruction *decoded)
{
    const lw_decoded_instruction *next = decoded + 1;
    for (unsigned lane = 0; lane < self->lane_count; lane++) {
        uint64_t *registers = self->lanes[lane].registers;
        if (G_UNLIKELY(self->interpreter->hooks.after_instruction))
            lw_report_execution(self->interpreter, &self->lanes[lane], decoded, registers);
        if (!decoded->source->next)
            next = lw_take_edge(&decoded->edges[lw_select_edge(decoded, registers)], registers);
    }
    return next;
}

bool lw_run_vector(lw_interpreter *interpreter, lw_work_item *lanes)
{
    lw_call_frame *frame = lanes->frames.items;
    unsigned forms = frame->code->function->forms;
    const vector_state self = {interpreter, lanes, lanes->lane_count,
                               forms & (LW_FORM_SHARED_STACK | LW_FORM_WHOLE_GROUP),
                               forms & LW_FORM_WHOLE_GROUP};
    for (; lw_count_step(interpreter); frame->decoded = advance_lanes(&self, frame->decoded)) {
        lw_opcode opcode = frame->decoded->operation.opcode;
        for (unsigned lane = 0; opcode == LW_OP_RETURN && lane < self.lane_count; lane++)
            lanes[lane].frames.count = lanes[lane].objects.count = 0;
        if (opcode == LW_OP_RETURN || opcode == LW_OP_BARRIER)
            return true;
        if (!run_instruction(&self, frame->decoded))
            break;
    }
    return lw_add_error_location(interpreter, lanes, frame);
}
