/* The assembler, with branch relaxation. Instructions are encoded immediately. Jumps and alignment
 * padding, whose sizes depend on each other, are recorded as variable-size fragments and encoded at
 * the end. */
#include "backend/x86/isa/assembler.h"
#include "ir/bits.h"

enum {
    PADDING = LW_X86_ALWAYS + 1,
    LOOP_ALIGNMENT = 32,
    SHORT_JUMP_BYTES = 2,
    MAX_RELAXATION_ROUNDS = 8, /* after that, all jumps are made long */
};

typedef struct lw_x86_fragment {
    uint32_t offset; /* in the bytes without fragments */
    uint32_t label;
    uint32_t cumulative_size; /* of all fragments up to and including this one */
    uint8_t kind;             /* a condition, or PADDING */
    uint8_t size;
} fragment;

typedef struct lw_x86_label {
    uint32_t offset, fragments_before;
} label_position;

#define reserve_bytes(arena, list, extra)                                                          \
    while ((list)->count + (extra) > (list)->capacity)                                             \
    (list)->items = lw_list_grow(arena, (list)->items, &(list)->capacity, 1)

uint32_t lw_x86_create_label(lw_x86_assembler *assembler)
{
    lw_list_push(assembler->arena, &assembler->labels, (label_position){});
    return assembler->labels.count - 1;
}

void lw_x86_bind_label(lw_x86_assembler *assembler, uint32_t label)
{
    assembler->labels.items[label] =
        (label_position){assembler->bytes.count, assembler->fragments.count};
}

void lw_x86_assemble_jump(lw_x86_assembler *assembler, lw_x86_condition condition, uint32_t label)
{
    lw_list_push(assembler->arena, &assembler->fragments,
                 (fragment){assembler->bytes.count, label, 0, condition, SHORT_JUMP_BYTES});
}

void lw_x86_align_loop(lw_x86_assembler *assembler)
{
    lw_list_push(assembler->arena, &assembler->fragments,
                 (fragment){.offset = assembler->bytes.count, .kind = PADDING});
}

static void add_reference(lw_x86_assembler *assembler, lw_x86_reference_kind kind, uint32_t symbol,
                          lw_x86_layout layout, int32_t displacement)
{
    lw_list_push(assembler->arena, &assembler->references,
                 (lw_x86_reference){kind, symbol,
                                    assembler->bytes.count + layout.displacement_offset,
                                    displacement - (layout.length - layout.displacement_offset),
                                    assembler->fragments.count});
}

void lw_x86_assemble_call(lw_x86_assembler *assembler, uint32_t symbol)
{
    static const uint8_t call[] = {0xe8, 0, 0, 0, 0};
    add_reference(assembler, LW_X86_TO_CALLEE, symbol, (lw_x86_layout){sizeof call, 1}, 0);
    for (unsigned i = 0; i < sizeof call; i++)
        lw_list_push(assembler->arena, &assembler->bytes, call[i]);
}

static void append_instruction(lw_x86_assembler *assembler, const lw_x86_instruction *instruction,
                               lw_x86_reference_kind kind, uint32_t symbol)
{
    reserve_bytes(assembler->arena, &assembler->bytes, LW_X86_MAX_INSTRUCTION_BYTES);
    lw_x86_layout layout =
        lw_x86_encode(instruction, assembler->bytes.items + assembler->bytes.count);
    if (instruction->in_memory && instruction->address.base == LW_X86_RIP)
        add_reference(assembler, kind, symbol, layout, instruction->address.displacement);
    assembler->bytes.count += layout.length;
}

void lw_x86_assemble(lw_x86_assembler *assembler, const lw_x86_instruction *instruction)
{
    append_instruction(assembler, instruction, LW_X86_IN_POOL, 0);
}

void lw_x86_assemble_with_symbol(lw_x86_assembler *assembler, const lw_x86_instruction *instruction,
                                 uint32_t symbol)
{
    append_instruction(assembler, instruction, LW_X86_TO_DATA, symbol);
}

