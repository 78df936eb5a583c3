/* Uniformity analysis: precision on selected kernels, and soundness on random ones, which are
 * executed in lockstep to obtain each lane's actual values. */
#include "ir/bits.h"
#include "ir/evaluate.h"
#include "passes/passes.h"
#include "tests/passes/random_kernels.h"
#include "tests/support/runner.h"

#include <lanewise/shapes.h>
#include <lanewise/text.h>

enum {
    LANE_COUNT = 16,
    ALL_LANES = 0xffff
};

static lw_module *parse_and_run_passes(const char *text, const char *pass_names)
{
    g_autoptr(GError) error = nullptr;
    g_autofree const lw_pass **passes = lw_parse_passes(pass_names, nullptr, nullptr);
    lw_module *module = lw_parse_kir(text, strlen(text), "test.kir", &error);
    if (module)
        lw_run_passes_on_module(module, passes, nullptr, nullptr, &error);
    LW_CHECK_NO_ERROR(error);
    return module;
}

/* Names encode the expected results. A value's name starts with u (uniform), v (varying), or s and
 * its stride. A block's starts with "some" if it is in divergent control flow, and otherwise "all".
 */
static void check_expected_shapes(const char *text, const lw_shape_facts *assumptions)
{
    g_autoptr(lw_module) module = parse_and_run_passes(text, "");
    g_auto(lw_arena) arena = {};
    const lw_shapes *shapes = lw_analyse_shapes(module->functions.items[0], &arena, assumptions);
    lw_for_each_block (block, module->functions.items[0]) {
        LW_CHECK(lw_block_is_partial(shapes, block) == g_str_has_prefix(block->name, "some"),
                 "block %s has the wrong divergence", block->name);
        lw_for_each_instruction (value, block) {
            if (!value->name)
                continue;
            lw_shape shape = lw_shape_of(shapes, value);
            int64_t stride =
                value->name[0] == 's' ? g_ascii_strtoll(value->name + 1, nullptr, 10) : 0;
            LW_CHECK("usv"[shape.kind] == value->name[0] && shape.stride == stride,
                     "%%%s has kind %u and stride %d", value->name, shape.kind, (int)shape.stride);
        }
    }
}

LW_TEST(extension_preserves_a_stride_only_without_wrap)
{
    check_expected_shapes("kernel @k(global* %out, i32 %n) {\nall:\n"
                          "  %s1.id = global_id i32 0\n"
                          "  %u.row = global_id i32 1\n"
                          "  %s1.next = add i32 %s1.id, 1\n"
                          "  %s1.in_range = zero_extend i32 %s1.next to i64\n"
                          "  %s1.any = add i32 %s1.id, %n\n"
                          "  %v.may_wrap = zero_extend i32 %s1.any to i64\n"
                          "  %s1.no_wrap = add no_signed_wrap i32 %s1.id, %n\n"
                          "  %s1.wide = sign_extend i32 %s1.no_wrap to i64\n"
                          "  %v.other_sign = zero_extend i32 %s1.no_wrap to i64\n"
                          "  %s1.byte = truncate i32 %s1.id to i8\n"
                          "  %s1.aligned = zero_extend i8 %s1.byte to i32\n"
                          "  %u.vector_index = shift_right i32 %s1.id, 4\n"
                          "  %s4.bytes = shift_left i64 %s1.wide, 2\n"
                          "  %s4.address = offset global* %out, %s4.bytes\n"
                          "  %v.loaded = load i32 %s4.address\n"
                          "  %u.loaded = load i32 %out\n"
                          "  %u.slot = stack_slot 4\n"
                          "  %v.private = load i32 %u.slot\n"
                          "  %v.atomic = atomic add i32 %out, 1\n"
                          "  return\n}\n",
                          &(lw_shape_facts){.consecutive_lanes = true,
                                            .ids_fit_31_bits = true,
                                            .global_id_alignment = 16});
}

