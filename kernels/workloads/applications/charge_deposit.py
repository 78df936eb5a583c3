"""Particle-in-cell deposition, sorted by cell: float atomic addition by compare-and-swap."""

import itertools

import numpy as np

from harness.workload import Argument, Buffer, Case, Expected, Launch, Rng, Size, cover, uniform


def make(size: Size, rng: Rng) -> Case:
    grid_size, particle_count = size.pick((8, 1001), (40, 400_003))
    particles = uniform(rng, 0, grid_size - 1.001, particle_count, 4)
    particles[:, 3] = uniform(rng, 0.5, 1, particle_count)
    strides = np.array([1, grid_size, grid_size**2])
    particles = particles[np.argsort(particles[:, :3].astype(int) @ strides)]
    grid = Buffer.in_place("grid", np.zeros(grid_size**3, np.float32))
    arguments: list[Argument] = [
        Buffer.input("particles", particles),
        grid,
        np.int32(grid_size),
        np.int32(particle_count),
    ]
    launch = Launch("deposit_charges", arguments, cover((particle_count,), (128,)), (128,))
    cells = particles[:, :3].astype(int)
    fractions = (particles[:, :3] - cells).T
    base_indices = cells @ strides
    expected = np.zeros(grid.count)
    for corner in itertools.product((0, 1), repeat=3):
        weights = particles[:, 3].astype(float)
        for offset, fraction in zip(corner, fractions, strict=True):
            weights *= fraction if offset else 1 - fraction
        expected += np.bincount(base_indices + strides @ corner, weights, grid.count)
    return Case([launch], [Expected(grid, expected, atol=1e-6, rtol=2e-5)])
