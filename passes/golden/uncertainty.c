/* Estimates which outputs of a run are unspecified, by perturbation: it reruns the function with
 * other values for each unspecified result, and observes which dwords change. Rounding errors are
 * perturbed too, as in Monte Carlo arithmetic. Data races are detected with shadow memory. */
#include "passes/golden/uncertainty.h"

#include "ir/bits.h"
#include "ir/hash_map.h"
#include "ir/interpreter/interpreter.h"

#include <math.h>

enum {
    ROUND_COUNT = 8,
    PERTURBED_PRECISION = 12, /* in bits; about that of the least accurate inexact operation */
    SAFETY_FACTOR = 16,
};

typedef struct {
    uint64_t group, item, interval; /* the interval is 0 if there was no access */
    bool is_atomic;
} memory_access;

typedef struct {
    memory_access last_write;
    memory_access reads[2]; /* the first, and a concurrent one */
} shadow_byte;

typedef struct {
    const lw_reference_run *run;
    unsigned round;
    bool perturbs_rounding; /* and not unspecified values, which alternate with it */
    GRand *random;
    lw_arena *arena;
    lw_hash_map shadow_memory; /* by address */
    bool has_race;
} perturbation;

static double get_float_value(lw_type type, uint64_t bits)
{
    return lw_element_type(type) == LW_F32 ? lw_f32_from_bits(bits) : lw_f64_from_bits(bits);
}

static bool overflows(lw_opcode opcode, uint64_t a, uint64_t b, unsigned width, bool is_signed)
{
    __int128 left = is_signed ? (__int128)lw_sign_extend(a, width) : a;
    __int128 right = is_signed ? (__int128)lw_sign_extend(b, width) : b;
    __int128 exact = opcode == LW_OP_ADD        ? left + right
                     : opcode == LW_OP_SUBTRACT ? left - right
                                                : -left;
    if (opcode == LW_OP_SHIFT_LEFT)
        right = (__int128)1 << b % width;
    if ((opcode == LW_OP_MULTIPLY || opcode == LW_OP_SHIFT_LEFT) &&
        __builtin_mul_overflow(left, right, &exact))
        return true;
    return exact != (is_signed ? (__int128)lw_sign_extend((uint64_t)exact, width)
                               : (uint64_t)exact & lw_low_bits(width));
}

static bool is_out_of_range(double number, unsigned width, bool is_signed)
{
    double limit = ldexp(1, (int)width - is_signed);
    return !(trunc(number) >= (is_signed ? -limit : 0) && number < limit);
}

static bool is_predicated_off(const lw_execution_event *event)
{
    unsigned index = event->instruction->operand_count - 1;
    return lw_predicate_of(event->instruction) && index < G_N_ELEMENTS(event->operands) &&
           !*event->operands[index];
}

/* These are the cases that opcodes.def and opcode.h list. */
static bool is_unspecified(const perturbation *self, const lw_execution_event *event,
                           unsigned element)
{
    const lw_instruction *instruction = event->instruction;
    lw_opcode opcode = instruction->opcode;
    unsigned width = lw_element_bits(instruction->type);
    const uint64_t *a = event->operands[0] + element, *b = event->operands[1] + element;
    switch (opcode) {
    case LW_OP_ADD:
    case LW_OP_SUBTRACT:
    case LW_OP_MULTIPLY:
    case LW_OP_SHIFT_LEFT:
    case LW_OP_NEGATE:
        return (instruction->flags & LW_NO_SIGNED_WRAP && overflows(opcode, *a, *b, width, true)) ||
               (instruction->flags & LW_NO_UNSIGNED_WRAP &&
                overflows(opcode, *a, *b, width, false));
    case LW_OP_DIVIDE_SIGNED:
    case LW_OP_REMAINDER_SIGNED:
        return !*b || (*b == lw_low_bits(width) && *a == UINT64_C(1) << (width - 1));
    case LW_OP_DIVIDE_UNSIGNED:
    case LW_OP_REMAINDER_UNSIGNED:
        return !*b;
    case LW_OP_FLOAT_TO_SIGNED:
    case LW_OP_FLOAT_TO_UNSIGNED:
        return !(instruction->flags & LW_PS2) &&
               is_out_of_range(get_float_value(lw_operand(instruction, 0)->type, *a), width,
                               opcode == LW_OP_FLOAT_TO_SIGNED);
    case LW_OP_EXTRACT:
        return *b >= lw_element_count(lw_operand(instruction, 0)->type);
    case LW_OP_LOAD:
        return is_predicated_off(event);
    case LW_OP_ATOMIC:
    case LW_OP_COMPARE_EXCHANGE:
        return self->run->is_parallel;
    default:
        return false;
    }
}

