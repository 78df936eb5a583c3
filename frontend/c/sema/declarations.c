/* Declaring typedefs, variables and functions: linkage, redeclarations, and OpenCL's restrictions
 * on where each type and address space may appear (OpenCL C 6.7 and 6.11). */
#include "frontend/c/sema/sema.h"

#include <string.h>

static bool is_opencl(const lw_c_sema *sema)
{
    return sema->context->options.opencl_version;
}

static const lw_c_type *get_innermost_element(const lw_c_type *type)
{
    while (type->kind == LW_C_TYPE_ARRAY)
        type = type->element;
    return type;
}

void lw_c_declare_typedef(lw_c_sema *sema, const lw_c_declaration *declaration)
{
    lw_c_type *type = declaration->type;
    const lw_c_symbol *previous = declaration->name->symbol;
    if (previous && previous->kind == LW_C_SYMBOL_TYPEDEF &&
        previous->scope_depth == sema->scope_depth && lw_c_are_compatible(previous->type, type))
        return;
    if (lw_c_is_record(type) && !type->unqualified->tag)
        type->unqualified->tag = declaration->name; /* for messages */
    if (declaration->alignment) {
        lw_c_qualifiers qualifiers = type->qualifiers;
        qualifiers.alignment_order = 1 + __builtin_ctz(declaration->alignment);
        type = lw_c_get_qualified(&sema->types, type, qualifiers);
    }
    lw_c_add_unique_symbol(sema, LW_C_SYMBOL_TYPEDEF, declaration->name, declaration->location)
        ->type = type;
}

/* Returns why a variable of this kind cannot be in `space`, or null. */
static const char *find_space_error(const lw_c_sema *sema, const lw_c_declaration *declaration,
                                    lw_c_space space, bool is_static)
{
    if (space == LW_C_SPACE_CONSTANT)
        return nullptr;
    if (is_static && sema->context->options.opencl_version < 200)
        return "a program-scope or static variable must be in the constant address space";
    if (is_static)
        return space == LW_C_SPACE_GLOBAL ? nullptr
                                          : "a program-scope or static variable must be in the "
                                            "global or constant address space";
    if (space == LW_C_SPACE_LOCAL && !sema->function->is_kernel)
        return "only a kernel can declare a variable in the local address space";
    if (space == LW_C_SPACE_LOCAL && declaration->has_initialiser)
        return "a variable in the local address space cannot have an initialiser";
    if (space == LW_C_SPACE_GLOBAL || space == LW_C_SPACE_GENERIC)
        return "an automatic variable cannot be in the global or generic address space";
    return nullptr;
}

/* Returns the variable's type with its address space. */
static lw_c_type *check_opencl_variable(lw_c_sema *sema, const lw_c_declaration *declaration,
                                        bool is_static)
{
    lw_c_type *type = declaration->type;
    lw_c_type_kind kind = get_innermost_element(type)->kind;
    lw_c_space space = type->qualifiers.space;
    if (!space && is_static)
        space = kind == LW_C_TYPE_SAMPLER && type->qualifiers.flags & LW_C_CONST
                    ? LW_C_SPACE_CONSTANT
                    : LW_C_SPACE_GLOBAL;
    const char *problem = find_space_error(sema, declaration, space, is_static);
    if (kind == LW_C_TYPE_IMAGE)
        problem = "an image can only be a parameter";
    else if (kind == LW_C_TYPE_EVENT && space > LW_C_SPACE_PRIVATE)
        problem = "an event must be in the private address space";
    else if (kind == LW_C_TYPE_SAMPLER && space > LW_C_SPACE_PRIVATE &&
             space != LW_C_SPACE_CONSTANT)
        problem = "a sampler must be in the private or constant address space";
    else if (space == LW_C_SPACE_CONSTANT && !declaration->has_initialiser &&
             declaration->storage_class != LW_C_TOKEN_EXTERN)
        problem = "a variable in the constant address space must have an initialiser";
    if (problem && kind != LW_C_TYPE_ERROR)
        lw_c_report_error(sema->context, declaration->location, "invalid variable '%s': %s",
                          declaration->name->text, problem);
    return lw_c_add_qualifiers(&sema->types, type, 0, space);
}

/* Makes a function or variable with linkage visible in the current scope. */
static void bind_linked_symbol(lw_c_sema *sema, lw_c_symbol_kind kind,
                               const lw_c_declaration *declaration, void *entity)
{
    lw_c_identifier *name = declaration->name;
    const lw_c_symbol *visible = name->symbol;
    if (!visible || visible->kind != kind || (void *)visible->variable != entity) {
        lw_c_symbol *symbol = lw_c_add_unique_symbol(sema, kind, name, declaration->location);
        symbol->variable = entity;
        name->linked = name->linked ? name->linked : symbol;
    }
}

