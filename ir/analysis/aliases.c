/* Alias analysis by underlying objects, with escape analysis. Each pointer is traced to the object
 * that it is based on, and each access gets the set of alias classes that it may touch. */
#include "ir/analysis/aliases.h"

#include "ir/bits.h"

enum {
    MAX_ITERATIONS = 4,
    /* The first alias classes are those of the address spaces. If there are more objects than
     * remaining classes, objects share them. */
    OBJECT_CLASS_COUNT = 64 - LW_SPACE_COUNT,
};

typedef struct {
    lw_value *object; /* of a pointer; null if unknown */
    bool is_visited;
    /* Of an object. */
    bool escapes; /* pointers of unknown origin may point into it */
    uint8_t alias_class;
} pointer_info;

typedef struct {
    lw_function *function;
    pointer_info *info; /* by id */
    lw_value_list pointers, phis, memory_users;
    unsigned object_count;
    bool has_opaque_pointer[LW_SPACE_COUNT];
    lw_alias_classes space_classes[LW_SPACE_COUNT];
    lw_alias_classes escaped_classes;   /* that a pointer of unknown origin may reach */
    lw_alias_classes parameter_classes; /* that a non-restrict parameter may reach */
} alias_analysis;

static bool is_object(const lw_value *value)
{
    return value->opcode == LW_OP_STACK_SLOT || value->opcode == LW_OP_ADDRESS ||
           value->opcode == LW_OP_PARAMETER;
}

static lw_value *get_underlying_object(const alias_analysis *analysis, lw_value *pointer)
{
    return is_object(pointer) ? pointer : analysis->info[pointer->id].object;
}

static bool is_derived_pointer(const lw_instruction *user)
{
    return user->opcode == LW_OP_OFFSET || user->opcode == LW_OP_SURFACE_ADDRESS ||
           user->opcode == LW_OP_SELECT || user->opcode == LW_OP_PHI;
}

bool lw_is_opaque_pointer(const lw_instruction *instruction)
{
    return lw_is_pointer(instruction->type) && !is_derived_pointer(instruction) &&
           lw_opcodes[instruction->opcode].signature != LW_SIGNATURE_STACK_SLOT;
}

/* Optimistically ignores operands that are not yet visited. Returns true if the result changed. */
static bool update_underlying_object(alias_analysis *analysis, const lw_instruction *pointer)
{
    pointer_info *info = &analysis->info[pointer->id];
    lw_value *object = nullptr;
    bool is_first = true;
    for (unsigned i = 0; i < pointer->operand_count; i++) {
        lw_value *operand = lw_operand(pointer, i);
        if (!lw_is_pointer(operand->type) || operand->opcode == LW_OP_UNDEFINED ||
            (is_derived_pointer(operand) && !analysis->info[operand->id].is_visited))
            continue;
        object = is_first || object == get_underlying_object(analysis, operand)
                     ? get_underlying_object(analysis, operand)
                     : nullptr;
        is_first = false;
    }
    bool changed = info->object != object;
    info->object = object;
    info->is_visited = true;
    return changed;
}

static void find_underlying_objects(alias_analysis *analysis)
{
    bool changed = true;
    for (unsigned iteration = 0; changed && iteration < MAX_ITERATIONS; iteration++) {
        changed = false;
        for (unsigned i = 0; i < analysis->pointers.count; i++)
            changed |= update_underlying_object(analysis, analysis->pointers.items[i]);
        changed = analysis->phis.count && (changed || iteration == 0);
    }
    if (!changed)
        return;
    for (unsigned i = 0; i < analysis->pointers.count; i++) {
        if (analysis->pointers.items[i]->opcode == LW_OP_PHI)
            analysis->info[analysis->pointers.items[i]->id].object = nullptr;
        else
            update_underlying_object(analysis, analysis->pointers.items[i]);
    }
}

static void mark_escaping_operands(alias_analysis *analysis, const lw_instruction *user,
                                   unsigned first_operand)
{
    for (unsigned i = first_operand; i < user->operand_count; i++) {
        const lw_value *object = get_underlying_object(analysis, lw_operand(user, i));
        if (object)
            analysis->info[object->id].escapes = true;
    }
}

static const lw_parameter *get_parameter(const lw_function *function, const lw_value *object)
{
    return object->opcode == LW_OP_PARAMETER ? &function->parameters.items[object->immediate.index]
                                             : nullptr;
}

static bool has_own_alias_class(const alias_analysis *analysis, const lw_value *object)
{
    const lw_parameter *parameter = get_parameter(analysis->function, object);
    return !parameter || parameter->is_restrict || parameter->by_value_size;
}

