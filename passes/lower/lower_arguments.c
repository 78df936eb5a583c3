/* By-value argument lowering. As in C, each work-item may read, write and take the address of its
 * argument, but the argument buffer has one copy for all lanes. Each access uses the cheapest of
 * three strategies that is sound for it:
 *
 *   push     load i32 (%t + 8)     =>   pushed i32 %t, 8
 *            store i32 (%t + 8)    =>   deleted: later loads use the stored SSA value
 *   gather   load i32 (%t + %i)    =>   the same load through argument*, from the argument buffer
 *   stack    store i32 (%t + %i)   =>   the same store to a private copy, made on entry
 *
 * The stack is used for stores at dynamic offsets, for escaping addresses, and for loads reachable
 * from either. A gather that is reachable from constant-offset stores gets store-to-load
 * forwarding: a select yields the stored value where the addresses are equal. */
#include "ir/bits.h"
#include "ir/memory.h"
#include "passes/lower/argument_bytes.h"
#include "passes/lower/argument_uses.h"
#include "passes/lower/slices.h"
#include "passes/passes.h"

/* Above this many forwarding selects for one gather, a private copy is cheaper. */
enum {
    MAX_FORWARDING_SELECTS = 16
};

typedef enum {
    PUSH,
    GATHER,
    STACK
} strategy;

typedef struct {
    strategy strategy;
    const char *reason;
} decision;

typedef struct {
    lw_function *function;
    lw_pass_context *context;
    lw_builder builder;
    lw_ssa ssa;
    lw_argument_uses analysis;
    lw_argument_bytes bytes[LW_MAX_ANALYSED_ARGUMENTS];
    lw_value *private_pointers[LW_MAX_ANALYSED_ARGUMENTS]; /* the original parameters */
    lw_value **argument_pointers; /* By value id: the argument* clone of a pointer that points only
                                     into arguments. */
    decision *decisions;          /* for each use */
    lw_argument_set copied;
} argument_lowering;

static void emit_remark(lw_pass_context *context, const lw_function *function,
                        const lw_value *access, const lw_value *parameter, decision selected)
{
    static const char *const strategy_names[] = {
        [PUSH] = "push", [GATHER] = "gather", [STACK] = "stack"};
    if (parameter->name)
        lw_remark(context, function, access, "%%%s: %s: %s", parameter->name,
                  strategy_names[selected.strategy], selected.reason);
    else
        lw_remark(context, function, access, "argument %u: %s: %s",
                  (unsigned)parameter->immediate.index, strategy_names[selected.strategy],
                  selected.reason);
}

/* Retypes `parameter` as argument*, and returns its original value. */
static lw_value *move_to_argument_space(lw_function *function, lw_parameter *parameter)
{
    lw_value *original = parameter->value;
    parameter->value =
        lw_new_instruction(function, LW_OP_PARAMETER, lw_pointer_type(LW_SPACE_ARGUMENT), 0);
    parameter->value->immediate = original->immediate;
    parameter->value->name = original->name;
    parameter->value->location = original->location;
    if (!parameter->alignment)
        parameter->alignment = lw_get_alignment_at(16, parameter->by_value_size);
    parameter->alignment = MAX(parameter->alignment, 4);
    return original;
}

/* Strategy selection. */

/* The offsets in one argument at which an element of a gather would overlap a stored byte. */
typedef struct {
    uint32_t offsets[MAX_FORWARDING_SELECTS + 1];
    unsigned count;
} offset_list;

static offset_list find_aliasing_offsets(const argument_lowering *self,
                                         const lw_argument_bytes *bytes, const lw_instruction *load)
{
    uint32_t size = lw_type_size(self->function->module, lw_element_type(load->type));
    uint32_t step = MIN(MIN(load->immediate.memory.alignment, size), bytes->parameter->alignment);
    offset_list aliasing = {};
    uint32_t offset = 0;
    for (unsigned index = 0; index < bytes->partitions.count; index++) {
        const lw_argument_partition *partition = &bytes->partitions.items[index];
        if (partition->offset >= size)
            offset = MAX(offset, lw_align_up(partition->offset - size + 1, step));
        for (; offset < partition->offset + partition->size; offset += step) {
            if (offset + size > bytes->parameter->by_value_size ||
                aliasing.count > MAX_FORWARDING_SELECTS)
                return aliasing;
            aliasing.offsets[aliasing.count++] = offset;
        }
    }
    return aliasing;
}

