#include "tests/support/intel.h"

#include "tests/support/runner.h"

#include "config.h"

#include <glib/gstdio.h>

static GBytes *read_file(const char *path)
{
    char *contents;
    gsize size;
    return g_file_get_contents(path, &contents, &size, nullptr) ? g_bytes_new_take(contents, size)
                                                                : nullptr;
}

static char *get_cache_path(GBytes *source, const char *device, const char *options)
{
    g_autofree char *directory = lw_test_get_build_path("intel-cache");
    g_mkdir_with_parents(directory, 0755);
    g_autofree char *contents = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, source);
    g_autofree char *request = g_strjoin(" ", contents, device, options, nullptr);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, request, -1);
    return g_strdup_printf("%s/%s.zebin", directory, key);
}

static GBytes *run_ocloc(const char *path, const char *device, const char *options)
{
    g_autofree char *output = lw_test_get_temporary_path("intel"), *log = nullptr,
                    *errors = nullptr;
    g_autofree char *directory = g_path_get_dirname(output);
    const char *input_kind = g_str_has_suffix(path, ".spv") ? "-spirv_input" : nullptr;
    const char *command[] = {"ocloc",
                             "compile",
                             "-file",
                             path,
                             "-device",
                             device,
                             "--format",
                             "zebin",
                             "-out_dir",
                             directory,
                             "-output",
                             "intel",
                             "-output_no_suffix",
                             "-options",
                             options,
                             input_kind,
                             nullptr};
    int status = lw_test_run(command, &log, &errors);
    GBytes *zebin = status ? nullptr : read_file(output);
    LW_CHECK(zebin, "ocloc failed on %s:\n%s%s", path, log, errors);
    return zebin;
}

GBytes *lw_test_intel_compile(const char *path, lw_gen_platform platform, lw_intel_mode mode,
                              const char *options)
{
    if (!lw_test_needs_program("ocloc"))
        return nullptr;
    g_autoptr(GBytes) source = read_file(path);
    if (!LW_CHECK(source, "cannot read %s", path))
        return nullptr;
    const char *device = platform == LW_GEN9 ? "skl" : "tgllp";
    g_autofree char *all_options = g_strconcat(
        mode == LW_INTEL_DEFAULTS
            ? " "
            : "-cl-intel-greater-than-4GB-buffer-required -igc_opts 'ForceOCLSIMDWidth=16' ",
        options, nullptr);

    g_autofree char *cached = get_cache_path(source, device, all_options);
    GBytes *zebin = read_file(cached);
    if (!zebin && (zebin = run_ocloc(path, device, all_options)))
        g_file_set_contents_full(cached, g_bytes_get_data(zebin, nullptr), g_bytes_get_size(zebin),
                                 G_FILE_SET_CONTENTS_CONSISTENT, 0644, nullptr);
    return zebin;
}

lw_zebin *lw_test_load_intel_zebin(lw_arena *arena, const char *path, lw_gen_platform platform,
                                   lw_intel_mode mode, const char *options)
{
    if (!lw_test_can_read_zebins())
        return nullptr;
    g_autoptr(GBytes) file = lw_test_intel_compile(path, platform, mode, options);
    if (!file)
        return nullptr;
    g_autoptr(GError) error = nullptr;
    size_t size = g_bytes_get_size(file);
    lw_zebin *zebin = lw_zebin_read(
        arena, lw_arena_copy(arena, g_bytes_get_data(file, nullptr), size), size, &error);
    LW_CHECK(zebin, "%s: %s", path, zebin ? "" : error->message);
    return zebin;
}

bool lw_test_can_read_zebins(void)
{
    if (!LW_HAVE_YAML)
        lw_test_report_missing_tool("built without libyaml");
    return LW_HAVE_YAML;
}
