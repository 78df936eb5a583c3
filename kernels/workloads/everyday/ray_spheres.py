"""Ray casting: structs, pointers to them, short vectors and helper functions."""

import numpy as np

from harness.workload import (
    EPS32,
    Buffer,
    Case,
    Expected,
    Launch,
    Rng,
    Size,
    components,
    cover,
    sample,
    uniform,
)

# Rounding decides what a ray hits if it grazes a sphere, or meets two this close together.
MARGIN = 0.01


def make(size: Size, rng: Rng) -> Case:
    width, height, count = size.pick((45, 23, 9), (801, 601, 48))
    low, high = np.array([[-2, -2, 4, 0.3, 0, 0, 0], [2, 2, 6, 0.6, 1, 1, 1]], np.float32)
    spheres = low + uniform(rng, 0, 1, count, 7) * (high - low)
    image = Buffer.output("image", np.float32, 4 * width * height)
    scene = Buffer.input("spheres", spheres)
    launch = Launch(
        "ray_spheres",
        [scene, np.int32(count), image, np.int32(width), np.int32(height)],
        cover((width, height), (16, 8)),
        (16, 8),
    )

    pixels = sample(rng, width * height, 20_000)
    y, x = np.divmod(pixels, width)
    rays = np.column_stack([(x + 0.5) / width - 0.5, (y + 0.5) / height - 0.5, np.ones(x.size)])
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    centres, radii, colours = np.hsplit(spheres.astype(float), [3, 4])
    along = rays @ centres.T
    inside = along**2 - (centres**2).sum(axis=1) + radii.T**2
    distances = np.where(inside < 0, 1e9, along - np.sqrt(np.abs(inside)))
    first, second = np.sort(distances, axis=1).T[:2]
    hit = distances.argmin(axis=1)
    normals = (first[:, None] * rays - centres[hit]) / radii[hit]
    light = 0.2 + 0.8 * np.maximum(normals @ [0, 0.6, -0.8], 0)
    shaded = np.column_stack([light[:, None] * colours[hit], np.ones(x.size)])
    expected = np.where(first[:, None] < 1e9, shaded, [0.1, 0.1, 0.2, 0])
    clear = (np.abs(inside).min(axis=1) > MARGIN) & ((first == 1e9) | (second - first > MARGIN))
    # `inside` has terms of up to 44, each off by 8 ulp; its root and the radius magnify that.
    atol = 44 * 8 * EPS32 / MARGIN**0.5 / 0.3
    indices = components(pixels[clear], 4)
    return Case([launch], [Expected(image, expected[clear], atol=atol, indices=indices)])