static bool is_inexact(const lw_instruction *instruction)
{
    return lw_is_float(instruction->type) &&
           (instruction->flags & (LW_CONTRACT | LW_RELAXED | LW_INEXACT) ||
            lw_has_property(instruction, LW_APPROXIMATE));
}

/* No relative error bound holds after overflow or underflow, nor for the payload of a NaN. */
static bool is_unbounded_float(const lw_execution_event *event, unsigned element)
{
    const lw_instruction *instruction = event->instruction;
    if (!lw_is_float(instruction->type) || !lw_has_property(instruction, LW_ELEMENTWISE) ||
        instruction->opcode == LW_OP_SELECT)
        return false;
    uint64_t bits = event->result[element];
    int category = lw_element_type(instruction->type) == LW_F32
                       ? fpclassify(lw_f32_from_bits(bits))
                       : fpclassify(lw_f64_from_bits(bits));
    return category == FP_NAN ||
           (is_inexact(instruction) && (category == FP_INFINITE || category == FP_SUBNORMAL));
}

static uint64_t choose_arbitrary_bits(perturbation *self, unsigned width)
{
    uint64_t extremes[] = {0, UINT64_MAX, UINT64_C(1) << (width - 1), lw_low_bits(width - 1)};
    uint64_t high_bits = (uint64_t)g_rand_int(self->random) << 32;
    return lw_low_bits(width) &
           (self->round < G_N_ELEMENTS(extremes) ? extremes[self->round]
                                                 : high_bits | g_rand_int(self->random));
}

static uint64_t perturb_rounding(perturbation *self, const lw_instruction *instruction,
                                 uint64_t bits)
{
    double number = get_float_value(instruction->type, bits);
    if (!number && instruction->flags & LW_RELAXED && g_rand_boolean(self->random))
        number = -number;
    number *= 1 + ldexp(g_rand_double_range(self->random, -1, 1), -PERTURBED_PRECISION);
    return lw_element_type(instruction->type) == LW_F32 ? lw_bits_from_f32((float)number)
                                                        : lw_bits_from_f64(number);
}

static bool are_concurrent(memory_access earlier, memory_access later, bool is_local)
{
    return earlier.interval && !(earlier.is_atomic && later.is_atomic) &&
           (earlier.group != later.group
                ? !is_local
                : earlier.item != later.item && earlier.interval == later.interval);
}

static uint64_t pack_id(const uint64_t id[LW_DIMENSIONS])
{
    return id[0] ^ id[1] << 32 ^ id[2] << 48;
}

static void record_access(perturbation *self, const lw_execution_event *event, unsigned operand,
                          uint64_t size, bool is_write)
{
    const lw_instruction *instruction = event->instruction;
    lw_space space = lw_pointer_space(lw_operand(instruction, operand)->type);
    if (space != LW_SPACE_GLOBAL && space != LW_SPACE_LOCAL)
        return;
    bool is_local = space == LW_SPACE_LOCAL;
    /* The final value of an exchange depends on the order, as that of a store does. */
    memory_access access = {
        pack_id(event->group_id), pack_id(event->local_id), event->barrier_interval,
        instruction->opcode == LW_OP_ATOMIC && instruction->immediate.atomic != LW_ATOMIC_EXCHANGE};
    for (uint64_t i = 0; i < size; i++) {
        void *address = GSIZE_TO_POINTER(*event->operands[operand] + i);
        shadow_byte *shadow = lw_hash_map_lookup(&self->shadow_memory, address);
        if (!shadow) {
            shadow = lw_arena_new(self->arena, shadow_byte, 1);
            lw_hash_map_insert(&self->shadow_memory, address, shadow);
        }
        self->has_race |= are_concurrent(shadow->last_write, access, is_local);
        if (is_write) {
            self->has_race |= are_concurrent(shadow->reads[0], access, is_local) ||
                              are_concurrent(shadow->reads[1], access, is_local);
            shadow->last_write = access;
        } else {
            shadow->reads[are_concurrent(shadow->reads[0], access, is_local)] = access;
        }
    }
}