int32_t lw_x86_add_constant(lw_x86_assembler *assembler, const void *bytes, unsigned size)
{
    uint32_t hash = size;
    for (unsigned i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x9e3779b1;
    uint32_t *offset = &assembler->recent_constants[hash >> 24];
    if (*offset % size == 0 && *offset + size <= assembler->pool.count &&
        memcmp(assembler->pool.items + *offset, bytes, size) == 0)
        return (int32_t)*offset;

    reserve_bytes(assembler->arena, &assembler->pool, 2 * size);
    *offset = lw_align_up(assembler->pool.count, size);
    memcpy(assembler->pool.items + *offset, bytes, size);
    assembler->pool.count = *offset + size;
    return (int32_t)*offset;
}

static uint32_t get_final_offset(const lw_x86_assembler *assembler, uint32_t offset,
                                 uint32_t fragments_before)
{
    return offset + (fragments_before
                         ? assembler->fragments.items[fragments_before - 1].cumulative_size
                         : 0);
}

static int32_t get_jump_distance(const lw_x86_assembler *assembler, const fragment *jump)
{
    label_position target = assembler->labels.items[jump->label];
    return (int32_t)(get_final_offset(assembler, target.offset, target.fragments_before) -
                     (jump->offset + jump->cumulative_size));
}

/* Jumps start short and never shrink, so the iteration terminates. */
static void relax_fragments(lw_x86_assembler *assembler)
{
    fragment *fragments = assembler->fragments.items;
    for (unsigned round = 0, relaxed_count = 1; relaxed_count; round++) {
        for (uint32_t i = 0, cumulative_size = 0; i < assembler->fragments.count; i++) {
            if (fragments[i].kind == PADDING)
                fragments[i].size = -(fragments[i].offset + cumulative_size) % LOOP_ALIGNMENT;
            fragments[i].cumulative_size = cumulative_size += fragments[i].size;
        }
        relaxed_count = 0;
        for (uint32_t i = 0; i < assembler->fragments.count; i++) {
            if (fragments[i].kind == PADDING || fragments[i].size != SHORT_JUMP_BYTES ||
                (round < MAX_RELAXATION_ROUNDS &&
                 lw_fits_signed(get_jump_distance(assembler, &fragments[i]), 8)))
                continue;
            fragments[i].size = fragments[i].kind == LW_X86_ALWAYS ? 5 : 6;
            relaxed_count++;
        }
    }
}

static void write_rel32(uint8_t *out, int32_t distance)
{
    distance = GINT32_TO_LE(distance);
    memcpy(out, &distance, sizeof distance);
}

static void write_padding(uint8_t *out, unsigned size)
{
    static const uint8_t nops[][8] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
    };
    for (unsigned nop_size; size; size -= nop_size, out += nop_size) {
        nop_size = MIN(size, G_N_ELEMENTS(nops));
        memcpy(out, nops[nop_size - 1], nop_size);
    }
}

static void write_jump(uint8_t *out, const fragment *jump, int32_t distance)
{
    bool is_unconditional = jump->kind == LW_X86_ALWAYS;
    if (jump->size == SHORT_JUMP_BYTES) {
        out[0] = is_unconditional ? 0xeb : 0x70 + jump->kind;
        out[1] = (uint8_t)distance;
        return;
    }
    if (!is_unconditional)
        *out++ = 0x0f;
    *out++ = is_unconditional ? 0xe9 : 0x80 + jump->kind;
    write_rel32(out, distance);
}

lw_x86_code lw_x86_finish_assembly(lw_x86_assembler *assembler)
{
    reserve_bytes(assembler->arena, &assembler->bytes, 1);
    relax_fragments(assembler);
    lw_x86_code code = {
        .code_size =
            get_final_offset(assembler, assembler->bytes.count, assembler->fragments.count),
        .alignment = 64,
    };
    uint32_t pool_start = lw_align_up(code.code_size, assembler->pool.count ? code.alignment : 1);
    code.size = pool_start + assembler->pool.count;
    uint8_t *bytes = lw_arena_allocate(assembler->arena, code.size);
    code.bytes = bytes;

    uint8_t *out = bytes;
    uint32_t copied = 0;
    for (uint32_t i = 0; i < assembler->fragments.count; i++) {
        const fragment *next = &assembler->fragments.items[i];
        memcpy(out, assembler->bytes.items + copied, next->offset - copied);
        out += next->offset - copied;
        copied = next->offset;
        if (next->kind == PADDING)
            write_padding(out, next->size);
        else
            write_jump(out, next, get_jump_distance(assembler, next));
        out += next->size;
    }
    memcpy(out, assembler->bytes.items + copied, assembler->bytes.count - copied);
    memset(bytes + code.code_size, 0xcc, pool_start - code.code_size);
    if (assembler->pool.count)
        memcpy(bytes + pool_start, assembler->pool.items, assembler->pool.count);

    for (uint32_t i = 0; i < assembler->references.count; i++) {
        lw_x86_reference reference = assembler->references.items[i];
        reference.offset =
            get_final_offset(assembler, reference.offset, reference.fragments_before);
        if (reference.kind == LW_X86_IN_POOL)
            write_rel32(bytes + reference.offset,
                        (int32_t)(pool_start - reference.offset) + reference.addend);
        else
            lw_list_push(assembler->arena, &code.references, reference);
    }
    return code;
}
