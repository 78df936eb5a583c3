/* Applies every rule to every instruction of a kernel. */
#include "backend/gen/isa/rules.h"

#include "backend/gen/isa/listing.h"
#include "backend/gen/isa/pending_state.h"
#include "backend/gen/isa/rule.h"
#include "ir/memory.h"

/* A rule may assume that the earlier ones are satisfied. */
static const lw_gen_rule *const rule_tables[] = {lw_gen_operation_rules, lw_gen_region_rules,
                                                 lw_gen_flow_rules, lw_gen_workaround_rules};

const char *lw_gen_get_rule_name(size_t index)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rule_tables); i++)
        for (const lw_gen_rule *rule = rule_tables[i]; rule->name; rule++)
            if (index-- == 0)
                return rule->name;
    return nullptr;
}

static bool is_rule_satisfied(const lw_gen_rule_context *context, const lw_gen_rule *rule)
{
    unsigned other_platform = context->platform == LW_GEN9 ? LW_GEN_ONLY_GEN12 : LW_GEN_ONLY_GEN9;
    if (rule->scope & other_platform ||
        !(rule->scope >> lw_gen_opcodes[context->instruction->opcode].kind & 1))
        return true;
    if (rule->check)
        return rule->check(context);
    for (unsigned i = 0; i < context->source_count; i++) {
        const lw_gen_operand *source = &context->instruction->sources[i];
        if (source->file != LW_GEN_IMMEDIATE && !rule->check_source(context, source))
            return false;
    }
    return true;
}

static const lw_gen_rule *find_violated_rule(const lw_gen_rule_context *context)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rule_tables); i++)
        for (const lw_gen_rule *rule = rule_tables[i]; rule->name; rule++)
            if (!is_rule_satisfied(context, rule))
                return rule;
    return nullptr;
}

/* Returns, for each instruction, the nearest later one that is the UIP of a goto at or before
 * it. */
static size_t *find_next_joins(const lw_gen_code *code)
{
    g_autofree size_t *first_goto = lw_allocate_array(size_t, code->count + 1);
    for (size_t i = 0; i <= code->count; i++)
        first_goto[i] = SIZE_MAX;
    for (size_t i = code->count; i-- > 0;) {
        const lw_gen_instruction *branch = &code->instructions[i];
        if (branch->opcode != LW_GEN_GOTO || branch->uip <= 0)
            continue;
        ptrdiff_t join =
            lw_gen_find_instruction_index(code, (int64_t)code->offsets[i] + branch->uip);
        if (join >= 0)
            first_goto[join] = i;
    }

    /* Following earlier results compresses the paths, so a join is skipped at most once. */
    size_t *next = lw_allocate_array(size_t, code->count);
    for (size_t i = code->count; i-- > 0;) {
        next[i] = i + 1;
        while (next[i] < code->count && first_goto[next[i]] > i)
            next[i] = next[next[i]];
    }
    return next;
}

/* A target that is not an instruction becomes the end of the code; branch-target reports it. */
static int32_t get_target_index(const lw_gen_code *code, size_t branch_index, int32_t byte_offset)
{
    ptrdiff_t index =
        lw_gen_find_instruction_index(code, (int64_t)code->offsets[branch_index] + byte_offset);
    return (int32_t)(index < 0 ? (ptrdiff_t)code->count : index);
}

static uint8_t *compute_pending_states(lw_gen_platform platform, const lw_gen_code *code)
{
    g_autofree lw_gen_instruction *copy = lw_allocate_array(lw_gen_instruction, code->count);
    for (size_t i = 0; i < code->count; i++) {
        copy[i] = code->instructions[i];
        if (!lw_gen_opcodes[copy[i].opcode].target_count)
            continue;
        copy[i].jip = get_target_index(code, i, copy[i].jip);
        copy[i].uip = get_target_index(code, i, copy[i].uip);
    }
    return lw_gen_compute_pending_states(platform, copy, code->count);
}

bool lw_gen_check_rules(lw_gen_platform platform, const uint8_t *bytes, size_t size, GError **error)
{
    g_autoptr(lw_gen_code) code = lw_gen_decode_kernel(platform, bytes, size, error);
    if (!code)
        return false;
    if (code->count == 0)
        return lw_fail(error, LW_ERROR_INVALID, "the kernel has no instructions");

    g_autofree size_t *next_joins = find_next_joins(code);
    g_autofree uint8_t *pending_states = compute_pending_states(platform, code);
    for (size_t i = 0; i < code->count; i++) {
        const lw_gen_instruction *instruction = &code->instructions[i];
        lw_gen_rule_context context = {.platform = platform,
                                       .code = code,
                                       .index = i,
                                       .instruction = instruction,
                                       .source_count = lw_gen_get_source_count(instruction),
                                       .next_join = next_joins[i],
                                       .pending_state = pending_states[i]};
        lw_gen_compute_footprint(instruction, &context.footprint);
        const lw_gen_rule *rule = find_violated_rule(&context);
        if (rule) {
            g_autofree char *text =
                lw_gen_format_instruction(platform, instruction, code->offsets[i]);
            return lw_fail(error, LW_ERROR_INVALID, "byte %u: `%s` violates the rule %s: %s",
                           code->offsets[i], text, rule->name, rule->requirement);
        }
    }
    return true;
}
