/* The SPIR-V reader: the results of valid modules, and the rejection of invalid ones. */
#include "tests/frontend/spirv.h"

#include <lanewise/text.h>
#include <lanewise/validate.h>

#include "config.h"
#include "tests/support/corpus.h"
#include "tests/support/files.h"

static GBytes *compile_language(unsigned pointer_bits)
{
    g_autofree char *path = lw_test_get_source_path("tests/frontend/language.cl");
    g_autofree char *source = lw_test_read_file(path, nullptr);
    return lw_test_compile_opencl(source, &(lw_read_options){.pointer_bits = pointer_bits});
}

static GBytes *assemble_file(const char *relative_path)
{
    g_autofree char *path = lw_test_get_source_path(relative_path);
    g_autofree char *text = lw_test_read_file(path, nullptr);
    return lw_test_assemble_spirv(text);
}

static void check_results(const lw_spirv *spirv, const char *kernel, unsigned engine, unsigned size,
                          lw_argument *arguments, unsigned count, const int32_t *expected,
                          size_t bytes)
{
    g_autofree int32_t *output = g_malloc0(bytes);
    arguments[0] = (lw_argument){LW_ARGUMENT_BUFFER, output, bytes};
    if (!lw_test_launch(spirv, kernel, engine, size, size, arguments, count))
        return;
    for (unsigned i = 0; i < bytes / sizeof *output; i++)
        LW_CHECK(output[i] == expected[i], "on %s, result %u is %d, expected %d",
                 lw_test_get_engine_name(engine), i, output[i], expected[i]);
}

static void check_language(GBytes *bytes, bool on_targets)
{
    static const int32_t expected[4][8] = {
        {9, 10, 313, -1, 12, 3, 0, 1003},
        {4, 12, 323, 1, 12, 2, 4, 1003},
        {101, 14, 313, 7, 12, 3, 8, 1003},
        {100, 13, 323, 3, 12, 2, 12, 1003},
    };
    g_autoptr(lw_spirv) spirv = lw_test_open_spirv(bytes);
    uint8_t packed[5] = {3, 300 & 255, 300 >> 8};
    float shift[4] = {1, 2, 3};
    lw_argument arguments[] = {{0},
                               {LW_ARGUMENT_VALUE, packed, sizeof packed},
                               {LW_ARGUMENT_LOCAL, nullptr, 4},
                               {LW_ARGUMENT_VALUE, shift, sizeof shift}};
    for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine) && (on_targets || !engine);
         engine++)
        check_results(spirv, "language", engine, 4, arguments, 4, expected[0], sizeof expected);
}

LW_TEST(opencl_c_constructs_give_the_expected_results)
{
    check_language(compile_language(64), true);
    check_language(compile_language(32), false);
}

static void run_and_check_status(const char *const *arguments)
{
    g_autofree char *errors = nullptr;
    int status = lw_test_run(arguments, nullptr, &errors);
    LW_CHECK(status == 0, "%s: %s", arguments[0], errors);
}

LW_TEST(optimised_clang_output_is_read)
{
    if (!lw_test_needs_opencl() || !lw_test_needs_program("clang-15") ||
        !lw_test_needs_program("llvm-spirv-15"))
        return;
    g_autofree char *source = lw_test_get_source_path("tests/frontend/language.cl");
    g_autofree char *bitcode = lw_test_get_temporary_path("language.bc");
    g_autofree char *output = lw_test_get_temporary_path("language.spv");
    run_and_check_status((const char *[]){"clang-15", "-c", "-emit-llvm", "-target", "spir64",
                                          "-O2", source, "-o", bitcode, nullptr});
    run_and_check_status((const char *[]){"llvm-spirv-15", bitcode, "-o", output, nullptr});
    check_language(lw_test_read_spirv_file(output), true);
}

static GBytes *compile_with_llvm_backend(const char *relative_path, const char *optimisation)
{
    g_autofree char *source = lw_test_get_source_path(relative_path);
    g_autofree char *output = lw_test_get_temporary_path("llvm_backend.spv");
    run_and_check_status((const char *[]){"clang-22", "--target=spirv64", optimisation, "-c",
                                          source, "-o", output, nullptr});
    return lw_test_read_spirv_file(output);
}

