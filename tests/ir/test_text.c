#include "ir/text/syntax.h"
#include "tests/support/runner.h"

#include <lanewise/text.h>

static const char sample[] =
    "pointer_bits 32\n"
    "constant @table = i32 [1, -2], address @\"a b\" - 4, zero 4\n"
    "global @\"a b\" size 6\n"
    "local @tile size 64 align 16\n\n"
    "kernel @k(global* restrict %out, argument* by_value 8 align 4 %s) local_size(4, 1, 1) {\n"
    "entry:\n"
    "  %slot = stack_slot 16 align 16\n"
    "  %id = global_id i32 0\n"
    "  %x = pushed f32 %s, 4\n"
    "  %v.1 = vector f32x4 %x, 0.1, -nan(0x1), 1e-45\n"
    "  %\"\\n\" = swizzle f32x4 %v.1.wzyx\n"
    "  %w = blend f32x4 %v.1, %\"\\n\".xz\n"
    "  store volatile f32x4 %slot, %w align 16\n"
    "  %p = offset constant* @table, i64 4\n"
    "  copy %out, global* null, 0 align 4\n"
    "  %old = atomic add i32 %out, 0x12345678\n"
    "  barrier local, global\n"
    "  switch i32 %id, loop, [1: loop], [2: done]\n"
    "loop: unroll 4\n"
    "  %i = phi i32 [entry: undefined], [loop: %next]\n"
    "  %next = call i32 @f(%i)\n"
    "  %again = compare less_unsigned i32 %next, 9\n"
    "  branch %again, loop, done\n"
    "done:\n"
    "  return\n"
    "}\n\n"
    "function @f(i32 %x) -> i32\n";

static char *parse_and_print(const char *text, size_t length, GError **error)
{
    g_autoptr(lw_module) module = lw_parse_kir(text, length, "t.kir", error);
    return module ? lw_print_module(module) : nullptr;
}

LW_TEST(text_round_trips_with_any_whitespace_comments_and_byte_order_mark)
{
    g_autoptr(GString) reformatted = g_string_new(sample);
    g_string_replace(reformatted, "\n", " ; caf\xc3\xa9\r\n", 0);
    g_string_replace(reformatted, "  ", "\t", 0);
    g_string_prepend(reformatted, "\xef\xbb\xbf");
    const char *texts[] = {sample, reformatted->str};
    for (unsigned i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = nullptr;
        g_autofree char *printed = parse_and_print(texts[i], strlen(texts[i]), &error);
        LW_CHECK(!g_strcmp0(printed, sample), "%s", error ? error->message : printed);
    }
}

LW_TEST(literals_round_trip)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < 7000; i++) {
        lw_type type = LW_I1 + i % 7;
        uint64_t bits = g_rand_int(random), round_tripped;
        bits = (bits << 32 | g_rand_int(random)) >> (64 - lw_element_bits(type));
        g_autoptr(GString) text = g_string_new(nullptr);
        lw_append_literal(text, type, bits);
        LW_CHECK(lw_parse_literal(text->str, type, &round_tripped) && round_tripped == bits, "%s",
                 text->str);
    }
}

LW_TEST(corrupt_text_is_rejected_or_round_trips)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned trial = 0; trial < 10000; trial++) {
        size_t length = trial < sizeof sample ? trial : strlen(sample);
        g_autofree char *text = g_memdup2(sample, length);
        if (trial >= sizeof sample)
            text[g_rand_int(random) % length] =
                trial % 4 ? sample[g_rand_int(random) % length] : (char)g_rand_int(random);
        g_autoptr(GError) error = nullptr;
        g_autofree char *printed = parse_and_print(text, length, &error);
        g_autofree char *round_tripped =
            printed ? parse_and_print(printed, strlen(printed), &error) : nullptr;
        LW_CHECK(printed ? !g_strcmp0(printed, round_tripped)
                         : g_str_has_prefix(error->message, "t.kir:"),
                 "%s", error ? error->message : printed);
    }
}
