/* Interleave groups: strided accesses to neighbouring fields, which are selected together. Loads
 * are emitted at the group's first member, and stores at its last. */
#include "backend/x86/select/access.h"

const lw_interleave_group *lw_x86_find_group(const lw_x86_access *access, unsigned width)
{
    lw_x86_selector *self = access->self;
    lw_interleave_group group = lw_find_interleave_group(
        self->varying, self->is_in_group, (lw_instruction *)access->instruction, width);
    return lw_arena_copy(self->arena, &group, sizeof group);
}

void lw_x86_mark_group_selected(lw_x86_selector *self, const lw_interleave_group *group)
{
    lw_mark_members(self->is_in_group, group);
    lw_x86_get_selected(self, group->last)->group = group;
}

const lw_interleave_group *lw_x86_get_group_to_emit(const lw_x86_access *access, unsigned width)
{
    lw_x86_selector *self = access->self;
    const lw_interleave_group *group = lw_x86_get_selected(self, access->instruction)->group;
    if (!lw_bitset_has(self->is_in_group, access->instruction->id))
        lw_x86_mark_group_selected(self, group = lw_x86_find_group(access, width));
    return group && (access->is_load || group->last == access->instruction) ? group : nullptr;
}