LW_TEST(output_of_the_llvm_spirv_backend_is_read)
{
    static const int32_t expected[] = {3, 2, 1, -7, -6, -7, 2, -16, 3, -1, 2, 1};
    if (!lw_test_needs_opencl() || !lw_test_needs_program("clang-22"))
        return;
    check_language(compile_with_llvm_backend("tests/frontend/language.cl", "-O2"), true);
    for (unsigned i = 0; i < 2; i++) {
        g_autoptr(lw_spirv) spirv = lw_test_open_spirv(
            compile_with_llvm_backend("tests/frontend/llvm_backend.cl", i ? "-O2" : "-O0"));
        CU_ASSERT(spirv && lw_spirv_check_imports(spirv, nullptr));
        for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine); engine++)
            check_results(spirv, "deviations", engine, 1, &(lw_argument){}, 1, expected,
                          sizeof expected);
    }
}

LW_TEST(ocloc_output_is_read)
{
    if (!lw_test_needs_opencl() || !lw_test_needs_program("ocloc"))
        return;
    g_autofree char *source = lw_test_get_source_path("tests/frontend/language.cl");
    g_autofree char *output = lw_test_get_temporary_path("language.spv");
    g_autofree char *output_directory = g_path_get_dirname(output);
    run_and_check_status((const char *[]){"ocloc", "-file", source, "-device", "skl", "-spv_only",
                                          "-out_dir", output_directory, "-output", "language",
                                          "-output_no_suffix", nullptr});
    check_language(lw_test_read_spirv_file(output), true);
}

LW_TEST(either_byte_order_is_read)
{
    g_autoptr(GBytes) bytes = compile_language(64);
    if (!bytes)
        return;
    size_t size = g_bytes_get_size(bytes);
    uint32_t *words = g_memdup2(g_bytes_get_data(bytes, nullptr), size);
    for (size_t i = 0; i < size / 4; i++)
        words[i] = GUINT32_SWAP_LE_BE(words[i]);
    check_language(g_bytes_new_take(words, size), false);
}

LW_TEST(aggregates_may_be_values_and_blocks_come_in_any_order)
{
    static const int32_t expected[] = {4, 4 - 2, 5 - 1, 9, 14 - 2, 23 - 1 + 4};
    g_autoptr(lw_spirv) spirv =
        lw_test_open_spirv(assemble_file("tests/frontend/aggregates.spvasm"));
    for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine); engine++)
        check_results(spirv, "aggregates", engine, 6, &(lw_argument){}, 1, expected,
                      sizeof expected);
}

LW_TEST(kernels_are_described_without_translating_them)
{
    g_autoptr(lw_spirv) spirv = lw_test_open_spirv(compile_language(64));
    unsigned count = 0;
    const lw_kernel_info *kernels = spirv ? lw_spirv_kernels(spirv, &count) : nullptr;
    if (!spirv || !LW_CHECK(count == 2 && kernels[1].argument_count == 4, "%u kernels", count))
        return;
    CU_ASSERT_STRING_EQUAL(kernels[0].name, "inner");
    CU_ASSERT_STRING_EQUAL(kernels[0].attributes, "");
    CU_ASSERT_STRING_EQUAL(kernels[1].attributes,
                           "reqd_work_group_size(4,1,1) vec_type_hint(float4)");
    const lw_argument_info *arguments = kernels[1].arguments;
    CU_ASSERT_STRING_EQUAL(arguments[0].name, "out");
    CU_ASSERT_STRING_EQUAL(arguments[0].type_name, "int*");
    CU_ASSERT_STRING_EQUAL(arguments[1].type_name, "packed");
    CU_ASSERT(arguments[0].is_restrict && !arguments[0].is_const);
    CU_ASSERT(arguments[2].is_const && arguments[2].is_volatile);
    CU_ASSERT(arguments[1].size == 5 && arguments[3].size == 16);
    CU_ASSERT_EQUAL(arguments[2].type, lw_pointer_type(LW_SPACE_LOCAL));
}

