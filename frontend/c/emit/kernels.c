/* Entry points. SPIR-V lets nothing call one, so it is a wrapper that calls the kernel's function.
 * A walk over the kernel's call graph finds its interface, recursion, and missing features. */
#include "frontend/c/emit/emitter.h"

typedef struct {
    lw_c_emitter *emitter;
    const lw_c_function *kernel;
    uint32_t id;
    lw_c_words interface;
    const lw_c_function_code *unsupported; /* the first function that cannot run */
} entry_point;

static void add_to_interface(entry_point *self, lw_c_binding *variable)
{
    if (variable->interface_stamp != self->id)
        lw_list_push(&self->emitter->context->arena, &self->interface, variable->address.pointer);
    variable->interface_stamp = self->id;
}

static void visit_function(entry_point *self, lw_c_function_code *code)
{
    code->visit_stamp = self->id;
    code->is_on_path = true;
    if (code->missing_feature && !self->unsupported)
        self->unsupported = code;
    for (uint32_t i = 0; i < code->module_variables.count; i++)
        add_to_interface(self, code->module_variables.items[i]);
}

static void walk_call_graph(entry_point *self)
{
    typedef struct {
        lw_c_function_code *code;
        uint32_t call_index;
    } frame;
    lw_c_context *context = self->emitter->context;
    LW_LIST(frame) path = {};
    visit_function(self, self->kernel->code);
    lw_list_push(&context->arena, &path, (frame){self->kernel->code, 0});
    while (path.count) {
        frame *top = &lw_list_last(&path);
        if (top->call_index == top->code->calls.count) {
            lw_list_pop(&path).code->is_on_path = false;
            continue;
        }
        const lw_c_call_site *call = &top->code->calls.items[top->call_index++];
        lw_c_function_code *callee = call->function->code;
        if (callee->is_on_path) {
            lw_c_report_error(context, call->location,
                              "recursive call of '%s' in kernel '%s'; OpenCL C has no recursion",
                              call->function->name->text, self->kernel->name->text);
        } else if (callee->visit_stamp != self->id) {
            visit_function(self, callee);
            lw_list_push(&context->arena, &path, (frame){callee, 0});
        }
    }
}

/* As clGetKernelArgInfo gives it: with the typedef's name, and without qualifiers or spaces. */
static void append_type_name(lw_c_emitter *emitter, lw_c_text *text, const lw_c_variable *parameter)
{
    const lw_c_type *type = parameter->type;
    unsigned star_count = 0;
    for (; type->kind == LW_C_TYPE_POINTER; type = type->element)
        star_count++;
    const char *name = parameter->type_spelling;
    const lw_c_symbol *symbol = name ? lw_c_intern(emitter->context, name)->symbol : nullptr;
    for (const lw_c_type *named = symbol && symbol->kind == LW_C_SYMBOL_TYPEDEF ? symbol->type
                                                                                : type;
         named->kind == LW_C_TYPE_POINTER && star_count; named = named->element)
        star_count--;
    if (!name)
        name = lw_c_format_type(emitter->types, type->unqualified);
    lw_c_append_format(emitter->context, text, "%s", name);
    while (star_count--)
        lw_c_append_bytes(emitter->context, text, "*", 1);
}

static void append_qualifiers(lw_c_emitter *emitter, lw_c_text *text, const lw_c_type *type)
{
    if (type->kind != LW_C_TYPE_POINTER)
        return;
    lw_c_qualifiers pointee = type->element->qualifiers;
    const char *words = lw_c_format(
        emitter->context, "%s%s%s", type->qualifiers.flags & LW_C_RESTRICT ? " restrict" : "",
        pointee.flags & LW_C_CONST || pointee.space == LW_C_SPACE_CONSTANT ? " const" : "",
        pointee.flags & LW_C_VOLATILE ? " volatile" : "");
    lw_c_append_format(emitter->context, text, "%s", words + (*words == ' '));
}

/* These two strings are the convention of the SPIR-V/LLVM translator, which other drivers read too.
 */
static void write_argument_info(lw_c_emitter *emitter, const lw_c_function *kernel)
{
    lw_c_text lists[2] = {};
    lw_c_append_format(emitter->context, &lists[0], "kernel_arg_type.%s.", kernel->name->text);
    lw_c_append_format(emitter->context, &lists[1], "kernel_arg_type_qual.%s.", kernel->name->text);
    for (uint32_t i = 0; i < kernel->type->count; i++) {
        append_type_name(emitter, &lists[0], kernel->parameters[i]);
        append_qualifiers(emitter, &lists[1], kernel->parameters[i]->type);
        lw_c_append_bytes(emitter->context, &lists[0], ",", 1);
        lw_c_append_bytes(emitter->context, &lists[1], ",", 1);
    }
    for (unsigned i = 0; i < 2; i++)
        lw_c_write_with_string(emitter, LW_C_SECTION_SOURCES, SpvOpString,
                               LW_C_WORDS(lw_c_create_id(emitter)), lists[i].items);
}

