/* Linkage macros and error reporting, for all public headers.
 *
 * The library has no global state. Different objects may be used from different threads
 * concurrently, and so may one object through functions that take it as const. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Of these headers; lw_version gives the library's. The build reads it from here. */
#define LW_VERSION "0.2.0"

/* Only what is declared between these two is exported. */
#define LW_BEGIN_DECLS G_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define LW_END_DECLS _Pragma("GCC visibility pop") G_END_DECLS

LW_BEGIN_DECLS

/* A message starts with its source location if it has one: "FILE:LINE:COLUMN: cause". */
#define LW_ERROR (lw_error_quark())
GQuark lw_error_quark(void);

typedef enum {
    LW_ERROR_INVALID,     /* the input or the request is malformed */
    LW_ERROR_UNSUPPORTED, /* valid, but not supported by this build or target */
    LW_ERROR_LIMIT,       /* a documented limit is exceeded */
    LW_ERROR_TOOL,        /* a child process is missing or failed */
    LW_ERROR_FAULT,       /* a run-time fault in the executed code */
    LW_ERROR_INTERNAL,    /* an internal consistency check failed */
} lw_error_code;

/* Sets `error` and returns false, so that a failure is one statement. */
bool lw_fail(GError **error, lw_error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether `error`, which may be null, is the LW_ERROR_LIMIT of a failed allocation. */
bool lw_is_out_of_memory(const GError *error);

const char *lw_version(void);

LW_END_DECLS
