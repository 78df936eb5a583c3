/* The GPU products that a zebin can name. Intel's runtime loads a zebin only on the product family
 * in its compatibility note, although all products of one platform run the same code. */
#include "backend/gen/zebin_format.h"

#include <lanewise/gen.h>

typedef struct {
    const char *name; /* as in the ProductFamilyOverride key of Intel's runtime */
    uint32_t family;  /* Intel's PRODUCT_FAMILY */
    lw_gen_platform platform;
} product_info;

/* The first product of each platform is its default. */
static const product_info products[] = {
    {"skl", 18, LW_GEN9},      {"kbl", 19, LW_GEN9},     {"cfl", 20, LW_GEN9},
    {"tgllp", 29, LW_GEN12LP}, {"rkl", 30, LW_GEN12LP},  {"adls", 31, LW_GEN12LP},
    {"adlp", 32, LW_GEN12LP},  {"adln", 33, LW_GEN12LP}, {"dg1", 1210, LW_GEN12LP},
};

/* Gen9 products whose 64-bit and dword-multiply operands need qword-aligned, equal regions. */
static const char *const low_power_products[] = {"bxt", "apl", "glk", nullptr};

const char *lw_get_product_name(unsigned index)
{
    return index < G_N_ELEMENTS(products) ? products[index].name : nullptr;
}

uint32_t lw_zebin_get_product_family(lw_gen_platform platform, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        if (products[i].platform == platform && (!name || g_str_equal(products[i].name, name)))
            return products[i].family;
    return 0;
}

bool lw_zebin_find_platform(uint32_t family, lw_gen_platform *platform)
{
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        if (products[i].family == family) {
            *platform = products[i].platform;
            return true;
        }
    }
    return false;
}

const char *lw_get_product_target(const char *product, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        if (g_str_equal(products[i].name, product))
            return products[i].platform == LW_GEN9 ? "gen9" : "gen12lp";

    g_autoptr(GString) names = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", products[i].name);
    lw_fail(error, LW_ERROR_UNSUPPORTED, "unsupported product \"%s\"%s; expected one of %s",
            product,
            g_strv_contains(low_power_products, product)
                ? ": the generated code does not obey its 64-bit region restrictions"
                : "",
            names->str);
    return nullptr;
}
