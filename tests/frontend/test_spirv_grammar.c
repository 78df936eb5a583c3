/* Walks the grammar in spirv-headers. Each instruction, decoration, built-in and execution mode
 * that SPIR-V 1.4 and the device's capabilities allow is either exercised by core.spvasm, or listed
 * below with the reason why the reader ignores or rejects it. */
#include "tests/frontend/spirv.h"

#include <lanewise/text.h>

#include "config.h"
#include "ir/bits.h"
#include "tests/support/files.h"
#include "tests/support/targets.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char id[48];
    uint64_t bits;
} expected_result;

/* A number with a point is an f32, and a negative integer an i32. */
static uint64_t parse_expected_bits(const char *text)
{
    if (strchr(text, '.'))
        return lw_bits_from_f32((float)g_ascii_strtod(text, nullptr));
    return *text == '-' ? (uint32_t)g_ascii_strtoll(text, nullptr, 0)
                        : g_ascii_strtoull(text, nullptr, 0);
}

static void append_store(GString *code, GArray *results, const char *id, const char *expected_text)
{
    expected_result result = {.bits = parse_expected_bits(expected_text)};
    g_strlcpy(result.id, id, sizeof result.id);
    g_string_append_printf(code,
                           "OpStore %%result_%u %s Aligned 8\n"
                           "%%result_%u = OpPtrAccessChain %%global_i64 %%result_%u %%one\n",
                           results->len, id, results->len + 1, results->len);
    g_array_append_val(results, result);
}

/* Returns core.spvasm with code that stores each expected result, which it appends to `results`. */
static char *read_core_module(GArray *results)
{
    g_autofree char *path = lw_test_get_source_path("tests/frontend/core.spvasm");
    g_autofree char *text = lw_test_read_file(path, nullptr);
    g_autoptr(GString) code = g_string_new("%result_0 = OpCopyObject %global_i64 %output\n");
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        char id[40], type[40];
        const char *expected = strstr(*line, " ; = ");
        int length = 0;
        if (sscanf(*line, "%39[%a-z0-9_] = OpSpecConstantOp %39s %n", id, type, &length) < 1)
            continue;
        if (expected)
            append_store(code, results, id, expected + strlen(" ; = "));
        if (!length)
            continue;
        g_autofree char *copy_id = g_strconcat(id, "_copy", nullptr);
        g_auto(GStrv) operation = g_strsplit(*line + length, " ", 2);
        g_string_append_printf(code, "%s = Op%s %s %s\n", copy_id, operation[0], type,
                               operation[1]);
        if (expected)
            append_store(code, results, copy_id, expected + strlen(" ; = "));
    }
    GString *module = g_string_new(text);
    g_string_replace(module, "\n; results\n", g_string_prepend_c(code, '\n')->str, 1);
    return g_string_free(module, false);
}

static lw_spirv *open_specialised(const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = lw_test_assemble_spirv(text);
    g_autoptr(GBytes) specialised =
        bytes ? lw_spirv_specialise(bytes, 1, &(int32_t){-7}, sizeof(int32_t), error) : nullptr;
    return specialised ? lw_spirv_open(&specialised, 1, "core.spv", error) : nullptr;
}

LW_TEST(core_instructions_give_the_expected_results)
{
    g_autoptr(GArray) results = g_array_new(false, false, sizeof(expected_result));
    g_autofree char *text = read_core_module(results);
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_spirv) spirv = open_specialised(text, &error);
    if (!LW_CHECK_NO_ERROR(error) || !spirv)
        return;
    unsigned kernel_count;
    const lw_kernel_info *kernel = lw_spirv_kernels(spirv, &kernel_count);
    CU_ASSERT_STRING_EQUAL(kernel->attributes,
                           "reqd_work_group_size(1,1,1) work_group_size_hint(2,3,1)");
    CU_ASSERT(kernel->required_local_size[1] == 1 && results->len > 200);

    for (unsigned engine = 0; lw_test_get_engine_name(engine); engine++) {
        if (!lw_test_has_doubles(lw_test_get_engine_name(engine)))
            continue;
        g_autofree uint64_t *output = g_new0(uint64_t, results->len);
        lw_argument argument = {LW_ARGUMENT_BUFFER, output, results->len * sizeof *output};
        if (!lw_test_launch(spirv, "core", engine, 1, 1, &argument, 1))
            continue;
        for (unsigned i = 0; i < results->len; i++) {
            const expected_result *expected = &g_array_index(results, expected_result, i);
            LW_CHECK(output[i] == expected->bits, "%s on %s is %#" PRIx64 ", expected %#" PRIx64,
                     expected->id, lw_test_get_engine_name(engine), output[i], expected->bits);
        }
    }
}

