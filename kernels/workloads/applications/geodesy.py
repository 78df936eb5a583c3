"""Double-precision maths with asin, atan2, cbrt, log1p and erf."""

import math

import numpy as np

from harness.workload import Argument, Buffer, Case, Expected, Launch, Rng, Size, cover, sample


def make(size: Size, rng: Rng) -> Case:
    site_count = size.pick(1001, 400_003)
    latitudes, longitudes = rng.uniform(-1.3, 1.3, site_count), rng.uniform(-1.3, 1.3, site_count)
    source_latitude, source_longitude = rng.uniform(-0.5, 0.5, 2)
    energy = rng.uniform(1e7, 2e7)
    outputs = [
        Buffer.output(name, np.float64, site_count)
        for name in ("distances", "bearings", "probabilities")
    ]
    arguments: list[Argument] = [
        Buffer.input("latitudes", latitudes),
        Buffer.input("longitudes", longitudes),
        *outputs,
        np.float64(source_latitude),
        np.float64(source_longitude),
        np.float64(energy),
        np.int32(site_count),
    ]
    launch = Launch("assess_sites", arguments, cover((site_count,), (128,)), (128,))
    indices = sample(rng, site_count, 20_000)
    latitude, delta = latitudes[indices], longitudes[indices] - source_longitude
    haversine = (
        np.sin(0.5 * (latitude - source_latitude)) ** 2
        + np.cos(latitude) * np.cos(source_latitude) * np.sin(0.5 * delta) ** 2
    )
    distances = 2 * 6371.0088 * np.arcsin(np.sqrt(haversine))
    bearings = np.arctan2(
        np.sin(delta) * np.cos(latitude),
        np.cos(source_latitude) * np.sin(latitude)
        - np.sin(source_latitude) * np.cos(latitude) * np.cos(delta),
    )
    intensities = 3 - 1.2 * np.log1p(distances / np.cbrt(energy * (1 + haversine)))
    probabilities = np.array(
        [0.5 * (1 + math.erf(value * math.sqrt(0.5))) for value in intensities]
    )
    return Case(
        [launch],
        [
            Expected(buffer, values, atol=1e-11, rtol=1e-13, indices=indices)
            for buffer, values in zip(outputs, (distances, bearings, probabilities), strict=True)
        ],
    )