LW_TEST(only_the_requested_entry_is_translated_and_hints_are_preserved)
{
    g_autoptr(lw_spirv) spirv = lw_test_open_spirv(compile_language(64));
    if (!spirv)
        return;
    g_autoptr(lw_module) kernel = lw_spirv_translate(spirv, "inner", nullptr);
    CU_ASSERT(kernel && kernel->functions.count == 1 && !kernel->globals.count);
    g_autoptr(lw_module) function = lw_spirv_translate(spirv, "classify", nullptr);
    CU_ASSERT(function && function->functions.count == 1 &&
              !function->functions.items[0]->is_internal);
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_PTR_NULL(lw_spirv_translate(spirv, "absent", &error));
    LW_CHECK_ERROR(error, "test.spv: there is no kernel or function named absent");

    g_autoptr(lw_module) all = lw_spirv_translate(spirv, nullptr, nullptr);
    const lw_function *language = lw_find_function(all, "language");
    CU_ASSERT(lw_find_function(all, "heavier")->is_internal);
    CU_ASSERT(language->required_local_size[0] == 4 && language->parameters.items[0].is_restrict);
    CU_ASSERT_STRING_EQUAL(all->source_name, "test.cl");
    unsigned hinted_loop_count = 0;
    lw_for_each_block (block, language)
        hinted_loop_count += block->unroll == 3 && block->predecessors.count == 2;
    CU_ASSERT_EQUAL(hinted_loop_count, 1);
}

LW_TEST(imports_are_resolved_among_modules)
{
    g_autoptr(GBytes) importer = lw_test_compile_opencl(
        "extern constant int base; int twice(int n); static int own(void) { return 1; }\n"
        "kernel void k(global int *out) { *out = twice(base) + own(); }",
        nullptr);
    g_autoptr(GBytes) exporter =
        lw_test_compile_opencl("constant int base = 20; static int own(void) { return 2; }\n"
                               "int twice(int n) { return own() * n; }",
                               nullptr);
    if (!importer || !exporter)
        return;
    g_autoptr(lw_spirv) linked =
        lw_spirv_open((GBytes *[]){importer, exporter}, 2, "both", nullptr);
    CU_ASSERT(lw_spirv_check_imports(linked, nullptr));
    check_results(linked, "k", 0, 1, &(lw_argument){}, 1, &(int32_t){41}, 4);

    g_autoptr(GError) undefined_error = nullptr, duplicate_error = nullptr;
    g_autoptr(lw_spirv) unlinked = lw_spirv_open(&importer, 1, "alone", nullptr);
    CU_ASSERT_FALSE(lw_spirv_check_imports(unlinked, &undefined_error));
    LW_CHECK_ERROR(undefined_error, "is used but never defined");
    CU_ASSERT_PTR_NULL(
        lw_spirv_open((GBytes *[]){exporter, exporter}, 2, "twice", &duplicate_error));
    LW_CHECK_ERROR(duplicate_error, "is defined twice");
}

LW_TEST(every_corpus_module_reads_as_valid_ir)
{
    for (const lw_corpus_entry *entry = lw_test_get_corpus(); entry->name; entry++) {
        g_autoptr(lw_spirv) spirv = lw_test_open_spirv(lw_test_read_spirv_file(entry->spirv));
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_module) module = spirv ? lw_spirv_translate(spirv, nullptr, &error) : nullptr;
        if (module)
            lw_validate(module, &error);
        LW_CHECK_NO_ERROR(error);
    }
}

