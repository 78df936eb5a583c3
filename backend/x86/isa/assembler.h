/* Assembles one function: labels, branch relaxation, and a constant pool that follows the code. */
#pragma once

#include "backend/x86/isa/instruction.h"

#include <lanewise/arena.h>

typedef enum {
    LW_X86_IN_POOL,   /* the displacement is an offset from lw_x86_add_constant */
    LW_X86_TO_DATA,   /* the linker adds the address of `symbol` */
    LW_X86_TO_CALLEE, /* the same, for a call */
} lw_x86_reference_kind;

/* A PC-relative relocation: the four bytes at `offset` become the distance from there to the
 * target, plus `addend`. */
typedef struct {
    lw_x86_reference_kind kind;
    uint32_t symbol;
    uint32_t offset;
    int32_t addend;
    uint32_t fragments_before; /* private to the assembler */
} lw_x86_reference;

/* Start with `{.arena = arena}`. */
typedef struct {
    lw_arena *arena;
    LW_LIST(uint8_t) bytes, pool;
    LW_LIST(struct lw_x86_fragment) fragments;
    LW_LIST(struct lw_x86_label) labels;
    LW_LIST(lw_x86_reference) references;
    uint32_t recent_constants[256]; /* a hash cache that merges most duplicates */
} lw_x86_assembler;

typedef struct {
    const uint8_t *bytes; /* in the arena */
    uint32_t code_size;
    uint32_t size;                        /* with the pool */
    uint32_t alignment;                   /* required by the pool and by aligned loops */
    LW_LIST(lw_x86_reference) references; /* to symbols */
    uint32_t frame_size; /* subtracted from RSP by the prologue; set by lw_x86_emit_function */
} lw_x86_code;

uint32_t lw_x86_create_label(lw_x86_assembler *assembler);
void lw_x86_bind_label(lw_x86_assembler *assembler, uint32_t label);
void lw_x86_assemble_jump(lw_x86_assembler *assembler, lw_x86_condition condition, uint32_t label);
void lw_x86_assemble_call(lw_x86_assembler *assembler, uint32_t symbol);
/* Pads with no-ops to a multiple of 32 bytes. */
void lw_x86_align_loop(lw_x86_assembler *assembler);

/* A RIP-relative address refers to the constant pool. */
void lw_x86_assemble(lw_x86_assembler *assembler, const lw_x86_instruction *instruction);
/* A RIP-relative address refers to `symbol`. */
void lw_x86_assemble_with_symbol(lw_x86_assembler *assembler, const lw_x86_instruction *instruction,
                                 uint32_t symbol);

/* Returns the constant's offset in the pool. `size` is a power of two up to 64, and is also the
 * alignment. */
int32_t lw_x86_add_constant(lw_x86_assembler *assembler, const void *bytes, unsigned size);

lw_x86_code lw_x86_finish_assembly(lw_x86_assembler *assembler);
