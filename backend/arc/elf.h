/* ARCv2-specific ELF definitions. <elf.h> defines the relocation types. */
#pragma once

#include "backend/elf.h"

enum {
    LW_ARC_ELF_FLAGS = 0x406, /* an HS core, and version 4 of the ABI */
};

/* Disassembles an object that Lanewise wrote, in GNU as syntax. */
char *lw_arc_disassemble_object(GBytes *binary, GError **error);
