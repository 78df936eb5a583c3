"""European option prices: exp, log, sqrt and division at full OpenCL accuracy."""

import numpy as np

from harness.workload import EPS32, Array, Buffer, Case, Expected, Launch, Rng, Size, cover, uniform

MAX_PRICE = 100


def make(size: Size, rng: Rng) -> Case:
    n = size.pick(3001, 8_000_009)
    spot, strike = uniform(rng, 5, MAX_PRICE, n), uniform(rng, 5, MAX_PRICE, n)
    years = uniform(rng, 0.25, 10, n)
    rate, volatility = np.float32(rng.uniform(0.01, 0.05)), np.float32(rng.uniform(0.25, 0.35))
    call, put = Buffer.output("call", np.float32, n), Buffer.output("put", np.float32, n)
    inputs = map(Buffer.input, ("spot", "strike", "years"), (spot, strike, years))
    launch = Launch(
        "black_scholes",
        [call, put, *inputs, rate, volatility, np.uint32(n)],
        cover((n,), (128,)),
        (128,),
    )

    s, x, t = spot.astype(float), strike.astype(float), years.astype(float)
    r, v = float(rate), float(volatility)
    spread, discounted = v * np.sqrt(t), x * np.exp(-r * t)
    d1 = (np.log(s / x) + (r + v * v / 2) * t) / spread
    expected_call = s * compute_normal_cdf(d1) - discounted * compute_normal_cdf(d1 - spread)
    # A price is the difference of two terms up to MAX_PRICE, each accurate to about 12 ulp when
    # exp and division reach their error bounds of 3 and 2.5. An error in d1 cancels to first order.
    atol = 24 * EPS32 * MAX_PRICE
    expected = [
        Expected(call, expected_call, atol=atol),
        Expected(put, expected_call + discounted - s, atol=atol),
    ]
    return Case([launch], expected)


def compute_normal_cdf(d: Array) -> Array:
    k = 1 / (1 + 0.2316419 * np.abs(d))
    poly = np.polyval([1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530, 0], k)
    tail = np.exp(-d * d / 2) / np.sqrt(2 * np.pi) * poly
    return np.where(d > 0, 1 - tail, tail)