static decision select_read_strategy(const argument_lowering *self, const lw_argument_use *use)
{
    if (use->targets & LW_OTHER_MEMORY)
        return (decision){STACK, "read through a pointer that may point to other private memory"};
    if (use->targets & use->clobbered)
        return (decision){STACK, "read after a dynamically indexed write or an escape"};
    if (use->is_constant)
        return (decision){PUSH, "read at a constant offset"};
    if (!(use->targets & use->written))
        return (decision){GATHER, "read at a dynamic offset"};
    if (use->user->opcode == LW_OP_COPY)
        return (decision){STACK, "copied after a write"};

    unsigned select_count = 0;
    lw_for_each_bit (index, use->targets & use->written)
        select_count += find_aliasing_offsets(self, &self->bytes[index], use->user).count;
    if (select_count * lw_element_count(use->user->type) > MAX_FORWARDING_SELECTS)
        return (decision){STACK, "read at a dynamic offset after many writes"};
    return (decision){GATHER, "read at a dynamic offset, with stored values forwarded"};
}

static decision select_strategy(const argument_lowering *self, const lw_argument_use *use)
{
    switch (use->kind) {
    case LW_USE_READ:
        return select_read_strategy(self, use);
    case LW_USE_WRITE:
        if (use->is_constant)
            return (decision){PUSH,
                              "written at a constant offset, so the value stays in a register"};
        return (decision){STACK, use->user->opcode == LW_OP_COPY ? "written by a copy"
                                                                 : "written at a dynamic offset"};
    case LW_USE_COMPARE:
        return (decision){GATHER, "its address is compared"};
    default:
        return (decision){STACK, use->user->flags & LW_VOLATILE ? "accessed as volatile"
                                                                : "its address escapes"};
    }
}

static void select_strategies(argument_lowering *self)
{
    self->decisions = lw_arena_new(self->context->scratch, decision, self->analysis.uses.count);
    for (unsigned index = 0; index < self->analysis.uses.count; index++) {
        const lw_argument_use *use = &self->analysis.uses.items[index];
        self->decisions[index] = select_strategy(self, use);
        if (self->decisions[index].strategy == STACK)
            self->copied |= use->targets;
        lw_for_each_bit (target, use->targets & ~LW_OTHER_MEMORY)
            emit_remark(self->context, self->function, use->user, self->private_pointers[target],
                        self->decisions[index]);
    }
}

/* Rewriting. */

static void partition_arguments(argument_lowering *self)
{
    for (unsigned index = 0; index < self->analysis.uses.count; index++) {
        const lw_argument_use *use = &self->analysis.uses.items[index];
        if (use->kind == LW_USE_WRITE && use->is_constant)
            lw_list_push(self->context->scratch, &self->bytes[__builtin_ctzll(use->targets)].stores,
                         (lw_argument_store){use->offset, lw_accessed_type(use->user)});
    }
    lw_move_before(&self->builder, self->function->first_block->first);
    for (unsigned index = 0; index < self->analysis.count; index++)
        lw_partition_argument(&self->bytes[index], &self->builder);
}

/* Clones each pointer computation in the argument address space. Dead code elimination removes the
 * unused clones. */
static void clone_pointers_in_argument_space(argument_lowering *self)
{
    const lw_value_list *derived = &self->analysis.derived;
    lw_type type = lw_pointer_type(LW_SPACE_ARGUMENT);
    for (unsigned index = 0; index < derived->count; index++) {
        lw_instruction *original = derived->items[index];
        if (self->analysis.targets[original->id] & LW_OTHER_MEMORY)
            continue;
        lw_instruction *clone = original->opcode == LW_OP_PHI
                                    ? lw_add_phi(original->block, type)
                                    : lw_new_instruction(self->function, original->opcode, type,
                                                         original->operand_count);
        clone->name = original->name;
        clone->location = original->location;
        lw_insert(clone, original->block, original);
        self->argument_pointers[original->id] = clone;
    }
    for (unsigned index = 0; index < derived->count; index++) {
        const lw_instruction *original = derived->items[index];
        for (unsigned operand_index = 0;
             self->argument_pointers[original->id] && operand_index < original->operand_count;
             operand_index++) {
            lw_value *operand = lw_operand(original, operand_index);
            if (lw_is_pointer(operand->type))
                operand = operand->opcode == LW_OP_UNDEFINED ? lw_undefined(self->function, type)
                                                             : self->argument_pointers[operand->id];
            lw_set_operand(self->argument_pointers[original->id], operand_index, operand);
        }
    }
}

