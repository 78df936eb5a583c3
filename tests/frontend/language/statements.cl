#include "check.h"

void never_defined(void);

static int classify(long value)
{
    int result = 0;
    switch (value) {
    case 1L << 40:
        result += 1; /* falls through */
    default:
        result += 10;
        break;
    case -3 ... 3:
        return 100;
    }
    return result;
}

/* Duff's device jumps into a loop. */
static int count_steps(int count)
{
    int steps = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
        do {
        case 0:
            steps++;
        case 2:
            steps++;
        case 1:
            steps++;
        } while (--rounds > 0);
    }
    return steps;
}

TEST_BODY
{
    CHECK(classify(zero + (1L << 40)) == 11 && classify(zero + 4) == 10 && classify(zero - 3) == 100);
    CHECK(count_steps(zero + 7) == 7 && count_steps(zero + 9) == 9);

    int trace = 0;
    goto later;
earlier:
    trace = trace * 10 + 2;
    goto done;
later:
    trace = trace * 10 + 1;
    if (!zero)
        goto earlier;
    if (0) {
    done:
        trace = trace * 10 + 3;
    }
    CHECK(trace == 123);
    if (0)
        never_defined();

    int sum = 0;
#pragma unroll(1 + 1)
    for (int i = 0; i < 10 + zero && sum < 100; i++) {
        switch (i) {
        case 2:
            continue;
        case 4:
            break;
        }
        if (i == 6)
            break;
        sum += i;
    }
    __attribute__((opencl_unroll_hint)) do {
        if (++sum < 15)
            continue;
    } while (sum < 14);
    CHECK(sum == 14);

    /* Scopes: a typedef name can be shadowed, and a tag is apart from other names. */
    typedef int number;
    struct number {
        number number;
    };
    {
        struct number number = {3};
        CHECK(number.number * sizeof(number) == 12);
    }
    typeof(sum) same = ({
        __auto_type doubled = sum * 2.0f;
        (number)doubled + 1;
    });
    CHECK(same == 29 && sizeof __func__ == 5);
}