static lw_c_variable *declare_linked_variable(lw_c_sema *sema, const lw_c_declaration *declaration,
                                              lw_c_variable *variable)
{
    const lw_c_symbol *previous = declaration->name->linked;
    variable->is_exported = declaration->storage_class != LW_C_TOKEN_STATIC;
    variable->owner = nullptr;
    if (previous && previous->kind == LW_C_SYMBOL_VARIABLE) {
        lw_c_variable *earlier = previous->variable;
        if (!lw_c_are_compatible(earlier->type, variable->type) ||
            earlier->type->qualifiers.space != variable->type->qualifiers.space) {
            lw_c_report_conflict(sema, "conflicting types for", declaration->name,
                                 declaration->location, earlier->location);
            return variable;
        }
        if (earlier->data && declaration->has_initialiser) {
            lw_c_report_conflict(sema, "redefinition of", declaration->name, declaration->location,
                                 earlier->location);
            return variable;
        }
        if (variable->type->unqualified->is_complete)
            earlier->type = variable->type;
        variable = earlier;
    } else {
        lw_list_push(&sema->context->arena, &sema->variables, variable);
    }
    bind_linked_symbol(sema, LW_C_SYMBOL_VARIABLE, declaration, variable);
    return variable;
}

lw_c_variable *lw_c_declare_variable(lw_c_sema *sema, const lw_c_declaration *declaration)
{
    bool is_extern = declaration->storage_class == LW_C_TOKEN_EXTERN;
    bool has_linkage = is_extern || !sema->function;
    bool is_static = has_linkage || declaration->storage_class == LW_C_TOKEN_STATIC;
    lw_c_type *type =
        is_opencl(sema) ? check_opencl_variable(sema, declaration, is_static) : declaration->type;
    if (!type->unqualified->is_complete &&
        !(type->kind == LW_C_TYPE_ARRAY && declaration->has_initialiser) &&
        (!is_extern || declaration->has_initialiser || type->kind == LW_C_TYPE_VOID)) {
        lw_c_report_error(sema->context, declaration->location,
                          "variable '%s' has the incomplete type '%s'", declaration->name->text,
                          lw_c_quote_type(sema, type));
        type = sema->types.error;
    }
    lw_c_variable *variable =
        lw_c_create_variable(sema, declaration->name, type, declaration->location);
    if (has_linkage)
        variable = declare_linked_variable(sema, declaration, variable);
    else
        lw_c_add_unique_symbol(sema, LW_C_SYMBOL_VARIABLE, declaration->name, declaration->location)
            ->variable = variable;
    variable->has_static_storage =
        is_static || (is_opencl(sema) && type->qualifiers.space > LW_C_SPACE_PRIVATE);
    variable->is_defined |= !is_extern || declaration->has_initialiser;
    variable->alignment = MAX(variable->alignment, declaration->alignment);
    return variable;
}

static void evaluate_static_initialiser(lw_c_sema *sema, lw_c_variable *variable,
                                        const lw_c_initialiser *initialiser)
{
    lw_c_data *data = lw_c_new(sema->context, lw_c_data);
    data->size = lw_c_get_size(variable->type);
    for (uint32_t i = 0; i < initialiser->entries.count; i++) {
        const lw_c_initialiser_entry *entry = &initialiser->entries.items[i];
        if (!lw_c_evaluate_entry(sema, entry, data)) {
            lw_c_report_error(sema->context, entry->value->location,
                              "the initialiser of a variable with static storage must be constant");
            break;
        }
    }
    variable->data = data;
}

void lw_c_initialise_variable(lw_c_sema *sema, lw_c_variable *variable,
                              lw_c_initialiser *initialiser)
{
    const lw_c_type *type = variable->type;
    bool is_constant =
        type->qualifiers.flags & LW_C_CONST || type->qualifiers.space == LW_C_SPACE_CONSTANT;
    if (is_constant && !(type->qualifiers.flags & LW_C_VOLATILE) && !lw_c_is_aggregate(type) &&
        initialiser->entries.count == 1 && initialiser->entries.items[0].value &&
        initialiser->entries.items[0].value->kind == LW_C_CONSTANT)
        variable->constant = initialiser->entries.items[0].value;
    if (variable->has_static_storage)
        evaluate_static_initialiser(sema, variable, initialiser);
    else
        variable->initialiser = initialiser;
}

lw_c_variable *lw_c_declare_parameter(lw_c_sema *sema, const lw_c_declaration *declaration)
{
    lw_c_type *type = declaration->type;
    bool is_misplaced = is_opencl(sema) && type->qualifiers.space > LW_C_SPACE_PRIVATE;
    if (type->kind == LW_C_TYPE_ARRAY) {
        type = lw_c_get_pointer(&sema->types, type->element);
    } else if (is_misplaced && type->kind == LW_C_TYPE_IMAGE) {
        type = type->unqualified;
    } else if (type->kind == LW_C_TYPE_FUNCTION) {
        lw_c_report_unsupported(sema->context, declaration->location, "function pointers");
        type = sema->types.error;
    } else if (is_misplaced || type->kind == LW_C_TYPE_VOID) {
        lw_c_report_error(sema->context, declaration->location,
                          "a parameter cannot have the type '%s'", lw_c_quote_type(sema, type));
        type = sema->types.error;
    }
    lw_c_variable *parameter =
        lw_c_create_variable(sema, declaration->name, type, declaration->location);
    parameter->is_parameter = parameter->is_defined = true;
    parameter->alignment = declaration->alignment;
    if (declaration->name)
        lw_c_add_unique_symbol(sema, LW_C_SYMBOL_VARIABLE, declaration->name, declaration->location)
            ->variable = parameter;
    return parameter;
}