static void assign_alias_class(alias_analysis *analysis, lw_value *pointer)
{
    const lw_value *object = get_underlying_object(analysis, pointer);
    if (!object || !has_own_alias_class(analysis, object) || analysis->info[object->id].alias_class)
        return;
    pointer_info *info = &analysis->info[object->id];
    info->alias_class = LW_SPACE_COUNT + analysis->object_count++ % OBJECT_CLASS_COUNT;
    lw_alias_classes alias_class = UINT64_C(1) << info->alias_class;
    analysis->space_classes[lw_pointer_space(object->type)] |= alias_class;
    /* A kernel's local variables cannot alias its arguments, but a callee's may be passed to it. */
    bool is_parameter_reachable =
        object->opcode == LW_OP_ADDRESS &&
        !(analysis->function->is_kernel && object->immediate.global->space == LW_SPACE_LOCAL);
    analysis->parameter_classes |= is_parameter_reachable ? alias_class : 0;
    /* The runtime infers `restrict` on a kernel parameter from the other arguments alone, so it
     * says nothing about opaque pointers. */
    bool is_exposed_argument = analysis->function->is_kernel && object->opcode == LW_OP_PARAMETER &&
                               analysis->has_opaque_pointer[lw_pointer_space(object->type)];
    if (info->escapes || object->opcode == LW_OP_ADDRESS || is_exposed_argument)
        analysis->escaped_classes |= alias_class;
}

static lw_alias_classes get_alias_classes(const alias_analysis *analysis, lw_value *pointer)
{
    lw_space space = lw_pointer_space(pointer->type);
    if (space == LW_SPACE_CONSTANT || space == LW_SPACE_ARGUMENT)
        return 0;
    const lw_value *object = get_underlying_object(analysis, pointer);
    if (object && has_own_alias_class(analysis, object))
        return UINT64_C(1) << analysis->info[object->id].alias_class;
    lw_alias_classes reachable_classes =
        object ? analysis->parameter_classes : analysis->escaped_classes;
    /* A non-kernel function's private pointers are generic, and may point into any address
     * space. */
    return analysis->function->is_kernel ? reachable_classes & analysis->space_classes[space]
                                         : reachable_classes;
}

static lw_alias_classes get_shared_classes(const alias_analysis *analysis)
{
    return analysis->space_classes[LW_SPACE_GLOBAL] | analysis->space_classes[LW_SPACE_LOCAL];
}

static void describe_load_or_store(const alias_analysis *analysis, lw_access *access)
{
    const lw_instruction *instruction = access->instruction;
    lw_value *pointer = lw_operand(instruction, 0);
    bool is_load = instruction->opcode == LW_OP_LOAD;
    *(is_load ? &access->reads : &access->writes) = get_alias_classes(analysis, pointer);
    access->object = get_underlying_object(analysis, pointer);
    access->size = lw_type_size(analysis->function->module,
                                (is_load ? instruction : lw_operand(instruction, 1))->type);
    access->base = lw_strip_constant_offsets(pointer, &access->offset);
    if (!lw_fits_signed(access->offset, 31)) {
        access->base = pointer;
        access->offset = 0;
    }
}

/* Work-items may synchronise through atomics and volatile accesses, so no access in the same
 * address space is reordered across them. Programs often omit a barrier's fence flags, so a barrier
 * orders both global and local memory. */
static lw_access describe_access(const alias_analysis *analysis, lw_instruction *instruction)
{
    lw_access access = {.instruction = instruction};
    bool is_non_volatile = !(instruction->flags & LW_VOLATILE);
    if (instruction->opcode == LW_OP_CALL) {
        access.reads = access.writes = analysis->escaped_classes | get_shared_classes(analysis);
    } else if (!instruction->operand_count) {
        access.reads = access.writes =
            get_shared_classes(analysis) |
            (analysis->function->is_kernel ? 0 : analysis->escaped_classes);
    } else if (instruction->opcode == LW_OP_COPY) {
        access.reads = get_alias_classes(analysis, lw_operand(instruction, 1));
        access.writes = get_alias_classes(analysis, lw_operand(instruction, 0));
    } else if (is_non_volatile &&
               (instruction->opcode == LW_OP_LOAD || instruction->opcode == LW_OP_STORE)) {
        describe_load_or_store(analysis, &access);
    } else {
        lw_value *pointer = lw_operand(instruction, 0);
        access.object = get_underlying_object(analysis, pointer);
        access.reads = access.writes = analysis->space_classes[lw_pointer_space(pointer->type)] |
                                       get_alias_classes(analysis, pointer);
    }
    return access;
}

