/* Stateless-to-stateful promotion: addresses an access as a 32-bit offset in a surface of the
 * binding table, if its pointer derives from exactly one kernel argument.
 *
 *   %wide = sign_extend i32 %i to i64           %start = buffer_offset global* %a to i32
 *   %bytes = shift_left i64 %wide, 2            %bytes = shift_left i32 %i, 2
 *   %p = offset global* %a, %bytes        =>    %offset = add i32 %start, %bytes
 *   %x = load f32 %p                            %p = surface_address global* %a, %offset
 *                                               %x = load f32 %p
 *
 * Each pointer on the way gets an i32 counterpart beside it, so induction variables and hoisted
 * values stay so. The pointer itself remains only for its other uses, such as a comparison.
 *
 * An argument may point into the middle of an allocation. If the kernel uses its buffer_offset, the
 * surface is the entire allocation. Otherwise the surface starts at the argument, which saves an
 * addition but is valid only if the argument is dword-aligned and no offset is negative. */
#include "ir/analysis/aliases.h"
#include "ir/memory.h"
#include "ir/printf.h"
#include "passes/lower/narrow_offsets.h"
#include "passes/passes.h"

enum {
    SURFACE_ALIGNMENT = 4
};

typedef struct {
    bool is_bound, needs_buffer_offset;
    lw_value *start; /* the argument's own offset in its surface */
} surface;

typedef struct {
    lw_function *function;
    lw_arena *arena;
    uint32_t value_count;
    surface *surfaces;    /* by parameter index */
    lw_value **arguments; /* by id, for each promoted access and the pointers that lead to it */
    lw_value **offsets;   /* by id: the counterpart of such a pointer */
    lw_value_list phis, increments;
    lw_narrowing narrowing;
} binder;

/* Surface messages transfer at most 32 bits per element. The printf buffer is not an argument of
 * the API, so a runtime binds no surface to it. */
static bool is_promotable(const lw_function *function, const lw_access *access)
{
    if (!lw_is_access(access->instruction) || !access->object ||
        access->object->opcode != LW_OP_PARAMETER)
        return false;
    lw_space space = lw_pointer_space(access->object->type);
    return (space == LW_SPACE_GLOBAL || space == LW_SPACE_CONSTANT) &&
           lw_element_bits(lw_accessed_type(access->instruction)) <= 32 &&
           !(access->object == lw_list_last(&function->parameters).value &&
             lw_has_printf_parameter(function));
}

/* Marks `access` and the pointers between it and `argument`. An aligned access at an aligned offset
 * proves that the argument is aligned. */
static void mark_access(binder *self, lw_instruction *access, lw_value *argument,
                        lw_value_list *worklist)
{
    bool is_aligned = access->opcode == LW_OP_ATOMIC || access->opcode == LW_OP_COMPARE_EXCHANGE ||
                      access->immediate.memory.alignment >= SURFACE_ALIGNMENT;
    bool may_be_negative = false;
    self->arguments[access->id] = argument;
    lw_list_push(self->arena, worklist, lw_operand(access, 0));
    while (worklist->count) {
        lw_value *pointer = lw_list_pop(worklist);
        if (!pointer->block || self->arguments[pointer->id])
            continue;
        self->arguments[pointer->id] = argument;
        for (unsigned i = 0; i < pointer->operand_count; i++)
            if (lw_is_pointer(lw_operand(pointer, i)->type))
                lw_list_push(self->arena, worklist, lw_operand(pointer, i));
        if (pointer->opcode == LW_OP_PHI) {
            lw_list_push(self->arena, &self->phis, pointer);
        } else if (pointer->opcode == LW_OP_OFFSET) {
            lw_value *increment = lw_operand(pointer, 1);
            uint64_t possible_ones = ~lw_known_zeros(increment);
            is_aligned &= possible_ones % SURFACE_ALIGNMENT == 0;
            may_be_negative |= possible_ones >> (lw_element_bits(increment->type) - 1) & 1;
            lw_list_push(self->arena, &self->increments, increment);
        }
    }
    uint64_t index = argument->immediate.index;
    is_aligned |= self->function->parameters.items[index].alignment >= SURFACE_ALIGNMENT;
    self->surfaces[index].needs_buffer_offset |= may_be_negative || !is_aligned;
}

/* Returns the number of surfaces. */
static unsigned mark_accesses(binder *self, unsigned max_surface_count)
{
    lw_aliases aliases = lw_find_aliases(self->function, self->arena);
    lw_value_list worklist = {};
    unsigned surface_count = 0;
    for (unsigned i = 0; i < aliases.accesses.count; i++) {
        const lw_access *access = &aliases.accesses.items[i];
        if (!is_promotable(self->function, access))
            continue;
        surface *target = &self->surfaces[access->object->immediate.index];
        if (!target->is_bound && surface_count == max_surface_count)
            continue;
        surface_count += !target->is_bound;
        target->is_bound = true;
        mark_access(self, access->instruction, access->object, &worklist);
    }
    return surface_count;
}

