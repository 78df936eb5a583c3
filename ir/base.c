#include <lanewise/base.h>

G_DEFINE_QUARK(lanewise, lw_error)

bool lw_fail(GError **error, lw_error_code code, const char *format, ...)
{
    if (!error || *error)
        return false; /* the first error is the cause of any later ones */
    va_list arguments;
    va_start(arguments, format);
    *error = g_error_new_valist(LW_ERROR, (int)code, format, arguments);
    va_end(arguments);
    return false;
}

const char *lw_version(void)
{
    return LW_VERSION;
}
