/* Splits each address into a uniform base and per-lane offsets, so that selection can distinguish a
 * contiguous access from a gather. If that needs a runtime check, the gather remains as the
 * fallback.
 *
 *   %i = maximum_signed i32 (%x + %lane), 0         branch (%x >= 0), block, gather
 *   %v = load f32 (%p + 4 * %i)               =>  block:
 *                                                   %a = load f32 ((%p + 4 * %x) + 4 * %lane)
 *
 * In an address space with 32-bit offsets all objects are small, so an active lane's offset is
 * small too, and does not depend on how its terms wrap. There most expressions need no check. */
#include "passes/vectorise/affine_expression.h"
#include "passes/vectorise/patterns.h"
#include "passes/vectorise/versioning.h"

enum {
    MAX_OFFSETS = 8,
    DISPLACEMENT_BITS = 23, /* with an object of up to LW_LARGEST_SMALL_OBJECT, nothing wraps */
    DWORD_BYTES = 4,
};

typedef struct {
    lw_pass_context *context;
    const lw_bitset *varying;
    lw_block **cold_roots;
    lw_fast_path_list versions[1 + LW_LANE_BITS]; /* by small case */
    lw_value_list narrow_gathers;
    bool has_narrow_stores;
} splitter;

/* A pointer as its root and the offsets added to it. */
typedef struct {
    lw_value *root, *offsets[MAX_OFFSETS];
    unsigned count;
    lw_type type; /* in which they can be summed */
} offset_chain;

static offset_chain follow_offsets(const splitter *self, lw_value *pointer)
{
    unsigned bits =
        self->context->capabilities->memory[lw_pointer_space(pointer->type)].offset_bits;
    offset_chain found = {.root = pointer, .type = bits == 32 ? LW_I32 : LW_I64};
    for (; found.root->opcode == LW_OP_OFFSET && found.count < MAX_OFFSETS;
         found.root = lw_operand(found.root, 0))
        found.offsets[found.count++] = lw_operand(found.root, 1);
    return found;
}

static lw_value *build_base(const lw_affine_expression *sum, lw_value *root)
{
    lw_builder *builder = sum->builder;
    int64_t constant = lw_sign_extend(sum->constant, lw_element_bits(sum->type));
    int64_t displacement = lw_fits_signed(constant, DISPLACEMENT_BITS) ? constant : 0;
    /* Extended here, so that accesses at one index into several arrays share that too. */
    lw_value *bytes =
        lw_build_resize(builder, LW_I64, lw_build_terms(sum, constant - displacement), true);
    lw_value *base = lw_build_offset(builder, root, bytes);
    return lw_build_constant_offset(builder, base, displacement);
}

/* Builds `sum` as an address that a few contiguous accesses can implement, or returns null. */
static lw_value *build_structured_address(const lw_affine_expression *sum,
                                          const lw_instruction *access, lw_value *root)
{
    int32_t stride;
    unsigned size = lw_type_size(access->block->function->module, lw_accessed_type(access));
    if (lw_get_small_stride(sum, &stride))
        return stride == 0 || stride == (int32_t)size ||
                       lw_is_small_stride(stride, size, sum->lanes)
                   ? lw_build_strided_address(sum->builder, build_base(sum, root), stride)
                   : nullptr;
    lw_lane_pattern pattern;
    lw_value *offsets = sum->has_failed ? nullptr : lw_build_lane_offsets(sum);
    return offsets && lw_find_lane_pattern(access, offsets, sum->lanes, &pattern)
               ? lw_build_offset(sum->builder, build_base(sum, root), offsets)
               : nullptr;
}

/* Leading uniform offsets are folded into the base, and all constants into the displacement, so
 * that adjacent fields share their index. */
static lw_value *build_indexed(const splitter *self, lw_builder *builder, const offset_chain *parts)
{
    lw_value *base = parts->root;
    unsigned count = parts->count;
    for (; count && !lw_bitset_has(self->varying, parts->offsets[count - 1]->id); count--)
        base = lw_build_offset(builder, base, parts->offsets[count - 1]);

    lw_affine_expression sum = {
        .builder = builder, .varying = self->varying, .type = parts->type, .keeps_varying = true};
    for (unsigned i = count; i-- > 0;)
        lw_add_to_expression(&sum, parts->offsets[i], 1);
    int64_t displacement = lw_sign_extend(sum.constant, lw_element_bits(sum.type));
    if (lw_fits_signed(displacement, DISPLACEMENT_BITS))
        return lw_build_offset(builder, lw_build_constant_offset(builder, base, displacement),
                               lw_build_terms(&sum, 0));
    return lw_build_offset(builder, base, lw_build_terms(&sum, sum.constant));
}

