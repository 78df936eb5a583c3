/* Brent's cycle detection on digests of sampled states. The interval between samples depends only
 * on the state, so the samples of a periodic execution are periodic too. */
#include "ir/cycle_detector.h"

#include <glib.h>

enum {
    STEPS_PER_STATE_BYTE = 4, /* keeps hashing a small part of the run time */
};

bool lw_has_state_repeated(lw_cycle_detector *detector, const lw_state_part *parts,
                           unsigned part_count)
{
    detector->next_sample_step += LW_MIN_SAMPLE_INTERVAL;
    if (detector->has_memory_changed) {
        detector->has_memory_changed = false;
        detector->sample_count = 0;
        return false;
    }
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (unsigned i = 0; i < part_count; i++) {
        g_checksum_update(checksum, parts[i].bytes, (gssize)parts[i].size);
        detector->next_sample_step += STEPS_PER_STATE_BYTE * parts[i].size;
    }
    uint8_t digest[LW_STATE_DIGEST_BYTES];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    if (detector->sample_count && memcmp(digest, detector->saved_digest, sizeof digest) == 0)
        return true;
    detector->sample_count++;
    bool is_power_of_two = !(detector->sample_count & (detector->sample_count - 1));
    if (is_power_of_two)
        memcpy(detector->saved_digest, digest, sizeof digest);
    return false;
}
