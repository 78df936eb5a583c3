/* A block takes the longest of three times: that of its busiest kind of port, including spills;
 * that of its critical path, if it is too long to overlap with the next work-item; and, in an
 * innermost loop, that of the loop-carried dependence. Each loop is assumed to run eight times. */
#include "backend/x86/cost_model.h"

#include "backend/x86/select/short_vectors.h"
#include "passes/vectorise/lanes.h"

/* The kinds of port. The first two are also the register files. */
enum {
    SCALAR,
    VECTOR,
    MEMORY,
    PORT_KINDS
};

static constexpr double MICRO_OPS_PER_CYCLE = 4;
static const double port_counts[PORT_KINDS] = {[SCALAR] = 4, [VECTOR] = 2.5, [MEMORY] = 2};

enum {
    REORDER_WINDOW = 256, /* micro-ops */
    LOCKED_CYCLES = 12,
    FLOAT_DIVIDE_CYCLES = 4,
    INTEGER_DIVIDE_CYCLES = 8,
    /* Of a compare-and-swap loop whose lanes may have the same address: in each round only one of
     * those lanes succeeds. */
    CONFLICT_ROUNDS = 2,
    USUAL_INTERLEAVE_FACTOR = 2,
};

typedef struct {
    double micro_ops[PORT_KINDS];
    double serial_cycles; /* that overlap with nothing */
} cost;

typedef struct {
    unsigned width, dimension;
    const lw_affine *affine; /* null if the width is 1 */
    struct value_info {
        bool is_selected;               /* false if it is folded into its users */
        const lw_block *live_in;        /* the last block in which it counted as live */
        const lw_block *gathered_in;    /* the last block with a gather from this base address */
        uint32_t path, recurrence_path; /* cycles from its block's start, and its loop's phis */
    } *values;
    unsigned pressure[MEMORY];
} estimator;

static int32_t get_stride(const estimator *self, const lw_value *value)
{
    return self->affine ? lw_get_id_stride(self->affine, value, self->dimension).value : 0;
}

static bool is_varying(const estimator *self, const lw_value *value)
{
    return get_stride(self, value) != 0;
}

static unsigned get_register_file(const estimator *self, const lw_value *value)
{
    return is_varying(self, value) || lw_is_vector(value->type) || lw_is_float(value->type)
               ? VECTOR
               : SCALAR;
}

static unsigned count_registers(const estimator *self, const lw_value *value)
{
    return is_varying(self, value) && lw_x86_is_wide(value) ? 2 : 1;
}

/* Micro-ops. */

static cost estimate_varying_access(estimator *self, const lw_instruction *access)
{
    lw_value *pointer = lw_operand(access, 0);
    int32_t stride = get_stride(self, pointer);
    unsigned size = MAX(lw_element_bits(lw_accessed_type(access)) / 8, 1);
    double scale = (access->opcode == LW_OP_STORE ? 1.5 : 1) * (size == 8 ? 2 : 1);
    unsigned distance = stride == LW_UNKNOWN_STRIDE ? UINT_MAX : (unsigned)ABS(stride);
    if (distance <= 4 || distance == size)
        return (cost){{[VECTOR] = size < 4 ? 2 * scale : 0, [MEMORY] = scale}, 0};
    if (stride != LW_UNKNOWN_STRIDE && lw_is_small_stride(stride, size, self->width))
        return (cost){{[VECTOR] = scale * (1 + lw_log2(distance / size)), [MEMORY] = scale}, 0};

    /* Further fields of a structure share the scalarised accesses, and are transposed. */
    int64_t offset = 0;
    struct value_info *base = &self->values[lw_strip_constant_offsets(pointer, &offset)->id];
    double lane_count = base->gathered_in == access->block ? self->width / 3.0 : self->width;
    base->gathered_in = access->block;
    return (cost){{[SCALAR] = lane_count, [VECTOR] = scale * lane_count, [MEMORY] = lane_count}, 0};
}

static cost estimate_atomic(const estimator *self, const lw_instruction *atomic)
{
    const lw_value *pointer = lw_operand(atomic, 0);
    bool is_exchange = atomic->opcode == LW_OP_COMPARE_EXCHANGE;
    double count = is_exchange || is_varying(self, pointer) ? self->width : 1;
    if (is_exchange && self->affine && atomic->block->loop &&
        (!is_varying(self, pointer) || get_stride(self, pointer) == LW_UNKNOWN_STRIDE))
        count *= CONFLICT_ROUNDS;
    return (cost){{[SCALAR] = 2 * count, [MEMORY] = 2 * count}, LOCKED_CYCLES * count};
}

