/* Tests the allocator against its verifier on random machine IR with every kind of constraint, and
 * the verifier on deliberately corrupted allocations. */
#include <lanewise/builder.h>

#include "backend/allocator/allocator.h"
#include "tests/support/runner.h"

enum {
    SCALAR_FILE,
    WIDE_FILE, /* values of up to three registers, pairs on even ones */
    PINNED_FILE,
    OPERATION = LW_MACHINE_FIRST_TARGET_OPCODE,
};

static const lw_register_set call_clobbers[LW_MAX_REGISTER_FILES] = {0x0f, 0x3f0};

typedef struct {
    GRand *random;
    lw_module *module;
    lw_machine_function *machine;
    lw_virtual_register_list *defined; /* by block: what it and its dominators define */
} program_generator;

static unsigned get_random_below(const program_generator *generator, unsigned bound)
{
    return (unsigned)g_rand_int_range(generator->random, 0, (int)bound);
}

/* Each block leads to the next, and may also branch forward, or back to a dominator. */
static lw_function *make_random_cfg(const program_generator *generator)
{
    lw_function *function = lw_add_function(generator->module, "f", LW_VOID);
    lw_value *condition = lw_add_parameter(function, LW_I1, nullptr)->value;
    lw_block *blocks[12] = {};
    unsigned count = 2 + get_random_below(generator, G_N_ELEMENTS(blocks) - 1);
    for (unsigned i = 0; i < count; i++)
        blocks[i] = lw_add_block(function, nullptr);
    g_auto(lw_builder) builder = lw_builder_for(function);
    for (unsigned i = 0; i + 1 < count; i++) {
        lw_move_to_end(&builder, blocks[i]);
        if (i + 2 < count && get_random_below(generator, 3) == 0)
            lw_build_branch(&builder, condition, blocks[i + 1],
                            blocks[i + 2 + get_random_below(generator, count - i - 2)]);
        else
            lw_build_jump(&builder, blocks[i + 1]);
    }
    lw_move_to_end(&builder, blocks[count - 1]);
    lw_build_return(&builder, nullptr);

    for (unsigned i = 1; i + 1 < count; i++) {
        lw_require_dominators(function);
        lw_block *target = blocks[1 + get_random_below(generator, i)];
        if (blocks[i]->successors.count == 1 && lw_dominates(target, blocks[i]) &&
            get_random_below(generator, 2)) {
            lw_remove(blocks[i]->last);
            lw_move_to_end(&builder, blocks[i]);
            lw_build_branch(&builder, condition, target, blocks[i + 1]);
        }
    }
    return function;
}

static lw_virtual_register new_value(const program_generator *generator, unsigned file,
                                     unsigned size)
{
    lw_virtual_register value = lw_new_virtual_register(generator->machine, file, size);
    if (file == WIDE_FILE && size == 2)
        generator->machine->values.items[value].allowed = UINT64_C(0x5555555555555555);
    return value;
}

static lw_virtual_register make_random_value(const program_generator *generator)
{
    unsigned file = get_random_below(generator, 3);
    return new_value(
        generator, file,
        file == SCALAR_FILE ? 1 : 1 + get_random_below(generator, file == WIDE_FILE ? 3 : 2));
}

static lw_machine_instruction *add_instruction(const program_generator *generator,
                                               lw_machine_block *block, unsigned opcode,
                                               unsigned result_count, unsigned operand_count)
{
    lw_machine_instruction *instruction =
        lw_new_machine_instruction(generator->machine, opcode, result_count, operand_count, 0);
    lw_machine_insert(instruction, block, nullptr);
    return instruction;
}

static void define_result(const program_generator *generator, lw_machine_instruction *instruction,
                          unsigned index, lw_virtual_register value)
{
    instruction->results[index] = lw_make_machine_operand(generator->machine, value);
    lw_list_push(&generator->machine->arena, &generator->defined[instruction->block->index], value);
}

/* Returns an existing value of that file and size, or else a new one that may be
 * rematerialisable. */
static lw_machine_operand find_matching_operand(const program_generator *generator,
                                                lw_machine_block *block, unsigned file,
                                                unsigned size)
{
    const lw_virtual_register_list *defined = &generator->defined[block->index];
    for (unsigned tries = 0; defined->count && tries < 12; tries++) {
        lw_machine_operand found = lw_make_machine_operand(
            generator->machine, defined->items[get_random_below(generator, defined->count)]);
        if (found.file == file && found.size == size)
            return found;
    }
    lw_machine_instruction *source = add_instruction(generator, block, OPERATION, 1, 0);
    source->is_rematerialisable = get_random_below(generator, 2);
    define_result(generator, source, 0, new_value(generator, file, size));
    return source->results[0];
}