#if LW_HAVE_JANSSON
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static const char *const capabilities[] = {
    "Addresses", "Linkage", "Kernel",       "Vector16", "Float16Buffer", "Int8",
    "Int16",     "Int64",   "Int64Atomics", "Float64",  nullptr,
};

typedef enum {
    IMPLEMENTED,
    IGNORED,  /* removing it from core.spvasm does not change the translation */
    REJECTED, /* using it gives LW_ERROR_UNSUPPORTED */
    INVALID,  /* no valid OpenCL module contains it */
} support_level;

static const struct {
    support_level level;
    const char *name_pattern, *reason;
} exceptions[] = {
    {IGNORED, "OpSource|OpSourceContinued|OpMemberName|OpModuleProcessed", "debug information"},
    {IGNORED, "Op(Member)?DecorateString|UserSemantic", "information for reflection"},
    {IGNORED, "OpExtension", "the instructions of an unknown extension are rejected when used"},
    {IGNORED, "OpNop|OpNoLine", "no semantics"},
    {IGNORED, "OpLifetimeStart|OpLifetimeStop", "a stack slot is live throughout its function"},
    {IGNORED, "OpSelectionMerge", "the IR does not require structured control flow"},
    {IGNORED, "Aliased", "pointers may alias unless they are restrict"},
    {IGNORED, "Coherent", "every barrier and fence makes all writes in its spaces visible"},
    {IGNORED, "Constant|NonWritable|NonReadable|MaxByteOffset(Id)?", "optimisation hints"},
    {IGNORED, "ContractionOff", "only mad and operations with the Fast flag are contracted"},
    {REJECTED, "OpImage.*|OpSampledImage|OpType(Image|Sampler|SampledImage)",
     "the device reports no image support"},
    {REJECTED, "OpGenericPtrMemSemantics|OpGenericCastToPtr(Explicit)?",
     "the device reports no generic address space"},
    {REJECTED, "Subgroup.*|Num(Enqueued)?Subgroups", "the device reports no sub-groups"},
    {REJECTED, "Initializer|Finalizer", "the device reports no program-scope constructors"},
    {INVALID, "CounterBuffer", "it applies only to variables in Vulkan's Uniform storage class"},
};

static support_level get_support_level(const char *name)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(exceptions); i++) {
        g_autofree char *pattern = g_strdup_printf("^(%s)$", exceptions[i].name_pattern);
        if (g_regex_match_simple(pattern, name, 0, 0))
            return exceptions[i].level;
    }
    return IMPLEMENTED;
}

/* The kernels' attributes and the IR, or else null with `error` set. */
static char *translate_to_text(const char *text, GError **error)
{
    g_autoptr(lw_spirv) spirv = open_specialised(text, error);
    g_autoptr(lw_module) module = spirv ? lw_spirv_translate(spirv, nullptr, error) : nullptr;
    if (!module)
        return nullptr;
    unsigned kernel_count;
    const lw_kernel_info *kernels = lw_spirv_kernels(spirv, &kernel_count);
    g_autofree char *ir = lw_print_module(module);
    return g_strjoin("\n", kernels[0].attributes, kernels[1].attributes, ir, nullptr);
}

typedef struct {
    const char *text, *translation;
} core_module;

static char *replace_matches(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, nullptr);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, nullptr);
}

