/* Scoped use of the default floating-point environment. The host process may use another rounding
 * mode, flush denormals or trap on exceptions, none of which may affect a literal, a folded
 * constant or a kernel's results. */
#pragma once

#include <lanewise/base.h>

#include <fenv.h>

/* x86's MXCSR for rounding to nearest, with denormals and no traps. */
constexpr unsigned LW_DEFAULT_FLOAT_MODE = 0x1f80;
/* MXCSR's sticky status bits, which are not part of the mode. */
constexpr unsigned LW_FLOAT_EXCEPTION_FLAGS = 0x3f;

typedef struct {
    bool is_changed;
    fenv_t saved;
} lw_float_mode;

static inline lw_float_mode lw_enter_default_float_mode(void)
{
    lw_float_mode mode = {.is_changed = true};
#ifdef __x86_64__
    mode.is_changed =
        (__builtin_ia32_stmxcsr() & ~LW_FLOAT_EXCEPTION_FLAGS) != LW_DEFAULT_FLOAT_MODE ||
        fegetround() != FE_TONEAREST;
#endif
    if (mode.is_changed) {
        fegetenv(&mode.saved);
        fesetenv(FE_DFL_ENV);
    }
    return mode;
}

static inline void lw_restore_float_mode(const lw_float_mode *mode)
{
    if (mode->is_changed)
        fesetenv(&mode->saved);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_float_mode, lw_restore_float_mode)

/* Applies until the end of the scope. It costs a few instructions if the mode is already the
 * default. */
#define LW_USE_DEFAULT_FLOAT_MODE                                                                  \
    [[maybe_unused]] g_auto(lw_float_mode) host_mode = lw_enter_default_float_mode()
