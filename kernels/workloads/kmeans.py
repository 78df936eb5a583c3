"""The assignment step of k-means: nested uniform loops around a running minimum."""

import numpy as np

from harness.workload import Buffer, Case, Expected, Launch, Rng, Size, cover


def make(size: Size, rng: Rng) -> Case:
    n, clusters, features = size.pick((2003, 5, 6), (300_007, 20, 18))
    # Small integers make every distance exact, so even ties have one correct result.
    points = rng.integers(0, 256, (features, n)).astype(float)
    centres = rng.integers(0, 256, (clusters, features)).astype(float)
    membership = Buffer.output("membership", np.int32, n)
    buffers = [
        Buffer.input("points", points.astype(np.float32)),
        Buffer.input("centres", centres.astype(np.float32)),
        membership,
    ]
    launch = Launch(
        "kmeans",
        [*buffers, np.int32(n), np.int32(clusters), np.int32(features)],
        cover((n,), (256,)),
        (256,),
    )
    # |p - c|^2 without |p|^2, which is the same for every centre.
    distances = (centres**2).sum(1)[:, None] - 2 * centres @ points
    return Case([launch], [Expected(membership, distances.argmin(0))])