static lw_machine_operand find_random_operand(const program_generator *generator,
                                              lw_machine_block *block)
{
    lw_machine_operand model =
        lw_make_machine_operand(generator->machine, make_random_value(generator));
    return find_matching_operand(generator, block, model.file, model.size);
}

static void add_operation(const program_generator *generator, lw_machine_block *block)
{
    lw_machine_operand operands[] = {find_random_operand(generator, block),
                                     find_random_operand(generator, block)};
    lw_machine_instruction *instruction = add_instruction(generator, block, OPERATION, 1, 2);
    memcpy(instruction->operands, operands, sizeof operands);
    instruction->has_effect = get_random_below(generator, 4) == 0;
    bool is_tied = operands[0].file != PINNED_FILE && get_random_below(generator, 3) == 0;
    define_result(generator, instruction, 0,
                  is_tied ? new_value(generator, operands[0].file, operands[0].size)
                          : make_random_value(generator));
    instruction->results[0].constraint = is_tied                          ? LW_TIED
                                         : get_random_below(generator, 4) ? LW_ANY_REGISTER
                                                                          : LW_EARLY_CLOBBER;
}

static void add_call(const program_generator *generator, lw_machine_block *block)
{
    lw_machine_operand operands[5];
    unsigned first = get_random_below(generator, 3);
    for (unsigned i = 0; i < 3; i++) {
        operands[i] = find_matching_operand(generator, block, SCALAR_FILE, 1);
        operands[i].constraint = LW_FIXED;
        operands[i].argument = (first + i) % 3;
    }
    operands[3] = find_matching_operand(generator, block, WIDE_FILE, 2);
    operands[3].constraint = LW_FIXED;
    operands[3].argument = 3;
    operands[4] = find_random_operand(generator, block);

    lw_machine_instruction *call =
        add_instruction(generator, block, OPERATION, 1, G_N_ELEMENTS(operands));
    memcpy(call->operands, operands, sizeof operands);
    call->clobbers = get_random_below(generator, 2) ? call_clobbers : nullptr;
    call->has_effect = true;
    define_result(generator, call, 0, new_value(generator, SCALAR_FILE, 1));
    call->results[0].constraint = LW_FIXED;
    call->results[0].argument = get_random_below(generator, 5);
}

static void add_collect_or_split(const program_generator *generator, lw_machine_block *block)
{
    unsigned file = WIDE_FILE + get_random_below(generator, 2),
             size = file == WIDE_FILE ? 2 + get_random_below(generator, 2) : 2;
    bool collects = get_random_below(generator, 2);
    lw_machine_operand operands[3];
    for (unsigned i = 0; i < (collects ? size : 1); i++)
        operands[i] = find_matching_operand(generator, block, file, collects ? 1 : size);
    lw_machine_instruction *instruction =
        collects ? add_instruction(generator, block, LW_MACHINE_COLLECT, 1, size)
                 : add_instruction(generator, block, LW_MACHINE_SPLIT, size, 1);
    memcpy(instruction->operands, operands, instruction->operand_count * sizeof *operands);
    for (unsigned i = 0; i < instruction->result_count; i++)
        define_result(generator, instruction, i, new_value(generator, file, collects ? size : 1));
}

static void fill_block(const program_generator *generator, lw_machine_block *block)
{
    const lw_machine_block *dominator = block->source ? nullptr : block->predecessors[0];
    if (block->source && block->source->dominator)
        dominator = generator->machine->blocks_by_source_id[block->source->dominator->id];
    for (uint32_t i = 0; dominator && i < generator->defined[dominator->index].count; i++)
        lw_list_push(&generator->machine->arena, &generator->defined[block->index],
                     generator->defined[dominator->index].items[i]);
    if (!block->source)
        return;

    for (unsigned i = block->predecessor_count > 1 ? get_random_below(generator, 14) : 0; i > 0;
         i--)
        define_result(
            generator,
            add_instruction(generator, block, LW_MACHINE_PHI, 1, block->predecessor_count), 0,
            make_random_value(generator));
    for (unsigned i = get_random_below(generator, 16); i > 0; i--) {
        unsigned kind = get_random_below(generator, 8);
        (kind == 0 ? add_call : kind == 1 ? add_collect_or_split : add_operation)(generator, block);
    }
}

