/* The names and numbers of the zebin format, for its writer and its reader. */
#pragma once

#include "backend/gen/zebin.h"

#define LW_ZEBIN_CODE_PREFIX ".text."
#define LW_ZEBIN_INFO_SECTION ".ze_info"
constexpr uint32_t LW_ZEBIN_INFO_TYPE = 0xff000011;
#define LW_ZEBIN_NOTE_SECTION ".note.intelgt.compat"
#define LW_ZEBIN_NOTE_OWNER "IntelGT"

enum {
    LW_ZEBIN_MACHINE = 205,
    LW_ZEBIN_PRODUCT_NOTE = 1,
};

/* The .ze_info keywords of a field kind. Only pointers have an address mode and space. */
typedef struct {
    const char *type, *mode, *space;
} lw_zebin_field_keywords;

extern const lw_zebin_field_keywords lw_zebin_keyword_table[LW_ZEBIN_FIELD_KIND_COUNT];
extern const char *const lw_zebin_data_sections[LW_ZEBIN_DATA_KIND_COUNT];

/* Returns false if the product family is unsupported. */
bool lw_zebin_find_platform(uint32_t family, lw_gen_platform *platform);
