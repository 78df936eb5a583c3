/* Variables at module scope. An initialised one gets a type that suits its bytes, and not its C
 * type: arrays of integers, with pointers between them where it has relocations. */
#include "frontend/c/emit/emitter.h"

#include "ir/bits.h"

#include <string.h>

enum {
    MAX_ARRAY_LENGTH = 1 << 15, /* an instruction has at most 65,535 words */
    MAX_STRUCT_MEMBERS = 1 << 13,
};

typedef struct {
    lw_c_words types, values;
} member_list;

static void add_member(lw_c_emitter *emitter, member_list *members, uint32_t type, uint32_t value)
{
    lw_list_push(&emitter->context->arena, &members->types, type);
    lw_list_push(&emitter->context->arena, &members->values, value);
}

static void add_byte_range(lw_c_emitter *emitter, member_list *members, const lw_c_data *data,
                           uint32_t start, uint32_t end, uint32_t max_word_size)
{
    uint32_t word_size = lw_get_alignment_at(max_word_size, end - start);
    lw_c_scalar scalar = lw_c_get_integer(8 * word_size, false);
    lw_c_words words = {};
    for (uint32_t length; start < end; start += length * word_size) {
        length = MIN((end - start) / word_size, data->bytes ? MAX_ARRAY_LENGTH : UINT32_MAX);
        uint32_t type =
            lw_c_get_array_type(emitter, lw_c_get_scalar_type(emitter, scalar, 1), length);
        const uint8_t *bytes = data->bytes ? data->bytes + start : nullptr;
        if (!bytes ||
            (!bytes[0] && memcmp(bytes, bytes + 1, (size_t)length * word_size - 1) == 0)) {
            add_member(emitter, members, type, lw_c_get_null(emitter, type));
            continue;
        }
        for (words.count = 0; words.count < length; bytes += word_size) {
            uint64_t bits = 0;
            memcpy(&bits, bytes, word_size);
            uint32_t word = lw_c_get_constant(emitter, scalar, 1, GUINT64_FROM_LE(bits));
            lw_list_push(&emitter->context->arena, &words, word);
        }
        add_member(
            emitter, members, type,
            lw_c_intern_declaration(emitter, SpvOpConstantComposite, type, words.items, length));
    }
}

static void add_address(lw_c_emitter *emitter, member_list *members,
                        const lw_c_relocation *relocation)
{
    lw_c_binding *target = relocation->target->binding;
    if (!target->is_in_every_interface)
        lw_list_push(&emitter->context->arena, &emitter->relocation_targets, target);
    target->is_in_every_interface = true;
    uint32_t type = lw_c_get_pointer_type(emitter, target->address.storage,
                                          lw_c_get_scalar_type(emitter, LW_C_UCHAR, 1));
    uint32_t pointer = lw_c_intern_declaration(emitter, SpvOpSpecConstantOp, type,
                                               LW_C_WORDS(SpvOpBitcast, target->address.pointer));
    if (relocation->addend)
        pointer = lw_c_intern_declaration(
            emitter, SpvOpSpecConstantOp, type,
            LW_C_WORDS(SpvOpPtrAccessChain, pointer,
                       lw_c_get_size_constant(emitter, (uint64_t)relocation->addend)));
    add_member(emitter, members, type, pointer);
}

/* Replaces the members by fewer packed structures that hold them. */
static void group_members(lw_c_emitter *emitter, member_list *members, SpvOp composite_opcode)
{
    member_list groups = {};
    for (uint32_t i = 0; i < members->types.count; i += MAX_STRUCT_MEMBERS) {
        uint32_t count = MIN(members->types.count - i, MAX_STRUCT_MEMBERS);
        uint32_t type = lw_c_create_id(emitter),
                 start = emitter->sections[LW_C_SECTION_DECLARATIONS].count;
        lw_c_write(emitter, DECLARATIONS, SpvOpTypeStruct, type);
        lw_c_extend_instruction(emitter, LW_C_SECTION_DECLARATIONS, start, members->types.items + i,
                                count);
        lw_c_decorate(emitter, type, SpvDecorationCPacked);
        add_member(emitter, &groups, type,
                   lw_c_intern_declaration(emitter, composite_opcode, type,
                                           members->values.items + i, count));
    }
    *members = groups;
}

/* Returns a list of one member. */
static member_list declare_contents(lw_c_emitter *emitter, const lw_c_data *data,
                                    uint32_t alignment)
{
    member_list members = {};
    uint32_t offset = 0, max_word_size = MIN(alignment, 8);
    for (uint32_t i = 0; i < data->relocations.count; i++) {
        const lw_c_relocation *relocation = &data->relocations.items[i];
        if (relocation->offset < offset)
            continue; /* designators made two members of a packed union overlap */
        add_byte_range(emitter, &members, data, offset, relocation->offset, max_word_size);
        add_address(emitter, &members, relocation);
        offset = relocation->offset + emitter->types->size->size;
    }
    add_byte_range(emitter, &members, data, offset, data->size, max_word_size);
    if (!members.types.count)
        add_byte_range(emitter, &members, &(lw_c_data){}, 0, 1, 1);
    while (members.types.count > 1)
        group_members(emitter, &members,
                      data->relocations.count ? SpvOpSpecConstantComposite
                                              : SpvOpConstantComposite);
    return members;
}