LW_TEST(induction_variable_is_uniform_only_inside_a_divergent_loop)
{
    check_expected_shapes("kernel @k(i32 %n, i1 %flag) {\nall:\n"
                          "  %v.id = global_id i32 1\n  jump some.loop\n"
                          "some.loop:\n  %u.i = phi i32 [all: 0], [some.latch: %u.next]\n"
                          "  %v.late = phi i32 [all: 0], [some.latch: %v.id]\n"
                          "  branch %flag, some.extra, some.latch\n"
                          "some.extra:\n  jump some.latch\n"
                          "some.latch:\n  %u.step = phi i32 [some.loop: 1], [some.extra: 2]\n"
                          "  %u.next = add i32 %u.i, %u.step\n"
                          "  %v.again = compare less_signed i32 %u.next, %v.late\n"
                          "  branch %v.again, some.loop, all.done\n"
                          "all.done:\n  %v.last = phi i32 [some.latch: %u.next]\n  return\n}\n",
                          nullptr);
}

LW_TEST(divergence_ends_at_reconvergence)
{
    check_expected_shapes(
        "kernel @k(i1 %flag) {\nall:\n"
        "  %v.id = local_id i32 0\n  branch %flag, all.inner, all.end\n"
        "all.inner:\n  %v.odd = truncate i32 %v.id to i1\n  branch %v.odd, some, all.join\n"
        "some:\n  jump all.join\n"
        "all.join:\n  %v.which = phi i32 [all.inner: 1], [some: 2]\n  jump all.end\n"
        "all.end:\n  %u.which = phi i32 [all: 1], [all.join: 2]\n  return\n}\n",
        nullptr);
}

typedef struct {
    const lw_shapes *shapes;
    uint64_t first_id, argument;
    uint64_t (*values)[LANE_COUNT], (*incoming)[LANE_COUNT]; /* by id; the second for phis */
    unsigned *waiting;                                       /* by block position: a lane mask */
} lockstep_state;

static uint64_t get_lane_value(const lockstep_state *self, const lw_value *value, unsigned lane)
{
    if (value->block)
        return self->values[value->id][lane];
    return lw_is_constant(value)   ? value->immediate.bits
           : value->type == LW_I32 ? self->argument
                                   : 0;
}

static uint64_t evaluate_lane(const lockstep_state *self, const lw_instruction *instruction,
                              unsigned lane)
{
    if (instruction->opcode == LW_OP_PHI)
        return self->incoming[instruction->id][lane];
    if (instruction->opcode == LW_OP_GLOBAL_ID)
        return (uint32_t)(self->first_id + lane);
    uint64_t operands[3] = {};
    for (unsigned index = 0; index < instruction->operand_count; index++)
        operands[index] = get_lane_value(self, lw_operand(instruction, index), lane);
    lw_scalar_operation operation = {
        instruction->opcode, instruction->immediate.condition, instruction->type,
        lw_operand(instruction, instruction->operand_count - 1)->type, false};
    return lw_evaluate(operation, operands[0], operands[1], operands[2]);
}

static bool matches_shape(const lockstep_state *self, const lw_value *value, unsigned active)
{
    lw_shape shape = lw_shape_of(self->shapes, value);
    unsigned width = lw_element_bits(value->type), first = __builtin_ctz(active);
    const uint64_t *lanes = self->values[value->id];
    uint64_t base = (lanes[first] - first * (uint64_t)shape.stride) & lw_low_bits(width);
    bool matches = true;
    lw_for_each_bit (lane, active) {
        __int128 distance = (__int128)(lane - first) * shape.stride;
        matches &= lanes[lane] <= shape.maximum;
        if (shape.kind == LW_SHAPE_VARYING)
            continue;
        matches &= !(base & lw_low_bits(shape.alignment_log2));
        matches &= lanes[lane] == ((lanes[first] + (uint64_t)distance) & lw_low_bits(width));
        matches &= !shape.no_unsigned_wrap || lanes[lane] == lanes[first] + distance;
        matches &= !shape.no_signed_wrap || lw_sign_extend(lanes[lane], width) ==
                                                lw_sign_extend(lanes[first], width) + distance;
    }
    return matches;
}

