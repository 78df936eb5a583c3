"""Closest-hit BVH traversal of incoherent rays: a private stack and divergent loops."""

import numpy as np

from harness.workload import (
    Argument,
    Buffer,
    Case,
    Expected,
    Launch,
    Rng,
    Size,
    cover,
    sample,
    uniform,
)

MAX_DISTANCE = 10.0


def make(size: Size, rng: Rng) -> Case:
    depth, ray_count = size.pick((7, 501), (13, 40_001))
    leaf_count = 1 << depth
    centres = uniform(rng, 0, 1, leaf_count, 3)
    for level in range(depth):  # median split along alternating axes
        groups = centres.reshape(1 << level, -1, 3)
        order = np.argsort(groups[:, :, level % 3], 1)
        centres = np.take_along_axis(groups, order[:, :, None], 1).reshape(-1, 3)
    extents = uniform(rng, 0.004, 0.015, leaf_count, 3)
    lower, upper = centres - extents, centres + extents
    nodes = np.zeros((2 * leaf_count - 1, 8), np.float32)
    for level in range(depth + 1):
        rows = slice((1 << level) - 1, (2 << level) - 1)
        nodes[rows, 0:3] = lower.reshape(1 << level, -1, 3).min(1)
        nodes[rows, 4:7] = upper.reshape(1 << level, -1, 3).max(1)
    words = nodes.view(np.int32)
    node_indices = np.arange(len(nodes))
    words[:, 3] = np.where(node_indices < leaf_count - 1, 2 * node_indices + 1, -1)
    words[:, 7] = np.where(node_indices < leaf_count - 1, 2 * node_indices + 2, -1)

    origins = uniform(rng, 0, 1, ray_count, 4)
    inverses = 1 / (
        uniform(rng, 0.01, 1, ray_count, 4)
        * rng.choice(np.array([-1, 1], np.float32), (ray_count, 4))
    )
    distances = Buffer.output("hit_distances", np.float32, ray_count)
    arguments: list[Argument] = [
        Buffer.input("nodes", words),
        Buffer.input("origins", origins),
        Buffer.input("inverse_directions", inverses),
        distances,
        np.float32(MAX_DISTANCE),
        np.int32(ray_count),
    ]
    launch = Launch("trace_rays", arguments, cover((ray_count,), (64,)), (64,))
    indices = sample(rng, ray_count, 200)
    entries = np.zeros((len(indices), leaf_count), np.float32)
    exits = np.full_like(entries, np.inf)
    for axis in range(3):
        t0, t1 = (
            (bound[:, axis] - origins[indices, axis, None]) * inverses[indices, axis, None]
            for bound in (lower, upper)
        )
        entries, exits = (
            np.maximum(entries, np.minimum(t0, t1)),
            np.minimum(exits, np.maximum(t0, t1)),
        )
    expected = np.minimum(np.where(entries <= exits, entries, np.inf).min(1), MAX_DISTANCE)
    return Case([launch], [Expected(distances, expected, atol=1e-6, indices=indices)])