static lw_value *forward_stores(argument_lowering *self, const lw_argument_use *use,
                                lw_value *address, lw_value *element)
{
    lw_builder *builder = &self->builder;
    lw_for_each_bit (target, use->targets & use->written) {
        const lw_argument_bytes *bytes = &self->bytes[target];
        offset_list aliasing = find_aliasing_offsets(self, bytes, use->user);
        for (unsigned index = 0; index < aliasing.count; index++) {
            uint32_t offset = aliasing.offsets[index];
            lw_value *stored_address =
                lw_build_constant_offset(builder, bytes->parameter->value, offset);
            lw_value *is_same_address =
                lw_build_compare(builder, LW_EQUAL, address, stored_address);
            lw_value *stored = lw_read_argument(bytes, builder, element->type, offset);
            element = lw_build_select(builder, is_same_address, stored, element);
        }
    }
    return element;
}

static void lower_to_gather(argument_lowering *self, const lw_argument_use *use)
{
    lw_builder *builder = &self->builder;
    lw_instruction *user = use->user;
    lw_value *pointer = self->argument_pointers[lw_operand(user, use->operand)->id];
    if (use->kind == LW_USE_COMPARE || !(use->targets & use->written)) {
        lw_set_operand(user, use->operand, pointer);
        return;
    }

    lw_value *load = lw_build_load(builder, user->type, pointer, user->immediate.memory.alignment);
    lw_slice slices[LW_MAX_ELEMENTS];
    lw_value *elements[LW_MAX_ELEMENTS];
    unsigned count = lw_build_slices(builder, load, 0, slices);
    for (unsigned index = 0; index < count; index++) {
        lw_value *address = lw_build_constant_offset(builder, pointer, slices[index].offset);
        elements[index] = forward_stores(self, use, address, slices[index].value);
    }
    lw_replace(user, lw_build_vector(builder, elements, count));
}

static void lower_to_push(argument_lowering *self, const lw_argument_use *use)
{
    lw_argument_bytes bytes = self->bytes[__builtin_ctzll(use->targets)];
    if (use->kind == LW_USE_WRITE) {
        lw_write_argument(&bytes, &self->builder, lw_operand(use->user, 1), use->offset);
        if (!(use->targets & self->copied))
            lw_remove(use->user);
        return;
    }
    if (!(use->targets & use->written))
        bytes.partitions.count = 0;
    lw_replace(use->user, lw_read_argument(&bytes, &self->builder, use->user->type, use->offset));
}

static lw_value *make_private_copy(argument_lowering *self, const lw_parameter *parameter)
{
    lw_builder *builder = &self->builder;
    lw_instruction *slot =
        lw_build_stack_slot(builder, parameter->by_value_size, parameter->alignment);
    slot->name = "copy";
    lw_instruction *first = slot;
    while (first->opcode == LW_OP_STACK_SLOT)
        first = first->next;
    lw_move_before(builder, first);
    lw_value *size =
        lw_constant(self->function, lw_integer_type(self->function->module->pointer_bits),
                    parameter->by_value_size);
    lw_build_copy(builder, slot, parameter->value, size, parameter->alignment);
    return slot;
}

static void lower_structures(argument_lowering *self)
{
    lw_arena *scratch = self->context->scratch;
    lw_find_argument_uses(&self->analysis, self->function, scratch);
    self->argument_pointers = lw_arena_new(scratch, lw_value *, self->function->value_count);
    for (unsigned index = 0; index < self->analysis.count; index++) {
        lw_parameter *parameter = self->analysis.arguments[index];
        self->private_pointers[index] = move_to_argument_space(self->function, parameter);
        self->argument_pointers[self->private_pointers[index]->id] = parameter->value;
        self->bytes[index] = (lw_argument_bytes){.parameter = parameter, .ssa = &self->ssa};
    }
    partition_arguments(self);
    select_strategies(self);
    clone_pointers_in_argument_space(self);

    for (unsigned index = 0; index < self->analysis.uses.count; index++) {
        const lw_argument_use *use = &self->analysis.uses.items[index];
        lw_advance_to(&self->builder, use->user);
        if (self->decisions[index].strategy == PUSH)
            lower_to_push(self, use);
        else if (self->decisions[index].strategy == GATHER)
            lower_to_gather(self, use);
    }
    lw_ssa_finish(&self->ssa);

    for (unsigned index = 0; index < self->analysis.count; index++) {
        lw_value *original = self->private_pointers[index];
        lw_replace(original, self->copied >> index & 1
                                 ? make_private_copy(self, self->analysis.arguments[index])
                                 : lw_undefined(self->function, original->type));
    }
}

