"""Recurrences and Monte Carlo as Numba loops, parallel over their independent lines."""

from typing import Any

import numpy as np
from numba import config, prange, typed
from numpy import float32 as f32

from bench.peers.numba_kernels import kernel
from bench.peers.python_peer import Array

# The ziggurat on the quickest of NumPy's generators, one for each thread.
GENERATORS = typed.List(
    np.random.Generator(np.random.SFC64(i)) for i in range(config.NUMBA_NUM_THREADS)
)


@kernel
def biquad(channels: int, steps: int, x: Array, y: Array) -> None:
    for c in prange(channels):
        first = second = f32(0)
        for t in range(steps):
            given = x[c, t]
            result = f32(0.0625) * given + first
            first = (f32(0.125) * given + second) + f32(1.5) * result
            second = f32(0.0625) * given - f32(0.75) * result
            y[c, t] = result


@kernel
def tridiagonal(
    systems: int, rows: int, lower: Array, middle: Array, upper: Array, right: Array, x: Array
) -> None:
    for share in prange(16):
        ratios = np.empty(rows, f32)
        for b in range(share * systems // 16, (share + 1) * systems // 16):
            ratio = rest = f32(0)
            for i in range(rows):
                inverse = f32(1) / (middle[b, i] - lower[b, i] * ratio)
                ratio, rest = upper[b, i] * inverse, (right[b, i] - lower[b, i] * rest) * inverse
                ratios[i], x[b, i] = ratio, rest
            for i in range(rows - 2, -1, -1):
                rest = x[b, i] - ratios[i] * rest
                x[b, i] = rest


@kernel
def _payoffs(paths: int, generators: Any) -> float:
    total = 0.0
    for share in prange(len(generators)):
        generator = generators[np.int64(share)]
        for _ in range(paths // len(generators)):
            growth = f32(0.01) + f32(0.2) * generator.standard_normal(dtype=f32)
            total += float(max(f32(100) * np.exp(growth) - f32(105), f32(0)))
    return total


def option_price(paths: int, price: Array) -> None:
    price[0] = np.exp(-0.03) * _payoffs(paths, GENERATORS) / paths
