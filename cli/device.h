/* `lanewise run --device opencl`: zebins on a GPU, through the system's Intel OpenCL driver. */
#pragma once

#include "cli/cli.h"

typedef struct cli_device cli_device;

/* Opens the first Intel GPU whose driver loads our zebins, and reports it on standard error. */
cli_device *cli_open_device(GError **error);
void cli_close_device(cli_device *device);

/* The value of lw_options.product for the GPU. */
const char *cli_get_device_product(const cli_device *device);

/* Replaces the device's program. */
bool cli_load_device_program(cli_device *device, GBytes *zebin, GError **error);

/* Copies the buffers to the GPU and back. Fails if the driver only pretends to execute kernels. */
bool cli_launch_on_device(cli_device *device, const char *kernel, const lw_launch *launch,
                          GError **error);
