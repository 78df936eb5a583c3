/* The macros that exist before the first line: those that are computed, those of the language and
 * the device, and those of the command line. */
#include "frontend/c/preprocess/preprocessor.h"

#include <string.h>

static bool replace_token(lw_c_token *token, lw_c_token_kind kind, const char *text)
{
    token->kind = kind;
    token->text = text;
    token->length = (uint32_t)strlen(text);
    return true;
}

static bool replace_with_number(lw_c_context *context, lw_c_token *token, uint32_t number)
{
    return replace_token(token, LW_C_TOKEN_NUMBER, lw_c_format(context, "%u", number));
}

static bool replace_with_string(lw_c_context *context, lw_c_token *token, const char *text)
{
    g_autofree char *escaped = g_strescape(text, nullptr);
    return replace_token(token, LW_C_TOKEN_STRING, lw_c_format(context, "\"%s\"", escaped));
}

static lw_c_position get_use_position(lw_c_context *context, const lw_c_token *token)
{
    return lw_c_get_position(context, lw_c_get_root_offset(context, token->location));
}

static bool expand_line(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    return replace_with_number(preprocessor->context, token,
                               get_use_position(preprocessor->context, token).line);
}

static bool expand_file(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    return replace_with_string(preprocessor->context, token,
                               get_use_position(preprocessor->context, token).file_name);
}

static bool expand_counter(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    return replace_with_number(preprocessor->context, token, preprocessor->counter++);
}

static bool expand_include_level(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    return replace_with_number(preprocessor->context, token, preprocessor->outer_files.count);
}

/* The month's name does not depend on the locale. */
static bool expand_date_or_time(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    lw_c_context *context = preprocessor->context;
    struct tm now;
    localtime_r(&(time_t){time(nullptr)}, &now);
    return replace_with_string(
        context, token,
        lw_c_is_named(token, "__DATE__")
            ? lw_c_format(context, "%.3s %2d %d", &months[3 * now.tm_mon], now.tm_mday,
                          1900 + now.tm_year)
            : lw_c_format(context, "%02d:%02d:%02d", now.tm_hour, now.tm_min, now.tm_sec));
}

static bool has_language_feature(const lw_c_identifier *name)
{
    static const char *const features[] = {
        "attribute_ext_vector_type", "attribute_overloadable", "c_alignas", "c_alignof",
        "c_generic_selections",      "c_static_assert",        nullptr,
    };
    return g_strv_contains(features, name->text);
}

static bool answer_query(lw_c_preprocessor *preprocessor, const lw_c_token *query)
{
    if (g_str_has_prefix(query->identifier->text, "__has_include")) {
        lw_c_enter_nesting(preprocessor->context, query->location, 2 * LW_C_MAX_NESTING);
        bool is_found = lw_c_has_include(preprocessor, lw_c_is_named(query, "__has_include_next"));
        lw_c_leave_nesting(preprocessor->context);
        return is_found;
    }
    lw_c_token operand;
    lw_c_read_unexpanded_token(preprocessor, &operand);
    if (operand.kind != LW_C_TOKEN_IDENTIFIER)
        return false;
    if (lw_c_is_named(query, "__has_builtin"))
        return preprocessor->has_builtin(preprocessor->context, operand.identifier);
    if (lw_c_is_named(query, "__has_attribute"))
        return preprocessor->has_attribute(operand.identifier);
    return has_language_feature(operand.identifier);
}

/* __has_include(...) and its relatives. */
static bool expand_query(lw_c_preprocessor *preprocessor, lw_c_token *token)
{
    lw_c_token parenthesis;
    lw_c_read_unexpanded_token(preprocessor, &parenthesis);
    bool is_opened = parenthesis.kind == LW_C_TOKEN_LEFT_PAREN;
    bool answer = is_opened && answer_query(preprocessor, token);
    if (is_opened)
        lw_c_read_unexpanded_token(preprocessor, &parenthesis);
    if (!is_opened || parenthesis.kind != LW_C_TOKEN_RIGHT_PAREN)
        lw_c_report_error(preprocessor->context, token->location,
                          "expected one operand in parentheses after %s", token->identifier->text);
    return replace_token(token, LW_C_TOKEN_NUMBER, answer ? "1" : "0");
}

