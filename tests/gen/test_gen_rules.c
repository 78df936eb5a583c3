/* Each validator rule has an invalid example, and a minimally different one that is valid. */
#include "backend/gen/isa/rules.h"
#include "tests/support/gen_code.h"
#include "tests/support/runner.h"

#define GEN9_END "(W) send (8) null r127 0x27 0x02000010 {EOT}\n"
#define GEN9_BARRIER "(W) send (1) null r10 0x3 0x02000004\n"
#define LOCAL_WRITE "send.dc1 (16) null r2 r4 0x80 0x04025EFE {$0}\n"
#define SCRATCH_WRITE "(W) send.dc0 (16) null r0 r4 0x80 0x020F1001 {$0}\n"
#define FENCE_SEND(surface) " send.dc0 (8) r6 r0 null 0x0 0x0219E0" surface " {$1}\n"
#define FENCE(surface) "(W)" FENCE_SEND(surface)
#define DUMMY_CSEL "(W) csel (4) (eq)f0.0 r0<1>:w r0<4;1>:w r0<4;1>:w r0<1>:w\n"

/* In the code, `a/b` stands for a in the invalid variant and for b in the valid one. */
static const struct {
    lw_gen_platform platform;
    const char *rule, *code;
} examples[] = {
    {LW_GEN12LP, "no-64-bit-types", "mov (8) r2<1>:`q/d` r4<8;8,1>:d"},
    {LW_GEN12LP, "byte-source", "add (8) r2<1>:w r4<8;8,1>:w r6<8;8,1>:`b/w`"},
    {LW_GEN9, "direct-conversion", "mov (8) r2<1>:df r4<8;8,1>:`b/w`"},
    {LW_GEN9, "direct-conversion", "mov (4) r2<4>:`hf/w` r4<4;4,1>:q"},
    {LW_GEN9, "mixed-sources", "add (8) r2<1>:f r4<8;8,1>:f r6<8;8,1>:`d/f`"},
    {LW_GEN9, "mixed-precision-lanes", "add (`16/8`) r2<1>:f r4<8;8,1>:f r6<8;8,1>:hf"},
    {LW_GEN9, "integer-operation", "`and/add` (8) r2<1>:f r4<8;8,1>:f r6<8;8,1>:f"},
    {LW_GEN9, "float-operation", "`mad/bfe` (8) r2<1>:d r4<2;1>:d r6<2;1>:d r8<1>:d"},
    {LW_GEN9, "no-64-bit-form", "mul (8) r2<1>:q r4<4;4,1>:`q/d` r6<8;8,1>:d"},
    {LW_GEN9, "no-64-bit-form", "`rndd/mov` (8) r2<1>:df r4<4;4,1>:df"},
    {LW_GEN9, "source-modifier", "`and/add` (8) r2<1>:d (abs)r4<8;8,1>:d 1:d"},
    {LW_GEN9, "comparison-condition", "cmp (8) `/(lt)f0.0` null<1>:d r4<8;8,1>:d 0:d"},
    {LW_GEN9, "selection-control", "`(f0.0)/` sel (8) (lt)f0.0 r2<1>:d r4<8;8,1>:d 0:d"},
    {LW_GEN12LP, "dword-product", "mul (8) r2<1>:d r4<8;8,1>:d r6<8;8,1>:`d/w`"},
    {LW_GEN9, "factor-order", "mul (8) r2<1>:d r4<8;8,1>:`w/d` r6<8;8,1>:d"},
    {LW_GEN9, "factor-modifier", "mach (8) r2<1>:d r4<8;8,1>:d `-/`r6<8;8,1>:d {AccWrEn}"},
    {LW_GEN9, "accumulator-lanes", "mach (`16/8`) r2<1>:d r4<8;8,1>:d r6<8;8,1>:d {AccWrEn}"},
    {LW_GEN12LP, "ternary-immediates", "mad (8) r2<1>:d `1:w/r6<8;1>:d` r4<8;1>:d 3:w"},
    {LW_GEN9, "math-types", "math.`sin/iqot` (8) r2<1>:d r4<8;8,1>:d `/r6<8;8,1>:d`"},
    {LW_GEN9, "division-lanes", "math.iqot (`16/8`) r2<1>:d r4<8;8,1>:d r6<8;8,1>:d"},
    {LW_GEN9, "division-modifier", "math.irem (8) r2<1>:d `-/`r4<8;8,1>:d r6<8;8,1>:d"},
    {LW_GEN9, "write-after-long-math",
     "math.pow (8) r2<1>:f r4<8;8,1>:f r6<8;8,1>:f\n mov (`16/8`) r8<1>:d 0:d"},
    {LW_GEN9, "control-register-switch",
     "(W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x4C0:uw `/{Switch}`"},
    {LW_GEN9, "lane-group", "mov (16|M`8/16`) r2<1>:d 0:d"},
    {LW_GEN9, "row-within-lanes", "mov (`4/8`) r2<1>:d r4<8;8,1>:d"},
    {LW_GEN9, "single-row-stride", "mov (8) r2<1>:d r4<`4/8`;8,1>:d"},
    {LW_GEN9, "single-column-stride", "mov (8) r2<1>:d r4<1;1,`1/0`>:d"},
    {LW_GEN9, "single-lane-stride", "mov (1) r2<1>:d r4<`1/0`;1,0>:d"},
    {LW_GEN9, "scalar-width", "mov (8) r2<1>:d r4<0;`8/1`,0>:d"},
    {LW_GEN9, "source-span", "mov (`16/8`) r2<1>:d r4<2;1,0>:d"},
    {LW_GEN9, "destination-span", "mov (`16/8`) r2<1>:q r4<8;8,1>:d"},
    {LW_GEN9, "destination-span", "mov (`16/8`) r2<2>:d 0:d"},
    {LW_GEN9, "row-in-one-register", "mov (8) r2<1>:d r4.`4/0`<8;8,1>:d"},
    {LW_GEN9, "last-register", "mov (16) r`127/126`<1>:d 0:d"},
    {LW_GEN9, "last-register", "send (16) r`127/126` r2 0xC 0x04205EFE"},
    {LW_GEN9, "per-lane-addresses", "mov (8) r2<1>:d r[a0.`12/8`]<1,0>:d"},
    {LW_GEN9, "packed-bytes", "mov (8) r2<1>:b r4<8;8,1>:`w/b`"},
    {LW_GEN9, "narrow-destination-stride", "add (8) r2<`1/2`>:w r4<8;8,1>:d 1:d"},
    {LW_GEN9, "narrow-destination-alignment", "add (8) r2.`1/2`<2>:w r4<8;8,1>:d 1:d"},
    {LW_GEN9, "half-integer-stride", "mov (8) r2<`1/2`>:hf r4<8;8,1>:w"},
    {LW_GEN9, "packed-immediate", "mov (8) r2.`4/8`<1>:uw 0x76543210:uv"},
    {LW_GEN9, "halves-overlap", "mov (16) r`5/3`<1>:d r4<8;8,1>:d"},

    {LW_GEN9, "math-destination", "math.inv (8) r2<`2/1`>:f r4<8;8,1>:f"},
    {LW_GEN12LP, "math-source", "math.inv (8) r2<1>:f `acc0/r4`<8;8,1>:f {$0}"},
    {LW_GEN9, "ternary-alignment", "mad (4) r2<1>:f r4.`1/4`<2;1>:f r6<2;1>:f r8<1>:f"},
    {LW_GEN9, "ternary-scalar-double", "mad (8) r2<1>:df r4<`0;0/2;1`>:df r6<2;1>:df r8<1>:df"},
    {LW_GEN9, "ternary-single-lane", "`/(W)` mad (1) r2.1<1>:f r4<0;0>:f r6<0;0>:f r8<0>:f"},
    {LW_GEN9, "known-message", "send (16) r2 r4 0x`2/C` 0x04205EFE"},
    {LW_GEN9, "message-lengths", "send (16) r2 r4 0xC 0x04`1/2`05EFE"},
    {LW_GEN9, "message-lanes", "send (`16/8`) r2 r4 0xC 0x02106EFE"},
    {LW_GEN12LP, "message-operands",
     "send.dc1 (16) null r2 `null/r4` 0x80 0x04025EFE {$0}\n" FENCE("FE")},
    {LW_GEN9, "payload-overlap", "sends (16) null r2 r`3/4` 0x8C 0x04025EFE"},
    {LW_GEN9, "result-in-last-register", "send (16) r126 r`125/124` 0xC 0x04205EFE"},
    {LW_GEN9, "end-of-thread-mark", "`(f0.0)/` send (8) null r112 0x27 0x02000010 {EOT}"},
    {LW_GEN9, "end-of-thread-payload", "(W) send (8) null r`111/112` 0x27 0x02000010 {EOT}"},
    {LW_GEN12LP, "token", "math.inv (8) r2<1>:f r4<8;8,1>:f `/{$0}`"},
    {LW_GEN9, "branch-target", "(W) jmpi `END/A`\n A:"},
    {LW_GEN9, "branch-direction", "A:\n nop\n while (16) `B/A`\n B:"},
    {LW_GEN9, "goto-needs-join", "(f0.0) goto (16) A A\n nop\n A:\n `nop/join (16) B`\n B:"},
    {LW_GEN9, "goto-needs-join", "A:\n nop\n (f0.0) goto.b (16) B A\n B:\n `nop/join (16) C`\n C:"},
    {LW_GEN9, "skipped-join",
     "(f0.0) goto (16) A A\n goto (16) `B/A` B\n A:\n join (16) B\n B:\n join (16) C\n C:"},
    {LW_GEN9, "skipped-join", "(f0.0) goto (16) A A\n (W) jmpi `B/A`\n A:\n join (16) B\n B:"},
    {LW_GEN9, "unread-flag-at-end",
     "cmp (8) (lt)f1.0 null<1>:d r4<8;8,1>:d 0:d\n"
     "(W) mov (1) null<1>:ud f`0/1`.0<0;1,0>:ud\n" GEN9_END "STOP:"},
    {LW_GEN9, "unread-flag-at-end",
     "(W) mov (1) f0.1<1>:uw 0:uw\n (W&f`1/0`.0) jmpi A\n"
     "(W) mov (1) null<1>:ud f0.0<0;1,0>:ud\n A:\n" GEN9_END "STOP:"},
    {LW_GEN9, "notification-reset", "`/(W) mov (1) n0.0<1>:ud 0:ud {Switch}`\n" GEN9_BARRIER},
    {LW_GEN9, "notification-reset", "(W) mov (1) n0.0<1>:ud 0:ud `/{Switch}`\n" GEN9_BARRIER},
    {LW_GEN12LP, "unfenced-write-at-end", LOCAL_WRITE FENCE("`00/FE`")},
    {LW_GEN12LP, "unfenced-write-at-end", SCRATCH_WRITE FENCE("`FE/00`")},
    {LW_GEN12LP, "unfenced-write-at-end",
     SCRATCH_WRITE DUMMY_CSEL "`(W&f0.0)/(W)`" FENCE_SEND("00")},
    /* Only the back edge leads from the write to the end of the thread. */
    {LW_GEN12LP, "unfenced-write-at-end",
     "A:\n (W&f0.0) jmpi B\n" LOCAL_WRITE "(W) jmpi A\n B:\n" FENCE("`00/FE`")},
    {LW_GEN12LP, "read-suppression",
     "`/" DUMMY_CSEL "`(f0.0) goto (16) A A\n A:\n join (16) B\n B:"},
    {LW_GEN12LP, "read-suppression",
     "`/" DUMMY_CSEL "`(f0.0) send.dc1 (16) r2 r4 null 0x0 0x04205EFE {$0}"},
    {LW_GEN12LP, "indirect-source-predicate",
     "`(f0.0)/` mov (8) r2<1>:d r[a0.0]<1,0>:d\n mov (8) r3<1>:d 0:d {@1}"},
    {LW_GEN12LP, "indirect-source-distance",
     "mov (8) r2<1>:d r[a0.0]<1,0>:d\n mov (8) r3<1>:d 0:d {@`2/1`}"},
    {LW_GEN9, "last-instruction", "(W) send (8) null r112 0x27 0x02000010 {EOT}\n `nop/`\n STOP:"},
};

