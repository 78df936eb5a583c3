#include "check.h"

typedef struct {
    char tag;
    int values[2];
    struct {
        short low, high;
    };
} record;

typedef struct __attribute__((packed)) {
    char tag;
    long value;
} packed_record;

#pragma pack(push, 2)
struct pragma_packed {
    char tag;
    int value;
};
#pragma pack(pop)

typedef union {
    float real;
    uchar bytes[4];
} number;

constant record table[] = {{1, {2, 3}, {4, 5}}, 6, 7, 8, 9, 10, [3] = {.high = 11, .values[1] = 12}};
constant int ranges[6] = {[0 ... 3] = 7, [2] = 1, 2};
constant char *constant names[] = {"one", "two" "three"};
constant int *constant second = &table[1].values[1];
constant number one = {.bytes = {0, 0, 0x80, 0x3f}};

static record change_copy(record copy, int value)
{
    copy.values[0] = value;
    return copy;
}

TEST_BODY
{
    /* Layout. */
    CHECK(sizeof(record) == 16 && __builtin_offsetof(record, high) == 14);
    CHECK(sizeof(packed_record) == 9 && sizeof(struct pragma_packed) == 6);
    CHECK(sizeof(struct { char c; int i __attribute__((aligned(32))); }) == 64);

    /* Static initialisers. */
    CHECK(sizeof table == 4 * sizeof(record) && table[zero + 1].tag == 6 && table[1].high == 10);
    CHECK(table[zero + 2].tag == 0 && table[zero + 3].high == 11 && table[3].values[1] == 12);
    CHECK(ranges[zero + 1] == 7 && ranges[zero + 2] == 1 && ranges[zero + 3] == 2 && !ranges[zero + 4]);
    CHECK(names[zero + 1][3] == 't' && names[zero][3] == 0 && *second == 8 && one.real == 1);

    /* Automatic initialisers set what they leave out to zero, each time that they are reached. */
    for (int i = 0; i < 2; i++) {
        int partial[40] = {zero + 1, [30] = 5};
        CHECK(partial[zero] == 1 && partial[zero + 30] == 5 && partial[zero + 39] == 0);
        partial[zero + 39] = 1;
    }
    int mixed[20] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, zero + 18, 19};
    CHECK(mixed[zero + 16] == 17 && mixed[zero + 17] == 18 && mixed[zero + 19] == 0);
    record overridden = {.values[1] = zero + 1, .values = {2}};
    CHECK(overridden.values[0] == 2 && overridden.values[1] == 0);
    char text[8] = "abc", exact[3] = {"xyz"};
    CHECK(text[zero + 2] == 'c' && text[zero + 7] == 0 && exact[zero + 2] == 'z');
    int grid[2][3] = {1, 2, 3, {4}}, (*row)[3] = grid + 1;
    CHECK((*row)[zero] == 4 && row - grid == 1 && &grid[1][2] - grid[0] == 5);

    /* Structures are values. */
    record original = table[zero], copy = change_copy(original, 50);
    CHECK(original.values[0] == 2 && copy.values[0] == 50 && change_copy(copy, 60).values[zero] == 60);
    CHECK((zero ? original : copy).values[0] == 50 && (original = copy).values[0] == 50);
    copy = (record){.low = copy.high, .high = copy.low};
    CHECK(copy.low == 5 && copy.high == 4 && ((int[]){7, 8})[zero + 1] == 8);

    /* Unions and unaligned members. */
    number pun = {.real = zero - 2.0f};
    CHECK(pun.bytes[3] == 0xc0);
    global packed_record *unaligned = (global packed_record *)scratch;
    unaligned[1] = (packed_record){1, 0x1122334455667788};
    unaligned[1].value++;
    CHECK(((global uchar *)scratch)[10] == 0x89);
}
