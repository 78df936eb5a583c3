/* Records edge coverage and comparison operands through the interpreter's hooks. */
#include "passes/golden/coverage.h"

#include "ir/bits.h"

#include <lanewise/text.h>

enum {
    MAX_SLICE_SIZE = 64
};

/* The arrays are indexed by value id. */
typedef struct lw_function_coverage {
    const lw_function *function;
    lw_coverage_site **edges, **comparisons; /* arrays, created on the first execution */
    uint64_t *loaded_bits;
} function_coverage;

lw_coverage lw_create_coverage(lw_arena *arena)
{
    return (lw_coverage){.arena = arena,
                         .functions = lw_create_hash_map(arena, g_direct_hash, g_direct_equal)};
}

int64_t lw_get_ordinal(lw_type type, uint64_t bits)
{
    unsigned width = lw_element_bits(type);
    int64_t ordinal = lw_sign_extend(bits, width);
    return lw_is_float(type) && ordinal < 0 ? -(int64_t)(bits & lw_low_bits(width - 1)) : ordinal;
}

uint64_t lw_get_ordinal_bits(lw_type type, uint64_t ordinal)
{
    unsigned width = lw_element_bits(type);
    bool is_negative_float = lw_is_float(type) && (int64_t)ordinal < 0;
    return lw_low_bits(width) &
           (is_negative_float ? -ordinal | UINT64_C(1) << (width - 1) : ordinal);
}

static function_coverage *get_function_coverage(lw_coverage *self, const lw_function *function)
{
    if (self->current_function && self->current_function->function == function)
        return self->current_function;
    function_coverage *found = lw_hash_map_lookup(&self->functions, function);
    if (!found) {
        found = lw_arena_new(self->arena, function_coverage, 1);
        *found = (function_coverage){
            function, lw_arena_new(self->arena, lw_coverage_site *, function->value_count),
            lw_arena_new(self->arena, lw_coverage_site *, function->value_count),
            lw_arena_new(self->arena, uint64_t, function->value_count)};
        lw_hash_map_insert(&self->functions, function, found);
    }
    return self->current_function = found;
}

static bool is_load(const lw_value *value)
{
    return value->opcode == LW_OP_LOAD || value->opcode == LW_OP_PUSHED;
}

/* Searches the backward slice of the comparison, breadth first. */
static void find_sources(lw_coverage_site *site)
{
    const lw_value *slice[MAX_SLICE_SIZE] = {site->instruction};
    unsigned count = 1;
    for (unsigned next = 0; next < count && site->source_count < LW_MAX_SITE_SOURCES; next++) {
        const lw_value *value = slice[next];
        if (lw_is_pointer(value->type))
            continue;
        if (value->opcode == LW_OP_PARAMETER || value->opcode == LW_OP_GLOBAL_ID || is_load(value))
            site->sources[site->source_count++] = value;
        for (unsigned i = 0; i < value->operand_count && count < MAX_SLICE_SIZE; i++) {
            unsigned index = 0;
            slice[count] = lw_operand(value, i);
            while (slice[index] != slice[count])
                index++;
            count += index == count && !lw_is_constant(slice[count]);
        }
    }
}

static lw_coverage_site *get_sites(lw_coverage *self, const lw_instruction *instruction,
                                   unsigned count, bool is_comparison)
{
    function_coverage *function = self->current_function;
    lw_coverage_site **sites =
        &(is_comparison ? function->comparisons : function->edges)[instruction->id];
    if (*sites)
        return *sites;
    lw_coverage_site site = {.instruction = instruction, .is_comparison = is_comparison};
    if (is_comparison)
        find_sources(&site);
    *sites = lw_arena_new(self->arena, lw_coverage_site, count);
    for (; site.index < count; site.index++)
        (*sites)[site.index] = site;
    return *sites;
}

static void record_site(lw_coverage *self, lw_coverage_site *site, int64_t difference)
{
    if (site->last_run != self->run) {
        site->last_run = self->run;
        site->run_goals = 0;
        site->first_observation.difference = difference;
        for (unsigned i = 0; i < site->source_count; i++)
            site->first_observation.source_bits[i] =
                self->current_function->loaded_bits[site->sources[i]->id];
        lw_list_push(self->arena, &self->run_sites, site);
    }
    if (difference >= -1 && difference <= 1)
        site->run_goals |= 1U << (difference + 1);
}

