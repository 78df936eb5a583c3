/* The error messages of the parser and the validator. */
#include "tests/support/runner.h"

#include <lanewise/text.h>
#include <lanewise/validate.h>

#define FORM(forms, body)                                                                          \
    "kernel @k(i32 %a, i1 %c, f32x2 %v, constant* %p) " forms " {\nentry:\n" body "\nreturn\n}"
#define BODY(body) FORM("", body)
#define LOOP "jump l\nl:\n%x = add i32 %a, 1\nbranch %c, l, e\ne:\n"

static const char *const cases[][2] = {
    {BODY("%x = add i32 %a, %b"), "t:3:18: %b is not defined"},
    {BODY("%x = add i64 %a, 1"), "%a has type i32, but i64 is needed"},
    {BODY("%x = add i8 256, 1"), "expected a value of type i8"},
    {BODY("%a = not i32 1"), "%a is defined twice"},
    {BODY("jump nowhere"), "there is no block nowhere"},
    {BODY("jump b\nb:\n%x = phi i32"), "no incoming value from entry"},
    {BODY("%x = float_add i32 %a, 1"), "be a float, not i32\n  %x = float_add i32 %a, 1"},
    {BODY("%x = load i32 %a"), "operand 1 must be a pointer, not i32"},
    {BODY("%x = vector i32x2 1"), "takes 2 operands, not 1"},
    {BODY("%x = truncate i32 %a to i64"), "narrower"},
    {BODY("%x = zero_extend i32 %a to i8"), "wider"},
    {BODY("%x = float_convert f32 1 to f32"), "differ in width"},
    {BODY("%x = float_convert f32x2 %v to f64"), "as many elements"},
    {BODY("%x = bitcast i32 %a to i64"), "same size"},
    {BODY("%x = swizzle f32x2 %v.z"), "element index is out of bounds"},
    {BODY("%x = blend f32x2 %v, %v.z"), "element index is out of bounds"},
    {BODY("%x = local_id i32 3"), "dimension must be"},
    {BODY("%x = pushed i32 %p, 0"), "only an argument* parameter"},
    {BODY("%x = load i32 %p align 3"), "power of two"},
    {BODY("%x = not volatile i32 %a"), "can be volatile"},
    {BODY("store i32 %p, 1"), "cannot be written"},
    {BODY("%x = call i32 @k(%a, %c, %v, %p)"), "@k returns void"},
    {BODY("return"), "must be the last"},
    {BODY("b:"), "entry does not end in a terminator"},
    {BODY("jump entry\nb:"), "entry block cannot be a branch target"},
    {BODY("%x = phi i32"), "entry block cannot have a phi"},
    {BODY("jump b\nb:\nfence\n%x = phi i32 [entry: 1]"), "must come before"},
    {BODY("jump b\nb:\n%x = stack_slot 4"), "must be in the entry block"},
    {BODY("switch i32 %a, b, [1: b], [1: b]\nb:"), "the case 1 is duplicated"},
    {BODY("switch i32 %a, b, [%a: b]\nb:"), "the case %a is not a constant"},
    {BODY("%x = not i32 %x"), "the definition of %x does not dominate"},
    {BODY("branch %c, b, e\nb:\n%x = not i32 1\njump e\ne:\n%y = not i32 %x"), "its use in e"},
    {FORM("forms(no_calls)", "call @k(%a, %c, %v, %p)"), "there is a call"},
    {FORM("forms(no_switch)", "switch i32 %a, b\nb:"), "there is a switch"},
    {FORM("forms(single_return)", "return\nb:"), "single_return is violated"},
    {FORM("forms(scalar)", "%x = float_negate f32x2 %v"), "operates on a vector"},
    {FORM("forms(shared_arguments)", ""), "is a vector or private*"},
    {FORM("forms(reducible)", "branch %c, x, y\nx:\njump y\ny:\njump x\ne:"), "one entry block"},
    {FORM("forms(closed_loops)", LOOP "%y = not i32 %x"), "outside its loop"},
    {FORM("forms(simple_loops)", "branch %c, b, e\nb:\n" LOOP),
     "e is a loop exit with a predecessor outside"},
    {FORM("forms(simple_loops)", "branch %c, l, e\nl:\njump l\ne:"), "l has no preheader"},
    {"function @f() {\ne:\nbarrier\nreturn\n}", "only in a module that has a kernel"},
    {"function @f(global* by_value 4 %p)", "must be private* or argument*"},
    {"function @f(global* result 4 %p)", "must be private* and not by_value"},
    {"function @f(i32 %x, private* result 4 %p)", "must be the first parameter"},
    {"function @f(private* result 4 %p) -> i32", "with no return type"},
    {"function @f(private* members(i8 at 0) %p)", "must be by_value or a result"},
    {"function @f(private* by_value 4 members(i32 at 1) %p)", "ends beyond the size"},
    {"function @f(i32 restrict %p)", "is not a pointer"},
    {"function @f() local_size(1)", "valid only on a kernel"},
    {"kernel @k() -> i32", "cannot return"},
    {"kernel @k()", "needs a body"},
    {"local @l = i8 [1]", "cannot have data"},
    {"local @l size 4\nglobal @g = address @l", "address in local memory"},
    {"global @g size 4 align 3", "not a power of two"},
    {"global @g = zero 268435456, zero 1", "exceed the limit"},
};

LW_TEST(invalid_text_gives_the_expected_error)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        lw_module_free(lw_parse_kir(cases[i][0], strlen(cases[i][0]), "t", &error));
        LW_CHECK_ERROR(error, cases[i][1]);
    }
}

/* Applies corruption `case_index` and returns the expected error, or null past the last case. */
static const char *corrupt_function(lw_function *function, unsigned case_index)
{
    lw_block *loop = function->first_block->next;
    switch (case_index) {
    case 0:
        loop->first->operands[0] = nullptr;
        return "operand 1 is missing";
    case 1:
        lw_remove(loop->first);
        return "operand 1 was removed";
    case 2:
        loop->last->previous = nullptr;
        return "corrupt link";
    case 3:
        loop->predecessors.count--;
        return "predecessor list of l does not match";
    case 4:
        lw_add_edge(loop, loop);
        return "needs 2 successors";
    case 5:
        loop->first->operands[1] = lw_constant(function, LW_I8, 1);
        return "operand 2 must be i32, not i8";
    default:
        return nullptr;
    }
}

LW_TEST(corrupt_data_structures_give_the_expected_error)
{
    static const char text[] = BODY(LOOP "%y = not i32 %x");
    for (unsigned case_index = 0;; case_index++) {
        g_autoptr(lw_module) module = lw_parse_kir(text, strlen(text), "t", nullptr);
        const char *expected = corrupt_function(module->functions.items[0], case_index);
        if (!expected)
            break;
        g_autoptr(GError) error = nullptr;
        lw_validate(module, &error);
        LW_CHECK_ERROR(error, expected);
    }
}