/* Assembles an example, followed by the end of the thread unless it contains STOP. */
static GBytes *assemble_example(size_t index, bool is_invalid)
{
    g_autoptr(GRegex) variant_pattern = g_regex_new("`([^/]*)/([^`]*)`", 0, 0, nullptr);
    g_autofree char *code = g_regex_replace(variant_pattern, examples[index].code, -1, 0,
                                            is_invalid ? "\\1" : "\\2", 0, nullptr);
    const char *end = examples[index].platform == LW_GEN9
                          ? "(W) mov (1) null<1>:ud f0.0<0;1,0>:ud\n" GEN9_END
                          : "(W) send.ts (8) null r127 null 0x0 0x02000010 {EOT}";
    g_autofree char *text =
        g_strdup_printf("%s\n%s\nEND:\n", code, strstr(code, "STOP") ? "" : end);
    return lw_test_gen_assemble(examples[index].platform, text, nullptr);
}

LW_TEST(invalid_examples_violate_their_rule_and_valid_ones_pass)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(examples); i++) {
        bool is_invalid = i % 2;
        g_autoptr(GBytes) code = assemble_example(i / 2, is_invalid);
        if (!code)
            return;
        g_autoptr(GError) error = nullptr;
        lw_gen_check_rules(examples[i / 2].platform, g_bytes_get_data(code, nullptr),
                           g_bytes_get_size(code), &error);
        g_autofree char *expected = g_strdup_printf("violates the rule %s:", examples[i / 2].rule);
        if (is_invalid)
            LW_CHECK_ERROR(error, expected);
        else
            LW_CHECK_NO_ERROR(error);
    }
}

