/* Memory access legalisation: splits vector and misaligned loads and stores into the fewest legal
 * accesses, which cover exactly the original bytes. With up to four dwords per access:
 *
 *   %v = load i8x4 %p align 4     =>   %dword = load i32 %p         (then shifts)
 *   store i64x4 %p, %v align 8    =>   two of: store i32x4
 *   %x = load i32 %p align 2      =>   two of: load i16             (then a shift and an or)
 *
 * Then it narrows the offsets of address spaces that have 32-bit ones: see narrow_offsets.c. */
#include "ir/bits.h"
#include "passes/lower/narrow_offsets.h"
#include "passes/lower/slices.h"
#include "passes/passes.h"

enum {
    DWORD_SIZE = 4,
    MAX_ACCESS_SIZE = LW_MAX_ELEMENTS * 8,
    MAX_OFFSET_DEPTH = 8
};

typedef struct {
    lw_builder *builder;
    const lw_instruction *original;
    lw_memory_capabilities target;
    lw_type type;
    unsigned size, element_size, alignment;
    bool has_pair_bitcast; /* a bitcast between a 64-bit scalar and i32x2 is legal */
} memory_access;

static uint32_t get_object_alignment(const lw_function *function, const lw_value *pointer)
{
    switch (pointer->opcode) {
    case LW_OP_STACK_SLOT:
        return pointer->immediate.memory.alignment;
    case LW_OP_ADDRESS:
        return pointer->immediate.global->alignment;
    case LW_OP_PARAMETER:
        return function->parameters.items[pointer->immediate.index].alignment;
    default:
        return 1;
    }
}

/* Returns the alignment that the address computation proves. It often exceeds the declared one, as
 * for vload4. */
static uint32_t infer_alignment(const lw_function *function, const lw_value *pointer)
{
    uint64_t offset_bits = 0;
    for (unsigned depth = 0; depth < MAX_OFFSET_DEPTH && pointer->opcode == LW_OP_OFFSET; depth++) {
        offset_bits |= ~lw_known_zeros(lw_operand(pointer, 1));
        pointer = lw_operand(pointer, 0);
    }
    return lw_get_alignment_at(get_object_alignment(function, pointer), offset_bits);
}

/* Returns the type of the widest legal access at byte `offset` of the original. */
static lw_type get_widest_legal_type(const memory_access *access, unsigned offset)
{
    unsigned remaining_size = access->size - offset;
    unsigned alignment = lw_get_alignment_at(access->alignment, offset);
    lw_type element = lw_element_type(access->type);

    /* On a target with multi-dword accesses, anything wider than a dword is one of those. */
    unsigned max_unaligned_size = !access->target.any_alignment  ? 1
                                  : access->target.max_words > 1 ? DWORD_SIZE
                                                                 : 8;
    unsigned size = access->element_size == 8 && !access->target.lacks_64_bits ? 8 : DWORD_SIZE;
    while (size > remaining_size || size > MAX(alignment, max_unaligned_size))
        size /= 2;
    unsigned dword_count =
        alignment >= DWORD_SIZE ? MIN(remaining_size / DWORD_SIZE, access->target.max_words) : 0;
    if (dword_count * DWORD_SIZE > size)
        return lw_vector_type(element == LW_F32 ? LW_F32 : LW_I32,
                              MIN(dword_count, LW_MAX_ELEMENTS));
    return size == access->element_size && element != LW_I1 ? element : lw_integer_type(8 * size);
}

static unsigned get_size(const memory_access *access, lw_type type)
{
    return lw_type_size(access->builder->function->module, type);
}

/* A 64-bit element that is accessed as two dwords is joined and split by a bitcast, which needs no
 * 64-bit shifts. */
static bool uses_dword_pairs(const memory_access *access)
{
    return access->has_pair_bitcast && access->element_size == 8 && !lw_is_pointer(access->type) &&
           lw_element_type(get_widest_legal_type(access, 0)) == LW_I32;
}

static lw_value *build_part_address(const memory_access *access, unsigned offset)
{
    return lw_build_constant_offset(access->builder, lw_operand(access->original, 0), offset);
}