static void build_surface_starts(binder *self, lw_builder *builder)
{
    lw_instruction *first = self->function->first_block->first;
    while (first->opcode == LW_OP_STACK_SLOT)
        first = first->next;
    lw_move_before(builder, first);
    for (unsigned i = 0; i < self->function->parameters.count; i++)
        self->surfaces[i].start =
            self->surfaces[i].needs_buffer_offset
                ? lw_build_buffer_offset(builder, LW_I32, self->function->parameters.items[i].value)
                : lw_constant(self->function, LW_I32, 0);
}

/* A leaf other than the argument is null or undefined, so no access goes through it. */
static lw_value *get_offset(const binder *self, const lw_value *pointer)
{
    if (pointer->opcode == LW_OP_PARAMETER)
        return self->surfaces[pointer->immediate.index].start;
    return pointer->block ? self->offsets[pointer->id] : lw_undefined(self->function, LW_I32);
}

static lw_value *promote_instruction(lw_builder *builder, lw_instruction *instruction, void *data)
{
    binder *self = data;
    lw_narrow_instruction(&self->narrowing, builder, instruction);
    lw_value *argument =
        instruction->id < self->value_count ? self->arguments[instruction->id] : nullptr;
    if (!argument || instruction->opcode == LW_OP_PHI)
        return nullptr;
    if (instruction->opcode == LW_OP_SELECT) {
        self->offsets[instruction->id] = lw_build_select(
            builder, lw_operand(instruction, 0), get_offset(self, lw_operand(instruction, 1)),
            get_offset(self, lw_operand(instruction, 2)));
        return nullptr;
    }
    lw_value *offset = get_offset(self, lw_operand(instruction, 0));
    if (instruction->opcode == LW_OP_OFFSET) {
        self->offsets[instruction->id] =
            lw_build_add(builder, offset,
                         lw_get_low_half(&self->narrowing, builder, lw_operand(instruction, 1)));
        return nullptr;
    }
    lw_set_operand(instruction, 0,
                   lw_build(builder, (lw_operation){.opcode = LW_OP_SURFACE_ADDRESS,
                                                    .type = argument->type,
                                                    .operand_count = 2,
                                                    .operands = (lw_value *[]){argument, offset}}));
    return nullptr;
}

/* True if this pass has run since the last lower_memory, which reverts it. */
static bool has_surface_address(const lw_function *function)
{
    if (!function->has_had[LW_OP_SURFACE_ADDRESS])
        return false;
    lw_for_each_block (block, function)
        lw_for_each_instruction (instruction, block)
            if (instruction->opcode == LW_OP_SURFACE_ADDRESS)
                return true;
    return false;
}

static bool bind_surfaces(lw_function *function, lw_pass_context *context)
{
    if (!function->is_kernel || !context->capabilities->max_surface_count)
        return false;
    bool changed = lw_remove_unreachable_blocks(function);
    binder self = {
        .function = function,
        .arena = context->scratch,
        .value_count = function->value_count,
        .surfaces = lw_arena_new(context->scratch, surface, function->parameters.count),
        .arguments = lw_arena_new(context->scratch, lw_value *, function->value_count),
        .offsets = lw_arena_new(context->scratch, lw_value *, function->value_count),
    };
    if (has_surface_address(function) ||
        !mark_accesses(&self, context->capabilities->max_surface_count))
        return changed;

    self.narrowing = lw_start_narrowing(function, self.increments, self.arena);
    g_auto(lw_builder) builder = lw_builder_for(function);
    build_surface_starts(&self, &builder);
    for (unsigned i = 0; i < self.phis.count; i++)
        self.offsets[self.phis.items[i]->id] = lw_add_phi(self.phis.items[i]->block, LW_I32);
    lw_rewrite_each(function, promote_instruction, &self);
    for (unsigned i = 0; i < self.phis.count; i++) {
        const lw_instruction *phi = self.phis.items[i];
        for (unsigned edge = 0; edge < phi->operand_count; edge++)
            lw_set_operand(self.offsets[phi->id], edge, get_offset(&self, lw_operand(phi, edge)));
    }
    /* The i32 arithmetic often duplicates the kernel's own index arithmetic. */
    lw_run_nested_pass(function, &lw_simplify_pass, context);
    lw_run_nested_pass(function, &lw_remove_dead_code_pass, context);
    return true;
}

const lw_pass lw_bind_surfaces_pass = {
    .name = "bind_surfaces",
    .summary = "stateless-to-stateful promotion: 32-bit offsets in a binding table",
    .run = bind_surfaces,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