/* In volatile.spvasm, exactly the accesses on the source lines from 100 up are volatile. */
LW_TEST(volatile_objects_and_atomic_loads_give_volatile_accesses)
{
    g_autoptr(lw_spirv) spirv = lw_test_open_spirv(assemble_file("tests/frontend/volatile.spvasm"));
    if (!spirv)
        return;
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_spirv_translate(spirv, nullptr, &error);
    if (!LW_CHECK_NO_ERROR(error))
        return;
    unsigned volatile_count = 0;
    for (unsigned i = 0; i < module->functions.count; i++)
        lw_for_each_block (block, module->functions.items[i])
            lw_for_each_instruction (access, block) {
                if (!lw_is_access(access) && access->opcode != LW_OP_COPY)
                    continue;
                bool is_volatile = access->flags & LW_VOLATILE;
                LW_CHECK(is_volatile == (access->location.line >= 100), "%s on line %u is %s",
                         lw_opcodes[access->opcode].name, access->location.line,
                         is_volatile ? "volatile" : "not volatile");
                CU_ASSERT_NOT_EQUAL(access->opcode, LW_OP_ATOMIC);
                volatile_count += is_volatile;
            }
    CU_ASSERT_EQUAL(volatile_count, 9);
}

static void check_rejected(const char *declarations, const char *body, lw_error_code code,
                           const char *message)
{
    g_autofree char *text = g_strdup_printf(
        "OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %%k \"k\"\n%%file = OpString "
        "\"k.cl\"\n"
        "%%void = OpTypeVoid\n%%bool = OpTypeBool\n%%int = OpTypeInt 32 0\n%%one = OpConstant "
        "%%int 1\n"
        "%%yes = OpConstantTrue %%bool\n%%type = OpTypeFunction %%void\n%s\n"
        "%%k = OpFunction %%void None %%type\n%%entry = OpLabel\n%s\nOpReturn\nOpFunctionEnd\n",
        declarations, body);
    g_autoptr(GBytes) bytes = lw_test_assemble_spirv(text);
    if (!bytes)
        return;
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_PTR_NULL(lw_read_spirv(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes),
                                     "k.spv", nullptr, &error));
    if (LW_CHECK_ERROR(error, message))
        CU_ASSERT_EQUAL(error->code, (int)code);
}

LW_TEST(errors_name_their_cause_and_location)
{
    check_rejected("", "OpLine %file 7 3\n%x = OpBitReverse %int %one", LW_ERROR_UNSUPPORTED,
                   "k.cl:7:3: unsupported: the instruction OpBitReverse");
    check_rejected("OpCapability Shader", "", LW_ERROR_UNSUPPORTED, "the capability Shader");
    check_rejected("%half = OpTypeFloat 16", "%x = OpConvertSToF %half %one", LW_ERROR_UNSUPPORTED,
                   "arithmetic on half");
    check_rejected(
        "OpDecorate %v BuiltIn SubgroupId\n%p = OpTypePointer Input %int\n%v = OpVariable %p Input",
        "%x = OpLoad %int %v", LW_ERROR_UNSUPPORTED, "the built-in SubgroupId");
    check_rejected("", "%x = OpIAdd %int %one %yes", LW_ERROR_INVALID, "k.spv: OpIAdd at word");
    check_rejected("",
                   "OpBranchConditional %yes %a %b\n%a = OpLabel\n%x = OpIAdd %int %one %one\n"
                   "OpBranch %b\n%b = OpLabel\n%y = OpIAdd %int %x %x",
                   LW_ERROR_INVALID, "dominates this use");
    check_rejected("%n = OpConstant %int 0x40000000\n%huge = OpTypeArray %int %n", "",
                   LW_ERROR_LIMIT, "larger than 1 GiB");

    g_autoptr(GString) nested = g_string_new("%t0 = OpTypeStruct %int\n");
    for (unsigned i = 0; i < 70; i++)
        g_string_append_printf(nested, "%%t%u = OpTypeStruct %%t%u\n", i + 1, i);
    check_rejected(nested->str, "", LW_ERROR_LIMIT, "nest more than 64");
}

/* Returns true if the module is accepted. It is copied so that a sanitizer detects reads past its
 * end. */
static bool check_rejected_or_valid(const uint32_t *words, size_t size)
{
    g_autofree void *bytes = g_memdup2(words, size);
    g_autoptr(GError) error = nullptr;
    g_autoptr(lw_module) module = lw_read_spirv(bytes, size, "corrupt.spv", nullptr, &error);
    if (!module)
        return !LW_CHECK(error, "rejected without an error");
    lw_validate(module, &error);
    return LW_CHECK_NO_ERROR(error);
}