static void finish_block(const program_generator *generator, lw_machine_block *block,
                         const uint32_t *edge_indices)
{
    if (block->successor_count == 1) {
        lw_for_each_machine_phi (phi, block->successors[0])
            phi->operands[edge_indices[block->index]] =
                find_matching_operand(generator, block, phi->results[0].file, phi->results[0].size);
        return;
    }
    lw_machine_operand operand = find_random_operand(generator, block);
    add_instruction(generator, block, OPERATION, 0, 1)->operands[0] = operand;
}

static program_generator make_random_program(unsigned seed)
{
    program_generator generator = {.random = g_rand_new_with_seed(seed),
                                   .module = lw_module_new("random")};
    lw_machine_function *machine = generator.machine =
        lw_machine_function_new(make_random_cfg(&generator));
    machine->files[SCALAR_FILE] =
        (lw_register_file){.registers = lw_low_bits(5 + get_random_below(&generator, 12)),
                           .preferred = 0xf,
                           .slot_bytes = 4};
    machine->files[WIDE_FILE] = (lw_register_file){
        .registers = lw_low_bits(16 + get_random_below(&generator, 24)), .slot_bytes = 16};
    machine->files[PINNED_FILE] =
        (lw_register_file){.pinned_count = 2 + get_random_below(&generator, 60), .slot_bytes = 8};
    generator.defined =
        lw_arena_new(&machine->arena, lw_virtual_register_list, machine->block_count);
    for (uint32_t i = 0; i < machine->block_count; i++)
        fill_block(&generator, machine->blocks[i]);
    const uint32_t *edge_indices = lw_compute_edge_indices(machine, &machine->arena);
    for (uint32_t i = 0; i < machine->block_count; i++)
        finish_block(&generator, machine->blocks[i], edge_indices);
    lw_compute_machine_liveness(machine);
    return generator;
}

static void clear_generator(program_generator *generator)
{
    lw_machine_function_free(generator->machine);
    lw_module_free(generator->module);
    g_rand_free(generator->random);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(program_generator, clear_generator)

LW_TEST(random_programs_are_allocated_correctly)
{
    unsigned spilled = 0, count = 4000;
    for (unsigned seed = 0; seed < count; seed++) {
        g_auto(program_generator) generator = make_random_program(seed);
        g_autoptr(GError) error = nullptr;
        bool allocated = lw_allocate_registers(generator.machine, true, &error);
        if (!LW_CHECK(allocated, "seed %u: %s", seed, allocated ? "" : error->message))
            return;
        spilled += generator.machine->spill_bytes > 0;
    }
    LW_CHECK(spilled > count / 4 && spilled < count, "%u of %u programs spilled", spilled, count);
}

/* Reading a different register is always an error, unless it contains a copy of the value. */
LW_TEST(the_verifier_detects_an_operand_in_the_wrong_register)
{
    unsigned corrupted = 0, detected = 0;
    for (unsigned seed = 0; seed < 300; seed++) {
        g_auto(program_generator) generator = make_random_program(seed);
        CU_ASSERT_TRUE(lw_allocate_registers(generator.machine, false, nullptr));
        lw_machine_operand *operand =
            generator.machine->blocks[generator.machine->block_count - 1]->last->operands;
        if (operand->file != SCALAR_FILE)
            continue;
        operand->location = (operand->location + 1) % 5;
        corrupted++;
        detected += !lw_check_allocation(generator.machine, nullptr);
    }
    LW_CHECK(corrupted > 50 && detected >= corrupted * 9 / 10, "detected %u of %u", detected,
             corrupted);
}

LW_TEST(the_verifier_detects_every_missing_store)
{
    unsigned corrupted = 0;
    for (unsigned seed = 0; seed < 300; seed++) {
        g_auto(program_generator) generator = make_random_program(seed);
        CU_ASSERT_TRUE(lw_allocate_registers(generator.machine, false, nullptr));
        bool removed = false;
        for (uint32_t i = 0; i < generator.machine->block_count; i++) {
            lw_for_each_machine_instruction (move, generator.machine->blocks[i]) {
                if (move->opcode == LW_MACHINE_MOVE &&
                    lw_is_spill_slot(move->results[0].location) &&
                    move->results[0].file == SCALAR_FILE) {
                    lw_machine_remove(move);
                    removed = true;
                }
            }
        }
        corrupted += removed;
        LW_CHECK(lw_check_allocation(generator.machine, nullptr) != removed, "seed %u", seed);
    }
    CU_ASSERT_TRUE(corrupted > 20);
}
