/* The simulator's execution loop: instruction fetch, memory accesses, branches with their delay
 * slots, and zero-overhead loops. */
#include "ir/bits.h"
#include "runtime/arc/core.h"

enum {
    DECODE_CACHE_SIZE = 512
};

typedef struct {
    uint32_t address, size;
    lw_arc_instruction instruction;
} decoded_instruction;

typedef struct {
    lw_arc_core *core;
    const lw_arc_image *image;
    GError **error;
    decoded_instruction cache[DECODE_CACHE_SIZE];
} simulation;

static const decoded_instruction *fetch_instruction(simulation *self, uint32_t address)
{
    decoded_instruction *entry = &self->cache[address / 2 % DECODE_CACHE_SIZE];
    if (entry->size && entry->address == address)
        return entry;
    for (uint32_t i = 0; i < self->image->elf.segments.count; i++) {
        const lw_elf_segment *segment = &self->image->elf.segments.items[i];
        uint64_t offset = address - segment->address;
        if (segment->type != PT_LOAD || !(segment->flags & PF_X) || offset >= segment->file_size ||
            address % 2)
            continue;
        entry->address = address;
        entry->size =
            lw_arc_decode(segment->bytes + offset, segment->file_size - offset, &entry->instruction)
                .size;
        if (entry->size)
            return entry;
        lw_fail(self->error, LW_ERROR_UNSUPPORTED,
                "unsupported instruction; the simulator implements only integer instructions");
        return nullptr;
    }
    lw_fail(self->error, LW_ERROR_FAULT,
            "the pc is not an instruction address in an executable segment");
    return nullptr;
}

static bool access_memory(simulation *self, const lw_arc_instruction *instruction)
{
    lw_arc_core *core = self->core;
    bool is_store = lw_arc_get_family(instruction) == LW_ARC_STORE;
    unsigned size = lw_arc_get_access_size(instruction->opcode);
    uint32_t base = lw_arc_read_operand(core, instruction, 1);
    uint32_t offset = lw_arc_read_operand(core, instruction, 2);
    uint32_t effective_address =
        base + offset * (instruction->mode == LW_ARC_SCALED ? MIN(size, 4) : 1);
    uint64_t value = is_store ? lw_arc_read_operand(core, instruction, 0) : 0;

    /* A load with no result is a prefetch, which never faults. */
    if (is_store || instruction->operands[0].kind) {
        uint32_t address = instruction->mode == LW_ARC_POST_INCREMENT ? base : effective_address;
        uint8_t *bytes =
            lw_address_map_translate(&core->memory, address, size, is_store, self->error);
        if (!bytes)
            return false;
        memcpy(is_store ? (void *)bytes : &value, is_store ? (void *)&value : bytes, size);
    }
    if ((instruction->mode == LW_ARC_PRE_INCREMENT || instruction->mode == LW_ARC_POST_INCREMENT) &&
        instruction->operands[1].kind == LW_ARC_REGISTER)
        core->registers[instruction->operands[1].value] = effective_address;
    if (instruction->opcode == LW_ARC_LDB_X || instruction->opcode == LW_ARC_LDH_X)
        value = lw_sign_extend(value, 8 * size);
    if (!is_store)
        lw_arc_write_result(core, instruction, value);
    return true;
}

static bool execute_instruction(simulation *self, const lw_arc_instruction *instruction)
{
    if (lw_arc_is_access(instruction))
        return access_memory(self, instruction);
    if (lw_arc_is_condition_true(self->core, instruction->condition))
        lw_arc_execute_arithmetic(self->core, instruction);
    return true;
}

static bool is_taken(const lw_arc_core *core, const lw_arc_instruction *branch)
{
    if (lw_arc_get_family(branch) !=
        LW_ARC_COMPARE_BRANCH) /* lp branches if its condition is false */
        return lw_arc_is_condition_true(core, branch->condition) != (branch->opcode == LW_ARC_LP);
    uint32_t left = lw_arc_read_operand(core, branch, 0);
    uint32_t right = lw_arc_read_operand(core, branch, 1);
    if (branch->opcode >= LW_ARC_BBIT0)
        return (left >> (right & 31) & 1) == (branch->opcode == LW_ARC_BBIT1);
    return lw_arc_evaluate_comparison(lw_arc_get_compare_condition(branch->opcode), left, right);
}