static uint32_t mutate_word(const uint32_t *words, size_t count, size_t index, GRand *random)
{
    uint32_t word = words[index];
    switch (g_rand_int_range(random, 0, 6)) {
    case 0:
        return word ^ 1U << g_rand_int_range(random, 0, 32);
    case 1:
        return word + (uint32_t)g_rand_int_range(random, -4, 5);
    case 2:
        return words[g_rand_int_range(random, 0, (int32_t)count)];
    case 3:
        return (word & 0xffff0000) | (uint32_t)g_rand_int_range(random, 0, 270);
    case 4:
        return (uint32_t)g_rand_int_range(random, -1, 40);
    default:
        return (uint32_t)g_rand_int_range(random, 0, (int32_t)(words[3] % 9999 + 1));
    }
}

/* $LANEWISE_SAMPLES sets the number of mutated copies. */
static void check_mutations(GBytes *owned_module)
{
    g_autoptr(GBytes) module = owned_module;
    if (!module)
        return;
    size_t size;
    const uint32_t *original = g_bytes_get_data(module, &size);
    for (size_t truncated_size = 0; truncated_size < size;
         truncated_size += truncated_size < 24 ? 1 : 20)
        check_rejected_or_valid(original, truncated_size);

    const char *samples = g_getenv("LANEWISE_SAMPLES");
    unsigned mutation_count = samples ? (unsigned)g_ascii_strtoull(samples, nullptr, 10) : 4000,
             accepted_count = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned iteration = 0; iteration < mutation_count; iteration++) {
        g_autofree uint32_t *words = g_memdup2(original, size);
        for (unsigned i = 0; i <= iteration % 2; i++) {
            size_t index = (size_t)g_rand_int_range(random, 0, (int32_t)(size / 4));
            words[index] = mutate_word(words, size / 4, index, random);
        }
        accepted_count += check_rejected_or_valid(words, size);
    }
    LW_CHECK(accepted_count > mutation_count / 50 && accepted_count < mutation_count,
             "%u of %u were accepted", accepted_count, mutation_count);
}

LW_TEST(a_corrupt_module_is_rejected_or_reads_as_valid_ir)
{
    check_mutations(compile_language(64));
    check_mutations(assemble_file("tests/frontend/aggregates.spvasm"));
    check_mutations(assemble_file("tests/frontend/core.spvasm"));
    check_mutations(lw_test_compile_opencl(
        "kernel void k(global float4 *f, global int2 *n, local int2 *near, global half *h) {\n"
        "  float4 x = fract(*f, f) + ldexp(*f, 2) + shuffle2(*f, f[1], (uint4)n->x) + "
        "vload_half4(1, h);\n"
        "  vstore_half2_rtz(normalize(cross(x, x)).lo + sin(x.x) + frexp(x.lo, n), 0, h);\n"
        "  *n = mad_sat(*n, convert_int2_sat_rtp(x.hi), isnan(x.lo)) + upsample((short2)1, "
        "(ushort2)2);\n"
        "  event_t copied = async_work_group_copy(near, n, 2, 0); wait_group_events(1, &copied);\n"
        "  printf(\"%s %v2d %f\", \"text\", select(*n, *near, *n), dot(x, x) + any(*n));\n"
        "}",
        nullptr));
}

LW_TEST(a_constant_array_inside_a_computed_initialiser_is_read)
{
    g_autoptr(lw_spirv) spirv =
        lw_test_open_opencl("typedef struct { int id; int table[8]; } record;\n"
                            "kernel void k(global int *out) {\n"
                            "    record r = {get_global_id(0), {3, 1, 4, 1, 5, 9, 2, 6}};\n"
                            "    r.table[1] += r.id;\n"
                            "    out[r.id] = r.table[r.id];\n"
                            "}\n");
    static const int32_t expected[] = {3, 2, 4, 1};
    for (unsigned engine = 0; spirv && lw_test_get_engine_name(engine); engine++)
        check_results(spirv, "k", engine, 4, (lw_argument[1]){0}, 1, expected, sizeof expected);
}