/* Returns the micro-ops for one register of a vector operation. */
static unsigned count_vector_micro_ops(const estimator *self, const lw_instruction *instruction)
{
    unsigned bits = lw_element_bits(lw_operand(instruction, 0)->type);
    bool is_native = self->width == LW_LANES; /* AVX-512 has the qword operations */
    unsigned extension_count = self->width > 1 && bits > 1 && bits < 32 ? 2 : 0;
    switch (instruction->opcode) {
    case LW_OP_MULTIPLY:
        return bits == 64 ? (is_native ? 3 : 7) : bits == 8 && self->width == 1 ? 6 : 1;
    case LW_OP_MULTIPLY_HIGH_SIGNED:
    case LW_OP_MULTIPLY_HIGH_UNSIGNED:
        return bits == 64 ? 14 : bits == 32 ? 6 : 1 + extension_count;
    case LW_OP_COMPARE:
    case LW_OP_MINIMUM_SIGNED:
    case LW_OP_MINIMUM_UNSIGNED:
    case LW_OP_MAXIMUM_SIGNED:
    case LW_OP_MAXIMUM_UNSIGNED:
        return bits == 64 && !is_native ? 3 : 1 + extension_count;
    case LW_OP_SHIFT_LEFT:
    case LW_OP_SHIFT_RIGHT:
    case LW_OP_SHIFT_RIGHT_SIGNED:
        return self->width > 1 ? 1 + extension_count / 2
                               : (bits == 8 ? 3 : 2) * lw_x86_count_shift_steps(instruction) - 1;
    case LW_OP_ROTATE_LEFT:
        return is_native ? 1 : 3;
    case LW_OP_TRUNCATE:
        return self->width == 1 ? 2 : bits == 64;
    case LW_OP_ZERO_EXTEND:
        return 1 + (bits == 1);
    default:
        return 1;
    }
}

/* A shuffle takes about one instruction for each distinct source, and two for a general register.
 */
static cost estimate_shuffle(lw_instruction *shuffle)
{
    const lw_value *sources[LW_MAX_ELEMENTS];
    cost total = {};
    for (unsigned index = 0; index < lw_element_count(shuffle->type); index++) {
        const lw_value *source = sources[index] = lw_trace_element(shuffle, index).value;
        bool is_new = !lw_x86_is_literal(source);
        for (unsigned earlier = 0; earlier < index; earlier++)
            is_new &= sources[earlier] != source;
        bool crosses_files = lw_is_integer(shuffle->type) &&
                             !(lw_is_vector(source->type) && lw_is_vector(shuffle->type));
        if (is_new)
            total.micro_ops[source->opcode == LW_OP_LOAD ? MEMORY : VECTOR] += 1 + crosses_files;
    }
    return total;
}

/* These usually merge into an address, a branch or an addition with carry. */
static bool is_free_scalar(const lw_instruction *instruction)
{
    return instruction->opcode == LW_OP_TRUNCATE || instruction->opcode == LW_OP_ZERO_EXTEND ||
           instruction->opcode == LW_OP_OFFSET || instruction->opcode == LW_OP_COMPARE;
}