static void detect_race(const lw_execution_event *event, void *data)
{
    perturbation *self = data;
    const lw_instruction *instruction = event->instruction;
    if (instruction->opcode == LW_OP_COPY) {
        record_access(self, event, 1, *event->operands[2], false);
        record_access(self, event, 0, *event->operands[2], true);
    } else if (lw_is_access(instruction) && !is_predicated_off(event)) {
        record_access(self, event, 0,
                      lw_type_size(self->run->function->module, lw_accessed_type(instruction)),
                      instruction->opcode != LW_OP_LOAD);
    }
}

static void perturb_result(const lw_execution_event *event, void *data)
{
    perturbation *self = data;
    const lw_instruction *instruction = event->instruction;
    if (instruction->type == LW_VOID || lw_is_pointer(instruction->type))
        return;
    for (unsigned i = 0; i < lw_element_count(instruction->type); i++) {
        if (self->perturbs_rounding) {
            if (is_inexact(instruction))
                event->result[i] = perturb_rounding(self, instruction, event->result[i]);
        } else if (is_unspecified(self, event, i) ||
                   (self->run->allows_rounding && is_unbounded_float(event, i))) {
            event->result[i] = choose_arbitrary_bits(self, lw_element_bits(instruction->type));
        }
    }
}

uint32_t lw_get_dword_distance(const lw_argument *one, const lw_argument *other, size_t index)
{
    uint32_t difference = lw_read_bits(one, 4 * index, 4) - lw_read_bits(other, 4 * index, 4);
    return MIN(difference, -difference);
}

static void run_with_hooks(perturbation *self, const lw_execution_hooks *hooks,
                           lw_uncertainty *result)
{
    const lw_reference_run *run = self->run;
    g_auto(lw_arena) scratch = {};
    self->arena = &scratch;
    self->shadow_memory = lw_create_hash_map(&scratch, g_direct_hash, g_direct_equal);
    lw_test_state state = lw_copy_test_state(run->input, &scratch);
    lw_launch launch = lw_get_state_launch(&state);
    result->is_undefined = !lw_interpret_with_hooks(run->function, &launch,
                                                    lw_get_state_result(&state), hooks, nullptr) ||
                           self->has_race;
    for (unsigned i = 0; i <= state.argument_count; i++) {
        for (size_t k = 0; state.arguments[i].data && 4 * k < state.arguments[i].size; k++) {
            uint64_t distance =
                lw_get_dword_distance(&state.arguments[i], &run->output->arguments[i], k);
            uint64_t bound = distance * (self->perturbs_rounding ? SAFETY_FACTOR : UINT32_MAX);
            result->bounds[i][k] = MAX(result->bounds[i][k], MIN(bound, UINT32_MAX));
            result->is_exact &= !distance;
        }
    }
}

lw_uncertainty lw_estimate_uncertainty(const lw_reference_run *run, lw_arena *arena)
{
    unsigned count = run->input->argument_count + 1;
    lw_uncertainty result = {.is_exact = true, .bounds = lw_arena_new(arena, uint32_t *, count)};
    for (unsigned i = 0; i < count; i++)
        result.bounds[i] = lw_arena_new(arena, uint32_t, (run->input->arguments[i].size + 3) / 4);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    perturbation self = {.run = run, .random = random};
    if (run->is_parallel)
        run_with_hooks(&self, &(lw_execution_hooks){detect_race, &self, 0}, &result);
    for (; self.round < ROUND_COUNT && !result.is_undefined; self.round++) {
        uint8_t poison = choose_arbitrary_bits(&self, 8);
        self.perturbs_rounding = false;
        run_with_hooks(
            &self, &(lw_execution_hooks){perturb_result, &self, poison ^ LW_GARBAGE_BYTE}, &result);
        self.perturbs_rounding = true;
        if (run->allows_rounding && !result.is_undefined)
            run_with_hooks(&self, &(lw_execution_hooks){perturb_result, &self, 0}, &result);
    }
    return result;
}