static const char *describe_non_affine(const lw_value *non_affine_operand)
{
    switch (non_affine_operand->opcode) {
    case LW_OP_LOAD:
    case LW_OP_ATOMIC:
    case LW_OP_COMPARE_EXCHANGE:
        return "which reads memory";
    case LW_OP_PHI:
    case LW_OP_SELECT:
        return "which may diverge";
    case LW_OP_MULTIPLY:
        return "by a factor that is not a constant";
    default:
        return "which is not affine in the lane index";
    }
}

/* Reports why a load or store is not unconditionally contiguous. */
static void emit_access_remark(const splitter *self, const lw_instruction *access,
                               const lw_affine_expression *sum, bool is_versioned,
                               bool is_contiguous, bool has_stride)
{
    const lw_function *function = access->block->function;
    const char *name = lw_opcodes[access->opcode].name;
    const char *kind = access->opcode == LW_OP_LOAD ? "gather" : "scatter";
    if (access->opcode != LW_OP_LOAD && access->opcode != LW_OP_STORE)
        return;
    int32_t stride;
    uint32_t line = sum->non_affine_operand ? sum->non_affine_operand->location.line : 0;
    if (line)
        lw_remark(self->context, function, access,
                  "this %s is a %s: its address depends on the %s at line %u, %s", name, kind,
                  lw_opcodes[sum->non_affine_operand->opcode].name, line,
                  describe_non_affine(sum->non_affine_operand));
    else if (sum->non_affine_operand)
        lw_remark(self->context, function, access,
                  "this %s is a %s: its address depends on a %s, %s", name, kind,
                  lw_opcodes[sum->non_affine_operand->opcode].name,
                  describe_non_affine(sum->non_affine_operand));
    else if (!is_contiguous && !lw_get_small_stride(sum, &stride))
        lw_remark(self->context, function, access,
                  "this %s is %s%s: its stride is large or irregular", name,
                  has_stride ? "not contiguous" : "a ", has_stride ? "" : kind);
    else if (!is_contiguous)
        lw_remark(self->context, function, access,
                  "this %s is not contiguous: its stride is %d bytes", name, stride);
    else if (is_versioned)
        lw_remark(
            self->context, function, access,
            "this %s is contiguous if a runtime check shows that no index wraps or is clamped, "
            "and otherwise a %s",
            name, kind);
}

static lw_affine_expression sum_offsets(const splitter *self, lw_builder *builder,
                                        const offset_chain *parts, unsigned small_case)
{
    lw_affine_expression sum = {.builder = builder,
                                .varying = self->varying,
                                .lanes = lw_get_vector_width(builder->function, self->context),
                                .type = parts->type,
                                .small_case = small_case};
    sum.has_failed = lw_bitset_has(self->varying, parts->root->id);
    sum.non_affine_operand = sum.has_failed ? parts->root : nullptr;
    for (unsigned i = parts->count; i-- > 0;)
        lw_add_to_expression(&sum, parts->offsets[i], 1);
    return sum;
}

/* Sorting networks and butterflies use all powers of two, including those below the vector
 * width. */
static void version_small_cases(splitter *self, lw_builder *builder, lw_instruction *access,
                                const offset_chain *parts)
{
    for (unsigned bit = 0; 1U << bit < lw_get_vector_width(builder->function, self->context);
         bit++) {
        lw_affine_expression sum = sum_offsets(self, builder, parts, 1 + bit);
        lw_value *address = build_structured_address(&sum, access, parts->root);
        lw_value *condition = address ? lw_build_affine_check(&sum) : nullptr;
        if (condition && !lw_is_constant(condition))
            lw_list_push(self->context->scratch, &self->versions[1 + bit],
                         (lw_fast_path){access, condition, .address = address});
    }
}