static cost estimate_instruction(estimator *self, lw_instruction *instruction)
{
    if (instruction->opcode == LW_OP_ATOMIC || instruction->opcode == LW_OP_COMPARE_EXCHANGE)
        return estimate_atomic(self, instruction);
    if (lw_is_access(instruction))
        return is_varying(self, lw_operand(instruction, 0))
                   ? estimate_varying_access(self, instruction)
                   : (cost){{[MEMORY] = instruction->opcode == LW_OP_STORE ? 1.5 : 1}, 0};
    if (lw_only_moves_elements(instruction))
        return estimate_shuffle(instruction);
    if (!lw_has_property(instruction, LW_ELEMENTWISE))
        return (cost){{[SCALAR] = instruction->opcode == LW_OP_BRANCH}, 0};

    unsigned count =
        MAX(count_registers(self, instruction), count_registers(self, lw_operand(instruction, 0)));
    cost total = {};
    if (lw_has_property(instruction, LW_COSTLY))
        total.serial_cycles = lw_is_float(instruction->type) ? count * FLOAT_DIVIDE_CYCLES
                              : count == 2                   ? self->width * INTEGER_DIVIDE_CYCLES
                                                             : INTEGER_DIVIDE_CYCLES;
    /* The address of a contiguous access is computed once, in scalar registers. */
    bool is_affine = self->affine && get_stride(self, instruction) != LW_UNKNOWN_STRIDE &&
                     !lw_is_float(instruction->type);
    if (is_affine || get_register_file(self, instruction) == SCALAR)
        total.micro_ops[SCALAR] = !is_free_scalar(instruction);
    else if (lw_x86_match_idiom(instruction).form)
        total.micro_ops[VECTOR] = 1;
    else
        total.micro_ops[VECTOR] = count * count_vector_micro_ops(self, instruction);
    return total;
}

/* Throughput, in a backward pass that tracks the selected instructions and the register pressure.
 */

static void mark_live(estimator *self, const lw_value *value, const lw_block *block)
{
    struct value_info *info = &self->values[value->id];
    info->is_selected = true;
    if (info->live_in != block && value->block && !lw_is_constant_vector(value))
        self->pressure[get_register_file(self, value)] += count_registers(self, value);
    info->live_in = block;
}

static void mark_operands_live(estimator *self, lw_instruction *user)
{
    lw_x86_idiom idiom = user->opcode == LW_OP_TRUNCATE ? lw_x86_match_saturating_pack(user)
                                                        : lw_x86_match_idiom(user);
    if (idiom.form) {
        mark_live(self, idiom.left, user->block);
        mark_live(self, idiom.right, user->block);
    } else if (lw_only_moves_elements(user)) {
        for (unsigned index = 0; index < lw_element_count(user->type); index++)
            mark_live(self, lw_trace_element(user, index).value, user->block);
    } else {
        for (unsigned i = 0; i < user->operand_count; i++)
            mark_live(self, lw_operand(user, i), user->block);
    }
}

/* Returns the share of the live values in `file` that do not fit in its registers. */
static double get_spilled_fraction(const estimator *self, unsigned file)
{
    unsigned register_count = file == VECTOR && self->width == LW_LANES ? 32 : 16;
    return self->pressure[file] > register_count ? 1 - (double)register_count / self->pressure[file]
                                                 : 0;
}

static cost sum_block_costs(estimator *self, const lw_block *block)
{
    cost total = {};
    self->pressure[SCALAR] = self->pressure[VECTOR] = 0;
    lw_for_each_instruction (instruction, block)
        if (self->values[instruction->id].is_selected)
            mark_live(self, instruction, block);
    lw_for_each_instruction_backward (instruction, block) {
        const struct value_info *info = &self->values[instruction->id];
        if (instruction->opcode == LW_OP_PHI ||
            (!info->is_selected && lw_has_property(instruction, LW_PURE)))
            continue;
        unsigned file = get_register_file(self, instruction),
                 count = count_registers(self, instruction);
        if (info->live_in == block && !lw_is_constant_vector(instruction))
            self->pressure[file] -= count;
        mark_operands_live(self, instruction);
        cost own = estimate_instruction(self, instruction);
        own.micro_ops[MEMORY] +=
            count * (instruction->operand_count + 1) * get_spilled_fraction(self, file);
        for (unsigned kind = 0; kind < PORT_KINDS; kind++)
            total.micro_ops[kind] += own.micro_ops[kind];
        total.serial_cycles += own.serial_cycles;
    }
    return total;
}

/* Latency. */

static unsigned get_latency(const lw_instruction *instruction)
{
    if (lw_has_property(instruction, LW_COSTLY))
        return 12;
    if (lw_is_access(instruction))
        return 5;
    if (instruction->opcode == LW_OP_MULTIPLY ||
        instruction->opcode == LW_OP_MULTIPLY_HIGH_SIGNED ||
        instruction->opcode == LW_OP_MULTIPLY_HIGH_UNSIGNED)
        return 3;
    if (!lw_has_property(instruction, LW_ELEMENTWISE))
        return instruction->opcode == LW_OP_VECTOR || instruction->opcode == LW_OP_SWIZZLE;
    return lw_is_float(instruction->type) && instruction->opcode != LW_OP_SELECT
               ? 3
               : !is_free_scalar(instruction);
}

