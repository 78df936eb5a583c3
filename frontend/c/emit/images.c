/* Image reads, writes and queries, as the OpenCL SPIR-V environment specifies them. */
#include "frontend/c/emit/emitter.h"

/* SPIR-V's integers have no sign, so an image operand says how a channel is extended. */
static uint32_t get_extension_mask(const lw_c_builtin_call *call)
{
    static const uint32_t masks[] = {0, SpvImageOperandsSignExtendMask,
                                     SpvImageOperandsZeroExtendMask};
    return masks[lw_c_get_number_class(call->expression->generic_type->scalar)];
}

uint32_t lw_c_lower_read_image(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    const uint32_t *arguments = call->arguments;
    uint32_t mask = get_extension_mask(call), texel;
    lw_c_type *result = call->expression->type;
    if (call->count == 2)
        return lw_c_emit_instruction(emitter, SpvOpImageRead, call->result_type,
                                     (uint32_t[]){arguments[0], arguments[1], mask}, mask ? 3 : 2);
    uint32_t image_type = lw_c_get_value_type(emitter, lw_c_get_argument_type(call, 0));
    uint32_t sampled_type =
        lw_c_intern_declaration(emitter, SpvOpTypeSampledImage, 0, &image_type, 1);
    uint32_t sampled =
        lw_c_emit(emitter, SpvOpSampledImage, sampled_type, arguments[0], arguments[1]);
    uint32_t level = lw_c_get_constant(emitter, LW_C_FLOAT, 1, 0);
    texel = lw_c_emit(emitter, SpvOpImageSampleExplicitLod,
                      lw_c_get_scalar_type(emitter, result->scalar, 4), sampled, arguments[2],
                      SpvImageOperandsLodMask | mask, level);
    return result->count == 4
               ? texel
               : lw_c_emit(emitter, SpvOpCompositeExtract, call->result_type, texel, 0);
}

uint32_t lw_c_lower_write_image(const lw_c_builtin_call *call)
{
    call->arguments[3] = get_extension_mask(call);
    return lw_c_emit_instruction(call->emitter, SpvOpImageWrite, 0, call->arguments,
                                 call->arguments[3] ? 4 : 3);
}

/* A size has a component for each dimension, and then one for the length of an array. */
static uint32_t lower_size_query(const lw_c_builtin_call *call)
{
    lw_c_emitter *emitter = call->emitter;
    const lw_c_image_kind *kind = lw_c_get_argument_type(call, 0)->image;
    lw_c_type *result = call->expression->type;
    bool is_buffer = kind->dimension == SpvDimBuffer;
    unsigned count = (is_buffer ? 1 : 1 + kind->dimension - SpvDim1D) + kind->is_arrayed;
    uint32_t type = lw_c_get_scalar_type(emitter, result->scalar, count);
    uint32_t size = lw_c_emit_instruction(
        emitter, is_buffer ? SpvOpImageQuerySize : call->code, type,
        (uint32_t[]){call->arguments[0], lw_c_get_uint(emitter, 0)}, is_buffer ? 1 : 2);
    if (result->count > 1) /* the fourth component is zero */
        return lw_c_emit_instruction(emitter, SpvOpVectorShuffle, call->result_type,
                                     (uint32_t[]){size, lw_c_get_null(emitter, type), 0, 1, 2, 3},
                                     2 + result->count);
    return count == 1 ? size
                      : lw_c_emit(emitter, SpvOpCompositeExtract, call->result_type, size,
                                  MIN(call->builtin->detail, count - 1));
}

/* A format or order is counted from the first of OpenCL's constants, which is the row's detail. */
uint32_t lw_c_lower_query_image(const lw_c_builtin_call *call)
{
    if (call->code == SpvOpImageQuerySizeLod)
        return lower_size_query(call);
    uint32_t index = lw_c_emit(call->emitter, call->code, call->result_type, call->arguments[0]);
    return lw_c_emit(call->emitter, SpvOpIAdd, call->result_type, index,
                     lw_c_get_uint(call->emitter, call->builtin->detail));
}
