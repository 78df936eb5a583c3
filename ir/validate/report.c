/* Error messages for all stages of the validator. */
#include "ir/validate/validator.h"

#include <lanewise/text.h>

bool lw_report_invalid(lw_validator *self, const lw_value *value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *quoted =
        value && value->block ? lw_print_instruction(self->function, value) : nullptr;
    return lw_fail_at(self->error, LW_ERROR_INVALID, self->function, value, "in @%s, %s%s%s",
                      self->function->name, cause, quoted ? "\n  " : "", quoted ? quoted : "");
}

const char *lw_get_value_name(lw_validator *self, const lw_value *value)
{
    g_autofree char *text = lw_print_value(self->function, value);
    return lw_arena_string(self->arena, text);
}

const char *lw_get_block_name(lw_validator *self, const lw_block *block)
{
    g_autofree char *text = lw_print_label(self->function, block);
    return lw_arena_string(self->arena, text);
}