/* An induction variable runs ahead of the rest of its loop. */
static bool starts_recurrence(const lw_instruction *phi)
{
    if (phi->opcode != LW_OP_PHI || !lw_is_loop_header(phi->block))
        return false;
    const lw_value *next = lw_phi_operand(phi, phi->block->loop->latch);
    return (next->opcode != LW_OP_ADD && next->opcode != LW_OP_OFFSET) || lw_is_vector(phi->type) ||
           (lw_operand(next, 0) != phi && lw_operand(next, 1) != phi);
}

/* Returns the critical path of `block`. */
static unsigned compute_paths(estimator *self, const lw_block *block)
{
    unsigned max_path = 0;
    lw_for_each_instruction (instruction, block) {
        struct value_info *info = &self->values[instruction->id];
        info->recurrence_path = starts_recurrence(instruction);
        if (instruction->opcode == LW_OP_PHI && lw_is_loop_header(block))
            continue;
        for (unsigned i = 0; i < instruction->operand_count; i++) {
            const lw_value *operand = lw_operand(instruction, i);
            const struct value_info *source = &self->values[operand->id];
            if (operand->block == block)
                info->path = MAX(info->path, source->path);
            if (operand->block && operand->block->loop == block->loop)
                info->recurrence_path = MAX(info->recurrence_path, source->recurrence_path);
        }
        unsigned latency = info->is_selected ? get_latency(instruction) : 0;
        info->path += latency;
        info->recurrence_path += info->recurrence_path ? latency : 0;
        max_path = MAX(max_path, info->path);
    }
    return max_path;
}

static double get_recurrence_cycles(const estimator *self, const lw_loop *loop)
{
    unsigned max_path = 1;
    lw_for_each_phi (phi, loop->header)
        max_path =
            MAX(max_path, self->values[lw_phi_operand(phi, loop->latch)->id].recurrence_path);
    return (double)(max_path - 1) / (self->width > 1 ? USUAL_INTERLEAVE_FACTOR : 1);
}

static double estimate_block_cycles(estimator *self, const lw_block *block, cost total)
{
    double cycles = total.serial_cycles, micro_op_count = 0;
    for (unsigned kind = 0; kind < PORT_KINDS; kind++) {
        cycles = MAX(cycles, total.micro_ops[kind] / port_counts[kind]);
        micro_op_count += total.micro_ops[kind];
    }
    double exposed_path = compute_paths(self, block) * MIN(micro_op_count / REORDER_WINDOW, 1);
    cycles = MAX(cycles, exposed_path / (self->width > 1 ? USUAL_INTERLEAVE_FACTOR : 1));
    return block->is_cold ? 0 : MAX(cycles, micro_op_count / MICRO_OPS_PER_CYCLE);
}

double lw_x86_estimate_cycles(lw_function *kernel, unsigned width, unsigned dimension)
{
    g_auto(lw_arena) arena = {};
    lw_require_loops(kernel);
    estimator self = {width, dimension, width > 1 ? lw_analyse_affine(kernel, &arena) : nullptr,
                      .values = lw_arena_new(&arena, struct value_info, kernel->value_count)};
    lw_for_each_block (block, kernel)
        lw_for_each_phi (phi, block)
            for (unsigned i = 0; i < phi->operand_count; i++)
                self.values[lw_operand(phi, i)->id].is_selected = true;
    cost *costs = lw_arena_new(&arena, cost, kernel->order.count);
    for (uint32_t position = kernel->order.count; position-- > 0;)
        costs[position] = sum_block_costs(&self, kernel->order.items[position]);

    double total = 0, pending = 0; /* `pending` is for one iteration of the current loop */
    for (uint32_t position = 0; position < kernel->order.count; position++) {
        const lw_block *block = kernel->order.items[position];
        const lw_loop *loop = block->loop && block->loop->is_innermost ? block->loop : nullptr;
        pending += estimate_block_cycles(&self, block, costs[position]);
        if (loop && position != loop->last)
            continue;
        double recurrence = loop ? get_recurrence_cycles(&self, loop) : 0;
        total += (double)lw_estimate_frequency(block) * MAX(pending, recurrence);
        pending = 0;
    }
    return total;
}
