"""Conjugate gradients in Numba, in three fused passes a step.

The direction has a halo of zeros, so the loops have no branches. `stored` keeps the stencil's
result between two passes; `recomputed` evaluates it twice, and so moves the fewest bytes.
"""

from functools import cache

import numpy as np
from numba import prange

from bench.peers.numba_kernels import helper, kernel
from bench.peers.python_peer import Array


@cache
def _work_arrays(n: int) -> tuple[Array, Array, Array]:
    return np.zeros((n, n, n)), np.zeros((n + 2, n + 2, n + 2)), np.zeros((n, n, n))


@helper
def _laplacian(p: Array, k: int, j: int, i: int) -> float:
    around = p[k, j + 1, i + 1] + p[k + 2, j + 1, i + 1] + p[k + 1, j, i + 1]
    around += p[k + 1, j + 2, i + 1] + p[k + 1, j + 1, i] + p[k + 1, j + 1, i + 2]
    result: float = 6.0 * p[k + 1, j + 1, i + 1] - around
    return result


@kernel
def _start(n: int, b: Array, x: Array, r: Array, p: Array) -> float:
    total = 0.0
    for k in prange(n):
        for j in range(n):
            for i in range(n):
                x[k, j, i] = 0.0
                r[k, j, i] = p[k + 1, j + 1, i + 1] = b[k, j, i]
                total += b[k, j, i] * b[k, j, i]
    return total


@kernel
def _apply(n: int, p: Array, q: Array) -> float:
    total = 0.0
    for k in prange(n):
        for j in range(n):
            for i in range(n):
                value = _laplacian(p, k, j, i)
                q[k, j, i] = value
                total += p[k + 1, j + 1, i + 1] * value
    return total


@kernel
def _curvature(n: int, p: Array) -> float:
    total = 0.0
    for k in prange(n):
        for j in range(n):
            for i in range(n):
                total += p[k + 1, j + 1, i + 1] * _laplacian(p, k, j, i)
    return total


@kernel
def _descend(alpha: float, q: Array, r: Array) -> float:
    total = 0.0
    for i in prange(r.size):
        value = r[i] - alpha * q[i]
        r[i] = value
        total += value * value
    return total


@kernel
def _descend_anew(n: int, alpha: float, p: Array, r: Array) -> float:
    total = 0.0
    for k in prange(n):
        for j in range(n):
            for i in range(n):
                value = r[k, j, i] - alpha * _laplacian(p, k, j, i)
                r[k, j, i] = value
                total += value * value
    return total


@kernel
def _turn(n: int, alpha: float, beta: float, r: Array, x: Array, p: Array) -> None:
    for k in prange(n):
        for j in range(n):
            for i in range(n):
                old = p[k + 1, j + 1, i + 1]
                x[k, j, i] += alpha * old
                p[k + 1, j + 1, i + 1] = r[k, j, i] + beta * old


def stored(n: int, b: Array, x: Array, squares: Array) -> None:
    r, p, q = _work_arrays(n)
    squares[0] = _start(n, b, x, r, p)
    for step in range(1, len(squares)):
        alpha = squares[step - 1] / _apply(n, p, q)
        squares[step] = _descend(alpha, q.reshape(-1), r.reshape(-1))
        _turn(n, alpha, squares[step] / squares[step - 1], r, x, p)


def recomputed(n: int, b: Array, x: Array, squares: Array) -> None:
    r, p, _ = _work_arrays(n)
    squares[0] = _start(n, b, x, r, p)
    for step in range(1, len(squares)):
        alpha = squares[step - 1] / _curvature(n, p)
        squares[step] = _descend_anew(n, alpha, p, r)
        _turn(n, alpha, squares[step] / squares[step - 1], r, x, p)
