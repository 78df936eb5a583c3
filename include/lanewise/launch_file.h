/* A launch file: buffers, the launches to run over them, and the results to expect.
 * docs/command.md describes the JSON. */
#pragma once

#include <lanewise/arena.h>
#include <lanewise/launch.h>
#include <lanewise/number.h>

LW_BEGIN_DECLS

/* The maximum total size of a file's buffers, in bytes. */
constexpr uint64_t LW_LAUNCH_FILE_LIMIT = UINT64_C(1) << 32;

typedef struct {
    const char *name;
    const lw_number_type *type;
    size_t count, size; /* in elements, and in bytes */
    bool is_input;      /* the launches must not modify it */
    uint8_t *data;      /* the current contents */
    uint8_t *initial;
    const uint8_t *expected; /* may be null */
    const uint8_t *mask;     /* one byte per element, 0 to skip comparison; may be null */
    double absolute_tolerance, relative_tolerance;
} lw_launch_buffer;

typedef struct {
    const char *kernel;
    lw_launch launch; /* its buffer arguments point at the buffers' `data` */
} lw_kernel_launch;

typedef struct {
    const char *path;
    LW_LIST(lw_launch_buffer) buffers;
    LW_LIST(lw_kernel_launch) launches;
    lw_arena arena;
} lw_launch_file;

lw_launch_file *lw_launch_file_read(const char *path, GError **error);

/* `path` names the text in messages, and its directory contains the files that the text refers
 * to. */
lw_launch_file *lw_launch_file_parse(const char *path, const char *text, size_t size,
                                     GError **error);

void lw_launch_file_free(lw_launch_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_launch_file, lw_launch_file_free)

/* These construct a launch file without JSON. A new buffer's `initial` is all zeroes, for the
 * caller to fill. The returned buffer is valid until the next one is added. */
lw_launch_file *lw_launch_file_new(const char *path);
lw_launch_buffer *lw_launch_file_add_buffer(lw_launch_file *file, const char *name,
                                            const lw_number_type *type, uint64_t count,
                                            GError **error);

/* null if there is none. */
lw_launch_buffer *lw_launch_file_find_buffer(const lw_launch_file *file, const char *name);

typedef bool (*lw_launcher)(const char *kernel, const lw_launch *launch, void *data,
                            GError **error);

/* Restores the buffers' initial contents. */
void lw_launch_file_reset(lw_launch_file *file);

/* Resets the buffers, then calls `launcher` for each launch in order. */
bool lw_launch_file_run(lw_launch_file *file, lw_launcher launcher, void *data, GError **error);

/* Fails with LW_ERROR_FAULT, and the first mismatches, unless the buffers have the expected
 * contents, the inputs are unchanged, and the guard bytes after each buffer are intact. */
bool lw_launch_file_check(const lw_launch_file *file, GError **error);

/* Writes each buffer atomically as NAME.bin. Creates `directory` if necessary. */
bool lw_launch_file_write_buffers(const lw_launch_file *file, const char *directory,
                                  GError **error);

LW_END_DECLS
