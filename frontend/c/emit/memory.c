/* Addresses, and loads, stores and copies through them. */
#include "frontend/c/emit/emitter.h"

#include "ir/bits.h"

static uint32_t get_pointer_to(lw_c_emitter *emitter, SpvStorageClass storage, lw_c_type *pointee)
{
    return lw_c_get_pointer_type(emitter, storage, lw_c_get_memory_type(emitter, pointee));
}

lw_c_address lw_c_allocate_temporary(lw_c_emitter *emitter, lw_c_type *type, uint32_t alignment)
{
    uint32_t pointer_type = get_pointer_to(emitter, SpvStorageClassFunction, type);
    lw_c_address address = {lw_c_create_id(emitter), MAX(alignment, lw_c_get_alignment(type)),
                            SpvStorageClassFunction, type};
    lw_c_write(emitter, VARIABLES, SpvOpVariable, pointer_type, address.pointer, address.storage);
    lw_c_decorate(emitter, address.pointer, SpvDecorationAlignment, address.alignment);
    return address;
}

lw_c_address lw_c_get_pointee_address(uint32_t pointer, lw_c_type *pointer_type)
{
    lw_c_type *pointee = pointer_type->element;
    return (lw_c_address){pointer, lw_c_get_alignment(pointee),
                          lw_c_get_storage(pointee->qualifiers.space), pointee};
}

uint32_t lw_c_cast_pointer(lw_c_emitter *emitter, lw_c_address address, SpvStorageClass storage,
                           lw_c_type *pointee)
{
    uint32_t pointer = address.pointer;
    if (lw_c_get_memory_type(emitter, address.type) != lw_c_get_memory_type(emitter, pointee))
        pointer = lw_c_emit(emitter, SpvOpBitcast,
                            get_pointer_to(emitter, address.storage, pointee), pointer);
    if (storage == address.storage)
        return pointer;
    uint32_t type = get_pointer_to(emitter, storage, pointee);
    if (storage == SpvStorageClassGeneric)
        return lw_c_emit(emitter, SpvOpPtrCastToGeneric, type, pointer);
    if (address.storage == SpvStorageClassGeneric)
        return lw_c_emit(emitter, SpvOpGenericCastToPtr, type, pointer);
    uint32_t integer = lw_c_emit(emitter, SpvOpConvertPtrToU,
                                 lw_c_get_value_type(emitter, emitter->types->size), pointer);
    return lw_c_emit(emitter, SpvOpConvertUToPtr, type, integer);
}

lw_c_address lw_c_index_address(lw_c_emitter *emitter, lw_c_address base, uint32_t index,
                                lw_c_type *element)
{
    uint32_t pointer = lw_c_cast_pointer(emitter, base, base.storage, element);
    if (lw_c_get_size(element))
        pointer = lw_c_emit(emitter, SpvOpInBoundsPtrAccessChain,
                            get_pointer_to(emitter, base.storage, element), pointer, index);
    return (lw_c_address){pointer, lw_get_alignment_at(base.alignment, lw_c_get_size(element)),
                          base.storage, element};
}

lw_c_address lw_c_offset_address(lw_c_emitter *emitter, lw_c_address base, uint32_t offset,
                                 lw_c_type *type)
{
    uint32_t alignment = lw_get_alignment_at(base.alignment, offset);
    if (base.type->qualifiers.flags & LW_C_VOLATILE)
        type = lw_c_add_qualifiers(emitter->types, type, LW_C_VOLATILE, LW_C_SPACE_NONE);
    if (offset)
        base = lw_c_index_address(emitter, base, lw_c_get_size_constant(emitter, offset),
                                  lw_c_get_scalar(emitter->types, LW_C_UCHAR));
    return (lw_c_address){lw_c_cast_pointer(emitter, base, base.storage, type), alignment,
                          base.storage, type};
}

static uint32_t get_access_mask(const lw_c_type *type)
{
    return SpvMemoryAccessAlignedMask |
           (type->qualifiers.flags & LW_C_VOLATILE ? SpvMemoryAccessVolatileMask : 0);
}

/* Outside private memory, three components are accessed with their padding, so that the accesses
 * of neighbouring work-items are contiguous. */
static bool includes_padding(lw_c_address address)
{
    return address.type->kind == LW_C_TYPE_VECTOR && address.type->count == 3 &&
           address.storage != SpvStorageClassFunction;
}

static lw_c_address widen_address(lw_c_emitter *emitter, lw_c_address address)
{
    return lw_c_offset_address(emitter, address, 0,
                               lw_c_get_vector(emitter->types, address.type->scalar, 4));
}

/* Remarks and run-time errors name an access to shared memory, so that gets its own column. */
static void mark_access_location(lw_c_emitter *emitter, lw_c_address address)
{
    if (address.storage != SpvStorageClassFunction)
        emitter->line_end = 0;
}

uint32_t lw_c_emit_load(lw_c_emitter *emitter, lw_c_address address)
{
    lw_c_type *type = address.type;
    if (includes_padding(address))
        return lw_c_resize_vector(emitter, lw_c_emit_load(emitter, widen_address(emitter, address)),
                                  type->scalar, 3);
    mark_access_location(emitter, address);
    lw_c_type *stored =
        type->kind == LW_C_TYPE_BOOL ? lw_c_get_scalar(emitter->types, LW_C_UCHAR) : type;
    uint32_t value = lw_c_emit(emitter, SpvOpLoad, lw_c_get_value_type(emitter, stored),
                               address.pointer, get_access_mask(type), address.alignment);
    return stored == type ? value : lw_c_emit_is_nonzero(emitter, value, stored);
}

void lw_c_emit_store(lw_c_emitter *emitter, lw_c_address address, uint32_t value)
{
    if (includes_padding(address)) {
        value = lw_c_resize_vector(emitter, value, address.type->scalar, 4);
        address = widen_address(emitter, address);
    } else if (address.type->kind == LW_C_TYPE_BOOL) {
        value = lw_c_emit_truth_value(emitter, value, lw_c_get_scalar(emitter->types, LW_C_UCHAR));
    }
    mark_access_location(emitter, address);
    lw_c_emit(emitter, SpvOpStore, 0, address.pointer, value, get_access_mask(address.type),
              address.alignment);
}

void lw_c_emit_copy(lw_c_emitter *emitter, lw_c_address target, lw_c_address source, uint32_t size)
{
    if (size)
        lw_c_emit(emitter, SpvOpCopyMemorySized, 0, target.pointer, source.pointer,
                  lw_c_get_size_constant(emitter, size),
                  get_access_mask(target.type) | get_access_mask(source.type),
                  MIN(target.alignment, source.alignment));
}
