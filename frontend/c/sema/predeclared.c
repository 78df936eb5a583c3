/* The type names and enumerators that OpenCL C declares before the first line. */
#include "frontend/c/sema/sema.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

static void declare_type(lw_c_sema *sema, const char *name, lw_c_type *type)
{
    lw_c_add_symbol(sema, LW_C_SYMBOL_TYPEDEF, lw_c_intern(sema->context, name), (lw_c_location){})
        ->type = type;
}

static void declare_numeric_types(lw_c_sema *sema)
{
    static const struct {
        const char *suffix;
        unsigned count;
    } widths[] = {{"", 1}, {"2", 2}, {"3", 3}, {"4", 4}, {"8", 8}, {"16", 16}};
    for (lw_c_scalar scalar = LW_C_CHAR; scalar < LW_C_SCALAR_COUNT; scalar++) {
        for (unsigned i = 0; i < G_N_ELEMENTS(widths); i++) {
            char name[16];
            g_stpcpy(g_stpcpy(name, lw_c_scalar_names[scalar]), widths[i].suffix);
            if (i || *name == 'u') /* the other scalars are keywords */
                declare_type(sema, name, lw_c_get_vector(&sema->types, scalar, widths[i].count));
        }
    }
}

/* The values are clang's, so that they mean the same in a library that it has compiled. */
static void declare_atomics(lw_c_sema *sema)
{
    static const struct {
        const char *name;
        unsigned value;
    } enumerators[] = {
        {"memory_order_relaxed", 0},     {"memory_order_acquire", 2},
        {"memory_order_release", 3},     {"memory_order_acq_rel", 4},
        {"memory_order_seq_cst", 5},     {"memory_scope_work_item", 0},
        {"memory_scope_work_group", 1},  {"memory_scope_device", 2},
        {"memory_scope_all_devices", 3}, {"memory_scope_all_svm_devices", 3},
        {"memory_scope_sub_group", 4},
    };
    lw_c_types *types = &sema->types;
    lw_c_scalar size = types->size->scalar, difference = types->pointer_difference->scalar;
    const struct {
        const char *name;
        lw_c_scalar scalar;
    } atomics[] = {
        {"atomic_int", LW_C_INT},         {"atomic_uint", LW_C_UINT},
        {"atomic_long", LW_C_LONG},       {"atomic_ulong", LW_C_ULONG},
        {"atomic_float", LW_C_FLOAT},     {"atomic_double", LW_C_DOUBLE},
        {"atomic_flag", LW_C_INT},        {"atomic_size_t", size},
        {"atomic_uintptr_t", size},       {"atomic_intptr_t", difference},
        {"atomic_ptrdiff_t", difference},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(atomics); i++)
        declare_type(sema, atomics[i].name,
                     lw_c_add_qualifiers(types, lw_c_get_scalar(types, atomics[i].scalar),
                                         LW_C_ATOMIC, LW_C_SPACE_NONE));
    declare_type(sema, "memory_order", lw_c_get_scalar(types, LW_C_UINT));
    declare_type(sema, "memory_scope", lw_c_get_scalar(types, LW_C_UINT));
    for (unsigned i = 0; i < G_N_ELEMENTS(enumerators); i++)
        lw_c_add_symbol(sema, LW_C_SYMBOL_ENUMERATOR,
                        lw_c_intern(sema->context, enumerators[i].name), (lw_c_location){})
            ->value = lw_c_build_integer(sema, lw_c_get_scalar(types, LW_C_INT),
                                         enumerators[i].value, (lw_c_location){});
}

static void declare_opencl_names(lw_c_sema *sema)
{
    lw_c_types *types = &sema->types;
    declare_numeric_types(sema);
    declare_type(sema, "size_t", types->size);
    declare_type(sema, "uintptr_t", types->size);
    declare_type(sema, "ptrdiff_t", types->pointer_difference);
    declare_type(sema, "intptr_t", types->pointer_difference);
    declare_type(sema, "cl_mem_fence_flags", lw_c_get_scalar(types, LW_C_UINT));
    declare_type(sema, "sampler_t", types->sampler);
    declare_type(sema, "event_t", types->event);
    for (const lw_c_image_kind *kind = lw_c_image_kinds;
         kind < lw_c_image_kinds + LW_C_IMAGE_KIND_COUNT; kind++)
        declare_type(sema, kind->name, lw_c_get_image(types, kind, SpvAccessQualifierReadOnly));
    if (sema->context->options.opencl_version >= 200)
        declare_atomics(sema);
}

void lw_c_init_sema(lw_c_sema *sema, lw_c_context *context)
{
    sema->context = context;
    lw_c_init_types(&sema->types, context);
    sema->error =
        lw_c_create_expression(sema, LW_C_ERROR, sema->types.error, nullptr, (lw_c_location){});
    /* Plain C gives the same bits as a compiler for a target without fused multiply-add. */
    sema->allows_contraction = context->options.opencl_version;
    if (context->options.opencl_version)
        declare_opencl_names(sema);
    lw_c_open_scope(sema);
}