/* iga64 counts offsets in elements, so it cannot write this example. */
LW_TEST(an_error_names_the_offset_the_instruction_and_the_rule)
{
    lw_gen_instruction move = {.opcode = LW_GEN_MOV,
                               .lanes = 1,
                               .destination = lw_gen_make_destination(LW_GEN_D, 2, 2, 1),
                               .sources = {lw_gen_make_immediate(LW_GEN_D, 7)}};
    uint8_t bytes[2 * LW_GEN_NATIVE_BYTES];
    lw_gen_encode(LW_GEN9, &(lw_gen_instruction){.opcode = LW_GEN_NOP}, false, bytes);
    lw_gen_encode(LW_GEN9, &move, false, bytes + LW_GEN_NATIVE_BYTES);
    g_autoptr(GError) error = nullptr;
    CU_ASSERT_FALSE(lw_gen_check_rules(LW_GEN9, bytes, sizeof bytes, &error));
    LW_CHECK_ERROR(
        error,
        "byte 16: `mov (1|M0) r2.0<1>:d 7:d` violates the rule element-alignment: an operand must");
}

LW_TEST(every_rule_has_an_example)
{
    for (size_t rule = 0; lw_gen_get_rule_name(rule); rule++) {
        const char *name = lw_gen_get_rule_name(rule);
        bool found = strcmp(name, "element-alignment") == 0; /* in the test above */
        for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
            found |= strcmp(examples[i].rule, name) == 0;
        LW_CHECK(found, "no example violates %s", name);
    }
}