static void write_execution_modes(lw_c_emitter *emitter, const lw_c_function *kernel, uint32_t id)
{
    const lw_c_kernel_attributes *attributes = &kernel->attributes;
    const uint32_t *size = attributes->required_local_size, *hint = attributes->local_size_hint;
    if (size[0])
        lw_c_write(emitter, MODES, SpvOpExecutionMode, id, SpvExecutionModeLocalSize, size[0],
                   size[1], size[2]);
    if (hint[0])
        lw_c_write(emitter, MODES, SpvOpExecutionMode, id, SpvExecutionModeLocalSizeHint, hint[0],
                   hint[1], hint[2]);
    if (attributes->vector_type_hint) {
        const lw_c_type *type = attributes->vector_type_hint;
        unsigned element = type->scalar < LW_C_HALF ? (type->scalar - LW_C_CHAR) / 2
                                                    : 4 + type->scalar - LW_C_HALF;
        lw_c_write(emitter, MODES, SpvOpExecutionMode, id, SpvExecutionModeVecTypeHint,
                   (type->count > 1 ? type->count << 16 : 0) | element);
    }
    if (attributes->sub_group_size) {
        lw_c_require_capability(emitter, SpvCapabilitySubgroupDispatch);
        lw_c_write(emitter, MODES, SpvOpExecutionMode, id, SpvExecutionModeSubgroupSize,
                   attributes->sub_group_size);
    }
    /* What may be contracted is already a mad, or marked as fast maths. */
    if (!emitter->context->options.allows_unsafe_maths)
        lw_c_write(emitter, MODES, SpvOpExecutionMode, id, SpvExecutionModeContractionOff);
}

static void write_wrapper(lw_c_emitter *emitter, lw_c_function *kernel, uint32_t id)
{
    emitter->function = kernel;
    const uint32_t *parameters = lw_c_write_signature(emitter, LW_C_SECTION_FUNCTIONS, kernel, id);
    uint32_t void_type = lw_c_get_value_type(emitter, emitter->types->void_type);
    lw_c_write(emitter, FUNCTIONS, SpvOpLabel, lw_c_create_id(emitter));
    uint32_t start = emitter->sections[LW_C_SECTION_FUNCTIONS].count;
    lw_c_write(emitter, FUNCTIONS, SpvOpFunctionCall, void_type, lw_c_create_id(emitter),
               kernel->code->id);
    lw_c_extend_instruction(emitter, LW_C_SECTION_FUNCTIONS, start, parameters,
                            kernel->type->count);
    lw_c_write_instruction(emitter, LW_C_SECTION_FUNCTIONS, SpvOpReturn, nullptr, 0);
    lw_c_write_instruction(emitter, LW_C_SECTION_FUNCTIONS, SpvOpFunctionEnd, nullptr, 0);
}

bool lw_c_emit_entry_point(lw_c_emitter *emitter, lw_c_function *kernel, bool must_run)
{
    entry_point self = {emitter, kernel, .id = lw_c_create_id(emitter)};
    walk_call_graph(&self);
    for (uint32_t i = 0; i < emitter->relocation_targets.count; i++)
        add_to_interface(&self, emitter->relocation_targets.items[i]);
    uint32_t start =
        lw_c_write_with_string(emitter, LW_C_SECTION_ENTRY_POINTS, SpvOpEntryPoint,
                               LW_C_WORDS(SpvExecutionModelKernel, self.id), kernel->name->text);
    lw_c_extend_instruction(emitter, LW_C_SECTION_ENTRY_POINTS, start, self.interface.items,
                            self.interface.count);
    write_execution_modes(emitter, kernel, self.id);
    write_argument_info(emitter, kernel);
    write_wrapper(emitter, kernel, self.id);

    const lw_c_function_code *code = self.unsupported;
    if (code && must_run)
        lw_c_report_unsupported(emitter->context, code->feature_location, "%s, in kernel '%s'",
                                code->missing_feature, kernel->name->text);
    else if (code)
        lw_c_report_warning(emitter->context, code->feature_location,
                            "unsupported: %s; kernel '%s' cannot be launched",
                            code->missing_feature, kernel->name->text);
    return !code;
}
