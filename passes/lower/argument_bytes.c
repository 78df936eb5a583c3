/* Stores and loads of any size and alignment may overlap, as through a union. So the written bytes
 * are partitioned at every store boundary, as in SROA, and a load is assembled from slices. */
#include "passes/lower/argument_bytes.h"
#include "ir/bits.h"
#include "passes/lower/slices.h"

#include <stdlib.h>

/* Returns the largest scalar type of at most `size` bytes: `preferred` if it has that size. */
static lw_type get_largest_scalar(const lw_module *module, uint32_t size, lw_type preferred)
{
    size = 1U << lw_log2(MIN(size, 8));
    return size == lw_type_size(module, preferred) && preferred != LW_I1
               ? preferred
               : lw_integer_type(8 * size);
}

/* Returns the index of the first partition that ends after `offset`. */
static unsigned find_partition(const lw_argument_bytes *bytes, uint32_t offset)
{
    unsigned low = 0;
    for (unsigned high = bytes->partitions.count; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (bytes->partitions.items[middle].offset + bytes->partitions.items[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Reads a scalar at byte `start`, from the partitions and the pushed bytes between them. Each
 * `pushed` is naturally aligned, so that it is a single register region. */
static lw_value *read_scalar(const lw_argument_bytes *bytes, lw_builder *builder, lw_type type,
                             uint32_t start)
{
    const lw_module *module = builder->function->module;
    uint32_t end = start + lw_type_size(module, type);
    lw_slice slices[8];
    unsigned count = 0;
    for (uint32_t offset = start; offset < end; count++) {
        unsigned index = find_partition(bytes, offset);
        const lw_argument_partition *partition =
            index < bytes->partitions.count ? &bytes->partitions.items[index] : nullptr;
        lw_slice *slice = &slices[count];
        if (partition && partition->offset <= offset) {
            slice->value =
                lw_ssa_get_current_value(bytes->ssa, partition->variable, builder->block);
            slice->offset = partition->offset;
        } else {
            uint32_t available_size = (partition ? MIN(partition->offset, end) : end) - offset;
            uint32_t alignment = lw_get_alignment_at(bytes->parameter->alignment, offset);
            lw_type slice_type = get_largest_scalar(module, MIN(available_size, alignment), type);
            *slice = (lw_slice){
                lw_build_pushed(builder, slice_type, bytes->parameter->value, offset), offset};
        }
        offset = slice->offset + lw_type_size(module, slice->value->type);
    }
    return lw_build_from_slices(builder, type, start, slices, count);
}

lw_value *lw_read_argument(const lw_argument_bytes *bytes, lw_builder *builder, lw_type type,
                           uint32_t offset)
{
    lw_type element = lw_element_type(type);
    unsigned size = lw_type_size(builder->function->module, element);
    lw_value *elements[LW_MAX_ELEMENTS];
    for (unsigned index = 0; index < lw_element_count(type); index++)
        elements[index] = read_scalar(bytes, builder, element, offset + index * size);
    return lw_build_vector(builder, elements, lw_element_count(type));
}

void lw_write_argument(const lw_argument_bytes *bytes, lw_builder *builder, lw_value *value,
                       uint32_t offset)
{
    lw_slice slices[LW_MAX_ELEMENTS];
    unsigned count = lw_build_slices(builder, value, offset, slices);
    uint32_t end = offset + lw_type_size(builder->function->module, value->type);
    for (unsigned index = find_partition(bytes, offset);
         index < bytes->partitions.count && bytes->partitions.items[index].offset < end; index++) {
        const lw_argument_partition *partition = &bytes->partitions.items[index];
        lw_ssa_define(
            bytes->ssa, partition->variable, builder->block,
            lw_build_from_slices(builder, partition->type, partition->offset, slices, count));
    }
}

/* The start of a stored scalar, with its type, or its end, with LW_VOID. */
typedef lw_argument_store boundary;

static int compare_boundaries(const void *left_item, const void *right_item)
{
    const boundary *left = left_item, *right = right_item;
    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    return left->type - right->type;
}

static void add_partitions(lw_argument_bytes *bytes, lw_builder *builder, boundary start,
                           uint32_t end)
{
    const lw_module *module = builder->function->module;
    lw_argument_bytes unmodified = {.parameter = bytes->parameter};
    for (uint32_t offset = start.offset; offset < end;) {
        lw_type type = get_largest_scalar(module, end - offset, start.type);
        lw_argument_partition partition = {offset, lw_type_size(module, type), type,
                                           lw_ssa_add_variable(bytes->ssa, type, nullptr)};
        lw_ssa_define(bytes->ssa, partition.variable, builder->block,
                      read_scalar(&unmodified, builder, type, offset));
        lw_list_push(bytes->ssa->arena, &bytes->partitions, partition);
        offset += partition.size;
    }
}

void lw_partition_argument(lw_argument_bytes *bytes, lw_builder *builder)
{
    LW_LIST(boundary) boundaries = {};
    for (unsigned index = 0; index < bytes->stores.count; index++) {
        lw_argument_store store = bytes->stores.items[index];
        lw_type element = lw_element_type(store.type);
        unsigned size = lw_type_size(builder->function->module, element);
        for (unsigned element_index = 0; element_index < lw_element_count(store.type);
             element_index++) {
            uint32_t offset = store.offset + element_index * size;
            lw_list_push(bytes->ssa->arena, &boundaries, (boundary){offset, element});
            lw_list_push(bytes->ssa->arena, &boundaries, (boundary){offset + size, LW_VOID});
        }
    }
    if (!boundaries.count)
        return;

    qsort(boundaries.items, boundaries.count, sizeof(boundary), compare_boundaries);
    int covering_store_count = 0;
    for (unsigned index = 0; index + 1 < boundaries.count; index++) {
        covering_store_count += boundaries.items[index].type == LW_VOID ? -1 : 1;
        if (covering_store_count)
            add_partitions(bytes, builder, boundaries.items[index],
                           boundaries.items[index + 1].offset);
    }
}
