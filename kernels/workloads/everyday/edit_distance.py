"""Edit distances: dynamic programming over a private array, with words of uneven length."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size, cover

MAX_LENGTH = 32


def make(size: Size, rng: Rng) -> Case:
    count, query_length = size.pick((101, 9), (40_009, 24))
    words = rng.integers(ord("a"), ord("g"), (count, MAX_LENGTH), np.uint8)
    query = rng.integers(ord("a"), ord("g"), query_length, np.uint8)
    lengths = rng.permutation(8 + np.arange(count, dtype=np.int32) % (MAX_LENGTH - 7))
    distances = Buffer.output("distances", np.int32, count)
    launch = Launch(
        "edit_distance",
        [
            Buffer.input("words", words),
            Buffer.input("lengths", lengths),
            np.int32(count),
            Buffer.input("query", query),
            np.int32(query_length),
            distances,
        ],
        cover((count,), (64,)),
        (64,),
    )
    row = np.repeat(np.arange(query_length + 1, dtype=np.int8)[:, None], count, axis=1)
    for i, letters in enumerate(words.T):
        below = row + 1
        below[1:] = np.minimum(below[1:], row[:-1] + (query[:, None] != letters))
        for j in range(query_length):
            below[j + 1] = np.minimum(below[j + 1], below[j] + 1)
        row = np.where(i < lengths, below, row)
    return Case([launch], [Expected(distances, row[-1])])
