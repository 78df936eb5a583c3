/* Finds interleave groups: accesses to the fields of one structure, which can be combined. */
#include "passes/vectorise/lanes.h"

enum {
    MAX_LOOKAHEAD = 512 /* instructions */
};

static bool is_read_only(const lw_instruction *access)
{
    lw_space space = lw_pointer_space(lw_operand(access, 0)->type);
    return space == LW_SPACE_CONSTANT || space == LW_SPACE_ARGUMENT;
}

static bool is_same_kind(const lw_instruction *first, const lw_instruction *other)
{
    return other->opcode == first->opcode && !((other->flags | first->flags) & LW_VOLATILE) &&
           !lw_is_vector(lw_accessed_type(other)) &&
           lw_element_bits(lw_accessed_type(other)) == lw_element_bits(lw_accessed_type(first)) &&
           lw_predicate_of(other) == lw_predicate_of(first);
}

/* Loads move up to the first, and stores down to the last. */
static bool prevents_motion(const lw_instruction *first, const lw_instruction *other)
{
    return lw_has_effect(other) ||
           (first->opcode == LW_OP_STORE && other->opcode == LW_OP_LOAD && !is_read_only(other));
}

lw_interleave_group lw_find_interleave_group(const lw_bitset *varying, const lw_bitset *is_taken,
                                             lw_instruction *first, unsigned width)
{
    /* The first member is in the middle, since later ones may be on either side. */
    lw_instruction *fields[2 * LW_LANES] = {[LW_LANES] = first}, *next = first->next;
    lw_lane_address first_address = lw_match_lane_address(varying, lw_operand(first, 0));
    int low = 0, high = 0, size = (int)lw_element_bits(lw_accessed_type(first)) / 8;
    lw_interleave_group group = {.count = 1, .last = first};
    for (unsigned distance = 0; next && distance < MAX_LOOKAHEAD && group.count < width;
         distance++, next = next->next) {
        lw_lane_address address = is_same_kind(first, next)
                                      ? lw_match_lane_address(varying, lw_operand(next, 0))
                                      : (lw_lane_address){};
        if (address.base != first_address.base || address.index != first_address.index) {
            if (prevents_motion(first, next))
                break;
            continue;
        }
        int bytes = address.displacement - first_address.displacement, field = bytes / size;
        bool is_near = MAX(high, field) - MIN(low, field) < (int)width;
        bool is_free = is_near && bytes % size == 0 && !fields[LW_LANES + field] &&
                       !lw_bitset_has(is_taken, next->id);
        if (first->opcode == LW_OP_STORE && !is_free && (is_near || bytes % size))
            break;
        if (!is_free)
            continue;
        fields[LW_LANES + field] = group.last = next;
        low = MIN(low, field);
        high = MAX(high, field);
        group.count++;
    }
    memcpy(group.members, fields + LW_LANES + low, (high - low + 1) * sizeof *fields);
    group.last_field = high - low;
    group.displacement = first_address.displacement + low * size;
    return group;
}

void lw_mark_members(lw_bitset *is_taken, const lw_interleave_group *group)
{
    for (unsigned field = 0; field <= group->last_field; field++)
        if (group->members[field])
            lw_bitset_add(is_taken, group->members[field]->id);
}