static lw_value *split_address(lw_builder *builder, lw_instruction *access, void *data)
{
    splitter *self = data;
    if (!lw_is_access(access))
        return nullptr;
    lw_arena *arena = self->context->scratch;
    offset_chain parts = follow_offsets(self, lw_operand(access, 0));
    lw_affine_expression sum = sum_offsets(self, builder, &parts, 0);

    int32_t stride;
    int32_t size = (int32_t)lw_type_size(builder->function->module, lw_accessed_type(access));
    bool is_strided = lw_get_small_stride(&sum, &stride);
    lw_value *structured_address = build_structured_address(&sum, access, parts.root);
    lw_value *condition = is_strided || structured_address ? lw_build_affine_check(&sum) : nullptr;
    bool is_contiguous = is_strided && (stride == 0 || stride == size);
    emit_access_remark(self, access, &sum, condition, is_contiguous,
                       is_strided || structured_address);
    if (structured_address && !condition)
        lw_set_operand(access, 0, structured_address);
    else if (is_strided && !condition)
        lw_set_operand(access, 0,
                       lw_build_strided_address(builder, build_base(&sum, parts.root), stride));
    else if (!lw_bitset_has(self->varying, parts.root->id))
        lw_set_operand(access, 0, build_indexed(self, builder, &parts));

    if (structured_address && condition) {
        lw_list_push(arena, &self->versions[0],
                     (lw_fast_path){access, condition, .address = structured_address});
        if (sum.has_small_cases && size >= DWORD_BYTES && !self->cold_roots[access->block->id])
            version_small_cases(self, builder, access, &parts);
    }
    if (access->opcode == LW_OP_LOAD && size < DWORD_BYTES && (!is_contiguous || condition))
        lw_list_push(arena, &self->narrow_gathers, access);
    self->has_narrow_stores |=
        access->opcode == LW_OP_STORE && size < DWORD_BYTES && !is_contiguous;
    return nullptr;
}

/* There is no gather of bytes, but the aligned dword that contains one is on the same page. */
static void widen_narrow_gather(lw_builder *builder, lw_instruction *load, const lw_bitset *varying)
{
    lw_move_before(builder, load);
    lw_lane_address parts = lw_match_lane_address(varying, lw_operand(load, 0));
    lw_value *base = parts.base ? lw_build_constant_offset(builder, parts.base, parts.displacement)
                                : lw_operand(load, 0);
    lw_value *address = lw_build_pointer_to_integer(builder, LW_I64, base);
    lw_value *index = lw_build_with_constant(builder, LW_OP_AND, address, DWORD_BYTES - 1);
    address = lw_build_integer_to_pointer(builder, base->type,
                                          lw_build_subtract(builder, address, index));
    if (parts.stride && parts.stride % DWORD_BYTES == 0) {
        address = lw_build_offset(builder, address, parts.index);
    } else if (parts.base && parts.index) {
        index = lw_build_add(builder, parts.index,
                             lw_build_resize(builder, parts.index->type, index, false));
        address = lw_build_offset(
            builder, address,
            lw_build_with_constant(builder, LW_OP_AND, index, -(uint64_t)DWORD_BYTES));
    }
    lw_instruction *dword = lw_build_load(builder, LW_I32, address, 0);
    lw_set_predicate(dword, lw_predicate_of(load));
    lw_value *shift = lw_build_with_constant(builder, LW_OP_SHIFT_LEFT,
                                             lw_build_resize(builder, LW_I32, index, false), 3);
    lw_replace(load,
               lw_build_truncate(builder, load->type, lw_build_shift_right(builder, dword, shift)));
}

static bool split_addresses(lw_function *function, lw_pass_context *context)
{
    splitter self = {.context = context,
                     .varying = lw_find_varying(function, lw_get_vector_width(function, context),
                                                context->scratch)};
    self.cold_roots = lw_find_cold_roots(function, context->scratch);
    lw_rewrite_each(function, split_address, &self);

    g_auto(lw_builder) builder = lw_builder_for(function);
    for (unsigned i = 0; i < G_N_ELEMENTS(self.versions); i++)
        lw_insert_fast_paths(function, &self.versions[i], context->scratch);
    if (self.narrow_gathers.count || self.has_narrow_stores)
        lw_pack_bytes(function, lw_get_vector_width(function, context), context->scratch);
    const lw_bitset *varying =
        self.narrow_gathers.count
            ? lw_find_varying(function, lw_get_vector_width(function, context), context->scratch)
            : nullptr;
    for (unsigned i = self.narrow_gathers.count; i-- > 0;)
        if (self.narrow_gathers.items[i]->block)
            widen_narrow_gather(&builder, self.narrow_gathers.items[i], varying);
    return true;
}

const lw_pass lw_split_addresses_pass = {
    .name = "split_addresses",
    .summary = "affine address analysis: a uniform base plus a stride or an index",
    .run = split_addresses,
    .needs = LW_FORM_WHOLE_GROUP,
    .breaks = LW_LOOP_FORMS | LW_FORM_SINGLE_RETURN,
    .takes_masks = true,
};
