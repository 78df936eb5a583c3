/* Selects addressing modes, and loads, stores and atomics with a uniform address. */
#include "backend/x86/select/selector.h"

lw_x86_memory lw_x86_select_address(lw_x86_selector *self, const lw_value *pointer)
{
    int64_t bytes = 0;
    const lw_value *base = lw_strip_constant_offsets((lw_value *)pointer, &bytes);
    if (!lw_fits_signed(bytes, 29))
        return (lw_x86_memory){.base = lw_x86_get_gpr(self, pointer)};

    /* An address computed outside the loop is not folded, so that it takes one register instead of
     * two. */
    lw_x86_memory memory = {};
    const lw_x86_value *sum = lw_x86_get_selected(self, base);
    lw_virtual_register index =
        sum->wide_offset && base->block->loop == self->block->loop ? sum->wide_offset : 0;
    base = index ? lw_operand(base, 0) : base;
    if (!self->convention->find_static_address(self, base, &memory) || (index && memory.global) ||
        !lw_fits_signed(memory.displacement, 29))
        memory = (lw_x86_memory){.base = lw_x86_get_gpr(self, base)};
    memory.index = index;
    memory.shift = index ? sum->offset_shift : 0;
    memory.displacement += (int32_t)bytes;
    return memory;
}

lw_x86_memory lw_x86_collapse_address(lw_x86_selector *self, lw_x86_memory memory)
{
    if (!memory.index && !memory.global)
        return memory;
    return (lw_x86_memory){
        .base = LW_X86(self, LEA, .size = 8, .rm = lw_x86_make_memory_source(memory))};
}

void lw_x86_record_load(lw_x86_selector *self, const lw_value *value, lw_x86_memory memory,
                        unsigned element_size)
{
    unsigned uses = lw_use_count(&self->users, value);
    bool is_splat = uses > 1 && lw_user(&self->users, value, 0)->opcode == LW_OP_VECTOR &&
                    lw_user(&self->users, value, 0) == lw_user(&self->users, value, uses - 1);
    if (!(value->flags & LW_VOLATILE) && (uses == 1 || is_splat))
        lw_x86_record_memory_source(self, value, (lw_x86_source){0, true, element_size, memory});
}

static bool has_varying_user(const lw_x86_selector *self, const lw_value *value)
{
    for (unsigned i = 0; i < lw_use_count(&self->users, value); i++)
        if (lw_x86_is_varying(self, lw_user(&self->users, value, i)) &&
            lw_user(&self->users, value, i)->block->loop == self->block->loop)
            return true;
    return false;
}

void lw_x86_load_uniform(lw_x86_selector *self, const lw_value *value, lw_x86_memory memory)
{
    lw_x86_value *selected = lw_x86_get_selected(self, value);
    lw_x86_source source = lw_x86_make_memory_source(memory);
    unsigned size = lw_element_bits(value->type) / 8;
    bool is_float = lw_is_float(value->type);
    if (!is_float)
        selected->scalar = LW_X86_AS(self, size >= 4 ? LW_X86_MOV : LW_X86_MOVZX_BYTE + (size == 2),
                                     .size = lw_x86_get_operand_size(value), .rm = source);
    if (is_float || (size >= 4 && !(value->flags & LW_VOLATILE) && has_varying_user(self, value))) {
        static const lw_x86_form forms[2][2] = {{LW_X86_VBROADCASTSS, LW_X86_VPBROADCASTQ},
                                                {LW_X86_VMOVSS, LW_X86_VMOVSD}};
        selected->parts[0] = LW_X86_AS(self, forms[self->lanes == 1][size == 8], .rm = source);
        selected->parts_block = self->block;
    }
    if (size >= 4)
        lw_x86_record_load(self, value, memory, size);
    self->cursor.block->last->has_effect = value->flags & LW_VOLATILE;
}

/* `form` is the _TO row of an operation, which its _IMMEDIATE row follows. */
static void update_memory(lw_x86_selector *self, lw_x86_form form, lw_x86_source memory_operand,
                          const lw_value *value, bool lock)
{
    unsigned size = lw_element_bits(value->type) / 8;
    int64_t number;
    if (lw_x86_is_immediate(value, &number))
        LW_X86_AS(self, form + 1, .size = size, .rm = memory_operand, .immediate = number,
                  .lock = lock);
    else
        LW_X86_AS(self, form, .size = size, .rm = memory_operand,
                  .reg = lw_x86_get_gpr(self, value), .lock = lock);
}

static void select_store(lw_x86_selector *self, lw_x86_source memory_operand, const lw_value *value)
{
    if (lw_is_float(value->type))
        LW_X86_AS(self, lw_x86_is_wide(value) ? LW_X86_VMOVSD_TO : LW_X86_VMOVSS_TO,
                  .reg = lw_x86_get_vector(self, value, 0), .rm = memory_operand);
    else
        update_memory(self, LW_X86_MOV_TO, memory_operand, value, false);
}

/* Atomics. Only one thread accesses a work-group's local memory, so no lock prefix is needed
 * there. */