/* Returns the number of leading operands that are used only as addresses. */
static unsigned get_address_operand_count(const lw_instruction *user)
{
    if (user->opcode == LW_OP_CALL || !lw_has_property(user, LW_READS_MEMORY | LW_WRITES_MEMORY))
        return 0;
    return MIN(user->operand_count, user->opcode == LW_OP_COPY ? 2 : 1);
}

static void collect_instructions(alias_analysis *analysis, lw_arena *arena, lw_aliases *aliases,
                                 lw_value_list *conversions)
{
    const lw_block_list *order = &analysis->function->order;
    for (unsigned position = 0; position < order->count; position++) {
        for (lw_instruction *instruction = order->items[position]->first; instruction;
             instruction = instruction->next) {
            if (lw_is_opaque_pointer(instruction))
                analysis->has_opaque_pointer[lw_pointer_space(instruction->type)] = true;
            if (lw_has_property(instruction, LW_READS_MEMORY | LW_WRITES_MEMORY)) {
                lw_list_push(arena, &analysis->memory_users, instruction);
            } else if (instruction->opcode == LW_OP_POINTER_TO_INTEGER) {
                lw_list_push(arena, conversions, instruction);
            } else if (lw_is_pointer(instruction->type) && is_derived_pointer(instruction)) {
                lw_list_push(arena, &analysis->pointers, instruction);
                if (instruction->opcode == LW_OP_PHI)
                    lw_list_push(arena, &analysis->phis, instruction);
            }
        }
        aliases->first_access[position + 1] = analysis->memory_users.count;
    }
}

static void assign_alias_classes(alias_analysis *analysis, const lw_value_list *conversions)
{
    for (unsigned i = 0; i < conversions->count; i++)
        mark_escaping_operands(analysis, conversions->items[i], 0);
    for (unsigned i = 0; i < analysis->pointers.count; i++)
        if (!analysis->info[analysis->pointers.items[i]->id].object)
            mark_escaping_operands(analysis, analysis->pointers.items[i], 0);
    const lw_value_list *users = &analysis->memory_users;
    for (unsigned i = 0; i < users->count; i++)
        mark_escaping_operands(analysis, users->items[i],
                               get_address_operand_count(users->items[i]));

    for (unsigned space = 0; space < LW_SPACE_COUNT; space++)
        analysis->space_classes[space] = UINT64_C(1) << space;
    analysis->escaped_classes = analysis->parameter_classes = lw_low_bits(LW_SPACE_COUNT);
    for (unsigned i = 0; i < users->count; i++)
        for (unsigned j = 0; j < get_address_operand_count(users->items[i]); j++)
            assign_alias_class(analysis, lw_operand(users->items[i], j));
}

lw_aliases lw_find_aliases(lw_function *function, lw_arena *arena)
{
    lw_require_loops(function);
    alias_analysis analysis = {function,
                               .info = lw_arena_new(arena, pointer_info, function->value_count)};
    lw_aliases aliases = {
        .first_access = lw_arena_new(arena, uint32_t, function->order.count + 1),
        .loop_writes = lw_arena_new(arena, lw_alias_classes, function->loops.count),
    };
    lw_value_list conversions = {};
    collect_instructions(&analysis, arena, &aliases, &conversions);
    find_underlying_objects(&analysis);
    assign_alias_classes(&analysis, &conversions);

    aliases.accesses.count = aliases.accesses.capacity = analysis.memory_users.count;
    aliases.accesses.items = lw_arena_new(arena, lw_access, analysis.memory_users.count);
    for (unsigned i = 0; i < analysis.memory_users.count; i++) {
        const lw_loop *loop = analysis.memory_users.items[i]->block->loop;
        aliases.accesses.items[i] = describe_access(&analysis, analysis.memory_users.items[i]);
        if (loop)
            aliases.loop_writes[loop->index] |= aliases.accesses.items[i].writes;
    }
    for (unsigned i = function->loops.count; i-- > 0;)
        if (function->loops.items[i]->parent)
            aliases.loop_writes[function->loops.items[i]->parent->index] |= aliases.loop_writes[i];
    return aliases;
}

bool lw_is_safe_to_speculate(const lw_function *function, const lw_access *access)
{
    const lw_value *base = access->base;
    uint64_t size = 0;
    if (base->opcode == LW_OP_STACK_SLOT)
        size = base->immediate.memory.size;
    else if (base->opcode == LW_OP_ADDRESS)
        size = base->immediate.global->size;
    else if (base->opcode == LW_OP_PARAMETER)
        size = get_parameter(function, base)->by_value_size;
    return access->offset >= 0 && (uint64_t)access->offset + access->size <= size;
}
