/* The opcode table, and the names of types and address spaces. */
#include <lanewise/opcode.h>
#include <lanewise/type.h>

const lw_opcode_info lw_opcodes[LW_OP_COUNT] = {
#define LW_OPCODE(name, text, signature, properties) {#text, LW_SIGNATURE_##signature, properties},
#include <lanewise/opcodes.def>
#undef LW_OPCODE
};

const char *lw_space_name(lw_space space)
{
    static const char *const names[LW_SPACE_COUNT] = {"private", "global", "constant", "local",
                                                      "argument"};
    return names[space];
}

lw_type_text lw_type_name(lw_type type)
{
    static const char *const scalars[LW_FIRST_POINTER] = {"void", "i1",  "i8",  "i16",
                                                          "i32",  "i64", "f32", "f64"};
    lw_type element = lw_element_type(type);
    lw_type_text name = {"?"};
    if (element >= LW_SCALAR_TYPE_COUNT)
        return name;
    if (lw_is_pointer(type))
        g_snprintf(name.text, sizeof name.text, "%s*", lw_space_name(lw_pointer_space(element)));
    else if (lw_is_vector(type))
        g_snprintf(name.text, sizeof name.text, "%sx%u", scalars[element], lw_element_count(type));
    else
        g_strlcpy(name.text, scalars[element], sizeof name.text);
    return name;
}