static bool run_block(lockstep_state *self, const lw_block *block, unsigned active)
{
    bool is_sound = active == ALL_LANES || lw_block_is_partial(self->shapes, block);
    lw_for_each_instruction (instruction, block) {
        if (instruction->type == LW_VOID)
            continue;
        lw_for_each_bit (lane, active)
            self->values[instruction->id][lane] = evaluate_lane(self, instruction, lane);
        is_sound &= matches_shape(self, instruction, active);
    }
    unsigned edges_taken = 0;
    lw_for_each_bit (lane, block->successors.count ? active : 0) {
        unsigned edge =
            block->successors.count > 1 && !get_lane_value(self, lw_operand(block->last, 0), lane);
        const lw_block *next = block->successors.items[edge];
        edges_taken |= 1U << edge;
        self->waiting[next->position] |= 1U << lane;
        lw_for_each_phi (phi, next)
            self->incoming[phi->id][lane] = get_lane_value(self, lw_phi_operand(phi, block), lane);
    }
    return is_sound && (edges_taken != 3 || lw_branch_diverges(self->shapes, block));
}

/* Lanes that take a back edge wait at the header until the thread reaches the loop's last block. */
static bool run_thread(lockstep_state *self, const lw_function *kernel)
{
    self->waiting[0] = ALL_LANES;
    for (uint32_t position = 0; position < kernel->order.count;) {
        const lw_block *block = kernel->order.items[position];
        unsigned active = self->waiting[position];
        self->waiting[position] = 0;
        if (active && !run_block(self, block, active))
            return false;
        const lw_loop *loop = block->loop;
        while (loop && loop->last == position && !self->waiting[loop->first])
            loop = loop->parent;
        position = loop && loop->last == position ? loop->first : position + 1;
    }
    return true;
}

LW_TEST(uniformity_is_sound_on_random_kernels)
{
    static const uint64_t first_ids[] = {0, 16, 240, 0x7ffffff0, 3, 250, 0xfffffff8};
    const char *sample_count_text = g_getenv("LANEWISE_SAMPLES");
    for (guint32 seed = 0;
         seed < (sample_count_text ? g_ascii_strtoull(sample_count_text, nullptr, 10) : 1000);
         seed++) {
        g_autofree char *text = lw_generate_control_flow_kernel(seed);
        g_autoptr(lw_module) module = parse_and_run_passes(
            text, seed % 2 ? "promote_stack,make_reducible,lower_switch,close_loops"
                           : "promote_stack,make_reducible,lower_switch,lower_return,close_loops");
        lw_function *kernel = module->functions.items[0];
        g_auto(lw_arena) arena = {};
        uint64_t first_id = first_ids[seed % G_N_ELEMENTS(first_ids)];
        lw_shape_facts assumptions = {.consecutive_lanes = true,
                                      .ids_fit_31_bits = first_id <= INT32_MAX,
                                      .global_id_alignment =
                                          first_id % LANE_COUNT ? 1 : LANE_COUNT};
        lockstep_state self = {
            .shapes = lw_analyse_shapes(kernel, &arena, &assumptions),
            .first_id = first_id,
            .argument = seed * 0x9e3779b9U,
            .values = lw_arena_allocate(&arena, sizeof *self.values * kernel->value_count),
            .incoming = lw_arena_allocate(&arena, sizeof *self.values * kernel->value_count),
            .waiting = lw_arena_new(&arena, unsigned, kernel->block_count)};
        if (!LW_CHECK(run_thread(&self, kernel), "seed %u", seed))
            return;
    }
}
