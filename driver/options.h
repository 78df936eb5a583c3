/* The option strings of clBuildProgram, clCompileProgram and clLinkProgram. */
#pragma once

#include <glib.h>

/* Splits `text` into options. Returns null if a double quote is unmatched. */
GStrv lw_cl_split_options(const char *text, GError **error);
