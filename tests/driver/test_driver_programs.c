/* Building, linking and serialising programs. */
#include "tests/driver/client.h"

#include "driver/checksum.h"
#include "tests/robust/fuzz/harnesses.h"
#include "tests/support/files.h"

#define STORES(value) "kernel void test(global int *result) { *result = " value "; }"

static cl_int build_program(cl_program program, const char *options)
{
    return clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
}

static cl_program compile_source(lw_client *client, const char *source)
{
    cl_program program = lw_client_create_program(client, source);
    LW_CHECK_SUCCESS(
        clCompileProgram(program, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
    return program;
}

static cl_program link_programs(lw_client *client, const char *options, cl_program one,
                                cl_program other, cl_int expected)
{
    cl_int status;
    cl_program program = clLinkProgram(client->context, 0, nullptr, options, other ? 2 : 1,
                                       (cl_program[]){one, other}, nullptr, nullptr, &status);
    LW_CHECK_STATUS(status, expected);
    return program ? lw_client_track_program(client, program) : nullptr;
}

static void check_log(lw_client *client, cl_program program, const char *text)
{
    g_autofree char *log = lw_client_get_build_log(client, program);
    LW_CHECK(strstr(log, text), "expected \"%s\" in \"%s\"", text, log);
}

static GByteArray *get_binary(cl_program program)
{
    size_t size = 0;
    LW_CHECK_SUCCESS(
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    GByteArray *binary = g_byte_array_set_size(g_byte_array_new(), size);
    LW_CHECK_SUCCESS(
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), &binary->data, nullptr));
    return binary;
}

static cl_program load_binary(lw_client *client, const guint8 *bytes, size_t size, cl_int expected)
{
    cl_int status;
    cl_program program = clCreateProgramWithBinary(client->context, 1, &client->device, &size,
                                                   &bytes, nullptr, &status);
    LW_CHECK_STATUS(status, expected);
    return program ? lw_client_track_program(client, program) : nullptr;
}

LW_TEST(compile_error_is_logged_with_its_source_location)
{
    LW_WITH_CLIENT(0);
    cl_program program = lw_client_create_program(client, "\n" STORES("VALUE"));
    LW_CHECK_STATUS(build_program(program, nullptr), CL_BUILD_PROGRAM_FAILURE);
    check_log(client, program, "<source>:2:50: error");
    LW_CHECK_STATUS(build_program(program, "-fplugin=x"), CL_INVALID_BUILD_OPTIONS);
    check_log(client, program, "-fplugin=x");
    LW_CHECK_STATUS(build_program(program, "-D \"VALUE"), CL_INVALID_BUILD_OPTIONS);
    CU_ASSERT_PTR_NULL(clCreateKernel(program, "test", nullptr));
}

LW_TEST(a_program_is_rebuilt_only_while_it_has_no_kernels)
{
    LW_WITH_CLIENT(0);
    cl_program program = lw_client_create_program(client, STORES("VALUE"));
    LW_CHECK_SUCCESS(build_program(program, " -D \"VALUE=1 + 2\"\r\n"));
    CU_ASSERT_EQUAL(lw_client_run_program(client, program), 3);
    LW_CHECK_SUCCESS(build_program(program, "-DVALUE=sizeof(\\\"$x\\\")+1"));
    CU_ASSERT_EQUAL(lw_client_run_program(client, program), 4);
    lw_client_create_kernel(client, program, "test");
    LW_CHECK_STATUS(build_program(program, "-DVALUE=5"), CL_INVALID_OPERATION);
}

LW_TEST(options_keep_single_quotes_and_escape_sequences)
{
    LW_WITH_CLIENT(0);
    static const struct {
        const char *options;
        cl_int expected;
    } cases[] = {
        {"-DVALUE='\\n'", '\n'},
        {"-DVALUE='\\\\'", '\\'},
        {"-DVALUE='\\''", '\''},
        {"-DVALUE=\"' '\"", ' '},
        {"-DVALUE=\"sizeof(\\\"a b\\n\\\")\"", sizeof "a b\n"},
        {"-DEMPTY=\"\"\t-DVALUE=EMPTY(7)", 7},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        cl_program program = lw_client_create_program(client, STORES("VALUE"));
        LW_CHECK_SUCCESS(build_program(program, cases[i].options));
        cl_int result = lw_client_run_program(client, program);
        LW_CHECK(result == cases[i].expected, "%s gives %d, expected %d", cases[i].options, result,
                 cases[i].expected);
    }
}

LW_TEST(objects_link_through_a_library_and_its_binary)
{
    LW_WITH_CLIENT(0);
    cl_program caller =
        compile_source(client, "int twice(int); extern constant int base;" STORES("twice(base)"));
    cl_program library = link_programs(
        client, "-create-library", compile_source(client, "int twice(int n) { return 2 * n; }"),
        compile_source(client, "constant int base = 21;"), CL_SUCCESS);
    g_autoptr(GByteArray) saved = get_binary(library);
    cl_program loaded = load_binary(client, saved->data, saved->len, CL_SUCCESS);
    cl_program executable = link_programs(client, nullptr, caller, loaded, CL_SUCCESS);
    CU_ASSERT_EQUAL(lw_client_run_program(client, executable), 42);

    check_log(client, link_programs(client, nullptr, caller, nullptr, CL_LINK_PROGRAM_FAILURE),
              "never defined");
    check_log(client, link_programs(client, nullptr, library, loaded, CL_LINK_PROGRAM_FAILURE),
              "defined twice");
    link_programs(client, "-enable-link-options", caller, library, CL_INVALID_LINKER_OPTIONS);
    link_programs(client, nullptr, executable, nullptr, CL_INVALID_OPERATION);
}

LW_TEST(embedded_headers_are_found_by_their_names)
{
    LW_WITH_CLIENT(0);
    cl_program program =
        lw_client_create_program(client, "#include <lib/value.h>\n" STORES("VALUE"));
    const cl_program headers[] = {lw_client_create_program(client, "#define VALUE 6"),
                                  lw_client_create_program(client, "#define VALUE 7")};
    LW_CHECK_STATUS(clCompileProgram(program, 0, nullptr, nullptr, 1, headers,
                                     (const char *[]){"../value.h"}, nullptr, nullptr),
                    CL_COMPILE_PROGRAM_FAILURE);
    check_log(client, program, "'lib/value.h' file not found");
    LW_CHECK_SUCCESS(clCompileProgram(program, 0, nullptr, nullptr, 2, headers,
                                      (const char *[]){"lib/value.h", "lib/value.h"}, nullptr,
                                      nullptr));
    CU_ASSERT_EQUAL(
        lw_client_run_program(client, link_programs(client, "", program, nullptr, CL_SUCCESS)), 6);
}

LW_TEST(binary_reloads_and_a_corrupt_one_is_rejected)
{
    LW_WITH_CLIENT(0);
    cl_program program = lw_client_create_program(client, STORES("11"));
    LW_CHECK_SUCCESS(build_program(program, nullptr));
    g_autoptr(GByteArray) binary = get_binary(program);
    cl_program loaded = load_binary(client, binary->data, binary->len, CL_SUCCESS);
    LW_CHECK_SUCCESS(build_program(loaded, nullptr));
    CU_ASSERT_EQUAL(lw_client_run_program(client, loaded), 11);
    for (unsigned i = 1; i < binary->len; i += 7) {
        load_binary(client, binary->data, i, CL_INVALID_BINARY);
        binary->data[i] ^= 1;
        load_binary(client, binary->data, binary->len, CL_INVALID_BINARY);
        binary->data[i] ^= 1;
    }
}

static const char spec_constant_module[] =
    "OpCapability Addresses\n OpCapability Kernel\n OpMemoryModel Physical64 OpenCL\n"
    "OpEntryPoint Kernel %test \"test\"\n"
    "OpDecorate %number SpecId 4\n OpDecorate %flag SpecId 9\n"
    "%void = OpTypeVoid\n %bool = OpTypeBool\n %int = OpTypeInt 32 0\n"
    "%pointer = OpTypePointer CrossWorkgroup %int\n %signature = OpTypeFunction %void %pointer\n"
    "%one = OpConstant %int 1\n %number = OpSpecConstant %int 5\n %flag = OpSpecConstantTrue "
    "%bool\n"
    "%test = OpFunction %void None %signature\n %result = OpFunctionParameter %pointer\n"
    "%entry = OpLabel\n %value = OpSelect %int %flag %number %one\n OpStore %result %value\n"
    "OpReturn\n OpFunctionEnd\n";

LW_TEST(fuzz_harness_passes_the_checksum)
{
    LW_WITH_CLIENT(0);
    cl_program program =
        lw_client_create_program(client, "kernel void test(global int *p) { *p = 1; }");
    LW_CHECK_SUCCESS(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    g_autofree uint8_t *binary = g_malloc(size);
    LW_CHECK_SUCCESS(
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr));
    for (size_t end = LW_CL_DIGEST_BYTES; end <= size; end++) {
        g_autoptr(GError) error = nullptr;
        bool is_accepted =
            lw_fuzz_program(binary + LW_CL_DIGEST_BYTES, end - LW_CL_DIGEST_BYTES, &error);
        LW_CHECK_NO_ERROR(error);
        CU_ASSERT_TRUE(is_accepted || end < size);
    }
}

LW_TEST(specialisation_constants_take_effect_at_the_next_build)
{
    LW_WITH_CLIENT(0);
    if (!lw_test_needs_program("spirv-as"))
        return;
    g_autofree char *text = lw_test_write_file("test.spvasm", spec_constant_module);
    g_autofree char *path = lw_test_get_temporary_path("test.spv");
    lw_test_run((const char *[]){"spirv-as", "--target-env", "spv1.2", text, "-o", path, nullptr},
                nullptr, nullptr);
    size_t size;
    g_autofree char *il = lw_test_read_file(path, &size);
    cl_int status;
    clCreateProgramWithIL(client->context, il, size - 4, &status);
    LW_CHECK_STATUS(status, CL_INVALID_VALUE);

    cl_program program =
        lw_client_track_program(client, clCreateProgramWithIL(client->context, il, size, nullptr));
    LW_CHECK_SUCCESS(build_program(program, nullptr));
    LW_CHECK_STATUS(clSetProgramSpecializationConstant(program, 3, 4, &status), CL_INVALID_SPEC_ID);
    LW_CHECK_STATUS(clSetProgramSpecializationConstant(program, 4, 2, &status), CL_INVALID_VALUE);
    LW_CHECK_SUCCESS(clSetProgramSpecializationConstant(program, 4, 4, &(cl_int){77}));
    CU_ASSERT_EQUAL(lw_client_run_program(client, program), 5);
    LW_CHECK_SUCCESS(build_program(program, nullptr));
    CU_ASSERT_EQUAL(lw_client_run_program(client, program), 77);
    LW_CHECK_SUCCESS(clSetProgramSpecializationConstant(program, 9, 1, ""));
    LW_CHECK_SUCCESS(build_program(program, nullptr));
    CU_ASSERT_EQUAL(lw_client_run_program(client, program), 1);
}

LW_TEST(argument_info_requires_its_build_option)
{
    LW_WITH_CLIENT(0);
    static const char source[] = "kernel void test(global const float4 *restrict input) {}";
    char text[16];
    cl_bitfield qualifiers;
    cl_kernel kernel = lw_client_build_kernel(client, source, nullptr);
    LW_CHECK_STATUS(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof text, text, nullptr),
                    CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    kernel = lw_client_build_kernel(client, source, "-cl-kernel-arg-info");
    LW_CHECK_SUCCESS(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof text, text, nullptr));
    CU_ASSERT_STRING_EQUAL(text, "input");
    clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, nullptr);
    CU_ASSERT_STRING_EQUAL(text, "float4*");
    clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers,
                       nullptr);
    CU_ASSERT_EQUAL(qualifiers, CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
}

/* The file was saved by version 0.1.0, from a kernel that adds two constants. */
LW_TEST(binary_of_an_earlier_release_runs)
{
    LW_WITH_CLIENT(0);
    size_t size;
    g_autofree char *path = lw_test_get_source_path("tests/driver/program-0.1.0.bin");
    g_autofree char *bytes = lw_test_read_file(path, &size);
    cl_program program = load_binary(client, (const guint8 *)bytes, size, CL_SUCCESS);
    LW_CHECK_SUCCESS(build_program(program, nullptr));
    CU_ASSERT_EQUAL(lw_client_run_program(client, program), 42);
}
