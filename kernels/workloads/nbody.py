"""All-pairs gravity written with float4. The small size has few bodies: work is quadratic."""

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


def make(size: Size, rng: Rng) -> Case:
    n = size.pick(250, 6500)
    pos, vel = uniform(rng, -1, 1, n, 4), uniform(rng, -0.1, 0.1, n, 4)
    pos[:, 3], vel[:, 3] = uniform(rng, 0.5 / n, 1.5 / n, n), 0
    dt, softening = np.float32(rng.uniform(0.25, 0.5)), np.float32(rng.uniform(0.01, 0.02))
    new_pos = Buffer.output("new_pos", np.float32, 4 * n)
    new_vel = Buffer.output("new_vel", np.float32, 4 * n)
    buffers = [Buffer.input("pos", pos), Buffer.input("vel", vel), new_pos, new_vel]
    launch = Launch("nbody", [*buffers, np.int32(n), dt, softening], cover((n,), (64,)), (64,))

    bodies = sample(rng, n, 500)
    d = pos[None, :, :3].astype(float) - pos[bodies, None, :3]
    pulls = d * (pos[:, 3] * ((d * d).sum(2) + softening) ** -1.5)[:, :, None]
    expected_vel, expected_pos = vel[bodies].astype(float), pos[bodies].astype(float)
    expected_vel[:, :3] += pulls.sum(1) * dt
    expected_pos += expected_vel * dt
    # A term is accurate to 16 ulp (rsqrt has 2 ulp and is cubed). The n roundings of the sum
    # add up like a random walk; their worst case, n / 2 ulp, would hide a missing body.
    atol = (16 + np.sqrt(n)) * EPS32 * np.abs(pulls).sum(1).max() * dt
    indices = components(bodies, 4)
    expected = [
        Expected(buffer, reference, atol=atol, rtol=2 * EPS32, indices=indices)
        for buffer, reference in ((new_pos, expected_pos), (new_vel, expected_vel))
    ]
    return Case([launch], expected)
