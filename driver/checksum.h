/* Serialisation of a GVariant with a checksum, so that corruption is detected when it is read. */
#pragma once

#include <glib.h>

enum {
    LW_CL_DIGEST_BYTES = 16 /* in front of the data */
};

/* Takes ownership of `value` if its reference is floating. Returns null if out of memory. */
GBytes *lw_cl_serialise_with_checksum(GVariant *value);

/* Returns null unless `bytes` is a value of `type` with a correct checksum. */
GVariant *lw_cl_verify_and_deserialise(const char *type, GBytes *bytes);
