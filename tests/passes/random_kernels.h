/* Seeded random kernel generators for the lowering tests. Each returns .kir text; free it with
 * g_free. */
#pragma once

#include <glib.h>

/* An arbitrary, possibly irreducible CFG of branches, switches and returns, over a few variables in
 * stack slots. Some initial values are uniform and some strided. Each work-item executes a bounded
 * number of blocks, and stores a checksum in its own dword of `%out`. */
char *lw_generate_control_flow_kernel(guint32 seed);

/* Reads and writes of all sizes and alignments, at constant and dynamic offsets, to two by-value
 * arguments and a stack slot, in a branch and a loop. */
char *lw_generate_argument_kernel(guint32 seed);