static void define_computed_macros(lw_c_context *context)
{
    static const struct {
        const char *name;
        bool (*expand)(lw_c_preprocessor *preprocessor, lw_c_token *token);
    } macros[] = {
        {"__LINE__", expand_line},
        {"__FILE__", expand_file},
        {"__COUNTER__", expand_counter},
        {"__INCLUDE_LEVEL__", expand_include_level},
        {"__DATE__", expand_date_or_time},
        {"__TIME__", expand_date_or_time},
        {"__has_include", expand_query},
        {"__has_include_next", expand_query},
        {"__has_builtin", expand_query},
        {"__has_attribute", expand_query},
        {"__has_feature", expand_query},
        {"__has_extension", expand_query},
        {"__has_c_attribute", expand_query},
        {"__has_warning", expand_query},
        {"_Pragma", lw_c_expand_pragma_operator},
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(macros); i++) {
        lw_c_macro *macro = lw_c_new(context, lw_c_macro);
        *macro = (lw_c_macro){.is_predefined = true, .expand = macros[i].expand};
        lw_c_intern(context, macros[i].name)->macro = macro;
    }
}

static void run_definitions(lw_c_preprocessor *preprocessor, const char *name, const char *text)
{
    lw_c_context *context = preprocessor->context;
    lw_c_enter_file(preprocessor, lw_c_create_file(context, name, text, strlen(text)),
                    (lw_c_location){});
    lw_c_token token;
    do
        lw_c_read_unexpanded_token(preprocessor, &token);
    while (token.kind != LW_C_TOKEN_END);
}

/* `names` is separated by spaces. */
static void append_flag_macros(lw_c_context *context, lw_c_text *text, const char *names)
{
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' '))
        lw_c_append_format(context, text, "#define %.*s 1\n", (int)length, names);
}

static const char *describe_configuration(lw_c_context *context)
{
    const lw_c_options *options = &context->options;
    lw_c_text text = {};
    lw_c_append_format(context, &text, "#define __SIZEOF_POINTER__ %u\n",
                       options->pointer_bits / 8);
    if (!options->opencl_version)
        return text.items;
    lw_c_append_format(context, &text, "#define __OPENCL_C_VERSION__ %u\n",
                       options->opencl_version);
    append_flag_macros(context, &text, lw_opencl_extensions(&options->request));
    if (options->opencl_version >= 300)
        append_flag_macros(context, &text, lw_opencl_features(&options->request));
    if (options->has_relaxed_maths)
        append_flag_macros(context, &text, "__FAST_RELAXED_MATH__");
    return text.items;
}

/* A definition ends at its first line break. The blank line after it absorbs a final backslash. */
static const char *describe_macro_options(lw_c_context *context)
{
    lw_c_text text = {};
    lw_c_append_bytes(context, &text, "", 0);
    for (uint32_t i = 0; i < context->options.macros.count; i++) {
        lw_c_macro_option option = context->options.macros.items[i];
        int name_length = (int)strcspn(option.text, "=\r\n");
        const char *value = option.text[name_length] == '=' ? option.text + name_length + 1 : "1";
        if (option.is_undefinition)
            lw_c_append_format(context, &text, "#undef %.*s\n\n", name_length, option.text);
        else
            lw_c_append_format(context, &text, "#define %.*s %.*s\n\n", name_length, option.text,
                               (int)strcspn(value, "\r\n"), value);
    }
    return text.items;
}

void lw_c_start_preprocessor(lw_c_preprocessor *preprocessor, lw_c_file *main_file)
{
    lw_c_context *context = preprocessor->context;
    define_computed_macros(context);
    preprocessor->is_predefining = true;
    run_definitions(preprocessor, "<built-in>", describe_configuration(context));
    run_definitions(preprocessor, "<built-in>", lw_c_target_macros);
    if (context->options.opencl_version)
        run_definitions(preprocessor, "<built-in>", lw_c_opencl_macros);
    preprocessor->is_predefining = false;
    run_definitions(preprocessor, "<command line>", describe_macro_options(context));
    lw_c_enter_file(preprocessor, main_file, (lw_c_location){});
}
