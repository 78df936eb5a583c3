#include "tests/support/files.h"
#include "tests/support/runner.h"

#include <lanewise/launch_file.h>

#include <math.h>

#define ONE_LAUNCH "'launches': [{'kernel': 'k', 'global_size': [1]}]"
#define WITH_BUFFER(members) "{'buffers': [{" members "}], " ONE_LAUNCH "}"
#define WITH_LAUNCH(members) "{'launches': [{'kernel': 'k', " members "}]}"
#define WITH_ARGUMENT(members) WITH_LAUNCH("'global_size': 1, 'args': [{" members "}]")

/* Single quotes in `json` are replaced with double quotes. */
static lw_launch_file *parse_json(const char *json, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    g_autofree char *path = lw_test_write_file("launch.json", text);
    return lw_launch_file_read(path, error);
}

static lw_launch_file *parse_valid_json(const char *json)
{
    g_autoptr(GError) error = nullptr;
    lw_launch_file *file = parse_json(json, &error);
    LW_CHECK_NO_ERROR(error);
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    return file;
}

static bool has_contents(const lw_argument *argument, const char *bytes, size_t size)
{
    return argument->size == size && memcmp(argument->data, bytes, size) == 0;
}

static void check_mismatch(const lw_launch_file *file, const char *text)
{
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_FALSE(lw_launch_file_check(file, &error));
    LW_CHECK_ERROR(error, text);
}

LW_TEST(every_kind_of_argument_is_read)
{
    g_autoptr(lw_launch_file) file = parse_valid_json(
        "\xef\xbb\xbf{'version': 1, 'comment': 'caf\xc3\xa9',\r\n"
        "'buffers': [{'name': 'a', 'type': 'short', 'values': [1, -2]},\r\n"
        "\t{'name': 'b', 'type': 'uint8', 'count': 3, 'fill': '0xfe'}],\r\n"
        "'launches': [{'kernel': 'k', 'global_size': [8, 6], 'local_size': null,"
        " 'global_offset': [1, 2], 'args': [{'kind': 'buffer', 'name': 'a'},"
        " {'kind': 'buffer', 'name': 'b'}, {'kind': 'buffer', 'name': null},"
        " {'kind': 'local', 'bytes': 64}, {'kind': 'value', 'type': 'struct', 'hex': '01aB'},"
        " {'kind': 'value', 'type': 'float32', 'value': [1, -2.5]},"
        " {'kind': 'value', 'type': 'uint64', 'value': '18446744073709551615'}]}]}\r\n");
    const lw_launch *launch = &file->launches.items[0].launch;
    CU_ASSERT_EQUAL(launch->range.dimensions, 2);
    CU_ASSERT_EQUAL(launch->range.global_size[1], 6);
    CU_ASSERT_EQUAL(launch->range.local_size[0], 0);
    CU_ASSERT_EQUAL(launch->range.global_offset[1], 2);
    CU_ASSERT_EQUAL_FATAL(launch->argument_count, 7);
    const lw_argument *arguments = launch->arguments;
    CU_ASSERT(has_contents(&arguments[0], "\1\0\xfe\xff", 4));
    CU_ASSERT(has_contents(&arguments[1], "\xfe\xfe\xfe", 3));
    CU_ASSERT(arguments[2].kind == LW_ARGUMENT_BUFFER && !arguments[2].data);
    CU_ASSERT(arguments[3].kind == LW_ARGUMENT_LOCAL && arguments[3].size == 64);
    CU_ASSERT(arguments[4].kind == LW_ARGUMENT_VALUE && has_contents(&arguments[4], "\1\xab", 2));
    CU_ASSERT(has_contents(&arguments[5], "\0\0\x80\x3f\0\0\x20\xc0", 8));
    CU_ASSERT(has_contents(&arguments[6], "\xff\xff\xff\xff\xff\xff\xff\xff", 8));
}

