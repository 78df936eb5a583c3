/* Plain C. The checks hold in the data models of x86-64 and of ARCv2. */
#include "check.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct fields {
    unsigned low : 3;
    int middle : 17;
    char separate;
    uint64_t wide : 40;
    unsigned : 0;
    bool flag : 1;
};

struct node {
    const struct node *next;
    int value;
};

static const struct node last = {NULL, 2}, first = {&last, 1};
static struct fields initial = {5, -2, 'x', 1ULL << 39, true};
static int counters[4];

static void increment(int *target, int *other)
{
    ++*target;
    *other *= 2;
}

static int compute_factorial(int number)
{
    return number < 2 ? 1 : number * compute_factorial(number - 1);
}

static int get_next(void)
{
    static int next = 10;
    return next++;
}

int test(int zero)
{
    int failed_line = 0;
#ifdef __arc__
    CHECK(sizeof(long) == 4 && CHAR_MIN == 0 && offsetof(struct { char c; long long l; }, l) == 4);
#else
    CHECK(sizeof(long) == 8 && CHAR_MIN < 0 && sizeof(struct fields) == 24);
#endif
    CHECK(sizeof(long long) == 8 && INT64_MIN < 0 && SIZE_MAX == (size_t)-1);

    /* One pointer type reaches automatic and static objects, and they may alias. */
    int automatic = zero + 1, array[2] = {3, 4};
    increment(&automatic, &automatic);
    increment(zero ? array : counters, array + 1);
    CHECK(automatic == 4 && counters[0] == 1 && array[1] == 8);
    CHECK(first.next->value == 2 && !first.next->next && "text"[zero + 1] == 'e');
    CHECK(compute_factorial(zero + 5) == 120 && get_next() == 10 && get_next() == 11);

    struct fields fields = initial;
    CHECK(fields.low == 5 && fields.middle == -2 && fields.wide == 1ULL << 39 && fields.flag);
    CHECK(fields.low - 6 < 0 && (unsigned)fields.low - 6 > 0); /* a bit-field promotes to int */
    CHECK((fields.low += 4) == 1 && (fields.middle = zero + 65536) == -65536 && fields.wide++ > 0);
    CHECK(fields.low == 1 && fields.separate == 'x' && fields.wide == (1ULL << 39) + 1);
    struct fields partial = {.middle = zero - 1};
    CHECK(partial.low == 0 && partial.middle == -1 && !partial.flag);
    return failed_line;
}