static bool has_host_dependent_size(const lw_c_variable *parameter)
{
    static const char *const names[] = {"size_t", "ptrdiff_t", "intptr_t", "uintptr_t", nullptr};
    return parameter->type->kind == LW_C_TYPE_BOOL || parameter->type->kind == LW_C_TYPE_EVENT ||
           (lw_c_is_integer(parameter->type) && parameter->type_spelling &&
            g_strv_contains(names, parameter->type_spelling));
}

void lw_c_check_kernel_parameter(lw_c_sema *sema, const lw_c_variable *parameter)
{
    const lw_c_type *type = parameter->type;
    const char *problem =
        has_host_dependent_size(parameter) ? "the host cannot know its size" : nullptr;
    if (type->kind == LW_C_TYPE_POINTER) {
        lw_c_space space = type->element->qualifiers.space;
        if (space == LW_C_SPACE_PRIVATE || space == LW_C_SPACE_GENERIC)
            problem = "a pointer must point to the global, constant or local address space";
        else if (type->element->kind == LW_C_TYPE_POINTER &&
                 sema->context->options.opencl_version < 200)
            problem = "it is a pointer to a pointer";
    }
    if (problem)
        lw_c_report_error(sema->context, parameter->location,
                          "a kernel parameter cannot have the type '%s': %s",
                          lw_c_quote_type(sema, type->unqualified), problem);
}

static bool have_same_parameters(const lw_c_type *first, const lw_c_type *second)
{
    lw_c_type with_same_result = *second;
    with_same_result.element = first->element;
    return lw_c_are_compatible(first, &with_same_result);
}

/* Finds the earlier declaration of the same function, or adds a new overload. */
static lw_c_function *find_or_add_function(lw_c_sema *sema, const lw_c_declaration *declaration)
{
    const lw_c_symbol *previous = declaration->name->linked;
    lw_c_function *first =
        previous && previous->kind == LW_C_SYMBOL_FUNCTION ? previous->function : nullptr;
    lw_c_function *function = first, **link = &first;
    for (; function; link = &function->next_overload, function = *link)
        if (have_same_parameters(function->type, declaration->type) ||
            (!function->is_overloadable && !declaration->is_overloadable))
            break;
    bool conflicts = function && !lw_c_are_compatible(function->type, declaration->type);
    if (conflicts)
        lw_c_report_conflict(sema, "conflicting types for", declaration->name,
                             declaration->location, function->location);
    if (!function || conflicts) {
        function = lw_c_new(sema->context, lw_c_function);
        *function = (lw_c_function){declaration->name, declaration->type, declaration->location,
                                    .is_inline_only = true};
        if (!conflicts)
            *link = function;
    }
    bind_linked_symbol(sema, LW_C_SYMBOL_FUNCTION, declaration, first);
    return function;
}

static void merge_kernel_attributes(lw_c_kernel_attributes *merged,
                                    const lw_c_kernel_attributes *added)
{
    if (added->required_local_size[0])
        memcpy(merged->required_local_size, added->required_local_size, sizeof(uint32_t[3]));
    if (added->local_size_hint[0])
        memcpy(merged->local_size_hint, added->local_size_hint, sizeof(uint32_t[3]));
    if (added->sub_group_size)
        merged->sub_group_size = added->sub_group_size;
    if (added->vector_type_hint)
        merged->vector_type_hint = added->vector_type_hint;
}

lw_c_function *lw_c_declare_function(lw_c_sema *sema, const lw_c_declaration *declaration)
{
    lw_c_function *function = find_or_add_function(sema, declaration);
    function->is_kernel |= declaration->is_kernel;
    function->is_overloadable |= declaration->is_overloadable;
    function->is_static |= declaration->storage_class == LW_C_TOKEN_STATIC;
    function->is_inline_only &=
        declaration->is_inline && declaration->storage_class != LW_C_TOKEN_EXTERN;
    merge_kernel_attributes(&function->attributes, &declaration->kernel_attributes);

    const char *problem = nullptr;
    lw_c_type_kind result = declaration->type->element->kind;
    if (function->is_kernel && result != LW_C_TYPE_VOID && result != LW_C_TYPE_ERROR)
        problem = "a kernel must return void";
    else if (function->is_kernel && function->is_static)
        problem = "a kernel cannot be static";
    else if (result == LW_C_TYPE_IMAGE)
        problem = "a function cannot return an image";
    else if (is_opencl(sema) && declaration->type->is_variadic &&
             !g_str_equal(declaration->name->text, "printf"))
        problem = "OpenCL C has no variadic functions";
    if (problem)
        lw_c_report_error(sema->context, declaration->location, "invalid function '%s': %s",
                          declaration->name->text, problem);
    return function;
}