/* Plain C has one address space, but a constant that no pointer reaches can be in another. */
static SpvStorageClass choose_storage(const lw_c_emitter *emitter, const lw_c_variable *variable)
{
    lw_c_qualifiers qualifiers = variable->type->qualifiers;
    bool is_constant =
        variable->is_string || (qualifiers.flags & (LW_C_CONST | LW_C_VOLATILE)) == LW_C_CONST;
    return !emitter->context->options.opencl_version && is_constant && variable->is_defined &&
                   !variable->is_address_taken
               ? SpvStorageClassUniformConstant
               : lw_c_get_storage(qualifiers.space);
}

static void create_binding(lw_c_emitter *emitter, lw_c_variable *variable)
{
    variable->binding = lw_c_new(emitter->context, lw_c_binding);
    variable->binding->is_module_scope = true;
    variable->binding->address = (lw_c_address){
        lw_c_create_id(emitter), MAX(variable->alignment, lw_c_get_alignment(variable->type)),
        choose_storage(emitter, variable), variable->type};
}

static void describe_variable(lw_c_emitter *emitter, const lw_c_variable *variable)
{
    lw_c_address address = variable->binding->address;
    lw_c_decorate(emitter, address.pointer, SpvDecorationAlignment, address.alignment);
    if (address.storage == SpvStorageClassUniformConstant)
        lw_c_decorate(emitter, address.pointer, SpvDecorationConstant);
    const char *name = variable->name        ? variable->name->text
                       : variable->is_string ? "string"
                                             : "literal";
    if (variable->owner && variable->name)
        name = lw_c_format(emitter->context, "%s.%s", variable->owner->name->text, name);
    lw_c_set_name(emitter, address.pointer, name);
    if (variable->is_exported)
        lw_c_set_linkage(emitter, address.pointer, name,
                         variable->is_defined ? SpvLinkageTypeExport : SpvLinkageTypeImport);
    if (!variable->is_defined && emitter->context->options.request.is_whole_program)
        lw_c_report_error(emitter->context, variable->location,
                          "variable '%s' is used but never defined", name);
}

static void write_variable(lw_c_emitter *emitter, const lw_c_variable *variable)
{
    lw_c_address address = variable->binding->address;
    uint32_t operands[4] = {0, address.pointer, address.storage};
    if (variable->is_defined && address.storage != SpvStorageClassWorkgroup) {
        member_list contents = declare_contents(
            emitter,
            variable->data ? variable->data : &(lw_c_data){.size = lw_c_get_size(variable->type)},
            address.alignment);
        operands[0] = contents.types.items[0];
        operands[3] = contents.values.items[0];
    } else {
        operands[0] = lw_c_get_memory_type(emitter, variable->type);
    }
    operands[0] = lw_c_get_pointer_type(emitter, address.storage, operands[0]);
    lw_c_write_instruction(emitter, LW_C_SECTION_DECLARATIONS, SpvOpVariable, operands,
                           operands[3] ? 4 : 3);
    describe_variable(emitter, variable);
}

/* A depth-first walk over the relocations writes each variable after those that it points to. Data
 * that points to itself needs a forward reference, which SPIR-V forbids but our reader accepts. */
lw_c_binding *lw_c_declare_static_variable(lw_c_emitter *emitter, lw_c_variable *variable)
{
    typedef struct {
        const lw_c_variable *variable;
        uint32_t relocation_index;
    } frame;
    if (variable->binding)
        return variable->binding;
    LW_LIST(frame) stack = {};
    create_binding(emitter, variable);
    lw_list_push(&emitter->context->arena, &stack, (frame){variable, 0});
    while (stack.count) {
        frame *top = &lw_list_last(&stack);
        const lw_c_data *data = top->variable->data;
        if (!data || top->relocation_index == data->relocations.count) {
            write_variable(emitter, lw_list_pop(&stack).variable);
            continue;
        }
        lw_c_variable *target = data->relocations.items[top->relocation_index++].target;
        if (!target->binding) {
            create_binding(emitter, target);
            lw_list_push(&emitter->context->arena, &stack, (frame){target, 0});
        }
    }
    return variable->binding;
}

void lw_c_note_module_variable(lw_c_emitter *emitter, lw_c_binding *binding)
{
    lw_c_function_code *code = emitter->function->code;
    if (binding->last_user != code)
        lw_list_push(&emitter->context->arena, &code->module_variables, binding);
    binding->last_user = code;
}
