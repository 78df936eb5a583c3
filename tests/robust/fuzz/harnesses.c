#include "tests/robust/fuzz/harnesses.h"

#include <lanewise/input.h>
#include <lanewise/launch_file.h>
#include <lanewise/run.h>
#include <lanewise/text.h>
#include <lanewise/validate.h>

enum {
    STEP_LIMIT = 10000
};

/* `size` selects the target, so that the fuzzer covers all targets with one compile per input. */
static void compile_module(const lw_module *module, size_t size, GError **error)
{
    unsigned count = 1;
    while (lw_target_name_at(count))
        count++;
    lw_options options = {.target = lw_target_name_at(size % count), .observer.validate = true};
    g_autoptr(GError) compile_error = nullptr;
    lw_program_free(lw_compile(module, &options, &compile_error));
    if (g_error_matches(compile_error, LW_ERROR, LW_ERROR_INTERNAL))
        lw_fail(error, LW_ERROR_INTERNAL, "for %s: %s", options.target, compile_error->message);
}

static bool fuzz_kir(const uint8_t *bytes, size_t size, GError **error)
{
    g_autoptr(lw_module) module = lw_parse_kir((const char *)bytes, size, "fuzz.kir", nullptr);
    if (!module)
        return false;
    g_autofree char *text = lw_print_module(module);
    g_autoptr(lw_module) reparsed = lw_parse_kir(text, strlen(text), "printed.kir", error);
    if (reparsed)
        compile_module(module, size, error);
    return true;
}

static bool fuzz_spirv(const uint8_t *bytes, size_t size, GError **error)
{
    g_autoptr(lw_module) module = lw_read_spirv(bytes, size, "fuzz.spv", nullptr, nullptr);
    if (module && lw_validate(module, error))
        compile_module(module, size, error);
    return module != nullptr;
}

/* `size` selects the language. Source that compiles must give SPIR-V that the reader can index. */
static bool fuzz_source(const uint8_t *bytes, size_t size, GError **error)
{
    static const char *const versions[] = {"-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0",
                                           nullptr};
    const char *version = versions[size % G_N_ELEMENTS(versions)];
    const lw_read_options options = {.format = version ? LW_FORMAT_OPENCL : LW_FORMAT_C,
                                     .build_options = (const char *[]){version, nullptr},
                                     .pointer_bits = size / 4 % 2 ? 32 : 64};
    g_autoptr(GBytes) spirv =
        lw_compile_opencl((const char *)bytes, size, "nowhere/fuzz.cl", &options, nullptr);
    g_autoptr(lw_spirv) indexed = spirv ? lw_spirv_open(&spirv, 1, "fuzz.spv", error) : nullptr;
    g_autoptr(lw_module) module = indexed ? lw_spirv_translate(indexed, nullptr, nullptr) : nullptr;
    if (module)
        lw_validate(module, error);
    return spirv != nullptr;
}

/* Only simulators run what is loaded, since native code could do anything. */
static bool fuzz_binary(const uint8_t *bytes, size_t size, GError **)
{
    static const char *const simulated_targets[] = {"gen9", "gen12lp", "arcv2"};
    g_autoptr(GBytes) binary = g_bytes_new(bytes, size);
    float a = 2, x[16] = {}, y[16] = {};
    int32_t n = G_N_ELEMENTS(x), result;
    const lw_argument arguments[] = {{LW_ARGUMENT_VALUE, &n, sizeof n},
                                     {LW_ARGUMENT_VALUE, &a, sizeof a},
                                     {LW_ARGUMENT_BUFFER, x, sizeof x},
                                     {LW_ARGUMENT_BUFFER, y, sizeof y}};
    lw_launch launch = {
        {1, {n}, {n}, {0}}, arguments, G_N_ELEMENTS(arguments), .step_limit = STEP_LIMIT};
    lw_call call = {arguments, 1, LW_I32, &result, .step_limit = STEP_LIMIT};
    for (unsigned i = 0; i < G_N_ELEMENTS(simulated_targets); i++) {
        g_autoptr(lw_executable) executable =
            lw_executable_from_binary(binary, simulated_targets[i], nullptr);
        if (executable) {
            lw_executable_launch(executable, "saxpy", &launch, nullptr, nullptr);
            lw_executable_call(executable, "main", &call, nullptr, nullptr);
            return true;
        }
    }
    return false;
}

static bool fuzz_launch_file(const uint8_t *bytes, size_t size, GError **)
{
    g_autoptr(lw_launch_file) file =
        lw_launch_file_parse("nowhere/fuzz.json", (const char *)bytes, size, nullptr);
    return file != nullptr;
}

lw_harness lw_find_harness(const char *name)
{
    static const struct {
        const char *name;
        lw_harness harness;
    } harnesses[] = {{"kir", fuzz_kir},
                     {"spirv", fuzz_spirv},
                     {"source", fuzz_source},
                     {"binary", fuzz_binary},
#ifdef LW_HAVE_DRIVER
                     {"program", lw_fuzz_program},
#endif
                     {"launch", fuzz_launch_file}};
    for (unsigned i = 0; i < G_N_ELEMENTS(harnesses); i++)
        if (g_strcmp0(harnesses[i].name, name) == 0)
            return harnesses[i].harness;
    return nullptr;
}
