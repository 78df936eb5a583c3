/* Types as source text, for diagnostics and for the linkage names of overloaded functions. */
#include "frontend/c/sema/types.h"

const char *const lw_c_scalar_names[LW_C_SCALAR_COUNT] = {
    "bool", "char", "uchar", "short", "ushort", "int",
    "uint", "long", "ulong", "half",  "float",  "double",
};

static const char *const plain_scalar_names[LW_C_SCALAR_COUNT] = {
    "_Bool",        "signed char", "unsigned char",      "short",    "unsigned short", "int",
    "unsigned int", "long long",   "unsigned long long", "_Float16", "float",          "double",
};

const char *const lw_c_space_names[] = {"", "private", "global", "constant", "local", "generic"};

/* Each word is followed by a space. */
static const char *format_qualifiers(lw_c_context *context, lw_c_qualifiers qualifiers)
{
    bool has_space = context->options.opencl_version && qualifiers.space > LW_C_SPACE_PRIVATE;
    return lw_c_format(context, "%s%s%s%s%s%s", has_space ? lw_c_space_names[qualifiers.space] : "",
                       has_space ? " " : "", qualifiers.flags & LW_C_CONST ? "const " : "",
                       qualifiers.flags & LW_C_VOLATILE ? "volatile " : "",
                       qualifiers.flags & LW_C_RESTRICT ? "restrict " : "",
                       qualifiers.flags & LW_C_ATOMIC ? "atomic_" : "");
}

static const char *format_base_type(lw_c_context *context, const lw_c_type *type)
{
    static const char *const accesses[] = {"read_only", "write_only", "read_write"};
    switch (type->kind) {
    case LW_C_TYPE_ERROR:
        return "<error>";
    case LW_C_TYPE_VOID:
        return "void";
    case LW_C_TYPE_VECTOR:
        return lw_c_format(context, "%s%u", lw_c_scalar_names[type->scalar], type->count);
    case LW_C_TYPE_STRUCT:
    case LW_C_TYPE_UNION:
        return lw_c_format(context, "%s %s", type->kind == LW_C_TYPE_UNION ? "union" : "struct",
                           type->unqualified->tag ? type->unqualified->tag->text : "(unnamed)");
    case LW_C_TYPE_IMAGE:
        return lw_c_format(context, "%s %s", accesses[type->access], type->image->name);
    case LW_C_TYPE_SAMPLER:
        return "sampler_t";
    case LW_C_TYPE_EVENT:
        return "event_t";
    default:
        return (context->options.opencl_version ? lw_c_scalar_names
                                                : plain_scalar_names)[type->scalar];
    }
}

static const char *format_parameters(lw_c_types *types, const lw_c_type *function)
{
    lw_c_text text = {};
    for (uint32_t i = 0; i < function->count; i++)
        lw_c_append_format(types->context, &text, "%s%s", i ? ", " : "",
                           lw_c_format_type(types, function->parameters[i]));
    return function->count ? text.items : "void";
}

/* Builds the abstract declarator from the inside out. */
const char *lw_c_format_type(lw_c_types *types, const lw_c_type *type)
{
    lw_c_context *context = types->context;
    const char *declarator = "";
    for (;; type = type->element) {
        bool has_suffix = type->kind == LW_C_TYPE_ARRAY || type->kind == LW_C_TYPE_FUNCTION;
        if (has_suffix && *declarator == '*')
            declarator = lw_c_format(context, "(%s)", declarator);
        if (type->kind == LW_C_TYPE_POINTER)
            declarator = g_strchomp(lw_c_format(
                context, "*%s%s", format_qualifiers(context, type->qualifiers), declarator));
        else if (type->kind == LW_C_TYPE_FUNCTION)
            declarator = lw_c_format(context, "%s(%s)", declarator, format_parameters(types, type));
        else if (has_suffix && type->count == LW_C_UNKNOWN_LENGTH)
            declarator = lw_c_format(context, "%s[]", declarator);
        else if (has_suffix)
            declarator = lw_c_format(context, "%s[%u]", declarator, type->count);
        else
            break;
    }
    return lw_c_format(context, "%s%s%s%s", format_qualifiers(context, type->qualifiers),
                       format_base_type(context, type),
                       *declarator && *declarator != '[' ? " " : "", declarator);
}