static const struct {
    lw_x86_form form;
    lw_x86_condition keeps_old; /* for cmov, after comparing the operand with the old value */
} atomics[LW_ATOMIC_COUNT] = {
    [LW_ATOMIC_EXCHANGE] = {LW_X86_MOV, 0},
    [LW_ATOMIC_ADD] = {LW_X86_ADD, 0},
    [LW_ATOMIC_SUBTRACT] = {LW_X86_SUB, 0},
    [LW_ATOMIC_AND] = {LW_X86_AND, 0},
    [LW_ATOMIC_OR] = {LW_X86_OR, 0},
    [LW_ATOMIC_XOR] = {LW_X86_XOR, 0},
    [LW_ATOMIC_MINIMUM_SIGNED] = {LW_X86_CMOV, LW_X86_IF_GREATER},
    [LW_ATOMIC_MINIMUM_UNSIGNED] = {LW_X86_CMOV, LW_X86_IF_ABOVE},
    [LW_ATOMIC_MAXIMUM_SIGNED] = {LW_X86_CMOV, LW_X86_IF_LESS},
    [LW_ATOMIC_MAXIMUM_UNSIGNED] = {LW_X86_CMOV, LW_X86_IF_BELOW},
};

/* Adds the RAX operand and result of cmpxchg to the last instruction, and returns the value read
 * from memory. */
static lw_virtual_register add_accumulator_operands(lw_x86_selector *self,
                                                    lw_virtual_register expected)
{
    lw_x86_add_fixed_operand(&self->cursor, expected, LW_X86_RAX);
    self->cursor.block->last->has_effect = true;
    return lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_FIXED, LW_X86_RAX);
}

static lw_virtual_register select_fetch(lw_x86_selector *self, const lw_instruction *atomic,
                                        lw_x86_source memory_operand, bool lock)
{
    unsigned size = lw_x86_get_operand_size(atomic);
    lw_atomic kind = atomic->immediate.atomic;
    lw_x86_form form = atomics[kind].form;
    lw_virtual_register operand = lw_x86_get_gpr(self, lw_operand(atomic, 1));
    if (kind == LW_ATOMIC_SUBTRACT) {
        operand = LW_X86(self, NEG, .size = size, .tied = operand);
        form = LW_X86_ADD;
    }
    if (form == LW_X86_ADD || (form == LW_X86_MOV && lock)) {
        LW_X86_AS(self, form == LW_X86_ADD ? LW_X86_XADD : LW_X86_XCHG, .size = size,
                  .reg = operand, .rm = memory_operand, .lock = lock);
        self->cursor.block->last->has_effect = true;
        return lw_x86_add_result(&self->cursor, LW_X86_GENERAL_FILE, LW_TIED, 0);
    }

    lw_virtual_register old = LW_X86(self, MOV, .size = size, .rm = memory_operand);
    if (lock) {
        LW_X86_AS(self, form, .size = size, .vvvv = operand, .rm = memory_operand, .lock = true,
                  .immediate = atomics[kind].keeps_old);
        self->cursor.block->last->opcode = LW_X86_ATOMIC_LOOP;
        self->cursor.block->last->results[0].constraint = LW_EARLY_CLOBBER;
        return add_accumulator_operands(self, old);
    }
    if (form == LW_X86_CMOV)
        LW_X86(self, CMP, .size = size, .reg = operand, .rm.value = old);
    if (form != LW_X86_MOV)
        operand = LW_X86_AS(self, form, .size = size, .tied = operand, .rm.value = old,
                            .immediate = atomics[kind].keeps_old);
    LW_X86(self, MOV_TO, .size = size, .reg = operand, .rm = memory_operand);
    return old;
}

static lw_virtual_register select_atomic(lw_x86_selector *self, const lw_instruction *atomic,
                                         lw_x86_source memory_operand)
{
    const lw_value *pointer = lw_operand(atomic, 0);
    bool lock = lw_pointer_space(pointer->type) != LW_SPACE_LOCAL;
    if (memory_operand.memory.global) /* the loop's instructions cannot each refer to a symbol */
        memory_operand =
            lw_x86_make_memory_source((lw_x86_memory){.base = lw_x86_get_gpr(self, pointer)});
    if (atomic->opcode == LW_OP_COMPARE_EXCHANGE) {
        lw_virtual_register expected = lw_x86_get_gpr(self, lw_operand(atomic, 1));
        LW_X86(self, CMPXCHG, .size = lw_x86_get_operand_size(atomic), .rm = memory_operand,
               .lock = lock, .reg = lw_x86_get_gpr(self, lw_operand(atomic, 2)));
        return add_accumulator_operands(self, expected);
    }
    lw_x86_form form = atomics[atomic->immediate.atomic].form;
    if (lw_use_count(&self->users, atomic) || form == LW_X86_CMOV || form == LW_X86_MOV)
        return select_fetch(self, atomic, memory_operand, lock);
    update_memory(self, form + 1, memory_operand, lw_operand(atomic, 1), lock);
    return 0;
}

/* x86 (TSO) reorders only a store with a later load, and any locked instruction prevents that. */
static void select_fence(lw_x86_selector *self, const lw_instruction *fence)
{
    if (!(fence->immediate.fences & LW_FENCE_GLOBAL))
        return;
    lw_x86_function *function = self->cursor.function;
    function->frame_bytes = MAX(function->frame_bytes, 4);
    LW_X86(self, OR_IMMEDIATE, .size = 4, .lock = true,
           .rm = lw_x86_make_memory_source((lw_x86_memory){.frame_area = LW_X86_LOCALS}));
}

void lw_x86_select_uniform_access(lw_x86_selector *self, const lw_instruction *access)
{
    if (access->opcode == LW_OP_FENCE) {
        select_fence(self, access);
        return;
    }
    lw_x86_memory memory = lw_x86_select_address(self, lw_operand(access, 0));
    if (access->opcode == LW_OP_LOAD)
        lw_x86_load_uniform(self, access, memory);
    else if (access->opcode == LW_OP_STORE)
        select_store(self, lw_x86_make_memory_source(memory), lw_operand(access, 1));
    else
        lw_x86_get_selected(self, access)->scalar =
            select_atomic(self, access, lw_x86_make_memory_source(memory));
}
