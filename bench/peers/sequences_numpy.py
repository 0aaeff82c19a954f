"""Recurrences by SciPy, and Monte Carlo by NumPy in blocks that stay in the cache."""

import numpy as np
from numpy import float32 as f32
from scipy import signal
from scipy.linalg import lapack

from bench.peers.python_peer import Array

SECTION = np.array([[0.0625, 0.125, 0.0625, 1, -1.5, 0.75]], f32)
GENERATOR = np.random.Generator(np.random.SFC64(1))
BLOCK = np.empty(2**15, f32)


def biquad(_channels: int, _steps: int, x: Array, y: Array) -> None:
    y[:] = signal.sosfilt(SECTION, x)


def tridiagonal(
    _systems: int, _rows: int, lower: Array, middle: Array, upper: Array, right: Array, x: Array
) -> None:
    """All the systems as one, with no ties between them."""
    below, above = lower.copy(), upper.copy()
    below[:, 0] = above[:, -1] = 0
    x[:] = right
    diagonals = below.ravel()[1:], middle.ravel(), above.ravel()[:-1]
    lapack.sgtsv(*diagonals, x.ravel(), overwrite_dl=1, overwrite_du=1, overwrite_b=1)


def option_price(paths: int, price: Array) -> None:
    total, block = 0.0, BLOCK
    for _ in range(paths // len(block)):
        GENERATOR.standard_normal(dtype=f32, out=block)
        block *= f32(0.2)
        block += f32(0.01 + np.log(100))
        np.exp(block, out=block)
        total += float(np.maximum(block, f32(105), out=block).sum()) - 105 * len(block)
    price[0] = np.exp(-0.03) * total / paths
