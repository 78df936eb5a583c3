/* The JIT's loader: maps an ELF object from the x86 back end into this process. */
#pragma once

#include <lanewise/cpu.h>

/* Allocates and initialises the global and constant variables of `module`, for several images to
 * share. The result must outlive those images. */
lw_image *lw_image_load_globals(const lw_module *module, GError **error);

/* Like lw_image_load, but the variables are those of `globals`, unless that is null. */
lw_image *lw_image_load_with_globals(GBytes *object, lw_image *globals, GError **error);

/* Its pages are never both writable and executable (W^X). */
lw_image *lw_image_load(GBytes *object, GError **error);

/* Returns the ELF object that `image` was loaded from. The image owns it. */
GBytes *lw_image_get_object(const lw_image *image);