static void check_rejected(const core_module *core, const char *kind, const char *name,
                           json_int_t number)
{
    bool is_instruction = g_str_equal(kind, "Op");
    const char *pattern = is_instruction                 ? "^OpNop$"
                          : g_str_equal(kind, "BuiltIn") ? "WorkDim$"
                                                         : "ContractionOff$";
    /* An instruction is written without operands, as one literal word. */
    g_autofree char *replacement = is_instruction
                                       ? g_strdup_printf("OpNop\n!%#x", 1U << 16 | (unsigned)number)
                                       : g_strdup(name);
    g_autofree char *text = replace_matches(core->text, pattern, replacement);
    g_autoptr(GError) error = nullptr;
    g_free(translate_to_text(text, &error));
    if (LW_CHECK_ERROR(error, name))
        CU_ASSERT_EQUAL(error->code, LW_ERROR_UNSUPPORTED);
}

static void check_grammar_entry(const core_module *core, const char *kind, const char *name,
                                json_int_t number)
{
    support_level level = get_support_level(name);
    if (level == REJECTED)
        check_rejected(core, kind, name, number);
    if (level == REJECTED || level == INVALID)
        return;

    bool is_instruction = g_str_equal(kind, "Op");
    const char *prefix = is_instruction                       ? "(%\\w+ = )?"
                         : g_str_equal(kind, "ExecutionMode") ? "OpExecutionMode.* "
                                                              : "Op\\w*Decorate.* ";
    g_autofree char *pattern = g_strdup_printf("^%s%s\\b.*$", prefix, name);
    g_autofree char *text = replace_matches(core->text, pattern, "");
    if (!LW_CHECK(!g_str_equal(text, core->text), "core.spvasm does not use %s %s", kind, name) ||
        (is_instruction && level == IMPLEMENTED))
        return;
    g_autofree char *translation = translate_to_text(text, nullptr);
    bool has_effect = g_strcmp0(translation, core->translation) != 0;
    LW_CHECK(has_effect == (level == IMPLEMENTED), "%s %s %s the translation", kind, name,
             has_effect ? "is listed as ignored, but changes" : "does not change");
}

static bool is_allowed(const json_t *entry)
{
    const char *version = json_string_value(json_object_get(entry, "version"));
    if (version && strcmp(version, "1.4") > 0) /* including "None", for extensions */
        return false;
    const json_t *required = json_object_get(entry, "capabilities");
    for (size_t i = 0; i < json_array_size(required); i++)
        if (g_strv_contains(capabilities, json_string_value(json_array_get(required, i))))
            return true;
    return !json_array_size(required);
}

static void check_grammar_entries(const core_module *core, const char *kind, const json_t *entries)
{
    bool is_instruction = g_str_equal(kind, "Op");
    unsigned allowed_count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *name =
            json_string_value(json_object_get(entry, is_instruction ? "opname" : "enumerant"));
        if (!is_allowed(entry) || g_str_has_suffix(name, "GOOGLE")) /* aliases */
            continue;
        allowed_count++;
        check_grammar_entry(core, kind, name, json_integer_value(json_object_get(entry, "opcode")));
    }
    LW_CHECK(allowed_count >= 8, "the grammar allows only %u of kind %s", allowed_count, kind);
}

LW_TEST(every_allowed_grammar_entry_is_implemented_or_has_a_reason)
{
    g_autoptr(GArray) results = g_array_new(false, false, sizeof(expected_result));
    g_autofree char *text = read_core_module(results);
    g_autoptr(GError) error = nullptr;
    g_autofree char *translation = translate_to_text(text, &error);
    if (!LW_CHECK_NO_ERROR(error) || !translation)
        return;
    json_error_t json_error;
    g_autoptr(json_t) grammar = json_load_file(LW_SPIRV_GRAMMAR, 0, &json_error);
    if (!LW_CHECK(grammar, "%s", json_error.text))
        return;

    core_module core = {text, translation};
    check_grammar_entries(&core, "Op", json_object_get(grammar, "instructions"));
    const char *const checked_kinds[] = {"Decoration", "BuiltIn", "ExecutionMode", nullptr};
    const json_t *kinds = json_object_get(grammar, "operand_kinds");
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        const json_t *entry = json_array_get(kinds, i);
        const char *kind = json_string_value(json_object_get(entry, "kind"));
        if (g_strv_contains(checked_kinds, kind))
            check_grammar_entries(&core, kind, json_object_get(entry, "enumerants"));
    }
}
#else
LW_TEST(every_allowed_grammar_entry_is_implemented_or_has_a_reason)
{
    lw_test_report_missing_tool("jansson is missing");
}
#endif