/* Lowers up to LW_MAX_ANALYSED_ARGUMENTS structures; the remaining ones count as other private
 * memory until a later call. Returns false if none was left. */
static bool lower_structure_batch(lw_function *function, lw_pass_context *context)
{
    lw_argument_uses analysis = {};
    for (unsigned index = 0; index < function->parameters.count; index++) {
        lw_parameter *parameter = &function->parameters.items[index];
        if (parameter->by_value_size && analysis.count < LW_MAX_ANALYSED_ARGUMENTS &&
            parameter->value->type == lw_pointer_type(LW_SPACE_PRIVATE))
            analysis.arguments[analysis.count++] = parameter;
    }
    if (!analysis.count)
        return false;

    lw_remove_unreachable_blocks(function);
    argument_lowering self = {.function = function,
                              .context = context,
                              .builder = lw_builder_for(function),
                              .ssa = {.function = function, .arena = context->scratch},
                              .analysis = analysis};
    LW_DEFER_BUILDER_CLEAR(&self.builder);
    lower_structures(&self);
    return true;
}

/* As in OpenCL, a three-element vector has the size of four elements. */
static void lower_vector(lw_function *function, lw_pass_context *context, lw_parameter *parameter)
{
    lw_type type = parameter->value->type;
    unsigned element_size = lw_type_size(function->module, lw_element_type(type));
    parameter->by_value_size =
        element_size * (lw_element_count(type) == 3 ? 4 : lw_element_count(type));
    parameter->alignment = element_size;
    lw_value *original = move_to_argument_space(function, parameter);

    g_auto(lw_builder) builder = lw_builder_for(function);
    lw_move_before(&builder, function->first_block->first);
    lw_replace(original,
               lw_read_argument(&(lw_argument_bytes){.parameter = parameter}, &builder, type, 0));
    emit_remark(context, function, nullptr, original, (decision){PUSH, "a vector, scalarised"});
}

/* Unrolling and copy expansion can make a gather's offset constant. */
static lw_value *push_constant_gather(lw_builder *builder, lw_instruction *load, void *data)
{
    if (load->opcode != LW_OP_LOAD ||
        lw_operand(load, 0)->type != lw_pointer_type(LW_SPACE_ARGUMENT))
        return nullptr;
    int64_t byte_offset = 0;
    const lw_value *base = lw_strip_constant_offsets(lw_operand(load, 0), &byte_offset);
    if (base->opcode != LW_OP_PARAMETER)
        return nullptr;
    const lw_parameter *parameter = &builder->function->parameters.items[base->immediate.index];
    uint32_t offset;
    if (!lw_is_constant_access(load, parameter, &offset))
        return nullptr;
    emit_remark(data, builder->function, load, base,
                (decision){PUSH, "its offset has become constant"});
    return lw_read_argument(&(lw_argument_bytes){.parameter = parameter}, builder, load->type,
                            offset);
}

static bool lower_arguments(lw_function *function, lw_pass_context *context)
{
    if (!function->is_kernel)
        return false;
    bool changed = false;
    bool was_lowered = false;
    for (unsigned index = 0; index < function->parameters.count; index++) {
        lw_parameter *parameter = &function->parameters.items[index];
        was_lowered |= parameter->value->type == lw_pointer_type(LW_SPACE_ARGUMENT);
        if (lw_is_vector(parameter->value->type)) {
            lower_vector(function, context, parameter);
            changed = true;
        }
    }
    if (was_lowered)
        changed |= lw_rewrite_each(function, push_constant_gather, context);
    while (lower_structure_batch(function, context))
        changed = true;
    if (changed)
        lw_run_nested_pass(function, &lw_remove_dead_code_pass, context);
    return changed;
}

const lw_pass lw_lower_arguments_pass = {
    .name = "lower_arguments",
    .summary = "by-value argument lowering: to registers, the argument buffer or a private copy",
    .run = lower_arguments,
    .makes = LW_FORM_SHARED_ARGUMENTS,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
