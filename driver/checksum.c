/* The format: 16 bytes of MD5 over the value's type and data, then the data in GVariant's
 * serialisation. The checksum detects accidental corruption; GVariant itself reads any bytes
 * safely. */
#include "driver/checksum.h"

#include <string.h>

static void compute_digest(const char *type, const void *data, size_t size, guint8 *digest)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, (const guchar *)type, -1);
    g_checksum_update(checksum, data, (gssize)size);
    g_checksum_get_digest(checksum, digest, &(gsize){LW_CL_DIGEST_BYTES});
}

GBytes *lw_cl_serialise_with_checksum(GVariant *value)
{
    g_autoptr(GVariant) owned_value = g_variant_ref_sink(value);
    size_t size = g_variant_get_size(owned_value);
    guint8 *bytes = g_try_malloc(LW_CL_DIGEST_BYTES + size);
    if (!bytes)
        return nullptr;
    g_variant_store(owned_value, bytes + LW_CL_DIGEST_BYTES);
    compute_digest(g_variant_get_type_string(owned_value), bytes + LW_CL_DIGEST_BYTES, size, bytes);
    return g_bytes_new_take(bytes, LW_CL_DIGEST_BYTES + size);
}

GVariant *lw_cl_verify_and_deserialise(const char *type, GBytes *bytes)
{
    size_t size;
    const guint8 *stored_digest = g_bytes_get_data(bytes, &size);
    if (size <= LW_CL_DIGEST_BYTES)
        return nullptr;
    const guint8 *data = stored_digest + LW_CL_DIGEST_BYTES;
    guint8 digest[LW_CL_DIGEST_BYTES];
    compute_digest(type, data, size - LW_CL_DIGEST_BYTES, digest);
    if (memcmp(digest, stored_digest, LW_CL_DIGEST_BYTES) != 0)
        return nullptr;
    g_autoptr(GBytes) payload =
        g_bytes_new_from_bytes(bytes, LW_CL_DIGEST_BYTES, size - LW_CL_DIGEST_BYTES);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), payload, false));
}