static lw_value *split_load(const memory_access *access)
{
    lw_builder *builder = access->builder;
    lw_slice slices[MAX_ACCESS_SIZE];
    unsigned count = 0;
    for (unsigned offset = 0; offset < access->size;) {
        lw_type type = get_widest_legal_type(access, offset);
        lw_instruction *part = lw_build_load(builder, type, build_part_address(access, offset),
                                             lw_get_alignment_at(access->alignment, offset));
        part->flags = access->original->flags;
        count += lw_build_slices(builder, part, offset, slices + count);
        offset += get_size(access, type);
    }
    if (!uses_dword_pairs(access))
        return lw_build_from_slices(builder, access->type, 0, slices, count);

    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned index = 0; index < lw_element_count(access->type); index++) {
        lw_value *pair =
            lw_build_from_slices(builder, lw_vector_type(LW_I32, 2), 8 * index, slices, count);
        elements[index] = lw_build_bitcast(builder, lw_element_type(access->type), pair);
    }
    return lw_build_vector(builder, elements, lw_element_count(access->type));
}

static lw_value *split_store(const memory_access *access)
{
    lw_builder *builder = access->builder;
    lw_value *value = lw_operand(access->original, 1);
    lw_slice slices[2 * LW_MAX_ELEMENTS];
    unsigned count = 0;
    for (unsigned index = 0; index < lw_element_count(access->type); index++) {
        lw_value *element = lw_build_element(builder, value, index);
        if (uses_dword_pairs(access) && !lw_is_constant(element))
            element = lw_build_bitcast(builder, lw_vector_type(LW_I32, 2), element);
        count += lw_build_slices(builder, element, index * access->element_size, slices + count);
    }

    lw_instruction *part = nullptr;
    for (unsigned offset = 0; offset < access->size;) {
        lw_type type = get_widest_legal_type(access, offset);
        lw_value *part_value = lw_build_from_slices(builder, type, offset, slices, count);
        part = lw_build_store(builder, build_part_address(access, offset), part_value,
                              lw_get_alignment_at(access->alignment, offset));
        part->flags = access->original->flags;
        offset += get_size(access, type);
    }
    return part;
}

/* Reverts bind_surfaces in IR that was lowered before, possibly for another target. */
static lw_value *expand_surface_operation(lw_builder *builder, const lw_instruction *instruction)
{
    if (instruction->opcode == LW_OP_BUFFER_OFFSET)
        return lw_constant(builder->function, instruction->type, 0);
    if (instruction->opcode != LW_OP_SURFACE_ADDRESS)
        return nullptr;
    return lw_build_offset(builder, lw_operand(instruction, 0),
                           lw_build_zero_extend(builder, LW_I64, lw_operand(instruction, 1)));
}

static lw_value *lower_access(lw_builder *builder, lw_instruction *instruction, void *data)
{
    const lw_pass_context *context = data;
    bool is_load = instruction->opcode == LW_OP_LOAD;
    if (!is_load && instruction->opcode != LW_OP_STORE)
        return expand_surface_operation(builder, instruction);

    const lw_value *pointer = lw_operand(instruction, 0);
    memory_access access = {.builder = builder,
                            .original = instruction,
                            .target =
                                context->capabilities->memory[lw_pointer_space(pointer->type)],
                            .type = lw_accessed_type(instruction),
                            .alignment = instruction->immediate.memory.alignment};
    access.has_pair_bitcast = !context->capabilities->lanes.count;
    access.size = get_size(&access, access.type);
    access.element_size = get_size(&access, lw_element_type(access.type));
    if (get_widest_legal_type(&access, 0) == access.type ||
        lw_keeps_vector(builder->function, context->capabilities, access.type))
        return nullptr;

    access.alignment = MAX(access.alignment, infer_alignment(builder->function, pointer));
    return is_load ? split_load(&access) : split_store(&access);
}

static bool lower_memory(lw_function *function, lw_pass_context *context)
{
    bool changed = lw_rewrite_each(function, lower_access, context);
    return lw_narrow_offsets(function, context) || changed;
}

const lw_pass lw_lower_memory_pass = {
    .name = "lower_memory",
    .summary = "memory access legalisation: sizes, alignments and offset widths",
    .run = lower_memory,
    .breaks = LW_FORM_CLOSED_LOOPS,
};
