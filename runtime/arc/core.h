/* The ARCv2 HS simulator: user-level integer code, one instruction at a time, with no timing. */
#pragma once

#include "backend/arc/isa/instruction.h"
#include "backend/elf.h"
#include "ir/global_memory.h"

/* The value of an uninitialised or clobbered register. */
constexpr uint32_t LW_ARC_POISON = 0xcdcdcdcd;

typedef struct {
    uint32_t registers[64];
    bool zero, negative, carry, overflow;
    uint32_t pc, loop_start, loop_end;
    uint64_t executed_count;
    lw_address_map memory;
} lw_arc_core;

/* A loaded executable, or an object that has been assigned addresses and relocated. */
typedef struct {
    lw_arena arena;
    lw_elf elf; /* `segments` are the loadable ones, and symbol values are addresses */
    /* The address of the stubs for an object's undefined symbols, four bytes per symbol. */
    uint32_t first_import;
    const lw_global_memory *globals; /* replaces the object's variables of those names; or null */
} lw_arc_image;

bool lw_arc_load_image(lw_arc_image *image, const void *bytes, size_t size, GError **error);

/* arithmetic.c */
bool lw_arc_is_condition_true(const lw_arc_core *core, lw_arc_condition condition);
bool lw_arc_evaluate_comparison(lw_arc_condition condition, uint32_t left, uint32_t right);
uint64_t lw_arc_read_operand(const lw_arc_core *core, const lw_arc_instruction *instruction,
                             unsigned index);
void lw_arc_write_result(lw_arc_core *core, const lw_arc_instruction *instruction, uint64_t value);
/* Runs an instruction that is neither an access nor a branch. */
void lw_arc_execute_arithmetic(lw_arc_core *core, const lw_arc_instruction *instruction);
/* Emulates the libgcc routine `name` in one step. Returns false if the back end never calls it. */
bool lw_arc_emulate_libcall(lw_arc_core *core, const char *name);

/* Executes from `core->pc` until the pc equals `stop_address`. */
bool lw_arc_run_until(lw_arc_core *core, const lw_arc_image *image, uint32_t stop_address,
                      uint64_t step_limit, GError **error);