static uint32_t get_branch_target(const lw_arc_core *core, const lw_arc_instruction *branch,
                                  uint32_t next_address)
{
    int displacement_index = lw_arc_get_displacement_index(branch);
    if (displacement_index >= 0)
        return core->registers[LW_ARC_PCL] + branch->operands[displacement_index].value;
    uint32_t value = lw_arc_read_operand(core, branch, 0);
    if (lw_arc_get_family(branch) == LW_ARC_TABLE)
        return next_address + value * (branch->opcode == LW_ARC_BI ? 4 : 2);
    return value;
}

static const decoded_instruction *start_instruction(simulation *self, uint32_t address)
{
    self->core->pc = address;
    self->core->registers[LW_ARC_PCL] = address & ~3U;
    self->core->executed_count++;
    return fetch_instruction(self, address);
}

static bool execute_branch(simulation *self, lw_arc_instruction instruction, uint32_t next_address)
{
    lw_arc_core *core = self->core;
    bool taken = is_taken(core, &instruction);
    uint32_t target = get_branch_target(core, &instruction, next_address);
    if (instruction.opcode == LW_ARC_LP && !taken) {
        core->loop_start = next_address;
        core->loop_end = target;
    }
    const decoded_instruction *delay_slot = nullptr;
    if (instruction.is_delayed) {
        if (!(delay_slot = start_instruction(self, next_address)))
            return false;
        if (lw_arc_is_control(&delay_slot->instruction) || delay_slot->size > 4)
            return lw_fail(self->error, LW_ERROR_FAULT,
                           "a delay slot contains a branch or a long immediate");
        next_address += delay_slot->size;
    }
    if (taken && lw_arc_has_property(&instruction, LW_ARC_LINKS))
        core->registers[LW_ARC_BLINK] = next_address;
    if (delay_slot && !execute_instruction(self, &delay_slot->instruction))
        return false;
    core->pc = taken ? target : next_address;
    return true;
}

static bool call_import(simulation *self, const char *name)
{
    self->core->executed_count++;
    if (!lw_arc_emulate_libcall(self->core, name))
        return lw_fail(self->error, LW_ERROR_FAULT, "%s is called, but not defined", name);
    self->core->pc = self->core->registers[LW_ARC_BLINK];
    return true;
}

static bool step_instruction(simulation *self)
{
    lw_arc_core *core = self->core;
    uint32_t import = (core->pc - self->image->first_import) / 4;
    if (self->image->first_import && import < self->image->elf.symbols.count)
        return call_import(self, self->image->elf.symbols.items[import].name);

    const decoded_instruction *current = start_instruction(self, core->pc);
    if (!current)
        return false;
    uint32_t next_address = core->pc + current->size;
    if (lw_arc_is_control(&current->instruction))
        return execute_branch(self, current->instruction, next_address);
    if (!execute_instruction(self, &current->instruction))
        return false;
    uint32_t *count = &core->registers[LW_ARC_LP_COUNT];
    if (next_address == core->loop_end && *count)
        next_address = --*count ? core->loop_start : next_address;
    core->pc = next_address;
    return true;
}

static void prefix_error_location(const lw_arc_image *image, uint32_t address, GError **error)
{
    for (uint32_t i = 0; i < image->elf.symbols.count; i++) {
        const lw_elf_symbol *symbol = &image->elf.symbols.items[i];
        if (symbol->type == STT_FUNC && address - symbol->value < symbol->size) {
            g_prefix_error(error, "%s+0x%x: ", symbol->name, (unsigned)(address - symbol->value));
            return;
        }
    }
    if (!image->first_import || address < image->first_import)
        g_prefix_error(error, "at 0x%x: ", address);
}

bool lw_arc_run_until(lw_arc_core *core, const lw_arc_image *image, uint32_t stop_address,
                      uint64_t step_limit, GError **error)
{
    simulation self = {.core = core, .image = image, .error = error};
    while (core->pc != stop_address) {
        if (core->executed_count >= step_limit)
            return lw_fail(error, LW_ERROR_FAULT,
                           "the function did not end within %" G_GUINT64_FORMAT " instructions",
                           step_limit);
        if (!step_instruction(&self)) {
            prefix_error_location(image, core->pc, error);
            return false;
        }
    }
    return true;
}