LW_TEST(errors_give_location_and_cause)
{
    static const char *const cases[][2] = {
        {"", "launch.json:1:1: "},
        {"{\n  'launches': ,}", "launch.json:2:15: "},
        {"[]", "launch.json: expected an object"},
        {"{}", "launches: expected at least one launch"},
        {"{'version': 2, 'news': 0}", "version: this Lanewise reads version 1 only"},
        {"{'buffers': 3}", "buffers: expected a list"},
        {WITH_BUFFER("'name': 'a', 'expcted': 1"), "buffers[0]: unknown key \"expcted\""},
        {WITH_BUFFER("'name': 'a', 'type': 'half'"), "buffers[0].type: unknown type \"half\""},
        {WITH_BUFFER("'name': 'a', 'type': 'int'"), "buffers[0].count: expected a number"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'count': -1"), "-1 does not fit"},
        {WITH_BUFFER("'name': 'a', 'type': 'long', 'count': 4611686018427387904"), "4 GiB"},
        {WITH_BUFFER("'name': '../a', 'type': 'int', 'count': 1"), "invalid buffer name"},
        {WITH_BUFFER("'name': 'a/b', 'type': 'int', 'count': 1"), "invalid buffer name"},
        {WITH_BUFFER("'name': 'a', 'type': 'char', 'values': [1, 128]"),
         "buffers[0].values[1]: 128 does not fit in int8"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'values': [1.5]"), "is not an integer"},
        {WITH_BUFFER("'name': 'a', 'type': 'float', 'values': [1e39]"), "does not fit"},
        {WITH_BUFFER("'name': 'a', 'type': 'ulong', 'values': [18446744073709551615]"),
         "write it as a string"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'count': 3, 'values': [1]"),
         "expected 3 numbers, found 1"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'count': 2000000000, 'expected_values': []"),
         "expected 2000000000 numbers, found 0"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'values': [1], 'fill': 1"), "not both"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'count': 1, 'initial': 'none.bin'"),
         "buffers[0].initial: there is no file"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'count': 1, 'initial': 'launch.json'"),
         "expected 4 bytes"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'expected_values': [1], 'atol': 1"),
         "integers are compared exactly"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'count': 1, 'role': 'in'"), "role: expected"},
        {WITH_BUFFER("'name': 'a', 'type': 'int', 'count': 1}, {'name': 'a', 'type': 'int',"
                     "'count': 1"),
         "buffers[1]: there is already a buffer"},
        {WITH_LAUNCH("'global_size': [1, 1, 1, 1]"), "launches[0].global_size: expected one to"},
        {WITH_LAUNCH("'global_size': [4, 4], 'local_size': [4]"), "expected 2 numbers"},
        {WITH_ARGUMENT("'kind': 'image'"), "launches[0].args[0].kind: expected buffer"},
        {WITH_ARGUMENT("'kind': 'buffer', 'name': 'b'"), "there is no buffer named \"b\""},
        {WITH_ARGUMENT("'kind': 'value', 'hex': '123'"), "two hexadecimal digits"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(lw_launch_file) file = parse_json(cases[i][0], &error);
        CU_ASSERT_PTR_NULL(file);
        LW_CHECK_ERROR(error, cases[i][1]);
    }
}

LW_TEST(results_are_compared_within_tolerance_and_mask)
{
    g_autofree char *mask = lw_test_get_temporary_path("mask.bin");
    CU_ASSERT(g_file_set_contents(mask, "\1\0\1\1", 4, nullptr));
    g_autoptr(lw_launch_file) file = parse_valid_json(
        WITH_BUFFER("'name': 'y', 'type': 'float32', 'values': [111, 5, 'nan', 'inf'],"
                    "'expected_values': [100, 0, 'nan', 'inf'], 'atol': 1.5, 'rtol': 0.1,"
                    "'mask': 'mask.bin'"));
    CU_ASSERT(lw_launch_file_check(file, nullptr));

    float *numbers = (float *)file->buffers.items[0].data;
    numbers[0] = 112;
    check_mismatch(file, "y: 1 of 4 elements incorrect\n    y[0] is 112, expected 100");
    numbers[0] = NAN;
    numbers[2] = 0.1F;
    numbers[3] = 1e30F;
    check_mismatch(file, "3 of 4");
    check_mismatch(file, "y[2] is 0.1, expected nan");
}

static bool increment_byte([[maybe_unused]] const char *kernel, const lw_launch *, void *byte,
                           GError **)
{
    ++*(uint8_t *)byte;
    return true;
}

LW_TEST(modified_inputs_and_overruns_are_detected)
{
    g_autoptr(lw_launch_file) file = parse_valid_json(
        WITH_BUFFER("'name': 'x', 'type': 'int8', 'role': 'input', 'values': [7, 8]"));
    uint8_t *data = file->buffers.items[0].data;
    for (unsigned run = 0; run < 2; run++) {
        CU_ASSERT(lw_launch_file_run(file, increment_byte, data + 1, nullptr));
        check_mismatch(file, "x[1] is 9, but was 8");
    }
    CU_ASSERT(lw_launch_file_run(file, increment_byte, data + 2, nullptr));
    check_mismatch(file, "mismatched results\n  x: written past its end");
}

LW_TEST(buffers_are_written_by_name)
{
    g_autoptr(lw_launch_file) file =
        parse_valid_json(WITH_BUFFER("'name': 'x', 'type': 'int8', 'values': [65, 66]"));
    g_autofree char *output_directory = lw_test_get_temporary_path("new/directory");
    CU_ASSERT(lw_launch_file_write_buffers(file, output_directory, nullptr));
    g_autofree char *path = g_build_filename(output_directory, "x.bin", nullptr);
    g_autofree char *contents = lw_test_read_file(path, nullptr);
    CU_ASSERT_STRING_EQUAL(contents, "AB");

    g_autoptr(GError) error = nullptr;
    CU_ASSERT_FALSE(lw_launch_file_write_buffers(file, path, &error));
    LW_CHECK_ERROR(error, "cannot create the directory");
}

LW_TEST(extreme_numbers_round_trip)
{
    static const char *const cases[][2] = {
        {"int8", "-128"},        {"uint8", "255"},
        {"int32", "2147483647"}, {"int64", "-9223372036854775808"},
        {"float32", "0.1"},      {"uint64", "18446744073709551615"},
        {"float32", "16777216"}, {"float32", "3.4028235e+38"},
        {"float32", "-0"},       {"float64", "0.30000000000000004"},
        {"float64", "-inf"},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        const lw_number_type *type = lw_find_number_type(cases[i][0], nullptr);
        uint64_t bits = 0;
        CU_ASSERT(lw_parse_number(type, cases[i][1], &bits, nullptr));
        lw_number_text formatted = lw_format_number(type, &bits);
        LW_CHECK(g_str_equal(formatted.text, cases[i][1]), "%s became %s", cases[i][1],
                 formatted.text);
    }
}