static void record_comparison(lw_coverage *self, lw_coverage_site *site, uint64_t left,
                              uint64_t right)
{
    lw_type type = lw_operand(site->instruction, 0)->type;
    uint64_t difference =
        (uint64_t)lw_get_ordinal(type, left) - (uint64_t)lw_get_ordinal(type, right);
    record_site(self, site,
                lw_sign_extend(difference, lw_is_float(type) ? 64 : lw_element_bits(type)));
}

static bool is_comparison(const lw_instruction *instruction)
{
    switch (instruction->opcode) {
    case LW_OP_COMPARE:
    case LW_OP_FLOAT_COMPARE:
    case LW_OP_MINIMUM_SIGNED:
    case LW_OP_MINIMUM_UNSIGNED:
    case LW_OP_MAXIMUM_SIGNED:
    case LW_OP_MAXIMUM_UNSIGNED:
        return !lw_is_pointer(lw_operand(instruction, 0)->type);
    default:
        return false;
    }
}

static void record_instruction(const lw_execution_event *event, void *data)
{
    lw_coverage *self = data;
    const lw_instruction *instruction = event->instruction;
    function_coverage *function = get_function_coverage(self, instruction->block->function);
    self->step_count++;
    if (is_load(instruction)) {
        function->loaded_bits[instruction->id] = *event->result;
    } else if (is_comparison(instruction)) {
        record_comparison(self, get_sites(self, instruction, 1, true), *event->operands[0],
                          *event->operands[1]);
    } else if (instruction->opcode == LW_OP_SELECT) {
        for (unsigned i = 0; i < lw_element_count(lw_operand(instruction, 0)->type); i++)
            record_site(self, get_sites(self, instruction, 2, false) + !event->operands[0][i], 0);
    } else if (instruction->opcode == LW_OP_BRANCH || instruction->opcode == LW_OP_SWITCH) {
        unsigned count = instruction->block->successors.count;
        record_site(self, get_sites(self, instruction, count, false) + event->successor, 0);
        for (unsigned i = 1; i < instruction->operand_count; i++)
            record_comparison(self, get_sites(self, instruction, count, true) + i,
                              *event->operands[0], lw_operand(instruction, i)->immediate.bits);
    }
}

lw_execution_hooks lw_start_covered_run(lw_coverage *coverage)
{
    coverage->run++;
    coverage->run_sites.count = 0;
    return (lw_execution_hooks){record_instruction, coverage, 0};
}

bool lw_commit_covered_run(lw_coverage *coverage)
{
    bool has_new_goal = false;
    for (unsigned i = 0; i < coverage->run_sites.count; i++) {
        lw_coverage_site *site = coverage->run_sites.items[i];
        has_new_goal |= (site->run_goals & ~site->goals) != 0;
        site->goals |= site->run_goals;
    }
    return has_new_goal;
}

static void report_edge(const lw_function *function, const lw_coverage_site *site, GString *report)
{
    const lw_instruction *instruction = site->instruction;
    g_autoptr(GError) note = nullptr;
    if (instruction->opcode == LW_OP_SELECT) {
        lw_fail_at(&note, LW_ERROR_INVALID, function, instruction,
                   "no input makes the condition of this select %s",
                   site->index ? "false" : "true");
    } else {
        g_autofree char *label =
            lw_print_label(function, instruction->block->successors.items[site->index]);
        lw_fail_at(&note, LW_ERROR_INVALID, function, instruction, "no input takes the edge to %s",
                   label);
    }
    g_string_append_printf(report, "%s\n", note->message);
}

void lw_report_uncovered(lw_coverage *coverage, const lw_function *function, GString *report)
{
    const function_coverage *covered = get_function_coverage(coverage, function);
    lw_for_each_block (block, function) {
        lw_for_each_instruction (instruction, block) {
            const lw_coverage_site *sites = covered->edges[instruction->id];
            if (!sites || lw_is_constant(lw_operand(instruction, 0)))
                continue;
            unsigned count = instruction->opcode == LW_OP_SELECT ? 2 : block->successors.count;
            for (unsigned i = 0; i < count; i++)
                if (!sites[i].goals)
                    report_edge(function, &sites[i], report);
        }
    }
}
