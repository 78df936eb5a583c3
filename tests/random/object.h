/* Runs a kernel through its x86 ELF object, as a program that links it would. The runtime
 * specialises every launch, so it never runs this generic code. */
#pragma once

#include <lanewise/cpu.h>

bool lw_launch_from_object(const lw_module *module, const lw_options *options,
                           const lw_launch *launch, GError **error);
